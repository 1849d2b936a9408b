#include "support/robot.h"

#include "physics/joint.h"

enum { MOST_ITEMS = 64 };

typedef struct {
    uint64_t seed;
    bool everything;
    sst_physics *physics;
    const sst_scene *scene;
    sst_arena arena;
    int names;
    SST_VECTOR(int) bodies;  // Those that are not links between stacked joints.
    SST_VECTOR(int) scalars; // The hinges and sliders.
} robot_maker;

static bool chance(robot_maker *maker, size_t one_in)
{
    return random_below(&maker->seed, one_in) == 0;
}

// A chance of something that MJCF does not hold.
static bool extra(robot_maker *maker, size_t one_in)
{
    return maker->everything && chance(maker, one_in);
}

static int pick(robot_maker *maker, size_t count)
{
    return (int)random_below(&maker->seed, count);
}

static double amount(robot_maker *maker)
{
    return random_between(&maker->seed, 0.1, 0.9);
}

static double maybe(robot_maker *maker)
{
    return chance(maker, 2) ? amount(maker) : 0;
}

static sst_vec3 random_vector(robot_maker *maker)
{
    double x = amount(maker);
    double y = amount(maker);
    return (sst_vec3){x - 0.5, y - 0.5, amount(maker) - 0.5};
}

static sst_pose random_pose(robot_maker *maker)
{
    sst_vec3 position = random_vector(maker);
    return (sst_pose){position, sst_quat_from_turn(sst_scale(random_vector(maker), 6))};
}

static void maybe_range(robot_maker *maker, double range[2])
{
    if (chance(maker, 2)) {
        range[0] = -amount(maker);
        range[1] = amount(maker);
    }
}

static sst_label next_label(robot_maker *maker, const char *kind)
{
    return (sst_label){.name = sst_arena_format(&maker->arena, "%s%d", kind, maker->names++)};
}

// ---- Bodies and joints ----

static sst_body random_body(robot_maker *maker, sst_pose pose)
{
    sst_body body = sst_body_defaults();
    body.label = next_label(maker, "body");
    body.pose = pose;
    body.mass.mass = 1 + amount(maker);
    body.mass.centre = random_vector(maker);
    body.mass.inertia = sst_add(sst_scale(random_vector(maker), 0.05), (sst_vec3){0.1, 0.1, 0.1});
    body.mass.axes = random_pose(maker).orientation;
    body.gravity_scale = chance(maker, 3) ? amount(maker) - 0.5 : 1;
    body.articulation = maker->bodies.count == 0;

    body.max_speed = extra(maker, 4) ? amount(maker) : INFINITY;
    body.max_spin = extra(maker, 4) ? amount(maker) : INFINITY;
    body.locked = extra(maker, 4) ? (unsigned)pick(maker, 64) : 0;
    if (extra(maker, 4)) {
        body.surface_velocity = random_vector(maker);
        body.surface_spin = random_vector(maker);
        body.surface_in_world = chance(maker, 2);
    }
    return body;
}

// No two colliders of a robot for MJCF touch, since MuJoCo's contacts are soft.
static void add_shapes(robot_maker *maker, int body)
{
    sst_collider collider = sst_collider_defaults();
    collider.label = next_label(maker, "collider");
    collider.geometry.body = body;
    collider.geometry.half = (sst_vec3){1e-3, 2e-3, 3e-3};
    if (maker->everything) {
        collider.contact_dimension = (const int[]){0, 1, 3, 4, 6}[pick(maker, 5)];
        collider.priority = collider.contact_dimension ? pick(maker, 3) - 1 : 0;
        collider.shell = chance(maker, 2);
        collider.shell_thickness = collider.shell ? 1e-3 * maybe(maker) : 0;
        collider.patch_radius = maybe(maker);
    }
    sst_physics_add_collider(maker->physics, &collider);

    sst_site site = {next_label(maker, "site"), body, .pose = SST_NO_MOVE};
    site.pose = random_pose(maker);
    sst_physics_add_site(maker->physics, &site);
}

