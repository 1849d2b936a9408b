// MuJoCo's tree of bodies and joints. A joint's position in the description is its qpos.
#include "physics/mjcf/reader.h"

// A body that MuJoCo lets weigh nothing gets this share of all that it carries, and turns like a
// ring of this radius. A mass or a moment of zero would ask for one from the colliders.
#define LEAST_SHARE 1e-6
#define LEAST_MASS 1e-9    // kg
#define LEAST_RADIUS 0.03  // m
#define LEAST_MOMENT 1e-12 // kg m²

typedef SST_VECTOR(sst_joint) joint_chain;

static sst_mass slight_mass(const mjModel *model, int body)
{
    double mass = sst_most(LEAST_SHARE * model->body_subtreemass[body], LEAST_MASS);
    double moment = mass * LEAST_RADIUS * LEAST_RADIUS;
    return (sst_mass){.mass = mass, .inertia = {moment, moment, moment}, .axes = SST_NO_TURN};
}

static sst_mass mass_of(const mjModel *model, int body)
{
    if (model->body_mass[body] < mjMINVAL) {
        return slight_mass(model, body);
    }

    sst_pose frame = sst_mjcf_pose(model->body_ipos, model->body_iquat, body);
    sst_vec3 moments = sst_mjcf_vector(model->body_inertia, body);
    return (sst_mass){.mass = model->body_mass[body],
                      .centre = frame.position,
                      .inertia = {sst_most(moments.x, LEAST_MOMENT),
                                  sst_most(moments.y, LEAST_MOMENT),
                                  sst_most(moments.z, LEAST_MOMENT)},
                      .axes = frame.orientation};
}

// ---- Joints ----

static void read_passive_forces(const sst_mjcf_reader *reader, int joint, sst_freedom *freedom)
{
    const mjModel *model = reader->model;
    int dof = model->jnt_dofadr[joint];
    freedom->armature = model->dof_armature[dof];
    freedom->damping = sst_mjcf_has(reader, mjDSBL_DAMPER) ? model->dof_damping[dof] : 0;
    freedom->friction =
        sst_mjcf_has(reader, mjDSBL_FRICTIONLOSS) ? model->dof_frictionloss[dof] : 0;
    freedom->stiffness = sst_mjcf_has(reader, mjDSBL_SPRING) ? model->jnt_stiffness[joint] : 0;
}

static void report_joint(sst_mjcf_reader *reader, int joint)
{
    const mjModel *model = reader->model;
    const mjtNum *stiffness = SST_MJCF_ROW(model->jnt_stiffnesspoly, mjNPOLY, joint);
    const mjtNum *damping = SST_MJCF_ROW(model->dof_dampingpoly, mjNPOLY, model->jnt_dofadr[joint]);
    for (int i = 0; i < mjNPOLY; i++) {
        if (stiffness[i] != 0 || damping[i] != 0) {
            sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_JOINT, joint,
                            "only the linear terms of the stiffness and damping are simulated");
            break;
        }
    }
    if (model->jnt_actgravcomp[joint] && model->jnt_actfrclimited[joint]) {
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_JOINT, joint,
                        "the compensation of gravity does not count towards actuatorfrcrange");
    }
}

// A limit acts from its margin on.
static void read_limits(const sst_mjcf_reader *reader, int joint, sst_freedom *freedom)
{
    const mjModel *model = reader->model;
    if (model->jnt_limited[joint] && sst_mjcf_has(reader, mjDSBL_LIMIT)) {
        const mjtNum *range = SST_MJCF_ROW(model->jnt_range, 2, joint);
        double margin = sst_clamp(model->jnt_margin[joint], 0, (range[1] - range[0]) / 2);
        freedom->low = range[0] + margin;
        freedom->high = sst_most(range[1] - margin, freedom->low);
    }
    if (model->jnt_actfrclimited[joint]) {
        memcpy(freedom->actuator_range, SST_MJCF_ROW(model->jnt_actfrcrange, 2, joint),
               sizeof freedom->actuator_range);
    }
}

