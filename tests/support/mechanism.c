#include "support/mechanism.h"

#include "geometry/shapes/primitive.h"
#include "physics/words.h"

typedef struct {
    uint64_t seed;
    sst_physics *physics;
    sst_arena arena;
    int names;
} maker;

// One grey pixel.
static const char png[] =
    "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0\x3a\x7e\x9b\x55"
    "\0\0\0\nIDAT\x78\x9c\x63\x68\0\0\0\x82\0\x81\x77\xcd\x72\xb6\0\0\0\0IEND\xae\x42\x60\x82";

static bool chance(maker *self, size_t one_in)
{
    return random_below(&self->seed, one_in) == 0;
}

static int pick(maker *self, size_t count)
{
    return (int)random_below(&self->seed, count);
}

static double amount(maker *self)
{
    return random_between(&self->seed, 0.1, 0.9);
}

static sst_vec3 size(maker *self)
{
    double x = amount(self);
    double y = amount(self);
    return (sst_vec3){x, y, amount(self)};
}

static sst_pose pose(maker *self)
{
    sst_vec3 position = size(self);
    return (sst_pose){position, sst_quat_from_turn(sst_scale(size(self), 4))};
}

static sst_label label(maker *self)
{
    static const char *const stems[] = {"Link", "a b", "a<b", "7\"&'", "\xc3\xa9\\\n", "Joints"};
    int number = self->names++;
    return (sst_label){.name =
                           sst_arena_format(&self->arena, "%s%.0d", stems[number % 6], number / 6)};
}

static sst_mass mass(maker *self)
{
    sst_mass it = sst_body_defaults().mass;
    it.mass = chance(self, 2) ? amount(self) : 0;
    it.density = chance(self, 2) ? 100 * amount(self) : 0;
    it.centre = chance(self, 3) ? size(self) : it.centre;
    if (chance(self, 3)) {
        it.inertia = sst_add(size(self), (sst_vec3){1, 1, 1});
        it.axes = pose(self).orientation;
    }
    return it;
}

static sst_geometry geometry(maker *self, int body, bool shaded)
{
    sst_geometry it = {.form = (sst_form)pick(self, SST_MESH + 1), .body = body, .mesh = SST_NONE};
    it.form = it.form == SST_PLANE && body != SST_NONE ? SST_BOX : it.form;
    it.pose = pose(self);
    it.half = sst_scale(size(self), 0.2);
    it.half.y = it.form <= SST_SPHERE || it.form == SST_PLANE ? it.half.y : it.half.x;
    it.half.z = it.form == SST_PLANE ? 0 : it.half.z;
    if (it.form == SST_SPHERE && !shaded) { // UsdPhysics has no oval collider.
        it.half.y = it.half.z = it.half.x;
    }
    if (it.form == SST_MESH) {
        sst_mesh mesh = sst_primitive_mesh(SST_BOX, it.half, &self->arena);
        sst_vec3 normals[36];
        double uvs[72];
        for (int i = 0; i < 72; i++) {
            normals[i / 2] = sst_unit(size(self));
            uvs[i] = amount(self);
        }
        mesh.normals = shaded ? normals : NULL;
        mesh.uvs = shaded ? uvs : NULL;
        it.mesh = sst_physics_add_mesh(self->physics, &mesh);
    }
    return it;
}

static void add_collider(maker *self, int body)
{
    sst_collider it = sst_collider_defaults();
    it.label = label(self);
    it.geometry = geometry(self, body, false);
    it.approximation =
        it.geometry.form == SST_MESH ? (sst_approximation)pick(self, SST_DISTANCE_FIELD + 1) : 0;
    it.mass = mass(self);
    it.material = pick(self, 3) - 1;
    it.enabled = !chance(self, 8);
    it.trigger = chance(self, 8);
    it.reported = chance(self, 8);
    sst_physics_add_collider(self->physics, &it);
}

static void add_body(maker *self)
{
    sst_body it = sst_body_defaults();
    it.label = label(self);
    it.motion = chance(self, 4) ? (sst_motion)pick(self, 3) : SST_DYNAMIC;
    it.pose = pose(self);
    it.mass = mass(self);
    sst_keyframe keys[] = {{0, it.pose}, {0.5, pose(self)}};
    if (it.motion == SST_KINEMATIC) {
        it.keyframes = keys;
        it.keyframe_count = 2;
    } else if (it.motion == SST_DYNAMIC) {
        it.velocity = size(self);
        it.angular_velocity = size(self);
        it.linear_damping = chance(self, 3) ? amount(self) : 0;
        it.angular_damping = chance(self, 3) ? amount(self) : 0;
        it.gravity_scale = !chance(self, 5);
        it.asleep = chance(self, 5);
        it.articulation = self->physics->scene.body_count == 0;
        it.self_collision = !it.articulation || chance(self, 2);
    }
    int body = sst_physics_add_body(self->physics, &it);
    for (int i = pick(self, 3); i >= 0; i--) {
        add_collider(self, body);
    }
}

