// What the parts of the usdc writer share. Whatever is equal is written once.
#pragma once

#include "usd/layer/usdc/format.h"

typedef SST_VECTOR(uint32_t) usdc_indexes;

// An element of the tree of paths. A spec's path has the spec's serial as its index.
typedef struct {
    uint32_t parent;
    int32_t token; // Negated for a property.
} usdc_element;

// A value that is in the file, and the first field that holds it.
typedef struct {
    const void *bytes;
    uint64_t rep;
    sst_name key;
    sst_word field; // 1 + its index.
} usdc_written;

// Lasts for the writing of one layer.
typedef struct {
    const sst_layer *layer;
    sst_output *output;
    unsigned version; // The oldest minor version that holds what was written.
    bool impossible;  // A value had no binary form.
    sst_arena arena;
    sst_text stack; // The bytes of the values being put together, innermost last.

    sst_text token_text;
    usdc_indexes strings;
    SST_VECTOR(usdc_element) elements;
    sst_map tokens, string_indexes, paths; // Each maps to 1 + an index.
    sst_map by_content;                    // The usdc_written of each value in the file.
    sst_map by_address;                    // The reps of large values, and of timelines.
    usdc_written *latest;                  // The value that was last looked up in by_content.
} usdc_writer;

// Each gives an index, and adds the token or path to its section if it is new.
uint32_t sst_usdc_token(usdc_writer *writer, sst_name token);
uint32_t sst_usdc_path(usdc_writer *writer, const sst_path *path);

// Writes the value out if it cannot be inline, and returns its rep.
uint64_t sst_usdc_rep(usdc_writer *writer, sst_value value);

uint64_t sst_usdc_array_rep(usdc_writer *writer, sst_value array);
void sst_usdc_push_dictionary(usdc_writer *writer, sst_value dictionary);
void sst_usdc_push_spline(usdc_writer *writer, sst_value value);

static inline void usdc_put(sst_text *bytes, uint64_t value, size_t size)
{
    sst_text_append(bytes, &value, size);
}

static inline void usdc_put_double(sst_text *bytes, double value)
{
    sst_text_append(bytes, &value, sizeof value);
}

// Puts packed(count).
static inline void usdc_put_integers(sst_text *bytes, const void *integers, size_t count,
                                     size_t width)
{
    size_t start = bytes->count;
    usdc_put(bytes, 0, 8);
    sst_usdc_pack_integers(bytes, integers, count, width);
    uint64_t size = bytes->count - start - 8;
    memcpy(bytes->items + start, &size, sizeof size);
}

// Raises the file's version to one that has a feature.
static inline void usdc_need(usdc_writer *writer, unsigned version)
{
    writer->version = SST_MAX(writer->version, version);
}
