// The libFuzzer target for Modelica: a text gives a model or an error, and a model runs or says why
// it cannot.
#include "lang/modelica/modelica.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){0});
    sst_model_options options = {.file = "Input.mo",
                                 .text = size ? (const char *)bytes : "",
                                 .size = size,
                                 .alone = true,
                                 .tolerance = 1e-4,
                                 .limit_shift = 9};
    sst_model *model;
    bool sound = sst_model_compile(&options, &findings, &model) == SST_OK &&
                 sst_model_start(model, 0, 0.1) && sst_model_advance(model, 0.5, 0.5) &&
                 sst_model_finish(model);
    if (sound == (findings.errors > 0)) {
        abort();
    }
    sst_model_free(model);
    sst_findings_free(&findings);
    return 0;
}
