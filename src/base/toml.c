#include "base/toml.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/number.h"
#include "base/rules.h"
#include "base/unicode.h"

// How a table or an array came to be, which decides what may add to it later.
typedef enum { IMPLIED, BY_HEADER, BY_DOTTED_KEY, CLOSED } origin;

typedef struct {
    sst_toml it;
    sst_toml *last;
    origin origin;
    int depth;
} node;

typedef struct {
    const sst_source *source;
    sst_arena *arena;
    sst_findings *findings;
    const char *at;
    sst_map members; // By table and the hash of a key.
    sst_text word;
} parser;

static bool fail(const parser *p, const char *at, const char *problem)
{
    sst_location where = {p->source, (uint32_t)(at - p->source->text)};
    sst_report(p->findings, &sst_rule_toml, where, NULL, "%s", problem);
    return false;
}

static bool take(parser *p, const char *text)
{
    bool found = sst_starts_with(p->at, text);
    p->at += found ? strlen(text) : 0;
    return found;
}

static bool take_line_end(parser *p)
{
    return take(p, "\n") || take(p, "\r\n");
}

static void skip_spaces(parser *p)
{
    p->at += strspn(p->at, " \t");
}

// Spaces and a comment; with `lines`, any number of lines of them.
static void skip_blanks(parser *p, bool lines)
{
    do {
        skip_spaces(p);
        p->at += *p->at == '#' ? strcspn(p->at, "\r\n") : 0;
    } while (lines && take_line_end(p));
}

static bool read_code_point(parser *p, size_t digits)
{
    char hex[9] = {0};
    if (strspn(p->at, "0123456789abcdefABCDEF") < digits) {
        return fail(p, p->at, "expected hexadecimal digits");
    }

    memcpy(hex, p->at, digits);
    unsigned long code = strtoul(hex, NULL, 16);
    if (!code || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
        return fail(p, p->at, "this is not a character that text can hold");
    }

    p->at += digits;
    int later = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    SST_PUSH(&p->word, (char)((later ? 0xff80U >> later : 0) | code >> 6 * later));
    while (later--) {
        SST_PUSH(&p->word, (char)(0x80 | (code >> 6 * later & 0x3f)));
    }
    return true;
}

// After the backslash.
static bool read_escape(parser *p, bool multiline)
{
    static const char letters[] = "btnfr\"\\";
    const char *letter = *p->at ? strchr(letters, *p->at) : NULL;
    if (letter) {
        SST_PUSH(&p->word, "\b\t\n\f\r\"\\"[letter - letters]);
        p->at++;
        return true;
    }
    if (take(p, "u") || take(p, "U")) {
        return read_code_point(p, p->at[-1] == 'u' ? 4 : 8);
    }

    const char *start = p->at - 1;
    skip_spaces(p);
    if (!multiline || !take_line_end(p)) {
        return fail(p, start, "unknown escape; write a path in 'single quotes'");
    }
    p->at += strspn(p->at, " \t\r\n");
    return true;
}

// Into `word`.
static bool read_string(parser *p, bool may_span_lines)
{
    const char *start = p->at;
    const char quote[] = {*start, '\0'};
    bool multiline = may_span_lines && strspn(start, quote) >= 3;
    p->at += multiline ? 3 : 1;
    (void)(multiline && take_line_end(p));
    for (p->word.count = 0;;) {
        size_t quotes = strspn(p->at, quote);
        if (quotes >= (multiline ? 3 : 1)) {
            size_t kept = multiline ? SST_MIN(quotes - 3, 2) : 0;
            sst_text_repeat(&p->word, *quote, kept);
            p->at += kept + (multiline ? 3 : 1);
            return true;
        }

        if (multiline && take_line_end(p)) {
            SST_PUSH(&p->word, '\n');
        } else if (*quote == '"' && take(p, "\\")) {
            if (!read_escape(p, multiline)) {
                return false;
            }
        } else if (((unsigned char)*p->at < ' ' && *p->at != '\t') || *p->at == 0x7f) {
            return fail(p, start, "this string is not closed, or holds a control code");
        } else {
            SST_PUSH(&p->word, *p->at++);
        }
    }
}

static const char *keep_word(parser *p)
{
    return sst_arena_text(p->arena, sst_text_string(&p->word), p->word.count);
}

