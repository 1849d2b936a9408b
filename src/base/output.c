// Replacing a file safely. The new bytes gather in a file that has no name, so that nothing is left
// behind however the process ends. That file takes the target's name once it is all on the disk.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/task.h"

enum { DRAIN_FROM = 512 << 10, MOST_LINKS = 40, LONGEST_ATTRIBUTE = 64 << 10 };

int sst_scratch_open(const char *folder)
{
    int descriptor = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) {
        return descriptor;
    }

    // Some file systems, such as NFS, have no O_TMPFILE. There the file is made and then unlinked.
    sst_arena arena = {0};
    char *name = sst_file_join(&arena, folder, "simstage-XXXXXX");
    descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(name);
    }
    sst_arena_free(&arena);
    return descriptor;
}

// An output goes through a symbolic link, even one whose file does not exist yet.
static const char *follow_links(sst_arena *arena, const char *path)
{
    for (int i = 0; i < MOST_LINKS; i++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0) {
            break;
        }
        int folder_length = *target == '/' ? 0 : (int)(sst_file_name(path) - path);
        path = sst_arena_format(arena, "%.*s%.*s", folder_length, path, (int)length, target);
    }
    return path;
}

int sst_file_refusal(const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0) {
        return errno == ENOENT ? 0 : errno;
    }
    if (!S_ISREG(old.st_mode)) {
        return S_ISDIR(old.st_mode) ? EISDIR : ESPIPE;
    }

    // The system lets root write a read-only file, but its owner has still asked that nobody does.
    if (!(old.st_mode & 0222)) {
        return EACCES;
    }
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? 0 : errno;
}

int sst_output_open(sst_output *output, const char *path)
{
    *output = (sst_output){0};
    int error = sst_file_refusal(path);
    if (error) {
        return error;
    }

    sst_arena arena = {0};
    const char *target = follow_links(&arena, path);
    output->descriptor = sst_scratch_open(sst_file_folder(&arena, target));
    if (output->descriptor < 0) {
        error = errno;
    } else {
        output->holding = sst_task_hold_descriptor(output->descriptor);
        output->path = sst_duplicate(target);
    }
    sst_arena_free(&arena);
    return error;
}

static void write_at(sst_output *output, size_t position, const char *bytes, size_t size)
{
    while (size && !output->error) {
        ssize_t done = pwrite(output->descriptor, bytes, size, (off_t)position);
        if (done < 0) {
            output->error = errno == EINTR ? 0 : errno;
            continue;
        }
        bytes += done;
        position += (size_t)done;
        size -= (size_t)done;
    }
}

static void send_to_file(sst_output *output, const char *bytes, size_t size)
{
    write_at(output, output->flushed, bytes, size);
#ifdef SYNC_FILE_RANGE_WRITE
    // The disk starts now, so that the final sync has little left to wait for.
    if (size >= DRAIN_FROM) {
        (void)sync_file_range(output->descriptor, (off_t)output->flushed, (off_t)size,
                              SYNC_FILE_RANGE_WRITE);
    }
#endif
    output->flushed += size;
}

static void flush(sst_output *output)
{
    send_to_file(output, output->buffer.items, output->buffer.count);
    output->buffer.count = 0;
}

void sst_output_drain(sst_output *output)
{
    if (output->path && output->buffer.count >= DRAIN_FROM) {
        flush(output);
    }
}

void sst_output_write(sst_output *output, const void *bytes, size_t size)
{
    if (output->path && size >= DRAIN_FROM) {
        flush(output);
        send_to_file(output, bytes, size);
    } else {
        sst_text_append(&output->buffer, bytes, size);
        sst_output_drain(output);
    }
}

void sst_output_patch(sst_output *output, size_t position, const void *bytes, size_t size)
{
    SST_ASSERT(position + size <= sst_output_position(output));
    if (position >= output->flushed) {
        memcpy(output->buffer.items + (position - output->flushed), bytes, size);
    } else {
        flush(output);
        write_at(output, position, bytes, size);
    }
}

// Overwrites the start of one file with the first `size` bytes of another, and syncs it.
static int copy_bytes(int from, int to, size_t size)
{
    for (off_t at = 0; (size_t)at < size;) {
        ssize_t done = sendfile(to, from, &at, size - (size_t)at);
        if (done == 0) {
            return EIO;
        }
        if (done < 0 && errno != EINTR) {
            return errno;
        }
    }
    return ftruncate(to, (off_t)size) == 0 && fsync(to) == 0 ? 0 : errno;
}

// Gives the new bytes a name that is not in use.
static int give_name(const sst_output *output, const char *name)
{
    char own[32];
    (void)snprintf(own, sizeof own, "/proc/self/fd/%d", output->descriptor);
    if (linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0) {
        return 0;
    }

    // If the file system cannot link the nameless file, its bytes are copied.
    int copy = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (copy < 0) {
        return errno;
    }

    int error = copy_bytes(output->descriptor, copy, output->flushed);
    close(copy);
    if (error) {
        unlink(name);
    }
    return error;
}

