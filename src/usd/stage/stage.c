// Opening and closing a stage, and finding one's way in it.
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/compose/compose.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    const char *text;
    const sst_path *prim;
    sst_name set, variant;
} selection;

sst_open_options sst_open_defaults(void)
{
    return (sst_open_options){0};
}

static bool bad_option(const sst_stage *stage, const char *text, const char *problem)
{
    sst_report(&stage->context->findings, &sst_rule_bad_option, (sst_location){0}, NULL, "'%s' %s",
               text, problem);
    return false;
}

// prim `:` set `=` variant
static bool read_selection(const sst_stage *stage, const char *text, selection *it)
{
    sst_context *context = stage->context;
    const char *colon = sst_path_scan(context, text, NULL, &it->prim);
    const char *equals = colon && *colon == ':' ? strchr(colon, '=') : NULL;
    if (!equals || it->prim->kind != SST_PATH_PRIM || it->prim->in_variant) {
        return bad_option(stage, text, "is not a selection of the form /Prim:set=variant");
    }
    it->text = text;
    it->set = sst_intern_text(context->names, colon + 1, (size_t)(equals - colon - 1));
    it->variant = sst_name_of(context, equals + 1);
    return true;
}

static sst_layer *layer_of_selections(const sst_stage *stage, const selection *all, size_t count)
{
    sst_layer *layer = sst_layer_create(stage->context, "--select");
    for (const selection *it = all; it < all + count; it++) {
        sst_spec *prim = sst_layer_prim(layer, it->prim);
        sst_entry entry = {
            it->set, sst_value_of(&layer->arena, SST_TYPE_STRING, (const void *)&it->variant)};
        sst_value own = sst_dictionary_make(&layer->arena, SST_TYPE_SELECTIONS, &entry, 1);
        sst_spec_set(
            layer, prim, sst_key_variantSelection,
            sst_dictionary_over(&layer->arena, own, sst_spec_get(prim, sst_key_variantSelection)));
    }
    return layer;
}

static bool verify_selection(const sst_stage *stage, const selection *it)
{
    const sst_prim *prim = sst_stage_prim(stage, it->prim);
    for (const sst_path *above = it->prim->parent; above; above = above->parent) {
        const sst_prim *ancestor = sst_stage_prim(stage, above);
        if (ancestor && ancestor->prototype) {
            return bad_option(stage, it->text,
                              "names a prim inside an instance, which cannot differ");
        }
    }

    if (!prim || prim->opinion_count < 2) {
        return bad_option(stage, it->text, "names a prim that the stage does not have");
    }
    bool has_set = false;
    for (size_t i = 0; i < prim->opinion_count; i++) {
        const sst_spec *set = sst_spec_find(prim->opinions[i].spec, SST_VARIANT_SETS, it->set);
        if (set && (!*it->variant || sst_spec_find(set, SST_CHILDREN, it->variant))) {
            return true;
        }
        has_set |= set != NULL;
    }
    return bad_option(stage, it->text,
                      has_set ? "names a variant that the set does not have"
                              : "names a variant set that the prim does not have");
}

static bool read_load_rule(const sst_stage *stage, const char *text, sst_load_rule *rule)
{
    rule->load = *text != '-';
    rule->prim = sst_path_parse(stage->context, text + !rule->load, NULL);
    return (rule->prim && rule->prim->kind <= SST_PATH_PRIM && !rule->prim->in_variant) ||
           bad_option(stage, text, "is not a load rule of the form /Prim or -/Prim");
}

static bool verify_load_rule(const sst_stage *stage, const char *text, const sst_load_rule *rule)
{
    const sst_path *nearest = rule->prim;
    while (!sst_stage_prim(stage, nearest)) {
        nearest = nearest->parent;
    }
    return nearest == rule->prim || sst_stage_prim(stage, nearest)->unloaded ||
           bad_option(stage, text, "names a prim that the stage does not have");
}

