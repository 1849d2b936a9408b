#include "render/camera/film.h"

#include "base/parallel.h"

// A pixel on an edge is taken again, with so many times the samples, up to a limit.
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
} exposure;

typedef struct {
    sst_sample_light sum;
    float levels[2], squares[2]; // Of the luminance of the two kinds of light.
    uint32_t count, surfaces;
    bool mixed;
} pixel;

static bool differs(const pixel *it, const sst_sample_light *light)
{
    const sst_sample_light *sum = &it->sum;
    sst_rgb change = light->albedo + light->plain - (sum->albedo + sum->plain) / (float)it->count;
    return light->identity != sum->identity || fabsf(sst_luminance(change)) > 0.12F ||
           (light->identity && sst_dot(light->normal, sum->normal) < 0.9 * it->surfaces);
}

static void add_sample(pixel *it, const sst_sample_light *light)
{
    sst_sample_light *sum = &it->sum;
    it->mixed |= it->count && differs(it, light);
    sum->identity = light->identity;
    sum->plain += light->plain;
    sum->albedo += light->albedo;
    sum->diffuse += light->diffuse;
    sum->gloss += light->gloss;
    sum->normal = sst_add(sum->normal, light->normal);
    sum->depth += light->depth;
    it->surfaces += light->depth != 0;
    it->count++;
    float albedo = sst_luminance(light->albedo);
    const float levels[2] = {albedo > 0 ? sst_luminance(light->diffuse) / albedo : 0,
                             sst_luminance(light->gloss)};
    for (int i = 0; i < 2; i++) {
        it->levels[i] += levels[i];
        it->squares[i] += levels[i] * levels[i];
    }
}

static void keep_pixel(const exposure *self, size_t index, const pixel *it)
{
    const sst_sample_light *sum = &it->sum;
    float share = 1 / (float)it->count;
    self->film.colours[index] = sum->plain * share;
    self->albedos[index] = sum->albedo * share;
    sst_rgb lights[2] = {sum->diffuse / (sum->albedo + 1e-20F), sum->gloss * share};
    for (int i = 0; i < 2; i++) {
        float mean = it->levels[i] * share;
        float spread =
            it->count > 1 ? (it->squares[i] * share - mean * mean) / (float)(it->count - 1) : 0.1F;
        lights[i][3] = SST_MAX(spread, 0);
        self->lights[i][index] = lights[i];
    }
    sst_vec3 normal = sst_unit(sum->normal);
    self->film.guides[index] = (sst_guide){{(float)normal.x, (float)normal.y, (float)normal.z},
                                           it->surfaces ? (float)(sum->depth / it->surfaces) : 0};
}

static sighting expose_pixel(const exposure *self, size_t x, size_t y)
{
    const sst_view *view = self->shot->view;
    bool blurred = view->point.lens_radius > 0;
    pixel it = {0};
    for (uint32_t i = 0; i < self->samples; i++) {
        sst_sampler sampler = sst_sampler_at((uint32_t)x, (uint32_t)y, i, self->bits);
        sst_sample_point place = sst_sampler_next(&sampler);
        sst_sample_point lens = blurred ? sst_sampler_next(&sampler) : place;
        sst_light_ray ray =
            sst_view_ray(view, (double)x + place.u, (double)y + place.v, blurred ? &lens : NULL);
        sst_sample_light light;
        sst_path_trace(self->shot, ray, &sampler, &light);
        add_sample(&it, &light);
    }
    keep_pixel(self, y * view->width + x, &it);
    return (sighting){it.sum.identity, it.mixed};
}

static void expose_row(void *user, size_t y, unsigned worker)
{
    (void)worker;
    const exposure *self = user;
    for (size_t x = 0; x < self->film.width; x++) {
        self->sightings[y * self->film.width + x] = expose_pixel(self, x, y);
    }
}

