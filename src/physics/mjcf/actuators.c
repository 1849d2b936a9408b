// MJCF: actuators, of which each drive becomes one.
#include "physics/mjcf/writer.h"

enum { MOST_DELAYED_STEPS = 10000 };

// ---- The plan ----

// The control is the target position; without stiffness, the target velocity; and without damping
// either, the force.
static sst_actuator actuator_for(const sst_drive *drive)
{
    double position = sst_track_at(drive->positions, 0, drive->position);
    double velocity = sst_track_at(drive->velocities, 0, drive->velocity);
    sst_actuator law = sst_actuator_defaults();
    law.bias[1] = -drive->stiffness;
    law.bias[2] = -drive->damping;
    law.force_range[0] = -drive->max_force;
    law.force_range[1] = drive->max_force;

    if (drive->stiffness > 0) {
        law.gain[0] = drive->stiffness;
        law.input = (sst_actuator_input){position, velocity, drive->effort};
    } else if (drive->damping > 0) {
        law.gain[0] = drive->damping;
        law.input = (sst_actuator_input){.control = velocity, .effort = drive->effort};
    } else {
        law.input.control = drive->effort;
    }
    return law;
}

static void plan_drive(sst_mjcf *mjcf, int index)
{
    const sst_mjcf_coordinate *coordinate = &mjcf->coordinates.items[index];
    const sst_drive *drive = &coordinate->law.drive;
    if (!drive->enabled) {
        return;
    }
    if (drive->max_force == 0) {
        sst_mjcf_warn(mjcf, coordinate->label,
                      "a drive whose greatest force is 0; it gets no control");
        return;
    }

    if (drive->positions.count > 1 || drive->velocities.count > 1) {
        sst_mjcf_warn(mjcf, coordinate->label, "a target that changes; the first is written");
    }
    if (drive->resistance > 0 || drive->no_load_speed > 0) {
        sst_mjcf_warn(mjcf, coordinate->label, "a drive's envelope of force against speed");
    }

    sst_mjcf_actuator actuator = {.law = actuator_for(drive),
                                  .coordinate = index,
                                  .element = coordinate->element,
                                  .source = SST_NONE,
                                  .per_inertia =
                                      drive->acceleration && drive->stiffness + drive->damping > 0};
    actuator.law.label = coordinate->label;
    SST_PUSH(&mjcf->actuators, actuator);
}

// MuJoCo integrates the error only in a plain position servo.
static bool is_plain_servo(const sst_actuator *law)
{
    return law->activation == SST_DIRECT && law->gain[0] > 0 && law->gain[0] == -law->bias[1] &&
           law->gain[1] == 0 && law->gain[2] == 0 && law->bias[0] == 0 && law->offset == 0 &&
           law->input.velocity == 0 && law->input.effort == 0 && law->site == SST_NONE;
}

static void drop_what_has_no_form(const sst_mjcf *mjcf, sst_actuator *law)
{
    if (law->activation == SST_FILTER && law->lag == 0) {
        law->activation = SST_DIRECT;
    }
    if (law->integral_limit == 0) {
        law->integral_gain = 0;
    }

    if (law->integral_gain < 0 || (law->integral_gain > 0 && !is_plain_servo(law))) {
        sst_mjcf_warn(mjcf, law->label, "an integral gain on what is no plain position servo");
        law->integral_gain = 0;
    }
    if (law->stall_force > 0) {
        sst_mjcf_warn(mjcf, law->label,
                      "a DC motor's loss of force with speed; the stall force is its limit");
        law->force_range[0] = sst_clamp(law->force_range[0], -law->stall_force, law->stall_force);
        law->force_range[1] = sst_clamp(law->force_range[1], -law->stall_force, law->stall_force);
    }

    double greatest = 0;
    for (size_t i = 0; i < law->force_limits.count; i++) {
        greatest = sst_most(greatest, law->force_limits.pairs[2 * i + 1]);
    }
    if (law->force_limits.count) {
        sst_mjcf_warn(mjcf, law->label,
                      "a limit of force that varies with position; the greatest is written");
        law->force_range[0] = sst_clamp(law->force_range[0], -greatest, greatest);
        law->force_range[1] = sst_clamp(law->force_range[1], -greatest, greatest);
    }
}