// A selection inside an instance is heard only once that is an instance no more.
static void open_instances(sst_layer *overrides, sst_paths instances)
{
    const uint8_t no = false;
    for (size_t i = 0; i < instances.count; i++) {
        sst_spec_set(overrides, sst_layer_prim(overrides, instances.items[i]), sst_key_instanceable,
                     sst_value_of(&overrides->arena, SST_TYPE_BOOL, &no));
    }
}

void sst_stage_enrol(sst_stage *stage, sst_prim *prim)
{
    prim->number = (uint32_t)stage->by_path.count;
    sst_map_at(&stage->by_path, SST_KEY(prim->path), 0)->pointer = prim;
}

// SST_ERROR_INPUT, with no root prim, where a limit stopped it.
static sst_status compose(sst_stage *stage, const sst_open_options *options, sst_paths instances)
{
    selection *selections = SST_NEW(&stage->arena, selection, options->selection_count);
    sst_load_rule *rules = SST_NEW(&stage->arena, sst_load_rule, options->load_rule_count);
    bool fine = true;
    for (size_t i = 0; i < options->selection_count; i++) {
        fine &= read_selection(stage, options->selections[i], &selections[i]);
    }

    for (size_t i = 0; i < options->load_rule_count; i++) {
        fine &= read_load_rule(stage, options->load_rules[i], &rules[i]);
    }
    if (!fine) {
        return SST_ERROR_ARGUMENT;
    }

    sst_composition composition = {
        .stage = stage, .load_rules = rules, .load_rule_count = options->load_rule_count};
    sst_layer *overrides = options->selection_count || instances.count
                               ? layer_of_selections(stage, selections, options->selection_count)
                               : NULL;
    open_instances(overrides, instances);
    if (!sst_compose(&composition, sst_stack_for_stage(stage, overrides))) {
        stage->root = NULL;
        return SST_ERROR_INPUT;
    }

    stage->expanded = true;
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        sst_stage_enrol(stage, (sst_prim *)prim);
        stage->expanded &= !prim->prototype;
    }

    if (stage->source) {
        return SST_OK;
    }

    // After a composition error, a prim may be missing through no fault of the options.
    if (stage->context->findings.errors) {
        return SST_ERROR_INPUT;
    }

    for (size_t i = 0; i < options->selection_count; i++) {
        fine &= verify_selection(stage, &selections[i]);
    }
    for (size_t i = 0; i < options->load_rule_count; i++) {
        fine &= verify_load_rule(stage, options->load_rules[i], &rules[i]);
    }
    return fine ? SST_OK : SST_ERROR_ARGUMENT;
}

static const char *const *keep_texts(sst_arena *arena, const char *const *texts, size_t count)
{
    const char **kept = SST_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        kept[i] = sst_arena_format(arena, "%s", texts[i]);
    }
    return kept;
}

// The caller's strings need not outlive the call that opens a stage.
static sst_open_options keep_options(sst_arena *arena, sst_open_options options)
{
    options.library = options.library ? sst_file_absolute(arena, options.library) : NULL;
    options.selections = keep_texts(arena, options.selections, options.selection_count);
    options.load_rules = keep_texts(arena, options.load_rules, options.load_rule_count);
    options.schemas = keep_texts(arena, options.schemas, options.schema_count);
    return options;
}

sst_status sst_stage_open(const char *file, const sst_open_options *options, sst_stage **stage)
{
    return sst_stage_open_through(file, options, (sst_file_reader){0}, stage);
}

