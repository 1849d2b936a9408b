#include "support/mechanism.h"

#include "geometry/shapes/primitive.h"
#include "physics/words.h"

typedef struct {
    uint64_t seed;
    sst_physics *physics;
    sst_arena arena;
    int names;
} mechanism_maker;

// One grey pixel.
static const char png[] =
    "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0\x3a\x7e\x9b\x55"
    "\0\0\0\nIDAT\x78\x9c\x63\x68\0\0\0\x82\0\x81\x77\xcd\x72\xb6\0\0\0\0IEND\xae\x42\x60\x82";

static bool chance(mechanism_maker *maker, size_t one_in)
{
    return random_below(&maker->seed, one_in) == 0;
}

static int pick(mechanism_maker *maker, size_t count)
{
    return (int)random_below(&maker->seed, count);
}

static double amount(mechanism_maker *maker)
{
    return random_between(&maker->seed, 0.1, 0.9);
}

static sst_vec3 random_size(mechanism_maker *maker)
{
    double x = amount(maker);
    double y = amount(maker);
    return (sst_vec3){x, y, amount(maker)};
}

static sst_pose random_pose(mechanism_maker *maker)
{
    sst_vec3 position = random_size(maker);
    return (sst_pose){position, sst_quat_from_turn(sst_scale(random_size(maker), 4))};
}

static sst_label random_label(mechanism_maker *maker)
{
    static const char *const stems[] = {"Link", "a b", "a<b", "7\"&'", "\xc3\xa9\\\n", "Joints"};
    int number = maker->names++;
    return (sst_label){
        .name = sst_arena_format(&maker->arena, "%s%.0d", stems[number % 6], number / 6)};
}

static sst_mass random_mass(mechanism_maker *maker)
{
    sst_mass mass = sst_body_defaults().mass;
    mass.mass = chance(maker, 2) ? amount(maker) : 0;
    mass.density = chance(maker, 2) ? 100 * amount(maker) : 0;
    if (chance(maker, 3)) {
        mass.centre = random_size(maker);
    }
    if (chance(maker, 3)) {
        mass.inertia = sst_add(random_size(maker), (sst_vec3){1, 1, 1});
        mass.axes = random_pose(maker).orientation;
    }
    return mass;
}

static sst_geometry random_geometry(mechanism_maker *maker, int body, bool shaded)
{
    sst_geometry geometry = {
        .form = (sst_form)pick(maker, SST_MESH + 1), .body = body, .mesh = SST_NONE};
    if (geometry.form == SST_PLANE && body != SST_NONE) {
        geometry.form = SST_BOX;
    }
    geometry.pose = random_pose(maker);
    geometry.half = sst_scale(random_size(maker), 0.2);
    if (geometry.form > SST_SPHERE && geometry.form != SST_PLANE) {
        geometry.half.y = geometry.half.x;
    }
    if (geometry.form == SST_PLANE) {
        geometry.half.z = 0;
    }
    if (geometry.form == SST_SPHERE && !shaded) { // UsdPhysics has no oval collider.
        geometry.half.y = geometry.half.z = geometry.half.x;
    }

    if (geometry.form == SST_MESH) {
        sst_mesh mesh = sst_primitive_mesh(SST_BOX, geometry.half, &maker->arena);
        sst_vec3 normals[36];
        double uvs[72];
        for (int i = 0; i < 72; i++) {
            normals[i / 2] = sst_unit(random_size(maker));
            uvs[i] = amount(maker);
        }
        mesh.normals = shaded ? normals : NULL;
        mesh.uvs = shaded ? uvs : NULL;
        geometry.mesh = sst_physics_add_mesh(maker->physics, &mesh);
    }
    return geometry;
}

static void add_collider(mechanism_maker *maker, int body)
{
    sst_collider collider = sst_collider_defaults();
    collider.label = random_label(maker);
    collider.geometry = random_geometry(maker, body, false);
    collider.approximation = collider.geometry.form == SST_MESH
                                 ? (sst_approximation)pick(maker, SST_DISTANCE_FIELD + 1)
                                 : 0;
    collider.mass = random_mass(maker);
    collider.material = pick(maker, 3) - 1;
    collider.enabled = !chance(maker, 8);
    collider.trigger = chance(maker, 8);
    collider.reported = chance(maker, 8);
    sst_physics_add_collider(maker->physics, &collider);
}

