// What each kind of node does in one tick.
#include <math.h>

#include "programs/tree.h"

#define CLOCK_SLACK 1e-9

static bool holds(sst_tree *tree, const sst_node *node, const char *name, bool otherwise)
{
    const sst_attribute *it = sst_node_attribute(node, name);
    return it && it->formula ? sst_formula_holds(tree, node, it->formula) : otherwise;
}

static void halt_children(sst_tree *tree, sst_node *node, size_t except)
{
    for (size_t i = 0; i < node->child_count; i++) {
        if (i != except) {
            sst_tree_halt(tree, &node->children[i]);
        }
    }
}

void sst_tree_halt(sst_tree *tree, sst_node *node)
{
    bool running = node->outcome == SST_RUNNING;
    node->outcome = SST_IDLE;
    if (running) {
        halt_children(tree, node, SIZE_MAX);
        if (node->kind == SST_NODE_ACTION && tree->halt) {
            tree->halt(tree, node);
        }
        holds(tree, node, "_onHalted", true);
    }
}

// `on` is the outcome that lets it go to the next child: success for a sequence.
static sst_outcome tick_in_turn(sst_tree *tree, sst_node *node, sst_outcome on)
{
    bool yields = node->kind == SST_NODE_ASYNC_SEQUENCE || node->kind == SST_NODE_ASYNC_FALLBACK;
    while (node->at < node->child_count) {
        sst_node *child = &node->children[node->at];
        bool fresh = child->outcome == SST_IDLE;
        sst_outcome outcome = sst_tree_tick(tree, child);
        if (outcome != on && outcome != SST_SKIPPED) {
            return outcome;
        }
        if (++node->at < node->child_count && yields && fresh && outcome == on) {
            return SST_RUNNING;
        }
    }
    node->at = 0;
    for (size_t i = 0; i < node->child_count; i++) {
        if (node->children[i].outcome != SST_SKIPPED) {
            return on;
        }
    }
    return node->child_count ? SST_SKIPPED : on;
}

static sst_outcome tick_afresh(sst_tree *tree, sst_node *node, sst_outcome on)
{
    bool skipped = node->child_count > 0;
    for (size_t i = 0; i < node->child_count; i++) {
        sst_outcome outcome = sst_tree_tick(tree, &node->children[i]);
        if (outcome != on && outcome != SST_SKIPPED) {
            halt_children(tree, node, i);
            return outcome;
        }
        skipped &= outcome == SST_SKIPPED;
    }
    return skipped ? SST_SKIPPED : on;
}

// A negative count is from the end: -1 means all.
static double threshold(sst_tree *tree, const sst_node *node, const char *name, double otherwise)
{
    double count = sst_node_number(tree, node, name, otherwise);
    count = count < 0 ? fmax(0, (double)node->child_count + count + 1) : count;
    if (count > (double)node->child_count && sst_node_attribute(node, name)) {
        sst_tree_fail(tree, node->where, "%s of %s is more than its children", name, node->id);
    }
    return count;
}

static sst_outcome tick_parallel(sst_tree *tree, sst_node *node)
{
    bool waits = node->kind == SST_NODE_PARALLEL_ALL;
    double total = (double)node->child_count;
    double needed = waits ? total : threshold(tree, node, "success_count", -1);
    double fatal = threshold(tree, node, waits ? "max_failures" : "failure_count", 1);
    double counts[SST_SKIPPED + 1] = {0};
    for (size_t i = 0; i < node->child_count; i++) {
        counts[node->children[i].outcome]++;
    }
    for (size_t i = 0; i < node->child_count; i++) {
        sst_node *child = &node->children[i];
        if (child->outcome != SST_SUCCESS && child->outcome != SST_FAILURE) {
            counts[child->outcome]--;
            counts[sst_tree_tick(tree, child)]++;
        }
        if (!waits && counts[SST_SUCCESS] >= needed) {
            return SST_SUCCESS;
        }
        if (!waits && (counts[SST_FAILURE] >= fatal || total - counts[SST_FAILURE] < needed)) {
            return SST_FAILURE;
        }
    }
    return counts[SST_RUNNING] > 0                     ? SST_RUNNING
           : total > 0 && counts[SST_SKIPPED] == total ? SST_SKIPPED
           : waits && counts[SST_FAILURE] >= fatal     ? SST_FAILURE
                                                       : SST_SUCCESS;
}

// IfThenElse asks its condition once; WhileDoElse asks in every tick.
static sst_outcome tick_branch(sst_tree *tree, sst_node *node)
{
    if (!node->at || node->kind == SST_NODE_WHILE) {
        sst_outcome answer = sst_tree_tick(tree, &node->children[0]);
        if (answer == SST_RUNNING) {
            return answer;
        }
        node->at = answer == SST_SUCCESS ? 1 : 2;
        halt_children(tree, node, node->at);
    }
    return node->at < node->child_count ? sst_tree_tick(tree, &node->children[node->at])
                                        : SST_FAILURE;
}

