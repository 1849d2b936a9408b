// Each shape has a feature that faces the other: a polygon, a segment or a point. The feature that
// is the more square to the normal is the reference. The other, the incident one, is clipped to
// what lies over the reference, and the corners that remain are the contact points.
#include "engine/collision/manifold.h"

enum {
    MOST_CORNERS = 64, // Of a feature. A face with more is thinned out.
    RIM_CORNERS = 16,  // Stand for the end of a cylinder.
    MOST_TOUCHING = 8, // Points of a manifold.
    FILLED_TO = 4,     // Points that a manifold is filled up to with those that do not touch yet.
    BRACING = 2        // Such points that a fuller manifold gets too.
};

#define LEAST_ALIGNMENT 0.3 // The cosine between a reference face's normal and the contact's.
#define PARALLEL_SINE 0.05  // Between two segments that touch along a line.

typedef struct {
    sst_vec3 corners[2 * MOST_CORNERS + 2]; // Clipping adds at most one for each edge.
    int count;
    bool is_face; // A half space's has no corners.
    sst_vec3 normal, origin;
    double alignment, area;
} shape_feature;

// ---- Features ----

static void find_polytope_face(const sst_convex *convex, sst_vec3 own, shape_feature *feature)
{
    const sst_polytope *polytope = convex->shape->polytope;
    const sst_vertex_lists *faces = &polytope->faces_at;
    const sst_polytope_face *best = NULL;
    for (uint32_t i = faces->first[convex->vertex]; i < faces->first[convex->vertex + 1]; i++) {
        const sst_polytope_face *face = &polytope->faces[faces->items[i]];
        if (!best || sst_dot(face->normal, own) > sst_dot(best->normal, own)) {
            best = face;
        }
    }
    if (!best) {
        return;
    }

    uint32_t stride = (best->count + MOST_CORNERS - 1) / MOST_CORNERS;
    for (uint32_t i = 0; i < best->count; i += stride) {
        sst_vec3 vertex = polytope->vertices[polytope->corners[best->first + i]];
        feature->corners[feature->count++] = sst_convex_to_world(convex, vertex);
    }
    feature->is_face = true;
    feature->normal = sst_mat3_apply(convex->axes, best->normal);
    feature->origin = sst_add_scaled(convex->position, feature->normal, best->level);
    feature->alignment = sst_dot(best->normal, own);
    feature->area = best->area;
}

static void find_cylinder_feature(const sst_convex *convex, sst_vec3 own, shape_feature *feature)
{
    sst_vec3 half = convex->shape->half;
    if (fabs(own.z) < M_SQRT1_2) {
        sst_vec3 side = sst_scale(sst_unit((sst_vec3){own.x, own.y, 0}), half.x);
        feature->corners[0] = sst_convex_to_world(convex, (sst_vec3){side.x, side.y, -half.z});
        feature->corners[1] = sst_convex_to_world(convex, (sst_vec3){side.x, side.y, half.z});
        feature->count = 2;
        return;
    }

    double sign = copysign(1, own.z);
    double cosine = cos(2 * M_PI / RIM_CORNERS);
    double sine = sign * sin(2 * M_PI / RIM_CORNERS);
    sst_vec3 rim = {half.x, 0, sign * half.z};
    for (; feature->count < RIM_CORNERS; feature->count++) {
        feature->corners[feature->count] = sst_convex_to_world(convex, rim);
        rim = (sst_vec3){cosine * rim.x - sine * rim.y, sine * rim.x + cosine * rim.y, rim.z};
    }
    feature->is_face = true;
    feature->normal = sst_scale(convex->axes.z, sign);
    feature->origin = feature->corners[0];
    feature->alignment = fabs(own.z);
    feature->area = M_PI * half.x * half.x;
}

