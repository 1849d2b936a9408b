// NURBS that are well formed, and still not what their author meant.
#include "tools/check/checker.h"

static sst_vec3 point_at(sst_check_numbers points, size_t index)
{
    const double *it = points.items + 3 * index;
    return (sst_vec3){it[0], it[1], it[2]};
}

// The control polygon of a circle: quadratic spans whose two legs are equal, with a sharp corner
// between them, and which join without a kink.
static bool outlines_arcs(sst_check_numbers points, size_t first, size_t stride, size_t count)
{
    sst_vec3 leaving = {0};
    for (size_t i = 0; i + 2 < count; i += 2) {
        sst_vec3 corner = point_at(points, first + (i + 1) * stride);
        sst_vec3 in = sst_sub(corner, point_at(points, first + i * stride));
        sst_vec3 out = sst_sub(point_at(points, first + (i + 2) * stride), corner);
        double leg = sst_length(in);
        if (!(leg > 0) || fabs(sst_length(out) / leg - 1) > 1e-3 ||
            sst_dot(in, out) > 0.75 * leg * leg || (i && sst_distance(in, leaving) > 1e-3 * leg)) {
            return false;
        }
        leaving = out;
    }
    return count >= 5 && count % 2;
}

static bool has_double_knots(sst_check_numbers knots, size_t count)
{
    bool doubled = knots.count == count + 3;
    for (size_t i = 3; doubled && i < count; i += 2) {
        doubled = knots.items[i] == knots.items[i + 1];
    }
    return doubled;
}

static size_t whole(sst_checker *checker, const sst_prim *prim, const char *name)
{
    return (size_t)sst_clamp(sst_check_real(checker, prim, name, 0), 0, INT32_MAX);
}

static bool patch_has_arcs(sst_checker *checker, const sst_prim *prim, sst_check_numbers points)
{
    const size_t counts[] = {whole(checker, prim, "uVertexCount"),
                             whole(checker, prim, "vVertexCount")};
    for (size_t way = 0; way < 2 && 3 * counts[0] * counts[1] == points.count; way++) {
        if (whole(checker, prim, way ? "vOrder" : "uOrder") != 3 ||
            !has_double_knots(sst_check_reals(checker, prim, way ? "vKnots" : "uKnots"),
                              counts[way])) {
            continue;
        }

        for (size_t row = 0; row < counts[1 - way]; row++) {
            if (outlines_arcs(points, way ? row : row * counts[0], way ? counts[0] : 1,
                              counts[way])) {
                return true;
            }
        }
    }
    return false;
}

static void unweighted_circle(sst_checker *checker, const sst_prim *prim)
{
    bool patch = sst_prim_is(prim, "NurbsPatch");
    if (!(patch || sst_prim_is(prim, "NurbsCurves")) ||
        sst_check_count(checker, prim, "pointWeights")) {
        return;
    }

    sst_check_numbers points = sst_check_reals(checker, prim, "points");
    sst_ints orders = sst_check_ints(checker, prim, "order");
    size_t count = points.count / 3;
    if (patch ? patch_has_arcs(checker, prim, points)
              : orders.count == 1 && orders.items[0] == 3 &&
                    has_double_knots(sst_check_reals(checker, prim, "knots"), count) &&
                    outlines_arcs(points, 0, 1, count)) {
        sst_fault(checker, prim, "points",
                  "the points outline a circle, and with no pointWeights it bulges at the corners");
    }
}

static void ranges(sst_checker *checker, const sst_prim *prim)
{
    for (const char *way = "uv"; *way; way++) {
        const char *name = SST_SAY(checker, "%cRange", *way);
        sst_check_numbers range = sst_check_reals(checker, prim, name);
        sst_check_numbers knots = sst_check_reals(checker, prim, SST_SAY(checker, "%cKnots", *way));
        size_t order = whole(checker, prim, SST_SAY(checker, "%cOrder", *way));
        if (range.count != 2 || !order || knots.count < 2 * order) {
            continue;
        }

        double low = knots.items[order - 1];
        double high = knots.items[knots.count - order];
        double slack = 1e-6 * (high - low);
        if (range.items[0] < low - slack || range.items[1] > high + slack ||
            range.items[0] >= range.items[1]) {
            sst_fault(checker, prim, name, "%s is (%g, %g), and the knots span %g to %g", name,
                      range.items[0], range.items[1], low, high);
        }
    }
}

static const sst_check_rule rules[] = {
    {{"usd/nurbs-circle-weights", SST_WARNING,
      "Author pointWeights: 1 on the circle, and cos 45 degrees (0.70710678) at right-angled "
      "corners."},
     "The control points of a circle, with no weights.",
     .judge = unweighted_circle,
     .schema = "PointBased",
     .costly = true},
    {{"usd/nurbs-range", SST_WARNING, "Give a range within the knots, or remove it."},
     "A uRange or vRange that the knots do not cover.",
     .judge = ranges,
     .schema = "NurbsPatch"}};

const sst_rule_table sst_nurbs_rules = SST_RULE_TABLE("NURBS", 0, rules);
