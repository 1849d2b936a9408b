#include "base/findings.h"

#include <errno.h>

#include "base/rules.h"
#include "base/scan.h"
#include "base/task.h"
#include "base/unicode.h"

// All are in bytes.
enum {
    LANDMARK_SPACING = 4096,
    EXCERPT_BEFORE = 100,
    EXCERPT_AFTER = 60,
    LONGEST_CHARACTER = 4,
    LONGEST_MESSAGE = 2000
};

void sst_source_free(sst_source *source)
{
    free(atomic_exchange(&source->landmarks, NULL));
}

// Landmark i is the number of line ends in the first i * LANDMARK_SPACING bytes.
static const uint32_t *landmarks_of(const sst_source *source)
{
    _Atomic(uint32_t *) *cache = (_Atomic(uint32_t *) *)&source->landmarks;
    uint32_t *known = atomic_load(cache);
    if (known) {
        return known;
    }

    size_t count = source->size / LANDMARK_SPACING + 1;
    uint32_t *made = sst_allocate(count, sizeof *made);
    for (size_t i = 1; i < count; i++) {
        const char *block = source->text + (i - 1) * LANDMARK_SPACING;
        made[i] = made[i - 1] + (uint32_t)sst_count_byte(block, LANDMARK_SPACING, '\n');
    }

    // Another thread may have made the same table meanwhile. The first to finish is kept.
    if (atomic_compare_exchange_strong(cache, &known, made)) {
        return made;
    }
    free(made);
    return known;
}

uint32_t sst_source_line(const sst_source *source, uint32_t offset)
{
    if (!source || !source->text) {
        return 0;
    }
    size_t at = SST_MIN(offset, source->size);
    size_t rest = at % LANDMARK_SPACING;
    return 1 + landmarks_of(source)[at / LANDMARK_SPACING] +
           (uint32_t)sst_count_byte(source->text + at - rest, rest, '\n');
}

