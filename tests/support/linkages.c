#include "support/linkages.h"

#include <stdio.h>

sst_vec3 vector_within(uint64_t *seed, double size)
{
    double x = random_between(seed, -size, size);
    double y = random_between(seed, -size, size);
    return (sst_vec3){x, y, random_between(seed, -size, size)};
}

static sst_pose random_pose(uint64_t *seed, double size)
{
    sst_vec3 position = vector_within(seed, size);
    return (sst_pose){position, sst_quat_from_turn(vector_within(seed, 2))};
}

// ---- The description ----

static void add_body(sst_physics *physics, uint64_t *seed, int index)
{
    const char name[] = {'b', (char)('0' + index), '\0'};
    const char site[] = {'s', (char)('0' + index), '\0'};
    sst_body body = sst_body_defaults();
    body.label.name = name;
    body.pose = random_pose(seed, 0.5);
    body.velocity = vector_within(seed, 1);
    body.angular_velocity = vector_within(seed, 3);
    body.gravity_scale = random_below(seed, 5) ? 1 : 0.25;

    sst_pose inertial = random_pose(seed, 0.1);
    sst_vec3 d = sst_add((sst_vec3){0.02, 0.02, 0.02}, vector_within(seed, 0.01));
    body.mass = (sst_mass){.mass = random_between(seed, 0.3, 3),
                           .centre = inertial.position,
                           .inertia = {d.y + d.z, d.x + d.z, d.x + d.y},
                           .axes = inertial.orientation};
    sst_physics_add_body(physics, &body);
    sst_physics_add_site(physics, &(sst_site){{.name = site}, index, random_pose(seed, 0.3)});
}

static sst_joint random_joint(uint64_t *seed, linkage_recipe recipe)
{
    static const sst_joint_type types[] = {
        SST_FIXED_JOINT,     SST_REVOLUTE_JOINT, SST_REVOLUTE_JOINT, SST_PRISMATIC_JOINT,
        SST_SPHERICAL_JOINT, SST_GENERIC_JOINT,  SST_GENERIC_JOINT};
    sst_joint_type type = types[random_below(seed, SST_COUNT(types))];
    int axis = sst_joint_type_has_axis(type) ? (int)random_below(seed, 3) : 0;
    sst_joint joint = sst_joint_defaults(type, axis);
    joint.excluded = recipe.as_rows;
    for (int i = 0; type == SST_GENERIC_JOINT && i < 4; i++) {
        sst_lock_freedom(&joint.freedoms[random_below(seed, SST_DISTANCE)]);
    }
    for (int i = SST_ROT_X; recipe.moves_alike && sst_joint_unlocked(&joint, SST_ROT_X) == 2; i++) {
        sst_lock_freedom(&joint.freedoms[i]);
    }

    // MuJoCo's ball has one armature, about all three axes.
    int rotations = sst_joint_unlocked(&joint, SST_ROT_X);
    double armature = rotations == 2 ? 0 : random_between(seed, 0, 0.05);
    for (int i = 0; i < SST_DISTANCE; i++) {
        sst_freedom *freedom = &joint.freedoms[i];
        if (!sst_is_locked(freedom)) {
            freedom->armature = armature;
        }
        if (!sst_is_locked(freedom) && recipe.is_limited && type != SST_SPHERICAL_JOINT) {
            freedom->low = random_between(seed, -1.5, -0.2);
            freedom->high = random_between(seed, 0.2, 1.5);
        }
    }
    for (int i = 0; i < 2 && recipe.is_limited && type == SST_SPHERICAL_JOINT; i++) {
        joint.cone[i] = random_between(seed, 0.3, 1.2);
    }
    return joint;
}

