// The present state of each kind of thing that a result depends on, as a short text.
#include <unistd.h>

#include "base/json.h"
#include "base/reads.h"
#include "tools/batch/fingerprint.h"

static const char library_scheme[] = "lunco://";

// By sst_dependency_kind.
static const char *const section_names[] = {"contents", "kinds", "listings", "above", "other"};

const char *sst_batch_stored_name(const sst_batch *batch, const char *path, sst_arena *arena)
{
    path = sst_file_absolute(arena, path);
    const char *library = batch->built_in_library;
    if (library && sst_file_is_within(path, library) && !sst_file_is_within(path, batch->project)) {
        const char *inner = path + strlen(library);
        return sst_arena_format(arena, "%s%s", library_scheme, inner + (*inner == '/'));
    }

    // A project in /home/me/rover may move with /home/me/parts, but not with /opt/parts.
    bool is_apart = sst_equal(sst_file_common_folder(arena, batch->project, path), "/");
    if (is_apart && !sst_equal(batch->project, "/")) {
        return path;
    }
    return sst_path_from(batch->folder, path, arena);
}

// JSON holds only UTF-8, so other bytes of a file's name are written as %XX, and so is % itself.
static const char *escape(const char *name, sst_arena *arena)
{
    const char *printable = sst_printable(arena, name, strlen(name));
    char *escaped = sst_arena_take(arena, 3 * strlen(name) + 1);
    char *end = escaped;
    for (size_t i = 0; name[i]; i++) {
        if (name[i] == '%' || name[i] != printable[i]) {
            end = stpcpy(end, sst_arena_format(arena, "%%%02X", (unsigned char)name[i]));
        } else {
            *end++ = name[i];
        }
    }
    *end = '\0';
    return escaped;
}

