// Shaders and their networks.
#include "tools/check/checker.h"
#include "tools/check/judges/shader_nodes.h"

enum { LONGEST_CHAIN = 64 }; // Of connections that are followed, so that a cycle ends.

static bool is_container(const sst_prim *prim)
{
    return sst_prim_is(prim, "NodeGraph") || sst_prim_has_api(prim, "LightAPI") ||
           sst_prim_is(prim, "LightFilter");
}

static bool is_connectable(const sst_prim *prim)
{
    return sst_prim_is(prim, "Shader") || is_container(prim);
}

static void check_shader_nesting(sst_checker *checker, const sst_prim *prim)
{
    if (!prim->parent->parent || !is_connectable(prim) || is_container(prim->parent)) {
        return;
    }

    const sst_prim *above = prim->parent;
    while (above && !is_connectable(above)) {
        above = above->parent;
    }

    if (above == prim->parent) {
        sst_fault(checker, prim, NULL, "a %s cannot be inside a Shader", prim->type_name);
    } else if (above) {
        sst_fault(checker, prim, NULL,
                  "only node graphs may stand between a %s and the %s that it is in",
                  prim->type_name, above->type_name);
    }
}

// NULL for a shader that is given by its source, and "" for one with no id.
static const char *id_of(sst_checker *checker, const sst_prim *prim)
{
    const char *source = sst_check_text(checker, prim, "info:implementationSource");
    return sst_is_one_of(source, "sourceAsset sourceCode")
               ? NULL
               : sst_check_text(checker, prim, "info:id");
}

// NULL unless the prim is a shader of the UsdPreviewSurface family. The prim may be NULL.
static const sst_shader_node *node_of(sst_checker *checker, const sst_prim *prim)
{
    const char *id = prim && sst_prim_is(prim, "Shader") ? id_of(checker, prim) : NULL;
    return id ? sst_shader_node_find(id, NULL) : NULL;
}

// The LANGUAGE of the current prim's info:LANGUAGE:sourceAsset or sourceCode; or NULL.
static const char *language_of(sst_checker *checker)
{
    for (size_t i = 0; i < checker->properties.count; i++) {
        const char *name = checker->properties.items[i];
        if (!sst_starts_with(name, "info:")) {
            continue;
        }
        const char *language = name + strlen("info:");
        const char *end = strchr(language, ':');
        if (end && sst_is_one_of(end + 1, "sourceAsset sourceCode")) {
            return SST_SAY(checker, "%.*s", (int)(end - language), language);
        }
    }
    return NULL;
}

static const char *identity_fault(sst_checker *checker, const sst_prim *prim)
{
    const char *id = id_of(checker, prim);
    if (!id) {
        return language_of(checker) ? NULL
                                    : "the shader names no source, as info:mdl:sourceAsset would";
    }
    if (!*id) {
        return language_of(checker) ? NULL : "the shader has no info:id";
    }

    // An unknown id is a fault only if it is near a known one, or claims to be OpenUSD's.
    sst_suggestion nearest = {.wanted = id};
    if (sst_shader_node_find(id, &nearest) || !(nearest.best || sst_starts_with(id, "Usd"))) {
        return NULL;
    }
    return SST_SAY(checker, "there is no shader \"%s\"%s", id, sst_suggestion_text(&nearest).text);
}

static void check_shader_id(sst_checker *checker, const sst_prim *prim)
{
    const char *fault = identity_fault(checker, prim);
    if (fault) {
        sst_fault(checker, prim, sst_prim_property(prim, "info:id") ? "info:id" : NULL, "%s",
                  fault);
    }
}

static void check_foreign_shader(sst_checker *checker, const sst_prim *prim)
{
    if (!node_of(checker, prim) && !identity_fault(checker, prim)) {
        const char *id = id_of(checker, prim);
        sst_fault(checker, prim, NULL,
                  "the %s shader is the renderer's to find, and was not checked",
                  id && *id ? id : language_of(checker));
    }
}

static void check_shader_input_type(sst_checker *checker, const sst_prim *prim)
{
    const sst_shader_node *node = node_of(checker, prim);
    if (!node) {
        return;
    }

    const char *name = checker->property;
    const char *type =
        sst_shader_port_type(node->inputs, sst_input_name(name), &checker->arena, NULL);
    const char *has = checker->spec->type_name;

    // Here the role counts too: a float3 is no color3f.
    if (type && has && !sst_equal(has, type)) {
        sst_fault(checker, prim, name, "%s is typed %s, and %s takes %s %s", name, has, node->id,
                  sst_article(type), type);
        if (sst_can_retype(checker->spec, type)) {
            sst_offer(checker, prim, name, SST_CURE_RETYPE, type);
        }
    }
}