static sst_physics *describe(uint64_t *seed, linkage_recipe recipe, int *children)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    const sst_scene *scene = sst_physics_scene(physics);
    int count = 2 + (int)random_below(seed, MOST_LINKS - 1);
    for (int i = 0; i < count; i++) {
        add_body(physics, seed, i);
        if (random_below(seed, i ? 8 : 2) == 0) {
            continue;
        }

        sst_joint joint = random_joint(seed, recipe);
        size_t side = random_below(seed, 2);
        joint.bodies[side] = i;
        joint.bodies[1 - side] = i - 1 - (int)random_below(seed, i ? 2 : 1);
        sst_pose frame = random_pose(seed, 0.5);
        for (int k = 0; k < 2; k++) {
            joint.frames[k] = sst_pose_in(sst_pose_of(scene, joint.bodies[k]), frame);
        }
        children[scene->joint_count] = i;
        assert_int_not_equal(sst_physics_add_joint(physics, &joint), SST_NONE);
    }

    // MuJoCo's mass matrix has no room for a tendon between two branches, so it spans one joint.
    const int *ends = scene->joint_count ? scene->joints[scene->joint_count - 1].bodies : NULL;
    if (recipe.has_tendon && ends && ends[0] != SST_NONE && ends[1] != SST_NONE) {
        const sst_tendon_site sites[] = {{ends[0], 1}, {ends[1], 1}};
        sst_tendon tendon = sst_tendon_defaults();
        tendon.sites = sites;
        tendon.site_count = 2;
        tendon.armature = 0.3;
        assert_int_not_equal(sst_physics_add_tendon(physics, &tendon), SST_NONE);
    }
    return physics;
}

// ---- The twin ----

static void write_pose(sst_text *xml, sst_pose pose)
{
    sst_vec3 p = pose.position;
    sst_quat q = pose.orientation;
    sst_text_format(xml, " pos='%.17g %.17g %.17g' quat='%.17g %.17g %.17g %.17g'", p.x, p.y, p.z,
                    q.w, q.x, q.y, q.z);
}

// The three freedoms from `first` on. They are reversed where the child is the joint's body0.
static void write_freedoms(sst_text *xml, const sst_joint *joint, int child, int first)
{
    if (first == SST_ROT_X && sst_joint_unlocked(joint, first) > 1) {
        sst_text_format(xml, "<joint name='j%d.ball' type='ball' armature='%.17g'/>", child,
                        joint->freedoms[first].armature);
        return;
    }
    for (int i = first; i < first + 3; i++) {
        sst_vec3 axis = sst_scale(sst_axis(i % 3), joint->bodies[1] == child ? 1 : -1);
        if (!sst_is_locked(&joint->freedoms[i])) {
            sst_text_format(
                xml, "<joint name='j%d.%d' type='%s' axis='%g %g %g' armature='%.17g'/>", child, i,
                first ? "hinge" : "slide", axis.x, axis.y, axis.z, joint->freedoms[i].armature);
        }
    }
}

// NULL for a floating base.
static const sst_joint *joint_above(const twin_linkage *twin, int body)
{
    for (size_t i = 0; i < twin->scene->joint_count; i++) {
        if (twin->children[i] == body) {
            return &twin->scene->joints[i];
        }
    }
    return NULL;
}

static int parent_of(const twin_linkage *twin, int body)
{
    const sst_joint *joint = joint_above(twin, body);
    return joint ? joint->bodies[joint->bodies[0] == body] : SST_NONE;
}

// Two bodies of next to no mass have the joints, and the body itself is welded to the second. With
// a slide after a ball in one body, MuJoCo gets the derivative of a tendon's Jacobian wrong.
static void write_children(sst_text *xml, const twin_linkage *twin, int parent)
{
    for (int i = 0; i < (int)twin->scene->body_count; i++) {
        const sst_joint *joint = joint_above(twin, i);
        const sst_body *body = &twin->scene->bodies[i];
        if (parent_of(twin, i) != parent) {
            continue;
        }

        int side = joint && joint->bodies[1] == i;
        sst_text_add(xml, "<body");
        write_pose(xml, joint ? joint->frames[1 - side] : SST_NO_MOVE);
        sst_text_add(xml, ">");
        if (joint) {
            write_freedoms(xml, joint, i, side ? SST_TRANS_X : SST_ROT_X);
            sst_text_add(
                xml, "<inertial pos='0 0 0' mass='1e-14' diaginertia='1e-14 1e-14 1e-14'/><body>");
            write_freedoms(xml, joint, i, side ? SST_ROT_X : SST_TRANS_X);
        } else {
            sst_text_format(xml, "<freejoint name='j%d.free'/><body>", i);
        }

        sst_vec3 moments = body->mass.inertia;
        sst_text_format(xml, "<body name='b%d'", i);
        write_pose(xml, joint ? sst_pose_inverse(joint->frames[side]) : SST_NO_MOVE);
        sst_text_format(xml, "><inertial mass='%.17g' diaginertia='%.17g %.17g %.17g'",
                        body->mass.mass, moments.x, moments.y, moments.z);
        write_pose(xml, (sst_pose){body->mass.centre, body->mass.axes});
        sst_text_format(xml, "/><site name='s%d'", i);
        write_pose(xml, twin->scene->sites[i].pose);
        sst_text_add(xml, "/>");
        write_children(xml, twin, i);
        sst_text_add(xml, "</body></body></body>");
    }
}