char *sst_printable(sst_arena *arena, const char *text, size_t length)
{
    char *copy = sst_arena_text(arena, text, length);
    for (size_t i = 0; i < length;) {
        uint32_t code;
        size_t size = sst_utf8_decode(copy + i, &code);
        if (!size || code < ' ' || (code >= 0x7f && code < 0xa0)) {
            copy[i] = copy[i] == '\t' || copy[i] == '\n' ? ' ' : '?';
            size = 1;
        }
        i += size;
    }
    return copy;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

// Fills in the line, the column and the excerpt.
static void locate(sst_arena *arena, sst_location where, sst_finding *finding)
{
    const char *text = where.source->text;
    const char *end = text + where.source->size;
    const char *at = text + SST_MIN(where.offset, where.source->size);

    // Walk back to the start of the line, counting characters.
    const char *first = at;
    finding->line = sst_source_line(where.source, where.offset);
    finding->column = 1;
    while (first > text && first[-1] != '\n') {
        finding->column += !continues_character(*--first);
    }
    if (first == text && at - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        first += 3;
        finding->column--;
    }

    // The excerpt is the part of the line around the place, in whole characters.
    if (at - first > EXCERPT_BEFORE) {
        for (first = at - EXCERPT_BEFORE; first < at && continues_character(*first);) {
            first++;
        }
    }

    const char *last = at;
    while (last < end && *last != '\n' && *last != '\r' &&
           (last - at < EXCERPT_AFTER ||
            (continues_character(*last) && last - at < EXCERPT_AFTER + LONGEST_CHARACTER))) {
        last++;
    }
    finding->excerpt = sst_printable(arena, first, (size_t)(last - first));
    finding->caret = (uint32_t)(at - first);
}

void sst_findings_init(sst_findings *findings, sst_sink sink)
{
    *findings = (sst_findings){.sink = sink};
    pthread_mutex_init(&findings->lock, NULL);
}

void sst_findings_free(sst_findings *findings)
{
    pthread_mutex_destroy(&findings->lock);
    sst_arena_free(&findings->arena);
    sst_map_free(&findings->seen);
    free(findings->pending.items);
}

static void record(sst_findings *findings, const sst_rule *rule, sst_location where,
                   const char *path, const sst_text *message)
{
    sst_arena *arena = &findings->arena;
    const char *file = where.source ? where.source->name : "";

    // Findings have odd keys in `seen`, and their value is an index into `pending`, plus one.
    uint64_t place = sst_hash_pair(sst_hash_bytes(file, strlen(file)), where.offset) | 1;
    uint64_t fault =
        sst_hash_pair(sst_hash_bytes(message->items, message->count), SST_KEY(rule->name));
    if (findings->by_path && where.source && !where.source->text) {
        fault = sst_hash_pair(fault, sst_hash_bytes(path, strlen(path)));
    }
    sst_word *slot = sst_map_at(&findings->seen, place, fault);
    if (!slot->number) {
        sst_finding finding = {.severity = rule->severity,
                               .rule = rule->name,
                               .message = sst_printable(arena, message->items,
                                                        SST_MIN(message->count, LONGEST_MESSAGE)),
                               .hint = sst_arena_text(arena, rule->hint, strlen(rule->hint)),
                               .file = sst_printable(arena, file, strlen(file)),
                               .excerpt = ""};
        if (where.source && where.source->text) {
            locate(arena, where, &finding);
        }
        SST_PUSH(&findings->pending, finding);
        slot->number = findings->pending.count;
    }

    // Each path is counted once, under an even key.
    sst_finding *finding = &findings->pending.items[slot->number - 1];
    if (sst_map_add(&findings->seen, slot->number * 2, sst_hash_bytes(path, strlen(path)))) {
        // The least path stands for all, whichever thread came first.
        if (!finding->count++ || strcmp(path, finding->path) < 0) {
            finding->path = sst_printable(arena, path, strlen(path));
        }
    }
}

void sst_vreport(sst_findings *findings, const sst_rule *rule, sst_location where, const char *path,
                 const char *format, va_list arguments)
{
    sst_text message = {0};
    sst_text_vformat(&message, format, arguments);
    findings->errors += rule->severity == SST_ERROR;

    sst_lock(&findings->lock);
    record(findings, rule, where, path ? path : "/", &message);
    pthread_mutex_unlock(&findings->lock);
    free(message.items);
}

void sst_report(sst_findings *findings, const sst_rule *rule, sst_location where, const char *path,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(findings, rule, where, path, format, arguments);
    va_end(arguments);
}

sst_status sst_report_io(sst_findings *findings, const char *verb, const char *file, int error)
{
    sst_source source = {.name = file};
    char reason[128];
    sst_report(findings, &sst_rule_file_access, (sst_location){&source, 0}, NULL,
               "cannot %s the file: %s", verb,
               error == ESPIPE ? "it is not a regular file"
                               : strerror_r(error, reason, sizeof reason));
    return SST_ERROR_IO;
}

static int compare_findings(const void *left, const void *right)
{
    const sst_finding *a = left;
    const sst_finding *b = right;
    int order = strcmp(a->file, b->file);
    if (order) {
        return order;
    }
    if (a->line != b->line) {
        return a->line < b->line ? -1 : 1;
    }
    if (a->column != b->column) {
        return a->column < b->column ? -1 : 1;
    }

    order = strcmp(a->path, b->path);
    if (!order) {
        order = strcmp(a->rule, b->rule);
    }
    if (!order) {
        order = strcmp(a->message, b->message);
    }
    return order;
}

void sst_findings_flush(sst_findings *findings)
{
    sst_sort(findings->pending.items, findings->pending.count, sizeof(sst_finding),
             compare_findings);
    for (size_t i = 0; findings->sink.report && i < findings->pending.count; i++) {
        if (findings->pending.items[i].count) {
            findings->sink.report(findings->sink.user, &findings->pending.items[i]);
        }
    }

    findings->pending.count = 0;
    sst_map_clear(&findings->seen);
    sst_arena_free(&findings->arena);
}

void sst_findings_withdraw(sst_findings *findings, const sst_rule *rule)
{
    for (size_t i = 0; i < findings->pending.count; i++) {
        if (findings->pending.items[i].rule == rule->name) {
            findings->pending.items[i].count = 0;
        }
    }
}

const char *sst_severity_name(sst_severity severity)
{
    static const char *const names[] = {"info", "warning", "error"};
    SST_ASSERT((size_t)severity < SST_COUNT(names));
    return names[severity];
}
