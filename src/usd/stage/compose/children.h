// The names of a prim's children, in order.
#pragma once

#include "usd/layer/list_op.h"
#include "usd/stage/compose/prim_index.h"

// Each item is a name, which is also its identity. Release the result with free(listing.items).
sst_listing sst_prim_index_children(const sst_prim_index *index);

static inline sst_name sst_listed_name(const sst_listed *listed)
{
    return listed->item;
}
