// The nodes that have several children.
#include <math.h>

#include "lang/tree/tree.h"

static bool yields_between_children(const sst_tree_node *node)
{
    return node->kind == SST_NODE_ASYNC_SEQUENCE || node->kind == SST_NODE_ASYNC_FALLBACK ||
           node->kind == SST_NODE_MEMORY_SEQUENCE;
}

// Ticks the first `count` children one after another, from where it left off, while they give `on`
// or are skipped. Gives `on` past the last, or SKIPPED if all were.
static sst_outcome tick_in_turn(sst_tree *tree, sst_tree_node *node, size_t count, sst_outcome on)
{
    if (node->status != SST_RUNNING) {
        node->skipped = 0;
    }

    node->status = SST_RUNNING;

    while (node->at < count) {
        sst_tree_node *child = &node->children[node->at];
        bool fresh = child->status == SST_IDLE;
        sst_outcome outcome = sst_node_tick(tree, child);
        if (outcome != on && outcome != SST_SKIPPED) {
            return outcome;
        }

        node->at++;
        node->skipped += outcome == SST_SKIPPED;
        if (outcome == on && fresh && node->at < count && yields_between_children(node)) {
            return SST_RUNNING;
        }
    }
    return count && node->skipped == count ? SST_SKIPPED : on;
}

static void start_over(sst_tree *tree, sst_tree_node *node)
{
    sst_node_reset_children(tree, node);
    node->at = 0;
    node->skipped = 0;
}

// `on` is the outcome that lets it go to the next child: success for a sequence.
static sst_outcome tick_sequence(sst_tree *tree, sst_tree_node *node, sst_outcome on)
{
    sst_outcome outcome = tick_in_turn(tree, node, node->child_count, on);
    if (outcome == SST_FAILURE && node->kind == SST_NODE_MEMORY_SEQUENCE) {
        for (size_t i = node->at; i < node->child_count; i++) {
            sst_node_reset(tree, &node->children[i]);
        }
    } else if (outcome != SST_RUNNING) {
        start_over(tree, node);
    }
    return outcome;
}

// The last child runs if one of the others fails, and the node then fails whatever that child
// gives.
static sst_outcome tick_try_catch(sst_tree *tree, sst_tree_node *node)
{
    size_t last = node->child_count - 1;
    if (!node->engaged) {
        sst_outcome outcome = tick_in_turn(tree, node, last, SST_SUCCESS);
        if (outcome != SST_RUNNING) {
            start_over(tree, node);
        }
        if (outcome != SST_FAILURE) {
            return outcome;
        }
        node->engaged = true;
    }

    if (sst_node_tick(tree, &node->children[last]) == SST_RUNNING) {
        return SST_RUNNING;
    }
    sst_node_reset_children(tree, node);
    node->engaged = false;
    return SST_FAILURE;
}

static sst_outcome tick_reactive(sst_tree *tree, sst_tree_node *node, sst_outcome on)
{
    node->status = SST_RUNNING;
    sst_outcome result = node->child_count ? SST_SKIPPED : on;
    for (size_t i = 0; i < node->child_count; i++) {
        sst_outcome outcome = sst_node_tick(tree, &node->children[i]);
        if (outcome == SST_RUNNING) {
            for (size_t other = 0; other < node->child_count; other++) {
                if (other != i) {
                    sst_node_reset(tree, &node->children[other]);
                }
            }
            return SST_RUNNING;
        }

        if (outcome == SST_SKIPPED) {
            sst_node_reset(tree, &node->children[i]);
            continue;
        }
        result = outcome;
        if (outcome != on) {
            break;
        }
    }
    sst_node_reset_children(tree, node);
    return result;
}

// A negative count is from the end: -1 means all.
static size_t threshold(sst_tree *tree, const sst_tree_node *node, const char *name, double count)
{
    double children = (double)node->child_count;
    if (count > children) {
        sst_tree_fail(tree, node->where, "%s of %s is more than its children", name, node->id);
        return 0;
    }
    return (size_t)(count < 0 ? fmax(0, children + count + 1) : count);
}

