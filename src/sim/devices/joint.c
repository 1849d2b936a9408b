// The ports of a joint. Only a joint with a single freedom takes inputs.
#include "sim/devices/joint.h"

#include "physics/joint.h"

static int freedom_of(const sst_runtime *runtime, const sst_entity *entity)
{
    return sst_joint_freedom(&sst_description(runtime)->joints[entity->joint]);
}

static sst_joint_state state_of(const sst_device *device)
{
    return sst_engine_joint(sst_engine_of(device->runtime), device->entity->joint);
}

static bool wraps(const sst_device *device)
{
    return device->runtime->departures.angles_wrap && device->type == &sst_hinge_device;
}

// ---- Outputs ----

static double read_position(sst_device *device, int unused)
{
    (void)unused;
    double position = state_of(device).position;
    return wraps(device) ? remainder(position, 2 * M_PI) : position;
}

static double read_velocity(sst_device *device, int unused)
{
    (void)unused;
    return state_of(device).velocity;
}

static double read_force(sst_device *device, int unused)
{
    (void)unused;
    return state_of(device).force;
}

static double read_gap(sst_device *device, int unused)
{
    (void)unused;
    return state_of(device).gap;
}

// ---- Inputs ----

// The joint's drive, switched on. One that was off starts with no gains.
static sst_drive enabled_drive(const sst_device *device)
{
    sst_drive drive = sst_engine_drive(sst_engine_of(device->runtime), device->entity->joint,
                                       freedom_of(device->runtime, device->entity));
    if (!drive.enabled) {
        drive.stiffness = drive.damping = 0;
    }
    drive.enabled = true;
    return drive;
}

static void set_drive(const sst_device *device, const sst_drive *drive)
{
    sst_engine_set_drive(sst_engine_of(device->runtime), device->entity->joint,
                         freedom_of(device->runtime, device->entity), drive);
}

static void apply_position(sst_device *device, const sst_port *port)
{
    sst_drive drive = enabled_drive(device);
    if (!(drive.stiffness > 0)) {
        sst_make_servo(&drive, true);
    }

    drive.position = port->value;
    drive.positions = (sst_track){0};
    if (wraps(device)) {
        // The target then means the nearest turn of that angle.
        double now = state_of(device).position;
        drive.position = now + remainder(port->value - now, 2 * M_PI);
    }
    set_drive(device, &drive);
}

static void apply_velocity(sst_device *device, const sst_port *port)
{
    sst_drive drive = enabled_drive(device);
    if (!(drive.damping > 0)) {
        sst_make_servo(&drive, false);
    }

    drive.velocity = port->value;
    drive.velocities = (sst_track){0};
    set_drive(device, &drive);
}

static void apply_force(sst_device *device, const sst_port *port)
{
    sst_drive drive = enabled_drive(device);
    drive.effort = port->value;
    set_drive(device, &drive);
}

// ---- The tables ----

static bool has_one_freedom(const sst_device *device)
{
    return freedom_of(device->runtime, device->entity) != SST_NONE;
}

static bool is_slider(const sst_runtime *runtime, const sst_entity *entity)
{
    int freedom = entity->joint == SST_NONE ? SST_NONE : freedom_of(runtime, entity);
    return freedom != SST_NONE && !sst_is_angular(freedom);
}

static bool is_hinge(const sst_runtime *runtime, const sst_entity *entity)
{
    return entity->joint != SST_NONE && !is_slider(runtime, entity);
}

static const sst_device_port hinge_ports[] = {
    {"angle", "rad", read_position, apply_position, .accepts = has_one_freedom},
    {"velocity", "rad/s", read_velocity, apply_velocity, .accepts = has_one_freedom},
    {"force", "N m", read_force, apply_force, .accepts = has_one_freedom, .traits = SST_PORT_FORCE},
    {"gap", "m", .read = read_gap},
    {0}};

static const sst_device_port slider_ports[] = {
    {"displacement", "m", .read = read_position, .apply = apply_position},
    {"velocity", "m/s", .read = read_velocity, .apply = apply_velocity},
    {"force", "N", .read = read_force, .apply = apply_force, .traits = SST_PORT_FORCE},
    {"gap", "m", .read = read_gap},
    {0}};

const sst_device_type sst_hinge_device = {.fits = is_hinge, .ports = hinge_ports};
const sst_device_type sst_slider_device = {.fits = is_slider, .ports = slider_ports};
