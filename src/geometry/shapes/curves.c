// BasisCurves, NurbsCurves and HermiteCurves: tubes with flat ends, or ribbons if they have
// normals.
#include "geometry/rules.h"
#include "geometry/shapes/nurbs.h"
#include "usd/stage/schemas/schema.h"

#define TOLERANCE 5e-4 // As a part of the diagonal of each curve's bounds.

enum { BEZIER, BSPLINE, CATMULL_ROM, LINEAR, HERMITE, NURBS };
enum { OPEN, PERIODIC, PINNED };

// By kind, the coefficients of 1, t, t^2 and t^3 in the weight of each of four control points.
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
} curve;

typedef struct {
    size_t segment;
    double t; // From 0 to 1 along it.
    sst_vec3 point;
} sample;

typedef struct {
    sst_builder *builder;
    int kind, wrap, sides;
    size_t most_parts;
    const sst_vec3 *points, *tangents;
    const double *weights;
    sst_primvar widths, normals;
    const curve *curve; // In hand, like the rest.
    size_t segment;
    SST_VECTOR(sample) samples;
    sst_site site;
} curves;

// 0 where the count does not fit.
static size_t count_segments(const curves *self, size_t count)
{
    bool periodic = self->wrap == PERIODIC;
    if (self->kind == BEZIER) {
        return count >= 3 && count % 3 == !periodic ? count / 3 : 0;
    }
    if (periodic) {
        return count >= 3 ? count : 0;
    }
    size_t spare = self->kind >= LINEAR || self->wrap == PINNED ? 1 : 3;
    return count > spare ? count - spare : 0;
}

// A pinned curve has one more point beyond each end: twice the end, less its neighbour.
static void add_cubic_weights(curves *self, double t)
{
    const curve *it = self->curve;
    sst_stencil *stencil = &self->site.vertex;
    size_t pinned = self->wrap == PINNED && self->kind != BEZIER;
    for (size_t k = 0; k < 4; k++) {
        const double *c = cubics[self->kind][k];
        double weight = c[0] + t * (c[1] + t * (c[2] + t * c[3]));
        size_t at = self->segment * (self->kind == BEZIER ? 3 : 1) + k;
        if (pinned && (at == 0 || at > it->count)) {
            sst_stencil_add(stencil, it->first + (at ? it->count - 1 : 0), 2 * weight);
            sst_stencil_add(stencil, it->first + (at ? it->count - 2 : 1), -weight);
        } else {
            sst_stencil_add(stencil, it->first + (at - pinned) % it->count, weight);
        }
    }
}

// Also leaves the stencils in the site.
static sst_vec3 point_at(void *user, double t)
{
    curves *self = user;
    const curve *it = self->curve;
    sst_site *site = &self->site;
    size_t next = self->wrap == PERIODIC ? (self->segment + 1) % it->segments : self->segment + 1;
    site->vertex.count = site->varying.count = 0;
    sst_stencil_add(&site->varying, it->first_varying + self->segment, 1 - t);
    sst_stencil_add(&site->varying, it->first_varying + next, t);
    sst_vec3 bow = {0};
    if (self->kind == NURBS) {
        size_t span = self->segment + it->basis.order - 1;
        double from;
        double to;
        sst_basis_span(&it->basis, span, &from, &to);
        sst_basis_stencil(&it->basis, span, from + t * (to - from), it->first, self->weights,
                          &site->vertex);
    } else if (self->kind >= LINEAR) {
        double share = self->kind == HERMITE ? t * t * (3 - 2 * t) : t;
        sst_stencil_add(&site->vertex, it->first + self->segment, 1 - share);
        sst_stencil_add(&site->vertex, it->first + next, share);
        if (self->kind == HERMITE) {
            const sst_vec3 *ends = self->tangents + it->first + self->segment;
            bow = sst_scale(sst_add_scaled(sst_scale(ends[0], 1 - t), ends[1], -t), t * (1 - t));
        }
    } else {
        add_cubic_weights(self, t);
    }
    return sst_add(bow, sst_stencil_point(&site->vertex, self->points));
}

// Points that repeat the one before are left out, so that each step has a direction.
static void take_samples(curves *self)
{
    const curve *it = self->curve;
    sst_bounds bounds =
        sst_mesh_bounds(&(sst_mesh){.points = self->points + it->first, .point_count = it->count});
    double size = sst_distance(bounds.low, bounds.high);
    self->samples.count = 0;
    for (self->segment = 0; self->segment < it->segments; self->segment++) {
        double from;
        double to;
        if (self->kind == NURBS &&
            !sst_basis_span(&it->basis, self->segment + it->basis.order - 1, &from, &to)) {
            continue;
        }

        size_t parts = sst_curve_parts(point_at, self, 0, 1, TOLERANCE * size, self->most_parts);
        if (self->kind != LINEAR && self->widths.interpolation == SST_VERTEX) {
            parts = SST_MAX(parts, SST_MIN(4, self->most_parts)); // The width may curve too.
        }
        for (size_t i = 0; i <= parts; i++) {
            sample next = {self->segment, (double)i / (double)parts, {0, 0, 0}};
            next.point = point_at(self, next.t);
            size_t count = self->samples.count;
            if (!count ||
                sst_distance(self->samples.items[count - 1].point, next.point) > 1e-9 * size) {
                SST_PUSH(&self->samples, next);
            }
        }
    }
}

