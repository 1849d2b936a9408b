// Opening and closing a stage, and finding its prims and the places where they were authored.
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/missing_visuals.h"
#include "usd/stage/compose/compose.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

// One of the variant selections in the options.
typedef struct {
    const char *text;
    const sst_path *prim;
    sst_name set, variant;
} selection_option;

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
static bool read_selection(const sst_stage *stage, const char *text, selection_option *selection)
{
    sst_context *context = stage->context;
    const char *colon = sst_path_scan(context, text, NULL, &selection->prim);
    const char *equals = colon && *colon == ':' ? strchr(colon, '=') : NULL;
    if (!equals || selection->prim->kind != SST_PATH_PRIM || selection->prim->in_variant) {
        return bad_option(stage, text, "is not a selection of the form /Prim:set=variant");
    }

    selection->text = text;
    selection->set = sst_intern_text(context->names, colon + 1, (size_t)(equals - colon - 1));
    selection->variant = sst_name_of(context, equals + 1);
    return true;
}

void sst_author_selection(sst_layer *layer, const sst_path *prim, sst_name set, sst_name variant)
{
    sst_spec *spec = sst_layer_prim(layer, prim);
    sst_entry entry = {set, sst_value_of(&layer->arena, SST_TYPE_STRING, (const void *)&variant)};
    sst_value own = sst_dictionary_make(&layer->arena, SST_TYPE_SELECTIONS, &entry, 1);
    sst_value others = sst_spec_get(spec, sst_key_variantSelection);
    sst_spec_set(layer, spec, sst_key_variantSelection,
                 sst_dictionary_over(&layer->arena, own, others));
}

static bool verify_selection(const sst_stage *stage, const selection_option *selection)
{
    const sst_prim *prim = sst_stage_prim(stage, selection->prim);
    for (const sst_path *above = selection->prim->parent; above; above = above->parent) {
        const sst_prim *ancestor = sst_stage_prim(stage, above);
        if (ancestor && ancestor->prototype) {
            return bad_option(stage, selection->text,
                              "names a prim inside an instance, which cannot differ");
        }
    }

    // The session layer gives the prim one opinion even where no file has the prim.
    if (!prim || prim->opinion_count < 2) {
        return bad_option(stage, selection->text, "names a prim that the stage does not have");
    }

    bool has_set = false;
    for (size_t i = 0; i < prim->opinion_count; i++) {
        const sst_spec *set =
            sst_spec_find(prim->opinions[i].spec, SST_VARIANT_SETS, selection->set);
        if (set && (!*selection->variant || sst_spec_find(set, SST_CHILDREN, selection->variant))) {
            return true;
        }
        has_set |= set != NULL;
    }
    return bad_option(stage, selection->text,
                      has_set ? "names a variant that the set does not have"
                              : "names a variant set that the prim does not have");
}

// `-`? prim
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

// The layer that holds the options' opinions, above the root layer; NULL where there are none. A
// selection inside an instance takes effect only once that prim is no longer instanceable.
static sst_layer *make_session_layer(const sst_stage *stage, const selection_option *selections,
                                     size_t count, sst_paths instances)
{
    if (!count && !instances.count) {
        return NULL;
    }

    sst_layer *layer = sst_layer_create(stage->context, "--select");
    for (size_t i = 0; i < count; i++) {
        sst_author_selection(layer, selections[i].prim, selections[i].set, selections[i].variant);
    }

    const uint8_t no = false;
    for (size_t i = 0; i < instances.count; i++) {
        sst_spec_set(layer, sst_layer_prim(layer, instances.items[i]), sst_key_instanceable,
                     sst_value_of(&layer->arena, SST_TYPE_BOOL, &no));
    }
    return layer;
}

void sst_stage_register_prim(sst_stage *stage, sst_prim *prim)
{
    prim->number = (uint32_t)stage->by_path.count;
    sst_map_at(&stage->by_path, SST_KEY(prim->path), 0)->pointer = prim;
}

