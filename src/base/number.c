#include "base/number.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

// Each of these powers is exact in a double.
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum {
    EXACT_POWER = 22,
    WIDE_POWER = 27,      // 5^27 is the last to fit in 63 bits.
    WORD_DIGITS = 19,     // So many decimal digits always fit in 64 bits.
    DECISIVE_DIGITS = 780 // Further digits can only break a tie between two doubles.
};

// digits * 10^exponent
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static uint64_t power_of_five(int power)
{
    uint64_t result = 1;
    for (uint64_t square = 5; power; power >>= 1, square *= square) {
        result *= power & 1 ? square : 1;
    }
    return result;
}

// For digits or an exponent that a double cannot hold exactly.
static double wide_to_double(decimal number)
{
    if (!number.digits) {
        return 0;
    }
    if (abs(number.exponent) > WIDE_POWER) {
        char text[48]; // With no decimal point, the locale has no say.
        (void)snprintf(text, sizeof text, "%llue%d", (unsigned long long)number.digits,
                       number.exponent);
        return strtod(text, NULL);
    }

    // 10^e = 5^e * 2^e, and the 128-bit product or quotient is rounded only once.
    uint64_t five = power_of_five(abs(number.exponent));
    if (number.exponent >= 0) {
        return ldexp((double)((__uint128_t)number.digits * five), number.exponent);
    }

    int shift = 64 + __builtin_clzll(number.digits);
    __uint128_t scaled = (__uint128_t)number.digits << shift;
    __uint128_t quotient = scaled / five;
    quotient |= quotient * five != scaled; // A sticky bit, so that a remainder breaks a tie.
    return ldexp((double)quotient, number.exponent - shift);
}

static inline double to_double(decimal number)
{
    // With both operands exact, one IEEE operation rounds correctly (Clinger, 1990).
    if (number.digits >> 53 || abs(number.exponent) > EXACT_POWER) {
        return wide_to_double(number);
    }
    double digits = (double)(int64_t)number.digits;
    return number.exponent < 0 ? digits / powers_of_ten[-number.exponent]
                               : digits * powers_of_ten[number.exponent];
}

// The digits from `text` to `end`, without any point, times 10^exponent.
static double long_to_double(const char *text, const char *end, int64_t exponent)
{
    char digits[DECISIVE_DIGITS + 32];
    size_t count = 0;
    for (; text < end; text++) {
        if (*text == '.' || (*text == '0' && !count)) {
            continue;
        }
        if (count < DECISIVE_DIGITS) {
            digits[count++] = *text;
        } else {
            // A dropped digit that is not zero leaves a sticky 1 in the last place.
            if (*text != '0') {
                digits[count - 1] = '1';
            }
            exponent++;
        }
    }

    (void)snprintf(digits + count, 32, "%se%lld", count ? "" : "0", (long long)exponent);
    return strtod(digits, NULL);
}

// [+-]? digits. Adds the value to *exponent, and returns the end, or NULL if there are no digits.
static const char *parse_exponent(const char *text, int64_t *exponent)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (!is_digit(*text)) {
        return NULL;
    }

    int64_t value = 0;
    for (; is_digit(*text); text++) {
        value = SST_MIN(value * 10 + (*text - '0'), INT64_C(1) << 40);
    }
    *exponent += negative ? -value : value;
    return text;
}

const char *sst_parse_double(const char *text, double *value)
{
    bool negative = *text == '-';
    const char *first = text + negative;
    const char *at = first;
    uint64_t digits = 0;
    for (; is_digit(*at); at++) {
        digits = digits * 10 + (uint64_t)(*at - '0');
    }

    int64_t count = at - first;
    int64_t exponent = 0;
    if (*at == '.') {
        const char *fraction = ++at;
        for (; is_digit(*at); at++) {
            digits = digits * 10 + (uint64_t)(*at - '0');
        }
        exponent = fraction - at;
        count -= exponent;
    }

    const char *end = (*at | 0x20) == 'e' ? parse_exponent(at + 1, &exponent) : at;
    if (!count || !end) {
        return NULL;
    }

    // Leading zeros do not count towards the digits that fit in a word.
    for (const char *lead = first; count > WORD_DIGITS && (*lead == '0' || *lead == '.'); lead++) {
        count -= *lead == '0';
    }
    double size = count <= WORD_DIGITS && llabs(exponent) < 1000
                      ? to_double((decimal){digits, (int)exponent})
                      : long_to_double(first, at, exponent);
    *value = negative ? -size : size;
    return end;
}

