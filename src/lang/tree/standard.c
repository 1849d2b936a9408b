#include "lang/tree/standard.h"

enum { ANY = SST_TREE_MAX_NODES }; // Any number of children.

// clang-format off
#define PORTS(...) (const sst_tree_port[]){__VA_ARGS__, {0}}
#define NEEDS(name, type) {name, SST_TREE_PORT_##type, true}
#define MAY(name, type) {name, SST_TREE_PORT_##type, false}
#define CASE(number) NEEDS("case_" #number, ANY)
#define LOOP_PORTS PORTS(NEEDS("queue", ANY), MAY("value", OUTPUT), MAY("if_empty", OUTCOME))

static const sst_standard_node standard_nodes[] = {
    {"Sequence", SST_NODE_SEQUENCE, 0, ANY, NULL},
    {"SequenceWithMemory", SST_NODE_MEMORY_SEQUENCE, 1, ANY, NULL},
    {"AsyncSequence", SST_NODE_ASYNC_SEQUENCE, 1, ANY, NULL},
    {"ReactiveSequence", SST_NODE_REACTIVE_SEQUENCE, 1, ANY, NULL},
    {"Fallback", SST_NODE_FALLBACK, 1, ANY, NULL},
    {"AsyncFallback", SST_NODE_ASYNC_FALLBACK, 1, ANY, NULL},
    {"ReactiveFallback", SST_NODE_REACTIVE_FALLBACK, 1, ANY, NULL},
    {"Parallel", SST_NODE_PARALLEL, 1, ANY, PORTS(MAY("success_count", COUNT), MAY("failure_count", COUNT))},
    {"ParallelAll", SST_NODE_PARALLEL_ALL, 1, ANY, PORTS(MAY("max_failures", COUNT))},
    {"IfThenElse", SST_NODE_IF, 2, 3, NULL},
    {"WhileDoElse", SST_NODE_WHILE, 2, 3, NULL},
    {"Switch2", SST_NODE_SWITCH, 3, 3, PORTS(NEEDS("variable", ANY), CASE(1), CASE(2))},
    {"Switch3", SST_NODE_SWITCH, 4, 4, PORTS(NEEDS("variable", ANY), CASE(1), CASE(2), CASE(3))},
    {"Switch4", SST_NODE_SWITCH, 5, 5, PORTS(NEEDS("variable", ANY), CASE(1), CASE(2), CASE(3), CASE(4))},
    {"Switch5", SST_NODE_SWITCH, 6, 6, PORTS(NEEDS("variable", ANY), CASE(1), CASE(2), CASE(3), CASE(4), CASE(5))},
    {"Switch6", SST_NODE_SWITCH, 7, 7, PORTS(NEEDS("variable", ANY), CASE(1), CASE(2), CASE(3), CASE(4), CASE(5), CASE(6))},
    {"TryCatch", SST_NODE_TRY_CATCH, 2, ANY, PORTS(MAY("catch_on_halt", FLAG))},

    {"Inverter", SST_NODE_INVERTER, 1, 1, NULL},
    {"ForceSuccess", SST_NODE_FORCE_SUCCESS, 1, 1, NULL},
    {"ForceFailure", SST_NODE_FORCE_FAILURE, 1, 1, NULL},
    {"Repeat", SST_NODE_REPEAT, 1, 1, PORTS(NEEDS("num_cycles", COUNT))},
    {"RetryUntilSuccessful", SST_NODE_RETRY, 1, 1, PORTS(NEEDS("num_attempts", COUNT))},
    {"KeepRunningUntilFailure", SST_NODE_UNTIL_FAILURE, 1, 1, NULL},
    {"Timeout", SST_NODE_TIMEOUT, 1, 1, PORTS(NEEDS("msec", MILLISECONDS))},
    {"Delay", SST_NODE_DELAY, 1, 1, PORTS(NEEDS("delay_msec", MILLISECONDS))},
    {"RunOnce", SST_NODE_RUN_ONCE, 1, 1, PORTS(MAY("then_skip", FLAG))},
    {"Precondition", SST_NODE_PRECONDITION, 1, 1, PORTS(NEEDS("if", SCRIPT), MAY("else", OUTCOME))},
    {"LoopBool", SST_NODE_LOOP_BOOL, 1, 1, LOOP_PORTS},
    {"LoopInt", SST_NODE_LOOP_INT, 1, 1, LOOP_PORTS},
    {"LoopDouble", SST_NODE_LOOP_DOUBLE, 1, 1, LOOP_PORTS},
    {"LoopString", SST_NODE_LOOP_STRING, 1, 1, LOOP_PORTS},
    {"SkipUnlessUpdated", SST_NODE_SKIP_UNLESS_UPDATED, 1, 1, PORTS(NEEDS("entry", ENTRY))},
    {"WaitValueUpdate", SST_NODE_WAIT_FOR_UPDATE, 1, 1, PORTS(NEEDS("entry", ENTRY))},

    {"AlwaysSuccess", SST_NODE_ALWAYS_SUCCESS, 0, 0, NULL},
    {"AlwaysFailure", SST_NODE_ALWAYS_FAILURE, 0, 0, NULL},
    {"Script", SST_NODE_SCRIPT, 0, 0, PORTS(NEEDS("code", SCRIPT))},
    {"ScriptCondition", SST_NODE_SCRIPT_CONDITION, 0, 0, PORTS(NEEDS("code", SCRIPT))},
    {"SetBlackboard", SST_NODE_SET, 0, 0, PORTS(NEEDS("value", ANY), NEEDS("output_key", OUTPUT))},
    {"UnsetBlackboard", SST_NODE_UNSET, 0, 0, PORTS(NEEDS("key", ENTRY))},
    {"Sleep", SST_NODE_SLEEP, 0, 0, PORTS(NEEDS("msec", MILLISECONDS))},
    {"WasEntryUpdated", SST_NODE_WAS_UPDATED, 0, 0, PORTS(NEEDS("entry", ENTRY))}};

