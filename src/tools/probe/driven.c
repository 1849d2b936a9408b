#include "tools/probe/driven.h"

#include "tools/probe/rules.h"

// A motor is steered by a drive with this damping for each unit of inertia, and the motor's force.
#define STEERING 1e5 // 1/s

typedef struct {
    const sst_physics *physics;
    const sst_scene *scene;
    sst_driven_list list;
    sst_map places; // The index in the list, plus one, of each freedom or tendon.
} driven_search;

// Of several that act on one thing, the one with the most direct control is tried.
static void offer(driven_search *search, sst_driven driven, int tendon)
{
    if (driven.body == SST_NONE || !(driven.low < driven.high)) {
        return;
    }

    uint64_t *place = &sst_map_at(&search->places, (uint64_t)driven.joint + 2,
                                  (uint64_t)(driven.joint == SST_NONE ? tendon : driven.freedom))
                           ->number;
    if (!*place) {
        SST_PUSH(&search->list, driven);
        *place = search->list.count;
    } else if (driven.mode <= search->list.items[*place - 1].mode) {
        search->list.items[*place - 1] = driven;
    }
}

int sst_dynamic_body_of(const sst_scene *scene, const sst_joint *joint)
{
    for (int side = 1; joint->enabled && side >= 0; side--) {
        if (sst_motion_of(scene, joint->bodies[side]) == SST_DYNAMIC) {
            return joint->bodies[side];
        }
    }
    return SST_NONE;
}

static sst_driven driven_freedom(const sst_scene *scene, int index, int freedom)
{
    const sst_joint *joint = &scene->joints[index];
    sst_driven driven = {.label = joint->label,
                         .joint = index,
                         .freedom = freedom,
                         .actuator = SST_NONE,
                         .body = sst_dynamic_body_of(scene, joint),
                         .angular = sst_is_angular(freedom),
                         .low = joint->freedoms[freedom].low,
                         .high = joint->freedoms[freedom].high};

    // A swing stays within its cone, and well short of half a turn, where it has no direction.
    int past_twist = (freedom - SST_ROT_X - sst_joint_twist(joint) + 3) % 3;
    if (driven.angular && past_twist != 0) {
        double reach = sst_least(joint->cone[2 - past_twist], 0.8 * M_PI);
        driven.low = sst_most(driven.low, -reach);
        driven.high = sst_least(driven.high, reach);
    }
    if (freedom == SST_DISTANCE) {
        driven.low = sst_most(driven.low, 0);
    }
    return driven;
}

// Importers leave a drive with no stiffness on a joint that mimics another. It commands nothing.
static void find_drives(driven_search *search)
{
    const sst_scene *scene = search->scene;
    bool *follows = sst_allocate(scene->joint_count, sizeof *follows);
    for (size_t i = 0; i < scene->coupling_count; i++) {
        follows[scene->couplings[i].joints[0]] |= !scene->couplings[i].meshed;
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        for (int freedom = 0; freedom < SST_FREEDOMS; freedom++) {
            const sst_drive *drive = &scene->joints[i].freedoms[freedom].drive;
            if (!drive->enabled ||
                (follows[i] && (drive->stiffness == 0 || drive->max_force == 0))) {
                continue;
            }

            sst_driven driven = driven_freedom(scene, i, freedom);
            driven.force_range[0] = -drive->max_force;
            driven.force_range[1] = drive->max_force;
            driven.target = sst_track_at(drive->positions, 0, drive->position);
            if (drive->stiffness == 0) {
                driven.mode = drive->damping > 0 ? SST_SETS_VELOCITY : SST_SETS_FORCE;
            }
            offer(search, driven, SST_NONE);
        }
    }
    free(follows);
}

