// Materials for the workbench: the inputs of a UsdPreviewSurface, or a WGSL file and its inputs.
#include "base/file.h"
#include "geometry/materials/assignment.h"
#include "geometry/materials/network.h"
#include "serve/http/scene.h"
#include "sim/commands/commands.h"
#include "sim/scene/files.h"
#include "tools/inspect/describe.h"
#include "usd/stage/resolve/connectable.h"

enum { LARGEST_SHADER = 1 << 20, MOST_MODULES = 256 };

static const char wgsl_source[] = "info:wgsl:sourceAsset";

// ---- UsdPreviewSurface ----

static json_t *lookup_json(sst_material_exporter *exporter, const sst_lookup *lookup)
{
    static const char *const wraps[] = {"repeat", "mirror", "clamp", "black"};
    static const char *const spaces[] = {"auto", "raw", "srgb"};
    json_t *tiles = lookup->tiles ? json_object() : json_null();
    for (int i = 0; lookup->tiles && i < SST_UDIM_TILES; i++) {
        if (lookup->tiles[i] != SST_NO_IMAGE) {
            json_object_set_new(tiles, sst_arena_format(&exporter->exchange->arena, "%d", i),
                                sst_scene_image(exporter, lookup->tiles[i], SST_FIRST_UDIM + i));
        }
    }

    return json_pack("{s:o, s:o, s:[o, o], s:[s, s], s:s, s:o, s:o, s:o, s:i}", "image",
                     sst_scene_image(exporter, lookup->image, 0), "tiles", tiles, "st",
                     sst_scene_numbers(lookup->st[0], 3), sst_scene_numbers(lookup->st[1], 3),
                     "wraps", wraps[lookup->wraps[0]], wraps[lookup->wraps[1]], "space",
                     spaces[lookup->space], "scale", sst_scene_numbers(lookup->scale, 4), "bias",
                     sst_scene_numbers(lookup->bias, 4), "fallback",
                     sst_scene_numbers(lookup->fallback, 4), "channel", lookup->channel);
}

static json_t *input_json(sst_material_exporter *exporter, const sst_input *input,
                          const sst_feed *feed)
{
    double value[3];
    if (feed && feed->constant) {
        sst_primvar_triple(&feed->primvar, 0, value);
    } else {
        memcpy(value, input->value, sizeof value);
    }

    json_t *json = json_pack("{s:o}", "value", sst_scene_numbers(value, 3));
    if (feed && !feed->constant) {
        json_object_set_new(json, "primvar", json_string(feed->primvar.name));
    }
    if (input->lookup) {
        json_object_set_new(json, "lookup", lookup_json(exporter, input->lookup));
    }
    return json;
}

// ---- WGSL ----

bool sst_slot_has_wgsl(const sst_material_slot *slot)
{
    const sst_prim *shader = slot->preview->shader;
    return shader && sst_prim_has_value(shader, wgsl_source);
}

// NULL for a file that may not be sent, or is too large to be a shader.
static const char *shader_text(sst_material_exporter *exporter, const sst_asset *asset)
{
    size_t size;
    const char *bytes =
        sst_exchange_asset(exporter->exchange, exporter->scenery->stage, asset, &size);
    if (!bytes || size > LARGEST_SHADER) {
        return NULL;
    }
    return sst_arena_text(&exporter->exchange->arena, bytes, size);
}

// Adds a file to the reply, and returns its name there.
static const char *keep_shader(sst_material_exporter *exporter, const sst_asset *asset,
                               const char *text)
{
    const char *name = sst_asset_address(&exporter->exchange->arena, asset);
    name = sst_printable(&exporter->exchange->arena, name, strlen(name));
    json_object_set_new(exporter->shaders, name, sst_json_text(text));
    return name;
}

// A search of one folder for WGSL files that a shader could import.
typedef struct {
    sst_material_exporter *exporter;
    sst_socket source;
    const char *folder; // As authored, with its slash.
    int count;
} module_search;

static void keep_module(void *user, const char *name)
{
    module_search *search = user;
    if (!sst_has_extension(name, ".wgsl") || search->count == MOST_MODULES) {
        return;
    }
    search->count++;

    const char *authored =
        sst_arena_format(&search->exporter->exchange->arena, "%s%s", search->folder, name);
    const sst_asset *asset = sst_socket_resolve(search->source, authored).asset;
    const char *text = asset ? shader_text(search->exporter, asset) : NULL;
    if (text && strstr(text, "#define_import_path")) {
        keep_shader(search->exporter, asset, text);
    }
}

static void add_modules(module_search search, const sst_asset *package, const char *folder)
{
    if (sst_map_add(&search.exporter->searched_folders, 1 + SST_KEY(package),
                    sst_hash_bytes(folder, strlen(folder)))) {
        sst_assets_list(search.source.prim->stage->assets, package, folder, keep_module, &search);
    }
}

