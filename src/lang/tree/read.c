// Building a tree from BehaviorTree.CPP's XML, format 4. Each use of a subtree gets its own nodes.
#include "lang/tree/standard.h"
#include "lang/tree/xml.h"

enum { MOST_INCLUDES = 64 };

enum { PORTS_PER_NODE = 16 }; // This many ports count as one node, toward the limit on nodes.

typedef struct {
    sst_tree *tree;
    sst_tree_includer *include;
    int includes;                                // How many files have been included.
    SST_VECTOR(sst_tree_element *) trees;        // Each BehaviorTree element.
    SST_VECTOR(const sst_tree_element *) models; // The children of each TreeNodesModel.
} tree_reader;

// The text of an attribute, or NULL.
static const char *attribute_of(const sst_tree_element *element, const char *name)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        if (sst_equal(element->attributes[i].name, name)) {
            return element->attributes[i].text;
        }
    }
    return NULL;
}

static sst_tree_element *find_tree(const tree_reader *reader, const char *id)
{
    for (size_t i = 0; i < reader->trees.count; i++) {
        const char *own = attribute_of(reader->trees.items[i], "ID");
        if (own && sst_equal(own, id)) {
            return reader->trees.items[i];
        }
    }
    return NULL;
}

static void refuse_tree(tree_reader *reader, sst_location where, const char *id)
{
    sst_suggestion nearest = {.wanted = id};
    for (size_t i = 0; i < reader->trees.count; i++) {
        const char *own = attribute_of(reader->trees.items[i], "ID");
        sst_suggest(&nearest, own ? own : "");
    }
    sst_tree_fail(reader->tree, where, "there is no tree called %s%s", id,
                  sst_suggestion_text(&nearest).text);
}

// Checks the attributes of an element that is not a node. `known` ends with NULL. XML's own
// attributes, such as namespaces, are allowed.
static void check_attributes(tree_reader *reader, const sst_tree_element *element,
                             const char *const *known)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        sst_suggestion nearest = {.wanted = element->attributes[i].name};
        const char *const *name = known;
        for (; *name && !sst_equal(*name, nearest.wanted); name++) {
            sst_suggest(&nearest, *name);
        }
        if (!*name && !strchr(nearest.wanted, ':') && !sst_equal(nearest.wanted, "xmlns")) {
            sst_tree_fail(reader->tree, element->where, "<%s> has no attribute '%s'%s",
                          element->name, nearest.wanted, sst_suggestion_text(&nearest).text);
        }
    }
}

static const sst_tree_element *read_file(tree_reader *reader, const sst_source *source);

static void read_definition(tree_reader *reader, sst_tree_element *element)
{
    check_attributes(reader, element,
                     (const char *const[]){"ID", "name", "_description", "_fullpath", NULL});

    const char *id = attribute_of(element, "ID");
    if (element->child_count != 1) {
        sst_tree_fail(reader->tree, element->where, "a BehaviorTree has exactly one child");
    } else if (id && find_tree(reader, id)) {
        sst_tree_fail(reader->tree, element->where, "there is already a tree called %s", id);
    }
    SST_PUSH(&reader->trees, element);
}

static void read_include(tree_reader *reader, const sst_tree_element *element)
{
    check_attributes(reader, element, (const char *const[]){"path", "ros_pkg", NULL});

    const char *path = attribute_of(element, "path");
    reader->includes++;
    if (reader->tree->failed || !path || attribute_of(element, "ros_pkg") ||
        reader->includes > MOST_INCLUDES) {
        sst_tree_fail(reader->tree, element->where,
                      "an include has a path and no ros_pkg, and there may be %d in all",
                      MOST_INCLUDES);
        return;
    }

    const sst_source *included = reader->include(reader->tree, path, element->where);
    if (included) {
        read_file(reader, included);
    }
}

