// Values in usda: numbers, strings, tuples, arrays and dictionaries.
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "base/unicode.h"
#include "usd/layer/path_expression.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

bool sst_read_type(sst_usda_reader *r, sst_name *name, sst_value *kind)
{
    const char *start = r->at;
    *name = sst_read_identifier(r);
    if (!*name) {
        return sst_read_expected(r, "a type, such as float or token[]");
    }

    const char *word_end = r->at;
    skip_blanks(r);
    bool array = take(r, '[');
    if (array) {
        skip_blanks(r);
        if (!take(r, ']')) {
            return sst_read_expected(r, "']': an array type has no size");
        }
        word_end = r->at;
        skip_blanks(r);
    }

    sst_word *known = sst_map_at(&r->kinds, SST_KEY(*name), array);
    if (!known->pointer) {
        sst_entry entry = {
            .key =
                array ? sst_name_of(r->context, sst_arena_format(r->arena, "%s[]", *name)) : *name};
        entry.value = sst_value_kind(entry.key);
        known->pointer = sst_arena_copy(r->arena, &entry, sizeof entry);
    }

    *name = ((const sst_entry *)known->pointer)->key;
    *kind = ((const sst_entry *)known->pointer)->value;
    return r->at != word_end ||
           sst_read_expected(r,
                             sst_arena_format(r->arena, "a space and a name after the type '%.*s'",
                                              (int)(word_end - start), start));
}

// A whole number as its sign and size; false where it is not written as one, or needs over 64 bits.
static bool whole_number(const char *at, const char *end, bool *negative, uint64_t *size)
{
    *negative = *at == '-';
    *size = 0;
    for (at += *negative; at < end; at++) {
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *at - '0', size)) {
            return false;
        }
    }
    return true;
}

static bool read_integer(sst_usda_reader *r, sst_type type, void *numbers, size_t index)
{
    const char *start = r->at;
    double real;
    if (!sst_read_real(r, &real)) {
        return false;
    }

    bool negative;
    uint64_t size;
    bool fits = whole_number(start, r->at, &negative, &size);
    if (!fits && fabs(real) < 0x1p64) {
        fits = true;
        size = (uint64_t)fabs(real);
    }

    bool is_signed = type == SST_TYPE_INT || type == SST_TYPE_INT64;
    uint64_t most = UINT64_MAX >> (64 - 8 * sst_types[type].size + is_signed);
    if (!fits || size > (!negative ? most : is_signed ? most + 1 : 0)) {
        return sst_read_fail(r, start, "this number does not fit the type %s",
                             sst_types[type].name);
    }

    uint64_t bits = negative ? -size : size;
    memcpy((char *)numbers + index * sst_types[type].size, &bits, sst_types[type].size);
    return real == trunc(real) ||
           sst_read_report(r, &sst_rule_lost_opinion, start,
                           "the type %s drops this number's fraction", sst_types[type].name);
}

// OpenUSD also takes truth values, inf and nan as strings.
static bool read_spelt_number(sst_usda_reader *r, sst_type type, double *value)
{
    static const struct {
        const char *word;
        double value;
    } truths[] = {{"true", 1}, {"false", 0}, {"yes", 1}, {"no", 0}, {"1", 1}, {"0", 0}},
      reals[] = {{"inf", INFINITY}, {"-inf", -INFINITY}, {"nan", NAN}};
    const char *start = r->at;
    sst_name word = sst_read_identifier(r);
    if (!word && !sst_read_string(r, &word)) {
        return false;
    }

    bool truth = type == SST_TYPE_BOOL;
    for (size_t i = 0; i < (truth ? SST_COUNT(truths) : SST_COUNT(reals)); i++) {
        if (truth ? strcasecmp(word, truths[i].word) == 0 : sst_equal(word, reals[i].word)) {
            *value = truth ? truths[i].value : reals[i].value;
            return true;
        }
    }
    r->at = start;
    return sst_read_expected(r, truth ? "true or false" : "a number");
}

static bool read_number(sst_usda_reader *r, sst_type type, void *numbers, size_t index)
{
    if (type >= SST_TYPE_UCHAR && type <= SST_TYPE_UINT64) {
        return read_integer(r, type, numbers, index);
    }
    double value = 0;
    bool spelt = at_string(r) || (type == SST_TYPE_BOOL && *r->at && strchr("tTfFyYnN", *r->at) &&
                                  !sst_starts_with(r->at, "None"));
    if (spelt ? !read_spelt_number(r, type, &value) : !sst_read_real(r, &value)) {
        return false;
    }
    sst_number_store(type, numbers, index, value);
    return true;
}

