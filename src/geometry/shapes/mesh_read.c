// From the attributes of a Mesh or TetMesh prim to polygons.
#include "geometry/rules.h"
#include "geometry/shapes/builder.h"
#include "geometry/shapes/polygons.h"

typedef struct {
    sst_counts counts, indices;
} face_lists;

static bool read_faces(sst_polygons *polygons, face_lists *faces)
{
    const sst_prim *prim = polygons->prim;
    faces->counts = sst_prim_counts(prim, "faceVertexCounts", polygons->time, polygons->scratch);
    faces->indices = sst_prim_counts(prim, "faceVertexIndices", polygons->time, polygons->scratch);
    if (!sst_counts_below(faces->counts, INT32_MAX)) {
        sst_prim_report(prim, "faceVertexCounts", &sst_rule_mesh_topology,
                        "faceVertexCounts has a negative count, so the mesh is left out");
    } else if (sst_counts_sum(faces->counts) != faces->indices.count) {
        sst_prim_report(prim, "faceVertexCounts", &sst_rule_mesh_topology,
                        "faceVertexCounts adds up to %zu but there are %zu faceVertexIndices, so "
                        "the mesh is left out",
                        (size_t)sst_counts_sum(faces->counts), faces->indices.count);
    } else if (!sst_counts_below(faces->indices, polygons->points.count)) {
        sst_prim_report(prim, "faceVertexIndices", &sst_rule_mesh_topology,
                        "faceVertexIndices goes outside the %zu points, so the mesh is left out",
                        polygons->points.count);
    } else {
        return true;
    }
    return false;
}

static sst_word *side_count(sst_map *sides, const uint32_t corners[3])
{
    uint64_t low = SST_MIN(corners[0], SST_MIN(corners[1], corners[2]));
    uint64_t high = SST_MAX(corners[0], SST_MAX(corners[1], corners[2]));
    return sst_map_at(sides, (low + 1) << 32 | high, corners[0] ^ corners[1] ^ corners[2]);
}

// The outside is made of the sides that only one tetrahedron has.
static bool read_tetrahedra(sst_polygons *polygons, face_lists *faces)
{
    static const int sides[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};

    sst_value value =
        sst_prim_value(polygons->prim, "tetVertexIndices", polygons->time, polygons->scratch);
    sst_counts all = {0};
    if (value.type == SST_TYPE_VEC4I && value.shape == SST_ARRAY) {
        all = (sst_counts){sst_value_data(value), 4 * (size_t)value.count};
    }
    if (!all.count || !sst_counts_below(all, polygons->points.count)) {
        sst_prim_report(polygons->prim, "tetVertexIndices", &sst_rule_mesh_topology,
                        "tetVertexIndices does not fit the points, so the mesh is left out");
        return false;
    }

    uint32_t *corners = SST_NEW(polygons->scratch, uint32_t, 3 * all.count);
    uint32_t *threes = SST_NEW(polygons->scratch, uint32_t, all.count);
    sst_map seen = {0};
    for (size_t side = 0; side < all.count; side++) {
        for (size_t k = 0; k < 3; k++) {
            corners[3 * side + k] = all.items[side - side % 4 + (size_t)sides[side % 4][k]];
        }
        side_count(&seen, corners + 3 * side)->number++;
    }

    size_t count = 0;
    for (size_t side = 0; side < all.count; side++) {
        if (side_count(&seen, corners + 3 * side)->number == 1) {
            memmove(corners + 3 * count, corners + 3 * side, 3 * sizeof *corners);
            threes[count++] = 3;
        }
    }
    sst_map_free(&seen);
    *faces = (face_lists){{threes, count}, {corners, 3 * count}};
    return true;
}

static void read_holes(sst_polygons *polygons)
{
    sst_counts holes =
        sst_prim_counts(polygons->prim, "holeIndices", polygons->time, polygons->scratch);
    polygons->holes = SST_NEW(polygons->scratch, bool, polygons->authored_faces + 1);
    for (size_t i = 0; i < holes.count; i++) {
        polygons->holes[SST_MIN(holes.items[i], polygons->authored_faces)] = true;
    }
    if (polygons->holes[polygons->authored_faces]) {
        sst_prim_report(polygons->prim, "holeIndices", &sst_rule_mesh_topology,
                        "holeIndices goes outside the %zu faces; those holes are passed over",
                        polygons->authored_faces);
    }
}

