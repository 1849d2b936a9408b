// Joints, couplings and articulation roots. Here radians become USD's degrees.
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

static bool has_losses(const sst_freedom *freedom)
{
    return freedom->armature + freedom->damping + freedom->friction > 0 ||
           isfinite(freedom->max_speed);
}

static void write_state_and_losses(const axis_writer *axis, const sst_freedom *freedom)
{
    static const char prefix[] = "physxJointAxis:";
    if (!isnan(freedom->position)) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysicsJointStateAPI:", ""));
        write_real(axis, "state:", ":physics:position", freedom->position / axis->unit);
    }
    if (!isnan(freedom->velocity)) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysicsJointStateAPI:", ""));
        write_real(axis, "state:", ":physics:velocity", freedom->velocity / axis->unit);
    }

    if (has_losses(freedom)) {
        sst_draft_schema(axis->prim, name_of(axis, "PhysxJointAxisAPI:", ""));
        write_real(axis, prefix, ":armature", freedom->armature);
        write_real(axis, prefix, ":viscousFrictionCoefficient", freedom->damping * axis->unit);
        write_real(axis, prefix, ":staticFrictionEffort", freedom->friction);
        write_real(axis, prefix, ":dynamicFrictionEffort", freedom->friction);
    }
    if (isfinite(freedom->max_speed)) {
        write_real(axis, prefix, ":maxJointVelocity", freedom->max_speed / axis->unit);
    }
}

static void write_freedom(sst_writer *writer, sst_draft prim, const sst_joint *joint, int index)
{
    const sst_freedom *freedom = &joint->freedoms[index];
    axis_writer axis = {writer, prim, sst_freedom_instance(joint, index),
                        sst_is_angular(index) ? SST_DEGREE : 1};

    if (freedom->drive.enabled && freedom->drive.effort != 0) {
        sst_writer_refuse(writer, joint->label, "the effort of a drive");
    }
    if (index == SST_DISTANCE && has_losses(freedom)) {
        sst_writer_refuse(writer, joint->label,
                          "armature, damping, friction or max_speed in distance");
    }
    if (!sst_joint_describes(joint, index)) {
        if (freedom->drive.enabled || has_losses(freedom)) {
            sst_writer_refuse(writer, joint->label,
                              "a drive or loss on an axis that this type lacks");
        }
        return;
    }

    write_limits(&axis, joint, index);
    if (freedom->drive.enabled) {
        write_drive(&axis, &freedom->drive);
    }
    write_state_and_losses(&axis, freedom);
}

static void write_ends(const sst_writer *writer, sst_draft prim, const sst_joint *joint)
{
    for (int side = 0; side < 2; side++) {
        if (joint->bodies[side] != SST_NONE) {
            sst_draft_targets(prim, sst_joint_ends[side].body, &writer->bodies[joint->bodies[side]],
                              1);
        }
        sst_draft_vector(prim, "point3f", sst_joint_ends[side].position,
                         joint->frames[side].position);
        sst_draft_quat(prim, "quatf", sst_joint_ends[side].rotation,
                       joint->frames[side].orientation);
    }
}

static void write_joint(sst_writer *writer, const sst_path *path, const sst_joint *joint)
{
    sst_draft prim =
        sst_writer_define(writer->layer, path, sst_joint_types[joint->type], joint->label);
    write_ends(writer, prim, joint);
    if (sst_joint_type_has_axis(joint->type)) {
        sst_draft_text(prim, "uniform token", "physics:axis", sst_axis_words[joint->axis]);
    }
    if (joint->type == SST_SPHERICAL_JOINT) {
        sst_draft_unless(prim, "float", "physics:coneAngle0Limit", joint->cone[0] / SST_DEGREE,
                         INFINITY);
        sst_draft_unless(prim, "float", "physics:coneAngle1Limit", joint->cone[1] / SST_DEGREE,
                         INFINITY);
    }

    sst_draft_unless(prim, "float", "physics:breakForce", joint->break_force, INFINITY);
    sst_draft_unless(prim, "float", "physics:breakTorque", joint->break_torque, INFINITY);
    sst_draft_unless(prim, "bool", "physics:jointEnabled", joint->enabled, true);
    sst_draft_unless(prim, "bool", "physics:collisionEnabled", joint->collide, false);
    sst_draft_unless(prim, "uniform bool", "physics:excludeFromArticulation", joint->excluded,
                     false);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        write_freedom(writer, prim, joint, i);
    }
}