const sst_tree_port sst_common_ports[] = {
    MAY("_skipIf", SCRIPT), MAY("_failureIf", SCRIPT), MAY("_successIf", SCRIPT), MAY("_while", SCRIPT),
    MAY("_onSuccess", SCRIPT), MAY("_onFailure", SCRIPT), MAY("_post", SCRIPT), MAY("_onHalted", SCRIPT),
    MAY("_description", ANY), MAY("_uid", ANY), MAY("_fullpath", ANY), {0}};
// clang-format on

const sst_standard_node *sst_standard_node_find(sst_suggestion *nearest)
{
    for (size_t i = 0; i < SST_COUNT(standard_nodes); i++) {
        if (sst_equal(standard_nodes[i].id, nearest->wanted)) {
            return &standard_nodes[i];
        }
    }

    for (size_t i = 0; i < SST_COUNT(standard_nodes); i++) {
        sst_suggest(nearest, standard_nodes[i].id);
    }
    return NULL;
}

const sst_tree_port *sst_tree_port_find(const sst_tree_port *ports, sst_suggestion *nearest)
{
    for (const sst_tree_port *port = ports; port && port->name; port++) {
        if (sst_equal(port->name, nearest->wanted)) {
            return port;
        }
        sst_suggest(nearest, port->name);
    }
    return NULL;
}

// Reading a literal once shows whether it is of the right kind.
static void try_literal(sst_tree *tree, const sst_tree_node *node, const sst_tree_port *port)
{
    switch (port->type) {
    case SST_TREE_PORT_COUNT:
        sst_node_count(tree, node, port->name, 0);
        break;
    case SST_TREE_PORT_MILLISECONDS:
        sst_node_seconds(tree, node, port->name);
        break;
    case SST_TREE_PORT_FLAG:
        sst_node_flag(tree, node, port->name, false);
        break;
    case SST_TREE_PORT_OUTCOME:
        sst_node_outcome(tree, node, port->name, SST_FAILURE);
        break;
    default:
        break;
    }
}

void sst_tree_port_prepare(sst_tree *tree, const sst_tree_node *node, const sst_tree_port *port,
                           sst_attribute *attribute)
{
    if (port->type == SST_TREE_PORT_SCRIPT) {
        if (!attribute->formula) {
            attribute->formula = sst_formula_parse(tree, attribute->text, node->where);
        }
        sst_formula_mention(tree, node, attribute->formula);
    } else if (port->type == SST_TREE_PORT_ENTRY || port->type == SST_TREE_PORT_OUTPUT) {
        const char *key = attribute->key ? attribute->key : attribute->text;
        sst_tree_entry *entry = sst_blackboard_mention(tree, node->blackboard, key);
        entry->written |= port->type == SST_TREE_PORT_OUTPUT;
        tree->computes_keys |= node->kind == SST_NODE_SET && attribute->key;
    } else if (!attribute->key) {
        try_literal(tree, node, port);
    }
}
