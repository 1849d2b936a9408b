// The interpreter loop. It handles numbers, arrays and plain calls itself, and hands on the rest.
#include "base/unicode.h"
#include "lang/rhai/run/shortcuts.h"

static bool binary(sst_rhai *vm, const rhai_instruction *in, rhai_value *a, rhai_value *b,
                   rhai_value *c)
{
    if (a == b && (in->flag & ~(unsigned)RHAI_COMPOUND) == RHAI_ADD && a->type == SST_RHAI_STRING &&
        c->type == SST_RHAI_STRING &&
        rhai_extend_in_place(a->string, c->string, vm->options.limits.string_size)) {
        rhai_consume(c, in->c);
        return true;
    }

    rhai_value right = rhai_fetch(c, in->c);
    bool done;
    if (a == b) {
        done = sst_rhai_update(vm, in->flag, a, right);
    } else {
        rhai_value left = rhai_fetch(b, in->b);
        done = sst_rhai_update(vm, in->flag, &left, right);
        if (done) {
            rhai_assign(a, left);
        } else {
            sst_rhai_release(left);
        }
    }
    sst_rhai_release(right);
    return done;
}

static bool start_counting(sst_rhai *vm, rhai_value bounds[2], bool inclusive)
{
    if (bounds[0].type != SST_RHAI_INT || bounds[1].type != SST_RHAI_INT) {
        return sst_rhai_mismatch(vm, "each end of a range", "i64",
                                 bounds[bounds[0].type == SST_RHAI_INT]);
    }
    uint64_t count = (uint64_t)bounds[1].integer - (uint64_t)bounds[0].integer;
    count += inclusive && count < UINT64_MAX;
    bounds[1].integer = bounds[1].integer < bounds[0].integer ? 0 : (int64_t)count;
    return true;
}

static bool start_each(sst_rhai *vm, rhai_value state[2])
{
    if (state->type == SST_RHAI_MAP) {
        return sst_rhai_raise(vm, "ErrorFor", "`for` cannot go through a map; use its keys()");
    }
    if (!rhai_is_list(*state) && state->type != SST_RHAI_STRING && state->type != SST_RHAI_RANGE) {
        return sst_rhai_raise(vm, "ErrorFor", "`for` cannot go through a value of type %s",
                              sst_rhai_type_name(*state));
    }
    state[1] = state->type == SST_RHAI_RANGE ? state->range->start : sst_rhai_int(0);
    return true;
}

// The position is the next value, or () once that would overflow.
static bool next_in_range(const rhai_range *range, rhai_value *position, rhai_value *item)
{
    *item = *position;
    if (position->type == SST_RHAI_FLOAT) {
        position->real += range->step.real;
        return range->step.real > 0 ? item->real < range->end.real : item->real > range->end.real;
    }
    if (__builtin_add_overflow(item->integer, range->step.integer, &position->integer)) {
        position->type = SST_RHAI_UNIT;
    }
    if (item->type == SST_RHAI_UNIT || item->integer == range->end.integer) {
        return item->type == SST_RHAI_INT && range->kind == RHAI_INCLUSIVE;
    }
    return (item->integer < range->end.integer) == (range->step.integer > 0);
}

static inline bool next_of_each(rhai_value state[2], rhai_value *item)
{
    size_t at = (size_t)state[1].integer;
    if (state->type == SST_RHAI_RANGE) {
        return next_in_range(state->range, &state[1], item);
    }
    if (state->type == SST_RHAI_STRING) {
        uint32_t code = 0;
        if (at < state->string->size) {
            state[1].integer += (int64_t)sst_utf8_decode(state->string->bytes + at, &code);
        }
        *item = rhai_char(code);
        return at < state->string->size;
    }

    if (at == state->array->count) {
        return false;
    }
    *item = sst_rhai_retain(state->array->items[at]);
    state[1].integer++;
    return true;
}

static void export_value(sst_rhai_instance *instance, rhai_string *name, rhai_value value)
{
    if (instance->exports.type == SST_RHAI_UNIT) {
        instance->exports = sst_rhai_map();
    }
    rhai_assign(sst_rhai_insert(instance->exports.map, name), value);
}