static void check_shader_input(sst_checker *checker, const sst_prim *prim)
{
    const sst_shader_node *node = node_of(checker, prim);
    sst_suggestion nearest = {.wanted = sst_input_name(checker->property)};
    if (node && sst_check_source(prim, checker->property).spec &&
        !sst_shader_port_type(node->inputs, nearest.wanted, &checker->arena, &nearest)) {
        sst_fault(checker, prim, checker->property, "%s has no input %s%s", node->id,
                  nearest.wanted, sst_suggestion_text(&nearest).text);
    }
}

static void check_shader_output(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_property_port(checker->property, NULL) || !is_connectable(prim)) {
        return;
    }

    sst_paths sources = sst_check_targets(checker, prim, checker->property);
    for (size_t i = 0; i < sources.count; i++) {
        const sst_path *path = sources.items[i];
        const sst_shader_node *node = node_of(checker, sst_check_prim_at(checker, path));
        if (node && path->kind == SST_PATH_PROPERTY && sst_output_name(path->name)) {
            sst_suggestion nearest = {.wanted = sst_output_name(path->name)};
            if (!sst_shader_port_type(node->outputs, nearest.wanted, &checker->arena, &nearest)) {
                sst_fault(checker, prim, checker->property, "%s has no output %s%s", node->id,
                          nearest.wanted, sst_suggestion_text(&nearest).text);
            }
        } else if (node && path->kind == SST_PATH_PRIM) {
            sst_fault(checker, prim, checker->property,
                      "the connection names the shader, and none of its outputs");
        }
    }
}

static void check_shader_input_on_shape(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const char *inputs = sst_shader_node_find("UsdPreviewSurface", NULL)->inputs;
    if (!checker->declared && !sst_prim_has_api(prim, "LunCoProgramAPI") &&
        !sst_equal(name, "inputs:displacement") &&
        sst_shader_port_type(inputs, sst_input_name(name), &checker->arena, NULL)) {
        sst_fault(checker, prim, name, "%s is read on a Shader, and not on the shape", name);
    }
}

typedef struct {
    const sst_prim *prim;
    const char *name;
} shader_end;

// Where a chain of connections ends.
static shader_end follow_connections(sst_checker *checker, const sst_prim *prim, const char *name)
{
    shader_end end = {prim, name};
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        sst_paths sources = sst_check_targets(checker, end.prim, end.name);
        if (!sources.count || sources.items[0]->kind != SST_PATH_PROPERTY) {
            break;
        }
        const sst_prim *next = sst_check_prim_at(checker, sources.items[0]);
        if (!next) {
            break;
        }
        end = (shader_end){next, sources.items[0]->name};
    }
    return end;
}

static sst_value input_value(sst_checker *checker, const sst_prim *shader, const char *name)
{
    shader_end end = follow_connections(checker, shader, name);
    return sst_check_value(checker, end.prim, end.name);
}

// Whether the red, green and blue of a float4 all have one value.
static bool is_all(sst_value value, double wanted)
{
    double numbers[4] = {0};
    if (sst_value_real_count(value) == SST_COUNT(numbers)) {
        sst_value_to_reals(value, numbers);
    }
    return numbers[0] == wanted && numbers[1] == wanted && numbers[2] == wanted;
}

// The UsdUVTexture that gives a UsdPreviewSurface its normal; NULL where none does.
static const sst_prim *normal_map(sst_checker *checker, const sst_prim *prim)
{
    const sst_shader_node *surface = node_of(checker, prim);
    if (!surface || !sst_equal(surface->id, "UsdPreviewSurface")) {
        return NULL;
    }
    const sst_prim *source = follow_connections(checker, prim, "inputs:normal").prim;
    const sst_shader_node *node = node_of(checker, source);
    return node && sst_equal(node->id, "UsdUVTexture") ? source : NULL;
}

static bool has_eight_bits(sst_checker *checker, const sst_prim *map)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", NULL};
    const char *file = sst_value_text(input_value(checker, map, "inputs:file"));
    return file && sst_has_extension_among(file, extensions);
}

