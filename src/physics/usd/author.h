// Short ways to fill a new layer. Types are spelt as in usda: "float", "point3f[]".
#pragma once

#include "base/math.h"
#include "usd/layer/layer.h"

// A spec and the layer that it is in.
typedef struct {
    sst_layer *layer;
    sst_spec *spec;
} sst_draft;

// Defines the prim; with no `type` it has none.
sst_draft sst_draft_prim(sst_layer *layer, const sst_path *path, const char *type);
void sst_draft_schema(sst_draft prim, const char *schema);

// Metadata, of a layer's root, a prim or a property.
void sst_draft_note(sst_draft owner, const char *key, sst_type type, const char *text);
void sst_draft_number(sst_draft owner, const char *key, sst_type type, double number);
void sst_draft_sublayer(sst_layer *layer, const char *asset);
void sst_draft_reference(sst_draft prim, const sst_path *target); // Within the layer stack.

// An attribute with no value. A type may begin with "uniform ".
sst_draft sst_draft_attribute(sst_draft prim, const char *type, const char *name);

// Attributes with a default value. For an array, `count` is the number of items, not of numbers.
sst_draft sst_draft_reals(sst_draft prim, const char *type, const char *name, const double *numbers,
                          size_t count);
sst_draft sst_draft_text(sst_draft prim, const char *type, const char *name, const char *text);
void sst_draft_real(sst_draft prim, const char *type, const char *name, double number);
void sst_draft_vector(sst_draft prim, const char *type, const char *name, sst_vec3 v);
void sst_draft_quat(sst_draft prim, const char *type, const char *name, sst_quat q);

// Authors nothing where the number is the attribute's fallback.
void sst_draft_unless(sst_draft prim, const char *type, const char *name, double number,
                      double fallback);

// A table of `count` records, `stride` numbers apart, each of which begins with a time in seconds.
// The time code of a record is start + time · codes.
typedef struct {
    const double *numbers;
    size_t count, stride;
    double start, codes;
} sst_records;

// Gives an attribute a time sample for each record, whose value starts `offset` numbers in.
void sst_draft_samples(sst_draft attribute, sst_records records, size_t offset);

// Sets xformOpOrder.
void sst_draft_order(sst_draft prim, const char *const *ops, size_t count);
void sst_draft_pose(sst_draft prim, sst_pose pose, const sst_vec3 *scale); // NULL: no scale.

void sst_draft_targets(sst_draft prim, const char *name, const sst_path *const *paths,
                       size_t count);
void sst_draft_connect(sst_draft attribute, const sst_path *prim, const char *output);
