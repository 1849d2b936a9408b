#include "sim/commands/catalog.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>

#include "serve/twin/rules.h"
#include "simstage/twin.h"
#include "usd/stage/assets/assets.h"

enum { DEEPEST_FOLDER = 8, MOST_FILES = 20000 };

typedef struct {
    json_t *entries;
    size_t known; // So many were there before.
    const char *prefix;
    size_t root_length;
    sst_open_options options;
    sst_findings *findings;
    sst_arena arena;
    size_t files;
} scanner;

const sst_prim *sst_default_prim(const sst_stage *stage)
{
    const sst_prim *prim = sst_stage_prim(stage, sst_layer_default_path(stage->root_layer));
    return prim && prim->parent && prim->in_scene ? prim : NULL;
}

static char *printable(scanner *self, const char *text)
{
    return sst_printable(&self->arena, text, strlen(text));
}

// "skid_rover" becomes "Skid Rover".
static const char *title_of(scanner *self, const char *name)
{
    char *title = printable(self, name);
    for (char *at = title; *at; at++) {
        bool first = at == title || at[-1] == ' ';
        *at = (char)(*at == '_' || *at == '-' ? ' ' : first ? toupper((unsigned char)*at) : *at);
    }
    return title;
}

static const char *description_of(scanner *self, const sst_prim *prim)
{
    const char *own = sst_value_text(sst_prim_metadata(prim, NULL, "documentation", &self->arena));
    own = own ? own : sst_value_text(sst_stage_metadata(prim->stage, "documentation", NULL));
    return printable(self, own ? own : "");
}

static void warn(scanner *self, const char *file, const char *message)
{
    sst_report(self->findings, &sst_rule_catalog_entry,
               (sst_location){&(sst_source){.name = file}, 0}, NULL, "%s", message);
}

static void add_entry(scanner *self, const char *file, const sst_prim *top)
{
    char *id = printable(self, sst_file_name(file));
    *strrchr(id, '.') = '\0';
    for (size_t i = 0; i < json_array_size(self->entries); i++) {
        const json_t *other = json_array_get(self->entries, i);
        if (sst_equal(json_string_value(json_object_get(other, "id")), id)) {
            if (i >= self->known) {
                warn(self, file,
                     sst_arena_format(&self->arena, "it is left out, since %s has the same id",
                                      json_string_value(json_object_get(other, "address"))));
            }
            return;
        }
    }

    const char *folder = sst_file_name(sst_file_folder(&self->arena, file));
    const char *address =
        sst_arena_format(&self->arena, "%s%s", self->prefix, file + self->root_length);
    json_array_append_new(
        self->entries, json_pack("{s:s, s:s, s:s, s:s, s:s}", "id", id, "title", title_of(self, id),
                                 "category", title_of(self, folder), "description",
                                 description_of(self, top), "address", printable(self, address)));
}

static void consider(scanner *self, const char *file)
{
    if (self->options.allows && !self->options.allows(self->options.guard, file)) {
        return; // It is a link that leads out of the folders.
    }
    sst_stage *stage = NULL;
    sst_status status = sst_stage_open(file, &self->options, &stage);
    const sst_prim *top = stage ? sst_default_prim(stage) : NULL;
    bool spawnable = top && sst_prim_real(top, "lunco:spawnable", SST_DEFAULT_TIME, 0) != 0;
    if (!stage || (spawnable && status)) {
        warn(self, file, "it has errors, so it cannot be spawned");
    } else if (spawnable) {
        add_entry(self, file, top);
    }
    sst_stage_close(stage);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void scan(scanner *self, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, compare_entries);
    for (int i = 0; i < count; i++) {
        const char *path = sst_file_join(&self->arena, folder, entries[i]->d_name);
        if (++self->files == MOST_FILES + 1) {
            warn(self, path, "the folder has too many files, so the search ends here");
        } else if (self->files <= MOST_FILES && sst_folder_exists(path)) {
            if (entries[i]->d_type != DT_LNK && depth < DEEPEST_FOLDER) {
                scan(self, path, depth + 1);
            }
        } else if (self->files <= MOST_FILES && sst_is_layer_name(path)) {
            consider(self, path);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

void sst_catalog_scan(json_t *entries, const char *folder, const char *prefix,
                      const sst_open_options *options, sst_findings *findings)
{
    scanner self = {.entries = entries,
                    .known = json_array_size(entries),
                    .prefix = prefix,
                    .options = *options,
                    .findings = findings};
    self.options.sink = (sst_sink){0};
    self.options.keep_going = true;
    self.options.selection_count = self.options.load_rule_count = 0;
    folder = sst_file_absolute(&self.arena, folder);
    self.root_length = strlen(folder) + (folder[1] != '\0');
    scan(&self, folder, 1);
    sst_arena_free(&self.arena);
}

sst_status sst_catalog(const char *folder, const sst_open_options *options, char **json)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    sst_findings findings;
    sst_findings_init(&findings, given.sink);
    DIR *listing = opendir(folder);
    sst_status status = listing ? SST_OK : sst_report_io(&findings, "open", folder, errno);
    *json = NULL;
    if (listing) {
        closedir(listing);
        json_t *entries = json_array();
        sst_catalog_scan(entries, folder, "", &given, &findings);
        *json = json_dumps(entries, 0);
        json_decref(entries);
    }
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    return status;
}
