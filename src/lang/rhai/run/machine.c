// The interpreter loop. It handles numbers, arrays and plain calls itself, and calls the other
// files of this folder for the rest.
#include "base/unicode.h"
#include "lang/rhai/run/shortcuts.h"

// *a = *b op *c, for operands of any type.
static bool binary(sst_rhai *vm, const rhai_instruction *pc, rhai_value *a, rhai_value *b,
                   rhai_value *c)
{
    if (a == b && rhai_plain_operator(pc->flag) == RHAI_ADD && a->type == SST_RHAI_STRING &&
        c->type == SST_RHAI_STRING &&
        rhai_extend_in_place(a->string, c->string, vm->options.limits.string_size)) {
        rhai_consume(c, pc->c);
        return true;
    }

    rhai_value right = rhai_fetch(c, pc->c);
    bool done;
    if (a == b) {
        done = sst_rhai_update(vm, pc->flag, a, right);
    } else {
        rhai_value left = rhai_fetch(b, pc->b);
        done = sst_rhai_update(vm, pc->flag, &left, right);
        if (done) {
            rhai_assign(a, left);
        } else {
            sst_rhai_release(left);
        }
    }
    sst_rhai_release(right);
    return done;
}

// Turns the two ends of a range into its start and its number of items.
static bool start_counting(sst_rhai *vm, rhai_value bounds[2], bool inclusive)
{
    if (bounds[0].type != SST_RHAI_INT || bounds[1].type != SST_RHAI_INT) {
        rhai_value wrong = bounds[0].type != SST_RHAI_INT ? bounds[0] : bounds[1];
        return sst_rhai_raise_mismatch(vm, "each end of a range", "i64", wrong);
    }

    uint64_t count = (uint64_t)bounds[1].integer - (uint64_t)bounds[0].integer;
    count += inclusive && count < UINT64_MAX;
    bounds[1].integer = bounds[1].integer < bounds[0].integer ? 0 : (int64_t)count;
    return true;
}

// state[0] is what a loop goes through. This sets state[1] to the first position in it.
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

// The position in a range is its next value, or () once that value would overflow.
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

// The operands of the instruction at `pc`, as code.h names them.
#define A (&registers[pc->a])
#define B rhai_operand(registers, constants, pc->b)
#define C rhai_operand(registers, constants, pc->c)
#define SITE (&frame->function->sites[pc->c])
#define BOTH(wanted) (b->type == (wanted) && c->type == (wanted))

// Moves on by `step` instructions, and jumps to the code for that opcode.
#define GO(step)                                                                                   \
    pc += (step);                                                                                  \
    goto *labels[pc->op]

// Runs a step that may fail. The frame's position is saved first, to locate the error.
#define TRY(step)                                                                                  \
    frame->next = pc + 1;                                                                          \
    if (!(step)) {                                                                                 \
        goto failed;                                                                               \
    }

#define COUNT_OPERATION()                                                                          \
    if (__builtin_expect(--vm->budget < 0, 0)) {                                                   \
        TRY(sst_rhai_next_slice(vm));                                                              \
    }

// Two integers or two floats are handled here, and all else by BINARY.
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

// Two integers, or two floats that are clearly unequal, are compared here, and all else by
// `compare`.
#define BRANCH(sign)                                                                               \
    b = B, c = C;                                                                                  \
    if (BOTH(SST_RHAI_INT)) {                                                                      \
        if ((b->integer sign c->integer) == pc->a) {                                               \
            GO(pc->d);                                                                             \
        }                                                                                          \
        GO(1);                                                                                     \
    }                                                                                              \
    if (BOTH(SST_RHAI_FLOAT) && clearly_apart(b->real, c->real)) {                                 \
        GO((b->real sign c->real) == pc->a ? pc->d : 1);                                           \
    }                                                                                              \
    goto compare

// In the form of the overflow builtins. Only a positive divisor is sure to be safe.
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
    const rhai_instruction *pc;
    rhai_value *registers;
    rhai_value *constants;
    rhai_value *b;
    rhai_value *c;
    int64_t integer;

// Loads the state of the top frame, after a call, a return or a catch.
resume:
    frame = vm->frame;
    registers = frame->registers;
    constants = frame->function->constants;
    pc = frame->next;
    GO(0);

failed:
    if (sst_rhai_unwind(vm, entry)) {
        goto resume;
    }
    return false;

MOVE:
    rhai_assign(A, rhai_fetch(B, pc->b));
    GO(1);
CLEAR:
    rhai_clear(A, A + pc->b);
    GO(1);
BOX:
    *A = sst_rhai_new_cell(vm, *A);
    GO(1);
