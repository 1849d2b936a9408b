#include "geometry/shapes/trace.h"

// The slab test: the ray is in the box where it is between the box's faces on all three axes.
bool sst_trace_crosses(const sst_bounds *box, const sst_trace *ray)
{
    double enters = 0;
    double leaves = ray->reach;
    for (int axis = 0; axis < 3; axis++) {
        double low = sst_component(box->low, axis) - sst_component(ray->origin, axis) - 1e-9;
        double high = sst_component(box->high, axis) - sst_component(ray->origin, axis) + 1e-9;
        double rate = sst_component(ray->direction, axis);
        if (rate != 0) {
            enters = sst_most(enters, (rate > 0 ? low : high) / rate);
            leaves = sst_least(leaves, (rate > 0 ? high : low) / rate);
        } else if (low > 0 || high < 0) {
            return false;
        }
    }
    return enters <= leaves;
}

bool sst_trace_accept(sst_trace *ray, double distance, sst_vec3 normal)
{
    if (!(distance >= 0 && distance <= ray->reach)) {
        return false;
    }
    ray->reach = distance;
    ray->normal = sst_scale(sst_unit(normal), sst_dot(normal, ray->direction) > 0 ? -1 : 1);
    return true;
}

// Möller and Trumbore's test solves origin + t direction = corner + u first + v second by Cramer's
// rule. Triangles overlap a little, so that no ray slips between two of them.
bool sst_trace_triangle(sst_trace *ray, const sst_mesh *mesh, size_t triangle)
{
    const uint32_t *at = mesh->corners + 3 * triangle;
    sst_vec3 first = sst_sub(mesh->points[at[1]], mesh->points[at[0]]);
    sst_vec3 second = sst_sub(mesh->points[at[2]], mesh->points[at[0]]);
    sst_vec3 from = sst_sub(ray->origin, mesh->points[at[0]]);
    sst_vec3 p = sst_cross(ray->direction, second);
    sst_vec3 q = sst_cross(from, first);
    double determinant = sst_dot(first, p);
    if (determinant == 0) {
        return false;
    }

    double u = sst_dot(from, p) / determinant;
    double v = sst_dot(ray->direction, q) / determinant;
    return u >= -1e-9 && v >= -1e-9 && u + v <= 1 + 1e-9 &&
           sst_trace_accept(ray, sst_dot(second, q) / determinant, sst_cross(first, second));
}

bool sst_trace_mesh(sst_trace *ray, const sst_mesh *mesh, const sst_box_tree *tree)
{
    bool met = false;
    for (uint32_t i = 0; i < tree->count;) {
        const sst_box_node *node = &tree->items[i];
        bool inside = sst_trace_crosses(&node->bounds, ray);
        met |= inside && node->skip == i + 1 && sst_trace_triangle(ray, mesh, node->item);
        i = inside ? i + 1 : node->skip;
    }
    return met;
}

void sst_triangle_tree_build(sst_box_tree *tree, const sst_mesh *mesh)
{
    sst_bounds *boxes = sst_allocate(mesh->triangle_count, sizeof *boxes);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        boxes[i] = SST_NO_BOUNDS;
        for (size_t k = 0; k < 3; k++) {
            boxes[i] = sst_bounds_with(boxes[i], mesh->points[mesh->corners[3 * i + k]]);
        }
    }
    sst_box_tree_build(tree, boxes, mesh->triangle_count);
    free(boxes);
}
