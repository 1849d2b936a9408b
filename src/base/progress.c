#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

sst_progress sst_progress_begin(void)
{
    return (sst_progress){.due = isatty(STDERR_FILENO) ? sst_wall_clock() + 0.5 : INFINITY};
}

void sst_progress_show(sst_progress *progress, const char *format, ...)
{
    if (isinf(progress->due) || sst_wall_clock() < progress->due) {
        return;
    }

    char line[80];
    va_list arguments;
    va_start(arguments, format);
    sst_vformat(line, sizeof line, format, arguments);
    va_end(arguments);

    (void)fprintf(stderr, "\r\033[K%s", line);
    *progress = (sst_progress){sst_wall_clock() + 0.1, true};
}

void sst_progress_end(sst_progress *progress)
{
    if (progress->is_shown) {
        (void)fputs("\r\033[K", stderr);
    }
    progress->is_shown = false;
}
