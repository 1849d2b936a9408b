// The balance of momentum over a substep of length h, body by body.
//
// A body that goes from one pose to the next, at the mean velocity v and spin ω, has the momenta
//
//     P = m v,   L = Π + ½ φ × Π + φ × (φ × Π) / 12,   where Π = I ω and φ = h ω.
//
// These must be what it had at the start, plus half the substep's impulse of the applied forces,
// plus the impulses of joints and contacts. The joints of a tree drop out when that balance is
// taken along the tree's degrees of freedom at the starting pose.
//
// This is a variational integrator (Marsden and West, 2001). It has no term for Coriolis or
// gyroscopic forces, since those are in the way that the poses depend on the rates. It keeps
// momentum to rounding, and energy without drift. A joint gives the same motion in a tree or as
// rows.
#include "engine/dynamics/stepper.h"

// Of the added inertia: the share that acts on the last substep's acceleration. That damps a
// vibration which is too fast for the substeps, and slow motion only in the third order.
#define LAGGING_SHARE 0.15

#define WAKING_SPEED 1e-4 // m/s or rad/s: ends the weightlessness of a body that starts asleep.

// The inertia of some bodies together, about the centre of the tree's root.
typedef struct {
    double mass;
    sst_vec3 moment; // Σ m r
    sst_mat3 tensor;
    sst_vec3 impulse, angular_impulse; // That their trial lacks.
} composite_body;

static sst_vec3 to_own(const sst_rigid_body *body, sst_vec3 v)
{
    return (sst_vec3){sst_dot(body->axes.x, v), sst_dot(body->axes.y, v), sst_dot(body->axes.z, v)};
}

// R diag(moments) Rᵀ v
static sst_vec3 inertia_times(const sst_rigid_body *body, sst_vec3 moments, sst_vec3 v)
{
    return sst_mat3_apply(body->axes, sst_times(moments, to_own(body, v)));
}

// The share of its momentum that damping takes from a body in half a substep. No substep may
// reverse a velocity.
static double damped_share(double damping, double span)
{
    return sst_least(damping * span / 2, 1);
}

sst_wrench sst_applied_wrench(const sst_engine *engine, int body, sst_quat orientation)
{
    const sst_rigid_body *it = &engine->bodies[body];
    double weight = engine->bodies[body].gravity_scale * engine->assembly.masses[body].mass;
    sst_wrench wrench = {.force =
                             sst_scale(engine->scene->gravity, it->now.weightless ? 0 : weight)};
    if (it->pushed) {
        sst_vec3 force = sst_add(it->push.force, sst_rotate(orientation, it->own_push.force));
        wrench.force = sst_add(wrench.force, force);
        wrench.torque = sst_add(it->push.torque, sst_rotate(orientation, it->own_push.torque));
    }
    return wrench;
}

