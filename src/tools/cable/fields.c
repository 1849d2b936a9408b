#include "tools/cable/fields.h"

#include "tools/cable/rules.h"

void sst_field_fault(const sst_fields *fields, const sst_toml *item, const char *key,
                     const char *format, ...)
{
    sst_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    sst_text_vformat(&text, format, arguments);
    va_end(arguments);
    sst_report(fields->catalog->findings, &sst_rule_cable_field,
               (sst_location){fields->source, (item ? item : fields->table)->offset}, NULL,
               "%s%s%s %s", fields->name, *fields->name && *key ? "." : "", key,
               sst_text_string(&text));
    free(text.items);
}

sst_fields sst_fields_in(const sst_fields *outer, const sst_toml *table, const char *key)
{
    if (table->kind != SST_TOML_TABLE) {
        sst_field_fault(outer, table, key, "must be a table");
    }
    const char *name = sst_arena_format(&outer->catalog->arena, "%s%s%s", outer->name,
                                        *outer->name ? "." : "", key);
    return (sst_fields){
        .catalog = outer->catalog, .source = outer->source, .table = table, .name = name};
}

void sst_fields_finish(const sst_fields *fields)
{
    bool is_table = fields->table->kind == SST_TOML_TABLE;
    for (const sst_toml *it = is_table ? fields->table->first : NULL; it; it = it->next) {
        sst_suggestion near = {.wanted = it->key};
        bool asked = false;
        for (size_t i = 0; i < fields->asked_count; i++) {
            asked |= sst_equal(fields->asked[i], it->key);
        }

        for (size_t i = 0; !asked && i < fields->asked_count; i++) {
            sst_suggest(&near, fields->asked[i]);
        }
        if (!asked) {
            sst_field_fault(fields, it, it->key, "has no meaning here%s",
                            sst_suggestion_text(&near).text);
        }
    }
}

const sst_toml *sst_field_item(sst_fields *fields, const char *key, bool required)
{
    if (fields->asked_count < SST_MOST_FIELDS) {
        fields->asked[fields->asked_count++] = key;
    }
    const sst_toml *item = sst_toml_get(fields->table, key);
    if (!item && required && fields->table->kind == SST_TOML_TABLE) {
        sst_field_fault(fields, NULL, key, "is missing");
    }
    return item;
}

double sst_item_number(const sst_fields *fields, const sst_toml *item, const char *key,
                       sst_allowed allowed)
{
    if (item && (item->kind == SST_TOML_INTEGER || item->kind == SST_TOML_FLOAT) &&
        item->number >= allowed.low && item->number <= allowed.high) {
        return item->number;
    }
    if (item) {
        sst_field_fault(fields, item, key, "must be a number from %g to %g", allowed.low,
                        allowed.high);
    }
    return allowed.low;
}

static size_t length_of(const sst_toml *list)
{
    size_t count = 0;
    for (const sst_toml *it = list->kind == SST_TOML_ARRAY ? list->first : NULL; it;
         it = it->next) {
        count++;
    }
    return count;
}

void sst_item_numbers(const sst_fields *fields, const sst_toml *item, const char *key,
                      sst_allowed allowed, double *numbers, size_t count)
{
    if (item && length_of(item) != count) {
        sst_field_fault(fields, item, key, "must be a list of %zu numbers", count);
        item = NULL;
    }
    item = item ? item->first : NULL;
    for (size_t i = 0; i < count; i++, item = item ? item->next : NULL) {
        numbers[i] = sst_item_number(fields, item, key, allowed);
    }
}

const char *sst_item_text(const sst_fields *fields, const sst_toml *item, const char *key)
{
    if (item && item->kind != SST_TOML_STRING) {
        sst_field_fault(fields, item, key, "must be a string");
    }
    return item && item->kind == SST_TOML_STRING ? item->text : "";
}

int sst_item_word(const sst_fields *fields, const sst_toml *item, const char *key,
                  const char *const *words)
{
    const char *known = "";
    for (int i = 0; item && words[i]; i++) {
        if (item->kind == SST_TOML_STRING && sst_equal(item->text, words[i])) {
            return i;
        }

        known = sst_arena_format(&fields->catalog->arena, "%s%s\"%s\"", known,
                                 !i             ? ""
                                 : words[i + 1] ? ", "
                                                : " or ",
                                 words[i]);
    }

    if (item) {
        sst_field_fault(fields, item, key, "must be %s", known);
    }
    return 0;
}

uint32_t sst_item_colour(const sst_fields *fields, const sst_toml *item, const char *key)
{
    const char *text = item && item->kind == SST_TOML_STRING ? item->text : "";
    if (*text == '#' && strspn(text + 1, "0123456789abcdefABCDEF") == 6 && !text[7]) {
        return (uint32_t)strtoul(text + 1, NULL, 16);
    }
    if (item) {
        sst_field_fault(fields, item, key, "must be written as \"#rrggbb\"");
    }
    return 0;
}

double sst_field_number(sst_fields *fields, const char *key, sst_allowed allowed, double fallback)
{
    const sst_toml *item = sst_field_item(fields, key, isnan(fallback));
    return item || isnan(fallback) ? sst_item_number(fields, item, key, allowed) : fallback;
}

int sst_field_whole(sst_fields *fields, const char *key, sst_allowed allowed, double fallback)
{
    double number = sst_field_number(fields, key, allowed, fallback);
    if (number != floor(number)) {
        sst_field_fault(fields, sst_toml_get(fields->table, key), key, "must be a whole number");
    }
    return (int)number;
}

const char *sst_field_text(sst_fields *fields, const char *key, const char *fallback)
{
    const sst_toml *item = sst_field_item(fields, key, !fallback);
    return item || !fallback ? sst_item_text(fields, item, key) : fallback;
}

int sst_field_word(sst_fields *fields, const char *key, const char *const *words)
{
    return sst_item_word(fields, sst_field_item(fields, key, true), key, words);
}

void sst_field_rising(sst_fields *fields, const char *key, sst_allowed allowed, double *numbers,
                      size_t count)
{
    size_t errors = fields->catalog->findings->errors;
    const sst_toml *item = sst_field_item(fields, key, true);
    sst_item_numbers(fields, item, key, allowed, numbers, count);
    for (size_t i = 1; fields->catalog->findings->errors == errors && i < count; i++) {
        if (numbers[i] < numbers[i - 1]) {
            sst_field_fault(fields, item, key, "must have its least number first");
        }
    }
}

const sst_toml *sst_field_list(sst_fields *fields, const char *key, bool required, size_t most)
{
    const sst_toml *list = sst_field_item(fields, key, required);
    if (list && (!length_of(list) || length_of(list) > most)) {
        sst_field_fault(fields, list, key, "must be a list of 1 to %zu items", most);
        return NULL;
    }
    return list ? list->first : NULL;
}
