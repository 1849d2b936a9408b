// A journal that has grown long is compacted, and still replays to the same history.
#include "serve/twin/history.h"

#include <stdio.h>
#include <unistd.h>

#include "support/support.h"

#define TEXT(string) (&(sst_text){string, sizeof(string) - 1, 0})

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

    // Make more edits than the history keeps, with one change to a program among them.
    for (int i = 0; i < 1200; i++) {
        if (i == 150) {
            assert_int_equal(
                sst_history_change_file(&first, "./a.rhai", TEXT("old"), TEXT("newer"), "Write"),
                0);
        }
        sst_text text = {0};
        sst_text_repeat(&text, (char)(128 + i % 100), 4000); // A comment need not be UTF-8.
        assert_int_equal(sst_history_change(&first, &text, "Edit", false), 0);
        free(text.items);
    }
    assert_int_equal(sst_history_move(&first, first.cursor - 3), 0);
    assert_true(first.changes.count >= 1000 && first.changes.count < 1200);

    // A second history reads the journal that the first one wrote.
    assert_true(sst_history_open(&second, path, &findings));
    assert_int_equal(second.changes.count, first.changes.count);
    assert_int_equal(second.cursor, first.cursor);
    assert_string_equal(second.saved.items, "saved");
    sst_text older = sst_history_text_at(&second, second.cursor - 990);
    assert_int_equal((unsigned char)second.text.items[0], 128 + 1196 % 100);
    assert_int_equal((unsigned char)older.items[0], 128 + 206 % 100);
    free(older.items);

    const sst_change *written = &second.changes.items[second.changes.count - 1051];
    assert_string_equal(written->file, "./a.rhai");
    assert_string_equal(written->removed.items, "old");
    assert_string_equal(written->inserted.items, "newer");

    sst_history_free(&first);
    sst_history_free(&second);
    sst_findings_free(&findings);
    assert_int_equal(unlink(path) || rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_journal_is_cut_and_replays_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
