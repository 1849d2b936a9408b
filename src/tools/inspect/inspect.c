// `simstage inspect`: every prim of a stage in brief, or one prim with all its opinions.
#include "simstage/inspect.h"

#include "base/json.h"
#include "base/task.h"
#include "geometry/scenery/measure.h"
#include "sim/runtime/check.h"
#include "tools/inspect/describe.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

static json_t *printable(const char *text)
{
    sst_arena arena = {0};
    json_t *json = json_string(sst_printable(&arena, text, strlen(text)));
    sst_arena_free(&arena);
    return json;
}

// ---- Opinions ----

// Such as "prepend [A]; delete [B]".
static json_t *describe_list_op(sst_value value)
{
    const sst_list_op *op = value.data;
    sst_output memory = {0};
    sst_printer printer = sst_summary_printer(&memory);
    for (sst_list_edit edit = SST_EXPLICIT; edit < SST_LIST_EDITS; edit++) {
        bool is_explicit = edit == SST_EXPLICIT;
        if (op->lists[edit].count || (is_explicit && op->is_explicit)) {
            sst_text_add(&memory.buffer, memory.buffer.count ? "; " : "");
            sst_text_add(&memory.buffer, sst_list_edit_words[edit]);
            sst_text_add(&memory.buffer, is_explicit ? "" : " ");
            sst_print_items(&printer, value.type, op->lists[edit]);
        }
    }

    json_t *text = printable(sst_text_string(&memory.buffer));
    sst_output_discard(&memory);
    return text;
}

static json_t *describe_value(sst_value value)
{
    if (!value.type) {
        return json_null();
    }
    if (value.shape == SST_LIST_OP && value.data) {
        return describe_list_op(value);
    }
    return sst_describe_value(value, printable);
}

static json_t *describe_place(sst_context *context, sst_location where, const sst_path *path)
{
    json_t *place = sst_describe_location(where, printable);
    json_object_set_new(place, "path", json_string(sst_path_text(context, path)));
    return place;
}

// Where the cursor's opinion is, and the arcs that lead to it, from the nearest arc outward.
static json_t *describe_origin(const sst_cursor *at, uint32_t offset)
{
    sst_context *context = at->prim->stage->context;
    const sst_opinion *opinion = at->opinion;
    json_t *origin = describe_place(context, sst_layer_at(opinion->layer, offset),
                                    sst_spec_path(context, opinion->spec));

    json_t *arcs = json_array();
    for (const sst_route *route = opinion->route; route; route = route->outer) {
        json_t *arc = describe_place(context, route->where, route->target);
        json_object_set_new(arc, "arc", json_string(sst_arc_words[route->kind]));
        json_array_append_new(arcs, arc);
    }

    json_object_set_new(origin, "arc", sst_describe_arc(opinion));
    json_object_set_new(origin, "via", arcs);
    return origin;
}

static void add_opinion(json_t *list, const sst_cursor *at, const sst_field *field, bool used)
{
    json_t *opinion = describe_origin(at, field->offset);
    json_object_set_new(opinion, "field", json_string(field->key));
    json_object_set_new(opinion, "value", describe_value(field->value));
    json_object_set_new(opinion, "used", json_boolean(used));
    json_array_append_new(list, opinion);
}

// Whether a value edits or adds to the weaker opinions, and does not replace them.
static bool merges_with_weaker(sst_value value)
{
    return value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS ||
           (value.shape == SST_LIST_OP && !((const sst_list_op *)value.data)->is_explicit);
}

// Adds every opinion of a field. They are used up to the first that replaces the weaker ones.
static void add_opinions(json_t *list, sst_cursor at, sst_name key)
{
    bool used = true;
    while (sst_cursor_next(&at)) {
        const sst_field *field = sst_spec_field(at.spec, key);
        if (field) {
            add_opinion(list, &at, field, used);
            used &= merges_with_weaker(field->value);
        }
    }
}

// ---- Metadata and properties ----

static json_t *describe_metadata_field(sst_cursor specs, sst_name key, sst_arena *arena)
{
    json_t *opinions = json_array();
    add_opinions(opinions, specs, key);
    sst_value value = sst_resolve_metadata(&(sst_resolver){.arena = arena}, specs, key);
    return json_pack("{s:o, s:o}", "value", describe_value(value), "opinions", opinions);
}

