#include "serve/twin/twin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/toml.h"
#include "serve/twin/rules.h"
#include "simstage/twin.h"

// A key that twin.toml may have.
typedef struct {
    const char *table, *key;
    sst_toml_kind kind;
    bool unused; // It means something to LunCoSim that simstage does not do.
} manifest_setting;

static const manifest_setting settings[] = {{"", "name", SST_TOML_STRING, false},
                                            {"", "version", SST_TOML_STRING, false},
                                            {"", "description", SST_TOML_STRING, false},
                                            {"", "uuid", SST_TOML_STRING, false},
                                            {"", "usd", SST_TOML_TABLE, false},
                                            {"usd", "default_scene", SST_TOML_STRING, false},
                                            {"usd", "scenes", SST_TOML_ARRAY, true},
                                            {"", "journal", SST_TOML_TABLE, false},
                                            {"journal", "persist", SST_TOML_BOOLEAN, false},
                                            {"", "default_perspective", SST_TOML_STRING, true},
                                            {"", "children", SST_TOML_ARRAY, true},
                                            {"", "components", SST_TOML_ARRAY, true},
                                            {"", "native_plugins", SST_TOML_ARRAY, true},
                                            {"", "modelica", SST_TOML_TABLE, true},
                                            {"", "sysml", SST_TOML_TABLE, true},
                                            {"", "settings", SST_TOML_TABLE, true},
                                            {"", "verification", SST_TOML_TABLE, true}};

// NULL where the table has no such setting. Each of its settings is offered to `nearest`.
static const manifest_setting *find_setting(const char *table, const char *key,
                                            sst_suggestion *nearest)
{
    for (const manifest_setting *each = settings; each < settings + SST_COUNT(settings); each++) {
        if (!sst_equal(each->table, table)) {
            continue;
        }
        if (sst_equal(each->key, key)) {
            return each;
        }
        sst_suggest(nearest, each->key);
    }
    return NULL;
}

static void check_keys(const sst_source *source, const sst_toml *table, const char *name,
                       sst_findings *findings)
{
    static const char *const kinds[] = {[SST_TOML_TABLE] = "a table",
                                        [SST_TOML_ARRAY] = "a list",
                                        [SST_TOML_STRING] = "text in quotes",
                                        [SST_TOML_BOOLEAN] = "true or false"};
    for (const sst_toml *entry = table->first; entry; entry = entry->next) {
        sst_location where = {source, entry->offset};
        sst_suggestion nearest = {.wanted = entry->key};
        const manifest_setting *known = find_setting(name, entry->key, &nearest);
        if (!known) {
            sst_report(findings, &sst_rule_twin_manifest, where, NULL, "there is no key '%s'%s",
                       entry->key, sst_suggestion_text(&nearest).text);
        } else if (known->unused) {
            sst_report(findings, &sst_rule_twin_setting, where, NULL, "'%s' has no effect here",
                       entry->key);
        } else if (known->kind != entry->kind) {
            sst_report(findings, &sst_rule_twin_manifest, where, NULL, "'%s' must be %s",
                       entry->key, kinds[known->kind]);
        } else if (entry->kind == SST_TOML_TABLE) {
            check_keys(source, entry, entry->key, findings);
        }
    }
}

static bool is_printable(const char *text)
{
    sst_arena arena = {0};
    bool printable = sst_equal(text, sst_printable(&arena, text, strlen(text)));
    sst_arena_free(&arena);
    return printable;
}

// What is wrong with a twin's name, which has to stand in addresses; NULL if nothing.
static const char *name_fault(const char *name)
{
    bool fine = *name && !strpbrk(name, "/\\@\"") && is_printable(name);
    return fine ? NULL : "a twin's name is plain text, with no slash, @ or quotation mark";
}

