#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "cli/physics.h"
#include "cli/programs.h"
#include "tools/test/verdict.h"

enum { MOST_LISTED = 20, EXIT_INTERRUPTED = 130 };

static const char *const event_words[] = {"enter", "leave", "touch", "part", "break"};

typedef struct {
    double seconds, rate;
    sst_world_options world;
    word_list outputs, watched, settings, commands;
} request;

static void show_progress(double time, double seconds)
{
    static const char bar[] = "##############################";
    (void)fprintf(stderr, "\r[%-30.*s] %.2f of %g s", (int)(30 * time / seconds), bar, time,
                  seconds);
}

// Sends the commands that are due after `since` and by now, and returns when the next is.
static double send_commands(invocation *call, sst_world *world, const request *wish, double since)
{
    double next = INFINITY;
    for (size_t i = 0; i < wish->commands.count; i++) {
        order it = read_order(wish->commands.items[i]);
        if (it.time > sst_world_time(world)) {
            next = fmin(next, it.time);
        } else if (it.time > since) {
            send_order(call, world, it);
        }
    }
    return next;
}

// Runs whole steps, a few at a time, so that the result does not depend on the looks in between.
static sst_status simulate(invocation *call, sst_world *world, const request *wish)
{
    double start = sst_wall_clock();
    double shown = start;
    double next = send_commands(call, world, wish, -1);
    sst_status status = SST_OK;
    while (status == SST_OK && !sst_stop_requested() && sst_world_time(world) < wish->seconds) {
        double since = sst_world_time(world);
        double step = sst_world_step(world); // It may have become shorter.
        double goal = (round(since / step) + 8) * step;
        status = sst_world_run(world, fmin(fmin(goal, next), wish->seconds));
        next = sst_world_time(world) >= next ? send_commands(call, world, wish, since) : next;
        double now = sst_wall_clock();
        if (wish->world.realtime && sst_world_time(world) > now - start) {
            usleep((useconds_t)(1e6 * (sst_world_time(world) - (now - start))));
        }
        if (now - shown > 0.1) {
            shown = now;
            if (wish->world.realtime) {
                sst_world_reload(world);
            }
            if (isatty(STDERR_FILENO)) {
                show_progress(sst_world_time(world), wish->seconds);
            }
        }
    }
    (void)fputs(shown > start && isatty(STDERR_FILENO) ? "\r\033[K" : "", stderr);
    return status;
}

static json_t *events_json(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    size_t count;
    const sst_event *events = sst_world_events(world, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const sst_event *it = &events[i];
        json_t *entry =
            json_pack("{s:f, s:s, s:s}", "time", it->time, "kind", event_words[it->kind], "path",
                      label_text(it->kind == SST_BREAK ? scene->joints[it->joint].label
                                                       : scene->colliders[it->colliders[0]].label));
        if (it->kind != SST_BREAK) {
            json_object_set_new(entry, "other",
                                json_string(label_text(scene->colliders[it->colliders[1]].label)));
        }
        json_array_append_new(list, entry);
    }
    return list;
}

static void add_json(json_t *result, sst_world *world, const request *wish)
{
    const sst_scene *scene = sst_world_scene(world);
    json_t *bodies = json_object();
    json_t *joints = json_object();
    json_t *ports = json_object();
    for (int i = 0; i < (int)scene->body_count; i++) {
        sst_body_state it = sst_world_body(world, i);
        if (scene->bodies[i].motion != SST_STATIC) {
            json_object_set_new(
                bodies, label_text(scene->bodies[i].label),
                json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "mass", sst_json_number(it.mass.mass),
                          "inertia", sst_json_vector(it.mass.inertia), "position",
                          sst_json_vector(it.pose.position), "orientation",
                          quat_json(it.pose.orientation), "velocity", sst_json_vector(it.velocity),
                          "angular_velocity", sst_json_vector(it.angular_velocity)));
        }
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint_state it = sst_world_joint(world, i);
        json_object_set_new(joints, label_text(scene->joints[i].label),
                            json_pack("{s:o, s:o, s:o, s:b}", "position",
                                      sst_json_number(it.position), "velocity",
                                      sst_json_number(it.velocity), "gap", sst_json_number(it.gap),
                                      "broken", it.broken));
    }

    for (size_t i = 0; i < wish->watched.count; i++) {
        double value = 0;
        sst_world_get(world, wish->watched.items[i], &value);
        json_object_set_new(ports, wish->watched.items[i], sst_json_number(value));
    }

    json_object_update_new(result,
                           json_pack("{s:f, s:f, s:s, s:o, s:o, s:o, s:o}", "time",
                                     sst_world_time(world), "step", sst_world_step(world), "solver",
                                     sst_world_method(world), "bodies", bodies, "joints", joints,
                                     "ports", ports, "events", events_json(world)));
}

