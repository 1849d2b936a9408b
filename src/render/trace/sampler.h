// Well-spread random numbers: a Sobol sequence that is shuffled and scrambled afresh for each pair
// (Burley, 2020). Neighbouring pixels take neighbouring runs of it, so their errors cancel.
#pragma once

#include <stdint.h>

#include "base/math.h"

typedef struct {
    uint32_t reversed_index, seed;
} sst_sampler;

typedef struct {
    double u, v; // From 0 to below 1.
} sst_sample_point;

static inline uint32_t sst_reverse_bits(uint32_t x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(x);
}

// An Owen scramble of a number whose bits are reversed: each bit is changed only by those below it.
// The result has its bits in their usual order.
static inline uint32_t sst_scramble(uint32_t x, uint32_t seed)
{
    x ^= x * 0x3d20adea;
    x = (x + seed) * (seed >> 16 | 1);
    x ^= x * 0x05526c56;
    x ^= x * 0x53a22864;
    return sst_reverse_bits(x);
}

// The sampler of one sample of a pixel that takes at most 2^`bits`. The pixels of each 16 by 16
// tile share a sequence, in Morton order.
static inline sst_sampler sst_sampler_at(uint32_t x, uint32_t y, uint32_t sample, int bits)
{
    uint32_t morton = 0;
    for (int i = 0; i < 4; i++) {
        morton |= (x >> i & 1) << 2 * i | (y >> i & 1) << (2 * i + 1);
    }
    return (sst_sampler){sst_reverse_bits(morton << bits | sample),
                         ((x >> 4) + (y >> 4) * 1021) * 0x85ebca6b};
}

static inline sst_sample_point sst_sampler_next(sst_sampler *sampler)
{
    sampler->seed += 0x9e3779b9;
    uint64_t hash = (uint64_t)(sampler->seed ^ sampler->seed >> 15) * 0xd1b54a32d192ed03;
    hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15;

    // Sobol's second dimension multiplies the bits by Pascal's triangle, modulo two.
    uint32_t first = sst_scramble(sampler->reversed_index, (uint32_t)(hash >> 32));
    uint32_t second = first ^ (first >> 1 & 0x55555555);
    second ^= second >> 2 & 0x33333333;
    second ^= second >> 4 & 0x0f0f0f0f;
    second ^= second >> 8 & 0x00ff00ff;
    second ^= second >> 16;
    return (sst_sample_point){0x1p-32 * sst_scramble(first, (uint32_t)(hash >> 16)),
                              0x1p-32 * sst_scramble(second, (uint32_t)(hash ^ hash >> 24))};
}

// A point of the unit circle in the plane z = 0. Calls of sin and cos would take much of a sample's
// time, so Taylor series give those of half the angle, and the double-angle formulas the rest.
static inline sst_vec3 sst_around(double turns)
{
    double angle = (turns - 0.5) * M_PI;
    double square = angle * angle;
    double sine = angle * (1 - square * (1.0 / 6 - square * (1.0 / 120 - square * (1.0 / 5040))));
    double cosine =
        1 - square * (0.5 - square * (1.0 / 24 - square * (1.0 / 720 - square * (1.0 / 40320))));
    double scale = 2 - sine * sine - cosine * cosine; // About 1 / (sine^2 + cosine^2).
    return (sst_vec3){(cosine * cosine - sine * sine) * scale, 2 * sine * cosine * scale, 0};
}

// Axes whose z is a unit vector (Duff and others, 2017).
static inline sst_mat3 sst_axes_about(sst_vec3 z)
{
    double sign = copysign(1, z.z);
    double a = -1 / (sign + z.z);
    double b = z.x * z.y * a;
    return (sst_mat3){
        {1 + sign * z.x * z.x * a, sign * b, -sign * z.x}, {b, sign + z.y * z.y * a, -z.y}, z};
}

// A unit vector whose z is 1 - `versine`. Uniform arguments give directions uniform in solid angle.
static inline sst_vec3 sst_direction(double versine, double turns)
{
    sst_vec3 direction = sst_scale(sst_around(turns), sqrt(sst_most(0, versine * (2 - versine))));
    direction.z = 1 - versine;
    return direction;
}

// A direction with the density z / pi: a uniform point of the unit disk, lifted to the hemisphere.
static inline sst_vec3 sst_cosine_direction(sst_sample_point random)
{
    sst_vec3 direction = sst_scale(sst_around(random.v), sqrt(random.u));
    direction.z = sqrt(1 - random.u);
    return direction;
}
