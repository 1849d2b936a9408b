// The elements of an XML file of trees, before any node is built from them.
#pragma once

#include "lang/tree/tree.h"

// The tree's arena owns its elements.
typedef struct sst_tree_element sst_tree_element;
struct sst_tree_element {
    const char *name;
    sst_location where;
    sst_attribute *attributes;
    size_t attribute_count, child_count;
    sst_tree_element *parent, *first, *last, *next;
    bool in_use; // The element is a BehaviorTree whose nodes are being built.
};

// Returns the root element, or NULL if the tree has failed.
const sst_tree_element *sst_tree_xml_parse(sst_tree *tree, const sst_source *source);

// Copies an attribute, and finds the entry that it names. Text in braces names an entry, unless it
// is JSON. "{=}" names the entry that has the port's own name.
sst_attribute sst_tree_attribute_read(sst_tree *tree, const char *name, const char *text);
