// What checking one file comes to: its findings, each once, and the cures on offer.
#pragma once

#include "tools/check/fix.h"
#include "tools/check/settings.h"

typedef struct {
    sst_finding it;
    const char *selection; // The variants that it takes to see it; NULL for those selected.
    uint64_t identity;     // The same from whichever file the fault is reached.
    sst_names authors;     // Where asked for: the files that say something of the prim at fault.
} sst_kept_finding;

static inline uint64_t sst_key_of_text(const char *text)
{
    return sst_hash_bytes(text, strlen(text)) | 1;
}

// Says which selection brings about a finding on `path`, in the arena.
typedef const char *sst_blamer(const void *user, const char *path, sst_arena *arena);

// Zero all but the first two.
typedef struct {
    const char *file;
    const sst_settings *settings;

    sst_status status; // Of opening the file.
    SST_VECTOR(sst_kept_finding) findings;
    SST_VECTOR(sst_cure) cures;
    SST_VECTOR(const char *) parts; // Absolute paths of the layers that may be no whole assets.
    SST_VECTOR(uint64_t) lacks;     // What keeps the file from being one; see sst_verdict_lacks.

    bool wants_authors;
    const sst_stage *stage; // Set while one composition is judged.
    sst_blamer *blame;      // Set while other variants are judged.
    const void *blame_user;
    bool unreadable; // What kept the file from opening is kept whatever the settings say.
    sst_map seen, judged, lacked;
    sst_arena arena;
} sst_verdict;

// The first hears the judges in the tables. The second hears the other folders, and should come
// after the first: it passes over a property that a judge has already spoken about,
// unless that would hide an error.
sst_sink sst_verdict_own_sink(sst_verdict *verdict);
sst_sink sst_verdict_sink(sst_verdict *verdict);

// Notes that the stage lacks something that a layer around it could supply: `what`, at a path.
void sst_verdict_lacks(sst_verdict *verdict, const char *what, const char *path);

// Whether a stage that uses a layer supplies anything that the layer lacks. One that does not, such
// as a recording of it, leaves that layer to be judged as an asset of its own.
bool sst_verdict_completes(const sst_verdict *whole, const sst_verdict *part);

void sst_verdict_free(sst_verdict *verdict);

// Fills the verdict of a USD file.
void sst_check_stage(sst_verdict *verdict, const sst_open_options *options);
