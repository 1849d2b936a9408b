// From BehaviorTree.CPP's XML, format 4, to a tree. Each use of a subtree gets nodes of its own.
#include <expat.h>

#include "lang/tree/standard.h"

enum { MOST_INCLUDES = 64 };

typedef struct element element;
struct element {
    const char *name;
    sst_location where;
    sst_attribute *attributes;
    size_t attribute_count, child_count;
    element *parent, *first, *last, *next;
    bool in_use; // A BehaviorTree that is being expanded.
};

typedef struct {
    sst_tree *tree;
    sst_tree_includer *include;
    XML_Parser parser;
    const sst_source *source;
    element *open;
    int depth, includes;
    SST_VECTOR(element *) trees;
    SST_VECTOR(const element *) models; // The children of each TreeNodesModel.
} reader;

static sst_location here(const reader *self)
{
    XML_Index offset = XML_GetCurrentByteIndex(self->parser);
    return (sst_location){self->source, (uint32_t)SST_MAX(offset, 0)};
}

static const char *keep(reader *self, const char *text)
{
    return sst_arena_text(&self->tree->arena, text, strlen(text));
}

// Text in braces names an entry, unless it is JSON. "{=}" is the entry of the port's own name.
static sst_attribute read_attribute(reader *self, const char *name, const char *text)
{
    sst_attribute it = {.name = keep(self, name), .text = keep(self, text)};
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') {
        length--;
    }
    if (length >= 3 && text[0] == '{' && text[length - 1] == '}' && !strchr(text, '"')) {
        it.key = sst_arena_text(&self->tree->arena, text + 1, length - 2);
        it.key = sst_equal(it.key, "=") ? it.name : it.key;
    }
    return it;
}

static void open_element(void *user, const char *name, const char **attributes)
{
    reader *self = user;
    if (++self->depth > SST_TREE_MAX_DEPTH) {
        sst_tree_fail(self->tree, here(self), "elements are nested over %d deep",
                      SST_TREE_MAX_DEPTH);
        XML_StopParser(self->parser, false);
    }

    element *it = SST_NEW(&self->tree->arena, element, 1);
    *it = (element){.name = keep(self, name), .where = here(self), .parent = self->open};
    while (attributes[2 * it->attribute_count]) {
        it->attribute_count++;
    }

    it->attributes = SST_NEW(&self->tree->arena, sst_attribute, it->attribute_count);
    for (size_t i = 0; i < it->attribute_count; i++) {
        it->attributes[i] = read_attribute(self, attributes[2 * i], attributes[2 * i + 1]);
    }

    *(self->open->last ? &self->open->last->next : &self->open->first) = it;
    self->open->last = it;
    self->open->child_count++;
    self->open = it;
}

static void close_element(void *user, const char *name)
{
    (void)name;
    reader *self = user;
    self->depth--;
    self->open = self->open->parent;
}

// Entities can make a small file a huge one, and no tree needs them.
static void refuse_doctype(void *user, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public;
    reader *self = user;
    if (has_subset) {
        sst_tree_fail(self->tree, here(self), "a tree may not declare entities in a DOCTYPE");
        XML_StopParser(self->parser, false);
    }
}

static const char *attribute_of(const element *it, const char *name)
{
    for (size_t i = 0; i < it->attribute_count; i++) {
        if (sst_equal(it->attributes[i].name, name)) {
            return it->attributes[i].text;
        }
    }
    return NULL;
}

static element *find_tree(const reader *self, const char *id)
{
    for (size_t i = 0; i < self->trees.count; i++) {
        const char *own = attribute_of(self->trees.items[i], "ID");
        if (own && sst_equal(own, id)) {
            return self->trees.items[i];
        }
    }
    return NULL;
}

static void refuse_tree(reader *self, sst_location where, const char *id)
{
    sst_suggestion nearest = {.wanted = id};
    for (size_t i = 0; i < self->trees.count; i++) {
        const char *own = attribute_of(self->trees.items[i], "ID");
        sst_suggest(&nearest, own ? own : "");
    }
    sst_tree_fail(self->tree, where, "there is no tree called %s%s", id,
                  sst_suggestion_text(&nearest).text);
}

