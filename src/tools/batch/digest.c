// Digests that tell whether something has changed. They are no defence against forgery.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/reads.h"
#include "tools/batch/fingerprint.h"

enum { BLOCK = 256 << 10, MOST_REMEMBERED = 1 << 14 };

static void add_bytes(uint64_t *digest, const void *bytes, size_t size)
{
    *digest = sst_hash_pair(*digest, sst_hash_bytes(bytes, size));
}

void sst_digest_add(uint64_t *digest, const char *text)
{
    add_bytes(digest, text, strlen(text));
}

const char *sst_digest_text(uint64_t digest, sst_arena *arena)
{
    return sst_arena_format(arena, "%016zx", (size_t)digest);
}

// Reads a block at a time, so that a large file takes no memory. Returns 0 if the file cannot be
// read.
static uint64_t read_digest(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return 0;
    }

    char *block = sst_reallocate(NULL, BLOCK, 1);
    uint64_t digest = 1;
    size_t filled = 0;
    for (ssize_t size = 1; size && digest;) {
        size = read(descriptor, block + filled, BLOCK - filled);
        if (size < 0) {
            if (errno != EINTR) {
                digest = 0;
            }
            continue;
        }

        // Only whole blocks are hashed, so that short reads do not change the digest.
        filled += (size_t)size;
        if (filled == BLOCK || !size) {
            add_bytes(&digest, block, filled);
            filled = 0;
        }
    }

    free(block);
    close(descriptor);
    return digest;
}

const char *sst_file_digest(sst_batch *batch, const char *path, sst_arena *arena)
{
    sst_stamp stamp = sst_file_stamp(path);
    if (*stamp.text == SST_STAMP_MISSING) {
        return "missing";
    }
    if (*stamp.text != SST_STAMP_FILE) {
        return "no file";
    }

    if (batch->digests.count == MOST_REMEMBERED) {
        sst_map_clear(&batch->digests);
    }
    sst_word *known = sst_map_at(&batch->digests, sst_hash_bytes(path, strlen(path)) | 1,
                                 sst_hash_bytes(stamp.text, strlen(stamp.text)));
    if (!known->number) {
        known->number = read_digest(path);
    }
    return known->number ? sst_digest_text(known->number, arena) : "unreadable";
}