static void fill_freedom(maker *self, sst_freedom *it, bool limited, bool lossy)
{
    it->low = limited && chance(self, 2) ? amount(self) - (lossy ? 1 : 0) : it->low;
    it->high = limited && chance(self, 2) ? 1 + amount(self) : it->high;
    if (chance(self, 2)) {
        sst_vec3 v = size(self);
        it->drive =
            (sst_drive){true, chance(self, 3), 50 * v.x, v.y, INFINITY, v.z, .velocity = v.x - v.y};
        it->drive.max_force = chance(self, 2) ? 20 * amount(self) : INFINITY;
        if (chance(self, 4)) {
            double pairs[] = {0, v.z, 1, v.x};
            it->drive.positions = (sst_track){sst_arena_copy(&self->arena, pairs, sizeof pairs), 2};
        }
    }
    if (lossy && chance(self, 3)) {
        it->armature = amount(self);
        it->damping = amount(self);
        it->friction = amount(self);
        it->max_speed = 9 * amount(self);
        it->position = amount(self);
        it->velocity = amount(self);
    }
}

static void add_joint(maker *self, int body)
{
    sst_joint_type type = (sst_joint_type)pick(self, SST_GENERIC_JOINT + 1);
    bool has_axis = type >= SST_REVOLUTE_JOINT && type <= SST_SPHERICAL_JOINT;
    sst_joint it = sst_joint_defaults(type, has_axis ? pick(self, 3) : 0);
    int side = pick(self, 2);
    const sst_scene *scene = &self->physics->scene;
    it.label = label(self);
    it.bodies[side] = body;
    it.bodies[1 - side] = pick(self, (size_t)body + 1) - 1;
    sst_pose frame = pose(self);
    for (int i = 0; i < 2; i++) {
        it.frames[i] = sst_pose_in(sst_pose_of(scene, it.bodies[i]), frame);
        it.cone[i] = type == SST_SPHERICAL_JOINT && chance(self, 2) ? amount(self) : INFINITY;
    }
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (type == SST_GENERIC_JOINT && i != SST_DISTANCE && chance(self, 2)) {
            it.freedoms[i] = sst_joint_defaults(SST_FIXED_JOINT, 0).freedoms[i];
        } else if (sst_joint_describes(&it, i)) {
            fill_freedom(self, &it.freedoms[i], type != SST_SPHERICAL_JOINT, i != SST_DISTANCE);
        }
    }
    it.break_force = chance(self, 5) ? 1e3 * amount(self) : INFINITY;
    it.break_torque = chance(self, 5) ? 1e3 * amount(self) : INFINITY;
    it.enabled = !chance(self, 8);
    it.collide = chance(self, 4);
    it.excluded = chance(self, 6);
    sst_physics_add_joint(self->physics, &it);
}

static void add_links(maker *self)
{
    const sst_scene *scene = &self->physics->scene;
    for (int i = 1; i < (int)scene->joint_count; i++) {
        sst_coupling it = {label(self), {i, pick(self, (size_t)i)}, .gearing = -amount(self)};
        it.meshed = scene->joints[i].type == SST_REVOLUTE_JOINT && chance(self, 2);
        it.offset = it.meshed ? 0 : amount(self);
        if (!sst_coupling_fault(scene, &it)) {
            sst_physics_add_coupling(self->physics, &it);
        }
    }
    for (int i = 0; i < 2; i++) {
        int member = pick(self, scene->collider_count);
        int other = pick(self, 2);
        sst_physics_add_group(self->physics,
                              &(sst_group){label(self), &member, &other, 1, 1, chance(self, 3)});
    }
    int body = pick(self, scene->body_count);
    sst_physics_add_filter(
        self->physics,
        &(sst_filter){{body, SST_NONE}, {SST_NONE, pick(self, scene->collider_count)}});
}

static void add_sights(maker *self, bool textured)
{
    sst_look look = sst_look_defaults();
    look.label = label(self);
    look.colour = size(self);
    look.roughness = amount(self);
    if (textured) {
        sst_texture texture = {{.name = "wood grain.png"}, png, sizeof png - 1};
        look.maps[pick(self, SST_MAPS)] = look.maps[SST_METALLIC_MAP] =
            sst_physics_add_texture(self->physics, &texture);
        look.channels[SST_METALLIC_MAP] = 'b';
    }
    sst_physics_add_look(self->physics, &look);
    for (int body = SST_NONE; body < (int)self->physics->scene.body_count; body++) {
        sst_visual it = {label(self), .look = body == SST_NONE ? 0 : pick(self, 2) - 1};
        it.geometry = geometry(self, body, true);
        it.visible = !chance(self, 4);
        it.double_sided = chance(self, 2);
        sst_physics_add_visual(self->physics, &it);
    }
    sst_camera camera = sst_camera_defaults();
    camera.label = label(self);
    camera.body = pick(self, 2) - 1;
    camera.pose = pose(self);
    camera.orthographic = chance(self, 2);
    sst_physics_add_camera(self->physics, &camera);
}

sst_physics *random_mechanism(uint64_t seed, bool textured, sst_sink sink)
{
    maker self = {.seed = seed, .physics = sst_physics_create(1 + (int)(seed % 2), sink)};
    sst_physics_set_gravity(self.physics, sst_scale(size(&self), -9));
    for (int i = 0; i < 2; i++) {
        sst_vec3 v = size(&self);
        sst_material it = {label(&self), v.x,     v.y,
                           v.z,          900 * i, .friction_rule = (sst_combine)pick(&self, 4)};
        it.restitution_rule = (sst_combine)pick(&self, 4);
        sst_physics_add_material(self.physics, &it);
    }
    int count = 2 + pick(&self, 6);
    for (int i = 0; i < count; i++) {
        add_body(&self);
        add_joint(&self, i);
    }
    add_joint(&self, count - 1);
    add_collider(&self, SST_NONE);
    add_links(&self);
    add_sights(&self, textured);
    sst_arena_free(&self.arena);
    return self.physics;
}
