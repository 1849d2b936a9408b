// sst_stage_export_physics.
#include "physics/physics.h"
#include "sim/runtime/inputs.h"

sst_status sst_stage_export_physics(sst_stage *stage, const char *output)
{
    if (!sst_may_write(stage->assets, NULL, output)) {
        sst_findings_flush(&stage->context->findings);
        return SST_ERROR_ARGUMENT;
    }

    sst_physics *physics = sst_physics_borrow(stage, true);
    sst_status status = physics ? sst_physics_save(physics, output) : SST_ERROR_INPUT;
    sst_findings_flush(&stage->context->findings);
    sst_physics_destroy(physics);
    return status;
}
