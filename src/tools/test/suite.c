#include "tools/test/suite.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/markup.h"
#include "base/parallel.h"
#include "base/rules.h"
#include "base/stop.h"
#include "base/walk.h"
#include "sim/runtime/inputs.h"
#include "sim/world/rules.h"
#include "tools/test/verdict.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

enum { LONGEST_OUTPUT = 1 << 20 };

static const char junit_start[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"simstage\"";

typedef struct {
    sst_test_result result;
    const char *unread; // Why the path could not be searched; otherwise NULL.
    bool from_folder, skipped;
    atomic_bool done;
    sst_arena arena;
    SST_VECTOR(sst_finding) findings;
    sst_text output, reason;
} test_scene;

typedef struct {
    const sst_host *host;
    const sst_test_options *options;
    pthread_t caller;
    sst_arena arena;
    SST_VECTOR(test_scene) scenes;
    size_t reported;
    size_t counts[SST_TEST_NO_VERDICT + 1];
    sst_text cases; // JUnit's.
} test_suite;

sst_test_options sst_test_defaults(void)
{
    return (sst_test_options){
        .open = sst_open_defaults(), .world = sst_world_defaults(), .max_ticks = 20000};
}

static void add_file(void *user, const char *file)
{
    test_suite *suite = user;
    if (sst_is_layer_name(file)) {
        SST_PUSH(&suite->scenes, (test_scene){.result.file = file, .from_folder = true});
    }
}

// What cannot be read may hold scenes, so it stands in the report as one with no verdict.
static void add_unread(void *user, const char *path, const char *problem)
{
    test_suite *suite = user;
    SST_PUSH(&suite->scenes, (test_scene){.result.file = path, .unread = problem});
}

static void add_folder(test_suite *suite, const char *folder)
{
    sst_walker walker = {
        .arena = &suite->arena, .user = suite, .visit = add_file, .fail = add_unread};
    sst_walk(&walker, folder);
    sst_walker_free(&walker);
    if (sst_stop_requested()) {
        add_unread(suite, folder, "the search of the folder was stopped");
    }
}

static void keep_finding(void *user, const sst_finding *finding)
{
    test_scene *scene = user;
    sst_finding copy = *finding;
    const char **texts[] = {&copy.rule, &copy.message, &copy.hint,
                            &copy.path, &copy.file,    &copy.excerpt};
    for (size_t i = 0; i < SST_COUNT(texts); i++) {
        *texts[i] = sst_arena_text(&scene->arena, *texts[i], strlen(*texts[i]));
    }
    SST_PUSH(&scene->findings, copy);
}

static void keep_line(void *user, double time, const char *path, const char *line)
{
    (void)time, (void)path;
    sst_text *output = &((test_scene *)user)->output;
    if (output->count > LONGEST_OUTPUT) {
        // The end says why a scene failed, so the start makes room.
        size_t dropped =
            output->count / 2 + strcspn(sst_text_string(output) + output->count / 2, "\n") + 1;
        output->count -= dropped;
        memmove(output->items, output->items + dropped, output->count);
    }
    sst_text_format(output, "%s\n", line);
}

static bool has_program(const sst_stage *stage)
{
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        if (prim->parent && prim->in_scene && sst_prim_has_api(prim, "LunCoProgramAPI")) {
            return true;
        }
    }
    return false;
}

static void give_no_verdict(test_scene *scene, const char *reason)
{
    scene->result.verdict = SST_TEST_NO_VERDICT;
    scene->reason.count = 0;
    sst_text_add(&scene->reason, reason);
}

static void report_unread(test_scene *scene)
{
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){keep_finding, scene});
    sst_report(&findings, &sst_rule_file_access,
               (sst_location){&(sst_source){.name = scene->result.file}, 0}, NULL, "%s",
               scene->unread);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    give_no_verdict(scene, scene->unread);
}

