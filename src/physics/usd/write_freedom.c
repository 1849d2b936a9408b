// What a joint's freedoms have. Here radians become degrees, except in MuJoCo's attributes.
#include "physics/usd/writer.h"

// One freedom of one joint prim. With u as `unit`, a position or velocity x is written as x / u.
// A stiffness or damping k is a force for each unit of x, so it is written as k u.
typedef struct {
    sst_writer *writer;
    sst_draft prim;
    const char *instance;
    double unit; // USD's unit in SI: π / 180 for an angle, and 1 for a length.
} axis_writer;

static const char *name_of(const axis_writer *axis, const char *before, const char *after)
{
    return sst_arena_format(&axis->writer->arena, "%s%s%s", before, axis->instance, after);
}

static void write_real(const axis_writer *axis, const char *before, const char *after, double value)
{
    sst_draft_real(axis->prim, "float", name_of(axis, before, after), value);
}

static void write_target(const axis_writer *axis, const char *after, double value, sst_track track)
{
    write_real(axis, "drive:", after, value / axis->unit);
    if (!track.count) {
        return;
    }

    double *pairs =
        sst_arena_copy(&axis->writer->arena, track.pairs, 2 * track.count * sizeof *pairs);
    for (size_t i = 0; i < track.count; i++) {
        pairs[2 * i + 1] /= axis->unit;
    }
    sst_draft_samples(sst_draft_attribute(axis->prim, "float", name_of(axis, "drive:", after)),
                      (sst_records){pairs, track.count, 2, 0, SST_CODES_PER_SECOND}, 1);
    axis->writer->end = sst_most(axis->writer->end, pairs[2 * track.count - 2]);
}

static void write_drive(const axis_writer *axis, const sst_drive *drive)
{
    sst_draft_schema(axis->prim, name_of(axis, "PhysicsDriveAPI:", ""));
    sst_draft_text(axis->prim, "uniform token", name_of(axis, "drive:", ":physics:type"),
                   drive->acceleration ? "acceleration" : "force");
    write_real(axis, "drive:", ":physics:stiffness", drive->stiffness * axis->unit);
    write_real(axis, "drive:", ":physics:damping", drive->damping * axis->unit);
    if (isfinite(drive->max_force)) {
        write_real(axis, "drive:", ":physics:maxForce", drive->max_force);
    }
    write_target(axis, ":physics:targetPosition", drive->position, drive->positions);
    write_target(axis, ":physics:targetVelocity", drive->velocity, drive->velocities);

    static const char prefix[] = "physxDrivePerformanceEnvelope:";
    if (drive->resistance + drive->no_load_speed + drive->droop > 0) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysxDrivePerformanceEnvelopeAPI:", ""));
        write_real(axis, prefix, ":velocityDependentResistance", drive->resistance * axis->unit);
        write_real(axis, prefix, ":speedEffortGradient", drive->droop / axis->unit);
    }
    if (drive->no_load_speed > 0) {
        write_real(axis, prefix, ":maxActuatorVelocity", drive->no_load_speed / axis->unit);
    }
}

static void write_limits(const axis_writer *axis, const sst_joint *joint, int index)
{
    const sst_freedom *freedom = &joint->freedoms[index];
    const char *names[2] = {"physics:lowerLimit", "physics:upperLimit"};
    double ends[2] = {freedom->low / axis->unit, freedom->high / axis->unit};

    // USD locks a freedom with a lower limit above the upper one, and a distance with two zeros.
    if (sst_is_locked(freedom)) {
        ends[0] = joint->type == SST_DISTANCE_JOINT ? 0 : 1;
        ends[1] = -ends[0];
    }

    if (joint->type == SST_GENERIC_JOINT && (isfinite(freedom->low) || isfinite(freedom->high))) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysicsLimitAPI:", ""));
        names[0] = name_of(axis, "limit:", ":physics:low");
        names[1] = name_of(axis, "limit:", ":physics:high");
    } else if (joint->type == SST_DISTANCE_JOINT) {
        names[0] = "physics:minDistance";
        names[1] = "physics:maxDistance";
    } else if (index != sst_joint_freedom(joint)) {
        return;
    }

    for (int i = 0; i < 2; i++) {
        if (isfinite(ends[i])) {
            sst_draft_real(axis->prim, "float", names[i], ends[i]);
        }
    }
}

