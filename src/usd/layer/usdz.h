// Packages: zip archives whose members are stored as they are, each aligned to 64 bytes.
#pragma once

#include "usd/layer/layer.h"

typedef struct {
    const char *name; // Normalised, with forward slashes.
    const char *packed;
    size_t packed_size, size;
    uint32_t checksum;
    bool deflated, executable;
} sst_member;

typedef struct {
    sst_source source;
    const char *bytes;
    const sst_member *members; // The first is the root layer. There is at least one.
    size_t count;
} sst_package;

// Lists a package whose bytes outlive the arena. NULL after an error has been reported.
const sst_package *sst_package_open(sst_context *context, sst_arena *arena, const char *name,
                                    const char *bytes, size_t size);

// The `member->size` bytes of a member. NULL after an error has been reported.
const char *sst_package_read(sst_context *context, sst_arena *arena, const sst_package *package,
                             const sst_member *member);

// Set the output, and zero the rest.
typedef struct {
    sst_output *output;
    sst_text directory;
    size_t count;
} sst_package_writer;

void sst_package_add(sst_package_writer *writer, const char *name, const char *bytes, size_t size);

// Releases the writer. False where the package is past what a usdz can hold: 4 GiB or 65,535 files.
bool sst_package_finish(sst_package_writer *writer);
