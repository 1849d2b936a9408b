// Finds classes in files and folders (Modelica 3.6, section 13.4).
#include "base/file.h"
#include "lang/modelica/front.h"

enum { LARGEST_FILE = 64 << 20 };

// The first four types are in the order of mo_kind.
static const char predefined[] =
    "type Real end Real; type Integer end Integer; type Boolean end Boolean; type String end "
    "String;"
    "type StateSelect = enumeration(never, avoid, default, prefer, always);"
    "type AssertionLevel = enumeration(warning, error);";

static const sst_source *add_source(mo_compiler *c, const char *name, const char *text, size_t size)
{
    sst_source *source = MO_NEW(c, sst_source, 1);
    source->name = mo_name(c, name);
    source->text = sst_arena_text(c->arena, text, size);
    source->size = size;
    SST_PUSH(&c->sources, source);
    return source;
}

static mo_file *parse_text(mo_compiler *c, const char *name, const char *text, size_t size)
{
    return mo_parse(c, add_source(c, name, text, size));
}

static void depend_on(mo_compiler *c, const char *path)
{
    const sst_model_options *options = c->front->options;
    if (options->depends_on) {
        options->depends_on(options->user, sst_file_absolute(c->arena, path));
    }
}

bool mo_look_for_file(mo_compiler *c, const char *path)
{
    depend_on(c, path);
    return sst_file_exists(path);
}

const sst_source *mo_read_source(mo_compiler *c, const char *path)
{
    depend_on(c, path);

    sst_file file;
    int error = sst_file_read(path, &file);
    if (error) {
        c->status = sst_report_io(c->findings, "read", path, error);
        longjmp(c->escape, 1);
    }

    if (file.size > LARGEST_FILE) {
        sst_file_close(&file);
        mo_fail(c, &mo_rule_limit, "%s is larger than %d MiB", path, LARGEST_FILE >> 20);
    }

    const sst_source *source = add_source(c, path, file.bytes, file.size);
    sst_file_close(&file);
    c->bytes_left -= (int64_t)source->size;
    return source;
}

// Each file is parsed once. `text` stands in for what is on disk, unless it is NULL.
static const mo_file *load(mo_compiler *c, const char *path, const char *text, size_t size)
{
    sst_name key = mo_name(c, sst_file_absolute(c->arena, path));
    mo_file *file = sst_map_get(&c->table, SST_KEY(&c->sources), SST_KEY(key)).pointer;
    if (file) {
        return file;
    }

    sst_location where = c->where;
    if (text) {
        const char *name = c->front->options->name;
        file = parse_text(c, name ? name : path, text, size);
    } else {
        file = mo_parse(c, mo_read_source(c, path));
    }
    sst_map_at(&c->table, SST_KEY(&c->sources), SST_KEY(key))->pointer = file;

    if (sst_equal(sst_file_name(path), "package.mo") && file->classes.elements.count) {
        const char *folder = sst_file_folder(c->arena, path);
        file->classes.elements.items[0]->definition->folder = folder;

        // package.order changes no result, but other tools need it wherever the package goes.
        depend_on(c, sst_file_join(c->arena, folder, "package.order"));
    }
    c->where = where;
    return file;
}

static const mo_element *class_in_file(const mo_file *file, sst_name name)
{
    for (int i = 0; i < file->classes.elements.count; i++) {
        if (file->classes.elements.items[i]->name == name) {
            return file->classes.elements.items[i];
        }
    }
    return NULL;
}

static const mo_element *class_in_folder(mo_compiler *c, const char *folder, sst_name name)
{
    const char *const forms[] = {"/package.mo", ".mo", ".MO"};
    for (size_t i = 0; name[0] != '\'' && i < SST_COUNT(forms); i++) {
        const char *path = sst_file_join(c->arena, folder, mo_format(c, "%s%s", name, forms[i]));
        if (mo_look_for_file(c, path)) {
            return class_in_file(load(c, path, NULL, 0), name);
        }
    }
    return NULL;
}

const mo_element *mo_load_class(mo_compiler *c, const mo_scope *scope, sst_name name)
{
    const mo_front *front = c->front;
    if (scope != front->root) {
        return class_in_folder(c, scope->definition->folder, name);
    }

    const mo_element *found = NULL;
    for (int i = 0; !found && i < front->libraries.count; i++) {
        found = class_in_file(front->libraries.items[i], name);
    }
    for (int i = 0; !found && i < front->folders.count; i++) {
        found = class_in_folder(c, front->folders.items[i], name);
    }
    return found;
}

