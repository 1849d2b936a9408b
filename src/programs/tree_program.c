// Behaviour trees as programs. An action is a command or a Rhai function, and the prim's ports are
// entries of the root's blackboard.
#include <errno.h>

#include "base/number.h"
#include "programs/lifecycle.h"
#include "programs/rules.h"
#include "programs/script.h"

typedef struct {
    sst_script script; // First, so that the host's functions serve it too.
    sst_tree tree;
    SST_VECTOR(sst_source *) included;
    bool done;
} tree_program;

typedef struct {
    const sst_command *command;
    const sst_rhai_function *function, *halted;
    size_t arity;
} action;

static const sst_source *include(sst_tree *tree, const char *path, sst_location where)
{
    sst_program *program = tree->user;
    tree_program *self = program->state;
    const char *file =
        sst_runtime_resolve(program->runtime, sst_script_origin(program, where.source->name), path);
    size_t size;
    const char *text = file ? sst_runtime_read(program->runtime, file, &size) : NULL;
    if (!text) {
        sst_tree_fail(tree, where, "cannot include %s: %s", path,
                      file ? strerror(errno) : "it is not in the library");
    }
    if (file) {
        sst_program_watch(program, file);
    }
    if (text && sst_has_extension(file, ".rhai")) {
        self->script.script = sst_script_compile(program, file, text, size, self->script.script);
        tree->failed |= !self->script.script;
        return NULL;
    }
    for (size_t i = 0; text && i < self->included.count; i++) {
        text = self->included.items[i]->text == text ? NULL : text;
    }
    if (!text || text == program->source.text) {
        return NULL;
    }
    sst_source *source = SST_NEW(&program->arena, sst_source, 1);
    *source = (sst_source){.name = file, .text = text, .size = size};
    SST_PUSH(&self->included, source);
    return source;
}

static void check_command(sst_tree *tree, const sst_node *node, const sst_command *command)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        const char *name = node->attributes[i].name;
        if (*name != '_' && !sst_equal(name, "name") && !sst_equal(name, "result") &&
            !sst_command_parameter(command, name)) {
            sst_tree_fail(tree, node->where, "%s has no parameter '%s'", node->id, name);
        }
    }
    for (const sst_parameter *it = command->parameters; it && it->name; it++) {
        if (it->required && it->type != SST_TAKES_ENTITY && !sst_node_attribute(node, it->name)) {
            sst_tree_fail(tree, node->where, "%s needs the parameter '%s'", node->id, it->name);
        }
    }
}

static void bind_actions(tree_program *self, sst_node *node)
{
    sst_tree *tree = &self->tree;
    for (size_t i = 0; i < node->child_count; i++) {
        bind_actions(self, &node->children[i]);
    }
    if (node->kind != SST_NODE_ACTION || tree->failed) {
        return;
    }
    action *it = SST_NEW(&tree->arena, action, 1);
    node->action = it;
    for (size_t arity = 2; arity > 0 && !it->function; arity--) {
        it->function = sst_rhai_find(self->script.script, node->id, it->arity = arity);
    }
    it->halted = sst_rhai_find(self->script.script,
                               sst_arena_format(&tree->arena, "%s_halted", node->id), 1);
    it->command = it->function ? NULL : sst_command_find(node->id);
    if (it->command) {
        check_command(tree, node, it->command);
    } else if (!it->function) {
        sst_tree_fail(
            tree, node->where,
            "%s is no standard node, no command, and no Rhai function of (me) or (me, ports)",
            node->id);
    }
}

// "1;2;3" as numbers; NULL unless that is all of it.
static json_t *split_numbers(const char *text)
{
    json_t *list = json_array();
    for (double number; (text = sst_parse_double(text + strspn(text, " "), &number)); text++) {
        json_array_append_new(list, sst_json_number(number));
        text += strspn(text, " ");
        if (!*text) {
            return list;
        }
        if (*text != ';') {
            break;
        }
    }
    json_decref(list);
    return NULL;
}

