// Tasks: the maps that the prelude's seq, wait and the rest make, run as a behaviour tree.
#include "sim/programs/adapter.h"
#include "sim/programs/rhai/script.h"
#include "sim/rules.h"

// What it costs to build a node, and to look through the events of a tick.
enum { OPERATIONS_PER_NODE = 20, EVENTS_PER_OPERATION = 4 };

static const sst_attribute race[] = {{.name = "success_count", .text = "1"},
                                     {.name = "failure_count", .text = "-1"}};

typedef struct {
    const char *word;
    sst_node_kind kind;
    const char *count; // The port that `n` gives.
} task_kind;

static const task_kind composites[] = {{"seq", SST_NODE_SEQUENCE, NULL},
                                       {"sel", SST_NODE_FALLBACK, NULL},
                                       {"all", SST_NODE_PARALLEL, NULL},
                                       {"race", SST_NODE_PARALLEL, NULL},
                                       {"reactive_seq", SST_NODE_REACTIVE_SEQUENCE, NULL},
                                       {"reactive_sel", SST_NODE_REACTIVE_FALLBACK, NULL},
                                       {"repeat", SST_NODE_REPEAT, "num_cycles"},
                                       {"retry", SST_NODE_RETRY, "num_attempts"},
                                       {"forever", SST_NODE_REPEAT, NULL},
                                       {"invert", SST_NODE_INVERTER, NULL},
                                       {"force_ok", SST_NODE_FORCE_SUCCESS, NULL},
                                       {"force_fail", SST_NODE_FORCE_FAILURE, NULL}};

// Borrowed from the task's source, which is kept.
typedef struct {
    sst_rhai_value act, check, done, seconds, event, source;
} task_step;

static const sst_map_key list_keys[] = {{"k", 1U << SST_RHAI_STRING, "text"},
                                        {"items", 1U << SST_RHAI_ARRAY, "an array of tasks"},
                                        {0}};
static const sst_map_key decorator_keys[] = {
    {"k", 1U << SST_RHAI_STRING, "text"}, {"body", 1U << SST_RHAI_MAP, "a task"}, {0}};
static const sst_map_key counted_keys[] = {{"k", 1U << SST_RHAI_STRING, "text"},
                                           {"body", 1U << SST_RHAI_MAP, "a task"},
                                           {"n", 1U << SST_RHAI_INT, "a whole number of times"},
                                           {0}};

static void check_keys(sst_tree *tree, const sst_tree_node *node, sst_rhai_value from,
                       const sst_map_key *keys)
{
    sst_text problem = {0};
    if (!tree->failed && !sst_check_keys(from, keys, "a task", &problem)) {
        sst_tree_fail(tree, node->where, "%s", sst_text_string(&problem));
    }
    free(problem.items);
}

static void build_leaf(sst_tree *tree, sst_rhai_value from, sst_tree_node *node)
{
    check_keys(tree, node, from, sst_step_keys);
    task_step step = {sst_rhai_get(from, "act"),   sst_rhai_get(from, "check"),
                      sst_rhai_get(from, "done"),  sst_rhai_get(from, "secs"),
                      sst_rhai_get(from, "event"), sst_rhai_get(from, "src")};
    node->kind = SST_NODE_ACTION;
    node->action = sst_arena_copy(&tree->arena, &step, sizeof step);

    int endings = !!step.check.type + !!step.done.type + !!step.seconds.type + !!step.event.type;
    if (endings > 1) {
        sst_tree_fail(tree, node->where,
                      "a task ends by one of check, done, secs and event; join several with "
                      "par_all or par_race");
    }
}

// NULL after failing the tree.
static const task_kind *find_composite(sst_tree *tree, const char *word, sst_location where)
{
    sst_suggestion nearest = {.wanted = word};
    for (size_t i = 0; i < SST_COUNT(composites); i++) {
        if (sst_equal(composites[i].word, word)) {
            return &composites[i];
        }
        sst_suggest(&nearest, composites[i].word);
    }
    sst_tree_fail(tree, where, "there is no kind of task '%s'%s", word,
                  sst_suggestion_text(&nearest).text);
    return NULL;
}

