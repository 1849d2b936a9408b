// Bodies, colliders and their materials.
#include "geometry/shapes/primitive.h"
#include "physics/assembly.h"
#include "physics/usd/writer.h"

// USD applies the prim's `scale` to the centre of mass, so the centre is divided by it here.
static void write_mass(sst_draft prim, const sst_mass *mass, sst_vec3 scale)
{
    bool has_inertia = sst_largest(mass->inertia) > 0;
    if (mass->mass + mass->density > 0 || has_inertia || sst_finite(mass->centre)) {
        sst_draft_schema(prim, "PhysicsMassAPI");
    }
    if (mass->mass > 0) {
        sst_draft_real(prim, "float", "physics:mass", mass->mass);
    }
    if (mass->density > 0) {
        sst_draft_real(prim, "float", "physics:density", mass->density);
    }
    if (sst_finite(mass->centre)) {
        sst_vec3 inverse = {1 / scale.x, 1 / scale.y, 1 / scale.z};
        sst_draft_vector(prim, "point3f", "physics:centerOfMass", sst_times(mass->centre, inverse));
    }
    if (has_inertia) {
        sst_draft_vector(prim, "float3", "physics:diagonalInertia", mass->inertia);
        sst_draft_quat(prim, "quatf", "physics:principalAxes", sst_quat_unit(mass->axes));
    }
}

// The schema's fallbacks damp a body and cap its spin, so those two are always authored.
static void write_physx_body(sst_draft prim, const sst_body *body)
{
    if (body->linear_damping + body->angular_damping == 0 && body->gravity_scale != 0 &&
        isinf(body->max_speed) && isinf(body->max_spin) && !body->locked) {
        return;
    }

    sst_draft_schema(prim, "PhysxRigidBodyAPI");
    sst_draft_real(prim, "float", "physxRigidBody:angularDamping", body->angular_damping);
    sst_draft_real(prim, "float", "physxRigidBody:maxAngularVelocity", body->max_spin / SST_DEGREE);
    sst_draft_unless(prim, "float", "physxRigidBody:linearDamping", body->linear_damping, 0);
    sst_draft_unless(prim, "float", "physxRigidBody:maxLinearVelocity", body->max_speed, INFINITY);
    sst_draft_unless(prim, "bool", "physxRigidBody:disableGravity", body->gravity_scale == 0,
                     false);
    sst_draft_unless(prim, "int", "physxRigidBody:lockedPosAxis", body->locked >> SST_TRANS_X & 7,
                     0);
    sst_draft_unless(prim, "int", "physxRigidBody:lockedRotAxis", body->locked >> SST_ROT_X & 7, 0);
}

static bool is_conveyor(const sst_body *body)
{
    return sst_length(body->surface_velocity) + sst_length(body->surface_spin) > 0;
}

static void write_surface(sst_draft prim, const sst_body *body)
{
    sst_draft_schema(prim, "PhysxSurfaceVelocityAPI");
    sst_draft_vector(prim, "vector3f", "physxSurfaceVelocity:surfaceVelocity",
                     body->surface_velocity);
    sst_draft_vector(prim, "vector3f", "physxSurfaceVelocity:surfaceAngularVelocity",
                     sst_scale(body->surface_spin, 1 / SST_DEGREE));
    sst_draft_unless(prim, "bool", "physxSurfaceVelocity:surfaceVelocityLocalSpace",
                     !body->surface_in_world, true);
}

static void write_motion(sst_draft prim, const sst_body *body)
{
    sst_draft_schema(prim, "PhysicsRigidBodyAPI");
    if (body->motion == SST_KINEMATIC) {
        sst_draft_real(prim, "bool", "physics:kinematicEnabled", true);
    }
    if (sst_length(body->velocity) + sst_length(body->angular_velocity) > 0) {
        sst_draft_vector(prim, "vector3f", "physics:velocity", body->velocity);
        sst_draft_vector(prim, "vector3f", "physics:angularVelocity",
                         sst_scale(body->angular_velocity, 1 / SST_DEGREE));
    }
    if (body->asleep) {
        sst_draft_real(prim, "uniform bool", "physics:startsAsleep", true);
    }

    write_physx_body(prim, body);
    if (body->gravity_scale != 0 && body->gravity_scale != 1) {
        double compensation = 1 - body->gravity_scale;
        sst_draft_reals(prim, "double", "mjc:gravcomp", &compensation, 1).spec->custom = true;
    }
}

