#include "sim/programs/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/task.h"
#include "sim/programs/adapter.h"

enum {
    SPAWNED_CHANNEL = 3,
    SPAWNED_LIFELINE = 4,
    LONGEST_LINE = 16 << 20,
    READ_SIZE = 64 << 10,
    USUAL_MEMORY_MIB = 4096,
    POLL_MILLISECONDS = 20
};

#define POLL_INTERVAL (1e-3 * POLL_MILLISECONDS)

// A longer gap between two polls means that simstage itself was suspended, or had no processor.
#define LONGEST_CHARGE 0.1

#define GRACE_WHEN_STOPPING 0.5

// ---- Watching a process ----

typedef struct {
    char state; // As ps shows it: 'R' where it runs or could run, 'Z' where it has ended.
    size_t resident_bytes;
} process_status;

// Fields 3 and 24 of proc_pid_stat(5). Without /proc, a process seems to sleep and take no memory.
static process_status status_of(pid_t pid)
{
    char text[1024];
    (void)snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return (process_status){'S', 0};
    }

    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';

    const char *space = strrchr(text, ')');
    if (!space || !space[1]) {
        return (process_status){'S', 0};
    }

    process_status status = {.state = space[2]};
    for (int field = 3; space && field <= 24; field++) {
        space = strchr(space + 1, ' ');
    }

    if (space) {
        status.resident_bytes = strtoul(space, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
    }
    return status;
}

static double cpu_time_of(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? sst_read_clock(clock) : NAN;
}

static size_t memory_limit(void)
{
    const char *chosen = getenv("SIMSTAGE_PROGRAM_MEMORY");
    size_t mebibytes = chosen ? strtoul(chosen, NULL, 10) : 0;
    if (mebibytes) {
        return SST_MIN(mebibytes, SIZE_MAX >> 21) << 20;
    }
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return SST_MIN((size_t)USUAL_MEMORY_MIB << 20, machine / 2);
}

static bool report_exit(sst_child *child)
{
    const sst_program *program = child->allowance.program;
    int status = sst_child_end(child, 1);
    if (WIFSIGNALED(status)) {
        return sst_program_report(program, child->rule, (sst_location){0},
                                  "%s was ended by signal %d (%s)", child->name, WTERMSIG(status),
                                  strsignal(WTERMSIG(status)));
    }
    return sst_program_report(program, child->rule, (sst_location){0}, "%s ended with status %d",
                              child->name, WEXITSTATUS(status));
}

static bool check_memory(sst_child *child, process_status status)
{
    child->measured_at = sst_wall_clock();
    if (status.resident_bytes <= child->inherited_memory + child->memory_limit) {
        return true;
    }
    sst_child_end(child, 0);
    return sst_program_report(child->allowance.program, child->rule, (sst_location){0},
                              "%s took more than %zu MiB of memory, and was stopped; "
                              "SIMSTAGE_PROGRAM_MEMORY sets that limit in MiB",
                              child->name, child->memory_limit >> 20);
}

// Charges the time since the last poll. A child that is runnable is charged only its processor
// time, so that a loaded machine does not count against it.
static bool check_time(sst_child *child, process_status status)
{
    double now = sst_wall_clock();
    double cpu = cpu_time_of(child->pid);
    double spent = fmin(now - child->polled_at, LONGEST_CHARGE);
    if (status.state == 'R' && !sst_stop_requested()) {
        spent = fmin(spent, cpu - child->cpu_seen);
    }

    child->polled_at = now;
    child->cpu_seen = cpu;

    sst_allowance_state state = sst_allowance_spend(&child->allowance, spent);
    if (state == SST_ALLOWANCE_LEFT) {
        return true;
    }

    sst_child_end(child, 0);
    if (state == SST_ALLOWANCE_OVERDUE) {
        char subject[64];
        (void)snprintf(subject, sizeof subject, "%s did not answer", child->name);
        sst_allowance_report(&child->allowance, child->rule, subject);
    }
    return false;
}

// Waits until the channel is ready for `events`. The limits are checked also while the channel is
// ready, since a child may write without end.
static bool await(sst_child *child, short events)
{
    for (;;) {
        struct pollfd wanted = {.fd = child->channel, .events = events};
        bool ready = poll(&wanted, 1, POLL_MILLISECONDS) > 0;

        double now = sst_wall_clock();
        bool is_slow = now - child->polled_at >= POLL_INTERVAL;
        if (is_slow || now - child->measured_at >= POLL_INTERVAL) {
            process_status status = status_of(child->pid);

            // A process that the child started may hold the channel open after the child's end.
            if (status.state == 'Z' && poll(&wanted, 1, 0) == 0) {
                return report_exit(child);
            }
            if (!check_memory(child, status) || (is_slow && !check_time(child, status))) {
                return false;
            }
        }
        if (ready) {
            return true;
        }
    }
}

// ---- The channel ----

bool sst_child_send(sst_child *child, const void *bytes, size_t size)
{
    child->polled_at = sst_wall_clock();
    for (size_t sent = 0; sent < size;) {
        ssize_t moved = send(child->channel, (const char *)bytes + sent, size - sent,
                             MSG_NOSIGNAL | MSG_DONTWAIT);
        if (moved >= 0) {
            sent += (size_t)moved;
        } else if (errno != EINTR && errno != EAGAIN) {
            return report_exit(child);
        } else if (!await(child, POLLOUT)) {
            return false;
        }
    }
    return true;
}