static sst_freedom with_forces(robot_maker *maker, sst_freedom freedom)
{
    freedom.armature = maybe(maker);
    freedom.damping = maybe(maker);
    freedom.stiffness = 10 * maybe(maker);
    if (!maker->everything) {
        return freedom;
    }

    freedom.friction = maybe(maker);
    freedom.static_friction = chance(maker, 3) ? 1 + amount(maker) : 0;
    freedom.friction_per_force = freedom.friction_per_torque = maybe(maker);
    freedom.max_speed = chance(maker, 3) ? amount(maker) : INFINITY;
    freedom.per_inertia = freedom.stiffness > 0 && freedom.damping > 0 && chance(maker, 2);
    if (chance(maker, 3)) {
        freedom.limit_stiffness = 100 * amount(maker);
        freedom.limit_damping = maybe(maker);
    }
    if (chance(maker, 3)) {
        freedom.drive = (sst_drive){.enabled = true, .stiffness = 9, .max_force = 20};
        freedom.drive.resistance = maybe(maker);
        freedom.drive.no_load_speed = maybe(maker);
        freedom.drive.droop = maybe(maker);
    }
    return freedom;
}

// A hinge or slider in a body at `pose`. It starts at `start`, which moves that pose.
static sst_joint scalar_joint(robot_maker *maker, int axis, double start, sst_pose *pose)
{
    sst_joint joint =
        sst_joint_defaults(chance(maker, 3) ? SST_PRISMATIC_JOINT : SST_REVOLUTE_JOINT, axis);
    int own = sst_joint_freedom(&joint);
    sst_freedom *freedom = &joint.freedoms[own];
    *freedom = with_forces(maker, *freedom);
    freedom->rest = freedom->stiffness > 0 ? maybe(maker) : 0;
    freedom->position = start != 0 ? start : NAN;
    maybe_range(maker, freedom->actuator_range);
    if (chance(maker, 2)) {
        freedom->low = -3 - amount(maker);
        freedom->high = 3 + amount(maker);
    }

    joint.frames[0].position = joint.frames[1].position = random_vector(maker);
    sst_pose moved = sst_pose_mul(joint.frames[0], sst_freedom_motion(own, start));
    *pose = sst_pose_mul(*pose, sst_pose_mul(moved, sst_pose_inverse(joint.frames[1])));
    return joint;
}

static sst_joint ball_joint(robot_maker *maker)
{
    sst_joint joint = sst_joint_defaults(SST_SPHERICAL_JOINT, pick(maker, 3));
    joint.frames[0] = joint.frames[1] = random_pose(maker);

    // The forces on a ball act along its own axes, which MJCF does not keep.
    sst_freedom freedom = joint.freedoms[SST_ROT_X];
    if (maker->everything) {
        freedom = with_forces(maker, freedom);
    }
    for (int axis = 0; axis < 3; axis++) {
        joint.freedoms[SST_ROT_X + axis] = freedom;
    }
    return joint;
}

// Adds a body that hangs from `parent` by a ball, or by up to three hinges and sliders.
static void add_limb(robot_maker *maker, int parent)
{
    sst_pose in_parent = random_pose(maker);
    sst_pose pose = sst_pose_mul(sst_pose_of(maker->scene, parent), in_parent);
    bool is_ball = maker->scalars.count > 2 && chance(maker, 3);
    int count = is_ball ? 1 : 1 + pick(maker, 3);
    int carried = (int)maker->scene->body_count + count - 1;
    bool displaced = chance(maker, 3);
    for (int i = 0; i < count; i++) {
        sst_joint joint = is_ball
                              ? ball_joint(maker)
                              : scalar_joint(maker, i, displaced ? amount(maker) / 2 : 0, &pose);
        joint.label = next_label(maker, "joint");
        joint.frames[0] = i ? joint.frames[0] : sst_pose_mul(in_parent, joint.frames[0]);
        joint.bodies[0] = i ? (int)maker->scene->body_count - 1 : parent;

        sst_body link = sst_body_defaults();
        link.pose = pose;
        link.carries = carried;
        link.gravity_scale = 0;
        sst_body body = i + 1 < count ? link : random_body(maker, pose);
        joint.bodies[1] = sst_physics_add_body(maker->physics, &body);
        int index = sst_physics_add_joint(maker->physics, &joint);
        if (!is_ball) {
            SST_PUSH(&maker->scalars, index);
        }
    }
    SST_PUSH(&maker->bodies, carried);
    add_shapes(maker, carried);
}

