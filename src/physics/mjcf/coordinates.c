// MJCF: which joints, tendons and couplings the model has.
#include "physics/mjcf/plan.h"

enum { TENDON_KEY = SST_FREEDOMS };

static sst_freedom free_freedom(void)
{
    return sst_joint_defaults(SST_GENERIC_JOINT, 0).freedoms[0];
}

// Whether a freedom has nothing that needs an axis to measure it by.
static bool needs_no_axis(const sst_freedom *freedom)
{
    return isinf(freedom->low) && isinf(freedom->high) && !freedom->drive.enabled &&
           freedom->stiffness == 0;
}

bool sst_mjcf_is_free(const sst_freedom *freedom)
{
    return needs_no_axis(freedom) && freedom->armature + freedom->damping + freedom->friction == 0;
}

static int find(const sst_mjcf *mjcf, int source, int key)
{
    return (int)sst_map_get(&mjcf->found, (uint64_t)source + 1, (uint64_t)key).number - 1;
}

int sst_mjcf_find_freedom(const sst_mjcf *mjcf, int joint, int freedom)
{
    return find(mjcf, joint, freedom);
}

int sst_mjcf_find_tendon(const sst_mjcf *mjcf, int tendon)
{
    return find(mjcf, tendon, TENDON_KEY);
}

// Lets the functions above find the coordinate that was added last.
static void remember(sst_mjcf *mjcf, int source, int key)
{
    if (source != SST_NONE) {
        sst_map_at(&mjcf->found, (uint64_t)source + 1, (uint64_t)key)->number =
            mjcf->coordinates.count;
    }
}

bool sst_mjcf_is_angular(const sst_mjcf *mjcf, const sst_mjcf_coordinate *coordinate)
{
    const sst_scene *scene = mjcf->scene;
    if (coordinate->kind == SST_MJCF_TENDON) {
        const sst_tendon *tendon = &scene->tendons[coordinate->source];
        return tendon->joint_count &&
               sst_is_angular(sst_joint_freedom(&scene->joints[tendon->joints[0].joint]));
    }
    return coordinate->kind == SST_MJCF_HINGE || coordinate->kind == SST_MJCF_BALL;
}

// ---- Joints ----

// A ball joint has one armature, damping and friction for all its axes.
static bool is_ball(const sst_joint *joint)
{
    const sst_freedom *turns = joint->freedoms + SST_ROT_X;
    for (int i = 0; i < 3; i++) {
        if (!needs_no_axis(&turns[i]) || turns[i].armature != turns->armature ||
            turns[i].damping != turns->damping || turns[i].friction != turns->friction ||
            (turns[i].per_inertia && turns[i].damping > 0)) {
            return false;
        }
    }
    return true;
}

// An oval cone becomes limits on the two swings. To lean towards one axis is to turn about the
// other.
static const sst_joint *with_square_cone(sst_mjcf *mjcf, const sst_joint *joint)
{
    if (joint->cone[0] == joint->cone[1]) {
        return joint;
    }

    sst_mjcf_warn(mjcf, joint->label, "an oval cone; each of its two angles limits one hinge");
    sst_joint *copy = sst_arena_copy(&mjcf->arena, joint, sizeof *joint);
    for (int i = 0; i < 2; i++) {
        sst_freedom *swing = &copy->freedoms[SST_ROT_X + (sst_joint_twist(joint) + 2 - i) % 3];
        swing->low = sst_most(swing->low, -joint->cone[i]);
        swing->high = sst_least(swing->high, joint->cone[i]);
    }
    return copy;
}

// `held` has the element, the label, the source and the side.
static void add_joint(sst_mjcf *mjcf, sst_mjcf_coordinate held, const sst_joint *joint,
                      bool is_coupled)
{
    held.joint = joint;
    sst_mjcf_motion motion = sst_mjcf_motion_of(&mjcf->assembly, joint, held.source, held.side);
    bool ball = is_ball(joint) && !is_coupled;

    int hinges[3];
    sst_mjcf_hinge_order(joint, hinges);
    if (!ball && !sst_is_locked(&joint->freedoms[SST_ROT_X + hinges[0]]) &&
        !sst_is_locked(&joint->freedoms[SST_ROT_X + hinges[1]])) {
        sst_mjcf_warn(mjcf, held.label,
                      "a swing about two axes; it becomes two hinges in turn, whose angles differ "
                      "from the swing's where both are large");
    }

    // The order is reversed where the child is the joint's first body.
    for (int i = 0; i < SST_DISTANCE; i++) {
        int place = held.side ? i : SST_DISTANCE - 1 - i;
        held.freedom = place < SST_ROT_X ? place : SST_ROT_X + hinges[place - SST_ROT_X];
        held.law = joint->freedoms[held.freedom];
        held.start = motion.positions[held.freedom];
        if (sst_is_locked(&held.law) || (ball && place > SST_ROT_X)) {
            continue;
        }

        if (ball && place == SST_ROT_X) {
            held.kind = SST_MJCF_BALL;
            SST_PUSH(&mjcf->coordinates, held);
        } else {
            held.kind = place < SST_ROT_X ? SST_MJCF_SLIDE : SST_MJCF_HINGE;
            SST_PUSH(&mjcf->coordinates, held);
            remember(mjcf, held.source, held.freedom);
        }
    }
}

