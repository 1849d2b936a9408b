// The folders of finished jobs. Only what the batch has written itself is ever deleted, and only
// when the same job has a newer result. All else that is in the way goes into earlier/.
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/stop.h"
#include "tools/batch/fingerprint.h"
#include "tools/batch/rules.h"

const char *sst_batch_job_folder(const sst_batch *batch, uint64_t job, sst_arena *arena)
{
    int digits = snprintf(NULL, 0, "%zu", (size_t)batch->job_count - 1);
    return sst_arena_format(arena, "%s/%0*zu", batch->jobs_folder, digits, (size_t)job);
}

json_t *sst_json_in(const char *folder, const char *name)
{
    sst_arena arena = {0};
    sst_file file;
    json_t *value = NULL;
    if (sst_file_read(sst_file_join(&arena, folder, name), &file) == 0) {
        value = json_loadb(file.bytes, file.size, JSON_ALLOW_NUL, NULL);
        sst_file_close(&file);
    }
    sst_arena_free(&arena);
    return value;
}

int sst_json_save(const json_t *value, const char *folder, const char *name, size_t flags)
{
    sst_arena arena = {0};
    char *text = json_dumps(value, flags);
    int error =
        text ? sst_file_write(sst_file_join(&arena, folder, name), text, strlen(text)) : EILSEQ;
    free(text);
    sst_arena_free(&arena);
    return error;
}