// For the elements that are no nodes. `known` ends with NULL. XML's own attributes are let pass.
static void check_attributes(reader *self, const element *it, const char *const *known)
{
    for (size_t i = 0; i < it->attribute_count; i++) {
        sst_suggestion nearest = {.wanted = it->attributes[i].name};
        const char *const *name = known;
        for (; *name && !sst_equal(*name, nearest.wanted); name++) {
            sst_suggest(&nearest, *name);
        }
        if (!*name && !strchr(nearest.wanted, ':') && !sst_equal(nearest.wanted, "xmlns")) {
            sst_tree_fail(self->tree, it->where, "<%s> has no attribute '%s'%s", it->name,
                          nearest.wanted, sst_suggestion_text(&nearest).text);
        }
    }
}

static const element *read_file(reader *self, const sst_source *source);

static void read_top(reader *self, element *it)
{
    const char *id = attribute_of(it, "ID");
    const char *path = attribute_of(it, "path");
    if (sst_equal(it->name, "BehaviorTree")) {
        check_attributes(self, it,
                         (const char *const[]){"ID", "name", "_description", "_fullpath", NULL});
        if (it->child_count != 1) {
            sst_tree_fail(self->tree, it->where, "a BehaviorTree has exactly one child");
        } else if (id && find_tree(self, id)) {
            sst_tree_fail(self->tree, it->where, "there is already a tree called %s", id);
        }
        SST_PUSH(&self->trees, it);
    } else if (sst_equal(it->name, "include")) {
        check_attributes(self, it, (const char *const[]){"path", "ros_pkg", NULL});
        if (self->tree->failed || !path || attribute_of(it, "ros_pkg") ||
            ++self->includes > MOST_INCLUDES) {
            sst_tree_fail(self->tree, it->where,
                          "an include has a path and no ros_pkg, and there may be %d in all",
                          MOST_INCLUDES);
            return;
        }
        const sst_source *more = self->include(self->tree, path, it->where);
        if (more) {
            read_file(self, more);
        }
    } else if (sst_equal(it->name, "TreeNodesModel")) {
        for (const element *model = it->first; model; model = model->next) {
            SST_PUSH(&self->models, model);
        }
    } else {
        sst_tree_fail(self->tree, it->where,
                      "<root> holds BehaviorTree, include and TreeNodesModel, not %s", it->name);
    }
}

// Adds the file's trees to those known, and returns its root element; NULL after a failure.
static const element *read_file(reader *self, const sst_source *source)
{
    element *document = self->open = SST_NEW(&self->tree->arena, element, 1);
    self->source = source;
    self->parser = XML_ParserCreate(NULL);
    XML_SetUserData(self->parser, self);
    XML_SetElementHandler(self->parser, open_element, close_element);
    XML_SetStartDoctypeDeclHandler(self->parser, refuse_doctype);
    if (XML_Parse(self->parser, source->text, (int)source->size, true) != XML_STATUS_OK) {
        sst_tree_fail(self->tree, here(self), "this is not XML: %s",
                      XML_ErrorString(XML_GetErrorCode(self->parser)));
    }

    XML_ParserFree(self->parser);
    const element *root = document->first;
    if (self->tree->failed || !root) {
        return NULL;
    }

    const char *format = attribute_of(root, "BTCPP_format");
    if (!sst_equal(root->name, "root")) {
        sst_tree_fail(self->tree, root->where, "a file of trees starts with <root>, not <%s>",
                      root->name);
    } else if (format && !sst_equal(format, "4")) {
        sst_tree_fail(self->tree, root->where, "BTCPP_format is %s; only 4 is read", format);
    }

    check_attributes(
        self, root,
        (const char *const[]){"BTCPP_format", "main_tree_to_execute", "project_name", NULL});
    for (element *it = root->first; it && !self->tree->failed; it = it->next) {
        read_top(self, it);
    }
    return self->tree->failed ? NULL : root;
}

// What TreeNodesModel says of an action or a subtree; or NULL.
static const element *find_model(const reader *self, const sst_tree_node *node)
{
    for (size_t i = 0; i < self->models.count; i++) {
        const element *model = self->models.items[i];
        const char *id = attribute_of(model, "ID");
        bool of_subtree = sst_equal(model->name, "SubTree");
        if (id && sst_equal(id, node->id) && of_subtree == (node->kind == SST_NODE_SUBTREE)) {
            return model;
        }
    }
    return NULL;
}