static inline int digit_count(uint64_t value)
{
    int count = 1;
    for (; value >= 10000; value /= 10000) {
        count += 4;
    }
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

// Writes the last `count` digits of `value`, and returns what is left of it.
static inline uint64_t write_digits(char *out, int count, uint64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, value /= 100) {
        memcpy(out + count - 2, pairs + value % 100 * 2, 2);
    }
    if (count) {
        *out = (char)('0' + value % 10);
        value /= 10;
    }
    return value;
}

// Eight times the character '0'.
static const uint64_t zero_characters = 0x3030303030303030U;

// The eight decimal digits of a value below 10^8, one to a byte, the first in the lowest.
// Each step halves every lane at once, dividing by a multiplication and a shift.
static inline uint64_t spread_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return tens | (twos - tens * 10) << 8;
}

char *sst_print_unsigned(char *out, uint64_t value)
{
    // Most numbers are short: make eight digits at once, and shift out the leading zeros.
    if (value < 100000000) {
        uint64_t digits = spread_digits((uint32_t)value);
        int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
        digits = (digits | zero_characters) >> 8 * zeros;
        memcpy(out, &digits, 8);
        return out + 8 - zeros;
    }

    int count = digit_count(value);
    write_digits(out, count, value);
    return out + count;
}

char *sst_print_signed(char *out, int64_t value)
{
    *out = '-';
    return sst_print_unsigned(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

// Positional from 1e-6 up to 1e15, as OpenUSD writes; with an exponent outside that range.
static char *print_decimal(char *out, decimal number)
{
    while (number.digits % 10 == 0) {
        number.digits /= 10;
        number.exponent++;
    }

    int count = digit_count(number.digits);
    int point = count + number.exponent;
    bool scientific = point < -5 || point > 15;
    int whole = scientific ? 1 : point;

    if (whole >= count) {
        write_digits(out, count, number.digits);
        memset(out + count, '0', (size_t)(whole - count));
        out += whole;
    } else {
        int before = SST_MAX(whole, 1);
        int after = count - whole;
        write_digits(out, before, write_digits(out + before + 1, after, number.digits));
        out[before] = '.';
        out += before + 1 + after;
    }

    if (scientific) {
        *out = 'e';
        out = sst_print_signed(out + 1, point - 1);
    }
    return out;
}

// Rounds to `count` significant digits by way of printf, which is exact for any value.
static decimal round_slowly(double value, int count)
{
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, value);

    decimal number = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (is_digit(*at)) {
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
        }
    }
    number.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return number;
}

// A positive value to `count` significant digits, given the power of ten of its first.
static inline decimal round_to(double value, int leading, int count)
{
    int scale = count - 1 - leading;
    if (count <= 9 && abs(scale) <= EXACT_POWER) {
        double scaled = scale < 0 ? value / powers_of_ten[-scale] : value * powers_of_ten[scale];
        return (decimal){(uint64_t)(int64_t)(scaled + 0.5), -scale};
    }

    // value * 10^scale = mantissa * 5^scale / 2^shift, which 128 bits hold exactly.
    int binary;
    uint64_t mantissa = (uint64_t)ldexp(frexp(value, &binary), 53);
    int shift = 53 - binary - scale;
    if (scale < 0 || scale > WIDE_POWER || shift < 1) {
        return round_slowly(value, count);
    }
    __uint128_t product = (__uint128_t)mantissa * power_of_five(scale);
    return (decimal){(uint64_t)(((product >> (shift - 1)) + 1) >> 1), -scale};
}

// floor(log10(value)), for a positive value.
static inline int leading_power(double value)
{
    if (value < 1 || value >= powers_of_ten[EXACT_POWER]) {
        int power = (int)floor(log10(value));
        return power - (to_double((decimal){1, power}) > value);
    }
    int power = 0;
    while (value >= powers_of_ten[power + 1]) {
        power++;
    }
    return power;
}

typedef enum { HALF, SINGLE, DOUBLE } float_precision;

static inline bool reads_back(decimal number, double value, float_precision kind)
{
    double read = to_double(number);
    if (kind == HALF) {
        return sst_half_to_float(sst_half_from_float((float)read)) == (float)value;
    }
    return kind == SINGLE ? (float)read == (float)value : read == value;
}

// A type keeps every decimal of `fewest` digits, so a shorter form shows there as trailing zeros.
static inline char *print_shortest(char *out, double value, float_precision kind)
{
    static const int fewest[] = {[HALF] = 3, [SINGLE] = 6, [DOUBLE] = 15};
    if (isnan(value)) {
        return stpcpy(out, "nan");
    }

    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (isinf(value) || value == 0) {
        return stpcpy(out, value == 0 ? "0" : "inf");
    }

    int leading = leading_power(value);
    decimal number = round_to(value, leading, fewest[kind]);
    for (int count = fewest[kind] + 1; count <= 18 && !reads_back(number, value, kind); count++) {
        number = round_to(value, leading, count);
    }
    return print_decimal(out, number);
}

