// Couplings, tendons and actuators: what each connects, its present length, and actuators' inputs.
#include "engine/state.h"

// ---- From the description ----

typedef struct {
    sst_engine *engine;
    sst_indices joints, trees;
    sst_map seen; // The trees of each transmission.
    size_t index;
} transmission_builder;

static void add_body(transmission_builder *builder, int body)
{
    int tree = sst_dynamic_tree(builder->engine, body);
    if (tree != SST_NONE && sst_map_add(&builder->seen, builder->index + 1, (uint64_t)tree)) {
        SST_PUSH(&builder->trees, (uint32_t)tree);
        SST_PUSH(&sst_tree_at(builder->engine, (size_t)tree)->transmissions,
                 (uint32_t)builder->index);
    }
}

static void add_joint(transmission_builder *builder, int joint)
{
    SST_PUSH(&builder->joints, (uint32_t)joint);
    add_body(builder, builder->engine->joints[joint].bodies[1]);
    add_body(builder, builder->engine->joints[joint].bodies[0]);
}

static void add_tendon(transmission_builder *builder, const sst_tendon *tendon)
{
    for (size_t i = 0; tendon->enabled && i < tendon->joint_count; i++) {
        add_joint(builder, tendon->joints[i].joint);
    }
    for (size_t i = 0; tendon->enabled && i < tendon->site_count; i++) {
        add_body(builder, builder->engine->scene->sites[tendon->sites[i].site].body);
    }
}

static void add_actuator(transmission_builder *builder, const sst_actuator *actuator)
{
    const sst_scene *scene = builder->engine->scene;
    if (actuator->joint != SST_NONE) {
        add_joint(builder, actuator->joint);
    } else if (actuator->tendon != SST_NONE) {
        add_tendon(builder, &scene->tendons[actuator->tendon]);
    } else {
        add_body(builder, scene->sites[actuator->site].body);
    }
}

static void finish(transmission_builder *builder, sst_transmission transmission)
{
    sst_arena *arena = &builder->engine->arena;
    transmission.joints = SST_KEEP(arena, &builder->joints);
    transmission.joint_count = builder->joints.count;
    transmission.trees = SST_KEEP(arena, &builder->trees);
    transmission.tree_count = builder->trees.count;
    transmission.mobility = 1;
    transmission.sibling = SST_NONE;
    builder->engine->transmissions[builder->index++] = transmission;
    builder->joints.count = 0;
    builder->trees.count = 0;
}

static void build_coupling(transmission_builder *builder, const sst_coupling *coupling)
{
    const sst_engine *engine = builder->engine;
    double values[2];
    for (int side = 0; side < 2; side++) {
        int freedom = sst_coupling_freedom(coupling, engine->scene->joints, side);
        values[side] = engine->joints[coupling->joints[side]].freedoms[freedom].now.value;
        add_joint(builder, coupling->joints[side]);
    }

    double offset =
        coupling->meshed ? -values[0] - coupling->gearing * values[1] : coupling->offset;
    finish(builder,
           (sst_transmission){.coupling = coupling, .label = &coupling->label, .offset = offset});
}

// Chains the actuators of each joint or tendon that bounds their sum. The last has that range.
static void link_siblings(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    sst_map last = {0};
    for (int i = 0; i < (int)scene->actuator_count; i++) {
        const sst_actuator *actuator = &scene->actuators[i];
        const double *range = NULL;
        if (actuator->joint != SST_NONE) {
            range = scene->joints[actuator->joint]
                        .freedoms[engine->joints[actuator->joint].freedom]
                        .actuator_range;
        } else if (actuator->tendon != SST_NONE) {
            range = scene->tendons[actuator->tendon].actuator_range;
        }
        if (!range || !actuator->enabled || actuator->gear == 0 ||
            (isinf(range[0]) && isinf(range[1]))) {
            continue;
        }

        sst_transmission *own = sst_actuator_at(engine, i);
        sst_word *slot = sst_map_at(&last, SST_KEY(range), 0);
        sst_transmission *earlier = slot->pointer;
        if (earlier) {
            own->sibling = (int)(earlier - engine->transmissions);
            earlier->shared_range = NULL;
            own->is_pooled = earlier->is_pooled = true;
        }
        own->shared_range = range;
        slot->pointer = own;
    }
    sst_map_free(&last);
}

