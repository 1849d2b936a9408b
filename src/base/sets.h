// Disjoint sets of small integers.
#pragma once

#include "base/memory.h"

// Each set is named by its least member. Start with sets[i] = i. A look-up halves its own path.
static inline int sst_set_of(int *sets, int member)
{
    while (sets[member] != member) {
        sets[member] = sets[sets[member]];
        member = sets[member];
    }
    return member;
}

// Joins the sets of two members. Returns false if they were in one set already.
static inline bool sst_sets_join(int *sets, int a, int b)
{
    a = sst_set_of(sets, a);
    b = sst_set_of(sets, b);
    sets[SST_MAX(a, b)] = SST_MIN(a, b);
    return a != b;
}
