// Values as usdc. value.c and array.c have their layouts.
//
// A push_ function puts a value's bytes on the writer's stack. A function that returns a rep writes
// the value to the file, unless an equal value is there. A "kind" is a rep without its payload.
#include <math.h>

#include "base/assert.h"
#include "usd/layer/array_edit.h"
#include "usd/layer/usdc/writer.h"

// The most distinct reals that are worth a table.
enum { MAX_TABLE = 1024 };

// A jump that leads straight to what follows it.
enum { SHORTEST_JUMP = 8 };

// The record of the value with these bytes; its rep is 0 if it is new.
static usdc_written *find_written(usdc_writer *writer, uint64_t kind, const void *bytes,
                                  size_t size)
{
    sst_word *slot = sst_map_at(&writer->by_content, kind + size, sst_hash_bytes(bytes, size));
    usdc_written *known = slot->pointer;
    if (!known || (known->bytes != bytes && size && memcmp(known->bytes, bytes, size) != 0)) {
        known = SST_NEW(&writer->arena, usdc_written, 1);
        known->bytes = bytes;
        slot->pointer = known;
    }
    writer->latest = known;
    return known;
}

// Writes the bytes unless they are in the file. Unless `transient`, they must outlast the writer.
static uint64_t store(usdc_writer *writer, uint64_t kind, const void *bytes, size_t size,
                      bool transient)
{
    usdc_written *written = find_written(writer, kind, bytes, size);
    if (!written->rep) {
        written->bytes = transient ? sst_arena_copy(&writer->arena, bytes, size) : bytes;
        written->rep = kind | sst_output_position(writer->output);
        sst_output_write(writer->output, bytes, size);
    }
    return written->rep;
}

// Takes the bytes from `mark` on off the stack, and stores them.
static uint64_t pop(usdc_writer *writer, uint64_t kind, size_t mark)
{
    SST_ASSERT(mark <= writer->stack.count);
    size_t size = writer->stack.count - mark;
    writer->stack.count = mark;
    return store(writer, kind, sst_text_room(&writer->stack, 0), size, true);
}

static uint32_t string_index(usdc_writer *writer, sst_name string)
{
    sst_word *known = sst_map_at(&writer->string_indexes, SST_KEY(string), 0);
    if (!known->number) {
        uint32_t token = sst_usdc_token(writer, string);
        SST_PUSH(&writer->strings, token);
        known->number = writer->strings.count;
    }
    return (uint32_t)known->number - 1;
}

// The value's own bytes are already in the file, so the jump to its rep is always the next word.
static void push_nested(usdc_writer *writer, sst_value value)
{
    uint64_t rep = sst_usdc_rep(writer, value);
    usdc_put(&writer->stack, SHORTEST_JUMP, 8);
    usdc_put(&writer->stack, rep, 8);
}

static void push_item(usdc_writer *writer, sst_type type, const void *item)
{
    const sst_entry *entry = item;
    const sst_arc *arc = item;
    if (sst_type_is_text(type)) {
        sst_name text = *(const sst_name *)item;
        uint32_t index =
            type == SST_TYPE_TOKEN ? sst_usdc_token(writer, text) : string_index(writer, text);
        usdc_put(&writer->stack, index, 4);
    } else if (type == SST_TYPE_PATH) {
        usdc_put(&writer->stack, sst_usdc_path(writer, *(const sst_path *const *)item), 4);
    } else if (type == SST_TYPE_REFERENCE || type == SST_TYPE_PAYLOAD) {
        usdc_put(&writer->stack, string_index(writer, arc->asset), 4);
        usdc_put(&writer->stack, sst_usdc_path(writer, arc->prim), 4);
        sst_text_append(&writer->stack, &arc->retiming, sizeof arc->retiming);
        if (type == SST_TYPE_REFERENCE) {
            sst_usdc_push_dictionary(writer, arc->custom_data);
        }
    } else if (type == SST_TYPE_RELOCATES) {
        usdc_put(&writer->stack, sst_usdc_path(writer, ((const sst_relocate *)item)->source), 4);
        usdc_put(&writer->stack, sst_usdc_path(writer, ((const sst_relocate *)item)->target), 4);
    } else if (type == SST_TYPE_SELECTIONS) {
        usdc_put(&writer->stack, string_index(writer, entry->key), 4);
        push_item(writer, SST_TYPE_STRING, entry->value.data);
    } else if (type == SST_TYPE_DICTIONARY) {
        usdc_put(&writer->stack, string_index(writer, entry->key), 4);
        push_nested(writer, entry->value);
    } else if (type == SST_TYPE_UNREGISTERED) {
        push_nested(writer, *(const sst_value *)item);
    } else {
        sst_text_append(&writer->stack, item, sst_types[type].size);
    }
}

