// Wheeled vehicles: a mixer of commands, and wheels with their suspension, tyre, motors and brake.
#pragma once

#include "sim/devices/builtin.h"

// output = throttle · forward + steer · steer + brake · brake
typedef struct {
    sst_port *port;
    double forward, steer, brake;
} sst_channel;

// Numbers are SI. Vectors are in the axes of the carrier.
typedef struct sst_wheel {
    sst_entity *entity;
    int carrier;  // The body that it is mounted on.
    int hinge;    // The joint that makes it a body of its own; SST_NONE where it is a ray.
    double sense; // 1 where that joint's positive turn rolls it forward; otherwise -1.
    sst_pose mount;
    sst_vec3 up, forward, steer_axis;
    sst_port *drive, *steer;
    sst_port
        *derating; // The share of the motors' torque that is withheld. NULL until the first step.

    double radius, mass, inertia, drag, brake;
    double rest, spring, damper;
    double grip, friction; // N for each m/s of slip; and the coefficient.
    double cornering, full_load,
        crawl;                       // N/rad at that load and above; the least speed to divide by.
    double stall, free_speed, rotor; // Of all its motors, at the axle.
    double offset,
        base;     // To the right of the centre line; and ahead of the axle that does not steer.
    double borne; // The mass that it may take as its own, which bounds its stiffness in a step.

    double spin, turn, angle; // Forward; how far it has rolled; steered to the right.
    double compression, load, slip, torque;
    double held[2]; // The force in the tread of a standing tyre: along the wheel, and across it.
    bool met_slippery_ground;
    double wanted_torque; // What the motors would give with no derating.
} sst_wheel;

typedef struct sst_vehicle {
    sst_entity *entity;
    const char *kernel; // "skid", "linear", or a name that nothing answers to.
    SST_VECTOR(sst_channel) channels;
    sst_port *throttle, *steer, *brake;
    double lock, ackermann; // The greatest steering angle; and from 0, parallel, to 1.
    SST_VECTOR(sst_wheel *) wheels;
    bool refused;

    SST_VECTOR(sst_vec3) waypoints; // From AddRuntimeWaypoint.
    size_t reached, announced;      // The second: those whose events have been heard.
} sst_vehicle;

// A sliding joint whose spring gives way for good past a force: a lander's crushable leg.
typedef struct sst_strut {
    int joint;
    double yield;
} sst_strut;

// vehicle_read.c: reads and checks the vehicles of the entities from `first` on.
void sst_vehicles_read(sst_runtime *runtime, size_t first);
void sst_vehicles_measure(sst_runtime *runtime); // Once their wires are known.
void sst_vehicles_free(sst_runtime *runtime);

// The nearest body above a part that has PhysxVehicleContextAPI, or else the outermost; or NULL.
sst_entity *sst_vehicle_of(sst_entity *part);

// vehicle.c
void sst_vehicles_mix(sst_runtime *runtime); // At each tick, before the wires.
void sst_vehicles_step(sst_runtime *runtime, double span);

// Lowers the limits of the default step, and of a longer one that is asked for, to the wheels'.
void sst_vehicles_limit_step(const sst_runtime *runtime, sst_step_limit *own,
                             sst_step_limit *coarse);

// A field of one of LunCoSim's components, as its scripts name it; NULL where there is none.
json_t *sst_vehicle_field(const sst_entity *entity, const char *name);

// wheel.c
void sst_wheel_step(sst_runtime *runtime, const sst_vehicle *vehicle, sst_wheel *wheel,
                    double span);
double sst_wheel_read(const sst_entity *entity, const sst_port_kind *kind);
