// The simplest collider that stays within a tolerance of a shape.
//
// A collider's error is the greater of two distances: how far its surface is from the shape, where
// it is in empty space; and how far the shape's points are outside it. Both are sampled. All the
// work is done on a copy of the shape whose longest side is one.
#include "geometry/convex/best_box.h"
#include "geometry/convex/decompose.h"
#include "geometry/convex/simplify.h"
#include "geometry/convex/voids.h"
#include "geometry/shapes/primitive.h"
#include "geometry/shapes/trace.h"
#include "tools/prepare/prop.h"

enum { MOST_TRIANGLES = 200000, SURFACE_SAMPLES = 6000, POINT_SAMPLES = 2000 };

#define LEAST_ERROR 1e-6 // A smaller one is the rounding of the file's numbers.
#define LEAST_HALF 5e-4  // Of the box around a flat shape.
#define LOOSEST_DECOMPOSITION 0.05

// A primitive replaces a simpler one only if its error is less than this share of the other's.
#define NOTABLY_BETTER 0.7

const char *const sst_fit_names[] = {
    [SST_BOX] = "box",         [SST_SPHERE] = "sphere",
    [SST_CAPSULE] = "capsule", [SST_CYLINDER] = "cylinder",
    [SST_FIT_HULL] = "hull",   [SST_FIT_DECOMPOSITION] = "decomposition"};

typedef struct {
    sst_mesh mesh, hull;
    sst_space space;
    double tolerance;
    sst_quat frames[3]; // The axes that a primitive may have.
    sst_vec3 centroid;  // Of the hull.
    sst_arena *arena;
} collider_search;

// ---- Errors ----

// Raises `error` to the point's distance from the shape, if the point is in empty space.
static void measure_point(collider_search *search, sst_vec3 point, double *error)
{
    double reach = sst_most(*error, LEAST_ERROR);
    if (sst_space_clearance(&search->space, point, reach, reach) < reach ||
        sst_space_is_solid(&search->space, point)) {
        return;
    }

    // A search costs more the farther it may reach, so the reach grows by steps.
    do {
        reach *= 2;
        *error = sst_space_clearance(&search->space, point, 0, reach);
    } while (*error == reach);
}

// Tries the corners of a part, the middles of its triangles, and points spread over its area.
static void measure_part(collider_search *search, const sst_mesh *part, double samples_per_area,
                         double limit, double *error)
{
    for (size_t i = 0; i < part->point_count && *error <= limit; i++) {
        measure_point(search, part->points[i], error);
    }

    int index = 0;
    for (size_t i = 0; i < part->triangle_count && *error <= limit; i++) {
        const uint32_t *at = part->corners + 3 * i;
        sst_vec3 corner = part->points[at[0]];
        sst_vec3 first = sst_sub(part->points[at[1]], corner);
        sst_vec3 second = sst_sub(part->points[at[2]], corner);
        measure_point(search, sst_add_scaled(corner, sst_add(first, second), 1.0 / 3), error);

        long samples = lround(samples_per_area * sst_length(sst_cross(first, second)) / 2);
        for (long k = 0; k < samples; k++) {
            sst_vec3 weights = sst_even_point(++index);
            if (weights.x + weights.y > 1) {
                weights = sst_sub((sst_vec3){1, 1, 1}, weights);
            }
            sst_vec3 point = sst_add_scaled(corner, first, weights.x);
            measure_point(search, sst_add_scaled(point, second, weights.y), error);
        }
    }
}

// How far a point is over the highest of the planes. The search ends once that is `enough`.
static double height_over(sst_planes planes, sst_vec3 point, double enough)
{
    double height = planes.count ? -INFINITY : INFINITY;
    for (size_t i = 0; i < planes.count && height < enough; i++) {
        height = sst_most(height, sst_dot(planes.items[i].normal, point) - planes.items[i].level);
    }
    return height;
}

static void measure_outside(const sst_mesh *mesh, sst_hulls parts, double *error)
{
    sst_arena arena = {0};
    sst_planes *planes = SST_NEW(&arena, sst_planes, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        planes[i] = sst_hull_planes(&parts.items[i], &arena);
    }

    for (size_t i = 0; i < mesh->point_count; i += mesh->point_count / POINT_SAMPLES + 1) {
        double nearest = INFINITY;
        for (size_t k = 0; k < parts.count && nearest > *error; k++) {
            nearest = sst_least(nearest, height_over(planes[k], mesh->points[i], nearest));
        }
        *error = sst_most(*error, nearest);
    }
    sst_arena_free(&arena);
}