static void push_list(usdc_writer *writer, sst_type type, const void *items, size_t count)
{
    usdc_put(&writer->stack, count, 8);
    for (size_t i = 0; i < count; i++) {
        push_item(writer, type, (const char *)items + i * sst_types[type].size);
    }
}

void sst_usdc_push_dictionary(usdc_writer *writer, sst_value dictionary)
{
    push_list(writer, SST_TYPE_DICTIONARY, dictionary.data, dictionary.count);
}

static void push_list_op(usdc_writer *writer, sst_type type, const sst_list_op *op)
{
    unsigned flags = op->is_explicit ? USDC_IS_EXPLICIT : 0;
    for (size_t i = 0; i < SST_LIST_EDITS; i++) {
        if (op->lists[sst_usdc_list_parts[i].edit].count) {
            flags |= sst_usdc_list_parts[i].flag;
        }
    }
    usdc_put(&writer->stack, flags, 1);

    for (size_t i = 0; i < SST_LIST_EDITS; i++) {
        sst_items items = op->lists[sst_usdc_list_parts[i].edit];
        if (items.count) {
            push_list(writer, type, items.items, items.count);
        }
    }
}

static void push_samples(usdc_writer *writer, const sst_sample *samples, size_t count)
{
    double *times = sst_allocate(count, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        times[i] = samples[i].time;
    }
    push_nested(writer,
                (sst_value){SST_TYPE_DOUBLE, SST_LIST, .count = (uint32_t)count, .data = times});
    free(times);

    usdc_put(&writer->stack, SHORTEST_JUMP, 8);
    usdc_put(&writer->stack, count, 8);
    for (size_t i = 0; i < count; i++) {
        uint64_t rep = sst_usdc_rep(writer, samples[i].value);
        usdc_put(&writer->stack, rep, 8);
    }
}

static uint64_t array_edit_rep(usdc_writer *writer, sst_type type, const sst_array_edit *edit)
{
    // Steps in a row that have one action share a head, which counts them.
    int64_t *words = SST_NEW(&writer->arena, int64_t, 3 * edit->count);
    uint32_t count = 0;
    for (size_t i = 0, head = 0; i < edit->count; i++) {
        const sst_array_step *step = &edit->steps[i];
        if (!i || step->action != step[-1].action) {
            head = count++;
            words[head] = (int64_t)step->action << USDC_STEP_COUNT_BITS;
        }

        words[head]++;
        words[count++] = step->first;
        if (sst_array_action_is_binary(step->action)) {
            words[count++] = step->second;
        }
    }

    sst_value program = {SST_TYPE_INT64, SST_ARRAY, .count = count, .data = words};
    uint64_t literals_rep = sst_usdc_array_rep(writer, edit->literals);
    uint64_t program_rep = sst_usdc_array_rep(writer, program);

    size_t mark = writer->stack.count;
    usdc_put(&writer->stack, literals_rep, 8);
    usdc_put(&writer->stack, program_rep, 8);
    usdc_put(&writer->stack, 0, 1); // The edit is sparse.
    usdc_need(writer, USDC_ARRAY_EDITS);
    return pop(writer, usdc_make_rep(type, USDC_ARRAY_EDIT, 0), mark);
}

