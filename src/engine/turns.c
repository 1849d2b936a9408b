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

void sst_engine_swap_workspace(sst_engine *engine, sst_workspace **workspace)
{
    if (engine->threads == 1) {
        sst_stepper *own = engine->steppers;
        engine->steppers = *workspace;
        engine->steppers->engine = engine;
        *workspace = own;
    }
}

static void prefetch(const void *start, size_t size)
{
    for (size_t i = 0; i < size; i += CACHE_LINE) {
        __builtin_prefetch((const char *)start + i, 1, 2);
    }
}

void sst_engine_prefetch(const sst_engine *engine)
{
    prefetch(engine->trees.items, engine->trees.count * sizeof *engine->trees.items);
    prefetch(engine->assembly.masses, engine->scene->body_count * sizeof(sst_mass));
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
    for (size_t i = 0; i < engine->parts.count; i++) {
        const sst_indices *pairs = &engine->parts.items[i].pairs;
        prefetch(pairs->items, pairs->count * sizeof *pairs->items);
    }
    for (size_t i = 0; i < broad->pairs.count; i++) {
        const sst_contact_points *points = &broad->pairs.items[i].points;
        prefetch(points->items, points->count * sizeof *points->items);
    }
}

void sst_engine_find_velocities(const sst_engine *engine)
{
    for (size_t i = 0; i < engine->awake.count; i++) {
        sst_know_velocity(engine, (int)engine->awake.items[i]);
    }
}
