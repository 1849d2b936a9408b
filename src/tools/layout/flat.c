#include "tools/layout/flat.h"

#include "usd/layer/specs.h"
#include "usd/layer/spline.h"
#include "usd/stage/schemas/schema.h"

// ---- Prims and their specs ----

static void list_children(sst_flat *flat, const sst_prim *parent, const sst_spec *holder)
{
    for (const sst_prim *prim = parent->first_child; prim; prim = prim->next) {
        sst_spec *spec = sst_spec_find(holder, SST_CHILDREN, prim->path->name);
        SST_ASSERT(spec);
        SST_PUSH(&flat->prims, (sst_flat_prim){prim, spec});
        sst_map_at(&flat->specs, SST_KEY(prim), 0)->pointer = spec;

        // The children of an instance are under the prototype that its spec refers to.
        if (prim->prototype == prim) {
            const sst_arc *arc = sst_spec_items(spec, sst_key_references).items;
            list_children(flat, prim, sst_layer_find(flat->layer, arc->prim));
        } else if (!prim->prototype) {
            list_children(flat, prim, spec);
        }
    }
}

// Joints, wheels and wires may name a prim inside any instance, so they need instances expanded.
// Instances of mere scenery stay shared.
static bool needs_every_prim(const sst_flat *flat)
{
    for (size_t i = 0; i < flat->prims.count; i++) {
        const sst_prim *prim = flat->prims.items[i].prim;
        if (sst_prim_is_joint(prim) || sst_prim_has_api(prim, "PhysicsRigidBodyAPI") ||
            sst_prim_authors_any(prim, "lunco:") || sst_prim_has_api(prim, "LunCoProgramAPI")) {
            return true;
        }
    }
    return false;
}

bool sst_flat_open(sst_flat *flat, sst_stage *stage, sst_layer *layer)
{
    *flat = (sst_flat){.stage = stage, .layer = layer, .units = sst_stage_units(stage)};
    sst_map_at(&flat->specs, SST_KEY(stage->root), 0)->pointer = layer->root;
    list_children(flat, stage->root, layer->root);

    bool converts = sst_flat_needs_scaling(flat) || sst_flat_is_y_up(flat);
    return !converts || !needs_every_prim(flat) || sst_stage_expand_instances(stage);
}

void sst_flat_close(sst_flat *flat)
{
    free(flat->prims.items);
    sst_map_free(&flat->specs);
}

sst_spec *sst_flat_spec(const sst_flat *flat, const sst_prim *prim)
{
    while (prim->original) {
        prim = prim->original;
    }
    return sst_map_get(&flat->specs, SST_KEY(prim), 0).pointer;
}

sst_spec *sst_flat_property(const sst_flat *flat, const sst_spec *prim, const char *name)
{
    return sst_spec_find(prim, SST_PROPERTIES, sst_name_of(flat->layer->context, name));
}

bool sst_flat_has_default(const sst_flat *flat, const sst_spec *prim, const char *name)
{
    const sst_spec *attribute = sst_flat_property(flat, prim, name);
    sst_value value = attribute ? sst_spec_get(attribute, sst_key_default) : (sst_value){0};
    return value.type && value.type != SST_TYPE_BLOCK;
}

// ---- Changing values ----

// A change to all the numbers of an attribute.
typedef struct value_change value_change;
struct value_change {
    // `width` of the `count` numbers make one item.
    void (*apply)(const value_change *change, double *numbers, size_t count, size_t width);
    sst_type new_type; // None keeps the type.
    sst_dimension of;
    double factor;
    sst_mat3 rotation;
    sst_vec3 shift;
};

static sst_value changed_value(sst_arena *arena, sst_value value, const value_change *change)
{
    if (value.type == SST_TYPE_SAMPLES) {
        sst_sample *samples = sst_arena_copy(arena, value.data, value.count * sizeof *samples);
        for (size_t i = 0; i < value.count; i++) {
            samples[i].value = changed_value(arena, samples[i].value, change);
        }
        value.data = samples;
        return value;
    }

    size_t count = sst_value_real_count(value);
    if (!count) {
        if (value.shape == SST_ARRAY && change->new_type) {
            value.type = (uint8_t)change->new_type;
        }
        return value;
    }

    double *numbers = sst_allocate(count, sizeof *numbers);
    sst_value_to_reals(value, numbers);
    change->apply(change, numbers, count, sst_types[value.type].width);
    sst_type type = change->new_type ? change->new_type : value.type;
    value = sst_value_from_reals(arena, type, value.shape, numbers, value.count);
    free(numbers);
    return value;
}

