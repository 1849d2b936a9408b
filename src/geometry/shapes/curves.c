// BasisCurves, NurbsCurves and HermiteCurves: tubes with flat ends, or ribbons if they have
// normals.
#include "base/assert.h"
#include "geometry/rules.h"
#include "geometry/shapes/nurbs.h"
#include "usd/stage/schemas/schema.h"

#define TOLERANCE 5e-4 // As a share of the diagonal of each curve's bounds.

// The first three are in the order of the tokens of `basis`, and the wraps in that of `wrap`.
typedef enum { BEZIER, BSPLINE, CATMULL_ROM, LINEAR, HERMITE, NURBS } curve_kind;
typedef enum { OPEN, PERIODIC, PINNED } curve_wrap;

// A cubic segment is C(t) = sum over k of w_k(t) P_k. For each kind of cubic, these are the
// coefficients of 1, t, t^2 and t^3 in each of the four weights w_k.
static const double cubics[3][4][4] = {
    {{1, -3, 3, -1}, {0, 3, -6, 3}, {0, 0, 3, -3}, {0, 0, 0, 1}},
    {{1 / 6.0, -0.5, 0.5, -1 / 6.0},
     {2 / 3.0, 0, -1, 0.5},
     {1 / 6.0, 0.5, 0.5, -0.5},
     {0, 0, 0, 1 / 6.0}},
    {{0, -0.5, 1, -0.5}, {1, 0, -2.5, 1.5}, {0, 0.5, 2, -1.5}, {0, 0, -0.5, 0.5}}};

typedef struct {
    size_t first, count; // Its control points.
    size_t segments, first_varying;
    sst_basis basis;
} curve_layout;

typedef struct {
    size_t segment;
    double t; // From 0 to 1 along the segment.
    sst_vec3 point;
} curve_sample;

typedef struct {
    sst_builder *builder;
    curve_kind kind;
    curve_wrap wrap;
    int sides; // Of a tube; 1 for a ribbon.
    size_t most_parts;
    const sst_vec3 *points, *tangents;
    const double *weights;
    sst_primvar widths, normals;

    // The curve that is being built, and the place on it.
    const curve_layout *curve;
    size_t segment;
    SST_VECTOR(curve_sample) samples;
    sst_face_point site;
} curve_builder;

// The segments of a curve with `count` control points; 0 where that count does not fit its kind.
static size_t count_segments(const curve_builder *curves, size_t count)
{
    bool periodic = curves->wrap == PERIODIC;
    if (curves->kind == BEZIER) {
        return count >= 3 && count % 3 == !periodic ? count / 3 : 0;
    }
    if (periodic) {
        return count >= 3 ? count : 0;
    }
    size_t spare = curves->kind >= LINEAR || curves->wrap == PINNED ? 1 : 3;
    return count > spare ? count - spare : 0;
}

// A pinned curve has one more point beyond each end: twice the end, less its neighbour.
static void add_cubic_weights(curve_builder *curves, double t)
{
    SST_ASSERT(curves->kind <= CATMULL_ROM);
    const curve_layout *curve = curves->curve;
    sst_stencil *stencil = &curves->site.vertex;
    size_t pinned = curves->wrap == PINNED && curves->kind != BEZIER;
    for (size_t k = 0; k < 4; k++) {
        const double *c = cubics[curves->kind][k];
        double weight = c[0] + t * (c[1] + t * (c[2] + t * c[3]));
        size_t at = curves->segment * (curves->kind == BEZIER ? 3 : 1) + k;
        if (pinned && (at == 0 || at > curve->count)) {
            sst_stencil_add(stencil, curve->first + (at ? curve->count - 1 : 0), 2 * weight);
            sst_stencil_add(stencil, curve->first + (at ? curve->count - 2 : 1), -weight);
        } else {
            sst_stencil_add(stencil, curve->first + (at - pinned) % curve->count, weight);
        }
    }
}