static void write_body(sst_writer *writer, size_t index, const sst_mass *mass)
{
    const sst_body *body = &writer->scene->bodies[index];
    const sst_path *path = writer->bodies[index];

    // The pose goes in the visual layer. A keyframe is a time, a position and an orientation.
    sst_draft placed = sst_writer_define(writer->visual_layer, path, "Xform", body->label);
    sst_draft_pose(placed, body->pose, NULL);
    if (body->keyframe_count) {
        sst_records keys = {(const double *)body->keyframes, body->keyframe_count,
                            sizeof(sst_keyframe) / sizeof(double), 0, SST_CODES_PER_SECOND};
        sst_draft_samples(sst_draft_attribute(placed, "double3", "xformOp:translate"), keys, 1);
        sst_draft_samples(sst_draft_attribute(placed, "quatd", "xformOp:orient"), keys, 4);
        writer->end = sst_most(writer->end, body->keyframes[keys.count - 1].time);
    }

    // PhysicsMassAPI marks a static body, so that the reader takes it for a body again.
    sst_draft prim = sst_draft_prim(writer->layer, path, NULL);
    if (body->motion == SST_STATIC) {
        sst_draft_schema(prim, "PhysicsMassAPI");
    } else {
        write_motion(prim, body);
    }
    write_mass(prim, mass, (sst_vec3){1, 1, 1});

    // Only a rigid body can have a surface velocity, though it need not be enabled.
    if (is_conveyor(body) && body->motion == SST_STATIC) {
        sst_draft_schema(prim, "PhysicsRigidBodyAPI");
        sst_draft_real(prim, "bool", "physics:rigidBodyEnabled", false);
    }
    if (is_conveyor(body)) {
        write_surface(prim, body);
    }
}

// Names that USD can spell are given out first, so that no changed name takes one of them.
static void name_bodies(sst_writer *writer, bool spellable)
{
    for (size_t i = 0; i < writer->scene->body_count; i++) {
        const char *name = writer->scene->bodies[i].label.name;
        if (!writer->elided[i] &&
            sst_equal(name, sst_identifier(&writer->arena, name)) == spellable) {
            writer->bodies[i] = sst_writer_path(writer, writer->root, name);
        }
    }
}

void sst_write_bodies(sst_writer *writer)
{
    name_bodies(writer, true);
    name_bodies(writer, false);

    // A body that carries another has a mass that follows from that other's. USD must state it.
    const sst_scene *scene = writer->scene;
    sst_mass *resolved = NULL;
    for (size_t i = 0; i < scene->body_count; i++) {
        bool carries = scene->bodies[i].carries != SST_NONE;
        if (writer->elided[i]) {
            continue;
        }
        if (carries && !resolved) {
            resolved = SST_NEW(&writer->arena, sst_mass, scene->body_count);
            sst_masses_resolve(writer->physics, resolved);
        }
        write_body(writer, i, carries ? &resolved[i] : &scene->bodies[i].mass);
    }
}

static void write_material(sst_writer *writer, const sst_path *scope, size_t index)
{
    const sst_material *material = &writer->scene->materials[index];
    writer->materials[index] = sst_writer_path(writer, scope, material->label.name);
    sst_draft prim =
        sst_writer_define(writer->layer, writer->materials[index], "Material", material->label);
    sst_draft_schema(prim, "PhysicsMaterialAPI");
    sst_draft_real(prim, "float", "physics:staticFriction", material->static_friction);
    sst_draft_real(prim, "float", "physics:dynamicFriction", material->dynamic_friction);
    sst_draft_real(prim, "float", "physics:restitution", material->restitution);
    sst_draft_real(prim, "float", "physics:density", material->density);
    if (material->friction_rule != SST_AVERAGE || material->restitution_rule != SST_AVERAGE) {
        sst_draft_schema(prim, "PhysxMaterialAPI");
        sst_draft_text(prim, "uniform token", "physxMaterial:frictionCombineMode",
                       sst_combine_words[material->friction_rule]);
        sst_draft_text(prim, "uniform token", "physxMaterial:restitutionCombineMode",
                       sst_combine_words[material->restitution_rule]);
    }
    if (material->torsional_friction + material->rolling_friction > 0) {
        sst_draft_schema(prim, "NewtonMaterialAPI");
        sst_draft_real(prim, "float", "newton:torsionalFriction", material->torsional_friction);
        sst_draft_real(prim, "float", "newton:rollingFriction", material->rolling_friction);
    }
}