static json_t *describe_metadata(sst_cursor specs, sst_arena *arena)
{
    json_t *metadata = json_object();
    for (sst_cursor at = specs; sst_cursor_next(&at);) {
        for (const sst_field *field = at.spec->fields; field; field = field->next) {
            sst_name key = field->key;
            if (!sst_is_value_key(key) && !sst_is_arc_key(key) && !json_object_get(metadata, key)) {
                json_object_set_new(metadata, key, describe_metadata_field(specs, key, arena));
            }
        }
    }
    return metadata;
}

// Adds an attribute's value, the kind of source that gives it, and every opinion of it.
static void add_value(json_t *property, json_t *opinions, sst_cursor specs, sst_arena *arena)
{
    sst_value_source source = sst_resolve_source(&(sst_resolver){.arena = arena}, specs, true);
    sst_value value = source.value;
    const char *kind = source.field ? source.field->key : "clips";
    if (!value.type || value.type == SST_TYPE_BLOCK) {
        value = sst_prim_value(specs.prim, specs.property, SST_DEFAULT_TIME, arena);
        kind = value.type ? "fallback" : "none";
    }
    json_object_set_new(property, "value", describe_value(value));
    json_object_set_new(property, "source", json_string(kind));

    for (sst_value_cursor at = {.specs = specs}; sst_value_cursor_next(&at);) {
        bool used = at.field == source.field && at.specs.opinion == source.opinion;
        add_opinion(opinions, &at.specs, at.field, used);
    }
}

static json_t *describe_property(const sst_prim *prim, sst_name name, sst_arena *arena)
{
    sst_cursor specs = sst_cursor_at(prim, name);
    const sst_spec *spec = sst_prim_property(prim, name);
    bool is_attribute = spec->kind == SST_SPEC_ATTRIBUTE;
    json_t *property = json_pack("{s:s}", "type", is_attribute ? spec->type_name : "rel");

    json_t *opinions = json_array();
    if (is_attribute) {
        add_value(property, opinions, specs, arena);
    }
    add_opinions(opinions, specs, is_attribute ? sst_key_connectionPaths : sst_key_targetPaths);

    sst_paths targets = sst_resolve_targets(arena, specs);
    json_object_set_new(property, "targets", sst_describe_paths(prim->stage->context, targets));
    json_object_set_new(property, "opinions", opinions);
    json_object_set_new(property, "metadata", describe_metadata(specs, arena));
    return property;
}

// ---- Prims ----

// Empty for a prim that has no geometry at or under it.
static json_t *describe_size(const sst_prim *prim, const sst_measures *measures)
{
    static const sst_measure empty = {0};
    const sst_measure *size = sst_measure_of(measures, prim);
    if (!size && prim->in_scene && sst_prim_is(prim, "PointInstancer")) {
        size = &empty;
    }
    if (!size) {
        return json_object();
    }

    json_t *bounds = NULL;
    if (size->triangles) {
        bounds = json_pack("[o, o]", sst_json_vector(size->bounds.low),
                           sst_json_vector(size->bounds.high));
    }
    return json_pack("{s:o?, s:o?, s:o?, s:I}", "bounds", bounds, "area", json_real(size->area),
                     "volume", json_real(size->volume), "triangles", (json_int_t)size->triangles);
}

static json_t *describe_briefly(const sst_prim *prim, sst_scenery *scenery,
                                const sst_measures *measures)
{
    json_t *description = json_pack(
        "{s:o, s:s, s:b, s:b, s:b, s:o, s:o}", "type", printable(prim->type_name), "specifier",
        sst_specifier_words[prim->specifier], "active", prim->active, "loaded", !prim->unloaded,
        "instance", prim->prototype != NULL, "schemas", sst_describe_schemas(prim, printable),
        "variant_sets", sst_describe_variant_sets(prim));
    json_object_update_new(description,
                           sst_describe_location(sst_prim_location(prim, NULL), printable));
    json_object_update_new(description, describe_size(prim, measures));

    if (prim->in_scene && (sst_prim_is(prim, "Gprim") || sst_prim_is(prim, "GeomSubset"))) {
        const sst_prim *material = sst_bound_material(&scenery->bindings, prim);
        json_object_set_new(description, "material",
                            material ? json_string(sst_prim_path(material)) : json_null());
    }
    return description;
}