typedef struct {
    size_t of[SST_SKIPPED + 1];
} tally;

// The children that ended in earlier ticks.
static tally recall_tally(const sst_tree_node *node)
{
    tally counts = {0};
    for (size_t i = 0; i < node->child_count; i++) {
        counts.of[node->children[i].tallied]++;
    }
    return counts;
}

static void tick_unless_ended(sst_tree *tree, sst_tree_node *child, tally *counts)
{
    if (child->tallied == SST_IDLE) {
        sst_outcome outcome = sst_node_tick(tree, child);
        counts->of[outcome]++;
        child->tallied = sst_is_completed(outcome) ? outcome : SST_IDLE;
    }
}

static sst_outcome end_parallel(sst_tree *tree, sst_tree_node *node, sst_outcome outcome)
{
    for (size_t i = 0; i < node->child_count; i++) {
        node->children[i].tallied = SST_IDLE;
    }
    sst_node_reset_children(tree, node);
    return outcome;
}

static sst_outcome tick_parallel(sst_tree *tree, sst_tree_node *node)
{
    if (!node->child_count) {
        return SST_SUCCESS;
    }

    double success_count = sst_node_count(tree, node, "success_count", -1);
    size_t needed = threshold(tree, node, "success_count", success_count);
    size_t fatal =
        threshold(tree, node, "failure_count", sst_node_count(tree, node, "failure_count", 1));
    node->status = SST_RUNNING;

    tally counts = recall_tally(node);
    for (size_t i = 0; i < node->child_count; i++) {
        tick_unless_ended(tree, &node->children[i], &counts);

        // Where the count is from the end, a skipped child is as good as one that succeeded.
        size_t successes =
            counts.of[SST_SUCCESS] + (success_count < 0 ? counts.of[SST_SKIPPED] : 0);
        size_t failures = counts.of[SST_FAILURE];
        if (successes >= needed) {
            return end_parallel(tree, node, SST_SUCCESS);
        }
        if (failures == fatal || node->child_count - failures < needed) {
            return end_parallel(tree, node, SST_FAILURE);
        }
    }
    return counts.of[SST_SKIPPED] == node->child_count ? SST_SKIPPED : SST_RUNNING;
}

static sst_outcome tick_parallel_all(sst_tree *tree, sst_tree_node *node)
{
    size_t fatal =
        threshold(tree, node, "max_failures", sst_node_count(tree, node, "max_failures", 1));
    node->status = SST_RUNNING;

    tally counts = recall_tally(node);
    for (size_t i = 0; i < node->child_count; i++) {
        tick_unless_ended(tree, &node->children[i], &counts);
    }

    if (counts.of[SST_SKIPPED] == node->child_count) {
        return SST_SKIPPED;
    }
    if (counts.of[SST_RUNNING]) {
        return SST_RUNNING;
    }
    return end_parallel(tree, node, counts.of[SST_FAILURE] >= fatal ? SST_FAILURE : SST_SUCCESS);
}

// IfThenElse asks its condition once; WhileDoElse asks in every tick.
static sst_outcome tick_branch(sst_tree *tree, sst_tree_node *node)
{
    bool reactive = node->kind == SST_NODE_WHILE;
    node->status = SST_RUNNING;

    if (node->at == 0 || reactive) {
        sst_outcome answer = sst_node_tick(tree, &node->children[0]);
        if (answer == SST_RUNNING) {
            return SST_RUNNING;
        }
        if (answer == SST_SKIPPED) {
            return sst_tree_fail(tree, node->where,
                                 "the condition of %s was skipped, so it can choose no branch",
                                 node->id);
        }
        node->at = answer == SST_SUCCESS ? 1 : 2;
    }

    if (reactive && node->child_count == 3) {
        sst_node_reset(tree, &node->children[node->at == 1 ? 2 : 1]);
    }

    // An IfThenElse with no else leaves its condition as it ended.
    bool has_branch = node->at < node->child_count;
    if (!has_branch && !reactive) {
        node->at = 0;
        return SST_FAILURE;
    }

    sst_outcome outcome = has_branch ? sst_node_tick(tree, &node->children[node->at]) : SST_FAILURE;
    if (outcome != SST_RUNNING) {
        start_over(tree, node);
    }
    return outcome;
}

