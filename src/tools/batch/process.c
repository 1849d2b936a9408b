#include "tools/batch/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/reads.h"
#include "base/task.h"

static const char python_hook[] = {
#include "note_reads.py.inc"
};

// A temporary file needs none of the care of sst_file_write. Returns 0 or an errno value.
static int write_scratch_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file) {
        return errno;
    }
    bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written ? 0 : EIO;
}

int sst_job_prepare(sst_job_process *process, sst_arena *arena)
{
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !*temporary) {
        temporary = "/tmp";
    }
    char *scratch =
        sst_file_absolute(arena, sst_file_join(arena, temporary, "simstage-job-XXXXXX"));
    if (!mkdtemp(scratch)) {
        return errno;
    }
    process->scratch = scratch;
    process->reads = sst_file_join(arena, scratch, "reads");

    // Every Python imports a module of this name when it starts.
    int error = write_scratch_file(sst_file_join(arena, scratch, "sitecustomize.py"), python_hook);
    return error ? error : write_scratch_file(process->reads, "");
}

void sst_job_remove_folders(const sst_job_process *process)
{
    if (process->folder) {
        sst_remove_tree(process->folder);
    }
    if (process->scratch) {
        sst_remove_tree(process->scratch);
    }
}

static void set_environment(const sst_job_process *process, sst_arena *arena)
{
    const char *modules = process->scratch;
    const char *own_modules = getenv("PYTHONPATH");
    if (own_modules && *own_modules) {
        modules = sst_arena_format(arena, "%s:%s", modules, own_modules);
    }
    setenv("PYTHONPATH", modules, true);
    setenv("TMPDIR", process->scratch, true);
    setenv(SST_READS_VARIABLE, process->reads, true);

    // Python would reuse compiled code for a source that was edited within the same second.
    setenv("PYTHONDONTWRITEBYTECODE", "1", true);
}

static _Noreturn void become_job(const sst_job_process *process, int output, pid_t keeper)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    sst_arena arena = {0};
    set_environment(process, &arena);
    const char *log = sst_file_join(&arena, process->folder, "log.txt");
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int errors = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

    // The keeper may have died before the signal for its death was asked for.
    if (getppid() == keeper && nothing >= 0 && errors >= 0 && dup2(nothing, 0) >= 0 &&
        dup2(output, 1) >= 0 && dup2(errors, 2) >= 0) {
        execv(process->arguments[0], (char *const *)process->arguments);
    }
    _exit(SST_JOB_CANNOT_START);
}

static int shell_status(int ending)
{
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : SST_JOB_SIGNALLED + WTERMSIG(ending);
}

// Returns the job's status, or that of a signal that came to the keeper first. The job is left
// unreaped, so that no other process can take the id of its group.
static int await_job(pid_t job, const sigset_t *signals)
{
    for (;;) {
        int signal = sigwaitinfo(signals, NULL);
        if (signal > 0 && signal != SIGCHLD) {
            return SST_JOB_SIGNALLED + signal;
        }
        siginfo_t ending = {0};
        if (waitid(P_PID, (id_t)job, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid) {
            return ending.si_code == CLD_EXITED ? ending.si_status
                                                : SST_JOB_SIGNALLED + ending.si_status;
        }
    }
}

// Returns 0 if this process has no child.
static pid_t first_child(void)
{
    char text[32] = "";
    int descriptor = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    ssize_t size = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    return size > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
}

// The children of each process that dies become the keeper's own, until none is left.
static void kill_descendants(pid_t job)
{
    kill(-job, SIGKILL);
    for (pid_t child = job; child > 0; child = first_child()) {
        kill(child, SIGKILL);
        (void)sst_job_wait(child);
    }
}

static _Noreturn void become_keeper(const sst_job_process *process, int output, pid_t batch,
                                    const sigset_t *signals)
{
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    pid_t keeper = getpid();
    pid_t job = getppid() == batch ? fork() : -1;
    if (job == 0) {
        become_job(process, output, keeper);
    }

    int status = SST_JOB_CANNOT_START;
    if (job > 0) {
        status = await_job(job, signals);
        kill_descendants(job);
    }

    // If the batch has died, nobody else will remove the job's folders.
    if (getppid() != batch) {
        sst_job_remove_folders(process);
    }
    _exit(status);
}

pid_t sst_job_start(const sst_job_process *process, int *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return -1;
    }

    // A process that ignores SIGCHLD cannot learn how its children ended.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);

    // The keeper waits for these, and must miss none that comes as it starts.
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, &before);

    pid_t batch = getpid();
    pid_t keeper = sst_fork();
    if (keeper == 0) {
        become_keeper(process, ends[1], batch, &signals);
    }

    int error = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (keeper < 0) {
        close(ends[0]);
    } else {
        *output = ends[0];
    }
    errno = error;
    return keeper;
}

int sst_job_wait(pid_t keeper)
{
    int ending = 0;
    while (waitpid(keeper, &ending, 0) < 0 && errno == EINTR) {
    }
    return shell_status(ending);
}