// Whether an integer between `low` and `high` holds the value exactly. None holds -0.
static bool is_exactly(double value, double low, double high)
{
    return value >= low && value <= high && value == floor(value) &&
           !(value == 0 && signbit(value));
}

// False unless every real is a whole number that fits in 32 bits.
static bool as_whole_numbers(sst_value array, const char *items, int32_t *integers)
{
    for (size_t i = 0; i < array.count; i++) {
        double value = sst_number_load(array.type, items, i);
        if (!is_exactly(value, INT32_MIN, INT32_MAX)) {
            return false;
        }
        integers[i] = (int32_t)value;
    }
    return true;
}

// Makes a table of the distinct reals, and an index for each item. False where too many differ.
static bool as_table(sst_value array, const char *items, sst_text *table, int32_t *indexes)
{
    size_t size = sst_types[array.type].size;
    size_t most = SST_MIN(array.count / 4, MAX_TABLE);
    sst_map places = {0};
    size_t done = 0;
    for (; done < array.count && places.count <= most; done++) {
        uint64_t bits = 0;
        memcpy(&bits, items + done * size, size);
        sst_word *place = sst_map_at(&places, 1, bits);
        if (!place->number) {
            place->number = places.count;
            sst_text_append(table, &bits, size);
        }
        indexes[done] = (int32_t)place->number - 1;
    }
    sst_map_free(&places);
    return done == array.count;
}

// Reals pack as integers if all are whole, or as indexes if few are distinct. False otherwise.
static bool pack_reals(sst_text *out, sst_value array, const char *items)
{
    int32_t *integers = sst_allocate(array.count, sizeof *integers);
    sst_text table = {0};
    bool packs = true;
    if (as_whole_numbers(array, items, integers)) {
        usdc_put(out, USDC_WHOLE_REALS, 1);
    } else if (as_table(array, items, &table, integers)) {
        usdc_put(out, USDC_TABLED_REALS, 1);
        usdc_put(out, table.count / sst_types[array.type].size, 4);
        sst_text_append(out, table.items, table.count);
    } else {
        packs = false;
    }

    if (packs) {
        usdc_put_integers(out, integers, array.count, sizeof *integers);
    }
    free(table.items);
    free(integers);
    return packs;
}

// Puts the array in its compressed form. False, with nothing put, where it has none.
static bool put_compressed_array(sst_text *out, sst_value array, const void *items)
{
    if (!usdc_is_compressible(array.type, array.count)) {
        return false;
    }

    size_t start = out->count;
    usdc_put(out, array.count, 8);
    if (!usdc_is_real(array.type)) {
        usdc_put_integers(out, items, array.count, sst_types[array.type].size);
    } else if (!pack_reals(out, array, items)) {
        out->count = start;
        return false;
    }
    return true;
}

// Returns the array's position, with USDC_COMPRESSED if it is compressed.
static uint64_t write_numbers(usdc_writer *writer, sst_value array, const void *items)
{
    sst_text *out = &writer->output->buffer;
    size_t position = sst_output_position(writer->output);
    if (put_compressed_array(out, array, items)) {
        return USDC_COMPRESSED | position;
    }

    // Plain numbers are aligned, so that a reader can use them where they lie.
    size_t padding = -position % sizeof(double);
    sst_text_repeat(out, 0, padding);
    usdc_put(out, array.count, 8);
    sst_output_write(writer->output, items, array.count * (size_t)sst_types[array.type].size);
    return position + padding;
}

uint64_t sst_usdc_array_rep(usdc_writer *writer, sst_value array)
{
    uint64_t kind = usdc_make_rep(array.type, USDC_ARRAY, 0);
    const void *items = sst_value_data(array);
    if (!array.count) {
        return kind;
    }
    if (sst_type_is_text(array.type)) {
        size_t mark = writer->stack.count;
        push_list(writer, array.type, items, array.count);
        return pop(writer, kind, mark);
    }

    usdc_written *written =
        find_written(writer, kind, items, (size_t)array.count * sst_types[array.type].size);
    if (!written->rep) {
        written->rep = kind | write_numbers(writer, array, items);
    }
    sst_output_drain(writer->output);
    return written->rep;
}

