// From the bodies and joints of a description to trees and their degrees of freedom.
#include "engine/state.h"

// A path through a tree costs the cube of its degrees of freedom. The joints of a longer path than
// this become rows between free bodies, which cost in proportion to their number.
enum { LONGEST_PATH = 40 };

#define LOCK_STIFFNESS 1e6 // As a multiple of the mass of the whole mechanism.

// A joint with two rotations is a ball in its tree, and a row locks the third.
static bool is_ball(const sst_joint *joint)
{
    return sst_joint_unlocked(joint, SST_ROT_X) > 1;
}

static bool is_tree_freedom(const sst_joint *joint, int freedom)
{
    return (sst_is_angular(freedom) && is_ball(joint)) || !sst_is_locked(&joint->freedoms[freedom]);
}

static int dofs_of(const sst_joint *joint)
{
    return sst_joint_unlocked(joint, SST_TRANS_X) +
           (is_ball(joint) ? 3 : sst_joint_unlocked(joint, SST_ROT_X));
}

// The degrees of freedom of a body's own joint, and of the longest paths through that joint.
typedef struct {
    int own, above, below;
} path_lengths;

static void choose_tree_joints(sst_engine *engine)
{
    const sst_assembly *assembly = &engine->assembly;
    size_t count = engine->scene->body_count;
    path_lengths *paths = sst_allocate(count, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        int body = assembly->order[i];
        const sst_placed_body *it = &assembly->bodies[body];
        if (it->joint != SST_NONE &&
            sst_joint_fits_tree(engine->scene, &engine->scene->joints[it->joint])) {
            engine->joints[it->joint].in_tree = true;
            paths[body].own = dofs_of(&engine->scene->joints[it->joint]);
            paths[body].above = paths[body].own + (it->parent < 0 ? 0 : paths[it->parent].above);
        }
    }

    for (size_t i = count; i-- > 0;) {
        int body = assembly->order[i];
        const sst_placed_body *it = &assembly->bodies[body];
        if (it->joint == SST_NONE || !engine->joints[it->joint].in_tree) {
            continue;
        }
        if (it->parent != SST_NONE) {
            int *below = &paths[it->parent].below;
            *below = SST_MAX(*below, paths[body].own + paths[body].below);
        }
        engine->joints[it->joint].in_tree =
            !paths[body].own || paths[body].above + paths[body].below <= LONGEST_PATH;
    }
    free(paths);
}

// ---- Bodies ----

static sst_vec3 capped(sst_vec3 velocity, double cap)
{
    double speed = sst_length(velocity);
    return speed > cap ? sst_scale(velocity, cap / speed) : velocity;
}

static void place_body(sst_engine *engine, int index)
{
    const sst_placed_body *placed = &engine->assembly.bodies[index];
    const sst_mass *mass = &engine->assembly.masses[index];
    const sst_body *described = &engine->scene->bodies[index];
    sst_rigid_body *body = &engine->bodies[index];
    sst_pose pose = sst_pose_mul(placed->pose, sst_inertial_frame(mass));
    pose.orientation = sst_quat_unit(pose.orientation);
    if (described->motion == SST_KINEMATIC) {
        pose = sst_pose_mul(sst_body_pose_at(described, engine->time), sst_inertial_frame(mass));
    }

    body->tree = SST_NONE;
    body->parent = SST_NONE;
    body->joint = SST_NONE;
    body->last_dof = -1;
    body->linear_damping = described->linear_damping;
    body->angular_damping = described->angular_damping;
    body->gravity_scale = described->gravity_scale;
    body->conveys =
        sst_length(described->surface_velocity) + sst_length(described->surface_spin) > 0;
    body->kinematic = described->motion == SST_KINEMATIC;
    body->now.placement = (sst_rigid_placement){.pose = pose, .across = pose};
    body->trial = body->now.placement;
    if (described->motion == SST_DYNAMIC) {
        sst_vec3 spin =
            sst_unrotate(pose.orientation, capped(placed->angular_velocity, described->max_spin));
        body->now.momentum = sst_scale(capped(placed->velocity, described->max_speed), mass->mass);
        body->now.angular_momentum = sst_rotate(pose.orientation, sst_times(mass->inertia, spin));
        body->now.weightless = described->asleep;
        body->radius = sqrt(sst_largest(mass->inertia) / mass->mass);
    }
}

