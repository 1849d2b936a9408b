// The recursive Newton-Euler algorithm, in world axes: motion passes from the roots to the leaves,
// and the forces that it needs pass back.
#include "engine/planning/planning.h"
#include "engine/state.h"

// Of a body at some point, or of a joint's second frame in its first.
typedef struct {
    sst_vec3 velocity, spin;
    sst_vec3 acceleration, angular_acceleration;
} link_motion;

typedef struct {
    link_motion motion; // Of its centre.
    sst_wrench need;    // About its centre: for itself, and then for all that it carries.
} link_balance;

typedef struct {
    const sst_linkage *linkage;
    const double *velocities, *accelerations;
    sst_vec3 gravity;
    link_balance *links; // The one before the first is the world.
} newton_euler;

// ---- Motion ----

// The motion of the same body at a point that is `lever` away.
static link_motion shifted(link_motion it, sst_vec3 lever)
{
    sst_vec3 orbit = sst_cross(it.spin, lever);
    it.velocity = sst_add(it.velocity, orbit);
    it.acceleration = sst_add(it.acceleration, sst_add(sst_cross(it.angular_acceleration, lever),
                                                       sst_cross(it.spin, orbit)));
    return it;
}

// The angular acceleration across a joint with two rotations while its velocities are constant. Its
// axes turn as it does (sst_joint_spin_axes). With one rotation or three, that adds nothing.
static sst_vec3 turning_of_axes(const newton_euler *pass, const sst_link *link, sst_vec3 spin)
{
    const sst_linkage *linkage = pass->linkage;
    int twist = linkage->engine->joints[link->joint].twist;
    int dof = sst_linkage_dof_of(linkage, link->joint, SST_ROT_X + twist);
    if (dof != SST_NONE) {
        return sst_scale(sst_cross(spin, linkage->axes[dof].spin), pass->velocities[dof]);
    }

    // The axes make half the swing, of an angle θ about e. They spin at (w - g × w) / 2, where
    // g = e tan(θ / 4).
    sst_quat q = link->across;
    sst_vec3 g = sst_scale((sst_vec3){q.x, q.y, q.z}, 1 / (q.w + copysign(1, q.w)));
    return sst_scale(sst_cross(spin, sst_cross(sst_rotate(link->axes, g), spin)), 0.5);
}

// As it is seen from the joint's first frame.
static link_motion motion_across(const newton_euler *pass, const sst_link *link)
{
    link_motion it = {0};
    for (int i = link->first; i < link->first + link->count; i++) {
        sst_link_axis axis = pass->linkage->axes[i];
        it.velocity = sst_add_scaled(it.velocity, axis.velocity, pass->velocities[i]);
        it.spin = sst_add_scaled(it.spin, axis.spin, pass->velocities[i]);
        it.acceleration = sst_add_scaled(it.acceleration, axis.velocity, pass->accelerations[i]);
        it.angular_acceleration =
            sst_add_scaled(it.angular_acceleration, axis.spin, pass->accelerations[i]);
    }

    if (link->joint != SST_NONE &&
        sst_joint_unlocked(&pass->linkage->scene->joints[link->joint], SST_ROT_X) == 2) {
        it.angular_acceleration =
            sst_add(it.angular_acceleration, turning_of_axes(pass, link, it.spin));
    }
    return it;
}

// With the motion (u, w) across a joint, its two bodies differ at the anchor by
//     v₁ - v₀ = u,   ω₁ - ω₀ = w,   a₁ - a₀ = u' + 2 ω₀ × u,   α₁ - α₀ = w' + ω₀ × w.
static link_motion motion_of(const newton_euler *pass, const sst_link *link)
{
    sst_vec3 parent_centre = pass->linkage->links[link->parent].pose.position;
    link_motion it =
        shifted(pass->links[link->parent].motion, sst_sub(link->anchor, parent_centre));
    link_motion across = motion_across(pass, link);
    sst_vec3 first_spin = link->sign > 0 ? it.spin : sst_sub(it.spin, across.spin);

    sst_vec3 gain = sst_add_scaled(across.acceleration, sst_cross(first_spin, across.velocity), 2);
    sst_vec3 angular_gain =
        sst_add(across.angular_acceleration, sst_cross(first_spin, across.spin));
    it.velocity = sst_add_scaled(it.velocity, across.velocity, link->sign);
    it.spin = sst_add_scaled(it.spin, across.spin, link->sign);
    it.acceleration = sst_add_scaled(it.acceleration, gain, link->sign);
    it.angular_acceleration = sst_add_scaled(it.angular_acceleration, angular_gain, link->sign);
    return shifted(it, sst_sub(link->pose.position, link->anchor));
}

// ---- Forces ----