void sst_build_transmissions(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    engine->sites = SST_NEW(&engine->arena, sst_pose, scene->site_count);
    for (size_t i = 0; i < scene->site_count; i++) {
        const sst_site *site = &scene->sites[i];
        sst_pose frame = site->body == SST_NONE
                             ? SST_NO_MOVE
                             : sst_inertial_frame(&engine->assembly.masses[site->body]);
        engine->sites[i] = sst_pose_in(frame, site->pose);
    }

    engine->transmissions =
        SST_NEW(&engine->arena, sst_transmission,
                scene->coupling_count + scene->tendon_count + scene->actuator_count);
    transmission_builder builder = {.engine = engine};
    for (size_t i = 0; i < scene->coupling_count; i++) {
        build_coupling(&builder, &scene->couplings[i]);
    }
    for (size_t i = 0; i < scene->tendon_count; i++) {
        const sst_tendon *tendon = &scene->tendons[i];
        add_tendon(&builder, tendon);
        finish(&builder, (sst_transmission){.tendon = tendon,
                                            .label = &tendon->label,
                                            .rest = {tendon->rest[0], tendon->rest[1]}});
    }
    for (size_t i = 0; i < scene->actuator_count; i++) {
        const sst_actuator *actuator = &scene->actuators[i];
        if (actuator->enabled) {
            add_actuator(&builder, actuator);
        }
        finish(&builder, (sst_transmission){.actuator = actuator,
                                            .label = &actuator->label,
                                            .input = actuator->input,
                                            .latest = actuator->input,
                                            .now = {.activation = actuator->start_activation,
                                                    .integral = actuator->start_integral}});
    }

    free(builder.joints.items);
    free(builder.trees.items);
    sst_map_free(&builder.seen);
    link_siblings(engine);
}

bool sst_transmission_holds(const sst_engine *engine, const sst_transmission *transmission)
{
    bool holds = transmission->tree_count > 0;
    for (size_t i = 0; holds && i < transmission->joint_count; i++) {
        holds = sst_joint_holds(engine, transmission->joints[i]);
    }
    return holds;
}

// ---- Present lengths ----

typedef struct {
    sst_pose pose;
    sst_vec3 velocity, spin;
} site_state;

static site_state site_now(const sst_engine *engine, int site)
{
    const sst_rigid_body *body = &engine->bodies[engine->scene->sites[site].body];
    sst_know_velocity(engine, body->tree);
    sst_pose pose = sst_pose_mul(body->now.placement.pose, engine->sites[site]);
    sst_vec3 lever = sst_sub(pose.position, body->now.placement.pose.position);
    return (site_state){pose, sst_velocity_at(body->present, lever), body->present.spin};
}

static void add_scaled(sst_length_and_rate *sum, double length, double rate, double gearing)
{
    sum->length += gearing * length;
    sum->rate += gearing * rate;
}

static sst_length_and_rate tendon_now(const sst_engine *engine, const sst_tendon *tendon)
{
    sst_length_and_rate sum = {tendon->offset, 0};
    for (size_t i = 0; i < tendon->joint_count; i++) {
        sst_joint_state joint = sst_engine_joint(engine, tendon->joints[i].joint);
        add_scaled(&sum, joint.position, joint.velocity, tendon->joints[i].gearing);
    }
    for (size_t i = 1; i < tendon->site_count; i++) {
        site_state from = site_now(engine, tendon->sites[i - 1].site);
        site_state to = site_now(engine, tendon->sites[i].site);
        sst_vec3 line = sst_sub(to.pose.position, from.pose.position);
        double length = sst_length(line);
        double rate = length > 0 ? sst_dot(line, sst_sub(to.velocity, from.velocity)) / length : 0;
        add_scaled(&sum, length, rate, tendon->sites[i].gearing);
    }
    return sum;
}

static sst_length_and_rate actuator_now(const sst_engine *engine, const sst_actuator *actuator)
{
    sst_length_and_rate target = {0, 0};
    if (actuator->joint != SST_NONE) {
        sst_joint_state joint = sst_engine_joint(engine, actuator->joint);
        target = (sst_length_and_rate){joint.position, joint.velocity};
    } else if (actuator->tendon != SST_NONE) {
        target = tendon_now(engine, &engine->scene->tendons[actuator->tendon]);
    } else {
        site_state site = site_now(engine, actuator->site);
        target.rate =
            sst_dot(sst_rotate(site.pose.orientation, actuator->site_force), site.velocity) +
            sst_dot(sst_rotate(site.pose.orientation, actuator->site_torque), site.spin);
    }
    return (sst_length_and_rate){actuator->offset + actuator->gear * target.length,
                                 actuator->gear * target.rate};
}

sst_length_and_rate sst_transmission_now(const sst_engine *engine,
                                         const sst_transmission *transmission)
{
    if (transmission->tendon) {
        return tendon_now(engine, transmission->tendon);
    }
    if (transmission->actuator) {
        return actuator_now(engine, transmission->actuator);
    }

    // Of a coupling, only the part that is linear.
    const sst_coupling *coupling = transmission->coupling;
    sst_length_and_rate sum = {transmission->offset, 0};
    for (int side = 0; side < 2; side++) {
        int freedom = sst_coupling_freedom(coupling, engine->scene->joints, side);
        sst_joint_state joint = sst_engine_freedom(engine, coupling->joints[side], freedom);
        add_scaled(&sum, joint.position, joint.velocity, side ? coupling->gearing : 1);
    }
    return sum;
}