char *sst_print_double(char *out, double value)
{
    return print_shortest(out, value, DOUBLE);
}

// The shortest decimal that reads back as a float from 2^-16 up to 2^29, padded to nine digits,
// with the power of ten of the first. 0 for other values, and where a rounding error could matter.
static inline uint32_t nine_digits(float value, int *leading)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    int binary = (int)(bits >> 23 & 255) - 127;
    if (binary < -16 || binary > 28) {
        return 0;
    }

    *leading = binary * 1233 >> 12; // log10(2) = 1233 / 4096, so this is right or one too low.
    *leading += fabsf(value) * powers_of_ten[8 - *leading] >= 1e9;
    double scale = powers_of_ten[8 - *leading];
    double scaled = fabsf(value) * scale;

    // Whatever is nearer than half the gap between floats reads back.
    double reach = (double)(UINT64_C(1) << (binary + 16)) * 0x1p-40 * scale;
    uint32_t whole = (uint32_t)scaled;
    uint32_t best = (uint32_t)(scaled + 0.5);
    bool unsure = false;
#pragma GCC unroll 3
    for (uint32_t unit = 10; unit <= 1000; unit *= 10) {
        uint32_t rounded = (whole + unit / 2) / unit * unit;
        double miss = fabs(rounded - scaled);
        best = miss < reach ? rounded : best;
        unsure |= fabs(miss - reach) < 1e-6;
    }

    // The gap below a power of two is half as wide.
    unsure |= !(bits << 9) && best != scaled;
    return unsure || best >= 1000000000 ? 0 : best;
}

// Meshes are mostly floats, so the usual ones take a path with almost no branches.
char *sst_print_float(char *out, float value)
{
    int leading;
    uint32_t number = nine_digits(value, &leading);
    if (!number) {
        return print_shortest(out, value, SINGLE);
    }

    *out = '-';
    out += value < 0;
    uint64_t rest = spread_digits(number % 100000000);
    int count = rest ? 9 - __builtin_clzll(rest) / 8 : 1;
    rest |= zero_characters;

    // A number below 1 starts with "0." and zeros.
    if (leading < 0) {
        memcpy(out, &zero_characters, 8);
        out[1] = '.';
        out += 1 - leading;
    }

    *out = (char)('0' + number / 100000000);
    memcpy(out + 1, &rest, 8);
    if (leading < 0 || count <= leading + 1) {
        return out + SST_MAX(count, leading + 1);
    }

    // Move the digits of the fraction along, to make room for the point.
    rest >>= 8 * leading;
    out[leading + 1] = '.';
    memcpy(out + leading + 2, &rest, 8);
    return out + count + 1;
}

char *sst_print_half(char *out, uint16_t bits)
{
    return print_shortest(out, sst_half_to_float(bits), HALF);
}

void sst_text_add_double(sst_text *text, double value)
{
    char *out = sst_text_room(text, SST_NUMBER_SIZE);
    text->count += (size_t)(sst_print_double(out, value) - out);
}

enum { HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };
#define HALF_OVERFLOW 65520.0F // The least value that rounds to infinity.

// A half is (1024 + fraction) * 2^(field - 25), or fraction * 2^-24 where the field is 0.
uint16_t sst_half_from_float(float value)
{
    unsigned sign = signbit(value) ? 0x8000 : 0;
    float size = fabsf(value);
    if (isnan(value)) {
        return (uint16_t)(sign | HALF_NAN);
    }
    if (size >= HALF_OVERFLOW) {
        return (uint16_t)(sign | HALF_INFINITY);
    }

    int field = size < 0x1p-14F ? 1 : ilogbf(size) + 15;
    unsigned units = (unsigned)nearbyintf(ldexpf(size, 25 - field));
    return (uint16_t)(sign | (((unsigned)(field - 1) << 10) + units));
}

float sst_half_to_float(uint16_t bits)
{
    int field = bits >> 10 & 31;
    int fraction = bits & 1023;
    float size =
        field ? ldexpf((float)(1024 + fraction), field - 25) : ldexpf((float)fraction, -24);
    if (field == 31) {
        size = fraction ? NAN : INFINITY;
    }
    return bits & 0x8000 ? -size : size;
}

double sst_strtod(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}
