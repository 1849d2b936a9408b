// Moving each driven joint through its range, while the others keep their commands.
//
// A joint with a target position first takes a small step, which shows its overshoot. It then stops
// at five stations from one end of its range to the other. Any other joint is run to each end.
#include "base/progress.h"
#include "base/stop.h"
#include "physics/machines.h"
#include "physics/words.h"
#include "simstage/probe.h"
#include "tools/probe/driven.h"
#include "tools/probe/rules.h"
#include "tools/probe/stand.h"

// In seconds.
#define SETTLING 1.0  // Before any command.
#define STEPPING 1.5  // After the small step.
#define CROSSING 4.0  // For a target to cross the whole range.
#define DWELLING 0.25 // At a station, at least.
#define PATIENCE 2.0  // With no progress, before a station counts as missed.
#define LONGEST 60.0  // At one station.

#define MOST_OVERSHOOT 0.5 // That of a damping ratio of 0.2.
#define MISSED_SHARE 0.05  // Of the range, if that is less than the small step.

enum {
    STATIONS = 5,
    MOST_ALONE = 32 // With more joints than this, each machine moves one at the same time.
};

static const struct {
    const char *name;
    const sst_rule *rule;
} kinds[SST_JOINT_CHECKS] = {{"follow", &sst_rule_probe_short},
                             {"overshoot", &sst_rule_probe_overshoot},
                             {"saturation", &sst_rule_probe_saturated},
                             {"collision", &sst_rule_probe_collision}};

// The worst station that was missed in one way.
typedef struct {
    double goal, reached, force;
    bool broken;
    const char *partner, *hindrance; // A coupled joint, and what of it is in the way; or NULL.
} missed_station;

typedef struct {
    const sst_driven *driven;
    int round;
    sst_joint_sweep result;
    missed_station misses[SST_JOINT_CHECKS];

    int station; // SST_NONE during the small step.
    bool is_done;
    double since;        // When it set out,
    double origin, goal; // from where, and for where.

    double peak;              // Of the small step: the greatest share of it that was covered,
    double late_sum, samples; // and that share towards the end.

    double progress, moved_at; // The error when it last fell by a noticeable amount, and the time.
    double retreat;            // The least speed so far at which it moved away from the station.
} joint_sweep;

typedef struct {
    sst_physics *physics;
    sst_driven_list driven;
    joint_sweep *sweeps; // One for each of `driven`.
    int *machines;
    bool *is_closed; // For each machine: it has a loop or gears.
    sst_world *world;
    sst_world *unstepped; // The same without the small steps, for as long as those last.
    sst_map
        resting; // The force between each pair of colliders before any command, in micronewtons.
    sst_progress progress;
    size_t finished;
} joints_trial;

static double small_step(const sst_driven *driven)
{
    return driven->angular ? 0.1 : 0.01;
}

// ---- Why a station was missed ----

static sst_word *resting_force(joints_trial *trial, const sst_contact *contact)
{
    const int *pair = contact->colliders;
    return sst_map_at(&trial->resting, (uint64_t)SST_MAX(pair[0], pair[1]) + 1,
                      (uint64_t)SST_MIN(pair[0], pair[1]));
}

// Colliders that start inside each other are not at rest, so they are left to count as obstacles.
static void note_resting_contacts(joints_trial *trial)
{
    size_t count;
    const sst_contact *contacts = sst_world_contacts(trial->world, &count);
    sst_map_clear(&trial->resting);
    for (size_t i = 0; i < count; i++) {
        if (contacts[i].depth < 1e-4) {
            resting_force(trial, &contacts[i])->number +=
                (uint64_t)(1e6 * sst_clamp(contacts[i].force, 0, 1e9));
        }
    }
}

static bool is_in_machine(const joints_trial *trial, int collider, const sst_driven *driven)
{
    int body = trial->physics->scene.colliders[collider].geometry.body;
    return body != SST_NONE && trial->machines[body] == trial->machines[driven->body];
}

// The most that a force at a point can act on a joint, for each unit of that force.
static double leverage(const joints_trial *trial, const sst_driven *driven, sst_vec3 point)
{
    if (driven->joint == SST_NONE || !driven->angular) {
        return 1;
    }
    const sst_joint *joint = &trial->physics->scene.joints[driven->joint];
    int side = joint->bodies[1] == driven->body;
    sst_pose pose = sst_world_body(trial->world, driven->body).pose;
    return sst_distance(point, sst_pose_apply(pose, joint->frames[side].position));
}

