// Inline programs and the files that they import. Those imports start from the folder of the layer
// that holds the program, so flattening and layouts, which move it to another layer, must mind
// them.
#pragma once

#include "sim/runtime/inputs.h"
#include "usd/stage/stage.h"

#define SST_SOURCE_CODE "info:sourceCode"

// The inline source of a program's prim; NULL for any other prim.
sst_name sst_inline_code(const sst_prim *prim);

// The layer whose opinion gives an attribute its default; the root layer where none does.
const sst_layer *sst_authoring_layer(const sst_prim *prim, const char *attribute);

// The file of the layer that holds a prim's inline source, as sst_file_read takes it.
const char *sst_inline_origin(const sst_prim *prim, sst_arena *arena);

// Adds the files that a prim's inline program reads, if it stands in the file `layer`.
void sst_inline_imports(sst_inputs *inputs, const sst_prim *prim, const char *layer);

// Reports each inline program that would read other files if it stood in the file `layer`: as an
// error where it would run other code, and as a warning where it would find none.
void sst_check_inline_programs(const sst_stage *stage, const char *layer);
