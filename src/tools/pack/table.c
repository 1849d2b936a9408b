// instances.csv: a row for each asset, read from the stage.
#include "base/csv.h"
#include "base/json.h"
#include "tools/pack/pack.h"
#include "usd/stage/resolve/resolve.h"

static const char *const first_columns[] = {"name",   "file", "prim",    "generator", "version",
                                            "preset", "seed", "aspects", "classes"};

// Writes floats as %.9g, and lists with spaces between their items.
static void set_cell(json_t *row, const char *column, sst_value value)
{
    sst_text text = {0};
    size_t count = sst_value_real_count(value);
    for (size_t i = 0; i < count; i++) {
        double number = sst_number_load(sst_types[value.type].component, sst_value_data(value), i);
        sst_text_add(&text, i ? " " : "");
        if (value.type == SST_TYPE_BOOL) {
            sst_text_add(&text, number != 0 ? "True" : "False");
        } else {
            sst_text_format(&text, value.type < SST_TYPE_HALF ? "%.0f" : "%.9g", number);
        }
    }

    const sst_name *words = sst_value_texts(value, &count);
    for (size_t i = 0; i < count; i++) {
        sst_text_format(&text, "%s%s", i ? " " : "", words[i]);
    }
    sst_text_add(&text, sst_value_text(value) ? sst_value_text(value) : "");
    json_object_set_new_nocheck(row, column, json_string_nocheck(sst_text_string(&text)));
    free(text.items);
}

// The column that an attribute of an asset goes into, or NULL.
static const char *column_of(const char *attribute, const char *const *extra)
{
    for (const char *const *pair = extra; pair && *pair; pair += 2) {
        if (sst_equal(pair[1], attribute)) {
            return pair[0];
        }
    }

    if (sst_equal(attribute, "semantics:labels:class")) {
        return "classes";
    }
    if (sst_equal(attribute, "primvaria:variation:aspects")) {
        return "aspects";
    }
    return sst_starts_with(attribute, "primvaria:") ? attribute + strlen("primvaria:") : NULL;
}

static json_t *read_row(const sst_prim *asset, const char *file, const char *const *extra,
                        sst_arena *arena)
{
    json_t *row = json_object();
    json_object_set_new(row, "name", json_string_nocheck(asset->path->name));
    json_object_set_new(row, "file", json_string_nocheck(file));
    json_object_set_new(row, "prim", json_string_nocheck(sst_prim_path(asset)));

    sst_names names = sst_prim_properties(asset, arena);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *column = column_of(name, extra);
        if (column && !sst_equal(column, "contract")) {
            set_cell(row, column, sst_prim_value(asset, name, SST_DEFAULT_TIME, arena));
        }
    }
    return row;
}

void sst_pack_read_rows(const sst_stage *stage, const char *file, const char *const *extra,
                        json_t *rows)
{
    sst_arena arena = {0};
    for (const sst_prim *prim = stage->root; prim;) {
        const char *kind = sst_value_text(sst_prim_metadata(prim, NULL, "kind", &arena));
        bool is_asset = kind && sst_equal(kind, "component");
        if (is_asset) {
            json_array_append_new(rows, read_row(prim, file, extra, &arena));
        }
        prim = sst_prim_walk(prim, stage->root, !is_asset);
    }
    sst_arena_free(&arena);
}

// The fixed columns come first, then variation:*, then measured:*, and then all others.
static size_t rank_of(const char *column)
{
    size_t rank = 0;
    while (rank < SST_COUNT(first_columns) && !sst_equal(first_columns[rank], column)) {
        rank++;
    }
    if (rank < SST_COUNT(first_columns) || sst_starts_with(column, "variation:")) {
        return rank;
    }
    return rank + (sst_starts_with(column, "measured:") ? 1 : 2);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int by_rank(const void *a, const void *b)
{
    int order = (int)rank_of(*(const char *const *)a) - (int)rank_of(*(const char *const *)b);
    return order ? order : by_text(a, b);
}

// Returns a new array of the object's keys, and releases the object.
static json_t *sorted_keys(json_t *object, int (*compare)(const void *, const void *))
{
    SST_VECTOR(const char *) keys = {0};
    for (void *member = json_object_iter(object); member;
         member = json_object_iter_next(object, member)) {
        SST_PUSH(&keys, json_object_iter_key(member));
    }
    sst_sort((void *)keys.items, keys.count, sizeof *keys.items, compare);

    json_t *list = json_array();
    for (size_t i = 0; i < keys.count; i++) {
        json_array_append_new(list, json_string_nocheck(keys.items[i]));
    }
    free((void *)keys.items);
    json_decref(object);
    return list;
}

json_t *sst_pack_words(const json_t *rows, const char *column)
{
    json_t *words = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *at = json_string_value(json_object_get(json_array_get(rows, i), column));
        while (at && *at && *at != ' ') {
            size_t size = strcspn(at, " ");
            json_object_setn_new_nocheck(words, at, size, json_null());
            at += size + (at[size] == ' ');
        }
    }
    return sorted_keys(words, by_text);
}

static void print_cell(sst_text *out, const char *text)
{
    if (*text == '-' && !text[strspn(text, "+-.e 0123456789")]) {
        sst_text_add(out, text); // Negative numbers need no guard against being a formula.
    } else {
        sst_text_add_csv(out, text);
    }
}

// Prints the header if `row` is NULL.
static void print_row(sst_text *out, const json_t *columns, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *column = json_string_value(json_array_get(columns, i));
        sst_text_add(out, i ? "," : "");
        print_cell(out, row ? sst_json_text_at(row, column) : column);
    }
    sst_text_add(out, "\n");
}

void sst_pack_print_table(const json_t *rows, sst_text *out)
{
    json_t *all = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_update(all, json_array_get(rows, i));
    }

    json_t *columns = sorted_keys(all, by_rank);
    print_row(out, columns, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        print_row(out, columns, json_array_get(rows, i));
    }
    json_decref(columns);
}

// Appends the cells of one row to an array. Returns the start of the next row that is not blank, or
// NULL if a cell is malformed.
static const char *parse_cells(const char *at, json_t *cells, sst_text *buffer)
{
    for (;;) {
        sst_csv_cell cell = sst_csv_read_cell(at, ",\r\n");
        if (!sst_csv_is_well_formed(cell)) {
            return NULL;
        }
        json_array_append_new(cells, json_string_nocheck(sst_csv_value(cell, buffer)));
        if (*cell.end != ',') {
            return cell.end + strspn(cell.end, "\r\n");
        }
        at = cell.end + 1;
    }
}

static json_t *row_of_cells(const json_t *columns, const json_t *cells)
{
    json_t *row = json_object();
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_object_set_nocheck(row, json_string_value(json_array_get(columns, i)),
                                json_array_get(cells, i));
    }
    return row;
}

json_t *sst_pack_parse_table(const char *text, size_t *line)
{
    sst_text buffer = {0};
    json_t *columns = json_array();
    *line = 1;
    const char *at = parse_cells(text + sst_byte_order_mark(text), columns, &buffer);

    json_t *rows = json_array();
    json_t *cells = json_array();
    while (at && *at) {
        ++*line;
        json_array_clear(cells);
        at = parse_cells(at, cells, &buffer);
        if (at && json_array_size(cells) == json_array_size(columns)) {
            json_array_append_new(rows, row_of_cells(columns, cells));
        } else {
            at = NULL;
        }
    }

    free(buffer.items);
    json_decref(cells);
    json_decref(columns);
    if (!at) {
        json_decref(rows);
        return NULL;
    }
    return rows;
}