// Reverses left-handed faces, and drops faces of fewer than three corners. Returns the authored
// place of each slot.
static const uint32_t *arrange_faces(sst_polygons *polygons, face_lists authored)
{
    bool left = sst_prim_is_left_handed(polygons->prim, polygons->time);
    uint32_t *starts = SST_NEW(polygons->scratch, uint32_t, authored.counts.count + 1);
    uint32_t *origins = SST_NEW(polygons->scratch, uint32_t, authored.counts.count);
    uint32_t *places = SST_NEW(polygons->scratch, uint32_t, authored.indices.count);
    uint32_t *points = SST_NEW(polygons->scratch, uint32_t, authored.indices.count);

    size_t kept = 0;
    for (uint32_t face = 0, first = 0, slot = 0; face < authored.counts.count; face++) {
        uint32_t count = authored.counts.items[face];
        for (uint32_t i = 0; count >= 3 && i < count; i++, slot++) {
            places[slot] = first + (left && i ? count - i : i);
            points[slot] = authored.indices.items[places[slot]];
        }
        origins[kept] = face;
        kept += count >= 3;
        starts[kept] = slot;
        first += count;
    }

    if (!kept || kept < authored.counts.count) {
        sst_prim_report(polygons->prim, "faceVertexCounts", &sst_rule_mesh_topology, "%s",
                        authored.counts.count ? "faces of fewer than three corners are left out"
                                              : "the mesh has no faces");
    }
    polygons->faces = (sst_faces){kept, starts, origins};
    polygons->points.indices = points;
    return places;
}

// Gives a primvar one index for each slot, whatever its interpolation.
static void index_by_slot(const sst_polygons *polygons, sst_primvar *primvar,
                          const uint32_t *places)
{
    if (primvar->interpolation == SST_VERTEX || primvar->interpolation == SST_VARYING) {
        size_t size = primvar->width * sizeof(double);
        char *values = sst_arena_take(polygons->scratch, polygons->points.count * size);
        for (size_t i = 0; i < polygons->points.count; i++) {
            memcpy(values + i * size, sst_primvar_at(primvar, i), size);
        }
        primvar->values = (const double *)values;
        primvar->count = polygons->points.count;
        primvar->indices = polygons->points.indices;
        return;
    }

    const sst_faces *faces = &polygons->faces;
    uint32_t *indices = SST_NEW(polygons->scratch, uint32_t, faces->starts[faces->count]);
    for (size_t face = 0; face < faces->count; face++) {
        for (uint32_t slot = faces->starts[face]; slot < faces->starts[face + 1]; slot++) {
            uint32_t element = 0;
            if (primvar->interpolation == SST_FACE_VARYING) {
                element = places[slot];
            } else if (primvar->interpolation == SST_UNIFORM) {
                element = faces->origins[face];
            }
            indices[slot] = primvar->indices ? primvar->indices[element] : element;
        }
    }
    primvar->indices = indices;
}

bool sst_polygons_read(const sst_prim *prim, double time, bool shading, sst_arena *scratch,
                       sst_polygons *polygons)
{
    sst_numbers points = sst_points_read(prim, time, &sst_rule_mesh_topology, scratch);
    *polygons = (sst_polygons){.prim = prim,
                               .time = time,
                               .scratch = scratch,
                               .points = {NULL, SST_VERTEX, 3, points.count, points.items, NULL}};
    if (!points.count) {
        return false;
    }

    bool solid = sst_equal(prim->type_name, "TetMesh");
    face_lists authored;
    bool read = solid ? read_tetrahedra(polygons, &authored) : read_faces(polygons, &authored);
    if (!read) {
        return false;
    }

    polygons->authored_faces = authored.counts.count;
    read_holes(polygons);
    const uint32_t *places = arrange_faces(polygons, authored);
    if (shading) {
        sst_elements elements = {
            {1, authored.counts.count, points.count, points.count, authored.indices.count}};
        if (solid) { // A TetMesh authors no faces for primvars to follow.
            elements.of[SST_UNIFORM] = elements.of[SST_FACE_VARYING] = 0;
        }
        polygons->primvars = sst_primvars_read(prim, time, elements, scratch);
        for (size_t i = 0; i < polygons->primvars.count; i++) {
            index_by_slot(polygons, &polygons->primvars.items[i], places);
        }
        sst_primvars_take(&polygons->primvars, "normals", 3, &polygons->normals);
    }
    return true;
}

static const double *for_each_corner(const sst_primvar *primvar, size_t width, size_t corners,
                                     sst_arena *arena)
{
    if (!primvar || primvar->width < width) {
        return NULL;
    }
    double *values = SST_NEW(arena, double, width *corners);
    for (size_t i = 0; i < corners; i++) {
        memcpy(values + width * i, sst_primvar_at(primvar, i), width * sizeof *values);
    }
    return values;
}

bool sst_mesh_read(const sst_prim *prim, double time, bool shading, sst_arena *arena,
                   sst_mesh *mesh, const uint32_t **faces)
{
    sst_arena scratch = {0};
    sst_polygons polygons;
    sst_surface surface = {0};
    bool sound = sst_polygons_read(prim, time, shading, &scratch, &polygons);
    if (sound) {
        surface = sst_polygons_triangulate(&polygons, arena);
    }

    *mesh = surface.mesh;
    size_t corners = 3 * mesh->triangle_count;
    mesh->normals = (const sst_vec3 *)for_each_corner(&surface.normals, 3, corners, arena);
    mesh->uvs = for_each_corner(sst_primvars_find(surface.primvars, "st"), 2, corners, arena);
    if (faces) {
        *faces = surface.faces;
    }
    sst_arena_free(&scratch);
    return sound;
}
