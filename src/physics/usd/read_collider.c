// Colliders and their materials.
#include "geometry/shapes/primitive.h"
#include "geometry/shapes/surface.h"
#include "physics/usd/vendors/vendors.h"

static int read_material(sst_physics_reader *reader, const sst_prim *prim)
{
    if (!prim || !sst_prim_has_api(prim, "PhysicsMaterialAPI")) {
        return SST_NONE;
    }
    if (sst_reader_index(reader, prim, SST_AS_MATERIAL) != SST_NONE) {
        return sst_reader_index(reader, prim, SST_AS_MATERIAL);
    }

    sst_material material = {.label = sst_reader_label(reader, prim)};
    material.static_friction = sst_take_amount(reader, prim, "physics:staticFriction", 0);
    material.dynamic_friction = sst_take_amount(reader, prim, "physics:dynamicFriction", 0);
    material.restitution = sst_take_amount(reader, prim, "physics:restitution", 0);
    material.density = sst_take_amount(reader, prim, "physics:density", 0);
    material.friction_rule = (sst_combine)sst_take_word(
        reader, prim, "physxMaterial:frictionCombineMode", sst_combine_words, SST_AVERAGE);
    material.restitution_rule = (sst_combine)sst_take_word(
        reader, prim, "physxMaterial:restitutionCombineMode", sst_combine_words, SST_AVERAGE);

    sst_read_newton_material(reader, prim, &material);

    if (material.restitution > 1) {
        sst_prim_report(prim, "physics:restitution", &sst_rule_physics_value,
                        "a restitution of %g would add energy, so 1 is used", material.restitution);
        material.restitution = 1;
    }

    int index = sst_physics_add_material(reader->physics, &material);
    sst_reader_note(reader, prim, SST_AS_MATERIAL, index);
    return index;
}

// Instances share their mesh unless they are stretched differently.
static int read_mesh(sst_physics_reader *reader, const sst_prim *prim, sst_mat3 stretch,
                     sst_arena *scratch)
{
    // The key is the stretch, rounded to floats so that noise in the transforms does not count.
    const double numbers[] = {stretch.x.x, stretch.x.y, stretch.x.z, stretch.y.x, stretch.y.y,
                              stretch.y.z, stretch.z.x, stretch.z.y, stretch.z.z};
    double size = sst_length(stretch.x) + sst_length(stretch.y) + sst_length(stretch.z);
    float rounded[SST_COUNT(numbers) + 1] = {(float)size};
    for (size_t i = 0; i < SST_COUNT(numbers); i++) {
        rounded[i + 1] = fabs(numbers[i]) < 1e-12 * size ? 0 : (float)numbers[i];
    }

    sst_word *known = sst_map_at(&reader->meshes, SST_KEY(prim->original ? prim->original : prim),
                                 sst_hash_bytes(rounded, sizeof rounded));
    sst_mesh mesh;
    if (!known->number && sst_mesh_read(prim, reader->units.start, false, scratch, &mesh, NULL)) {
        mesh = sst_mesh_stretched(&mesh, stretch, scratch);
        known->number = (uint64_t)sst_physics_add_mesh(reader->physics, &mesh) + 1;
    }
    return (int)known->number - 1;
}

bool sst_read_geometry(sst_physics_reader *reader, const sst_prim *prim, sst_geometry *geometry)
{
    sst_affine placement = sst_reader_placement(reader, prim);
    sst_arena scratch = {0};
    sst_mesh mesh;
    bool found = true;
    if (sst_equal(prim->type_name, "Mesh")) {
        sst_mat3 stretch;
        geometry->form = SST_MESH;
        geometry->pose = sst_affine_split(placement, &stretch);
        geometry->mesh = read_mesh(reader, prim, stretch, &scratch);
    } else if (!sst_primitive_read(prim, reader->units.start, placement, &scratch, geometry,
                                   &mesh)) {
        found = false;
    } else if (geometry->form == SST_MESH) {
        geometry->mesh = sst_physics_add_mesh(reader->physics, &mesh);
    } else {
        geometry->mesh = SST_NONE;
    }

    sst_arena_free(&scratch);
    return found && (geometry->form != SST_MESH || geometry->mesh != SST_NONE);
}

static sst_approximation read_approximation(sst_physics_reader *reader, const sst_prim *owner)
{
    static const char name[] = "physics:approximation";
    if (sst_prim_has_value(owner, name) && !sst_prim_has_api(owner, "PhysicsMeshCollisionAPI")) {
        sst_prim_report(owner, name, &sst_rule_physics_schema,
                        "%s is used here, although PhysicsMeshCollisionAPI is not applied", name);
    }
    return (sst_approximation)sst_take_word(reader, owner, name, sst_approximation_words,
                                            SST_TRIANGLES);
}

