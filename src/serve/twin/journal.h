// A file of records, each of which is on disk before its append returns:
//
//     record: checksum ' ' size '\n' body '\n'      the CRC-32 of the body, in hex; its bytes
//     body:   head '\n' payload                     a JSON object; any bytes
#pragma once

#include <jansson.h>

#include "base/findings.h"

typedef struct {
    const json_t *head;
    const char *payload;
    size_t size;
} sst_record;

// Zeroed is closed.
typedef struct {
    char *path;
    size_t size; // How many bytes its whole records take.
} sst_journal;

// False for a record that makes no sense where it stands.
typedef bool sst_record_reader(void *user, sst_record record);

// Hands over each record; a missing file has none. Any bytes after the last whole record are moved
// to a file beside the journal, with a warning. False after an error has been reported.
bool sst_journal_open(sst_journal *journal, const char *path, sst_record_reader *read, void *user,
                      sst_findings *findings);
void sst_journal_close(sst_journal *journal);

// Adds a record to `records`, and releases `head`.
void sst_record_encode(sst_text *records, json_t *head, const char *payload, size_t size);

// Each returns 0 or an errno value, and on failure leaves the file as it was.
int sst_journal_append(sst_journal *journal, const sst_text *records);
int sst_journal_replace(sst_journal *journal, const sst_text *records);
