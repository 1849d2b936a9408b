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

enum {
    MOST_TRIANGLES = 200000,
    DECOMPOSED_TRIANGLES = 20000,
    SURFACE_SAMPLES = 12000,
    POINT_SAMPLES = 2000
};

#define LEAST_ERROR 1e-6 // A smaller one is the rounding of the file's numbers.
#define LEAST_HALF 1e-5
#define SHEET_HALF 0.005 // Half the thickness of the collider of a sheet, if the tolerance allows.
#define SEAM 1e-3        // Parts that are this near count as touching.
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
    double least_half;  // Half the least thickness of a collider.
    sst_quat frames[3]; // The axes that a primitive may have.
    sst_vec3 centroid;  // Of the hull.
    sst_arena *arena;
} collider_search;

// ---- Errors ----

// The measuring of one collider.
typedef struct {
    sst_space *space;
    sst_hulls parts;
    sst_planes *planes; // By part.
    double error;       // The greatest so far.
} error_gauge;

// How far a point is over the highest of the planes. The search ends once that is `enough`.
static double height_over(sst_planes planes, sst_vec3 point, double enough)
{
    double height = planes.count ? -INFINITY : INFINITY;
    for (size_t i = 0; i < planes.count && height < enough; i++) {
        height = sst_most(height, sst_dot(planes.items[i].normal, point) - planes.items[i].level);
    }
    return height;
}

// Nothing can touch a part where another part is against it.
static bool is_covered(const error_gauge *gauge, size_t part, sst_vec3 point)
{
    bool covered = false;
    for (size_t i = 0; i < gauge->parts.count && !covered; i++) {
        covered = i != part && height_over(gauge->planes[i], point, SEAM) < SEAM;
    }
    return covered;
}

// Raises the error to the distance from the shape of a point on a part, if that is in empty space.
// `lift` leads a little way out of the part.
static void measure_point(error_gauge *gauge, size_t part, sst_vec3 point, sst_vec3 lift)
{
    double reach = sst_most(gauge->error, LEAST_ERROR);
    if (sst_space_clearance(gauge->space, point, reach, reach) < reach ||
        is_covered(gauge, part, sst_add(point, lift)) || sst_space_is_solid(gauge->space, point)) {
        return;
    }

    // A search costs more the farther it may reach, so the reach grows by steps.
    do {
        reach *= 2;
        gauge->error = sst_space_clearance(gauge->space, point, 0, reach);
    } while (gauge->error == reach);
}

// Tries the corners and the middle of a triangle, and then points spread over its area.
static void measure_triangle(error_gauge *gauge, size_t part, size_t triangle,
                             double samples_per_area)
{
    static const sst_vec3 fixed[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1.0 / 3, 1.0 / 3, 0}};
    const sst_mesh *mesh = &gauge->parts.items[part];
    const uint32_t *at = mesh->corners + 3 * triangle;
    sst_vec3 corner = mesh->points[at[0]];
    sst_vec3 first = sst_sub(mesh->points[at[1]], corner);
    sst_vec3 second = sst_sub(mesh->points[at[2]], corner);
    sst_vec3 normal = sst_cross(first, second);

    size_t count = SST_COUNT(fixed) + (size_t)(samples_per_area * sst_length(normal) / 2);
    for (size_t i = 0; i < count; i++) {
        sst_vec3 weights = i < SST_COUNT(fixed) ? fixed[i] : sst_even_point((int)i);
        if (weights.x + weights.y > 1) {
            weights = sst_sub((sst_vec3){1, 1, 1}, weights);
        }
        sst_vec3 point =
            sst_add_scaled(sst_add_scaled(corner, first, weights.x), second, weights.y);
        measure_point(gauge, part, point, sst_scale(sst_unit(normal), 2 * SEAM));
    }
}

static void measure_outside(error_gauge *gauge, const sst_mesh *mesh)
{
    for (size_t i = 0; i < mesh->point_count; i += mesh->point_count / POINT_SAMPLES + 1) {
        double nearest = INFINITY;
        for (size_t k = 0; k < gauge->parts.count && nearest > gauge->error; k++) {
            nearest = sst_least(nearest, height_over(gauge->planes[k], mesh->points[i], nearest));
        }
        gauge->error = sst_most(gauge->error, nearest);
    }
}

