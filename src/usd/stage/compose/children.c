// Names are gathered from the weakest opinion to the strongest, each of which may add names, rename
// or remove them by relocates, and reorder all that are there so far.
#include "usd/stage/compose/children.h"

typedef struct {
    sst_listing names;
    sst_map present;    // Filled only once a second source of names turns up.
    sst_map prohibited; // The sources of relocates.
    size_t indexed;
} gatherer;

static sst_listed listed(sst_name name)
{
    return (sst_listed){.identity = SST_KEY(name), .item = name};
}

static bool add_if_new(gatherer *g, sst_name name)
{
    for (; g->indexed < g->names.count; g->indexed++) {
        sst_map_add(&g->present, g->names.items[g->indexed].identity, 0);
    }
    bool added = sst_map_add(&g->present, SST_KEY(name), 0);
    if (added) {
        SST_PUSH(&g->names, listed(name));
        g->indexed++;
    }
    return added;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(sst_listed_name(a), sst_listed_name(b));
}

static void apply_relocates(gatherer *g, const sst_node *node)
{
    sst_map renamed = {0}; // To the new name; to an empty one where the prim leaves.
    sst_listing arrivals = {0};
    for (size_t i = 0; i < node->stack->relocation_count; i++) {
        const sst_relocation *move = &node->stack->relocations[i];
        bool arrives = move->target && move->target->parent == node->path;
        if (move->source->parent == node->path) {
            sst_map_at(&renamed, SST_KEY(move->source->name), 0)->constant =
                arrives ? move->target->name : sst_empty_name;
            sst_map_add(&g->prohibited, SST_KEY(move->source->name), 0);
        } else if (arrives) {
            SST_PUSH(&arrivals, listed(move->target->name));
        }
    }

    if (renamed.count) {
        gatherer before = {.names = g->names, .present = g->present, .indexed = g->indexed};
        size_t count = before.names.count;
        *g = (gatherer){.prohibited = g->prohibited};
        for (size_t i = 0; i < count; i++) {
            sst_name name = sst_listed_name(&before.names.items[i]);
            sst_name changed = sst_map_get(&renamed, SST_KEY(name), 0).constant;

            // A prim that takes the name of another takes its place too.
            if (!changed || (*changed && add_if_new(&before, changed))) {
                SST_PUSH(&g->names, listed(changed ? changed : name));
            }
        }
        free(before.names.items);
        sst_map_free(&before.present);
    }

    sst_sort(arrivals.items, arrivals.count, sizeof *arrivals.items, compare_names);
    for (size_t i = 0; i < arrivals.count; i++) {
        add_if_new(g, sst_listed_name(&arrivals.items[i]));
    }
    free(arrivals.items);
    sst_map_free(&renamed);
}

static void gather_spec(gatherer *g, const sst_spec *spec)
{
    bool first = !g->names.count;
    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child; child = child->next) {
        if (first) {
            SST_PUSH(&g->names, listed(child->name));
        } else {
            add_if_new(g, child->name);
        }
    }

    size_t count;
    const sst_name *names = sst_value_texts(sst_spec_get(spec, sst_key_primOrder), &count);
    if (count) {
        sst_listed *order = sst_allocate(count, sizeof *order);
        for (size_t i = 0; i < count; i++) {
            order[i] = listed(names[i]);
        }
        sst_listing_reorder(&g->names, order, count);
        g->indexed = g->indexed == g->names.count ? g->indexed : 0;
        free(order);
    }
}

sst_listing sst_graph_children(const sst_graph *graph)
{
    SST_VECTOR(const sst_node *) nodes = {0};
    SST_EACH_NODE(node, graph->root)
    {
        bool has_names = node->stack->relocation_count > 0;
        for (size_t i = 0; i < node->spec_count; i++) {
            const sst_spec *spec = node->specs[i].spec;
            has_names |=
                sst_spec_first(spec, SST_CHILDREN) || sst_spec_field(spec, sst_key_primOrder);
        }
        if (has_names && sst_node_speaks(node) && !node->culled) {
            SST_PUSH(&nodes, node);
        }
    }

    gatherer g = {0};
    while (nodes.count) {
        const sst_node *node = nodes.items[--nodes.count];
        apply_relocates(&g, node);
        for (size_t i = node->spec_count; i-- > 0;) {
            gather_spec(&g, node->specs[i].spec);
        }
    }

    size_t kept = 0;
    for (size_t i = 0; i < g.names.count; i++) {
        // Adding tests for presence; no name comes twice.
        if (!g.prohibited.count || sst_map_add(&g.prohibited, g.names.items[i].identity, 0)) {
            g.names.items[kept++] = g.names.items[i];
        }
    }

    g.names.count = kept;
    free((void *)nodes.items);
    sst_map_free(&g.present);
    sst_map_free(&g.prohibited);
    return g.names;
}
