// Materials for the workbench: the inputs of a UsdPreviewSurface, or a WGSL file and its inputs.
#include "base/file.h"
#include "geometry/materials/assignment.h"
#include "geometry/materials/network.h"
#include "serve/http/scene.h"
#include "sim/commands/commands.h"
#include "sim/scene/files.h"
#include "usd/stage/resolve/connectable.h"

enum { LARGEST_SHADER = 1 << 20, MOST_MODULES = 256 };

static json_t *lookup_json(sst_wardrobe *wardrobe, const sst_lookup *lookup)
{
    static const char *const wraps[] = {"repeat", "mirror", "clamp", "black"};
    static const char *const spaces[] = {"auto", "raw", "srgb"};
    json_t *tiles = lookup->tiles ? json_object() : json_null();
    for (int i = 0; lookup->tiles && i < SST_UDIM_TILES; i++) {
        if (lookup->tiles[i] != SST_NO_IMAGE) {
            json_object_set_new(tiles, sst_arena_format(&wardrobe->exchange->arena, "%d", i),
                                sst_scene_image(wardrobe, lookup->tiles[i], SST_FIRST_UDIM + i));
        }
    }

    return json_pack(
        "{sosos[oo]s[ss]sssosososi}", "image", sst_scene_image(wardrobe, lookup->image, 0), "tiles",
        tiles, "st", sst_scene_numbers(lookup->st[0], 3), sst_scene_numbers(lookup->st[1], 3),
        "wraps", wraps[lookup->wraps[0]], wraps[lookup->wraps[1]], "space", spaces[lookup->space],
        "scale", sst_scene_numbers(lookup->scale, 4), "bias", sst_scene_numbers(lookup->bias, 4),
        "fallback", sst_scene_numbers(lookup->fallback, 4), "channel", lookup->channel);
}

static json_t *input_json(sst_wardrobe *wardrobe, const sst_input *input, const sst_feed *source)
{
    double value[3];
    if (source && source->constant) {
        sst_primvar_triple(&source->primvar, 0, value);
    } else {
        memcpy(value, input->value, sizeof value);
    }

    json_t *json = json_pack("{so}", "value", sst_scene_numbers(value, 3));
    if (source && !source->constant) {
        json_object_set_new(json, "primvar", json_string(source->primvar.name));
    }
    if (input->lookup) {
        json_object_set_new(json, "lookup", lookup_json(wardrobe, input->lookup));
    }
    return json;
}

json_t *sst_scene_coat(sst_wardrobe *wardrobe, const sst_part *part, const sst_material_slot *coat)
{
    static const char *const names[SST_INPUTS] = {
        "diffuse",   "emissive",  "specular",           "normal",  "metallic",
        "roughness", "clearcoat", "clearcoatRoughness", "opacity", "opacityThreshold",
        "ior",       "occlusion", "displacement"};
    json_t *inputs = json_object();
    for (int i = 0; i < SST_INPUTS; i++) {
        json_object_set_new(inputs, names[i],
                            input_json(wardrobe, &coat->preview->inputs[i], coat->feeds[i]));
    }
    return json_pack("{sosbsbsbso?}", "inputs", inputs, "specularWorkflow",
                     coat->preview->specular_workflow, "doubleSided", part && part->double_sided,
                     "additive", part && part->additive, "shader",
                     sst_scene_shader(wardrobe, part, coat));
}

// NULL for a file that may not be sent, or is too large to be a shader.
static const char *shader_text(sst_wardrobe *wardrobe, const sst_asset *asset)
{
    size_t size;
    const char *bytes =
        sst_exchange_asset(wardrobe->exchange, wardrobe->scenery->stage, asset, &size);
    return bytes && size <= LARGEST_SHADER ? sst_arena_text(&wardrobe->exchange->arena, bytes, size)
                                           : NULL;
}

static const char *keep_shader(sst_wardrobe *wardrobe, const sst_asset *asset, const char *text)
{
    const char *name = sst_asset_address(&wardrobe->exchange->arena, asset);
    name = sst_printable(&wardrobe->exchange->arena, name, strlen(name));
    json_object_set_new(wardrobe->shaders, name, sst_json_text(text));
    return name;
}

// A search of one folder for WGSL files that a shader could import.
typedef struct {
    sst_wardrobe *wardrobe;
    sst_socket source;
    const char *folder; // As authored, with its slash.
    int count;
} module_search;

static void keep_module(void *user, const char *name)
{
    module_search *search = user;
    if (!sst_has_extension(name, ".wgsl") || search->count++ >= MOST_MODULES) {
        return;
    }
    const char *authored =
        sst_arena_format(&search->wardrobe->exchange->arena, "%s%s", search->folder, name);
    const sst_asset *asset = sst_socket_resolve(search->source, authored).asset;
    const char *text = asset ? shader_text(search->wardrobe, asset) : NULL;
    if (text && strstr(text, "#define_import_path")) {
        keep_shader(search->wardrobe, asset, text);
    }
}