// The feature of the core that faces a direction. A sphere or an ellipsoid has none.
static void find_feature(const sst_convex *convex, sst_vec3 outward, shape_feature *feature)
{
    const sst_collision_shape *shape = convex->shape;
    sst_vec3 own = sst_convex_to_own(convex, outward);
    feature->count = 0;
    feature->is_face = false;
    feature->alignment = -1;
    feature->area = 0;

    if (shape->polytope) {
        find_polytope_face(convex, own, feature);
    } else if (shape->kind == SST_SHAPE_CYLINDER) {
        find_cylinder_feature(convex, own, feature);
    } else if (shape->kind == SST_SHAPE_CAPSULE && shape->half.z > 0) {
        feature->corners[0] = sst_add_scaled(convex->position, convex->axes.z, -shape->half.z);
        feature->corners[1] = sst_add_scaled(convex->position, convex->axes.z, shape->half.z);
        feature->count = 2;
    } else if (shape->kind == SST_SHAPE_HALF_SPACE) {
        feature->is_face = true;
        feature->normal = outward;
        feature->origin = convex->position;
        feature->alignment = 1;
        feature->area = INFINITY;
    }
}

// ---- Clipping ----

// Keeps the part of a polygon or a segment with (x - origin) · outward <= 0, by the method of
// Sutherland and Hodgman.
static void clip(shape_feature *feature, sst_vec3 origin, sst_vec3 outward)
{
    int count = feature->count;
    double heights[SST_COUNT(feature->corners)];
    bool crosses = false;
    for (int i = 0; i < count; i++) {
        heights[i] = sst_dot(sst_sub(feature->corners[i], origin), outward);
        crosses |= heights[i] > 0;
    }
    if (!crosses) {
        return;
    }

    sst_vec3 kept[SST_COUNT(feature->corners)];
    int kept_count = 0;
    for (int i = 0; i < count && kept_count + 2 <= (int)SST_COUNT(kept); i++) {
        int next = i + 1 < count ? i + 1 : 0;
        if (heights[i] <= 0) {
            kept[kept_count++] = feature->corners[i];
        }

        // A segment has one edge, not two.
        if ((heights[i] <= 0) != (heights[next] <= 0) && (count > 2 || i == 0)) {
            sst_vec3 edge = sst_sub(feature->corners[next], feature->corners[i]);
            double share = heights[i] / (heights[i] - heights[next]);
            kept[kept_count++] = sst_add_scaled(feature->corners[i], edge, share);
        }
    }
    sst_copy(feature->corners, kept, (size_t)kept_count * sizeof *kept);
    feature->count = kept_count;
}

// ---- Points ----

typedef struct {
    sst_manifold *manifold;
    sst_convex *pair;
    int reference;
    sst_vec3 normal;  // From the first shape to the second.
    sst_vec3 outward; // From the reference to the incident shape.
    const shape_feature *face;
    double margin, radii;
    double least_gap; // Of the points so far.
} manifold_builder;

// Adds the contact between a point of the incident core and the reference core, `height` below it.
static void add_point(manifold_builder *builder, sst_vec3 point, double height)
{
    double gap = height - builder->radii;
    if (!(gap < builder->margin)) {
        return;
    }

    int side = builder->reference;
    const sst_convex *reference = &builder->pair[side];
    sst_manifold_point made = {.reference = side,
                               .normal = builder->normal,
                               .found_at = point,
                               .found_normal = builder->normal,
                               .found_gap = gap};
    made.anchors[side] = sst_anchor_make(
        reference, sst_add_scaled(point, builder->outward, -height), builder->outward);
    made.anchors[1 - side] =
        sst_anchor_make(&builder->pair[1 - side], point, sst_scale(builder->outward, -1));
    if (builder->face->is_face) {
        made.normal = sst_convex_to_own(reference, builder->normal);
    } else {
        made.reference = SST_NONE;
    }

    builder->least_gap = sst_least(builder->least_gap, gap);
    SST_PUSH(builder->manifold, made);
}

// How far a point is from the reference face's plane, along the contact's normal.
static double height_of(const manifold_builder *builder, sst_vec3 point)
{
    const shape_feature *face = builder->face;
    return sst_dot(sst_sub(point, face->origin), face->normal) / face->alignment;
}

// The normal of the plane that bounds, at one edge, all that lies over the reference face.
static sst_vec3 side_normal(const manifold_builder *builder, int edge)
{
    const shape_feature *face = builder->face;
    int next = edge + 1 < face->count ? edge + 1 : 0;
    return sst_cross(sst_sub(face->corners[next], face->corners[edge]), builder->outward);
}

