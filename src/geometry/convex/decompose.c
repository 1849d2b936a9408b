// Approximate convex decomposition. The piece whose hull covers most empty space is cut in two,
// until no hull covers any, or a limit is reached. Neighbours whose joint hull covers none are then
// merged. The choices are made on simplified meshes, but the hulls come from the real triangles.
#include "geometry/convex/decompose.h"

#include <stdio.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/stop.h"
#include "geometry/convex/cut.h"
#include "geometry/convex/simplify.h"

enum { MOST_ROUNDS = 4 };
enum { MOST_TRIANGLES = 200000, SURVEYED_TRIANGLES = 40000, MOST_WORK = 1500000000 };

// How deep a hull may reach into empty space, as a share of the longest side.
#define LOOSEST_TOLERANCE 0.007
#define TIGHTEST_TOLERANCE 0.002

#define MERGING_ERROR 3e-4
#define MERGING_GROWTH 1.02 // Of the volume. A hull that grows more may overlap other parts.

typedef struct {
    sst_arena arena; // Holds the piece and the hull.
    sst_piece piece;
    sst_mesh hull;

    // These describe the voids that the hull covers. Each void's weight is its clearance cubed.
    double excess;  // The sum of the weights.
    sst_vec3 focus; // The weighted mean of the voids' positions.
    double depth;   // The greatest clearance.
} convex_part;

typedef struct {
    sst_space space;
    convex_part parts[SST_MOST_HULLS];
    size_t count;
    double tolerance; // Zero: one that suits the shape.
    bool is_stated;   // The caller chose the tolerance, and lets parts overlap to keep it.
    const char *name; // NULL unless progress is shown.
} decomposition_state;

static void show_progress(const decomposition_state *state, const char *doing)
{
    if (state->name) {
        (void)fprintf(stderr, "\r\033[KDecomposing %s: %s, %zu of at most %d parts", state->name,
                      doing, state->count, SST_MOST_HULLS);
    }
}

// Of the normals that are square to `across`, which may be zero, the one that most of the area has.
// The result is `otherwise` where no normal has a fiftieth of the area.
static sst_vec3 commonest_normal(const sst_mesh *mesh, sst_vec3 across, sst_vec3 otherwise)
{
    double total = 2 * sst_mesh_area(mesh); // The summed lengths of the normals.
    const double whole = 1e12;              // Areas are summed as whole numbers.
    sst_map areas = {0};
    uint64_t most = (uint64_t)(whole / 50);
    sst_vec3 best = otherwise;
    for (size_t i = 0; i < mesh->triangle_count && total > 0; i++) {
        sst_vec3 normal = sst_triangle_normal(mesh, i);
        sst_vec3 unit = sst_unit(normal);
        if (fabs(sst_dot(unit, across)) < 1e-3) {
            long key[3] = {lround(1e3 * unit.x), lround(1e3 * unit.y), lround(1e3 * unit.z)};
            sst_word *area = sst_map_at(&areas, 1, sst_hash_bytes(key, sizeof key));
            area->number += (uint64_t)(whole * sst_length(normal) / total);
            if (area->number > most) {
                most = area->number;
                best = unit;
            }
        }
    }
    sst_map_free(&areas);
    return best;
}

// Cuts are across axes that follow the mesh's flat faces, however it is turned. In the frame, the
// mesh is centred and its longest side is one.
static sst_affine working_frame(const sst_mesh *mesh)
{
    sst_vec3 z = commonest_normal(mesh, (sst_vec3){0}, sst_axis(2));
    sst_vec3 x = commonest_normal(mesh, z, sst_axis(fabs(z.x) < 0.7 ? 0 : 1));
    x = sst_unit(sst_add_scaled(x, z, -sst_dot(x, z)));
    sst_mat3 axes = {x, sst_cross(z, x), z};

    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < mesh->point_count; i++) {
        bounds = sst_bounds_with(bounds, sst_mat3_apply(sst_mat3_transpose(axes), mesh->points[i]));
    }
    return (sst_affine){sst_mat3_scale(axes, 2 * sst_largest(sst_bounds_half(bounds))),
                        sst_mat3_apply(axes, sst_bounds_centre(bounds))};
}

