#include "render/camera/sensor.h"

#include "base/parallel.h"

typedef struct {
    const sst_tracer *tracer;
    const sst_view *view;
    sst_reading *readings;
    size_t stride;
} sensing_job;

static void sense_row(void *user, size_t y, unsigned worker)
{
    (void)worker;
    const sensing_job *job = user;
    sst_reading *out = job->readings + y * job->stride;
    for (size_t x = 0; x < job->view->width; x++) {
        sst_light_ray ray = sst_view_ray(job->view, (double)x + 0.5, (double)y + 0.5, NULL);
        sst_tracer_hit hit;
        out[x] = (sst_reading){0};
        if (sst_trace(job->tracer, &ray, SST_SENSOR_RAY, &hit)) {
            const sst_placement *placement = hit.spot.placement;
            sst_vec3 normal = sst_hit_normal(job->tracer, &hit);
            double depth =
                sst_view_depth(job->view, sst_add_scaled(ray.origin, ray.direction, hit.distance));
            out[x] = (sst_reading){placement,
                                   (uint32_t)(hit.spot.slot - placement->part->slots),
                                   (float)depth,
                                   {(float)normal.x, (float)normal.y, (float)normal.z}};
        }
    }
}

void sst_sense(const sst_tracer *tracer, const sst_view *view, unsigned threads,
               sst_reading *readings, size_t stride)
{
    sst_parallel_for(threads, view->height, sense_row,
                     &(sensing_job){tracer, view, readings, stride});
}
