#include "physics/assembly.h"

#include "physics/rules.h"

// The frames of a joint may start this far apart without a warning.
#define GAP_TOLERANCE 1e-3   // m
#define ANGLE_TOLERANCE 1e-2 // rad

// Lasts for one call of sst_assemble. The nodes of its graph are the dynamic bodies, and one more
// node after the bodies that stands for the world and all that is not dynamic.
typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_assembly result;
    size_t ordered; // How many bodies `result.order` has so far.

    // For each node, a linked list of its ends of the forest's joints. An end is 2 joint + side.
    int *first_end, *next_end;
    bool *placed;      // By node.
    bool *articulated; // By mechanism.
} assembly_builder;

// The order in which joints are offered to the forest.
typedef enum { RANK_FIXED, RANK_MOVING, RANK_UNFIT, RANK_EXCLUDED, RANK_FREE } joint_rank;

static bool has_six_freedoms(const sst_joint *joint)
{
    return sst_joint_unlocked(joint, SST_TRANS_X) + sst_joint_unlocked(joint, SST_ROT_X) == 6;
}

bool sst_joint_fits_tree(const sst_scene *scene, const sst_joint *joint)
{
    return !has_six_freedoms(joint) && !joint->excluded && !sst_is_breakable(joint) &&
           sst_motion_of(scene, joint->bodies[0]) != SST_KINEMATIC &&
           sst_motion_of(scene, joint->bodies[1]) != SST_KINEMATIC;
}

static int node_of(const sst_scene *scene, int body)
{
    return sst_motion_of(scene, body) == SST_DYNAMIC ? body : (int)scene->body_count;
}

static joint_rank rank_of(const sst_scene *scene, const sst_joint *joint)
{
    if (has_six_freedoms(joint)) {
        return RANK_FREE;
    }
    if (!sst_joint_fits_tree(scene, joint)) {
        return joint->excluded ? RANK_EXCLUDED : RANK_UNFIT;
    }
    return joint->type == SST_FIXED_JOINT ? RANK_FIXED : RANK_MOVING;
}

// Kruskal's algorithm. A loop is cut at its joint of highest rank, and among equals at the last.
static void build_forest(assembly_builder *builder, int *sets, joint_rank last)
{
    const sst_scene *scene = builder->scene;
    for (joint_rank rank = RANK_FIXED; rank <= last; rank++) {
        for (int i = 0; i < (int)scene->joint_count; i++) {
            const sst_joint *joint = &scene->joints[i];
            if (rank_of(scene, joint) != rank || !builder->result.joints[i].active ||
                joint->type == SST_DISTANCE_JOINT) {
                continue;
            }

            const int nodes[2] = {node_of(scene, joint->bodies[0]),
                                  node_of(scene, joint->bodies[1])};
            if (sst_sets_join(sets, nodes[0], nodes[1])) {
                for (int side = 0; side < 2; side++) {
                    builder->next_end[2 * i + side] = builder->first_end[nodes[side]];
                    builder->first_end[nodes[side]] = 2 * i + side;
                }
            } else if (rank < RANK_EXCLUDED) {
                sst_physics_report(builder->physics, joint->label, &sst_rule_loop_cut,
                                   "this joint closes a loop: the tree is cut here, and a "
                                   "constraint holds it together");
            }
        }
    }
}

static sst_pose placed_pose(const assembly_builder *builder, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : builder->result.bodies[body].pose;
}

static sst_vec3 centre_of_mass(const assembly_builder *builder, int body)
{
    return sst_pose_apply(placed_pose(builder, body), builder->result.masses[body].centre);
}

static void report_gap(const assembly_builder *builder, const sst_joint *joint,
                       const double *values, const char *outcome)
{
    // Compare the frames as they are with what they would be if the locked freedoms were closed.
    double closed[SST_FREEDOMS];
    for (int i = 0; i < SST_FREEDOMS; i++) {
        closed[i] = sst_is_locked(&joint->freedoms[i]) ? 0 : values[i];
    }
    sst_pose actual = sst_joint_place(sst_joint_twist(joint), values);
    sst_pose wanted = sst_joint_place(sst_joint_twist(joint), closed);

    double gap = sst_distance(actual.position, wanted.position);
    double angle = sst_length(sst_turn_between(wanted.orientation, actual.orientation));
    if (gap > GAP_TOLERANCE || angle > ANGLE_TOLERANCE) {
        sst_physics_report(builder->physics, joint->label, &sst_rule_joint_apart,
                           "the joint's frames start %.3g m and %.3g degrees apart; %s", gap,
                           angle / SST_DEGREE, outcome);
    }
}

