// Named states, as MjcKeyframes. A keyframe has a number for everything, so what a state leaves out
// is written as it is at the start, and at rest. vendors/mjc_keyframe.c reads the same arrays.
#include "physics/usd/vendors/vendors.h"
#include "physics/usd/writer.h"

typedef SST_VECTOR(double) state_numbers;

// Lasts for the writing of one state.
typedef struct {
    const sst_scene *scene;
    sst_map joints, bodies, actuators; // The settings by index plus one, and a joint's by freedom.
    size_t used;                       // How many of the settings have found a place.
} state_writer;

static const void *take_setting(state_writer *state, const sst_map *settings, int index,
                                int freedom)
{
    const void *setting = sst_map_get(settings, (uint64_t)index + 1, (uint64_t)freedom).constant;
    state->used += setting != NULL;
    return setting;
}

static void push_vector(state_numbers *numbers, sst_vec3 v)
{
    for (int i = 0; i < 3; i++) {
        SST_PUSH(numbers, sst_component(v, i));
    }
}

static void push_quat(state_numbers *numbers, sst_quat q)
{
    SST_PUSH(numbers, q.w);
    push_vector(numbers, (sst_vec3){q.x, q.y, q.z});
}

// Writes and frees the numbers. An array of zeros is what MuJoCo takes for one that is not there.
static void write_numbers(sst_draft prim, const char *name, state_numbers numbers, bool even_zeros)
{
    bool matters = false;
    for (size_t i = 0; i < numbers.count; i++) {
        matters |= even_zeros || numbers.items[i] != 0;
    }
    if (matters) {
        sst_draft_reals(prim, "double[]", name, numbers.items, numbers.count);
    }
    free(numbers.items);
}

// The rotation and the spin of a ball are in the axes of its second body.
static void push_joint(state_writer *state, int index, state_numbers *qpos, state_numbers *qvel)
{
    const sst_joint *joint = &state->scene->joints[index];
    double positions[SST_FREEDOMS] = {0};
    double rates[SST_FREEDOMS] = {0};
    for (int i = 0; i < SST_DISTANCE; i++) {
        if (sst_is_locked(&joint->freedoms[i])) {
            continue;
        }

        const sst_joint_setting *setting = take_setting(state, &state->joints, index, i);
        positions[i] = setting ? setting->position : sst_joint_start(state->scene, joint, i);
        rates[i] = setting ? setting->velocity : 0;
        if (joint->type != SST_SPHERICAL_JOINT) {
            SST_PUSH(qpos, positions[i]);
            SST_PUSH(qvel, rates[i]);
        }
    }

    if (joint->type == SST_SPHERICAL_JOINT) {
        sst_quat frame = joint->frames[1].orientation;
        sst_quat across = sst_joint_place(sst_joint_twist(joint), positions).orientation;
        sst_quat turn = sst_quat_mul(frame, sst_quat_mul(across, sst_quat_inverse(frame)));
        sst_vec3 spin = {rates[SST_ROT_X], rates[SST_ROT_X + 1], rates[SST_ROT_X + 2]};
        push_quat(qpos, turn);
        push_vector(qvel, sst_unrotate(turn, sst_rotate(frame, spin)));
    }
}

static sst_body_setting body_setting(state_writer *state, int body)
{
    const sst_body_setting *setting = take_setting(state, &state->bodies, body, 0);
    return setting ? *setting
                   : (sst_body_setting){.body = body, .pose = state->scene->bodies[body].pose};
}

// The spin of a free body is in its own axes.
static void write_tree(state_writer *state, sst_draft prim, const sst_mjc_layout *layout)
{
    state_numbers qpos = {0};
    state_numbers qvel = {0};
    for (size_t i = 0; i < layout->slots.count; i++) {
        sst_mjc_slot slot = layout->slots.items[i];
        if (slot.joint != SST_NONE) {
            push_joint(state, slot.joint, &qpos, &qvel);
            continue;
        }

        sst_body_setting setting = body_setting(state, slot.body);
        push_vector(&qpos, setting.pose.position);
        push_quat(&qpos, setting.pose.orientation);
        push_vector(&qvel, setting.velocity);
        push_vector(&qvel, sst_unrotate(setting.pose.orientation, setting.angular_velocity));
    }
    write_numbers(prim, "mjc:qpos", qpos, true);
    write_numbers(prim, "mjc:qvel", qvel, false);
}

