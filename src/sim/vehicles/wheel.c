// One wheel over one step of the physics. A ray wheel is a spring along a ray, with a spin of its
// own; a jointed wheel is a body whose hinge is driven. Both meet the ground through the same tyre.
//
// In the equations h is the step, N is the load on the tyre, and vx and vy are the velocity of the
// carrier over the ground at the contact patch. sst_wheel has the other symbols.
#include "sim/vehicles/vehicle.h"

#include "physics/rules.h"

#define STEERING_RATE 1.25  // rad/s
#define SUSPENSION_CAP 1e5  // N; see sst_departures.capped_suspensions.
#define BRAKE_STIFFNESS 1e3 // The brake's damping, in units of the wheel's inertia over the step.

// The natural frequency of a jointed tyre under its load, in rad/s. The tyre must give a little,
// so that a rigid frame rests on all its wheels.
#define TYRE_FREQUENCY (2 * M_PI * 8)

#define HOLDING_TIME 0.1    // Seconds in which a standing tyre turns its slip into a steady force.
#define HOLDING_SLIP 0.2    // m/s: a tyre that slides faster holds nothing.
#define STANDING_SPEED 0.01 // m/s, of the rim.

// The components of a tyre's force, Fx and Fy.
enum { LONGITUDINAL, LATERAL };

// Where the tyre meets the ground. The load is zero in the air.
typedef struct {
    sst_vec3 point, normal;
    double load;
    int ground;   // A body, or SST_NONE.
    int collider; // Of the ground, where there is a load.
} contact_patch;

// The torque of the motors or the brake: τ = clamp(damping (target - ω), ±limit).
typedef struct {
    double damping, target, limit;
} axle_drive;

static sst_vec3 velocity_at(const sst_engine *engine, int body, sst_vec3 point)
{
    if (body == SST_NONE) {
        return (sst_vec3){0};
    }
    sst_body_state state = sst_engine_body(engine, body);
    sst_vec3 lever = sst_sub(point, state.pose.position);
    return sst_add(state.velocity, sst_cross(state.angular_velocity, lever));
}

// ---- Steering and the drive ----

// The command gives the angle δ₀ of a wheel on the centre line, which turns on the radius
// R = l / tan δ₀. With full Ackermann geometry every axle points at the centre of that turn:
//
//     tan δ = l / (R - y) = tan δ₀ / (1 - y tan δ₀ / l)
//
// The vehicle's `ackermann` blends from δ₀ to δ, and the wheel follows at a limited rate.
static void steer(const sst_vehicle *vehicle, sst_wheel *wheel, double span)
{
    double goal = sst_clamp(wheel->steer->value, -1, 1) * vehicle->max_steer_angle;
    if (goal != 0 && wheel->wheelbase != 0) {
        double exact = atan2(tan(goal), 1 - wheel->lateral_offset * tan(goal) / wheel->wheelbase);
        goal += vehicle->ackermann * (exact - goal);
    }
    wheel->steer_angle +=
        sst_clamp(goal - wheel->steer_angle, -STEERING_RATE * span, STEERING_RATE * span);
}

static sst_quat steering_rotation(const sst_wheel *wheel)
{
    return sst_quat_from_turn(sst_scale(wheel->steer_axis, -wheel->steer_angle));
}

static double torque_of(axle_drive drive, double spin)
{
    return sst_clamp(drive.damping * (drive.target - spin), -drive.limit, drive.limit);
}

// A DC motor with the stall torque T and the no-load speed ω₀, under the demand u:
//
//     τ = T (u - ω / ω₀), within ±T
//
// With no demand it coasts. `share` is the part of T that is available.
static axle_drive motor_drive(const sst_wheel *wheel, double share)
{
    double demand = sst_clamp(wheel->drive->value, -1, 1);
    double stall = wheel->stall_torque * share;
    if (!(fabs(demand) > 1e-12 && stall > 0)) {
        return (axle_drive){0};
    }
    return (axle_drive){.damping = stall / wheel->no_load_speed,
                        .target = demand * wheel->no_load_speed,
                        .limit = stall};
}

// The brake is a damper that is stiff enough to stop the wheel in one step, if its torque allows.
static axle_drive brake_drive(const sst_wheel *wheel, double span)
{
    return (axle_drive){.damping = BRAKE_STIFFNESS * (wheel->inertia + wheel->rotor_inertia) / span,
                        .limit = wheel->brake_torque};
}

