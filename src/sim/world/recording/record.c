// Recordings: when their rows are taken, and the table that takes them as they come.
#include "base/markup.h"
#include "base/number.h"
#include "sim/programs/lifecycle.h"
#include "sim/runtime/inputs.h"
#include "sim/vehicles/vehicle.h"
#include "sim/world/rules.h"
#include "sim/world/world.h"

static void write_heading(sst_recording *it)
{
    sst_text name = {0};
    sst_text_add(&it->output.buffer, "time");
    for (size_t i = 0; i < it->ports.count; i++) {
        name.count = 0;
        sst_port_print(it->ports.items[i], &name);
        sst_text_add(&it->output.buffer, ",");
        sst_text_add_csv(&it->output.buffer, sst_text_string(&name));
    }
    sst_text_add(&it->output.buffer, "\n");
    free(name.items);
}

static void take_row(const sst_world *world, sst_recording *it)
{
    double *next = it->row;
    *next++ = round(world->runtime->time * 1e12) / 1e12;
    for (size_t i = 0; i < it->ports.count; i++) {
        *next++ = sst_port_look(it->ports.items[i]);
    }

    if (world->runtime->interrupted) {
        return; // A program has not reached this time.
    }
    for (size_t i = 0; i < it->movers.count; i++) {
        sst_pose pose = sst_entity_pose(world->runtime, it->movers.items[i]);
        memcpy(next, &pose, sizeof pose);
        next += SST_POSE_NUMBERS;
    }

    it->last = world->runtime->time;

    if (it->format == SST_TO_PLOT) {
        sst_plot_add(&it->plotted, it->row, it->width);
        return;
    }
    if (it->format == SST_TO_LAYER) {
        sst_spool_add(&it->rows, it->row);
        return;
    }

    for (size_t i = 0; i < it->width; i++) {
        sst_text_add_double(&it->output.buffer, it->row[i]);
        sst_text_add(&it->output.buffer, i + 1 < it->width ? "," : "\n");
    }
    sst_output_drain(&it->output);
}

// A row is taken at the step that is nearest to when it is due, and bears that step's time.
void sst_recordings_update(sst_world *world)
{
    for (size_t i = 0; i < world->recordings.count; i++) {
        sst_recording *it = &world->recordings.items[i];
        double late = world->runtime->time + world->step / 2 - it->due;
        if (late >= 0) {
            take_row(world, it);
            it->due += it->period * (floor(late / it->period) + 1);
        }
    }
}

static bool is_recording_to(const sst_world *world, const char *file)
{
    sst_arena arena = {0};
    bool found = false;
    for (size_t i = 0; i < world->recordings.count; i++) {
        const char *other = world->recordings.items[i].file;
        found |= sst_same_file(other, file) ||
                 sst_equal(sst_file_absolute(&arena, other), sst_file_absolute(&arena, file));
    }
    sst_arena_free(&arena);
    return found;
}

// Returns 0 or an errno value.
static int open_files(sst_recording *it)
{
    int error = sst_output_open(&it->output, it->file);
    if (!error && it->format == SST_TO_LAYER) {
        sst_arena arena = {0};
        error = sst_spool_open(&it->rows, sst_file_folder(&arena, it->output.path), it->width);
        sst_arena_free(&arena);
    }
    return error;
}

static sst_status prepare(sst_world *world, sst_recording *it, const char *const *ports,
                          size_t count)
{
    sst_encoding encoding;
    it->format = sst_has_extension(it->file, ".csv")   ? SST_TO_TABLE
                 : sst_has_extension(it->file, ".svg") ? SST_TO_PLOT
                                                       : SST_TO_LAYER;
    if (it->format == SST_TO_LAYER &&
        (!sst_encoding_for(it->file, &encoding) || !world->runtime->dynamics->physics->stage)) {
        return sst_world_refuse(
            world, &sst_rule_recording, "cannot record to '%s'%s", it->file,
            world->runtime->dynamics->physics->stage ? "" : ": a layer needs a stage to lie over");
    }
    if (is_recording_to(world, it->file)) {
        return sst_world_refuse(world, &sst_rule_recording, "'%s' is being recorded to already",
                                it->file);
    }

    const sst_stage *stage = world->runtime->dynamics->physics->stage;
    if (stage && !sst_may_write(stage->assets, world->runtime, it->file)) {
        return SST_ERROR_ARGUMENT;
    }

    for (size_t i = 0; it->format != SST_TO_LAYER && i < count; i++) {
        sst_port *port = sst_world_port(world, ports[i], false);
        if (!port) {
            return SST_ERROR_ARGUMENT;
        }
        SST_PUSH(&it->ports, port);
    }

    if (it->format != SST_TO_LAYER && !count) {
        sst_ports_default(world, it->format == SST_TO_PLOT, &it->ports);
    }
    const sst_runtime *runtime = world->runtime;
    for (size_t i = 0; it->format == SST_TO_LAYER && i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (entity->prim && !entity->mount->owned &&
            (sst_motion_of(sst_description(world->runtime), entity->body) != SST_STATIC ||
             sst_as_wheel(entity))) {
            SST_PUSH(&it->movers, entity);
        }
    }

    it->width = 1 + SST_POSE_NUMBERS * it->movers.count + it->ports.count;
    it->row = sst_allocate(it->width, sizeof *it->row);
    int error = open_files(it);
    return error ? sst_report_io(world->runtime->dynamics->physics->findings, "write", it->file,
                                 error)
                 : SST_OK;
}