sst_status sst_stage_open_through(const char *file, const sst_open_options *options,
                                  sst_file_reader reader, sst_stage **stage)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    sst_stage *made = sst_allocate(1, sizeof *made);
    made->context = sst_context_create(given.sink, given.threads);
    made->assets = sst_assets_create(made->context, file, given.library);
    made->assets->reader = reader;
    made->options = keep_options(&made->arena, given);
    sst_assets_add_schemas(made->assets, &given);
    made->stacks = sst_stacks_create();
    made->schemas = sst_schemas_create(made->context);
    made->mappings = sst_interner_create();
    made->keep_going = given.keep_going;
    made->context->loose_separators = given.loose_separators;
    sst_status status = SST_OK;
    for (size_t i = 0; i < given.schema_count && !status; i++) {
        status = sst_schemas_load(made->schemas, given.schemas[i]);
    }

    status = status ? status : sst_assets_open_root(made->assets, &made->root_layer);
    status = status ? status : compose(made, &given, (sst_paths){0});
    sst_findings_flush(&made->context->findings);
    bool usable = !status || (status == SST_ERROR_INPUT && given.keep_going && made->root);
    *stage = usable ? made : NULL;
    sst_stage_close(usable ? NULL : made);
    return status;
}

sst_stage *sst_stage_recompose(const sst_stage *source, const sst_open_options *options,
                               const sst_path *const *instances, size_t instance_count)
{
    sst_stage *made = sst_allocate(1, sizeof *made);
    *made = (sst_stage){.source = source,
                        .context = source->context,
                        .root_layer = source->root_layer,
                        .assets = source->assets,
                        .schemas = source->schemas,
                        .options = source->options,
                        .stacks = sst_stacks_create(),
                        .mappings = sst_interner_create()};
    if (compose(made, options, (sst_paths){instances, instance_count})) {
        sst_stage_close(made);
        return NULL;
    }
    return made;
}

void sst_stage_close(sst_stage *stage)
{
    if (stage) {
        sst_map_free(&stage->by_path);
        sst_arena_free(&stage->arena);
        sst_interner_destroy(stage->mappings);
        sst_stacks_destroy(stage->stacks);
        if (!stage->source) {
            sst_schemas_destroy(stage->schemas);
            sst_assets_destroy(stage->assets);
            sst_context_destroy(stage->context);
        }
        free(stage);
    }
}

const sst_prim *sst_stage_prim(const sst_stage *stage, const sst_path *path)
{
    return path ? sst_map_get(&stage->by_path, SST_KEY(path), 0).constant : NULL;
}

const sst_prim *sst_prim_walk(const sst_prim *prim, const sst_prim *top, bool descend)
{
    if (descend && prim->first_child) {
        return prim->first_child;
    }
    while (prim != top && !prim->next) {
        prim = prim->parent;
    }
    return prim == top ? NULL : prim->next;
}

sst_value sst_stage_metadata(const sst_stage *stage, const char *key, sst_location *where)
{
    if (where) {
        *where = sst_layer_metadata_at(stage->root_layer, key);
    }
    return sst_layer_metadata(stage->root_layer, key);
}

sst_location sst_prim_location(const sst_prim *prim, const char *property)
{
    sst_location declared = {0};

    // Where a value or targets are given says more than where the property is only declared.
    for (sst_cursor at = sst_cursor_for(prim, property); property && sst_cursor_next(&at);) {
        for (const sst_field *field = at.spec->fields; field; field = field->next) {
            if (sst_is_value_key(field->key)) {
                return sst_layer_at(at.opinion->layer, field->offset);
            }
        }
        declared = declared.source ? declared : sst_layer_at(at.opinion->layer, at.spec->offset);
    }

    for (size_t i = 0; i < prim->opinion_count && !declared.source; i++) {
        const sst_opinion *it = &prim->opinions[i];
        if (it->spec->specifier != SST_OVER || i + 1 == prim->opinion_count) {
            declared = sst_layer_at(it->layer, it->spec->offset);
        }
    }
    return declared.source ? declared : sst_layer_at(prim->stage->root_layer, 0);
}

void sst_prim_report(const sst_prim *prim, const char *property, const sst_rule *rule,
                     const char *format, ...)
{
    sst_text path = {0};
    sst_path_print(&path, prim->path);
    sst_text_format(&path, "%s%s", property ? "." : "", property ? property : "");
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&prim->stage->context->findings, rule, sst_prim_location(prim, property),
                path.items, format, arguments);
    va_end(arguments);
    free(path.items);
}
