// Reading and writing the parts of values: indices, properties, and paths of them.
#include <inttypes.h>

#include "lang/rhai/engine.h"

rhai_span sst_rhai_span(size_t length, int64_t start, int64_t count)
{
    size_t first;
    if (start < 0) {
        first = length - SST_MIN(-(size_t)start, length);
    } else {
        first = SST_MIN((size_t)start, length);
    }

    if (count <= 0) {
        return (rhai_span){first, 0};
    }
    return (rhai_span){first, SST_MIN((size_t)count, length - first)};
}

int64_t sst_rhai_range_count(const rhai_range *range, int64_t fewest)
{
    int64_t start = SST_MAX(range->start.integer, 0);
    int64_t end = range->end.integer;
    if (range->kind != RHAI_INCLUSIVE) {
        return SST_MAX(end, start) - start;
    }
    if (end < start) {
        return fewest;
    }
    return SST_MIN(end - start, INT64_MAX - 1) + 1;
}

static size_t length_of(rhai_value container)
{
    if (container.type == SST_RHAI_STRING) {
        return container.string->length;
    }
    return container.type == SST_RHAI_INT ? RHAI_INT_BITS : container.array->count;
}

static bool out_of_bounds(sst_rhai *vm, rhai_value container, int64_t index)
{
    const char *kind = "ErrorArrayBounds";
    if (container.type == SST_RHAI_INT) {
        kind = "ErrorBitFieldBounds";
    } else if (container.type == SST_RHAI_STRING) {
        kind = "ErrorStringBounds";
    }
    return sst_rhai_raise(vm, kind, "index %" PRId64 " is out of bounds: the %s has length %zu",
                          index, sst_rhai_type_name(container), length_of(container));
}

// Where a range that indexes a string ends. A negative end counts from the back.
static size_t end_in_string(size_t length, const rhai_range *range)
{
    int64_t end = range->end.integer;
    if (end < 0) {
        end = SST_MAX(end + (int64_t)length, 0);
    }
    return (size_t)end;
}

static bool select_characters(sst_rhai *vm, rhai_value string, const rhai_range *range,
                              rhai_span *part)
{
    size_t length = string.string->length;
    size_t start = (size_t)range->start.integer;
    if (length == 0) {
        *part = (rhai_span){0, 0};
        return true;
    }
    if (range->start.integer < 0 && !rhai_position(length, range->start.integer, &start)) {
        return out_of_bounds(vm, string, range->start.integer);
    }

    // In Rhai, an inclusive range whose ends meet is empty, unless it is the whole string.
    size_t end = end_in_string(length, range);
    if (range->kind == RHAI_INCLUSIVE && (end > start || (start == 0 && length == 1))) {
        end++;
    }
    part->start = SST_MIN(start, length);
    part->count = SST_MAX(SST_MIN(end, length), part->start) - part->start;
    return true;
}

// The bits of an integer that a range selects. Neither end counts from the back, and INT64_MAX
// stands for an open end.
static bool select_bits(sst_rhai *vm, rhai_value integer, const rhai_range *range, rhai_span *part)
{
    int64_t start = range->start.integer;
    int64_t end = range->end.integer;
    bool inclusive = range->kind == RHAI_INCLUSIVE;
    if (start < 0 || start >= RHAI_INT_BITS) {
        return out_of_bounds(vm, integer, start);
    }
    if (end != INT64_MAX && (end < 0 || end + inclusive > RHAI_INT_BITS)) {
        return out_of_bounds(vm, integer, end);
    }
    *part = sst_rhai_span(RHAI_INT_BITS, start, sst_rhai_range_count(range, 0));
    return true;
}