// The strongest contact of the machine that the motion has brought about, if it is strong enough to
// hold back a fair part of the joint's force. Otherwise NULL.
static const sst_contact *find_obstacle(joints_trial *trial, const sst_driven *driven, double force)
{
    size_t count;
    const sst_contact *contacts = sst_world_contacts(trial->world, &count);
    const sst_contact *obstacle = NULL;
    double strongest = 0.1 * fabs(force);
    for (size_t i = 0; i < count; i++) {
        const sst_contact *contact = &contacts[i];
        if (!is_in_machine(trial, contact->colliders[0], driven) &&
            !is_in_machine(trial, contact->colliders[1], driven)) {
            continue;
        }

        double added = contact->force - 1.5e-6 * (double)resting_force(trial, contact)->number;
        double effect = added * leverage(trial, driven, contact->point);
        if (effect > strongest) {
            strongest = effect;
            obstacle = contact;
        }
    }
    return obstacle;
}

// Looks for a coupled joint that is at its limit, or whose own drive holds it elsewhere.
static void find_hindrance(const joints_trial *trial, const sst_driven *driven,
                           missed_station *miss)
{
    const sst_scene *scene = &trial->physics->scene;
    for (size_t i = 0; i < 2 * scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i / 2];
        int side = (int)(i % 2);
        if (coupling->joints[1 - side] != driven->joint) {
            continue;
        }

        const sst_joint *partner = &scene->joints[coupling->joints[side]];
        int index = sst_coupling_freedom(coupling, scene->joints, side);
        const sst_freedom *freedom = &partner->freedoms[index];
        sst_joint_state state = sst_world_freedom(trial->world, coupling->joints[side], index);
        if (sst_least(state.position - freedom->low, freedom->high - state.position) < 1e-4) {
            miss->hindrance = "is at its limit";
        } else if (freedom->drive.enabled && freedom->drive.stiffness > 0 && state.force != 0) {
            miss->hindrance = "has a drive of its own";
        } else {
            continue;
        }
        miss->partner = sst_label_text(partner->label);
    }
}

static void note_miss(joints_trial *trial, joint_sweep *sweep, sst_joint_state state)
{
    const sst_contact *obstacle = find_obstacle(trial, sweep->driven, state.force);
    int kind = SST_FALLS_SHORT;
    if (obstacle) {
        kind = SST_COLLIDES;
    } else if (sst_driven_is_saturated(trial->world, sweep->driven)) {
        kind = SST_SATURATES;
    }

    missed_station *worst = &sweep->misses[kind];
    sweep->result.failed[kind] = true;
    if (fabs(sweep->goal - state.position) <= fabs(worst->goal - worst->reached)) {
        return;
    }

    *worst =
        (missed_station){sweep->goal, state.position, fabs(state.force), .broken = state.broken};
    find_hindrance(trial, sweep->driven, worst);
    for (int i = 0; obstacle && i < 2; i++) {
        int own = !is_in_machine(trial, obstacle->colliders[0], sweep->driven);
        const sst_collider *collider =
            &trial->physics->scene.colliders[obstacle->colliders[i ^ own]];
        sweep->result.colliders[i] = sst_label_text(collider->label);
    }
}

// ---- One joint ----

// A motor that only pulls, or only pushes, is not asked to go the other way.
static bool can_head_for(const joint_sweep *sweep, double position)
{
    const double *forces = sweep->driven->force_range;
    bool one_way = (forces[0] < 0) != (forces[1] > 0);
    return sweep->driven->mode != SST_SETS_FORCE || !one_way ||
           (position > sweep->origin) == (forces[1] > 0);
}

static void set_out(joint_sweep *sweep, int station, double time, double position)
{
    const sst_joint_sweep *result = &sweep->result;
    bool aims = sweep->driven->mode == SST_SETS_POSITION;
    sweep->station = station;
    sweep->is_done = station >= (aims ? STATIONS : 2);
    sweep->since = sweep->moved_at = time;
    sweep->origin = aims ? sweep->goal : position;
    sweep->goal = result->low + (result->high - result->low) * station / (aims ? STATIONS - 1 : 1);
    sweep->progress = sweep->retreat = INFINITY;

    if (!sweep->is_done && !can_head_for(sweep, sweep->goal)) {
        set_out(sweep, station + 1, time, position);
    }
}

