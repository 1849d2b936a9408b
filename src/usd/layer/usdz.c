#include "usd/layer/usdz.h"

#include <zlib.h>

#include "base/zip.h"
#include "usd/layer/rules.h"

// The values that a package has in the fields of zip's records.
enum {
    ZIP_VERSION = 10, // Zip 1.0 can read it.
    UTF8_NAME = 1 << 11,
    STORED = 0,
    FIRST_DATE = 0x00210000, // Midnight on 1 January 1980.
    PADDING_FIELD = 0x1986
};

enum { ALIGNMENT = 64, EXTRA_FIELD_HEADER = 4 };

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

// Finds the bytes of a member. Returns what is wrong with it; NULL if nothing.
static const char *locate(const sst_zip_entry *entry, const char *bytes, size_t size,
                          sst_member *member)
{
    if (entry->fault) {
        return entry->fault;
    }

    size_t header = 0;
    if (entry->position + SST_ZIP_LOCAL_SIZE <= size) {
        header = sst_zip_local_size(bytes + entry->position);
    }
    if (!header) {
        return "is not where the directory says";
    }
    if (entry->position + header + entry->packed_size > size) {
        return "has an impossible size";
    }

    *member = (sst_member){.name = entry->name,
                           .packed = bytes + entry->position + header,
                           .packed_size = entry->packed_size,
                           .size = entry->size,
                           .checksum = entry->checksum,
                           .deflated = entry->deflated,
                           .executable = entry->executable};
    return NULL;
}

// Says why bytes that have no zip directory are no package.
static void *refuse_whole(sst_context *context, const sst_package *package, const char *bytes,
                          size_t size)
{
    bool zip = size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0;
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

    sst_zip_directory directory;
    if (!sst_zip_find_directory(bytes, size, &directory)) {
        return refuse_whole(context, package, bytes, size);
    }

    sst_member *members =
        SST_NEW(arena, sst_member, SST_MIN(directory.count, size / SST_ZIP_CENTRAL_SIZE));
    bool compressed = false;
    for (size_t i = 0, at = directory.position; i < directory.count; i++) {
        sst_zip_entry entry;
        size_t length = at < size ? sst_zip_read_entry(arena, bytes + at, size - at, &entry) : 0;
        if (!length) {
            return refuse(context, package, "the package's directory is corrupt at byte %zu", at);
        }

        at += length;
        if (!entry.name) {
            continue;
        }
        const char *fault = locate(&entry, bytes, size, &members[package->count++]);
        if (fault) {
            return refuse(context, package, "the member '%s' %s", entry.name, fault);
        }
        compressed |= entry.deflated;
    }

    if (compressed) {
        sst_report(&context->findings, &sst_rule_compressed_package,
                   (sst_location){&package->source, 0}, NULL,
                   "the package is compressed, so OpenUSD will not open it");
    }

    package->members = members;
    if (!package->count) {
        return refuse(context, package, "the package is empty");
    }
    return package;
}

const char *sst_package_read(sst_context *context, sst_arena *arena, const sst_package *package,
                             const sst_member *member)
{
    if (!member->deflated) {
        return member->packed;
    }

    char *bytes = sst_arena_take(arena, member->size + 1);
    if (!sst_zip_inflate(member->packed, member->packed_size, member->checksum, bytes,
                         member->size)) {
        return refuse(context, package, "the member '%s' is corrupt", member->name);
    }
    return bytes;
}

static void put(sst_text *out, size_t value, size_t size)
{
    sst_text_append(out, &value, size);
}

// The part that a member's two records share. Its date is fixed, so that output is reproducible.
//
//   u16 version needed, u16 flags, u16 method, u32 time and date, u32 CRC-32, u32 packed size,
//   u32 size, u16 length of the name, u16 length of the extra field
static void put_description(sst_text *out, const char *name, size_t checksum, size_t size,
                            size_t extra)
{
    put(out, ZIP_VERSION, 2);
    put(out, UTF8_NAME, 2);
    put(out, STORED, 2);
    put(out, FIRST_DATE, 4);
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

    // The padding is an extra field, which cannot be shorter than its own header.
    size_t padding = -(position + SST_ZIP_LOCAL_SIZE + strlen(name)) % ALIGNMENT;
    if (padding && padding < EXTRA_FIELD_HEADER) {
        padding += ALIGNMENT;
    }

    // The local record: signature, description, name, extra field; then the member's bytes.
    put(out, SST_ZIP_LOCAL_SIGNATURE, 4);
    put_description(out, name, checksum, size, padding);
    sst_text_add(out, name);
    if (padding) {
        put(out, PADDING_FIELD, 2);
        put(out, padding - EXTRA_FIELD_HEADER, 2);
        sst_text_repeat(out, 0, padding - EXTRA_FIELD_HEADER);
    }
    sst_output_write(writer->output, bytes, size);

    // The record in the directory, which is written at the end of the package.
    put(&writer->directory, SST_ZIP_CENTRAL_SIGNATURE, 4);
    put(&writer->directory, ZIP_VERSION, 2);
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

    put(out, SST_ZIP_END_SIGNATURE, 4);
    put(out, 0, 4);             // The numbers of this disk and of the directory's disk.
    put(out, writer->count, 2); // The members on this disk.
    put(out, writer->count, 2); // The members on all disks.
    put(out, writer->directory.count, 4);
    put(out, position, 4);
    put(out, 0, 2); // The length of the comment.

    free(writer->directory.items);
    return writer->count <= UINT16_MAX && sst_output_position(writer->output) <= UINT32_MAX;
}