// Packs a vector, or the diagonal of a matrix, into signed bytes. False where that would lose any.
static bool fits_in_bytes(sst_value value, uint32_t *bits)
{
    const sst_type_info *info = &sst_types[value.type];
    size_t stride = info->rows + 1U;
    for (size_t i = 0, placed = 0; i < info->width; i++) {
        double number = sst_number_load(info->component, value.data, i);
        if (i % stride != 0) {
            if (!is_exactly(number, 0, 0)) {
                return false;
            }
        } else if (is_exactly(number, INT8_MIN, INT8_MAX)) {
            *bits |= (uint32_t)(uint8_t)(int8_t)number << 8 * placed++;
        } else {
            return false;
        }
    }
    return true;
}

// The reverse of read_inline in value.c.
static bool fits_inline(usdc_writer *writer, sst_value value, uint32_t *bits)
{
    const sst_type_info *info = &sst_types[value.type];
    *bits = 0;
    if (value.type == SST_TYPE_STRING) {
        *bits = string_index(writer, sst_value_text(value));
        return true;
    }
    if (value.type == SST_TYPE_TOKEN || value.type == SST_TYPE_ASSET) {
        *bits = sst_usdc_token(writer, sst_value_text(value));
        return true;
    }
    if (info->size <= sizeof *bits) {
        sst_copy(bits, value.data, info->size);
        return true;
    }
    if (!info->width || sst_type_is_quaternion(value.type) || value.type == SST_TYPE_TIMECODE) {
        return value.type == SST_TYPE_DICTIONARY && !value.count;
    }

    if (info->width > 1) {
        return fits_in_bytes(value, bits);
    }

    // A number of 64 bits fits if the 32-bit number of the same kind holds it.
    double number = sst_number_load(info->component, value.data, 0);
    if (value.type == SST_TYPE_DOUBLE) {
        float narrow = (float)number;
        memcpy(bits, &narrow, sizeof narrow);
        return narrow == number;
    }
    memcpy(bits, value.data, sizeof *bits);
    return value.type == SST_TYPE_INT64 ? is_exactly(number, INT32_MIN, INT32_MAX)
                                        : number <= UINT32_MAX;
}

// The type code of a value that is no array; 0 where the format has none for it.
static unsigned code_of(sst_value value)
{
    if (value.shape == SST_SINGLE) {
        return value.type <= SST_TYPE_ANIMATION_BLOCK ? value.type : 0;
    }
    const usdc_container *container = sst_usdc_containers;
    while (container->code && (container->type != value.type || container->shape != value.shape)) {
        container++;
    }
    return container->code;
}

// The rep of a value that is put together on the stack, since its parts may be written first.
static uint64_t composite_rep(usdc_writer *writer, sst_value value)
{
    unsigned code = code_of(value);
    if (!code) {
        writer->impossible = true;
        return 0;
    }

    size_t mark = writer->stack.count;
    if (value.shape == SST_LIST_OP) {
        push_list_op(writer, value.type, value.data);
    } else if (code == SST_TYPE_SAMPLES) {
        push_samples(writer, value.data, value.count);
    } else if (code == SST_TYPE_SPLINE) {
        sst_usdc_push_spline(writer, value);
    } else if (value.shape == SST_LIST || code == SST_TYPE_DICTIONARY ||
               code == SST_TYPE_SELECTIONS || code == SST_TYPE_RELOCATES) {
        push_list(writer, value.type, value.data, value.count);
    } else {
        push_item(writer, value.type, value.data);
    }
    return pop(writer, usdc_make_rep(code, 0, 0), mark);
}

static void write_word(usdc_writer *writer, uint64_t word)
{
    sst_output_write(writer->output, &word, sizeof word);
}

