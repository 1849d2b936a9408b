#include "usd/stage/assets/twin_path.h"

#include "base/file.h"
#include "base/toml.h"

const char *sst_nearest_twin(sst_arena *arena, const char *file)
{
    for (const char *folder = file; *folder == '/' && folder[1];) {
        folder = sst_file_folder(arena, folder);
        if (sst_file_exists(sst_file_join(arena, folder, "twin.toml"))) {
            return folder;
        }
    }
    return NULL;
}

// NULL where the manifest cannot be read, or has no name.
static const char *twin_name(sst_arena *arena, const char *folder)
{
    sst_file file;
    if (sst_file_read(sst_file_join(arena, folder, "twin.toml"), &file)) {
        return NULL;
    }

    sst_source source = {.name = "twin.toml", .text = file.bytes, .size = file.size};
    sst_findings ignored;
    sst_findings_init(&ignored, (sst_sink){0});
    const sst_toml *name = sst_toml_get(sst_toml_parse(&source, arena, &ignored), "name");
    const char *text = NULL;
    if (name && name->kind == SST_TOML_STRING) {
        text = sst_arena_format(arena, "%s", name->text);
    }

    sst_findings_free(&ignored);
    sst_source_free(&source);
    sst_file_close(&file);
    return text;
}

const char *sst_twin_file(sst_arena *arena, const char *from, const char *address,
                          const char **problem)
{
    const char *wanted = address + strlen("twin://");
    size_t length = strcspn(wanted, "/");
    const char *inner = sst_file_normalise(arena, wanted + length + (wanted[length] == '/'));
    const char *folder = from ? sst_nearest_twin(arena, from) : NULL;
    const char *name = folder ? twin_name(arena, folder) : NULL;

    if (!name) {
        *problem = folder ? "needs a twin, and the nearest twin.toml gives no name"
                          : "needs a twin, and no folder around the scene has a twin.toml";
    } else if (strlen(name) != length || strncmp(name, wanted, length) != 0) {
        *problem = sst_arena_format(arena, "names another twin than this one, '%s'", name);
    } else if (sst_file_climbs_out(inner)) {
        *problem = "leads out of the twin";
    } else {
        return sst_file_join(arena, folder, inner);
    }
    return NULL;
}
