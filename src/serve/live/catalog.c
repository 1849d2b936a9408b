#include "serve/live/catalog.h"

#include "base/file.h"
#include "base/json.h"
#include "serve/live/loader.h"
#include "sim/commands/catalog.h"

void sst_spawn_catalog_free(sst_spawn_catalog *catalog)
{
    json_decref(catalog->entries);
}

// Ignores a NULL folder. The faults of assets are not the scene's, so nobody hears of them.
static void scan_folder(const sst_spawn_catalog *catalog, const char *folder, const char *prefix)
{
    if (!folder) {
        return;
    }
    sst_findings ignored;
    sst_findings_init(&ignored, (sst_sink){0});
    sst_catalog_scan(catalog->entries, folder, prefix, catalog->options, &ignored);
    sst_findings_free(&ignored);
}

void sst_spawn_catalog_scan(sst_spawn_catalog *catalog)
{
    json_decref(catalog->entries);
    catalog->entries = json_array();

    sst_arena arena = {0};
    const sst_twin *twin = catalog->twin;
    scan_folder(catalog, sst_scene_library(&arena, catalog->options, catalog->scene), "lunco://");
    if (twin->name) {
        scan_folder(catalog, twin->folder, sst_arena_format(&arena, "twin://%s/", twin->name));
    } else {
        scan_folder(catalog, sst_file_folder(&arena, catalog->scene), "./");
    }
    scan_folder(catalog, catalog->built_in_library, "lunco://");
    sst_arena_free(&arena);
}

json_t *sst_spawn_catalog_entries(sst_spawn_catalog *catalog)
{
    if (!catalog->entries) {
        sst_spawn_catalog_scan(catalog);
    }
    return catalog->entries;
}

static const char *find_address(const json_t *entries, const char *id)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (sst_equal(sst_json_text_at(entry, "id"), id)) {
            return json_string_value(json_object_get(entry, "address"));
        }
    }
    return NULL;
}

const char *sst_spawn_catalog_address(sst_spawn_catalog *catalog, const char *id)
{
    const char *address = find_address(sst_spawn_catalog_entries(catalog), id);
    if (address) {
        return address;
    }
    sst_spawn_catalog_scan(catalog);
    return find_address(catalog->entries, id);
}
