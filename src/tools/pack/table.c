// instances.csv: a row for each asset, read from the stage.
#include "base/markup.h"
#include "tools/pack/pack.h"
#include "usd/stage/resolve/resolve.h"

static const char *const first_columns[] = {"name",   "file", "prim",    "generator", "version",
                                            "preset", "seed", "aspects", "classes"};

// Floats as %.9g, and lists with spaces between their items.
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
        const char *column = sst_equal(name, "semantics:labels:class")        ? "classes"
                             : sst_equal(name, "primvaria:variation:aspects") ? "aspects"
                             : sst_starts_with(name, "primvaria:") ? strchr(name, ':') + 1
                                                                   : NULL;
        for (const char *const *it = extra; it && *it; it += 2) {
            column = sst_equal(it[1], name) ? *it : column;
        }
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
    for (const sst_prim *it = stage->root; it;) {
        const char *kind = sst_value_text(sst_prim_metadata(it, NULL, "kind", &arena));
        bool is_asset = kind && sst_equal(kind, "component");
        if (is_asset) {
            json_array_append_new(rows, read_row(it, file, extra, &arena));
        }
        it = sst_prim_walk(it, stage->root, !is_asset);
    }
    sst_arena_free(&arena);
}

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

// Takes the object.
static json_t *sorted_keys(json_t *object, int (*compare)(const void *, const void *))
{
    SST_VECTOR(const char *) keys = {0};
    for (void *it = json_object_iter(object); it; it = json_object_iter_next(object, it)) {
        SST_PUSH(&keys, json_object_iter_key(it));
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
        for (size_t size; at && (size = strcspn(at, " ")); at += size + (at[size] == ' ')) {
            json_object_setn_new_nocheck(words, at, size, json_null());
        }
    }
    return sorted_keys(words, by_text);
}

static void print_cell(sst_text *out, const char *text)
{
    if (*text == '-' && !text[strspn(text, "+-.e 0123456789")]) {
        sst_text_add(out, text); // A negative number is no formula.
    } else {
        sst_text_add_csv(out, text);
    }
}

void sst_pack_print_table(const json_t *rows, sst_text *out)
{
    json_t *all = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_update(all, json_array_get(rows, i));
    }

    json_t *columns = sorted_keys(all, by_rank);
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const char *column = json_string_value(json_array_get(columns, i));
            const char *text =
                line ? json_string_value(json_object_get(json_array_get(rows, line - 1), column))
                     : column;
            sst_text_add(out, i ? "," : "");
            print_cell(out, text ? text : "");
        }
        sst_text_add(out, "\n");
    }
    json_decref(columns);
}

// The end of the field; NULL where a quote is not closed.
static const char *parse_cell(const char *at, sst_text *cell)
{
    cell->count = 0;
    if (*at != '"') {
        size_t size = strcspn(at, ",\r\n");
        sst_text_append(cell, at, size);
        return at + size;
    }
    for (at++; *at && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"')) {
        SST_PUSH(cell, *at);
    }
    return *at ? at + 1 : NULL;
}

json_t *sst_pack_parse_table(const char *text, size_t *line)
{
    json_t *columns = json_array();
    json_t *rows = json_array();
    sst_text cell = {0};
    const char *at = text + sst_byte_order_mark(text);
    for (*line = 1; at && *at; *line += at != NULL) {
        json_t *row = *line > 1 ? json_object() : NULL;
        size_t count = 0;
        for (bool more = true; more && (at = parse_cell(at, &cell)); count++) {
            json_t *value = json_string_nocheck(sst_text_string(&cell));
            if (row) {
                json_object_set_new_nocheck(row, json_string_value(json_array_get(columns, count)),
                                            value);
            } else {
                json_array_append_new(columns, value);
            }
            more = *at == ',';
            at += more;
        }
        json_array_append_new(rows, row);
        bool whole = at && strchr("\r\n", *at) && count == json_array_size(columns);
        at = whole ? at + strspn(at, "\r\n") : NULL;
    }

    free(cell.items);
    json_decref(columns);
    if (!at) {
        json_decref(rows);
    }
    return at ? rows : NULL;
}