// NULL after reporting that it would lie too deep.
static node *add_member(parser *p, node *parent, const char *key, const char *at)
{
    if (parent->depth >= SST_MAX_TOML_NESTING) {
        fail(p, at, "tables and arrays are nested more than 64 deep");
        return NULL;
    }
    node *made = SST_NEW(p->arena, node, 1);
    made->it = (sst_toml){.key = key, .offset = (uint32_t)(at - p->source->text)};
    made->depth = parent->depth + 1;
    *(parent->last ? &parent->last->next : &parent->it.first) = &made->it;
    parent->last = &made->it;
    return made;
}

// One part of a key, and the member that it names, which is an implied table if it is `*fresh`.
static node *read_member(parser *p, node *table, bool *fresh)
{
    skip_spaces(p);
    const char *start = p->at;
    if (*start != '"' && *start != '\'') {
        while (isalnum((unsigned char)*p->at) || *p->at == '_' || *p->at == '-') {
            p->at++;
        }
        p->word.count = 0;
        sst_text_append(&p->word, start, (size_t)(p->at - start));
    } else if (!read_string(p, false)) {
        return NULL;
    }
    if (p->at == start) {
        fail(p, start, "expected a key");
        return NULL;
    }

    skip_spaces(p);
    sst_word *slot = sst_map_at(&p->members, SST_KEY(table),
                                sst_hash_bytes(sst_text_string(&p->word), p->word.count));
    *fresh = !slot->pointer;
    slot->pointer = *fresh ? add_member(p, table, keep_word(p), start) : slot->pointer;
    return slot->pointer;
}

// part (`.` part)*
static node *read_key(parser *p, node *table, bool header, bool *fresh)
{
    const char *start = p->at;
    node *member = read_member(p, table, fresh);
    while (member && take(p, ".")) {
        member->origin = *fresh && !header ? BY_DOTTED_KEY : member->origin;
        if (header ? member->origin == CLOSED : member->origin != BY_DOTTED_KEY) {
            fail(p, start, "this key adds to something that is already defined");
            return NULL;
        }
        member = read_member(p, member->it.kind == SST_TOML_ARRAY ? (node *)member->last : member,
                             fresh);
    }
    return member;
}

// Digits of the base, with single underscores between them. Adds the digits to `word`.
static bool read_digits(parser *p, int base)
{
    const char *digits = base == 16 ? "0123456789abcdefABCDEF" : "0123456789";
    do {
        size_t length = strspn(p->at, digits);
        if (!length) {
            return false;
        }
        sst_text_append(&p->word, p->at, length);
        p->at += length;
    } while (take(p, "_"));
    return true;
}

static void take_sign(parser *p)
{
    if (!take(p, "+") && take(p, "-")) {
        SST_PUSH(&p->word, '-');
    }
}

static bool read_number(parser *p, sst_toml *value)
{
    const char *start = p->at;
    p->word.count = 0;
    int base = take(p, "0x") ? 16 : take(p, "0o") ? 8 : take(p, "0b") ? 2 : 10;
    if (base == 10) {
        take_sign(p);
    }

    value->kind = SST_TOML_FLOAT;
    if (base == 10 && (take(p, "inf") || take(p, "nan"))) {
        value->number = p->at[-1] == 'n' ? NAN : *start == '-' ? -INFINITY : INFINITY;
        return true;
    }

    const char *first = p->at;
    bool fine = read_digits(p, base) && (base != 10 || *first != '0' || p->at == first + 1);
    const char *whole_end = p->at;
    if (fine && base == 10 && take(p, ".")) {
        SST_PUSH(&p->word, '.');
        fine = read_digits(p, base);
    }
    if (fine && base == 10 && (take(p, "e") || take(p, "E"))) {
        SST_PUSH(&p->word, 'e');
        take_sign(p);
        fine = read_digits(p, base);
    }
    if (fine && p->at != whole_end) {
        sst_parse_double(sst_text_string(&p->word), &value->number);
    } else if (fine) {
        char *end;
        errno = 0;
        value->kind = SST_TOML_INTEGER;
        value->number = (double)strtoll(sst_text_string(&p->word), &end, base);
        fine = !*end && !errno;
    }
    return fine || fail(p, start, "expected a value; text goes in quotes");
}

static bool read_date(parser *p, sst_toml *value)
{
    static const char letters[] = "0123456789-:.+TtZz";
    size_t digits = strspn(p->at, "0123456789");
    if (!(digits == 4 && p->at[4] == '-') && !(digits == 2 && p->at[2] == ':')) {
        return false;
    }
    size_t length = strspn(p->at, letters);
    if (length == 10 && p->at[length] == ' ' && isdigit((unsigned char)p->at[length + 1])) {
        length += 1 + strspn(p->at + length + 1, letters);
    }
    value->kind = SST_TOML_DATE;
    value->text = sst_arena_text(p->arena, p->at, length);
    p->at += length;
    return true;
}

