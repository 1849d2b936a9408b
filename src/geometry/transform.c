#include "geometry/transform.h"

#include "geometry/rules.h"
#include "usd/stage/schemas/schema.h"

#define IDENTITY ((sst_affine){SST_UNIT_MATRIX, {0, 0, 0}})

enum { MOST_SPLINE_SAMPLES = 100000 };

static const char reset_word[] = "!resetXformStack!";
static const char invert_word[] = "!invert!";

static sst_names op_order(const sst_prim *prim, sst_arena *arena)
{
    sst_names order = {0};
    if (sst_prim_is(prim, "Xformable")) {
        sst_value value = sst_prim_value(prim, "xformOpOrder", SST_DEFAULT_TIME, arena);
        order.items = sst_value_texts(value, &order.count);
    }
    return order;
}

static const char *attribute_of(const char *op)
{
    return sst_starts_with(op, invert_word) ? op + strlen(invert_word) : op;
}

// The letters after `kind` in "rotateXYZ:suffix", as axes. Returns how many, or -1.
static inline int axes_after(const char *name, const char *kind, int axes[3])
{
    if (!sst_starts_with(name, kind)) {
        return -1;
    }
    const char *at = name + strlen(kind);
    int count = 0;
    for (; count < 3 && *at >= 'X' && *at <= 'Z'; at++) {
        axes[count++] = *at - 'X';
    }
    return *at == '\0' || *at == ':' ? count : -1;
}

// Reads three numbers into `v`. An op on one axis has one number, and sets only that component.
static bool read_vector(const sst_prim *prim, const char *name, double time, int count, int axis,
                        double v[3])
{
    if (count == 1) {
        return sst_prim_reals(prim, name, time, v + axis, 1);
    }
    return sst_prim_reals(prim, name, time, v, 3);
}

// op = "xformOp:" kind [axes] [":" suffix], where kind is translate, scale, rotate, orient or
// transform.
static bool read_op(const sst_prim *prim, const char *name, double time, sst_affine *op)
{
    if (!sst_starts_with(name, "xformOp:")) {
        return false;
    }

    const char *kind = name + strlen("xformOp:");
    int axes[3] = {0};
    double v[16] = {0};
    bool read = false;
    int count = axes_after(kind, "translate", axes);
    if (count == 0 || count == 1) {
        read = read_vector(prim, name, time, count, axes[0], v);
        op->translation = (sst_vec3){v[0], v[1], v[2]};
        return read;
    }

    count = axes_after(kind, "scale", axes);
    if (count == 0 || count == 1) {
        v[0] = v[1] = v[2] = 1;
        read = read_vector(prim, name, time, count, axes[0], v);
        op->linear = sst_mat3_diagonal((sst_vec3){v[0], v[1], v[2]});
    }

    count = axes_after(kind, "rotate", axes);
    if (count == 1 || count == 3) {
        read = read_vector(prim, name, time, count, axes[0], v);
        // The first axis that the name lists turns first.
        sst_quat q = SST_NO_TURN;
        for (int i = 0; i < count; i++) {
            sst_vec3 turn = sst_scale(sst_axis(axes[i]), v[axes[i]] * SST_DEGREE);
            q = sst_quat_mul(sst_quat_from_turn(turn), q);
        }
        op->linear = sst_mat3_from_quat(q);
    }

    if (axes_after(kind, "orient", axes) == 0) {
        read = sst_prim_reals(prim, name, time, v, 4);
        op->linear = sst_mat3_from_quat(sst_quat_unit((sst_quat){v[0], v[1], v[2], v[3]}));
    }
    if (axes_after(kind, "transform", axes) == 0) {
        read = sst_prim_reals(prim, name, time, v, 16);
        *op = (sst_affine){{{v[0], v[1], v[2]}, {v[4], v[5], v[6]}, {v[8], v[9], v[10]}},
                           {v[12], v[13], v[14]}};
    }
    return read;
}

static sst_affine op_transform(const sst_prim *prim, const char *listed, double time)
{
    const char *name = attribute_of(listed);
    sst_affine op = IDENTITY;
    if (!read_op(prim, name, time, &op)) {
        // An op that is declared with no value, or blocked, means no change.
        if (!sst_prim_property(prim, name) || (!isnan(time) && sst_prim_has_value(prim, name))) {
            sst_prim_report(prim, "xformOpOrder", &sst_rule_xform_op,
                            "%s is not an operation that can be read, so it is skipped", name);
        }
        return IDENTITY;
    }

    bool inverted = name != listed;
    if (inverted) {
        op = sst_affine_inverse(op);
    }
    if (!sst_finite(op.translation) || !isfinite(sst_determinant(op.linear))) {
        sst_prim_report(prim, name, &sst_rule_xform_op, "%s is not finite, so it is skipped",
                        listed);
        return IDENTITY;
    }
    return op;
}

