// Values as usdc.
#include <math.h>

#include "usd/layer/array_edit.h"
#include "usd/layer/usdc/writer.h"

enum { MAX_TABLE = 1024 };

static uint64_t make_rep(unsigned code, uint64_t flags, uint64_t payload)
{
    return flags | (uint64_t)code << 48 | payload;
}

// The record of the value with these bytes; its rep is 0 if it is new.
static usdc_written *find_written(usdc_writer *w, uint64_t kind, const void *bytes, size_t size)
{
    sst_word *slot = sst_map_at(&w->by_content, kind + size, sst_hash_bytes(bytes, size));
    usdc_written *known = slot->pointer;
    if (!known || (known->bytes != bytes && size && memcmp(known->bytes, bytes, size) != 0)) {
        slot->pointer = known = SST_NEW(&w->arena, usdc_written, 1);
        known->bytes = bytes;
    }
    return w->latest = known;
}

// For bytes that last as long as the writer, unless `transient`.
static uint64_t store(usdc_writer *w, uint64_t kind, const void *bytes, size_t size, bool transient)
{
    usdc_written *it = find_written(w, kind, bytes, size);
    if (!it->rep) {
        it->bytes = transient ? sst_arena_copy(&w->arena, bytes, size) : bytes;
        it->rep = kind | sst_output_position(w->output);
        sst_output_write(w->output, bytes, size);
    }
    return it->rep;
}

// For the bytes on the stack from `mark`, which are taken off it.
static uint64_t pop(usdc_writer *w, uint64_t kind, size_t mark)
{
    size_t size = w->stack.count - mark;
    w->stack.count = mark;
    return store(w, kind, sst_text_room(&w->stack, 0), size, true);
}

static uint32_t string_index(usdc_writer *w, sst_name string)
{
    sst_word *known = sst_map_at(&w->string_indexes, SST_KEY(string), 0);
    if (!known->number) {
        uint32_t token = sst_usdc_token(w, string);
        SST_PUSH(&w->strings, token);
        known->number = w->strings.count;
    }
    return (uint32_t)known->number - 1;
}

// The value's own bytes are already in the file, so the jump to its rep is always the next word.
static void push_nested(usdc_writer *w, sst_value value)
{
    uint64_t rep = sst_usdc_rep(w, value);
    usdc_put(&w->stack, 8, 8);
    usdc_put(&w->stack, rep, 8);
}

static void push_item(usdc_writer *w, sst_type type, const void *item)
{
    const sst_entry *entry = item;
    const sst_arc *arc = item;
    if (sst_type_is_text(type)) {
        usdc_put(
            &w->stack,
            (type == SST_TYPE_TOKEN ? sst_usdc_token : string_index)(w, *(const sst_name *)item),
            4);
    } else if (type == SST_TYPE_PATH) {
        usdc_put(&w->stack, sst_usdc_path(w, *(const sst_path *const *)item), 4);
    } else if (type == SST_TYPE_REFERENCE || type == SST_TYPE_PAYLOAD) {
        usdc_put(&w->stack, string_index(w, arc->asset), 4);
        usdc_put(&w->stack, sst_usdc_path(w, arc->prim), 4);
        sst_text_append(&w->stack, &arc->retiming, sizeof arc->retiming);
        if (type == SST_TYPE_REFERENCE) {
            sst_usdc_push_dictionary(w, arc->custom_data);
        }
    } else if (type == SST_TYPE_RELOCATES) {
        usdc_put(&w->stack, sst_usdc_path(w, ((const sst_relocate *)item)->source), 4);
        usdc_put(&w->stack, sst_usdc_path(w, ((const sst_relocate *)item)->target), 4);
    } else if (type == SST_TYPE_SELECTIONS) {
        usdc_put(&w->stack, string_index(w, entry->key), 4);
        push_item(w, SST_TYPE_STRING, entry->value.data);
    } else if (type == SST_TYPE_DICTIONARY) {
        usdc_put(&w->stack, string_index(w, entry->key), 4);
        push_nested(w, entry->value);
    } else if (type == SST_TYPE_UNREGISTERED) {
        push_nested(w, *(const sst_value *)item);
    } else {
        sst_text_append(&w->stack, item, sst_types[type].size);
    }
}

