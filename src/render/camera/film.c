#include "render/camera/film.h"

#include "base/parallel.h"
#include "base/task.h"

// A pixel on an edge is taken again with EDGE_FACTOR times the samples, up to ENOUGH_FOR_EDGES.
enum { EDGE_FACTOR = 4, ENOUGH_FOR_EDGES = 64 };

// The stage's lights are left as they are while a well-lit white surface stays between these.
#define DIMMEST 0.25
#define BRIGHTEST 1.15

// What a pixel's first samples saw.
typedef struct {
    const void *identity;
    bool mixed;
} sighting;

typedef struct {
    const sst_shot *shot;
    uint32_t samples;
    int bits;
    sst_film film;
    sst_rgb *albedos, *lights[2];
    sighting *sightings;
} exposure_job;

typedef struct {
    sst_path_result sum;
    float levels[2],
        squares[2]; // The sums of the diffuse and specular luminance, and of their squares.
    uint32_t count, surfaces;
    bool mixed;
} pixel_sums;

// Whether a sample sees another part, colour or normal than the pixel's samples so far.
static bool differs(const pixel_sums *pixel, const sst_path_result *light)
{
    const sst_path_result *sum = &pixel->sum;
    sst_rgb change =
        light->albedo + light->plain - (sum->albedo + sum->plain) / (float)pixel->count;
    return light->identity != sum->identity || fabsf(sst_luminance(change)) > 0.12F ||
           (light->identity && sst_dot(light->normal, sum->normal) < 0.9 * pixel->surfaces);
}

static void add_sample(pixel_sums *pixel, const sst_path_result *light)
{
    sst_path_result *sum = &pixel->sum;
    pixel->mixed |= pixel->count && differs(pixel, light);
    sum->identity = light->identity;
    sum->plain += light->plain;
    sum->albedo += light->albedo;
    sum->diffuse += light->diffuse;
    sum->specular += light->specular;
    sum->normal = sst_add(sum->normal, light->normal);
    sum->depth += light->depth;
    pixel->surfaces += light->depth != 0;
    pixel->count++;

    float albedo = sst_luminance(light->albedo);
    const float levels[2] = {albedo > 0 ? sst_luminance(light->diffuse) / albedo : 0,
                             sst_luminance(light->specular)};
    for (int i = 0; i < 2; i++) {
        pixel->levels[i] += levels[i];
        pixel->squares[i] += levels[i] * levels[i];
    }
}

static void keep_pixel(const exposure_job *job, size_t index, const pixel_sums *pixel)
{
    const sst_path_result *sum = &pixel->sum;
    float share = 1 / (float)pixel->count;
    job->film.colours[index] = sum->plain * share;
    job->albedos[index] = sum->albedo * share;

    // The diffuse light is divided by the albedo, so that the denoiser does not blur textures. The
    // variance of a mean of n samples is (mean(x^2) - mean(x)^2) / (n - 1).
    sst_rgb lights[2] = {sum->diffuse / (sum->albedo + 1e-20F), sum->specular * share};
    for (int i = 0; i < 2; i++) {
        float mean = pixel->levels[i] * share;
        float variance = pixel->count > 1
                             ? (pixel->squares[i] * share - mean * mean) / (float)(pixel->count - 1)
                             : 0.1F;
        lights[i][3] = SST_MAX(variance, 0);
        job->lights[i][index] = lights[i];
    }

    sst_vec3 normal = sst_unit(sum->normal);
    job->film.guides[index] =
        (sst_guide){{(float)normal.x, (float)normal.y, (float)normal.z},
                    pixel->surfaces ? (float)(sum->depth / pixel->surfaces) : 0};
}

static sighting expose_pixel(const exposure_job *job, size_t x, size_t y)
{
    const sst_view *view = job->shot->view;
    bool blurred = view->point.lens_radius > 0;
    pixel_sums pixel = {0};
    for (uint32_t i = 0; i < job->samples; i++) {
        sst_sampler sampler = sst_sampler_at((uint32_t)x, (uint32_t)y, i, job->bits);
        sst_sample_point place = sst_sampler_next(&sampler);
        sst_sample_point lens = blurred ? sst_sampler_next(&sampler) : place;
        sst_light_ray ray =
            sst_view_ray(view, (double)x + place.u, (double)y + place.v, blurred ? &lens : NULL);
        sst_path_result light;
        sst_path_trace(job->shot, ray, &sampler, &light);
        add_sample(&pixel, &light);
    }
    keep_pixel(job, y * view->width + x, &pixel);
    return (sighting){pixel.sum.identity, pixel.mixed};
}

static void expose_row(void *user, size_t y, unsigned worker)
{
    (void)worker;
    const exposure_job *job = user;
    for (size_t x = 0; x < job->film.width && !sst_task_is_cancelled(); x++) {
        job->sightings[y * job->film.width + x] = expose_pixel(job, x, y);
    }
}