// The spin ω' after a backward Euler step, with I the inertia of the wheel and its rotors:
//
//     I (ω' - ω) / h = τ(ω') - b ω' - r Fx,  where Fx = force + force_slope ω'
//
// It is solved first with τ unlimited, and then again with the limited τ of that solution.
static double spin_after(const sst_wheel *wheel, axle_drive drive, double force, double force_slope,
                         double span)
{
    double inertia = (wheel->inertia + wheel->rotor_inertia) / span;
    double torque = inertia * wheel->spin - wheel->radius * force;
    double resistance = inertia + wheel->damping_rate + wheel->radius * force_slope;
    double unlimited = (torque + drive.damping * drive.target) / (resistance + drive.damping);
    return (torque + torque_of(drive, unlimited)) / resistance;
}

// ---- The contact patch ----

// A ray of length L looks down from L - r above the hub. Where it hits at the distance d, the
// compression is x = L - d, and the load is
//
//     N = k x + clamp(min(c, m / h) dx/dt, ±k x)
//
// The bound m / h keeps the explicit damper stable, and the clamp keeps it from pulling.
static contact_patch cast_suspension(const sst_runtime *runtime, sst_wheel *wheel, sst_pose carrier,
                                     double span)
{
    sst_engine *engine = sst_engine_of(runtime);
    sst_vec3 up = sst_rotate(carrier.orientation, wheel->up);
    sst_vec3 hub = sst_pose_apply(carrier, wheel->mount.position);
    sst_ray ray = {.origin = sst_add_scaled(hub, up, wheel->rest_length - wheel->radius),
                   .direction = sst_scale(up, -1),
                   .reach = wheel->rest_length,
                   .skip = wheel->carrier,
                   .skip_mechanism = true};
    sst_hit hit = sst_engine_cast(engine, ray);
    if (hit.collider == SST_NONE) {
        wheel->compression = 0;
        return (contact_patch){.ground = SST_NONE};
    }
    wheel->compression = wheel->rest_length - hit.distance;

    int ground = sst_description(runtime)->colliders[hit.collider].geometry.body;
    sst_vec3 velocity = sst_sub(velocity_at(engine, wheel->carrier, hit.point),
                                velocity_at(engine, ground, hit.point));
    double spring = wheel->spring_rate * wheel->compression;
    double damper = -sst_least(wheel->damper_rate, wheel->effective_mass / span) *
                    sst_dot(velocity, hit.normal);
    double cap = runtime->departures.capped_suspensions ? SUSPENSION_CAP : INFINITY;
    double load = sst_clamp(spring + sst_clamp(damper, -spring, spring), 0, cap);
    return (contact_patch){hit.point, hit.normal, load, ground, hit.collider};
}

// The contacts of a jointed wheel in the last step, as one. The load is the sum of their forces,
// and the point and the normal are means that are weighted by force.
static contact_patch merge_contacts(const sst_runtime *runtime, const sst_wheel *wheel)
{
    const sst_collider *colliders = sst_description(runtime)->colliders;
    size_t count;
    const sst_contact *contacts = sst_engine_contacts(sst_engine_of(runtime), &count);

    contact_patch sum = {.ground = SST_NONE};
    for (size_t i = 0; i < count; i++) {
        const sst_contact *contact = &contacts[i];
        for (int side = 0; side < 2; side++) {
            int body = colliders[contact->colliders[side]].geometry.body;
            if (body == wheel->entity->body && contact->force > 0) {
                double towards_wheel = side ? contact->force : -contact->force;
                sum.point = sst_add_scaled(sum.point, contact->point, contact->force);
                sum.normal = sst_add_scaled(sum.normal, contact->normal, towards_wheel);
                sum.load += contact->force;
                sum.collider = contact->colliders[1 - side];
                sum.ground = colliders[sum.collider].geometry.body;
            }
        }
    }

    sum.point = sst_scale(sum.point, sum.load > 0 ? 1 / sum.load : 0);
    sum.normal = sst_unit(sum.normal);
    return sum;
}

// ---- The tyre ----

// Scales the force down so that Fx² + Fy² ≤ limit².
static void limit_to_friction_circle(double force[2], double limit)
{
    double total = hypot(force[LONGITUDINAL], force[LATERAL]);
    if (total > limit) {
        force[LONGITUDINAL] *= limit / total;
        force[LATERAL] *= limit / total;
    }
}

