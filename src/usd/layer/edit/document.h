// A document is text, and the layer and outline read from it. An edit replaces some of the text,
// which is then read again; if it no longer parses, the edit is taken back.
#pragma once

#include "simstage/document.h"
#include "usd/layer/usda/usda.h"

// Opens a file as sst_document_open does. With `loose_separators`, a missing separator is allowed.
sst_status sst_document_read(const char *file, sst_sink sink, bool loose_separators,
                             sst_document **document);

// Makes a document from usda text that stands for `file`. The file itself is not read.
sst_status sst_document_from_text(const char *file, const sst_text *text, sst_sink sink,
                                  bool loose_separators, sst_document **document);

// The text as it is now, with a NUL after it. Valid until the next edit.
const char *sst_document_text(const sst_document *document, size_t *size);

// The text as it is now, parsed. The layer's context is the document's own.
const sst_layer *sst_document_layer(const sst_document *document);
