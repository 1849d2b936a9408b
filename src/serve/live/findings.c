#include "serve/live/findings.h"

#include "base/json.h"

enum { MOST_FINDINGS = 1000 }; // In each set.

void sst_finding_sets_init(sst_finding_sets *sets, sst_sink listener)
{
    *sets = (sst_finding_sets){.session = json_object(),
                               .unread = json_object(),
                               .rejected = json_object(),
                               .composed = json_object(),
                               .running = json_object(),
                               .published = json_object(),
                               .listener = listener};
    sets->target = sets->running;
}

void sst_finding_sets_free(sst_finding_sets *sets)
{
    json_decref(sets->session);
    json_decref(sets->unread);
    json_decref(sets->rejected);
    json_decref(sets->composed);
    json_decref(sets->running);
    json_decref(sets->published);
}

// ---- Findings as JSON ----

json_t *sst_finding_json(const sst_finding *finding)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:i, s:i, s:s, s:s, s:s, s:i, s:i}", "rule",
                     finding->rule, "severity", sst_severity_name(finding->severity), "path",
                     finding->path, "file", finding->file, "line", (int)finding->line, "column",
                     (int)finding->column, "message", finding->message, "hint", finding->hint,
                     "excerpt", finding->excerpt, "caret", (int)finding->caret, "count",
                     (int)finding->count);
}

// The finding borrows its texts from the JSON.
static sst_finding finding_from_json(json_t *json)
{
    sst_finding finding = {0};
    const char *severity = "";
    json_unpack(json, "{s:s, s:s, s:s, s:s, s:i, s:i, s:s, s:s, s:s, s:i, s:i}", "rule",
                &finding.rule, "severity", &severity, "path", &finding.path, "file", &finding.file,
                "line", &finding.line, "column", &finding.column, "message", &finding.message,
                "hint", &finding.hint, "excerpt", &finding.excerpt, "caret", &finding.caret,
                "count", &finding.count);

    while (finding.severity < SST_ERROR &&
           !sst_equal(sst_severity_name(finding.severity), severity)) {
        finding.severity++;
    }
    return finding;
}

const json_t *sst_first_error(json_t *set, const json_t *known)
{
    const char *key;
    json_t *finding;
    json_object_foreach(set, key, finding)
    {
        const char *severity = sst_json_text_at(finding, "severity");
        if (sst_equal(severity, sst_severity_name(SST_ERROR)) && !json_object_get(known, key)) {
            return finding;
        }
    }
    return NULL;
}

// ---- Changing the sets ----

static void add_to_target(void *user, const sst_finding *finding)
{
    sst_finding_sets *sets = user;
    if (json_object_size(sets->target) >= MOST_FINDINGS) {
        return;
    }

    sst_text key = {0};
    sst_text_format(&key, "%s %s %s:%u %s", finding->rule, finding->path, finding->file,
                    finding->line, finding->message);
    json_object_set_new(sets->target, key.items, sst_finding_json(finding));
    sets->changed = true;
    free(key.items);
}

sst_sink sst_finding_sets_sink(sst_finding_sets *sets)
{
    return (sst_sink){add_to_target, sets};
}

json_t *sst_finding_sets_redirect(sst_finding_sets *sets, json_t *target)
{
    json_t *former = sets->target;
    sets->target = target;
    return former;
}

void sst_finding_sets_report(sst_finding_sets *sets, const sst_rule *rule, const char *file,
                             const char *format, ...)
{
    sst_findings findings;
    sst_findings_init(&findings, sst_finding_sets_sink(sets));
    sst_source source = {.name = file};
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&findings, rule, (sst_location){&source, 0}, NULL, format, arguments);
    va_end(arguments);

    json_t *former = sst_finding_sets_redirect(sets, sets->session);
    sst_findings_flush(&findings);
    sst_finding_sets_redirect(sets, former);
    sst_findings_free(&findings);
}

void sst_finding_sets_withdraw(sst_finding_sets *sets, const sst_rule *rule)
{
    const char *key;
    json_t *finding;
    void *next;
    json_object_foreach_safe(sets->session, next, key, finding)
    {
        if (sst_equal(sst_json_text_at(finding, "rule"), rule->name)) {
            json_object_del(sets->session, key);
            sets->changed = true;
        }
    }
}

void sst_finding_sets_replace(sst_finding_sets *sets, json_t *set, json_t *contents)
{
    sets->changed |= json_object_size(set) > 0 || json_object_size(contents) > 0;
    json_object_clear(set);
    if (contents) {
        json_object_update(set, contents);
    }
}

// ---- Publishing ----

void sst_finding_sets_publish(sst_finding_sets *sets)
{
    if (!sets->changed) {
        return;
    }

    json_t *all = json_copy(sets->session);
    json_object_update(all, sets->unread);
    json_object_update(all, sets->rejected);
    json_object_update(all, sets->composed);
    json_object_update(all, sets->running);

    const char *key;
    json_t *json;
    json_object_foreach(all, key, json)
    {
        if (sets->listener.report && !json_object_get(sets->published, key)) {
            sst_finding finding = finding_from_json(json);
            sets->listener.report(sets->listener.user, &finding);
        }
    }

    if (!json_equal(all, sets->published)) {
        sets->revision++;
    }
    json_decref(sets->published);
    sets->published = all;
    sets->changed = false;
}

json_t *sst_finding_sets_list(sst_finding_sets *sets)
{
    sst_finding_sets_publish(sets);

    json_t *list = json_array();
    const char *key;
    json_t *finding;
    json_object_foreach(sets->published, key, finding)
    {
        json_array_append(list, finding);
    }
    return json_pack("{s:o}", "findings", list);
}
