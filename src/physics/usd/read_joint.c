// Joints, with their limits, drives and starting state; and PhysX's mimic and gear joints.
#include <stdio.h>

#include "physics/usd/reader.h"

// One freedom of one joint prim, as its schemas name it.
typedef struct {
    sst_physics_reader *reader;
    const sst_prim *prim;
    const char *instance;
    char name[96];
} axis_reader;

static const char *named(axis_reader *self, const char *before, const char *after)
{
    (void)snprintf(self->name, sizeof self->name, "%s%s%s", before, self->instance, after);
    return self->name;
}

static double take_amount(axis_reader *self, const char *before, const char *after,
                          double otherwise)
{
    return sst_take_amount(self->reader, self->prim, named(self, before, after), otherwise);
}

static void read_limits(axis_reader *self, const char *low, const char *high, sst_freedom *it)
{
    it->low = sst_take_limit(self->reader, self->prim, low, -INFINITY);
    it->high = sst_take_limit(self->reader, self->prim, high, INFINITY);
    if (it->low > it->high || it->low == INFINITY || it->high == -INFINITY) {
        it->low = 1;
        it->high = -1;
    }
}

static void read_drive(axis_reader *self, sst_drive *drive)
{
    static const char *const types[] = {"force", "acceleration", NULL};
    sst_physics_reader *reader = self->reader;
    drive->enabled = true;
    drive->acceleration =
        sst_take_word(reader, self->prim, named(self, "drive:", ":physics:type"), types, 0);
    drive->stiffness = take_amount(self, "drive:", ":physics:stiffness", 0);
    drive->damping = take_amount(self, "drive:", ":physics:damping", 0);
    drive->max_force = take_amount(self, "drive:", ":physics:maxForce", INFINITY);
    drive->position = sst_take_track(
        reader, self->prim, named(self, "drive:", ":physics:targetPosition"), &drive->positions);
    drive->velocity = sst_take_track(
        reader, self->prim, named(self, "drive:", ":physics:targetVelocity"), &drive->velocities);
}

static void read_losses(axis_reader *self, sst_freedom *it)
{
    static const char axis[] = "physxJointAxis:";
    it->armature = sst_take_amount_like(self->reader, self->prim, "physxJoint:armature",
                                        named(self, axis, ":armature"), 0);
    it->armature = take_amount(self, axis, ":armature", it->armature);
    it->max_speed = sst_take_amount_like(self->reader, self->prim, "physxJoint:maxJointVelocity",
                                         named(self, axis, ":maxJointVelocity"), INFINITY);
    double own_speed = take_amount(self, axis, ":maxJointVelocity", INFINITY);
    it->max_speed = isfinite(own_speed) ? own_speed : it->max_speed;
    it->damping = take_amount(self, axis, ":viscousFrictionCoefficient", 0);
    it->friction = take_amount(self, axis, ":dynamicFrictionEffort", 0);
    if (take_amount(self, axis, ":staticFrictionEffort", 0) > it->friction) {
        sst_prim_report(self->prim, self->name, &sst_rule_physics_approximated,
                        "the joint has its dynamic friction at rest too");
    }
}

static void read_own_limits(axis_reader *self, sst_joint_type type, sst_freedom *it)
{
    if (type == SST_DISTANCE_JOINT) {
        double low = sst_take_limit(self->reader, self->prim, "physics:minDistance", -1);
        double high = sst_take_limit(self->reader, self->prim, "physics:maxDistance", -1);
        it->high = high >= 0 ? high : INFINITY;
        it->low = low >= 0 && isfinite(low) ? sst_least(low, it->high) : -INFINITY;
        if (low > it->high) {
            sst_prim_report(self->prim, "physics:minDistance", &sst_rule_physics_value,
                            "the least distance is above the greatest, which is used for both");
        }
        return;
    }

    read_limits(self, "physics:lowerLimit", "physics:upperLimit", it);
    if (sst_is_locked(it)) {
        sst_prim_report(self->prim, "physics:lowerLimit", &sst_rule_physics_value,
                        "the lower limit is above the upper one, which locks the joint");
    }
}

