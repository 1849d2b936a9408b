// Tendons and actuators.
#include "physics/mjcf/reader.h"

static void read_range(const mjtNum *ranges, int index, bool limited, double range[2])
{
    if (limited) {
        memcpy(range, SST_MJCF_ROW(ranges, 2, index), 2 * sizeof *range);
    }
}

static bool has_one_freedom(const mjModel *model, int joint)
{
    return model->jnt_type[joint] == mjJNT_HINGE || model->jnt_type[joint] == mjJNT_SLIDE;
}

// ---- Tendons ----

// A pulley starts another branch, whose length counts for 1 / divisor.
static void read_path(sst_mjcf_reader *reader, int index, sst_tendon *tendon)
{
    const mjModel *model = reader->model;
    size_t count = (size_t)model->tendon_num[index];
    sst_tendon_joint *joints = SST_NEW(reader->arena, sst_tendon_joint, count);
    sst_tendon_site *sites = SST_NEW(reader->arena, sst_tendon_site, count);
    double share = 1;
    bool starts_branch = true;
    for (int i = model->tendon_adr[index]; i < model->tendon_adr[index] + (int)count; i++) {
        int object = model->wrap_objid[i];
        double number = model->wrap_prm[i];
        if (model->wrap_type[i] == mjWRAP_JOINT && !has_one_freedom(model, object)) {
            sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_TENDON, index,
                            "a ball or a free joint is left out of the tendon's length");
        } else if (model->wrap_type[i] == mjWRAP_JOINT) {
            joints[tendon->joint_count++] =
                (sst_tendon_joint){reader->joints[object], number, number};
        } else if (model->wrap_type[i] == mjWRAP_SITE) {
            sites[tendon->site_count++] =
                (sst_tendon_site){reader->sites[object], starts_branch ? 0 : share};
            starts_branch = false;
        } else if (model->wrap_type[i] == mjWRAP_PULLEY) {
            share = 1 / number;
            starts_branch = true;
        } else {
            sst_mjcf_report(
                reader, &sst_rule_mjcf_unsupported, mjOBJ_TENDON, index,
                "wrapping is not simulated: the tendon runs straight through its geoms");
        }
    }
    tendon->joints = joints;
    tendon->sites = sites;
}

static int add_tendon(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    sst_tendon tendon = sst_tendon_defaults();
    tendon.label = sst_mjcf_label(reader, mjOBJ_TENDON, index, "tendon");
    read_path(reader, index, &tendon);

    tendon.stiffness = sst_mjcf_has(reader, mjDSBL_SPRING) ? model->tendon_stiffness[index] : 0;
    tendon.damping = sst_mjcf_has(reader, mjDSBL_DAMPER) ? model->tendon_damping[index] : 0;
    tendon.friction =
        sst_mjcf_has(reader, mjDSBL_FRICTIONLOSS) ? model->tendon_frictionloss[index] : 0;
    tendon.armature = model->tendon_armature[index];
    read_range(model->tendon_lengthspring, index, true, tendon.rest);
    read_range(model->tendon_actfrcrange, index, model->tendon_actfrclimited[index],
               tendon.actuator_range);

    // A limit acts from its margin on.
    if (model->tendon_limited[index] && sst_mjcf_has(reader, mjDSBL_LIMIT)) {
        const mjtNum *range = SST_MJCF_ROW(model->tendon_range, 2, index);
        double margin = sst_clamp(model->tendon_margin[index], 0, (range[1] - range[0]) / 2);
        tendon.low = range[0] + margin;
        tendon.high = sst_most(range[1] - margin, tendon.low);
    }

    for (int i = 0; i < mjNPOLY; i++) {
        if (SST_MJCF_ROW(model->tendon_stiffnesspoly, mjNPOLY, index)[i] != 0 ||
            SST_MJCF_ROW(model->tendon_dampingpoly, mjNPOLY, index)[i] != 0) {
            sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_TENDON, index,
                            "only the linear terms of the stiffness and damping are simulated");
            break;
        }
    }
    return sst_physics_add_tendon(reader->physics, &tendon);
}

void sst_mjcf_read_tendons(sst_mjcf_reader *reader)
{
    reader->tendons = SST_NEW(reader->arena, int, (size_t)reader->model->ntendon);
    for (int i = 0; i < reader->model->ntendon; i++) {
        reader->tendons[i] = add_tendon(reader, i);
    }
}

// ---- Actuators ----

// Gives what is not simulated about the target, or NULL.
static const char *read_target(const sst_mjcf_reader *reader, int index, sst_actuator *actuator)
{
    const mjModel *model = reader->model;
    const int *targets = SST_MJCF_ROW(model->actuator_trnid, 2, index);
    const mjtNum *gear = SST_MJCF_ROW(model->actuator_gear, 6, model->actuator_outadr[index]);
    switch (model->actuator_trntype[index]) {
    case mjTRN_JOINT:
    case mjTRN_JOINTINPARENT:
        if (!has_one_freedom(model, targets[0])) {
            return "an actuator of a ball or a free joint";
        }
        actuator->joint = reader->joints[targets[0]];
        actuator->gear = gear[0];
        return NULL;
    case mjTRN_TENDON:
        actuator->tendon = reader->tendons[targets[0]];
        actuator->gear = gear[0];
        return NULL;
    case mjTRN_SITE:
        actuator->site = reader->sites[targets[0]];
        actuator->site_force = sst_mjcf_vector(gear, 0);
        actuator->site_torque = sst_mjcf_vector(gear, 1);
        return targets[1] >= 0 ? "a transmission with a refsite" : NULL;
    case mjTRN_SLIDERCRANK:
        return "a slider-crank";
    case mjTRN_BODY:
        return "adhesion";
    default:
        return "a servo of an orientation";
    }
}

