// Names of files that stay true when a project is moved.
#include "tools/batch/job.h"

const char *sst_path_from(const char *folder, const char *path, sst_arena *arena)
{
    // Seen from /a/b/c, the folder /a/b is "../../b", but a file in it is "../x". So this goes by
    // way of such a file, to get "..".
    const char *inside = sst_file_relative(arena, folder, sst_file_join(arena, path, "x"));
    return sst_file_normalise(arena, sst_file_folder(arena, inside));
}

// Replaces a folder's name, and the slash after it, wherever a path starts with it.
static const char *replace_folder(const char *text, const char *folder, const char *replacement,
                                  sst_arena *arena)
{
    const char *prefix = sst_arena_format(arena, "%s/", folder);
    if (!strstr(text, prefix)) {
        return text;
    }

    sst_text out = {0};
    const char *rest = text;
    for (const char *found = strstr(rest, prefix); found; found = strstr(rest, prefix)) {
        bool starts_path = found == text || strchr(" \t\n\"'`@(<[=", found[-1]);
        sst_text_append(&out, rest, (size_t)(found - rest));
        sst_text_add(&out, starts_path ? replacement : prefix);
        rest = found + strlen(prefix);
    }

    const char *result = sst_arena_format(arena, "%s%s", sst_text_string(&out), rest);
    free(out.items);
    return result;
}

const char *sst_batch_unanchor(const sst_batch *batch, const char *folder, const char *text,
                               sst_arena *arena)
{
    if (!strchr(text, '/')) {
        return text;
    }
    if (folder) {
        text = replace_folder(text, folder, "", arena);
        text = replace_folder(text, sst_path_from(".", folder, arena), "", arena);
    }
    if (sst_equal(batch->project, "/")) {
        return text;
    }

    const char *way = sst_path_from(sst_file_folder(arena, batch->folder), batch->project, arena);
    const char *prefix = sst_equal(way, ".") ? "" : sst_arena_format(arena, "%s/", way);
    return replace_folder(text, batch->project, prefix, arena);
}
