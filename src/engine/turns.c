// For many engines that take turns on one thread. Nothing here changes a result.
#include <stddef.h>

#include "engine/dynamics/stepper.h"

enum { CACHE_LINE = 64 };

sst_workspace *sst_workspace_create(void)
{
    return sst_allocate(1, sizeof(sst_workspace));
}

void sst_workspace_destroy(sst_workspace *workspace)
{
    if (workspace) {
        sst_stepper_free(workspace);
        free(workspace);
    }
}

void sst_engine_swap_workspace(sst_engine *engine, sst_workspace *workspace)
{
    sst_stepper own = engine->steppers[0];
    engine->steppers[0] = *workspace;
    engine->steppers[0].engine = engine;
    *workspace = own;
}

static void prefetch(const void *start, size_t size)
{
    for (size_t i = 0; i < size; i += CACHE_LINE) {
        __builtin_prefetch((const char *)start + i, 1, 2);
    }
}

void sst_engine_prefetch(const sst_engine *engine)
{
    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        prefetch(&engine->joints[i], offsetof(sst_rigid_joint, freedoms));
    }
    prefetch(engine->bodies, engine->scene->body_count * sizeof *engine->bodies);
    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        const sst_rigid_joint *joint = &engine->joints[i];
        if (joint->dof >= 0) {
            prefetch(&joint->freedoms[joint->freedom], sizeof *joint->freedoms);
        }
    }

    const sst_broad_phase *broad = &engine->broad_phase;
    prefetch(engine->dofs, engine->dof_count * sizeof *engine->dofs);
    prefetch(engine->parts.items, engine->parts.count * sizeof *engine->parts.items);
    prefetch(broad->pairs.items, broad->pairs.count * sizeof *broad->pairs.items);
}

void sst_engine_find_velocities(const sst_engine *engine)
{
    for (size_t i = 0; i < engine->awake.count; i++) {
        sst_know_velocity(engine, (int)engine->awake.items[i]);
    }
}
