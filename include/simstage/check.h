// Finding the faults of USD files without simulating them, and generating schemas.
#ifndef SIMSTAGE_CHECK_H
#define SIMSTAGE_CHECK_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SST_VARIANTS_DEFAULT, SST_VARIANTS_ALL, SST_VARIANTS_SELECTED } sst_variant_scope;
typedef enum { SST_FIX_NOTHING, SST_FIX_FILES, SST_FIX_AS_DIFF } sst_fix_mode;

// Start from sst_check_defaults(), since fields may be added. These add to what the nearest
// simstage.toml above each file says.
typedef struct {
    sst_open_options open;       // Its sink hears the findings of all the files, sorted, each once.
    const char *const *profiles; // Each adds rules: "lunco", "isaac".
    size_t profile_count;
    const char *const *only; // If there are any, only the rules whose names start with one.
    size_t only_count;
    const char *const *ignored; // The same, for rules to leave out.
    size_t ignored_count;
    sst_variant_scope variants; // The default is all, unless simstage.toml says otherwise.
    sst_fix_mode fix;           // Only the checked files are changed. A binary one is first copied.
    bool strict;                // A warning fails too.
    bool standalone;            // Each file is judged as a whole asset, even a part of another.

    // A file of known findings, which are neither reported nor failed; may be NULL. With
    // `update_baseline`, that file is written instead, with all the findings of this check.
    const char *baseline;
    bool update_baseline;

    // Called after each file, from any thread, but from one at a time; may be NULL. The total grows
    // as dependents are found, and each round of cures starts the count again.
    void (*progress)(void *user, size_t done, size_t total);
    void *user;
} sst_check_options;

sst_check_options sst_check_defaults(void);

typedef struct {
    size_t files;
    size_t fixes; // Made; or, where nothing was to be written, on offer.
    char *diff;   // Under SST_FIX_AS_DIFF, a unified diff that the caller frees. Otherwise NULL.
    size_t known; // How many findings the baseline accounts for.
} sst_check_summary;

// Each path is a USD file, or a folder to search. SST_ERROR_INPUT where any of them fails.
sst_status sst_check(const char *const *paths, size_t count, const sst_check_options *options,
                     sst_check_summary *summary);

// Describes the rules whose names start with `prefix`; "" gives the whole reference, as Markdown.
// The caller frees the result, which is NULL where no rule matches.
char *sst_explain(const char *prefix);

// Writes generatedSchema.usda and plugInfo.json into `folder`, or if that is NULL beside `source`.
// With `verify` it writes nothing, and gives SST_ERROR_INPUT where either would change.
sst_status sst_schema_generate(const char *source, const char *folder, bool verify, sst_sink sink);

#ifdef __cplusplus
}
#endif
#endif