// A disabled actuator is left out, and so is one whose joint or tendon is.
static void plan_actuator(sst_mjcf *mjcf, int index)
{
    const sst_scene *scene = mjcf->scene;
    sst_mjcf_actuator actuator = {
        .law = scene->actuators[index], .coordinate = SST_NONE, .source = index};
    sst_actuator *law = &actuator.law;
    if (law->joint != SST_NONE) {
        actuator.coordinate =
            sst_mjcf_find_freedom(mjcf, law->joint, sst_joint_freedom(&scene->joints[law->joint]));
    } else if (law->tendon != SST_NONE) {
        actuator.coordinate = sst_mjcf_find_tendon(mjcf, law->tendon);
        law->offset += law->gear * scene->tendons[law->tendon].offset;
    }
    if (!law->enabled || (actuator.coordinate == SST_NONE && law->site == SST_NONE)) {
        return;
    }

    if (law->site != SST_NONE) {
        actuator.element = scene->sites[law->site].body;
        law->offset = 0;
    } else {
        sst_mjcf_coordinate *coordinate = &mjcf->coordinates.items[actuator.coordinate];
        const double *range = coordinate->law.actuator_range;
        actuator.element = coordinate->element;
        coordinate->is_actuated = true;
        if (coordinate->law.drive.enabled && (isfinite(range[0]) || isfinite(range[1]))) {
            sst_mjcf_warn(mjcf, coordinate->label,
                          "a drive apart from a joint's actuators; their range limits it too");
        }
    }
    drop_what_has_no_form(mjcf, law);
    SST_PUSH(&mjcf->actuators, actuator);
}

void sst_mjcf_plan_actuators(sst_mjcf *mjcf)
{
    for (int i = 0; i < (int)mjcf->coordinates.count; i++) {
        plan_drive(mjcf, i);
    }
    for (int i = 0; i < (int)mjcf->scene->actuator_count; i++) {
        plan_actuator(mjcf, i);
    }
}

// ---- Commands ----

// The change of control that moves a coordinate by `distance` in a second, or to a new rest.
static double control_for(const sst_mjcf_coordinate *coordinate, const sst_actuator *law,
                          double distance)
{
    if (law->bias[1] < 0) {
        return -law->bias[1] * law->gear * distance / law->gain[0];
    }
    if (law->bias[2] < 0) {
        return -law->bias[2] * law->gear * distance / law->gain[0];
    }
    return 2 * distance / (coordinate->mobility * law->gear * law->gain[0]);
}

double sst_mjcf_nudge(const sst_mjcf *mjcf, const sst_mjcf_actuator *actuator)
{
    const sst_actuator *law = &actuator->law;
    const double *range = law->control_range;
    double change = (range[1] - range[0]) / 100;
    if (actuator->coordinate != SST_NONE) {
        const sst_mjcf_coordinate *coordinate = &mjcf->coordinates.items[actuator->coordinate];
        double above = coordinate->law.high - coordinate->start;
        double below = coordinate->start - coordinate->law.low;
        double distance =
            sst_least(sst_mjcf_is_angular(mjcf, coordinate) ? 0.1 : 0.01, (above + below) / 2);
        change = control_for(coordinate, law, above < below ? -distance : distance);
    }

    double control = law->input.control;
    if (control + change < range[0] || control + change > range[1]) {
        change = -change;
    }
    return isfinite(change) ? sst_clamp(control + change, range[0], range[1]) - control : 0;
}

// ---- The document ----

// MuJoCo's actuator has neither an offset nor further inputs, so those join its constant terms.
static void fold_constants(sst_actuator *law)
{
    law->gain[0] += law->gain[1] * law->offset;
    law->bias[0] += law->bias[1] * law->offset;
    law->bias[0] += law->input.effort - law->bias[2] * law->input.velocity;
}

static const char *tag_for(const sst_actuator *law)
{
    if (law->integral_gain > 0) {
        return "pid";
    }
    if (law->activation != SST_DIRECT || law->gain[0] <= 0 || law->gain[1] != 0 ||
        law->gain[2] != 0 || law->bias[0] != 0 || law->bias[2] > 0) {
        return "general";
    }

    if (law->gain[0] == -law->bias[1]) {
        return "position";
    }
    if (law->bias[1] == 0 && law->gain[0] == -law->bias[2]) {
        return "velocity";
    }
    return law->bias[1] == 0 && law->bias[2] == 0 && law->gain[0] == 1 ? "motor" : "general";
}

static void add_general_law(sst_text *text, const sst_actuator *law)
{
    if (law->gain[1] != 0 || law->gain[2] != 0) {
        sst_text_add(text, " gaintype=\"affine\"");
    }
    sst_mjcf_numbers(text, "gainprm", law->gain, 3);
    sst_text_add(text, " biastype=\"affine\"");
    sst_mjcf_numbers(text, "biasprm", law->bias, 3);

    if (law->activation == SST_INTEGRATOR) {
        sst_text_add(text, " dyntype=\"integrator\"");
    } else if (law->activation == SST_FILTER) {
        sst_text_add(text, " dyntype=\"filterexact\"");
        sst_mjcf_number(text, "dynprm", law->lag);
    }
    if (law->activation != SST_DIRECT) {
        sst_mjcf_range(text, "actrange", law->activation_range[0], law->activation_range[1]);
    }
}