// Reads a child of <root>.
static void read_top(tree_reader *reader, sst_tree_element *element)
{
    if (sst_equal(element->name, "BehaviorTree")) {
        read_definition(reader, element);
    } else if (sst_equal(element->name, "include")) {
        read_include(reader, element);
    } else if (sst_equal(element->name, "TreeNodesModel")) {
        for (const sst_tree_element *model = element->first; model; model = model->next) {
            SST_PUSH(&reader->models, model);
        }
    } else {
        sst_tree_fail(reader->tree, element->where,
                      "<root> holds BehaviorTree, include and TreeNodesModel, not %s",
                      element->name);
    }
}

// Adds the file's trees to those known, and returns its root element; NULL after a failure.
static const sst_tree_element *read_file(tree_reader *reader, const sst_source *source)
{
    const sst_tree_element *root = sst_tree_xml_parse(reader->tree, source);
    if (!root) {
        return NULL;
    }

    const char *format = attribute_of(root, "BTCPP_format");
    if (!sst_equal(root->name, "root")) {
        sst_tree_fail(reader->tree, root->where, "a file of trees starts with <root>, not <%s>",
                      root->name);
    } else if (format && !sst_equal(format, "4")) {
        sst_tree_fail(reader->tree, root->where, "BTCPP_format is %s; only 4 is read", format);
    }

    check_attributes(
        reader, root,
        (const char *const[]){"BTCPP_format", "main_tree_to_execute", "project_name", NULL});
    for (sst_tree_element *child = root->first; child && !reader->tree->failed;
         child = child->next) {
        read_top(reader, child);
    }
    return reader->tree->failed ? NULL : root;
}

// The element of a TreeNodesModel that describes an action or a subtree; or NULL.
static const sst_tree_element *find_model(const tree_reader *reader, const sst_tree_node *node)
{
    for (size_t i = 0; i < reader->models.count; i++) {
        const sst_tree_element *model = reader->models.items[i];
        const char *id = attribute_of(model, "ID");
        bool of_subtree = sst_equal(model->name, "SubTree");
        if (id && sst_equal(id, node->id) && of_subtree == (node->kind == SST_NODE_SUBTREE)) {
            return model;
        }
    }
    return NULL;
}

// Marks the ports that the model declares, and adds those for which it has a default. `ports` is
// the node's array of attributes, which has room for them.
static void apply_model(tree_reader *reader, const sst_tree_element *model, sst_tree_node *node,
                        sst_attribute *ports)
{
    bool subtree = node->kind == SST_NODE_SUBTREE;
    bool autoremap = subtree && sst_node_flag(reader->tree, node, "_autoremap", false);
    node->modelled = true;

    for (const sst_tree_element *port = model->first; port; port = port->next) {
        const char *name = attribute_of(port, "name");
        const char *fallback = attribute_of(port, "default");
        if (!name || !sst_ends_with(port->name, "_port")) {
            continue;
        }

        const sst_attribute *given = sst_node_attribute(node, name);
        if (given) {
            ports[given - ports].in_model = true;
        } else if (fallback && *fallback && !autoremap && *name != '_') {
            ports[node->attribute_count] = sst_tree_attribute_read(reader->tree, name, fallback);
            ports[node->attribute_count++].in_model = true;
        } else if (subtree && !autoremap && *name != '_') {
            sst_tree_fail(reader->tree, node->where, "%s needs the port '%s'", node->id, name);
        }
    }
}

// Checks a standard port. The other ports of an action or a subtree are checked later, when it is
// known which of them are used.
static void check_port(tree_reader *reader, const sst_tree_node *node,
                       const sst_standard_node *known, sst_attribute *attribute)
{
    static const sst_tree_port subtree_ports[] = {{"_autoremap", SST_TREE_PORT_FLAG, false}, {0}};
    sst_suggestion nearest = {.wanted = attribute->name};
    const sst_tree_port *port = NULL;
    if (known) {
        port = sst_tree_port_find(known->ports, &nearest);
    } else if (node->kind == SST_NODE_SUBTREE) {
        port = sst_tree_port_find(subtree_ports, &nearest);
    }
    if (!port) {
        port = sst_tree_port_find(sst_common_ports, &nearest);
    }

    if (port) {
        sst_tree_port_prepare(reader->tree, node, port, attribute);
    } else if (known || *attribute->name == '_') {
        sst_tree_fail(reader->tree, node->where, "%s has no port '%s'%s", node->id, attribute->name,
                      sst_suggestion_text(&nearest).text);
    }

    if (attribute->key) {
        sst_tree_entry *entry =
            sst_blackboard_mention(reader->tree, node->blackboard, attribute->key);
        entry->takes_text |= node->kind == SST_NODE_SWITCH && !entry->exists;
        entry->exists |= node->kind != SST_NODE_SUBTREE;
    }
}

