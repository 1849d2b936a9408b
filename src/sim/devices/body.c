// The ports of a rigid body: its motion, its mass, what touches it, and the forces on it.
#include "sim/devices/body.h"

#include "sim/devices/collider.h"
#include "sim/devices/mass.h"

enum { YAW, PITCH, ROLL };
enum { W = 3 }; // The component of a quaternion that follows x, y and z.

typedef struct {
    // The acceleration is the change in velocity over the last tick.
    sst_vec3 velocity, acceleration;
    double sampled_at;
    int samples; // Counted up to two, which an acceleration needs.

    // The sums of this round of inputs: in world axes, and in the body's own.
    sst_wrench push, own_push;
} body_device;

extern const sst_device_type sst_body_device;

static sst_body_state state_of(const sst_device *device)
{
    return sst_engine_body(sst_engine_of(device->runtime), device->entity->body);
}

// ---- Motion ----

static double read_position(sst_device *device, int axis)
{
    return sst_component(state_of(device).pose.position, axis);
}

static double read_quaternion(sst_device *device, int component)
{
    sst_quat q = state_of(device).pose.orientation;
    return component == W ? q.w : sst_component((sst_vec3){q.x, q.y, q.z}, component);
}

static double read_velocity(sst_device *device, int axis)
{
    return sst_component(state_of(device).velocity, axis);
}

static double read_speed(sst_device *device, int unused)
{
    (void)unused;
    return sst_length(state_of(device).velocity);
}

static double read_angular_velocity(sst_device *device, int axis)
{
    return sst_component(state_of(device).angular_velocity, axis);
}

// Yaw is about the up axis, and comes first:
//     R = Ry(yaw) Rx(pitch) Rz(roll)  where y is up
//     R = Rz(yaw) Ry(pitch) Rx(roll)  where z is up
// Below, r.z.x is the x component of R's column z.
static double read_euler_angle(sst_device *device, int angle)
{
    sst_mat3 r = sst_mat3_from_quat(state_of(device).pose.orientation);
    bool y_up = sst_description(device->runtime)->up == 1;
    switch (angle) {
    case YAW:
        return y_up ? atan2(r.z.x, r.z.z) : atan2(r.x.y, r.x.x);
    case PITCH:
        return asin(sst_clamp(y_up ? -r.z.y : -r.x.z, -1, 1));
    default:
        return y_up ? atan2(r.x.y, r.y.y) : atan2(r.y.z, r.z.z);
    }
}

static void sample(sst_device *device)
{
    body_device *body = device->state;
    double span = device->runtime->time - body->sampled_at;
    if (span > 0 || !body->samples) {
        sst_vec3 velocity = state_of(device).velocity;
        if (body->samples) {
            body->acceleration = sst_scale(sst_sub(velocity, body->velocity), 1 / span);
        }
        body->velocity = velocity;
        body->samples = SST_MIN(body->samples + 1, 2);
    }
    body->sampled_at = device->runtime->time;
}

static void jump(sst_device *device)
{
    body_device *body = device->state;
    body->acceleration = (sst_vec3){0, 0, 0};
    body->samples = 0;
}

static void inherit(sst_device *device, sst_device *earlier)
{
    body_device *body = device->state;
    const body_device *old = earlier->state;
    if (device->sampled) {
        body->acceleration = old->acceleration;
        body->samples = SST_MAX(body->samples, old->samples);
    }
}

static double read_acceleration(sst_device *device, int axis)
{
    const body_device *body = device->state;
    return sst_component(body->acceleration, axis);
}

static double read_acceleration_valid(sst_device *device, int unused)
{
    (void)unused;
    const body_device *body = device->state;
    return body->samples > 1;
}

static double read_state_valid(sst_device *device, int unused)
{
    (void)device;
    (void)unused;
    return 1;
}

static double read_piloted(sst_device *device, int unused)
{
    (void)unused;
    return device->entity->controller != NULL;
}

// A kinematic body takes one tick to get there, so that it carries what rests on it.
static void apply_position(sst_device *device, const sst_port *port)
{
    const sst_runtime *runtime = device->runtime;
    sst_engine *engine = sst_engine_of(runtime);
    int body = device->entity->body;
    double arrival = runtime->time + runtime->tick;
    sst_keyframe from = {runtime->time, sst_engine_path_at(engine, body, runtime->time)};
    sst_keyframe to = {arrival, sst_engine_path_at(engine, body, arrival)};

    to.pose.position = sst_with_component(to.pose.position, port->row->component, port->value);
    sst_engine_set_path(engine, body, from, to);
}

// ---- Forces ----

// The sums of a body that is pushed. From now on they go to the engine in every round.
static body_device *pushed(sst_device *device)
{
    sst_device_commit_from_now_on(device);
    return device->state;
}