char *sst_child_receive(sst_child *child)
{
    sst_text *text = &child->received;
    for (size_t searched = child->taken;;) {
        char *end = memchr(sst_text_string(text) + searched, '\n', text->count - searched);
        if (end) {
            char *line = text->items + child->taken;
            *end = '\0';
            child->taken = (size_t)(end + 1 - text->items);
            return line;
        }

        // Only the start of a line is left; it moves to the front.
        text->count -= child->taken;
        memmove(text->items, text->items + child->taken, text->count);
        child->taken = 0;
        searched = text->count;
        if (text->count > LONGEST_LINE) {
            sst_child_end(child, 0);
            sst_program_report(child->allowance.program, child->rule, (sst_location){0},
                               "%s printed or returned more than %d MiB at once, and was stopped",
                               child->name, LONGEST_LINE >> 20);
            return NULL;
        }

        if (!await(child, POLLIN)) {
            return NULL;
        }
        ssize_t moved =
            recv(child->channel, sst_text_room(text, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
        if (moved > 0) {
            text->count += (size_t)moved;
        } else if (moved == 0 || (errno != EINTR && errno != EAGAIN)) {
            report_exit(child);
            return NULL;
        }
    }
}

// ---- Starting and ending ----

// The child's ends of the channel and of the lifeline.
typedef struct {
    int channel, lifeline;
} child_ends;

static int open_ends(sst_child *child, child_ends *ends)
{
    int channel[2];
    int lifeline[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0) {
        return errno;
    }
    if (pipe2(lifeline, O_CLOEXEC) != 0) {
        int error = errno;
        close(channel[0]);
        close(channel[1]);
        return error;
    }

    child->channel = channel[0];
    child->lifeline = lifeline[1];
    child->memory_limit = memory_limit();
    *ends = (child_ends){channel[1], lifeline[0]};
    return 0;
}

static int finish_start(sst_child *child, child_ends ends, int error)
{
    close(ends.channel);
    close(ends.lifeline);
    if (error) {
        close(child->channel);
        close(child->lifeline);
        child->pid = 0;
    }
    return error;
}

int sst_child_spawn(sst_child *child, char *const *arguments)
{
    child_ends ends = {0};
    int error = open_ends(child, &ends);
    if (error) {
        return error;
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends.channel, SPAWNED_CHANNEL);
    posix_spawn_file_actions_adddup2(&actions, ends.lifeline, SPAWNED_LIFELINE);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    error = posix_spawnp(&child->pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);

    // The kernel itself signals the child's group when the lifeline's other end closes.
    if (!error) {
        fcntl(ends.lifeline, F_SETOWN, -child->pid);
        fcntl(ends.lifeline, F_SETSIG, SIGKILL);
        fcntl(ends.lifeline, F_SETFL, O_ASYNC);
    }
    return finish_start(child, ends, error);
}

typedef struct {
    int lifeline;
    const char *folder;
} orphan_cleanup;

static void *await_parents_end(void *argument)
{
    const orphan_cleanup *cleanup = argument;
    char byte;
    while (read(cleanup->lifeline, &byte, 1) < 0 && errno == EINTR) {
    }
    sst_remove_tree(cleanup->folder);
    kill(0, SIGKILL);
    return NULL;
}

// Handlers that were registered before the fork are the parent's, and must not run twice.
static void exit_at_once(int status, void *unused)
{
    (void)unused;
    (void)fflush(NULL);
    _exit(status);
}

static void close_descriptors(int first, int last)
{
    if (first > last || syscall(SYS_close_range, first, last, 0) == 0) {
        return;
    }
    long most = sysconf(_SC_OPEN_MAX);
    for (int descriptor = first; descriptor <= last && descriptor < most; descriptor++) {
        close(descriptor);
    }
}

// Lets go of the parent's signal handlers, files, sockets and unwritten output.
static void leave_parent(child_ends ends)
{
    setpgid(0, 0);
    for (int number = 1; number < NSIG; number++) {
        (void)signal(number, SIG_DFL);
    }

    int low = SST_MIN(ends.channel, ends.lifeline);
    int high = SST_MAX(ends.channel, ends.lifeline);
    close_descriptors(STDERR_FILENO + 1, low - 1);
    close_descriptors(low + 1, high - 1);
    close_descriptors(high + 1, INT32_MAX);

    // With their descriptors closed, flushing the parent's streams only empties them.
    __fpurge(stdout);
    __fpurge(stderr);
    (void)fflush(NULL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    on_exit(exit_at_once, NULL);
}

int sst_child_fork(sst_child *child, void (*work)(void *user, int channel), void *user,
                   const char *folder)
{
    child_ends ends = {0};
    int error = open_ends(child, &ends);
    if (error) {
        return error;
    }

    child->inherited_memory = status_of(getpid()).resident_bytes;
    child->pid = sst_fork();
    if (child->pid == 0) {
        leave_parent(ends);
        orphan_cleanup cleanup = {ends.lifeline, folder};
        pthread_t watcher;
        pthread_create(&watcher, NULL, await_parents_end, &cleanup);

        work(user, ends.channel);
        sst_remove_tree(folder);
        exit(0); // NOLINT(concurrency-mt-unsafe): the work's own exit handlers close its files.
    }

    error = child->pid < 0 ? errno : 0;
    if (!error) {
        setpgid(child->pid, child->pid); // In case the child must be ended before its own call.
    }
    return finish_start(child, ends, error);
}

int sst_child_end(sst_child *child, double grace)
{
    if (!child->pid) {
        return 0;
    }

    close(child->channel);

    int status = 0;
    double start = sst_wall_clock();
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        double patience = sst_stop_requested() ? fmin(grace, GRACE_WHEN_STOPPING) : grace;
        if (sst_wall_clock() - start >= patience) {
            kill(-child->pid, SIGKILL);
            kill(child->pid, SIGKILL); // It may have left its group.
        }
        usleep(500);
    }

    close(child->lifeline);
    child->pid = 0;
    free(child->received.items);
    child->received = (sst_text){0};
    child->taken = 0;
    return status;
}
