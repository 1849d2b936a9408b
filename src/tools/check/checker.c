// Taking one stage through the tables.
#include "tools/check/checker.h"

#include "base/parallel.h"
#include "tools/check/rules.h"
#include "usd/stage/assets/assets.h"

typedef struct {
    const sst_check_rule **items;
    size_t count;
} rule_list;

// The rules for the prims that share a type and API schemas.
typedef struct {
    rule_list of_prim[2], of_properties[2]; // Before the physics is read, and after.
    uint64_t namespace_marks[2];            // Of the properties that those rules are for.
    bool physical;
} plan;

// What a costly rule found on one placement.
struct sst_rule_memo {
    struct sst_rule_memo *next;
    sst_location where;
    const char *rest; // Of the path, after the prim's own.
    const char *message;
};

enum { AS_BODY, AS_JOINT, IN_ORDER };

static void report(sst_checker *checker, sst_location where, const char *path, const char *message)
{
    sst_rule rule = sst_rule_of(checker->rule);

    // A name such as "simready/VG.002" holds its standard's code, which leads the message.
    const char *code = sst_file_name(rule.name);
    int length = *code >= 'A' && *code <= 'Z' ? (int)strcspn(code, "-") : 0;
    sst_report(&checker->findings, &rule, where, path, "%.*s%s%s", length, code, length ? ": " : "",
               message);
    if (checker->recording) {
        sst_arena *arena = &checker->lasting;
        struct sst_rule_memo made = {
            *checker->recording, where,
            sst_arena_format(arena, "%s", path + strlen(sst_prim_path(checker->recorded))),
            sst_arena_format(arena, "%s", message)};
        *checker->recording = sst_arena_copy(arena, &made, sizeof made);
    }
}

static void report_list(sst_checker *checker, sst_location where, const char *path,
                        const char *format, va_list arguments)
{
    sst_text message = {0};
    sst_text_vformat(&message, format, arguments);
    report(checker, where, path, sst_text_string(&message));
    free(message.items);
}

void sst_fault_at(sst_checker *checker, sst_location where, const char *path, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_list(checker, where, path, format, arguments);
    va_end(arguments);
}

void sst_fault(sst_checker *checker, const sst_prim *prim, const char *property, const char *format,
               ...)
{
    const char *path = sst_prim_path(prim);
    va_list arguments;
    va_start(arguments, format);
    report_list(checker,
                prim->parent ? sst_prim_location(prim, property)
                             : sst_layer_at(prim->stage->root_layer, 0),
                property ? SST_SAY(checker, "%s.%s", path, property) : path, format, arguments);
    va_end(arguments);
}

void sst_fault_at_use(sst_checker *checker, const sst_asset_use *use, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_list(checker, sst_layer_at(checker->layer, use->offset),
                sst_check_spec_path(checker, use->spec), format, arguments);
    va_end(arguments);
}

void sst_offer(sst_checker *checker, const sst_prim *prim, const char *property, sst_cure_kind kind,
               const char *text)
{
    const sst_layer *layer = prim->stage->root_layer;
    const sst_spec *spec = layer->root;
    if (property) {
        sst_cursor at = sst_check_source(prim, property);
        if (!at.spec) {
            return;
        }
        layer = at.opinion->layer;
        spec = kind == SST_CURE_RETYPE || kind == SST_CURE_ADD_AFTER ? at.spec : at.spec->parent;
    }

    const sst_asset *origin = sst_assets_origin(prim->stage->assets, layer);
    if (origin && !origin->package && layer->encoding == SST_USDA &&
        sst_map_add(&checker->memory, SST_KEY(spec), sst_hash_bytes(text, strlen(text)))) {
        sst_arena *arena = &checker->verdict->arena;
        const char *path = sst_check_path(checker, sst_spec_path(checker->context, spec));
        SST_PUSH(&checker->verdict->cures,
                 (sst_cure){kind, sst_arena_format(arena, "%s", origin->path),
                            sst_arena_format(arena, "%s", path),
                            sst_arena_format(arena, "%s", text)});
    }
}

static rule_list rules_for(sst_checker *checker, const sst_prim *prim, sst_scope scope, bool late)
{
    SST_VECTOR(const sst_check_rule *) found = {0};
    for (const sst_rule_table *const *table = sst_rule_tables; *table; table++) {
        bool due = scope > SST_ON_PROPERTY || (*table)->after_physics == late;
        size_t count = due && sst_settings_have(checker->settings, *table) ? (*table)->count : 0;
        for (const sst_check_rule *it = (*table)->rules; it < (*table)->rules + count; it++) {
            if ((it->judge || it->judge_asset) && it->scope == scope &&
                (!it->schema || sst_prim_fits(prim, it->schema)) &&
                (it->prompts || sst_settings_allow(checker->settings, sst_rule_of(it).name))) {
                SST_PUSH(&found, it);
            }
        }
    }
    rule_list kept = {(const sst_check_rule **)SST_KEEP(&checker->lasting, &found), found.count};
    free((void *)found.items);
    return kept;
}