#define A (&registers[in->a])
#define B rhai_operand(registers, constants, in->b)
#define C rhai_operand(registers, constants, in->c)
#define SITE (&frame->function->sites[in->c])
#define BOTH(wanted) (b->type == (wanted) && c->type == (wanted))

#define GO(step)                                                                                   \
    in += (step);                                                                                  \
    goto *labels[in->op]

// Runs a step that may fail, having noted where the frame is.
#define TRY(step)                                                                                  \
    frame->next = in + 1;                                                                          \
    if (!(step)) {                                                                                 \
        goto failed;                                                                               \
    }

#define COUNT_OPERATION()                                                                          \
    if (__builtin_expect(--vm->budget < 0, 0)) {                                                   \
        TRY(sst_rhai_next_slice(vm));                                                              \
    }

#define ARITHMETIC(overflows, sign)                                                                \
    b = B, c = C;                                                                                  \
    if (BOTH(SST_RHAI_INT) && !overflows(b->integer, c->integer, &integer)) {                      \
        rhai_assign(A, sst_rhai_int(integer));                                                     \
        GO(1);                                                                                     \
    }                                                                                              \
    if (BOTH(SST_RHAI_FLOAT)) {                                                                    \
        rhai_assign(A, sst_rhai_float(b->real sign c->real));                                      \
        GO(1);                                                                                     \
    }                                                                                              \
    goto BINARY

#define BRANCH(sign)                                                                               \
    b = B, c = C;                                                                                  \
    if (BOTH(SST_RHAI_INT)) {                                                                      \
        if ((b->integer sign c->integer) == in->a) {                                               \
            GO(in->d);                                                                             \
        }                                                                                          \
        GO(1);                                                                                     \
    }                                                                                              \
    if (BOTH(SST_RHAI_FLOAT) && clearly_apart(b->real, c->real)) {                                 \
        GO((b->real sign c->real) == in->a ? in->d : 1);                                           \
    }                                                                                              \
    goto compare

static inline bool cannot_divide(int64_t a, int64_t b, int64_t *quotient)
{
    *quotient = b > 0 ? a / b : 0;
    return b <= 0;
}

#define LABEL_ADDRESS(name) &&name, // NOLINT(bugprone-macro-parentheses)

