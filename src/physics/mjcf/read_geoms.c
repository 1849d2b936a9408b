// Geoms. Each may become a collider, a visual, or both.
#include "geometry/shapes/primitive.h"
#include "physics/mjcf/reader.h"
#include "physics/words.h"

enum { SHOWN_GROUPS = 3 }; // MuJoCo draws the groups 0, 1 and 2 unless it is told otherwise.

#define ENDLESS_PLANE 10 // How many times the model's extent a plane with no size is drawn out.
#define SHARP_EDGE 0.8   // A normal that is further than this cosine from its face's is not used.

// Lasts for one call of sst_mjcf_read_geoms. The maps have indices plus one.
typedef struct {
    sst_mjcf_reader *reader;
    const mjModel *model;
    sst_mjcf_looks looks;
    sst_map materials; // By the hash of the frictions.
    sst_map meshes;    // By the kind and index of the asset, and by its use.
    bool has_margin;   // A margin has been reported.
} geom_reader;

// ---- Meshes ----

static sst_mesh mesh_of_asset(const mjModel *model, int asset, sst_arena *arena)
{
    size_t point_count = (size_t)model->mesh_vertnum[asset];
    size_t triangle_count = (size_t)model->mesh_facenum[asset];
    sst_vec3 *points = SST_NEW(arena, sst_vec3, point_count);
    for (size_t i = 0; i < point_count; i++) {
        points[i] = sst_mjcf_floats(model->mesh_vert, model->mesh_vertadr[asset] + (int)i);
    }

    const int *corners = SST_MJCF_ROW(model->mesh_face, 3, model->mesh_faceadr[asset]);
    return (sst_mesh){points, point_count, (const uint32_t *)corners, triangle_count, NULL, NULL};
}

static sst_vec3 *normals_of_asset(const mjModel *model, int asset, const sst_mesh *mesh,
                                  sst_arena *arena)
{
    const int *indices = SST_MJCF_ROW(model->mesh_facenormal, 3, model->mesh_faceadr[asset]);
    sst_vec3 *normals = SST_NEW(arena, sst_vec3, 3 * mesh->triangle_count);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        sst_vec3 flat = sst_unit(sst_triangle_normal(mesh, i / 3));
        bool is_stated = indices[i] >= 0 && indices[i] < model->mesh_normalnum[asset];
        normals[i] = is_stated ? sst_mjcf_floats(model->mesh_normal,
                                                 model->mesh_normaladr[asset] + indices[i])
                               : flat;
        if (!(sst_dot(normals[i], flat) >= SHARP_EDGE) && sst_length(flat) > 0) {
            normals[i] = flat;
        }
    }
    return normals;
}

// Adds the triangles a b c and a c d.
static uint32_t *add_quad(uint32_t *corners, size_t a, size_t b, size_t c, size_t d)
{
    const size_t quad[] = {a, b, c, a, c, d};
    for (size_t i = 0; i < SST_COUNT(quad); i++) {
        *corners++ = (uint32_t)quad[i];
    }
    return corners;
}

// The index of point i of a grid's rim, anticlockwise from the corner of least x and y.
static size_t rim_point(size_t i, size_t rows, size_t columns)
{
    size_t across = columns - 1;
    size_t down = rows - 1;
    if (i < across) {
        return i;
    }
    if (i < across + down) {
        return (i - across) * columns + across;
    }
    if (i < 2 * across + down) {
        return down * columns + (2 * across + down - i);
    }
    return (2 * (across + down) - i) * columns;
}

