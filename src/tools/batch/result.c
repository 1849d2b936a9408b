// How a job has ended, as its result.json tells it.
#include <signal.h>
#include <unistd.h>

#include "base/json.h"
#include "tools/batch/job.h"
#include "tools/batch/process.h"

enum { EXIT_FAULTS = 1, EXIT_USAGE = 2 };

json_t *sst_batch_result(const sst_batch *batch, uint64_t job)
{
    sst_arena arena = {0};
    json_t *result = sst_json_in(sst_batch_job_folder(batch, job, &arena), "result.json");
    sst_arena_free(&arena);
    return result;
}

// Native code in the job, such as an FMU, may have printed before the JSON or after it.
static json_t *find_output(const char *printed)
{
    static const char start[] = "{\"ok\":";
    for (const char *at = strstr(printed, start); at; at = strstr(at + 1, start)) {
        json_t *output = json_loads(at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
        if (json_object_get(output, "findings")) {
            return output;
        }
        json_decref(output);
    }
    return NULL;
}

// Rewrites every string except the paths of prims, which may look like the paths of files.
static void unanchor_all(const sst_batch *batch, const char *folder, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        unanchor_all(batch, folder, json_array_get(value, i));
    }

    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member)) {
        if (!sst_equal(json_object_iter_key(member), "path")) {
            unanchor_all(batch, folder, json_object_iter_value(member));
        }
    }

    const char *text = json_string_value(value);
    if (text && strchr(text, '/')) {
        sst_arena arena = {0};
        const char *changed = sst_batch_unanchor(batch, folder, text, &arena);
        if (changed != text) {
            json_string_set(value, changed);
        }
        sst_arena_free(&arena);
    }
}

// Returns the first line of the log, and removes a log that is empty.
static const char *tidy_log(const sst_batch *batch, const char *folder, sst_arena *arena)
{
    const char *log = sst_file_join(arena, folder, "log.txt");
    sst_file file;
    if (sst_file_read(log, &file)) {
        return "";
    }

    const char *text = sst_batch_unanchor(batch, folder, file.bytes, arena);
    if (!file.size) {
        unlink(log);
    } else if (text != file.bytes && strlen(file.bytes) == file.size) {
        (void)sst_file_write(log, text, strlen(text));
    }

    text += sst_starts_with(text, "error: ") ? strlen("error: ") : 0;
    const char *line = sst_printable(arena, text, strcspn(text, "\n"));
    sst_file_close(&file);
    return line;
}

// The message of the first error of a rule, or of any rule if that is NULL. NULL if there is none.
static const char *first_error(const json_t *output, const char *rule)
{
    const json_t *findings = json_object_get(output, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (sst_equal(sst_json_text_at(finding, "severity"), "error") &&
            (!rule || sst_equal(sst_json_text_at(finding, "rule"), rule))) {
            return sst_json_text_at(finding, "message");
        }
    }
    return NULL;
}

typedef struct {
    const char *status, *message;
} job_outcome;

// For a job that has come to its own end, and has printed its JSON.
static job_outcome outcome_of_output(const json_t *output, int exit, const char *logged)
{
    const char *verdict = sst_json_text_at(output, "verdict");
    const char *reason = sst_json_text_at(output, "reason");
    const char *error = first_error(output, NULL);

    // A test may pass by a fault that it expects, but not by a --command that was refused.
    if (sst_equal(verdict, "PASS") && exit <= EXIT_FAULTS &&
        !first_error(output, "program/command")) {
        return (job_outcome){"ok", reason};
    }
    if (error) {
        return (job_outcome){"failed", error};
    }
    if (sst_equal(verdict, "NO-VERDICT")) {
        return (job_outcome){"ok", "the run ended before its test said PASS or FAIL"};
    }
    if (*reason) {
        return (job_outcome){"failed", reason};
    }
    if (exit || !json_is_true(json_object_get(output, "ok"))) {
        return (job_outcome){"failed", *logged ? logged : "it did not pass; see its result.json"};
    }
    return (job_outcome){"ok", ""};
}

static job_outcome outcome_of(const sst_batch *batch, sst_job_ending ending, const json_t *output,
                              const char *logged, sst_arena *arena)
{
    int signal = ending.exit - SST_JOB_SIGNALLED;
    if (ending.late) {
        return (job_outcome){
            "timeout", sst_arena_format(arena, "it was stopped after %g s", batch->plan.timeout)};
    }
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
        json_is_true(json_object_get(output, "interrupted"))) {
        return (job_outcome){"interrupted", "a signal stopped it before its end"};
    }
    if (signal > 0 && signal < NSIG) {
        return (job_outcome){"crashed", strsignal(signal)};
    }
    if (output && ending.exit <= EXIT_USAGE) {
        return outcome_of_output(output, ending.exit, logged);
    }
    if (ending.exit == EXIT_USAGE) {
        return (job_outcome){"failed", logged};
    }
    return (job_outcome){"crashed",
                         sst_arena_format(arena, "it ended with status %d and no result%s%s",
                                          ending.exit, *logged ? ": " : "", logged)};
}

json_t *sst_job_result(const sst_batch *batch, sst_job job, const char *folder,
                       sst_job_ending ending, sst_arena *arena)
{
    json_t *output = find_output(ending.printed);
    unanchor_all(batch, folder, output);
    job_outcome end = outcome_of(batch, ending, output, tidy_log(batch, folder, arena), arena);
    return json_pack("{s:i, s:I, s:o, s:s, s:i, s:s, s:o*, s:o?}", "format", SST_BATCH_FORMAT,
                     "job", (json_int_t)job.number, "parameters",
                     sst_job_parameters(batch, job, arena), "status", end.status, "exit",
                     ending.exit, "message", end.message, "timeout",
                     ending.late ? json_real(batch->plan.timeout) : NULL, "output", output);
}