static sst_outcome tick_switch(sst_tree *tree, sst_node *node)
{
    json_t *value = sst_node_value(node, "variable");
    size_t chosen = 0;
    for (bool same = false; chosen + 1 < node->child_count; chosen++) {
        char name[] = {'c', 'a', 's', 'e', '_', (char)('1' + chosen), '\0'};
        json_t *wanted = sst_node_value(node, name);
        double a;
        double b;
        same = json_equal(value, wanted) ||
               (sst_json_as_number(value, &a) && sst_json_as_number(wanted, &b) && a == b);
        json_decref(wanted);
        if (same) {
            break;
        }
    }
    json_decref(value);
    halt_children(tree, node, chosen);
    return sst_tree_tick(tree, &node->children[chosen]);
}

// A round that began and ended in this tick is the last of this tick, so that no loop is endless.
static sst_outcome tick_rounds(sst_tree *tree, sst_node *node, sst_outcome on, double rounds)
{
    while (rounds < 0 || (double)node->at < rounds) {
        bool fresh = node->children->outcome == SST_IDLE;
        sst_outcome outcome = sst_tree_tick(tree, node->children);
        if (outcome != on) {
            return outcome;
        }
        sst_tree_halt(tree, node->children);
        if ((double)++node->at != rounds && fresh) {
            return SST_RUNNING;
        }
    }
    return on;
}

