// Tasks: the maps that the prelude's seq, wait and the rest make, run as a behaviour tree.
#include "sim/programs/adapter.h"
#include "sim/programs/rhai/script.h"
#include "sim/rules.h"

enum { OPERATIONS_PER_NODE = 20, EVENTS_PER_OPERATION = 4 }; // To build one, and to look through.

static const sst_attribute race[] = {{.name = "success_count", .text = "1"},
                                     {.name = "failure_count", .text = "-1"}};

static const struct {
    const char *word;
    sst_node_kind kind;
    const char *count; // The port that `n` gives.
} composites[] = {{"seq", SST_NODE_SEQUENCE, NULL},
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
} leaf;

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
    leaf it = {sst_rhai_get(from, "act"),  sst_rhai_get(from, "check"), sst_rhai_get(from, "done"),
               sst_rhai_get(from, "secs"), sst_rhai_get(from, "event"), sst_rhai_get(from, "src")};
    node->kind = SST_NODE_ACTION;
    node->action = sst_arena_copy(&tree->arena, &it, sizeof it);

    int endings = !!it.check.type + !!it.done.type + !!it.seconds.type + !!it.event.type;
    if (endings > 1) {
        sst_tree_fail(tree, node->where,
                      "a task ends by one of check, done, secs and event; join several with "
                      "par_all or par_race");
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

    sst_suggestion nearest = {.wanted = word};
    size_t i = 0;
    while (i < SST_COUNT(composites) && !sst_equal(composites[i].word, word)) {
        sst_suggest(&nearest, composites[i++].word);
    }

    if (i == SST_COUNT(composites)) {
        sst_tree_fail(tree, where, "there is no kind of task '%s'%s", word,
                      sst_suggestion_text(&nearest).text);
        return;
    }

    *node = (sst_tree_node){.kind = composites[i].kind, .id = composites[i].word, .where = where};
    bool several = node->kind < SST_NODE_INVERTER;
    if (several) {
        check_keys(tree, node, from, list_keys);
    } else {
        check_keys(tree, node, from, composites[i].count ? counted_keys : decorator_keys);
    }

    sst_rhai_value items = sst_rhai_get(from, several ? "items" : "body");
    sst_rhai_value count = sst_rhai_get(from, "n");
    if ((several && items.type != SST_RHAI_ARRAY) ||
        (composites[i].count && count.type != SST_RHAI_INT)) {
        sst_tree_fail(tree, where, "the task %s needs %s", word,
                      several ? "an array of tasks" : "a whole number of times");
    } else if (composites[i].count) {
        sst_attribute port = {
            .name = composites[i].count,
            .text = sst_arena_format(&tree->arena, "%lld", (long long)SST_MAX(count.integer, 0))};
        node->attributes = sst_arena_copy(&tree->arena, &port, sizeof port);
        node->attribute_count = 1;
    } else if (sst_equal(word, "race")) {
        node->attributes = race;
        node->attribute_count = SST_COUNT(race);
    }

    size_t total = several ? sst_rhai_count(items) : 1;
    node->children = SST_NEW(&tree->arena, sst_tree_node, total);
    while (node->child_count < total && !tree->failed) {
        size_t k = node->child_count++;
        build(tree, several ? sst_rhai_item(items, k) : items, &node->children[k], depth + 1);
    }
}

// Calls a step's function, with `me` if it takes that. `asks` says that it must give a bool.
static bool call(sst_tree *tree, sst_rhai_value function, bool asks)
{
    sst_program *program = tree->user;
    sst_script *self = program->state;
    sst_rhai_value me = sst_rhai_int(program->owner->id);
    sst_rhai_value result;
    size_t count = sst_rhai_accepts(self->instance, function, 1);
    if (!sst_rhai_call_pointer(self->instance, function, &self->self, &me, count, &result)) {
        sst_script_report(program, self->site);
        tree->failed = true;
    } else if (asks && result.type != SST_RHAI_BOOL) {
        sst_tree_fail(tree, self->site, "a task's condition gave a value of type %s, not a bool",
                      sst_rhai_type_name(result));
    }
    bool truth = result.type == SST_RHAI_BOOL && result.integer;
    sst_rhai_release(result);
    return truth;
}

static bool has_heard(const sst_program *program, const leaf *it)
{
    const sst_signals *heard = &((const sst_script *)program->state)->heard;
    const char *path = sst_rhai_as_text(it->source, NULL);
    const sst_entity *named = path ? sst_entity_find(program->runtime, path) : NULL;
    int64_t source = !path ? it->source.integer : named ? named->id : -1;
    for (size_t i = 0; i < heard->count; i++) {
        if (sst_equal(heard->items[i].name, sst_rhai_as_text(it->event, NULL)) &&
            (it->source.type == SST_RHAI_UNIT || heard->items[i].source == source)) {
            return true;
        }
    }
    return false;
}

static sst_outcome act(sst_tree *tree, sst_tree_node *node)
{
    const leaf *it = node->action;
    const sst_script *self = ((const sst_program *)tree->user)->state;
    double seconds;
    if (it->event.type) {
        sst_tree_spend(tree, node, self->heard.count / EVENTS_PER_OPERATION);
    }
    if (it->act.type && !tree->failed) {
        call(tree, it->act, false);
    }
    if (tree->failed || it->check.type) {
        return !tree->failed && call(tree, it->check, true) ? SST_SUCCESS : SST_FAILURE;
    }

    bool done = it->done.type ? call(tree, it->done, true)
                : sst_rhai_as_number(it->seconds, &seconds)
                    ? sst_tree_has_passed(tree, node, seconds)
                    : !it->event.type || has_heard(tree->user, it);
    return done ? SST_SUCCESS : SST_RUNNING;
}

bool sst_script_tick_task(sst_program *program)
{
    sst_script *self = program->state;
    sst_tree *tree = &self->task;
    sst_rhai_value source = sst_rhai_get(self->self, "task");
    if (source.type == SST_RHAI_UNIT) {
        return true;
    }

    self->site = sst_rhai_function_place(self->hooks[SST_TASK]);

    // Values are copied when written, so a task that is the same object is the same task.
    if (source.type != self->task_source.type || source.object != self->task_source.object) {
        sst_tree_free(tree);
        sst_rhai_release(self->task_source);
        self->task_source = sst_rhai_retain(source);
        self->task_done = false;
        *tree = (sst_tree){.user = program, .act = act, .spend = sst_tree_spend_as_script};
        build(tree, source, &tree->root, 0);
    }

    sst_outcome outcome =
        self->task_done ? SST_RUNNING : sst_tree_tick(tree, program->runtime->time);
    if (tree->failed) {
        return tree->message && sst_program_report(program, &sst_rule_program_fault, tree->where,
                                                   "%s", tree->message);
    }
    if (outcome != SST_RUNNING) {
        self->task_done = true;
        sst_program_emit(program, outcome == SST_FAILURE ? "TASK_FAILED" : "TASK_COMPLETE", NULL);
    }
    return true;
}
