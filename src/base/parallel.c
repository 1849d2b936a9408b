#include "base/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/task.h"

// Readers recurse as deep as their nesting limits allow, which some default stacks cannot hold.
enum { STACK_BYTES = 16 << 20 };

// What the threads of one call share. Each takes the next index until none is left.
typedef struct {
    sst_parallel_work *job;
    void *user;
    size_t count;
    sst_task *task; // That of the calling thread.
    atomic_size_t next_index;
    atomic_uint next_worker;
} thread_team;

static _Thread_local bool inside_job;

unsigned sst_thread_count(unsigned requested)
{
    cpu_set_t allowed;
    if (!requested && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        requested = (unsigned)CPU_COUNT(&allowed);
    }
    return SST_MAX(1, SST_MIN(requested, SST_MAX_THREADS));
}

bool sst_is_inside_job(void)
{
    return inside_job;
}

static void take_jobs(void *argument)
{
    thread_team *shared = argument;
    unsigned worker = atomic_fetch_add(&shared->next_worker, 1);
    size_t index = atomic_fetch_add(&shared->next_index, 1);
    while (index < shared->count) {
        sst_task_check_memory();
        shared->job(shared->user, index, worker);
        index = atomic_fetch_add(&shared->next_index, 1);
    }
}

// A thread that runs out of memory just ends. The caller learns of that from the task.
static void *work(void *argument)
{
    const thread_team *shared = argument;
    inside_job = true;
    sst_try(shared->task, take_jobs, argument);
    inside_job = false;
    return NULL;
}

static bool start_thread(pthread_t *thread, thread_team *shared)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int error = pthread_create(thread, &attributes, work, shared);
    pthread_attr_destroy(&attributes);
    return !error;
}

void sst_parallel_for(unsigned threads, size_t count, sst_parallel_work *job, void *user)
{
    size_t wanted = inside_job ? 1 : SST_MIN(SST_MIN(threads, SST_MAX_THREADS), count);
    if (wanted <= 1) {
        for (size_t i = 0; i < count; i++) {
            job(user, i, 0);
        }
        return;
    }

    thread_team shared = {.job = job, .user = user, .count = count, .task = sst_current_task()};
    pthread_t others[SST_MAX_THREADS];
    size_t started = 0;

    // If a thread cannot start, the threads that did start do its share.
    while (started + 1 < wanted && start_thread(&others[started], &shared)) {
        started++;
    }

    work(&shared);
    while (started) {
        pthread_join(others[--started], NULL);
    }
    sst_task_check_memory();
}

struct sst_background {
    thread_team alone;
    pthread_t thread;
};

sst_background *sst_background_start(size_t count, sst_parallel_work *job, void *user)
{
    sst_background *background = sst_allocate(1, sizeof *background);
    background->alone = (thread_team){.job = job, .user = user, .count = count};
    if (!sst_current_task() && start_thread(&background->thread, &background->alone)) {
        return background;
    }

    free(background);
    sst_parallel_for(1, count, job, user);
    return NULL;
}

// Returns false if the thread is still running after that many seconds.
static bool join_within(pthread_t thread, double seconds)
{
    if (isinf(seconds)) {
        pthread_join(thread, NULL);
        return true;
    }

    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long long nanoseconds = until.tv_nsec + (long long)(1e9 * fmax(seconds, 0));
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

bool sst_background_finish(sst_background *background, double seconds)
{
    if (background && !join_within(background->thread, seconds)) {
        return false;
    }
    free(background);
    return true;
}