static uint64_t namespaces_of(const sst_check_rule *rule)
{
    return rule->prefix && strlen(rule->prefix) >= 3 ? sst_namespace_mark(rule->prefix)
                                                     : UINT64_MAX;
}

static const plan *plan_for(sst_checker *checker, const sst_prim *prim)
{
    sst_word *known = sst_map_at(&checker->plans, SST_KEY(prim->definition), 0);
    if (!known->constant) {
        plan made = {{rules_for(checker, prim, SST_ON_PRIM, false),
                      rules_for(checker, prim, SST_ON_PRIM, true)},
                     {rules_for(checker, prim, SST_ON_PROPERTY, false),
                      rules_for(checker, prim, SST_ON_PROPERTY, true)},
                     .physical = sst_starts_with(prim->type_name, "Phys")};
        for (size_t late = 0; late < 2; late++) {
            for (size_t i = 0; i < made.of_properties[late].count; i++) {
                made.namespace_marks[late] |= namespaces_of(made.of_properties[late].items[i]);
            }
        }

        sst_names schemas = sst_prim_schemas(prim);
        for (size_t i = 0; i < schemas.count; i++) {
            made.physical |= sst_starts_with(schemas.items[i], "Phys");
        }
        known->constant = sst_arena_copy(&checker->lasting, &made, sizeof made);
    }
    return known->constant;
}

// The same for prims that differ only in where they are placed.
static uint64_t content_key(const sst_prim *prim)
{
    uint64_t key = sst_hash_pair(SST_KEY(prim->definition), SST_KEY(prim->clips));
    for (const sst_opinion *it = prim->opinions; it < prim->opinions + prim->opinion_count; it++) {
        const sst_spec *property = sst_spec_first(it->spec, SST_PROPERTIES);
        while (property && sst_starts_with(property->name, "xformOp")) {
            property = property->next;
        }
        if (property || sst_spec_first(it->spec, SST_CHILDREN)) {
            key = sst_hash_pair(key, SST_KEY(it->spec));
        }
    }
    return key;
}

static void judge_once(sst_checker *checker, const sst_prim *prim, uint64_t key)
{
    sst_word *known = sst_map_at(&checker->recordings, SST_KEY(checker->rule), key);
    if (known->pointer) {
        for (const struct sst_rule_memo *it = *(struct sst_rule_memo **)known->pointer; it;
             it = it->next) {
            report(checker, it->where, SST_SAY(checker, "%s%s", sst_prim_path(prim), it->rest),
                   it->message);
        }
        return;
    }

    checker->recording = SST_NEW(&checker->lasting, struct sst_rule_memo *, 1);
    known->pointer = (void *)checker->recording;
    checker->recorded = prim;
    checker->rule->judge(checker, prim);
    checker->recording = NULL;
}

static void judge_prim(sst_checker *checker, const sst_prim *prim, bool late)
{
    const plan *rules = plan_for(checker, prim);
    bool has_properties = prim->namespace_marks & rules->namespace_marks[late];
    if (!rules->of_prim[late].count && !has_properties) {
        return;
    }

    sst_arena mark = checker->arena;
    checker->properties = sst_prim_properties(prim, &checker->arena);
    uint64_t key = 0;
    for (size_t i = 0; i < rules->of_prim[late].count; i++) {
        checker->rule = rules->of_prim[late].items[i];
        if (checker->rule->costly) {
            key = key ? key : content_key(prim);
            judge_once(checker, prim, key);
        } else {
            checker->rule->judge(checker, prim);
        }
    }

    size_t properties = has_properties ? checker->properties.count : 0;
    for (size_t i = 0; i < properties; i++) {
        sst_cursor at = sst_cursor_at(prim, checker->properties.items[i]);
        if (!sst_cursor_next(&at)) {
            continue;
        }

        checker->property = at.property;
        checker->spec = at.spec;
        checker->declared = sst_prim_declaration(prim, at.property);
        bool custom_data =
            checker->declared && sst_spec_field(checker->declared, sst_key_customData);
        do {
            custom_data |= sst_spec_field(at.spec, sst_key_customData) != NULL;
        } while (sst_cursor_next(&at));
        for (size_t k = 0; k < rules->of_properties[late].count; k++) {
            const sst_check_rule *rule = checker->rule = rules->of_properties[late].items[k];
            if (rule->prefix ? sst_starts_with(at.property, rule->prefix)
                             : custom_data || !rule->with_custom_data) {
                rule->judge(checker, prim);
            }
        }
    }
    sst_arena_rewind(&checker->arena, mark);
}