static bool read_value(parser *p, node *value);

// key `=` value
static bool read_pair(parser *p, node *table)
{
    const char *start = p->at;
    bool fresh;
    node *member = read_key(p, table, false, &fresh);
    return member && (fresh || fail(p, start, "this key is already defined")) &&
           (take(p, "=") || fail(p, p->at, "expected '='")) && read_value(p, member);
}

static bool read_array(parser *p, node *array)
{
    array->it.kind = SST_TOML_ARRAY;
    for (skip_blanks(p, true); !take(p, "]"); skip_blanks(p, true)) {
        node *item = add_member(p, array, "", p->at);
        if (!item || !read_value(p, item)) {
            return false;
        }
        skip_blanks(p, true);
        if (*p->at != ']' && !take(p, ",")) {
            return fail(p, p->at, "expected ',' or ']'");
        }
    }
    return true;
}

static bool read_inline_table(parser *p, node *table)
{
    skip_spaces(p);
    for (bool more = *p->at != '}'; more; more = take(p, ",")) {
        if (!read_pair(p, table)) {
            return false;
        }
        skip_spaces(p);
    }
    return take(p, "}") || fail(p, p->at, "expected ',' or '}'");
}

static bool read_value(parser *p, node *value)
{
    skip_spaces(p);
    value->origin = CLOSED;
    const char first = *p->at;
    if (first == '"' || first == '\'') {
        bool fine = read_string(p, true);
        value->it.kind = SST_TOML_STRING;
        value->it.text = keep_word(p);
        return fine;
    }

    if (take(p, "true") || take(p, "false")) {
        value->it.kind = SST_TOML_BOOLEAN;
        value->it.number = first == 't';
        return true;
    }
    return take(p, "[")   ? read_array(p, value)
           : take(p, "{") ? read_inline_table(p, value)
                          : read_date(p, &value->it) || read_number(p, &value->it);
}

// `[` key `]` | `[[` key `]]`, after the first bracket. Returns the table that it opens.
static node *read_header(parser *p, node *root)
{
    const char *start = p->at - 1;
    bool listed = take(p, "[");
    bool fresh;
    node *it = read_key(p, root, true, &fresh);
    if (!it || !(take(p, listed ? "]]" : "]") || fail(p, p->at, "expected ']'"))) {
        return NULL;
    }
    if (listed ? !fresh && (it->it.kind != SST_TOML_ARRAY || it->origin == CLOSED)
               : it->origin != IMPLIED) {
        fail(p, start, "this table is already defined");
        return NULL;
    }
    it->origin = BY_HEADER;
    it->it.kind = listed ? SST_TOML_ARRAY : SST_TOML_TABLE;
    return listed ? add_member(p, it, "", start) : it;
}

static bool read_document(parser *p, node *root)
{
    const char *end = p->at + p->source->size;
    if (p->source->size > SST_MAX_TOML_BYTES) {
        return fail(p, p->at, "the file is larger than 16 MiB");
    }

    const char *invalid = sst_utf8_validate(p->at, end);
    if (invalid != end) {
        return fail(p, invalid, "this is not UTF-8 text");
    }

    take(p, "\xef\xbb\xbf");
    node *table = root;
    for (skip_blanks(p, true); p->at < end; skip_blanks(p, true)) {
        table = take(p, "[") ? read_header(p, root) : read_pair(p, table) ? table : NULL;
        if (!table) {
            return false;
        }
        skip_blanks(p, false);
        if (p->at < end && !take_line_end(p)) {
            return fail(p, p->at, "expected a new line");
        }
    }
    return true;
}

const sst_toml *sst_toml_parse(const sst_source *source, sst_arena *arena, sst_findings *findings)
{
    parser p = {source, arena, findings, .at = source->text};
    node *root = SST_NEW(arena, node, 1);
    root->it.key = "";
    bool fine = read_document(&p, root);
    sst_map_free(&p.members);
    free(p.word.items);
    return fine ? &root->it : NULL;
}

const sst_toml *sst_toml_get(const sst_toml *table, const char *key)
{
    const sst_toml *it = table && table->kind == SST_TOML_TABLE ? table->first : NULL;
    while (it && !sst_equal(it->key, key)) {
        it = it->next;
    }
    return it;
}
