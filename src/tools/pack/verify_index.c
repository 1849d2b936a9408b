// The contract's rules for a pack's manifest and table: both must agree with its files.
#include <strings.h>

#include "base/json.h"
#include "base/number.h"
#include "tools/pack/pack.h"
#include "tools/pack/rules.h"
#include "usd/stage/assets/assets.h"

// One of the files that describe a pack.
typedef struct {
    sst_findings *findings;
    const sst_rule *rule;
    sst_source source;
} index_file;

// Reports at the first place where `near` is written, or else at the start of the file.
static SST_PRINTF(3, 4) void fault(const index_file *file, const char *near, const char *format,
                                   ...)
{
    const char *at = file->source.text ? strstr(file->source.text, near) : NULL;
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(file->findings, file->rule,
                (sst_location){&file->source, at ? (uint32_t)(at - file->source.text) : 0}, NULL,
                format, arguments);
    va_end(arguments);
}

static bool read_index(index_file *index, const char *path, sst_arena *arena)
{
    sst_file file;
    int error = sst_file_read(path, &file);
    index->source.name = path;
    if (error) {
        fault(index, "", "cannot read it: %s", strerror(error));
        return false;
    }

    index->source.text = sst_arena_text(arena, file.bytes, file.size);
    index->source.size = file.size;
    sst_file_close(&file);
    return true;
}

// True and False match in any letter case, and real numbers to the seven digits of a float.
static bool words_agree(const char *written, size_t written_size, const char *read,
                        size_t read_size)
{
    const double float_precision = 2e-7;
    if (written_size == read_size) {
        bool is_truth = !strncmp(read, "True", read_size) || !strncmp(read, "False", read_size);
        int order =
            is_truth ? strncasecmp(written, read, read_size) : strncmp(written, read, read_size);
        if (order == 0) {
            return true;
        }
    }

    char *written_end;
    char *read_end;
    double x = sst_strtod(written, &written_end);
    double y = sst_strtod(read, &read_end);
    bool is_real = strcspn(read, ".e") < read_size || strcspn(written, ".e") < written_size;
    return is_real && written_end == written + written_size && read_end == read + read_size &&
           fabs(x - y) <= float_precision * fabs(y);
}

// Compares a cell of the table with what was read from the files, word by word.
static bool cells_agree(const char *written, const char *read)
{
    // The table may guard a cell against being a formula.
    written += *written == '\'' && *read != '\'';
    while (*written && *read) {
        size_t written_size = strcspn(written, " ");
        size_t read_size = strcspn(read, " ");
        if (!words_agree(written, written_size, read, read_size)) {
            return false;
        }
        written += written_size + (written[written_size] == ' ');
        read += read_size + (read[read_size] == ' ');
    }
    return !*written && !*read;
}

static void compare_row(const index_file *table, json_t *written, json_t *read)
{
    const char *prim = sst_json_text_at(read, "prim");
    json_t *columns = json_copy(read);
    for (void *member = json_object_iter(written); member;
         member = json_object_iter_next(written, member)) {
        // A column without a colon may be the generator's own, with no attribute behind it.
        if (strchr(json_object_iter_key(member), ':')) {
            json_object_set_nocheck(columns, json_object_iter_key(member), json_null());
        }
    }

    for (void *member = json_object_iter(columns); member;
         member = json_object_iter_next(columns, member)) {
        const char *column = json_object_iter_key(member);
        if (!cells_agree(sst_json_text_at(written, column), sst_json_text_at(read, column))) {
            fault(table, prim, "%s of %s is '%s' here, and '%s' in %s", column, prim,
                  sst_json_text_at(written, column), sst_json_text_at(read, column),
                  sst_json_text_at(read, "file"));
        }
    }
    json_decref(columns);
}

static const char *key_of_row(const json_t *row, sst_arena *arena)
{
    return sst_arena_format(arena, "%s in %s", sst_json_text_at(row, "prim"),
                            sst_json_text_at(row, "file"));
}

static void verify_table(const index_file *table, const json_t *rows, sst_arena *arena)
{
    size_t line;
    json_t *written = sst_pack_parse_table(table->source.text, &line);
    if (!written) {
        fault(table, "", "row %zu has an open quote, or not as many cells as the first", line);
        return;
    }

    // `left` holds the assets that no row of the table has matched yet.
    json_t *left = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_nocheck(left, key_of_row(row, arena), row);
    }

    for (size_t i = 0; i < json_array_size(written); i++) {
        json_t *row = json_array_get(written, i);
        const char *key = key_of_row(row, arena);
        if (json_object_get(left, key)) {
            compare_row(table, row, json_object_get(left, key));
            json_object_del(left, key);
        } else {
            fault(table, sst_json_text_at(row, "prim"), "%s is no asset, or has a row already",
                  key);
        }
    }

    for (void *member = json_object_iter(left); member;
         member = json_object_iter_next(left, member)) {
        fault(table, "", "there is no row for %s", json_object_iter_key(member));
    }
    json_decref(left);
    json_decref(written);
}

