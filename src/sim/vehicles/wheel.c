// One wheel over one step of the physics. A ray wheel is a spring along a ray, with a spin of its
// own; a jointed wheel is a body whose hinge is driven. Both meet the ground through the same tyre.
#include "sim/vehicles/vehicle.h"

#include "physics/rules.h"

#define STEERING_RATE 1.25 // rad/s
#define TYRE_RATE                                                                                  \
    (2 * M_PI * 8) // rad/s: of a jointed tyre under its load, so that a rigid frame rests on all.
#define HARDEST_PUSH 1e5 // N, of a suspension in LunCoSim.

#define HOLDING_TIME 0.1    // Seconds in which a standing tyre turns its slip into a steady force.
#define HOLDING_SLIP 0.2    // m/s: a tyre that slides faster holds nothing.
#define STANDING_SPEED 0.01 // m/s, of the rim.

// Where the tyre meets the ground. The load is zero in the air.
typedef struct {
    sst_vec3 point, normal;
    double load;
    int ground;   // A body, or SST_NONE.
    int collider; // Of the ground, where there is a load.
} patch;

// torque = slope (target - spin), up to the limit.
typedef struct {
    double slope, target, limit;
} axle_drive;

static sst_vec3 velocity_at(const sst_engine *engine, int body, sst_vec3 point)
{
    if (body == SST_NONE) {
        return (sst_vec3){0};
    }
    sst_body_state it = sst_engine_body(engine, body);
    return sst_add(it.velocity, sst_cross(it.angular_velocity, sst_sub(point, it.pose.position)));
}

// With full Ackermann geometry every axle points at one centre: tan a = base / (radius - offset).
static void steer(const sst_vehicle *vehicle, sst_wheel *it, double span)
{
    double goal = sst_clamp(it->steer->value, -1, 1) * vehicle->lock;
    if (goal != 0 && it->base != 0) {
        double exact = atan2(tan(goal), 1 - it->offset * tan(goal) / it->base);
        goal += vehicle->ackermann * (exact - goal);
    }
    it->angle += sst_clamp(goal - it->angle, -STEERING_RATE * span, STEERING_RATE * span);
}

static bool is_braking(const sst_vehicle *vehicle, const sst_wheel *it)
{
    return vehicle->brake->value > 0.5 && it->brake > 0;
}

static double torque_of(axle_drive drive, double spin)
{
    return sst_clamp(drive.slope * (drive.target - spin), -drive.limit, drive.limit);
}

// A motor's torque falls in a straight line from its stall to its free speed. With no demand it
// coasts.
static axle_drive motors_of(const sst_wheel *it, double share)
{
    double demand = sst_clamp(it->drive->value, -1, 1);
    double stall = it->stall * share;
    if (!(fabs(demand) > 1e-12 && stall > 0)) {
        return (axle_drive){0};
    }
    return (axle_drive){stall / it->free_speed, demand * it->free_speed, stall};
}

static axle_drive drive_of(const sst_vehicle *vehicle, const sst_wheel *it, double span)
{
    if (is_braking(vehicle, it)) {
        return (axle_drive){1e3 * (it->inertia + it->rotor) / span, 0, it->brake};
    }
    return motors_of(it, 1 - sst_clamp(it->derating->value, 0, 1));
}

static patch cast(const sst_runtime *runtime, sst_wheel *it, sst_pose carrier, double span)
{
    sst_vec3 up = sst_rotate(carrier.orientation, it->up);
    sst_vec3 top =
        sst_add_scaled(sst_pose_apply(carrier, it->mount.position), up, it->rest - it->radius);
    sst_hit hit = sst_engine_cast(sst_engine_of(runtime),
                                  (sst_ray){top, sst_scale(up, -1), it->rest, it->carrier, true});
    it->compression = hit.collider == SST_NONE ? 0 : it->rest - hit.distance;
    if (hit.collider == SST_NONE) {
        return (patch){.ground = SST_NONE};
    }

    int ground = sst_description(runtime)->colliders[hit.collider].geometry.body;
    sst_vec3 velocity = sst_sub(velocity_at(sst_engine_of(runtime), it->carrier, hit.point),
                                velocity_at(sst_engine_of(runtime), ground, hit.point));
    double spring = it->spring * it->compression;
    double damper = -sst_least(it->damper, it->borne_mass / span) * sst_dot(velocity, hit.normal);
    double most = runtime->departures.capped_suspensions ? HARDEST_PUSH : INFINITY;
    return (patch){hit.point, hit.normal,
                   sst_clamp(spring + sst_clamp(damper, -spring, spring), 0, most), ground,
                   hit.collider};
}

