// Rays against the colliders, where they are now.
#include "engine/state.h"
#include "geometry/shapes/trace.h"

// The ray is in the part's frame.
static bool meet_shape(sst_trace *ray, const sst_engine_part *part)
{
    if (part->form == SST_PLANE) {
        return ray->direction.z != 0 &&
               sst_trace_accept(ray, -ray->origin.z / ray->direction.z, sst_axis(2));
    }
    if (!sst_trace_crosses(&part->box, ray)) {
        return false;
    }
    if (part->surface) {
        const sst_mesh *mesh;
        const sst_box_tree *tree = sst_surface_tree(part->surface, &mesh);
        return sst_trace_mesh(ray, mesh, tree);
    }
    if (part->form == SST_MESH) {
        bool met = false;
        for (size_t i = 0; i < part->hull->triangle_count; i++) {
            met |= sst_trace_triangle(ray, part->hull, i);
        }
        return met;
    }
    static const double centre[3] = {0};
    static const double axes[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    static const int types[] = {[SST_BOX] = mjGEOM_BOX,
                                [SST_SPHERE] = mjGEOM_ELLIPSOID,
                                [SST_CAPSULE] = mjGEOM_CAPSULE,
                                [SST_CYLINDER] = mjGEOM_CYLINDER};
    bool round = part->form == SST_CAPSULE || part->form == SST_CYLINDER;
    double size[3] = {part->half.x, round ? part->half.z : part->half.y, part->half.z};
    double origin[3];
    double direction[3];
    double normal[3];
    sst_store_vec3(origin, ray->origin);
    sst_store_vec3(direction, ray->direction);
    double distance = mju_rayGeom(centre, axes, size, origin, direction, types[part->form], normal);
    return sst_trace_accept(ray, distance, sst_load_vec3(normal));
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
    sst_pose pose = sst_pose_mul(engine->movers[body].now, part->local);
    sst_trace local = {.origin =
                           sst_unrotate(pose.orientation, sst_sub(ray->origin, pose.position)),
                       .direction = sst_unrotate(pose.orientation, ray->direction),
                       .reach = hit->distance};
    if (meet_shape(&local, part)) {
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
    for (size_t i = 0; i < engine->planes.count; i++) {
        meet_part(engine, &ray, engine->planes.items[i], &hit);
    }
    meet_tree(engine, &ray, &engine->still_tree, &engine->still, &hit);
    // The tree of what moves has room for the last step's motion, once there has been a step.
    if (engine->last_span > 0) {
        meet_tree(engine, &ray, &engine->moving_tree, &engine->moving, &hit);
    }
    for (size_t i = 0; engine->last_span == 0 && i < engine->moving.count; i++) {
        meet_part(engine, &ray, engine->moving.items[i], &hit);
    }
    return hit.collider == SST_NONE ? (sst_hit){.collider = SST_NONE} : hit;
}

sst_bounds sst_engine_still_bounds(const sst_engine *engine)
{
    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < engine->parts.count; i++) {
        const sst_engine_part *part = &engine->parts.items[i];
        if (!engine->movers[part->body].id && !engine->scene->colliders[part->collider].trigger) {
            if (part->form == SST_PLANE) {
                return SST_NO_BOUNDS;
            }
            bounds = sst_bounds_join(bounds, part->bounds);
        }
    }
    return bounds;
}
