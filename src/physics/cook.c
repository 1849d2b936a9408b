// Cooking: from a collider's mesh and approximation to the shapes with which it collides.
#include "geometry/convex/best_box.h"
#include "geometry/convex/decompose.h"
#include "geometry/shapes/mend.h"
#include "geometry/shapes/primitive.h"
#include "physics/physics.h"
#include "physics/rules.h"

// A decomposition is reported if it fills a hollow deeper than this share of the longest side.
#define NOTABLE_DEPTH 0.03

// The triangle's normal, with a length of twice its area.
static sst_vec3 area_vector(const sst_mesh *mesh, size_t triangle)
{
    const uint32_t *at = mesh->corners + 3 * triangle;
    return sst_cross(sst_sub(mesh->points[at[1]], mesh->points[at[0]]),
                     sst_sub(mesh->points[at[2]], mesh->points[at[0]]));
}

// The hull of a flat mesh is a thin plate. This gives one side of that plate, projected back into
// the mesh's plane, which passes through `on`.
static sst_mesh sheet_of(const sst_mesh *plate, sst_vec3 on, sst_arena *arena)
{
    // The largest triangle is on one of the two sides.
    sst_vec3 normal = {0};
    for (size_t i = 0; i < plate->triangle_count; i++) {
        sst_vec3 area = area_vector(plate, i);
        if (sst_length(area) > sst_length(normal)) {
            normal = area;
        }
    }
    normal = sst_unit(normal);

    sst_vec3 *points = SST_NEW(arena, sst_vec3, plate->point_count);
    uint32_t *corners = SST_NEW(arena, uint32_t, 3 * plate->triangle_count);
    sst_mesh sheet = {.points = points, .point_count = plate->point_count, .corners = corners};
    for (size_t i = 0; i < plate->point_count; i++) {
        points[i] = sst_add_scaled(plate->points[i], normal,
                                   sst_dot(sst_sub(on, plate->points[i]), normal));
    }

    for (size_t i = 0; i < plate->triangle_count; i++) {
        if (sst_dot(sst_unit(area_vector(plate, i)), normal) > 0.9) {
            sst_copy(corners + 3 * sheet.triangle_count++, plate->corners + 3 * i,
                     3 * sizeof *corners);
        }
    }
    return sheet;
}

static sst_cooked bounding_shape(const sst_mesh *mesh, bool round)
{
    sst_quat axes = round ? SST_NO_TURN : sst_best_box_axes(mesh);
    sst_bounds bounds = sst_bounds_in_axes(mesh, axes);
    sst_vec3 centre = sst_rotate(axes, sst_bounds_centre(bounds));
    sst_vec3 half = sst_bounds_half(bounds);

    // A box is at least 0.0005 times as thick as it is long. A sphere reaches the farthest point.
    double least = 0.0005 * sst_largest(half);
    for (size_t i = 0; round && i < mesh->point_count; i++) {
        least = sst_most(least, sst_distance(mesh->points[i], centre));
    }
    half = (sst_vec3){sst_most(half.x, least), sst_most(half.y, least), sst_most(half.z, least)};

    sst_form form = round ? SST_SPHERE : SST_BOX;
    return (sst_cooked){.geometry = {.form = form, .pose = {centre, axes}, .half = half},
                        .solid = sst_primitive_solid(form, half)};
}

static const sst_mesh *copy_mesh(sst_arena *arena, sst_mesh mesh)
{
    return sst_arena_copy(arena, &mesh, sizeof mesh);
}

// Only a collider that `is_static` can be a surface of triangles.
static sst_cooked cook_mesh(sst_arena *arena, const sst_mesh *mesh, sst_approximation approximation,
                            bool is_static)
{
    sst_cooked cooked = {.geometry = {.form = SST_MESH, .pose = SST_NO_MOVE}};
    if (approximation == SST_TRIANGLES && is_static) {
        if (mesh->triangle_count) {
            cooked.surface = copy_mesh(arena, sst_mesh_welded(mesh, arena));
        }
        cooked.solid = sst_mesh_solid(mesh);
        return cooked;
    }

    bool flat = false;
    sst_mesh hull = sst_convex_hull(mesh->points, mesh->point_count, arena, &flat);
    if (!hull.triangle_count) {
        return cooked;
    }
    if (approximation == SST_BOUNDING_SPHERE || approximation == SST_BOUNDING_BOX) {
        return bounding_shape(&hull, approximation == SST_BOUNDING_SPHERE);
    }

    cooked.solid = sst_mesh_solid(&hull);
    if (flat && is_static) {
        cooked.surface = copy_mesh(arena, approximation == SST_CONVEX_HULL
                                              ? sheet_of(&hull, mesh->points[0], arena)
                                              : sst_mesh_welded(mesh, arena));
        return cooked;
    }

    cooked.hulls = (sst_hulls){copy_mesh(arena, hull), 1};
    if (approximation == SST_CONVEX_HULL || flat || !mesh->triangle_count) {
        return cooked;
    }

    // A closed mesh that fills its hull is convex already, and needs no decomposition.
    sst_mesh welded = sst_mesh_welded(mesh, arena);
    sst_solid solid = sst_mesh_solid(&welded);
    bool closed = solid.volume > 1e-9 * cooked.solid.volume && sst_mesh_is_closed(&welded);
    if (approximation == SST_DECOMPOSITION &&
        !(closed && solid.volume > 0.999 * cooked.solid.volume)) {
        cooked.concave = copy_mesh(arena, welded);
    }

    // A flipped or missing face must not make a cup weigh as much as its hull.
    sst_mesh mended;
    if (!closed && sst_mesh_mend(&welded, arena, &mended)) {
        solid = sst_mesh_solid(&mended);
        closed = solid.volume > 1e-9 * cooked.solid.volume && solid.volume < cooked.solid.volume;
    }
    if (closed) {
        cooked.solid = solid;
    }
    return cooked;
}

