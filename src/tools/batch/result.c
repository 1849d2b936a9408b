// How a job has ended, as its result.json tells it.
#include <signal.h>
#include <unistd.h>

#include "base/json.h"
#include "tools/batch/job.h"

enum { EXIT_FAULTS = 1, EXIT_USAGE = 2, SIGNALLED = 128 };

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
    for (const char *at = printed; (at = strstr(at, start)); at++) {
        json_t *output = json_loads(at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
        if (json_object_get(output, "findings")) {
            return output;
        }
        json_decref(output);
    }
    return NULL;
}

// Rewrites each string but the paths of prims, which may look like those of files.
static void unanchor_all(const sst_batch *batch, const char *folder, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        unanchor_all(batch, folder, json_array_get(value, i));
    }

    for (void *it = json_object_iter(value); it; it = json_object_iter_next(value, it)) {
        if (!sst_equal(json_object_iter_key(it), "path")) {
            unanchor_all(batch, folder, json_object_iter_value(it));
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

// The message of the first error, of one rule or with NULL of any; NULL where there is none.
static const char *first_error(const json_t *output, const char *rule)
{
    const json_t *findings = json_object_get(output, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *it = json_array_get(findings, i);
        if (sst_equal(sst_json_text_at(it, "severity"), "error") &&
            (!rule || sst_equal(sst_json_text_at(it, "rule"), rule))) {
            return sst_json_text_at(it, "message");
        }
    }
    return NULL;
}

typedef struct {
    const char *status, *message;
} outcome;

// Of a job that has come to its own end, and has printed its JSON.
static outcome judge_output(const json_t *output, int exit, const char *logged)
{
    const char *verdict = sst_json_text_at(output, "verdict");
    const char *reason = sst_json_text_at(output, "reason");
    const char *error = first_error(output, NULL);

    // A test may pass by a fault that it expects, but not by a --command that was refused.
    if (sst_equal(verdict, "PASS") && exit <= EXIT_FAULTS &&
        !first_error(output, "program/command")) {
        return (outcome){"ok", reason};
    }
    if (error) {
        return (outcome){"failed", error};
    }
    if (sst_equal(verdict, "NO-VERDICT")) {
        return (outcome){"ok", "the run ended before its test said PASS or FAIL"};
    }
    if (*reason) {
        return (outcome){"failed", reason};
    }
    if (exit || !json_is_true(json_object_get(output, "ok"))) {
        return (outcome){"failed", *logged ? logged : "it did not pass; see its result.json"};
    }
    return (outcome){"ok", ""};
}

static outcome judge(const sst_batch *batch, sst_job_ending ending, const json_t *output,
                     const char *logged, sst_arena *arena)
{
    int signal = ending.exit - SIGNALLED;
    if (ending.late) {
        return (outcome){"timeout",
                         sst_arena_format(arena, "it was stopped after %g s", batch->plan.timeout)};
    }
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
        json_is_true(json_object_get(output, "interrupted"))) {
        return (outcome){"interrupted", "a signal stopped it before its end"};
    }
    if (signal > 0 && signal < NSIG) {
        return (outcome){"crashed", strsignal(signal)};
    }
    if (output && ending.exit <= EXIT_USAGE) {
        return judge_output(output, ending.exit, logged);
    }
    if (ending.exit == EXIT_USAGE) {
        return (outcome){"failed", logged};
    }
    return (outcome){"crashed", sst_arena_format(arena, "it ended with status %d and no result%s%s",
                                                 ending.exit, *logged ? ": " : "", logged)};
}

json_t *sst_job_judge(const sst_batch *batch, sst_job job, const char *folder,
                      sst_job_ending ending, sst_arena *arena)
{
    json_t *output = find_output(ending.printed);
    unanchor_all(batch, folder, output);
    outcome end = judge(batch, ending, output, tidy_log(batch, folder, arena), arena);
    return json_pack("{s:i, s:I, s:o, s:s, s:i, s:s, s:o*, s:o?}", "format", SST_BATCH_FORMAT,
                     "job", (json_int_t)job.number, "parameters",
                     sst_job_parameters(batch, job, arena), "status", end.status, "exit",
                     ending.exit, "message", end.message, "timeout",
                     ending.late ? json_real(batch->plan.timeout) : NULL, "output", output);
}
