// Recordings: when their rows are taken, and the table that takes them as they come.
#include "base/markup.h"
#include "base/number.h"
#include "programs/builtin.h"
#include "programs/inputs.h"
#include "world/plot.h"
#include "world/rules.h"
#include "world/world.h"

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
    *next++ = round(world->time * 1e12) / 1e12;
    for (size_t i = 0; i < it->ports.count; i++) {
        *next++ = sst_port_look(world->runtime, it->ports.items[i]);
    }
    if (world->runtime->interrupted) {
        return; // A program has not reached this time.
    }
    for (size_t i = 0; i < it->movers.count; i++) {
        sst_pose pose = sst_entity_pose(world->runtime, it->movers.items[i]);
        memcpy(next, &pose, sizeof pose);
        next += SST_POSE_NUMBERS;
    }
    it->last = world->time;

    if (it->format != SST_TO_TABLE) {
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
        double late = world->time + world->step / 2 - it->due;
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
    if (!error && it->format != SST_TO_TABLE) {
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
        (!sst_encoding_for(it->file, &encoding) || !world->physics->stage)) {
        return sst_world_refuse(world, &sst_rule_recording, "cannot record to '%s'%s", it->file,
                                world->physics->stage ? "" : ": a layer needs a stage to lie over");
    }
    if (is_recording_to(world, it->file)) {
        return sst_world_refuse(world, &sst_rule_recording, "'%s' is being recorded to already",
                                it->file);
    }
    const sst_stage *stage = world->physics->stage;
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
    for (size_t i = 0; it->format == SST_TO_LAYER && i < runtime->entities.count; i++) {
        sst_entity *entity = runtime->entities.items[i];
        if (entity->prim && !entity->mount->owned &&
            (sst_motion_of(&world->physics->scene, entity->body) != SST_STATIC ||
             entity->roles & SST_OF_WHEEL)) {
            SST_PUSH(&it->movers, entity);
        }
    }
    it->width = 1 + SST_POSE_NUMBERS * it->movers.count + it->ports.count;
    it->row = sst_allocate(it->width, sizeof *it->row);
    int error = open_files(it);
    return error ? sst_report_io(world->physics->findings, "write", it->file, error) : SST_OK;
}

static void release(sst_recording *it)
{
    free(it->file);
    free((void *)it->ports.items);
    free((void *)it->movers.items);
    free(it->row);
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
                        .due = world->time,
                        .last = NAN};
    sst_status status = prepare(world, &it, ports, port_count);
    sst_findings_flush(world->physics->findings);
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

// Fills two rows for the rows from `first` to `end`: their first and last times, and for each
// column its least and greatest value, in the order in which those came.
static void summarise(sst_spool *rows, size_t column, size_t first, size_t end, double *pair)
{
    size_t early = first;
    size_t late = end - 1;
    if (column) {
        size_t lowest = first;
        size_t highest = first;
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t row = first; row < end; row++) {
            double value = sst_spool_at(rows, row, column);
            lowest = value < low ? row : lowest;
            highest = value > high ? row : highest;
            low = fmin(low, value);
            high = fmax(high, value);
        }
        early = SST_MIN(lowest, highest);
        late = SST_MAX(lowest, highest);
    }
    pair[column] = sst_spool_at(rows, early, column);
    pair[rows->width + column] = sst_spool_at(rows, late, column);
}

// A plot is under a thousand pixels wide, so a long recording is thinned. Every peak stays.
static const double *rows_to_plot(sst_spool *rows, sst_arena *arena, size_t *count)
{
    enum { SPANS = 4096 };
    *count = SST_MIN(rows->count, (size_t)2 * SPANS);
    double *values = SST_NEW(arena, double, *count * rows->width);
    for (size_t column = 0; column < rows->width; column++) {
        if (*count == rows->count) {
            for (size_t row = 0; row < rows->count; row++) {
                values[row * rows->width + column] = sst_spool_at(rows, row, column);
            }
            continue;
        }
        for (size_t span = 0; span < SPANS; span++) {
            summarise(rows, column, span * rows->count / SPANS, (span + 1) * rows->count / SPANS,
                      values + 2 * span * rows->width);
        }
    }
    return values;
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
    size_t count;
    const double *values = rows_to_plot(&it->rows, &arena, &count);
    sst_plot(&it->output.buffer, curves, it->ports.count, values, count);
    free(name.items);
    sst_arena_free(&arena);
}

static sst_status finish(sst_world *world, sst_recording *it)
{
    sst_findings *findings = world->physics->findings;
    if (!sst_runtime_may_write(world->runtime, it->file)) {
        return SST_ERROR_ARGUMENT;
    }
    if (it->last != world->time) {
        take_row(world, it);
    }
    if (it->format != SST_TO_TABLE && !it->rows.count) {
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
    sst_findings_flush(world->physics->findings);
    return status;
}

void sst_recordings_discard(sst_world *world)
{
    for (size_t i = 0; i < world->recordings.count; i++) {
        release(&world->recordings.items[i]);
    }
    free(world->recordings.items);
}
