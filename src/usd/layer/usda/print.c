// Values as usda text.
#include "base/number.h"
#include "base/parallel.h"
#include "base/unicode.h"
#include "usd/layer/array_edit.h"
#include "usd/layer/usda/usda.h"

enum { INDENT_WIDTH = 4 };

// A large array is printed in slices on several threads, a bounded number of slices at a time.
enum { SLICE_NUMBERS = 12 << 10, SLICES_AT_ONCE = 32 };

// The most that stands around one number, as in ", (" and ")".
enum { PUNCTUATION_SIZE = 4 };

static void add(sst_printer *printer, const char *text)
{
    sst_text_add(&printer->output->buffer, text);
}

void sst_print_line(sst_printer *printer)
{
    sst_output_drain(printer->output);
    if (printer->one_line) {
        add(printer, " ");
    } else {
        add(printer, "\n");
        sst_text_repeat(&printer->output->buffer, ' ', (size_t)printer->indent * INDENT_WIDTH);
    }
}

// Shortens the value for a summary. Returns how many items it had; 0 where it is left whole.
static uint32_t abridge(const sst_printer *printer, sst_value *value)
{
    uint32_t count = value->count;
    if (!printer->most_items || count <= printer->most_items) {
        return 0;
    }
    value->count = printer->most_items;
    return count;
}

void sst_print_string(sst_text *text, const char *string)
{
    char quote = strchr(string, '"') && !strchr(string, '\'') ? '\'' : '"';
    size_t fence = strchr(string, '\n') ? 3 : 1;
    sst_text_repeat(text, quote, fence);
    for (const char *at = string; *at;) {
        uint32_t code;
        size_t length = sst_utf8_decode(at, &code);
        if (*at == quote || *at == '\\') {
            sst_text_format(text, "\\%c", *at);
        } else if (*at == '\r' || *at == '\t') {
            sst_text_add(text, *at == '\r' ? "\\r" : "\\t");
        } else if (!length || (code < ' ' && code != '\n') || code == 0x7f) {
            sst_text_format(text, "\\x%02x", (unsigned char)*at);
        } else {
            sst_text_append(text, at, length);
        }
        at += length ? length : 1;
    }
    sst_text_repeat(text, quote, fence);
}

void sst_print_asset(sst_text *text, const char *asset)
{
    size_t fence = strchr(asset, '@') ? 3 : 1;
    sst_text_repeat(text, '@', fence);
    for (const char *triple = strstr(asset, "@@@"); triple; triple = strstr(asset, "@@@")) {
        sst_text_format(text, "%.*s\\@@@", (int)(triple - asset), asset);
        asset = triple + 3;
    }
    sst_text_add(text, asset);
    sst_text_repeat(text, '@', fence);
}

// An asset path has no escapes, so text cannot hold one with a control character or a bad byte.
static void print_asset(sst_printer *printer, const char *asset)
{
    for (const char *at = asset; *at; at++) {
        printer->failed |= (unsigned char)*at < ' ' || *at == 0x7f;
    }
    printer->failed |= *sst_utf8_validate(asset, asset + strlen(asset)) != '\0';
    sst_print_asset(&printer->output->buffer, asset);
}

static inline char *print_number(char *out, sst_type component, const void *numbers, size_t index)
{
    switch (component) {
    case SST_TYPE_FLOAT:
        return sst_print_float(out, ((const float *)numbers)[index]);
    case SST_TYPE_DOUBLE:
        return sst_print_double(out, ((const double *)numbers)[index]);
    case SST_TYPE_HALF:
        return sst_print_half(out, ((const uint16_t *)numbers)[index]);
    case SST_TYPE_INT:
        return sst_print_signed(out, ((const int32_t *)numbers)[index]);
    case SST_TYPE_INT64:
        return sst_print_signed(out, ((const int64_t *)numbers)[index]);
    case SST_TYPE_UINT64:
        return sst_print_unsigned(out, ((const uint64_t *)numbers)[index]);
    default:
        return sst_print_unsigned(out, (uint64_t)sst_number_load(component, numbers, index));
    }
}

// The three functions that follow print the items from `first` up to `last`, and return the end of
// the text. Every item but the array's first has a comma before it.
static inline char *print_ints(char *out, const int32_t *items, size_t first, size_t last)
{
    for (size_t i = first; i < last; i++) {
        if (i) {
            out = mempcpy(out, ", ", 2);
        }
        out = sst_print_signed(out, items[i]);
    }
    return out;
}

