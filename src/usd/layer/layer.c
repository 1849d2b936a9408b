#include "usd/layer/layer.h"

#include "base/assert.h"
#include "usd/layer/usdc/usdc.h"

// A list of specs gets an index by name once it is this long.
enum { INDEX_FROM = 12, FIRST_INDEX_CAPACITY = 64 };

// Open addressing over a list's specs, at most half full.
struct sst_spec_index {
    size_t mask;
    sst_spec *slots[];
};

sst_layer *sst_layer_create(sst_context *context, const char *name)
{
    sst_layer *layer = sst_allocate(1, sizeof *layer);
    layer->context = context;
    layer->source.name = sst_name_of(context, name);
    layer->root = SST_NEW(&layer->arena, sst_spec, 1);
    layer->root->name = sst_empty_name;
    layer->spec_count = 1;
    return layer;
}

void sst_layer_destroy(sst_layer *layer)
{
    if (layer) {
        sst_crate_destroy(layer->crate);
        sst_source_free(&layer->source);
        for (size_t i = 0; i < layer->originals.count; i++) {
            sst_source_free(layer->originals.items[i]);
        }
        free((void *)layer->originals.items);
        free(layer->places.items);
        sst_arena_free(&layer->arena);
        free(layer);
    }
}

static sst_spec **slot_for(struct sst_spec_index *index, sst_name name)
{
    size_t i = sst_hash_pair(SST_KEY(name), 0) & index->mask;
    while (index->slots[i] && index->slots[i]->name != name) {
        i = (i + 1) & index->mask;
    }
    return &index->slots[i];
}

sst_spec *sst_spec_find(const sst_spec *parent, sst_family family, sst_name name)
{
    if (!parent || !parent->families) {
        return NULL;
    }

    const sst_spec_list *list = &parent->families[family];
    if (list->index) {
        return *slot_for(list->index, name);
    }

    sst_spec *spec = list->first;
    while (spec && spec->name != name) {
        spec = spec->next;
    }
    return spec;
}

sst_spec *sst_layer_find(const sst_layer *layer, const sst_path *path)
{
    switch (path->kind) {
    case SST_PATH_ROOT:
        return layer->root;
    case SST_PATH_PRIM:
        return sst_spec_find(sst_layer_find(layer, path->parent), SST_CHILDREN, path->name);
    case SST_PATH_PROPERTY:
        return sst_spec_find(sst_layer_find(layer, path->parent), SST_PROPERTIES, path->name);
    case SST_PATH_VARIANT: {
        const sst_spec *prim = sst_layer_find(layer, path->parent);
        const sst_spec *set = sst_spec_find(prim, SST_VARIANT_SETS, path->name);
        return sst_spec_find(set, SST_CHILDREN, path->selection);
    }
    default:
        return NULL; // A layer keeps no specs for targets.
    }
}

// Adds the list's last spec to its index, which is built afresh where it is missing or too full.
static void index_last(sst_arena *arena, sst_spec_list *list)
{
    if (list->index && (size_t)list->count * 2 <= list->index->mask) {
        *slot_for(list->index, list->last->name) = list->last;
        return;
    }

    size_t capacity = list->index ? (list->index->mask + 1) * 4 : FIRST_INDEX_CAPACITY;
    list->index = sst_arena_zeroed(arena, 1, sizeof *list->index + capacity * sizeof(sst_spec *));
    list->index->mask = capacity - 1;
    for (sst_spec *spec = list->first; spec; spec = spec->next) {
        *slot_for(list->index, spec->name) = spec;
    }
}

