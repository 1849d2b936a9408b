#include "support/exercise.h"

#include <stdio.h>

#include "usd/stage/export/export.h"

static void require(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "broken promise: %s\n", what);
        abort();
    }
}

static void count_error(void *errors, const sst_finding *finding)
{
    *(size_t *)errors += finding->severity == SST_ERROR;
    require(*finding->message && *finding->hint, "a finding has a cause and a cure");
}

static void rewrite(const sst_layer *layer, sst_encoding encoding, bool must_parse)
{
    sst_output memory = {0};
    if (sst_layer_write(layer, encoding, &memory)) {
        sst_layer *again = sst_layer_parse(layer->context, "again", memory.buffer.items,
                                           memory.buffer.count, false);
        require(again || !must_parse, "what we write, we read");
        sst_layer_destroy(again);
    }
    sst_output_discard(&memory);
}

bool exercise(const char *file, const void *bytes, size_t size)
{
    FILE *stream = fopen(file, "wb");
    require(stream && fwrite(bytes, 1, size, stream) == size && !fclose(stream),
            "the input is saved");
    size_t errors = 0;
    sst_open_options options = sst_open_defaults();
    options.sink = (sst_sink){count_error, &errors};
    options.keep_going = true;
    options.threads = 1;
    sst_stage *stage;
    sst_status status = sst_stage_open(file, &options, &stage);
    require((status == SST_OK) == (errors == 0), "a refusal comes with an error");
    if (!stage) {
        return false;
    }
    // A binary file can hold what the grammar of text forbids, such as a list with repeats.
    bool text = stage->root_layer->encoding == SST_USDA;
    rewrite(stage->root_layer, SST_USDA, text);
    rewrite(stage->root_layer, SST_USDC, text);
    sst_layer *flat = sst_flatten(stage, NULL);
    rewrite(flat, SST_USDA, false);
    rewrite(flat, SST_USDC, false);
    sst_layer_destroy(flat);
    sst_stage_expand_instances(stage);
    sst_stage_close(stage);
    return true;
}