// Takes a port's value. XML has only text, so that is read as what it spells.
static json_t *typed(json_t *value, sst_parameter_type type)
{
    const char *text = json_string_value(value);
    json_t *read = NULL;
    double number;
    if (type == SST_TAKES_TEXT || !value) {
        return value;
    }
    if (sst_json_as_number(value, &number)) {
        bool flag =
            type == SST_TAKES_FLAG ||
            (type == SST_TAKES_ANY && (json_is_boolean(value) || (text && strchr("tf", *text))));
        read = flag ? json_boolean(number != 0)
               : type == SST_TAKES_ENTITY && fabs(number) < 0x1p62
                   ? json_integer((json_int_t)number)
               : text || type == SST_TAKES_NUMBER ? json_real(number)
                                                  : NULL;
    } else if (text) {
        read = split_numbers(text);
        read = read ? read : json_loads(text, 0, NULL);
    }
    json_decref(read ? value : NULL);
    return read ? read : value;
}

static void write_result(sst_node *node, const char *port, json_t *value)
{
    const sst_attribute *it = sst_node_attribute(node, port);
    char key[SST_KEY_SIZE];
    if (it && sst_attribute_key(it, key)) {
        sst_blackboard_set(node->blackboard, key, json_incref(value));
    }
}

// An entity that the command needs and the node does not name is the program's owner.
static sst_outcome run_command(sst_program *program, sst_node *node, const sst_command *command)
{
    sst_request request = {
        .runtime = program->runtime, .caller = program, .parameters = json_object()};
    for (const sst_parameter *it = command->parameters; it && it->name; it++) {
        bool implied =
            it->required && it->type == SST_TAKES_ENTITY && !sst_node_attribute(node, it->name);
        json_object_set_new(request.parameters, it->name,
                            implied ? json_integer(program->owner->id)
                                    : typed(sst_node_value(node, it->name), it->type));
    }
    bool done = sst_script_command(&request, command->name, node->where);
    json_t *value = json_object_get(request.data, "value");
    write_result(node, "result", value ? value : request.data);
    json_decref(request.data);
    json_decref(request.parameters);
    return done ? SST_SUCCESS : SST_FAILURE;
}

