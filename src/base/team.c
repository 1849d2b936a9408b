#include "base/team.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/task.h"

#define PATIENCE 3e-4 // Seconds that a worker looks out for the next round before it sleeps.

// Each worker has a share of the indices. It takes its own first, and then helps with the others'.
typedef struct {
    sst_team *team;
    pthread_t thread;
    atomic_size_t next;
    size_t end;
    char padding[64]; // Keeps two workers out of one cache line.
} team_worker;

struct sst_team {
    team_worker workers[SST_MAX_THREADS];
    unsigned size;
    pid_t process; // A child of a fork has the struct, and not the threads.
    sst_task_holding *holding;

    // The present round. A worker reads these only while it is counted as busy in an open round.
    sst_parallel_work *job;
    void *user;
    sst_task *task;

    atomic_uint round, busy, sleepers;
    atomic_bool is_open, is_disbanded;
    pthread_mutex_t mutex;
    pthread_cond_t called;
};

static void take_jobs(void *argument)
{
    const team_worker *worker = argument;
    sst_team *team = worker->team;
    unsigned own = (unsigned)(worker - team->workers);
    for (unsigned i = 0; i < team->size; i++) {
        team_worker *share = &team->workers[(own + i) % team->size];
        for (size_t index = atomic_fetch_add(&share->next, 1); index < share->end;
             index = atomic_fetch_add(&share->next, 1)) {
            team->job(team->user, index, own);
        }
    }
}

static void await_round(sst_team *team, unsigned last)
{
    double until = sst_wall_clock() + PATIENCE;
    while (atomic_load(&team->round) == last && sst_wall_clock() < until) {
        sched_yield();
    }
    if (atomic_load(&team->round) != last) {
        return;
    }

    pthread_mutex_lock(&team->mutex);
    atomic_fetch_add(&team->sleepers, 1);
    while (atomic_load(&team->round) == last) {
        pthread_cond_wait(&team->called, &team->mutex);
    }
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->mutex);
}

// A thread that runs out of memory leaves the round. The caller learns of that from the task.
static void *work(void *argument)
{
    sst_team *team = ((team_worker *)argument)->team;
    for (unsigned last = 0; !atomic_load(&team->is_disbanded);) {
        await_round(team, last);
        last = atomic_load(&team->round);
        atomic_fetch_add(&team->busy, 1);
        if (atomic_load(&team->is_open)) {
            sst_try(team->task, take_jobs, argument);
        }
        atomic_fetch_sub(&team->busy, 1);
    }
    return NULL;
}

static void call_workers(sst_team *team)
{
    atomic_fetch_add(&team->round, 1);
    if (atomic_load(&team->sleepers)) {
        pthread_mutex_lock(&team->mutex);
        pthread_cond_broadcast(&team->called);
        pthread_mutex_unlock(&team->mutex);
    }
}

static void disband(void *resource)
{
    sst_team *team = resource;
    if (team->process == getpid()) {
        atomic_store(&team->is_disbanded, true);
        call_workers(team);
        for (unsigned i = 1; i < team->size; i++) {
            pthread_join(team->workers[i].thread, NULL);
        }
    }
    free(team);
}

sst_team *sst_team_create(unsigned threads)
{
    sst_team *team = sst_allocate(1, sizeof *team);
    team->process = getpid();
    pthread_mutex_init(&team->mutex, NULL);
    pthread_cond_init(&team->called, NULL);
    team->holding = sst_task_hold(disband, team);

    // If a thread cannot start, the threads that did start do its share.
    unsigned wanted = sst_is_inside_job() ? 1 : SST_MIN(threads, SST_MAX_THREADS);
    team->workers[0].team = team;
    for (team->size = 1; team->size < wanted; team->size++) {
        team_worker *worker = &team->workers[team->size];
        worker->team = team;
        if (pthread_create(&worker->thread, NULL, work, worker)) {
            break;
        }
    }
    return team;
}

void sst_team_destroy(sst_team *team)
{
    if (team) {
        sst_task_let_go(team->holding);
        disband(team);
    }
}

void sst_team_run(sst_team *team, size_t count, sst_parallel_work *job, void *user)
{
    if (team->size == 1 || count < 2 || team->process != getpid()) {
        for (size_t i = 0; i < count; i++) {
            job(user, i, 0);
        }
        return;
    }

    team->job = job;
    team->user = user;
    team->task = sst_current_task();
    for (unsigned i = 0; i < team->size; i++) {
        atomic_store(&team->workers[i].next, count * i / team->size);
        team->workers[i].end = count * (i + 1) / team->size;
    }
    atomic_store(&team->is_open, true);
    call_workers(team);

    // A worker that comes late finds the round closed, so the caller never waits for one to wake.
    sst_try(team->task, take_jobs, &team->workers[0]);
    atomic_store(&team->is_open, false);
    while (atomic_load(&team->busy)) {
        sched_yield();
    }
    sst_task_check_memory();
}
