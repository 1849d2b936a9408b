// Arithmetic, and the operators on text and collections.
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "lang/rhai/library/library.h"

const char *const sst_rhai_operator_words[] = {
    "+",  "-",  "*", "/",  "%", "**", "<<", ">>", "&",  "|",  "^",   "..", "..=",
    "==", "!=", "<", "<=", ">", ">=", "&&", "||", "??", "in", "!in", "="};

static bool raise_no_operator(sst_rhai *vm, unsigned op, rhai_value left, rhai_value right)
{
    return sst_rhai_raise(vm, "ErrorFunctionNotFound", "there is no operator %s%s for %s and %s",
                          sst_rhai_operator_words[rhai_plain_operator(op)],
                          op & RHAI_COMPOUND ? "=" : "", sst_rhai_type_name(left),
                          sst_rhai_type_name(right));
}

// Exponentiation by squaring.
static bool power_overflows(int64_t base, int64_t exponent, int64_t *result)
{
    *result = 1;
    for (; exponent; exponent /= 2) {
        if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base))) {
            return true;
        }
    }
    return false;
}

// A negative count shifts the other way.
static int64_t shift(int64_t value, int64_t count, bool left)
{
    uint64_t bits = count < 0 ? -(uint64_t)count : (uint64_t)count;
    if (left == (count >= 0)) {
        return bits < RHAI_INT_BITS ? (int64_t)((uint64_t)value << bits) : 0;
    }
    return value >> SST_MIN(bits, RHAI_INT_BITS - 1);
}

// Returns a description of the fault, or NULL if there is none.
static const char *integer_result(rhai_operator op, int64_t a, int64_t b, int64_t *result)
{
    static const char overflow[] = "integer overflow";
    switch (op) {
    case RHAI_ADD:
        return __builtin_add_overflow(a, b, result) ? overflow : NULL;
    case RHAI_SUBTRACT:
        return __builtin_sub_overflow(a, b, result) ? overflow : NULL;
    case RHAI_MULTIPLY:
        return __builtin_mul_overflow(a, b, result) ? overflow : NULL;
    case RHAI_DIVIDE:
    case RHAI_MODULO:
        if (b == 0 || (a == INT64_MIN && b == -1)) {
            return b ? overflow : "division by zero";
        }
        *result = op == RHAI_DIVIDE ? a / b : a % b;
        return NULL;
    case RHAI_POWER:
        if (b < 0) {
            return "an integer has no negative power";
        }
        return power_overflows(a, b, result) ? overflow : NULL;
    case RHAI_SHIFT_LEFT:
    case RHAI_SHIFT_RIGHT:
        *result = shift(a, b, op == RHAI_SHIFT_LEFT);
        return NULL;
    case RHAI_BIT_AND:
        *result = a & b;
        return NULL;
    case RHAI_BIT_OR:
        *result = a | b;
        return NULL;
    default:
        SST_ASSERT(op == RHAI_BIT_XOR);
        *result = a ^ b;
        return NULL;
    }
}

static bool update_integer(sst_rhai *vm, rhai_operator op, rhai_value *left, rhai_value right)
{
    if (rhai_is_range_operator(op)) {
        *left = sst_rhai_range(op == RHAI_EXCLUSIVE_RANGE ? RHAI_EXCLUSIVE : RHAI_INCLUSIVE, *left,
                               right, sst_rhai_int(1));
        return true;
    }

    int64_t result = 0;
    const char *fault = integer_result(op, left->integer, right.integer, &result);
    if (fault) {
        return sst_rhai_raise(vm, "ErrorArithmetic", "%s: %" PRId64 " %s %" PRId64, fault,
                              left->integer, sst_rhai_operator_words[op], right.integer);
    }
    *left = (rhai_value){.integer = result, .type = left->type};
    return true;
}

static double float_result(rhai_operator op, double a, double b)
{
    switch (op) {
    case RHAI_ADD:
        return a + b;
    case RHAI_SUBTRACT:
        return a - b;
    case RHAI_MULTIPLY:
        return a * b;
    case RHAI_DIVIDE:
        return a / b;
    case RHAI_MODULO:
        return fmod(a, b);
    default:
        SST_ASSERT(op == RHAI_POWER);
        return pow(a, b);
    }
}

