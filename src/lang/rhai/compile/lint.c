// Names that a script uses and nothing defines, found in its bytecode.
#include "lang/rhai/engine.h"

// Collects the names among the string constants of a script and its preludes. Any of those may be
// the key of a function pointer in a map, which is called as a method.
static void collect_keys(const sst_rhai_script *script, sst_map *keys)
{
    for (; script; script = script->prelude) {
        for (size_t i = 0; i < script->functions.count; i++) {
            const sst_rhai_function *function = script->functions.items[i];
            for (size_t k = 0; k < function->constant_count; k++) {
                const char *text = sst_rhai_as_text(function->constants[k], NULL);
                if (!text) {
                    continue;
                }
                const rhai_symbol *name = sst_rhai_known_symbol(script->vm, text);
                if (name) {
                    sst_map_add(keys, SST_KEY(name), 0);
                }
            }
        }
    }
}

bool sst_rhai_mentions(const sst_rhai_script *script, const char *key)
{
    const rhai_symbol *name = sst_rhai_known_symbol(script->vm, key);
    if (!name) {
        return false;
    }

    sst_map keys = {0};
    collect_keys(script, &keys);
    bool found = !sst_map_add(&keys, SST_KEY(name), 0);
    sst_map_free(&keys);
    return found;
}

static bool is_callable(const sst_rhai_script *script, const rhai_instruction *instruction,
                        const rhai_symbol *name, sst_map *keys)
{
    // A dotted call passes its receiver as the first argument of a native function, but as the
    // `this` of a script's function.
    size_t count = instruction->b + (instruction->op == OP_METHOD);
    bool dotted = instruction->op == OP_METHOD && instruction->flag != RHAI_AS_FUNCTION;
    if (rhai_has_native_of_arity(name, count) ||
        sst_rhai_resolve(script, name, NULL, count - dotted)) {
        return true;
    }
    if (!dotted) {
        return false;
    }

    if (!keys->count) {
        collect_keys(script, keys);
    }
    return name == script->vm->call || name->has_typed_method ||
           !sst_map_add(keys, SST_KEY(name), 0);
}

// Says what is wrong with the instruction, if anything is.
static void describe_fault(const sst_rhai_script *script, const rhai_instruction *instruction,
                           const rhai_site *site, sst_map *keys, sst_text *fault)
{
    const rhai_symbol *name = site->name;
    if (instruction->op != OP_GET_GLOBAL) {
        if (!is_callable(script, instruction, name, keys)) {
            sst_text_format(fault, "there is no %s '%s' that takes %u argument%s",
                            instruction->op == OP_CALL ? "function" : "method", rhai_name(name),
                            instruction->b, instruction->b == 1 ? "" : "s");
            sst_rhai_add_advice(fault, script, name);
        }
        return;
    }

    if (sst_rhai_global_owner(script, name)) {
        return;
    }
    if (site->qualified && !site->qualified->natives) {
        sst_text_format(fault, "no module is imported for '%s'", rhai_name(site->qualified));
    } else if (!site->qualified && !name->is_provided && !sst_rhai_defines(script, name)) {
        sst_text_format(fault, "there is no variable '%s'", rhai_name(name));
    }
}

void sst_rhai_lint(const sst_rhai_script *script, sst_findings *findings, const char *path)
{
    sst_map keys = {0};
    sst_text fault = {0};
    for (size_t i = 0; i < script->functions.count; i++) {
        const sst_rhai_function *function = script->functions.items[i];
        for (size_t at = 0; at < function->code_count; at++) {
            const rhai_instruction *instruction = &function->code[at];
            fault.count = 0;
            if (instruction->op == OP_GET_GLOBAL || instruction->op == OP_CALL ||
                instruction->op == OP_METHOD) {
                describe_fault(script, instruction, &function->sites[instruction->c], &keys,
                               &fault);
            }
            if (fault.count) {
                sst_report(findings, &sst_rule_rhai_unknown_name,
                           (sst_location){&script->source, function->offsets[at]}, path, "%s",
                           sst_text_string(&fault));
            }
        }
    }
    free(fault.items);
    sst_map_free(&keys);
}
