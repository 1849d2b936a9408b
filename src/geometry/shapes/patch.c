// NurbsPatch prims. Each span is cut into as many parts as the tolerance needs, along each of u and
// v, and the cells of that grid become triangles.
#include "geometry/rules.h"
#include "geometry/shapes/nurbs.h"

#define TOLERANCE 5e-4 // As a share of the diagonal of the control points' bounds.

enum { MOST_PARTS = 64, MOST_CELLS = 1 << 19 };

// A line of the grid. Neighbouring spans each have their own, as the normal may jump between them.
typedef struct {
    size_t span;
    double t;
} grid_line;

typedef struct {
    sst_builder *builder;
    sst_basis bases[2];
    const sst_vec3 *points;
    const double *weights;
    double tolerance;
    bool left_handed;
    SST_VECTOR(grid_line) lines[2];
    sst_trim trim;
    sst_face_point site;

    // The state of the callbacks.
    grid_line at[2]; // The current place, along u and along v.
    int axis;        // The direction of the isoparametric curve that is being measured.
    sst_vec3 flat[3],
        solid[3]; // The triangle that is being trimmed: in the unit square, and in space.
} nurbs_patch;

// The point of the patch, with the bases N and M, the weights w and the control points P:
//   S = A / W, where A = sum of N[i](u) M[j](v) w[i,j] P[i,j] and W = sum of N[i](u) M[j](v) w[i,j]
//   dS/du = (dA/du - S dW/du) / W, and likewise for v
// `tangents`, unless NULL, gets those derivatives, each times the length of its span. This also
// leaves the stencil of the control points in the site.
static sst_vec3 evaluate(nurbs_patch *patch, const grid_line at[2], sst_vec3 tangents[2])
{
    double weights[2][SST_MAX_ORDER];
    double slopes[2][SST_MAX_ORDER];
    for (int axis = 0; axis < 2; axis++) {
        sst_basis_evaluate(&patch->bases[axis], at[axis].span, at[axis].t, weights[axis],
                           slopes[axis]);
    }

    const sst_basis *u = &patch->bases[0];
    const sst_basis *v = &patch->bases[1];
    sst_stencil *stencil = &patch->site.vertex;
    stencil->count = 0;
    double sums[3] = {0};      // W, and its derivatives along u and v.
    sst_vec3 moments[3] = {0}; // A, and its derivatives.
    for (size_t j = 0; j < v->order; j++) {
        for (size_t i = 0; i < u->order; i++) {
            size_t index =
                (at[1].span + 1 - v->order + j) * u->count + at[0].span + 1 - u->order + i;
            double weight = patch->weights ? patch->weights[index] : 1;
            double terms[3] = {weights[0][i] * weights[1][j], slopes[0][i] * weights[1][j],
                               weights[0][i] * slopes[1][j]};
            for (int k = 0; k < 3; k++) {
                sums[k] += weight * terms[k];
                moments[k] = sst_add_scaled(moments[k], patch->points[index], weight * terms[k]);
            }
            sst_stencil_add(stencil, index, weight * terms[0]);
        }
    }

    for (size_t i = 0; i < stencil->count; i++) {
        stencil->weights[i] /= sums[0];
    }
    sst_vec3 point = sst_scale(moments[0], 1 / sums[0]);
    for (int axis = 0; tangents && axis < 2; axis++) {
        const double *knots = patch->bases[axis].knots + at[axis].span;
        tangents[axis] = sst_scale(sst_add_scaled(moments[axis + 1], point, -sums[axis + 1]),
                                   (knots[1] - knots[0]) / sums[0]);
    }
    return point;
}

// At a pole the tangents give no normal, so it is taken from a little way into the span.
static sst_vec3 normal_at(nurbs_patch *patch, const grid_line at[2])
{
    static const double steps[] = {0, 1e-5, 1e-3, 1e-1};
    sst_vec3 normal = {0};
    for (size_t i = 0; i < SST_COUNT(steps); i++) {
        grid_line near[2] = {at[0], at[1]};
        for (int axis = 0; axis < 2; axis++) {
            const double *knots = patch->bases[axis].knots + at[axis].span;
            near[axis].t += steps[i] * ((knots[0] + knots[1]) / 2 - at[axis].t);
        }

        sst_vec3 tangents[2];
        evaluate(patch, near, tangents);
        normal = sst_cross(tangents[0], tangents[1]);
        if (sst_length(normal) >
            1e-6 * (sst_dot(tangents[0], tangents[0]) + sst_dot(tangents[1], tangents[1]))) {
            break;
        }
    }
    return sst_scale(sst_unit(normal), patch->left_handed ? -1 : 1);
}