// A cut across the curve. At a bend it is a mitre: longer by `stretch` along `inward`.
typedef struct {
    sst_vec3 tangent, across, inward;
    double stretch;
} section;

static section *find_sections(curves *self, bool closed)
{
    const sample *samples = self->samples.items;
    size_t last = self->samples.count - 1;
    section *all = sst_allocate(last + 1, sizeof *all);
    for (size_t i = 0; i <= last; i++) {
        size_t before = i ? i - 1 : closed ? last - 1 : 0;
        size_t after = i < last ? i : closed ? 0 : last - 1;
        sst_vec3 in = sst_unit(sst_sub(samples[before + 1].point, samples[before].point));
        sst_vec3 out = sst_unit(sst_sub(samples[after + 1].point, samples[after].point));
        sst_vec3 tangent = sst_dot(in, out) > -0.999 ? sst_unit(sst_add(in, out)) : in;

        // The first direction across is upward, so that a level tube's bounds are exact.
        sst_vec3 across = i ? all[i - 1].across : sst_axis(fabs(tangent.z) < 0.9 ? 2 : 0);
        across = sst_add_scaled(across, in, -sst_dot(across, in));
        across = sst_add_scaled(across, sst_add(in, tangent),
                                -sst_dot(across, tangent) / (1 + sst_dot(in, tangent)));
        all[i] = (section){
            tangent, sst_length(across) > 1e-6 ? sst_unit(across) : sst_perpendicular(tangent),
            sst_unit(sst_sub(out, in)), 1 / sst_most(0.5, sst_dot(in, tangent)) - 1};
    }

    // What the frame has turned by on its way round is spread along a closed curve.
    double turned = atan2(sst_dot(sst_cross(all[last].across, all->across), all->tangent),
                          sst_dot(all[last].across, all->across));
    for (size_t i = 1; closed && i <= last; i++) {
        sst_vec3 turn = sst_scale(all[i].tangent, turned * (double)i / (double)last);
        all[i].across = sst_rotate(sst_quat_from_turn(turn), all[i].across);
    }
    return all;
}

// `facing` is 0 for a ring of the side, and otherwise which way along the curve a cap looks.
static uint32_t add_ring(curves *self, size_t index, const section *cut, int facing)
{
    const sample *at = &self->samples.items[index];
    self->segment = at->segment;
    point_at(self, at->t);
    double value[4];
    sst_site_value(&self->site, &self->widths, value);
    double radius = sst_most(0, value[0] / 2);
    double along = ((double)at->segment + at->t) / (double)self->curve->segments;
    uint32_t first = (uint32_t)self->builder->points.count;
    sst_vec3 third = sst_cross(cut->tangent, cut->across);
    for (int side = 0; side <= self->sides; side++) {
        double angle = 2 * M_PI * (side % self->sides) / self->sides * (facing < 0 ? -1 : 1);
        sst_vec3 out = sst_add_scaled(sst_scale(cut->across, cos(angle)), third, sin(angle));
        sst_vec3 normal = facing ? sst_scale(cut->tangent, facing) : out;
        if (self->normals.values) {
            sst_site_value(&self->site, &self->normals, value);
            normal = (sst_vec3){value[0], value[1], value[2]};
            out = sst_scale(sst_unit(sst_cross(cut->tangent, normal)), 2 * side - 1);
        }

        out = sst_add_scaled(out, cut->inward, cut->stretch * sst_dot(out, cut->inward));
        uint32_t last = sst_builder_vertex(self->builder, sst_add_scaled(at->point, out, radius),
                                           normal, (double)side / self->sides, along, &self->site);
        if (facing && side >= 2) {
            sst_builder_triangle(self->builder, self->site.face, first, last - 1, last);
        }
    }
    return first;
}

static void add_curve(curves *self)
{
    take_samples(self);
    if (self->samples.count < 2) {
        return;
    }

    size_t last = self->samples.count - 1;
    const sample *samples = self->samples.items;
    bool closed = last > 2 && sst_distance(samples->point, samples[last].point) <
                                  1e-6 * sst_distance(samples->point, samples[1].point);
    section *sections = find_sections(self, closed);
    for (uint32_t i = 0, low = 0; i <= last; i++) {
        uint32_t high = add_ring(self, i, &sections[i], 0);
        if (i) {
            sst_builder_strip(self->builder, self->site.face, low, high, (size_t)self->sides);
        }
        low = high;
    }

    if (!closed && !self->normals.values) {
        add_ring(self, 0, &sections[0], -1);
        add_ring(self, last, &sections[last], 1);
    }
    free(sections);
}

