// The reactions of joints.
//
// A joint outside the trees bears the impulses of its rows. A joint of a tree has no rows for what
// it locks. It bears all that has changed the momentum of the bodies beyond it, less what gravity,
// pushes, contacts, tendons and other joints gave them.
#include "engine/dynamics/stepper.h"
#include "engine/forces/cache.h"

typedef struct sst_body_balance {
    sst_pose pose;   // Under load.
    double factor;   // Of the measure.
    sst_wrench lack; // What the joint to its parent must supply, about its centre.
} sst_body_balance;

// Lasts for one working out of all reactions in one measure.
typedef struct {
    const sst_engine *engine;
    sst_body_balance *bodies; // The one before the first is the world.
    sst_reaction *reactions;
} force_balance;

// Notes something known that acts on a body: a force at a point, and a torque.
static void act_on(const force_balance *balance, int body, sst_vec3 point, sst_vec3 force,
                   sst_vec3 torque)
{
    sst_body_balance *it = &balance->bodies[body];
    sst_vec3 moment = sst_cross(sst_sub(point, it->pose.position), force);
    it->lack.force = sst_sub(it->lack.force, force);
    it->lack.torque = sst_sub(it->lack.torque, sst_add(torque, moment));
}

static sst_pose joint_frame(const force_balance *balance, int joint, int side)
{
    const sst_rigid_joint *it = &balance->engine->joints[joint];
    return sst_pose_mul(balance->bodies[it->bodies[side]].pose, it->frames[side]);
}

// ---- Momentum ----

static sst_wrench add_wrench(sst_wrench sum, sst_wrench other, double factor)
{
    return (sst_wrench){sst_add_scaled(sum.force, other.force, factor),
                        sst_add_scaled(sum.torque, other.torque, factor)};
}

// The impulse of joints and contacts on a body in the last step: the balance of momentum.c, summed
// over the substeps.
static sst_wrench constraint_impulse(const sst_engine *engine, const sst_rigid_tree *tree,
                                     int index)
{
    const sst_rigid_body *body = &engine->bodies[index];
    const sst_rigid_state *now = &body->now;
    const sst_rigid_state *saved = &body->saved;
    sst_wrench gain = {sst_sub(now->momentum, saved->momentum),
                       sst_sub(now->angular_momentum, saved->angular_momentum)};

    // Gravity and pushes.
    sst_quat middle = sst_pose_blend(saved->placement.pose, now->placement.pose, 0.5).orientation;
    gain = add_wrench(gain, sst_applied_wrench(engine, index, middle), -tree->span);

    // A load L gives L (last_span + span) / 2 and is prepaid by L span / 2, less the last
    // prepayment.
    gain = add_wrench(gain, now->prepaid, -2 - tree->last_span / tree->span);
    gain = add_wrench(gain, saved->prepaid, 1);

    // Damping takes a share of the momentum at each mean velocity, but never more than all of it.
    const sst_mass *mass = &engine->assembly.masses[index];
    sst_vec3 shift = sst_sub(now->placement.pose.position, saved->placement.pose.position);
    sst_vec3 turn =
        sst_turn_between(saved->placement.pose.orientation, now->placement.pose.orientation);
    sst_vec3 turned = sst_rotate(middle, sst_times(mass->inertia, sst_unrotate(middle, turn)));
    double greatest = 1 / tree->now.owed;
    gain.force =
        sst_add_scaled(gain.force, shift, sst_least(body->linear_damping, greatest) * mass->mass);
    gain.torque = sst_add_scaled(gain.torque, turned, sst_least(body->angular_damping, greatest));
    return add_wrench(gain, body->restraint, -1);
}

static sst_body_balance balance_of(const sst_engine *engine, int body, sst_force_measure measure)
{
    sst_body_balance it = {.pose = sst_pose_under_load(engine, body),
                           .factor = sst_engine_measure_factor(engine, body, measure)};
    if (body == SST_NONE || engine->bodies[body].joint == SST_NONE) {
        return it;
    }

    const sst_rigid_tree *tree = sst_stepped_tree(engine, body);
    if (tree) {
        it.lack =
            add_wrench(it.lack, constraint_impulse(engine, tree, body), it.factor / tree->kick);
    } else {
        // It is welded to the world, or else its factor is zero.
        it.lack =
            add_wrench(it.lack, sst_applied_wrench(engine, body, it.pose.orientation), -it.factor);
    }
    return it;
}

// ---- Contacts ----

// A contact's lever is taken at the start of the last substep, where its point is known.
static void add_contact(const force_balance *balance, const sst_contact_load *load)
{
    const sst_engine *engine = balance->engine;
    for (int side = 0; side < 2; side++) {
        int body = load->bodies[side];
        if (body == SST_NONE || engine->bodies[body].joint == SST_NONE) {
            continue;
        }

        const sst_rigid_tree *tree = sst_stepped_tree(engine, body);
        const sst_rigid_placement *now = &engine->bodies[body].now.placement;
        sst_vec3 centre =
            tree ? sst_pose_before(now, 2 * tree->now.owed).position : now->pose.position;
        sst_vec3 point =
            sst_add(balance->bodies[body].pose.position, sst_sub(load->acted_at, centre));
        double factor = (side ? 1 : -1) * balance->bodies[load->moving].factor;
        act_on(balance, body, point, sst_scale(load->contact.force, factor),
               sst_scale(load->couple, factor));
    }
}

