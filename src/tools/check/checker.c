// Taking one stage through the tables of rules.
#include "tools/check/checker.h"

#include "base/parallel.h"
#include "tools/check/rules.h"
#include "usd/stage/assets/assets.h"

typedef struct {
    const sst_check_rule **items;
    size_t count;
} rule_list;

typedef enum { BEFORE_PHYSICS, AFTER_PHYSICS, PHASES } check_phase;

// The rules for the prims that share a type and API schemas. The checker's lasting arena owns it.
typedef struct {
    rule_list of_prim[PHASES], of_properties[PHASES];
    uint64_t namespace_marks[PHASES]; // Of the properties that `of_properties` are for.
    bool physical;                    // The type or an API schema is of UsdPhysics or PhysX.
} rule_plan;

// What a costly rule found on one placement.
struct sst_rule_memo {
    struct sst_rule_memo *next;
    sst_location where;
    const char *rest; // Of the path, after the prim's own.
    const char *message;
};

// The kinds of key in `now.indices`.
enum { AS_BODY, AS_JOINT };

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
        struct sst_rule_memo memo = {
            *checker->recording, where,
            sst_arena_format(arena, "%s", path + strlen(sst_prim_path(checker->recorded))),
            sst_arena_format(arena, "%s", message)};
        *checker->recording = sst_arena_copy(arena, &memo, sizeof memo);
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
    if (property) {
        path = SST_SAY(checker, "%s.%s", path, property);
    }
    sst_location where =
        prim->parent ? sst_prim_location(prim, property) : sst_layer_at(prim->stage->root_layer, 0);

    va_list arguments;
    va_start(arguments, format);
    report_list(checker, where, path, format, arguments);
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
    sst_offer_in(checker, layer, spec, kind, text);
}

bool sst_offer_in(sst_checker *checker, const sst_layer *layer, const sst_spec *spec,
                  sst_cure_kind kind, const char *text)
{
    // Neither a member of a package nor a file of another format can be cured.
    const sst_asset *origin = sst_assets_origin(checker->now.stage->assets, layer);
    if (!origin || origin->package || sst_layer_is_imported(layer)) {
        return false;
    }

    // Each cure is offered once.
    if (sst_map_add(&checker->memory, SST_KEY(spec), sst_hash_bytes(text, strlen(text)))) {
        sst_arena *arena = &checker->verdict->arena;
        const char *path = sst_check_path(checker, sst_spec_path(checker->context, spec));
        SST_PUSH(&checker->verdict->cures,
                 (sst_cure){kind, sst_arena_format(arena, "%s", origin->path),
                            sst_arena_format(arena, "%s", path),
                            sst_arena_format(arena, "%s", text)});
    }
    return true;
}

// The rules that the settings choose for a prim. The phase matters only for prims and properties.
static rule_list rules_for(sst_checker *checker, const sst_prim *prim, sst_scope scope,
                           check_phase phase)
{
    SST_VECTOR(const sst_check_rule *) found = {0};
    for (const sst_rule_table *const *table = sst_rule_tables; *table; table++) {
        bool due = scope > SST_ON_PROPERTY || (*table)->after_physics == (phase == AFTER_PHYSICS);
        if (!due || !sst_settings_have(checker->settings, *table)) {
            continue;
        }

        for (const sst_check_rule *entry = (*table)->rules;
             entry < (*table)->rules + (*table)->count; entry++) {
            if ((entry->check || entry->check_asset) && entry->scope == scope &&
                (!entry->schema || sst_prim_fits(prim, entry->schema)) &&
                (entry->prompts ||
                 sst_settings_allow(checker->settings, sst_rule_of(entry).name))) {
                SST_PUSH(&found, entry);
            }
        }
    }

    rule_list kept = {(const sst_check_rule **)SST_KEEP(&checker->lasting, &found), found.count};
    free((void *)found.items);
    return kept;
}

// A namespace's mark is made from its first three letters. A shorter prefix fits any namespace.
static uint64_t namespaces_of(const sst_check_rule *rule)
{
    return rule->prefix && strlen(rule->prefix) >= 3 ? sst_namespace_mark(rule->prefix)
                                                     : UINT64_MAX;
}

static rule_plan make_plan(sst_checker *checker, const sst_prim *prim)
{
    rule_plan plan = {.physical = sst_starts_with(prim->type_name, "Phys")};
    for (check_phase phase = BEFORE_PHYSICS; phase < PHASES; phase++) {
        plan.of_prim[phase] = rules_for(checker, prim, SST_ON_PRIM, phase);
        plan.of_properties[phase] = rules_for(checker, prim, SST_ON_PROPERTY, phase);
        for (size_t i = 0; i < plan.of_properties[phase].count; i++) {
            plan.namespace_marks[phase] |= namespaces_of(plan.of_properties[phase].items[i]);
        }
    }

    sst_names schemas = sst_prim_schemas(prim);
    for (size_t i = 0; i < schemas.count; i++) {
        plan.physical |= sst_starts_with(schemas.items[i], "Phys");
    }
    return plan;
}