static inline char *print_points(char *out, const float *items, size_t first, size_t last)
{
    for (size_t i = first; i < last; i++) {
        const float *point = items + 3 * i;
        if (i) {
            out = mempcpy(out, ", ", 2);
        }
        *out++ = '(';
        out = sst_print_float(out, point[0]);
        out = sst_print_float(mempcpy(out, ", ", 2), point[1]);
        out = sst_print_float(mempcpy(out, ", ", 2), point[2]);
        *out++ = ')';
    }
    return out;
}

// An item is 1, or (1, 2), or for a matrix ( (1, 2), (3, 4) ).
static inline char *print_any_numbers(char *out, sst_type type, const void *items, size_t first,
                                      size_t last)
{
    const sst_type_info info = sst_types[type];
    size_t row = info.rows ? info.rows : info.width;
    for (size_t item = first; item < last; item++) {
        if (item) {
            out = mempcpy(out, ", ", 2);
        }
        if (info.rows) {
            out = mempcpy(out, "( ", 2);
        }

        for (size_t i = 0, column = 0; i < info.width; i++) {
            if (i) {
                out = mempcpy(out, ", ", 2);
            }
            if (row > 1 && column == 0) {
                *out++ = '(';
            }
            out = print_number(out, info.component, items,
                               sst_number_place(type, item * info.width + i));
            column++;
            if (row > 1 && column == row) {
                *out++ = ')';
                column = 0;
            }
        }

        if (info.rows) {
            out = mempcpy(out, " )", 2);
        }
    }
    return out;
}

static void print_numeric(sst_text *text, sst_type type, const void *items, size_t first,
                          size_t last)
{
    size_t numbers = (last - first) * sst_types[type].width;
    char *start = sst_text_room(text, numbers * (SST_NUMBER_SIZE + PUNCTUATION_SIZE));

    // Indices and points make up most of a mesh, so they have loops of their own.
    char *end;
    if (type == SST_TYPE_INT) {
        end = print_ints(start, items, first, last);
    } else if (type == SST_TYPE_VEC3F) {
        end = print_points(start, items, first, last);
    } else {
        end = print_any_numbers(start, type, items, first, last);
    }
    text->count += (size_t)(end - start);
}

typedef struct {
    sst_type type;
    const void *items;
    size_t first, count, per_slice;
    sst_text slices[SLICES_AT_ONCE];
} array_print_job;

static void print_slice(void *user, size_t index, unsigned worker)
{
    (void)worker;
    array_print_job *job = user;
    size_t first = job->first + index * job->per_slice;

    // The text is worked on in a copy, since neighbouring slices share a cache line.
    sst_text text = job->slices[index];
    text.count = 0;
    print_numeric(&text, job->type, job->items, first, SST_MIN(first + job->per_slice, job->count));
    job->slices[index] = text;
}

static void print_numeric_array(sst_printer *printer, sst_value array)
{
    size_t per_slice = SLICE_NUMBERS / sst_types[array.type].width;
    if (array.count <= per_slice) {
        print_numeric(&printer->output->buffer, array.type, sst_value_data(array), 0, array.count);
        return;
    }

    array_print_job job = {array.type, sst_value_data(array), .count = array.count,
                           .per_slice = per_slice};
    for (; job.first < job.count; job.first += SLICES_AT_ONCE * per_slice) {
        size_t slices = SST_MIN((job.count - job.first - 1) / per_slice + 1, SLICES_AT_ONCE);
        sst_parallel_for(printer->threads, slices, print_slice, &job);
        for (size_t i = 0; i < slices; i++) {
            sst_output_write(printer->output, job.slices[i].items, job.slices[i].count);
        }
    }

    for (size_t i = 0; i < SLICES_AT_ONCE; i++) {
        free(job.slices[i].items);
    }
}

static void print_path(sst_printer *printer, const sst_path *path)
{
    add(printer, "<");
    sst_path_print(&printer->output->buffer, path);
    add(printer, ">");
}

static void print_arc(sst_printer *printer, const sst_arc *arc, sst_type type)
{
    sst_text *out = &printer->output->buffer;
    bool external = *arc->asset || type == SST_TYPE_SUBLAYER;
    if (external) {
        print_asset(printer, arc->asset);
    }
    if (arc->prim || !external) {
        print_path(printer, arc->prim);
    }

    const char *separator = " (";
    if (arc->retiming.offset != 0) {
        sst_text_format(out, "%soffset = ", separator);
        sst_text_add_double(out, arc->retiming.offset);
        separator = "; ";
    }
    if (arc->retiming.scale != 1) {
        sst_text_format(out, "%sscale = ", separator);
        sst_text_add_double(out, arc->retiming.scale);
        separator = "; ";
    }
    if (arc->custom_data.count) {
        sst_text_format(out, "%scustomData = ", separator);
        sst_print_value(printer, arc->custom_data);
    }
    if (sst_retimes(arc->retiming) || arc->custom_data.count) {
        add(printer, ")");
    }
}

