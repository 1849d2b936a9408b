// What a script may use in one turn: operations, memory and time.
//
// Operations are counted, so that a script which passes their limit does so on every machine. They
// are handed out in small slices, and memory and the clock are checked between two slices. The
// clock catches work that costs far more than it was charged.
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/clock.h"
#include "base/stop.h"
#include "lang/rhai/engine.h"

enum { OPERATIONS_PER_SLICE = 256, CLOCK_READS_OF_A_SHORT_TURN = 8 };

#define SECONDS_AFTER_STOP 0.25 // What is left of a turn once the process is asked to stop.
#define SHORTEST_SLEEP 1e-4     // About what the system takes to wake a thread.
#define COARSE_SECONDS 0.05     // A shorter limit is too fine for the coarse clock.
#define LONGEST_NAP 0.01        // The limits are checked this often during sleep.
#define LONGEST_SLEEP 1e6
#define OPERATIONS_PER_SECOND_ASLEEP 1e6
#define LARGEST_CHARGE ((size_t)1 << 40) // Keeps the budget from overflowing.

_Thread_local int64_t sst_rhai_bytes_in_use;

static void read_processor_time(rhai_turn *turn)
{
    double processor = sst_read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (turn->processor != 0) {
        turn->seconds += processor - turn->processor;
    }
    turn->processor = processor;
}

// The processor time of the turn, plus its sleep; a busy machine adds nothing to either. Reading
// processor time takes a system call, so a short turn never reads it. A long turn reads it ever
// more rarely, but always when the coarse clock has moved.
static double seconds_used(rhai_turn *turn)
{
    double now = sst_read_clock(CLOCK_MONOTONIC_COARSE);
    bool clock_moved = turn->clock_reads > 0 && now != turn->last_clock;
    turn->clock_reads++;
    turn->last_clock = now;

    bool is_power_of_two = (turn->clock_reads & (turn->clock_reads - 1)) == 0;
    bool is_tight = turn->most_seconds < COARSE_SECONDS;
    if (clock_moved || is_tight ||
        (turn->clock_reads >= CLOCK_READS_OF_A_SHORT_TURN && is_power_of_two)) {
        read_processor_time(turn);
    }
    return turn->seconds;
}

static int64_t bytes_held(const rhai_turn *turn)
{
    return SST_MAX(turn->held + sst_rhai_bytes_in_use - turn->bytes_at_start, 0);
}

void sst_rhai_begin_turn(sst_rhai *vm, sst_rhai_usage usage, double seconds)
{
    if (vm->turn.depth++) {
        return;
    }

    int64_t operations = (int64_t)vm->options.limits.operations;
    vm->budget = SST_MIN(operations, OPERATIONS_PER_SLICE);
    vm->turn = (rhai_turn){.depth = 1,
                           .reserve = operations - vm->budget,
                           .held = usage.bytes,
                           .bytes_at_start = sst_rhai_bytes_in_use,
                           .most_seconds = seconds};
}

bool sst_rhai_end_turn(sst_rhai *vm, sst_rhai_usage *usage)
{
    SST_ASSERT(vm->turn.depth > 0);
    if (--vm->turn.depth) {
        return false;
    }
    if (vm->turn.processor != 0) {
        read_processor_time(&vm->turn);
    }
    *usage = (sst_rhai_usage){bytes_held(&vm->turn), vm->turn.seconds};
    return true;
}

bool sst_rhai_within_memory(sst_rhai *vm)
{
    size_t limit = vm->options.limits.memory;
    if ((uint64_t)bytes_held(&vm->turn) > limit) {
        return sst_rhai_raise_limit(vm, "the script passed its limit of %g MiB of memory",
                                    (double)limit / (1 << 20));
    }
    return true;
}

static bool within_time(sst_rhai *vm)
{
    double used = seconds_used(&vm->turn);
    if (used > vm->turn.most_seconds) {
        return sst_rhai_raise_limit(vm, "the script passed its limit of %.2g s in one tick",
                                    vm->turn.most_seconds);
    }
    if (used > SECONDS_AFTER_STOP && sst_stop_requested()) {
        return sst_rhai_raise_limit(vm, "the script was interrupted in the middle of a tick");
    }
    return true;
}

bool sst_rhai_next_slice(sst_rhai *vm)
{
    // After a failure the budget stays below zero, so every later operation comes here too.
    vm->turn.reserve += vm->budget + 1;
    vm->budget = -1;
    if (vm->turn.reserve <= 0) {
        return sst_rhai_raise_limit(vm, "the script passed its limit of %" PRIu64 " operations",
                                    vm->options.limits.operations);
    }
    if (!sst_rhai_within_memory(vm) || !within_time(vm)) {
        return false;
    }

    int64_t slice = SST_MIN(vm->turn.reserve, OPERATIONS_PER_SLICE);
    vm->turn.reserve -= slice;
    vm->budget += slice;
    return true;
}

bool sst_rhai_spend(sst_rhai *vm, size_t operations)
{
    vm->budget -= (int64_t)SST_MIN(operations, LARGEST_CHARGE);
    return rhai_within_budget(vm);
}

void sst_rhai_hold(sst_rhai *vm, int64_t bytes)
{
    vm->turn.held += bytes;
}

bool sst_rhai_sleep(sst_rhai *vm, double seconds)
{
    // Sleep that cannot end within the limits is refused before it starts.
    seconds = fmin(fmax(seconds, SHORTEST_SLEEP), LONGEST_SLEEP);
    if (!sst_rhai_spend(vm, (size_t)(seconds * OPERATIONS_PER_SECOND_ASLEEP))) {
        return false;
    }
    if (vm->turn.seconds + seconds > vm->turn.most_seconds) {
        return sst_rhai_raise_limit(
            vm,
            "sleep() would pass the script's limit of %.2g s in one tick; to "
            "let the simulation's time pass, use wait() in a task",
            vm->turn.most_seconds);
    }

    while (seconds > 0) {
        double nap = fmin(seconds, LONGEST_NAP);
        nanosleep(&(struct timespec){.tv_nsec = (long)(nap * 1e9)}, NULL);
        seconds -= nap;
        vm->turn.seconds += nap;
        if (!within_time(vm)) {
            return false;
        }
    }
    return true;
}
