// Joints, with their limits, drives and starting state.
#include <stdio.h>

#include "physics/usd/vendors/vendors.h"

// One freedom of one joint prim, as its schemas name it.
typedef struct {
    sst_physics_reader *reader;
    const sst_prim *prim;
    const char *instance;
    char name[96]; // The last result of name_of.
} axis_reader;

// The name of an attribute or schema of this instance. The next call overwrites it.
static const char *name_of(axis_reader *axis, const char *before, const char *after)
{
    (void)snprintf(axis->name, sizeof axis->name, "%s%s%s", before, axis->instance, after);
    return axis->name;
}

static double take_amount(axis_reader *axis, const char *before, const char *after,
                          double otherwise)
{
    return sst_take_amount(axis->reader, axis->prim, name_of(axis, before, after), otherwise);
}

static void read_limits(axis_reader *axis, const char *low, const char *high, sst_freedom *freedom)
{
    freedom->low = sst_take_limit(axis->reader, axis->prim, low, -INFINITY);
    freedom->high = sst_take_limit(axis->reader, axis->prim, high, INFINITY);
    if (freedom->low > freedom->high || freedom->low == INFINITY || freedom->high == -INFINITY) {
        sst_lock_freedom(freedom);
    }
}

static void read_drive(axis_reader *axis, sst_drive *drive)
{
    static const char *const types[] = {"force", "acceleration", NULL};
    sst_physics_reader *reader = axis->reader;
    drive->enabled = true;
    drive->acceleration =
        sst_take_word(reader, axis->prim, name_of(axis, "drive:", ":physics:type"), types, 0);
    drive->stiffness = take_amount(axis, "drive:", ":physics:stiffness", 0);
    drive->damping = take_amount(axis, "drive:", ":physics:damping", 0);
    drive->max_force = take_amount(axis, "drive:", ":physics:maxForce", INFINITY);
    drive->position = sst_take_track(
        reader, axis->prim, name_of(axis, "drive:", ":physics:targetPosition"), &drive->positions);
    drive->velocity = sst_take_track(
        reader, axis->prim, name_of(axis, "drive:", ":physics:targetVelocity"), &drive->velocities);
}

// A negative distance means that there is no limit.
static void read_distance_limits(axis_reader *axis, sst_freedom *freedom)
{
    double low = sst_take_limit(axis->reader, axis->prim, "physics:minDistance", -1);
    double high = sst_take_limit(axis->reader, axis->prim, "physics:maxDistance", -1);
    freedom->high = high >= 0 ? high : INFINITY;
    freedom->low = low >= 0 && isfinite(low) ? sst_least(low, freedom->high) : -INFINITY;
    if (low > freedom->high) {
        sst_prim_report(axis->prim, "physics:minDistance", &sst_rule_physics_value,
                        "the least distance is above the greatest, which is used for both");
    }
}

// The limits of the one freedom that a revolute, prismatic or distance joint has.
static void read_own_limits(axis_reader *axis, sst_joint_type type, sst_freedom *freedom)
{
    if (type == SST_DISTANCE_JOINT) {
        read_distance_limits(axis, freedom);
        return;
    }

    read_limits(axis, "physics:lowerLimit", "physics:upperLimit", freedom);
    if (sst_is_locked(freedom)) {
        sst_prim_report(axis->prim, "physics:lowerLimit", &sst_rule_physics_value,
                        "the lower limit is above the upper one, which locks the joint");
    }
}

static void read_freedom(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint,
                         int index)
{
    axis_reader axis = {
        .reader = reader, .prim = prim, .instance = sst_freedom_instance(joint, index)};
    sst_freedom *freedom = &joint->freedoms[index];

    bool own = joint->type != SST_GENERIC_JOINT && index == sst_joint_freedom(joint);
    if (own) {
        read_own_limits(&axis, joint->type, freedom);
    } else if (joint->type == SST_GENERIC_JOINT &&
               sst_prim_has_api(prim, name_of(&axis, "PhysicsLimitAPI:", ""))) {
        const char *low = sst_arena_format(&reader->arena, "limit:%s:physics:low", axis.instance);
        read_limits(&axis, low, name_of(&axis, "limit:", ":physics:high"), freedom);
    }

    if (sst_prim_has_api(prim, name_of(&axis, "PhysicsDriveAPI:", ""))) {
        read_drive(&axis, &freedom->drive);
    }
    if (sst_prim_has_api(prim, name_of(&axis, "PhysicsJointStateAPI:", ""))) {
        freedom->position =
            sst_take_real(reader, prim, name_of(&axis, "state:", ":physics:position"), NAN);
        freedom->velocity =
            sst_take_real(reader, prim, name_of(&axis, "state:", ":physics:velocity"), NAN);
    }
}