// Both frames are in the joint's own body. The body's pose is that at the position `ref`, so the
// first frame is moved back by as much.
static sst_joint hinge_or_slider(const sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    sst_vec3 direction = sst_mjcf_vector(model->jnt_axis, index);
    int axis = 0;
    while (axis < 2 && sst_component(direction, axis) != 1) {
        axis++;
    }

    bool turns = model->jnt_type[index] == mjJNT_HINGE;
    sst_joint joint = sst_joint_defaults(turns ? SST_REVOLUTE_JOINT : SST_PRISMATIC_JOINT, axis);
    int own = sst_joint_freedom(&joint);
    double reference = model->qpos0[model->jnt_qposadr[index]];
    joint.frames[1] = (sst_pose){sst_mjcf_vector(model->jnt_pos, index),
                                 axis == 2 ? sst_quat_facing(direction) : SST_NO_TURN};
    joint.frames[0] = sst_pose_mul(joint.frames[1], sst_freedom_motion(own, -reference));

    sst_freedom *freedom = &joint.freedoms[own];
    read_passive_forces(reader, index, freedom);
    read_limits(reader, index, freedom);
    freedom->rest = model->qpos_spring[model->jnt_qposadr[index]];
    if (reference != 0) {
        freedom->position = reference;
    }
    return joint;
}

static sst_joint ball(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    sst_joint joint = sst_joint_defaults(SST_SPHERICAL_JOINT, 2);
    joint.frames[0].position = joint.frames[1].position = sst_mjcf_vector(model->jnt_pos, index);
    for (int axis = 0; axis < 3; axis++) {
        read_passive_forces(reader, index, &joint.freedoms[SST_ROT_X + axis]);
    }

    double limit = SST_MJCF_ROW(model->jnt_range, 2, index)[1];
    if (model->jnt_limited[index] && sst_mjcf_has(reader, mjDSBL_LIMIT) && limit < M_PI) {
        joint.cone[0] = joint.cone[1] = limit;
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_JOINT, index,
                        "the ball's range limits only how far z leans, and not the twist about z");
    }
    return joint;
}

// A free joint is no joint in the description. Its damping d slows a lone body at the rates d / m
// and d / I. With other forces on it, it becomes sliders along the world's axes, and a ball.
static void read_free_joint(sst_mjcf_reader *reader, int index, sst_body *body, joint_chain *chain)
{
    const mjModel *model = reader->model;
    sst_freedom forces;
    read_passive_forces(reader, index, &forces);
    if (forces.armature + forces.friction + forces.stiffness + forces.damping == 0) {
        return;
    }

    int own = model->jnt_bodyid[index];
    if (forces.armature + forces.friction + forces.stiffness == 0 &&
        model->body_subtreemass[own] == model->body_mass[own]) {
        sst_vec3 moments = body->mass.inertia;
        body->linear_damping = forces.damping / body->mass.mass;
        body->angular_damping = 3 * forces.damping / (moments.x + moments.y + moments.z);
        if (sst_largest(moments) > 1.01 * sst_smallest(moments)) {
            sst_mjcf_report(
                reader, &sst_rule_mjcf_unsupported, mjOBJ_JOINT, index,
                "the damping slows each spin at the rate for the mean moment of inertia");
        }
        return;
    }

    for (int axis = 0; axis < 3; axis++) {
        sst_joint slider = sst_joint_defaults(SST_PRISMATIC_JOINT, axis);
        slider.frames[0].orientation = sst_quat_inverse(body->pose.orientation);
        slider.frames[1] = slider.frames[0];
        read_passive_forces(reader, index, &slider.freedoms[SST_TRANS_X + axis]);
        SST_PUSH(chain, slider);
    }
    SST_PUSH(chain, ball(reader, index));
}

