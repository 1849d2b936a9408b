// The smallest parts of usda: comments, words, strings, paths and lists; and errors about them.
#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "base/unicode.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

static void report(sst_usda_reader *r, const sst_rule *rule, const char *at, const char *format,
                   va_list arguments) SST_PRINTF(4, 0);

static void report(sst_usda_reader *r, const sst_rule *rule, const char *at, const char *format,
                   va_list arguments)
{
    const sst_path *path =
        sst_path_without_variants(r->context, sst_spec_path(r->context, r->spec));
    sst_vreport(&r->context->findings, rule, sst_layer_at(r->layer, offset_of(r, at)),
                sst_path_text(r->context, path), format, arguments);
}

bool sst_read_report(sst_usda_reader *r, const sst_rule *rule, const char *at, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(r, rule, at, format, arguments);
    va_end(arguments);
    return rule->severity != SST_ERROR;
}

bool sst_read_fail(sst_usda_reader *r, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(r, &sst_rule_syntax, at, format, arguments);
    va_end(arguments);
    return false;
}

static bool bad_byte(sst_usda_reader *r, const char *at)
{
    return sst_read_report(r, &sst_rule_encoding, at, "the byte 0x%02X is not UTF-8 text",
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

bool sst_skip_comment(sst_usda_reader *r, bool to_line_end)
{
    const char *end = comment_end(r->at, to_line_end);
    if (!end) {
        return false;
    }
    // At a bad byte the comment stops short, so that the next rule of the grammar reports it.
    r->at = sst_utf8_validate(r->at, end[-1] == '\r' ? end - 1 : end);
    return true;
}

bool sst_read_expected(sst_usda_reader *r, const char *what)
{
    uint32_t code;
    size_t length = sst_utf8_decode(r->at, &code);
    if (r->at == r->end || at_line_end(r)) {
        return sst_read_fail(r, r->at, "expected %s, found the end of the %s", what,
                             r->at == r->end ? "file" : "line");
    }
    if (!length || !code) {
        return bad_byte(r, r->at);
    }
    if (sst_starts_with(r->at, "/*") && !comment_end(r->at, false)) {
        return sst_read_fail(r, r->at, "this comment is never closed with */");
    }

    size_t word = (size_t)(sst_skip_word(r->at) - r->at);
    if (!word && (code >= 0x7f || code < ' ')) {
        return sst_read_fail(r, r->at, "expected %s, found the character U+%04X", what, code);
    }
    return sst_read_fail(r, r->at, "expected %s, found '%.*s'", what,
                         (int)SST_MIN(SST_MAX(word, length), 60), r->at);
}

bool sst_read_descend(sst_usda_reader *r)
{
    return ++r->depth <= SST_MAX_NESTING ||
           sst_read_report(r, &sst_rule_limit, r->at, "this is nested more than %d deep",
                           SST_MAX_NESTING);
}

static bool expected_mark(sst_usda_reader *r, char mark)
{
    return sst_read_expected(r, (char[]){'\'', mark, '\'', '\0'});
}

bool sst_read_mark(sst_usda_reader *r, char mark)
{
    skip_blanks(r);
    if (!take(r, mark)) {
        return expected_mark(r, mark);
    }
    skip_blanks(r);
    return true;
}

size_t sst_read_choice(sst_usda_reader *r, const char *const *words, size_t count)
{
    size_t index = 0;
    while (index < count && !take_word(r, words[index])) {
        index++;
    }
    return index;
}

sst_list_edit sst_read_list_edit(sst_usda_reader *r)
{
    size_t edit = 1 + sst_read_choice(r, sst_list_edit_words + 1, SST_LIST_EDITS - 1);
    skip_blanks(r);
    return (sst_list_edit)(edit % SST_LIST_EDITS);
}

bool sst_is_keyword(const char *word, size_t length)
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

sst_name sst_read_identifier(sst_usda_reader *r)
{
    const char *start = r->at;
    for (const char *word = start;; word = r->at + 2) {
        const char *end = sst_skip_identifier(word);
        if (end == word || sst_is_keyword(word, (size_t)(end - word))) {
            break;
        }
        r->at = end;
        if (end[0] != ':' || end[1] != ':') {
            break;
        }
    }
    return r->at == start ? NULL
                          : sst_intern_text(r->context->names, start, (size_t)(r->at - start));
}

// Reads the escape after a backslash, as C does; an unknown one stands for its own character.
static const char *unescape(const char *at, char *byte)
{
    static const char letters[] = "abfnrtv";
    const char *letter = strchr(letters, *at);
    unsigned base = *at == 'x' ? 16 : *at >= '0' && *at <= '7' ? 8 : 0;
    if (!base) {
        *byte = *(letter && *letter ? &"\a\b\f\n\r\t\v"[letter - letters] : at);
        return at + 1;
    }

    unsigned code = 0;
    const char *end = at + 3;
    for (at += base == 16; at < end && isxdigit((unsigned char)*at); at++) {
        unsigned digit = (unsigned)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
        if (digit >= base) {
            break;
        }
        code = code * base + digit;
    }
    *byte = (char)code;
    return at;
}

static sst_name intern_unescaped(sst_usda_reader *r, const char *at, const char *end)
{
    r->scratch.count = 0;
    while (at < end) {
        char byte = *at++;
        at = byte == '\\' ? unescape(at, &byte) : at;
        sst_text_append(&r->scratch, &byte, 1);
    }
    return sst_name_of(r->context, sst_text_string(&r->scratch));
}

// One or three quotes of either kind; only three may enclose a line end.
bool sst_read_string(sst_usda_reader *r, sst_name *string)
{
    if (!at_string(r)) {
        return sst_read_expected(r, "a string in quotes");
    }

    char quote = *r->at;
    bool triple = r->at[1] == quote && r->at[2] == quote;
    const char *first = r->at + (triple ? 3 : 1);
    const char *at = first;
    bool escaped = false;
    while (*at != quote || (triple && (at[1] != quote || at[2] != quote))) {
        if (at == r->end || (!triple && (*at == '\n' || *at == '\r'))) {
            return sst_read_fail(r, r->at, "this string is not closed%s",
                                 triple ? "" : " on its line");
        }

        uint32_t code = (unsigned char)*at;
        size_t length = code < 0x80 ? 1 : sst_utf8_decode(at, &code);
        if (!length || !code) {
            return bad_byte(r, at);
        }
        escaped |= *at == '\\';
        at += length + (*at == '\\' && (at[1] == '\\' || at[1] == quote));
    }

    *string = escaped ? intern_unescaped(r, first, at)
                      : sst_intern_text(r->context->names, first, (size_t)(at - first));
    r->at = at + (triple ? 3 : 1);
    return true;
}

// `@` text `@`, or `@@@` text `@@@` in which `\@@@` stands for `@@@`.
bool sst_read_asset(sst_usda_reader *r, sst_name *asset)
{
    if (*r->at != '@') {
        return sst_read_expected(r, "an asset path between @ signs");
    }

    const char *fence = sst_starts_with(r->at, "@@@") ? "@@@" : "@";
    const char *at = r->at + strlen(fence);
    r->scratch.count = 0;
    while (!sst_starts_with(at, fence)) {
        uint32_t code;
        size_t length = sst_utf8_decode(at, &code);
        if (!length) {
            return bad_byte(r, at);
        }
        if (code < ' ' || (code >= 0x7f && code < 0xa0)) {
            bool open = at == r->end || code == '\n' || code == '\r';
            return sst_read_fail(r, open ? r->at : at, "this asset path %s",
                                 open ? "is not closed on its line" : "has a control character");
        }
        if (fence[1] && sst_starts_with(at, "\\@@@")) {
            at++;
            length = 3;
        }
        sst_text_append(&r->scratch, at, length);
        at += length;
    }

    // Up to two more signs before the closing three belong to the path.
    size_t extra = fence[1] ? SST_MIN(strspn(at, "@") - 3, 2) : 0;
    sst_text_append(&r->scratch, at, extra);
    *asset = sst_name_of(r->context, sst_text_string(&r->scratch));
    r->at = at + extra + strlen(fence);
    return true;
}

bool sst_read_path(sst_usda_reader *r, sst_anchoring anchoring, const sst_path **path)
{
    const char *start = r->at;
    if (!take(r, '<')) {
        return sst_read_expected(r, "a path between < and >");
    }

    *path = NULL;
    if (take(r, '>')) {
        return true;
    }

    const sst_path *anchor = NULL;
    if (*r->at != '/') {
        if (anchoring == SST_ABSOLUTE) {
            return sst_read_fail(r, r->at, "this path must start with '/'");
        }
        anchor = sst_spec_path(r->context, r->spec);
        anchor = anchor->kind == SST_PATH_PROPERTY ? anchor->parent : anchor;
        anchor =
            anchoring == SST_FROM_PRIM ? sst_path_without_variants(r->context, anchor) : anchor;
    }

    const char *end = sst_path_scan(r->context, r->at, anchor, path);
    if (!end) {
        return sst_read_fail(r, start, "this path is malformed, or climbs above the root");
    }
    r->at = end;
    return take(r, '>') || sst_read_expected(r, "'>' to end the path");
}

bool sst_read_real(sst_usda_reader *r, double *value)
{
    static const char *const words[] = {"inf", "-inf", "nan"};
    const char *end = sst_parse_double(r->at, value);
    if (end) {
        r->at = end;
        return true;
    }
    size_t word = sst_read_choice(r, words, SST_COUNT(words));
    *value = word == 0 ? INFINITY : word == 1 ? -INFINITY : NAN;
    return word < SST_COUNT(words) || sst_read_expected(r, "a number");
}

bool sst_read_unseparated(sst_usda_reader *r, const char *wanted)
{
    if (r->outline && r->outline->count) {
        r->outline->items[r->outline->count - 1].unseparated = true;
    }
    sst_rule rule = sst_rule_missing_separator;
    rule.severity = r->layer->context->loose_separators ? SST_WARNING : rule.severity;
    return sst_read_report(r, &rule, r->at, "expected %s before this", wanted);
}

static bool read_items(sst_usda_reader *r, const char marks[2], bool statements,
                       sst_item_reader *item, void *user)
{
    if (!take(r, marks[0])) {
        return expected_mark(r, marks[0]);
    }
    if (!sst_read_descend(r)) {
        return false;
    }

    for (skip_lines(r); !take(r, marks[1]); skip_lines(r)) {
        if (r->at == r->end) {
            return expected_mark(r, marks[1]);
        }
        uint32_t begin = offset_of(r, r->at);
        if (!item(r, user)) {
            return false;
        }

        r->last_item = (sst_span){begin, offset_of(r, r->at)};
        skip_rest(r);
        if (statements ? take(r, ';') || at_line_end(r) : take(r, ',')) {
            continue;
        }
        if (statements && marks[1] == '}' && sst_skip_identifier(r->at) != r->at) {
            if (!sst_read_unseparated(r, "a new line or ';'")) {
                return false;
            }
            continue;
        }

        skip_lines(r);
        if (!statements && *r->at == ',') {
            return sst_read_fail(r, r->at, "a comma must be on the line of the item before it");
        }
        if (*r->at != marks[1]) {
            return sst_read_expected(r, sst_arena_format(r->arena, "%s or '%c'",
                                                         statements ? "a new line, ';'" : "','",
                                                         marks[1]));
        }
    }
    r->depth--;
    return true;
}

bool sst_read_list(sst_usda_reader *r, const char marks[2], sst_item_reader *item, void *user)
{
    return read_items(r, marks, false, item, user);
}

bool sst_read_statements(sst_usda_reader *r, const char marks[2], sst_item_reader *item, void *user)
{
    return read_items(r, marks, true, item, user);
}

sst_items sst_read_pop(sst_usda_reader *r, size_t mark, size_t item_size)
{
    size_t size = r->stack.count - mark;
    r->stack.count = mark;
    return (sst_items){.items = sst_arena_copy(r->arena, sst_text_room(&r->stack, 0), size),
                       .count = (uint32_t)(size / item_size)};
}
