// Simulating a Modelica model alone, with no stage. docs/modelica.md describes the language.
#ifndef SIMSTAGE_MODELICA_H
#define SIMSTAGE_MODELICA_H

#include <stdbool.h>
#include <stddef.h>

#include "simstage/findings.h"

#ifdef __cplusplus
extern "C" {
#endif

// Use a model from one thread at a time.
typedef struct sst_modelica sst_modelica;

typedef struct {
    const char *name; // Of one scalar: "tank.level", "gain[2]".
    double value;     // A Boolean is 0 or 1, and an enumeration counts from 1.
} sst_modelica_setting;

// Start from sst_modelica_defaults(), since fields may be added.
typedef struct {
    sst_sink sink;          // Hears of this call, and of later ones on the model.
    const char *class_name; // NULL: the file's own model.
    const char *library;    // A file or folder to search for classes before MODELICAPATH, or NULL.
    const sst_modelica_setting *settings; // Of parameters and inputs.
    size_t setting_count;
    const char *const *watched; // The variables to record. With none, all of them.
    size_t watched_count;

    double seconds;   // How long the run may last. 0: the model's experiment, or else 1.
    double rate;      // Records for each second. 0: the model's experiment, or else 500 in all.
    double tolerance; // The relative error of a step. 0: the model's experiment, or else 1e-9.

    // Called about once a millisecond while the model runs, with its time. May be NULL.
    void (*progress)(void *user, double time);
    void *user;
} sst_modelica_options;

sst_modelica_options sst_modelica_defaults(void);

// Compiles a .mo file. NULL `options` means the defaults. On SST_OK the caller owns *model;
// otherwise it is NULL.
sst_status sst_modelica_open(const char *file, const sst_modelica_options *options,
                             sst_modelica **model);
void sst_modelica_close(sst_modelica *model); // Accepts NULL. Discards unfinished recordings.

typedef struct {
    const char *name;
    size_t equations;   // Scalar ones, as they are written.
    double start, stop; // Of the run, in seconds.
    double time;        // How far the run has soundly come; NaN before it has started.
    const char *ended;  // The message of a terminate() that has stopped the clock; otherwise NULL.
} sst_modelica_state;

sst_modelica_state sst_modelica_about(const sst_modelica *model);

typedef struct {
    const char *name, *unit; // They last as long as the model.
    double value;
} sst_modelica_variable;

// Returns how many variables there are, and stores the first `room` of them. They are the watched
// ones, if there are any. Otherwise they are all but the parameters; or, with `brief`, the outputs
// if the model has any, and failing those its states.
size_t sst_modelica_variables(const sst_modelica *model, bool brief,
                              sst_modelica_variable *variables, size_t room);

// Any public scalar can be read, once the run has started. Only an input can be set, to a value of
// its type. What depends on that input follows at the next run, even one to the present time.
sst_status sst_modelica_get(sst_modelica *model, const char *name, double *value);
sst_status sst_modelica_set(sst_modelica *model, const char *name, double value);

// From now on records to a .csv table or an .svg plot.
sst_status sst_modelica_record(sst_modelica *model, const char *file);

// Runs until `time`, which is from the present to `stop`, or until the model ends itself. The first
// call solves the initial equations. A model that has failed, or was cancelled, cannot go on.
sst_status sst_modelica_run(sst_modelica *model, double time);

// Ends every recording, also after a failure. Each file appears whole or not at all.
sst_status sst_modelica_finish(sst_modelica *model);

#ifdef __cplusplus
}
#endif
#endif
