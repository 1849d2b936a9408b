// The physics of a running scene: a description, which never changes, and the engine that holds
// all that does. To add, remove or move a body, a new pair takes over from the present state.
#pragma once

#include "engine/engine.h"
#include "sim/scene/state.h"

// A runtime that runs owns the descriptions and the engine. One that checks borrows a description.
typedef struct sst_dynamics {
    sst_physics *physics;       // NULL where programs are checked alone.
    sst_physics *first_physics; // It is kept, since it may own the findings.
    sst_engine *engine;         // NULL unless the runtime runs.
    uint64_t revision;          // Goes up with each new engine.
    bool needs_inputs;          // The devices' inputs have changed, or the engine is a new one.
    char method[160];           // One line about the solver, for people.
} sst_dynamics;

static inline const sst_scene *sst_description(const sst_runtime *runtime)
{
    return &runtime->dynamics->physics->scene;
}

// The description that the run began with. It lasts until the scene is edited.
static inline const sst_scene *sst_first_description(const sst_runtime *runtime)
{
    return &runtime->dynamics->first_physics->scene;
}

static inline sst_engine *sst_engine_of(const sst_runtime *runtime)
{
    return runtime->dynamics->engine;
}

// The way that a prim faces, in its own axes: -z where y is up, and x where z is.
static inline sst_vec3 sst_forward(int up)
{
    return up == 1 ? (sst_vec3){0, 0, -1} : sst_axis(0);
}

// Makes the first engine. `step` 0 chooses one. False after an error has been reported.
bool sst_dynamics_start(sst_runtime *runtime, double step);

// Changes a new description, whose start is the present state, before it gets its engine.
typedef void sst_physics_edit(sst_physics *physics, void *user);

// Goes on with an edited description. Items keep their indices. False leaves all as it was.
bool sst_dynamics_rebuild(sst_runtime *runtime, sst_physics_edit *edit, void *user);

// The same to add a description, moved by `pose`. Its items get no entities yet.
bool sst_dynamics_append(sst_runtime *runtime, const sst_physics *physics, sst_pose pose);

// Goes back to a description that an engine has run, with a new engine unless that is the present
// one. NULL means the first. A state is to be loaded next.
void sst_dynamics_return_to(sst_runtime *runtime, const sst_physics *earlier);

// Takes a description that was read anew, and its engine, in place of all earlier ones.
void sst_dynamics_replace(sst_dynamics *dynamics, sst_physics *physics, sst_engine *engine);

void sst_dynamics_free(sst_dynamics *dynamics);