// ---- Transmissions ----

// A body of the island in which a transmission is stepped.
static int body_of(const sst_engine *engine, const sst_transmission *transmission)
{
    return (int)sst_tree_at(engine, transmission->trees[0])->bodies.items[0];
}

// Of all its rows together.
static double mean_force(const sst_engine *engine, const sst_transmission *transmission)
{
    const sst_rigid_tree *tree = sst_stepped_tree(engine, body_of(engine, transmission));
    return tree ? transmission->now.impulse / tree->kick : 0;
}

// A force along a freedom is part of the joint's reaction. In a tree the balance finds it anyway.
static void drive_joint(const force_balance *balance, int joint, int freedom, double force)
{
    const sst_rigid_joint *it = &balance->engine->joints[joint];
    if (it->in_tree) {
        return;
    }

    sst_pose first = joint_frame(balance, joint, 0);
    sst_pose relative = sst_pose_in(first, joint_frame(balance, joint, 1));
    double values[SST_FREEDOMS];
    sst_vec3 gradients[SST_FREEDOMS];
    sst_joint_measure(relative, it->twist, 0, values);
    sst_joint_gradients(relative, it->twist, values, gradients);

    sst_reaction *reaction = &balance->reactions[joint];
    sst_vec3 *sum = sst_is_angular(freedom) ? &reaction->torque : &reaction->force;
    *sum = sst_add_scaled(*sum, sst_rotate(first.orientation, gradients[freedom]), force);
}

static sst_pose site_pose(const force_balance *balance, int site)
{
    const sst_engine *engine = balance->engine;
    return sst_pose_mul(balance->bodies[engine->scene->sites[site].body].pose, engine->sites[site]);
}

static void add_tendon(const force_balance *balance, const sst_tendon *tendon, double force)
{
    const sst_engine *engine = balance->engine;
    for (size_t i = 0; i < tendon->joint_count; i++) {
        int joint = tendon->joints[i].joint;
        drive_joint(balance, joint, engine->joints[joint].freedom, tendon->joints[i].lever * force);
    }

    for (size_t i = 1; i < tendon->site_count; i++) {
        const int sites[2] = {tendon->sites[i - 1].site, tendon->sites[i].site};
        const sst_vec3 ends[2] = {site_pose(balance, sites[0]).position,
                                  site_pose(balance, sites[1]).position};
        sst_vec3 push =
            sst_scale(sst_unit(sst_sub(ends[1], ends[0])), tendon->sites[i].gearing * force);
        for (int side = 0; side < 2; side++) {
            act_on(balance, engine->scene->sites[sites[side]].body, ends[side],
                   sst_scale(push, side ? 1 : -1), (sst_vec3){0, 0, 0});
        }
    }
}

static void add_actuator(const force_balance *balance, const sst_actuator *actuator, double force)
{
    const sst_engine *engine = balance->engine;
    force *= actuator->gear;
    if (actuator->joint != SST_NONE) {
        drive_joint(balance, actuator->joint, engine->joints[actuator->joint].freedom, force);
    } else if (actuator->tendon != SST_NONE) {
        add_tendon(balance, &engine->scene->tendons[actuator->tendon], force);
    } else {
        sst_pose site = site_pose(balance, actuator->site);
        act_on(balance, engine->scene->sites[actuator->site].body, site.position,
               sst_rotate(site.orientation, sst_scale(actuator->site_force, force)),
               sst_rotate(site.orientation, sst_scale(actuator->site_torque, force)));
    }
}

// The step has counted the force on the first joint, which may break under it. The second joint
// gets that force times the slope of the coupling's polynomial.
static void add_coupling(const force_balance *balance, const sst_coupling *coupling, double force)
{
    const sst_engine *engine = balance->engine;
    int freedom = sst_coupling_freedom(coupling, engine->scene->joints, 1);
    double y = engine->joints[coupling->joints[1]].freedoms[freedom].saved.value;
    drive_joint(balance, coupling->joints[1], freedom, sst_coupling_slope(coupling, y, y) * force);
}

static void add_transmission(const force_balance *balance, const sst_transmission *transmission)
{
    const sst_engine *engine = balance->engine;
    double force =
        mean_force(engine, transmission) * balance->bodies[body_of(engine, transmission)].factor;
    if (transmission->coupling) {
        add_coupling(balance, transmission->coupling, force);
    } else if (transmission->tendon) {
        add_tendon(balance, transmission->tendon, force);
    } else {
        add_actuator(balance, transmission->actuator, force);
    }
}

