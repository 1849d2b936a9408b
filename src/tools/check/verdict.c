#include "tools/check/verdict.h"

#include "physics/rules.h"
#include "sim/rules.h"
#include "tools/check/kit.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"

// The kinds of key in `reported`. A property's value is its gravest severity so far, plus one.
enum { PROPERTY, SOURCE_OF_PROGRAM };

static const char *keep_text(sst_verdict *verdict, const char *text)
{
    return sst_arena_text(&verdict->arena, text, strlen(text));
}

// The path of the spec that the finding's file has for its prim; else the finding's own path.
static const char *authored_path_of(sst_verdict *verdict, const sst_finding *finding)
{
    // A file that is missing is one fault of the layer that names it.
    if (finding->rule == sst_rule_missing_asset.name) {
        return "/";
    }

    const sst_stage *stage = verdict->stage;
    const sst_path *path = stage ? sst_path_parse(stage->context, finding->path, NULL) : NULL;
    const sst_prim *prim = path ? sst_stage_prim(stage, sst_path_prim(path)) : NULL;
    for (sst_cursor at = sst_cursor_at(prim, NULL); prim && sst_cursor_next(&at);) {
        if (prim->parent && sst_equal(at.opinion->layer->source.name, finding->file)) {
            const sst_path *own =
                sst_path_without_variants(stage->context, sst_spec_path(stage->context, at.spec));
            return sst_arena_format(&verdict->arena, "%s%s", sst_path_text(stage->context, own),
                                    finding->path + strcspn(finding->path, "."));
        }
    }
    return keep_text(verdict, finding->path);
}

// A binary file has no lines, so there a path tells faults apart.
static uint64_t identity_of(const sst_finding *finding, const char *absolute_file, const char *path)
{
    uint64_t place =
        finding->line ? sst_hash_pair(finding->line, finding->column) : sst_key_of_text(path);
    return sst_hash_pair(
               sst_hash_pair(sst_key_of_text(absolute_file), place),
               sst_hash_pair(sst_key_of_text(finding->rule), sst_key_of_text(finding->message))) |
           1;
}

// The fault of a whole prim is shown at its strongest spec, although a weaker one may cause it.
static sst_names authors_of(sst_verdict *verdict, const char *path)
{
    const sst_stage *stage = verdict->stage;
    if (!verdict->wants_authors || !stage || strchr(path, '.')) {
        return (sst_names){0};
    }
    const sst_path *parsed = sst_path_parse(stage->context, path, NULL);
    const sst_prim *prim = parsed ? sst_stage_prim(stage, parsed) : NULL;
    if (!prim || !prim->parent) {
        return (sst_names){0};
    }

    sst_name *files = SST_NEW(&verdict->arena, sst_name, prim->opinion_count);
    size_t count = 0;
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        const sst_asset *origin = sst_assets_origin(stage->assets, opinion->layer);
        if (origin && (sst_spec_first(opinion->spec, SST_PROPERTIES) ||
                       sst_spec_field(opinion->spec, sst_key_apiSchemas))) {
            files[count++] = keep_text(verdict, origin->path);
        }
    }
    return (sst_names){files, count};
}

// No setting hides a fault of the call itself, or the reason why a file did not open.
static bool is_wanted(const sst_verdict *verdict, const sst_finding *finding)
{
    return sst_is_fault_of_call(finding->rule) ||
           (verdict->unreadable && finding->severity == SST_ERROR) ||
           sst_settings_allow(verdict->settings, finding->rule);
}

