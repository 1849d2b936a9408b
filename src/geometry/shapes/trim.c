// Trim curves. A point is kept if an even number of loops surround it; the border of the domain
// stands for the outermost loop.
//
// Each triangle is split along the edges that cross it until none does, and each piece is then
// kept or dropped whole. That needs no order among the loops, and they may touch or cross.
#include "geometry/rules.h"
#include "geometry/shapes/nurbs.h"

#define TOLERANCE 3e-4  // As a share of each curve's own size.
#define WIDEST_GAP 1e-2 // Between the ends of curves, as a share of their loop's size.
#define ON_BORDER 1e-5  // A point this near to the border of the unit square lies on it.
#define ON_LINE 1e-12   // A point this near to a line lies on it.

// A piece with more than FEW_EDGES is first halved, since each split along a round loop removes
// only one edge.
enum { MOST_PARTS = 64, FEW_EDGES = 8, MOST_HALVINGS = 40, MOST_SPLITS = 200 };

typedef struct {
    sst_basis basis;
    size_t span;
    const sst_vec3 *points; // (u w, v w, w)
    const sst_basis *domain;
    sst_stencil stencil;
} trim_curve;

// A point (u, v) of the curve, in the unit square of the patch's domain.
static sst_vec3 curve_point(void *user, double t)
{
    trim_curve *curve = user;
    sst_basis_stencil(&curve->basis, curve->span, t, 0, NULL, &curve->stencil);
    sst_vec3 at = sst_stencil_point(&curve->stencil, curve->points);
    const sst_basis *domain = curve->domain;
    return (sst_vec3){(at.x / at.z - domain[0].low) / (domain[0].high - domain[0].low),
                      (at.y / at.z - domain[1].low) / (domain[1].high - domain[1].low), 0};
}

typedef struct {
    SST_VECTOR(sst_vec3) points;
    sst_bounds bounds;
    double gap; // The widest gap between one curve's end and the next one's start.
} trim_loop;

static void add_curve(trim_loop *loop, trim_curve *curve)
{
    bool starting = true;
    for (curve->span = curve->basis.order - 1; curve->span < curve->basis.count; curve->span++) {
        double from;
        double to;
        if (!sst_basis_span(&curve->basis, curve->span, &from, &to)) {
            continue;
        }

        sst_vec3 start = curve_point(curve, from);
        sst_vec3 middle = curve_point(curve, (from + to) / 2);
        double size = sst_distance(start, middle) + sst_distance(middle, curve_point(curve, to));
        size_t parts = sst_curve_parts(curve_point, curve, from, to, TOLERANCE * size, MOST_PARTS);
        if (starting && loop->points.count) {
            sst_vec3 last = loop->points.items[loop->points.count - 1];
            loop->gap = sst_most(loop->gap, sst_distance(last, start));
        }

        for (size_t i = !starting; i <= parts; i++) {
            sst_vec3 point = curve_point(curve, from + (to - from) * (double)i / (double)parts);
            SST_PUSH(&loop->points, point);
            loop->bounds = sst_bounds_with(loop->bounds, point);
        }
        starting = false;
    }
}

// Whether an edge passes through the inside of the unit square, and not only along its border.
static bool enters_domain(sst_trim_edge edge)
{
    double first = 0;
    double last = 1;
    for (int axis = 0; axis < 2; axis++) {
        double start = sst_component(edge.from, axis);
        double run = sst_component(edge.to, axis) - start;
        double a = (ON_BORDER - start) / run;
        double b = (1 - ON_BORDER - start) / run;
        first = sst_most(first, sst_least(a, b));
        last = sst_least(last, sst_most(a, b));
    }
    return first <= last;
}

// Returns what is wrong with the loop, or NULL.
static const char *add_loop(sst_trim *trim, const trim_loop *loop)
{
    const sst_vec3 *points = loop->points.items;
    size_t count = loop->points.count;
    if (!count || !sst_numbers_in_range(&points->x, 3 * count)) {
        return "a loop has no finite curve";
    }

    double size = sst_distance(loop->bounds.low, loop->bounds.high);
    if (sst_most(loop->gap, sst_distance(points[0], points[count - 1])) > WIDEST_GAP * size) {
        return "a loop is not closed";
    }

    size_t before = trim->edges.count;
    bool enters = false;
    for (size_t i = 0; i < count; i++) {
        sst_trim_edge edge = {points[i], points[(i + 1) % count]};
        if (sst_distance(edge.from, edge.to) > 0) {
            enters |= enters_domain(edge);
            SST_PUSH(&trim->edges, edge);
        }
    }

    if (enters) {
        return NULL;
    }

    // A loop along the border, or around it, trims nothing.
    trim->edges.count = before;
    sst_bounds inside = {{ON_BORDER, ON_BORDER, 0}, {1 - ON_BORDER, 1 - ON_BORDER, 0}};
    return sst_bounds_hold(&loop->bounds, &inside)
               ? NULL
               : "a loop lies outside the range of the patch's knots";
}

