// Joints, couplings and articulation roots. Here radians become USD's degrees.
#include "physics/usd/writer.h"

typedef struct {
    sst_writer *writer;
    sst_draft prim;
    const char *instance;
    double unit;
} axis_writer;

static const char *named(const axis_writer *self, const char *before, const char *after)
{
    return sst_arena_format(&self->writer->arena, "%s%s%s", before, self->instance, after);
}

static void put(const axis_writer *self, const char *before, const char *after, double value)
{
    sst_draft_real(self->prim, "float", named(self, before, after), value);
}

static void write_target(const axis_writer *self, const char *after, double value, sst_track track)
{
    put(self, "drive:", after, value / self->unit);
    if (!track.count) {
        return;
    }
    double *pairs =
        sst_arena_copy(&self->writer->arena, track.pairs, 2 * track.count * sizeof *pairs);
    for (size_t i = 0; i < track.count; i++) {
        pairs[2 * i + 1] /= self->unit;
    }
    sst_draft_samples(sst_draft_attribute(self->prim, "float", named(self, "drive:", after)),
                      (sst_records){pairs, track.count, 2, 0, SST_CODES_PER_SECOND}, 1);
    self->writer->end = sst_most(self->writer->end, pairs[2 * track.count - 2]);
}

static void write_drive(const axis_writer *self, const sst_drive *drive)
{
    sst_draft_schema(self->prim, named(self, "PhysicsDriveAPI:", ""));
    sst_draft_text(self->prim, "uniform token", named(self, "drive:", ":physics:type"),
                   drive->acceleration ? "acceleration" : "force");
    put(self, "drive:", ":physics:stiffness", drive->stiffness * self->unit);
    put(self, "drive:", ":physics:damping", drive->damping * self->unit);
    if (isfinite(drive->max_force)) {
        put(self, "drive:", ":physics:maxForce", drive->max_force);
    }
    write_target(self, ":physics:targetPosition", drive->position, drive->positions);
    write_target(self, ":physics:targetVelocity", drive->velocity, drive->velocities);
}

static void write_limits(const axis_writer *self, const sst_joint *joint, int freedom)
{
    const sst_freedom *it = &joint->freedoms[freedom];
    const char *names[2] = {"physics:lowerLimit", "physics:upperLimit"};
    double ends[2] = {it->low / self->unit, it->high / self->unit};
    if (sst_is_locked(it)) {
        ends[0] = joint->type == SST_DISTANCE_JOINT ? 0 : 1;
        ends[1] = -ends[0];
    }
    if (joint->type == SST_GENERIC_JOINT && (isfinite(it->low) || isfinite(it->high))) {
        sst_draft_schema(self->prim, named(self, "PhysicsLimitAPI:", ""));
        names[0] = named(self, "limit:", ":physics:low");
        names[1] = named(self, "limit:", ":physics:high");
    } else if (joint->type == SST_DISTANCE_JOINT) {
        names[0] = "physics:minDistance";
        names[1] = "physics:maxDistance";
    } else if (freedom != sst_joint_freedom(joint)) {
        return;
    }

    for (int i = 0; i < 2; i++) {
        if (isfinite(ends[i])) {
            sst_draft_real(self->prim, "float", names[i], ends[i]);
        }
    }
}

static bool has_losses(const sst_freedom *it)
{
    return it->armature + it->damping + it->friction > 0 || isfinite(it->max_speed);
}

static void write_extras(const axis_writer *self, const sst_freedom *it)
{
    static const char axis[] = "physxJointAxis:";
    if (!isnan(it->position)) {
        sst_draft_schema(self->prim, named(self, "PhysicsJointStateAPI:", ""));
        put(self, "state:", ":physics:position", it->position / self->unit);
    }
    if (!isnan(it->velocity)) {
        sst_draft_schema(self->prim, named(self, "PhysicsJointStateAPI:", ""));
        put(self, "state:", ":physics:velocity", it->velocity / self->unit);
    }
    if (has_losses(it)) {
        sst_draft_schema(self->prim, named(self, "PhysxJointAxisAPI:", ""));
        put(self, axis, ":armature", it->armature);
        put(self, axis, ":viscousFrictionCoefficient", it->damping * self->unit);
        put(self, axis, ":staticFrictionEffort", it->friction);
        put(self, axis, ":dynamicFrictionEffort", it->friction);
    }
    if (isfinite(it->max_speed)) {
        put(self, axis, ":maxJointVelocity", it->max_speed / self->unit);
    }
}

static void write_freedom(sst_writer *writer, sst_draft prim, const sst_joint *joint, int freedom)
{
    const sst_freedom *it = &joint->freedoms[freedom];
    axis_writer self = {writer, prim, sst_freedom_instance(joint, freedom),
                        sst_is_angular(freedom) ? SST_DEGREE : 1};
    if (it->drive.enabled && it->drive.effort != 0) {
        sst_writer_refuse(writer, joint->label, "the effort of a drive");
    }
    if (freedom == SST_DISTANCE && has_losses(it)) {
        sst_writer_refuse(writer, joint->label,
                          "armature, damping, friction or max_speed in distance");
    }
    if (!sst_joint_describes(joint, freedom)) {
        if (it->drive.enabled || has_losses(it)) {
            sst_writer_refuse(writer, joint->label,
                              "a drive or loss on an axis that this type lacks");
        }
        return;
    }

    write_limits(&self, joint, freedom);
    if (it->drive.enabled) {
        write_drive(&self, &it->drive);
    }
    write_extras(&self, it);
}

static void write_unless(sst_draft prim, const char *type, const char *name, double value,
                         double fallback)
{
    if (value != fallback) {
        sst_draft_real(prim, type, name, value);
    }
}