// One body's inertia, and the impulse that it lacks. Sets its `solved_momentum` to the trial's L.
static void weigh_body(const sst_stepper *stepper, int index, composite_body *result)
{
    const sst_engine *engine = stepper->engine;
    sst_rigid_body *body = &engine->bodies[index];
    const sst_mass *mass = &engine->assembly.masses[index];
    const sst_rigid_velocity *mean = &body->trial.mean;
    double h = stepper->span;
    double linear = 1 + damped_share(engine->bodies[index].linear_damping, h);
    double angular = 1 + damped_share(engine->bodies[index].angular_damping, h);

    sst_vec3 turn = sst_scale(mean->spin, h);
    sst_vec3 pi = inertia_times(body, mass->inertia, mean->spin);
    sst_vec3 across = sst_cross(turn, pi);
    body->solved_momentum =
        sst_add_scaled(sst_add_scaled(pi, across, 0.5), sst_cross(turn, across), 1.0 / 12);

    sst_wrench applied = sst_applied_wrench(engine, index, body->now.placement.pose.orientation);
    double damped_mass = linear * mass->mass;
    sst_vec3 impulse = sst_add_scaled(body->now.momentum, applied.force, h / 2);
    impulse = sst_add_scaled(impulse, mean->velocity, -damped_mass);
    sst_vec3 turning = sst_add_scaled(body->now.angular_momentum, applied.torque, h / 2);
    turning = sst_add_scaled(turning, body->solved_momentum, -angular);

    // The added inertia of tension.c resists a change of spin. Inertia that is new in this substep
    // starts at rest, so that adding it cannot add energy.
    sst_vec3 moments = sst_scale(mass->inertia, angular);
    if (sst_largest(body->added_inertia) > 0) {
        sst_vec3 added = body->added_inertia;
        sst_vec3 last = body->now.added_inertia;
        sst_vec3 kept = {sst_least(added.x, last.x), sst_least(added.y, last.y),
                         sst_least(added.z, last.z)};
        sst_vec3 carried =
            sst_add_scaled(sst_scale(body->now.placement.mean.spin, 1 - LAGGING_SHARE),
                           body->now.angular_acceleration, -LAGGING_SHARE * stepper->kick);
        turning = sst_add(turning, inertia_times(body, kept, carried));
        turning =
            sst_add_scaled(turning, inertia_times(body, added, mean->spin), LAGGING_SHARE - 1);
        moments = sst_add_scaled(moments, body->added_inertia, 1 - LAGGING_SHARE);
    }

    // About the root's centre: I + m (r² - r rᵀ).
    sst_vec3 r = body->offset;
    double square = damped_mass * sst_dot(r, r);
    result->mass = damped_mass;
    result->moment = sst_scale(r, damped_mass);
    result->impulse = impulse;
    result->angular_impulse = sst_add(turning, sst_cross(r, impulse));
    sst_mat3 tensor = sst_mat3_add(sst_mat3_diagonal((sst_vec3){square, square, square}),
                                   sst_mat3_outer(r, -damped_mass));
    tensor = sst_mat3_add(tensor, sst_mat3_outer(body->axes.x, moments.x));
    tensor = sst_mat3_add(tensor, sst_mat3_outer(body->axes.y, moments.y));
    result->tensor = sst_mat3_add(tensor, sst_mat3_outer(body->axes.z, moments.z));
}

static void add_to_parent(composite_body *parent, const composite_body *child)
{
    parent->mass += child->mass;
    parent->moment = sst_add(parent->moment, child->moment);
    parent->tensor = sst_mat3_add(parent->tensor, child->tensor);
    parent->impulse = sst_add(parent->impulse, child->impulse);
    parent->angular_impulse = sst_add(parent->angular_impulse, child->angular_impulse);
}

// Adds the tree's blocks of M as zeros, with ones on the diagonal where they only fill a block.
static sst_mass_block *add_mass_blocks(sst_system *system, const sst_rigid_tree *tree)
{
    int size = (tree->dof_count + SST_BLOCK - 1) / SST_BLOCK;
    SST_RESERVE(&system->masses, system->masses.count + (size_t)tree->mass_first[size]);
    sst_mass_block *blocks = system->masses.items + system->masses.count;
    system->masses.count += (size_t)tree->mass_first[size];

    for (int row = 0; row < size; row++) {
        for (int i = tree->mass_first[row]; i < tree->mass_first[row + 1]; i++) {
            blocks[i].row = tree->first_block + row;
            blocks[i].column = tree->first_block + tree->mass_columns[i];
            for (int k = 0; k < SST_BLOCK; k++) {
                blocks[i].value.rows[k] = SST_ZERO6;
            }
        }
    }
    for (int i = tree->dof_count; i < size * SST_BLOCK; i++) {
        blocks[tree->mass_first[size - 1]].value.rows[i % SST_BLOCK].at[i % SST_BLOCK] = 1;
    }
    return blocks;
}

