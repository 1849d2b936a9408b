// Starting a description from one of its named states.
#include "physics/assembly.h"

// A setting has the velocity of a body's origin, and a description that of its centre: v + ω × r.
static void set_body(sst_physics *physics, const sst_body_setting *setting, const sst_mass *masses)
{
    sst_body *body = sst_physics_edit_body(physics, setting->body);
    sst_vec3 lever = sst_rotate(setting->pose.orientation, masses[setting->body].centre);
    body->pose = setting->pose;
    body->keyframe_count = 0;
    body->asleep = false;
    body->angular_velocity = setting->angular_velocity;
    body->velocity = sst_add(setting->velocity, sst_cross(setting->angular_velocity, lever));
}

// All that is jointed to a body goes along with it, so that the joints' frames stay together.
static void carry_mechanisms(sst_physics *physics, const sst_named_state *state)
{
    const sst_scene *scene = &physics->scene;
    int *mechanisms = sst_scene_mechanisms(scene, true);
    sst_pose *shifts = sst_allocate(scene->body_count, sizeof *shifts);
    bool *moves = sst_allocate(scene->body_count, sizeof *moves);
    for (size_t i = 0; i < state->body_count; i++) {
        int body = state->bodies[i].body;
        moves[mechanisms[body]] = true;
        shifts[mechanisms[body]] =
            sst_pose_mul(state->bodies[i].pose, sst_pose_inverse(scene->bodies[body].pose));
    }

    for (int i = 0; i < (int)scene->body_count; i++) {
        sst_body *body = sst_physics_edit_body(physics, i);
        if (moves[mechanisms[i]]) {
            body->pose = sst_pose_mul(shifts[mechanisms[i]], body->pose);
            body->velocity = body->angular_velocity = (sst_vec3){0, 0, 0};
        }
    }
    free(mechanisms);
    free(shifts);
    free(moves);
}

void sst_physics_start_from(sst_physics *physics, int index)
{
    if (index < 0 || (size_t)index >= physics->scene.state_count) {
        return;
    }

    const sst_named_state *state = &physics->scene.states[index];
    sst_mass *masses = sst_allocate(physics->scene.body_count, sizeof *masses);
    sst_masses_resolve(physics, masses);
    carry_mechanisms(physics, state);
    for (size_t i = 0; i < state->body_count; i++) {
        set_body(physics, &state->bodies[i], masses);
    }
    free(masses);

    for (size_t i = 0; i < state->joint_count; i++) {
        const sst_joint_setting *setting = &state->joints[i];
        sst_freedom *freedom =
            &sst_physics_edit_joint(physics, setting->joint)->freedoms[setting->freedom];
        freedom->position = setting->position;
        freedom->velocity = setting->velocity;
    }
    for (size_t i = 0; i < state->actuator_count; i++) {
        sst_actuator *actuator = sst_physics_edit_actuator(physics, state->actuators[i].actuator);
        actuator->input = (sst_actuator_input){.control = state->actuators[i].control};
        actuator->start_activation = state->actuators[i].activation;
        actuator->start_integral = 0;
    }
}
