// Lengths are shares of the whole shape's longest side.
#include "geometry/convex/cut.h"

#include "base/assert.h"
#include "geometry/convex/hull.h"
#include "geometry/convex/simplify.h"

enum {
    SKETCH_TRIANGLES = 300, // Cuts are tried on a copy of the piece with at most this many.
    EVEN_CUTS = 5,          // The evenly spaced cuts that are tried across each axis.
    CLIP_WORK = 60,         // The work of clipping one triangle, in the units of sst_space.
    HULL_WORK = 400         // The work of one point of a hull.
};

#define ON_PLANE 1e-6   // A point this near to a cut lies in it.
#define THINNEST 1e-4   // Of a piece.
#define HULL_ERROR 3e-4 // How far a piece may stand out of its hull.

typedef struct {
    const sst_mesh *mesh;
    double *heights;  // By point: how far it is on the side that is kept.
    uint32_t *places; // By point: one more than its index in `points`, once it is there.
    SST_VECTOR(sst_vec3) points;
    SST_VECTOR(uint32_t) corners;
} plane_clipper;

static uint32_t keep_point(plane_clipper *clipper, uint32_t point)
{
    if (!clipper->places[point]) {
        SST_PUSH(&clipper->points, clipper->mesh->points[point]);
        clipper->places[point] = (uint32_t)clipper->points.count;
    }
    return clipper->places[point] - 1;
}

// Sutherland and Hodgman's method, which leaves three corners or four.
static void clip_triangle(plane_clipper *clipper, const uint32_t at[3])
{
    uint32_t polygon[4];
    int count = 0;
    for (int k = 0; k < 3; k++) {
        double from = clipper->heights[at[k]];
        double to = clipper->heights[at[(k + 1) % 3]];
        if (from >= 0) {
            polygon[count++] = keep_point(clipper, at[k]);
        }
        if (from * to < 0) {
            SST_ASSERT(count < 4);
            sst_vec3 start = clipper->mesh->points[at[k]];
            sst_vec3 edge = sst_sub(clipper->mesh->points[at[(k + 1) % 3]], start);
            polygon[count++] = (uint32_t)clipper->points.count;
            SST_PUSH(&clipper->points, sst_add_scaled(start, edge, from / (from - to)));
        }
    }

    for (int k = 2; k < count; k++) {
        SST_PUSH(&clipper->corners, polygon[0]);
        SST_PUSH(&clipper->corners, polygon[k - 1]);
        SST_PUSH(&clipper->corners, polygon[k]);
    }
}

sst_piece sst_piece_side(sst_space *space, const sst_piece *piece, sst_cut cut, int side,
                         sst_arena *arena)
{
    const sst_mesh *mesh = &piece->mesh;
    double sign = side ? 1 : -1;
    plane_clipper clipper = {.mesh = mesh,
                             .heights = sst_allocate(mesh->point_count, sizeof(double)),
                             .places = sst_allocate(mesh->point_count, sizeof(uint32_t))};
    for (size_t i = 0; i < mesh->point_count; i++) {
        double height = sign * (sst_component(mesh->points[i], cut.axis) - cut.position);
        clipper.heights[i] = fabs(height) < ON_PLANE ? 0 : height;
    }

    // A triangle that lies in the cut belongs to the side behind it, where its solid is.
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *at = mesh->corners + 3 * i;
        sst_vec3 heights = {clipper.heights[at[0]], clipper.heights[at[1]], clipper.heights[at[2]]};
        bool in_cut = sst_largest(sst_abs(heights)) == 0;
        if (sst_largest(heights) > 0 ||
            (in_cut && sign * sst_component(sst_triangle_normal(mesh, i), cut.axis) < 0)) {
            clip_triangle(&clipper, at);
        }
    }

    space->work += CLIP_WORK * mesh->triangle_count;

    sst_piece result = {{.points = SST_KEEP(arena, &clipper.points),
                         .point_count = clipper.points.count,
                         .corners = SST_KEEP(arena, &clipper.corners),
                         .triangle_count = clipper.corners.count / 3},
                        piece->box};

    sst_vec3 *face = side ? &result.box.low : &result.box.high;
    *face =
        sst_add_scaled(*face, sst_axis(cut.axis), cut.position - sst_component(*face, cut.axis));

    free(clipper.heights);
    free(clipper.places);
    free(clipper.points.items);
    free(clipper.corners.items);
    return result;
}

static double bit_sign(int number, int bit)
{
    return number >> bit & 1 ? 1 : -1;
}

// A piece's hull is that of its triangles, and of the corners of its box that are in the solid.
static sst_mesh hull_within(sst_space *space, const sst_piece *piece, double error,
                            sst_arena *arena)
{
    size_t count = piece->mesh.point_count;
    sst_vec3 *points = sst_allocate(count + 8, sizeof *points);
    sst_copy(points, piece->mesh.points, count * sizeof *points);
    sst_vec3 centre = sst_bounds_centre(piece->box);
    sst_vec3 half = sst_bounds_half(piece->box);
    // The insets differ, so that a test point lies on no face or edge of the mesh.
    sst_vec3 inset = {0.131 * THINNEST, 0.173 * THINNEST, 0.229 * THINNEST};
    for (int i = 0; i < 8; i++) {
        sst_vec3 signs = {bit_sign(i, 0), bit_sign(i, 1), bit_sign(i, 2)};
        if (sst_space_is_solid(space, sst_add(centre, sst_times(signs, sst_sub(half, inset))))) {
            points[count++] = sst_add(centre, sst_times(signs, half));
        }
    }

    space->work += HULL_WORK * count;
    sst_mesh hull = sst_convex_hull_within(points, count, error, arena);
    free(points);
    return hull;
}