static void add_modules(module_search search, const sst_asset *package, const char *folder)
{
    if (sst_map_add(&search.wardrobe->folders, 1 + SST_KEY(package),
                    sst_hash_bytes(folder, strlen(folder)))) {
        sst_assets_list(search.source.prim->stage->assets, package, folder, keep_module, &search);
    }
}

// Sends a shader's file, and the files that it could import from beside it and from the library.
static void add_source(sst_wardrobe *wardrobe, const sst_prim *shader, json_t *json)
{
    sst_arena *arena = &wardrobe->exchange->arena;
    sst_socket source = {shader, "info:wgsl:sourceAsset"};
    const char *authored = sst_prim_text(shader, source.name, wardrobe->scenery->time, "");
    sst_resolved found = sst_socket_resolve(source, authored);
    const char *text = found.asset && sst_has_extension(found.asset->path, ".wgsl")
                           ? shader_text(wardrobe, found.asset)
                           : NULL;
    if (!text) {
        const char *problem = found.asset
                                  ? "is no .wgsl file of at most 1 MiB in the scene's folders"
                                  : found.problem;
        json_object_set_new(
            json, "problem",
            sst_json_text(sst_arena_format(arena, "the shader @%s@ %s", authored, problem)));
        return;
    }

    json_object_set_new(json, "source", json_string(keep_shader(wardrobe, found.asset, text)));
    size_t length = strlen(authored);
    while (length && !strchr("/\\", authored[length - 1])) {
        length--;
    }

    add_modules((module_search){wardrobe, source, sst_arena_text(arena, authored, length), 0},
                found.asset->package, sst_file_folder(arena, found.asset->path));
    const char *library = wardrobe->exchange->runtime->files->library;
    if (library) {
        add_modules((module_search){wardrobe, source, "lunco://shaders/", 0}, NULL,
                    sst_file_join(arena, library, "shaders"));
    }
}

// The shader's inputs, by their names without "inputs:". One to four numbers are sent as a value.
static json_t *shader_inputs(sst_wardrobe *wardrobe, const sst_prim *shader)
{
    sst_network network = {wardrobe->scenery->time, NULL, &wardrobe->exchange->arena, true};
    sst_names names = sst_prim_properties(shader, network.arena);
    json_t *inputs = json_object();
    for (const sst_name *name = names.items; name < names.items + names.count; name++) {
        if (!sst_input_name(*name)) {
            continue;
        }

        sst_socket at = sst_network_source(&network, (sst_socket){shader, *name});
        sst_value value = sst_prim_value(at.prim, at.name, network.time, network.arena);
        const sst_spec *spec = sst_prim_property(at.prim, at.name);
        size_t count = sst_value_real_count(value);
        double numbers[4];
        if (count && count <= 4) {
            sst_value_to_reals(value, numbers);
        }

        json_object_set_new(inputs, sst_input_name(*name),
                            json_pack("{sossssss?}", "value",
                                      sst_scene_numbers(numbers, count <= 4 ? count : 0), "prim",
                                      sst_prim_path(at.prim), "attribute", at.name, "type",
                                      spec ? spec->type_name : NULL));
    }
    return inputs;
}

// The ports that drive a shader: the connected inputs of the prim to which the material is bound.
static json_t *shader_ports(sst_wardrobe *wardrobe, const sst_prim *prim)
{
    sst_arena *arena = &wardrobe->exchange->arena;
    const sst_entity *entity = sst_entity_of(wardrobe->exchange->runtime, prim);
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

json_t *sst_scene_shader(sst_wardrobe *wardrobe, const sst_part *part,
                         const sst_material_slot *coat)
{
    const sst_prim *shader = coat->preview->shader;
    if (!shader || !sst_prim_has_value(shader, "info:wgsl:sourceAsset")) {
        return NULL;
    }

    const char *path = sst_prim_path(shader);
    sst_map_at(&wardrobe->drawn, 1, sst_hash_bytes(path, strlen(path)))->number = 1;
    sst_location where = sst_prim_location(shader, "info:wgsl:sourceAsset");
    json_t *json = json_pack(
        "{sssosIsoso}", "path", path, "file", sst_json_text(where.source ? where.source->name : ""),
        "line", (json_int_t)(where.source ? sst_source_line(where.source, where.offset) : 0),
        "inputs", shader_inputs(wardrobe, shader), "ports",
        shader_ports(wardrobe, part ? part->prim : coat->prim));

    sst_arena *arena = &wardrobe->exchange->arena;
    sst_value colour =
        sst_inherited_value(coat->prim, "primvars:displayColor", wardrobe->scenery->time, arena);
    if (sst_value_real_count(colour) == 3) {
        double numbers[3];
        sst_value_to_reals(colour, numbers);
        json_object_set_new(json, "displayColor", sst_scene_numbers(numbers, 3));
    }

    add_source(wardrobe, shader, json);
    return json;
}
