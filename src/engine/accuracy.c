// Reporting the signs that a step's motion is wrong. Each warning is given once, for the first prim
// that shows the sign.
#include "engine/rules.h"
#include "engine/state.h"

#define NOTABLE_RESIDUAL 0.01 // m/s or rad/s.
#define FATAL_RESIDUAL 1.0    // m/s or rad/s.
#define FATAL_DRIFT 0.01      // Metres or radians: the residuals, summed over time.
#define NOTABLE_ENERGY 1e-3   // Joules.
#define NOTABLE_SHARE 0.1     // Of an energy.

// Whether a warning is still to be given; after this, it is not.
static bool is_first(bool *given)
{
    bool first = !*given;
    *given = true;
    return first;
}

// The label of a collider of a pair: of the one that forces move, or else of the other.
static sst_label collider_in(const sst_engine *engine, int index, bool moved)
{
    const sst_part_pair *pair = &engine->broad_phase.pairs.items[index];
    int side = (pair->trees[1] != SST_NONE) == moved;
    return engine->scene->colliders[engine->parts.items[pair->parts[side]].collider].label;
}

static bool check_residual(sst_engine *engine, const sst_island_signs *signs)
{
    if (!(signs->residual > NOTABLE_RESIDUAL)) {
        return true;
    }
    sst_doubts *doubts = &engine->doubts;
    doubts->unconverged_steps++;
    doubts->drift += signs->residual * engine->span;
    bool is_fatal = signs->residual > FATAL_RESIDUAL || doubts->drift > FATAL_DRIFT;
    if (!is_fatal && doubts->unconverged_steps > 1) {
        return true;
    }

    sst_text what = {0};
    sst_label label = {0};
    const char *unit = "m/s";
    if (signs->residual_pair != SST_NONE) {
        const char *other = sst_label_text(collider_in(engine, signs->residual_pair, false));
        sst_text_format(&what, "the contact with %s", other ? other : "another collider");
        label = collider_in(engine, signs->residual_pair, true);
    } else {
        sst_text_add(&what, "this constraint");
        label = *signs->residual_item;
        unit = "m/s or rad/s";
    }

    if (is_fatal) {
        sst_physics_report(engine->physics, label, &sst_rule_unsolved,
                           "the solve did not converge at %g s, and the run stops: %s has a "
                           "residual of %.3g %s (unconverged steps so far: %zu)",
                           engine->time, sst_text_string(&what), signs->residual, unit,
                           doubts->unconverged_steps);
    } else {
        sst_physics_report(engine->physics, label, &sst_rule_unconverged,
                           "the solve did not converge at %g s: %s has a residual of %.3g %s",
                           engine->time, sst_text_string(&what), signs->residual, unit);
    }
    free(what.items);
    return !is_fatal;
}

static void give_warnings(sst_engine *engine, const sst_island_signs *signs)
{
    sst_doubts *doubts = &engine->doubts;
    if (signs->crushed_pair != SST_NONE && is_first(&doubts->crushed)) {
        sst_physics_report(
            engine->physics, collider_in(engine, signs->crushed_pair, true), &sst_rule_crushed,
            "at %g s another collider is %.3g mm deep in this one, and is being "
            "pushed through it",
            engine->time, -1e3 * engine->broad_phase.pairs.items[signs->crushed_pair].gap);
    }
    if (signs->spun_body != SST_NONE && is_first(&doubts->spun)) {
        sst_physics_report(engine->physics, engine->scene->bodies[signs->spun_body].label,
                           &sst_rule_fast_spin,
                           "at %g s this body turns by %.3g rad in the shortest substep, which is "
                           "too fast to follow",
                           engine->time, signs->turn);
    }
    if (signs->settled_joint == SST_NONE) {
        return;
    }

    const sst_joint_phase *joint = &engine->joints[signs->settled_joint].now;
    if (joint->spring_energy > NOTABLE_ENERGY &&
        joint->lost_energy > NOTABLE_SHARE * joint->spring_energy && is_first(&doubts->settled)) {
        sst_physics_report(
            engine->physics, engine->scene->joints[signs->settled_joint].label,
            &sst_rule_spring_damped,
            "the drive has no damping, but it would swing over 1,000 times a second, "
            "so at %g s it is made to settle",
            engine->time);
    }
}

bool sst_check_islands(sst_engine *engine)
{
    for (size_t i = 0; i < engine->islands.count; i++) {
        const sst_island *island = &engine->islands.items[i];
        if (island->superseded) {
            continue;
        }

        if (island->signs.diverged_body != SST_NONE) {
            sst_physics_report(
                engine->physics, engine->scene->bodies[island->signs.diverged_body].label,
                &sst_rule_diverged, "the simulation diverged at %g s: this body's speed ran away",
                engine->time);
            return false;
        }
        if (!check_residual(engine, &island->signs)) {
            return false;
        }
        give_warnings(engine, &island->signs);
    }
    return true;
}
