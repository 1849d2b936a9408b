// Replacing and reading files.
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/support.h"

static void assert_holds(const char *path, const char *text)
{
    sst_file file;
    assert_int_equal(sst_file_read(path, &file), 0);
    assert_string_equal(file.bytes, text);
    sst_file_close(&file);
}

static void a_read_only_file_is_refused(void **state)
{
    const char *file = scratch_file("read-only", "mine");
    assert_int_equal(chmod(file, 0444), 0);
    assert_int_equal(sst_file_write(file, "new", 3), EACCES);
    assert_holds(file, "mine");
}

static void hard_links_stay_one_file(void **state)
{
    const char *file = scratch_file("linked", "a longer text");
    const char *other = scratch_path("other name");
    assert_int_equal(link(file, other), 0);
    assert_int_equal(sst_file_write(file, "new", 3), 0);
    assert_true(sst_same_file(file, other));
    assert_holds(other, "new");
}

static void the_owner_and_the_mode_stay(void **state)
{
    const char *file = scratch_file("owned", "old");
    uid_t owner = geteuid() ? geteuid() : 1234; // Only root can give a file away.
    gid_t group = geteuid() ? getegid() : 5678;
    assert_int_equal(chown(file, owner, group), 0);
    assert_int_equal(chmod(file, 0640), 0);
    assert_int_equal(sst_file_write(file, "new", 3), 0);
    struct stat status;
    assert_int_equal(stat(file, &status), 0);
    assert_true(status.st_uid == owner && status.st_gid == group);
    assert_int_equal(status.st_mode & 07777, 0640);
    assert_holds(file, "new");
}

static void a_link_is_written_through_even_before_its_file_exists(void **state)
{
    const char *link = scratch_path("link");
    assert_int_equal(symlink("target", link), 0);
    assert_int_equal(sst_file_write(link, "new", 3), 0);
    assert_holds(scratch_path("target"), "new");
}

static void a_large_file_is_read_whole(void **state)
{
    enum { SIZE = (17 << 20) + 3 };
    char *bytes = sst_allocate(SIZE, 1);
    uint64_t seed = 1;
    for (size_t i = 0; i < SIZE; i += 1000) {
        bytes[i] = (char)random_next(&seed);
    }
    assert_int_equal(sst_file_write(scratch_path("large"), bytes, SIZE), 0);
    sst_file file;
    assert_int_equal(sst_file_read(scratch_path("large"), &file), 0);
    assert_true(file.size == SIZE && !memcmp(file.bytes, bytes, SIZE) && !file.bytes[SIZE]);
    sst_file_close(&file);
    free(bytes);
}

// A binary layer's arrays are decoded only when they are first read.
static void a_stage_outlives_the_truncation_of_its_file(void **state)
{
    sst_text text = {0};
    sst_text_add(&text, "#usda 1.0\ndef \"A\" {\ndouble[] x = [");
    for (int i = 0; i < 100000; i++) {
        sst_text_format(&text, "%d.5, ", i);
    }
    sst_text_add(&text, "]\n}\n");
    const char *binary = scratch_path("large.usdc");
    assert_int_equal(sst_convert(scratch_file("large.usda", sst_text_string(&text)), binary, NULL),
                     SST_OK);
    free(text.items);

    sst_stage *stage;
    assert_int_equal(sst_stage_open(binary, NULL, &stage), SST_OK);
    assert_int_equal(truncate(binary, 0), 0);
    assert_int_equal(sst_stage_flatten(stage, scratch_path("flat.usda")), SST_OK);
    sst_stage_close(stage);
    sst_file flat;
    assert_int_equal(sst_file_read(scratch_path("flat.usda"), &flat), 0);
    assert_non_null(strstr(flat.bytes, "99998.5, 99999.5]"));
    sst_file_close(&flat);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_only_file_is_refused),
        cmocka_unit_test(hard_links_stay_one_file),
        cmocka_unit_test(the_owner_and_the_mode_stay),
        cmocka_unit_test(a_link_is_written_through_even_before_its_file_exists),
        cmocka_unit_test(a_large_file_is_read_whole),
        cmocka_unit_test(a_stage_outlives_the_truncation_of_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
