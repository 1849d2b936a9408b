// Keyframes, as named states.
#include "physics/mjcf/reader.h"

// Lasts for the reading of one keyframe.
typedef struct {
    sst_mjcf_reader *reader;
    SST_VECTOR(sst_joint_setting) joints;
    SST_VECTOR(sst_body_setting) bodies;
    SST_VECTOR(sst_actuator_setting) actuators;
} key_reader;

// A ball's spin is in the axes of its body, and the description's rates are in those of its parent.
static void set_ball(key_reader *key, int joint, sst_quat turn, sst_vec3 spin)
{
    const sst_joint *ball = &key->reader->physics->scene.joints[joint];
    double values[SST_FREEDOMS];
    sst_joint_measure((sst_pose){.orientation = turn}, sst_joint_twist(ball), 0, values);
    for (int axis = 0; axis < 3; axis++) {
        SST_PUSH(&key->joints,
                 (sst_joint_setting){joint, SST_ROT_X + axis, values[SST_ROT_X + axis],
                                     sst_component(sst_rotate(turn, spin), axis)});
    }
}

// A free joint with forces of its own has become three sliders and a ball, all at zero at the
// start.
static void set_free_joint(key_reader *key, int index, const mjtNum *qpos, const mjtNum *qvel)
{
    const sst_mjcf_body *body = &key->reader->bodies[key->reader->model->jnt_bodyid[index]];
    sst_pose pose = sst_mjcf_pose(qpos, qpos + 3, 0);
    sst_vec3 spin = sst_mjcf_vector(qvel, 1);
    int first = key->reader->joints[index];
    if (body->base == SST_BASE_FIXED) {
        return;
    }
    if (first == SST_NONE) {
        SST_PUSH(&key->bodies, (sst_body_setting){body->body, pose, sst_mjcf_vector(qvel, 0),
                                                  sst_rotate(pose.orientation, spin)});
        return;
    }

    sst_vec3 shift = sst_sub(pose.position, body->pose.position);
    for (int axis = 0; axis < 3; axis++) {
        SST_PUSH(&key->joints, (sst_joint_setting){first + axis, SST_TRANS_X + axis,
                                                   sst_component(shift, axis), qvel[axis]});
    }
    set_ball(key, first + 3, sst_pose_in(body->pose, pose).orientation, spin);
}

static void read_joints(key_reader *key, int index)
{
    const mjModel *model = key->reader->model;
    for (int i = 0; i < model->njnt; i++) {
        const mjtNum *qpos =
            SST_MJCF_ROW(model->key_qpos, model->nq, index) + model->jnt_qposadr[i];
        const mjtNum *qvel = SST_MJCF_ROW(model->key_qvel, model->nv, index) + model->jnt_dofadr[i];
        int joint = key->reader->joints[i];
        if (model->jnt_type[i] == mjJNT_FREE) {
            set_free_joint(key, i, qpos, qvel);
        } else if (model->jnt_type[i] == mjJNT_BALL) {
            set_ball(key, joint, sst_mjcf_pose(qpos, qpos, 0).orientation,
                     sst_mjcf_vector(qvel, 0));
        } else {
            int freedom = sst_joint_freedom(&key->reader->physics->scene.joints[joint]);
            SST_PUSH(&key->joints, (sst_joint_setting){joint, freedom, *qpos, *qvel});
        }
    }
}

static void read_mocap_bodies(key_reader *key, int index)
{
    const mjModel *model = key->reader->model;
    for (int i = 0; i < model->nbody; i++) {
        if (model->body_mocapid[i] >= 0) {
            sst_pose pose = sst_mjcf_pose(SST_MJCF_ROW(model->key_mpos, 3 * model->nmocap, index),
                                          SST_MJCF_ROW(model->key_mquat, 4 * model->nmocap, index),
                                          model->body_mocapid[i]);
            SST_PUSH(&key->bodies,
                     (sst_body_setting){.body = key->reader->bodies[i].body, .pose = pose});
        }
    }
}

static void read_controls(key_reader *key, int index)
{
    const mjModel *model = key->reader->model;
    for (int i = 0; i < model->nactuator; i++) {
        sst_actuator_setting setting = {.actuator = key->reader->actuators[i]};
        if (setting.actuator == SST_NONE) {
            continue;
        }

        setting.control =
            SST_MJCF_ROW(model->key_ctrl, model->nu, index)[model->actuator_ctrladr[i]];
        if (model->actuator_actadr[i] >= 0) {
            setting.activation =
                SST_MJCF_ROW(model->key_act, model->na, index)[model->actuator_actadr[i]];
        }
        SST_PUSH(&key->actuators, setting);
    }
}

void sst_mjcf_read_keys(sst_mjcf_reader *reader)
{
    sst_location place = sst_mjcf_find(&reader->text, "<keyframe");
    key_reader key = {.reader = reader};
    for (int i = 0; i < reader->model->nkey; i++) {
        key.joints.count = key.bodies.count = key.actuators.count = 0;
        read_joints(&key, i);
        read_mocap_bodies(&key, i);
        read_controls(&key, i);

        const char *name = sst_mjcf_name_of(reader->model, mjOBJ_KEY, i);
        sst_named_state state = {.label =
                                     sst_import_label(reader->import, *name ? name : "key", place),
                                 .joints = key.joints.items,
                                 .bodies = key.bodies.items,
                                 .actuators = key.actuators.items,
                                 .joint_count = key.joints.count,
                                 .body_count = key.bodies.count,
                                 .actuator_count = key.actuators.count};
        sst_physics_add_state(reader->physics, &state);
    }
    free(key.joints.items);
    free(key.bodies.items);
    free(key.actuators.items);
}
