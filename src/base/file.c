// Reading files, and looking at folders. output.c writes.
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/reads.h"
#include "base/task.h"
#include "base/zip.h"

// A large file is read in pieces of this size, side by side.
enum { PIECE = 8 << 20 };

// What the threads that read one file share.
typedef struct {
    int descriptor;
    char *bytes;
    size_t size;
    _Atomic int error;
    _Atomic size_t end; // Less than `size` if the file was cut short meanwhile.
} file_read;

static void read_piece(void *user, size_t index, unsigned worker)
{
    (void)worker;
    file_read *shared = user;
    size_t at = index * PIECE;
    size_t end = SST_MIN(at + PIECE, shared->size);

    while (at < end) {
        ssize_t got = pread(shared->descriptor, shared->bytes + at, end - at, (off_t)at);
        if (got < 0 && errno != EINTR) {
            shared->error = errno;
            return;
        }
        if (got == 0) {
            memset(shared->bytes + at, 0, end - at);
            shared->end = SST_MIN(shared->end, at);
            return;
        }
        at += got > 0 ? (size_t)got : 0;
    }
}

// The bytes are copied, not mapped: another program may cut the file short or write into it while
// it is in use, and reading past the new end of a mapping kills the process.
static int read_all(int descriptor, size_t size, sst_file *file)
{
    file_read shared = {descriptor, sst_allocate_dense(size + 1), size, .end = size};
    size_t pieces = (size + PIECE - 1) / PIECE;
    sst_parallel_for(pieces > 1 ? sst_thread_count(0) : 1, pieces, read_piece, &shared);
    if (shared.error) {
        sst_free_dense(shared.bytes);
        return shared.error;
    }

    shared.bytes[shared.end] = '\0';
    *file = (sst_file){.bytes = shared.bytes, .size = shared.end};
    return 0;
}

int sst_file_read(const char *path, sst_file *file)
{
    *file = (sst_file){0};
    sst_note_read(SST_READ_CONTENTS, path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno == ENOTDIR ? sst_zip_read_path(path, file) : errno;
    }

    sst_task_holding *holding = sst_task_hold_descriptor(descriptor);
    struct stat status;
    int error;
    if (fstat(descriptor, &status) != 0) {
        error = errno;
    } else if (!S_ISREG(status.st_mode)) {
        error = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    } else if ((uint64_t)status.st_size > SST_LARGEST_FILE) {
        error = EFBIG;
    } else {
        error = read_all(descriptor, (size_t)status.st_size, file);
    }
    sst_task_let_go(holding);
    close(descriptor);
    return error;
}

sst_file sst_file_of(const char *bytes, size_t size)
{
    char *copy = sst_allocate_dense(size + 1);
    sst_copy(copy, bytes, size);
    copy[size] = '\0';
    return (sst_file){copy, size};
}

void sst_file_close(sst_file *file)
{
    sst_free_dense(file->bytes);
    *file = (sst_file){0};
}

typedef enum { NOTHING, A_FILE, A_FOLDER } path_kind;

// `rest` is the part of a member's name that follows the path that was asked for.
static void note_member(void *user, const char *rest)
{
    path_kind *kind = user;
    *kind = *rest ? A_FOLDER : A_FILE;
}

static path_kind kind_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        return S_ISDIR(status.st_mode) ? A_FOLDER : A_FILE;
    }

    path_kind kind = NOTHING;
    if (errno == ENOTDIR) {
        sst_zip_list_path(path, note_member, &kind);
    }
    return kind;
}

bool sst_file_exists(const char *path)
{
    sst_note_read(SST_READ_KIND, path);
    return kind_of(path) == A_FILE;
}

bool sst_folder_exists(const char *path)
{
    sst_note_read(SST_READ_KIND, path);
    return kind_of(path) == A_FOLDER;
}

bool sst_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int is_not_dots(const struct dirent *entry)
{
    return !sst_equal(entry->d_name, ".") && !sst_equal(entry->d_name, "..");
}

// Compares bytes, so that the order does not depend on the host's locale.
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

int sst_folder_read(const char *folder, sst_arena *arena, sst_folder_entries *entries)
{
    *entries = (sst_folder_entries){0};
    struct dirent **found;
    int count = scandir(folder, &found, is_not_dots, compare_names);
    if (count < 0) {
        return errno;
    }

    sst_folder_entry *items = SST_NEW(arena, sst_folder_entry, (size_t)count);
    for (int i = 0; i < count; i++) {
        items[i].name = sst_arena_text(arena, found[i]->d_name, strlen(found[i]->d_name));
        items[i].is_regular_file = found[i]->d_type == DT_REG;
        free(found[i]);
    }
    free((void *)found);
    *entries = (sst_folder_entries){items, (size_t)count};
    return 0;
}

typedef struct {
    sst_name_visitor *visit;
    void *user;
} package_listing;

// Passes on the members that are in the folder itself, and not those in its subfolders.
static void pass_own_member(void *user, const char *rest)
{
    const package_listing *listing = user;
    if (*rest && !strchr(rest, '/')) {
        listing->visit(listing->user, rest);
    }
}

void sst_folder_list(const char *folder, sst_name_visitor *visit, void *user)
{
    sst_arena arena = {0};
    sst_folder_entries entries;
    if (sst_folder_read(folder, &arena, &entries) == ENOTDIR) {
        sst_zip_list_path(folder, pass_own_member, &(package_listing){visit, user});
    }
    for (size_t i = 0; i < entries.count; i++) {
        visit(user, entries.items[i].name);
    }
    sst_arena_free(&arena);
}

int sst_folder_make(const char *path)
{
    char *partial = sst_duplicate(path);
    int error = 0;
    for (size_t length = 0; !error && path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        partial[length] = '\0';
        if (mkdir(partial, 0777) != 0 && kind_of(partial) != A_FOLDER) {
            error = errno;
        }
        partial[length] = path[length];
    }
    free(partial);
    return error;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void sst_remove_tree(const char *folder)
{
    enum { MOST_OPEN_FOLDERS = 16 };
    nftw(folder, remove_one, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool sst_file_has(const char *path, const char *bytes, size_t size)
{
    sst_file file;
    if (sst_file_read(path, &file) != 0) {
        return false;
    }
    bool same = file.size == size && (!size || memcmp(file.bytes, bytes, size) == 0);
    sst_file_close(&file);
    return same;
}
