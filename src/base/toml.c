#include "base/toml.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/number.h"
#include "base/rules.h"
#include "base/unicode.h"

// How a table or an array came to be, which decides what may add to it later.
typedef enum { IMPLIED, BY_HEADER, BY_DOTTED_KEY, CLOSED } table_origin;

// A value with what the parser must know of it. Callers see only the first member.
typedef struct {
    sst_toml value;
    sst_toml *last; // The last member so far.
    table_origin origin;
    int depth;
} toml_node;

typedef struct {
    const sst_source *source;
    sst_arena *arena;
    sst_findings *findings;
    const char *at;
    sst_map members; // By table and the hash of a key.
    sst_text word;   // The key, string or number that is being read.
} toml_parser;

static bool fail(const toml_parser *parser, const char *at, const char *problem)
{
    sst_location where = {parser->source, (uint32_t)(at - parser->source->text)};
    sst_report(parser->findings, &sst_rule_toml, where, NULL, "%s", problem);
    return false;
}

// Passes over `text` if that comes next.
static bool take(toml_parser *parser, const char *text)
{
    if (!sst_starts_with(parser->at, text)) {
        return false;
    }
    parser->at += strlen(text);
    return true;
}

static bool take_line_end(toml_parser *parser)
{
    return take(parser, "\n") || take(parser, "\r\n");
}

static void skip_spaces(toml_parser *parser)
{
    parser->at += strspn(parser->at, " \t");
}

// Skips spaces and a comment; with `lines`, any number of such lines.
static void skip_blanks(toml_parser *parser, bool lines)
{
    do {
        skip_spaces(parser);
        if (*parser->at == '#') {
            parser->at += strcspn(parser->at, "\r\n");
        }
    } while (lines && take_line_end(parser));
}

static void add_utf8(sst_text *text, unsigned long code)
{
    if (code < 0x80) {
        SST_PUSH(text, (char)code);
        return;
    }

    // The first byte says how many follow, and each of those holds six bits.
    int following = 1 + (code >= 0x800) + (code >= 0x10000);
    SST_PUSH(text, (char)(0xff80U >> following | code >> 6 * following));
    while (following--) {
        SST_PUSH(text, (char)(0x80 | (code >> 6 * following & 0x3f)));
    }
}

// The hexadecimal digits of an escape.
static bool read_code_point(toml_parser *parser, size_t digits)
{
    char hex[9] = {0};
    if (strspn(parser->at, "0123456789abcdefABCDEF") < digits) {
        return fail(parser, parser->at, "expected hexadecimal digits");
    }

    memcpy(hex, parser->at, digits);
    unsigned long code = strtoul(hex, NULL, 16);
    if (!code || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
        return fail(parser, parser->at, "this is not a character that text can hold");
    }

    parser->at += digits;
    add_utf8(&parser->word, code);
    return true;
}

// After a backslash: [btnfr"\] | `u` 4 digits | `U` 8 digits | the end of a line
static bool read_escape(toml_parser *parser, bool multiline)
{
    static const char letters[] = "btnfr\"\\";
    const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;
    if (letter) {
        SST_PUSH(&parser->word, "\b\t\n\f\r\"\\"[letter - letters]);
        parser->at++;
        return true;
    }
    if (take(parser, "u")) {
        return read_code_point(parser, 4);
    }
    if (take(parser, "U")) {
        return read_code_point(parser, 8);
    }

    // A backslash at the end of a line removes all the blanks that follow.
    const char *start = parser->at - 1;
    skip_spaces(parser);
    if (!multiline || !take_line_end(parser)) {
        return fail(parser, start, "unknown escape; write a path in 'single quotes'");
    }
    parser->at += strspn(parser->at, " \t\r\n");
    return true;
}

