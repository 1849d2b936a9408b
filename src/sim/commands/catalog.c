#include "sim/commands/catalog.h"

#include <ctype.h>

#include "base/reads.h"
#include "base/scan.h"
#include "base/walk.h"
#include "sim/rules.h"
#include "simstage/twin.h"
#include "usd/stage/assets/assets.h"

enum { DEEPEST_FOLDER = 8, MOST_FILES = 20000 };

typedef struct {
    json_t *entries;
    size_t known; // How many entries there were before this scan.
    const char *root, *prefix;
    size_t root_length;
    sst_open_options options;
    sst_findings *findings;
    sst_arena arena;
    sst_walker walker;
    size_t files; // Seen so far, folders included.
} catalog_scan;

const sst_prim *sst_default_prim(const sst_stage *stage)
{
    const sst_prim *prim = sst_stage_prim(stage, sst_layer_default_path(stage->root_layer));
    return prim && prim->parent && prim->in_scene ? prim : NULL;
}

static char *printable(catalog_scan *scan, const char *text)
{
    return sst_printable(&scan->arena, text, strlen(text));
}

// "skid_rover" becomes "Skid Rover".
static const char *title_of(catalog_scan *scan, const char *name)
{
    char *title = printable(scan, name);
    for (char *at = title; *at; at++) {
        if (*at == '_' || *at == '-') {
            *at = ' ';
        } else if (at == title || at[-1] == ' ') {
            *at = (char)toupper((unsigned char)*at);
        }
    }
    return title;
}

static const char *description_of(catalog_scan *scan, const sst_prim *prim)
{
    const char *text = sst_value_text(sst_prim_metadata(prim, NULL, "documentation", &scan->arena));
    if (!text) {
        text = sst_value_text(sst_stage_metadata(prim->stage, "documentation", NULL));
    }
    return printable(scan, text ? text : "");
}

static void warn(catalog_scan *scan, const char *file, const char *message)
{
    sst_report(scan->findings, &sst_rule_catalog_entry,
               (sst_location){&(sst_source){.name = file}, 0}, NULL, "%s", message);
}

static void add_entry(catalog_scan *scan, const char *file, const sst_prim *top)
{
    char *id = printable(scan, sst_file_name(file));
    *strrchr(id, '.') = '\0';

    // The first file with an id keeps it. A clash within this folder is worth a warning.
    for (size_t i = 0; i < json_array_size(scan->entries); i++) {
        const json_t *other = json_array_get(scan->entries, i);
        if (sst_equal(json_string_value(json_object_get(other, "id")), id)) {
            if (i >= scan->known) {
                warn(scan, file,
                     sst_arena_format(&scan->arena, "it is left out, since %s has the same id",
                                      json_string_value(json_object_get(other, "address"))));
            }
            return;
        }
    }

    const char *folder = sst_file_name(sst_file_folder(&scan->arena, file));
    const char *address =
        sst_arena_format(&scan->arena, "%s%s", scan->prefix, file + scan->root_length);
    json_array_append_new(
        scan->entries, json_pack("{s:s, s:s, s:s, s:s, s:s}", "id", id, "title", title_of(scan, id),
                                 "category", title_of(scan, folder), "description",
                                 description_of(scan, top), "address", printable(scan, address)));
}

static void consider(catalog_scan *scan, const char *file)
{
    if (scan->options.allows && !scan->options.allows(scan->options.guard, file)) {
        return; // The file is a link that leads out of the folders that may be read.
    }

    sst_stage *stage = NULL;
    sst_status status = sst_stage_open(file, &scan->options, &stage);
    const sst_prim *top = stage ? sst_default_prim(stage) : NULL;
    bool spawnable = top && sst_prim_real(top, "lunco:spawnable", SST_DEFAULT_TIME, 0) != 0;
    if (!stage || (spawnable && status)) {
        warn(scan, file, "it has errors, so it cannot be spawned");
    } else if (spawnable) {
        add_entry(scan, file, top);
    }
    sst_stage_close(stage);
}

static size_t count_slashes(const char *path)
{
    return sst_count_byte(path, strlen(path), '/');
}

// A search goes DEEPEST_FOLDER folders deep, counting its root.
static bool is_within_reach(const char *root, const char *folder, sst_arena *arena)
{
    const char *child_of_root = sst_file_join(arena, root, "x");
    size_t depth = 2 + count_slashes(folder) - count_slashes(child_of_root);
    return depth <= DEEPEST_FOLDER;
}

