// The standard functions of strings. Positions count characters.
#include <wctype.h>

#include "base/unicode.h"
#include "lang/rhai/library/library.h"

// The string that the function is called on.
static rhai_string *subject(const sst_rhai_native_call *call)
{
    return call->arguments->string;
}

static rhai_view between(const char *start, const char *end)
{
    return (rhai_view){start, (size_t)(end - start)};
}

static const char *end_of(rhai_view text)
{
    return text.bytes + text.size;
}

static const char *search(rhai_view text, rhai_view part)
{
    if (part.size == 1) {
        return memchr(text.bytes, *part.bytes, text.size);
    }
    return memmem(text.bytes, text.size, part.bytes, part.size);
}

static const char *search_back(sst_rhai *vm, rhai_view text, rhai_view part)
{
    for (size_t end = text.size; end >= part.size && rhai_within_budget(vm); end--) {
        rhai_charge(vm, part.size);
        if (memcmp(text.bytes + end - part.size, part.bytes, part.size) == 0) {
            return text.bytes + end - part.size;
        }
    }
    return NULL;
}

// Replaces the string that the function is called on.
static bool set_subject(sst_rhai_native_call *call, rhai_view text)
{
    rhai_assign(call->arguments, sst_rhai_new_string(text, 0));
    return true;
}

static bool count_characters(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_int(subject(call)->length));
}

static bool count_bytes(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_int(subject(call)->size));
}

static bool is_empty(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_bool(!subject(call)->size));
}

bool sst_rhai_replace_all(sst_rhai *vm, rhai_value *string, rhai_value pattern, rhai_view with)
{
    char room[4];
    rhai_view part = sst_rhai_view(pattern, room);
    rhai_view rest = rhai_view_of(string->string);
    rhai_value made = sst_rhai_new_string((rhai_view){"", 0}, rest.size);
    bool allowed = true;
    rhai_charge(vm, rest.size);

    while (allowed) {
        const char *found = search(rest, part);
        if (!found) {
            break;
        }
        sst_rhai_extend(&made, between(rest.bytes, found));
        sst_rhai_extend(&made, with);
        rest = between(found + part.size, end_of(rest));
        allowed =
            rhai_count_operation(vm) && sst_rhai_check_size(vm, SST_RHAI_STRING, made.string->size);

        // An empty pattern matches before each character, and after the last.
        if (!part.size) {
            if (!rest.size) {
                break;
            }
            size_t size = sst_utf8_decode(rest.bytes, &(uint32_t){0});
            sst_rhai_extend(&made, (rhai_view){rest.bytes, size});
            rest = between(rest.bytes + size, end_of(rest));
        }
    }

    sst_rhai_extend(&made, rest);
    rhai_charge(vm, made.string->size);
    rhai_assign(string, made);
    return allowed;
}

// replace(), and remove(), which replaces with nothing.
static bool replace(sst_rhai_native_call *call)
{
    char room[4];
    rhai_view with = call->count > 2 ? sst_rhai_view(call->arguments[2], room) : (rhai_view){"", 0};
    return !subject(call)->size ||
           sst_rhai_replace_all(call->vm, call->arguments, call->arguments[1], with);
}

// truncate(), and clear(), which truncates to nothing.
static bool truncate_to(sst_rhai_native_call *call)
{
    size_t count = sst_rhai_span(subject(call)->length, 0, rhai_integer_or(call, 1, 0)).count;
    return set_subject(call, sst_rhai_substring(subject(call), 0, count));
}

