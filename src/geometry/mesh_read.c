// From the polygons of a Mesh prim to triangles.
#include "geometry/mesh.h"
#include "geometry/rules.h"

enum { LARGEST_CONCAVE_FACE = 1024 }; // Clipping ears takes up to the cube of this.

typedef struct {
    double *items;
    size_t count;
} numbers;

typedef struct {
    const sst_prim *prim;
    double time;
    sst_arena scratch;
    const sst_vec3 *points;
    numbers indices;
    SST_VECTOR(uint32_t) slots; // For each corner of a triangle, its place in `indices`.
    SST_VECTOR(uint32_t) faces; // For each triangle.
} polygons;

static numbers read_numbers(polygons *self, const char *name)
{
    sst_value value = sst_prim_value(self->prim, name, self->time, &self->scratch);
    numbers result = {.count = sst_value_real_count(value)};
    result.items = SST_NEW(&self->scratch, double, result.count + 1);
    if (result.count) {
        sst_value_to_reals(value, result.items);
    }
    return result;
}

static sst_vec3 point_at(const polygons *self, uint32_t slot)
{
    return self->points[(size_t)self->indices.items[slot]];
}

static double bend(const polygons *self, sst_vec3 normal, uint32_t a, uint32_t b, uint32_t c)
{
    sst_vec3 middle = point_at(self, b);
    return sst_dot(
        normal, sst_cross(sst_sub(middle, point_at(self, a)), sst_sub(point_at(self, c), middle)));
}

static bool is_ear(const polygons *self, sst_vec3 normal, const uint32_t *ring, size_t count,
                   size_t tip)
{
    uint32_t a = ring[(tip + count - 1) % count];
    uint32_t b = ring[tip];
    uint32_t c = ring[(tip + 1) % count];
    if (bend(self, normal, a, b, c) <= 0) {
        return false;
    }
    for (size_t i = 2; i + 1 < count; i++) {
        uint32_t other = ring[(tip + i) % count];
        if (bend(self, normal, a, b, other) > 0 && bend(self, normal, b, c, other) > 0 &&
            bend(self, normal, c, a, other) >= 0) {
            return false;
        }
    }
    return true;
}

static void add_triangle(polygons *self, uint32_t face, uint32_t a, uint32_t b, uint32_t c)
{
    SST_PUSH(&self->slots, a);
    SST_PUSH(&self->slots, b);
    SST_PUSH(&self->slots, c);
    SST_PUSH(&self->faces, face);
}

// Clips ears from a concave face, and fans out what is left.
static void add_face(polygons *self, uint32_t face, uint32_t *ring, size_t count)
{
    sst_vec3 origin = point_at(self, ring[0]);
    sst_vec3 normal = {0};
    for (size_t i = 2; i < count; i++) {
        normal = sst_add(normal, sst_cross(sst_sub(point_at(self, ring[i - 1]), origin),
                                           sst_sub(point_at(self, ring[i]), origin)));
    }
    bool concave = false;
    for (size_t i = 0; i < count && count > 3; i++) {
        concave |= bend(self, normal, ring[i], ring[(i + 1) % count], ring[(i + 2) % count]) < 0;
    }
    if (concave && count > LARGEST_CONCAVE_FACE) {
        sst_prim_report(self->prim, "faceVertexCounts", &sst_rule_mesh_topology,
                        "a concave face of over %d corners is filled as if it were convex",
                        LARGEST_CONCAVE_FACE);
        concave = false;
    }
    for (size_t tip = 0, misses = 0; concave && count > 3 && misses < count; tip %= count) {
        if (is_ear(self, normal, ring, count, tip)) {
            add_triangle(self, face, ring[(tip + count - 1) % count], ring[tip],
                         ring[(tip + 1) % count]);
            memmove(ring + tip, ring + tip + 1, (--count - tip) * sizeof *ring);
            misses = 0;
        } else {
            tip++;
            misses++;
        }
    }
    for (size_t i = 2; i < count; i++) {
        add_triangle(self, face, ring[0], ring[i - 1], ring[i]);
    }
}

static bool all_below(numbers list, size_t limit)
{
    for (size_t i = 0; i < list.count; i++) {
        if (!(list.items[i] >= 0 && list.items[i] < (double)limit)) {
            return false;
        }
    }
    return true;
}

