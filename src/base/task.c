#include "base/task.h"

#include <jansson.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

#define SECONDS_BETWEEN_ASKS 0.05

struct sst_task {
    sst_task_options options;
    atomic_bool cancelled, exhausted;

    // For `should_cancel`.
    pthread_t runner;
    double next_ask; // By the wall clock.

    pthread_mutex_t lock;              // For the lists. Nothing is allocated while it is held.
    sst_listed_block blocks, holdings; // The heads of two circular lists.
    atomic_size_t bytes;               // Of the listed blocks.
};

struct sst_task_holding {
    sst_listed_block link;
    void (*release)(void *resource);
    void *resource;
};

// The innermost sst_try of a thread.
typedef struct {
    sst_task *task;
    jmp_buf escape;
} try_frame;

static _Thread_local try_frame *innermost;

// Another thread of the parent may have held a task's lock, so a forked child leaves lists alone.
static bool is_forked_child;

sst_task *sst_current_task(void)
{
    return innermost ? innermost->task : NULL;
}

// ---- Running out of memory ----

bool sst_try(sst_task *task, void (*work)(void *user), void *user)
{
    if (!task) {
        work(user);
        return true;
    }

    try_frame *outer = innermost;
    try_frame frame = {.task = task};
    innermost = &frame;
    if (setjmp(frame.escape)) {
        innermost = outer;
        return false;
    }
    work(user);
    innermost = outer;
    return true;
}

void sst_out_of_memory(void)
{
    if (!innermost) {
        (void)fputs("simstage: this machine is out of memory\n", stderr);
        _Exit(2);
    }
    innermost->task->exhausted = true;
    longjmp(innermost->escape, 1);
}

void sst_task_check_memory(void)
{
    const sst_task *task = sst_current_task();
    if (task && task->exhausted) {
        sst_out_of_memory();
    }
}

void sst_lock(pthread_mutex_t *mutex)
{
    enum { PATIENCE_NS = 10000000, SECOND_NS = 1000000000 };
    if (!innermost) {
        pthread_mutex_lock(mutex);
        return;
    }

    for (int error = pthread_mutex_trylock(mutex); error;) {
        sst_task_check_memory();
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + PATIENCE_NS) / SECOND_NS;
        until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % SECOND_NS;
        error = pthread_mutex_timedlock(mutex, &until);
    }
}

pid_t sst_fork(void)
{
    pid_t child = fork();
    if (child == 0) {
        innermost = NULL;
        is_forked_child = true;
    }
    return child;
}

// Jansson drops a value that it has no memory for, which would give a result with pieces missing.
static void *allocate_json(size_t size)
{
    void *block = malloc(size);
    if (!block && innermost) {
        sst_out_of_memory();
    }
    return block;
}

// A host that has given Jansson an allocator of its own keeps it.
static void watch_json(void)
{
    json_malloc_t present;
    json_get_alloc_funcs(&present, NULL);
    if (present == malloc) {
        json_set_alloc_funcs(allocate_json, free);
    }
}

// ---- The list of blocks ----

void sst_task_check_room(size_t size)
{
    const sst_task *task = sst_current_task();
    size_t limit = task ? task->options.memory_limit : 0;
    if (limit && (size > limit || task->bytes > limit - size)) {
        sst_out_of_memory();
    }
    sst_task_check_memory();
}

static void add_to_list(sst_task *task, sst_listed_block *head, sst_listed_block *block)
{
    pthread_mutex_lock(&task->lock);
    block->previous = head;
    block->next = head->next;
    block->previous->next = block->next->previous = block;
    task->bytes += block->size;
    pthread_mutex_unlock(&task->lock);
}

void sst_task_list(sst_listed_block *block, size_t size)
{
    sst_task *task = sst_current_task();
    *block = (sst_listed_block){.task = task, .size = size};
    if (task) {
        add_to_list(task, &task->blocks, block);
    }
}

