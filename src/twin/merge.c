#include "twin/merge.h"

// Past so many differing lines, all from the first to the last of them counts as one change.
enum { MOST_DIFFERENCES = 2000 };

typedef SST_VECTOR(const char *) lines; // Where each starts, and then where the last ends.

// The base's lines from `begin` up to `end` became those from `first` up to `last`.
typedef struct {
    long begin, end, first, last;
} hunk;

typedef struct {
    lines lines;
    SST_VECTOR(hunk) hunks; // From the last to the first.
} side;

static lines split(const sst_text *text)
{
    lines all = {0};
    const char *at = text->items ? text->items : "";
    const char *end = at + text->count;
    while (at < end) {
        SST_PUSH(&all, at);
        const char *next = memchr(at, '\n', (size_t)(end - at));
        at = next ? next + 1 : end;
    }
    SST_PUSH(&all, end);
    return all;
}

static bool same_lines(const lines *a, long i, long i_end, const lines *b, long k, long k_end)
{
    size_t size = (size_t)(a->items[i_end] - a->items[i]);
    return size == (size_t)(b->items[k_end] - b->items[k]) &&
           memcmp(a->items[i], b->items[k], size) == 0;
}

static bool same_line(const lines *a, long i, const lines *b, long k)
{
    return same_lines(a, i, i + 1, b, k, k + 1);
}

static void add_hunk(side *to, hunk it)
{
    hunk *later = to->hunks.count ? &to->hunks.items[to->hunks.count - 1] : NULL;
    if (later && later->begin == it.end && later->first == it.last) {
        later->begin = it.begin;
        later->first = it.first;
    } else {
        SST_PUSH(&to->hunks, it);
    }
}

// The table has a row for each number of differences d, with the diagonals k = -d, -d + 2 ... d.
static long reached(const long *table, long d, long k)
{
    return table[d * (d + 1) / 2 + (k + d) / 2];
}

static bool comes_by_insertion(const long *table, long d, long k)
{
    return k == -d || (k != d && reached(table, d - 1, k - 1) < reached(table, d - 1, k + 1));
}

static void trace_back(const long *table, long d, long k, side *to)
{
    for (; d > 0; d--) {
        bool inserted = comes_by_insertion(table, d, k);
        k += inserted ? 1 : -1;
        long x = reached(table, d - 1, k);
        add_hunk(to, (hunk){x, x + !inserted, x - k, x - k + inserted});
    }
}

// Myers, "An O(ND) difference algorithm and its variations", 1986.
static void compare(const lines *base, side *to)
{
    long n = (long)base->count - 1;
    long m = (long)to->lines.count - 1;
    SST_VECTOR(long) table = {0};
    for (long d = 0; d <= MOST_DIFFERENCES; d++) {
        for (long k = -d; k <= d; k += 2) {
            long x = d == 0 ? 0
                     : comes_by_insertion(table.items, d, k)
                         ? reached(table.items, d - 1, k + 1)
                         : reached(table.items, d - 1, k - 1) + 1;
            while (x < n && x - k < m && same_line(base, x, &to->lines, x - k)) {
                x++;
            }
            SST_PUSH(&table, x);
            if (x == n && x - k == m) {
                trace_back(table.items, d, k, to);
                free(table.items);
                return;
            }
        }
    }
    long start = table.items[0];
    while (n > start && m > start && same_line(base, n - 1, &to->lines, m - 1)) {
        n--;
        m--;
    }
    add_hunk(to, (hunk){start, n, start, m});
    free(table.items);
}

static void add_lines(sst_text *text, const lines *from, long begin, long end)
{
    sst_text_append(text, from->items[begin], (size_t)(from->items[end] - from->items[begin]));
}

static const hunk *next_hunk(const side *of)
{
    return of->hunks.count ? &of->hunks.items[of->hunks.count - 1] : NULL;
}

static bool combine(const lines *base, side *ours, side *theirs, sst_text *merged, size_t *line)
{
    long done = 0;
    while (true) {
        const hunk *a = next_hunk(ours);
        const hunk *b = next_hunk(theirs);
        if (a && b && a->begin == b->begin && a->end == b->end &&
            same_lines(&ours->lines, a->first, a->last, &theirs->lines, b->first, b->last)) {
            ours->hunks.count--;
            continue;
        }
        if (a && b && b->end > a->begin && a->end > b->begin) {
            *line = (size_t)b->first + 1;
            return false;
        }
        const hunk *first = b && (!a || b->end <= a->begin) ? b : a;
        if (!first) {
            break;
        }
        side *taken = first == b ? theirs : ours;
        hunk it = *first;
        taken->hunks.count--;
        add_lines(merged, base, done, it.begin);
        add_lines(merged, &taken->lines, it.first, it.last);
        done = it.end;
    }
    add_lines(merged, base, done, (long)base->count - 1);
    return true;
}

bool sst_merge(const sst_text *base, const sst_text *ours, const sst_text *theirs, sst_text *merged,
               size_t *line)
{
    lines old = split(base);
    side sides[] = {{.lines = split(ours)}, {.lines = split(theirs)}};
    compare(&old, &sides[0]);
    compare(&old, &sides[1]);
    bool clean = combine(&old, &sides[0], &sides[1], merged, line);
    for (size_t i = 0; i < SST_COUNT(sides); i++) {
        free((void *)sides[i].lines.items);
        free(sides[i].hunks.items);
    }
    free((void *)old.items);
    return clean;
}