static size_t segment_count(const sst_basis *basis)
{
    return basis->count - basis->order + 1;
}

static sst_vec3 in_unit_square(const nurbs_patch *patch, const grid_line at[2])
{
    const sst_basis *bases = patch->bases;
    return (sst_vec3){(at[0].t - bases[0].low) / (bases[0].high - bases[0].low),
                      (at[1].t - bases[1].low) / (bases[1].high - bases[1].low), 0};
}

// `point` is the vertex's position, or NULL for the point of the surface itself.
static uint32_t add_vertex(nurbs_patch *patch, const grid_line at[2], const sst_vec3 *point)
{
    sst_vec3 normal = normal_at(patch, at);
    sst_vec3 on_surface = evaluate(patch, at, NULL);

    // A varying primvar is bilinear between the corners of a segment.
    size_t segment[2];
    double shares[2][2];
    for (int axis = 0; axis < 2; axis++) {
        const double *knots = patch->bases[axis].knots + at[axis].span;
        segment[axis] = at[axis].span + 1 - patch->bases[axis].order;
        shares[axis][1] = (at[axis].t - knots[0]) / (knots[1] - knots[0]);
        shares[axis][0] = 1 - shares[axis][1];
    }

    size_t across = segment_count(&patch->bases[0]);
    patch->site.face = (uint32_t)(segment[1] * across + segment[0]);
    patch->site.varying.count = 0;
    for (size_t corner = 0; corner < 4; corner++) {
        sst_stencil_add(&patch->site.varying,
                        (segment[1] + corner / 2) * (across + 1) + segment[0] + corner % 2,
                        shares[0][corner % 2] * shares[1][corner / 2]);
    }
    sst_vec3 st = in_unit_square(patch, at);
    return sst_builder_vertex(patch->builder, point ? *point : on_surface, normal, st.x, st.y,
                              &patch->site);
}

static void add_triangle(nurbs_patch *patch, uint32_t a, uint32_t b, uint32_t c)
{
    size_t face =
        (patch->at[1].span + 1 - patch->bases[1].order) * segment_count(&patch->bases[0]) +
        patch->at[0].span + 1 - patch->bases[0].order;
    if (patch->left_handed) {
        sst_builder_triangle(patch->builder, (uint32_t)face, a, c, b);
    } else {
        sst_builder_triangle(patch->builder, (uint32_t)face, a, b, c);
    }
}

static sst_vec3 point_along_axis(void *user, double t)
{
    nurbs_patch *patch = user;
    patch->at[patch->axis].t = t;
    return evaluate(patch, patch->at, NULL);
}

// How many parts a span needs along one axis. That is the most that any of three curves in each
// span of the other axis needs.
static size_t parts_needed(nurbs_patch *patch, int axis, double from, double to, size_t most)
{
    const sst_basis *other = &patch->bases[!axis];
    grid_line *across = &patch->at[!axis];
    size_t parts = 1;
    patch->axis = axis;
    for (across->span = other->order - 1; across->span < other->count; across->span++) {
        double low;
        double high;
        for (int i = 0; i <= 2 && parts < most && sst_basis_span(other, across->span, &low, &high);
             i++) {
            across->t = low + (high - low) * i / 2;
            size_t needed =
                sst_curve_parts(point_along_axis, patch, from, to, patch->tolerance, most);
            parts = SST_MAX(parts, needed);
        }
    }
    return parts;
}

static void place_lines(nurbs_patch *patch, int axis, size_t factor, size_t most)
{
    const sst_basis *basis = &patch->bases[axis];
    patch->lines[axis].count = 0;
    for (size_t span = basis->order - 1; span < basis->count; span++) {
        double from;
        double to;
        if (sst_basis_span(basis, span, &from, &to)) {
            patch->at[axis].span = span;
            size_t parts = factor * parts_needed(patch, axis, from, to, most);
            parts = SST_MIN(parts, most);
            for (size_t i = 0; i <= parts; i++) {
                double t = i == parts ? to : from + (to - from) * (double)i / (double)parts;
                SST_PUSH(&patch->lines[axis], (grid_line){span, t});
            }
        }
    }
}

static bool is_cell(const nurbs_patch *patch, size_t i, size_t j)
{
    return i + 1 < patch->lines[0].count && j + 1 < patch->lines[1].count &&
           patch->lines[0].items[i].span == patch->lines[0].items[i + 1].span &&
           patch->lines[1].items[j].span == patch->lines[1].items[j + 1].span;
}

