// The nodes that have several children.
#include <math.h>

#include "lang/tree/tree.h"

static bool yields_between_children(const sst_tree_node *node)
{
    return node->kind == SST_NODE_ASYNC_SEQUENCE || node->kind == SST_NODE_ASYNC_FALLBACK ||
           node->kind == SST_NODE_MEMORY_SEQUENCE;
}

// Ticks the first `count` children in turn, starting from the cursor, for as long as each returns
// `go_on` or is skipped. After the last child it returns `go_on`, or SKIPPED if all were skipped.
static sst_outcome tick_in_turn(sst_tree *tree, sst_tree_node *node, size_t count,
                                sst_outcome go_on)
{
    if (node->status != SST_RUNNING) {
        node->skipped = 0;
    }
    node->status = SST_RUNNING;

    while (node->cursor < count) {
        sst_tree_node *child = &node->children[node->cursor];
        bool fresh = child->status == SST_IDLE;
        sst_outcome outcome = sst_node_tick(tree, child);
        if (outcome != go_on && outcome != SST_SKIPPED) {
            return outcome;
        }

        node->cursor++;
        node->skipped += outcome == SST_SKIPPED;
        if (outcome == go_on && fresh && node->cursor < count && yields_between_children(node)) {
            return SST_RUNNING;
        }
    }
    return count && node->skipped == count ? SST_SKIPPED : go_on;
}

static void start_over(sst_tree *tree, sst_tree_node *node)
{
    sst_node_reset_children(tree, node);
    node->cursor = 0;
    node->skipped = 0;
}

// `go_on` is the outcome that moves on to the next child: success for a sequence, and failure for a
// fallback.
static sst_outcome tick_sequence(sst_tree *tree, sst_tree_node *node, sst_outcome go_on)
{
    sst_outcome outcome = tick_in_turn(tree, node, node->child_count, go_on);
    if (outcome == SST_FAILURE && node->kind == SST_NODE_MEMORY_SEQUENCE) {
        for (size_t i = node->cursor; i < node->child_count; i++) {
            sst_node_reset(tree, &node->children[i]);
        }
    } else if (outcome != SST_RUNNING) {
        start_over(tree, node);
    }
    return outcome;
}

// The last child runs if one of the others fails. The node then fails, whatever the last child
// returns.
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

// Starts from the first child in every tick, and halts a running child that is no longer reached.
static sst_outcome tick_reactive(sst_tree *tree, sst_tree_node *node, sst_outcome go_on)
{
    node->status = SST_RUNNING;

    sst_outcome result = node->child_count ? SST_SKIPPED : go_on;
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
        if (outcome != go_on) {
            break;
        }
    }
    sst_node_reset_children(tree, node);
    return result;
}

// How many children must succeed or fail. A negative count is from the end, so -1 means all.
static size_t threshold(sst_tree *tree, const sst_tree_node *node, const char *name, double count)
{
    double children = (double)node->child_count;
    if (count > children) {
        sst_tree_fail(tree, node->where, "%s of %s is more than its children", name, node->id);
        return 0;
    }
    return (size_t)(count < 0 ? fmax(0, children + count + 1) : count);
}

// How many children have had each outcome.
typedef struct {
    size_t of[SST_SKIPPED + 1];
} outcome_tally;

// Counts the children that ended in earlier ticks.
static outcome_tally recall_tally(const sst_tree_node *node)
{
    outcome_tally counts = {0};
    for (size_t i = 0; i < node->child_count; i++) {
        counts.of[node->children[i].tallied]++;
    }
    return counts;
}

