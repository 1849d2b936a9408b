// The ports of vehicles, wheels, motors and gearboxes.
#include "sim/vehicles/vehicle.h"

static void *state_of(const sst_entity *entity, const sst_device_type *type)
{
    const sst_device *device = sst_device_of(entity, type);
    return device ? device->state : NULL;
}

sst_vehicle *sst_as_vehicle(const sst_entity *entity)
{
    return state_of(entity, &sst_vehicle_device);
}

sst_wheel *sst_as_wheel(const sst_entity *entity)
{
    return state_of(entity, &sst_wheel_device);
}

sst_drive_part *sst_as_motor(const sst_entity *entity)
{
    return state_of(entity, &sst_motor_device);
}

sst_drive_part *sst_as_gearbox(const sst_entity *entity)
{
    return state_of(entity, &sst_gearbox_device);
}

bool sst_is_running_gear(const sst_entity *entity)
{
    const sst_wheel *wheel = sst_as_wheel(entity);
    const sst_drive_part *motor = sst_as_motor(entity);
    const sst_drive_part *gearbox = sst_as_gearbox(entity);
    return (wheel && wheel->entity) || (motor && motor->wheel) || (gearbox && gearbox->wheel);
}

// ---- A vehicle ----

static double read_braking(sst_device *device, int unused)
{
    (void)unused;
    return sst_brake_is_on(device->state);
}

static void inherit_waypoints(sst_device *device, sst_device *earlier)
{
    sst_vehicle *vehicle = device->state;
    sst_vehicle *old = earlier->state;
    vehicle->waypoints = old->waypoints;
    vehicle->reached = old->reached;
    vehicle->announced = old->announced;
    old->waypoints.items = NULL;
}

static void snapshot_vehicle(sst_device *device, sst_snapshot *snapshot)
{
    sst_vehicle *vehicle = device->state;
    sst_vehicle own = *vehicle;
    SST_SNAPSHOT(snapshot, vehicle);
    vehicle->entity = own.entity;
    vehicle->kernel = own.kernel;
    vehicle->channels = own.channels;
    vehicle->throttle = own.throttle;
    vehicle->steer = own.steer;
    vehicle->brake = own.brake;
    vehicle->wheels = own.wheels;
    vehicle->waypoints = own.waypoints;
    SST_SNAPSHOT_VECTOR(snapshot, &vehicle->waypoints);
}

static void release_vehicle(sst_device *device)
{
    sst_vehicle *vehicle = device->state;
    free((void *)vehicle->wheels.items);
    free(vehicle->channels.items);
    free(vehicle->waypoints.items);
}

static const sst_device_port vehicle_ports[] = {{"throttle", "", .apply = sst_keep_input},
                                                {"steer", "", .apply = sst_keep_input},
                                                {"brake", "", .apply = sst_keep_input},
                                                {"brake", "", .read = read_braking},
                                                {0}};

// A body becomes a vehicle by having wheels; see read.c.
const sst_device_type sst_vehicle_device = {.ports = vehicle_ports,
                                            .state_size = sizeof(sst_vehicle),
                                            .snapshot = snapshot_vehicle,
                                            .inherit = inherit_waypoints,
                                            .release = release_vehicle};

// ---- A wheel ----

enum { AXLE_SPEED, TORQUE, STEER_ANGLE, COMPRESSION, LOAD, SLIP, WANTED_TORQUE };

static double read_wheel(sst_device *device, int which)
{
    const sst_wheel *wheel = device->state;
    const double values[] = {[AXLE_SPEED] = wheel->spin,
                             [TORQUE] = wheel->torque,
                             [STEER_ANGLE] = wheel->steer_angle,
                             [COMPRESSION] = wheel->compression,
                             [LOAD] = wheel->load,
                             [SLIP] = wheel->slip,
                             [WANTED_TORQUE] = wheel->wanted_torque};
    return values[which];
}

static void snapshot_wheel(sst_device *device, sst_snapshot *snapshot)
{
    sst_wheel *wheel = device->state;
    sst_wheel own = *wheel;
    SST_SNAPSHOT(snapshot, wheel);
    wheel->entity = own.entity;
    wheel->drive = own.drive;
    wheel->steer = own.steer;
    sst_snapshot_port(device->runtime, snapshot, &wheel->derating);
}

static void snapshot_drive_part(sst_device *device, sst_snapshot *snapshot)
{
    sst_drive_part *part = device->state;
    sst_wheel *wheel = part->wheel;
    SST_SNAPSHOT(snapshot, part);
    part->wheel = wheel;
}