// An edge that a pixel's few samples missed shows between it and a neighbour.
static void refine_row(void *user, size_t y, unsigned worker)
{
    (void)worker;
    const exposure *self = user;
    size_t width = self->film.width;
    const sighting *row = self->sightings + y * width;
    const sighting *above = y ? row - width : row;
    const sighting *below = y + 1 < self->film.height ? row + width : row;
    for (size_t x = 0; x < width; x++) {
        const void *own = row[x].identity;
        if (row[x].mixed || above[x].identity != own || below[x].identity != own ||
            row[x - (x > 0)].identity != own || row[x + (x + 1 < width)].identity != own) {
            expose_pixel(self, x, y);
        }
    }
}

static void take_samples(exposure *self, int samples, sst_parallel_work *row, unsigned threads)
{
    self->samples = (uint32_t)samples;
    while (1 << self->bits < samples) {
        self->bits++;
    }
    sst_parallel_for(threads, self->film.height, row, self);
}

sst_film sst_film_expose(const sst_shot *shot, int samples, unsigned threads)
{
    const sst_view *view = shot->view;
    size_t count = view->width * view->height;
    size_t size = count * sizeof(sst_rgb);
    exposure self = {.shot = shot,
                     .film = {view->width, view->height, sst_allocate_dense(size),
                              sst_allocate_dense(count * sizeof(sst_guide))},
                     .albedos = sst_allocate_dense(size),
                     .lights = {sst_allocate_dense(size), sst_allocate_dense(size)},
                     .sightings = sst_allocate_dense(count * sizeof(sighting))};
    take_samples(&self, samples, expose_row, threads);
    if (samples < ENOUGH_FOR_EDGES) {
        take_samples(&self, SST_MIN(EDGE_FACTOR * samples, ENOUGH_FOR_EDGES), refine_row, threads);
    }

    free(self.sightings);
    sst_film_denoise(&self.film, view, self.lights, threads);
    for (size_t i = 0; i < count; i++) {
        sst_rgb lit = self.albedos[i] * self.lights[0][i] + self.lights[1][i];
        self.film.colours[i] += sst_rgb_within(lit, 1e9F);
    }

    free(self.albedos);
    free(self.lights[0]);
    free(self.lights[1]);
    return self.film;
}

void sst_film_free(sst_film *film)
{
    free(film->colours);
    free(film->guides);
}

void sst_film_develop(const sst_film *film, size_t channels, uint8_t *bytes, size_t stride)
{
    enum { LEVELS = 1 << 14 };
    uint8_t codes[LEVELS + 1];
    for (int i = 0; i <= LEVELS; i++) {
        codes[i] = (uint8_t)lrintf(255 * sst_to_srgb((float)i / LEVELS));
    }

    for (size_t y = 0; y < film->height; y++) {
        uint8_t *out = bytes + y * stride;
        for (size_t x = 0; x < film->width; x++, out += channels) {
            sst_rgb colour = film->colours[y * film->width + x];

            // What is additive gives light with no coverage, which PNG cannot hold.
            float alpha = SST_MIN(1, SST_MAX(colour[3], sst_brightest(colour)));
            colour = sst_rgb_within(colour / alpha, 1) * LEVELS + 0.5F;
            for (size_t i = 0; i < channels; i++) {
                out[i] = i < 3 ? codes[(int)colour[i]] : (uint8_t)lrintf(255 * alpha);
            }
        }
    }
}

static int compare_levels(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// It reads the light that falls on surfaces, and so is not misled by their colours.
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
        // With nothing to go by, no lamp may be brighter than white.
        double most = 1;
        for (size_t i = 0; i < shot->lighting->lamps.count; i++) {
            most = sst_most(most, sst_largest(shot->lighting->lamps.items[i].light.radiance));
        }
        return (sst_metering){1 / most, !seen && shot->lighting->has_dome};
    }

    sst_sort(levels, lit, sizeof *levels, compare_levels);
    double level = sst_least(levels[9 * lit / 10], 2 * levels[lit / 2]); // Not a headlamp's pool.
    size_t dim = 0;
    while (levels[dim] < level / 10) {
        dim++;
    }
    double wanted = level < DIMMEST ? 0.8 : sst_least(level, BRIGHTEST);
    return (sst_metering){wanted / level, (double)(lit - dim) / (double)seen};
}
