// Creating and destroying an engine; its symbols and its native functions.
#include "lang/rhai/engine.h"

// Hard limits, which keep sizes within 32 bits.
enum { DEEPEST_CALL = 100000, LARGEST_STRING = 1 << 29, LARGEST_COLLECTION = 1 << 28 };

// The stack has room for the largest function, and for this many registers at each level.
enum { BASE_REGISTERS = 1 << 16, REGISTERS_PER_CALL = 64 };

enum { EXPECTED_SYMBOLS = 512 };

sst_rhai_options sst_rhai_defaults(void)
{
    return (sst_rhai_options){.limits = {.operations = 10000000,
                                         .call_depth = 256,
                                         .string_size = 1 << 24,
                                         .array_size = 1 << 20,
                                         .map_size = 1 << 20,
                                         .modules = 256,
                                         .memory = 1 << 28}};
}

// A limit of 0 means the hard limit.
static size_t effective_limit(uint64_t limit, uint64_t hard_limit)
{
    return limit && limit < hard_limit ? limit : hard_limit;
}

static rhai_symbol *intern(sst_rhai *vm, const char *name)
{
    return sst_rhai_symbol(vm, name, strlen(name));
}

sst_rhai *sst_rhai_create(const sst_rhai_options *options)
{
    sst_rhai *vm = sst_allocate(1, sizeof *vm);
    vm->options = options ? *options : sst_rhai_defaults();
    sst_rhai_limits *limits = &vm->options.limits;
    *limits =
        (sst_rhai_limits){.operations = effective_limit(limits->operations, INT64_MAX),
                          .call_depth = effective_limit(limits->call_depth, DEEPEST_CALL),
                          .string_size = effective_limit(limits->string_size, LARGEST_STRING),
                          .array_size = effective_limit(limits->array_size, LARGEST_COLLECTION),
                          .map_size = effective_limit(limits->map_size, LARGEST_COLLECTION),
                          .modules = effective_limit(limits->modules, SIZE_MAX),
                          .memory = effective_limit(limits->memory, SIZE_MAX)};

    size_t registers = BASE_REGISTERS + REGISTERS_PER_CALL * limits->call_depth;
    vm->top = vm->stack = sst_allocate(registers, sizeof *vm->stack);
    vm->stack_end = vm->stack + registers;
    vm->frame = vm->frames = sst_allocate(limits->call_depth + 2, sizeof *vm->frames);
    vm->last_frame = vm->frames + limits->call_depth + 1; // The top level is not a call.

    vm->cells = (rhai_link){&vm->cells, &vm->cells};
    vm->instances = (rhai_link){&vm->instances, &vm->instances};
    vm->scripts = (rhai_link){&vm->scripts, &vm->scripts};
    vm->error = (sst_rhai_error){.rule = &sst_rule_rhai_runtime, .message = "", .trace = ""};

    vm->symbols = sst_rhai_new_map(EXPECTED_SYMBOLS);
    vm->call = intern(vm, "call");
    vm->len = intern(vm, "len");
    vm->contains = intern(vm, "contains");
    vm->push = intern(vm, "push");
    vm->tag = intern(vm, "tag");
    sst_rhai_add_library(vm);
    return vm;
}

void sst_rhai_break_cycles(sst_rhai *vm)
{
    while (vm->cells.after != &vm->cells) {
        rhai_cell *cell = (rhai_cell *)((char *)vm->cells.after - offsetof(rhai_cell, link));
        rhai_link_remove(&cell->link);
        sst_rhai_release(rhai_take(&cell->value));
    }

    while (vm->instances.after != &vm->instances) {
        sst_rhai_instance *instance =
            (sst_rhai_instance *)((char *)vm->instances.after - offsetof(sst_rhai_instance, link));
        rhai_link_remove(&instance->link);
        instance->header.references++; // For the next call to release.
        sst_rhai_instance_free(instance);
    }
}

void sst_rhai_destroy(sst_rhai *vm)
{
    if (!vm) {
        return;
    }

    sst_rhai_forget_modules(vm);
    for (size_t i = 0; i < vm->preludes.count; i++) {
        sst_rhai_instance_free(vm->preludes.items[i]);
    }

    sst_rhai_release(vm->thrown);
    sst_rhai_script_free(vm->error_script);
    sst_rhai_break_cycles(vm);
    if (vm->locale) {
        freelocale(vm->locale);
    }

    sst_rhai_release(vm->symbols);
    sst_arena_free(&vm->arena);
    free((void *)vm->symbol_list.items);
    free((void *)vm->preludes.items);
    free(vm->modules.items);
    free(vm->scratch.items);
    free(vm->message.items);
    free(vm->trace.items);
    free(vm->frames);
    free(vm->stack);
    free(vm);
}

rhai_symbol *sst_rhai_symbol(sst_rhai *vm, const char *text, size_t size)
{
    rhai_value name = sst_rhai_string_sized(text, size);
    rhai_value *index = sst_rhai_insert(vm->symbols.map, name.string);
    if (index->type == SST_RHAI_UNIT) {
        *index = sst_rhai_int((int64_t)vm->symbol_list.count);
        rhai_symbol *symbol = SST_NEW(&vm->arena, rhai_symbol, 1);
        symbol->text = name.string;
        SST_PUSH(&vm->symbol_list, symbol);
    }
    sst_rhai_release(name);
    return vm->symbol_list.items[index->integer];
}

rhai_symbol *sst_rhai_known_symbol(const sst_rhai *vm, const char *text)
{
    rhai_value index = sst_rhai_get(vm->symbols, text);
    return index.type == SST_RHAI_INT ? vm->symbol_list.items[index.integer] : NULL;
}

void sst_rhai_add_native(sst_rhai *vm, rhai_symbol *name, rhai_native native)
{
    // The new function goes after the standard ones, and before those that the host defined
    // earlier.
    rhai_native **link = &name->natives;
    while (*link && (*link)->standard) {
        link = &(*link)->next;
    }
    native.next = *link;
    *link = sst_arena_copy(&vm->arena, &native, sizeof native);
}

void sst_rhai_define(sst_rhai *vm, const char *name, size_t least_arguments, size_t most_arguments,
                     sst_rhai_native native, void *user)
{
    sst_rhai_add_native(
        vm, intern(vm, name),
        (rhai_native){
            .run = native, .user = user, .least = least_arguments, .most = most_arguments});
}

void sst_rhai_declare(sst_rhai *vm, const char *name)
{
    intern(vm, name)->is_provided = true;
}

rhai_value sst_rhai_new_cell(sst_rhai *vm, rhai_value value)
{
    rhai_cell *cell = rhai_allocate_object(sizeof *cell);
    *cell = (rhai_cell){.header = {1}, .value = value};
    rhai_link_add(&vm->cells, &cell->link);
    return (rhai_value){.cell = cell, .type = SST_RHAI_CELL};
}

rhai_value sst_rhai_new_pointer(sst_rhai_instance *instance, rhai_symbol *name,
                                const sst_rhai_function *closure, rhai_value curried)
{
    rhai_pointer *pointer = rhai_allocate_object(sizeof *pointer);
    *pointer = (rhai_pointer){{1}, name, closure, instance, curried};
    instance->header.references++;
    if (closure) {
        rhai_keep_script(closure->script);
    }
    return (rhai_value){.pointer = pointer, .type = SST_RHAI_POINTER};
}
