// Hinges and sliders that are stacked between one pair of bodies.
//
// In UsdPhysics each joint takes freedoms away, so two hinges lock a limb. In MuJoCo, and in Newton
// with jointsAddMobility, each adds one. Such a stack becomes a chain, in the order of its prims,
// through links that have the frame of the stack's second body and next to no mass.
#include "physics/usd/reader.h"

enum { MOST_SWEEPS = 500 };

typedef SST_VECTOR(int) joint_list;

// One joint of a chain. Its link is at: the link before · `before` · its motion · `after`.
typedef struct {
    int side; // Of the joint, that the child is on.
    int freedom;
    sst_pose before, after;
    double position;
} chain_joint;

static bool can_stack(const sst_joint *joint)
{
    return joint->enabled && !joint->excluded &&
           (joint->type == SST_REVOLUTE_JOINT || joint->type == SST_PRISMATIC_JOINT);
}

static sst_pose across(const chain_joint *joint, sst_pose from)
{
    return sst_pose_mul(sst_pose_mul(sst_pose_mul(from, joint->before),
                                     sst_freedom_motion(joint->freedom, joint->position)),
                        joint->after);
}

// Finds the positions at which the chain ends at `goal`, by cyclic coordinate descent: each joint
// in turn takes the least-squares step for the error in position, in metres, and in angle, in
// radians.
static void reach(chain_joint *chain, size_t count, sst_pose start, sst_pose goal)
{
    double change = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && change > 1e-12; sweep++) {
        change = 0;
        sst_pose link = start;
        for (size_t i = 0; i < count; i++) {
            sst_pose end = link;
            for (size_t k = i; k < count; k++) {
                end = across(&chain[k], end);
            }

            sst_pose frame = sst_pose_mul(link, chain[i].before);
            sst_vec3 axis = sst_rotate(frame.orientation, sst_axis(chain[i].freedom % 3));
            sst_vec3 miss = sst_sub(goal.position, end.position);
            double step = sst_dot(axis, miss);
            if (sst_is_angular(chain[i].freedom)) {
                sst_vec3 sweeps = sst_cross(axis, sst_sub(end.position, frame.position));
                step = (sst_dot(axis, sst_turn_between(end.orientation, goal.orientation)) +
                        sst_dot(sweeps, miss)) /
                       (1 + sst_dot(sweeps, sweeps));
            }
            chain[i].position += step;
            change += fabs(step);
            link = across(&chain[i], link);
        }
    }
}

static int add_link(sst_physics_reader *reader, int joint, int child, sst_pose pose,
                    sst_vec3 centre)
{
    sst_body link = sst_body_defaults();
    link.label.name = "link";
    link.label.path =
        sst_arena_format(&reader->arena, "%s/link", sst_prim_path(reader->joints.items[joint]));
    link.pose = pose;
    link.mass.centre = centre;
    link.carries = child;
    link.gravity_scale = 0;
    return sst_physics_add_body(reader->physics, &link);
}

static void make_chain(sst_physics_reader *reader, const joint_list *stack)
{
    const sst_scene *scene = &reader->physics->scene;
    const sst_joint *first = &scene->joints[stack->items[0]];
    int side = sst_motion_of(scene, first->bodies[1]) == SST_DYNAMIC;
    int child = first->bodies[side];
    int parent = first->bodies[1 - side];
    bool collides = first->collide;

    // The links' frames are the child's, so the later joints start from where the child is at zero.
    sst_pose at_zero = sst_pose_mul(first->frames[1 - side], sst_pose_inverse(first->frames[side]));
    chain_joint *chain = SST_NEW(&reader->arena, chain_joint, stack->count);
    for (size_t i = 0; i < stack->count; i++) {
        const sst_joint *joint = &scene->joints[stack->items[i]];
        int own = joint->bodies[1] == child;
        chain[i] =
            (chain_joint){own, sst_joint_freedom(joint),
                          i ? sst_pose_in(at_zero, joint->frames[1 - own]) : joint->frames[1 - own],
                          sst_pose_inverse(joint->frames[own]), 0};
    }
    sst_pose pose = sst_pose_of(scene, parent);
    reach(chain, stack->count, pose, scene->bodies[child].pose);

    int link = parent;
    for (size_t i = 0; i < stack->count; i++) {
        sst_joint *joint = sst_physics_edit_joint(reader->physics, stack->items[i]);
        int own = chain[i].side;
        joint->bodies[1 - own] = link;
        joint->frames[1 - own] = chain[i].before;
        pose = across(&chain[i], pose);
        link = i + 1 < stack->count
                   ? add_link(reader, stack->items[i], child, pose, joint->frames[own].position)
                   : child;
        joint->bodies[own] = link;
    }
    if (!collides && parent != SST_NONE) {
        sst_physics_add_filter(reader->physics,
                               &(sst_filter){{parent, child}, {SST_NONE, SST_NONE}});
    }
}