GET_CELL:
    TRY(!B->cell->locked || sst_rhai_raise_data_race(vm));
    rhai_assign(A, sst_rhai_retain(B->cell->value));
    GO(1);
GET_THIS:
    if (!frame->self) {
        frame->next = pc + 1;
        sst_rhai_raise_unbound_this(vm);
        goto failed;
    }
    rhai_assign(A, sst_rhai_retain(*frame->self));
    GO(1);
GET_GLOBAL:
    TRY(sst_rhai_get_global(vm, SITE, pc->flag, A));
    GO(1);
SET_GLOBAL: // A () is stored afresh, since a stale payload could read as RHAI_UNSET.
    rhai_assign(&frame->instance->globals[pc->c],
                B->type == SST_RHAI_UNIT ? sst_rhai_unit() : sst_rhai_retain(*B));
    GO(1);
IMPORT:
    TRY(sst_rhai_import(vm, A));
    GO(1);
EXPORT:
    export_value(frame->instance, C->string, rhai_fetch(B, pc->b));
    GO(1);
GET_EXPORT:
    TRY(sst_rhai_get_export(vm, SITE, pc->flag, A));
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
BINARY: // MODULO falls through to here.
    TRY(binary(vm, pc, A, B, C));
    GO(1);
UNARY: {
    rhai_value value = *B;
    TRY(sst_rhai_unary(vm, pc->flag, &value));
    rhai_assign(A, value);
    GO(1);
}

LOOP:
    COUNT_OPERATION();
JUMP: // LOOP falls through to here.
    GO(pc->d);
IF:
    b = B;
    TRY(b->type == SST_RHAI_BOOL ||
        sst_rhai_raise_mismatch(vm, "a condition", "true or false", *b));
    if (b->integer == pc->a) {
        GO(pc->d);
    }
    GO(1);
IF_EQUAL:
    BRANCH(==);
IF_LESS:
    BRANCH(<);
IF_LESS_EQUAL:
    BRANCH(<=);
compare: {
    bool truth = false;
    TRY(sst_rhai_compare(vm, pc->flag, *b, *c, &truth));
    rhai_consume(b, pc->b);
    rhai_consume(c, pc->c);
    GO(truth == pc->a ? pc->d : 1);
}
IF_SOME:
    GO(A->type != SST_RHAI_UNIT ? pc->d : 1);
IF_CASE: {
    b = B;
    bool truth = A->integer == b->integer;
    if (A->type != SST_RHAI_INT || b->type != SST_RHAI_INT) {
        TRY(sst_rhai_matches(vm, *A, *b, &truth));
        rhai_consume(b, pc->b);
    }
    GO(truth ? pc->d : 1);
}

RANGE_START:
    TRY(start_counting(vm, A, pc->flag));
    GO(pc->d);
RANGE_NEXT:
    b = A;
    if (!b[1].integer) {
        GO(1);
    }
    COUNT_OPERATION();
    integer = b->integer;
    b[0].integer = (int64_t)((uint64_t)integer + 1);
    b[1].integer = (int64_t)((uint64_t)b[1].integer - 1);
    rhai_assign(&registers[pc->b], sst_rhai_int(integer));
    GO(pc->d);
EACH_START:
    TRY(start_each(vm, A));
    GO(pc->d);
EACH_NEXT: {
    rhai_value item;
    if (!next_of_each(A, &item)) {
        GO(1);
    }
    rhai_assign(&registers[pc->b], item);
    COUNT_OPERATION();
    GO(pc->d);
}

INDEX: {
    b = B, c = C;
    if (b->type == SST_RHAI_ARRAY && c->type == SST_RHAI_INT &&
        (size_t)c->integer < b->array->count) {
        rhai_value found = sst_rhai_retain(b->array->items[c->integer]);
        rhai_consume(b, pc->b);
        rhai_assign(A, found);
        GO(1);
    }

    rhai_value item = sst_rhai_unit();
    if (b->type == SST_RHAI_MAP && c->type == SST_RHAI_STRING) {
        item = rhai_retain_or_unit(rhai_lookup(b->map, c->string));
    } else if (!pc->flag || b->type != SST_RHAI_UNIT) {
        TRY(sst_rhai_index(vm, *b, *c, &item));
    }
    rhai_consume(b, pc->b);
    rhai_consume(c, pc->c);
    rhai_assign(A, item);
    GO(1);
}
PROPERTY: {
    b = B;
    rhai_value item = sst_rhai_unit();
    if (b->type == SST_RHAI_ARRAY && SITE->name == vm->len) {
        item = sst_rhai_int((int64_t)b->array->count);
    } else if (b->type == SST_RHAI_MAP) {
        item = rhai_retain_or_unit(rhai_lookup(b->map, SITE->name->text));
    } else if (!pc->flag || b->type != SST_RHAI_UNIT) {
        TRY(sst_rhai_property(vm, *b, SITE->name, &item));
    }
    rhai_consume(b, pc->b);
    rhai_assign(A, item);
    GO(1);
}
STORE: {
    rhai_value value = rhai_fetch(B, pc->b);
    const rhai_instruction *path = pc + 1;
    b = pc->a ? unshared_item(frame, path) : NULL;
    if (b && (pc->flag == RHAI_ASSIGN || adds_quickly(pc->flag, b, &value))) {
        rhai_assign(b, value);
        GO(3); // Past the path's root and its one step.
    }

    frame->next = pc + 1;
    bool stored = sst_rhai_store(vm, path, pc->flag, value);
    sst_rhai_release(value);
    TRY(stored);
    sst_rhai_consume_path(frame, path);
    GO(2 + path->a);
}