// A body with locked axes hangs from the world by a joint at its centre of mass.
static void add_free_body(sst_mjcf *mjcf, int index)
{
    const sst_body *body = &mjcf->scene->bodies[index];
    sst_mjcf_coordinate held = {.kind = SST_MJCF_FREE,
                                .label = body->label,
                                .element = index,
                                .source = SST_NONE,
                                .side = 1,
                                .law = free_freedom()};
    if (!body->locked) {
        SST_PUSH(&mjcf->coordinates, held);
        return;
    }

    sst_pose pose = mjcf->elements[index].pose;
    sst_joint *joint = SST_NEW(&mjcf->arena, sst_joint, 1);
    *joint = sst_joint_defaults(SST_GENERIC_JOINT, 0);
    joint->bodies[1] = index;
    joint->frames[0].position = sst_pose_apply(pose, mjcf->assembly.masses[index].centre);
    joint->frames[1] = sst_pose_in(pose, joint->frames[0]);
    for (int i = 0; i < SST_DISTANCE; i++) {
        if (body->locked >> i & 1) {
            sst_lock_freedom(&joint->freedoms[i]);
        }
    }
    add_joint(mjcf, held, joint, false);
}

// Adds the joints of the bodies that were folded into an element, and then the element's own.
static void add_stack(sst_mjcf *mjcf, int index, int link, const bool *coupled)
{
    const sst_mjcf_element *element = &mjcf->elements[link];
    const sst_joint *joint = &mjcf->scene->joints[element->joint];
    int parent = joint->bodies[1 - element->side];
    if (parent != SST_NONE && mjcf->elements[parent].host == index) {
        add_stack(mjcf, index, parent, coupled);
    }

    sst_mjcf_coordinate held = {
        .label = joint->label, .element = index, .source = element->joint, .side = element->side};
    add_joint(mjcf, held, with_square_cone(mjcf, joint), coupled[element->joint]);
}

static void add_joints(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    bool *coupled = SST_NEW(&mjcf->arena, bool, scene->joint_count);
    for (size_t i = 0; i < scene->coupling_count; i++) {
        coupled[scene->couplings[i].joints[0]] = coupled[scene->couplings[i].joints[1]] = true;
    }

    for (size_t i = 0; i < mjcf->order.count; i++) {
        int index = mjcf->order.items[i];
        const sst_mjcf_element *element = &mjcf->elements[index];
        if (element->joint != SST_NONE) {
            add_stack(mjcf, index, index, coupled);
        } else if (sst_motion_of(scene, element->body) == SST_DYNAMIC) {
            add_free_body(mjcf, index);
        }
    }
}

// ---- Tendons and couplings ----

static void add_tendons_of_joint(sst_mjcf *mjcf, int index, bool actuated)
{
    const sst_joint *joint = &mjcf->scene->joints[index];
    sst_mjcf_coordinate tendon = {
        .kind = SST_MJCF_DISTANCE,
        .label = joint->label,
        .element = mjcf->elements[SST_MAX(joint->bodies[0], joint->bodies[1])].host,
        .source = index,
        .freedom = SST_DISTANCE,
        .joint = joint,
        .start = mjcf->assembly.joints[index].values[SST_DISTANCE],
        .law = joint->freedoms[SST_DISTANCE]};
    if (!sst_mjcf_is_free(&tendon.law) || (actuated && joint->type == SST_DISTANCE_JOINT)) {
        SST_PUSH(&mjcf->coordinates, tendon);
        remember(mjcf, index, SST_DISTANCE);
    }

    // Two axes that are at an angle θ are 2 r sin(θ / 2) apart at a distance r from the joint.
    if (joint->cone[0] == joint->cone[1] && joint->cone[0] < M_PI) {
        tendon.kind = SST_MJCF_CONE;
        tendon.law = free_freedom();
        tendon.law.high = 2 * SST_MJCF_AXIS_LENGTH * sin(joint->cone[0] / 2);
        SST_PUSH(&mjcf->coordinates, tendon);
    }
}

// The coordinate of a joint with one freedom, if that is a hinge or a slider of MuJoCo's.
static const sst_mjcf_coordinate *axis_of(const sst_mjcf *mjcf, int joint, int freedom)
{
    int found = freedom == SST_DISTANCE ? SST_NONE : find(mjcf, joint, freedom);
    return found == SST_NONE ? NULL : &mjcf->coordinates.items[found];
}

