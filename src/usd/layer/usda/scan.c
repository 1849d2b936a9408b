// The smallest parts of usda: comments, words, strings, paths and lists; and errors about them.
#include <ctype.h>
#include <math.h>

#include "base/assert.h"
#include "base/number.h"
#include "base/unicode.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

enum { LONGEST_QUOTED_WORD = 60 };

sst_usda_reader sst_usda_reader_make(sst_layer *layer, sst_outline *outline)
{
    const char *text = layer->source.text;
    return (sst_usda_reader){.layer = layer,
                             .context = layer->context,
                             .arena = &layer->arena,
                             .text = text,
                             .at = text,
                             .end = text + layer->source.size,
                             .spec = layer->root,
                             .outline = outline};
}

void sst_usda_reader_free(sst_usda_reader *reader)
{
    free(reader->stack.items);
    free(reader->scratch.items);
    sst_map_free(&reader->kinds);
}

static void report(sst_usda_reader *reader, const sst_rule *rule, const char *at,
                   const char *format, va_list arguments) SST_PRINTF(4, 0);

static void report(sst_usda_reader *reader, const sst_rule *rule, const char *at,
                   const char *format, va_list arguments)
{
    const sst_path *path =
        sst_path_without_variants(reader->context, sst_spec_path(reader->context, reader->spec));
    sst_vreport(&reader->context->findings, rule,
                sst_layer_at(reader->layer, offset_of(reader, at)),
                sst_path_text(reader->context, path), format, arguments);
}

bool sst_read_report(sst_usda_reader *reader, const sst_rule *rule, const char *at,
                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(reader, rule, at, format, arguments);
    va_end(arguments);
    return rule->severity != SST_ERROR;
}

bool sst_read_fail(sst_usda_reader *reader, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(reader, &sst_rule_syntax, at, format, arguments);
    va_end(arguments);
    return false;
}

static bool bad_byte(sst_usda_reader *reader, const char *at)
{
    return sst_read_report(reader, &sst_rule_encoding, at, "the byte 0x%02X is not UTF-8 text",
                           (unsigned char)*at);
}

// Where the comment at `at` ends; NULL where there is none, or it is never closed.
static const char *comment_end(const char *at, bool to_line_end)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : NULL;
    }
    bool opens = at[0] == '#' || (at[0] == '/' && at[1] == '/');
    return opens && to_line_end ? at + strcspn(at, "\n") : NULL;
}

bool sst_skip_comment(sst_usda_reader *reader, bool to_line_end)
{
    const char *end = comment_end(reader->at, to_line_end);
    if (!end) {
        return false;
    }

    // At a bad byte the comment stops short, so that the next rule of the grammar reports it.
    reader->at = sst_utf8_validate(reader->at, end[-1] == '\r' ? end - 1 : end);
    return true;
}

bool sst_read_expected(sst_usda_reader *reader, const char *what)
{
    uint32_t code;
    size_t length = sst_utf8_decode(reader->at, &code);
    if (reader->at == reader->end || at_line_end(reader)) {
        return sst_read_fail(reader, reader->at, "expected %s, found the end of the %s", what,
                             reader->at == reader->end ? "file" : "line");
    }
    if (!length || !code) {
        return bad_byte(reader, reader->at);
    }
    if (sst_starts_with(reader->at, "/*") && !comment_end(reader->at, false)) {
        return sst_read_fail(reader, reader->at, "this comment is never closed with */");
    }

    size_t word = (size_t)(sst_skip_word(reader->at) - reader->at);
    if (!word && (code >= 0x7f || code < ' ')) {
        return sst_read_fail(reader, reader->at, "expected %s, found the character U+%04X", what,
                             code);
    }
    return sst_read_fail(reader, reader->at, "expected %s, found '%.*s'", what,
                         (int)SST_MIN(SST_MAX(word, length), LONGEST_QUOTED_WORD), reader->at);
}

