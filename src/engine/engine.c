// Making an engine, and reading its state.
#include "base/task.h"
#include "engine/state.h"

static void place_bodies(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    const sst_assembly *assembly = &engine->assembly;
    engine->movers = SST_NEW(&engine->arena, sst_mover, scene->body_count + 1) + 1;
    engine->movers[SST_NONE] = (sst_mover){.last_dof = -1, .now = SST_NO_MOVE, .next = SST_NO_MOVE};
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_pose pose =
            sst_pose_mul(assembly->bodies[i].pose, sst_inertial_frame(&assembly->masses[i]));
        engine->movers[i] = (sst_mover){.kinematic = scene->bodies[i].motion == SST_KINEMATIC,
                                        .asleep = scene->bodies[i].asleep,
                                        .now = pose};
    }
    engine->links = SST_NEW(&engine->arena, sst_link, scene->joint_count);
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        sst_link *link = &engine->links[i];
        link->freedom = sst_joint_freedom(joint);
        link->twist = sst_joint_twist(joint);
        memcpy(link->values, assembly->joints[i].values, sizeof link->values);
        for (int side = 0; side < 2; side++) {
            int body = joint->bodies[side];
            link->frames[side] = sst_pose_in(
                body == SST_NONE ? SST_NO_MOVE : sst_inertial_frame(&assembly->masses[body]),
                assembly->joints[i].frames[side]);
        }
    }
}

static void make_system(sst_engine *engine)
{
    const mjModel *model = engine->model;
    size_t count = (size_t)model->nv;
    engine->rates = SST_NEW(&engine->arena, double, count);
    engine->acceleration = SST_NEW(&engine->arena, double, count);
    engine->system = (sst_system){.dof_count = (int)model->nv,
                                  .tree_count = (int)model->ntree,
                                  .tree_of = model->dof_treeid,
                                  .tree_first = model->tree_dofadr,
                                  .tree_size = model->tree_dofnum,
                                  .mass_first = model->M_rowadr,
                                  .mass_count = model->M_rownnz,
                                  .mass_column = model->M_colind,
                                  .mass = engine->data->M,
                                  .impulse = SST_NEW(&engine->arena, double, count),
                                  .change = SST_NEW(&engine->arena, double, count)};
}

// The trees start with the bodies' momentum, which gives their velocities where the joints allow.
static void start_moving(sst_engine *engine)
{
    sst_system *system = &engine->system;
    for (int i = 0; i < (int)engine->scene->body_count; i++) {
        const sst_placed_body *body = &engine->assembly.bodies[i];
        const sst_mass *mass = &engine->assembly.masses[i];
        sst_quat axes = engine->movers[i].now.orientation;
        sst_vec3 spin = sst_times(mass->inertia, sst_unrotate(axes, body->angular_velocity));
        sst_add_wrench(engine, i, sst_scale(body->velocity, mass->mass), sst_rotate(axes, spin),
                       system->impulse);
    }
    sst_system_solve(system);
    mju_copy(engine->rates, system->change, system->dof_count);
    mju_copy(engine->data->qvel, system->change, system->dof_count);
    sst_update_movers(engine);
}

static bool start(sst_engine *engine)
{
    if (!sst_build_model(engine)) {
        return false;
    }
    sst_choose_step(engine);
    engine->step = engine->step > 0 ? engine->step : sst_round_step(engine->own_limit.step);
    engine->span = engine->kick = engine->step;
    sst_make_data(engine, &engine->data);
    make_system(engine);
    sst_update_movers(engine);
    start_moving(engine);
    sst_links_prepare(engine);
    sst_links_weigh(engine);
    sst_parts_prepare(engine);
    for (size_t i = 0; i < engine->scene->joint_count && !engine->ahead; i++) {
        const sst_link *link = &engine->links[i];
        if (link->dof < 0 && !(link->in_tree && engine->scene->joints[i].type == SST_FIXED_JOINT)) {
            sst_make_data(engine, &engine->ahead);
        }
    }
    return true;
}

sst_engine *sst_engine_create(sst_physics *physics, double time, double step)
{
    sst_engine *engine = sst_allocate(1, sizeof *engine);
    engine->physics = physics;
    engine->scene = &physics->scene;
    engine->time = time;
    engine->step = step;
    engine->assembly = sst_assemble(physics, &engine->arena);
    physics->engines++;
    sst_controls_prepare(engine);
    place_bodies(engine);
    if (!sst_guarded(engine, start)) {
        sst_engine_destroy(engine);
        return NULL;
    }
    return engine;
}

