// Materials and textures. MuJoCo shows its colours as they are, so they count as sRGB.
#include "base/raster.h"
#include "geometry/shapes/mesh.h"
#include "physics/mjcf/reader.h"

#define GREY 0.5F // Each channel of a geom's colour, unless it states one.

// What each role of a texture stands for in a look.
static const struct {
    mjtTextureRole role;
    sst_map_kind map;
    char channel;
} roles[] = {
    {mjTEXROLE_RGB, SST_COLOUR_MAP, 'r'},          {mjTEXROLE_RGBA, SST_COLOUR_MAP, 'r'},
    {mjTEXROLE_RGBA, SST_OPACITY_MAP, 'a'},        {mjTEXROLE_OPACITY, SST_OPACITY_MAP, 'r'},
    {mjTEXROLE_ORM, SST_OCCLUSION_MAP, 'r'},       {mjTEXROLE_ORM, SST_ROUGHNESS_MAP, 'g'},
    {mjTEXROLE_ORM, SST_METALLIC_MAP, 'b'},        {mjTEXROLE_OCCLUSION, SST_OCCLUSION_MAP, 'r'},
    {mjTEXROLE_ROUGHNESS, SST_ROUGHNESS_MAP, 'r'}, {mjTEXROLE_METALLIC, SST_METALLIC_MAP, 'r'},
    {mjTEXROLE_NORMAL, SST_NORMAL_MAP, 'r'},       {mjTEXROLE_EMISSIVE, SST_EMISSION_MAP, 'r'}};

static int texture_in(const mjModel *model, int material, mjtTextureRole role)
{
    return material < 0 ? -1 : SST_MJCF_ROW(model->mat_texid, mjNTEXROLE, material)[role];
}

int sst_mjcf_texture_of(const mjModel *model, int geom)
{
    int texture = -1;
    for (size_t i = 0; i < SST_COUNT(roles) && texture < 0; i++) {
        texture = texture_in(model, model->geom_matid[geom], roles[i].role);
    }
    return texture;
}

const float *sst_mjcf_colour_of(const mjModel *model, int geom)
{
    const float *own = SST_MJCF_ROW(model->geom_rgba, 4, geom);
    bool is_stated = own[0] != GREY || own[1] != GREY || own[2] != GREY || own[3] != 1;
    int material = model->geom_matid[geom];
    return is_stated || material < 0 ? own : SST_MJCF_ROW(model->mat_rgba, 4, material);
}

// ---- Textures ----

static size_t texel_count(const mjModel *model, int texture)
{
    return (size_t)model->tex_width[texture] * (size_t)model->tex_height[texture];
}

// A texture with fewer than three channels is grey.
static sst_vec3 texel_at(const mjModel *model, int texture, size_t index)
{
    size_t channels = (size_t)model->tex_nchannel[texture];
    const mjtByte *texel = model->tex_data + model->tex_adr[texture] + channels * index;
    return channels < 3 ? (sst_vec3){texel[0], texel[0], texel[0]}
                        : (sst_vec3){texel[0], texel[1], texel[2]};
}

static sst_vec3 mean_colour(const mjModel *model, int texture)
{
    enum { SAMPLES = 4093 }; // A prime, so that the samples fall on no pattern.
    sst_vec3 sum = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
        sum = sst_add(sum, texel_at(model, texture, i * texel_count(model, texture) / SAMPLES));
    }
    return sst_scale(sum, 1 / (255.0 * SAMPLES));
}

// MuJoCo multiplies a texture by the colour, and a look's map replaces it. So the image is tinted.
static int add_texture(sst_mjcf_reader *reader, sst_mjcf_looks *looks, int texture, sst_vec3 tint,
                       bool is_colour)
{
    const mjModel *model = reader->model;
    sst_word *known = sst_map_at(&looks->textures, 2 * (uint64_t)texture + is_colour + 1,
                                 sst_hash_bytes(&tint, sizeof tint));
    if (known->number) {
        return (int)known->number - 1;
    }

    size_t channels = model->tex_nchannel[texture] == 4 ? 4 : 3;
    uint8_t *texels = sst_allocate(texel_count(model, texture), channels);
    for (size_t i = 0; i < texel_count(model, texture); i++) {
        sst_vec3 tinted = sst_times(texel_at(model, texture, i), tint);
        for (int k = 0; k < 3; k++) {
            texels[channels * i + (size_t)k] =
                (uint8_t)sst_clamp(sst_component(tinted, k) + 0.5, 0, 255);
        }
        if (channels == 4) {
            texels[4 * i + 3] = model->tex_data[(size_t)model->tex_adr[texture] + 4 * i + 3];
        }
    }

    sst_text png = {0};
    sst_png_encode((sst_raster){(size_t)model->tex_width[texture],
                                (size_t)model->tex_height[texture], channels, texels},
                   1, is_colour, &png);
    sst_texture image = {sst_mjcf_label(reader, mjOBJ_TEXTURE, texture, "texture"), png.items,
                         png.count};
    image.label.name = sst_arena_format(reader->arena, "%s.png", image.label.name);
    int index = sst_physics_add_texture(reader->physics, &image);
    known->number = (uint64_t)index + 1;
    free(png.items);
    free(texels);
    return index;
}

