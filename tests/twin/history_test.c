// Merging, and a journal that has grown long.
#include "twin/history.h"

#include <stdio.h>
#include <unistd.h>

#include "support/support.h"
#include "twin/merge.h"

static unsigned draw(uint64_t *seed, unsigned below)
{
    return (unsigned)(sst_hash_pair(++*seed, 10) % below);
}

// Between any two changes there is a line that neither side touches, so the truth is known.
static void changes_to_different_lines_merge(void **state)
{
    for (uint64_t round = 0, seed = 0; round < 500; round++) {
        enum { BASE, OURS, THEIRS, BOTH, MERGED };
        sst_text texts[5] = {{0}};
        for (unsigned line = 0, count = draw(&seed, 30); line < count; line++) {
            unsigned who = draw(&seed, 4); // Bits: ours and theirs.
            unsigned before = draw(&seed, 3);
            unsigned after = draw(&seed, 3);
            for (unsigned side = BASE; side <= BOTH; side++) {
                for (unsigned k = 0; k < (who & side ? after : before); k++) {
                    sst_text_format(&texts[side], "%s %u.%u\n", who & side ? "new" : "old", line,
                                    k);
                }
                sst_text_format(&texts[side], "kept %u%s", line, line + 1 < count ? "\n" : "");
            }
        }
        size_t line;
        assert_true(sst_merge(&texts[BASE], &texts[OURS], &texts[THEIRS], &texts[MERGED], &line));
        assert_string_equal(sst_text_string(&texts[MERGED]), sst_text_string(&texts[BOTH]));
        for (size_t i = 0; i < SST_COUNT(texts); i++) {
            free(texts[i].items);
        }
    }
}

#define TEXT(string) (&(sst_text){string, sizeof(string) - 1, 0})

static void changes_to_one_line_do_not(void **state)
{
    sst_text merged = {0};
    size_t line = 0;
    assert_false(
        sst_merge(TEXT("a\nb\nc\n"), TEXT("a\nB\nc\n"), TEXT("0\na\nx\nc\n"), &merged, &line));
    assert_int_equal(line, 3);
    assert_false(sst_merge(TEXT("a\nb\nc\n"), TEXT("a\nb\nb2\nc\n"), TEXT("a\n"), &merged, &line));
    free(merged.items);
}

static void a_long_journal_is_cut_and_replays_the_same(void **state)
{
    char folder[] = "/tmp/simstage-history-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char path[64];
    (void)snprintf(path, sizeof path, "%s/a.journal", folder);
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){0});
    sst_history first = {0};
    sst_history second = {0};
    assert_true(sst_history_open(&first, path, &findings));
    sst_history_start(&first, TEXT("saved"));
    for (int i = 0; i < 1200; i++) {
        sst_text text = {0};
        sst_text_repeat(&text, (char)(128 + i % 100), 4000); // No UTF-8, as a comment may be.
        assert_int_equal(sst_history_change(&first, &text, "Edit", false), 0);
        free(text.items);
    }
    assert_int_equal(sst_history_move(&first, first.cursor - 3), 0);
    assert_true(first.changes.count >= 1000 && first.changes.count < 1200);

    assert_true(sst_history_open(&second, path, &findings));
    assert_int_equal(second.changes.count, first.changes.count);
    assert_int_equal(second.cursor, first.cursor);
    assert_string_equal(second.saved.items, "saved");
    sst_text older = sst_history_text_at(&second, second.cursor - 990);
    assert_int_equal((unsigned char)second.text.items[0], 128 + 1196 % 100);
    assert_int_equal((unsigned char)older.items[0], 128 + 206 % 100);
    free(older.items);
    sst_history_free(&first);
    sst_history_free(&second);
    sst_findings_free(&findings);
    assert_int_equal(unlink(path) || rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_to_different_lines_merge),
        cmocka_unit_test(changes_to_one_line_do_not),
        cmocka_unit_test(a_long_journal_is_cut_and_replays_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
