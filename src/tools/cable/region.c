// A region is cut into level slabs at every corner and crossing. In a slab it is a row of
// trapezoids, and trapezoids of successive slabs are joined for as long as the result stays convex.
#include "tools/cable/region.h"

#include <string.h>

#define SAME 1e-6   // mm
#define BESIDE 1e-5 // How far from a side its two neighbourhoods are sampled.
#define SMOOTH 0.7  // The least cosine between sides that are parts of one arc.

typedef SST_VECTOR(double) number_list;
typedef SST_VECTOR(const sst_polygon *) polygon_list;

// A wall within a slab, by its x at the bottom and at the top.
typedef struct {
    double low, high;
    bool enters; // The inside is to the right of the wall.
} crossing;

// A piece that is still growing upward.
typedef struct {
    SST_VECTOR(sst_point) sides[2]; // Left and right, from the bottom.
    double slopes[2];
    bool grew;
} open_piece;

typedef SST_VECTOR(open_piece) open_pieces;

static bool any_holds(const sst_polygon *polygons, size_t count, sst_point point)
{
    for (size_t i = 0; i < count; i++) {
        if (sst_polygon_contains(&polygons[i], point)) {
            return true;
        }
    }
    return false;
}

static const sst_section *section_at(const sst_region *region, size_t index)
{
    return index < region->within_count ? &region->within[index]
                                        : &region->without[index - region->within_count];
}

static bool holds(const sst_region *region, sst_point point)
{
    for (size_t i = 0; i < region->within_count + region->without_count; i++) {
        const sst_section *section = section_at(region, i);
        bool inside = any_holds(section->solids, section->solid_count, point) &&
                      !any_holds(section->cuts, section->cut_count, point);
        if (inside != (i < region->within_count)) {
            return false;
        }
    }
    return true;
}

static bool is_listed(const polygon_list *all, const sst_polygon *polygon)
{
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i]->count == polygon->count &&
            memcmp(all->items[i]->points, polygon->points, polygon->count * sizeof(sst_point)) ==
                0) {
            return true;
        }
    }
    return false;
}

static polygon_list polygons_of(const sst_region *region)
{
    polygon_list all = {0};
    for (size_t i = 0; i < region->within_count + region->without_count; i++) {
        const sst_section *section = section_at(region, i);
        for (size_t k = 0; k < section->solid_count + section->cut_count; k++) {
            const sst_polygon *polygon = k < section->solid_count
                                             ? &section->solids[k]
                                             : &section->cuts[k - section->solid_count];
            if (!is_listed(&all, polygon)) {
                SST_PUSH(&all, polygon);
            }
        }
    }
    return all;
}

