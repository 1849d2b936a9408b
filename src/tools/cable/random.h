// Streams of random numbers that equal those of NumPy's default_rng([seed, index, id]).
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    __uint128_t state, increment;
    uint32_t spare; // The unused half of a 64-bit draw.
    bool has_spare;
} sst_random;

sst_random sst_stream_start(uint32_t seed, uint32_t index, uint32_t id);
double sst_stream_between(sst_random *stream, double low, double high); // uniform()
uint32_t sst_stream_below(sst_random *stream, uint32_t limit);          // integers()
double sst_stream_normal(sst_random *stream);                           // standard_normal()