static void add_body(mechanism_maker *maker)
{
    sst_body body = sst_body_defaults();
    body.label = random_label(maker);
    body.motion = chance(maker, 4) ? (sst_motion)pick(maker, 3) : SST_DYNAMIC;
    body.pose = random_pose(maker);
    body.mass = random_mass(maker);

    sst_keyframe keys[] = {{0, body.pose}, {0.5, random_pose(maker)}};
    if (body.motion == SST_KINEMATIC) {
        body.keyframes = keys;
        body.keyframe_count = 2;
    } else if (body.motion == SST_DYNAMIC) {
        body.velocity = random_size(maker);
        body.angular_velocity = random_size(maker);
        body.linear_damping = chance(maker, 3) ? amount(maker) : 0;
        body.angular_damping = chance(maker, 3) ? amount(maker) : 0;
        body.gravity_scale = !chance(maker, 5);
        body.asleep = chance(maker, 5);
        body.articulation = maker->physics->scene.body_count == 0;
        body.self_collision = !body.articulation || chance(maker, 2);
    }

    int index = sst_physics_add_body(maker->physics, &body);
    for (int i = pick(maker, 3); i >= 0; i--) {
        add_collider(maker, index);
    }
}

static void fill_freedom(mechanism_maker *maker, sst_freedom *freedom, bool limited, bool lossy)
{
    if (limited && chance(maker, 2)) {
        freedom->low = amount(maker) - (lossy ? 1 : 0);
    }
    if (limited && chance(maker, 2)) {
        freedom->high = 1 + amount(maker);
    }

    if (chance(maker, 2)) {
        sst_vec3 v = random_size(maker);
        freedom->drive = (sst_drive){.enabled = true,
                                     .acceleration = chance(maker, 3),
                                     .stiffness = 50 * v.x,
                                     .damping = v.y,
                                     .position = v.z,
                                     .velocity = v.x - v.y};
        freedom->drive.max_force = chance(maker, 2) ? 20 * amount(maker) : INFINITY;
        if (chance(maker, 4)) {
            double pairs[] = {0, v.z, 1, v.x};
            freedom->drive.positions =
                (sst_track){sst_arena_copy(&maker->arena, pairs, sizeof pairs), 2};
        }
    }
    if (lossy && chance(maker, 3)) {
        freedom->armature = amount(maker);
        freedom->damping = amount(maker);
        freedom->friction = amount(maker);
        freedom->max_speed = 9 * amount(maker);
        freedom->position = amount(maker);
        freedom->velocity = amount(maker);
    }
}

static void add_joint(mechanism_maker *maker, int body)
{
    sst_joint_type type = (sst_joint_type)pick(maker, SST_GENERIC_JOINT + 1);
    bool has_axis = sst_joint_type_has_axis(type);
    sst_joint joint = sst_joint_defaults(type, has_axis ? pick(maker, 3) : 0);
    int side = pick(maker, 2);
    const sst_scene *scene = &maker->physics->scene;
    joint.label = random_label(maker);
    joint.bodies[side] = body;
    joint.bodies[1 - side] = pick(maker, (size_t)body + 1) - 1;

    sst_pose frame = random_pose(maker);
    for (int i = 0; i < 2; i++) {
        joint.frames[i] = sst_pose_in(sst_pose_of(scene, joint.bodies[i]), frame);
        joint.cone[i] = type == SST_SPHERICAL_JOINT && chance(maker, 2) ? amount(maker) : INFINITY;
    }

    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (type == SST_GENERIC_JOINT && i != SST_DISTANCE && chance(maker, 2)) {
            sst_lock_freedom(&joint.freedoms[i]);
        } else if (sst_joint_describes(&joint, i)) {
            fill_freedom(maker, &joint.freedoms[i], type != SST_SPHERICAL_JOINT, i != SST_DISTANCE);
        }
    }

    joint.break_force = chance(maker, 5) ? 1e3 * amount(maker) : INFINITY;
    joint.break_torque = chance(maker, 5) ? 1e3 * amount(maker) : INFINITY;
    joint.enabled = !chance(maker, 8);
    joint.collide = chance(maker, 4);
    joint.excluded = chance(maker, 6);
    sst_physics_add_joint(maker->physics, &joint);
}

static bool is_hinge_or_slider(const sst_joint *joint)
{
    return joint->type == SST_REVOLUTE_JOINT || joint->type == SST_PRISMATIC_JOINT;
}