// Copies the extended attributes, which include access control lists.
static bool copy_attributes(const char *from, const char *to)
{
    char *names = sst_allocate(2, LONGEST_ATTRIBUTE);
    char *value = names + LONGEST_ATTRIBUTE;
    ssize_t length = listxattr(from, names, LONGEST_ATTRIBUTE);
    bool copied = true;
    for (const char *name = names; name - names < length && copied; name += strlen(name) + 1) {
        ssize_t size = getxattr(from, name, value, LONGEST_ATTRIBUTE);
        copied = size >= 0 && setxattr(to, name, value, (size_t)size, 0) == 0;
    }
    free(names);
    return copied;
}

// Gives the new file the owner, attributes and mode of the old one. Returns false if it cannot, or
// if the old file has other names, which a rename would leave behind.
static bool take_identity(const char *fresh, const char *target, const struct stat *old)
{
    return old->st_nlink == 1 && chown(fresh, old->st_uid, old->st_gid) == 0 &&
           copy_attributes(target, fresh) && chmod(fresh, old->st_mode & 07777) == 0;
}

// The old file keeps its other names and its owner. Room is reserved first, so that a full disk
// leaves it whole. If the machine fails midway, the new bytes are still whole in `fresh`.
static int write_in_place(const sst_output *output, const char *fresh)
{
    int target = open(output->path, O_WRONLY | O_CLOEXEC);
    int error = target < 0 ? errno : 0;
    if (!error && output->flushed &&
        fallocate(target, FALLOC_FL_KEEP_SIZE, 0, (off_t)output->flushed) != 0) {
        error = errno == EOPNOTSUPP ? 0 : errno;
    }

    bool is_damaged = false;
    if (!error) {
        error = copy_bytes(output->descriptor, target, output->flushed);
        is_damaged = error != 0;
    }
    if (!is_damaged) {
        unlink(fresh);
    }
    if (target >= 0) {
        close(target);
    }
    return error;
}

static int replace_target(const sst_output *output, const char *folder, sst_arena *arena)
{
    // Find a passing name that is not in use.
    const char *fresh;
    int error;
    unsigned attempt = 0;
    do {
        fresh =
            sst_arena_format(arena, "%s/simstage-%ld-%u.new", folder, (long)getpid(), attempt++);
        error = give_name(output, fresh);
    } while (error == EEXIST);
    if (error) {
        return error;
    }

    struct stat old;
    if (stat(output->path, &old) == 0 && !take_identity(fresh, output->path, &old)) {
        return write_in_place(output, fresh);
    }
    if (rename(fresh, output->path) != 0) {
        error = errno;
        unlink(fresh);
    }
    return error;
}

// Makes the rename survive a crash. Not every file system can, and the file is whole either way.
static void sync_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        (void)fsync(descriptor);
        close(descriptor);
    }
}

int sst_output_commit(sst_output *output)
{
    flush(output);
    int error = output->error;
    if (!error) {
        error = sst_file_refusal(output->path);
    }
    if (!error && fsync(output->descriptor) != 0) {
        error = errno;
    }

    if (!error) {
        sst_arena arena = {0};
        const char *folder = sst_file_folder(&arena, output->path);

        // Signals wait until the passing name is gone again, so that none leaves it behind.
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        error = replace_target(output, folder, &arena);
        pthread_sigmask(SIG_SETMASK, &before, NULL);

        sync_folder(folder);
        sst_arena_free(&arena);
    }
    sst_output_discard(output);
    return error;
}

void sst_output_discard(sst_output *output)
{
    if (output->path) {
        sst_task_let_go(output->holding);
        close(output->descriptor);
    }
    free(output->buffer.items);
    free(output->path);
    *output = (sst_output){0};
}

int sst_file_write(const char *path, const void *bytes, size_t size)
{
    sst_output output;
    int error = sst_output_open(&output, path);
    if (!output.path) {
        return error;
    }
    sst_output_write(&output, bytes, size);
    return sst_output_commit(&output);
}

int sst_file_write_beside(sst_arena *arena, const char **path, const void *bytes, size_t size)
{
    const char *folder = sst_file_folder(arena, *path);
    const char *stem = sst_file_stem(arena, *path);
    const char *extension = sst_file_name(*path) + strlen(stem);
    struct stat status;
    for (size_t number = 2; lstat(*path, &status) == 0; number++) {
        if (sst_file_has(*path, bytes, size)) {
            return 0;
        }
        *path = sst_arena_format(arena, "%s/%s_%zu%s", folder, stem, number, extension);
    }

    int error = sst_folder_make(folder);
    return error ? error : sst_file_write(*path, bytes, size);
}
