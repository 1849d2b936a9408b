// Registering the standard functions, and those that are about the language itself.
#include "lang/rhai/library/library.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/unicode.h"
#include "lang/rhai/parse/lexer.h"

enum { OPERATIONS_PER_LINE = 100 }; // That is printed.

static uint16_t types_of(char letter)
{
    enum { TEXT = 1 << SST_RHAI_STRING, LIST = 1 << SST_RHAI_ARRAY };
    static const uint16_t types[128] = {['*'] = UINT16_MAX,
                                        ['~'] = UINT16_MAX ^ 1 << SST_RHAI_POINTER,
                                        ['b'] = 1 << SST_RHAI_BOOL,
                                        ['i'] = 1 << SST_RHAI_INT,
                                        ['f'] = 1 << SST_RHAI_FLOAT,
                                        ['n'] = 1 << SST_RHAI_INT | 1 << SST_RHAI_FLOAT,
                                        ['c'] = 1 << SST_RHAI_CHAR,
                                        ['s'] = TEXT,
                                        ['t'] = TEXT | 1 << SST_RHAI_CHAR,
                                        ['a'] = LIST,
                                        ['B'] = 1 << SST_RHAI_BLOB,
                                        ['l'] = LIST | 1 << SST_RHAI_BLOB,
                                        ['m'] = 1 << SST_RHAI_MAP,
                                        ['r'] = 1 << SST_RHAI_RANGE,
                                        ['T'] = 1 << SST_RHAI_TIMESTAMP,
                                        ['p'] = 1 << SST_RHAI_POINTER,
                                        ['P'] = 1 << SST_RHAI_POINTER | TEXT};
    return types[letter & 127];
}

static rhai_native read_form(const rhai_standard *row, const char *form)
{
    rhai_native native = {.run = row->run, .user = (void *)row, .standard = true};
    memset(native.types, 0xff, sizeof native.types);
    for (bool optional = false; *form && *form != ' '; form++) {
        native.changes_first |= *form == '&';
        native.is_property |= *form == '.';
        native.constant_time |= *form == '=';
        optional |= *form == '|';
        if (*form == '+') {
            native.most = SIZE_MAX;
        } else if (types_of(*form)) {
            native.types[native.most++] = types_of(*form);
            native.least += !optional;
        }
    }
    return native;
}

static const char *next_word(const char *words)
{
    const char *space = strchr(words, ' ');
    return space ? space + 1 : NULL;
}

void sst_rhai_add_library(sst_rhai *vm)
{
    static const rhai_standard *const tables[] = {
        sst_rhai_list_functions, sst_rhai_string_functions, sst_rhai_map_functions,
        sst_rhai_math_functions, sst_rhai_visit_functions,  sst_rhai_binary_functions,
        sst_rhai_core_functions};
    for (size_t i = 0; i < SST_COUNT(tables); i++) {
        for (const rhai_standard *row = tables[i]; row->names; row++) {
            for (const char *name = row->names; name; name = next_word(name)) {
                rhai_symbol *symbol = sst_rhai_symbol(vm, name, strcspn(name, " "));
                for (const char *form = row->forms; form; form = next_word(form)) {
                    sst_rhai_add_native(vm, symbol, read_form(row, form));
                }
            }
        }
    }
}

rhai_extent sst_rhai_extent(const sst_rhai_native_call *call, int64_t fewest)
{
    if (call->count > 1 && call->arguments[1].type == SST_RHAI_RANGE) {
        const rhai_range *range = call->arguments[1].range;
        return (rhai_extent){SST_MAX(range->start.integer, 0), sst_rhai_range_count(range, fewest)};
    }
    return (rhai_extent){rhai_integer_or(call, 1, 0), rhai_integer_or(call, 2, INT64_MAX)};
}

rhai_span sst_rhai_selection(const sst_rhai_native_call *call, size_t length)
{
    rhai_extent extent = sst_rhai_extent(call, 1);
    return sst_rhai_span(length, extent.start, extent.count);
}

static bool print(sst_rhai_native_call *call)
{
    sst_rhai *vm = call->vm;
    rhai_view text = {"", 0};
    if (call->count && !sst_rhai_show(vm, *call->arguments, rhai_variant(call), &text)) {
        return false;
    }

    size_t lines = 1;
    for (size_t i = 0; i < text.size; i++) {
        lines += text.bytes[i] == '\n';
    }

    if (!sst_rhai_spend(vm, OPERATIONS_PER_LINE * lines)) {
        return false;
    }

    if (vm->options.print) {
        vm->options.print(vm->options.user, text.bytes, rhai_variant(call) == SST_RHAI_DEBUG,
                          sst_rhai_here(vm));
    } else {
        (void)puts(text.bytes);
    }
    return true;
}

static bool to_text(sst_rhai_native_call *call)
{
    rhai_view text;
    return sst_rhai_show(call->vm, *call->arguments, rhai_variant(call), &text) &&
           rhai_give(call, sst_rhai_new_string(text, 0));
}

static bool type_of(sst_rhai_native_call *call)
{
    return rhai_give(call, sst_rhai_string(sst_rhai_type_name(*call->arguments)));
}

static sst_rhai_instance *calling_instance(const sst_rhai *vm)
{
    return vm->frame->function ? vm->frame->instance : vm->running;
}

