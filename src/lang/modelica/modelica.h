// Compiles a Modelica class, and simulates it. One thread at a time may use a model.
#pragma once

#include "base/findings.h"
#include "base/snapshot.h"

typedef struct sst_model sst_model;

typedef struct {
    const char *name; // Of one scalar: "tank.level", "gain[2]".
    double value;
} sst_model_setting;

typedef enum {
    SST_MODEL_WHOLE,    // Ready to run.
    SST_MODEL_PART,     // As whole, but a model with connectors is only checked for balance.
    SST_MODEL_INTERFACE // Only its ports, with the values of its inputs and parameters.
} sst_model_depth;

typedef struct {
    const char *file;             // Its folder is searched for other classes.
    const char *name;             // For findings; NULL: `file`.
    const char *text;             // NULL: read the file.
    size_t size;                  // Of `text`.
    const char *class_name;       // NULL: the file's own model.
    const char *const *libraries; // More files and folders to search, before MODELICAPATH.
    size_t library_count;
    bool alone;                        // Only `libraries` are searched.
    const sst_model_setting *settings; // The caller must handle any that names no parameter.
    size_t setting_count;
    sst_model_depth depth;
    double tolerance;     // 0: the model's own, or else 1e-9.
    unsigned limit_shift; // Halves the limits on memory and work this many times.

    // Optional: takes the findings about the source, now and as the model runs.
    void (*report)(void *user, const sst_rule *rule, sst_location where, const char *message);
    void *user;

    // Optional: takes the absolute path of each file that decides the outcome, even if compiling
    // fails. That includes files that were looked for and are missing, and a file may come twice.
    void (*depends_on)(void *user, const char *file);

    // Optional: whether a table may be read from the file.
    bool (*allows)(const void *guard, const char *file);
    const void *guard;

    // Optional: asked about once a millisecond while the model is compiled or runs. If the answer
    // is false, the call in progress fails and reports nothing.
    bool (*may_go_on)(void *user);
} sst_model_options;

typedef enum {
    SST_MODEL_INPUT,
    SST_MODEL_PARAMETER,
    SST_MODEL_OUTPUT,
    SST_MODEL_LOCAL
} sst_model_role;

// A public scalar. A Boolean is 0 or 1, and an enumeration counts from 1.
typedef struct {
    const char *name, *unit;
    sst_model_role role;
    bool is_state, is_whole, is_boolean, is_literal;
} sst_model_port;

// From the `experiment` annotation. A field that is not given is 0, or NaN for `stop`.
typedef struct {
    double start, stop, interval, tolerance;
} sst_experiment;

// What a compiled model says about itself. The model owns all of it.
typedef struct {
    const char *name, *full_name;
    const sst_model_port *ports;
    size_t port_count;
    sst_experiment experiment;
    size_t equations; // The number of scalar equations, as written.
} sst_model_facts;

// On failure *result is NULL. `findings` must outlive the model.
sst_status sst_model_compile(const sst_model_options *options, sst_findings *findings,
                             sst_model **result);
void sst_model_free(sst_model *model); // Accepts NULL.

// Makes the model report to these callbacks and findings, as if it had been compiled with them.
void sst_model_hand_over(sst_model *model, const sst_model_options *options,
                         sst_findings *findings);

// Compiles the named class as a part; or, with no name, each model in the file.
sst_status sst_model_check(const sst_model_options *options, sst_findings *findings);

const sst_model_facts *sst_model_about(const sst_model *model);

// The index of a port; -1 where there is none.
int sst_model_find(sst_model *model, const char *name);
double sst_model_get(const sst_model *model, int port);

// Sets an input. The next start or advance sees it.
void sst_model_set(sst_model *model, int port, double value);

// Solves the initial equations. No step will be longer than `interval` where that could hide an
// event. Once a start, an advance or a finish has returned false, the model must be started again.
bool sst_model_start(sst_model *model, double time, double interval);

// Runs to `time`, events at that time included. The inputs will not change before `horizon`.
bool sst_model_advance(sst_model *model, double time, double horizon);

// Handles the last event, at which terminal() is true.
bool sst_model_finish(sst_model *model);

// Saves the state, or loads that of a model with the same source and settings. Either starts the
// integrator afresh. False after a report, where the model cannot go on from what was loaded.
bool sst_model_snapshot(sst_model *model, sst_snapshot *snapshot);

// Whether a name needs no quotes.
bool sst_is_modelica_name(const char *name);

double sst_model_time(const sst_model *model);

// The message of the terminate() that has stopped the model's clock; else NULL.
const char *sst_model_ended(const sst_model *model);
