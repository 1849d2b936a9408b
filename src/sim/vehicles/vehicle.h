// Wheeled vehicles: a mixer of commands, and wheels with their suspension, tyre, motors and brake.
// A vehicle, a wheel, a motor and a gearbox are each a device, which owns the state below.
#pragma once

#include "sim/ports/ports.h"

// One output of a mixer: the sum of the throttle, steer and brake commands, each times its factor.
typedef struct {
    sst_port *port;
    double forward, steer, brake;
} sst_mixer_channel;

// Numbers are SI. Vectors are in the axes of the carrier. The symbols are those of wheel.c.
typedef struct {
    // How it is mounted.
    sst_entity *entity; // NULL where the wheel is in no vehicle.
    int carrier;        // The body that it is mounted on.
    int hinge;          // The joint that makes it a body of its own; SST_NONE where it is a ray.
    double hinge_sign;  // 1 where that joint's positive turn rolls it forward; otherwise -1.
    sst_pose mount;
    sst_vec3 up, forward, steer_axis;
    double lateral_offset; // y, to the right of the centre line.
    double wheelbase;      // l, ahead of the axle that does not steer.
    double effective_mass; // m, half its share of the carrier's mass. It bounds the damping forces.

    // Its inputs.
    sst_port *drive, *steer;
    sst_port *derating; // The share of the motors' torque that is withheld. Made at the first step.

    // The wheel.
    double radius; // r
    double mass, inertia;
    double damping_rate; // b, in N m for each rad/s.
    double brake_torque;

    // Its suspension: L, k and c.
    double rest_length, spring_rate, damper_rate;

    // Its tyre.
    double slip_stiffness;      // K, in N for each m/s of slip.
    double friction;            // μ
    double cornering_stiffness; // C, in N/rad, at `full_load` and above.
    double full_load;           // N₁
    double min_speed;           // v₀, the least speed in the denominator of the slip angle.

    // All its motors together, at the axle.
    double stall_torque, no_load_speed, rotor_inertia;

    // Its state.
    double spin; // ω, positive when it rolls forward.
    double roll_angle;
    double steer_angle; // δ, positive to the right.
    double compression, load, slip, torque;
    double wanted_torque;  // What the motors would give with no derating.
    double tread_force[2]; // Of a standing tyre: along the wheel, and across it.
    bool met_slippery_ground;
} sst_wheel;

// A motor or a gearbox.
typedef struct {
    sst_wheel *wheel;    // The wheel that it drives; NULL where it drives none.
    double stall_torque; // At that wheel's axle.
} sst_drive_part;

typedef struct {
    sst_entity *entity;
    const char *kernel; // "skid", "linear", or an unknown name, which drives nothing.
    SST_VECTOR(sst_mixer_channel) channels;
    sst_port *throttle, *steer, *brake;
    double max_steer_angle;
    double ackermann; // From 0, for parallel steering, to 1.
    SST_VECTOR(sst_wheel *) wheels;
    bool refused;

    SST_VECTOR(sst_vec3) waypoints; // From AddRuntimeWaypoint.
    size_t reached;
    size_t announced; // How many waypoints' events have been heard.
} sst_vehicle;

// A sliding joint whose spring gives way for good past a force: a lander's crushable leg.
typedef struct {
    int joint;
    double yield;
} sst_strut;

typedef struct sst_vehicle_set {
    SST_VECTOR(sst_vehicle *) all;
    SST_VECTOR(sst_strut) struts;
} sst_vehicle_set;

static inline bool sst_brake_is_on(const sst_vehicle *vehicle)
{
    return vehicle->brake->value > 0.5;
}

// ---- devices.c ----

extern const sst_device_type sst_vehicle_device, sst_wheel_device, sst_motor_device,
    sst_gearbox_device;

// The state of the entity's device of each type; NULL where it has none.
sst_vehicle *sst_as_vehicle(const sst_entity *entity);
sst_wheel *sst_as_wheel(const sst_entity *entity);
sst_drive_part *sst_as_motor(const sst_entity *entity);
sst_drive_part *sst_as_gearbox(const sst_entity *entity);

// Whether the entity is a wheel of a vehicle, or drives one.
bool sst_is_running_gear(const sst_entity *entity);

// A field of one of LunCoSim's components, as its scripts name it; NULL where there is none.
json_t *sst_vehicle_field(const sst_entity *entity, const char *name);

// ---- read.c ----

// Reads and checks the vehicles of the entities from `first` on.
void sst_vehicles_read(sst_runtime *runtime, size_t first);
void sst_vehicles_measure(sst_runtime *runtime); // Once their wires are known.
void sst_vehicles_clear(sst_vehicle_set *vehicles);

// The nearest body above a part that has PhysxVehicleContextAPI, or else the outermost; or NULL.
sst_entity *sst_vehicle_of(sst_entity *part);

// ---- vehicle.c ----

void sst_vehicles_mix(sst_runtime *runtime); // At each tick, before the wires.
void sst_vehicles_step(sst_runtime *runtime, double span);

// Lowers two limits to what the wheels need: `own` bounds the default step, and `coarse` bounds a
// longer step that a user asks for.
void sst_vehicles_limit_step(const sst_runtime *runtime, sst_step_limit *own,
                             sst_step_limit *coarse);

// ---- wheel.c ----

void sst_wheel_step(sst_runtime *runtime, const sst_vehicle *vehicle, sst_wheel *wheel,
                    double span);

// The longest step that is chosen unasked, in a scene with wheels or struts; otherwise infinite.
double sst_vehicles_usual_step(const sst_runtime *runtime);
