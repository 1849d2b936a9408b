// Listing a folder, and walking a tree.
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/walk.h"
#include "support/support.h"

static void add_name(void *log, const char *path)
{
    sst_text_format(log, "%s ", sst_file_name(path));
}

static void add_problem(void *log, const char *path, const char *problem)
{
    sst_text_format(log, "(%s: %s) ", sst_file_name(path), problem);
}

// A listing that had "." and ".." would offer them as suggestions for a short name.
static void a_listing_is_in_byte_order_and_has_no_dots(void **state)
{
    assert_int_equal(sst_folder_make(scratch_path("listed/c")), 0);
    scratch_file("listed/a", "");
    scratch_file("listed/B", "");
    scratch_file("listed/.hidden", "");
    sst_text log = {0};
    sst_folder_list(scratch_path("listed"), add_name, &log);
    assert_string_equal(sst_text_string(&log), ".hidden B a c ");
    free(log.items);
}

static void a_folder_that_cannot_be_read_has_an_error_and_no_entries(void **state)
{
    sst_arena arena = {0};
    sst_folder_entries entries = {.count = 1};
    assert_int_equal(sst_folder_read(scratch_path("absent"), &arena, &entries), ENOENT);
    assert_int_equal(entries.count, 0);
    assert_int_equal(sst_folder_read(scratch_file("plain", ""), &arena, &entries), ENOTDIR);
    sst_arena_free(&arena);
}

static void a_walk_takes_links_to_folders_last_or_not_at_all(void **state)
{
    assert_int_equal(sst_folder_make(scratch_path("tree/b")), 0);
    assert_int_equal(sst_folder_make(scratch_path("outside")), 0);
    scratch_file("tree/b/inner", "");
    scratch_file("tree/.hidden", "");
    scratch_file("outside/far", "");
    assert_int_equal(symlink("../outside", scratch_path("tree/a")), 0);
    assert_int_equal(symlink("b/inner", scratch_path("tree/c")), 0);

    for (int skips = 0; skips < 2; skips++) {
        sst_arena arena = {0};
        sst_text log = {0};
        sst_walker walker = {&arena, &log, add_name, .fail = add_problem,
                             .skips_folder_links = skips};
        sst_walk(&walker, scratch_path("tree"));
        assert_string_equal(sst_text_string(&log), skips ? "inner c " : "inner c far ");
        sst_walker_free(&walker);
        sst_arena_free(&arena);
        free(log.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listing_is_in_byte_order_and_has_no_dots),
        cmocka_unit_test(a_folder_that_cannot_be_read_has_an_error_and_no_entries),
        cmocka_unit_test(a_walk_takes_links_to_folders_last_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
