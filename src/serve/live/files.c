// The files of a served scene: where requests may reach, and noticing what changes on disk.
#include <errno.h>

#include "base/clock.h"
#include "serve/live/live.h"
#include "sim/commands/catalog.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/runtime/runtime.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/assets/twin_path.h"

// Seconds between looks at the disk. With very many files, looking takes a twentieth of the time.
#define LOOK_PERIOD 0.02
#define LOOK_SHARE 0.05

// With its links followed, as far as it exists. NULL where it cannot be told.
static const char *real_path(sst_arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    int error = errno;
    const char *found = real ? sst_arena_format(arena, "%s", real) : NULL;
    free(real);
    struct stat link;
    const char *name = sst_file_name(path);
    if (!found && error == ENOENT && *path == '/' && *name && !sst_equal(name, "..") &&
        lstat(path, &link) != 0) {
        found = real_path(arena, sst_file_folder(arena, path));
        found = found ? sst_file_join(arena, found, name) : NULL;
    }
    return found;
}

static bool is_within(const char *path, const char *folder)
{
    return path && folder && sst_file_is_within(path, folder);
}

static bool may_reach(const sst_live *live, const char *file, bool to_write)
{
    sst_arena arena = {0};

    // A member of a package may be read if the package may. It can never be written.
    const char *normal = sst_file_normalise(&arena, file);
    const char *package = sst_file_on_disk(&arena, normal);
    const char *real = real_path(&arena, package != normal && !to_write ? package : file);

    bool inside = !to_write && is_within(real, live->built_in);
    for (size_t i = 0; i < live->folders.count; i++) {
        inside |= is_within(real, live->folders.items[i]);
    }
    sst_arena_free(&arena);
    return inside;
}

bool sst_live_may_read(const sst_live *live, const char *file)
{
    return may_reach(live, file, false);
}

bool sst_live_may_write(const sst_live *live, const char *file)
{
    return may_reach(live, file, true);
}

static void allow(sst_live *live, const char *folder)
{
    const char *real =
        folder ? real_path(&live->arena, sst_file_absolute(&live->arena, folder)) : NULL;
    if (real) {
        SST_PUSH(&live->folders, real);
    }
}

static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

static void watch(void *user, const char *path)
{
    sst_live *live = user;
    pthread_mutex_lock(&live->lock);
    if (sst_map_add(&live->files_by_hash, sst_hash_bytes(path, strlen(path)) | 1, strlen(path))) {
        SST_PUSH(&live->files,
                 (sst_seen_file){sst_arena_format(&live->arena, "%s", path), status_of(path)});
    }
    pthread_mutex_unlock(&live->lock);
}

static int read_file(void *user, const char *path, sst_file *file)
{
    const sst_live *live = user;
    watch(user, path);
    if (live->overlay && sst_equal(path, live->scene)) {
        *file = (sst_file){.bytes = sst_text_of(live->overlay->items, live->overlay->count).items,
                           .size = live->overlay->count};
        return 0;
    }
    return sst_file_read(path, file);
}

static bool allows(const void *live, const char *path)
{
    return sst_live_may_read(live, path);
}

sst_status sst_live_open_stage(sst_live *live, const sst_text *text, sst_stage **stage)
{
    sst_open_options options = live->options.open;
    options.sink = (sst_sink){sst_live_hear, live};
    options.keep_going = true;

    // A binary layer is quicker to read as it is.
    bool as_saved = live->binary && sst_live_matches_file(live);
    live->overlay = text;
    if (!text && live->history.started && !as_saved) {
        live->overlay = sst_live_text(live);
    }

    sst_status status = sst_stage_open_through(
        live->scene, &options, (sst_file_reader){read_file, watch, allows, live}, stage);
    live->overlay = NULL;
    return status;
}

static const char *own_library(sst_live *live)
{
    const char *given = live->options.open.library;
    return given ? sst_file_absolute(&live->arena, given)
                 : sst_nearest_library(&live->arena, live->scene);
}

