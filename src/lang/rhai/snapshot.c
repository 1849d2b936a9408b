// Saving the values of an engine, and loading them into one that has compiled the same preludes.
//
// Each object is numbered when it is first met, so objects that were shared are shared again, and
// cycles end. Its shell comes at that place, and the values in it later, so no depth of nesting
// needs recursion. Code is known by a hash of its text, and is compiled again where it is gone.
#include "lang/rhai/engine.h"

struct sst_rhai_snapshot {
    sst_rhai *vm;
    sst_snapshot *bytes;
    bool loads;

    SST_VECTOR(rhai_value) objects; // It holds a reference to each.
    size_t filled;                  // How many of them have had their contents.
    SST_VECTOR(sst_rhai_script *) scripts;
    sst_map numbers;                // From an object or a script to its index, plus one.
    SST_VECTOR(rhai_value) dropped; // What loading has replaced, whose code may still be needed.
};

// The index of an object or script among `count` so far. A new one gets the next.
static size_t snapshot_index(sst_rhai_snapshot *self, const void *item, size_t count)
{
    size_t index = 0;
    if (!self->loads) {
        sst_word *number = sst_map_at(&self->numbers, SST_KEY(item), 0);
        if (!number->number) {
            number->number = count + 1;
        }
        index = number->number - 1;
    }
    return sst_snapshot_number(self->bytes, index);
}

static rhai_view snapshot_view(const sst_rhai_snapshot *self, rhai_view text)
{
    text.size = sst_snapshot_number(self->bytes, text.size);
    text.bytes = sst_snapshot_view(self->bytes, text.bytes, text.size);
    return text;
}

static void snapshot_symbol(const sst_rhai_snapshot *self, rhai_symbol **symbol)
{
    rhai_view text = {0};
    if (!self->loads && *symbol) {
        text = rhai_view_of((*symbol)->text);
    }
    if (sst_snapshot_number(self->bytes, !self->loads && *symbol)) {
        text = snapshot_view(self, text);
        *symbol = self->loads ? sst_rhai_symbol(self->vm, text.bytes, text.size) : *symbol;
    }
}

// ---- Code ----

static sst_rhai_script *find_script(sst_rhai *vm, uint64_t identity)
{
    for (rhai_link *link = vm->scripts.after; link != &vm->scripts; link = link->after) {
        sst_rhai_script *script =
            (sst_rhai_script *)((char *)link - offsetof(sst_rhai_script, link));
        if (script->identity == identity) {
            return script;
        }
    }
    return NULL;
}

// The captures of a fragment, from their names and whether each is a cell.
static rhai_value captures_like(sst_rhai *vm, const char *names)
{
    rhai_value captures = sst_rhai_map();
    for (const char *at = names; *at;) {
        size_t length = strcspn(at + 1, " ");
        rhai_value name = sst_rhai_string_sized(at + 1, length);
        rhai_value value = *at == '&' ? sst_rhai_new_cell(vm, sst_rhai_unit()) : sst_rhai_unit();
        sst_rhai_add_entry(captures.map, name.string, value);
        sst_rhai_release(name);
        at += length + 2;
    }
    return captures;
}

static sst_rhai_script *compile_again(sst_rhai *vm, const sst_rhai_script *like)
{
    sst_rhai_script *script;
    if (like->captures) {
        rhai_value captures = captures_like(vm, like->captures);
        script = sst_rhai_compile_fragment(vm, &like->source, like->function_at, captures);
        sst_rhai_release(captures);
    } else {
        script = sst_rhai_compile(vm, like->source.name, like->source.text, like->source.size,
                                  like->prelude);
    }

    // The same text has compiled before, and nothing else decides that.
    SST_ASSERT(script);
    script->identity = like->identity;
    script->is_library = like->is_library;
    return script;
}

// Borrowed. The script may be NULL.
static sst_rhai_script *snapshot_script(sst_rhai_snapshot *self, const sst_rhai_script *script)
{
    if (!sst_snapshot_number(self->bytes, script != NULL)) {
        return NULL;
    }
    size_t index = snapshot_index(self, script, self->scripts.count);
    if (index < self->scripts.count) {
        return self->scripts.items[index];
    }
    SST_PUSH(&self->scripts, NULL);

    sst_rhai_script like = {0};
    if (script) {
        like = *script;
    }
    SST_SNAPSHOT(self->bytes, &like.identity);
    SST_SNAPSHOT(self->bytes, &like.is_library);
    SST_SNAPSHOT(self->bytes, &like.function_at);
    like.captures = sst_snapshot_text(self->bytes, like.captures);
    like.source.name = sst_snapshot_text(self->bytes, like.source.name);
    rhai_view text = snapshot_view(self, (rhai_view){like.source.text, like.source.size});
    like.source.text = text.bytes;
    like.source.size = text.size;
    like.prelude = snapshot_script(self, like.prelude);

    sst_rhai_script *found =
        self->loads ? find_script(self->vm, like.identity) : (sst_rhai_script *)script;
    self->scripts.items[index] = found ? rhai_keep_script(found) : compile_again(self->vm, &like);
    return self->scripts.items[index];
}