static void change_values(const sst_flat *flat, sst_spec *attribute, const value_change *change)
{
    for (sst_field *field = attribute ? attribute->fields : NULL; field; field = field->next) {
        if (field->key == sst_key_default || field->key == sst_key_timeSamples) {
            field->value = changed_value(&flat->layer->arena, field->value, change);
        }
    }
}

static void multiply(const value_change *change, double *numbers, size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = width > 1 ? i % width : i;

        // `components` has a bit for each component that has the dimension, or is 0 for all of
        // them.
        bool chosen = !change->of.components || (place < 32 && change->of.components >> place & 1);
        bool is_sentinel =
            fabs(numbers[i]) > SST_NO_LIMIT || (change->of.negative_is_unset && numbers[i] < 0);
        if (chosen && !is_sentinel && numbers[i] != 0) {
            numbers[i] *= change->factor;
        }
    }
}

static sst_value scaled_spline(sst_arena *arena, const sst_spline *spline, double factor)
{
    sst_spline result = *spline;
    sst_knot *knots = sst_arena_copy(arena, spline->knots, spline->count * sizeof *knots);
    for (sst_knot *knot = knots; knot < knots + spline->count; knot++) {
        knot->value *= factor;
        knot->pre_value *= factor;
        knot->tangents[SST_PRE].slope *= factor;
        knot->tangents[SST_POST].slope *= factor;
    }
    result.knots = knots;
    result.slopes[SST_PRE] *= factor;
    result.slopes[SST_POST] *= factor;
    result.loop.rise *= factor;
    return sst_value_of(arena, SST_TYPE_SPLINE, &result);
}

// Integers and halves cannot hold a scaled value, so such an attribute becomes one of floats.
// Returns the new type, or none where the type stays.
static sst_type widen(const sst_flat *flat, sst_spec *attribute)
{
    static const sst_type floats[] = {SST_TYPE_FLOAT, SST_TYPE_VEC2F, SST_TYPE_VEC3F,
                                      SST_TYPE_VEC4F};
    sst_value kind = sst_value_kind(attribute->type_name);
    const sst_type_info *info = &sst_types[kind.type];
    if (!info->width || info->component > SST_TYPE_HALF || sst_type_is_quaternion(kind.type) ||
        sst_spec_field(attribute, sst_key_spline)) {
        return SST_TYPE_NONE;
    }

    sst_type type = floats[info->width - 1];
    const char *name = sst_arena_format(&flat->layer->arena, "%s%s", sst_types[type].name,
                                        kind.shape == SST_ARRAY ? "[]" : "");
    attribute->type_name = sst_name_of(flat->layer->context, name);
    return type;
}

// The ends of a slider are scaled with the value. The name of the old unit would be wrong, and is
// dropped.
static void scale_hints(const sst_flat *flat, sst_spec *attribute, double factor)
{
    sst_arena *arena = &flat->layer->arena;
    sst_field *field = sst_spec_field(attribute, sst_key_customData);
    if (!field || field->value.type != SST_TYPE_DICTIONARY) {
        return;
    }

    const sst_entry *old = field->value.data;
    sst_entry *entries = SST_NEW(arena, sst_entry, field->value.count);
    size_t count = 0;
    for (size_t i = 0; i < field->value.count; i++) {
        sst_entry entry = old[i];
        double end = sst_value_real(entry.value, NAN) * factor;
        if ((sst_equal(entry.key, "min") || sst_equal(entry.key, "max")) && !isnan(end)) {
            entry.value = sst_value_of(arena, SST_TYPE_DOUBLE, &end);
        }
        if (!sst_equal(entry.key, "unit")) {
            entries[count++] = entry;
        }
    }
    field->value = sst_dictionary_make(arena, SST_TYPE_DICTIONARY, entries, count);
}

