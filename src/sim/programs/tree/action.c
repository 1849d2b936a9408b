#include "sim/programs/tree/action.h"

#include "base/number.h"
#include "lang/tree/standard.h"

enum { TEXT_BYTES_PER_OPERATION = 16 };

typedef enum {
    PORT_IGNORED, // A label, a condition, or a port of the model that the function does not use.
    PORT_INPUT,
    PORT_OUTPUT, // It may be read as well.
    PORT_UNSEEN  // The function's text does not name it, but may return a map that has it.
} port_use;

typedef struct {
    const sst_command *command;
    const sst_rhai_function *function, *halted;
    size_t arity;
    port_use *uses; // For each attribute.
} bound_action;

static sst_runtime *runtime_of(const sst_tree *tree)
{
    const sst_program *program = tree->user;
    return program->runtime;
}

static sst_script *script_of(const sst_tree *tree)
{
    return ((const sst_program *)tree->user)->state;
}

// ---- Binding ----

static void bind_command(sst_tree *tree, const sst_tree_node *node, bound_action *action)
{
    const sst_command *command = action->command;
    for (size_t i = 0; i < node->attribute_count; i++) {
        const sst_attribute *port = &node->attributes[i];
        if (sst_command_parameter(command, port->name)) {
            action->uses[i] = PORT_INPUT;
        } else if (sst_equal(port->name, "result")) {
            action->uses[i] = PORT_OUTPUT;
            if (!port->key) {
                sst_tree_fail(tree, node->where, "result names an entry in braces, as in {%s}",
                              port->text);
            }
        } else if (*port->name != '_' && !sst_equal(port->name, "name")) {
            sst_suggestion nearest = {.wanted = port->name};
            sst_suggest(&nearest, "result");
            sst_phrase advice = sst_command_advice(command, port->name);
            sst_tree_fail(tree, node->where, "%s has no parameter '%s'%s", node->id, port->name,
                          *advice.text ? advice.text : sst_suggestion_text(&nearest).text);
        }
    }

    for (const sst_parameter *wanted = command->parameters; wanted && wanted->name; wanted++) {
        if (wanted->required && wanted->type != SST_TAKES_ENTITY &&
            !sst_node_attribute(node, wanted->name)) {
            sst_tree_fail(tree, node->where, "%s needs the parameter '%s'", node->id, wanted->name);
        }
    }
}

// A function's ports are the keys that it reads and returns, and those that the model declares.
static port_use find_use(sst_tree *tree, const sst_tree_node *node, const sst_attribute *port,
                         const sst_rhai_keys *read, const sst_rhai_keys *returned)
{
    sst_suggestion nearest = {.wanted = port->name};
    bool is_read = sst_keys_have(read, port->name, &nearest);
    bool is_returned = sst_keys_have(returned, port->name, &nearest);
    bool may_be_returned = port->key && (is_returned || !returned->complete);
    if (is_read) {
        return may_be_returned ? PORT_OUTPUT : PORT_INPUT;
    }
    if (is_returned && port->key) {
        return PORT_OUTPUT;
    }

    bool is_label = *port->name == '_' || sst_equal(port->name, "name");
    if (is_label || port->in_model || (!read->complete && !node->modelled)) {
        return may_be_returned ? PORT_OUTPUT : PORT_IGNORED;
    }
    if (may_be_returned && !node->modelled) {
        return sst_rhai_mentions(script_of(tree)->script, port->name) ? PORT_OUTPUT : PORT_UNSEEN;
    }

    if (is_returned) {
        sst_tree_fail(tree, node->where, "'%s' is an output of %s, so it names an entry in braces",
                      port->name, node->id);
    } else {
        sst_tree_fail(tree, node->where, "%s has no port '%s'%s", node->id, port->name,
                      sst_suggestion_text(&nearest).text);
    }
    return PORT_IGNORED;
}

static void bind_function(sst_tree *tree, const sst_tree_node *node, bound_action *action)
{
    const sst_rhai_script *script = script_of(tree)->script;
    action->halted =
        sst_rhai_find(script, sst_arena_format(&tree->arena, "%s_halted", node->id), 1);

    sst_rhai_keys read = {.complete = true};
    if (action->arity == 2) {
        read = sst_rhai_keys_read(script, action->function);
    }
    sst_rhai_keys returned = sst_rhai_keys_returned(script, action->function);
    for (size_t i = 0; i < node->attribute_count; i++) {
        action->uses[i] = find_use(tree, node, &node->attributes[i], &read, &returned);
    }
    free((void *)read.names.items);
    free((void *)returned.names.items);
}