bool sst_read_descend(sst_usda_reader *reader)
{
    return ++reader->depth <= SST_MAX_NESTING ||
           sst_read_report(reader, &sst_rule_limit, reader->at, "this is nested more than %d deep",
                           SST_MAX_NESTING);
}

static bool expected_mark(sst_usda_reader *reader, char mark)
{
    return sst_read_expected(reader, (char[]){'\'', mark, '\'', '\0'});
}

bool sst_read_mark(sst_usda_reader *reader, char mark)
{
    skip_blanks(reader);
    if (!take(reader, mark)) {
        return expected_mark(reader, mark);
    }
    skip_blanks(reader);
    return true;
}

size_t sst_read_choice(sst_usda_reader *reader, const char *const *words, size_t count)
{
    size_t index = 0;
    while (index < count && !take_word(reader, words[index])) {
        index++;
    }
    return index;
}

sst_list_edit sst_read_list_edit(sst_usda_reader *reader)
{
    // SST_EXPLICIT has no word, so the choice starts after it.
    size_t edit = 1 + sst_read_choice(reader, sst_list_edit_words + 1, SST_LIST_EDITS - 1);
    skip_blanks(reader);
    return edit < SST_LIST_EDITS ? (sst_list_edit)edit : SST_EXPLICIT;
}

static bool is_keyword(const char *word, size_t length)
{
    // By length, between spaces.
    static const char *const keywords[] = {
        [3] = " add def doc pre rel ",
        [4] = " held kind loop None none over post ",
        [5] = " class curve reset scale ",
        [6] = " append bezier config custom delete linear offset repeat sloped spline ",
        [7] = " connect default hermite payload prepend reorder uniform varying ",
        [8] = " inherits variants ",
        [9] = " oscillate relocates rootPrims subLayers ",
        [10] = " customData dictionary permission properties references variantSet ",
        [11] = " displayUnit specializes timeSamples variantSets ",
        [12] = " nameChildren ",
        [16] = " symmetryFunction ",
        [17] = " symmetryArguments ",
        [19] = " prefixSubstitutions suffixSubstitutions "};

    const char *list = length < SST_COUNT(keywords) ? keywords[length] : NULL;
    for (; list && list[1]; list += length + 1) {
        if (list[1] == *word && memcmp(list + 1, word, length) == 0) {
            return true;
        }
    }
    return false;
}

sst_name sst_read_identifier(sst_usda_reader *reader)
{
    const char *start = reader->at;
    for (const char *word = start;; word = reader->at + 2) {
        const char *end = sst_skip_identifier(word);
        if (end == word || is_keyword(word, (size_t)(end - word))) {
            break;
        }
        reader->at = end;
        if (end[0] != ':' || end[1] != ':') {
            break;
        }
    }

    if (reader->at == start) {
        return NULL;
    }
    return sst_intern_text(reader->context->names, start, (size_t)(reader->at - start));
}

// Reads the digits at `at`, up to `end`, as the code of one byte. Returns where they stop.
static const char *read_byte_code(const char *at, const char *end, unsigned base, char *byte)
{
    unsigned code = 0;
    for (; at < end && isxdigit((unsigned char)*at); at++) {
        unsigned digit = (unsigned)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
        if (digit >= base) {
            break;
        }
        code = code * base + digit;
    }
    *byte = (char)code;
    return at;
}

// What follows a backslash: `x` hex_digit{0,2} | octal_digit{1,3} | character
// The letters mean what they do in C, and any other character stands for itself.
static const char *unescape(const char *at, char *byte)
{
    if (*at == 'x') {
        return read_byte_code(at + 1, at + 3, 16, byte);
    }
    if (*at >= '0' && *at <= '7') {
        return read_byte_code(at, at + 3, 8, byte);
    }

    static const char letters[] = "abfnrtv";
    static const char controls[] = "\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, *at);
    *byte = *at;
    if (letter) {
        *byte = controls[letter - letters];
    }
    return at + 1;
}