static const char *read_loops(sst_trim *trim, const sst_prim *prim, double time,
                              const sst_basis bases[2], sst_arena *arena)
{
    sst_counts loops = sst_prim_counts(prim, "trimCurve:counts", time, arena);
    sst_counts orders = sst_prim_counts(prim, "trimCurve:orders", time, arena);
    sst_counts counts = sst_prim_counts(prim, "trimCurve:vertexCounts", time, arena);
    sst_numbers knots = sst_prim_numbers(prim, "trimCurve:knots", time, 1, arena);
    sst_numbers ranges = sst_prim_numbers(prim, "trimCurve:ranges", time, 2, arena);
    sst_numbers points = sst_prim_numbers(prim, "trimCurve:points", time, 3, arena);

    if (sst_counts_sum(loops) != orders.count || counts.count != orders.count ||
        (ranges.count && ranges.count != orders.count)) {
        return "trimCurve:counts does not add up to the number of orders, vertexCounts and ranges";
    }
    if (sst_counts_sum(counts) != points.count) {
        return "trimCurve:vertexCounts does not add up to the number of points";
    }
    if (points.count + sst_counts_sum(orders) != knots.count) {
        return "there are not as many trimCurve:knots as vertices plus orders";
    }

    for (size_t i = 0; i < points.count; i++) {
        if (!(points.items[3 * i + 2] > 0)) {
            return "a point's weight, its third number, is not above zero";
        }
    }

    const char *fault = NULL;
    trim_curve curve = {
        .basis.knots = knots.items, .points = (const sst_vec3 *)points.items, .domain = bases};
    for (size_t i = 0, at = 0; i < loops.count && !fault; i++) {
        trim_loop loop = {.bounds = SST_NO_BOUNDS};
        for (size_t end = at + loops.items[i]; at < end && !fault; at++) {
            curve.basis.order = orders.items[at];
            curve.basis.count = counts.items[at];
            size_t knot_count = curve.basis.order + curve.basis.count;
            fault = sst_basis_prepare(&curve.basis, knot_count,
                                      ranges.count ? ranges.items + 2 * at : NULL, arena);
            if (!fault) {
                add_curve(&loop, &curve);
                curve.basis.knots += knot_count;
                curve.points += curve.basis.count;
            }
        }
        if (!fault) {
            fault = add_loop(trim, &loop);
        }
        free(loop.points.items);
    }
    return fault;
}

sst_trim sst_trim_read(const sst_prim *prim, double time, const sst_basis bases[2])
{
    sst_trim trim = {0};
    sst_arena arena = {0};
    const char *fault = read_loops(&trim, prim, time, bases, &arena);
    if (fault) {
        sst_prim_report(prim, "trimCurve:points", &sst_rule_trim,
                        "%s, so the patch is drawn untrimmed", fault);
        trim.edges.count = 0;
    }

    sst_bounds *boxes = SST_NEW(&arena, sst_bounds, trim.edges.count);
    for (size_t i = 0; i < trim.edges.count; i++) {
        sst_trim_edge edge = trim.edges.items[i];
        boxes[i] = sst_bounds_with((sst_bounds){edge.from, edge.from}, edge.to);
    }
    sst_box_tree_build(&trim.tree, boxes, trim.edges.count);
    sst_arena_free(&arena);
    return trim;
}

void sst_trim_free(sst_trim *trim)
{
    free(trim->edges.items);
    free(trim->tree.items);
    free(trim->found.items);
}

// The even-odd rule: each edge that a ray along +x crosses flips the answer.
static bool is_kept(sst_trim *trim, sst_vec3 point)
{
    sst_box_tree_find(&trim->tree, (sst_bounds){point, {INFINITY, point.y, 0}}, &trim->found);
    bool kept = true;
    for (size_t i = 0; i < trim->found.count; i++) {
        sst_trim_edge edge = trim->edges.items[trim->found.items[i]];
        sst_vec3 run = sst_sub(edge.to, edge.from);
        kept ^= (edge.from.y > point.y) != (edge.to.y > point.y) &&
                edge.from.x + (point.y - edge.from.y) / run.y * run.x > point.x;
    }
    return kept;
}

// The points to the left of a line through `point`.
typedef struct {
    sst_vec3 point, along;
} half_plane;

static double depth_in(half_plane plane, sst_vec3 point)
{
    double depth = sst_cross(plane.along, sst_sub(point, plane.point)).z;
    return fabs(depth) > ON_LINE ? depth : 0;
}

static sst_vec3 crossing(sst_vec3 a, double depth_a, sst_vec3 b, double depth_b)
{
    return sst_add_scaled(a, sst_sub(b, a), depth_a / (depth_a - depth_b));
}

