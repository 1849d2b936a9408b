#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAP_FROM = 128 << 10, DRAIN_FROM = 512 << 10 };

static int read_all(int descriptor, sst_file *file)
{
    char *bytes = sst_allocate(file->size + 1, 1);
    size_t done = 0;
    for (ssize_t got = 1; got && done < file->size;) {
        got = read(descriptor, bytes + done, file->size - done);
        if (got < 0 && errno != EINTR) {
            int error = errno;
            free(bytes);
            return error;
        }
        done += got > 0 ? (size_t)got : 0;
    }
    *file = (sst_file){.bytes = bytes, .size = done};
    return 0;
}

// The file goes over the start of a longer anonymous mapping, whose rest supplies the NUL.
static int map_all(int descriptor, sst_file *file)
{
    size_t length = file->size + 1;
    void *area = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) {
        return errno;
    }
    if (mmap(area, file->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED) {
        munmap(area, length);
        return read_all(descriptor, file);
    }
    file->bytes = area;
    file->mapped = length;
    return 0;
}

int sst_file_read(const char *path, sst_file *file)
{
    *file = (sst_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno;
    }
    struct stat status;
    int error;
    if (fstat(descriptor, &status) != 0) {
        error = errno;
    } else if (!S_ISREG(status.st_mode)) {
        error = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    } else {
        file->size = (size_t)status.st_size;
        error = file->size < MAP_FROM ? read_all(descriptor, file) : map_all(descriptor, file);
    }
    close(descriptor);
    return error;
}

void sst_file_close(sst_file *file)
{
    if (file->mapped) {
        munmap((void *)file->bytes, file->mapped);
    } else {
        free((void *)file->bytes);
    }
    *file = (sst_file){0};
}

bool sst_file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool sst_folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool sst_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int sst_output_open(sst_output *output, const char *path)
{
    *output = (sst_output){0};
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode)) {
        return S_ISDIR(old.st_mode) ? EISDIR : ESPIPE;
    }
    // Write through a symbolic link, not over it.
    char *target = replaces ? realpath(path, NULL) : NULL;
    target = target ? target : sst_duplicate(path);
    sst_text temporary = {0};
    int descriptor;
    unsigned attempt = 0;
    do {
        temporary.count = 0;
        sst_text_format(&temporary, "%.*s.simstage-%ld-%u.tmp",
                        (int)(sst_file_name(target) - target), target, (long)getpid(), attempt++);
        descriptor = open(temporary.items, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0) {
        int error = errno;
        free(temporary.items);
        free(target);
        return error;
    }
    if (replaces) {
        (void)fchmod(descriptor, old.st_mode & 0777);
    }
    *output = (sst_output){.path = target, .temporary = temporary.items, .descriptor = descriptor};
    return 0;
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
    if (position >= output->flushed) {
        memcpy(output->buffer.items + (position - output->flushed), bytes, size);
    } else {
        flush(output);
        write_at(output, position, bytes, size);
    }
}

static void release(sst_output *output)
{
    free(output->buffer.items);
    free(output->path);
    free(output->temporary);
    *output = (sst_output){0};
}

// Makes the rename itself last. Not every file system can, and the file is whole either way.
static void sync_folder(const char *path)
{
    sst_arena arena = {0};
    int descriptor = open(sst_file_folder(&arena, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        (void)fsync(descriptor);
        close(descriptor);
    }
    sst_arena_free(&arena);
}

int sst_output_commit(sst_output *output)
{
    flush(output);
    int error = output->error;
    if (!error && (fsync(output->descriptor) != 0 || rename(output->temporary, output->path))) {
        error = errno;
    }
    if (error) {
        sst_output_discard(output);
        return error;
    }
    close(output->descriptor);
    sync_folder(output->path);
    release(output);
    return 0;
}

void sst_output_discard(sst_output *output)
{
    if (output->path) {
        close(output->descriptor);
        unlink(output->temporary);
    }
    release(output);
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

int sst_folder_make(const char *path)
{
    char *partial = sst_duplicate(path);
    int error = 0;
    for (size_t length = 0; !error && path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        partial[length] = '\0';
        error = mkdir(partial, 0777) && !sst_folder_exists(partial) ? errno : 0;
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
    nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}
