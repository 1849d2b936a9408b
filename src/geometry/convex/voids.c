#include "geometry/convex/voids.h"

#include "base/assert.h"
#include "base/stop.h"
#include "geometry/convex/hull.h"
#include "geometry/shapes/trace.h"

enum { ROUNDS = 20000, MOST_WORK = 400000000, TRIANGLE_WORK = 8 };

#define GREATEST_CLEARANCE 0.1 // A deeper void counts as this deep.

// How many more triangles a ray along an axis leaves than it enters.
static int winding_number(sst_space *space, sst_vec3 point, int axis, double sign)
{
    sst_vec3 end = sst_add_scaled(point, sst_axis(axis), 4 * sign);
    sst_bounds path = sst_bounds_with((sst_bounds){point, point}, end);
    int winding = 0;
    for (uint32_t i = 0; i < space->tree.count; space->work++) {
        const sst_box_node *node = &space->tree.items[i];
        bool meets = sst_bounds_meet(&node->bounds, &path);
        if (meets && node->skip == i + 1) {
            sst_trace ray = {point, sst_sub(end, point), .reach = 1};
            space->work += TRIANGLE_WORK;
            if (sst_trace_triangle(&ray, &space->mesh, node->item)) {
                sst_vec3 normal = sst_triangle_normal(&space->mesh, node->item);
                winding += sst_dot(normal, ray.direction) > 0 ? 1 : -1;
            }
        }
        i = meets ? i + 1 : node->skip;
    }
    return winding;
}

// A closed mesh needs two of three rays to agree, since one may graze an edge. An open mesh needs
// all six.
bool sst_space_is_solid(sst_space *space, sst_vec3 point)
{
    int needed = space->closed ? 2 : 6;
    int allowed = space->closed ? 1 : 0;
    for (int ray = 0; needed > 0 && allowed >= 0; ray++) {
        if (winding_number(space, point, ray % 3, ray < 3 ? 1 : -1)) {
            needed--;
        } else {
            allowed--;
        }
    }
    return needed == 0;
}

// The nearest point is on an edge that the point lies outside of, or else in the triangle's plane.
static double distance_to_triangle(const sst_mesh *mesh, size_t triangle, sst_vec3 point)
{
    const uint32_t *at = mesh->corners + 3 * triangle;
    sst_vec3 normal = sst_triangle_normal(mesh, triangle);
    double least = INFINITY; // Squared, to the edges that the point lies outside of.
    for (int k = 0; k < 3; k++) {
        sst_vec3 edge = sst_sub(mesh->points[at[(k + 1) % 3]], mesh->points[at[k]]);
        sst_vec3 from = sst_sub(point, mesh->points[at[k]]);
        if (sst_dot(sst_cross(edge, from), normal) <= 0) {
            double along = sst_clamp(sst_dot(from, edge) / (sst_dot(edge, edge) + 1e-300), 0, 1);
            sst_vec3 away = sst_add_scaled(from, edge, -along);
            least = sst_least(least, sst_dot(away, away));
        }
    }

    if (isfinite(least)) {
        return sqrt(least);
    }
    return fabs(sst_dot(sst_unit(normal), sst_sub(point, mesh->points[at[0]])));
}

double sst_space_clearance(sst_space *space, sst_vec3 point, double least, double most)
{
    for (uint32_t i = 0; i < space->tree.count && most >= least; space->work++) {
        const sst_box_node *node = &space->tree.items[i];
        sst_bounds near = sst_bounds_grow((sst_bounds){point, point}, most);
        bool meets = sst_bounds_meet(&node->bounds, &near);
        if (meets && node->skip == i + 1) {
            space->work += TRIANGLE_WORK;
            most = sst_least(most, distance_to_triangle(&space->mesh, node->item, point));
        }
        i = meets ? i + 1 : node->skip;
    }
    return most;
}

typedef struct {
    sst_space *space;
    sst_planes hull;
    double tolerance;
    double *areas; // The running sum, by triangle.
} void_survey;

static void try_point(void_survey *survey, sst_vec3 point, double most)
{
    if (!sst_planes_hold(survey->hull, point) || sst_space_is_solid(survey->space, point)) {
        return;
    }
    double clearance = sst_space_clearance(survey->space, point, survey->tolerance, most);
    if (clearance >= survey->tolerance) {
        SST_PUSH(&survey->space->voids, (sst_void){point, clearance});
    }
}

// Tries the points just over `height` above and below a triangle. The y and z of `place` are
// barycentric weights, and are mirrored into the triangle where their sum is over one.
static void try_triangle(void_survey *survey, size_t triangle, sst_vec3 place, double height)
{
    const sst_mesh *mesh = &survey->space->mesh;
    const uint32_t *at = mesh->corners + 3 * triangle;
    bool mirrored = place.y + place.z > 1;
    sst_vec3 point = mesh->points[at[0]];
    for (int k = 1; k < 3; k++) {
        double share = sst_component(place, k);
        point = sst_add_scaled(point, sst_sub(mesh->points[at[k]], mesh->points[at[0]]),
                               mirrored ? 1 - share : share);
    }

    sst_vec3 lift = sst_scale(sst_unit(sst_triangle_normal(mesh, triangle)), 1.1 * height);
    try_point(survey, sst_add(point, lift), height);
    if (!survey->space->closed) {
        try_point(survey, sst_sub(point, lift), height);
    }
}

// The triangle at which the running sum passes a share of the whole area.
static size_t triangle_at(const void_survey *survey, double share)
{
    SST_ASSERT(survey->space->mesh.triangle_count > 0);
    size_t low = 0;
    size_t high = survey->space->mesh.triangle_count - 1;
    double area = share * survey->areas[high];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (survey->areas[middle] < area) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// In Roberts' sequence, point i is the fraction of i (1/g, 1/g^2, 1/g^3), where g^4 = g + 1.
sst_vec3 sst_even_point(int index)
{
    return (sst_vec3){fmod(index * 0.8191725133961645, 1), fmod(index * 0.6710436067037893, 1),
                      fmod(index * 0.5497004779019703, 1)};
}

// Each round tries a point of the volume, two beside the surface by area, and one beside the
// surface by triangle, which finds small features.
void sst_space_survey(sst_space *space, const sst_mesh *hull, double tolerance)
{
    size_t count = space->mesh.triangle_count;
    sst_arena arena = {0};
    void_survey survey = {space, sst_hull_planes(hull, &arena), tolerance,
                          SST_NEW(&arena, double, count)};
    sst_triangle_tree_build(&space->tree, &space->mesh);
    double area = 0;
    for (size_t i = 0; i < count; i++) {
        area += sst_length(sst_triangle_normal(&space->mesh, i));
        survey.areas[i] = area;
    }

    sst_bounds box = sst_mesh_bounds(hull);
    for (int i = 1; count && i <= ROUNDS && space->work < MOST_WORK && !sst_stop_requested(); i++) {
        sst_vec3 place = sst_even_point(i);
        try_point(&survey, sst_add(box.low, sst_times(place, sst_sub(box.high, box.low))),
                  GREATEST_CLEARANCE);
        try_triangle(&survey, triangle_at(&survey, place.x), place, tolerance);
        try_triangle(&survey, triangle_at(&survey, place.x), place, tolerance * (2 + i % 5));
        try_triangle(&survey, (size_t)(place.x * (double)count), sst_even_point(ROUNDS + i),
                     tolerance);
    }
    sst_arena_free(&arena);
}

void sst_space_free(sst_space *space)
{
    free(space->tree.items);
    free(space->voids.items);
}
