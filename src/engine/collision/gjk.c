// The algorithm of Gilbert, Johnson and Keerthi. The distance between A and B is that from the
// origin to their Minkowski difference B - A. A simplex of its support points closes in on the
// nearest point v, until no support point lies nearer along v.
#include "engine/collision/separation.h"

enum { MOST_ITERATIONS = 64 };

// Of the distance. An error of e in it turns the normal by up to √(2 e).
#define TOLERANCE 1e-9

typedef struct {
    sst_vec3 w; // b - a, with the lift.
    sst_vec3 a;
    uint32_t vertices[2];
} simplex_point;

// The nearest point of a simplex of up to three points, and its barycentric weights.
typedef struct {
    int count;
    int indices[3];
    double weights[3];
    sst_vec3 v;
    double square; // v · v
} nearest_on_simplex;

static nearest_on_simplex on_point(const simplex_point *points, int i)
{
    return (nearest_on_simplex){1, {i}, {1}, points[i].w, sst_dot(points[i].w, points[i].w)};
}

static nearest_on_simplex on_segment(const simplex_point *points, int i, int j)
{
    sst_vec3 edge = sst_sub(points[j].w, points[i].w);
    double along = -sst_dot(points[i].w, edge);
    double square = sst_dot(edge, edge);
    if (along <= 0) {
        return on_point(points, i);
    }
    if (along >= square) {
        return on_point(points, j);
    }

    double t = along / square;
    sst_vec3 v = sst_add_scaled(points[i].w, edge, t);
    return (nearest_on_simplex){2, {i, j}, {1 - t, t}, v, sst_dot(v, v)};
}

// Point k is the newest. The edge that lacks it was tried before, so it is not the nearest.
static nearest_on_simplex on_triangle(const simplex_point *points, int i, int j, int k)
{
    sst_vec3 a = points[i].w;
    sst_vec3 ab = sst_sub(points[j].w, a);
    sst_vec3 ac = sst_sub(points[k].w, a);
    sst_vec3 normal = sst_cross(ab, ac);
    double square = sst_dot(normal, normal);

    // The weights of the origin's projection are ratios of areas.
    double on_b = sst_dot(normal, sst_cross(ac, a));
    double on_c = sst_dot(normal, sst_cross(a, ab));
    if (on_b > 0 && on_c > 0 && on_b + on_c < square) {
        double inverse = 1 / square;
        sst_vec3 v = sst_scale(normal, sst_dot(normal, a) * inverse);
        return (nearest_on_simplex){3,
                                    {i, j, k},
                                    {1 - (on_b + on_c) * inverse, on_b * inverse, on_c * inverse},
                                    v,
                                    sst_dot(v, v)};
    }

    nearest_on_simplex first = on_segment(points, i, k);
    nearest_on_simplex second = on_segment(points, j, k);
    return first.square <= second.square ? first : second;
}

// The origin is never inside, since the cores are apart.
static nearest_on_simplex on_simplex(const simplex_point *points, int count)
{
    if (count == 2) {
        return on_segment(points, 0, 1);
    }
    if (count == 3) {
        return on_triangle(points, 0, 1, 2);
    }

    nearest_on_simplex best = on_triangle(points, 0, 1, 3);
    for (int i = 0; i < 2; i++) {
        nearest_on_simplex other = on_triangle(points, i, 2, 3);
        if (other.square < best.square) {
            best = other;
        }
    }
    return best;
}

static simplex_point support(sst_convex pair[2], sst_vec3 v, sst_vec3 lift)
{
    sst_vec3 a = sst_convex_support(&pair[0], v);
    sst_vec3 b = sst_convex_support(&pair[1], sst_scale(v, -1));
    return (simplex_point){sst_add(sst_sub(b, a), lift), a, {pair[0].vertex, pair[1].vertex}};
}

sst_nearest_points sst_gjk(sst_convex pair[2], sst_vec3 guess, sst_vec3 lift)
{
    simplex_point points[4];
    points[0] = support(pair, guess, lift);
    nearest_on_simplex nearest = on_point(points, 0);

    for (int i = 0; i < MOST_ITERATIONS; i++) {
        simplex_point *added = &points[nearest.count];
        *added = support(pair, nearest.v, lift);
        if (nearest.square - sst_dot(nearest.v, added->w) <= TOLERANCE * nearest.square) {
            break;
        }

        nearest_on_simplex next = on_simplex(points, nearest.count + 1);
        if (!(next.square < nearest.square && next.square > 0)) {
            break; // Rounding has the last word.
        }

        // Keep only the points that the nearest one needs. Their indices ascend.
        nearest = next;
        for (int k = 0; k < nearest.count; k++) {
            points[k] = points[nearest.indices[k]];
        }
    }

    sst_nearest_points result = {.normal = nearest.square > 0 ? sst_unit(nearest.v) : guess,
                                 .on_face = nearest.count == 3};
    int heaviest = 0;
    for (int k = 0; k < nearest.count; k++) {
        result.witnesses[0] = sst_add_scaled(result.witnesses[0], points[k].a, nearest.weights[k]);
        if (nearest.weights[k] > nearest.weights[heaviest]) {
            heaviest = k;
        }
    }
    result.witnesses[1] = sst_add(result.witnesses[0], sst_sub(nearest.v, lift));
    pair[0].vertex = points[heaviest].vertices[0];
    pair[1].vertex = points[heaviest].vertices[1];
    return result;
}
