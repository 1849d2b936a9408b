// Cures: the edits that `--fix` makes, where the author can have meant only one thing.
#pragma once

#include "base/findings.h"

typedef enum {
    SST_CURE_BYTE_ORDER_MARK,
    SST_CURE_SEPARATORS,
    SST_CURE_APPLY_SCHEMA, // To a prim; `text` names it.
    SST_CURE_RETYPE,       // An attribute; `text` is its type.
    SST_CURE_ADD_AFTER,    // A property; `text` is the statement to follow it.
    SST_CURE_ADD_METADATA, // To a prim or the layer; `text` is the statement.
    SST_CURE_FILTER_PAIR   // At a prim; `text` is the path to add to its filtered pairs.
} sst_cure_kind;

// The texts belong to the verdict that offers the cure.
typedef struct {
    sst_cure_kind kind;
    const char *file; // Absolute.
    const char *path; // Of a spec in that file.
    const char *text;
} sst_cure;

// Makes distinct cures in one file, and returns how many of them changed it. If `diff` is not NULL,
// the change is appended to it under the file's `name`, and the file stays as it is.
// A binary file is written anew, so it is first copied, unless `*copy` names a copy already. The
// caller frees that name.
size_t sst_cure_file(const char *name, const sst_cure *cures, size_t count, sst_text *diff,
                     char **copy, sst_sink sink);

// Appends a unified diff, which `patch -p0` applies. Both texts end with a NUL.
void sst_text_add_diff(sst_text *out, const char *name, const char *before, const char *after);
