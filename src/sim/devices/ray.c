#include "sim/devices/ray.h"

#include "geometry/dimensions.h"
#include "sim/rules.h"

#define USUAL_REACH 100.0 // Metres.

static sst_vec3 read_direction(const sst_device *device)
{
    static const char name[] = "lunco:raycast:axis";
    const char *axis = sst_prim_text(device->entity->prim, name, SST_DEFAULT_TIME, "-Y");
    const char *letter = axis + (*axis == '-' || *axis == '+');
    if (*letter < 'X' || *letter > 'Z' || letter[1]) {
        sst_entity_report(device->runtime, device->entity, name, &sst_rule_port_setting,
                          "the axis of a ray is X, Y or Z, with or without a sign, not '%s'", axis);
        letter = "Y";
    }
    return sst_scale(sst_axis(*letter - 'X'), *axis == '-' ? -1 : 1);
}

static void configure(sst_device *device)
{
    static const char offset_name[] = "lunco:raycast:offset";
    static const char reach_name[] = "lunco:raycast:maxDistance";
    const sst_prim *prim = device->entity->prim;
    sst_units units = device->entity->mount->units;
    sst_range_finder *ray = device->state;
    ray->direction = read_direction(device);
    ray->hit.collider = SST_NONE;

    sst_vec3 origin = {0};
    sst_prim_reals(prim, offset_name, SST_DEFAULT_TIME, &origin.x, 3);
    origin = sst_scale(origin, sst_si_unit(units, prim, offset_name));
    double unit = sst_si_unit(units, prim, reach_name);
    double reach = unit * sst_prim_real(prim, reach_name, SST_DEFAULT_TIME, USUAL_REACH / unit);

    if (reach > 0 && sst_finite(origin)) {
        ray->origin = origin;
        ray->reach = reach;
    } else {
        sst_entity_report(device->runtime, device->entity, reach_name, &sst_rule_port_setting,
                          "a ray needs a finite offset, and a maxDistance above zero");
    }
}

static void sample(sst_device *device)
{
    sst_range_finder *ray = device->state;
    sst_pose pose = sst_entity_pose(device->runtime, device->entity);
    ray->hit = sst_engine_cast(sst_engine_of(device->runtime),
                               (sst_ray){.origin = sst_pose_apply(pose, ray->origin),
                                         .direction = sst_rotate(pose.orientation, ray->direction),
                                         .reach = ray->reach,
                                         .skip = sst_entity_carrier(device->entity)});
    ray->sampled_at = device->runtime->time;
}

enum { DISTANCE, VALID, TIME };

static double read_number(sst_device *device, int which)
{
    const sst_range_finder *ray = device->state;
    switch (which) {
    case DISTANCE:
        return ray->hit.distance;
    case VALID:
        return ray->hit.collider != SST_NONE;
    default:
        return ray->sampled_at;
    }
}

static double read_point(sst_device *device, int axis)
{
    const sst_range_finder *ray = device->state;
    return sst_component(ray->hit.point, axis);
}

static double read_normal(sst_device *device, int axis)
{
    const sst_range_finder *ray = device->state;
    return sst_component(ray->hit.normal, axis);
}

static const sst_device_port ports[] = {
    {"ray_distance", "m", .read = read_number, .component = DISTANCE, .traits = SST_PORT_SAMPLED},
    {"ray_hit_valid", "", .read = read_number, .component = VALID, .traits = SST_PORT_SAMPLED},
    SST_XYZ_PORTS("ray_hit_position", "m", .read = read_point, .traits = SST_PORT_SAMPLED),
    SST_XYZ_PORTS("ray_hit_normal", "", .read = read_normal, .traits = SST_PORT_SAMPLED),
    {"ray_sample_time", "s", .read = read_number, .component = TIME, .traits = SST_PORT_SAMPLED},
    {0}};

const sst_device_type sst_ray_device = {.schema = "LunCoRaycastAPI",
                                        .ports = ports,
                                        .state_size = sizeof(sst_range_finder),
                                        .snapshot = sst_snapshot_whole_device,
                                        .configure = configure,
                                        .sample = sample};