static void refuse_action(sst_tree *tree, const sst_tree_node *node)
{
    sst_suggestion nearest = {.wanted = node->id};
    sst_standard_node_find(&nearest);
    sst_suggest_commands(runtime_of(tree), &nearest);
    sst_rhai_suggest_functions(script_of(tree)->script, &nearest);
    sst_tree_fail(
        tree, node->where,
        "%s is no standard node, no command, and no Rhai function of (me) or (me, ports)%s",
        node->id, sst_suggestion_text(&nearest).text);
}

void sst_actions_bind(sst_tree *tree, sst_tree_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        sst_actions_bind(tree, &node->children[i]);
    }

    if (node->kind != SST_NODE_ACTION || tree->failed) {
        return;
    }

    bound_action *action = SST_NEW(&tree->arena, bound_action, 1);
    action->uses = SST_NEW(&tree->arena, port_use, node->attribute_count);
    node->action = action;
    for (size_t arity = 2; arity > 0 && !action->function; arity--) {
        action->function = sst_rhai_find(script_of(tree)->script, node->id, arity);
        action->arity = arity;
    }

    if (!action->function) {
        action->command = sst_command_find(runtime_of(tree), node->id);
    }

    if (action->function) {
        bind_function(tree, node, action);
    } else if (action->command) {
        bind_command(tree, node, action);
    } else {
        refuse_action(tree, node);
    }

    for (size_t i = 0; i < node->attribute_count; i++) {
        if (action->uses[i] >= PORT_OUTPUT) {
            sst_node_entry(tree, node, node->attributes[i].name)->written = true;
        }
    }
}

static void refuse_unwritten(sst_tree *tree, const sst_tree_node *node, const sst_attribute *port)
{
    sst_suggestion nearest = {.wanted = port->key};
    json_t *known = node->blackboard->mentions;
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        if (sst_blackboard_entry(tree, node->blackboard, json_object_iter_key(at))->written) {
            sst_suggest(&nearest, json_object_iter_key(at));
        }
    }
    sst_tree_fail(tree, node->where, "%s of %s reads the entry '%s', which nothing writes%s",
                  port->name, node->id, port->key, sst_suggestion_text(&nearest).text);
}

void sst_actions_check_inputs(sst_tree *tree, const sst_tree_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        sst_actions_check_inputs(tree, &node->children[i]);
    }
    const bound_action *action = node->action;
    for (size_t i = 0; action && i < node->attribute_count && !tree->failed; i++) {
        const sst_attribute *port = &node->attributes[i];
        if (action->uses[i] == PORT_INPUT && port->key &&
            !sst_node_entry(tree, node, port->name)->written) {
            refuse_unwritten(tree, node, port);
        }
    }
}

// ---- Inputs ----

// "1;2;3" as numbers; NULL unless that is all of it.
static json_t *split_numbers(const char *text)
{
    json_t *list = json_array();
    for (;;) {
        double number;
        text = sst_parse_double(text + strspn(text, " "), &number);
        if (!text) {
            break;
        }
        json_array_append_new(list, sst_json_number(number));

        text += strspn(text, " ");
        if (!*text) {
            return list;
        }
        if (*text != ';') {
            break;
        }
        text++;
    }
    json_decref(list);
    return NULL;
}

static json_t *number_as_text(double number)
{
    char digits[SST_NUMBER_SIZE];
    return json_stringn(digits, (size_t)(sst_print_double(digits, number) - digits));
}

// XML has only text, so a text is read as the number, flag or list that it spells.
// NULL where the value is to stay as it is.
static json_t *convert(const json_t *value, sst_parameter_type type)
{
    const char *text = json_string_value(value);
    double number;
    bool flag;
    if (!sst_json_as_number(value, &number)) {
        if (!text || type == SST_TAKES_TEXT) {
            return NULL;
        }
        json_t *list = split_numbers(text);
        return list ? list : json_loads(text, 0, NULL);
    }

    if (type == SST_TAKES_TEXT) {
        return text ? NULL : number_as_text(number);
    }
    if (type == SST_TAKES_FLAG ||
        (type == SST_TAKES_ANY && text && sst_text_as_flag(text, &flag))) {
        return json_boolean(number != 0);
    }
    if (type == SST_TAKES_ENTITY && fabs(number) < 0x1p62) {
        return json_integer((json_int_t)number);
    }
    return text || type == SST_TAKES_NUMBER ? json_real(number) : NULL;
}