// Lists the joints from a body's parent to the body.
static void list_joints(sst_mjcf_reader *reader, int index, sst_body *body, joint_chain *chain)
{
    const mjModel *model = reader->model;
    const char *name = sst_arena_format(reader->arena, "%s_joint", body->label.name);
    if (!reader->bodies[index].has_freedom && body->motion == SST_DYNAMIC) {
        SST_PUSH(chain, sst_joint_defaults(SST_FIXED_JOINT, 0));
        chain->items[0].label = (sst_label){.name = name, .place = body->label.place};
        return;
    }

    for (int i = 0; i < model->body_jntnum[index]; i++) {
        int joint = model->body_jntadr[index] + i;
        size_t first = chain->count;
        if (model->jnt_type[joint] == mjJNT_FREE) {
            read_free_joint(reader, joint, body, chain);
        } else if (model->jnt_type[joint] == mjJNT_BALL) {
            SST_PUSH(chain, ball(reader, joint));
        } else {
            SST_PUSH(chain, hinge_or_slider(reader, joint));
        }

        report_joint(reader, joint);
        int before = (int)(reader->physics->scene.joint_count + first);
        reader->joints[joint] = chain->count > first ? before : SST_NONE;
        for (size_t k = first; k < chain->count; k++) {
            chain->items[k].label = sst_mjcf_label(reader, mjOBJ_JOINT, joint, name);
        }
    }
}

// ---- Bodies ----

// Whether the body after joint i of a chain is one between stacked joints. A ball does not stack.
static bool is_stacked(const joint_chain *chain, size_t i)
{
    return i + 1 < chain->count && chain->items[i].type != SST_SPHERICAL_JOINT &&
           chain->items[i + 1].type != SST_SPHERICAL_JOINT;
}

// Adds a body after each joint of the chain but the last. They all have the frame of `body`.
static void add_links(sst_mjcf_reader *reader, int index, const sst_body *body,
                      const joint_chain *chain)
{
    int first = (int)reader->physics->scene.body_count;
    for (size_t i = 0; i + 1 < chain->count; i++) {
        const sst_joint *joint = &chain->items[i];
        sst_body link = sst_body_defaults();
        link.label = joint->label;
        link.label.name = sst_arena_format(reader->arena, "%s_link", joint->label.name);
        link.pose = body->pose;
        link.gravity_scale = 0;

        size_t carried = i;
        while (is_stacked(chain, carried)) {
            carried++;
        }
        if (carried > i) {
            link.carries = first + (int)carried;
        } else {
            link.mass = slight_mass(reader->model, index);
        }
        link.mass.centre = joint->frames[1].position;
        sst_physics_add_body(reader->physics, &link);
    }
}

static void add_chain(sst_mjcf_reader *reader, int index, const joint_chain *chain)
{
    const mjModel *model = reader->model;
    sst_mjcf_body *own = &reader->bodies[index];
    own->first_joint = (int)reader->physics->scene.joint_count;
    own->joint_count = (int)chain->count;

    sst_pose in_parent = sst_mjcf_pose(model->body_pos, model->body_quat, index);
    int parent = sst_mjcf_attach(reader, model->body_parentid[index], &in_parent);
    for (size_t i = 0; i < chain->count; i++) {
        sst_joint joint = chain->items[i];
        joint.bodies[1] = own->body - (int)(chain->count - 1 - i);
        joint.bodies[0] = i ? joint.bodies[1] - 1 : parent;
        if (i == 0) {
            joint.frames[0] = sst_pose_mul(in_parent, joint.frames[0]);
        }
        sst_physics_add_joint(reader->physics, &joint);
    }
}

// A body that is only a frame becomes a site with its name.
static void add_frame(sst_mjcf_reader *reader, int index, sst_label label)
{
    const mjModel *model = reader->model;
    sst_mjcf_body *own = &reader->bodies[index];
    own->offset = sst_mjcf_pose(model->body_pos, model->body_quat, index);
    own->body = sst_mjcf_attach(reader, model->body_parentid[index], &own->offset);
    if (*sst_mjcf_name_of(model, mjOBJ_BODY, index)) {
        sst_physics_add_site(reader->physics, &(sst_site){label, own->body, own->offset});
    }
}

static bool is_only_a_frame(const sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    bool collides = false;
    for (int i = 0; i < model->body_geomnum[index]; i++) {
        collides |= reader->collides[model->body_geomadr[index] + i];
    }
    return !collides && model->body_mass[index] < mjMINVAL && !model->body_jntnum[index] &&
           !reader->bodies[index].has_freedom && model->body_mocapid[index] < 0;
}

