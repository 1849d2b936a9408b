// Names from outside a function: top-level constants, modules, and the scope that eval() borrows.
#include "base/file.h"
#include "lang/rhai/engine.h"

// NULL where the owner's top level has not reached it.
static const rhai_value *global_at(const sst_rhai_instance *instance, const sst_rhai_script *owner,
                                   size_t slot)
{
    const sst_rhai_instance *holder = owner == instance->script ? instance : owner->shared;
    const rhai_value *value = holder ? &holder->globals[slot] : NULL;
    return value && (value->type != SST_RHAI_UNIT || value->integer != RHAI_UNSET) ? value : NULL;
}

static size_t slot_of(const sst_rhai_script *owner, const rhai_symbol *name)
{
    return sst_map_get(&owner->globals, SST_KEY(name), 0).number - 1;
}

static const rhai_value *member(rhai_value map, const rhai_symbol *name)
{
    return map.type == SST_RHAI_MAP ? sst_rhai_lookup(map.map, name->text) : NULL;
}

bool sst_rhai_get_global(sst_rhai *vm, rhai_site *site, bool may_be_absent, rhai_value *result)
{
    sst_rhai_instance *instance = vm->frame->instance;
    if (site->script != instance->script->serial) {
        site->script = instance->script->serial;
        site->owner = sst_rhai_global_owner(instance->script, site->name);
        site->slot = site->owner ? slot_of(site->owner, site->name) : 0;
    }

    const rhai_value *value = site->owner ? global_at(instance, site->owner, site->slot) : NULL;

    // Until a later definition has run, an earlier one holds.
    for (const sst_rhai_script *it = site->owner; !value && it;) {
        it = sst_rhai_global_owner(it->prelude, site->name);
        value = it ? global_at(instance, it, slot_of(it, site->name)) : NULL;
    }

    value = value ? value : member(instance->provided, site->name);
    if (value || may_be_absent) {
        rhai_assign(result, value ? sst_rhai_retain(*value) : sst_rhai_unit());
        return true;
    }
    if (sst_rhai_defines(instance->script, site->name)) {
        rhai_assign(result, sst_rhai_new_pointer(instance, site->name, NULL, sst_rhai_unit()));
        return true;
    }

    const char *why = site->owner                 ? ": its `const` has not run yet"
                      : vm->frame->function->name ? "; a function sees only its parameters, its "
                                                    "own variables and top-level constants"
                                                  : "";
    return sst_rhai_raise(vm, "ErrorVariableNotFound", "there is no variable '%s'%s",
                          rhai_name(site->name), why);
}

static bool read_beside(const char *importer, const char *path, sst_text *name, sst_text *text)
{
    sst_arena arena = {0};
    char *file =
        sst_arena_format(&arena, "%s%s", path, sst_has_extension(path, ".rhai") ? "" : ".rhai");
    for (char *slash = file; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }

    sst_text_add(name, sst_file_join(&arena, sst_file_folder(&arena, importer), file));
    sst_arena_free(&arena);
    sst_file contents;
    int error = sst_file_read(sst_text_string(name), &contents);
    if (error) {
        sst_text_format(text, "cannot read %s: %s", name->items, strerror(error));
        return false;
    }
    sst_text_append(text, contents.bytes, contents.size);
    sst_file_close(&contents);
    return true;
}

static rhai_module *find_module(const sst_rhai *vm, const rhai_symbol *name,
                                const sst_rhai_script *prelude)
{
    for (size_t i = 0; i < vm->modules.count; i++) {
        if (vm->modules.items[i].name == name && vm->modules.items[i].prelude == prelude) {
            return &vm->modules.items[i];
        }
    }
    return NULL;
}

