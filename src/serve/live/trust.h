// What the programs of a served scene may do to a person's work without --trust. They write no
// file and leave the history alone. They may edit the scene, but not over a person's unsaved edit.
#pragma once

#include "serve/live/layer.h"
#include "sim/programs/command.h"

// The value that an untrusted program last gave to each place of the layer, in this session. An
// unsaved value that is not recorded here counts as a person's.
typedef struct sst_program_edits {
    sst_map values;
} sst_program_edits;

// One value that an edit sets. The place is a statement or a line of a comment. Both are hashes.
typedef struct {
    uint64_t place, value;
} sst_edited_value;

typedef SST_VECTOR(sst_edited_value) sst_edited_values;

void sst_program_edits_free(sst_program_edits *edits);
void sst_program_edits_add(sst_program_edits *edits, const sst_edited_values *values);

// Whether the request comes from a program, without --trust.
bool sst_request_is_untrusted(const sst_request *request);

// Fails an untrusted request with "a program may <action> only under --trust", and returns false.
bool sst_request_needs_trust(sst_request *request, const char *action);

// Fails an untrusted request that would lose a person's work by making `text` the layer. For an
// untrusted request, `values` gets what the edit sets; record those once the edit is made.
bool sst_request_may_edit(sst_request *request, const sst_edited_layer *layer,
                          const sst_program_edits *edits, const sst_text *text,
                          sst_edited_values *values);
