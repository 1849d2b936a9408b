// Clocks, in seconds.
#pragma once

#include <math.h>
#include <time.h>

// NaN if the clock cannot be read. That happens to the clock of a process that has ended.
static inline double sst_read_clock(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0) {
        return NAN;
    }
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double sst_wall_clock(void)
{
    return sst_read_clock(CLOCK_MONOTONIC);
}
