// What acts on bodies from outside the description.
#include "engine/state.h"

void sst_engine_push(sst_engine *engine, int body, sst_wrench world, sst_wrench own)
{
    sst_mover *it = &engine->movers[body];
    sst_quat axes = engine->assembly.masses[body].axes;
    it->push = world;
    it->own_push = (sst_wrench){sst_unrotate(axes, own.force), sst_unrotate(axes, own.torque)};
    it->pushed = sst_length(world.force) + sst_length(world.torque) + sst_length(own.force) +
                     sst_length(own.torque) >
                 0;
    it->asleep &= !it->pushed;
}

void sst_engine_load(sst_engine *engine, int body, sst_vec3 point, sst_vec3 force, sst_vec3 torque)
{
    sst_mover *it = &engine->movers[body];
    if (it->last_dof >= 0) {
        torque = sst_add(torque, sst_cross(sst_sub(point, it->now.position), force));
        it->load = (sst_wrench){sst_add(it->load.force, force), sst_add(it->load.torque, torque)};
        it->loaded = true;
        it->free_steps = 0;
        it->asleep = false;
    }
}

void sst_engine_cushion(sst_engine *engine, int body, double stiffness)
{
    engine->movers[body].cushion = stiffness;
}

void sst_add_pushes(sst_engine *engine, double *forces)
{
    for (int i = 0; i < (int)engine->scene->body_count; i++) {
        sst_mover *it = &engine->movers[i];
        if (it->loaded) {
            sst_add_wrench(engine, i, it->load.force, it->load.torque, forces);
            it->load = (sst_wrench){0};
            it->loaded = false;
        }
        if (it->pushed && it->last_dof >= 0) {
            sst_quat axes = it->now.orientation;
            sst_add_wrench(engine, i, sst_add(it->push.force, sst_rotate(axes, it->own_push.force)),
                           sst_add(it->push.torque, sst_rotate(axes, it->own_push.torque)), forces);
        }
    }
}
