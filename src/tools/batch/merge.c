// From the jobs' folders to tables. Each is read twice, for its columns and then for its rows, so
// that no more than one job is in memory.
#include "base/json.h"
#include "base/markup.h"
#include "base/number.h"
#include "base/stop.h"
#include "tools/batch/job.h"
#include "tools/batch/rules.h"
#include "tools/pack/pack.h"

// Appends a job's rows, which are objects of text and numbers.
typedef void row_maker(const sst_batch *batch, const json_t *result, json_t *rows,
                       sst_arena *arena);

typedef struct {
    sst_batch *batch;
    bool all_done;
    const char *staging; // The tables are written here, and then moved into place together.
} merger;

// What the tables say of a job.
static json_t *load_result(const merger *self, uint64_t job)
{
    json_t *result = sst_batch_result(self->batch, job);
    if (result && (self->all_done || sst_batch_is_done(self->batch, job))) {
        return result;
    }
    json_decref(result);

    sst_arena arena = {0};
    json_t *parameters =
        sst_job_parameters(self->batch, sst_batch_job(self->batch, job, &arena), &arena);
    sst_arena_free(&arena);
    return json_pack("{s:I, s:o, s:s, s:s}", "job", (json_int_t)job, "parameters", parameters,
                     "status", "stale", "message",
                     "its files kept changing while the batch ran; the same command resumes");
}

static void copy_key(json_t *row, const json_t *from, const char *key)
{
    json_object_set(row, key, json_object_get(from, key));
}

// A column of the table may have the same name.
static void add_measure(json_t *row, const char *name, json_t *value, sst_arena *arena)
{
    if (json_object_get(row, name)) {
        name = sst_arena_format(arena, "%s (result)", name);
    }
    json_object_set(row, name, value);
}

// Takes `key` of each member of a group, or with NULL the member itself.
static void add_group(json_t *row, json_t *group, const char *key, const char *suffix,
                      sst_arena *arena)
{
    for (void *it = json_object_iter(group); it; it = json_object_iter_next(group, it)) {
        json_t *value =
            key ? json_object_get(json_object_iter_value(it), key) : json_object_iter_value(it);
        const char *name = sst_arena_format(arena, "%s%s", json_object_iter_key(it), suffix);
        for (size_t i = 0; i < json_array_size(value) && i < 3; i++) {
            add_measure(row, sst_arena_format(arena, "%s_%c", name, "xyz"[i]),
                        json_array_get(value, i), arena);
        }
        if (!json_is_array(value)) {
            add_measure(row, name, value, arena);
        }
    }
}

static void result_row(const sst_batch *batch, const json_t *result, json_t *rows, sst_arena *arena)
{
    (void)batch;
    json_t *row = json_object();
    json_t *output = json_object_get(result, "output");
    const json_t *findings = json_object_get(output, "findings");
    json_int_t errors = 0;
    json_int_t warnings = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        errors += sst_equal(sst_json_text_at(json_array_get(findings, i), "severity"), "error");
        warnings += sst_equal(sst_json_text_at(json_array_get(findings, i), "severity"), "warning");
    }

    copy_key(row, result, "job");
    json_object_update(row, json_object_get(result, "parameters"));
    copy_key(row, result, "status");
    json_object_set_new(row, "errors", json_integer(errors));
    json_object_set_new(row, "warnings", json_integer(warnings));
    copy_key(row, result, "message");
    add_group(row, json_object_get(output, "checks"), "value", "", arena);
    add_group(row, json_object_get(output, "ports"), NULL, "", arena);
    if (!json_object_size(json_object_get(output, "ports"))) {
        add_group(row, json_object_get(output, "joints"), "position", ".position", arena);
        add_group(row, json_object_get(output, "bodies"), "position", ".position", arena);
    }
    json_array_append_new(rows, row);
}

static void finding_rows(const sst_batch *batch, const json_t *result, json_t *rows,
                         sst_arena *arena)
{
    static const char *const keys[] = {"severity", "rule",  "file",    "line",
                                       "path",     "count", "message", "hint"};
    (void)batch, (void)arena;
    const json_t *findings = json_object_get(json_object_get(result, "output"), "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *row = json_object();
        copy_key(row, result, "job");
        for (size_t k = 0; k < SST_COUNT(keys); k++) {
            copy_key(row, json_array_get(findings, i), keys[k]);
        }
        json_array_append_new(rows, row);
    }
}

