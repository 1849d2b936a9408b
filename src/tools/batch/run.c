// sst_batch_run: rounds of jobs, until every job is done, and then the tables.
#include <unistd.h>

#include "base/parallel.h"
#include "base/stop.h"
#include "tools/batch/batch.h"
#include "tools/batch/rules.h"

// After its jobs, a batch looks at its files again, and has another round if they have changed.
enum { MOST_ROUNDS = 3, MOST_WORKERS = 1024 };

sst_batch_options sst_batch_defaults(void)
{
    return (sst_batch_options){.timeout = 600};
}

// ---- The jobs of one round ----

typedef struct {
    sst_batch *batch;
    uint64_t next, skipped, done;
    bool next_is_due; // The job `next` is known not to be done.
} job_queue;

// Passes over the jobs that are done, and returns whether there is another.
static bool has_job(job_queue *queue)
{
    while (!queue->next_is_due && queue->next < queue->batch->job_count && !sst_stop_requested()) {
        if (sst_batch_is_done(queue->batch, queue->next)) {
            queue->next++;
            queue->skipped++;
        } else {
            queue->next_is_due = true;
        }
    }
    return queue->next_is_due && !sst_stop_requested();
}

static bool next_job(void *user, uint64_t *job)
{
    job_queue *queue = user;
    if (!has_job(queue)) {
        return false;
    }
    *job = queue->next++;
    queue->next_is_due = false;
    return true;
}

static void count_job(void *user)
{
    job_queue *queue = user;
    const sst_batch_options *plan = &queue->batch->plan;
    queue->done++;
    if (plan->progress) {
        plan->progress(plan->user, queue->done, queue->skipped, queue->batch->job_count);
    }
}

// ---- The team ----

static bool agree_alone(void *user, bool has_work)
{
    (void)user;
    return has_work;
}

static sst_status work_alone(void *user, sst_batch *batch, sst_status status, sst_job_source source,
                             unsigned workers)
{
    (void)user;
    return status ? status : sst_batch_work(batch, source, workers);
}

static void pass_errors(void *user, const sst_finding *finding)
{
    const sst_sink *sink = user;
    if (finding->severity == SST_ERROR && sink->report) {
        sink->report(sink->user, finding);
    }
}

// Warnings about the scene and the table are for the first opening alone.
static sst_status open_again(sst_batch *batch, sst_batch_options *plan)
{
    sst_batch_options quiet = *plan;
    quiet.sink = (sst_sink){pass_errors, &plan->sink};
    sst_status status = sst_batch_open(batch, &quiet);
    batch->findings.sink = plan->sink;
    return status;
}

static void follow(sst_batch_options *plan)
{
    const sst_batch_team *team = plan->team;
    while (team->agree(team->user, false)) {
        sst_batch batch;
        sst_status status = open_again(&batch, plan);
        team->share(team->user, &batch, status, (sst_job_source){0}, 1);
        sst_batch_close(&batch);
    }
}

static sst_status lead(sst_batch_options *plan, sst_batch_summary *summary)
{
    const sst_batch_team *team = plan->team;
    sst_batch batch;
    int lock = -1;
    bool all_done = false;
    sst_status status = sst_batch_open(&batch, plan);
    for (int round = 0; !status && !sst_stop_requested(); round++) {
        status = sst_batch_begin(&batch, &lock);
        job_queue queue = {.batch = &batch};
        all_done = !status && !has_job(&queue);
        if (status || all_done || round == MOST_ROUNDS) {
            break;
        }

        team->agree(team->user, true);
        sst_job_source source = {next_job, count_job, &queue};
        status = team->share(team->user, &batch, SST_OK, source, plan->workers);
        sst_batch_tidy(&batch);
        if (!status && !sst_stop_requested()) {
            sst_batch_close(&batch);
            status = open_again(&batch, plan);
        }
    }
    team->agree(team->user, false);

    uint64_t failed = 0;
    if (!status && !sst_stop_requested()) {
        status = sst_batch_merge(&batch, all_done, &failed);
    }
    if (sst_stop_requested()) {
        status = SST_CANCELLED;
    } else if (!status) {
        *summary = (sst_batch_summary){batch.job_count, failed};
        status = batch.findings.errors ? SST_ERROR_INPUT : SST_OK;
    }

    sst_batch_close(&batch);
    if (lock >= 0) {
        close(lock);
    }
    return status;
}

// ---- The options ----

// NULL where there is none.
static const char *problem_of(const sst_batch_options *plan)
{
    if (!plan->program || !plan->command || !plan->folder || !*plan->folder) {
        return "a batch needs a program, a command and a folder";
    }
    if (access(plan->program, X_OK) != 0) {
        return "the program that runs the jobs is not at the path that was given";
    }
    if (!sst_among_words(plan->command, strlen(plan->command),
                         "check prepare run render probe generate")) {
        return "a batch is of check, prepare, probe, run, render or generate";
    }

    bool generates = sst_equal(plan->command, "generate");
    if ((generates || sst_equal(plan->command, "probe")) != (plan->kind != NULL)) {
        return "`probe` and `generate` need a kind, and no other command takes one";
    }
    if (generates != !plan->path_count) {
        return "`generate` takes no path, and every other command needs one";
    }
    if (!(plan->timeout > 0)) {
        return "the timeout must be above zero";
    }

    bool names_output = plan->saved_count > 0;
    for (size_t i = 0; i < plan->argument_count; i++) {
        names_output |= sst_starts_with(plan->arguments[i], "-o");
    }
    if (generates && names_output) {
        return "the batch names each job's pack, so give no --save, and no -o after the `--`";
    }
    return NULL;
}

static sst_status refuse(sst_sink sink, const char *problem)
{
    sst_findings findings;
    sst_findings_init(&findings, sink);
    sst_report(&findings, &sst_rule_batch_plan, (sst_location){0}, NULL, "%s", problem);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    return SST_ERROR_ARGUMENT;
}

sst_status sst_batch_run(const sst_batch_options *options, sst_batch_summary *summary)
{
    static const sst_batch_team alone = {.leads = true, .agree = agree_alone, .share = work_alone};
    static const char *const pack[] = {"pack"};
    sst_batch_summary unwanted;
    if (!summary) {
        summary = &unwanted;
    }
    *summary = (sst_batch_summary){0};

    const char *problem = problem_of(options);
    if (problem) {
        return refuse(options->sink, problem);
    }

    sst_batch_options plan = *options;
    if (!plan.workers) {
        plan.workers = sst_thread_count(0);
    }
    plan.workers = SST_MIN(plan.workers, MOST_WORKERS);
    if (!plan.team) {
        plan.team = &alone;
    }
    if (sst_equal(plan.command, "generate")) {
        plan.saved = pack;
        plan.saved_count = 1;
    }

    if (!plan.team->leads) {
        follow(&plan);
        return SST_OK;
    }
    return lead(&plan, summary);
}
