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
    const char *folder;  // The job's own.
    const char *scratch; // Its temporary folder.
    SST_VECTOR(logged_read) reads;
    sst_map logged; // (kind, path)
    json_t *fingerprint;
    sst_arena arena;
} taker;

static bool was_logged(const taker *self, sst_read_kind kind, const char *path)
{
    return sst_map_get(&self->logged, kind, sst_hash_bytes(path, strlen(path))).number;
}

static void mark_logged(taker *self, sst_read_kind kind, const char *path)
{
    sst_map_at(&self->logged, kind, sst_hash_bytes(path, strlen(path)))->number = true;
}

// What a scene names by an absolute path stays behind when the project moves, and so does what is
// beside that, unless it is part of the project.
static void mark_absolute(taker *self, const char *path, bool is_folder)
{
    const char *folder = is_folder ? path : sst_file_folder(&self->arena, path);
    const char *project = self->batch->project;
    if (!sst_file_is_within(folder, project) && !sst_file_is_within(project, folder)) {
        mark_logged(self, SST_READ_ABSOLUTE, folder);
    } else if (!is_folder) {
        mark_logged(self, SST_READ_ABSOLUTE, path);
    }
}

static const char *stored_name(taker *self, const char *path)
{
    for (const char *it = path; it[1]; it = sst_file_folder(&self->arena, it)) {
        if (was_logged(self, SST_READ_ABSOLUTE, it)) {
            return path;
        }
    }
    return sst_batch_stored_name(self->batch, path, &self->arena);
}

static void read_log(taker *self, const sst_file *log)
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
                            sst_arena_text(&self->arena, at + 1, (size_t)(tab - at) - 1),
                            sst_file_normalise(&self->arena, tab + 1)};
        if (read.kind == SST_READ_ABSOLUTE) {
            mark_absolute(self, read.path, *read.stamp == 'd');
        } else {
            mark_logged(self, read.kind, read.path);
            SST_PUSH(&self->reads, read);
        }
    }
    sst_map_free(&seen);
}

static bool is_input(const taker *self, const char *path)
{
    const char *const others[] = {self->folder, self->scratch, "/dev", "/proc", "/sys"};
    for (size_t i = 0; i < SST_COUNT(others); i++) {
        if (sst_file_is_within(path, others[i])) {
            return false;
        }
    }

    // The cache of convex parts changes no result, and simstage looks for its library beside
    // itself.
    bool is_cache = strstr(path, "/simstage/") && strstr(sst_file_name(path), ".hulls");
    return !is_cache && !sst_ends_with(path, "/share/simstage/library") &&
           !was_logged(self, SST_READ_WRITTEN, path);
}

// A search for settings or a library that found nothing has asked each folder up to the root.
// Another place has other folders above it, so the whole search is one dependency.
static bool is_of_upward_search(taker *self, logged_read read)
{
    const char *at_root = sst_file_join(&self->arena, "/", sst_file_name(read.path));
    const char *above = sst_file_folder(&self->arena, self->batch->folder);
    return read.kind == SST_READ_KIND && *read.stamp == '-' &&
           sst_file_is_within(above, sst_file_folder(&self->arena, read.path)) &&
           was_logged(self, SST_READ_KIND, at_root) &&
           !was_logged(self, SST_READ_ABSOLUTE, at_root);
}

static bool starts_upward_search(taker *self, const char *path)
{
    const char *folder = sst_file_folder(&self->arena, path);
    for (const char *below = sst_file_folder(&self->arena, self->batch->folder);
         !sst_equal(below, folder); below = sst_file_folder(&self->arena, below)) {
        if (was_logged(self, SST_READ_KIND,
                       sst_file_join(&self->arena, below, sst_file_name(path)))) {
            return false;
        }
    }
    return true;
}

static void add(taker *self, sst_dependency_kind kind, const char *name)
{
    sst_dependency_add(self->batch, self->fingerprint, kind, name, &self->arena);
}

static void add_file(taker *self, logged_read read)
{
    if (read.kind == SST_READ_CONTENTS) {
        add(self, SST_DEPENDS_ON_CONTENTS, stored_name(self, read.path));
    } else if (read.kind == SST_READ_LISTING) {
        add(self, SST_DEPENDS_ON_LISTING, stored_name(self, read.path));
    } else if (!is_of_upward_search(self, read)) {
        if (!was_logged(self, SST_READ_CONTENTS, read.path)) {
            add(self, SST_DEPENDS_ON_KIND, stored_name(self, read.path));
        }
    } else if (starts_upward_search(self, read.path)) {
        add(self, SST_DEPENDS_ON_ABOVE,
            sst_path_from(self->batch->folder, read.path, &self->arena));
    }

    // The digest is of what the job saw only if the file has stayed the same until after it.
    sst_stamp now = sst_file_stamp(read.path);
    bool same =
        read.kind == SST_READ_KIND ? *now.text == *read.stamp : sst_equal(now.text, read.stamp);
    if (!same) {
        json_object_set_new(self->fingerprint, "changed_meanwhile", json_true());
    }
}

