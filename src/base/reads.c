#include "base/reads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

sst_stamp sst_file_stamp(const char *path)
{
    sst_stamp stamp = {{SST_STAMP_MISSING}};
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return stamp;
    }

    char type = SST_STAMP_OTHER;
    if (S_ISREG(facts.st_mode)) {
        type = SST_STAMP_FILE;
    } else if (S_ISDIR(facts.st_mode)) {
        type = SST_STAMP_FOLDER;
    }

    (void)snprintf(stamp.text, sizeof stamp.text, "%c %ju %jd %jd.%09ld %jd.%09ld", type,
                   (uintmax_t)facts.st_ino, (intmax_t)facts.st_size, (intmax_t)facts.st_mtim.tv_sec,
                   facts.st_mtim.tv_nsec, (intmax_t)facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
    return stamp;
}

void sst_note_read(sst_read_kind kind, const char *path)
{
    const char *log = getenv(SST_READS_VARIABLE);
    if (!log) {
        return;
    }

    int error = errno;
    int descriptor = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor >= 0) {
        sst_arena arena = {0};
        const char *record = sst_arena_format(&arena, "%c%s\t%s", kind, sst_file_stamp(path).text,
                                              sst_file_absolute(&arena, path));

        // A single write keeps the records of threads apart. If it fails, the log is removed, so
        // that a log with a gap does not pass for a whole one.
        size_t size = strlen(record) + 1;
        if (write(descriptor, record, size) != (ssize_t)size) {
            unlink(log);
        }
        close(descriptor);
        sst_arena_free(&arena);
    }
    errno = error;
}
