// Tables that keep one copy of each distinct item, so that equal items have equal addresses.
// Any thread may use them; a look-up takes no lock.
#pragma once

#include "base/memory.h"

typedef struct sst_interner sst_interner;

sst_interner *sst_interner_create(void);
void sst_interner_destroy(sst_interner *interner);

typedef struct {
    bool (*matches)(const void *item, const void *key);
    const void *(*make)(sst_arena *arena, const void *key); // NULL looks up without adding.
} sst_intern_kind;

#define SST_SHARD_BITS (UINT64_C(0xff) << 56) // The bits of a hash that choose a lock.

const void *sst_intern(sst_interner *interner, const sst_intern_kind *kind, const void *key,
                       uint64_t hash);

// An interned string: compare names with ==.
typedef const char *sst_name;

sst_name sst_intern_text(sst_interner *names, const char *text, size_t length);

// NULL where the text was never interned, in which case nothing has that name.
sst_name sst_intern_find(sst_interner *names, const char *text);

// Makes a string that outlives the table the interned copy of its text.
void sst_intern_constant(sst_interner *names, const char *text);
