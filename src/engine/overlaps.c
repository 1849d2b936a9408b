#include "engine/overlaps.h"

#include "base/stop.h"
#include "engine/collision/surface.h"
#include "engine/state.h"
#include "geometry/shapes/trace.h"

enum {
    MOST_SAMPLES = 256, // Of the triangles of one mesh that lie near the other side.
    MOST_CROSSINGS = 64 // Of one ray with a mesh.
};

#define NUDGE 1e-7 // Metres. A ray goes on from this far beyond a hit.

// One side of a pair. It has a mesh where its part's convex shape does not stand for it.
typedef struct {
    const sst_engine_part *part;
    const sst_collision_mesh *mesh;
    bool is_solid; // A surface of triangles has no inside.
} overlap_side;

typedef struct {
    const sst_engine *engine;
    const bool *concave;
    sst_indices near; // Triangles.
    double slop;      // Of the present pair.
} overlap_search;

static sst_convex placed(const sst_collision_shape *shape, sst_pose pose)
{
    sst_convex convex = {.shape = shape};
    sst_convex_place(&convex, pose);
    return convex;
}

static double convex_depth(sst_convex first, sst_convex second, double slop)
{
    sst_convex pair[2] = {first, second};
    sst_vec3 normal = first.axes.z;
    if (first.shape->kind != SST_SHAPE_HALF_SPACE) {
        normal = sst_guess_normal(pair);
    }
    if (sst_gap_along(pair, normal) >= 0) {
        return 0;
    }
    return -sst_separate(pair, normal, slop).gap;
}

// ---- Points in a mesh ----

// Counts the triangles that a ray crosses, and lowers `nearest` to the distance from the ray's
// origin to the plane of the first.
static int count_crossings(const sst_collision_mesh *mesh, sst_vec3 origin, sst_vec3 direction,
                           double *nearest)
{
    int count = 0;
    for (; count < MOST_CROSSINGS; count++) {
        sst_trace ray = {.origin = origin, .direction = direction, .reach = INFINITY};
        if (!sst_trace_mesh(&ray, mesh->mesh, &mesh->tree)) {
            break;
        }
        if (!count) {
            *nearest = sst_least(*nearest, ray.reach * fabs(sst_dot(ray.normal, direction)));
        }
        origin = sst_add_scaled(origin, direction, ray.reach + NUDGE);
    }
    return count;
}

// How deep a point lies in a mesh; 0 outside. A ray from the inside crosses the mesh an odd number
// of times. Six rays vote, since a mesh may have holes and doubled faces. They are askew, so that
// they do not run along the faces of a box.
static double point_depth(const sst_collision_mesh *mesh, sst_vec3 point)
{
    static const sst_vec3 directions[] = {{1, 0.031, 0.017}, {0.023, 1, 0.037}, {0.041, 0.013, 1}};
    double nearest = INFINITY;
    int even = 0;
    for (int i = 0; i < 6 && even < 2; i++) {
        sst_vec3 direction = sst_scale(sst_unit(directions[i / 2]), i % 2 ? -1 : 1);
        even += count_crossings(mesh, point, direction, &nearest) % 2 == 0;
    }
    return even < 2 ? nearest : 0;
}

// The depth in the middle of each piece into which a mesh cuts a segment.
static double segment_depth(const sst_collision_mesh *mesh, sst_vec3 from, sst_vec3 to)
{
    sst_vec3 direction = sst_unit(sst_sub(to, from));
    double left = sst_distance(from, to);
    double depth = point_depth(mesh, from);
    for (int piece = 0; piece < MOST_CROSSINGS && left > NUDGE; piece++) {
        sst_trace ray = {.origin = from, .direction = direction, .reach = left};
        sst_trace_mesh(&ray, mesh->mesh, &mesh->tree);
        depth = sst_most(depth, point_depth(mesh, sst_add_scaled(from, direction, ray.reach / 2)));
        from = sst_add_scaled(from, direction, ray.reach + NUDGE);
        left -= ray.reach + NUDGE;
    }
    return depth;
}

// ---- Meshes against the other side ----

