// The batch's folder: which batch it belongs to, and the files at its top.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "tools/batch/fingerprint.h"
#include "tools/batch/rules.h"

static const char plan_file[] = "batch.json";

// Only a generator has the last two.
static const char *const tables[] = {"results.csv", "findings.csv", "instances.csv",
                                     "manifest.json"};

static size_t table_count(const sst_batch *batch)
{
    return sst_equal(batch->plan.command, "generate") ? SST_COUNT(tables) : 2;
}

static void append_text(json_t *array, const char *text, sst_arena *arena)
{
    json_array_append_new(array, json_string(sst_printable(arena, text, strlen(text))));
}

// Describes what stays the same for as long as a folder is one batch. Inputs and rows may come and
// go, and paths among the options change with the working folder, so the jobs' keys cover them.
static json_t *describe(sst_batch *batch)
{
    json_t *options = json_array();
    for (size_t i = 0; i < batch->settings.count; i++) {
        sst_job_setting setting = batch->settings.items[i];
        if (setting.option) {
            append_text(options, setting.option->name, &batch->arena);
        }
        if (setting.value && !(setting.option && setting.option->kind == SST_OPTION_INPUT)) {
            append_text(options, sst_batch_unanchor(batch, NULL, setting.value, &batch->arena),
                        &batch->arena);
        }
    }
    return json_pack("{s:i, s:s, s:s?, s:o}", "format", SST_BATCH_FORMAT, "command",
                     batch->plan.command, "kind", batch->plan.kind, "options", options);
}

static json_int_t format_of(const json_t *plan)
{
    return json_integer_value(json_object_get(plan, "format"));
}

static bool is_same_batch(sst_batch *batch, const json_t *found)
{
    json_t *wanted = describe(batch);

    // Format 1 holds the options as they were typed.
    if (format_of(found) == 1) {
        json_t *options = json_object_get(wanted, "options");
        json_array_clear(options);
        for (size_t i = 0; i < batch->plan.argument_count; i++) {
            append_text(options, batch->plan.arguments[i], &batch->arena);
        }
    }

    static const char *const keys[] = {"command", "kind", "options"};
    bool same = true;
    for (size_t i = 0; i < SST_COUNT(keys); i++) {
        same &= json_equal(json_object_get(found, keys[i]), json_object_get(wanted, keys[i])) != 0;
    }
    json_decref(wanted);
    return same;
}

// `digests` describes the tables that the batch has written. This takes over the reference.
static sst_status save_plan(sst_batch *batch, json_t *digests)
{
    json_t *plan = describe(batch);
    json_object_set_new(plan, "tables", digests);
    int error = sst_json_save(plan, batch->folder, plan_file, JSON_INDENT(2));
    json_decref(plan);
    return error ? sst_report_io(&batch->findings, "write into", batch->plan.folder, error)
                 : SST_OK;
}

// Deletes the tables that are as the batch wrote them, and sets aside any others. So a batch that
// is unfinished has no table that might be out of date.
static sst_status clear_tables(sst_batch *batch, const json_t *plan)
{
    for (size_t i = 0; i < table_count(batch); i++) {
        const char *path = sst_file_join(&batch->arena, batch->folder, tables[i]);
        struct stat facts;
        if (lstat(path, &facts) != 0) {
            continue;
        }

        const char *written = sst_json_text_at(json_object_get(plan, "tables"), tables[i]);
        if (sst_equal(written, sst_file_digest(batch, path, &batch->arena)) && unlink(path) == 0) {
            continue;
        }

        const char *aside = sst_batch_set_aside(batch, path, tables[i], &batch->arena);
        if (!aside) {
            return SST_ERROR_IO;
        }
        sst_report(&batch->findings, &sst_rule_batch_set_aside, (sst_location){0}, NULL,
                   "%s may hold changes of yours, and is now %s/earlier/%s", tables[i],
                   batch->plan.folder, sst_file_name(aside));
    }
    return SST_OK;
}

sst_status sst_batch_publish(sst_batch *batch, const char *staging)
{
    sst_arena *arena = &batch->arena;
    sst_status status = clear_tables(batch, NULL);
    if (status) {
        return status;
    }

    // The digests are saved first, so that a table is never in place without its digest.
    json_t *digests = json_object();
    for (size_t i = 0; i < table_count(batch); i++) {
        const char *digest =
            sst_file_digest(batch, sst_file_join(arena, staging, tables[i]), arena);
        json_object_set_new(digests, tables[i], json_string(digest));
    }

    status = save_plan(batch, digests);

    for (size_t i = 0; i < table_count(batch) && !status; i++) {
        const char *path = sst_file_join(arena, batch->folder, tables[i]);
        if (rename(sst_file_join(arena, staging, tables[i]), path) != 0) {
            status = sst_report_io(&batch->findings, "write", path, errno);
        }
    }
    return status;
}