// A damping for each unit of inertia goes with the spring.
static double plain_damping(const sst_freedom *freedom)
{
    return freedom->per_inertia ? 0 : freedom->damping;
}

static bool has_losses(const sst_freedom *freedom)
{
    return freedom->armature + plain_damping(freedom) + freedom->friction +
                   freedom->static_friction >
               0 ||
           isfinite(freedom->max_speed);
}

static bool has_spring(const sst_freedom *freedom)
{
    return freedom->stiffness > 0 || (freedom->per_inertia && freedom->damping > 0);
}

static bool bounds_actuators(const sst_freedom *freedom)
{
    return isfinite(freedom->actuator_range[0]) || isfinite(freedom->actuator_range[1]);
}

// Whether the freedom has anything that only a vendor's schemas can say.
static bool has_extras(const sst_freedom *freedom)
{
    return has_losses(freedom) || has_spring(freedom) || bounds_actuators(freedom) ||
           freedom->friction_per_force + freedom->friction_per_torque > 0;
}

static void write_state(const axis_writer *axis, double position, double velocity)
{
    if (!isnan(position)) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysicsJointStateAPI:", ""));
        write_real(axis, "state:", ":physics:position", position / axis->unit);
    }
    if (!isnan(velocity)) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysicsJointStateAPI:", ""));
        write_real(axis, "state:", ":physics:velocity", velocity / axis->unit);
    }
}

// The schema's fallback caps the speed, so the cap is always authored.
static void write_losses(const axis_writer *axis, const sst_freedom *freedom)
{
    const struct {
        const char *name;
        double value;
    } losses[] = {{":armature", freedom->armature},
                  {":viscousFrictionCoefficient", plain_damping(freedom) * axis->unit},
                  {":staticFrictionEffort", sst_most(freedom->friction, freedom->static_friction)},
                  {":dynamicFrictionEffort", freedom->friction}};

    sst_draft_schema(axis->prim, name_of(axis, "PhysxJointAxisAPI:", ""));
    write_real(axis, "physxJointAxis:", ":maxJointVelocity", freedom->max_speed / axis->unit);
    for (size_t i = 0; i < SST_COUNT(losses); i++) {
        sst_draft_unless(axis->prim, "float", name_of(axis, "physxJointAxis:", losses[i].name),
                         losses[i].value, 0);
    }
}

// ---- What a schema states once for all freedoms of a joint ----

// The numbers of one freedom, in the units of their attributes, in groups that stand or fall as
// one.
typedef struct {
    double losses[4];     // Armature, damping, friction and greatest speed.
    double spring[3];     // Stiffness, damping if it is for each unit of inertia, and rest.
    double range[2];      // Of the actuators.
    double load[2];       // Friction for each unit of force, and of torque.
    double soft_limit[2]; // Stiffness and damping.
} whole_joint;

static whole_joint numbers_of(const sst_freedom *it, double unit)
{
    bool is_soft = isfinite(it->limit_stiffness);
    return (whole_joint){
        {it->armature, plain_damping(it) * unit, it->friction, it->max_speed / unit},
        {it->stiffness, it->per_inertia ? it->damping : 0, it->rest},
        {it->actuator_range[0], it->actuator_range[1]},
        {it->friction_per_force, it->friction_per_torque},
        {it->limit_stiffness * unit, is_soft ? it->limit_damping * unit : 0}};
}

// Leaves NaN for the first number of a group, unless the other group is the same.
static void keep_if_same(double *group, const double *other, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (group[i] != other[i]) {
            group[0] = NAN;
        }
    }
}

#define KEEP_IF_SAME(a, b, group) keep_if_same((a).group, (b).group, SST_COUNT((a).group))

static bool moves_in(const sst_joint *joint, int index)
{
    return index != SST_DISTANCE && sst_joint_describes(joint, index) &&
           (!sst_is_locked(&joint->freedoms[index]) || index == sst_joint_freedom(joint));
}

