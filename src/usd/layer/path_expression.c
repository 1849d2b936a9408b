#include "usd/layer/path_expression.h"

static const char spaces[] = " \t\r\n";
static const char operators[] = "+&-~()";

const char *sst_expression_token(const char **text)
{
    *text += strspn(*text, spaces);
    const char *at = *text;
    if (*at && strchr(operators, *at)) {
        return at + 1;
    }
    while (*at && !strchr(spaces, *at) && !strchr(operators, *at)) {
        const char *close = *at == '{' ? strchr(at, '}') : *at == '[' ? strchr(at, ']') : at;
        at = close ? close + 1 : at + strlen(at);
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
    while (pattern[length] && length && pattern[length] != '/' && pattern[length] != '.') {
        length--;
    }
    return length;
}

static bool rewrite_pattern(sst_context *context, sst_text *out, char *pattern,
                            const sst_expression_rewrite *rewrite)
{
    size_t length = literal_length(pattern);
    if (*pattern == '%' || (*pattern == '/' && !length)) {
        sst_text_add(out, pattern);
        return true;
    }

    char kept = pattern[length];
    pattern[length] = '\0';
    const sst_path *start =
        length ? sst_path_parse(context, pattern, rewrite->anchor) : rewrite->anchor;
    pattern[length] = kept;
    if (!start) {
        return false;
    }

    start = rewrite->map ? rewrite->map(rewrite->user, start) : start;
    if (!start) {
        sst_text_add(out, "~//"); // Nothing.
        return true;
    }

    sst_path_print(out, start->depth || !kept ? start : NULL);
    sst_text_add(out, kept && kept != '/' && kept != '.' ? "/" : "");
    sst_text_add(out, pattern + length);
    return true;
}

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
            fine = *at == '(' || *at == '~' || (after_operand && (*at != ')' || open--));
            open += *at == '(';
            sst_text_append(&out, at, 1);
        } else if (rewrite->weaker && sst_equal(sst_text_string(&token), "%_")) {
            sst_text_format(&out, "(%s)", *rewrite->weaker ? rewrite->weaker : "~//");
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