static sst_name intern_unescaped(sst_usda_reader *reader, const char *at, const char *end)
{
    reader->scratch.count = 0;
    while (at < end) {
        char byte = *at++;
        if (byte == '\\') {
            at = unescape(at, &byte);
        }
        sst_text_append(&reader->scratch, &byte, 1);
    }
    return sst_name_of(reader->context, sst_text_string(&reader->scratch));
}

// fence (character | `\` escape)* fence, where a fence is one or three quotes of either kind. Only
// three may enclose a line end.
bool sst_read_string(sst_usda_reader *reader, sst_name *string)
{
    if (!at_string(reader)) {
        return sst_read_expected(reader, "a string in quotes");
    }

    char quote = *reader->at;
    bool triple = reader->at[1] == quote && reader->at[2] == quote;
    const char *first = reader->at + (triple ? 3 : 1);
    const char *at = first;
    bool escaped = false;

    while (*at != quote || (triple && (at[1] != quote || at[2] != quote))) {
        if (at == reader->end || (!triple && (*at == '\n' || *at == '\r'))) {
            return sst_read_fail(reader, reader->at, "this string is not closed%s",
                                 triple ? "" : " on its line");
        }

        uint32_t code = (unsigned char)*at;
        size_t length = code < 0x80 ? 1 : sst_utf8_decode(at, &code);
        if (!length || !code) {
            return bad_byte(reader, at);
        }

        // An escaped quote does not end the string, and an escaped backslash escapes nothing.
        if (*at == '\\') {
            escaped = true;
            length += at[1] == '\\' || at[1] == quote;
        }
        at += length;
    }

    if (escaped) {
        *string = intern_unescaped(reader, first, at);
    } else {
        *string = sst_intern_text(reader->context->names, first, (size_t)(at - first));
    }
    reader->at = at + (triple ? 3 : 1);
    return true;
}

// `@` text `@`, or `@@@` text `@@@` in which `\@@@` stands for `@@@`.
bool sst_read_asset(sst_usda_reader *reader, sst_name *asset)
{
    if (*reader->at != '@') {
        return sst_read_expected(reader, "an asset path between @ signs");
    }

    bool triple = sst_starts_with(reader->at, "@@@");
    const char *fence = triple ? "@@@" : "@";
    const char *at = reader->at + strlen(fence);
    reader->scratch.count = 0;
    while (!sst_starts_with(at, fence)) {
        uint32_t code;
        size_t length = sst_utf8_decode(at, &code);
        if (!length) {
            return bad_byte(reader, at);
        }
        if (at == reader->end || code == '\n' || code == '\r') {
            return sst_read_fail(reader, reader->at, "this asset path is not closed on its line");
        }
        if (code < ' ' || (code >= 0x7f && code < 0xa0)) {
            return sst_read_fail(reader, at, "this asset path has a control character");
        }

        if (triple && sst_starts_with(at, "\\@@@")) {
            at++;
            length = 3;
        }
        sst_text_append(&reader->scratch, at, length);
        at += length;
    }

    // Up to two more signs before the closing three belong to the path.
    size_t extra = triple ? SST_MIN(strspn(at, "@") - 3, 2) : 0;
    sst_text_append(&reader->scratch, at, extra);
    *asset = sst_name_of(reader->context, sst_text_string(&reader->scratch));
    reader->at = at + extra + strlen(fence);
    return true;
}

bool sst_read_path(sst_usda_reader *reader, sst_anchoring anchoring, const sst_path **path)
{
    const char *start = reader->at;
    if (!take(reader, '<')) {
        return sst_read_expected(reader, "a path between < and >");
    }

    *path = NULL;
    if (take(reader, '>')) {
        return true;
    }

    const sst_path *anchor = NULL;
    if (*reader->at != '/') {
        if (anchoring == SST_ABSOLUTE) {
            return sst_read_fail(reader, reader->at, "this path must start with '/'");
        }
        anchor = sst_spec_path(reader->context, reader->spec);
        if (anchor->kind == SST_PATH_PROPERTY) {
            anchor = anchor->parent;
        }
        if (anchoring == SST_FROM_PRIM) {
            anchor = sst_path_without_variants(reader->context, anchor);
        }
    }

    const char *end = sst_path_scan(reader->context, reader->at, anchor, path);
    if (!end) {
        return sst_read_fail(reader, start, "this path is malformed, or climbs above the root");
    }
    reader->at = end;
    return take(reader, '>') || sst_read_expected(reader, "'>' to end the path");
}

