// The batch's folder: whose it is, and which jobs it holds.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "batch/batch.h"
#include "batch/rules.h"

const char *sst_batch_job_folder(const sst_batch *batch, uint64_t job, sst_arena *arena)
{
    int digits = snprintf(NULL, 0, "%zu", (size_t)batch->job_count - 1);
    return sst_arena_format(arena, "%s/%0*zu", batch->jobs_folder, digits, (size_t)job);
}

json_t *sst_batch_result(const sst_batch *batch, uint64_t job)
{
    sst_arena arena = {0};
    json_t *result = json_load_file(
        sst_arena_format(&arena, "%s/result.json", sst_batch_job_folder(batch, job, &arena)), 0,
        NULL);
    sst_arena_free(&arena);
    return result;
}

bool sst_batch_is_done(const sst_batch *batch, uint64_t job)
{
    json_t *result = sst_batch_result(batch, job);
    const char *status = json_string_value(json_object_get(result, "status"));
    bool done = status && (!batch->plan.retry || sst_equal(status, "ok"));
    json_decref(result);
    return done;
}

static json_t *array_of(sst_names names, sst_arena *arena)
{
    json_t *array = json_array();
    for (size_t i = 0; i < names.count; i++) {
        json_array_append_new(
            array, json_string(sst_printable(arena, names.items[i], strlen(names.items[i]))));
    }
    return array;
}

// FNV-1a, which stays the same from release to release.
static uint64_t digest_of(const sst_batch *batch)
{
    uint64_t digest = 0xcbf29ce484222325U;
    for (uint64_t job = 0; job < batch->job_count; job++) {
        json_t *parameters = sst_batch_parameters(batch, job);
        char *text = json_dumps(parameters, JSON_COMPACT);
        for (const char *at = text; *at; at++) {
            digest = (digest ^ (unsigned char)*at) * 0x100000001b3U;
        }
        free(text);
        json_decref(parameters);
    }
    return digest;
}

static json_t *describe(sst_batch *batch)
{
    const sst_batch_plan *plan = &batch->plan;
    return json_pack("{s:i, s:s, s:s?, s:o, s:o, s:I, s:s}", "format", SST_BATCH_FORMAT, "command",
                     plan->command, "kind", plan->kind, "options",
                     array_of(plan->options, &batch->arena), "saved",
                     array_of(plan->saved, &batch->arena), "jobs", (json_int_t)batch->job_count,
                     "digest", sst_arena_format(&batch->arena, "%016zx", (size_t)digest_of(batch)));
}

// Returns whether there is anything in it that is not hidden. Hidden folders may be removed.
static bool sweep_out(const char *folder, bool remove_hidden)
{
    DIR *listing = opendir(folder);
    sst_arena arena = {0};
    bool occupied = false;
    for (const struct dirent *it; listing && (it = readdir(listing));) {
        occupied |= it->d_name[0] != '.';
        if (remove_hidden && it->d_name[0] == '.' && sst_ends_with(it->d_name, ".partial")) {
            sst_remove_tree(sst_file_join(&arena, folder, it->d_name));
        }
    }
    if (listing) {
        closedir(listing);
    }
    sst_arena_free(&arena);
    return occupied;
}

// NULL where the folder is this batch's, or has just become so.
static const char *claim(sst_batch *batch, const char *file, int *error)
{
    // Where the disk has no locks, two batches at once only repeat some work.
    batch->lock = open(batch->plan.folder, O_RDONLY | O_CLOEXEC);
    for (int tries = 0;
         batch->lock >= 0 && flock(batch->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         tries++) {
        if (tries == 100) {
            return "is in use by a batch that is still running";
        }
        usleep(10000); // The jobs of one that was killed take a moment to go.
    }
    json_t *wanted = describe(batch);
    json_t *found = json_load_file(file, 0, NULL);
    const char *problem = NULL;
    if (found && !json_equal(found, wanted)) {
        problem = json_integer_value(json_object_get(found, "format")) > SST_BATCH_FORMAT
                      ? "holds a batch of a newer simstage"
                      : "holds a batch with another command, options, inputs or table";
    } else if (!found && sweep_out(batch->plan.folder, false)) {
        problem = "is not empty, and holds no batch";
    } else if (!found) {
        char *text = json_dumps(wanted, JSON_INDENT(2));
        *error = sst_file_write(file, text, strlen(text));
        free(text);
    }
    json_decref(found);
    json_decref(wanted);
    return problem;
}

void sst_batch_tidy(const sst_batch *batch)
{
    sweep_out(batch->jobs_folder, true);
}

static bool first_job(void *given, uint64_t *job)
{
    *job = 0;
    return !(*(int *)given)++;
}

// Why the first job could not start, where that would stop all the others too.
static const char *refusal_of(sst_batch *batch)
{
    json_t *result = sst_batch_result(batch, 0);
    bool understood = json_is_object(json_object_get(result, "output"));
    const char *message = json_string_value(json_object_get(result, "message"));
    bool refused = json_integer_value(json_object_get(result, "exit")) == 2 &&
                   (!understood || batch->inputs.count < 2);
    message = refused && message ? sst_arena_format(&batch->arena, "%s", message) : NULL;
    json_decref(result);
    return message;
}

sst_status sst_batch_begin(sst_batch *batch)
{
    const char *folder = batch->plan.folder;
    const char *file = sst_file_join(&batch->arena, folder, "batch.json");
    bool fresh = !sst_file_exists(file);
    int error = sst_folder_make(folder);
    const char *problem = error ? NULL : claim(batch, file, &error);
    if (problem) {
        sst_report(&batch->findings, &sst_rule_batch_folder, (sst_location){0}, NULL, "'%s' %s",
                   folder, problem);
        return SST_ERROR_ARGUMENT;
    }
    error = error ? error : sst_folder_make(batch->jobs_folder);
    if (error) {
        return sst_report_io(&batch->findings, "write into", folder, error);
    }
    sst_batch_tidy(batch);
    int given = 0;
    sst_status status =
        fresh ? sst_batch_work(batch, (sst_job_source){first_job, NULL, &given}, 1) : SST_OK;
    const char *refusal = fresh && !status ? refusal_of(batch) : NULL;
    if (refusal) {
        sst_report(&batch->findings, &sst_rule_batch_plan, (sst_location){0}, NULL,
                   "the first job was refused: %s", refusal);
        sst_remove_tree(batch->jobs_folder);
        unlink(file);
    }
    return refusal ? SST_ERROR_ARGUMENT : status;
}
