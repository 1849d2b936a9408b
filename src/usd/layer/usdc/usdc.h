// The binary encoding, also called "crate".
#pragma once

#include "usd/layer/layer.h"

#define SST_USDC_MAGIC "PXR-USDC"

// Fills an empty layer from bytes that outlive it. False after an error has been reported.
bool sst_usdc_read(sst_layer *layer, const char *bytes, size_t size);

// Appends a file's tokens, which include its asset paths, each with a NUL after it. That is far
// quicker than reading the file. It appends nothing where the file is corrupt.
void sst_usdc_add_tokens(sst_context *context, const char *bytes, size_t size, sst_text *tokens);

typedef struct sst_crate sst_crate;
void sst_crate_destroy(sst_crate *crate); // Accepts NULL.

// Reports each value that the format cannot hold.
void sst_usdc_write(const sst_layer *layer, sst_output *output);
