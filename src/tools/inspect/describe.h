// The pieces of a prim's description that `simstage inspect` and the workbench's GetPrim share.
// Each function that returns JSON returns a new reference.
#pragma once

#include <jansson.h>

#include "usd/layer/usda/usda.h"
#include "usd/stage/resolve/opinions.h"

// Makes a JSON string of authored text, which may not be UTF-8. `inspect` writes to a terminal, so
// it also replaces control codes; the workbench keeps them.
typedef json_t *(*sst_text_encoder)(const char *text);

// A printer of usda that stays on one line, and gives only the start of a long array.
sst_printer sst_summary_printer(sst_output *output);

// A value as that printer gives it. The text is empty for no value.
json_t *sst_describe_value(sst_value value, sst_text_encoder encode);

json_t *sst_describe_location(sst_location where, sst_text_encoder encode); // {file, line}
json_t *sst_describe_arc(const sst_opinion *opinion); // The kind of its nearest arc.
json_t *sst_describe_paths(sst_context *context, sst_paths paths);
json_t *sst_describe_schemas(const sst_prim *prim, sst_text_encoder encode); // The applied ones.
json_t *sst_describe_variant_sets(const sst_prim *prim); // {set: {selected, variants}}

// Visits each time samples, spline and default that an attribute's specs have, strongest first:
//     for (sst_value_cursor at = {.specs = sst_cursor_at(prim, name)}; sst_value_cursor_next(&at);)
typedef struct {
    sst_cursor specs; // It is at the spec that has `field`.
    const sst_field *field;
    size_t keys_left; // Of that spec.
} sst_value_cursor;

bool sst_value_cursor_next(sst_value_cursor *at);