static sst_outcome outcome_named(sst_tree *tree, const sst_node *node, const char *name,
                                 sst_outcome otherwise)
{
    static const char *const words[] = {"IDLE", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED"};
    const sst_attribute *it = sst_node_attribute(node, name);
    for (sst_outcome i = SST_RUNNING; it && i <= SST_SKIPPED; i++) {
        if (sst_equal(it->text, words[i])) {
            return i;
        }
    }
    return it ? sst_tree_fail(tree, node->where, "%s is SUCCESS, FAILURE, RUNNING or SKIPPED", name)
              : otherwise;
}

static void write_port(sst_node *node, const char *name, json_t *value)
{
    const sst_attribute *it = sst_node_attribute(node, name);
    char key[SST_KEY_SIZE];
    sst_blackboard_set(node->blackboard, sst_attribute_key(it, key) ? key : it->text, value);
}

// The item at `index` of a list, or of text such as "1;2;3"; NULL past the end.
static json_t *queue_item(const json_t *queue, size_t index)
{
    const char *text = json_string_value(queue);
    if (!text) {
        return json_incref(json_array_get(queue, index));
    }
    for (; index && strchr(text, ';'); index--) {
        text = strchr(text, ';') + 1;
    }
    return index || !*text ? NULL : json_stringn(text, strcspn(text, ";"));
}

static sst_outcome tick_loop(sst_tree *tree, sst_node *node)
{
    if (node->children->outcome != SST_RUNNING) {
        json_t *queue = sst_node_value(node, "queue");
        json_t *item = queue_item(queue, node->at++);
        json_decref(queue);
        if (!item) {
            return outcome_named(tree, node, "if_empty", SST_SUCCESS);
        }
        write_port(node, "value", item);
    }
    return sst_tree_tick(tree, node->children) == SST_FAILURE ? SST_FAILURE : SST_RUNNING;
}

static bool has_passed(sst_tree *tree, const sst_node *node, const char *name)
{
    return tree->time - node->since >= sst_node_number(tree, node, name, 0) / 1000 - CLOCK_SLACK;
}

static sst_outcome tick_once(sst_tree *tree, sst_node *node)
{
    if (node->kept) {
        return sst_node_number(tree, node, "then_skip", 1) != 0 ? SST_SKIPPED : node->kept;
    }
    sst_outcome outcome = sst_tree_tick(tree, node->children);
    node->kept = outcome == SST_SUCCESS || outcome == SST_FAILURE ? outcome : SST_IDLE;
    return outcome;
}

static sst_outcome tick_set(sst_tree *tree, sst_node *node)
{
    json_t *value = sst_node_value(node, "value");
    if (!value) {
        return sst_tree_fail(tree, node->where, "the entry that SetBlackboard copies has no value");
    }
    write_port(node, "output_key", value);
    return SST_SUCCESS;
}

static sst_outcome translate(sst_outcome outcome, sst_outcome success, sst_outcome failure)
{
    return outcome == SST_SUCCESS ? success : outcome == SST_FAILURE ? failure : outcome;
}

static sst_outcome tick_kind(sst_tree *tree, sst_node *node)
{
    sst_node *child = node->children;
    switch (node->kind) {
    case SST_NODE_SEQUENCE:
    case SST_NODE_MEMORY_SEQUENCE:
    case SST_NODE_ASYNC_SEQUENCE:
        return tick_in_turn(tree, node, SST_SUCCESS);
    case SST_NODE_FALLBACK:
    case SST_NODE_ASYNC_FALLBACK:
        return tick_in_turn(tree, node, SST_FAILURE);
    case SST_NODE_REACTIVE_SEQUENCE:
        return tick_afresh(tree, node, SST_SUCCESS);
    case SST_NODE_REACTIVE_FALLBACK:
        return tick_afresh(tree, node, SST_FAILURE);
    case SST_NODE_PARALLEL:
    case SST_NODE_PARALLEL_ALL:
        return tick_parallel(tree, node);
    case SST_NODE_IF:
    case SST_NODE_WHILE:
        return tick_branch(tree, node);
    case SST_NODE_SWITCH:
        return tick_switch(tree, node);
    case SST_NODE_INVERTER:
        return translate(sst_tree_tick(tree, child), SST_FAILURE, SST_SUCCESS);
    case SST_NODE_FORCE_SUCCESS:
        return translate(sst_tree_tick(tree, child), SST_SUCCESS, SST_SUCCESS);
    case SST_NODE_FORCE_FAILURE:
        return translate(sst_tree_tick(tree, child), SST_FAILURE, SST_FAILURE);
    case SST_NODE_UNTIL_FAILURE:
        return translate(sst_tree_tick(tree, child), SST_RUNNING, SST_FAILURE);
    case SST_NODE_REPEAT:
        return tick_rounds(tree, node, SST_SUCCESS, sst_node_number(tree, node, "num_cycles", -1));
    case SST_NODE_RETRY:
        return tick_rounds(tree, node, SST_FAILURE,
                           sst_node_number(tree, node, "num_attempts", -1));
    case SST_NODE_TIMEOUT:
        return node->outcome == SST_RUNNING && sst_node_number(tree, node, "msec", 0) > 0 &&
                       has_passed(tree, node, "msec")
                   ? SST_FAILURE
                   : sst_tree_tick(tree, child);
    case SST_NODE_DELAY:
        return has_passed(tree, node, "delay_msec") ? sst_tree_tick(tree, child) : SST_RUNNING;
    case SST_NODE_RUN_ONCE:
        return tick_once(tree, node);
    case SST_NODE_PRECONDITION:
        return child->outcome == SST_RUNNING || holds(tree, node, "if", true)
                   ? sst_tree_tick(tree, child)
                   : outcome_named(tree, node, "else", SST_FAILURE);
    case SST_NODE_LOOP:
        return tick_loop(tree, node);
    case SST_NODE_SUBTREE:
        return sst_tree_tick(tree, child);
    case SST_NODE_ALWAYS_SUCCESS:
        return SST_SUCCESS;
    case SST_NODE_ALWAYS_FAILURE:
        return SST_FAILURE;
    case SST_NODE_SCRIPT:
    case SST_NODE_SCRIPT_CONDITION:
        return holds(tree, node, "code", true) || node->kind == SST_NODE_SCRIPT ? SST_SUCCESS
                                                                                : SST_FAILURE;
    case SST_NODE_SET:
        return tick_set(tree, node);
    case SST_NODE_UNSET:
        write_port(node, "key", NULL);
        return SST_SUCCESS;
    case SST_NODE_SLEEP:
        return has_passed(tree, node, "msec") ? SST_SUCCESS : SST_RUNNING;
    default:
        return tree->act(tree, node);
    }
}

// Idle where the node is to be ticked.
static sst_outcome preconditions(sst_tree *tree, sst_node *node)
{
    if (node->outcome != SST_RUNNING) {
        if (holds(tree, node, "_failureIf", false)) {
            return SST_FAILURE;
        }
        if (holds(tree, node, "_successIf", false)) {
            return SST_SUCCESS;
        }
        if (holds(tree, node, "_skipIf", false)) {
            return SST_SKIPPED;
        }
    }
    if (!holds(tree, node, "_while", true)) {
        sst_tree_halt(tree, node);
        return SST_SKIPPED;
    }
    return SST_IDLE;
}

sst_outcome sst_tree_tick(sst_tree *tree, sst_node *node)
{
    if (node->outcome != SST_RUNNING) {
        node->at = node->kind == SST_NODE_MEMORY_SEQUENCE ? node->at : 0;
        node->since = tree->time;
    }
    sst_outcome outcome = tree->failed ? SST_FAILURE : preconditions(tree, node);
    outcome = outcome == SST_IDLE && !tree->failed ? tick_kind(tree, node) : outcome;
    node->outcome = tree->failed ? SST_FAILURE : outcome;
    if (node->outcome != SST_RUNNING) {
        halt_children(tree, node, SIZE_MAX);
    }
    if (!tree->failed && (outcome == SST_SUCCESS || outcome == SST_FAILURE)) {
        holds(tree, node, outcome == SST_SUCCESS ? "_onSuccess" : "_onFailure", true);
        holds(tree, node, "_post", true);
    }
    return node->outcome;
}
