// Names that a script uses and nothing defines, found in its bytecode.
#include "lang/rhai/engine.h"

static bool native_takes(const rhai_symbol *name, size_t count)
{
    const rhai_native *native = name->natives;
    while (native && (count < native->least || count > native->most)) {
        native = native->next;
    }
    return native;
}

// A method may be a function pointer in a map, under any key that the texts mention.
static void collect_keys(const sst_rhai_script *script, sst_map *keys)
{
    for (; script; script = script->prelude) {
        for (size_t i = 0; i < script->functions.count; i++) {
            const sst_rhai_function *function = script->functions.items[i];
            for (size_t k = 0; k < function->constant_count; k++) {
                const char *text = sst_rhai_as_text(function->constants[k], NULL);
                const rhai_symbol *name = text ? sst_rhai_known_symbol(script->vm, text) : NULL;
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

static bool is_callable(const sst_rhai_script *script, const rhai_instruction *in,
                        const rhai_symbol *name, sst_map *keys)
{
    size_t count = in->b + (in->op == OP_METHOD);
    bool dotted = in->op == OP_METHOD && in->flag != RHAI_AS_FUNCTION;
    if (native_takes(name, count) || sst_rhai_resolve(script, name, NULL, count - dotted)) {
        return true;
    }
    if (dotted && !keys->count) {
        collect_keys(script, keys);
    }
    return dotted && (name == script->vm->call || name->has_typed_method ||
                      !sst_map_add(keys, SST_KEY(name), 0));
}

// Says what is wrong with the instruction, if anything is.
static void examine(const sst_rhai_script *script, const rhai_instruction *in,
                    const rhai_site *site, sst_map *keys, sst_text *fault)
{
    const rhai_symbol *name = site->name;
    if (in->op != OP_GET_GLOBAL) {
        if (!is_callable(script, in, name, keys)) {
            sst_text_format(fault, "there is no %s '%s' that takes %u argument%s",
                            in->op == OP_CALL ? "function" : "method", rhai_name(name), in->b,
                            in->b == 1 ? "" : "s");
            sst_rhai_add_advice(fault, script, name);
        }
    } else if (sst_rhai_global_owner(script, name)) {
        return;
    } else if (site->qualified && !site->qualified->natives) {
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
            const rhai_instruction *in = &function->code[at];
            fault.count = 0;
            if (in->op == OP_GET_GLOBAL || in->op == OP_CALL || in->op == OP_METHOD) {
                examine(script, in, &function->sites[in->c], &keys, &fault);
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
