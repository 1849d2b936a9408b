// A vehicle in motion: mixing its commands, and keeping its waypoints and struts.
#include "sim/vehicles/vehicle.h"

#define WAYPOINT_RADIUS 2.5
#define SLOWEST_CRAWL 0.3 // m/s: the least speed at which a coarse step must get cornering right.

// Steering takes precedence: it costs up to half the throttle, and then both sides are scaled to
// fit.
static void mix(const sst_vehicle *it)
{
    double brake = it->brake->value > 0.5;
    double steer = sst_clamp(it->steer->value, -1, 1);
    double throttle = sst_clamp(it->throttle->value, -1, 1);
    double scale = 1;
    if (sst_equal(it->kernel, "skid")) {
        throttle *= 1 - fabs(steer) / 2;
        scale = 1 / fmax(1, fabs(throttle) + fabs(steer));
    }

    for (size_t i = 0; i < it->channels.count; i++) {
        const sst_channel *channel = &it->channels.items[i];
        double sum = channel->forward * throttle + channel->steer * steer;
        if (!channel->port->wired && !channel->port->program) {
            channel->port->value = sst_clamp(
                brake > 0 && channel->forward != 0 ? 0 : scale * sum + channel->brake * brake, -1,
                1);
        }
    }
}

void sst_vehicles_mix(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        sst_vehicle *it = runtime->vehicles->all.items[i];
        mix(it);
        it->announced = it->reached;
        if (it->reached < it->waypoints.count &&
            sst_distance(sst_entity_pose(runtime, it->entity).position,
                         it->waypoints.items[it->reached]) <= WAYPOINT_RADIUS) {
            sst_runtime_emit(runtime, it->entity, "waypoint.reached",
                             json_integer((json_int_t)it->reached++), "info");
        }
    }
}

// The spring's rest position follows the joint wherever the spring would otherwise push harder
// than the strut can bear: |rest - position| ≤ yield / stiffness.
static void crush(sst_runtime *runtime, const sst_strut *strut)
{
    sst_engine *engine = sst_engine_of(runtime);
    int freedom = sst_joint_freedom(&sst_description(runtime)->joints[strut->joint]);
    sst_drive spring = sst_engine_drive(engine, strut->joint, freedom);
    double position = sst_engine_joint(engine, strut->joint).position;
    double stretch = strut->yield / spring.stiffness;
    sst_engine_set_target(engine, strut->joint, freedom,
                          sst_clamp(spring.position, position - stretch, position + stretch));
}

void sst_vehicles_step(sst_runtime *runtime, double span)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        const sst_vehicle *it = runtime->vehicles->all.items[i];
        for (size_t k = 0; !it->refused && k < it->wheels.count; k++) {
            if (!it->wheels.items[k]->entity->removed) {
                sst_wheel_step(runtime, it, it->wheels.items[k], span);
            }
        }
    }
    for (size_t i = 0; i < runtime->vehicles->struts.count; i++) {
        crush(runtime, &runtime->vehicles->struts.items[i]);
    }
}

// The acceleration of a ray wheel's hub along its ray, for a unit force there: 1/m + a·I⁻¹a, where
// a is the lever crossed with the ray.
static double mobility_at(const sst_runtime *runtime, const sst_wheel *wheel)
{
    sst_mass mass = sst_engine_mass(sst_engine_of(runtime), wheel->carrier);
    sst_vec3 lever = sst_sub(wheel->mount.position, mass.centre);
    sst_vec3 arm = sst_unrotate(mass.axes, sst_cross(lever, wheel->up));
    return 1 / mass.mass + arm.x * arm.x / mass.inertia.x + arm.y * arm.y / mass.inertia.y +
           arm.z * arm.z / mass.inertia.z;
}

// Springs, dampers and tyres are explicit forces. The sums over the wheels of stiffness and of
// damping, times mobility, bound the squared rate of any swing and the rate of any decay.
static void limit_step(const sst_runtime *runtime, const sst_vehicle *vehicle, sst_step_limit *own,
                       sst_step_limit *coarse)
{
    static const char suspension[] = "the suspension of this vehicle";
    sst_label label = sst_description(runtime)->bodies[vehicle->entity->body].label;
    double swing = 0;
    double decay = 0;
    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        const sst_wheel *it = vehicle->wheels.items[i];
        if (it->entity->removed) {
            continue;
        }
        if (it->hinge == SST_NONE) {
            double mobility = mobility_at(runtime, it);
            swing += it->spring * mobility;
            decay += it->damper * mobility;
            sst_limit_step(own, it->borne_mass / it->damper, label, suspension);
        }
        double cornering = it->cornering / sst_most(it->least_speed, SLOWEST_CRAWL);
        sst_limit_step(coarse, it->borne_mass / sst_most(it->slip_stiffness, cornering), label,
                       "the tyres of this vehicle");
    }
    sst_limit_step(own, sst_least(0.5 / sqrt(swing), 1 / decay), label, suspension);
    sst_limit_step(coarse, sst_least(0.1 / sqrt(swing), 0.25 / decay), label, suspension);
}

void sst_vehicles_limit_step(const sst_runtime *runtime, sst_step_limit *own,
                             sst_step_limit *coarse)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        const sst_vehicle *it = runtime->vehicles->all.items[i];
        if (!it->refused && !it->entity->removed) {
            limit_step(runtime, it, own, coarse);
        }
    }
}