static bool triangulate(polygons *self, size_t point_count)
{
    numbers counts = read_numbers(self, "faceVertexCounts");
    numbers holes = read_numbers(self, "holeIndices");
    self->indices = read_numbers(self, "faceVertexIndices");
    double total = 0;
    for (size_t i = 0; i < counts.count; i++) {
        total += floor(counts.items[i]);
    }
    const char *wrong =
        total != (double)self->indices.count || !all_below(counts, self->indices.count + 1)
            ? "faceVertexCounts"
        : !all_below(self->indices, point_count) ? "faceVertexIndices"
        : !all_below(holes, counts.count)        ? "holeIndices"
                                                 : NULL;
    if (wrong) {
        sst_prim_report(self->prim, wrong, &sst_rule_mesh_topology,
                        "%s does not fit the rest of the mesh, which is left out", wrong);
        return false;
    }
    bool *hidden = SST_NEW(&self->scratch, bool, counts.count + 1);
    for (size_t i = 0; i < holes.count; i++) {
        hidden[(size_t)holes.items[i]] = true;
    }
    bool left = sst_equal(sst_prim_text(self->prim, "orientation", self->time, ""), "leftHanded");
    uint32_t *ring = SST_NEW(&self->scratch, uint32_t, self->indices.count + 1);
    for (uint32_t face = 0, first = 0; face < counts.count; face++) {
        uint32_t count = (uint32_t)counts.items[face];
        for (uint32_t i = 0; i < count; i++) {
            ring[i] = first + (left ? (count - i) % count : i);
        }
        if (count >= 3 && !hidden[face]) {
            add_face(self, face, ring, count);
        }
        first += count;
    }
    return true;
}

// `width` numbers for each corner of each triangle; NULL where the primvar is absent or too short.
static double *read_primvar(polygons *self, const char *name, const char *interpolation,
                            size_t width, sst_arena *arena)
{
    numbers values = read_numbers(self, name);
    if (!values.count) {
        return NULL;
    }
    numbers order = read_numbers(self, sst_arena_format(&self->scratch, "%s:indices", name));
    const char *authored =
        sst_value_text(sst_prim_metadata(self->prim, name, "interpolation", &self->scratch));
    interpolation = authored ? authored : interpolation;
    bool by_corner = sst_equal(interpolation, "faceVarying");
    bool by_face = sst_equal(interpolation, "uniform");
    bool constant = sst_equal(interpolation, "constant");
    bool fits = all_below(order, values.count / width);
    double *result = SST_NEW(arena, double, width * self->slots.count);
    for (size_t i = 0; fits && i < self->slots.count; i++) {
        size_t slot = self->slots.items[i];
        size_t at = by_corner  ? slot
                    : by_face  ? self->faces.items[i / 3]
                    : constant ? 0
                               : (size_t)self->indices.items[slot];
        fits = at < (order.count ? order.count : values.count / width);
        at = fits && order.count ? (size_t)order.items[at] : at;
        sst_copy(result + width * i, values.items + (fits ? width * at : 0),
                 fits ? width * sizeof *result : 0);
    }
    if (!fits) {
        sst_prim_report(self->prim, name, &sst_rule_mesh_topology,
                        "%s has too few values for %s interpolation, and is left out", name,
                        interpolation);
    }
    return fits ? result : NULL;
}

bool sst_mesh_read(const sst_prim *prim, double time, bool shading, sst_arena *arena,
                   sst_mesh *mesh, const uint32_t **faces)
{
    polygons self = {.prim = prim, .time = time};
    numbers points = read_numbers(&self, "points");
    *mesh = (sst_mesh){.point_count = points.count / 3};
    self.points = mesh->points = sst_arena_copy(arena, points.items, points.count * sizeof(double));
    bool sound = mesh->point_count > 0;
    for (size_t i = 0; i < points.count; i++) {
        sound &= fabs(points.items[i]) < 1e30;
    }
    if (!sound) {
        sst_prim_report(prim, "points", &sst_rule_mesh_topology,
                        "the points are missing or not finite, so the mesh is left out");
    }
    sound = sound && triangulate(&self, mesh->point_count);
    uint32_t *corners = SST_NEW(arena, uint32_t, self.slots.count);
    for (size_t i = 0; i < self.slots.count; i++) {
        corners[i] = (uint32_t)self.indices.items[self.slots.items[i]];
    }
    mesh->corners = corners;
    mesh->triangle_count = self.faces.count;
    if (sound && shading) {
        const double *normals = read_primvar(&self, "primvars:normals", "constant", 3, arena);
        normals = normals ? normals : read_primvar(&self, "normals", "vertex", 3, arena);
        mesh->normals = (const sst_vec3 *)normals;
        mesh->uvs = read_primvar(&self, "primvars:st", "constant", 2, arena);
    }
    if (faces) {
        *faces = SST_KEEP(arena, &self.faces);
    }
    free(self.slots.items);
    free(self.faces.items);
    sst_arena_free(&self.scratch);
    return sound;
}