static void run_scene(const test_suite *suite, test_scene *scene)
{
    const sst_test_options *options = suite->options;
    sst_open_options open = options->open;
    sst_world_options running = options->world;
    open.sink = (sst_sink){keep_finding, scene};
    running.print = keep_line;
    running.user = scene;

    sst_stage *stage;
    sst_world *world = NULL;
    sst_status status = sst_stage_open(scene->result.file, &open, &stage);
    scene->skipped = status == SST_OK && scene->from_folder && !has_program(stage);
    if (status == SST_OK && !scene->skipped) {
        sst_setup setup = sst_setup_for(&running, sst_host_guarded(*suite->host, &stage->options));
        status = sst_world_open_with(stage, &setup, &world);
    }

    if (world) {
        scene->result.verdict = sst_world_judge(world, options, &scene->reason);
        scene->result.ticks = world->runtime->ticks;
        scene->result.time = world->runtime->time;
    } else {
        scene->result.verdict = status == SST_ERROR_INPUT ? SST_TEST_FAIL : SST_TEST_NO_VERDICT;
        sst_text_add(&scene->reason, "the scene cannot be loaded");
    }
    sst_world_close(world);
    sst_stage_close(stage);
}

static void decide(const test_suite *suite, test_scene *scene)
{
    double start = sst_wall_clock();
    if (scene->unread) {
        report_unread(scene);
    } else if (!sst_stop_requested()) {
        run_scene(suite, scene);
    }

    // A stop cuts programs short, so what they have said by then proves nothing.
    if (!scene->unread && sst_stop_requested()) {
        give_no_verdict(scene, "the test was stopped");
    }
    scene->result.seconds = sst_wall_clock() - start;
    scene->result.reason =
        sst_printable(&scene->arena, sst_text_string(&scene->reason), scene->reason.count);
    scene->result.output = sst_text_string(&scene->output);
}

static void add_case(sst_text *xml, const test_scene *scene)
{
    static const char *const tags[] = {NULL, "failure", "error"};
    const char *tag = tags[scene->result.verdict];
    sst_text_add(xml, "  <testcase classname=\"simstage\" name=\"");
    sst_text_add_xml(xml, scene->result.file);
    sst_text_format(xml, "\" time=\"%.3f\">\n", scene->result.seconds);
    if (tag) {
        sst_text_format(xml, "    <%s message=\"", tag);
        sst_text_add_xml(xml, scene->result.reason);
        sst_text_add(xml, "\">");
        for (size_t i = 0; i < scene->findings.count; i++) {
            const sst_finding *finding = &scene->findings.items[i];
            if (finding->severity == SST_ERROR) {
                sst_text_add_xml(xml, finding->file);
                sst_text_format(xml, ":%u: ", finding->line);
                sst_text_add_xml(xml, finding->message);
                sst_text_add(xml, "\n");
            }
        }
        sst_text_format(xml, "</%s>\n", tag);
    }
    sst_text_add(xml, "    <system-out>");
    sst_text_add_xml(xml, scene->result.output);
    sst_text_add(xml, "</system-out>\n  </testcase>\n");
}

static void report_scene(test_suite *suite, const test_scene *scene)
{
    const sst_test_options *options = suite->options;
    for (size_t i = 0; options->open.sink.report && i < scene->findings.count; i++) {
        options->open.sink.report(options->open.sink.user, &scene->findings.items[i]);
    }

    suite->counts[scene->result.verdict]++;
    add_case(&suite->cases, scene);
    if (options->report) {
        options->report(options->user, &scene->result);
    }
}

// Scenes are reported in order, so one that has finished waits for those before it.
static void report_finished(test_suite *suite)
{
    while (suite->reported < suite->scenes.count && suite->scenes.items[suite->reported].done) {
        test_scene *scene = &suite->scenes.items[suite->reported++];
        if (!scene->skipped) {
            report_scene(suite, scene);
        }
        free(scene->findings.items);
        free(scene->output.items);
        free(scene->reason.items);
        sst_arena_free(&scene->arena);
    }
}

