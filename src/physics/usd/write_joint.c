// Joints and the roots of articulations.
#include "physics/usd/writer.h"

static void write_ends(const sst_writer *writer, sst_draft prim, const sst_written_joint *joint)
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

static void write_joint(sst_writer *writer, const sst_path *scope, int index, bool articulated)
{
    const sst_joint *joint = &writer->scene->joints[index];
    writer->joints[index] = sst_writer_path(writer, scope, joint->label.name);
    sst_draft prim = sst_writer_define(writer->layer, writer->joints[index],
                                       sst_joint_types[joint->type], joint->label);
    write_ends(writer, prim, &writer->stacks[index]);
    if (writer->stacks[index].stacked) {
        sst_write_mjc_schema(writer, prim, "MjcJointAPI");
    }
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
    sst_write_freedoms(writer, prim, index, articulated && !joint->excluded);
}

// An articulation with a fixed base has its root on the joint that fixes it. `stacks` says of each
// mechanism whether it has stacked joints.
static void write_articulations(sst_writer *writer, const int *mechanisms, const bool *stacks)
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
        const sst_body *body = &scene->bodies[i];
        if (!body->articulation || body->motion != SST_DYNAMIC) {
            continue;
        }

        sst_draft prim =
            sst_draft_prim(writer->layer, bases[i] ? bases[i] : writer->bodies[i], NULL);
        sst_draft_schema(prim, "PhysicsArticulationRootAPI");
        sst_draft_schema(prim, "PhysxArticulationAPI");
        sst_draft_real(prim, "bool", "physxArticulation:enabledSelfCollisions",
                       body->self_collision);
        if (stacks[mechanisms[i]]) {
            sst_draft_schema(prim, "NewtonArticulationRootAPI");
            sst_draft_real(prim, "uniform bool", "newton:jointsAddMobility", true);
            sst_draft_unless(prim, "bool", "newton:selfCollisionEnabled", body->self_collision,
                             true);
        }
    }
}

void sst_write_joints(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    int *mechanisms = sst_scene_mechanisms(scene, true);
    bool *articulated = SST_NEW(&writer->arena, bool, scene->body_count);
    bool *stacks = SST_NEW(&writer->arena, bool, scene->body_count);
    for (size_t i = 0; i < scene->body_count; i++) {
        articulated[mechanisms[i]] |=
            scene->bodies[i].articulation && scene->bodies[i].motion == SST_DYNAMIC;
        stacks[mechanisms[i]] |= writer->elided[i];
    }

    // The order of a stack is that of its prims.
    const sst_path *scope = sst_writer_scope(writer, writer->layer, "Joints", scene->joint_count);
    for (int i = 0; i < (int)scene->joint_count; i++) {
        const int *bodies = scene->joints[i].bodies;
        int moved = bodies[sst_motion_of(scene, bodies[0]) != SST_DYNAMIC];
        bool is_articulated = moved != SST_NONE && articulated[mechanisms[moved]];
        for (int k = i; k != SST_NONE && !writer->stacks[i].follows; k = writer->stacks[k].next) {
            write_joint(writer, scope, k, is_articulated);
        }
    }

    sst_write_couplings(writer, scope);
    write_articulations(writer, mechanisms, stacks);
    free(mechanisms);
}
