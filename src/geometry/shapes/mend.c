#include "geometry/shapes/mend.h"

#define LARGEST_HOLES 0.1 // As a share of the surface.

enum { UNSEEN, KEPT, TURNED }; // How a triangle is wound, against the first of its piece.

// Edge i runs from corner i to the next corner of its triangle.
static sst_word *word_of_edge(sst_map *edges, const uint32_t *corners, size_t edge)
{
    return sst_edge_word(edges, corners[edge], corners[sst_next_corner(edge)]);
}

// For each edge, the same edge in the neighbouring triangle. SIZE_MAX unless exactly two share it.
static size_t *find_partners(const sst_mesh *mesh, sst_arena *arena)
{
    size_t count = 3 * mesh->triangle_count;
    size_t *partners = SST_NEW(arena, size_t, count);
    size_t *firsts = SST_NEW(arena, size_t, count);
    size_t *users = SST_NEW(arena, size_t, count);
    sst_map edges = {0};
    for (size_t i = 0; i < count; i++) {
        sst_word *first = word_of_edge(&edges, mesh->corners, i);
        if (!first->number) {
            first->number = i + 1;
        }
        firsts[i] = first->number - 1;
        users[firsts[i]]++;
        partners[i] = SIZE_MAX;
    }
    sst_map_free(&edges);

    for (size_t i = 0; i < count; i++) {
        if (firsts[i] != i && users[firsts[i]] == 2) {
            partners[i] = firsts[i];
            partners[firsts[i]] = i;
        }
    }
    return partners;
}

// Neighbours are wound alike if they run along their shared edge in opposite directions. Each
// connected piece takes the winding of most of its area, so the wall of a cavity still faces
// inwards.
static void orient(const sst_mesh *mesh, uint32_t *corners, sst_arena *arena)
{
    const size_t *partners = find_partners(mesh, arena);
    uint8_t *windings = SST_NEW(arena, uint8_t, mesh->triangle_count);
    size_t *piece = SST_NEW(arena, size_t, mesh->triangle_count);
    for (size_t seed = 0; seed < mesh->triangle_count; seed++) {
        if (windings[seed] != UNSEEN) {
            continue;
        }

        // Flood the piece from its seed.
        double areas[] = {[KEPT] = 0, [TURNED] = 0};
        size_t count = 1;
        piece[0] = seed;
        windings[seed] = KEPT;
        for (size_t i = 0; i < count; i++) {
            size_t face = piece[i];
            areas[windings[face]] += sst_length(sst_triangle_normal(mesh, face));
            for (size_t edge = 3 * face; edge < 3 * face + 3; edge++) {
                size_t other = partners[edge];
                if (other != SIZE_MAX && windings[other / 3] == UNSEEN) {
                    bool agrees = mesh->corners[other] != mesh->corners[edge];
                    windings[other / 3] = agrees == (windings[face] == KEPT) ? KEPT : TURNED;
                    piece[count++] = other / 3;
                }
            }
        }

        uint8_t minority = areas[TURNED] > areas[KEPT] ? KEPT : TURNED;
        for (size_t i = 0; i < count; i++) {
            size_t at = 3 * piece[i];
            bool turns = windings[piece[i]] == minority;
            corners[at] = mesh->corners[at];
            corners[at + 1] = mesh->corners[at + (turns ? 2 : 1)];
            corners[at + 2] = mesh->corners[at + (turns ? 1 : 2)];
        }
    }
}

// Lists the edges that no triangle runs along the other way, and returns their count.
static size_t find_rims(const uint32_t *corners, size_t count, size_t *rims)
{
    sst_map balance = {0};
    for (size_t i = 0; i < count; i++) {
        bool rises = corners[i] < corners[sst_next_corner(i)];
        word_of_edge(&balance, corners, i)->number += rises ? 1 : UINT64_MAX;
    }

    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t direction = corners[i] < corners[sst_next_corner(i)] ? 1 : -1;
        sst_word *surplus = word_of_edge(&balance, corners, i);
        if ((int64_t)surplus->number * direction > 0) {
            surplus->number -= (uint64_t)direction;
            rims[found++] = i;
        }
    }
    sst_map_free(&balance);
    return found;
}

// Covers each hole with a fan of triangles about the middle of its rim.
static sst_mesh cover_holes(const sst_mesh *mesh, sst_arena *arena)
{
    size_t count = 3 * mesh->triangle_count;
    size_t *rims = SST_NEW(arena, size_t, count);
    size_t rim_count = find_rims(mesh->corners, count, rims);

    // Join the points around each hole into one set.
    uint32_t *leaders = SST_NEW(arena, uint32_t, mesh->point_count);
    for (uint32_t i = 0; i < mesh->point_count; i++) {
        leaders[i] = i;
    }

    for (size_t i = 0; i < rim_count; i++) {
        uint32_t from = sst_set_root(leaders, mesh->corners[rims[i]]);
        leaders[from] = sst_set_root(leaders, mesh->corners[sst_next_corner(rims[i])]);
    }

    sst_vec3 *points = SST_NEW(arena, sst_vec3, mesh->point_count + rim_count);
    uint32_t *corners = SST_NEW(arena, uint32_t, count + 3 * rim_count);
    uint32_t *middles = SST_NEW(arena, uint32_t, mesh->point_count); // By hole; 0 for none yet.
    double *sides = SST_NEW(arena, double, mesh->point_count);
    sst_copy(points, mesh->points, mesh->point_count * sizeof *points);
    sst_copy(corners, mesh->corners, count * sizeof *corners);
    sst_mesh covered = {.points = points,
                        .point_count = mesh->point_count,
                        .corners = corners,
                        .triangle_count = mesh->triangle_count};

    for (size_t i = 0; i < rim_count; i++) {
        uint32_t from = corners[rims[i]];
        uint32_t hole = sst_set_root(leaders, from);
        if (!middles[hole]) {
            middles[hole] = (uint32_t)covered.point_count++;
        }

        sst_vec3 *middle = &points[middles[hole]];
        // The running mean of the rim's points.
        sides[hole]++;
        *middle = sst_add_scaled(*middle, sst_sub(points[from], *middle), 1 / sides[hole]);

        uint32_t *made = corners + 3 * covered.triangle_count++;
        made[0] = corners[sst_next_corner(rims[i])];
        made[1] = from;
        made[2] = middles[hole];
    }
    return covered;
}

bool sst_mesh_mend(const sst_mesh *mesh, sst_arena *arena, sst_mesh *closed)
{
    uint32_t *corners = SST_NEW(arena, uint32_t, 3 * mesh->triangle_count);
    orient(mesh, corners, arena);
    sst_mesh oriented = *mesh;
    oriented.corners = corners;
    *closed = cover_holes(&oriented, arena);
    return sst_mesh_area(mesh) >= (1 - LARGEST_HOLES) * sst_mesh_area(closed);
}