// From the batch's folder, which is the merged pack's.
static const char *pack_of(const sst_batch *batch, uint64_t job, sst_arena *arena)
{
    return sst_arena_format(arena, "jobs/%s/%s",
                            sst_file_name(sst_batch_job_folder(batch, job, arena)),
                            batch->plan.saved.items[0]);
}

static void asset_rows(const sst_batch *batch, const json_t *result, json_t *rows, sst_arena *arena)
{
    const char *pack =
        pack_of(batch, (uint64_t)json_integer_value(json_object_get(result, "job")), arena);
    sst_file file;
    if (!json_object_get(result, "output") ||
        sst_file_read(sst_arena_format(arena, "%s/%s/instances.csv", batch->folder, pack), &file)) {
        return;
    }

    size_t line;
    json_t *own = sst_pack_parse_table(file.bytes, &line);
    for (size_t i = 0; i < json_array_size(own); i++) {
        json_t *row = json_array_get(own, i);
        json_object_set_new(row, "file",
                            json_sprintf("%s/%s", pack, sst_json_text_at(row, "file")));
        json_array_append(rows, row);
    }
    json_decref(own);
    sst_file_close(&file);
}

// A number is no formula even after a minus sign, and nor is the vector of an attribute's column.
static bool is_numeric(const char *column, const char *text)
{
    double number;
    const char *end = sst_parse_double(text, &number);
    while (end && *end == ' ' && *column == '/') {
        end = sst_parse_double(end + 1, &number);
    }
    return end && !*end;
}

static void print_cell(sst_text *out, const char *column, const json_t *value)
{
    const char *text = json_string_value(value);
    if (json_is_number(value)) {
        sst_text_format(out, "%.12g", json_number_value(value));
    } else if (text && is_numeric(column, text)) {
        sst_text_add(out, text);
    } else if (text) {
        sst_text_add_csv(out, text);
    }
}

// With no row, the header.
static void print_row(sst_output *output, json_t *columns, const json_t *row)
{
    for (void *it = json_object_iter(columns); it; it = json_object_iter_next(columns, it)) {
        sst_text_add(&output->buffer, it == json_object_iter(columns) ? "" : ",");
        const char *column = json_object_iter_key(it);
        if (row) {
            print_cell(&output->buffer, column, json_object_get(row, column));
        } else {
            sst_text_add_csv(&output->buffer, column);
        }
    }
    sst_text_add(&output->buffer, "\n");
    sst_output_drain(output);
}

static sst_status write_table(const merger *self, const char *name, row_maker *make)
{
    sst_batch *batch = self->batch;
    const char *file = sst_file_join(&batch->arena, self->staging, name);
    sst_output output;
    int error = sst_output_open(&output, file);
    json_t *columns = json_object();
    for (uint64_t step = 0; step < 2 * batch->job_count && !error && !sst_stop_requested();
         step++) {
        if (step == batch->job_count && json_object_size(columns)) {
            print_row(&output, columns, NULL);
        }

        sst_arena arena = {0};
        json_t *result = load_result(self, step % batch->job_count);
        json_t *rows = json_array();
        make(batch, result, rows, &arena);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            if (step < batch->job_count) {
                json_object_update_missing(columns, json_array_get(rows, i));
            } else {
                print_row(&output, columns, json_array_get(rows, i));
            }
        }
        json_decref(rows);
        json_decref(result);
        sst_arena_free(&arena);
    }
    json_decref(columns);
    error = error ? error : sst_output_commit(&output);
    return error ? sst_report_io(&batch->findings, "write", file, error) : SST_OK;
}

static void print_json(sst_text *out, const json_t *value, const char *before)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    sst_text_format(out, "%s%s", before, text);
    free(text);
}