// Puts a body in its parent's tree, or in a new one. A body that is welded to the world needs none.
static void join_tree(sst_engine *engine, int index)
{
    const sst_placed_body *placed = &engine->assembly.bodies[index];
    sst_rigid_body *body = &engine->bodies[index];
    if (placed->joint != SST_NONE && engine->joints[placed->joint].in_tree) {
        const sst_rigid_joint *joint = &engine->joints[placed->joint];
        const sst_rigid_body *parent = &engine->bodies[placed->parent];
        body->parent = placed->parent;
        body->joint = placed->joint;
        body->dof_count = dofs_of(&engine->scene->joints[placed->joint]);
        body->tree = parent->tree;
        body->now.placement.across =
            sst_joint_place(joint->twist, engine->assembly.joints[placed->joint].values);
        body->now.placement.arm =
            sst_sub(body->now.placement.pose.position, parent->now.placement.pose.position);
    } else if (!body->kinematic) {
        body->dof_count = SST_BLOCK;
    }

    if (body->tree == SST_NONE && (body->dof_count || body->kinematic)) {
        body->tree = (int)engine->trees.count;
        SST_PUSH(&engine->trees, (sst_rigid_tree){.floats = body->joint == SST_NONE,
                                                  .knows_velocity = true,
                                                  .island = SST_NONE});
        SST_PUSH(body->kinematic ? &engine->kinematic : &engine->awake, (uint32_t)body->tree);
    }
    if (body->tree != SST_NONE) {
        sst_rigid_tree *tree = sst_tree_at(engine, (size_t)body->tree);
        const sst_body *described = &engine->scene->bodies[index];
        tree->has_restraints |=
            described->locked || isfinite(described->max_speed) || isfinite(described->max_spin);
        body->place = tree->bodies.count;
        tree->dof_count += body->dof_count;
        SST_PUSH(&tree->bodies, (uint32_t)index);
    }
}

// ---- Degrees of freedom ----

static void number_dofs(sst_engine *engine, const sst_rigid_tree *tree)
{
    int next = tree->first_dof;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        body->first_dof = next;
        body->last_dof = engine->bodies[body->parent].last_dof;
        for (int freedom = 0; body->dof_count && freedom < SST_DISTANCE; freedom++) {
            if (body->joint == SST_NONE ||
                is_tree_freedom(&engine->scene->joints[body->joint], freedom)) {
                engine->dofs[next] = (sst_dof){.parent = body->last_dof, .freedom = freedom};
                engine->dofs[next].axis.at[freedom] = 1;
                body->last_dof = next++;
            }
        }
    }
}

// The mass matrix couples each degree of freedom with those on its way to the root. The columns of
// a row of blocks descend, as that way does.
static void lay_out_mass(sst_engine *engine, sst_rigid_tree *tree)
{
    int size = (tree->dof_count + SST_BLOCK - 1) / SST_BLOCK;
    SST_VECTOR(int) columns = {0};
    tree->mass_first = SST_NEW(&engine->arena, int, (size_t)size + 1);
    for (int row = 0; row < size; row++) {
        int cursors[SST_BLOCK];
        for (int k = 0; k < SST_BLOCK; k++) {
            cursors[k] =
                row * SST_BLOCK + k < tree->dof_count ? tree->first_dof + row * SST_BLOCK + k : -1;
        }

        for (int column = row; column >= 0;) {
            SST_PUSH(&columns, column);
            int highest = -1;
            for (int k = 0; k < SST_BLOCK; k++) {
                while (cursors[k] >= tree->first_dof + column * SST_BLOCK) {
                    cursors[k] = engine->dofs[cursors[k]].parent;
                }
                highest = SST_MAX(highest, cursors[k]);
            }
            column = highest < 0 ? -1 : (highest - tree->first_dof) / SST_BLOCK;
        }
        tree->mass_first[row + 1] = (int)columns.count;
    }
    tree->mass_columns = SST_KEEP(&engine->arena, &columns);
    free(columns.items);
}