void sst_batch_tidy(const sst_batch *batch)
{
    sst_arena arena = {0};
    sst_folder_entries entries;
    (void)sst_folder_read(batch->jobs_folder, &arena, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        if (*name == '.' && sst_ends_with(name, ".partial")) {
            sst_remove_tree(sst_file_join(&arena, batch->jobs_folder, name));
        }
    }

    rmdir(sst_file_join(&arena, batch->folder, "earlier")); // Only if it is empty.
    sst_arena_free(&arena);
}

// Returns false if another batch holds the folder. On a disk that has no locks it returns true,
// since two batches at once only repeat some work.
static bool take_lock(const char *folder, int *lock)
{
    enum { MOST_TRIES = 200, PAUSE_US = 10000 };
    *lock = open(folder, O_RDONLY | O_CLOEXEC);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (*lock < 0 || flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            return true;
        }
        usleep(PAUSE_US); // The jobs of a batch that was killed take a moment to go.
    }
    return false;
}

static void note_visible(void *occupied, const char *name)
{
    *(bool *)occupied |= *name != '.';
}

// Why the folder cannot be this batch's, or NULL. `found` is the folder's batch.json, if it has
// one.
static const char *find_obstacle(sst_batch *batch, const json_t *found)
{
    if (!format_of(found)) {
        bool occupied = false;
        sst_folder_list(batch->folder, note_visible, &occupied);
        return occupied ? "is not empty, and holds no batch" : NULL;
    }
    if (format_of(found) > SST_BATCH_FORMAT) {
        return "holds a batch of a newer simstage";
    }
    return is_same_batch(batch, found) ? NULL : "holds a batch with another command or options";
}

static sst_status refuse_folder(sst_batch *batch, const char *problem)
{
    sst_report(&batch->findings, &sst_rule_batch_folder, (sst_location){0}, NULL, "'%s' %s",
               batch->plan.folder, problem);
    return SST_ERROR_ARGUMENT;
}

static sst_status claim(sst_batch *batch, bool *fresh)
{
    json_t *found = sst_json_in(batch->folder, plan_file);
    *fresh = !found;
    const char *problem = find_obstacle(batch, found);
    sst_status status = problem ? refuse_folder(batch, problem) : clear_tables(batch, found);
    if (!status && format_of(found) != SST_BATCH_FORMAT) {
        status = save_plan(batch, json_object());
    }
    json_decref(found);
    if (status) {
        return status;
    }

    int error = sst_folder_make(batch->jobs_folder);
    return error ? sst_report_io(&batch->findings, "write into", batch->plan.folder, error)
                 : SST_OK;
}

static bool first_job(void *user, uint64_t *job)
{
    bool *given = user;
    bool is_first = !*given;
    *given = true;
    *job = 0;
    return is_first;
}

// The first job runs alone. If it cannot even start, the others could not either, and the folder is
// left empty for the command that corrects the mistake.
static sst_status try_first_job(sst_batch *batch)
{
    enum { EXIT_USAGE = 2 };
    bool given = false;
    sst_status status = sst_batch_work(batch, (sst_job_source){first_job, NULL, &given}, 1);
    if (status) {
        return status;
    }

    // Among several inputs, a job that understood its options may be refusing only its own input.
    json_t *result = sst_batch_result(batch, 0);
    bool understood = json_is_object(json_object_get(result, "output"));
    if (json_integer_value(json_object_get(result, "exit")) == EXIT_USAGE &&
        (!understood || batch->inputs.count < 2)) {
        sst_report(&batch->findings, &sst_rule_batch_plan, (sst_location){0}, NULL,
                   "the first job was refused: %s", sst_json_text_at(result, "message"));
        sst_remove_tree(batch->jobs_folder);
        unlink(sst_file_join(&batch->arena, batch->folder, plan_file));
        status = SST_ERROR_ARGUMENT;
    }
    json_decref(result);
    return status;
}

sst_status sst_batch_begin(sst_batch *batch, int *lock)
{
    int error = sst_folder_make(batch->folder);
    if (error) {
        return sst_report_io(&batch->findings, "write into", batch->plan.folder, error);
    }

    bool is_first_round = *lock < 0;
    if (is_first_round && !take_lock(batch->folder, lock)) {
        return refuse_folder(batch, "is in use by a batch that is still running");
    }

    bool fresh;
    sst_status status = claim(batch, &fresh);
    if (status) {
        return status;
    }

    batch->resumes = is_first_round && !fresh;
    status = fresh ? try_first_job(batch) : sst_batch_arrange(batch);
    sst_batch_tidy(batch);
    sst_findings_flush(&batch->findings);
    return status;
}
