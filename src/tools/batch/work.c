// Running jobs. Each job prints its JSON into a pipe, and the end of the pipe is the end of the
// job.
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "tools/batch/fingerprint.h"
#include "tools/batch/process.h"

enum { LONGEST_WAIT_MS = 250 };

// Room for one running job. The slot owns the job's temporary folders until it is released.
typedef struct {
    pid_t keeper; // 0 if the slot is idle.
    sst_job job;
    sst_job_process process;
    double deadline;
    bool late;
    sst_text printed;
    sst_arena arena;
} job_slot;

static void release(job_slot *slot)
{
    sst_job_remove_folders(&slot->process);
    free(slot->printed.items);
    sst_arena_free(&slot->arena);
    *slot = (job_slot){0};
}

static sst_status start_job(sst_batch *batch, job_slot *slot, uint64_t job, struct pollfd *watch)
{
    SST_ASSERT(!slot->keeper);
    sst_job_process *process = &slot->process;
    slot->job = sst_batch_job(batch, job, &slot->arena);
    process->folder = sst_arena_format(&slot->arena, "%s/.%zu.%d.partial", batch->jobs_folder,
                                       (size_t)job, (int)getpid());
    if (mkdir(process->folder, 0777) != 0) {
        return sst_report_io(&batch->findings, "create", process->folder, errno);
    }

    process->arguments = sst_job_arguments(batch, slot->job, process->folder, &slot->arena);
    if (!process->arguments) {
        return SST_ERROR_IO;
    }

    int error = sst_job_prepare(process, &slot->arena);
    if (error) {
        return sst_report_io(&batch->findings, "make a temporary folder in", "$TMPDIR", error);
    }

    pid_t keeper = sst_job_start(process, &watch->fd);
    if (keeper < 0) {
        return sst_report_io(&batch->findings, "start", batch->plan.program, errno);
    }
    slot->keeper = keeper;
    slot->deadline = sst_wall_clock() + batch->plan.timeout;
    return SST_OK;
}

static sst_status keep_result(sst_batch *batch, job_slot *slot, int exit)
{
    if (exit == SST_JOB_CANNOT_START) {
        return sst_report_io(&batch->findings, "start", batch->plan.program, ENOEXEC);
    }

    const char *folder = slot->process.folder;
    sst_job_ending ending = {exit, slot->late, sst_text_string(&slot->printed)};
    json_t *result = sst_job_result(batch, slot->job, folder, ending, &slot->arena);
    json_t *fingerprint = sst_fingerprint_take(batch, slot->job, folder, slot->process.reads);
    if (!fingerprint) {
        json_decref(result);
        return SST_ERROR_IO;
    }

    int error = sst_json_save(result, folder, "result.json", JSON_COMPACT);
    if (!error) {
        error = sst_json_save(fingerprint, folder, SST_FINGERPRINT_FILE,
                              JSON_INDENT(1) | JSON_SORT_KEYS);
    }

    json_decref(result);
    json_decref(fingerprint);
    if (error) {
        return sst_report_io(&batch->findings, "write into", folder, error);
    }
    return sst_job_keep(batch, slot->job.number, folder);
}

static sst_status end_job(sst_batch *batch, job_slot *slot, struct pollfd *watch, bool wanted)
{
    SST_ASSERT(slot->keeper > 0); // To kill(), 0 and -1 mean whole groups of processes.
    if (!wanted || slot->late) {
        kill(slot->keeper, SIGTERM);
    }
    int exit = sst_job_wait(slot->keeper);
    close(watch->fd);
    watch->fd = -1;

    sst_status status = wanted ? keep_result(batch, slot, exit) : SST_OK;
    release(slot);
    return status;
}

// Reads what the job has printed, and returns whether the job is over. A job whose pipe has ended
// is never late, even if the batch notices the end only after the deadline.
static bool read_output(job_slot *slot, struct pollfd *watch)
{
    enum { BLOCK = 1 << 16 };
    poll(watch, 1, 0);
    ssize_t size = -1;
    if (watch->revents) {
        size = read(watch->fd, sst_text_room(&slot->printed, BLOCK), BLOCK);
    }
    if (size > 0) {
        slot->printed.count += (size_t)size;
    }

    slot->late = size != 0 && !(watch->revents & POLLHUP) && sst_wall_clock() > slot->deadline;
    return size == 0 || slot->late;
}

// Ends the slot's job if the job is over, and gives an idle slot the next job.
static sst_status attend(sst_batch *batch, job_slot *slot, struct pollfd *watch,
                         sst_job_source source, bool *more)
{
    sst_status status = SST_OK;
    if (slot->keeper && read_output(slot, watch)) {
        status = end_job(batch, slot, watch, true);
        if (source.done) {
            source.done(source.user);
        }
    }

    // On a cluster the numbers come from another process, which may have seen a longer table.
    while (!slot->keeper && *more && !status && !sst_stop_requested()) {
        uint64_t job;
        *more = source.next(source.user, &job);
        if (*more && job < batch->job_count) {
            status = start_job(batch, slot, job, watch);
        }
    }
    return status;
}

sst_status sst_batch_work(sst_batch *batch, sst_job_source source, unsigned workers)
{
    job_slot *slots = sst_allocate(workers, sizeof *slots);
    struct pollfd *watches = sst_allocate(workers, sizeof *watches);
    for (unsigned i = 0; i < workers; i++) {
        watches[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    }

    sst_status status = SST_OK;
    bool more = true;
    for (bool busy = true; busy && !status && !sst_stop_requested();) {
        busy = false;
        for (unsigned i = 0; i < workers && !status; i++) {
            status = attend(batch, &slots[i], &watches[i], source, &more);
            busy |= slots[i].keeper != 0;
        }
        poll(watches, workers, busy ? LONGEST_WAIT_MS : 0);
    }

    // After an error or a request to stop, the jobs that still run are dropped.
    for (unsigned i = 0; i < workers; i++) {
        if (slots[i].keeper) {
            end_job(batch, &slots[i], &watches[i], false);
        }
        release(&slots[i]);
    }
    free(slots);
    free(watches);
    return status;
}
