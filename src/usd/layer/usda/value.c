// Values in usda: numbers, strings, tuples, arrays and dictionaries.
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "base/unicode.h"
#include "usd/layer/path_expression.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

bool sst_read_type(sst_usda_reader *reader, sst_name *name, sst_value *kind)
{
    const char *start = reader->at;
    *name = sst_read_identifier(reader);
    if (!*name) {
        return sst_read_expected(reader, "a type, such as float or token[]");
    }

    const char *word_end = reader->at;
    skip_blanks(reader);
    bool array = take(reader, '[');
    if (array) {
        skip_blanks(reader);
        if (!take(reader, ']')) {
            return sst_read_expected(reader, "']': an array type has no size");
        }
        word_end = reader->at;
        skip_blanks(reader);
    }

    // Each type name is looked up once, and kept as an entry whose value is its kind.
    sst_word *known = sst_map_at(&reader->kinds, SST_KEY(*name), array);
    if (!known->pointer) {
        sst_entry entry = {.key = *name};
        if (array) {
            entry.key =
                sst_name_of(reader->context, sst_arena_format(reader->arena, "%s[]", *name));
        }
        entry.value = sst_value_kind(entry.key);
        known->pointer = sst_arena_copy(reader->arena, &entry, sizeof entry);
    }

    *name = ((const sst_entry *)known->pointer)->key;
    *kind = ((const sst_entry *)known->pointer)->value;
    if (reader->at == word_end) {
        return sst_read_expected(
            reader, sst_arena_format(reader->arena, "a space and a name after the type '%.*s'",
                                     (int)(word_end - start), start));
    }
    return true;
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

// The largest size that a number of that sign can have in an integer type.
static uint64_t largest_size(sst_type type, bool negative)
{
    uint64_t all_bits = UINT64_MAX >> (64 - 8 * sst_types[type].size);
    if (type == SST_TYPE_INT || type == SST_TYPE_INT64) {
        return all_bits / 2 + negative;
    }
    return negative ? 0 : all_bits;
}

// number; any fraction is dropped, with a warning.
static bool read_integer(sst_usda_reader *reader, sst_type type, void *numbers, size_t index)
{
    const char *start = reader->at;
    double real;
    if (!sst_read_real(reader, &real)) {
        return false;
    }

    // Digits alone are read exactly, since a double cannot hold every 64-bit integer.
    bool negative;
    uint64_t size;
    bool fits = whole_number(start, reader->at, &negative, &size);
    if (!fits && fabs(real) < 0x1p64) {
        fits = true;
        size = (uint64_t)fabs(real);
    }
    if (!fits || size > largest_size(type, negative)) {
        return sst_read_fail(reader, start, "this number does not fit the type %s",
                             sst_types[type].name);
    }

    uint64_t bits = negative ? -size : size;
    memcpy((char *)numbers + index * sst_types[type].size, &bits, sst_types[type].size);
    return real == trunc(real) ||
           sst_read_report(reader, &sst_rule_lost_opinion, start,
                           "the type %s drops this number's fraction", sst_types[type].name);
}

// identifier | string
static bool read_word(sst_usda_reader *reader, sst_name *word)
{
    *word = sst_read_identifier(reader);
    return *word || sst_read_string(reader, word);
}

// word, which is `true`, `false`, `yes`, `no`, `1` or `0`, in any letter case.
static bool read_truth(sst_usda_reader *reader, double *value)
{
    static const char *const pairs[][2] = {{"false", "true"}, {"no", "yes"}, {"0", "1"}};
    const char *start = reader->at;
    sst_name word;
    if (!read_word(reader, &word)) {
        return false;
    }

    for (size_t i = 0; i < SST_COUNT(pairs); i++) {
        bool is_true = strcasecmp(word, pairs[i][1]) == 0;
        if (is_true || strcasecmp(word, pairs[i][0]) == 0) {
            *value = is_true;
            return true;
        }
    }
    reader->at = start;
    return sst_read_expected(reader, "true or false");
}

// string, which holds `inf`, `-inf` or `nan`; OpenUSD takes these in quotes too.
static bool read_quoted_real(sst_usda_reader *reader, double *value)
{
    static const struct {
        const char *word;
        double value;
    } reals[] = {{"inf", INFINITY}, {"-inf", -INFINITY}, {"nan", NAN}};
    const char *start = reader->at;
    sst_name word;
    if (!sst_read_string(reader, &word)) {
        return false;
    }

    for (size_t i = 0; i < SST_COUNT(reals); i++) {
        if (sst_equal(word, reals[i].word)) {
            *value = reals[i].value;
            return true;
        }
    }
    reader->at = start;
    return sst_read_expected(reader, "a number");
}

static bool at_truth(const sst_usda_reader *reader)
{
    return at_string(reader) ||
           (*reader->at && strchr("tTfFyYnN", *reader->at) && !sst_starts_with(reader->at, "None"));
}

// integer | truth | quoted_real | real, as the type allows.
static bool read_number(sst_usda_reader *reader, sst_type type, void *numbers, size_t index)
{
    if (type >= SST_TYPE_UCHAR && type <= SST_TYPE_UINT64) {
        return read_integer(reader, type, numbers, index);
    }

    double value = 0;
    bool fine;
    if (type == SST_TYPE_BOOL && at_truth(reader)) {
        fine = read_truth(reader, &value);
    } else if (at_string(reader)) {
        fine = read_quoted_real(reader, &value);
    } else {
        fine = sst_read_real(reader, &value);
    }
    if (!fine) {
        return false;
    }
    sst_number_store(type, numbers, index, value);
    return true;
}

typedef struct {
    sst_type type;
    void *numbers;
    size_t count; // Read so far.
} tuple_draft;

// number, as the next one of a tuple or matrix.
static bool read_tuple_number(sst_usda_reader *reader, void *user)
{
    tuple_draft *tuple = user;
    const sst_type_info *info = &sst_types[tuple->type];
    if (tuple->count == info->width) {
        return sst_read_fail(reader, reader->at, "a %s has only %d numbers", info->name,
                             info->width);
    }
    return read_number(reader, info->component, tuple->numbers,
                       sst_number_place(tuple->type, tuple->count++));
}

// `(` number,* `)`, which is a whole vector or one row of a matrix.
static bool read_row(sst_usda_reader *reader, void *user)
{
    tuple_draft *tuple = user;
    const sst_type_info *info = &sst_types[tuple->type];
    const char *start = reader->at;
    size_t first = tuple->count;
    size_t wanted = info->rows ? info->rows : info->width;
    if (!sst_read_list(reader, "()", read_tuple_number, tuple)) {
        return false;
    }

    if (tuple->count - first != wanted) {
        return sst_read_fail(reader, start, "a %s%s has %zu numbers, not %zu",
                             info->rows ? "row of a " : "", info->name, wanted,
                             tuple->count - first);
    }
    return true;
}

// string | asset. The relative patterns of a path expression are made absolute.
static bool read_text(sst_usda_reader *reader, sst_type type, sst_name *text)
{
    const char *start = reader->at;
    if (type == SST_TYPE_ASSET && !at_string(reader)) {
        return sst_read_asset(reader, text);
    }
    if (!sst_read_string(reader, text)) {
        return false;
    }

    if (type == SST_TYPE_PATH_EXPRESSION) {
        const sst_path *here = sst_spec_path(reader->context, reader->spec);
        sst_expression_rewrite rewrite = {
            .anchor = sst_path_prim(sst_path_without_variants(reader->context, here))};
        *text = sst_expression_apply(reader->context, *text, &rewrite);
    }
    return *text || sst_read_fail(reader, start, "this path expression is malformed");
}

// `(` row,* `)` | row | number | text
static bool read_item(sst_usda_reader *reader, sst_type type, void *item)
{
    const sst_type_info *info = &sst_types[type];
    const char *start = reader->at;
    tuple_draft tuple = {.type = type, .numbers = item};
    if (info->rows) {
        if (!sst_read_list(reader, "()", read_row, &tuple)) {
            return false;
        }
        return tuple.count == info->width ||
               sst_read_fail(reader, start, "a %s has %d rows", info->name, info->rows);
    }
    if (info->width > 1) {
        return read_row(reader, &tuple);
    }
    if (info->width == 1) {
        return read_number(reader, info->component, item, 0);
    }
    return read_text(reader, type, item);
}

typedef struct {
    sst_type type;
    size_t row_bytes; // Of the first nested list.
} array_level;

// item | `[` element,* `]`. Lists may nest if their rows are alike; the array is flat all the same.
static bool read_element(sst_usda_reader *reader, void *user)
{
    array_level *outer = user;
    const char *start = reader->at;
    size_t mark = reader->stack.count;
    if (*reader->at == '[') {
        if (!sst_read_list(reader, "[]", read_element, &(array_level){.type = outer->type})) {
            return false;
        }
    } else {
        size_t size = sst_types[outer->type].size;
        sst_any_item item;
        if (!read_item(reader, outer->type, &item)) {
            return false;
        }
        sst_text_append(&reader->stack, &item, size);
    }

    size_t bytes = reader->stack.count - mark;
    if (!outer->row_bytes) {
        outer->row_bytes = bytes;
    }
    return (bytes && bytes == outer->row_bytes) ||
           sst_read_fail(reader, start,
                         "the rows of a nested array must have one length, above zero");
}

// `[` element,* `]`
static bool read_array(sst_usda_reader *reader, sst_type type, sst_value *value)
{
    const char *start = reader->at;
    if (*start != '[') {
        return sst_read_expected(reader, "'[', since the type is an array");
    }
    if (sst_read_plain_array(reader, type, value)) {
        return true;
    }

    size_t mark = reader->stack.count;
    if (!sst_read_list(reader, "[]", read_element, &(array_level){.type = type})) {
        return false;
    }

    sst_items items = sst_read_pop(reader, mark, sst_types[type].size);
    *value = (sst_value){
        .type = (uint8_t)type, .shape = SST_ARRAY, .count = items.count, .data = items.items};
    return items.count || !memchr(start, '\n', (size_t)(reader->at - start)) ||
           sst_read_fail(reader, start, "an empty array must be written on one line, as []");
}

// array | item | any_value
bool sst_read_value(sst_usda_reader *reader, sst_value kind, sst_value *value)
{
    if (!kind.type) {
        sst_name text;
        if (!sst_read_as_text(reader, &text)) {
            return false;
        }
        sst_value inner = sst_value_of(reader->arena, SST_TYPE_STRING, &text);
        *value = sst_value_of(reader->arena, SST_TYPE_UNREGISTERED, &inner);
        return true;
    }

    if (kind.type == SST_TYPE_OPAQUE) {
        return sst_read_fail(reader, reader->at, "an opaque attribute cannot have a value");
    }
    if (kind.shape == SST_ARRAY) {
        return read_array(reader, kind.type, value);
    }
    if (*reader->at == '[') {
        return sst_read_fail(reader, reader->at, "this is an array, but its type has no []");
    }

    void *item = sst_arena_take(reader->arena, sst_types[kind.type].size);
    *value = (sst_value){.type = kind.type, .count = 1, .data = item};
    return read_item(reader, kind.type, item);
}

// (`dictionary` | type) (string | identifier) `=` value
static bool read_entry(sst_usda_reader *reader, void *user)
{
    (void)user;
    const char *start = reader->at;
    bool nested = take_word(reader, "dictionary");
    sst_entry entry = {0};
    sst_name type_name;
    sst_value kind = {0};
    skip_blanks(reader);
    if (!nested && !sst_read_type(reader, &type_name, &kind)) {
        return false;
    }
    if (!nested && !kind.type) {
        return sst_read_fail(reader, start, "'%s' is not a type that a dictionary can hold",
                             type_name);
    }

    const char *end = sst_skip_identifier(reader->at);
    if (end != reader->at) {
        entry.key = sst_intern_text(reader->context->names, reader->at, (size_t)(end - reader->at));
        reader->at = end;
    } else if (!sst_read_string(reader, &entry.key)) {
        return false;
    }
    if (!sst_read_mark(reader, '=')) {
        return false;
    }

    sst_statement statement = {.key = entry.key,
                               .whole.begin = offset_of(reader, start),
                               .value.begin = offset_of(reader, reader->at)};
    bool fine = nested ? sst_read_dictionary(reader, &entry.value)
                       : sst_read_value(reader, kind, &entry.value);
    if (!fine) {
        return false;
    }

    statement.value.end = offset_of(reader, reader->at);
    close_statement(reader, &statement);
    sst_text_append(&reader->stack, &entry, sizeof entry);
    return true;
}

// `{` entry;* `}`
bool sst_read_dictionary(sst_usda_reader *reader, sst_value *value)
{
    const char *start = reader->at;
    size_t mark = reader->stack.count;
    if (!sst_read_statements(reader, "{}", read_entry, NULL)) {
        return false;
    }

    sst_items entries = sst_read_pop(reader, mark, sizeof(sst_entry));
    *value = sst_dictionary_make(reader->arena, SST_TYPE_DICTIONARY, (sst_entry *)entries.items,
                                 entries.count);
    return value->count == entries.count ||
           sst_read_report(reader, &sst_rule_lost_opinion, start,
                           "this dictionary has a key twice; only the last value counts");
}

// Each echo_ function reads a value of an unknown type, and appends its text to `out`.
static bool echo_item(sst_usda_reader *reader, void *user);

// `[` any_value,* `]` | `(` any_value,+ `)`. Only the outermost list may be empty.
static bool echo_list(sst_usda_reader *reader, sst_text *out)
{
    const char *start = reader->at;
    const char *marks = *start == '[' ? "[]" : "()";
    sst_text_append(out, marks, 1);
    size_t after_mark = out->count;
    if (!sst_read_list(reader, marks, echo_item, out)) {
        return false;
    }

    bool has_items = out->count > after_mark;
    bool is_outermost = after_mark == 1;
    sst_text_append(out, marks + 1, 1);
    return has_items || (*start == '[' && is_outermost) ||
           sst_read_fail(reader, start, "this list may not be empty");
}

// number
static bool echo_number(sst_usda_reader *reader, sst_text *out)
{
    const char *start = reader->at;
    if (!*start || !strchr("-.0123456789", *start)) {
        return sst_read_expected(reader, "a value");
    }
    double real;
    if (!sst_read_real(reader, &real)) {
        return false;
    }

    bool negative;
    uint64_t size;
    if (whole_number(start, reader->at, &negative, &size)) {
        sst_text_format(out, "%s%llu", negative ? "-" : "", (unsigned long long)size);
    } else {
        sst_text_add_double(out, real);
    }
    return true;
}

// any_value: list | identifier | string | asset | number
static bool echo_item(sst_usda_reader *reader, void *user)
{
    sst_text *out = user;
    const char *start = reader->at;
    if (out->count && !strchr("[(", out->items[out->count - 1])) {
        sst_text_add(out, ", ");
    }
    if (*start == '[' || *start == '(') {
        return echo_list(reader, out);
    }

    sst_name text = sst_read_identifier(reader);
    if (text) {
        sst_text_add(out, text);
    } else if (at_string(reader)) {
        if (!sst_read_string(reader, &text)) {
            return false;
        }
        sst_print_string(out, text);
    } else if (*start == '@') {
        if (!sst_read_asset(reader, &text)) {
            return false;
        }
        sst_print_asset(out, text);
    } else {
        return echo_number(reader, out);
    }
    return true;
}

bool sst_read_as_text(sst_usda_reader *reader, sst_name *text)
{
    sst_text out = {0};
    bool fine = echo_item(reader, &out);
    *text = sst_name_of(reader->context, sst_text_string(&out));
    free(out.items);
    return fine;
}
