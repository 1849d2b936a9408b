// How every simstage call says what went wrong.
#ifndef SIMSTAGE_FINDINGS_H
#define SIMSTAGE_FINDINGS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SST_OK,
    SST_ERROR_IO,       // A path could not be opened or written.
    SST_ERROR_INPUT,    // The input has errors, or is past a limit; or a simulation failed.
    SST_ERROR_ARGUMENT, // The call itself asks for something impossible.
    SST_ERROR_MEMORY,   // Memory ran out in a task (task.h).
    SST_CANCELLED       // The task was cancelled, and the call has stopped early.
} sst_status;

typedef enum { SST_INFO, SST_WARNING, SST_ERROR } sst_severity;

const char *sst_severity_name(sst_severity severity); // "info", "warning" or "error".

// No string is NULL. They last only until the sink returns.
typedef struct {
    sst_severity severity;
    const char *rule;    // A stable name, such as "usd/syntax".
    const char *message; // The cause.
    const char *hint;    // The cure.
    const char *path;    // A prim or property; "/" for the stage as a whole.
    const char *file;    // Empty where no file is at fault.
    uint32_t line;       // From 1; 0 in binary layers.
    uint32_t column;     // From 1, in characters.
    const char *excerpt; // That line of the file, or the part of it around the column.
    uint32_t caret;      // The byte of `excerpt` that the column names.
    uint32_t count;      // How many prims have this fault through the same line; `path` is one.
} sst_finding;

// Findings arrive sorted, on the calling thread, before the call that found them returns.
typedef struct {
    void (*report)(void *user, const sst_finding *finding); // NULL discards.
    void *user;
} sst_sink;

#ifdef __cplusplus
}
#endif
#endif
