// Running an asset here and in MuJoCo with the same commands, and finding where the two part.
//
// A second world of ours runs with slightly greater weights and commands. MuJoCo may part from the
// first by a multiple of what that one does, on top of its tolerance. Once that allowance outgrows
// the tolerance of an angle, the motion is chaotic, and its machine is no longer compared.
#include "base/progress.h"
#include "base/stop.h"
#include "physics/machines.h"
#include "physics/mjcf/mjcf.h"
#include "physics/words.h"
#include "simstage/probe.h"
#include "tools/probe/rules.h"
#include "tools/probe/stand.h"

#define PERIOD 0.02 // Seconds between commands, and between comparisons.
#define DISTURBANCE 0.002
#define CHAOS_FACTOR 5.0 // Also the number of tolerances at which a machine counts as chaotic.

// Gaps are smoothed by three lags of this many seconds. That hides the phase of a vibration, and
// the moment of an impact, on which no two integrators agree.
#define SMOOTHING 0.15

// A slider may part by this share of its travel, since MuJoCo finds a limit up to a step late.
#define TRAVEL_SHARE 0.005

// A body may part by this share of its distance from its root, as a joint's limit explains.
#define REACH_SHARE 0.02

enum { HINGE, SLIDER, POSITION, ORIENTATION };
enum { LAGS = 3 };

static const struct {
    const char *name, *unit, *subject;
    double limit;
} kinds[SST_MUJOCO_CHECKS] = {{"hinge", "rad", "its angle", 0.02},
                              {"slider", "m", "its displacement", 0.001},
                              {"position", "m", "its position", 0.01},
                              {"orientation", "rad", "its orientation", 0.05}};

// One quantity of a joint or a body.
typedef struct {
    int kind;
    sst_label label;
    int body;                              // The body itself, or the one that the joint moves.
    const sst_mjcf_coordinate *coordinate; // NULL for a body.
    double tolerance;

    sst_vec3 gap[LAGS], chaos[LAGS];
    double limit; // The tolerance, and what chaos has added so far.
    double worst, worst_limit;
    double parted_at, chaotic_at; // When it passed its limit, and when it showed chaos; or 0.
} watched_item;

typedef struct {
    sst_physics *physics;
    sst_mjcf *mjcf;
    sst_mujoco_run run;
    sst_world *worlds[2]; // The second is the disturbed one.
    SST_VECTOR(watched_item) items;
    int *machines;
    bool *is_chaotic; // For each machine.
} engine_comparison;

static void watch(engine_comparison *trial, watched_item item, double least_tolerance)
{
    item.tolerance = sst_most(kinds[item.kind].limit, least_tolerance);
    item.limit = item.worst_limit = item.tolerance;
    SST_PUSH(&trial->items, item);
}

static void choose_items(engine_comparison *trial)
{
    const sst_mjcf *mjcf = trial->mjcf;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        const sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        if (it->kind <= SST_MJCF_SLIDE && it->source != SST_NONE) {
            int kind = it->kind == SST_MJCF_HINGE ? HINGE : SLIDER;
            int body = mjcf->elements[it->element].body;
            watch(trial, (watched_item){kind, it->label, body, .coordinate = it}, 0);
        }
    }

    double *reaches = sst_allocate(mjcf->scene->body_count, sizeof *reaches);
    for (size_t i = 0; i < mjcf->scene->body_count; i++) {
        int body = mjcf->assembly.order[i];
        const sst_placed_body *placed = &mjcf->assembly.bodies[body];
        if (placed->parent != SST_NONE) {
            sst_vec3 from = mjcf->assembly.bodies[placed->parent].pose.position;
            reaches[body] = reaches[placed->parent] + sst_distance(from, placed->pose.position);
        }

        const sst_mjcf_element *element = &mjcf->elements[body];
        if (element->exists && mjcf->scene->bodies[body].motion == SST_DYNAMIC) {
            watched_item item = {.kind = POSITION, .label = element->label, .body = body};
            watch(trial, item, REACH_SHARE * reaches[body]);
            item.kind = ORIENTATION;
            watch(trial, item, 0);
        }
    }
    free(reaches);
}

// ---- Commands ----