// The items of a list, the characters of a string or the bits of an integer that a key selects.
static bool select_part(sst_rhai *vm, rhai_value container, rhai_value key, rhai_span *part)
{
    if (!rhai_is_list(container) && container.type != SST_RHAI_STRING &&
        container.type != SST_RHAI_INT) {
        return sst_rhai_raise(vm, "ErrorIndexingType", "a value of type %s cannot be indexed",
                              sst_rhai_type_name(container));
    }

    bool is_range = key.type == SST_RHAI_RANGE && key.range->kind != RHAI_STEPPED;
    if (is_range && container.type == SST_RHAI_STRING) {
        return select_characters(vm, container, key.range, part);
    }
    if (is_range && container.type == SST_RHAI_INT) {
        return select_bits(vm, container, key.range, part);
    }

    if (key.type != SST_RHAI_INT) {
        return sst_rhai_raise_mismatch(vm, "the index", "i64", key);
    }
    part->count = 1;
    return rhai_position(length_of(container), key.integer, &part->start) ||
           out_of_bounds(vm, container, key.integer);
}

// The new string is the characters before the start, the new text, and the characters after the
// end, as in Rhai. So if the end comes before the start, the characters between them appear twice.
static void replace_range(rhai_value *string, size_t start, const rhai_range *range, rhai_view text)
{
    rhai_string *old = string->string;
    size_t end = end_in_string(old->length, range) + (range->kind == RHAI_INCLUSIVE);
    rhai_view tail = sst_rhai_substring(old, SST_MIN(end, old->length), old->length);

    rhai_value made = sst_rhai_new_string(sst_rhai_substring(old, 0, start), text.size + tail.size);
    sst_rhai_extend(&made, text);
    sst_rhai_extend(&made, tail);
    rhai_assign(string, made);
}

