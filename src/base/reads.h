// A log of the files that this process depends on, from which a batch knows when to run a job
// again. Nothing is logged unless the environment names a log that exists.
//
// A record is the letter of its kind, the file's stamp, a tab, the absolute path and a NUL.
// tools/batch/note_reads.py writes the same records for Python programs.
#pragma once

#define SST_READS_VARIABLE "SIMSTAGE_READS"

typedef enum {
    SST_READ_CONTENTS = 'C',
    SST_READ_KIND = 'K',     // Only whether it is a file, a folder or nothing.
    SST_READ_LISTING = 'L',  // The names in a folder.
    SST_READ_ABSOLUTE = 'A', // A scene names it by an absolute path, so it does not move with that.
    SST_READ_WRITTEN = 'W',  // A program writes it, so it is no input.
    SST_READ_SEARCH = 'S',   // Starts, or ends, a skim of files that may be unrelated.
    SST_READ_VARIABLE = 'E', // Of the environment. The path is a slash and its name.
    SST_READ_PYTHON = 'P'    // Python was started.
} sst_read_kind;

// Call it before looking at the file, from any thread. It leaves errno alone.
void sst_note_read(sst_read_kind kind, const char *path);

// Text that changes whenever the file does. It starts with 'f' for a regular file, 'd' for a
// folder, 'o' for any other thing, and '-' where there is nothing.
typedef struct {
    char text[96];
} sst_stamp;

sst_stamp sst_file_stamp(const char *path);