// False where the port's entry has no value.
static bool print_port(sst_tree *tree, const sst_tree_node *node, const char *name, sst_text *text)
{
    sst_tree_value value = sst_node_value(tree, node, name);
    text->count = 0;
    bool found = sst_tree_value_print(value, text);
    json_decref(value.json);
    return found;
}

// The variable and the cases are compared as text, and then as the numbers that those texts spell.
static size_t choose_case(sst_tree *tree, const sst_tree_node *node)
{
    size_t last = node->child_count - 1;
    sst_text variable = {0};
    sst_text wanted = {0};
    size_t chosen = print_port(tree, node, "variable", &variable) ? 0 : last;

    for (; chosen < last; chosen++) {
        char name[] = "case_1";
        name[strlen("case_")] = (char)('1' + chosen);
        if (!print_port(tree, node, name, &wanted)) {
            continue;
        }

        const char *left = sst_text_string(&variable);
        const char *right = sst_text_string(&wanted);
        double a;
        double b;
        if (sst_equal(left, right) ||
            (sst_text_as_number(left, &a) && sst_text_as_number(right, &b) &&
             sst_tree_numbers_equal(a, b))) {
            break;
        }
    }
    free(variable.items);
    free(wanted.items);
    return chosen;
}

static sst_outcome tick_switch(sst_tree *tree, sst_tree_node *node)
{
    size_t chosen = choose_case(tree, node);
    if (node->engaged && node->at != chosen) {
        sst_node_reset(tree, &node->children[node->at]);
    }

    sst_outcome outcome = sst_node_tick(tree, &node->children[chosen]);
    node->at = chosen;
    node->engaged = outcome == SST_RUNNING;
    if (sst_is_completed(outcome)) {
        sst_node_reset_children(tree, node);
    }
    return outcome;
}

sst_outcome sst_control_tick(sst_tree *tree, sst_tree_node *node)
{
    switch (node->kind) {
    case SST_NODE_FALLBACK:
    case SST_NODE_ASYNC_FALLBACK:
        return tick_sequence(tree, node, SST_FAILURE);
    case SST_NODE_REACTIVE_SEQUENCE:
        return tick_reactive(tree, node, SST_SUCCESS);
    case SST_NODE_REACTIVE_FALLBACK:
        return tick_reactive(tree, node, SST_FAILURE);
    case SST_NODE_PARALLEL:
        return tick_parallel(tree, node);
    case SST_NODE_PARALLEL_ALL:
        return tick_parallel_all(tree, node);
    case SST_NODE_IF:
    case SST_NODE_WHILE:
        return tick_branch(tree, node);
    case SST_NODE_SWITCH:
        return tick_switch(tree, node);
    case SST_NODE_TRY_CATCH:
        return tick_try_catch(tree, node);
    default:
        return tick_sequence(tree, node, SST_SUCCESS);
    }
}

void sst_control_halt(sst_tree *tree, sst_tree_node *node)
{
    // With catch_on_halt, the last child gets one tick in which to tidy up.
    if (node->kind == SST_NODE_TRY_CATCH && !node->engaged &&
        sst_node_flag(tree, node, "catch_on_halt", false)) {
        for (size_t i = 0; i + 1 < node->child_count; i++) {
            sst_node_reset(tree, &node->children[i]);
        }
        sst_node_tick(tree, &node->children[node->child_count - 1]);
    }

    if (node->kind != SST_NODE_MEMORY_SEQUENCE) {
        node->at = 0;
    }
    node->engaged = false;
    for (size_t i = 0; i < node->child_count; i++) {
        node->children[i].tallied = SST_IDLE;
    }
    sst_node_reset_children(tree, node);
}