// Unicode's White_Space.
static bool is_space(uint32_t code)
{
    return (code >= 9 && code <= 13) || code == ' ' || code == 0x85 || code == 0xa0 ||
           code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 ||
           code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

// The end of the run of characters that are spaces, or that are not.
static const char *skip(const char *at, const char *end, bool spaces)
{
    while (at < end) {
        uint32_t code = 0;
        size_t size = sst_utf8_decode(at, &code);
        if (is_space(code) != spaces) {
            break;
        }
        at += size;
    }
    return at;
}

static bool trim(sst_rhai_native_call *call)
{
    const char *end = end_of(rhai_view_of(subject(call)));
    const char *first = skip(subject(call)->bytes, end, true);
    const char *last = first;
    for (const char *at = first; at < end; at = skip(last, end, true)) {
        last = skip(at, end, false);
    }
    return set_subject(call, between(first, last));
}

// pop() gives a character, and pop(count) a string.
static bool pop(sst_rhai_native_call *call)
{
    rhai_string *string = subject(call);
    size_t count = sst_rhai_span(string->length, 0, rhai_integer_or(call, 1, 1)).count;
    if (call->count > 1) {
        call->result =
            sst_rhai_new_string(sst_rhai_substring(string, string->length - count, count), 0);
    } else if (count) {
        call->result = rhai_char(sst_rhai_char_at(string, string->length - 1));
    }
    return set_subject(call, sst_rhai_substring(string, 0, string->length - count));
}

static uint32_t convert_letter(sst_rhai *vm, uint32_t code, bool upper)
{
    if (code < 0x80) {
        uint32_t first = upper ? 'a' : 'A';
        bool converts = code - first <= 'z' - 'a';
        return converts ? code ^ ('a' ^ 'A') : code;
    }

    if (!vm->locale) {
        vm->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    }
    if (!vm->locale) {
        return code;
    }
    return upper ? towupper_l(code, vm->locale) : towlower_l(code, vm->locale);
}

enum { SHARP_S = 0xdf }; // The letter whose upper case is two letters, "SS".

enum { UPPER = 1, IN_PLACE = 2 };

static bool change_case(sst_rhai_native_call *call)
{
    bool upper = rhai_variant(call) & UPPER;
    if (call->arguments->type == SST_RHAI_CHAR) {
        call->result =
            rhai_char(convert_letter(call->vm, (uint32_t)call->arguments->integer, upper));
    } else {
        rhai_view text = rhai_view_of(subject(call));
        call->result = sst_rhai_new_string((rhai_view){"", 0}, text.size);
        rhai_charge(call->vm, RHAI_TEXT_WEIGHT * text.size);
        for (const char *at = text.bytes; at < end_of(text);) {
            uint32_t code = 0;
            char room[4];
            at += sst_utf8_decode(at, &code);
            rhai_view letters =
                sst_rhai_view(rhai_char(convert_letter(call->vm, code, upper)), room);
            if (upper && code == SHARP_S) {
                letters = (rhai_view){"SS", 2};
            }
            sst_rhai_extend(&call->result, letters);
        }
    }

    if (rhai_variant(call) & IN_PLACE) {
        rhai_assign(call->arguments, rhai_take(&call->result));
    }
    return true;
}

enum { ANYWHERE, AT_START, AT_END };

static bool has_part(sst_rhai_native_call *call)
{
    char room[4];
    rhai_view text = rhai_view_of(subject(call));
    rhai_view part = sst_rhai_view(call->arguments[1], room);
    rhai_charge(call->vm, part.size);

    if (rhai_variant(call) != ANYWHERE && part.size < text.size) {
        if (rhai_variant(call) == AT_END) {
            text.bytes += text.size - part.size;
        }
        return rhai_return(call, sst_rhai_bool(memcmp(text.bytes, part.bytes, part.size) == 0));
    }
    return rhai_return(call, sst_rhai_bool(search(text, part)));
}

static bool index_of(sst_rhai_native_call *call)
{
    char room[4];
    rhai_string *string = subject(call);
    rhai_span span = sst_rhai_span(string->length, rhai_integer_or(call, 2, 0), INT64_MAX);
    rhai_view rest = sst_rhai_substring(string, span.start, span.count);
    const char *found = search(rest, sst_rhai_view(call->arguments[1], room));
    if (!found || !rest.size) { // Even an empty text is not found at the very end.
        return rhai_return(call, sst_rhai_int(-1));
    }

    size_t index = span.start + sst_rhai_count_characters(between(rest.bytes, found));
    return rhai_return(call, sst_rhai_int((int64_t)index));
}

// get() and set(), which ignore a position that does not exist.
static bool at_position(sst_rhai_native_call *call)
{
    size_t position;
    const rhai_value *given = call->arguments;
    if (!rhai_position(subject(call)->length, given[1].integer, &position)) {
        return true;
    }
    if (call->count == 2) {
        return sst_rhai_index(call->vm, given[0], given[1], &call->result);
    }
    return sst_rhai_set_index(call->vm, call->arguments, given[1], given[2]);
}

static rhai_view selected(const sst_rhai_native_call *call)
{
    rhai_span span = sst_rhai_selection(call, subject(call)->length);
    return sst_rhai_substring(subject(call), span.start, span.count);
}

static bool sub_string(sst_rhai_native_call *call)
{
    rhai_view part = selected(call);

    // Finding a character may scan the whole string, unless the string is ASCII.
    bool is_ascii = subject(call)->size == subject(call)->length;
    rhai_charge(call->vm, is_ascii ? part.size : subject(call)->size);
    return rhai_return(call, sst_rhai_new_string(part, 0));
}

static bool crop(sst_rhai_native_call *call)
{
    return set_subject(call, selected(call));
}

static bool chars(sst_rhai_native_call *call)
{
    rhai_extent extent = sst_rhai_extent(call, 0);
    rhai_span span = sst_rhai_span(subject(call)->length, extent.start, extent.count);
    rhai_view text = sst_rhai_substring(subject(call), span.start, span.count);
    if (!sst_rhai_check_size(call->vm, SST_RHAI_ARRAY, sst_rhai_count_characters(text))) {
        return false;
    }

    call->result = sst_rhai_array();
    for (const char *at = text.bytes; at < end_of(text);) {
        uint32_t code = 0;
        at += sst_utf8_decode(at, &code);
        rhai_append(call->result.array, rhai_char(code));
    }
    return true;
}

static bool pad(sst_rhai_native_call *call)
{
    char room[4];
    rhai_view padding = sst_rhai_view(call->arguments[2], room);
    size_t wanted = (size_t)SST_MAX(call->arguments[1].integer, 0);
    if (!sst_rhai_check_size(call->vm, SST_RHAI_STRING, wanted)) {
        return false;
    }

    if (padding.size && subject(call)->length < wanted) {
        rhai_charge(call->vm, RHAI_TEXT_WEIGHT * wanted);
        while (subject(call)->length < wanted) {
            sst_rhai_extend(call->arguments, padding);
        }
        set_subject(call, sst_rhai_substring(subject(call), 0, wanted));
    }
    return true;
}

static bool add_piece(sst_rhai_native_call *call, rhai_view text)
{
    rhai_append(call->result.array, sst_rhai_new_string(text, 0));
    return rhai_count_operation(call->vm) &&
           sst_rhai_check_size(call->vm, SST_RHAI_ARRAY, call->result.array->count);
}

static bool split_words(sst_rhai_native_call *call)
{
    const char *end = end_of(rhai_view_of(subject(call)));
    call->result = sst_rhai_array();
    const char *at = skip(subject(call)->bytes, end, true);
    while (at < end) {
        const char *word = at;
        at = skip(at, end, false);
        if (!add_piece(call, between(word, at))) {
            return false;
        }
        at = skip(at, end, true);
    }
    return true;
}

static bool split_at(sst_rhai_native_call *call)
{
    rhai_view tail = selected(call);
    call->result = sst_rhai_array();
    return add_piece(call, between(subject(call)->bytes, tail.bytes)) && add_piece(call, tail);
}

// Where an empty separator is next found: at the very edge, and then between characters.
static const char *next_boundary(rhai_view rest, bool backward, size_t pieces)
{
    const char *at = backward ? end_of(rest) : rest.bytes;
    if (!pieces) {
        return at;
    }
    if (!rest.size) {
        return NULL;
    }

    do {
        at += backward ? -1 : 1;
    } while (rhai_is_continuation(*at));
    return at;
}

enum { FORWARD, BACKWARD };

static bool split(sst_rhai_native_call *call)
{
    char room[4];
    bool backward = rhai_variant(call) == BACKWARD;
    rhai_view rest = rhai_view_of(subject(call));
    rhai_view separator = sst_rhai_view(call->arguments[1], room);
    call->result = sst_rhai_array();

    for (int64_t left = rhai_integer_or(call, 2, INT64_MAX); left > 1; left--) {
        const char *found;
        if (!separator.size) {
            found = next_boundary(rest, backward, call->result.array->count);
        } else if (backward) {
            found = search_back(call->vm, rest, separator);
        } else {
            found = search(rest, separator);
        }
        if (!found) {
            break;
        }

        rhai_view before = between(rest.bytes, found);
        rhai_view after = between(found + separator.size, end_of(rest));
        if (!add_piece(call, backward ? after : before)) {
            return false;
        }
        rest = backward ? before : after;
    }
    return rhai_within_budget(call->vm) && add_piece(call, rest);
}

const rhai_standard sst_rhai_string_functions[] = {
    {"len", "=.s", count_characters, 0},
    {"bytes", "=.s", count_bytes, 0},
    {"is_empty", "=.s", is_empty, 0},
    {"append", "=&s*", sst_rhai_append, 0},
    {"remove", "&st", replace, 0},
    {"replace", "&stt", replace, 0},
    {"clear", "&s", truncate_to, 0},
    {"truncate", "&si", truncate_to, 0},
    {"trim", "&s", trim, 0},
    {"pop", "&s|i", pop, 0},
    {"to_upper", "t", change_case, UPPER},
    {"to_lower", "t", change_case, 0},
    {"make_upper", "&t", change_case, UPPER | IN_PLACE},
    {"make_lower", "&t", change_case, IN_PLACE},
    {"contains", "st", has_part, ANYWHERE},
    {"starts_with", "=st", has_part, AT_START},
    {"ends_with", "=st", has_part, AT_END},
    {"index_of", "st|i", index_of, 0},
    {"get", "=si", at_position, 0},
    {"set", "=&sic", at_position, 0},
    {"sub_string", "=si|i =sr", sub_string, 0},
    {"crop", "&si|i &sr", crop, 0},
    {"chars", ".s|ii sr", chars, 0},
    {"to_chars", "s", chars, 0},
    {"pad", "&sit", pad, 0},
    {"split", "s", split_words, 0},
    {"split", "si", split_at, 0},
    {"split", "st|i", split, FORWARD},
    {"split_rev", "st|i", split, BACKWARD},
    {0}};
