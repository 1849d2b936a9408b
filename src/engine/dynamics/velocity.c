// Velocities at one pose.
//
// The bodies' momenta lack the second half of the last substep's impulses from joints and contacts,
// which the next substep pays along with its own. A solve with a span of zero pays them at once, as
// in RATTLE (Andersen, 1983). That gives the velocities to report, and those of an impact.
#include "engine/dynamics/stepper.h"

// Sets each body's `solved`, and changes no state.
static void solve(sst_stepper *stepper, sst_solve_purpose purpose, sst_rebound rebound, bool early)
{
    const sst_engine *engine = stepper->engine;
    stepper->purpose = purpose;
    stepper->span = 0;
    stepper->kick = 0;
    for (size_t i = 0; i < stepper->island->count; i++) {
        const sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        stepper->kick = sst_most(stepper->kick, tree->now.owed);
        for (int dof = tree->first_dof; dof < tree->first_dof + tree->dof_count; dof++) {
            engine->dofs[dof].guess = engine->dofs[dof].now.rate;
        }
        sst_tree_prepare(engine, tree);
        sst_tree_move(engine, tree, 0);
        sst_tree_steady(stepper, tree);
    }

    sst_stepper_begin_system(stepper);
    sst_joints_add_rows(stepper);
    if (purpose != SST_FOR_LOCKS) {
        sst_contacts_add_rows(stepper, rebound, early);
    }
    sst_stepper_solve(stepper);
}

static void commit(sst_stepper *stepper)
{
    sst_joints_commit(stepper);
    sst_contacts_commit(stepper);
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_tree_commit(stepper, sst_stepper_tree(stepper, i));
    }
    stepper->total_kick += stepper->kick;
}

static void report(const sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        tree->knows_velocity = true;
        for (size_t k = 0; k < tree->bodies.count; k++) {
            sst_rigid_body *body = &stepper->engine->bodies[tree->bodies.items[k]];
            body->present = body->solved;
        }
    }
}

// An impact travels through touching bodies one contact at a time, as in Newton's cradle. Each
// round lets the contacts that close rebound, which may make the next ones close.
void sst_resolve_impacts(sst_stepper *stepper, bool early)
{
    solve(stepper, SST_FOR_VELOCITIES, SST_BEFORE_REBOUND, early);
    commit(stepper);

    // The last round that the budget allows leaves no contact out.
    for (bool more = true; more && sst_contacts_rebound(stepper, early);) {
        more = sst_spend_on_impact(stepper);
        solve(stepper, SST_FOR_VELOCITIES, more ? SST_REBOUND_IN_TURN : SST_REBOUND_TOGETHER,
              early);
        commit(stepper);
    }
}

void sst_island_start(sst_stepper *stepper, sst_island *island)
{
    sst_stepper_open(stepper, island);
    solve(stepper, SST_FOR_LOCKS, SST_NO_REBOUND, false);
    report(stepper);
    for (size_t i = 0; i < island->count; i++) {
        sst_tree_commit(stepper, sst_stepper_tree(stepper, i));
    }
    sst_joints_weigh(stepper);
}

// Whether a tree is one body that nothing holds or touches.
static bool flies_free(const sst_engine *engine, const sst_rigid_tree *tree)
{
    const sst_rigid_body *body = &engine->bodies[tree->bodies.items[0]];
    bool is_free = tree->bodies.count == 1 && !body->jointed && !body->restrained &&
                   !tree->transmissions.count;
    for (size_t i = 0; is_free && i < tree->parts.count; i++) {
        const sst_indices *pairs = &engine->parts.items[tree->parts.items[i]].pairs;
        for (size_t k = 0; k < pairs->count; k++) {
            is_free &= !engine->broad_phase.pairs.items[pairs->items[k]].points.count;
        }
    }
    return is_free;
}

// Nothing is owed to such a body: v = P / m, and ω = I⁻¹ L.
static void report_free_flight(const sst_engine *engine, sst_rigid_tree *tree)
{
    sst_rigid_body *body = &engine->bodies[tree->bodies.items[0]];
    const sst_mass *mass = &engine->assembly.masses[tree->bodies.items[0]];
    sst_quat axes = body->now.placement.pose.orientation;
    sst_vec3 l = sst_unrotate(axes, body->now.angular_momentum);
    sst_vec3 spin = {l.x / mass->inertia.x, l.y / mass->inertia.y, l.z / mass->inertia.z};
    body->present =
        (sst_rigid_velocity){sst_scale(body->now.momentum, 1 / mass->mass), sst_rotate(axes, spin)};
    tree->knows_velocity = true;
}

// Most steps are never looked at, so this solve waits until one is. It changes no later result.
void sst_know_velocity(const sst_engine *engine, int tree)
{
    if (tree == SST_NONE || sst_tree_at(engine, (size_t)tree)->knows_velocity) {
        return;
    }

    const sst_island *own = &engine->islands.items[sst_tree_at(engine, (size_t)tree)->island];
    if (own->count == 1 && flies_free(engine, sst_tree_at(engine, (size_t)tree))) {
        report_free_flight(engine, sst_tree_at(engine, (size_t)tree));
        return;
    }

    // The solve works on a copy, so that it adds nothing to the step's signs.
    sst_island island = *own;
    sst_stepper *stepper = &engine->steppers[0];
    sst_stepper_open(stepper, &island);
    solve(stepper, SST_FOR_VELOCITIES, SST_NO_REBOUND, false);
    report(stepper);
}
