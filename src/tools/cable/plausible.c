#include "tools/cable/plausible.h"

#include <math.h>

// In kg/m3. A hollow or foamed lead is denser than LIGHTEST, and tungsten lighter than DENSEST.
#define LIGHTEST 200.0
#define DENSEST 20000.0

// In MPa. Soft silicone is stiffer than SOFTEST, and armoured cable or wire rope is below STIFFEST.
#define SOFTEST 1.0
#define STIFFEST 2e4

// Lets a number at a bound pass after it has been stored as a float.
#define ROUNDING 1e-5

static bool is_within(double value, double low, double high)
{
    return value >= low * (1 - ROUNDING) && value <= high * (1 + ROUNDING);
}

const char *sst_linear_density_fault(double density, double width, double height, sst_arena *arena)
{
    // The section is taken as a stadium: a rectangle between two half circles.
    double area =
        fabs(width - height) * fmin(width, height) + M_PI * pow(fmin(width, height), 2) / 4;
    if (is_within(density / area, LIGHTEST, DENSEST)) {
        return NULL;
    }
    return sst_arena_format(
        arena, "is %.3g g/m, and a real cable with this section of %.3g mm2 has %.3g to %.3g g/m",
        1e3 * density, 1e6 * area, 1e3 * LIGHTEST * area, 1e3 * DENSEST * area);
}

const char *sst_modulus_fault(double modulus, sst_arena *arena)
{
    double megapascals = modulus / 1e6;
    if (is_within(megapascals, SOFTEST, STIFFEST)) {
        return NULL;
    }
    return sst_arena_format(arena, "is %g MPa, and a real cable has %g to %g MPa", megapascals,
                            SOFTEST, STIFFEST);
}
