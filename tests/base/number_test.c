// Numbers to and from text, against the C library.
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "support/support.h"

static void assert_parses_as_strtod(const char *text)
{
    double ours;
    const char *end = sst_parse_double(text, &ours);
    double theirs = strtod(text, NULL);
    if (!end || *end || ours != theirs || signbit(ours) != signbit(theirs)) {
        fail_msg("%s reads as %a, not %a", text, ours, theirs);
    }
}

static void hard_decimals_round_correctly(void **state)
{
    static const char *const texts[] = {"-0",
                                        "9007199254740993",
                                        "9007199254740993.0000000000000000000000001",
                                        "2.2250738585072011e-308",
                                        "4.9e-324",
                                        "2.4703282292062327e-324",
                                        "1.7976931348623157e308",
                                        "1e309",
                                        "1e-99999999999999999999",
                                        "0.000000000000000000000000000000001",
                                        "1e23",
                                        ".5",
                                        "5.",
                                        "18446744073709551616"};
    for (size_t i = 0; i < SST_COUNT(texts); i++) {
        assert_parses_as_strtod(texts[i]);
    }
    double value;
    assert_null(sst_parse_double("-.", &value));
    assert_null(sst_parse_double("1e+", &value));
}

static void random_decimals_round_correctly(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        char text[64];
        size_t count = 1 + random_below(&seed, 24);
        size_t point = random_below(&seed, count + 1);
        char *out = text;
        for (size_t i = 0; i < count; i++) {
            out = i == point ? stpcpy(out, ".") : out;
            *out++ = (char)('0' + random_below(&seed, 10));
        }
        (void)snprintf(out, 16, "e%d", (int)random_below(&seed, 80) - 40);
        assert_parses_as_strtod(text);
    }
}

static int significant_digits(const char *text)
{
    int count = 0;
    for (int zeros = 0; *text && *text != 'e'; text++) {
        zeros += *text == '0' && count;
        if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

static double read_back(const char *text, bool single)
{
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static void assert_shortest(double value, bool single)
{
    char text[SST_NUMBER_SIZE + 1];
    char shorter[48];
    *(single ? sst_print_float(text, (float)value) : sst_print_double(text, value)) = '\0';
    int count = significant_digits(text);
    (void)snprintf(shorter, sizeof shorter, "%.*e", SST_MAX(count - 2, 0), value);
    if (read_back(text, single) != value || (count > 1 && read_back(shorter, single) == value)) {
        fail_msg("%a prints as %s", value, text);
    }
}

static void reals_print_in_the_fewest_digits(void **state)
{
    uint64_t seed = 2;
    for (int round = 0; round < 100000; round++) {
        double mantissa = round % 16 ? random_between(&seed, -2, 2) : 1;
        double usual = ldexp(mantissa, (int)random_below(&seed, 64) - 26);
        assert_shortest((float)usual, true);
        assert_shortest((float)(floor(mantissa * 1e4) / 100), true);
        assert_shortest((float)ldexp(mantissa, (int)random_below(&seed, 200) - 100), true);
        assert_shortest(usual, false);
        assert_shortest(ldexp(mantissa, (int)random_below(&seed, 1900) - 950), false);
    }
}

static void reals_are_spelt_as_in_usda(void **state)
{
    static const struct {
        float value;
        const char *text;
    } cases[] = {{0, "0"},        {-0.0F, "-0"},     {1, "1"},
                 {-0.1F, "-0.1"}, {1200, "1200"},    {3e-5F, "0.00003"},
                 {1e-7F, "1e-7"}, {12.5F, "12.5"},   {1e8F, "100000000"},
                 {1e15F, "1e15"}, {INFINITY, "inf"}, {NAN, "nan"}};
    for (size_t i = 0; i < SST_COUNT(cases); i++) {
        char text[SST_NUMBER_SIZE + 1];
        *sst_print_float(text, cases[i].value) = '\0';
        assert_string_equal(text, cases[i].text);
    }
}

static void integers_print_as_printf_does(void **state)
{
    uint64_t seed = 3;
    for (int round = 0; round < 100000; round++) {
        int64_t value = round ? (int64_t)random_next(&seed) >> random_below(&seed, 64) : INT64_MIN;
        char ours[SST_NUMBER_SIZE + 1];
        char theirs[SST_NUMBER_SIZE];
        *sst_print_signed(ours, value) = '\0';
        (void)snprintf(theirs, sizeof theirs, "%lld", (long long)value);
        assert_string_equal(ours, theirs);
    }
}

static void every_half_survives_text(void **state)
{
    for (uint16_t bits = 0; bits < 0x7c00; bits++) {
        char text[SST_NUMBER_SIZE + 1];
        *sst_print_half(text, bits) = '\0';
        assert_int_equal(sst_half_from_float(strtof(text, NULL)), bits);
    }
    assert_true(sst_half_to_float(0x3c00) == 1 && sst_half_to_float(0x7bff) == 65504);
    assert_int_equal(sst_half_from_float(2049), 0x6800); // A tie goes to the even one.
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(hard_decimals_round_correctly),
                                       cmocka_unit_test(random_decimals_round_correctly),
                                       cmocka_unit_test(reals_print_in_the_fewest_digits),
                                       cmocka_unit_test(reals_are_spelt_as_in_usda),
                                       cmocka_unit_test(integers_print_as_printf_does),
                                       cmocka_unit_test(every_half_survives_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
