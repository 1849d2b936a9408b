#include "tools/check/verdict.h"

#include "physics/rules.h"
#include "sim/rules.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/rules.h"

// The kinds of key in `judged`. A property's value is the gravest severity said of it, plus one.
enum { PROPERTY, SOURCE_OF_PROGRAM };

static const char *keep_text(sst_verdict *verdict, const char *text)
{
    return sst_arena_text(&verdict->arena, text, strlen(text));
}

// A binary file has no lines, so there the path tells faults apart.
static uint64_t identity_of(const sst_finding *finding, const char *absolute_file)
{
    uint64_t place = finding->line ? sst_hash_pair(finding->line, finding->column)
                                   : sst_key_of_text(finding->path);
    return sst_hash_pair(
               sst_hash_pair(sst_key_of_text(absolute_file), place),
               sst_hash_pair(sst_key_of_text(finding->rule), sst_key_of_text(finding->message))) |
           1;
}

// The fault of a whole prim is shown at its strongest spec, although a weaker one may cause it.
static sst_names authors_of(sst_verdict *verdict, const char *path)
{
    const sst_stage *stage = verdict->wants_authors ? verdict->stage : NULL;
    const sst_path *parsed = stage ? sst_path_parse(stage->context, path, NULL) : NULL;
    const sst_prim *prim = parsed && !strchr(path, '.') ? sst_stage_prim(stage, parsed) : NULL;
    if (!prim || !prim->parent) {
        return (sst_names){0};
    }

    sst_name *files = SST_NEW(&verdict->arena, sst_name, prim->opinion_count);
    size_t count = 0;
    for (const sst_opinion *it = prim->opinions; it < prim->opinions + prim->opinion_count; it++) {
        const sst_asset *origin = sst_assets_origin(stage->assets, it->layer);
        if (origin && (sst_spec_first(it->spec, SST_PROPERTIES) ||
                       sst_spec_field(it->spec, sst_key_apiSchemas))) {
            files[count++] = keep_text(verdict, origin->path);
        }
    }
    return (sst_names){files, count};
}

static void keep(sst_verdict *verdict, sst_finding finding)
{
    bool about_call =
        sst_starts_with(finding.rule, "usage/") || sst_starts_with(finding.rule, "file/");
    sst_arena mark = verdict->arena;
    const char *file = sst_file_absolute(&verdict->arena, finding.file);
    uint64_t identity = identity_of(&finding, file);
    if (!(about_call || (verdict->unreadable && finding.severity == SST_ERROR) ||
          sst_settings_allow(verdict->settings, finding.rule)) ||
        !sst_map_add(&verdict->seen, identity, 0)) {
        sst_arena_rewind(&verdict->arena, mark);
        return;
    }

    // A program's missing source is a missing file too, and is said once.
    uint64_t place =
        sst_hash_pair(sst_key_of_text(file), sst_hash_pair(finding.line, finding.column)) | 1;
    if (finding.rule == sst_rule_program_source.name && finding.line) {
        sst_map_at(&verdict->judged, place, SOURCE_OF_PROGRAM)->number = 1;
    } else if (sst_equal(finding.rule, "usd/missing-file") &&
               sst_map_get(&verdict->judged, place, SOURCE_OF_PROGRAM).number) {
        return;
    }
    if (finding.rule == sst_rule_missing_separator.name) {
        SST_PUSH(&verdict->cures, (sst_cure){SST_CURE_SEPARATORS, file, "/", ""});
    } else if (finding.rule == sst_rule_byte_order_mark.name) {
        SST_PUSH(&verdict->cures, (sst_cure){SST_CURE_BYTE_ORDER_MARK, file, "/", ""});
    }

    const char **texts[] = {&finding.message, &finding.hint, &finding.path, &finding.file,
                            &finding.excerpt};
    for (size_t i = 0; i < SST_COUNT(texts); i++) {
        *texts[i] = keep_text(verdict, *texts[i]);
    }

    const char *selection =
        verdict->blame ? verdict->blame(verdict->blame_user, finding.path, &verdict->arena) : NULL;
    sst_names authors = authors_of(verdict, finding.path);
    SST_PUSH(&verdict->findings, (sst_kept_finding){finding, selection, identity, authors});
}

