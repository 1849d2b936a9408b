// Recording the variables of a Modelica model to a table or a plot.
#pragma once

#include "base/file.h"
#include "lang/modelica/modelica.h"
#include "sim/world/recording/plot.h"

// Indices of a model's ports.
typedef SST_VECTOR(int) sst_model_ports;

typedef struct {
    const char *file;
    bool is_plot;
    sst_model_ports ports;
    sst_output output;
    sst_plot_rows plotted;
} sst_model_recording;

// Set `file`, `is_plot` and `ports`, which the recording owns, and zero the rest. Returns 0 or an
// errno value.
int sst_model_recording_open(sst_model_recording *recording, const sst_model *model);

// Adds a row with the model's present values.
void sst_model_recording_add(sst_model_recording *recording, const sst_model *model);

// Writes the file, unless it would be a plot of nothing. Returns 0 or an errno value.
int sst_model_recording_save(sst_model_recording *recording, const sst_model *model);

// Leaves no file, unless it was saved.
void sst_model_recording_free(sst_model_recording *recording);