const char *mo_resource_path(mo_compiler *c, const char *name)
{
    static const char scheme[] = "modelica://";
    char *path = sst_arena_text(c->arena, name, strlen(name));
    for (char *slash = strchr(path, '\\'); slash; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
    if (sst_starts_with(path, "file://")) {
        path += strlen("file://");
    }

    // modelica://A.B/path starts in the folder of the file that declares A.B.
    const char *folder = sst_file_folder(c->arena, c->front->options->file);
    if (strncasecmp(path, scheme, strlen(scheme)) == 0) {
        path += strlen(scheme);
        mo_scope *scope = c->front->root;
        do {
            size_t length = strcspn(path, "./");
            sst_name part = sst_intern_text(c->names, path, length);
            mo_member *package = mo_member_named(c, scope, part);
            if (!package || mo_is_component(package)) {
                mo_fail_undeclared(c, scope, part);
            }
            folder = sst_file_folder(c->arena, package->declared->where.source->name);
            scope = mo_package(c, package);
            path += length + (path[length] != '\0');
        } while (path[-1] == '.');
    }
    return sst_file_absolute(c->arena, sst_file_join(c->arena, folder, path));
}

// The folder that holds a file's top-level package.
static const char *top_folder(mo_compiler *c, const char *path, const mo_file *file)
{
    const char *folder = sst_file_folder(c->arena, path);
    int levels = file->within.parts.count + sst_equal(sst_file_name(path), "package.mo");
    for (int i = 0; i < levels; i++) {
        folder = sst_file_join(c->arena, folder, "..");
    }
    return folder;
}

static void add_library(mo_compiler *c, const char *path)
{
    if (sst_folder_exists(path)) {
        const char *package = sst_file_join(c->arena, path, "package.mo");
        if (!mo_look_for_file(c, package)) {
            MO_ADD(c, &c->front->folders, path);
            return;
        }
        path = package;
    }

    const mo_file *file = load(c, path, NULL, 0);
    if (!file->within.parts.count) {
        MO_ADD(c, &c->front->libraries, file);
    }
    const char *folder = top_folder(c, path, file);
    MO_ADD(c, &c->front->folders, folder);
}

static mo_scope *scope_of(mo_compiler *c, const mo_class *classes, mo_scope *enclosing)
{
    mo_scope *scope = MO_NEW(c, mo_scope, 1);
    *scope =
        (mo_scope){.definition = classes, .enclosing = enclosing, .instance = scope, .name = ""};
    scope->prefixes.variability = MO_CONTINUOUS;
    for (int i = 0; i < classes->elements.count; i++) {
        mo_member *member = mo_add_member(c, scope, classes->elements.items[i]);
        MO_ADD(c, &scope->members, member);
    }
    return scope;
}

void mo_open_library(mo_compiler *c, const sst_model_options *options)
{
    mo_front *front = MO_NEW(c, mo_front, 1);
    c->front = front;
    front->options = options;

    const mo_file *types = parse_text(c, "", predefined, sizeof predefined - 1);
    for (mo_kind kind = MO_REAL; kind <= MO_STRING; kind++) {
        types->classes.elements.items[kind]->definition->kind = kind;
    }
    front->predefined = scope_of(c, &types->classes, NULL);
    c->where = (sst_location){0};

    const mo_file *main = load(c, options->file, options->text, options->size);
    front->main = main;

    // The search path: beside the file, the given libraries, and MODELICAPATH.
    const char *folder = top_folder(c, options->file, main);
    if (!options->alone) {
        MO_ADD(c, &front->folders, folder);
    }
    for (size_t i = 0; i < options->library_count; i++) {
        add_library(c, options->libraries[i]);
    }
    for (const char *at = options->alone ? NULL : getenv("MODELICAPATH"); at && *at;) {
        size_t length = strcspn(at, ":");
        const char *entry = sst_arena_text(c->arena, at, length);
        MO_ADD(c, &front->folders, entry);
        at += length + (at[length] == ':');
    }

    if (!main->within.parts.count) {
        front->root = front->file = scope_of(c, &main->classes, NULL);
        return;
    }

    // A file that has been taken out of its package still compiles, if it needs nothing there.
    front->root = scope_of(c, MO_NEW(c, mo_class, 1), NULL);
    mo_scope *package = front->root;
    for (int i = 0; i < main->within.parts.count; i++) {
        c->where = main->within.where;
        mo_member *next = mo_member_named(c, package, main->within.parts.items[i].name);
        if (!next || mo_is_component(next)) {
            break;
        }
        package = mo_package(c, next);
    }
    front->file = scope_of(c, &main->classes, package);
}
