#include "engine/scan.h"

enum { MOST_RAYS = 1 << 24 };

sst_ray_pattern sst_ray_pattern_defaults(void)
{
    return (sst_ray_pattern){
        .columns = 1, .rows = 1, .forward = {1, 0, 0}, .up = {0, 0, 1}, .reach = 100};
}

const char *sst_ray_pattern_fault(const sst_ray_pattern *pattern)
{
    if (!pattern->columns || !pattern->rows || pattern->columns > MOST_RAYS / pattern->rows) {
        return "it needs at least one row and one column, and at most 16,777,216 rays";
    }
    if (!(sst_length(sst_cross(sst_unit(pattern->forward), sst_unit(pattern->up))) > 1e-6)) {
        return "forward and up must be finite, not zero, and not parallel";
    }
    if (!(pattern->reach > 0)) {
        return "its reach must be above zero";
    }

    const double *const ranges[] = {pattern->azimuth, pattern->elevation, pattern->across,
                                    pattern->along};
    for (size_t i = 0; i < SST_COUNT(ranges); i++) {
        if (!isfinite(ranges[i][1] - ranges[i][0])) {
            return "its angles and offsets must be finite";
        }
    }
    return NULL;
}

sst_scan sst_scan_begin(const sst_engine *engine, sst_body_frame frame,
                        const sst_ray_pattern *pattern)
{
    sst_pose pose = sst_engine_frame_pose(engine, frame);
    sst_vec3 forward = sst_rotate(pose.orientation, sst_unit(pattern->forward));
    sst_vec3 left =
        sst_unit(sst_cross(sst_rotate(pose.orientation, sst_unit(pattern->up)), forward));
    return (sst_scan){
        engine, pattern, frame.body, pose.position, forward, left, sst_cross(forward, left)};
}

static double value_at(const double range[2], size_t index, size_t count)
{
    double share = count > 1 ? (double)index / (double)(count - 1) : 0.5;
    return range[0] + share * (range[1] - range[0]);
}

sst_ray_hit sst_scan_cast(const sst_scan *scan, size_t index)
{
    const sst_ray_pattern *pattern = scan->pattern;
    size_t row = index / pattern->columns;
    size_t column = index % pattern->columns;
    double azimuth = value_at(pattern->azimuth, column, pattern->columns);
    double elevation = value_at(pattern->elevation, row, pattern->rows);
    sst_vec3 level =
        sst_add_scaled(sst_scale(scan->forward, cos(azimuth)), scan->left, sin(azimuth));

    sst_ray ray = {
        .reach = pattern->reach, .skip = scan->body, .skip_mechanism = pattern->skip_mechanism};
    ray.direction = sst_add_scaled(sst_scale(level, cos(elevation)), scan->up, sin(elevation));
    ray.origin = sst_add_scaled(scan->origin, scan->left,
                                value_at(pattern->across, column, pattern->columns));
    ray.origin = sst_add_scaled(ray.origin, scan->up, value_at(pattern->along, row, pattern->rows));

    sst_hit hit = sst_engine_cast(scan->engine, ray);
    return (sst_ray_hit){hit.collider == SST_NONE ? INFINITY : hit.distance, hit.point, hit.normal,
                         hit.collider};
}
