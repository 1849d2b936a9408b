// Saving a running thing to bytes, and loading it again.
//
// Each part has one function that goes through its state, and that serves in both directions, so
// saving and loading cannot disagree. It takes each struct whole, and then puts back the pointers
// that belong to the one that is loaded into. A new field is thus saved unless somebody says not.
//
// The bytes never leave the process, so they are trusted.
#pragma once

#include <jansson.h>

#include "base/memory.h"

// Zeroed is empty.
typedef struct {
    SST_VECTOR(char) bytes;
    SST_VECTOR(json_t *) values; // References to values that no longer change.
} sst_saved;

void sst_saved_free(sst_saved *saved);

// One pass through a state. Any number of threads may load from the same bytes.
typedef struct {
    sst_saved *to;    // NULL while it loads.
    const char *next; // NULL while it saves.
} sst_snapshot;

static inline sst_snapshot sst_saving(sst_saved *to)
{
    return (sst_snapshot){.to = to};
}

static inline sst_snapshot sst_loading(const sst_saved *from)
{
    return (sst_snapshot){.next = from->bytes.items};
}

static inline bool sst_is_loading(const sst_snapshot *snapshot)
{
    return !snapshot->to;
}

void sst_snapshot_bytes(sst_snapshot *snapshot, void *data, size_t size);

// Each of these saves its argument and returns it, or else returns what was saved. The text may be
// NULL. What is loaded lasts as long as the bytes.
size_t sst_snapshot_number(sst_snapshot *snapshot, size_t number);
const char *sst_snapshot_text(sst_snapshot *snapshot, const char *text);
const char *sst_snapshot_view(sst_snapshot *snapshot, const char *bytes, size_t size);

// Loading releases the old value, and makes a copy of the saved one. Either may be NULL.
void sst_snapshot_json(sst_snapshot *snapshot, json_t **value);

// A run of bytes that loading may leave before its end.
typedef struct {
    size_t start;    // While it saves.
    const char *end; // While it loads.
} sst_snapshot_section;

sst_snapshot_section sst_snapshot_begin_section(sst_snapshot *snapshot);
void sst_snapshot_end_section(sst_snapshot *snapshot, sst_snapshot_section section);

#define SST_SNAPSHOT(snapshot, object) sst_snapshot_bytes(snapshot, object, sizeof *(object))

#define SST_SNAPSHOT_ARRAY(snapshot, items, count)                                                 \
    sst_snapshot_bytes(snapshot, items, (count) * sizeof *(items))

// Only the length of a vector. Items that it gains have no value yet, and it gets no room to spare.
#define SST_SNAPSHOT_LENGTH(snapshot, vector)                                                      \
    ((vector)->count = sst_snapshot_number(snapshot, (vector)->count),                             \
     (vector)->items = sst_fit((void *)(vector)->items, &(vector)->capacity, (vector)->count,      \
                               sizeof *(vector)->items))

#define SST_SNAPSHOT_VECTOR(snapshot, vector)                                                      \
    (SST_SNAPSHOT_LENGTH(snapshot, vector),                                                        \
     SST_SNAPSHOT_ARRAY(snapshot, (vector)->items, (vector)->count))

static inline void *sst_fit(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity) {
        return items;
    }
    *capacity = needed;
    return sst_reallocate(items, needed, size);
}
