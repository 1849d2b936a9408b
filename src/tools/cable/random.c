// O'Neill's PCG64 (XSL-RR), seeded through her seed_seq_fe, with Lemire's bounded integers and
// the ziggurat of Marsaglia and Tsang.
#include "tools/cable/random.h"

#include <math.h>

enum { POOL = 4, LAYERS = 256 };

#define ZIGGURAT_EDGE 3.6541528853610088
#define ZIGGURAT_AREA 0.00492867323397465

static void step(sst_random *stream)
{
    const __uint128_t multiplier = (__uint128_t)0x2360ed051fc65da4U << 64 | 0x4385df649fccf645U;
    stream->state = stream->state * multiplier + stream->increment;
}

// XSL-RR: the halves of the state are folded together, and rotated by its top six bits.
static uint64_t next(sst_random *stream)
{
    step(stream);
    uint64_t folded = (uint64_t)(stream->state >> 64) ^ (uint64_t)stream->state;
    unsigned turn = (unsigned)(stream->state >> 122);
    return folded >> turn | folded << (-turn & 63);
}

static uint32_t scramble(uint32_t value, uint32_t *key, uint32_t multiplier)
{
    value ^= *key;
    *key *= multiplier;
    value *= *key;
    return value ^ value >> 16;
}

sst_random sst_stream_start(uint32_t seed, uint32_t index, uint32_t id)
{
    // Hash the three numbers into a pool, and mix each word of the pool into the others.
    uint32_t pool[POOL] = {seed, index, id, 0};
    uint32_t key = 0x43b0d7e5;
    for (int i = 0; i < POOL; i++) {
        pool[i] = scramble(pool[i], &key, 0x931e8875);
    }

    for (int from = 0; from < POOL; from++) {
        for (int to = 0; to < POOL; to++) {
            if (from != to) {
                uint32_t mixed =
                    0xca01f9ddU * pool[to] - 0x4973f715U * scramble(pool[from], &key, 0x931e8875);
                pool[to] = mixed ^ mixed >> 16;
            }
        }
    }

    // Draw four 64-bit words from the pool: two for the state and two for the increment.
    uint64_t words[POOL] = {0};
    key = 0x8b51f9dd;
    for (int i = 0; i < 2 * POOL; i++) {
        words[i / 2] |= (uint64_t)scramble(pool[i % POOL], &key, 0x58f38ded) << 32 * (i % 2);
    }

    sst_random stream = {.increment = ((__uint128_t)words[2] << 64 | words[3]) << 1 | 1};
    step(&stream);
    stream.state += (__uint128_t)words[0] << 64 | words[1];
    step(&stream);
    return stream;
}

double sst_stream_between(sst_random *stream, double low, double high)
{
    return low + (high - low) * ((double)(next(stream) >> 11) * 0x1p-53);
}

// A 64-bit draw gives two 32-bit ones, the low half first.
static uint32_t next_half(sst_random *stream)
{
    stream->has_spare = !stream->has_spare;
    if (!stream->has_spare) {
        return stream->spare;
    }
    uint64_t bits = next(stream);
    stream->spare = (uint32_t)(bits >> 32);
    return (uint32_t)bits;
}

// The high half of draw * limit is the result. A low half below 2^32 mod limit would bias it.
uint32_t sst_stream_below(sst_random *stream, uint32_t limit)
{
    uint64_t product;
    do {
        product = (uint64_t)next_half(stream) * limit;
    } while ((uint32_t)product < -limit % limit);
    return (uint32_t)(product >> 32);
}

static double bell(double x)
{
    return exp(-x * x / 2);
}

// Marsaglia's method for the tail of the normal distribution.
static double beyond_edge(sst_random *stream)
{
    for (;;) {
        double x = -log1p(-sst_stream_between(stream, 0, 1)) / ZIGGURAT_EDGE;
        if (-2 * log1p(-sst_stream_between(stream, 0, 1)) > x * x) {
            return ZIGGURAT_EDGE + x;
        }
    }
}

// The width within which a layer lies wholly under the curve.
static double inner_width(const double widths[LAYERS], unsigned layer)
{
    if (layer == 0) {
        return ZIGGURAT_EDGE;
    }
    return layer == 1 ? 0 : widths[layer - 1];
}

double sst_stream_normal(sst_random *stream)
{
    // The widths of layers of equal area. Layer 0 is the base, with the tail; layer 1 is the top.
    double widths[LAYERS] = {[0] = ZIGGURAT_AREA / bell(ZIGGURAT_EDGE),
                             [LAYERS - 1] = ZIGGURAT_EDGE};
    for (int i = LAYERS - 2; i > 0; i--) {
        widths[i] = sqrt(-2 * log(ZIGGURAT_AREA / widths[i + 1] + bell(widths[i + 1])));
    }

    // One draw gives the layer (8 bits), the sign (1 bit) and the place in the layer (52 bits).
    for (;;) {
        uint64_t bits = next(stream);
        unsigned layer = bits & 0xff;
        double x = (double)(bits >> 9 & 0xfffffffffffffU) * 0x1p-52 * widths[layer];
        double inner = inner_width(widths, layer);
        if (x >= inner && layer == 0) {
            double size = beyond_edge(stream);
            return bits >> 17 & 1 ? -size : size;
        }
        if (x < inner || sst_stream_between(stream, bell(widths[layer]), bell(inner)) < bell(x)) {
            return bits >> 8 & 1 ? -x : x;
        }
    }
}