// A closed solid: the grid of heights, walls from its rim down to the base, and a fan for the base.
static sst_mesh mesh_of_field(const mjModel *model, int field, sst_arena *arena)
{
    const mjtNum *size = SST_MJCF_ROW(model->hfield_size, 4, field);
    const float *heights = model->hfield_data + model->hfield_adr[field];
    size_t stated_rows = (size_t)model->hfield_nrow[field];
    size_t stated_columns = (size_t)model->hfield_ncol[field];
    size_t rows = SST_MAX(stated_rows, 2);
    size_t columns = SST_MAX(stated_columns, 2);
    size_t top = rows * columns;
    size_t rim = 2 * (rows + columns - 2);
    size_t triangle_count = 2 * (rows - 1) * (columns - 1) + 3 * rim;
    sst_vec3 *points = SST_NEW(arena, sst_vec3, top + rim + 1);
    uint32_t *corners = SST_NEW(arena, uint32_t, 3 * triangle_count);

    uint32_t *next = corners;
    for (size_t i = 0; i < top; i++) {
        size_t row = i / columns;
        size_t column = i % columns;
        points[i] = (sst_vec3){
            size[0] * (2 * (double)column / (double)(columns - 1) - 1),
            size[1] * (2 * (double)row / (double)(rows - 1) - 1),
            size[2] * heights[row % stated_rows * stated_columns + column % stated_columns]};
        if (row && column) {
            next = add_quad(next, i - columns - 1, i - columns, i, i - 1);
        }
    }

    points[top + rim] = (sst_vec3){0, 0, -size[3]};
    for (size_t i = 0; i < rim; i++) {
        size_t following = (i + 1) % rim;
        size_t above = rim_point(i, rows, columns);
        points[top + i] = sst_with_component(points[above], 2, -size[3]);
        next = add_quad(next, top + i, top + following, rim_point(following, rows, columns), above);
        *next++ = (uint32_t)(top + rim);
        *next++ = (uint32_t)(top + following);
        *next++ = (uint32_t)(top + i);
    }
    return (sst_mesh){points, top + rim + 1, corners, triangle_count, NULL, NULL};
}

// The mesh of a geom that has an asset. What is drawn also has normals and texture coordinates.
static int add_asset_mesh(geom_reader *geoms, int geom, bool drawn)
{
    const mjModel *model = geoms->model;
    bool is_field = model->geom_type[geom] == mjGEOM_HFIELD;
    bool textured = drawn && sst_mjcf_texture_of(model, geom) >= 0;
    int asset = model->geom_dataid[geom];
    uint64_t use = textured ? 2 + (uint64_t)model->geom_matid[geom] : drawn;
    sst_word *known = sst_map_at(&geoms->meshes, 2 * (uint64_t)asset + is_field + 1, use);
    if (known->number) {
        return (int)known->number - 1;
    }

    sst_arena scratch = {0};
    sst_mesh mesh =
        is_field ? mesh_of_field(model, asset, &scratch) : mesh_of_asset(model, asset, &scratch);
    if (drawn && !is_field) {
        mesh.normals = normals_of_asset(model, asset, &mesh, &scratch);
    }
    if (textured) {
        mesh.uvs =
            sst_mjcf_uvs(model, geom, &mesh, sst_mjcf_vector(model->geom_size, geom), &scratch);
    }

    int index = sst_physics_add_mesh(geoms->reader->physics, &mesh);
    known->number = (uint64_t)index + 1;
    sst_arena_free(&scratch);
    return index;
}

// USD gives its primitives no texture coordinates, so a box or a plane with a texture is a mesh.
static void make_textured_mesh(geom_reader *geoms, int geom, sst_geometry *geometry)
{
    sst_vec3 half = geometry->half;
    const sst_vec3 points[] = {
        {-half.x, -half.y, 0}, {half.x, -half.y, 0}, {half.x, half.y, 0}, {-half.x, half.y, 0}};
    static const uint32_t corners[] = {0, 1, 2, 0, 2, 3};

    sst_arena scratch = {0};
    sst_mesh mesh = geometry->form == SST_BOX ? sst_primitive_mesh(SST_BOX, half, &scratch)
                                              : (sst_mesh){points, 4, corners, 2, NULL, NULL};
    mesh.uvs = sst_mjcf_uvs(geoms->model, geom, &mesh, half, &scratch);
    geometry->form = SST_MESH;
    geometry->mesh = sst_physics_add_mesh(geoms->reader->physics, &mesh);
    sst_arena_free(&scratch);
}

// ---- Shapes ----