static void build(sst_tree *tree, sst_rhai_value from, sst_tree_node *node, int depth);

// A node whose children are the array `items`.
static void build_list(sst_tree *tree, sst_rhai_value from, sst_tree_node *node, int depth)
{
    check_keys(tree, node, from, list_keys);
    sst_rhai_value items = sst_rhai_get(from, "items");
    if (items.type != SST_RHAI_ARRAY) {
        sst_tree_fail(tree, node->where, "the task %s needs an array of tasks", node->id);
        return;
    }
    if (sst_equal(node->id, "race")) {
        node->attributes = race;
        node->attribute_count = SST_COUNT(race);
    }

    size_t count = sst_rhai_count(items);
    node->children = SST_NEW(&tree->arena, sst_tree_node, count);
    for (size_t i = 0; i < count && !tree->failed; i++) {
        node->child_count++;
        build(tree, sst_rhai_item(items, i), &node->children[i], depth + 1);
    }
}

// A node whose one child is `body`. `count_port` is the port that `n` gives, and may be NULL.
static void build_decorator(sst_tree *tree, sst_rhai_value from, sst_tree_node *node,
                            const char *count_port, int depth)
{
    check_keys(tree, node, from, count_port ? counted_keys : decorator_keys);
    if (count_port) {
        sst_rhai_value count = sst_rhai_get(from, "n");
        if (count.type != SST_RHAI_INT) {
            sst_tree_fail(tree, node->where, "the task %s needs a whole number of times", node->id);
            return;
        }
        sst_attribute port = {
            .name = count_port,
            .text = sst_arena_format(&tree->arena, "%lld", (long long)SST_MAX(count.integer, 0))};
        node->attributes = sst_arena_copy(&tree->arena, &port, sizeof port);
        node->attribute_count = 1;
    }

    if (!tree->failed) {
        node->children = SST_NEW(&tree->arena, sst_tree_node, 1);
        node->child_count = 1;
        build(tree, sst_rhai_get(from, "body"), node->children, depth + 1);
    }
}

// A value does not know where it was made, so every node has the place of the hook.
static void build(sst_tree *tree, sst_rhai_value from, sst_tree_node *node, int depth)
{
    const sst_program *program = tree->user;
    sst_location where = ((const sst_script *)program->state)->site;
    node->where = where;
    sst_tree_spend(tree, node, OPERATIONS_PER_NODE);
    if (from.type != SST_RHAI_MAP) {
        sst_tree_fail(tree, where, "a task is a map such as seq() makes, not a value of type %s",
                      sst_rhai_type_name(from));
    } else if (depth > SST_TREE_MAX_DEPTH || ++tree->node_count > SST_TREE_MAX_NODES) {
        sst_tree_fail(tree, where, "a task may be %d deep, and have %d nodes", SST_TREE_MAX_DEPTH,
                      SST_TREE_MAX_NODES);
    }

    const char *word = sst_rhai_as_text(sst_rhai_get(from, "k"), NULL);
    if (tree->failed || !word) {
        build_leaf(tree, from, node);
        return;
    }

    const task_kind *composite = find_composite(tree, word, where);
    if (!composite) {
        return;
    }
    *node = (sst_tree_node){.kind = composite->kind, .id = composite->word, .where = where};
    if (node->kind < SST_NODE_INVERTER) {
        build_list(tree, from, node, depth);
    } else {
        build_decorator(tree, from, node, composite->count, depth);
    }
}

// Calls a step's function, with `me` if it takes that. A condition must give a bool.
static bool call(sst_tree *tree, sst_rhai_value function, bool is_condition)
{
    sst_program *program = tree->user;
    sst_script *script = program->state;
    sst_rhai_value me = sst_rhai_int(program->owner->id);
    sst_rhai_value result;
    size_t count = sst_rhai_accepts(script->instance, function, 1);
    if (!sst_rhai_call_pointer(script->instance, function, &script->this_map, &me, count,
                               &result)) {
        sst_script_report(program, script->site);
        tree->failed = true;
    } else if (is_condition && result.type != SST_RHAI_BOOL) {
        sst_tree_fail(tree, script->site, "a task's condition gave a value of type %s, not a bool",
                      sst_rhai_type_name(result));
    }
    bool truth = result.type == SST_RHAI_BOOL && result.integer;
    sst_rhai_release(result);
    return truth;
}

