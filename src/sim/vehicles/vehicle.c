// A vehicle in motion: mixing its commands, and keeping its waypoints and struts.
#include "sim/vehicles/vehicle.h"

#define WAYPOINT_RADIUS 2.5
#define TYRE_STEP 0.001   // Seconds: the default step, since the forces of tyres are explicit.
#define SLOWEST_CRAWL 0.3 // m/s: the least speed at which a coarse step must get cornering right.

// With skid steering the steer s takes precedence over the throttle t:
//
//     t' = t (1 - |s| / 2),  output = (t' ± s) / max(1, |t'| + |s|)
static void mix(const sst_vehicle *vehicle)
{
    double brake = sst_brake_is_on(vehicle);
    double steer = sst_clamp(vehicle->steer->value, -1, 1);
    double throttle = sst_clamp(vehicle->throttle->value, -1, 1);
    double scale = 1;
    if (sst_equal(vehicle->kernel, "skid")) {
        throttle *= 1 - fabs(steer) / 2;
        scale = 1 / fmax(1, fabs(throttle) + fabs(steer));
    }

    for (size_t i = 0; i < vehicle->channels.count; i++) {
        const sst_mixer_channel *channel = &vehicle->channels.items[i];
        if (channel->port->wired || channel->port->program) {
            continue;
        }

        if (brake > 0 && channel->forward != 0) {
            channel->port->value = 0; // The brake cuts every output that drives.
        } else {
            double sum = channel->forward * throttle + channel->steer * steer;
            channel->port->value = sst_clamp(scale * sum + channel->brake * brake, -1, 1);
        }
    }
}

static void check_waypoint(sst_runtime *runtime, sst_vehicle *vehicle)
{
    vehicle->announced = vehicle->reached;
    if (vehicle->reached >= vehicle->waypoints.count) {
        return;
    }

    sst_vec3 position = sst_entity_pose(runtime, vehicle->entity).position;
    if (sst_distance(position, vehicle->waypoints.items[vehicle->reached]) <= WAYPOINT_RADIUS) {
        json_t *index = json_integer((json_int_t)vehicle->reached++);
        sst_runtime_emit(runtime, vehicle->entity, "waypoint.reached", index, "info");
    }
}

void sst_vehicles_mix(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        sst_vehicle *vehicle = runtime->vehicles->all.items[i];
        mix(vehicle);
        check_waypoint(runtime, vehicle);
    }
}

// The spring's rest position follows the joint wherever the spring would otherwise push harder
// than the strut can bear: |rest - position| ≤ yield / stiffness, in the middle of the step.
static void crush(sst_runtime *runtime, const sst_strut *strut, double span)
{
    sst_engine *engine = sst_engine_of(runtime);
    int freedom = sst_joint_freedom(&sst_description(runtime)->joints[strut->joint]);
    sst_drive spring = sst_engine_drive(engine, strut->joint, freedom);
    sst_joint_state state = sst_engine_joint(engine, strut->joint);
    double position = state.position + state.velocity * span / 2;
    double stretch = strut->yield / spring.stiffness;
    sst_engine_set_target(engine, strut->joint, freedom,
                          sst_clamp(spring.position, position - stretch, position + stretch));
}

void sst_vehicles_step(sst_runtime *runtime, double span)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        const sst_vehicle *vehicle = runtime->vehicles->all.items[i];
        for (size_t k = 0; !vehicle->refused && k < vehicle->wheels.count; k++) {
            if (!vehicle->wheels.items[k]->entity->removed) {
                sst_wheel_step(runtime, vehicle, vehicle->wheels.items[k], span);
            }
        }
    }

    for (size_t i = 0; i < runtime->vehicles->struts.count; i++) {
        crush(runtime, &runtime->vehicles->struts.items[i], span);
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

// Springs, dampers and tyres are explicit forces, so they limit the step h. With w the mobility at
// each ray wheel, no mode of the chassis is faster than
//
//     frequency² = Σ k w,  decay rate = Σ c w
//
// A damper or a tyre with the slope c is also weakened once h exceeds m / c; see wheel.c.
static void limit_step(const sst_runtime *runtime, const sst_vehicle *vehicle, sst_step_limit *own,
                       sst_step_limit *coarse)
{
    static const char suspension[] = "the suspension of this vehicle";
    sst_label label = sst_description(runtime)->bodies[vehicle->entity->body].label;

    double frequency_squared = 0;
    double decay_rate = 0;
    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        const sst_wheel *wheel = vehicle->wheels.items[i];
        if (wheel->entity->removed) {
            continue;
        }

        if (wheel->hinge == SST_NONE) {
            double mobility = mobility_at(runtime, wheel);
            frequency_squared += wheel->spring_rate * mobility;
            decay_rate += wheel->damper_rate * mobility;
            sst_limit_step(own, wheel->effective_mass / wheel->damper_rate, label, suspension);
        }

        double cornering = wheel->cornering_stiffness / sst_most(wheel->min_speed, SLOWEST_CRAWL);
        sst_limit_step(coarse, wheel->effective_mass / sst_most(wheel->slip_stiffness, cornering),
                       label, "the tyres of this vehicle");
    }

    sst_limit_step(own, sst_least(0.5 / sqrt(frequency_squared), 1 / decay_rate), label,
                   suspension);
    sst_limit_step(coarse, sst_least(0.1 / sqrt(frequency_squared), 0.25 / decay_rate), label,
                   suspension);
}

double sst_vehicles_usual_step(const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        if (runtime->vehicles->all.items[i]->wheels.count) {
            return TYRE_STEP;
        }
    }
    return runtime->vehicles->struts.count ? TYRE_STEP : INFINITY;
}

void sst_vehicles_limit_step(const sst_runtime *runtime, sst_step_limit *own,
                             sst_step_limit *coarse)
{
    for (size_t i = 0; i < runtime->vehicles->all.count; i++) {
        const sst_vehicle *vehicle = runtime->vehicles->all.items[i];
        if (!vehicle->refused && !vehicle->entity->removed) {
            limit_step(runtime, vehicle, own, coarse);
        }
    }
}
