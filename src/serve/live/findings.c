// The findings that are true of a served scene now. A set of them is a JSON object, keyed so that
// each is there once.
#include "serve/live/live.h"

enum { MOST_FINDINGS = 1000 }; // In each set.

json_t *sst_finding_json(const sst_finding *finding)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:i, s:i, s:s, s:s, s:s, s:i, s:i}", "rule",
                     finding->rule, "severity", sst_severity_name(finding->severity), "path",
                     finding->path, "file", finding->file, "line", (int)finding->line, "column",
                     (int)finding->column, "message", finding->message, "hint", finding->hint,
                     "excerpt", finding->excerpt, "caret", (int)finding->caret, "count",
                     (int)finding->count);
}

void sst_live_hear(void *live, const sst_finding *finding)
{
    sst_live *self = live;
    sst_text key = {0};
    sst_text_format(&key, "%s %s %s:%u %s", finding->rule, finding->path, finding->file,
                    finding->line, finding->message);
    if (json_object_size(self->hearing) < MOST_FINDINGS) {
        json_object_set_new(self->hearing, key.items, sst_finding_json(finding));
        self->unshown = true;
    }
    free(key.items);
}

const json_t *sst_first_error(json_t *set, const json_t *known)
{
    const char *key;
    json_t *it;
    json_object_foreach(set, key, it)
    {
        const char *severity = json_string_value(json_object_get(it, "severity"));
        if (sst_equal(severity, sst_severity_name(SST_ERROR)) && !json_object_get(known, key)) {
            return it;
        }
    }
    return NULL;
}

void sst_live_report(sst_live *live, const sst_rule *rule, const char *format, ...)
{
    json_t *hearing = live->hearing;
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&live->findings, rule, (sst_location){&(sst_source){.name = live->scene}, 0}, NULL,
                format, arguments);
    va_end(arguments);
    live->hearing = live->standing;
    sst_findings_flush(&live->findings);
    live->hearing = hearing;
}

void sst_live_withdraw(sst_live *live, const sst_rule *rule)
{
    const char *key;
    json_t *it;
    void *next;
    json_object_foreach_safe(live->standing, next, key, it)
    {
        if (sst_equal(json_string_value(json_object_get(it, "rule")), rule->name)) {
            json_object_del(live->standing, key);
            live->unshown = true;
        }
    }
}

static void tell(sst_sink sink, json_t *json)
{
    sst_finding it = {0};
    const char *severity = "";
    json_unpack(json, "{s:s, s:s, s:s, s:s, s:i, s:i, s:s, s:s, s:s, s:i, s:i}", "rule", &it.rule,
                "severity", &severity, "path", &it.path, "file", &it.file, "line", &it.line,
                "column", &it.column, "message", &it.message, "hint", &it.hint, "excerpt",
                &it.excerpt, "caret", &it.caret, "count", &it.count);
    while (it.severity < SST_ERROR && !sst_equal(sst_severity_name(it.severity), severity)) {
        it.severity++;
    }
    sink.report(sink.user, &it);
}

void sst_live_show(sst_live *live)
{
    if (!live->unshown) {
        return;
    }

    json_t *all = json_copy(live->standing);
    json_object_update(all, live->unread);
    json_object_update(all, live->refused);
    json_object_update(all, live->composed);
    json_object_update(all, live->running);
    const char *key;
    json_t *it;
    json_object_foreach(all, key, it)
    {
        if (live->options.open.sink.report && !json_object_get(live->shown, key)) {
            tell(live->options.open.sink, it);
        }
    }

    live->shown_revision += !json_equal(all, live->shown);
    json_decref(live->shown);
    live->shown = all;
    live->unshown = false;
}

json_t *sst_live_findings(sst_live *live)
{
    sst_live_show(live);
    json_t *list = json_array();
    for (void *at = json_object_iter(live->shown); at;
         at = json_object_iter_next(live->shown, at)) {
        json_array_append(list, json_object_iter_value(at));
    }
    return json_pack("{s:o}", "findings", list);
}
