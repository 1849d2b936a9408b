// What the parts of the usdc reader share. Nothing in a file is trusted. The first fault is
// reported and sets `failed`; after that, reads give zeros, so callers need only test in loops.
#pragma once

#include "usd/layer/usdc/format.h"

// One element of the file's tree of paths, and the spec there, if any.
typedef struct {
    sst_name element;     // As the file spells it: "name", "{set=variant}" or "[/target]".
    const sst_path *path; // Made when a value names it.
    uint32_t parent, first_child, next;
    uint32_t field_set, spec_code;
    uint16_t depth;
    bool is_property;
} usdc_path;

struct sst_crate {
    sst_layer *layer;
    sst_context *context;
    const char *bytes;
    size_t size;
    unsigned version; // The minor one.
    bool failed;
    size_t allowance; // Of bytes that may still be decoded.
    unsigned depth;

    pthread_mutex_t lock; // For deferred arrays, which are decoded into
    sst_arena decoded;    // this.

    // The rest is only for opening.
    sst_arena tables;
    const sst_name *tokens;
    const uint32_t *strings, *field_keys, *field_sets;
    const uint64_t *field_reps;
    usdc_path *paths;
    size_t token_count, string_count, field_count, field_set_size, path_count;
    uint32_t root;
    sst_map arrays; // By rep, since specs share them.
};

typedef struct {
    sst_crate *crate;
    size_t at;
} usdc_cursor;

// Returns false.
bool sst_crate_fail(sst_crate *crate, const char *format, ...) SST_PRINTF(2, 3);
bool sst_crate_spend(sst_crate *crate, uint64_t count, size_t size); // False past the allowance.

// Skips `count` items and returns the first; NULL where the file is too short for them.
const char *sst_crate_take(usdc_cursor *in, uint64_t count, size_t size);

static inline uint64_t usdc_read(usdc_cursor *in, size_t size)
{
    uint64_t value = 0;
    const char *bytes = sst_crate_take(in, 1, size);
    if (bytes) {
        memcpy(&value, bytes, size);
    }
    return value;
}

static inline double usdc_read_double(usdc_cursor *in)
{
    uint64_t bits = usdc_read(in, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// A count of items that take at least `size` bytes each, and must fit in the rest of the file.
size_t sst_crate_read_count(usdc_cursor *in, size_t size);

bool sst_crate_read_sections(sst_crate *crate);

sst_name sst_crate_token(sst_crate *crate, uint64_t index);
sst_name sst_crate_string(sst_crate *crate, uint64_t index);
const sst_path *sst_crate_path(sst_crate *crate, uint64_t index);

sst_value sst_crate_value(sst_crate *crate, uint64_t rep);
sst_value sst_crate_array(sst_crate *crate, uint64_t rep);
sst_value sst_crate_read_dictionary(usdc_cursor *in);
sst_value sst_crate_read_spline(usdc_cursor *in);