// Counts a file or a folder. Returns false, and ends the walk, when there are too many.
static bool count_file(catalog_scan *scan, const char *path)
{
    if (++scan->files > MOST_FILES) {
        warn(scan, path, "the folder has too many files, so the search ends here");
        scan->walker.ended = true;
    }
    return !scan->walker.ended;
}

static void scan_file(void *user, const char *file)
{
    if (count_file(user, file) && sst_is_layer_name(file)) {
        consider(user, file);
    }
}

static bool scan_enters(void *user, const char *folder)
{
    catalog_scan *scan = user;
    return count_file(scan, folder) && is_within_reach(scan->root, folder, &scan->arena);
}

// A broken link counts as a file that has errors. A folder that cannot be listed is passed over.
static void scan_unreadable(void *user, const char *path, const char *problem)
{
    (void)problem;
    const catalog_scan *scan = user;
    if (!sst_equal(path, scan->root) && !sst_folder_exists(path)) {
        scan_file(user, path);
    }
}

void sst_catalog_scan(json_t *entries, const char *folder, const char *prefix,
                      const sst_open_options *options, sst_findings *findings)
{
    catalog_scan scan = {.entries = entries,
                         .known = json_array_size(entries),
                         .prefix = prefix,
                         .options = *options,
                         .findings = findings};
    scan.options.sink = (sst_sink){0};
    scan.options.keep_going = true;
    scan.options.selection_count = scan.options.load_rule_count = 0;
    scan.root = sst_file_absolute(&scan.arena, folder);
    scan.root_length = strlen(scan.root) + (scan.root[1] != '\0');

    scan.walker = (sst_walker){.arena = &scan.arena,
                               .user = &scan,
                               .visit = scan_file,
                               .enters = scan_enters,
                               .fail = scan_unreadable,
                               .skips_folder_links = true,
                               .ignores_stop = true};
    sst_walk(&scan.walker, scan.root);
    sst_walker_free(&scan.walker);
    sst_arena_free(&scan.arena);
}

typedef struct {
    const char *root, *id;
    sst_arena *arena;
    SST_VECTOR(sst_name) found;
} id_search;

static void search_file(void *user, const char *file)
{
    id_search *search = user;
    sst_note_read(SST_READ_KIND, file);
    const char *name = sst_file_name(file);
    if (sst_starts_with(name, search->id) && strrchr(name, '.') == name + strlen(search->id) &&
        sst_is_layer_name(name)) {
        SST_PUSH(&search->found, file);
    }
}

static bool search_enters(void *user, const char *folder)
{
    const id_search *search = user;
    sst_note_read(SST_READ_KIND, folder);
    sst_note_read(SST_READ_LISTING, folder);
    return is_within_reach(search->root, folder, search->arena);
}

static void search_unreadable(void *user, const char *path, const char *problem)
{
    (void)problem;
    const id_search *search = user;
    if (!sst_equal(path, search->root) && !sst_folder_exists(path)) {
        search_file(user, path);
    }
}

sst_names sst_catalog_find(const char *folder, const char *id, sst_arena *arena)
{
    id_search search = {.root = folder, .id = id, .arena = arena};
    sst_walker walker = {.arena = arena,
                         .user = &search,
                         .visit = search_file,
                         .enters = search_enters,
                         .fail = search_unreadable,
                         .skips_folder_links = true,
                         .ignores_stop = true};
    sst_note_read(SST_READ_LISTING, folder);
    sst_walk(&walker, folder);
    sst_walker_free(&walker);

    sst_names found = {(const sst_name *)SST_KEEP(arena, &search.found), search.found.count};
    free((void *)search.found.items);
    return found;
}

sst_status sst_catalog(const char *folder, const sst_open_options *options, char **json)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    sst_findings findings;
    sst_findings_init(&findings, given.sink);

    // A folder that cannot be listed is an error here, though a scan would pass over it.
    sst_arena arena = {0};
    int error = sst_folder_read(folder, &arena, &(sst_folder_entries){0});
    sst_arena_free(&arena);

    sst_status status = SST_OK;
    *json = NULL;
    if (error) {
        status = sst_report_io(&findings, "open", folder, error);
    } else {
        json_t *entries = json_array();
        sst_catalog_scan(entries, folder, "", &given, &findings);
        *json = json_dumps(entries, 0);
        json_decref(entries);
    }

    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    return status;
}
