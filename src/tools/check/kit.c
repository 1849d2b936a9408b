#include "tools/check/kit.h"

#include <strings.h>

#include "tools/check/catalog.h"
#include "usd/stage/resolve/opinions.h"

bool sst_is_kit_viewport(const sst_stage *stage, const sst_path *path)
{
    if (!path->depth) {
        return false;
    }
    const sst_path *top = sst_path_ancestor(path, 1);
    if (sst_equal(top->name, "Render")) {
        return sst_stage_prim(stage, sst_path_parse(stage->context, "/Render/OmniverseKit", NULL));
    }
    return sst_starts_with(top->name, "OmniverseKit_");
}

bool sst_is_physics_switched_off(const sst_stage *stage, const sst_path *path)
{
    for (; path; path = path->parent) {
        const sst_prim *prim = sst_stage_prim(stage, path);
        for (sst_cursor at = sst_cursor_at(prim, NULL); prim && sst_cursor_next(&at);) {
            if (at.spec->kind == SST_SPEC_VARIANT &&
                strcasecmp(at.spec->parent->name, "Physics") == 0 &&
                strcasecmp(at.spec->name, "None") == 0) {
                return true;
            }
        }
    }
    return false;
}

static bool is_in_folder(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    const char *name = sst_file_name(path);
    return (size_t)(name - path) >= length && sst_starts_with(name - length, folder);
}

bool sst_is_configuration_layer(const char *absolute_path)
{
    return is_in_folder(absolute_path, "/configuration/");
}

bool sst_needs_entry_layer(const char *absolute_path, unsigned profiles)
{
    return sst_is_configuration_layer(absolute_path) ||
           (profiles & SST_PROFILE_ISAAC && is_in_folder(absolute_path, "/payloads/"));
}