bool sst_rhai_pointer_named(sst_rhai *vm, rhai_value name, rhai_value *pointer)
{
    rhai_view text = rhai_view_of(name.string);
    if (!text.size || sst_skip_identifier(text.bytes) != text.bytes + text.size ||
        (sst_rhai_is_reserved(text) && !sst_rhai_among(" print debug type_of ", text))) {
        return sst_rhai_raise(vm, "ErrorFunctionNotFound", "'%.100s' cannot name a function",
                              text.bytes);
    }
    rhai_charge(vm, 256 * text.size); // The name is kept.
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
    const rhai_pointer *it = call->arguments->pointer;
    size_t count = sst_rhai_count(it->curried);
    rhai_value curried = count ? sst_rhai_slice(it->curried, 0, count) : sst_rhai_array();
    sst_rhai_splice(curried.array, count, 0, call->arguments + 1, call->count - 1);
    rhai_charge(call->vm, rhai_bytes(curried));
    return rhai_give(call, sst_rhai_new_pointer(it->instance, it->name, it->closure, curried));
}

static bool pointer_name(sst_rhai_native_call *call)
{
    return rhai_give(call,
                     sst_rhai_retain(rhai_string_value(call->arguments->pointer->name->text)));
}

static bool is_anonymous(sst_rhai_native_call *call)
{
    return rhai_give(call, sst_rhai_bool(call->arguments->pointer->closure));
}

// is_def_fn(name, arity), or is_def_fn(type, name, arity).
static bool is_defined(sst_rhai_native_call *call)
{
    sst_rhai *vm = call->vm;
    const rhai_value *last = &call->arguments[call->count - 1];
    const rhai_symbol *name = sst_rhai_known_symbol(vm, last[-1].string->bytes);
    const rhai_symbol *type =
        call->count == 3 ? sst_rhai_known_symbol(vm, last[-2].string->bytes) : NULL;
    return rhai_give(call, sst_rhai_bool(name && (type || call->count == 2) &&
                                         sst_rhai_resolve(calling_instance(vm)->script, name, type,
                                                          (size_t)last->integer)));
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

static bool list_functions(sst_rhai_native_call *call)
{
    call->result = sst_rhai_array();
    for (const sst_rhai_script *it = calling_instance(call->vm)->script; it; it = it->prelude) {
        rhai_charge(call->vm, 1024 * it->named.count);
        for (size_t i = 0; i < it->named.count; i++) {
            const sst_rhai_function *function = it->named.items[i];
            int64_t arity = (int64_t)function->arity;
            if (rhai_integer_or(call, 1, arity) == arity &&
                (!call->count ||
                 sst_equal(call->arguments->string->bytes, rhai_name(function->name)))) {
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
    return rhai_give(call, rhai_take(call->arguments));
}

static bool tag(sst_rhai_native_call *call)
{
    return rhai_give(call, sst_rhai_int(call->arguments->tag));
}

static bool set_tag(sst_rhai_native_call *call)
{
    int64_t value = call->arguments[1].integer;
    if (value != (int32_t)value) {
        return sst_rhai_raise(call->vm, "ErrorArithmetic", "a tag must be an integer of 32 bits");
    }
    call->arguments->tag = (int32_t)value;
    return true;
}

static bool make_range(sst_rhai_native_call *call)
{
    const rhai_value *given = call->arguments;
    rhai_value step = call->count > 1 ? given[call->count - 1] : sst_rhai_unit();
    if (given->type == SST_RHAI_INT && call->count == 2) {
        return rhai_give(call, sst_rhai_range(RHAI_EXCLUSIVE, given[0], given[1], sst_rhai_int(1)));
    }
    if (step.type == SST_RHAI_INT ? !step.integer : !(fabs(step.real) > 0)) {
        return sst_rhai_raise(call->vm, "ErrorArithmetic", "the step of a range cannot be zero");
    }
    bool whole = given->type == SST_RHAI_RANGE;
    return rhai_give(call, sst_rhai_range(RHAI_STEPPED, whole ? given->range->start : given[0],
                                          whole ? given->range->end : given[1], step));
}

enum { START, END, INCLUSIVE, EXCLUSIVE, EMPTY, CONTAINS };

static bool about_range(sst_rhai_native_call *call)
{
    const rhai_range *range = call->arguments->range;
    switch (rhai_variant(call)) {
    case START:
        return rhai_give(call, range->start);
    case END:
        return rhai_give(call, range->end);
    case EMPTY:
        return rhai_give(call, sst_rhai_bool(!sst_rhai_in_range(range, range->start)));
    case CONTAINS:
        return rhai_give(call, sst_rhai_bool(sst_rhai_in_range(range, call->arguments[1])));
    default:
        return rhai_give(call, sst_rhai_bool((range->kind == RHAI_INCLUSIVE) ==
                                             (rhai_variant(call) == INCLUSIVE)));
    }
}

// timestamp(), and elapsed(timestamp).
static bool read_clock(sst_rhai_native_call *call)
{
    double now = sst_wall_clock();
    return rhai_give(call, call->count ? sst_rhai_float(now - call->arguments->real)
                                       : (rhai_value){.real = now, .type = SST_RHAI_TIMESTAMP});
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
                                                 {"timestamp", "=", read_clock, 0},
                                                 {"elapsed", "=.T", read_clock, 0},
                                                 {"sleep", "n", sleep_for, 0},
                                                 {0}};
