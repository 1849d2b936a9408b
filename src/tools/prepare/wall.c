// The wall of a hollow solid: all that is within a thickness of its surface.
#include "geometry/convex/voids.h"
#include "geometry/shapes/shell.h"
#include "geometry/shapes/trace.h"
#include "tools/prepare/prop.h"

enum { SAMPLES = 400000 };

// A wall that takes less than this share of the solid is weighed as if it lay on the surface. In a
// cube, that errs by a third of the share.
#define THIN_SHARE 0.04

// The moments of the samples that are in the wall, or else of those in the cavity.
static sst_integrals sample(const sst_mesh *surface, double thickness, bool in_wall)
{
    sst_bounds box = sst_mesh_bounds(surface);
    sst_vec3 size = sst_sub(box.high, box.low);
    double scale = 1 / sst_largest(size);
    double depth = thickness * scale;

    sst_arena arena = {0};
    sst_affine shrinking = {sst_mat3_scale(SST_UNIT_MATRIX, scale), {0, 0, 0}};
    sst_space space = {.mesh = sst_mesh_transformed(surface, shrinking, &arena), .closed = true};
    sst_triangle_tree_build(&space.tree, &space.mesh);

    sst_integrals sum = {0};
    for (int i = 1; i <= SAMPLES; i++) {
        sst_vec3 point = sst_add(box.low, sst_times(sst_even_point(i), size));
        sst_vec3 shrunk = sst_scale(point, scale);
        bool is_shallow = sst_space_clearance(&space, shrunk, depth, depth) < depth;
        if (is_shallow == in_wall && sst_space_is_solid(&space, shrunk)) {
            sst_integrals_add(&sum, size.x * size.y * size.z / SAMPLES, point, (sst_mat3){0});
        }
    }
    sst_space_free(&space);
    sst_arena_free(&arena);
    return sum;
}

sst_solid sst_wall_of(const sst_enclosure *shape, const sst_mesh *given, double thickness)
{
    sst_solid thin = sst_mesh_shell(given, thickness);
    if (thin.volume < THIN_SHARE * shape->solid.volume) {
        return thin;
    }

    // To sample the smaller of the wall and the cavity gives the smaller error.
    if (thin.volume < shape->solid.volume / 2) {
        sst_integrals wall = sample(&shape->surface, thickness, true);
        return wall.volume > 0 ? sst_integrals_solid(wall) : thin;
    }
    sst_integrals cavity = sample(&shape->surface, thickness, false);
    if (cavity.volume == 0) {
        return shape->solid;
    }

    sst_integrals wall = sst_solid_integrals(shape->solid);
    wall.volume -= cavity.volume;
    wall.first = sst_sub(wall.first, cavity.first);
    wall.second = sst_mat3_add(wall.second, sst_mat3_scale(cavity.second, -1));
    return sst_integrals_solid(wall);
}
