// The commands that show the prims of a served scene, and where their values came from.
#include "serve/commands/table.h"
#include "serve/live/request.h"
#include "serve/live/stages.h"
#include "sim/scene/entities.h"
#include "tools/inspect/describe.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_ITEMS = 64 }; // A longer array is sent only as the start of its text.

// ---- GetTree ----

static bool has_variants(const sst_prim *prim)
{
    for (size_t i = 0; i < prim->opinion_count; i++) {
        if (sst_spec_first(prim->opinions[i].spec, SST_VARIANT_SETS)) {
            return true;
        }
    }
    return false;
}

// `entity` may be NULL.
static json_t *tree_entry(const sst_prim *prim, const sst_entity *entity)
{
    return json_pack("{s:s, s:s, s:s, s:b, s:b, s:b, s:b, s:b, s:b}", "path", sst_prim_path(prim),
                     "name", prim->path->name, "type", prim->type_name, "active", prim->active,
                     "body", entity && entity->body != SST_NONE, "collider",
                     entity && entity->collider != SST_NONE, "joint",
                     entity && entity->joint != SST_NONE, "program", entity && entity->program,
                     "variants", has_variants(prim));
}

static bool get_tree(sst_request *request)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }

    json_t *prims = json_array();
    const sst_prim *root = live->stages->running->root;
    for (const sst_prim *prim = root->first_child; prim; prim = sst_prim_walk(prim, root, true)) {
        json_array_append_new(prims, tree_entry(prim, sst_entity_of(request->runtime, prim)));
    }
    request->data =
        json_pack("{s:I, s:o}", "revision", (json_int_t)live->stages->revision, "prims", prims);
    return true;
}

// ---- GetPrim ----

static json_t *describe_source(const sst_opinion *opinion, uint32_t offset)
{
    json_t *source = sst_describe_location(sst_layer_at(opinion->layer, offset), sst_json_text);
    json_object_set_new(source, "arc", sst_describe_arc(opinion));
    return source;
}

// The source of a property's strongest spec, or with NULL of the prim's. Null where there is none.
static json_t *strongest_source(const sst_prim *prim, sst_name property)
{
    sst_cursor at = sst_cursor_at(prim, property);
    if (!sst_cursor_next(&at)) {
        return json_null();
    }
    return describe_source(at.opinion, at.spec->offset);
}

static json_t *describe_targets(const sst_prim *prim, const char *name, sst_arena *arena)
{
    return sst_describe_paths(prim->stage->context, sst_prim_targets(prim, name, arena));
}

// A property's authored metadata, over what the prim's schemas declare.
static sst_value metadata(const sst_prim *prim, sst_name name, const char *key, sst_arena *arena)
{
    sst_value authored = sst_prim_metadata(prim, name, key, arena);
    const sst_spec *declaration = sst_prim_declaration(prim, name);
    sst_value declared = {0};
    if (declaration) {
        declared = sst_spec_get(declaration, sst_name_of(prim->stage->context, key));
    }

    if (authored.type == SST_TYPE_DICTIONARY && declared.type == SST_TYPE_DICTIONARY) {
        return sst_dictionary_over(arena, authored, declared);
    }
    return authored.type ? authored : declared;
}

// Null unless the attribute is a scalar whose customData gives a finite range.
static json_t *describe_slider(const sst_prim *prim, const sst_spec *spec, sst_arena *arena)
{
    sst_value hints = metadata(prim, spec->name, "customData", arena);
    double low = sst_value_real(sst_dictionary_get(hints, "min"), NAN);
    double high = sst_value_real(sst_dictionary_get(hints, "max"), NAN);
    sst_value kind = sst_value_kind(spec->type_name);
    bool has_range = low < high && isfinite(high - low);
    bool is_scalar = kind.shape == SST_SINGLE && sst_types[kind.type].width == 1;
    if (!has_range || !is_scalar) {
        return json_null();
    }

    return json_pack("{s:f, s:f, s:o}", "min", low, "max", high, "unit",
                     sst_json_text(sst_value_text(sst_dictionary_get(hints, "unit"))));
}