static void read_freedom(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint,
                         int index)
{
    axis_reader self = {
        .reader = reader, .prim = prim, .instance = sst_freedom_instance(joint, index)};
    sst_freedom *it = &joint->freedoms[index];
    bool own = joint->type != SST_GENERIC_JOINT && index == sst_joint_freedom(joint);
    if (own) {
        read_own_limits(&self, joint->type, it);
    } else if (joint->type == SST_GENERIC_JOINT &&
               sst_prim_has_api(prim, named(&self, "PhysicsLimitAPI:", ""))) {
        const char *low = sst_arena_format(&reader->arena, "limit:%s:physics:low", self.instance);
        read_limits(&self, low, named(&self, "limit:", ":physics:high"), it);
    }
    if (sst_prim_has_api(prim, named(&self, "PhysicsDriveAPI:", ""))) {
        read_drive(&self, &it->drive);
    }
    if (sst_prim_has_api(prim, named(&self, "PhysicsJointStateAPI:", ""))) {
        it->position =
            sst_take_real(reader, prim, named(&self, "state:", ":physics:position"), NAN);
        it->velocity =
            sst_take_real(reader, prim, named(&self, "state:", ":physics:velocity"), NAN);
    }
    if (index != SST_DISTANCE && joint->type != SST_DISTANCE_JOINT && (own || !sst_is_locked(it))) {
        read_losses(&self, it);
    }
}

// False where the relationship names something that is not there.
static bool read_end(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint, int side,
                     bool *mirrored)
{
    const char *name = side ? "physics:body1" : "physics:body0";
    sst_targets targets = sst_take_targets(reader, prim, name);
    if (targets.count > 1) {
        sst_prim_report(prim, name, &sst_rule_physics_value,
                        "%s has more than one target; the first is used", name);
    }

    const sst_prim *target = targets.count ? targets.items[0] : reader->stage->root;
    sst_pose local = SST_NO_MOVE;
    sst_take_point(reader, prim, side ? "physics:localPos1" : "physics:localPos0", &local.position);
    sst_take_quat(reader, prim, side ? "physics:localRot1" : "physics:localRot0",
                  &local.orientation);
    if (!target) {
        return false;
    }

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
    bool has_axis = type >= SST_REVOLUTE_JOINT && type <= SST_SPHERICAL_JOINT;
    int axis = has_axis ? sst_take_word(reader, prim, "physics:axis", sst_axis_words, 0) : 0;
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
    bool found = read_end(reader, prim, &joint, 0, &mirrored);
    if (!read_end(reader, prim, &joint, 1, &mirrored) || !found) {
        return;
    }
    if (reader->departures.unscaled_anchors) {
        sst_read_unscaled_anchors(reader, prim, &joint);
    }

    // A mirror reverses all three axes of a frame, which suits turning but not sliding.
    for (int side = 0; side < 2 && mirrored && type == SST_PRISMATIC_JOINT; side++) {
        sst_quat about = sst_quat_from_turn(sst_scale(sst_axis((axis + 1) % 3), M_PI));
        joint.frames[side].orientation = sst_quat_mul(joint.frames[side].orientation, about);
    }

    if (joint.bodies[0] == joint.bodies[1]) {
        sst_prim_report(prim, NULL, &sst_rule_physics_target, "the joint is left out: %s",
                        joint.bodies[0] == SST_NONE ? "neither end is on a rigid body"
                                                    : "both ends are on one body");
        return;
    }
    sst_reader_note(reader, prim, SST_AS_JOINT, sst_physics_add_joint(reader->physics, &joint));
}

static int target_joint(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    sst_targets targets = sst_take_targets(reader, prim, name);
    return targets.count ? sst_reader_index(reader, targets.items[0], SST_AS_JOINT) : SST_NONE;
}

// The fallback is one of the attribute's own units, such as a degree for each centimetre.
static double take_gearing(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    return sst_take_real(reader, prim, name, sst_si_unit(reader->units, prim, name));
}

