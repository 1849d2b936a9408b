// Running scenes until their scripts give a verdict; docs/programs.md has the protocol.
#ifndef SIMSTAGE_TEST_H
#define SIMSTAGE_TEST_H

#include "simstage/world.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SST_TEST_PASS, SST_TEST_FAIL, SST_TEST_NO_VERDICT } sst_test_verdict;

// No string is NULL. They last only until `report` returns.
typedef struct {
    const char *file;
    sst_test_verdict verdict;
    const char *reason; // Empty for a pass by a script's word.
    const char *output; // What its programs printed.
    uint64_t ticks;
    double time, seconds; // Simulated; and of the wall clock.
} sst_test_result;

// Start from sst_test_defaults(), since fields may be added.
typedef struct {
    sst_open_options open;   // Its threads run scenes side by side.
    sst_world_options world; // Its `print` is not used.
    uint64_t max_ticks;
    const char *channel; // If not NULL, only an event of this name is a verdict.
    const char *junit;   // If not NULL, a file for a JUnit report.

    // Called for each scene in the order of their names, on the calling thread, after the sink has
    // heard that scene's findings. May be NULL.
    void (*report)(void *user, const sst_test_result *result);
    void *user;
} sst_test_options;

sst_test_options sst_test_defaults(void);

// Each path is a USD file, or a folder whose files with programs are scenes. SST_ERROR_INPUT where
// any fails; otherwise SST_ERROR_ARGUMENT where one has no verdict, or there is no scene. A folder
// or link that cannot be read counts as a scene with no verdict.
sst_status sst_test(const char *const *paths, size_t count, const sst_test_options *options);

// The same protocol, for a caller that runs a world itself. The judge hears every event from its
// start. With a `channel`, only the event of that name decides.
typedef struct sst_judge sst_judge;
sst_judge *sst_judge_start(sst_world *world, const char *channel);

// Frees the judge, which must be done before the world is closed. Unless `reason` is NULL, *reason
// gets a text that the caller frees.
sst_test_verdict sst_judge_finish(sst_judge *judge, char **reason);

// Whether the source of one of its programs can say PASS, so that a run which ends with no verdict
// has been cut short.
bool sst_world_is_test(const sst_world *world);

#ifdef __cplusplus
}
#endif
#endif