static sst_point along(const sst_polygon *polygon, size_t side, double fraction)
{
    sst_point a = polygon->points[side];
    sst_point b = polygon->points[(side + 1) % polygon->count];
    return (sst_point){a.x + fraction * (b.x - a.x), a.y + fraction * (b.y - a.y)};
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The fractions of a side, in order from 0 to 1, at which other polygons cross it.
static void split_side(const polygon_list *all, const sst_polygon *polygon, size_t side,
                       number_list *fractions)
{
    sst_point a = along(polygon, side, 0);
    sst_point b = along(polygon, side, 1);
    sst_polygon box = {.low = {sst_least(a.x, b.x), sst_least(a.y, b.y)},
                       .high = {sst_most(a.x, b.x), sst_most(a.y, b.y)}};
    fractions->count = 0;
    SST_PUSH(fractions, 0);
    SST_PUSH(fractions, 1);
    for (size_t i = 0; i < all->count; i++) {
        const sst_polygon *other = all->items[i];
        for (size_t k = 0; other != polygon && sst_polygons_near(&box, other) && k < other->count;
             k++) {
            sst_point c = along(other, k, 0);
            sst_point d = along(other, k, 1);

            // The sides meet where a + t (b - a) = c + u (d - c).
            double cross = (b.x - a.x) * (d.y - c.y) - (b.y - a.y) * (d.x - c.x);
            double t = ((c.x - a.x) * (d.y - c.y) - (c.y - a.y) * (d.x - c.x)) / cross;
            double u = ((c.x - a.x) * (b.y - a.y) - (c.y - a.y) * (b.x - a.x)) / cross;
            if (fabs(cross) > SAME * SAME && t > 0 && t < 1 && u > -SAME && u < 1 + SAME) {
                SST_PUSH(fractions, t);
            }
        }
    }
    sst_sort(fractions->items, fractions->count, sizeof(double), ascending);
}

// The normal at a fraction of a side. It blends in the normals of the two neighbouring sides,
// unless the corner between is sharp. A sign of -1 reverses it.
static sst_point normal_at(const sst_polygon *polygon, size_t side, double fraction, double sign)
{
    sst_point own = sst_polygon_normal(polygon, side);
    sst_point sum = own;
    for (size_t end = 0; end < 2; end++) {
        size_t next = (side + polygon->count - 1 + 2 * end) % polygon->count;
        sst_point other = sst_polygon_normal(polygon, next);
        sst_point mine[] = {along(polygon, side, 0), along(polygon, side, 1)};
        sst_point theirs[] = {along(polygon, next, 0), along(polygon, next, 1)};

        // The weights make a long flat side keep its own normal where a short arc meets it. In a
        // polygon of few sides, a corner counts as sharp sooner, since it may be a chamfer.
        double weight = hypot(theirs[1].x - theirs[0].x, theirs[1].y - theirs[0].y) /
                        hypot(mine[1].x - mine[0].x, mine[1].y - mine[0].y);
        if (own.x * other.x + own.y * other.y > SMOOTH + (polygon->count <= 8) * 0.2) {
            weight *= end ? fraction : 1 - fraction;
            sum = (sst_point){sum.x + weight * other.x, sum.y + weight * other.y};
        }
    }
    double length = sign * hypot(sum.x, sum.y);
    return (sst_point){sum.x / length, sum.y / length};
}

// Part of a side is a wall if the region holds just one of the two points beside its middle.
static void add_wall(const sst_region *region, const sst_polygon *polygon, size_t side,
                     const double fractions[2], sst_walls *walls)
{
    sst_point n = sst_polygon_normal(polygon, side);
    sst_point middle = along(polygon, side, (fractions[0] + fractions[1]) / 2);
    bool inner = holds(region, (sst_point){middle.x - BESIDE * n.x, middle.y - BESIDE * n.y});
    bool outer = holds(region, (sst_point){middle.x + BESIDE * n.x, middle.y + BESIDE * n.y});
    if (inner != outer && fractions[1] - fractions[0] > SAME * SAME) {
        // A wall runs backward along the side if the region is outside the polygon.
        sst_wall wall;
        for (int i = 0; i < 2; i++) {
            double fraction = fractions[inner ? i : 1 - i];
            wall.ends[i] = along(polygon, side, fraction);
            wall.normals[i] = normal_at(polygon, side, fraction, inner ? 1 : -1);
        }
        SST_PUSH(walls, wall);
    }
}

void sst_region_walls(const sst_region *region, sst_walls *walls)
{
    polygon_list all = polygons_of(region);
    number_list fractions = {0};
    for (size_t i = 0; i < all.count; i++) {
        for (size_t side = 0; side < all.items[i]->count; side++) {
            split_side(&all, all.items[i], side, &fractions);
            for (size_t k = 0; k + 1 < fractions.count; k++) {
                add_wall(region, all.items[i], side, fractions.items + k, walls);
            }
        }
    }
    free(fractions.items);
    free((void *)all.items);
}

static int by_middle(const void *a, const void *b)
{
    const crossing *x = a;
    const crossing *y = b;
    return ascending(&(double){x->low + x->high}, &(double){y->low + y->high});
}

static void add_trapezoid(open_pieces *growing, const crossing sides[2], double low, double high)
{
    double slopes[] = {(sides[0].high - sides[0].low) / (high - low),
                       (sides[1].high - sides[1].low) / (high - low)};

    // Look for a piece whose top is the trapezoid's bottom, and which the trapezoid keeps convex.
    open_piece *piece = NULL;
    for (size_t i = 0; i < growing->count; i++) {
        open_piece *below = &growing->items[i];
        size_t top = below->sides[0].count - 1;
        if (!below->grew && sides[1].low - sides[0].low > SAME &&
            fabs(below->sides[0].items[top].x - sides[0].low) < BESIDE &&
            fabs(below->sides[1].items[top].x - sides[1].low) < BESIDE &&
            slopes[0] > below->slopes[0] - SAME && slopes[1] < below->slopes[1] + SAME) {
            piece = below;
        }
    }

    if (!piece) {
        SST_PUSH(growing, (open_piece){0});
        piece = &growing->items[growing->count - 1];
        SST_PUSH(&piece->sides[0], (sst_point){sides[0].low, low});
        SST_PUSH(&piece->sides[1], (sst_point){sides[1].low, low});
    }

    for (int i = 0; i < 2; i++) {
        SST_PUSH(&piece->sides[i], (sst_point){sides[i].high, high});
        piece->slopes[i] = slopes[i];
    }
    piece->grew = true;
}

static void add_slab(const sst_walls *walls, double low, double high, open_pieces *growing)
{
    SST_VECTOR(crossing) crossings = {0};
    double y = (low + high) / 2;
    for (size_t i = 0; i < walls->count; i++) {
        sst_point a = walls->items[i].ends[0];
        sst_point b = walls->items[i].ends[1];
        if ((a.y < y) != (b.y < y)) {
            double slope = (b.x - a.x) / (b.y - a.y);
            SST_PUSH(&crossings,
                     (crossing){a.x + slope * (low - a.y), a.x + slope * (high - a.y), b.y < a.y});
        }
    }

    sst_sort(crossings.items, crossings.count, sizeof *crossings.items, by_middle);
    for (size_t i = 0; i + 1 < crossings.count; i++) {
        if (crossings.items[i].enters && !crossings.items[i + 1].enters) {
            add_trapezoid(growing, &crossings.items[i], low, high);
        }
    }
    free(crossings.items);
}

// Finishes the pieces that the last slab added nothing to.
static void close_pieces(open_pieces *growing, sst_arena *arena, sst_contours *pieces)
{
    size_t kept = 0;
    for (size_t i = 0; i < growing->count; i++) {
        open_piece open = growing->items[i];
        if (open.grew) {
            open.grew = false;
            growing->items[kept++] = open;
            continue;
        }

        // Go up the right side, and then down the left.
        while (open.sides[0].count) {
            SST_PUSH(&open.sides[1], open.sides[0].items[--open.sides[0].count]);
        }
        sst_polygon piece = sst_polygon_of(open.sides[1].items, open.sides[1].count, arena);
        if (piece.count) {
            SST_PUSH(pieces, piece);
        }
        free(open.sides[0].items);
        free(open.sides[1].items);
    }
    growing->count = kept;
}

void sst_region_pieces(const sst_region *region, sst_arena *arena, sst_contours *pieces)
{
    sst_walls walls = {0};
    sst_region_walls(region, &walls);

    number_list levels = {0};
    for (size_t i = 0; i < walls.count; i++) {
        SST_PUSH(&levels, walls.items[i].ends[0].y);
        SST_PUSH(&levels, walls.items[i].ends[1].y);
    }
    sst_sort(levels.items, levels.count, sizeof(double), ascending);

    open_pieces growing = {0};
    for (size_t low = 0, high = 1; high < levels.count; high++) {
        if (levels.items[high] - levels.items[low] > SAME) {
            add_slab(&walls, levels.items[low], levels.items[high], &growing);
            close_pieces(&growing, arena, pieces);
            low = high;
        }
    }

    close_pieces(&growing, arena, pieces);
    free(growing.items);
    free(levels.items);
    free(walls.items);
}
