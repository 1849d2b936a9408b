#include "usd/layer/specs.h"

#include "usd/layer/spline.h"

static uint64_t path_hash(const sst_path *path, const sst_path *top)
{
    if (!top || !sst_path_within(path, top)) {
        return SST_KEY(path);
    }
    uint64_t hash = 1;
    for (; path != top; path = path->parent) {
        hash = sst_hash_pair(hash + path->kind, SST_KEY(path->name));
    }
    return hash;
}

static uint64_t spline_hash(const sst_spline *spline)
{
    uint64_t hash = sst_hash_bytes(spline->knots, spline->count * sizeof *spline->knots);
    const double rest[] = {spline->beyond[0],       spline->beyond[1],      spline->slopes[0],
                           spline->slopes[1],       spline->hermite,        spline->looped,
                           spline->loop.start,      spline->loop.end,       spline->loop.rise,
                           spline->loop.repeats[0], spline->loop.repeats[1]};
    return sst_hash_pair(hash, sst_hash_bytes(rest, sizeof rest));
}

static uint64_t value_hash(sst_value value, const sst_path *top)
{
    uint64_t hash = sst_hash_pair(value.type, value.shape);
    if (value.shape == SST_LIST_OP) {
        const sst_list_op *op = value.data;
        for (size_t edit = 0; edit < SST_LIST_EDITS; edit++) {
            for (size_t i = 0; i < op->lists[edit].count; i++) {
                const void *item =
                    (const char *)op->lists[edit].items + i * sst_types[value.type].size;
                hash =
                    sst_hash_pair(hash + edit, value.type == SST_TYPE_PATH
                                                   ? path_hash(*(const sst_path *const *)item, top)
                                                   : sst_item_identity(value.type, item));
            }
        }
        return hash;
    }

    if (value.type == SST_TYPE_SAMPLES) {
        for (const sst_sample *sample = value.data;
             sample < (const sst_sample *)value.data + value.count; sample++) {
            hash = sst_hash_pair(hash + sst_hash_bytes(&sample->time, sizeof sample->time),
                                 value_hash(sample->value, top));
        }
        return hash;
    }

    if (value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS) {
        for (const sst_entry *entry = value.data;
             entry < (const sst_entry *)value.data + value.count; entry++) {
            hash = sst_hash_pair(hash + SST_KEY(entry->key), value_hash(entry->value, top));
        }
        return hash;
    }

    if (value.type == SST_TYPE_SPLINE) {
        return spline_hash(value.data);
    }
    if (value.type == SST_TYPE_UNREGISTERED) {
        return value_hash(*(const sst_value *)value.data, top);
    }
    return sst_hash_pair(hash, sst_value_hash(value));
}

uint64_t sst_field_hash(const sst_field *field, const sst_path *top)
{
    return sst_hash_pair(SST_KEY(field->key), value_hash(field->value, top));
}

uint64_t sst_spec_hash(const sst_spec *spec, const sst_path *top)
{
    const uint8_t flags[] = {spec->kind, spec->specifier, spec->custom, spec->uniform};
    uint64_t hash = sst_hash_pair(SST_KEY(spec->type_name), sst_hash_bytes(flags, sizeof flags));

    // The fields are summed, so that their order does not matter.
    for (const sst_field *field = spec->fields; field; field = field->next) {
        hash += sst_field_hash(field, top);
    }
    return hash;
}

sst_spec *sst_spec_like(sst_layer *layer, sst_spec *parent, const sst_spec *model)
{
    sst_spec *found = sst_spec_find(parent, sst_family_of(model->kind), model->name);
    return found ? found : sst_spec_add(layer, parent, model->kind, model->name);
}

sst_items sst_spec_items(const sst_spec *spec, sst_name key)
{
    sst_value value = sst_spec_get(spec, key);
    if (value.shape != SST_LIST_OP) {
        return (sst_items){0};
    }
    const sst_list_op *op = value.data;
    return op->lists[op->is_explicit ? SST_EXPLICIT : SST_PREPEND];
}

static sst_name paths_key(const sst_spec *property)
{
    return property->kind == SST_SPEC_RELATIONSHIP ? sst_key_targetPaths : sst_key_connectionPaths;
}

sst_items sst_spec_paths(const sst_spec *property)
{
    return sst_spec_items(property, paths_key(property));
}

sst_spec *sst_spec_copy(sst_layer *layer, sst_spec *parent, const sst_spec *model,
                        sst_rebasing paths)
{
    sst_spec *copy = sst_spec_like(layer, parent, model);
    copy->type_name = model->type_name;
    copy->specifier = model->specifier;
    copy->custom = model->custom;
    copy->uniform = model->uniform;
    for (const sst_field *field = model->fields; field; field = field->next) {
        sst_spec_set(layer, copy, field->key, field->value);
    }

    // Rebase the targets or connections.
    sst_items items = sst_spec_paths(model);
    if (paths.from && items.count) {
        const sst_path **moved = (const sst_path **)sst_arena_copy(
            &layer->arena, items.items, items.count * sizeof(sst_path *));
        for (size_t i = 0; i < items.count; i++) {
            if (sst_path_within(moved[i], paths.from)) {
                moved[i] = sst_path_rebase(layer->context, moved[i], paths.from, paths.to);
            }
        }
        items.items = (const void *)moved;
        sst_spec_set(
            layer, copy, paths_key(model),
            sst_list_op_with(&layer->arena, (sst_value){0}, SST_TYPE_PATH, SST_EXPLICIT, items));
    }
    return copy;
}

void sst_spec_copy_all(sst_layer *layer, sst_spec *parent, const sst_spec *model,
                       sst_rebasing paths)
{
    sst_spec *copy = sst_spec_copy(layer, parent, model, paths);
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *child = sst_spec_first(model, family); child; child = child->next) {
            sst_spec_copy_all(layer, copy, child, paths);
        }
    }
}

void sst_spec_prepend(sst_layer *layer, sst_spec *spec, sst_name key, sst_type type,
                      const void *items, size_t count)
{
    sst_items had = sst_spec_items(spec, key);
    size_t size = sst_types[type].size;
    if (count) {
        char *all = sst_arena_take(&layer->arena, (had.count + count) * size);
        sst_copy(all, had.items, had.count * size);
        sst_copy(all + had.count * size, items, count * size);
        sst_items kept = {.items = all, .count = had.count + (uint32_t)count};
        sst_spec_set(layer, spec, key,
                     sst_list_op_with(&layer->arena, (sst_value){0}, type, SST_PREPEND, kept));
    }
}
