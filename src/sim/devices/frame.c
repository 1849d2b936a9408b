// The ports of any prim that has a place, such as a site or a camera: its pose and velocity, and
// what an inertial measurement unit would read there. A body's own device gives the former.
#include "sim/devices/frame.h"

#include "usd/stage/schemas/schema.h"

enum { W = 3 }; // The component of a quaternion that follows x, y and z.

extern const sst_device_type sst_frame_device;

static sst_pose pose_of(const sst_device *device)
{
    return sst_entity_pose(device->runtime, device->entity);
}

static sst_frame_state state_of(const sst_device *device)
{
    return sst_engine_frame(sst_engine_of(device->runtime),
                            sst_entity_frame(device->runtime, device->entity));
}

static double read_position(sst_device *device, int axis)
{
    return sst_component(pose_of(device).position, axis);
}

static double read_quaternion(sst_device *device, int component)
{
    sst_quat q = pose_of(device).orientation;
    return component == W ? q.w : sst_component((sst_vec3){q.x, q.y, q.z}, component);
}

static double read_velocity(sst_device *device, int axis)
{
    return sst_component(state_of(device).velocity, axis);
}

static double read_angular_velocity(sst_device *device, int axis)
{
    return sst_component(state_of(device).angular_velocity, axis);
}

static double read_gyroscope(sst_device *device, int axis)
{
    sst_frame_state state = state_of(device);
    return sst_component(sst_unrotate(state.pose.orientation, state.angular_velocity), axis);
}

static double measure_accelerometer(sst_device *device, int axis, sst_force_measure measure)
{
    sst_body_frame frame = sst_entity_frame(device->runtime, device->entity);
    return sst_component(sst_engine_specific_force(sst_engine_of(device->runtime), frame, measure),
                         axis);
}

// ---- The table ----

static bool has_place(const sst_prim *prim)
{
    return sst_prim_is(prim, "Xformable") || sst_prim_property(prim, "xformOpOrder");
}

static bool gives_source(const sst_prim *prim, const char *port)
{
    sst_arena arena = {0};
    const char *output = sst_arena_format(&arena, "outputs:%s", port);
    bool gives = sst_prim_property(prim, sst_arena_format(&arena, "inputs:%s", port)) ||
                 sst_prim_targets(prim, output, &arena).count ||
                 !isnan(sst_prim_real(prim, output, 0, NAN));
    sst_arena_free(&arena);
    return gives;
}

bool sst_prim_has_pose_ports(const sst_prim *prim)
{
    bool has = has_place(prim) && !sst_prim_has_api(prim, "LunCoProgramAPI");
    for (const sst_device_port *row = sst_frame_device.ports; has && row->exists; row++) {
        has = !gives_source(prim, row->name);
    }
    return has;
}

static bool has_pose_port(const sst_device *device, int unused)
{
    (void)unused;
    return device->entity->body == SST_NONE && sst_prim_has_pose_ports(device->entity->prim);
}

static bool is_frame(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->body != SST_NONE || (entity->prim && has_place(entity->prim));
}

// clang-format off
static const sst_device_port ports[] = {
    SST_XYZ_PORTS("position", "m", .read = read_position, .exists = has_pose_port),
    {"quat_w", "", .read = read_quaternion, .component = W, .frame = SST_ORIENTATION, .exists = has_pose_port},
    SST_XYZ_PORTS("quat", "", .read = read_quaternion, .frame = SST_ORIENTATION, .exists = has_pose_port),
    SST_XYZ_PORTS("velocity", "m/s", .read = read_velocity, .exists = has_pose_port),
    SST_XYZ_PORTS("angvel", "rad/s", .read = read_angular_velocity, .exists = has_pose_port),

    SST_XYZ_PORTS("imu_accel", "m/s²", .measure = measure_accelerometer, .frame = SST_BODY_FRAME),
    SST_XYZ_PORTS("imu_gyro", "rad/s", .read = read_gyroscope, .frame = SST_BODY_FRAME),
    {0}};
// clang-format on

const sst_device_type sst_frame_device = {.fits = is_frame, .ports = ports};
