// The nodes that have one child. sst_node_tick() resets that child whenever it ends.
#include <math.h>

#include "lang/tree/tree.h"

#define ENDLESS (-1.0) // As a number of rounds.

enum { TIMEOUTS_PER_OPERATION = 16 }; // The cost of searching the running timeouts.

// Ticks the child, and replaces its success or its failure by the given outcome.
static sst_outcome translate(sst_tree *tree, sst_tree_node *node, sst_outcome success,
                             sst_outcome failure)
{
    node->status = SST_RUNNING;
    sst_outcome outcome = sst_node_tick(tree, node->children);
    if (outcome == SST_SUCCESS) {
        return success;
    }
    return outcome == SST_FAILURE ? failure : outcome;
}

static sst_outcome tick_until_failure(sst_tree *tree, sst_tree_node *node)
{
    node->status = SST_RUNNING;
    return sst_node_tick(tree, node->children) == SST_FAILURE ? SST_FAILURE : SST_RUNNING;
}

static bool has_rounds_left(const sst_tree_node *node, double rounds)
{
    return rounds == ENDLESS || (double)node->cursor < rounds;
}

// Repeat and RetryUntilSuccessful, which start another round when the child returns `go_on`. A
// round that begins and ends in one tick is the last of that tick, so no tick is endless.
static sst_outcome tick_rounds(sst_tree *tree, sst_tree_node *node, const char *port,
                               sst_outcome go_on)
{
    node->status = SST_RUNNING;
    double rounds = sst_node_count(tree, node, port, ENDLESS);
    bool more = has_rounds_left(node, rounds);
    while (more) {
        bool fresh = node->children->status == SST_IDLE;
        sst_outcome outcome = sst_node_tick(tree, node->children);
        if (outcome == SST_RUNNING) {
            return SST_RUNNING;
        }

        sst_node_reset(tree, node->children);
        if (outcome != go_on) {
            if (outcome != SST_SKIPPED) {
                node->cursor = 0;
            }
            return outcome;
        }

        // If the child changes the count, a retry sees that at once, and a repeat in its next tick.
        node->cursor++;
        if (node->kind == SST_NODE_RETRY) {
            rounds = sst_node_count(tree, node, port, ENDLESS);
        }
        more = has_rounds_left(node, rounds);
        if (more && fresh) {
            return SST_RUNNING;
        }
    }
    node->cursor = 0;
    return go_on;
}

static void start_timer(sst_tree *tree, sst_tree_node *node, const char *port)
{
    node->status = SST_RUNNING;
    node->engaged = true;
    node->since = tree->time;
    node->duration = sst_node_seconds(tree, node, port);
}

static void cancel_timeout(sst_tree *tree, sst_tree_node *node)
{
    node->engaged = false;
    size_t kept = 0;
    for (size_t i = 0; i < tree->timeouts.count; i++) {
        if (tree->timeouts.items[i] != node) {
            tree->timeouts.items[kept++] = tree->timeouts.items[i];
        }
    }
    sst_tree_spend(tree, node, tree->timeouts.count / TIMEOUTS_PER_OPERATION);
    tree->timeouts.count = kept;
}

// Halts the child of each Timeout whose time is up, whether or not this tick reaches that Timeout.
void sst_timeouts_fire(sst_tree *tree)
{
    size_t i = 0;
    while (i < tree->timeouts.count && !tree->failed) {
        sst_tree_node *node = tree->timeouts.items[i];
        if (!sst_tree_has_passed(tree, node, node->duration)) {
            i++;
            continue;
        }

        cancel_timeout(tree, node);
        node->engaged = true; // The timer must not start again.
        if (node->children->status == SST_RUNNING) {
            node->expired = true;
            sst_node_reset(tree, node->children);
            i = 0; // Halting may have cancelled other timeouts.
        }
    }
}

static sst_outcome tick_timeout(sst_tree *tree, sst_tree_node *node)
{
    if (!node->engaged) {
        start_timer(tree, node, "msec");
        node->expired = false;
        if (node->duration > 0) {
            SST_PUSH(&tree->timeouts, node);
        }
    }

    sst_outcome outcome = SST_FAILURE;
    if (!node->expired) {
        outcome = sst_node_tick(tree, node->children);
    }
    if (sst_is_completed(outcome)) {
        cancel_timeout(tree, node);
    }
    return outcome;
}

static sst_outcome tick_delay(sst_tree *tree, sst_tree_node *node)
{
    if (!node->engaged) {
        start_timer(tree, node, "delay_msec");
    }

    // Even a delay of 0 lasts until the next tick.
    if (tree->time == node->since || !sst_tree_has_passed(tree, node, node->duration)) {
        return SST_RUNNING;
    }
    sst_outcome outcome = sst_node_tick(tree, node->children);
    node->engaged = !sst_is_completed(outcome);
    return outcome;
}

static sst_outcome tick_once(sst_tree *tree, sst_tree_node *node)
{
    if (node->kept != SST_IDLE) {
        return sst_node_flag(tree, node, "then_skip", true) ? SST_SKIPPED : node->kept;
    }
    sst_outcome outcome = translate(tree, node, SST_SUCCESS, SST_FAILURE);
    node->kept = sst_is_completed(outcome) ? outcome : SST_IDLE;
    return outcome;
}

// Once the child has started, the condition is not checked again until the child succeeds or fails.
static sst_outcome tick_precondition(sst_tree *tree, sst_tree_node *node)
{
    if (!node->engaged && !sst_node_holds(tree, node, "if", true)) {
        return sst_node_outcome(tree, node, "else", SST_FAILURE);
    }
    sst_outcome outcome = sst_node_tick(tree, node->children);
    node->engaged = !sst_is_completed(outcome);
    return outcome;
}

