// Letting an asset settle, or dropping it, while watching every body, joint and collider.
#include "sim/world/world.h"
#include "simstage/probe.h"
#include "tools/probe/rules.h"

#define MILLIMETRE 1e-3
#define CALM_SECONDS 0.5    // At the end, in which jitter and penetration are measured.
#define NOTICED_SPEED 5e-3  // m/s
#define MOST_REVERSALS 40.0 // Each second: a shaking of 20 Hz.
#define HARMLESS_SPEED 10.0 // m/s, on top of what falling and the starting velocities explain.

enum { OVERLAP, EXPLOSION, JITTER, PENETRATION, DRIFT };

static const struct {
    const char *name, *unit, *complaint;
    const sst_rule *rule;
} kinds[SST_PROBE_CHECKS] = {
    {"overlap", "m", "it starts inside another collider by", &sst_rule_probe_overlap},
    {"explosion", "m/s", "it reaches a speed of", &sst_rule_probe_explosion},
    {"jitter", "1/s", "it still reverses its motion at a rate of", &sst_rule_probe_jitter},
    {"penetration", "m", "it ends inside another collider by", &sst_rule_probe_penetration},
    {"drift", "m", "its frames part by", &sst_rule_probe_drift}};

typedef struct {
    sst_world *world;
    const sst_scene *scene;
    double *values[SST_PROBE_CHECKS]; // For each body, collider or joint.
    sst_vec3 *headings;               // For each body, its last noticeable velocity and spin.
    sst_arena arena;
} trial;

static size_t subjects(const sst_scene *scene, int check)
{
    return check == DRIFT                             ? scene->joint_count
           : check == OVERLAP || check == PENETRATION ? scene->collider_count
                                                      : scene->body_count;
}

static sst_label subject(const sst_scene *scene, int check, size_t index)
{
    return check == DRIFT                             ? scene->joints[index].label
           : check == OVERLAP || check == PENETRATION ? scene->colliders[index].label
                                                      : scene->bodies[index].label;
}

// Frees the asset and lifts it, for a drop; and gives it a floor if any of it is free to fall.
// Returns the speed that this can explain.
static double stage_trial(sst_physics *physics, double drop)
{
    const sst_scene *scene = &physics->scene;
    double lowest = sst_lowest_point(physics);
    int *mechanisms = sst_scene_mechanisms(scene, false);
    bool *anchored = sst_allocate(scene->body_count, sizeof *anchored);
    for (size_t i = 0; i < scene->joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(physics, (int)i);
        bool first = sst_motion_of(scene, joint->bodies[0]) == SST_DYNAMIC;
        if (first != (sst_motion_of(scene, joint->bodies[1]) == SST_DYNAMIC)) {
            joint->enabled &= drop == 0;
            anchored[mechanisms[joint->bodies[!first]]] |= joint->enabled;
        }
    }

    double speed = 0;
    bool falls = false;
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_body *body = sst_physics_edit_body(physics, (int)i);
        if (body->motion == SST_DYNAMIC) {
            body->pose.position = sst_add_scaled(body->pose.position, sst_axis(scene->up), drop);
            body->asleep &= drop == 0;
            double height = fmax(0, sst_component(body->pose.position, scene->up) - lowest);
            speed = fmax(speed, sst_length(body->velocity) +
                                    sqrt(2 * sst_length(scene->gravity) * height));
            falls |= !anchored[mechanisms[i]];
        }
    }

    if (falls) {
        sst_add_floor(physics, isfinite(lowest) ? lowest : 0);
    }
    free(mechanisms);
    free(anchored);
    return speed;
}

static void watch_contacts(trial *self, int check)
{
    size_t count;
    const sst_contact *contacts = sst_world_contacts(self->world, &count);
    for (size_t i = 0; i < 2 * count; i++) {
        int collider = contacts[i / 2].colliders[i % 2];
        if (sst_motion_of(self->scene, self->scene->colliders[collider].geometry.body) ==
            SST_DYNAMIC) {
            self->values[check][collider] =
                fmax(self->values[check][collider], contacts[i / 2].depth);
        }
    }
}

// The velocity of the centre of mass, and that of the rim at its radius of gyration.
static double motion_of(const trial *self, int body, sst_vec3 motion[2])
{
    sst_body_state it = sst_world_body(self->world, body);
    sst_vec3 lever = sst_rotate(it.pose.orientation, it.mass.centre);
    motion[0] = sst_add(it.velocity, sst_cross(it.angular_velocity, lever));
    motion[1] = sst_scale(it.angular_velocity, sqrt(it.mass.inertia.z / it.mass.mass));
    return hypot(sst_length(motion[0]), sst_length(motion[1]));
}

// `calm` is how long the last part of the trial is, once it has begun; before that, 0.
static void watch(trial *self, double calm)
{
    for (int i = 0; i < (int)self->scene->body_count; i++) {
        if (self->scene->bodies[i].motion != SST_DYNAMIC) {
            continue;
        }

        sst_vec3 motion[2];
        sst_vec3 *heading = self->headings + 2 * i;
        double speed = motion_of(self, i, motion);
        self->values[EXPLOSION][i] = fmax(self->values[EXPLOSION][i], sst_length(motion[0]));
        if (calm > 0 && speed > NOTICED_SPEED) {
            self->values[JITTER][i] +=
                (sst_dot(motion[0], heading[0]) + sst_dot(motion[1], heading[1]) < 0) / calm;
            memcpy(heading, motion, sizeof motion);
        }
    }

    for (int i = 0; i < (int)self->scene->joint_count; i++) {
        self->values[DRIFT][i] = fmax(self->values[DRIFT][i], sst_world_joint(self->world, i).gap);
    }
    if (calm > 0) {
        watch_contacts(self, PENETRATION);
    }
}

