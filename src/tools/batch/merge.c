// From the jobs' folders to tables. Each job is read twice, for the columns and then for the rows,
// so that no more than one job is in memory.
#include "base/csv.h"
#include "base/json.h"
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
} table_merge;

// A job's result, or a "stale" one in its place if the job is out of date.
static json_t *load_result(const table_merge *merge, uint64_t job)
{
    json_t *result = sst_batch_result(merge->batch, job);
    if (result && (merge->all_done || sst_batch_is_done(merge->batch, job))) {
        return result;
    }
    json_decref(result);

    sst_arena arena = {0};
    json_t *parameters =
        sst_job_parameters(merge->batch, sst_batch_job(merge->batch, job, &arena), &arena);
    sst_arena_free(&arena);
    return json_pack("{s:I, s:o, s:s, s:s}", "job", (json_int_t)job, "parameters", parameters,
                     "status", "stale", "message",
                     "its files kept changing while the batch ran; the same command resumes");
}

static void copy_key(json_t *row, const json_t *from, const char *key)
{
    json_object_set(row, key, json_object_get(from, key));
}

// A measure gets a suffix if a column of the sweep table has the same name.
static void add_measure(json_t *row, const char *name, json_t *value, sst_arena *arena)
{
    if (json_object_get(row, name)) {
        name = sst_arena_format(arena, "%s (result)", name);
    }
    json_object_set(row, name, value);
}

// Adds a measure for each member of a group: the member's `key`, or with NULL the member itself. A
// vector becomes three measures.
static void add_group(json_t *row, json_t *group, const char *key, const char *suffix,
                      sst_arena *arena)
{
    for (void *member = json_object_iter(group); member;
         member = json_object_iter_next(group, member)) {
        json_t *value = key ? json_object_get(json_object_iter_value(member), key)
                            : json_object_iter_value(member);
        const char *name = sst_arena_format(arena, "%s%s", json_object_iter_key(member), suffix);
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
    add_group(row, json_object_get(output, "prop"), NULL, "", arena);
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

// The path of a job's pack, relative to the batch's folder, where the merged index is.
static const char *pack_of(const sst_batch *batch, uint64_t job, sst_arena *arena)
{
    return sst_arena_format(arena, "jobs/%s/%s",
                            sst_file_name(sst_batch_job_folder(batch, job, arena)),
                            batch->plan.saved[0]);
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

// Whether a cell needs no guard against being a formula, even after a minus sign: it is a number,
// or a vector in an attribute's column.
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

// Prints the header if `row` is NULL.
static void print_row(sst_output *output, json_t *columns, const json_t *row)
{
    for (void *member = json_object_iter(columns); member;
         member = json_object_iter_next(columns, member)) {
        sst_text_add(&output->buffer, member == json_object_iter(columns) ? "" : ",");
        const char *column = json_object_iter_key(member);
        if (row) {
            print_cell(&output->buffer, column, json_object_get(row, column));
        } else {
            sst_text_add_csv(&output->buffer, column);
        }
    }
    sst_text_add(&output->buffer, "\n");
    sst_output_drain(output);
}

// Returns a new array of the job's rows.
static json_t *rows_of_job(const table_merge *merge, uint64_t job, row_maker *make)
{
    sst_arena arena = {0};
    json_t *result = load_result(merge, job);
    json_t *rows = json_array();
    make(merge->batch, result, rows, &arena);
    json_decref(result);
    sst_arena_free(&arena);
    return rows;
}

static sst_status write_table(const table_merge *merge, const char *name, row_maker *make)
{
    sst_batch *batch = merge->batch;
    const char *file = sst_file_join(&batch->arena, merge->staging, name);
    sst_output output;
    int error = sst_output_open(&output, file);
    if (error) {
        return sst_report_io(&batch->findings, "write", file, error);
    }

    // The columns are the keys of all rows, in the order in which they first appear.
    json_t *columns = json_object();
    for (uint64_t job = 0; job < batch->job_count && !sst_stop_requested(); job++) {
        json_t *rows = rows_of_job(merge, job, make);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_object_update_missing(columns, json_array_get(rows, i));
        }
        json_decref(rows);
    }

    if (json_object_size(columns)) {
        print_row(&output, columns, NULL);
    }
    for (uint64_t job = 0; job < batch->job_count && !sst_stop_requested(); job++) {
        json_t *rows = rows_of_job(merge, job, make);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            print_row(&output, columns, json_array_get(rows, i));
        }
        json_decref(rows);
    }
    json_decref(columns);

    error = sst_output_commit(&output);
    return error ? sst_report_io(&batch->findings, "write", file, error) : SST_OK;
}

static void print_json(sst_text *out, const json_t *value, const char *before)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    sst_text_format(out, "%s%s", before, text);
    free(text);
}