static const char *unescape(const char *name, sst_arena *arena)
{
    char *plain = sst_arena_take(arena, strlen(name) + 1);
    char *end = plain;
    for (const char *at = name; *at; at++) {
        if (*at == '%' && at[1] && at[2]) {
            *end++ = (char)strtol(sst_arena_text(arena, at + 1, 2), NULL, 16);
            at += 2;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return plain;
}

static const char *path_of(const sst_batch *batch, const char *name, sst_arena *arena)
{
    if (batch->built_in_library && sst_starts_with(name, library_scheme)) {
        return sst_file_join(arena, batch->built_in_library, name + strlen(library_scheme));
    }
    return sst_file_join(arena, batch->folder, name);
}

static const char *kind_at(const char *path)
{
    switch (*sst_file_stamp(path).text) {
    case SST_STAMP_MISSING:
        return "missing";
    case SST_STAMP_FOLDER:
        return "folder";
    default:
        return "file";
    }
}

typedef struct {
    const char *own_name; // The name of the batch's folder, if the listed folder holds the batch.
    uint64_t digest;
} listing_digest;

// The digest is a sum, so that the order of the names does not matter.
static void add_name(void *user, const char *name)
{
    listing_digest *names = user;
    if (*name != '.' && !sst_equal(name, "__pycache__") && !sst_equal(name, names->own_name)) {
        names->digest += sst_hash_bytes(name, strlen(name));
    }
}

static const char *digest_listing(const sst_batch *batch, const char *folder, sst_arena *arena)
{
    bool holds_batch = sst_equal(folder, sst_file_folder(arena, batch->folder));
    listing_digest names = {.own_name = holds_batch ? sst_file_name(batch->folder) : ""};
    sst_folder_list(folder, add_name, &names);
    return sst_digest_text(names.digest, arena);
}

// How many folders, from the path's own up to the root, hold something with the path's name.
static const char *count_above(const char *path, sst_arena *arena)
{
    size_t count = 0;
    for (const char *folder = path; folder[1];) {
        folder = sst_file_folder(arena, folder);
        sst_stamp stamp = sst_file_stamp(sst_file_join(arena, folder, sst_file_name(path)));
        count += *stamp.text != SST_STAMP_MISSING;
    }
    return sst_arena_format(arena, "%zu", count);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

// The interpreter that a Python program would get.
static const char *find_python(sst_arena *arena)
{
    const char *name = *variable("SIMSTAGE_PYTHON") ? variable("SIMSTAGE_PYTHON") : "python3";
    for (const char *at = variable("PATH"); *at && !strchr(name, '/'); at += *at == ':') {
        size_t length = strcspn(at, ":");
        const char *path =
            sst_file_join(arena, length ? sst_arena_text(arena, at, length) : ".", name);
        if (access(path, X_OK) == 0) {
            return path;
        }
        at += length;
    }
    return name;
}

// Adds the folders of a variable such as PYTHONPATH to a digest.
static void add_search_path(const sst_batch *batch, const char *name, uint64_t *digest,
                            sst_arena *arena)
{
    for (const char *at = variable(name); *at; at += *at == ':') {
        const char *folder = sst_arena_text(arena, at, strcspn(at, ":"));
        at += strlen(folder);
        if (*folder == '/' && sst_file_is_within(folder, batch->project)) {
            folder = sst_path_from(batch->folder, folder, arena);
        }
        sst_digest_add(digest, folder);
    }
}

static const char *digest_inputs(sst_batch *batch)
{
    if (!batch->inputs_digest) {
        uint64_t digest = 0;
        for (size_t i = 0; i < batch->inputs.count; i++) {
            sst_arena arena = {0};
            sst_digest_add(&digest, sst_path_from(batch->folder, batch->inputs.items[i], &arena));
            sst_digest_add(&digest, sst_file_digest(batch, batch->inputs.items[i], &arena));
            sst_arena_free(&arena);
        }
        batch->inputs_digest = sst_digest_text(digest, &batch->arena);
    }
    return batch->inputs_digest;
}

static const char *state_of_other(sst_batch *batch, const char *name, sst_arena *arena)
{
    if (sst_equal(name, SST_DEPENDENCY_SIMSTAGE)) {
        return batch->simstage_digest;
    }
    if (sst_equal(name, SST_DEPENDENCY_INPUTS)) {
        return digest_inputs(batch);
    }

    uint64_t digest = 0;
    if (sst_equal(name, SST_DEPENDENCY_PYTHON)) {
        // Virtual environments are links to one program, so the link's own path counts too.
        const char *python = find_python(arena);
        sst_digest_add(&digest, python);
        sst_digest_add(&digest, sst_file_digest(batch, python, arena));
        add_search_path(batch, "PYTHONPATH", &digest, arena);
    } else {
        add_search_path(batch, name, &digest, arena);
    }
    return sst_digest_text(digest, arena);
}

static const char *state_of(sst_batch *batch, sst_dependency_kind kind, const char *name,
                            sst_arena *arena)
{
    const char *path = path_of(batch, name, arena);
    switch (kind) {
    case SST_DEPENDS_ON_CONTENTS:
        return sst_file_digest(batch, path, arena);
    case SST_DEPENDS_ON_KIND:
        return kind_at(path);
    case SST_DEPENDS_ON_LISTING:
        return digest_listing(batch, path, arena);
    case SST_DEPENDS_ON_ABOVE:
        return count_above(path, arena);
    default:
        return state_of_other(batch, name, arena);
    }
}

void sst_dependency_add(sst_batch *batch, json_t *fingerprint, sst_dependency_kind kind,
                        const char *name, sst_arena *arena)
{
    if (!json_object_get(fingerprint, section_names[kind])) {
        json_object_set_new(fingerprint, section_names[kind], json_object());
    }
    json_object_set_new(json_object_get(fingerprint, section_names[kind]), escape(name, arena),
                        json_string(state_of(batch, kind, name, arena)));
}

bool sst_dependencies_hold(sst_batch *batch, const json_t *fingerprint)
{
    bool hold = true;
    for (sst_dependency_kind kind = 0; hold && kind < SST_DEPENDENCY_KINDS; kind++) {
        json_t *section = json_object_get(fingerprint, section_names[kind]);
        for (void *member = json_object_iter(section); hold && member;
             member = json_object_iter_next(section, member)) {
            sst_arena arena = {0};
            const char *name = json_object_iter_key(member);
            hold = sst_equal(sst_json_text_at(section, name),
                             state_of(batch, kind, unescape(name, &arena), &arena));
            sst_arena_free(&arena);
        }
    }
    return hold;
}