typedef struct {
    sst_type type;
    void *numbers;
    size_t count; // Read so far.
} tuple;

static bool read_tuple_number(sst_usda_reader *r, void *user)
{
    tuple *t = user;
    const sst_type_info *info = &sst_types[t->type];
    if (t->count == info->width) {
        return sst_read_fail(r, r->at, "a %s has only %d numbers", info->name, info->width);
    }
    return read_number(r, info->component, t->numbers, sst_number_place(t->type, t->count++));
}

static bool read_row(sst_usda_reader *r, void *user)
{
    tuple *t = user;
    const sst_type_info *info = &sst_types[t->type];
    const char *start = r->at;
    size_t first = t->count;
    size_t wanted = info->rows ? info->rows : info->width;
    return sst_read_list(r, "()", read_tuple_number, t) &&
           (t->count - first == wanted ||
            sst_read_fail(r, start, "a %s%s has %zu numbers, not %zu",
                          info->rows ? "row of a " : "", info->name, wanted, t->count - first));
}

static bool read_text(sst_usda_reader *r, sst_type type, sst_name *text)
{
    const char *start = r->at;
    if (type == SST_TYPE_ASSET && !at_string(r)) {
        return sst_read_asset(r, text);
    }
    if (!sst_read_string(r, text)) {
        return false;
    }
    if (type == SST_TYPE_PATH_EXPRESSION) {
        const sst_path *here = sst_spec_path(r->context, r->spec);
        sst_expression_rewrite rewrite = {
            .anchor = sst_path_prim(sst_path_without_variants(r->context, here))};
        *text = sst_expression_apply(r->context, *text, &rewrite);
    }
    return *text || sst_read_fail(r, start, "this path expression is malformed");
}

static bool read_item(sst_usda_reader *r, sst_type type, void *item)
{
    const sst_type_info *info = &sst_types[type];
    const char *start = r->at;
    tuple t = {.type = type, .numbers = item};
    if (info->rows) {
        return sst_read_list(r, "()", read_row, &t) &&
               (t.count == info->width ||
                sst_read_fail(r, start, "a %s has %d rows", info->name, info->rows));
    }
    if (info->width) {
        return info->width > 1
                   ? read_row(r, &t)
                   : read_number(r, type == SST_TYPE_TIMECODE ? SST_TYPE_DOUBLE : type, item, 0);
    }
    return read_text(r, type, item);
}

typedef struct {
    sst_type type;
    size_t row_bytes; // Of the first nested list.
} array;

// Lists may nest if their rows are alike; the array is flat all the same.
static bool read_element(sst_usda_reader *r, void *user)
{
    array *outer = user;
    const char *start = r->at;
    size_t mark = r->stack.count;
    if (*r->at == '[') {
        if (!sst_read_list(r, "[]", read_element, &(array){.type = outer->type})) {
            return false;
        }
    } else {
        size_t size = sst_types[outer->type].size;
        double item[16];
        if (!read_item(r, outer->type, item)) {
            return false;
        }
        sst_text_append(&r->stack, item, size);
    }

    size_t bytes = r->stack.count - mark;
    outer->row_bytes = outer->row_bytes ? outer->row_bytes : bytes;
    return (bytes && bytes == outer->row_bytes) ||
           sst_read_fail(r, start, "the rows of a nested array must have one length, above zero");
}

static bool read_array(sst_usda_reader *r, sst_type type, sst_value *value)
{
    const char *start = r->at;
    if (*start != '[') {
        return sst_read_expected(r, "'[', since the type is an array");
    }
    if (sst_read_plain_array(r, type, value)) {
        return true;
    }

    size_t mark = r->stack.count;
    if (!sst_read_list(r, "[]", read_element, &(array){.type = type})) {
        return false;
    }

    sst_items items = sst_read_pop(r, mark, sst_types[type].size);
    *value = (sst_value){
        .type = (uint8_t)type, .shape = SST_ARRAY, .count = items.count, .data = items.items};
    return items.count || !memchr(start, '\n', (size_t)(r->at - start)) ||
           sst_read_fail(r, start, "an empty array must be written on one line, as []");
}

