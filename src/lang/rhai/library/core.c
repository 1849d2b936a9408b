// The standard functions that are about the language itself: printing, function pointers, ranges
// and time.
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/unicode.h"
#include "lang/rhai/library/library.h"
#include "lang/rhai/parse/lexer.h"

enum { OPERATIONS_PER_PRINTED_LINE = 100, OPERATIONS_PER_DESCRIPTION = 4 };

// print() and debug(). The variant is the style.
static bool print(sst_rhai_native_call *call)
{
    sst_rhai *vm = call->vm;
    sst_rhai_style style = (sst_rhai_style)rhai_variant(call);
    rhai_view text = {"", 0};
    if (call->count && !sst_rhai_to_text(vm, *call->arguments, style, &text)) {
        return false;
    }

    size_t lines = 1;
    for (size_t i = 0; i < text.size; i++) {
        lines += text.bytes[i] == '\n';
    }
    if (!sst_rhai_spend(vm, OPERATIONS_PER_PRINTED_LINE * lines)) {
        return false;
    }

    if (vm->options.print) {
        vm->options.print(vm->options.user, text.bytes, style == SST_RHAI_DEBUG, sst_rhai_here(vm));
    } else {
        (void)puts(text.bytes);
    }
    return true;
}

static bool to_text(sst_rhai_native_call *call)
{
    sst_rhai_style style = (sst_rhai_style)rhai_variant(call);
    rhai_view text;
    return sst_rhai_to_text(call->vm, *call->arguments, style, &text) &&
           rhai_return(call, sst_rhai_new_string(text, 0));
}

static bool type_of(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_string(sst_rhai_type_name(*call->arguments)));
}

static sst_rhai_instance *calling_instance(const sst_rhai *vm)
{
    return vm->frame->function ? vm->frame->instance : vm->running;
}

// Most reserved words name no native function, so no pointer can call them.
static bool can_name_function(rhai_view name)
{
    if (!name.size || sst_skip_identifier(name.bytes) != name.bytes + name.size) {
        return false;
    }
    return !sst_rhai_is_reserved(name) || rhai_spells(name, "print") ||
           rhai_spells(name, "debug") || rhai_spells(name, "type_of");
}

bool sst_rhai_pointer_named(sst_rhai *vm, rhai_value name, rhai_value *pointer)
{
    rhai_view text = rhai_view_of(name.string);
    if (!can_name_function(text)) {
        return sst_rhai_raise(vm, "ErrorFunctionNotFound", "'%.100s' cannot name a function",
                              text.bytes);
    }

    // The engine keeps the name for ever, so each of its bytes costs an operation.
    rhai_charge(vm, RHAI_BYTES_PER_OPERATION * text.size);
    *pointer = sst_rhai_new_pointer(
        calling_instance(vm), sst_rhai_symbol(vm, text.bytes, text.size), NULL, sst_rhai_unit());
    return true;
}

static bool make_pointer(sst_rhai_native_call *call)
{
    return sst_rhai_pointer_named(call->vm, *call->arguments, &call->result);
}

static bool curry(sst_rhai_native_call *call)
{
    const rhai_pointer *pointer = call->arguments->pointer;
    size_t count = sst_rhai_count(pointer->curried);
    rhai_value curried = count ? sst_rhai_slice(pointer->curried, 0, count) : sst_rhai_array();
    sst_rhai_splice(curried.array, count, 0, call->arguments + 1, call->count - 1);
    rhai_charge(call->vm, rhai_bytes(curried));
    return rhai_return(
        call, sst_rhai_new_pointer(pointer->instance, pointer->name, pointer->closure, curried));
}

static bool pointer_name(sst_rhai_native_call *call)
{
    return rhai_return(call,
                       sst_rhai_retain(rhai_string_value(call->arguments->pointer->name->text)));
}

static bool is_anonymous(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_bool(call->arguments->pointer->closure));
}

// is_def_fn(name, arity), or is_def_fn(type, name, arity).
static bool is_defined(sst_rhai_native_call *call)
{
    sst_rhai *vm = call->vm;
    const rhai_value *arguments = call->arguments;
    const rhai_symbol *type = NULL;
    if (call->count == 3) {
        type = sst_rhai_known_symbol(vm, arguments[0].string->bytes);
        if (!type) {
            return rhai_return(call, sst_rhai_bool(false));
        }
        arguments++;
    }

    const rhai_symbol *name = sst_rhai_known_symbol(vm, arguments[0].string->bytes);
    size_t arity = (size_t)arguments[1].integer;
    bool found = name && sst_rhai_resolve(calling_instance(vm)->script, name, type, arity);
    return rhai_return(call, sst_rhai_bool(found));
}

static rhai_value describe(const sst_rhai_function *function)
{
    rhai_value parameters = sst_rhai_array();
    for (size_t i = 0; i < function->arity; i++) {
        sst_rhai_push(&parameters, sst_rhai_string(rhai_name(function->parameters[i])));
    }

    rhai_value map = sst_rhai_map();
    sst_rhai_set(&map, "name", sst_rhai_string(rhai_name(function->name)));
    sst_rhai_set(&map, "access", sst_rhai_string(function->is_private ? "private" : "public"));
    sst_rhai_set(&map, "is_anonymous", sst_rhai_bool(false));
    sst_rhai_set(&map, "params", parameters);
    if (function->this_type) {
        sst_rhai_set(&map, "this_type", sst_rhai_string(rhai_name(function->this_type)));
    }
    return map;
}

