// Names from outside a function: top-level constants and modules.
#include "base/file.h"
#include "lang/rhai/engine.h"

// The value of a global; NULL if the top level of its owner has not yet defined it.
static const rhai_value *global_at(const sst_rhai_instance *instance, const sst_rhai_script *owner,
                                   size_t slot)
{
    const sst_rhai_instance *holder = owner == instance->script ? instance : owner->shared;
    if (!holder) {
        return NULL;
    }

    const rhai_value *value = &holder->globals[slot];
    bool is_unset = value->type == SST_RHAI_UNIT && value->integer == RHAI_UNSET;
    return is_unset ? NULL : value;
}

static size_t slot_of(const sst_rhai_script *owner, const rhai_symbol *name)
{
    return sst_map_get(&owner->globals, SST_KEY(name), 0).number - 1;
}

static const rhai_value *member(rhai_value map, const rhai_symbol *name)
{
    return map.type == SST_RHAI_MAP ? sst_rhai_lookup(map.map, name->text) : NULL;
}

// Until a script's definition of a global has run, that of one of its preludes holds.
static const rhai_value *defined_global(const sst_rhai_instance *instance, const rhai_site *site)
{
    const sst_rhai_script *owner = site->owner;
    size_t slot = site->slot;
    while (owner) {
        const rhai_value *value = global_at(instance, owner, slot);
        if (value) {
            return value;
        }
        owner = sst_rhai_global_owner(owner->prelude, site->name);
        if (owner) {
            slot = slot_of(owner, site->name);
        }
    }
    return NULL;
}

bool sst_rhai_get_global(sst_rhai *vm, rhai_site *site, bool may_be_absent, rhai_value *result)
{
    sst_rhai_instance *instance = vm->frame->instance;
    if (site->script != instance->script->serial) {
        site->script = instance->script->serial;
        site->owner = sst_rhai_global_owner(instance->script, site->name);
        site->slot = site->owner ? slot_of(site->owner, site->name) : 0;
    }

    const rhai_value *value = defined_global(instance, site);
    if (!value) {
        value = member(instance->provided, site->name);
    }
    if (value || may_be_absent) {
        rhai_assign(result, rhai_retain_or_unit(value));
        return true;
    }

    // The bare name of a function is a pointer to it.
    if (sst_rhai_defines(instance->script, site->name)) {
        rhai_assign(result, sst_rhai_new_pointer(instance, site->name, NULL, sst_rhai_unit()));
        return true;
    }

    const char *why = "";
    if (site->owner) {
        why = ": its `const` has not run yet";
    } else if (vm->frame->function->name) {
        why = "; a function sees only its parameters, its own variables and top-level constants";
    }
    return sst_rhai_raise(vm, "ErrorVariableNotFound", "there is no variable '%s'%s",
                          rhai_name(site->name), why);
}

// Finds a module where the host gives no `resolve`: it is a file beside the importer.
static bool read_beside(const char *importer, const char *path, sst_text *name, sst_text *text)
{
    sst_arena arena = {0};
    char *file =
        sst_arena_format(&arena, "%s%s", path, sst_has_extension(path, ".rhai") ? "" : ".rhai");
    for (char *at = file; *at; at++) {
        if (*at == '\\') {
            *at = '/';
        }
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

// Compiles a module and runs its top level. NULL after an error.
static rhai_module *add_module(sst_rhai *vm, rhai_symbol *name, const sst_text *text,
                               sst_rhai_script *prelude)
{
    if (vm->modules.count >= vm->options.limits.modules) {
        sst_rhai_raise_limit(vm, "more than %zu modules are imported", vm->modules.count);
        return NULL;
    }

    sst_rhai_script *script =
        sst_rhai_compile(vm, rhai_name(name), text->items, text->count, prelude);
    if (!script) {
        return NULL;
    }
    script->identity++; // The host may have compiled the same text, as a prelude.
    sst_rhai_instance *instance = sst_rhai_instantiate(script, NULL);
    sst_rhai_script_free(script);

    SST_PUSH(&vm->modules, (rhai_module){name, prelude, instance, .loading = true});
    rhai_value last;
    bool done = sst_rhai_invoke(instance, instance->script->top_level, sst_rhai_unit(), NULL, NULL,
                                0, &last);
    sst_rhai_release(last);

    // The module's own imports may have moved the list.
    rhai_module *module = find_module(vm, name, prelude);
    SST_ASSERT(module);
    if (!done) {
        *module = vm->modules.items[--vm->modules.count];
        sst_rhai_instance_free(instance);
        return NULL;
    }
    module->loading = false;
    return module;
}

static bool load(sst_rhai *vm, rhai_symbol *name, const sst_text *text, rhai_value *result)
{
    sst_rhai_script *prelude = vm->frame->instance->script->prelude;
    const rhai_module *module = find_module(vm, name, prelude);
    if (module && module->loading) {
        return sst_rhai_raise(vm, "ErrorInModule", "%s imports itself, directly or through others",
                              rhai_name(name));
    }
    if (!module) {
        module = add_module(vm, name, text, prelude);
    }
    if (!module) {
        return false;
    }
    rhai_assign(result, sst_rhai_retain(rhai_module_value(module->instance)));
    return true;
}

bool sst_rhai_import(sst_rhai *vm, rhai_value *path_then_module)
{
    const char *path = sst_rhai_as_text(*path_then_module, NULL);
    if (!path) {
        return sst_rhai_raise_mismatch(vm, "the path of a module", "a string", *path_then_module);
    }

    const char *importer = vm->frame->function->script->source.name;
    sst_text name = {0};
    sst_text text = {0};
    vm->top = path_then_module + 1;
    bool done;
    if (vm->options.resolve) {
        done = vm->options.resolve(vm->options.user, importer, path, &name, &text);
    } else {
        done = read_beside(importer, path, &name, &text);
    }
    rhai_charge(vm, RHAI_SCRIPT_BYTES + text.count);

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

static bool raise_no_module(sst_rhai *vm, const rhai_site *site)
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
        return is_module || raise_no_module(vm, site);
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
    rhai_assign(module_then_value, rhai_retain_or_unit(value));
    return true;
}

bool sst_rhai_call_export(sst_rhai *vm, const rhai_instruction *instruction)
{
    rhai_call call = rhai_call_after(vm->frame, instruction);
    rhai_site *site = &vm->frame->function->sites[instruction->c];

    // Without a module, "a::f" may be the name of a host's function.
    if (call.base[-1].type != SST_RHAI_MODULE) {
        if (site->qualified->natives) {
            return sst_rhai_start_native(vm, &call, site->qualified);
        }
        return raise_no_module(vm, site);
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
