// Reads a material's surface shader: a UsdPreviewSurface in full, and any other as far as it can.
#include "geometry/materials/network.h"
#include "geometry/rules.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/schemas/schema.h"

#define PLAIN_GREY 0.5 // The colour of a prim that nothing gives one.

// The inputs of a UsdPreviewSurface. The first SST_INPUTS are in the order of sst_input_kind.
static const struct {
    const char *name;
    double fallback[3];
} preview_inputs[] = {{"inputs:diffuseColor", {0.18, 0.18, 0.18}},
                      {"inputs:emissiveColor", {0}},
                      {"inputs:specularColor", {0}},
                      {"inputs:normal", {0, 0, 1}},
                      {"inputs:metallic", {0}},
                      {"inputs:roughness", {0.5}},
                      {"inputs:clearcoat", {0}},
                      {"inputs:clearcoatRoughness", {0.01}},
                      {"inputs:opacity", {1}},
                      {"inputs:opacityThreshold", {0}},
                      {"inputs:ior", {1.5}},
                      {"inputs:occlusion", {1}},
                      {"inputs:displacement", {0}},
                      {"inputs:useSpecularWorkflow", {0}},
                      {"inputs:opacityMode", {0}}};

// What MDL, MaterialX and WGSL shaders call the same things. The first that is authored counts.
static const struct {
    sst_input_kind kind;
    const char *name;
} foreign_inputs[] = {{SST_IN_DIFFUSE, "inputs:diffuse_color_constant"},
                      {SST_IN_DIFFUSE, "inputs:diffuse_reflection_color"},
                      {SST_IN_DIFFUSE, "inputs:base_color"},
                      {SST_IN_DIFFUSE, "inputs:baseColor"},
                      {SST_IN_DIFFUSE, "inputs:diffuseColor"},
                      {SST_IN_DIFFUSE, "inputs:display_color"},
                      {SST_IN_DIFFUSE, "inputs:albedo"},
                      {SST_IN_METALLIC, "inputs:metallic_constant"},
                      {SST_IN_METALLIC, "inputs:base_metalness"},
                      {SST_IN_METALLIC, "inputs:metalness"},
                      {SST_IN_METALLIC, "inputs:metallic"},
                      {SST_IN_ROUGHNESS, "inputs:reflection_roughness_constant"},
                      {SST_IN_ROUGHNESS, "inputs:specular_roughness"},
                      {SST_IN_ROUGHNESS, "inputs:roughness"}};

static bool is_preview_input(const char *name)
{
    for (size_t i = 0; i < SST_COUNT(preview_inputs); i++) {
        if (sst_equal(name, preview_inputs[i].name)) {
            return true;
        }
    }
    return false;
}

static void report_unknown_inputs(const sst_network *network, const sst_prim *shader)
{
    sst_names names = sst_prim_properties(shader, network->arena);
    for (const sst_name *name = names.items; name < names.items + names.count; name++) {
        if (!sst_input_name(*name) || is_preview_input(*name)) {
            continue;
        }

        sst_suggestion nearest = {.wanted = *name};
        for (size_t i = 0; i < SST_COUNT(preview_inputs); i++) {
            sst_suggest(&nearest, preview_inputs[i].name);
        }
        sst_prim_report(shader, *name, &sst_rule_shader_input, "UsdPreviewSurface has no %s%s",
                        *name, sst_suggestion_text(&nearest).text);
    }
}

static void read_preview_surface(const sst_network *network, const sst_prim *shader,
                                 sst_preview *preview)
{
    sst_input *diffuse = &preview->inputs[SST_IN_DIFFUSE];
    *diffuse = (sst_input){0};
    memcpy(diffuse->value, preview_inputs->fallback, sizeof preview_inputs->fallback);
    preview->coloured = true;
    for (int i = 0; i < SST_INPUTS; i++) {
        sst_network_input(network, (sst_socket){shader, preview_inputs[i].name},
                          &preview->inputs[i]);
    }

    double workflow[4] = {0};
    sst_network_numbers(network, (sst_socket){shader, "inputs:useSpecularWorkflow"}, workflow);
    preview->specular_workflow = *workflow != 0;

    // UsdPreviewSurface names the opacity mode with a token, and its MaterialX version with a
    // number.
    static const char *const modes[] = {"transparent", "presence", NULL};
    sst_socket mode = sst_network_source(network, (sst_socket){shader, "inputs:opacityMode"});
    double number =
        sst_value_real(sst_prim_value(mode.prim, mode.name, network->time, network->arena), -1);
    preview->presence =
        number < 0 ? sst_prim_choice(mode.prim, mode.name, network->time, modes) : number > 0;

    report_unknown_inputs(network, shader);
}

