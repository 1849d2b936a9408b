// MJCF: joints, actuators, equalities and tendons.
#include "physics/mjcf/writer.h"

#define LARGEST_GAIN 1e10 // MuJoCo accepts no larger number.

static sst_pose pose_of(const sst_mjcf *mjcf, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : mjcf->assembly.bodies[body].pose;
}

// One frame of a joint, as seen from a body.
static sst_pose frame_in(const sst_mjcf *mjcf, int index, int side, int body)
{
    sst_pose owner = pose_of(mjcf, mjcf->scene->joints[index].bodies[side]);
    return sst_pose_in(pose_of(mjcf, body),
                       sst_pose_mul(owner, mjcf->assembly.joints[index].frames[side]));
}

// A drive becomes a <general> actuator, whose force is
//   gain · ctrl + bias - k x - c x',   bias = k position + c velocity + effort.
// The gain is k, or c where k is 0, so the control moves the target away from the authored one.
// `target` is "joint" or "tendon". `inertia` scales the gains of an acceleration drive.
static void add_actuator(sst_mjcf *mjcf, const sst_joint *joint, const sst_drive *drive,
                         const char *target, const char *name, double inertia)
{
    if (drive->acceleration) {
        sst_mjcf_warn(mjcf, joint->label,
                      "an acceleration drive; its gains are scaled by one body");
    }
    if (drive->positions.count + drive->velocities.count) {
        sst_mjcf_warn(mjcf, joint->label, "a target that changes");
    }
    if (drive->max_force == 0) {
        return;
    }

    sst_text *text = &mjcf->actuators;
    double k = drive->stiffness * (drive->acceleration ? inertia : 1);
    double c = drive->damping * (drive->acceleration ? inertia : 1);

    // If a term is too large, all three are scaled alike, so that the target stays the same.
    double bias = k * drive->position + c * drive->velocity + drive->effort;
    double largest = sst_most(sst_most(k, c), fabs(bias));
    if (largest > LARGEST_GAIN) {
        sst_mjcf_warn(mjcf, joint->label, "gains above 1e10; they are scaled down together");
        k *= LARGEST_GAIN / largest;
        c *= LARGEST_GAIN / largest;
        bias *= LARGEST_GAIN / largest;
    }

    sst_text_format(text, "<general name=\"%s\" %s=\"%s\" biastype=\"affine\"", name, target, name);
    sst_mjcf_numbers(text, "gainprm", (double[]){k > 0 ? k : c}, 1);
    sst_mjcf_vector(text, "biasprm", (sst_vec3){bias, -k, -c});
    if (isfinite(drive->max_force)) {
        sst_mjcf_numbers(text, "forcerange", (double[]){-drive->max_force, drive->max_force}, 2);
    }
    sst_text_add(text, "/>\n");
}

// Adds attributes to an open <joint> or <spatial> element.
static void add_limits_and_losses(sst_mjcf *mjcf, sst_text *text, const sst_joint *joint,
                                  const sst_freedom *freedom)
{
    if (isfinite(freedom->low) || isfinite(freedom->high)) {
        sst_mjcf_numbers(text, "range",
                         (double[]){freedom->low, sst_most(freedom->high, freedom->low + 1e-9)}, 2);
    }

    const char *const names[] = {"armature", "damping", "frictionloss"};
    const double values[] = {freedom->armature, freedom->damping, freedom->friction};
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        if (values[i] > 0) {
            sst_mjcf_numbers(text, names[i], &values[i], 1);
        }
    }

    if (isfinite(freedom->max_speed)) {
        sst_mjcf_warn(mjcf, joint->label, "a joint's greatest speed");
    }
}

// Whether a freedom has no limit, drive or loss.
static bool is_free(const sst_freedom *freedom)
{
    return isinf(freedom->low) && isinf(freedom->high) && isinf(freedom->max_speed) &&
           !freedom->drive.enabled && freedom->armature + freedom->damping + freedom->friction == 0;
}

// A body's moment of inertia about an axis a through `anchor`, by the parallel axis theorem:
// aᵀ I a + m |a × (centre - anchor)|².
static double inertia_about(const sst_mass *mass, sst_vec3 axis, sst_vec3 anchor)
{
    sst_vec3 principal = sst_unrotate(mass->axes, axis);
    sst_vec3 lever = sst_cross(axis, sst_sub(mass->centre, anchor));
    return sst_dot(principal, sst_times(mass->inertia, principal)) +
           mass->mass * sst_dot(lever, lever);
}

