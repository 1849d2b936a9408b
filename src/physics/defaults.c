#include "physics/joint.h"

#define UNIT_BOX ((sst_geometry){SST_BOX, SST_NONE, SST_NO_MOVE, {0.5, 0.5, 0.5}, SST_NONE})

sst_body sst_body_defaults(void)
{
    return (sst_body){.pose = SST_NO_MOVE,
                      .mass = SST_NO_MASS,
                      .gravity_scale = 1,
                      .self_collision = true,
                      .max_speed = INFINITY,
                      .max_spin = INFINITY,
                      .carries = SST_NONE};
}

sst_material sst_material_defaults(void)
{
    return (sst_material){.static_friction = 0.5, .dynamic_friction = 0.5};
}

sst_collider sst_collider_defaults(void)
{
    return (sst_collider){
        .geometry = UNIT_BOX, .mass = SST_NO_MASS, .material = SST_NONE, .enabled = true};
}

static bool type_allows(sst_joint_type type, int axis, int freedom)
{
    if (freedom == SST_DISTANCE) {
        return true;
    }

    switch (type) {
    case SST_REVOLUTE_JOINT:
        return freedom - SST_ROT_X == axis;
    case SST_PRISMATIC_JOINT:
        return freedom - SST_TRANS_X == axis;
    case SST_SPHERICAL_JOINT:
        return sst_is_angular(freedom);
    default:
        return type == SST_DISTANCE_JOINT || type == SST_GENERIC_JOINT;
    }
}

sst_joint sst_joint_defaults(sst_joint_type type, int axis)
{
    sst_joint joint = {.type = type,
                       .axis = axis,
                       .bodies = {SST_NONE, SST_NONE},
                       .frames = {SST_NO_MOVE, SST_NO_MOVE},
                       .cone = {INFINITY, INFINITY},
                       .break_force = INFINITY,
                       .break_torque = INFINITY,
                       .enabled = true};

    for (int i = 0; i < SST_FREEDOMS; i++) {
        joint.freedoms[i] = (sst_freedom){.low = -INFINITY,
                                          .high = INFINITY,
                                          .drive = {.max_force = INFINITY},
                                          .max_speed = INFINITY,
                                          .position = NAN,
                                          .velocity = NAN,
                                          .limit_stiffness = INFINITY,
                                          .actuator_range = {-INFINITY, INFINITY}};
        if (!type_allows(type, axis, i)) {
            sst_lock_freedom(&joint.freedoms[i]);
        }
    }
    return joint;
}

sst_tendon sst_tendon_defaults(void)
{
    return (sst_tendon){.rest = {NAN, NAN},
                        .low = -INFINITY,
                        .high = INFINITY,
                        .limit_stiffness = INFINITY,
                        .actuator_range = {-INFINITY, INFINITY},
                        .enabled = true};
}

sst_actuator sst_actuator_defaults(void)
{
    return (sst_actuator){.joint = SST_NONE,
                          .tendon = SST_NONE,
                          .site = SST_NONE,
                          .gear = 1,
                          .gain = {1},
                          .integral_limit = INFINITY,
                          .control_range = {-INFINITY, INFINITY},
                          .activation_range = {-INFINITY, INFINITY},
                          .force_range = {-INFINITY, INFINITY},
                          .enabled = true};
}

sst_look sst_look_defaults(void)
{
    sst_look look = {.colour = {0.18, 0.18, 0.18}, .roughness = 0.5, .opacity = 1};
    for (int i = 0; i < SST_MAPS; i++) {
        look.maps[i] = SST_NONE;
        look.channels[i] = 'r';
    }
    return look;
}

sst_visual sst_visual_defaults(void)
{
    return (sst_visual){.geometry = UNIT_BOX, .look = SST_NONE, .visible = true};
}

sst_camera sst_camera_defaults(void)
{
    return (sst_camera){.body = SST_NONE,
                        .pose = SST_NO_MOVE,
                        .width = 0.72,
                        .height = 0.48,
                        .nearest = 0.01,
                        .farthest = 1000};
}
