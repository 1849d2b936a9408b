// NURBS that are well formed, and still not what their author meant.
#include "tools/check/checker.h"

enum { QUADRATIC = 3 }; // The order of a NURBS that can be an exact circle.

// The control polygon of a circle: quadratic spans whose two legs are equal, with a sharp corner
// between them, and which join without a kink.
static bool outlines_arcs(sst_check_numbers points, size_t first, size_t stride, size_t count)
{
    sst_vec3 leaving = {0};
    for (size_t i = 0; i + 2 < count; i += 2) {
        sst_vec3 corner = sst_check_vector_at(points, first + (i + 1) * stride);
        sst_vec3 in = sst_sub(corner, sst_check_vector_at(points, first + i * stride));
        sst_vec3 out = sst_sub(sst_check_vector_at(points, first + (i + 2) * stride), corner);
        double leg = sst_length(in);
        bool has_equal_legs = leg > 0 && !(fabs(sst_length(out) / leg - 1) > 1e-3);
        bool is_blunt = sst_dot(in, out) > 0.75 * leg * leg; // It turns by less than 41 degrees.
        bool has_kink = i && sst_distance(in, leaving) > 1e-3 * leg;
        if (!has_equal_legs || is_blunt || has_kink) {
            return false;
        }
        leaving = out;
    }
    return count >= 5 && count % 2;
}

// Whether the inner knots of a quadratic with `count` points come in equal pairs.
static bool has_double_knots(sst_check_numbers knots, size_t count)
{
    bool doubled = knots.count == count + QUADRATIC;
    for (size_t i = QUADRATIC; doubled && i < count; i += 2) {
        doubled = knots.items[i] == knots.items[i + 1];
    }
    return doubled;
}

static size_t whole_number(sst_checker *checker, const sst_prim *prim, const char *name)
{
    return (size_t)sst_clamp(sst_check_real(checker, prim, name, 0), 0, INT32_MAX);
}

static bool patch_has_arcs(sst_checker *checker, const sst_prim *prim, sst_check_numbers points)
{
    static const char *const orders[] = {"uOrder", "vOrder"};
    static const char *const knots[] = {"uKnots", "vKnots"};
    const size_t counts[] = {whole_number(checker, prim, "uVertexCount"),
                             whole_number(checker, prim, "vVertexCount")};
    if (3 * counts[0] * counts[1] != points.count) {
        return false;
    }

    // Point (u, v) has the index u + v * uVertexCount.
    const size_t strides[] = {1, counts[0]};
    for (size_t along = 0; along < 2; along++) {
        if (whole_number(checker, prim, orders[along]) != QUADRATIC ||
            !has_double_knots(sst_check_reals(checker, prim, knots[along]), counts[along])) {
            continue;
        }

        size_t across = 1 - along;
        for (size_t row = 0; row < counts[across]; row++) {
            if (outlines_arcs(points, row * strides[across], strides[along], counts[along])) {
                return true;
            }
        }
    }
    return false;
}

static bool curve_has_arcs(sst_checker *checker, const sst_prim *prim, sst_check_numbers points)
{
    sst_ints orders = sst_check_ints(checker, prim, "order");
    size_t count = points.count / 3;
    return orders.count == 1 && orders.items[0] == QUADRATIC &&
           has_double_knots(sst_check_reals(checker, prim, "knots"), count) &&
           outlines_arcs(points, 0, 1, count);
}

static void check_nurbs_circle_weights(sst_checker *checker, const sst_prim *prim)
{
    bool patch = sst_prim_is(prim, "NurbsPatch");
    if (!(patch || sst_prim_is(prim, "NurbsCurves")) ||
        sst_check_count(checker, prim, "pointWeights")) {
        return;
    }

    sst_check_numbers points = sst_check_reals(checker, prim, "points");
    bool has_arcs =
        patch ? patch_has_arcs(checker, prim, points) : curve_has_arcs(checker, prim, points);
    if (has_arcs) {
        sst_fault(checker, prim, "points",
                  "the points outline a circle, and with no pointWeights it bulges at the corners");
    }
}

static void check_nurbs_range(sst_checker *checker, const sst_prim *prim)
{
    for (const char *direction = "uv"; *direction; direction++) {
        const char *name = SST_SAY(checker, "%cRange", *direction);
        sst_check_numbers range = sst_check_reals(checker, prim, name);
        sst_check_numbers knots =
            sst_check_reals(checker, prim, SST_SAY(checker, "%cKnots", *direction));
        size_t order = whole_number(checker, prim, SST_SAY(checker, "%cOrder", *direction));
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
     .check = check_nurbs_circle_weights,
     .schema = "PointBased",
     .costly = true},
    {{"usd/nurbs-range", SST_WARNING, "Give a range within the knots, or remove it."},
     "A uRange or vRange that the knots do not cover.",
     .check = check_nurbs_range,
     .schema = "NurbsPatch"}};

const sst_rule_table sst_nurbs_rules = SST_RULE_TABLE("NURBS", 0, rules);