static void read_ports(tree_reader *reader, const sst_tree_element *element, sst_tree_node *node,
                       const sst_standard_node *known)
{
    const sst_tree_element *model = known ? NULL : find_model(reader, node);
    size_t capacity = element->attribute_count + (model ? model->child_count : 0);
    sst_attribute *ports = SST_NEW(&reader->tree->arena, sst_attribute, capacity);
    node->attributes = ports;
    reader->tree->node_count += capacity / PORTS_PER_NODE;

    // `ID` and `name` identify a node and are not ports, except that an action may take `name`.
    for (size_t i = 0; i < element->attribute_count && !reader->tree->failed; i++) {
        sst_attribute *attribute = &element->attributes[i];
        bool is_id = sst_equal(attribute->name, "ID") && node->id != element->name;
        if (is_id || (sst_equal(attribute->name, "name") && node->kind != SST_NODE_ACTION)) {
            continue;
        }
        sst_attribute *kept = &ports[node->attribute_count++];
        *kept = *attribute;
        check_port(reader, node, known, kept);
        attribute->formula =
            kept->formula; // Another use of the same subtree need not parse it again.
    }

    if (model) {
        apply_model(reader, model, node, ports);
    }

    if (!known) {
        return;
    }
    for (const sst_tree_port *port = known->ports; port && port->name; port++) {
        if (port->required && !sst_node_attribute(node, port->name)) {
            sst_tree_fail(reader->tree, node->where, "%s needs the port '%s'", node->id,
                          port->name);
        }
    }
}

// A subtree's ports are the entries that its nodes name, and those that the model declares.
static void check_remapping(tree_reader *reader, const sst_tree_node *node,
                            const sst_blackboard *inner)
{
    for (size_t i = 0; i < node->attribute_count && !reader->tree->computes_keys; i++) {
        const sst_attribute *port = &node->attributes[i];
        if (*port->name == '_' || port->in_model || json_object_get(inner->mentions, port->name)) {
            continue;
        }

        sst_tree_fail(reader->tree, node->where,
                      "the tree %s has no port '%s': none of its nodes names that entry%s",
                      node->id, port->name, sst_blackboard_suggest(inner, port->name).text);
        return;
    }
}

static void build(tree_reader *reader, const sst_tree_element *element, sst_tree_node *node,
                  sst_blackboard *board, int depth);

// Builds the tree that a SubTree node names, as that node's child.
static void expand(tree_reader *reader, sst_tree_node *node, int depth)
{
    sst_tree_element *target = find_tree(reader, node->id);
    if (!target) {
        refuse_tree(reader, node->where, node->id);
        return;
    }
    if (target->in_use) {
        sst_tree_fail(reader->tree, node->where, "the tree %s contains itself", node->id);
        return;
    }

    sst_blackboard *inner = sst_blackboard_create(reader->tree, node->blackboard, node);
    node->children = SST_NEW(&reader->tree->arena, sst_tree_node, 1);
    node->child_count = 1;
    target->in_use = true;
    build(reader, target->first, node->children, inner, depth + 1);
    target->in_use = false;
    check_remapping(reader, node, inner);
}