// The point at `t` along the current segment. This also leaves that point's stencils in the site.
static sst_vec3 point_at(void *user, double t)
{
    curve_builder *curves = user;
    const curve_layout *curve = curves->curve;
    sst_face_point *site = &curves->site;
    size_t next =
        curves->wrap == PERIODIC ? (curves->segment + 1) % curve->segments : curves->segment + 1;
    site->vertex.count = site->varying.count = 0;
    sst_stencil_add(&site->varying, curve->first_varying + curves->segment, 1 - t);
    sst_stencil_add(&site->varying, curve->first_varying + next, t);

    sst_vec3 bow = {0};
    if (curves->kind == NURBS) {
        size_t span = curves->segment + curve->basis.order - 1;
        double from;
        double to;
        sst_basis_span(&curve->basis, span, &from, &to);
        sst_basis_stencil(&curve->basis, span, from + t * (to - from), curve->first,
                          curves->weights, &site->vertex);
    } else if (curves->kind >= LINEAR) {
        // Hermite: C(t) = (1 - s) P0 + s P1 + t (1 - t) ((1 - t) T0 - t T1), with s = t^2 (3 - 2t).
        double share = curves->kind == HERMITE ? t * t * (3 - 2 * t) : t;
        sst_stencil_add(&site->vertex, curve->first + curves->segment, 1 - share);
        sst_stencil_add(&site->vertex, curve->first + next, share);
        if (curves->kind == HERMITE) {
            const sst_vec3 *ends = curves->tangents + curve->first + curves->segment;
            bow = sst_scale(sst_add_scaled(sst_scale(ends[0], 1 - t), ends[1], -t), t * (1 - t));
        }
    } else {
        add_cubic_weights(curves, t);
    }
    return sst_add(bow, sst_stencil_point(&site->vertex, curves->points));
}

// Points that repeat the one before are left out, so that each step has a direction.
static void take_samples(curve_builder *curves)
{
    const curve_layout *curve = curves->curve;
    sst_bounds bounds = sst_points_bounds(curves->points + curve->first, curve->count);
    double size = sst_distance(bounds.low, bounds.high);
    curves->samples.count = 0;
    for (curves->segment = 0; curves->segment < curve->segments; curves->segment++) {
        double from;
        double to;
        if (curves->kind == NURBS &&
            !sst_basis_span(&curve->basis, curves->segment + curve->basis.order - 1, &from, &to)) {
            continue;
        }

        size_t parts =
            sst_curve_parts(point_at, curves, 0, 1, TOLERANCE * size, curves->most_parts);
        if (curves->kind != LINEAR && curves->widths.interpolation == SST_VERTEX) {
            parts = SST_MAX(parts, SST_MIN(4, curves->most_parts)); // The width may curve too.
        }
        for (size_t i = 0; i <= parts; i++) {
            curve_sample next = {curves->segment, (double)i / (double)parts, {0, 0, 0}};
            next.point = point_at(curves, next.t);
            size_t count = curves->samples.count;
            if (!count ||
                sst_distance(curves->samples.items[count - 1].point, next.point) > 1e-9 * size) {
                SST_PUSH(&curves->samples, next);
            }
        }
    }
}

// A cut across the curve. At a bend it is a mitre: longer by `stretch` along `inward`.
typedef struct {
    sst_vec3 tangent, across, inward;
    double stretch;
} cross_section;

// Carries a frame along the curve by parallel transport, so that the tube does not twist.
static cross_section *find_sections(curve_builder *curves, bool closed)
{
    const curve_sample *samples = curves->samples.items;
    size_t last = curves->samples.count - 1;
    cross_section *all = sst_allocate(last + 1, sizeof *all);
    for (size_t i = 0; i <= last; i++) {
        // The steps into and out of this sample. The ends of an open curve have only one.
        size_t step_before_first = closed ? last - 1 : 0;
        size_t step_after_last = closed ? 0 : last - 1;
        size_t before = i > 0 ? i - 1 : step_before_first;
        size_t after = i < last ? i : step_after_last;
        sst_vec3 in = sst_unit(sst_sub(samples[before + 1].point, samples[before].point));
        sst_vec3 out = sst_unit(sst_sub(samples[after + 1].point, samples[after].point));
        sst_vec3 tangent = sst_dot(in, out) > -0.999 ? sst_unit(sst_add(in, out)) : in;

        // The first direction across is upward, so that a level tube's bounds are exact.
        sst_vec3 upward = sst_axis(fabs(tangent.z) < 0.9 ? 2 : 0);
        sst_vec3 across = i > 0 ? all[i - 1].across : upward;

        // Make it square to the step in, and then turn it by the least rotation from there to the
        // tangent.
        across = sst_add_scaled(across, in, -sst_dot(across, in));
        across = sst_add_scaled(across, sst_add(in, tangent),
                                -sst_dot(across, tangent) / (1 + sst_dot(in, tangent)));
        all[i] = (cross_section){
            tangent, sst_length(across) > 1e-6 ? sst_unit(across) : sst_perpendicular(tangent),
            sst_unit(sst_sub(out, in)), 1 / sst_most(0.5, sst_dot(in, tangent)) - 1};
    }

    // On a closed curve the frame comes back turned. That turn is spread evenly along the curve.
    double turned = atan2(sst_dot(sst_cross(all[last].across, all->across), all->tangent),
                          sst_dot(all[last].across, all->across));
    for (size_t i = 1; closed && i <= last; i++) {
        sst_vec3 turn = sst_scale(all[i].tangent, turned * (double)i / (double)last);
        all[i].across = sst_rotate(sst_quat_from_turn(turn), all[i].across);
    }
    return all;
}

