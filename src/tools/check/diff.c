// A unified diff of two texts that differ in small, scattered places.
#include "tools/check/fix.h"

enum { CONTEXT = 3, LOOK_AHEAD = 48 };

typedef struct {
    const char *text;
    size_t size;
    char mark; // ' ', '-' or '+'
} line;

typedef SST_VECTOR(line) line_list;

static line_list split(const char *text)
{
    line_list lines = {0};
    while (*text) {
        size_t size = strcspn(text, "\n");
        size += text[size] == '\n';
        SST_PUSH(&lines, (line){text, size, ' '});
        text += size;
    }
    return lines;
}

// The two ends count as the same line.
static bool same(const line_list *a, size_t i, const line_list *b, size_t k)
{
    if (i >= a->count || k >= b->count) {
        return i == a->count && k == b->count;
    }
    return a->items[i].size == b->items[k].size &&
           memcmp(a->items[i].text, b->items[k].text, a->items[i].size) == 0;
}

static void take(line_list *script, const line_list *from, size_t *at, size_t count, char mark)
{
    for (; count && *at < from->count; count--, ++*at) {
        SST_PUSH(script, (line){from->items[*at].text, from->items[*at].size, mark});
    }
}

// At each difference, skips the fewest lines after which the texts agree again.
static line_list compare(const line_list *a, const line_list *b)
{
    line_list script = {0};
    for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
        if (same(a, i, b, k)) {
            take(&script, a, &i, 1, ' ');
            k++;
            continue;
        }

        size_t skipped[2] = {1, 1};
        bool found = false;
        for (size_t total = 1; total < LOOK_AHEAD && !found; total++) {
            for (size_t gone = 0; gone <= total / 2 && !found; gone++) {
                found = same(a, i + gone, b, k + total - gone);
                skipped[0] = found ? gone : 1;
                skipped[1] = found ? total - gone : 1;
            }
        }
        take(&script, a, &i, skipped[0], '-');
        take(&script, b, &k, skipped[1], '+');
    }
    return script;
}

// `at` has the numbers of its first line in the two texts, and moves past it.
static void add_hunk(sst_text *out, const line *lines, size_t count, size_t at[2])
{
    size_t sizes[2] = {0};
    for (size_t i = 0; i < count; i++) {
        sizes[0] += lines[i].mark != '+';
        sizes[1] += lines[i].mark != '-';
    }
    sst_text_format(out, "@@ -%zu,%zu +%zu,%zu @@\n", at[0], sizes[0], at[1], sizes[1]);
    for (const line *it = lines; it < lines + count; it++) {
        SST_PUSH(out, it->mark);
        sst_text_append(out, it->text, it->size);
        sst_text_add(out, it->text[it->size - 1] == '\n' ? "" : "\n\\ No newline at end of file\n");
    }
    at[0] += sizes[0];
    at[1] += sizes[1];
}

void sst_text_add_diff(sst_text *out, const char *name, const char *before, const char *after)
{
    line_list a = split(before);
    line_list b = split(after);
    line_list script = compare(&a, &b);
    sst_text_format(out, "--- %s\t\n+++ %s\t\n", name, name); // The tab ends a name with spaces.
    size_t at[2] = {1, 1};
    for (size_t i = 0, done = 0; i < script.count; i++) {
        if (script.items[i].mark == ' ') {
            continue;
        }

        size_t first = i - SST_MIN(i - done, CONTEXT);
        for (size_t k = i; k < script.count && k <= i + 2 * CONTEXT; k++) {
            i = script.items[k].mark == ' ' ? i : k;
        }
        at[0] += first - done;
        at[1] += first - done;
        done = SST_MIN(i + 1 + CONTEXT, script.count);
        add_hunk(out, script.items + first, done - first, at);
    }
    free(a.items);
    free(b.items);
    free(script.items);
}