static void job(void *user, size_t index, unsigned worker)
{
    (void)worker;
    test_suite *suite = user;
    decide(suite, &suite->scenes.items[index]);
    suite->scenes.items[index].done = true;
    if (pthread_equal(pthread_self(), suite->caller)) {
        report_finished(suite);
    }
}

static sst_status write_junit(test_suite *suite, sst_findings *findings)
{
    const size_t *counts = suite->counts;
    sst_text xml = {0};
    sst_text_format(&xml, "%s tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n%s</testsuite>\n",
                    junit_start, counts[0] + counts[1] + counts[2], counts[SST_TEST_FAIL],
                    counts[SST_TEST_NO_VERDICT], sst_text_string(&suite->cases));
    int error = sst_file_write(suite->options->junit, xml.items, xml.count);
    free(xml.items);
    return error ? sst_report_io(findings, "write", suite->options->junit, error) : SST_OK;
}

// A behaviour tree is XML too, so the report could replace an input. Finding the inputs opens every
// scene, which is not needed where the file is an earlier report.
static bool may_write_junit(const test_suite *suite, sst_findings *findings)
{
    const sst_test_options *options = suite->options;
    sst_file existing;
    if (sst_file_read(options->junit, &existing) != 0) {
        return true;
    }

    bool is_report = sst_starts_with(existing.bytes, junit_start);
    sst_file_close(&existing);
    if (is_report) {
        return true;
    }

    sst_inputs inputs = {0};
    for (size_t i = 0; i < suite->scenes.count; i++) {
        sst_inputs_of_file(&inputs, suite->scenes.items[i].result.file, &options->open);
    }
    bool allowed = sst_inputs_allow(&inputs, options->junit, findings);
    sst_inputs_free(&inputs);
    return allowed;
}

static sst_status run_suite(test_suite *suite, sst_findings *findings)
{
    const sst_test_options *options = suite->options;
    if (options->junit && sst_is_layer_name(options->junit)) {
        sst_report(findings, &sst_rule_test_request, (sst_location){0}, NULL,
                   "the report is XML, and would replace the layer %s", options->junit);
        return SST_ERROR_ARGUMENT;
    }
    if (options->junit && !may_write_junit(suite, findings)) {
        return SST_ERROR_ARGUMENT;
    }

    sst_parallel_for(sst_thread_count(options->open.threads), suite->scenes.count, job, suite);
    report_finished(suite);
    sst_status written = options->junit ? write_junit(suite, findings) : SST_OK;
    if (!suite->counts[0] && !suite->counts[1] && !suite->counts[2]) {
        sst_report(findings, &sst_rule_test_request, (sst_location){0}, NULL,
                   "there is no scene with a program");
        return SST_ERROR_ARGUMENT;
    }
    if (written != SST_OK) {
        return written;
    }
    if (suite->counts[SST_TEST_FAIL]) {
        return SST_ERROR_INPUT;
    }
    return suite->counts[SST_TEST_NO_VERDICT] ? SST_ERROR_ARGUMENT : SST_OK;
}

sst_status sst_test_with(const sst_host *host, const char *const *paths, size_t count,
                         const sst_test_options *options)
{
    sst_test_options usual = sst_test_defaults();
    test_suite suite = {
        .host = host, .options = options ? options : &usual, .caller = pthread_self()};
    sst_findings findings;
    sst_findings_init(&findings, suite.options->open.sink);
    sst_status status = SST_OK;
    for (size_t i = 0; i < count; i++) {
        if (sst_folder_exists(paths[i])) {
            add_folder(&suite, paths[i]);
        } else if (stat(paths[i], &(struct stat){0}) == 0) {
            SST_PUSH(&suite.scenes, (test_scene){.result.file = paths[i]});
        } else {
            status = sst_report_io(&findings, "open", paths[i], errno);
        }
    }

    if (status == SST_OK) {
        status = run_suite(&suite, &findings);
    }

    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_arena_free(&suite.arena);
    free(suite.scenes.items);
    free(suite.cases.items);
    return status;
}
