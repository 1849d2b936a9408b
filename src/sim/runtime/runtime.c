// Making a runtime, and the order of a tick.
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/programs/modelica/network.h"
#include "sim/rules.h"
#include "sim/vehicles/idle_parts.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/schemas/schema.h"

const char sst_person[] = "person";

sst_runtime *sst_runtime_create(const sst_world_options *options, sst_findings *findings,
                                sst_physics *physics)
{
    sst_runtime *runtime = sst_allocate(1, sizeof *runtime);
    *runtime = (sst_runtime){.options = *options,
                             .findings = findings,
                             .names = sst_interner_create(),
                             .physics = physics,
                             .tick = 1 / options->tick_rate,
                             .touches.time = NAN};
    sst_entity_add(runtime, NULL, "/");
    return runtime;
}

void sst_runtime_place(sst_runtime *runtime, sst_assets *assets)
{
    runtime->library = sst_assets_library(assets, &runtime->arena);
    runtime->spare_library = assets->library ? NULL : sst_built_in_library(&runtime->arena);
    runtime->scene_file = assets->root->path;
    runtime->home = sst_runtime_name(runtime, assets->scene);
}

void sst_runtime_open(sst_runtime *runtime, sst_stage *stage)
{
    sst_runtime_place(runtime, stage->assets);
    runtime->allows = stage->options.allows;
    runtime->guard = stage->options.guard;
    sst_entities_mount(
        runtime, (sst_mount){.stage = stage, .units = sst_stage_units(stage), .pose = SST_NO_MOVE},
        stage->root, "/");
}

void sst_runtime_destroy(sst_runtime *runtime)
{
    if (!runtime) {
        return;
    }

    sst_drafts_discard(runtime);
    sst_programs_stop(runtime);
    sst_runtime_flush(runtime);
    for (size_t i = 0; i < runtime->programs.count; i++) {
        sst_program_destroy(runtime->programs.items[i]);
    }

    for (const sst_backend *const *it = sst_backends; *it; it++) {
        void *shared = *sst_runtime_shared(runtime, *it);
        if (shared && (*it)->release_shared) {
            (*it)->release_shared(shared);
        }
    }

    free((void *)runtime->named_programs.items);
    for (size_t i = 0; i < runtime->mounts.count; i++) {
        sst_physics_destroy(runtime->mounts.items[i]->physics);
        sst_stage_close(runtime->mounts.items[i]->owned ? runtime->mounts.items[i]->stage : NULL);
    }

    sst_vehicles_free(runtime);
    json_decref(runtime->lint);
    sst_signals *signals[] = {&runtime->heard, &runtime->pending, &runtime->log};
    for (size_t i = 0; i < SST_COUNT(signals); i++) {
        sst_signals_clear(signals[i]);
        free(signals[i]->items);
    }

    void *arrays[] = {
        runtime->mounts.items,         runtime->entities.items, runtime->of_body.items,
        runtime->of_collider.items,    runtime->of_joint.items, runtime->wires.items,
        runtime->sources.items,        runtime->driven.items,   runtime->animated.items,
        runtime->sampled.items,        runtime->pushed.items,   runtime->dangling.items,
        runtime->touches.forces.items, runtime->programs.items, runtime->files.items};
    for (size_t i = 0; i < SST_COUNT(arrays); i++) {
        free(arrays[i]);
    }

    sst_map *maps[] = {&runtime->by_path,       &runtime->by_prim, &runtime->ports,
                       &runtime->files_by_path, &runtime->shared,  &runtime->noted};
    for (size_t i = 0; i < SST_COUNT(maps); i++) {
        sst_map_free(maps[i]);
    }
    sst_interner_destroy(runtime->names);
    sst_arena_free(&runtime->arena);
    free(runtime);
}

