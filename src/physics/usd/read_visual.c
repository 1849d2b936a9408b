// Visual shapes, preview materials and cameras.
#include "geometry/shapes/primitive.h"
#include "physics/usd/reader.h"
#include "usd/stage/assets/assets.h"

enum { LONGEST_CONNECTION = 64 };

typedef struct {
    const sst_prim *prim;
    const char *name;
} attribute;

// Follows connections, through node graphs, to a value or to a shader's output.
static attribute source_of(sst_physics_reader *reader, attribute at)
{
    for (int i = 0; i < LONGEST_CONNECTION; i++) {
        sst_paths paths = sst_prim_targets(at.prim, at.name, &reader->arena);
        const sst_prim *next = paths.count && paths.items[0]->kind == SST_PATH_PROPERTY
                                   ? sst_stage_prim(reader->stage, paths.items[0]->parent)
                                   : NULL;
        if (!next) {
            break;
        }
        at = (attribute){next, paths.items[0]->name};
    }
    return at;
}

static bool is_shader(const sst_prim *prim, const char *id)
{
    return sst_equal(sst_prim_text(prim, "info:id", SST_DEFAULT_TIME, ""), id);
}

static int read_texture(sst_physics_reader *reader, const sst_prim *shader)
{
    attribute file = source_of(reader, (attribute){shader, "inputs:file"});
    const char *authored = sst_prim_text(file.prim, file.name, reader->units.start, "");
    const sst_asset *asset = NULL;
    for (size_t i = 0; *authored && !asset && i < file.prim->opinion_count; i++) {
        const sst_opinion *it = &file.prim->opinions[i];
        if (sst_spec_find(it->spec, SST_PROPERTIES,
                          sst_name_of(reader->stage->context, file.name))) {
            asset = sst_assets_resolve(reader->stage->assets, it->layer, authored).asset;
        }
    }

    if (!asset) {
        sst_prim_report(file.prim, file.name, &sst_rule_visual_dropped,
                        "the texture @%s@ is not found, and is left out", authored);
        return SST_NONE;
    }

    sst_word *known = sst_map_at(&reader->textures, SST_KEY(asset), 0);
    if (!known->number) {
        const char *shown =
            sst_value_text(sst_prim_metadata(file.prim, file.name, "displayName", &reader->arena));
        sst_texture texture = {
            .label = {shown && strchr(shown, '.') ? shown : sst_file_name(asset->path),
                      sst_prim_path(shader)}};
        texture.bytes = sst_assets_bytes(reader->stage->assets, asset, &texture.size);
        known->number = (uint64_t)sst_physics_add_texture(reader->physics, &texture) + 1;
    }
    return (int)known->number - 1;
}

static void read_input(sst_physics_reader *reader, const sst_prim *surface, sst_look *look, int map)
{
    double *const values[SST_MAPS] = {[SST_COLOUR_MAP] = (double *)&look->colour,
                                      [SST_EMISSION_MAP] = (double *)&look->emission,
                                      [SST_ROUGHNESS_MAP] = &look->roughness,
                                      [SST_METALLIC_MAP] = &look->metallic,
                                      [SST_OPACITY_MAP] = &look->opacity};
    attribute own = {surface, sst_map_inputs[map]};
    attribute source = source_of(reader, own);
    bool computed = sst_starts_with(source.name, "outputs:");
    if (values[map]) {
        attribute holder = computed ? own : source;
        sst_prim_reals(holder.prim, holder.name, reader->units.start, values[map],
                       map < SST_NORMAL_MAP ? 3 : 1);
    }
    if (computed && is_shader(source.prim, "UsdUVTexture")) {
        const char *channel = source.name + strlen("outputs:");
        look->maps[map] = read_texture(reader, source.prim);
        look->channels[map] = *channel && strchr("rgba", *channel) ? *channel : (char)'r';
    } else if (computed) {
        sst_prim_report(surface, own.name, &sst_rule_visual_dropped,
                        "%s comes from a shader that is no texture, and is left out", own.name);
    }
}

