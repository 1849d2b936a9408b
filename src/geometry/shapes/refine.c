#include "geometry/shapes/refine.h"

#include "base/assert.h"

sst_edges sst_edges_find(const sst_level *level, const uint32_t *indices, sst_arena *arena)
{
    const sst_faces *faces = &level->faces;
    size_t slots = faces->starts[faces->count];
    uint32_t *of_slots = SST_NEW(arena, uint32_t, slots);
    sst_edges edges = {sst_arena_take(arena, slots * sizeof(sst_edge)), 0, of_slots};
    sst_map known = {0};
    for (uint32_t face = 0; face < faces->count; face++) {
        for (uint32_t slot = faces->starts[face]; slot < faces->starts[face + 1]; slot++) {
            uint32_t a = indices[slot];
            uint32_t b = indices[sst_next_slot(faces, face, slot)];
            sst_word *number = sst_map_at(&known, (uint64_t)SST_MIN(a, b) + 1, SST_MAX(a, b));
            if (!number->number) {
                edges.items[edges.count++] = (sst_edge){.ends = {a, b}};
                number->number = edges.count;
            }

            of_slots[slot] = (uint32_t)number->number - 1;
            sst_edge *edge = &edges.items[of_slots[slot]];
            if (edge->face_count < 2) {
                edge->faces[edge->face_count] = face;
                edge->slots[edge->face_count] = slot;
            }
            float crease = level->creases ? level->creases[slot] : 0;
            edge->face_count++;
            edge->sharpness = edge->face_count == 2 ? crease : (float)SST_SHARP;
        }
    }
    sst_map_free(&known);
    return edges;
}

// Each step takes one from a sharpness.
static double sharpness_after(double sharpness, int steps)
{
    return sharpness >= SST_SHARP ? sharpness : sst_most(0, sharpness - steps);
}

// Each corner of a face becomes a face: its own item, the edge after it, for Catmull-Clark the
// centre, and the edge before it. Loop adds one more, between the three edges.
sst_level sst_level_refine(const sst_level *level, sst_arena *arena)
{
    const sst_faces *faces = &level->faces;
    uint32_t sides = level->loop ? 3 : 4;
    size_t count = faces->starts[faces->count] + (level->loop ? faces->count : 0);
    uint32_t *starts = SST_NEW(arena, uint32_t, count + 1);
    uint32_t *origins = SST_NEW(arena, uint32_t, count);
    float *creases = level->creases ? SST_NEW(arena, float, count *sides) : NULL;
    for (uint32_t face = 0, child = 0; face < faces->count; face++) {
        uint32_t end = faces->starts[face + 1];
        for (uint32_t slot = faces->starts[face], before = end - 1; slot < end + level->loop;
             before = slot++, child++) {
            origins[child] = faces->origins[face];
            starts[child + 1] = (child + 1) * sides;
            if (creases && slot < end) {
                creases[starts[child]] = (float)sharpness_after(level->creases[slot], 1);
                creases[starts[child + 1] - 1] = (float)sharpness_after(level->creases[before], 1);
            }
        }
    }
    return (sst_level){
        {count, starts, origins}, creases, level->depth + 1, level->loop, level->smooth_triangles};
}

const uint32_t *sst_indices_refine(const sst_level *level, const sst_primvar *data,
                                   const sst_edges *edges, sst_arena *arena)
{
    const sst_faces *faces = &level->faces;
    uint32_t *indices = SST_NEW(arena, uint32_t, 4 * (size_t)faces->starts[faces->count]);
    uint32_t *out = indices;
    uint32_t first_edge = (uint32_t)data->count;
    for (uint32_t face = 0; face < faces->count; face++) {
        uint32_t end = faces->starts[face + 1];
        for (uint32_t slot = faces->starts[face], before = end - 1; slot < end; before = slot++) {
            *out++ = data->indices[slot];
            *out++ = first_edge + edges->of_slots[slot];
            if (!level->loop) {
                *out++ = first_edge + (uint32_t)edges->count + face;
            }
            *out++ = first_edge + edges->of_slots[before];
        }
        for (uint32_t slot = faces->starts[face]; level->loop && slot < end; slot++) {
            *out++ = first_edge + edges->of_slots[slot];
        }
    }
    return indices;
}