static sst_probe_check judge(const trial *self, int check, double limit)
{
    const sst_physics *physics = self->world->runtime->dynamics->physics;
    sst_probe_check result = {kinds[check].name, kinds[check].unit, "", 0, limit};
    for (size_t i = 0; i < subjects(self->scene, check); i++) {
        sst_label label = subject(self->scene, check, i);
        double value = self->values[check][i];
        if (value > result.value) {
            result.value = value;
            result.path = sst_name_of(physics->stage->context, sst_label_text(label));
        }
        if (value > limit) {
            sst_physics_report(physics, label, kinds[check].rule, "%s %.3g %s; the limit is %.3g",
                               kinds[check].complaint, value, result.unit, limit);
        }
    }
    return result;
}

static void report_ending(const trial *self)
{
    const sst_physics *physics = self->world->runtime->dynamics->physics;
    for (size_t i = 0; i < self->world->events.count; i++) {
        const sst_event *it = &self->world->events.items[i];
        if (it->kind == SST_BREAK) {
            sst_physics_report(physics, self->scene->joints[it->joint].label, &sst_rule_probe_broke,
                               "the joint breaks at %.3g s", it->time);
        }
    }

    int fastest = SST_NONE;
    double most = 10 * NOTICED_SPEED;
    for (int i = 0; i < (int)self->scene->body_count; i++) {
        double speed =
            self->scene->bodies[i].motion == SST_DYNAMIC ? motion_of(self, i, (sst_vec3[2]){0}) : 0;
        fastest = speed > most ? i : fastest;
        most = fmax(most, speed);
    }

    if (fastest != SST_NONE) {
        sst_physics_report(physics, self->scene->bodies[fastest].label, &sst_rule_probe_moving,
                           "it still moves at %.3g m/s when the trial ends", most);
    }
}

static void run_trial(sst_world *world, double seconds, double explained, sst_probe_check *checks)
{
    trial self = {.world = world, .scene = sst_world_scene(world)};
    self.headings = SST_NEW(&self.arena, sst_vec3, 2 * self.scene->body_count);
    for (int i = 0; i < SST_PROBE_CHECKS; i++) {
        self.values[i] = SST_NEW(&self.arena, double, subjects(self.scene, i));
    }

    double calm = fmin(CALM_SECONDS, seconds / 2);
    for (uint64_t step = 1; world->runtime->time < seconds; step++) {
        if (sst_world_run(world, fmin((double)step * world->step, seconds)) != SST_OK) {
            break;
        }
        if (step == 1) {
            watch_contacts(&self, OVERLAP);
        }
        watch(&self, world->runtime->time > seconds - calm ? calm : 0);
    }

    const double limits[] = {MILLIMETRE, HARMLESS_SPEED + 3 * explained, MOST_REVERSALS, MILLIMETRE,
                             MILLIMETRE};
    for (int i = 0; i < SST_PROBE_CHECKS; i++) {
        checks[i] = judge(&self, i, limits[i]);
    }
    checks[EXPLOSION].value = world->failed ? INFINITY : checks[EXPLOSION].value;
    report_ending(&self);
    sst_arena_free(&self.arena);
}

sst_probe_options sst_probe_defaults(void)
{
    return (sst_probe_options){.seconds = 3};
}

sst_status sst_probe(sst_stage *stage, const sst_probe_options *options,
                     sst_probe_check checks[SST_PROBE_CHECKS])
{
    sst_probe_options chosen = options ? *options : sst_probe_defaults();
    sst_findings *findings = &stage->context->findings;
    size_t errors = findings->errors;
    memset(checks, 0, SST_PROBE_CHECKS * sizeof *checks);
    sst_physics *physics = sst_physics_borrow(stage, false);
    sst_status status = physics ? SST_ERROR_ARGUMENT : SST_ERROR_INPUT;
    for (size_t i = 0; physics && i < physics->scene.body_count; i++) {
        status = physics->scene.bodies[i].motion == SST_DYNAMIC ? SST_OK : status;
    }

    bool sound = chosen.seconds > 0 && chosen.drop >= 0 && isfinite(chosen.seconds + chosen.drop);
    if (status == SST_OK && sound) {
        double explained = stage_trial(physics, chosen.drop);
        sst_world *world;
        if (sst_world_adopt(physics, NULL, &world) == SST_OK) {
            run_trial(world, chosen.seconds, explained, checks);
        }
        sst_world_close(world);
        status = findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
    } else if (physics) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_probe_empty, "%s",
                           sound ? "the stage has no dynamic body"
                                 : "the time or height is impossible");
        sst_physics_destroy(physics);
        status = SST_ERROR_ARGUMENT;
    }
    sst_findings_flush(findings);
    return status;
}
