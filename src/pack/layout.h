// The steps of restructuring. Each choice of variants is flattened, converted and split into the
// same three layers, and what differs between the choices then becomes their variants. Shapes,
// materials and prototypes go to stores, where equal ones are kept once.
#pragma once

#include "simstage/layout.h"
#include "stage/stage.h"

enum { SST_ENTRY, SST_BASE, SST_PHYSICS, SST_PARTS };
// The last three are classes in the parts' own layers, in that order. Only a reference within a
// layer lets a path lead out of a prototype, and only one in the entry layer to another root prim.
enum {
    SST_SHAPES,
    SST_MATERIALS,
    SST_PROTOTYPES,
    SST_OWN_STORE,
    SST_STORES = SST_OWN_STORE + SST_PARTS
};

typedef struct {
    sst_layer *layers[SST_PARTS];
} sst_parts;

typedef struct {
    sst_layer *layer;
    sst_spec *scope;
    const char *file;   // From payloads/; empty for one in the layer that uses it.
    const char *suffix; // Of the names in it.
} sst_store;

typedef struct {
    sst_stage *stage;
    const sst_open_options *options;
    const sst_path *top; // The default prim.

    sst_store stores[SST_STORES];
    sst_map stored, names_taken;
    SST_VECTOR(sst_layer *) layers; // All that were made, whose values others share.
    SST_VECTOR(sst_stage *) stages;
    sst_arena arena;
} sst_restructuring;

sst_layer *sst_restructuring_layer(sst_restructuring *self);

// False after reporting that there are too many variants.
bool sst_layout_vary(sst_restructuring *self, sst_parts *parts);

// Turns a flattened stage to metres, kilograms and Z up.
void sst_layout_normalise(sst_layer *flat, const sst_stage *stage, const sst_path *top);

sst_parts sst_layout_split(sst_restructuring *self, const sst_layer *flat);

// Whether a prim spec has a type, an API schema or a property of a physics engine.
bool sst_spec_has_physics(const sst_spec *spec);
