// Running jobs. Each prints its JSON into a pipe, whose end also tells that it is over.
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "sim/scene/runtime.h"
#include "tools/batch/fingerprint.h"
#include "tools/batch/process.h"

enum { LONGEST_WAIT_MS = 250 };

typedef struct {
    pid_t keeper; // 0 where the worker is idle.
    sst_job job;
    sst_job_process process;
    double deadline;
    bool late;
    sst_text printed;
    sst_arena arena;
} worker;

static void release(worker *it)
{
    sst_job_remove_folders(&it->process);
    free(it->printed.items);
    sst_arena_free(&it->arena);
    *it = (worker){0};
}

static sst_status start(sst_batch *batch, worker *it, uint64_t job, struct pollfd *watch)
{
    sst_job_process *process = &it->process;
    it->job = sst_batch_job(batch, job, &it->arena);
    process->folder = sst_arena_format(&it->arena, "%s/.%zu.%d.partial", batch->jobs_folder,
                                       (size_t)job, (int)getpid());
    if (mkdir(process->folder, 0777) != 0) {
        return sst_report_io(&batch->findings, "create", process->folder, errno);
    }

    process->arguments = sst_job_arguments(batch, it->job, process->folder, &it->arena);
    if (!process->arguments) {
        return SST_ERROR_IO;
    }

    int error = sst_job_prepare(process, &it->arena);
    if (error) {
        return sst_report_io(&batch->findings, "make a temporary folder in", "$TMPDIR", error);
    }

    pid_t keeper = sst_job_start(process, &watch->fd);
    if (keeper < 0) {
        return sst_report_io(&batch->findings, "start", batch->plan.program, errno);
    }
    it->keeper = keeper;
    it->deadline = sst_wall_clock() + batch->plan.timeout;
    return SST_OK;
}

static sst_status keep(sst_batch *batch, worker *it, int exit)
{
    if (exit == SST_JOB_CANNOT_START) {
        return sst_report_io(&batch->findings, "start", batch->plan.program, ENOEXEC);
    }

    const char *folder = it->process.folder;
    sst_job_ending ending = {exit, it->late, sst_text_string(&it->printed)};
    json_t *result = sst_job_judge(batch, it->job, folder, ending, &it->arena);
    json_t *fingerprint = sst_fingerprint_take(batch, it->job, folder, it->process.reads);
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
    return sst_job_keep(batch, it->job.number, folder);
}

static sst_status end(sst_batch *batch, worker *it, struct pollfd *watch, bool wanted)
{
    if (!wanted || it->late) {
        kill(it->keeper, SIGTERM);
    }
    int exit = sst_job_wait(it->keeper);
    close(watch->fd);
    watch->fd = -1;

    sst_status status = wanted ? keep(batch, it, exit) : SST_OK;
    release(it);
    return status;
}

// Returns whether the job is over. One whose pipe has ended is not late, however late it is heard.
static bool listen(worker *it, struct pollfd *watch)
{
    enum { BLOCK = 1 << 16 };
    poll(watch, 1, 0);
    ssize_t size = watch->revents ? read(watch->fd, sst_text_room(&it->printed, BLOCK), BLOCK) : -1;
    it->printed.count += size > 0 ? (size_t)size : 0;
    it->late = size != 0 && !(watch->revents & POLLHUP) && sst_wall_clock() > it->deadline;
    return size == 0 || it->late;
}

// Ends the worker's job if that is over, and gives an idle worker the next.
static sst_status attend(sst_batch *batch, worker *it, struct pollfd *watch, sst_job_source source,
                         bool *more)
{
    sst_status status = SST_OK;
    if (it->keeper && listen(it, watch)) {
        status = end(batch, it, watch, true);
        if (source.done) {
            source.done(source.user);
        }
    }

    // On a cluster the numbers come from another process, which may have seen a longer table.
    while (!it->keeper && *more && !status && !sst_stop_requested()) {
        uint64_t job;
        *more = source.next(source.user, &job);
        if (*more && job < batch->job_count) {
            status = start(batch, it, job, watch);
        }
    }
    return status;
}

sst_status sst_batch_work(sst_batch *batch, sst_job_source source, unsigned workers)
{
    worker *all = sst_allocate(workers, sizeof *all);
    struct pollfd *watches = sst_allocate(workers, sizeof *watches);
    for (unsigned i = 0; i < workers; i++) {
        watches[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    }

    sst_status status = SST_OK;
    bool more = true;
    for (bool busy = true; busy && !status && !sst_stop_requested();) {
        busy = false;
        for (unsigned i = 0; i < workers && !status; i++) {
            status = attend(batch, &all[i], &watches[i], source, &more);
            busy |= all[i].keeper != 0;
        }
        poll(watches, workers, busy ? LONGEST_WAIT_MS : 0);
    }

    for (unsigned i = 0; i < workers; i++) {
        if (all[i].keeper) {
            end(batch, &all[i], &watches[i], false);
        }
        release(&all[i]);
    }
    free(all);
    free(watches);
    return status;
}
