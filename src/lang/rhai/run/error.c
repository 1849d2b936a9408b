// Raising, catching and reporting errors.
#include <inttypes.h>

#include "lang/rhai/engine.h"

enum { LONGEST_TRACE = 600, LONGEST_THROWN_TEXT = 1000 };

enum { SUGGESTIONS_PER_OPERATION = 16 }; // The cost of looking for a similar name.

// The index of the instruction that a frame is at.
static size_t position_of(const rhai_frame *frame)
{
    size_t next = (size_t)(frame->next - frame->function->code);
    return next ? next - 1 : 0;
}

static sst_location location_of(const rhai_frame *frame)
{
    const sst_rhai_function *function = frame->function;
    if (!function) {
        return (sst_location){0};
    }
    return (sst_location){&function->script->source, function->offsets[position_of(frame)]};
}

// The innermost call that is not inside a library.
static const rhai_frame *frame_to_blame(const sst_rhai *vm)
{
    const rhai_frame *frame = vm->frame;
    while (frame->function && frame->function->script->is_library) {
        frame--;
    }
    return frame;
}

sst_location sst_rhai_here(const sst_rhai *vm)
{
    return location_of(frame_to_blame(vm));
}

void sst_rhai_vraise(sst_rhai *vm, const sst_rule *rule, sst_rhai_script *script, uint32_t offset,
                     const char *format, va_list arguments)
{
    sst_text message = {0}; // A new buffer, since an argument may be the previous message.
    sst_text_vformat(&message, format, arguments);
    free(vm->message.items);
    vm->message = message;
    vm->trace.count = 0;
    vm->error = (sst_rhai_error){.rule = rule,
                                 .message = sst_text_string(&vm->message),
                                 .trace = "",
                                 .where = {script ? &script->source : NULL, offset}};

    rhai_keep_script(script);
    sst_rhai_script_free(vm->error_script);
    vm->error_script = script;
    vm->error_kind = "ErrorRuntime";
    vm->exiting = false;
    rhai_assign(&vm->thrown, sst_rhai_unit());
}

static SST_PRINTF(3, 0) void raise_here(sst_rhai *vm, const sst_rule *rule, const char *format,
                                        va_list arguments)
{
    const sst_rhai_function *function = frame_to_blame(vm)->function;
    sst_rhai_vraise(vm, rule, function ? function->script : NULL, sst_rhai_here(vm).offset, format,
                    arguments);
}

bool sst_rhai_raise(sst_rhai *vm, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    raise_here(vm, &sst_rule_rhai_runtime, format, arguments);
    va_end(arguments);
    vm->error_kind = kind;
    return false;
}

// `catch` receives the message itself, as it does from a native function in Rhai.
bool sst_rhai_fail(sst_rhai *vm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    raise_here(vm, &sst_rule_rhai_runtime, format, arguments);
    va_end(arguments);
    vm->error_kind = NULL;
    vm->thrown = sst_rhai_string(vm->error.message);
    return false;
}

bool sst_rhai_raise_limit(sst_rhai *vm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    raise_here(vm, &sst_rule_rhai_limit, format, arguments);
    va_end(arguments);
    return false;
}

bool sst_rhai_check_size(sst_rhai *vm, uint32_t type, size_t size)
{
    const sst_rhai_limits *limits = &vm->options.limits;
    if (type == SST_RHAI_STRING) {
        return size <= limits->string_size ||
               sst_rhai_raise_limit(vm, "a string passed the limit of %zu bytes",
                                    limits->string_size);
    }
    if (type == SST_RHAI_MAP) {
        return size <= limits->map_size ||
               sst_rhai_raise_limit(vm, "a map passed the limit of %zu properties",
                                    limits->map_size);
    }
    return size <= limits->array_size ||
           sst_rhai_raise_limit(vm, "an array passed the limit of %zu items", limits->array_size);
}

bool sst_rhai_raise_mismatch(sst_rhai *vm, const char *what, const char *wanted, rhai_value found)
{
    return sst_rhai_raise(vm, "ErrorMismatchDataType", "%s must be %s, not %s", what, wanted,
                          sst_rhai_type_name(found));
}

bool sst_rhai_raise_data_race(sst_rhai *vm)
{
    return sst_rhai_raise(vm, "ErrorDataRace",
                          "a closure uses a variable that it is also being called on; use `this`");
}

bool sst_rhai_raise_unbound_this(sst_rhai *vm)
{
    return sst_rhai_raise(vm, "ErrorUnboundThis",
                          "`this` is not bound; call the function as a method, as in x.f()");
}

bool sst_rhai_throw(sst_rhai *vm, rhai_value value)
{
    // A built-in error that was caught and is thrown again is described by its message.
    rhai_value message = sst_rhai_get(value, "message");
    bool was_caught =
        message.type == SST_RHAI_STRING && sst_rhai_get(value, "error").type == SST_RHAI_STRING;

    vm->scratch.count = 0;
    sst_rhai_format_within(&vm->scratch, was_caught ? message : value, SST_RHAI_DISPLAY,
                           LONGEST_THROWN_TEXT);
    sst_rhai_raise(vm, NULL, "the script threw%s%.*s", vm->scratch.count ? ": " : " an error",
                   LONGEST_THROWN_TEXT, sst_text_string(&vm->scratch));
    vm->thrown = value;
    return false;
}