void sst_engine_destroy(sst_engine *engine)
{
    if (!engine) {
        return;
    }
    for (size_t i = 0; i < engine->surfaces.count; i++) {
        sst_surface_destroy(engine->surfaces.items[i]);
    }
    void *arrays[] = {
        engine->loads.items,    engine->parts.items,      (void *)engine->surfaces.items,
        engine->still.items,    engine->moving.items,     engine->planes.items,
        engine->found.items,    engine->still_tree.items, engine->moving_tree.items,
        engine->pairs.items,    engine->contacts.items,   engine->contact_rows.items,
        engine->touching.items, engine->touched.items};
    for (size_t i = 0; i < SST_COUNT(arrays); i++) {
        free(arrays[i]);
    }
    engine->physics->engines--;
    sst_filters_free(&engine->filters);
    sst_system_free(&engine->system);
    for (size_t i = 0; i < SST_COUNT(engine->holdings); i++) {
        sst_task_let_go(engine->holdings[i]);
    }
    mj_deleteData(engine->ahead);
    mj_deleteData(engine->data);
    mj_deleteModel(engine->model);
    sst_arena_free(&engine->arena);
    free(engine);
}

void sst_engine_set_step(sst_engine *engine, double step)
{
    engine->step = engine->span = engine->kick = step;
}

void sst_engine_inherit(sst_engine *engine, const sst_engine *earlier)
{
    for (size_t i = 0; i < earlier->touched.count; i++) {
        SST_PUSH(&engine->touched, earlier->touched.items[i]);
    }
    for (size_t i = 0; i < earlier->scene->body_count; i++) {
        engine->movers[i].asleep = earlier->movers[i].asleep;
    }
    for (size_t i = 0; i < earlier->scene->joint_count; i++) {
        engine->links[i].broken = earlier->links[i].broken;
        memcpy(engine->links[i].inertia, earlier->links[i].inertia, sizeof engine->links->inertia);
    }
    engine->doubts = earlier->doubts;
    sst_copy(engine->meshings, earlier->meshings, earlier->scene->coupling_count * sizeof(double));
}

sst_engine_summary sst_engine_summarise(const sst_engine *engine)
{
    sst_engine_summary summary = {.step = engine->step, .dofs = (size_t)engine->model->nv};
    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        summary.tree_joints += engine->links[i].in_tree;
        summary.row_joints += engine->assembly.joints[i].active && !engine->links[i].in_tree;
    }
    return summary;
}

static sst_vec3 velocity_at(const sst_mover *mover, sst_vec3 point)
{
    return sst_add(mover->velocity, sst_cross(mover->spin, sst_sub(point, mover->now.position)));
}

sst_body_state sst_engine_body(const sst_engine *engine, int body)
{
    const sst_mover *mover = &engine->movers[body];
    const sst_mass *mass = &engine->assembly.masses[body];
    sst_pose pose = sst_pose_mul(mover->now, sst_pose_inverse(sst_inertial_frame(mass)));
    return (sst_body_state){pose, velocity_at(mover, pose.position), mover->spin, *mass};
}

sst_mass sst_engine_mass(const sst_engine *engine, int body)
{
    return engine->assembly.masses[body];
}

sst_joint_state sst_engine_joint(const sst_engine *engine, int joint)
{
    const sst_joint *it = &engine->scene->joints[joint];
    const sst_link *link = &engine->links[joint];
    const sst_mover *a = &engine->movers[it->bodies[0]];
    const sst_mover *b = &engine->movers[it->bodies[1]];
    sst_pose first = sst_pose_mul(a->now, link->frames[0]);
    sst_pose second = sst_pose_mul(b->now, link->frames[1]);
    sst_pose relative = sst_pose_in(first, second);
    sst_vec3 spin = sst_sub(b->spin, a->spin);
    sst_joint_state state = {.position = sst_length(sst_quat_to_turn(relative.orientation)),
                             .velocity = sst_length(spin),
                             .force = link->force,
                             .broken = link->broken};
    double values[SST_FREEDOMS];
    sst_engine_coordinates(engine, joint, values);
    if (link->freedom != SST_NONE) {
        sst_vec3 gradients[SST_FREEDOMS];
        sst_joint_gradients(relative, link->twist, values, gradients);
        sst_vec3 slide = sst_sub(velocity_at(b, second.position), velocity_at(a, second.position));
        state.position = values[link->freedom];
        state.velocity = sst_dot(sst_rotate(first.orientation, gradients[link->freedom]),
                                 sst_is_angular(link->freedom) ? spin : slide);
    }
    for (int i = SST_TRANS_X; i < SST_ROT_X && it->enabled && !link->broken; i++) {
        state.gap = hypot(state.gap, sst_is_locked(&it->freedoms[i]) ? values[i] : 0);
    }
    return state;
}

const sst_contact *sst_engine_contacts(const sst_engine *engine, size_t *count)
{
    *count = engine->contacts.count;
    return engine->contacts.items;
}

const char *sst_engine_version(void)
{
    return mj_versionString();
}