static void write_ends(const sst_writer *writer, sst_draft prim, const sst_joint *joint)
{
    static const char *const names[2][3] = {
        {"physics:body0", "physics:localPos0", "physics:localRot0"},
        {"physics:body1", "physics:localPos1", "physics:localRot1"}};
    for (int side = 0; side < 2; side++) {
        if (joint->bodies[side] != SST_NONE) {
            sst_draft_targets(prim, names[side][0], &writer->bodies[joint->bodies[side]], 1);
        }
        sst_draft_vector(prim, "point3f", names[side][1], joint->frames[side].position);
        sst_draft_quat(prim, "quatf", names[side][2], joint->frames[side].orientation);
    }
}

static void write_joint(sst_writer *writer, const sst_path *path, const sst_joint *joint)
{
    sst_draft prim =
        sst_writer_define(writer->layer, path, sst_joint_types[joint->type], joint->label);
    write_ends(writer, prim, joint);
    if (joint->type >= SST_REVOLUTE_JOINT && joint->type <= SST_SPHERICAL_JOINT) {
        sst_draft_text(prim, "uniform token", "physics:axis", sst_axis_words[joint->axis]);
    }
    if (joint->type == SST_SPHERICAL_JOINT) {
        write_unless(prim, "float", "physics:coneAngle0Limit", joint->cone[0] / SST_DEGREE,
                     INFINITY);
        write_unless(prim, "float", "physics:coneAngle1Limit", joint->cone[1] / SST_DEGREE,
                     INFINITY);
    }

    write_unless(prim, "float", "physics:breakForce", joint->break_force, INFINITY);
    write_unless(prim, "float", "physics:breakTorque", joint->break_torque, INFINITY);
    write_unless(prim, "bool", "physics:jointEnabled", joint->enabled, true);
    write_unless(prim, "bool", "physics:collisionEnabled", joint->collide, false);
    write_unless(prim, "uniform bool", "physics:excludeFromArticulation", joint->excluded, false);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        write_freedom(writer, prim, joint, i);
    }
}

// A joint has room for three mimic schemas; `used` counts them.
static void write_mimic(sst_writer *writer, const sst_coupling *it, int *used)
{
    static const char prefix[] = "physxMimicJoint:";
    const sst_joint *own = &writer->scene->joints[it->joints[0]];
    const sst_joint *other = &writer->scene->joints[it->joints[1]];
    if (*used == 3) {
        sst_writer_refuse(writer, it->label, "a fourth coupling of one joint");
        return;
    }

    axis_writer self = {writer, sst_draft_prim(writer->layer, writer->joints[it->joints[0]], NULL),
                        sst_freedom_words[SST_ROT_X + (own->axis + (*used)++) % 3],
                        own->type == SST_REVOLUTE_JOINT ? SST_DEGREE : 1};
    double other_unit = other->type == SST_REVOLUTE_JOINT ? SST_DEGREE : 1;
    sst_draft_schema(self.prim, named(&self, "PhysxMimicJointAPI:", ""));
    sst_draft_targets(self.prim, named(&self, prefix, ":referenceJoint"),
                      &writer->joints[it->joints[1]], 1);
    put(&self, prefix, ":gearing", it->gearing * other_unit / self.unit);
    put(&self, prefix, ":offset", it->offset / self.unit);
}

static void write_gears(sst_writer *writer, const sst_path *scope, const sst_coupling *it)
{
    const sst_joint *joints = writer->scene->joints;
    bool rack = joints[it->joints[1]].type == SST_PRISMATIC_JOINT;
    if (joints[it->joints[0]].type != SST_REVOLUTE_JOINT) {
        sst_writer_refuse(writer, it->label, "a meshed coupling whose first joint is prismatic");
        return;
    }

    sst_draft prim = sst_writer_define(
        writer->layer, sst_writer_path(writer, scope, it->label.name),
        rack ? "PhysxPhysicsRackAndPinionJoint" : "PhysxPhysicsGearJoint", it->label);
    for (int i = 0; i < 2; i++) {
        const int *ends = joints[it->joints[rack ? i : 1 - i]].bodies;
        sst_draft_targets(prim, i ? "physics:body1" : "physics:body0",
                          &writer->bodies[ends[ends[1] != SST_NONE]], 1);
    }

    sst_draft_targets(prim, rack ? "physics:hinge" : "physics:hinge1",
                      &writer->joints[it->joints[0]], 1);
    sst_draft_targets(prim, rack ? "physics:prismatic" : "physics:hinge0",
                      &writer->joints[it->joints[1]], 1);
    sst_draft_real(prim, "float", rack ? "physics:ratio" : "physics:gearRatio",
                   rack ? -it->gearing / SST_DEGREE : it->gearing);
}

// An articulation with a fixed base has its root on the joint that fixes it.
static void write_articulations(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path **bases = SST_NEW(&writer->arena, const sst_path *, scene->body_count);
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *it = &scene->joints[i];
        if (it->type == SST_FIXED_JOINT && it->enabled && !it->excluded &&
            SST_MIN(it->bodies[0], it->bodies[1]) == SST_NONE) {
            bases[SST_MAX(it->bodies[0], it->bodies[1])] = writer->joints[i];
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
        const sst_coupling *it = &scene->couplings[i];
        if (it->stiffness + it->damping > 0) {
            sst_writer_refuse(writer, it->label, "a sprung coupling");
        } else if (it->meshed) {
            write_gears(writer, scope, it);
        } else {
            write_mimic(writer, it, &mimics[it->joints[0]]);
        }
    }
    write_articulations(writer);
}