// False after reporting.
static bool add_read(taker *self, logged_read read)
{
    if (read.kind == SST_READ_PYTHON) {
        add(self, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_PYTHON);
    } else if (read.kind == SST_READ_VARIABLE) {
        add(self, SST_DEPENDS_ON_OTHER, read.path + 1);
    } else if (read.kind == SST_READ_SEARCH) {
        // `check` has looked for files that use this one, which any other input may come to do.
        add(self, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_INPUTS);
    } else if (is_input(self, read.path)) {
        if (read.kind == SST_READ_CONTENTS && *read.stamp == 'f' &&
            sst_file_is_within(read.path, self->batch->jobs_folder)) {
            sst_report(&self->batch->findings, &sst_rule_batch_folder, (sst_location){0}, NULL,
                       "a job reads '%s', which this batch would replace", read.path);
            return false;
        }
        add_file(self, read);
    }
    return true;
}

// A folder of outputs that is being listed.
typedef struct {
    taker *taker;
    const char *folder;
} output_folder;

static void add_output(void *user, const char *name)
{
    const output_folder *parent = user;
    taker *self = parent->taker;
    const char *path = sst_file_join(&self->arena, parent->folder, name);
    struct stat facts;
    if (sst_equal(name, ".") || sst_equal(name, "..") || lstat(path, &facts) != 0) {
        return;
    }

    if (S_ISDIR(facts.st_mode)) {
        sst_folder_list(path, add_output, &(output_folder){self, path});
    } else {
        json_object_set_new(json_object_get(self->fingerprint, "outputs"),
                            path + strlen(self->folder) + 1,
                            json_string(sst_file_digest(self->batch, path, &self->arena)));
    }
}

static void add_what_batch_knows(taker *self, sst_job job)
{
    sst_batch *batch = self->batch;
    add(self, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_SIMSTAGE);
    if (sst_equal(batch->plan.command, "run") || sst_equal(batch->plan.command, "check")) {
        add(self, SST_DEPENDS_ON_OTHER, SST_DEPENDENCY_MODELICA);
    }

    // An overlay copies the units from the input as it was when the batch began. Even a job that
    // was stopped before it read anything depends on its input.
    if (job.input) {
        const char *path = sst_file_absolute(&self->arena, job.input);
        const char *stamp = sst_job_has_overlay(batch, job)
                                ? batch->stage_stamp
                                : sst_arena_format(&self->arena, "%s", sst_file_stamp(path).text);
        SST_PUSH(&self->reads, (logged_read){SST_READ_CONTENTS, stamp, path});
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

    taker self = {.batch = batch, .folder = folder};
    self.scratch = sst_file_folder(&self.arena, log);
    self.fingerprint = json_pack("{s:i, s:s, s:{}}", "format", SST_BATCH_FORMAT, "key",
                                 sst_job_key(batch, job, &self.arena), "outputs");
    read_log(&self, &file);
    sst_file_close(&file);
    add_what_batch_knows(&self, job);

    bool fine = true;
    for (size_t i = 0; i < self.reads.count && fine; i++) {
        sst_arena mark = self.arena;
        fine = add_read(&self, self.reads.items[i]);
        sst_arena_rewind(&self.arena, mark);
    }

    sst_folder_list(folder, add_output, &(output_folder){&self, folder});

    free(self.reads.items);
    sst_map_free(&self.logged);
    sst_arena_free(&self.arena);
    if (!fine) {
        json_decref(self.fingerprint);
        return NULL;
    }
    return self.fingerprint;
}

static bool has_its_outputs(const json_t *fingerprint, const char *folder, sst_arena *arena)
{
    json_t *outputs = json_object_get(fingerprint, "outputs");
    for (void *it = json_object_iter(outputs); it; it = json_object_iter_next(outputs, it)) {
        if (!sst_file_exists(sst_file_join(arena, folder, json_object_iter_key(it)))) {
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

    json_t *result = done ? sst_batch_result(batch, job) : NULL;
    done = *sst_json_text_at(result, "status") && !deserves_retry(batch, result);
    json_decref(result);
    return done;
}
