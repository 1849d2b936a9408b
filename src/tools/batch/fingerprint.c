// From the log of what a job has read to its fingerprint; and whether a job is still done.
#include "tools/batch/fingerprint.h"

#include <sys/stat.h>

#include "base/json.h"
#include "base/reads.h"
#include "tools/batch/rules.h"

typedef struct {
    sst_read_kind kind;
    const char *stamp, *path;
} logged_read;

// Working memory for one fingerprint.
typedef struct {
    sst_batch *batch;
    const char *folder;  // The job's own folder.
    const char *scratch; // The job's temporary folder.
    SST_VECTOR(logged_read) reads;
    sst_map logged; // (kind, path)
    json_t *fingerprint;
    sst_arena arena;
} fingerprint_maker;

static bool was_logged(const fingerprint_maker *maker, sst_read_kind kind, const char *path)
{
    return sst_map_get(&maker->logged, kind, sst_hash_bytes(path, strlen(path))).number;
}

static void mark_logged(fingerprint_maker *maker, sst_read_kind kind, const char *path)
{
    sst_map_at(&maker->logged, kind, sst_hash_bytes(path, strlen(path)))->number = true;
}

// A file that a scene names by an absolute path stays behind when the project moves. So do the
// files beside it, unless their folder is inside the project or holds the project.
static void mark_absolute(fingerprint_maker *maker, const char *path, bool is_folder)
{
    const char *folder = is_folder ? path : sst_file_folder(&maker->arena, path);
    const char *project = maker->batch->project;
    if (!sst_file_is_within(folder, project) && !sst_file_is_within(project, folder)) {
        mark_logged(maker, SST_READ_ABSOLUTE, folder);
    } else if (!is_folder) {
        mark_logged(maker, SST_READ_ABSOLUTE, path);
    }
}

static const char *stored_name(fingerprint_maker *maker, const char *path)
{
    for (const char *above = path; above[1]; above = sst_file_folder(&maker->arena, above)) {
        if (was_logged(maker, SST_READ_ABSOLUTE, above)) {
            return path;
        }
    }
    return sst_batch_stored_name(maker->batch, path, &maker->arena);
}

// Takes each distinct record once, and leaves out the records of a search.
static void read_log(fingerprint_maker *maker, const sst_file *log)
{
    sst_map seen = {0};
    bool searching = false;
    for (const char *at = log->bytes; at < log->bytes + log->size; at += strlen(at) + 1) {
        const char *tab = strchr(at, '\t');
        searching ^= *at == SST_READ_SEARCH;
        if (!tab || tab == at || tab[1] != '/' || searching ||
            !sst_map_add(&seen, 1, sst_hash_bytes(at, strlen(at)))) {
            continue;
        }

        logged_read read = {(sst_read_kind)*at,
                            sst_arena_text(&maker->arena, at + 1, (size_t)(tab - at) - 1),
                            sst_file_normalise(&maker->arena, tab + 1)};
        if (read.kind == SST_READ_ABSOLUTE) {
            mark_absolute(maker, read.path, *read.stamp == SST_STAMP_FOLDER);
        } else {
            mark_logged(maker, read.kind, read.path);
            SST_PUSH(&maker->reads, read);
        }
    }
    sst_map_free(&seen);
}

static bool is_input(const fingerprint_maker *maker, const char *path)
{
    const char *const others[] = {maker->folder, maker->scratch, "/dev", "/proc", "/sys"};
    for (size_t i = 0; i < SST_COUNT(others); i++) {
        if (sst_file_is_within(path, others[i])) {
            return false;
        }
    }

    // The cache of convex parts changes no result, and simstage looks for its library beside
    // itself.
    bool is_cache = strstr(path, "/simstage/") && strstr(sst_file_name(path), ".hulls");
    return !is_cache && !sst_ends_with(path, "/share/simstage/library") &&
           !was_logged(maker, SST_READ_WRITTEN, path);
}