// The measuring ends once the error is known to be over `limit`.
static double error_of(collider_search *search, sst_hulls parts, double limit)
{
    error_gauge gauge = {&search->space, parts, SST_NEW(search->arena, sst_planes, parts.count), 0};
    double area = 0;
    for (size_t i = 0; i < parts.count; i++) {
        gauge.planes[i] = sst_hull_planes(&parts.items[i], search->arena);
        area += sst_mesh_area(&parts.items[i]);
    }

    for (size_t i = 0; i < parts.count; i++) {
        for (size_t k = 0; k < parts.items[i].triangle_count && gauge.error <= limit; k++) {
            measure_triangle(&gauge, i, k, SURFACE_SAMPLES / area);
        }
    }
    if (gauge.error <= limit) {
        measure_outside(&gauge, &search->hull);
        measure_outside(&gauge, &search->mesh);
    }
    return gauge.error < LEAST_ERROR ? 0 : gauge.error;
}

// ---- Primitives ----

// The least primitive around a mesh with the axes of `frame`. A round one has its axis, or its
// centre, where the frame is.
static sst_geometry primitive_around(const collider_search *search, const sst_mesh *mesh,
                                     sst_form form, sst_pose frame)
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
    for (int axis = 0; axis < 3; axis++) {
        half =
            sst_with_component(half, axis, sst_most(sst_component(half, axis), search->least_half));
    }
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
            sst_geometry primitive = primitive_around(search, &search->hull, form, frame);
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
    sst_geometry primitive =
        primitive_around(search, &search->mesh, form, best_frame(search, form));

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

// The hull of a sheet is as good as flat, and engines need some thickness to find its contacts.
static sst_mesh thickened(const collider_search *search, sst_mesh hull)
{
    // A plate's greatest moment of inertia is about its normal.
    sst_quat axes;
    sst_mat3_eigen(sst_mesh_solid(&hull).inertia, &axes);
    double lacking = search->least_half - sst_bounds_half(sst_bounds_in_axes(&hull, axes)).z;
    if (search->space.closed || !(lacking > 0)) {
        return hull;
    }

    sst_vec3 *points = SST_NEW(search->arena, sst_vec3, 2 * hull.point_count);
    for (size_t i = 0; i < 2 * hull.point_count; i++) {
        points[i] = sst_add(hull.points[i / 2],
                            sst_rotate(axes, (sst_vec3){0, 0, i % 2 ? lacking : -lacking}));
        points[i].z = sst_most(points[i].z, 0);
    }
    return sst_convex_hull(points, 2 * hull.point_count, search->arena, NULL);
}

static sst_hulls all_thickened(const collider_search *search, sst_hulls hulls)
{
    sst_mesh *parts = SST_NEW(search->arena, sst_mesh, hulls.count);
    for (size_t i = 0; i < hulls.count; i++) {
        parts[i] = thickened(search, hulls.items[i]);
    }
    return (sst_hulls){parts, hulls.count};
}

static sst_fit fit_hull(collider_search *search, double limit)
{
    sst_hulls parts = all_thickened(search, (sst_hulls){&search->hull, 1});
    return (sst_fit){SST_FIT_HULL, .parts = parts, .error = error_of(search, parts, limit)};
}

// The decomposition samples other points than the measuring does, so it is asked for a little more
// than is needed, and if that falls short, for much more.
static sst_fit fit_decomposition(collider_search *search, const char *name)
{
    static const double shares[] = {0.7, 0.45};
    sst_mesh coarse = sst_mesh_simplified(&search->mesh, DECOMPOSED_TRIANGLES, search->arena);
    sst_fit best = {.error = INFINITY};
    for (size_t i = 0; i < SST_COUNT(shares) && best.error > search->tolerance; i++) {
        double depth = sst_least(shares[i] * search->tolerance, LOOSEST_DECOMPOSITION);
        sst_decomposition made =
            sst_decompose_within(&coarse, depth, search->space.closed, name, search->arena);
        made.hulls = all_thickened(search, made.hulls);
        double error = made.hulls.count ? error_of(search, made.hulls, INFINITY) : INFINITY;
        if (error < best.error) {
            best = (sst_fit){SST_FIT_DECOMPOSITION, .parts = made.hulls, .error = error};
        }

        // More parts would be needed, and are not allowed.
        if (made.hulls.count > SST_MOST_HULLS * 3 / 4) {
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

    search.least_half = shape->closed ? LEAST_HALF : sst_least(search.tolerance / 4, SHEET_HALF);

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