// The scene's path from the twin's folder, normalised and with forward slashes.
static char *scene_path(sst_arena *arena, const char *written)
{
    char *path = sst_arena_format(arena, "%s", written);
    for (char *slash = strchr(path, '\\'); slash; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
    return sst_file_normalise(arena, path);
}

// What is wrong with the path that scene_path gave; NULL if nothing.
static const char *scene_fault(const char *path)
{
    bool outside = *path == '/' || sst_starts_with(path, "../");
    return outside ? "the scene must be inside the twin" : NULL;
}

static void read_manifest(sst_twin *twin, const sst_source *source, sst_findings *findings)
{
    size_t errors = findings->errors;
    const sst_toml *root = sst_toml_parse(source, &twin->arena, findings);
    if (root) {
        check_keys(source, root, "", findings);
    }
    if (findings->errors != errors) {
        return;
    }

    const sst_toml *name = sst_toml_get(root, "name");
    const sst_toml *scene = sst_toml_get(sst_toml_get(root, "usd"), "default_scene");
    const sst_toml *persist = sst_toml_get(sst_toml_get(root, "journal"), "persist");
    if (!name || !scene) {
        sst_report(findings, &sst_rule_twin_manifest, (sst_location){source, 0}, NULL,
                   "the twin has no %s", name ? "default_scene" : "name");
        return;
    }

    const char *inner = scene_path(&twin->arena, scene->text);
    const char *fault = scene_fault(inner);
    sst_location where = {source, scene->offset};
    if (!fault) {
        fault = name_fault(name->text);
        where.offset = name->offset;
    }
    if (fault) {
        sst_report(findings, &sst_rule_twin_manifest, where, NULL, "%s", fault);
        return;
    }

    twin->name = sst_arena_format(&twin->arena, "%s", name->text);
    twin->scene = sst_file_join(&twin->arena, twin->folder, inner);
    if (!persist || persist->number != 0) {
        twin->journal =
            sst_arena_format(&twin->arena, "%s/history/%s.journal", twin->folder, inner);
    }
}

// The system releases the lock when the process ends, however it ends.
static sst_status lock_twin(sst_twin *twin, sst_findings *findings)
{
    const char *folder = sst_file_join(&twin->arena, twin->folder, ".lunco/runtime");
    const char *path = sst_file_join(&twin->arena, folder, "lock");
    int error = sst_folder_make(folder);
    if (error) {
        return sst_report_io(findings, "write", path, error);
    }
    twin->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (twin->lock < 0) {
        return sst_report_io(findings, "write", path, errno);
    }

    if (flock(twin->lock, LOCK_EX | LOCK_NB) == 0) {
        return SST_OK;
    }
    if (errno != EWOULDBLOCK) {
        return sst_report_io(findings, "lock", path, errno);
    }

    // The process that holds the lock has announced itself in the file.
    char holder[128] = "";
    bool known = pread(twin->lock, holder, sizeof holder - 1, 0) > 0;
    holder[strcspn(holder, "\n")] = '\0';
    sst_report(findings, &sst_rule_twin_busy,
               (sst_location){&(sst_source){.name = twin->folder}, 0}, NULL,
               "the twin is held by %s", known ? holder : "another process");
    return SST_ERROR_IO;
}

bool sst_is_twin(const char *path)
{
    return sst_folder_exists(path) || sst_equal(sst_file_name(path), "twin.toml");
}

sst_status sst_twin_open(sst_twin *twin, const char *path, sst_findings *findings)
{
    sst_arena *arena = &twin->arena;
    path = sst_file_absolute(arena, path);
    twin->lock = -1;
    twin->folder = sst_folder_exists(path) ? path : sst_file_folder(arena, path);

    sst_source source = {.name = sst_file_join(arena, twin->folder, "twin.toml")};
    sst_file file;
    int error = sst_file_read(source.name, &file);
    if (error == ENOENT) {
        sst_report(findings, &sst_rule_twin_manifest, (sst_location){&source, 0}, NULL,
                   "there is no such file, so the folder is no twin");
        return SST_ERROR_IO;
    }
    if (error) {
        return sst_report_io(findings, "open", source.name, error);
    }

    source.text = file.bytes;
    source.size = file.size;
    read_manifest(twin, &source, findings);
    sst_source_free(&source);
    sst_file_close(&file);
    return twin->name ? lock_twin(twin, findings) : SST_ERROR_INPUT;
}

void sst_twin_close(sst_twin *twin)
{
    if (twin->name && twin->lock >= 0) {
        close(twin->lock);
    }
    sst_arena_free(&twin->arena);
}

void sst_twin_announce(const sst_twin *twin, const char *address)
{
    if (twin->name && ftruncate(twin->lock, 0) == 0) {
        (void)dprintf(twin->lock, "process %ld, at %s\n", (long)getpid(), address);
    }
}

static const char first_scene[] = {
#include "first_scene.usda.inc"
};

// Writes a file, with its folders, unless the file is there already.
static sst_status write_new(const char *path, const char *text, sst_findings *findings)
{
    sst_arena arena = {0};
    int error = sst_folder_make(sst_file_folder(&arena, path));
    if (!error && !sst_file_exists(path)) {
        error = sst_file_write(path, text, strlen(text));
    }
    sst_arena_free(&arena);
    return error ? sst_report_io(findings, "write", path, error) : SST_OK;
}

// What stops a new twin from having that name and scene; NULL if nothing.
static const char *init_fault(const char *name, const char *inner, const char *file)
{
    if (scene_fault(inner)) {
        return scene_fault(inner);
    }
    if (name_fault(name)) {
        return name_fault(name);
    }
    if (strchr(inner, '"') || !is_printable(inner)) {
        return "the scene's path is plain text, with no quotation mark";
    }
    if (!sst_file_exists(file) && !sst_has_extension(file, ".usda")) {
        return "the scene does not exist, and only a .usda file can be made";
    }
    return NULL;
}

static sst_status write_twin(sst_arena *arena, const char *folder, const char *name,
                             const char *scene, sst_findings *findings)
{
    const char *manifest = sst_file_join(arena, folder, "twin.toml");
    sst_location where = {&(sst_source){.name = manifest}, 0};
    if (sst_file_exists(manifest)) {
        sst_report(findings, &sst_rule_twin_exists, where, NULL, "the folder is a twin already");
        return SST_ERROR_ARGUMENT;
    }

    const char *inner = scene_path(arena, scene);
    const char *file = sst_file_join(arena, folder, inner);
    const char *fault = init_fault(name, inner, file);
    if (fault) {
        sst_report(findings, &sst_rule_twin_manifest, where, NULL, "%s", fault);
        return SST_ERROR_ARGUMENT;
    }

    const char *text = sst_arena_format(
        arena, "name = \"%s\"\nversion = \"0.1.0\"\n\n[usd]\ndefault_scene = \"%s\"\n", name,
        inner);

    // The manifest is written last, since it is what makes the folder a twin.
    sst_status status = write_new(file, first_scene, findings);
    if (status == SST_OK) {
        status = write_new(sst_file_join(arena, folder, ".gitignore"), ".lunco/\n", findings);
    }
    if (status == SST_OK) {
        status = write_new(manifest, text, findings);
    }
    return status;
}

sst_status sst_twin_init(const char *folder, const char *name, const char *scene, sst_sink sink)
{
    sst_arena arena = {0};
    if (!name) {
        name = sst_file_name(sst_file_absolute(&arena, folder));
    }

    sst_findings findings;
    sst_findings_init(&findings, sink);
    sst_status status = write_twin(&arena, folder, name, scene ? scene : "scene.usda", &findings);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_arena_free(&arena);
    return status;
}