// Reads the body and frame on one side of a joint. Returns false if the target is not in the scene.
// Clears `mirrored` unless the target's transform is a reflection.
static bool read_end(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint, int side,
                     bool *mirrored)
{
    const char *name = sst_joint_ends[side].body;
    sst_targets targets = sst_take_targets(reader, prim, name);
    if (targets.count > 1) {
        sst_prim_report(prim, name, &sst_rule_physics_value,
                        "%s has more than one target; the first is used", name);
    }

    const sst_prim *target = targets.count ? targets.items[0] : reader->stage->root;
    sst_pose local = SST_NO_MOVE;
    sst_take_point(reader, prim, sst_joint_ends[side].position, &local.position);
    sst_take_quat(reader, prim, sst_joint_ends[side].rotation, &local.orientation);
    if (!target) {
        return false;
    }

    // The frame is authored relative to the target, which may be a scaled prim inside the body.
    sst_affine placement = sst_reader_placement(reader, target);
    sst_pose frame = {sst_affine_apply(placement, local.position),
                      sst_quat_mul(sst_mat3_rotation(placement.linear), local.orientation)};
    joint->bodies[side] = sst_reader_body(reader, target);
    joint->frames[side] =
        sst_pose_in(sst_pose_of(&reader->physics->scene, joint->bodies[side]), frame);
    *mirrored &= sst_determinant(placement.linear) < 0;
    return true;
}

static double cone_angle(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    double angle = sst_take_limit(reader, prim, name, -1);
    return angle >= 0 ? angle : INFINITY;
}

static void read_joint(sst_physics_reader *reader, const sst_prim *prim, sst_joint_type type)
{
    int axis = 0;
    if (sst_joint_type_has_axis(type)) {
        axis = sst_take_word(reader, prim, "physics:axis", sst_axis_words, 0);
    }

    sst_joint joint = sst_joint_defaults(type, axis);
    joint.label = sst_reader_label(reader, prim);
    joint.enabled = sst_take_flag(reader, prim, "physics:jointEnabled", true);
    joint.collide = sst_take_flag(reader, prim, "physics:collisionEnabled", false);
    joint.excluded = sst_take_flag(reader, prim, "physics:excludeFromArticulation", false);
    joint.break_force = sst_take_amount(reader, prim, "physics:breakForce", INFINITY);
    joint.break_torque = sst_take_amount(reader, prim, "physics:breakTorque", INFINITY);
    if (type == SST_SPHERICAL_JOINT) {
        joint.cone[0] = cone_angle(reader, prim, "physics:coneAngle0Limit");
        joint.cone[1] = cone_angle(reader, prim, "physics:coneAngle1Limit");
    }

    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (sst_joint_describes(&joint, i)) {
            read_freedom(reader, prim, &joint, i);
        }
    }

    bool mirrored = true;
    bool found_first = read_end(reader, prim, &joint, 0, &mirrored);
    bool found_second = read_end(reader, prim, &joint, 1, &mirrored);
    if (!found_first || !found_second) {
        return;
    }
    if (reader->departures.unscaled_anchors) {
        sst_read_unscaled_anchors(reader, prim, &joint);
    }

    // A reflection reverses all three axes of a frame. That is right for rotation, but a slider's
    // axis must be turned back, by half a turn about the next axis.
    if (mirrored && type == SST_PRISMATIC_JOINT) {
        sst_quat half_turn = sst_quat_from_turn(sst_scale(sst_axis((axis + 1) % 3), M_PI));
        for (int side = 0; side < 2; side++) {
            joint.frames[side].orientation =
                sst_quat_mul(joint.frames[side].orientation, half_turn);
        }
    }

    if (joint.bodies[0] == joint.bodies[1]) {
        sst_prim_report(prim, NULL, &sst_rule_physics_target, "the joint is left out: %s",
                        joint.bodies[0] == SST_NONE ? "neither end is on a rigid body"
                                                    : "both ends are on one body");
        return;
    }

    sst_read_mjc_equality(reader, prim, &joint);
    int index = sst_physics_add_joint(reader->physics, &joint);
    if (index != SST_NONE) {
        sst_reader_note(reader, prim, SST_AS_JOINT, index);
        SST_PUSH(&reader->joints, prim);
    }
}

void sst_read_joints(sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        if (!sst_starts_with(prim->type_name, "Physics")) {
            continue;
        }
        for (sst_joint_type type = SST_FIXED_JOINT; type <= SST_GENERIC_JOINT; type++) {
            if (sst_equal(prim->type_name, sst_joint_types[type])) {
                read_joint(reader, prim, type);
            }
        }
    }
}