static void add_force_law(sst_text *text, const char *tag, const sst_actuator *law)
{
    if (sst_equal(tag, "general")) {
        add_general_law(text, law);
        return;
    }

    if (law->bias[1] != 0) {
        sst_mjcf_number(text, "kp", -law->bias[1]);
    }
    if (law->bias[2] != 0) {
        sst_mjcf_number(text, "kv", -law->bias[2]);
    }
    if (law->integral_gain > 0) {
        sst_text_add(text, " input=\"pos\"");
        sst_mjcf_number(text, "ki", law->integral_gain);
        sst_mjcf_number(text, "imax", isfinite(law->integral_limit) ? law->integral_limit : 0);
    }
}

static void add_target(sst_mjcf_writer *writer, const sst_mjcf_actuator *actuator)
{
    sst_text *text = &writer->actuators;
    const sst_actuator *law = &actuator->law;
    if (actuator->coordinate == SST_NONE) {
        sst_vec3 force = law->site_force;
        sst_vec3 torque = law->site_torque;
        sst_text_format(text, " site=\"%s\"", writer->site_names[law->site]);
        sst_mjcf_numbers(text, "gear",
                         (double[]){force.x, force.y, force.z, torque.x, torque.y, torque.z}, 6);
        return;
    }

    const sst_mjcf_coordinate *coordinate = &writer->mjcf->coordinates.items[actuator->coordinate];
    sst_text_format(text, " %s=\"%s\"", sst_mjcf_is_tendon(coordinate) ? "tendon" : "joint",
                    coordinate->name);
    if (law->gear != 1) {
        sst_mjcf_number(text, "gear", law->gear);
    }
}

// The target of a drive may lie beyond the joint's limits, as when a gripper squeezes. So those
// limits are only advice to whoever chooses controls.
static void add_control_range(sst_mjcf_writer *writer, const sst_mjcf_actuator *actuator)
{
    sst_text *text = &writer->actuators;
    const sst_actuator *law = &actuator->law;
    if (actuator->source != SST_NONE) {
        sst_mjcf_range(text, "ctrlrange", law->control_range[0], law->control_range[1]);
        return;
    }

    const sst_freedom *freedom = &writer->mjcf->coordinates.items[actuator->coordinate].law;
    if (law->bias[1] < 0 && isfinite(freedom->high - freedom->low)) {
        sst_mjcf_range(text, "ctrlrange", freedom->low, freedom->high);
        sst_text_add(text, " ctrllimited=\"false\"");
    } else if (law->bias[1] == 0 && law->bias[2] == 0) {
        sst_mjcf_range(text, "ctrlrange", law->force_range[0], law->force_range[1]);
    }
}

static void add_delay(sst_mjcf_writer *writer, const sst_actuator *law)
{
    double longest = MOST_DELAYED_STEPS * writer->mjcf->timestep;
    double delay = sst_least(law->delay, longest);
    if (law->delay > longest) {
        sst_mjcf_lose(writer, law->label, "a delay of more than 10,000 steps; it is shortened");
    }
    sst_mjcf_number(&writer->actuators, "delay", delay);
    sst_mjcf_number(&writer->actuators, "nsample", ceil(delay / writer->mjcf->timestep) + 1);
}

static void add_actuator(sst_mjcf_writer *writer, const sst_mjcf_actuator *actuator)
{
    sst_actuator law = sst_mjcf_tuned(writer->mjcf, actuator);
    fold_constants(&law);

    // A drive has the name of its joint.
    const char *suffix = "";
    if (actuator->source == SST_NONE) {
        const sst_mjcf_coordinate *axis = &writer->mjcf->coordinates.items[actuator->coordinate];
        if (axis->freedom == SST_DISTANCE || axis->freedom != sst_joint_freedom(axis->joint)) {
            suffix = sst_arena_format(&writer->arena, ":%s", sst_freedom_words[axis->freedom]);
        }
    }

    sst_text *text = &writer->actuators;
    const char *tag = tag_for(&law);
    sst_text_format(text, "<%s name=\"%s\"", tag, sst_mjcf_name(writer, 'a', law.label, suffix));
    add_target(writer, actuator);
    add_force_law(text, tag, &law);
    add_control_range(writer, actuator);
    sst_mjcf_range(text, "forcerange", law.force_range[0], law.force_range[1]);
    if (law.delay > 0) {
        add_delay(writer, &law);
    }
    sst_text_add(text, "/>\n");
}

void sst_mjcf_write_actuators(sst_mjcf_writer *writer)
{
    int id = 0;
    for (size_t i = 0; i < writer->mjcf->actuators.count; i++) {
        sst_mjcf_actuator *actuator = &writer->mjcf->actuators.items[i];
        if (sst_mjcf_writes(writer, actuator->element)) {
            actuator->id = id++;
            add_actuator(writer, actuator);
        }
    }
}