bool sst_read_real(sst_usda_reader *reader, double *value)
{
    const char *end = sst_parse_double(reader->at, value);
    if (end) {
        reader->at = end;
        return true;
    }

    static const char *const words[] = {"inf", "-inf", "nan"};
    static const double values[] = {INFINITY, -INFINITY, NAN, NAN}; // The last is for no word.
    size_t word = sst_read_choice(reader, words, SST_COUNT(words));
    *value = values[word];
    return word < SST_COUNT(words) || sst_read_expected(reader, "a number");
}

bool sst_read_unseparated(sst_usda_reader *reader, const char *wanted)
{
    if (reader->outline && reader->outline->count) {
        reader->outline->items[reader->outline->count - 1].unseparated = true;
    }

    sst_rule rule = sst_rule_missing_separator;
    if (reader->context->loose_separators) {
        rule.severity = SST_WARNING;
    }
    return sst_read_report(reader, &rule, reader->at, "expected %s before this", wanted);
}

// What follows an item of a list: `,` or, after any line ends, the closing mark, which is left.
static bool read_comma(sst_usda_reader *reader, char close)
{
    if (take(reader, ',')) {
        return true;
    }

    skip_lines(reader);
    if (*reader->at == ',') {
        return sst_read_fail(reader, reader->at,
                             "a comma must be on the line of the item before it");
    }
    return *reader->at == close ||
           sst_read_expected(reader, sst_arena_format(reader->arena, "',' or '%c'", close));
}

// What follows a statement: `;`, a line end, or the closing mark, which is left.
static bool read_statement_end(sst_usda_reader *reader, char close)
{
    if (take(reader, ';') || at_line_end(reader)) {
        return true;
    }
    if (close == '}' && sst_skip_identifier(reader->at) != reader->at) {
        return sst_read_unseparated(reader, "a new line or ';'");
    }

    skip_lines(reader);
    return *reader->at == close ||
           sst_read_expected(reader,
                             sst_arena_format(reader->arena, "a new line, ';' or '%c'", close));
}

static bool read_items(sst_usda_reader *reader, const char marks[2], bool statements,
                       sst_item_reader *item, void *user)
{
    if (!take(reader, marks[0])) {
        return expected_mark(reader, marks[0]);
    }
    if (!sst_read_descend(reader)) {
        return false;
    }

    for (skip_lines(reader); !take(reader, marks[1]); skip_lines(reader)) {
        if (reader->at == reader->end) {
            return expected_mark(reader, marks[1]);
        }

        uint32_t begin = offset_of(reader, reader->at);
        if (!item(reader, user)) {
            return false;
        }

        reader->last_item = (sst_span){begin, offset_of(reader, reader->at)};
        skip_rest(reader);
        bool separated =
            statements ? read_statement_end(reader, marks[1]) : read_comma(reader, marks[1]);
        if (!separated) {
            return false;
        }
    }
    reader->depth--;
    return true;
}

bool sst_read_list(sst_usda_reader *reader, const char marks[2], sst_item_reader *item, void *user)
{
    return read_items(reader, marks, false, item, user);
}

bool sst_read_statements(sst_usda_reader *reader, const char marks[2], sst_item_reader *item,
                         void *user)
{
    return read_items(reader, marks, true, item, user);
}

sst_items sst_read_pop(sst_usda_reader *reader, size_t mark, size_t item_size)
{
    SST_ASSERT(mark <= reader->stack.count);
    size_t size = reader->stack.count - mark;
    reader->stack.count = mark;
    return (sst_items){.items =
                           sst_arena_copy(reader->arena, sst_text_room(&reader->stack, 0), size),
                       .count = (uint32_t)(size / item_size)};
}
