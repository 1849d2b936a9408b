// A document is text, and the layer and outline read from it. An edit replaces some of the text,
// which is then read again; if it no longer parses, the edit is taken back.
#pragma once

#include "simstage/document.h"
#include "usd/layer/usda/usda.h"

// sst_document_open; with `loose_separators`, a file that lacks some is read too.
sst_status sst_document_read(const char *file, sst_sink sink, bool loose_separators,
                             sst_document **document);

// The same for usda that stands for `file`, which is not read.
sst_status sst_document_from_text(const char *file, const sst_text *text, sst_sink sink,
                                  bool loose_separators, sst_document **document);

// The text as it is now, with a NUL after it. Valid until the next edit.
const char *sst_document_text(const sst_document *document, size_t *size);

// The same, parsed; its context is the document's own.
const sst_layer *sst_document_layer(const sst_document *document);
