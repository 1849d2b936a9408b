#include "sim/scene/state.h"

#include "base/task.h"

void sst_siblings_init(sst_siblings *siblings)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&siblings->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    siblings->names = sst_interner_create();
}

void sst_siblings_free(sst_siblings *siblings)
{
    pthread_mutex_destroy(&siblings->lock);
    sst_interner_destroy(siblings->names);
}

void sst_runtime_lock(const sst_runtime *runtime)
{
    if (runtime->siblings) {
        sst_lock(&runtime->siblings->lock);
    }
}

void sst_runtime_unlock(const sst_runtime *runtime)
{
    if (runtime->siblings) {
        pthread_mutex_unlock(&runtime->siblings->lock);
    }
}

void sst_snapshot_name(sst_runtime *runtime, sst_snapshot *snapshot, const char **name)
{
    const char *text = sst_snapshot_text(snapshot, *name);
    if (sst_is_loading(snapshot)) {
        *name = text ? sst_runtime_name(runtime, text) : NULL;
    }
}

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
