#include "sim/runtime/runtime.h"

#include "sim/devices/targets.h"
#include "sim/ports/wires.h"
#include "sim/programs/command.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/programs/modelica/network.h"
#include "sim/rules.h"
#include "sim/scene/files.h"
#include "sim/vehicles/idle_parts.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/schemas/schema.h"

sst_world_options sst_world_defaults(void)
{
    return (sst_world_options){.tick_rate = 60};
}

sst_setup sst_setup_for(const sst_world_options *options, sst_host host)
{
    sst_setup setup = {.options = options ? *options : sst_world_defaults(), .host = host};
    setup.departures = sst_departures_of_world(&setup.options);
    return setup;
}

static void make_parts(sst_runtime *runtime, sst_runtime_purpose purpose, const sst_setup *setup,
                       sst_findings *findings, sst_physics *physics)
{
    *runtime = (sst_runtime){.purpose = purpose,
                             .options = setup->options,
                             .departures = setup->departures,
                             .host = setup->host,
                             .tick = 1 / setup->options.tick_rate,
                             .findings = findings,
                             .siblings = setup->siblings,
                             .names = setup->names ? setup->names : sst_interner_create(),
                             .owns_names = !setup->names};

    sst_arena *arena = &runtime->arena;
    runtime->dynamics = SST_NEW(arena, sst_dynamics, 1);
    runtime->dofs = SST_NEW(arena, sst_dof_table, 1);
    runtime->entities = SST_NEW(arena, sst_entity_tree, 1);
    runtime->events = SST_NEW(arena, sst_event_bus, 1);
    runtime->files = SST_NEW(arena, sst_scene_files, 1);
    runtime->ports = SST_NEW(arena, sst_port_table, 1);
    runtime->wires = sst_wires_create();
    runtime->devices = sst_devices_create(sst_device_types);
    runtime->targets = SST_NEW(arena, sst_target_set, 1);
    runtime->vehicles = SST_NEW(arena, sst_vehicle_set, 1);
    runtime->programs = SST_NEW(arena, sst_program_set, 1);
    runtime->commands = SST_NEW(arena, sst_command_state, 1);

    runtime->dynamics->physics = runtime->dynamics->first_physics = physics;
    sst_entity_add(runtime, NULL, "/");
}

sst_runtime *sst_runtime_create(sst_runtime_purpose purpose, const sst_setup *setup,
                                sst_findings *findings, sst_physics *physics)
{
    sst_runtime *runtime = sst_allocate(1, sizeof *runtime);
    make_parts(runtime, purpose, setup, findings, physics);
    if (setup->host.observe) {
        sst_events_observe(runtime->events, (sst_observer){setup->host.observe, setup->host.user});
    }
    return runtime;
}

static void free_parts(sst_runtime *runtime)
{
    // Stop hooks may use any part.
    sst_drafts_discard(runtime);
    sst_programs_stop(runtime);
    sst_runtime_flush(runtime);

    json_decref(runtime->commands->lint_report);
    sst_programs_free(runtime->programs);
    sst_vehicles_clear(runtime->vehicles);
    free(runtime->targets->by_dof.items);
    sst_dofs_free(runtime->dofs);
    sst_devices_destroy(runtime->devices);
    sst_wires_destroy(runtime->wires);
    sst_map_free(&runtime->ports->by_name);
    sst_scene_files_free(runtime->files);
    sst_events_free(runtime->events);
    sst_entities_free(runtime->entities);
    if (runtime->purpose == SST_TO_RUN) {
        sst_dynamics_free(runtime->dynamics);
    }

    sst_map_free(&runtime->reported);
    if (runtime->owns_names) {
        sst_interner_destroy(runtime->names);
    }
    sst_arena_free(&runtime->arena);
}

void sst_runtime_destroy(sst_runtime *runtime)
{
    if (runtime) {
        free_parts(runtime);
        free(runtime);
    }
}

void sst_runtime_renew(sst_runtime *runtime)
{
    sst_runtime old = *runtime;
    sst_setup setup = {old.options, old.departures, old.host, old.siblings, old.names};
    sst_physics *physics = sst_physics_share(old.dynamics->first_physics);
    sst_observers observers = old.events->observers;
    sst_dof_table dofs = *old.dofs;

    // What the programs do as they stop belongs to no run, so nobody hears of it.
    runtime->options.print = NULL;
    runtime->events->observers = (sst_observers){0};
    runtime->owns_names = false;
    *runtime->dofs = (sst_dof_table){0};
    free_parts(runtime);

    make_parts(runtime, SST_TO_RUN, &setup, physics->findings, physics);
    runtime->events->observers = observers;
    runtime->owns_names = old.owns_names;
    runtime->dynamics->revision = dofs.revision;
    *runtime->dofs = dofs;
}

void sst_runtime_open(sst_runtime *runtime, sst_stage *stage)
{
    sst_runtime_place(runtime, stage->assets);
    sst_mount own = {.stage = stage, .units = sst_stage_units(stage), .pose = SST_NO_MOVE};
    sst_entities_mount(runtime, own, stage->root, "/");
}

void sst_runtime_bind(sst_runtime *runtime)
{
    sst_entities_bind(runtime);
    sst_devices_attach(runtime);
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
    sst_runtime_bind(runtime);

    sst_entity_tree *entities = runtime->entities;
    for (size_t i = first; i < entities->all.count; i++) {
        sst_entity *entity = entities->all.items[i];
        if (!entity->prim) {
            continue;
        }
        if (!sst_is_checking(runtime)) {
            report_lacks(runtime, entity);
        }
        if (!entities->sun && sst_equal(entity->prim->type_name, "DistantLight")) {
            entities->sun = entity;
        }
    }

    // Wires come after all that has ports. A vehicle's wires then tell which of its wheels steer.
    sst_vehicles_read(runtime, first);
    sst_idle_parts_audit(runtime, first);
    sst_programs_discover(runtime, first);
    sst_acausal_audit(runtime, first);
    sst_wires_compile(runtime, first);
    sst_vehicles_measure(runtime);
}

void sst_runtime_flush(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->entities->mounts.count; i++) {
        if (runtime->entities->mounts.items[i]->owned) {
            sst_findings_flush(&runtime->entities->mounts.items[i]->stage->context->findings);
        }
    }
    if (!sst_is_checking(runtime)) {
        sst_findings_flush(runtime->findings);
    }
}