static void add_details(json_t *description, const sst_prim *prim)
{
    sst_cursor specs = sst_cursor_at(prim, NULL);
    json_t *opinions = json_array();
    for (sst_cursor at = specs; sst_cursor_next(&at);) {
        json_array_append_new(opinions, describe_origin(&at, at.spec->offset));
    }

    sst_arena arena = {0};
    json_t *properties = json_object();
    sst_names names = sst_prim_properties(prim, &arena);
    for (size_t i = 0; i < names.count; i++) {
        json_object_set_new(properties, names.items[i],
                            describe_property(prim, names.items[i], &arena));
    }

    json_object_set_new(description, "opinions", opinions);
    json_object_set_new(description, "metadata", describe_metadata(specs, &arena));
    json_object_set_new(description, "properties", properties);
    sst_arena_free(&arena);

    char *model = sst_generated_model(prim->stage, prim);
    if (model) {
        json_object_set_new(description, "modelica", json_string(model));
        free(model);
    }
}

static void release_json(void *json)
{
    json_decref(json);
}

// Describes `only` in full, or with NULL every prim in brief, as a text that the caller frees.
static char *describe_stage(const sst_stage *stage, const sst_prim *only)
{
    sst_scenery *scenery = sst_scenery_create(
        stage, (sst_scenery_options){.hidden = true, .purposes = SST_FOR_RENDER, .top = only});
    sst_scenery_read(scenery, scenery->units.start);
    sst_measures measures = sst_scenery_measure(scenery);

    const sst_prim *root = stage->root;
    json_t *result = only ? json_object() : describe_size(root, &measures);
    json_t *prims = json_object();
    json_object_set_new(result, "prims", prims);
    sst_task_holding *holding = sst_task_hold(release_json, result);
    if (only) {
        json_t *description = describe_briefly(only, scenery, &measures);
        add_details(description, only);
        json_object_set_new(prims, sst_prim_path(only), description);
    } else {
        for (const sst_prim *prim = root->first_child; prim;
             prim = sst_prim_walk(prim, root, true)) {
            json_object_set_new(prims, sst_prim_path(prim),
                                describe_briefly(prim, scenery, &measures));
        }
    }

    sst_measures_free(&measures);
    sst_scenery_destroy(scenery);

    char *text = json_dumps(result, JSON_COMPACT);
    sst_task_let_go(holding);
    json_decref(result);
    return text;
}

// Reports a missing prim, and suggests a sibling of the first name in the path that is missing.
static const sst_prim *find_prim(const sst_stage *stage, const char *text)
{
    const sst_path *path = sst_path_parse(stage->context, text, &sst_root_path);
    const sst_prim *prim = sst_stage_prim(stage, path);
    if (prim) {
        return prim;
    }

    while (path && !sst_stage_prim(stage, path->parent)) {
        path = path->parent;
    }
    sst_suggestion nearest = {.wanted = ""};
    if (path) {
        nearest.wanted = path->name;
        const sst_prim *parent = sst_stage_prim(stage, path->parent);
        for (const sst_prim *child = parent->first_child; child; child = child->next) {
            sst_suggest(&nearest, child->path->name);
        }
    }

    sst_report(&stage->context->findings, &sst_rule_bad_option, (sst_location){0}, NULL,
               "the stage has no prim '%s'%s", text, sst_suggestion_text(&nearest).text);
    return NULL;
}

static sst_status inspect(sst_stage *stage, const char *path, char **json)
{
    if (!sst_stage_expand_instances(stage)) {
        return SST_ERROR_INPUT;
    }
    const sst_prim *only = path ? find_prim(stage, path) : NULL;
    if (path && !only) {
        return SST_ERROR_ARGUMENT;
    }

    *json = describe_stage(stage, only);
    return SST_OK;
}

sst_status sst_inspect(sst_stage *stage, const char *prim, char **json)
{
    *json = NULL;
    sst_status status = inspect(stage, prim, json);
    sst_findings_flush(&stage->context->findings);
    return status;
}
