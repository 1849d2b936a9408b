#include "render/camera/quick.h"

#include "base/assert.h"
#include "base/parallel.h"

// A packet is a tile of pixels. Eight rays are what the most processors can trace at once.
enum { TILE_WIDTH = 4, TILE_HEIGHT = 2, LANES = TILE_WIDTH * TILE_HEIGHT };

// A thread takes longer to start than fewer pixels take to draw.
enum { PIXELS_FOR_A_THREAD = 1 << 14 };

enum { SKY_DIRECTIONS = 64, MOST_VEILS = 16 };

#define BRIGHTEST_SKY 8.0F // So few directions must not take the sun in an image for the whole sky.

typedef struct {
    sst_vec3 direction;
    sst_rgb light; // What a white surface that faces it sends back.
} parallel_light;

typedef struct {
    const sst_shot *shot;
    const sst_labels *labels;
    const sst_srgb_table *srgb;
    const sst_camera_images *images;

    // Under the sky, a white surface with the normal n sends back ambient + gradient . n.
    sst_rgb ambient, gradient[3];
    SST_VECTOR(parallel_light) distant;
    SST_VECTOR(const sst_emitter *) near;
    bool is_backdrop_plain;
    sst_rgb backdrop;
} quick_job;

// What the pixels of a row of tiles last met. The next pixel mostly meets the same.
typedef struct {
    const sst_placement *placement;
    sst_mat3 to_outside; // Takes Embree's normal to the outward normal in the world.
    bool is_opaque;
    const sst_placement *labelled;
    const sst_material_slot *slot;
    uint32_t class_number, instance_number;
} last_seen;

// ---- Light ----

static sst_rgb sky_radiance(const sst_lighting *lighting, sst_vec3 direction)
{
    sst_rgb sum = sst_studio_sky(lighting, direction);
    for (size_t i = 0; i < lighting->emitters.count; i++) {
        const sst_emitter *emitter = &lighting->emitters.items[i];
        sst_light_sample sample;
        if (emitter->light.kind == SST_DOME_LIGHT &&
            sst_emitter_intersect(lighting, emitter, (sst_vec3){0}, direction, &sample)) {
            sum += sample.radiance * (float)emitter->light.diffuse;
        }
    }
    return sst_rgb_within(sum, BRIGHTEST_SKY);
}

// To first order in the direction d, a sky of radiance L gives E / pi = mean(L) + 2 mean(L d) . n.
// The directions lie on a golden spiral, and come in opposite pairs so that a plain sky is exact.
static void gather_sky(quick_job *job)
{
    const sst_lighting *lighting = job->shot->lighting;
    for (int i = 0; i < SKY_DIRECTIONS / 2; i++) {
        sst_vec3 d = sst_direction((2.0 * i + 1) / SKY_DIRECTIONS, fmod(0.6180339887 * i, 1));
        sst_rgb ahead = sky_radiance(lighting, d) / (float)SKY_DIRECTIONS;
        sst_rgb behind = sky_radiance(lighting, sst_scale(d, -1)) / (float)SKY_DIRECTIONS;
        job->ambient += ahead + behind;
        for (int axis = 0; axis < 3; axis++) {
            job->gradient[axis] += (ahead - behind) * (float)(2 * sst_component(d, axis));
        }
    }
}

static void prepare_lights(quick_job *job)
{
    const sst_shot *shot = job->shot;
    gather_sky(job);
    job->is_backdrop_plain = !shot->sky;
    for (size_t i = 0; i < shot->lighting->emitters.count; i++) {
        const sst_emitter *emitter = &shot->lighting->emitters.items[i];
        if (emitter->light.kind == SST_DOME_LIGHT) {
            job->is_backdrop_plain &= !emitter->image || !shot->shows_domes;
        } else if (emitter->light.kind == SST_DISTANT_LIGHT) {
            // A disk of sky with the half angle a gives E / pi = L sin^2(a).
            double share = emitter->light.diffuse * emitter->versine * (2 - emitter->versine);
            SST_PUSH(&job->distant,
                     (parallel_light){emitter->back, emitter->radiance * (float)share});
        } else {
            SST_PUSH(&job->near, emitter);
        }
    }
    job->backdrop = sst_shot_backdrop(shot, &(sst_light_ray){.direction = {0, 0, 1}});
}