static void keep(sst_verdict *verdict, sst_finding finding)
{
    sst_arena mark = verdict->arena;
    const char *file = sst_file_absolute(&verdict->arena, finding.file);
    const char *authored = authored_path_of(verdict, &finding);
    uint64_t identity = identity_of(&finding, file, authored);

    // The faults of the first composition come before there is a stage to find their specs in.
    uint64_t as_placed = identity_of(&finding, file, finding.path);
    if (!is_wanted(verdict, &finding) || sst_map_get(&verdict->seen, as_placed, 0).number ||
        sst_map_get(&verdict->seen, identity, 0).number) {
        sst_arena_rewind(&verdict->arena, mark);
        return;
    }
    sst_map_at(&verdict->seen, identity, 0)->number = true;

    // A program's missing source is a missing file too, and is said once.
    uint64_t place =
        sst_hash_pair(sst_key_of_text(file), sst_hash_pair(finding.line, finding.column)) | 1;
    if (finding.rule == sst_rule_program_source.name && finding.line) {
        sst_map_at(&verdict->reported, place, SOURCE_OF_PROGRAM)->number = 1;
    } else if (sst_equal(finding.rule, "usd/missing-file") &&
               sst_map_get(&verdict->reported, place, SOURCE_OF_PROGRAM).number) {
        return;
    }

    // The reader of text reports these two, and knows nothing of cures.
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

    const char *selection = NULL;
    if (verdict->find_selection) {
        selection = verdict->find_selection(verdict->selection_user, finding.path, &verdict->arena);
    }
    sst_names authors = authors_of(verdict, finding.path);
    SST_PUSH(&verdict->findings,
             (sst_kept_finding){finding, selection, authored, identity, authors});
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
        sst_word *gravest =
            sst_map_at(&verdict->reported, sst_key_of_text(finding->path), PROPERTY);
        bool heard = sst_settings_allow(verdict->settings, finding->rule);
        gravest->number = SST_MAX(gravest->number, 1U + (heard ? finding->severity : SST_INFO));
    }
    keep(verdict, *finding);
}

// Gives another folder's finding the severity of the entry that adopts its rule, if one does. False
// where the finding is to be dropped: the entry's function replaces it, or its profile is off.
static bool adopt(const sst_verdict *verdict, sst_finding *finding)
{
    for (const sst_rule_table *const *table = sst_rule_tables; *table; table++) {
        for (const sst_check_rule *entry = (*table)->rules;
             entry < (*table)->rules + (*table)->count; entry++) {
            if (entry->adopts && entry->adopts->name == finding->rule) {
                // The reader itself decides how grave a missing separator is.
                if (entry->adopts != &sst_rule_missing_separator) {
                    finding->severity = entry->rule.severity;
                }
                return (!entry->check || entry->prompts) &&
                       sst_settings_have(verdict->settings, *table);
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

// Whether a finding only follows from physics that a missing file, or a variant, leaves out.
static bool is_of_absent_physics(const sst_verdict *verdict, const sst_finding *finding)
{
    if (verdict->broken && finding->rule == sst_rule_physics_target.name) {
        return true;
    }
    const sst_stage *stage = verdict->stage;
    return stage && sst_starts_with(finding->rule, "physics/") &&
           sst_is_physics_switched_off(stage, sst_path_parse(stage->context, finding->path, NULL));
}

static void hear_other(void *user, const sst_finding *heard)
{
    sst_verdict *verdict = user;
    if (is_lack(heard->rule)) {
        sst_verdict_lacks(verdict, heard->rule, heard->path);
    }

    uint64_t gravest =
        sst_map_get(&verdict->reported, sst_key_of_text(heard->path), PROPERTY).number;
    bool has_finding = gravest > 0;
    bool has_error = gravest > SST_ERROR;
    sst_finding finding = *heard;
    if (heard->severity == SST_ERROR) {
        // `run` refuses this, so no table softens it, and only another error stands in for it.
        if (!has_error) {
            keep(verdict, finding);
        }
    } else if (adopt(verdict, &finding) && !has_finding && !is_of_absent_physics(verdict, heard)) {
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
    sst_map_free(&verdict->reported);
    sst_arena_free(&verdict->arena);
    *verdict = (sst_verdict){.file = verdict->file, .settings = verdict->settings};
}