static void make_dofs(sst_engine *engine)
{
    int count = 0;
    for (size_t i = 0; i < engine->trees.count; i++) {
        sst_rigid_tree *tree = sst_tree_at(engine, i);
        tree->first_dof = count;
        count += (tree->dof_count + SST_BLOCK - 1) / SST_BLOCK * SST_BLOCK;
        engine->dof_count += (size_t)tree->dof_count;
    }

    engine->dofs = SST_NEW(&engine->arena, sst_dof, (size_t)count);
    for (size_t i = 0; i < engine->trees.count; i++) {
        number_dofs(engine, sst_tree_at(engine, i));
        lay_out_mass(engine, sst_tree_at(engine, i));
    }
}

// ---- Joints ----

static double last_key(sst_track track)
{
    return track.count ? track.pairs[2 * track.count - 2] : -INFINITY;
}

void sst_joint_note_controls(sst_engine *engine, size_t index)
{
    const sst_joint *described = &engine->scene->joints[index];
    sst_rigid_joint *joint = &engine->joints[index];
    joint->animated_until = -INFINITY;
    if (described->type == SST_SPHERICAL_JOINT &&
        (isfinite(described->cone[0]) || isfinite(described->cone[1]))) {
        joint->acting |= SST_CONE_ACTS;
    }

    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &described->freedoms[i];
        const sst_freedom_controls *controls = &joint->freedoms[i].controls;
        bool acts = isfinite(freedom->low) || isfinite(freedom->high) ||
                    isfinite(freedom->max_speed) || controls->drive.enabled ||
                    controls->armature + freedom->damping + freedom->friction > 0 ||
                    joint->freedoms[i].is_elaborate;
        if (sst_is_locked(freedom) && joint->in_tree && i != SST_DISTANCE) {
            acts = is_tree_freedom(described, i);
        }

        // A freedom that has had rows keeps them, since its drive may still owe an impulse.
        joint->acting |= (unsigned)acts << i;
        if (controls->drive.enabled) {
            joint->animated_until =
                sst_most(joint->animated_until, sst_most(last_key(controls->drive.positions),
                                                         last_key(controls->drive.velocities)));
        }
    }

    bool is_plain = joint->in_tree && joint->freedom != SST_NONE && dofs_of(described) == 1 &&
                    !sst_is_locked(&described->freedoms[joint->freedom]) &&
                    !(joint->acting & ~(1U << joint->freedom));
    joint->dof = is_plain ? engine->bodies[engine->assembly.joints[index].child].last_dof : -1;
}

static bool has_load_friction(const sst_freedom *freedom)
{
    return freedom->friction_per_force + freedom->friction_per_torque > 0;
}

static bool is_elaborate(const sst_freedom *freedom)
{
    return freedom->stiffness + freedom->static_friction > 0 || freedom->per_inertia ||
           isfinite(freedom->limit_stiffness) || has_load_friction(freedom);
}

static void place_joint(sst_engine *engine, size_t index)
{
    const sst_joint *described = &engine->scene->joints[index];
    const sst_placed_joint *placed = &engine->assembly.joints[index];
    sst_rigid_joint *joint = &engine->joints[index];
    joint->freedom = sst_joint_freedom(described);
    joint->twist = sst_joint_twist(described);
    joint->spins = sst_joint_unlocked(described, SST_ROT_X) > 1;
    joint->tree = SST_NONE;
    for (int side = 0; side < 2; side++) {
        int body = described->bodies[side];
        joint->bodies[side] = body;
        sst_pose frame =
            body == SST_NONE ? SST_NO_MOVE : sst_inertial_frame(&engine->assembly.masses[body]);
        joint->frames[side] = sst_pose_in(frame, placed->frames[side]);
        joint->frames[side].orientation = sst_quat_unit(joint->frames[side].orientation);
    }
    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &described->freedoms[i];
        joint->freedoms[i] =
            (sst_rigid_freedom){.low = freedom->low,
                                .high = freedom->high,
                                .max_speed = freedom->max_speed,
                                .damping = freedom->damping,
                                .friction = freedom->friction,
                                .is_elaborate = is_elaborate(freedom),
                                .controls = {freedom->drive, .armature = freedom->armature},
                                .now.value = placed->values[i]};
    }
}

