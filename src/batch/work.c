// Running jobs. Each prints its JSON into a pipe, whose end also tells that it is over.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "batch/batch.h"

enum { CANNOT_START = 127, LONGEST_WAIT_MS = 250 };

typedef struct {
    pid_t process; // 0 where the worker is idle.
    uint64_t job;
    double deadline;
    bool late;
    char *folder; // Under its hidden name.
    sst_text printed;
    sst_arena arena;
} worker;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// In a group of its own, so that whatever it starts ends with it; and it ends with the batch.
static void become_job(const char **arguments, int output, const char *log, pid_t batch)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int errors = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (getppid() == batch && nothing >= 0 && errors >= 0 && dup2(nothing, 0) >= 0 &&
        dup2(output, 1) >= 0 && dup2(errors, 2) >= 0) {
        execv(arguments[0], (char *const *)arguments);
    }
    _exit(CANNOT_START);
}

static sst_status start(sst_batch *batch, worker *it, struct pollfd *watch)
{
    it->folder = sst_arena_format(&it->arena, "%s/.%zu.%d.partial", batch->jobs_folder,
                                  (size_t)it->job, (int)getpid());
    if (mkdir(it->folder, 0777)) {
        return sst_report_io(&batch->findings, "create", it->folder, errno);
    }
    const char **arguments = sst_batch_arguments(batch, it->job, it->folder, &it->arena);
    const char *log = sst_file_join(&it->arena, it->folder, "log.txt");
    int ends[2];
    if (!arguments || pipe2(ends, O_CLOEXEC)) {
        return arguments ? sst_report_io(&batch->findings, "start", batch->plan.program, errno)
                         : SST_ERROR_IO;
    }
    pid_t self = getpid();
    pid_t process = fork();
    if (process == 0) {
        become_job(arguments, ends[1], log, self);
    }
    int error = errno;
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        return sst_report_io(&batch->findings, "start", batch->plan.program, error);
    }
    setpgid(process, process);
    *watch = (struct pollfd){.fd = ends[0], .events = POLLIN};
    it->process = process;
    it->deadline = now() + batch->plan.timeout;
    it->late = false;
    it->printed.count = 0;
    return SST_OK;
}

// The hidden name differs from run to run, so files are named from the job's folder.
static char *without_folder(worker *it, const char *text)
{
    char *copy = sst_arena_format(&it->arena, "%s", text);
    size_t length = strlen(it->folder);
    char *to = copy;
    for (const char *from = copy; *from;) {
        if (*from == '/' && strncmp(from, it->folder, length) == 0 && from[length] == '/') {
            from += length + 1;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return copy;
}

static const char *first_error(const json_t *output)
{
    const json_t *findings = json_object_get(output, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *it = json_array_get(findings, i);
        const char *severity = json_string_value(json_object_get(it, "severity"));
        if (severity && sst_equal(severity, "error")) {
            return json_string_value(json_object_get(it, "message"));
        }
    }
    return NULL;
}

// Removes the log if it is empty.
static const char *first_line_of_log(worker *it)
{
    const char *log = sst_file_join(&it->arena, it->folder, "log.txt");
    sst_file file;
    if (sst_file_read(log, &file)) {
        return "";
    }
    const char *text =
        file.bytes + (sst_starts_with(file.bytes, "error: ") ? strlen("error: ") : 0);
    const char *line = without_folder(it, sst_printable(&it->arena, text, strcspn(text, "\n")));
    if (!file.size) {
        unlink(log);
    }
    sst_file_close(&file);
    return line;
}

static json_t *result_of(const sst_batch *batch, worker *it, int ending)
{
    json_t *output = json_loads(without_folder(it, sst_text_string(&it->printed)), 0, NULL);
    int exit = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    const char *status = it->late ? "timeout" : exit > 2 ? "crashed" : exit ? "failed" : "ok";
    const char *logged = first_line_of_log(it);
    const char *message =
        it->late ? sst_arena_format(&it->arena, "it was stopped after %g s", batch->plan.timeout)
        : WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending))
        : first_error(output) ? first_error(output)
        : exit                ? logged
                              : "";
    return json_pack("{s:i, s:I, s:o, s:s, s:i, s:s, s:o?}", "format", SST_BATCH_FORMAT, "job",
                     (json_int_t)it->job, "parameters", sst_batch_parameters(batch, it->job),
                     "status", status, "exit", exit, "message", message, "output", output);
}

static sst_status keep(sst_batch *batch, worker *it, int ending)
{
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == CANNOT_START) {
        return sst_report_io(&batch->findings, "start", batch->plan.program, ENOEXEC);
    }
    json_t *result = result_of(batch, it, ending);
    char *text = json_dumps(result, JSON_COMPACT);
    const char *folder = sst_batch_job_folder(batch, it->job, &it->arena);
    int error = text ? sst_file_write(sst_file_join(&it->arena, it->folder, "result.json"), text,
                                      strlen(text))
                     : EILSEQ;
    if (!error) {
        sst_remove_tree(folder);
        error = rename(it->folder, folder) ? errno : 0;
    }
    free(text);
    json_decref(result);
    return error ? sst_report_io(&batch->findings, "write", folder, error) : SST_OK;
}

static sst_status end(sst_batch *batch, worker *it, struct pollfd *watch, bool wanted)
{
    int ending = 0;
    if (!wanted || it->late) {
        kill(-it->process, SIGKILL);
    }
    while (waitpid(it->process, &ending, 0) < 0 && errno == EINTR) {
    }
    close(watch->fd);
    watch->fd = -1;
    it->process = 0;
    sst_status status = wanted ? keep(batch, it, ending) : SST_OK;
    sst_remove_tree(it->folder);
    sst_arena_free(&it->arena);
    return status;
}

// Returns whether the job is over.
static bool listen(worker *it, const struct pollfd *watch)
{
    enum { BLOCK = 1 << 16 };
    ssize_t size = watch->revents ? read(watch->fd, sst_text_room(&it->printed, BLOCK), BLOCK) : -1;
    it->printed.count += size > 0 ? (size_t)size : 0;
    it->late = size != 0 && now() > it->deadline;
    return size == 0 || it->late;
}

sst_status sst_batch_work(sst_batch *batch, sst_job_source source, unsigned workers)
{
    worker *all = sst_allocate(workers, sizeof *all);
    struct pollfd *watches = sst_allocate(workers, sizeof *watches);
    for (unsigned i = 0; i < workers; i++) {
        watches[i].fd = -1;
    }
    sst_status status = SST_OK;
    bool more = true;
    for (unsigned busy = 1; busy && !status && !*batch->plan.interrupted;) {
        busy = 0;
        for (unsigned i = 0; i < workers && !status; i++) {
            if (all[i].process && listen(&all[i], &watches[i])) {
                status = end(batch, &all[i], &watches[i], true);
                if (source.done) {
                    source.done(source.user);
                }
            }
            if (!all[i].process && more && !status) {
                more = source.next(source.user, &all[i].job);
                status = more ? start(batch, &all[i], &watches[i]) : SST_OK;
            }
            busy += all[i].process != 0;
            watches[i].revents = 0;
        }
        poll(watches, workers, busy ? LONGEST_WAIT_MS : 0);
    }
    for (unsigned i = 0; i < workers; i++) {
        if (all[i].process) {
            end(batch, &all[i], &watches[i], false);
        }
        free(all[i].printed.items);
        sst_arena_free(&all[i].arena);
    }
    free(all);
    free(watches);
    return status;
}
