// The commands that show the prims of a served scene, and where their values came from.
#include "serve/commands/table.h"
#include "serve/live/ops.h"
#include "sim/scene/entities.h"
#include "tools/inspect/inspect.h"
#include "usd/layer/usda/usda.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

enum { SHOWN_ITEMS = 8, MOST_ITEMS = 64 };

static bool has_variants(const sst_prim *prim)
{
    bool any = false;
    for (size_t i = 0; i < prim->opinion_count; i++) {
        any |= sst_spec_first(prim->opinions[i].spec, SST_VARIANT_SETS) != NULL;
    }
    return any;
}

static bool get_tree(sst_request *request)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }

    json_t *prims = json_array();
    const sst_prim *root = live->stage->root;
    for (const sst_prim *it = root->first_child; it; it = sst_prim_walk(it, root, true)) {
        const sst_entity *entity = sst_entity_of(request->runtime, it);
        json_array_append_new(
            prims, json_pack("{s:s, s:s, s:s, s:b, s:b, s:b, s:b, s:b, s:b}", "path",
                             sst_prim_path(it), "name", it->path->name, "type", it->type_name,
                             "active", it->active, "body", entity && entity->body != SST_NONE,
                             "collider", entity && entity->collider != SST_NONE, "joint",
                             entity && entity->joint != SST_NONE, "program",
                             entity && entity->program, "variants", has_variants(it)));
    }
    request->data = json_pack("{s:I, s:o}", "revision", (json_int_t)live->revision, "prims", prims);
    return true;
}

static json_t *spelling(sst_value value)
{
    sst_output memory = {0};
    if (value.type) {
        sst_print_value(
            &(sst_printer){
                .output = &memory, .threads = 1, .one_line = true, .most_items = SHOWN_ITEMS},
            value);
    }
    json_t *text = sst_json_text(sst_text_string(&memory.buffer));
    sst_output_discard(&memory);
    return text;
}

static json_t *source_of(const sst_opinion *opinion, uint32_t offset)
{
    const sst_source *source = &opinion->layer->source;
    return json_pack("{s:o, s:i, s:s}", "file", sst_json_text(source->name), "line",
                     (int)sst_source_line(source, offset), "arc",
                     sst_arc_words[opinion->route ? opinion->route->kind : SST_ARC_ROOT]);
}

static json_t *paths_of(const sst_prim *prim, const char *name, sst_arena *arena)
{
    json_t *list = json_array();
    sst_paths paths = sst_prim_targets(prim, name, arena);
    for (size_t i = 0; i < paths.count; i++) {
        json_array_append_new(list,
                              json_string(sst_path_text(prim->stage->context, paths.items[i])));
    }
    return list;
}

// What is authored, or else what the prim's schemas say.
static sst_value metadata(const sst_prim *prim, sst_name name, const char *key, sst_arena *arena)
{
    const sst_spec *declared = sst_prim_declaration(prim, name);
    sst_value own = sst_prim_metadata(prim, name, key, arena);
    sst_value inherited =
        declared ? sst_spec_get(declared, sst_name_of(prim->stage->context, key)) : (sst_value){0};
    return own.type == SST_TYPE_DICTIONARY && inherited.type == SST_TYPE_DICTIONARY
               ? sst_dictionary_over(arena, own, inherited)
           : own.type ? own
                      : inherited;
}

static json_t *slider_of(const sst_prim *prim, const sst_spec *spec, sst_arena *arena)
{
    sst_value hints = metadata(prim, spec->name, "customData", arena);
    sst_value kind = sst_value_kind(spec->type_name);
    double low = sst_value_real(sst_dictionary_get(hints, "min"), NAN);
    double high = sst_value_real(sst_dictionary_get(hints, "max"), NAN);
    return low < high && isfinite(high - low) && kind.shape == SST_SINGLE &&
                   sst_types[kind.type].width == 1
               ? json_pack("{s:f, s:f, s:o}", "min", low, "max", high, "unit",
                           sst_json_text(sst_value_text(sst_dictionary_get(hints, "unit"))))
               : json_null();
}

static json_t *opinions_of(const sst_prim *prim, sst_name name)
{
    static const sst_name keys[] = {sst_key_timeSamples, sst_key_spline, sst_key_default};
    json_t *list = json_array();
    for (sst_cursor at = sst_cursor_at(prim, name); sst_cursor_next(&at);) {
        for (size_t i = 0; i < SST_COUNT(keys); i++) {
            const sst_field *field = sst_spec_field(at.spec, keys[i]);
            json_t *it = field ? source_of(at.opinion, field->offset) : NULL;
            if (it) {
                json_object_set_new(it, "text", spelling(field->value));
                json_array_append_new(list, it);
            }
        }
    }
    return list;
}