// `facing` is 0 for a ring of the side, and otherwise which way along the curve a cap looks.
static uint32_t add_ring(curve_builder *curves, size_t index, const cross_section *cut, int facing)
{
    const curve_sample *at = &curves->samples.items[index];
    curves->segment = at->segment;
    point_at(curves, at->t);
    double value[4];
    sst_site_value(&curves->site, &curves->widths, value);
    double radius = sst_most(0, value[0] / 2);

    double along = ((double)at->segment + at->t) / (double)curves->curve->segments;
    uint32_t first = (uint32_t)curves->builder->points.count;
    sst_vec3 third = sst_cross(cut->tangent, cut->across);
    for (int side = 0; side <= curves->sides; side++) {
        double angle = 2 * M_PI * (side % curves->sides) / curves->sides * (facing < 0 ? -1 : 1);
        sst_vec3 out = sst_add_scaled(sst_scale(cut->across, cos(angle)), third, sin(angle));
        sst_vec3 normal = facing ? sst_scale(cut->tangent, facing) : out;
        if (curves->normals.values) {
            sst_site_value(&curves->site, &curves->normals, value);
            normal = (sst_vec3){value[0], value[1], value[2]};
            out = sst_scale(sst_unit(sst_cross(cut->tangent, normal)), 2 * side - 1);
        }

        out = sst_add_scaled(out, cut->inward, cut->stretch * sst_dot(out, cut->inward));
        uint32_t last =
            sst_builder_vertex(curves->builder, sst_add_scaled(at->point, out, radius), normal,
                               (double)side / curves->sides, along, &curves->site);
        if (facing && side >= 2) {
            sst_builder_triangle(curves->builder, curves->site.face, first, last - 1, last);
        }
    }
    return first;
}

static void add_curve(curve_builder *curves)
{
    take_samples(curves);
    if (curves->samples.count < 2) {
        return;
    }

    size_t last = curves->samples.count - 1;
    const curve_sample *samples = curves->samples.items;
    bool closed = last > 2 && sst_distance(samples->point, samples[last].point) <
                                  1e-6 * sst_distance(samples->point, samples[1].point);

    cross_section *sections = find_sections(curves, closed);
    for (uint32_t i = 0, low = 0; i <= last; i++) {
        uint32_t high = add_ring(curves, i, &sections[i], 0);
        if (i) {
            sst_builder_strip(curves->builder, curves->site.face, low, high, (size_t)curves->sides);
        }
        low = high;
    }

    if (!closed && !curves->normals.values) {
        add_ring(curves, 0, &sections[0], -1);
        add_ring(curves, last, &sections[last], 1);
    }
    free(sections);
}

static bool read_bases(curve_builder *curves, curve_layout *all, size_t count)
{
    sst_builder *builder = curves->builder;
    const sst_prim *prim = builder->prim;
    sst_arena *arena = &builder->scratch;
    sst_counts orders = sst_prim_counts(prim, "order", builder->time, arena);
    sst_numbers knots = sst_prim_numbers(prim, "knots", builder->time, 1, arena);
    sst_numbers ranges = sst_prim_numbers(prim, "ranges", builder->time, 2, arena);
    size_t vertices = all[count - 1].first + all[count - 1].count;
    const char *fault = NULL;
    if (orders.count != count || (ranges.count && ranges.count != count)) {
        fault = "order and ranges do not have one item for each curve";
    } else if (vertices + sst_counts_sum(orders) != knots.count) {
        fault = sst_arena_format(arena, "the vertices and orders need %zu knots, not %zu",
                                 (size_t)(vertices + sst_counts_sum(orders)), knots.count);
    }

    for (size_t i = 0, used = 0; i < count && !fault; i++) {
        sst_basis *basis = &all[i].basis;
        *basis = (sst_basis){orders.items[i], all[i].count, knots.items + used, 0, 0};
        used += basis->order + basis->count;
        fault = sst_basis_prepare(basis, basis->order + basis->count,
                                  ranges.count ? ranges.items + 2 * i : NULL, arena);
        all[i].segments = basis->count - basis->order + 1;
    }

    if (fault) {
        sst_prim_report(prim, "knots", &sst_rule_nurbs, "%s, so the curves are left out", fault);
    }
    return !fault && sst_weights_read(builder, vertices, &curves->weights);
}

