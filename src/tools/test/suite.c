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
} scene;

typedef struct {
    const sst_host *host;
    const sst_test_options *options;
    pthread_t caller;
    sst_arena arena;
    SST_VECTOR(scene) scenes;
    size_t reported;
    size_t counts[SST_TEST_NO_VERDICT + 1];
    sst_text cases; // JUnit's.
} suite;

sst_test_options sst_test_defaults(void)
{
    return (sst_test_options){
        .open = sst_open_defaults(), .world = sst_world_defaults(), .max_ticks = 20000};
}

static void add_file(void *user, const char *file)
{
    suite *self = user;
    if (sst_is_layer_name(file)) {
        SST_PUSH(&self->scenes, (scene){.result.file = file, .from_folder = true});
    }
}

// What cannot be read may hold scenes, so it stands in the report as one with no verdict.
static void add_unread(void *user, const char *path, const char *problem)
{
    suite *self = user;
    SST_PUSH(&self->scenes, (scene){.result.file = path, .unread = problem});
}

static void add_folder(suite *self, const char *folder)
{
    sst_walker walker = {
        .arena = &self->arena, .user = self, .visit = add_file, .fail = add_unread};
    sst_walk(&walker, folder);
    sst_walker_free(&walker);
    if (sst_stop_requested()) {
        add_unread(self, folder, "the search of the folder was stopped");
    }
}

static void keep_finding(void *user, const sst_finding *finding)
{
    scene *it = user;
    sst_finding copy = *finding;
    const char **texts[] = {&copy.rule, &copy.message, &copy.hint,
                            &copy.path, &copy.file,    &copy.excerpt};
    for (size_t i = 0; i < SST_COUNT(texts); i++) {
        *texts[i] = sst_arena_text(&it->arena, *texts[i], strlen(*texts[i]));
    }
    SST_PUSH(&it->findings, copy);
}

static void keep_line(void *user, double time, const char *path, const char *line)
{
    (void)time, (void)path;
    sst_text *output = &((scene *)user)->output;
    if (output->count > LONGEST_OUTPUT) {
        // The end says why a scene failed, so the start makes room.
        size_t dropped =
            output->count / 2 + strcspn(sst_text_string(output) + output->count / 2, "\n") + 1;
        memmove(output->items, output->items + dropped, output->count -= dropped);
    }
    sst_text_format(output, "%s\n", line);
}

static bool has_program(const sst_stage *stage)
{
    for (const sst_prim *it = stage->root; it; it = sst_prim_walk(it, stage->root, true)) {
        if (it->parent && it->in_scene && sst_prim_has_api(it, "LunCoProgramAPI")) {
            return true;
        }
    }
    return false;
}

static void give_no_verdict(scene *it, const char *reason)
{
    it->result.verdict = SST_TEST_NO_VERDICT;
    it->reason.count = 0;
    sst_text_add(&it->reason, reason);
}

static void report_unread(scene *it)
{
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){keep_finding, it});
    sst_report(&findings, &sst_rule_file_access,
               (sst_location){&(sst_source){.name = it->result.file}, 0}, NULL, "%s", it->unread);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    give_no_verdict(it, it->unread);
}

static void run_scene(const suite *self, scene *it)
{
    const sst_test_options *options = self->options;
    sst_open_options open = options->open;
    sst_world_options wish = options->world;
    open.sink = (sst_sink){keep_finding, it};
    wish.print = keep_line;
    wish.user = it;

    sst_stage *stage;
    sst_world *world = NULL;
    sst_status status = sst_stage_open(it->result.file, &open, &stage);
    it->skipped = status == SST_OK && it->from_folder && !has_program(stage);
    if (status == SST_OK && !it->skipped) {
        sst_setup setup = sst_setup_for(&wish, sst_host_guarded(*self->host, &stage->options));
        status = sst_world_open_with(stage, &setup, &world);
    }

    if (world) {
        it->result.verdict = sst_world_judge(world, options, &it->reason);
        it->result.ticks = world->runtime->ticks;
        it->result.time = world->runtime->time;
    } else {
        it->result.verdict = status == SST_ERROR_INPUT ? SST_TEST_FAIL : SST_TEST_NO_VERDICT;
        sst_text_add(&it->reason, "the scene cannot be loaded");
    }
    sst_world_close(world);
    sst_stage_close(stage);
}

static void decide(const suite *self, scene *it)
{
    double start = sst_wall_clock();
    if (it->unread) {
        report_unread(it);
    } else if (!sst_stop_requested()) {
        run_scene(self, it);
    }

    // A stop cuts programs short, so what they have said by then proves nothing.
    if (!it->unread && sst_stop_requested()) {
        give_no_verdict(it, "the test was stopped");
    }
    it->result.seconds = sst_wall_clock() - start;
    it->result.reason = sst_printable(&it->arena, sst_text_string(&it->reason), it->reason.count);
    it->result.output = sst_text_string(&it->output);
}