// The control of a drive is the same quantity as in the export.
static void command_world(const engine_comparison *trial, sst_world *world,
                          const sst_mjcf_actuator *actuator, double control)
{
    sst_actuator_input input = actuator->law.input;
    if (actuator->source != SST_NONE) {
        input.control = control;
        sst_world_actuate(world, actuator->source, input);
        return;
    }

    const sst_mjcf_coordinate *it = &trial->mjcf->coordinates.items[actuator->coordinate];
    sst_drive drive = it->law.drive;
    if (drive.stiffness > 0) {
        drive.position = control;
        drive.velocity = input.velocity;
    } else if (drive.damping > 0) {
        drive.velocity = control;
    } else {
        drive.effort = control;
    }
    sst_world_drive(world, it->source, it->freedom, &drive);
}

// Every control is nudged during the second quarter of the trial.
static void command(engine_comparison *trial, double share)
{
    for (size_t i = 0; i < trial->mjcf->actuators.count; i++) {
        const sst_mjcf_actuator *actuator = &trial->mjcf->actuators.items[i];
        double start = actuator->law.input.control;
        double change = sst_ease(4 * share - 1) * sst_mjcf_nudge(trial->mjcf, actuator);
        trial->run.data->ctrl[actuator->id] = start + change;
        command_world(trial, trial->worlds[0], actuator, start + change);
        command_world(trial, trial->worlds[1], actuator, start + (1 + DISTURBANCE) * change);
    }
}

// ---- Gaps ----

static sst_pose pose_in_mujoco(const engine_comparison *trial, int body)
{
    int id = trial->mjcf->elements[body].id;
    const double *p = trial->run.data->xpos + 3 * id;
    const double *q = trial->run.data->xquat + 4 * id;
    return (sst_pose){{p[0], p[1], p[2]}, {q[0], q[1], q[2], q[3]}};
}

// MuJoCo turns hinge by hinge, so a joint with several is measured anew, as a twist and a swing.
static double position_in_mujoco(const engine_comparison *trial, const sst_mjcf_coordinate *it)
{
    const sst_joint *joint = it->joint;
    double position = trial->run.data->qpos[trial->run.model->jnt_qposadr[it->id]];
    if (it->kind == SST_MJCF_SLIDE || sst_joint_unlocked(joint, SST_ROT_X) == 1) {
        return position;
    }

    const sst_pose *frames = trial->mjcf->assembly.joints[it->source].frames;
    sst_pose first = sst_pose_mul(pose_in_mujoco(trial, joint->bodies[0]), frames[0]);
    sst_pose second = sst_pose_mul(pose_in_mujoco(trial, joint->bodies[1]), frames[1]);
    double values[SST_FREEDOMS];
    sst_joint_measure(sst_pose_in(first, second), sst_joint_twist(joint), position, values);
    return values[it->freedom];
}

// A body's position is that of its centre of mass.
static sst_vec3 gap_between(const engine_comparison *trial, const watched_item *item, sst_pose from,
                            sst_pose to)
{
    if (item->kind == ORIENTATION) {
        return sst_turn_between(from.orientation, to.orientation);
    }
    sst_vec3 centre = trial->mjcf->assembly.masses[item->body].centre;
    return sst_sub(sst_pose_apply(to, centre), sst_pose_apply(from, centre));
}

// Gives the gaps from our world to MuJoCo, and to the disturbed world.
static void measure_gaps(const engine_comparison *trial, const watched_item *item, sst_vec3 gaps[2])
{
    const sst_mjcf_coordinate *it = item->coordinate;
    if (it) {
        double own = sst_world_freedom(trial->worlds[0], it->source, it->freedom).position;
        double other = sst_world_freedom(trial->worlds[1], it->source, it->freedom).position;
        gaps[0] = (sst_vec3){position_in_mujoco(trial, it) - own, 0, 0};
        gaps[1] = (sst_vec3){other - own, 0, 0};
    } else {
        sst_pose own = sst_world_body(trial->worlds[0], item->body).pose;
        gaps[0] = gap_between(trial, item, own, pose_in_mujoco(trial, item->body));
        gaps[1] = gap_between(trial, item, own, sst_world_body(trial->worlds[1], item->body).pose);
    }
}