static const sst_vec3 *grid_points(nurbs_patch *patch)
{
    size_t across = patch->lines[0].count;
    sst_vec3 *points = SST_NEW(&patch->builder->scratch, sst_vec3, across * patch->lines[1].count);
    for (size_t n = 0; n < across * patch->lines[1].count; n++) {
        grid_line at[2] = {patch->lines[0].items[n % across], patch->lines[1].items[n / across]};
        points[n] = evaluate(patch, at, NULL);
    }
    return points;
}

// A cell whose sides are straight may still be twisted: its middle is |p00 + p11 - p10 - p01| / 4
// from its diagonals. Twist within the cell's plane matters only to trimming, which needs each (u,
// v) in the right place.
static double largest_twist(const nurbs_patch *patch, const sst_vec3 *points)
{
    size_t across = patch->lines[0].count;
    double most = 0;
    for (size_t n = 0; n < across * patch->lines[1].count; n++) {
        if (is_cell(patch, n % across, n / across)) {
            const sst_vec3 *low = points + n;
            const sst_vec3 *high = low + across;
            sst_vec3 twist = sst_sub(sst_add(low[0], high[1]), sst_add(low[1], high[0]));
            sst_vec3 normal = sst_cross(sst_sub(high[1], low[0]), sst_sub(high[0], low[1]));
            most = sst_most(most, patch->trim.edges.count ? sst_length(twist)
                                                          : fabs(sst_dot(twist, sst_unit(normal))));
        }
    }
    return most / 4;
}

static const sst_vec3 *lay_grid(nurbs_patch *patch)
{
    double spans =
        (double)segment_count(&patch->bases[0]) * (double)segment_count(&patch->bases[1]);
    size_t most = (size_t)sst_clamp(sqrt(MOST_CELLS / spans), 1, MOST_PARTS);
    place_lines(patch, 0, 1, most);
    place_lines(patch, 1, 1, most);
    const sst_vec3 *points = grid_points(patch);

    // Cutting each cell into n by n divides its twist by n^2.
    double factor =
        sst_least(ceil(sqrt(largest_twist(patch, points) / patch->tolerance)), MOST_PARTS);
    if (factor <= 1) {
        return points;
    }

    place_lines(patch, 0, (size_t)factor, most);
    place_lines(patch, 1, (size_t)factor, most);
    return grid_points(patch);
}

static void add_whole_grid(nurbs_patch *patch, const sst_vec3 *points)
{
    uint32_t across = (uint32_t)patch->lines[0].count;
    uint32_t first = (uint32_t)patch->builder->points.count;
    size_t count = across * patch->lines[1].count;
    for (size_t n = 0; n < count; n++) {
        grid_line at[2] = {patch->lines[0].items[n % across], patch->lines[1].items[n / across]};
        add_vertex(patch, at, &points[n]);
    }

    for (uint32_t n = 0; n < count; n++) {
        if (is_cell(patch, n % across, n / across)) {
            patch->at[0] = patch->lines[0].items[n % across];
            patch->at[1] = patch->lines[1].items[n / across];
            add_triangle(patch, first + n, first + n + 1, first + n + across + 1);
            add_triangle(patch, first + n, first + n + across + 1, first + n + across);
        }
    }
}

// New corners stay in the plane of the triangle that they are cut from, so no cracks open.
static void add_piece(void *user, const sst_vec3 *corners, size_t count)
{
    nurbs_patch *patch = user;
    const sst_vec3 *flat = patch->flat;
    double area = sst_cross(sst_sub(flat[1], flat[0]), sst_sub(flat[2], flat[0])).z;
    uint32_t first = (uint32_t)patch->builder->points.count;
    for (size_t i = 0; i < count; i++) {
        // Each corner of the triangle counts by its barycentric weight.
        sst_vec3 point = {0};
        for (int k = 0; k < 3; k++) {
            sst_vec3 part = sst_cross(sst_sub(flat[(k + 1) % 3], corners[i]),
                                      sst_sub(flat[(k + 2) % 3], corners[i]));
            point = sst_add_scaled(point, patch->solid[k], part.z / area);
        }

        for (int axis = 0; axis < 2; axis++) {
            const sst_basis *basis = &patch->bases[axis];
            patch->at[axis].t =
                basis->low + sst_component(corners[i], axis) * (basis->high - basis->low);
        }
        uint32_t last = add_vertex(patch, patch->at, &point);
        if (i >= 2) {
            add_triangle(patch, first, last - 1, last);
        }
    }
}