static void check_normal_map(sst_checker *checker, const sst_prim *prim)
{
    shader_end end = follow_connections(checker, prim, "inputs:normal");
    if (node_of(checker, prim) && sst_output_name(end.name) && !sst_prim_is(end.prim, "Shader")) {
        sst_fault(checker, prim, "inputs:normal",
                  "inputs:normal is connected to what is no Shader");
    }

    const sst_prim *map = normal_map(checker, prim);
    if (!map) {
        return;
    }

    const char *file = sst_value_text(input_value(checker, map, "inputs:file"));
    if (!file || !*file) {
        sst_fault_at(checker, sst_prim_location(map, NULL), sst_prim_path(prim),
                     "the normal map has no inputs:file");
    } else if (has_eight_bits(checker, map)) {
        const char *space = sst_value_text(input_value(checker, map, "inputs:sourceColorSpace"));
        if (!space || !sst_equal(space, "raw")) {
            sst_fault_at(checker, sst_prim_location(map, NULL), sst_prim_path(prim),
                         "the normal map's inputs:sourceColorSpace is not \"raw\"");
        }
        if (sst_value_real_count(input_value(checker, map, "inputs:scale")) != 4 ||
            sst_value_real_count(input_value(checker, map, "inputs:bias")) != 4) {
            sst_fault_at(checker, sst_prim_location(map, NULL), sst_prim_path(prim),
                         "the normal map lacks inputs:scale or inputs:bias, so its normals lean");
        }
    }
}

static void check_normal_map_range(sst_checker *checker, const sst_prim *prim)
{
    const sst_prim *map = normal_map(checker, prim);
    if (!map || !has_eight_bits(checker, map)) {
        return;
    }

    // A texel t of eight bits stands for the component 2 t - 1.
    sst_value scale = input_value(checker, map, "inputs:scale");
    sst_value bias = input_value(checker, map, "inputs:bias");
    if (scale.type && bias.type && !(is_all(scale, 2) && is_all(bias, -1))) {
        sst_fault_at(checker, sst_prim_location(map, NULL), sst_prim_path(prim),
                     "the normal map's inputs:%s does not take 0..1 to -1..1",
                     is_all(scale, 2) ? "bias" : "scale");
    }
}

static const char normal_hint[] = "Read it with a UsdUVTexture whose sourceColorSpace is \"raw\", "
                                  "scale (2, 2, 2, 1) and bias (-1, -1, -1, 0).";

static const sst_check_rule rules[] = {
    {{"usd/shader-nesting", SST_ERROR, "Put it directly in a Material or a NodeGraph."},
     "A shader inside a shader, or inside a Scope in a material.",
     .check = check_shader_nesting},
    {{"usd/shader-id", SST_ERROR, "Author uniform token info:id, such as \"UsdPreviewSurface\"."},
     "A shader with no implementation, or a misspelt one.",
     .check = check_shader_id,
     .schema = "Shader"},
    {{"usd/foreign-shader", SST_INFO,
      "For other renderers, add a UsdPreviewSurface to the material."},
     "An MDL, MaterialX or other shader outside the UsdPreviewSurface family.",
     .check = check_foreign_shader,
     .schema = "Shader"},
    {{"usd/shader-input-type", SST_ERROR, "Declare the input with that type."},
     "An input of another type than its shader's.",
     .check = check_shader_input_type,
     .scope = SST_ON_PROPERTY,
     .schema = "Shader",
     .prefix = "inputs:",
     .fixable = true},
    {{"usd/shader-input", SST_WARNING, "Correct the name, or remove the input."},
     "An input that its shader does not have.",
     .check = check_shader_input,
     .scope = SST_ON_PROPERTY,
     .schema = "Shader",
     .prefix = "inputs:"},
    {{"usd/shader-output", SST_WARNING,
      "Connect to one of the shader's outputs: </Shader.outputs:rgb>."},
     "A connection to an output that its shader does not have.",
     .check = check_shader_output,
     .scope = SST_ON_PROPERTY},
    {{"usd/shader-input-on-shape", SST_WARNING,
      "Put it on a UsdPreviewSurface Shader, and bind that Material."},
     "A surface input, such as `inputs:roughness`, on geometry.",
     .check = check_shader_input_on_shape,
     .scope = SST_ON_PROPERTY,
     .schema = "Gprim",
     .prefix = "inputs:"},
    {{"usd/normal-map", SST_ERROR, normal_hint},
     "A normal map that is read as a colour.",
     .check = check_normal_map,
     .schema = "Shader"},
    {{"usd/normal-map-range", SST_WARNING, normal_hint},
     "A normal map with an unusual scale or bias.",
     .check = check_normal_map_range,
     .schema = "Shader"}};

const sst_rule_table sst_shader_rules = SST_RULE_TABLE("Shaders", 0, rules);
