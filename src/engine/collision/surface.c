// A convex shape meets each triangle as it would meet another convex shape. Edges inside a flat or
// hollow region are never felt.
#include "engine/collision/surface.h"

#include "engine/collision/manifold.h"
#include "geometry/shapes/trace.h"

#define FLAT_SINE 1e-3           // An angle that counts as none.
#define SAME_PATCH_COSINE 0.9998 // Between the normals of points that are reduced together.

const sst_collision_mesh *sst_collision_mesh_create(const sst_mesh *mesh, sst_arena *arena)
{
    uint32_t *beyond = SST_NEW(arena, uint32_t, 3 * mesh->triangle_count);
    sst_map unpaired = {0};
    for (size_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        size_t next = sst_next_corner(corner);
        sst_word *twin = sst_edge_word(&unpaired, mesh->corners[corner], mesh->corners[next]);
        beyond[corner] = SST_BORDER;
        if (twin->number) {
            size_t other = twin->number - 1;
            beyond[corner] = mesh->corners[sst_next_corner(sst_next_corner(other))];
            beyond[other] = mesh->corners[sst_next_corner(next)];
        }
        twin->number = twin->number ? 0 : corner + 1;
    }
    sst_map_free(&unpaired);

    sst_box_tree tree = {0};
    sst_triangle_tree_build(&tree, mesh);
    sst_collision_mesh surface = {mesh, {SST_KEEP(arena, &tree), tree.count, 0}, beyond};
    free(tree.items);
    return sst_arena_copy(arena, &surface, sizeof surface);
}

// Whether the triangle beyond an edge that holds the witness stands in the normal's way. That
// triangle is then the nearer one, and makes the contact.
static bool is_hidden(const sst_collision_mesh *surface, size_t triangle, const sst_convex *placed,
                      const sst_separation *separation, double slop)
{
    const sst_vec3 *vertices = placed->shape->polytope->vertices;
    sst_vec3 normal = sst_convex_to_own(placed, separation->normal);
    if (fabs(sst_dot(normal, placed->shape->polytope->faces[0].normal)) > 1 - 1e-12) {
        return false;
    }

    sst_vec3 witness =
        sst_convex_to_own(placed, sst_sub(separation->witnesses[0], placed->position));
    for (size_t k = 0; k < 3; k++) {
        uint32_t far_point = surface->beyond[3 * triangle + k];
        sst_vec3 along = sst_unit(sst_sub(vertices[(k + 1) % 3], vertices[k]));
        if (far_point == SST_BORDER ||
            sst_length(sst_cross(sst_sub(witness, vertices[k]), along)) > slop) {
            continue;
        }

        sst_vec3 onward = sst_sub(surface->mesh->points[far_point], witness);
        onward = sst_unit(sst_add_scaled(onward, along, -sst_dot(onward, along)));
        if (sst_dot(onward, normal) > FLAT_SINE) {
            return true;
        }
    }
    return false;
}

static void collide_triangle(const sst_pair_motion *whole, size_t index, sst_vec3 centre,
                             sst_manifold *manifold)
{
    const sst_collision_mesh *surface = whole->shapes[0]->surface;
    sst_triangle_polytope triangle;
    for (size_t k = 0; k < 3; k++) {
        triangle.vertices[k] = surface->mesh->points[surface->mesh->corners[3 * index + k]];
    }
    if (!sst_triangle_polytope_finish(&triangle)) {
        return;
    }

    sst_vec3 sum =
        sst_add(sst_add(triangle.vertices[0], triangle.vertices[1]), triangle.vertices[2]);
    sst_collision_shape shape = {.kind = SST_SHAPE_HULL,
                                 .polytope = &triangle.polytope,
                                 .centre = sst_scale(sum, 1.0 / 3),
                                 .size = INFINITY};
    sst_pair_motion motion = *whole;
    motion.shapes[0] = &shape;

    // The side that counts is the one on which the convex shape starts.
    const sst_polytope_face *face = &triangle.faces[0];
    face += sst_dot(face->normal, centre) < face->level;
    sst_separation_cache cache = {.normal =
                                      sst_rotate(whole->sweeps[0].end.orientation, face->normal)};
    sst_convex pair[2];
    sst_separation separation;
    if (!sst_find_encounter(&motion, &cache, pair, &separation)) {
        return;
    }

    if (is_hidden(surface, index, &pair[0], &separation, motion.slop)) {
        if (separation.gap > -motion.slop) {
            return;
        }

        // A shape that has sunk in leaves through the face, and not through a hidden edge.
        separation.normal = sst_mat3_apply(pair[0].axes, face->normal);
        double gap = separation.gap;
        separation.gap = sst_most(gap, sst_gap_along(pair, separation.normal));
        separation.grazes = false;
    }
    sst_manifold_add(manifold, pair, &separation, motion.margin, motion.slop);
}

// Many triangles of one flat region give many points. Those with like normals are reduced together.
static void reduce_patches(sst_manifold *manifold, size_t first, double slop)
{
    while (first < manifold->count) {
        // Move the points of one patch to the end.
        sst_vec3 normal = manifold->items[first].found_normal;
        size_t start = manifold->count;
        for (size_t i = manifold->count; i-- > first;) {
            if (sst_dot(manifold->items[i].found_normal, normal) > SAME_PATCH_COSINE) {
                sst_manifold_point held = manifold->items[i];
                manifold->items[i] = manifold->items[--start];
                manifold->items[start] = held;
            }
        }
        sst_manifold_reduce(manifold, start, slop);

        // Move those that are left to the front.
        for (size_t i = start; i < manifold->count; i++) {
            sst_manifold_point held = manifold->items[i];
            manifold->items[i] = manifold->items[first];
            manifold->items[first++] = held;
        }
    }
}

void sst_collide_surface(const sst_pair_motion *motion, sst_manifold *manifold)
{
    // The box that the convex shape sweeps, in the surface's frame.
    const sst_collision_shape *convex = motion->shapes[1];
    sst_pose start = sst_pose_in(motion->sweeps[0].start, motion->sweeps[1].start);
    sst_pose end = sst_pose_in(motion->sweeps[0].end, motion->sweeps[1].end);
    sst_bounds swept =
        sst_bounds_join(sst_bounds_moved(convex->box, start), sst_bounds_moved(convex->box, end));
    swept = sst_bounds_grow(swept, motion->margin);
    sst_vec3 centre = sst_pose_apply(start, convex->centre);

    size_t first = manifold->count;
    const sst_box_tree *tree = &motion->shapes[0]->surface->tree;
    for (uint32_t at = 0; at < tree->count;) {
        const sst_box_node *node = &tree->items[at];
        bool meets = sst_bounds_meet(&node->bounds, &swept);
        if (meets && node->skip == at + 1) {
            collide_triangle(motion, node->item, centre, manifold);
        }
        at = meets ? at + 1 : node->skip;
    }
    reduce_patches(manifold, first, motion->slop);
}
