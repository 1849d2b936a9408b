// MJCF: joints, actuators, equalities, tendons, and the pairs that do not collide.
#include "physics/filter.h"
#include "physics/mjcf/mjcf.h"

#define LARGEST_GAIN 1e10

static sst_pose pose_of(const sst_mjcf *self, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : self->assembly.bodies[body].pose;
}

// One frame of a joint, as seen from a body.
static sst_pose frame_in(const sst_mjcf *self, int index, int side, int body)
{
    sst_pose owner = pose_of(self, self->scene->joints[index].bodies[side]);
    return sst_pose_in(pose_of(self, body),
                       sst_pose_mul(owner, self->assembly.joints[index].frames[side]));
}

// The control moves the target away from the authored one.
static void add_actuator(sst_mjcf *self, const sst_joint *joint, const sst_drive *drive,
                         const char *target, const char *name, double inertia)
{
    if (drive->acceleration) {
        sst_mjcf_lose(self, joint->label,
                      "an acceleration drive; its gains are scaled by one body");
    }
    if (drive->positions.count + drive->velocities.count) {
        sst_mjcf_lose(self, joint->label, "a target that changes");
    }
    if (drive->max_force == 0) {
        return;
    }

    sst_text *text = &self->actuators;
    double k = drive->stiffness * (drive->acceleration ? inertia : 1);
    double c = drive->damping * (drive->acceleration ? inertia : 1);

    // MuJoCo takes no number above its limit. All three terms shrink alike, so the target stays.
    double bias = k * drive->position + c * drive->velocity + drive->effort;
    double largest = sst_most(sst_most(k, c), fabs(bias));
    if (largest > LARGEST_GAIN) {
        sst_mjcf_lose(self, joint->label, "gains above 1e10; they are scaled down together");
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

static void add_limits(sst_mjcf *self, sst_text *text, const sst_joint *joint,
                       const sst_freedom *it)
{
    if (isfinite(it->low) || isfinite(it->high)) {
        sst_mjcf_numbers(text, "range", (double[]){it->low, sst_most(it->high, it->low + 1e-9)}, 2);
    }

    const char *const names[] = {"armature", "damping", "frictionloss"};
    const double values[] = {it->armature, it->damping, it->friction};
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        if (values[i] > 0) {
            sst_mjcf_numbers(text, names[i], &values[i], 1);
        }
    }

    if (isfinite(it->max_speed)) {
        sst_mjcf_lose(self, joint->label, "a joint's greatest speed");
    }
    sst_text_add(text, "/>\n");
}

static bool is_plain(const sst_freedom *it)
{
    return isinf(it->low) && isinf(it->high) && isinf(it->max_speed) && !it->drive.enabled &&
           it->armature + it->damping + it->friction == 0;
}

static void add_axis(sst_mjcf *self, int index, int child, int freedom, sst_vec3 axis, double value)
{
    const sst_joint *joint = &self->scene->joints[index];
    const sst_freedom *it = &joint->freedoms[freedom];
    const sst_mass *mass = &self->assembly.masses[child];
    sst_text *text = &self->holders[child].inside;
    bool only = freedom == sst_joint_freedom(joint);
    const char *name = sst_mjcf_name(
        self, 'j', joint->label,
        only ? "" : sst_arena_format(&self->arena, ":%s", sst_freedom_words[freedom]));
    sst_vec3 anchor = frame_in(self, index, 1, child).position;
    axis = sst_rotate(frame_in(self, index, 0, child).orientation, axis);
    self->joint_names[index] = only ? name : NULL;
    sst_text_format(text, "<joint name=\"%s\" type=\"%s\"", name,
                    sst_is_angular(freedom) ? "hinge" : "slide");
    sst_mjcf_vector(text, "pos", anchor);
    sst_mjcf_vector(text, "axis", sst_scale(axis, joint->bodies[1] == child ? 1 : -1));
    sst_mjcf_numbers(text, "ref", &value, 1);
    add_limits(self, text, joint, it);
    if (it->drive.enabled) {
        sst_vec3 principal = sst_unrotate(mass->axes, axis);
        sst_vec3 lever = sst_cross(axis, sst_sub(mass->centre, anchor));
        double inertia = sst_dot(principal, sst_times(mass->inertia, principal)) +
                         mass->mass * sst_dot(lever, lever);
        add_actuator(self, joint, &it->drive, "joint", name,
                     sst_is_angular(freedom) ? inertia : mass->mass);
    }
}

static void add_ball(sst_mjcf *self, int index, int child)
{
    const sst_joint *joint = &self->scene->joints[index];
    sst_text *text = &self->holders[child].inside;
    sst_text_format(text, "<joint name=\"%s\" type=\"ball\"",
                    sst_mjcf_name(self, 'j', joint->label, ""));
    sst_mjcf_vector(text, "pos", frame_in(self, index, 1, child).position);
    sst_text_add(text, "/>\n");
}

// Turns with limits or drives are hinges about z, then y, then x.
static void add_tree_joint(sst_mjcf *self, int index, int child)
{
    const sst_joint *joint = &self->scene->joints[index];
    const sst_freedom *turns = joint->freedoms + SST_ROT_X;
    double values[SST_FREEDOMS];
    memcpy(values, self->assembly.joints[index].values, sizeof values);
    bool ball = is_plain(turns) && is_plain(turns + 1) && is_plain(turns + 2);
    if (!ball && sst_joint_unlocked(joint, SST_ROT_X) > 1 && !sst_is_locked(turns + 1) &&
        !sst_is_locked(turns + 2)) {
        sst_mat3 r =
            sst_mat3_from_quat(sst_joint_place(sst_joint_twist(joint), values).orientation);
        values[SST_ROT_X] = atan2(r.y.z, r.z.z);
        values[SST_ROT_X + 1] = asin(sst_clamp(-r.x.z, -1, 1));
        values[SST_ROT_X + 2] = atan2(r.x.y, r.x.x);
        sst_mjcf_lose(self, joint->label, "limits or drives on a swing; they go on hinges in turn");
    }

    sst_quat yaw = sst_quat_from_turn((sst_vec3){0, 0, values[SST_ROT_X + 2]});
    sst_quat pitch = sst_quat_mul(yaw, sst_quat_from_turn((sst_vec3){0, values[SST_ROT_X + 1], 0}));
    const sst_vec3 axes[] = {sst_axis(0),
                             sst_axis(1),
                             sst_axis(2),
                             sst_rotate(pitch, sst_axis(0)),
                             sst_rotate(yaw, sst_axis(1)),
                             sst_axis(2)};
    static const int order[] = {0, 1, 2, 5, 4, 3};
    for (int k = 0; k < SST_DISTANCE; k++) {
        int i = order[joint->bodies[1] == child ? k : SST_DISTANCE - 1 - k];
        if (ball && i == SST_ROT_X) {
            add_ball(self, index, child);
        } else if (!sst_is_locked(&joint->freedoms[i]) && !(ball && sst_is_angular(i))) {
            add_axis(self, index, child, i, axes[i], values[i]);
        }
    }
}

// Adds a site at a point of one frame, to the body that has it.
static const char *add_site(sst_mjcf *self, int index, int side, sst_vec3 offset)
{
    const sst_joint *joint = &self->scene->joints[index];
    const char *name = sst_mjcf_name(self, 's', joint->label, side ? ":1" : ":0");
    sst_pose frame = self->assembly.joints[index].frames[side];
    sst_quat q = frame.orientation;
    sst_text *text = &self->holders[joint->bodies[side]].inside;
    sst_text_format(text, "<site name=\"%s\"", name);
    sst_mjcf_vector(text, "pos", sst_pose_apply(frame, offset));
    sst_mjcf_numbers(text, "quat", (double[]){q.w, q.x, q.y, q.z}, 4);
    sst_text_add(text, "/>\n");
    return name;
}

static void add_equality(sst_mjcf *self, int index, const char *tag, sst_vec3 offset)
{
    const char *first = add_site(self, index, 0, offset);
    sst_text_format(&self->equalities, "<%s site1=\"%s\" site2=\"%s\"/>\n", tag, first,
                    add_site(self, index, 1, offset));
}

// A hinge that closes a loop is two points of its axis.
static void add_loop_joint(sst_mjcf *self, int index)
{
    const sst_joint *joint = &self->scene->joints[index];
    int turns = sst_joint_unlocked(joint, SST_ROT_X);
    int slides = sst_joint_unlocked(joint, SST_TRANS_X);
    bool plain = true;
    for (int i = 0; i < SST_DISTANCE; i++) {
        plain &= sst_is_locked(&joint->freedoms[i]) || is_plain(&joint->freedoms[i]);
    }

    if (!plain) {
        sst_mjcf_lose(self, joint->label, "limits, drives or losses on a joint outside the tree");
    }
    if (turns + slides < 6 && (slides || turns == 2)) {
        sst_mjcf_lose(self, joint->label, "this kind of joint in a loop, so it is left out");
    } else if (!slides) {
        add_equality(self, index, turns ? "connect" : "weld", (sst_vec3){0, 0, 0});
    }
    if (!slides && turns == 1) {
        add_equality(self, index, "connect", sst_scale(sst_axis(sst_joint_twist(joint)), 0.1));
    }
}

static void add_tendon(sst_mjcf *self, int index)
{
    const sst_joint *joint = &self->scene->joints[index];
    const sst_freedom *it = &joint->freedoms[SST_DISTANCE];
    const char *name = sst_mjcf_name(self, 'j', joint->label, ":distance");
    sst_text_format(&self->tendons, "<spatial name=\"%s\"", name);
    add_limits(self, &self->tendons, joint, it);
    self->tendons.count -= strlen("/>\n");
    const char *first = add_site(self, index, 0, (sst_vec3){0, 0, 0});
    sst_text_format(&self->tendons, "><site site=\"%s\"/><site site=\"%s\"/></spatial>\n", first,
                    add_site(self, index, 1, (sst_vec3){0, 0, 0}));
    if (it->drive.enabled) {
        int body = joint->bodies[sst_motion_of(self->scene, joint->bodies[1]) == SST_DYNAMIC];
        add_actuator(self, joint, &it->drive, "tendon", name, self->assembly.masses[body].mass);
    }
}

static void add_coupling(sst_mjcf *self, const sst_coupling *it)
{
    double starts[2];
    if (it->stiffness + it->damping > 0) {
        sst_mjcf_lose(self, it->label, "a sprung coupling");
        return;
    }

    for (int i = 0; i < 2; i++) {
        if (!self->joint_names[it->joints[i]]) {
            sst_mjcf_lose(self, it->label, "a coupling of a joint outside the tree");
            return;
        }
        int freedom = sst_joint_freedom(&self->scene->joints[it->joints[i]]);
        starts[i] = self->assembly.joints[it->joints[i]].values[freedom];
    }

    double error = it->meshed ? 0 : starts[0] + it->gearing * starts[1] + it->offset;
    sst_text_format(&self->equalities, "<joint joint1=\"%s\" joint2=\"%s\"",
                    self->joint_names[it->joints[0]], self->joint_names[it->joints[1]]);
    sst_mjcf_numbers(&self->equalities, "polycoef", (double[]){-error, -it->gearing, 0, 0, 0}, 5);
    sst_text_add(&self->equalities, "/>\n");
}

void sst_mjcf_joints(sst_mjcf *self)
{
    const sst_scene *scene = self->scene;
    self->joint_names = SST_NEW(&self->arena, const char *, scene->joint_count);
    for (int i = 0; i < (int)scene->body_count; i++) {
        const sst_placed_body *placed = &self->assembly.bodies[i];
        self->holders[i].parent = placed->parent;
        if (placed->joint != SST_NONE) {
            add_tree_joint(self, placed->joint, i);
        } else if (scene->bodies[i].motion == SST_DYNAMIC) {
            sst_text_add(&self->holders[i].inside, "<freejoint/>\n");
        }
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        if (!self->assembly.joints[i].active) {
            continue;
        }
        if (self->assembly.joints[i].child == SST_NONE) {
            add_loop_joint(self, i);
        }
        if (!is_plain(&joint->freedoms[SST_DISTANCE])) {
            add_tendon(self, i);
        }
        if (sst_is_breakable(joint)) {
            sst_mjcf_lose(self, joint->label, "a breaking load");
        }
        if (isfinite(joint->cone[0]) || isfinite(joint->cone[1])) {
            sst_mjcf_lose(self, joint->label, "a cone limit");
        }
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        add_coupling(self, &scene->couplings[i]);
    }
}

typedef struct {
    sst_mjcf *mjcf;
    sst_filters filters;
    sst_map seen;
} excluder;

static int holder_of(const sst_scene *scene, int body, int collider)
{
    body = collider == SST_NONE ? body : scene->colliders[collider].geometry.body;
    return body == SST_NONE && collider != SST_NONE ? (int)scene->body_count + collider : body;
}

// MJCF can part only whole bodies.
static void consider(excluder *self, int first, int second)
{
    const sst_holder *a = &self->mjcf->holders[first];
    const sst_holder *b = &self->mjcf->holders[second];
    size_t pairs = a->colliders.count * b->colliders.count;
    if (first == second || !pairs ||
        !sst_map_add(&self->seen, (uint64_t)SST_MAX(first, second),
                     (uint64_t)SST_MIN(first, second))) {
        return;
    }

    size_t parted = 0;
    for (size_t i = 0; i < pairs; i++) {
        parted += sst_filters_separate(&self->filters, a->colliders.items[i / b->colliders.count],
                                       b->colliders.items[i % b->colliders.count]);
    }

    if (parted == pairs) {
        sst_text_format(&self->mjcf->contacts, "<exclude body1=\"%s\" body2=\"%s\"/>\n", a->name,
                        b->name);
    } else if (parted) {
        sst_mjcf_lose(self->mjcf, self->mjcf->scene->colliders[a->colliders.items[0]].label,
                      "a filter on only some colliders of two bodies");
    }
}

static void consider_group(excluder *self, const sst_group *group)
{
    const sst_scene *scene = self->mjcf->scene;
    for (size_t i = 0; i < group->collider_count; i++) {
        int own = holder_of(scene, SST_NONE, group->colliders[i]);
        for (int k = 0; group->inverted && k < (int)scene->collider_count; k++) {
            consider(self, own, holder_of(scene, SST_NONE, k));
        }

        for (const int *it = group->filtered; it && it < group->filtered + group->filtered_count;
             it++) {
            for (size_t k = 0;
                 (size_t)*it < scene->group_count && k < scene->groups[*it].collider_count; k++) {
                consider(self, own, holder_of(scene, SST_NONE, scene->groups[*it].colliders[k]));
            }
        }
    }
}

void sst_mjcf_exclusions(sst_mjcf *self)
{
    const sst_scene *scene = self->scene;
    excluder it = {self, sst_filters_make(scene), {0}};
    for (size_t i = 0; i < scene->joint_count; i++) {
        consider(&it, scene->joints[i].bodies[0], scene->joints[i].bodies[1]);
    }

    for (size_t i = 0; i < scene->filter_count; i++) {
        const sst_filter *pair = &scene->filters[i];
        consider(&it, holder_of(scene, pair->bodies[0], pair->colliders[0]),
                 holder_of(scene, pair->bodies[1], pair->colliders[1]));
    }

    for (size_t i = 0; i < scene->group_count; i++) {
        consider_group(&it, &scene->groups[i]);
    }

    // Each body of an articulation is linked to the one before it, and the first to itself.
    int *last = SST_NEW(&self->arena, int, scene->body_count);
    int *before = SST_NEW(&self->arena, int, scene->body_count);
    for (int i = 0; i < (int)scene->body_count; i++) {
        int root = it.filters.articulation[i];
        if (root != SST_NONE) {
            before[i] = root == i ? i : last[root];
            last[root] = i;
            for (int k = i; k != root; k = before[k]) {
                consider(&it, before[k], i);
            }
        }
    }
    sst_filters_free(&it.filters);
    sst_map_free(&it.seen);
}