static void add_collider(sst_physics_reader *reader, const sst_prim *prim,
                         const sst_collider *collider)
{
    int index = sst_physics_add_collider(reader->physics, collider);
    if (index != SST_NONE) {
        SST_PUSH(&reader->colliders, prim);
    }
    if (index != SST_NONE && sst_reader_index(reader, prim, SST_AS_COLLIDER) == SST_NONE) {
        sst_reader_note(reader, prim, SST_AS_COLLIDER, index);
    }
}

// ---- Materials of faces ----

// The material of each triangle of a mesh, where some subset has another than the mesh's own.
// Otherwise NULL.
static const int *read_face_materials(sst_physics_reader *reader, const sst_prim *prim, int own,
                                      sst_arena *scratch)
{
    int *materials = SST_NEW(scratch, int, sst_subset_count(prim) + 1);
    size_t count = 0;
    bool differs = false;
    materials[count++] = own;
    for (const sst_prim *subset = sst_next_subset(prim, NULL); subset;
         subset = sst_next_subset(prim, subset)) {
        int material = read_material(reader, sst_bound_material(&reader->materials, subset));
        materials[count++] = material == SST_NONE ? own : material;
        differs |= materials[count - 1] != own;
    }

    sst_mesh mesh;
    const uint32_t *faces;
    if (!differs || !sst_mesh_read(prim, reader->units.start, false, scratch, &mesh, &faces) ||
        !mesh.triangle_count) {
        return NULL;
    }

    size_t face_count =
        sst_prim_value(prim, "faceVertexCounts", reader->units.start, scratch).count;
    const uint32_t *subsets = sst_subsets_read(prim, reader->units.start, face_count, scratch);
    int *result = SST_NEW(scratch, int, mesh.triangle_count);
    for (size_t i = 0; i < mesh.triangle_count; i++) {
        result[i] = materials[subsets[faces[i]]];
    }
    return result;
}

// Adds one collider for each material, with the triangles that have it. They follow one another.
static void add_by_material(sst_physics_reader *reader, const sst_prim *prim, sst_collider collider,
                            const int *materials, sst_arena *scratch)
{
    sst_mesh whole = reader->physics->scene.meshes[collider.geometry.mesh];
    uint32_t *corners = SST_NEW(scratch, uint32_t, 3 * whole.triangle_count);
    sst_map done = {0};
    for (size_t first = 0; first < whole.triangle_count; first++) {
        if (!sst_map_add(&done, (uint64_t)materials[first] + 2, 0)) {
            continue;
        }

        sst_mesh part = {
            .points = whole.points, .point_count = whole.point_count, .corners = corners};
        for (size_t i = first; i < whole.triangle_count; i++) {
            if (materials[i] == materials[first]) {
                sst_copy(corners + 3 * part.triangle_count++, whole.corners + 3 * i,
                         3 * sizeof *corners);
            }
        }
        collider.material = materials[first];
        collider.geometry.mesh = sst_physics_add_mesh(reader->physics, &part);
        add_collider(reader, prim, &collider);
    }
    sst_map_free(&done);
}

// As in PhysX, only a collider that keeps its triangles can have several materials.
static void add_mesh_collider(sst_physics_reader *reader, const sst_prim *prim,
                              sst_collider collider)
{
    sst_arena scratch = {0};
    const sst_scene *scene = &reader->physics->scene;
    const int *materials = read_face_materials(reader, prim, collider.material, &scratch);
    bool is_mixed = false;
    for (size_t i = 1; materials && i < scene->meshes[collider.geometry.mesh].triangle_count; i++) {
        is_mixed |= materials[i] != materials[0];
    }

    sst_approximation how = collider.approximation;
    bool keeps_triangles =
        sst_motion_of(scene, collider.geometry.body) != SST_DYNAMIC && !collider.trigger &&
        (how == SST_TRIANGLES || how == SST_SIMPLIFIED || how == SST_DISTANCE_FIELD);
    if (is_mixed && keeps_triangles) {
        add_by_material(reader, prim, collider, materials, &scratch);
    } else {
        collider.material = materials && !is_mixed ? materials[0] : collider.material;
        add_collider(reader, prim, &collider);
    }
    if (is_mixed && !keeps_triangles) {
        sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                        "the physics materials of the mesh's subsets are ignored, since it "
                        "collides as a convex shape; make each subset a collider of its own");
    }
    sst_arena_free(&scratch);
}

// ---- Colliders ----