void sst_flat_scale(const sst_flat *flat, sst_spec *attribute, sst_dimension of, double factor)
{
    if (!attribute || !attribute->type_name || factor == 1) {
        return;
    }
    value_change change = {multiply, widen(flat, attribute), .of = of, .factor = factor};
    change_values(flat, attribute, &change);

    sst_field *spline = sst_spec_field(attribute, sst_key_spline);
    if (spline && spline->value.type == SST_TYPE_SPLINE) {
        spline->value = scaled_spline(&flat->layer->arena, spline->value.data, factor);
    }
    if (factor > 0) {
        scale_hints(flat, attribute, factor);
    }
}

// Copies components instead of multiplying by the matrix, so that infinities stay as they are.
static void swap_axes(sst_mat3 rotation, double *vector)
{
    const sst_vec3 images[] = {rotation.x, rotation.y, rotation.z};
    const double old[] = {vector[0], vector[1], vector[2]};
    for (int from = 0; from < 3; from++) {
        for (int to = 0; to < 3; to++) {
            double sign = sst_component(images[from], to);
            if (sign != 0) {
                vector[to] = old[from] == 0 ? 0 : sign * old[from];
            }
        }
    }
}

static void rotate(const value_change *change, double *numbers, size_t count, size_t width)
{
    for (double *item = numbers; item < numbers + count; item += width) {
        // Minus infinity is how the schemas say that a vector is not given.
        if (width == 3 && item[0] != -INFINITY) {
            swap_axes(change->rotation, item);
        } else if (width == 4) {
            sst_quat old = sst_quat_unit((sst_quat){item[0], item[1], item[2], item[3]});
            sst_quat q = sst_quat_mul(sst_mat3_rotation(change->rotation), old);
            sst_copy(item, (double[]){q.w, q.x, q.y, q.z}, 4 * sizeof *item);
        }
    }
}

void sst_flat_turn(const sst_flat *flat, sst_spec *attribute, sst_mat3 rotation)
{
    change_values(flat, attribute, &(value_change){rotate, .rotation = rotation});
}

static void rotate_boxes(const value_change *change, double *numbers, size_t count, size_t width)
{
    for (size_t at = 0; width == 3 && at + 6 <= count; at += 6) {
        double *low = numbers + at;
        double *high = low + 3;
        if (low[0] > high[0]) { // An empty box.
            continue;
        }

        swap_axes(change->rotation, low);
        swap_axes(change->rotation, high);
        for (int axis = 0; axis < 3; axis++) {
            double least = sst_least(low[axis], high[axis]);
            high[axis] = sst_most(low[axis], high[axis]) + sst_component(change->shift, axis);
            low[axis] = least + sst_component(change->shift, axis);
        }
    }
}

void sst_flat_turn_boxes(const sst_flat *flat, sst_spec *attribute, sst_affine move)
{
    value_change change = {rotate_boxes, .rotation = move.linear, .shift = move.translation};
    change_values(flat, attribute, &change);
}

// The bits 1, 2 and 4 stand for x, y and z.
static void swap_bits(const value_change *change, double *numbers, size_t count, size_t width)
{
    (void)change;
    (void)width;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] >= 0 && numbers[i] < 8) {
            unsigned bits = (unsigned)numbers[i];
            numbers[i] = (bits & 1) | (bits & 2) << 1 | (bits & 4) >> 1;
        }
    }
}

void sst_flat_swap_axis_bits(const sst_flat *flat, sst_spec *attribute)
{
    change_values(flat, attribute, &(value_change){.apply = swap_bits});
}

static bool holds_quantity(sst_value value)
{
    bool found = value.type == SST_TYPE_SPLINE;
    if (value.type == SST_TYPE_SAMPLES) {
        const sst_sample *samples = value.data;
        for (size_t i = 0; i < value.count && !found; i++) {
            found = holds_quantity(samples[i].value);
        }
        return found;
    }

    size_t count = sst_value_real_count(value);
    if (count) {
        double *numbers = sst_allocate(count, sizeof *numbers);
        sst_value_to_reals(value, numbers);
        for (size_t i = 0; i < count; i++) {
            found |= numbers[i] != 0 && fabs(numbers[i]) <= SST_NO_LIMIT;
        }
        free(numbers);
    }
    return found;
}

bool sst_depends_on_unit(const sst_spec *attribute)
{
    return holds_quantity(sst_spec_get(attribute, sst_key_default)) ||
           holds_quantity(sst_spec_get(attribute, sst_key_timeSamples)) ||
           holds_quantity(sst_spec_get(attribute, sst_key_spline));
}
