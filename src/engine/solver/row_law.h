// The impulse of each kind of row at a rate, and its derivative.
#pragma once

#include "engine/solver/system.h"

// The impulse λ, and G = -dλ/dr as the sum of weight w wᵀ over up to three vectors w.
typedef struct {
    sst_vec3 impulse;
    int rank;
    bool is_isotropic; // G = weight[0] 1, and the vectors are not set.
    sst_vec3 along[2];
    double weight[2];
} sst_row_response;

static inline void sst_respond_isotropically(sst_row_response *response, sst_vec3 impulse,
                                             double stiffness)
{
    response->impulse = impulse;
    response->rank = stiffness > 0 ? 3 : 0;
    response->is_isotropic = true;
    response->weight[0] = stiffness;
}

static inline void sst_range_response(const sst_row *row, double rate, sst_row_response *response)
{
    double impulse = row->stiffness * (sst_clamp(rate, row->low, row->high) - rate);
    bool acts =
        (rate <= row->low || rate >= row->high) && impulse > row->floor && impulse < row->cap;
    sst_respond_isotropically(response, (sst_vec3){sst_clamp(impulse, row->floor, row->cap), 0, 0},
                              acts ? row->stiffness : 0);
}

// The rate at which a range row gives the impulse that was guessed for it, if it then holds.
static inline double sst_range_rate_for_guess(const sst_row *row, double otherwise)
{
    double guess = row->impulse.x;
    double bound = guess > 0 ? row->low : row->high;
    bool holds = guess != 0 && guess > 0.99 * row->floor && guess < 0.99 * row->cap;
    return holds && isfinite(bound) ? bound - guess / row->stiffness : otherwise;
}

// Projects y = -D r on the cone |λ_t| <= μ λ_n. Inside it the contact sticks, and inside its polar
// cone the contact is open. Elsewhere it slides: λ_n = (y_n + μ |y_t|) / (1 + μ²).
static inline void sst_contact_response(const sst_row *row, sst_vec3 rate,
                                        sst_row_response *response)
{
    double mu = row->friction;
    double d = row->stiffness;
    sst_vec3 y = {-d * (rate.x + row->lift), -d * rate.y, -d * rate.z};
    double shear = sqrt(y.y * y.y + y.z * y.z);
    if (shear < mu * y.x) {
        sst_respond_isotropically(response, y, d);
        return;
    }
    if (!(y.x + mu * shear > 0)) {
        sst_respond_isotropically(response, (sst_vec3){0, 0, 0}, 0);
        return;
    }

    double share = 1 / (1 + mu * mu);
    double normal = (y.x + mu * shear) * share;
    double inverse = shear > 0 ? 1 / shear : 0;
    sst_vec3 edge = {1, mu * y.y * inverse, mu * y.z * inverse};
    response->impulse = sst_scale(edge, normal);
    response->rank = 2;
    response->is_isotropic = false;
    response->along[0] = edge;
    response->weight[0] = d * share;
    response->along[1] = (sst_vec3){0, -y.z * inverse, y.y * inverse};
    response->weight[1] = d * mu * normal * inverse;
}

// Projects y = -D r on the ball |λ| <= cap. On the ball's surface, only turning y changes λ.
static inline void sst_spin_response(const sst_row *row, sst_vec3 rate, sst_row_response *response)
{
    sst_vec3 y = sst_scale(rate, -row->stiffness);
    double length = sst_length(y);
    if (!(row->cap > 0)) {
        sst_respond_isotropically(response, (sst_vec3){0, 0, 0}, 0);
        return;
    }
    if (length <= row->cap) {
        sst_respond_isotropically(response, y, row->stiffness);
        return;
    }

    sst_vec3 unit = sst_scale(y, 1 / length);
    response->impulse = sst_scale(unit, row->cap);
    response->rank = 2;
    response->is_isotropic = false;
    response->along[0] = sst_perpendicular(unit);
    response->along[1] = sst_cross(unit, response->along[0]);
    response->weight[0] = row->stiffness * row->cap / length;
    response->weight[1] = response->weight[0];
}

static inline void sst_row_respond(const sst_row *row, sst_vec3 rate, sst_row_response *response)
{
    if (row->kind == SST_RANGE_ROW) {
        sst_range_response(row, rate.x, response);
    } else if (row->kind == SST_CONTACT_ROW) {
        sst_contact_response(row, rate, response);
    } else {
        sst_spin_response(row, rate, response);
    }
}

// G v
static inline sst_vec3 sst_response_times(const sst_row_response *response, sst_vec3 v)
{
    if (response->is_isotropic) {
        return sst_scale(v, response->weight[0]);
    }
    sst_vec3 first = sst_scale(response->along[0], response->weight[0]);
    sst_vec3 second = sst_scale(response->along[1], response->weight[1]);
    return sst_add_scaled(sst_scale(first, sst_dot(response->along[0], v)), second,
                          sst_dot(response->along[1], v));
}

// How fast a contact slides: its tangential rate, less the part that is elastic, -λ_t / D.
static inline double sst_contact_slip(const sst_row *row)
{
    double y = row->rate.y + row->impulse.y / row->stiffness;
    double z = row->rate.z + row->impulse.z / row->stiffness;
    return sqrt(y * y + z * z);
}

// Whether a contact's impulse is on the surface of its cone.
static inline bool sst_contact_is_sliding(const sst_row *row)
{
    double shear = row->impulse.y * row->impulse.y + row->impulse.z * row->impulse.z;
    double most = row->friction * row->impulse.x;
    return shear >= (1 - 1e-9) * most * most;
}