static void push_list(usdc_writer *w, sst_type type, const void *items, size_t count)
{
    usdc_put(&w->stack, count, 8);
    for (size_t i = 0; i < count; i++) {
        push_item(w, type, (const char *)items + i * sst_types[type].size);
    }
}

void sst_usdc_push_dictionary(usdc_writer *w, sst_value dictionary)
{
    push_list(w, SST_TYPE_DICTIONARY, dictionary.data, dictionary.count);
}

static void push_list_op(usdc_writer *w, sst_type type, const sst_list_op *op)
{
    unsigned flags = op->is_explicit;
    for (size_t i = 0; i < SST_LIST_EDITS; i++) {
        flags |= op->lists[sst_usdc_list_parts[i].edit].count ? sst_usdc_list_parts[i].flag : 0;
    }
    usdc_put(&w->stack, flags, 1);
    for (size_t i = 0; i < SST_LIST_EDITS; i++) {
        sst_items items = op->lists[sst_usdc_list_parts[i].edit];
        if (items.count) {
            push_list(w, type, items.items, items.count);
        }
    }
}

static void push_samples(usdc_writer *w, const sst_sample *samples, size_t count)
{
    double *times = sst_allocate(count, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        times[i] = samples[i].time;
    }
    push_nested(w, (sst_value){SST_TYPE_DOUBLE, SST_LIST, .count = (uint32_t)count, .data = times});
    free(times);
    usdc_put(&w->stack, 8, 8);
    usdc_put(&w->stack, count, 8);
    for (size_t i = 0; i < count; i++) {
        uint64_t rep = sst_usdc_rep(w, samples[i].value);
        usdc_put(&w->stack, rep, 8);
    }
}

static uint64_t array_edit_rep(usdc_writer *w, sst_type type, const sst_array_edit *edit)
{
    int64_t *words = SST_NEW(&w->arena, int64_t, 3 * edit->count);
    uint32_t count = 0;
    for (size_t i = 0, head = 0; i < edit->count; i++) {
        const sst_array_step *step = &edit->steps[i];
        if (!i || step->action != step[-1].action) {
            words[head = count++] = (int64_t)step->action << 56;
        }

        words[head]++;
        words[count++] = step->first;
        if (sst_array_action_is_binary(step->action)) {
            words[count++] = step->second;
        }
    }

    uint64_t reps[] = {sst_usdc_array_rep(w, edit->literals),
                       sst_usdc_array_rep(w, (sst_value){SST_TYPE_INT64, SST_ARRAY, .count = count,
                                                         .data = words})};
    size_t mark = w->stack.count;
    sst_text_append(&w->stack, reps, sizeof reps);
    usdc_put(&w->stack, 0, 1); // It is sparse.
    usdc_need(w, USDC_ARRAY_EDITS);
    return pop(w, make_rep(type, USDC_ARRAY_EDIT, 0), mark);
}

static bool is_exactly(double value, double low, double high)
{
    return value >= low && value <= high && value == floor(value) &&
           !(value == 0 && signbit(value));
}

// Real numbers pack as integers if all are whole, or as indexes if few are distinct.
static bool pack_reals(sst_text *out, sst_value array, const char *items)
{
    size_t size = sst_types[array.type].size;
    int32_t *integers = sst_allocate(array.count, sizeof *integers);
    size_t done = 0;
    for (double value;
         done < array.count &&
         is_exactly(value = sst_number_load(array.type, items, done), INT32_MIN, INT32_MAX);) {
        integers[done++] = (int32_t)value;
    }

    bool whole = done == array.count;
    sst_text table = {0};
    sst_map places = {0};
    for (done = whole ? done : 0;
         done < array.count && places.count <= SST_MIN(array.count / 4, MAX_TABLE); done++) {
        uint64_t bits = 0;
        memcpy(&bits, items + done * size, size);
        sst_word *place = sst_map_at(&places, 1, bits);
        if (!place->number) {
            place->number = places.count;
            sst_text_append(&table, &bits, size);
        }
        integers[done] = (int32_t)place->number - 1;
    }

    if (done == array.count) {
        usdc_put(out, whole ? 'i' : 't', 1);
        usdc_put(out, places.count, whole ? 0 : 4);
        sst_text_append(out, table.items, table.count);
        usdc_put_integers(out, integers, array.count, 4);
    }

    sst_map_free(&places);
    free(table.items);
    free(integers);
    return done == array.count;
}

