#include "cli/batch.h"

#include <limits.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"

typedef struct {
    invocation *call;
    time_t start;  // Of the round.
    bool is_shown; // There is a line of progress on the terminal.
} batch_progress;

static void erase_progress(batch_progress *line)
{
    if (line->is_shown) {
        (void)fputs("\r\033[K", stderr);
    }
    line->is_shown = false;
}

static void show_progress(void *user, uint64_t done, uint64_t skipped, uint64_t total)
{
    enum { WIDTH = 30 };
    batch_progress *line = user;
    uint64_t reached = skipped + done;
    long left =
        (long)(difftime(time(NULL), line->start) * (double)(total - reached) / (double)done);
    (void)fprintf(stderr, "\r[%-*.*s] %zu of %zu, %ld:%02ld:%02ld left\033[K", WIDTH,
                  (int)(WIDTH * reached / total), "##############################", (size_t)reached,
                  (size_t)total, left / 3600, left / 60 % 60, left % 60);
    line->is_shown = true;
    if (reached == total) {
        line->start = time(NULL);
    }
}

static void show_under_progress(void *user, const sst_finding *finding)
{
    batch_progress *line = user;
    erase_progress(line);
    show_finding(line->call, finding);
}

// FIRST..LAST
static bool read_seeds(const char *text, sst_batch_options *batch)
{
    char *end;
    long first = strtol(text, &end, 10);
    if (end == text || !sst_starts_with(end, "..")) {
        return false;
    }

    const char *rest = end + 2;
    long last = strtol(rest, &end, 10);
    batch->first_seed = (uint64_t)first;
    batch->seed_count = (uint64_t)last - (uint64_t)first + 1;
    return end != rest && !*end && first >= 0 && first <= last && last <= INT_MAX;
}

// COMMAND [KIND] PATH...
static int read_operands(const invocation *call, sst_batch_options *batch)
{
    const char **words = call->operands.items;
    if (!sst_among_words(words[0], strlen(words[0]), "check prepare run render probe generate")) {
        return usage_error(call,
                           "a batch is of check, prepare, probe, run, render or generate, not '%s'",
                           words[0]);
    }

    bool generates = sst_equal(words[0], "generate");
    size_t used = 0;
    batch->command = words[used++];
    if (generates || sst_equal(batch->command, "probe")) {
        batch->kind = words[used++];
    }
    batch->paths = words + used;
    batch->path_count = call->operands.count - used;

    if (generates && batch->path_count) {
        return usage_error(call, "`generate` takes no PATH");
    }
    if (!generates && !batch->path_count) {
        return usage_error(call, "the batch needs a file or a folder");
    }
    return EXIT_FINE;
}

// The words after `--` are for the jobs, so this takes them out of the invocation.
static void take_job_arguments(invocation *call, sst_batch_options *batch)
{
    for (int i = 0; i < call->argument_count; i++) {
        if (sst_equal(call->arguments[i], "--")) {
            batch->arguments = (const char *const *)call->arguments + i + 1;
            batch->argument_count = (size_t)(call->argument_count - i - 1);
            call->argument_count = i;
        }
    }
}

// False where the call ends with `call->exit_status`.
static bool read_batch(invocation *call, sst_batch_options *batch)
{
    const char *seeds = NULL;
    word_list saved = {0};
    double workers = 0;
    const option options[] = {
        {"-o", "DIR", "where the results go; the same again resumes", .text = &batch->folder},
        {"--seeds", "FIRST..LAST", "a job for each seed", .text = &seeds},
        {"--sweep", "TABLE.csv", "a job for each row of port and attribute values",
         .text = &batch->sweep},
        {"--save", "NAME", "a file for each job to write, such as motion.csv; may be repeated",
         .list = &saved},
        {"--jobs", "N", "how many at once (default: one for each core)", .positive = &workers},
        {"--timeout", "S", "stop a job after that long (default: 600)",
         .positive = &batch->timeout},
        {"--retry", NULL, "run the jobs that failed again", .flag = &batch->retry}};
    take_job_arguments(call, batch);
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return false;
    }

    batch->saved = saved.items;
    batch->saved_count = saved.count;
    batch->workers = (unsigned)ceil(fmin(workers, INT_MAX));

    const sst_open_options *open = &call->open;
    if (seeds && !read_seeds(seeds, batch)) {
        call->exit_status =
            usage_error(call, "--seeds takes a range such as 1..1000, not '%s'", seeds);
    } else if (open->library || open->selection_count || open->load_rule_count ||
               open->schema_count || call->profiles.count || open->threads) {
        call->exit_status = usage_error(call, "the options of the jobs go after `--`");
    } else if (!batch->folder || !*batch->folder) {
        call->exit_status = usage_error(call, "`batch` needs -o DIR");
    } else {
        call->exit_status = read_operands(call, batch);
    }
    return !call->exit_status;
}

int run_batch(invocation *call, const char *program, const sst_batch_team *team)
{
    sst_batch_options batch = sst_batch_defaults();
    if (!read_batch(call, &batch)) {
        return call->exit_status;
    }

    batch_progress progress = {call, .start = time(NULL)};
    batch.sink = (sst_sink){show_under_progress, &progress};
    batch.program = program;
    batch.team = team;
    batch.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    batch.user = &progress;

    // Only the leader prints JSON, so the findings of the others must go to standard error.
    bool follows = team && !team->leads;
    if (follows) {
        json_decref(call->result);
        call->result = NULL;
    }

    sst_stop_on_signals();
    sst_batch_summary summary;
    sst_status status = sst_batch_run(&batch, &summary);
    erase_progress(&progress);
    if (follows) {
        return EXIT_FINE;
    }
    if (status == SST_CANCELLED) {
        (void)fputs("Interrupted. The same command resumes.\n", stderr);
        return EXIT_INTERRUPTED;
    }

    if (summary.jobs && call->result) {
        json_object_set_new(call->result, "jobs", json_integer((json_int_t)summary.jobs));
        json_object_set_new(call->result, "failed", json_integer((json_int_t)summary.failed));
    } else if (summary.jobs) {
        printf("%zu jobs, %zu failed: %s/results.csv\n", (size_t)summary.jobs,
               (size_t)summary.failed, batch.folder);
    }
    return finish(call, status);
}

static int batch(invocation *call)
{
    return run_batch(call, "/proc/self/exe", NULL);
}

const subcommand batch_command = {
    .name = "batch",
    .operands = "COMMAND [KIND] PATH... -o DIR [-- OPTIONS]",
    .fewest_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Run check, prepare, probe, run, render or generate over many inputs.",
    .example = "simstage batch run arm.usda --sweep loads.csv -o results -- --seconds 2",
    .run = batch};