static uint64_t low_bits(size_t count)
{
    return count < RHAI_INT_BITS ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

bool sst_rhai_index(sst_rhai *vm, rhai_value container, rhai_value key, rhai_value *result)
{
    if (!rhai_within_budget(vm)) {
        return false;
    }
    if (container.type == SST_RHAI_MAP) {
        if (key.type != SST_RHAI_STRING) {
            return sst_rhai_raise_mismatch(vm, "the key of a map", "a string", key);
        }
        *result = rhai_retain_or_unit(sst_rhai_lookup(container.map, key.string));
        return true;
    }

    rhai_span part = {0};
    if (!select_part(vm, container, key, &part)) {
        return false;
    }

    if (rhai_is_list(container)) {
        *result = sst_rhai_retain(container.array->items[part.start]);
    } else if (container.type == SST_RHAI_INT) {
        uint64_t bits =
            ((uint64_t)container.integer >> part.start % RHAI_INT_BITS) & low_bits(part.count);
        *result = key.type == SST_RHAI_INT ? sst_rhai_bool(bits) : sst_rhai_int((int64_t)bits);
    } else if (key.type == SST_RHAI_INT) {
        *result = rhai_char(sst_rhai_char_at(container.string, part.start));
    } else {
        rhai_charge(vm, part.count);
        *result =
            sst_rhai_new_string(sst_rhai_substring(container.string, part.start, part.count), 0);
    }
    return true;
}

// Sets a part of a string, a BLOB or an integer, whose parts are not values of their own.
bool sst_rhai_set_index(sst_rhai *vm, rhai_value *container, rhai_value key, rhai_value item)
{
    rhai_span part = {0};
    if (!select_part(vm, *container, key, &part)) {
        return false;
    }

    rhai_value wanted = sst_rhai_int(0);
    if (container->type == SST_RHAI_STRING) {
        wanted.type = key.type == SST_RHAI_INT ? SST_RHAI_CHAR : SST_RHAI_STRING;
    } else if (container->type == SST_RHAI_INT && key.type == SST_RHAI_INT) {
        wanted.type = SST_RHAI_BOOL;
    }
    if (item.type != wanted.type) {
        return sst_rhai_raise_mismatch(vm, "the new value", sst_rhai_type_name(wanted), item);
    }

    if (container->type == SST_RHAI_STRING) {
        char room[4];
        rhai_charge(vm, container->string->size);
        if (key.type == SST_RHAI_RANGE) {
            replace_range(container, part.start, key.range, sst_rhai_view(item, room));
        } else {
            sst_rhai_replace_part(container, part.start, part.count, sst_rhai_view(item, room));
        }
        return sst_rhai_check_size(vm, SST_RHAI_STRING, container->string->size);
    }

    if (container->type == SST_RHAI_INT) {
        uint64_t mask = low_bits(part.count) << part.start;
        container->integer = (int64_t)(((uint64_t)container->integer & ~mask) |
                                       (((uint64_t)item.integer << part.start) & mask));
    } else {
        rhai_make_unique(vm, container);
        container->array->items[part.start] = rhai_byte(item);
    }
    return true;
}

bool sst_rhai_property(sst_rhai *vm, rhai_value object, const rhai_symbol *name, rhai_value *result)
{
    if (object.type == SST_RHAI_MAP) {
        *result = rhai_retain_or_unit(sst_rhai_lookup(object.map, name->text));
        return true;
    }

    for (const rhai_native *native = name->natives; native; native = native->next) {
        if (native->is_property && native->types[0] & rhai_type_bit(object)) {
            sst_rhai_native_call call = {.vm = vm,
                                         .user = native->user,
                                         .name = rhai_name(name),
                                         .arguments = &object,
                                         .count = 1};
            bool done = native->run(&call);
            rhai_charge(vm, rhai_bytes(call.result));
            *result = call.result;
            return done;
        }
    }
    return sst_rhai_raise(vm, "ErrorDotExpr", "a value of type %s has no property '%s'",
                          sst_rhai_type_name(object), rhai_name(name));
}

bool sst_rhai_set_tag(sst_rhai *vm, rhai_value *value, rhai_value tag)
{
    if (tag.type != SST_RHAI_INT || tag.integer != (int32_t)tag.integer) {
        return sst_rhai_raise(vm, "ErrorArithmetic", "a tag must be an integer of 32 bits");
    }
    value->tag = (int32_t)tag.integer;
    return true;
}

// The value at which a path starts; NULL after an error.
static rhai_value *root_of(sst_rhai *vm, const rhai_instruction *path)
{
    if (path->op == RHAI_ROOT_THIS) {
        if (!vm->frame->self) {
            sst_rhai_raise_unbound_this(vm);
        }
        return vm->frame->self;
    }

    rhai_value *root = rhai_frame_operand(vm->frame, path->b);
    if (path->op == RHAI_ROOT_VALUE) {
        return root;
    }
    SST_ASSERT(root->type == SST_RHAI_CELL);
    if (root->cell->locked) {
        sst_rhai_raise_data_race(vm);
        return NULL;
    }
    return &root->cell->value;
}

static const rhai_symbol *name_of(const sst_rhai *vm, const rhai_instruction *step)
{
    return vm->frame->function->sites[step->c].name;
}

// An optional step, as in `a?.b`, passes () on.
static bool skips(const rhai_instruction *step, rhai_value from)
{
    return step->flag && from.type == SST_RHAI_UNIT;
}

static bool read_step(sst_rhai *vm, rhai_value from, const rhai_instruction *step,
                      rhai_value *result)
{
    if (skips(step, from)) {
        return true;
    }
    if (step->op == OP_PROPERTY) {
        return sst_rhai_property(vm, from, name_of(vm, step), result);
    }
    return sst_rhai_index(vm, from, *rhai_frame_operand(vm->frame, step->b), result);
}

bool sst_rhai_read_path(sst_rhai *vm, const rhai_instruction *path, rhai_value *result)
{
    const rhai_value *root = root_of(vm, path);
    if (!root) {
        return false;
    }

    *result = sst_rhai_retain(*root);
    for (size_t i = 1; i <= path->a; i++) {
        rhai_value part = sst_rhai_unit();
        if (!read_step(vm, *result, &path[i], &part)) {
            return false;
        }
        rhai_assign(result, part);
    }
    return true;
}

// The stored value that a step leads to, made ready to change; NULL if there is none.
static inline rhai_value *enter_step(sst_rhai *vm, rhai_value *place, const rhai_instruction *step,
                                     bool create)
{
    const rhai_value *key = rhai_frame_operand(vm->frame, step->b);
    size_t position;
    if (place->type == SST_RHAI_ARRAY && key->type == SST_RHAI_INT &&
        rhai_position(place->array->count, key->integer, &position)) {
        rhai_make_unique(vm, place);
        return &place->array->items[position];
    }

    if (place->type == SST_RHAI_MAP && key->type == SST_RHAI_STRING) {
        rhai_make_unique(vm, place);
        if (create && place->map->count < vm->options.limits.map_size) {
            return sst_rhai_insert(place->map, key->string);
        }
        return sst_rhai_lookup(place->map, key->string);
    }
    return NULL;
}

rhai_value *sst_rhai_locate(sst_rhai *vm, const rhai_instruction *path)
{
    rhai_value *place = root_of(vm, path);
    for (size_t i = 1; place && i <= path->a; i++) {
        place = enter_step(vm, place, &path[i], false);
    }
    return place;
}

// Puts back a part that was changed in a copy.
static bool write_step(sst_rhai *vm, rhai_value *place, const rhai_instruction *step,
                       rhai_value part)
{
    rhai_value key = *rhai_frame_operand(vm->frame, step->b);
    if (place->type == SST_RHAI_MAP) {
        if (!sst_rhai_check_size(vm, SST_RHAI_MAP, place->map->count + 1)) {
            return false;
        }
        rhai_assign(sst_rhai_insert(place->map, key.string), sst_rhai_retain(part));
        return true;
    }

    if (step->op == OP_INDEX) {
        return sst_rhai_set_index(vm, place, key, part);
    }
    if (name_of(vm, step) != vm->tag) {
        return sst_rhai_raise(vm, "ErrorDotExpr", "the property '%s' of %s cannot be set",
                              key.string->bytes, sst_rhai_type_name(*place));
    }
    return sst_rhai_set_tag(vm, place, part);
}

static bool store_from(sst_rhai *vm, rhai_value *place, const rhai_instruction *step,
                       const rhai_instruction *end, unsigned op, rhai_value value)
{
    for (; step < end; step++) {
        rhai_value *inner = enter_step(vm, place, step, op == RHAI_ASSIGN && step + 1 == end);
        if (inner) {
            place = inner;
            continue;
        }
        if (skips(step, *place)) {
            return true;
        }

        // The step leads to no stored value, so its part is read, changed and written back.
        rhai_value part = sst_rhai_unit();
        bool done = read_step(vm, *place, step, &part) &&
                    store_from(vm, &part, step + 1, end, op, value) &&
                    write_step(vm, place, step, part);
        sst_rhai_release(part);
        return done;
    }

    if (op == RHAI_ASSIGN) {
        rhai_assign(place, sst_rhai_retain(value));
        return true;
    }
    return sst_rhai_update(vm, op, place, value);
}

bool sst_rhai_path_is_constant(const rhai_frame *frame, const rhai_instruction *path)
{
    return path->op == RHAI_ROOT_THIS ? frame->self_is_constant : path->flag;
}

bool sst_rhai_store(sst_rhai *vm, const rhai_instruction *path, unsigned op, rhai_value value)
{
    if (sst_rhai_path_is_constant(vm->frame, path)) {
        return sst_rhai_raise(vm, "ErrorAssignmentToConstant", "a constant cannot be changed");
    }
    rhai_value *root = root_of(vm, path);
    return root && rhai_within_budget(vm) &&
           store_from(vm, root, path + 1, path + 1 + path->a, op, value);
}

void sst_rhai_consume_path(const rhai_frame *frame, const rhai_instruction *path)
{
    for (size_t i = 0; i <= path->a; i++) {
        rhai_consume(rhai_frame_operand(frame, path[i].b), path[i].b);
    }
}