// An end with no limit within two turns is half a turn, or ten small steps, from the start.
static void begin_sweep(joints_trial *trial, joint_sweep *sweep)
{
    const sst_driven *driven = sweep->driven;
    sst_joint_sweep *result = &sweep->result;
    double position = sst_driven_state(trial->world, driven).position;
    double middle = sst_clamp(position, driven->low, driven->high);
    double reach = driven->angular ? M_PI : 10 * small_step(driven);
    double farthest = driven->angular ? 4 * M_PI : 1e3;
    result->low = middle - driven->low > farthest ? middle - reach : driven->low;
    result->high = driven->high - middle > farthest ? middle + reach : driven->high;

    double range = result->high - result->low;
    result->tolerance = sst_least(small_step(driven), MISSED_SHARE * range);
    if (driven->mode != SST_SETS_POSITION) {
        set_out(sweep, 0, SETTLING, position);
        return;
    }

    double step = sst_least(small_step(driven), range / 4);
    sweep->station = SST_NONE;
    sweep->since = SETTLING;
    sweep->origin = sst_clamp(driven->target, driven->low, driven->high);
    sweep->goal = sweep->origin + (2 * sweep->origin < result->low + result->high ? step : -step);
}

// A joint may still swing from its start, so what it covers counts from where it would be with no
// step. A load may carry it further than the step, so the overshoot is beyond where it ends too.
static void take_small_step(joints_trial *trial, joint_sweep *sweep, double time)
{
    double position = sst_driven_state(trial->world, sweep->driven).position;
    double otherwise = sst_driven_state(trial->unstepped, sweep->driven).position;
    double covered = (position - otherwise) / (sweep->goal - sweep->origin);
    sweep->peak = sst_most(sweep->peak, covered);
    if (time - sweep->since > STEPPING / 2) {
        sweep->late_sum += covered;
        sweep->samples++;
    }

    sst_driven_aim(trial->world, sweep->driven, sweep->goal);
    if (time - sweep->since >= STEPPING) {
        double end = sst_most(1, sweep->late_sum / sweep->samples);
        sweep->result.overshoot = sst_most(sweep->peak - end, 0) / end;
        sweep->result.failed[SST_OVERSHOOTS] = sweep->result.overshoot > MOST_OVERSHOOT;
        set_out(sweep, 0, time, position);
    }
}

static void approach_station(joints_trial *trial, joint_sweep *sweep, double time)
{
    const sst_driven *driven = sweep->driven;
    sst_joint_sweep *result = &sweep->result;
    sst_joint_state state = sst_driven_state(trial->world, driven);
    double speed = (result->high - result->low) / CROSSING;
    double way = sweep->goal - sweep->origin;
    double elapsed = time - sweep->since;

    double error = fabs(sweep->goal - state.position);
    if (driven->mode == SST_SETS_POSITION) {
        double travel = sst_most(fabs(way) / speed, DWELLING);
        sst_driven_aim(trial->world, driven, sweep->origin + way * sst_ease(elapsed / travel));
        if (elapsed < travel + DWELLING) {
            return;
        }
    } else {
        sst_driven_move(trial->world, driven, copysign(speed, way));
        error = (sweep->goal - state.position) * way > 0 ? error : 0;
    }

    if (error < sweep->progress - result->tolerance / 10) {
        sweep->progress = error;
        sweep->moved_at = time;
    }

    // A joint that is still braking makes progress too.
    double retreat = sweep->goal > state.position ? -state.velocity : state.velocity;
    if (sweep->retreat > 0 && retreat < sweep->retreat - speed / 100) {
        sweep->retreat = retreat;
        sweep->moved_at = time;
    }

    bool missed = time - sweep->moved_at > PATIENCE || elapsed > LONGEST;
    bool is_passing =
        driven->mode == SST_SETS_POSITION && fabs(state.velocity) * PATIENCE > result->tolerance;
    bool arrived = error <= result->tolerance && (missed || !is_passing);
    if (missed && !arrived) {
        note_miss(trial, sweep, state);
    }
    if (missed || arrived) {
        result->error = sst_most(result->error, error);
        set_out(sweep, sweep->station + 1, time, state.position);
    }
    if (sweep->is_done && driven->mode != SST_SETS_POSITION) {
        sst_driven_move(trial->world, driven, 0);
    }
}

// ---- Rounds ----

// Motors would let their limbs fall, so they hold still. In a closed machine that would fight the
// joint that is moved.
static void give_first_commands(const joints_trial *trial, sst_world *world, int round)
{
    for (size_t i = 0; i < trial->driven.count; i++) {
        const sst_driven *driven = &trial->driven.items[i];
        bool is_tried = trial->sweeps[i].round == round;
        if (driven->mode == SST_SETS_POSITION) {
            double target = sst_clamp(driven->target, driven->low, driven->high);
            sst_driven_aim(world, driven, target);
        } else if (is_tried || driven->mode == SST_SETS_VELOCITY ||
                   !trial->is_closed[trial->machines[driven->body]]) {
            sst_driven_move(world, driven, 0);
        }
    }
}

