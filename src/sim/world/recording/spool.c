#include "sim/world/recording/spool.h"

#include <errno.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/file.h"

// A block holds about BLOCK_NUMBERS, but never so few rows that a read of one column is tiny.
enum { BLOCK_NUMBERS = 1 << 17, FEWEST_BLOCK_ROWS = 64 };

int sst_spool_open(sst_spool *spool, const char *folder, size_t width)
{
    *spool = (sst_spool){0};
    int descriptor = sst_scratch_open(folder);
    if (descriptor < 0) {
        return errno;
    }
    size_t rows = SST_MAX(BLOCK_NUMBERS / width, (size_t)FEWEST_BLOCK_ROWS);
    *spool = (sst_spool){.width = width,
                         .block_rows = rows,
                         .block = sst_allocate(rows * width, sizeof(double)),
                         .descriptor = descriptor};
    return 0;
}

void sst_spool_close(sst_spool *spool)
{
    if (spool->block) {
        close(spool->descriptor);
    }
    free(spool->block);
    for (size_t i = 0; i < SST_SPOOL_PARTS; i++) {
        free(spool->parts[i].numbers);
    }
    *spool = (sst_spool){0};
}

static void store_block(sst_spool *spool)
{
    const char *bytes = (const char *)spool->block;
    size_t size = spool->block_rows * spool->width * sizeof(double);
    while (size && !spool->error) {
        ssize_t done = write(spool->descriptor, bytes, size);
        if (done >= 0) {
            bytes += done;
            size -= (size_t)done;
        } else if (errno != EINTR) {
            spool->error = errno;
        }
    }
}

void sst_spool_add(sst_spool *spool, const double *row)
{
    size_t place = spool->count % spool->block_rows;
    if (spool->count && !place) {
        store_block(spool);
    }
    if (spool->error) {
        return;
    }
    for (size_t column = 0; column < spool->width; column++) {
        spool->block[column * spool->block_rows + place] = row[column];
    }
    spool->count++;
}

double sst_spool_at(sst_spool *spool, size_t row, size_t column)
{
    SST_ASSERT(row < spool->count && column < spool->width);
    size_t rows = spool->block_rows;
    size_t block = row / rows;
    if (block == (spool->count - 1) / rows) {
        return spool->block[column * rows + row % rows];
    }

    // Column 0, the time, is read with every other, so it has a place to itself.
    size_t place = column ? 1 + column % (SST_SPOOL_PARTS - 1) : 0;
    sst_spool_part *part = &spool->parts[place];
    if (!part->numbers || part->column != column || part->block != block) {
        size_t size = rows * sizeof(double);
        if (!part->numbers) {
            part->numbers = sst_allocate(1, size);
        }
        part->column = column;
        part->block = block;
        off_t position = (off_t)((block * spool->width + column) * size);
        if (pread(spool->descriptor, part->numbers, size, position) != (ssize_t)size) {
            spool->error = EIO;
        }
    }
    return part->numbers[row % rows];
}