static bool has_heard(const sst_program *program, const task_step *step)
{
    const sst_signals *heard = &((const sst_script *)program->state)->heard;
    const char *path = sst_rhai_as_text(step->source, NULL);
    int64_t source = step->source.integer;
    if (path) {
        const sst_entity *named = sst_entity_find(program->runtime, path);
        source = named ? named->id : -1;
    }

    for (size_t i = 0; i < heard->count; i++) {
        if (sst_equal(heard->items[i].name, sst_rhai_as_text(step->event, NULL)) &&
            (step->source.type == SST_RHAI_UNIT || heard->items[i].source == source)) {
            return true;
        }
    }
    return false;
}

// A step with no `done`, `secs` or `event` is done at once.
static bool is_done(sst_tree *tree, sst_tree_node *node, const task_step *step)
{
    if (step->done.type) {
        return call(tree, step->done, true);
    }
    double seconds;
    if (sst_rhai_as_number(step->seconds, &seconds)) {
        return sst_tree_has_passed(tree, node, seconds);
    }
    return !step->event.type || has_heard(tree->user, step);
}

static sst_outcome act(sst_tree *tree, sst_tree_node *node)
{
    const task_step *step = node->action;
    const sst_script *script = ((const sst_program *)tree->user)->state;
    if (step->event.type) {
        sst_tree_spend(tree, node, script->heard.count / EVENTS_PER_OPERATION);
    }
    if (step->act.type && !tree->failed) {
        call(tree, step->act, false);
    }
    if (tree->failed) {
        return SST_FAILURE;
    }

    if (step->check.type) {
        return call(tree, step->check, true) ? SST_SUCCESS : SST_FAILURE;
    }
    return is_done(tree, node, step) ? SST_SUCCESS : SST_RUNNING;
}

// No turn is open, and the building has been paid for.
void sst_script_rebuild_task(sst_program *program)
{
    sst_script *script = program->state;
    sst_tree *tree = &script->task;
    sst_tree_free(tree);
    if (script->task_source.type != SST_RHAI_UNIT) {
        script->site = sst_rhai_function_place(script->hooks[SST_TASK]);
        *tree = (sst_tree){.user = program, .act = act};
        build(tree, script->task_source, &tree->root, 0);
        tree->spend = sst_tree_spend_as_script;
    }
}

bool sst_script_tick_task(sst_program *program)
{
    sst_script *script = program->state;
    sst_tree *tree = &script->task;
    sst_rhai_value source = sst_rhai_get(script->this_map, "task");
    if (source.type == SST_RHAI_UNIT) {
        return true;
    }

    script->site = sst_rhai_function_place(script->hooks[SST_TASK]);

    // Values are copied when written, so a task that is the same object is the same task.
    if (source.type != script->task_source.type || source.object != script->task_source.object) {
        sst_tree_free(tree);
        sst_rhai_release(script->task_source);
        script->task_source = sst_rhai_retain(source);
        script->task_done = false;
        *tree = (sst_tree){.user = program, .act = act, .spend = sst_tree_spend_as_script};
        build(tree, source, &tree->root, 0);
    }

    sst_outcome outcome = SST_RUNNING;
    if (!script->task_done) {
        outcome = sst_tree_tick(tree, program->runtime->time);
    }
    if (tree->failed) {
        // A tree has no message where the error was the script's, which has been reported.
        if (tree->message) {
            sst_program_report(program, &sst_rule_program_fault, tree->where, "%s", tree->message);
        }
        return false;
    }
    if (outcome != SST_RUNNING) {
        script->task_done = true;
        sst_program_emit(program, outcome == SST_FAILURE ? "TASK_FAILED" : "TASK_COMPLETE", NULL);
    }
    return true;
}