static void add_couplings_and_filters(mechanism_maker *maker)
{
    const sst_scene *scene = &maker->physics->scene;
    for (int i = 1; i < (int)scene->joint_count; i++) {
        sst_coupling coupling = {
            random_label(maker), {i, pick(maker, (size_t)i)}, .gearing = -amount(maker)};
        coupling.meshed = scene->joints[i].type == SST_REVOLUTE_JOINT && chance(maker, 2);
        coupling.offset = coupling.meshed ? 0 : amount(maker);
        if (is_hinge_or_slider(&scene->joints[i]) &&
            is_hinge_or_slider(&scene->joints[coupling.joints[1]])) {
            sst_physics_add_coupling(maker->physics, &coupling);
        }
    }

    for (int i = 0; i < 2; i++) {
        int member = pick(maker, scene->collider_count);
        int other = pick(maker, 2);
        sst_physics_add_group(maker->physics, &(sst_group){random_label(maker), &member, &other, 1,
                                                           1, chance(maker, 3)});
    }

    int body = pick(maker, scene->body_count);
    sst_physics_add_filter(
        maker->physics,
        &(sst_filter){{body, SST_NONE}, {SST_NONE, pick(maker, scene->collider_count)}});
}

static void add_visuals(mechanism_maker *maker, bool textured)
{
    sst_look look = sst_look_defaults();
    look.label = random_label(maker);
    look.colour = random_size(maker);
    look.roughness = amount(maker);
    if (textured) {
        sst_texture texture = {{.name = "wood grain.png"}, png, sizeof png - 1};
        look.maps[pick(maker, SST_MAPS)] = look.maps[SST_METALLIC_MAP] =
            sst_physics_add_texture(maker->physics, &texture);
        look.channels[SST_METALLIC_MAP] = 'b';
    }
    sst_physics_add_look(maker->physics, &look);

    for (int body = SST_NONE; body < (int)maker->physics->scene.body_count; body++) {
        sst_visual visual = {random_label(maker),
                             .look = body == SST_NONE ? 0 : pick(maker, 2) - 1};
        visual.geometry = random_geometry(maker, body, true);
        visual.visible = !chance(maker, 4);
        visual.double_sided = chance(maker, 2);
        sst_physics_add_visual(maker->physics, &visual);

        // A second use of a mesh.
        if (visual.geometry.form == SST_MESH && chance(maker, 2)) {
            visual.label = random_label(maker);
            visual.geometry.pose = random_pose(maker);
            sst_physics_add_visual(maker->physics, &visual);
        }
    }

    sst_camera camera = sst_camera_defaults();
    camera.label = random_label(maker);
    camera.body = pick(maker, 2) - 1;
    camera.pose = random_pose(maker);
    camera.orthographic = chance(maker, 2);
    sst_physics_add_camera(maker->physics, &camera);

    sst_light_source light = {random_label(maker), pick(maker, 2) - 1, .cone = M_PI};
    light.pose = random_pose(maker);
    light.strength = random_size(maker);
    light.shadows = chance(maker, 2);
    light.distant = chance(maker, 2);
    if (!light.distant) {
        light.radius = amount(maker);
        light.cone = chance(maker, 2) ? amount(maker) : M_PI;
    }
    sst_physics_add_light(maker->physics, &light);
}

sst_physics *random_mechanism(uint64_t seed, bool textured, sst_sink sink)
{
    mechanism_maker maker = {.seed = seed,
                             .physics = sst_physics_create(1 + (int)(seed % 2), sink)};
    sst_physics_set_name(maker.physics, seed % 3 ? "a robot" : NULL);
    sst_physics_set_gravity(maker.physics, sst_scale(random_size(&maker), -9));
    for (int i = 0; i < 2; i++) {
        sst_vec3 v = random_size(&maker);
        sst_material material = {random_label(&maker),
                                 v.x,
                                 v.y,
                                 v.z,
                                 900 * i,
                                 .friction_rule = (sst_combine)pick(&maker, 4)};
        material.restitution_rule = (sst_combine)pick(&maker, 4);
        material.torsional_friction = 0.01 * v.x * i;
        sst_physics_add_material(maker.physics, &material);
    }

    int count = 2 + pick(&maker, 6);
    for (int i = 0; i < count; i++) {
        add_body(&maker);
        add_joint(&maker, i);
    }
    add_joint(&maker, count - 1);
    add_collider(&maker, SST_NONE);
    add_couplings_and_filters(&maker);
    add_visuals(&maker, textured);
    sst_arena_free(&maker.arena);
    return maker.physics;
}
