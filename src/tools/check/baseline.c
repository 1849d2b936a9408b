// A finding is known by its rule, its file, its prim and the gist of its message. None of those
// changes when lines move, or when the project is checked out in another folder.
#include "tools/check/baseline.h"

#include <ctype.h>
#include <errno.h>

#include "base/json.h"
#include "tools/check/rules.h"

static const char any_path[] = "*";

// A report names the variants under which a fault shows, as "with /Arm:hand=left, ...".
static const char *without_selection(const char *message)
{
    const char *end = strstr(message, ", ");
    return sst_starts_with(message, "with /") && end ? end + strlen(", ") : message;
}

// Hashes a message without what may change while the fault stays: its numbers, the folders of the
// files that it names, and its suggestion.
static uint64_t gist_of(const char *message)
{
    uint64_t hash = 0;
    const char *end = strstr(message, "; did you mean");
    if (!end) {
        end = message + strlen(message);
    }

    for (const char *word = message; word < end;) {
        size_t length = SST_MIN(strcspn(word, " "), (size_t)(end - word));
        const char *next = word + length + 1;
        const char *slash = memrchr(word, '/', length);
        if (slash && *word != '<' && *word != '@') {
            length -= (size_t)(slash + 1 - word);
            word = slash + 1;
        }
        if (!isdigit((unsigned char)word[strspn(word, "(-")])) {
            hash = sst_hash_pair(hash, sst_hash_bytes(word, length));
        }
        word = next;
    }
    return hash;
}

// In a baseline that was made for another copy of the files, only their names can be compared.
static uint64_t file_key(const sst_baseline *baseline, const char *absolute)
{
    return sst_key_of_text(baseline->is_elsewhere ? sst_file_name(absolute) : absolute);
}

static uint64_t fault_key(const char *rule, const char *path, const char *message)
{
    return sst_hash_pair(sst_hash_pair(sst_key_of_text(rule), sst_key_of_text(path)),
                         gist_of(message));
}

static const char *own_folder(sst_baseline *baseline)
{
    return sst_file_folder(&baseline->arena, sst_file_absolute(&baseline->arena, baseline->file));
}

static const char *file_of(sst_baseline *baseline, const json_t *entry)
{
    return sst_file_join(&baseline->arena, own_folder(baseline), sst_json_text_at(entry, "file"));
}

static bool has_entry_within(sst_baseline *baseline, const char *const *paths, size_t count)
{
    sst_map named = {0};
    for (size_t i = 0; i < count; i++) {
        const char *path = sst_file_absolute(&baseline->arena, paths[i]);
        sst_map_at(&named, sst_key_of_text(path), 0)->number = true;
    }

    bool found = false;
    for (size_t i = 0; i < json_array_size(baseline->entries) && !found; i++) {
        const char *path = file_of(baseline, json_array_get(baseline->entries, i));
        for (; path[1] && !found; path = sst_file_folder(&baseline->arena, path)) {
            found = sst_map_get(&named, sst_key_of_text(path), 0).number;
        }
    }
    sst_map_free(&named);
    return found;
}

static sst_status refuse(const sst_baseline *baseline, const char *problem)
{
    sst_report(baseline->findings, &sst_rule_bad_baseline,
               (sst_location){&(sst_source){.name = baseline->file}, 0}, NULL, "%s", problem);
    return SST_ERROR_ARGUMENT;
}

// An empty file has no entries.
static sst_status read_entries(sst_baseline *baseline)
{
    sst_file file;
    int error = sst_file_read(baseline->file, &file);
    if (error == ENOENT) {
        return refuse(baseline, "the baseline does not exist");
    }
    if (error) {
        return sst_report_io(baseline->findings, "open", baseline->file, error);
    }

    size_t skipped = sst_byte_order_mark(file.bytes);
    json_error_t syntax = {0};
    json_t *root = file.size ? json_loadb(file.bytes + skipped, file.size - skipped, 0, &syntax)
                             : json_pack("{s:[]}", "findings");
    sst_file_close(&file);
    if (!root) {
        return refuse(baseline, sst_arena_format(&baseline->arena,
                                                 "this is no baseline: in line %d of its JSON, %s",
                                                 syntax.line, syntax.text));
    }

    baseline->entries = json_incref(json_object_get(root, "findings"));
    json_decref(root);
    bool is_sound = json_is_array(baseline->entries);
    for (size_t i = 0; is_sound && i < json_array_size(baseline->entries); i++) {
        is_sound = *sst_json_text_at(json_array_get(baseline->entries, i), "rule");
    }
    return is_sound ? SST_OK
                    : refuse(baseline, "this is no baseline: it needs a list of \"findings\", each "
                                       "with a \"rule\"");
}

