// Reading whole files, replacing them safely, and file names.
#pragma once

#include "base/text.h"

// The contents of a file, followed by a NUL.
typedef struct {
    const char *bytes; // From sst_allocate_dense.
    size_t size;
} sst_file;

// A copy of the bytes, as if they had been read from a file.
sst_file sst_file_of(const char *bytes, size_t size);

#define SST_LARGEST_FILE ((uint64_t)16 << 30)

typedef void sst_name_visitor(void *user, const char *name);

// These four functions also see into packages: "robot.usdz/scripts" is a folder if that package
// has members under scripts/. Reading returns 0 or an errno value. Only regular files are read,
// since a pipe or a device might never end. Listing visits nothing if the folder cannot be read.
int sst_file_read(const char *path, sst_file *file);
bool sst_file_exists(const char *path);
bool sst_folder_exists(const char *path);
void sst_folder_list(const char *folder, sst_name_visitor *visit, void *user);

typedef struct {
    const char *name;
    bool is_regular_file; // False also where the file system does not say.
} sst_folder_entry;

typedef struct {
    const sst_folder_entry *items;
    size_t count;
} sst_folder_entries;

// Reads what a folder on disk holds, apart from "." and "..", into the arena. The entries are in
// the order of their names' bytes. Returns 0, or an errno value and no entries.
int sst_folder_read(const char *folder, sst_arena *arena, sst_folder_entries *entries);

// Whether the file can be read, and holds exactly these bytes.
bool sst_file_has(const char *path, const char *bytes, size_t size);

void sst_file_close(sst_file *file);
int sst_folder_make(const char *path);    // Makes its parents too. Returns 0 or an errno value.
void sst_remove_tree(const char *folder); // Removes what it can, and follows no link.
bool sst_same_file(const char *a, const char *b);

// Bytes on their way to a file, which appears whole on commit or not at all. Write by appending to
// `buffer`. An output that is zeroed and never opened keeps all its bytes in `buffer`.
typedef struct {
    sst_text buffer;
    size_t flushed; // Bytes that have left the buffer.
    char *path;
    int descriptor, error;
    struct sst_task_holding *holding; // Of the descriptor.
} sst_output;

// Why the file may not be replaced, as an errno value: EACCES if it is read-only, even for root.
// 0 if it may be, or does not exist.
int sst_file_refusal(const char *path);

// Each returns 0 or an errno value; commit and discard release the output. A file that is replaced
// keeps its owner, its permissions and its other names.
int sst_output_open(sst_output *output, const char *path);
int sst_output_commit(sst_output *output);
void sst_output_discard(sst_output *output);

// Writes the buffer to the file if it has grown large. Call this now and then to bound memory.
void sst_output_drain(sst_output *output);

// Appends, without passing a large block through the buffer.
void sst_output_write(sst_output *output, const void *bytes, size_t size);

// Replaces bytes that were written before.
void sst_output_patch(sst_output *output, size_t position, const void *bytes, size_t size);

static inline size_t sst_output_position(const sst_output *output)
{
    return output->flushed + output->buffer.count;
}

int sst_file_write(const char *path, const void *bytes, size_t size);

// Writes a file without replacing any, and makes its folder. Where `*path` has other bytes, it is
// changed to the first name with a number, as in "a_2.png", that is free or has these bytes.
int sst_file_write_beside(sst_arena *arena, const char **path, const void *bytes, size_t size);

// Opens a new file in the folder. The file has no name, and disappears when it is closed. Returns
// its descriptor, or -1 with errno set.
int sst_scratch_open(const char *folder);

// File names are handled as text; results are in the arena.
const char *sst_file_name(const char *path);                     // After the last slash.
bool sst_has_extension(const char *path, const char *extension); // ".usda", in any letter case.
char *sst_file_stem(sst_arena *arena, const char *path);         // The name without its extension.
char *sst_file_folder(sst_arena *arena, const char *path);       // "." where there is no slash.
char *sst_file_normalise(sst_arena *arena, const char *path);    // No ".", "x/.." or "//".
char *sst_file_join(sst_arena *arena, const char *folder, const char *path); // Normalised.
char *sst_file_absolute(sst_arena *arena, const char *path);

// Both take normalised paths. A path climbs out if it is absolute, or starts with "..".
bool sst_file_climbs_out(const char *path);
bool sst_file_is_within(const char *path, const char *folder); // True of the folder itself.

// The deepest folder that is `folder` or lies above it, and that holds `path`. Both are absolute.
const char *sst_file_common_folder(sst_arena *arena, const char *folder, const char *path);

// The package that a path leads into, as "/a.usdz" for "/a.usdz/b.rhai"; or else the path itself.
const char *sst_file_on_disk(sst_arena *arena, const char *path);

// `path` as seen from `folder`, starting with "./" or "../".
char *sst_file_relative(sst_arena *arena, const char *folder, const char *path);
