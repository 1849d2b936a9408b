#include "simstage/inspect.h"

#include <jansson.h>

#include "base/json.h"
#include "geometry/scenery/measure.h"
#include "sim/runtime/check.h"
#include "tools/inspect/inspect.h"
#include "usd/layer/usda/usda.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

enum { SHOWN_ITEMS = 8 };

typedef struct {
    const sst_prim *prim;
    sst_context *context;
    sst_arena arena;
    sst_scenery *scenery;
    sst_measures measures;
} inspector;

static json_t *text_of(inspector *in, const char *text)
{
    return json_string(sst_printable(&in->arena, text, strlen(text)));
}

// As usda spells it, on one line, with only the start of a long array.
static json_t *spelling(inspector *in, sst_value value)
{
    sst_output memory = {0};
    sst_printer printer = {
        .output = &memory, .threads = 1, .one_line = true, .most_items = SHOWN_ITEMS};
    const sst_list_op *op = value.shape == SST_LIST_OP ? value.data : NULL;
    for (sst_list_edit edit = SST_EXPLICIT; op && edit < SST_LIST_EDITS; edit++) {
        if (op->lists[edit].count || (op->is_explicit && edit == SST_EXPLICIT)) {
            sst_text_format(&memory.buffer, "%s%s%s", memory.buffer.count ? "; " : "",
                            sst_list_edit_words[edit], edit == SST_EXPLICIT ? "" : " ");
            sst_print_items(&printer, value.type, op->lists[edit]);
        }
    }

    if (!op) {
        sst_print_value(&printer, value);
    }
    json_t *text = value.type ? text_of(in, sst_text_string(&memory.buffer)) : json_null();
    sst_output_discard(&memory);
    return text;
}

static json_t *place(inspector *in, sst_location where, const sst_path *path)
{
    return json_pack("{s:o, s:I, s:s}", "file", text_of(in, where.source ? where.source->name : ""),
                     "line", (json_int_t)sst_source_line(where.source, where.offset), "path",
                     sst_path_text(in->context, path));
}

// Where an opinion is, and the arcs that lead to it, from the nearest to the stage's own layers.
static json_t *origin(inspector *in, const sst_opinion *opinion, uint32_t offset)
{
    json_t *result =
        place(in, sst_layer_at(opinion->layer, offset), sst_spec_path(in->context, opinion->spec));
    json_t *arcs = json_array();
    for (const sst_route *route = opinion->route; route; route = route->outer) {
        json_t *arc = place(in, route->where, route->target);
        json_object_set_new(arc, "arc", json_string(sst_arc_words[route->kind]));
        json_array_append_new(arcs, arc);
    }
    json_object_set_new(
        result, "arc",
        json_string(sst_arc_words[opinion->route ? opinion->route->kind : SST_ARC_ROOT]));
    json_object_set_new(result, "via", arcs);
    return result;
}

static bool is_merged(sst_value value)
{
    return value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS ||
           (value.shape == SST_LIST_OP && !((const sst_list_op *)value.data)->is_explicit);
}

static json_t *add_opinion(inspector *in, json_t *list, const sst_cursor *at,
                           const sst_field *field, bool used)
{
    json_t *it = origin(in, at->opinion, field->offset);
    json_object_set_new(it, "field", json_string(field->key));
    json_object_set_new(it, "value", spelling(in, field->value));
    json_object_set_new(it, "used", json_boolean(used));
    json_array_append_new(list, it);
    return it;
}

// Of a field where the strongest opinion wins, unless it only edits or adds to the weaker ones.
static void add_opinions(inspector *in, json_t *list, sst_cursor at, sst_name key)
{
    for (bool heard = true; sst_cursor_next(&at);) {
        const sst_field *field = sst_spec_field(at.spec, key);
        if (field) {
            add_opinion(in, list, &at, field, heard);
            heard &= is_merged(field->value);
        }
    }
}

static json_t *describe_metadata(inspector *in, sst_cursor at)
{
    json_t *all = json_object();
    for (sst_cursor it = at; sst_cursor_next(&it);) {
        for (const sst_field *field = it.spec->fields; field; field = field->next) {
            if (!sst_is_value_key(field->key) && !sst_is_arc_key(field->key) &&
                !json_object_get(all, field->key)) {
                json_t *opinions = json_array();
                add_opinions(in, opinions, at, field->key);
                sst_value value =
                    sst_resolve_metadata(&(sst_resolver){.arena = &in->arena}, at, field->key);
                json_object_set_new(
                    all, field->key,
                    json_pack("{s:o, s:o}", "value", spelling(in, value), "opinions", opinions));
            }
        }
    }
    return all;
}