// The composite rigid body algorithm: M_ij = s_j · (I_c s_i) for each j on the way from i to the
// root, where s is an axis and I_c is the inertia of all that i moves.
static void add_mass_row(const sst_dof *dofs, const sst_rigid_tree *tree, int dof,
                         const composite_body *moved, sst_mass_block *blocks)
{
    const double *s = dofs[dof].axis.at;
    sst_vec3 v = {s[0], s[1], s[2]};
    sst_vec3 w = {s[3], s[4], s[5]};
    sst_vec3 p = sst_add(sst_scale(v, moved->mass), sst_cross(w, moved->moment));
    sst_vec3 l = sst_add(sst_mat3_apply(moved->tensor, w), sst_cross(moved->moment, v));
    sst_vec6 momentum = {.at = {p.x, p.y, p.z, l.x, l.y, l.z}};

    unsigned i = (unsigned)(dof - tree->first_dof);
    int diagonal = tree->mass_first[i / SST_BLOCK];
    int at = diagonal;
    for (int other = dof; other >= 0; other = dofs[other].parent) {
        unsigned j = (unsigned)(other - tree->first_dof);
        while (tree->mass_columns[at] != (int)(j / SST_BLOCK)) {
            at++;
        }

        // The axes of a free root are the unit vectors.
        if (tree->floats && j < SST_BLOCK) {
            blocks[at].value.rows[i % SST_BLOCK] = momentum;
            return;
        }
        double entry = sst_vec6_dot(&dofs[other].axis, &momentum);
        blocks[at].value.rows[i % SST_BLOCK].at[j % SST_BLOCK] = entry;
        if (at == diagonal) {
            blocks[at].value.rows[j % SST_BLOCK].at[i % SST_BLOCK] = entry;
        }
    }
}

void sst_tree_add_inertia(sst_stepper *stepper, const sst_rigid_tree *tree)
{
    const sst_engine *engine = stepper->engine;
    sst_system *system = &stepper->system;
    size_t count = tree->bodies.count;
    composite_body *composites = sst_arena_take(&system->scratch, count * sizeof *composites);
    for (size_t i = 0; i < count; i++) {
        weigh_body(stepper, (int)tree->bodies.items[i], &composites[i]);
    }

    sst_mass_block *blocks = add_mass_blocks(system, tree);
    for (size_t i = count; i-- > 0;) {
        const sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        sst_vec3 p = composites[i].impulse;
        sst_vec3 l = composites[i].angular_impulse;
        sst_vec6 impulse = {.at = {p.x, p.y, p.z, l.x, l.y, l.z}};
        for (int dof = body->first_dof; dof < body->first_dof + body->dof_count; dof++) {
            int unknown = sst_unknown_of(tree, dof);
            system->impulse[unknown / SST_BLOCK].at[unknown % SST_BLOCK] =
                sst_vec6_dot(&engine->dofs[dof].axis, &impulse);
            add_mass_row(engine->dofs, tree, dof, &composites[i], blocks);
        }
        if (i > 0) {
            add_to_parent(&composites[engine->bodies[body->parent].place], &composites[i]);
        }
    }
}

// m v² + ωᵀ I ω
static double twice_energy(const sst_rigid_body *body, const sst_mass *mass, sst_vec3 velocity,
                           sst_vec3 spin)
{
    sst_vec3 own = to_own(body, spin);
    return mass->mass * sst_dot(velocity, velocity) + sst_dot(own, sst_times(mass->inertia, own));
}

// The momenta are taken as linear in the change, just as the solve took them. The balance of
// momentum then holds to rounding, however good the guess was.
static void take_change(const sst_stepper *stepper, int index, sst_solution_size *size)
{
    sst_rigid_body *body = &stepper->engine->bodies[index];
    const sst_mass *mass = &stepper->engine->assembly.masses[index];
    sst_vec3 velocity = sst_velocity_of_twist(body).velocity;
    sst_vec3 spin = sst_velocity_of_twist(body).spin;
    body->solved.velocity = sst_add(body->trial.mean.velocity, velocity);
    body->solved.spin = sst_add(body->trial.mean.spin, spin);
    body->solved_momentum =
        sst_add(body->solved_momentum, inertia_times(body, mass->inertia, spin));

    const sst_rigid_velocity *last = &body->now.placement.mean;
    size->correction += twice_energy(body, mass, velocity, spin);
    size->acceleration += twice_energy(body, mass, sst_sub(body->solved.velocity, last->velocity),
                                       sst_sub(body->solved.spin, last->spin));
    size->motion += twice_energy(body, mass, body->solved.velocity, body->solved.spin);

    // The momentum of a free ball is linear in its spin.
    double share = body->jointed ? 1 : 1 - sst_smallest(mass->inertia) / sst_largest(mass->inertia);
    size->turn = sst_most(size->turn, share * stepper->span * sst_length(body->solved.spin));
}

