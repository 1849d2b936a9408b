// Jacobians, from the spatial axis that MuJoCo has for each dof.
#include "engine/state.h"

// The next dof that moves one of two bodies but not the other, and which of the two; -1 at the end.
static int next_dof(const mjModel *model, int dofs[2], int *side)
{
    if (dofs[0] == dofs[1]) {
        return -1;
    }
    *side = dofs[1] > dofs[0];
    int dof = dofs[*side];
    dofs[*side] = model->dof_parentid[dof];
    return dof;
}

void sst_add_linear_terms(sst_engine *engine, const int bodies[2], sst_vec3 point, sst_mat3 axes)
{
    const sst_mover *movers[2] = {&engine->movers[bodies[0]], &engine->movers[bodies[1]]};
    int dofs[2] = {movers[0]->last_dof, movers[1]->last_dof};
    for (int dof, side; (dof = next_dof(engine->model, dofs, &side)) >= 0;) {
        const double *axis = engine->data->cdof + 6 * dof;
        sst_vec3 v = sst_add(sst_load_vec3(axis + 3),
                             sst_cross(sst_load_vec3(axis), sst_sub(point, movers[side]->origin)));
        sst_vec3 j = {sst_dot(v, axes.x), sst_dot(v, axes.y), sst_dot(v, axes.z)};
        SST_PUSH(&engine->system.terms, (sst_term){dof, sst_scale(j, side ? 1 : -1)});
    }
}

void sst_add_angular_terms(sst_engine *engine, const int bodies[2], sst_vec3 axis)
{
    int dofs[2] = {engine->movers[bodies[0]].last_dof, engine->movers[bodies[1]].last_dof};
    for (int dof, side; (dof = next_dof(engine->model, dofs, &side)) >= 0;) {
        double j = sst_dot(axis, sst_load_vec3(engine->data->cdof + 6 * dof));
        if (j != 0) {
            SST_PUSH(&engine->system.terms, (sst_term){dof, {side ? j : -j, 0, 0}});
        }
    }
}

void sst_add_wrench(const sst_engine *engine, int body, sst_vec3 force, sst_vec3 torque, double *to)
{
    const sst_mover *mover = &engine->movers[body];
    torque = sst_add(torque, sst_cross(sst_sub(mover->now.position, mover->origin), force));
    for (int dof = mover->last_dof; dof >= 0; dof = engine->model->dof_parentid[dof]) {
        const double *axis = engine->data->cdof + 6 * dof;
        to[dof] += sst_dot(torque, sst_load_vec3(axis)) + sst_dot(force, sst_load_vec3(axis + 3));
    }
}