// Prints the files of a job's manifest, and gathers its other keys in `merged` and `classes`.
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

static sst_status write_manifest(const table_merge *merge)
{
    sst_batch *batch = merge->batch;
    const char *file = sst_file_join(&batch->arena, merge->staging, "manifest.json");
    sst_output output;
    int error = sst_output_open(&output, file);
    if (error) {
        return sst_report_io(&batch->findings, "write", file, error);
    }

    // The list of files is printed job by job, since it may be too long for memory.
    json_t *merged = json_object();
    json_t *classes = json_object();
    sst_text_add(&output.buffer, "{\n  \"files\": [");
    for (uint64_t job = 0; job < batch->job_count && !sst_stop_requested(); job++) {
        if (merge->all_done || sst_batch_is_done(batch, job)) {
            add_manifest(batch, job, &output.buffer, merged, classes);
        }
        sst_output_drain(&output);
    }
    sst_text_add(&output.buffer, "\n  ]");

    // The other keys are the first job's, apart from the totals.
    json_t *rows = json_array();
    for (void *member = json_object_iter(classes); member;
         member = json_object_iter_next(classes, member)) {
        json_array_append(rows, json_object_iter_value(member));
    }
    json_object_del(merged, "files");
    json_object_set_new(merged, "classes", sst_pack_words(rows, "class"));
    json_object_set_new(merged, "summary",
                        json_pack("{s:I}", "jobs", (json_int_t)batch->job_count));
    for (void *member = json_object_iter(merged); member;
         member = json_object_iter_next(merged, member)) {
        print_json(&output.buffer, json_object_iter_value(member),
                   sst_arena_format(&batch->arena, ",\n  \"%s\": ", json_object_iter_key(member)));
    }

    sst_text_add(&output.buffer, "\n}\n");
    json_decref(rows);
    json_decref(classes);
    json_decref(merged);
    error = sst_output_commit(&output);
    return error ? sst_report_io(&batch->findings, "write", file, error) : SST_OK;
}

static uint64_t report_failures(const table_merge *merge)
{
    enum { MOST_NAMED = 10 };
    sst_batch *batch = merge->batch;
    uint64_t failed = 0;
    for (uint64_t job = 0; job < batch->job_count && !sst_stop_requested(); job++) {
        json_t *result = load_result(merge, job);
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
    table_merge merge = {batch, all_done,
                         sst_file_join(&batch->arena, batch->jobs_folder, ".tables.partial")};
    int error = sst_folder_make(merge.staging);
    if (error) {
        return sst_report_io(&batch->findings, "write into", batch->plan.folder, error);
    }

    sst_status status = write_table(&merge, "results.csv", result_row);
    if (!status) {
        status = write_table(&merge, "findings.csv", finding_rows);
    }
    bool is_pack = sst_equal(batch->plan.command, "generate");
    if (!status && is_pack) {
        status = write_table(&merge, "instances.csv", asset_rows);
    }
    if (!status && is_pack) {
        status = write_manifest(&merge);
    }

    *failed = report_failures(&merge);

    if (!status && !sst_stop_requested()) {
        status = sst_batch_publish(batch, merge.staging);
    }
    sst_batch_tidy(batch);
    return status;
}