// The measuring ends once the error is known to be over `limit`.
static double error_of(collider_search *search, sst_hulls parts, double limit)
{
    double area = 0;
    for (size_t i = 0; i < parts.count; i++) {
        area += sst_mesh_area(&parts.items[i]);
    }

    double error = 0;
    for (size_t i = 0; i < parts.count; i++) {
        measure_part(search, &parts.items[i], SURFACE_SAMPLES / area, limit, &error);
    }
    if (error <= limit) {
        measure_outside(&search->hull, parts, &error);
        measure_outside(&search->mesh, parts, &error);
    }
    return error < LEAST_ERROR ? 0 : error;
}

// ---- Primitives ----

// The least primitive around a mesh with the axes of `frame`. A round one has its axis, or its
// centre, where the frame is.
static sst_geometry primitive_around(const sst_mesh *mesh, sst_form form, sst_pose frame)
{
    sst_pose inverse = sst_pose_inverse(frame);
    sst_bounds box = SST_NO_BOUNDS;
    double radius = 0;
    for (size_t i = 0; i < mesh->point_count; i++) {
        sst_vec3 point = sst_pose_apply(inverse, mesh->points[i]);
        box = sst_bounds_with(box, point);
        point.z = form == SST_SPHERE ? point.z : 0;
        radius = sst_most(radius, sst_length(point));
    }

    // At a distance d from its axis, a capsule reaches √(r² - d²) beyond the end of that axis.
    if (form == SST_CAPSULE) {
        box.low.z = INFINITY;
        box.high.z = -INFINITY;
    }
    for (size_t i = 0; form == SST_CAPSULE && i < mesh->point_count; i++) {
        sst_vec3 point = sst_pose_apply(inverse, mesh->points[i]);
        double cap = sqrt(sst_most(0, radius * radius - point.x * point.x - point.y * point.y));
        box.low.z = sst_least(box.low.z, point.z + cap);
        box.high.z = sst_most(box.high.z, point.z - cap);
    }

    sst_vec3 centre = sst_bounds_centre(box);
    sst_vec3 half = sst_bounds_half(box);
    half = (sst_vec3){sst_most(half.x, LEAST_HALF), sst_most(half.y, LEAST_HALF),
                      sst_most(half.z, LEAST_HALF)};
    if (form == SST_SPHERE) {
        centre = (sst_vec3){0, 0, 0};
        half = (sst_vec3){radius, radius, radius};
    } else if (form != SST_BOX) {
        centre.x = centre.y = 0;
        half.x = half.y = radius;
    }
    return (sst_geometry){
        .form = form, .pose = {sst_pose_apply(frame, centre), frame.orientation}, .half = half};
}

static double volume_of(const sst_geometry *primitive)
{
    return sst_primitive_solid(primitive->form, primitive->half).volume;
}

// Tries each axis of each frame, through the middle of the bounds and through the centroid.
static sst_pose best_frame(const collider_search *search, sst_form form)
{
    static const sst_quat z_along[] = {{1, 0, 0, 0}, {0.5, 0.5, 0.5, 0.5}, {-0.5, 0.5, 0.5, 0.5}};
    sst_pose best = SST_NO_MOVE;
    double least = INFINITY;
    for (size_t i = 0; i < 3 * SST_COUNT(search->frames); i++) {
        sst_quat axes = sst_quat_mul(search->frames[i / 3], z_along[i % 3]);
        sst_vec3 middle =
            sst_rotate(axes, sst_bounds_centre(sst_bounds_in_axes(&search->hull, axes)));
        for (int k = 0; k < 2; k++) {
            sst_pose frame = {k ? search->centroid : middle, axes};
            sst_geometry primitive = primitive_around(&search->hull, form, frame);
            if (volume_of(&primitive) < 0.999 * least) {
                least = volume_of(&primitive);
                best = frame;
            }
        }
    }
    return best;
}

static sst_fit fit_primitive(collider_search *search, sst_form form, double limit)
{
    sst_geometry primitive = primitive_around(&search->mesh, form, best_frame(search, form));

    // A prop that is put on the ground must not start inside it.
    sst_vec3 down = sst_unrotate(primitive.pose.orientation, (sst_vec3){0, 0, -1});
    primitive.pose.position.z = sst_dot(down, sst_primitive_support(form, primitive.half, down));

    sst_mesh *part = SST_NEW(search->arena, sst_mesh, 1);
    sst_affine placement = {sst_mat3_from_quat(primitive.pose.orientation),
                            primitive.pose.position};
    *part = sst_primitive_mesh(form, primitive.half, search->arena);
    *part = sst_mesh_transformed(part, placement, search->arena);
    sst_hulls parts = {part, 1};
    return (sst_fit){(sst_fit_kind)form, primitive, parts, error_of(search, parts, limit)};
}