// local = op[0] * op[1] * ..., so the last op that is listed acts on a point first.
sst_affine sst_local_transform(const sst_prim *prim, double time, bool *resets)
{
    sst_arena arena = {0};
    sst_names order = op_order(prim, &arena);
    sst_affine local = IDENTITY;
    *resets = false;
    for (size_t i = 0; i < order.count; i++) {
        if (sst_equal(order.items[i], reset_word)) {
            local = IDENTITY;
            *resets = true;
        } else {
            sst_affine op = op_transform(prim, order.items[i], time);
            local = i ? sst_affine_mul(local, op) : op;
        }
    }
    sst_arena_free(&arena);
    return local;
}

sst_affine sst_world_transform(const sst_prim *prim, double time)
{
    sst_affine world = IDENTITY;
    for (bool resets = false; prim->parent && !resets; prim = prim->parent) {
        world = sst_affine_mul(sst_local_transform(prim, time, &resets), world);
    }
    return world;
}

sst_affine sst_transforms_get(sst_transforms *transforms, const sst_prim *prim)
{
    if (!prim->parent) {
        return IDENTITY;
    }

    const sst_affine *known = NULL;
    if (prim == transforms->leaf) {
        known = &transforms->of_leaf;
    } else if (prim->first_child) {
        known = sst_map_get(&transforms->known, SST_KEY(prim), 0).constant;
    }
    if (known) {
        return *known;
    }

    bool resets;
    sst_affine world = sst_local_transform(prim, transforms->time, &resets);
    if (!resets) {
        world = sst_affine_mul(sst_transforms_get(transforms, prim->parent), world);
    }

    if (prim->first_child) {
        sst_map_at(&transforms->known, SST_KEY(prim), 0)->constant =
            sst_arena_copy(&transforms->arena, &world, sizeof world);
    } else {
        transforms->leaf = prim;
        transforms->of_leaf = world;
    }
    return world;
}

void sst_transforms_free(sst_transforms *transforms)
{
    transforms->leaf = NULL;
    sst_map_free(&transforms->known);
    sst_arena_free(&transforms->arena);
}

void sst_attribute_times(const sst_prim *prim, const char *name, sst_time_codes *times)
{
    sst_arena arena = {0};
    sst_value animation = sst_prim_animation(prim, name, &arena);
    if (animation.type == SST_TYPE_SAMPLES) {
        const sst_sample *samples = animation.data;
        for (size_t i = 0; i < animation.count; i++) {
            if (isfinite(samples[i].time)) {
                SST_PUSH(times, samples[i].time);
            }
        }
    } else if (animation.type == SST_TYPE_SPLINE) {
        double start = sst_value_real(sst_stage_metadata(prim->stage, "startTimeCode", NULL), 0);
        double end = sst_value_real(sst_stage_metadata(prim->stage, "endTimeCode", NULL), 2400);
        for (int i = 0; i < MOST_SPLINE_SAMPLES && isfinite(start) && start + i < end + 1; i++) {
            SST_PUSH(times, start + i);
        }
    }
    sst_arena_free(&arena);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sst_transform_times(const sst_prim *prim, const sst_prim *top, sst_time_codes *times)
{
    sst_arena arena = {0};

    // Nothing above the highest prim that is animated matters.
    const sst_prim *end = prim;
    for (const sst_prim *above = prim; above != top && above->parent; above = above->parent) {
        if (above->animated) {
            end = above->parent;
        }
    }

    for (bool resets = false; prim != end && !resets; prim = prim->parent) {
        sst_names order = op_order(prim, &arena);
        for (size_t i = order.count; i-- > 0 && !resets;) {
            resets = sst_equal(order.items[i], reset_word);
            if (!resets) {
                sst_attribute_times(prim, attribute_of(order.items[i]), times);
            }
        }
    }
    sst_arena_free(&arena);

    // Sort the times, and remove repeats.
    sst_sort(times->items, times->count, sizeof(double), compare_times);
    size_t kept = 0;
    for (size_t i = 0; i < times->count; i++) {
        if (!kept || times->items[i] != times->items[kept - 1]) {
            times->items[kept++] = times->items[i];
        }
    }
    times->count = kept;
}