static void compile_twin(twin_linkage *twin)
{
    sst_text xml = {0};
    sst_text_format(&xml, "<mujoco><option gravity='0 0 %.17g'/><worldbody>",
                    twin->scene->gravity.z);
    write_children(&xml, twin, SST_NONE);
    sst_text_add(&xml, "</worldbody>");
    if (twin->scene->tendon_count) {
        const sst_tendon *tendon = twin->scene->tendons;
        sst_text_format(&xml,
                        "<tendon><spatial armature='%.17g'><site site='s%d'/><site site='s%d'/>"
                        "</spatial></tendon>",
                        tendon->armature, tendon->sites[0].site, tendon->sites[1].site);
    }
    sst_text_add(&xml, "</mujoco>");

    char error[1000] = "";
    mjSpec *spec = mj_parseXMLString(sst_text_string(&xml), NULL, error, sizeof error);
    twin->model = spec ? mj_compile(spec, NULL) : NULL;
    if (!twin->model) {
        fail_msg("%s", spec ? mjs_getError(spec) : error);
    }
    twin->data = mj_makeData(twin->model);
    mj_deleteSpec(spec);
    free(xml.items);
}

twin_linkage twin_linkage_create(uint64_t seed, linkage_recipe recipe)
{
    twin_linkage twin = {0};
    sst_physics *physics = describe(&seed, recipe, twin.children);
    sst_world_options options = sst_world_defaults();
    options.step = recipe.step;
    assert_int_equal(sst_world_create(physics, &options, &twin.world), SST_OK);
    sst_physics_destroy(physics);

    twin.scene = sst_world_scene(twin.world);
    twin.layout = sst_world_kinematic_layout(twin.world);
    compile_twin(&twin);

    // What a body's scale takes from its weight acts on it as an outside force.
    for (size_t i = 0; i < twin.scene->body_count; i++) {
        const sst_body *body = &twin.scene->bodies[i];
        ptrdiff_t id = mj_name2id(twin.model, mjOBJ_BODY, body->label.name);
        twin.data->xfrc_applied[6 * id + 2] =
            (body->gravity_scale - 1) * body->mass.mass * twin.scene->gravity.z;
    }
    return twin;
}

void twin_linkage_destroy(twin_linkage *twin)
{
    sst_world_close(twin->world);
    mj_deleteData(twin->data);
    mj_deleteModel(twin->model);
}

// ---- States ----

// Where MuJoCo keeps the state of a joint.
typedef struct {
    double *position, *velocity, *acceleration;
} twin_entries;

static twin_entries entries_of(const twin_linkage *twin, int child, const char *kind)
{
    char name[32];
    (void)snprintf(name, sizeof name, "j%d.%s", child, kind);
    int id = mj_name2id(twin->model, mjOBJ_JOINT, name);
    assert_true(id >= 0);
    int dof = twin->model->jnt_dofadr[id];
    return (twin_entries){twin->data->qpos + twin->model->jnt_qposadr[id], twin->data->qvel + dof,
                          twin->data->qacc + dof};
}

// The spin across a joint, in its first frame.
static sst_vec3 spin_across(const sst_joint *joint, sst_quat turn, sst_vec3 velocities)
{
    sst_vec3 axes[3];
    sst_joint_spin_axes(joint, turn, axes);
    return sst_mat3_apply((sst_mat3){axes[0], axes[1], axes[2]}, velocities);
}

