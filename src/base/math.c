#include "base/math.h"

sst_quat sst_quat_unit(sst_quat q)
{
    double length = sst_quat_length(q);
    if (fabs(length - 1) < 1e-15) {
        return q; // Normalising twice must change nothing.
    }
    return length > 0 ? (sst_quat){q.w / length, q.x / length, q.y / length, q.z / length}
                      : SST_NO_TURN;
}

// q = (cos(angle / 2), axis sin(angle / 2))
sst_quat sst_quat_from_turn(sst_vec3 rotation)
{
    double angle = sst_length(rotation);
    sst_vec3 v = sst_scale(rotation, angle > 0 ? sin(angle / 2) / angle : 0);
    return (sst_quat){cos(angle / 2), v.x, v.y, v.z};
}

// angle = 2 atan2(|v|, |w|), where q = (w, v). The sign of w picks the shorter way round.
sst_vec3 sst_quat_to_turn(sst_quat q)
{
    sst_vec3 v = {q.x, q.y, q.z};
    double sine = sst_length(v);
    return sine > 0 ? sst_scale(v, copysign(2 * atan2(sine, fabs(q.w)) / sine, q.w)) : v;
}

sst_vec3 sst_turn_between(sst_quat from, sst_quat to)
{
    return sst_quat_to_turn(sst_quat_mul(to, sst_quat_inverse(from)));
}

sst_quat sst_quat_facing(sst_vec3 direction)
{
    if (direction.z < -1 + 1e-14) {
        return (sst_quat){0, 1, 0, 0}; // Half a revolution about x.
    }

    // For unit vectors a and b, (1 + a . b, a x b) is a multiple of the rotation from a to b.
    return sst_quat_unit((sst_quat){1 + direction.z, -direction.y, direction.x, 0});
}

sst_pose sst_pose_blend(sst_pose a, sst_pose b, double fraction)
{
    sst_vec3 turn = sst_scale(sst_turn_between(a.orientation, b.orientation), fraction);
    return (sst_pose){sst_add_scaled(a.position, sst_sub(b.position, a.position), fraction),
                      sst_quat_mul(sst_quat_from_turn(turn), a.orientation)};
}

sst_mat3 sst_mat3_mul(sst_mat3 a, sst_mat3 b)
{
    return (sst_mat3){sst_mat3_apply(a, b.x), sst_mat3_apply(a, b.y), sst_mat3_apply(a, b.z)};
}

sst_mat3 sst_mat3_inverse(sst_mat3 m)
{
    return sst_mat3_scale(sst_mat3_transpose(sst_mat3_cofactors(m)), 1 / sst_determinant(m));
}

// Shepperd's method. The four forms are 4w q, 4x q, 4y q and 4z q, and the one with the largest
// factor loses the least to rounding.
static sst_quat quat_from_rotation(sst_mat3 m)
{
    const sst_quat forms[4] = {
        {1 + m.x.x + m.y.y + m.z.z, m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x},
        {m.y.z - m.z.y, 1 + m.x.x - m.y.y - m.z.z, m.x.y + m.y.x, m.z.x + m.x.z},
        {m.z.x - m.x.z, m.x.y + m.y.x, 1 - m.x.x + m.y.y - m.z.z, m.y.z + m.z.y},
        {m.x.y - m.y.x, m.z.x + m.x.z, m.y.z + m.z.y, 1 - m.x.x - m.y.y + m.z.z}};
    const double sizes[4] = {forms[0].w, forms[1].x, forms[2].y, forms[3].z};

    int best = 0;
    for (int i = 1; i < 4; i++) {
        if (sizes[i] > sizes[best]) {
            best = i;
        }
    }

    sst_quat q = sst_quat_unit(forms[best]);
    return q.w < 0 ? (sst_quat){-q.w, -q.x, -q.y, -q.z} : q;
}

// Whether the matrix only scales, without mirroring. Most transforms do no more.
static bool is_pure_scale(const sst_mat3 *m)
{
    return m->x.y == 0 && m->x.z == 0 && m->y.x == 0 && m->y.z == 0 && m->z.x == 0 && m->z.y == 0 &&
           m->x.x > 0 && m->y.y > 0 && m->z.z > 0;
}

