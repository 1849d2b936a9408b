#include "layer/usdz.h"

#define ZLIB_CONST
#include <zlib.h>

#include "layer/rules.h"

// Each record of a zip file starts with a signature, and has these many bytes before its name.
enum {
    LOCAL_SIGNATURE = 0x04034b50,
    CENTRAL_SIGNATURE = 0x02014b50,
    END_SIGNATURE = 0x06054b50,
    LOCAL_SIZE = 30,
    CENTRAL_SIZE = 46,
    END_SIZE = 22
};

enum {
    STORED = 0,
    DEFLATED = 8,
    ENCRYPTED = 1,
    UTF8_NAME = 1 << 11,
    ALIGNMENT = 64,
    BEST_RATIO = 1032
};

static size_t field(const char *record, size_t offset, size_t size)
{
    size_t value = 0;
    memcpy(&value, record + offset, size);
    return value;
}

static void *refuse(sst_context *context, const sst_package *package, const char *format, ...)
    SST_PRINTF(3, 4);

static void *refuse(sst_context *context, const sst_package *package, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&context->findings, &sst_rule_corrupt, (sst_location){&package->source, 0}, NULL,
                format, arguments);
    va_end(arguments);
    return NULL;
}

// The last record may have a comment of up to 64 KiB after it.
static const char *find_end(const char *bytes, size_t size)
{
    for (size_t back = END_SIZE; back <= size && back <= END_SIZE + UINT16_MAX; back++) {
        if (field(bytes, size - back, 4) == END_SIGNATURE) {
            return bytes + size - back;
        }
    }
    return NULL;
}

// What is wrong with the member that a central record describes; NULL if nothing.
static const char *read_member(sst_arena *arena, const char *bytes, size_t size, const char *record,
                               sst_member *member)
{
    char *name = sst_arena_text(arena, record + CENTRAL_SIZE, field(record, 28, 2));
    for (char *slash = name; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }
    size_t method = field(record, 10, 2);
    size_t local = field(record, 42, 4);
    *member =
        (sst_member){.name = sst_ends_with(name, "/") ? NULL : sst_file_normalise(arena, name),
                     .packed_size = field(record, 20, 4),
                     .size = field(record, 24, 4),
                     .checksum = (uint32_t)field(record, 16, 4),
                     .deflated = method == DEFLATED};
    if (!member->name) {
        return NULL; // A folder.
    }
    if (*name == '/' || sst_equal(member->name, "..") || sst_starts_with(member->name, "../")) {
        return "has a name that leads out of the package";
    }
    if (field(record, 8, 2) & ENCRYPTED || (method != STORED && method != DEFLATED)) {
        return "is encrypted, or compressed by a method other than deflate";
    }
    if (local + LOCAL_SIZE > size || field(bytes, local, 4) != LOCAL_SIGNATURE) {
        return "is not where the directory says";
    }
    size_t start = local + LOCAL_SIZE + field(bytes, local + 26, 2) + field(bytes, local + 28, 2);
    if (start + member->packed_size > size ||
        (member->deflated ? member->size / BEST_RATIO > member->packed_size
                          : member->size != member->packed_size)) {
        return "has an impossible size";
    }
    member->packed = bytes + start;
    return NULL;
}

static void *refuse_whole(sst_context *context, const sst_package *package, const char *bytes,
                          size_t size)
{
    bool zip = size >= 4 && field(bytes, 0, 4) == LOCAL_SIGNATURE;
    if (!zip && sst_report_impostor(context, &package->source, bytes, size)) {
        return NULL;
    }
    return refuse(context, package,
                  zip ? "the package is cut short: its directory is missing"
                      : "this is not a zip archive");
}

