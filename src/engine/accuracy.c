// Watching each step for signs that the motion is wrong. Each warning is given once, for the first
// prim that shows the sign.
#include "engine/rules.h"
#include "engine/state.h"

#define RUNAWAY_SPEED 1e8     // m/s or rad/s.
#define NOTABLE_RESIDUAL 0.01 // m/s or rad/s.
#define FATAL_RESIDUAL 1.0    // m/s or rad/s.
#define FATAL_DRIFT 0.01      // Metres or radians: the residuals, summed over time.
#define SINKING_SPEED 1e-3    // m/s
#define NOTABLE_ENERGY 1e-3   // Joules.
#define NOTABLE_TURN 1.0      // Radians in one step.
#define NOTABLE_SHARE 0.1     // Of an energy.

// Whether a warning is still to be given; after this, it is not.
static bool is_first(bool *given)
{
    bool first = !*given;
    *given = true;
    return first;
}

static sst_label body_at_dof(const sst_engine *engine, int dof)
{
    size_t body = 0;
    while (engine->movers[body].id != engine->model->dof_bodyid[dof]) {
        body++;
    }
    return engine->scene->bodies[body].label;
}

// The prim that a row stands for, and in `what`, words for the row.
static sst_label describe_row(const sst_engine *engine, const sst_row *row, sst_text *what)
{
    const sst_scene *scene = engine->scene;
    size_t index = (size_t)(row - engine->system.rows.items);
    for (size_t i = 0; i < engine->contact_rows.count; i++) {
        if (engine->contact_rows.items[i] == index) {
            const int *colliders = engine->contacts.items[i].colliders;
            const char *other = sst_label_text(scene->colliders[colliders[0]].label);
            sst_text_format(what, "the contact with %s", other ? other : "another collider");
            return scene->colliders[colliders[1]].label;
        }
    }
    sst_text_add(what, "a joint of this body");
    return body_at_dof(engine, engine->system.terms.items[row->first].dof);
}

static bool check_residual(sst_engine *engine, sst_residual residual)
{
    if (!(residual.speed > NOTABLE_RESIDUAL)) {
        return true;
    }
    sst_doubts *doubts = &engine->doubts;
    doubts->unconverged_steps++;
    doubts->drift += residual.speed * engine->span;
    bool fatal = residual.speed > FATAL_RESIDUAL || doubts->drift > FATAL_DRIFT;
    if (!fatal && doubts->unconverged_steps > 1) {
        return true;
    }

    sst_text what = {0};
    sst_label label = describe_row(engine, residual.row, &what);
    const char *unit = residual.row->contact ? "m/s" : "m/s or rad/s";
    if (fatal) {
        sst_physics_report(engine->physics, label, &sst_rule_unsolved,
                           "the solve did not converge at %g s, and the run stops: %s has a "
                           "residual of %.3g %s (unconverged steps so far: %zu)",
                           engine->time, sst_text_string(&what), residual.speed, unit,
                           doubts->unconverged_steps);
    } else {
        sst_physics_report(engine->physics, label, &sst_rule_unconverged,
                           "the solve did not converge at %g s: %s has a residual of %.3g %s",
                           engine->time, sst_text_string(&what), residual.speed, unit);
    }
    free(what.items);
    return !fatal;
}

static bool check_speeds(const sst_engine *engine)
{
    for (int dof = 0; dof < engine->system.dof_count; dof++) {
        if (!(fabs(engine->rates[dof] + engine->system.change[dof]) < RUNAWAY_SPEED)) {
            sst_physics_report(engine->physics, body_at_dof(engine, dof), &sst_rule_diverged,
                               "the simulation diverged at %g s: this body's speed ran away",
                               engine->time);
            return false;
        }
    }
    return true;
}

