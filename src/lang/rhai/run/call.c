// Deciding what a call means, and starting it.
//
// A method's receiver arrives as a copy. Finding the original unshares every container on the way
// to it, so the original replaces the copy only if the callee may change the receiver.
#include "lang/rhai/engine.h"

bool sst_rhai_drop_arguments(const rhai_call *call)
{
    rhai_clear(call->base, call->base + call->count);
    return false;
}

static bool raise_stack_overflow(sst_rhai *vm, const rhai_call *call)
{
    if (vm->frame == vm->last_frame) {
        sst_rhai_raise_limit(vm, "calls are nested more than %zu deep",
                             vm->options.limits.call_depth);
    } else {
        sst_rhai_raise_limit(vm, "the calls under way have too many variables for the stack");
    }
    return sst_rhai_drop_arguments(call);
}

static bool receiver_is_constant(const sst_rhai *vm, const rhai_call *call)
{
    return call->path && sst_rhai_path_is_constant(vm->frame, call->path);
}

// Drops the copy of the receiver and returns the original, or returns NULL if the receiver is not
// stored anywhere. If a cell holds the original, the cell is locked.
static rhai_value *claim_receiver(sst_rhai *vm, const rhai_call *call, rhai_cell **locked)
{
    rhai_value *place = call->place;
    if (call->path) {
        place = sst_rhai_locate(vm, call->path);
    }
    if (!place) {
        return NULL;
    }

    rhai_assign(call->base, sst_rhai_unit());
    if (call->path && call->path->op == RHAI_ROOT_CELL) {
        *locked = rhai_frame_operand(vm->frame, call->path->b)->cell;
        (*locked)->locked = true;
    }
    return place;
}

bool sst_rhai_start_function(sst_rhai *vm, rhai_call *call, const sst_rhai_function *function)
{
    rhai_value *registers = call->base + call->has_receiver;
    if (vm->frame == vm->last_frame ||
        function->register_count > (size_t)(vm->stack_end - registers)) {
        return raise_stack_overflow(vm, call);
    }
    if (!rhai_count_operation(vm)) {
        return sst_rhai_drop_arguments(call);
    }

    rhai_frame frame = {.function = function,
                        .next = function->code,
                        .registers = registers,
                        .first_owned = call->base,
                        .result = call->result,
                        .instance = call->instance,
                        .held = sst_rhai_retain(call->held)};
    if (call->has_receiver) {
        frame.self_is_constant = receiver_is_constant(vm, call);
        if (function->changes_this && !frame.self_is_constant) {
            frame.self = claim_receiver(vm, call, &frame.locked);
        }
        if (!frame.self) {
            frame.self = call->base;
        }
    }
    *++vm->frame = frame;
    return true;
}

static bool run_native(sst_rhai *vm, const rhai_native *native, sst_rhai_native_call *call)
{
    rhai_value *top = vm->top;
    vm->top = call->arguments + call->count;

    // A standard function that is not quick is charged for the size of its arguments and its
    // result.
    bool measured = native->standard && !native->constant_time;
    for (size_t i = 0; measured && i < call->count; i++) {
        rhai_charge(vm, rhai_bytes(call->arguments[i]));
    }
    bool done = rhai_count_operation(vm) && native->run(call);
    vm->top = top;
    if (done && measured) {
        rhai_charge(vm, rhai_bytes(call->result));
        done = sst_rhai_check_size(vm, call->result.type, rhai_size(call->result));
    }
    return done;
}

// Lends the original of the receiver to a function that changes it.
static bool run_changing(sst_rhai *vm, const rhai_call *call, const rhai_native *native,
                         sst_rhai_native_call *inner)
{
    if (call->has_receiver && receiver_is_constant(vm, call)) {
        return sst_rhai_raise(vm, "ErrorNonPureMethodCallOnConstant",
                              "%s() would change a constant", inner->name);
    }

    rhai_cell *locked = NULL;
    rhai_value *place = claim_receiver(vm, call, &locked);
    if (place) {
        *call->base = rhai_take(place);
    }

    bool done = run_native(vm, native, inner) &&
                sst_rhai_check_size(vm, call->base->type, rhai_size(*call->base));
    if (locked) {
        locked->locked = false;
    }

    if (place) {
        *place = rhai_take(call->base);
    } else if (done && call->path && call->base->type == SST_RHAI_CHAR) {
        // A character of a string has no place of its own, as in s[0].make_upper().
        done = sst_rhai_store(vm, call->path, RHAI_ASSIGN, *call->base);
    }
    return done;
}

bool sst_rhai_start_native(sst_rhai *vm, rhai_call *call, const rhai_symbol *name)
{
    const rhai_native *native = rhai_find_native(name, call->base, call->count);
    if (!native) {
        sst_rhai_raise_no_function(vm, call->instance->script, name, call->base, call->count);
        return sst_rhai_drop_arguments(call);
    }

    sst_rhai_native_call inner = {.vm = vm,
                                  .user = native->user,
                                  .name = rhai_name(name),
                                  .arguments = call->base,
                                  .count = call->count};
    bool done;
    if (native->changes_first) {
        done = run_changing(vm, call, native, &inner);
    } else {
        done = run_native(vm, native, &inner);
    }

    rhai_clear(call->base, call->base + call->count);
    if (done) {
        rhai_assign(call->result, inner.result);
    } else {
        sst_rhai_release(inner.result);
    }
    return done;
}

// Starts `function`, or the native function `name` if that is NULL.
static bool start_function_or_native(sst_rhai *vm, rhai_call *call,
                                     const sst_rhai_function *function, const rhai_symbol *name)
{
    if (function) {
        return sst_rhai_start_function(vm, call, function);
    }
    return sst_rhai_start_native(vm, call, name);
}

