// The order of a tick, and of what comes before each step of the physics.
#include "sim/ports/wires.h"
#include "sim/programs/lifecycle.h"
#include "sim/rules.h"
#include "sim/runtime/runtime.h"
#include "sim/vehicles/vehicle.h"

bool sst_runtime_ticks(const sst_runtime *runtime)
{
    return runtime->programs->all.count || sst_wire_count(runtime->wires) ||
           runtime->vehicles->all.count || sst_devices_are_driven(runtime->devices);
}

// A body has escaped when it leaves the box around the static colliders. That box is first grown by
// 100 m or a tenth of its size, and upward by ten times its size.
static void check_escape(sst_runtime *runtime)
{
    const sst_scene *scene = sst_description(runtime);
    const sst_engine *engine = sst_engine_of(runtime);
    sst_bounds room = sst_engine_still_bounds(engine);
    double size = sst_largest(sst_sub(room.high, room.low));
    if (!(size >= 0)) {
        return;
    }
    room = sst_bounds_grow(room, fmax(100, size / 10));
    room.high = sst_add_scaled(room.high, sst_axis(scene->up), 10 * size);

    for (int i = 0; i < (int)scene->body_count && !runtime->halted; i++) {
        sst_vec3 at = sst_engine_pose(engine, i).position;
        if (scene->bodies[i].motion == SST_DYNAMIC &&
            !sst_bounds_hold(&room, &(sst_bounds){at, at})) {
            sst_entity_report(runtime, runtime->entities->of_body.items[i], NULL,
                              &sst_rule_body_escaped,
                              "the body left the scene at %g s, at (%.4g, %.4g, %.4g) m",
                              runtime->time, at.x, at.y, at.z);
            sst_runtime_fault(runtime, "physics-body-escaped", true);
        }
    }
}

void sst_runtime_tick(sst_runtime *runtime)
{
    if (runtime->programs->has_retired) {
        sst_programs_sweep(runtime);
    }
    sst_events_begin_tick(runtime->events);

    // Bring every output up to the present.
    sst_devices_sample(runtime);
    sst_programs_publish(runtime);

    // Work out the inputs.
    sst_devices_relax(runtime);
    sst_wires_animate(runtime);
    sst_vehicles_mix(runtime);
    sst_wires_propagate(runtime);

    // Run the programs, and hand the result to the physics.
    if (runtime->programs->has_unstarted) {
        sst_programs_start(runtime);
    }
    sst_programs_run(runtime);
    sst_devices_apply(runtime);

    if (runtime->departures.escape_ends_run) {
        check_escape(runtime);
    }
    runtime->ticks++;
}

void sst_runtime_apply_inputs(sst_runtime *runtime)
{
    if (runtime->dynamics->needs_inputs) {
        sst_devices_apply(runtime);
    }
}

void sst_runtime_step(sst_runtime *runtime, double span)
{
    sst_runtime_apply_inputs(runtime);
    sst_vehicles_step(runtime, span);
}
