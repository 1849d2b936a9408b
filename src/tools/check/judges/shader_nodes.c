#include "tools/check/judges/shader_nodes.h"

#define READER(name, type)                                                                         \
    {"UsdPrimvarReader_" name, "string varname," type " fallback,", type " result,"}

static const sst_shader_node nodes[] = {
    {"UsdPreviewSurface",
     "color3f diffuseColor,color3f emissiveColor,int useSpecularWorkflow,color3f specularColor,"
     "float metallic,float roughness,float clearcoat,float clearcoatRoughness,float opacity,"
     "token opacityMode,float opacityThreshold,float ior,normal3f normal,float displacement,"
     "float occlusion,",
     "token surface,token displacement,"},
    {"UsdUVTexture",
     "asset file,float2 st,token wrapS,token wrapT,float4 fallback,float4 scale,float4 bias,"
     "token sourceColorSpace,",
     "float r,float g,float b,float a,float3 rgb,"},
    {"UsdTransform2d", "float2 in,float rotation,float2 scale,float2 translation,",
     "float2 result,"},
    READER("float", "float"),
    READER("float2", "float2"),
    READER("float3", "float3"),
    READER("float4", "float4"),
    READER("int", "int"),
    READER("string", "string"),
    READER("normal", "normal3f"),
    READER("point", "point3f"),
    READER("vector", "vector3f"),
    READER("matrix", "matrix4d")};

const sst_shader_node *sst_shader_node_find(const char *id, sst_suggestion *nearest)
{
    for (const sst_shader_node *node = nodes; node < nodes + SST_COUNT(nodes); node++) {
        if (sst_equal(node->id, id)) {
            return node;
        }
        if (nearest) {
            sst_suggest(nearest, node->id);
        }
    }
    return NULL;
}

const char *sst_shader_port_type(const char *ports, const char *name, sst_arena *arena,
                                 sst_suggestion *nearest)
{
    for (const char *at = ports; *at; at += strcspn(at, ",") + 1) {
        const char *port_name = strchr(at, ' ') + 1;
        size_t length = strcspn(port_name, ",");
        if (strncmp(port_name, name, length) == 0 && !name[length]) {
            return sst_arena_text(arena, at, (size_t)(port_name - 1 - at));
        }
        if (nearest) {
            sst_suggest(nearest, sst_arena_text(arena, port_name, length));
        }
    }
    return NULL;
}
