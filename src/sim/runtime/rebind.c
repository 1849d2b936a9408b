// Moving a runtime to another composition of its stage. Entities keep their ids. Programs, ports
// and devices keep their state wherever the two compositions agree.
#include "sim/ports/wires.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/runtime/runtime.h"
#include "sim/scene/files.h"
#include "sim/vehicles/vehicle.h"

// What was so before the move.
typedef struct {
    SST_VECTOR(sst_entity) entities;
    sst_saved_ports ports;
    sst_device_set *devices;
} snapshot;

// Takes away all that was read from the old stage, but for the programs that go on.
static snapshot take_apart(sst_runtime *runtime)
{
    snapshot before = {.devices = runtime->devices};
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        SST_PUSH(&before.entities, *entity);
        entity->first_device = NULL;
        entity->member &= entity->program != NULL;
    }

    sst_ports_unbind(runtime, &before.ports);
    sst_vehicles_clear(runtime->vehicles);
    sst_wires_destroy(runtime->wires);
    runtime->wires = sst_wires_create();
    runtime->devices = sst_devices_create(sst_device_types);
    return before;
}

// A command or a suspension may have moved an entity from where it is authored. It stays there,
// unless the edit has moved it too.
static void restore_place(const sst_runtime *runtime, sst_entity *entity, const sst_entity *old)
{
    bool comparable = old->placed && !old->animated && old->prim && entity->prim &&
                      old->carrier == entity->carrier &&
                      sst_is_running_gear(old) == sst_is_running_gear(entity);
    if (!comparable) {
        return;
    }

    sst_entity_local(runtime, entity);
    if (!entity->animated &&
        sst_same_pose(sst_entity_authored(runtime, old), sst_entity_authored(runtime, entity))) {
        entity->local = old->local;
    }
}

static void restore(sst_runtime *runtime, snapshot *before)
{
    sst_ports_restore(runtime, &before->ports);
    for (size_t i = 0; i < before->entities.count; i++) {
        restore_place(runtime, runtime->entities->all.items[i], &before->entities.items[i]);
    }
    sst_devices_inherit(before->devices);

    free(before->entities.items);
    free(before->ports.items);
    sst_devices_destroy(before->devices);
}

void sst_runtime_rebind(sst_runtime *runtime, sst_stage *stage)
{
    const sst_stage *from = runtime->entities->mounts.items[0]->stage;
    snapshot before = take_apart(runtime);

    // The edit may be the cure for a fault.
    runtime->findings = &stage->context->findings;
    runtime->fault = NULL;
    runtime->halted = false;

    sst_runtime_follow(runtime, stage->assets);
    sst_entities_remount(runtime, stage);
    sst_programs_move(runtime, from, stage);
    sst_runtime_bind(runtime);
    sst_ports_rebind(runtime);
    sst_runtime_project(runtime, 1);

    // A program ends where a network has taken its prim in.
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->prim && program->entity->program != program) {
            sst_program_retire(program);
        }
    }
    restore(runtime, &before);
}

// ---- Rehearsing a move, to learn which models it needs ----

static void rehearse_stage(const sst_runtime *runtime, sst_stage *stage)
{
    sst_host host =
        sst_host_guarded((sst_host){.commands = runtime->host.commands}, &stage->options);
    sst_setup setup = {runtime->options, runtime->departures, .host = host};
    sst_runtime *trial = sst_runtime_create(SST_TO_CHECK, &setup, runtime->findings, NULL);
    trial->programs->rehearsing = true;
    trial->programs->drafts = runtime->programs->drafts;

    sst_runtime_open(trial, stage);
    sst_programs_discover(trial, 1);

    trial->programs->drafts = NULL; // They were only borrowed.
    sst_runtime_destroy(trial);
}

static void rehearse(sst_runtime *runtime, sst_stage *next)
{
    sst_findings *findings = runtime->findings;
    sst_findings unheard;
    sst_findings_init(&unheard, (sst_sink){0});
    runtime->findings = &unheard;
    runtime->programs->rehearsing = true;

    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program_destroy(sst_program_remake(runtime->programs->all.items[i]));
    }
    if (next) {
        rehearse_stage(runtime, next);
    }

    runtime->programs->rehearsing = false;
    runtime->findings = findings;
    sst_findings_free(&unheard);
}

bool sst_runtime_is_ready_for(sst_runtime *runtime, sst_stage *next)
{
    return sst_drafts_are_ready(runtime, rehearse, next);
}
