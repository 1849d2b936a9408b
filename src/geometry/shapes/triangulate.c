// From polygons to triangles: fans for convex faces, and ear clipping for the others.
#include "geometry/rules.h"
#include "geometry/shapes/polygons.h"

// Clipping a face may test FREE_TESTS corners, and TESTS_PER_CORNER more for each corner that it
// has.
enum { FREE_TESTS = 1 << 16, TESTS_PER_CORNER = 20000 };

typedef struct {
    const sst_polygons *polygons;
    uint32_t *slots; // For each corner of a triangle.
    uint32_t *faces; // For each triangle.
    size_t count;

    // The face that is being clipped.
    uint32_t origin;
    sst_vec3 normal;
    uint32_t *before, *after;    // By slot: the ring of corners that are left.
    SST_VECTOR(uint32_t) reflex; // The corners that are not convex; only they can be in an ear.
} ear_clipper;

static sst_vec3 point_at(const ear_clipper *clipper, uint32_t slot)
{
    return *(const sst_vec3 *)sst_primvar_at(&clipper->polygons->points, slot);
}

// Positive where the path a, b, c turns left about the face's normal.
static double bend(const ear_clipper *clipper, uint32_t a, uint32_t b, uint32_t c)
{
    sst_vec3 middle = point_at(clipper, b);
    return sst_dot(clipper->normal, sst_cross(sst_sub(middle, point_at(clipper, a)),
                                              sst_sub(point_at(clipper, c), middle)));
}

static void add_triangle(ear_clipper *clipper, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t *slots = clipper->slots + 3 * clipper->count;
    slots[0] = a;
    slots[1] = b;
    slots[2] = c;
    clipper->faces[clipper->count++] = clipper->origin;
}

// An ear is a convex corner whose triangle holds no other corner.
static bool is_ear(const ear_clipper *clipper, uint32_t b)
{
    uint32_t a = clipper->before[b];
    uint32_t c = clipper->after[b];
    if (bend(clipper, a, b, c) <= 0) {
        return false;
    }

    for (size_t i = 0; i < clipper->reflex.count; i++) {
        uint32_t other = clipper->reflex.items[i];
        if (other != a && other != c && clipper->after[clipper->before[other]] == other &&
            bend(clipper, c, a, other) >= 0 && bend(clipper, a, b, other) > 0 &&
            bend(clipper, b, c, other) > 0) {
            return false;
        }
    }
    return true;
}

// Returns a corner of what is left, which is a triangle unless the face crosses itself.
static uint32_t clip_ears(ear_clipper *clipper, uint32_t tip, size_t count)
{
    size_t allowed = FREE_TESTS + TESTS_PER_CORNER * count;
    for (size_t misses = 0, tests = 0; count > 3 && misses < 2 * count;) {
        tests += clipper->reflex.count;
        if (tests > allowed) {
            sst_prim_report(clipper->polygons->prim, "faceVertexCounts", &sst_rule_mesh_topology,
                            "a concave face has too many corners, and is filled in part as if it "
                            "were convex");
            break;
        }

        uint32_t a = clipper->before[tip];
        uint32_t c = clipper->after[tip];

        // With no ear left, a corner that has no area may be what hides one.
        bool clips = misses < count ? is_ear(clipper, tip) : bend(clipper, a, tip, c) == 0;
        if (clips) {
            add_triangle(clipper, a, tip, c);
            clipper->after[a] = c;
            clipper->before[c] = a;
            count--;
            misses = 0;
            tip = clipper->after[c]; // Skipping one keeps the triangles from fanning out thinly.
        } else {
            misses++;
            tip = c;
        }
    }
    return tip;
}

static void add_face(ear_clipper *clipper, uint32_t first, uint32_t end)
{
    if (end - first == 3) {
        add_triangle(clipper, first, first + 1, first + 2);
        return;
    }

    // Link the corners into a ring. The face's normal is the sum of the normals of a fan.
    sst_vec3 origin = point_at(clipper, first);
    clipper->normal = (sst_vec3){0};
    for (uint32_t slot = first; slot < end; slot++) {
        clipper->before[slot] = (slot == first ? end : slot) - 1;
        clipper->after[slot] = slot + 1 == end ? first : slot + 1;
        clipper->normal = sst_add(
            clipper->normal, sst_cross(sst_sub(point_at(clipper, slot), origin),
                                       sst_sub(point_at(clipper, clipper->after[slot]), origin)));
    }

    clipper->reflex.count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        if (bend(clipper, clipper->before[slot], slot, clipper->after[slot]) <= 0) {
            SST_PUSH(&clipper->reflex, slot);
        }
    }

    // What is left after the ears is convex, and becomes a fan.
    uint32_t hub = clipper->reflex.count ? clip_ears(clipper, first, end - first) : first;
    for (uint32_t slot = clipper->after[hub]; clipper->after[slot] != hub;
         slot = clipper->after[slot]) {
        add_triangle(clipper, hub, slot, clipper->after[slot]);
    }
}

// Copies a primvar, with an index for each corner of a triangle. `points` is the result of this for
// the points, whose indices a primvar may share; or NULL.
static sst_primvar by_corner(const ear_clipper *clipper, sst_primvar primvar,
                             const sst_primvar *points, sst_arena *arena)
{
    primvar.values =
        sst_arena_copy(arena, primvar.values, primvar.count * primvar.width * sizeof(double));
    if (points && primvar.indices == clipper->polygons->points.indices) {
        primvar.indices = points->indices;
        return primvar;
    }
    uint32_t *indices = SST_NEW(arena, uint32_t, 3 * clipper->count);
    for (size_t i = 0; i < 3 * clipper->count; i++) {
        indices[i] = primvar.indices[clipper->slots[i]];
    }
    primvar.indices = indices;
    return primvar;
}

sst_surface sst_polygons_triangulate(const sst_polygons *polygons, sst_arena *arena)
{
    const sst_faces *faces = &polygons->faces;
    size_t slots = faces->starts[faces->count];
    size_t most = slots - 2 * faces->count;
    ear_clipper clipper = {.polygons = polygons,
                           .slots = SST_NEW(polygons->scratch, uint32_t, 3 * most),
                           .faces = SST_NEW(arena, uint32_t, most),
                           .before = SST_NEW(polygons->scratch, uint32_t, slots),
                           .after = SST_NEW(polygons->scratch, uint32_t, slots)};

    for (size_t face = 0; face < faces->count; face++) {
        clipper.origin = faces->origins[face];
        if (!polygons->holes[clipper.origin]) {
            add_face(&clipper, faces->starts[face], faces->starts[face + 1]);
        }
    }

    free(clipper.reflex.items);
    sst_primvar points = by_corner(&clipper, polygons->points, NULL, arena);
    size_t count = polygons->primvars.count;
    sst_surface surface = {.mesh = {.points = (const sst_vec3 *)points.values,
                                    .point_count = points.count,
                                    .corners = points.indices,
                                    .triangle_count = clipper.count},
                           .faces = clipper.faces,
                           .face_count = polygons->authored_faces,
                           .primvars = {SST_NEW(arena, sst_primvar, count), count}};
    if (polygons->normals.values) {
        surface.normals = by_corner(&clipper, polygons->normals, &points, arena);
    }

    for (size_t i = 0; i < count; i++) {
        surface.primvars.items[i] =
            by_corner(&clipper, polygons->primvars.items[i], &points, arena);
    }
    return surface;
}
