// The libFuzzer target for journals. So that checksums hide nothing, each line that is a JSON
// object and then a payload becomes a whole record; other lines go in as they are.
#include <stdio.h>

#include "serve/twin/history.h"
#include "serve/twin/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void write_journal(const char *path, const char *at, const char *end)
{
    sst_text records = {0};
    while (at < end) {
        const char *next = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((next ? next + 1 : end) - at);
        json_error_t where;
        json_t *head = json_loadb(at, length, JSON_DISABLE_EOF_CHECK, &where);
        if (head) {
            sst_record_encode(&records, head, at + where.position, length - (size_t)where.position);
        } else {
            sst_text_append(&records, at, length);
        }
        at += length;
    }
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(sst_text_string(&records), 1, records.count, file) != records.count ||
        fclose(file)) {
        abort();
    }
    free(records.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    write_journal("input.journal", (const char *)bytes, (const char *)bytes + size);
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){0});
    sst_history history = {0};
    bool fine = sst_history_open(&history, "input.journal", &findings);
    if (fine == (findings.errors > 0)) {
        abort();
    }
    if (fine && history.started) {
        // Without a conflict, it does not matter which side would win one.
        sst_text oldest = sst_history_text_at(&history, 0);
        json_t *conflicts = json_array();
        sst_text mine = sst_merge(&oldest, &history.text, &history.saved, SST_MINE, conflicts);
        sst_text merged = sst_merge(&oldest, &history.text, &history.saved, SST_THEIRS, NULL);
        if (!json_array_size(conflicts) && !sst_same_text(&mine, &merged)) {
            abort();
        }
        json_decref(conflicts);
        free(mine.items);
        free(oldest.items);
        free(merged.items);
    }
    sst_history_free(&history);
    sst_findings_free(&findings);
    return 0;
}