// type key `=` value
static void print_entry(sst_printer *printer, const sst_entry *entry)
{
    sst_value value = entry->value;
    const char *type_name = sst_types[value.type].name;
    if (!type_name || value.shape > SST_LIST) {
        printer->failed = true;
        return;
    }

    add(printer, type_name);
    add(printer, value.shape == SST_SINGLE ? " " : "[] ");
    if (sst_is_identifier(entry->key)) {
        add(printer, entry->key);
    } else {
        sst_print_string(&printer->output->buffer, entry->key);
    }
    add(printer, " = ");
    sst_print_value(printer, value);
}

// Text is printed as it was read, except that the empty text stands for a path.
static void print_unregistered(sst_printer *printer, sst_value inner)
{
    sst_name text = sst_value_text(inner);
    if (text) {
        add(printer, *text ? text : "<>");
    } else {
        sst_print_value(printer, inner);
    }
}

static void print_item(sst_printer *printer, sst_type type, const void *item)
{
    sst_text *out = &printer->output->buffer;
    switch (type) {
    case SST_TYPE_STRING:
    case SST_TYPE_TOKEN:
    case SST_TYPE_PATH_EXPRESSION:
        sst_print_string(out, *(const sst_name *)item);
        break;
    case SST_TYPE_ASSET:
        print_asset(printer, *(const sst_name *)item);
        break;
    case SST_TYPE_UNIT:
        add(printer, *(const sst_name *)item);
        break;
    case SST_TYPE_PERMISSION:
        add(printer, *(const int32_t *)item ? "private" : "public");
        break;
    case SST_TYPE_PATH:
        print_path(printer, *(const sst_path *const *)item);
        break;
    case SST_TYPE_REFERENCE:
    case SST_TYPE_PAYLOAD:
    case SST_TYPE_SUBLAYER:
        print_arc(printer, item, type);
        break;
    case SST_TYPE_DICTIONARY:
    case SST_TYPE_SELECTIONS:
        print_entry(printer, item);
        break;
    case SST_TYPE_SAMPLES:
        sst_text_add_double(out, ((const sst_sample *)item)->time);
        add(printer, ": ");
        sst_print_value(printer, ((const sst_sample *)item)->value);
        break;
    case SST_TYPE_RELOCATES:
        print_path(printer, ((const sst_relocate *)item)->source);
        add(printer, ": ");
        print_path(printer, ((const sst_relocate *)item)->target);
        break;
    case SST_TYPE_UNREGISTERED:
        print_unregistered(printer, *(const sst_value *)item);
        break;
    default:
        print_numeric(out, type, item, 0, 1);
    }
}

static void print_streamed_sample(sst_printer *printer, const sst_sample_stream *stream,
                                  size_t index)
{
    sst_any_item item;
    stream->item(stream, index, &item);
    sst_sample sample = {stream->time(stream->timeline, index),
                         {.type = (uint8_t)stream->type, .count = 1, .data = &item}};
    print_item(printer, SST_TYPE_SAMPLES, &sample);
}

// Prints an item to a line, between the marks.
static void print_block(sst_printer *printer, const char marks[2], sst_value items)
{
    bool commas = items.type != SST_TYPE_DICTIONARY && items.type != SST_TYPE_SELECTIONS;
    sst_text_append(&printer->output->buffer, marks, 1);
    printer->indent++;

    uint32_t full_count = abridge(printer, &items);
    for (size_t i = 0; i < items.count; i++) {
        sst_print_line(printer);
        if (items.shape == SST_STREAM) {
            print_streamed_sample(printer, items.data, i);
        } else {
            print_item(printer, items.type, sst_value_item(items, i).data);
        }
        sst_output_drain(printer->output);
        if (commas) {
            add(printer, ",");
        } else if (printer->one_line) {
            add(printer, ";");
        }
    }
    if (full_count) {
        sst_text_format(&printer->output->buffer, " ... %u in all", full_count);
    }

    printer->indent--;
    sst_print_line(printer);
    sst_text_append(&printer->output->buffer, marks + 1, 1);
}