// A joint has room for three mimic schemas, rotX to rotZ, and `used` counts them. In USD's units u0
// and u1 of the two joints, x0 + g x1 + c = 0 has the gearing g u1 / u0 and the offset c / u0.
static void write_mimic(sst_writer *writer, const sst_coupling *coupling, int *used)
{
    static const char prefix[] = "physxMimicJoint:";
    const sst_joint *own = &writer->scene->joints[coupling->joints[0]];
    const sst_joint *other = &writer->scene->joints[coupling->joints[1]];
    if (*used == 3) {
        sst_writer_refuse(writer, coupling->label, "a fourth coupling of one joint");
        return;
    }

    const char *instance = sst_freedom_words[SST_ROT_X + (own->axis + *used) % 3];
    ++*used;
    axis_writer axis = {writer,
                        sst_draft_prim(writer->layer, writer->joints[coupling->joints[0]], NULL),
                        instance, own->type == SST_REVOLUTE_JOINT ? SST_DEGREE : 1};
    double other_unit = other->type == SST_REVOLUTE_JOINT ? SST_DEGREE : 1;

    sst_draft_schema(axis.prim, name_of(&axis, "PhysxMimicJointAPI:", ""));
    sst_draft_targets(axis.prim, name_of(&axis, prefix, ":referenceJoint"),
                      &writer->joints[coupling->joints[1]], 1);
    write_real(&axis, prefix, ":gearing", coupling->gearing * other_unit / axis.unit);
    write_real(&axis, prefix, ":offset", coupling->offset / axis.unit);
}

// vendors/physx_coupling.c has the equations.
static void write_gears(sst_writer *writer, const sst_path *scope, const sst_coupling *coupling)
{
    const sst_joint *joints = writer->scene->joints;
    int first = coupling->joints[0];
    int second = coupling->joints[1];
    if (joints[first].type != SST_REVOLUTE_JOINT) {
        sst_writer_refuse(writer, coupling->label,
                          "a meshed coupling whose first joint is prismatic");
        return;
    }

    bool rack = joints[second].type == SST_PRISMATIC_JOINT;
    sst_draft prim = sst_writer_define(
        writer->layer, sst_writer_path(writer, scope, coupling->label.name),
        rack ? "PhysxPhysicsRackAndPinionJoint" : "PhysxPhysicsGearJoint", coupling->label);
    int geared[2] = {rack ? first : second, rack ? second : first};
    int bodies[2];
    for (int side = 0; side < 2; side++) {
        const int *ends = joints[geared[side]].bodies;
        bodies[side] = ends[1] != SST_NONE ? ends[1] : ends[0];
        sst_draft_targets(prim, sst_joint_ends[side].body, &writer->bodies[bodies[side]], 1);
    }

    double ratio = coupling->gearing * sst_gear_direction(writer->scene, geared, bodies);
    sst_draft_targets(prim, rack ? "physics:hinge" : "physics:hinge0", &writer->joints[geared[0]],
                      1);
    sst_draft_targets(prim, rack ? "physics:prismatic" : "physics:hinge1",
                      &writer->joints[geared[1]], 1);
    if (rack) {
        sst_draft_real(prim, "float", "physics:ratio", -ratio / SST_DEGREE);
    } else {
        sst_draft_real(prim, "float", "physics:gearRatio", ratio);
    }
}

// An articulation with a fixed base has its root on the joint that fixes it.
static void write_articulations(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path **bases = SST_NEW(&writer->arena, const sst_path *, scene->body_count);
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        if (joint->type == SST_FIXED_JOINT && joint->enabled && !joint->excluded &&
            SST_MIN(joint->bodies[0], joint->bodies[1]) == SST_NONE) {
            bases[SST_MAX(joint->bodies[0], joint->bodies[1])] = writer->joints[i];
        }
    }

    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].articulation && scene->bodies[i].motion == SST_DYNAMIC) {
            sst_draft prim =
                sst_draft_prim(writer->layer, bases[i] ? bases[i] : writer->bodies[i], NULL);
            sst_draft_schema(prim, "PhysicsArticulationRootAPI");
            sst_draft_schema(prim, "PhysxArticulationAPI");
            sst_draft_real(prim, "bool", "physxArticulation:enabledSelfCollisions",
                           scene->bodies[i].self_collision);
        }
    }
}

void sst_write_joints(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *scope = sst_writer_scope(writer, writer->layer, "Joints", scene->joint_count);
    int *mimics = SST_NEW(&writer->arena, int, scene->joint_count);
    for (size_t i = 0; i < scene->joint_count; i++) {
        writer->joints[i] = sst_writer_path(writer, scope, scene->joints[i].label.name);
        write_joint(writer, writer->joints[i], &scene->joints[i]);
    }

    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i];
        if (coupling->stiffness + coupling->damping > 0) {
            sst_writer_refuse(writer, coupling->label, "a sprung coupling");
        } else if (coupling->meshed) {
            write_gears(writer, scope, coupling);
        } else {
            write_mimic(writer, coupling, &mimics[coupling->joints[0]]);
        }
    }
    write_articulations(writer);
}
