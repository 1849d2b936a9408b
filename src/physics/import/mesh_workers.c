// The processes in which assimp runs. Each takes the next file that none has taken, and appends
// its record to a file in memory.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/stop.h"
#include "base/task.h"
#include "physics/import/mesh_record.h"

// What one file may cost: an allowance, and more for each byte that is read for it.
enum { SECONDS = 20, BYTES_PER_SECOND = 500000, MEMORY_PER_BYTE = 128, POLL_MILLISECONDS = 50 };
#define MEMORY ((rlim_t)1 << 30)

// The workers share this with their parent.
typedef struct {
    atomic_size_t next_file, end_of_records;
    struct {
        size_t offset, size; // The size is zero until the record is whole.
    } records[];
} work_board;

typedef struct {
    const sst_assimp *assimp;
    const sst_mesh_file *files;
    size_t count;
    work_board *board;
    int records; // The descriptor of the file in memory.
} mesh_work;

// The bytes of address space that this process has; 0 where the system does not say.
static rlim_t address_space(void)
{
    char text[64] = {0};
    int descriptor = open("/proc/self/statm", O_RDONLY);
    bool known = descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0;
    close(descriptor);
    return known ? strtoul(text, NULL, 10) * (rlim_t)getpagesize() : 0;
}

static void allow(size_t bytes)
{
    alarm((unsigned)(SECONDS + bytes / BYTES_PER_SECOND));

    struct rlimit memory;
    rlim_t used = address_space();
    if (used && getrlimit(RLIMIT_AS, &memory) == 0) {
        memory.rlim_cur = SST_MIN(used + MEMORY + MEMORY_PER_BYTE * bytes, memory.rlim_max);
        setrlimit(RLIMIT_AS, &memory);
    }
}

// A worker that crashes runs no handler of the host, prints nothing, and leaves no core.
static void detach_from_host(void)
{
    static const int fatal[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGINT, SIGTERM};
    for (size_t i = 0; i < SST_COUNT(fatal); i++) {
        (void)signal(fatal[i], SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
}

// Reads or writes all of a block. False where that fails.
static bool transfer(int descriptor, char *bytes, size_t size, size_t offset, bool writing)
{
    for (size_t done = 0; done < size;) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writing ? pwrite(descriptor, bytes + done, size - done, at)
                                : pread(descriptor, bytes + done, size - done, at);
        if (moved <= 0) {
            return false;
        }
        done += (size_t)moved;
    }
    return true;
}

// New pages cost more than reading does, and assimp fills 32 MiB for any OBJ file. So the heap
// keeps what one file has freed for the next, and starts with room in huge pages.
static void prepare_heap(void)
{
    enum { BLOCK_BYTES = 20 << 20, LARGEST_IN_HEAP = 32 << 20, KEPT_BYTES = 64 << 20 };
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);

    char *blocks[] = {malloc(BLOCK_BYTES), malloc(BLOCK_BYTES)};
    for (size_t i = 0; i < SST_COUNT(blocks); i++) {
        if (blocks[i]) {
            size_t into_page = (uintptr_t)blocks[i] % (size_t)getpagesize();
            (void)madvise(blocks[i] - into_page, BLOCK_BYTES, MADV_HUGEPAGE);
        }
        free(blocks[i]);
    }
}

static _Noreturn void run_worker(const mesh_work *work)
{
    detach_from_host();
    prepare_heap();

    work_board *board = work->board;
    sst_text record = {0};
    for (size_t i = board->next_file++; i < work->count; i = board->next_file++) {
        record.count = 0;
        allow(0);
        sst_assimp_record(work->assimp, work->files[i].path, allow, &record);

        size_t offset = atomic_fetch_add(&board->end_of_records, record.count);
        if (transfer(work->records, record.items, record.count, offset, true)) {
            board->records[i].offset = offset;
            board->records[i].size = record.count;
        }
    }
    _exit(0);
}

// Waits until the workers have ended, which closes the pipe. A fork on another thread may hold the
// pipe open, so each worker is asked about as well.
static void await_workers(const pid_t *workers, size_t count, int pipe_end)
{
    for (size_t i = 0; i < count;) {
        bool closed = poll(&(struct pollfd){pipe_end, POLLIN, 0}, 1, POLL_MILLISECONDS) > 0;
        bool stopped = sst_stop_requested();
        if (stopped && waitpid(workers[i], NULL, WNOHANG) == 0) {
            kill(workers[i], SIGKILL);
        }
        pid_t ended = waitpid(workers[i], NULL, closed || stopped ? 0 : WNOHANG);
        i += ended > 0 || (ended < 0 && errno != EINTR);
    }
}

// Runs workers until each has ended, whether with all files taken or by a crash.
static int run_workers(const mesh_work *work, unsigned threads)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return errno;
    }

    pid_t workers[SST_MAX_THREADS];
    size_t wanted = SST_MIN(threads, work->count - work->board->next_file);
    size_t started = 0;
    int error = 0;
    while (started < wanted && !error) {
        pid_t worker = sst_fork();
        if (worker == 0) {
            run_worker(work);
        }
        if (worker > 0) {
            workers[started++] = worker;
        } else {
            error = errno;
        }
    }

    close(ends[1]);
    await_workers(workers, started, ends[0]);
    close(ends[0]);
    return started ? 0 : error;
}

int sst_record_meshes(const sst_assimp *assimp, const sst_mesh_file *files, size_t count,
                      unsigned threads, sst_arena *arena, sst_mesh_record *records)
{
    mesh_work work = {assimp, files, count, .records = memfd_create("meshes", MFD_CLOEXEC)};
    if (work.records < 0) {
        return errno;
    }
    sst_task_holding *holding = sst_task_hold_descriptor(work.records);
    size_t size = sizeof *work.board + count * sizeof work.board->records[0];
    work.board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (work.board == MAP_FAILED) {
        sst_task_let_go(holding);
        close(work.records);
        return ENOMEM;
    }

    // A round in which no file is taken would repeat for ever.
    int error = 0;
    threads = sst_is_inside_job() ? 1 : sst_thread_count(threads);
    while (!error && work.board->next_file < count) {
        size_t before = work.board->next_file;
        error = sst_stop_requested() ? ECANCELED : run_workers(&work, threads);
        if (!error && work.board->next_file == before) {
            error = ECHILD;
        }
    }
    if (!error && sst_stop_requested()) {
        error = ECANCELED;
    }

    for (size_t i = 0; i < count && !error; i++) {
        size_t length = work.board->records[i].size;
        char *bytes = sst_arena_take(arena, length);
        bool whole =
            length && transfer(work.records, bytes, length, work.board->records[i].offset, false);
        records[i] = (sst_mesh_record){whole ? bytes : NULL, length};
    }

    munmap(work.board, size);
    sst_task_let_go(holding);
    close(work.records);
    return error;
}
