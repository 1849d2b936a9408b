// How one file is to be checked: the caller's options over the nearest simstage.toml.
#pragma once

#include "sim/scene/state.h"
#include "simstage/check.h"
#include "tools/check/catalog.h"
#include "usd/stage/resolve/resolve.h"

// The cache's arena owns the settings and their lists.
struct sst_settings {
    sst_open_options open;
    unsigned profiles;
    sst_departures departures; // Those of the profiles.
    const sst_host *host;      // The host, which has the commands that programs may name.
    sst_names only, ignored;
    sst_names excluded; // Patterns of absolute paths, which are not checked.
    bool all_variants, strict;
};

// The settings of each folder, read once. Set `options` and `findings`, and zero the rest.
typedef struct {
    const sst_check_options *options;
    const sst_host *host;
    sst_findings *findings;
    sst_arena arena;
    sst_map by_folder;
    bool refused; // Some settings were not understood.
} sst_settings_cache;

// For the files of a folder, given by its absolute path. NULL after an error has been reported.
const sst_settings *sst_settings_for(sst_settings_cache *cache, const char *folder);
void sst_settings_cache_free(sst_settings_cache *cache);

// Whether `only` and `ignore` let a rule be reported.
bool sst_settings_allow(const sst_settings *settings, const char *rule);
bool sst_settings_exclude(const sst_settings *settings, const char *absolute_path);

// Whether a table applies under the chosen profiles.
static inline bool sst_settings_have(const sst_settings *settings, const sst_rule_table *table)
{
    return !table->profiles || (table->profiles & settings->profiles);
}
