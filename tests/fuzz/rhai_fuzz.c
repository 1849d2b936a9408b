// The libFuzzer target for Rhai: any text is refused, or is linted and runs within its limits.
#include "lang/rhai/rhai.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void discard(void *user, const char *text, bool debug, sst_location where)
{
    (void)user, (void)text, (void)debug, (void)where;
}

// Every import gives this module, so that no file is read.
static bool resolve(void *user, const char *importer, const char *path, sst_text *name,
                    sst_text *text)
{
    (void)user, (void)importer;
    sst_text_format(name, "module %s", path);
    sst_text_add(text, "export const K = [1]; fn f(x) { [x, K] }");
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sst_rhai_options options = {
        .limits = {20000, 32, 4096, 512, 512, 4}, .print = discard, .resolve = resolve};
    sst_rhai *vm = sst_rhai_create(&options);
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){0});
    sst_rhai_script *script = sst_rhai_compile(vm, "input.rhai", (const char *)bytes, size, NULL);
    sst_rhai_instance *instance = script ? sst_rhai_instantiate(script, NULL) : NULL;
    if (script) {
        sst_rhai_lint(script, &findings, NULL);
    }
    if (!instance || !sst_rhai_run(instance, NULL)) {
        sst_rhai_report(vm, &findings, NULL);
    }
    sst_findings_free(&findings);
    sst_rhai_instance_free(instance);
    sst_rhai_script_free(script);
    sst_rhai_destroy(vm);
    return 0;
}
