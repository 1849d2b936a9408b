// An environment probe: gravity, and the direction of the sun in the probe's own axes.
#include "sim/devices/shade.h"
#include "sim/ports/ports.h"

// Seconds. Finding the shade takes many rays, so the answer is kept for this long.
#define SHADE_PERIOD 0.05

typedef struct {
    bool known;
    double sampled_at;
    double sunlit; // The share of its patch that the sun reached then.
} environment_probe;

static double read_gravity(sst_device *device, int axis)
{
    return sst_component(sst_description(device->runtime)->gravity, axis);
}

static double read_gravity_strength(sst_device *device, int unused)
{
    (void)unused;
    return sst_length(sst_description(device->runtime)->gravity);
}

// Only a probe that has a patch feels shade.
static double sunlit_share(sst_device *device, sst_vec3 sun)
{
    sst_runtime *runtime = device->runtime;
    const sst_port *size = sst_port_peek(runtime, device->entity, "patch_size", true);
    if (!size || !(size->value > 0)) {
        return 1;
    }

    environment_probe *probe = device->state;
    if (!probe->known || runtime->time - probe->sampled_at > 0.999 * SHADE_PERIOD) {
        sst_shade *shade = sst_device_shared(runtime, device->type);
        probe->sunlit = sst_sunlit_share(runtime, shade, device->entity, size->value, sun);
        probe->sampled_at = runtime->time;
        probe->known = true;
    }
    return probe->sunlit;
}

static void jump(sst_device *device)
{
    ((environment_probe *)device->state)->known = false;
}

// The unit vector towards the sun, times the share of the patch that it reaches.
static double read_sun(sst_device *device, int axis)
{
    const sst_runtime *runtime = device->runtime;
    sst_entity *sun = runtime->entities->sun;
    if (!sun) {
        return 0;
    }

    sst_vec3 towards = sst_rotate(sst_entity_pose(runtime, sun).orientation, sst_axis(2));
    sst_vec3 own = sst_unrotate(sst_entity_pose(runtime, device->entity).orientation, towards);
    return sst_component(own, axis) * sunlit_share(device, towards);
}

static double read_earth(sst_device *device, int axis)
{
    (void)device;
    (void)axis;
    return 0;
}

static void release_shade(void *shade)
{
    sst_shade_free(shade);
}

static const sst_device_port ports[] = {
    {"gravity_accel", "m/s²", .read = read_gravity_strength},
    SST_XYZ_PORTS("gravity", "m/s²", .read = read_gravity),
    SST_XYZ_PORTS("sun_mount", "", .read = read_sun, .frame = SST_OWN_FRAME),
    {"patch_size", "m", .apply = sst_keep_input},
    SST_XYZ_PORTS("earth_mount", "", .read = read_earth, .traits = SST_PORT_NO_EPHEMERIS,
                  .frame = SST_OWN_FRAME),
    {0}};

const sst_device_type sst_probe_device = {.schema = "LunCoEnvironmentProbeAPI",
                                          .ports = ports,
                                          .state_size = sizeof(environment_probe),
                                          .snapshot = sst_snapshot_whole_device,
                                          .jump = jump,
                                          .shared_size = sizeof(sst_shade),
                                          .release_shared = release_shade};