// Prints a job's files, and adds the rest of its manifest to the first's.
static void add_manifest(const sst_batch *batch, uint64_t job, sst_text *out, json_t *merged,
                         json_t *classes)
{
    sst_arena arena = {0};
    const char *pack = pack_of(batch, job, &arena);
    json_t *own = json_load_file(
        sst_arena_format(&arena, "%s/%s/manifest.json", batch->plan.folder, pack), 0, NULL);
    const json_t *files = json_object_get(own, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        json_t *path = json_sprintf("%s/%s", pack, json_string_value(json_array_get(files, i)));
        print_json(out, path, i || json_object_size(merged) ? ",\n    " : "\n    ");
        json_decref(path);
    }

    const json_t *names = json_object_get(own, "classes");
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_object_set_new(classes, json_string_value(json_array_get(names, i)),
                            json_pack("{s:O}", "class", json_array_get(names, i)));
    }

    if (own) {
        json_int_t assets = json_integer_value(json_object_get(merged, "assets")) +
                            json_integer_value(json_object_get(own, "assets"));
        json_object_update_missing(merged, own);
        json_object_set_new(merged, "assets", json_integer(assets));
    }
    json_decref(own);
    sst_arena_free(&arena);
}

static sst_status write_manifest(const merger *self)
{
    sst_batch *batch = self->batch;
    const char *file = sst_file_join(&batch->arena, self->staging, "manifest.json");
    sst_output output;
    int error = sst_output_open(&output, file);
    if (error) {
        return sst_report_io(&batch->findings, "write", file, error);
    }

    json_t *merged = json_object();
    json_t *classes = json_object();
    sst_text_add(&output.buffer, "{\n  \"files\": [");
    for (uint64_t job = 0; job < batch->job_count && !sst_stop_requested(); job++) {
        if (self->all_done || sst_batch_is_done(batch, job)) {
            add_manifest(batch, job, &output.buffer, merged, classes);
        }
        sst_output_drain(&output);
    }

    sst_text_add(&output.buffer, "\n  ]");
    json_t *rows = json_array();
    for (void *it = json_object_iter(classes); it; it = json_object_iter_next(classes, it)) {
        json_array_append(rows, json_object_iter_value(it));
    }

    json_object_del(merged, "files");
    json_object_set_new(merged, "classes", sst_pack_words(rows, "class"));
    json_object_set_new(merged, "summary",
                        json_pack("{s:I}", "jobs", (json_int_t)batch->job_count));
    for (void *it = json_object_iter(merged); it; it = json_object_iter_next(merged, it)) {
        print_json(&output.buffer, json_object_iter_value(it),
                   sst_arena_format(&batch->arena, ",\n  \"%s\": ", json_object_iter_key(it)));
    }

    sst_text_add(&output.buffer, "\n}\n");
    json_decref(rows);
    json_decref(classes);
    json_decref(merged);
    error = sst_output_commit(&output);
    return error ? sst_report_io(&batch->findings, "write", file, error) : SST_OK;
}

static uint64_t report_failures(const merger *self)
{
    enum { MOST_NAMED = 10 };
    sst_batch *batch = self->batch;
    uint64_t failed = 0;
    for (uint64_t job = 0; job < batch->job_count && !sst_stop_requested(); job++) {
        json_t *result = load_result(self, job);
        const char *status = sst_json_text_at(result, "status");
        bool fine = sst_equal(status, "ok");
        if (!fine && failed < MOST_NAMED) {
            sst_source input = {
                .name = sst_json_text_at(json_object_get(result, "parameters"), "input")};
            sst_report(&batch->findings, &sst_rule_batch_job, (sst_location){&input, 0}, NULL,
                       "job %zu, %s: %s", (size_t)job, status, sst_json_text_at(result, "message"));
        }
        failed += !fine;
        json_decref(result);
    }
    return failed;
}

sst_status sst_batch_merge(sst_batch *batch, bool all_done, uint64_t *failed)
{
    merger self = {batch, all_done,
                   sst_file_join(&batch->arena, batch->jobs_folder, ".tables.partial")};
    int error = sst_folder_make(self.staging);
    if (error) {
        return sst_report_io(&batch->findings, "write into", batch->plan.folder, error);
    }

    sst_status status = write_table(&self, "results.csv", result_row);
    status = status ? status : write_table(&self, "findings.csv", finding_rows);
    if (sst_equal(batch->plan.command, "generate")) {
        status = status ? status : write_table(&self, "instances.csv", asset_rows);
        status = status ? status : write_manifest(&self);
    }

    *failed = report_failures(&self);

    if (!status && !sst_stop_requested()) {
        status = sst_batch_publish(batch, self.staging);
    }
    sst_batch_tidy(batch);
    return status;
}
