#include "geometry/units.h"

#include <math.h>

#include "geometry/rules.h"

static double positive(const sst_stage *stage, const char *key, double fallback)
{
    sst_location where;
    double value = sst_value_real(sst_stage_metadata(stage, key, &where), fallback);
    if (value > 1e-30 && value < 1e30) {
        return value;
    }
    sst_report(&stage->context->findings, &sst_rule_stage_units, where, NULL,
               "%s is %g, so %g is used", key, value, fallback);
    return fallback;
}

sst_units sst_stage_units(const sst_stage *stage)
{
    sst_location where;
    const char *up = sst_value_text(sst_stage_metadata(stage, "upAxis", &where));
    if (up && !sst_equal(up, "Y") && !sst_equal(up, "Z")) {
        sst_report(&stage->context->findings, &sst_rule_stage_units, where, NULL,
                   "upAxis is \"%s\", so \"Y\" is used", up);
    }

    double start = sst_value_real(sst_stage_metadata(stage, "startTimeCode", NULL), 0);
    return (sst_units){.metres = positive(stage, "metersPerUnit", 0.01),
                       .kilograms = positive(stage, "kilogramsPerUnit", 1),
                       .up = up && sst_equal(up, "Z") ? 2 : 1,
                       .codes_per_second = positive(stage, "timeCodesPerSecond",
                                                    positive(stage, "framesPerSecond", 24)),
                       .start = isfinite(start) ? start : 0};
}