static void add_tree(robot_maker *maker)
{
    if (chance(maker, 2)) {
        sst_body base = random_body(maker, random_pose(maker));
        int index = sst_physics_add_body(maker->physics, &base);
        SST_PUSH(&maker->bodies, index);
        add_shapes(maker, index);
    } else {
        add_limb(maker, SST_NONE);
    }
    for (int i = 3 + pick(maker, 3); i > 0; i--) {
        add_limb(maker, maker->bodies.items[pick(maker, maker->bodies.count)]);
    }
}

// ---- What joins the joints ----

static double start_of(const robot_maker *maker, int joint)
{
    const sst_joint *it = &maker->scene->joints[joint];
    return sst_joint_start(maker->scene, it, sst_joint_freedom(it));
}

// Each holds at the start.
static void add_couplings(robot_maker *maker)
{
    sst_coupling coupling = {next_label(maker, "coupling"),
                             {maker->scalars.items[2], maker->scalars.items[0]},
                             .gearing = 0};
    coupling.gearing = -amount(maker);
    if (chance(maker, 2)) {
        for (int i = 0; i < 3; i++) {
            coupling.higher[i] = amount(maker);
        }
    } else if (extra(maker, 2)) {
        coupling.per_inertia = true;
        coupling.stiffness = 100 * amount(maker);
        coupling.damping = amount(maker);
    }

    double y = start_of(maker, coupling.joints[1]);
    const double *c = coupling.higher;
    coupling.offset = -start_of(maker, coupling.joints[0]) -
                      y * (coupling.gearing + y * (c[0] + y * (c[1] + y * c[2])));
    sst_physics_add_coupling(maker->physics, &coupling);

    for (int i = 0; maker->everything && i < (int)maker->scene->joint_count; i++) {
        if (maker->scene->joints[i].type == SST_SPHERICAL_JOINT) {
            sst_coupling axis = {
                next_label(maker, "coupling"), {i, maker->scalars.items[1]}, .gearing = 0.5};
            axis.freedoms[0] = SST_ROT_X + pick(maker, 3);
            sst_physics_add_coupling(maker->physics, &axis);
        }
    }
}

static void add_tendon(robot_maker *maker, sst_tendon tendon, bool of_physx)
{
    tendon.label = next_label(maker, "tendon");
    tendon.stiffness = 5 * amount(maker);
    tendon.damping = maybe(maker);
    tendon.rest[0] = tendon.rest[1] = amount(maker);
    if (of_physx) {
        tendon.offset = maybe(maker);
        tendon.limit_stiffness = 100 * amount(maker);
        tendon.enabled = chance(maker, 2);
    } else {
        tendon.rest[1] += maybe(maker);
        tendon.friction = maker->everything ? maybe(maker) : 0;
        tendon.armature = tendon.joint_count ? maybe(maker) : 0;
        maybe_range(maker, tendon.actuator_range);
    }
    if (of_physx || chance(maker, 2)) {
        tendon.low = -20;
        tendon.high = 20 + amount(maker);
    }
    sst_physics_add_tendon(maker->physics, &tendon);
}

// The first two are MuJoCo's, and the others PhysX's.
static void add_tendons(robot_maker *maker)
{
    double gearing = amount(maker);
    sst_tendon_joint joints[] = {{maker->scalars.items[0], gearing, gearing},
                                 {maker->scalars.items[1], -0.5, -0.5}};
    sst_tendon fixed = sst_tendon_defaults();
    fixed.joints = joints;
    fixed.joint_count = 2;
    add_tendon(maker, fixed, false);

    const sst_tendon_site sites[] = {{0, 0}, {1, 1}, {2, 1}, {1, 0}, {3, 0.5}};
    sst_tendon spatial = sst_tendon_defaults();
    spatial.sites = sites;
    spatial.site_count = chance(maker, 2) ? 3 : 5;
    add_tendon(maker, spatial, false);

    if (maker->everything) {
        fixed.joint_count = 1;
        add_tendon(maker, fixed, true);
        spatial.sites = (const sst_tendon_site[]){{0, 0}, {2, gearing}};
        spatial.site_count = 2;
        add_tendon(maker, spatial, true);
    }
}