void sst_tree_take_solution(const sst_stepper *stepper, const sst_rigid_tree *tree,
                            sst_solution_size *size)
{
    const sst_engine *engine = stepper->engine;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        body->twist = i > 0 ? engine->bodies[body->parent].twist : SST_ZERO6;
        for (int dof = body->first_dof; dof < body->first_dof + body->dof_count; dof++) {
            int unknown = sst_unknown_of(tree, dof);
            double change = stepper->system.change[unknown / SST_BLOCK].at[unknown % SST_BLOCK];
            engine->dofs[dof].guess += change;
            sst_vec6_add_scaled(&body->twist, &engine->dofs[dof].axis, change);
        }
        take_change(stepper, (int)tree->bodies.items[i], size);
    }
}

static void commit_body(const sst_stepper *stepper, int index)
{
    const sst_engine *engine = stepper->engine;
    sst_rigid_body *body = &engine->bodies[index];
    sst_rigid_state *now = &body->now;
    double h = stepper->span;
    double linear = 1 - damped_share(engine->bodies[index].linear_damping, h);
    double angular = 1 - damped_share(engine->bodies[index].angular_damping, h);
    if (h > 0) {
        now->angular_acceleration =
            sst_scale(sst_sub(body->trial.mean.spin, now->placement.mean.spin), 1 / stepper->kick);
        now->placement = body->trial;
        now->added_inertia = body->added_inertia;
    } else {
        now->angular_acceleration = (sst_vec3){0, 0, 0};
        now->placement.mean = body->solved;
    }

    if (now->weightless) {
        now->weightless =
            sst_length(body->solved.velocity) + sst_length(body->solved.spin) < WAKING_SPEED;
    }
    sst_wrench applied = sst_applied_wrench(engine, index, now->placement.pose.orientation);
    double mass = engine->assembly.masses[index].mass;
    now->momentum =
        sst_add_scaled(sst_scale(body->solved.velocity, linear * mass), applied.force, h / 2);
    now->angular_momentum =
        sst_add_scaled(sst_scale(body->solved_momentum, angular), applied.torque, h / 2);
}

void sst_tree_commit(const sst_stepper *stepper, sst_rigid_tree *tree)
{
    for (size_t i = 0; i < tree->bodies.count; i++) {
        commit_body(stepper, (int)tree->bodies.items[i]);
    }

    // A change of rate at one pose is an impact, and says nothing of the acceleration to come.
    double rate = stepper->span > 0 ? 1 / stepper->kick : 0;
    for (int i = tree->first_dof; i < tree->first_dof + tree->dof_count; i++) {
        sst_dof *dof = &stepper->engine->dofs[i];
        dof->now = (sst_dof_state){
            dof->guess, {(dof->guess - dof->now.rate) * rate, dof->now.accelerations[0]}};
    }
    tree->now.owed = stepper->span / 2;
}

// ---- Loads ----

// A load is a force that was found from the state at the start of a step, as a tyre's is. Held over
// the step it would lag, and so excite what it should damp. It acts instead from the middle of the
// last step to the middle of this one. Until the next load is known, the present one stands in.
void sst_tree_begin_loads(const sst_engine *engine, sst_rigid_tree *tree)
{
    for (size_t i = 0; i < tree->bodies.count; i++) {
        const sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        sst_rigid_state *now = &engine->bodies[tree->bodies.items[i]].now;
        if (!body->loaded && !now->was_loaded) {
            continue;
        }

        double time = (engine->last_span + engine->span) / 2;
        now->momentum =
            sst_add_scaled(sst_sub(now->momentum, now->prepaid.force), body->load.force, time);
        now->angular_momentum = sst_add_scaled(sst_sub(now->angular_momentum, now->prepaid.torque),
                                               body->load.torque, time);
        now->was_loaded = body->loaded;
        tree->restless = true;
    }
}

void sst_tree_end_loads(const sst_engine *engine, const sst_rigid_tree *tree)
{
    for (size_t i = 0; tree->restless && i < tree->bodies.count; i++) {
        const sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        sst_rigid_state *now = &engine->bodies[tree->bodies.items[i]].now;
        now->prepaid = (sst_wrench){sst_scale(body->load.force, engine->span / 2),
                                    sst_scale(body->load.torque, engine->span / 2)};
        now->momentum = sst_add(now->momentum, now->prepaid.force);
        now->angular_momentum = sst_add(now->angular_momentum, now->prepaid.torque);
    }
}
