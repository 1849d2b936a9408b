// Shaders and their networks.
#include "tools/check/checker.h"
#include "tools/check/judges/shader_nodes.h"

enum { LONGEST_CHAIN = 64 };

static bool is_container(const sst_prim *prim)
{
    return sst_prim_is(prim, "NodeGraph") || sst_prim_has_api(prim, "LightAPI") ||
           sst_prim_is(prim, "LightFilter");
}

static bool is_connectable(const sst_prim *prim)
{
    return sst_prim_is(prim, "Shader") || is_container(prim);
}

static void encapsulation(sst_checker *checker, const sst_prim *prim)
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

static const char *id_of(sst_checker *checker, const sst_prim *prim)
{
    const char *source = sst_check_text(checker, prim, "info:implementationSource");
    return sst_is_one_of(source, "sourceAsset sourceCode")
               ? NULL
               : sst_check_text(checker, prim, "info:id");
}

static const sst_shader_node *node_of(sst_checker *checker, const sst_prim *prim)
{
    const char *id = prim && sst_prim_is(prim, "Shader") ? id_of(checker, prim) : NULL;
    return id ? sst_shader_node_find(id, NULL) : NULL;
}

// info:LANGUAGE:sourceAsset, or sourceCode.
static const char *language_of(sst_checker *checker)
{
    for (size_t i = 0; i < checker->properties.count; i++) {
        const char *name = checker->properties.items[i];
        const char *end =
            sst_starts_with(name, "info:") ? strchr(name + strlen("info:"), ':') : NULL;
        if (end && sst_is_one_of(end + 1, "sourceAsset sourceCode")) {
            return SST_SAY(checker, "%.*s", (int)(end - name) - (int)strlen("info:"),
                           name + strlen("info:"));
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
    sst_suggestion nearest = {.wanted = id};
    if (sst_shader_node_find(id, &nearest) || !(nearest.best || sst_starts_with(id, "Usd"))) {
        return NULL;
    }
    return SST_SAY(checker, "there is no shader \"%s\"%s", id, sst_suggestion_text(&nearest).text);
}

static void identity(sst_checker *checker, const sst_prim *prim)
{
    const char *fault = identity_fault(checker, prim);
    if (fault) {
        sst_fault(checker, prim, sst_prim_property(prim, "info:id") ? "info:id" : NULL, "%s",
                  fault);
    }
}

static void foreign(sst_checker *checker, const sst_prim *prim)
{
    if (!node_of(checker, prim) && !identity_fault(checker, prim)) {
        const char *id = id_of(checker, prim);
        sst_fault(checker, prim, NULL,
                  "the %s shader is the renderer's to find, and was not checked",
                  id && *id ? id : language_of(checker));
    }
}

static void input_type(sst_checker *checker, const sst_prim *prim)
{
    const sst_shader_node *node = node_of(checker, prim);
    const char *name = checker->property;
    const char *type =
        node ? sst_shader_port_type(node->inputs, name + strlen("inputs:"), &checker->arena, NULL)
             : NULL;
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

static void input_name(sst_checker *checker, const sst_prim *prim)
{
    const sst_shader_node *node = node_of(checker, prim);
    sst_suggestion nearest = {.wanted = checker->property + strlen("inputs:")};
    if (node && sst_check_source(prim, checker->property).spec &&
        !sst_shader_port_type(node->inputs, nearest.wanted, &checker->arena, &nearest)) {
        sst_fault(checker, prim, checker->property, "%s has no input %s%s", node->id,
                  nearest.wanted, sst_suggestion_text(&nearest).text);
    }
}

static void connected_output(sst_checker *checker, const sst_prim *prim)
{
    sst_paths sources = sst_property_port(checker->property, NULL) && is_connectable(prim)
                            ? sst_prim_targets(prim, checker->property, &checker->arena)
                            : (sst_paths){0};
    for (size_t i = 0; i < sources.count; i++) {
        const sst_path *path = sources.items[i];
        const sst_shader_node *node = node_of(checker, sst_check_prim_at(checker, path));
        if (node && path->kind == SST_PATH_PROPERTY && sst_starts_with(path->name, "outputs:")) {
            sst_suggestion nearest = {.wanted = path->name + strlen("outputs:")};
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

static void input_on_shape(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const char *inputs = sst_shader_node_find("UsdPreviewSurface", NULL)->inputs;
    if (!checker->declared && !sst_prim_has_api(prim, "LunCoProgramAPI") &&
        !sst_equal(name, "inputs:displacement") &&
        sst_shader_port_type(inputs, name + strlen("inputs:"), &checker->arena, NULL)) {
        sst_fault(checker, prim, name, "%s is read on a Shader, and not on the shape", name);
    }
}

typedef struct {
    const sst_prim *prim;
    const char *name;
} shader_end;

// Where a chain of connections ends.
static shader_end follow(sst_checker *checker, const sst_prim *prim, const char *name)
{
    shader_end end = {prim, name};
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        sst_paths sources = sst_prim_targets(end.prim, end.name, &checker->arena);
        const sst_prim *next = sources.count && sources.items[0]->kind == SST_PATH_PROPERTY
                                   ? sst_check_prim_at(checker, sources.items[0])
                                   : NULL;
        if (!next) {
            break;
        }
        end = (shader_end){next, sources.items[0]->name};
    }
    return end;
}

static sst_value input_value(sst_checker *checker, const sst_prim *shader, const char *name)
{
    shader_end end = follow(checker, shader, name);
    return sst_check_value(checker, end.prim, end.name);
}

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
    const sst_prim *source = surface && sst_equal(surface->id, "UsdPreviewSurface")
                                 ? follow(checker, prim, "inputs:normal").prim
                                 : NULL;
    const sst_shader_node *node = node_of(checker, source);
    return node && sst_equal(node->id, "UsdUVTexture") ? source : NULL;
}

static bool has_eight_bits(sst_checker *checker, const sst_prim *map)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif"};
    const char *file = sst_value_text(input_value(checker, map, "inputs:file"));
    bool found = false;
    for (size_t i = 0; file && i < SST_COUNT(extensions); i++) {
        found |= sst_has_extension(file, extensions[i]);
    }
    return found;
}

static void normal_source(sst_checker *checker, const sst_prim *prim)
{
    shader_end end = follow(checker, prim, "inputs:normal");
    if (node_of(checker, prim) && sst_starts_with(end.name, "outputs:") &&
        !sst_prim_is(end.prim, "Shader")) {
        sst_fault(checker, prim, "inputs:normal",
                  "inputs:normal is connected to what is no Shader");
    }

    const sst_prim *map = normal_map(checker, prim);
    const char *file = map ? sst_value_text(input_value(checker, map, "inputs:file")) : NULL;
    if (map && (!file || !*file)) {
        sst_fault_at(checker, sst_prim_location(map, NULL), sst_prim_path(prim),
                     "the normal map has no inputs:file");
    } else if (map && has_eight_bits(checker, map)) {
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

static void normal_range(sst_checker *checker, const sst_prim *prim)
{
    const sst_prim *map = normal_map(checker, prim);
    if (!map || !has_eight_bits(checker, map)) {
        return;
    }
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
     .judge = encapsulation},
    {{"usd/shader-id", SST_ERROR, "Author uniform token info:id, such as \"UsdPreviewSurface\"."},
     "A shader with no implementation, or a misspelt one.",
     .judge = identity,
     .schema = "Shader"},
    {{"usd/foreign-shader", SST_INFO,
      "For other renderers, add a UsdPreviewSurface to the material."},
     "An MDL, MaterialX or other shader outside the UsdPreviewSurface family.",
     .judge = foreign,
     .schema = "Shader"},
    {{"usd/shader-input-type", SST_ERROR, "Declare the input with that type."},
     "An input of another type than its shader's.",
     .judge = input_type,
     .scope = SST_ON_PROPERTY,
     .schema = "Shader",
     .prefix = "inputs:",
     .fixable = true},
    {{"usd/shader-input", SST_WARNING, "Correct the name, or remove the input."},
     "An input that its shader does not have.",
     .judge = input_name,
     .scope = SST_ON_PROPERTY,
     .schema = "Shader",
     .prefix = "inputs:"},
    {{"usd/shader-output", SST_WARNING,
      "Connect to one of the shader's outputs: </Shader.outputs:rgb>."},
     "A connection to an output that its shader does not have.",
     .judge = connected_output,
     .scope = SST_ON_PROPERTY},
    {{"usd/shader-input-on-shape", SST_WARNING,
      "Put it on a UsdPreviewSurface Shader, and bind that Material."},
     "A surface input, such as `inputs:roughness`, on geometry.",
     .judge = input_on_shape,
     .scope = SST_ON_PROPERTY,
     .schema = "Gprim",
     .prefix = "inputs:"},
    {{"usd/normal-map", SST_ERROR, normal_hint},
     "A normal map that is read as a colour.",
     .judge = normal_source,
     .schema = "Shader"},
    {{"usd/normal-map-range", SST_WARNING, normal_hint},
     "A normal map with an unusual scale or bias.",
     .judge = normal_range,
     .schema = "Shader"}};

const sst_rule_table sst_shader_rules = SST_RULE_TABLE("Shaders", 0, rules);
