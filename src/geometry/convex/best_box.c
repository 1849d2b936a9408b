// The best box nearly always lies flat on a large face of the hull. Each of those faces is tried,
// with the least rectangle around the hull's shadow on it. The winner is then turned about each of
// its own axes in the same way, for as long as that helps.
#include "geometry/convex/best_box.h"

enum { MOST_FACES = 200, MOST_ROUNDS = 20 };
#define NOTABLE_GAIN 1e-4 // Of the volume.

sst_bounds sst_bounds_in_axes(const sst_mesh *mesh, sst_quat axes)
{
    sst_vec3 first = sst_unrotate(axes, mesh->points[0]);
    sst_bounds bounds = {first, first};
    for (size_t i = 1; i < mesh->point_count; i++) {
        bounds = sst_bounds_with(bounds, sst_unrotate(axes, mesh->points[i]));
    }
    return bounds;
}

static double volume_in_axes(const sst_mesh *mesh, sst_quat axes)
{
    sst_vec3 half = sst_bounds_half(sst_bounds_in_axes(mesh, axes));
    return half.x * half.y * half.z;
}

// ---- In the plane z = 0 ----

static int compare_points(const void *left, const void *right)
{
    const sst_vec3 *a = left;
    const sst_vec3 *b = right;
    if (a->x != b->x) {
        return a->x < b->x ? -1 : 1;
    }
    return (a->y > b->y) - (a->y < b->y);
}

// Andrew's monotone chain. It sorts the points, and gives the number of corners, anticlockwise.
static size_t outline(sst_vec3 *points, size_t count, sst_vec3 *corners)
{
    sst_sort(points, count, sizeof *points, compare_points);
    size_t size = 0;
    for (int back = 0; back < 2; back++) {
        size_t start = size;
        for (size_t i = 0; i < count; i++) {
            sst_vec3 next = points[back ? count - 1 - i : i];
            while (size >= start + 2 && sst_cross(sst_sub(corners[size - 1], corners[size - 2]),
                                                  sst_sub(next, corners[size - 2]))
                                                .z <= 0) {
                size--;
            }
            corners[size++] = next;
        }
        size--;
    }
    return size;
}

// Rotating calipers: the angle of the edge along which the rectangle around the corners is least.
static double best_angle(const sst_vec3 *corners, size_t count)
{
    double least = INFINITY;
    double angle = 0;
    size_t farthest[3] = {0}; // Forwards along the edge, away from it, and backwards.
    for (size_t i = 0; i < count; i++) {
        sst_vec3 along = sst_unit(sst_sub(corners[(i + 1) % count], corners[i]));
        sst_vec3 directions[3] = {along, {-along.y, along.x, 0}, sst_scale(along, -1)};
        double reach[3];
        for (size_t k = 0; k < 3; k++) {
            size_t *at = &farthest[k];
            *at = SST_MAX(*at, k ? farthest[k - 1] : i + 1);
            while (*at < i + count && sst_dot(directions[k], sst_sub(corners[(*at + 1) % count],
                                                                     corners[*at % count])) > 0) {
                ++*at;
            }
            reach[k] = sst_dot(directions[k], sst_sub(corners[*at % count], corners[i]));
        }

        if ((reach[0] + reach[2]) * reach[1] < least) {
            least = (reach[0] + reach[2]) * reach[1];
            angle = atan2(along.y, along.x);
        }
    }
    return angle;
}

// ---- In space ----

typedef struct {
    const sst_mesh *hull;
    sst_vec3 *shadow, *corners;
    sst_quat axes; // The best so far.
    double volume;
} box_search;

// Tries the best box that has this direction as an axis, and says whether that is better.
static bool try_axis(box_search *search, sst_vec3 direction)
{
    sst_quat facing = sst_quat_facing(direction);
    for (size_t i = 0; i < search->hull->point_count; i++) {
        search->shadow[i] = sst_unrotate(facing, search->hull->points[i]);
        search->shadow[i].z = 0;
    }

    double angle = best_angle(search->corners,
                              outline(search->shadow, search->hull->point_count, search->corners));
    sst_quat axes = sst_quat_mul(facing, sst_quat_from_turn((sst_vec3){0, 0, angle}));
    double volume = volume_in_axes(search->hull, axes);
    if (!(volume < (1 - NOTABLE_GAIN) * search->volume)) {
        return false;
    }
    search->axes = axes;
    search->volume = volume;
    return true;
}

static int compare_areas(const void *left, const void *right)
{
    double a = sst_length(*(const sst_vec3 *)left);
    double b = sst_length(*(const sst_vec3 *)right);
    return (a < b) - (a > b);
}

sst_quat sst_best_box_axes(const sst_mesh *hull)
{
    sst_arena arena = {0};
    box_search search = {hull, SST_NEW(&arena, sst_vec3, hull->point_count),
                         SST_NEW(&arena, sst_vec3, 2 * hull->point_count), SST_NO_TURN,
                         volume_in_axes(hull, SST_NO_TURN)};
    sst_vec3 *normals = SST_NEW(&arena, sst_vec3, hull->triangle_count);
    for (size_t i = 0; i < hull->triangle_count; i++) {
        normals[i] = sst_triangle_normal(hull, i);
    }
    sst_sort(normals, hull->triangle_count, sizeof *normals, compare_areas);
    for (size_t i = 0; i < SST_MIN(hull->triangle_count, MOST_FACES) && sst_length(normals[i]) > 0;
         i++) {
        try_axis(&search, sst_unit(normals[i]));
    }

    bool is_better = true;
    for (int round = 0; is_better && round < MOST_ROUNDS; round++) {
        is_better = false;
        for (int axis = 0; axis < 3; axis++) {
            is_better |= try_axis(&search, sst_rotate(search.axes, sst_axis(axis)));
        }
    }
    sst_arena_free(&arena);
    return search.axes;
}