// Sends a shader's file, and the files that it could import from beside it and from the library.
static void add_source(sst_material_exporter *exporter, const sst_prim *shader, json_t *json)
{
    sst_arena *arena = &exporter->exchange->arena;
    sst_socket source = {shader, wgsl_source};
    const char *authored = sst_prim_text(shader, source.name, exporter->scenery->time, "");
    sst_resolved found = sst_socket_resolve(source, authored);
    const char *text = NULL;
    if (found.asset && sst_has_extension(found.asset->path, ".wgsl")) {
        text = shader_text(exporter, found.asset);
    }
    if (!text) {
        const char *problem = found.asset
                                  ? "is no .wgsl file of at most 1 MiB in the scene's folders"
                                  : found.problem;
        json_object_set_new(
            json, "problem",
            sst_json_text(sst_arena_format(arena, "the shader @%s@ %s", authored, problem)));
        return;
    }

    json_object_set_new(json, "source", json_string(keep_shader(exporter, found.asset, text)));

    // The modules beside the shader are named through its folder as that was authored.
    size_t length = strlen(authored);
    while (length && !strchr("/\\", authored[length - 1])) {
        length--;
    }
    add_modules((module_search){exporter, source, sst_arena_text(arena, authored, length), 0},
                found.asset->package, sst_file_folder(arena, found.asset->path));

    const char *library = exporter->exchange->runtime->files->library;
    if (library) {
        add_modules((module_search){exporter, source, "lunco://shaders/", 0}, NULL,
                    sst_file_join(arena, library, "shaders"));
    }
}

// The value is an empty list unless it has from one to four numbers.
static json_t *shader_input(sst_network *network, sst_socket input)
{
    sst_socket source = sst_network_source(network, input);
    sst_value value = sst_prim_value(source.prim, source.name, network->time, network->arena);
    double numbers[4];
    size_t count = sst_value_real_count(value);
    if (count > SST_COUNT(numbers)) {
        count = 0;
    }
    if (count) {
        sst_value_to_reals(value, numbers);
    }

    const sst_spec *spec = sst_prim_property(source.prim, source.name);
    return json_pack("{s:o, s:s, s:s, s:s?}", "value", sst_scene_numbers(numbers, count), "prim",
                     sst_prim_path(source.prim), "attribute", source.name, "type",
                     spec ? spec->type_name : NULL);
}

// The shader's inputs, by their names without "inputs:".
static json_t *shader_inputs(sst_material_exporter *exporter, const sst_prim *shader)
{
    sst_network network = {exporter->scenery->time, NULL, &exporter->exchange->arena, true};
    sst_names names = sst_prim_properties(shader, network.arena);
    json_t *inputs = json_object();
    for (size_t i = 0; i < names.count; i++) {
        const char *input = sst_input_name(names.items[i]);
        if (input) {
            json_object_set_new(inputs, input,
                                shader_input(&network, (sst_socket){shader, names.items[i]}));
        }
    }
    return inputs;
}

// The ports that drive a shader: the connected inputs of the prim to which the material is bound.
static json_t *shader_ports(sst_material_exporter *exporter, const sst_prim *prim)
{
    sst_arena *arena = &exporter->exchange->arena;
    const sst_entity *entity = sst_entity_of(exporter->exchange->runtime, prim);
    sst_names names = sst_prim_properties(prim, arena);
    json_t *ports = json_object();
    for (const sst_name *name = names.items; entity && name < names.items + names.count; name++) {
        if (sst_input_name(*name) && sst_prim_targets(prim, *name, arena).count) {
            json_object_set_new(ports, sst_input_name(*name),
                                json_sprintf("%s.%s", entity->path, *name));
        }
    }
    return ports;
}

// The WGSL shader of a material, with its inputs; null where the material has none.
static json_t *shader_json(sst_material_exporter *exporter, const sst_part *part,
                           const sst_material_slot *slot)
{
    if (!sst_slot_has_wgsl(slot)) {
        return json_null();
    }

    const sst_prim *shader = slot->preview->shader;
    const char *path = sst_prim_path(shader);
    sst_map_at(&exporter->wgsl_prims, 1, sst_hash_bytes(path, strlen(path)))->number = 1;

    json_t *json = json_pack("{s:s}", "path", path);
    json_object_update_new(
        json, sst_describe_location(sst_prim_location(shader, wgsl_source), sst_json_text));
    json_object_set_new(json, "inputs", shader_inputs(exporter, shader));
    json_object_set_new(json, "ports", shader_ports(exporter, part ? part->prim : slot->prim));

    sst_arena *arena = &exporter->exchange->arena;
    sst_value colour =
        sst_inherited_value(slot->prim, "primvars:displayColor", exporter->scenery->time, arena);
    if (sst_value_real_count(colour) == 3) {
        double numbers[3];
        sst_value_to_reals(colour, numbers);
        json_object_set_new(json, "displayColor", sst_scene_numbers(numbers, 3));
    }

    add_source(exporter, shader, json);
    return json;
}

// ---- Materials ----

json_t *sst_scene_material(sst_material_exporter *exporter, const sst_part *part,
                           const sst_material_slot *slot)
{
    static const char *const names[SST_INPUTS] = {
        "diffuse",   "emissive",  "specular",           "normal",  "metallic",
        "roughness", "clearcoat", "clearcoatRoughness", "opacity", "opacityThreshold",
        "ior",       "occlusion", "displacement"};
    json_t *inputs = json_object();
    for (int i = 0; i < SST_INPUTS; i++) {
        json_object_set_new(inputs, names[i],
                            input_json(exporter, &slot->preview->inputs[i], slot->feeds[i]));
    }

    return json_pack("{s:o, s:b, s:b, s:b, s:o?}", "inputs", inputs, "specularWorkflow",
                     slot->preview->specular_workflow, "doubleSided", part && part->double_sided,
                     "additive", part && part->additive, "shader",
                     shader_json(exporter, part, slot));
}