static void describe_value(inspector *in, sst_cursor at, json_t *property, json_t *opinions)
{
    sst_value_source source = sst_resolve_source(&(sst_resolver){.arena = &in->arena}, at, true);
    bool authored = source.value.type && source.value.type != SST_TYPE_BLOCK;
    sst_value value = authored ? source.value
                               : sst_prim_value(at.prim, at.property, SST_DEFAULT_TIME, &in->arena);
    json_object_set_new(property, "value", spelling(in, value));
    json_object_set_new(property, "source",
                        json_string(!value.type    ? "none"
                                    : !authored    ? "fallback"
                                    : source.field ? source.field->key
                                                   : "clips"));
    while (sst_cursor_next(&at)) {
        static const sst_name keys[] = {sst_key_timeSamples, sst_key_spline, sst_key_default};
        for (size_t i = 0; i < SST_COUNT(keys); i++) {
            const sst_field *field = sst_spec_field(at.spec, keys[i]);
            if (field) {
                add_opinion(in, opinions, &at, field,
                            field == source.field && at.opinion == source.opinion);
            }
        }
    }
}

static json_t *describe_property(inspector *in, sst_name name)
{
    sst_cursor at = sst_cursor_at(in->prim, name);
    const sst_spec *spec = sst_prim_property(in->prim, name);
    bool attribute = spec->kind == SST_SPEC_ATTRIBUTE;
    json_t *opinions = json_array();
    json_t *property = json_pack("{s:s}", "type", attribute ? spec->type_name : "rel");
    if (attribute) {
        describe_value(in, at, property, opinions);
    }

    add_opinions(in, opinions, at, attribute ? sst_key_connectionPaths : sst_key_targetPaths);
    sst_paths paths = sst_resolve_targets(&in->arena, at);
    json_t *targets = json_array();
    for (size_t i = 0; i < paths.count; i++) {
        json_array_append_new(targets, json_string(sst_path_text(in->context, paths.items[i])));
    }

    json_object_set_new(property, "targets", targets);
    json_object_set_new(property, "opinions", opinions);
    json_object_set_new(property, "metadata", describe_metadata(in, at));
    return property;
}

json_t *sst_json_variants(const sst_prim *prim)
{
    json_t *sets = json_object();
    for (const sst_opinion *it = prim->opinions; it < prim->opinions + prim->opinion_count; it++) {
        for (const sst_spec *set = sst_spec_first(it->spec, SST_VARIANT_SETS); set;
             set = set->next) {
            if (!json_object_get(sets, set->name)) {
                json_object_set_new(sets, set->name,
                                    json_pack("{s:n, s:{}}", "selected", "variants"));
            }

            json_t *known = json_object_get(json_object_get(sets, set->name), "variants");
            for (const sst_spec *variant = sst_spec_first(set, SST_CHILDREN); variant;
                 variant = variant->next) {
                json_object_set_new(known, variant->name, json_null());
            }
        }
        if (it->spec->kind == SST_SPEC_VARIANT) {
            json_object_set_new(json_object_get(sets, it->spec->parent->name), "selected",
                                json_string(it->spec->name));
        }
    }

    // The names were gathered as keys, so that each comes once.
    for (void *set = json_object_iter(sets); set; set = json_object_iter_next(sets, set)) {
        json_t *known = json_object_get(json_object_iter_value(set), "variants");
        json_t *names = json_array();
        for (void *name = json_object_iter(known); name;
             name = json_object_iter_next(known, name)) {
            json_array_append_new(names, json_string(json_object_iter_key(name)));
        }
        json_object_set_new(json_object_iter_value(set), "variants", names);
    }
    return sets;
}

static json_t *describe_size(const inspector *in, const sst_prim *prim)
{
    static const sst_measure nothing = {0};
    const sst_measure *size = sst_measure_of(&in->measures, prim);
    if (!size && !(prim->in_scene && sst_prim_is(prim, "PointInstancer"))) {
        return json_object();
    }
    size = size ? size : &nothing;
    json_t *bounds = size->triangles ? json_pack("[o, o]", sst_json_vector(size->bounds.low),
                                                 sst_json_vector(size->bounds.high))
                                     : NULL;
    return json_pack("{s:o?, s:o?, s:o?, s:I}", "bounds", bounds, "area", json_real(size->area),
                     "volume", json_real(size->volume), "triangles", (json_int_t)size->triangles);
}