void sst_task_unlist(sst_listed_block *block)
{
    sst_task *task = block->task;
    if (!task || is_forked_child) {
        return;
    }

    pthread_mutex_lock(&task->lock);
    block->previous->next = block->next;
    block->next->previous = block->previous;
    task->bytes -= block->size;
    pthread_mutex_unlock(&task->lock);
}

sst_task_holding *sst_task_hold(void (*release)(void *resource), void *resource)
{
    sst_task *task = sst_current_task();
    if (!task) {
        return NULL;
    }

    sst_task_holding *holding = malloc(sizeof *holding);
    if (!holding) {
        release(resource);
        sst_out_of_memory();
    }
    *holding = (sst_task_holding){{.task = task}, release, resource};
    add_to_list(task, &task->holdings, &holding->link);
    return holding;
}

static void close_descriptor(void *descriptor)
{
    close((int)(intptr_t)descriptor);
}

sst_task_holding *sst_task_hold_descriptor(int descriptor)
{
    return sst_task_hold(close_descriptor, (void *)(intptr_t)descriptor);
}

void sst_task_let_go(sst_task_holding *holding)
{
    if (holding) {
        sst_task_unlist(&holding->link);
        free(holding);
    }
}

// ---- Cancelling ----

void sst_task_cancel(sst_task *task)
{
    task->cancelled = true;
}

bool sst_task_is_cancelled(void)
{
    sst_task *task = sst_current_task();
    if (!task) {
        return false;
    }

    bool may_ask = task->options.should_cancel && pthread_equal(task->runner, pthread_self());
    if (may_ask && !task->cancelled && sst_wall_clock() >= task->next_ask) {
        if (task->options.should_cancel(task->options.user)) {
            task->cancelled = true;
        }
        task->next_ask = sst_wall_clock() + SECONDS_BETWEEN_ASKS;
    }

    // Threads that have memory enough should not work on for long after one has run out.
    return task->cancelled || task->exhausted;
}

// ---- The public calls ----

sst_task *sst_task_create(const sst_task_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_json);

    sst_task *task = calloc(1, sizeof *task);
    if (!task) {
        return NULL;
    }
    if (options) {
        task->options = *options;
    }
    pthread_mutex_init(&task->lock, NULL);
    task->blocks.previous = task->blocks.next = &task->blocks;
    task->holdings.previous = task->holdings.next = &task->holdings;
    return task;
}

// After a lack of memory, this frees the items of a list. Otherwise they pass to their owners.
static void end_list(const sst_task *task, const sst_listed_block *head)
{
    for (sst_listed_block *block = head->next; block != head;) {
        sst_listed_block *next = block->next;
        if (task->exhausted && head == &task->holdings) {
            const sst_task_holding *holding = (const sst_task_holding *)block;
            holding->release(holding->resource);
        }

        if (task->exhausted) {
            free(block);
        } else {
            block->task = NULL;
        }
        block = next;
    }
}

void sst_task_destroy(sst_task *task)
{
    if (task) {
        end_list(task, &task->holdings);
        end_list(task, &task->blocks);
        pthread_mutex_destroy(&task->lock);
        free(task);
    }
}

typedef struct {
    sst_status (*work)(void *user);
    void *user;
    sst_status status;
} host_work;

static void do_host_work(void *user)
{
    host_work *host = user;
    host->status = host->work(host->user);
}

sst_status sst_task_run(sst_task *task, sst_status (*work)(void *user), void *user)
{
    host_work host = {work, user, SST_OK};
    if (!task->exhausted && !task->cancelled) {
        task->runner = pthread_self();
        task->next_ask = sst_wall_clock() + SECONDS_BETWEEN_ASKS;

        // The library holds signals back for moments, and the jump may come from such a place.
        sigset_t signals;
        pthread_sigmask(SIG_SETMASK, NULL, &signals);
        if (!sst_try(task, do_host_work, &host)) {
            pthread_sigmask(SIG_SETMASK, &signals, NULL);
        }
    }

    if (task->exhausted) {
        return SST_ERROR_MEMORY;
    }
    return atomic_exchange(&task->cancelled, false) ? SST_CANCELLED : host.status;
}
