#include "base/zip.h"

#define ZLIB_CONST
#include <zlib.h>

enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, MADE_ON_UNIX = 3 };

// Deflate shrinks data by at most this factor.
enum { BEST_RATIO = 1032 };

// A little-endian number in a record.
typedef struct {
    size_t offset, size;
} zip_field;

static const zip_field signature = {0, 4};
static const zip_field end_count = {10, 2}, end_size = {12, 4}, end_position = {16, 4};
static const zip_field local_name_size = {26, 2}, local_extra_size = {28, 2};
static const zip_field central_system = {5, 1}, central_flags = {8, 2}, central_method = {10, 2},
                       central_checksum = {16, 4}, central_packed_size = {20, 4},
                       central_size = {24, 4}, central_name_size = {28, 2},
                       central_extra_size = {30, 2}, central_comment_size = {32, 2},
                       central_unix_mode = {40, 2}, central_position = {42, 4};

static size_t field(const char *record, zip_field which)
{
    size_t value = 0;
    memcpy(&value, record + which.offset, which.size);
    return value;
}

// The end record may have a comment of up to 64 KiB after it.
bool sst_zip_find_directory(const char *tail, size_t size, sst_zip_directory *directory)
{
    size_t furthest = SST_MIN(size, (size_t)SST_ZIP_END_SIZE + UINT16_MAX);
    for (size_t back = SST_ZIP_END_SIZE; back <= furthest; back++) {
        const char *end = tail + size - back;
        if (field(end, signature) == SST_ZIP_END_SIGNATURE) {
            *directory = (sst_zip_directory){.count = field(end, end_count),
                                             .size = field(end, end_size),
                                             .position = field(end, end_position)};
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
    size_t method = field(record, central_method);
    if (field(record, central_flags) & ENCRYPTED || (method != STORED && method != DEFLATED)) {
        return "is encrypted, or compressed by a method other than deflate";
    }
    bool possible = entry->deflated ? entry->size / BEST_RATIO <= entry->packed_size
                                    : entry->size == entry->packed_size;
    return possible ? NULL : "has an impossible size";
}

size_t sst_zip_read_entry(sst_arena *arena, const char *record, size_t available,
                          sst_zip_entry *entry)
{
    if (available < SST_ZIP_CENTRAL_SIZE || field(record, signature) != SST_ZIP_CENTRAL_SIGNATURE) {
        return 0;
    }

    size_t name_size = field(record, central_name_size);
    size_t size = SST_ZIP_CENTRAL_SIZE + name_size + field(record, central_extra_size) +
                  field(record, central_comment_size);
    if (size > available) {
        return 0;
    }

    char *name = sst_arena_text(arena, record + SST_ZIP_CENTRAL_SIZE, name_size);
    for (char *slash = strchr(name, '\\'); slash; slash = strchr(slash, '\\')) {
        *slash = '/';
    }

    size_t mode =
        field(record, central_system) == MADE_ON_UNIX ? field(record, central_unix_mode) : 0;
    *entry = (sst_zip_entry){.position = field(record, central_position),
                             .packed_size = field(record, central_packed_size),
                             .size = field(record, central_size),
                             .checksum = (uint32_t)field(record, central_checksum),
                             .deflated = field(record, central_method) == DEFLATED,
                             .executable = mode & 0111};
    if (!sst_ends_with(name, "/")) {
        entry->name = sst_file_normalise(arena, name);
        entry->fault = fault_of(record, entry);
    }
    return size;
}

size_t sst_zip_local_size(const char *record)
{
    if (field(record, signature) != SST_ZIP_LOCAL_SIGNATURE) {
        return 0;
    }
    return SST_ZIP_LOCAL_SIZE + field(record, local_name_size) + field(record, local_extra_size);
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