void sst_verdict_lacks(sst_verdict *verdict, const char *what, const char *path)
{
    uint64_t key = sst_hash_pair(sst_key_of_text(what), sst_key_of_text(path)) | 1;
    sst_word *known = sst_map_at(&verdict->lacked, key, 0);
    if (!known->number) {
        known->number = true;
        SST_PUSH(&verdict->lacks, key);
    }
}

bool sst_verdict_completes(const sst_verdict *whole, const sst_verdict *part)
{
    for (size_t i = 0; i < part->lacks.count; i++) {
        if (!sst_map_get(&whole->lacked, part->lacks.items[i], 0).number) {
            return true;
        }
    }
    return false;
}

static void hear_own(void *user, const sst_finding *finding)
{
    sst_verdict *verdict = user;
    if (strchr(finding->path, '.')) {
        sst_word *gravest = sst_map_at(&verdict->judged, sst_key_of_text(finding->path), PROPERTY);
        bool heard = sst_settings_allow(verdict->settings, finding->rule);
        gravest->number = SST_MAX(gravest->number, 1U + (heard ? finding->severity : SST_INFO));
    }
    keep(verdict, *finding);
}

// False where an adopted rule is not to be heard.
static bool adopt(const sst_verdict *verdict, sst_finding *finding)
{
    for (const sst_rule_table *const *table = sst_rule_tables; *table; table++) {
        for (const sst_check_rule *it = (*table)->rules; it < (*table)->rules + (*table)->count;
             it++) {
            if (it->adopts && it->adopts->name == finding->rule) {
                // The reader itself decides how grave a missing separator is.
                bool lenient = it->adopts == &sst_rule_missing_separator;
                finding->severity = lenient ? finding->severity : it->rule.severity;
                return (!it->judge || it->prompts) && sst_settings_have(verdict->settings, *table);
            }
        }
    }
    return true;
}

// Whether the fault is the want of something that another layer could add.
static bool is_lack(const char *rule)
{
    return rule == sst_rule_missing_prim.name || rule == sst_rule_nested_body.name ||
           rule == sst_rule_idle_part.name;
}

static void hear_other(void *user, const sst_finding *heard)
{
    sst_verdict *verdict = user;
    if (is_lack(heard->rule)) {
        sst_verdict_lacks(verdict, heard->rule, heard->path);
    }

    uint64_t judged = sst_map_get(&verdict->judged, sst_key_of_text(heard->path), PROPERTY).number;
    sst_finding finding = *heard;
    if (heard->severity == SST_ERROR) {
        // `run` refuses this, so no table softens it, and only a judge's error stands in for it.
        if (judged <= SST_ERROR) {
            keep(verdict, finding);
        }
    } else if (adopt(verdict, &finding) && !judged) {
        keep(verdict, finding);
    }
}

sst_sink sst_verdict_own_sink(sst_verdict *verdict)
{
    return (sst_sink){hear_own, verdict};
}

sst_sink sst_verdict_sink(sst_verdict *verdict)
{
    return (sst_sink){hear_other, verdict};
}

void sst_verdict_free(sst_verdict *verdict)
{
    free(verdict->findings.items);
    free(verdict->cures.items);
    free((void *)verdict->parts.items);
    free(verdict->lacks.items);
    sst_map_free(&verdict->lacked);
    sst_map_free(&verdict->seen);
    sst_map_free(&verdict->judged);
    sst_arena_free(&verdict->arena);
    *verdict = (sst_verdict){.file = verdict->file, .settings = verdict->settings};
}