static const sst_rhai_function *snapshot_function(sst_rhai_snapshot *self,
                                                  const sst_rhai_function *function)
{
    const sst_rhai_script *script = snapshot_script(self, function ? function->script : NULL);
    if (!script) {
        return NULL;
    }

    size_t index = 0;
    while (function && script->functions.items[index] != function) {
        index++;
    }
    return script->functions.items[sst_snapshot_number(self->bytes, index)];
}

// ---- Shells ----
//
// Each of these is given the value to save, or (). It returns the object that it has loaded.

static rhai_value snapshot_reference(sst_rhai_snapshot *self, rhai_value value);

static rhai_value string_shell(const sst_rhai_snapshot *self, rhai_value value)
{
    rhai_view text = snapshot_view(self, self->loads ? (rhai_view){0} : rhai_view_of(value.string));
    return self->loads ? sst_rhai_new_string(text, 0) : value;
}

static rhai_value list_shell(const sst_rhai_snapshot *self, rhai_value value, uint32_t type)
{
    size_t count = sst_snapshot_number(self->bytes, self->loads ? 0 : value.array->count);
    if (self->loads) {
        value = sst_rhai_list(type, count);
        while (value.array->count < count) {
            rhai_append(value.array, sst_rhai_unit());
        }
    }
    return value;
}

static rhai_value map_shell(sst_rhai_snapshot *self, rhai_value value)
{
    size_t count = sst_snapshot_number(self->bytes, self->loads ? 0 : value.map->count);
    if (!self->loads) {
        for (size_t i = 0; i < count; i++) {
            snapshot_reference(self, rhai_string_value(value.map->entries[i].key));
        }
        return value;
    }

    value = sst_rhai_new_map(count);
    for (size_t i = 0; i < count; i++) {
        rhai_value key = snapshot_reference(self, sst_rhai_unit());
        sst_rhai_add_entry(value.map, key.string, sst_rhai_unit());
    }
    return value;
}

static rhai_value range_shell(const sst_rhai_snapshot *self, rhai_value value)
{
    rhai_range range = self->loads ? (rhai_range){0} : *value.range;
    SST_SNAPSHOT(self->bytes, &range);
    return self->loads ? sst_rhai_range(range.kind, range.start, range.end, range.step) : value;
}

static rhai_value pointer_shell(sst_rhai_snapshot *self, rhai_value value)
{
    rhai_pointer it = self->loads ? (rhai_pointer){0} : *value.pointer;
    snapshot_symbol(self, &it.name);
    it.closure = snapshot_function(self, it.closure);
    it.instance = snapshot_reference(self, rhai_module_value(it.instance)).module;
    return self->loads ? sst_rhai_new_pointer(it.instance, it.name, it.closure, sst_rhai_unit())
                       : value;
}

static rhai_value instance_shell(sst_rhai_snapshot *self, rhai_value value)
{
    sst_rhai_script *script = snapshot_script(self, self->loads ? NULL : value.module->script);
    return self->loads ? rhai_module_value(sst_rhai_instantiate(script, NULL)) : value;
}

static rhai_value snapshot_shell(sst_rhai_snapshot *self, rhai_value value, uint32_t type)
{
    switch (type) {
    case SST_RHAI_STRING:
        return string_shell(self, value);
    case SST_RHAI_MAP:
        return map_shell(self, value);
    case SST_RHAI_RANGE:
        return range_shell(self, value);
    case SST_RHAI_POINTER:
        return pointer_shell(self, value);
    case SST_RHAI_CELL:
        return self->loads ? sst_rhai_new_cell(self->vm, sst_rhai_unit()) : value;
    case SST_RHAI_MODULE:
        return instance_shell(self, value);
    default:
        return list_shell(self, value, type);
    }
}

// ---- Values ----

// Borrowed. An object that is new has no contents yet.
static rhai_value snapshot_reference(sst_rhai_snapshot *self, rhai_value value)
{
    SST_SNAPSHOT(self->bytes, &value);
    if (value.type < SST_RHAI_STRING) {
        return value;
    }

    size_t index = snapshot_index(self, value.object, self->objects.count);
    if (index == self->objects.count) {
        SST_PUSH(&self->objects, sst_rhai_unit());
        rhai_value shell = snapshot_shell(self, value, value.type);
        self->objects.items[index] = self->loads ? shell : sst_rhai_retain(value);
    }
    value.object = self->objects.items[index].object;
    return value;
}