// Compiles and runs a module, unless that has been done.
static bool load(sst_rhai *vm, rhai_symbol *name, const sst_text *text, rhai_value *result)
{
    sst_rhai_script *prelude = vm->frame->instance->script->prelude;
    rhai_module *module = find_module(vm, name, prelude);
    if (module && module->loading) {
        return sst_rhai_raise(vm, "ErrorInModule", "%s imports itself, directly or through others",
                              rhai_name(name));
    }
    if (!module) {
        if (vm->modules.count >= vm->options.limits.modules) {
            return sst_rhai_exceed(vm, "more than %zu modules are imported", vm->modules.count);
        }

        sst_rhai_script *script =
            sst_rhai_compile(vm, rhai_name(name), text->items, text->count, prelude);
        if (!script) {
            return false;
        }

        sst_rhai_instance *instance = sst_rhai_instantiate(script, NULL);
        sst_rhai_script_free(script);
        SST_PUSH(&vm->modules, (rhai_module){name, prelude, instance, true});
        rhai_value last;
        bool done = sst_rhai_invoke(instance, instance->script->top_level, sst_rhai_unit(), NULL,
                                    NULL, 0, &last);
        sst_rhai_release(last);
        module = find_module(vm, name, prelude); // The list may have moved.
        if (!done) {
            *module = vm->modules.items[--vm->modules.count];
            sst_rhai_instance_free(instance);
            return false;
        }
        module->loading = false;
    }
    rhai_assign(result, sst_rhai_retain(rhai_module_value(module->instance)));
    return true;
}

bool sst_rhai_import(sst_rhai *vm, rhai_value *path_then_module)
{
    const char *path = sst_rhai_as_text(*path_then_module, NULL);
    if (!path) {
        return sst_rhai_mismatch(vm, "the path of a module", "a string", *path_then_module);
    }

    const char *importer = vm->frame->function->script->source.name;
    sst_text name = {0};
    sst_text text = {0};
    vm->top = path_then_module + 1;
    bool done = vm->options.resolve
                    ? vm->options.resolve(vm->options.user, importer, path, &name, &text)
                    : read_beside(importer, path, &name, &text);
    rhai_charge(vm, 4096 + text.count);
    if (done) {
        done = load(vm, sst_rhai_symbol(vm, name.items, name.count), &text, path_then_module);
    } else {
        sst_rhai_raise(vm, "ErrorModuleNotFound", "cannot import \"%s\": %s", path,
                       sst_text_string(&text));
    }
    free(name.items);
    free(text.items);
    return done;
}

void sst_rhai_forget_modules(sst_rhai *vm)
{
    size_t kept = 0;
    for (size_t i = 0; i < vm->modules.count; i++) {
        if (vm->modules.items[i].loading) {
            vm->modules.items[kept++] = vm->modules.items[i];
        } else {
            sst_rhai_release(rhai_module_value(vm->modules.items[i].instance));
        }
    }
    vm->modules.count = kept;
}

static bool no_module(sst_rhai *vm, const rhai_site *site)
{
    const char *name = rhai_name(site->qualified);
    return sst_rhai_raise(vm, "ErrorModuleNotFound",
                          "there is no %s: no module is imported as '%.*s'", name,
                          (int)(strrchr(name, ':') - 1 - name), name);
}

bool sst_rhai_get_export(sst_rhai *vm, const rhai_site *site, bool is_module,
                         rhai_value *module_then_value)
{
    if (module_then_value->type != SST_RHAI_MODULE) {
        return is_module || no_module(vm, site);
    }

    const sst_rhai_instance *module = module_then_value->module;
    const rhai_value *value = member(module->exports, site->name);
    if (is_module && sst_rhai_global_owner(module->script, site->name) == module->script) {
        value = global_at(module, module->script, slot_of(module->script, site->name));
    }
    if (!value && !is_module) {
        return sst_rhai_raise(vm, "ErrorVariableNotFound", "%s does not export '%s'",
                              module->script->source.name, rhai_name(site->name));
    }
    rhai_assign(module_then_value, value ? sst_rhai_retain(*value) : sst_rhai_unit());
    return true;
}

static rhai_call call_after(const rhai_frame *frame, const rhai_instruction *in)
{
    return (rhai_call){.instance = frame->instance,
                       .base = frame->registers + in->a + 1,
                       .count = in->b,
                       .result = frame->registers + in->d};
}

