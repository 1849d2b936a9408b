// What a batch must know of its jobs' options: which take numbers, and which name files.
#pragma once

#include "base/text.h"

typedef enum {
    SST_OPTION_TEXT,
    SST_OPTION_NUMBER,
    SST_OPTION_FLAG,
    SST_OPTION_INPUT, // A file or a folder that the job reads.
    SST_OPTION_OUTPUT // A file that the job writes, which goes into its own folder.
} sst_option_kind;

typedef struct {
    const char *command; // NULL where every command has it.
    const char *name;    // "--seconds"
    sst_option_kind kind;
    bool bare;          // A column may name the option without dashes.
    bool repeats;       // A column adds to the command line, and does not override it.
    const char *suffix; // A unit that the number may have, as in "1.5s".
    const char *word;   // A word that the option takes in place of a number.
} sst_job_option;

// Finds an option by its name with the dashes. NULL if it is not listed for the command.
const sst_job_option *sst_job_option_find(const char *command, const char *name);

// Offers the names of the command's options, without dashes.
void sst_job_option_suggest(const char *command, sst_suggestion *nearest);

// Why a job may not write a file of that name; NULL where it may.
const char *sst_job_output_problem(const char *name, sst_arena *arena);
