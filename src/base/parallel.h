// Fork and join.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { SST_MAX_THREADS = 64 };

// How many threads to use for a request; 0 asks for every core that this process may run on.
unsigned sst_thread_count(unsigned requested);

// Calls `job` once for each index below `count`, on up to `threads` threads, and waits.
// `worker` is below `threads`, and no two calls that run at once share it.
// Inside a job, a further call runs on that job's thread alone.
typedef void sst_parallel_work(void *user, size_t index, unsigned worker);
void sst_parallel_for(unsigned threads, size_t count, sst_parallel_work *job, void *user);

bool sst_is_inside_job(void);

// Makes the same calls, in order, on one other thread, while the caller goes on. If no thread can
// be started, this makes the calls itself and returns NULL. So it does in a task, whose memory may
// be freed once the caller has returned.
typedef struct sst_background sst_background;
sst_background *sst_background_start(size_t count, sst_parallel_work *job, void *user);

// Waits up to `seconds`, which may be INFINITY. If the work is done, frees `background` and returns
// true. Accepts NULL.
bool sst_background_finish(sst_background *background, double seconds);
