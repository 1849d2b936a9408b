#include "engine/collision/shape.h"

#include "geometry/shapes/primitive.h"

#define LEAST_LEAN 0.02 // The sine of the angle at which a cylinder stands on its rim.

sst_pose sst_shape_sweep_at(const sst_shape_sweep *sweep, double fraction)
{
    if (sweep->travel == 0 && sst_dot(sweep->turn, sweep->turn) == 0) {
        return sweep->start;
    }

    sst_quat turn = sst_quat_from_turn(sst_scale(sweep->turn, fraction));
    sst_vec3 lever = sst_rotate(turn, sst_sub(sweep->start.position, sweep->centre));
    return (sst_pose){sst_add(sst_add_scaled(sweep->centre, sweep->shift, fraction), lever),
                      sst_quat_mul(turn, sweep->start.orientation)};
}

sst_vec3 sst_convex_support(sst_convex *convex, sst_vec3 direction)
{
    const sst_collision_shape *shape = convex->shape;
    sst_vec3 own = sst_convex_to_own(convex, direction);
    sst_vec3 point;
    switch (shape->kind) {
    case SST_SHAPE_CAPSULE:
        return sst_add_scaled(convex->position, convex->axes.z, copysign(shape->half.z, own.z));
    case SST_SHAPE_BOX:
        convex->vertex = (uint32_t)((own.x > 0) + 2 * (own.y > 0) + 4 * (own.z > 0));
        point = shape->polytope->vertices[convex->vertex];
        break;
    case SST_SHAPE_HULL:
        convex->vertex = sst_polytope_support(shape->polytope, own, convex->vertex);
        point = shape->polytope->vertices[convex->vertex];
        break;
    case SST_SHAPE_CYLINDER:
        point = sst_primitive_support(SST_CYLINDER, shape->half, own);
        break;
    case SST_SHAPE_ELLIPSOID:
        point = sst_primitive_support(SST_SPHERE, shape->half, own);
        break;
    default:
        SST_ASSERT(shape->kind == SST_SHAPE_HALF_SPACE);
        return convex->position;
    }
    return sst_convex_to_world(convex, point);
}

double sst_gap_along(sst_convex pair[2], sst_vec3 normal)
{
    sst_vec3 a = sst_convex_support(&pair[0], normal);
    sst_vec3 b = sst_convex_support(&pair[1], sst_scale(normal, -1));
    return sst_dot(normal, sst_sub(b, a)) - pair[0].shape->radius - pair[1].shape->radius;
}

// A cylinder rolls on its side or its rim: on a point that lies towards the contact from its axis.
// It does not roll on an end that lies flat.
static bool cylinder_rolls(sst_vec3 half, sst_vec3 point, sst_vec3 outward)
{
    double lean = sqrt(outward.x * outward.x + outward.y * outward.y);
    return lean > LEAST_LEAN &&
           point.x * outward.x + point.y * outward.y > (1 - 1e-4) * half.x * lean;
}

sst_anchor sst_anchor_make(const sst_convex *convex, sst_vec3 point, sst_vec3 outward)
{
    const sst_collision_shape *shape = convex->shape;
    sst_anchor anchor = {sst_convex_to_own(convex, sst_sub(point, convex->position)),
                         shape->kind == SST_SHAPE_CAPSULE};
    if (shape->kind == SST_SHAPE_ELLIPSOID) {
        return (sst_anchor){.rolls = true};
    }
    if (shape->kind == SST_SHAPE_CYLINDER &&
        cylinder_rolls(shape->half, anchor.core, sst_convex_to_own(convex, outward))) {
        return (sst_anchor){{0, 0, anchor.core.z}, true};
    }
    return anchor;
}

sst_vec3 sst_anchor_place(const sst_anchor *anchor, const sst_collision_shape *shape, sst_pose pose,
                          sst_vec3 outward, sst_vec3 *core)
{
    *core = sst_pose_apply(pose, anchor->core);
    if (shape->kind == SST_SHAPE_CYLINDER && anchor->rolls) {
        sst_vec3 axis = sst_rotate(pose.orientation, sst_axis(2));
        sst_vec3 radial = sst_add_scaled(outward, axis, -sst_dot(outward, axis));
        return sst_add_scaled(*core, sst_unit(radial), shape->half.x);
    }
    if (shape->kind == SST_SHAPE_ELLIPSOID) {
        sst_vec3 own = sst_unrotate(pose.orientation, outward);
        return sst_pose_apply(pose, sst_primitive_support(SST_SPHERE, shape->half, own));
    }
    return sst_add_scaled(*core, outward, shape->radius);
}
