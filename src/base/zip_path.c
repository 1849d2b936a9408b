// Paths that lead into a package, such as /robot.usdz/scripts/pilot.rhai. They let programs find
// their imports in a package as they do on disk. Only the directory and the member are read.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/zip.h"

// A member is read whole, so a small archive must not ask for much more memory than it is.
#define MOST_INFLATED ((size_t)256 << 20)

// The part of an open file that is an archive. A package may be stored inside another.
typedef struct {
    sst_arena arena;
    int descriptor;
    size_t start, size;
    SST_VECTOR(sst_zip_entry) entries;
    const char *inner; // The rest of the path, inside this archive.
} archive;

// NULL where those bytes cannot be read.
static const char *read_part(archive *self, size_t position, size_t size)
{
    if (position > self->size || size > self->size - position) {
        return NULL;
    }
    char *bytes = sst_arena_take(&self->arena, size + 1);
    ssize_t got = pread(self->descriptor, bytes, size, (off_t)(self->start + position));
    return got == (ssize_t)size ? bytes : NULL;
}

static void read_entries(archive *self)
{
    self->entries.count = 0;
    size_t tail_size = SST_MIN(self->size, (size_t)SST_ZIP_END_SIZE + UINT16_MAX);
    const char *tail = read_part(self, self->size - tail_size, tail_size);
    sst_zip_directory directory;
    if (!tail || !sst_zip_find_directory(tail, tail_size, &directory)) {
        return;
    }

    const char *records = read_part(self, directory.position, directory.size);
    for (size_t i = 0, at = 0; records && i < directory.count; i++) {
        sst_zip_entry entry;
        size_t size = sst_zip_read_entry(&self->arena, records + at, directory.size - at, &entry);
        if (!size) {
            return;
        }
        if (entry.name && !entry.fault) {
            SST_PUSH(&self->entries, entry);
        }
        at += size;
    }
}

// Where a member's bytes start; 0 if its local record is corrupt.
static size_t position_of_bytes(archive *self, const sst_zip_entry *entry)
{
    const char *record = read_part(self, entry->position, SST_ZIP_LOCAL_SIZE);
    size_t size = record ? sst_zip_local_size(record) : 0;
    return size ? entry->position + size : 0;
}

// Moves into the stored package that the rest of the path starts with. False where there is none.
static bool enter_inner_package(archive *self)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        const sst_zip_entry *it = &self->entries.items[i];
        size_t length = strlen(it->name);
        bool leads_in = sst_has_extension(it->name, ".usdz") && !it->deflated &&
                        sst_starts_with(self->inner, it->name) && self->inner[length] == '/';
        size_t position = leads_in ? position_of_bytes(self, it) : 0;
        if (position) {
            self->start += position;
            self->size = it->size;
            self->inner += length + 1;
            return true;
        }
    }
    return false;
}

// An archive with no entries, where the path leads into no package that can be read.
static void open_archive(archive *self, const char *path)
{
    *self = (archive){.descriptor = -1};
    const char *normal = sst_file_normalise(&self->arena, path);
    const char *package = sst_file_on_disk(&self->arena, normal);
    if (package != normal) {
        self->descriptor = open(package, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }

    struct stat status;
    if (self->descriptor < 0 || fstat(self->descriptor, &status) != 0) {
        return;
    }

    self->size = (size_t)status.st_size;
    self->inner = normal + strlen(package) + 1;
    do {
        read_entries(self);
    } while (enter_inner_package(self));
}

static void close_archive(archive *self)
{
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    free(self->entries.items);
    sst_arena_free(&self->arena);
}

static int read_member(archive *self, const sst_zip_entry *entry, sst_file *file)
{
    if (entry->deflated && entry->size > MOST_INFLATED) {
        return EFBIG;
    }

    size_t position = position_of_bytes(self, entry);
    const char *packed = position ? read_part(self, position, entry->packed_size) : NULL;
    if (!packed) {
        return EILSEQ;
    }

    char *bytes = sst_allocate(entry->size + 1, 1);
    if (!entry->deflated) {
        sst_copy(bytes, packed, entry->size);
    } else if (!sst_zip_inflate(packed, entry->packed_size, entry->checksum, bytes, entry->size)) {
        free(bytes);
        return EILSEQ;
    }
    *file = (sst_file){.bytes = bytes, .size = entry->size};
    return 0;
}

int sst_zip_read_path(const char *path, sst_file *file)
{
    archive self;
    open_archive(&self, path);
    int error = self.inner ? ENOENT : ENOTDIR;
    for (size_t i = 0; i < self.entries.count && error == ENOENT; i++) {
        if (sst_equal(self.entries.items[i].name, self.inner)) {
            error = read_member(&self, &self.entries.items[i], file);
        }
    }
    close_archive(&self);
    return error;
}

void sst_zip_list_path(const char *path, sst_name_visitor *visit, void *user)
{
    archive self;
    open_archive(&self, path);
    for (size_t i = 0; i < self.entries.count; i++) {
        const char *name = self.entries.items[i].name;
        if (sst_file_is_within(name, self.inner)) {
            name += strlen(self.inner);
            visit(user, name + (*name == '/'));
        }
    }
    close_archive(&self);
}
