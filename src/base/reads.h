// A log of the files that this process depends on, from which a batch knows when to run a job
// again. Nothing is logged unless the environment names a log that exists.
//
// A record is the letter of its kind, the file's stamp, a tab, the absolute path and a NUL.
// tools/batch/note_reads.py writes the same records for Python programs.
#pragma once

#define SST_READS_VARIABLE "SIMSTAGE_READS"

typedef enum {
    SST_READ_CONTENTS = 'C',
    SST_READ_KIND = 'K',    // Only whether the path is a file, a folder or nothing.
    SST_READ_LISTING = 'L', // The names in a folder.
    SST_READ_ABSOLUTE =
        'A', // A scene gives the path as absolute, so the file does not move with it.
    SST_READ_WRITTEN = 'W',  // A program writes the file, so the file is not an input.
    SST_READ_SEARCH = 'S',   // Starts, or ends, a skim of files that may be unrelated.
    SST_READ_VARIABLE = 'E', // An environment variable. The path is a slash and the name.
    SST_READ_PYTHON = 'P'    // Python was started.
} sst_read_kind;

// Call this before looking at the file. Any thread may call it, and it leaves errno alone.
void sst_note_read(sst_read_kind kind, const char *path);

// The first letter of a stamp.
typedef enum {
    SST_STAMP_FILE = 'f', // A regular file.
    SST_STAMP_FOLDER = 'd',
    SST_STAMP_OTHER = 'o',
    SST_STAMP_MISSING = '-'
} sst_stamp_kind;

// Text that changes whenever the file does: its kind, inode, size and times.
typedef struct {
    char text[96];
} sst_stamp;

sst_stamp sst_file_stamp(const char *path);