const sst_package *sst_package_open(sst_context *context, sst_arena *arena, const char *name,
                                    const char *bytes, size_t size)
{
    sst_package *package = SST_NEW(arena, sst_package, 1);
    package->source.name = name;
    package->bytes = bytes;
    const char *end = find_end(bytes, size);
    if (!end) {
        return refuse_whole(context, package, bytes, size);
    }
    size_t count = field(end, 10, 2);
    size_t at = field(end, 16, 4);
    sst_member *members = SST_NEW(arena, sst_member, SST_MIN(count, size / CENTRAL_SIZE));
    bool compressed = false;
    for (size_t i = 0; i < count; i++) {
        if (at + CENTRAL_SIZE > size || field(bytes, at, 4) != CENTRAL_SIGNATURE ||
            at + CENTRAL_SIZE + field(bytes, at + 28, 2) > size) {
            return refuse(context, package, "the package's directory is corrupt at byte %zu", at);
        }
        sst_member *member = &members[package->count];
        const char *fault = read_member(arena, bytes, size, bytes + at, member);
        if (fault) {
            return refuse(context, package, "the member '%s' %s", member->name, fault);
        }
        package->count += member->name != NULL;
        compressed |= member->name && member->deflated;
        at += CENTRAL_SIZE + field(bytes, at + 28, 2) + field(bytes, at + 30, 2) +
              field(bytes, at + 32, 2);
    }
    if (compressed) {
        sst_report(&context->findings, &sst_rule_compressed_package,
                   (sst_location){&package->source, 0}, NULL,
                   "the package is compressed, so OpenUSD will not open it");
    }
    package->members = members;
    return package->count ? package : refuse(context, package, "the package is empty");
}

const char *sst_package_read(sst_context *context, sst_arena *arena, const sst_package *package,
                             const sst_member *member)
{
    if (!member->deflated) {
        return member->packed;
    }
    unsigned char *bytes = sst_arena_take(arena, member->size + 1);
    z_stream stream = {.next_in = (const unsigned char *)member->packed,
                       .avail_in = (unsigned)member->packed_size,
                       .next_out = bytes,
                       .avail_out = (unsigned)member->size};
    bool fine = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out &&
                crc32_z(0, bytes, member->size) == member->checksum;
    inflateEnd(&stream);
    return fine ? (const char *)bytes
                : refuse(context, package, "the member '%s' is corrupt", member->name);
}

static void put(sst_text *out, size_t value, size_t size)
{
    sst_text_append(out, &value, size);
}

// The part that a member's two records share. Its date is fixed, so that output is reproducible.
static void put_description(sst_text *out, const char *name, size_t checksum, size_t size,
                            size_t extra)
{
    put(out, 10, 2); // Zip 1.0 can read it.
    put(out, UTF8_NAME, 2);
    put(out, STORED, 2);
    put(out, 0x00210000, 4); // 1 January 1980.
    put(out, checksum, 4);
    put(out, size, 4);
    put(out, size, 4);
    put(out, strlen(name), 2);
    put(out, extra, 2);
}

void sst_package_add(sst_package_writer *writer, const char *name, const char *bytes, size_t size)
{
    sst_text *out = &writer->output->buffer;
    size_t position = sst_output_position(writer->output);
    size_t checksum = size ? crc32_z(0, (const unsigned char *)bytes, size) : 0;
    // The padding is an extra field, which takes at least four bytes.
    size_t padding = -(position + LOCAL_SIZE + strlen(name)) % ALIGNMENT;
    padding += padding && padding < 4 ? ALIGNMENT : 0;
    put(out, LOCAL_SIGNATURE, 4);
    put_description(out, name, checksum, size, padding);
    sst_text_add(out, name);
    if (padding) {
        put(out, 0x1986, 2);
        put(out, padding - 4, 2);
        sst_text_repeat(out, 0, padding - 4);
    }
    sst_output_write(writer->output, bytes, size);

    put(&writer->directory, CENTRAL_SIGNATURE, 4);
    put(&writer->directory, 10, 2);
    put_description(&writer->directory, name, checksum, size, 0);
    sst_text_repeat(&writer->directory, 0, 10); // No comment, first disk, no attributes.
    put(&writer->directory, position, 4);
    sst_text_add(&writer->directory, name);
    writer->count++;
}

bool sst_package_finish(sst_package_writer *writer)
{
    sst_text *out = &writer->output->buffer;
    size_t position = sst_output_position(writer->output);
    sst_text_append(out, writer->directory.items, writer->directory.count);
    put(out, END_SIGNATURE, 4);
    put(out, 0, 4);
    put(out, writer->count, 2);
    put(out, writer->count, 2);
    put(out, writer->directory.count, 4);
    put(out, position, 4);
    put(out, 0, 2);
    free(writer->directory.items);
    return writer->count <= UINT16_MAX && sst_output_position(writer->output) <= UINT32_MAX;
}
