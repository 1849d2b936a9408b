#include "base/number.h"
#include "base/unicode.h"
#include "lang/modelica/parse/parser.h"

// In order, for bsearch.
static const char *const keywords[] = {
    "algorithm",   "and",          "annotation", "block",       "break",
    "class",       "connect",      "connector",  "constant",    "constrainedby",
    "der",         "discrete",     "each",       "else",        "elseif",
    "elsewhen",    "encapsulated", "end",        "enumeration", "equation",
    "expandable",  "extends",      "external",   "false",       "final",
    "flow",        "for",          "function",   "if",          "import",
    "impure",      "in",           "initial",    "inner",       "input",
    "loop",        "model",        "not",        "operator",    "or",
    "outer",       "output",       "package",    "parameter",   "partial",
    "protected",   "public",       "pure",       "record",      "redeclare",
    "replaceable", "return",       "stream",     "then",        "true",
    "type",        "when",         "while",      "within"};

// Each comes before any that it starts with.
static const char *const punctuation[] = {",",  ";", "(",  ")",  "==", "=",  "+",  "-",  "*",  "/",
                                          "[",  "]", "{",  "}",  ".+", ".-", ".*", "./", ".^", ".",
                                          ":=", ":", "<=", "<>", "<",  ">=", ">",  "^"};

static _Noreturn void refuse(mo_parser *p, const char *at, const char *message)
{
    p->c->where = (sst_location){p->source, (uint32_t)(at - p->source->text)};
    mo_fail(p->c, &mo_rule_syntax, "%s", message);
}

static bool is_digit(char it)
{
    return it >= '0' && it <= '9';
}

static bool is_letter(char it)
{
    return ((it | 32) >= 'a' && (it | 32) <= 'z') || it == '_';
}

static const char *skip_blanks(mo_parser *p, const char *at)
{
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            if (!end) {
                refuse(p, at, "this comment has no */");
            }
            at = end + 2;
        } else {
            return at;
        }
    }
}

// STRING, or Q-IDENT, which keeps its quotes. An unknown escape stands for itself.
static const char *read_quoted(mo_parser *p, const char *start)
{
    static const char escapes[] = "'\"?\\abfnrtv";
    static const char meanings[] = "'\"?\\\a\b\f\n\r\t\v";
    bool is_name = *start == '\'';
    sst_text *text = &p->c->scratch;
    text->count = 0;
    sst_text_append(text, start, is_name);
    const char *at = start + 1;
    for (;;) {
        size_t plain = strcspn(at, is_name ? "'\\\r\n" : "\"\\\r");
        sst_text_append(text, at, plain);
        at += plain;
        if (*at == *start) {
            break;
        }
        if (!*at || (is_name && *at != '\\')) {
            refuse(p, start, "this has no closing quote");
        }
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        sst_text_append(text, escape ? &meanings[escape - escapes] : at,
                        *at != '\r' || at[1] != '\n');
        at += escape ? 2 : 1;
    }

    sst_text_append(text, start, is_name);
    p->token.kind = is_name ? MO_AT_NAME : MO_AT_STRING;
    p->token.text = is_name ? mo_name(p->c, sst_text_string(text))
                            : sst_arena_text(p->c->arena, sst_text_string(text), text->count);
    return at + 1;
}

static int compare_keyword(const void *name, const void *keyword)
{
    return strcmp(name, *(const char *const *)keyword);
}

static const char *read_word(mo_parser *p, const char *start)
{
    const char *end = start;
    while (is_letter(*end) || is_digit(*end)) {
        end++;
    }
    p->token.text = sst_intern_text(p->c->names, start, (size_t)(end - start));
    bool reserved = bsearch(p->token.text, (const void *)keywords, SST_COUNT(keywords),
                            sizeof *keywords, compare_keyword);
    p->token.kind = reserved ? MO_AT_SYMBOL : MO_AT_NAME;
    return end;
}

static const char *read_number(mo_parser *p, const char *start)
{
    const char *end = sst_parse_double(start, &p->token.number);
    if (!end || !isfinite(p->token.number)) {
        refuse(p, start, "this number is malformed or too large");
    }
    p->token.kind = start + strspn(start, "0123456789") == end ? MO_AT_INTEGER : MO_AT_REAL;
    return end;
}

static const char *read_punctuation(mo_parser *p, const char *at)
{
    for (size_t i = 0; i < SST_COUNT(punctuation); i++) {
        const char *it = punctuation[i];
        if (it[0] == at[0] && (!it[1] || it[1] == at[1])) {
            p->token.kind = MO_AT_SYMBOL;
            p->token.text = it;
            return at + (it[1] ? 2 : 1);
        }
    }

    uint32_t code = 0;
    if (!*at || !sst_utf8_decode(at, &code)) {
        refuse(p, at, "this is not UTF-8 text; the file may be UTF-16, or binary");
    }

    refuse(p, at,
           mo_format(p->c,
                     "the character U+%04X belongs only in a string, a comment or a 'quoted name'",
                     code));
}

void mo_advance(mo_parser *p)
{
    p->consumed = (uint32_t)(p->next - p->source->text);
    const char *at = skip_blanks(p, p->next);
    p->token = (mo_token){.offset = (uint32_t)(at - p->source->text), .text = ""};
    if (p->token.offset == p->source->size) {
        p->next = at;
    } else if (is_letter(*at)) {
        p->next = read_word(p, at);
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        p->next = read_number(p, at);
    } else if (*at == '"' || *at == '\'') {
        p->next = read_quoted(p, at);
    } else {
        p->next = read_punctuation(p, at);
    }
}

mo_token mo_peek(const mo_parser *p)
{
    mo_parser ahead = *p;
    mo_advance(&ahead);
    return ahead.token;
}

bool mo_accept(mo_parser *p, const char *symbol)
{
    bool found = mo_at(p, symbol);
    if (found) {
        mo_advance(p);
    }
    return found;
}

void mo_expected(mo_parser *p, const char *what)
{
    const char *start = p->source->text + p->token.offset;
    if (p->token.kind == MO_AT_END) {
        refuse(p, start, mo_format(p->c, "expected %s, but the file ends", what));
    }
    // A missing semicolon is missed where it should have been, which may be lines earlier.
    refuse(p, sst_equal(what, "';'") ? p->source->text + p->consumed : start,
           mo_format(p->c, "expected %s before '%.*s'", what, (int)SST_MIN(p->next - start, 40),
                     start));
}

void mo_expect(mo_parser *p, const char *symbol)
{
    if (!mo_accept(p, symbol)) {
        mo_expected(p, mo_format(p->c, "'%s'", symbol));
    }
}

sst_name mo_expect_name(mo_parser *p)
{
    sst_name name = p->token.text;
    if (p->token.kind != MO_AT_NAME) {
        mo_expected(p, "a name");
    }
    mo_advance(p);
    return name;
}

void mo_nest(mo_parser *p)
{
    p->c->where = mo_here(p);
    if (++p->nesting > MO_MOST_NESTING) {
        mo_fail(p->c, &mo_rule_limit, "this is nested more than %d deep", MO_MOST_NESTING);
    }
}

bool sst_is_modelica_name(const char *name)
{
    const char *end = name;
    while (is_letter(*end) || (end > name && is_digit(*end))) {
        end++;
    }
    return *name && !*end &&
           !bsearch(name, (const void *)keywords, SST_COUNT(keywords), sizeof *keywords,
                    compare_keyword);
}
