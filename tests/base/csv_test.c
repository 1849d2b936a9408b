// Reading and writing the cells of CSV.
#include "base/csv.h"
#include "support/support.h"

static void a_cell_has_a_form_a_value_and_an_end(void **state)
{
    static const struct {
        const char *text;
        sst_csv_form form;
        const char *value, *rest;
    } cases[] = {{"", SST_CSV_PLAIN, "", ""},
                 {";b", SST_CSV_PLAIN, "", ";b"},
                 {"a,b;c", SST_CSV_PLAIN, "a,b", ";c"},
                 {" \"a\"\"\r\nb", SST_CSV_PLAIN, " \"a\"\"", "\r\nb"},
                 {"\"\";b", SST_CSV_QUOTED, "", ";b"},
                 {"\"a;\r\n\"\"b\"\"\"\nc", SST_CSV_QUOTED, "a;\r\n\"b\"", "\nc"},
                 {"\"a\"b\"\";c", SST_CSV_TEXT_AFTER_QUOTE, "ab\"\"", ";c"},
                 {"\"a;b\"\"", SST_CSV_UNCLOSED_QUOTE, "a;b\"", ""},
                 {"\"", SST_CSV_UNCLOSED_QUOTE, "", ""}};
    sst_text buffer = {0};
    for (size_t i = 0; i < SST_COUNT(cases); i++) {
        sst_csv_cell cell = sst_csv_read_cell(cases[i].text, ";\r\n");
        assert_int_equal(cell.form, cases[i].form);
        assert_string_equal(sst_csv_value(cell, &buffer), cases[i].value);
        assert_string_equal(cell.end, cases[i].rest);
    }
    free(buffer.items);
}

static void a_line_has_one_end_of_any_kind(void **state)
{
    assert_string_equal(sst_csv_next_line("a\r\n\nb"), "\nb");
    assert_string_equal(sst_csv_next_line("a\n\rb"), "\rb");
    assert_string_equal(sst_csv_next_line("a\r\rb"), "\rb");
    assert_string_equal(sst_csv_next_line("a"), "");
}

static void a_written_cell_reads_back(void **state)
{
    static const char letters[] = "a,\"\r\n =";
    uint64_t seed = 1;
    sst_text written = {0};
    sst_text buffer = {0};
    for (int i = 0; i < 2000; i++) {
        char string[8] = {0};
        for (size_t k = random_below(&seed, sizeof string); k > 0; k--) {
            string[k - 1] = letters[random_below(&seed, strlen(letters))];
        }
        written.count = 0;
        sst_text_add_csv(&written, string);
        sst_text_add(&written, ",next");

        sst_csv_cell cell = sst_csv_read_cell(sst_text_string(&written), ",\r\n");
        assert_true(sst_csv_is_well_formed(cell));
        assert_string_equal(cell.end, ",next");
        const char *value = sst_csv_value(cell, &buffer);
        bool is_guarded = *string == '=' || *string == '\r';
        assert_int_equal(*value == '\'', is_guarded);
        assert_string_equal(value + is_guarded, string);
    }
    free(written.items);
    free(buffer.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_has_a_form_a_value_and_an_end),
        cmocka_unit_test(a_line_has_one_end_of_any_kind),
        cmocka_unit_test(a_written_cell_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