// get_fn_metadata_list(), with an optional name and arity to match.
static bool list_functions(sst_rhai_native_call *call)
{
    call->result = sst_rhai_array();
    for (const sst_rhai_script *script = calling_instance(call->vm)->script; script;
         script = script->prelude) {
        rhai_charge(call->vm,
                    OPERATIONS_PER_DESCRIPTION * RHAI_BYTES_PER_OPERATION * script->named.count);
        for (size_t i = 0; i < script->named.count; i++) {
            const sst_rhai_function *function = script->named.items[i];
            int64_t arity = (int64_t)function->arity;
            bool name_matches = !call->count || sst_equal(call->arguments->string->bytes,
                                                          rhai_name(function->name));
            if (name_matches && rhai_integer_or(call, 1, arity) == arity) {
                sst_rhai_push(&call->result, describe(function));
            }
        }
    }
    return true;
}

static bool exit_script(sst_rhai_native_call *call)
{
    sst_rhai_raise(call->vm, NULL, "the script called exit()");
    call->vm->thrown = call->count ? sst_rhai_retain(*call->arguments) : sst_rhai_unit();
    call->vm->exiting = true;
    return false;
}

static bool take(sst_rhai_native_call *call)
{
    return rhai_return(call, rhai_take(call->arguments));
}

static bool tag(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_int(call->arguments->tag));
}

static bool set_tag(sst_rhai_native_call *call)
{
    return sst_rhai_set_tag(call->vm, call->arguments, call->arguments[1]);
}

// range(start, end), range(start, end, step) and range(start..end, step).
static bool make_range(sst_rhai_native_call *call)
{
    const rhai_value *given = call->arguments;
    if (given->type == SST_RHAI_INT && call->count == 2) {
        return rhai_return(call,
                           sst_rhai_range(RHAI_EXCLUSIVE, given[0], given[1], sst_rhai_int(1)));
    }

    rhai_value step = given[call->count - 1];
    bool moves = step.type == SST_RHAI_INT ? step.integer != 0 : fabs(step.real) > 0;
    if (!moves) {
        return sst_rhai_raise(call->vm, "ErrorArithmetic", "the step of a range cannot be zero");
    }
    if (given->type == SST_RHAI_RANGE) {
        return rhai_return(
            call, sst_rhai_range(RHAI_STEPPED, given->range->start, given->range->end, step));
    }
    return rhai_return(call, sst_rhai_range(RHAI_STEPPED, given[0], given[1], step));
}

enum { START, END, INCLUSIVE, EXCLUSIVE, EMPTY, CONTAINS };

static bool about_range(sst_rhai_native_call *call)
{
    const rhai_range *range = call->arguments->range;
    switch (rhai_variant(call)) {
    case START:
        return rhai_return(call, range->start);
    case END:
        return rhai_return(call, range->end);
    case EMPTY:
        return rhai_return(call, sst_rhai_bool(!sst_rhai_in_range(range, range->start)));
    case CONTAINS:
        return rhai_return(call, sst_rhai_bool(sst_rhai_in_range(range, call->arguments[1])));
    case INCLUSIVE:
        return rhai_return(call, sst_rhai_bool(range->kind == RHAI_INCLUSIVE));
    default:
        return rhai_return(call, sst_rhai_bool(range->kind != RHAI_INCLUSIVE));
    }
}

static bool make_timestamp(sst_rhai_native_call *call)
{
    return rhai_return(call, (rhai_value){.real = sst_wall_clock(), .type = SST_RHAI_TIMESTAMP});
}

static bool elapsed(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_float(sst_wall_clock() - call->arguments->real));
}

static bool sleep_for(sst_rhai_native_call *call)
{
    double seconds = 0;
    sst_rhai_as_number(*call->arguments, &seconds);
    return !(seconds > 0) || sst_rhai_sleep(call->vm, seconds);
}

const rhai_standard sst_rhai_core_functions[] = {{"print", "|*", print, SST_RHAI_DISPLAY},
                                                 {"debug", "|*", print, SST_RHAI_DEBUG},
                                                 {"to_string", "*", to_text, SST_RHAI_DISPLAY},
                                                 {"to_debug", "*", to_text, SST_RHAI_DEBUG},
                                                 {"to_json", "m", to_text, SST_RHAI_JSON},
                                                 {"parse_json", "s", sst_rhai_parse_json, 0},
                                                 {"type_of", "=*", type_of, 0},
                                                 {"Fn", "s", make_pointer, 0},
                                                 {"curry", "=p+", curry, 0},
                                                 {"name", "=.p", pointer_name, 0},
                                                 {"is_anonymous", "=.p", is_anonymous, 0},
                                                 {"is_def_fn", "si ssi", is_defined, 0},
                                                 {"get_fn_metadata_list", "|si", list_functions, 0},
                                                 {"exit", "=|*", exit_script, 0},
                                                 {"take", "=&*", take, 0},
                                                 {"tag", "=.*", tag, 0},
                                                 {"set_tag", "=&*i", set_tag, 0},
                                                 {"range", "=ii|i =fff =ri", make_range, 0},
                                                 {"start", "=.r", about_range, START},
                                                 {"end", "=.r", about_range, END},
                                                 {"is_inclusive", "=.r", about_range, INCLUSIVE},
                                                 {"is_exclusive", "=.r", about_range, EXCLUSIVE},
                                                 {"is_empty", "=.r", about_range, EMPTY},
                                                 {"contains", "=ri", about_range, CONTAINS},
                                                 {"timestamp", "=", make_timestamp, 0},
                                                 {"elapsed", "=.T", elapsed, 0},
                                                 {"sleep", "n", sleep_for, 0},
                                                 {0}};
