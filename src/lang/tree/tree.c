// What every node of a tree does: its conditions, its status, and being halted.
#include "lang/tree/tree.h"

#define CLOCK_SLACK 1e-9 // In seconds; allows for rounding in the simulation's time.

enum { OPERATIONS_PER_TICK = 4 }; // The cost of ticking one node.

void sst_tree_free(sst_tree *tree)
{
    for (size_t i = 0; i < tree->blackboards.count; i++) {
        json_decref(tree->blackboards.items[i]->entries);
        json_decref(tree->blackboards.items[i]->mentions);
    }
    for (size_t i = 0; i < tree->entries.count; i++) {
        json_decref(tree->entries.items[i]->value.json);
    }

    free((void *)tree->blackboards.items);
    free((void *)tree->entries.items);
    free((void *)tree->timeouts.items);
    sst_arena_free(&tree->arena);
    *tree = (sst_tree){0};
}

sst_outcome sst_tree_fail(sst_tree *tree, sst_location where, const char *format, ...)
{
    if (!tree->failed) {
        sst_text text = {0};
        va_list arguments;
        va_start(arguments, format);
        sst_text_vformat(&text, format, arguments);
        va_end(arguments);

        tree->failed = true;
        tree->message = sst_arena_text(&tree->arena, text.items, text.count);
        tree->where = where;
        free(text.items);
    }
    return SST_FAILURE;
}

bool sst_tree_spend(sst_tree *tree, const sst_tree_node *node, size_t operations)
{
    if (!tree->failed && tree->spend && !tree->spend(tree, node, operations)) {
        tree->failed = true;
    }
    return !tree->failed;
}

bool sst_tree_has_passed(const sst_tree *tree, const sst_tree_node *node, double seconds)
{
    return tree->time - node->since >= seconds - CLOCK_SLACK;
}

static bool is_control(const sst_tree_node *node)
{
    return node->kind < SST_NODE_INVERTER;
}

static bool is_decorator(const sst_tree_node *node)
{
    return !is_control(node) && node->kind < SST_NODE_ALWAYS_SUCCESS;
}

void sst_node_reset(sst_tree *tree, sst_tree_node *node)
{
    bool running = node->status == SST_RUNNING;
    node->status = SST_IDLE;
    if (!running || tree->failed) {
        return;
    }

    if (is_control(node)) {
        sst_control_halt(tree, node);
    } else if (is_decorator(node)) {
        sst_decorator_halt(tree, node);
    } else if (node->kind == SST_NODE_ACTION && tree->halt) {
        tree->halt(tree, node);
    }
    sst_node_run(tree, node, "_onHalted");
}

void sst_node_reset_children(sst_tree *tree, sst_tree_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        sst_node_reset(tree, &node->children[i]);
    }
}

// The outcome that a node's preconditions impose, or SST_IDLE if the node is to be ticked. They are
// not checked for a node that has ended and has not been reset.
static sst_outcome check_preconditions(sst_tree *tree, sst_tree_node *node)
{
    if (node->status == SST_IDLE) {
        if (sst_node_holds(tree, node, "_failureIf", false)) {
            return SST_FAILURE;
        }
        if (sst_node_holds(tree, node, "_successIf", false)) {
            return SST_SUCCESS;
        }
        if (sst_node_holds(tree, node, "_skipIf", false)) {
            return SST_SKIPPED;
        }
    }

    if (!sst_is_completed(node->status) && !sst_node_holds(tree, node, "_while", true)) {
        sst_node_reset(tree, node);
        return SST_SKIPPED;
    }
    return SST_IDLE;
}

static sst_outcome tick_kind(sst_tree *tree, sst_tree_node *node)
{
    if (is_control(node)) {
        return sst_control_tick(tree, node);
    }
    if (is_decorator(node)) {
        return sst_decorator_tick(tree, node);
    }
    return sst_leaf_tick(tree, node);
}

sst_outcome sst_node_tick(sst_tree *tree, sst_tree_node *node)
{
    if (!sst_tree_spend(tree, node, OPERATIONS_PER_TICK + node->attribute_count)) {
        return SST_FAILURE;
    }

    sst_outcome outcome = check_preconditions(tree, node);
    if (outcome == SST_IDLE && !tree->failed) {
        outcome = tick_kind(tree, node);
    }
    if (sst_is_completed(outcome)) {
        sst_node_run(tree, node, outcome == SST_SUCCESS ? "_onSuccess" : "_onFailure");
        sst_node_run(tree, node, "_post");
    }
    if (tree->failed) {
        return SST_FAILURE;
    }

    if (outcome != SST_SKIPPED) {
        node->status = outcome;
    }

    // A decorator's child is reset as soon as it ends.
    if (is_decorator(node) && sst_is_completed(node->children->status)) {
        node->children->status = SST_IDLE;
    }
    return outcome;
}

sst_outcome sst_tree_tick(sst_tree *tree, double time)
{
    tree->time = time;
    sst_timeouts_fire(tree);
    return sst_node_tick(tree, &tree->root);
}