// A search for settings or a library that found nothing has asked each folder up to the root.
// Another place has other folders above it, so the whole search is one dependency.
static bool is_of_upward_search(fingerprint_maker *maker, logged_read read)
{
    const char *at_root = sst_file_join(&maker->arena, "/", sst_file_name(read.path));
    const char *above = sst_file_folder(&maker->arena, maker->batch->folder);
    return read.kind == SST_READ_KIND && *read.stamp == SST_STAMP_MISSING &&
           sst_file_is_within(above, sst_file_folder(&maker->arena, read.path)) &&
           was_logged(maker, SST_READ_KIND, at_root) &&
           !was_logged(maker, SST_READ_ABSOLUTE, at_root);
}

// Whether no folder nearer to the batch was asked for the same name.
static bool starts_upward_search(fingerprint_maker *maker, const char *path)
{
    const char *folder = sst_file_folder(&maker->arena, path);
    for (const char *below = sst_file_folder(&maker->arena, maker->batch->folder);
         !sst_equal(below, folder); below = sst_file_folder(&maker->arena, below)) {
        if (was_logged(maker, SST_READ_KIND,
                       sst_file_join(&maker->arena, below, sst_file_name(path)))) {
            return false;
        }
    }
    return true;
}

static void add(fingerprint_maker *maker, sst_dependency_kind kind, const char *name)
{
    sst_dependency_add(maker->batch, maker->fingerprint, kind, name, &maker->arena);
}

static void add_file(fingerprint_maker *maker, logged_read read)
{
    if (read.kind == SST_READ_CONTENTS) {
        add(maker, SST_DEPENDS_ON_CONTENTS, stored_name(maker, read.path));
    } else if (read.kind == SST_READ_LISTING) {
        add(maker, SST_DEPENDS_ON_LISTING, stored_name(maker, read.path));
    } else if (!is_of_upward_search(maker, read)) {
        if (!was_logged(maker, SST_READ_CONTENTS, read.path)) {
            add(maker, SST_DEPENDS_ON_KIND, stored_name(maker, read.path));
        }
    } else if (starts_upward_search(maker, read.path)) {
        add(maker, SST_DEPENDS_ON_ABOVE,
            sst_path_from(maker->batch->folder, read.path, &maker->arena));
    }

    // The digest describes what the job saw only if the file has not changed since the job read it.
    sst_stamp now = sst_file_stamp(read.path);
    bool same =
        read.kind == SST_READ_KIND ? *now.text == *read.stamp : sst_equal(now.text, read.stamp);
    if (!same) {
        json_object_set_new(maker->fingerprint, "changed_meanwhile", json_true());
    }
}

// False after reporting.
static bool add_read(fingerprint_maker *maker, logged_read read)
{
    if (read.kind == SST_READ_PYTHON) {
        add(maker, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_PYTHON);
    } else if (read.kind == SST_READ_VARIABLE) {
        add(maker, SST_DEPENDS_ON_OTHER, read.path + 1);
    } else if (read.kind == SST_READ_SEARCH) {
        // `check` has looked for files that use this one, and any other input may come to use it.
        add(maker, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_INPUTS);
    } else if (is_input(maker, read.path)) {
        if (read.kind == SST_READ_CONTENTS && *read.stamp == SST_STAMP_FILE &&
            sst_file_is_within(read.path, maker->batch->jobs_folder)) {
            sst_report(&maker->batch->findings, &sst_rule_batch_folder, (sst_location){0}, NULL,
                       "a job reads '%s', which this batch would replace", read.path);
            return false;
        }
        add_file(maker, read);
    }
    return true;
}

// A folder of outputs that is being listed.
typedef struct {
    fingerprint_maker *maker;
    const char *folder;
} output_folder;

static void add_output(void *user, const char *name)
{
    const output_folder *parent = user;
    fingerprint_maker *maker = parent->maker;
    const char *path = sst_file_join(&maker->arena, parent->folder, name);
    struct stat facts;
    if (lstat(path, &facts) != 0) {
        return;
    }

    if (S_ISDIR(facts.st_mode)) {
        sst_folder_list(path, add_output, &(output_folder){maker, path});
    } else {
        json_object_set_new(json_object_get(maker->fingerprint, "outputs"),
                            path + strlen(maker->folder) + 1,
                            json_string(sst_file_digest(maker->batch, path, &maker->arena)));
    }
}

