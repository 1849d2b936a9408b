// Colliders and their materials.
#include "geometry/shapes/primitive.h"
#include "physics/usd/reader.h"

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

    material.torsional_friction = sst_take_amount(reader, prim, "newton:torsionalFriction", 0);
    material.rolling_friction = sst_take_amount(reader, prim, "newton:rollingFriction", 0);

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
    int index = sst_physics_add_collider(reader->physics, &collider);
    if (index != SST_NONE) {
        sst_reader_note(reader, prim, SST_AS_COLLIDER, index);
        SST_PUSH(&reader->colliders, prim);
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
        if (inside && is_shape(prim)) {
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
        if (is_shape(prim)) {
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
