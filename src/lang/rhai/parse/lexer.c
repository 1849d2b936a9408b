#include "lang/rhai/parse/lexer.h"

#include <math.h>

#include "base/number.h"
#include "base/unicode.h"

enum { NOT_A_DIGIT = 36 }; // Too large for a digit in any radix.
enum { LAST_CODE_POINT = 0x10ffff, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };

// clang-format off
const char *const sst_rhai_token_spellings[TOKEN_KIND_COUNT] = {
    [TOKEN_BAR] = "|",            [TOKEN_IN] = "in",

    [TOKEN_AS] = "as",            [TOKEN_BREAK] = "break",       [TOKEN_CATCH] = "catch",
    [TOKEN_CONST] = "const",      [TOKEN_CONTINUE] = "continue", [TOKEN_DO] = "do",
    [TOKEN_ELSE] = "else",        [TOKEN_EXPORT] = "export",     [TOKEN_FN] = "fn",
    [TOKEN_FOR] = "for",          [TOKEN_IF] = "if",             [TOKEN_IMPORT] = "import",
    [TOKEN_LET] = "let",          [TOKEN_LOOP] = "loop",         [TOKEN_PRIVATE] = "private",
    [TOKEN_RETURN] = "return",    [TOKEN_SWITCH] = "switch",     [TOKEN_THIS] = "this",
    [TOKEN_THROW] = "throw",      [TOKEN_TRY] = "try",           [TOKEN_UNTIL] = "until",
    [TOKEN_WHILE] = "while",

    [TOKEN_OPEN_MAP] = "#{",      [TOKEN_OPTIONAL_DOT] = "?.",   [TOKEN_OPTIONAL_BRACKET] = "?[",
    [TOKEN_DOUBLE_COLON] = "::",  [TOKEN_ARROW] = "=>",          [TOKEN_OPEN_PAREN] = "(",
    [TOKEN_CLOSE_PAREN] = ")",    [TOKEN_OPEN_BRACKET] = "[",    [TOKEN_CLOSE_BRACKET] = "]",
    [TOKEN_OPEN_BRACE] = "{",     [TOKEN_CLOSE_BRACE] = "}",     [TOKEN_COMMA] = ",",
    [TOKEN_SEMICOLON] = ";",      [TOKEN_COLON] = ":",           [TOKEN_DOT] = ".",
    [TOKEN_BANG] = "!"};

// Words that Rhai reserves and gives no meaning. Each list ends with NULL.
static const char *const unused_words[] = {
    "var", "static", "shared", "is", "goto", "match", "case", "public", "protected", "new", "use",
    "with", "module", "package", "super", "thread", "spawn", "go", "await", "async", "sync",
    "yield", "default", "void", "null", "nil", NULL};

// Functions that a script may call, but may not define.
static const char *const built_in_functions[] = {
    "print", "debug", "type_of", "eval", "Fn", "call", "curry", "is_shared", "is_def_fn",
    "is_def_var", NULL};
// clang-format on

// Operators of other languages, and what to write in their place.
static const struct {
    const char *text, *advice;
} foreign_operators[] = {{"===", "use '=='"},
                         {"!==", "use '!='"},
                         {"++", "use '+= 1'"},
                         {"--", "use '-= 1'"},
                         {"->", "functions declare no types"},
                         {":=", "use '='"},
                         {"#", "a comment starts with '//', and a map with '#{'"},
                         {"?", "use 'if a { b } else { c }'"}};

static bool is_listed(const char *const *words, rhai_view word)
{
    for (; *words; words++) {
        if (rhai_spells(word, *words)) {
            return true;
        }
    }
    return false;
}

// TOKEN_NAME if the word is no keyword.
static rhai_token_kind keyword_kind(rhai_view word)
{
    for (rhai_token_kind kind = TOKEN_FIRST_KEYWORD; kind < TOKEN_FIRST_PUNCTUATION; kind++) {
        if (rhai_spells(word, sst_rhai_token_spellings[kind])) {
            return kind;
        }
    }
    return TOKEN_NAME;
}