// Marks the ports that the model declares, and adds those that it has defaults for. There is room
// in `ports`, which are the node's.
static void apply_model(reader *self, const element *model, sst_tree_node *node,
                        sst_attribute *ports)
{
    bool subtree = node->kind == SST_NODE_SUBTREE;
    bool shares = subtree && sst_node_flag(self->tree, node, "_autoremap", false);
    node->modelled = true;

    for (const element *port = model->first; port; port = port->next) {
        const char *name = attribute_of(port, "name");
        const char *fallback = attribute_of(port, "default");
        if (!name || !sst_ends_with(port->name, "_port")) {
            continue;
        }

        const sst_attribute *given = sst_node_attribute(node, name);
        if (given) {
            ports[given - ports].in_model = true;
        } else if (fallback && *fallback && !shares && *name != '_') {
            ports[node->attribute_count] = read_attribute(self, name, fallback);
            ports[node->attribute_count++].in_model = true;
        } else if (subtree && !shares && *name != '_') {
            sst_tree_fail(self->tree, node->where, "%s needs the port '%s'", node->id, name);
        }
    }
}

// An action's and a subtree's own ports are checked later, when what they use is known.
static void check_port(reader *self, const sst_tree_node *node, const sst_standard_node *known,
                       sst_attribute *it)
{
    static const sst_tree_port subtree_ports[] = {{"_autoremap", SST_TREE_PORT_FLAG, false}, {0}};
    sst_suggestion nearest = {.wanted = it->name};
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
        sst_tree_port_prepare(self->tree, node, port, it);
    } else if (known || *it->name == '_') {
        sst_tree_fail(self->tree, node->where, "%s has no port '%s'%s", node->id, it->name,
                      sst_suggestion_text(&nearest).text);
    }
    if (it->key) {
        sst_tree_entry *entry = sst_blackboard_mention(self->tree, node->blackboard, it->key);
        entry->takes_text |= node->kind == SST_NODE_SWITCH && !entry->exists;
        entry->exists |= node->kind != SST_NODE_SUBTREE;
    }
}

static void read_ports(reader *self, const element *from, sst_tree_node *node,
                       const sst_standard_node *known)
{
    const element *model = known ? NULL : find_model(self, node);
    size_t room = from->attribute_count + (model ? model->child_count : 0);
    sst_attribute *ports = SST_NEW(&self->tree->arena, sst_attribute, room);
    node->attributes = ports;
    self->tree->node_count += room / 16;

    // `name` labels a node, but an action may also take it.
    for (size_t i = 0; i < from->attribute_count && !self->tree->failed; i++) {
        sst_attribute *it = &from->attributes[i];
        bool is_id = sst_equal(it->name, "ID") && node->id != from->name;
        if (is_id || (sst_equal(it->name, "name") && node->kind != SST_NODE_ACTION)) {
            continue;
        }
        sst_attribute *kept = &ports[node->attribute_count++];
        *kept = *it;
        check_port(self, node, known, kept);
        it->formula = kept->formula; // Another use of the same subtree need not parse it again.
    }

    if (model) {
        apply_model(self, model, node, ports);
    }

    for (const sst_tree_port *port = known ? known->ports : NULL; port && port->name; port++) {
        if (port->required && !sst_node_attribute(node, port->name)) {
            sst_tree_fail(self->tree, node->where, "%s needs the port '%s'", node->id, port->name);
        }
    }
}

// A subtree's ports are the entries that its nodes name, and those that the model declares.
static void check_remapping(reader *self, const sst_tree_node *node, const sst_blackboard *inner)
{
    for (size_t i = 0; i < node->attribute_count && !self->tree->computes_keys; i++) {
        const sst_attribute *port = &node->attributes[i];
        if (*port->name == '_' || port->in_model || json_object_get(inner->mentions, port->name)) {
            continue;
        }

        sst_suggestion nearest = {.wanted = port->name};
        for (void *at = json_object_iter(inner->mentions); at;
             at = json_object_iter_next(inner->mentions, at)) {
            sst_suggest(&nearest, json_object_iter_key(at));
        }
        sst_tree_fail(self->tree, node->where,
                      "the tree %s has no port '%s': none of its nodes names that entry%s",
                      node->id, port->name, sst_suggestion_text(&nearest).text);
        return;
    }
}

