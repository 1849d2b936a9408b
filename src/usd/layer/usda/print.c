// Values as usda text.
#include "base/number.h"
#include "base/parallel.h"
#include "base/unicode.h"
#include "usd/layer/array_edit.h"
#include "usd/layer/usda/usda.h"

enum { SLICE_NUMBERS = 12 << 10, SLICES_AT_ONCE = 32 };

static void add(sst_printer *p, const char *text)
{
    sst_text_add(&p->output->buffer, text);
}

void sst_print_line(sst_printer *p)
{
    sst_output_drain(p->output);
    add(p, p->one_line ? " " : "\n");
    sst_text_repeat(&p->output->buffer, ' ', p->one_line ? 0 : (size_t)p->indent * 4);
}

// Shortens the value for a summary, and returns how many items it had if so.
static uint32_t abridge(const sst_printer *p, sst_value *value)
{
    uint32_t count = value->count;
    value->count = p->most_items ? SST_MIN(count, p->most_items) : count;
    return value->count < count ? count : 0;
}

void sst_print_string(sst_text *text, const char *string)
{
    char quote = strchr(string, '"') && !strchr(string, '\'') ? '\'' : '"';
    size_t fence = strchr(string, '\n') ? 3 : 1;
    sst_text_repeat(text, quote, fence);
    for (const char *at = string; *at;) {
        uint32_t code;
        size_t length = sst_utf8_decode(at, &code);
        if (*at == quote || *at == '\\' || *at == '\r' || *at == '\t') {
            sst_text_format(text, "\\%c", *at == '\r' ? 'r' : *at == '\t' ? 't' : *at);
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
    for (const char *triple; (triple = strstr(asset, "@@@")); asset = triple + 3) {
        sst_text_format(text, "%.*s\\@@@", (int)(triple - asset), asset);
    }
    sst_text_add(text, asset);
    sst_text_repeat(text, '@', fence);
}

static void print_asset(sst_printer *p, const char *asset)
{
    for (const char *at = asset; *at; at++) {
        p->failed |= (unsigned char)*at < ' ' || *at == 0x7f;
    }
    p->failed |= *sst_utf8_validate(asset, asset + strlen(asset)) != '\0';
    sst_print_asset(&p->output->buffer, asset);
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

// The items from `first` up to `last`; all but the array's first have a comma before them.
static void print_numeric(sst_text *text, sst_type type, const void *items, size_t first,
                          size_t last)
{
    const sst_type_info info = sst_types[type];
    size_t row = info.rows ? info.rows : info.width;
    char *start = sst_text_room(text, (last - first) * info.width * (SST_NUMBER_SIZE + 4));
    char *out = start;

    // The two arrays that make up most of a mesh.
    for (; type == SST_TYPE_INT && first < last; first++) {
        out =
            sst_print_signed(first ? mempcpy(out, ", ", 2) : out, ((const int32_t *)items)[first]);
    }

    for (; type == SST_TYPE_VEC3F && first < last; first++) {
        const float *point = (const float *)items + 3 * first;
        out = sst_print_float(first ? mempcpy(out, ", (", 3) : mempcpy(out, "(", 1), point[0]);
        out = sst_print_float(mempcpy(out, ", ", 2), point[1]);
        out = sst_print_float(mempcpy(out, ", ", 2), point[2]);
        *out++ = ')';
    }

    for (size_t item = first; item < last; item++) {
        out = item ? mempcpy(out, ", ", 2) : out;
        out = info.rows ? mempcpy(out, "( ", 2) : out;
        for (size_t i = 0, column = 0; i < info.width; i++) {
            out = i ? mempcpy(out, ", ", 2) : out;
            *out = '(';
            out += row > 1 && column == 0;
            out = print_number(out, info.component, items,
                               sst_number_place(type, item * info.width + i));
            column = column + 1 == row ? 0 : column + 1;
            *out = ')';
            out += row > 1 && column == 0;
        }
        out = info.rows ? mempcpy(out, " )", 2) : out;
    }
    text->count += (size_t)(out - start);
}

typedef struct {
    sst_type type;
    const void *items;
    size_t first, count, per_slice;
    sst_text slices[SLICES_AT_ONCE];
} array_job;

static void print_slice(void *user, size_t index, unsigned worker)
{
    (void)worker;
    array_job *job = user;
    size_t first = job->first + index * job->per_slice;
    sst_text text = job->slices[index];
    text.count = 0;
    print_numeric(&text, job->type, job->items, first, SST_MIN(first + job->per_slice, job->count));
    job->slices[index] = text;
}

static void print_numeric_array(sst_printer *p, sst_value array)
{
    size_t per_slice = SLICE_NUMBERS / sst_types[array.type].width;
    if (array.count <= per_slice) {
        print_numeric(&p->output->buffer, array.type, sst_value_data(array), 0, array.count);
        return;
    }

    array_job job = {array.type, sst_value_data(array), .count = array.count,
                     .per_slice = per_slice};
    for (; job.first < job.count; job.first += SLICES_AT_ONCE * per_slice) {
        size_t slices = SST_MIN((job.count - job.first - 1) / per_slice + 1, SLICES_AT_ONCE);
        sst_parallel_for(p->threads, slices, print_slice, &job);
        for (size_t i = 0; i < slices; i++) {
            sst_output_write(p->output, job.slices[i].items, job.slices[i].count);
        }
    }
    for (size_t i = 0; i < SLICES_AT_ONCE; i++) {
        free(job.slices[i].items);
    }
}

static void print_path(sst_printer *p, const sst_path *path)
{
    add(p, "<");
    sst_path_print(&p->output->buffer, path);
    add(p, ">");
}

static void print_arc(sst_printer *p, const sst_arc *arc, sst_type type)
{
    sst_text *out = &p->output->buffer;
    bool external = *arc->asset || type == SST_TYPE_SUBLAYER;
    if (external) {
        print_asset(p, arc->asset);
    }
    if (arc->prim || !external) {
        print_path(p, arc->prim);
    }

    const char *separator = " (";
    if (arc->retiming.offset != 0) {
        add(p, " (offset = ");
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
        sst_print_value(p, arc->custom_data);
        separator = "; ";
    }
    add(p, *separator == ';' ? ")" : "");
}

// type key `=` value
static void print_entry(sst_printer *p, const sst_entry *entry)
{
    sst_value value = entry->value;
    const char *type_name = sst_types[value.type].name;
    if (!type_name || value.shape > SST_LIST) {
        p->failed = true;
        return;
    }

    add(p, type_name);
    add(p, value.shape == SST_SINGLE ? " " : "[] ");
    if (sst_is_identifier(entry->key)) {
        add(p, entry->key);
    } else {
        sst_print_string(&p->output->buffer, entry->key);
    }
    add(p, " = ");
    sst_print_value(p, value);
}

static void print_item(sst_printer *p, sst_type type, const void *item)
{
    sst_text *out = &p->output->buffer;
    const sst_value *inner = item;
    switch (type) {
    case SST_TYPE_STRING:
    case SST_TYPE_TOKEN:
    case SST_TYPE_PATH_EXPRESSION:
        sst_print_string(out, *(const sst_name *)item);
        break;
    case SST_TYPE_ASSET:
        print_asset(p, *(const sst_name *)item);
        break;
    case SST_TYPE_UNIT:
        add(p, *(const sst_name *)item);
        break;
    case SST_TYPE_PERMISSION:
        add(p, *(const int32_t *)item ? "private" : "public");
        break;
    case SST_TYPE_PATH:
        print_path(p, *(const sst_path *const *)item);
        break;
    case SST_TYPE_REFERENCE:
    case SST_TYPE_PAYLOAD:
    case SST_TYPE_SUBLAYER:
        print_arc(p, item, type);
        break;
    case SST_TYPE_DICTIONARY:
    case SST_TYPE_SELECTIONS:
        print_entry(p, item);
        break;
    case SST_TYPE_SAMPLES:
        sst_text_add_double(out, ((const sst_sample *)item)->time);
        add(p, ": ");
        sst_print_value(p, ((const sst_sample *)item)->value);
        break;
    case SST_TYPE_RELOCATES:
        print_path(p, ((const sst_relocate *)item)->source);
        add(p, ": ");
        print_path(p, ((const sst_relocate *)item)->target);
        break;
    case SST_TYPE_UNREGISTERED:
        if (sst_value_text(*inner)) {
            add(p, *sst_value_text(*inner) ? sst_value_text(*inner) : "<>");
        } else {
            sst_print_value(p, *inner);
        }
        break;
    default:
        print_numeric(out, type, item, 0, 1);
    }
}

static void print_streamed_sample(sst_printer *p, const sst_sample_stream *stream, size_t index)
{
    sst_any_item item;
    stream->item(stream, index, &item);
    sst_sample sample = {stream->time(stream->timeline, index),
                         {.type = (uint8_t)stream->type, .count = 1, .data = &item}};
    print_item(p, SST_TYPE_SAMPLES, &sample);
}

// An item to a line, between the marks.
static void print_block(sst_printer *p, const char marks[2], sst_value items)
{
    bool commas = items.type != SST_TYPE_DICTIONARY && items.type != SST_TYPE_SELECTIONS;
    sst_text_append(&p->output->buffer, marks, 1);
    p->indent++;
    uint32_t all = abridge(p, &items);
    for (size_t i = 0; i < items.count; i++) {
        sst_print_line(p);
        if (items.shape == SST_STREAM) {
            print_streamed_sample(p, items.data, i);
        } else {
            print_item(p, items.type, sst_value_item(items, i).data);
        }
        sst_output_drain(p->output);
        add(p, commas ? "," : p->one_line ? ";" : "");
    }

    if (all) {
        sst_text_format(&p->output->buffer, " ... %u in all", all);
    }
    p->indent--;
    sst_print_line(p);
    sst_text_append(&p->output->buffer, marks + 1, 1);
}

static void print_array(sst_printer *p, sst_value array)
{
    uint32_t all = abridge(p, &array);
    add(p, "[");
    if (sst_types[array.type].width) {
        print_numeric_array(p, array);
    }

    for (size_t i = 0; !sst_types[array.type].width && i < array.count; i++) {
        add(p, i ? ", " : "");
        print_item(p, array.type, sst_value_item(array, i).data);
        sst_output_drain(p->output);
    }

    if (all) {
        sst_text_format(&p->output->buffer, ", ... %u in all", all);
    }
    add(p, "]");
}

void sst_print_items(sst_printer *p, sst_type type, sst_items items)
{
    sst_value array = {
        .type = (uint8_t)type, .shape = SST_ARRAY, .count = items.count, .data = items.items};
    if (!items.count) {
        add(p, "None");
    } else if (type < SST_TYPE_PATH) {
        print_array(p, array);
    } else if (items.count == 1) {
        print_item(p, type, items.items);
    } else {
        print_block(p, "[]", array);
    }
}

static void print_step(sst_printer *p, const sst_array_edit *edit, const sst_array_step *step)
{
    sst_text *out = &p->output->buffer;
    const int64_t *literal = sst_array_step_literal(step);
    bool inserts = step->action == SST_INSERT_LITERAL || step->action == SST_INSERT_ITEM;
    const char *end = step->second == SST_ARRAY_END ? "append " : step->second ? NULL : "prepend ";
    if (step->action <= SST_ERASE) {
        add(p, step->action == SST_ERASE ? "erase " : !inserts ? "write " : end ? end : "insert ");
        if (!literal) {
            sst_text_format(out, "[%lld]", (long long)step->first);
        }
    } else {
        sst_text_format(out, "%s %lld%s",
                        step->action < SST_RESIZE      ? "minsize"
                        : step->action == SST_MAX_SIZE ? "maxsize"
                                                       : "resize",
                        (long long)step->first, literal ? " fill " : "");
    }

    if (literal) {
        sst_print_value(p, sst_value_item(edit->literals, (size_t)*literal));
    }
    if (step->action < SST_ERASE && !(inserts && end)) {
        sst_text_format(out, " %s [%lld]", inserts ? "at" : "to", (long long)step->second);
    }
}

void sst_print_value(sst_printer *p, sst_value value)
{
    if (value.shape == SST_ARRAY_EDIT) {
        const sst_array_edit *edit = value.data;
        add(p, "edit [");
        for (size_t i = 0; i < edit->count; i++) {
            add(p, i ? "; " : "");
            print_step(p, edit, &edit->steps[i]);
        }
        add(p, "]");
    } else if (value.shape == SST_LIST_OP || !value.type) {
        p->failed = true;
    } else if (value.shape == SST_ARRAY || value.shape == SST_LIST) {
        print_array(p, value);
    } else if (value.type == SST_TYPE_BLOCK || value.type == SST_TYPE_ANIMATION_BLOCK) {
        add(p, value.type == SST_TYPE_BLOCK ? "None" : "AnimationBlock");
    } else if (value.type == SST_TYPE_SPLINE) {
        sst_print_spline(p, value);
    } else if (value.type == SST_TYPE_SUBLAYER) {
        print_block(p, "[]", value);
    } else if (value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS ||
               value.type == SST_TYPE_SAMPLES || value.type == SST_TYPE_RELOCATES) {
        print_block(p, "{}", value);
    } else {
        print_item(p, value.type, value.data);
    }
}
