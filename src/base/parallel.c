#include "base/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

// Readers recurse as deep as their nesting limits allow, which some default stacks cannot hold.
enum { STACK_BYTES = 16 << 20 };

typedef struct {
    sst_parallel_work *job;
    void *user;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
} team;

static _Thread_local bool inside_job;

unsigned sst_thread_count(unsigned requested)
{
    cpu_set_t allowed;
    if (!requested && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        requested = (unsigned)CPU_COUNT(&allowed);
    }
    return SST_MAX(1, SST_MIN(requested, SST_MAX_THREADS));
}

static void *work(void *argument)
{
    team *shared = argument;
    unsigned worker = atomic_fetch_add(&shared->next_worker, 1);
    inside_job = true;
    for (size_t i; (i = atomic_fetch_add(&shared->next_index, 1)) < shared->count;) {
        shared->job(shared->user, i, worker);
    }
    inside_job = false;
    return NULL;
}

static bool start_thread(pthread_t *thread, team *shared)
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

    team shared = {.job = job, .user = user, .count = count};
    pthread_t others[SST_MAX_THREADS];
    size_t started = 0;

    // A thread that cannot start leaves its share to the others.
    while (started + 1 < wanted && start_thread(&others[started], &shared)) {
        started++;
    }

    work(&shared);
    while (started) {
        pthread_join(others[--started], NULL);
    }
}

struct sst_background {
    team alone;
    pthread_t thread;
};

sst_background *sst_background_start(size_t count, sst_parallel_work *job, void *user)
{
    sst_background *it = sst_allocate(1, sizeof *it);
    it->alone = (team){.job = job, .user = user, .count = count};
    if (start_thread(&it->thread, &it->alone)) {
        return it;
    }
    free(it);
    sst_parallel_for(1, count, job, user);
    return NULL;
}

bool sst_background_finish(sst_background *background, double seconds)
{
    if (background && isinf(seconds)) {
        pthread_join(background->thread, NULL);
    } else if (background) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        long long nanoseconds = until.tv_nsec + (long long)(1e9 * fmax(seconds, 0));
        until.tv_sec += nanoseconds / 1000000000;
        until.tv_nsec = nanoseconds % 1000000000;
        if (pthread_timedjoin_np(background->thread, NULL, &until)) {
            return false;
        }
    }
    free(background);
    return true;
}