void sst_rhai_add_advice(sst_text *text, const sst_rhai_script *script, const rhai_symbol *name)
{
    const sst_rhai *vm = script->vm;
    sst_suggestion nearest = {.wanted = rhai_name(name)};
    for (const sst_rhai_script *owner = script; owner; owner = owner->prelude) {
        for (size_t i = 0; i < owner->named.count; i++) {
            const sst_rhai_function *function = owner->named.items[i];
            if (function->name == name && !function->this_type) {
                sst_text_format(text, "; the one at %s:%u takes %zu, and gets no `this` among them",
                                owner->source.name,
                                sst_source_line(&owner->source, function->offset), function->arity);
                return;
            }
            sst_suggest(&nearest, rhai_name(function->name));
        }
    }

    if (name->natives) {
        sst_text_add(text, "; it takes other arguments");
        return;
    }

    for (size_t i = 0; i < vm->symbol_list.count; i++) {
        if (vm->symbol_list.items[i]->natives) {
            sst_suggest(&nearest, rhai_name(vm->symbol_list.items[i]));
        }
    }
    sst_text_add(text, sst_suggestion_text(&nearest).text);
}

bool sst_rhai_raise_no_function(sst_rhai *vm, const sst_rhai_script *script,
                                const rhai_symbol *name, const rhai_value *arguments, size_t count)
{
    sst_text *text = &vm->scratch;
    text->count = 0;
    for (size_t i = 0; i < count; i++) {
        sst_text_format(text, "%s%s", i ? ", " : "", sst_rhai_type_name(arguments[i]));
    }
    sst_text_add(text, ")");
    sst_rhai_add_advice(text, script, name);

    vm->budget -= (int64_t)vm->symbol_list.count / SUGGESTIONS_PER_OPERATION;
    return sst_rhai_raise(vm, "ErrorFunctionNotFound", "there is no function %s(%s",
                          rhai_name(name), sst_text_string(text));
}

// What `catch` receives.
static rhai_value caught_value(sst_rhai *vm)
{
    if (!vm->error_kind) {
        return rhai_take(&vm->thrown);
    }

    rhai_value error = sst_rhai_map();
    sst_rhai_set(&error, "error", sst_rhai_string(vm->error_kind));
    sst_rhai_set(&error, "message", sst_rhai_string(vm->error.message));
    sst_location where = vm->error.where;
    if (where.source) {
        const char *text = where.source->text;
        const char *line_end = memrchr(text, '\n', where.offset);
        const char *line = line_end ? line_end + 1 : text;
        rhai_view before = {line, (size_t)(text + where.offset - line)};
        sst_rhai_set(&error, "source", sst_rhai_string(where.source->name));
        sst_rhai_set(&error, "line", sst_rhai_int(sst_source_line(where.source, where.offset)));
        sst_rhai_set(&error, "position",
                     sst_rhai_int(1 + (int64_t)sst_rhai_count_characters(before)));
    }
    return error;
}

static bool catch_in(sst_rhai *vm, rhai_frame *frame)
{
    const sst_rhai_function *function = frame->function;
    size_t at = position_of(frame);
    for (size_t i = 0; i < function->handler_count; i++) {
        const rhai_handler *handler = &function->handlers[i];
        if (at >= handler->start && at < handler->end) {
            rhai_clear(frame->registers + handler->first,
                       frame->registers + function->register_count);
            frame->registers[handler->first] = caught_value(vm);
            frame->next = function->code + handler->target;
            return true;
        }
    }
    return false;
}

static void add_to_trace(sst_rhai *vm, const rhai_frame *frame)
{
    const sst_rhai_function *function = frame->function;
    sst_location where = location_of(frame);
    if (vm->trace.count < LONGEST_TRACE) {
        const char *name = function->name ? rhai_name(function->name) : "the top level";
        sst_text_format(&vm->trace, "in %s (%s:%u)\n", function->is_closure ? "a closure" : name,
                        where.source->name, sst_source_line(where.source, where.offset));
        vm->error.trace = sst_text_string(&vm->trace);
    }
}

bool sst_rhai_unwind(sst_rhai *vm, const rhai_frame *entry)
{
    bool catchable = vm->error.rule == &sst_rule_rhai_runtime && !vm->exiting;
    while (vm->frame != entry) {
        if (catchable && catch_in(vm, vm->frame)) {
            return true;
        }
        add_to_trace(vm, vm->frame);
        rhai_pop_frame(vm, vm->frame->function->register_count);
    }
    return false;
}

const sst_rhai_error *sst_rhai_last_error(const sst_rhai *vm)
{
    return &vm->error;
}

void sst_rhai_report(const sst_rhai *vm, sst_findings *findings, const char *path)
{
    sst_text text = {0};
    sst_text_add(&text, vm->error.message);

    // A trace of one line adds nothing to the location.
    const char *trace = vm->error.trace;
    const char *first_end = strchr(trace, '\n');
    if (first_end && first_end[1]) {
        for (const char *line = trace; *line;) {
            int size = (int)strcspn(line, "\n");
            sst_text_format(&text, "%s%.*s", line == trace ? "; " : ", ", size, line);
            line += size + 1;
        }
    }

    sst_report(findings, vm->error.rule, vm->error.where, path, "%s", sst_text_string(&text));
    free(text.items);
}