sst_quat sst_mat3_rotation(sst_mat3 m)
{
    if (is_pure_scale(&m)) {
        return SST_NO_TURN;
    }

    // Remove the scale, and rebuild an axis that was scaled to nothing from the other two.
    m = (sst_mat3){sst_unit(m.x), sst_unit(m.y), sst_unit(m.z)};
    if (!(sst_length(m.x) > 0)) {
        m.x = sst_cross(m.y, m.z);
    }
    if (!(sst_length(m.y) > 0)) {
        m.y = sst_cross(m.z, m.x);
    }
    if (!(sst_length(m.z) > 0)) {
        m.z = sst_cross(m.x, m.y);
    }

    // Remove a mirror.
    double volume = sst_determinant(m);
    if (!(fabs(volume) > 1e-12)) {
        return SST_NO_TURN;
    }
    m = sst_mat3_scale(m, copysign(1, volume));

    // The polar decomposition: M <- (M + M^-T) / 2 converges on the nearest rotation.
    enum { MOST_ITERATIONS = 60 };
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        sst_mat3 other = sst_mat3_transpose(sst_mat3_inverse(m));
        if (sst_distance(m.x, other.x) + sst_distance(m.y, other.y) < 1e-14) {
            break;
        }
        m = sst_mat3_scale(sst_mat3_add(m, other), 0.5);
    }
    return quat_from_rotation(m);
}

sst_mat3 sst_mat3_rotated(sst_mat3 m, sst_quat rotation)
{
    sst_mat3 r = sst_mat3_from_quat(rotation);
    return sst_mat3_mul(r, sst_mat3_mul(m, sst_mat3_transpose(r)));
}

// Jacobi's method: rotate about each axis in turn, so as to cancel the term between the other two:
// tan(2 angle) = 2 d_ij / (d_ii - d_jj). It ends when three steps in a row rotate by nothing.
sst_vec3 sst_mat3_eigen(sst_mat3 m, sst_quat *axes)
{
    enum { MOST_STEPS = 90 };
    *axes = SST_NO_TURN;
    sst_mat3 d = m;
    for (int step = 0, quiet = 0; step < MOST_STEPS && quiet < 3; step++) {
        const double across[3] = {d.y.z, d.z.x, d.x.y};
        const double along[3] = {d.x.x, d.y.y, d.z.z};
        int axis = step % 3;
        double first = along[(axis + 1) % 3];
        double second = along[(axis + 2) % 3];
        double noise = 1e-14 * (fabs(d.x.x) + fabs(d.y.y) + fabs(d.z.z));

        double angle = 0;
        if (fabs(across[axis]) > noise) {
            angle = atan(2 * across[axis] / (first - second)) / 2;
        } else if (axis == 1 ? second > first + noise : first > second + noise) {
            angle = M_PI / 2; // Swaps two eigenvalues that are out of order.
        }
        quiet = angle == 0 ? quiet + 1 : 0;

        *axes = sst_quat_mul(*axes, sst_quat_from_turn(sst_scale(sst_axis(axis), angle)));
        *axes = sst_quat_unit(*axes);
        d = sst_mat3_rotated(m, sst_quat_inverse(*axes));
    }
    return (sst_vec3){d.x.x, d.y.y, d.z.z};
}

sst_affine sst_affine_mul(sst_affine a, sst_affine b)
{
    return (sst_affine){sst_mat3_mul(a.linear, b.linear), sst_affine_apply(a, b.translation)};
}

sst_affine sst_affine_inverse(sst_affine a)
{
    sst_mat3 inverse = sst_mat3_inverse(a.linear);
    return (sst_affine){inverse, sst_scale(sst_mat3_apply(inverse, a.translation), -1)};
}

sst_pose sst_affine_split(sst_affine a, sst_mat3 *stretch)
{
    sst_quat rotation = sst_mat3_rotation(a.linear);
    if (stretch) {
        *stretch = is_pure_scale(&a.linear)
                       ? a.linear
                       : sst_mat3_mul(sst_mat3_from_quat(sst_quat_inverse(rotation)), a.linear);
    }
    return (sst_pose){a.translation, rotation};
}

// The box around a rotated box has the half extents |R| h.