static void accumulate(double *sum, const double *value, double weight, size_t width)
{
    for (size_t k = 0; k < width; k++) {
        sum[k] += weight * value[k];
    }
}

// The face point F is the mean of a face's corners.
static void find_centres(const sst_faces *faces, const sst_primvar *data, double *centres)
{
    for (size_t face = 0; face < faces->count; face++) {
        double share = 1.0 / (faces->starts[face + 1] - faces->starts[face]);
        for (uint32_t slot = faces->starts[face]; slot < faces->starts[face + 1]; slot++) {
            accumulate(centres + face * data->width, sst_primvar_at(data, slot), share,
                       data->width);
        }
    }
}

// A smooth edge from A to B, between the face points F and G, gets the point
//   E = (1/2 - w) (A + B) + w (F + G).
// This gives w. It is 1/4 for Catmull-Clark, or 0.47 beside triangles under the "smooth" rule.
// Loop's 3/8 (A + B) + 1/8 (C + D), over the opposite corners C and D, is the same formula with w =
// 3/8.
static double centre_weight(const sst_level *level, const sst_edge *edge)
{
    double weight = level->loop ? 0.375 : 0.25;
    for (int side = 0; side < 2 && level->smooth_triangles && !level->loop; side++) {
        const uint32_t *start = level->faces.starts + edge->faces[side];
        weight += start[1] - start[0] == 3 ? (0.47 - 0.25) / 2 : 0;
    }
    return weight;
}

// An edge with a sharpness s below 1 blends the smooth point with the midpoint: w becomes (1 - s)
// w.
static void find_edge_items(const sst_level *level, const sst_net *net, const sst_edges *edges,
                            const double *centres, double *out)
{
    size_t width = net->data.width;
    for (const sst_edge *edge = edges->items; edge < edges->items + edges->count;
         edge++, out += width) {
        double smoothness = net->linear ? 0 : sst_most(0, 1 - edge->sharpness);
        double weight = smoothness * centre_weight(level, edge);
        for (int side = 0; side < 2; side++) {
            accumulate(out, net->data.values + edge->ends[side] * width, 0.5 - weight, width);
            accumulate(out, centres + edge->faces[side] * width, weight, width);
        }
    }
}

// What surrounds an item. In the last two arrays, index 0 is for the edges that are sharp now, and
// index 1 for those that are still sharp after this step.
typedef struct {
    double neighbours[4], centres[4]; // The sums of the neighbouring items and of the face points.
    uint32_t valence, fading_count;
    float fading; // The summed sharpness of the edges that turn smooth in this step.
    bool on_boundary;
    uint32_t sharp_count[2];
    uint32_t along[2][2]; // The far ends of two sharp edges.
} vertex_ring;

static vertex_ring *find_rings(const sst_level *level, const sst_primvar *data,
                               const sst_edges *edges, const double *centres)
{
    vertex_ring *rings = sst_allocate(data->count, sizeof *rings);
    for (const sst_edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
        for (int side = 0; side < 2; side++) {
            vertex_ring *around = &rings[edge->ends[side]];
            uint32_t other = edge->ends[!side];
            around->valence++;
            around->on_boundary |= edge->face_count == 1;
            accumulate(around->neighbours, data->values + other * data->width, 1, data->width);
            for (int later = 0; later < 2 && edge->sharpness > (float)later; later++) {
                around->along[later][around->sharp_count[later]++ & 1] = other;
            }
            if (edge->sharpness > 0 && edge->sharpness <= 1) {
                around->fading += edge->sharpness;
                around->fading_count++;
            }
        }
    }

    const sst_faces *faces = &level->faces;
    for (size_t face = 0; face < faces->count; face++) {
        for (uint32_t slot = faces->starts[face]; slot < faces->starts[face + 1]; slot++) {
            accumulate(rings[data->indices[slot]].centres, centres + face * data->width, 1,
                       data->width);
        }
    }
    return rings;
}

// The weights of an item itself, of each neighbour, of each face point, and of each end of its
// crease.
typedef struct {
    double own, neighbour, centre, crease;
} vertex_mask;

