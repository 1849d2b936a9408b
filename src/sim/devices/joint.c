// The ports of a joint: of the whole joint, and of each axis of a generic or spherical one.
#include "sim/devices/joint.h"

#include "physics/joint.h"
#include "sim/devices/servo.h"

// A port's component is a command and a freedom. WHOLE stands for the joint's only freedom, and for
// the angle between the frames of a joint that has several.
enum { WHOLE = SST_FREEDOMS };
#define COMPONENT(kind, freedom) ((freedom) * SST_COMMANDS + (kind))

// Of the hinge or slider device, one of which each joint has.
typedef struct {
    sst_servo *servos; // By freedom. NULL until the first command.
} joint_servos;

static const sst_joint *joint_of(const sst_runtime *runtime, const sst_entity *entity)
{
    return &sst_description(runtime)->joints[entity->joint];
}

static int freedom_of(const sst_device *device, int component)
{
    int freedom = component / SST_COMMANDS;
    return freedom == WHOLE ? sst_joint_freedom(joint_of(device->runtime, device->entity))
                            : freedom;
}

static sst_joint_state state_of(const sst_device *device, int component)
{
    return sst_engine_actuated_freedom(sst_engine_of(device->runtime), device->entity->joint,
                                       freedom_of(device, component));
}

static bool wraps(const sst_device *device)
{
    return device->runtime->departures.angles_wrap && device->type == &sst_hinge_device;
}

// ---- Outputs ----

static double read_port(sst_device *device, int component)
{
    sst_joint_state state = state_of(device, component);
    if (component % SST_COMMANDS == SST_POSITION_COMMAND) {
        return wraps(device) ? remainder(state.position, 2 * M_PI) : state.position;
    }
    return component % SST_COMMANDS == SST_VELOCITY_COMMAND ? state.velocity : state.force;
}

static double read_gap(sst_device *device, int unused)
{
    (void)unused;
    return sst_engine_joint(sst_engine_of(device->runtime), device->entity->joint).gap;
}

static sst_reaction reaction_of(const sst_device *device, sst_force_measure measure)
{
    return sst_engine_reactions(sst_engine_of(device->runtime), measure)[device->entity->joint];
}

static double measure_reaction_force(sst_device *device, int axis, sst_force_measure measure)
{
    return sst_component(reaction_of(device, measure).force, axis);
}

static double measure_reaction_torque(sst_device *device, int axis, sst_force_measure measure)
{
    return sst_component(reaction_of(device, measure).torque, axis);
}

// ---- Inputs ----

static sst_device *owner_of_servos(const sst_entity *joint)
{
    sst_device *hinge = sst_device_of(joint, &sst_hinge_device);
    return hinge ? hinge : sst_device_of(joint, &sst_slider_device);
}

sst_servo *sst_joint_servo(const sst_runtime *runtime, int joint, int freedom)
{
    // Of the joints that share a name, only the first has ports.
    const sst_entity *entity = runtime->entities->of_joint.items[joint];
    const sst_device *owner = entity->joint == joint ? owner_of_servos(entity) : NULL;
    const joint_servos *state = owner ? owner->state : NULL;
    return state && state->servos ? &state->servos[freedom] : NULL;
}

static void apply(sst_device *device, const sst_port *port)
{
    int component = port->row->component;
    sst_command_kind kind = (sst_command_kind)(component % SST_COMMANDS);
    double value =
        port->released && !port->wired && !isnan(port->authored) ? port->authored : port->value;
    if (kind == SST_POSITION_COMMAND && wraps(device)) {
        // The target then means the nearest turn of that angle.
        double now = state_of(device, component).position;
        value = now + remainder(value - now, 2 * M_PI);
    }

    sst_device *owner = owner_of_servos(device->entity);
    joint_servos *state = owner->state;
    if (!state->servos) {
        state->servos = sst_allocate(SST_FREEDOMS, sizeof *state->servos);
        sst_device_commit_from_now_on(owner);
    }
    sst_servo_command(&state->servos[freedom_of(device, component)], kind, port, value);
}

static void commit(sst_device *device)
{
    const joint_servos *state = device->state;
    for (int i = 0; i < SST_FREEDOMS; i++) {
        sst_servo_update(&state->servos[i], device->runtime, device->entity->joint, i);
    }
}

