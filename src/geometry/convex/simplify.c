// Vertex clustering: the points in each cell of a grid become one (Rossignac and Borrel). The one
// that stays is the nearest to the planes of all their triangles (Garland and Heckbert's quadrics).
#include "geometry/convex/simplify.h"

typedef struct {
    uint32_t *cluster_of; // By point.
    uint32_t count;
    SST_VECTOR(uint32_t) corners; // Of the triangles that are left, as clusters.
} clustering;

// The summed squared distance from x to planes n·x = d, each weighted by its area w, is
// x·A x + 2 b·x plus a constant, where A = sum of w n n' and b = -sum of w d n.
typedef struct {
    sst_mat3 a;
    sst_vec3 b;
    double least; // The least error of the points tried so far.
} quadric;

// Gives each point the cluster of its cell, in a grid with `cells` along each side.
static void cluster_points(const sst_mesh *mesh, double cells, clustering *clusters)
{
    sst_bounds bounds = sst_mesh_bounds(mesh);
    sst_map numbers = {0};
    clusters->count = 0;
    for (size_t i = 0; i < mesh->point_count; i++) {
        uint64_t cell = 1;
        for (int axis = 0; axis < 3; axis++) {
            double low = sst_component(bounds.low, axis);
            double width = sst_component(bounds.high, axis) - low;
            double place = width > 0 ? (sst_component(mesh->points[i], axis) - low) / width : 0;
            cell = cell << 20 | (uint64_t)sst_least(place * cells, cells - 1);
        }

        sst_word *cluster = sst_map_at(&numbers, cell, 0);
        if (!cluster->number) {
            cluster->number = ++clusters->count;
        }
        clusters->cluster_of[i] = (uint32_t)cluster->number - 1;
    }
    sst_map_free(&numbers);
}

// Keeps one of each triangle that joins three clusters. Its reverse counts as another.
static void cluster_triangles(const sst_mesh *mesh, clustering *clusters)
{
    sst_map seen = {0};
    clusters->corners.count = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        uint32_t at[3];
        size_t first = 0;
        for (size_t k = 0; k < 3; k++) {
            at[k] = clusters->cluster_of[mesh->corners[3 * i + k]];
            first = at[k] < at[first] ? k : first;
        }

        uint64_t others = (uint64_t)at[(first + 1) % 3] << 32 | at[(first + 2) % 3];
        if (at[0] != at[1] && at[1] != at[2] && at[2] != at[0] &&
            sst_map_add(&seen, (uint64_t)at[first] + 1, others)) {
            for (size_t k = 0; k < 3; k++) {
                SST_PUSH(&clusters->corners, at[k]);
            }
        }
    }
    sst_map_free(&seen);
}

static const sst_vec3 *choose_points(const sst_mesh *mesh, const clustering *clusters,
                                     sst_arena *arena)
{
    quadric *quadrics = sst_allocate(clusters->count, sizeof *quadrics);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        sst_vec3 normal = sst_triangle_normal(mesh, i);
        sst_vec3 unit = sst_unit(normal);
        double level = sst_dot(unit, mesh->points[mesh->corners[3 * i]]);
        for (size_t k = 0; k < 3; k++) {
            quadric *sum = &quadrics[clusters->cluster_of[mesh->corners[3 * i + k]]];
            sum->a = sst_mat3_add(sum->a, sst_mat3_outer(unit, sst_length(normal)));
            sum->b = sst_add_scaled(sum->b, normal, -level);
        }
    }

    // Each cluster keeps its point with the least error.
    for (size_t i = 0; i < clusters->count; i++) {
        quadrics[i].least = INFINITY;
    }
    sst_vec3 *points = SST_NEW(arena, sst_vec3, clusters->count);
    for (size_t i = 0; i < mesh->point_count; i++) {
        quadric *sum = &quadrics[clusters->cluster_of[i]];
        sst_vec3 point = mesh->points[i];
        double error = sst_dot(point, sst_add_scaled(sst_mat3_apply(sum->a, point), sum->b, 2));
        if (error < sum->least) {
            sum->least = error;
            points[clusters->cluster_of[i]] = point;
        }
    }
    free(quadrics);
    return points;
}

sst_mesh sst_mesh_simplified(const sst_mesh *mesh, size_t most, sst_arena *arena)
{
    if (mesh->triangle_count <= most) {
        return *mesh;
    }

    // The number of triangles goes with about the square of the cells along a side.
    clustering clusters = {.cluster_of = sst_allocate(mesh->point_count, sizeof(uint32_t))};
    double cells = ceil(2 * sqrt((double)most));
    for (;;) {
        cluster_points(mesh, cells, &clusters);
        cluster_triangles(mesh, &clusters);
        if (clusters.corners.count <= 3 * most) {
            break;
        }
        double ratio = sqrt((double)(3 * most) / (double)clusters.corners.count);
        cells = sst_most(1, floor(cells * sst_least(ratio, 0.8)));
    }

    sst_mesh result = {.points = choose_points(mesh, &clusters, arena),
                       .point_count = clusters.count,
                       .corners = SST_KEEP(arena, &clusters.corners),
                       .triangle_count = clusters.corners.count / 3};
    free(clusters.corners.items);
    free(clusters.cluster_of);
    return result;
}