sst_status sst_live_open_files(sst_live *live, const char *path)
{
    sst_arena *arena = &live->arena;
    live->options.open.allows = allows;
    live->options.open.guard = live;
    sst_status status =
        sst_is_twin(path) ? sst_twin_open(&live->twin, path, &live->findings) : SST_OK;
    if (!status && live->twin.journal &&
        !sst_history_open(&live->history, live->twin.journal, &live->findings)) {
        status = SST_ERROR_INPUT;
    }

    for (size_t i = 0; i < live->options.allowed_count && !status; i++) {
        const char *folder = live->options.allowed[i];
        status = sst_folder_exists(folder)
                     ? SST_OK
                     : sst_report_io(&live->findings, "open", folder, ENOTDIR);
        allow(live, folder);
    }

    sst_findings_flush(&live->findings);
    if (status) {
        return status;
    }

    live->scene = live->twin.name ? live->twin.scene : sst_file_absolute(arena, path);
    allow(live, sst_file_folder(arena, live->scene));
    allow(live, live->twin.name ? live->twin.folder : sst_nearest_twin(arena, live->scene));
    allow(live, own_library(live));
    const char *built_in = live->options.open.library ? NULL : sst_built_in_library(arena);
    live->built_in = built_in ? real_path(arena, built_in) : NULL;
    live->binary = sst_has_extension(live->scene, ".usdc"); // Until its contents tell.
    watch(live, live->scene);
    return sst_live_read_scene(live);
}

static bool has_changed(sst_seen_file *file)
{
    struct stat now = status_of(file->path);
    bool changed = now.st_ino != file->seen.st_ino || now.st_size != file->seen.st_size ||
                   now.st_ctim.tv_sec != file->seen.st_ctim.tv_sec ||
                   now.st_ctim.tv_nsec != file->seen.st_ctim.tv_nsec;
    file->seen = now;
    return changed;
}

static bool is_outdated(const sst_runtime *runtime, const json_t *finding)
{
    const char *file = json_string_value(json_object_get(finding, "file"));
    const char *path = json_string_value(json_object_get(finding, "path"));
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *it = runtime->programs->all.items[i];
        size_t length = strlen(it->path);
        bool its_own =
            strncmp(path, it->path, length) == 0 && (!path[length] || path[length] == '.') &&
            sst_starts_with(json_string_value(json_object_get(finding, "rule")), "program/");
        for (size_t k = 0; k < it->files.count; k++) {
            const sst_watched *source = it->files.items[k];
            if (source->changed && (its_own || sst_equal(source->path, file))) {
                return true;
            }
        }
    }
    return false;
}

// What was found in a source is no longer true once that has changed.
void sst_live_reload(sst_live *live)
{
    sst_runtime *runtime = sst_live_runtime(live);
    const char *key;
    json_t *it;
    void *next;
    json_object_foreach_safe(live->running, next, key, it)
    {
        if (is_outdated(runtime, it)) {
            json_object_del(live->running, key);
            live->unshown = true;
        }
    }
    sst_programs_reload(runtime);
    sst_runtime_flush(runtime);
}

void sst_live_look(sst_live *live, bool now)
{
    double start = sst_wall_clock();
    if (!now && start < live->next_look) {
        return;
    }

    bool scene_changed = has_changed(&live->files.items[0]);
    bool layer_changed = false;
    for (size_t i = 1; i < live->files.count; i++) {
        layer_changed |= has_changed(&live->files.items[i]);
    }

    live->next_look = start + fmax(LOOK_PERIOD, (sst_wall_clock() - start) / LOOK_SHARE);
    if (scene_changed) {
        sst_live_read_scene(live);
    }

    bool source_changed = sst_runtime_look(sst_live_runtime(live));
    live->stale |= layer_changed;
    live->reloading |= source_changed;
    if (scene_changed || layer_changed || source_changed) {
        sst_drafts_discard(sst_live_runtime(live));
        live->compiling = true;
    }
    live->compiling &= !now;
}

json_t *sst_live_catalog(sst_live *live, bool afresh)
{
    if (live->catalog && !afresh) {
        return live->catalog;
    }

    json_decref(live->catalog);
    live->catalog = json_array();
    sst_arena *arena = &live->arena;
    const char *twin = live->twin.name;
    const char *places[][2] = {{own_library(live), "lunco://"},
                               {twin ? live->twin.folder : sst_file_folder(arena, live->scene),
                                twin ? sst_arena_format(arena, "twin://%s/", twin) : "./"},
                               {live->built_in, "lunco://"}};
    sst_findings unheard;
    sst_findings_init(&unheard, (sst_sink){0});
    for (size_t i = 0; i < SST_COUNT(places); i++) {
        if (places[i][0]) {
            sst_catalog_scan(live->catalog, places[i][0], places[i][1], &live->options.open,
                             &unheard);
        }
    }
    sst_findings_free(&unheard);
    return live->catalog;
}