// How deep a triangle of `own` lies in the other side.
static double triangle_depth(const overlap_side *own, size_t index, const overlap_side *other,
                             double slop)
{
    const sst_mesh *mesh = own->mesh->mesh;
    sst_pose across = sst_pose_in(other->part->now.pose, own->part->now.pose);
    sst_triangle_polytope triangle;
    sst_vec3 centre = {0};
    for (size_t k = 0; k < 3; k++) {
        triangle.vertices[k] = sst_pose_apply(across, mesh->points[mesh->corners[3 * index + k]]);
        centre = sst_add_scaled(centre, triangle.vertices[k], 1.0 / 3);
    }
    if (!sst_triangle_polytope_finish(&triangle)) {
        return 0;
    }

    if (!other->mesh) {
        sst_collision_shape shape = {.kind = SST_SHAPE_HULL,
                                     .polytope = &triangle.polytope,
                                     .centre = centre,
                                     .size = INFINITY};
        return convex_depth(placed(&shape, SST_NO_MOVE), placed(&other->part->shape, SST_NO_MOVE),
                            slop);
    }

    double depth = point_depth(other->mesh, centre);
    for (size_t k = 0; k < 3; k++) {
        depth = sst_most(depth, segment_depth(other->mesh, triangle.vertices[k],
                                              triangle.vertices[(k + 1) % 3]));
    }
    return depth;
}

// How deep the triangles of `own` reach into the other side.
static double mesh_depth(overlap_search *search, const overlap_side *own, const overlap_side *other)
{
    if (!own->mesh || !other->is_solid) {
        return 0;
    }

    sst_pose across = sst_pose_in(own->part->now.pose, other->part->now.pose);
    sst_box_tree_find(&own->mesh->tree, sst_bounds_moved(other->part->shape.box, across),
                      &search->near);
    double depth = 0;
    for (size_t i = 0; i < search->near.count; i += 1 + search->near.count / MOST_SAMPLES) {
        depth = sst_most(depth, triangle_depth(own, search->near.items[i], other, search->slop));
    }

    // A convex shape may lie wholly inside the mesh, and meet no triangle.
    if (own->is_solid && !other->mesh) {
        sst_vec3 centre = sst_pose_apply(across, other->part->shape.centre);
        double buried = point_depth(own->mesh, centre);
        if (buried > 0) {
            depth = sst_most(depth, buried + other->part->shape.size);
        }
    }
    return depth;
}

// ---- Pairs ----

static overlap_side side_of(const overlap_search *search, const sst_engine_part *part)
{
    if (part->shape.kind == SST_SHAPE_SURFACE) {
        return (overlap_side){part, part->shape.surface, false};
    }

    overlap_side side = {.part = part, .is_solid = true};
    if (search->concave[part->collider]) {
        sst_collider collider = search->engine->scene->colliders[part->collider];
        collider.approximation = SST_DECOMPOSITION;
        const sst_mesh *mesh = sst_collider_outline(search->engine->physics, &collider).concave;
        if (mesh) {
            side.mesh = sst_surface_shape(search->engine, mesh).surface;
        }
    }
    return side;
}

static double pair_depth(overlap_search *search, const sst_part_pair *pair, double least_depth)
{
    const sst_engine_part *a = &search->engine->parts.items[pair->parts[0]];
    const sst_engine_part *b = &search->engine->parts.items[pair->parts[1]];
    if (!sst_parts_may_meet(a, &a->now.bounds, &b->now.bounds, 0)) {
        return 0;
    }

    // A mesh overlaps nothing that its hull does not. Against a half space the two are alike.
    double of_hulls = INFINITY;
    if (a->shape.kind != SST_SHAPE_SURFACE) {
        of_hulls = convex_depth(placed(&a->shape, a->now.pose), placed(&b->shape, b->now.pose),
                                pair->slop);
    }
    if (of_hulls <= least_depth || a->shape.kind == SST_SHAPE_HALF_SPACE) {
        return of_hulls;
    }

    overlap_side first = side_of(search, a);
    overlap_side second = side_of(search, b);
    if (!first.mesh && !second.mesh) {
        return of_hulls;
    }
    search->slop = pair->slop;
    return sst_most(mesh_depth(search, &first, &second), mesh_depth(search, &second, &first));
}

sst_overlaps sst_engine_overlaps(const sst_engine *engine, const bool *concave, double least_depth)
{
    SST_ASSERT(engine->steps == 0);
    overlap_search search = {.engine = engine, .concave = concave};
    sst_overlaps found = {0};
    for (size_t i = 0; i < engine->broad_phase.pairs.count && !sst_stop_requested(); i++) {
        const sst_part_pair *pair = &engine->broad_phase.pairs.items[i];
        if (!pair->in_use || pair->is_sensor) {
            continue;
        }

        double depth = pair_depth(&search, pair, least_depth);
        if (depth > least_depth) {
            int a = engine->parts.items[pair->parts[0]].collider;
            int b = engine->parts.items[pair->parts[1]].collider;
            SST_PUSH(&found, (sst_overlap){{SST_MIN(a, b), SST_MAX(a, b)}, depth});
        }
    }
    free(search.near.items);
    return found;
}
