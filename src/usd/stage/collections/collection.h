// Collections: sets of prims given by `collection:<name>:*` properties.
#pragma once

#include "usd/stage/resolve/resolve.h"

typedef struct sst_collection sst_collection;

// Reads includes, excludes, includeRoot and expansionRule, through nested collections, or else
// membershipExpression. Reports what it cannot honour. Never NULL: a collection that is not
// authored is empty.
sst_collection *sst_collection_open(const sst_prim *owner, const char *name);

// The same for a path such as </World.collection:wheels>; NULL where it names no collection.
sst_collection *sst_collection_open_path(const sst_stage *stage, const sst_path *path);

bool sst_collection_contains(const sst_collection *collection, const sst_prim *prim);
void sst_collection_close(sst_collection *collection); // Accepts NULL.
