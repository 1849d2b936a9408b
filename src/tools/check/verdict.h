// What checking one file comes to: its findings, each once, and the cures on offer.
#pragma once

#include "tools/check/fix.h"
#include "tools/check/settings.h"

// A finding whose texts are in its verdict's arena.
typedef struct {
    sst_finding finding;
    const char *selection;     // The variants under which it shows; NULL for those selected.
    const char *authored_path; // The finding's path as its file spells it, wherever it is placed.
    uint64_t identity;         // The same from whichever file the fault is reached.
    sst_names authors; // Under `wants_authors`: the files with opinions on the prim at fault.
} sst_kept_finding;

// A key for a map, which is never zero.
static inline uint64_t sst_key_of_text(const char *text)
{
    return sst_hash_bytes(text, strlen(text)) | 1;
}

// Whether a rule is about the call or the disk, and not about what a file says.
static inline bool sst_is_fault_of_call(const char *rule)
{
    return sst_starts_with(rule, "usage/") || sst_starts_with(rule, "file/");
}

// Says which selection brings about a finding on `path`, in the arena.
typedef const char *sst_selection_finder(const void *user, const char *path, sst_arena *arena);

// A job owns its verdict. Set `file` and `settings`, and zero the rest.
typedef struct {
    const char *file;
    const sst_settings *settings;

    sst_status status; // Of opening the file.
    SST_VECTOR(sst_kept_finding) findings;
    SST_VECTOR(sst_cure) cures;
    SST_VECTOR(const char *) parts; // Absolute paths of the layers that may be parts of this asset.
    SST_VECTOR(uint64_t) lacks;     // What keeps the file from being a whole asset, as keys.

    bool wants_authors;
    bool by_spec;           // Like faults in a binary file are kept apart, so that a new one shows.
    const sst_stage *stage; // Set while one composition is checked.
    bool broken;            // That composition gave errors.
    sst_selection_finder *find_selection; // Set while other variants are checked.
    const void *selection_user;
    bool unreadable; // The errors that kept the file from opening are kept, whatever the settings.
    sst_map seen;    // The identities of `findings`.
    sst_map
        reported;   // Properties and places that have a finding, so that no second rule repeats it.
    sst_map lacked; // The keys in `lacks`.
    sst_arena arena;
} sst_verdict;

// The sink for the rule functions of check's own tables.
sst_sink sst_verdict_own_sink(sst_verdict *verdict);

// The sink for other folders, to be flushed after the first. It drops a finding on a property that
// a rule function has already reported, unless that would hide an error.
sst_sink sst_verdict_sink(sst_verdict *verdict);

// Notes that the stage lacks something that a layer around it could supply: `what`, at a path.
void sst_verdict_lacks(sst_verdict *verdict, const char *what, const char *path);

// Whether a stage that uses a layer supplies anything that the layer lacks. A stage that supplies
// nothing, such as a recording of the layer, leaves it to be checked as an asset of its own.
bool sst_verdict_completes(const sst_verdict *whole, const sst_verdict *part);

void sst_verdict_free(sst_verdict *verdict);

// Fills the verdict of a USD file.
void sst_check_stage(sst_verdict *verdict, const sst_open_options *options);
