// simstage-mpi: `simstage batch` over the ranks of an MPI job. Rank 0 hands out the numbers of jobs
// as the others ask for them; all share the results' folder, so nothing else is sent.
#include <mpi.h>
#include <signal.h>
#include <time.h>

#include "base/stop.h"
#include "cli/batch.h"

enum { WANTS_FIRST, WANTS_NEXT, LEAVES, GIVES_UP, STOPS, ANSWER, ROUND };

#define NO_JOB UINT64_MAX

// A blocking receive would spin on a core that a job could use.
static MPI_Status await(int from)
{
    MPI_Status message;
    for (int arrived = 0;
         MPI_Iprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &message), !arrived;) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return message;
}

static bool agree(bool has_work)
{
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank) {
        await(0);
        MPI_Recv(&has_work, 1, MPI_C_BOOL, 0, ROUND, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return has_work;
    }

    for (int follower = 1; follower < size; follower++) {
        MPI_Send(&has_work, 1, MPI_C_BOOL, follower, ROUND, MPI_COMM_WORLD);
    }
    return has_work;
}

static bool ask(void *asked, uint64_t *job)
{
    MPI_Send(NULL, 0, MPI_BYTE, 0, *(bool *)asked ? WANTS_NEXT : WANTS_FIRST, MPI_COMM_WORLD);
    *(bool *)asked = true;
    await(0);
    MPI_Recv(job, 1, MPI_UINT64_T, 0, ANSWER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return *job != NO_JOB;
}

static sst_status follow(sst_batch *batch, sst_status status)
{
    bool asked = false;
    status = status ? status : sst_batch_work(batch, (sst_job_source){ask, NULL, &asked}, 1);
    int farewell = status ? GIVES_UP : LEAVES;
    MPI_Send(NULL, 0, MPI_BYTE, 0, sst_stop_requested() ? STOPS : farewell, MPI_COMM_WORLD);
    return status;
}

static sst_status lead(sst_status status, sst_job_source source, int followers)
{
    for (bool more = true; followers;) {
        MPI_Status message = await(MPI_ANY_SOURCE);
        MPI_Recv(NULL, 0, MPI_BYTE, message.MPI_SOURCE, message.MPI_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        if (message.MPI_TAG == STOPS && !sst_stop_requested()) {
            (void)raise(SIGTERM); // A signal to any rank stops the batch.
        }
        if (message.MPI_TAG >= LEAVES) {
            status = !status && message.MPI_TAG == GIVES_UP ? SST_ERROR_IO : status;
            followers--;
            continue;
        }
        if (message.MPI_TAG == WANTS_NEXT) {
            source.done(source.user);
        }
        uint64_t job = NO_JOB;
        more = more && !status && source.next(source.user, &job);
        MPI_Send(more ? &job : &(uint64_t){NO_JOB}, 1, MPI_UINT64_T, message.MPI_SOURCE, ANSWER,
                 MPI_COMM_WORLD);
    }
    return status;
}

static sst_status share(sst_batch *batch, sst_status status, sst_job_source source,
                        unsigned workers)
{
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1) {
        return status ? status : sst_batch_work(batch, source, workers);
    }
    return rank ? follow(batch, status) : lead(status, source, size - 1);
}

static int batch(invocation *call)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sst_arena arena = {0};
    int status = run_batch(call, (batch_crew){sst_file_join(&arena, own_folder(&arena), "simstage"),
                                              rank == 0, agree, share});
    sst_arena_free(&arena);
    return status;
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    subcommand command = batch_command;
    command.run = batch;
    int skipped = count > 1 && sst_equal(arguments[1], "batch") ? 2 : 1;
    int status = invoke(&command, count - skipped, arguments + skipped);
    MPI_Finalize();
    return status;
}
