// What the cmocka tests share.
#pragma once

// cmocka needs these four before it.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "simstage/stage.h"

// A seeded generator (SplitMix64): the state is any number.
uint64_t random_next(uint64_t *state);
size_t random_below(uint64_t *state, size_t limit);
double random_between(uint64_t *state, double low, double high);

// The path of a file in a folder that is removed when the program ends.
const char *scratch_path(const char *name);

// Writes that file, and returns its path.
const char *scratch_file(const char *name, const char *text);

// A sink that appends a line to `log` for each finding: "rule path line:column message".
sst_sink logging_sink(sst_text *log);

// Opens "#usda 1.0\n" followed by `text`; NULL where that fails. `log` may be NULL.
sst_stage *open_text(const char *text, sst_text *log);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) {                                                                 \
            fail_msg("\"%s\" is not in:\n%s", part, text);                                         \
        }                                                                                          \
    } while (0)
