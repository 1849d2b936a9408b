// Most bodies of a large scene start clear of all others. Finding that out from their bounds costs
// far less than building their shapes in an engine.
#include "tools/check/crowding.h"

#include "geometry/shapes/box_tree.h"

// A clump is all the colliders of one body, or else one collider of the world.
typedef struct {
    const sst_scene *scene;
    SST_VECTOR(sst_bounds) bounds;
    SST_VECTOR(int) bodies;
    SST_VECTOR(sst_pose) planes;
    size_t *of_collider; // An index plus one; 0 for a plane, and for a collider that stops nothing.
} clump_list;

// In the frame of the cooked geometry. `of_meshes` keeps the bounds of each mesh, once known.
static sst_bounds own_bounds(const sst_scene *scene, const sst_geometry *geometry,
                             sst_bounds *of_meshes)
{
    if (geometry->form != SST_MESH) {
        sst_vec3 half = geometry->half;
        half.z += geometry->form == SST_CAPSULE ? half.x : 0;
        return (sst_bounds){sst_scale(half, -1), half};
    }

    sst_bounds *known = &of_meshes[geometry->mesh];
    if (sst_distance(known->low, known->high) == 0 && scene->meshes[geometry->mesh].point_count) {
        *known = sst_mesh_bounds(&scene->meshes[geometry->mesh]);
    }
    return *known;
}

static clump_list list_clumps(sst_physics *physics, const sst_assembly *assembly)
{
    const sst_scene *scene = &physics->scene;
    clump_list clumps = {scene, .of_collider = sst_allocate(scene->collider_count, sizeof(size_t))};
    SST_RESERVE(&clumps.bounds, 1);
    size_t *of_body = sst_allocate(scene->body_count, sizeof *of_body);
    sst_bounds *of_meshes = sst_allocate(scene->mesh_count, sizeof *of_meshes);
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (!collider->enabled || collider->trigger) {
            continue;
        }

        // Only a bounding shape reaches beyond its mesh.
        sst_geometry geometry = collider->geometry;
        if (collider->approximation == SST_BOUNDING_SPHERE ||
            collider->approximation == SST_BOUNDING_BOX) {
            geometry = sst_collider_outline(physics, collider).geometry;
        }
        int body = geometry.body;
        sst_pose pose = geometry.pose;
        if (body != SST_NONE) {
            pose = sst_pose_mul(assembly->bodies[body].pose, pose);
        }
        if (geometry.form == SST_PLANE) {
            SST_PUSH(&clumps.planes, pose);
            continue;
        }

        size_t *clump = body == SST_NONE ? &clumps.of_collider[i] : &of_body[body];
        if (!*clump) {
            SST_PUSH(&clumps.bounds, SST_NO_BOUNDS);
            SST_PUSH(&clumps.bodies, body);
            *clump = clumps.bounds.count;
        }
        clumps.of_collider[i] = *clump;
        sst_bounds *bounds = &clumps.bounds.items[*clump - 1];
        *bounds = sst_bounds_join(*bounds,
                                  sst_bounds_moved(own_bounds(scene, &geometry, of_meshes), pose));
    }
    free(of_meshes);
    free(of_body);
    return clumps;
}

static bool sinks_into_plane(const clump_list *clumps, sst_bounds bounds, double depth)
{
    for (size_t i = 0; i < clumps->planes.count; i++) {
        sst_pose plane = clumps->planes.items[i];
        sst_vec3 normal = sst_rotate(plane.orientation, sst_axis(2));
        double height = sst_dot(normal, sst_sub(sst_bounds_centre(bounds), plane.position));
        if (height - sst_dot(sst_abs(normal), sst_bounds_half(bounds)) < -depth) {
            return true;
        }
    }
    return false;
}

// Marks the crowded clumps, at their index plus one. False where there are none.
static bool mark_clumps(const clump_list *clumps, double depth, bool *crowded)
{
    for (size_t i = 0; i < clumps->bounds.count; i++) {
        if (!sst_finite(sst_bounds_half(clumps->bounds.items[i]))) {
            return false; // The engine refuses such a scene.
        }
    }

    sst_box_tree tree = {0};
    sst_indices near = {0};
    sst_box_tree_build(&tree, clumps->bounds.items, clumps->bounds.count);
    bool any = false;
    for (size_t i = 0; i < clumps->bounds.count; i++) {
        if (sst_motion_of(clumps->scene, clumps->bodies.items[i]) != SST_DYNAMIC) {
            continue;
        }

        // Bounds that a shift of `depth` would part do not meet once one is shrunk by that much.
        sst_box_tree_find(&tree, sst_bounds_grow(clumps->bounds.items[i], -depth), &near);
        for (size_t k = 0; k < near.count; k++) {
            if (near.items[k] != i) {
                crowded[i + 1] = crowded[near.items[k] + 1] = true;
            }
        }
        crowded[i + 1] |= sinks_into_plane(clumps, clumps->bounds.items[i], depth);
        any |= crowded[i + 1];
    }
    free(near.items);
    free(tree.items);
    return any;
}

static bool has_dynamic_body(const sst_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion == SST_DYNAMIC) {
            return true;
        }
    }
    return false;
}

bool *sst_find_crowded(sst_physics *physics, const sst_assembly *assembly, double depth)
{
    const sst_scene *scene = &physics->scene;
    if (!has_dynamic_body(scene)) {
        return NULL;
    }

    clump_list clumps = list_clumps(physics, assembly);
    bool *of_clumps = sst_allocate(clumps.bounds.count + 1, sizeof *of_clumps);
    bool *crowded = NULL;
    if (mark_clumps(&clumps, depth, of_clumps)) {
        crowded = sst_allocate(scene->collider_count, sizeof *crowded);
        for (size_t i = 0; i < scene->collider_count; i++) {
            const sst_collider *collider = &scene->colliders[i];
            crowded[i] = of_clumps[clumps.of_collider[i]] ||
                         (collider->geometry.form == SST_PLANE && collider->enabled);
        }
    }

    free(of_clumps);
    free(clumps.of_collider);
    free(clumps.planes.items);
    free(clumps.bodies.items);
    free(clumps.bounds.items);
    return crowded;
}
