// The libFuzzer target for URDF: a file gives errors, or a stage whose physics can be read, and
// written as a URDF that reads without an error. It works in the current folder.
#include <stdio.h>

#include "base/file.h"
#include "simstage/physics.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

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

static sst_stage *open_text(const char *file, const void *bytes, size_t size)
{
    FILE *stream = fopen(file, "wb");
    require(stream && fwrite(bytes, 1, size, stream) == size && !fclose(stream), "it is saved");

    // The size chooses the options, so that the fuzzer varies them too.
    static size_t errors; // The stage keeps its sink after this call.
    errors = 0;
    sst_open_options options = sst_open_defaults();
    options.sink = (sst_sink){count_error, &errors};
    options.keep_going = true;
    options.threads = 1;
    options.import.hold = size % 2;
    options.import.base = (sst_base)(size % 3);

    sst_stage *stage;
    sst_status status = sst_stage_open(file, &options, &stage);
    require((status == SST_OK) == (errors == 0), "a refusal comes with an error");
    return stage;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sst_stage *stage = open_text("input.urdf", bytes, size);
    sst_physics *physics = NULL;
    void *written = NULL;
    size_t written_size;
    if (stage && sst_physics_read(stage, &physics) == SST_OK &&
        sst_physics_encode(physics, ".urdf", &written, &written_size) == SST_OK) {
        sst_stage *again = open_text("again.urdf", written, written_size);
        require(again != NULL, "what we write, we read");
        sst_stage_close(again);
    }

    free(written);
    sst_physics_destroy(physics);
    sst_stage_close(stage);
    return 0;
}
