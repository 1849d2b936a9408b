// The keys of maps, as far as a script's text tells them: those that a function reads from its last
// parameter, those that it returns, and those that are written out in the arguments of calls.
#include "lang/rhai/parse/syntax.h"

typedef SST_VECTOR(const rhai_node *) rhai_node_stack;

static void push(rhai_node_stack *stack, const rhai_node *node)
{
    if (node) {
        SST_PUSH(stack, node);
    }
}

static void push_parts(rhai_node_stack *stack, const rhai_node *node)
{
    push(stack, node->first_child);
    push(stack, node->second_child);
    push(stack, node->third_child);

    // is_def_var(x) is a binary node that has x both as an operand and in its list.
    if (node->kind != NODE_BINARY) {
        for (const rhai_node *item = node->list; item; item = item->next) {
            push(stack, item);
        }
    }
}

static const rhai_node *last_of(const rhai_node *node)
{
    const rhai_node *last = node->list;
    while (last && last->next) {
        last = last->next;
    }
    return last;
}

static const char *literal_text(const rhai_node *node)
{
    return node && node->kind == NODE_LITERAL ? sst_rhai_as_text(node->value, NULL) : NULL;
}

static void add_use(sst_rhai_function *function, rhai_key_uses *uses, rhai_key_use use)
{
    use.next = uses->first;
    uses->first = sst_arena_copy(&function->script->arena, &use, sizeof use);
}

static void add_key(sst_rhai_function *function, rhai_key_uses *uses, const char *key)
{
    const char *kept = sst_arena_text(&function->script->arena, key, strlen(key));
    add_use(function, uses, (rhai_key_use){.key = kept});
}

static bool is_variable(const rhai_node *node, const rhai_variable *variable)
{
    return node && node->kind == NODE_VARIABLE && node->variable == variable;
}

// The key in map.key, map["key"], map.get("key"), map.contains("key") or "key" in map; or NULL.
static const char *key_read_by(const rhai_node *node, const rhai_variable *map)
{
    if (node->kind == NODE_BINARY && (node->op == RHAI_IN || node->op == RHAI_NOT_IN)) {
        return is_variable(node->right, map) ? literal_text(node->left) : NULL;
    }
    if (!is_variable(node->object, map)) {
        return NULL;
    }
    if (node->kind == NODE_PROPERTY) {
        return rhai_name(node->name);
    }
    if (node->kind == NODE_INDEX) {
        return literal_text(node->index);
    }

    bool looks_up = node->kind == NODE_METHOD && (sst_equal(rhai_name(node->name), "get") ||
                                                  sst_equal(rhai_name(node->name), "contains"));
    return looks_up ? literal_text(node->list) : NULL;
}

// The keys that a function reads are all known only if every use of its last parameter is either a
// read of a literal key or the last argument of a call.
static void note_reads(const rhai_node *definition)
{
    sst_rhai_function *function = definition->function;
    const rhai_variable *map = last_of(definition)->variable;
    size_t mentions = 0;
    size_t understood = 0;

    rhai_node_stack stack = {0};
    push(&stack, definition->function_body);
    while (stack.count) {
        const rhai_node *node = stack.items[--stack.count];
        const char *key = key_read_by(node, map);
        if (key) {
            add_key(function, &function->reads, key);
            understood++;
        } else if (node->kind == NODE_CALL && !node->module && is_variable(last_of(node), map)) {
            add_use(function, &function->reads,
                    (rhai_key_use){.callee = node->name, .arity = node->count});
            understood++;
        }
        mentions += node->variable == map;
        push_parts(&stack, node);
    }
    free((void *)stack.items);
    function->reads.complete = mentions == understood;
}

