#include "serve/twin/journal.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "serve/twin/rules.h"

enum { CHECKSUM_DIGITS = 8 };

static unsigned long checksum(const char *bytes, size_t size)
{
    return crc32_z(0, (const unsigned char *)bytes, size);
}

void sst_record_encode(sst_text *records, json_t *head, const char *payload, size_t size)
{
    sst_text body = {0};
    size_t length = json_dumpb(head, NULL, 0, JSON_COMPACT);
    json_dumpb(head, sst_text_room(&body, length), length, JSON_COMPACT);
    body.count = length;
    sst_text_add(&body, "\n");
    sst_text_append(&body, payload, size);

    sst_text_format(records, "%0*lx %zu\n", CHECKSUM_DIGITS, checksum(body.items, body.count),
                    body.count);
    sst_text_append(records, body.items, body.count);
    sst_text_add(records, "\n");
    json_decref(head);
    free(body.items);
}

// The end of the record at `at`; NULL unless a whole one is there. A NUL follows `end`.
static const char *decode(const char *at, const char *end, sst_record *record)
{
    char *rest;
    unsigned long sum = strtoul(at, &rest, 16);
    if (rest != at + CHECKSUM_DIGITS || *rest != ' ' || !isdigit((unsigned char)rest[1])) {
        return NULL;
    }

    size_t size = strtoul(rest + 1, &rest, 10);
    const char *body = rest + 1;
    if (*rest != '\n' || size >= (size_t)(end - body) || body[size] != '\n' ||
        checksum(body, size) != sum) {
        return NULL;
    }

    const char *split = memchr(body, '\n', size);
    if (!split) {
        return NULL;
    }
    *record = (sst_record){json_loadb(body, (size_t)(split - body), 0, NULL), split + 1,
                           (size_t)(body + size - split - 1)};
    return body + size + 1;
}

// Moves the bytes after the last whole record to a file beside the journal. They are kept because
// whole records may follow the damage.
static void set_aside(const sst_journal *journal, const sst_file *file, sst_findings *findings)
{
    sst_arena arena = {0};
    const char *aside = sst_arena_format(&arena, "%s.dropped", journal->path);
    size_t size = file->size - journal->size;
    bool kept = sst_file_write(aside, file->bytes + journal->size, size) == 0 &&
                truncate(journal->path, (off_t)journal->size) == 0;
    const char *whereabouts =
        kept ? sst_arena_format(&arena, "; they are in %s", sst_file_name(aside)) : "";
    sst_report(findings, &sst_rule_journal_torn,
               (sst_location){&(sst_source){.name = journal->path}, 0}, NULL,
               "the last %zu bytes do not start with a whole record, and are dropped%s", size,
               whereabouts);
    sst_arena_free(&arena);
}

bool sst_journal_open(sst_journal *journal, const char *path, sst_record_reader *read, void *user,
                      sst_findings *findings)
{
    *journal = (sst_journal){.path = sst_duplicate(path)};
    sst_file file;
    int error = sst_file_read(path, &file);
    if (error) {
        return error == ENOENT || sst_report_io(findings, "open", path, error) == SST_OK;
    }

    bool fine = true;
    size_t count = 0;
    while (fine) {
        sst_record record;
        const char *end = decode(file.bytes + journal->size, file.bytes + file.size, &record);
        if (!end) {
            break;
        }
        fine = read(user, record);
        json_decref((json_t *)record.head);
        journal->size = (size_t)(end - file.bytes);
        count++;
    }

    if (!fine || (file.size && !count)) {
        fine = false;
        sst_report(findings, &sst_rule_journal, (sst_location){&(sst_source){.name = path}, 0},
                   NULL, "record %zu is damaged, or is of a newer version", SST_MAX(count, 1));
    } else if (journal->size < file.size) {
        set_aside(journal, &file, findings);
    }
    sst_file_close(&file);
    return fine;
}

void sst_journal_close(sst_journal *journal)
{
    free(journal->path);
    *journal = (sst_journal){0};
}

// Returns 0 once the bytes are on disk, or else an errno value.
static int write_all(int descriptor, const sst_text *bytes, size_t position)
{
    for (size_t done = 0; done < bytes->count;) {
        ssize_t sent =
            pwrite(descriptor, bytes->items + done, bytes->count - done, (off_t)(position + done));
        if (sent < 0 && errno != EINTR) {
            return errno;
        }
        if (sent > 0) {
            done += (size_t)sent;
        }
    }
    return fdatasync(descriptor) ? errno : 0;
}

int sst_journal_append(sst_journal *journal, const sst_text *records)
{
    int descriptor = open(journal->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno;
    }

    // Another program, such as git, may have put a different file here.
    if (lseek(descriptor, 0, SEEK_END) != (off_t)journal->size) {
        close(descriptor);
        return ESTALE;
    }

    // After a failure, whatever part was written is cut off again.
    int error = write_all(descriptor, records, journal->size);
    if (!error) {
        journal->size += records->count;
    } else if (ftruncate(descriptor, (off_t)journal->size) == 0) {
        (void)fdatasync(descriptor);
    }
    close(descriptor);
    return error;
}

int sst_journal_replace(sst_journal *journal, const sst_text *records)
{
    sst_arena arena = {0};
    int error = sst_folder_make(sst_file_folder(&arena, journal->path));
    if (!error) {
        error = sst_file_write(journal->path, records->items, records->count);
    }
    if (!error) {
        journal->size = records->count;
    }
    sst_arena_free(&arena);
    return error;
}
