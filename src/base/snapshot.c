#include "base/snapshot.h"

#include <string.h>

void sst_saved_free(sst_saved *saved)
{
    for (size_t i = 0; i < saved->values.count; i++) {
        json_decref(saved->values.items[i]);
    }
    free((void *)saved->values.items);
    free(saved->bytes.items);
}

static void append(sst_saved *to, const void *data, size_t size)
{
    SST_RESERVE(&to->bytes, to->bytes.count + size);
    sst_copy(to->bytes.items + to->bytes.count, data, size);
    to->bytes.count += size;
}

void sst_snapshot_bytes(sst_snapshot *snapshot, void *data, size_t size)
{
    if (sst_is_loading(snapshot)) {
        sst_copy(data, snapshot->next, size);
        snapshot->next += size;
    } else {
        append(snapshot->to, data, size);
    }
}

size_t sst_snapshot_number(sst_snapshot *snapshot, size_t number)
{
    if (sst_is_loading(snapshot)) {
        memcpy(&number, snapshot->next, sizeof number);
        snapshot->next += sizeof number;
    } else {
        append(snapshot->to, &number, sizeof number);
    }
    return number;
}

const char *sst_snapshot_text(sst_snapshot *snapshot, const char *text)
{
    bool is_saved = text && !sst_is_loading(snapshot);
    size_t size = sst_snapshot_number(snapshot, is_saved ? strlen(text) + 1 : 0);
    return size ? sst_snapshot_view(snapshot, text, size) : NULL;
}

const char *sst_snapshot_view(sst_snapshot *snapshot, const char *bytes, size_t size)
{
    if (!sst_is_loading(snapshot)) {
        append(snapshot->to, bytes, size);
        return bytes;
    }
    snapshot->next += size;
    return snapshot->next - size;
}

sst_snapshot_section sst_snapshot_begin_section(sst_snapshot *snapshot)
{
    size_t size = sst_snapshot_number(snapshot, 0);
    if (sst_is_loading(snapshot)) {
        return (sst_snapshot_section){.end = snapshot->next + size};
    }
    return (sst_snapshot_section){.start = snapshot->to->bytes.count};
}

void sst_snapshot_end_section(sst_snapshot *snapshot, sst_snapshot_section section)
{
    if (sst_is_loading(snapshot)) {
        snapshot->next = section.end;
        return;
    }
    size_t size = snapshot->to->bytes.count - section.start;
    memcpy(snapshot->to->bytes.items + section.start - sizeof size, &size, sizeof size);
}

void sst_snapshot_json(sst_snapshot *snapshot, json_t **value)
{
    json_t *before = *value;
    sst_snapshot_bytes(snapshot, (void *)value, sizeof(json_t *));
    if (sst_is_loading(snapshot)) {
        // A copy keeps the threads of different worlds off one count of references.
        *value = json_deep_copy(*value);
        json_decref(before);
    } else if (*value) {
        SST_PUSH(&snapshot->to->values, json_incref(*value));
    }
}