static void add_actuator(robot_maker *maker, int kind)
{
    sst_actuator actuator = sst_actuator_defaults();
    actuator.label = next_label(maker, "actuator");
    if (kind == 0) {
        actuator.site = pick(maker, maker->scene->site_count);
        actuator.site_force = random_vector(maker);
        actuator.site_torque = random_vector(maker);
    } else if (kind == 1) {
        actuator.tendon = pick(maker, 2);
        actuator.gear = amount(maker);
    } else {
        actuator.joint = maker->scalars.items[pick(maker, maker->scalars.count)];
        actuator.gear = 2 * amount(maker);
    }

    for (int i = 0; i < (kind ? 3 : 1); i++) {
        actuator.gain[i] = i ? -maybe(maker) : 3 * amount(maker);
        actuator.bias[i] = -maybe(maker);
    }
    actuator.activation = (sst_activation)pick(maker, 3);
    actuator.lag = actuator.activation == SST_FILTER ? amount(maker) : 0;
    maybe_range(maker, actuator.control_range);
    maybe_range(maker, actuator.force_range);
    if (actuator.activation != SST_DIRECT) {
        maybe_range(maker, actuator.activation_range);
    }
    actuator.enabled = !extra(maker, 4);
    sst_physics_add_actuator(maker->physics, &actuator);
}

static void add_pid(robot_maker *maker)
{
    sst_actuator pid = sst_actuator_defaults();
    pid.label = next_label(maker, "actuator");
    pid.joint = maker->scalars.items[0];
    pid.gain[0] = amount(maker);
    pid.bias[0] = maybe(maker);
    pid.bias[1] = -pid.gain[0];
    pid.bias[2] = -maybe(maker);
    pid.integral_gain = maybe(maker);
    pid.integral_limit = pid.integral_gain > 0 ? amount(maker) : INFINITY;
    pid.delay = (1 + pick(maker, 5)) / (chance(maker, 2) ? 1000.0 : 240.0);
    pid.force_range[1] = chance(maker, 2) ? amount(maker) : INFINITY;
    pid.force_range[0] = -pid.force_range[1];
    pid.stall_force = maybe(maker);
    pid.no_load_speed = 3 * pid.stall_force;
    pid.force_limits = (sst_track){(const double[]){-1, 2, 0.5, 3}, chance(maker, 2) ? 2 : 0};
    sst_physics_add_actuator(maker->physics, &pid);
}

// It has a setting for everything, as a keyframe does.
static void add_state(robot_maker *maker)
{
    const sst_scene *scene = maker->scene;
    sst_joint_setting joints[MOST_ITEMS];
    sst_actuator_setting actuators[MOST_ITEMS];
    sst_body_setting base = {0, random_pose(maker), .velocity = {0, 0, 0}};
    base.velocity = random_vector(maker);
    base.angular_velocity = random_vector(maker);
    sst_named_state state = {{.name = "home"},
                             joints,
                             &base,
                             actuators,
                             .body_count = scene->joints[0].bodies[0] != SST_NONE};

    for (int i = 0; i < (int)scene->joint_count; i++) {
        for (int k = 0; k < SST_DISTANCE; k++) {
            if (!sst_is_locked(&scene->joints[i].freedoms[k])) {
                sst_vec3 v = random_vector(maker);
                joints[state.joint_count++] = (sst_joint_setting){i, k, v.x, v.y};
            }
        }
    }
    for (int i = 0; i < (int)scene->actuator_count; i++) {
        sst_vec3 v = random_vector(maker);
        bool has_activation = scene->actuators[i].activation != SST_DIRECT;
        actuators[state.actuator_count++] =
            (sst_actuator_setting){i, v.x, has_activation ? v.y / 4 : 0};
    }
    sst_physics_add_state(maker->physics, &state);
}

sst_physics *random_robot(uint64_t seed, bool everything, sst_sink sink)
{
    robot_maker maker = {
        .seed = seed, .everything = everything, .physics = sst_physics_create(2, sink)};
    maker.scene = &maker.physics->scene;
    sst_physics_set_name(maker.physics, "robot");
    add_tree(&maker);
    add_couplings(&maker);
    add_tendons(&maker);
    for (int kind = 0; kind < 4; kind++) {
        add_actuator(&maker, kind);
    }
    add_state(&maker);
    if (everything) {
        add_pid(&maker);
    }

    free(maker.bodies.items);
    free(maker.scalars.items);
    sst_arena_free(&maker.arena);
    return maker.physics;
}