static sst_geometry geometry_of(geom_reader *geoms, int geom, bool drawn)
{
    const mjModel *model = geoms->model;
    sst_vec3 size = sst_mjcf_vector(model->geom_size, geom);
    sst_geometry geometry = {.pose = sst_mjcf_pose(model->geom_pos, model->geom_quat, geom),
                             .half = size,
                             .mesh = SST_NONE};
    geometry.body = sst_mjcf_attach(geoms->reader, model->geom_bodyid[geom], &geometry.pose);

    double endless = ENDLESS_PLANE * model->stat.extent;
    switch (model->geom_type[geom]) {
    case mjGEOM_PLANE:
        geometry.form = SST_PLANE;
        geometry.half = (sst_vec3){size.x > 0 ? size.x : endless, size.y > 0 ? size.y : endless, 0};
        break;
    case mjGEOM_SPHERE:
        geometry.form = SST_SPHERE;
        geometry.half = (sst_vec3){size.x, size.x, size.x};
        break;
    case mjGEOM_ELLIPSOID:
        geometry.form = SST_SPHERE;
        break;
    case mjGEOM_CAPSULE:
    case mjGEOM_CYLINDER:
        geometry.form = model->geom_type[geom] == mjGEOM_CAPSULE ? SST_CAPSULE : SST_CYLINDER;
        geometry.half = (sst_vec3){size.x, size.x, size.y};
        break;
    case mjGEOM_BOX:
        geometry.form = SST_BOX;
        break;
    default:
        geometry.form = SST_MESH;
        geometry.mesh = add_asset_mesh(geoms, geom, drawn);
    }
    return geometry;
}

// A geom with no name has that of its mesh, or else that of its shape.
static sst_label label_of(geom_reader *geoms, int geom, sst_form form)
{
    const mjModel *model = geoms->model;
    const char *name = sst_form_words[form];
    if (form == SST_MESH) {
        mjtObj kind = model->geom_type[geom] == mjGEOM_HFIELD ? mjOBJ_HFIELD : mjOBJ_MESH;
        name = sst_mjcf_name_of(model, kind, model->geom_dataid[geom]);
    }
    return sst_mjcf_label(geoms->reader, mjOBJ_GEOM, geom, name);
}

// ---- Colliders ----

// In MuJoCo a contact has the greater friction of its two geoms.
static int material_of(geom_reader *geoms, int geom)
{
    sst_vec3 friction = sst_abs(sst_mjcf_vector(geoms->model->geom_friction, geom));
    sst_word *known = sst_map_at(&geoms->materials, 1, sst_hash_bytes(&friction, sizeof friction));
    if (!known->number) {
        sst_material material = {.label = sst_mjcf_label(geoms->reader, mjOBJ_GEOM, geom, ""),
                                 .static_friction = friction.x,
                                 .dynamic_friction = friction.x,
                                 .friction_rule = SST_MAXIMUM,
                                 .torsional_friction = friction.y,
                                 .rolling_friction = friction.z};
        material.label.name = sst_arena_format(geoms->reader->arena, "friction_%g", friction.x);
        known->number = (uint64_t)sst_physics_add_material(geoms->reader->physics, &material) + 1;
    }
    return (int)known->number - 1;
}

// A description has a surface velocity for a whole body. So a geom with one gets a kinematic body
// of its own, which it can have only if it is fixed to the world.
static void read_conveyor(sst_mjcf_reader *reader, int geom, sst_collider *collider)
{
    const mjModel *model = reader->model;
    sst_body belt = sst_body_defaults();
    belt.surface_velocity = sst_mjcf_vector(model->geom_surfacevel, 2 * geom);
    belt.surface_spin = sst_mjcf_vector(model->geom_surfacevel, 2 * geom + 1);
    if (sst_length(belt.surface_velocity) + sst_length(belt.surface_spin) == 0) {
        return;
    }
    if (reader->bodies[model->geom_bodyid[geom]].weld != 0) {
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_GEOM, geom,
                        "surfacevel is not simulated on a geom that moves");
        return;
    }

    sst_geometry *geometry = &collider->geometry;
    belt.label = collider->label;
    belt.motion = SST_KINEMATIC;
    belt.pose = sst_pose_mul(sst_pose_of(&reader->physics->scene, geometry->body), geometry->pose);
    geometry->body = sst_physics_add_body(reader->physics, &belt);
    geometry->pose = SST_NO_MOVE;
}