static void build(reader *self, const element *from, sst_tree_node *node, sst_blackboard *board,
                  int depth);

static void expand(reader *self, sst_tree_node *node, int depth)
{
    element *target = find_tree(self, node->id);
    if (!target) {
        refuse_tree(self, node->where, node->id);
        return;
    }
    if (target->in_use) {
        sst_tree_fail(self->tree, node->where, "the tree %s contains itself", node->id);
        return;
    }

    sst_blackboard *inner = sst_blackboard_create(self->tree, node->blackboard, node);
    node->children = SST_NEW(&self->tree->arena, sst_tree_node, 1);
    node->child_count = 1;
    target->in_use = true;
    build(self, target->first, node->children, inner, depth + 1);
    target->in_use = false;
    check_remapping(self, node, inner);
}

// Both <Sleep/> and <Action ID="Sleep"/> name a node.
static const sst_standard_node *identify(reader *self, const element *from, sst_tree_node *node)
{
    bool subtree = sst_equal(from->name, "SubTree");
    bool generic = subtree || sst_equal(from->name, "Action") ||
                   sst_equal(from->name, "Condition") || sst_equal(from->name, "Control") ||
                   sst_equal(from->name, "Decorator");
    node->id = generic ? attribute_of(from, "ID") : from->name;
    node->kind = subtree ? SST_NODE_SUBTREE : SST_NODE_ACTION;
    if (!node->id) {
        sst_tree_fail(self->tree, from->where, "%s needs an ID", from->name);
        return NULL;
    }

    sst_suggestion nearest = {.wanted = node->id};
    const sst_standard_node *known = subtree ? NULL : sst_standard_node_find(&nearest);
    if (known) {
        node->kind = known->kind;
    } else if (from->child_count) {
        sst_tree_fail(self->tree, from->where, "%s is no control node or decorator%s", node->id,
                      sst_suggestion_text(&nearest).text);
    }
    return known;
}

static void build(reader *self, const element *from, sst_tree_node *node, sst_blackboard *board,
                  int depth)
{
    sst_tree *tree = self->tree;
    *node = (sst_tree_node){.where = from->where, .blackboard = board};
    tree->node_count++;
    if (depth > SST_TREE_MAX_DEPTH || tree->node_count > SST_TREE_MAX_NODES) {
        sst_tree_fail(tree, from->where, "a tree may be %d deep, and have %d nodes",
                      SST_TREE_MAX_DEPTH, SST_TREE_MAX_NODES);
    }

    const sst_standard_node *known = tree->failed ? NULL : identify(self, from, node);
    if (tree->failed) {
        return;
    }

    read_ports(self, from, node, known);
    if (known && (from->child_count < known->fewest || from->child_count > known->most)) {
        bool few = from->child_count < known->fewest;
        sst_tree_fail(tree, from->where, "%s has %zu children, but takes at %s %zu", node->id,
                      from->child_count, few ? "least" : "most", few ? known->fewest : known->most);
    } else if (node->kind == SST_NODE_SUBTREE) {
        expand(self, node, depth);
    } else {
        node->children = SST_NEW(&tree->arena, sst_tree_node, from->child_count);
        for (const element *it = from->first; it && !tree->failed; it = it->next) {
            build(self, it, &node->children[node->child_count++], board, depth + 1);
        }
    }
}

bool sst_tree_read(sst_tree *tree, const sst_source *source, const char *main,
                   sst_tree_includer *include)
{
    reader self = {.tree = tree, .include = include};
    const element *root = read_file(&self, source);
    if (root) {
        main = main ? main : attribute_of(root, "main_tree_to_execute");
        element *chosen = main ? find_tree(&self, main) : NULL;
        if (!main && self.trees.count == 1) {
            chosen = self.trees.items[0];
        }
        if (chosen) {
            chosen->in_use = true;
            build(&self, chosen->first, &tree->root, sst_blackboard_create(tree, NULL, NULL), 0);
        } else if (main) {
            refuse_tree(&self, root->where, main);
        } else {
            sst_tree_fail(tree, root->where,
                          "there are %zu trees; one must be named by main_tree_to_execute",
                          self.trees.count);
        }
    }
    free((void *)self.trees.items);
    free((void *)self.models.items);
    return !tree->failed;
}
