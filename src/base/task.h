// The inside of a task (simstage/task.h). A thread that runs a task, and each thread that it starts
// through base/parallel.h, has that task as its current one.
//
// Allocation never returns failure. When memory runs out in a task, each of its threads jumps to
// its own sst_try, and the structures that they were changing are never read again. The task lists
// the large blocks that were taken in it, so it can free them without walking those structures.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "simstage/task.h"

sst_task *sst_current_task(void); // NULL outside a task.

// Calls `work` on this thread, in a task, which may be NULL. False where memory ran out in `work`:
// the caller must then restore what it has to, and call sst_out_of_memory.
bool sst_try(sst_task *task, void (*work)(void *user), void *user);

// Jumps to the nearest sst_try. Outside a task it ends the process, with a message.
_Noreturn void sst_out_of_memory(void);

// Calls sst_out_of_memory if another thread of the current task has run out.
void sst_task_check_memory(void);

bool sst_task_is_cancelled(void); // The current one. sst_stop_requested asks this.

// pthread_mutex_lock. A thread that runs out of memory keeps its locks, since what they guard may
// be half changed, so a thread that waits here gives up too.
void sst_lock(pthread_mutex_t *mutex);

// fork, for a child that never returns to the host. The child belongs to no task.
pid_t sst_fork(void);

// The header of a block that a task may list. Its size keeps the block aligned as malloc does.
typedef struct sst_listed_block sst_listed_block;
struct sst_listed_block {
    sst_task *task; // NULL where no task lists the block.
    sst_listed_block *previous, *next;
    size_t size;
};

// Calls sst_out_of_memory where so many more bytes would pass the current task's limit.
void sst_task_check_room(size_t size);

// The current task, if there is one, lists a block that starts with this header.
void sst_task_list(sst_listed_block *block, size_t size);
void sst_task_unlist(sst_listed_block *block);

// Something that is no block, such as an open file. If memory runs out before sst_task_let_go,
// destroying the task calls `release`, which must not use any other memory of the task. Outside a
// task the result is NULL, which sst_task_let_go accepts.
typedef struct sst_task_holding sst_task_holding;
sst_task_holding *sst_task_hold(void (*release)(void *resource), void *resource);
sst_task_holding *sst_task_hold_descriptor(int descriptor);
void sst_task_let_go(sst_task_holding *holding);
