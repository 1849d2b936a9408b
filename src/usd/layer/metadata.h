// The metadata that OpenUSD registers: on which specs each key may stand, and with what type.
#pragma once

#include "usd/layer/layer.h"

typedef struct {
    const char *key;
    uint8_t specs; // A bit for each sst_spec_kind.
    uint8_t type;  // sst_type; none for a field that has syntax of its own.
    uint8_t shape; // sst_shape
} sst_metadata;

// Ends with a NULL key.
extern const sst_metadata sst_registered_metadata[];

// NULL where that kind of spec has no such field, which text then keeps as unregistered.
const sst_metadata *sst_metadata_find(sst_spec_kind kind, const char *key);
