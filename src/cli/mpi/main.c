// simstage-mpi: `simstage batch` over the ranks of an MPI job. Rank 0 hands out the numbers of jobs
// as the others ask for them; all share the results' folder, so nothing else is sent.
#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/stop.h"
#include "cli/batch.h"

enum { WANTS_FIRST, WANTS_NEXT, LEAVES, GIVES_UP, STOPS, ANSWER, ROUND };

#define NO_JOB UINT64_MAX

typedef struct {
    int rank, size;
} mpi_place;

// A blocking receive would spin on a core that a job could use.
static MPI_Status await(int from)
{
    for (;;) {
        MPI_Status message;
        int arrived = 0;
        MPI_Iprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &message);
        if (arrived) {
            return message;
        }
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

static bool agree(void *user, bool has_work)
{
    const mpi_place *place = user;
    if (place->rank) {
        await(0);
        MPI_Recv(&has_work, 1, MPI_C_BOOL, 0, ROUND, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return has_work;
    }

    for (int follower = 1; follower < place->size; follower++) {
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
    if (!status) {
        status = sst_batch_work(batch, (sst_job_source){ask, NULL, &asked}, 1);
    }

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
        if (message.MPI_TAG == GIVES_UP && !status) {
            status = SST_ERROR_IO;
        }
        if (message.MPI_TAG >= LEAVES) {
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

static sst_status share(void *user, sst_batch *batch, sst_status status, sst_job_source source,
                        unsigned workers)
{
    const mpi_place *place = user;
    if (place->size == 1) {
        return status ? status : sst_batch_work(batch, source, workers);
    }
    if (place->rank) {
        return follow(batch, status);
    }
    return lead(status, source, place->size - 1);
}

// The jobs are run by the `simstage` that stands beside this program.
static const char *find_simstage(sst_arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    const char *own = sst_arena_text(arena, path, length > 0 ? (size_t)length : 0);
    return sst_file_join(arena, sst_file_folder(arena, own), "simstage");
}

static int batch(invocation *call)
{
    mpi_place place;
    MPI_Comm_rank(MPI_COMM_WORLD, &place.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place.size);
    sst_batch_team team = {place.rank == 0, agree, share, &place};
    return run_batch(call, find_simstage(&call->arena), &team);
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
