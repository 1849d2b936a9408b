#include "geometry/scenery/measure.h"

#include "geometry/convex/hull.h"

// Once this many of a figure's points have been transformed, its convex hull gives its bounds.
enum { POINTS_BEFORE_HULL = 1 << 22 };

// A figure's size in its own space, and its measure under the last matrix that placed it.
typedef struct {
    double area, volume;
    sst_mesh outline;
    size_t points_transformed;
    sst_mat3 linear;
    sst_measure transformed;
} figure_size;

// Points are snapped to a fine grid first, so that those which differ only by rounding, as on the
// seam of a patch, count as one. The factor of pi keeps round coordinates off the cells' borders.
static bool is_closed(const sst_figure *figure)
{
    sst_arena scratch = {0};
    sst_mesh mesh = figure->surface.mesh;
    sst_vec3 *snapped = SST_NEW(&scratch, sst_vec3, mesh.point_count);
    double cells = M_PI * 1e8 / sst_distance(figure->bounds.low, figure->bounds.high);
    for (size_t i = 0; i < mesh.point_count; i++) {
        sst_vec3 at = sst_scale(sst_sub(mesh.points[i], figure->bounds.low), cells);
        snapped[i] = (sst_vec3){round(at.x), round(at.y), round(at.z)};
    }

    mesh.points = snapped;
    mesh = sst_mesh_welded(&mesh, &scratch);
    bool closed = sst_mesh_is_closed(&mesh);
    sst_arena_free(&scratch);
    return closed;
}

// A matrix M takes a triangle's normal n to cofactors(M) n, and the area is half that length.
static double area_of(const sst_mesh *mesh, sst_mat3 linear)
{
    sst_mat3 cofactors = sst_mat3_cofactors(linear);
    double sum = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        sum += sst_length(sst_mat3_apply(cofactors, sst_triangle_normal(mesh, i)));
    }
    return sum / 2;
}

// The square of the scale, where a matrix keeps angles; otherwise NaN.
static double uniform_scale_squared(sst_mat3 m)
{
    double square = sst_dot(m.x, m.x);
    double error = fabs(sst_dot(m.y, m.y) - square) + fabs(sst_dot(m.z, m.z) - square) +
                   fabs(sst_dot(m.x, m.y)) + fabs(sst_dot(m.y, m.z)) + fabs(sst_dot(m.z, m.x));
    return error <= 1e-10 * square ? square : NAN;
}

static void transform_figure(figure_size *size, const sst_mesh *mesh, sst_mat3 linear,
                             sst_arena *arena)
{
    bool few = size->points_transformed < POINTS_BEFORE_HULL;
    size->points_transformed += mesh->point_count;
    if (few && size->points_transformed >= POINTS_BEFORE_HULL) {
        bool flat;
        sst_mesh hull = sst_convex_hull(mesh->points, mesh->point_count, arena, &flat);
        size->outline = hull.triangle_count && !flat ? hull : *mesh;
    }

    double square = uniform_scale_squared(linear);
    size->linear = linear;
    size->transformed =
        (sst_measure){SST_NO_BOUNDS, isnan(square) ? area_of(mesh, linear) : square * size->area,
                      size->volume * fabs(sst_determinant(linear)), mesh->triangle_count};
    for (size_t i = 0; i < size->outline.point_count; i++) {
        size->transformed.bounds = sst_bounds_with(size->transformed.bounds,
                                                   sst_mat3_apply(linear, size->outline.points[i]));
    }
}

static bool same_matrix(sst_mat3 a, sst_mat3 b)
{
    return sst_distance(a.x, b.x) + sst_distance(a.y, b.y) + sst_distance(a.z, b.z) == 0;
}

static sst_measure measure_placement(const sst_placement *placement, sst_map *sizes,
                                     sst_arena *arena)
{
    const sst_figure *figure = placement->part->figure;
    const sst_mesh *mesh = &figure->surface.mesh;
    if (!mesh->triangle_count) {
        return (sst_measure){.bounds = SST_NO_BOUNDS};
    }

    sst_word *known = sst_map_at(sizes, SST_KEY(figure), 0);
    figure_size *size = known->pointer;
    if (!size) {
        size = SST_NEW(arena, figure_size, 1);
        known->pointer = size;
        size->area = area_of(mesh, SST_UNIT_MATRIX);
        size->volume = is_closed(figure) ? sst_mesh_solid(mesh).volume : NAN;
        size->outline = *mesh;
    }

    if (!size->points_transformed || !same_matrix(size->linear, placement->world.linear)) {
        transform_figure(size, mesh, placement->world.linear, arena);
    }

    sst_measure measure = size->transformed;
    measure.bounds.low = sst_add(measure.bounds.low, placement->world.translation);
    measure.bounds.high = sst_add(measure.bounds.high, placement->world.translation);
    return measure;
}

static void add_measure(sst_measures *all, const sst_prim *prim, sst_measure more)
{
    sst_word *known = sst_map_at(&all->by_prim, SST_KEY(prim), 0);
    sst_measure *sum = known->pointer;
    if (!sum) {
        known->pointer = sst_arena_copy(&all->arena, &more, sizeof more);
        return;
    }
    *sum = (sst_measure){sst_bounds_join(sum->bounds, more.bounds), sum->area + more.area,
                         sum->volume + more.volume, sum->triangles + more.triangles};
}

sst_measures sst_scenery_measure(const sst_scenery *scenery)
{
    sst_measures all = {0};
    sst_map sizes = {0};
    sst_arena scratch = {0};
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_part *part = scenery->placements.items[i].part;
        if (part->instancer && !part->shown) {
            continue;
        }

        // A part that is shown counts for its ancestors too.
        sst_measure measure = measure_placement(&scenery->placements.items[i], &sizes, &scratch);
        const sst_prim *prim = part->instancer ? part->instancer : part->prim;
        do {
            add_measure(&all, prim, measure);
            prim = prim->parent;
        } while (prim && part->shown);
    }

    sst_map_free(&sizes);
    sst_arena_free(&scratch);
    return all;
}

void sst_measures_free(sst_measures *measures)
{
    sst_map_free(&measures->by_prim);
    sst_arena_free(&measures->arena);
}