// Whether there is room for one more line of a list; the first that has none says so.
static bool has_room(size_t *listed)
{
    if (*listed == MOST_LISTED) {
        puts("  ... --json lists them all");
    }
    return (*listed)++ < MOST_LISTED;
}

static void print_state(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    int width = 12;
    for (size_t i = 0; i < scene->body_count + scene->joint_count; i++) {
        sst_label label = i < scene->body_count ? scene->bodies[i].label
                                                : scene->joints[i - scene->body_count].label;
        width = (int)fmax(width, (double)strlen(label_text(label)));
    }

    size_t listed = 0;
    for (int i = 0; i < (int)scene->body_count; i++) {
        sst_body_state it = sst_world_body(world, i);
        sst_vec3 at = it.pose.position;
        if (scene->bodies[i].motion != SST_STATIC && has_room(&listed)) {
            if (listed == 1) {
                printf("\n%-*s %10s %10s %10s %10s %12s\n", width + 2, "Bodies", "mass (kg)",
                       "x (m)", "y (m)", "z (m)", "speed (m/s)");
            }
            printf("  %-*s %10.4g %10.4f %10.4f %10.4f %12.4f\n", width,
                   label_text(scene->bodies[i].label), it.mass.mass, tidy(at.x), tidy(at.y),
                   tidy(at.z), hypot(hypot(it.velocity.x, it.velocity.y), it.velocity.z));
        }
    }

    listed = 0;
    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint_state it = sst_world_joint(world, i);
        const char *unit = joint_unit(&scene->joints[i]);
        if ((scene->joints[i].type != SST_FIXED_JOINT || it.broken) && has_room(&listed)) {
            if (listed == 1) {
                printf("\n%-*s %10s     %10s\n", width + 2, "Joints", "position", "velocity");
            }
            printf("  %-*s %10.4f %-3s %10.4f %s/s%s\n", width, label_text(scene->joints[i].label),
                   tidy(it.position), unit, tidy(it.velocity), unit, it.broken ? "  broken" : "");
        }
    }
}

static void print_summary(sst_world *world, const request *wish, double took)
{
    const sst_scene *scene = sst_world_scene(world);
    printf("Simulated %g s in %.2f s, with steps of %g ms\n(%s)\n", sst_world_time(world), took,
           1e3 * sst_world_step(world), sst_world_method(world));
    print_state(world);
    size_t count;
    size_t listed = 0;
    const sst_event *events = sst_world_events(world, &count);
    (void)fputs(count ? "\nEvents\n" : "", stdout);
    for (const sst_event *it = events; listed < count && has_room(&listed); it++) {
        bool joint = it->kind == SST_BREAK;
        printf("  %8.3f s  %-5s %s %s\n", it->time, event_words[it->kind],
               label_text(joint ? scene->joints[it->joint].label
                                : scene->colliders[it->colliders[0]].label),
               joint ? "" : label_text(scene->colliders[it->colliders[1]].label));
    }

    (void)fputs(wish->watched.count ? "\nPorts\n" : "", stdout);
    for (size_t i = 0; i < wish->watched.count; i++) {
        double value = 0;
        sst_world_get(world, wish->watched.items[i], &value);
        printf("  %s = %g\n", wish->watched.items[i], value);
    }
}

// The number in "PORT=V"; NaN if there is none.
static double value_of(const char *setting)
{
    const char *equals = strrchr(setting, '=');
    char *end = NULL;
    double value = equals ? strtod(equals + 1, &end) : NAN;
    return equals && end > equals + 1 && !*end && isfinite(value) ? value : NAN;
}

static sst_status prepare(sst_world *world, const request *wish)
{
    sst_status status = SST_OK;
    for (size_t i = 0; status == SST_OK && i < wish->settings.count; i++) {
        const char *setting = wish->settings.items[i];
        char *port = strndup(setting, (size_t)(strrchr(setting, '=') - setting));
        status = port ? sst_world_set(world, port, value_of(setting)) : SST_ERROR_ARGUMENT;
        free(port);
    }

    for (size_t i = 0; status == SST_OK && i < wish->watched.count; i++) {
        status = sst_world_get(world, wish->watched.items[i], &(double){0});
    }
    for (size_t i = 0; status == SST_OK && i < wish->outputs.count; i++) {
        status = sst_world_record(world, wish->outputs.items[i], wish->rate, wish->watched.items,
                                  wish->watched.count);
    }
    return status;
}