static int read_look(sst_physics_reader *reader, const sst_prim *material)
{
    if (sst_reader_index(reader, material, SST_AS_LOOK) != SST_NONE) {
        return sst_reader_index(reader, material, SST_AS_LOOK);
    }

    sst_look look = sst_look_defaults();
    look.label = sst_reader_label(reader, material);
    const sst_prim *surface = source_of(reader, (attribute){material, "outputs:surface"}).prim;
    bool known = is_shader(surface, "UsdPreviewSurface");
    for (int map = 0; known && map < SST_MAPS; map++) {
        read_input(reader, surface, &look, map);
    }

    if (!known && material->first_child) {
        sst_prim_report(material, NULL, &sst_rule_visual_dropped,
                        "the material has no UsdPreviewSurface, so it becomes plain grey");
    }
    int index = sst_physics_add_look(reader->physics, &look);
    sst_reader_note(reader, material, SST_AS_LOOK, index);
    return index;
}

// Its bound material, or else one made from a displayColor.
static int look_of(sst_physics_reader *reader, const sst_prim *prim)
{
    const sst_prim *material = sst_bound_material(&reader->looks, prim);
    if (material) {
        return read_look(reader, material);
    }
    sst_value colour =
        sst_prim_value(prim, "primvars:displayColor", reader->units.start, &reader->arena);
    if (sst_value_real_count(colour) != 3) {
        return SST_NONE;
    }
    sst_look look = sst_look_defaults();
    look.label = sst_reader_label(reader, prim);
    sst_value_to_reals(colour, (double *)&look.colour);
    return sst_physics_add_look(reader->physics, &look);
}

// Adds the triangles whose face has an owner, as a visual of their own.
static void add_part(sst_physics_reader *reader, sst_visual visual, const sst_mesh *mesh,
                     const uint32_t *faces, const sst_map *owners, const sst_prim *owner)
{
    sst_arena scratch = {0};
    size_t most = 3 * mesh->triangle_count;
    uint32_t *corners = SST_NEW(&scratch, uint32_t, most);
    sst_vec3 *normals = mesh->normals ? SST_NEW(&scratch, sst_vec3, most) : NULL;
    double *uvs = mesh->uvs ? SST_NEW(&scratch, double, 2 * most) : NULL;
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        if (sst_map_get(owners, (uint64_t)faces[i / 3] + 1, 0).constant != owner) {
            continue;
        }
        if (normals) {
            normals[count] = mesh->normals[i];
        }
        if (uvs) {
            memcpy(uvs + 2 * count, mesh->uvs + 2 * i, 2 * sizeof *uvs);
        }
        corners[count++] = mesh->corners[i];
    }

    if (count) {
        sst_mesh part = {mesh->points, mesh->point_count, corners, count / 3, normals, uvs};
        visual.geometry.mesh = sst_physics_add_mesh(reader->physics, &part);
        sst_physics_add_visual(reader->physics, &visual);
    }
    sst_arena_free(&scratch);
}

static bool binds_faces(const sst_prim *prim)
{
    return prim->in_scene && sst_equal(prim->type_name, "GeomSubset") &&
           sst_equal(sst_prim_text(prim, "familyName", SST_DEFAULT_TIME, ""), "materialBind");
}

