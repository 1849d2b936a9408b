// What an attribute may be given beyond a plain value: blocks, array edits and time samples.
#include <math.h>

#include "usd/layer/array_edit.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

typedef struct {
    sst_value kind; // Of one item.
    sst_text literals;
    SST_VECTOR(sst_array_step) steps;
} edit_script;

// integer
static bool read_count(sst_usda_reader *reader, int64_t *count)
{
    sst_value value;
    skip_blanks(reader);
    if (!sst_read_value(reader, (sst_value){.type = SST_TYPE_INT64}, &value)) {
        return false;
    }
    *count = *(const int64_t *)value.data;
    skip_blanks(reader);
    return true;
}

// `[` integer `]`
static bool read_index(sst_usda_reader *reader, int64_t *index)
{
    return sst_read_mark(reader, '[') && read_count(reader, index) && sst_read_mark(reader, ']');
}

// value; it is added to the script's literals, and `index` gets its place there.
static bool read_literal(sst_usda_reader *reader, edit_script *script, int64_t *index)
{
    size_t size = sst_types[script->kind.type].size;
    sst_value value;
    skip_blanks(reader);
    if (!sst_read_value(reader, script->kind, &value)) {
        return false;
    }

    *index = (int64_t)(script->literals.count / size);
    sst_text_append(&script->literals, value.data, size);
    skip_blanks(reader);
    return true;
}

// source: index | literal
static bool read_source(sst_usda_reader *reader, edit_script *script, bool inserts,
                        sst_array_step *step)
{
    skip_blanks(reader);
    if (*reader->at == '[') {
        step->action = inserts ? SST_INSERT_ITEM : SST_WRITE_ITEM;
        return read_index(reader, &step->first);
    }
    step->action = inserts ? SST_INSERT_LITERAL : SST_WRITE_LITERAL;
    return read_literal(reader, script, &step->first);
}

// word index, where the word is `to` or `at`.
static bool read_destination(sst_usda_reader *reader, const char *word, sst_array_step *step)
{
    if (!take_word(reader, word)) {
        return sst_read_expected(reader, sst_arena_format(reader->arena, "'%s'", word));
    }
    return read_index(reader, &step->second);
}

// count (`fill` literal)?; a fill changes the step's action to `filling`.
static bool read_size(sst_usda_reader *reader, edit_script *script, sst_array_action filling,
                      sst_array_step *step)
{
    if (!read_count(reader, &step->first)) {
        return false;
    }
    if (!take_word(reader, "fill")) {
        return true;
    }
    step->action = filling;
    return read_literal(reader, script, &step->second);
}

// (`write` source `to` | `insert` source `at` | `erase`) index | (`prepend` | `append`) source
//   | (`minsize` | `resize`) size | `maxsize` count
static bool read_step(sst_usda_reader *reader, void *user)
{
    edit_script *script = user;
    sst_array_step step = {0};
    bool fine;
    if (take_word(reader, "write")) {
        fine = read_source(reader, script, false, &step) && read_destination(reader, "to", &step);
    } else if (take_word(reader, "insert")) {
        fine = read_source(reader, script, true, &step) && read_destination(reader, "at", &step);
    } else if (take_word(reader, "prepend")) {
        fine = read_source(reader, script, true, &step);
    } else if (take_word(reader, "append")) {
        step.second = SST_ARRAY_END;
        fine = read_source(reader, script, true, &step);
    } else if (take_word(reader, "erase")) {
        step.action = SST_ERASE;
        fine = read_index(reader, &step.first);
    } else if (take_word(reader, "minsize")) {
        step.action = SST_MIN_SIZE;
        fine = read_size(reader, script, SST_MIN_SIZE_FILL, &step);
    } else if (take_word(reader, "resize")) {
        step.action = SST_RESIZE;
        fine = read_size(reader, script, SST_RESIZE_FILL, &step);
    } else if (take_word(reader, "maxsize")) {
        step.action = SST_MAX_SIZE;
        fine = read_count(reader, &step.first);
    } else {
        fine = sst_read_expected(reader, "an array edit, such as append, write or erase");
    }

    SST_PUSH(&script->steps, step);
    return fine;
}

// `[` step;* `]`, after `edit`.
static bool read_array_edit(sst_usda_reader *reader, sst_type type, sst_value *value)
{
    edit_script script = {.kind = {.type = (uint8_t)type}};
    skip_blanks(reader);
    bool fine = sst_read_statements(reader, "[]", read_step, &script);

    size_t literal_count = script.literals.count / sst_types[type].size;
    sst_array_edit edit = {.literals = sst_value_make(reader->arena, type, SST_ARRAY,
                                                      script.literals.items, literal_count),
                           .steps = SST_KEEP(reader->arena, &script.steps),
                           .count = script.steps.count};
    *value = (sst_value){.type = (uint8_t)type,
                         .shape = SST_ARRAY_EDIT,
                         .count = 1,
                         .data = sst_arena_copy(reader->arena, &edit, sizeof edit)};

    free(script.literals.items);
    free(script.steps.items);
    return fine;
}

bool sst_read_opinion(sst_usda_reader *reader, sst_value kind, sst_value *value)
{
    if (take_word(reader, "None")) {
        *value = (sst_value){.type = SST_TYPE_BLOCK};
        return true;
    }
    if (kind.type && kind.shape == SST_ARRAY && take_word(reader, "edit")) {
        return read_array_edit(reader, kind.type, value);
    }
    return sst_read_value(reader, kind, value);
}

// time `:` opinion
static bool read_sample(sst_usda_reader *reader, void *kind)
{
    const char *start = reader->at;
    sst_sample sample;
    if (!sst_read_real(reader, &sample.time) || !sst_read_mark(reader, ':') ||
        !sst_read_opinion(reader, *(sst_value *)kind, &sample.value)) {
        return false;
    }
    sst_text_append(&reader->stack, &sample, sizeof sample);
    return !isnan(sample.time) || sst_read_fail(reader, start, "a sample's time cannot be nan");
}

bool sst_read_samples(sst_usda_reader *reader, sst_value kind, sst_value *value)
{
    const char *start = reader->at;
    size_t mark = reader->stack.count;
    if (!sst_read_list(reader, "{}", read_sample, &kind)) {
        return false;
    }

    size_t count = (reader->stack.count - mark) / sizeof(sst_sample);
    reader->stack.count = mark;
    *value = sst_samples_make(reader->arena, (sst_sample *)sst_text_room(&reader->stack, 0), count);
    return value->count == count ||
           sst_read_report(reader, &sst_rule_lost_opinion, start,
                           "two of these samples have the same time; only the last counts");
}
