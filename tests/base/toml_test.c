#include "base/toml.h"

#include "base/file.h"
#include "support/support.h"

static void describe(sst_text *out, const sst_toml *value)
{
    sst_text_format(out, "%s%s", value->key, *value->key ? "=" : "");
    if (value->kind == SST_TOML_TABLE || value->kind == SST_TOML_ARRAY) {
        sst_text_add(out, value->kind == SST_TOML_TABLE ? "{" : "[");
        for (const sst_toml *member = value->first; member; member = member->next) {
            describe(out, member);
            sst_text_add(out, member->next ? " " : "");
        }
        sst_text_add(out, value->kind == SST_TOML_TABLE ? "}" : "]");
    } else if (value->text) {
        sst_text_format(out, "<%s>", value->text);
    } else {
        sst_text_format(out, "%g", value->number);
    }
}

// The table, or else the finding; the caller frees it.
static char *outcome(const char *text, size_t size)
{
    sst_text out = {0};
    sst_arena arena = {0};
    sst_source source = {
        .name = "a.toml", .text = sst_arena_text(&arena, text, size), .size = size};
    sst_findings findings;
    sst_findings_init(&findings, logging_sink(&out));
    const sst_toml *root = sst_toml_parse(&source, &arena, &findings);
    assert_int_equal(findings.errors, !root);
    if (root) {
        describe(&out, root);
    }
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_source_free(&source);
    sst_arena_free(&arena);
    return sst_text_string(&out);
}

static void expect(const char *text, const char *part)
{
    char *found = outcome(text, strlen(text));
    assert_contains(found, part);
    free(found);
}

static void every_form_and_its_damage(void **state)
{
    sst_file file;
    assert_int_equal(sst_file_read(PROJECT_DIR "/tests/fuzz/seeds/every_form.toml", &file), 0);
    expect(file.bytes,
           "{title=<a\tb é 😀> quoted key=<C:\\path> dotted={key={three=1}} text=<one two> "
           "raw=<it's ''here> numbers=[1000 0 7 255 15 5 6.02e+23 -inf nan [] {a=1 b={c=2}}] "
           "when=[<1979-05-27 07:32:00Z> <07:32:00.5> <1979-05-27>] "
           "usd={scenes={} default_scene=<main.usda>} children=[{name=<a> part={}} {}]}");
    char *damaged = sst_duplicate(file.bytes);
    uint64_t seed = 1;
    for (size_t i = 0; i < file.size; i++) {
        free(outcome(file.bytes, i));
        damaged[i] = (char)random_next(&seed);
        free(outcome(damaged, file.size));
        damaged[i] = file.bytes[i];
    }
    free(damaged);
    sst_file_close(&file);
}

static void as_windows_saves_it(void **state)
{
    expect("\xef\xbb\xbf[a]\r\nb = \"\"\"\r\nx\r\ny\"\"\" # c\r\n", "{a={b=<x\ny>}}");
}

static void refusals_have_a_place_and_a_cause(void **state)
{
    expect("a = 1\na = 2", "2:1 this key is already defined");
    expect("[a]\n[a]", "2:1 this table is already defined");
    expect("a = {}\n[a.b]", "2:2 this key adds to something");
    expect("a = []\n[[a]]", "2:1 this table is already defined");
    expect("a = word", "1:5 expected a value; text goes in quotes");
    expect("a = 01", "1:5 expected a value");
    expect("a = 0o8", "1:5 expected a value");
    expect("a = 9223372036854775808", "1:5 expected a value");
    expect("a = \"C:\\scenes\"", "1:8 unknown escape");
    expect("a = \"open\nb = 1", "1:5 this string is not closed");
    expect("a = 1 b = 2", "1:7 expected a new line");
    expect("a = \"\xe9\"", "1:6 this is not UTF-8");
}

static void nesting_has_a_limit(void **state)
{
    sst_text text = {0};
    sst_text_add(&text, "a = ");
    sst_text_repeat(&text, '[', 100000);
    expect(sst_text_string(&text), "nested more than 64 deep");
    free(text.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_and_its_damage), cmocka_unit_test(as_windows_saves_it),
        cmocka_unit_test(refusals_have_a_place_and_a_cause), cmocka_unit_test(nesting_has_a_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
