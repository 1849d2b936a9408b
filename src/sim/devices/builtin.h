// The ports that bodies, colliders, joints, actuators, sensors and vehicles have without a program.
#pragma once

#include "sim/scene/runtime.h"

// What an entity can be; it may be several.
typedef enum {
    SST_OF_BODY = 1 << 0,
    SST_OF_DYNAMIC = 1 << 1,
    SST_OF_KINEMATIC = 1 << 2,
    SST_OF_COLLIDER = 1 << 3,
    SST_OF_HINGE = 1 << 4, // Any joint that does not slide.
    SST_OF_SLIDER = 1 << 5,
    SST_OF_DRIVEN_HINGE = 1 << 6, // These two have one freedom.
    SST_OF_DRIVEN_SLIDER = 1 << 7,
    SST_OF_THRUSTER = 1 << 8,
    SST_OF_TORQUER = 1 << 9,
    SST_OF_RAY = 1 << 10,
    SST_OF_PROBE = 1 << 11,
    SST_OF_EVENT = 1 << 12,
    SST_OF_VEHICLE = 1 << 13,
    SST_OF_WHEEL = 1 << 14,
    SST_OF_MOTOR = 1 << 15,
    SST_OF_GEARBOX = 1 << 16
} sst_port_owner;

typedef enum {
    SST_PORT_POSITION,
    SST_PORT_TURN,
    SST_PORT_VELOCITY,
    SST_PORT_SPIN,
    SST_PORT_SPEED,
    SST_PORT_EULER,
    SST_PORT_MASS,
    SST_PORT_INERTIA,
    SST_PORT_CENTRE,
    SST_PORT_ACCELERATION,
    SST_PORT_ACCELERATION_VALID,
    SST_PORT_VALID,
    SST_PORT_PILOTED,
    SST_PORT_CONTACT,
    SST_PORT_CONTACT_FORCE,
    SST_PORT_JOINT_POSITION,
    SST_PORT_JOINT_VELOCITY,
    SST_PORT_GAP,
    SST_PORT_RAY_DISTANCE,
    SST_PORT_RAY_VALID,
    SST_PORT_RAY_POINT,
    SST_PORT_RAY_NORMAL,
    SST_PORT_RAY_TIME,
    SST_PORT_GRAVITY,
    SST_PORT_SUN,
    SST_PORT_EARTH, // It never has a value, since there is no ephemeris.
    SST_PORT_WHEEL, // Its axis says which of a wheel's numbers.
    SST_PORT_BRAKING,
    SST_PORT_COMMAND, // A vehicle or a probe reads it for itself.
    SST_PORT_TRIGGER,
    SST_PORT_JOINT_FORCE, // This and those below are forces.
    SST_PORT_FORCE,
    SST_PORT_TORQUE,
    SST_PORT_OWN_FORCE,
    SST_PORT_THRUST,
    SST_PORT_WHEEL_TORQUE
} sst_quantity;

typedef struct sst_port_kind {
    const char *name, *unit;
    unsigned readers, writers; // The owners that have it as an output, and as an input.
    sst_quantity quantity;
    int axis; // 3 is a quaternion's w, or a vector's length.
} sst_port_kind;

// Ends with a NULL name. The first seven are a body's pose.
extern const sst_port_kind sst_port_kinds[];

typedef struct sst_device {
    // Of a body.
    sst_vec3 velocity, acceleration; // At the last tick; and over the tick before it.
    double sampled_at;               // Also of a ray.
    int samples;
    sst_wrench push, own_push;
    sst_keyframe path[2]; // Of a kinematic body, over this tick.

    // Of a ray or an actuator, in its own frame.
    sst_vec3 origin, direction;
    double limit;
    sst_hit hit;

    // Of a probe: the share of its patch that the sun reached at `sampled_at`.
    double sunlit;

    bool sampled, pushed;
} sst_device;

unsigned sst_builtin_roles(const sst_runtime *runtime, const sst_entity *entity);
const sst_port_kind *sst_builtin_find(const sst_entity *entity, const char *name, bool input);

static inline bool sst_is_force(const sst_port *port)
{
    return port->kind && port->kind->quantity >= SST_PORT_JOINT_FORCE;
}

// sensors.c

// Reads and checks the settings of a ray or an actuator when first called.
sst_device *sst_device_of(sst_runtime *runtime, sst_entity *entity);

// Starts to sample what an output needs from one tick to the next.
void sst_sensor_enlist(sst_runtime *runtime, const sst_port *port);
void sst_sensors_sample(sst_runtime *runtime);
double sst_sensor_read(sst_runtime *runtime, sst_entity *entity, const sst_port_kind *kind);

// shade.c

// The share of a square about a probe, in the plane of its x and z, that the sun reaches. `sun` is
// the unit vector towards it, in the world.
double sst_sunlit_share(sst_runtime *runtime, sst_entity *probe, double size, sst_vec3 sun);

// Frees what was read of the stages for that. Call it before a stage is replaced or closed.
void sst_shade_forget(sst_runtime *runtime);

// actuators.c

void sst_actuators_relax(sst_runtime *runtime); // A tick begins: forces that nothing holds end.
void sst_actuators_apply(sst_runtime *runtime); // Hands the built-in inputs to the physics.

// What a thruster does to its body, in that body's axes, when it is asked for a force.
sst_wrench sst_thruster_wrench(sst_runtime *runtime, sst_entity *thruster, double force);

// Under LunCoSim's profile, a body that leaves the ground far behind ends the run.
void sst_check_escape(sst_runtime *runtime);