// `owner` is the prim with the collision schemas: either the shape itself, or a group above it.
static void read_collider(sst_physics_reader *reader, const sst_prim *prim, const sst_prim *owner)
{
    sst_collider collider = sst_collider_defaults();
    int body = sst_reader_body(reader, prim);
    if (sst_is_ray_wheel(reader, owner)) {
        return;
    }

    collider.label = sst_reader_label(reader, prim);
    collider.enabled = sst_take_flag(reader, owner, "physics:collisionEnabled", true);
    collider.trigger = sst_prim_has_api(owner, "PhysxTriggerAPI") ||
                       sst_prim_has_value(owner, "lunco:triggerZone");
    for (const sst_prim *above = prim; above->parent; above = above->parent) {
        collider.reported |= sst_prim_has_api(above, "PhysxContactReportAPI");
    }

    collider.patch_radius =
        sst_most(sst_take_amount(reader, owner, "physxCollision:torsionalPatchRadius", 0),
                 sst_take_amount(reader, owner, "physxCollision:minTorsionalPatchRadius", 0));
    collider.approximation = read_approximation(reader, owner);
    sst_read_mjc_collider(reader, owner, &collider);
    sst_read_newton_collider(reader, owner, &collider);
    collider.material = read_material(reader, sst_bound_material(&reader->materials, prim));
    if (!sst_read_geometry(reader, prim, &collider.geometry)) {
        return;
    }

    // A primitive that had to become a mesh is still convex.
    if (!sst_equal(prim->type_name, "Mesh")) {
        collider.approximation =
            collider.geometry.form == SST_MESH ? SST_CONVEX_HULL : SST_TRIANGLES;
    }
    if (collider.geometry.form == SST_PLANE &&
        sst_motion_of(&reader->physics->scene, body) == SST_DYNAMIC) {
        sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                        "an endless plane cannot be part of a dynamic body, and is left out");
        return;
    }

    // On a prim that is also a body, the mass attributes are the body's.
    if (sst_reader_index(reader, prim, SST_AS_BODY) == SST_NONE) {
        collider.mass = sst_read_mass(reader, prim, collider.geometry.pose);
    }
    sst_reader_attach(reader, body, &collider.geometry);
    if (sst_equal(prim->type_name, "Mesh") && sst_next_subset(prim, NULL)) {
        add_mesh_collider(reader, prim, collider);
    } else {
        add_collider(reader, prim, &collider);
    }
}

static bool is_shape(const sst_prim *prim)
{
    return sst_equal(prim->type_name, "Mesh") || sst_prim_is_primitive(prim);
}

// As in PhysX, the shapes under a group with PhysicsCollisionAPI collide, unless some prim among
// them has that schema itself.
static void read_group(sst_physics_reader *reader, const sst_prim *top)
{
    int body = sst_reader_body(reader, top);
    sst_prim_list shapes = {0};
    bool inherited = true;
    for (const sst_prim *prim = top->first_child; prim && inherited;) {
        bool inside = prim->in_scene && sst_reader_body(reader, prim) == body;
        inherited = !inside || !sst_prim_has_api(prim, "PhysicsCollisionAPI");
        if (inside && is_shape(prim) && !sst_prim_has_api(prim, "NewtonSiteAPI")) {
            SST_PUSH(&shapes, prim);
        }
        prim = sst_prim_walk(prim, top, inside);
    }

    for (size_t i = 0; inherited && i < shapes.count; i++) {
        read_collider(reader, shapes.items[i], top);
    }

    sst_take(reader, top, "physics:collisionEnabled");
    sst_prim_report(top, NULL, &sst_rule_physics_schema,
                    "PhysicsCollisionAPI is on a prim that is no shape; %s",
                    inherited && shapes.count ? "the shapes under it collide" : "it has no effect");
    free((void *)shapes.items);
}

// In LunCoSim a body with no collider of its own collides with its own shape.
static void read_bare_bodies(sst_physics_reader *reader)
{
    const sst_scene *scene = &reader->physics->scene;
    bool *covered = SST_NEW(&reader->arena, bool, scene->body_count + 1);
    for (size_t i = 0; i < scene->collider_count; i++) {
        covered[scene->colliders[i].geometry.body + 1] = true;
    }

    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        int body = sst_reader_index(reader, prim, SST_AS_BODY);
        if (body != SST_NONE && !covered[body + 1] && is_shape(prim) &&
            sst_prim_has_api(prim, "PhysicsRigidBodyAPI")) {
            read_collider(reader, prim, prim);
        }
    }
}

void sst_read_colliders(sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        read_material(reader, reader->prims.items[i]);
    }

    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        if (!sst_prim_has_api(prim, "PhysicsCollisionAPI")) {
            continue;
        }
        if (sst_prim_has_api(prim, "NewtonSiteAPI")) {
            sst_prim_report(
                prim, NULL, &sst_rule_physics_schema,
                "a site collides with nothing, so its PhysicsCollisionAPI has no effect");
        } else if (is_shape(prim)) {
            read_collider(reader, prim, prim);
        } else if (sst_prim_is(prim, "Gprim")) {
            sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                            "a %s cannot collide: only meshes and primitives do", prim->type_name);
        } else {
            read_group(reader, prim);
        }
    }

    if (reader->departures.bare_bodies_collide) {
        read_bare_bodies(reader);
    }
}