// Adds a hinge or slider for one coordinate. `axis` is in the joint's first frame, and `value` is
// the coordinate at the start.
static void add_axis(sst_mjcf *mjcf, int index, int child, int coordinate, sst_vec3 axis,
                     double value)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    const sst_freedom *freedom = &joint->freedoms[coordinate];
    const sst_mass *mass = &mjcf->assembly.masses[child];
    sst_text *text = &mjcf->bodies[child].content;

    bool only = coordinate == sst_joint_freedom(joint);
    const char *name = sst_mjcf_name(
        mjcf, 'j', joint->label,
        only ? "" : sst_arena_format(&mjcf->arena, ":%s", sst_freedom_words[coordinate]));
    mjcf->joint_names[index] = only ? name : NULL;

    sst_vec3 anchor = frame_in(mjcf, index, 1, child).position;
    axis = sst_rotate(frame_in(mjcf, index, 0, child).orientation, axis);
    sst_text_format(text, "<joint name=\"%s\" type=\"%s\"", name,
                    sst_is_angular(coordinate) ? "hinge" : "slide");
    sst_mjcf_vector(text, "pos", anchor);
    sst_mjcf_vector(text, "axis", sst_scale(axis, joint->bodies[1] == child ? 1 : -1));
    sst_mjcf_numbers(text, "ref", &value, 1);
    add_limits_and_losses(mjcf, text, joint, freedom);
    sst_text_add(text, "/>\n");

    if (freedom->drive.enabled) {
        double inertia =
            sst_is_angular(coordinate) ? inertia_about(mass, axis, anchor) : mass->mass;
        add_actuator(mjcf, joint, &freedom->drive, "joint", name, inertia);
    }
}

static void add_ball(sst_mjcf *mjcf, int index, int child)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    sst_text *text = &mjcf->bodies[child].content;
    sst_text_format(text, "<joint name=\"%s\" type=\"ball\"",
                    sst_mjcf_name(mjcf, 'j', joint->label, ""));
    sst_mjcf_vector(text, "pos", frame_in(mjcf, index, 1, child).position);
    sst_text_add(text, "/>\n");
}

// Three free rotations make a ball joint. Any others are hinges about z, then y, then x.
static void add_tree_joint(sst_mjcf *mjcf, int index, int child)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    const sst_freedom *turns = joint->freedoms + SST_ROT_X;
    double values[SST_FREEDOMS];
    memcpy(values, mjcf->assembly.joints[index].values, sizeof values);

    // A swing and a twist become Euler angles, with R = Rz Ry Rx.
    bool ball = is_free(turns) && is_free(turns + 1) && is_free(turns + 2);
    if (!ball && sst_joint_unlocked(joint, SST_ROT_X) > 1 && !sst_is_locked(turns + 1) &&
        !sst_is_locked(turns + 2)) {
        sst_mat3 r =
            sst_mat3_from_quat(sst_joint_place(sst_joint_twist(joint), values).orientation);
        values[SST_ROT_X] = atan2(r.y.z, r.z.z);
        values[SST_ROT_X + 1] = asin(sst_clamp(-r.x.z, -1, 1));
        values[SST_ROT_X + 2] = atan2(r.x.y, r.x.x);
        sst_mjcf_warn(mjcf, joint->label, "limits or drives on a swing; they go on hinges in turn");
    }

    sst_quat yaw = sst_quat_from_turn((sst_vec3){0, 0, values[SST_ROT_X + 2]});
    sst_quat pitch = sst_quat_mul(yaw, sst_quat_from_turn((sst_vec3){0, values[SST_ROT_X + 1], 0}));
    const sst_vec3 axes[] = {sst_axis(0),
                             sst_axis(1),
                             sst_axis(2),
                             sst_rotate(pitch, sst_axis(0)),
                             sst_rotate(yaw, sst_axis(1)),
                             sst_axis(2)};

    // The order is reversed where the child is the joint's first body.
    static const int order[] = {0, 1, 2, 5, 4, 3};
    for (int k = 0; k < SST_DISTANCE; k++) {
        int i = order[joint->bodies[1] == child ? k : SST_DISTANCE - 1 - k];
        if (ball && i == SST_ROT_X) {
            add_ball(mjcf, index, child);
        } else if (!sst_is_locked(&joint->freedoms[i]) && !(ball && sst_is_angular(i))) {
            add_axis(mjcf, index, child, i, axes[i], values[i]);
        }
    }
}

// Adds a site to the body on one side of a joint, at `offset` in that side's frame.
static const char *add_site(sst_mjcf *mjcf, int index, int side, sst_vec3 offset)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    const char *name = sst_mjcf_name(mjcf, 's', joint->label, side ? ":1" : ":0");
    sst_pose frame = mjcf->assembly.joints[index].frames[side];
    sst_text *text = &mjcf->bodies[joint->bodies[side]].content;

    sst_text_format(text, "<site name=\"%s\"", name);
    sst_mjcf_pose(text, (sst_pose){sst_pose_apply(frame, offset), frame.orientation});
    sst_text_add(text, "/>\n");
    return name;
}

static void add_equality(sst_mjcf *mjcf, int index, const char *tag, sst_vec3 offset)
{
    const char *first = add_site(mjcf, index, 0, offset);
    const char *second = add_site(mjcf, index, 1, offset);
    sst_text_format(&mjcf->equalities, "<%s site1=\"%s\" site2=\"%s\"/>\n", tag, first, second);
}