bool sst_rhai_to_text(sst_rhai *vm, rhai_value value, sst_rhai_style style, rhai_view *text)
{
    vm->scratch.count = 0;
    bool whole = sst_rhai_format_within(&vm->scratch, value, style, vm->options.limits.string_size);
    *text = (rhai_view){sst_text_string(&vm->scratch), vm->scratch.count};
    rhai_charge(vm, RHAI_TEXT_WEIGHT * text->size);
    if (whole) {
        return true;
    }

    // The text is too long, or else the value is too deep.
    if (!sst_rhai_check_size(vm, SST_RHAI_STRING, text->size)) {
        return false;
    }
    return sst_rhai_raise_limit(vm, "a value nested more than %d deep cannot be written",
                                SST_RHAI_MAX_NESTING);
}

// Prints an integer straight into a string, if that needs no copy and no more memory.
static bool write_integer_in_place(rhai_string *string, int64_t integer, size_t limit)
{
    if (string->header.references != 1 || string->capacity - string->size < SST_NUMBER_SIZE ||
        string->capacity > limit) {
        return false;
    }

    char *end = sst_print_signed(string->bytes + string->size, integer);
    *end = '\0';
    string->length += (uint32_t)(end - string->bytes) - string->size;
    string->size = (uint32_t)(end - string->bytes);
    string->hash = 0;
    return true;
}

bool sst_rhai_write(sst_rhai *vm, rhai_value *string, rhai_value value)
{
    char room[SST_NUMBER_SIZE];
    rhai_view text;
    if (rhai_is_text(value)) {
        text = sst_rhai_view(value, room);
    } else if (value.type == SST_RHAI_INT) {
        if (write_integer_in_place(string->string, value.integer, vm->options.limits.string_size)) {
            return true;
        }
        text = (rhai_view){room, (size_t)(sst_print_signed(room, value.integer) - room)};
    } else if (!sst_rhai_to_text(vm, value, SST_RHAI_DISPLAY, &text)) {
        return false;
    }

    size_t size = string->string->size + text.size;
    if (size > vm->options.limits.string_size) {
        return sst_rhai_check_size(vm, SST_RHAI_STRING, size);
    }
    rhai_charge(vm, string->object->references > 1 ? size : text.size);
    sst_rhai_extend(string, text);
    return rhai_within_budget(vm);
}

// Appends a value to a string. A BLOB is read as UTF-8 here.
static bool add_text(sst_rhai *vm, rhai_value *string, rhai_value value)
{
    if (value.type != SST_RHAI_BLOB) {
        return sst_rhai_write(vm, string, value);
    }
    rhai_value text = sst_rhai_blob_text(vm, value.array);
    bool done = sst_rhai_write(vm, string, text);
    sst_rhai_release(text);
    return done;
}

static bool concatenate(sst_rhai *vm, rhai_value *left, rhai_value right)
{
    if (left->type == SST_RHAI_STRING) {
        return add_text(vm, left, right);
    }

    rhai_value text = sst_rhai_new_string((rhai_view){"", 0}, 16);
    bool done = add_text(vm, &text, *left) && add_text(vm, &text, right);
    if (done) {
        rhai_assign(left, sst_rhai_retain(text));
    }
    sst_rhai_release(text);
    return done;
}

static bool append_items(sst_rhai *vm, rhai_value *list, const rhai_value *items, size_t count)
{
    if (!sst_rhai_check_size(vm, list->type, list->array->count + count)) {
        return false;
    }
    rhai_make_unique(vm, list);
    rhai_charge(vm, count * sizeof *items);
    sst_rhai_splice(list->array, list->array->count, 0, items, count);
    return true;
}

static bool mix_in(sst_rhai *vm, rhai_value *map, const rhai_map *other)
{
    rhai_make_unique(vm, map);
    rhai_charge(vm, other->count * sizeof(rhai_entry));
    for (size_t i = 0; i < other->count; i++) {
        rhai_assign(sst_rhai_insert(map->map, other->entries[i].key),
                    sst_rhai_retain(other->entries[i].value));
    }
    return sst_rhai_check_size(vm, SST_RHAI_MAP, map->map->count);
}