static void release(sst_recording *it)
{
    free(it->file);
    free((void *)it->ports.items);
    free((void *)it->movers.items);
    free(it->row);
    free(it->plotted.values.items);
    sst_spool_close(&it->rows);
    sst_output_discard(&it->output);
}

sst_status sst_world_record(sst_world *world, const char *file, double rate,
                            const char *const *ports, size_t port_count)
{
    if (!(rate > 0)) {
        return sst_world_refuse(world, &sst_rule_world_request, "a rate must be above zero");
    }

    sst_recording it = {.file = sst_duplicate(file),
                        .period = sst_clamp(1 / rate, world->step, 1e30),
                        .due = world->runtime->time,
                        .last = NAN};
    sst_status status = prepare(world, &it, ports, port_count);
    sst_findings_flush(world->runtime->dynamics->physics->findings);
    if (status != SST_OK) {
        release(&it);
        return status;
    }
    if (it.format == SST_TO_TABLE) {
        write_heading(&it);
    }
    SST_PUSH(&world->recordings, it);
    return SST_OK;
}

static void write_plot(sst_recording *it)
{
    sst_arena arena = {0};
    sst_text name = {0};
    sst_curve *curves = SST_NEW(&arena, sst_curve, it->ports.count);
    for (size_t i = 0; i < it->ports.count; i++) {
        name.count = 0;
        sst_port_print(it->ports.items[i], &name);
        curves[i] =
            (sst_curve){sst_arena_text(&arena, name.items, name.count), it->ports.items[i]->unit};
    }
    sst_plot(&it->output.buffer, curves, it->ports.count, &it->plotted);
    free(name.items);
    sst_arena_free(&arena);
}

static sst_status finish(sst_world *world, sst_recording *it)
{
    sst_findings *findings = world->runtime->dynamics->physics->findings;
    if (!sst_runtime_may_write(world->runtime, it->file)) {
        return SST_ERROR_ARGUMENT;
    }
    if (it->last != world->runtime->time) {
        take_row(world, it);
    }
    if (isnan(it->last)) {
        return sst_world_refuse(world, &sst_rule_recording,
                                "the run was stopped before anything was recorded to '%s'",
                                it->file);
    }
    if (it->format == SST_TO_PLOT) {
        write_plot(it);
    }
    if (it->format == SST_TO_LAYER && !sst_write_motion(world, it)) {
        return SST_ERROR_INPUT;
    }
    int error = it->rows.error ? it->rows.error : sst_output_commit(&it->output);
    return error ? sst_report_io(findings, "write", it->file, error) : SST_OK;
}

sst_status sst_world_finish(sst_world *world)
{
    // Tables go first. They are on the disk already, and the others may yet fill it.
    sst_status status = SST_OK;
    for (int tables = 1; tables >= 0; tables--) {
        for (size_t i = 0; i < world->recordings.count; i++) {
            sst_recording *it = &world->recordings.items[i];
            if ((it->format == SST_TO_TABLE) == tables) {
                sst_status own = finish(world, it);
                status = own ? own : status;
                release(it);
            }
        }
    }
    world->recordings.count = 0;
    sst_findings_flush(world->runtime->dynamics->physics->findings);
    return status;
}

void sst_recordings_discard(sst_world *world)
{
    for (size_t i = 0; i < world->recordings.count; i++) {
        release(&world->recordings.items[i]);
    }
    free(world->recordings.items);
}