sst_status sst_baseline_read(sst_baseline *baseline, const char *const *paths, size_t count)
{
    sst_status status = read_entries(baseline);
    if (status != SST_OK) {
        return status;
    }

    baseline->is_elsewhere = !has_entry_within(baseline, paths, count);
    for (size_t i = 0; i < json_array_size(baseline->entries); i++) {
        const json_t *entry = json_array_get(baseline->entries, i);
        const char *rule = sst_json_text_at(entry, "rule");
        const char *message = without_selection(sst_json_text_at(entry, "message"));
        uint64_t file = file_key(baseline, file_of(baseline, entry));
        sst_map_at(&baseline->left, file, fault_key(rule, sst_json_text_at(entry, "path"), message))
            ->number++;

        // A report gives the like faults of a binary file as one finding, and names only one prim.
        json_int_t prims = json_integer_value(json_object_get(entry, "count"));
        if (prims > 1 && !json_integer_value(json_object_get(entry, "line"))) {
            sst_map_at(&baseline->left, file, fault_key(rule, any_path, message))->number +=
                (uint64_t)prims - 1;
        }
    }
    return SST_OK;
}

sst_status sst_baseline_start(sst_baseline *baseline)
{
    sst_status status = sst_file_exists(baseline->file) ? read_entries(baseline) : SST_OK;
    json_decref(baseline->entries);
    baseline->entries = json_array();
    return status;
}

bool sst_baseline_claim(sst_baseline *baseline, const sst_kept_finding *kept)
{
    const sst_finding *finding = &kept->finding;
    uint64_t file = file_key(baseline, sst_file_absolute(&baseline->arena, finding->file));

    // A baseline has the prim's path in its own file, and a report has its path on a stage.
    const char *paths[] = {kept->authored_path, finding->path, any_path};
    for (size_t i = 0; i < SST_COUNT(paths); i++) {
        sst_word *left =
            sst_map_at(&baseline->left, file, fault_key(finding->rule, paths[i], finding->message));
        if (left->number) {
            left->number--;
            return true;
        }
    }
    return false;
}

void sst_baseline_add(sst_baseline *baseline, const sst_kept_finding *kept)
{
    const sst_finding *finding = &kept->finding;
    const char *file = sst_file_relative(&baseline->arena, own_folder(baseline),
                                         sst_file_absolute(&baseline->arena, finding->file));
    if (sst_starts_with(file, "./")) {
        file += strlen("./");
    }
    json_array_append_new(baseline->entries,
                          json_pack("{s:o, s:o, s:s, s:s}", "file", sst_json_text(file), "path",
                                    sst_json_text(kept->authored_path), "rule", finding->rule,
                                    "message", finding->message));
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// The entries are sorted, one to a line, so that version control shows what came and went.
sst_status sst_baseline_write(sst_baseline *baseline)
{
    size_t count = json_array_size(baseline->entries);
    char **lines = SST_NEW(&baseline->arena, char *, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(baseline->entries, i);
        size_t size = json_dumpb(entry, NULL, 0, 0);
        lines[i] = SST_NEW(&baseline->arena, char, size + 1);
        json_dumpb(entry, lines[i], size, 0);
    }
    sst_sort((void *)lines, count, sizeof *lines, compare_lines);

    sst_text text = {0};
    sst_text_add(&text, "{\"findings\": [\n");
    for (size_t i = 0; i < count; i++) {
        sst_text_format(&text, "  %s%s\n", lines[i], i + 1 < count ? "," : "");
    }
    sst_text_add(&text, "]}\n");

    int error = sst_file_write(baseline->file, text.items, text.count);
    free(text.items);
    return error ? sst_report_io(baseline->findings, "write", baseline->file, error) : SST_OK;
}

void sst_baseline_free(sst_baseline *baseline)
{
    json_decref(baseline->entries);
    sst_map_free(&baseline->left);
    sst_arena_free(&baseline->arena);
}