// f = m (a - g),   τ = I α + ω × I ω
static sst_wrench need_of(const newton_euler *pass, int body)
{
    const sst_engine *engine = pass->linkage->engine;
    const sst_mass *mass = &engine->assembly.masses[body];
    const link_motion *motion = &pass->links[body].motion;
    sst_quat axes = pass->linkage->links[body].pose.orientation;
    sst_vec3 spin = sst_unrotate(axes, motion->spin);
    sst_vec3 torque =
        sst_add(sst_times(mass->inertia, sst_unrotate(axes, motion->angular_acceleration)),
                sst_cross(spin, sst_times(mass->inertia, spin)));
    sst_vec3 felt =
        sst_add_scaled(motion->acceleration, pass->gravity, -engine->bodies[body].gravity_scale);
    return (sst_wrench){sst_scale(felt, mass->mass), sst_rotate(axes, torque)};
}

static void add_need(const newton_euler *pass, int body, sst_vec3 point, sst_wrench wrench)
{
    sst_wrench *need = &pass->links[body].need;
    sst_vec3 lever = sst_sub(point, pass->linkage->links[body].pose.position);
    need->force = sst_add(need->force, wrench.force);
    need->torque = sst_add(need->torque, sst_add(wrench.torque, sst_cross(lever, wrench.force)));
}

static void pass_to_parent(const newton_euler *pass, int body, double *forces)
{
    const sst_linkage *linkage = pass->linkage;
    const sst_link *link = &linkage->links[body];
    sst_wrench need = pass->links[body].need;
    for (int i = link->first; i < link->first + link->count; i++) {
        sst_link_axis motion = sst_linkage_motion(linkage, link, i, link->pose.position);
        forces[i] += sst_dot(motion.velocity, need.force) + sst_dot(motion.spin, need.torque);
        if (link->joint != SST_NONE) {
            const sst_rigid_freedom *freedoms = linkage->engine->joints[link->joint].freedoms;
            forces[i] +=
                freedoms[linkage->dofs[i].freedom].controls.armature * pass->accelerations[i];
        }
    }
    add_need(pass, link->parent, link->pose.position, need);
}

// ---- The armature of tendons ----

// The stretch of a tendon between one site and the next.
typedef struct {
    int bodies[2];
    sst_vec3 ends[2], along;
    double acceleration; // Of its length.
} tendon_segment;

// l'' = e · Δa + (|Δv|² - (e · Δv)²) / l, where e is the segment's direction.
static tendon_segment segment_of(const newton_euler *pass, const sst_tendon_site *first)
{
    const sst_linkage *linkage = pass->linkage;
    tendon_segment it;
    link_motion motions[2];
    for (int side = 0; side < 2; side++) {
        int body = it.bodies[side] = linkage->scene->sites[first[side].site].body;
        sst_pose pose = linkage->links[body].pose;
        it.ends[side] = sst_pose_apply(pose, linkage->engine->sites[first[side].site].position);
        motions[side] = shifted(pass->links[body].motion, sst_sub(it.ends[side], pose.position));
    }

    double length = sst_distance(it.ends[0], it.ends[1]);
    it.along = sst_unit(sst_sub(it.ends[1], it.ends[0]));
    sst_vec3 across = sst_cross(it.along, sst_sub(motions[1].velocity, motions[0].velocity));
    it.acceleration = sst_dot(it.along, sst_sub(motions[1].acceleration, motions[0].acceleration));
    if (length > 0) {
        it.acceleration += sst_dot(across, across) / length;
    }
    return it;
}

// SST_NONE where the joint is not of the forest.
static int dof_of_term(const sst_linkage *linkage, sst_tendon_joint term)
{
    return sst_linkage_has_joint(linkage, term.joint) ? linkage->first_dofs[term.joint] : SST_NONE;
}

static void add_tendon_armature(const newton_euler *pass, const sst_tendon *tendon, double *forces)
{
    double acceleration = 0;
    for (size_t i = 0; i < tendon->joint_count; i++) {
        int dof = dof_of_term(pass->linkage, tendon->joints[i]);
        acceleration += dof == SST_NONE ? 0 : tendon->joints[i].gearing * pass->accelerations[dof];
    }
    for (size_t i = 1; i < tendon->site_count; i++) {
        acceleration +=
            tendon->sites[i].gearing * segment_of(pass, &tendon->sites[i - 1]).acceleration;
    }

    double force = tendon->armature * acceleration;
    for (size_t i = 0; i < tendon->joint_count; i++) {
        int dof = dof_of_term(pass->linkage, tendon->joints[i]);
        if (dof != SST_NONE) {
            forces[dof] += tendon->joints[i].lever * force;
        }
    }
    for (size_t i = 1; i < tendon->site_count; i++) {
        tendon_segment segment = segment_of(pass, &tendon->sites[i - 1]);
        sst_vec3 push = sst_scale(segment.along, tendon->sites[i].gearing * force);
        add_need(pass, segment.bodies[0], segment.ends[0],
                 (sst_wrench){.force = sst_scale(push, -1)});
        add_need(pass, segment.bodies[1], segment.ends[1], (sst_wrench){.force = push});
    }
}