// A new reference; NULL where the port or its entry has no value.
static json_t *read_port(sst_tree *tree, const sst_tree_node *node, const char *name,
                         sst_parameter_type type)
{
    json_t *value = sst_node_value(tree, node, name).json;
    if (!value || !sst_tree_spend(tree, node, sst_json_bytes(value) / TEXT_BYTES_PER_OPERATION)) {
        return value;
    }
    json_t *converted = convert(value, type);
    if (!converted) {
        return value;
    }
    json_decref(value);
    return converted;
}

// ---- Running ----

static sst_outcome report(sst_tree *tree, const sst_tree_node *node)
{
    sst_script_report(tree->user, node->where);
    tree->failed = true;
    return SST_FAILURE;
}

// Takes `value`.
static void write_port(sst_tree *tree, const sst_tree_node *node, const char *name, json_t *value)
{
    if (json_is_null(value)) {
        value = NULL;
    }
    sst_tree_entry_set(tree, node, sst_node_entry(tree, node, name),
                       (sst_tree_value){.json = value});
}

// An entity that the command needs and the node does not name is the program's owner.
static json_t *read_parameters(sst_tree *tree, const sst_tree_node *node,
                               const sst_command *command)
{
    const sst_program *program = tree->user;
    json_t *parameters = json_object();
    for (const sst_parameter *parameter = command->parameters; parameter && parameter->name;
         parameter++) {
        const sst_attribute *port = sst_node_attribute(node, parameter->name);
        json_t *value = read_port(tree, node, parameter->name, parameter->type);
        if (port && !value) {
            sst_tree_fail(tree, node->where, "%s=\"%s\" of %s names an entry that has no value",
                          port->name, port->text, node->id);
        } else if (!port && parameter->required && parameter->type == SST_TAKES_ENTITY) {
            value = json_integer(program->owner->id);
        }
        json_object_set_new(parameters, parameter->name, value);
    }
    return parameters;
}

static sst_outcome run_command(sst_tree *tree, const sst_tree_node *node,
                               const sst_command *command)
{
    sst_program *program = tree->user;
    sst_request request = {.runtime = program->runtime,
                           .caller = program,
                           .parameters = read_parameters(tree, node, command)};
    if (!tree->failed && !sst_script_command(&request, command->name)) {
        report(tree, node);
    }

    if (!tree->failed && sst_node_attribute(node, "result")) {
        json_t *value = json_object_get(request.data, "value");
        write_port(tree, node, "result", json_incref(value ? value : request.data));
    }
    json_decref(request.data);
    json_decref(request.parameters);
    return request.status == SST_REQUEST_OK ? SST_SUCCESS : SST_FAILURE;
}

// A map without a status means success, so a status under another key must not go unnoticed.
static void check_stray_key(sst_tree *tree, const sst_tree_node *node, const char *key,
                            sst_rhai_value item)
{
    sst_suggestion nearest = {.wanted = key};
    sst_suggest(&nearest, "status");
    if (nearest.best || item.type == SST_RHAI_BOOL ||
        sst_outcome_named(sst_rhai_as_text(item, NULL))) {
        sst_tree_fail(tree, node->where,
                      "%s returned the key '%.100s', which is no port of this node, and no status; "
                      "did you mean 'status'?",
                      node->id, key);
    }
}