// Keeps the parts of edges that lie inside the half plane and not on its line. Returns their count.
static size_t clip_edges(const sst_trim_edge *edges, size_t count, half_plane plane,
                         sst_trim_edge *kept)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        sst_trim_edge edge = edges[i];
        double a = depth_in(plane, edge.from);
        double b = depth_in(plane, edge.to);
        if (a > 0 || b > 0) {
            if (a < 0) {
                edge.from = crossing(edge.from, a, edge.to, b);
            } else if (b < 0) {
                edge.to = crossing(edge.from, a, edge.to, b);
            }
            kept[left++] = edge;
        }
    }
    return left;
}

// A convex polygon.
typedef struct {
    sst_vec3 *corners;
    sst_trim_edge *edges; // The trim edges that pass through it.
    size_t corner_count, edge_count;
    int depth;
} trim_piece;

static trim_piece clip_piece(const trim_piece *whole, half_plane plane)
{
    trim_piece part = {.corners = sst_allocate(2 * whole->corner_count, sizeof(sst_vec3)),
                       .edges = sst_allocate(whole->edge_count, sizeof(sst_trim_edge)),
                       .depth = whole->depth + 1};
    for (size_t i = 0; i < whole->corner_count; i++) {
        sst_vec3 from = whole->corners[i];
        sst_vec3 to = whole->corners[(i + 1) % whole->corner_count];
        double a = depth_in(plane, from);
        double b = depth_in(plane, to);
        if (a >= 0) {
            part.corners[part.corner_count++] = from;
        }
        if (a * b < 0) {
            part.corners[part.corner_count++] = crossing(from, a, to, b);
        }
    }
    part.edge_count = clip_edges(whole->edges, whole->edge_count, plane, part.edges);
    return part;
}

static half_plane choose_split(const trim_piece *whole)
{
    if (whole->edge_count <= FEW_EDGES || whole->depth >= MOST_HALVINGS) {
        sst_trim_edge edge = whole->edges[whole->edge_count / 2];
        return (half_plane){edge.from, sst_unit(sst_sub(edge.to, edge.from))};
    }

    sst_bounds bounds = SST_NO_BOUNDS;
    for (const sst_trim_edge *edge = whole->edges; edge < whole->edges + whole->edge_count;
         edge++) {
        bounds = sst_bounds_with(sst_bounds_with(bounds, edge->from), edge->to);
    }
    sst_vec3 half = sst_bounds_half(bounds);
    return (half_plane){sst_bounds_centre(bounds), sst_axis(half.x > half.y)};
}

// Loops that lie on each other could be halved for ever, so halving ends once it parts no edges.
static void cut_piece(sst_trim *trim, const trim_piece *whole, sst_polygon_visitor *visit,
                      void *user)
{
    if (!whole->edge_count || whole->depth >= MOST_SPLITS) {
        sst_vec3 sum = {0};
        for (size_t i = 0; i < whole->corner_count; i++) {
            sum = sst_add(sum, whole->corners[i]);
        }
        if (is_kept(trim, sst_scale(sum, 1 / (double)whole->corner_count))) {
            visit(user, whole->corners, whole->corner_count);
        }
        return;
    }

    half_plane plane = choose_split(whole);
    for (int side = 0; side < 2; side++) {
        trim_piece part = clip_piece(whole, plane);
        if (part.edge_count == whole->edge_count) {
            part.depth = SST_MAX(part.depth, MOST_HALVINGS);
        }
        if (part.corner_count >= 3) {
            cut_piece(trim, &part, visit, user);
        }
        free(part.corners);
        free(part.edges);
        plane.along = sst_scale(plane.along, -1);
    }
}

void sst_trim_cut(sst_trim *trim, const sst_vec3 triangle[3], sst_polygon_visitor *visit,
                  void *user)
{
    sst_vec3 corners[3] = {triangle[0], triangle[1], triangle[2]};
    sst_box_tree_find(&trim->tree, sst_points_bounds(corners, 3), &trim->found);
    trim_piece whole = {corners, sst_allocate(trim->found.count, sizeof(sst_trim_edge)), 3, 0, 0};
    for (size_t i = 0; i < trim->found.count; i++) {
        sst_trim_edge edge = trim->edges.items[trim->found.items[i]];
        if (sst_distance(edge.from, edge.to) > ON_LINE) {
            whole.edges[whole.edge_count++] = edge;
        }
    }

    for (int i = 0; i < 3; i++) {
        half_plane plane = {corners[i], sst_unit(sst_sub(corners[(i + 1) % 3], corners[i]))};
        whole.edge_count = clip_edges(whole.edges, whole.edge_count, plane, whole.edges);
    }
    cut_piece(trim, &whole, visit, user);
    free(whole.edges);
}