static void add_along_axis(sst_vec3 *sum, const sst_port *port)
{
    *sum = sst_add_scaled(*sum, sst_axis(port->row->component), port->value);
}

static void apply_force(sst_device *device, const sst_port *port)
{
    add_along_axis(&pushed(device)->push.force, port);
}

static void apply_own_force(sst_device *device, const sst_port *port)
{
    add_along_axis(&pushed(device)->own_push.force, port);
}

static void apply_torque(sst_device *device, const sst_port *port)
{
    add_along_axis(&pushed(device)->push.torque, port);
}

void sst_body_push(const sst_entity *body, sst_wrench own)
{
    sst_wrench *sum = &pushed(sst_device_of(body, &sst_body_device))->own_push;
    sum->force = sst_add(sum->force, own.force);
    sum->torque = sst_add(sum->torque, own.torque);
}

static void commit(sst_device *device)
{
    body_device *body = device->state;
    sst_engine_push(sst_engine_of(device->runtime), device->entity->body, body->push,
                    body->own_push);
    body->push = body->own_push = (sst_wrench){0};
}

// ---- The table ----

static bool is_body(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->body != SST_NONE;
}

static bool is_dynamic(const sst_device *device)
{
    return sst_motion_of(sst_description(device->runtime), device->entity->body) == SST_DYNAMIC;
}

static bool is_kinematic(const sst_device *device)
{
    return sst_motion_of(sst_description(device->runtime), device->entity->body) == SST_KINEMATIC;
}

// clang-format off
#define FORCE(function) \
    .apply = (function), .accepts = is_dynamic, .traits = SST_PORT_FORCE | SST_PORT_SUMMED
#define MOMENT(axis) \
    .read = sst_body_read_moment, .apply = sst_body_apply_moment, .accepts = is_dynamic, \
    .component = (axis), .traits = SST_PORT_POSITIVE, .frame = SST_BODY_FRAME

static const sst_device_port ports[] = {
    SST_XYZ_PORTS("position", "m", .read = read_position, .apply = apply_position,
                  .accepts = is_kinematic),
    {"quat_w", "", .read = read_quaternion, .component = W, .frame = SST_ORIENTATION},
    SST_XYZ_PORTS("quat", "", .read = read_quaternion, .frame = SST_ORIENTATION),
    SST_XYZ_PORTS("velocity", "m/s", .read = read_velocity),
    {"speed", "m/s", .read = read_speed},
    SST_XYZ_PORTS("angvel", "rad/s", .read = read_angular_velocity),
    {"yaw", "rad", .read = read_euler_angle, .component = YAW, .frame = SST_ORIENTATION},
    {"pitch", "rad", .read = read_euler_angle, .component = PITCH, .frame = SST_ORIENTATION},
    {"roll", "rad", .read = read_euler_angle, .component = ROLL, .frame = SST_ORIENTATION},
    SST_XYZ_PORTS("acceleration", "m/s²", .read = read_acceleration, .traits = SST_PORT_SAMPLED),
    {"acceleration_valid", "", .read = read_acceleration_valid, .traits = SST_PORT_SAMPLED},
    {"state_valid", "", .read = read_state_valid},
    {"piloted", "", .read = read_piloted},

    SST_XYZ_PORTS("force", "N", FORCE(apply_force)),
    SST_XYZ_PORTS("force_local", "N", FORCE(apply_own_force), .frame = SST_BODY_FRAME),
    SST_XYZ_PORTS("torque", "N m", FORCE(apply_torque)),

    {"mass", "kg", .read = sst_body_read_mass, .apply = sst_body_apply_mass, .accepts = is_dynamic,
     .traits = SST_PORT_POSITIVE},
    {"inertia_xx", "kg m²", MOMENT(0)},
    {"inertia_yy", "kg m²", MOMENT(1)},
    {"inertia_zz", "kg m²", MOMENT(2)},
    SST_XYZ_PORTS("com", "m", .read = sst_body_read_centre, .apply = sst_body_apply_centre,
                  .accepts = is_dynamic, .frame = SST_BODY_FRAME),

    {"contact", "", .read = sst_read_contact},
    {"contact_force", "N", .measure = sst_measure_contact_load},
    SST_XYZ_PORTS("contact_force", "N", .measure = sst_measure_contact_force),
    {0}};
// clang-format on

const sst_device_type sst_body_device = {.fits = is_body,
                                         .ports = ports,
                                         .state_size = sizeof(body_device),
                                         .snapshot = sst_snapshot_whole_device,
                                         .jump = jump,
                                         .sample = sample,
                                         .commit = commit,
                                         .inherit = inherit};
