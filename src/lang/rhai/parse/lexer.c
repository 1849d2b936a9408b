#include "lang/rhai/parse/lexer.h"

#include <math.h>

#include "base/number.h"
#include "base/unicode.h"

static const char keywords[] = " let const if else switch do while until loop for continue break "
                               "return throw try catch fn private import export as this ";
static const char unused_words[] =
    " var static shared is goto match case public protected new use with module package super "
    "thread spawn go await async sync yield default void null nil ";
static const char function_words[] =
    " print debug type_of eval Fn call curry is_shared is_def_fn is_def_var ";

static const char *const punctuation[] = {"#{", "?.", "?[", "::", "=>", "(", ")", "[",
                                          "]",  "{",  "}",  ",",  ";",  ":", ".", "!"};

// What people bring from other languages.
static const struct {
    const char *text, *advice;
} foreign[] = {{"===", "use '=='"},
               {"!==", "use '!='"},
               {"++", "use '+= 1'"},
               {"--", "use '-= 1'"},
               {"->", "functions declare no types"},
               {":=", "use '='"},
               {"#", "a comment starts with '//', and a map with '#{'"},
               {"?", "use 'if a { b } else { c }'"}};

bool sst_rhai_among(const char *words, rhai_view word)
{
    for (const char *at = words; word.size && (at = strchr(at + 1, *word.bytes));) {
        if (at[-1] == ' ' && !strncmp(at, word.bytes, word.size) && at[word.size] == ' ') {
            return true;
        }
    }
    return false;
}

bool sst_rhai_is_reserved(rhai_view name)
{
    return sst_rhai_among(function_words, name) || sst_rhai_among(keywords, name) ||
           sst_rhai_among(unused_words, name);
}

void sst_rhai_syntax_error(rhai_lexer *lexer, uint32_t offset, const char *format, ...)
{
    if (!lexer->failed) {
        va_list arguments;
        va_start(arguments, format);
        sst_rhai_vraise(lexer->script->vm, &sst_rule_rhai_syntax, lexer->script, offset, format,
                        arguments);
        va_end(arguments);
    }
    lexer->failed = true;
    lexer->token = (rhai_token){.kind = TOKEN_END, .offset = offset};
    lexer->at = lexer->end;
}

static uint32_t offset_of(const rhai_lexer *lexer, const char *at)
{
    return (uint32_t)(at - lexer->text);
}