// Null where it is not authored.
static json_t *strongest(const sst_prim *prim, sst_name property)
{
    sst_cursor at = sst_cursor_at(prim, property);
    return sst_cursor_next(&at) ? source_of(at.opinion, at.spec->offset) : json_null();
}

static json_t *describe_attribute(const sst_prim *prim, const sst_spec *spec, double time,
                                  sst_arena *arena)
{
    sst_name name = spec->name;
    sst_value value = sst_prim_value(prim, name, time, arena);
    sst_value_source source =
        sst_resolve_source(&(sst_resolver){.arena = arena}, sst_cursor_at(prim, name), true);
    sst_value allowed = metadata(prim, name, "allowedTokens", arena);
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "name", name, "type",
        spec->type_name, "doc",
        sst_json_text(sst_value_text(metadata(prim, name, "documentation", arena))), "value",
        value.count <= MOST_ITEMS ? sst_json_value(value) : json_null(), "text", spelling(value),
        "animated", source.value.type == SST_TYPE_SAMPLES || source.value.type == SST_TYPE_SPLINE,
        "connections", paths_of(prim, name, arena), "allowed",
        allowed.shape == SST_ARRAY ? sst_json_value(allowed) : json_null(), "slider",
        slider_of(prim, spec, arena), "source",
        source.opinion && source.field ? source_of(source.opinion, source.field->offset)
                                       : json_null(),
        "opinions", opinions_of(prim, name));
}

static void add_property(json_t *to, const sst_prim *prim, const sst_spec *spec, double time,
                         sst_arena *arena)
{
    if (spec->kind == SST_SPEC_RELATIONSHIP) {
        json_array_append_new(json_object_get(to, "relationships"),
                              json_pack("{s:s, s:o, s:o}", "name", spec->name, "targets",
                                        paths_of(prim, spec->name, arena), "source",
                                        strongest(prim, spec->name)));
    } else if (spec->type_name) {
        json_array_append_new(json_object_get(to, "attributes"),
                              describe_attribute(prim, spec, time, arena));
    }
}

static json_t *variant_sets(const sst_prim *prim)
{
    json_t *sets = sst_json_variants(prim);
    json_t *list = json_array();
    for (void *at = json_object_iter(sets); at; at = json_object_iter_next(sets, at)) {
        json_object_set_new(json_object_iter_value(at), "name",
                            json_string(json_object_iter_key(at)));
        json_array_append(list, json_object_iter_value(at));
    }
    json_decref(sets);
    return list;
}

static bool get_prim(sst_request *request)
{
    const sst_prim *prim = sst_request_prim(request, sst_request_text(request, "path", ""));
    if (!prim) {
        return false;
    }
    if (!prim->parent) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "the root is no prim");
    }

    sst_arena arena = {0};
    json_t *schemas = json_array();
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        json_array_append_new(schemas, sst_json_text(applied.items[i]));
    }

    request->data = json_pack(
        "{s:s, s:s, s:b, s:o, s:o, s:o, s:o, s:[], s:[]}", "path", sst_prim_path(prim), "type",
        prim->type_name, "active", prim->active, "doc",
        sst_json_text(sst_value_text(sst_prim_metadata(prim, NULL, "documentation", &arena))),
        "schemas", schemas, "source", strongest(prim, NULL), "variant_sets", variant_sets(prim),
        "attributes", "relationships");
    double time = sst_entity_time(request->runtime, sst_root_entity(request->runtime));
    sst_names names = sst_prim_properties(prim, &arena);
    for (size_t i = 0; i < names.count; i++) {
        add_property(request->data, prim, sst_prim_property(prim, names.items[i]), time, &arena);
    }

    names = sst_prim_declared(prim, &arena);
    for (size_t i = 0; i < names.count; i++) {
        sst_spec spec = *sst_prim_declaration(prim, names.items[i]);
        spec.name = names.items[i]; // With its instance, in a multiple-apply schema.
        if (!sst_prim_property(prim, spec.name) && sst_spec_field(&spec, sst_key_default)) {
            add_property(request->data, prim, &spec, time, &arena);
        }
    }
    sst_arena_free(&arena);
    return true;
}

// clang-format off
const sst_command sst_workbench_commands[] = {
    {"GetTree", "Every prim of a served scene: `{revision, prims}`.", NULL, true, get_tree},
    {"GetPrim", "One [prim](serving.md#looking) of a served scene, with where each value came from.",
     SST_PARAMETERS({"path", SST_TAKES_TEXT, true, "The prim."}), true, get_prim},
    {0}};
// clang-format on
