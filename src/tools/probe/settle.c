// Letting an asset settle, or dropping it, while watching every body, joint and collider.
#include "sim/world/world.h"
#include "simstage/probe.h"
#include "tools/probe/rules.h"

#define MILLIMETRE 1e-3
#define FINAL_SECONDS 0.5   // Jitter and penetration are measured over this last part of a trial.
#define NOTICED_SPEED 5e-3  // m/s
#define MOST_REVERSALS 40.0 // In a second, which is a vibration of 20 Hz.
#define HARMLESS_SPEED 10.0 // m/s, on top of what falling and the starting velocities explain.

enum { OVERLAP, EXPLOSION, JITTER, PENETRATION, DRIFT };

static const struct {
    const char *name, *unit, *complaint;
    const sst_rule *rule;
} kinds[SST_PROBE_CHECKS] = {
    {"overlap", "m", "it starts", &sst_rule_probe_overlap},
    {"explosion", "m/s", "it reaches a speed of", &sst_rule_probe_explosion},
    {"jitter", "1/s", "it still reverses its motion at a rate of", &sst_rule_probe_jitter},
    {"penetration", "m", "it ends", &sst_rule_probe_penetration},
    {"drift", "m", "its frames part by", &sst_rule_probe_drift}};

// What is known of a scene before its trial.
typedef struct {
    double floor; // Its height.
    double
        speed; // The most that starting velocities and a fall to the floor explain: v + √(2 g h).
    bool *unheld; // For the first body of each mechanism: no collider or joint can stop its fall.
} trial_setting;

typedef struct {
    sst_world *world;
    const trial_setting *setting;
    double *start_heights;         // For each body.
    int *others[SST_PROBE_CHECKS]; // For each collider with a depth, the one that it is inside.
    const sst_scene *scene;
    double *values[SST_PROBE_CHECKS]; // For each body, collider or joint.
    sst_vec3 *last_motions;           // For each body, its last noticeable velocity and spin.
    sst_arena arena;
} settle_trial;

// Each check has a value for every joint, every collider or every body.
static size_t subject_count(const sst_scene *scene, int check)
{
    switch (check) {
    case DRIFT:
        return scene->joint_count;
    case OVERLAP:
    case PENETRATION:
        return scene->collider_count;
    default:
        return scene->body_count;
    }
}

static sst_label subject_label(const sst_scene *scene, int check, size_t index)
{
    switch (check) {
    case DRIFT:
        return scene->joints[index].label;
    case OVERLAP:
    case PENETRATION:
        return scene->colliders[index].label;
    default:
        return scene->bodies[index].label;
    }
}

// For a drop, frees the asset from the world and lifts it. Adds a floor if any part is free to
// fall. The caller frees the result's `unheld`.
static trial_setting prepare_scene(sst_physics *physics, double drop)
{
    const sst_scene *scene = &physics->scene;
    double lowest = sst_lowest_point(physics);
    trial_setting setting = {.floor = isfinite(lowest) ? lowest : 0,
                             .unheld = sst_allocate(scene->body_count, sizeof(bool))};
    int *mechanisms = sst_scene_mechanisms(scene, false);
    bool *anchored = sst_allocate(scene->body_count, sizeof *anchored);
    for (size_t i = 0; i < scene->joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(physics, (int)i);
        bool first_moves = sst_motion_of(scene, joint->bodies[0]) == SST_DYNAMIC;
        bool second_moves = sst_motion_of(scene, joint->bodies[1]) == SST_DYNAMIC;
        if (first_moves == second_moves) {
            continue;
        }
        if (drop != 0) {
            joint->enabled = false;
        }
        anchored[mechanisms[joint->bodies[first_moves ? 0 : 1]]] |= joint->enabled;
    }

    bool falls = false;
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_body *body = sst_physics_edit_body(physics, (int)i);
        if (body->motion == SST_DYNAMIC) {
            body->pose.position = sst_add_scaled(body->pose.position, sst_axis(scene->up), drop);
            body->asleep &= drop == 0;
            double height = fmax(0, sst_component(body->pose.position, scene->up) - setting.floor);
            setting.speed = fmax(setting.speed, sst_length(body->velocity) +
                                                    sqrt(2 * sst_length(scene->gravity) * height));
            setting.unheld[mechanisms[i]] = !anchored[mechanisms[i]];
            falls |= !anchored[mechanisms[i]];
        }
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (collider->geometry.body != SST_NONE && collider->enabled && !collider->trigger) {
            setting.unheld[mechanisms[collider->geometry.body]] = false;
        }
    }

    if (falls) {
        sst_add_floor(physics, setting.floor);
    }
    free(mechanisms);
    free(anchored);
    return setting;
}