static bool read_kind(curve_builder *curves, size_t point_count)
{
    static const char *const types[] = {"cubic", "linear", NULL};
    static const char *const bases[] = {"bezier", "bspline", "catmullRom", NULL};
    static const char *const wraps[] = {"nonperiodic", "periodic", "pinned", NULL};
    const sst_prim *prim = curves->builder->prim;
    double time = curves->builder->time;
    if (sst_prim_is(prim, "BasisCurves")) {
        curves->wrap = (curve_wrap)sst_prim_choice(prim, "wrap", time, wraps);
        bool linear = sst_prim_choice(prim, "type", time, types);
        curves->kind = linear ? LINEAR : (curve_kind)sst_prim_choice(prim, "basis", time, bases);
        return true;
    }

    curves->kind = sst_prim_is(prim, "HermiteCurves") ? HERMITE : NURBS;
    sst_numbers tangents = sst_prim_numbers(prim, "tangents", time, 3, &curves->builder->scratch);
    curves->tangents = (const sst_vec3 *)tangents.items;
    if (curves->kind == HERMITE &&
        (tangents.count != point_count || !sst_numbers_in_range(tangents.items, 3 * point_count))) {
        sst_prim_report(prim, "tangents", &sst_rule_curve_topology,
                        "not every point has a finite tangent, so the curves are left out");
        return false;
    }
    return true;
}

// NULL after a report.
static curve_layout *read_curves(curve_builder *curves, sst_elements *elements)
{
    sst_builder *builder = curves->builder;
    const sst_prim *prim = builder->prim;
    sst_arena *arena = &builder->scratch;
    sst_numbers points = sst_points_read(prim, builder->time, &sst_rule_curve_topology, arena);
    sst_counts counts = sst_prim_counts(prim, "curveVertexCounts", builder->time, arena);
    if (!points.count || !read_kind(curves, points.count)) {
        return NULL;
    }

    curves->points = (const sst_vec3 *)points.items;
    curve_layout *all = SST_NEW(arena, curve_layout, counts.count);
    bool fits = sst_counts_sum(counts) == points.count;
    for (size_t i = 0, first = 0; fits && i < counts.count; first += counts.items[i++]) {
        all[i] =
            (curve_layout){first, counts.items[i], count_segments(curves, counts.items[i]), 0, {0}};
        fits = all[i].segments > 0;
    }

    if (!fits) {
        sst_prim_report(prim, "curveVertexCounts", &sst_rule_curve_topology,
                        "curveVertexCounts does not fit the %zu points and the kind of curve, so "
                        "the curves are left out",
                        points.count);
    }

    if (!fits || (curves->kind == NURBS && !read_bases(curves, all, counts.count))) {
        return NULL;
    }

    size_t varying = 0;
    for (size_t i = 0; i < counts.count; i++) {
        all[i].first_varying = varying;
        varying += all[i].segments + (curves->wrap != PERIODIC);
    }
    *elements = (sst_elements){{1, counts.count, varying, points.count, varying}};
    return all;
}

// The more curves a prim has, as with hair, the thinner each is, and the less detail can be seen.
static void choose_detail(curve_builder *curves, size_t size)
{
    static const struct {
        size_t largest_size;
        int sides;
        size_t most_parts;
    } levels[] = {{512, 32, 32}, {4096, 16, 8}, {32768, 8, 4}, {131072, 4, 4}, {SIZE_MAX, 4, 2}};
    size_t level = 0;
    while (size > levels[level].largest_size) {
        level++;
    }
    curves->sides = levels[level].sides;
    curves->most_parts = levels[level].most_parts;
}

void sst_build_curves(sst_builder *builder)
{
    curve_builder *curves = SST_NEW(&builder->scratch, curve_builder, 1);
    curves->builder = builder;
    sst_elements elements;
    const curve_layout *all = read_curves(curves, &elements);
    if (!all) {
        return;
    }

    builder->primvars =
        sst_primvars_read(builder->prim, builder->time, elements, &builder->scratch);
    if (!sst_primvars_take(&builder->primvars, "widths", 1, &curves->widths)) {
        sst_prim_report(builder->prim, NULL, &sst_rule_no_widths,
                        "the curves have no widths, and are not drawn");
        return;
    }

    choose_detail(curves, elements.of[SST_VARYING]);
    if (sst_primvars_take(&builder->primvars, "normals", 3, &curves->normals)) {
        curves->sides = 1;
    }

    builder->face_count = elements.of[SST_UNIFORM];
    for (curves->site.face = 0; curves->site.face < builder->face_count; curves->site.face++) {
        curves->curve = &all[curves->site.face];
        add_curve(curves);
    }
    free(curves->samples.items);
}
