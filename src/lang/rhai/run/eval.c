// eval(text) and f!(...), which use the caller's variables. Each is compiled when it is reached, as
// a closure that captures those variables.
#include "lang/rhai/engine.h"

// Compiling is charged as operations before it starts, and as bytes when it has succeeded.
enum { OPERATIONS_PER_SOURCE_BYTE = 2, WORK_PER_SOURCE_BYTE = 64 };

// Compiles the function of f!(...) again, in the caller's scope.
static sst_rhai_script *compile_callee(sst_rhai *vm, const rhai_symbol *name, rhai_call *call,
                                       rhai_value captures)
{
    // call!(f, ...) is f!(...).
    if (name == vm->call && call->count && call->base->type == SST_RHAI_POINTER &&
        !sst_rhai_count(call->base->pointer->curried)) {
        name = call->base->pointer->name;
        sst_rhai_release(*call->base);
        memmove(call->base, call->base + 1, --call->count * sizeof *call->base);
        call->base[call->count] = sst_rhai_unit();
    }

    const sst_rhai_function *function =
        sst_rhai_resolve(call->instance->script, name, NULL, call->count);
    if (!function) {
        sst_rhai_raise_no_function(vm, call->instance->script, name, call->base, call->count);
        return NULL;
    }
    return sst_rhai_compile_fragment(vm, &function->script->source, function->parameters_offset,
                                     captures);
}

// Compiles the argument of eval(), and removes that argument from the call.
static sst_rhai_script *compile_argument(sst_rhai *vm, rhai_call *call, rhai_value captures)
{
    sst_source source = {0};
    source.text = sst_rhai_as_text(*call->base, &source.size);
    if (!source.text) {
        sst_rhai_raise_mismatch(vm, "the argument of eval()", "a string", *call->base);
        return NULL;
    }

    // Compiling cannot be interrupted, so it is paid for first.
    if (!sst_rhai_spend(vm, OPERATIONS_PER_SOURCE_BYTE * source.size)) {
        return NULL;
    }

    vm->scratch.count = 0;
    const char *name = vm->frame->function->script->source.name;
    sst_text_format(&vm->scratch, "%s%s", name, sst_ends_with(name, " (eval)") ? "" : " (eval)");
    source.name = sst_text_string(&vm->scratch);
    sst_rhai_script *script = sst_rhai_compile_fragment(vm, &source, 0, captures);
    sst_rhai_drop_arguments(call);
    call->count = 0;
    return script;
}

bool sst_rhai_eval(sst_rhai *vm, const rhai_instruction *instruction)
{
    const rhai_frame *frame = vm->frame;
    rhai_call call = rhai_call_after(frame, instruction);
    sst_rhai_script *script;
    bool has_bang = instruction->flag;
    if (has_bang) {
        script =
            compile_callee(vm, frame->function->sites[instruction->c].name, &call, call.base[-1]);
    } else {
        script = compile_argument(vm, &call, call.base[-1]);
    }
    if (!script) {
        return false;
    }

    rhai_charge(vm, RHAI_SCRIPT_BYTES + WORK_PER_SOURCE_BYTE * script->source.size);

    // The captures are the closure's leading arguments.
    rhai_value captures = rhai_take(&call.base[-1]);
    rhai_value cells = sst_rhai_array();
    for (size_t i = 0; i < sst_rhai_count(captures); i++) {
        rhai_append(cells.array, sst_rhai_retain(sst_rhai_item(captures, i)));
    }

    rhai_value closure = sst_rhai_new_pointer(call.instance, vm->call, script->top_level, cells);
    bool started = sst_rhai_start_pointer(vm, &call, closure);
    if (started && !has_bang) { // The text of eval() sees the caller's `this`.
        vm->frame->self = frame->self;
        vm->frame->self_is_constant = frame->self_is_constant;
    }

    sst_rhai_release(closure);
    sst_rhai_release(captures);
    sst_rhai_script_free(script);
    return started;
}
