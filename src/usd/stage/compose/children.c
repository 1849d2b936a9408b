// Names are gathered from the weakest opinion to the strongest. Each opinion may add names, rename
// or remove names by relocates, and reorder all the names gathered so far.
#include "usd/stage/compose/children.h"

typedef struct {
    sst_listing names;
    sst_map present;    // Filled only once a second source of names turns up.
    sst_map prohibited; // The sources of relocates.
    size_t indexed;     // How many of the names are in `present`.
} child_names;

static sst_listed listed(sst_name name)
{
    return (sst_listed){.identity = SST_KEY(name), .item = name};
}

static bool add_if_new(child_names *children, sst_name name)
{
    for (; children->indexed < children->names.count; children->indexed++) {
        sst_map_add(&children->present, children->names.items[children->indexed].identity, 0);
    }
    bool added = sst_map_add(&children->present, SST_KEY(name), 0);
    if (added) {
        SST_PUSH(&children->names, listed(name));
        children->indexed++;
    }
    return added;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(sst_listed_name(a), sst_listed_name(b));
}

// Applies a map from old names to new ones. A prim whose new name is empty is removed.
static void rename_children(child_names *children, const sst_map *renamed)
{
    child_names before = {
        .names = children->names, .present = children->present, .indexed = children->indexed};
    size_t count = before.names.count;
    *children = (child_names){.prohibited = children->prohibited};

    for (size_t i = 0; i < count; i++) {
        sst_name name = sst_listed_name(&before.names.items[i]);
        sst_name changed = sst_map_get(renamed, SST_KEY(name), 0).constant;

        // A prim that takes the name of another prim takes that prim's place in the order too.
        if (!changed || (*changed && add_if_new(&before, changed))) {
            SST_PUSH(&children->names, listed(changed ? changed : name));
        }
    }

    free(before.names.items);
    sst_map_free(&before.present);
}

static void apply_relocates(child_names *children, const sst_node *node)
{
    sst_map renamed = {0};
    sst_listing arrivals = {0};
    for (size_t i = 0; i < node->stack->relocation_count; i++) {
        const sst_relocation *relocation = &node->stack->relocations[i];
        bool arrives = relocation->target && relocation->target->parent == node->path;
        if (relocation->source->parent == node->path) {
            sst_map_at(&renamed, SST_KEY(relocation->source->name), 0)->constant =
                arrives ? relocation->target->name : sst_empty_name;
            sst_map_add(&children->prohibited, SST_KEY(relocation->source->name), 0);
        } else if (arrives) {
            SST_PUSH(&arrivals, listed(relocation->target->name));
        }
    }

    if (renamed.count) {
        rename_children(children, &renamed);
    }

    // Prims that come from another parent go last, in the order of their names.
    sst_sort(arrivals.items, arrivals.count, sizeof *arrivals.items, compare_names);
    for (size_t i = 0; i < arrivals.count; i++) {
        add_if_new(children, sst_listed_name(&arrivals.items[i]));
    }
    free(arrivals.items);
    sst_map_free(&renamed);
}

static void gather_spec(child_names *children, const sst_spec *spec)
{
    bool first = !children->names.count;
    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child; child = child->next) {
        if (first) {
            SST_PUSH(&children->names, listed(child->name));
        } else {
            add_if_new(children, child->name);
        }
    }

    size_t count;
    const sst_name *names = sst_value_texts(sst_spec_get(spec, sst_key_primOrder), &count);
    if (count) {
        sst_listed *order = sst_allocate(count, sizeof *order);
        for (size_t i = 0; i < count; i++) {
            order[i] = listed(names[i]);
        }
        sst_listing_reorder(&children->names, order, count);
        if (children->indexed != children->names.count) {
            children->indexed = 0; // The names that are in `present` are no longer the first ones.
        }
        free(order);
    }
}

sst_listing sst_prim_index_children(const sst_prim_index *index)
{
    // List the nodes that have a say, so that they can be visited weakest first.
    SST_VECTOR(const sst_node *) nodes = {0};
    SST_EACH_NODE(node, index->root)
    {
        bool has_names = node->stack->relocation_count > 0;
        for (size_t i = 0; i < node->spec_count; i++) {
            const sst_spec *spec = node->specs[i].spec;
            has_names |=
                sst_spec_first(spec, SST_CHILDREN) || sst_spec_field(spec, sst_key_primOrder);
        }
        if (has_names && sst_node_contributes(node) && !node->culled) {
            SST_PUSH(&nodes, node);
        }
    }

    child_names children = {0};
    while (nodes.count) {
        const sst_node *node = nodes.items[--nodes.count];
        apply_relocates(&children, node);
        for (size_t i = node->spec_count; i-- > 0;) {
            gather_spec(&children, node->specs[i].spec);
        }
    }

    // Drop the prohibited names. No name comes twice, so adding to the map tests for presence.
    size_t kept = 0;
    for (size_t i = 0; i < children.names.count; i++) {
        if (!children.prohibited.count ||
            sst_map_add(&children.prohibited, children.names.items[i].identity, 0)) {
            children.names.items[kept++] = children.names.items[i];
        }
    }
    children.names.count = kept;

    free((void *)nodes.items);
    sst_map_free(&children.present);
    sst_map_free(&children.prohibited);
    return children.names;
}