// Returns SST_ERROR_INPUT, and leaves no root prim, where a limit stopped composition.
static sst_status compose(sst_stage *stage, const sst_open_options *options, sst_paths instances)
{
    selection_option *selections =
        SST_NEW(&stage->arena, selection_option, options->selection_count);
    sst_load_rule *rules = SST_NEW(&stage->arena, sst_load_rule, options->load_rule_count);
    bool valid = true;
    for (size_t i = 0; i < options->selection_count; i++) {
        valid &= read_selection(stage, options->selections[i], &selections[i]);
    }
    for (size_t i = 0; i < options->load_rule_count; i++) {
        valid &= read_load_rule(stage, options->load_rules[i], &rules[i]);
    }
    if (!valid) {
        return SST_ERROR_ARGUMENT;
    }

    sst_composition composition = {
        .stage = stage, .load_rules = rules, .load_rule_count = options->load_rule_count};
    sst_layer *session = make_session_layer(stage, selections, options->selection_count, instances);
    stage->assets->sets_missing_aside = options->skip_missing_visuals;
    if (!sst_compose(&composition, sst_stack_for_stage(stage, session))) {
        stage->root = NULL;
        sst_report_missing_files(stage);
        return SST_ERROR_INPUT;
    }

    stage->expanded = true;
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        sst_stage_register_prim(stage, (sst_prim *)prim);
        stage->expanded &= !prim->prototype;
    }
    sst_report_missing_files(stage);

    // The options of a recomposition come from simstage itself, and need no verifying.
    if (stage->source) {
        return SST_OK;
    }

    // After a composition error, a prim may be missing through no fault of the options.
    if (stage->context->findings.errors) {
        return SST_ERROR_INPUT;
    }

    for (size_t i = 0; i < options->selection_count; i++) {
        valid &= verify_selection(stage, &selections[i]);
    }
    for (size_t i = 0; i < options->load_rule_count; i++) {
        valid &= verify_load_rule(stage, options->load_rules[i], &rules[i]);
    }
    return valid ? SST_OK : SST_ERROR_ARGUMENT;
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
    if (options.library) {
        options.library = sst_file_absolute(arena, options.library);
    }
    options.selections = keep_texts(arena, options.selections, options.selection_count);
    options.load_rules = keep_texts(arena, options.load_rules, options.load_rule_count);
    options.schemas = keep_texts(arena, options.schemas, options.schema_count);
    options.import.packages =
        keep_texts(arena, options.import.packages, options.import.package_count);
    return options;
}

sst_status sst_stage_open_through(const char *file, const sst_open_options *options,
                                  sst_file_reader reader, const sst_importer *importer,
                                  sst_stage **stage)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    sst_stage *opened = sst_allocate(1, sizeof *opened);
    opened->context = sst_context_create(given.sink, given.threads);
    opened->assets = sst_assets_create(opened->context, file, given.library);
    opened->assets->reader = reader;
    opened->options = keep_options(&opened->arena, given);
    sst_assets_import_with(opened->assets, importer, &opened->options.import);
    sst_assets_add_schemas(opened->assets, &given);
    opened->stacks = sst_stacks_create();
    opened->schemas = sst_schemas_create(opened->context);
    opened->map_functions = sst_interner_create();
    opened->keep_going = given.keep_going;
    opened->context->loose_separators = given.loose_separators;

    sst_status status = SST_OK;
    for (size_t i = 0; i < given.schema_count && !status; i++) {
        status = sst_schemas_load(opened->schemas, given.schemas[i]);
    }
    if (!status) {
        status = sst_assets_open_root(opened->assets, &opened->root_layer);
    }
    if (!status) {
        status = compose(opened, &given, (sst_paths){0});
    }
    sst_findings_flush(&opened->context->findings);

    bool usable = !status || (status == SST_ERROR_INPUT && given.keep_going && opened->root);
    if (!usable) {
        sst_stage_close(opened);
        opened = NULL;
    }
    *stage = opened;
    return status;
}

sst_stage *sst_stage_recompose(const sst_stage *source, const sst_open_options *options,
                               const sst_path *const *instances, size_t instance_count)
{
    sst_stage *opened = sst_allocate(1, sizeof *opened);
    *opened = (sst_stage){.source = source,
                          .context = source->context,
                          .root_layer = source->root_layer,
                          .assets = source->assets,
                          .schemas = source->schemas,
                          .options = source->options,
                          .stacks = sst_stacks_create(),
                          .map_functions = sst_interner_create()};
    if (compose(opened, options, (sst_paths){instances, instance_count})) {
        sst_stage_close(opened);
        return NULL;
    }
    return opened;
}

void sst_stage_close(sst_stage *stage)
{
    if (stage) {
        sst_map_free(&stage->by_path);
        sst_arena_free(&stage->arena);
        sst_interner_destroy(stage->map_functions);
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

const char *sst_prim_path(const sst_prim *prim)
{
    return sst_path_text(prim->stage->context, prim->path);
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

    // Prefer a place that gives a value or targets to one that only declares the property.
    for (sst_cursor at = sst_cursor_for(prim, property); property && sst_cursor_next(&at);) {
        for (const sst_field *field = at.spec->fields; field; field = field->next) {
            if (sst_is_value_key(field->key)) {
                return sst_layer_at(at.opinion->layer, field->offset);
            }
        }
        if (!declared.source) {
            declared = sst_layer_at(at.opinion->layer, at.spec->offset);
        }
    }

    // Otherwise take the strongest `def` or `class` of the prim, or else its weakest `over`.
    for (size_t i = 0; i < prim->opinion_count && !declared.source; i++) {
        const sst_opinion *opinion = &prim->opinions[i];
        if (opinion->spec->specifier != SST_OVER || i + 1 == prim->opinion_count) {
            declared = sst_layer_at(opinion->layer, opinion->spec->offset);
        }
    }
    return declared.source ? declared : sst_layer_at(prim->stage->root_layer, 0);
}

void sst_prim_report(const sst_prim *prim, const char *property, const sst_rule *rule,
                     const char *format, ...)
{
    sst_text path = {0};
    sst_path_print(&path, prim->path);
    if (property) {
        sst_text_format(&path, ".%s", property);
    }

    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&prim->stage->context->findings, rule, sst_prim_location(prim, property),
                sst_text_string(&path), format, arguments);
    va_end(arguments);
    free(path.items);
}