// Writes the output ports, and gives the status; borrowed.
static sst_rhai_value take_outputs(sst_tree *tree, const sst_tree_node *node, sst_rhai_value map)
{
    sst_rhai_value status = sst_rhai_get(map, "status");
    if (status.type == SST_RHAI_UNIT) {
        status = sst_rhai_get(map, "ok"); // Of a command's reply.
    }

    for (size_t i = 0; i < sst_rhai_count(map) && sst_tree_spend(tree, node, 1); i++) {
        const char *key = sst_rhai_as_text(sst_rhai_key(map, i), NULL);
        const sst_attribute *port = sst_node_attribute(node, key);
        if (port && port->key) {
            json_t *value = sst_rhai_to_json(script_of(tree)->shared->vm, sst_rhai_item(map, i));
            if (value) {
                write_port(tree, node, key, value);
            } else {
                report(tree, node);
            }
        } else if (status.type == SST_RHAI_UNIT && !sst_equal(key, "status")) {
            check_stray_key(tree, node, key, sst_rhai_item(map, i));
        }
    }
    return status;
}

static sst_outcome read_status(sst_tree *tree, const sst_tree_node *node, sst_rhai_value status)
{
    if (status.type == SST_RHAI_UNIT || status.type == SST_RHAI_BOOL) {
        return status.type == SST_RHAI_UNIT || status.integer ? SST_SUCCESS : SST_FAILURE;
    }
    sst_outcome outcome = sst_outcome_named(sst_rhai_as_text(status, NULL));
    if (outcome == SST_IDLE) {
        return sst_tree_fail(tree, node->where,
                             "%s must return a bool, (), \"SUCCESS\", \"FAILURE\" or \"RUNNING\"",
                             node->id);
    }
    return outcome;
}

// Once an action has succeeded, a port that it neither read nor returned is known to be a mistake.
static void check_unseen_ports(sst_tree *tree, const sst_tree_node *node, sst_rhai_value result)
{
    const bound_action *action = node->action;
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (action->uses[i] != PORT_UNSEEN) {
            continue;
        }

        sst_rhai_keys keys = {0};
        if (action->arity == 2) {
            keys = sst_rhai_keys_read(script_of(tree)->script, action->function);
        }
        for (size_t k = 0; result.type == SST_RHAI_MAP && k < sst_rhai_count(result); k++) {
            SST_PUSH(&keys.names, sst_rhai_as_text(sst_rhai_key(result, k), NULL));
        }

        sst_suggestion nearest = {.wanted = node->attributes[i].name};
        if (!sst_keys_have(&keys, nearest.wanted, &nearest)) {
            sst_tree_fail(tree, node->where, "%s has no port '%s'%s", node->id, nearest.wanted,
                          sst_suggestion_text(&nearest).text);
        }
        action->uses[i] = PORT_OUTPUT;
        free((void *)keys.names.items);
    }
}

static sst_rhai_value call(sst_tree *tree, const sst_tree_node *node,
                           const sst_rhai_function *function, sst_rhai_value ports)
{
    const sst_program *program = tree->user;
    sst_script *script = script_of(tree);
    sst_rhai_value arguments[] = {sst_rhai_int(program->owner->id), ports};
    sst_rhai_value result = sst_rhai_unit();
    if (!tree->failed &&
        !sst_rhai_call(script->instance, function, &script->this_map, arguments, &result)) {
        report(tree, node);
    }
    return result;
}

sst_outcome sst_action_run(sst_tree *tree, sst_tree_node *node)
{
    const bound_action *action = node->action;
    script_of(tree)->site = node->where;
    if (action->command) {
        return run_command(tree, node, action->command);
    }

    sst_rhai_value ports = sst_rhai_map();
    for (size_t i = 0; action->arity == 2 && i < node->attribute_count && !tree->failed; i++) {
        json_t *value = read_port(tree, node, node->attributes[i].name, SST_TAKES_ANY);
        sst_rhai_set(&ports, node->attributes[i].name, sst_rhai_from_json(value));
        json_decref(value);
    }

    sst_rhai_value result = call(tree, node, action->function, ports);
    sst_rhai_value status = result;
    if (result.type == SST_RHAI_MAP) {
        status = take_outputs(tree, node, result);
    }
    sst_outcome outcome = read_status(tree, node, status);
    if (outcome == SST_SUCCESS) {
        check_unseen_ports(tree, node, result);
    }
    sst_rhai_release(result);
    sst_rhai_release(ports);
    return outcome;
}

void sst_action_halt(sst_tree *tree, sst_tree_node *node)
{
    const bound_action *action = node->action;
    if (action->halted) {
        script_of(tree)->site = node->where;
        sst_rhai_release(call(tree, node, action->halted, sst_rhai_unit()));
    }
}