static double smooth(sst_vec3 lags[LAGS], sst_vec3 input, double lag)
{
    double share = 1 - exp(-PERIOD / lag);
    for (int i = 0; i < LAGS; i++) {
        input = lags[i] = sst_add_scaled(lags[i], sst_sub(input, lags[i]), share);
    }
    return sst_length(input);
}

static void compare(engine_comparison *trial, double time, double lag)
{
    trial->mjcf->mujoco.mj_kinematics(trial->run.model, trial->run.data);
    for (size_t i = 0; i < trial->items.count; i++) {
        watched_item *item = &trial->items.items[i];
        bool *is_chaotic = &trial->is_chaotic[trial->machines[item->body]];
        if (*is_chaotic) {
            continue;
        }

        sst_vec3 gaps[2];
        measure_gaps(trial, item, gaps);

        double gap = smooth(item->gap, gaps[0], lag);
        double chaos = smooth(item->chaos, gaps[1], lag);
        double allowance = CHAOS_FACTOR * chaos;
        if (item->kind == SLIDER) {
            const sst_mjcf_coordinate *it = item->coordinate;
            double position = sst_world_freedom(trial->worlds[0], it->source, it->freedom).position;
            allowance += TRAVEL_SHARE * fabs(position - it->start);
        }
        item->limit = sst_most(item->limit, item->tolerance + allowance);
        if (gap * item->worst_limit > item->worst * item->limit) {
            item->worst = gap;
            item->worst_limit = item->limit;
        }
        if (gap > item->limit && item->parted_at == 0) {
            item->parted_at = time;
        }

        bool is_angle = item->kind == HINGE || item->kind == ORIENTATION;
        if (is_angle && item->limit > CHAOS_FACTOR * item->tolerance) {
            item->chaotic_at = time;
            *is_chaotic = true;
        }
    }
}

// False where an engine has failed, which has been reported, or on a request to stop.
static bool run_both(engine_comparison *trial, double seconds)
{
    sst_progress progress = sst_progress_begin();
    long steps = lround(PERIOD / trial->mjcf->timestep);
    double periods = ceil(seconds / PERIOD);
    bool sound = true;
    for (uint64_t period = 1; sound && (double)period <= periods; period++) {
        double time = (double)period * PERIOD;
        sst_progress_show(&progress, "%.2f of %g s", time, seconds);
        command(trial, (double)period / periods);

        for (long i = 0; sound && i < steps; i++) {
            sound = sst_mujoco_step(&trial->run);
        }
        if (!sound) {
            sst_physics_report(trial->physics, (sst_label){0}, &sst_rule_probe_parted,
                               "MuJoCo fails: %s", trial->run.message.text);
        }

        sound = sound && sst_world_run(trial->worlds[0], time) == SST_OK &&
                sst_world_run(trial->worlds[1], time) == SST_OK && !sst_stop_requested();
        if (sound) {
            // A short trial would end before a gap had passed the lags.
            compare(trial, time, sst_least(SMOOTHING, seconds / 10));
        }
    }
    sst_progress_end(&progress);
    return sound;
}

// ---- The verdict ----

static void report_parting(const engine_comparison *trial, const watched_item *item)
{
    const sst_mjcf_coordinate *it = item->coordinate;
    const char *subject = kinds[item->kind].subject;
    if (it && it->freedom != sst_joint_freedom(it->joint)) {
        subject = sst_freedom_words[it->freedom];
    }
    sst_physics_report(trial->physics, item->label, &sst_rule_probe_parted,
                       "%s parts between the engines at %.2f s, and by up to %.3g %s; the limit is "
                       "%.3g",
                       subject, item->parted_at, item->worst, kinds[item->kind].unit,
                       item->worst_limit);
}

// A body is not reported where a joint or a body that carries it has been. Joints come first among
// the items, and then parents before their children.
static void report_partings(const engine_comparison *trial)
{
    const sst_assembly *assembly = &trial->mjcf->assembly;
    bool *all = sst_allocate(trial->mjcf->scene->body_count + 1, sizeof *all);
    bool *explained = all + 1;
    for (size_t i = 0; i < trial->items.count; i++) {
        const watched_item *item = &trial->items.items[i];
        int body = item->body;
        if (!item->coordinate) {
            explained[body] |= explained[assembly->bodies[body].parent];
        }

        if (item->parted_at > 0 && (item->coordinate || !explained[body])) {
            report_parting(trial, item);
            explained[body] = true;
        }
    }
    free(all);
}

