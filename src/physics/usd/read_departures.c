// The readings that depart from UsdPhysics. Each is an option of compat/departures.h.
#include "physics/joint.h"
#include "physics/usd/reader.h"

#define LUNAR_GRAVITY 1.62 // m/s²

// Each anchor is in its body's own axes, and is not scaled. Where the first anchor is not authored,
// the joint is at the second body's origin.
void sst_read_unscaled_anchors(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint)
{
    const sst_body *bodies = reader->physics->scene.bodies;
    bool has_two_bodies = joint->bodies[0] != SST_NONE && joint->bodies[1] != SST_NONE;
    for (int side = 0; side < 2; side++) {
        sst_pose *frame = &joint->frames[side];
        *frame = SST_NO_MOVE;
        sst_take_quat(reader, prim, sst_joint_ends[side].rotation, &frame->orientation);
        bool authored =
            sst_take_vector(reader, prim, sst_joint_ends[side].position, &frame->position);
        if (side == 0 && !authored && has_two_bodies) {
            frame->position =
                sst_pose_in(bodies[joint->bodies[0]].pose, bodies[joint->bodies[1]].pose).position;
        }
    }
}

// The gear is a spring on x0 - ratio x1 - target, in radians. A gear with no drive holds nothing.
void sst_read_spring_gear(sst_physics_reader *reader, const sst_prim *prim)
{
    sst_coupling gear = {.label = sst_reader_label(reader, prim)};
    gear.joints[0] = sst_take_joint(reader, prim, "physxGearJoint:hinge0");
    gear.joints[1] = sst_take_joint(reader, prim, "physxGearJoint:hinge1");
    gear.gearing = -sst_take_real(reader, prim, "physxGearJoint:gearRatio", 1);
    gear.offset = -sst_take_real(reader, prim, "drive:angular:physics:targetPosition", 0);
    gear.stiffness = sst_take_amount(reader, prim, "drive:angular:physics:stiffness", 0);
    gear.damping = sst_take_amount(reader, prim, "drive:angular:physics:damping", 0);

    const char *fault = sst_coupling_fault(&reader->physics->scene, &gear);
    if (fault) {
        sst_prim_report(prim, NULL, &sst_rule_physics_target, "the gear is left out: %s", fault);
    } else if (gear.stiffness + gear.damping > 0) {
        sst_physics_add_coupling(reader->physics, &gear);
    }
}

// A drive with no gains follows its target velocity, if it has one, and else its target position.
static void make_servos(sst_joint *joint)
{
    for (int i = 0; i < SST_FREEDOMS; i++) {
        sst_drive *drive = &joint->freedoms[i].drive;
        if (drive->enabled && drive->stiffness + drive->damping == 0) {
            sst_make_servo(drive, drive->velocity == 0);
        }
    }
}

void sst_apply_departures(sst_physics_reader *reader)
{
    const sst_departures *departures = &reader->departures;
    sst_scene *scene = &reader->physics->scene;
    if (departures->lunar_gravity && !reader->scene) {
        scene->gravity = sst_scale(sst_unit(scene->gravity), LUNAR_GRAVITY);
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(reader->physics, i);
        if (departures->joints_never_collide) {
            joint->collide = false;
        }
        if (departures->gainless_drives_are_servos) {
            make_servos(joint);
        }
    }
}
