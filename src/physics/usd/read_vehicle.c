// What wheels and struts mean for the bodies and joints of a run. src/sim/vehicles drives the
// wheels, and reports faults in their attributes.
#include "physics/assembly.h"
#include "physics/usd/reader.h"

bool sst_is_ray_wheel(const sst_physics_reader *reader, const sst_prim *prim)
{
    return reader->running && sst_prim_has_api(prim, "PhysxVehicleWheelAPI") &&
           sst_reader_index(reader, prim, SST_AS_ANCHOR) == SST_NONE &&
           sst_reader_body(reader, prim->parent) != SST_NONE;
}

// The value in SI; 0 unless it is finite and above zero.
static double amount(const sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    double value =
        sst_prim_real(prim, name, SST_DEFAULT_TIME, 0) * sst_si_unit(reader->units, prim, name);
    return value > 0 && isfinite(value) ? value : 0;
}

// The mass that a ray wheel, or a mounted part such as a battery, adds to the body that it is in.
static double added_mass(sst_physics_reader *reader, const sst_prim *prim)
{
    if (sst_is_ray_wheel(reader, prim)) {
        return amount(reader, prim, "physxVehicleWheel:mass");
    }

    bool mounted = sst_reader_body(reader, prim) != SST_NONE &&
                   sst_reader_index(reader, prim, SST_AS_BODY) == SST_NONE &&
                   sst_prim_real(prim, "simstage:addsMass", SST_DEFAULT_TIME, 0) != 0;
    return mounted ? sst_take_amount(reader, prim, "physics:mass", 0) : 0;
}

// Adds a point mass m, at the prim's origin, to the body of mass M that the prim is in. With r from
// the body's centre of mass to the point, and the reduced mass μ = m M / (m + M):
//   I' = I + μ (|r|² 1 - r rᵀ),   centre' = centre + r m / (m + M)
static void add_point_mass(sst_physics_reader *reader, const sst_prim *prim, double mass,
                           sst_mass *masses)
{
    int index = sst_reader_body(reader, prim);
    sst_body *body = sst_physics_edit_body(reader->physics, index);
    sst_mass *sum = &masses[index];
    sst_vec3 point = sst_pose_apply(sst_pose_inverse(body->pose),
                                    sst_reader_placement(reader, prim).translation);

    sst_vec3 lever = sst_sub(point, sum->centre);
    double reduced = mass * sum->mass / (mass + sum->mass);
    sst_mat3 added = sst_point_inertia(lever, reduced);
    sum->inertia = sst_mat3_eigen(
        sst_mat3_add(sst_mat3_rotated(sst_mat3_diagonal(sum->inertia), sum->axes), added),
        &sum->axes);
    sum->mass += mass;
    sum->centre = sst_add_scaled(sum->centre, lever, mass / sum->mass);
    body->mass = *sum;
}

// Gives a wheel that a joint holds the mass and damping that its vehicle schema states.
static void adapt_jointed_wheel(sst_physics_reader *reader, const sst_prim *prim, int index)
{
    sst_physics *physics = reader->physics;
    const sst_scene *scene = &physics->scene;
    double mass = amount(reader, prim, "physxVehicleWheel:mass");
    double radius = amount(reader, prim, "physxVehicleWheel:radius");
    double moment = amount(reader, prim, "physxVehicleWheel:moi");
    if (!(moment > 0)) {
        moment = mass * radius * radius / 2; // A solid disc has I = m r² / 2.
    }

    // The moment about each diameter is taken as 0.6 of the moment about the axle.
    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(physics, i);
        if (joint->type == SST_REVOLUTE_JOINT && joint->bodies[1] == index && moment > 0) {
            sst_quat axes =
                sst_quat_facing(sst_rotate(joint->frames[1].orientation, sst_axis(joint->axis)));
            sst_physics_edit_body(physics, index)->mass = (sst_mass){
                .mass = mass, .inertia = {0.6 * moment, 0.6 * moment, moment}, .axes = axes};
            joint->freedoms[SST_ROT_X + joint->axis].damping =
                amount(reader, prim, "physxVehicleWheel:dampingRate");
        }
    }

    // The tyre model gives the wheel all its grip, so the wheel's colliders have no friction.
    sst_material frictionless = {
        .label.name = "tyre", .friction_rule = SST_PRODUCT, .restitution_rule = SST_PRODUCT};
    int material = sst_physics_add_material(physics, &frictionless);
    for (int i = 0; i < (int)scene->collider_count; i++) {
        if (scene->colliders[i].geometry.body == index) {
            sst_physics_edit_collider(physics, i)->material = material;
        }
    }
}