// The mean over four points of the light, of radiance * cosine / (pi density).
static sst_rgb near_light(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 point,
                          sst_vec3 normal)
{
    static const sst_sample_point places[] = {
        {0.25, 0.25}, {0.75, 0.75}, {0.25, 0.75}, {0.75, 0.25}};
    sst_rgb sum = {0};
    for (size_t i = 0; i < SST_COUNT(places); i++) {
        sst_light_sample sample;
        if (sst_emitter_sample(lighting, emitter, point, places[i], &sample)) {
            double cosine = sst_most(0, sst_dot(sample.direction, normal));
            sum += sample.radiance * (float)(cosine / sample.density);
        }
    }
    return sum * (float)(emitter->light.diffuse / (4 * M_PI));
}

static sst_rgb shade(const quick_job *job, const sst_tracer_hit *hit, sst_vec3 normal)
{
    const sst_tracer *tracer = job->shot->tracer;
    sst_rgb light = job->ambient + job->gradient[0] * (float)normal.x +
                    job->gradient[1] * (float)normal.y + job->gradient[2] * (float)normal.z;
    for (size_t i = 0; i < job->distant.count; i++) {
        const parallel_light *distant = &job->distant.items[i];
        light += distant->light * (float)sst_most(0, sst_dot(distant->direction, normal));
    }
    for (size_t i = 0; i < job->near.count; i++) {
        light +=
            near_light(job->shot->lighting, job->near.items[i], sst_hit_point(tracer, hit), normal);
    }
    return light * sst_input_at(tracer->textures, &hit->spot, SST_IN_DIFFUSE) +
           sst_input_at(tracer->textures, &hit->spot, SST_IN_EMISSIVE);
}

static sst_light_ray pixel_ray(const quick_job *job, size_t x, size_t y)
{
    return sst_view_ray(job->shot->view, (double)x + 0.5, (double)y + 0.5, NULL);
}

// Blends translucent and additive surfaces, from front to back.
static sst_rgb shade_veiled(const quick_job *job, sst_light_ray ray)
{
    const sst_tracer *tracer = job->shot->tracer;
    sst_rgb colour = {0};
    float transmittance = 1;
    sst_tracer_hit hit;
    for (int i = 0;
         i < MOST_VEILS && transmittance > 0 && sst_trace(tracer, &ray, SST_SIGHT_RAY, &hit); i++) {
        colour += shade(job, &hit, sst_hit_normal(tracer, &hit)) * (transmittance * hit.opacity);
        if (!hit.spot.placement->part->additive) {
            transmittance *= 1 - hit.opacity;
        }
        ray.near = hit.distance * (1 + 1e-6);
    }
    return colour + sst_shot_backdrop(job->shot, &ray) * transmittance;
}

// ---- Pixels ----

static void keep_colour(const quick_job *job, size_t pixel, sst_rgb colour)
{
    sst_srgb_encode(job->srgb, colour, job->images->color + 3 * pixel);
}

static void keep_normal(const quick_job *job, size_t pixel, sst_vec3 normal)
{
    float *out = job->images->normals + 3 * pixel;
    out[0] = (float)normal.x;
    out[1] = (float)normal.y;
    out[2] = (float)normal.z;
}

static void keep_labels(const quick_job *job, size_t pixel, const sst_spot *spot, last_seen *last)
{
    SST_ASSERT(spot->placement);
    if (spot->placement != last->labelled || spot->slot != last->slot) {
        uint32_t slot = (uint32_t)(spot->slot - spot->placement->part->slots);
        last->labelled = spot->placement;
        last->slot = spot->slot;
        last->class_number = sst_class_number(job->labels, spot->placement, slot);
        last->instance_number = sst_instance_number(job->labels, spot->placement, slot);
    }
    if (job->images->classes) {
        job->images->classes[pixel] = last->class_number;
    }
    if (job->images->instances) {
        job->images->instances[pixel] = last->instance_number;
    }
}

// For a pixel whose first surface may not be the one that it shows.
static void draw_pixel_alone(const quick_job *job, size_t x, size_t y, last_seen *last)
{
    const sst_camera_images *images = job->images;
    const sst_shot *shot = job->shot;
    size_t pixel = y * shot->view->width + x;
    sst_light_ray ray = pixel_ray(job, x, y);
    if (images->color) {
        keep_colour(job, pixel, shade_veiled(job, ray));
    }

    sst_tracer_hit hit;
    if (!sst_trace(shot->tracer, &ray, SST_SENSOR_RAY, &hit)) {
        return;
    }
    if (images->depth) {
        sst_vec3 point = sst_add_scaled(ray.origin, ray.direction, hit.distance);
        images->depth[pixel] = (float)sst_view_depth(shot->view, point);
    }
    if (images->normals) {
        keep_normal(job, pixel, sst_hit_normal(shot->tracer, &hit));
    }
    if (images->classes || images->instances) {
        keep_labels(job, pixel, &hit.spot, last);
    }
}