// A kinematic body that is given a pose stops following its animation, so none is given needlessly.
static void write_kinematic_bodies(state_writer *state, sst_draft prim)
{
    state_numbers positions = {0};
    state_numbers turns = {0};
    size_t used = state->used;
    for (int i = 0; i < (int)state->scene->body_count; i++) {
        if (state->scene->bodies[i].motion == SST_KINEMATIC) {
            sst_pose pose = body_setting(state, i).pose;
            push_vector(&positions, pose.position);
            push_quat(&turns, pose.orientation);
        }
    }

    if (state->used == used) {
        positions.count = turns.count = 0;
    }
    write_numbers(prim, "mjc:mpos", positions, true);
    write_numbers(prim, "mjc:mquat", turns, true);
}

static void write_controls(state_writer *state, sst_draft prim)
{
    state_numbers ctrl = {0};
    state_numbers act = {0};
    for (int i = 0; i < (int)state->scene->actuator_count; i++) {
        const sst_actuator *actuator = &state->scene->actuators[i];
        if (sst_needs_newton(actuator)) {
            continue;
        }

        const sst_actuator_setting *setting = take_setting(state, &state->actuators, i, 0);
        SST_PUSH(&ctrl, setting ? setting->control : 0);
        if (actuator->activation != SST_DIRECT) {
            SST_PUSH(&act, setting ? setting->activation : 0);
        }
    }
    write_numbers(prim, "mjc:ctrl", ctrl, false);
    write_numbers(prim, "mjc:act", act, false);
}

static void write_state(sst_writer *writer, const sst_named_state *named,
                        const sst_mjc_layout *layout)
{
    state_writer state = {.scene = writer->scene};
    for (size_t i = 0; i < named->joint_count; i++) {
        const sst_joint_setting *it = &named->joints[i];
        sst_map_at(&state.joints, (uint64_t)it->joint + 1, (uint64_t)it->freedom)->constant = it;
    }
    for (size_t i = 0; i < named->body_count; i++) {
        sst_map_at(&state.bodies, (uint64_t)named->bodies[i].body + 1, 0)->constant =
            &named->bodies[i];
    }
    for (size_t i = 0; i < named->actuator_count; i++) {
        const sst_actuator_setting *it = &named->actuators[i];
        sst_map_at(&state.actuators, (uint64_t)it->actuator + 1, 0)->constant = it;
    }

    const sst_path *path =
        sst_writer_path_in(writer, writer->layer, SST_NONE, "Keyframes", named->label.name);
    sst_draft prim = sst_writer_define(writer->layer, path, "MjcKeyframe", named->label);
    write_tree(&state, prim, layout);
    write_kinematic_bodies(&state, prim);
    write_controls(&state, prim);
    if (state.used < state.joints.count + state.bodies.count + state.actuators.count) {
        sst_writer_refuse(writer, named->label,
                          "a state of a joint that closes a loop or has its bodies reversed, of a "
                          "body that a joint holds, or of an actuator with Newton's schemas");
    }

    sst_map_free(&state.joints);
    sst_map_free(&state.bodies);
    sst_map_free(&state.actuators);
}

// The scene as a reader will have it, in which a link that has a prim is like any other body.
static sst_mjc_layout layout_of(sst_writer *writer)
{
    sst_scene scene = *writer->scene;
    sst_body *bodies = SST_NEW(&writer->arena, sst_body, scene.body_count);
    for (size_t i = 0; i < scene.body_count; i++) {
        bodies[i] = scene.bodies[i];
        bodies[i].carries = writer->elided[i] ? bodies[i].carries : SST_NONE;
    }
    scene.bodies = bodies;
    return sst_mjc_layout_of(&scene, &writer->arena);
}

void sst_write_states(sst_writer *writer)
{
    if (!writer->scene->state_count) {
        return;
    }

    sst_mjc_layout layout = layout_of(writer);
    for (size_t i = 0; i < writer->scene->state_count; i++) {
        write_state(writer, &writer->scene->states[i], &layout);
    }
    free(layout.slots.items);
}