// A fixed tendon is as short or as long as the limits of its joints let it be.
static sst_driven driven_tendon(const sst_scene *scene, const sst_tendon *tendon)
{
    sst_driven driven = {.joint = SST_NONE, .freedom = SST_NONE, .body = SST_NONE};
    double low = tendon->offset;
    double high = tendon->site_count ? INFINITY : tendon->offset;
    for (size_t i = 0; tendon->enabled && i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        sst_driven joint =
            driven_freedom(scene, term->joint, sst_joint_freedom(&scene->joints[term->joint]));
        if (term->gearing != 0) {
            low += sst_least(term->gearing * joint.low, term->gearing * joint.high);
            high += sst_most(term->gearing * joint.low, term->gearing * joint.high);
            driven.body = SST_MAX(driven.body, joint.body);
            driven.angular = joint.angular;
        }
    }

    for (size_t i = 0; tendon->enabled && i < tendon->site_count; i++) {
        int body = scene->sites[tendon->sites[i].site].body;
        driven.body = sst_motion_of(scene, body) == SST_DYNAMIC ? body : driven.body;
        low = -INFINITY;
    }
    driven.low = sst_most(low, tendon->low);
    driven.high = sst_least(high, tendon->high);
    return driven;
}

// Where a servo comes to rest, with no load, at an activation.
static double rest_for(const sst_actuator *actuator, double activation)
{
    double length = (actuator->gain[0] * activation + actuator->bias[0]) / -actuator->bias[1];
    return (length - actuator->offset) / actuator->gear;
}

// Narrows a range to what lies between two ends, in either order.
static void narrow(double *low, double *high, double first, double second)
{
    *low = sst_most(*low, sst_least(first, second));
    *high = sst_least(*high, sst_most(first, second));
}

static void describe_control(const sst_actuator *actuator, sst_driven *driven)
{
    const double *controls = actuator->control_range;
    double *forces = driven->force_range;
    double gear = actuator->gear;
    narrow(forces, forces + 1, gear * actuator->force_range[0], gear * actuator->force_range[1]);
    if (actuator->stall_force > 0) {
        narrow(forces, forces + 1, -gear * actuator->stall_force, gear * actuator->stall_force);
    }

    if (actuator->bias[1] < 0) {
        bool integrates = actuator->activation == SST_INTEGRATOR;
        const double *reach = integrates ? actuator->activation_range : controls;
        driven->mode = integrates ? SST_SETS_VELOCITY : SST_SETS_POSITION;
        driven->target = rest_for(actuator, actuator->input.control);
        narrow(&driven->low, &driven->high, rest_for(actuator, reach[0]),
               rest_for(actuator, reach[1]));
    } else if (actuator->bias[2] < 0) {
        driven->mode = SST_SETS_VELOCITY;
    } else {
        double gain = gear * actuator->gain[0];
        driven->mode = SST_SETS_FORCE;
        narrow(forces, forces + 1, gain * controls[0], gain * controls[1]);
    }
}

static void find_actuator(driven_search *search, int index)
{
    const sst_scene *scene = search->scene;
    const sst_actuator *actuator = &scene->actuators[index];
    bool integrates_force = actuator->activation == SST_INTEGRATOR && actuator->bias[1] >= 0;
    if (actuator->site != SST_NONE || actuator->gain[0] * actuator->gear == 0 || integrates_force) {
        sst_physics_report(search->physics, actuator->label, &sst_rule_probe_untried,
                           "its control sets no position, velocity or force of a joint or tendon");
        return;
    }

    sst_driven driven;
    const double *shared_range;
    if (actuator->joint != SST_NONE) {
        int freedom = sst_joint_freedom(&scene->joints[actuator->joint]);
        driven = driven_freedom(scene, actuator->joint, freedom);
        shared_range = scene->joints[actuator->joint].freedoms[freedom].actuator_range;
    } else {
        driven = driven_tendon(scene, &scene->tendons[actuator->tendon]);
        shared_range = scene->tendons[actuator->tendon].actuator_range;
    }

    driven.label = actuator->label;
    driven.actuator = index;
    memcpy(driven.force_range, shared_range, sizeof driven.force_range);
    bool has_room = driven.low < driven.high;
    describe_control(actuator, &driven);
    if (has_room && !(driven.low < driven.high)) {
        sst_physics_report(search->physics, actuator->label, &sst_rule_probe_short,
                           "no control in its range asks for a position within the limits");
    }
    offer(search, driven, actuator->tendon);
}

