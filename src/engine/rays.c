// Rays against the colliders, where they are now.
#include "engine/collision/surface.h"
#include "engine/state.h"
#include "geometry/shapes/trace.h"

// Meets the quadric |scale (x - centre)| = 1 where the point's z, less the centre's, is from `low`
// to `high`. With a scale of 0 along z that is a cylinder.
static bool meet_quadric(sst_trace *ray, sst_vec3 centre, sst_vec3 scale, double low, double high)
{
    // |o + t d|² = 1 has the roots t = middle ± √((1 - |o + middle d|²) / d²).
    sst_vec3 origin = sst_sub(ray->origin, centre);
    sst_vec3 o = sst_times(scale, origin);
    sst_vec3 d = sst_times(scale, ray->direction);
    double middle = -sst_dot(o, d) / sst_dot(d, d);
    sst_vec3 nearest = sst_add_scaled(o, d, middle);
    double square = (1 - sst_dot(nearest, nearest)) / sst_dot(d, d);

    bool met = false;
    for (int sign = -1; sign <= 1 && square >= 0; sign += 2) {
        double t = middle + sign * sqrt(square);
        sst_vec3 point = sst_add_scaled(origin, ray->direction, t);
        if (point.z >= low && point.z <= high) {
            met |= sst_trace_accept(ray, t, sst_times(scale, sst_times(scale, point)));
        }
    }
    return met;
}

static bool meet_capsule(sst_trace *ray, const sst_collision_shape *shape)
{
    double k = 1 / shape->radius;
    double z = shape->half.z;
    bool met = meet_quadric(ray, (sst_vec3){0, 0, 0}, (sst_vec3){k, k, 0}, -z, z);
    met |= meet_quadric(ray, (sst_vec3){0, 0, z}, (sst_vec3){k, k, k}, 0, INFINITY);
    met |= meet_quadric(ray, (sst_vec3){0, 0, -z}, (sst_vec3){k, k, k}, -INFINITY, 0);
    return met;
}

static bool meet_cylinder(sst_trace *ray, sst_vec3 half)
{
    sst_vec3 scale = {1 / half.x, 1 / half.x, 0};
    bool met = meet_quadric(ray, (sst_vec3){0, 0, 0}, scale, -half.z, half.z);
    for (int sign = -1; sign <= 1 && ray->direction.z != 0; sign += 2) {
        double t = (sign * half.z - ray->origin.z) / ray->direction.z;
        sst_vec3 point = sst_add_scaled(ray->origin, ray->direction, t);
        met |= hypot(point.x, point.y) <= half.x && sst_trace_accept(ray, t, sst_axis(2));
    }
    return met;
}

// The ray is inside from the last face that it enters to the first that it leaves.
static bool meet_polytope(sst_trace *ray, const sst_polytope *polytope)
{
    double times[2] = {-INFINITY, INFINITY};
    sst_vec3 normals[2] = {0};
    for (uint32_t i = 0; i < polytope->face_count; i++) {
        const sst_polytope_face *face = &polytope->faces[i];
        double depth = face->level - sst_dot(face->normal, ray->origin);
        double rate = sst_dot(face->normal, ray->direction);
        if (rate == 0) {
            if (depth < 0) {
                return false;
            }
            continue;
        }

        bool leaves = rate > 0;
        if (leaves ? depth / rate < times[1] : depth / rate > times[0]) {
            times[leaves] = depth / rate;
            normals[leaves] = face->normal;
        }
    }

    bool starts_inside = times[0] < 0;
    return times[0] <= times[1] &&
           sst_trace_accept(ray, times[starts_inside], normals[starts_inside]);
}

// The ray is in the shape's frame.
static bool meet_shape(sst_trace *ray, const sst_collision_shape *shape)
{
    if (shape->kind == SST_SHAPE_HALF_SPACE) {
        return ray->direction.z != 0 &&
               sst_trace_accept(ray, -ray->origin.z / ray->direction.z, sst_axis(2));
    }
    if (!sst_trace_crosses(&shape->box, ray)) {
        return false;
    }

    sst_vec3 half = shape->half;
    switch (shape->kind) {
    case SST_SHAPE_SURFACE:
        return sst_trace_mesh(ray, shape->surface->mesh, &shape->surface->tree);
    case SST_SHAPE_CAPSULE:
        return meet_capsule(ray, shape);
    case SST_SHAPE_CYLINDER:
        return meet_cylinder(ray, half);
    case SST_SHAPE_ELLIPSOID:
        return meet_quadric(ray, (sst_vec3){0, 0, 0},
                            (sst_vec3){1 / half.x, 1 / half.y, 1 / half.z}, -INFINITY, INFINITY);
    default:
        return meet_polytope(ray, shape->polytope);
    }
}

static void meet_part(const sst_engine *engine, const sst_ray *ray, uint32_t index, sst_hit *hit)
{
    const sst_engine_part *part = &engine->parts.items[index];
    int body = part->body;
    if (engine->scene->colliders[part->collider].trigger ||
        (body != SST_NONE && ray->skip != SST_NONE &&
         (body == ray->skip ||
          (ray->skip_mechanism && engine->assembly.bodies[body].mechanism ==
                                      engine->assembly.bodies[ray->skip].mechanism)))) {
        return;
    }
    sst_pose pose = part->now.pose;
    sst_trace local = {.origin =
                           sst_unrotate(pose.orientation, sst_sub(ray->origin, pose.position)),
                       .direction = sst_unrotate(pose.orientation, ray->direction),
                       .reach = hit->distance};
    if (meet_shape(&local, &part->shape)) {
        *hit = (sst_hit){part->collider, local.reach,
                         sst_add_scaled(ray->origin, ray->direction, local.reach),
                         sst_rotate(pose.orientation, local.normal)};
    }
}

static void meet_tree(const sst_engine *engine, const sst_ray *ray, const sst_box_tree *tree,
                      const sst_indices *members, sst_hit *hit)
{
    for (uint32_t i = 0; i < tree->count;) {
        const sst_box_node *node = &tree->items[i];
        bool inside = sst_trace_crosses(
            &node->bounds, &(sst_trace){ray->origin, ray->direction, .reach = hit->distance});
        if (inside && node->skip == i + 1) {
            meet_part(engine, ray, members->items[node->item], hit);
        }
        i = inside ? i + 1 : node->skip;
    }
}

sst_hit sst_engine_cast(const sst_engine *engine, sst_ray ray)
{
    sst_hit hit = {.collider = SST_NONE, .distance = ray.reach};
    const sst_broad_phase *broad = &engine->broad_phase;
    for (size_t i = 0; i < broad->half_spaces.count; i++) {
        meet_part(engine, &ray, broad->half_spaces.items[i], &hit);
    }
    meet_tree(engine, &ray, &broad->still_tree, &broad->still, &hit);
    meet_tree(engine, &ray, &broad->moving_tree, &broad->moving, &hit);
    return hit.collider == SST_NONE ? (sst_hit){.collider = SST_NONE} : hit;
}

sst_bounds sst_engine_still_bounds(const sst_engine *engine)
{
    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < engine->parts.count; i++) {
        const sst_engine_part *part = &engine->parts.items[i];
        if (sst_motion_of(engine->scene, part->body) == SST_STATIC &&
            !engine->scene->colliders[part->collider].trigger) {
            if (part->shape.kind == SST_SHAPE_HALF_SPACE) {
                return SST_NO_BOUNDS;
            }
            bounds = sst_bounds_join(bounds, part->now.bounds);
        }
    }
    return bounds;
}