// Finds an element that a tendon is attached to. False where the tendon cannot be written.
static bool attach_tendon(const sst_mjcf *mjcf, const sst_tendon *tendon, int *element)
{
    const sst_scene *scene = mjcf->scene;
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        const sst_mjcf_coordinate *axis =
            axis_of(mjcf, term->joint, sst_joint_freedom(&scene->joints[term->joint]));
        if (!axis) {
            sst_mjcf_warn(mjcf, tendon->label,
                          "a tendon over a joint that neither turns nor slides; it is left out");
            return false;
        }
        if (term->lever != term->gearing) {
            sst_mjcf_warn(mjcf, tendon->label,
                          "a tendon's force coefficients apart from its gearings");
        }
        *element = axis->element;
    }

    bool has_length = tendon->joint_count > 0;
    for (size_t i = 0; i < tendon->site_count; i++) {
        const sst_tendon_site *point = &tendon->sites[i];
        if (i > 0 && point->gearing < 0) {
            sst_mjcf_warn(mjcf, tendon->label,
                          "a span of a tendon with a negative gearing; the tendon is left out");
            return false;
        }
        has_length |= i > 0 && point->gearing > 0 && point->site != point[-1].site;
        *element = SST_MAX(*element, scene->sites[point->site].body);
    }
    return has_length;
}

static void add_tendon(sst_mjcf *mjcf, int index)
{
    const sst_tendon *tendon = &mjcf->scene->tendons[index];
    sst_mjcf_coordinate held = {.kind = SST_MJCF_TENDON,
                                .label = tendon->label,
                                .element = SST_NONE,
                                .source = index,
                                .law = free_freedom()};
    if (!tendon->enabled || !attach_tendon(mjcf, tendon, &held.element)) {
        return;
    }

    held.law.low = tendon->low - tendon->offset;
    held.law.high = tendon->high - tendon->offset;
    held.law.limit_stiffness = tendon->limit_stiffness;
    held.law.stiffness = tendon->stiffness;
    held.law.damping = tendon->damping;
    held.law.friction = tendon->friction;
    held.law.armature = tendon->armature;
    memcpy(held.law.actuator_range, tendon->actuator_range, sizeof tendon->actuator_range);

    // A spring with only one end is slack for a long way beyond the other.
    const double far = 1e6;
    held.law.rest = isinf(tendon->rest[0]) ? -far : tendon->rest[0] - tendon->offset;
    if (tendon->rest[1] > tendon->rest[0]) {
        held.slack = sst_least(tendon->rest[1], far) - tendon->offset - held.law.rest;
    }
    SST_PUSH(&mjcf->coordinates, held);
    remember(mjcf, index, TENDON_KEY);
}

static void add_coupling(sst_mjcf *mjcf, int index)
{
    const sst_coupling *coupling = &mjcf->scene->couplings[index];
    sst_mjcf_coordinate held = {.kind = SST_MJCF_COUPLING,
                                .label = coupling->label,
                                .source = index,
                                .law = free_freedom()};
    for (int side = 0; side < 2; side++) {
        const sst_mjcf_coordinate *axis =
            axis_of(mjcf, coupling->joints[side],
                    sst_coupling_freedom(coupling, mjcf->scene->joints, side));
        if (!axis) {
            sst_mjcf_warn(mjcf, coupling->label,
                          "a coupling of a joint that neither turns nor slides; it is left out");
            return;
        }
        held.element = axis->element;
    }

    held.law.stiffness = coupling->stiffness;
    held.law.damping = coupling->damping;
    held.law.per_inertia = coupling->per_inertia;
    SST_PUSH(&mjcf->coordinates, held);
}

void sst_mjcf_plan_coordinates(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    add_joints(mjcf);

    bool *actuated = SST_NEW(&mjcf->arena, bool, scene->joint_count + 1) + 1;
    for (size_t i = 0; i < scene->actuator_count; i++) {
        actuated[scene->actuators[i].joint] = true;
    }
    for (int i = 0; i < (int)scene->joint_count; i++) {
        if (mjcf->assembly.joints[i].active) {
            add_tendons_of_joint(mjcf, i, actuated[i]);
        }
    }

    for (int i = 0; i < (int)scene->tendon_count; i++) {
        add_tendon(mjcf, i);
    }
    for (int i = 0; i < (int)scene->coupling_count; i++) {
        add_coupling(mjcf, i);
    }
}

void sst_mjcf_coupled_axes(const sst_mjcf *mjcf, const sst_coupling *coupling,
                           const sst_mjcf_coordinate *axes[2])
{
    for (int side = 0; side < 2; side++) {
        axes[side] = axis_of(mjcf, coupling->joints[side],
                             sst_coupling_freedom(coupling, mjcf->scene->joints, side));
    }
}

// MuJoCo's equality is y0 = Σ aₙ y1ⁿ, where each y is measured from its joint's start s. The
// coupling is x0 = -p(x1), so a is the Taylor series of -p about s1, less s0.
void sst_mjcf_coupling_polynomial(const sst_mjcf *mjcf, const sst_coupling *coupling, double a[5])
{
    const sst_mjcf_coordinate *axes[2];
    sst_mjcf_coupled_axes(mjcf, coupling, axes);
    a[0] = -coupling->offset;
    a[1] = -coupling->gearing;
    for (int n = 2; n < 5; n++) {
        a[n] = -coupling->higher[n - 2];
    }

    for (int first = 0; first < 4; first++) {
        for (int n = 3; n >= first; n--) {
            a[n] += axes[1]->start * a[n + 1];
        }
    }
    a[0] = coupling->meshed ? 0 : a[0] - axes[0]->start;
}