static uint64_t write_numbers(usdc_writer *w, sst_value array, const void *items)
{
    sst_text *out = &w->output->buffer;
    size_t size = sst_types[array.type].size;
    size_t start = out->count;
    usdc_put(out, array.count, 8);
    if (array.count >= USDC_COMPRESS_FROM && array.type >= SST_TYPE_INT &&
        array.type <= SST_TYPE_DOUBLE) {
        if (array.type < SST_TYPE_HALF) {
            usdc_put_integers(out, items, array.count, size);
        }
        if (array.type < SST_TYPE_HALF || pack_reals(out, array, items)) {
            return USDC_COMPRESSED | (w->output->flushed + start);
        }
    }

    // Aligned, a reader can use the numbers where they lie.
    out->count = start;
    sst_text_repeat(out, 0, -sst_output_position(w->output) % 8);
    size_t position = sst_output_position(w->output);
    usdc_put(out, array.count, 8);
    sst_output_write(w->output, items, array.count * size);
    return position;
}

uint64_t sst_usdc_array_rep(usdc_writer *w, sst_value array)
{
    uint64_t kind = make_rep(array.type, USDC_ARRAY, 0);
    const void *items = sst_value_data(array);
    if (!array.count) {
        return kind;
    }
    if (sst_type_is_text(array.type)) {
        size_t mark = w->stack.count;
        push_list(w, array.type, items, array.count);
        return pop(w, kind, mark);
    }

    usdc_written *it =
        find_written(w, kind, items, (size_t)array.count * sst_types[array.type].size);
    it->rep = it->rep ? it->rep : kind | write_numbers(w, array, items);
    sst_output_drain(w->output);
    return it->rep;
}

// The reverse of read_inline in usdc_value.c.
static bool fits_inline(usdc_writer *w, sst_value value, uint32_t *bits)
{
    const sst_type_info *info = &sst_types[value.type];
    *bits = 0;
    if (value.type >= SST_TYPE_STRING && value.type <= SST_TYPE_ASSET) {
        *bits = (value.type == SST_TYPE_STRING ? string_index
                                               : sst_usdc_token)(w, sst_value_text(value));
        return true;
    }
    if (info->size <= sizeof *bits) {
        sst_copy(bits, value.data, info->size);
        return true;
    }
    if (!info->width || sst_type_is_quaternion(value.type) || value.type == SST_TYPE_TIMECODE) {
        return value.type == SST_TYPE_DICTIONARY && !value.count;
    }

    double first = sst_number_load(info->component, value.data, 0);
    if (value.type == SST_TYPE_DOUBLE) {
        float narrow = (float)first;
        memcpy(bits, &narrow, sizeof narrow);
        return narrow == first;
    }
    if (info->width == 1) {
        memcpy(bits, value.data, sizeof *bits);
        return value.type == SST_TYPE_INT64 ? is_exactly(first, INT32_MIN, INT32_MAX)
                                            : first <= UINT32_MAX;
    }

    for (size_t i = 0, placed = 0; i < info->width; i++) {
        double number = sst_number_load(info->component, value.data, i);
        bool kept = i % (info->rows + 1U) == 0;
        if (!is_exactly(number, kept ? INT8_MIN : 0, kept ? INT8_MAX : 0)) {
            return false;
        }
        *bits |= kept ? (uint32_t)(uint8_t)(int8_t)number << 8 * placed++ : 0;
    }
    return true;
}

static uint64_t composite_rep(usdc_writer *w, sst_value value)
{
    size_t mark = w->stack.count;
    unsigned code =
        value.shape == SST_SINGLE && value.type <= SST_TYPE_ANIMATION_BLOCK ? value.type : 0;
    for (const usdc_container *it = sst_usdc_containers; it->code; it++) {
        code = it->type == value.type && it->shape == value.shape ? it->code : code;
    }

    if (!code) {
        w->impossible = true;
        return 0;
    }
    if (value.shape == SST_LIST_OP) {
        push_list_op(w, value.type, value.data);
    } else if (code == SST_TYPE_SAMPLES) {
        push_samples(w, value.data, value.count);
    } else if (code == SST_TYPE_SPLINE) {
        sst_usdc_push_spline(w, value);
    } else if (value.shape == SST_LIST || code == SST_TYPE_DICTIONARY ||
               code == SST_TYPE_SELECTIONS || code == SST_TYPE_RELOCATES) {
        push_list(w, value.type, value.data, value.count);
    } else {
        push_item(w, value.type, value.data);
    }
    return pop(w, make_rep(code, 0, 0), mark);
}