static bool is_taken(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

// earlier/NAME, and then earlier/2-NAME and so on.
static const char *earlier_path(const sst_batch *batch, const char *name, size_t copy,
                                sst_arena *arena)
{
    if (copy == 1) {
        return sst_arena_format(arena, "%s/earlier/%s", batch->folder, name);
    }
    return sst_arena_format(arena, "%s/earlier/%zu-%s", batch->folder, copy, name);
}

static size_t count_earlier(const sst_batch *batch, const char *name, sst_arena *arena)
{
    size_t count = 0;
    while (is_taken(earlier_path(batch, name, count + 1, arena))) {
        count++;
    }
    return count;
}

const char *sst_batch_set_aside(sst_batch *batch, const char *path, const char *name,
                                sst_arena *arena)
{
    const char *aside = earlier_path(batch, name, count_earlier(batch, name, arena) + 1, arena);
    int error = sst_folder_make(sst_file_folder(arena, aside));
    if (!error && rename(path, aside) != 0) {
        error = errno;
    }
    if (error) {
        sst_report_io(&batch->findings, "set aside", path, error);
        return NULL;
    }
    return aside;
}

// A folder of a job's old result, which is being emptied.
typedef struct {
    sst_batch *batch;
    const json_t *outputs; // What the old job wrote, with digests.
    const char *old, *new; // The two folders of the job.
    const char *inner;     // The folder that is being emptied, relative to both.
    sst_arena *arena;
} folder_clearing;

// Deletes a file that is as the job wrote it, and moves one that the user added to the new result.
static void clear_entry(void *user, const char *name)
{
    const folder_clearing *clearing = user;
    const char *inner = sst_file_join(clearing->arena, clearing->inner, name);
    const char *old = sst_file_join(clearing->arena, clearing->old, inner);
    const char *new = sst_file_join(clearing->arena, clearing->new, inner);
    struct stat facts;
    if (lstat(old, &facts) != 0) {
        return;
    }

    const char *digest = sst_json_text_at(clearing->outputs, inner);
    if (S_ISDIR(facts.st_mode)) {
        folder_clearing below = *clearing;
        below.inner = inner;
        sst_folder_list(old, clear_entry, &below);
        rmdir(old);
    } else if (sst_equal(inner, SST_FINGERPRINT_FILE) || sst_equal(inner, "result.json") ||
               sst_equal(digest, sst_file_digest(clearing->batch, old, clearing->arena))) {
        unlink(old);
    } else if (!*digest && !is_taken(new)) {
        if (sst_folder_make(sst_file_folder(clearing->arena, new)) == 0) {
            (void)rename(old, new);
        }
    }
}

static void clear_old_result(sst_batch *batch, const char *old, const char *new, sst_arena *arena)
{
    json_t *fingerprint = sst_json_in(old, SST_FINGERPRINT_FILE);
    if (fingerprint) {
        folder_clearing top = {batch, json_object_get(fingerprint, "outputs"), old, new, ".",
                               arena};
        sst_folder_list(old, clear_entry, &top);
    }
    json_decref(fingerprint);

    if (rmdir(old) != 0) {
        sst_report(&batch->findings, &sst_rule_batch_set_aside, (sst_location){0}, NULL,
                   "a job ran again, and the files that you had changed in its folder are now in "
                   "%s/earlier/%s",
                   batch->plan.folder, sst_file_name(old));
    }
}

static const char *name_by_number(const char *folder, sst_arena *arena)
{
    return sst_arena_format(arena, "job-%s", sst_file_name(folder));
}

sst_status sst_job_keep(sst_batch *batch, uint64_t job, const char *folder)
{
    sst_arena arena = {0};
    const char *final = sst_batch_job_folder(batch, job, &arena);
    const char *old = NULL;
    sst_status status = SST_OK;
    if (is_taken(final)) {
        old = sst_batch_set_aside(batch, final, name_by_number(final, &arena), &arena);
        status = old ? SST_OK : SST_ERROR_IO;
    }

    if (!status && rename(folder, final) != 0) {
        status = sst_report_io(&batch->findings, "write", final, errno);
    }
    if (!status && old) {
        clear_old_result(batch, old, final, &arena);
    }
    sst_arena_free(&arena);
    return status;
}

// How many folders sst_batch_arrange has left in earlier/.
typedef struct {
    size_t unproven;  // Results that have no fingerprint.
    int64_t unwanted; // Results that were set aside, less those that were brought back.
} move_counts;

// Sets aside a numbered folder unless it holds the result of the job that now has that number.
static sst_status remove_misplaced(sst_batch *batch, const char *name, move_counts *moved,
                                   sst_arena *arena)
{
    const char *folder = sst_file_join(arena, batch->jobs_folder, name);
    json_t *fingerprint = sst_json_in(folder, SST_FINGERPRINT_FILE);
    const char *key = sst_arena_format(arena, "%s", sst_json_text_at(fingerprint, "key"));
    json_decref(fingerprint);

    uint64_t job = strtoull(name, NULL, 10);
    if (job < batch->job_count && sst_equal(folder, sst_batch_job_folder(batch, job, arena)) &&
        sst_equal(key, sst_job_key(batch, sst_batch_job(batch, job, arena), arena))) {
        return SST_OK;
    }

    if (*key && !key[strspn(key, "0123456789abcdef")]) {
        moved->unwanted++;
    } else {
        moved->unproven++;
        key = name_by_number(folder, arena);
    }
    return sst_batch_set_aside(batch, folder, key, arena) ? SST_OK : SST_ERROR_IO;
}

// Updates a result's job number and notes, which may change while the result stays valid.
static int relabel(sst_batch *batch, sst_job job, const char *folder, sst_arena *arena)
{
    json_t *result = sst_json_in(folder, "result.json");
    json_t *parameters = sst_job_parameters(batch, job, arena);

    // The parameters are compared as text, since their order is that of the columns.
    char *was = json_dumps(json_object_get(result, "parameters"), JSON_COMPACT);
    char *is = json_dumps(parameters, JSON_COMPACT);
    json_int_t number = json_integer_value(json_object_get(result, "job"));
    int error = 0;
    if (was && is && (!sst_equal(was, is) || number != (json_int_t)job.number)) {
        json_object_set_new(result, "job", json_integer((json_int_t)job.number));
        json_object_set(result, "parameters", parameters);
        error = sst_json_save(result, folder, "result.json", JSON_COMPACT);
    }

    free(was);
    free(is);
    json_decref(parameters);
    json_decref(result);
    return error;
}

// Gives a job that has no folder the newest result in earlier/ that has its key.
static sst_status bring_back(sst_batch *batch, uint64_t number, move_counts *moved,
                             sst_arena *arena)
{
    sst_job job = sst_batch_job(batch, number, arena);
    const char *folder = sst_batch_job_folder(batch, number, arena);
    int error = 0;
    if (!is_taken(folder)) {
        const char *key = sst_job_key(batch, job, arena);
        size_t copies = count_earlier(batch, key, arena);
        if (!copies) {
            return SST_OK;
        }
        error = rename(earlier_path(batch, key, copies, arena), folder) ? errno : 0;
        moved->unwanted--;
    }

    if (!error) {
        error = relabel(batch, job, folder, arena);
    }
    return error ? sst_report_io(&batch->findings, "write", folder, error) : SST_OK;
}

static void report_moves(sst_batch *batch, move_counts moved)
{
    if (moved.unproven) {
        sst_report(&batch->findings, &sst_rule_batch_set_aside, (sst_location){0}, NULL,
                   "%zu of the results have no record of the files that they came from, so their "
                   "jobs run again; the old results are now in %s/earlier",
                   moved.unproven, batch->plan.folder);
    }
    if (moved.unwanted > 0) {
        sst_report(&batch->findings, &sst_rule_batch_set_aside, (sst_location){0}, NULL,
                   "results of jobs that are no longer in the batch are now in %s/earlier",
                   batch->plan.folder);
    }
}

sst_status sst_batch_arrange(sst_batch *batch)
{
    sst_arena arena = {0};
    sst_folder_entries entries;
    int error = sst_folder_read(batch->jobs_folder, &arena, &entries);
    if (error) {
        return sst_report_io(&batch->findings, "list", batch->jobs_folder, error);
    }

    // First every misplaced result goes into earlier/, which frees its number.
    sst_status status = SST_OK;
    move_counts moved = {0};
    const sst_arena mark = arena;
    for (size_t i = 0; i < entries.count && !status && !sst_stop_requested(); i++) {
        const char *name = entries.items[i].name;
        if (!name[strspn(name, "0123456789")]) {
            status = remove_misplaced(batch, name, &moved, &arena);
            sst_arena_rewind(&arena, mark);
        }
    }

    // Then each job takes back the result that has its key.
    for (uint64_t job = 0; job < batch->job_count && !status && !sst_stop_requested(); job++) {
        status = bring_back(batch, job, &moved, &arena);
        sst_arena_rewind(&arena, mark);
    }

    sst_arena_free(&arena);
    report_moves(batch, moved);
    return status;
}
