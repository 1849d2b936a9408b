#include "sim/scene/dynamics.h"

#include <stdio.h>

static void use(sst_dynamics *dynamics, sst_physics *physics, sst_engine *engine)
{
    dynamics->physics = physics;
    dynamics->engine = engine;
    dynamics->revision++;

    sst_engine_summary summary = sst_engine_summarise(engine);
    (void)snprintf(
        dynamics->method, sizeof dynamics->method,
        "implicit Newton solver, %zu degrees of freedom; joints: %zu in trees, %zu as constraints",
        summary.dofs, summary.tree_joints, summary.row_joints);
}

// Destroys the engine, and its description unless that is the first.
static void release_present(sst_dynamics *dynamics)
{
    sst_engine_destroy(dynamics->engine);
    if (dynamics->physics != dynamics->first_physics) {
        sst_physics_destroy(dynamics->physics);
    }
}

bool sst_dynamics_start(sst_runtime *runtime, double step)
{
    sst_dynamics *dynamics = runtime->dynamics;
    SST_ASSERT(!dynamics->engine);
    sst_engine *engine = sst_engine_create(dynamics->physics, runtime->time, step);
    if (engine) {
        use(dynamics, dynamics->physics, engine);
    }
    return engine != NULL;
}

static bool rebuild(sst_runtime *runtime, sst_physics_edit *edit, void *user)
{
    sst_dynamics *dynamics = runtime->dynamics;
    sst_physics *physics = sst_engine_describe(dynamics->engine);
    edit(physics, user);

    // The new pair is made beside the old one, which stays if that fails.
    double step = sst_engine_summarise(dynamics->engine).step;
    sst_engine *engine = sst_engine_create(physics, runtime->time, step);
    if (!engine) {
        sst_physics_destroy(physics);
        return false;
    }

    sst_engine_inherit(engine, dynamics->engine);
    release_present(dynamics);
    use(dynamics, physics, engine);
    dynamics->needs_inputs = true;
    return true;
}

bool sst_dynamics_rebuild(sst_runtime *runtime, sst_physics_edit *edit, void *user)
{
    sst_runtime_lock(runtime);
    bool done = rebuild(runtime, edit, user);
    sst_runtime_unlock(runtime);
    return done;
}

void sst_dynamics_return_to(sst_runtime *runtime, const sst_physics *earlier)
{
    sst_dynamics *dynamics = runtime->dynamics;
    sst_physics *physics = dynamics->first_physics;
    if (dynamics->physics == (earlier ? earlier : physics)) {
        return;
    }

    // A copy reports to this runtime, whichever the earlier one was made in.
    if (earlier) {
        physics = sst_physics_copy_of(&earlier->scene, dynamics->first_physics);
        sst_physics_share_cooking(physics, dynamics->first_physics);
    }
    sst_findings_flush(runtime->findings);
    sst_engine *engine = sst_engine_create(physics, 0, sst_engine_summarise(dynamics->engine).step);
    sst_findings_drop(runtime->findings, SST_WARNING);
    SST_ASSERT(engine);

    sst_engine_set_threads(engine, sst_engine_summarise(dynamics->engine).threads);
    release_present(dynamics);
    use(dynamics, physics, engine);
}

typedef struct {
    const sst_physics *physics;
    sst_pose pose;
    double time;
} addition;

static void append(sst_physics *physics, void *user)
{
    const addition *added = user;
    sst_physics_join(physics, added->physics, added->pose, added->time);
}

bool sst_dynamics_append(sst_runtime *runtime, const sst_physics *physics, sst_pose pose)
{
    return sst_dynamics_rebuild(runtime, append, &(addition){physics, pose, runtime->time});
}

void sst_dynamics_replace(sst_dynamics *dynamics, sst_physics *physics, sst_engine *engine)
{
    sst_dynamics_free(dynamics);
    dynamics->first_physics = physics;
    use(dynamics, physics, engine);
    dynamics->needs_inputs = true;
}

void sst_dynamics_free(sst_dynamics *dynamics)
{
    release_present(dynamics);
    sst_physics_destroy(dynamics->first_physics);
}
