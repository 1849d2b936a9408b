// The records of a zip archive, as usdz packages and FMUs have them.
#pragma once

#include "base/file.h"

// The signature that each kind of record starts with, and the size of its fixed part.
enum {
    SST_ZIP_LOCAL_SIGNATURE = 0x04034b50,
    SST_ZIP_CENTRAL_SIGNATURE = 0x02014b50,
    SST_ZIP_END_SIGNATURE = 0x06054b50,
    SST_ZIP_LOCAL_SIZE = 30,
    SST_ZIP_CENTRAL_SIZE = 46,
    SST_ZIP_END_SIZE = 22
};

// The directory lists the members, and stands at the end of the archive.
typedef struct {
    size_t count, position, size;
} sst_zip_directory;

// Reads the end record from the last `size` bytes of an archive. False where there is none.
bool sst_zip_find_directory(const char *tail, size_t size, sst_zip_directory *directory);

typedef struct {
    const char *name;  // Normalised, with forward slashes. NULL for a folder.
    const char *fault; // Why the member cannot be read, as the rest of a sentence; or NULL.
    size_t position;   // Of the member's local record.
    size_t packed_size, size;
    uint32_t checksum;
    bool deflated, executable;
} sst_zip_entry;

// Reads one record of the directory from `available` bytes. Returns its size, or 0 if it is
// corrupt.
size_t sst_zip_read_entry(sst_arena *arena, const char *record, size_t available,
                          sst_zip_entry *entry);

// The size of a local record, from its first SST_ZIP_LOCAL_SIZE bytes; 0 if it is no such record.
size_t sst_zip_local_size(const char *record);

// Inflates a member into exactly `size` bytes. Returns false if the member is corrupt.
bool sst_zip_inflate(const char *packed, size_t packed_size, uint32_t checksum, char *bytes,
                     size_t size);

// sst_file_read and its relatives, for a path that leads into a package. The first returns 0 or an
// errno value. The second visits the members at or under the path, by the rest of their names.
int sst_zip_read_path(const char *path, sst_file *file);
void sst_zip_list_path(const char *path, sst_name_visitor *visit, void *user);
