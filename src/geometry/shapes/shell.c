#include "geometry/shapes/shell.h"

#include "geometry/shapes/primitive.h"

#define FILM 1e-6 // Of a shape's least half size: the wall that stands for a surface.

static sst_solid scaled(sst_solid solid, double factor)
{
    return (sst_solid){solid.volume * factor, solid.centre, sst_mat3_scale(solid.inertia, factor)};
}

// Over a triangle of area A, ∫ x xᵀ = A / 12 (Σ p pᵀ + s sᵀ), where s is the sum of its corners p.
sst_solid sst_mesh_shell(const sst_mesh *mesh, double thickness)
{
    double total = 0;
    sst_vec3 moment = {0};
    sst_mat3 second = {0};
    sst_vec3 origin = mesh->points[0];
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        double area = sst_length(sst_triangle_normal(mesh, i)) / 2;
        sst_vec3 sum = {0};
        for (size_t k = 0; k < 3; k++) {
            sst_vec3 corner = sst_sub(mesh->points[mesh->corners[3 * i + k]], origin);
            sum = sst_add(sum, corner);
            second = sst_mat3_add(second, sst_mat3_outer(corner, area / 12));
        }
        total += area;
        moment = sst_add_scaled(moment, sum, area / 3);
        second = sst_mat3_add(second, sst_mat3_outer(sum, area / 12));
    }
    if (!(total > 0)) {
        return (sst_solid){0};
    }

    // About the centre, I = trace(S) 1 - S for the second moment S.
    sst_vec3 centre = sst_scale(moment, 1 / total);
    second = sst_mat3_add(second, sst_mat3_outer(centre, -total));
    double trace = second.x.x + second.y.y + second.z.z;
    sst_mat3 inertia =
        sst_mat3_add(sst_mat3_scale(SST_UNIT_MATRIX, trace), sst_mat3_scale(second, -1));
    return scaled((sst_solid){total, sst_add(origin, centre), inertia},
                  thickness > 0 ? thickness : 1);
}

sst_solid sst_primitive_shell(sst_form form, sst_vec3 half, double thickness)
{
    double least = form == SST_CAPSULE ? half.x : sst_smallest(half);
    sst_solid outer = sst_primitive_solid(form, half);
    if (thickness >= least) {
        return outer;
    }

    // The hollow of a cone or an ellipsoid is no shape of the same form.
    if (form == SST_CONE || (form == SST_SPHERE && least != sst_largest(half))) {
        sst_arena arena = {0};
        sst_mesh mesh = sst_primitive_mesh(form, half, &arena);
        sst_solid shell = sst_mesh_shell(&mesh, thickness);
        sst_arena_free(&arena);
        return thickness > 0 && shell.volume > outer.volume ? outer : shell;
    }

    double wall = thickness > 0 ? thickness : FILM * least;
    sst_solid hollow = sst_primitive_solid(
        form, sst_sub(half, (sst_vec3){wall, wall, form == SST_CAPSULE ? 0 : wall}));
    sst_solid shell = {outer.volume - hollow.volume, outer.centre,
                       sst_mat3_add(outer.inertia, sst_mat3_scale(hollow.inertia, -1))};
    return scaled(shell, thickness > 0 ? 1 : 1 / wall);
}
