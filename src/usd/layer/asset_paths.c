#include "usd/layer/asset_paths.h"

#include "usd/layer/list_op.h"

typedef struct {
    sst_arena *arena;
    sst_asset_visitor *visit;
    void *user;
    sst_asset_use use;
} walker;

static bool visit_value(walker *w, sst_value *value);

// Each of these returns whether it changed anything.
static bool visit_path(walker *w, sst_name *path)
{
    w->use.path = *path;
    *path = **path ? w->visit(w->user, &w->use) : *path;
    return *path != w->use.path;
}

static bool visit_entry(walker *w, sst_value dictionary, sst_entry *entry)
{
    sst_name template = sst_value_text(entry->value);
    if (w->use.key != sst_key_clips || !template || !sst_equal(entry->key, "templateAssetPath")) {
        return visit_value(w, &entry->value);
    }
    w->use.clip_set = dictionary;
    bool changed = visit_path(w, &template);
    w->use.clip_set = (sst_value){0};
    entry->value =
        changed ? sst_value_of(w->arena, entry->value.type, (const void *)&template) : entry->value;
    return changed;
}

static bool visit_items(walker *w, sst_value *value)
{
    size_t size = sst_types[value->type].size;
    const char *items = sst_value_data(*value);
    char *copy = NULL;
    for (size_t i = 0; i < value->count; i++) {
        union {
            sst_name path;
            sst_entry entry;
            sst_sample sample;
            sst_arc arc;
        } item;
        memcpy(&item, items + i * size, size);
        bool changed;
        if (value->type == SST_TYPE_DICTIONARY) {
            changed = visit_entry(w, *value, &item.entry);
        } else if (value->type == SST_TYPE_SAMPLES) {
            changed = visit_value(w, &item.sample.value);
        } else {
            w->use.offset = value->type == SST_TYPE_ASSET ? w->use.offset : item.arc.offset;
            changed = visit_path(w, value->type == SST_TYPE_ASSET ? &item.path : &item.arc.asset);
        }
        if (changed) {
            copy = copy ? copy : sst_arena_copy(w->arena, items, value->count * size);
            memcpy(copy + i * size, &item, size);
        }
    }

    if (copy) {
        *value = (sst_value){value->type, value->shape, .count = value->count, .data = copy};
    }
    return copy != NULL;
}

static bool visit_value(walker *w, sst_value *value)
{
    sst_type type = value->type;
    bool arcs = type >= SST_TYPE_REFERENCE && type <= SST_TYPE_SUBLAYER;
    if (value->shape != SST_LIST_OP) {
        return value->shape != SST_ARRAY_EDIT &&
               (arcs || type == SST_TYPE_ASSET || type == SST_TYPE_DICTIONARY ||
                type == SST_TYPE_SAMPLES) &&
               visit_items(w, value);
    }

    sst_list_op op = *(const sst_list_op *)value->data;
    bool changed = false;
    for (sst_list_edit edit = SST_EXPLICIT; arcs && edit < SST_LIST_EDITS; edit++) {
        sst_value list = {
            .type = value->type, .count = op.lists[edit].count, .data = op.lists[edit].items};
        w->use.is_deletion = edit == SST_DELETE || edit == SST_REORDER;
        changed |= visit_items(w, &list);
        op.lists[edit].items = list.data;
    }
    value->data = changed ? sst_arena_copy(w->arena, &op, sizeof op) : value->data;
    return changed;
}

static void visit_spec(walker *w, sst_spec *spec)
{
    for (sst_field *field = spec->fields; field; field = field->next) {
        w->use = (sst_asset_use){.spec = spec, .key = field->key, .offset = field->offset};
        sst_value value = field->value;
        if (visit_value(w, &value)) {
            field->value = value;
        }
    }
    for (sst_family family = SST_CHILDREN; family <= SST_VARIANT_SETS; family++) {
        for (sst_spec *it = sst_spec_first(spec, family); it; it = it->next) {
            visit_spec(w, it);
        }
    }
}

void sst_layer_visit_assets(sst_layer *layer, sst_asset_visitor *visit, void *user)
{
    visit_spec(&(walker){.arena = &layer->arena, .visit = visit, .user = user}, layer->root);
}
