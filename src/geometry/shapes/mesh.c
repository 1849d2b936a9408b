#include "geometry/shapes/mesh.h"

sst_mesh sst_mesh_stretched(const sst_mesh *mesh, sst_mat3 stretch, sst_arena *arena)
{
    sst_mesh result = *mesh;
    sst_vec3 *points = SST_NEW(arena, sst_vec3, mesh->point_count);
    for (size_t i = 0; i < mesh->point_count; i++) {
        points[i] = sst_mat3_apply(stretch, mesh->points[i]);
    }

    size_t count = 3 * mesh->triangle_count;
    bool mirrored = sst_determinant(stretch) < 0;
    sst_mat3 cofactors = sst_mat3_cofactors(stretch);
    uint32_t *corners = SST_NEW(arena, uint32_t, count);
    sst_vec3 *normals = mesh->normals ? SST_NEW(arena, sst_vec3, count) : NULL;
    double *uvs = mesh->uvs ? SST_NEW(arena, double, 2 * count) : NULL;
    for (size_t i = 0; i < count; i++) {
        // A mirror takes a triangle's corners in the order 0, 2, 1.
        size_t from = mirrored ? i - i % 3 + (3 - i % 3) % 3 : i;
        corners[i] = mesh->corners[from];
        if (normals) {
            sst_vec3 normal = sst_unit(sst_mat3_apply(cofactors, mesh->normals[from]));
            normals[i] = sst_scale(normal, mirrored ? -1 : 1);
        }
        if (uvs) {
            sst_copy(uvs + 2 * i, mesh->uvs + 2 * from, 2 * sizeof *uvs);
        }
    }

    result.points = points;
    result.corners = corners;
    result.normals = normals;
    result.uvs = uvs;
    return result;
}

sst_mesh sst_mesh_transformed(const sst_mesh *mesh, sst_affine transform, sst_arena *arena)
{
    sst_mesh result = *mesh;
    sst_vec3 *points = SST_NEW(arena, sst_vec3, mesh->point_count);
    for (size_t i = 0; i < mesh->point_count; i++) {
        points[i] = sst_affine_apply(transform, mesh->points[i]);
    }
    result.points = points;
    return result;
}

sst_mesh sst_mesh_welded(const sst_mesh *mesh, sst_arena *arena)
{
    sst_vec3 *points = SST_NEW(arena, sst_vec3, mesh->point_count);
    uint32_t *corners = SST_NEW(arena, uint32_t, 3 * mesh->triangle_count);
    sst_mesh result = {.points = points, .corners = corners};
    sst_map places = {0};
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        uint32_t *triangle = corners + 3 * result.triangle_count;
        for (size_t k = 0; k < 3; k++) {
            // Adding zero turns -0 into 0.
            sst_vec3 point = sst_add(mesh->points[mesh->corners[3 * i + k]], (sst_vec3){0, 0, 0});
            sst_word *place = sst_map_at(&places, sst_hash_bytes(&point, sizeof point) | 1,
                                         sst_hash_bytes(&point.y, sizeof point.y));
            if (!place->number) {
                points[result.point_count++] = point;
                place->number = result.point_count;
            }
            triangle[k] = (uint32_t)place->number - 1;
        }
        result.triangle_count +=
            triangle[0] != triangle[1] && triangle[1] != triangle[2] && triangle[2] != triangle[0];
    }
    sst_map_free(&places);
    return result;
}

sst_bounds sst_points_bounds(const sst_vec3 *points, size_t count)
{
    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < count; i++) {
        bounds = sst_bounds_with(bounds, points[i]);
    }
    return bounds;
}

sst_bounds sst_mesh_bounds(const sst_mesh *mesh)
{
    return sst_points_bounds(mesh->points, mesh->point_count);
}

double sst_mesh_area(const sst_mesh *mesh)
{
    double twice = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        twice += sst_length(sst_triangle_normal(mesh, i));
    }
    return twice / 2;
}

uint64_t sst_mesh_hash(const sst_mesh *mesh)
{
    return sst_hash_pair(
        sst_hash_bytes(mesh->points, mesh->point_count * sizeof *mesh->points),
        sst_hash_bytes(mesh->corners, 3 * mesh->triangle_count * sizeof *mesh->corners));
}

bool sst_mesh_is_closed(const sst_mesh *mesh)
{
    sst_map balance = {0};
    size_t open = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        uint64_t a = mesh->corners[i];
        uint64_t b = mesh->corners[sst_next_corner(i)];

        // An edge counts +1 one way and -1 the other, and is open while its sum is not zero.
        sst_word *runs = sst_edge_word(&balance, a, b);
        open -= runs->number != 0;
        runs->number += a < b ? 1 : UINT64_MAX;
        open += runs->number != 0;
    }
    sst_map_free(&balance);
    return mesh->triangle_count && !open;
}

// Sums the tetrahedra between each triangle and a point. One with edges a, b, c and s = a + b + c
// has the first moment V s / 4 and the second moment V (aa' + bb' + cc' + ss') / 20.
sst_solid sst_mesh_solid(const sst_mesh *mesh)
{
    sst_vec3 origin = sst_bounds_centre(sst_mesh_bounds(mesh));
    double volume = 0;
    sst_vec3 first = {0};
    sst_mat3 second = {0};
    for (const uint32_t *at = mesh->corners; at < mesh->corners + 3 * mesh->triangle_count;
         at += 3) {
        sst_vec3 v[4];
        for (int k = 0; k < 3; k++) {
            v[k] = sst_sub(mesh->points[at[k]], origin);
        }

        v[3] = sst_add(v[0], sst_add(v[1], v[2]));
        double part = sst_determinant((sst_mat3){v[0], v[1], v[2]}) / 6;
        volume += part;
        first = sst_add_scaled(first, v[3], part / 4);
        for (int k = 0; k < 4; k++) {
            second = sst_mat3_add(second, sst_mat3_outer(v[k], part / 20));
        }
    }

    if (volume == 0) {
        return (sst_solid){0};
    }

    // Move the second moment C to the centre. The inertia is then trace(C) I - C.
    sst_vec3 centre = sst_scale(first, 1 / volume);
    second = sst_mat3_add(second, sst_mat3_outer(centre, -volume));
    second = sst_mat3_scale(second, copysign(1, volume));
    double trace = second.x.x + second.y.y + second.z.z;
    return (sst_solid){
        fabs(volume), sst_add(origin, centre),
        sst_mat3_add(sst_mat3_scale(SST_UNIT_MATRIX, trace), sst_mat3_scale(second, -1))};
}
