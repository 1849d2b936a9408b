// Compiling a scene's Rhai: the engine, the prelude, imports, and errors as findings.
#include <ctype.h>
#include <errno.h>

#include "base/reads.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/script.h"
#include "sim/rules.h"
#include "usd/stage/assets/assets.h"

enum { DEEPEST_IMPORT = 32 };

static const char own_prelude[] = {
#include "prelude.rhai.inc"
};

static void print(void *user, const char *text, bool debug, sst_location where)
{
    (void)debug, (void)where;
    const sst_scripting *shared = user;
    const sst_program *program = sst_rhai_running_user(shared->vm);
    sst_runtime_print(shared->runtime, program ? program->path : NULL, text);
}

const char *sst_script_origin(const sst_program *program, const char *name)
{
    if (!program || !program->inlined || !sst_equal(name, program->source.name)) {
        return name;
    }
    return program->prim ? sst_prim_location(program->prim, "info:sourceCode").source->name : NULL;
}

// The module's file; NULL where the path leads nowhere. "/x" is in the library.
static const char *module_file(sst_runtime *runtime, const char *from, const char *path)
{
    const char *scheme = *path == '/' ? "lunco:/" : "";
    const char *extension = strchr(sst_file_name(path), '.') ? "" : ".rhai";
    sst_text full = {0};
    sst_text_format(&full, "%s%s%s", scheme, path, extension);
    const char *file = sst_runtime_resolve(runtime, from, sst_text_string(&full));
    free(full.items);
    return file;
}

static bool resolve(void *user, const char *importer, const char *path, sst_text *name,
                    sst_text *text)
{
    const sst_scripting *shared = user;
    sst_program *program = sst_rhai_running_user(shared->vm);
    const char *file = module_file(shared->runtime, sst_script_origin(program, importer), path);
    size_t size;
    const char *source = file ? sst_runtime_read(shared->runtime, file, &size) : NULL;
    if (!source) {
        sst_text_add(text, file ? strerror(errno) : "it is not in the library");
        return false;
    }
    if (program) {
        sst_program_watch(program, file);
    }
    sst_text_add(name, file);
    sst_text_append(text, source, size);
    return true;
}

bool sst_script_report(sst_program *program, sst_location site)
{
    const sst_script *state = program->state;
    const sst_rhai_error *error = sst_rhai_last_error(state->shared->vm);
    sst_text trace = {0};
    for (const char *at = error->trace; *at; at += strspn(at, "\n ")) {
        size_t length = strcspn(at, "\n");
        sst_text_format(&trace, ", %.*s", (int)length, at);
        at += length;
    }
    sst_program_report(program, error->rule, error->where.source ? error->where : site, "%s%s",
                       error->message, sst_text_string(&trace));
    free(trace.items);
    return false;
}

// Past one comment, string, word or other character.
static const char *skip_token(const char *at)
{
    if (sst_starts_with(at, "//")) {
        return at + strcspn(at, "\n");
    }
    if (sst_starts_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }

    const char *start = at++;
    if (strchr("\"'`", *start)) {
        while (*at && *at != *start) {
            bool escapes = *at == '\\' && *start != '`' && at[1];
            at += escapes ? 2 : 1;
        }
        return at + (*at != '\0');
    }

    while ((isalnum((unsigned char)*start) || *start == '_') &&
           (isalnum((unsigned char)*at) || *at == '_')) {
        at++;
    }
    return at;
}

static sst_rhai_script *compile_once(sst_program *program, const char *name, const char *text,
                                     size_t size, sst_rhai_script *base)
{
    sst_scripting *shared = ((sst_script *)program->state)->shared;
    sst_word *slot = sst_map_at(&shared->scripts, SST_KEY(text), SST_KEY(base));
    if (!slot->pointer) {
        slot->pointer = sst_rhai_compile(shared->vm, name, text, size, base);
        SST_PUSH(&shared->compiled, slot->pointer);
    }
    if (!slot->pointer) {
        sst_script_report(program, (sst_location){0});
    }
    return slot->pointer;
}

