#include "sim/scene/state.h"

void sst_runtime_fault(sst_runtime *runtime, const char *kind, bool halts)
{
    if (!runtime->fault || (halts && !runtime->halted)) {
        runtime->fault = kind;
    }
    runtime->halted |= halts;
}

void sst_runtime_print(sst_runtime *runtime, const char *path, const char *text)
{
    const sst_world_options *options = &runtime->options;
    if (!options->print) {
        return;
    }

    sst_arena arena = {0};
    for (const char *line = text; line;) {
        size_t length = strcspn(line, "\n");
        options->print(options->user, runtime->time, path ? path : "/",
                       sst_printable(&arena, line, length));
        line = line[length] ? line + length + 1 : NULL;
    }
    sst_arena_free(&arena);
}