static void add_geometry(inspector *in, json_t *description)
{
    const sst_prim *prim = in->prim;
    json_object_update_new(description, describe_size(in, prim));
    if (prim->in_scene && (sst_prim_is(prim, "Gprim") || sst_prim_is(prim, "GeomSubset"))) {
        const sst_prim *material = sst_bound_material(&in->scenery->bindings, prim);
        json_object_set_new(description, "material",
                            material ? json_string(sst_prim_path(material)) : json_null());
    }
}

static json_t *describe_briefly(inspector *in)
{
    const sst_prim *prim = in->prim;
    json_t *schemas = json_array();
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        json_array_append_new(schemas, text_of(in, applied.items[i]));
    }

    sst_location where = sst_prim_location(prim, NULL);
    json_t *description = json_pack(
        "{s:o, s:s, s:b, s:b, s:b, s:o, s:o, s:o, s:I}", "type", text_of(in, prim->type_name),
        "specifier", sst_specifier_words[prim->specifier], "active", prim->active, "loaded",
        !prim->unloaded, "instance", prim->prototype != NULL, "schemas", schemas, "variant_sets",
        sst_json_variants(prim), "file", text_of(in, where.source->name), "line",
        (json_int_t)sst_source_line(where.source, where.offset));
    add_geometry(in, description);
    return description;
}

static json_t *describe_fully(inspector *in)
{
    json_t *description = describe_briefly(in);
    json_t *opinions = json_array();
    for (sst_cursor at = sst_cursor_at(in->prim, NULL); sst_cursor_next(&at);) {
        json_array_append_new(opinions, origin(in, at.opinion, at.spec->offset));
    }

    json_t *properties = json_object();
    sst_names names = sst_prim_properties(in->prim, &in->arena);
    for (size_t i = 0; i < names.count; i++) {
        json_object_set_new(properties, names.items[i], describe_property(in, names.items[i]));
    }

    json_object_set_new(description, "opinions", opinions);
    json_object_set_new(description, "metadata",
                        describe_metadata(in, sst_cursor_at(in->prim, NULL)));
    json_object_set_new(description, "properties", properties);
    return description;
}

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
    sst_suggestion nearest = {.wanted = path ? path->name : ""};
    const sst_prim *parent = path ? sst_stage_prim(stage, path->parent) : NULL;
    for (const sst_prim *it = parent ? parent->first_child : NULL; it; it = it->next) {
        sst_suggest(&nearest, it->path->name);
    }
    sst_report(&stage->context->findings, &sst_rule_bad_option, (sst_location){0}, NULL,
               "the stage has no prim '%s'%s", text, sst_suggestion_text(&nearest).text);
    return NULL;
}

static json_t *describe_stage(inspector *in, const sst_stage *stage, const sst_prim *only)
{
    in->scenery = sst_scenery_create(
        stage, (sst_scenery_options){.hidden = true, .purposes = SST_FOR_RENDER, .top = only});
    sst_scenery_read(in->scenery, in->scenery->units.start);
    in->measures = sst_scenery_measure(in->scenery);
    json_t *prims = json_object();
    json_t *result = only ? json_object() : describe_size(in, stage->root);
    json_object_set_new(result, "prims", prims);
    for (in->prim = only ? only : stage->root->first_child; in->prim;
         in->prim = only ? NULL : sst_prim_walk(in->prim, stage->root, true)) {
        json_object_set_new(prims, sst_prim_path(in->prim),
                            only ? describe_fully(in) : describe_briefly(in));
    }

    char *model = only ? sst_generated_model(only->stage, only) : NULL;
    if (model) {
        json_object_set_new(json_object_get(prims, sst_prim_path(only)), "modelica",
                            json_string(model));
        free(model);
    }
    sst_measures_free(&in->measures);
    sst_scenery_destroy(in->scenery);
    return result;
}

sst_status sst_inspect(sst_stage *stage, const char *prim, char **json)
{
    inspector in = {.context = stage->context};
    sst_status status = sst_stage_expand_instances(stage) ? SST_OK : SST_ERROR_INPUT;
    const sst_prim *only = !status && prim ? find_prim(stage, prim) : NULL;
    status = !status && prim && !only ? SST_ERROR_ARGUMENT : status;
    json_t *result = status ? NULL : describe_stage(&in, stage, only);
    *json = status ? NULL : json_dumps(result, JSON_COMPACT);
    json_decref(result);
    sst_arena_free(&in.arena);
    sst_findings_flush(&stage->context->findings);
    return status;
}