// Reads a string of any of the four kinds into `word`.
static bool read_string(toml_parser *parser, bool may_span_lines)
{
    const char *start = parser->at;
    const char quote[] = {*start, '\0'};
    bool multiline = may_span_lines && strspn(start, quote) >= 3;
    size_t delimiter_length = multiline ? 3 : 1;
    parser->at += delimiter_length;
    if (multiline) {
        // A line end just after the opening quotes is not part of the string.
        take_line_end(parser);
    }

    for (parser->word.count = 0;;) {
        size_t quotes = strspn(parser->at, quote);
        if (quotes >= delimiter_length) {
            // Up to two quotes before the closing three belong to the string.
            size_t kept = multiline ? SST_MIN(quotes - 3, 2) : 0;
            sst_text_repeat(&parser->word, *quote, kept);
            parser->at += kept + delimiter_length;
            return true;
        }

        if (multiline && take_line_end(parser)) {
            SST_PUSH(&parser->word, '\n');
        } else if (*quote == '"' && take(parser, "\\")) {
            if (!read_escape(parser, multiline)) {
                return false;
            }
        } else if (((unsigned char)*parser->at < ' ' && *parser->at != '\t') ||
                   *parser->at == 0x7f) {
            return fail(parser, start, "this string is not closed, or holds a control code");
        } else {
            SST_PUSH(&parser->word, *parser->at++);
        }
    }
}

static const char *keep_word(toml_parser *parser)
{
    return sst_arena_text(parser->arena, sst_text_string(&parser->word), parser->word.count);
}

// Returns NULL after reporting that the member would be nested too deep.
static toml_node *add_member(toml_parser *parser, toml_node *parent, const char *key,
                             const char *at)
{
    if (parent->depth >= SST_MAX_TOML_NESTING) {
        fail(parser, at, "tables and arrays are nested more than 64 deep");
        return NULL;
    }

    toml_node *made = SST_NEW(parser->arena, toml_node, 1);
    made->value = (sst_toml){.key = key, .offset = (uint32_t)(at - parser->source->text)};
    made->depth = parent->depth + 1;
    if (parent->last) {
        parent->last->next = &made->value;
    } else {
        parent->value.first = &made->value;
    }
    parent->last = &made->value;
    return made;
}

// Reads one part of a key, and returns the member so named. A member that did not exist is made as
// an implied table, and *fresh is set.
static toml_node *read_member(toml_parser *parser, toml_node *table, bool *fresh)
{
    skip_spaces(parser);
    const char *start = parser->at;
    if (*start != '"' && *start != '\'') {
        while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '-') {
            parser->at++;
        }
        parser->word.count = 0;
        sst_text_append(&parser->word, start, (size_t)(parser->at - start));
    } else if (!read_string(parser, false)) {
        return NULL;
    }
    if (parser->at == start) {
        fail(parser, start, "expected a key");
        return NULL;
    }

    skip_spaces(parser);
    sst_word *slot = sst_map_at(&parser->members, SST_KEY(table),
                                sst_hash_bytes(sst_text_string(&parser->word), parser->word.count));
    *fresh = !slot->pointer;
    if (*fresh) {
        slot->pointer = add_member(parser, table, keep_word(parser), start);
    }
    return slot->pointer;
}

// part (`.` part)*
static toml_node *read_key(toml_parser *parser, toml_node *table, bool header, bool *fresh)
{
    const char *start = parser->at;
    toml_node *member = read_member(parser, table, fresh);
    while (member && take(parser, ".")) {
        if (*fresh && !header) {
            member->origin = BY_DOTTED_KEY;
        }
        bool may_extend = header ? member->origin != CLOSED : member->origin == BY_DOTTED_KEY;
        if (!may_extend) {
            fail(parser, start, "this key adds to something that is already defined");
            return NULL;
        }

        // In an array of tables, a key goes on in the last table.
        toml_node *parent =
            member->value.kind == SST_TOML_ARRAY ? (toml_node *)member->last : member;
        member = read_member(parser, parent, fresh);
    }
    return member;
}

// Digits of the base, with single underscores between them. Adds the digits to `word`.
static bool read_digits(toml_parser *parser, int base)
{
    const char *digits = base == 16 ? "0123456789abcdefABCDEF" : "0123456789";
    do {
        size_t length = strspn(parser->at, digits);
        if (!length) {
            return false;
        }
        sst_text_append(&parser->word, parser->at, length);
        parser->at += length;
    } while (take(parser, "_"));
    return true;
}

