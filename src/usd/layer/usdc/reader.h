// What the parts of the usdc reader share. Nothing in a file is trusted. The first fault is
// reported and sets `failed`; after that, reads give zeros, so callers need only test in loops.
#pragma once

#include "usd/layer/usdc/format.h"

// One element of the file's tree of paths, and the spec there, if any.
typedef struct {
    sst_name element;     // As the file spells it: "name", "{set=variant}" or "[/target]".
    const sst_path *path; // Made when a value names it.
    uint32_t parent, first_child, next; // Indexes of paths, or USDC_NO_INDEX.
    uint32_t field_set, spec_code;      // The code is 0 where the path has no spec.
    uint16_t depth;
    bool is_property;
} usdc_path;

// An open usdc file. Its layer owns it, and keeps it so that deferred arrays can be decoded.
struct sst_crate {
    sst_layer *layer;
    sst_context *context;
    const char *bytes;
    size_t size;
    unsigned version; // The minor one.
    bool failed;
    size_t allowance; // How many more bytes the file may be decoded into.
    unsigned depth;   // Of the nested values that are being read.

    sst_arena decoded;    // The deferred arrays that have been read.
    pthread_mutex_t lock; // Guards their decoding.

    // The members below are used only while the file is being opened.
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

// Reports that the file is corrupt, and returns false.
bool sst_crate_fail(sst_crate *crate, const char *format, ...) SST_PRINTF(2, 3);

// Takes `count` items of `size` bytes from the allowance. False, with an error, once it is used up.
bool sst_crate_spend(sst_crate *crate, uint64_t count, size_t size);

// Skips `count` items and returns the first; NULL where the file is too short for them.
const char *sst_crate_take(usdc_cursor *in, uint64_t count, size_t size);

// Leaves `out` as it is where the file is too short.
static inline void usdc_read_bytes(usdc_cursor *in, void *out, size_t size)
{
    const char *bytes = sst_crate_take(in, 1, size);
    if (bytes) {
        memcpy(out, bytes, size);
    }
}

// An unsigned number of up to 8 bytes.
static inline uint64_t usdc_read(usdc_cursor *in, size_t size)
{
    uint64_t value = 0;
    usdc_read_bytes(in, &value, size);
    return value;
}

static inline double usdc_read_double(usdc_cursor *in)
{
    double value = 0;
    usdc_read_bytes(in, &value, sizeof value);
    return value;
}

// A count of items that take at least `size` bytes each, and must fit in the rest of the file.
size_t sst_crate_read_count(usdc_cursor *in, size_t size);

bool sst_crate_read_sections(sst_crate *crate);

// An index that is out of range is a fault, and gives the empty name or the empty path.
sst_name sst_crate_token(sst_crate *crate, uint64_t index);
sst_name sst_crate_string(sst_crate *crate, uint64_t index);
const sst_path *sst_crate_path(sst_crate *crate, uint64_t index);

// Outside a rep, a token is the index of a token, and any other text is the index of a string.
static inline sst_name usdc_read_text(usdc_cursor *in, sst_type type)
{
    uint64_t index = usdc_read(in, 4);
    return type == SST_TYPE_TOKEN ? sst_crate_token(in->crate, index)
                                  : sst_crate_string(in->crate, index);
}

sst_value sst_crate_value(sst_crate *crate, uint64_t rep);
sst_value sst_crate_array(sst_crate *crate, uint64_t rep);
sst_value sst_crate_read_dictionary(usdc_cursor *in);
sst_value sst_crate_read_spline(usdc_cursor *in);
