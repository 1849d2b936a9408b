#include "tools/cable/polygon.h"

#define NEGLIGIBLE 1e-7 // mm

enum { MOST_ARC_STEPS = 16 };

typedef SST_VECTOR(sst_point) corner_list;

// (b - a) x (c - b), which is positive if the path turns left at b.
static double turn_at(sst_point a, sst_point b, sst_point c)
{
    return (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
}

static bool is_corner(sst_point a, sst_point b, sst_point c)
{
    return turn_at(a, b, c) > NEGLIGIBLE * (fabs(c.x - a.x) + fabs(c.y - a.y)) &&
           fabs(b.x - a.x) + fabs(b.y - a.y) > NEGLIGIBLE;
}

sst_polygon sst_polygon_of(const sst_point *points, size_t count, sst_arena *arena)
{
    sst_point *kept = SST_NEW(arena, sst_point, count + 1);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        while (size >= 2 && !is_corner(kept[size - 2], kept[size - 1], points[i])) {
            size--;
        }
        kept[size++] = points[i];
    }

    // The first and last points may be no corners either, now that the polygon is closed.
    while (size >= 3) {
        if (!is_corner(kept[size - 2], kept[size - 1], kept[0])) {
            size--;
        } else if (!is_corner(kept[size - 1], kept[0], kept[1])) {
            kept++;
            size--;
        } else {
            break;
        }
    }

    sst_polygon polygon = {kept, size < 3 ? 0 : size, {INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (const sst_point *point = kept; point < kept + polygon.count; point++) {
        polygon.low =
            (sst_point){sst_least(polygon.low.x, point->x), sst_least(polygon.low.y, point->y)};
        polygon.high =
            (sst_point){sst_most(polygon.high.x, point->x), sst_most(polygon.high.y, point->y)};
    }
    return polygon;
}

sst_point sst_polygon_normal(const sst_polygon *polygon, size_t side)
{
    SST_ASSERT(polygon->count > 0);
    sst_point a = polygon->points[side % polygon->count];
    sst_point b = polygon->points[(side + 1) % polygon->count];
    double length = hypot(b.x - a.x, b.y - a.y);
    return (sst_point){(b.y - a.y) / length, (a.x - b.x) / length};
}

// Rounds a corner. The arc starts radius * tan(sweep / 2) from it, and takes at most half a side.
static void add_fillet(corner_list *out, const sst_polygon *sharp, size_t corner, double radius,
                       double tolerance)
{
    size_t before = corner + sharp->count - 1;
    sst_point at = sharp->points[corner];
    sst_point from = sst_polygon_normal(sharp, before);
    sst_point to = sst_polygon_normal(sharp, corner);
    double sweep = atan2(from.x * to.y - from.y * to.x, from.x * to.x + from.y * to.y);
    double reach = radius * tan(sweep / 2);
    for (size_t k = 0; k < 2; k++) {
        sst_point other = sharp->points[(before + 2 * k) % sharp->count];
        reach = sst_least(reach, hypot(other.x - at.x, other.y - at.y) / 2);
    }

    radius = reach / tan(sweep / 2);
    sst_point centre = {at.x + from.y * reach - from.x * radius,
                        at.y - from.x * reach - from.y * radius};

    // A chord over an angle a lies radius * (1 - cos(a / 2)) inside its arc.
    double widest = tolerance > 0 ? 2 * acos(sst_most(0, 1 - tolerance / radius)) : M_PI / 16;
    int steps = (int)sst_clamp(ceil(sweep / widest - 1e-9), 2, MOST_ARC_STEPS);
    for (int i = 0; i <= steps; i++) {
        double angle = atan2(from.y, from.x) + sweep * i / steps;
        SST_PUSH(out, (sst_point){centre.x + radius * cos(angle), centre.y + radius * sin(angle)});
    }
}

sst_polygon sst_outline_polygon(const sst_rounded_box *outline, double tolerance, sst_arena *arena)
{
    double top = outline->size.x / 2;
    double half = outline->size.y / 2;
    double low = top - outline->size.y * tan(outline->slant);
    double a = outline->top_chamfer;
    double b = outline->low_chamfer;
    sst_point corners[] = {{low - b, -half}, {low, b - half},  {top, half - a},  {top - a, half},
                           {a - top, half},  {-top, half - a}, {-low, b - half}, {b - low, -half}};
    for (size_t i = 0; i < SST_COUNT(corners); i++) {
        corners[i].x += outline->centre.x;
        corners[i].y += outline->centre.y;
    }

    sst_polygon polygon = sst_polygon_of(corners, SST_COUNT(corners), arena);
    if (outline->radius > 0) {
        corner_list round = {0};
        for (size_t i = 0; i < polygon.count; i++) {
            add_fillet(&round, &polygon, i, outline->radius, tolerance);
        }
        polygon = sst_polygon_of(round.items, round.count, arena);
        free(round.items);
    }
    return polygon;
}

// The part of `polygon` inside `sides`, once those have moved out by `by` (Sutherland-Hodgman).
static sst_polygon clipped(const sst_polygon *polygon, const sst_polygon *sides, sst_point by,
                           sst_arena *arena)
{
    corner_list now = {0};
    corner_list next = {0};
    for (size_t i = 0; sides->count && i < polygon->count; i++) {
        SST_PUSH(&now, polygon->points[i]);
    }

    for (size_t side = 0; side < sides->count; side++) {
        sst_point n = sst_polygon_normal(sides, side);
        sst_point on = sides->points[side];
        double limit = n.x * (on.x + by.x * n.x) + n.y * (on.y + by.y * n.y);
        next.count = 0;
        for (size_t i = 0; i < now.count; i++) {
            sst_point a = now.items[i];
            sst_point b = now.items[(i + 1) % now.count];
            double out_a = n.x * a.x + n.y * a.y - limit;
            double out_b = n.x * b.x + n.y * b.y - limit;
            if (out_a <= 0) {
                SST_PUSH(&next, a);
            }
            if ((out_a <= 0) != (out_b <= 0)) {
                double t = out_a / (out_a - out_b);
                SST_PUSH(&next, (sst_point){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)});
            }
        }

        corner_list spare = now;
        now = next;
        next = spare;
    }

    sst_polygon result = sst_polygon_of(now.items, now.count, arena);
    free(now.items);
    free(next.items);
    return result;
}

// A box that is larger than any result is clipped by the moved sides.
sst_polygon sst_polygon_offset(const sst_polygon *polygon, sst_point by, sst_arena *arena)
{
    double margin = 1 + 10 * (fabs(by.x) + fabs(by.y));
    sst_point low = {polygon->low.x - margin, polygon->low.y - margin};
    sst_point high = {polygon->high.x + margin, polygon->high.y + margin};
    sst_polygon room = {(sst_point[]){low, {high.x, low.y}, high, {low.x, high.y}}, 4, low, high};
    return clipped(&room, polygon, by, arena);
}

sst_polygon sst_polygon_intersection(const sst_polygon *a, const sst_polygon *b, sst_arena *arena)
{
    return clipped(a, b, (sst_point){0}, arena);
}

sst_polygon sst_polygon_rotated(const sst_polygon *polygon, double angle, sst_arena *arena)
{
    sst_point *points = SST_NEW(arena, sst_point, polygon->count);
    for (size_t i = 0; i < polygon->count; i++) {
        sst_point point = polygon->points[i];
        points[i] = (sst_point){point.x * cos(angle) - point.y * sin(angle),
                                point.x * sin(angle) + point.y * cos(angle)};
    }
    return sst_polygon_of(points, polygon->count, arena);
}

bool sst_polygon_contains(const sst_polygon *polygon, sst_point point)
{
    bool inside = point.x >= polygon->low.x && point.x <= polygon->high.x &&
                  point.y >= polygon->low.y && point.y <= polygon->high.y;
    for (size_t i = 0, before = polygon->count - 1; inside && i < polygon->count; before = i++) {
        inside = turn_at(polygon->points[before], polygon->points[i], point) >= 0;
    }
    return inside;
}

// By Green's theorem, each side adds the integrals over the triangle that it makes with the origin.
void sst_moments_add(sst_moments *sum, const sst_polygon *polygon)
{
    for (size_t i = 0; i < polygon->count; i++) {
        sst_point a = polygon->points[i];
        sst_point b = polygon->points[(i + 1) % polygon->count];
        double cross = a.x * b.y - b.x * a.y;
        sum->area += cross / 2;
        sum->x += cross * (a.x + b.x) / 6;
        sum->y += cross * (a.y + b.y) / 6;
        sum->xx += cross * (a.x * a.x + a.x * b.x + b.x * b.x) / 12;
        sum->yy += cross * (a.y * a.y + a.y * b.y + b.y * b.y) / 12;
        sum->xy += cross * (a.x * b.y + 2 * a.x * a.y + 2 * b.x * b.y + b.x * a.y) / 24;
    }
}