// The coordinates of a joint whose bodies have these poses. Poses give the twist only up to whole
// turns, so the twist is taken nearest to the stated start, or else nearest to the limits.
static void measure(const sst_joint *joint, sst_pose first, sst_pose second, double *values)
{
    int twist = sst_joint_twist(joint);
    const sst_freedom *freedom = &joint->freedoms[SST_ROT_X + twist];
    bool has_start = !isnan(freedom->position);
    sst_pose relative =
        sst_pose_in(sst_pose_mul(first, joint->frames[0]), sst_pose_mul(second, joint->frames[1]));
    sst_joint_measure(relative, twist, has_start ? freedom->position : 0, values);

    double angle = values[SST_ROT_X + twist];
    if (!has_start && !sst_is_locked(freedom) && (angle < freedom->low || angle > freedom->high)) {
        // Aim inside the nearer limit: at the middle of the range, but at most half a turn in.
        double near = sst_clamp(angle, freedom->low, freedom->high);
        near += copysign(sst_least((freedom->high - freedom->low) / 2, M_PI), near - angle);
        sst_joint_measure(relative, twist, near, values);
    }
}

// A child moves with its parent if its joint states a velocity, or if the child is a link of an
// articulation and has no velocity of its own. With the joint's rates (u, w) in world axes:
//   ω = w + ω_parent
//   v = u + w × (centre - anchor) + v_parent + ω_parent × (centre - centre_parent)
static void inherit_velocity(assembly_builder *builder, const sst_joint *joint, int child)
{
    sst_placed_body *body = &builder->result.bodies[child];
    bool stated = false;
    double rates[SST_DISTANCE] = {0};
    for (int i = 0; i < SST_DISTANCE; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        if (!sst_is_locked(freedom) && !isnan(freedom->velocity)) {
            stated = true;
            rates[i] = joint->bodies[1] == child ? freedom->velocity : -freedom->velocity;
        }
    }

    bool moving = sst_length(body->velocity) + sst_length(body->angular_velocity) > 0;
    if (!stated && (moving || !builder->articulated[body->mechanism])) {
        return;
    }

    // The motion across the joint.
    const sst_pose *frames = builder->result.joints[body->joint].frames;
    sst_quat axes = sst_pose_mul(placed_pose(builder, joint->bodies[0]), frames[0]).orientation;
    sst_vec3 anchor = sst_pose_apply(placed_pose(builder, joint->bodies[1]), frames[1].position);
    sst_vec3 centre = centre_of_mass(builder, child);
    body->angular_velocity = sst_rotate(axes, (sst_vec3){rates[3], rates[4], rates[5]});
    body->velocity = sst_add(sst_rotate(axes, (sst_vec3){rates[0], rates[1], rates[2]}),
                             sst_cross(body->angular_velocity, sst_sub(centre, anchor)));

    // The motion of the parent.
    if (sst_motion_of(builder->scene, body->parent) == SST_DYNAMIC) {
        const sst_placed_body *parent = &builder->result.bodies[body->parent];
        sst_vec3 lever = sst_sub(centre, centre_of_mass(builder, body->parent));
        body->velocity = sst_add(sst_add(body->velocity, parent->velocity),
                                 sst_cross(parent->angular_velocity, lever));
        body->angular_velocity = sst_add(body->angular_velocity, parent->angular_velocity);
    }
}

// Moves the body on one side of a joint to where the joint and the other body require it to be.
// Returns that body.
static int place_child(assembly_builder *builder, int index, int side)
{
    const sst_joint *joint = &builder->scene->joints[index];
    sst_placed_joint *placed = &builder->result.joints[index];
    int child = joint->bodies[side];
    sst_placed_body *body = &builder->result.bodies[child];
    placed->child = child;
    body->parent = joint->bodies[1 - side];
    body->joint = index;
    measure(joint, sst_pose_of(builder->scene, joint->bodies[0]),
            sst_pose_of(builder->scene, joint->bodies[1]), placed->values);

    // As in PhysX, the fixed base of an articulation stays where it is placed.
    if (joint->type == SST_FIXED_JOINT && body->parent == SST_NONE &&
        builder->articulated[body->mechanism]) {
        report_gap(builder, joint, placed->values, "the articulation is fixed where it stands");
        placed->frames[1 - side] = sst_pose_mul(body->pose, joint->frames[side]);
    } else {
        report_gap(builder, joint, placed->values, "a body is moved to join them");
    }

    // A lock or a stated start overrides what was measured.
    for (int i = 0; i < SST_DISTANCE; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        if (sst_is_locked(freedom)) {
            placed->values[i] = 0;
        } else if (!isnan(freedom->position)) {
            placed->values[i] = freedom->position;
        }
    }

    // child = parent · (the parent's frame) · (the joint's motion) · (the child's frame)⁻¹
    sst_pose across = sst_joint_place(sst_joint_twist(joint), placed->values);
    sst_pose pose = sst_pose_mul(placed_pose(builder, body->parent), placed->frames[1 - side]);
    pose = sst_pose_mul(pose, side ? across : sst_pose_inverse(across));
    body->pose = sst_pose_mul(pose, sst_pose_inverse(placed->frames[side]));
    body->pose.orientation = sst_quat_unit(body->pose.orientation);

    inherit_velocity(builder, joint, child);
    return child;
}