static void add_what_batch_knows(fingerprint_maker *maker, sst_job job)
{
    sst_batch *batch = maker->batch;
    add(maker, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_SIMSTAGE);
    if (sst_equal(batch->plan.command, "run") || sst_equal(batch->plan.command, "check")) {
        add(maker, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_MODELICA);
    }

    // An overlay copies the units from the input as it was when the batch began. Even a job that
    // was stopped before it read anything depends on its input.
    if (job.input) {
        const char *path = sst_file_absolute(&maker->arena, job.input);
        const char *stamp = sst_job_has_overlay(batch, job)
                                ? batch->stage_stamp
                                : sst_arena_format(&maker->arena, "%s", sst_file_stamp(path).text);
        SST_PUSH(&maker->reads, (logged_read){SST_READ_CONTENTS, stamp, path});
    }
}

json_t *sst_fingerprint_take(sst_batch *batch, sst_job job, const char *folder, const char *log)
{
    sst_file file;
    int error = sst_file_read(log, &file);
    if (error) {
        sst_report_io(&batch->findings, "keep a job's log in", log, error);
        return NULL;
    }

    fingerprint_maker maker = {.batch = batch, .folder = folder};
    maker.scratch = sst_file_folder(&maker.arena, log);
    maker.fingerprint = json_pack("{s:i, s:s, s:{}}", "format", SST_BATCH_FORMAT, "key",
                                  sst_job_key(batch, job, &maker.arena), "outputs");
    read_log(&maker, &file);
    sst_file_close(&file);
    add_what_batch_knows(&maker, job);

    bool fine = true;
    for (size_t i = 0; i < maker.reads.count && fine; i++) {
        sst_arena mark = maker.arena;
        fine = add_read(&maker, maker.reads.items[i]);
        sst_arena_rewind(&maker.arena, mark);
    }

    sst_folder_list(folder, add_output, &(output_folder){&maker, folder});

    free(maker.reads.items);
    sst_map_free(&maker.logged);
    sst_arena_free(&maker.arena);
    if (!fine) {
        json_decref(maker.fingerprint);
        return NULL;
    }
    return maker.fingerprint;
}

static bool has_its_outputs(const json_t *fingerprint, const char *folder, sst_arena *arena)
{
    json_t *outputs = json_object_get(fingerprint, "outputs");
    for (void *at = json_object_iter(outputs); at; at = json_object_iter_next(outputs, at)) {
        if (!sst_file_exists(sst_file_join(arena, folder, json_object_iter_key(at)))) {
            return false;
        }
    }
    return true;
}

// Whether the command that resumes a batch gives a job that did not succeed another chance.
static bool deserves_retry(const sst_batch *batch, const json_t *result)
{
    const char *status = sst_json_text_at(result, "status");
    if (!batch->resumes || sst_equal(status, "ok")) {
        return false;
    }
    bool has_longer = sst_equal(status, "timeout") &&
                      batch->plan.timeout > json_number_value(json_object_get(result, "timeout"));
    return batch->plan.retry || has_longer || sst_equal(status, "interrupted");
}

bool sst_batch_is_done(sst_batch *batch, uint64_t job)
{
    sst_arena arena = {0};
    const char *folder = sst_batch_job_folder(batch, job, &arena);
    json_t *fingerprint = sst_json_in(folder, SST_FINGERPRINT_FILE);
    bool done = fingerprint && !json_object_get(fingerprint, "changed_meanwhile") &&
                sst_equal(sst_json_text_at(fingerprint, "key"),
                          sst_job_key(batch, sst_batch_job(batch, job, &arena), &arena)) &&
                has_its_outputs(fingerprint, folder, &arena) &&
                sst_dependencies_hold(batch, fingerprint);
    json_decref(fingerprint);
    sst_arena_free(&arena);
    if (!done) {
        return false;
    }

    json_t *result = sst_batch_result(batch, job);
    done = *sst_json_text_at(result, "status") && !deserves_retry(batch, result);
    json_decref(result);
    return done;
}
