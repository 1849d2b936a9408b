// Recordings: when their rows are taken, and the table that takes them as they come.
#include "base/markup.h"
#include "base/number.h"
#include "sim/programs/lifecycle.h"
#include "sim/runtime/inputs.h"
#include "sim/vehicles/vehicle.h"
#include "sim/world/rules.h"
#include "sim/world/world.h"

static void write_heading(sst_recording *recording)
{
    sst_text name = {0};
    sst_text_add(&recording->output.buffer, "time");
    for (size_t i = 0; i < recording->ports.count; i++) {
        name.count = 0;
        sst_port_print(recording->ports.items[i], &name);
        sst_text_add(&recording->output.buffer, ",");
        sst_text_add_csv(&recording->output.buffer, sst_text_string(&name));
    }
    sst_text_add(&recording->output.buffer, "\n");
    free(name.items);
}

// The time is rounded, so that it prints in few digits.
static void take_row(const sst_world *world, sst_recording *recording)
{
    double *next = recording->row;
    *next++ = round(world->runtime->time * 1e12) / 1e12;
    for (size_t i = 0; i < recording->ports.count; i++) {
        *next++ = sst_port_mean_take(&recording->means[i], recording->ports.items[i]);
    }

    if (world->runtime->interrupted) {
        return; // A program has not reached this time.
    }
    for (size_t i = 0; i < recording->moving.count; i++) {
        sst_pose pose = sst_entity_pose(world->runtime, recording->moving.items[i]);
        memcpy(next, &pose, sizeof pose);
        next += SST_POSE_NUMBERS;
    }

    recording->last = world->runtime->time;

    if (recording->format == SST_TO_PLOT) {
        sst_plot_add(&recording->plotted, recording->row, recording->width);
        return;
    }
    if (recording->format == SST_TO_LAYER) {
        sst_spool_add(&recording->rows, recording->row);
        return;
    }

    for (size_t i = 0; i < recording->width; i++) {
        sst_text_add_double(&recording->output.buffer, recording->row[i]);
        sst_text_add(&recording->output.buffer, i + 1 < recording->width ? "," : "\n");
    }
    sst_output_drain(&recording->output);
}

// A row has the mean of each force since the row before it, and the present value of all else.
static void add_step(const sst_recording *recording, double span)
{
    for (size_t i = 0; i < recording->forces.count; i++) {
        size_t port = recording->forces.items[i];
        sst_port_mean_add(&recording->means[port], recording->ports.items[port], span);
    }
}