// LunCoSim's struts and joint dampers become drives.
static void adapt_joint(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint)
{
    if (joint->type == SST_PRISMATIC_JOINT &&
        sst_prim_has_api(prim, "LunCoPrismaticSuspensionAPI")) {
        joint->freedoms[SST_TRANS_X + joint->axis].drive = (sst_drive){
            .enabled = true,
            .stiffness = sst_take_amount(reader, prim, "lunco:prismaticSuspension:stiffness", 0),
            .damping = sst_take_amount(reader, prim, "lunco:prismaticSuspension:damping", 0),
            .max_force =
                sst_take_amount(reader, prim, "lunco:prismaticSuspension:maxForce", INFINITY),
            .position = sst_take_real(reader, prim, "lunco:prismaticSuspension:restPosition", 0)};
    }

    for (int i = 0; i < SST_DISTANCE; i++) {
        sst_freedom *freedom = &joint->freedoms[i];
        double rate = sst_take_amount(
            reader, prim,
            sst_is_angular(i) ? "lunco:jointDamping:angular" : "lunco:jointDamping:linear", 0);
        if (rate > 0 && !sst_is_locked(freedom) && !freedom->drive.enabled) {
            freedom->drive = (sst_drive){
                .enabled = true, .acceleration = true, .damping = rate, .max_force = INFINITY};
        }
    }
}

// src/sim/vehicles reads these attributes, so the audit must not report them as unread.
static void take_vehicle_attributes(sst_physics_reader *reader, const sst_prim *prim)
{
    static const char *const names[] = {"physxVehicleWheel:radius",
                                        "physxVehicleWheel:width",
                                        "physxVehicleWheel:mass",
                                        "physxVehicleWheel:moi",
                                        "physxVehicleWheel:dampingRate",
                                        "physxVehicleWheel:maxBrakeTorque",
                                        "physxVehicleWheelAttachment:index",
                                        "physxVehicleWheelAttachment:wheel",
                                        "physxVehicleWheelAttachment:tire",
                                        "physxVehicleWheelAttachment:suspension",
                                        "physxVehicleTire:longitudinalStiffness",
                                        "physxVehicleTire:lateralStiffnessGraph",
                                        "physxVehicleTire:restLoad",
                                        "physxVehicleSuspension:springStrength",
                                        "physxVehicleSuspension:springDamperRate",
                                        "physxVehicleAckermannSteering:maxSteerAngle",
                                        "physxVehicleAckermannSteering:strength"};
    sst_names schemas = sst_prim_schemas(prim);
    bool is_vehicle_part = false;
    for (size_t i = 0; i < schemas.count; i++) {
        is_vehicle_part |= sst_starts_with(schemas.items[i], "PhysxVehicle");
    }
    if (!is_vehicle_part) {
        return;
    }

    for (size_t i = 0; i < SST_COUNT(names); i++) {
        sst_take(reader, prim, names[i]);
    }
    if (sst_prim_has_api(prim, "PhysxVehicleWheelAPI")) {
        sst_take(reader, prim, "physics:rigidBodyEnabled");
        sst_take(reader, prim, "physics:collisionEnabled");
    }
}

void sst_read_vehicles(sst_physics_reader *reader)
{
    const sst_scene *scene = &reader->physics->scene;
    sst_mass *masses = NULL; // Resolved when the first point mass needs them.
    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        int body = sst_reader_index(reader, prim, SST_AS_BODY);
        int joint = sst_reader_index(reader, prim, SST_AS_JOINT);
        double mass = added_mass(reader, prim);
        take_vehicle_attributes(reader, prim);

        if (joint != SST_NONE) {
            adapt_joint(reader, prim, sst_physics_edit_joint(reader->physics, joint));
        } else if (body != SST_NONE && sst_prim_has_api(prim, "PhysxVehicleWheelAPI") &&
                   sst_reader_index(reader, prim, SST_AS_ANCHOR) != SST_NONE) {
            adapt_jointed_wheel(reader, prim, body);
        } else if (mass > 0) {
            if (!masses) {
                masses = SST_NEW(&reader->arena, sst_mass, scene->body_count);
                sst_masses_resolve(reader->physics, masses);
            }
            add_point_mass(reader, prim, mass, masses);
        }
    }
}
