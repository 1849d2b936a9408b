#include "usd/layer/context.h"

#include "base/parallel.h"

#define DEFINE_KEY(name) const char sst_key_##name[] = #name;
SST_KEYS(DEFINE_KEY)

const char sst_empty_name[] = "";

sst_context *sst_context_create(sst_sink sink, unsigned threads)
{
#define LIST_KEY(name) sst_key_##name,
    static const char *const constants[] = {SST_KEYS(LIST_KEY) sst_empty_name};
    sst_context *context = sst_allocate(1, sizeof *context);
    context->names = sst_interner_create();
    context->paths = sst_interner_create();
    context->threads = sst_thread_count(threads);
    sst_findings_init(&context->findings, sink);

    for (size_t i = 0; i < SST_COUNT(constants); i++) {
        sst_intern_constant(context->names, constants[i]);
    }
    return context;
}

void sst_context_destroy(sst_context *context)
{
    if (context) {
        sst_findings_flush(&context->findings);
        sst_findings_free(&context->findings);
        sst_interner_destroy(context->paths);
        sst_interner_destroy(context->names);
        free(context);
    }
}