sst_spec *sst_spec_add(sst_layer *layer, sst_spec *parent, sst_spec_kind kind, sst_name name)
{
    sst_spec *spec = sst_arena_take(&layer->arena, sizeof *spec);
    *spec = (sst_spec){.parent = parent,
                       .name = name,
                       .kind = (uint8_t)kind,
                       .specifier = SST_OVER,
                       .uniform = kind == SST_SPEC_RELATIONSHIP};
    spec->serial = (uint32_t)layer->spec_count++;

    if (!parent->families) {
        parent->families = SST_NEW(&layer->arena, sst_spec_list, SST_VARIANT_SETS + 1);
    }
    sst_spec_list *list = &parent->families[sst_family_of(kind)];
    if (list->last) {
        SST_ASSERT(!list->last->next);
        list->last->next = spec;
    } else {
        list->first = spec;
    }
    list->last = spec;
    list->count++;

    if (list->count >= INDEX_FROM) {
        index_last(&layer->arena, list);
    }
    return spec;
}

sst_spec *sst_layer_prim(sst_layer *layer, const sst_path *path)
{
    if (path->kind == SST_PATH_ROOT) {
        return layer->root;
    }
    sst_spec *parent = sst_layer_prim(layer, path->parent);
    sst_spec *prim = sst_spec_find(parent, SST_CHILDREN, path->name);
    return prim ? prim : sst_spec_add(layer, parent, SST_SPEC_PRIM, path->name);
}

const sst_path *sst_spec_path(sst_context *context, const sst_spec *spec)
{
    if (spec->kind == SST_SPEC_ROOT) {
        return &sst_root_path;
    }
    if (spec->kind == SST_SPEC_VARIANT) {
        return sst_path_select(context, sst_spec_path(context, spec->parent->parent),
                               spec->parent->name, spec->name);
    }

    const sst_path *parent = sst_spec_path(context, spec->parent);
    if (spec->kind == SST_SPEC_VARIANT_SET) {
        return sst_path_select(context, parent, spec->name, sst_empty_name);
    }
    return sst_path_append(context, parent,
                           spec->kind == SST_SPEC_PRIM ? SST_PATH_PRIM : SST_PATH_PROPERTY,
                           spec->name);
}

sst_field *sst_spec_set(sst_layer *layer, sst_spec *spec, sst_name key, sst_value value)
{
    sst_field **slot = &spec->fields;
    while (*slot && (*slot)->key != key) {
        slot = &(*slot)->next;
    }

    if (!*slot) {
        *slot = sst_arena_take(&layer->arena, sizeof **slot);
        **slot = (sst_field){.key = key, .offset = spec->offset};
    }
    (*slot)->value = value;
    return *slot;
}

double sst_layer_time_codes_per_second(const sst_layer *layer)
{
    double frames = sst_value_real(sst_spec_get(layer->root, sst_key_framesPerSecond), 24);
    return sst_value_real(sst_spec_get(layer->root, sst_key_timeCodesPerSecond), frames);
}

const sst_spec *sst_spec_walk(const sst_spec *spec)
{
    // Go down to the first member, or else on to the next sibling, or else up to the families of
    // the parent that are still to come.
    for (unsigned family = 0; spec; spec = spec->parent) {
        for (; family <= SST_VARIANT_SETS; family++) {
            if (sst_spec_first(spec, family)) {
                return sst_spec_first(spec, family);
            }
        }
        if (spec->next) {
            return spec->next;
        }
        family = sst_family_of(spec->kind) + 1;
    }
    return NULL;
}

const sst_path *sst_layer_default_path(const sst_layer *layer)
{
    const char *name = sst_value_text(sst_spec_get(layer->root, sst_key_defaultPrim));
    const sst_path *path = name ? sst_path_parse(layer->context, name, &sst_root_path) : NULL;
    return path && path->kind == SST_PATH_PRIM ? path : NULL;
}

static const sst_field *header_field(const sst_layer *layer, const char *key)
{
    return sst_spec_field(layer->root, sst_intern_find(layer->context->names, key));
}

sst_value sst_layer_metadata(const sst_layer *layer, const char *key)
{
    const sst_field *field = header_field(layer, key);
    return field ? field->value : (sst_value){0};
}

sst_location sst_layer_metadata_at(const sst_layer *layer, const char *key)
{
    const sst_field *field = header_field(layer, key);
    return sst_layer_at(layer, field ? field->offset : 0);
}