sst_mesh sst_piece_hull(sst_space *space, const sst_piece *piece, sst_arena *arena)
{
    return hull_within(space, piece, HULL_ERROR, arena);
}

typedef struct {
    sst_space *space;
    sst_piece sketch; // The piece, simplified.
    sst_vec3 focus;
    sst_arena arena;
} cut_planner;

static bool divides(const sst_piece *piece, sst_cut cut)
{
    return cut.position > sst_component(piece->box.low, cut.axis) + THINNEST &&
           cut.position < sst_component(piece->box.high, cut.axis) - THINNEST;
}

// The volume of the two hulls that a cut leaves.
static double volume_after(cut_planner *planner, const sst_piece *piece, sst_cut cut)
{
    if (!divides(piece, cut)) {
        return INFINITY;
    }

    sst_arena mark = planner->arena;
    double volume = 0;
    for (int side = 0; side < 2; side++) {
        sst_piece half = sst_piece_side(planner->space, piece, cut, side, &planner->arena);
        sst_mesh hull = hull_within(planner->space, &half, 0, &planner->arena);
        volume += sst_mesh_solid(&hull).volume;
    }
    sst_arena_rewind(&planner->arena, mark);
    return volume;
}

// The volume of the hulls once each side is cut again, through the focus or else through its
// middle.
static double volume_after_two(cut_planner *planner, sst_cut cut)
{
    double volume = 0;
    for (int side = 0; side < 2; side++) {
        sst_piece half =
            sst_piece_side(planner->space, &planner->sketch, cut, side, &planner->arena);
        double least = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            sst_cut next = {axis, sst_component(planner->focus, axis)};
            if (axis == cut.axis || !divides(&half, next)) {
                next.position = sst_component(sst_bounds_centre(half.box), axis);
            }
            least = sst_least(least, volume_after(planner, &half, next));
        }
        volume += isfinite(least) ? least : 0;
    }
    return volume;
}

// The cut in which most of the piece's surface lies, such as the floor of a cup; NaN without one.
static sst_cut flattest_cut(const sst_piece *piece, int axis)
{
    const sst_mesh *mesh = &piece->mesh;
    sst_cut best = {axis, NAN};
    uint64_t most = 0;
    sst_map areas = {0};
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        sst_vec3 normal = sst_triangle_normal(mesh, i);
        sst_cut cut = {axis, sst_component(mesh->points[mesh->corners[3 * i]], axis)};
        if (fabs(sst_component(normal, axis)) > (1 - 1e-8) * sst_length(normal) &&
            divides(piece, cut)) {
            sst_word *area = sst_map_at(&areas, 1, (uint64_t)llround(cut.position / THINNEST));
            area->number += (uint64_t)(1e12 * sst_length(normal));
            if (area->number > most) {
                most = area->number;
                best = cut;
            }
        }
    }
    sst_map_free(&areas);
    return best;
}

// Of the cuts across one axis, the one that leaves the least volume without a second cut.
static sst_cut greedy_cut(cut_planner *planner, const sst_piece *piece, int axis)
{
    sst_cut best = flattest_cut(piece, axis);
    double least =
        0.98 * volume_after(planner, &planner->sketch, best); // A flat cut wins a near tie.
    double low = sst_component(piece->box.low, axis);
    double width = sst_component(piece->box.high, axis) - low;
    for (int i = 1; i <= EVEN_CUTS; i++) {
        sst_cut cut = {axis, low + width * i / (EVEN_CUTS + 1)};
        double volume = volume_after(planner, &planner->sketch, cut);
        if (volume < least) {
            least = volume;
            best = cut;
        }
    }
    return best;
}

bool sst_choose_cut(sst_space *space, const sst_piece *piece, sst_vec3 focus, sst_cut *cut)
{
    cut_planner planner = {.space = space, .sketch = *piece, .focus = focus};
    planner.sketch.mesh = sst_mesh_simplified(&piece->mesh, SKETCH_TRIANGLES, &planner.arena);
    space->work += CLIP_WORK * piece->mesh.triangle_count;

    sst_vec3 half = sst_bounds_half(piece->box);
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        // Where the volumes are much alike, a longer side is the better one to divide.
        double handicap = 1 - 0.01 * sst_component(half, axis) / sst_largest(half);
        const sst_cut cuts[] = {greedy_cut(&planner, piece, axis),
                                {axis, sst_component(focus, axis)}};
        for (size_t i = 0; i < SST_COUNT(cuts); i++) {
            if (!divides(piece, cuts[i])) {
                continue;
            }

            // cost = handicap * (volume after this cut + 2 * volume after the next)
            double now = volume_after(&planner, &planner.sketch, cuts[i]);
            double cost = handicap * (now + 2 * volume_after_two(&planner, cuts[i]));
            if (cost < least) {
                least = cost;
                *cut = cuts[i];
            }
        }
    }
    sst_arena_free(&planner.arena);
    return isfinite(least);
}
