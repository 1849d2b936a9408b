#include "cli/batch.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/stop.h"

enum { EXIT_INTERRUPTED = 130 };

// After its jobs, a batch looks at its files again, and has another round if they have changed.
enum { MOST_ROUNDS = 3 };

typedef struct {
    sst_batch *batch;
    uint64_t next, skipped, done;
    bool next_is_due; // The job `next` is known not to be done.
    time_t start;
    bool shown;
} progress;

// Passes over the jobs that are done, and returns whether there is another.
static bool has_job(progress *self)
{
    while (!self->next_is_due && self->next < self->batch->job_count && !sst_stop_requested()) {
        if (sst_batch_is_done(self->batch, self->next)) {
            self->next++;
            self->skipped++;
        } else {
            self->next_is_due = true;
        }
    }
    return self->next_is_due && !sst_stop_requested();
}

static bool next_job(void *user, uint64_t *job)
{
    progress *self = user;
    if (!has_job(self)) {
        return false;
    }
    *job = self->next++;
    self->next_is_due = false;
    return true;
}

static void show_progress(void *user)
{
    enum { WIDTH = 30 };
    progress *self = user;
    uint64_t total = self->batch->job_count;
    uint64_t reached = self->skipped + ++self->done;
    if (self->shown) {
        long left = (long)(difftime(time(NULL), self->start) * (double)(total - reached) /
                           (double)self->done);
        (void)fprintf(stderr, "\r[%-*.*s] %zu of %zu, %ld:%02ld:%02ld left\033[K", WIDTH,
                      (int)(WIDTH * reached / total), "##############################",
                      (size_t)reached, (size_t)total, left / 3600, left / 60 % 60, left % 60);
    }
}

// FIRST..LAST
static bool read_seeds(const char *text, sst_batch_plan *plan)
{
    char *end;
    long first = strtol(text, &end, 10);
    const char *rest = end != text && sst_starts_with(end, "..") ? end + 2 : "";
    long last = strtol(rest, &end, 10);
    plan->first_seed = (uint64_t)first;
    plan->seed_count = (uint64_t)last - (uint64_t)first + 1;
    return end != rest && !*end && first >= 0 && first <= last && last <= INT_MAX;
}

static int read_operands(invocation *call, sst_batch_plan *plan)
{
    static const char *const commands[] = {"check", "run", "render", "probe", "generate"};
    static const char *const pack[] = {"pack"};
    enum { PROBE = 3, GENERATE };
    const char **words = call->operands.items;
    size_t which = 0;
    while (which < SST_COUNT(commands) && !sst_equal(words[0], commands[which])) {
        which++;
    }

    if (which == SST_COUNT(commands)) {
        return usage_error(call, "a batch is of check, probe, run, render or generate, not '%s'",
                           words[0]);
    }

    size_t used = which >= PROBE ? 2 : 1;
    plan->command = words[0];
    plan->kind = which >= PROBE ? words[1] : NULL;
    plan->paths = (sst_names){words + used, call->operands.count - used};
    if ((which == GENERATE) != !plan->paths.count) {
        return usage_error(call, which == GENERATE ? "`generate` takes no PATH"
                                                   : "the batch needs a file or a folder");
    }
    if (which != GENERATE) {
        return EXIT_FINE;
    }

    bool names_pack = plan->saved.count > 0;
    for (size_t i = 0; i < plan->options.count; i++) {
        names_pack |= sst_starts_with(plan->options.items[i], "-o");
    }

    plan->saved = (sst_names){pack, 1};
    return names_pack ? usage_error(call, "the batch names each job's pack, so give no --save, and "
                                          "no -o after the `--`")
                      : EXIT_FINE;
}

static int check_options(invocation *call, const sst_batch_plan *plan)
{
    const sst_open_options *open = &call->open;
    if (open->library || open->selection_count || open->load_rule_count || open->schema_count ||
        call->profiles.count || open->threads) {
        return usage_error(call, "the options of the jobs go after `--`");
    }
    return plan->folder && *plan->folder ? EXIT_FINE : usage_error(call, "`batch` needs -o DIR");
}

// False where the call ends with `call->exit_status`.
static bool read_plan(invocation *call, sst_batch_plan *plan, double *workers)
{
    const char *seeds = NULL;
    word_list saved = {0};
    const option options[] = {
        {"-o", "DIR", "where the results go; the same again resumes", .text = &plan->folder},
        {"--seeds", "FIRST..LAST", "a job for each seed", .text = &seeds},
        {"--sweep", "TABLE.csv", "a job for each row of port and attribute values",
         .text = &plan->sweep},
        {"--save", "NAME", "a file for each job to write, such as motion.csv; may be repeated",
         .list = &saved},
        {"--jobs", "N", "how many at once (default: one for each core)", .positive = workers},
        {"--timeout", "S", "stop a job after that long (default: 600)", .positive = &plan->timeout},
        {"--retry", NULL, "run the jobs that failed again", .flag = &plan->retry}};
    int own = 0;
    while (own < call->argument_count && !sst_equal(call->arguments[own], "--")) {
        own++;
    }

    if (own < call->argument_count) {
        plan->options = (sst_names){(const char **)call->arguments + own + 1,
                                    (size_t)(call->argument_count - own - 1)};
    }

    call->argument_count = own;
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return false;
    }

    plan->saved = (sst_names){saved.items, saved.count};
    plan->sink = call->open.sink;
    call->exit_status =
        seeds && !read_seeds(seeds, plan)
            ? usage_error(call, "--seeds takes a range such as 1..1000, not '%s'", seeds)
            : check_options(call, plan);
    call->exit_status = call->exit_status ? call->exit_status : read_operands(call, plan);
    return !call->exit_status;
}