static bool read_bases(curves *self, curve *all, size_t count)
{
    sst_builder *builder = self->builder;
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
    return !fault && sst_weights_read(builder, vertices, &self->weights);
}

static bool read_kind(curves *self, size_t point_count)
{
    static const char *const types[] = {"cubic", "linear", NULL};
    static const char *const bases[] = {"bezier", "bspline", "catmullRom", NULL};
    static const char *const wraps[] = {"nonperiodic", "periodic", "pinned", NULL};
    const sst_prim *prim = self->builder->prim;
    double time = self->builder->time;
    if (sst_prim_is(prim, "BasisCurves")) {
        self->wrap = sst_prim_choice(prim, "wrap", time, wraps);
        self->kind = sst_prim_choice(prim, "type", time, types)
                         ? LINEAR
                         : sst_prim_choice(prim, "basis", time, bases);
        return true;
    }

    self->kind = sst_prim_is(prim, "HermiteCurves") ? HERMITE : NURBS;
    sst_numbers tangents = sst_prim_numbers(prim, "tangents", time, 3, &self->builder->scratch);
    self->tangents = (const sst_vec3 *)tangents.items;
    if (self->kind == HERMITE &&
        (tangents.count != point_count || !sst_numbers_sound(tangents.items, 3 * point_count))) {
        sst_prim_report(prim, "tangents", &sst_rule_curve_topology,
                        "not every point has a finite tangent, so the curves are left out");
        return false;
    }
    return true;
}

// NULL after a report.
static curve *read_curves(curves *self, sst_elements *elements)
{
    sst_builder *builder = self->builder;
    const sst_prim *prim = builder->prim;
    sst_arena *arena = &builder->scratch;
    sst_numbers points = sst_points_read(prim, builder->time, &sst_rule_curve_topology, arena);
    sst_counts counts = sst_prim_counts(prim, "curveVertexCounts", builder->time, arena);
    if (!points.count || !read_kind(self, points.count)) {
        return NULL;
    }

    self->points = (const sst_vec3 *)points.items;
    curve *all = SST_NEW(arena, curve, counts.count);
    bool fits = sst_counts_sum(counts) == points.count;
    for (size_t i = 0, first = 0; fits && i < counts.count; first += counts.items[i++]) {
        all[i] = (curve){first, counts.items[i], count_segments(self, counts.items[i]), 0, {0}};
        fits = all[i].segments > 0;
    }

    if (!fits) {
        sst_prim_report(prim, "curveVertexCounts", &sst_rule_curve_topology,
                        "curveVertexCounts does not fit the %zu points and the kind of curve, so "
                        "the curves are left out",
                        points.count);
    }

    if (!fits || (self->kind == NURBS && !read_bases(self, all, counts.count))) {
        return NULL;
    }
    size_t varying = 0;
    for (size_t i = 0; i < counts.count; i++) {
        all[i].first_varying = varying;
        varying += all[i].segments + (self->wrap != PERIODIC);
    }
    *elements = (sst_elements){{1, counts.count, varying, points.count, varying}};
    return all;
}

void sst_build_curves(sst_builder *builder)
{
    curves *self = SST_NEW(&builder->scratch, curves, 1);
    self->builder = builder;
    sst_elements elements;
    const curve *all = read_curves(self, &elements);
    if (!all) {
        return;
    }

    builder->primvars =
        sst_primvars_read(builder->prim, builder->time, elements, &builder->scratch);
    if (!sst_primvars_take(&builder->primvars, "widths", 1, &self->widths)) {
        sst_prim_report(builder->prim, NULL, &sst_rule_no_widths,
                        "the curves have no widths, and are not drawn");
        return;
    }

    // Many curves, such as hair, are each too thin to show their sides.
    size_t size = elements.of[SST_VARYING];
    self->sides = size <= 512 ? 32 : size <= 4096 ? 16 : size <= 32768 ? 8 : 4;
    self->most_parts = size <= 512 ? 32 : size <= 4096 ? 8 : size <= 131072 ? 4 : 2;
    if (sst_primvars_take(&builder->primvars, "normals", 3, &self->normals)) {
        self->sides = 1;
    }

    builder->face_count = elements.of[SST_UNIFORM];
    for (self->site.face = 0; self->site.face < builder->face_count; self->site.face++) {
        self->curve = &all[self->site.face];
        add_curve(self);
    }
    free(self->samples.items);
}
