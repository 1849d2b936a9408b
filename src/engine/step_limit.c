// How long a step may be: the engine's own choice, and the longest that a caller may ask for.
#include "engine/state.h"

#define LONGEST_STEP                                                                               \
    0.005 // Seconds. New forces, and those of tyres, are timed no better than that.
#define BREAKING_STEP 0.001 // Seconds, over which the load that breaks a joint is a mean.
#define DELAY_STEP 0.001    // Seconds, to within which an actuator's delay is kept.
#define LARGEST_FALL 0.01   // In one step from rest, as a share of the body's size.

double sst_round_step(double limit)
{
    static const double steps[] = {4e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4, 5e-5, 2e-5, 1e-5};
    size_t i = 0;
    while (i + 1 < SST_COUNT(steps) && steps[i] > limit) {
        i++;
    }
    return steps[i];
}

// The longest step in which no body falls from rest by much of its size: g h² / 2.
void sst_choose_step(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    double *sizes = sst_allocate(scene->body_count + 1, sizeof *sizes);
    for (size_t i = 0; i < engine->parts.count; i++) {
        const sst_engine_part *part = &engine->parts.items[i];
        sizes[part->body + 1] =
            sst_most(sizes[part->body + 1], 2 * (part->radius + part->shape.radius));
    }

    sst_step_limit limit = SST_ANY_STEP;
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion == SST_DYNAMIC && sizes[i + 1] > 0) {
            sst_limit_step(&limit,
                           sqrt(2 * LARGEST_FALL * sizes[i + 1] / sst_length(scene->gravity)),
                           scene->bodies[i].label, "the size of this body");
        }
    }
    free(sizes);

    // A longer step would hide a blow.
    if (engine->breakable.count) {
        sst_limit_step(&limit, BREAKING_STEP, scene->joints[engine->breakable.items[0]].label,
                       "this joint, which can break");
    }
    for (size_t i = 0; i < scene->actuator_count; i++) {
        const sst_actuator *actuator = &scene->actuators[i];
        if (actuator->delay > 0) {
            sst_limit_step(&limit, sst_least(DELAY_STEP, actuator->delay), actuator->label,
                           "the delay of this actuator");
        }
    }
    engine->own_limit = limit;
}

sst_step_limit sst_engine_own_limit(const sst_engine *engine)
{
    return engine->own_limit;
}

sst_step_limit sst_engine_coarse_limit(const sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    sst_step_limit limit = engine->own_limit;
    if (engine->trees.count) {
        sst_label label = scene->bodies[engine->trees.items[0].bodies.items[0]].label;
        sst_limit_step(&limit, LONGEST_STEP, label, "a body that can move");
    }
    return limit;
}