static const char *language_of(const sst_network *network, const sst_prim *shader)
{
    if (sst_prim_property(shader, "info:mdl:sourceAsset")) {
        return "an MDL";
    }
    if (sst_prim_property(shader, "info:wgsl:sourceAsset")) {
        return "a WGSL";
    }

    const char *id = sst_prim_text(shader, "info:id", SST_DEFAULT_TIME, "");
    if (sst_starts_with(id, "ND_")) {
        return "a MaterialX";
    }
    return *id ? sst_arena_format(network->arena, "a \"%s\"", id) : "this";
}

static void read_foreign_surface(sst_network *network, const sst_prim *shader, sst_preview *preview)
{
    network->foreign = true;
    bool read[SST_INPUTS] = {0};
    sst_input *diffuse = &preview->inputs[SST_IN_DIFFUSE];
    read[SST_IN_DIFFUSE] =
        sst_network_image(network, (sst_socket){shader, "inputs:diffuse_texture"}, diffuse);
    for (size_t i = 0; i < SST_COUNT(foreign_inputs); i++) {
        sst_input_kind kind = foreign_inputs[i].kind;
        if (!read[kind]) {
            read[kind] = sst_network_input(network, (sst_socket){shader, foreign_inputs[i].name},
                                           &preview->inputs[kind]);
        }
    }

    // With no base colour, the shader's first colour that is not an emission stands in.
    preview->coloured = read[SST_IN_DIFFUSE];
    sst_names names = sst_prim_properties(shader, network->arena);
    for (size_t i = 0; i < names.count && !preview->coloured; i++) {
        const sst_spec *spec = sst_prim_property(shader, names.items[i]);
        if (spec->kind == SST_SPEC_ATTRIBUTE && sst_equal(spec->type_name, "color3f") &&
            sst_input_name(spec->name) && !strstr(spec->name, "emiss")) {
            sst_network_numbers(network, (sst_socket){shader, spec->name}, diffuse->value);
            preview->coloured = true;
        }
    }

    const char *used = "displayColor";
    if (read[SST_IN_DIFFUSE]) {
        used = "its base colour";
    } else if (preview->coloured) {
        used = "displayColor, or else its first colour,";
    }
    sst_prim_report(shader, NULL, &sst_rule_shader_fallback,
                    "%s shader cannot be drawn here, so %s is used", language_of(network, shader),
                    used);
}

// The surface shader of the universal render context, or else that of any other context.
static const sst_prim *surface_of(const sst_network *network, const sst_prim *material)
{
    sst_names names = sst_prim_properties(material, network->arena);
    const sst_prim *found = NULL;
    for (const sst_name *name = names.items; name < names.items + names.count; name++) {
        if (sst_output_name(*name) && sst_ends_with(*name, ":surface") &&
            (!found || sst_equal(*name, "outputs:surface"))) {
            const sst_prim *source =
                sst_network_source(network, (sst_socket){material, *name}).prim;
            if (sst_prim_is(source, "Shader")) {
                found = source;
            }
        }
    }
    return found;
}

const sst_preview *sst_preview_read(const sst_stage *stage, const sst_prim *material, double time,
                                    sst_image_files *images, sst_arena *arena)
{
    sst_preview *preview = SST_NEW(arena, sst_preview, 1);
    preview->prim = material;
    preview->presence = true;
    for (int i = 0; i < SST_INPUTS; i++) {
        memcpy(preview->inputs[i].value, preview_inputs[i].fallback, 3 * sizeof(double));
    }

    preview->inputs[SST_IN_DIFFUSE] = (sst_input){
        {PLAIN_GREY, PLAIN_GREY, PLAIN_GREY}, sst_name_of(stage->context, "displayColor"), NULL};
    preview->inputs[SST_IN_OPACITY].primvar = sst_name_of(stage->context, "displayOpacity");

    sst_network network = {time, images, arena, false};
    const sst_prim *shader = material ? surface_of(&network, material) : NULL;
    preview->shader = shader;
    if (shader && sst_starts_with(sst_shader_id(shader), "UsdPreviewSurface")) {
        read_preview_surface(&network, shader, preview);
    } else if (shader) {
        read_foreign_surface(&network, shader, preview);
    } else if (material && !sst_prim_has_api(material, "PhysicsMaterialAPI")) {
        sst_prim_report(
            material, NULL, &sst_rule_shader_fallback,
            "no shader is connected to the material's surface, so displayColor is used");
    }
    return preview;
}
