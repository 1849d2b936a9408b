// One step: forces, rows, the solve, and leapfrog integration.
#include "engine/state.h"

#define WAKING_SPEED 1e-4

static sst_pose body_pose(const mjData *data, int id)
{
    const double *q = data->xquat + 4 * id;
    return (sst_pose){sst_load_vec3(data->xpos + 3 * id), {q[0], q[1], q[2], q[3]}};
}

static sst_pose kinematic_pose(const sst_engine *engine, size_t body, double time)
{
    return sst_pose_mul(sst_engine_path_at(engine, (int)body, time),
                        sst_inertial_frame(&engine->assembly.masses[body]));
}

void sst_update_movers(sst_engine *engine)
{
    const mjModel *model = engine->model;
    mjData *data = engine->data;
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        if (engine->movers[i].kinematic) {
            int mocap = model->body_mocapid[engine->movers[i].id];
            sst_store_pose(data->mocap_pos + 3 * mocap, data->mocap_quat + 4 * mocap,
                           kinematic_pose(engine, i, engine->time));
        }
    }
    mj_kinematics(model, data);
    mj_comPos(model, data);
    mj_comVel(model, data);
    mj_makeM(model, data);
    for (sst_mover *it = engine->movers; it < engine->movers + engine->scene->body_count; it++) {
        it->next = it->now = it->id ? body_pose(data, it->id) : it->now;
        if (it->last_dof >= 0) {
            const double *twist = data->cvel + 6 * it->id;
            it->origin = sst_load_vec3(data->subtree_com + 3 * model->body_rootid[it->id]);
            it->spin = sst_load_vec3(twist);
            it->velocity = sst_add(sst_load_vec3(twist + 3),
                                   sst_cross(it->spin, sst_sub(it->now.position, it->origin)));
        }
    }
}

static void look_ahead(sst_engine *engine)
{
    const mjModel *model = engine->model;
    if (engine->ahead) {
        mju_copy(engine->ahead->qpos, engine->data->qpos, (int)model->nq);
        mj_integratePos(model, engine->ahead->qpos, engine->rates, engine->span);
        mj_kinematics(model, engine->ahead);
    }
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        sst_mover *it = &engine->movers[i];
        if (it->kinematic) {
            it->next = kinematic_pose(engine, i, engine->time + engine->span);
            it->velocity =
                sst_scale(sst_sub(it->next.position, it->now.position), 1 / engine->span);
            it->spin = sst_scale(sst_turn_between(it->now.orientation, it->next.orientation),
                                 1 / engine->span);
        } else if (engine->ahead && it->last_dof >= 0) {
            it->next = body_pose(engine->ahead, it->id);
        }
    }
}

// The rate at which damping takes a velocity away, such that no step can reverse it.
static double decay(double damping, double time)
{
    return sst_least(damping, 1 / time);
}

// What a body adds to MuJoCo's gravity: its damping, and whatever weight it does not have.
static void add_body_forces(sst_engine *engine, int index, double *forces)
{
    const sst_body *body = &engine->scene->bodies[index];
    const sst_mass *mass = &engine->assembly.masses[index];
    sst_mover *it = &engine->movers[index];
    it->asleep = it->asleep && sst_length(it->velocity) + sst_length(it->spin) < WAKING_SPEED;
    double weight = it->asleep ? 0 : body->gravity_scale;
    if (it->last_dof < 0 || (weight == 1 && body->linear_damping + body->angular_damping == 0)) {
        return;
    }
    sst_vec3 force = sst_scale(engine->scene->gravity, weight - 1);
    sst_vec3 torque = {0};
    if (body->linear_damping > 0) {
        force = sst_add_scaled(force, it->velocity, -decay(body->linear_damping, 2 * engine->step));
    }
    if (body->angular_damping > 0) {
        torque = sst_times(mass->inertia, sst_unrotate(it->now.orientation, it->spin));
        torque = sst_scale(sst_rotate(it->now.orientation, torque),
                           -decay(body->angular_damping, 2 * engine->step));
    }
    sst_add_wrench(engine, index, sst_scale(force, mass->mass), torque, forces);
}

static bool solve(sst_engine *engine)
{
    sst_system *system = &engine->system;
    if (engine->reweighed) {
        engine->reweighed = false;
        sst_update_movers(engine);
    }
    look_ahead(engine);
    mj_rne(engine->model, engine->data, 0, system->impulse);
    mju_scl(system->impulse, system->impulse, -1, system->dof_count);
    for (int i = 0; i < (int)engine->scene->body_count; i++) {
        add_body_forces(engine, i, system->impulse);
    }
    sst_add_pushes(engine, system->impulse);
    mju_scl(system->impulse, system->impulse, engine->kick, system->dof_count);
    mju_scl(system->change, engine->acceleration, engine->kick, system->dof_count);
    system->rows.count = system->terms.count = 0;
    sst_links_add_rows(engine);
    sst_contacts_add_rows(engine);
    return sst_check_solve(engine, sst_system_solve(system));
}

// The velocity at the new positions is half a step on. It is found with the milder of the last two
// accelerations, so that an impact does not overshoot.
static bool integrate(sst_engine *engine)
{
    for (int dof = 0; dof < engine->system.dof_count; dof++) {
        double now = engine->system.change[dof] / engine->kick;
        double before = engine->last_span > 0 ? engine->acceleration[dof] : now;
        double mild = sst_clamp(now, sst_least(0, before), sst_most(0, before));
        engine->rates[dof] += engine->system.change[dof];
        engine->acceleration[dof] = now;
        engine->data->qvel[dof] = engine->rates[dof] + mild * engine->span / 2;
    }
    mj_integratePos(engine->model, engine->data->qpos, engine->rates, engine->span);
    engine->last_span = engine->span;
    sst_update_movers(engine);
    return true;
}

bool sst_engine_advance(sst_engine *engine, double time, sst_events *events)
{
    engine->span = time - engine->time;
    engine->kick = (engine->last_span + engine->span) / 2;
    if (engine->failed || !sst_guarded(engine, solve)) {
        return false;
    }
    sst_links_settle(engine, events);
    sst_contacts_settle(engine, events);
    engine->time = time;
    return sst_guarded(engine, integrate);
}
