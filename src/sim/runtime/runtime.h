// Putting the parts of a runtime together, and calling them in order. sim/scene/state.h has what
// they share.
#pragma once

#include "sim/ports/device.h"

// All that a runtime is given by whoever makes it.
typedef struct {
    sst_world_options options;
    sst_departures departures;
    sst_host host;

    // Both may be NULL, and must otherwise outlive the runtime.
    sst_siblings *siblings;
    sst_interner *names;
} sst_setup;

// With the departures that the options ask for. NULL `options` means the defaults.
sst_setup sst_setup_for(const sst_world_options *options, sst_host host);

// A runtime that runs takes `physics`. Any other borrows it, and it may be NULL. Findings go to
// `findings`, or for a prim of a spawned stage to that stage's.
sst_runtime *sst_runtime_create(sst_runtime_purpose purpose, const sst_setup *setup,
                                sst_findings *findings, sst_physics *physics);
void sst_runtime_destroy(sst_runtime *runtime); // Stops the programs. Accepts NULL.

// Makes a runtime that runs as it was just after sst_runtime_create, with its first description.
// What others may hold stays where it is: its observers, its names and its list of dofs.
void sst_runtime_renew(sst_runtime *runtime);

// Makes entities of the scene's own stage.
void sst_runtime_open(sst_runtime *runtime, sst_stage *stage);

// Gives entities and devices to the items of the description that have none yet.
void sst_runtime_bind(sst_runtime *runtime);

// Does that, and then finds, compiles, checks and wires all that the entities from `first` on have.
void sst_runtime_project(sst_runtime *runtime, size_t first);

// Delivers the findings of every stage.
void sst_runtime_flush(sst_runtime *runtime);

// ---- snapshot.c ----

// Saves all that changes, or loads that of a runtime with the same description and entities.
void sst_runtime_snapshot(sst_runtime *runtime, sst_snapshot *snapshot);

// ---- tick.c ----

// Whether anything in the scene keeps time by ticks.
bool sst_runtime_ticks(const sst_runtime *runtime);

// The world sets the clock, and calls the first at each tick and the second before each step.
void sst_runtime_tick(sst_runtime *runtime);
void sst_runtime_step(sst_runtime *runtime, double span);

// Hands the physics any input that has been written since it last got them.
void sst_runtime_apply_inputs(sst_runtime *runtime);

// ---- collisions.c ----

// Tells the programs of an event of the engine.
void sst_runtime_collide(sst_runtime *runtime, const sst_event *event);

// ---- rebind.c ----

// Moves the runtime to another composition of its stage, whose physics it has already been given.
// Call sst_programs_let_go before giving it that. What is new starts at the next tick.
void sst_runtime_rebind(sst_runtime *runtime, sst_stage *stage);

// Whether the Modelica is compiled that the changed files need, and `next`, a stage that may be
// NULL. If not, that is under way on another thread.
bool sst_runtime_is_ready_for(sst_runtime *runtime, sst_stage *next);

// ---- device_table.c ----

extern const sst_device_type *const sst_device_types[]; // Ends with NULL.

// The first row of any type of device with that name; NULL where there is none.
const sst_device_port *sst_device_port_named(const char *name, size_t length);
