// From files to verdicts, and from verdicts to cures and one report.
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/stop.h"
#include "sim/runtime/check.h"
#include "tools/check/check.h"
#include "tools/check/rules.h"
#include "tools/check/run.h"
#include "tools/pack/pack.h"

enum { MAX_FIX_ROUNDS = 8 }; // A cure can bring another fault to light.

typedef SST_VECTOR(sst_cure) cure_list;

// The jobs from `first` on.
typedef struct {
    sst_check_run *run;
    size_t first;
} job_range;

sst_check_options sst_check_defaults(void)
{
    return (sst_check_options){.open = sst_open_defaults()};
}

static void check_program(sst_verdict *verdict, const sst_open_options *options)
{
    sst_findings findings;
    sst_findings_init(&findings, sst_verdict_sink(verdict));
    if (access(verdict->file, R_OK) == 0) {
        sst_program_check_file(verdict->file, options, verdict->settings->host, &findings);
    } else {
        verdict->status = sst_report_io(&findings, "open", verdict->file, errno);
    }
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
}

static void count_job(sst_check_run *run)
{
    if (run->options->progress) {
        pthread_mutex_lock(&run->progress_lock);
        run->options->progress(run->options->user, ++run->done, run->jobs.count);
        pthread_mutex_unlock(&run->progress_lock);
    }
}

static void check_file(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const job_range *range = user;
    sst_check_job *job = &range->run->jobs.items[range->first + index];
    sst_verdict *verdict = &job->verdict;
    sst_verdict_free(verdict);
    verdict->wants_authors = job->dependent;
    verdict->by_spec = range->run->baseline.file != NULL;
    if (sst_stop_requested()) {
        return;
    }

    sst_open_options options = verdict->settings->open;
    options.loose_separators |= range->run->curing;
    if (job->pack) {
        sst_pack_verify(verdict->file, &options, sst_verdict_own_sink(verdict));
    } else if (sst_is_program_name(verdict->file)) {
        check_program(verdict, &options);
    } else {
        sst_check_stage(verdict, &options);
        if (verdict->settings->profiles & SST_PROFILE_PRIMVARIA && !job->searched) {
            sst_pack_verify_file(verdict->file, &options, sst_verdict_own_sink(verdict), NULL);
        }
    }
    count_job(range->run);
}

// Marks each layer that another job completes. A job that is already a part completes no other, so
// one layer of a cycle remains the whole.
static void mark_parts(sst_check_run *run)
{
    for (size_t i = 0; i < run->jobs.count; i++) {
        run->jobs.items[i].part = false;
    }
    for (size_t i = 0; i < run->jobs.count; i++) {
        const sst_check_job *whole = &run->jobs.items[i];
        for (size_t k = 0; !whole->part && k < whole->verdict.parts.count; k++) {
            sst_check_job *part = sst_check_job_for(run, whole->verdict.parts.items[k]);
            if (part && sst_verdict_completes(&whole->verdict, &part->verdict)) {
                part->part = true;
            }
        }
    }
}

static void check_files(sst_check_run *run)
{
    run->done = 0;

    // A dependent may be a part in its turn, and so bring more jobs.
    for (job_range range = {run, 0}; range.first < run->jobs.count;) {
        // A single job runs on this thread, which leaves the others to its stage.
        sst_parallel_for(sst_thread_count(run->options->open.threads),
                         run->jobs.count - range.first, check_file, &range);
        range.first = run->jobs.count;
        if (!run->options->standalone) {
            sst_check_add_dependents(run);
        }
    }

    if (!run->options->standalone) {
        mark_parts(run);
    }
    run->stopped |= sst_stop_requested();
}

// Whether a job may report on a file, and cure it. A dependent may do so only for named parts.
static bool may_report_on(const sst_check_job *job, const sst_check_job *file)
{
    return file && !file->dependent && (!job->dependent || file->part);
}

static int compare_cures(const void *left, const void *right)
{
    const sst_cure *a = left;
    const sst_cure *b = right;
    int order = strcmp(a->file, b->file);
    if (!order) {
        order = (int)a->kind - (int)b->kind;
    }
    if (!order) {
        order = strcmp(a->path, b->path);
    }
    return order ? order : strcmp(a->text, b->text);
}

