// The standard functions of numbers.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "lang/rhai/library/library.h"

static double to_radians(double degrees)
{
    return degrees * (M_PI / 180);
}

static double to_degrees(double radians)
{
    return radians * (180 / M_PI);
}

static double fraction(double x)
{
    return x - trunc(x);
}

// The name in Rhai, the signature, and the function in C.
// clang-format off
#define FLOAT_FUNCTIONS(X)                                                                         \
    X("sin", "=f", sin) X("cos", "=f", cos) X("tan", "=f", tan)                                    \
    X("sinh", "=f", sinh) X("cosh", "=f", cosh) X("tanh", "=f", tanh)                              \
    X("asin", "=f", asin) X("acos", "=f", acos) X("atan", "=f", atan)                              \
    X("asinh", "=f", asinh) X("acosh", "=f", acosh) X("atanh", "=f", atanh)                        \
    X("sqrt", "=f", sqrt) X("exp", "=f", exp) X("ln", "=f", log) X("log", "=f", log10)             \
    X("abs", "=f", fabs) X("to_radians", "=f", to_radians) X("to_degrees", "=f", to_degrees)       \
    X("floor", "=.f", floor) X("ceiling", "=.f", ceil) X("round", "=.f", round)                    \
    X("int", "=.f", trunc) X("fraction", "=.f", fraction)
// clang-format on

#define DEFINE(name, signatures, function)                                                         \
    static bool apply_##function(sst_rhai_native_call *call)                                       \
    {                                                                                              \
        return rhai_return(call, sst_rhai_float(function(call->arguments->real)));                 \
    }
FLOAT_FUNCTIONS(DEFINE)

static bool angle(sst_rhai_native_call *call)
{
    return rhai_return(call,
                       sst_rhai_float(atan2(call->arguments[0].real, call->arguments[1].real)));
}

static bool hypotenuse(sst_rhai_native_call *call)
{
    return rhai_return(call,
                       sst_rhai_float(hypot(call->arguments[0].real, call->arguments[1].real)));
}

// log(x, base) = ln x / ln base
static bool logarithm(sst_rhai_native_call *call)
{
    double x = call->arguments[0].real;
    double base = call->arguments[1].real;
    return rhai_return(call, sst_rhai_float(log(x) / log(base)));
}

enum { CONSTANT_PI, CONSTANT_E };

static bool constant(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_float(rhai_variant(call) == CONSTANT_E ? M_E : M_PI));
}

static double number_of(const sst_rhai_native_call *call)
{
    double number = 0;
    sst_rhai_as_number(*call->arguments, &number);
    return number;
}

enum { ZERO, ODD, EVEN, NOT_A_NUMBER, FINITE, INFINITE };

static bool classify(sst_rhai_native_call *call)
{
    double x = number_of(call);
    bool odd = call->arguments->integer & 1;
    const bool answers[] = {[ZERO] = x == 0,        [ODD] = odd,
                            [EVEN] = !odd,          [NOT_A_NUMBER] = isnan(x),
                            [FINITE] = isfinite(x), [INFINITE] = isinf(x)};
    return rhai_return(call, sst_rhai_bool(answers[rhai_variant(call)]));
}

static bool absolute(sst_rhai_native_call *call)
{
    call->result = *call->arguments;
    return call->result.integer >= 0 || sst_rhai_unary(call->vm, RHAI_NEGATE, &call->result);
}

static bool sign(sst_rhai_native_call *call)
{
    double x = number_of(call);
    if (isnan(x)) {
        return sst_rhai_raise(call->vm, "ErrorArithmetic", "NaN has no sign");
    }
    return rhai_return(call, sst_rhai_int((x > 0) - (x < 0)));
}

// min() and max(). The variant is the comparison that picks the first argument.
static bool extreme(sst_rhai_native_call *call)
{
    rhai_operator op = (rhai_operator)rhai_variant(call);
    rhai_value a = call->arguments[0];
    rhai_value b = call->arguments[1];
    double x;
    double y;
    if ((a.type == SST_RHAI_FLOAT || b.type == SST_RHAI_FLOAT) && sst_rhai_as_number(a, &x) &&
        sst_rhai_as_number(b, &y)) {
        bool first = op == RHAI_LESS_EQUAL ? x <= y : x >= y;
        return rhai_return(call, sst_rhai_float(first ? x : y));
    }

    bool first = false;
    return sst_rhai_compare(call->vm, op, a, b, &first) &&
           rhai_return(call, sst_rhai_retain(first ? a : b));
}

