// When the forces of the last step acted.
#include "engine/forces/cache.h"

const sst_rigid_tree *sst_stepped_tree(const sst_engine *engine, int body)
{
    int index = sst_dynamic_tree(engine, body);
    if (index == SST_NONE) {
        return NULL;
    }

    // A tree that was placed owes nothing. One that an earlier engine has handed over is asleep.
    const sst_rigid_tree *tree = sst_tree_at(engine, (size_t)index);
    return tree->kick > 0 && (tree->now.owed > 0 || tree->asleep) ? tree : NULL;
}

double sst_engine_measure_factor(const sst_engine *engine, int body, sst_force_measure measure)
{
    const sst_rigid_tree *tree = sst_stepped_tree(engine, body);
    if (!engine->steps || (!tree && sst_dynamic_tree(engine, body) != SST_NONE)) {
        return 0;
    }
    if (measure == SST_MEAN_FORCE) {
        return 1;
    }

    double beyond = tree && tree->now.owed > 0 ? engine->step / 2 - tree->now.owed : 0;
    if (measure == SST_IMPULSE_BEYOND) {
        return beyond;
    }

    // The forces of a body that sleeps go on as they were.
    if (!tree || tree->stepped != engine->steps) {
        return engine->last_span - beyond;
    }

    // Nothing is left over for a first step, so its forces stand for the whole of it.
    return tree->saved.owed > 0 ? tree->kick - beyond : tree->span;
}

sst_pose sst_pose_before(const sst_rigid_placement *placement, double time)
{
    sst_quat turn = sst_quat_from_turn(sst_scale(placement->mean.spin, -time));
    return (sst_pose){sst_add_scaled(placement->pose.position, placement->mean.velocity, -time),
                      sst_quat_mul(turn, placement->pose.orientation)};
}

// Each impulse acts at the start of its substep. With equal substeps of length h, their mean time
// is h / 2 before the middle of the step.
sst_pose sst_pose_under_load(const sst_engine *engine, int body)
{
    const sst_rigid_body *it = &engine->bodies[body];
    if (it->kinematic) {
        return it->saved.placement.pose;
    }

    const sst_rigid_tree *tree = sst_stepped_tree(engine, body);
    if (!tree) {
        return it->now.placement.pose;
    }
    double share = 0.5 - tree->now.owed / tree->span;
    return sst_pose_blend(it->saved.placement.pose, it->now.placement.pose, share);
}