// A contact's firmness goes with the mass of the lighter body, so a far greater load pushes
// through.
static void watch_contacts(sst_engine *engine)
{
    for (size_t i = 0; i < engine->contact_rows.count; i++) {
        const sst_contact *contact = &engine->contacts.items[i];
        size_t row = engine->contact_rows.items[i];
        if (row == SIZE_MAX || !(engine->system.rows.items[row].impulse.x > 0)) {
            continue;
        }
        bool sinks = engine->system.rows.items[row].rate.x < -SINKING_SPEED;
        for (int side = 0; side < 2; side++) {
            const sst_collider *collider = &engine->scene->colliders[contact->colliders[side]];
            sst_mover *mover = &engine->movers[collider->geometry.body];
            mover->free_steps = 0;
            if (sinks && mover->last_dof >= 0 && mover->cushion == 0 &&
                contact->depth > mover->size / 2 && is_first(&engine->doubts.crushed)) {
                sst_physics_report(engine->physics, collider->label, &sst_rule_crushed,
                                   "at %g s another collider is %.3g mm deep in this one, and is "
                                   "being pushed through it",
                                   engine->time, 1e3 * contact->depth);
            }
        }
    }
}

// A body that nothing turns should keep its energy of rotation, but its gyroscopic torque is
// explicit. The energy is noted a few steps after the last disturbance, when the spin has settled.
static void watch_tumbling(sst_engine *engine, size_t index)
{
    sst_mover *mover = &engine->movers[index];
    if (mover->last_dof < 0 || mover->jointed || mover->pushed ||
        sst_dot(mover->spin, mover->spin) < 1) {
        mover->free_steps = 0;
        return;
    }
    sst_vec3 spin = sst_unrotate(mover->now.orientation, mover->spin);
    double energy = sst_dot(spin, sst_times(engine->assembly.masses[index].inertia, spin)) / 2;
    if (++mover->free_steps <= 3) {
        mover->free_energy = energy;
    } else if (energy > (1 + NOTABLE_SHARE) * mover->free_energy &&
               is_first(&engine->doubts.tumbled)) {
        sst_physics_report(engine->physics, engine->scene->bodies[index].label, &sst_rule_tumbling,
                           "by %g s the length of the step has added %g %% to the energy of this "
                           "body's tumbling",
                           engine->time, 100 * NOTABLE_SHARE);
    }
}

// The forces between jointed bodies are found at the start of a step, and turn with them.
static void watch_spin(sst_engine *engine, size_t index)
{
    const sst_mover *mover = &engine->movers[index];
    double turn = mover->jointed ? sst_length(mover->spin) * engine->span : 0;
    if (turn > NOTABLE_TURN && is_first(&engine->doubts.spun)) {
        sst_physics_report(engine->physics, engine->scene->bodies[index].label, &sst_rule_fast_spin,
                           "at %g s this jointed body turns by %.3g rad in one step, which is too "
                           "fast to follow",
                           engine->time, turn);
    }
}

// A spring with no damping should keep its swing, but a stiff one is damped to keep it stable.
static void watch_spring(sst_engine *engine, size_t index)
{
    const sst_joint *joint = &engine->scene->joints[index];
    sst_link *link = &engine->links[index];
    if (link->freedom == SST_NONE || link->broken || !(link->added_damping > 0)) {
        return;
    }
    const sst_drive *drive = &engine->joint_controls[index][link->freedom].drive;
    if (drive->damping > 0 || drive->acceleration || drive->positions.count) {
        return;
    }
    double stretch = link->values[link->freedom] - drive->position;
    double rate = link->rates[link->freedom];
    link->spring_energy = sst_most(link->spring_energy, drive->stiffness * stretch * stretch / 2);
    link->lost_energy += link->added_damping * rate * rate * engine->span;
    if (link->spring_energy > NOTABLE_ENERGY &&
        link->lost_energy > NOTABLE_SHARE * link->spring_energy &&
        is_first(&engine->doubts.damped)) {
        sst_physics_report(engine->physics, joint->label, &sst_rule_spring_damped,
                           "the drive has no damping, but by %g s the length of the step has taken "
                           "%g %% of the energy of its swing",
                           engine->time, 100 * NOTABLE_SHARE);
    }
}

bool sst_check_solve(sst_engine *engine, sst_residual residual)
{
    if (!check_speeds(engine) || !check_residual(engine, residual)) {
        return false;
    }
    watch_contacts(engine);
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        watch_tumbling(engine, i);
        watch_spin(engine, i);
    }
    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        watch_spring(engine, i);
    }
    return true;
}