static void snapshot_servos(sst_device *device, sst_snapshot *snapshot)
{
    joint_servos *state = device->state;
    if (!sst_snapshot_number(snapshot, state->servos != NULL)) {
        free(state->servos);
        state->servos = NULL;
        return;
    }

    if (!state->servos) {
        state->servos = sst_allocate(SST_FREEDOMS, sizeof *state->servos);
    }
    for (int i = 0; i < SST_FREEDOMS; i++) {
        sst_servo_snapshot(&state->servos[i], device->runtime, snapshot, device->entity->joint, i);
    }
}

static void release(sst_device *device)
{
    const joint_servos *state = device->state;
    free(state->servos);
}

// ---- The tables ----

static bool has_one_freedom(const sst_device *device)
{
    return sst_joint_freedom(joint_of(device->runtime, device->entity)) != SST_NONE;
}

static bool is_free(const sst_device *device, int component)
{
    return !sst_is_locked(
        &joint_of(device->runtime, device->entity)->freedoms[component / SST_COMMANDS]);
}

static bool is_slider(const sst_runtime *runtime, const sst_entity *entity)
{
    int freedom =
        entity->joint == SST_NONE ? SST_NONE : sst_joint_freedom(joint_of(runtime, entity));
    return freedom != SST_NONE && !sst_is_angular(freedom);
}

static bool is_hinge(const sst_runtime *runtime, const sst_entity *entity)
{
    return entity->joint != SST_NONE && !is_slider(runtime, entity);
}

static bool has_axes(const sst_runtime *runtime, const sst_entity *entity)
{
    sst_joint_type type =
        entity->joint == SST_NONE ? SST_FIXED_JOINT : joint_of(runtime, entity)->type;
    return type == SST_GENERIC_JOINT || type == SST_SPHERICAL_JOINT;
}

// clang-format off
#define PORTS(prefix, position, unit, effort, freedom, ...) \
    {prefix position, unit, read_port, apply, __VA_ARGS__, .component = COMPONENT(SST_POSITION_COMMAND, freedom), \
     .traits = SST_PORT_COMMAND}, \
    {prefix "velocity", unit "/s", read_port, apply, __VA_ARGS__, .component = COMPONENT(SST_VELOCITY_COMMAND, freedom), \
     .traits = SST_PORT_COMMAND}, \
    {prefix "force", effort, read_port, apply, __VA_ARGS__, .component = COMPONENT(SST_FORCE_COMMAND, freedom), \
     .traits = SST_PORT_COMMAND | SST_PORT_FORCE}

#define COMMON_PORTS \
    {"gap", "m", .read = read_gap}, \
    SST_XYZ_PORTS("reaction_force", "N", .measure = measure_reaction_force), \
    SST_XYZ_PORTS("reaction_torque", "N m", .measure = measure_reaction_torque)

static const sst_device_port hinge_ports[] = {
    PORTS("", "angle", "rad", "N m", WHOLE, .accepts = has_one_freedom),
    COMMON_PORTS,
    {0}};

static const sst_device_port slider_ports[] = {
    PORTS("", "displacement", "m", "N", WHOLE, .accepts = has_one_freedom),
    COMMON_PORTS,
    {0}};

static const sst_device_port axis_ports[] = {
    PORTS("transX:", "displacement", "m", "N", SST_TRANS_X, .exists = is_free),
    PORTS("transY:", "displacement", "m", "N", SST_TRANS_X + 1, .exists = is_free),
    PORTS("transZ:", "displacement", "m", "N", SST_TRANS_X + 2, .exists = is_free),
    PORTS("rotX:", "angle", "rad", "N m", SST_ROT_X, .exists = is_free),
    PORTS("rotY:", "angle", "rad", "N m", SST_ROT_X + 1, .exists = is_free),
    PORTS("rotZ:", "angle", "rad", "N m", SST_ROT_X + 2, .exists = is_free),
    {0}};
// clang-format on

const sst_device_type sst_hinge_device = {.fits = is_hinge,
                                          .ports = hinge_ports,
                                          .state_size = sizeof(joint_servos),
                                          .snapshot = snapshot_servos,
                                          .commit = commit,
                                          .release = release};
const sst_device_type sst_slider_device = {.fits = is_slider,
                                           .ports = slider_ports,
                                           .state_size = sizeof(joint_servos),
                                           .snapshot = snapshot_servos,
                                           .commit = commit,
                                           .release = release};
const sst_device_type sst_axes_device = {.fits = has_axes, .ports = axis_ports};