// UsdPhysics allows no stretched sphere, so an ellipsoid becomes a hull of the same volume. The
// tessellation lies inside the ellipsoid, and is scaled by (V_ellipsoid / V_hull)^(1/3).
static sst_mesh hull_of_ellipsoid(sst_writer *writer, sst_collider *collider)
{
    sst_vec3 half = collider->geometry.half;
    sst_mesh hull = sst_primitive_mesh(SST_SPHERE, half, &writer->arena);
    double growth =
        cbrt(sst_primitive_solid(SST_SPHERE, half).volume / sst_mesh_solid(&hull).volume);

    collider->geometry.form = SST_MESH;
    collider->approximation = SST_CONVEX_HULL;
    sst_physics_report(writer->physics, collider->label, &sst_rule_physics_approximated,
                       "UsdPhysics has no oval collider, so it is written as a convex hull");
    return sst_mesh_stretched(&hull, sst_mat3_scale(SST_UNIT_MATRIX, growth), &writer->arena);
}

static sst_draft write_collider_shape(sst_writer *writer, const sst_path *path,
                                      sst_collider *collider)
{
    sst_geometry *geometry = &collider->geometry;
    bool oval = sst_is_ellipsoid(geometry);
    sst_mesh hull = oval ? hull_of_ellipsoid(writer, collider) : (sst_mesh){0};
    sst_draft prim =
        sst_writer_define(writer->layer, path, sst_shape_types[geometry->form], collider->label);
    if (oval) {
        sst_draft_pose(prim, geometry->pose, NULL);
        sst_write_mesh(prim, &hull);
    } else {
        sst_write_shape(writer, prim, geometry, false);
    }
    return prim;
}

static void write_vendor_collider(sst_writer *writer, sst_draft prim, const sst_collider *collider)
{
    if (collider->trigger) {
        sst_draft_schema(prim, "PhysxTriggerAPI");
    }
    if (collider->patch_radius > 0) {
        sst_draft_schema(prim, "PhysxCollisionAPI");
        sst_draft_real(prim, "float", "physxCollision:minTorsionalPatchRadius",
                       collider->patch_radius);
    }
    if (collider->reported) {
        sst_draft_schema(prim, "PhysxContactReportAPI");
    }
    if (collider->shell) {
        sst_draft_schema(prim, "NewtonMassAPI");
        sst_draft_text(prim, "uniform token", "newton:massModel", "shell");
        sst_draft_unless(prim, "float", "newton:shellThickness", collider->shell_thickness, 0);
    }

    if (collider->contact_dimension) {
        sst_draft_schema(prim, "MjcCollisionAPI");
        sst_draft_unless(prim, "uniform int", "mjc:condim", collider->contact_dimension, 3);
        sst_draft_unless(prim, "uniform int", "mjc:priority", collider->priority, 0);
    } else if (collider->priority) {
        sst_writer_refuse(writer, collider->label, "a priority without a contact dimension");
    }
}

static void write_collider(sst_writer *writer, size_t index)
{
    sst_collider collider = writer->scene->colliders[index];
    writer->colliders[index] = sst_writer_path_in(writer, writer->layer, collider.geometry.body,
                                                  "Colliders", collider.label.name);
    sst_draft prim = write_collider_shape(writer, writer->colliders[index], &collider);
    sst_draft_text(prim, "uniform token", "purpose", "guide");

    sst_draft_schema(prim, "PhysicsCollisionAPI");
    if (collider.geometry.form == SST_MESH) {
        sst_draft_schema(prim, "PhysicsMeshCollisionAPI");
        sst_draft_text(prim, "uniform token", "physics:approximation",
                       sst_approximation_words[collider.approximation]);
    }
    if (!collider.enabled) {
        sst_draft_real(prim, "bool", "physics:collisionEnabled", false);
    }
    write_vendor_collider(writer, prim, &collider);
    if (collider.material != SST_NONE) {
        sst_draft_schema(prim, "MaterialBindingAPI");
        sst_draft_targets(prim, "material:binding:physics", &writer->materials[collider.material],
                          1);
    }

    bool scaled = collider.geometry.form == SST_BOX;
    write_mass(prim, &collider.mass, scaled ? collider.geometry.half : (sst_vec3){1, 1, 1});
}

void sst_write_colliders(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *scope =
        sst_writer_scope(writer, writer->layer, "PhysicsMaterials", scene->material_count);
    for (size_t i = 0; i < scene->material_count; i++) {
        write_material(writer, scope, i);
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        write_collider(writer, i);
    }
}
