// From polygons to triangles: fans for convex faces, and ear clipping for the others.
#include "geometry/rules.h"
#include "geometry/shapes/polygons.h"

// Clipping a face may test so many corners, and so many more for each corner that it has.
enum { FREE_TESTS = 1 << 16, TESTS_PER_CORNER = 20000 };

typedef struct {
    const sst_polygons *polygons;
    uint32_t *slots; // For each corner of a triangle.
    uint32_t *faces; // For each triangle.
    size_t count;

    // Of the face in hand.
    uint32_t origin;
    sst_vec3 normal;
    uint32_t *before, *after;     // By slot: the ring of corners that are left.
    SST_VECTOR(uint32_t) hollows; // The corners that are not convex; only they can be in an ear.
} clipper;

static sst_vec3 point_at(const clipper *self, uint32_t slot)
{
    return *(const sst_vec3 *)sst_primvar_at(&self->polygons->points, slot);
}

static double bend(const clipper *self, uint32_t a, uint32_t b, uint32_t c)
{
    sst_vec3 middle = point_at(self, b);
    return sst_dot(self->normal, sst_cross(sst_sub(middle, point_at(self, a)),
                                           sst_sub(point_at(self, c), middle)));
}

static void add_triangle(clipper *self, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t *slots = self->slots + 3 * self->count;
    slots[0] = a;
    slots[1] = b;
    slots[2] = c;
    self->faces[self->count++] = self->origin;
}

static bool is_ear(const clipper *self, uint32_t b)
{
    uint32_t a = self->before[b];
    uint32_t c = self->after[b];
    if (bend(self, a, b, c) <= 0) {
        return false;
    }

    for (size_t i = 0; i < self->hollows.count; i++) {
        uint32_t other = self->hollows.items[i];
        if (other != a && other != c && self->after[self->before[other]] == other &&
            bend(self, c, a, other) >= 0 && bend(self, a, b, other) > 0 &&
            bend(self, b, c, other) > 0) {
            return false;
        }
    }
    return true;
}

// Returns a corner of what is left, which is a triangle unless the face crosses itself.
static uint32_t clip_ears(clipper *self, uint32_t tip, size_t count)
{
    size_t allowed = FREE_TESTS + TESTS_PER_CORNER * count;
    for (size_t misses = 0, tests = 0; count > 3 && misses < 2 * count;) {
        tests += self->hollows.count;
        if (tests > allowed) {
            sst_prim_report(self->polygons->prim, "faceVertexCounts", &sst_rule_mesh_topology,
                            "a concave face has too many corners, and is filled in part as if it "
                            "were convex");
            break;
        }

        uint32_t a = self->before[tip];
        uint32_t c = self->after[tip];

        // With no ear left, a corner that has no area may be what hides one.
        if (misses < count ? is_ear(self, tip) : bend(self, a, tip, c) == 0) {
            add_triangle(self, a, tip, c);
            self->after[a] = c;
            self->before[c] = a;
            count--;
            misses = 0;
            tip = self->after[c]; // Skipping one keeps the triangles from fanning out thinly.
        } else {
            misses++;
            tip = c;
        }
    }
    return tip;
}

static void add_face(clipper *self, uint32_t first, uint32_t end)
{
    if (end - first == 3) {
        add_triangle(self, first, first + 1, first + 2);
        return;
    }

    sst_vec3 origin = point_at(self, first);
    self->normal = (sst_vec3){0};
    for (uint32_t slot = first; slot < end; slot++) {
        self->before[slot] = (slot == first ? end : slot) - 1;
        self->after[slot] = slot + 1 == end ? first : slot + 1;
        self->normal =
            sst_add(self->normal, sst_cross(sst_sub(point_at(self, slot), origin),
                                            sst_sub(point_at(self, self->after[slot]), origin)));
    }

    self->hollows.count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        if (bend(self, self->before[slot], slot, self->after[slot]) <= 0) {
            SST_PUSH(&self->hollows, slot);
        }
    }

    uint32_t hub = self->hollows.count ? clip_ears(self, first, end - first) : first;
    for (uint32_t slot = self->after[hub]; self->after[slot] != hub; slot = self->after[slot]) {
        add_triangle(self, hub, slot, self->after[slot]);
    }
}

// `points` is the same done to the points, whose indices may be shared; or NULL.
static sst_primvar by_corner(const clipper *self, sst_primvar primvar, const sst_primvar *points,
                             sst_arena *arena)
{
    primvar.values =
        sst_arena_copy(arena, primvar.values, primvar.count * primvar.width * sizeof(double));
    if (points && primvar.indices == self->polygons->points.indices) {
        primvar.indices = points->indices;
        return primvar;
    }
    uint32_t *indices = SST_NEW(arena, uint32_t, 3 * self->count);
    for (size_t i = 0; i < 3 * self->count; i++) {
        indices[i] = primvar.indices[self->slots[i]];
    }
    primvar.indices = indices;
    return primvar;
}

sst_surface sst_polygons_triangulate(const sst_polygons *polygons, sst_arena *arena)
{
    const sst_faces *faces = &polygons->faces;
    size_t slots = faces->starts[faces->count];
    size_t most = slots - 2 * faces->count;
    clipper self = {.polygons = polygons,
                    .slots = SST_NEW(polygons->scratch, uint32_t, 3 * most),
                    .faces = SST_NEW(arena, uint32_t, most),
                    .before = SST_NEW(polygons->scratch, uint32_t, slots),
                    .after = SST_NEW(polygons->scratch, uint32_t, slots)};
    for (size_t face = 0; face < faces->count; face++) {
        self.origin = faces->origins[face];
        if (!polygons->holes[self.origin]) {
            add_face(&self, faces->starts[face], faces->starts[face + 1]);
        }
    }

    free(self.hollows.items);
    sst_primvar points = by_corner(&self, polygons->points, NULL, arena);
    size_t count = polygons->primvars.count;
    sst_surface surface = {.mesh = {.points = (const sst_vec3 *)points.values,
                                    .point_count = points.count,
                                    .corners = points.indices,
                                    .triangle_count = self.count},
                           .faces = self.faces,
                           .face_count = polygons->authored_faces,
                           .primvars = {SST_NEW(arena, sst_primvar, count), count}};
    if (polygons->normals.values) {
        surface.normals = by_corner(&self, polygons->normals, &points, arena);
    }

    for (size_t i = 0; i < count; i++) {
        surface.primvars.items[i] = by_corner(&self, polygons->primvars.items[i], &points, arena);
    }
    return surface;
}