static const rule_plan *plan_for(sst_checker *checker, const sst_prim *prim)
{
    sst_word *known = sst_map_at(&checker->plans, SST_KEY(prim->definition), 0);
    if (!known->constant) {
        rule_plan plan = make_plan(checker, prim);
        known->constant = sst_arena_copy(&checker->lasting, &plan, sizeof plan);
    }
    return known->constant;
}

// A key that is the same for prims that differ only in where they are placed.
static uint64_t content_key(const sst_prim *prim)
{
    uint64_t key = sst_hash_pair(SST_KEY(prim->definition), SST_KEY(prim->clips));
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        const sst_spec *property = sst_spec_first(opinion->spec, SST_PROPERTIES);
        while (property && sst_starts_with(property->name, "xformOp")) {
            property = property->next;
        }
        if (property || sst_spec_first(opinion->spec, SST_CHILDREN)) {
            key = sst_hash_pair(key, SST_KEY(opinion->spec));
        }
    }
    return key;
}

// Runs a costly rule on the first prim with some content, and repeats its findings on the others.
static void run_once(sst_checker *checker, const sst_prim *prim, uint64_t key)
{
    sst_word *known = sst_map_at(&checker->recordings, SST_KEY(checker->rule), key);
    if (known->pointer) {
        for (const struct sst_rule_memo *memo = *(struct sst_rule_memo **)known->pointer; memo;
             memo = memo->next) {
            report(checker, memo->where, SST_SAY(checker, "%s%s", sst_prim_path(prim), memo->rest),
                   memo->message);
        }
        return;
    }

    checker->recording = SST_NEW(&checker->lasting, struct sst_rule_memo *, 1);
    known->pointer = (void *)checker->recording;
    checker->recorded = prim;
    checker->rule->check(checker, prim);
    checker->recording = NULL;
}

static void check_property(sst_checker *checker, const sst_prim *prim, sst_name name,
                           rule_list rules)
{
    sst_cursor at = sst_cursor_at(prim, name);
    if (!sst_cursor_next(&at)) {
        return;
    }

    checker->property = at.property;
    checker->spec = at.spec;
    checker->declared = sst_prim_declaration(prim, at.property);
    bool custom_data = checker->declared && sst_spec_field(checker->declared, sst_key_customData);
    do {
        custom_data |= sst_spec_field(at.spec, sst_key_customData) != NULL;
    } while (sst_cursor_next(&at));

    for (size_t i = 0; i < rules.count; i++) {
        const sst_check_rule *rule = rules.items[i];
        bool applies = rule->prefix ? sst_starts_with(at.property, rule->prefix)
                                    : custom_data || !rule->with_custom_data;
        if (applies) {
            checker->rule = rule;
            rule->check(checker, prim);
        }
    }
}

static void check_prim(sst_checker *checker, const sst_prim *prim, check_phase phase)
{
    const rule_plan *plan = plan_for(checker, prim);
    bool has_properties = prim->namespace_marks & plan->namespace_marks[phase];
    if (!plan->of_prim[phase].count && !has_properties) {
        return;
    }

    sst_arena mark = checker->arena;
    checker->properties = sst_prim_properties(prim, &checker->arena);
    uint64_t key = 0;
    for (size_t i = 0; i < plan->of_prim[phase].count; i++) {
        checker->rule = plan->of_prim[phase].items[i];
        if (!checker->rule->costly) {
            checker->rule->check(checker, prim);
            continue;
        }
        if (!key) {
            key = content_key(prim);
        }
        run_once(checker, prim, key);
    }

    for (size_t i = 0; has_properties && i < checker->properties.count; i++) {
        check_property(checker, prim, checker->properties.items[i], plan->of_properties[phase]);
    }
    sst_arena_rewind(&checker->arena, mark);
}

static void check_root(sst_checker *checker, sst_scope scope)
{
    const sst_prim *root = checker->now.stage->root;
    rule_list rules = rules_for(checker, root, scope, AFTER_PHYSICS);
    size_t calls = scope == SST_ON_LAYER ? checker->layers.count : 1;
    for (size_t i = 0; i < rules.count; i++) {
        checker->rule = rules.items[i];
        for (size_t k = 0; k < calls; k++) {
            sst_arena mark = checker->arena;
            checker->layer = scope == SST_ON_LAYER ? checker->layers.items[k].layer : NULL;
            checker->rule->check(checker, root);
            sst_arena_rewind(&checker->arena, mark);
        }
    }
}

typedef struct {
    sst_checker *checker;
    rule_list rules;
} asset_rules;

static sst_name visit_asset(void *user, const sst_asset_use *use)
{
    const asset_rules *asset_check = user;
    sst_checker *checker = asset_check->checker;
    bool counts = !use->is_deletion && sst_check_heeds(checker, use->spec);
    for (size_t i = 0; counts && i < asset_check->rules.count; i++) {
        sst_arena mark = checker->arena;
        checker->rule = asset_check->rules.items[i];
        checker->rule->check_asset(checker, use);
        sst_arena_rewind(&checker->arena, mark);
    }
    return use->path;
}

