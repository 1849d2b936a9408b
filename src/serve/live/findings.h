// The findings that are true of a served scene now.
//
// They are kept in several sets, since each set stops being true at a different moment. A set is a
// JSON object that is keyed by rule, place and message, so it holds each finding once. Clients see
// only the union of the sets, as of the last sst_finding_sets_publish.
#pragma once

#include <jansson.h>

#include "base/findings.h"

typedef struct sst_finding_sets {
    json_t *session;  // About the twin and the unsaved edits. Each stays until it is withdrawn.
    json_t *unread;   // Why the scene's file cannot be read. Empty exactly when the file can be.
    json_t *rejected; // About the last composition, if the world could not take it.
    json_t *composed; // About the stage that runs.
    json_t *running;  // About the run, since the world started or last changed its stage.

    json_t *target; // The set that gets new reports. It is `running` unless a caller redirects.

    json_t *published;
    uint64_t revision; // Goes up whenever `published` changes.
    bool changed;      // Whoever changes a set must set this, or the change is not published.
    sst_sink listener; // Hears of each finding when the finding is first published.
} sst_finding_sets;

void sst_finding_sets_init(sst_finding_sets *sets, sst_sink listener);
void sst_finding_sets_free(sst_finding_sets *sets);

// A sink that adds each finding to the target.
sst_sink sst_finding_sets_sink(sst_finding_sets *sets);

// Makes any JSON object the target, and returns the former target for the caller to put back.
json_t *sst_finding_sets_redirect(sst_finding_sets *sets, json_t *target);

// Adds a finding about a file to `session`; and removes all findings of a rule from `session`.
void sst_finding_sets_report(sst_finding_sets *sets, const sst_rule *rule, const char *file,
                             const char *format, ...) SST_PRINTF(4, 5);
void sst_finding_sets_withdraw(sst_finding_sets *sets, const sst_rule *rule);

// Makes `set` hold the findings of `contents`, or none if that is NULL.
void sst_finding_sets_replace(sst_finding_sets *sets, json_t *set, json_t *contents);

void sst_finding_sets_publish(sst_finding_sets *sets);
json_t *sst_finding_sets_list(sst_finding_sets *sets); // Publishes, and returns {findings}.

json_t *sst_finding_json(const sst_finding *finding);

// The first error of a set that is not in `known`, which may be NULL. NULL where there is none.
const json_t *sst_first_error(json_t *set, const json_t *known);