static double transmitted(const sst_engine *engine, const sst_transmission *transmission,
                          sst_force_measure measure)
{
    if (!sst_transmission_holds(engine, transmission)) {
        return 0;
    }
    return mean_force(engine, transmission) *
           sst_engine_measure_factor(engine, body_of(engine, transmission), measure);
}

double sst_engine_tendon_force(const sst_engine *engine, int tendon, sst_force_measure measure)
{
    size_t index = engine->scene->coupling_count + (size_t)tendon;
    return transmitted(engine, &engine->transmissions[index], measure);
}

// Actuators that are pooled have one row, so each has only the force of its own law to report.
double sst_engine_actuator_force(const sst_engine *engine, int actuator, sst_force_measure measure)
{
    const sst_transmission *transmission = sst_actuator_at(engine, actuator);
    if (!transmission->is_pooled || !sst_transmission_holds(engine, transmission)) {
        return transmitted(engine, transmission, measure);
    }
    return transmission->now.force *
           sst_engine_measure_factor(engine, body_of(engine, transmission), measure);
}

// ---- Joints ----

// A joint that broke at the end of the last step was still under the load that broke it.
static bool is_loaded_outside_trees(const sst_engine *engine, size_t index)
{
    const sst_rigid_joint *joint = &engine->joints[index];
    if (joint->in_tree || joint->tree == SST_NONE) {
        return false;
    }
    return !joint->broken || joint->broke_in == engine->steps;
}

static void add_loose_joint(const force_balance *balance, int joint)
{
    const sst_engine *engine = balance->engine;
    const sst_rigid_joint *it = &engine->joints[joint];
    double factor =
        balance->bodies[it->bodies[engine->bodies[it->bodies[1]].tree == it->tree]].factor;
    sst_reaction *reaction = &balance->reactions[joint];
    reaction->force = sst_add_scaled(reaction->force, it->now.force, factor);
    reaction->torque = sst_add_scaled(reaction->torque, it->now.torque, factor);

    sst_vec3 anchor = joint_frame(balance, joint, 1).position;
    for (int side = 0; side < 2; side++) {
        double sign = side ? 1 : -1;
        act_on(balance, it->bodies[side], anchor, sst_scale(reaction->force, sign),
               sst_scale(reaction->torque, sign));
    }
}

// The joint to its parent supplies what a body lacks, and the parent feels the opposite.
static void add_tree_joint(const force_balance *balance, int child)
{
    const sst_rigid_body *body = &balance->engine->bodies[child];
    const sst_body_balance *it = &balance->bodies[child];
    sst_vec3 anchor = joint_frame(balance, body->joint, 1).position;
    sst_vec3 force = it->lack.force;
    sst_vec3 torque =
        sst_add(it->lack.torque, sst_cross(sst_sub(it->pose.position, anchor), force));
    act_on(balance, body->parent, anchor, sst_scale(force, -1), sst_scale(torque, -1));

    double sign = balance->engine->joints[body->joint].bodies[1] == child ? 1 : -1;
    balance->reactions[body->joint] =
        (sst_reaction){sst_scale(force, sign), sst_scale(torque, sign)};
}

static void find_reactions(const sst_engine *engine, const sst_force_cache *cache,
                           sst_force_measure measure)
{
    const sst_scene *scene = engine->scene;
    force_balance balance = {engine, cache->balances + 1, cache->reactions[measure]};
    memset(balance.reactions, 0, scene->joint_count * sizeof *balance.reactions);
    for (int i = SST_NONE; i < (int)scene->body_count; i++) {
        balance.bodies[i] = balance_of(engine, i, measure);
    }

    // Take away all that is known to have acted on the bodies.
    for (size_t i = 0; i < cache->loads.count; i++) {
        add_contact(&balance, &cache->loads.items[i]);
    }
    for (size_t i = 0; i < scene->coupling_count + scene->tendon_count + scene->actuator_count;
         i++) {
        if (sst_transmission_holds(engine, &engine->transmissions[i])) {
            add_transmission(&balance, &engine->transmissions[i]);
        }
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        if (is_loaded_outside_trees(engine, i)) {
            add_loose_joint(&balance, (int)i);
        }
    }

    // What is left passes from the leaves to the roots.
    for (size_t i = scene->body_count; i-- > 0;) {
        if (engine->bodies[engine->assembly.order[i]].joint != SST_NONE) {
            add_tree_joint(&balance, engine->assembly.order[i]);
        }
    }
}

const sst_reaction *sst_engine_reactions(const sst_engine *engine, sst_force_measure measure)
{
    sst_force_cache *cache = sst_force_cache_of(engine);
    if (!cache->balances) {
        cache->balances = SST_NEW(&cache->arena, sst_body_balance, engine->scene->body_count + 1);
    }
    if (!cache->reactions[measure]) {
        cache->reactions[measure] =
            SST_NEW(&cache->arena, sst_reaction, engine->scene->joint_count);
    }

    if (sst_force_cache_lacks(engine, (unsigned)SST_REACTIONS_KNOWN << measure)) {
        find_reactions(engine, cache, measure);
    }
    return cache->reactions[measure];
}
