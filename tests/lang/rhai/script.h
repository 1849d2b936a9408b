// Running a script for its outcome: the debug text of its value, or "rule line: message".
#pragma once

#include "lang/rhai/rhai.h"
#include "support/support.h"

typedef struct {
    const char *script;
    const char *outcome; // For an error, a '!' and then any part of the error's text.
} script_case;

static inline void describe_outcome(sst_text *out, const sst_rhai *vm, bool done,
                                    sst_rhai_value value)
{
    const sst_rhai_error *error = sst_rhai_last_error(vm);
    if (done) {
        sst_rhai_format(out, value, SST_RHAI_DEBUG);
    } else {
        sst_text_format(out, "%s %u: %s", error->rule->name,
                        sst_source_line(error->where.source, error->where.offset), error->message);
    }
    sst_rhai_release(value);
}

static inline void expect_outcome(sst_rhai *vm, sst_rhai_script *prelude, const char *text,
                                  const char *wanted)
{
    sst_rhai_script *script =
        sst_rhai_compile(vm, scratch_path("main.rhai"), text, strlen(text), prelude);
    sst_rhai_instance *instance = script ? sst_rhai_instantiate(script, NULL) : NULL;
    sst_rhai_value value = sst_rhai_unit();
    bool done = instance && sst_rhai_run(instance, &value);

    sst_text out = {0};
    describe_outcome(&out, vm, done, value);
    const char *found = sst_text_string(&out);
    bool wants_error = *wanted == '!';
    bool matches = wants_error ? !done && strstr(found, wanted + 1) : sst_equal(found, wanted);
    if (!matches) {
        fail_msg("%.300s\ngave   %s\nnot    %s", text, found, wanted);
    }

    free(out.items);
    sst_rhai_instance_free(instance);
    sst_rhai_script_free(script);
}

// The cases share one engine, so an error that damaged the engine would show in later cases.
static inline void expect_outcomes(const sst_rhai_options *options, const script_case *cases,
                                   size_t count)
{
    sst_rhai *vm = sst_rhai_create(options);
    for (size_t i = 0; i < count; i++) {
        expect_outcome(vm, NULL, cases[i].script, cases[i].outcome);
    }
    sst_rhai_destroy(vm);
}

#define EXPECT_WITH(options, ...)                                                                  \
    expect_outcomes(options, (script_case[]){__VA_ARGS__},                                         \
                    SST_COUNT(((script_case[]){__VA_ARGS__})))
#define EXPECT(...) EXPECT_WITH(NULL, __VA_ARGS__)
