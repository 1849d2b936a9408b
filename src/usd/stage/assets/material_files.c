#include "usd/stage/assets/material_files.h"

#include "base/map.h"
#include "usd/stage/assets/closure.h"

enum { LONGEST_NAME = 1024 };

typedef struct {
    sst_arena arena;
    SST_VECTOR(const char *) files;
    sst_map seen; // By the hash of the path.
} material_search;

bool sst_is_material_name(const char *path)
{
    return sst_has_extension(path, ".mdl") || sst_has_extension(path, ".mtlx");
}

static void add_if_present(material_search *search, const char *file)
{
    size_t length = strlen(file);
    if (sst_map_add(&search->seen, length, sst_hash_bytes(file, length)) && sst_file_exists(file)) {
        SST_PUSH(&search->files, file);
    }
}

static void add_name(material_search *search, const char *folder, const char *name)
{
    static const char *const tile_marks[] = {"<UDIM>", "&lt;UDIM&gt;"};
    for (size_t i = 0; i < SST_COUNT(tile_marks); i++) {
        const char *mark = strstr(name, tile_marks[i]);
        for (int tile = SST_FIRST_TILE; mark && tile <= SST_LAST_TILE; tile++) {
            const char *own = sst_arena_format(&search->arena, "%.*s%d%s", (int)(mark - name), name,
                                               tile, mark + strlen(tile_marks[i]));
            add_if_present(search, sst_file_join(&search->arena, folder, own));
        }
        if (mark) {
            return;
        }
    }
    add_if_present(search, sst_file_join(&search->arena, folder, name));
}

// Any text in quotes that has an extension may be a file. MaterialX may put a prefix before it.
static void read_quoted_names(material_search *search, const char *folder, const char *text)
{
    static const char prefix_key[] = "fileprefix=";
    const char *prefix = "";
    for (const char *at = strchr(text, '"'); at; at = strchr(at, '"')) {
        size_t length = strcspn(at + 1, "\"\n");
        bool is_prefix = (size_t)(at - text) >= strlen(prefix_key) &&
                         sst_starts_with(at - strlen(prefix_key), prefix_key);
        const char *name = sst_arena_text(&search->arena, at + 1, SST_MIN(length, LONGEST_NAME));
        if (is_prefix) {
            prefix = name;
        } else if (strchr(name, '.')) {
            add_name(search, folder, name);
            add_name(search, folder, sst_arena_format(&search->arena, "%s%s", prefix, name));
        }
        at += 1 + length + (at[1 + length] != '\0');
    }
}

// `import .::a::b::*;` and `using ..::a::b import c;` name the module a/b.mdl.
static void read_module(material_search *search, const char *folder, const char *at)
{
    at += strspn(at, " \t");
    for (;;) {
        size_t length = strcspn(at, ":; \t\r\n");
        if (!length || length >= LONGEST_NAME) {
            return;
        }

        folder = sst_file_join(&search->arena, folder, sst_arena_text(&search->arena, at, length));
        add_if_present(search, sst_arena_format(&search->arena, "%s.mdl", folder));
        if (!sst_starts_with(at + length, "::") || !sst_folder_exists(folder)) {
            return;
        }
        at += length + strlen("::");
    }
}

void sst_material_files(const char *file, sst_name_visitor *visit, void *user)
{
    static const char *const keywords[] = {"import ", "using "};
    material_search search = {0};
    add_if_present(&search, file);

    // The list grows as each material is searched.
    for (size_t i = 0; i < search.files.count; i++) {
        const char *path = search.files.items[i];
        visit(user, path);
        sst_file contents;
        if (!sst_is_material_name(path) || sst_file_read(path, &contents) != 0) {
            continue;
        }

        const char *folder = sst_file_folder(&search.arena, path);
        read_quoted_names(&search, folder, contents.bytes);
        for (size_t k = 0; k < SST_COUNT(keywords); k++) {
            for (const char *at = strstr(contents.bytes, keywords[k]); at;
                 at = strstr(at + 1, keywords[k])) {
                read_module(&search, folder, at + strlen(keywords[k]));
            }
        }
        sst_file_close(&contents);
    }

    free((void *)search.files.items);
    sst_map_free(&search.seen);
    sst_arena_free(&search.arena);
}
