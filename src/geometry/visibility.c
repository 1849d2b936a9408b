#include "geometry/visibility.h"

bool sst_prim_is_invisible(const sst_prim *prim, double time)
{
    for (; prim->parent; prim = prim->parent) {
        if (sst_equal(sst_prim_text(prim, "visibility", time, ""), "invisible")) {
            return true;
        }
    }
    return false;
}
