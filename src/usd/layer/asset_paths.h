// Every asset path in a layer: in arcs, values and metadata, in all its variants.
#pragma once

#include "usd/layer/layer.h"

typedef struct {
    sst_name path; // Not empty.
    const sst_spec *spec;
    sst_name key;
    uint32_t offset;
    bool is_deletion;   // It stands in a `delete` or `reorder`, so the layer does not need it.
    sst_value clip_set; // Where the path is a template of clips: the dictionary that has it.
} sst_asset_use;

// Returns the path to put in place of the one in use. The same path leaves the layer untouched.
typedef sst_name sst_asset_visitor(void *user, const sst_asset_use *use);

void sst_layer_visit_assets(sst_layer *layer, sst_asset_visitor *visit, void *user);