// Sets the node's id and kind, and returns its standard node, if it is one. Both <Sleep/> and
// <Action ID="Sleep"/> name a node.
static const sst_standard_node *identify(tree_reader *reader, const sst_tree_element *element,
                                         sst_tree_node *node)
{
    bool subtree = sst_equal(element->name, "SubTree");
    bool generic = subtree || sst_equal(element->name, "Action") ||
                   sst_equal(element->name, "Condition") || sst_equal(element->name, "Control") ||
                   sst_equal(element->name, "Decorator");
    node->id = generic ? attribute_of(element, "ID") : element->name;
    node->kind = subtree ? SST_NODE_SUBTREE : SST_NODE_ACTION;
    if (!node->id) {
        sst_tree_fail(reader->tree, element->where, "%s needs an ID", element->name);
        return NULL;
    }

    sst_suggestion nearest = {.wanted = node->id};
    const sst_standard_node *known = NULL;
    if (!subtree) {
        known = sst_standard_node_find(&nearest);
    }
    if (known) {
        node->kind = known->kind;
    } else if (element->child_count) {
        sst_tree_fail(reader->tree, element->where, "%s is no control node or decorator%s",
                      node->id, sst_suggestion_text(&nearest).text);
    }
    return known;
}

static void build(tree_reader *reader, const sst_tree_element *element, sst_tree_node *node,
                  sst_blackboard *board, int depth)
{
    sst_tree *tree = reader->tree;
    *node = (sst_tree_node){.where = element->where, .blackboard = board};
    tree->node_count++;
    if (depth > SST_TREE_MAX_DEPTH || tree->node_count > SST_TREE_MAX_NODES) {
        sst_tree_fail(tree, element->where, "a tree may be %d deep, and have %d nodes",
                      SST_TREE_MAX_DEPTH, SST_TREE_MAX_NODES);
    }
    if (tree->failed) {
        return;
    }

    const sst_standard_node *known = identify(reader, element, node);
    if (tree->failed) {
        return;
    }

    read_ports(reader, element, node, known);
    if (known && element->child_count < known->fewest) {
        sst_tree_fail(tree, element->where, "%s has %zu children, but takes at least %zu", node->id,
                      element->child_count, known->fewest);
    } else if (known && element->child_count > known->most) {
        sst_tree_fail(tree, element->where, "%s has %zu children, but takes at most %zu", node->id,
                      element->child_count, known->most);
    } else if (node->kind == SST_NODE_SUBTREE) {
        expand(reader, node, depth);
    } else {
        node->children = SST_NEW(&tree->arena, sst_tree_node, element->child_count);
        for (const sst_tree_element *child = element->first; child && !tree->failed;
             child = child->next) {
            build(reader, child, &node->children[node->child_count++], board, depth + 1);
        }
    }
}

// The tree called `main`, or else the one that <root> names, or else the only one. NULL after a
// failure.
static sst_tree_element *choose_main(tree_reader *reader, const sst_tree_element *root,
                                     const char *main)
{
    if (!main) {
        main = attribute_of(root, "main_tree_to_execute");
    }
    if (main) {
        sst_tree_element *named = find_tree(reader, main);
        if (!named) {
            refuse_tree(reader, root->where, main);
        }
        return named;
    }

    if (reader->trees.count != 1) {
        sst_tree_fail(reader->tree, root->where,
                      "there are %zu trees; one must be named by main_tree_to_execute",
                      reader->trees.count);
        return NULL;
    }
    return reader->trees.items[0];
}

bool sst_tree_read(sst_tree *tree, const sst_source *source, const char *main,
                   sst_tree_includer *include)
{
    tree_reader reader = {.tree = tree, .include = include};
    const sst_tree_element *root = read_file(&reader, source);
    sst_tree_element *chosen = NULL;
    if (root) {
        chosen = choose_main(&reader, root, main);
    }
    if (chosen) {
        chosen->in_use = true;
        build(&reader, chosen->first, &tree->root, sst_blackboard_create(tree, NULL, NULL), 0);
    }

    free((void *)reader.trees.items);
    free((void *)reader.models.items);
    return !tree->failed;
}