// False where the simulation fails, which has been reported, or on a request to stop.
static bool run_to(const joints_trial *trial, double time)
{
    bool compares = sst_world_time(trial->unstepped) <= SETTLING + STEPPING;
    return sst_world_run(trial->world, time) == SST_OK &&
           (!compares || sst_world_run(trial->unstepped, time) == SST_OK) && !sst_stop_requested();
}

static bool run_round(joints_trial *trial, int round)
{
    give_first_commands(trial, trial->world, round);
    give_first_commands(trial, trial->unstepped, round);
    if (!run_to(trial, SETTLING)) {
        return false;
    }

    SST_VECTOR(joint_sweep *) active = {0};
    note_resting_contacts(trial);
    for (size_t i = 0; i < trial->driven.count; i++) {
        if (trial->sweeps[i].round == round) {
            begin_sweep(trial, &trial->sweeps[i]);
            SST_PUSH(&active, &trial->sweeps[i]);
        }
    }

    bool sound = true;
    while (sound && active.count) {
        double time = sst_world_time(trial->world);
        for (size_t i = active.count; i-- > 0;) {
            joint_sweep *sweep = active.items[i];
            if (sweep->is_done) {
                active.items[i] = active.items[--active.count];
                trial->finished++;
            } else if (sweep->station == SST_NONE) {
                take_small_step(trial, sweep, time);
            } else {
                approach_station(trial, sweep, time);
            }
        }

        sst_progress_show(&trial->progress, "%zu of %zu joints", trial->finished,
                          trial->driven.count);
        sound = run_to(trial, time + sst_world_step(trial->world));
    }
    free(active.items);
    return sound;
}

static void report_sweep(const joints_trial *trial, const joint_sweep *sweep, int kind)
{
    const sst_joint_sweep *result = &sweep->result;
    const missed_station *miss = &sweep->misses[kind];
    sst_text text = {0};
    sst_text_add(&text, *result->axis ? result->axis : "it");
    if (kind == SST_OVERSHOOTS) {
        sst_text_format(&text, " overshoots a small step by %.0f %%; the limit is %.0f %%",
                        100 * result->overshoot, 100 * MOST_OVERSHOOT);
    } else {
        sst_text_format(&text, " is sent to %.3g %s and stays at %.3g", miss->goal, result->unit,
                        miss->reached);
    }

    const char *force_unit = sweep->driven->angular ? "N m" : "N";
    if (miss->broken) {
        sst_text_add(&text, ", since it has broken");
    } else if (kind == SST_FALLS_SHORT) {
        sst_text_format(&text, ", with a force of %.3g %s", miss->force, force_unit);
    } else if (kind == SST_SATURATES) {
        sst_text_format(&text, ", since its load exceeds its greatest force, %.3g %s", miss->force,
                        force_unit);
    } else if (kind == SST_COLLIDES) {
        sst_text_format(&text, ", where %s collides with %s", result->colliders[0],
                        result->colliders[1]);
    }

    if (miss->partner) {
        sst_text_format(&text, "; it is coupled to %s, which %s", miss->partner, miss->hindrance);
    }
    sst_physics_report(trial->physics, sweep->driven->label, kinds[kind].rule, "%s",
                       sst_text_string(&text));
    free(text.items);
}

static void judge_round(joints_trial *trial, int round, sst_joint_sweep_sink sink,
                        sst_probe_check *checks)
{
    sst_progress_end(&trial->progress);
    for (size_t i = 0; i < trial->driven.count; i++) {
        const joint_sweep *sweep = &trial->sweeps[i];
        if (sweep->round != round) {
            continue;
        }

        for (int kind = 0; kind < SST_JOINT_CHECKS; kind++) {
            if (!sweep->result.failed[kind]) {
                continue;
            }
            report_sweep(trial, sweep, kind);
            if (checks[kind].value++ == 0) {
                checks[kind].path = sst_name_of(trial->physics->stage->context, sweep->result.path);
            }
        }
        if (sink.report) {
            sink.report(sink.user, &sweep->result);
        }
    }
}