static int add_collider(geom_reader *geoms, int geom)
{
    sst_mjcf_reader *reader = geoms->reader;
    const mjModel *model = geoms->model;
    sst_collider collider = sst_collider_defaults();
    collider.geometry = geometry_of(geoms, geom, false);
    collider.label = label_of(geoms, geom, collider.geometry.form);
    collider.material = material_of(geoms, geom);
    collider.contact_dimension = model->geom_condim[geom];
    collider.priority = model->geom_priority[geom];
    collider.enabled = sst_mjcf_has(reader, mjDSBL_CONTACT);
    if (model->geom_type[geom] == mjGEOM_MESH) {
        collider.approximation = SST_CONVEX_HULL;
    } else if (model->geom_type[geom] == mjGEOM_SDF) {
        collider.approximation = SST_DISTANCE_FIELD;
    }

    // Terrain under a robot's fixed base stays out of that body, where it would be a convex hull.
    sst_geometry *geometry = &collider.geometry;
    bool is_terrain = geometry->form == SST_PLANE || model->geom_type[geom] == mjGEOM_HFIELD;
    bool is_grounded = model->body_weldid[model->geom_bodyid[geom]] == 0;
    const sst_scene *scene = &reader->physics->scene;
    if (is_terrain && is_grounded && sst_motion_of(scene, geometry->body) == SST_DYNAMIC) {
        geometry->pose = sst_pose_mul(sst_pose_of(scene, geometry->body), geometry->pose);
        geometry->body = SST_NONE;
    }
    read_conveyor(reader, geom, &collider);

    if (model->geom_margin[geom] > 0 && collider.enabled && !geoms->has_margin) {
        geoms->has_margin = true;
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_GEOM, geom,
                        "the margins of geoms are not simulated: this one touches at its surface, "
                        "and not %g m from it",
                        model->geom_margin[geom]);
    }
    return sst_physics_add_collider(reader->physics, &collider);
}

// ---- Visuals ----

static void add_visual(geom_reader *geoms, int geom, bool visible)
{
    const mjModel *model = geoms->model;
    sst_visual visual = {.geometry = geometry_of(geoms, geom, true), .visible = visible};
    sst_form form = visual.geometry.form;
    visual.label = label_of(geoms, geom, form);
    visual.double_sided = form == SST_PLANE;

    // A round shape would need thousands of triangles to carry the six faces of a cube texture.
    int texture = sst_mjcf_texture_of(model, geom);
    bool is_flat = form == SST_BOX || form == SST_PLANE;
    bool mapped =
        texture >= 0 && (is_flat || form == SST_MESH || model->tex_type[texture] == mjTEXTURE_2D);
    if (mapped && is_flat) {
        make_textured_mesh(geoms, geom, &visual.geometry);
    }
    visual.look = sst_mjcf_look(geoms->reader, &geoms->looks, geom, mapped);
    sst_physics_add_visual(geoms->reader->physics, &visual);
}

void sst_mjcf_read_geoms(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    geom_reader geoms = {.reader = reader, .model = model};
    reader->colliders = SST_NEW(reader->arena, int, (size_t)model->ngeom);
    for (int i = 0; i < model->ngeom; i++) {
        bool visible = model->geom_group[i] < SHOWN_GROUPS && sst_mjcf_colour_of(model, i)[3] > 0;
        reader->colliders[i] = reader->collides[i] ? add_collider(&geoms, i) : SST_NONE;
        if (visible || !reader->collides[i]) {
            add_visual(&geoms, i, visible);
        }
    }

    sst_map_free(&geoms.looks.looks);
    sst_map_free(&geoms.looks.textures);
    sst_map_free(&geoms.materials);
    sst_map_free(&geoms.meshes);
}
