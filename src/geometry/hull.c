#include "geometry/hull.h"

#include <libqhull_r/qhull_ra.h>
#include <limits.h>

// The offset from points[0] that is longest once two directions, each unit or zero, are taken out.
static sst_vec3 farthest_across(const sst_vec3 *points, size_t count, sst_vec3 a, sst_vec3 b)
{
    sst_vec3 best = {0};
    for (size_t i = 1; i < count; i++) {
        sst_vec3 v = sst_sub(points[i], points[0]);
        v = sst_add_scaled(sst_add_scaled(v, a, -sst_dot(v, a)), b, -sst_dot(v, b));
        best = sst_dot(v, v) > sst_dot(best, best) ? v : best;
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
    char options[2][24] = {"qhull Qt Pp Q12", "qhull QJ Pp"}; // The second joggles the points.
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
