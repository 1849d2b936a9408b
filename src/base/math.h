// Vectors, rotations and transforms in three dimensions. Vectors are columns: `a b` applies b
// first.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "simstage/pose.h"

#define SST_DEGREE (M_PI / 180)
#define SST_NO_TURN ((sst_quat){1, 0, 0, 0})
#define SST_NO_MOVE ((sst_pose){{0, 0, 0}, {1, 0, 0, 0}})
#define SST_UNIT_MATRIX ((sst_mat3){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})

typedef struct {
    sst_vec3 x, y, z; // Its columns.
} sst_mat3;

typedef struct {
    sst_mat3 linear;
    sst_vec3 translation;
} sst_affine;

typedef struct {
    sst_vec3 low, high;
} sst_bounds;

#define SST_NO_BOUNDS                                                                              \
    ((sst_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

// Unlike fmin and fmax, these three compile to single instructions.
static inline double sst_least(double a, double b)
{
    return a < b ? a : b;
}

static inline double sst_most(double a, double b)
{
    return a > b ? a : b;
}

static inline double sst_clamp(double value, double low, double high)
{
    return sst_least(high, sst_most(low, value));
}

static inline sst_vec3 sst_axis(int axis)
{
    return (sst_vec3){axis == 0, axis == 1, axis == 2};
}

static inline double sst_component(sst_vec3 v, int axis)
{
    if (axis == 0) {
        return v.x;
    }
    return axis == 1 ? v.y : v.z;
}

static inline sst_vec3 sst_with_component(sst_vec3 v, int axis, double value)
{
    double components[] = {v.x, v.y, v.z};
    components[axis] = value;
    return (sst_vec3){components[0], components[1], components[2]};
}

static inline sst_vec3 sst_add(sst_vec3 a, sst_vec3 b)
{
    return (sst_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline sst_vec3 sst_sub(sst_vec3 a, sst_vec3 b)
{
    return (sst_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline sst_vec3 sst_scale(sst_vec3 v, double factor)
{
    return (sst_vec3){v.x * factor, v.y * factor, v.z * factor};
}

static inline sst_vec3 sst_add_scaled(sst_vec3 a, sst_vec3 b, double factor)
{
    return sst_add(a, sst_scale(b, factor));
}

// The product of each pair of components.
static inline sst_vec3 sst_times(sst_vec3 a, sst_vec3 b)
{
    return (sst_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline sst_vec3 sst_abs(sst_vec3 v)
{
    return (sst_vec3){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline double sst_smallest(sst_vec3 v)
{
    return sst_least(v.x, sst_least(v.y, v.z));
}

static inline double sst_largest(sst_vec3 v)
{
    return sst_most(v.x, sst_most(v.y, v.z));
}

static inline double sst_dot(sst_vec3 a, sst_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline sst_vec3 sst_cross(sst_vec3 a, sst_vec3 b)
{
    return (sst_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double sst_length(sst_vec3 v)
{
    return sqrt(sst_dot(v, v));
}

static inline double sst_distance(sst_vec3 a, sst_vec3 b)
{
    return sst_length(sst_sub(a, b));
}

// Scales a vector to length 1. The zero vector stays zero.
static inline sst_vec3 sst_unit(sst_vec3 v)
{
    double length = sst_length(v);
    return length > 0 ? sst_scale(v, 1 / length) : v;
}

static inline bool sst_finite(sst_vec3 v)
{
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

// Some unit vector at right angles to a unit vector.
static inline sst_vec3 sst_perpendicular(sst_vec3 v)
{
    return sst_unit(sst_cross(v, sst_axis(fabs(v.x) < 0.6 ? 0 : 1)));
}

static inline sst_quat sst_quat_mul(sst_quat a, sst_quat b)
{
    return (sst_quat){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
                      a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                      a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                      a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

static inline sst_quat sst_quat_inverse(sst_quat q)
{
    return (sst_quat){q.w, -q.x, -q.y, -q.z};
}

static inline double sst_quat_length(sst_quat q)
{
    return sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
}

// q v q^-1 = v + w t + u x t, where q = (w, u) and t = 2 u x v.
static inline sst_vec3 sst_rotate(sst_quat q, sst_vec3 v)
{
    sst_vec3 axis = {q.x, q.y, q.z};
    sst_vec3 twice = sst_scale(sst_cross(axis, v), 2);
    return sst_add(sst_add_scaled(v, twice, q.w), sst_cross(axis, twice));
}

static inline sst_vec3 sst_unrotate(sst_quat q, sst_vec3 v)
{
    return sst_rotate(sst_quat_inverse(q), v);
}

sst_quat sst_quat_unit(sst_quat q); // The zero quaternion becomes the identity.

// To and from a rotation vector, which is the axis times the angle. The angle that comes back is at
// most pi.
sst_quat sst_quat_from_turn(sst_vec3 rotation);
sst_vec3 sst_quat_to_turn(sst_quat q);

// The shortest rotation from one orientation to another, in the axes that both are given in.
sst_vec3 sst_turn_between(sst_quat from, sst_quat to);

// The shortest rotation that takes the z axis to a unit vector.
sst_quat sst_quat_facing(sst_vec3 direction);

static inline sst_vec3 sst_pose_apply(sst_pose pose, sst_vec3 point)
{
    return sst_add(pose.position, sst_rotate(pose.orientation, point));
}

static inline sst_pose sst_pose_mul(sst_pose a, sst_pose b)
{
    return (sst_pose){sst_pose_apply(a, b.position), sst_quat_mul(a.orientation, b.orientation)};
}

static inline sst_pose sst_pose_inverse(sst_pose pose)
{
    return (sst_pose){sst_scale(sst_unrotate(pose.orientation, pose.position), -1),
                      sst_quat_inverse(pose.orientation)};
}

// `pose` as seen from `frame`.
static inline sst_pose sst_pose_in(sst_pose frame, sst_pose pose)
{
    return sst_pose_mul(sst_pose_inverse(frame), pose);
}

sst_pose sst_pose_blend(sst_pose a, sst_pose b, double fraction);

static inline sst_vec3 sst_mat3_apply(sst_mat3 m, sst_vec3 v)
{
    return sst_add_scaled(sst_add_scaled(sst_scale(m.x, v.x), m.y, v.y), m.z, v.z);
}

static inline sst_mat3 sst_mat3_transpose(sst_mat3 m)
{
    return (sst_mat3){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

static inline sst_mat3 sst_mat3_diagonal(sst_vec3 v)
{
    return (sst_mat3){{v.x, 0, 0}, {0, v.y, 0}, {0, 0, v.z}};
}

static inline sst_mat3 sst_mat3_scale(sst_mat3 m, double factor)
{
    return (sst_mat3){sst_scale(m.x, factor), sst_scale(m.y, factor), sst_scale(m.z, factor)};
}

static inline sst_mat3 sst_mat3_add(sst_mat3 a, sst_mat3 b)
{
    return (sst_mat3){sst_add(a.x, b.x), sst_add(a.y, b.y), sst_add(a.z, b.z)};
}

// v v^T times a factor.
static inline sst_mat3 sst_mat3_outer(sst_vec3 v, double factor)
{
    return (sst_mat3){sst_scale(v, v.x * factor), sst_scale(v, v.y * factor),
                      sst_scale(v, v.z * factor)};
}

static inline double sst_determinant(sst_mat3 m)
{
    return sst_dot(m.x, sst_cross(m.y, m.z));
}

// The matrix C for which C (a x b) = (M a) x (M b). It transforms normals.
static inline sst_mat3 sst_mat3_cofactors(sst_mat3 m)
{
    return (sst_mat3){sst_cross(m.y, m.z), sst_cross(m.z, m.x), sst_cross(m.x, m.y)};
}

sst_mat3 sst_mat3_mul(sst_mat3 a, sst_mat3 b);
sst_mat3 sst_mat3_inverse(sst_mat3 m); // Not finite if the matrix is singular.

static inline sst_mat3 sst_mat3_from_quat(sst_quat q)
{
    return (sst_mat3){
        {1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y + q.w * q.z), 2 * (q.x * q.z - q.w * q.y)},
        {2 * (q.x * q.y - q.w * q.z), 1 - 2 * (q.x * q.x + q.z * q.z), 2 * (q.y * q.z + q.w * q.x)},
        {2 * (q.x * q.z + q.w * q.y), 2 * (q.y * q.z - q.w * q.x),
         1 - 2 * (q.x * q.x + q.y * q.y)}};
}

// The rotation in a matrix that may also scale and shear. A mirror counts as a scale of -1 on all
// three axes, as in OpenUSD.
sst_quat sst_mat3_rotation(sst_mat3 m);

// R m R^T: a tensor in the axes that the rotation leads to.
sst_mat3 sst_mat3_rotated(sst_mat3 m, sst_quat rotation);

// The eigenvalues of a symmetric matrix, ascending, and the rotation whose axes go with them.
sst_vec3 sst_mat3_eigen(sst_mat3 m, sst_quat *axes);

static inline sst_vec3 sst_affine_apply(sst_affine a, sst_vec3 point)
{
    return sst_add(a.translation, sst_mat3_apply(a.linear, point));
}

sst_affine sst_affine_mul(sst_affine a, sst_affine b);
sst_affine sst_affine_inverse(sst_affine a);

// Splits a transform into a pose and the `stretch` that comes before it, which may be NULL.
sst_pose sst_affine_split(sst_affine a, sst_mat3 *stretch);

static inline sst_bounds sst_bounds_join(sst_bounds a, sst_bounds b)
{
    return (sst_bounds){
        {sst_least(a.low.x, b.low.x), sst_least(a.low.y, b.low.y), sst_least(a.low.z, b.low.z)},
        {sst_most(a.high.x, b.high.x), sst_most(a.high.y, b.high.y), sst_most(a.high.z, b.high.z)}};
}

static inline sst_bounds sst_bounds_with(sst_bounds a, sst_vec3 point)
{
    return sst_bounds_join(a, (sst_bounds){point, point});
}

static inline sst_bounds sst_bounds_grow(sst_bounds a, double by)
{
    return (sst_bounds){sst_sub(a.low, (sst_vec3){by, by, by}),
                        sst_add(a.high, (sst_vec3){by, by, by})};
}

static inline sst_vec3 sst_bounds_centre(sst_bounds a)
{
    return sst_scale(sst_add(a.low, a.high), 0.5);
}

static inline sst_vec3 sst_bounds_half(sst_bounds a)
{
    return sst_scale(sst_sub(a.high, a.low), 0.5);
}

static inline bool sst_bounds_meet(const sst_bounds *a, const sst_bounds *b)
{
    return a->low.x <= b->high.x && b->low.x <= a->high.x && a->low.y <= b->high.y &&
           b->low.y <= a->high.y && a->low.z <= b->high.z && b->low.z <= a->high.z;
}

static inline bool sst_bounds_hold(const sst_bounds *outer, const sst_bounds *inner)
{
    return sst_smallest(sst_sub(inner->low, outer->low)) >= 0 &&
           sst_smallest(sst_sub(outer->high, inner->high)) >= 0;
}

static inline sst_bounds sst_bounds_moved(sst_bounds a, sst_pose pose)
{
    sst_mat3 r = sst_mat3_from_quat(pose.orientation);
    sst_vec3 centre = sst_add(pose.position, sst_mat3_apply(r, sst_bounds_centre(a)));
    sst_vec3 half =
        sst_mat3_apply((sst_mat3){sst_abs(r.x), sst_abs(r.y), sst_abs(r.z)}, sst_bounds_half(a));
    return (sst_bounds){sst_sub(centre, half), sst_add(centre, half)};
}