// Whether two joints allow the same motion, as the two hinges of a door do.
static bool are_in_line(const sst_scene *scene, const sst_joint *a, const sst_joint *b)
{
    sst_pose one = sst_pose_mul(sst_pose_of(scene, a->bodies[0]), a->frames[0]);
    sst_pose other = sst_pose_mul(sst_pose_of(scene, b->bodies[0]), b->frames[0]);
    sst_vec3 axis = sst_rotate(one.orientation, sst_axis(a->axis));
    double tilt = sst_length(sst_cross(axis, sst_rotate(other.orientation, sst_axis(b->axis))));
    double offset = sst_length(sst_cross(axis, sst_sub(other.position, one.position)));
    return a->type == b->type && tilt < 1e-3 && (a->type == SST_PRISMATIC_JOINT || offset < 1e-4);
}

static void read_stack(sst_physics_reader *reader, const joint_list *stack)
{
    const sst_scene *scene = &reader->physics->scene;
    const sst_joint *first = &scene->joints[stack->items[0]];
    int body = sst_joint_moving_body(scene, stack->items[0]);
    if (sst_motion_of(scene, body) != SST_DYNAMIC) {
        return;
    }

    bool is_mujoco = reader->scene && sst_prim_has_api(reader->scene, "MjcSceneAPI");
    bool is_locked = false;
    for (size_t i = 0; i < stack->count; i++) {
        is_mujoco |= sst_prim_has_api(reader->joints.items[stack->items[i]], "MjcJointAPI");
        is_locked |= !are_in_line(scene, first, &scene->joints[stack->items[i]]);
    }

    sst_stacking stacking = reader->stacking[body];
    if (stacking == SST_ADDS_FREEDOMS || (stacking == SST_STACKING_UNSTATED && is_mujoco)) {
        make_chain(reader, stack);
    } else if (stacking == SST_STACKING_UNSTATED && is_locked) {
        sst_prim_report(reader->joints.items[stack->items[1]], NULL, &sst_rule_stacked_joints,
                        "this joint and <%s> join the same two bodies on different axes, so "
                        "together they lock them",
                        sst_label_text(first->label));
    }
}

void sst_read_stacks(sst_physics_reader *reader)
{
    // For each joint, the next one between the same bodies, plus one.
    const sst_scene *scene = &reader->physics->scene;
    int *next = SST_NEW(&reader->arena, int, scene->joint_count);
    bool *follows = SST_NEW(&reader->arena, bool, scene->joint_count);
    sst_map later = {0};
    for (int i = (int)scene->joint_count; i-- > 0;) {
        const int *bodies = scene->joints[i].bodies;
        if (can_stack(&scene->joints[i])) {
            sst_word *slot = sst_map_at(&later, (uint64_t)SST_MAX(bodies[0], bodies[1]) + 1,
                                        (uint64_t)SST_MIN(bodies[0], bodies[1]) + 1);
            next[i] = (int)slot->number;
            slot->number = (uint64_t)i + 1;
        }
        if (next[i]) {
            follows[next[i] - 1] = true;
        }
    }
    sst_map_free(&later);

    joint_list stack = {0};
    for (int i = 0; i < (int)scene->joint_count; i++) {
        stack.count = 0;
        for (int joint = i; !follows[i] && joint != SST_NONE; joint = next[joint] - 1) {
            SST_PUSH(&stack, joint);
        }
        if (stack.count > SST_DISTANCE) {
            sst_prim_report(reader->joints.items[i], NULL, &sst_rule_stacked_joints,
                            "%zu joints join the same two bodies, which can have only 6 freedoms, "
                            "so each takes freedoms away",
                            stack.count);
        } else if (stack.count > 1) {
            read_stack(reader, &stack);
        }
    }
    free(stack.items);
}