static void judge_root(sst_checker *checker, sst_scope scope)
{
    const sst_prim *root = checker->now.stage->root;
    rule_list rules = rules_for(checker, root, scope, true);
    for (size_t i = 0; i < rules.count; i++) {
        checker->rule = rules.items[i];
        for (size_t k = 0; k < (scope == SST_ON_LAYER ? checker->layers.count : 1); k++) {
            sst_arena mark = checker->arena;
            checker->layer = scope == SST_ON_LAYER ? checker->layers.items[k].layer : NULL;
            checker->rule->judge(checker, root);
            sst_arena_rewind(&checker->arena, mark);
        }
    }
}

typedef struct {
    sst_checker *checker;
    rule_list rules;
} asset_judges;

static sst_name judge_asset(void *user, const sst_asset_use *use)
{
    const asset_judges *judges = user;
    sst_checker *checker = judges->checker;
    bool counts = !use->is_deletion && sst_check_heeds(checker, use->spec);
    for (size_t i = 0; counts && i < judges->rules.count; i++) {
        sst_arena mark = checker->arena;
        checker->rule = judges->rules.items[i];
        checker->rule->judge_asset(checker, use);
        sst_arena_rewind(&checker->arena, mark);
    }
    return use->path;
}

static void judge_assets(sst_checker *checker)
{
    asset_judges judges = {checker,
                           rules_for(checker, checker->now.stage->root, SST_ON_ASSET, true)};
    for (size_t i = 0; judges.rules.count && i < checker->layers.count; i++) {
        checker->layer = checker->layers.items[i].layer;
        sst_layer_visit_assets((sst_layer *)checker->layer, judge_asset, &judges);
    }
}

static void note_index(sst_checker *checker, sst_label label, uint64_t role, size_t index)
{
    const sst_prim *prim =
        label.path ? sst_check_prim_at(checker, sst_path_parse(checker->context, label.path, NULL))
                   : NULL;
    if (prim) {
        sst_map_at(&checker->now.indices, SST_KEY(prim), role)->number = index + 1;
    }
}

int sst_check_body(const sst_checker *checker, const sst_prim *prim)
{
    return prim ? (int)sst_map_get(&checker->now.indices, SST_KEY(prim), AS_BODY).number - 1
                : SST_NONE;
}

int sst_check_joint(const sst_checker *checker, const sst_prim *prim)
{
    return (int)sst_map_get(&checker->now.indices, SST_KEY(prim), AS_JOINT).number - 1;
}

size_t sst_check_place_in_order(const sst_checker *checker, int body)
{
    return sst_map_get(&checker->now.indices, (uint64_t)body + 1, IN_ORDER).number;
}

static void read_physics(sst_checker *checker)
{
    sst_physics *physics = checker->now.physics =
        sst_physics_borrow_to_run(checker->now.stage, false);
    if (!physics) {
        return;
    }

    const sst_scene *scene = &physics->scene;

    // Decomposing a mesh takes seconds, and its hull is near enough to judge a mass by.
    for (size_t i = 0; i < scene->collider_count; i++) {
        sst_approximation *how = &((sst_collider *)scene->colliders)[i].approximation;
        *how = *how == SST_DECOMPOSITION || *how == SST_DISTANCE_FIELD ? SST_CONVEX_HULL : *how;
    }

    checker->now.assembly = sst_assemble(physics, &checker->now.arena);
    for (size_t i = 0; i < scene->body_count; i++) {
        note_index(checker, scene->bodies[i].label, AS_BODY, i);
        sst_map_at(&checker->now.indices, (uint64_t)checker->now.assembly.order[i] + 1, IN_ORDER)
            ->number = i;
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        note_index(checker, scene->joints[i].label, AS_JOINT, i);
    }
}

// Past the limit on prims, each prototype is still judged once.
static bool expand(sst_checker *checker, sst_stage *stage)
{
    sst_findings *findings = &checker->context->findings;
    sst_sink sink = findings->sink;
    findings->sink = (sst_sink){0};
    bool expanded = sst_stage_expand_instances(stage);
    sst_findings_flush(findings);
    findings->sink = sink;
    if (!expanded) {
        sst_report(findings, &sst_rule_instances_unchecked, sst_layer_at(stage->root_layer, 0),
                   NULL,
                   "the instances stand for too many prims, so `run` refuses the stage, and its "
                   "physics and programs are not checked");
    }
    return expanded;
}