static void add_trimmed_grid(nurbs_patch *patch, const sst_vec3 *points)
{
    static const size_t halves[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    size_t across = patch->lines[0].count;
    for (size_t n = 0; n < across * patch->lines[1].count; n++) {
        for (int half = 0; half < 2 && is_cell(patch, n % across, n / across); half++) {
            for (int k = 0; k < 3; k++) {
                size_t i = n % across + halves[half][k][0];
                size_t j = n / across + halves[half][k][1];
                patch->at[0] = patch->lines[0].items[i];
                patch->at[1] = patch->lines[1].items[j];
                patch->flat[k] = in_unit_square(patch, patch->at);
                patch->solid[k] = points[j * across + i];
            }
            sst_trim_cut(&patch->trim, patch->flat, add_piece, patch);
        }
    }
}

static bool read_basis(sst_builder *builder, char letter, sst_basis *basis)
{
    const sst_prim *prim = builder->prim;
    sst_arena *arena = &builder->scratch;
    const char *name = sst_arena_format(arena, "%cKnots", letter);
    sst_numbers knots = sst_prim_numbers(prim, name, builder->time, 1, arena);
    double order =
        sst_prim_real(prim, sst_arena_format(arena, "%cOrder", letter), builder->time, 4);
    double count =
        sst_prim_real(prim, sst_arena_format(arena, "%cVertexCount", letter), builder->time, 0);
    double range[2] = {0};
    sst_prim_reals(prim, sst_arena_format(arena, "%cRange", letter), builder->time, range, 2);

    *basis = (sst_basis){.order = order > 0 ? (size_t)sst_least(order, INT32_MAX) : 0,
                         .count = count > 0 ? (size_t)sst_least(count, INT32_MAX) : 0,
                         .knots = knots.items};
    const char *fault = sst_basis_prepare(basis, knots.count, range, arena);
    if (fault) {
        sst_prim_report(prim, name, &sst_rule_nurbs, "along %c, %s, so the patch is left out",
                        letter, fault);
    }
    return !fault;
}

static bool read_patch(nurbs_patch *patch)
{
    sst_builder *builder = patch->builder;
    const sst_prim *prim = builder->prim;
    if (sst_prim_property(prim, "lunco:lathe:profile") && !sst_prim_has_value(prim, "points")) {
        sst_prim_report(prim, "lunco:lathe:profile", &sst_rule_not_drawn,
                        "the patch is defined only by lunco:lathe:*, and is not drawn");
        return false;
    }

    sst_numbers points = sst_points_read(prim, builder->time, &sst_rule_nurbs, &builder->scratch);
    if (!points.count || !read_basis(builder, 'u', &patch->bases[0]) ||
        !read_basis(builder, 'v', &patch->bases[1])) {
        return false;
    }
    if (points.count != patch->bases[0].count * patch->bases[1].count) {
        sst_prim_report(prim, "points", &sst_rule_nurbs,
                        "there are %zu points for %zu by %zu vertices, so the patch is left out",
                        points.count, patch->bases[0].count, patch->bases[1].count);
        return false;
    }

    patch->points = (const sst_vec3 *)points.items;
    patch->left_handed = sst_prim_is_left_handed(prim, builder->time);
    sst_bounds bounds = sst_points_bounds(patch->points, points.count);
    patch->tolerance = sst_most(TOLERANCE * sst_distance(bounds.low, bounds.high), 1e-30);
    return sst_weights_read(builder, points.count, &patch->weights);
}

void sst_build_patch(sst_builder *builder)
{
    nurbs_patch *patch = SST_NEW(&builder->scratch, nurbs_patch, 1);
    patch->builder = builder;
    if (!read_patch(patch)) {
        return;
    }

    size_t across = segment_count(&patch->bases[0]);
    size_t along = segment_count(&patch->bases[1]);
    size_t corners = (across + 1) * (along + 1);
    sst_elements elements = {
        {1, across * along, corners, patch->bases[0].count * patch->bases[1].count, corners}};
    builder->face_count = across * along;
    builder->primvars =
        sst_primvars_read(builder->prim, builder->time, elements, &builder->scratch);

    patch->trim = sst_trim_read(builder->prim, builder->time, patch->bases);
    const sst_vec3 *points = lay_grid(patch);
    if (patch->trim.edges.count) {
        add_trimmed_grid(patch, points);
        if (!builder->faces.count) {
            sst_prim_report(builder->prim, "trimCurve:points", &sst_rule_trim,
                            "the loops leave nothing, so the patch is drawn untrimmed");
        }
    }

    if (!builder->faces.count) {
        add_whole_grid(patch, points);
    }

    sst_trim_free(&patch->trim);
    free(patch->lines[0].items);
    free(patch->lines[1].items);
}