bool sst_rhai_call_export(sst_rhai *vm, const rhai_instruction *in)
{
    rhai_call call = call_after(vm->frame, in);
    rhai_site *site = &vm->frame->function->sites[in->c];
    if (call.base[-1].type != SST_RHAI_MODULE) {
        return site->qualified->natives ? sst_rhai_start_native(vm, &call, site->qualified)
                                        : no_module(vm, site);
    }

    call.instance = call.base[-1].module;
    const sst_rhai_script *script = call.instance->script;
    const sst_rhai_function *function = rhai_site_function(site, script, call.count);
    if (!function || function->script != script || function->is_private) {
        return sst_rhai_raise(vm, "ErrorFunctionNotFound",
                              "%s has no public function '%s' with %zu parameters",
                              script->source.name, rhai_name(site->name), call.count);
    }

    call.held = rhai_take(&call.base[-1]);
    bool started = sst_rhai_start_function(vm, &call, function);
    sst_rhai_release(call.held);
    return started;
}

// The text of eval(), or the function of f!(), as a closure over the caller's variables.
static sst_rhai_script *compile_in_scope(sst_rhai *vm, const rhai_instruction *in, rhai_call *call)
{
    rhai_value captures = call->base[-1];
    if (in->flag) {
        const rhai_symbol *name = vm->frame->function->sites[in->c].name;
        if (name == vm->call && call->count && call->base->type == SST_RHAI_POINTER &&
            !sst_rhai_count(call->base->pointer->curried)) {
            name = call->base->pointer->name; // call!(f, ...)
            sst_rhai_release(*call->base);
            memmove(call->base, call->base + 1, --call->count * sizeof *call->base);
            call->base[call->count] = sst_rhai_unit();
        }

        const sst_rhai_function *function =
            sst_rhai_resolve(call->instance->script, name, NULL, call->count);
        if (!function) {
            sst_rhai_no_function(vm, call->instance->script, name, call->base, call->count);
            return NULL;
        }
        return sst_rhai_compile_fragment(vm, &function->script->source, function->parameters_offset,
                                         captures);
    }

    sst_source source = {0};
    source.text = sst_rhai_as_text(*call->base, &source.size);
    if (!source.text) {
        sst_rhai_mismatch(vm, "the argument of eval()", "a string", *call->base);
        return NULL;
    }
    if (!sst_rhai_spend(vm, 2 * source.size)) { // Compiling cannot be interrupted.
        return NULL;
    }

    vm->scratch.count = 0;
    const char *name = vm->frame->function->script->source.name;
    sst_text_format(&vm->scratch, "%s%s", name, sst_ends_with(name, " (eval)") ? "" : " (eval)");
    source.name = sst_text_string(&vm->scratch);
    sst_rhai_script *script = sst_rhai_compile_fragment(vm, &source, 0, captures);
    sst_rhai_abandon(call);
    call->count = 0;
    return script;
}

bool sst_rhai_eval(sst_rhai *vm, const rhai_instruction *in)
{
    const rhai_frame *frame = vm->frame;
    rhai_call call = call_after(frame, in);
    sst_rhai_script *script = compile_in_scope(vm, in, &call);
    if (!script) {
        return false;
    }

    rhai_charge(vm, 4096 + 64 * script->source.size);
    rhai_value captures = rhai_take(&call.base[-1]);
    rhai_value cells = sst_rhai_array();
    for (size_t i = 0; i < sst_rhai_count(captures); i++) {
        rhai_append(cells.array, sst_rhai_retain(sst_rhai_item(captures, i)));
    }

    rhai_value closure = sst_rhai_new_pointer(call.instance, vm->call, script->top_level, cells);
    bool started = sst_rhai_start_pointer(vm, &call, closure);
    if (started && !in->flag) {
        vm->frame->self = frame->self;
        vm->frame->self_is_constant = frame->self_is_constant;
    }

    sst_rhai_release(closure);
    sst_rhai_release(captures);
    sst_rhai_script_free(script);
    return started;
}