static void print_array(sst_printer *printer, sst_value array)
{
    uint32_t full_count = abridge(printer, &array);
    add(printer, "[");
    if (sst_types[array.type].width) {
        print_numeric_array(printer, array);
    } else {
        for (size_t i = 0; i < array.count; i++) {
            add(printer, i ? ", " : "");
            print_item(printer, array.type, sst_value_item(array, i).data);
            sst_output_drain(printer->output);
        }
    }

    if (full_count) {
        sst_text_format(&printer->output->buffer, ", ... %u in all", full_count);
    }
    add(printer, "]");
}

void sst_print_items(sst_printer *printer, sst_type type, sst_items items)
{
    sst_value array = {
        .type = (uint8_t)type, .shape = SST_ARRAY, .count = items.count, .data = items.items};
    if (!items.count) {
        add(printer, "None");
    } else if (type < SST_TYPE_PATH) {
        print_array(printer, array); // Only paths and arcs may stand without brackets.
    } else if (items.count == 1) {
        print_item(printer, type, items.items);
    } else {
        print_block(printer, "[]", array);
    }
}

// The literal, or else the index of the item, that a step writes or inserts.
static void print_source(sst_printer *printer, const sst_array_edit *edit,
                         const sst_array_step *step)
{
    const int64_t *literal = sst_array_step_literal(step);
    if (literal) {
        sst_print_value(printer, sst_value_item(edit->literals, (size_t)*literal));
    } else {
        sst_text_format(&printer->output->buffer, "[%lld]", (long long)step->first);
    }
}

static void print_size_step(sst_printer *printer, const char *word, const sst_array_edit *edit,
                            const sst_array_step *step)
{
    sst_text_format(&printer->output->buffer, "%s %lld", word, (long long)step->first);
    if (sst_array_step_literal(step)) {
        add(printer, " fill ");
        print_source(printer, edit, step);
    }
}

static void print_step(sst_printer *printer, const sst_array_edit *edit, const sst_array_step *step)
{
    sst_text *out = &printer->output->buffer;
    switch (step->action) {
    case SST_WRITE_LITERAL:
    case SST_WRITE_ITEM:
        add(printer, "write ");
        print_source(printer, edit, step);
        sst_text_format(out, " to [%lld]", (long long)step->second);
        break;
    case SST_INSERT_LITERAL:
    case SST_INSERT_ITEM:
        if (step->second == 0 || step->second == SST_ARRAY_END) {
            add(printer, step->second == 0 ? "prepend " : "append ");
            print_source(printer, edit, step);
        } else {
            add(printer, "insert ");
            print_source(printer, edit, step);
            sst_text_format(out, " at [%lld]", (long long)step->second);
        }
        break;
    case SST_ERASE:
        sst_text_format(out, "erase [%lld]", (long long)step->first);
        break;
    case SST_MIN_SIZE:
    case SST_MIN_SIZE_FILL:
        print_size_step(printer, "minsize", edit, step);
        break;
    case SST_MAX_SIZE:
        print_size_step(printer, "maxsize", edit, step);
        break;
    default:
        print_size_step(printer, "resize", edit, step);
    }
}

static void print_array_edit(sst_printer *printer, const sst_array_edit *edit)
{
    add(printer, "edit [");
    for (size_t i = 0; i < edit->count; i++) {
        add(printer, i ? "; " : "");
        print_step(printer, edit, &edit->steps[i]);
    }
    add(printer, "]");
}

void sst_print_value(sst_printer *printer, sst_value value)
{
    if (value.shape == SST_ARRAY_EDIT) {
        print_array_edit(printer, value.data);
    } else if (value.shape == SST_LIST_OP || !value.type) {
        printer->failed = true;
    } else if (value.shape == SST_ARRAY || value.shape == SST_LIST) {
        print_array(printer, value);
    } else if (value.type == SST_TYPE_BLOCK || value.type == SST_TYPE_ANIMATION_BLOCK) {
        add(printer, value.type == SST_TYPE_BLOCK ? "None" : "AnimationBlock");
    } else if (value.type == SST_TYPE_SPLINE) {
        sst_print_spline(printer, value);
    } else if (value.type == SST_TYPE_SUBLAYER) {
        print_block(printer, "[]", value);
    } else if (value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS ||
               value.type == SST_TYPE_SAMPLES || value.type == SST_TYPE_RELOCATES) {
        print_block(printer, "{}", value);
    } else {
        print_item(printer, value.type, value.data);
    }
}