static void verify_manifest(const index_file *file, const json_t *manifest, const json_t *rows)
{
    static const struct {
        const char *key;
        json_type type;
    } keys[] = {{"contract", JSON_STRING}, {"generator", JSON_STRING}, {"version", JSON_STRING},
                {"pack", JSON_STRING},     {"seed", JSON_INTEGER},     {"aspects", JSON_ARRAY},
                {"assets", JSON_INTEGER},  {"classes", JSON_ARRAY},    {"table", JSON_STRING},
                {"files", JSON_ARRAY}};
    for (size_t i = 0; i < SST_COUNT(keys); i++) {
        const json_t *value = json_object_get(manifest, keys[i].key);
        if (!value || json_typeof(value) != keys[i].type) {
            fault(file, keys[i].key, "\"%s\" is missing, or of the wrong type", keys[i].key);
            return;
        }
    }

    if (!sst_equal(sst_json_text_at(manifest, "contract"), SST_PACK_CONTRACT)) {
        fault(file, "\"contract\"", "the contract is not \"" SST_PACK_CONTRACT "\"");
    }
    if (json_integer_value(json_object_get(manifest, "assets")) !=
        (json_int_t)json_array_size(rows)) {
        fault(file, "\"assets\"", "the files hold %zu assets", json_array_size(rows));
    }

    json_t *classes = sst_pack_words(rows, "classes");
    if (!json_equal(classes, json_object_get(manifest, "classes"))) {
        fault(file, "\"classes\"", "these are not the classes of the files, in order");
    }
    json_decref(classes);

    static const char *const shared_keys[] = {"generator", "version"};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (size_t k = 0; k < SST_COUNT(shared_keys); k++) {
            const char *key = shared_keys[k];
            const char *of_asset = sst_json_text_at(json_array_get(rows, i), key);
            if (!sst_equal(of_asset, sst_json_text_at(manifest, key))) {
                fault(file, key, "the %s of an asset is '%s'", key, of_asset);
            }
        }
    }
}

// Every layer in the folder is verified, whether it is listed or not.
static void verify_files(const index_file *manifest, const json_t *files, const char *folder,
                         const sst_open_options *options, json_t *rows, sst_arena *arena)
{
    sst_folder_entries entries;
    (void)sst_folder_read(folder, arena, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        if (*name == '.' || !sst_is_layer_name(name)) {
            continue;
        }
        sst_pack_verify_file(sst_file_join(arena, folder, name), options, manifest->findings->sink,
                             rows);
        if (files && !sst_pack_lists_file(files, name)) {
            fault(manifest, "\"files\"", "%s is in the folder, and is not listed", name);
        }
    }

    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = json_string_value(json_array_get(files, i));
        if (!name) {
            fault(manifest, "\"files\"", "something is listed, and is not in the folder");
        } else if (!sst_file_exists(sst_file_join(arena, folder, name))) {
            fault(manifest, name, "%s is listed, and is not in the folder", name);
        }
    }
}

void sst_pack_verify(const char *folder, const sst_open_options *options, sst_sink sink)
{
    sst_arena arena = {0};
    sst_findings findings;
    sst_findings_init(&findings, sink);
    index_file manifest = {.findings = &findings, .rule = &sst_rule_pack_manifest};
    index_file table = {.findings = &findings, .rule = &sst_rule_pack_table};

    json_t *json = NULL;
    if (read_index(&manifest, sst_file_join(&arena, folder, "manifest.json"), &arena)) {
        json_error_t error;
        const char *text = manifest.source.text;
        json = json_loads(text + sst_byte_order_mark(text), 0, &error);
        if (!json) {
            fault(&manifest, "", "it is not JSON, on line %d: %s", error.line, error.text);
        }
    }

    json_t *rows = json_array();
    verify_files(&manifest, json_object_get(json, "files"), folder, options, rows, &arena);
    if (json) {
        verify_manifest(&manifest, json, rows);
    }

    const char *name =
        *sst_json_text_at(json, "table") ? sst_json_text_at(json, "table") : "instances.csv";
    if (read_index(&table, sst_file_join(&arena, folder, sst_file_name(name)), &arena)) {
        verify_table(&table, rows, &arena);
    }

    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_source_free(&manifest.source);
    sst_source_free(&table.source);
    json_decref(json);
    json_decref(rows);
    sst_arena_free(&arena);
}
