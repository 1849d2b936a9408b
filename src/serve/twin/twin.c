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

typedef struct {
    const char *table, *key;
    sst_toml_kind kind;
    bool unused; // It means something to LunCoSim that simstage does not do.
} setting;

static const setting settings[] = {{"", "name", SST_TOML_STRING, false},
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

static void check_keys(const sst_source *source, const sst_toml *table, const char *name,
                       sst_findings *findings)
{
    static const char *const kinds[] = {[SST_TOML_TABLE] = "a table",
                                        [SST_TOML_ARRAY] = "a list",
                                        [SST_TOML_STRING] = "text in quotes",
                                        [SST_TOML_BOOLEAN] = "true or false"};
    for (const sst_toml *it = table->first; it; it = it->next) {
        sst_location where = {source, it->offset};
        sst_suggestion nearest = {.wanted = it->key};
        const setting *known = NULL;
        for (const setting *each = settings; each < settings + SST_COUNT(settings); each++) {
            if (sst_equal(each->table, name)) {
                known = sst_equal(each->key, it->key) ? each : known;
                sst_suggest(&nearest, each->key);
            }
        }

        if (!known) {
            sst_report(findings, &sst_rule_twin_manifest, where, NULL, "there is no key '%s'%s",
                       it->key, sst_suggestion_text(&nearest).text);
        } else if (known->unused) {
            sst_report(findings, &sst_rule_twin_setting, where, NULL, "'%s' has no effect here",
                       it->key);
        } else if (known->kind != it->kind) {
            sst_report(findings, &sst_rule_twin_manifest, where, NULL, "'%s' must be %s", it->key,
                       kinds[known->kind]);
        } else if (it->kind == SST_TOML_TABLE) {
            check_keys(source, it, it->key, findings);
        }
    }
}

// A name stands in addresses, and a scene lies in the twin. Both give NULL where all is well.
static const char *name_fault(const char *name)
{
    sst_arena arena = {0};
    bool fine = *name && !strpbrk(name, "/\\@\"") &&
                sst_equal(name, sst_printable(&arena, name, strlen(name)));
    sst_arena_free(&arena);
    return fine ? NULL : "a twin's name is plain text, with no slash, @ or quotation mark";
}

static char *scene_path(sst_arena *arena, const char *written, const char **fault)
{
    char *path = sst_arena_format(arena, "%s", written);
    for (char *slash = path; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }
    path = sst_file_normalise(arena, path);
    *fault =
        *path == '/' || sst_starts_with(path, "../") ? "the scene must be inside the twin" : NULL;
    return path;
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

    const char *fault;
    const char *inner = scene_path(&twin->arena, scene->text, &fault);
    if (fault || name_fault(name->text)) {
        sst_report(findings, &sst_rule_twin_manifest,
                   (sst_location){source, (fault ? scene : name)->offset}, NULL, "%s",
                   fault ? fault : name_fault(name->text));
        return;
    }

    twin->name = sst_arena_format(&twin->arena, "%s", name->text);
    twin->scene = sst_file_join(&twin->arena, twin->folder, inner);
    if (!persist || persist->number != 0) {
        twin->journal =
            sst_arena_format(&twin->arena, "%s/history/%s.journal", twin->folder, inner);
    }
}

// The system lets go of the lock when the process ends, however it ends.
static sst_status take(sst_twin *twin, sst_findings *findings)
{
    const char *folder = sst_file_join(&twin->arena, twin->folder, ".lunco/runtime");
    const char *path = sst_file_join(&twin->arena, folder, "lock");
    int error = sst_folder_make(folder);
    twin->lock = error ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (twin->lock < 0) {
        return sst_report_io(findings, "write", path, error ? error : errno);
    }
    if (flock(twin->lock, LOCK_EX | LOCK_NB) == 0) {
        return SST_OK;
    }
    if (errno != EWOULDBLOCK) {
        return sst_report_io(findings, "lock", path, errno);
    }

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
    return twin->name ? take(twin, findings) : SST_ERROR_INPUT;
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

static sst_status write_twin(sst_arena *arena, const char *folder, const char *name,
                             const char *scene, sst_findings *findings)
{
    const char *manifest = sst_file_join(arena, folder, "twin.toml");
    sst_location where = {&(sst_source){.name = manifest}, 0};
    const char *fault;
    const char *inner = scene_path(arena, scene, &fault);
    const char *file = sst_file_join(arena, folder, inner);
    if (sst_file_exists(manifest)) {
        sst_report(findings, &sst_rule_twin_exists, where, NULL, "the folder is a twin already");
        return SST_ERROR_ARGUMENT;
    }

    fault = fault ? fault : name_fault(name);
    if (!fault &&
        (strchr(inner, '"') || !sst_equal(inner, sst_printable(arena, inner, strlen(inner))))) {
        fault = "the scene's path is plain text, with no quotation mark";
    } else if (!fault && !sst_file_exists(file) && !sst_has_extension(file, ".usda")) {
        fault = "the scene does not exist, and only a .usda file can be made";
    }
    if (fault) {
        sst_report(findings, &sst_rule_twin_manifest, where, NULL, "%s", fault);
        return SST_ERROR_ARGUMENT;
    }

    const char *text = sst_arena_format(
        arena, "name = \"%s\"\nversion = \"0.1.0\"\n\n[usd]\ndefault_scene = \"%s\"\n", name,
        inner);
    sst_status status = write_new(file, first_scene, findings);
    status = status ? status
                    : write_new(sst_file_join(arena, folder, ".gitignore"), ".lunco/\n", findings);
    return status ? status : write_new(manifest, text, findings);
}

sst_status sst_twin_init(const char *folder, const char *name, const char *scene, sst_sink sink)
{
    sst_arena arena = {0};
    sst_findings findings;
    sst_findings_init(&findings, sink);
    sst_status status =
        write_twin(&arena, folder, name ? name : sst_file_name(sst_file_absolute(&arena, folder)),
                   scene ? scene : "scene.usda", &findings);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_arena_free(&arena);
    return status;
}