static bool add(sst_rhai *vm, unsigned op, rhai_value *left, rhai_value right)
{
    bool compound = op & RHAI_COMPOUND;
    bool right_is_text = rhai_is_text(right);

    if (rhai_is_list(*left) && right.type == left->type) {
        return append_items(vm, left, right.array->items, right.array->count);
    }
    if (left->type == SST_RHAI_ARRAY && compound) {
        return append_items(vm, left, &right, 1);
    }
    if (left->type == SST_RHAI_BLOB && compound && right.type == SST_RHAI_INT) {
        rhai_value byte = rhai_byte(right);
        return append_items(vm, left, &byte, 1);
    }
    if (left->type == SST_RHAI_BLOB && right_is_text && (compound || right.type == SST_RHAI_CHAR)) {
        rhai_value bytes = sst_rhai_text_blob(right);
        bool done = append_items(vm, left, bytes.array->items, bytes.array->count);
        sst_rhai_release(bytes);
        return done;
    }

    if (left->type == SST_RHAI_MAP && right.type == SST_RHAI_MAP) {
        return mix_in(vm, left, right.map);
    }
    if (left->type == SST_RHAI_STRING || right.type == SST_RHAI_STRING ||
        (left->type == SST_RHAI_CHAR && right_is_text)) {
        return concatenate(vm, left, right);
    }
    return raise_no_operator(vm, op, *left, right);
}

static bool update_timestamp(sst_rhai *vm, unsigned op, rhai_value *left, rhai_value right)
{
    rhai_operator plain = rhai_plain_operator(op);
    double seconds;
    if (plain == RHAI_SUBTRACT && right.type == SST_RHAI_TIMESTAMP) {
        *left = sst_rhai_float(left->real - right.real);
    } else if ((plain == RHAI_ADD || plain == RHAI_SUBTRACT) &&
               sst_rhai_as_number(right, &seconds)) {
        left->real = float_result(plain, left->real, seconds);
    } else {
        return raise_no_operator(vm, op, *left, right);
    }
    return true;
}

bool sst_rhai_update(sst_rhai *vm, unsigned op, rhai_value *left, rhai_value right)
{
    rhai_operator plain = rhai_plain_operator(op);
    if (!rhai_within_budget(vm)) {
        return false;
    }

    if (plain == RHAI_ASSIGN) {
        rhai_assign(left, sst_rhai_retain(right));
        return true;
    }
    if (rhai_is_comparison(plain)) {
        bool truth = false;
        if (!sst_rhai_compare(vm, plain, *left, right, &truth)) {
            return false;
        }
        rhai_assign(left, sst_rhai_bool(truth));
        return true;
    }

    // The bitwise operators work on bools too.
    bool logical = left->type == SST_RHAI_BOOL && plain >= RHAI_BIT_AND && plain <= RHAI_BIT_XOR;
    if (left->type == right.type && (left->type == SST_RHAI_INT || logical)) {
        return update_integer(vm, plain, left, right);
    }

    double a;
    double b;
    if (plain <= RHAI_POWER && sst_rhai_as_number(*left, &a) && sst_rhai_as_number(right, &b)) {
        *left = sst_rhai_float(float_result(plain, a, b));
        return true;
    }

    if (left->type == SST_RHAI_TIMESTAMP && right.type != SST_RHAI_STRING) {
        return update_timestamp(vm, op, left, right);
    }
    if (plain == RHAI_SUBTRACT && left->type == SST_RHAI_STRING && rhai_is_text(right)) {
        return sst_rhai_replace_all(vm, left, right, (rhai_view){"", 0});
    }
    if (plain == RHAI_ADD) {
        return add(vm, op, left, right);
    }
    return raise_no_operator(vm, op, *left, right);
}

bool sst_rhai_unary(sst_rhai *vm, rhai_unary_operator op, rhai_value *value)
{
    static const char signs[] = {[RHAI_NEGATE] = '-', [RHAI_UNARY_PLUS] = '+', [RHAI_NOT] = '!'};

    if (op == RHAI_NOT && value->type == SST_RHAI_BOOL) {
        *value = sst_rhai_bool(!value->integer);
        return true;
    }
    if (op != RHAI_NOT && value->type == SST_RHAI_FLOAT) {
        *value = sst_rhai_float(op == RHAI_NEGATE ? -value->real : value->real);
        return true;
    }
    if (op == RHAI_NOT || value->type != SST_RHAI_INT) {
        return sst_rhai_raise(vm, "ErrorFunctionNotFound", "there is no operator %c for %s",
                              signs[op], sst_rhai_type_name(*value));
    }

    if (op == RHAI_NEGATE) {
        if (value->integer == INT64_MIN) {
            return sst_rhai_raise(vm, "ErrorArithmetic", "integer overflow: -(%" PRId64 ")",
                                  INT64_MIN);
        }
        *value = sst_rhai_int(-value->integer);
    }
    return true;
}
