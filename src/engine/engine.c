// Making an engine.
#include "engine/dynamics/stepper.h"
#include "engine/rules.h"

static bool is_acceptable(const sst_mass *mass)
{
    return mass->mass >= SST_LEAST_MASS && mass->mass <= SST_GREATEST_MASS &&
           sst_smallest(mass->inertia) > 0 && sst_finite(mass->inertia);
}

// A body needs a mass of its own only where it has a degree of freedom that moves nothing else.
static bool check_masses(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    bool *carries = sst_allocate(scene->body_count + 1, sizeof *carries);
    bool is_sound = true;
    for (size_t i = scene->body_count; is_sound && i-- > 0;) {
        int index = engine->assembly.order[i];
        const sst_rigid_body *body = &engine->bodies[index];
        const sst_mass *mass = &engine->assembly.masses[index];
        carries[index + 1] |= is_acceptable(mass);
        carries[body->parent + 1] |= carries[index + 1];
        if ((body->dof_count && !carries[index + 1]) ||
            (body->last_dof >= 0 && mass->mass > SST_GREATEST_MASS)) {
            sst_physics_report(engine->physics, scene->bodies[index].label, &sst_rule_engine_failed,
                               "a body that moves must weigh from %g to %g kg and have an inertia, "
                               "but this one weighs %.3g kg",
                               SST_LEAST_MASS, SST_GREATEST_MASS, mass->mass);
            is_sound = false;
        }
    }
    free(carries);
    return is_sound;
}

sst_engine *sst_engine_create(sst_physics *physics, double time, double step)
{
    sst_engine *engine = sst_allocate(1, sizeof *engine);
    engine->physics = physics;
    engine->scene = &physics->scene;
    engine->time = time;
    engine->contacts = SST_NEW(&engine->arena, sst_contact_listing, 1);
    engine->assembly = sst_assemble_by_dofs(physics, &engine->arena);
    engine->start_masses = sst_arena_copy(&engine->arena, engine->assembly.masses,
                                          engine->scene->body_count * sizeof(sst_mass));
    physics->engines++;
    sst_engine_set_threads(engine, 1);

    sst_build_trees(engine);
    if (!check_masses(engine) || !sst_build_parts(engine)) {
        sst_engine_destroy(engine);
        return NULL;
    }
    sst_choose_step(engine);
    sst_engine_set_step(engine, step > 0 ? step : sst_round_step(engine->own_limit.step));

    // There are no pairs yet, so only joints make these islands.
    sst_islands_add(engine, &engine->awake);
    for (size_t i = 0; i < engine->islands.count; i++) {
        sst_island_start(&engine->steppers[0], &engine->islands.items[i]);
    }
    sst_broad_phase_start(engine);
    return engine;
}

static void dismiss_threads(sst_engine *engine)
{
    sst_team_destroy(engine->team);
    engine->team = NULL;
    for (unsigned i = 0; i < engine->threads; i++) {
        sst_stepper_free(&engine->steppers[i]);
    }
    free(engine->steppers);
}

void sst_engine_set_threads(sst_engine *engine, unsigned threads)
{
    sst_stepper *steppers = sst_allocate(sst_thread_count(threads), sizeof *steppers);
    dismiss_threads(engine);
    engine->threads = sst_thread_count(threads);
    engine->steppers = steppers;
    for (unsigned i = 0; i < engine->threads; i++) {
        steppers[i].engine = engine;
    }
}

void sst_engine_destroy(sst_engine *engine)
{
    if (!engine) {
        return;
    }

    dismiss_threads(engine);
    sst_force_cache_free(engine->contacts->forces);
    for (size_t i = 0; i < engine->trees.count; i++) {
        const sst_rigid_tree *tree = sst_tree_at(engine, i);
        free(tree->bodies.items);
        free(tree->parts.items);
        free(tree->joints.items);
        free(tree->transmissions.items);
    }
    for (size_t i = 0; i < engine->parts.count; i++) {
        free(engine->parts.items[i].pairs.items);
    }
    void *arrays[] = {
        engine->trees.items,         engine->parts.items,     engine->kinematic.items,
        engine->awake.items,         engine->breakable.items, engine->islands.items,
        engine->island_trees.items,  engine->touching.items,  engine->touched.items,
        engine->contacts->all.items, engine->delayed.items,   engine->frictions.items};
    for (size_t i = 0; i < SST_COUNT(arrays); i++) {
        free(arrays[i]);
    }

    sst_broad_phase_free(&engine->broad_phase);
    engine->physics->engines--;
    sst_arena_free(&engine->arena);
    free(engine);
}

void sst_engine_set_step(sst_engine *engine, double step)
{
    engine->step = step;
    engine->fall = sst_length(engine->scene->gravity) * step * step;
}
