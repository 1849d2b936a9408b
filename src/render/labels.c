#include "render/labels.h"

typedef struct {
    uint32_t class_number;
    const sst_prim *owner; // Of its instance.
    bool each_placement;
} coat_labels;

typedef struct {
    const sst_prim *prim;
    sst_names labels;
} labelled;

// A prim's labels hold for all under it, and the nearest win.
static labelled nearest_labels(sst_labels *self, const sst_prim *prim, const char *taxonomy,
                               double time)
{
    sst_arena mark = self->arena;
    const char *name = sst_name_of(prim->stage->context,
                                   sst_arena_format(&self->arena, "semantics:labels:%s", taxonomy));
    sst_arena_rewind(&self->arena, mark);
    for (; prim; prim = prim->parent) {
        sst_value value = sst_prim_value(prim, name, time, &self->arena);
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

static labelled labels_of(sst_labels *self, const sst_part *part, const sst_coat *coat,
                          const char *taxonomy, double time)
{
    labelled found = nearest_labels(self, coat->prim, taxonomy, time);
    return found.prim || !part->instancer ? found
                                          : nearest_labels(self, part->instancer, taxonomy, time);
}

static uint32_t number_class(sst_labels *self, sst_names labels)
{
    uint64_t key = labels.count ? sst_hash_bytes((const void *)labels.items,
                                                 labels.count * sizeof *labels.items)
                                : 0;
    sst_word *number = sst_map_at(&self->class_numbers, 1, key);
    if (!number->number) {
        SST_PUSH(&self->classes, (sst_identity){.labels = labels});
        number->number = self->classes.count;
    }
    return (uint32_t)number->number;
}

// An instance is the nearest prim with an instance label, or else with a class, or else the Gprim.
static const coat_labels *read_coat(sst_labels *self, const sst_part *part, const sst_coat *coat,
                                    double time)
{
    labelled class = labels_of(self, part, coat, self->taxonomy, time);
    const sst_prim *named = labels_of(self, part, coat, "instance", time).prim;
    const sst_prim *owner = named ? named : class.prim ? class.prim : part->prim;
    if (coat->material) {
        labelled material = nearest_labels(self, coat->material, self->taxonomy, time);
        class = material.prim == coat->material && class.prim != coat->prim ? material : class;
    }
    bool each = part->instancer && !sst_path_within(part->instancer->parent->path, owner->path);
    coat_labels result = {number_class(self, class.labels), each ? part->instancer : owner, each};
    return sst_arena_copy(&self->arena, &result, sizeof result);
}

static const coat_labels *known_coat(const sst_labels *labels, const sst_placement *placement,
                                     uint32_t coat)
{
    return sst_map_get(&labels->by_coat, SST_KEY(placement->part), coat).constant;
}

void sst_labels_read(sst_labels *labels, const sst_scenery *scenery)
{
    sst_map_clear(&labels->by_coat);
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *placement = &scenery->placements.items[i];
        const sst_part *part = placement->part;
        for (uint32_t coat = 0; coat < part->coat_count; coat++) {
            sst_word *known = sst_map_at(&labels->by_coat, SST_KEY(part), coat);
            if (!known->constant) {
                known->constant = read_coat(labels, part, &part->coats[coat], scenery->time);
            }

            const coat_labels *it = known->constant;
            uint32_t index = it->each_placement ? placement->outer_instance : UINT32_MAX;
            sst_word *number = sst_map_at(&labels->instance_numbers, SST_KEY(it->owner), index);
            if (!number->number) {
                sst_names names =
                    labels_of(labels, part, &part->coats[coat], "instance", scenery->time).labels;
                SST_PUSH(&labels->instances,
                         (sst_identity){names, it->owner, it->class_number, index});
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
    sst_map_free(&labels->by_coat);
    sst_arena_free(&labels->arena);
}

uint32_t sst_class_number(const sst_labels *labels, const sst_placement *placement, uint32_t coat)
{
    return known_coat(labels, placement, coat)->class_number;
}

uint32_t sst_instance_number(const sst_labels *labels, const sst_placement *placement,
                             uint32_t coat)
{
    const coat_labels *it = known_coat(labels, placement, coat);
    uint32_t index = it->each_placement ? placement->outer_instance : UINT32_MAX;
    return (uint32_t)sst_map_get(&labels->instance_numbers, SST_KEY(it->owner), index).number;
}
