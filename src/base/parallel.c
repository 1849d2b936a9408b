#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

// Readers recurse as deep as their nesting limits allow, which some default stacks cannot hold.
enum { STACK_BYTES = 16 << 20 };

typedef struct {
    sst_job *job;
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

void sst_parallel_for(unsigned threads, size_t count, sst_job *job, void *user)
{
    size_t wanted = inside_job ? 1 : SST_MIN(SST_MIN(threads, SST_MAX_THREADS), count);
    if (wanted <= 1) {
        for (size_t i = 0; i < count; i++) {
            job(user, i, 0);
        }
        return;
    }
    team shared = {.job = job, .user = user, .count = count};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t others[SST_MAX_THREADS];
    size_t started = 0;
    // A thread that cannot start leaves its share to the others.
    while (started + 1 < wanted && !pthread_create(&others[started], &attributes, work, &shared)) {
        started++;
    }
    work(&shared);
    while (started) {
        pthread_join(others[--started], NULL);
    }
    pthread_attr_destroy(&attributes);
}
