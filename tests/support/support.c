#include "support/support.h"

#include <ftw.h>
#include <stdio.h>

#include "base/file.h"

static char folder[] = "/tmp/simstage-test-XXXXXX";
static sst_arena names;

uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

size_t random_below(uint64_t *state, size_t limit)
{
    return random_next(state) % limit;
}

double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * (double)(random_next(state) >> 11) * 0x1p-53;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    sst_arena_free(&names);
}

const char *scratch_path(const char *name)
{
    if (!names.chunks) {
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    return sst_arena_format(&names, "%s/%s", folder, name);
}

const char *scratch_file(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    if (!file) {
        fail_msg("cannot write %s", path);
        return path;
    }
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void log_finding(void *log, const sst_finding *finding)
{
    sst_text_format(log, "%s %s %u:%u %s\n", finding->rule, finding->path, finding->line,
                    finding->column, finding->message);
}

sst_sink logging_sink(sst_text *log)
{
    sst_text_string(log);
    return (sst_sink){log_finding, log};
}

sst_stage *open_text(const char *text, sst_text *log)
{
    sst_text whole = {0};
    sst_text_format(&whole, "#usda 1.0\n%s\n", text);
    sst_open_options options = sst_open_defaults();
    options.sink = log ? logging_sink(log) : (sst_sink){0};
    sst_stage *stage;
    sst_stage_open(scratch_file("stage.usda", whole.items), &options, &stage);
    free(whole.items);
    return stage;
}
