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

    const sst_toml *place = item ? item : fields->table;
    const char *dot = *fields->name && *key ? "." : "";
    sst_report(fields->catalog->findings, &sst_rule_cable_field,
               (sst_location){fields->source, place->offset}, NULL, "%s%s%s %s", fields->name, dot,
               key, sst_text_string(&text));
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

static bool was_asked(const sst_fields *fields, const char *key)
{
    for (size_t i = 0; i < fields->asked_count; i++) {
        if (sst_equal(fields->asked[i], key)) {
            return true;
        }
    }
    return false;
}

void sst_fields_finish(const sst_fields *fields)
{
    if (fields->table->kind != SST_TOML_TABLE) {
        return;
    }

    for (const sst_toml *member = fields->table->first; member; member = member->next) {
        if (was_asked(fields, member->key)) {
            continue;
        }
        sst_suggestion near = {.wanted = member->key};
        for (size_t i = 0; i < fields->asked_count; i++) {
            sst_suggest(&near, fields->asked[i]);
        }
        sst_field_fault(fields, member, member->key, "has no meaning here%s",
                        sst_suggestion_text(&near).text);
    }
}

const sst_toml *sst_field_item(sst_fields *fields, const char *key, bool required)
{
    SST_ASSERT(fields->asked_count < SST_MOST_FIELDS);
    fields->asked[fields->asked_count++] = key;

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
    if (list->kind != SST_TOML_ARRAY) {
        return 0;
    }
    size_t count = 0;
    for (const sst_toml *member = list->first; member; member = member->next) {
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

    const sst_toml *number = item ? item->first : NULL;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = sst_item_number(fields, number, key, allowed);
        if (number) {
            number = number->next;
        }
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
    if (!item) {
        return 0;
    }
    for (int i = 0; words[i]; i++) {
        if (item->kind == SST_TOML_STRING && sst_equal(item->text, words[i])) {
            return i;
        }
    }

    sst_text known = {0};
    sst_text_format(&known, "\"%s\"", words[0]);
    for (int i = 1; words[i]; i++) {
        sst_text_format(&known, "%s\"%s\"", words[i + 1] ? ", " : " or ", words[i]);
    }
    sst_field_fault(fields, item, key, "must be %s", sst_text_string(&known));
    free(known.items);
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
