// The shapes that collide, and where they are during a substep.
#pragma once

#include "engine/collision/polytope.h"

typedef enum {
    SST_SHAPE_CAPSULE, // All within `radius` of a segment along z. A sphere's has no length.
    SST_SHAPE_BOX,
    SST_SHAPE_HULL,
    SST_SHAPE_CYLINDER,
    SST_SHAPE_ELLIPSOID,
    SST_SHAPE_HALF_SPACE, // All with z <= 0.
    SST_SHAPE_SURFACE     // Triangles, which are met from either side. The only concave kind.
} sst_shape_kind;

typedef struct sst_collision_mesh sst_collision_mesh;

// A convex shape is its core, grown by `radius`.
typedef struct {
    sst_shape_kind kind;
    sst_vec3 half; // Of the core of a primitive.
    double radius;
    const sst_polytope *polytope; // Of a box or a hull.
    const sst_collision_mesh *surface;
    sst_bounds box;  // Around the whole shape.
    sst_vec3 centre; // A point well inside.
    double size;     // Half its least width; infinite for a half space or a surface.
} sst_collision_shape;

// A rigid motion at constant rates: a shift of `centre`, and a turn about it.
typedef struct {
    sst_pose start, end; // Of the shape.
    sst_vec3 centre, shift, turn;
    double travel; // No point of the shape's core moves farther.
} sst_shape_sweep;

// `fraction` runs from 0 to 1.
sst_pose sst_shape_sweep_at(const sst_shape_sweep *sweep, double fraction);

// A convex shape at one pose.
typedef struct {
    const sst_collision_shape *shape;
    sst_mat3 axes;
    sst_vec3 position;
    uint32_t vertex; // Of a polytope: the last one that was a support point.
} sst_convex;

static inline void sst_convex_place(sst_convex *convex, sst_pose pose)
{
    convex->axes = sst_mat3_from_quat(pose.orientation);
    convex->position = pose.position;
}

static inline sst_vec3 sst_convex_to_world(const sst_convex *convex, sst_vec3 point)
{
    return sst_add(convex->position, sst_mat3_apply(convex->axes, point));
}

// A direction in the shape's own axes.
static inline sst_vec3 sst_convex_to_own(const sst_convex *convex, sst_vec3 direction)
{
    return (sst_vec3){sst_dot(convex->axes.x, direction), sst_dot(convex->axes.y, direction),
                      sst_dot(convex->axes.z, direction)};
}

// The point of the core that lies farthest along a direction.
sst_vec3 sst_convex_support(sst_convex *convex, sst_vec3 direction);

// The gap between two shapes along a unit vector from the first to the second. It is never more
// than their distance. For a half space, which must be the first, the vector is its normal.
double sst_gap_along(sst_convex pair[2], sst_vec3 normal);

// One side of a contact, in a form that follows the shape as it moves. A contact on a round shape
// does not turn with the shape, so only the point of the core or axis beneath it is fixed there.
typedef struct {
    sst_vec3 core; // In the shape's frame.
    bool rolls;    // The contact is wherever the shape is nearest, and not a point of its material.
} sst_anchor;

// For a point of the core, in the world, that is touched from the direction `outward`.
sst_anchor sst_anchor_make(const sst_convex *convex, sst_vec3 point, sst_vec3 outward);

// Where the contact is when the shape has a pose and is touched from the direction `outward`.
// `core` gets the place of the anchor's fixed point.
sst_vec3 sst_anchor_place(const sst_anchor *anchor, const sst_collision_shape *shape, sst_pose pose,
                          sst_vec3 outward, sst_vec3 *core);