// The sum of normal . corner over the triangles is six times the volume, and negative inside out.
static void turn_outward(sst_mesh *mesh, sst_arena *arena)
{
    double volume = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        volume += sst_dot(sst_triangle_normal(mesh, i), mesh->points[mesh->corners[3 * i]]);
    }
    if (volume < 0) {
        size_t count = 3 * mesh->triangle_count;
        uint32_t *corners = SST_NEW(arena, uint32_t, count);
        for (size_t i = 0; i < count; i++) {
            corners[i] = mesh->corners[count - 1 - i];
        }
        mesh->corners = corners;
    }
}

// A thin shape gets a tolerance of a quarter of its mean thickness, which is 2 volume / area.
static double tolerance_for(const sst_mesh *mesh, bool closed)
{
    if (!closed) {
        return LOOSEST_TOLERANCE;
    }
    double thickness = 2 * sst_mesh_solid(mesh).volume / sst_mesh_area(mesh);
    return sst_clamp(thickness / 4, TIGHTEST_TOLERANCE, LOOSEST_TOLERANCE);
}

// Finds which voids a part's hull covers. With `any`, the first is enough.
static void measure(const decomposition_state *state, convex_part *part, bool any)
{
    sst_planes planes = sst_hull_planes(&part->hull, &part->arena);
    sst_vec3 moment = {0};
    part->piece.box = sst_mesh_bounds(&part->hull);
    for (size_t i = 0; i < state->space.voids.count && !(any && part->excess > 0); i++) {
        sst_void at = state->space.voids.items[i];
        if (sst_bounds_hold(&part->piece.box, &(sst_bounds){at.point, at.point}) &&
            sst_planes_hold(planes, at.point)) {
            double weight = at.clearance * at.clearance * at.clearance;
            part->excess += weight;
            part->depth = sst_most(part->depth, at.clearance);
            moment = sst_add_scaled(moment, at.point, weight);
        }
    }
    part->focus = sst_scale(moment, part->excess > 0 ? 1 / part->excess : 0);
}

static void remove_part(decomposition_state *state, convex_part *part)
{
    sst_arena_free(&part->arena);
    *part = state->parts[--state->count];
}

static void split(decomposition_state *state, convex_part *whole)
{
    sst_cut cut;
    if (!sst_choose_cut(&state->space, &whole->piece, whole->focus, &cut)) {
        whole->excess = 0;
        return;
    }

    convex_part sides[2] = {0};
    for (int side = 0; side < 2; side++) {
        convex_part *part = &sides[side];
        part->piece = sst_piece_side(&state->space, &whole->piece, cut, side, &part->arena);
        part->hull = sst_piece_hull(&state->space, &part->piece, &part->arena);
    }

    remove_part(state, whole);
    for (int side = 0; side < 2; side++) {
        if (sides[side].hull.triangle_count) {
            measure(state, &sides[side], false);
            SST_ASSERT(state->count < SST_MOST_HULLS);
            state->parts[state->count++] = sides[side];
        } else {
            sst_arena_free(&sides[side].arena);
        }
    }
}

// With a stated tolerance it is the deepest void that counts, however narrow that is.
static double urgency(const decomposition_state *state, const convex_part *part)
{
    return state->is_stated && part->excess > 0 ? part->depth + 1e-6 * part->excess : part->excess;
}

static void split_all(decomposition_state *state)
{
    for (int cuts = 1; cuts < SST_MOST_HULLS && state->count && state->count < SST_MOST_HULLS;
         cuts++) {
        convex_part *worst = state->parts;
        for (size_t i = 1; i < state->count; i++) {
            if (urgency(state, &state->parts[i]) > urgency(state, worst)) {
                worst = &state->parts[i];
            }
        }
        if (worst->excess == 0 || state->space.work > MOST_WORK || sst_stop_requested()) {
            return;
        }
        show_progress(state, "cutting");
        split(state, worst);
    }
}

// Makes the first part the hull of both, if that covers no void.
static bool merge(const decomposition_state *state, convex_part *first, const convex_part *second)
{
    sst_bounds near = sst_bounds_grow(first->piece.box, TIGHTEST_TOLERANCE);
    if (first->depth > 0 || second->depth > 0 || !sst_bounds_meet(&near, &second->piece.box)) {
        return false;
    }

    convex_part both = {0};
    size_t own = first->hull.point_count;
    size_t count = own + second->hull.point_count;
    sst_vec3 *points = SST_NEW(&both.arena, sst_vec3, count);
    sst_copy(points, first->hull.points, own * sizeof *points);
    sst_copy(points + own, second->hull.points, (count - own) * sizeof *points);
    both.hull = sst_convex_hull_within(points, count, MERGING_ERROR, &both.arena);

    double apart = sst_mesh_solid(&first->hull).volume + sst_mesh_solid(&second->hull).volume;
    bool merges =
        both.hull.triangle_count && (state->is_stated || !state->space.closed ||
                                     sst_mesh_solid(&both.hull).volume <= MERGING_GROWTH * apart);
    if (merges) {
        measure(state, &both, true);
        merges = both.excess == 0;
    }

    if (merges) {
        sst_arena_free(&first->arena);
        *first = both;
    } else {
        sst_arena_free(&both.arena);
    }
    return merges;
}