static void write_word(usdc_writer *w, uint64_t word)
{
    sst_output_write(w->output, &word, sizeof word);
}

// All the streams of one timeline share one list of times.
static uint64_t timeline_rep(usdc_writer *w, const sst_sample_stream *stream, size_t count)
{
    sst_word *known = sst_map_at(&w->by_address, SST_KEY(stream->timeline), count);
    if (!known->number) {
        known->number = make_rep(USDC_DOUBLE_VECTOR, 0, sst_output_position(w->output));
        write_word(w, count);
        for (size_t i = 0; i < count; i++) {
            double time = stream->time(stream->timeline, i);
            sst_output_write(w->output, &time, sizeof time);
        }
    }
    return known->number;
}

// Reads the next item over the last. False if they are equal, so that one copy serves for both.
static bool read_new_item(const sst_sample_stream *stream, size_t index, sst_any_item *item)
{
    sst_any_item last = *item;
    stream->item(stream, index, item);
    return !index || memcmp(&last, item, sst_types[stream->type].size) != 0;
}

// The layout is that of push_samples. Nothing is kept in memory: the items are read once to write
// them, and again to write where each is.
static uint64_t stream_rep(usdc_writer *w, const sst_sample_stream *stream, size_t count)
{
    uint64_t times = timeline_rep(w, stream, count);
    size_t size = sst_types[stream->type].size;
    size_t first_item = sst_output_position(w->output);
    sst_any_item item = {0};
    for (size_t i = 0; i < count; i++) {
        if (read_new_item(stream, i, &item)) {
            sst_output_write(w->output, &item, size);
        }
    }

    uint64_t rep = make_rep(SST_TYPE_SAMPLES, 0, sst_output_position(w->output));
    write_word(w, 8);
    write_word(w, times);
    write_word(w, 8);
    write_word(w, count);
    for (size_t i = 0, stored = 0; i < count; i++) {
        stored += read_new_item(stream, i, &item);
        write_word(w, make_rep(stream->type, 0, first_item + (stored - 1) * size));
    }
    return rep;
}

static uint64_t stored_rep(usdc_writer *w, sst_value value)
{
    if (value.shape == SST_STREAM) {
        return stream_rep(w, value.data, value.count);
    }
    if (value.shape == SST_ARRAY_EDIT) {
        return array_edit_rep(w, value.type, value.data);
    }
    if (value.shape == SST_SINGLE && sst_types[value.type].width) {
        return store(w, make_rep(value.type, 0, 0), value.data, sst_types[value.type].size, false);
    }
    return value.shape == SST_ARRAY ? sst_usdc_array_rep(w, value) : composite_rep(w, value);
}

uint64_t sst_usdc_rep(usdc_writer *w, sst_value value)
{
    usdc_need(w, value.type == SST_TYPE_TIMECODE          ? USDC_TIMECODES
                 : value.type == SST_TYPE_PATH_EXPRESSION ? USDC_PATH_EXPRESSIONS
                 : value.type == SST_TYPE_RELOCATES       ? USDC_RELOCATES
                                                          : 0);
    uint32_t bits;
    if (value.shape == SST_SINGLE && value.type <= SST_TYPE_ANIMATION_BLOCK &&
        fits_inline(w, value, &bits)) {
        return make_rep(value.type, USDC_INLINE, bits);
    }

    // In a flattened stage, many specs share one large value: it need not be hashed each time.
    if (value.count < USDC_COMPRESS_FROM || value.shape == SST_LIST) {
        return stored_rep(w, value);
    }

    uint64_t kind = make_rep(value.type, 0, value.count);
    uint64_t rep = sst_map_get(&w->by_address, SST_KEY(value.data), kind).number;
    rep = rep ? rep : stored_rep(w, value);
    return sst_map_at(&w->by_address, SST_KEY(value.data), kind)->number = rep;
}