static void flush(sst_checker *checker)
{
    sst_findings_flush(&checker->findings);
    sst_findings_flush(&checker->context->findings);
}

static void judge_prims(sst_checker *checker, bool late)
{
    const sst_prim *root = checker->now.stage->root;
    for (const sst_prim *it = sst_scene_walk(root, root); it; it = sst_scene_walk(it, root)) {
        judge_prim(checker, it, late);
    }
}

// Reading the physics is half of the work, and most rules need none of it.
static void share_work(void *user, size_t index, unsigned worker)
{
    (void)worker;
    sst_checker *checker = user;
    const sst_prim *root = checker->now.stage->root;
    if (index == 0) {
        read_physics(checker);
        return;
    }
    // The reader will want these too, and each is made only once.
    for (const sst_prim *it = root; it; it = sst_scene_walk(it, root)) {
        sst_prim_path(it);
    }
    judge_prims(checker, false);
}

void sst_check_composed(sst_checker *checker, sst_stage *stage, bool broken)
{
    checker->verdict->stage = stage;
    flush(checker);
    checker->now =
        (sst_composed){.stage = stage, .broken = broken, .transforms.time = checker->units.start};
    const sst_prim *root = stage->root;
    const sst_prim *prim = root;
    while (prim && !plan_for(checker, prim)->physical) {
        prim = sst_scene_walk(prim, root);
    }

    if (expand(checker, stage) && prim) {
        enum { FEWEST_PRIMS_TO_SHARE = 2000 };
        sst_parallel_for(stage->by_path.count < FEWEST_PRIMS_TO_SHARE ? 1
                                                                      : checker->context->threads,
                         2, share_work, checker);
    } else {
        judge_prims(checker, false);
    }

    judge_prims(checker, true);
    judge_root(checker, SST_ON_SCENE);
    flush(checker);
    checker->verdict->stage = NULL;
}

void sst_composed_free(sst_composed *composed)
{
    sst_physics_destroy(composed->physics);
    sst_transforms_free(&composed->transforms);
    sst_map_free(&composed->indices);
    sst_map_free(&composed->notes);
    sst_arena_free(&composed->arena);
}

static void free_checker(sst_checker *checker)
{
    sst_composed_free(&checker->now);
    sst_findings_free(&checker->findings);
    sst_map_free(&checker->memory);
    sst_map_free(&checker->plans);
    sst_map_free(&checker->recordings);
    sst_map_free(&checker->variants_used);
    sst_arena_free(&checker->arena);
    sst_arena_free(&checker->lasting);
    free(checker->layers.items);
}

// A plug-in's layer holds only classes. It is no asset, so it needs no units or default prim.
static bool is_schema_plugin(const sst_stage *stage)
{
    const char *file = sst_assets_origin(stage->assets, stage->root_layer)->path;
    return sst_equal(sst_file_name(file), "generatedSchema.usda") &&
           !sst_scene_walk(stage->root, stage->root);
}

void sst_check_stage(sst_verdict *verdict, const sst_open_options *options)
{
    sst_open_options given = *options;
    given.sink = sst_verdict_sink(verdict);
    sst_stage *stage;
    sst_status status = sst_stage_open(verdict->file, &given, &stage);
    if (!stage) {
        // Rules that were left out may be all that says why.
        if (verdict->settings->only.count || verdict->settings->ignored.count) {
            verdict->unreadable = true;
            status = sst_stage_open(verdict->file, &given, &stage);
            sst_stage_close(stage);
        }
        verdict->status = status;
        return;
    }

    sst_checker checker = {.settings = verdict->settings,
                           .context = stage->context,
                           .units = sst_stage_units(stage),
                           .verdict = verdict};
    sst_arena_take(&checker.arena, 1); // So that rewinding keeps a chunk.
    sst_findings_init(&checker.findings, sst_verdict_own_sink(verdict));
    sst_check_composed(&checker, stage, status != SST_OK);
    sst_check_note_variants(&checker, stage);
    if (verdict->settings->all_variants) {
        sst_check_variants(&checker, &given);
    }

    sst_check_reach_layers(&checker);
    if (!is_schema_plugin(stage)) {
        sst_check_note_lacks(&checker);
        judge_root(&checker, SST_ON_STAGE);
    }

    judge_root(&checker, SST_ON_LAYER);
    judge_assets(&checker);
    flush(&checker);
    free_checker(&checker);
    sst_stage_close(stage);
}