static void merge_all(decomposition_state *state)
{
    for (size_t i = 0; i < state->count && !sst_stop_requested(); i++) {
        show_progress(state, "merging");
        for (size_t k = i + 1; k < state->count;) {
            if (merge(state, &state->parts[i], &state->parts[k])) {
                remove_part(state, &state->parts[k]);
            } else {
                k++;
            }
        }
    }
}

static bool has_excess(const decomposition_state *state)
{
    bool any = false;
    for (size_t i = 0; i < state->count; i++) {
        any |= state->parts[i].excess > 0;
    }
    return any;
}

static void start(decomposition_state *state, const sst_mesh *mesh, sst_affine frame,
                  sst_arena *scratch)
{
    sst_mesh shape = sst_mesh_transformed(mesh, sst_affine_inverse(frame), scratch);
    turn_outward(&shape, scratch);
    state->space.closed |= sst_mesh_is_closed(&shape);
    if (state->tolerance == 0) {
        state->tolerance = tolerance_for(&shape, state->space.closed);
    }
    shape = sst_mesh_simplified(&shape, MOST_TRIANGLES, scratch);
    state->space.mesh = sst_mesh_simplified(&shape, SURVEYED_TRIANGLES, scratch);

    convex_part *whole = &state->parts[state->count++];
    whole->piece = (sst_piece){shape, sst_mesh_bounds(&shape)};
    whole->hull = sst_piece_hull(&state->space, &whole->piece, &whole->arena);
    sst_space_survey(&state->space, &whole->hull, state->tolerance);
    measure(state, whole, false);
}

sst_decomposition sst_decompose(const sst_mesh *mesh, const char *name, sst_arena *arena)
{
    return sst_decompose_within(mesh, 0, false, name, arena);
}

sst_decomposition sst_decompose_within(const sst_mesh *mesh, double tolerance, bool solid,
                                       const char *name, sst_arena *arena)
{
    sst_arena scratch = {0};
    decomposition_state *state = SST_NEW(&scratch, decomposition_state, 1);
    state->tolerance = tolerance;
    state->is_stated = tolerance > 0;
    state->space.closed = solid;
    if (isatty(STDERR_FILENO)) {
        // Only the name's end is shown, so that the line does not wrap.
        size_t length = SST_MIN(strlen(name), 28);
        state->name = sst_printable(&scratch, name + strlen(name) - length, length);
    }

    show_progress(state, "surveying");
    sst_affine frame = working_frame(mesh);
    start(state, mesh, frame, &scratch);
    // Merging makes room for more cuts.
    bool is_full = true;
    for (int round = 0; round < (state->is_stated ? MOST_ROUNDS : 1) && is_full; round++) {
        split_all(state);
        size_t count = state->count;
        merge_all(state);
        is_full = count > SST_MOST_HULLS * 3 / 4 && state->count < count && has_excess(state);
    }
    if (state->name) {
        (void)fputs("\r\033[K", stderr);
    }

    // Carry the hulls back from the working frame.
    sst_mesh *hulls = SST_NEW(arena, sst_mesh, state->count);
    sst_decomposition result = {.hulls = {hulls, sst_stop_requested() ? 0 : state->count}};
    for (size_t i = 0; i < state->count; i++) {
        convex_part *part = &state->parts[i];
        hulls[i] = sst_mesh_transformed(&part->hull, frame, arena);
        hulls[i].corners = sst_arena_copy(arena, part->hull.corners,
                                          3 * part->hull.triangle_count * sizeof(uint32_t));
        result.filled_depth =
            sst_most(result.filled_depth, part->depth * sst_length(frame.linear.x));
        sst_arena_free(&part->arena);
    }

    sst_space_free(&state->space);
    sst_arena_free(&scratch);
    return result;
}
