// An island as a system for the solver.
#include "engine/dynamics/stepper.h"

// So many free bodies or more are a heap, for which Gauss-Seidel sweeps are tried.
enum { LEAST_HEAP = 16 };

// Sweeps are slow to settle a tall stack, and Newton's method is quick where little changes. It is
// therefore tried first, for a few iterations, in a heap of moderate size that is this slow.
enum { LARGEST_CALM_HEAP = 400, CALM_ITERATIONS = 12 };
#define CALM_FALLS 4 // Times the speed that gravity adds in a step.

// The sweeps end when no rate changes by more than this share of the heap's greatest speed.
#define SWEEP_SHARE 2e-3
#define SWEEP_FLOOR 1e-6 // m/s

// What they leave is carried into the next step by the contacts' springs. It is accepted up to
// these shares of that speed and of the speed that gravity adds in a step. Beyond it, Newton's
// method is used.
#define ACCEPTED_SHARE 0.02
#define ACCEPTED_FALL 2e-4

static void list_joints(sst_stepper *stepper, int index)
{
    const sst_engine *engine = stepper->engine;
    const sst_rigid_tree *tree = sst_tree_at(engine, (size_t)index);
    for (size_t i = 0; i < tree->joints.count; i++) {
        uint32_t joint = tree->joints.items[i];
        if (!engine->joints[joint].broken && engine->joints[joint].tree == index) {
            SST_PUSH(&stepper->joints, joint);
        }
    }

    for (size_t i = 0; i < tree->transmissions.count; i++) {
        const sst_transmission *transmission = &engine->transmissions[tree->transmissions.items[i]];
        if ((int)transmission->trees[0] == index && sst_transmission_holds(engine, transmission)) {
            SST_PUSH(&stepper->transmissions, tree->transmissions.items[i]);
        }
    }
}

static void list_pairs(sst_stepper *stepper, const sst_rigid_tree *tree)
{
    const sst_engine *engine = stepper->engine;
    for (size_t i = 0; i < tree->parts.count; i++) {
        const sst_engine_part *part = &engine->parts.items[tree->parts.items[i]];
        for (size_t k = 0; k < part->pairs.count; k++) {
            const sst_part_pair *pair = &engine->broad_phase.pairs.items[part->pairs.items[k]];
            int side = pair->trees[1] != SST_NONE;
            if (pair->is_sensor || pair->parts[side] != tree->parts.items[i]) {
                continue;
            }

            int other = pair->trees[1 - side];
            if (other == SST_NONE ||
                (sst_tree_at(engine, (size_t)other)->stepped == tree->stepped &&
                 sst_tree_at(engine, (size_t)other)->island == tree->island)) {
                SST_PUSH(&stepper->pairs, part->pairs.items[k]);
            }
        }
    }
}

void sst_stepper_open(sst_stepper *stepper, sst_island *island)
{
    stepper->island = island;
    stepper->trees = stepper->engine->island_trees.items + island->first;
    stepper->joints.count = 0;
    stepper->transmissions.count = 0;
    stepper->pairs.count = 0;
    stepper->size = 0;
    stepper->greatest_mass = 0;
    stepper->time = stepper->engine->time;

    for (size_t i = 0; i < island->count; i++) {
        sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        tree->first_block = stepper->size;
        stepper->size += (tree->dof_count + SST_BLOCK - 1) / SST_BLOCK;
        stepper->greatest_mass = sst_most(stepper->greatest_mass, tree->mechanism_mass);
        list_joints(stepper, (int)stepper->trees[i]);
        list_pairs(stepper, tree);
    }

    stepper->is_heap = island->count >= LEAST_HEAP && (size_t)stepper->size == island->count &&
                       !stepper->transmissions.count;
    for (size_t i = 0; i < stepper->joints.count; i++) {
        stepper->is_heap &= !stepper->engine->joints[stepper->joints.items[i]].acting;
    }
}

void sst_stepper_free(sst_stepper *stepper)
{
    sst_system_free(&stepper->system);
    free(stepper->joints.items);
    free(stepper->transmissions.items);
    free(stepper->pairs.items);
    free(stepper->joint_rows.items);
    free(stepper->contact_rows.items);
    free(stepper->terms.items);
    free(stepper->manifold.items);
    free(stepper->earlier_points.items);
}

static sst_pose carried(const sst_rigid_placement *placement, double time)
{
    sst_quat turn = sst_quat_from_turn(sst_scale(placement->mean.spin, time));
    return (sst_pose){sst_add_scaled(placement->pose.position, placement->mean.velocity, time),
                      sst_quat_mul(turn, placement->pose.orientation)};
}

sst_body_motion sst_stepper_motion(const sst_stepper *stepper, int body)
{
    const sst_rigid_body *it = &stepper->engine->bodies[body];
    const sst_rigid_placement *now = &it->now.placement;
    if (!it->kinematic) {
        return (sst_body_motion){now->pose, it->trial.pose, it->trial.mean};
    }

    double elapsed = stepper->time - stepper->engine->time;
    return (sst_body_motion){carried(now, elapsed), carried(now, elapsed + stepper->span),
                             now->mean};
}

// ---- Jacobians ----