// ---- Looks ----

static void read_maps(sst_mjcf_reader *reader, sst_mjcf_looks *looks, int material, sst_vec3 colour,
                      bool mapped, sst_look *look)
{
    for (size_t i = 0; i < SST_COUNT(roles); i++) {
        int texture = texture_in(reader->model, material, roles[i].role);
        sst_map_kind map = roles[i].map;
        if (texture < 0) {
            continue;
        }

        if (map == SST_COLOUR_MAP) {
            look->colour =
                sst_linear_colour(sst_times(colour, mean_colour(reader->model, texture)));
        }
        if (mapped) {
            sst_vec3 tint = map == SST_COLOUR_MAP ? colour : (sst_vec3){1, 1, 1};
            look->maps[map] = add_texture(reader, looks, texture, tint,
                                          map == SST_COLOUR_MAP || map == SST_EMISSION_MAP);
            look->channels[map] = roles[i].channel;
        } else {
            sst_mjcf_report(reader, &sst_rule_mjcf_left_out, mjOBJ_TEXTURE, texture,
                            "a round shape has the mean colour of this cube texture, in its place");
        }
    }
}

// A material that states no roughness has OpenGL's exponent n = 128 shininess. The highlight of the
// same width has α = √(2 / (n + 2)), and the roughness is √α.
static void read_material(const mjModel *model, int material, sst_look *look)
{
    double exponent = 128 * sst_clamp(model->mat_shininess[material], 0, 1);
    look->roughness = model->mat_roughness[material] >= 0
                          ? sst_least(model->mat_roughness[material], 1)
                          : pow(2 / (exponent + 2), 0.25);
    look->metallic = sst_clamp(model->mat_metallic[material], 0, 1);
    look->emission = sst_scale(look->colour, sst_most(model->mat_emission[material], 0));
}

static sst_label label_of(sst_mjcf_reader *reader, int geom, const float *rgba)
{
    int material = reader->model->geom_matid[geom];
    if (material >= 0) {
        return sst_mjcf_label(reader, mjOBJ_MATERIAL, material, "material");
    }

    unsigned code = 0;
    for (int i = 0; i < 3; i++) {
        code = code << 8 | (unsigned)(255 * sst_clamp(isnan(rgba[i]) ? 0 : rgba[i], 0, 1) + 0.5);
    }
    sst_label label = sst_mjcf_label(reader, mjOBJ_GEOM, geom, "");
    label.name = sst_arena_format(reader->arena, "rgb_%06x", code);
    return label;
}

int sst_mjcf_look(sst_mjcf_reader *reader, sst_mjcf_looks *looks, int geom, bool mapped)
{
    const mjModel *model = reader->model;
    const float *rgba = sst_mjcf_colour_of(model, geom);
    int material = model->geom_matid[geom];
    sst_word *known = sst_map_at(&looks->looks, 2 * (uint64_t)(material + 1) + mapped + 1,
                                 sst_hash_bytes(rgba, 4 * sizeof *rgba));
    if (known->number) {
        return (int)known->number - 1;
    }

    sst_vec3 colour = {sst_least(rgba[0], 1), sst_least(rgba[1], 1), sst_least(rgba[2], 1)};
    colour = sst_abs(colour);
    sst_look look = sst_look_defaults();
    look.label = label_of(reader, geom, rgba);
    look.colour = sst_linear_colour(colour);
    look.opacity = sst_clamp(rgba[3], 0, 1);
    if (material >= 0) {
        read_maps(reader, looks, material, colour, mapped, &look);
        read_material(model, material, &look);
    }

    int index = sst_physics_add_look(reader->physics, &look);
    known->number = (uint64_t)index + 1;
    return index;
}

// ---- Texture coordinates ----

// The face of a cube that a direction points to, in the order +x, -x, +y, -y, +z, -z.
static int cube_face(sst_vec3 direction)
{
    sst_vec3 size = sst_abs(direction);
    int axis = 2;
    while (axis > 0 && sst_component(size, axis) != sst_largest(size)) {
        axis--;
    }
    return 2 * axis + (sst_component(direction, axis) < 0);
}