// The contacts of a jointed wheel in the last step, as one.
static patch feel(const sst_runtime *runtime, const sst_wheel *it)
{
    const sst_collider *colliders = sst_description(runtime)->colliders;
    size_t count;
    const sst_contact *contacts = sst_engine_contacts(sst_engine_of(runtime), &count);
    patch sum = {.ground = SST_NONE};
    for (size_t i = 0; i < 2 * count; i++) {
        const sst_contact *contact = &contacts[i / 2];
        if (colliders[contact->colliders[i % 2]].geometry.body == it->entity->body &&
            contact->force > 0) {
            sum.point = sst_add_scaled(sum.point, contact->point, contact->force);
            sum.normal = sst_add_scaled(sum.normal, contact->normal,
                                        i % 2 ? contact->force : -contact->force);
            sum.load += contact->force;
            sum.collider = contact->colliders[1 - i % 2];
            sum.ground = colliders[sum.collider].geometry.body;
        }
    }
    sum.point = sst_scale(sum.point, sum.load > 0 ? 1 / sum.load : 0);
    sum.normal = sst_unit(sum.normal);
    return sum;
}

// The spin after the step, under the drive, the drag and a tyre force of pull + slope · spin.
static double spin_after(const sst_wheel *it, axle_drive drive, double pull, double slope,
                         double span)
{
    double inertia = (it->inertia + it->rotor) / span;
    double push = inertia * it->spin - it->radius * pull;
    double resistance = inertia + it->drag + it->radius * slope;
    double spin = (push + drive.slope * drive.target) / (resistance + drive.slope);
    return (push + torque_of(drive, spin)) / resistance;
}

static void limit_to_circle(double force[2], double most)
{
    double total = hypot(force[0], force[1]);
    for (int i = 0; i < 2 && total > most; i++) {
        force[i] *= most / total;
    }
}

// Along the wheel the force is in proportion to the slip, taken at the end of the step; across it,
// to the angle of slip. Together they stay within the circle of friction.
static void grip(sst_wheel *it, axle_drive drive, double along, double across, double span,
                 double force[2])
{
    double stiffness = sst_least(it->slip_stiffness, it->borne_mass / span);
    double most = it->friction * it->load;
    double spin = spin_after(it, drive, -stiffness * along, stiffness * it->radius, span);
    double speed = sst_most(sst_most(fabs(along), fabs(it->spin * it->radius)), it->least_speed);
    double sideways =
        it->cornering * sst_least(1, it->load / it->full_load) * atan2(-across, speed);
    double stopping = it->borne_mass * fabs(across) / span;
    force[0] = sst_clamp(stiffness * (spin * it->radius - along), -most, most);
    force[1] = sst_clamp(sideways, -stopping, stopping);
    limit_to_circle(force, most);
    it->slip = it->spin * it->radius - along;
}

// Slip alone would let a parked vehicle creep down a slope. So the tread of a wheel that stands
// still gives like a spring: across the wheel always, and along it under the brake.
static void hold(sst_wheel *it, bool braking, double slide, double span, double force[2])
{
    bool parked = braking || it->drive->value == 0;
    if (!parked || fabs(it->spin) * it->radius > STANDING_SPEED || slide > HOLDING_SLIP) {
        it->held[0] = it->held[1] = 0;
        return;
    }
    double most = it->friction * it->load;
    for (int i = 0; i < 2; i++) {
        it->held[i] = sst_clamp(it->held[i] + force[i] * span / HOLDING_TIME, -most, most);
    }
    it->held[0] = braking ? it->held[0] : 0;
    force[0] += it->held[0];
    force[1] += it->held[1];
    limit_to_circle(force, most);
}

// The tyre alone decides the friction, which would surprise whoever made the ground slippery.
static void check_ground(const sst_runtime *runtime, sst_wheel *it, int collider)
{
    const sst_scene *scene = sst_description(runtime);
    int material = scene->colliders[collider].material;
    if (it->met_slippery_ground || material == SST_NONE ||
        scene->materials[material].dynamic_friction >= it->friction - 1e-6) {
        return;
    }
    it->met_slippery_ground = true;
    sst_physics_report(runtime->dynamics->physics, scene->colliders[collider].label,
                       &sst_rule_ground_friction,
                       "a wheel grips this collider with its tyre's friction of %g, and not with "
                       "the material's %g",
                       it->friction, scene->materials[material].dynamic_friction);
}