// A linear tyre, whose force stays within the friction circle of radius μ N.
static void slip_force(sst_wheel *wheel, axle_drive drive, double vx, double vy, double span,
                       double force[2])
{
    double limit = wheel->friction * wheel->load;

    // Fx = min(K, m / h) (ω' r - vx), with the spin ω' at the end of the step.
    double stiffness = sst_least(wheel->slip_stiffness, wheel->effective_mass / span);
    double spin = spin_after(wheel, drive, -stiffness * vx, stiffness * wheel->radius, span);
    force[LONGITUDINAL] = sst_clamp(stiffness * (spin * wheel->radius - vx), -limit, limit);

    // Fy = C min(1, N / N₁) α, with the slip angle α = atan2(-vy, max(|vx|, |ω r|, v₀)).
    // It is at most m |vy| / h, which would end the slide within the step.
    double speed =
        sst_most(sst_most(fabs(vx), fabs(wheel->spin * wheel->radius)), wheel->min_speed);
    double lateral = wheel->cornering_stiffness * sst_least(1, wheel->load / wheel->full_load) *
                     atan2(-vy, speed);
    double stopping = wheel->effective_mass * fabs(vy) / span;
    force[LATERAL] = sst_clamp(lateral, -stopping, stopping);

    limit_to_friction_circle(force, limit);
    wheel->slip = wheel->spin * wheel->radius - vx;
}

// Slip alone would let a parked vehicle creep down a slope. So the tread of a wheel that stands
// still gives like a spring: across the wheel always, and along it under the brake. The tread's
// force S is the integral of the slip force F, and is added to it:
//
//     dS/dt = F / HOLDING_TIME, within ±μ N
static void add_static_friction(sst_wheel *wheel, bool braking, double sliding_speed, double span,
                                double force[2])
{
    double *tread = wheel->tread_force;
    bool parked = braking || wheel->drive->value == 0;
    if (!parked || fabs(wheel->spin) * wheel->radius > STANDING_SPEED ||
        sliding_speed > HOLDING_SLIP) {
        tread[LONGITUDINAL] = tread[LATERAL] = 0;
        return;
    }

    double limit = wheel->friction * wheel->load;
    for (int i = 0; i < 2; i++) {
        tread[i] = sst_clamp(tread[i] + force[i] * span / HOLDING_TIME, -limit, limit);
    }
    if (!braking) {
        tread[LONGITUDINAL] = 0;
    }

    force[LONGITUDINAL] += tread[LONGITUDINAL];
    force[LATERAL] += tread[LATERAL];
    limit_to_friction_circle(force, limit);
}

// The tyre alone decides the friction, which would surprise whoever made the ground slippery.
static void check_ground(const sst_runtime *runtime, sst_wheel *wheel, int collider)
{
    const sst_scene *scene = sst_description(runtime);
    int material = scene->colliders[collider].material;
    if (wheel->met_slippery_ground || material == SST_NONE ||
        scene->materials[material].dynamic_friction >= wheel->friction - 1e-6) {
        return;
    }

    wheel->met_slippery_ground = true;
    sst_physics_report(runtime->dynamics->physics, scene->colliders[collider].label,
                       &sst_rule_ground_friction,
                       "a wheel grips this collider with its tyre's friction of %g, and not with "
                       "the material's %g",
                       wheel->friction, scene->materials[material].dynamic_friction);
}

// Applies the tyre's force, and a ray wheel's load, to the carrier and to the ground. Returns Fx.
static double apply_tyre(const sst_runtime *runtime, sst_wheel *wheel, sst_pose carrier,
                         const contact_patch *patch, axle_drive drive, bool braking, double span)
{
    sst_engine *engine = sst_engine_of(runtime);

    // The axes of the patch lie in the ground's plane.
    sst_quat steered = sst_quat_mul(carrier.orientation, steering_rotation(wheel));
    sst_vec3 axle = sst_rotate(steered, sst_cross(wheel->up, wheel->forward));
    sst_vec3 forward = sst_unit(sst_cross(axle, patch->normal));
    sst_vec3 right = sst_cross(forward, patch->normal);
    sst_vec3 velocity = sst_sub(velocity_at(engine, wheel->carrier, patch->point),
                                velocity_at(engine, patch->ground, patch->point));
    double vy = sst_dot(velocity, right);

    double tyre[2];
    slip_force(wheel, drive, sst_dot(velocity, forward), vy, span, tyre);
    if (!runtime->departures.parked_tyres_creep) {
        add_static_friction(wheel, braking, hypot(wheel->slip, vy), span, tyre);
    }
    if (!runtime->departures.unchecked_ground) {
        check_ground(runtime, wheel, patch->collider);
    }

    // The engine's own contacts bear the load of a jointed wheel.
    sst_vec3 force = sst_add_scaled(sst_scale(forward, tyre[LONGITUDINAL]), right, tyre[LATERAL]);
    force = sst_add_scaled(force, patch->normal, wheel->hinge == SST_NONE ? patch->load : 0);
    sst_engine_load(engine, wheel->carrier, patch->point, force, (sst_vec3){0});
    sst_engine_load(engine, patch->ground, patch->point, sst_scale(force, -1), (sst_vec3){0});
    return tyre[LONGITUDINAL];
}