// Gives what is not simulated about the law, or NULL.
static const char *read_law(const mjModel *model, int index, sst_actuator *actuator)
{
    int dynamics = model->actuator_dyntype[index];
    int gain = model->actuator_gaintype[index];
    int bias = model->actuator_biastype[index];
    if (dynamics == mjDYN_MUSCLE || gain == mjGAIN_MUSCLE || bias == mjBIAS_MUSCLE) {
        return "a muscle";
    }
    if (dynamics > mjDYN_FILTEREXACT || gain > mjGAIN_AFFINE || bias > mjBIAS_AFFINE) {
        return "a law of the type dcmotor, pid, so3 or user";
    }

    if (dynamics == mjDYN_INTEGRATOR) {
        actuator->activation = SST_INTEGRATOR;
    } else if (dynamics != mjDYN_NONE) {
        actuator->activation = SST_FILTER;
        actuator->lag = sst_most(*SST_MJCF_ROW(model->actuator_dynprm, mjNDYN, index), 0);
    }
    memcpy(actuator->gain, SST_MJCF_ROW(model->actuator_gainprm, mjNGAIN, index),
           (gain == mjGAIN_AFFINE ? 3 : 1) * sizeof(double));
    if (bias == mjBIAS_AFFINE) {
        memcpy(actuator->bias, SST_MJCF_ROW(model->actuator_biasprm, mjNBIAS, index),
               sizeof actuator->bias);
    }
    return NULL;
}

// A motor's own damping and armature act on its target, times the square of its gear.
static void reflect_losses(sst_mjcf_reader *reader, int index, const sst_actuator *actuator)
{
    const mjModel *model = reader->model;
    double square = actuator->gear * actuator->gear;
    double damping =
        sst_mjcf_has(reader, mjDSBL_DAMPER) ? square * model->actuator_damping[index] : 0;
    double armature = square * model->actuator_armature[index];
    if (!(damping >= 0 && armature >= 0 && isfinite(damping + armature))) {
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_ACTUATOR, index,
                        "a damping or armature that is negative or not finite is left out");
    } else if (actuator->joint != SST_NONE) {
        sst_joint *joint = sst_physics_edit_joint(reader->physics, actuator->joint);
        joint->freedoms[sst_joint_freedom(joint)].damping += damping;
        joint->freedoms[sst_joint_freedom(joint)].armature += armature;
    } else if (actuator->tendon != SST_NONE) {
        sst_physics_edit_tendon(reader->physics, actuator->tendon)->damping += damping;
        sst_physics_edit_tendon(reader->physics, actuator->tendon)->armature += armature;
    }
}

static bool is_switched_on(const sst_mjcf_reader *reader, int index)
{
    int group = reader->model->actuator_group[index];
    bool in_disabled_group =
        group >= 0 && group <= 30 && reader->model->opt.disableactuator & 1 << group;
    return sst_mjcf_has(reader, mjDSBL_ACTUATION) && !in_disabled_group;
}

// An actuator with no name is called after its target.
static sst_label label_of(sst_mjcf_reader *reader, int index, const sst_actuator *actuator)
{
    const sst_scene *scene = &reader->physics->scene;
    const char *name = "actuator";
    if (actuator->joint != SST_NONE) {
        name = scene->joints[actuator->joint].label.name;
    } else if (actuator->tendon != SST_NONE) {
        name = scene->tendons[actuator->tendon].label.name;
    }
    return sst_mjcf_label(reader, mjOBJ_ACTUATOR, index, name);
}

static int add_actuator(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    sst_actuator actuator = sst_actuator_defaults();
    const char *lacking = read_target(reader, index, &actuator);
    reflect_losses(reader, index, &actuator);
    lacking = lacking ? lacking : read_law(model, index, &actuator);
    if (lacking) {
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_ACTUATOR, index,
                        "the actuator is left out: %s is not simulated", lacking);
        return SST_NONE;
    }

    int control = model->actuator_ctrladr[index];
    bool is_clamped =
        model->actuator_ctrllimited[control] && sst_mjcf_has(reader, mjDSBL_CLAMPCTRL);
    read_range(model->actuator_ctrlrange, control, is_clamped, actuator.control_range);
    read_range(model->actuator_actrange, index, model->actuator_actlimited[index],
               actuator.activation_range);
    read_range(model->actuator_forcerange, index, model->actuator_forcelimited[index],
               actuator.force_range);
    actuator.enabled = is_switched_on(reader, index);
    actuator.label = label_of(reader, index, &actuator);

    if (model->actuator_delay[index] > 0) {
        sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, mjOBJ_ACTUATOR, index,
                        "the delay is left out, since MjcActuator has no attribute for it");
    }
    return sst_physics_add_actuator(reader->physics, &actuator);
}

void sst_mjcf_read_actuators(sst_mjcf_reader *reader)
{
    reader->actuators = SST_NEW(reader->arena, int, (size_t)reader->model->nactuator);
    for (int i = 0; i < reader->model->nactuator; i++) {
        reader->actuators[i] = add_actuator(reader, i);
    }
}
