// Every reader meets each sample cut short at many lengths, and with many single bytes altered.
#include <dirent.h>

#include "base/file.h"
#include "support/exercise.h"
#include "support/support.h"

// Converts the sample to the format of `extension`, and reads it with damage at every few bytes.
static void sweep(const char *sample, const char *extension)
{
    sst_arena arena = {0};
    const char *source =
        sst_arena_format(&arena, PROJECT_DIR "/tests/usd/layer/samples/%s.usda", sample);
    const char *whole = scratch_path(sst_arena_format(&arena, "whole.%s", extension));
    const char *damaged = scratch_path(sst_arena_format(&arena, "damaged.%s", extension));
    sst_open_options options = sst_open_defaults();
    options.keep_going = true;
    sst_convert(source, whole, &options);

    sst_file file;
    assert_int_equal(sst_file_read(whole, &file), 0);
    unsigned char *bytes = sst_arena_copy(&arena, file.bytes, file.size);
    assert_true(exercise(damaged, bytes, file.size));

    size_t refused = 0;
    uint64_t seed = 1;
    for (size_t i = 0; i < file.size; i += 1 + random_below(&seed, 3)) {
        unsigned char kept = bytes[i];
        unsigned char others[] = {kept + 1, kept - 1, 0, 255};
        refused += !exercise(damaged, bytes, i);
        bytes[i] = others[random_below(&seed, SST_COUNT(others))];
        refused += !exercise(damaged, bytes, file.size);
        bytes[i] = kept;
    }

    assert_true(refused > file.size / 4);
    sst_file_close(&file);
    sst_arena_free(&arena);
}

static void damaged_text(void **state)
{
    sweep("values", "usda");
    sweep("arcs", "usda");
}

static void damaged_binary(void **state)
{
    sweep("values", "usdc");
    sweep("arcs", "usdc");
}

static void damaged_package(void **state)
{
    sweep("arcs", "usdz");
}

// Each input once broke a promise that `exercise` checks, or upset a sanitizer.
static void inputs_that_the_fuzzers_found(void **state)
{
    const char *folder = PROJECT_DIR "/tests/fuzz/crashes";
    sst_arena arena = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    assert_true(count > 2);

    for (int i = 0; i < count; i++) {
        sst_file file;
        if (sst_file_read(sst_file_join(&arena, folder, entries[i]->d_name), &file) == 0) {
            exercise(scratch_path(entries[i]->d_name), file.bytes, file.size);
            sst_file_close(&file);
        }
        free(entries[i]);
    }
    free((void *)entries);
    sst_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_text), cmocka_unit_test(damaged_binary),
        cmocka_unit_test(damaged_package), cmocka_unit_test(inputs_that_the_fuzzers_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
