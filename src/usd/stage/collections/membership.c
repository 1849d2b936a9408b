// From the loosest binding to the tightest:
//     difference `-`, intersection `&`, union `+`, union by a mere space, complement `~`.
// A pattern is elements between slashes, each a glob with an optional {predicate}; `//` stands for
// any number of elements.
#include "usd/stage/collections/membership.h"

#include <fnmatch.h>

#include "usd/layer/path_expression.h"
#include "usd/stage/collections/predicate.h"

typedef struct {
    const char *at, *end;  // The current token.
    const sst_prim **line; // From the root's child down to the prim.
    size_t depth;
    const char **unsupported;
    unsigned nesting;
    sst_arena arena;
} matcher;

static bool give_up(matcher *m, const char *what)
{
    *m->unsupported = sst_name_of(m->line[0]->stage->context, what);
    return false;
}

static bool holds(matcher *m, const char *predicate, const sst_prim *prim)
{
    bool result;
    return sst_predicate_test(predicate, prim, &m->arena, &result) ? result : give_up(m, predicate);
}

static bool element_matches(matcher *m, const char *element, size_t length, const sst_prim *prim)
{
    char *glob = sst_arena_text(&m->arena, element, length);
    char *predicate = strchr(glob, '{');
    if (predicate) {
        *predicate++ = '\0';
        predicate[strcspn(predicate, "}")] = '\0';
    }
    return (!*glob || fnmatch(glob, prim->path->name, 0) == 0) &&
           (!predicate || holds(m, predicate, prim));
}

// Keeps the set of depths that the pattern so far can end at.
static bool pattern_matches(matcher *m)
{
    bool *reached = SST_NEW(&m->arena, bool, m->depth + 1);
    reached[0] = true;
    for (const char *at = m->at; at < m->end;) {
        bool stretches = at[0] == '/' && at[1] == '/';
        at += stretches ? 2 : *at == '/';
        const char *slash = memchr(at, '/', (size_t)(m->end - at));
        size_t length = (size_t)((slash ? slash : m->end) - at);
        for (size_t i = 1; stretches && i <= m->depth; i++) {
            reached[i] |= reached[i - 1];
        }

        // After `//`, a bare predicate may also test the prim that the pattern has come to.
        bool may_stay = stretches && *at == '{';
        for (size_t i = m->depth + 1; length && i-- > 0;) {
            reached[i] = i && (reached[i - 1] || (may_stay && reached[i])) &&
                         element_matches(m, at, length, m->line[i - 1]);
        }
        at += length;
    }
    return reached[m->depth];
}

static void advance(matcher *m)
{
    m->at = m->end;
    m->end = sst_expression_token(&m->at);
}

static bool read_level(matcher *m, unsigned level);

static bool read_operand(matcher *m)
{
    char first = *m->at;
    if (++m->nesting > SST_MAX_NESTING) {
        m->at = m->end = "";
        return give_up(m, "so deep a nesting");
    }

    bool result = first != '~' && first != '(' && pattern_matches(m);
    advance(m);
    if (first == '~') {
        result = !read_operand(m);
    } else if (first == '(') {
        result = read_level(m, 0);
        advance(m);
    }
    m->nesting--;
    return result;
}

static bool read_level(matcher *m, unsigned level)
{
    static const char operators[] = "-&+";
    bool implied = level == strlen(operators);
    bool result = implied ? read_operand(m) : read_level(m, level + 1);
    while (*m->at && (implied ? !strchr("-&+)", *m->at) : *m->at == operators[level])) {
        if (!implied) {
            advance(m);
        }
        bool other = implied ? read_operand(m) : read_level(m, level + 1);
        result = level == 0 ? result && !other : level == 1 ? result && other : result || other;
    }
    return result;
}

bool sst_expression_matches(const char *expression, const sst_prim *prim, const char **unsupported)
{
    matcher m = {.end = expression, .depth = prim->path->depth, .unsupported = unsupported};
    m.line = (const sst_prim **)sst_arena_zeroed(&m.arena, m.depth + 1, sizeof *m.line);
    m.line[0] = prim;
    for (const sst_prim *it = prim; it->parent; it = it->parent) {
        m.line[it->path->depth - 1] = it;
    }
    advance(&m);
    bool result = read_level(&m, 0);
    sst_arena_free(&m.arena);
    return result;
}