// ---- The step ----

// The hinge does not steer, so the tyre's force has gone to the carrier. Only its moment about the
// axle, -r Fx, is moved to the wheel.
static void step_jointed_wheel(const sst_runtime *runtime, const sst_wheel *wheel, sst_pose carrier,
                               sst_vec3 point, axle_drive drive, double traction)
{
    sst_engine *engine = sst_engine_of(runtime);
    sst_vec3 axle = sst_rotate(carrier.orientation, sst_cross(wheel->up, wheel->forward));
    sst_vec3 moment = sst_scale(axle, -wheel->radius * traction);
    sst_engine_load(engine, wheel->entity->body, point, (sst_vec3){0}, moment);
    sst_engine_load(engine, wheel->carrier, point, (sst_vec3){0}, sst_scale(moment, -1));

    int freedom = SST_ROT_X + sst_description(runtime)->joints[wheel->hinge].axis;
    sst_engine_set_armature(engine, wheel->hinge, freedom, wheel->rotor_inertia);
    sst_engine_set_drive(engine, wheel->hinge, freedom,
                         &(sst_drive){.enabled = drive.limit > 0,
                                      .damping = drive.damping,
                                      .velocity = wheel->hinge_sign * drive.target,
                                      .max_force = drive.limit});

    double tyre_stiffness = wheel->effective_mass * TYRE_FREQUENCY * TYRE_FREQUENCY;
    sst_engine_cushion(engine, wheel->entity->body, tyre_stiffness);
}

// A ray wheel is no body, so its spin is integrated and its entity is placed here.
static void step_ray_wheel(sst_wheel *wheel, axle_drive drive, double traction, double span)
{
    wheel->spin = spin_after(wheel, drive, traction, 0, span);
    wheel->roll_angle = remainder(wheel->roll_angle + wheel->spin * span, 2 * M_PI);

    sst_vec3 axle = sst_cross(wheel->up, wheel->forward);
    sst_quat rolled = sst_quat_from_turn(sst_scale(axle, wheel->roll_angle));
    sst_quat rotation = sst_quat_mul(steering_rotation(wheel), rolled);
    wheel->entity->placed = true;
    wheel->entity->animated = false;
    wheel->entity->local =
        (sst_pose){sst_add_scaled(wheel->mount.position, wheel->up, wheel->compression),
                   sst_quat_mul(rotation, wheel->mount.orientation)};
}

void sst_wheel_step(sst_runtime *runtime, const sst_vehicle *vehicle, sst_wheel *wheel, double span)
{
    sst_engine *engine = sst_engine_of(runtime);
    sst_pose carrier = sst_engine_pose(engine, wheel->carrier);
    bool jointed = wheel->hinge != SST_NONE;
    if (!wheel->derating) {
        wheel->derating = sst_port_make(runtime, wheel->entity, "derating", true);
    }

    // Follow the commands. The brake replaces the motors.
    steer(vehicle, wheel, span);
    bool braking = sst_brake_is_on(vehicle) && wheel->brake_torque > 0;
    axle_drive drive = braking ? brake_drive(wheel, span)
                               : motor_drive(wheel, 1 - sst_clamp(wheel->derating->value, 0, 1));

    // Find the ground.
    contact_patch patch;
    if (jointed) {
        patch = merge_contacts(runtime, wheel);
        wheel->spin = wheel->hinge_sign * sst_engine_joint(engine, wheel->hinge).velocity;
    } else {
        patch = cast_suspension(runtime, wheel, carrier, span);
    }
    wheel->load = patch.load;
    wheel->slip = 0;

    // Push on the ground, and turn the wheel.
    double traction = 0;
    if (patch.load > 0) {
        traction = apply_tyre(runtime, wheel, carrier, &patch, drive, braking, span);
    }
    if (jointed) {
        step_jointed_wheel(runtime, wheel, carrier, patch.point, drive, traction);
    } else {
        step_ray_wheel(wheel, drive, traction, span);
    }

    wheel->torque = braking ? 0 : torque_of(drive, wheel->spin);
    wheel->wanted_torque = braking ? 0 : torque_of(motor_drive(wheel, 1), wheel->spin);
}