// Adds the columns of one side's degrees of freedom, from its last down to `shared`. The row's axis
// k has the spatial force forces[k]: the force, and its torque about the centre of the tree's root.
static void add_columns(sst_stepper *stepper, const sst_rigid_body *body, int shared,
                        const sst_vec6 *forces, int height)
{
    const sst_dof *dofs = stepper->engine->dofs;
    const sst_rigid_tree *tree = sst_tree_at(stepper->engine, (size_t)body->tree);
    sst_term *term = NULL;
    for (int dof = body->last_dof; dof != shared; dof = dofs[dof].parent) {
        int unknown = sst_unknown_of(tree, dof);
        if (!term || term->block != unknown / SST_BLOCK) {
            term = sst_system_term(&stepper->system, unknown / SST_BLOCK);
        }

        // The axes of a free root are the unit vectors.
        if (tree->floats && dof < tree->first_dof + SST_BLOCK) {
            for (int k = 0; k < height; k++) {
                sst_vec6_add_scaled(&term->j[k], &forces[k], 1);
            }
            return;
        }
        for (int k = 0; k < height; k++) {
            term->j[k].at[unknown % SST_BLOCK] += sst_vec6_dot(&dofs[dof].axis, &forces[k]);
        }
    }
}

// The nearest degree of freedom that moves both bodies, or -1. Such a one leaves them as they are
// to each other. A parent's index is always the lower.
static int shared_dof(const sst_engine *engine, const int bodies[2])
{
    int a = engine->bodies[bodies[0]].last_dof;
    int b = engine->bodies[bodies[1]].last_dof;
    if (engine->bodies[bodies[0]].tree != engine->bodies[bodies[1]].tree) {
        return -1;
    }
    while (a != b) {
        if (a > b) {
            a = engine->dofs[a].parent;
        } else {
            b = engine->dofs[b].parent;
        }
    }
    return a;
}

// `point` is NULL for an angular row.
static void add_terms(sst_stepper *stepper, const int bodies[2], const sst_vec3 *point,
                      const sst_mat3 *axes, double factor)
{
    const sst_system *system = &stepper->system;
    int height = system->rows.items[system->rows.count - 1].kind == SST_RANGE_ROW ? 1 : 3;
    int shared = shared_dof(stepper->engine, bodies);
    const sst_vec3 directions[3] = {axes->x, axes->y, axes->z};

    for (int side = 0; side < 2; side++) {
        const sst_rigid_body *body = &stepper->engine->bodies[bodies[side]];
        if (body->last_dof == shared) {
            continue;
        }

        sst_vec6 forces[3];
        for (int k = 0; k < height; k++) {
            sst_vec3 f = sst_scale(directions[k], side ? factor : -factor);
            if (point) {
                sst_vec3 lever = sst_sub(*point, body->now.placement.pose.position);
                sst_vec3 t = sst_cross(sst_add(lever, body->offset), f);
                forces[k] = (sst_vec6){.at = {f.x, f.y, f.z, t.x, t.y, t.z}};
            } else {
                forces[k] = (sst_vec6){.at = {0, 0, 0, f.x, f.y, f.z}};
            }
        }
        add_columns(stepper, body, shared, forces, height);
    }
}

void sst_add_linear_terms(sst_stepper *stepper, const int bodies[2], sst_vec3 point,
                          const sst_mat3 *axes, double factor)
{
    add_terms(stepper, bodies, &point, axes, factor);
}

void sst_add_angular_terms(sst_stepper *stepper, const int bodies[2], const sst_mat3 *axes,
                           double factor)
{
    add_terms(stepper, bodies, NULL, axes, factor);
}

// ---- The solve ----

void sst_stepper_begin_system(sst_stepper *stepper)
{
    sst_system_begin(&stepper->system, stepper->size);
    stepper->joint_rows.count = 0;
    stepper->contact_rows.count = 0;
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_tree_add_inertia(stepper, sst_stepper_tree(stepper, i));
    }
}

// False where Newton's method must solve the heap in full.
static bool solve_heap(sst_stepper *stepper)
{
    if (stepper->joint_rows.count) {
        return false;
    }
    for (size_t i = 0; i < stepper->contact_rows.count; i++) {
        if (stepper->contact_rows.items[i].point < 0) {
            return false;
        }
    }

    double speed = 0;
    for (size_t i = 0; i < stepper->island->count; i++) {
        speed = sst_most(speed, sst_stepper_tree(stepper, i)->speed);
    }
    double fall = stepper->engine->fall / stepper->engine->step;
    if (speed < CALM_FALLS * fall && stepper->island->count <= LARGEST_CALM_HEAP &&
        sst_try_newton(&stepper->system, CALM_ITERATIONS)) {
        return true;
    }

    double left = sst_solve_gauss_seidel(&stepper->system, SWEEP_FLOOR + SWEEP_SHARE * speed);
    return left <= SWEEP_FLOOR + ACCEPTED_SHARE * speed + ACCEPTED_FALL * fall;
}

static void note_residual(const sst_stepper *stepper, sst_residual residual)
{
    sst_island_signs *signs = &stepper->island->signs;
    if (!(residual.speed > signs->residual)) {
        return;
    }

    signs->residual = residual.speed;
    signs->residual_pair = SST_NONE;
    signs->residual_item = NULL;
    for (size_t i = 0; i < stepper->contact_rows.count; i++) {
        if (stepper->contact_rows.items[i].row == residual.row) {
            signs->residual_pair = (int)stepper->contact_rows.items[i].pair;
        }
    }
    for (size_t i = 0; i < stepper->joint_rows.count; i++) {
        if (stepper->joint_rows.items[i].row == residual.row) {
            signs->residual_item = stepper->joint_rows.items[i].label;
        }
    }
}

double sst_stepper_solve(sst_stepper *stepper)
{
    if (!stepper->is_heap || !solve_heap(stepper)) {
        note_residual(stepper, sst_solve_newton(&stepper->system));
    }

    sst_solution_size size = {0};
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_tree_take_solution(stepper, sst_stepper_tree(stepper, i), &size);
    }

    // The last term keeps rounding from counting where nothing accelerates.
    double uncertain = size.turn * size.turn * size.correction;
    return uncertain > 0 ? sqrt(uncertain / (size.acceleration + 1e-16 * size.motion)) : 0;
}