NEW_ARRAY:
    rhai_charge(vm, pc->b * sizeof(rhai_value));
    rhai_assign(A, sst_rhai_list(SST_RHAI_ARRAY, pc->b));
    GO(1);
PUSH:
    rhai_append(A->array, rhai_fetch(B, pc->b));
    GO(1);
NEW_MAP:
    rhai_charge(vm, pc->b * sizeof(rhai_entry));
    rhai_assign(A, sst_rhai_new_map(pc->b));
    GO(1);
PUT:
    sst_rhai_add_entry(A->map, C->string, rhai_fetch(B, pc->b));
    GO(1);
NEW_TEXT:
    rhai_assign(A, sst_rhai_new_string((rhai_view){"", 0}, 64));
    GO(1);
WRITE:
    b = B;
    TRY((b->type == SST_RHAI_STRING &&
         rhai_extend_in_place(A->string, b->string, vm->options.limits.string_size)) ||
        sst_rhai_write(vm, A, *b));
    rhai_consume(b, pc->b);
    GO(1);
CLOSURE: {
    const sst_rhai_function *closure = frame->function->script->functions.items[pc->c];
    *A = sst_rhai_new_pointer(frame->instance, closure->name, closure, *A);
    GO(1);
}

CALL: {
    const sst_rhai_function *callee = rhai_site_function(SITE, frame->instance->script, pc->b);
    frame->next = pc + 1;

    // A function of the script gets its frame here, unless a limit is near.
    if (callee && frame != vm->last_frame && vm->budget > 0 &&
        callee->register_count <= (size_t)(vm->stack_end - A)) {
        vm->budget--;
        frame[1] = (rhai_frame){.function = callee,
                                .registers = A,
                                .first_owned = A,
                                .result = &registers[pc->d],
                                .instance = frame->instance};
        vm->frame = ++frame;
        registers = frame->registers;
        constants = callee->constants;
        pc = callee->code;
        GO(0);
    }

    // `key in map`
    b = A;
    if (!callee && SITE->name == vm->contains && pc->b == 2 && b[0].type == SST_RHAI_MAP &&
        b[1].type == SST_RHAI_STRING) {
        bool found = rhai_lookup(b[0].map, b[1].string);
        rhai_clear(b, b + 2);
        rhai_assign(&registers[pc->d], sst_rhai_bool(found));
        GO(1);
    }

    rhai_call call = {
        .instance = frame->instance, .base = A, .count = pc->b, .result = &registers[pc->d]};
    if (callee) {
        TRY(sst_rhai_start_function(vm, &call, callee));
    } else {
        TRY(sst_rhai_start_native(vm, &call, SITE->name));
    }
    goto resume;
}
METHOD: {
    b = plain_receiver(frame, pc);
    if (b && serve_array(vm, frame, pc, b)) {
        GO(2); // Past the path's root.
    }

    frame->next = pc + 2 + pc[1].a; // Past the whole path.
    bool done;
    if (!b || !serve_standard(vm, frame, pc, b, &done)) {
        done = sst_rhai_start_method(vm, pc);
    } else if (done) {
        GO(2);
    }
    if (!done) {
        goto failed;
    }
    goto resume;
}
CALL_EXPORT:
    TRY(sst_rhai_call_export(vm, pc));
    goto resume;
EVAL:
    TRY(sst_rhai_eval(vm, pc));
    goto resume;
RETURN: {
    rhai_value value = rhai_fetch(B, pc->b);
    rhai_pop_frame(vm, pc->a);
    rhai_assign(frame->result, value);
    if (vm->frame == entry) {
        return true;
    }
    goto resume;
}
THROW:
    frame->next = pc + 1;
    sst_rhai_throw(vm, rhai_fetch(B, pc->b));
    goto failed;
}
