// Cuts the text into tokens (Modelica 3.6, appendix A.1), and offers them to the parser.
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

// A symbol comes before any shorter one that it starts with.
static const char *const punctuation[] = {",",  ";", "(",  ")",  "==", "=",  "+",  "-",  "*",  "/",
                                          "[",  "]", "{",  "}",  ".+", ".-", ".*", "./", ".^", ".",
                                          ":=", ":", "<=", "<>", "<",  ">=", ">",  "^"};

static _Noreturn void refuse(mo_parser *parser, const char *at, const char *message)
{
    parser->c->where = (sst_location){parser->source, (uint32_t)(at - parser->source->text)};
    mo_fail(parser->c, &mo_rule_syntax, "%s", message);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_letter(char character)
{
    int lower_case = character | ('a' - 'A');
    return (lower_case >= 'a' && lower_case <= 'z') || character == '_';
}

// Skips white space and comments.
static const char *skip_blanks(mo_parser *parser, const char *at)
{
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            if (!end) {
                refuse(parser, at, "this comment has no */");
            }
            at = end + 2;
        } else {
            return at;
        }
    }
}

// STRING, or Q-IDENT, which keeps its quotes. An unknown escape stands for itself.
static const char *read_quoted(mo_parser *parser, const char *start)
{
    static const char escapes[] = "'\"?\\abfnrtv";
    static const char meanings[] = "'\"?\\\a\b\f\n\r\t\v";
    bool is_name = *start == '\'';
    sst_text *text = &parser->c->scratch;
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
            refuse(parser, start, "this has no closing quote");
        }

        // What is left is a backslash or a carriage return. CR LF becomes LF.
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        if (escape) {
            sst_text_append(text, &meanings[escape - escapes], 1);
            at++;
        } else if (at[0] != '\r' || at[1] != '\n') {
            sst_text_append(text, at, 1);
        }
        at++;
    }

    sst_text_append(text, start, is_name);
    if (is_name) {
        parser->token.kind = MO_AT_NAME;
        parser->token.text = mo_name(parser->c, sst_text_string(text));
    } else {
        parser->token.kind = MO_AT_STRING;
        parser->token.text = sst_arena_text(parser->c->arena, sst_text_string(text), text->count);
    }
    return at + 1;
}

static int compare_keyword(const void *name, const void *keyword)
{
    return strcmp(name, *(const char *const *)keyword);
}

static bool is_keyword(const char *name)
{
    return bsearch(name, (const void *)keywords, SST_COUNT(keywords), sizeof *keywords,
                   compare_keyword);
}

static const char *read_word(mo_parser *parser, const char *start)
{
    const char *end = start;
    while (is_letter(*end) || is_digit(*end)) {
        end++;
    }
    parser->token.text = sst_intern_text(parser->c->names, start, (size_t)(end - start));

    parser->token.kind = is_keyword(parser->token.text) ? MO_AT_SYMBOL : MO_AT_NAME;
    return end;
}

static const char *read_number(mo_parser *parser, const char *start)
{
    const char *end = sst_parse_double(start, &parser->token.number);
    if (!end || !isfinite(parser->token.number)) {
        refuse(parser, start, "this number is malformed or too large");
    }
    parser->token.kind = start + strspn(start, "0123456789") == end ? MO_AT_INTEGER : MO_AT_REAL;
    return end;
}

static const char *read_punctuation(mo_parser *parser, const char *at)
{
    for (size_t i = 0; i < SST_COUNT(punctuation); i++) {
        const char *symbol = punctuation[i];
        if (symbol[0] == at[0] && (!symbol[1] || symbol[1] == at[1])) {
            parser->token.kind = MO_AT_SYMBOL;
            parser->token.text = symbol;
            return at + (symbol[1] ? 2 : 1);
        }
    }

    uint32_t code = 0;
    if (!*at || !sst_utf8_decode(at, &code)) {
        refuse(parser, at, "this is not UTF-8 text; the file may be UTF-16, or binary");
    }

    refuse(parser, at,
           mo_format(parser->c,
                     "the character U+%04X belongs only in a string, a comment or a 'quoted name'",
                     code));
}

void mo_advance(mo_parser *parser)
{
    parser->consumed = (uint32_t)(parser->next - parser->source->text);
    const char *at = skip_blanks(parser, parser->next);
    parser->token = (mo_token){.offset = (uint32_t)(at - parser->source->text), .text = ""};
    if (parser->token.offset == parser->source->size) {
        parser->next = at;
    } else if (is_letter(*at)) {
        parser->next = read_word(parser, at);
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        parser->next = read_number(parser, at);
    } else if (*at == '"' || *at == '\'') {
        parser->next = read_quoted(parser, at);
    } else {
        parser->next = read_punctuation(parser, at);
    }
}

mo_token mo_peek(const mo_parser *parser)
{
    mo_parser ahead = *parser;
    mo_advance(&ahead);
    return ahead.token;
}

bool mo_accept(mo_parser *parser, const char *symbol)
{
    bool found = mo_at(parser, symbol);
    if (found) {
        mo_advance(parser);
    }
    return found;
}

void mo_expected(mo_parser *parser, const char *what)
{
    const char *start = parser->source->text + parser->token.offset;
    if (parser->token.kind == MO_AT_END) {
        refuse(parser, start, mo_format(parser->c, "expected %s, but the file ends", what));
    }

    // A missing semicolon is reported where it should have been, which may be lines earlier.
    const char *place = sst_equal(what, "';'") ? parser->source->text + parser->consumed : start;
    refuse(parser, place,
           mo_format(parser->c, "expected %s before '%.*s'", what,
                     (int)SST_MIN(parser->next - start, 40), start));
}

void mo_expect(mo_parser *parser, const char *symbol)
{
    if (!mo_accept(parser, symbol)) {
        mo_expected(parser, mo_format(parser->c, "'%s'", symbol));
    }
}

sst_name mo_expect_name(mo_parser *parser)
{
    sst_name name = parser->token.text;
    if (parser->token.kind != MO_AT_NAME) {
        mo_expected(parser, "a name");
    }
    mo_advance(parser);
    return name;
}

void mo_nest(mo_parser *parser)
{
    parser->c->where = mo_here(parser);
    if (++parser->nesting > MO_MOST_NESTING) {
        mo_fail(parser->c, &mo_rule_limit, "this is nested more than %d deep", MO_MOST_NESTING);
    }
}

bool sst_is_modelica_name(const char *name)
{
    const char *end = name;
    while (is_letter(*end) || (end > name && is_digit(*end))) {
        end++;
    }
    return *name && !*end && !is_keyword(name);
}