// Links give a file several names, and it must not be cured once under each.
static void keep_one_name_per_file(cure_list *cures)
{
    sst_map names = {0}; // By device and inode.
    size_t kept = 0;
    for (size_t i = 0; i < cures->count; i++) {
        const char *file = cures->items[i].file;
        const char *first_name = file;
        struct stat status;
        if (stat(file, &status) == 0) {
            sst_word *known = sst_map_at(&names, (uint64_t)status.st_dev + 1, status.st_ino);
            if (!known->constant) {
                known->constant = file;
            }
            first_name = known->constant;
        }
        if (sst_equal(file, first_name)) {
            cures->items[kept++] = cures->items[i];
        }
    }

    cures->count = kept;
    sst_map_free(&names);
}

// The distinct cures for the files that are being checked, by file.
static cure_list gather_cures(const sst_check_run *run)
{
    cure_list all = {0};
    for (const sst_check_job *job = run->jobs.items; job < run->jobs.items + run->jobs.count;
         job++) {
        for (size_t i = 0; !job->part && i < job->verdict.cures.count; i++) {
            if (may_report_on(job, sst_check_job_for(run, job->verdict.cures.items[i].file))) {
                SST_PUSH(&all, job->verdict.cures.items[i]);
            }
        }
    }

    sst_sort(all.items, all.count, sizeof(sst_cure), compare_cures);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!kept || compare_cures(&all.items[i], &all.items[kept - 1]) != 0) {
            all.items[kept++] = all.items[i];
        }
    }
    all.count = kept;
    keep_one_name_per_file(&all);
    return all;
}

typedef struct {
    sst_check_run *run;
    sst_check_job *job;
} cure_listener;

static void report_unwritable(void *user, const sst_finding *finding)
{
    const cure_listener *listener = user;
    listener->job->unwritable = true;
    sst_check_fail(listener->run, SST_ERROR_IO);

    sst_finding shown = *finding;
    shown.message = sst_arena_format(&listener->run->arena, "--fix left this file as it was: %s",
                                     finding->message);
    sst_sink sink = listener->run->findings.sink;
    if (sink.report) {
        sink.report(sink.user, &shown);
    }
}

static size_t cure_files(sst_check_run *run, sst_text *diff)
{
    run->curing = true;
    check_files(run);
    run->curing = false;

    cure_list cures = gather_cures(run);
    size_t applied = 0;
    for (size_t first = 0, end = 0; first < cures.count && !sst_stop_requested(); first = end) {
        const char *file = cures.items[first].file;
        while (end < cures.count && sst_equal(cures.items[end].file, file)) {
            end++;
        }

        cure_listener listener = {run, sst_check_job_for(run, file)};
        if (!listener.job->unwritable) {
            applied +=
                sst_cure_file(listener.job->verdict.file, cures.items + first, end - first, diff,
                              &listener.job->copy, (sst_sink){report_unwritable, &listener});
        }
    }
    free(cures.items);
    return applied;
}

// Several files may see one fault. The better view needs no selection of variants, or else counts
// more prims, or else has the shorter path.
static bool tells_more(const sst_kept_finding *a, const sst_kept_finding *b)
{
    if (!a->selection != !b->selection) {
        return !a->selection;
    }
    if (a->finding.count != b->finding.count) {
        return a->finding.count > b->finding.count;
    }
    return strlen(a->finding.path) < strlen(b->finding.path);
}

// The identities of the findings that the named parts have when each is opened alone.
static sst_map faults_of_parts(const sst_check_run *run)
{
    sst_map faults = {0};
    for (const sst_check_job *job = run->jobs.items; job < run->jobs.items + run->jobs.count;
         job++) {
        for (size_t i = 0; job->part && !job->dependent && i < job->verdict.findings.count; i++) {
            sst_map_at(&faults, job->verdict.findings.items[i].identity, 0)->number = true;
        }
    }
    return faults;
}

