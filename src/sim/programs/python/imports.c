#include "sim/programs/python/imports.h"

#include <ctype.h>

#include "base/file.h"

enum { MOST_MODULES = 10000 };

typedef struct {
    sst_arena arena;
    const char *root; // The program's folder, which is first on Python's path.
    SST_VECTOR(const char *) files;
} finder;

static void add_if_present(finder *self, const char *file)
{
    if (self->files.count == MOST_MODULES || !sst_file_exists(file)) {
        return;
    }
    for (size_t i = 0; i < self->files.count; i++) {
        if (sst_equal(self->files.items[i], file)) {
            return;
        }
    }
    SST_PUSH(&self->files, file);
}

// Importing a.b loads a/__init__.py, and then a/b.py or a/b/__init__.py. Returns the folder a/b.
static const char *import(finder *self, const char *folder, const char *dotted)
{
    while (*dotted) {
        size_t length = strcspn(dotted, ".");
        folder = sst_file_join(&self->arena, folder, sst_arena_text(&self->arena, dotted, length));
        add_if_present(self, sst_arena_format(&self->arena, "%s.py", folder));
        add_if_present(self, sst_file_join(&self->arena, folder, "__init__.py"));
        dotted += length + (dotted[length] == '.');
    }
    return folder;
}

// The folder of the package in `from name import`. Each leading dot after the first climbs.
static const char *import_from(finder *self, const char *importer, const char *dotted)
{
    const char *folder = *dotted == '.' ? importer : self->root;
    for (; *dotted == '.'; dotted++) {
        folder = sst_file_folder(&self->arena, folder);
    }
    return import(self, folder, dotted);
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (unsigned char)c > 0x7f;
}

// `import` names | `from` name `import` names
static void read_imports(finder *self, const char *file, const char *text)
{
    enum { ELSEWHERE, AFTER_FROM, IN_NAMES } state = ELSEWHERE;
    const char *package = self->root;
    bool bracketed = false;
    for (const char *at = text; *at;) {
        size_t length = 0;
        while (is_in_name(at[length])) {
            length++;
        }

        const char *word = sst_arena_text(&self->arena, at, length);
        if (sst_equal(word, "from")) {
            state = AFTER_FROM;
        } else if (sst_equal(word, "import")) {
            state = IN_NAMES;
        } else if (length && state == AFTER_FROM) {
            package = import_from(self, file, word);
        } else if (length && state == IN_NAMES) {
            import(self, package, word);
        } else if (*at == '(' || *at == ')') {
            bracketed = *at == '(' && state == IN_NAMES;
        } else if (*at == '\\') {
            length = 1 + strspn(at + 1, "\r\n");
        } else if (*at == ';' || (*at == '\n' && !bracketed)) {
            state = ELSEWHERE;
            package = self->root;
        }
        at += SST_MAX(length, 1);
    }
}

void sst_python_imports(const char *file, void (*visit)(void *user, const char *file), void *user)
{
    finder self = {0};
    self.root = sst_file_folder(&self.arena, file);
    add_if_present(&self, file);
    for (size_t i = 0; i < self.files.count; i++) {
        const char *module = self.files.items[i];
        visit(user, module);
        sst_file contents;
        if (sst_file_read(module, &contents) == 0) {
            const char *text = contents.bytes;
            read_imports(&self, module, text + sst_byte_order_mark(text));
            sst_file_close(&contents);
        }
    }
    free((void *)self.files.items);
    sst_arena_free(&self.arena);
}