bool sst_read_value(sst_usda_reader *r, sst_value kind, sst_value *value)
{
    if (!kind.type) {
        sst_name text;
        if (!sst_read_as_text(r, &text)) {
            return false;
        }
        sst_value inner = sst_value_of(r->arena, SST_TYPE_STRING, &text);
        *value = sst_value_of(r->arena, SST_TYPE_UNREGISTERED, &inner);
        return true;
    }

    if (kind.type == SST_TYPE_OPAQUE) {
        return sst_read_fail(r, r->at, "an opaque attribute cannot have a value");
    }
    if (kind.shape == SST_ARRAY) {
        return read_array(r, kind.type, value);
    }
    if (*r->at == '[') {
        return sst_read_fail(r, r->at, "this is an array, but its type has no []");
    }
    void *item = sst_arena_take(r->arena, sst_types[kind.type].size);
    *value = (sst_value){.type = kind.type, .count = 1, .data = item};
    return read_item(r, kind.type, item);
}

// (`dictionary` | type) (string | identifier) `=` value
static bool read_entry(sst_usda_reader *r, void *user)
{
    (void)user;
    const char *start = r->at;
    bool nested = take_word(r, "dictionary");
    sst_entry entry = {0};
    sst_name type_name;
    sst_value kind = {0};
    skip_blanks(r);
    if (!nested && !sst_read_type(r, &type_name, &kind)) {
        return false;
    }
    if (!nested && !kind.type) {
        return sst_read_fail(r, start, "'%s' is not a type that a dictionary can hold", type_name);
    }

    const char *end = sst_skip_identifier(r->at);
    if (end != r->at) {
        entry.key = sst_intern_text(r->context->names, r->at, (size_t)(end - r->at));
        r->at = end;
    } else if (!sst_read_string(r, &entry.key)) {
        return false;
    }
    if (!sst_read_mark(r, '=')) {
        return false;
    }

    sst_statement statement = {
        .key = entry.key, .whole.begin = offset_of(r, start), .value.begin = offset_of(r, r->at)};
    if (!(nested ? sst_read_dictionary(r, &entry.value) : sst_read_value(r, kind, &entry.value))) {
        return false;
    }

    statement.value.end = offset_of(r, r->at);
    close_statement(r, &statement);
    sst_text_append(&r->stack, &entry, sizeof entry);
    return true;
}

bool sst_read_dictionary(sst_usda_reader *r, sst_value *value)
{
    const char *start = r->at;
    size_t mark = r->stack.count;
    if (!sst_read_statements(r, "{}", read_entry, NULL)) {
        return false;
    }
    sst_items entries = sst_read_pop(r, mark, sizeof(sst_entry));
    *value = sst_dictionary_make(r->arena, SST_TYPE_DICTIONARY, (sst_entry *)entries.items,
                                 entries.count);
    return value->count == entries.count ||
           sst_read_report(r, &sst_rule_lost_opinion, start,
                           "this dictionary has a key twice; only the last value counts");
}

static bool echo_item(sst_usda_reader *r, void *user);

static bool echo_list(sst_usda_reader *r, sst_text *out)
{
    const char *start = r->at;
    const char *marks = *start == '[' ? "[]" : "()";
    sst_text_append(out, marks, 1);
    size_t empty = out->count;
    if (!sst_read_list(r, marks, echo_item, out)) {
        return false;
    }
    bool has_items = out->count > empty;
    sst_text_append(out, marks + 1, 1);
    return has_items || (*start == '[' && empty == 1) ||
           sst_read_fail(r, start, "this list may not be empty");
}

static bool echo_item(sst_usda_reader *r, void *user)
{
    sst_text *out = user;
    const char *start = r->at;
    if (out->count && !strchr("[(", out->items[out->count - 1])) {
        sst_text_add(out, ", ");
    }
    if (*start == '[' || *start == '(') {
        return echo_list(r, out);
    }

    sst_name text = sst_read_identifier(r);
    if (text) {
        sst_text_add(out, text);
    } else if (at_string(r) || *start == '@') {
        if (!(*start == '@' ? sst_read_asset : sst_read_string)(r, &text)) {
            return false;
        }
        (*start == '@' ? sst_print_asset : sst_print_string)(out, text);
    } else {
        double real;
        bool negative;
        uint64_t size;
        if (!*start || !strchr("-.0123456789", *start)) {
            return sst_read_expected(r, "a value");
        }
        if (!sst_read_real(r, &real)) {
            return false;
        }
        if (whole_number(start, r->at, &negative, &size)) {
            sst_text_format(out, "%s%llu", negative ? "-" : "", (unsigned long long)size);
        } else {
            sst_text_add_double(out, real);
        }
    }
    return true;
}

bool sst_read_as_text(sst_usda_reader *r, sst_name *text)
{
    sst_text out = {0};
    bool fine = echo_item(r, &out);
    *text = sst_name_of(r->context, sst_text_string(&out));
    free(out.items);
    return fine;
}
