// Modelica models that are compiled ahead of need, on another thread, so that a served scene runs
// on meanwhile.
//
// What a change will need is found by rehearsing it: its programs are prepared as usual, and thrown
// away. In a rehearsal a model that has no draft yet is queued, and its program fails. A network
// takes two rounds, since its model is written from those of its members.
#pragma once

#include "lang/modelica/modelica.h"
#include "sim/programs/adapter.h"

typedef struct sst_drafts sst_drafts;

// In place of sst_model_compile and sst_model_free. Where the runtime has a draft with the same
// options, the model and its findings come from that.
sst_status sst_drafts_compile(const sst_program *program, const sst_model_options *options,
                              sst_model **model);
void sst_drafts_release(const sst_program *program, sst_model *model);

// Prepares the programs of a change, and throws them away. `next` is a new stage, or NULL.
typedef void sst_rehearsal(sst_runtime *runtime, sst_stage *next);

// Whether every model that the rehearsal asks for is compiled. If not, compiling has begun.
// Only the first call for a change waits, and briefly.
bool sst_drafts_are_ready(sst_runtime *runtime, sst_rehearsal *rehearse_change, sst_stage *next);

// Stops what is under way, and drops what has not been used.
void sst_drafts_discard(sst_runtime *runtime);

// Whether a rehearsal has any use for this program.
bool sst_drafts_concern(const sst_program *program);