static sst_outcome tick_if_updated(sst_tree *tree, sst_tree_node *node, sst_outcome otherwise)
{
    if (!node->engaged && !sst_node_sees_update(tree, node)) {
        return otherwise;
    }
    sst_outcome outcome = sst_node_tick(tree, node->children);
    node->engaged = outcome == SST_RUNNING;
    return outcome;
}

// The items of text such as "1;2;3".
static json_t *split_items(const char *text)
{
    json_t *items = json_array();
    while (*text) {
        size_t length = strcspn(text, ";");
        json_array_append_new(items, json_stringn_nocheck(text, length));
        text += length + (text[length] == ';');
    }
    return items;
}

// A loop goes through a copy of the queue that it takes at its start, and never changes the entry.
static void copy_queue(sst_tree *tree, sst_tree_node *node)
{
    json_t *queue = sst_node_value(tree, node, "queue").json;
    json_t *items =
        json_is_string(queue) ? split_items(json_string_value(queue)) : json_incref(queue);
    json_decref(queue);
    if (!json_is_array(items)) {
        sst_tree_fail(tree, node->where, "the queue of %s must be a list, or text such as 1;2;3",
                      node->id);
    }

    if (!node->queue) {
        node->queue = sst_tree_entry_create(tree);
    }
    sst_tree_entry_set(tree, node, node->queue, (sst_tree_value){.json = items});
    node->cursor = 0;
}

// Converts an item to the type that the loop is named after.
static sst_tree_value read_item(sst_tree *tree, const sst_tree_node *node, json_t *item)
{
    if (node->kind == SST_NODE_LOOP_STRING) {
        return (sst_tree_value){.json = json_incref(item)};
    }

    double number = 0;
    bool fits = sst_json_as_number(item, &number);
    if (node->kind == SST_NODE_LOOP_BOOL && fits && (number == 0 || number == 1)) {
        return (sst_tree_value){.json = json_boolean(number != 0)};
    }
    if (node->kind == SST_NODE_LOOP_INT && fits && number == floor(number)) {
        return (sst_tree_value){json_is_integer(item) ? json_incref(item) : json_real(number),
                                true};
    }
    if (node->kind == SST_NODE_LOOP_DOUBLE && fits) {
        return (sst_tree_value){.json = json_real(number)};
    }
    sst_tree_fail(tree, node->where, "item %zu of the queue is of the wrong type for %s",
                  node->cursor, node->id);
    return (sst_tree_value){0};
}

static sst_outcome tick_loop(sst_tree *tree, sst_tree_node *node)
{
    if (node->status == SST_IDLE || !node->queue) {
        node->engaged = false;
        copy_queue(tree, node);
    }

    if (!node->engaged) {
        json_t *item = json_array_get(node->queue->value.json, node->cursor++);
        if (!item) {
            return sst_node_outcome(tree, node, "if_empty", SST_SUCCESS);
        }
        sst_tree_entry *entry = sst_node_entry(tree, node, "value");
        if (entry) {
            sst_tree_entry_set(tree, node, entry, read_item(tree, node, item));
        }
    }

    sst_outcome outcome = sst_node_tick(tree, node->children);
    node->engaged = outcome == SST_RUNNING;
    return outcome == SST_FAILURE ? SST_FAILURE : SST_RUNNING;
}

sst_outcome sst_decorator_tick(sst_tree *tree, sst_tree_node *node)
{
    switch (node->kind) {
    case SST_NODE_INVERTER:
        return translate(tree, node, SST_FAILURE, SST_SUCCESS);
    case SST_NODE_FORCE_SUCCESS:
        return translate(tree, node, SST_SUCCESS, SST_SUCCESS);
    case SST_NODE_FORCE_FAILURE:
        return translate(tree, node, SST_FAILURE, SST_FAILURE);
    case SST_NODE_UNTIL_FAILURE:
        return tick_until_failure(tree, node);
    case SST_NODE_REPEAT:
        return tick_rounds(tree, node, "num_cycles", SST_SUCCESS);
    case SST_NODE_RETRY:
        return tick_rounds(tree, node, "num_attempts", SST_FAILURE);
    case SST_NODE_TIMEOUT:
        return tick_timeout(tree, node);
    case SST_NODE_DELAY:
        return tick_delay(tree, node);
    case SST_NODE_RUN_ONCE:
        return tick_once(tree, node);
    case SST_NODE_PRECONDITION:
        return tick_precondition(tree, node);
    case SST_NODE_SKIP_UNLESS_UPDATED:
        return tick_if_updated(tree, node, SST_SKIPPED);
    case SST_NODE_WAIT_FOR_UPDATE:
        return tick_if_updated(tree, node, SST_RUNNING);
    case SST_NODE_SUBTREE:
        if (node->status == SST_IDLE) {
            node->status = SST_RUNNING;
        }
        return sst_node_tick(tree, node->children);
    default:
        return tick_loop(tree, node);
    }
}

void sst_decorator_halt(sst_tree *tree, sst_tree_node *node)
{
    if (node->kind == SST_NODE_TIMEOUT) {
        cancel_timeout(tree, node);
    }
    if (node->kind != SST_NODE_PRECONDITION) {
        node->engaged = false;
    }
    node->cursor = 0;
    sst_node_reset(tree, node->children);
}