static void take_sign(toml_parser *parser)
{
    if (!take(parser, "+") && take(parser, "-")) {
        SST_PUSH(&parser->word, '-');
    }
}

static int take_base(toml_parser *parser)
{
    if (take(parser, "0x")) {
        return 16;
    }
    if (take(parser, "0o")) {
        return 8;
    }
    return take(parser, "0b") ? 2 : 10;
}

// (`0x` | `0o` | `0b`) digits | sign? (`inf` | `nan` | digits (`.` digits)? ([eE] sign? digits)?)
static bool read_number(toml_parser *parser, sst_toml *value)
{
    const char *start = parser->at;
    parser->word.count = 0;
    int base = take_base(parser);
    if (base == 10) {
        take_sign(parser);
    }

    value->kind = SST_TOML_FLOAT;
    if (base == 10 && take(parser, "inf")) {
        value->number = *start == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (base == 10 && take(parser, "nan")) {
        value->number = NAN;
        return true;
    }

    // Gather the digits in `word`. A decimal number may not have a leading zero.
    const char *first = parser->at;
    bool fine =
        read_digits(parser, base) && (base != 10 || *first != '0' || parser->at == first + 1);
    const char *whole_end = parser->at;
    if (fine && base == 10 && take(parser, ".")) {
        SST_PUSH(&parser->word, '.');
        fine = read_digits(parser, base);
    }
    if (fine && base == 10 && (take(parser, "e") || take(parser, "E"))) {
        SST_PUSH(&parser->word, 'e');
        take_sign(parser);
        fine = read_digits(parser, base);
    }

    if (fine && parser->at != whole_end) {
        sst_parse_double(sst_text_string(&parser->word), &value->number);
    } else if (fine) {
        char *end;
        errno = 0;
        value->kind = SST_TOML_INTEGER;
        value->number = (double)strtoll(sst_text_string(&parser->word), &end, base);
        fine = !*end && !errno;
    }
    return fine || fail(parser, start, "expected a value; text goes in quotes");
}

// A date starts with a year and a dash, and a time with an hour and a colon.
static bool read_date(toml_parser *parser, sst_toml *value)
{
    static const char letters[] = "0123456789-:.+TtZz";
    size_t digits = strspn(parser->at, "0123456789");
    if (!(digits == 4 && parser->at[4] == '-') && !(digits == 2 && parser->at[2] == ':')) {
        return false;
    }

    // A space may stand between the ten characters of a date and its time.
    size_t length = strspn(parser->at, letters);
    if (length == 10 && parser->at[length] == ' ' &&
        isdigit((unsigned char)parser->at[length + 1])) {
        length += 1 + strspn(parser->at + length + 1, letters);
    }

    value->kind = SST_TOML_DATE;
    value->text = sst_arena_text(parser->arena, parser->at, length);
    parser->at += length;
    return true;
}

static bool read_value(toml_parser *parser, toml_node *member);

// key `=` value
static bool read_pair(toml_parser *parser, toml_node *table)
{
    const char *start = parser->at;
    bool fresh;
    toml_node *member = read_key(parser, table, false, &fresh);
    if (!member) {
        return false;
    }
    if (!fresh) {
        return fail(parser, start, "this key is already defined");
    }
    if (!take(parser, "=")) {
        return fail(parser, parser->at, "expected '='");
    }
    return read_value(parser, member);
}

// After `[`: (value `,`)* value? `]`
static bool read_array(toml_parser *parser, toml_node *array)
{
    array->value.kind = SST_TOML_ARRAY;
    for (skip_blanks(parser, true); !take(parser, "]"); skip_blanks(parser, true)) {
        toml_node *item = add_member(parser, array, "", parser->at);
        if (!item || !read_value(parser, item)) {
            return false;
        }
        skip_blanks(parser, true);
        if (*parser->at != ']' && !take(parser, ",")) {
            return fail(parser, parser->at, "expected ',' or ']'");
        }
    }
    return true;
}

// After `{`: (pair (`,` pair)*)? `}`
static bool read_inline_table(toml_parser *parser, toml_node *table)
{
    skip_spaces(parser);
    for (bool more = *parser->at != '}'; more; more = take(parser, ",")) {
        if (!read_pair(parser, table)) {
            return false;
        }
        skip_spaces(parser);
    }
    return take(parser, "}") || fail(parser, parser->at, "expected ',' or '}'");
}

// string | `true` | `false` | array | inline table | date | number
static bool read_value(toml_parser *parser, toml_node *member)
{
    skip_spaces(parser);
    member->origin = CLOSED;
    const char first = *parser->at;
    if (first == '"' || first == '\'') {
        bool fine = read_string(parser, true);
        member->value.kind = SST_TOML_STRING;
        member->value.text = keep_word(parser);
        return fine;
    }

    if (take(parser, "true") || take(parser, "false")) {
        member->value.kind = SST_TOML_BOOLEAN;
        member->value.number = first == 't';
        return true;
    }
    if (take(parser, "[")) {
        return read_array(parser, member);
    }
    if (take(parser, "{")) {
        return read_inline_table(parser, member);
    }
    return read_date(parser, &member->value) || read_number(parser, &member->value);
}

// `[` key `]` | `[[` key `]]`, after the first bracket. Returns the table that the header opens.
static toml_node *read_header(toml_parser *parser, toml_node *root)
{
    const char *start = parser->at - 1;
    bool is_array = take(parser, "[");
    bool fresh;
    toml_node *named = read_key(parser, root, true, &fresh);
    if (!named) {
        return NULL;
    }
    if (!take(parser, is_array ? "]]" : "]")) {
        fail(parser, parser->at, "expected ']'");
        return NULL;
    }

    bool is_open_array = named->value.kind == SST_TOML_ARRAY && named->origin != CLOSED;
    bool may_define = is_array ? fresh || is_open_array : named->origin == IMPLIED;
    if (!may_define) {
        fail(parser, start, "this table is already defined");
        return NULL;
    }

    named->origin = BY_HEADER;
    named->value.kind = is_array ? SST_TOML_ARRAY : SST_TOML_TABLE;
    return is_array ? add_member(parser, named, "", start) : named;
}

// ((header | pair)? comment? line end)*
static bool read_document(toml_parser *parser, toml_node *root)
{
    const char *end = parser->at + parser->source->size;
    if (parser->source->size > SST_MAX_TOML_BYTES) {
        return fail(parser, parser->at, "the file is larger than 16 MiB");
    }

    const char *invalid = sst_utf8_validate(parser->at, end);
    if (invalid != end) {
        return fail(parser, invalid, "this is not UTF-8 text");
    }

    parser->at += sst_byte_order_mark(parser->at);
    toml_node *table = root;
    for (skip_blanks(parser, true); parser->at < end; skip_blanks(parser, true)) {
        if (take(parser, "[")) {
            table = read_header(parser, root);
            if (!table) {
                return false;
            }
        } else if (!read_pair(parser, table)) {
            return false;
        }

        skip_blanks(parser, false);
        if (parser->at < end && !take_line_end(parser)) {
            return fail(parser, parser->at, "expected a new line");
        }
    }
    return true;
}

const sst_toml *sst_toml_parse(const sst_source *source, sst_arena *arena, sst_findings *findings)
{
    toml_parser parser = {source, arena, findings, .at = source->text};
    toml_node *root = SST_NEW(arena, toml_node, 1);
    root->value.key = "";
    bool fine = read_document(&parser, root);
    sst_map_free(&parser.members);
    free(parser.word.items);
    return fine ? &root->value : NULL;
}

const sst_toml *sst_toml_get(const sst_toml *table, const char *key)
{
    if (!table || table->kind != SST_TOML_TABLE) {
        return NULL;
    }
    const sst_toml *member = table->first;
    while (member && !sst_equal(member->key, key)) {
        member = member->next;
    }
    return member;
}