// The acceleration is a central difference of the sixth order, so it shares no derivative with the
// code that is tested. MuJoCo has the spin in the axes of the child.
static void set_ball(const twin_linkage *twin, size_t index, sst_quat turn, sst_vec3 velocities,
                     sst_vec3 accelerations)
{
    static const double weights[] = {-1.0 / 60, 3.0 / 20,  -3.0 / 4, 0,
                                     3.0 / 4,   -3.0 / 20, 1.0 / 60};
    const double h = 1e-3;
    const sst_joint *joint = &twin->scene->joints[index];
    sst_vec3 spin = spin_across(joint, turn, velocities);
    sst_vec3 gain = spin_across(joint, turn, accelerations);
    for (int k = -3; k <= 3; k++) {
        sst_quat later = sst_quat_mul(sst_quat_from_turn(sst_scale(spin, k * h)), turn);
        gain = sst_add_scaled(gain, spin_across(joint, later, velocities), weights[k + 3] / h);
    }

    bool is_second = joint->bodies[1] == twin->children[index];
    spin = is_second ? sst_unrotate(turn, spin) : sst_scale(spin, -1);
    gain = is_second ? sst_unrotate(turn, gain) : sst_scale(gain, -1);
    turn = is_second ? turn : sst_quat_inverse(turn);
    twin_entries entries = entries_of(twin, twin->children[index], "ball");
    memcpy(entries.position, &turn, sizeof turn);
    memcpy(entries.velocity, &spin, sizeof spin);
    memcpy(entries.acceleration, &gain, sizeof gain);
}

static sst_vec3 vector_of(const double *values)
{
    return (sst_vec3){values[0], values[1], values[2]};
}

static void set_base(const twin_linkage *twin, int body, const double *velocities,
                     const double *accelerations)
{
    sst_pose pose = sst_world_body(twin->world, body).pose;
    const sst_vec3 velocity[] = {vector_of(velocities),
                                 sst_unrotate(pose.orientation, vector_of(velocities + 3))};
    const sst_vec3 acceleration[] = {vector_of(accelerations),
                                     sst_unrotate(pose.orientation, vector_of(accelerations + 3))};
    twin_entries entries = entries_of(twin, body, "free");
    memcpy(entries.position, &pose, sizeof pose);
    memcpy(entries.velocity, velocity, sizeof velocity);
    memcpy(entries.acceleration, acceleration, sizeof acceleration);
}

void twin_linkage_set(const twin_linkage *twin, const double *positions, const double *velocities,
                      const double *accelerations)
{
    for (size_t i = 0; i < twin->scene->joint_count; i++) {
        const sst_joint *joint = &twin->scene->joints[i];
        bool is_ball = sst_joint_unlocked(joint, SST_ROT_X) > 1;
        double q[SST_FREEDOMS] = {0};
        double v[SST_FREEDOMS] = {0};
        double a[SST_FREEDOMS] = {0};
        for (int k = 0; k < SST_DISTANCE; k++) {
            if (sst_is_locked(&joint->freedoms[k])) {
                continue;
            }
            q[k] = *positions++;
            v[k] = *velocities++;
            a[k] = *accelerations++;
            if (!is_ball || !sst_is_angular(k)) {
                twin_entries entries =
                    entries_of(twin, twin->children[i], (char[]){(char)('0' + k), '\0'});
                *entries.position = q[k];
                *entries.velocity = v[k];
                *entries.acceleration = a[k];
            }
        }
        if (is_ball) {
            set_ball(twin, i, sst_joint_place(sst_joint_twist(joint), q).orientation,
                     vector_of(v + SST_ROT_X), vector_of(a + SST_ROT_X));
        }
    }

    for (size_t i = 0; i < twin->layout.base_count; i++) {
        set_base(twin, twin->layout.bases[i], velocities + 6 * i, accelerations + 6 * i);
    }
}

void read_linkage_state(sst_world *world, double *positions, double *velocities)
{
    const sst_scene *scene = sst_world_scene(world);
    size_t count = 0;
    for (int i = 0; i < (int)scene->joint_count; i++) {
        for (int k = 0; k < SST_FREEDOMS; k++) {
            if (!sst_joint_has_dof(&scene->joints[i], k)) {
                continue;
            }
            sst_joint_state state = sst_world_freedom(world, i, k);
            positions[count] = state.position;
            if (velocities) {
                velocities[count] = state.velocity;
            }
            count++;
        }
    }

    sst_kinematic_layout layout = sst_world_kinematic_layout(world);
    for (size_t i = 0; velocities && i < layout.base_count; i++, count += 6) {
        sst_body_state base = sst_world_body(world, layout.bases[i]);
        memcpy(velocities + count, &base.velocity, sizeof base.velocity);
        memcpy(velocities + count + 3, &base.angular_velocity, sizeof base.angular_velocity);
    }
}
