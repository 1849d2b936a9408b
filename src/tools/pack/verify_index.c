// The contract's rules for a pack's manifest and table: both must agree with its files.
#include <dirent.h>
#include <strings.h>

#include "base/json.h"
#include "base/number.h"
#include "tools/pack/pack.h"
#include "tools/pack/rules.h"

// One of the files that describe a pack.
typedef struct {
    sst_findings *findings;
    const sst_rule *rule;
    sst_source source;
} index_file;

// At the first place where `near` is written, if it is.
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

static bool read_index(index_file *it, const char *path, sst_arena *arena)
{
    sst_file file;
    int error = sst_file_read(path, &file);
    it->source.name = path;
    if (error) {
        fault(it, "", "cannot read it: %s", strerror(error));
        return false;
    }
    it->source.text = sst_arena_text(arena, file.bytes, file.size);
    it->source.size = file.size;
    sst_file_close(&file);
    return true;
}

// Word by word; numbers to the nine digits that the table has, or a float's seven.
static bool cells_agree(const char *a, const char *b)
{
    a += *a == '\'' && *b != '\'';
    while (*a && *b) {
        size_t sizes[] = {strcspn(a, " "), strcspn(b, " ")};
        char *ends[2];
        double x = sst_strtod(a, &ends[0]);
        double y = sst_strtod(b, &ends[1]);
        bool truth = !strncmp(b, "True", sizes[1]) || !strncmp(b, "False", sizes[1]);
        bool same = sizes[0] == sizes[1] && (truth ? strncasecmp : strncmp)(a, b, sizes[0]) == 0;
        bool real = strcspn(b, ".e") < sizes[1] || strcspn(a, ".e") < sizes[0];
        if (!same && !(real && ends[0] == a + sizes[0] && ends[1] == b + sizes[1] &&
                       fabs(x - y) <= 2e-7 * fabs(y))) {
            return false;
        }
        a += sizes[0] + (a[sizes[0]] == ' ');
        b += sizes[1] + (b[sizes[1]] == ' ');
    }
    return !*a && !*b;
}

static void compare_row(const index_file *table, json_t *written, json_t *read)
{
    const char *prim = sst_json_text_at(read, "prim");
    json_t *columns = json_copy(read);
    for (void *it = json_object_iter(written); it; it = json_object_iter_next(written, it)) {
        if (strchr(json_object_iter_key(it), ':')) { // The rest are the generator's own.
            json_object_set_nocheck(columns, json_object_iter_key(it), json_null());
        }
    }

    for (void *it = json_object_iter(columns); it; it = json_object_iter_next(columns, it)) {
        const char *column = json_object_iter_key(it);
        if (!cells_agree(sst_json_text_at(written, column), sst_json_text_at(read, column))) {
            fault(table, prim, "%s of %s is '%s' here, and '%s' in %s", column, prim,
                  sst_json_text_at(written, column), sst_json_text_at(read, column),
                  sst_json_text_at(read, "file"));
        }
    }
    json_decref(columns);
}

static void verify_table(const index_file *table, const json_t *rows, sst_arena *arena)
{
    size_t line;
    json_t *written = sst_pack_parse_table(table->source.text, &line);
    if (!written) {
        fault(table, "", "row %zu has an open quote, or not as many cells as the first", line);
        return;
    }

    json_t *left = json_object();
    for (int pass = 0; pass < 2; pass++) {
        const json_t *list = pass ? written : rows;
        for (size_t i = 0; i < json_array_size(list); i++) {
            json_t *row = json_array_get(list, i);
            const char *key = sst_arena_format(arena, "%s in %s", sst_json_text_at(row, "prim"),
                                               sst_json_text_at(row, "file"));
            if (!pass) {
                json_object_set_nocheck(left, key, row);
            } else if (json_object_get(left, key)) {
                compare_row(table, row, json_object_get(left, key));
                json_object_del(left, key);
            } else {
                fault(table, sst_json_text_at(row, "prim"), "%s is no asset, or has a row already",
                      key);
            }
        }
    }

    for (void *it = json_object_iter(left); it; it = json_object_iter_next(left, it)) {
        fault(table, "", "there is no row for %s", json_object_iter_key(it));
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
    for (size_t i = 0; i < 2 * json_array_size(rows); i++) {
        const char *key = i % 2 ? "version" : "generator";
        const char *theirs = sst_json_text_at(json_array_get(rows, i / 2), key);
        if (!sst_equal(theirs, sst_json_text_at(manifest, key))) {
            fault(file, key, "the %s of an asset is '%s'", key, theirs);
        }
    }
}

static bool is_listed(const json_t *files, const char *name)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        found |= file && sst_equal(file, name);
    }
    return found;
}

// Every layer in the folder is judged, whether it is listed or not.
static void verify_files(const index_file *manifest, const json_t *files, const char *folder,
                         const sst_open_options *options, json_t *rows, sst_arena *arena)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (*name != '.' &&
            (sst_encoding_for(name, &(sst_encoding){0}) || sst_has_extension(name, ".usdz"))) {
            sst_pack_verify_file(sst_file_join(arena, folder, name), options,
                                 manifest->findings->sink, rows);
            if (files && !is_listed(files, name)) {
                fault(manifest, "\"files\"", "%s is in the folder, and is not listed", name);
            }
        }
        free(entries[i]);
    }

    free((void *)entries);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = json_string_value(json_array_get(files, i));
        if (!name || !sst_file_exists(sst_file_join(arena, folder, name))) {
            fault(manifest, name ? name : "\"files\"", "%s is listed, and is not in the folder",
                  name ? name : "something");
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