// (), a bool, a status in capitals; or a map of `status` and the values of output ports.
static sst_outcome read_outcome(sst_tree *tree, sst_node *node, sst_rhai_value result)
{
    static const char *const words[] = {"", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED"};
    if (result.type == SST_RHAI_MAP) {
        for (size_t i = 0; i < sst_rhai_count(result); i++) {
            json_t *value = sst_rhai_to_json(sst_rhai_item(result, i));
            write_result(node, sst_rhai_as_text(sst_rhai_key(result, i), NULL), value);
            json_decref(value);
        }
        result = sst_rhai_get(result, sst_rhai_get(result, "ok").type ? "ok" : "status");
    }
    if (result.type == SST_RHAI_UNIT || result.type == SST_RHAI_BOOL) {
        return result.type == SST_RHAI_UNIT || result.integer ? SST_SUCCESS : SST_FAILURE;
    }
    const char *text = sst_rhai_as_text(result, NULL);
    for (sst_outcome i = SST_RUNNING; text && i <= SST_SKIPPED; i++) {
        if (sst_equal(text, words[i])) {
            return i;
        }
    }
    return sst_tree_fail(tree, node->where,
                         "%s must return a bool, (), \"SUCCESS\", \"FAILURE\" or \"RUNNING\"",
                         node->id);
}

static sst_rhai_value call(sst_tree *tree, const sst_rhai_function *function, sst_rhai_value ports)
{
    sst_program *program = tree->user;
    sst_script *self = program->state;
    sst_rhai_value arguments[] = {sst_rhai_int(program->owner->id), ports};
    sst_rhai_value result;
    if (!sst_rhai_call(self->instance, function, &self->self, arguments, &result)) {
        sst_script_report(program);
        tree->failed = true;
    }
    return result;
}

static sst_outcome act(sst_tree *tree, sst_node *node)
{
    const action *it = node->action;
    if (it->command) {
        return run_command(tree->user, node, it->command);
    }
    sst_rhai_value ports = sst_rhai_map();
    for (size_t i = 0; it->arity > 1 && i < node->attribute_count; i++) {
        json_t *value = typed(sst_node_value(node, node->attributes[i].name), SST_TAKES_ANY);
        sst_rhai_set(&ports, node->attributes[i].name, sst_rhai_from_json(value));
        json_decref(value);
    }
    sst_rhai_value result = call(tree, it->function, ports);
    sst_outcome outcome = read_outcome(tree, node, result);
    sst_rhai_release(result);
    sst_rhai_release(ports);
    return outcome;
}

static void halt(sst_tree *tree, sst_node *node)
{
    const action *it = node->action;
    if (it->halted) {
        sst_rhai_release(call(tree, it->halted, sst_rhai_unit()));
    }
}

static bool is_sound(sst_program *program, const sst_rule *rule)
{
    const sst_tree *tree = &((const tree_program *)program->state)->tree;
    if (tree->message) {
        sst_program_report(program, rule, tree->where, "%s", tree->message);
    }
    return !tree->failed;
}

static bool compile(sst_program *program)
{
    tree_program *self = program->state = SST_NEW(&program->arena, tree_program, 1);
    self->tree = (sst_tree){.user = program, .act = act, .halt = halt};
    program->paused = program->runtime->options.lunco && program->prim && program->owner->vehicle;
    if (!sst_script_open(program)) {
        return false;
    }
    if (sst_tree_read(&self->tree, &program->source, program->sub_identifier, include)) {
        bind_actions(self, &self->tree.root);
    }
    return is_sound(program, &sst_rule_tree_syntax);
}

static bool start(sst_program *program, double time)
{
    (void)time;
    return sst_script_begin(program);
}

static bool tick(sst_program *program, double time)
{
    tree_program *self = program->state;
    sst_blackboard *board = self->tree.blackboards.items[0];
    if (self->done) {
        return true;
    }
    for (size_t i = 0; i < program->variable_count; i++) {
        sst_blackboard_set(board, program->variables[i].name,
                           sst_json_number(self->script.values[i]));
    }
    self->tree.time = time;
    sst_outcome outcome = sst_tree_tick(&self->tree, &self->tree.root);
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *it = &program->variables[i];
        if (it->role == SST_ROLE_OUTPUT &&
            !sst_json_as_number(sst_blackboard_get(board, it->name), &self->script.values[i])) {
            sst_tree_fail(&self->tree, self->tree.root.where, "the output %s is not a number",
                          it->name);
        }
    }
    self->done = outcome != SST_RUNNING;
    if (self->done && !self->tree.failed) {
        sst_program_emit(program, outcome == SST_FAILURE ? "TREE_FAILED" : "TREE_COMPLETE", NULL);
    }
    return is_sound(program, &sst_rule_tree_runtime);
}

static void stop(sst_program *program)
{
    tree_program *self = program->state;
    if (!self->tree.failed) {
        sst_tree_halt(&self->tree, &self->tree.root);
        is_sound(program, &sst_rule_tree_runtime);
    }
}

static void set(sst_program *program, size_t variable, double value)
{
    const tree_program *self = program->state;
    sst_script_set(program, variable, value);
    sst_blackboard_set(self->tree.blackboards.items[0], program->variables[variable].name,
                       sst_json_number(value));
}

static void release(sst_program *program)
{
    tree_program *self = program->state;
    for (size_t i = 0; i < self->included.count; i++) {
        sst_source_free(self->included.items[i]);
    }
    free((void *)self->included.items);
    sst_tree_free(&self->tree);
    sst_script_close(program);
}

const sst_backend sst_tree_backend = {.name = "behaviour tree",
                                      .extensions = (const char *const[]){".btxml", ".xml", NULL},
                                      .open = true,
                                      .compile = compile,
                                      .release = release,
                                      .set = set,
                                      .get = sst_script_get,
                                      .start = start,
                                      .tick = tick,
                                      .stop = stop};