// For an item V with n neighbours N, n face points F, and the ends A and B of its crease:
//
//                  one step                          the limit
//   corner         V                                 V
//   crease         (6 V + A + B) / 8                 (4 V + A + B) / 6
//   Loop           (1 - n b) V + b sum N             the same, with 1 / (n + 3 / (8 b)) for b
//   Catmull-Clark  (n - 2) / n V                     (n - 1) / (n + 5) V
//                  + (sum N + sum F) / n^2           + (2 sum N + 4 sum F) / (n (n + 5))
//
// Loop's b is (5/8 - (3/8 + cos(2 pi / n) / 4)^2) / n.
static vertex_mask choose_mask(const sst_level *level, const vertex_ring *around, int later,
                               bool corner, bool limit)
{
    double n = around->valence;
    if (corner || around->sharp_count[later] > 2 || n < 2) {
        return (vertex_mask){.own = 1};
    }
    if (around->sharp_count[later] == 2) {
        return limit ? (vertex_mask){.own = 2.0 / 3, .crease = 1.0 / 6}
                     : (vertex_mask){.own = 0.75, .crease = 0.125};
    }
    if (level->loop) {
        double beta = (0.625 - pow(0.375 + cos(2 * M_PI / n) / 4, 2)) / n;
        if (limit) {
            beta = 1 / (n + 0.375 / beta);
        }
        return (vertex_mask){.own = 1 - n * beta, .neighbour = beta};
    }
    return limit ? (vertex_mask){(n - 1) / (n + 5), 2 / (n * (n + 5)), 4 / (n * (n + 5)), 0}
                 : (vertex_mask){(n - 2) / n, 1 / (n * n), 1 / (n * n), 0};
}

// Where sharpness runs out within a step, the masks from before and after it are blended.
static void move_items(const sst_level *level, const sst_net *net, const sst_edges *edges,
                       const double *centres, bool limit, double *out)
{
    const sst_primvar *data = &net->data;
    size_t width = data->width;
    vertex_ring *rings = find_rings(level, data, edges, centres);
    for (size_t i = 0; i < data->count; i++, out += width) {
        const vertex_ring *around = &rings[i];
        double corner = i < net->corner_count ? sharpness_after(net->corners[i], level->depth) : 0;
        if (net->straight_boundaries && around->on_boundary) {
            corner = SST_SHARP;
        }

        // The share of the mask from before the step is the mean sharpness of what turns smooth.
        bool fades = corner > 0 && corner <= 1;
        uint32_t fading = around->fading_count + fades;
        double fading_sum = around->fading + (fades ? corner : 0);
        double share = fading && !limit ? fading_sum / fading : 1;

        for (int later = 0; later < (share < 1 ? 2 : 1); later++) {
            vertex_mask mask = choose_mask(level, around, later, corner > later, limit);
            double part = later ? 1 - share : share;
            accumulate(out, data->values + i * width, part * mask.own, width);
            accumulate(out, around->neighbours, part * mask.neighbour, width);
            accumulate(out, around->centres, part * mask.centre, width);
            for (int end = 0; end < 2 && mask.crease > 0; end++) {
                accumulate(out, data->values + around->along[later][end] * width,
                           part * mask.crease, width);
            }
        }
    }
    free(rings);
}

const double *sst_net_refine(const sst_level *level, const sst_net *net, const sst_edges *edges,
                             sst_arena *arena)
{
    const sst_primvar *data = &net->data;
    size_t before_centres = data->width * (data->count + edges->count);
    double *values = SST_NEW(arena, double, before_centres + data->width * level->faces.count);
    double *centres = values + before_centres;
    find_centres(&level->faces, data, centres);
    find_edge_items(level, net, edges, centres, values + data->width * data->count);
    if (net->linear) {
        sst_copy(values, data->values, data->width * data->count * sizeof *values);
    } else {
        move_items(level, net, edges, centres, false, values);
    }
    return values;
}

const double *sst_net_limit(const sst_level *level, const sst_net *net, const sst_edges *edges,
                            sst_arena *arena)
{
    SST_ASSERT(level->depth > 0);
    const sst_primvar *data = &net->data;
    if (net->linear) {
        return data->values;
    }

    double *values = SST_NEW(arena, double, data->width * data->count);
    double *centres = sst_allocate(level->faces.count, data->width * sizeof *centres);
    find_centres(&level->faces, data, centres);
    move_items(level, net, edges, centres, true, values);
    free(centres);
    return values;
}
