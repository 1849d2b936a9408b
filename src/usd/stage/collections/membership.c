// From the loosest binding to the tightest:
//     difference `-`, intersection `&`, union `+`, union by a mere space, complement `~`.
// A pattern is elements between slashes, each a glob with an optional {predicate}; `//` stands for
// any number of elements.
#include "usd/stage/collections/membership.h"

#include <fnmatch.h>

#include "usd/layer/path_expression.h"
#include "usd/stage/collections/predicate.h"

typedef enum {
    LEVEL_DIFFERENCE,
    LEVEL_INTERSECTION,
    LEVEL_UNION,
    LEVEL_IMPLIED_UNION,
    LEVEL_OPERAND
} binding_level;

// Evaluates an expression for one prim, as the expression is read.
typedef struct {
    const char *at, *end;     // The current token.
    const sst_prim **lineage; // The ancestors, from a root prim down to the prim itself.
    size_t depth;
    const char **unsupported;
    unsigned nesting;
    sst_arena arena;
} expression_matcher;

static bool give_up(expression_matcher *matcher, const char *what)
{
    *matcher->unsupported = sst_name_of(matcher->lineage[0]->stage->context, what);
    return false;
}

static bool holds(expression_matcher *matcher, const char *predicate, const sst_prim *prim)
{
    bool result;
    if (!sst_predicate_test(predicate, prim, &matcher->arena, &result)) {
        return give_up(matcher, predicate);
    }
    return result;
}

static bool element_matches(expression_matcher *matcher, const char *element, size_t length,
                            const sst_prim *prim)
{
    char *glob = sst_arena_text(&matcher->arena, element, length);
    char *predicate = strchr(glob, '{');
    if (predicate) {
        *predicate++ = '\0';
        predicate[strcspn(predicate, "}")] = '\0';
    }
    return (!*glob || fnmatch(glob, prim->path->name, 0) == 0) &&
           (!predicate || holds(matcher, predicate, prim));
}

// Matches the current token. reached[i] says whether the pattern so far can end at depth i.
static bool pattern_matches(expression_matcher *matcher)
{
    bool *reached = SST_NEW(&matcher->arena, bool, matcher->depth + 1);
    reached[0] = true;
    for (const char *at = matcher->at; at < matcher->end;) {
        bool stretches = at[0] == '/' && at[1] == '/';
        at += stretches ? 2 : *at == '/';
        const char *slash = memchr(at, '/', (size_t)(matcher->end - at));
        size_t length = (size_t)((slash ? slash : matcher->end) - at);
        for (size_t i = 1; stretches && i <= matcher->depth; i++) {
            reached[i] |= reached[i - 1];
        }

        // After `//`, a bare predicate may also test the prim that the pattern has come to.
        bool may_stay = stretches && *at == '{';
        for (size_t i = matcher->depth + 1; length && i-- > 0;) {
            reached[i] = i && (reached[i - 1] || (may_stay && reached[i])) &&
                         element_matches(matcher, at, length, matcher->lineage[i - 1]);
        }
        at += length;
    }
    return reached[matcher->depth];
}

static void advance(expression_matcher *matcher)
{
    matcher->at = matcher->end;
    matcher->end = sst_expression_token(&matcher->at);
}

static bool read_level(expression_matcher *matcher, binding_level level);

// `~` operand | `(` expression `)` | pattern
static bool read_operand(expression_matcher *matcher)
{
    char first = *matcher->at;
    if (++matcher->nesting > SST_MAX_NESTING) {
        matcher->at = matcher->end = "";
        return give_up(matcher, "so deep a nesting");
    }

    bool result = first != '~' && first != '(' && pattern_matches(matcher);
    advance(matcher);
    if (first == '~') {
        result = !read_operand(matcher);
    } else if (first == '(') {
        result = read_level(matcher, LEVEL_DIFFERENCE);
        advance(matcher);
    }
    matcher->nesting--;
    return result;
}

// Whether the current token continues an expression of that level. An operator is consumed.
static bool take_operator(expression_matcher *matcher, binding_level level)
{
    static const char signs[] = {
        [LEVEL_DIFFERENCE] = '-', [LEVEL_INTERSECTION] = '&', [LEVEL_UNION] = '+'};
    if (level == LEVEL_IMPLIED_UNION) {
        return *matcher->at && !strchr("-&+)", *matcher->at);
    }
    if (*matcher->at != signs[level]) {
        return false;
    }
    advance(matcher);
    return true;
}

// tighter (operator tighter)*
static bool read_level(expression_matcher *matcher, binding_level level)
{
    if (level == LEVEL_OPERAND) {
        return read_operand(matcher);
    }

    bool result = read_level(matcher, level + 1);
    while (take_operator(matcher, level)) {
        bool other = read_level(matcher, level + 1);
        if (level == LEVEL_DIFFERENCE) {
            result = result && !other;
        } else if (level == LEVEL_INTERSECTION) {
            result = result && other;
        } else {
            result = result || other;
        }
    }
    return result;
}

bool sst_expression_matches(const char *expression, const sst_prim *prim, const char **unsupported)
{
    expression_matcher matcher = {
        .end = expression, .depth = prim->path->depth, .unsupported = unsupported};
    matcher.lineage = (const sst_prim **)sst_arena_zeroed(&matcher.arena, matcher.depth + 1,
                                                          sizeof *matcher.lineage);
    matcher.lineage[0] = prim;
    for (const sst_prim *ancestor = prim; ancestor->parent; ancestor = ancestor->parent) {
        matcher.lineage[ancestor->path->depth - 1] = ancestor;
    }

    advance(&matcher);
    bool result = read_level(&matcher, LEVEL_DIFFERENCE);
    sst_arena_free(&matcher.arena);
    return result;
}
