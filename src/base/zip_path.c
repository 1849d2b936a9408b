// Paths that lead into a package, such as /robot.usdz/scripts/pilot.rhai. They let programs find
// their imports in a package as they do on disk. Only the directory and the member are read.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/zip.h"

// A member is read whole, so this bounds the memory that a small file can ask for.
#define MOST_INFLATED ((size_t)256 << 20)

// The part of an open file that holds one package. A package may be stored inside another.
typedef struct {
    sst_arena arena;
    int descriptor;
    size_t start, size;
    SST_VECTOR(sst_zip_entry) entries;
    const char *inner; // The rest of the path, inside this package.
} zip_archive;

// Returns NULL if the bytes cannot be read.
static const char *read_part(zip_archive *zip, size_t position, size_t size)
{
    if (position > zip->size || size > zip->size - position) {
        return NULL;
    }
    char *bytes = sst_arena_take(&zip->arena, size + 1);
    ssize_t got = pread(zip->descriptor, bytes, size, (off_t)(zip->start + position));
    return got == (ssize_t)size ? bytes : NULL;
}

static void read_entries(zip_archive *zip)
{
    zip->entries.count = 0;
    size_t tail_size = SST_MIN(zip->size, (size_t)SST_ZIP_END_SIZE + UINT16_MAX);
    const char *tail = read_part(zip, zip->size - tail_size, tail_size);
    sst_zip_directory directory;
    if (!tail || !sst_zip_find_directory(tail, tail_size, &directory)) {
        return;
    }

    const char *records = read_part(zip, directory.position, directory.size);
    for (size_t i = 0, at = 0; records && i < directory.count; i++) {
        sst_zip_entry entry;
        size_t size = sst_zip_read_entry(&zip->arena, records + at, directory.size - at, &entry);
        if (!size) {
            return;
        }
        if (entry.name && !entry.fault) {
            SST_PUSH(&zip->entries, entry);
        }
        at += size;
    }
}

// Where a member's bytes start; 0 if its local record is corrupt.
static size_t position_of_bytes(zip_archive *zip, const sst_zip_entry *entry)
{
    const char *record = read_part(zip, entry->position, SST_ZIP_LOCAL_SIZE);
    size_t size = record ? sst_zip_local_size(record) : 0;
    return size ? entry->position + size : 0;
}

// Moves into the stored package that the rest of the path starts with. False where there is none.
static bool enter_inner_package(zip_archive *zip)
{
    for (size_t i = 0; i < zip->entries.count; i++) {
        const sst_zip_entry *entry = &zip->entries.items[i];
        size_t length = strlen(entry->name);
        bool leads_in = sst_has_extension(entry->name, ".usdz") && !entry->deflated &&
                        sst_starts_with(zip->inner, entry->name) && zip->inner[length] == '/';
        size_t position = leads_in ? position_of_bytes(zip, entry) : 0;
        if (position) {
            zip->start += position;
            zip->size = entry->size;
            zip->inner += length + 1;
            return true;
        }
    }
    return false;
}

// Leaves no entries if the path does not lead into a package that can be read.
static void open_archive(zip_archive *zip, const char *path)
{
    *zip = (zip_archive){.descriptor = -1};
    const char *normal = sst_file_normalise(&zip->arena, path);
    const char *package = sst_file_on_disk(&zip->arena, normal);
    if (package != normal) {
        zip->descriptor = open(package, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }

    struct stat status;
    if (zip->descriptor < 0 || fstat(zip->descriptor, &status) != 0) {
        return;
    }

    zip->size = (size_t)status.st_size;
    zip->inner = normal + strlen(package) + 1;
    do {
        read_entries(zip);
    } while (enter_inner_package(zip));
}

static void close_archive(zip_archive *zip)
{
    if (zip->descriptor >= 0) {
        close(zip->descriptor);
    }
    free(zip->entries.items);
    sst_arena_free(&zip->arena);
}

static int read_member(zip_archive *zip, const sst_zip_entry *entry, sst_file *file)
{
    if (entry->deflated && entry->size > MOST_INFLATED) {
        return EFBIG;
    }

    size_t position = position_of_bytes(zip, entry);
    const char *packed = position ? read_part(zip, position, entry->packed_size) : NULL;
    if (!packed) {
        return EILSEQ;
    }

    char *bytes = sst_allocate_dense(entry->size + 1);
    bytes[entry->size] = '\0';
    if (!entry->deflated) {
        sst_copy(bytes, packed, entry->size);
    } else if (!sst_zip_inflate(packed, entry->packed_size, entry->checksum, bytes, entry->size)) {
        sst_free_dense(bytes);
        return EILSEQ;
    }
    *file = (sst_file){.bytes = bytes, .size = entry->size};
    return 0;
}

int sst_zip_read_path(const char *path, sst_file *file)
{
    zip_archive zip;
    open_archive(&zip, path);
    int error = zip.inner ? ENOENT : ENOTDIR;
    for (size_t i = 0; i < zip.entries.count && error == ENOENT; i++) {
        if (sst_equal(zip.entries.items[i].name, zip.inner)) {
            error = read_member(&zip, &zip.entries.items[i], file);
        }
    }
    close_archive(&zip);
    return error;
}

void sst_zip_list_path(const char *path, sst_name_visitor *visit, void *user)
{
    zip_archive zip;
    open_archive(&zip, path);
    for (size_t i = 0; i < zip.entries.count; i++) {
        const char *name = zip.entries.items[i].name;
        if (sst_file_is_within(name, zip.inner)) {
            name += strlen(zip.inner);
            visit(user, name + (*name == '/'));
        }
    }
    close_archive(&zip);
}
