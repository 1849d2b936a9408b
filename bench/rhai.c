// Runs a Rhai script with no limit on its work. bench/rhai.sh times it against Python and Lua.
#include "lang/rhai/rhai.h"

#include <stdio.h>

#include "base/file.h"

int main(int count, char **arguments)
{
    sst_file file;
    if (count != 2 || sst_file_read(arguments[1], &file)) {
        (void)fputs("usage: bench_rhai SCRIPT\n", stderr);
        return 2;
    }

    sst_rhai *vm = sst_rhai_create(&(sst_rhai_options){.limits.call_depth = 256});
    sst_rhai_script *script = sst_rhai_compile(vm, arguments[1], file.bytes, file.size, NULL);
    sst_rhai_instance *instance = script ? sst_rhai_instantiate(script, NULL) : NULL;
    bool done = instance && sst_rhai_run(instance, NULL);
    if (!done) {
        const sst_rhai_error *error = sst_rhai_last_error(vm);
        (void)fprintf(stderr, "%s:%u: %s\n", error->where.source->name,
                      sst_source_line(error->where.source, error->where.offset), error->message);
    }

    sst_rhai_instance_free(instance);
    sst_rhai_script_free(script);
    sst_rhai_destroy(vm);
    sst_file_close(&file);
    return !done;
}
