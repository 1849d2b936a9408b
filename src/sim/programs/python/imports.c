#include "sim/programs/python/imports.h"

#include <ctype.h>

#include "base/file.h"

enum { MOST_MODULES = 10000 };

typedef struct {
    sst_arena arena;
    const char *root; // The program's folder, which is first on Python's path.
    SST_VECTOR(const char *) files;
} import_finder;

static void add_if_present(import_finder *finder, const char *file)
{
    if (finder->files.count == MOST_MODULES || !sst_file_exists(file)) {
        return;
    }
    for (size_t i = 0; i < finder->files.count; i++) {
        if (sst_equal(finder->files.items[i], file)) {
            return;
        }
    }
    SST_PUSH(&finder->files, file);
}

// Importing a.b loads a/__init__.py, and then a/b.py or a/b/__init__.py. Returns the folder a/b.
static const char *import(import_finder *finder, const char *folder, const char *dotted)
{
    while (*dotted) {
        size_t length = strcspn(dotted, ".");
        folder =
            sst_file_join(&finder->arena, folder, sst_arena_text(&finder->arena, dotted, length));
        add_if_present(finder, sst_arena_format(&finder->arena, "%s.py", folder));
        add_if_present(finder, sst_file_join(&finder->arena, folder, "__init__.py"));
        dotted += length + (dotted[length] == '.');
    }
    return folder;
}

// The folder of the package in `from name import`. Each leading dot after the first climbs.
static const char *import_from(import_finder *finder, const char *importer, const char *dotted)
{
    const char *folder = *dotted == '.' ? importer : finder->root;
    for (; *dotted == '.'; dotted++) {
        folder = sst_file_folder(&finder->arena, folder);
    }
    return import(finder, folder, dotted);
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (unsigned char)c > 0x7f;
}

// `import` names | `from` name `import` names
static void read_imports(import_finder *finder, const char *file, const char *text)
{
    enum { ELSEWHERE, AFTER_FROM, IN_NAMES } state = ELSEWHERE;
    const char *package = finder->root;
    bool bracketed = false;
    for (const char *at = text; *at;) {
        size_t length = 0;
        while (is_in_name(at[length])) {
            length++;
        }

        const char *word = sst_arena_text(&finder->arena, at, length);
        if (sst_equal(word, "from")) {
            state = AFTER_FROM;
        } else if (sst_equal(word, "import")) {
            state = IN_NAMES;
        } else if (length && state == AFTER_FROM) {
            package = import_from(finder, file, word);
        } else if (length && state == IN_NAMES) {
            import(finder, package, word);
        } else if (*at == '(' || *at == ')') {
            bracketed = *at == '(' && state == IN_NAMES;
        } else if (*at == '\\') {
            length = 1 + strspn(at + 1, "\r\n");
        } else if (*at == ';' || (*at == '\n' && !bracketed)) {
            state = ELSEWHERE;
            package = finder->root;
        }
        at += SST_MAX(length, 1);
    }
}

void sst_python_imports(const char *file, void (*visit)(void *user, const char *file), void *user)
{
    import_finder finder = {0};
    finder.root = sst_file_folder(&finder.arena, file);
    add_if_present(&finder, file);
    for (size_t i = 0; i < finder.files.count; i++) {
        const char *module = finder.files.items[i];
        visit(user, module);
        sst_file contents;
        if (sst_file_read(module, &contents) == 0) {
            const char *text = contents.bytes;
            read_imports(&finder, module, text + sst_byte_order_mark(text));
            sst_file_close(&contents);
        }
    }
    free((void *)finder.files.items);
    sst_arena_free(&finder.arena);
}