// Each subset with a material becomes a visual, and so does the rest of the mesh.
static void read_mesh(sst_physics_reader *reader, const sst_prim *prim, sst_visual visual)
{
    sst_arena scratch = {0};
    sst_map owners = {0};
    sst_mesh mesh;
    sst_mat3 stretch;
    const uint32_t *faces;
    visual.geometry.form = SST_MESH;
    visual.geometry.pose = sst_affine_split(sst_reader_placement(reader, prim), &stretch);
    sst_reader_attach(reader, sst_reader_body(reader, prim), &visual.geometry);
    if (sst_mesh_read(prim, reader->units.start, true, &scratch, &mesh, &faces)) {
        mesh = sst_mesh_stretched(&mesh, stretch, &scratch);
        for (const sst_prim *subset = prim->first_child; subset; subset = subset->next) {
            sst_value indices = sst_prim_value(subset, "indices", reader->units.start, &scratch);
            if (!binds_faces(subset) || indices.type != SST_TYPE_INT) {
                continue;
            }

            const uint32_t *members = sst_value_data(indices);
            for (size_t i = 0; i < indices.count; i++) {
                sst_map_at(&owners, (uint64_t)members[i] + 1, 0)->constant = subset;
            }
            sst_visual part = visual;
            part.label = sst_reader_label(reader, subset);
            part.look = look_of(reader, subset);
            add_part(reader, part, &mesh, faces, &owners, subset);
        }
        add_part(reader, visual, &mesh, faces, &owners, NULL);
    }
    sst_map_free(&owners);
    sst_arena_free(&scratch);
}

// Guides, and colliders that are hidden, are no visuals.
static void read_visual(sst_physics_reader *reader, const sst_prim *prim)
{
    double time = reader->units.start;
    sst_visual visual = sst_visual_defaults();
    const char *purpose = NULL;
    for (const sst_prim *above = prim; above->parent; above = above->parent) {
        visual.visible &= !sst_equal(sst_prim_text(above, "visibility", time, ""), "invisible");
        if (!purpose && sst_prim_has_value(above, "purpose")) {
            purpose = sst_prim_text(above, "purpose", time, "");
        }
    }

    if ((purpose && sst_equal(purpose, "guide")) ||
        (!visual.visible && sst_reader_index(reader, prim, SST_AS_COLLIDER) != SST_NONE)) {
        return;
    }

    visual.visible &= !purpose || !sst_equal(purpose, "proxy");
    visual.label = sst_reader_label(reader, prim);
    visual.look = look_of(reader, prim);
    visual.double_sided = sst_prim_real(prim, "doubleSided", time, 0) != 0;
    if (sst_equal(prim->type_name, "Mesh")) {
        read_mesh(reader, prim, visual);
    } else if (!sst_prim_is_primitive(prim)) {
        sst_prim_report(prim, NULL, &sst_rule_visual_dropped, "a %s is left out of the visuals",
                        prim->type_name);
    } else if (sst_read_geometry(reader, prim, &visual.geometry)) {
        sst_reader_attach(reader, sst_reader_body(reader, prim), &visual.geometry);
        sst_physics_add_visual(reader->physics, &visual);
    }
}

static void read_camera(sst_physics_reader *reader, const sst_prim *prim)
{
    double time = reader->units.start;
    double metres = reader->units.metres;
    double range[2] = {1, 1e6};
    sst_prim_reals(prim, "clippingRange", time, range, 2);
    sst_camera it = {.label = sst_reader_label(reader, prim),
                     .body = sst_reader_body(reader, prim),
                     .orthographic =
                         sst_equal(sst_prim_text(prim, "projection", time, ""), "orthographic"),
                     .nearest = range[0] * metres,
                     .farthest = range[1] * metres};
    double scale = it.orthographic ? metres / 10 : 1 / sst_prim_real(prim, "focalLength", time, 50);
    it.width = scale * sst_prim_real(prim, "horizontalAperture", time, 0);
    it.height = scale * sst_prim_real(prim, "verticalAperture", time, 0);
    it.pose = sst_pose_in(sst_pose_of(&reader->physics->scene, it.body),
                          sst_affine_split(sst_reader_placement(reader, prim), NULL));
    if (sst_camera_fault(&reader->physics->scene, &it)) {
        sst_prim_report(prim, NULL, &sst_rule_visual_dropped,
                        "the camera sees nothing, and is left out");
    } else {
        sst_physics_add_camera(reader->physics, &it);
    }
}

void sst_read_visuals(sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        if (sst_prim_is(prim, "Gprim")) {
            read_visual(reader, prim);
        } else if (sst_equal(prim->type_name, "Camera")) {
            read_camera(reader, prim);
        }
    }
}
