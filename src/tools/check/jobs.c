// From the paths that were named to the files that are checked.
#include "base/rules.h"
#include "base/stop.h"
#include "base/walk.h"
#include "physics/import/formats.h"
#include "sim/runtime/check.h"
#include "tools/check/rules.h"
#include "tools/check/run.h"
#include "usd/stage/assets/assets.h"

sst_check_job *sst_check_job_for(const sst_check_run *run, const char *absolute)
{
    size_t number = sst_map_get(&run->by_file, sst_key_of_text(absolute), 0).number;
    return number ? &run->jobs.items[number - 1] : NULL;
}

void sst_check_add_job(sst_check_run *run, sst_check_job job)
{
    SST_PUSH(&run->jobs, job);
    sst_map_at(&run->by_file, sst_key_of_text(job.absolute), 0)->number = run->jobs.count;
}

void sst_check_fail(sst_check_run *run, sst_status status)
{
    if (run->status == SST_OK || (status != SST_OK && status != SST_ERROR_INPUT)) {
        run->status = status;
    }
}

// NULL where the path is excluded, or its settings cannot be read.
static const sst_settings *settings_of(sst_check_run *run, const char *absolute)
{
    const sst_settings *settings =
        sst_settings_for(&run->settings, sst_file_folder(&run->arena, absolute));
    if (!settings) {
        sst_check_fail(run, SST_ERROR_ARGUMENT);
        return NULL;
    }
    if (sst_settings_exclude(settings, absolute)) {
        run->excluded++;
        return NULL;
    }
    return settings;
}

static bool is_included(void *user, const char *path)
{
    sst_check_run *run = user;
    return settings_of(run, sst_file_absolute(&run->arena, path)) != NULL;
}

// Whether a search from above would reach the path. An excluded folder may have settings of its
// own, so each folder on the way is asked about.
static bool is_reached(sst_check_run *run, const char *path)
{
    const char *absolute = sst_file_absolute(&run->arena, path);
    for (; absolute[1] && strchr(absolute, '/');
         absolute = sst_file_folder(&run->arena, absolute)) {
        if (!settings_of(run, absolute)) {
            return false;
        }
    }
    return true;
}

static void add_file(sst_check_run *run, const char *file, bool searched)
{
    const char *absolute = sst_file_absolute(&run->arena, file);
    const sst_settings *settings = settings_of(run, absolute);
    sst_check_job *known = sst_check_job_for(run, absolute);
    if (known) {
        known->searched &= searched;
    } else if (settings) {
        sst_check_add_job(run, (sst_check_job){.verdict = {.file = file, .settings = settings},
                                               .absolute = absolute,
                                               .searched = searched});
    }
}

static void add_pack(sst_check_run *run, const char *folder)
{
    const char *absolute = sst_file_absolute(&run->arena, folder);
    const sst_settings *settings = sst_settings_for(&run->settings, absolute);
    if (!settings) {
        sst_check_fail(run, SST_ERROR_ARGUMENT);
    } else if (settings->profiles & SST_PROFILE_PRIMVARIA) {
        sst_check_add_job(run, (sst_check_job){.verdict = {.file = folder, .settings = settings},
                                               .absolute = absolute,
                                               .pack = true});
        run->packs++;
    }
}

// A folder's .xml and .py files are seldom programs of a scene.
static bool is_program(const char *path)
{
    return !sst_has_extension(path, ".xml") && !sst_has_extension(path, ".py") &&
           sst_is_program_name(path);
}

static void visit(void *user, const char *file)
{
    sst_check_run *run = user;
    if (sst_is_layer_name(file) || sst_is_sought_model(file) || is_program(file)) {
        add_file(run, file, true);
    } else if (sst_equal(sst_file_name(file), "manifest.json")) {
        add_pack(run, sst_file_folder(&run->arena, file));
    }
}

static void report_unread(void *user, const char *path, const char *problem)
{
    sst_check_run *run = user;
    if (is_included(run, path)) {
        sst_report(&run->findings, &sst_rule_file_access,
                   (sst_location){&(sst_source){.name = path}, 0}, NULL, "%s", problem);
        sst_check_fail(run, SST_ERROR_IO);
    }
}

static void add_folder(sst_check_run *run, const char *folder)
{
    size_t jobs = run->jobs.count;
    size_t packs = run->packs;
    size_t excluded = run->excluded;

    sst_walker walker = {.arena = &run->arena,
                         .user = run,
                         .visit = visit,
                         .enters = is_included,
                         .fail = report_unread};
    sst_walk(&walker, folder);
    sst_walker_free(&walker);
    run->stopped |= sst_stop_requested();

    if (run->packs == packs && run->jobs.count > jobs) {
        add_pack(run, folder); // So that a pack with no manifest is reported.
    }

    if (!run->jobs.count && run->excluded == excluded && !run->status && !run->stopped) {
        sst_report(&run->findings, &sst_rule_nothing_to_check,
                   (sst_location){&(sst_source){.name = folder}, 0}, NULL,
                   "the folder has no file to check");
        sst_check_fail(run, SST_ERROR_ARGUMENT);
    }
}

void sst_check_add_path(sst_check_run *run, const char *path)
{
    if (!is_reached(run, path)) {
        return;
    }
    if (sst_folder_exists(path)) {
        add_folder(run, path);
    } else {
        add_file(run, path, false);
    }
}