// The method that is defined for the receiver's type alone, or NULL.
static const sst_rhai_function *typed_method(sst_rhai *vm, const rhai_call *call,
                                             const rhai_symbol *name)
{
    if (!name->has_typed_method || !call->has_receiver) {
        return NULL;
    }
    const rhai_symbol *type = sst_rhai_known_symbol(vm, sst_rhai_type_name(*call->base));
    return type ? sst_rhai_resolve(call->instance->script, name, type, call->count - 1) : NULL;
}

bool sst_rhai_start_pointer(sst_rhai *vm, rhai_call *call, rhai_value pointer)
{
    if (pointer.type != SST_RHAI_POINTER) {
        sst_rhai_raise_mismatch(vm, "what is called", "a function pointer", pointer);
        return sst_rhai_drop_arguments(call);
    }

    const rhai_pointer *callee = pointer.pointer;
    rhai_value *arguments = call->base + call->has_receiver;
    size_t given = call->count - call->has_receiver;
    size_t curried = sst_rhai_count(callee->curried);
    if (given + curried > (size_t)(vm->stack_end - arguments)) {
        return raise_stack_overflow(vm, call);
    }

    // The curried arguments go before the given ones.
    for (size_t i = given; curried && i-- > 0;) {
        arguments[i + curried] = arguments[i];
    }
    for (size_t i = 0; i < curried; i++) {
        arguments[i] = sst_rhai_retain(callee->curried.array->items[i]);
    }

    call->count += curried;
    call->instance = callee->instance;
    call->held = pointer;

    if (callee->closure && callee->closure->arity != given + curried) {
        sst_rhai_raise(vm, "ErrorFunctionNotFound",
                       "the closure on line %u takes %td arguments, not %zu",
                       sst_source_line(&callee->closure->script->source, callee->closure->offset),
                       (ptrdiff_t)(callee->closure->arity - curried), given);
        return sst_rhai_drop_arguments(call);
    }

    const sst_rhai_function *function = callee->closure;
    if (!function) {
        function = typed_method(vm, call, callee->name);
    }
    if (!function) {
        function = sst_rhai_resolve(callee->instance->script, callee->name, NULL, given + curried);
    }
    return start_function_or_native(vm, call, function, callee->name);
}

bool sst_rhai_pointer_accepts(const rhai_pointer *pointer, size_t count)
{
    count += sst_rhai_count(pointer->curried);
    if (pointer->closure) {
        return pointer->closure->arity == count;
    }
    if (sst_rhai_defines(pointer->instance->script, pointer->name)) {
        return sst_rhai_resolve(pointer->instance->script, pointer->name, NULL, count);
    }
    return rhai_has_native_of_arity(pointer->name, count);
}

// Takes `pointer`.
static bool start_owned_pointer(sst_rhai *vm, rhai_call *call, rhai_value pointer)
{
    bool started = sst_rhai_start_pointer(vm, call, pointer);
    sst_rhai_release(pointer);
    return started;
}

// f.call(...), or object.call(f, ...), which binds `this`.
static bool start_call_method(sst_rhai *vm, rhai_call *call)
{
    rhai_value *base = call->base;
    call->count--;
    if (base->type == SST_RHAI_POINTER || call->count == 0) {
        call->base++;
        call->has_receiver = false;
        call->path = NULL;
        return start_owned_pointer(vm, call, rhai_take(base));
    }

    rhai_value pointer = base[1];
    memmove(base + 1, base + 2, (call->count - 1) * sizeof *base);
    base[call->count] = sst_rhai_unit();
    return start_owned_pointer(vm, call, pointer);
}

static bool dispatch(sst_rhai *vm, rhai_call *call, rhai_site *site, rhai_call_style style)
{
    const sst_rhai_script *script = call->instance->script;
    if (style == RHAI_AS_FUNCTION) {
        call->has_receiver = false;
        return start_function_or_native(vm, call, rhai_site_function(site, script, call->count),
                                        site->name);
    }
    if (style == RHAI_DOTTED_IF_SOME && call->base->type == SST_RHAI_UNIT) {
        sst_rhai_drop_arguments(call);
        rhai_assign(call->result, sst_rhai_unit());
        return true;
    }
    if (site->name == vm->call) {
        return start_call_method(vm, call);
    }

    // A function pointer in a map is a method of that map.
    if (call->base->type == SST_RHAI_MAP) {
        const rhai_value *member = sst_rhai_lookup(call->base->map, site->name->text);
        if (member && member->type == SST_RHAI_POINTER) {
            return start_owned_pointer(vm, call, sst_rhai_retain(*member));
        }
    }

    const sst_rhai_function *function = typed_method(vm, call, site->name);
    if (!function) {
        function = rhai_site_function(site, script, call->count - 1);
    }
    return start_function_or_native(vm, call, function, site->name);
}

bool sst_rhai_start_method(sst_rhai *vm, const rhai_instruction *instruction)
{
    const rhai_frame *frame = vm->frame;
    const rhai_instruction *path = instruction + 1;
    rhai_call call = {.instance = frame->instance,
                      .base = frame->registers + instruction->a,
                      .count = instruction->b + 1,
                      .result = frame->registers + instruction->d,
                      .has_receiver = true};

    // A receiver that was computed is already in its register, and has no original.
    bool stored = path->b != rhai_register_operand(instruction->a) || path->op == RHAI_ROOT_THIS;
    if (stored) {
        call.path = path;
        if (!sst_rhai_read_path(vm, path, call.base)) {
            return false;
        }
    }

    bool started = dispatch(vm, &call, &frame->function->sites[instruction->c], instruction->flag);
    sst_rhai_consume_path(frame, path);
    return started;
}
