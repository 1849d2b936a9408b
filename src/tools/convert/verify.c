// Programs are read from files, so the package is written to a hidden trial file for the moment.
// The trial file lies beside the output, so that it finds the same library and the same twin.
#include "tools/convert/verify.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/runtime/inputs.h"
#include "usd/stage/rules.h"

typedef struct {
    const sst_package_destination *destination;
    char *path;
    sst_arena arena;
} trial_package;

// Returns 0 or an errno value, and leaves no file after a failure.
static int write_trial(trial_package *trial, const char *bytes, size_t size)
{
    const char *folder = sst_file_folder(&trial->arena, trial->destination->output);
    trial->path = sst_file_join(&trial->arena, folder, ".simstage-XXXXXX.usdz");
    int descriptor = mkstemps(trial->path, (int)strlen(".usdz"));
    if (descriptor < 0) {
        return errno;
    }

    int error = 0;
    for (size_t written = 0; written < size && !error;) {
        ssize_t done = write(descriptor, bytes + written, size - written);
        if (done >= 0) {
            written += (size_t)done;
        } else if (errno != EINTR) {
            error = errno;
        }
    }

    close(descriptor);
    if (error) {
        (void)remove(trial->path);
    }
    return error;
}

// The text with the output's name wherever it has the trial file's.
static const char *with_output_name(trial_package *trial, const char *text)
{
    const char *trial_name = sst_file_name(trial->path);
    const char *found = strstr(text, trial_name);
    if (!found) {
        return text;
    }
    return sst_arena_format(&trial->arena, "%.*s%s%s", (int)(found - text), text,
                            sst_file_name(trial->destination->output),
                            with_output_name(trial, found + strlen(trial_name)));
}

static void report_missing(void *user, const sst_finding *finding)
{
    trial_package *trial = user;
    sst_sink sink = trial->destination->findings->sink;
    sst_finding renamed = *finding;
    renamed.file = with_output_name(trial, finding->file);
    renamed.message = with_output_name(trial, finding->message);
    if (sink.report) {
        sink.report(sink.user, &renamed);
    }
}

// A program may name a file by an absolute path, for which no copy in the package can stand.
static void report_files_outside(trial_package *trial, const sst_inputs *inputs)
{
    for (size_t i = 0; i < inputs->program_files.count; i++) {
        const char *file = inputs->program_files.items[i];
        if (sst_file_on_disk(&trial->arena, file) == file && sst_file_exists(file)) {
            sst_report(trial->destination->findings, &sst_rule_program_outside_package,
                       (sst_location){0}, NULL,
                       "a program or a material in %s still reads %s, from outside it",
                       trial->destination->output, file);
        }
    }
}

sst_status sst_verify_package(void *user, const char *bytes, size_t size)
{
    trial_package trial = {.destination = user};
    int error = write_trial(&trial, bytes, size);
    if (error) {
        sst_arena_free(&trial.arena);
        return sst_report_io(trial.destination->findings, "write", trial.destination->output,
                             error);
    }

    sst_inputs inputs = {.missing = {report_missing, &trial}};
    sst_inputs_of_file(&inputs, trial.path, NULL);
    report_files_outside(&trial, &inputs);
    sst_status status = inputs.missing_count ? SST_ERROR_INPUT : SST_OK;

    (void)remove(trial.path);
    sst_inputs_free(&inputs);
    sst_arena_free(&trial.arena);
    return status;
}
