// Cancelling long calls, and surviving a lack of memory. Outside a task, a call runs to its end,
// and one that runs out of memory ends the process with a message.
#ifndef SIMSTAGE_TASK_H
#define SIMSTAGE_TASK_H

#include <stdbool.h>
#include <stddef.h>

#include "simstage/findings.h"

#ifdef __cplusplus
extern "C" {
#endif

// Run a task on one thread at a time.
typedef struct sst_task sst_task;

// Zeroed is the default.
typedef struct {
    // The most bytes that the task's stages, worlds and files may hold at once. 0: no limit.
    size_t memory_limit;

    // Asked about 20 times a second during long calls, on the thread that runs the task. True
    // cancels, as sst_task_cancel does. May be NULL.
    bool (*should_cancel)(void *user);
    void *user;
} sst_task_options;

// NULL `options` means the defaults. The result is NULL if there is no memory for it.
sst_task *sst_task_create(const sst_task_options *options);

// Accepts NULL. What was made in the task stays usable, unless the task ran out of memory.
void sst_task_destroy(sst_task *task);

// Calls `work`, which makes simstage calls, and returns its status; or else one of these:
//
// SST_CANCELLED: the calls have wound up early, so their findings and results prove nothing. Close
// whatever they opened. What was open before, and the task, may be used again.
//
// SST_ERROR_MEMORY: `work` was left by longjmp, from inside a simstage call. So it must own nothing
// that needs cleaning up, such as a C++ object. Each stage, world or other object that was ever
// made or used in the task is lost: neither use nor close it. Destroying the task closes their
// files and frees most of their memory, and until then each run gives this status at once.
sst_status sst_task_run(sst_task *task, sst_status (*work)(void *user), void *user);

// Cancels the run in progress, or else the next. Any thread or signal handler may call it.
void sst_task_cancel(sst_task *task);

#ifdef __cplusplus
}
#endif
#endif
