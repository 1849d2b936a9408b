#include "base/zip.h"

#define ZLIB_CONST
#include <zlib.h>

enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, MADE_ON_UNIX = 3 };

// Deflate can shrink data to no less than this share.
enum { BEST_RATIO = 1032 };

static size_t field(const char *record, size_t offset, size_t size)
{
    size_t value = 0;
    memcpy(&value, record + offset, size);
    return value;
}

// The end record may have a comment of up to 64 KiB after it.
bool sst_zip_find_directory(const char *tail, size_t size, sst_zip_directory *directory)
{
    size_t furthest = SST_MIN(size, (size_t)SST_ZIP_END_SIZE + UINT16_MAX);
    for (size_t back = SST_ZIP_END_SIZE; back <= furthest; back++) {
        const char *end = tail + size - back;
        if (field(end, 0, 4) == SST_ZIP_END_SIGNATURE) {
            *directory = (sst_zip_directory){.count = field(end, 10, 2),
                                             .size = field(end, 12, 4),
                                             .position = field(end, 16, 4)};
            return true;
        }
    }
    return false;
}

static const char *fault_of(const char *record, const sst_zip_entry *entry)
{
    if (sst_file_climbs_out(entry->name)) {
        return "has a name that leads out of the package";
    }
    size_t method = field(record, 10, 2);
    if (field(record, 8, 2) & ENCRYPTED || (method != STORED && method != DEFLATED)) {
        return "is encrypted, or compressed by a method other than deflate";
    }
    bool possible = entry->deflated ? entry->size / BEST_RATIO <= entry->packed_size
                                    : entry->size == entry->packed_size;
    return possible ? NULL : "has an impossible size";
}

size_t sst_zip_read_entry(sst_arena *arena, const char *record, size_t available,
                          sst_zip_entry *entry)
{
    if (available < SST_ZIP_CENTRAL_SIZE || field(record, 0, 4) != SST_ZIP_CENTRAL_SIGNATURE) {
        return 0;
    }

    size_t name_size = field(record, 28, 2);
    size_t size = SST_ZIP_CENTRAL_SIZE + name_size + field(record, 30, 2) + field(record, 32, 2);
    if (size > available) {
        return 0;
    }

    char *name = sst_arena_text(arena, record + SST_ZIP_CENTRAL_SIZE, name_size);
    for (char *slash = name; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }

    size_t mode = field(record, 5, 1) == MADE_ON_UNIX ? field(record, 40, 2) : 0;
    *entry = (sst_zip_entry){.position = field(record, 42, 4),
                             .packed_size = field(record, 20, 4),
                             .size = field(record, 24, 4),
                             .checksum = (uint32_t)field(record, 16, 4),
                             .deflated = field(record, 10, 2) == DEFLATED,
                             .executable = mode & 0111};
    if (!sst_ends_with(name, "/")) {
        entry->name = sst_file_normalise(arena, name);
        entry->fault = fault_of(record, entry);
    }
    return size;
}

size_t sst_zip_local_size(const char *record)
{
    if (field(record, 0, 4) != SST_ZIP_LOCAL_SIGNATURE) {
        return 0;
    }
    return SST_ZIP_LOCAL_SIZE + field(record, 26, 2) + field(record, 28, 2);
}

bool sst_zip_inflate(const char *packed, size_t packed_size, uint32_t checksum, char *bytes,
                     size_t size)
{
    z_stream stream = {.next_in = (const unsigned char *)packed,
                       .avail_in = (unsigned)packed_size,
                       .next_out = (unsigned char *)bytes,
                       .avail_out = (unsigned)size};
    bool fine = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out &&
                crc32_z(0, (unsigned char *)bytes, size) == checksum;
    inflateEnd(&stream);
    return fine;
}