static void tick_unless_ended(sst_tree *tree, sst_tree_node *child, outcome_tally *counts)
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
    size_t success_threshold = threshold(tree, node, "success_count", success_count);
    size_t failure_threshold =
        threshold(tree, node, "failure_count", sst_node_count(tree, node, "failure_count", 1));
    node->status = SST_RUNNING;

    outcome_tally counts = recall_tally(node);
    for (size_t i = 0; i < node->child_count; i++) {
        tick_unless_ended(tree, &node->children[i], &counts);

        // If the count is from the end, a skipped child counts as one that succeeded.
        size_t successes =
            counts.of[SST_SUCCESS] + (success_count < 0 ? counts.of[SST_SKIPPED] : 0);
        size_t failures = counts.of[SST_FAILURE];
        if (successes >= success_threshold) {
            return end_parallel(tree, node, SST_SUCCESS);
        }
        if (failures == failure_threshold || node->child_count - failures < success_threshold) {
            return end_parallel(tree, node, SST_FAILURE);
        }
    }
    return counts.of[SST_SKIPPED] == node->child_count ? SST_SKIPPED : SST_RUNNING;
}

static sst_outcome tick_parallel_all(sst_tree *tree, sst_tree_node *node)
{
    size_t failure_threshold =
        threshold(tree, node, "max_failures", sst_node_count(tree, node, "max_failures", 1));
    node->status = SST_RUNNING;

    outcome_tally counts = recall_tally(node);
    for (size_t i = 0; i < node->child_count; i++) {
        tick_unless_ended(tree, &node->children[i], &counts);
    }

    if (counts.of[SST_SKIPPED] == node->child_count) {
        return SST_SKIPPED;
    }
    if (counts.of[SST_RUNNING]) {
        return SST_RUNNING;
    }
    return end_parallel(tree, node,
                        counts.of[SST_FAILURE] >= failure_threshold ? SST_FAILURE : SST_SUCCESS);
}

enum { CONDITION, THEN_BRANCH, ELSE_BRANCH }; // The children of an IfThenElse or a WhileDoElse.

// IfThenElse ticks its condition until that ends; WhileDoElse ticks its condition in every tick.
static sst_outcome tick_branch(sst_tree *tree, sst_tree_node *node)
{
    bool reactive = node->kind == SST_NODE_WHILE;
    node->status = SST_RUNNING;

    if (node->cursor == CONDITION || reactive) {
        sst_outcome answer = sst_node_tick(tree, &node->children[CONDITION]);
        if (answer == SST_RUNNING) {
            return SST_RUNNING;
        }
        if (answer == SST_SKIPPED) {
            return sst_tree_fail(tree, node->where,
                                 "the condition of %s was skipped, so it can choose no branch",
                                 node->id);
        }
        node->cursor = answer == SST_SUCCESS ? THEN_BRANCH : ELSE_BRANCH;
    }

    if (reactive && node->child_count > ELSE_BRANCH) {
        size_t other = node->cursor == THEN_BRANCH ? ELSE_BRANCH : THEN_BRANCH;
        sst_node_reset(tree, &node->children[other]);
    }

    // An IfThenElse that has no else branch fails without resetting its condition.
    bool has_branch = node->cursor < node->child_count;
    if (!has_branch && !reactive) {
        node->cursor = CONDITION;
        return SST_FAILURE;
    }

    sst_outcome outcome = SST_FAILURE;
    if (has_branch) {
        outcome = sst_node_tick(tree, &node->children[node->cursor]);
    }
    if (outcome != SST_RUNNING) {
        start_over(tree, node);
    }
    return outcome;
}

// Replaces `text` by the port's value. False if the port's entry has no value.
static bool print_port(sst_tree *tree, const sst_tree_node *node, const char *name, sst_text *text)
{
    sst_tree_value value = sst_node_value(tree, node, name);
    text->count = 0;
    bool found = sst_tree_value_print(value, text);
    json_decref(value.json);
    return found;
}

// The index of the child to run, which is the last if no case matches. The variable and a case are
// compared as text, and then as the numbers that those texts spell.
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
    if (node->engaged && node->cursor != chosen) {
        sst_node_reset(tree, &node->children[node->cursor]);
    }

    sst_outcome outcome = sst_node_tick(tree, &node->children[chosen]);
    node->cursor = chosen;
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
        node->cursor = 0;
    }
    node->engaged = false;
    for (size_t i = 0; i < node->child_count; i++) {
        node->children[i].tallied = SST_IDLE;
    }
    sst_node_reset_children(tree, node);
}