// ---- The two passes ----

static newton_euler begin_passes(sst_linkage *linkage)
{
    const double *zeros = SST_NEW(&linkage->arena, double, linkage->width);
    link_balance *links = SST_NEW(&linkage->arena, link_balance, linkage->scene->body_count + 1);
    return (newton_euler){linkage, zeros, zeros, .links = links + 1};
}

static void find_forces(const newton_euler *pass, double *forces)
{
    const sst_linkage *linkage = pass->linkage;
    for (size_t i = 0; i < linkage->width; i++) {
        forces[i] = 0;
    }

    for (size_t i = 0; i < linkage->order_count; i++) {
        int body = linkage->order[i];
        pass->links[body].motion = motion_of(pass, &linkage->links[body]);
        pass->links[body].need = need_of(pass, body);
    }
    for (size_t i = 0; i < linkage->scene->tendon_count; i++) {
        const sst_tendon *tendon = &linkage->scene->tendons[i];
        if (tendon->enabled && tendon->armature > 0) {
            add_tendon_armature(pass, tendon, forces);
        }
    }
    for (size_t i = linkage->order_count; i-- > 0;) {
        pass_to_parent(pass, linkage->order[i], forces);
    }
}

void sst_linkage_inverse_dynamics(sst_linkage *linkage, const double *velocities,
                                  const double *accelerations, double *forces)
{
    newton_euler pass = begin_passes(linkage);
    pass.gravity = linkage->scene->gravity;
    if (velocities) {
        pass.velocities = velocities;
    }
    if (accelerations) {
        pass.accelerations = accelerations;
    }

    // The caller may want the forces in place of one of its vectors.
    double *found = SST_NEW(&linkage->arena, double, linkage->width);
    find_forces(&pass, found);
    sst_copy(forces, found, linkage->width * sizeof *forces);
}

// ---- The mass matrix ----

static bool has_tendon_armature(const sst_scene *scene)
{
    bool has = false;
    for (size_t i = 0; i < scene->tendon_count; i++) {
        has |= scene->tendons[i].enabled && scene->tendons[i].armature > 0;
    }
    return has;
}

// By column: a number that it shares with all the columns that the matrix may couple it to.
static const int *find_groups(sst_linkage *linkage)
{
    int *groups = SST_NEW(&linkage->arena, int, linkage->width);
    if (has_tendon_armature(linkage->scene)) {
        return groups;
    }
    for (size_t body = 0; body < linkage->scene->body_count; body++) {
        const sst_link *link = &linkage->links[body];
        for (int i = link->first; i < link->first + link->count; i++) {
            groups[i] = linkage->engine->assembly.bodies[body].mechanism;
        }
    }
    return groups;
}

// Column j holds the forces of a unit acceleration of j, at rest and with no gravity. One pass
// gives a column of each group, so that the time for many robots grows only with their number.
void sst_linkage_mass_matrix(sst_linkage *linkage, double *matrix)
{
    size_t width = linkage->width;
    const int *groups = find_groups(linkage);
    bool *is_done = SST_NEW(&linkage->arena, bool, width);
    size_t *columns = SST_NEW(&linkage->arena, size_t, linkage->scene->body_count + 1); // By group.
    double *unit = SST_NEW(&linkage->arena, double, width);
    double *forces = SST_NEW(&linkage->arena, double, width);
    newton_euler pass = begin_passes(linkage);
    pass.accelerations = unit;
    for (size_t i = 0; i < width * width; i++) {
        matrix[i] = 0;
    }

    for (size_t left = width; left > 0;) {
        // Choose the last column of each group that is still to be done.
        for (size_t i = 0; i < width; i++) {
            columns[groups[i]] = is_done[i] ? columns[groups[i]] : i;
        }
        for (size_t i = 0; i < width; i++) {
            unit[i] = !is_done[i] && columns[groups[i]] == i;
        }

        // Each entry is mirrored, since rounding would leave the matrix not quite symmetric.
        find_forces(&pass, forces);
        for (size_t i = 0; i < width; i++) {
            size_t j = columns[groups[i]];
            if (!is_done[i]) {
                matrix[i * width + j] = matrix[j * width + i] = forces[i];
                is_done[i] = i == j;
                left -= is_done[i];
            }
        }
    }
}