// Gives the first freedom that the joint moves in, or NULL.
static const sst_freedom *common_numbers(const sst_joint *joint, whole_joint *common)
{
    const sst_freedom *first = NULL;
    for (int i = 0; i < SST_DISTANCE; i++) {
        whole_joint own = numbers_of(&joint->freedoms[i], sst_is_angular(i) ? SST_DEGREE : 1);
        if (moves_in(joint, i) && !first) {
            first = &joint->freedoms[i];
            *common = own;
        } else if (moves_in(joint, i)) {
            KEEP_IF_SAME(*common, own, losses);
            KEEP_IF_SAME(*common, own, spring);
            KEEP_IF_SAME(*common, own, range);
            KEEP_IF_SAME(*common, own, load);
            KEEP_IF_SAME(*common, own, soft_limit);
        }
    }
    return first;
}

// A time constant τ and a damping ratio ζ give, for each unit of inertia, k = 1 / (τ ζ)², c = 2 /
// τ.
static void write_spring(sst_writer *writer, sst_draft prim, const sst_joint *joint,
                         const sst_freedom *freedom)
{
    if (freedom->per_inertia && !(freedom->stiffness > 0 && freedom->damping > 0)) {
        sst_writer_refuse(writer, joint->label,
                          "a stiffness per_inertia without a damping, or the reverse");
        return;
    }
    if (freedom->rest != 0 && sst_joint_freedom(joint) == SST_NONE) {
        sst_writer_refuse(writer, joint->label, "a spring's rest on a joint with several freedoms");
        return;
    }

    sst_write_mjc_schema(writer, prim, "MjcJointAPI");
    if (freedom->per_inertia) {
        double time = 2 / freedom->damping;
        sst_draft_reals(prim, "uniform double[]", "mjc:springdamper",
                        (double[]){time, 1 / (time * sqrt(freedom->stiffness))}, 2);
    } else {
        sst_draft_real(prim, "uniform double", "mjc:stiffness", freedom->stiffness);
    }
    sst_draft_unless(prim, "uniform double", "mjc:springref", freedom->rest, 0);
}

// PhysX has the losses of each axis. They are repeated here for Newton and MuJoCo.
static void write_newton_losses(sst_draft prim, const double losses[4])
{
    sst_draft_schema(prim, "NewtonJointAPI");
    sst_draft_unless(prim, "float", "newton:armature", losses[0], 0);
    sst_draft_unless(prim, "float", "newton:damping", losses[1], 0);
    sst_draft_unless(prim, "float", "newton:friction", losses[2], 0);
    sst_draft_unless(prim, "float", "newton:velocityLimit", losses[3], INFINITY);
}

static void write_whole_joint(sst_writer *writer, sst_draft prim, const sst_joint *joint,
                              bool physx_limits)
{
    whole_joint common;
    const sst_freedom *first = common_numbers(joint, &common);
    if (!first) {
        return;
    }
    if (isnan(common.spring[0] + common.load[0]) || isnan(common.range[0]) ||
        (!physx_limits && isnan(common.soft_limit[0]))) {
        sst_writer_refuse(writer, joint->label,
                          "springs, soft limits, friction under load or ranges of actuators that "
                          "differ between the axes of a joint");
        return;
    }

    if (has_spring(first)) {
        write_spring(writer, prim, joint, first);
    }
    if (bounds_actuators(first)) {
        sst_write_mjc_schema(writer, prim, "MjcJointAPI");
        sst_write_mjc_range(prim, "mjc:actuatorfrclimited", "mjc:actuatorfrcrange", common.range);
    }
    if (has_losses(first) && !isnan(common.losses[0])) {
        write_newton_losses(prim, common.losses);
    }
    if (!physx_limits && isfinite(common.soft_limit[0])) {
        sst_draft_schema(prim, "NewtonJointAPI");
        sst_draft_real(prim, "float", "newton:limitStiffness", common.soft_limit[0]);
        sst_draft_real(prim, "float", "newton:limitDamping", common.soft_limit[1]);
    }

    // In metres, PhysX has one share for the sum of the force and the torque.
    if (fabs(common.load[0] - common.load[1]) > 1e-6 * common.load[0]) {
        sst_writer_refuse(writer, joint->label,
                          "a friction_per_force that is not the friction_per_torque");
    } else if (common.load[0] > 0) {
        sst_draft_schema(prim, "PhysxJointAPI");
        sst_draft_real(prim, "float", "physxJoint:jointFriction", common.load[0]);
        sst_draft_real(prim, "float", "physxJoint:maxJointVelocity",
                       isfinite(common.losses[3]) && !isnan(common.losses[0]) ? common.losses[3]
                                                                              : INFINITY);
    }
}