sst_driven_list sst_find_driven(const sst_physics *physics)
{
    driven_search search = {.physics = physics, .scene = &physics->scene};
    find_drives(&search);
    for (int i = 0; i < (int)search.scene->actuator_count; i++) {
        if (search.scene->actuators[i].enabled) {
            find_actuator(&search, i);
        }
    }
    sst_map_free(&search.places);
    return search.list;
}

// ---- In a world ----

// A motor on a joint is stood in for by a drive.
static bool uses_drive(const sst_driven *driven)
{
    return driven->actuator == SST_NONE ||
           (driven->mode == SST_SETS_FORCE && driven->joint != SST_NONE);
}

sst_joint_state sst_driven_state(const sst_world *world, const sst_driven *driven)
{
    if (uses_drive(driven)) {
        return sst_world_freedom(world, driven->joint, driven->freedom);
    }

    const sst_actuator *actuator = &sst_world_scene(world)->actuators[driven->actuator];
    sst_actuator_state state = sst_world_actuator(world, driven->actuator);
    return (sst_joint_state){.position = (state.length - actuator->offset) / actuator->gear,
                             .velocity = state.velocity / actuator->gear,
                             .force = state.force * actuator->gear};
}

bool sst_driven_is_saturated(const sst_world *world, const sst_driven *driven)
{
    const double nearly = 0.98;
    sst_joint_state state = sst_driven_state(world, driven);
    double limit = fabs(driven->force_range[state.force > 0]);
    if (!uses_drive(driven)) {
        const sst_actuator *actuator = &sst_world_scene(world)->actuators[driven->actuator];
        double length = actuator->offset + actuator->gear * state.position;
        limit = sst_least(limit, fabs(actuator->gear) *
                                     sst_track_at(actuator->force_limits, length, INFINITY));
    }
    return fabs(state.force) >= nearly * limit;
}

static void set_control(sst_world *world, const sst_driven *driven, double control)
{
    sst_actuator_input input = sst_world_scene(world)->actuators[driven->actuator].input;
    input.control = control;
    sst_world_actuate(world, driven->actuator, input);
}

void sst_driven_aim(sst_world *world, const sst_driven *driven, double position)
{
    if (uses_drive(driven)) {
        sst_drive drive = sst_world_drive_of(world, driven->joint, driven->freedom);
        drive.position = position;
        drive.velocity = 0;
        sst_world_drive(world, driven->joint, driven->freedom, &drive);
        return;
    }

    const sst_actuator *actuator = &sst_world_scene(world)->actuators[driven->actuator];
    double length = actuator->offset + actuator->gear * position;
    set_control(world, driven,
                (-actuator->bias[1] * length - actuator->bias[0]) / actuator->gain[0]);
}

// A motor on a tendon is switched on while the tendon is too slow. One with no limit gives 1.
static double relay_force(const sst_world *world, const sst_driven *driven, double velocity)
{
    if ((velocity - sst_driven_state(world, driven).velocity) * velocity <= 0) {
        return 0;
    }
    double force = driven->force_range[velocity > 0];
    return isfinite(force) ? force : copysign(1, force);
}

void sst_driven_move(sst_world *world, const sst_driven *driven, double velocity)
{
    if (uses_drive(driven)) {
        sst_drive drive = sst_world_drive_of(world, driven->joint, driven->freedom);
        if (driven->mode == SST_SETS_FORCE) {
            double force = sst_most(-driven->force_range[0], driven->force_range[1]);
            drive = (sst_drive){
                .enabled = true, .acceleration = true, .damping = STEERING, .max_force = force};
        }
        drive.velocity = velocity;
        sst_world_drive(world, driven->joint, driven->freedom, &drive);
        return;
    }

    const sst_actuator *actuator = &sst_world_scene(world)->actuators[driven->actuator];
    double rate = actuator->gear * velocity;
    double force;
    if (driven->mode == SST_SETS_FORCE) {
        force = relay_force(world, driven, velocity) / actuator->gear;
    } else if (actuator->activation == SST_INTEGRATOR) {
        force = -actuator->bias[1] * rate;
    } else {
        force = -actuator->bias[2] * rate - actuator->bias[0];
    }
    set_control(world, driven, force / actuator->gain[0]);
}
