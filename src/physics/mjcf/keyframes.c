// MJCF: keyframes. The first is the start, and each named state has one after it.
#include "physics/mjcf/writer.h"

typedef SST_VECTOR(double) key_numbers;

typedef struct {
    key_numbers qpos, qvel, ctrl, act, mpos, mquat;
} mjcf_key;

static void push_vector(key_numbers *numbers, sst_vec3 v)
{
    SST_PUSH(numbers, v.x);
    SST_PUSH(numbers, v.y);
    SST_PUSH(numbers, v.z);
}

static void push_quat(key_numbers *numbers, sst_quat q)
{
    SST_PUSH(numbers, q.w);
    push_vector(numbers, (sst_vec3){q.x, q.y, q.z});
}

// The velocity is that of the body's origin in the world's axes, and the spin is in its own.
static void add_free_body(mjcf_key *key, const sst_assembly *assembly, int index)
{
    const sst_placed_body *body = &assembly->bodies[index];
    sst_vec3 lever = sst_rotate(body->pose.orientation, assembly->masses[index].centre);
    push_vector(&key->qpos, body->pose.position);
    push_quat(&key->qpos, body->pose.orientation);
    push_vector(&key->qvel, sst_sub(body->velocity, sst_cross(body->angular_velocity, lever)));
    push_vector(&key->qvel, sst_unrotate(body->pose.orientation, body->angular_velocity));
}

// The position is the child's turn away from where it is written. Both that and the spin are in the
// child's axes.
static void add_ball(mjcf_key *key, const sst_mjcf *mjcf, const sst_mjcf_coordinate *ball,
                     const sst_mjcf_motion *now)
{
    int side = ball->side;
    sst_mjcf_motion start = sst_mjcf_motion_of(&mjcf->assembly, ball->joint, ball->source, side);
    sst_pose child = sst_pose_in(start.frames[side], mjcf->elements[ball->element].pose);
    sst_pose written = sst_pose_in(start.frames[1 - side], sst_pose_mul(start.frames[side], child));
    sst_pose placed = sst_pose_mul(now->frames[side], child);

    push_quat(&key->qpos,
              sst_pose_in(written, sst_pose_in(now->frames[1 - side], placed)).orientation);
    push_vector(&key->qvel, sst_unrotate(placed.orientation, sst_scale(now->spin, side ? 1 : -1)));
}

static void add_joints(mjcf_key *key, const sst_mjcf_writer *writer, const sst_assembly *assembly)
{
    const sst_mjcf *mjcf = writer->mjcf;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        const sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        if (it->kind > SST_MJCF_FREE || !sst_mjcf_writes(writer, it->element)) {
            continue;
        }
        if (it->kind == SST_MJCF_FREE) {
            add_free_body(key, assembly, it->element);
            continue;
        }

        sst_mjcf_motion motion = sst_mjcf_motion_of(assembly, it->joint, it->source, it->side);
        if (it->kind == SST_MJCF_BALL) {
            add_ball(key, mjcf, it, &motion);
        } else {
            SST_PUSH(&key->qpos, motion.positions[it->freedom]);
            SST_PUSH(&key->qvel, motion.velocities[it->freedom]);
        }
    }

    for (size_t i = 0; i < mjcf->order.count; i++) {
        int body = mjcf->elements[mjcf->order.items[i]].body;
        if (sst_motion_of(writer->scene, body) == SST_KINEMATIC && sst_mjcf_writes(writer, body)) {
            push_vector(&key->mpos, assembly->bodies[body].pose.position);
            push_quat(&key->mquat, assembly->bodies[body].pose.orientation);
        }
    }
}

static void add_actuators(mjcf_key *key, const sst_mjcf_writer *writer, const sst_scene *scene)
{
    for (size_t i = 0; i < writer->mjcf->actuators.count; i++) {
        const sst_mjcf_actuator *actuator = &writer->mjcf->actuators.items[i];
        if (!sst_mjcf_writes(writer, actuator->element)) {
            continue;
        }

        const sst_actuator *law = &actuator->law;
        const sst_actuator *set =
            actuator->source == SST_NONE ? law : &scene->actuators[actuator->source];
        SST_PUSH(&key->ctrl, set->input.control);
        if (law->integral_gain > 0) {
            SST_PUSH(&key->act, set->start_integral);
        } else if (law->activation != SST_DIRECT) {
            SST_PUSH(&key->act, set->start_activation);
        }
    }
}

static void add_numbers(sst_text *text, const char *name, key_numbers *numbers)
{
    if (numbers->count) {
        sst_mjcf_numbers(text, name, numbers->items, numbers->count);
    }
    free(numbers->items);
}

static void add_key(sst_mjcf_writer *writer, const char *name, const sst_scene *scene,
                    const sst_assembly *assembly)
{
    mjcf_key key = {0};
    add_joints(&key, writer, assembly);
    add_actuators(&key, writer, scene);

    sst_text *text = &writer->keys;
    sst_text_format(text, "<key name=\"%s\"", name);
    add_numbers(text, "qpos", &key.qpos);
    add_numbers(text, "qvel", &key.qvel);
    add_numbers(text, "ctrl", &key.ctrl);
    add_numbers(text, "act", &key.act);
    add_numbers(text, "mpos", &key.mpos);
    add_numbers(text, "mquat", &key.mquat);
    sst_text_add(text, "/>\n");
}

// The state is applied to a copy that has no shapes, and only that one state. What is wrong with
// the joints has been reported already.
static void add_named_state(sst_mjcf_writer *writer, const char *name, const sst_named_state *state)
{
    sst_arena arena = {0};
    const sst_scene *whole = writer->scene;
    sst_body *bodies = sst_arena_copy(&arena, whole->bodies, whole->body_count * sizeof *bodies);
    for (size_t i = 0; i < whole->body_count; i++) {
        bodies[i].mass = writer->mjcf->assembly.masses[i];
    }

    sst_scene bare = *whole;
    bare.bodies = bodies;
    bare.states = state;
    bare.state_count = 1;
    bare.mesh_count = bare.collider_count = bare.group_count = bare.filter_count = 0;
    bare.texture_count = bare.look_count = bare.visual_count = 0;

    sst_physics *quiet = sst_physics_create(whole->up, (sst_sink){0});
    sst_physics *copy = sst_physics_copy_of(&bare, quiet);
    sst_physics_start_from(copy, 0);
    sst_assembly assembly = sst_assemble(copy, &arena);
    add_key(writer, name, &copy->scene, &assembly);

    sst_physics_destroy(copy);
    sst_physics_destroy(quiet);
    sst_arena_free(&arena);
}

void sst_mjcf_write_keyframes(sst_mjcf_writer *writer)
{
    // People ask for a state by its own name, so the states choose their names first.
    const sst_scene *scene = writer->scene;
    const char **names = SST_NEW(&writer->arena, const char *, scene->state_count);
    for (size_t i = 0; i < scene->state_count; i++) {
        names[i] = sst_mjcf_name(writer, 'k', (sst_label){.name = scene->states[i].label.name}, "");
    }

    add_key(writer, sst_mjcf_name(writer, 'k', (sst_label){.name = "start"}, ""), scene,
            &writer->mjcf->assembly);
    for (size_t i = 0; i < scene->state_count; i++) {
        // One state shows that all of them load.
        if (i == 0 || writer->purpose == SST_MJCF_FINAL) {
            add_named_state(writer, names[i], &scene->states[i]);
        }
    }
}