// A dependent's finding is reported only if it is in a named part, in what that part brings, or
// about a prim that the part changes.
static bool is_reported(sst_check_run *run, const sst_check_job *job, const sst_kept_finding *kept,
                        const sst_map *of_parts)
{
    if (!job->dependent || sst_map_get(of_parts, kept->identity, 0).number) {
        return true;
    }
    for (size_t i = 0; i < kept->authors.count; i++) {
        if (may_report_on(job, sst_check_job_for(run, kept->authors.items[i]))) {
            return true;
        }
    }
    return may_report_on(
        job, sst_check_job_for(run, sst_file_absolute(&run->arena, kept->finding.file)));
}

// The best view of a fault, and whether the settings of any file that has it make it fail.
typedef struct {
    const sst_kept_finding *kept;
    bool fails;
} fault_view;

typedef SST_VECTOR(fault_view) fault_list;

static fault_list gather_faults(sst_check_run *run)
{
    sst_map of_parts = faults_of_parts(run);
    sst_map places = {0}; // From an identity to its index in `faults`, plus one.
    fault_list faults = {0};
    SST_RESERVE(&faults, 1);

    for (const sst_check_job *job = run->jobs.items; job < run->jobs.items + run->jobs.count;
         job++) {
        const sst_verdict *verdict = &job->verdict;

        // Under a baseline, a file that does not parse fails through its findings, if they are new.
        if (!job->dependent && !(run->baseline.file && verdict->status == SST_ERROR_INPUT)) {
            sst_check_fail(run, verdict->status);
        }
        for (size_t i = 0; !job->part && i < verdict->findings.count; i++) {
            const sst_kept_finding *kept = &verdict->findings.items[i];
            if (!is_reported(run, job, kept, &of_parts)) {
                continue;
            }

            sst_word *place = sst_map_at(&places, kept->identity, 0);
            if (!place->number) {
                SST_PUSH(&faults, (fault_view){.kept = kept});
                place->number = faults.count;
            }
            fault_view *view = &faults.items[place->number - 1];
            view->fails |=
                kept->finding.severity >= (verdict->settings->strict ? SST_WARNING : SST_ERROR);
            if (tells_more(kept, view->kept)) {
                view->kept = kept;
            }
        }
    }

    sst_map_free(&places);
    sst_map_free(&of_parts);
    return faults;
}

// No baseline accounts for a fault of the call itself, or for a file that cannot be opened.
static bool is_known(sst_check_run *run, const sst_kept_finding *kept)
{
    if (!run->baseline.file || sst_is_fault_of_call(kept->finding.rule)) {
        return false;
    }
    if (run->options->update_baseline) {
        sst_baseline_add(&run->baseline, kept);
        return true;
    }
    return sst_baseline_claim(&run->baseline, kept);
}

static void report_findings(sst_check_run *run)
{
    fault_list faults = gather_faults(run);
    for (size_t i = 0; i < faults.count; i++) {
        const sst_kept_finding *kept = faults.items[i].kept;
        if (is_known(run, kept)) {
            run->known++;
            continue;
        }

        sst_finding shown = kept->finding;
        if (kept->selection) {
            shown.message =
                sst_arena_format(&run->arena, "with %s, %s", kept->selection, shown.message);
        }
        SST_PUSH(&run->findings.pending, shown);
        sst_check_fail(run, faults.items[i].fails ? SST_ERROR_INPUT : SST_OK);
    }
    free(faults.items);
}

static void report_copies(sst_check_run *run)
{
    for (size_t i = 0; i < run->jobs.count; i++) {
        const sst_check_job *job = &run->jobs.items[i];
        if (job->copy) {
            sst_report(&run->findings, &sst_rule_original_kept,
                       (sst_location){&(sst_source){.name = job->verdict.file}, 0}, NULL,
                       "--fix wrote this binary layer anew, and kept the original as %s",
                       sst_file_name(job->copy));
        }
    }
}