// The error of the result is infinite where none is within the tolerance.
static sst_fit best_primitive(collider_search *search)
{
    sst_fit best = {.error = INFINITY};
    for (sst_form form = SST_BOX; form <= SST_CYLINDER && best.error > 0; form++) {
        double limit = sst_least(search->tolerance, NOTABLY_BETTER * best.error);
        sst_fit fit = fit_primitive(search, form, limit);
        if (fit.error <= limit) {
            best = fit;
        }
    }
    return best;
}

// ---- Hulls ----

static sst_fit fit_hull(collider_search *search, double limit)
{
    sst_hulls parts = {sst_arena_copy(search->arena, &search->hull, sizeof search->hull), 1};
    return (sst_fit){SST_FIT_HULL, .parts = parts, .error = error_of(search, parts, limit)};
}

// The decomposition samples other points than the measuring does, so it is asked for a little more
// than is needed, and if that falls short, for much more.
static sst_fit fit_decomposition(collider_search *search, const char *name)
{
    static const double shares[] = {0.75, 0.45};
    sst_fit best = {.error = INFINITY};
    for (size_t i = 0; i < SST_COUNT(shares) && best.error > search->tolerance; i++) {
        double depth = sst_least(shares[i] * search->tolerance, LOOSEST_DECOMPOSITION);
        sst_decomposition made = sst_decompose_within(&search->mesh, depth, name, search->arena);
        double error = made.hulls.count ? error_of(search, made.hulls, INFINITY) : INFINITY;
        if (error < best.error) {
            best = (sst_fit){SST_FIT_DECOMPOSITION, .parts = made.hulls, .error = error};
        }
        if (made.filled_depth > 0) {
            break;
        }
    }
    return best;
}

static sst_fit choose(collider_search *search, sst_fit_kind kind, const char *name)
{
    if (kind < SST_FIT_HULL) {
        return fit_primitive(search, (sst_form)kind, INFINITY);
    }
    if (kind == SST_FIT_HULL) {
        return fit_hull(search, INFINITY);
    }
    if (kind == SST_FIT_DECOMPOSITION) {
        return fit_decomposition(search, name);
    }

    sst_fit fit = best_primitive(search);
    if (fit.error > search->tolerance) {
        fit = fit_hull(search, search->tolerance);
    }
    return fit.error > search->tolerance ? fit_decomposition(search, name) : fit;
}

static sst_fit scaled(sst_fit fit, double factor, sst_arena *arena)
{
    sst_mesh *parts = SST_NEW(arena, sst_mesh, fit.parts.count);
    for (size_t i = 0; i < fit.parts.count; i++) {
        parts[i] =
            sst_mesh_stretched(&fit.parts.items[i], sst_mat3_scale(SST_UNIT_MATRIX, factor), arena);
    }
    fit.parts.items = parts;
    fit.primitive.pose.position = sst_scale(fit.primitive.pose.position, factor);
    fit.primitive.half = sst_scale(fit.primitive.half, factor);
    fit.error *= factor;
    return fit;
}

sst_fit sst_fit_collider(const sst_enclosure *shape, sst_fit_kind kind, double tolerance,
                         const char *name, sst_arena *arena)
{
    sst_arena scratch = {0};
    double longest = 2 * sst_largest(sst_bounds_half(sst_mesh_bounds(&shape->surface)));
    collider_search search = {.tolerance = tolerance / longest, .arena = &scratch};
    search.mesh =
        sst_mesh_stretched(&shape->surface, sst_mat3_scale(SST_UNIT_MATRIX, 1 / longest), &scratch);
    search.hull = sst_convex_hull_within(search.mesh.points, search.mesh.point_count,
                                         sst_least(search.tolerance / 8, 0.005), &scratch);

    sst_fit fit = {0};
    if (search.hull.triangle_count) {
        sst_solid solid = sst_mesh_solid(&search.hull);
        search.centroid = solid.centre;
        search.frames[0] = SST_NO_TURN;
        search.frames[1] = sst_best_box_axes(&search.hull);
        sst_mat3_eigen(shape->closed ? shape->solid.inertia : solid.inertia, &search.frames[2]);

        search.space.mesh = sst_mesh_simplified(&search.mesh, MOST_TRIANGLES, &scratch);
        search.space.closed = shape->closed;
        sst_triangle_tree_build(&search.space.tree, &search.space.mesh);
        fit = scaled(choose(&search, kind, name), longest, arena);
    }
    sst_space_free(&search.space);
    sst_arena_free(&scratch);
    return fit;
}