bool sst_rhai_execute(sst_rhai *vm, const rhai_frame *entry)
{
    static const void *const labels[] = {RHAI_OPCODES(LABEL_ADDRESS)};
    rhai_frame *frame;
    const rhai_instruction *in;
    rhai_value *registers;
    rhai_value *constants;
    rhai_value *b;
    rhai_value *c;
    int64_t integer;

resume:
    frame = vm->frame;
    registers = frame->registers;
    constants = frame->function->constants;
    in = frame->next;
    GO(0);
failed:
    if (sst_rhai_unwind(vm, entry)) {
        goto resume;
    }
    return false;

MOVE:
    rhai_assign(A, rhai_fetch(B, in->b));
    GO(1);
CLEAR:
    rhai_clear(A, A + in->b);
    GO(1);
BOX:
    *A = sst_rhai_new_cell(vm, *A);
    GO(1);
GET_CELL:
    TRY(!B->cell->locked || sst_rhai_raced(vm));
    rhai_assign(A, sst_rhai_retain(B->cell->value));
    GO(1);
GET_THIS:
    if (!frame->self) {
        frame->next = in + 1;
        sst_rhai_unbound(vm);
        goto failed;
    }
    rhai_assign(A, sst_rhai_retain(*frame->self));
    GO(1);
GET_GLOBAL:
    TRY(sst_rhai_get_global(vm, SITE, in->flag, A));
    GO(1);
SET_GLOBAL:
    rhai_assign(&frame->instance->globals[in->c],
                B->type == SST_RHAI_UNIT ? sst_rhai_unit() : sst_rhai_retain(*B));
    GO(1);
IMPORT:
    TRY(sst_rhai_import(vm, A));
    GO(1);
EXPORT:
    export_value(frame->instance, C->string, rhai_fetch(B, in->b));
    GO(1);
GET_EXPORT:
    TRY(sst_rhai_get_export(vm, SITE, in->flag, A));
    GO(1);

ADD:
    ARITHMETIC(__builtin_add_overflow, +);
SUBTRACT:
    ARITHMETIC(__builtin_sub_overflow, -);
MULTIPLY:
    ARITHMETIC(__builtin_mul_overflow, *);
DIVIDE:
    ARITHMETIC(cannot_divide, /);
MODULO:
    b = B, c = C;
    if (BOTH(SST_RHAI_INT) && c->integer > 0) {
        rhai_assign(A, sst_rhai_int(b->integer % c->integer));
        GO(1);
    }
BINARY:
    TRY(binary(vm, in, A, B, C));
    GO(1);
UNARY: {
    rhai_value value = *B;
    TRY(sst_rhai_unary(vm, (char)in->flag, &value));
    rhai_assign(A, value);
    GO(1);
}

LOOP:
    COUNT_OPERATION();
JUMP:
    GO(in->d);
IF:
    b = B;
    TRY(b->type == SST_RHAI_BOOL || sst_rhai_mismatch(vm, "a condition", "true or false", *b));
    if (b->integer == in->a) {
        GO(in->d);
    }
    GO(1);
IF_EQUAL:
    BRANCH(==);
IF_LESS:
    BRANCH(<);
IF_AT_MOST:
    BRANCH(<=);
compare: {
    bool truth = false;
    TRY(sst_rhai_compare(vm, in->flag, *b, *c, &truth));
    rhai_consume(b, in->b);
    rhai_consume(c, in->c);
    GO(truth == in->a ? in->d : 1);
}
IF_SOME:
    GO(A->type != SST_RHAI_UNIT ? in->d : 1);
IF_CASE: {
    b = B;
    bool truth = A->integer == b->integer;
    if (A->type != SST_RHAI_INT || b->type != SST_RHAI_INT) {
        TRY(sst_rhai_matches(vm, *A, *b, &truth));
        rhai_consume(b, in->b);
    }
    GO(truth ? in->d : 1);
}

RANGE_START:
    TRY(start_counting(vm, A, in->flag));
    GO(in->d);
RANGE_NEXT:
    b = A;
    if (!b[1].integer) {
        GO(1);
    }
    COUNT_OPERATION();
    integer = b->integer;
    b[0].integer = (int64_t)((uint64_t)integer + 1);
    b[1].integer = (int64_t)((uint64_t)b[1].integer - 1);
    rhai_assign(&registers[in->b], sst_rhai_int(integer));
    GO(in->d);
EACH_START:
    TRY(start_each(vm, A));
    GO(in->d);
EACH_NEXT: {
    rhai_value item;
    if (!next_of_each(A, &item)) {
        GO(1);
    }
    rhai_assign(&registers[in->b], item);
    COUNT_OPERATION();
    GO(in->d);
}

INDEX: {
    b = B, c = C;
    if (b->type == SST_RHAI_ARRAY && c->type == SST_RHAI_INT &&
        (size_t)c->integer < b->array->count) {
        rhai_value found = sst_rhai_retain(b->array->items[c->integer]);
        rhai_consume(b, in->b);
        rhai_assign(A, found);
        GO(1);
    }
    rhai_value item = sst_rhai_unit();
    if (b->type == SST_RHAI_MAP && c->type == SST_RHAI_STRING) {
        item = item_or_unit(rhai_lookup(b->map, c->string));
    } else if (!in->flag || b->type != SST_RHAI_UNIT) {
        TRY(sst_rhai_index(vm, *b, *c, &item));
    }
    rhai_consume(b, in->b);
    rhai_consume(c, in->c);
    rhai_assign(A, item);
    GO(1);
}
PROPERTY: {
    b = B;
    rhai_value item = sst_rhai_unit();
    if (b->type == SST_RHAI_ARRAY && SITE->name == vm->len) {
        item = sst_rhai_int((int64_t)b->array->count);
    } else if (b->type == SST_RHAI_MAP) {
        item = item_or_unit(rhai_lookup(b->map, SITE->name->text));
    } else if (!in->flag || b->type != SST_RHAI_UNIT) {
        TRY(sst_rhai_property(vm, *b, SITE->name, &item));
    }
    rhai_consume(b, in->b);
    rhai_assign(A, item);
    GO(1);
}
STORE: {
    rhai_value value = rhai_fetch(B, in->b);
    const rhai_instruction *path = in + 1;
    b = in->a ? own_part(frame, path) : NULL; // The compiler saw one step from a variable.
    if (b && (in->flag == RHAI_REPLACE || adds_quickly(in->flag, b, &value))) {
        rhai_assign(b, value);
        GO(3);
    }
    frame->next = in + 1;
    bool stored = sst_rhai_store(vm, path, in->flag, value);
    sst_rhai_release(value);
    TRY(stored);
    sst_rhai_consume_path(frame, path);
    GO(2 + path->a);
}

NEW_ARRAY:
    rhai_charge(vm, in->b * sizeof(rhai_value));
    rhai_assign(A, sst_rhai_list(SST_RHAI_ARRAY, in->b));
    GO(1);
PUSH:
    rhai_append(A->array, rhai_fetch(B, in->b));
    GO(1);
NEW_MAP:
    rhai_charge(vm, in->b * sizeof(rhai_entry));
    rhai_assign(A, sst_rhai_new_map(in->b));
    GO(1);
PUT:
    sst_rhai_add_entry(A->map, C->string, rhai_fetch(B, in->b));
    GO(1);
NEW_TEXT:
    rhai_assign(A, sst_rhai_new_string((rhai_view){"", 0}, 64));
    GO(1);
WRITE:
    b = B;
    TRY((b->type == SST_RHAI_STRING &&
         rhai_extend_in_place(A->string, b->string, vm->options.limits.string_size)) ||
        sst_rhai_write(vm, A, *b));
    rhai_consume(b, in->b);
    GO(1);
CLOSURE: {
    const sst_rhai_function *closure = frame->function->script->functions.items[in->c];
    *A = sst_rhai_new_pointer(frame->instance, closure->name, closure, *A);
    GO(1);
}

CALL: {
    const sst_rhai_function *callee = rhai_site_function(SITE, frame->instance->script, in->b);
    frame->next = in + 1;
    if (callee && frame != vm->last_frame && vm->budget > 0 &&
        callee->register_count <= (size_t)(vm->stack_end - A)) {
        vm->budget--;
        frame[1] = (rhai_frame){.function = callee,
                                .registers = A,
                                .floor = A,
                                .result = &registers[in->d],
                                .instance = frame->instance};
        vm->frame = ++frame;
        registers = frame->registers;
        constants = callee->constants;
        in = callee->code;
        GO(0);
    }
    b = A;
    if (!callee && SITE->name == vm->contains && in->b == 2 && b[0].type == SST_RHAI_MAP &&
        b[1].type == SST_RHAI_STRING) {
        bool found = rhai_lookup(b[0].map, b[1].string);
        rhai_clear(b, b + 2);
        rhai_assign(&registers[in->d], sst_rhai_bool(found));
        GO(1);
    }
    rhai_call call = {
        .instance = frame->instance, .base = A, .count = in->b, .result = &registers[in->d]};
    TRY(callee ? sst_rhai_start_function(vm, &call, callee)
               : sst_rhai_start_native(vm, &call, SITE->name));
    goto resume;
}
METHOD: {
    b = plain_receiver(frame, in);
    if (b && serve_array(vm, frame, in, b)) {
        GO(2);
    }
    frame->next = in + 2 + in[1].a;
    bool done;
    if (!b || !serve_standard(vm, frame, in, b, &done)) {
        done = sst_rhai_start_method(vm, in);
    } else if (done) {
        GO(2);
    }
    if (!done) {
        goto failed;
    }
    goto resume;
}
CALL_EXPORT:
    TRY(sst_rhai_call_export(vm, in));
    goto resume;
EVAL:
    TRY(sst_rhai_eval(vm, in));
    goto resume;
RETURN: {
    rhai_value value = rhai_fetch(B, in->b);
    rhai_pop_frame(vm, in->a);
    rhai_assign(frame->result, value);
    if (vm->frame == entry) {
        return true;
    }
    goto resume;
}
THROW:
    frame->next = in + 1;
    sst_rhai_throw(vm, rhai_fetch(B, in->b));
    goto failed;
}