// Where the token at `at` begins `import "path"`, gives the opening quote and the path's length.
// NULL for any other token, and for a path that has an escape or that `+` continues.
static const char *literal_import(const char *at, size_t *length)
{
    if (!sst_starts_with(at, "import") || skip_token(at) != at + strlen("import")) {
        return NULL;
    }

    const char *quote = at + strlen("import");
    quote += strspn(quote, " \t\r\n");
    if (*quote != '"') {
        return NULL;
    }
    *length = strcspn(quote + 1, "\"\\");
    if (!*length || quote[*length + 1] != '"') {
        return NULL;
    }

    const char *after = quote + *length + 2;
    return after[strspn(after, " \t")] == '+' ? NULL : quote;
}

// An import runs with the script. Those of a literal path are compiled and watched before that, so
// that `check` sees them, and a broken one does not replace a running program.
static bool compile_imports(sst_program *program, const char *name, const char *text, sst_map *seen,
                            int depth)
{
    if (!strstr(text, "import")) {
        return true;
    }

    sst_runtime *runtime = program->runtime;
    sst_source source = {.name = name, .text = text, .size = strlen(text)};
    bool fine = true;
    for (const char *at = text; *at && fine; at = skip_token(at)) {
        size_t length;
        const char *quote = literal_import(at, &length);
        if (!quote) {
            continue;
        }

        const char *path = sst_arena_text(&program->arena, quote + 1, length);
        const char *file = module_file(runtime, sst_script_origin(program, name), path);
        size_t size;
        const char *module = file ? sst_runtime_read(runtime, file, &size) : NULL;
        const char *problem = file ? strerror(errno) : "it is not in the library";
        if (file) {
            sst_program_watch(program, file);
        }
        if (!module) {
            fine = sst_program_report(program, &sst_rule_program_source,
                                      (sst_location){&source, (uint32_t)(quote - text)},
                                      "cannot import \"%s\": %s", path, problem);
        } else if (depth < DEEPEST_IMPORT && sst_map_add(seen, SST_KEY(module), 0)) {
            fine = compile_once(program, file, module, size, NULL) &&
                   compile_imports(program, file, module, seen, depth + 1);
        }
    }
    sst_source_free(&source);
    return fine;
}

// A script may start a program or spawn an asset by the name of its file. Those that it spells out
// count among its files.
static void list_named_files(sst_program *program, const char *name, const char *text,
                             sst_map *seen)
{
    sst_runtime *runtime = program->runtime;
    for (const char *at = text; *at; at = skip_token(at)) {
        size_t length = *at == '"' ? strcspn(at + 1, "\"\\") : 0;
        const char *path = length ? sst_arena_text(&program->arena, at + 1, length) : "";
        if (!sst_backend_for(path) && !sst_is_layer_name(path)) {
            continue;
        }

        const char *file = sst_runtime_resolve(runtime, sst_script_origin(program, name), path);
        if (!file || !sst_file_exists(file)) {
            continue;
        }
        sst_program_watch(program, file);
        if (sst_backend_for(file) && sst_map_add(seen, SST_KEY(file), 0)) {
            SST_PUSH(&runtime->files->named_programs, file);
        }
    }
}

sst_rhai_script *sst_script_compile(sst_program *program, const char *name, const char *text,
                                    size_t size, sst_rhai_script *base)
{
    sst_rhai_script *script = compile_once(program, name, text, size, base);
    sst_map seen = {0};
    bool fine = script && compile_imports(program, name, text, &seen, 0) &&
                sst_check_passed_keys(program, script);
    if (program->runtime->purpose == SST_TO_LIST_FILES) {
        list_named_files(program, name, text, &seen);
    }
    sst_map_free(&seen);
    return fine ? script : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const sst_name *)a, *(const sst_name *)b);
}

typedef struct {
    sst_scripting *shared;
    const char *folder;
} prelude_folder;