// A scene that is no test, and has no fault, gets no verdict.
static void add_verdict(json_t *result, const sst_world *world, sst_judge *judge)
{
    static const char *const words[] = {"PASS", "FAIL", "NO-VERDICT"};
    sst_text reason = {0};
    sst_test_verdict verdict = sst_judge_finish(judge, &reason);
    if (result && (verdict != SST_TEST_NO_VERDICT || sst_world_is_test(world))) {
        json_object_set_new(result, "verdict", json_string(words[verdict]));
        json_object_set_new(result, "reason", json_string(sst_text_string(&reason)));
    }
    free(reason.items);
}

static sst_status perform(invocation *call, sst_world *world, const request *wish)
{
    double start = sst_wall_clock();
    sst_judge *judge = sst_judge_start(world, NULL);
    start_programs(call, world);
    sst_status status = simulate(call, world, wish);
    if (call->result) {
        add_json(call->result, world, wish);
        json_object_set_new(call->result, "interrupted", json_boolean(sst_stop_requested()));
    } else {
        print_summary(world, wish, sst_wall_clock() - start);
    }

    sst_status written = sst_world_finish(world);
    stop_programs(call, world);
    add_verdict(call->result, world, judge);
    for (size_t i = 0; !call->result && written == SST_OK && i < wish->outputs.count; i++) {
        printf("%sWrote %s\n", i ? "" : "\n", wish->outputs.items[i]);
    }
    return written == SST_OK ? status : written;
}

static int run(invocation *call)
{
    if (names_model(call)) {
        return run_model(call);
    }

    request wish = {.seconds = 5, .rate = 100, .world = sst_world_defaults()};
    const option options[] = {
        {"--seconds", "S", "how long to simulate (default: 5)", .positive = &wish.seconds},
        {"--dt", "H", "the longest step, in seconds (default: chosen from the scene)",
         .positive = &wish.world.step},
        {"--ground", NULL, "add a floor under an asset that has none", .flag = &wish.world.ground},
        {"--realtime", NULL, "keep pace with the clock, and reload programs that change",
         .flag = &wish.world.realtime},
        {"--set", "PORT=V", "hold a port at a value, as /Hinge.angle=0.5", .list = &wish.settings},
        {"--watch", "PORT", "print and record a value, as /Ball.position_z", .list = &wish.watched},
        {"-o", "OUT", "record to a USD layer, a .csv table or an .svg plot", .list = &wish.outputs},
        {"--rate", "HZ", "records for each second (default: 100)", .positive = &wish.rate},
        {"--command", "'[T] NAME [JSON]'", "send a command, at the time T or before the start",
         .list = &wish.commands},
        PROGRAM_OPTIONS(wish.world)};
    if (!parse_arguments(call, options, sizeof options / sizeof *options)) {
        return call->exit_status;
    }

    for (size_t i = 0; i < wish.settings.count; i++) {
        if (isnan(value_of(wish.settings.items[i]))) {
            return usage_error(call, "--set takes PORT=NUMBER, not '%s'", wish.settings.items[i]);
        }
    }

    for (size_t i = 0; i < wish.commands.count; i++) {
        order it = read_order(wish.commands.items[i]);
        if (!it.name[0] || !(it.time >= 0 && it.time <= wish.seconds)) {
            return usage_error(call, "--command takes a time within the run, a name and a JSON "
                                     "object, as '2 DetachJoint {\"target\": \"/Pin\"}'");
        }
    }

    wish.world.lunco = wants_lunco(call);
    wish.world.print = show_line;
    wish.world.user = call;
    sst_stage *stage;
    sst_world *world = NULL;
    sst_status status = sst_stage_open(call->operands.items[0], &call->open, &stage);
    sst_stop_on_signals();

    // A closed pipe or a full quota is an error like any other, after which recordings are written.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    status = status == SST_OK ? sst_world_open(stage, &wish.world, &world) : status;
    status = status == SST_OK ? prepare(world, &wish) : status;

    // A run that is stopped while it loads must not replace an earlier recording with nothing.
    if (status == SST_OK && !sst_stop_requested()) {
        status = perform(call, world, &wish);
    } else if (status == SST_OK && call->result) {
        json_object_set_new(call->result, "interrupted", json_true());
    }

    sst_world_close(world);
    sst_stage_close(stage);
    int exit_status = finish(call, status);
    return sst_stop_requested() && exit_status == EXIT_FINE ? EXIT_INTERRUPTED : exit_status;
}

const subcommand run_command = {.name = "run",
                                .operands = "FILE",
                                .fewest_operands = 1,
                                .most_operands = 1,
                                .summary = "Simulate a stage, and record how it moves.",
                                .example =
                                    "simstage run robot.usd --ground --seconds 3 -o motion.usda",
                                .run = run};