static void watch_contacts(settle_trial *trial, int check)
{
    size_t count;
    const sst_contact *contacts = sst_world_contacts(trial->world, &count);
    double *depths = trial->values[check];
    for (size_t i = 0; i < count; i++) {
        for (int side = 0; side < 2; side++) {
            int collider = contacts[i].colliders[side];
            int body = trial->scene->colliders[collider].geometry.body;
            if (sst_motion_of(trial->scene, body) == SST_DYNAMIC &&
                contacts[i].depth > depths[collider]) {
                depths[collider] = contacts[i].depth;
                trial->others[check][collider] = contacts[i].colliders[1 - side];
            }
        }
    }
}

// Gives a body's motion as two velocities: that of its centre of mass, and ω times its largest
// radius of gyration, √(I / m). Returns the length of the two together.
static double motion_of(const settle_trial *trial, int body, sst_vec3 motion[2])
{
    sst_body_state state = sst_world_body(trial->world, body);
    sst_vec3 lever = sst_rotate(state.pose.orientation, state.mass.centre);
    motion[0] = sst_add(state.velocity, sst_cross(state.angular_velocity, lever));
    motion[1] = sst_scale(state.angular_velocity, sqrt(state.mass.inertia.z / state.mass.mass));
    return hypot(sst_length(motion[0]), sst_length(motion[1]));
}

static double height_of(const settle_trial *trial, int body)
{
    return sst_component(sst_world_body(trial->world, body).pose.position, trial->scene->up);
}

// A body's speed, without what it has gained by falling on below the floor: √(v² - 2 g depth).
static double speed_above_floor(const settle_trial *trial, int body, sst_vec3 velocity)
{
    double level = fmin(trial->setting->floor, trial->start_heights[body]);
    double depth = fmax(0, level - height_of(trial, body));
    return sqrt(
        fmax(0, sst_dot(velocity, velocity) - 2 * sst_length(trial->scene->gravity) * depth));
}

// `window` is 0 until the last part of the trial begins, and is then that part's length in seconds.
static void watch(settle_trial *trial, double window)
{
    for (int i = 0; i < (int)trial->scene->body_count; i++) {
        if (trial->scene->bodies[i].motion != SST_DYNAMIC) {
            continue;
        }

        sst_vec3 motion[2];
        sst_vec3 *last = trial->last_motions + 2 * i;
        double speed = motion_of(trial, i, motion);
        trial->values[EXPLOSION][i] =
            fmax(trial->values[EXPLOSION][i], speed_above_floor(trial, i, motion[0]));
        if (window > 0 && speed > NOTICED_SPEED) {
            bool reversed = sst_dot(motion[0], last[0]) + sst_dot(motion[1], last[1]) < 0;
            if (reversed) {
                trial->values[JITTER][i] += 1 / window;
            }
            memcpy(last, motion, sizeof motion);
        }
    }

    for (int i = 0; i < (int)trial->scene->joint_count; i++) {
        trial->values[DRIFT][i] =
            fmax(trial->values[DRIFT][i], sst_world_joint(trial->world, i).gap);
    }
    if (window > 0) {
        watch_contacts(trial, PENETRATION);
    }
}

static sst_probe_check judge(const settle_trial *trial, int check, double limit)
{
    const sst_physics *physics = trial->world->runtime->dynamics->physics;
    sst_probe_check result = {kinds[check].name, kinds[check].unit, "", 0, limit};
    for (size_t i = 0; i < subject_count(trial->scene, check); i++) {
        sst_label label = subject_label(trial->scene, check, i);
        double value = trial->values[check][i];
        if (value > result.value) {
            result.value = value;
            result.path = sst_name_of(physics->stage->context, sst_label_text(label));
        }
        if (value > limit && (check == OVERLAP || check == PENETRATION)) {
            const char *other =
                sst_label_text(trial->scene->colliders[trial->others[check][i]].label);
            sst_physics_report(physics, label, kinds[check].rule,
                               "%s %.3g m inside <%s>; the limit is %.3g", kinds[check].complaint,
                               value, other, limit);
        } else if (value > limit) {
            sst_physics_report(physics, label, kinds[check].rule, "%s %.3g %s; the limit is %.3g",
                               kinds[check].complaint, value, result.unit, limit);
        }
    }
    return result;
}

