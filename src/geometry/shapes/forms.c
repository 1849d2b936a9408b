// The triangles of boxes, planes and round shapes, and of Points as a ball for each.
#include "geometry/rules.h"
#include "geometry/shapes/builder.h"

enum { SIDES = 64 };

// A point of a profile that is revolved about z, and the latitude of its normal.
typedef struct {
    double radius, height, latitude;
} profile_point;

// Builds a surface of revolution, one ring at a time.
typedef struct {
    sst_builder *builder;
    int sides;
    sst_vec3 centre;
    const sst_face_point *site;
    uint32_t last_ring;
} revolver;

// A point of the unit circle. It is exact at each quarter turn, so that rings close and bounds are
// exact.
static sst_vec3 around(int side, int sides)
{
    static const sst_vec3 quarters[] = {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
    double angle = 2 * M_PI * side / sides;
    return 4 * side % sides ? (sst_vec3){cos(angle), sin(angle), 0}
                            : quarters[4 * side / sides % 4];
}

static void add_ring(revolver *lathe, profile_point at, double t, bool joined)
{
    uint32_t first = (uint32_t)lathe->builder->points.count;
    sst_vec3 lift = {0, 0, sin(at.latitude)};
    double spread = cos(at.latitude);
    for (int side = 0; side <= lathe->sides; side++) {
        sst_vec3 out = around(side, lathe->sides);
        sst_vec3 point = sst_add_scaled((sst_vec3){0, 0, at.height}, out, at.radius);
        sst_builder_vertex(lathe->builder, sst_add(lathe->centre, point),
                           sst_add_scaled(lift, out, spread), (double)side / lathe->sides, t,
                           lathe->site);
    }

    if (joined) {
        sst_builder_strip(lathe->builder, lathe->site ? lathe->site->face : 0, lathe->last_ring,
                          first, (size_t)lathe->sides);
    }
    lathe->last_ring = first;
}

// Part of a ball whose centre is at `height`, from one latitude to another.
static void add_arc(revolver *lathe, double radius, double height, double from, double to,
                    bool joined)
{
    int steps = (int)ceil((to - from) / (2 * M_PI) * lathe->sides - 1e-9);
    for (int step = 0; step <= steps; step++) {
        double latitude = step == steps ? to : from + (to - from) * step / steps;
        double reach = fabs(latitude) < M_PI / 2 ? radius * cos(latitude) : 0;
        add_ring(lathe, (profile_point){reach, height + radius * sin(latitude), latitude},
                 0.5 + latitude / M_PI, joined || step);
    }
}

static void add_cap(sst_builder *builder, double radius, double height, int facing)
{
    uint32_t first = (uint32_t)builder->points.count;
    for (int side = 0; side < SIDES && radius > 0; side++) {
        sst_vec3 out = around(facing > 0 ? side : SIDES - side, SIDES);
        uint32_t last = sst_builder_vertex(
            builder, (sst_vec3){radius * out.x, radius * out.y, height}, (sst_vec3){0, 0, facing},
            0.5 + facing * out.x / 2, 0.5 + out.y / 2, NULL);
        if (side >= 2) {
            sst_builder_triangle(builder, 0, first, last - 1, last);
        }
    }
}

static void add_rectangle(sst_builder *builder, sst_vec3 normal, sst_vec3 right, sst_vec3 half)
{
    sst_vec3 up = sst_cross(normal, right);
    uint32_t first = (uint32_t)builder->points.count;
    for (int corner = 0; corner < 4; corner++) {
        int s = corner & 1;
        int t = corner >> 1;
        sst_vec3 at = sst_add_scaled(sst_add_scaled(normal, right, 2 * s - 1), up, 2 * t - 1);
        sst_builder_vertex(builder, sst_times(at, half), normal, s, t, NULL);
    }
    sst_builder_strip(builder, 0, first, first + 2, 1);
}

void sst_build_form(sst_builder *builder, sst_form form, sst_vec3 half, double top)
{
    static const sst_vec3 sides[6][2] = {{{0, 0, 1}, {1, 0, 0}},  {{0, 0, -1}, {-1, 0, 0}},
                                         {{1, 0, 0}, {0, 0, -1}}, {{-1, 0, 0}, {0, 0, 1}},
                                         {{0, 1, 0}, {1, 0, 0}},  {{0, -1, 0}, {1, 0, 0}}};
    revolver lathe = {.builder = builder, .sides = SIDES};
    if (form == SST_BOX || form == SST_PLANE) {
        for (int i = 0; i < (form == SST_BOX ? 6 : 1); i++) {
            add_rectangle(builder, sides[i][0], sides[i][1], half);
        }
    } else if (form == SST_SPHERE) {
        add_arc(&lathe, 1, 0, -M_PI / 2, M_PI / 2, false);
        for (size_t i = 0; i < builder->points.count; i++) {
            builder->points.items[i] = sst_times(builder->points.items[i], half);
        }
    } else if (form == SST_CAPSULE) {
        // The side touches both balls at the latitude asin((bottom radius - top radius) / height).
        // Where there is no such latitude, one ball holds the other.
        double waist = half.x == top ? 0 : asin(sst_clamp((half.x - top) / (2 * half.z), -1, 1));
        if (waist > -M_PI / 2) {
            add_arc(&lathe, half.x, -half.z, -M_PI / 2, waist, false);
        }
        if (waist < M_PI / 2) {
            add_arc(&lathe, top, half.z, waist, M_PI / 2, waist > -M_PI / 2);
        }
    } else {
        double slope = atan2(half.x - top, 2 * half.z);
        add_ring(&lathe, (profile_point){half.x, -half.z, slope}, 0, false);
        add_ring(&lathe, (profile_point){top, half.z, slope}, 1, true);
        add_cap(builder, half.x, -half.z, -1);
        add_cap(builder, top, half.z, 1);
    }
}

// The more balls there are, the fewer sides each gets.
static int sides_of_balls(size_t count)
{
    if (count <= 64) {
        return SIDES;
    }
    if (count <= 2048) {
        return 16;
    }
    return count <= 32768 ? 8 : 4;
}

void sst_build_points(sst_builder *builder)
{
    const sst_prim *prim = builder->prim;
    sst_numbers read =
        sst_points_read(prim, builder->time, &sst_rule_shape_size, &builder->scratch);
    const sst_vec3 *points = (const sst_vec3 *)read.items;
    size_t count = read.count;
    builder->face_count = count;
    if (!count) {
        return;
    }

    sst_elements elements = {{1, count, count, count, count}};
    builder->primvars = sst_primvars_read(prim, builder->time, elements, &builder->scratch);
    sst_bounds bounds = sst_points_bounds(points, count);
    double usual = sst_distance(bounds.low, bounds.high) / 200;
    if (!(usual > 0)) {
        usual = 1;
    }
    sst_primvar widths = {.width = 1, .values = &usual};
    if (!sst_primvars_take(&builder->primvars, "widths", 1, &widths)) {
        sst_prim_report(prim, NULL, &sst_rule_no_widths,
                        "the points have no widths, so each is drawn %.3g wide", usual);
    }

    sst_primvars_take(&builder->primvars, "normals", 3, &(sst_primvar){0});
    sst_face_point *site = SST_NEW(&builder->scratch, sst_face_point, 1);
    int sides = sides_of_balls(count);
    for (site->face = 0; site->face < count; site->face++) {
        site->vertex.count = site->varying.count = 0;
        sst_stencil_add(&site->vertex, site->face, 1);
        sst_stencil_add(&site->varying, site->face, 1);
        double width[4];
        sst_site_value(site, &widths, width);
        revolver lathe = {builder, sides, points[site->face], site, 0};
        if (width[0] > 0) {
            add_arc(&lathe, width[0] / 2, 0, -M_PI / 2, M_PI / 2, false);
        }
    }
}
