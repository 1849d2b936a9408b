// Behaviour trees as programs. An action is a command or a Rhai function, and the prim's ports are
// entries of the root's blackboard.
#include <errno.h>

#include "sim/programs/lifecycle.h"
#include "sim/programs/tree/action.h"
#include "sim/rules.h"
#include "sim/vehicles/vehicle.h"

typedef struct {
    sst_script script; // First, so that the host's functions serve it too.
    sst_tree tree;
    SST_VECTOR(sst_source *) included;
    bool done;
} tree_program;

// The runtime reads each file once, so the same file has the same text by address.
static bool is_included(const sst_program *program, const char *text)
{
    const tree_program *state = program->state;
    for (size_t i = 0; i < state->included.count; i++) {
        if (state->included.items[i]->text == text) {
            return true;
        }
    }
    return text == program->source.text;
}

// Gives the XML of an included file. NULL after an error, for a file that is included already, and
// for a Rhai file, which is compiled into the tree's script.
static const sst_source *include(sst_tree *tree, const char *path, sst_location where)
{
    sst_program *program = tree->user;
    tree_program *state = program->state;
    const char *file =
        sst_runtime_resolve(program->runtime, sst_script_origin(program, where.source->name), path);
    size_t size;
    const char *text = file ? sst_runtime_read(program->runtime, file, &size) : NULL;
    if (!text) {
        sst_program_report(program, &sst_rule_program_source, where, "cannot include %s: %s", path,
                           file ? strerror(errno) : "it is not in the library");
        tree->failed = true;
    }
    if (file) {
        sst_program_watch(program, file);
    }
    if (!text) {
        return NULL;
    }

    if (sst_has_extension(file, ".rhai")) {
        state->script.script = sst_script_compile(program, file, text, size, state->script.script);
        tree->failed |= !state->script.script;
        return NULL;
    }
    if (is_included(program, text)) {
        return NULL;
    }

    sst_source *source = SST_NEW(&program->arena, sst_source, 1);
    *source = (sst_source){.name = file, .text = text, .size = size};
    SST_PUSH(&state->included, source);
    return source;
}

// Reports the tree's message, if it has one. False where the tree has failed.
static bool report_failure(sst_program *program, const sst_rule *rule)
{
    const sst_tree *tree = &((const tree_program *)program->state)->tree;
    if (tree->message) {
        sst_program_report(program, rule, tree->where, "%s", tree->message);
    }
    return !tree->failed;
}

static sst_tree_entry *port_entry(sst_program *program, size_t variable)
{
    sst_tree *tree = &((tree_program *)program->state)->tree;
    return sst_blackboard_entry(tree, tree->blackboards.items[0],
                                program->variables[variable].name);
}

static void bind(sst_program *program, sst_tree *tree)
{
    for (size_t i = 0; i < program->variable_count; i++) {
        sst_blackboard_mention(tree, tree->blackboards.items[0], program->variables[i].name)
            ->written = true;
    }
    sst_actions_bind(tree, &tree->root);

    // A file that is checked alone has no prim, whose ports would be entries too.
    if (program->entity && !tree->computes_keys) {
        sst_actions_check_inputs(tree, &tree->root);
    }
}

static bool compile(sst_program *program)
{
    tree_program *state = SST_NEW(&program->arena, tree_program, 1);
    program->state = state;
    state->tree = (sst_tree){.user = program, .act = sst_action_run, .halt = sst_action_halt};
    program->paused = program->runtime->departures.trees_wait_for_autopilot && program->prim &&
                      sst_as_vehicle(program->owner);

    if (!sst_script_open(program)) {
        return false;
    }
    if (sst_tree_read(&state->tree, &program->source, program->sub_identifier, include)) {
        bind(program, &state->tree);
    }
    state->tree.spend = sst_tree_spend_as_script;
    return report_failure(program, &sst_rule_tree_syntax);
}

static bool start(sst_program *program, double time)
{
    (void)time;
    sst_script_begin_turn(program);
    bool fine = sst_script_begin(program);
    sst_script_end_turn(program);
    return fine;
}

static void give_ports(sst_program *program)
{
    const tree_program *state = program->state;
    for (size_t i = 0; i < program->variable_count; i++) {
        sst_tree_entry_follow(port_entry(program, i), state->script.values[i]);
    }
}

static void take_ports(sst_program *program)
{
    tree_program *state = program->state;
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *variable = &program->variables[i];
        if (variable->role == SST_ROLE_OUTPUT &&
            !sst_json_as_number(port_entry(program, i)->value.json, &state->script.values[i])) {
            sst_tree_fail(&state->tree, state->tree.root.where, "the output %s is not a number",
                          variable->name);
        }
    }
}

static bool tick(sst_program *program, double time)
{
    tree_program *state = program->state;
    if (state->done) {
        return true;
    }

    sst_script_begin_turn(program);
    give_ports(program);
    sst_outcome outcome = sst_tree_tick(&state->tree, time);
    take_ports(program);
    sst_script_end_turn(program);

    state->done = outcome != SST_RUNNING;
    if (state->done && !state->tree.failed) {
        sst_program_emit(program, outcome == SST_FAILURE ? "TREE_FAILED" : "TREE_COMPLETE", NULL);
    }
    return report_failure(program, &sst_rule_tree_runtime);
}

static void stop(sst_program *program)
{
    tree_program *state = program->state;
    if (!state->done && !state->tree.failed) {
        sst_script_begin_turn(program);
        sst_node_reset(&state->tree, &state->tree.root);
        sst_script_end_turn(program);
        report_failure(program, &sst_rule_tree_runtime);
    }
}

// An action may write one of the tree's ports in the middle of its tick.
static void set(sst_program *program, size_t variable, double value)
{
    sst_script_set(program, variable, value);
    sst_tree_entry_follow(port_entry(program, variable), value);
}

static bool snapshot_tree(sst_program *program, sst_snapshot *snapshot)
{
    tree_program *state = program->state;
    SST_SNAPSHOT(snapshot, &state->done);
    sst_tree_snapshot(&state->tree, snapshot);
    return true;
}

static void release(sst_program *program)
{
    tree_program *state = program->state;
    for (size_t i = 0; i < state->included.count; i++) {
        sst_source_free(state->included.items[i]);
    }
    free((void *)state->included.items);
    sst_tree_free(&state->tree);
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
                                      .stop = stop,
                                      .snapshot = snapshot_tree};