// Records the keys of the map that an expression gives, or pushes the inner expressions that give
// its value.
static void note_result(sst_rhai_function *function, const rhai_node *node,
                        rhai_node_stack *results)
{
    switch (node->kind) {
    case NODE_MAP:
        for (const rhai_node *pair = node->list; pair; pair = pair->next) {
            add_key(function, &function->results, rhai_name(pair->name));
        }
        break;
    case NODE_BLOCK:
        push(results, last_of(node));
        break;
    case NODE_IF:
        push(results, node->then_block);
        push(results, node->else_block);
        break;
    case NODE_CALL:
        function->results.complete &= !node->module;
        add_use(function, &function->results,
                (rhai_key_use){.callee = node->name, .arity = node->count});
        break;
    case NODE_BINARY:
        function->results.complete &= node->op != RHAI_ADD && node->op != RHAI_COALESCE;
        break;
    case NODE_LITERAL:
        function->results.complete &= node->value.type != SST_RHAI_MAP;
        break;
    case NODE_TEXT:
    case NODE_UNARY:
    case NODE_LET:
    case NODE_ASSIGNMENT:
    case NODE_RETURN:
    case NODE_THROW:
        break;
    default:
        function->results.complete = false;
    }
}

static void note_results(const rhai_node *definition)
{
    // The results are the function's body and the operand of each `return` outside its closures.
    rhai_node_stack stack = {0};
    rhai_node_stack results = {0};
    push(&stack, definition->function_body);
    push(&results, definition->function_body);
    while (stack.count) {
        const rhai_node *node = stack.items[--stack.count];
        if (node->kind == NODE_RETURN) {
            push(&results, node->operand);
        }
        if (node->kind != NODE_FUNCTION) {
            push_parts(&stack, node);
        }
    }

    definition->function->results.complete = true;
    while (results.count) {
        note_result(definition->function, results.items[--results.count], &results);
    }
    free((void *)stack.items);
    free((void *)results.items);
}

static void note_passed(sst_rhai_script *script, const rhai_node *call)
{
    const rhai_node *map = last_of(call);
    const char *subject = literal_text(call->list);
    if (!map || map->kind != NODE_MAP) {
        return;
    }
    if (subject) {
        subject = sst_arena_text(&script->arena, subject, strlen(subject));
    }

    for (const rhai_node *pair = map->list; pair; pair = pair->next) {
        SST_PUSH(&script->passed_keys,
                 (sst_rhai_passed_key){.function = rhai_name(call->name),
                                       .arity = call->count,
                                       .subject = subject,
                                       .key = rhai_name(pair->name),
                                       .where = {&script->source, pair->offset}});
    }
}

void sst_rhai_note_keys(const rhai_node *top_level)
{
    rhai_node_stack stack = {0};
    push(&stack, top_level->function_body);
    while (stack.count) {
        const rhai_node *node = stack.items[--stack.count];
        if (rhai_is_definition(node) && node->list) {
            note_reads(node);
            note_results(node);
        } else if (node->kind == NODE_CALL && !node->module) {
            note_passed(top_level->function->script, node);
        }
        push_parts(&stack, node);
    }
    free((void *)stack.items);
}

// Collects the keys that a function returns, or else those that it reads, following its calls.
static sst_rhai_keys gather(const sst_rhai_script *script, const sst_rhai_function *function,
                            bool results)
{
    sst_rhai_keys keys = {.complete = true};
    sst_map seen = {0};
    SST_VECTOR(const sst_rhai_function *) waiting = {0};
    SST_PUSH(&waiting, function);

    while (waiting.count) {
        function = waiting.items[--waiting.count];
        const rhai_key_uses *uses = results ? &function->results : &function->reads;
        keys.complete &= uses->complete;
        for (const rhai_key_use *use = uses->first; use; use = use->next) {
            if (use->key) {
                SST_PUSH(&keys.names, use->key);
                continue;
            }

            const sst_rhai_function *callee =
                sst_rhai_resolve(script, use->callee, NULL, use->arity);
            if (!callee) {
                keys.complete = false;
            } else if (sst_map_add(&seen, SST_KEY(callee), 0)) {
                SST_PUSH(&waiting, callee);
            }
        }
    }
    free((void *)waiting.items);
    sst_map_free(&seen);
    return keys;
}

sst_rhai_keys sst_rhai_keys_read(const sst_rhai_script *script, const sst_rhai_function *function)
{
    return gather(script, function, false);
}

sst_rhai_keys sst_rhai_keys_returned(const sst_rhai_script *script,
                                     const sst_rhai_function *function)
{
    return gather(script, function, true);
}

const sst_rhai_passed_key *sst_rhai_passed_keys(const sst_rhai_script *script, size_t *count)
{
    *count = script->passed_keys.count;
    return script->passed_keys.items;
}