static void add_coupling(sst_physics_reader *reader, const sst_prim *prim, sst_coupling coupling)
{
    coupling.label = sst_reader_label(reader, prim);
    const char *fault = sst_coupling_fault(&reader->physics->scene, &coupling);
    if (fault) {
        sst_prim_report(prim, NULL, &sst_rule_physics_target, "the coupling is left out: %s",
                        fault);
    } else {
        sst_physics_add_coupling(reader->physics, &coupling);
    }
}

static void read_mimic(sst_physics_reader *reader, const sst_prim *prim, const char *instance)
{
    static const char prefix[] = "physxMimicJoint:";
    axis_reader self = {.reader = reader, .prim = prim, .instance = instance};
    sst_coupling it = {
        .joints = {sst_reader_index(reader, prim, SST_AS_JOINT),
                   target_joint(reader, prim, named(&self, prefix, ":referenceJoint"))}};
    it.gearing = take_gearing(reader, prim, named(&self, prefix, ":gearing"));
    it.offset = sst_take_real(reader, prim, named(&self, prefix, ":offset"), 0);
    sst_take(reader, prim, named(&self, prefix, ":referenceJointAxis")); // It has only one.
    sst_take(reader, prim, named(&self, prefix, ":dampingRatio"));
    if (take_amount(&self, prefix, ":naturalFrequency", 0) > 0) {
        sst_prim_report(prim, self.name, &sst_rule_physics_approximated,
                        "the mimic joint is rigid: its frequency and damping ratio are not used");
    }
    add_coupling(reader, prim, it);
}

// Gears: x1 = -ratio x0. A pinion turns `ratio` degrees for each unit that its rack slides.
static void read_gears(sst_physics_reader *reader, const sst_prim *prim, bool rack)
{
    static const char *const frames[] = {"physics:body0",
                                         "physics:body1",
                                         "physics:localPos0",
                                         "physics:localPos1",
                                         "physics:localRot0",
                                         "physics:localRot1",
                                         "physics:excludeFromArticulation"};
    for (size_t i = 0; i < SST_COUNT(frames); i++) {
        sst_take(reader, prim, frames[i]); // The two joints say all of this already.
    }

    sst_coupling it = {.meshed = true};
    it.joints[0] = target_joint(reader, prim, rack ? "physics:hinge" : "physics:hinge1");
    it.joints[1] = target_joint(reader, prim, rack ? "physics:prismatic" : "physics:hinge0");
    it.gearing = rack ? -take_gearing(reader, prim, "physics:ratio")
                      : take_gearing(reader, prim, "physics:gearRatio");
    if (sst_take_flag(reader, prim, "physics:jointEnabled", true)) {
        add_coupling(reader, prim, it);
    }
}

static void read_couplings(sst_physics_reader *reader, const sst_prim *prim)
{
    static const char mimic[] = "PhysxMimicJointAPI:";
    bool rack = sst_equal(prim->type_name, "PhysxPhysicsRackAndPinionJoint");
    if (reader->departures.gears_are_springs && sst_prim_property(prim, "physxGearJoint:hinge0")) {
        sst_read_spring_gear(reader, prim);
    } else if (rack || sst_equal(prim->type_name, "PhysxPhysicsGearJoint")) {
        read_gears(reader, prim, rack);
    }
    sst_names schemas = sst_prim_schemas(prim);
    for (size_t i = 0; i < schemas.count; i++) {
        if (sst_starts_with(schemas.items[i], mimic)) {
            read_mimic(reader, prim, schemas.items[i] + strlen(mimic));
        }
    }
}

void sst_read_joints(sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        bool is_joint = sst_starts_with(reader->prims.items[i]->type_name, "Physics");
        for (sst_joint_type type = 0; is_joint && type <= SST_GENERIC_JOINT; type++) {
            if (sst_equal(reader->prims.items[i]->type_name, sst_joint_types[type])) {
                read_joint(reader, reader->prims.items[i], type);
            }
        }
    }
    for (size_t i = 0; i < reader->prims.count; i++) {
        read_couplings(reader, reader->prims.items[i]);
    }
}