static void remember(last_seen *last, const sst_placement *placement, bool instanced)
{
    // Embree's normal is in the instance's space. A mirror keeps the outside outside.
    sst_mat3 linear = placement->world.linear;
    last->placement = placement;
    last->to_outside = sst_mat3_scale(instanced ? sst_mat3_cofactors(linear) : SST_UNIT_MATRIX,
                                      copysign(1, sst_determinant(linear)));
    last->is_opaque = !sst_lets_light_through(placement->part);
}

static void draw_hit(const quick_job *job, const struct RTCRayHit8 *packet, size_t lane, size_t x,
                     size_t y, last_seen *last)
{
    const sst_tracer *tracer = job->shot->tracer;
    const struct RTCHit8 *found = &packet->hit;
    bool instanced = found->instID[0][lane] != RTC_INVALID_GEOMETRY_ID;
    const sst_embree_geometry *batch =
        &tracer->batches.items[instanced ? found->instID[0][lane] : found->geomID[lane]];
    const sst_placement *placement = batch->placements[instanced ? found->instPrimID[0][lane] : 0];
    if (placement != last->placement) {
        remember(last, placement, instanced);
    }

    sst_vec3 outward = sst_mat3_apply(
        last->to_outside, (sst_vec3){found->Ng_x[lane], found->Ng_y[lane], found->Ng_z[lane]});
    sst_vec3 direction = {packet->ray.dir_x[lane], packet->ray.dir_y[lane],
                          packet->ray.dir_z[lane]};
    bool behind = sst_dot(outward, direction) > 0;
    if (!last->is_opaque || (behind && !placement->part->double_sided)) {
        draw_pixel_alone(job, x, y, last);
        return;
    }

    const sst_camera_images *images = job->images;
    size_t pixel = y * job->shot->view->width + x;
    if (images->depth) {
        images->depth[pixel] = packet->ray.tfar[lane];
    }

    bool has_masks = images->classes || images->instances;
    bool is_shaded = images->color || images->normals;
    if (!has_masks && !is_shaded) {
        return;
    }

    uint32_t triangle = found->primID[lane];
    sst_spot spot = {placement, sst_material_slot_of(placement->part, triangle), triangle,
                     found->u[lane], found->v[lane]};
    if (has_masks) {
        keep_labels(job, pixel, &spot, last);
    }
    if (is_shaded) {
        sst_vec3 facing = sst_unit(sst_scale(outward, behind ? -1 : 1));
        sst_tracer_hit hit = {spot, batch, .opacity = 1, .facing = facing, .behind = behind};
        sst_vec3 normal = sst_hit_normal(tracer, &hit);
        if (images->normals) {
            keep_normal(job, pixel, normal);
        }
        if (images->color) {
            keep_colour(job, pixel, shade(job, &hit, normal));
        }
    }
}

static void draw_backdrop(const quick_job *job, size_t x, size_t y, const uint8_t plain[3])
{
    size_t pixel = y * job->shot->view->width + x;
    if (job->is_backdrop_plain) {
        memcpy(job->images->color + 3 * pixel, plain, 3);
    } else {
        sst_light_ray ray = pixel_ray(job, x, y);
        keep_colour(job, pixel, sst_shot_backdrop(job->shot, &ray));
    }
}

// ---- Packets ----

// The rays of the first tile of a row, and what each moves by from one pixel to the next. Each
// direction is one unit long along the camera's axis, so that Embree's distance is the depth.
typedef struct {
    struct RTCRay8 rays;
    float origin_step[3], direction_step[3];
} row_start;

