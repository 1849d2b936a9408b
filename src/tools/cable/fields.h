// Reading the fields of a TOML table, with a finding that names each one that is wrong.
#pragma once

#include "tools/cable/catalog.h"

enum { SST_MOST_FIELDS = 24 };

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

// Reports those that were never asked for.
void sst_fields_finish(const sst_fields *fields);

// At `item`, or at the table where that is NULL.
void sst_field_fault(const sst_fields *fields, const sst_toml *item, const char *key,
                     const char *format, ...) SST_PRINTF(4, 5);

// NULL where it is absent, which is a fault if it is required.
const sst_toml *sst_field_item(sst_fields *fields, const char *key, bool required);

// After a fault each gives a harmless value.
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
const char *sst_field_text(sst_fields *fields, const char *key, const char *fallback); // Or NULL.
int sst_field_word(sst_fields *fields, const char *key, const char *const *words);

// Numbers that do not fall, such as [least, greatest].
void sst_field_rising(sst_fields *fields, const char *key, sst_allowed allowed, double *numbers,
                      size_t count);

// The first item of a list of 1 to `most`; NULL where it is absent or wrong.
const sst_toml *sst_field_list(sst_fields *fields, const char *key, bool required, size_t most);

// read_connector.c
void sst_read_connector(sst_fields *fields, sst_connector *it);