static void find_closed_machines(joints_trial *trial)
{
    // An open machine has as many joints as bodies, once it stands on the world.
    const sst_scene *scene = &trial->physics->scene;
    int *spare = sst_allocate(scene->body_count, sizeof *spare);
    for (size_t i = 0; i < scene->body_count; i++) {
        spare[trial->machines[i]]--;
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        int body = sst_dynamic_body_of(scene, &scene->joints[i]);
        if (body != SST_NONE) {
            spare[trial->machines[body]]++;
        }
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i];
        int body = sst_dynamic_body_of(scene, &scene->joints[coupling->joints[0]]);
        if (body != SST_NONE && coupling->meshed) {
            spare[trial->machines[body]]++;
        }
    }

    trial->is_closed = sst_allocate(scene->body_count, sizeof *trial->is_closed);
    for (size_t i = 0; i < scene->body_count; i++) {
        trial->is_closed[i] = spare[i] > 0;
    }
    free(spare);
}

// Gives each sweep its round, and returns how many rounds there are.
static int plan_sweeps(joints_trial *trial)
{
    const sst_scene *scene = &trial->physics->scene;
    int *planned = sst_allocate(scene->body_count, sizeof *planned); // For each machine.
    int rounds = 0;
    trial->sweeps = sst_allocate(trial->driven.count, sizeof *trial->sweeps);
    for (size_t i = 0; i < trial->driven.count; i++) {
        const sst_driven *driven = &trial->driven.items[i];
        bool has_axis = driven->joint != SST_NONE &&
                        driven->freedom != sst_joint_freedom(&scene->joints[driven->joint]);
        trial->sweeps[i] = (joint_sweep){
            .driven = driven,
            .round =
                planned[trial->driven.count > MOST_ALONE ? trial->machines[driven->body] : 0]++,
            .result = {.path = sst_label_text(driven->label),
                       .axis = has_axis ? sst_freedom_words[driven->freedom] : "",
                       .unit = driven->angular ? "rad" : "m",
                       .overshoot = NAN,
                       .colliders = {"", ""}}};
        rounds = SST_MAX(rounds, trial->sweeps[i].round + 1);
    }
    free(planned);
    return rounds;
}

// Each round has a new world, so that one joint's failure leaves no mark on the next.
static void run_trial(joints_trial *trial, sst_joint_sweep_sink sink, sst_probe_check *checks)
{
    for (int i = 0; i < SST_JOINT_CHECKS; i++) {
        checks[i] = (sst_probe_check){kinds[i].name, "joints", "", 0, 0};
    }

    trial->machines = sst_scene_machines(&trial->physics->scene, false);
    find_closed_machines(trial);
    trial->progress = sst_progress_begin();
    int rounds = plan_sweeps(trial);
    bool sound = true;
    for (int round = 0; sound && round < rounds; round++) {
        trial->world = sst_world_of_copy(trial->physics, 0);
        trial->unstepped = trial->world ? sst_world_of_copy(trial->physics, 0) : NULL;
        sound = trial->unstepped && run_round(trial, round);
        if (sound) {
            judge_round(trial, round, sink, checks);
        }
        sst_world_close(trial->world);
        sst_world_close(trial->unstepped);
    }
    sst_progress_end(&trial->progress);

    if (!sound) {
        memset(checks, 0, SST_JOINT_CHECKS * sizeof *checks);
    }
    sst_map_free(&trial->resting);
    free(trial->machines);
    free(trial->is_closed);
    free(trial->sweeps);
}

sst_status sst_probe_joints(sst_stage *stage, sst_joint_sweep_sink sink,
                            sst_probe_check checks[SST_JOINT_CHECKS])
{
    sst_findings *findings = &stage->context->findings;
    size_t errors = findings->errors;
    memset(checks, 0, SST_JOINT_CHECKS * sizeof *checks);

    joints_trial trial = {.physics = sst_physics_borrow(stage, false)};
    if (trial.physics) {
        sst_put_on_stands(trial.physics, false);
        trial.driven = sst_find_driven(trial.physics);
    }
    if (trial.driven.count) {
        run_trial(&trial, sink, checks);
    }

    sst_status status = findings->errors == errors && trial.physics ? SST_OK : SST_ERROR_INPUT;
    if (status == SST_OK && !trial.driven.count) {
        sst_physics_report(trial.physics, (sst_label){0}, &sst_rule_probe_undriven,
                           "the stage has no joint that a drive or an actuator can move");
        status = SST_ERROR_ARGUMENT;
    }

    free(trial.driven.items);
    sst_physics_destroy(trial.physics);
    sst_findings_flush(findings);
    return sst_stop_requested() ? SST_CANCELLED : status;
}
