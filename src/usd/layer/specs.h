// Comparing specs, and copying them between layers of one context, whose values they then share.
#pragma once

#include "usd/layer/layer.h"
#include "usd/layer/list_op.h"

// The paths within `from` become paths within `to`. Zeroed, it changes no path.
typedef struct {
    const sst_path *from, *to;
} sst_rebasing;

// A hash of any field that a flattened layer can have. Paths within `top`, which may be NULL, are
// hashed relative to `top`.
uint64_t sst_field_hash(const sst_field *field, const sst_path *top);

// A hash of a spec's kind, type and fields, but not of its name, its children or its properties.
uint64_t sst_spec_hash(const sst_spec *spec, const sst_path *top);

// The spec in `parent` with the model's kind and name. An empty one is added if there is none.
sst_spec *sst_spec_like(sst_layer *layer, sst_spec *parent, const sst_spec *model);

// The same, given the model's type and fields. sst_spec_copy_all also copies all that is under it.
sst_spec *sst_spec_copy(sst_layer *layer, sst_spec *parent, const sst_spec *model,
                        sst_rebasing paths);
void sst_spec_copy_all(sst_layer *layer, sst_spec *parent, const sst_spec *model,
                       sst_rebasing paths);

// The items that a field of a flattened layer lists; none where there is no such field.
sst_items sst_spec_items(const sst_spec *spec, sst_name key);
sst_items sst_spec_paths(const sst_spec *property); // Its targets or connections.

// Adds items to the end of a field's prepended list.
void sst_spec_prepend(sst_layer *layer, sst_spec *spec, sst_name key, sst_type type,
                      const void *items, size_t count);