// The values must hold no reference when they are loaded.
static void snapshot_places(sst_rhai_snapshot *self, rhai_value *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        rhai_value value = snapshot_reference(self, places[i]);
        if (self->loads) {
            places[i] = sst_rhai_retain(value);
        }
    }
}

static void snapshot_contents(sst_rhai_snapshot *self, rhai_value value)
{
    if (rhai_is_list(value)) {
        snapshot_places(self, value.array->items, value.array->count);
    } else if (value.type == SST_RHAI_MAP) {
        for (size_t i = 0; i < value.map->count; i++) {
            snapshot_places(self, &value.map->entries[i].value, 1);
        }
    } else if (value.type == SST_RHAI_POINTER) {
        snapshot_places(self, &value.pointer->curried, 1);
    } else if (value.type == SST_RHAI_CELL) {
        snapshot_places(self, &value.cell->value, 1);
    } else if (value.type == SST_RHAI_MODULE) {
        snapshot_places(self, &value.module->provided, 1);
        snapshot_places(self, &value.module->exports, 1);
        snapshot_places(self, value.module->globals, value.module->script->global_count);
    }
}

void sst_rhai_snapshot_value(sst_rhai_snapshot *self, rhai_value *value)
{
    if (self->loads) {
        SST_PUSH(&self->dropped, rhai_take(value));
    }
    snapshot_places(self, value, 1);
    while (self->filled < self->objects.count) {
        snapshot_contents(self, self->objects.items[self->filled++]);
    }
}

void sst_rhai_snapshot_instance(sst_rhai_snapshot *self, sst_rhai_instance **instance, void *user)
{
    rhai_value value = *instance ? rhai_module_value(*instance) : sst_rhai_unit();
    sst_rhai_snapshot_value(self, &value);
    *instance = value.type == SST_RHAI_MODULE ? value.module : NULL;
    if (*instance) {
        (*instance)->user = user;
    }
}

// ---- The engine ----

// Modules and preludes run once for each engine, so whether they have is part of its state.
static void snapshot_modules(sst_rhai_snapshot *self)
{
    sst_rhai *vm = self->vm;
    SST_SNAPSHOT_LENGTH(self->bytes, &vm->modules);
    for (size_t i = 0; i < vm->modules.count; i++) {
        rhai_module *module = &vm->modules.items[i];
        if (self->loads) {
            *module = (rhai_module){0};
        }
        snapshot_symbol(self, &module->name);
        module->prelude = snapshot_script(self, module->prelude);
        sst_rhai_snapshot_instance(self, &module->instance, NULL);
    }

    SST_SNAPSHOT_LENGTH(self->bytes, &vm->preludes);
    for (size_t i = 0; i < vm->preludes.count; i++) {
        if (self->loads) {
            vm->preludes.items[i] = NULL;
        }
        sst_rhai_snapshot_instance(self, &vm->preludes.items[i], NULL);
        SST_ASSERT(vm->preludes.items[i]);
        vm->preludes.items[i]->script->shared = vm->preludes.items[i];
    }
}

static void drop_modules(sst_rhai_snapshot *self)
{
    sst_rhai *vm = self->vm;
    sst_rhai_break_cycles(vm);
    for (size_t i = 0; i < vm->modules.count; i++) {
        SST_PUSH(&self->dropped, rhai_module_value(vm->modules.items[i].instance));
    }
    for (size_t i = 0; i < vm->preludes.count; i++) {
        vm->preludes.items[i]->script->shared = NULL;
        SST_PUSH(&self->dropped, rhai_module_value(vm->preludes.items[i]));
    }
}

sst_rhai_snapshot *sst_rhai_snapshot_begin(sst_rhai *vm, sst_snapshot *bytes)
{
    SST_ASSERT(vm->frame == vm->frames);
    sst_rhai_snapshot *self = sst_allocate(1, sizeof *self);
    *self = (sst_rhai_snapshot){.vm = vm, .bytes = bytes, .loads = sst_is_loading(bytes)};
    if (self->loads) {
        drop_modules(self);
    }
    snapshot_modules(self);
    return self;
}

void sst_rhai_snapshot_end(sst_rhai_snapshot *self)
{
    for (size_t i = 0; i < self->objects.count; i++) {
        sst_rhai_release(self->objects.items[i]);
    }
    for (size_t i = 0; i < self->dropped.count; i++) {
        sst_rhai_release(self->dropped.items[i]);
    }
    for (size_t i = 0; i < self->scripts.count; i++) {
        sst_rhai_script_free(self->scripts.items[i]);
    }
    free(self->objects.items);
    free(self->dropped.items);
    free((void *)self->scripts.items);
    sst_map_free(&self->numbers);
    free(self);
}