// A point in the axes of a face of OpenGL's cube map: to the right, downwards and outwards.
static sst_vec3 on_face(sst_vec3 p, int face)
{
    const sst_vec3 faces[] = {{-p.z, -p.y, p.x}, {p.z, -p.y, -p.x}, {p.x, p.z, p.y},
                              {p.x, -p.z, -p.y}, {p.x, -p.y, p.z},  {-p.x, -p.y, -p.z}};
    return faces[face];
}

// A cube texture is one square, or a column of six. A triangle takes the face behind its middle.
static void map_cube(const mjModel *model, int texture, const sst_vec3 points[3], double *uvs)
{
    int face = cube_face(sst_add(sst_add(points[0], points[1]), points[2]));
    bool has_six = model->tex_height[texture] > model->tex_width[texture];
    for (size_t i = 0; i < 3; i++) {
        sst_vec3 p = on_face(points[i], face);
        double depth = sst_most(sst_largest(sst_abs(p)), mjMINVAL);
        double down = (1 + p.y / depth) / 2;
        uvs[2 * i] = (1 + p.x / depth) / 2;
        uvs[2 * i + 1] = 1 - (has_six ? (face + down) / 6 : down);
    }
}

// A flat texture is laid on from one side. It appears `repeat` times from -1 to 1.
static void map_flat(const double repeat[2], int face, const sst_vec3 points[3], double *uvs)
{
    for (size_t i = 0; i < 3; i++) {
        sst_vec3 p = on_face(points[i], face);
        uvs[2 * i] = (1 + repeat[0] * p.x) / 2;
        uvs[2 * i + 1] = (1 - repeat[1] * p.y) / 2;
    }
}

// MuJoCo counts the second coordinate from the top of the image, and USD from the bottom.
static void copy_stated(const mjModel *model, int asset, const double repeat[2], size_t corners,
                        double *uvs)
{
    const int *indices = SST_MJCF_ROW(model->mesh_facetexcoord, 3, model->mesh_faceadr[asset]);
    for (size_t i = 0; i < corners; i++) {
        int index = indices[i] >= 0 && indices[i] < model->mesh_texcoordnum[asset] ? indices[i] : 0;
        const float *uv =
            SST_MJCF_ROW(model->mesh_texcoord, 2, model->mesh_texcoordadr[asset] + index);
        uvs[2 * i] = repeat[0] * uv[0];
        uvs[2 * i + 1] = 1 - repeat[1] * uv[1];
    }
}

double *sst_mjcf_uvs(const mjModel *model, int geom, const sst_mesh *mesh, sst_vec3 half,
                     sst_arena *arena)
{
    enum { FROM_ABOVE = 4 };
    int material = model->geom_matid[geom];
    int texture = sst_mjcf_texture_of(model, geom);
    int asset = model->geom_dataid[geom];
    const float *stated = SST_MJCF_ROW(model->mat_texrepeat, 2, material);
    const double repeat[2] = {stated[0] > 0 ? stated[0] : 1, stated[1] > 0 ? stated[1] : 1};
    double *uvs = SST_NEW(arena, double, 6 * mesh->triangle_count);
    if (model->geom_type[geom] == mjGEOM_MESH && model->mesh_texcoordadr[asset] >= 0) {
        copy_stated(model, asset, repeat, 3 * mesh->triangle_count, uvs);
        return uvs;
    }

    // With texuniform a texture is laid out in metres, and otherwise in halves of the geom's size.
    bool is_flat = model->tex_type[texture] == mjTEXTURE_2D;
    bool is_box = model->geom_type[geom] == mjGEOM_BOX;
    sst_vec3 scale = {1, 1, 1};
    if (!model->mat_texuniform[material] || (is_box && !is_flat)) {
        scale = (sst_vec3){1 / sst_most(half.x, mjMINVAL), 1 / sst_most(half.y, mjMINVAL),
                           1 / sst_most(half.z, mjMINVAL)};
    }

    for (size_t i = 0; i < mesh->triangle_count; i++) {
        sst_vec3 points[3];
        for (size_t k = 0; k < 3; k++) {
            points[k] = sst_times(mesh->points[mesh->corners[3 * i + k]], scale);
        }
        if (is_flat) {
            map_flat(repeat, is_box ? cube_face(sst_triangle_normal(mesh, i)) : FROM_ABOVE, points,
                     uvs + 6 * i);
        } else {
            map_cube(model, texture, points, uvs + 6 * i);
        }
    }
    return uvs;
}
