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

static bool read_count(sst_usda_reader *r, int64_t *count)
{
    sst_value value;
    skip_blanks(r);
    if (!sst_read_value(r, (sst_value){.type = SST_TYPE_INT64}, &value)) {
        return false;
    }
    *count = *(const int64_t *)value.data;
    skip_blanks(r);
    return true;
}

static bool read_index(sst_usda_reader *r, int64_t *index)
{
    return sst_read_mark(r, '[') && read_count(r, index) && sst_read_mark(r, ']');
}

static bool read_literal(sst_usda_reader *r, edit_script *script, int64_t *index)
{
    size_t size = sst_types[script->kind.type].size;
    sst_value value;
    skip_blanks(r);
    if (!sst_read_value(r, script->kind, &value)) {
        return false;
    }
    *index = (int64_t)(script->literals.count / size);
    sst_text_append(&script->literals, value.data, size);
    skip_blanks(r);
    return true;
}

// (`write` source `to` | `insert` source `at` | `erase`) index | (`prepend` | `append`) source
//   | (`minsize` | `resize`) size (`fill` value)? | `maxsize` size
static bool read_step(sst_usda_reader *r, void *user)
{
    enum { WRITE, INSERT, PREPEND, APPEND, ERASE, MINSIZE, RESIZE, MAXSIZE, NONE };
    static const char *const words[] = {"write", "insert",  "prepend", "append",
                                        "erase", "minsize", "resize",  "maxsize"};
    edit_script *script = user;
    size_t word = sst_read_choice(r, words, NONE);
    sst_array_step step = {.second = word == APPEND ? SST_ARRAY_END : 0};
    bool fine;
    skip_blanks(r);
    if (word <= APPEND) {
        bool item = *r->at == '[';
        step.action = (word == WRITE ? SST_WRITE_LITERAL : SST_INSERT_LITERAL) + item;
        fine = item ? read_index(r, &step.first) : read_literal(r, script, &step.first);
        if (fine && word <= INSERT) {
            fine = take_word(r, word == WRITE ? "to" : "at")
                       ? read_index(r, &step.second)
                       : sst_read_expected(r, word == WRITE ? "'to'" : "'at'");
        }
    } else if (word == ERASE) {
        step.action = SST_ERASE;
        fine = read_index(r, &step.first);
    } else if (word < NONE) {
        step.action = word == MINSIZE ? SST_MIN_SIZE : word == RESIZE ? SST_RESIZE : SST_MAX_SIZE;
        fine = read_count(r, &step.first);
        if (fine && word != MAXSIZE && take_word(r, "fill")) {
            step.action++;
            fine = read_literal(r, script, &step.second);
        }
    } else {
        fine = sst_read_expected(r, "an array edit, such as append, write or erase");
    }
    SST_PUSH(&script->steps, step);
    return fine;
}

static bool read_array_edit(sst_usda_reader *r, sst_type type, sst_value *value)
{
    edit_script script = {.kind = {.type = (uint8_t)type}};
    skip_blanks(r);
    bool fine = sst_read_statements(r, "[]", read_step, &script);
    sst_array_edit edit = {.literals =
                               sst_value_make(r->arena, type, SST_ARRAY, script.literals.items,
                                              script.literals.count / sst_types[type].size),
                           .steps = SST_KEEP(r->arena, &script.steps),
                           .count = script.steps.count};
    *value = (sst_value){.type = (uint8_t)type,
                         .shape = SST_ARRAY_EDIT,
                         .count = 1,
                         .data = sst_arena_copy(r->arena, &edit, sizeof edit)};
    free(script.literals.items);
    free(script.steps.items);
    return fine;
}

bool sst_read_opinion(sst_usda_reader *r, sst_value kind, sst_value *value)
{
    if (take_word(r, "None")) {
        *value = (sst_value){.type = SST_TYPE_BLOCK};
        return true;
    }
    if (kind.type && kind.shape == SST_ARRAY && take_word(r, "edit")) {
        return read_array_edit(r, kind.type, value);
    }
    return sst_read_value(r, kind, value);
}

// time `:` opinion
static bool read_sample(sst_usda_reader *r, void *kind)
{
    const char *start = r->at;
    sst_sample sample;
    if (!sst_read_real(r, &sample.time) || !sst_read_mark(r, ':') ||
        !sst_read_opinion(r, *(sst_value *)kind, &sample.value)) {
        return false;
    }
    sst_text_append(&r->stack, &sample, sizeof sample);
    return !isnan(sample.time) || sst_read_fail(r, start, "a sample's time cannot be nan");
}

bool sst_read_samples(sst_usda_reader *r, sst_value kind, sst_value *value)
{
    const char *start = r->at;
    size_t mark = r->stack.count;
    if (!sst_read_list(r, "{}", read_sample, &kind)) {
        return false;
    }
    size_t count = (r->stack.count - mark) / sizeof(sst_sample);
    r->stack.count = mark;
    *value = sst_samples_make(r->arena, (sst_sample *)sst_text_room(&r->stack, 0), count);
    return value->count == count ||
           sst_read_report(r, &sst_rule_lost_opinion, start,
                           "two of these samples have the same time; only the last counts");
}
