// A child process that runs native code for one program, and exchanges lines of text with it.
//
// Native code cannot be interrupted, but its process can be ended. So a child that hangs, crashes
// or eats memory faults its own program alone. A child has a process group of its own, so that
// Ctrl-C reaches only simstage, and it does not outlive simstage. Its standard output goes to
// standard error, so that nothing that it writes spoils a result.
#pragma once

#include <sys/types.h>

#include "sim/programs/allowance.h"

typedef struct {
    // The owner sets these before the start.
    sst_allowance allowance;
    const char *name;     // "Python"
    const sst_rule *rule; // For a child that ends, is late or is too large.

    pid_t pid; // 0 where there is no process.
    int channel;
    int lifeline; // The child's process group ends when this is closed.
    sst_text received;
    size_t taken;               // Bytes of `received` that have been given out as lines.
    double polled_at, cpu_seen; // The wall clock and the child's processor time, at the last poll.
    double measured_at;         // The wall clock when its memory was last measured.
    size_t memory_limit;        // In bytes, on top of `inherited_memory`.
    size_t inherited_memory;    // The bytes that a forked child shares with simstage.
} sst_child;

// Starts a program, which gets the channel as descriptor 3. Returns 0 or an errno value.
int sst_child_spawn(sst_child *child, char *const *arguments);

// Starts a copy of this process, which calls `work` and exits. If simstage is killed, the child
// removes `folder`. Returns 0 or an errno value.
int sst_child_fork(sst_child *child, void (*work)(void *user, int channel), void *user,
                   const char *folder);

// Each of these spends the allowance while it waits. On failure it has ended the child, and has
// reported why. A line has no newline, and lasts until the next call.
bool sst_child_send(sst_child *child, const void *bytes, size_t size);
char *sst_child_receive(sst_child *child);

// Closes the channel, and gives the child `grace` seconds to exit, so that it closes its files.
// Returns its wait status. Accepts a child that has ended or never started.
int sst_child_end(sst_child *child, double grace);
