// A unified diff of two texts that differ in small, scattered places.
#include "tools/check/fix.h"

enum { CONTEXT_LINES = 3, LOOK_AHEAD = 48 };

// Each value is the mark that starts such a line in a diff.
typedef enum { KEPT = ' ', REMOVED = '-', ADDED = '+' } line_change;

typedef struct {
    const char *text;
    size_t size; // With its line end, if it has one.
    line_change change;
} diff_line;

// Counts of lines in the old text and in the new.
typedef struct {
    size_t before, after;
} line_counts;

typedef SST_VECTOR(diff_line) diff_lines;

static diff_lines split_lines(const char *text)
{
    diff_lines lines = {0};
    while (*text) {
        size_t size = strcspn(text, "\n");
        size += text[size] == '\n';
        SST_PUSH(&lines, (diff_line){text, size, KEPT});
        text += size;
    }
    return lines;
}

// The ends of the two texts count as the same line.
static bool are_same_line(const diff_lines *old_lines, size_t i, const diff_lines *new_lines,
                          size_t k)
{
    if (i >= old_lines->count || k >= new_lines->count) {
        return i == old_lines->count && k == new_lines->count;
    }
    return old_lines->items[i].size == new_lines->items[k].size &&
           memcmp(old_lines->items[i].text, new_lines->items[k].text, old_lines->items[i].size) ==
               0;
}

static void take_lines(diff_lines *script, const diff_lines *from, size_t *at, size_t count,
                       line_change change)
{
    for (; count && *at < from->count; count--, ++*at) {
        SST_PUSH(script, (diff_line){from->items[*at].text, from->items[*at].size, change});
    }
}

// The fewest lines to skip after which the texts agree again, or else one line of each. Cures add
// lines and delete none, so the old text never skips more than the new.
static line_counts lines_to_skip(const diff_lines *old_lines, size_t i, const diff_lines *new_lines,
                                 size_t k)
{
    for (size_t total = 1; total < LOOK_AHEAD; total++) {
        for (size_t removed = 0; removed <= total / 2; removed++) {
            if (are_same_line(old_lines, i + removed, new_lines, k + total - removed)) {
                return (line_counts){removed, total - removed};
            }
        }
    }
    return (line_counts){1, 1};
}

// Every line of both texts, marked as kept, removed or added.
static diff_lines edit_script(const diff_lines *old_lines, const diff_lines *new_lines)
{
    diff_lines script = {0};
    for (size_t i = 0, k = 0; i < old_lines->count || k < new_lines->count;) {
        if (are_same_line(old_lines, i, new_lines, k)) {
            take_lines(&script, old_lines, &i, 1, KEPT);
            k++;
            continue;
        }

        line_counts skipped = lines_to_skip(old_lines, i, new_lines, k);
        take_lines(&script, old_lines, &i, skipped.before, REMOVED);
        take_lines(&script, new_lines, &k, skipped.after, ADDED);
    }
    return script;
}

// `at` has the numbers of the hunk's first line in the two texts, and is moved past the hunk.
static void add_hunk(sst_text *out, const diff_line *lines, size_t count, line_counts *at)
{
    line_counts size = {0};
    for (size_t i = 0; i < count; i++) {
        size.before += lines[i].change != ADDED;
        size.after += lines[i].change != REMOVED;
    }

    sst_text_format(out, "@@ -%zu,%zu +%zu,%zu @@\n", at->before, size.before, at->after,
                    size.after);
    for (const diff_line *line = lines; line < lines + count; line++) {
        SST_PUSH(out, (char)line->change);
        sst_text_append(out, line->text, line->size);
        if (line->text[line->size - 1] != '\n') {
            sst_text_add(out, "\n\\ No newline at end of file\n");
        }
    }

    at->before += size.before;
    at->after += size.after;
}

void sst_text_add_diff(sst_text *out, const char *name, const char *before, const char *after)
{
    diff_lines old_lines = split_lines(before);
    diff_lines new_lines = split_lines(after);
    diff_lines script = edit_script(&old_lines, &new_lines);
    sst_text_format(out, "--- %s\t\n+++ %s\t\n", name, name); // The tab ends a name with spaces.

    line_counts at = {1, 1};
    for (size_t i = 0, done = 0; i < script.count; i++) {
        if (script.items[i].change == KEPT) {
            continue;
        }

        // A hunk takes in each further change whose context would touch its own.
        size_t first = i - SST_MIN(i - done, CONTEXT_LINES);
        for (size_t k = i; k < script.count && k <= i + 2 * CONTEXT_LINES; k++) {
            if (script.items[k].change != KEPT) {
                i = k;
            }
        }

        at.before += first - done;
        at.after += first - done;
        done = SST_MIN(i + 1 + CONTEXT_LINES, script.count);
        add_hunk(out, script.items + first, done - first, &at);
    }

    free(old_lines.items);
    free(new_lines.items);
    free(script.items);
}