static void check_assets(sst_checker *checker)
{
    asset_rules asset_check = {
        checker, rules_for(checker, checker->now.stage->root, SST_ON_ASSET, AFTER_PHYSICS)};
    for (size_t i = 0; asset_check.rules.count && i < checker->layers.count; i++) {
        checker->layer = checker->layers.items[i].layer;
        sst_layer_visit_assets((sst_layer *)checker->layer, visit_asset, &asset_check);
    }
}

static void note_index(sst_checker *checker, sst_label label, uint64_t role, size_t index)
{
    if (!label.path) {
        return;
    }
    const sst_prim *prim =
        sst_check_prim_at(checker, sst_path_parse(checker->context, label.path, NULL));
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

static void read_physics(sst_checker *checker)
{
    sst_physics *physics = checker->now.physics =
        sst_physics_borrow_to_run(checker->now.stage, &(sst_departures){0});
    if (!physics) {
        return;
    }

    const sst_scene *scene = &physics->scene;
    if (!checker->cooked) {
        checker->cooked = sst_physics_create(scene->up, (sst_sink){0});
        sst_physics_share_cooking(checker->cooked, physics);
    } else {
        sst_physics_share_cooking(physics, checker->cooked);
    }

    // Decomposing a mesh takes seconds, and its hull is near enough to judge a mass by.
    checker->now.concave = SST_NEW(&checker->now.arena, bool, scene->collider_count);
    for (size_t i = 0; i < scene->collider_count; i++) {
        sst_approximation *how = &sst_physics_edit_collider(physics, (int)i)->approximation;
        if (*how == SST_DECOMPOSITION || *how == SST_DISTANCE_FIELD) {
            checker->now.concave[i] = true;
            *how = SST_CONVEX_HULL;
        }
    }

    checker->now.assembly = sst_assemble(physics, &checker->now.arena);
    for (size_t i = 0; i < scene->body_count; i++) {
        note_index(checker, scene->bodies[i].label, AS_BODY, i);
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        note_index(checker, scene->joints[i].label, AS_JOINT, i);
    }
}

// False past the limit on prims. Each prototype is then still checked once.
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

static void check_prims(sst_checker *checker, check_phase phase)
{
    const sst_prim *root = checker->now.stage->root;
    for (const sst_prim *prim = sst_scene_walk(root, root); prim;
         prim = sst_scene_walk(prim, root)) {
        check_prim(checker, prim, phase);
    }
}

// Reading the physics is half of the work, and most rules need none of it. So one thread reads it
// while another runs those rules.
static void share_work(void *user, size_t index, unsigned worker)
{
    (void)worker;
    sst_checker *checker = user;
    const sst_prim *root = checker->now.stage->root;
    if (index == 0) {
        read_physics(checker);
        return;
    }

    // The reader of physics needs each prim's path as text too, and each is made only once.
    for (const sst_prim *prim = root; prim; prim = sst_scene_walk(prim, root)) {
        sst_prim_path(prim);
    }
    check_prims(checker, BEFORE_PHYSICS);
}

void sst_check_composed(sst_checker *checker, sst_stage *stage, bool broken)
{
    checker->verdict->stage = stage;
    checker->verdict->broken = broken;
    flush(checker);
    checker->now =
        (sst_composed){.stage = stage, .broken = broken, .transforms.time = checker->units.start};

    const sst_prim *root = stage->root;
    const sst_prim *first_physical = root;
    while (first_physical && !plan_for(checker, first_physical)->physical) {
        first_physical = sst_scene_walk(first_physical, root);
    }

    if (expand(checker, stage) && first_physical) {
        enum { FEWEST_PRIMS_TO_SHARE = 2000 };
        bool is_small = stage->by_path.count < FEWEST_PRIMS_TO_SHARE;
        sst_parallel_for(is_small ? 1 : checker->context->threads, 2, share_work, checker);
    } else {
        check_prims(checker, BEFORE_PHYSICS);
    }

    check_prims(checker, AFTER_PHYSICS);
    check_root(checker, SST_ON_SCENE);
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
    sst_physics_destroy(checker->cooked);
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
        // The settings may have hidden the only findings that say why, so open the file again.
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
    checker.findings.by_path = stage->context->findings.by_path = verdict->by_spec;

    sst_check_composed(&checker, stage, status != SST_OK);
    sst_check_note_variants(&checker, stage);
    if (verdict->settings->all_variants) {
        sst_check_variants(&checker, &given);
    }

    sst_check_reach_layers(&checker);
    if (!is_schema_plugin(stage)) {
        sst_check_note_lacks(&checker);
        check_root(&checker, SST_ON_STAGE);
    }

    check_root(&checker, SST_ON_LAYER);
    check_assets(&checker);

    flush(&checker);
    free_checker(&checker);
    sst_stage_close(stage);
}