static json_t *describe_opinions(const sst_prim *prim, sst_name name)
{
    json_t *list = json_array();
    for (sst_value_cursor at = {.specs = sst_cursor_at(prim, name)}; sst_value_cursor_next(&at);) {
        json_t *opinion = describe_source(at.specs.opinion, at.field->offset);
        json_object_set_new(opinion, "text", sst_describe_value(at.field->value, sst_json_text));
        json_array_append_new(list, opinion);
    }
    return list;
}

static json_t *describe_attribute(const sst_prim *prim, const sst_spec *spec, double time,
                                  sst_arena *arena)
{
    sst_name name = spec->name;
    const char *doc = sst_value_text(metadata(prim, name, "documentation", arena));
    sst_value value = sst_prim_value(prim, name, time, arena);
    json_t *value_json = value.count <= MOST_ITEMS ? sst_json_value(value) : json_null();
    sst_value allowed = metadata(prim, name, "allowedTokens", arena);
    json_t *allowed_json = allowed.shape == SST_ARRAY ? sst_json_value(allowed) : json_null();

    sst_value_source source =
        sst_resolve_source(&(sst_resolver){.arena = arena}, sst_cursor_at(prim, name), true);
    bool animated = source.value.type == SST_TYPE_SAMPLES || source.value.type == SST_TYPE_SPLINE;
    json_t *source_json = json_null();
    if (source.opinion && source.field) {
        source_json = describe_source(source.opinion, source.field->offset);
    }

    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "name", name,
                     "type", spec->type_name, "doc", sst_json_text(doc), "value", value_json,
                     "text", sst_describe_value(value, sst_json_text), "animated", animated,
                     "connections", describe_targets(prim, name, arena), "allowed", allowed_json,
                     "slider", describe_slider(prim, spec, arena), "source", source_json,
                     "opinions", describe_opinions(prim, name));
}

static void add_property(json_t *description, const sst_prim *prim, const sst_spec *spec,
                         double time, sst_arena *arena)
{
    if (spec->kind == SST_SPEC_RELATIONSHIP) {
        json_array_append_new(json_object_get(description, "relationships"),
                              json_pack("{s:s, s:o, s:o}", "name", spec->name, "targets",
                                        describe_targets(prim, spec->name, arena), "source",
                                        strongest_source(prim, spec->name)));
    } else if (spec->type_name) {
        json_array_append_new(json_object_get(description, "attributes"),
                              describe_attribute(prim, spec, time, arena));
    }
}

// The authored properties come first, and then those that have only a schema's fallback.
static void add_properties(json_t *description, const sst_prim *prim, double time, sst_arena *arena)
{
    sst_names authored = sst_prim_properties(prim, arena);
    for (size_t i = 0; i < authored.count; i++) {
        add_property(description, prim, sst_prim_property(prim, authored.items[i]), time, arena);
    }

    sst_names declared = sst_prim_declared(prim, arena);
    for (size_t i = 0; i < declared.count; i++) {
        // The declaration in a multiple-apply schema lacks the name of the instance.
        sst_spec spec = *sst_prim_declaration(prim, declared.items[i]);
        spec.name = declared.items[i];
        if (!sst_prim_property(prim, spec.name) && sst_spec_field(&spec, sst_key_default)) {
            add_property(description, prim, &spec, time, arena);
        }
    }
}

// [{selected, variants, name}]
static json_t *list_variant_sets(const sst_prim *prim)
{
    json_t *sets = sst_describe_variant_sets(prim);
    json_t *list = json_array();
    const char *name;
    json_t *set;
    json_object_foreach(sets, name, set)
    {
        json_object_set_new(set, "name", json_string(name));
        json_array_append(list, set);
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
    const char *doc = sst_value_text(sst_prim_metadata(prim, NULL, "documentation", &arena));
    request->data = json_pack(
        "{s:s, s:s, s:b, s:o, s:o, s:o, s:o, s:[], s:[]}", "path", sst_prim_path(prim), "type",
        prim->type_name, "active", prim->active, "doc", sst_json_text(doc), "schemas",
        sst_describe_schemas(prim, sst_json_text), "source", strongest_source(prim, NULL),
        "variant_sets", list_variant_sets(prim), "attributes", "relationships");

    double time = sst_entity_time(request->runtime, sst_root_entity(request->runtime));
    add_properties(request->data, prim, time, &arena);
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