static void finish(rhai_lexer *lexer, rhai_token_kind kind, const char *end)
{
    if (!lexer->failed) {
        lexer->token.kind = kind;
        lexer->token.size = offset_of(lexer, end) - lexer->token.offset;
        lexer->at = end;
    }
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

// 36 for what is no digit in any radix.
static unsigned digit_value(char c)
{
    char lower = (char)(c | 0x20);
    return (unsigned)(is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : 36);
}

// Block comments nest.
static void skip_comment(rhai_lexer *lexer)
{
    const char *at = lexer->at + 2;
    for (size_t depth = 1; depth; at++) {
        if (!*at) {
            sst_rhai_syntax_error(lexer, offset_of(lexer, lexer->at), "this comment has no '*/'");
            return;
        }
        if (sst_starts_with(at, "/*") || sst_starts_with(at, "*/")) {
            depth = *at++ == '/' ? depth + 1 : depth - 1;
        }
    }
    lexer->at = at;
}

static void skip_space(rhai_lexer *lexer)
{
    for (;;) {
        lexer->at += strspn(lexer->at, " \t\r\n\f");
        if (sst_starts_with(lexer->at, "//")) {
            lexer->at += strcspn(lexer->at, "\n");
        } else if (sst_starts_with(lexer->at, "/*")) {
            skip_comment(lexer);
        } else {
            return;
        }
    }
}

// number: 0x.. | 0o.. | 0b.. | digits ('.' digits?)? ('e' sign? digits)?, with '_' among digits.
static void read_number(rhai_lexer *lexer, const char *at, bool negative)
{
    unsigned radix = 10;
    if (at[0] == '0' && at[1] && strchr("xXoObB", at[1])) {
        radix = (at[1] | 0x20) == 'x' ? 16 : (at[1] | 0x20) == 'o' ? 8 : 2;
        at += 2;
    }

    const char *start = at;
    uint64_t whole = 0;
    bool too_large = false;
    for (; *at == '_' || digit_value(*at) < radix; at++) {
        too_large |= *at != '_' && (__builtin_mul_overflow(whole, radix, &whole) ||
                                    __builtin_add_overflow(whole, digit_value(*at), &whole));
    }

    const char *whole_end = at;
    if (radix == 10 && *at == '.' && at[1] != '.' && sst_skip_identifier(at + 1) == at + 1) {
        at += 1 + strspn(at + 1, "0123456789_");
    }
    if (radix == 10 && (*at | 0x20) == 'e' && is_digit(at[1 + (at[1] == '+' || at[1] == '-')])) {
        at += 2 + strspn(at + 2, "0123456789_");
    }

    double real = 0;
    lexer->token.value = sst_rhai_int((int64_t)(negative ? -whole : whole));
    if (radix == 10 && (at != whole_end || too_large || whole > (uint64_t)INT64_MAX + negative)) {
        lexer->buffer.count = 0;
        for (const char *it = start; it < at; it++) {
            sst_text_append(&lexer->buffer, it, *it != '_');
        }
        sst_parse_double(sst_text_string(&lexer->buffer), &real);
        lexer->token.value = sst_rhai_float(negative ? -real : real);
        too_large = isinf(real);
    }

    if (too_large || at == start || sst_skip_word(at) != at) {
        sst_rhai_syntax_error(lexer, lexer->token.offset, "this number is %s",
                              too_large ? "too large" : "malformed");
    }
    finish(lexer, TOKEN_LITERAL, at);
}

// Adds the character that the escape after a backslash stands for, and returns the escape's end.
static const char *read_escape(rhai_lexer *lexer, const char *at, char quote)
{
    uint32_t code = *at == 'n' ? '\n' : *at == 'r' ? '\r' : *at == 't' ? '\t' : (uint8_t)*at;
    size_t digits = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    bool valid = *at && (*at == quote || strchr("nrtxuU\\", *at));
    for (size_t i = 1; valid && i <= digits; i++) {
        valid = digit_value(at[i]) < 16;
        code = (i > 1 ? code * 16 : 0) + digit_value(at[i]);
    }

    if (!valid || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        sst_rhai_syntax_error(lexer, offset_of(lexer, at - 1),
                              "this is no escape; write \\\\ for a backslash");
        return lexer->end;
    }
    char room[4];
    sst_text_append(&lexer->buffer, room, sst_rhai_encode(room, code));
    return at + 1 + digits;
}

static size_t line_end_at(const char *at)
{
    return *at == '\n' ? 1 : at[0] == '\r' && at[1] == '\n' ? 2 : 0;
}

// A continued line loses its indentation up to the column of the opening quote.
static const char *skip_indentation(const rhai_lexer *lexer, const char *at)
{
    const char *quote = lexer->text + lexer->token.offset;
    for (; *at == ' ' || *at == '\t'; quote--) {
        at++;
        while (quote > lexer->text && (quote[-1] & 0xc0) == 0x80) {
            quote--;
        }
        if (quote == lexer->text || quote[-1] == '\n') {
            break;
        }
    }
    return at;
}

static void finish_string(rhai_lexer *lexer, rhai_token_kind kind, const char *end)
{
    lexer->token.value = sst_rhai_string_sized(lexer->buffer.items, lexer->buffer.count);
    SST_PUSH(&lexer->strings, lexer->token.value);
    finish(lexer, kind, end);
}

// Up to the closing quote, which is doubled to stand for itself.
static void read_text(rhai_lexer *lexer, const char *at, char quote)
{
    bool verbatim = quote == '`';
    lexer->buffer.count = 0;
    while (*at != quote || (at[1] == quote && quote != '\'')) {
        if (!*at || (*at == '\n' && !verbatim)) {
            sst_rhai_syntax_error(lexer, lexer->token.offset, "this text has no closing %c", quote);
            return;
        }
        if (verbatim && sst_starts_with(at, "${")) {
            finish_string(lexer, TOKEN_TEXT_BEFORE_BLOCK, at + 2);
            return;
        }
        if (*at == '\\' && !verbatim) {
            size_t line_end = line_end_at(at + 1);
            at = line_end ? skip_indentation(lexer, at + 1 + line_end)
                          : read_escape(lexer, at + 1, quote);
        } else {
            at += *at == quote || line_end_at(at) == 2 || sst_starts_with(at, "\\${");
            SST_PUSH(&lexer->buffer, *at);
            at++;
        }
    }
    finish_string(lexer, TOKEN_LITERAL, at + 1);
}

static void read_character(rhai_lexer *lexer)
{
    read_text(lexer, lexer->at + 1, '\'');
    rhai_token *token = &lexer->token;
    if (token->kind == TOKEN_LITERAL && token->value.string->length == 1) {
        token->value = rhai_char(sst_rhai_char_at(token->value.string, 0));
    } else {
        sst_rhai_syntax_error(lexer, token->offset,
                              "single quotes hold one character; write a string as \"...\"");
    }
}

// #"..."#, with any number of '#'.
static void read_raw_text(rhai_lexer *lexer, size_t hashes)
{
    lexer->buffer.count = 0;
    const char *at = lexer->at + hashes + 1;
    for (; *at != '"' || strncmp(at + 1, lexer->at, hashes) != 0; at++) {
        if (!*at) {
            sst_rhai_syntax_error(lexer, lexer->token.offset, "this raw string does not end");
            return;
        }
        sst_text_append(&lexer->buffer, at, line_end_at(at) != 2);
    }
    finish_string(lexer, TOKEN_LITERAL, at + 1 + hashes);
}

static void read_word(rhai_lexer *lexer, const char *end)
{
    rhai_view word = {lexer->at, (size_t)(end - lexer->at)};
    rhai_token_kind kind = sst_rhai_among(keywords, word) ? TOKEN_WORD : TOKEN_NAME;
    if (sst_rhai_among(" true false ", word)) {
        kind = TOKEN_LITERAL;
        lexer->token.value = sst_rhai_bool(*word.bytes == 't');
    } else if (sst_rhai_among(" in ", word)) {
        kind = TOKEN_OPERATOR;
        lexer->token.op = RHAI_IN;
    } else if (sst_rhai_among(unused_words, word)) {
        sst_rhai_syntax_error(lexer, lexer->token.offset, "'%.*s' is a reserved word%s",
                              (int)word.size, word.bytes,
                              sst_rhai_among(" null nil void ", word) ? "; write () for nothing"
                              : sst_rhai_among(" var ", word)         ? "; use 'let'"
                                                                      : "");
    }
    finish(lexer, kind, end);
}

static size_t match(const char *at, const char *word)
{
    return sst_starts_with(at, word) ? strlen(word) : 0;
}

// The longest sign that matches.
static void read_sign(rhai_lexer *lexer)
{
    const char *at = lexer->at;
    size_t best = 0;
    rhai_token_kind kind = TOKEN_WORD;
    for (size_t i = 0; i < SST_COUNT(punctuation); i++) {
        best = SST_MAX(best, match(at, punctuation[i]));
    }

    for (unsigned op = 0; op <= RHAI_REPLACE; op++) {
        size_t size = match(at, sst_rhai_operator_words[op]);
        bool compound = size && op <= RHAI_BIT_XOR && at[size] == '=';
        if (size + compound > best && (op != RHAI_NOT_IN || sst_skip_word(at + 3) == at + 3)) {
            best = size + compound;
            kind = compound || op == RHAI_REPLACE ? TOKEN_ASSIGNMENT : TOKEN_OPERATOR;
            lexer->token.op = compound ? op | RHAI_COMPOUND : op;
        }
    }

    for (size_t i = 0; i < SST_COUNT(foreign); i++) {
        if (match(at, foreign[i].text) > best) {
            sst_rhai_syntax_error(lexer, lexer->token.offset, "Rhai has no '%s'; %s",
                                  foreign[i].text, foreign[i].advice);
        }
    }

    if (!best) {
        uint32_t code = 0;
        int size = (int)sst_utf8_decode(at, &code);
        sst_rhai_syntax_error(lexer, lexer->token.offset, "unexpected character '%.*s' (U+%04X)",
                              size, at, code);
    }
    finish(lexer, kind, at + best);
}

void sst_rhai_advance(rhai_lexer *lexer)
{
    skip_space(lexer);
    const char *at = lexer->at;
    lexer->token = (rhai_token){.offset = offset_of(lexer, at)};
    const char *word_end = sst_skip_identifier(at);
    size_t hashes = strspn(at, "#");
    if (word_end != at) {
        read_word(lexer, word_end);
    } else if (is_digit(*at)) {
        read_number(lexer, at, false);
    } else if (*at == '"' || *at == '`') {
        read_text(lexer, at + 1 + (*at == '`' ? line_end_at(at + 1) : 0), *at);
    } else if (*at == '\'') {
        read_character(lexer);
    } else if (hashes && at[hashes] == '"') {
        read_raw_text(lexer, hashes);
    } else if (*at) {
        read_sign(lexer);
    }
}

void sst_rhai_resume_text(rhai_lexer *lexer)
{
    read_text(lexer, lexer->at, '`');
}

bool sst_rhai_join_sign(rhai_lexer *lexer)
{
    bool joined = is_digit(*lexer->at);
    if (joined) {
        read_number(lexer, lexer->at, true);
    }
    return joined;
}

void sst_rhai_lexer_start(rhai_lexer *lexer, sst_rhai_script *script, uint32_t offset)
{
    const char *text = script->source.text;
    *lexer = (rhai_lexer){
        .script = script, .text = text, .at = text + offset, .end = text + script->source.size};
    lexer->at += match(lexer->at, "\xef\xbb\xbf");
    lexer->at += match(lexer->at, "#!") ? strcspn(lexer->at, "\n") : 0;
    const char *bad = sst_utf8_validate(text, lexer->end);
    if (bad != lexer->end) {
        sst_rhai_syntax_error(lexer, offset_of(lexer, bad), "this is not UTF-8 text");
    }
    sst_rhai_advance(lexer);
}

void sst_rhai_lexer_free(rhai_lexer *lexer)
{
    for (size_t i = 0; i < lexer->strings.count; i++) {
        sst_rhai_release(lexer->strings.items[i]);
    }
    free(lexer->strings.items);
    free(lexer->buffer.items);
}
