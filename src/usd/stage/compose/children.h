// The names of a prim's children, in order.
#pragma once

#include "usd/layer/list_op.h"
#include "usd/stage/compose/graph.h"

// Each item's identity is its name. Release with free(listing.items).
sst_listing sst_graph_children(const sst_graph *graph);

static inline sst_name sst_listed_name(const sst_listed *listed)
{
    return listed->item;
}