// Lists a joint once for a body's tree.
static void list_once(sst_indices *list, size_t item)
{
    if (!list->count || list->items[list->count - 1] != item) {
        SST_PUSH(list, (uint32_t)item);
    }
}

static void connect_joint(sst_engine *engine, size_t index)
{
    const sst_joint *described = &engine->scene->joints[index];
    sst_rigid_joint *joint = &engine->joints[index];
    sst_joint_note_controls(engine, index);
    if (!engine->assembly.joints[index].active) {
        return;
    }
    if (sst_is_breakable(described)) {
        SST_PUSH(&engine->breakable, (uint32_t)index);
    }

    for (int side = 0; side < 2; side++) {
        sst_rigid_body *body = &engine->bodies[described->bodies[side]];
        if (body->tree == SST_NONE) {
            continue;
        }
        sst_rigid_tree *tree = sst_tree_at(engine, (size_t)body->tree);
        list_once(&tree->joints, index);
        tree->has_loose_joints |= !joint->in_tree;
        for (int i = 0; i < SST_FREEDOMS; i++) {
            tree->measures_torques |= has_load_friction(&described->freedoms[i]);
        }
        if (body->kinematic) {
            continue;
        }

        const sst_mass *mass = &engine->assembly.masses[described->bodies[side]];
        sst_vec3 lever = joint->frames[side].position;
        joint->tree = body->tree;
        body->jointed = true;
        body->slides |=
            sst_joint_unlocked(described, SST_TRANS_X) > 0 && described->type != SST_DISTANCE_JOINT;
        if (sst_length(lever) > sst_length(body->lever)) {
            body->lever = lever;
        }
        joint->stiffness[0] = LOCK_STIFFNESS * tree->mechanism_mass;
        joint->stiffness[1] +=
            joint->stiffness[0] * (mass->inertia.z / mass->mass + sst_dot(lever, lever));
    }
}

void sst_build_trees(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    const sst_assembly *assembly = &engine->assembly;
    engine->bodies = SST_NEW(&engine->arena, sst_rigid_body, scene->body_count + 1) + 1;
    engine->body_controls = SST_NEW(&engine->arena, sst_body_controls, scene->body_count);
    engine->joints = SST_NEW(&engine->arena, sst_rigid_joint, scene->joint_count);
    engine->bodies[SST_NONE] = (sst_rigid_body){.tree = SST_NONE,
                                                .last_dof = -1,
                                                .now.placement.pose = SST_NO_MOVE,
                                                .trial.pose = SST_NO_MOVE};

    for (size_t i = 0; i < scene->joint_count; i++) {
        place_joint(engine, i);
    }
    choose_tree_joints(engine);

    double *totals = sst_allocate(scene->body_count, sizeof *totals);
    for (size_t i = 0; i < scene->body_count; i++) {
        int body = assembly->order[i];
        place_body(engine, body);
        if (scene->bodies[body].motion != SST_STATIC) {
            join_tree(engine, body);
        }
        if (sst_dynamic_tree(engine, body) != SST_NONE) {
            totals[assembly->bodies[body].mechanism] += assembly->masses[body].mass;
        }
    }
    for (size_t i = 0; i < engine->trees.count; i++) {
        sst_rigid_tree *tree = sst_tree_at(engine, i);
        tree->mechanism_mass = totals[assembly->bodies[tree->bodies.items[0]].mechanism];
    }
    free(totals);

    make_dofs(engine);
    for (size_t i = 0; i < scene->joint_count; i++) {
        connect_joint(engine, i);
    }
    sst_build_transmissions(engine);
}
