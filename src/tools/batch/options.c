#include "tools/batch/options.h"

#include <strings.h>

#include "base/file.h"

// An option that is not listed reaches the job as text, and the job checks it.
static const sst_job_option options[] = {
    {NULL, "--select", SST_OPTION_TEXT, .repeats = true},
    {NULL, "--load", SST_OPTION_TEXT, .repeats = true},
    {NULL, "--profile", SST_OPTION_TEXT, .repeats = true},
    {NULL, "--schema", SST_OPTION_INPUT, .repeats = true},
    {NULL, "--library", SST_OPTION_INPUT, .bare = false},
    {NULL, "--base", SST_OPTION_TEXT, .bare = false},
    {NULL, "--drives", SST_OPTION_TEXT, .bare = false},
    {NULL, "--package", SST_OPTION_TEXT, .repeats = true},
    {NULL, "--trust", SST_OPTION_FLAG, .bare = false},
    {NULL, "--threads", SST_OPTION_NUMBER, .bare = true},

    {"check", "--strict", SST_OPTION_FLAG, .bare = true},
    {"check", "--baseline", SST_OPTION_INPUT, .bare = false},
    {"check", "--standalone", SST_OPTION_FLAG, .bare = true},
    {"check", "--fix", SST_OPTION_FLAG, .bare = false},
    {"check", "--diff", SST_OPTION_FLAG, .bare = false},
    {"check", "--variants", SST_OPTION_TEXT, .bare = false},
    {"check", "--only", SST_OPTION_TEXT, .repeats = true},
    {"check", "--ignore", SST_OPTION_TEXT, .repeats = true},

    {"prepare", "-o", SST_OPTION_OUTPUT, .bare = false},
    {"prepare", "--mass", SST_OPTION_NUMBER, .bare = true},
    {"prepare", "--wall", SST_OPTION_NUMBER, .bare = true},
    {"prepare", "--size", SST_OPTION_NUMBER, .bare = true},
    {"prepare", "--tolerance", SST_OPTION_NUMBER, .bare = true},
    {"prepare", "--material", SST_OPTION_TEXT, .bare = true},
    {"prepare", "--unit", SST_OPTION_TEXT, .bare = true},
    {"prepare", "--up", SST_OPTION_TEXT, .bare = true},
    {"prepare", "--collider", SST_OPTION_TEXT, .bare = true},
    {"prepare", "--label", SST_OPTION_TEXT, .bare = false},
    {"prepare", "--no-drop", SST_OPTION_FLAG, .bare = false},

    {"probe", "--seconds", SST_OPTION_NUMBER, .bare = true},
    {"probe", "--height", SST_OPTION_NUMBER, .bare = true},
    {"probe", "--keep-going", SST_OPTION_FLAG, .bare = false},

    {"run", "-o", SST_OPTION_OUTPUT, .repeats = true},
    {"run", "--seconds", SST_OPTION_NUMBER, .bare = true},
    {"run", "--dt", SST_OPTION_NUMBER, .bare = true},
    {"run", "--rate", SST_OPTION_NUMBER, .bare = true},
    {"run", "--tick-hz", SST_OPTION_NUMBER, .bare = true},
    {"run", "--patience", SST_OPTION_NUMBER, .bare = true},
    {"run", "--tolerance", SST_OPTION_NUMBER, .bare = true},
    {"run", "--ground", SST_OPTION_FLAG, .bare = true},
    {"run", "--realtime", SST_OPTION_FLAG, .bare = false},
    {"run", "--set", SST_OPTION_TEXT, .repeats = true},
    {"run", "--watch", SST_OPTION_TEXT, .repeats = true},
    {"run", "--command", SST_OPTION_TEXT, .repeats = true},
    {"run", "--class", SST_OPTION_TEXT, .bare = false},

    {"render", "-o", SST_OPTION_OUTPUT, .bare = false},
    {"render", "--depth", SST_OPTION_OUTPUT, .bare = true},
    {"render", "--normals", SST_OPTION_OUTPUT, .bare = true},
    {"render", "--classes", SST_OPTION_OUTPUT, .bare = true},
    {"render", "--instances", SST_OPTION_OUTPUT, .bare = true},
    {"render", "--samples", SST_OPTION_NUMBER, .bare = true},
    {"render", "--exposure", SST_OPTION_NUMBER, .bare = true},
    {"render", "--time", SST_OPTION_NUMBER, .bare = true, .suffix = "s"},
    {"render", "--sheet", SST_OPTION_FLAG, .bare = false},
    {"render", "--size", SST_OPTION_TEXT, .bare = true},
    {"render", "--camera", SST_OPTION_TEXT, .bare = true},
    {"render", "--frames", SST_OPTION_TEXT, .bare = true},
    {"render", "--lights", SST_OPTION_TEXT, .bare = true},
    {"render", "--background", SST_OPTION_TEXT, .bare = true},
    {"render", "--subject", SST_OPTION_TEXT, .bare = false},
    {"render", "--show", SST_OPTION_TEXT, .bare = false},
    {"render", "--purposes", SST_OPTION_TEXT, .bare = false},
    {"render", "--taxonomy", SST_OPTION_TEXT, .bare = false},

    {"generate", "-o", SST_OPTION_OUTPUT, .bare = false},
    {"generate", "--catalog", SST_OPTION_INPUT, .repeats = true},
    {"generate", "--count", SST_OPTION_NUMBER, .bare = true},
    {"generate", "--seed", SST_OPTION_NUMBER, .bare = true},
    {"generate", "--length", SST_OPTION_NUMBER, .bare = true, .word = "preset"},
    {"generate", "--preset", SST_OPTION_TEXT, .bare = true},
    {"generate", "--end-a", SST_OPTION_TEXT, .bare = true},
    {"generate", "--end-b", SST_OPTION_TEXT, .bare = true},
    {"generate", "--fix", SST_OPTION_TEXT, .repeats = true},
    {"generate", "--no-physics", SST_OPTION_FLAG, .bare = true},
    {"generate", "--preview", SST_OPTION_FLAG, .bare = true}};

static bool belongs_to(const sst_job_option *option, const char *command)
{
    return !option->command || sst_equal(option->command, command);
}

const sst_job_option *sst_job_option_find(const char *command, const char *name)
{
    for (const sst_job_option *option = options; option < options + SST_COUNT(options); option++) {
        if (belongs_to(option, command) && sst_equal(option->name, name)) {
            return option;
        }
    }
    return NULL;
}

void sst_job_option_suggest(const char *command, sst_suggestion *nearest)
{
    for (const sst_job_option *option = options; option < options + SST_COUNT(options); option++) {
        if (belongs_to(option, command) && sst_starts_with(option->name, "--")) {
            sst_suggest(nearest, option->name + strlen("--"));
        }
    }
}

const char *sst_job_output_problem(const char *name, sst_arena *arena)
{
    const char *plain = sst_file_normalise(arena, name);
    if (*plain == '/' || *plain == '.') {
        return "each job writes into its own folder, so give a plain name such as depth.npy";
    }

    static const char *const taken[] = {"scene.usda", "log.txt", "result.json", "fingerprint.json"};
    const char *first = sst_arena_text(arena, plain, strcspn(plain, "/"));
    for (size_t i = 0; i < SST_COUNT(taken); i++) {
        if (strcasecmp(first, taken[i]) == 0) {
            return "the batch keeps that name for a file of its own, so choose another";
        }
    }
    return NULL;
}