static void judge(const engine_comparison *trial, sst_probe_check *checks)
{
    for (int i = 0; i < SST_MUJOCO_CHECKS; i++) {
        checks[i] = (sst_probe_check){kinds[i].name, kinds[i].unit, "", 0, kinds[i].limit};
    }

    for (size_t i = 0; i < trial->items.count; i++) {
        const watched_item *item = &trial->items.items[i];
        sst_probe_check *check = &checks[item->kind];
        if (item->worst * check->limit > check->value * item->worst_limit) {
            check->value = item->worst;
            check->limit = item->worst_limit;
            check->path = sst_name_of(trial->physics->stage->context, sst_label_text(item->label));
        }
        if (item->chaotic_at > 0) {
            sst_physics_report(trial->physics, item->label, &sst_rule_probe_sensitive,
                               "its motion depends so much on small causes that its mechanism is "
                               "compared only for the first %.2f s",
                               item->chaotic_at);
        }
    }
    report_partings(trial);
}

static bool start_engines(engine_comparison *trial)
{
    trial->mjcf = sst_mjcf_create(trial->physics);
    if (!trial->mjcf) {
        return false;
    }

    sst_text xml = {0};
    sst_mjcf_write(trial->mjcf, &xml);
    bool started = sst_mujoco_start(&trial->run, &trial->mjcf->mujoco, sst_text_string(&xml));
    free(xml.items);
    if (!started) {
        sst_physics_report(trial->physics, (sst_label){0}, &sst_rule_probe_parted,
                           "MuJoCo fails: %s", trial->run.message.text);
        return false;
    }

    trial->worlds[0] = sst_world_of_copy(trial->physics, 0);
    trial->worlds[1] = trial->worlds[0] ? sst_world_of_copy(trial->physics, DISTURBANCE) : NULL;
    return trial->worlds[1] != NULL;
}

static bool has_dynamic_body(const sst_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion == SST_DYNAMIC) {
            return true;
        }
    }
    return false;
}

static sst_status probe(sst_physics *physics, double seconds, sst_probe_check *checks)
{
    bool has_time = seconds > 0 && isfinite(seconds);
    if (!has_time || !has_dynamic_body(&physics->scene)) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_probe_empty, "%s",
                           has_time ? "the stage has no dynamic body" : "the time is impossible");
        return SST_ERROR_ARGUMENT;
    }

    sst_put_on_stands(physics, true);
    engine_comparison trial = {.physics = physics,
                               .machines = sst_scene_machines(&physics->scene, false),
                               .is_chaotic = sst_allocate(physics->scene.body_count, sizeof(bool))};
    if (start_engines(&trial)) {
        choose_items(&trial);
        if (run_both(&trial, seconds)) {
            judge(&trial, checks);
        }
    }

    sst_world_close(trial.worlds[0]);
    sst_world_close(trial.worlds[1]);
    sst_mujoco_end(&trial.run);
    sst_mjcf_destroy(trial.mjcf);
    free(trial.items.items);
    free(trial.machines);
    free(trial.is_chaotic);
    return sst_stop_requested() ? SST_CANCELLED : SST_OK;
}

sst_status sst_probe_mujoco(sst_stage *stage, const sst_probe_options *options,
                            sst_probe_check checks[SST_MUJOCO_CHECKS])
{
    sst_findings *findings = &stage->context->findings;
    size_t errors = findings->errors;
    memset(checks, 0, SST_MUJOCO_CHECKS * sizeof *checks);

    double seconds = options ? options->seconds : sst_probe_defaults().seconds;
    sst_physics *physics = sst_physics_borrow(stage, false);
    sst_status status = physics ? probe(physics, seconds, checks) : SST_ERROR_INPUT;
    sst_physics_destroy(physics);

    sst_findings_flush(findings);
    return status == SST_OK && findings->errors > errors ? SST_ERROR_INPUT : status;
}
