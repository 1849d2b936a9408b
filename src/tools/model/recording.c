#include "tools/model/recording.h"

#include "base/csv.h"
#include "base/number.h"

int sst_model_recording_open(sst_model_recording *recording, const sst_model *model)
{
    int error = sst_output_open(&recording->output, recording->file);
    if (error || recording->is_plot) {
        return error;
    }

    sst_text *text = &recording->output.buffer;
    sst_text_add(text, "time");
    for (size_t i = 0; i < recording->ports.count; i++) {
        sst_text_add(text, ",");
        sst_text_add_csv(text, sst_model_about(model)->ports[recording->ports.items[i]].name);
    }
    sst_text_add(text, "\n");
    return 0;
}

static void add_to_plot(sst_model_recording *plot, const sst_model *model)
{
    double *row = sst_allocate(plot->ports.count + 1, sizeof *row);
    row[0] = sst_model_time(model);
    for (size_t i = 0; i < plot->ports.count; i++) {
        row[i + 1] = sst_model_get(model, plot->ports.items[i]);
    }
    sst_plot_add(&plot->plotted, row, plot->ports.count + 1);
    free(row);
}

static void add_to_table(sst_model_recording *table, const sst_model *model)
{
    sst_text *text = &table->output.buffer;
    sst_text_add_double(text, sst_model_time(model));
    for (size_t i = 0; i < table->ports.count; i++) {
        sst_text_add(text, ",");
        sst_text_add_double(text, sst_model_get(model, table->ports.items[i]));
    }
    sst_text_add(text, "\n");
    sst_output_drain(&table->output);
}

void sst_model_recording_add(sst_model_recording *recording, const sst_model *model)
{
    if (recording->is_plot) {
        add_to_plot(recording, model);
    } else {
        add_to_table(recording, model);
    }
}

static void draw(sst_model_recording *plot, const sst_model *model)
{
    sst_curve *curves = sst_allocate(plot->ports.count, sizeof *curves);
    for (size_t i = 0; i < plot->ports.count; i++) {
        const sst_model_port *port = &sst_model_about(model)->ports[plot->ports.items[i]];
        curves[i] = (sst_curve){port->name, port->unit};
    }
    sst_plot(&plot->output.buffer, curves, plot->ports.count, &plot->plotted);
    free(curves);
}

int sst_model_recording_save(sst_model_recording *recording, const sst_model *model)
{
    if (recording->is_plot) {
        if (!recording->plotted.values.count) {
            return 0;
        }
        draw(recording, model);
    }
    return sst_output_commit(&recording->output);
}

void sst_model_recording_free(sst_model_recording *recording)
{
    sst_output_discard(&recording->output);
    free(recording->ports.items);
    free(recording->plotted.values.items);
}
