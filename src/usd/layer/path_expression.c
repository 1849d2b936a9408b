#include "usd/layer/path_expression.h"

static const char spaces[] = " \t\r\n";
static const char operators[] = "+&-~()";

// The complement of everything, which is how an expression says "no paths".
static const char nothing[] = "~//";

// Skips one character of a pattern, or a whole `{predicate}` or `[set]`, which may hold anything.
static const char *skip_pattern_part(const char *at)
{
    if (*at != '{' && *at != '[') {
        return at + 1;
    }
    const char *close = strchr(at, *at == '{' ? '}' : ']');
    return close ? close + 1 : at + strlen(at);
}

const char *sst_expression_token(const char **text)
{
    *text += strspn(*text, spaces);
    const char *at = *text;
    if (*at && strchr(operators, *at)) {
        return at + 1;
    }
    while (*at && !strchr(spaces, *at) && !strchr(operators, *at)) {
        at = skip_pattern_part(at);
    }
    return at;
}

// How much of a pattern is a plain path: all before the element with its first wildcard.
static size_t literal_length(const char *pattern)
{
    size_t length = strcspn(pattern, "*?[{");
    const char *stretch = strstr(pattern, "//");
    if (stretch && (size_t)(stretch - pattern) < length) {
        return (size_t)(stretch - pattern);
    }

    bool has_wildcard = pattern[length] != '\0';
    while (has_wildcard && length && pattern[length] != '/' && pattern[length] != '.') {
        length--;
    }
    return length;
}

// Appends the pattern with its literal start anchored and mapped. False where that is no path.
static bool rewrite_pattern(sst_context *context, sst_text *out, char *pattern,
                            const sst_expression_rewrite *rewrite)
{
    size_t length = literal_length(pattern);
    if (*pattern == '%' || (*pattern == '/' && !length)) {
        sst_text_add(out, pattern);
        return true;
    }

    char after_start = pattern[length];
    pattern[length] = '\0';
    const sst_path *start =
        length ? sst_path_parse(context, pattern, rewrite->anchor) : rewrite->anchor;
    pattern[length] = after_start;
    if (!start) {
        return false;
    }

    if (rewrite->map) {
        start = rewrite->map(rewrite->user, start);
    }
    if (!start) {
        sst_text_add(out, nothing);
        return true;
    }

    // The root's slash is left out where the rest of the pattern brings a separator.
    if (start->depth || !after_start) {
        sst_path_print(out, start);
    }
    if (after_start && after_start != '/' && after_start != '.') {
        sst_text_add(out, "/");
    }
    sst_text_add(out, pattern + length);
    return true;
}

// Whether the operator may stand here. `open` counts the parentheses that are not yet closed.
static bool accept_operator(char mark, bool after_operand, size_t *open)
{
    switch (mark) {
    case '(':
        ++*open;
        return true;
    case ')':
        if (!after_operand || !*open) {
            return false;
        }
        --*open;
        return true;
    case '~':
        return true;
    default:
        return after_operand;
    }
}

// expression: operand ((`+` | `&` | `-`)? operand)*
// operand:    `~`* (pattern | reference | `(` expression `)`)
sst_name sst_expression_apply(sst_context *context, const char *expression,
                              const sst_expression_rewrite *rewrite)
{
    sst_text out = {0};
    sst_text token = {0};
    bool fine = true;
    bool after_operand = false;
    size_t open = 0;
    for (const char *at = expression, *end; fine; at = end) {
        const char *space = at;
        end = sst_expression_token(&at);
        if (at == end) {
            break;
        }

        sst_text_append(&out, space, (size_t)(at - space));
        token.count = 0;
        sst_text_append(&token, at, (size_t)(end - at));
        if (strchr(operators, *at)) {
            fine = accept_operator(*at, after_operand, &open);
            sst_text_append(&out, at, 1);
        } else if (rewrite->weaker && sst_equal(sst_text_string(&token), "%_")) {
            sst_text_format(&out, "(%s)", *rewrite->weaker ? rewrite->weaker : nothing);
        } else {
            fine = rewrite_pattern(context, &out, sst_text_string(&token), rewrite);
        }
        after_operand = *at == ')' || !strchr(operators, *at);
    }

    fine = fine && !open && (after_operand || !out.count);
    sst_name result = fine ? sst_name_of(context, sst_text_string(&out)) : NULL;
    free(token.items);
    free(out.items);
    return result;
}
