// Values between time samples.
#include "usd/stage/resolve/opinions.h"

// Closer to parallel than this, the sine of the angle is too small to divide by.
#define SLERP_LEAST_GAP 1e-5

// Spherical interpolation along the shorter arc, with the result in `b`:
//     (sin((1 - t) angle) a + sin(t angle) b) / sin(angle), where cos(angle) = |a . b|
static void slerp(const double a[4], double b[4], double share)
{
    double cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    double from = 1 - share;
    double to = share;
    if (1 - fabs(cosine) > SLERP_LEAST_GAP) {
        double angle = acos(fabs(cosine));
        from = sin(from * angle) / sin(angle);
        to = sin(to * angle) / sin(angle);
    }
    for (int i = 0; i < 4; i++) {
        b[i] = from * a[i] + (cosine < 0 ? -to : to) * b[i];
    }
}

// (1 - t) a + t b, with t = `share`. Values that cannot be interpolated are held at `a`.
static sst_value blend(sst_arena *arena, sst_value a, sst_value b, double share)
{
    size_t count = sst_value_real_count(a);
    if (!count || sst_types[a.type].component < SST_TYPE_HALF || a.type != b.type ||
        a.shape != b.shape || a.count != b.count) {
        return a;
    }

    double *from = sst_allocate(count * 2, sizeof *from);
    double *to = from + count;
    sst_value_to_reals(a, from);
    sst_value_to_reals(b, to);

    // OpenUSD rounds each term of a float vector, and the last bit must agree.
    bool float_vector =
        a.type == SST_TYPE_VEC2F || a.type == SST_TYPE_VEC3F || a.type == SST_TYPE_VEC4F;
    for (size_t i = 0; i < count; i++) {
        if (float_vector) {
            to[i] = (float)((1 - share) * from[i]) + (float)(share * to[i]);
        } else if (!sst_type_is_quaternion(a.type)) {
            to[i] = (1 - share) * from[i] + share * to[i];
        } else if (i % 4 == 0) {
            slerp(from + i, to + i, share);
        }
    }

    sst_value result = sst_value_from_reals(arena, a.type, a.shape, to, a.count);
    free(from);
    return result;
}

sst_value sst_samples_at(sst_arena *arena, sst_value samples, double time)
{
    const sst_sample *all = samples.data;

    // Find the first sample that is later than `time`.
    size_t after = 0;
    for (size_t high = samples.count; after < high;) {
        size_t middle = (after + high) / 2;
        if (all[middle].time <= time) {
            after = middle + 1;
        } else {
            high = middle;
        }
    }

    if (!after) {
        return samples.count ? all[0].value : (sst_value){0};
    }
    const sst_sample *before = &all[after - 1];
    if (after == samples.count || before->time == time) {
        return before->value;
    }
    return blend(arena, before->value, all[after].value,
                 (time - before->time) / (all[after].time - before->time));
}