// The parts of LunCoSim that a scene may count on, and that nothing here simulates.
static void report_lacks(const sst_runtime *runtime, const sst_entity *entity)
{
    static const char *const lacks[][2] = {{"LunCoCelestialBodyAPI", "orbits"},
                                           {"LunCoEpochAPI", "the sky at a date"},
                                           {"LunCoMissionTrajectoryAPI", "mission trajectories"},
                                           {"LunCoLinkAPI", "radio links"},
                                           {"LunCoWifiAPI", "radio networks"},
                                           {"LunCoOccluderAPI", "radio shadows"}};
    for (size_t i = 0; i < SST_COUNT(lacks); i++) {
        if (sst_prim_has_api(entity->prim, lacks[i][0])) {
            sst_entity_report(runtime, entity, NULL, &sst_rule_program_unsupported,
                              "not simulated: %s (%s)", lacks[i][1], lacks[i][0]);
        }
    }
}

void sst_runtime_project(sst_runtime *runtime, size_t first)
{
    sst_entities_bind(runtime);
    for (size_t i = first; i < runtime->entities.count; i++) {
        sst_entity *it = runtime->entities.items[i];
        if (it->roles & (SST_OF_RAY | SST_OF_THRUSTER | SST_OF_TORQUER)) {
            sst_device_of(runtime, it);
        }
        if (it->prim && !runtime->checking) {
            report_lacks(runtime, it);
        }
        if (!runtime->lamp && it->prim && sst_equal(it->prim->type_name, "DistantLight")) {
            runtime->lamp = it;
        }
    }

    sst_vehicles_read(runtime, first);
    sst_idle_parts_audit(runtime, first);
    sst_programs_discover(runtime, first);
    sst_acausal_audit(runtime, first);
    sst_wires_compile(runtime, first);
    sst_vehicles_measure(runtime);
}

bool sst_runtime_ticks(const sst_runtime *runtime)
{
    return runtime->programs.count || runtime->wires.count || runtime->vehicles.count ||
           runtime->driven.count;
}

static void animate(sst_runtime *runtime)
{
    sst_text property = {0};
    for (size_t i = 0; i < runtime->animated.count; i++) {
        sst_port *port = runtime->animated.items[i];
        const sst_entity *entity = port->entity;
        property.count = 0;
        sst_text_format(&property, "inputs:%s", port->name);
        port->authored = sst_prim_real(entity->prim, sst_text_string(&property),
                                       sst_entity_time(runtime, entity), port->authored);
        if (!sst_port_is_held(runtime, port)) {
            sst_port_store(runtime, port, port->authored);
        }
    }
    free(property.items);
}

void sst_runtime_tick(sst_runtime *runtime)
{
    if (runtime->littered) {
        sst_programs_sweep(runtime);
    }

    sst_signals_clear(&runtime->heard);
    sst_signals emptied = runtime->heard;
    runtime->heard = runtime->pending;
    runtime->pending = emptied;

    sst_sensors_sample(runtime);
    sst_programs_publish(runtime);
    sst_actuators_relax(runtime);
    animate(runtime);
    sst_vehicles_mix(runtime);
    sst_wires_propagate(runtime);
    if (runtime->waiting) {
        sst_programs_start(runtime);
    }

    sst_programs_run(runtime);
    sst_actuators_apply(runtime);
    if (runtime->options.lunco) {
        sst_check_escape(runtime);
    }
    runtime->ticks++;
}

void sst_runtime_step(sst_runtime *runtime, double span)
{
    if (runtime->written) {
        sst_actuators_apply(runtime);
    }
    sst_vehicles_step(runtime, span);
}

void sst_runtime_flush(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->mounts.count; i++) {
        if (runtime->mounts.items[i]->owned) {
            sst_findings_flush(&runtime->mounts.items[i]->stage->context->findings);
        }
    }
    if (!runtime->checking) {
        sst_findings_flush(runtime->findings);
    }
}

void sst_runtime_fault(sst_runtime *runtime, const char *kind, bool halts)
{
    runtime->fault = runtime->fault && (runtime->halted || !halts) ? runtime->fault : kind;
    runtime->halted |= halts;
}

void sst_runtime_print(sst_runtime *runtime, const char *path, const char *text)
{
    if (runtime->options.print) {
        sst_arena arena = {0};
        for (const char *line = text; line;) {
            const char *end = strchr(line, '\n');
            runtime->options.print(
                runtime->options.user, runtime->time, path ? path : "/",
                sst_printable(&arena, line, end ? (size_t)(end - line) : strlen(line)));
            line = end ? end + 1 : NULL;
        }
        sst_arena_free(&arena);
    }
}
