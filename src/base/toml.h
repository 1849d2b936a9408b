// Reading TOML 1.0. Dates and times are kept as the text that was written.
#pragma once

#include "base/findings.h"

enum { SST_MAX_TOML_BYTES = 16 << 20, SST_MAX_TOML_NESTING = 64 };

typedef enum {
    SST_TOML_TABLE,
    SST_TOML_ARRAY,
    SST_TOML_STRING,
    SST_TOML_INTEGER,
    SST_TOML_FLOAT,
    SST_TOML_BOOLEAN,
    SST_TOML_DATE
} sst_toml_kind;

typedef struct sst_toml sst_toml;
struct sst_toml {
    sst_toml_kind kind;
    uint32_t offset;        // In the text: of the value's key if it has one, or else of the value.
    const char *key;        // Empty in an array.
    const char *text;       // Of a string or a date.
    double number;          // Of a number or a boolean.
    sst_toml *first, *next; // The first member, and the next sibling, in the order written.
};

// The root table, in the arena; NULL after an error has been reported. The text ends with a NUL.
const sst_toml *sst_toml_parse(const sst_source *source, sst_arena *arena, sst_findings *findings);

// NULL where there is no such key, or no table.
const sst_toml *sst_toml_get(const sst_toml *table, const char *key);