// A row is taken at the step that is nearest to when it is due, and bears that step's time.
void sst_recordings_update(sst_world *world, double span)
{
    for (size_t i = 0; i < world->recordings.count; i++) {
        sst_recording *recording = &world->recordings.items[i];
        if (span > 0) {
            add_step(recording, span);
        }

        double late = world->runtime->time + world->step / 2 - recording->due;
        if (late >= 0) {
            take_row(world, recording);
            recording->due += recording->period * (floor(late / recording->period) + 1);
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
static int open_files(sst_recording *recording)
{
    int error = sst_output_open(&recording->output, recording->file);
    if (!error && recording->format == SST_TO_LAYER) {
        sst_arena arena = {0};
        error = sst_spool_open(&recording->rows, sst_file_folder(&arena, recording->output.path),
                               recording->width);
        sst_arena_free(&arena);
    }
    return error;
}

static void choose_format(sst_recording *recording)
{
    if (sst_has_extension(recording->file, ".csv")) {
        recording->format = SST_TO_TABLE;
    } else if (sst_has_extension(recording->file, ".svg")) {
        recording->format = SST_TO_PLOT;
    } else {
        recording->format = SST_TO_LAYER;
    }
}

static sst_status check_destination(sst_world *world, const sst_recording *recording)
{
    const sst_stage *stage = world->runtime->dynamics->physics->stage;
    sst_encoding encoding;
    if (recording->format == SST_TO_LAYER &&
        (!sst_encoding_for(recording->file, &encoding) || !stage)) {
        return sst_world_refuse(world, &sst_rule_recording, "cannot record to '%s'%s",
                                recording->file,
                                stage ? "" : ": a layer needs a stage to lie over");
    }
    if (is_recording_to(world, recording->file)) {
        return sst_world_refuse(world, &sst_rule_recording, "'%s' is being recorded to already",
                                recording->file);
    }
    if (stage && !sst_may_write(stage->assets, world->runtime, recording->file)) {
        return SST_ERROR_ARGUMENT;
    }
    return SST_OK;
}

// False after reporting a name that is no port.
static bool choose_ports(sst_world *world, sst_recording *recording, const char *const *names,
                         size_t count)
{
    if (!count) {
        sst_ports_default(world, recording->format == SST_TO_PLOT, &recording->ports);
    }
    for (size_t i = 0; i < count; i++) {
        sst_port *port = sst_world_port(world, names[i], false);
        if (!port) {
            return false;
        }
        SST_PUSH(&recording->ports, port);
    }
    return true;
}

static void begin_means(sst_recording *recording)
{
    recording->means = sst_allocate(recording->ports.count, sizeof *recording->means);
    for (size_t i = 0; i < recording->ports.count; i++) {
        if (sst_port_is_force(recording->ports.items[i])) {
            recording->means[i] = sst_port_mean_begin(recording->ports.items[i]);
            SST_PUSH(&recording->forces, i);
        }
    }
}

static void choose_moving_entities(const sst_runtime *runtime, sst_recording *recording)
{
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (!entity->prim || entity->mount->owned) {
            continue;
        }
        if (sst_motion_of(sst_description(runtime), entity->body) != SST_STATIC ||
            sst_as_wheel(entity)) {
            SST_PUSH(&recording->moving, entity);
        }
    }
}

static sst_status prepare(sst_world *world, sst_recording *recording, const char *const *ports,
                          size_t count)
{
    choose_format(recording);
    sst_status status = check_destination(world, recording);
    if (status != SST_OK) {
        return status;
    }

    if (recording->format == SST_TO_LAYER) {
        choose_moving_entities(world->runtime, recording);
    } else if (!choose_ports(world, recording, ports, count)) {
        return SST_ERROR_ARGUMENT;
    }
    begin_means(recording);
    recording->width = 1 + SST_POSE_NUMBERS * recording->moving.count + recording->ports.count;
    recording->row = sst_allocate(recording->width, sizeof *recording->row);

    int error = open_files(recording);
    if (error) {
        return sst_report_io(world->runtime->dynamics->physics->findings, "write", recording->file,
                             error);
    }
    return SST_OK;
}

static void release(sst_recording *recording)
{
    free(recording->file);
    free((void *)recording->ports.items);
    free((void *)recording->moving.items);
    free(recording->means);
    free(recording->forces.items);
    free(recording->row);
    free(recording->plotted.values.items);
    sst_spool_close(&recording->rows);
    sst_output_discard(&recording->output);
}

sst_status sst_world_record(sst_world *world, const char *file, double rate,
                            const char *const *ports, size_t port_count)
{
    if (!(rate > 0)) {
        return sst_world_refuse(world, &sst_rule_world_request, "a rate must be above zero");
    }

    sst_recording recording = {.file = sst_duplicate(file),
                               .period = sst_clamp(1 / rate, world->step, 1e30),
                               .due = world->runtime->time,
                               .last = NAN};
    sst_status status = prepare(world, &recording, ports, port_count);
    sst_findings_flush(world->runtime->dynamics->physics->findings);
    if (status != SST_OK) {
        release(&recording);
        return status;
    }

    if (recording.format == SST_TO_TABLE) {
        write_heading(&recording);
    }
    SST_PUSH(&world->recordings, recording);
    return SST_OK;
}

static void write_plot(sst_recording *recording)
{
    sst_arena arena = {0};
    sst_text name = {0};
    sst_curve *curves = SST_NEW(&arena, sst_curve, recording->ports.count);
    for (size_t i = 0; i < recording->ports.count; i++) {
        name.count = 0;
        sst_port_print(recording->ports.items[i], &name);
        curves[i] = (sst_curve){sst_arena_text(&arena, name.items, name.count),
                                recording->ports.items[i]->unit};
    }
    sst_plot(&recording->output.buffer, curves, recording->ports.count, &recording->plotted);
    free(name.items);
    sst_arena_free(&arena);
}

static sst_status finish(sst_world *world, sst_recording *recording)
{
    sst_findings *findings = world->runtime->dynamics->physics->findings;
    if (!sst_runtime_may_write(world->runtime, recording->file)) {
        return SST_ERROR_ARGUMENT;
    }

    if (recording->last != world->runtime->time) {
        take_row(world, recording);
    }
    if (isnan(recording->last)) {
        return sst_world_refuse(world, &sst_rule_recording,
                                "the run was stopped before anything was recorded to '%s'",
                                recording->file);
    }

    if (recording->format == SST_TO_PLOT) {
        write_plot(recording);
    }
    if (recording->format == SST_TO_LAYER && !sst_write_motion(world, recording)) {
        return SST_ERROR_INPUT;
    }

    int error = recording->rows.error;
    if (!error) {
        error = sst_output_commit(&recording->output);
    }
    if (error) {
        return sst_report_io(findings, "write", recording->file, error);
    }
    return SST_OK;
}

// Finishes either the tables or the other recordings. Each failure overwrites *status.
static void finish_some(sst_world *world, bool tables, sst_status *status)
{
    for (size_t i = 0; i < world->recordings.count; i++) {
        sst_recording *recording = &world->recordings.items[i];
        if ((recording->format == SST_TO_TABLE) != tables) {
            continue;
        }
        sst_status finished = finish(world, recording);
        if (finished != SST_OK) {
            *status = finished;
        }
        release(recording);
    }
}

sst_status sst_world_finish(sst_world *world)
{
    // Tables go first. They are on the disk already, and the other recordings may yet fill it.
    sst_status status = SST_OK;
    finish_some(world, true, &status);
    finish_some(world, false, &status);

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
