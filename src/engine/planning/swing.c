// The derivatives of a rotation exp(s), where s is a rotation vector of length θ.
//
//     ω = s' + A s × s' + B s × (s × s'),   A = (1 - cos θ) / θ²,   B = (θ - sin θ) / θ³
#include "engine/planning/planning.h"

// Below this θ², the closed forms lose more digits than their series do.
#define SMALL_SQUARE 0.01

typedef struct {
    double a, b;
    double a_slope, b_slope; // (dA / dθ) / θ, and the same for B.
} swing_factors;

static swing_factors factors_of(sst_vec3 swing)
{
    double t = sst_dot(swing, swing);
    if (t < SMALL_SQUARE) {
        return (swing_factors){1.0 / 2 - t * (1.0 / 24 - t * (1.0 / 720 - t / 40320)),
                               1.0 / 6 - t * (1.0 / 120 - t * (1.0 / 5040 - t / 362880)),
                               -1.0 / 12 + t * (1.0 / 180 - t * (1.0 / 6720 - t / 453600)),
                               -1.0 / 60 + t * (1.0 / 1260 - t * (1.0 / 60480 - t / 4989600))};
    }

    double angle = sqrt(t);
    double sinc = sin(angle) / angle;
    double a = (1 - cos(angle)) / t;
    double b = (1 - sinc) / t;
    return (swing_factors){a, b, (sinc - 2 * a) / t, (a - 3 * b) / t};
}

sst_vec3 sst_swing_spin(sst_vec3 swing, sst_vec3 rate)
{
    swing_factors factors = factors_of(swing);
    sst_vec3 across = sst_cross(swing, rate);
    return sst_add_scaled(sst_add_scaled(rate, across, factors.a), sst_cross(swing, across),
                          factors.b);
}

// ω' = A' s × s' + B' s × (s × s') + B s' × (s × s'), where θ θ' = s · s'.
sst_vec3 sst_swing_acceleration(sst_vec3 swing, sst_vec3 rate)
{
    swing_factors factors = factors_of(swing);
    sst_vec3 across = sst_cross(swing, rate);
    double growth = sst_dot(swing, rate);
    sst_vec3 sum = sst_scale(across, factors.a_slope * growth);
    sum = sst_add_scaled(sum, sst_cross(swing, across), factors.b_slope * growth);
    return sst_add_scaled(sum, sst_cross(rate, across), factors.b);
}