static void report_ending(const settle_trial *trial)
{
    const sst_physics *physics = trial->world->runtime->dynamics->physics;
    for (size_t i = 0; i < trial->world->events.count; i++) {
        const sst_event *event = &trial->world->events.items[i];
        if (event->kind == SST_BREAK) {
            sst_physics_report(physics, trial->scene->joints[event->joint].label,
                               &sst_rule_probe_broke, "the joint breaks at %.3g s", event->time);
        }
    }

    int fastest = SST_NONE;
    double most = 10 * NOTICED_SPEED;
    for (int i = 0; i < (int)trial->scene->body_count; i++) {
        if (trial->scene->bodies[i].motion != SST_DYNAMIC) {
            continue;
        }
        if (trial->setting->unheld[i] &&
            height_of(trial, i) < trial->start_heights[i] - MILLIMETRE) {
            sst_physics_report(physics, trial->scene->bodies[i].label, &sst_rule_probe_falls,
                               "it falls through the floor, since neither it nor a body jointed to "
                               "it has a collider");
            continue;
        }

        sst_vec3 motion[2];
        double speed = motion_of(trial, i, motion);
        if (speed > most) {
            fastest = i;
            most = speed;
        }
    }

    if (fastest != SST_NONE) {
        sst_physics_report(physics, trial->scene->bodies[fastest].label, &sst_rule_probe_moving,
                           "it still moves at %.3g m/s when the trial ends", most);
    }
}

static void run_trial(sst_world *world, double seconds, const trial_setting *setting,
                      sst_probe_check *checks)
{
    settle_trial trial = {.world = world, .setting = setting, .scene = sst_world_scene(world)};
    trial.last_motions = SST_NEW(&trial.arena, sst_vec3, 2 * trial.scene->body_count);
    for (int i = 0; i < SST_PROBE_CHECKS; i++) {
        trial.values[i] = SST_NEW(&trial.arena, double, subject_count(trial.scene, i));
        trial.others[i] = SST_NEW(&trial.arena, int, subject_count(trial.scene, i));
    }
    trial.start_heights = SST_NEW(&trial.arena, double, trial.scene->body_count);
    for (int i = 0; i < (int)trial.scene->body_count; i++) {
        trial.start_heights[i] = height_of(&trial, i);
    }

    double window = fmin(FINAL_SECONDS, seconds / 2);
    for (uint64_t step = 1; world->runtime->time < seconds; step++) {
        if (sst_world_run(world, fmin((double)step * world->step, seconds)) != SST_OK) {
            break;
        }
        if (step == 1) {
            watch_contacts(&trial, OVERLAP);
        }
        watch(&trial, world->runtime->time > seconds - window ? window : 0);
    }

    const double limits[] = {[OVERLAP] = MILLIMETRE,
                             [EXPLOSION] = HARMLESS_SPEED + 3 * setting->speed,
                             [JITTER] = MOST_REVERSALS,
                             [PENETRATION] = MILLIMETRE,
                             [DRIFT] = MILLIMETRE};
    for (int i = 0; i < SST_PROBE_CHECKS; i++) {
        checks[i] = judge(&trial, i, limits[i]);
    }
    if (world->failed) {
        checks[EXPLOSION].value = INFINITY;
    }

    report_ending(&trial);
    sst_arena_free(&trial.arena);
}

sst_probe_options sst_probe_defaults(void)
{
    return (sst_probe_options){.seconds = 3};
}

// Why there can be no trial; NULL if there can be one.
static const char *trial_fault(const sst_scene *scene, const sst_probe_options *options)
{
    if (!(options->seconds > 0 && options->drop >= 0 &&
          isfinite(options->seconds + options->drop))) {
        return "the time or height is impossible";
    }
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion == SST_DYNAMIC) {
            return NULL;
        }
    }
    return "the stage has no dynamic body";
}

static sst_status probe(sst_stage *stage, const sst_probe_options *options, sst_probe_check *checks)
{
    const sst_findings *findings = &stage->context->findings;
    size_t errors = findings->errors;
    sst_physics *physics = sst_physics_borrow(stage, false);
    if (!physics) {
        return SST_ERROR_INPUT;
    }

    const char *fault = trial_fault(&physics->scene, options);
    if (fault) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_probe_empty, "%s", fault);
        sst_physics_destroy(physics);
        return SST_ERROR_ARGUMENT;
    }

    trial_setting setting = prepare_scene(physics, options->drop);
    sst_world *world;
    if (sst_world_adopt(physics, NULL, &world) == SST_OK) {
        run_trial(world, options->seconds, &setting, checks);
    }
    sst_world_close(world);
    free(setting.unheld);
    return findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
}

sst_status sst_probe(sst_stage *stage, const sst_probe_options *options,
                     sst_probe_check checks[SST_PROBE_CHECKS])
{
    sst_probe_options chosen = options ? *options : sst_probe_defaults();
    memset(checks, 0, SST_PROBE_CHECKS * sizeof *checks);
    sst_status status = probe(stage, &chosen, checks);
    sst_findings_flush(&stage->context->findings);
    return status;
}
