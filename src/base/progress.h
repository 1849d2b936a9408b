// One line on standard error that says what long work is doing. It is shown only on a terminal,
// and only once the work has taken half a second.
#pragma once

#include "base/memory.h"

typedef struct {
    double due; // The wall clock at which the line is next written.
    bool is_shown;
} sst_progress;

sst_progress sst_progress_begin(void);
void sst_progress_show(sst_progress *progress, const char *format, ...) SST_PRINTF(2, 3);
void sst_progress_end(sst_progress *progress); // Erases the line.
