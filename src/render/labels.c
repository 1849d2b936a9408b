#include "render/labels.h"

#include "base/assert.h"

typedef struct {
    uint32_t class_number;
    const sst_prim *owner; // The prim that stands for the instance.
    bool each_placement;   // Each placement by a PointInstancer is an instance of its own.
} slot_labels;

typedef struct {
    const sst_prim *prim;
    sst_names labels;
} labelled;

// A prim's labels hold for all under it, and the nearest win.
static labelled nearest_labels(sst_labels *all, const sst_prim *prim, const char *taxonomy,
                               double time)
{
    sst_arena mark = all->arena;
    const char *name = sst_name_of(prim->stage->context,
                                   sst_arena_format(&all->arena, "semantics:labels:%s", taxonomy));
    sst_arena_rewind(&all->arena, mark);
    for (; prim; prim = prim->parent) {
        sst_value value = sst_prim_value(prim, name, time, &all->arena);
        sst_names labels = {0};
        labels.items = sst_value_texts(value, &labels.count);
        if (sst_value_text(value)) {
            labels = (sst_names){value.data, 1};
        }
        if (labels.count) {
            return (labelled){prim, labels};
        }
    }
    return (labelled){0};
}

static labelled labels_of(sst_labels *labels, const sst_part *part, const sst_material_slot *slot,
                          const char *taxonomy, double time)
{
    labelled found = nearest_labels(labels, slot->prim, taxonomy, time);
    if (!found.prim && part->instancer) {
        found = nearest_labels(labels, part->instancer, taxonomy, time);
    }
    return found;
}

static uint32_t number_class(sst_labels *all, sst_names labels)
{
    // The key is of the texts, since the labels of two stages have different addresses.
    uint64_t key = 0;
    for (size_t i = 0; i < labels.count; i++) {
        key = sst_hash_pair(key, sst_hash_bytes(labels.items[i], strlen(labels.items[i])));
    }

    sst_word *number = sst_map_at(&all->class_numbers, 1, key);
    if (!number->number) {
        SST_PUSH(&all->classes, (sst_identity){.labels = labels});
        number->number = all->classes.count;
    }
    return (uint32_t)number->number;
}

// An instance is the nearest prim with an instance label, or else with a class, or else the Gprim.
static const slot_labels *read_slot(sst_labels *labels, const sst_part *part,
                                    const sst_material_slot *slot, double time)
{
    labelled class = labels_of(labels, part, slot, labels->taxonomy, time);
    const sst_prim *named = labels_of(labels, part, slot, "instance", time).prim;
    const sst_prim *owner = part->prim;
    if (named) {
        owner = named;
    } else if (class.prim) {
        owner = class.prim;
    }

    // A class on the material itself beats one that the prim only inherits.
    if (slot->material) {
        labelled material = nearest_labels(labels, slot->material, labels->taxonomy, time);
        if (material.prim == slot->material && class.prim != slot->prim) {
            class = material;
        }
    }

    bool each = part->instancer && !sst_path_within(part->instancer->parent->path, owner->path);
    slot_labels result = {number_class(labels, class.labels), each ? part->instancer : owner, each};
    return sst_arena_copy(&labels->arena, &result, sizeof result);
}

static const slot_labels *known_slot(const sst_labels *labels, const sst_placement *placement,
                                     uint32_t slot)
{
    const slot_labels *found =
        sst_map_get(&labels->by_slot, SST_KEY(placement->part), slot).constant;
    SST_ASSERT(found);
    return found;
}

void sst_labels_read(sst_labels *labels, const sst_scenery *scenery)
{
    sst_map_clear(&labels->by_slot);
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *placement = &scenery->placements.items[i];
        const sst_part *part = placement->part;
        for (uint32_t slot = 0; slot < part->slot_count; slot++) {
            sst_word *known = sst_map_at(&labels->by_slot, SST_KEY(part), slot);
            if (!known->constant) {
                known->constant = read_slot(labels, part, &part->slots[slot], scenery->time);
            }

            const slot_labels *found = known->constant;
            uint32_t index = found->each_placement ? placement->outer_instance : UINT32_MAX;
            sst_word *number = sst_map_at(&labels->instance_numbers, SST_KEY(found->owner), index);
            if (!number->number) {
                sst_names names =
                    labels_of(labels, part, &part->slots[slot], "instance", scenery->time).labels;
                SST_PUSH(&labels->instances,
                         (sst_identity){names, found->owner, found->class_number, index});
                number->number = labels->instances.count;
            }
        }
    }
}

void sst_labels_free(sst_labels *labels)
{
    free(labels->classes.items);
    free(labels->instances.items);
    sst_map_free(&labels->class_numbers);
    sst_map_free(&labels->instance_numbers);
    sst_map_free(&labels->by_slot);
    sst_arena_free(&labels->arena);
}

uint32_t sst_class_number(const sst_labels *labels, const sst_placement *placement, uint32_t slot)
{
    return known_slot(labels, placement, slot)->class_number;
}

uint32_t sst_instance_number(const sst_labels *labels, const sst_placement *placement,
                             uint32_t slot)
{
    const slot_labels *found = known_slot(labels, placement, slot);
    uint32_t index = found->each_placement ? placement->outer_instance : UINT32_MAX;
    return (uint32_t)sst_map_get(&labels->instance_numbers, SST_KEY(found->owner), index).number;
}