static void inherit_motion(sst_device *device, sst_device *earlier)
{
    sst_wheel *wheel = device->state;
    const sst_wheel *old = earlier->state;
    if (!wheel->entity || !old->entity) {
        return;
    }

    wheel->spin = old->spin;
    wheel->roll_angle = old->roll_angle;
    wheel->steer_angle = old->steer_angle;
    wheel->compression = old->compression;
    wheel->load = old->load;
    wheel->wanted_torque = old->wanted_torque;
    memcpy(wheel->tread_force, old->tread_force, sizeof wheel->tread_force);
}

static const sst_device_port wheel_ports[] = {
    {"steer", "", .apply = sst_keep_input},
    {"drive", "", .apply = sst_keep_input},
    {"derating", "", .apply = sst_keep_input},
    {"axle_speed", "rad/s", .read = read_wheel, .component = AXLE_SPEED},
    {"torque", "N m", .read = read_wheel, .component = TORQUE},
    {"steer_angle", "rad", .read = read_wheel, .component = STEER_ANGLE},
    {"compression", "m", .read = read_wheel, .component = COMPRESSION},
    {"load", "N", .read = read_wheel, .component = LOAD},
    {"slip", "m/s", .read = read_wheel, .component = SLIP},
    {"wanted_torque", "N m", .read = read_wheel, .component = WANTED_TORQUE},
    {0}};

const sst_device_type sst_wheel_device = {.schema = "PhysxVehicleWheelAPI",
                                          .ports = wheel_ports,
                                          .state_size = sizeof(sst_wheel),
                                          .snapshot = snapshot_wheel,
                                          .inherit = inherit_motion};

// ---- A motor and a gearbox ----

static double read_axle_speed(sst_device *device, int unused)
{
    (void)unused;
    const sst_drive_part *part = device->state;
    return part->wheel ? part->wheel->spin : 0;
}

// The motors of a wheel share its torque in proportion to their stall torques.
static double read_torque(sst_device *device, int unused)
{
    (void)unused;
    const sst_drive_part *part = device->state;
    if (!part->wheel) {
        return 0;
    }
    double share =
        part->wheel->stall_torque > 0 ? part->stall_torque / part->wheel->stall_torque : 0;
    return part->wheel->torque * share;
}

static const sst_device_port motor_ports[] = {{"demand", "", .apply = sst_keep_input},
                                              {"axle_speed", "rad/s", .read = read_axle_speed},
                                              {"torque", "N m", .read = read_torque},
                                              {0}};

const sst_device_type sst_motor_device = {.schema = "LunCoMotorAPI",
                                          .ports = motor_ports,
                                          .state_size = sizeof(sst_drive_part),
                                          .snapshot = snapshot_drive_part};

static const sst_device_port gearbox_ports[] = {{"torque", "N m", .apply = sst_keep_input},
                                                {"axle_speed", "rad/s", .read = read_axle_speed},
                                                {"torque", "N m", .read = read_torque},
                                                {0}};

const sst_device_type sst_gearbox_device = {.schema = "LunCoGearboxAPI",
                                            .ports = gearbox_ports,
                                            .state_size = sizeof(sst_drive_part),
                                            .snapshot = snapshot_drive_part};

// ---- The fields that LunCoSim's scripts read ----

// A linear mixer has `entries`, and any other has `ports`. The list that it lacks is empty.
static json_t *mixer_field(const sst_vehicle *vehicle, const char *name)
{
    if (sst_equal(name, "kernel")) {
        return json_string(vehicle->kernel);
    }
    bool entries = sst_equal(name, "entries");
    if (!entries && !sst_equal(name, "ports")) {
        return NULL;
    }

    json_t *list = json_array();
    bool linear = sst_equal(vehicle->kernel, "linear");
    for (size_t i = 0; i < vehicle->channels.count; i++) {
        const sst_mixer_channel *channel = &vehicle->channels.items[i];
        if (entries && linear) {
            json_array_append_new(list,
                                  json_pack("{s:s, s:f, s:f, s:f}", "port", channel->port->name,
                                            "forward", channel->forward, "steer", channel->steer,
                                            "brake", channel->brake));
        } else if (!entries && !linear) {
            json_array_append_new(list, json_string(channel->port->name));
        }
    }
    return list;
}

json_t *sst_vehicle_field(const sst_entity *entity, const char *name)
{
    const sst_vehicle *vehicle = sst_as_vehicle(entity);
    if (vehicle && sst_starts_with(name, "DriveMix.")) {
        return mixer_field(vehicle, name + strlen("DriveMix."));
    }

    const sst_wheel *wheel = sst_as_wheel(entity);
    if (!wheel || !wheel->entity) {
        return NULL;
    }
    if (sst_equal(name, "WheelRaycast.spin_velocity")) {
        return json_real(wheel->spin);
    }
    if (sst_equal(name, "WheelRaycast.friction_mu")) {
        return json_real(wheel->friction);
    }
    if (sst_equal(name, "SteeringActuator.output_angle")) {
        return json_real(wheel->steer_angle);
    }
    return NULL;
}
