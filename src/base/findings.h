// Collecting findings, from any thread, and placing them in their files.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "base/text.h"
#include "simstage/findings.h"

// A kind of fault. Each folder keeps its own in rules.c.
typedef struct {
    const char *name;
    sst_severity severity;
    const char *hint;
} sst_rule;

// A file that findings can point into. Its owner keeps the name and the text, and releases the
// landmarks with sst_source_free.
typedef struct {
    const char *name;
    const char *text; // NULL for a binary file.
    size_t size;
    _Atomic(uint32_t *) landmarks; // Line counts at regular offsets, made when first needed.
} sst_source;

void sst_source_free(sst_source *source);

// The line of an offset, counted from 1. It is 0 in a binary file.
uint32_t sst_source_line(const sst_source *source, uint32_t offset);

// A place in a file. A zeroed location points nowhere.
typedef struct {
    const sst_source *source;
    uint32_t offset;
} sst_location;

// The findings of one public call. Any thread may report; only the owner flushes and withdraws.
typedef struct {
    sst_sink sink;
    pthread_mutex_t lock;
    sst_arena arena;
    SST_VECTOR(sst_finding) pending;
    sst_map seen;         // Each pending finding by place and message, and the paths counted in it.
    atomic_size_t errors; // Reports of severity error so far, repeats included.
    bool by_path; // In a binary file, which has no lines, each path gets a finding of its own.
} sst_findings;

void sst_findings_init(sst_findings *findings, sst_sink sink);
void sst_findings_free(sst_findings *findings);

// Sorts what is pending and hands it to the sink. Every public call ends with this.
void sst_findings_flush(sst_findings *findings);

// Drops the pending findings of a rule. The rule must not be an error, since errors are counted.
void sst_findings_withdraw(sst_findings *findings, const sst_rule *rule);

// `path` is the prim or property at fault; NULL means the stage. Reports that differ only in their
// path are one finding with a count, so keep that path out of the message.
void sst_report(sst_findings *findings, const sst_rule *rule, sst_location where, const char *path,
                const char *format, ...) SST_PRINTF(5, 6);
void sst_vreport(sst_findings *findings, const sst_rule *rule, sst_location where, const char *path,
                 const char *format, va_list arguments) SST_PRINTF(5, 0);

// A copy that is safe on a terminal and in JSON: valid UTF-8, with no control codes.
char *sst_printable(sst_arena *arena, const char *text, size_t length);

// Reports an errno value as "cannot <verb> the file: <reason>", and returns SST_ERROR_IO.
sst_status sst_report_io(sst_findings *findings, const char *verb, const char *file, int error);