// An edge that a pixel's few samples missed shows between it and a neighbour.
static void refine_row(void *user, size_t y, unsigned worker)
{
    (void)worker;
    const exposure_job *job = user;
    size_t width = job->film.width;
    const sighting *row = job->sightings + y * width;
    const sighting *above = y ? row - width : row;
    const sighting *below = y + 1 < job->film.height ? row + width : row;
    for (size_t x = 0; x < width && !sst_task_is_cancelled(); x++) {
        const void *own = row[x].identity;
        if (row[x].mixed || above[x].identity != own || below[x].identity != own ||
            row[x - (x > 0)].identity != own || row[x + (x + 1 < width)].identity != own) {
            expose_pixel(job, x, y);
        }
    }
}

static void take_samples(exposure_job *job, int samples, sst_parallel_work *row, unsigned threads)
{
    job->samples = (uint32_t)samples;
    while (1 << job->bits < samples) {
        job->bits++;
    }
    sst_parallel_for(threads, job->film.height, row, job);
}

sst_film sst_film_expose(const sst_shot *shot, int samples, unsigned threads)
{
    const sst_view *view = shot->view;
    size_t count = view->width * view->height;
    size_t size = count * sizeof(sst_rgb);
    exposure_job job = {.shot = shot,
                        .film = {view->width, view->height, sst_allocate_dense(size),
                                 sst_allocate_dense(count * sizeof(sst_guide))},
                        .albedos = sst_allocate_dense(size),
                        .lights = {sst_allocate_dense(size), sst_allocate_dense(size)},
                        .sightings = sst_allocate_dense(count * sizeof(sighting))};

    take_samples(&job, samples, expose_row, threads);
    if (samples < ENOUGH_FOR_EDGES) {
        take_samples(&job, SST_MIN(EDGE_FACTOR * samples, ENOUGH_FOR_EDGES), refine_row, threads);
    }
    sst_free_dense(job.sightings);

    if (sst_task_is_cancelled()) {
        // Some pixels were never exposed. The film is left blank, and is not saved.
        memset(job.film.colours, 0, size);
        memset(job.film.guides, 0, count * sizeof(sst_guide));
    } else {
        // colour = plain + albedo * diffuse + specular
        sst_film_denoise(&job.film, view, job.lights, threads);
        for (size_t i = 0; i < count; i++) {
            sst_rgb lit = job.albedos[i] * job.lights[0][i] + job.lights[1][i];
            job.film.colours[i] += sst_rgb_within(lit, 1e9F);
        }
    }

    sst_free_dense(job.albedos);
    sst_free_dense(job.lights[0]);
    sst_free_dense(job.lights[1]);
    return job.film;
}

void sst_film_free(sst_film *film)
{
    sst_free_dense(film->colours);
    sst_free_dense(film->guides);
}

void sst_srgb_table_fill(sst_srgb_table *table)
{
    for (int i = 0; i <= SST_SRGB_LEVELS; i++) {
        table->codes[i] = (uint8_t)lrintf(255 * sst_to_srgb((float)i / SST_SRGB_LEVELS));
    }
}

void sst_film_develop(const sst_film *film, size_t channels, uint8_t *bytes, size_t stride)
{
    sst_srgb_table table;
    sst_srgb_table_fill(&table);

    for (size_t y = 0; y < film->height; y++) {
        uint8_t *out = bytes + y * stride;
        for (size_t x = 0; x < film->width; x++, out += channels) {
            sst_rgb colour = film->colours[y * film->width + x];

            // What is additive gives light with no coverage, which PNG cannot hold.
            float alpha = SST_MIN(1, SST_MAX(colour[3], sst_brightest(colour)));
            sst_srgb_encode(&table, colour / alpha, out);
            if (channels == 4) {
                out[3] = (uint8_t)lrintf(255 * alpha);
            }
        }
    }
}

static int compare_levels(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Meters the light that falls on surfaces, and so is not misled by their colours.
sst_metering sst_shot_meter(const sst_shot *shot)
{
    enum { SIDE = 40 };
    double levels[SIDE * SIDE];
    size_t seen = 0;
    size_t lit = 0;
    for (uint32_t y = 0; y < SIDE; y++) {
        for (uint32_t x = 0; x < SIDE; x++) {
            sst_sampler sampler = sst_sampler_at(x, y, 0, 0);
            sst_light_ray ray =
                sst_view_ray(shot->view, (x + 0.5) / SIDE * (double)shot->view->width,
                             (y + 0.5) / SIDE * (double)shot->view->height, NULL);
            levels[lit] = sst_path_meter(shot, ray, &sampler);
            seen += levels[lit] >= 0;
            lit += levels[lit] > 0;
        }
    }

    if (!lit) {
        // With nothing to go by, no light may be brighter than white.
        double most = 1;
        for (size_t i = 0; i < shot->lighting->emitters.count; i++) {
            most = sst_most(most, sst_largest(shot->lighting->emitters.items[i].light.radiance));
        }
        return (sst_metering){1 / most, !seen && shot->lighting->has_dome};
    }

    sst_sort(levels, lit, sizeof *levels, compare_levels);
    // The level is the 90th percentile, but at most twice the median: a headlamp's pool must not
    // set it.
    double level = sst_least(levels[9 * lit / 10], 2 * levels[lit / 2]);
    size_t dim = 0;
    while (levels[dim] < level / 10) {
        dim++;
    }
    double wanted = level < DIMMEST ? 0.8 : sst_least(level, BRIGHTEST);
    return (sst_metering){wanted / level, (double)(lit - dim) / (double)seen};
}