sst_cooked sst_collider_outline(sst_physics *physics, const sst_collider *collider)
{
    sst_geometry geometry = collider->geometry;
    if (geometry.form != SST_MESH) {
        return (sst_cooked){geometry, .solid = sst_primitive_solid(geometry.form, geometry.half)};
    }

    bool is_static =
        sst_motion_of(&physics->scene, geometry.body) != SST_DYNAMIC && !collider->trigger;
    sst_approximation approximation = collider->approximation;
    if (approximation == SST_DISTANCE_FIELD) {
        sst_physics_report(physics, collider->label, &sst_rule_physics_approximated,
                           "the sdf collider is simulated as %s",
                           is_static ? "its triangles" : "a convex decomposition");
        approximation = is_static ? SST_TRIANGLES : SST_DECOMPOSITION;
    }

    if (approximation == SST_SIMPLIFIED) {
        approximation = SST_TRIANGLES;
    }
    if (approximation == SST_TRIANGLES && !is_static) {
        sst_physics_report(physics, collider->label, &sst_rule_moving_triangles,
                           "a triangle mesh that is dynamic or a trigger acts as its convex hull");
    }

    sst_word *slot =
        sst_map_at(&physics->cooking->cooked, physics->mesh_hashes.items[geometry.mesh],
                   2 * approximation + is_static);
    if (!slot->constant) {
        sst_cooked fresh =
            cook_mesh(&physics->cooking->arena, &physics->scene.meshes[geometry.mesh],
                      approximation, is_static);
        slot->constant = sst_arena_copy(&physics->cooking->arena, &fresh, sizeof fresh);
    }

    sst_cooked cooked = *(const sst_cooked *)slot->constant;
    if (cooked.geometry.form == SST_MESH && !cooked.surface && !cooked.hulls.count) {
        sst_physics_report(physics, collider->label, &sst_rule_physics_value,
                           "the mesh has no area, so nothing collides with it");
    }

    cooked.geometry.body = geometry.body;
    cooked.geometry.mesh = geometry.mesh;
    cooked.geometry.pose = sst_pose_mul(geometry.pose, cooked.geometry.pose);
    return cooked;
}

sst_cooked sst_collider_cook(sst_physics *physics, const sst_collider *collider)
{
    sst_cooked cooked = sst_collider_outline(physics, collider);
    if (!cooked.concave || !collider->enabled) {
        return cooked;
    }

    sst_word *slot = sst_map_at(&physics->cooking->cooked,
                                physics->mesh_hashes.items[collider->geometry.mesh], UINT64_MAX);
    if (!slot->constant) {
        const char *name = sst_label_text(collider->label);
        sst_decomposition decomposition =
            sst_decompose_cached(cooked.concave, name ? name : "a mesh", &physics->cooking->arena);
        slot->constant =
            sst_arena_copy(&physics->cooking->arena, &decomposition, sizeof decomposition);
    }

    const sst_decomposition *parts = slot->constant;
    if (!parts->hulls.count) {
        sst_physics_report(physics, collider->label, &sst_rule_rough_decomposition,
                           "the decomposition did not finish, so the mesh's hull is used");
        return cooked;
    }

    sst_bounds bounds = sst_mesh_bounds(cooked.concave);
    if (parts->filled_depth > NOTABLE_DEPTH * sst_largest(sst_sub(bounds.high, bounds.low))) {
        sst_physics_report(physics, collider->label, &sst_rule_rough_decomposition,
                           "the mesh is too intricate: its %zu convex parts fill hollows that are "
                           "%.3g m deep or more",
                           parts->hulls.count, parts->filled_depth);
    }
    cooked.hulls = parts->hulls;
    return cooked;
}

double sst_collider_reach(sst_physics *physics, const sst_collider *collider, sst_pose pose,
                          sst_vec3 direction)
{
    sst_cooked cooked = sst_collider_outline(physics, collider);
    pose = sst_pose_mul(pose, cooked.geometry.pose);
    sst_vec3 local = sst_unrotate(pose.orientation, direction);

    double reach = -INFINITY;
    if (cooked.geometry.form == SST_PLANE) {
        reach = 0;
    } else if (cooked.geometry.form != SST_MESH) {
        reach = sst_dot(local,
                        sst_primitive_support(cooked.geometry.form, cooked.geometry.half, local));
    }

    const sst_mesh *meshes = cooked.surface ? cooked.surface : cooked.hulls.items;
    size_t mesh_count = cooked.surface ? 1 : cooked.hulls.count;
    for (size_t k = 0; k < mesh_count; k++) {
        for (size_t i = 0; i < meshes[k].point_count; i++) {
            reach = sst_most(reach, sst_dot(local, meshes[k].points[i]));
        }
    }
    return reach + sst_dot(pose.position, direction);
}