static bool to_int(sst_rhai_native_call *call)
{
    rhai_value value = *call->arguments;
    if (value.type != SST_RHAI_FLOAT) {
        return rhai_return(call, sst_rhai_int(value.integer));
    }
    if (!(value.real >= -0x1p63 && value.real < 0x1p63)) {
        return sst_rhai_raise(call->vm, "ErrorArithmetic", "integer overflow: to_int(%g)",
                              value.real);
    }
    return rhai_return(call, sst_rhai_int((int64_t)value.real));
}

static bool to_float(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_float(number_of(call)));
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

// Whether a number ended at `end`, which may be NULL, with only blanks after it. Raises an error if
// not.
static bool read_all(const sst_rhai_native_call *call, const char *end)
{
    const rhai_string *text = call->arguments->string;
    return (end && skip_blanks(end) == text->bytes + text->size) ||
           sst_rhai_raise(call->vm, "ErrorArithmetic", "%s() cannot read '%.100s'", call->name,
                          text->bytes);
}

static bool parse_int(sst_rhai_native_call *call)
{
    int64_t radix = rhai_integer_or(call, 1, 10);
    if (radix < 2 || radix > 36) {
        return sst_rhai_raise(call->vm, "ErrorArithmetic", "the radix must be from 2 to 36");
    }

    const char *text = skip_blanks(call->arguments->string->bytes);
    char *end;
    errno = 0;
    call->result = sst_rhai_int(strtoll(text, &end, (int)radix));

    // strtoll() accepts the prefixes 0x and 0b, and Rhai does not. From radix 34, 'x' is a digit.
    bool prefixed = radix <= 33 && strpbrk(text, radix == 2 ? "bB" : "xX");
    return read_all(call, errno || end == text || prefixed ? NULL : end);
}

// Reads the name of an infinity or of NaN, in either case. Returns its end, or NULL.
static const char *parse_non_finite(const char *text, double *value)
{
    static const struct {
        const char *word;
        double value;
    } names[] = {{"infinity", INFINITY}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        size_t size = strlen(names[i].word);
        if (strncasecmp(text, names[i].word, size) == 0) {
            *value = names[i].value;
            return text + size;
        }
    }
    return NULL;
}

static bool parse_float(sst_rhai_native_call *call)
{
    const char *text = skip_blanks(call->arguments->string->bytes);
    bool negative = *text == '-';
    text += negative || *text == '+';

    double value = 0;
    const char *end = *text == '-' ? NULL : sst_parse_double(text, &value);
    if (!end) {
        end = parse_non_finite(text, &value);
    }
    return read_all(call, end) && rhai_return(call, sst_rhai_float(negative ? -value : value));
}

// The variant is the number of bits in a digit.
static bool to_radix(sst_rhai_native_call *call)
{
    char digits[RHAI_INT_BITS];
    size_t at = sizeof digits;
    uint64_t value = (uint64_t)call->arguments->integer;
    do {
        digits[--at] = "0123456789abcdef"[value & ((1U << rhai_variant(call)) - 1)];
        value >>= rhai_variant(call);
    } while (value);
    return rhai_return(call, sst_rhai_string_sized(digits + at, sizeof digits - at));
}

#define ROW(name, signatures, function) {name, signatures, apply_##function, 0},

const rhai_standard sst_rhai_math_functions[] = {FLOAT_FUNCTIONS(ROW) // One row for each.
                                                 {"atan", "=ff", angle, 0},
                                                 {"hypot", "=ff", hypotenuse, 0},
                                                 {"log", "=ff", logarithm, 0},
                                                 {"PI", "=", constant, CONSTANT_PI},
                                                 {"E", "=", constant, CONSTANT_E},
                                                 {"is_zero", "=.n", classify, ZERO},
                                                 {"is_odd", "=.i", classify, ODD},
                                                 {"is_even", "=.i", classify, EVEN},
                                                 {"is_nan", "=.f", classify, NOT_A_NUMBER},
                                                 {"is_finite", "=.f", classify, FINITE},
                                                 {"is_infinite", "=.f", classify, INFINITE},
                                                 {"abs", "=i", absolute, 0},
                                                 {"sign", "=n", sign, 0},
                                                 {"min", "=nn ss =cc", extreme, RHAI_LESS_EQUAL},
                                                 {"max", "=nn ss =cc", extreme, RHAI_GREATER_EQUAL},
                                                 {"to_int", "=n =c", to_int, 0},
                                                 {"to_float", "=n", to_float, 0},
                                                 {"parse_int", "s|i", parse_int, 0},
                                                 {"parse_float", "s", parse_float, 0},
                                                 {"to_hex", "=i", to_radix, 4},
                                                 {"to_octal", "=i", to_radix, 3},
                                                 {"to_binary", "=i", to_radix, 1},
                                                 {0}};
