// Equalities. A connect or a weld is a joint that closes a loop. One of two joints is a coupling,
// and one of tendons is a tendon whose limits meet.
#include "physics/mjcf/reader.h"

static void report(sst_mjcf_reader *reader, int index, const char *what)
{
    sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_EQUALITY, index,
                    "the equality is left out: %s is not simulated", what);
}

// The frames of a connect or a weld in MuJoCo's two bodies. A connect has a point in each body. A
// weld has them in the other order, and then the second body's orientation in the first.
static void read_frames(const sst_mjcf_reader *reader, int index, int bodies[2], sst_pose frames[2])
{
    const mjModel *model = reader->model;
    const mjtNum *data = SST_MJCF_ROW(model->eq_data, mjNEQDATA, index);
    bool welds = model->eq_type[index] == mjEQ_WELD;
    for (int side = 0; side < 2; side++) {
        int object = side ? model->eq_obj2id[index] : model->eq_obj1id[index];
        if (model->eq_objtype[index] == mjOBJ_SITE) {
            bodies[side] = model->site_bodyid[object];
            frames[side] = sst_mjcf_pose(model->site_pos, model->site_quat, object);
        } else {
            bodies[side] = object;
            frames[side] = (sst_pose){sst_mjcf_vector(data, welds ? 1 - side : side), SST_NO_TURN};
        }
    }

    if (!welds) {
        sst_pose first = sst_pose_mul(reader->bodies[bodies[0]].pose, frames[0]);
        frames[1].orientation = sst_pose_in(reader->bodies[bodies[1]].pose, first).orientation;
    } else if (model->eq_objtype[index] != mjOBJ_SITE) {
        frames[0].orientation = sst_mjcf_pose(data, data + 6, 0).orientation;
    }
}

// A weld whose torquescale is zero holds only its point.
static void read_loop(sst_mjcf_reader *reader, int index, bool active)
{
    const mjModel *model = reader->model;
    bool welds = model->eq_type[index] == mjEQ_WELD &&
                 SST_MJCF_ROW(model->eq_data, mjNEQDATA, index)[10] != 0;
    sst_joint joint = sst_joint_defaults(welds ? SST_FIXED_JOINT : SST_SPHERICAL_JOINT, 0);
    joint.label = sst_mjcf_label(reader, mjOBJ_EQUALITY, index, welds ? "weld" : "connect");
    joint.enabled = active;
    joint.excluded = true;
    joint.collide = true;

    int bodies[2];
    read_frames(reader, index, bodies, joint.frames);
    for (int side = 0; side < 2; side++) {
        joint.bodies[side] = sst_mjcf_attach(reader, bodies[side], &joint.frames[side]);
    }
    if (joint.bodies[0] != joint.bodies[1]) {
        sst_physics_add_joint(reader->physics, &joint);
    }
}

// x - x₀ = c₀ + c₁ (y - y₀) + ... + c₄ (y - y₀)⁴, where x₀ and y₀ are the positions at the start.
static void read_coupling(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    int follower = model->eq_obj1id[index];
    int leader = model->eq_obj2id[index];
    double c[5];
    memcpy(c, SST_MJCF_ROW(model->eq_data, mjNEQDATA, index), sizeof c);
    c[0] += model->qpos0[model->jnt_qposadr[follower]];
    if (leader < 0 && isfinite(c[0])) {
        sst_joint *joint = sst_physics_edit_joint(reader->physics, reader->joints[follower]);
        sst_freedom *freedom = &joint->freedoms[sst_joint_freedom(joint)];
        freedom->low = freedom->high = c[0];
        return;
    }

    sst_shift_polynomial(c, leader < 0 ? 0 : model->qpos0[model->jnt_qposadr[leader]]);
    sst_coupling coupling = {
        .label = sst_mjcf_label(reader, mjOBJ_EQUALITY, index, "equality"),
        .joints = {reader->joints[follower], leader < 0 ? SST_NONE : reader->joints[leader]},
        .offset = -c[0],
        .gearing = -c[1],
        .higher = {-c[2], -c[3], -c[4]}};
    sst_physics_add_coupling(reader->physics, &coupling);
}

// With the lengths L and M, a linear equality holds L - c₁ M at L₀ - c₁ M₀ + c₀.
static void read_tendon_tie(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    const mjtNum *c = SST_MJCF_ROW(model->eq_data, mjNEQDATA, index);
    int first = model->eq_obj1id[index];
    int second = model->eq_obj2id[index];
    const sst_tendon *own = &reader->physics->scene.tendons[reader->tendons[first]];
    sst_tendon tie = sst_tendon_defaults();
    tie.label = sst_mjcf_label(reader, mjOBJ_EQUALITY, index, "equality");
    tie.low = tie.high = model->tendon_length0[first] + c[0];
    if (second < 0) {
        sst_tendon *held = sst_physics_edit_tendon(reader->physics, reader->tendons[first]);
        held->low = held->high = isfinite(tie.low) ? tie.low : 0;
        return;
    }

    const sst_tendon *other = &reader->physics->scene.tendons[reader->tendons[second]];
    if (own->site_count || other->site_count || c[2] != 0 || c[3] != 0 || c[4] != 0) {
        report(reader, index, "one of spatial tendons, or of higher powers of their lengths,");
        return;
    }

    tie.joint_count = own->joint_count + other->joint_count;
    sst_tendon_joint *terms = SST_NEW(reader->arena, sst_tendon_joint, tie.joint_count);
    memcpy(terms, own->joints, own->joint_count * sizeof *terms);
    for (size_t i = 0; i < other->joint_count; i++) {
        double gearing = -c[1] * other->joints[i].gearing;
        terms[own->joint_count + i] = (sst_tendon_joint){other->joints[i].joint, gearing, gearing};
    }
    tie.joints = terms;
    tie.low = tie.high = tie.low - c[1] * model->tendon_length0[second];
    sst_physics_add_tendon(reader->physics, &tie);
}

void sst_mjcf_read_equalities(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    for (int i = 0; i < model->neq; i++) {
        int type = model->eq_type[i];
        bool active = model->eq_active0[i] && sst_mjcf_has(reader, mjDSBL_EQUALITY);
        if (type == mjEQ_CONNECT || type == mjEQ_WELD) {
            read_loop(reader, i, active);
        } else if (!active) {
            sst_mjcf_report(reader, &sst_rule_mjcf_left_out, mjOBJ_EQUALITY, i,
                            "the equality is not active, and is left out");
        } else if (type == mjEQ_JOINT) {
            read_coupling(reader, i);
        } else if (type == mjEQ_TENDON) {
            read_tendon_tie(reader, i);
        } else {
            report(reader, i, "a flex");
        }
    }
}