static int conclude(invocation *call, sst_batch *batch, bool all_done, sst_status status)
{
    uint64_t failed = 0;
    if (!status && !sst_stop_requested()) {
        status = sst_batch_merge(batch, all_done, &failed);
    }

    sst_findings_flush(&batch->findings);
    if (sst_stop_requested()) {
        (void)fputs("Interrupted. The same command resumes.\n", stderr);
        return EXIT_INTERRUPTED;
    }

    if (!status && call->result) {
        json_object_set_new(call->result, "jobs", json_integer((json_int_t)batch->job_count));
        json_object_set_new(call->result, "failed", json_integer((json_int_t)failed));
    } else if (!status) {
        printf("%zu jobs, %zu failed: %s/results.csv\n", (size_t)batch->job_count, (size_t)failed,
               batch->plan.folder);
    }
    return finish(call, status);
}

static void show_error(void *call, const sst_finding *finding)
{
    if (finding->severity == SST_ERROR) {
        show_finding(call, finding);
    }
}

// Warnings about the scene and the table are for the first opening alone.
static sst_status open_again(invocation *call, sst_batch *batch, sst_batch_plan plan)
{
    plan.sink = (sst_sink){show_error, call};
    sst_status status = sst_batch_open(batch, &plan);
    batch->findings.sink = call->open.sink;
    return status;
}

static int lead(invocation *call, const sst_batch_plan *plan, batch_crew crew, unsigned workers)
{
    sst_batch batch;
    int lock = -1;
    bool all_done = false;
    sst_status status = sst_batch_open(&batch, plan);
    for (int round = 0; !status && !sst_stop_requested(); round++) {
        status = sst_batch_begin(&batch, &lock);
        progress so_far = {&batch, .start = time(NULL), .shown = isatty(STDERR_FILENO)};
        all_done = !status && !has_job(&so_far);
        if (status || all_done || round == MOST_ROUNDS) {
            break;
        }

        crew.agree(true);
        status =
            crew.share(&batch, SST_OK, (sst_job_source){next_job, show_progress, &so_far}, workers);
        (void)fputs(so_far.shown && so_far.done ? "\r\033[K" : "", stderr);
        sst_batch_tidy(&batch);
        if (!status && !sst_stop_requested()) {
            sst_batch_close(&batch);
            status = open_again(call, &batch, *plan);
        }
    }

    crew.agree(false);

    int exit_status = conclude(call, &batch, all_done, status);
    sst_batch_close(&batch);
    if (lock >= 0) {
        close(lock);
    }
    return exit_status;
}

static void follow(invocation *call, const sst_batch_plan *plan, batch_crew crew)
{
    // Only the leader prints JSON, so findings must go to standard error.
    json_decref(call->result);
    call->result = NULL;

    while (crew.agree(false)) {
        sst_batch batch;
        sst_status status = open_again(call, &batch, *plan);
        crew.share(&batch, status, (sst_job_source){0}, 1);
        sst_batch_close(&batch);
    }
}

int run_batch(invocation *call, batch_crew crew)
{
    enum { MOST_WORKERS = 1024 };
    sst_batch_plan plan = {.program = crew.program, .timeout = 600};
    double workers = sst_thread_count(0);
    if (!read_plan(call, &plan, &workers)) {
        return call->exit_status;
    }

    sst_stop_on_signals();
    if (!crew.leads) {
        follow(call, &plan, crew);
        return EXIT_FINE;
    }
    return lead(call, &plan, crew, (unsigned)ceil(fmin(workers, MOST_WORKERS)));
}

const char *own_folder(sst_arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return sst_file_folder(arena, sst_arena_text(arena, path, length > 0 ? (size_t)length : 0));
}

static sst_status work_here(sst_batch *batch, sst_status status, sst_job_source source,
                            unsigned workers)
{
    return status ? status : sst_batch_work(batch, source, workers);
}

static bool agree_alone(bool has_work)
{
    return has_work;
}

static int batch(invocation *call)
{
    return run_batch(call, (batch_crew){"/proc/self/exe", true, agree_alone, work_here});
}

const subcommand batch_command = {
    .name = "batch",
    .operands = "COMMAND [KIND] PATH... -o DIR [-- OPTIONS]",
    .fewest_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Run check, probe, run, render or generate over folders, seeds or a table.",
    .example = "simstage batch run arm.usda --sweep loads.csv -o results -- --seconds 2",
    .run = batch};