static bool lies_over_face(const manifold_builder *builder, sst_vec3 point)
{
    for (int i = 0; i < builder->face->count; i++) {
        if (sst_dot(sst_sub(point, builder->face->corners[i]), side_normal(builder, i)) > 0) {
            return false;
        }
    }
    return true;
}

// A finely faceted hull stands on more than one of its faces. This adds all its vertices that are
// near enough, which are connected to the deepest one.
static void add_near_vertices(manifold_builder *builder, const sst_convex *incident)
{
    const sst_polytope *polytope = incident->shape->polytope;
    const sst_vertex_lists *neighbours = &polytope->neighbours;
    sst_vec3 up = sst_convex_to_own(incident, builder->face->normal);
    double ceiling =
        (builder->margin - height_of(builder, incident->position)) * builder->face->alignment;

    uint32_t found[MOST_CORNERS] = {incident->vertex};
    int count = 1;
    for (int next = 0; next < count; next++) {
        uint32_t vertex = found[next];
        sst_vec3 point = sst_convex_to_world(incident, polytope->vertices[vertex]);
        if (lies_over_face(builder, point)) {
            add_point(builder, point, height_of(builder, point));
        }

        for (uint32_t i = neighbours->first[vertex]; i < neighbours->first[vertex + 1]; i++) {
            uint32_t neighbour = neighbours->items[i];
            bool is_new =
                count < MOST_CORNERS && sst_dot(up, polytope->vertices[neighbour]) < ceiling;
            for (int k = 0; is_new && k < count; k++) {
                is_new = found[k] != neighbour;
            }
            if (is_new) {
                found[count++] = neighbour;
            }
        }
    }
}

static void clip_to_face(manifold_builder *builder, shape_feature *incident)
{
    const shape_feature *face = builder->face;
    for (int i = 0; i < face->count && incident->count; i++) {
        clip(incident, face->corners[i], side_normal(builder, i));
    }
    for (int i = 0; i < incident->count; i++) {
        add_point(builder, incident->corners[i], height_of(builder, incident->corners[i]));
    }

    const sst_convex *shape = &builder->pair[1 - builder->reference];
    if (shape->shape->kind == SST_SHAPE_HULL && shape->shape->polytope->vertex_count > 3 &&
        face->area > 4 * incident->area) {
        add_near_vertices(builder, shape);
    }
}

// Two segments that lie side by side touch at both ends of their overlap.
static void clip_to_segment(manifold_builder *builder, shape_feature *incident)
{
    const sst_vec3 *ends = builder->face->corners;
    sst_vec3 along = sst_unit(sst_sub(ends[1], ends[0]));
    sst_vec3 other = sst_unit(sst_sub(incident->corners[1], incident->corners[0]));
    if (sst_length(sst_cross(along, other)) > PARALLEL_SINE ||
        fabs(sst_dot(along, builder->outward)) > PARALLEL_SINE) {
        return;
    }

    clip(incident, ends[0], sst_scale(along, -1));
    clip(incident, ends[1], along);
    for (int i = 0; i < incident->count; i++) {
        sst_vec3 offset = sst_sub(incident->corners[i], ends[0]);
        offset = sst_add_scaled(offset, along, -sst_dot(offset, along));
        double height = sst_dot(offset, builder->outward);

        // Where the segments cross, their ends are also apart sideways.
        double aside = sst_dot(offset, offset) - height * height;
        double radii = builder->pair[0].shape->half.x + builder->pair[1].shape->half.x;
        add_point(builder, incident->corners[i], height + aside / (2 * (builder->radii + radii)));
    }
}

