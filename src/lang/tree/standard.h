// The standard nodes of BehaviorTree.CPP 4, and their ports.
#pragma once

#include "lang/tree/tree.h"

typedef enum {
    SST_TREE_PORT_ANY,
    SST_TREE_PORT_SCRIPT,
    SST_TREE_PORT_COUNT,
    SST_TREE_PORT_MILLISECONDS,
    SST_TREE_PORT_FLAG,
    SST_TREE_PORT_OUTCOME,
    SST_TREE_PORT_ENTRY,  // The name of an entry that the node looks at.
    SST_TREE_PORT_OUTPUT, // The name of an entry that the node writes.
} sst_tree_port_type;

typedef struct {
    const char *name;
    sst_tree_port_type type;
    bool required;
} sst_tree_port;

typedef struct {
    const char *id;
    sst_node_kind kind;
    size_t fewest, most;        // The number of children.
    const sst_tree_port *ports; // Ends with a NULL name; NULL for none.
} sst_standard_node;

extern const sst_tree_port sst_common_ports[]; // The ports that any node may have.

// These look up `nearest->wanted`. If there is no such name, they offer `nearest` the names that
// exist, and return NULL.
const sst_standard_node *sst_standard_node_find(sst_suggestion *nearest);
const sst_tree_port *sst_tree_port_find(const sst_tree_port *ports, sst_suggestion *nearest);

// Prepares a port when the tree is built: parses its script, records the entries that it names, or
// refuses a literal of the wrong kind.
void sst_tree_port_prepare(sst_tree *tree, const sst_tree_node *node, const sst_tree_port *port,
                           sst_attribute *attribute);