bool sst_rhai_is_reserved(rhai_view name)
{
    return is_listed(built_in_functions, name) || keyword_kind(name) != TOKEN_NAME ||
           is_listed(unused_words, name);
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

static void finish_token(rhai_lexer *lexer, rhai_token_kind kind, const char *end)
{
    if (!lexer->failed) {
        lexer->token.kind = kind;
        lexer->token.size = offset_of(lexer, end) - lexer->token.offset;
        lexer->at = end;
    }
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static unsigned digit_value(char byte)
{
    if (is_digit(byte)) {
        return (unsigned)(byte - '0');
    }
    if (byte >= 'a' && byte <= 'z') {
        return (unsigned)(byte - 'a' + 10);
    }
    if (byte >= 'A' && byte <= 'Z') {
        return (unsigned)(byte - 'A' + 10);
    }
    return NOT_A_DIGIT;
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
        if (sst_starts_with(at, "/*")) {
            depth++;
            at++;
        } else if (sst_starts_with(at, "*/")) {
            depth--;
            at++;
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

// The radix that the prefix of a number gives it.
static unsigned radix_at(const char *at)
{
    if (at[0] != '0') {
        return 10;
    }
    switch (at[1]) {
    case 'x':
    case 'X':
        return 16;
    case 'o':
    case 'O':
        return 8;
    case 'b':
    case 'B':
        return 2;
    default:
        return 10;
    }
}

// ('.' digits?)? ('e' sign? digits)?. The '.' of a range or of a method call is no decimal point.
static const char *skip_fraction_and_exponent(const char *at)
{
    if (*at == '.' && at[1] != '.' && sst_skip_identifier(at + 1) == at + 1) {
        at += 1 + strspn(at + 1, "0123456789_");
    }
    if (*at == 'e' || *at == 'E') {
        bool has_sign = at[1] == '+' || at[1] == '-';
        if (is_digit(at[1 + has_sign])) {
            at += 2 + strspn(at + 2, "0123456789_");
        }
    }
    return at;
}

static double float_between(rhai_lexer *lexer, const char *start, const char *end)
{
    lexer->buffer.count = 0;
    for (const char *at = start; at < end; at++) {
        if (*at != '_') {
            SST_PUSH(&lexer->buffer, *at);
        }
    }

    double real = 0;
    sst_parse_double(sst_text_string(&lexer->buffer), &real);
    return real;
}

// number: 0x.. | 0o.. | 0b.. | digits ('.' digits?)? ('e' sign? digits)?, with '_' among digits.
static void read_number(rhai_lexer *lexer, const char *at, bool negative)
{
    unsigned radix = radix_at(at);
    if (radix != 10) {
        at += strlen("0x");
    }

    const char *start = at;
    uint64_t whole = 0;
    bool too_large = false;
    for (; *at == '_' || digit_value(*at) < radix; at++) {
        if (*at != '_') {
            too_large |= __builtin_mul_overflow(whole, radix, &whole) ||
                         __builtin_add_overflow(whole, digit_value(*at), &whole);
        }
    }
    lexer->token.value = sst_rhai_int((int64_t)(negative ? -whole : whole));

    // A decimal number is a float if it has a fraction or an exponent, or if no integer can hold
    // it.
    if (radix == 10) {
        const char *whole_end = at;
        at = skip_fraction_and_exponent(at);
        if (at != whole_end || too_large || whole > (uint64_t)INT64_MAX + negative) {
            double real = float_between(lexer, start, at);
            lexer->token.value = sst_rhai_float(negative ? -real : real);
            too_large = isinf(real);
        }
    }

    if (too_large || at == start || sst_skip_word(at) != at) {
        sst_rhai_syntax_error(lexer, lexer->token.offset, "this number is %s",
                              too_large ? "too large" : "malformed");
    }
    finish_token(lexer, TOKEN_LITERAL, at);
}

// escape: 'n' | 'r' | 't' | '\' | the quote | 'x' 2 hex digits | 'u' 4 of them | 'U' 8 of them
// Returns the escape's length, or 0 if it is malformed.
static size_t decode_escape(const char *at, char quote, uint32_t *code)
{
    size_t digits;
    switch (*at) {
    case 'n':
        *code = '\n';
        return 1;
    case 'r':
        *code = '\r';
        return 1;
    case 't':
        *code = '\t';
        return 1;
    case 'x':
        digits = 2;
        break;
    case 'u':
        digits = 4;
        break;
    case 'U':
        digits = 8;
        break;
    default:
        *code = (uint8_t)*at;
        return *at == quote || *at == '\\' ? 1 : 0;
    }

    *code = 0;
    for (size_t i = 1; i <= digits; i++) {
        if (digit_value(at[i]) >= 16) {
            return 0;
        }
        *code = *code * 16 + digit_value(at[i]);
    }
    return 1 + digits;
}

// Adds the character that the escape after a backslash stands for, and returns the escape's end.
static const char *read_escape(rhai_lexer *lexer, const char *at, char quote)
{
    uint32_t code;
    size_t size = decode_escape(at, quote, &code);
    if (!size || code > LAST_CODE_POINT || (code >= FIRST_SURROGATE && code <= LAST_SURROGATE)) {
        sst_rhai_syntax_error(lexer, offset_of(lexer, at - 1),
                              "this is no escape; write \\\\ for a backslash");
        return lexer->end;
    }

    char room[4];
    sst_text_append(&lexer->buffer, room, sst_rhai_encode(room, code));
    return at + size;
}

static bool is_crlf(const char *at)
{
    return at[0] == '\r' && at[1] == '\n';
}

// 0 where no line ends.
static size_t line_end_size(const char *at)
{
    if (is_crlf(at)) {
        return 2;
    }
    return *at == '\n' ? 1 : 0;
}

// A continued line loses its indentation up to the column of the opening quote.
static const char *skip_indentation(const rhai_lexer *lexer, const char *at)
{
    const char *quote = lexer->text + lexer->token.offset;
    for (; *at == ' ' || *at == '\t'; quote--) {
        at++;
        while (quote > lexer->text && rhai_is_continuation(quote[-1])) {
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
    finish_token(lexer, kind, end);
}

// Reads up to the closing quote. Inside a string, a doubled quote stands for one quote.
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

        if (*at != '\\' || verbatim) {
            // A doubled quote, "\r\n" and "\${" each lose their first byte.
            if (*at == quote || is_crlf(at) || sst_starts_with(at, "\\${")) {
                at++;
            }
            SST_PUSH(&lexer->buffer, *at);
            at++;
        } else if (line_end_size(at + 1)) {
            at = skip_indentation(lexer, at + 1 + line_end_size(at + 1));
        } else {
            at = read_escape(lexer, at + 1, quote);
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

// raw text: '#'+ '"' characters '"' '#'+, with as many '#' at the end as at the start.
static void read_raw_text(rhai_lexer *lexer, size_t hashes)
{
    lexer->buffer.count = 0;
    const char *at = lexer->at + hashes + 1;
    for (; *at != '"' || strncmp(at + 1, lexer->at, hashes) != 0; at++) {
        if (!*at) {
            sst_rhai_syntax_error(lexer, lexer->token.offset, "this raw string does not end");
            return;
        }
        if (!is_crlf(at)) {
            SST_PUSH(&lexer->buffer, *at);
        }
    }
    finish_string(lexer, TOKEN_LITERAL, at + 1 + hashes);
}

static const char *advice_for_unused(rhai_view word)
{
    if (rhai_spells(word, "null") || rhai_spells(word, "nil") || rhai_spells(word, "void")) {
        return "; write () for nothing";
    }
    return rhai_spells(word, "var") ? "; use 'let'" : "";
}

static void read_word(rhai_lexer *lexer, const char *end)
{
    rhai_view word = {lexer->at, (size_t)(end - lexer->at)};
    rhai_token_kind kind = keyword_kind(word);
    if (rhai_spells(word, "true") || rhai_spells(word, "false")) {
        kind = TOKEN_LITERAL;
        lexer->token.value = sst_rhai_bool(rhai_spells(word, "true"));
    } else if (rhai_spells(word, "in")) {
        kind = TOKEN_IN;
        lexer->token.op = RHAI_IN;
    } else if (is_listed(unused_words, word)) {
        sst_rhai_syntax_error(lexer, lexer->token.offset, "'%.*s' is a reserved word%s",
                              (int)word.size, word.bytes, advice_for_unused(word));
    }
    finish_token(lexer, kind, end);
}

// The length of `word` if the text starts with it, and otherwise 0.
static size_t match(const char *at, const char *word)
{
    return sst_starts_with(at, word) ? strlen(word) : 0;
}

static rhai_token_kind operator_kind(unsigned op)
{
    if (op & RHAI_COMPOUND || op == RHAI_ASSIGN) {
        return TOKEN_ASSIGNMENT;
    }
    return op == RHAI_BIT_OR ? TOKEN_BAR : TOKEN_OPERATOR;
}

// Reads the longest punctuation mark or operator that matches.
static void read_sign(rhai_lexer *lexer)
{
    const char *at = lexer->at;
    size_t best = 0;
    rhai_token_kind kind = TOKEN_END;
    for (rhai_token_kind mark = TOKEN_FIRST_PUNCTUATION; mark < TOKEN_KIND_COUNT; mark++) {
        size_t size = match(at, sst_rhai_token_spellings[mark]);
        if (size > best) {
            best = size;
            kind = mark;
        }
    }

    for (unsigned op = 0; op <= RHAI_ASSIGN; op++) {
        size_t size = match(at, sst_rhai_operator_words[op]);
        if (!size || (op == RHAI_NOT_IN && sst_skip_word(at + size) != at + size)) {
            continue; // `!inside` is the negation of a name.
        }

        bool compound = op <= RHAI_BIT_XOR && at[size] == '=';
        if (size + compound > best) {
            best = size + compound;
            lexer->token.op = compound ? op | RHAI_COMPOUND : op;
            kind = operator_kind(lexer->token.op);
        }
    }

    for (size_t i = 0; i < SST_COUNT(foreign_operators); i++) {
        if (match(at, foreign_operators[i].text) > best) {
            sst_rhai_syntax_error(lexer, lexer->token.offset, "Rhai has no '%s'; %s",
                                  foreign_operators[i].text, foreign_operators[i].advice);
        }
    }

    if (!best) {
        uint32_t code = 0;
        int size = (int)sst_utf8_decode(at, &code);
        sst_rhai_syntax_error(lexer, lexer->token.offset, "unexpected character '%.*s' (U+%04X)",
                              size, at, code);
    }
    finish_token(lexer, kind, at + best);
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
    } else if (*at == '"') {
        read_text(lexer, at + 1, '"');
    } else if (*at == '`') { // A line end straight after the backtick is no part of the string.
        read_text(lexer, at + 1 + line_end_size(at + 1), '`');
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

    lexer->at += sst_byte_order_mark(lexer->at);
    if (sst_starts_with(lexer->at, "#!")) {
        lexer->at += strcspn(lexer->at, "\n");
    }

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