// ---- One freedom ----

// PhysX takes a limit with neither stiffness nor damping for a hard one.
static void write_soft_limit(const axis_writer *axis, const sst_joint *joint, int index)
{
    const sst_freedom *freedom = &joint->freedoms[index];
    if (joint->type == SST_DISTANCE_JOINT) {
        sst_draft_schema(axis->prim, "PhysxPhysicsDistanceJointAPI");
        sst_draft_real(axis->prim, "bool", "physxPhysicsDistanceJoint:springEnabled", true);
        sst_draft_real(axis->prim, "float", "physxPhysicsDistanceJoint:springStiffness",
                       freedom->limit_stiffness);
        sst_draft_real(axis->prim, "float", "physxPhysicsDistanceJoint:springDamping",
                       freedom->limit_damping);
    } else if (index == SST_DISTANCE || freedom->limit_stiffness + freedom->limit_damping == 0) {
        sst_writer_refuse(axis->writer, joint->label,
                          "a soft limit that has no gain, or is on a generic joint's distance");
    } else {
        sst_draft_schema(axis->prim, name_of(axis, "PhysxLimitAPI:", ""));
        write_real(axis, "physxLimit:", ":stiffness", freedom->limit_stiffness * axis->unit);
        write_real(axis, "physxLimit:", ":damping", freedom->limit_damping * axis->unit);
    }
}

static void write_freedom(sst_writer *writer, sst_draft prim, int joint_index, int index,
                          bool physx_limits)
{
    const sst_joint *joint = &writer->scene->joints[joint_index];
    const sst_freedom *freedom = &joint->freedoms[index];
    axis_writer axis = {writer, prim, sst_freedom_instance(joint, index),
                        sst_is_angular(index) ? SST_DEGREE : 1};

    if (freedom->drive.enabled && freedom->drive.effort != 0) {
        sst_writer_refuse(writer, joint->label, "the effort of a drive");
    }
    if (index == SST_DISTANCE && has_extras(freedom)) {
        sst_writer_refuse(writer, joint->label,
                          "armature, damping, friction, a spring or max_speed in distance");
    }
    if (!sst_joint_describes(joint, index)) {
        if (freedom->drive.enabled || has_extras(freedom)) {
            sst_writer_refuse(writer, joint->label,
                              "a drive or loss on an axis that this type lacks");
        }
        return;
    }

    write_limits(&axis, joint, index);
    if (isfinite(freedom->limit_stiffness) &&
        (index == SST_DISTANCE || (physx_limits && moves_in(joint, index)))) {
        write_soft_limit(&axis, joint, index);
    }
    if (freedom->drive.enabled) {
        write_drive(&axis, &freedom->drive);
    }
    if (has_losses(freedom) && moves_in(joint, index)) {
        write_losses(&axis, freedom);
    }

    // The poses of a stack's two bodies do not always say where each of its joints is.
    bool displaced = writer->stacks[joint_index].displaced;
    write_state(&axis, displaced ? sst_joint_start(writer->scene, joint, index) : freedom->position,
                freedom->velocity);
}

// PhysX's soft limits act only outside an articulation, and Newton's are the same on every axis.
void sst_write_freedoms(sst_writer *writer, sst_draft prim, int joint, bool articulated)
{
    for (int i = 0; i < SST_FREEDOMS; i++) {
        write_freedom(writer, prim, joint, i, !articulated);
    }
    write_whole_joint(writer, prim, &writer->scene->joints[joint], !articulated);
}
