// Comparing specs, and copying them between layers of one context, whose values they then share.
#pragma once

#include "usd/layer/layer.h"
#include "usd/layer/list_op.h"

// The paths within `from` become paths within `to`. Zeroed moves none.
typedef struct {
    const sst_path *from, *to;
} sst_rebasing;

// Of any value that a flattened layer has. Paths within `top`, which may be NULL, count from there.
uint64_t sst_field_hash(const sst_field *field, const sst_path *top);

// Of a spec's kind, type and fields, but not of its name or what is in it.
uint64_t sst_spec_hash(const sst_spec *spec, const sst_path *top);

// The spec of that kind and name in `parent`, added bare where there is none.
sst_spec *sst_spec_like(sst_layer *layer, sst_spec *parent, const sst_spec *model);

// The same, with the model's type and fields; and with all that is in it.
sst_spec *sst_spec_copy(sst_layer *layer, sst_spec *parent, const sst_spec *model,
                        sst_rebasing paths);
void sst_spec_copy_all(sst_layer *layer, sst_spec *parent, const sst_spec *model,
                       sst_rebasing paths);

// The items that a field of a flattened layer lists; none where there is no such field.
sst_items sst_spec_items(const sst_spec *spec, sst_name key);
sst_items sst_spec_paths(const sst_spec *property); // Its targets or connections.

void sst_spec_prepend(sst_layer *layer, sst_spec *spec, sst_name key, sst_type type,
                      const void *items, size_t count);
