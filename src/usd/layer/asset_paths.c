#include "usd/layer/asset_paths.h"

#include "usd/layer/list_op.h"

typedef struct {
    sst_arena *arena;
    sst_asset_visitor *visit;
    void *user;
    sst_asset_use use;
} asset_walker;

static bool visit_value(asset_walker *walker, sst_value *value);

// Each visit_ function that returns a bool says whether the visitor changed a path.
static bool visit_path(asset_walker *walker, sst_name *path)
{
    walker->use.path = *path;
    if (**path) {
        *path = walker->visit(walker->user, &walker->use);
    }
    return *path != walker->use.path;
}

// The template of a clip set is a string, but it names assets.
static bool visit_entry(asset_walker *walker, sst_value dictionary, sst_entry *entry)
{
    sst_name template = sst_value_text(entry->value);
    if (walker->use.key != sst_key_clips || !template ||
        !sst_equal(entry->key, "templateAssetPath")) {
        return visit_value(walker, &entry->value);
    }

    walker->use.clip_set = dictionary;
    bool changed = visit_path(walker, &template);
    walker->use.clip_set = (sst_value){0};
    if (changed) {
        entry->value = sst_value_of(walker->arena, entry->value.type, (const void *)&template);
    }
    return changed;
}

// Values are immutable and may be shared, so the items are copied when the first one changes.
static bool visit_items(asset_walker *walker, sst_value *value)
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
            changed = visit_entry(walker, *value, &item.entry);
        } else if (value->type == SST_TYPE_SAMPLES) {
            changed = visit_value(walker, &item.sample.value);
        } else if (value->type == SST_TYPE_ASSET) {
            changed = visit_path(walker, &item.path);
        } else {
            walker->use.offset = item.arc.offset;
            changed = visit_path(walker, &item.arc.asset);
        }

        if (changed) {
            if (!copy) {
                copy = sst_arena_copy(walker->arena, items, value->count * size);
            }
            memcpy(copy + i * size, &item, size);
        }
    }

    if (copy) {
        *value = (sst_value){value->type, value->shape, .count = value->count, .data = copy};
    }
    return copy != NULL;
}

static bool visit_arc_lists(asset_walker *walker, sst_value *value)
{
    sst_list_op op = *(const sst_list_op *)value->data;
    bool changed = false;
    for (sst_list_edit edit = SST_EXPLICIT; edit < SST_LIST_EDITS; edit++) {
        sst_value list = {
            .type = value->type, .count = op.lists[edit].count, .data = op.lists[edit].items};
        walker->use.is_deletion = edit == SST_DELETE || edit == SST_REORDER;
        changed |= visit_items(walker, &list);
        op.lists[edit].items = list.data;
    }

    if (changed) {
        value->data = sst_arena_copy(walker->arena, &op, sizeof op);
    }
    return changed;
}

static bool visit_value(asset_walker *walker, sst_value *value)
{
    sst_type type = value->type;
    bool holds_arcs = type >= SST_TYPE_REFERENCE && type <= SST_TYPE_SUBLAYER;
    if (value->shape == SST_LIST_OP) {
        return holds_arcs && visit_arc_lists(walker, value);
    }

    bool may_hold_paths = holds_arcs || type == SST_TYPE_ASSET || type == SST_TYPE_DICTIONARY ||
                          type == SST_TYPE_SAMPLES;
    return may_hold_paths && value->shape != SST_ARRAY_EDIT && visit_items(walker, value);
}

static void visit_spec(asset_walker *walker, sst_spec *spec)
{
    for (sst_field *field = spec->fields; field; field = field->next) {
        walker->use = (sst_asset_use){.spec = spec, .key = field->key, .offset = field->offset};
        sst_value value = field->value;
        if (visit_value(walker, &value)) {
            field->value = value;
        }
    }

    for (sst_family family = SST_CHILDREN; family <= SST_VARIANT_SETS; family++) {
        for (sst_spec *member = sst_spec_first(spec, family); member; member = member->next) {
            visit_spec(walker, member);
        }
    }
}

void sst_layer_visit_assets(sst_layer *layer, sst_asset_visitor *visit, void *user)
{
    visit_spec(&(asset_walker){.arena = &layer->arena, .visit = visit, .user = user}, layer->root);
}
