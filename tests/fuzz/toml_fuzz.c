// The libFuzzer target for TOML: a text gives a table or an error, and never both.
#include "base/toml.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = sst_allocate(size + 1, 1);
    sst_copy(text, bytes, size);
    sst_source source = {.name = "input.toml", .text = text, .size = size};
    sst_arena arena = {0};
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){0});
    if (!sst_toml_parse(&source, &arena, &findings) != (findings.errors > 0)) {
        abort();
    }
    sst_findings_free(&findings);
    sst_source_free(&source);
    sst_arena_free(&arena);
    free(text);
    return 0;
}