static void add_prelude_file(void *user, const char *name)
{
    const prelude_folder *prelude = user;
    if (sst_has_extension(name, ".rhai") && *name != '.') {
        SST_PUSH(&prelude->shared->prelude_files,
                 sst_file_join(&prelude->shared->runtime->arena, prelude->folder, name));
    }
}

static void list_prelude(sst_scripting *shared)
{
    const char *folder = sst_runtime_resolve(shared->runtime, NULL, "lunco://scripting/prelude");
    shared->prelude_files.count = 0;
    if (folder) {
        sst_note_read(SST_READ_LISTING, folder);
        sst_folder_list(folder, add_prelude_file, &(prelude_folder){shared, folder});
    }
    sst_sort((void *)shared->prelude_files.items, shared->prelude_files.count, sizeof(sst_name),
             compare_names);
}

static sst_rhai_script *compile_library(sst_program *program, const char *name, const char *text,
                                        size_t size, sst_rhai_script *base)
{
    sst_rhai_script *script = compile_once(program, name, text, size, base);
    if (script) {
        sst_rhai_mark_library(script);
    }
    return script;
}

// The built-in prelude comes first, and then the library's files in the order of their names.
static sst_rhai_script *compile_prelude(sst_program *program, sst_scripting *shared)
{
    sst_rhai_script *chain =
        compile_library(program, "(built-in prelude)", own_prelude, sizeof own_prelude - 1, NULL);
    list_prelude(shared);
    for (size_t i = 0; chain && i < shared->prelude_files.count; i++) {
        const char *file = shared->prelude_files.items[i];
        size_t size;
        const char *text = sst_runtime_read(shared->runtime, file, &size);
        if (!text) {
            sst_program_report(program, &sst_rule_program_source, (sst_location){0},
                               "cannot read %s: %s", file, strerror(errno));
            return NULL;
        }
        chain = compile_library(program, file, text, size, chain);
    }
    return chain;
}

static sst_scripting *create(sst_runtime *runtime)
{
    sst_scripting *shared = sst_allocate(1, sizeof *shared);
    sst_rhai_options options = sst_rhai_defaults();
    options.print = print;
    options.resolve = resolve;
    options.user = shared;
    shared->runtime = runtime;
    shared->vm = sst_rhai_create(&options);
    sst_rhai_declare(shared->vm, "params");
    sst_define_host(shared);
    sst_define_vectors(shared->vm);
    sst_define_key_checks(shared->vm);
    return shared;
}

bool sst_script_open(sst_program *program)
{
    sst_runtime *runtime = program->runtime;
    sst_script *state = program->state;
    void **slot = sst_program_shared(program, &sst_rhai_backend);
    if (!*slot) {
        *slot = create(runtime);
    }
    sst_scripting *shared = *slot;
    state->shared = shared;
    state->values = SST_NEW(&program->arena, double, program->variable_count);

    if (!shared->prelude || shared->revision != runtime->files->revision) {
        sst_rhai_forget_modules(shared->vm);
        shared->revision = runtime->files->revision;
        shared->prelude = compile_prelude(program, shared);
    }

    for (size_t i = 0; i < shared->prelude_files.count; i++) {
        sst_program_watch(program, shared->prelude_files.items[i]);
    }
    state->script = shared->prelude;
    return shared->prelude != NULL;
}

void sst_script_close(sst_program *program)
{
    sst_script *state = program->state;
    program->runtime->events->listeners -= state->listens;
    sst_tree_free(&state->task);
    sst_rhai_release(state->task_source);
    sst_rhai_release(state->this_map);
    sst_rhai_release(state->context);
    sst_rhai_instance_free(state->instance);
    free(state->subscriptions.items);
}

void sst_scripting_destroy(void *state)
{
    sst_scripting *shared = state;
    while (shared->compiled.count) {
        sst_rhai_script_free(shared->compiled.items[--shared->compiled.count]);
    }
    sst_rhai_destroy(shared->vm);
    sst_map_free(&shared->scripts);
    free((void *)shared->compiled.items);
    free((void *)shared->prelude_files.items);
    free(shared);
}
