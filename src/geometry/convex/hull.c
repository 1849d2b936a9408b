#include "geometry/convex/hull.h"

#include <libqhull_r/qhull_ra.h>
#include <limits.h>

// Of the offsets v = p - points[0], the longest once its parts along `a` and `b` are taken out:
// v - (v·a) a - (v·b) b. The two directions are square to each other, and each is unit or zero.
static sst_vec3 farthest_across(const sst_vec3 *points, size_t count, sst_vec3 a, sst_vec3 b)
{
    sst_vec3 best = {0};
    for (size_t i = 1; i < count; i++) {
        sst_vec3 v = sst_sub(points[i], points[0]);
        v = sst_add_scaled(sst_add_scaled(v, a, -sst_dot(v, a)), b, -sst_dot(v, b));
        if (sst_dot(v, v) > sst_dot(best, best)) {
            best = v;
        }
    }
    return best;
}

static sst_mesh collect_facets(qhT *qh, const sst_vec3 *points, size_t count, sst_arena *arena)
{
    sst_vec3 *kept = SST_NEW(arena, sst_vec3, (size_t)qh->num_vertices);
    uint32_t *corners = SST_NEW(arena, uint32_t, 3 * (size_t)qh->num_facets);
    uint32_t *places = sst_allocate(count, sizeof *places);
    sst_mesh mesh = {.points = kept, .corners = corners};
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next) {
        uint32_t *triangle = corners + 3 * mesh.triangle_count++;
        for (int k = 0; k < 3; k++) {
            const vertexT *vertex = SETelem_(facet->vertices, facet->toporient ? k : 2 - k);
            int id = qh_pointid(qh, vertex->point);
            if (!places[id]) {
                kept[mesh.point_count++] = points[id];
                places[id] = (uint32_t)mesh.point_count;
            }
            triangle[2 - k] = places[id] - 1;
        }
    }
    free(places);
    return mesh;
}

static sst_mesh run_qhull(const sst_vec3 *points, size_t count, sst_arena *arena)
{
    // Qt triangulates the facets, Pp keeps quiet about precision, and Q12 allows wide facets. If
    // that fails, QJ joggles the points.
    char options[2][24] = {"qhull Qt Pp Q12", "qhull QJ Pp"};
    sst_mesh mesh = {0};
    char *complaints = NULL;
    size_t size = 0;
    FILE *log = open_memstream(&complaints, &size);
    qhT *qh = sst_allocate(1, sizeof *qh);

    for (int i = 0; i < 2 && !mesh.triangle_count; i++) {
        qh_zero(qh, log);
        if (!qh_new_qhull(qh, 3, (int)count, (coordT *)points, False, options[i], NULL, log)) {
            mesh = collect_facets(qh, points, count, arena);
        }
        int unfreed[2];
        qh_freeqhull(qh, !qh_ALL);
        qh_memfreeshort(qh, unfreed, unfreed + 1);
    }

    if (log) {
        (void)fclose(log);
    }
    free(complaints);
    free(qh);
    return mesh;
}

sst_mesh sst_convex_hull(const sst_vec3 *points, size_t count, sst_arena *arena, bool *flat)
{
    // Measure the points along three square directions, longest first, to find a line or a plane.
    sst_vec3 none = {0};
    sst_vec3 length = farthest_across(points, count, none, none);
    sst_vec3 width = farthest_across(points, count, sst_unit(length), none);
    sst_vec3 depth = farthest_across(points, count, sst_unit(length), sst_unit(width));
    if (!(sst_length(width) > 1e-7 * sst_length(length)) || count > INT_MAX / 2) {
        return (sst_mesh){0};
    }

    bool is_flat = sst_length(depth) < 1e-6 * sst_length(length);
    if (flat) {
        *flat = is_flat;
    }
    if (!is_flat) {
        return run_qhull(points, count, arena);
    }

    // Lift the points to both sides of their plane, by half a thousandth of the width.
    sst_vec3 lift = sst_scale(sst_cross(sst_unit(length), width), 0.0005);
    sst_vec3 *plate = sst_allocate(2 * count, sizeof *plate);
    for (size_t i = 0; i < count; i++) {
        plate[2 * i] = sst_add(points[i], lift);
        plate[2 * i + 1] = sst_sub(points[i], lift);
    }
    sst_mesh mesh = run_qhull(plate, 2 * count, arena);
    free(plate);
    return mesh;
}