static void start_row(const sst_view *view, size_t top, row_start *row)
{
    const sst_viewpoint *point = &view->point;
    struct RTCRay8 *rays = &row->rays;
    *row = (row_start){0};
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t y = top + lane / TILE_WIDTH;
        sst_vec3 across = sst_mat3_apply(
            view->axes, sst_view_offset(view, (double)(lane % TILE_WIDTH) + 0.5, (double)y + 0.5));
        sst_vec3 origin = {0};
        sst_vec3 direction = sst_scale(view->axes.z, -1);
        if (point->orthographic) {
            origin = across;
        } else {
            direction = sst_add(direction, across);
        }

        rays->org_x[lane] = (float)origin.x;
        rays->org_y[lane] = (float)origin.y;
        rays->org_z[lane] = (float)origin.z;
        rays->dir_x[lane] = (float)direction.x;
        rays->dir_y[lane] = (float)direction.y;
        rays->dir_z[lane] = (float)direction.z;
        rays->tnear[lane] = (float)sst_most(0, point->nearest);
        rays->tfar[lane] = (float)point->farthest;
        rays->mask[lane] = UINT32_MAX;
    }

    float *step = point->orthographic ? row->origin_step : row->direction_step;
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = (float)(sst_component(view->axes.x, axis) * view->pitch);
    }
}

static void aim_packet(const row_start *row, float left, struct RTCRayHit8 *packet)
{
    packet->ray = row->rays;
    for (size_t lane = 0; lane < LANES; lane++) {
        packet->ray.org_x[lane] += left * row->origin_step[0];
        packet->ray.org_y[lane] += left * row->origin_step[1];
        packet->ray.org_z[lane] += left * row->origin_step[2];
        packet->ray.dir_x[lane] += left * row->direction_step[0];
        packet->ray.dir_y[lane] += left * row->direction_step[1];
        packet->ray.dir_z[lane] += left * row->direction_step[2];
        packet->hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;
        packet->hit.instID[0][lane] = RTC_INVALID_GEOMETRY_ID;
    }
}

static void draw_tiles(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const quick_job *job = user;
    const sst_tracer *tracer = job->shot->tracer;
    const sst_view *view = job->shot->view;
    size_t top = index * TILE_HEIGHT;
    row_start row;
    start_row(view, top, &row);

    // Embree's rays cannot start behind their origins, as those of an orthographic camera may.
    bool sees_behind = view->point.orthographic && view->point.nearest < 0;
    uint8_t plain[3] = {0};
    sst_srgb_encode(job->srgb, job->backdrop, plain);

    _Alignas(32) const int valid[LANES] = {-1, -1, -1, -1, -1, -1, -1, -1};
    struct RTCIntersectArguments arguments = {.flags = RTC_RAY_QUERY_FLAG_COHERENT,
                                              .feature_mask = RTC_FEATURE_FLAG_ALL};
    last_seen last = {0};
    for (size_t left = 0; left < view->width; left += TILE_WIDTH) {
        struct RTCRayHit8 packet;
        aim_packet(&row, (float)left, &packet);
        tracer->embree->Intersect8(valid, tracer->scene, &packet, &arguments);

        for (size_t lane = 0; lane < LANES; lane++) {
            size_t x = left + lane % TILE_WIDTH;
            size_t y = top + lane / TILE_WIDTH;
            if (x >= view->width || y >= view->height) {
                continue;
            }
            if (sees_behind) {
                draw_pixel_alone(job, x, y, &last);
            } else if (packet.hit.geomID[lane] != RTC_INVALID_GEOMETRY_ID) {
                draw_hit(job, &packet, lane, x, y, &last);
            } else if (job->images->color) {
                draw_backdrop(job, x, y, plain);
            }
        }
    }
}

static void clear(void *image, size_t size)
{
    if (image) {
        memset(image, 0, size);
    }
}

void sst_quick_draw(const sst_shot *shot, const sst_labels *labels, const sst_srgb_table *srgb,
                    unsigned threads, const sst_camera_images *images)
{
    size_t pixels = shot->view->width * shot->view->height;
    clear(images->depth, pixels * sizeof *images->depth);
    clear(images->normals, 3 * pixels * sizeof *images->normals);
    clear(images->classes, pixels * sizeof *images->classes);
    clear(images->instances, pixels * sizeof *images->instances);

    quick_job job = {.shot = shot, .labels = labels, .srgb = srgb, .images = images};
    if (images->color) {
        prepare_lights(&job);
    }

    size_t useful = SST_MAX(1, pixels / PIXELS_FOR_A_THREAD);
    sst_parallel_for((unsigned)SST_MIN(threads, useful),
                     (shot->view->height + TILE_HEIGHT - 1) / TILE_HEIGHT, draw_tiles, &job);
    free(job.distant.items);
    free((void *)job.near.items);
}