static void drive_hinge(const sst_runtime *runtime, const sst_wheel *it, axle_drive drive)
{
    sst_engine *engine = sst_engine_of(runtime);
    int freedom = SST_ROT_X + sst_description(runtime)->joints[it->hinge].axis;
    sst_engine_set_armature(engine, it->hinge, freedom, it->rotor);
    sst_engine_set_drive(engine, it->hinge, freedom,
                         &(sst_drive){.enabled = drive.limit > 0,
                                      .damping = drive.slope,
                                      .velocity = it->sense * drive.target,
                                      .max_force = drive.limit});
}

static void show(sst_wheel *it)
{
    sst_quat steered = sst_quat_from_turn(sst_scale(it->steer_axis, -it->angle));
    sst_quat rolled = sst_quat_from_turn(sst_scale(sst_cross(it->up, it->forward), it->turn));
    it->entity->placed = true;
    it->entity->animated = false;
    it->entity->local =
        (sst_pose){sst_add_scaled(it->mount.position, it->up, it->compression),
                   sst_quat_mul(sst_quat_mul(steered, rolled), it->mount.orientation)};
}

void sst_wheel_step(sst_runtime *runtime, const sst_vehicle *vehicle, sst_wheel *wheel, double span)
{
    sst_engine *engine = sst_engine_of(runtime);
    sst_pose carrier = sst_engine_body(engine, wheel->carrier).pose;
    bool braking = is_braking(vehicle, wheel);
    bool jointed = wheel->hinge != SST_NONE;
    if (!wheel->derating) {
        wheel->derating = sst_port_make(runtime, wheel->entity, "derating", true);
    }

    steer(vehicle, wheel, span);
    axle_drive drive = drive_of(vehicle, wheel, span);
    patch at = jointed ? feel(runtime, wheel) : cast(runtime, wheel, carrier, span);
    wheel->spin =
        jointed ? wheel->sense * sst_engine_joint(engine, wheel->hinge).velocity : wheel->spin;
    wheel->load = at.load;
    wheel->slip = 0;
    double tyre[2] = {0, 0};
    if (at.load > 0) {
        sst_quat steered = sst_quat_mul(
            carrier.orientation, sst_quat_from_turn(sst_scale(wheel->steer_axis, -wheel->angle)));
        sst_vec3 axle = sst_rotate(steered, sst_cross(wheel->up, wheel->forward));
        sst_vec3 forward = sst_unit(sst_cross(axle, at.normal));
        sst_vec3 right = sst_cross(forward, at.normal);
        sst_vec3 velocity = sst_sub(velocity_at(engine, wheel->carrier, at.point),
                                    velocity_at(engine, at.ground, at.point));
        grip(wheel, drive, sst_dot(velocity, forward), sst_dot(velocity, right), span, tyre);
        if (!runtime->departures.parked_tyres_creep) {
            double slide = hypot(wheel->slip, sst_dot(velocity, right));
            hold(wheel, braking, slide, span, tyre);
        }
        if (!runtime->departures.unchecked_ground) {
            check_ground(runtime, wheel, at.collider);
        }

        sst_vec3 force = sst_add_scaled(sst_scale(forward, tyre[0]), right, tyre[1]);
        force = sst_add_scaled(force, at.normal, jointed ? 0 : at.load);
        sst_engine_load(engine, wheel->carrier, at.point, force, (sst_vec3){0});
        sst_engine_load(engine, at.ground, at.point, sst_scale(force, -1), (sst_vec3){0});
    }

    if (jointed) {
        // The force acts on the carrier, whose hinge does not steer; its moment turns the wheel.
        sst_vec3 axle = sst_rotate(carrier.orientation, sst_cross(wheel->up, wheel->forward));
        sst_vec3 moment = sst_scale(axle, -wheel->radius * tyre[0]);
        sst_engine_load(engine, wheel->entity->body, at.point, (sst_vec3){0}, moment);
        sst_engine_load(engine, wheel->carrier, at.point, (sst_vec3){0}, sst_scale(moment, -1));
        drive_hinge(runtime, wheel, drive);
        sst_engine_cushion(engine, wheel->entity->body, wheel->borne_mass * TYRE_RATE * TYRE_RATE);
    } else {
        wheel->spin = spin_after(wheel, drive, tyre[0], 0, span);
        wheel->turn = remainder(wheel->turn + wheel->spin * span, 2 * M_PI);
        show(wheel);
    }
    wheel->torque = braking ? 0 : torque_of(drive, wheel->spin);
    wheel->wanted_torque = braking ? 0 : torque_of(motors_of(wheel, 1), wheel->spin);
}
