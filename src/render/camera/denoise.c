// An à-trous filter whose weights follow normals, depth and variance (Schied and others, 2017).
// Pass i blends each pixel with its eight neighbours at a distance of 2^i pixels.
#include "base/parallel.h"
#include "render/camera/film.h"

enum { PASSES = 4 };

#define DEVIATIONS                                                                                 \
    4.0F              // A neighbour that differs by this many standard deviations counts for half.
#define STEEPEST 6.0F // How much the depth may change across a pixel, in widths of that pixel.
#define QUIET 2e-7F   // A variance too small to be seen.

typedef struct {
    const sst_film *film;
    const sst_view *view;
    sst_rgb *from[2], *to[2];
    ptrdiff_t step;
} filter_pass;

// w = max(0, 1 - 8 (1 - n_a·n_b) - ((depth_a - depth_b) depth_scale)^2)^2
static float geometry_weight(const sst_guide *a, const sst_guide *b, float depth_scale)
{
    float cosine =
        a->normal[0] * b->normal[0] + a->normal[1] * b->normal[1] + a->normal[2] * b->normal[2];
    float gap = (a->depth - b->depth) * depth_scale;
    float weight = 1 - 8 * (1 - cosine) - gap * gap;
    return weight > 0 ? weight * weight : 0;
}

typedef struct {
    size_t index;
    float weight;
} filter_tap;

// Lists the neighbours that lie on the same surface. Those at the sides have 0.6 of the geometry's
// weight, and those at the corners 0.4.
static size_t find_taps(const filter_pass *pass, ptrdiff_t x, ptrdiff_t y, filter_tap taps[8])
{
    ptrdiff_t width = (ptrdiff_t)pass->film->width;
    const sst_guide *own = &pass->film->guides[y * width + x];
    float breadth = (float)pass->view->pitch * (pass->view->point.orthographic ? 1 : own->depth);
    float depth_scale = 1 / (STEEPEST * (float)pass->step * breadth);
    size_t count = 0;
    for (ptrdiff_t j = y - pass->step; j <= y + pass->step; j += pass->step) {
        for (ptrdiff_t i = x - pass->step; i <= x + pass->step; i += pass->step) {
            if (i >= 0 && i < width && j >= 0 && j < (ptrdiff_t)pass->film->height &&
                (i != x || j != y)) {
                size_t index = (size_t)(j * width + i);
                float weight = geometry_weight(own, &pass->film->guides[index], depth_scale);
                taps[count] = (filter_tap){index, weight * (i == x || j == y ? 0.6F : 0.4F)};
                count += weight > 0;
            }
        }
    }
    return count;
}

// Blends the light c of a pixel, whose weight is 1, with its taps:
//   w[i] = tap weight / (1 + ((luminance[i] - luminance) / (DEVIATIONS sigma))^4)
//   c' = sum(w c) / sum(w), and its variance is sum(w^2 variance) / sum(w)^2
// A pixel's own variance comes from few samples, so sigma^2 is the mean over the taps too.
static sst_rgb smooth(const sst_rgb *light, size_t index, const filter_tap *taps, size_t count)
{
    sst_rgb sum = light[index];
    float variance = sum[3];
    float total = 1;
    for (size_t i = 0; i < count; i++) {
        variance += taps[i].weight * light[taps[i].index][3];
        total += taps[i].weight;
    }

    if (variance < QUIET) {
        return sum;
    }

    float scale = total / (DEVIATIONS * DEVIATIONS * variance);
    float level = sst_luminance(sum);
    total = 1;
    for (size_t i = 0; i < count; i++) {
        sst_rgb other = light[taps[i].index];
        float gap = sst_luminance(other) - level;
        float far = gap * gap * scale;
        float weight = taps[i].weight / (1 + far * far);
        sum += other * (sst_rgb){weight, weight, weight, weight * weight};
        total += weight;
    }
    return sum / (sst_rgb){total, total, total, total * total};
}

static void filter_row(void *user, size_t y, unsigned worker)
{
    (void)worker;
    const filter_pass *pass = user;
    for (size_t x = 0; x < pass->film->width; x++) {
        size_t index = y * pass->film->width + x;
        filter_tap taps[8];
        size_t count = pass->film->guides[index].depth != 0
                           ? find_taps(pass, (ptrdiff_t)x, (ptrdiff_t)y, taps)
                           : 0;
        for (int i = 0; i < 2; i++) {
            pass->to[i][index] = smooth(pass->from[i], index, taps, count);
        }
    }
}

void sst_film_denoise(const sst_film *film, const sst_view *view, sst_rgb *lights[2],
                      unsigned threads)
{
    size_t size = film->width * film->height * sizeof(sst_rgb);
    sst_rgb *spare[2] = {sst_allocate_dense(size), sst_allocate_dense(size)};
    _Static_assert(PASSES % 2 == 0, "the last pass must write to `lights`");
    for (int i = 0; i < PASSES; i++) {
        sst_rgb **from = i % 2 ? spare : lights;
        sst_rgb **to = i % 2 ? lights : spare;
        filter_pass pass = {film, view, {from[0], from[1]}, {to[0], to[1]}, (ptrdiff_t)1 << i};
        sst_parallel_for(threads, film->height, filter_row, &pass);
    }
    sst_free_dense(spare[0]);
    sst_free_dense(spare[1]);
}
