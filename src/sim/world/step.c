// A step that is too long gives way to the one that the scene would have by default, so the motion
// is then as right as it is by default. A step never grows again.
#include "sim/world/step.h"

#include "sim/ports/wires.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"
#include "sim/world/rules.h"

#define SLACK 1e-6 // Steps whose ratio is this near to one count as equal.

// The longest whole fraction of `span` that is no longer than `limit`.
static double fraction_of(double span, double limit)
{
    return span / sst_most(1, ceil(span / limit - SLACK));
}

static bool exceeds(double step, double limit)
{
    return step > limit * (1 + SLACK);
}

void sst_world_align_step(sst_world *world)
{
    if (sst_runtime_ticks(world->runtime)) {
        world->step = fraction_of(world->runtime->tick, world->step);
    }
    sst_engine_set_step(sst_engine_of(world->runtime), world->step);
}

// Later steps subdivide the earlier ones, so that ticks keep their times.
static void shorten(sst_world *world, double limit)
{
    if (world->runtime->time == 0) {
        world->step = limit;
        sst_world_align_step(world);
        return;
    }
    world->step = fraction_of(world->step, limit);
    world->steps = (uint64_t)floor(world->runtime->time / world->step + 1e-4);
    sst_engine_set_step(sst_engine_of(world->runtime), world->step);
}

// Programs that are added to a running scene may tick between two steps, or twice in one.
static bool misses_ticks(const sst_world *world)
{
    const sst_runtime *runtime = world->runtime;
    bool ticks = runtime->programs->all.count || sst_wire_count(runtime->wires) ||
                 runtime->vehicles->all.count;
    return ticks && exceeds(world->step, fraction_of(runtime->tick, world->step));
}

void sst_world_fit_step(sst_world *world)
{
    if (world->keeps_step) {
        return;
    }

    const sst_runtime *runtime = world->runtime;
    sst_step_limit own = sst_engine_own_limit(sst_engine_of(world->runtime));
    sst_step_limit coarse = SST_ANY_STEP;
    sst_vehicles_limit_step(runtime, &own, &coarse);
    double own_step = sst_round_step(sst_least(own.step, sst_vehicles_usual_step(runtime)));
    if (misses_ticks(world)) {
        own_step = sst_least(own_step, runtime->tick);
        sst_limit_step(&coarse, 0, (sst_label){0}, "the ticks of the programs");
    }
    if (!exceeds(world->step, own_step)) {
        return;
    }

    sst_step_limit motion = sst_engine_coarse_limit(sst_engine_of(world->runtime));
    sst_limit_step(&coarse, motion.step, motion.label, motion.cause);
    sst_limit_step(&coarse, own.step, own.label, own.cause);
    bool asked = runtime->options.step > 0;
    if (asked && !exceeds(world->step, coarse.step)) {
        return;
    }

    double before = world->step;
    shorten(world, own_step);
    if (asked) {
        sst_physics_report(world->runtime->dynamics->physics, coarse.label,
                           &sst_rule_step_shortened,
                           "a step of %.4g ms is too long for %s, so from %g s on it is %.4g ms",
                           1e3 * before, coarse.cause, world->runtime->time, 1e3 * world->step);
    }
}
