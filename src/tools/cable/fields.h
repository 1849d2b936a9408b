// Reading the fields of a TOML table, with a finding that names each one that is wrong.
#pragma once

#include "tools/cable/catalog.h"

enum { SST_MOST_FIELDS = 24 };

// A table that is being read. It remembers the keys that were asked for, to report the others.
typedef struct {
    sst_cable_catalog *catalog;
    const sst_source *source;
    const sst_toml *table;
    const char *name; // Such as "preset.usb_c".
    const char *asked[SST_MOST_FIELDS];
    size_t asked_count;
} sst_fields;

typedef struct {
    double low, high;
} sst_allowed;

#define SST_REQUIRED NAN // As a fallback.

// The fields of a table within another.
sst_fields sst_fields_in(const sst_fields *outer, const sst_toml *table, const char *key);

// Reports the fields that were never asked for.
void sst_fields_finish(const sst_fields *fields);

// Reports at `item`, or at the table if `item` is NULL.
void sst_field_fault(const sst_fields *fields, const sst_toml *item, const char *key,
                     const char *format, ...) SST_PRINTF(4, 5);

// NULL if the field is absent, which is reported if the field is required.
const sst_toml *sst_field_item(sst_fields *fields, const char *key, bool required);

// After reporting a fault, each of these returns a harmless value. `item` may be NULL.
double sst_item_number(const sst_fields *fields, const sst_toml *item, const char *key,
                       sst_allowed allowed);
void sst_item_numbers(const sst_fields *fields, const sst_toml *item, const char *key,
                      sst_allowed allowed, double *numbers, size_t count);
const char *sst_item_text(const sst_fields *fields, const sst_toml *item, const char *key);
int sst_item_word(const sst_fields *fields, const sst_toml *item, const char *key,
                  const char *const *words); // Its index; the words end with NULL.
uint32_t sst_item_colour(const sst_fields *fields, const sst_toml *item, const char *key);

double sst_field_number(sst_fields *fields, const char *key, sst_allowed allowed, double fallback);
int sst_field_whole(sst_fields *fields, const char *key, sst_allowed allowed, double fallback);
// A NULL fallback makes the field required.
const char *sst_field_text(sst_fields *fields, const char *key, const char *fallback);
int sst_field_word(sst_fields *fields, const char *key, const char *const *words);

// Numbers that do not fall, such as [least, greatest].
void sst_field_rising(sst_fields *fields, const char *key, sst_allowed allowed, double *numbers,
                      size_t count);

// The first item of a list of 1 to `most` items; NULL if the list is absent or wrong.
const sst_toml *sst_field_list(sst_fields *fields, const char *key, bool required, size_t most);

// read_connector.c
void sst_read_connector(sst_fields *fields, sst_connector *connector);