void sst_manifold_add(sst_manifold *manifold, sst_convex pair[2], const sst_separation *separation,
                      double margin, double slop)
{
    if (separation->grazes || !(separation->gap < margin)) {
        return;
    }

    shape_feature features[2];
    find_feature(&pair[0], separation->normal, &features[0]);
    find_feature(&pair[1], sst_scale(separation->normal, -1), &features[1]);

    // Of two faces that are equally square to the normal, the larger is the reference.
    double lead = features[1].alignment - features[0].alignment;
    int side = fabs(lead) < 1e-9 ? features[1].area > features[0].area : lead > 0;
    manifold_builder builder = {.manifold = manifold,
                                .pair = pair,
                                .reference = side,
                                .normal = separation->normal,
                                .outward = sst_scale(separation->normal, side ? -1 : 1),
                                .face = &features[side],
                                .margin = margin,
                                .radii = pair[0].shape->radius + pair[1].shape->radius,
                                .least_gap = INFINITY};

    size_t first = manifold->count;
    if (features[side].alignment > LEAST_ALIGNMENT) {
        clip_to_face(&builder, &features[1 - side]);
    } else if (features[0].count == 2 && features[1].count == 2) {
        clip_to_segment(&builder, &features[1 - side]);
    }

    // The features may miss the deepest point, as on a curve.
    if (builder.least_gap > separation->gap + 0.05 * slop) {
        add_point(&builder, separation->witnesses[1 - side], separation->gap + builder.radii);
    }
    sst_manifold_reduce(manifold, first, slop);
}

// ---- Reduction ----

// Of the points from `kept` on whose gap is below `ceiling`, the one that lies farthest from all
// before `kept`. It is `count` if each is within the slop of one of those.
static size_t farthest_point(const sst_manifold_point *points, size_t kept, size_t count,
                             double ceiling, double slop)
{
    size_t best = count;
    double farthest = slop * slop;
    for (size_t i = kept; i < count; i++) {
        double nearest = points[i].found_gap < ceiling ? INFINITY : 0;
        for (size_t k = 0; k < kept && nearest > farthest; k++) {
            sst_vec3 offset = sst_sub(points[i].found_at, points[k].found_at);
            nearest = sst_least(nearest, sst_dot(offset, offset));
        }
        if (nearest > farthest) {
            farthest = nearest;
            best = i;
        }
    }
    return best;
}

static void swap_points(sst_manifold_point *points, size_t a, size_t b)
{
    if (a != b) {
        sst_manifold_point held = points[a];
        points[a] = points[b];
        points[b] = held;
    }
}

// Starts from the deepest point, and then takes the farthest of the others, one at a time: first of
// those that touch as well as it does, and then of the rest. A round face that leans a little
// touches along one arc, and without some of the rest it would rock for ever.
void sst_manifold_reduce(sst_manifold *manifold, size_t first, double slop)
{
    size_t count = manifold->count - first;
    if (count < 2) {
        return;
    }

    sst_manifold_point *points = manifold->items + first;
    size_t deepest = 0;
    for (size_t i = 1; i < count; i++) {
        if (points[i].found_gap < points[deepest].found_gap) {
            deepest = i;
        }
    }
    swap_points(points, 0, deepest);

    const double ceilings[2] = {sst_most(points[0].found_gap, 0) + slop, INFINITY};
    size_t most = MOST_TOUCHING;
    size_t kept = 1;
    for (int pass = 0; pass < 2; pass++) {
        while (kept < most) {
            size_t next = farthest_point(points, kept, count, ceilings[pass], slop);
            if (next == count) {
                break;
            }
            swap_points(points, kept++, next);
        }
        most = kept < FILLED_TO ? FILLED_TO : kept + BRACING;
    }
    manifold->count = first + kept;
}

sst_placed_point sst_manifold_point_place(const sst_manifold_point *point,
                                          const sst_collision_shape *const shapes[2],
                                          sst_pose first, sst_pose second)
{
    sst_placed_point placed = {.normal = point->normal,
                               .rolls = {point->anchors[0].rolls, point->anchors[1].rolls}};
    if (point->reference != SST_NONE) {
        sst_quat axes = point->reference ? second.orientation : first.orientation;
        placed.normal = sst_rotate(axes, point->normal);
    }

    sst_vec3 a =
        sst_anchor_place(&point->anchors[0], shapes[0], first, placed.normal, &placed.cores[0]);
    sst_vec3 b = sst_anchor_place(&point->anchors[1], shapes[1], second,
                                  sst_scale(placed.normal, -1), &placed.cores[1]);
    placed.gap = sst_dot(placed.normal, sst_sub(b, a));
    placed.point = point->reference == 1 ? a : b;
    return placed;
}