static void add_case(sst_text *xml, const scene *it)
{
    static const char *const tags[] = {NULL, "failure", "error"};
    const char *tag = tags[it->result.verdict];
    sst_text_add(xml, "  <testcase classname=\"simstage\" name=\"");
    sst_text_add_xml(xml, it->result.file);
    sst_text_format(xml, "\" time=\"%.3f\">\n", it->result.seconds);
    if (tag) {
        sst_text_format(xml, "    <%s message=\"", tag);
        sst_text_add_xml(xml, it->result.reason);
        sst_text_add(xml, "\">");
        for (size_t i = 0; i < it->findings.count; i++) {
            const sst_finding *finding = &it->findings.items[i];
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
    sst_text_add_xml(xml, it->result.output);
    sst_text_add(xml, "</system-out>\n  </testcase>\n");
}

static void report_finished(suite *self)
{
    const sst_test_options *options = self->options;
    while (self->reported < self->scenes.count && self->scenes.items[self->reported].done) {
        scene *it = &self->scenes.items[self->reported++];
        for (size_t i = 0; !it->skipped && options->open.sink.report && i < it->findings.count;
             i++) {
            options->open.sink.report(options->open.sink.user, &it->findings.items[i]);
        }

        if (!it->skipped) {
            self->counts[it->result.verdict]++;
            add_case(&self->cases, it);
        }
        if (!it->skipped && options->report) {
            options->report(options->user, &it->result);
        }
        free(it->findings.items);
        free(it->output.items);
        free(it->reason.items);
        sst_arena_free(&it->arena);
    }
}

static void job(void *user, size_t index, unsigned worker)
{
    (void)worker;
    suite *self = user;
    decide(self, &self->scenes.items[index]);
    self->scenes.items[index].done = true;
    if (pthread_equal(pthread_self(), self->caller)) {
        report_finished(self);
    }
}

static sst_status write_junit(suite *self, sst_findings *findings)
{
    const size_t *counts = self->counts;
    sst_text xml = {0};
    sst_text_format(&xml, "%s tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n%s</testsuite>\n",
                    junit_start, counts[0] + counts[1] + counts[2], counts[SST_TEST_FAIL],
                    counts[SST_TEST_NO_VERDICT], sst_text_string(&self->cases));
    int error = sst_file_write(self->options->junit, xml.items, xml.count);
    free(xml.items);
    return error ? sst_report_io(findings, "write", self->options->junit, error) : SST_OK;
}

// A behaviour tree is XML too. Finding the inputs opens every scene, which an earlier report
// spares.
static bool may_write_junit(const suite *self, sst_findings *findings)
{
    const sst_test_options *options = self->options;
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
    for (size_t i = 0; i < self->scenes.count; i++) {
        sst_inputs_of_file(&inputs, self->scenes.items[i].result.file, &options->open);
    }
    bool allowed = sst_inputs_allow(&inputs, options->junit, findings);
    sst_inputs_free(&inputs);
    return allowed;
}

static sst_status run_suite(suite *self, sst_findings *findings)
{
    const sst_test_options *options = self->options;
    if (options->junit && sst_is_layer_name(options->junit)) {
        sst_report(findings, &sst_rule_test_request, (sst_location){0}, NULL,
                   "the report is XML, and would replace the layer %s", options->junit);
        return SST_ERROR_ARGUMENT;
    }
    if (options->junit && !may_write_junit(self, findings)) {
        return SST_ERROR_ARGUMENT;
    }

    sst_parallel_for(sst_thread_count(options->open.threads), self->scenes.count, job, self);
    report_finished(self);
    sst_status written = options->junit ? write_junit(self, findings) : SST_OK;
    if (!self->counts[0] && !self->counts[1] && !self->counts[2]) {
        sst_report(findings, &sst_rule_test_request, (sst_location){0}, NULL,
                   "there is no scene with a program");
        return SST_ERROR_ARGUMENT;
    }
    if (written != SST_OK) {
        return written;
    }
    if (self->counts[SST_TEST_FAIL]) {
        return SST_ERROR_INPUT;
    }
    return self->counts[SST_TEST_NO_VERDICT] ? SST_ERROR_ARGUMENT : SST_OK;
}

sst_status sst_test_with(const sst_host *host, const char *const *paths, size_t count,
                         const sst_test_options *options)
{
    sst_test_options usual = sst_test_defaults();
    suite self = {.host = host, .options = options ? options : &usual, .caller = pthread_self()};
    sst_findings findings;
    sst_findings_init(&findings, self.options->open.sink);
    sst_status status = SST_OK;
    for (size_t i = 0; i < count; i++) {
        if (sst_folder_exists(paths[i])) {
            add_folder(&self, paths[i]);
        } else if (stat(paths[i], &(struct stat){0}) == 0) {
            SST_PUSH(&self.scenes, (scene){.result.file = paths[i]});
        } else {
            status = sst_report_io(&findings, "open", paths[i], errno);
        }
    }

    status = status == SST_OK ? run_suite(&self, &findings) : status;
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_arena_free(&self.arena);
    free(self.scenes.items);
    free(self.cases.items);
    return status;
}
