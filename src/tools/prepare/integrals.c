// The moments of a volume, which add up piece by piece.
//
// About the centre, the inertia is I = trace(C) 1 - C for the second moment C, and so
// C = trace(I) / 2 1 - I.
#include "tools/prepare/prop.h"

static sst_mat3 trace_times_unit(sst_mat3 m, double factor)
{
    return sst_mat3_scale(SST_UNIT_MATRIX, factor * (m.x.x + m.y.y + m.z.z));
}

void sst_integrals_add(sst_integrals *sum, double volume, sst_vec3 centre, sst_mat3 second)
{
    sum->volume += volume;
    sum->first = sst_add_scaled(sum->first, centre, volume);
    sum->second = sst_mat3_add(sum->second, sst_mat3_add(second, sst_mat3_outer(centre, volume)));
}

sst_integrals sst_solid_integrals(sst_solid solid)
{
    sst_integrals sum = {0};
    sst_integrals_add(
        &sum, solid.volume, solid.centre,
        sst_mat3_add(trace_times_unit(solid.inertia, 0.5), sst_mat3_scale(solid.inertia, -1)));
    return sum;
}

sst_solid sst_integrals_solid(sst_integrals sum)
{
    if (!(sum.volume > 0)) {
        return (sst_solid){0};
    }

    sst_vec3 centre = sst_scale(sum.first, 1 / sum.volume);
    sst_mat3 second = sst_mat3_add(sum.second, sst_mat3_outer(centre, -sum.volume));
    return (sst_solid){sum.volume, centre,
                       sst_mat3_add(trace_times_unit(second, 1), sst_mat3_scale(second, -1))};
}