// All the streams of one timeline share one list of times.
static uint64_t timeline_rep(usdc_writer *writer, const sst_sample_stream *stream, size_t count)
{
    sst_word *known = sst_map_at(&writer->by_address, SST_KEY(stream->timeline), count);
    if (!known->number) {
        known->number = usdc_make_rep(USDC_DOUBLE_VECTOR, 0, sst_output_position(writer->output));
        write_word(writer, count);
        for (size_t i = 0; i < count; i++) {
            double time = stream->time(stream->timeline, i);
            sst_output_write(writer->output, &time, sizeof time);
        }
    }
    return known->number;
}

// Reads the next item over the last. False if the two are equal, so that one copy serves for both.
static bool read_new_item(const sst_sample_stream *stream, size_t index, sst_any_item *item)
{
    sst_any_item last = *item;
    stream->item(stream, index, item);
    return !index || memcmp(&last, item, sst_types[stream->type].size) != 0;
}

// The layout is that of push_samples. Nothing is kept in memory: the items are read once to write
// them, and again to write where each is.
static uint64_t stream_rep(usdc_writer *writer, const sst_sample_stream *stream, size_t count)
{
    uint64_t times = timeline_rep(writer, stream, count);
    size_t size = sst_types[stream->type].size;
    size_t first_item = sst_output_position(writer->output);
    sst_any_item item = {0};
    for (size_t i = 0; i < count; i++) {
        if (read_new_item(stream, i, &item)) {
            sst_output_write(writer->output, &item, size);
        }
    }

    uint64_t rep = usdc_make_rep(SST_TYPE_SAMPLES, 0, sst_output_position(writer->output));
    write_word(writer, SHORTEST_JUMP);
    write_word(writer, times);
    write_word(writer, SHORTEST_JUMP);
    write_word(writer, count);
    for (size_t i = 0, stored = 0; i < count; i++) {
        stored += read_new_item(stream, i, &item);
        write_word(writer, usdc_make_rep(stream->type, 0, first_item + (stored - 1) * size));
    }
    return rep;
}

static uint64_t stored_rep(usdc_writer *writer, sst_value value)
{
    if (value.shape == SST_STREAM) {
        return stream_rep(writer, value.data, value.count);
    }
    if (value.shape == SST_ARRAY_EDIT) {
        return array_edit_rep(writer, value.type, value.data);
    }
    if (value.shape == SST_SINGLE && sst_types[value.type].width) {
        return store(writer, usdc_make_rep(value.type, 0, 0), value.data,
                     sst_types[value.type].size, false);
    }
    return value.shape == SST_ARRAY ? sst_usdc_array_rep(writer, value)
                                    : composite_rep(writer, value);
}

// The oldest version that has the type.
static unsigned version_for(sst_type type)
{
    switch (type) {
    case SST_TYPE_TIMECODE:
        return USDC_TIMECODES;
    case SST_TYPE_PATH_EXPRESSION:
        return USDC_PATH_EXPRESSIONS;
    case SST_TYPE_RELOCATES:
        return USDC_RELOCATES;
    default:
        return 0;
    }
}

uint64_t sst_usdc_rep(usdc_writer *writer, sst_value value)
{
    usdc_need(writer, version_for(value.type));

    uint32_t bits;
    if (value.shape == SST_SINGLE && value.type <= SST_TYPE_ANIMATION_BLOCK &&
        fits_inline(writer, value, &bits)) {
        return usdc_make_rep(value.type, USDC_INLINE, bits);
    }

    // In a flattened stage, many specs share one large value: it need not be hashed each time.
    if (value.count < USDC_COMPRESS_FROM || value.shape == SST_LIST) {
        return stored_rep(writer, value);
    }

    uint64_t kind = usdc_make_rep(value.type, 0, value.count);
    uint64_t rep = sst_map_get(&writer->by_address, SST_KEY(value.data), kind).number;
    if (!rep) {
        rep = stored_rep(writer, value);
        sst_map_at(&writer->by_address, SST_KEY(value.data), kind)->number = rep;
    }
    return rep;
}
