// What the layers of one stage or document have in common. Any thread may use it.
#pragma once

#include "base/findings.h"
#include "base/intern.h"
#include "usd/layer/keys.h"

typedef struct {
    sst_interner *names, *paths;
    sst_findings findings;
    unsigned threads;
    bool loose_separators; // A missing statement separator is only a warning.
} sst_context;

// `threads` 0 means one for each core.
sst_context *sst_context_create(sst_sink sink, unsigned threads);
void sst_context_destroy(sst_context *context); // Flushes its findings. Accepts NULL.

static inline sst_name sst_name_of(sst_context *context, const char *text)
{
    return sst_intern_text(context->names, text, strlen(text));
}