sst_planes sst_hull_planes(const sst_mesh *hull, sst_arena *arena)
{
    sst_plane *planes = SST_NEW(arena, sst_plane, hull->triangle_count);
    sst_bounds bounds = sst_mesh_bounds(hull);
    double size = sst_distance(bounds.low, bounds.high);
    size_t count = 0;
    for (size_t i = 0; i < hull->triangle_count; i++) {
        sst_vec3 normal = sst_triangle_normal(hull, i);
        if (sst_length(normal) > 1e-9 * size * size) { // A sliver's normal is mostly rounding.
            normal = sst_unit(normal);
            planes[count++] =
                (sst_plane){normal, sst_dot(normal, hull->points[hull->corners[3 * i]])};
        }
    }
    return (sst_planes){planes, count};
}

bool sst_planes_hold(sst_planes planes, sst_vec3 point)
{
    for (size_t i = 0; i < planes.count; i++) {
        if (sst_dot(planes.items[i].normal, point) > planes.items[i].level) {
            return false;
        }
    }
    return planes.count > 0;
}

typedef SST_VECTOR(sst_vec3) hull_points;

// Chooses the farthest point towards each face, edge and corner of a cube.
static void choose_extremes(const sst_vec3 *points, size_t count, hull_points *chosen)
{
    for (int i = 0; i < 27; i++) {
        const int steps[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        sst_vec3 direction = {steps[0], steps[1], steps[2]};
        size_t best = 0;
        for (size_t k = 1; k < count; k++) {
            if (sst_dot(points[k], direction) > sst_dot(points[best], direction)) {
                best = k;
            }
        }
        SST_PUSH(chosen, points[best]);
    }
}

// A point's height over a plane is normal·point - level. This chooses the highest point over each
// plane, and keeps in `outside` only the points that are higher than `error` over some plane.
static void choose_outliers(sst_planes planes, double error, hull_points *outside,
                            hull_points *chosen)
{
    double *heights = sst_allocate(planes.count, sizeof *heights);
    sst_vec3 *farthest = sst_allocate(planes.count, sizeof *farthest);
    size_t kept = 0;
    for (size_t i = 0; i < outside->count; i++) {
        sst_vec3 point = outside->items[i];
        double most = error;
        size_t plane = 0;
        for (size_t k = 0; k < planes.count; k++) {
            double height = sst_dot(planes.items[k].normal, point) - planes.items[k].level;
            if (height > most) {
                most = height;
                plane = k;
            }
        }

        if (most > error) {
            outside->items[kept++] = point;
            if (most > heights[plane]) {
                heights[plane] = most;
                farthest[plane] = point;
            }
        }
    }
    outside->count = kept;

    for (size_t k = 0; k < planes.count; k++) {
        if (heights[k] > 0) {
            SST_PUSH(chosen, farthest[k]);
        }
    }
    free(heights);
    free(farthest);
}

// As in Quickhull, the hull starts from extreme points and grows by the farthest beyond each face.
sst_mesh sst_convex_hull_within(const sst_vec3 *points, size_t count, double error,
                                sst_arena *arena)
{
    enum { ENOUGH_POINTS = 120, MOST_ROUNDS = 8 }; // A round at most triples the points.
    if (error == 0 || count <= ENOUGH_POINTS) {
        return sst_convex_hull(points, count, arena, NULL);
    }

    hull_points chosen = {0};
    hull_points outside = {sst_allocate(count, sizeof *points), count, count};
    sst_copy(outside.items, points, count * sizeof *points);
    choose_extremes(points, count, &chosen);

    sst_mesh hull = sst_convex_hull(chosen.items, chosen.count, arena, NULL);
    for (int i = 0; i < MOST_ROUNDS && outside.count && hull.point_count < ENOUGH_POINTS; i++) {
        choose_outliers(sst_hull_planes(&hull, arena), error, &outside, &chosen);
        hull = sst_convex_hull(chosen.items, chosen.count, arena, NULL);
    }

    free(chosen.items);
    free(outside.items);
    return hull.triangle_count ? hull : sst_convex_hull(points, count, arena, NULL);
}