// A joint that closes a loop becomes equality constraints. A fixed joint is a weld, a ball joint
// connects one point, and a hinge connects two points of its axis.
static void add_loop_joint(sst_mjcf *mjcf, int index)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    int turns = sst_joint_unlocked(joint, SST_ROT_X);
    int slides = sst_joint_unlocked(joint, SST_TRANS_X);
    bool plain = true;
    for (int i = 0; i < SST_DISTANCE; i++) {
        plain &= sst_is_locked(&joint->freedoms[i]) || is_free(&joint->freedoms[i]);
    }

    if (!plain) {
        sst_mjcf_warn(mjcf, joint->label, "limits, drives or losses on a joint outside the tree");
    }
    if (turns + slides < 6 && (slides || turns == 2)) {
        sst_mjcf_warn(mjcf, joint->label, "this kind of joint in a loop, so it is left out");
    } else if (!slides) {
        add_equality(mjcf, index, turns ? "connect" : "weld", (sst_vec3){0, 0, 0});
    }
    if (!slides && turns == 1) {
        add_equality(mjcf, index, "connect", sst_scale(sst_axis(sst_joint_twist(joint)), 0.1));
    }
}

static void add_tendon(sst_mjcf *mjcf, int index)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    const sst_freedom *freedom = &joint->freedoms[SST_DISTANCE];
    const char *name = sst_mjcf_name(mjcf, 'j', joint->label, ":distance");
    sst_text_format(&mjcf->tendons, "<spatial name=\"%s\"", name);
    add_limits_and_losses(mjcf, &mjcf->tendons, joint, freedom);

    const char *first = add_site(mjcf, index, 0, (sst_vec3){0, 0, 0});
    const char *second = add_site(mjcf, index, 1, (sst_vec3){0, 0, 0});
    sst_text_format(&mjcf->tendons, "><site site=\"%s\"/><site site=\"%s\"/></spatial>\n", first,
                    second);

    if (freedom->drive.enabled) {
        bool second_moves = sst_motion_of(mjcf->scene, joint->bodies[1]) == SST_DYNAMIC;
        int body = joint->bodies[second_moves ? 1 : 0];
        add_actuator(mjcf, joint, &freedom->drive, "tendon", name,
                     mjcf->assembly.masses[body].mass);
    }
}

// MuJoCo's joint equality is y0 = a0 + a1 y1, where each y is measured from the joint's start s.
// So x0 + gearing x1 + offset = 0 has a0 = -(s0 + gearing s1 + offset) and a1 = -gearing.
static void add_coupling(sst_mjcf *mjcf, const sst_coupling *coupling)
{
    if (coupling->stiffness + coupling->damping > 0) {
        sst_mjcf_warn(mjcf, coupling->label, "a sprung coupling");
        return;
    }

    double starts[2];
    for (int i = 0; i < 2; i++) {
        if (!mjcf->joint_names[coupling->joints[i]]) {
            sst_mjcf_warn(mjcf, coupling->label, "a coupling of a joint outside the tree");
            return;
        }
        int freedom = sst_joint_freedom(&mjcf->scene->joints[coupling->joints[i]]);
        starts[i] = mjcf->assembly.joints[coupling->joints[i]].values[freedom];
    }

    double error =
        coupling->meshed ? 0 : starts[0] + coupling->gearing * starts[1] + coupling->offset;
    sst_text_format(&mjcf->equalities, "<joint joint1=\"%s\" joint2=\"%s\"",
                    mjcf->joint_names[coupling->joints[0]], mjcf->joint_names[coupling->joints[1]]);
    sst_mjcf_numbers(&mjcf->equalities, "polycoef", (double[]){-error, -coupling->gearing, 0, 0, 0},
                     5);
    sst_text_add(&mjcf->equalities, "/>\n");
}

void sst_mjcf_joints(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    mjcf->joint_names = SST_NEW(&mjcf->arena, const char *, scene->joint_count);
    for (int i = 0; i < (int)scene->body_count; i++) {
        const sst_placed_body *placed = &mjcf->assembly.bodies[i];
        mjcf->bodies[i].parent = placed->parent;
        if (placed->joint != SST_NONE) {
            add_tree_joint(mjcf, placed->joint, i);
        } else if (scene->bodies[i].motion == SST_DYNAMIC) {
            sst_text_add(&mjcf->bodies[i].content, "<freejoint/>\n");
        }
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        if (!mjcf->assembly.joints[i].active) {
            continue;
        }
        if (mjcf->assembly.joints[i].child == SST_NONE) {
            add_loop_joint(mjcf, i);
        }
        if (!is_free(&joint->freedoms[SST_DISTANCE])) {
            add_tendon(mjcf, i);
        }
        if (sst_is_breakable(joint)) {
            sst_mjcf_warn(mjcf, joint->label, "a breaking load");
        }
        if (isfinite(joint->cone[0]) || isfinite(joint->cone[1])) {
            sst_mjcf_warn(mjcf, joint->label, "a cone limit");
        }
    }

    for (size_t i = 0; i < scene->coupling_count; i++) {
        add_coupling(mjcf, &scene->couplings[i]);
    }
}