// An asset's faults are often in the layers that it uses, which --fix leaves alone.
static void report_uncured(sst_check_run *run)
{
    for (const sst_check_job *job = run->jobs.items; job < run->jobs.items + run->jobs.count;
         job++) {
        for (size_t i = 0; !job->part && !job->dependent && i < job->verdict.cures.count; i++) {
            const char *file = job->verdict.cures.items[i].file;
            if (!may_report_on(job, sst_check_job_for(run, file))) {
                sst_report(&run->findings, &sst_rule_not_cured,
                           (sst_location){&(sst_source){.name = file}, 0}, NULL,
                           "--fix has cures for this file, but it is not among those checked");
            }
        }
    }
}

static sst_status open_baseline(sst_check_run *run, const char *const *paths, size_t count)
{
    run->baseline = (sst_baseline){.file = run->options->baseline, .findings = &run->findings};
    if (!run->baseline.file) {
        return SST_OK;
    }
    return run->options->update_baseline ? sst_baseline_start(&run->baseline)
                                         : sst_baseline_read(&run->baseline, paths, count);
}

static void cure(sst_check_run *run, sst_check_summary *summary)
{
    if (run->options->fix == SST_FIX_AS_DIFF) {
        sst_text diff = {0};
        summary->fixes = cure_files(run, &diff);
        summary->diff = sst_text_string(&diff);
        sst_check_fail(run, summary->fixes ? SST_ERROR_INPUT : SST_OK);
        return;
    }

    for (size_t round = 0; round < MAX_FIX_ROUNDS; round++) {
        size_t applied = cure_files(run, NULL);
        if (!applied) {
            break;
        }
        summary->fixes += applied;
    }
    report_copies(run);
}

static void free_run(sst_check_run *run)
{
    for (size_t i = 0; i < run->jobs.count; i++) {
        sst_verdict_free(&run->jobs.items[i].verdict);
        free(run->jobs.items[i].copy);
    }
    free(run->jobs.items);
    sst_baseline_free(&run->baseline);
    pthread_mutex_destroy(&run->progress_lock);
    sst_map_free(&run->by_file);
    sst_dependent_index_destroy(run->dependents);
    sst_settings_cache_free(&run->settings);
    sst_findings_free(&run->findings);
    sst_arena_free(&run->arena);
}

sst_status sst_check_with(const sst_host *host, const char *const *paths, size_t count,
                          const sst_check_options *options, sst_check_summary *summary)
{
    sst_check_options given = options ? *options : sst_check_defaults();
    sst_check_run run = {.options = &given, .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    sst_findings_init(&run.findings, given.open.sink);
    run.settings = (sst_settings_cache){.options = &given, .host = host, .findings = &run.findings};
    run.status = open_baseline(&run, paths, count);
    bool has_baseline_failed = run.status != SST_OK;
    for (size_t i = 0; i < count && !has_baseline_failed; i++) {
        sst_check_add_path(&run, paths[i]);
    }

    // Nothing is checked, let alone changed, under settings that were not understood.
    if (run.settings.refused || run.status == SST_ERROR_ARGUMENT) {
        run.jobs.count = run.packs = 0;
    }

    sst_check_summary totals = {.files = run.jobs.count - run.packs};
    if (given.fix) {
        cure(&run, &totals);
    }

    check_files(&run);

    if (run.stopped) {
        sst_report(&run.findings, &sst_rule_check_stopped, (sst_location){0}, NULL,
                   "the check was stopped before its end, so there is no verdict");
        sst_check_fail(&run, SST_ERROR_ARGUMENT);
        totals.files = 0;
    } else {
        if (given.fix) {
            report_uncured(&run);
        } else {
            cure_list offered = gather_cures(&run);
            totals.fixes = offered.count;
            free(offered.items);
        }
        report_findings(&run);
        totals.known = run.known;
    }

    // A check that could not see every file must not replace the baseline.
    if (given.baseline && given.update_baseline &&
        (run.status == SST_OK || run.status == SST_ERROR_INPUT)) {
        sst_check_fail(&run, sst_baseline_write(&run.baseline));
    }

    sst_findings_flush(&run.findings);

    free_run(&run);
    if (summary) {
        *summary = totals;
    } else {
        free(totals.diff);
    }
    return run.status;
}
