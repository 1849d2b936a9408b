#include "geometry/shapes/nurbs.h"

#include "base/assert.h"
#include "geometry/rules.h"

const char *sst_basis_prepare(sst_basis *basis, size_t knot_count, const double range[2],
                              sst_arena *arena)
{
    if (basis->order < 2 || basis->order > SST_MAX_ORDER) {
        return sst_arena_format(arena, "the order is not from 2 to %d", SST_MAX_ORDER);
    }
    if (basis->count < basis->order) {
        return sst_arena_format(arena, "%zu vertices are too few for order %zu", basis->count,
                                basis->order);
    }
    if (knot_count != basis->count + basis->order) {
        return sst_arena_format(arena, "%zu vertices of order %zu need %zu knots, not %zu",
                                basis->count, basis->order, basis->count + basis->order,
                                knot_count);
    }
    if (!sst_numbers_in_range(basis->knots, knot_count)) {
        return "a knot is not finite";
    }

    for (size_t i = 1; i < knot_count; i++) {
        if (basis->knots[i] < basis->knots[i - 1]) {
            return sst_arena_format(arena, "knot %zu is less than the one before it", i);
        }
    }

    basis->low = basis->knots[basis->order - 1];
    basis->high = basis->knots[basis->count];
    if (!(basis->high - basis->low > 1e-30)) {
        return "the knots span nothing";
    }
    if (range && (range[0] != 0 || range[1] != 0)) {
        basis->low = sst_most(basis->low, range[0]);
        basis->high = sst_least(basis->high, range[1]);
    }
    return basis->low < basis->high ? NULL : "the range lies outside the knots";
}

bool sst_basis_span(const sst_basis *basis, size_t span, double *from, double *to)
{
    *from = sst_most(basis->low, basis->knots[span]);
    *to = sst_least(basis->high, basis->knots[span + 1]);
    return *to - *from > 1e-12 * (basis->high - basis->low);
}

// The Cox-de Boor recurrence, over the knots u, from N[span,0] = 1:
//   N[i,p](t) = (t - u[i]) / (u[i+p] - u[i]) N[i,p-1]
//             + (u[i+p+1] - t) / (u[i+p+1] - u[i+1]) N[i+1,p-1]
// Its last round also gives the derivatives:
//   N'[i,p](t) = p N[i,p-1] / (u[i+p] - u[i]) - p N[i+1,p-1] / (u[i+p+1] - u[i+1])
void sst_basis_evaluate(const sst_basis *basis, size_t span, double t, double *weights,
                        double *slopes)
{
    SST_ASSERT(basis->order <= SST_MAX_ORDER && span + 1 >= basis->order && span < basis->count);
    const double *knots = basis->knots + span;
    weights[0] = 1;
    for (size_t degree = 1; degree < basis->order; degree++) {
        double carried = 0;
        double carried_slope = 0;
        for (size_t i = 0; i < degree; i++) {
            double left = *(knots + i + 1 - degree);
            double right = knots[i + 1];
            double share = weights[i] / (right - left);
            weights[i] = carried + (right - t) * share;
            slopes[i] = carried_slope - (double)degree * share;
            carried = (t - left) * share;
            carried_slope = (double)degree * share;
        }
        weights[degree] = carried;
        slopes[degree] = carried_slope;
    }
}

// With the weights w, control point i has the share R[i](t) = N[i](t) w[i] / sum of N[j](t) w[j].
void sst_basis_stencil(const sst_basis *basis, size_t span, double t, size_t first,
                       const double *weights, sst_stencil *stencil)
{
    double slopes[SST_MAX_ORDER];
    double sum = 0;
    sst_basis_evaluate(basis, span, t, stencil->weights, slopes);
    stencil->count = basis->order;
    for (size_t i = 0; i < basis->order; i++) {
        stencil->elements[i] = (uint32_t)(first + span + 1 - basis->order + i);
        stencil->weights[i] *= weights ? weights[stencil->elements[i]] : 1;
        sum += stencil->weights[i];
    }
    for (size_t i = 0; i < basis->order; i++) {
        stencil->weights[i] /= sum;
    }
}

bool sst_weights_read(sst_builder *builder, size_t point_count, const double **weights)
{
    const sst_prim *prim = builder->prim;
    sst_numbers read = sst_prim_numbers(prim, "pointWeights", builder->time, 1, &builder->scratch);
    bool sound = !read.count || read.count == point_count;
    for (size_t i = 0; i < read.count; i++) {
        sound &= read.items[i] > 1e-30 && read.items[i] < 1e30;
    }

    if (!sound) {
        sst_prim_report(prim, "pointWeights", &sst_rule_nurbs,
                        "pointWeights does not give each of %zu points a weight above zero, so the "
                        "%s is left out",
                        point_count, prim->type_name);
    }
    *weights = read.items;
    return sound;
}

// An arc that turns by the angle a leaves its chord by a / 8 of that chord's length. A part may
// turn by a 64th of a circle, and a tenth more.
#define BULGE (2 * M_PI / 64 / 8 * 1.1)

size_t sst_curve_parts(sst_curve_point *point, void *curve, double from, double to,
                       double tolerance, size_t most)
{
    for (size_t parts = 1; parts < most; parts *= 2) {
        double step = (to - from) / (double)parts;
        bool close = true;
        sst_vec3 start = point(curve, from);
        for (size_t i = 0; i < parts && close; i++) {
            sst_vec3 end = point(curve, from + (double)(i + 1) * step);
            sst_vec3 chord = sst_sub(end, start);

            // The curve is tested at the thirds, since the middle of an S lies on its chord.
            for (int third = 1; third <= 2 && close; third++) {
                sst_vec3 miss = sst_sub(point(curve, from + ((double)i + third / 3.0) * step),
                                        sst_add_scaled(start, chord, third / 3.0));
                double aside = sst_length(sst_cross(miss, sst_unit(chord)));
                close = sst_length(miss) <= tolerance &&
                        aside <= sst_most(BULGE * sst_length(chord), tolerance / 100);
            }
            start = end;
        }
        if (close) {
            return parts;
        }
    }
    return most;
}
