#include "sim/devices/propulsion.h"

#include "geometry/dimensions.h"
#include "sim/devices/body.h"
#include "sim/rules.h"

typedef struct {
    sst_vec3 direction; // A unit vector in its own frame; zero where its settings are bad.
    double limit;       // The greatest force or torque.
} actuator;

extern const sst_device_type sst_thruster_device;

static void configure(sst_device *device, const char *direction_name, const char *limit_name)
{
    const sst_entity *entity = device->entity;
    sst_vec3 direction = {0};
    sst_prim_reals(entity->prim, direction_name, SST_DEFAULT_TIME, &direction.x, 3);
    double limit = sst_prim_real(entity->prim, limit_name, SST_DEFAULT_TIME, NAN) *
                   sst_si_unit(entity->mount->units, entity->prim, limit_name);
    if (!(sst_finite(direction) && sst_length(direction) > 0 && limit >= 0)) {
        sst_entity_report(device->runtime, entity, NULL, &sst_rule_port_setting,
                          "an actuator needs a %s that is not zero, and a %s that is not negative",
                          direction_name, limit_name);
        return;
    }

    if (!entity->carrier && !sst_is_loose_part(entity)) {
        sst_entity_report(device->runtime, entity, NULL, &sst_rule_port_setting,
                          "this actuator is in no rigid body, so it has nothing to push");
    }
    actuator *settings = device->state;
    *settings = (actuator){sst_unit(direction), limit};
}

// ---- A thruster, which can only push ----

static void configure_thruster(sst_device *device)
{
    configure(device, "lunco:forceActuator:direction", "lunco:forceActuator:maxForce");
}

// torque = (mount - centre of mass) × thrust
sst_wrench sst_thruster_wrench(const sst_entity *thruster, double force)
{
    const sst_device *device = sst_device_of(thruster, &sst_thruster_device);
    SST_ASSERT(device && thruster->carrier);
    const actuator *settings = device->state;
    sst_pose mount = sst_entity_local(device->runtime, device->entity);
    sst_vec3 centre =
        sst_engine_mass(sst_engine_of(device->runtime), thruster->carrier->body).centre;

    sst_vec3 thrust = sst_scale(sst_rotate(mount.orientation, settings->direction),
                                sst_clamp(force, 0, settings->limit));
    return (sst_wrench){thrust, sst_cross(sst_sub(mount.position, centre), thrust)};
}

static void apply_thrust(sst_device *device, const sst_port *port)
{
    if (device->entity->carrier) {
        sst_body_push(device->entity->carrier, sst_thruster_wrench(device->entity, port->value));
    }
}

static const sst_device_port thruster_ports[] = {
    {"force_command", "N", .apply = apply_thrust, .traits = SST_PORT_FORCE | SST_PORT_SUMMED}, {0}};

const sst_device_type sst_thruster_device = {.schema = "LunCoForceActuatorAPI",
                                             .ports = thruster_ports,
                                             .state_size = sizeof(actuator),
                                             .snapshot = sst_snapshot_nothing,
                                             .configure = configure_thruster};

// ---- A reaction wheel, which turns either way ----

static void configure_torquer(sst_device *device)
{
    configure(device, "lunco:torqueActuator:axis", "lunco:torqueActuator:maxTorque");
}

static void apply_torque(sst_device *device, const sst_port *port)
{
    if (!device->entity->carrier) {
        return;
    }

    const actuator *settings = device->state;
    sst_quat mount = sst_entity_local(device->runtime, device->entity).orientation;
    sst_vec3 torque = sst_scale(sst_rotate(mount, settings->direction),
                                sst_clamp(port->value, -settings->limit, settings->limit));
    sst_body_push(device->entity->carrier, (sst_wrench){.torque = torque});
}

static const sst_device_port torquer_ports[] = {
    {"torque_command", "N m", .apply = apply_torque, .traits = SST_PORT_FORCE | SST_PORT_SUMMED},
    {0}};

const sst_device_type sst_torquer_device = {.schema = "LunCoTorqueActuatorAPI",
                                            .ports = torquer_ports,
                                            .state_size = sizeof(actuator),
                                            .snapshot = sst_snapshot_nothing,
                                            .configure = configure_torquer};