static void place_tree(assembly_builder *builder, int root)
{
    const sst_scene *scene = builder->scene;
    SST_VECTOR(int) stack = {0};
    SST_PUSH(&stack, root);
    builder->placed[root] = true;

    while (stack.count) {
        int node = stack.items[--stack.count];
        if (node < (int)scene->body_count) {
            builder->result.order[builder->ordered++] = node;
        }

        for (int end = builder->first_end[node]; end != SST_NONE; end = builder->next_end[end]) {
            int joint = end / 2;
            int far_side = 1 - end % 2;
            int other = node_of(scene, scene->joints[joint].bodies[far_side]);
            if (!builder->placed[other]) {
                builder->placed[other] = true;
                SST_PUSH(&stack, place_child(builder, joint, far_side));
            }
        }
    }
    free(stack.items);
}

static void place_bodies(assembly_builder *builder)
{
    const sst_scene *scene = builder->scene;
    int count = (int)scene->body_count;

    // First come the bodies that are not dynamic, and the trees that hang from them or the world.
    for (int i = 0; i < count; i++) {
        if (scene->bodies[i].motion != SST_DYNAMIC) {
            builder->placed[i] = true;
            builder->result.order[builder->ordered++] = i;
        }
    }
    place_tree(builder, count);

    // A floating tree hangs from the root of its articulation, or else from its first body.
    for (int i = 0; i < count; i++) {
        if (!builder->placed[i] && scene->bodies[i].articulation) {
            place_tree(builder, i);
        }
    }
    for (int i = 0; i < count; i++) {
        if (!builder->placed[i]) {
            place_tree(builder, i);
        }
    }
    SST_ASSERT(builder->ordered == scene->body_count);
}

static void measure_joints_outside_forest(assembly_builder *builder)
{
    for (size_t i = 0; i < builder->scene->joint_count; i++) {
        const sst_joint *joint = &builder->scene->joints[i];
        sst_placed_joint *placed = &builder->result.joints[i];
        if (placed->child != SST_NONE) {
            continue;
        }

        measure(joint, placed_pose(builder, joint->bodies[0]),
                placed_pose(builder, joint->bodies[1]), placed->values);
        if (placed->active) {
            report_gap(builder, joint, placed->values, "they are drawn together");
        }
    }
}

static sst_assembly assemble(sst_physics *physics, sst_arena *arena, joint_rank last)
{
    const sst_scene *scene = &physics->scene;
    size_t count = scene->body_count;
    assembly_builder builder = {
        .physics = physics,
        .scene = scene,
        .result = {.masses = SST_NEW(arena, sst_mass, count),
                   .bodies = SST_NEW(arena, sst_placed_body, count),
                   .joints = SST_NEW(arena, sst_placed_joint, scene->joint_count),
                   .order = SST_NEW(arena, int, count)},
        .first_end = SST_NEW(arena, int, count + 1),
        .next_end = SST_NEW(arena, int, 2 * scene->joint_count),
        .placed = SST_NEW(arena, bool, count + 1),
        .articulated = SST_NEW(arena, bool, count)};
    sst_masses_resolve(physics, builder.result.masses);

    // Start with every body and joint as it is described, and with no joint in the forest.
    int *sets = SST_NEW(arena, int, count + 1);
    for (size_t i = 0; i <= count; i++) {
        sets[i] = (int)i;
        builder.first_end[i] = SST_NONE;
    }

    int *mechanisms = sst_scene_mechanisms(scene, false);
    for (size_t i = 0; i < count; i++) {
        const sst_body *body = &scene->bodies[i];
        builder.result.bodies[i] = (sst_placed_body){.parent = SST_NONE,
                                                     .joint = SST_NONE,
                                                     .mechanism = mechanisms[i],
                                                     .pose = body->pose,
                                                     .velocity = body->velocity,
                                                     .angular_velocity = body->angular_velocity};
        builder.articulated[mechanisms[i]] |= body->articulation;
    }
    free(mechanisms);

    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        bool moves = node_of(scene, joint->bodies[0]) != node_of(scene, joint->bodies[1]);
        builder.result.joints[i] =
            (sst_placed_joint){.child = SST_NONE,
                               .active = joint->enabled && moves,
                               .frames = {joint->frames[0], joint->frames[1]}};
    }

    build_forest(&builder, sets, last);
    place_bodies(&builder);
    measure_joints_outside_forest(&builder);
    return builder.result;
}

sst_assembly sst_assemble(sst_physics *physics, sst_arena *arena)
{
    return assemble(physics, arena, RANK_EXCLUDED);
}

sst_assembly sst_assemble_by_dofs(sst_physics *physics, sst_arena *arena)
{
    return assemble(physics, arena, RANK_FREE);
}
