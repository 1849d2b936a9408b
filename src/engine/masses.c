// Giving all bodies other masses, so that the engine goes on as one that was made with them would.
#include "engine/dynamics/stepper.h"

void sst_engine_scale_masses(sst_engine *engine, const double *masses, size_t count)
{
    for (int i = 0; i < (int)count; i++) {
        const sst_mass *start = &engine->start_masses[i];
        if (masses[i] != engine->assembly.masses[i].mass) {
            sst_engine_set_mass(engine, i, masses[i],
                                sst_scale(start->inertia, masses[i] / start->mass));
        }
    }
    sst_weigh_mechanisms(engine);
}

// The two of each freedom of each joint come first, and then those of the transmissions.
static double *mobility_at(const sst_engine *engine, size_t index)
{
    size_t of_joints = 2 * engine->scene->joint_count * SST_FREEDOMS;
    if (index >= of_joints) {
        return &engine->transmissions[index - of_joints].mobility;
    }
    sst_rigid_freedom *freedom =
        &engine->joints[index / 2 / SST_FREEDOMS].freedoms[index / 2 % SST_FREEDOMS];
    return index % 2 ? &freedom->spin_mobility : &freedom->mobility;
}

static size_t mobility_count(const sst_engine *engine)
{
    return 2 * engine->scene->joint_count * SST_FREEDOMS + sst_transmission_count(engine);
}

static void go_to_starting_pose(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    sst_joint_motion *joints = sst_allocate(scene->joint_count, sizeof *joints);
    sst_body_state *bodies = sst_allocate(scene->body_count, sizeof *bodies);
    for (size_t i = 0; i < scene->joint_count; i++) {
        sst_copy(joints[i].values, engine->assembly.joints[i].values, sizeof joints[i].values);
        engine->joints[i].broken = false;
    }
    for (size_t i = 0; i < scene->body_count; i++) {
        bodies[i].pose = engine->assembly.bodies[i].pose;
    }
    sst_place_bodies(engine, &(sst_engine_posture){joints, bodies, .moves = true});
    free(joints);
    free(bodies);
}

void sst_engine_weigh(sst_engine *engine, sst_mobilities *mobilities)
{
    sst_saved present = {0};
    sst_snapshot snapshot = sst_saving(&present);
    sst_engine_snapshot(engine, &snapshot, engine->scene);

    go_to_starting_pose(engine);
    for (size_t i = 0; i < engine->islands.count; i++) {
        sst_island_start(&engine->steppers[0], &engine->islands.items[i]);
    }
    mobilities->count = 0;
    for (size_t i = 0; i < mobility_count(engine); i++) {
        SST_PUSH(mobilities, *mobility_at(engine, i));
    }

    snapshot = sst_loading(&present);
    sst_engine_snapshot(engine, &snapshot, engine->scene);
    sst_saved_free(&present);
}

bool sst_engine_set_mobilities(sst_engine *engine, const sst_mobilities *mobilities)
{
    if (mobilities->count != mobility_count(engine)) {
        return false;
    }
    for (size_t i = 0; i < mobilities->count; i++) {
        *mobility_at(engine, i) = mobilities->items[i];
    }
    return true;
}