sst_tendon_state sst_engine_tendon(const sst_engine *engine, int tendon)
{
    const sst_transmission *it =
        &engine->transmissions[engine->scene->coupling_count + (size_t)tendon];
    sst_length_and_rate now = tendon_now(engine, it->tendon);
    double force =
        it->now.force + it->now.cord_force + it->now.limit_force + it->now.friction_force;
    return (sst_tendon_state){now.length, now.rate, sst_transmission_holds(engine, it) ? force : 0};
}

sst_actuator_state sst_engine_actuator(const sst_engine *engine, int actuator)
{
    const sst_transmission *it = sst_actuator_at(engine, actuator);
    const double *range = it->actuator->control_range;
    sst_length_and_rate now = actuator_now(engine, it->actuator);
    sst_actuator_state state = {it->latest, now.length, now.rate,
                                sst_transmission_holds(engine, it) ? it->now.force : 0,
                                it->now.activation};
    if (it->actuator->activation == SST_DIRECT) {
        state.activation = sst_clamp(it->input.control, range[0], range[1]);
    }
    return state;
}

// The force along a joint's only freedom for each unit of an actuator's force.
static double leverage_of(const sst_scene *scene, const sst_actuator *actuator, int joint)
{
    double lever = actuator->joint == joint;
    if (actuator->joint == SST_NONE && actuator->tendon != SST_NONE) {
        const sst_tendon *tendon = &scene->tendons[actuator->tendon];
        for (size_t i = 0; i < tendon->joint_count; i++) {
            lever += tendon->joints[i].joint == joint ? tendon->joints[i].lever : 0;
        }
    }
    return lever * actuator->gear;
}

// Of actuators that are pooled, only the last has a row, and so a `pooled_force`.
sst_joint_state sst_engine_actuated_freedom(const sst_engine *engine, int joint, int freedom)
{
    sst_joint_state state = sst_engine_freedom(engine, joint, freedom);
    const sst_rigid_joint *it = &engine->joints[joint];
    if (freedom != it->freedom || it->tree == SST_NONE) {
        return state;
    }

    const sst_indices *near = &sst_tree_at(engine, (size_t)it->tree)->transmissions;
    for (size_t i = 0; i < near->count; i++) {
        const sst_transmission *own = &engine->transmissions[near->items[i]];
        double leverage = own->actuator ? leverage_of(engine->scene, own->actuator, joint) : 0;
        if (leverage != 0 && sst_transmission_holds(engine, own)) {
            state.force += leverage * (own->is_pooled ? own->now.pooled_force : own->now.force);
        }
    }
    return state;
}

// ---- Inputs ----

static bool is_same_input(sst_actuator_input a, sst_actuator_input b)
{
    return a.control == b.control && a.velocity == b.velocity && a.effort == b.effort;
}

static void deliver(sst_engine *engine, sst_transmission *transmission, sst_actuator_input input)
{
    for (size_t i = 0; i < transmission->tree_count; i++) {
        sst_know_velocity(engine, (int)transmission->trees[i]);
        sst_tree_wake(engine, (int)transmission->trees[i]);
    }
    transmission->input = input;
}

sst_actuator_input sst_engine_actuator_input(const sst_engine *engine, int actuator)
{
    return sst_actuator_at(engine, actuator)->latest;
}

// As in Newton, an input that is given before the first step has no earlier one to wait behind.
void sst_engine_actuate(sst_engine *engine, int actuator, sst_actuator_input input)
{
    sst_transmission *it = sst_actuator_at(engine, actuator);
    if (is_same_input(input, it->latest)) {
        return;
    }

    it->latest = input;
    if (it->actuator->delay > 0 && engine->time > 0) {
        SST_PUSH(&engine->delayed,
                 (sst_delayed_input){engine->time + it->actuator->delay, actuator, input});
    } else {
        deliver(engine, it, input);
    }
}

void sst_deliver_inputs(sst_engine *engine)
{
    size_t kept = 0;
    for (size_t i = 0; i < engine->delayed.count; i++) {
        sst_delayed_input delayed = engine->delayed.items[i];
        if (delayed.due < engine->time + engine->step / 2) {
            deliver(engine, sst_actuator_at(engine, delayed.actuator), delayed.input);
        } else {
            engine->delayed.items[kept++] = delayed;
        }
    }
    engine->delayed.count = kept;
}

void sst_engine_capture_actuator(const sst_engine *engine, int actuator, sst_actuator *to)
{
    const sst_transmission *it = sst_actuator_at(engine, actuator);
    to->input = it->latest;
    to->start_activation = it->now.activation;
    to->start_integral = it->now.integral;
}
