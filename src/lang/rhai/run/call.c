// Deciding what a call means, and starting it.
//
// A method's receiver arrives as a copy. Only if the callee may change it is the copy dropped and
// the original found, since that unshares every container on the way to it.
#include "lang/rhai/engine.h"

bool sst_rhai_abandon(const rhai_call *call)
{
    rhai_clear(call->base, call->base + call->count);
    return false;
}

static bool overflow(sst_rhai *vm, const rhai_call *call)
{
    if (vm->frame == vm->last_frame) {
        sst_rhai_exceed(vm, "calls are nested more than %zu deep", vm->options.limits.call_depth);
    } else {
        sst_rhai_exceed(vm, "the calls under way have too many variables for the stack");
    }
    return sst_rhai_abandon(call);
}

static bool receiver_is_constant(const sst_rhai *vm, const rhai_call *call)
{
    return call->path && sst_rhai_path_is_constant(vm->frame, call->path);
}

// The original of the receiver, if it is stored anywhere. Locks the cell that holds it, if any.
static rhai_value *claim_receiver(sst_rhai *vm, const rhai_call *call, rhai_cell **locked)
{
    rhai_value *place = call->path ? sst_rhai_locate(vm, call->path) : call->place;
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
        return overflow(vm, call);
    }
    if (!rhai_count_operation(vm)) {
        return sst_rhai_abandon(call);
    }

    rhai_frame frame = {.function = function,
                        .next = function->code,
                        .registers = registers,
                        .floor = call->base,
                        .result = call->result,
                        .instance = call->instance,
                        .held = sst_rhai_retain(call->held)};
    if (call->has_receiver) {
        frame.self_is_constant = receiver_is_constant(vm, call);
        if (function->changes_this && !frame.self_is_constant) {
            frame.self = claim_receiver(vm, call, &frame.locked);
        }
        frame.self = frame.self ? frame.self : call->base;
    }
    *++vm->frame = frame;
    return true;
}

static bool run_native(sst_rhai *vm, const rhai_native *native, sst_rhai_native_call *call)
{
    rhai_value *top = vm->top;
    vm->top = call->arguments + call->count;
    bool measured = native->standard && !native->constant_time;
    for (size_t i = 0; measured && i < call->count; i++) {
        rhai_charge(vm, rhai_bytes(call->arguments[i]));
    }
    bool done = rhai_count_operation(vm) && native->run(call);
    vm->top = top;
    if (done && measured) {
        rhai_charge(vm, rhai_bytes(call->result));
        done = sst_rhai_allow(vm, call->result.type, rhai_size(call->result));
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
                sst_rhai_allow(vm, call->base->type, rhai_size(*call->base));
    if (locked) {
        locked->locked = false;
    }
    if (place) {
        *place = rhai_take(call->base);
    } else if (done && call->path && call->base->type == SST_RHAI_CHAR) {
        done = sst_rhai_store(vm, call->path, RHAI_REPLACE, *call->base); // As in s[0].make_upper()
    }
    return done;
}

bool sst_rhai_start_native(sst_rhai *vm, rhai_call *call, const rhai_symbol *name)
{
    const rhai_native *native = rhai_find_native(name, call->base, call->count);
    if (!native) {
        sst_rhai_no_function(vm, call->instance->script, name, call->base, call->count);
        return sst_rhai_abandon(call);
    }

    sst_rhai_native_call inner = {.vm = vm,
                                  .user = native->user,
                                  .name = rhai_name(name),
                                  .arguments = call->base,
                                  .count = call->count};
    bool done = native->changes_first ? run_changing(vm, call, native, &inner)
                                      : run_native(vm, native, &inner);
    rhai_clear(call->base, call->base + call->count);
    if (done) {
        rhai_assign(call->result, inner.result);
    } else {
        sst_rhai_release(inner.result);
    }
    return done;
}

// A method that is defined for the receiver's type alone.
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
        sst_rhai_mismatch(vm, "what is called", "a function pointer", pointer);
        return sst_rhai_abandon(call);
    }

    const rhai_pointer *it = pointer.pointer;
    rhai_value *arguments = call->base + call->has_receiver;
    size_t given = call->count - call->has_receiver;
    size_t curried = sst_rhai_count(it->curried);
    if (given + curried > (size_t)(vm->stack_end - arguments)) {
        return overflow(vm, call);
    }

    for (size_t i = given; curried && i-- > 0;) {
        arguments[i + curried] = arguments[i];
    }
    for (size_t i = 0; i < curried; i++) {
        arguments[i] = sst_rhai_retain(it->curried.array->items[i]);
    }

    call->count += curried;
    call->instance = it->instance;
    call->held = pointer;

    if (it->closure && it->closure->arity != given + curried) {
        sst_rhai_raise(vm, "ErrorFunctionNotFound",
                       "the closure on line %u takes %td arguments, not %zu",
                       sst_source_line(&it->closure->script->source, it->closure->offset),
                       (ptrdiff_t)(it->closure->arity - curried), given);
        return sst_rhai_abandon(call);
    }

    const sst_rhai_function *function =
        it->closure ? it->closure : typed_method(vm, call, it->name);
    if (!function) {
        function = sst_rhai_resolve(it->instance->script, it->name, NULL, given + curried);
    }
    return function ? sst_rhai_start_function(vm, call, function)
                    : sst_rhai_start_native(vm, call, it->name);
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
    for (const rhai_native *it = pointer->name->natives; it; it = it->next) {
        if (count >= it->least && count <= it->most) {
            return true;
        }
    }
    return false;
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
    const sst_rhai_function *function;
    if (style == RHAI_AS_FUNCTION) {
        call->has_receiver = false;
        function = rhai_site_function(site, script, call->count);
    } else if (style == RHAI_DOTTED_IF_SOME && call->base->type == SST_RHAI_UNIT) {
        sst_rhai_abandon(call);
        rhai_assign(call->result, sst_rhai_unit());
        return true;
    } else if (site->name == vm->call) {
        return start_call_method(vm, call);
    } else {
        const rhai_value *member = call->base->type == SST_RHAI_MAP
                                       ? sst_rhai_lookup(call->base->map, site->name->text)
                                       : NULL;
        if (member && member->type == SST_RHAI_POINTER) {
            return start_owned_pointer(vm, call, sst_rhai_retain(*member));
        }
        function = typed_method(vm, call, site->name);
        function = function ? function : rhai_site_function(site, script, call->count - 1);
    }
    return function ? sst_rhai_start_function(vm, call, function)
                    : sst_rhai_start_native(vm, call, site->name);
}

bool sst_rhai_start_method(sst_rhai *vm, const rhai_instruction *in)
{
    const rhai_frame *frame = vm->frame;
    const rhai_instruction *path = in + 1;
    rhai_call call = {.instance = frame->instance,
                      .base = frame->registers + in->a,
                      .count = in->b + 1,
                      .result = frame->registers + in->d,
                      .has_receiver = true};
    // A receiver that was computed is already in its register, and has no original.
    bool stored = path->b != ((uint32_t)in->a << RHAI_OPERAND_SHIFT) || path->op == RHAI_ROOT_THIS;
    if (stored) {
        call.path = path;
        if (!sst_rhai_read_path(vm, path, call.base)) {
            return false;
        }
    }
    bool started = dispatch(vm, &call, &frame->function->sites[in->c], in->flag);
    sst_rhai_consume_path(frame, path);
    return started;
}