// A body that is welded to the world is static, unless its tree has joints. It is then a link of a
// robot, and a fixed joint holds it.
static void read_body(sst_mjcf_reader *reader, int index, bool tree_moves, joint_chain *chain)
{
    const mjModel *model = reader->model;
    sst_mjcf_body *own = &reader->bodies[index];
    own->pose = sst_pose_mul(reader->bodies[model->body_parentid[index]].pose,
                             sst_mjcf_pose(model->body_pos, model->body_quat, index));
    own->pose.orientation = sst_quat_unit(own->pose.orientation);
    sst_label label = sst_mjcf_label(reader, mjOBJ_BODY, index,
                                     sst_arena_format(reader->arena, "unnamed_%d", index));
    if (is_only_a_frame(reader, index)) {
        add_frame(reader, index, label);
        return;
    }

    sst_body body = sst_body_defaults();
    body.label = label;
    body.pose = own->pose;
    body.mass = mass_of(model, index);
    if (model->body_mocapid[index] >= 0) {
        body.motion = SST_KINEMATIC;
    } else if (own->weld == 0 && !tree_moves) {
        body.motion = SST_STATIC;
    } else {
        body.gravity_scale = 1 - model->body_gravcomp[index];
    }

    int tree = model->body_treeid[index];
    body.asleep = tree >= 0 && model->tree_sleep_policy[tree] == mjSLEEP_INIT &&
                  model->opt.enableflags & mjENBL_SLEEP;

    chain->count = 0;
    list_joints(reader, index, &body, chain);
    add_links(reader, index, &body, chain);
    own->offset = SST_NO_MOVE;
    own->body = sst_physics_add_body(reader->physics, &body);
    if (own->body != SST_NONE) {
        add_chain(reader, index, chain);
    }
}

// The first body of each mechanism with a joint is the root of an articulation.
static void mark_articulations(sst_physics *physics)
{
    const sst_scene *scene = &physics->scene;
    int *mechanisms = sst_scene_mechanisms(scene, true);
    bool *waiting = sst_allocate(scene->body_count, sizeof *waiting);
    for (size_t i = 0; i < scene->joint_count; i++) {
        waiting[mechanisms[scene->joints[i].bodies[1]]] |= scene->joints[i].type != SST_FIXED_JOINT;
    }

    for (int i = 0; i < (int)scene->body_count; i++) {
        if (waiting[mechanisms[i]] && scene->bodies[i].carries == SST_NONE) {
            sst_physics_edit_body(physics, i)->articulation = true;
            waiting[mechanisms[i]] = false;
        }
    }
    free(mechanisms);
    free(waiting);
}

// A geom collides if it has a mask, or if a pair names it.
static bool *colliding_geoms(const mjModel *model, sst_arena *arena)
{
    bool *collides = SST_NEW(arena, bool, (size_t)model->ngeom);
    for (int i = 0; i < model->ngeom; i++) {
        collides[i] = model->geom_contype[i] || model->geom_conaffinity[i];
    }
    for (int i = 0; i < model->npair; i++) {
        collides[model->pair_geom1[i]] = collides[model->pair_geom2[i]] = true;
    }
    return collides;
}

void sst_mjcf_read_bodies(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    reader->collides = colliding_geoms(model, reader->arena);
    reader->joints = SST_NEW(reader->arena, int, (size_t)model->njnt);

    bool *moves = SST_NEW(reader->arena, bool, (size_t)model->nbody); // By the root of a tree.
    for (int i = 0; i < model->njnt; i++) {
        reader->joints[i] = SST_NONE;
        moves[model->body_rootid[model->jnt_bodyid[i]]] = true;
    }

    const sst_findings *findings = reader->import->findings;
    size_t errors = findings->errors;
    joint_chain chain = {0};
    for (int i = 1; i < model->nbody && findings->errors == errors; i++) {
        read_body(reader, i, moves[model->body_rootid[i]], &chain);
    }
    free(chain.items);
    mark_articulations(reader->physics);
}
