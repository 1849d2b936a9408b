// Instances of scripts, and calls into them from C.
#include <math.h>

#include "lang/rhai/engine.h"

// Limits how deeply calls from C may nest, since each takes a few frames of the C stack.
enum { MOST_ENTRIES = 200 };

static const rhai_value unset = {.integer = RHAI_UNSET};

sst_rhai_instance *sst_rhai_instantiate(sst_rhai_script *script, void *user)
{
    sst_rhai_instance *instance =
        sst_reallocate(NULL, 1, sizeof *instance + script->global_count * sizeof(rhai_value));
    *instance =
        (sst_rhai_instance){.header = {1}, .script = rhai_keep_script(script), .user = user};
    rhai_link_add(&script->vm->instances, &instance->link);
    for (size_t i = 0; i < script->global_count; i++) {
        instance->globals[i] = unset;
    }
    return instance;
}

// The constants are released now, since a closure among them would keep the instance alive for
// ever.
void sst_rhai_instance_free(sst_rhai_instance *instance)
{
    if (!instance) {
        return;
    }

    for (size_t i = 0; i < instance->script->global_count; i++) {
        rhai_assign(&instance->globals[i], unset);
    }
    rhai_assign(&instance->provided, sst_rhai_unit());
    rhai_assign(&instance->exports, sst_rhai_unit());
    sst_rhai_release(rhai_module_value(instance));
}

void sst_rhai_provide(sst_rhai_instance *instance, const char *name, rhai_value value)
{
    if (instance->provided.type == SST_RHAI_UNIT) {
        instance->provided = sst_rhai_map();
    }
    sst_rhai_set(&instance->provided, name, value);
}

void *sst_rhai_running_user(const sst_rhai *vm)
{
    return vm->running ? vm->running->user : NULL;
}

bool sst_rhai_invoke(sst_rhai_instance *instance, const sst_rhai_function *function,
                     rhai_value pointer, rhai_value *self, const rhai_value *arguments,
                     size_t count, rhai_value *result)
{
    sst_rhai *vm = instance->script->vm;
    *result = sst_rhai_unit();
    if (vm->entries == MOST_ENTRIES || count >= (size_t)(vm->stack_end - vm->top)) {
        return sst_rhai_raise_limit(
            vm, "calls through native functions are nested more than %zu deep", vm->entries);
    }

    rhai_call call = {.instance = instance,
                      .base = vm->top,
                      .result = result,
                      .has_receiver = self != NULL,
                      .place = self};
    if (self) {
        call.base[call.count++] = sst_rhai_retain(*self);
    }
    for (size_t i = 0; i < count; i++) {
        call.base[call.count++] = sst_rhai_retain(arguments[i]);
    }

    const rhai_frame *entry = vm->frame;
    rhai_value *top = vm->top;
    vm->entries++;
    bool done;
    if (function) {
        done = sst_rhai_start_function(vm, &call, function);
    } else {
        done = sst_rhai_start_pointer(vm, &call, pointer);
    }
    if (done && vm->frame != entry) { // A native function has finished, and pushed no frame.
        done = sst_rhai_execute(vm, entry);
    }
    vm->entries--;
    vm->top = top;
    return done;
}

// Runs the top level of each prelude that has not run, the earliest first.
static bool run_preludes(sst_rhai_script *prelude)
{
    if (!prelude || prelude->shared) {
        return true;
    }
    if (!run_preludes(prelude->prelude)) {
        return false;
    }

    sst_rhai_instance *shared = sst_rhai_instantiate(prelude, NULL);
    prelude->shared = shared;
    rhai_value result;
    if (!sst_rhai_invoke(shared, prelude->top_level, sst_rhai_unit(), NULL, NULL, 0, &result)) {
        prelude->shared = NULL;
        sst_rhai_instance_free(shared);
        return false;
    }
    sst_rhai_release(result);
    SST_PUSH(&prelude->vm->preludes, shared);
    return true;
}

// Serves a call from the host, as a turn.
static bool call_from_host(sst_rhai_instance *instance, const sst_rhai_function *function,
                           rhai_value pointer, rhai_value *self, const rhai_value *arguments,
                           size_t count, rhai_value *result)
{
    sst_rhai *vm = instance->script->vm;
    sst_rhai_usage usage = {0};
    sst_rhai_begin_turn(vm, usage, INFINITY);
    sst_rhai_instance *outer = vm->running;
    vm->running = instance;
    instance->header.references++; // A native function may free the instance.

    rhai_value value = sst_rhai_unit();
    bool done = run_preludes(instance->script->prelude) &&
                sst_rhai_invoke(instance, function, pointer, self, arguments, count, &value);
    if (!done && vm->exiting) { // exit() is a success.
        vm->exiting = false;
        value = rhai_take(&vm->thrown);
        done = true;
    }

    // Memory is checked between slices, and a short call may end before its first slice does.
    if (done && !sst_rhai_within_memory(vm)) {
        rhai_assign(&value, sst_rhai_unit());
        done = false;
    }

    sst_rhai_end_turn(vm, &usage);
    vm->running = outer;
    sst_rhai_release(rhai_module_value(instance));
    if (result) {
        *result = value;
    } else {
        sst_rhai_release(value);
    }
    return done;
}

bool sst_rhai_run(sst_rhai_instance *instance, rhai_value *result)
{
    return call_from_host(instance, instance->script->top_level, sst_rhai_unit(), NULL, NULL, 0,
                          result);
}

bool sst_rhai_call(sst_rhai_instance *instance, const sst_rhai_function *function, rhai_value *self,
                   const rhai_value *arguments, rhai_value *result)
{
    return call_from_host(instance, function, sst_rhai_unit(), self, arguments, function->arity,
                          result);
}

bool sst_rhai_call_pointer(sst_rhai_instance *instance, rhai_value pointer, rhai_value *self,
                           const rhai_value *arguments, size_t count, rhai_value *result)
{
    sst_rhai_retain(pointer); // The pointer may be borrowed from `self`.
    bool done = call_from_host(instance, NULL, pointer, self, arguments, count, result);
    sst_rhai_release(pointer);
    return done;
}

bool sst_rhai_accepts(sst_rhai_instance *instance, rhai_value pointer, size_t count)
{
    (void)instance; // A pointer knows its own instance.
    return pointer.type == SST_RHAI_POINTER && sst_rhai_pointer_accepts(pointer.pointer, count);
}
