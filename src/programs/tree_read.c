// From BehaviorTree.CPP's XML, format 4, to a tree. Each use of a subtree gets nodes of its own.
#include <expat.h>

#include "programs/tree.h"

enum { MOST_INCLUDES = 64, ANY = SST_TREE_MAX_NODES };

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
} reader;

// Ports are between spaces; one that must be given ends in "!", and a script starts with "$".
typedef struct {
    const char *id;
    sst_node_kind kind;
    size_t fewest, most;
    const char *ports;
} standard_node;

static const standard_node standard[] = {
    {"Sequence", SST_NODE_SEQUENCE, 0, ANY, ""},
    {"SequenceWithMemory", SST_NODE_MEMORY_SEQUENCE, 1, ANY, ""},
    {"AsyncSequence", SST_NODE_ASYNC_SEQUENCE, 1, ANY, ""},
    {"ReactiveSequence", SST_NODE_REACTIVE_SEQUENCE, 1, ANY, ""},
    {"Fallback", SST_NODE_FALLBACK, 1, ANY, ""},
    {"AsyncFallback", SST_NODE_ASYNC_FALLBACK, 1, ANY, ""},
    {"ReactiveFallback", SST_NODE_REACTIVE_FALLBACK, 1, ANY, ""},
    {"Parallel", SST_NODE_PARALLEL, 1, ANY, "success_count failure_count"},
    {"ParallelAll", SST_NODE_PARALLEL_ALL, 1, ANY, "max_failures"},
    {"IfThenElse", SST_NODE_IF, 2, 3, ""},
    {"WhileDoElse", SST_NODE_WHILE, 2, 3, ""},
    {"Switch2", SST_NODE_SWITCH, 3, 3, "variable! case_1! case_2!"},
    {"Switch3", SST_NODE_SWITCH, 4, 4, "variable! case_1! case_2! case_3!"},
    {"Switch4", SST_NODE_SWITCH, 5, 5, "variable! case_1! case_2! case_3! case_4!"},
    {"Switch5", SST_NODE_SWITCH, 6, 6, "variable! case_1! case_2! case_3! case_4! case_5!"},
    {"Switch6", SST_NODE_SWITCH, 7, 7, "variable! case_1! case_2! case_3! case_4! case_5! case_6!"},
    {"Inverter", SST_NODE_INVERTER, 1, 1, ""},
    {"ForceSuccess", SST_NODE_FORCE_SUCCESS, 1, 1, ""},
    {"ForceFailure", SST_NODE_FORCE_FAILURE, 1, 1, ""},
    {"Repeat", SST_NODE_REPEAT, 1, 1, "num_cycles!"},
    {"RetryUntilSuccessful", SST_NODE_RETRY, 1, 1, "num_attempts!"},
    {"KeepRunningUntilFailure", SST_NODE_UNTIL_FAILURE, 1, 1, ""},
    {"Timeout", SST_NODE_TIMEOUT, 1, 1, "msec!"},
    {"Delay", SST_NODE_DELAY, 1, 1, "delay_msec!"},
    {"RunOnce", SST_NODE_RUN_ONCE, 1, 1, "then_skip"},
    {"Precondition", SST_NODE_PRECONDITION, 1, 1, "$if! else"},
    {"LoopBool", SST_NODE_LOOP, 1, 1, "queue! value! if_empty"},
    {"LoopInt", SST_NODE_LOOP, 1, 1, "queue! value! if_empty"},
    {"LoopDouble", SST_NODE_LOOP, 1, 1, "queue! value! if_empty"},
    {"LoopString", SST_NODE_LOOP, 1, 1, "queue! value! if_empty"},
    {"AlwaysSuccess", SST_NODE_ALWAYS_SUCCESS, 0, 0, ""},
    {"AlwaysFailure", SST_NODE_ALWAYS_FAILURE, 0, 0, ""},
    {"Script", SST_NODE_SCRIPT, 0, 0, "$code!"},
    {"ScriptCondition", SST_NODE_SCRIPT_CONDITION, 0, 0, "$code!"},
    {"SetBlackboard", SST_NODE_SET, 0, 0, "value! output_key!"},
    {"UnsetBlackboard", SST_NODE_UNSET, 0, 0, "key!"},
    {"Sleep", SST_NODE_SLEEP, 0, 0, "msec!"}};

// What any node may have.
static const char common_ports[] = "$_skipIf $_failureIf $_successIf $_while $_onSuccess "
                                   "$_onFailure $_post $_onHalted _description _uid _fullpath";

static sst_location here(const reader *self)
{
    XML_Index offset = XML_GetCurrentByteIndex(self->parser);
    return (sst_location){self->source, (uint32_t)SST_MAX(offset, 0)};
}

static const char *keep(reader *self, const char *text)
{
    return sst_arena_text(&self->tree->arena, text, strlen(text));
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
        it->attributes[i] = (sst_attribute){.name = keep(self, attributes[2 * i]),
                                            .text = keep(self, attributes[2 * i + 1])};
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

static const element *read_file(reader *self, const sst_source *source);

static void read_top(reader *self, element *it)
{
    const char *id = attribute_of(it, "ID");
    const char *path = attribute_of(it, "path");
    if (sst_equal(it->name, "BehaviorTree")) {
        if (it->child_count != 1) {
            sst_tree_fail(self->tree, it->where, "a BehaviorTree has exactly one child");
        } else if (id && find_tree(self, id)) {
            sst_tree_fail(self->tree, it->where, "there is already a tree called %s", id);
        }
        SST_PUSH(&self->trees, it);
    } else if (sst_equal(it->name, "include")) {
        if (!path || attribute_of(it, "ros_pkg") || ++self->includes > MOST_INCLUDES) {
            sst_tree_fail(self->tree, it->where,
                          "an include has a path and no ros_pkg, and there may be %d in all",
                          MOST_INCLUDES);
            return;
        }
        const sst_source *more = self->include(self->tree, path, it->where);
        if (more) {
            read_file(self, more);
        }
    } else if (!sst_equal(it->name, "TreeNodesModel")) {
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
    for (element *it = root->first; it && !self->tree->failed; it = it->next) {
        read_top(self, it);
    }
    return self->tree->failed ? NULL : root;
}

// The word for a port in such a list, with its marks; NULL where it has none.
static const char *find_port(const char *ports, const char *name)
{
    for (const char *at = ports; *at; at += strspn(at, " ")) {
        const char *bare = at + (*at == '$');
        if (strcspn(bare, "! ") == strlen(name) && sst_starts_with(bare, name)) {
            return at;
        }
        at += strcspn(at, " ");
    }
    return NULL;
}

static void read_attributes(reader *self, const element *from, sst_node *node, const char *ports)
{
    sst_attribute *kept = SST_NEW(&self->tree->arena, sst_attribute, from->attribute_count);
    node->attributes = kept;
    for (size_t i = 0; i < from->attribute_count; i++) {
        sst_attribute *it = &from->attributes[i];
        const char *port = find_port(common_ports, it->name);
        bool remaps = node->kind == SST_NODE_SUBTREE && sst_equal(it->name, "_autoremap");
        // `name` labels a node, but an action may also take it.
        if (sst_equal(it->name, "ID") ||
            (sst_equal(it->name, "name") && node->kind != SST_NODE_ACTION)) {
            continue;
        }
        port = port || !ports ? port : find_port(ports, it->name);
        if (!port && (ports || *it->name == '_') && !remaps) {
            sst_tree_fail(self->tree, node->where, "%s has no port '%s'", node->id, it->name);
        } else if (port && *port == '$' && !it->formula) {
            it->formula = sst_formula_parse(self->tree, it->text, node->where);
        }
        kept[node->attribute_count++] = *it;
    }
    for (const char *at = ports ? ports : ""; *at; at += strspn(at, " ")) {
        at += *at == '$';
        size_t length = strcspn(at, "! ");
        const char *name = sst_arena_text(&self->tree->arena, at, length);
        if (at[length] == '!' && !sst_node_attribute(node, name)) {
            sst_tree_fail(self->tree, node->where, "%s needs the port '%s'", node->id, name);
        }
        at += strcspn(at, " ");
    }
}

static void build(reader *self, const element *from, sst_node *node, sst_blackboard *board,
                  int depth);

static void expand(reader *self, sst_node *node, int depth)
{
    element *target = find_tree(self, node->id);
    if (!target || target->in_use) {
        sst_tree_fail(self->tree, node->where,
                      target ? "the tree %s contains itself" : "there is no tree called %s",
                      node->id);
        return;
    }
    node->children = SST_NEW(&self->tree->arena, sst_node, 1);
    node->child_count = 1;
    target->in_use = true;
    build(self, target->first, node->children,
          sst_blackboard_create(self->tree, node->blackboard, node), depth + 1);
    target->in_use = false;
}

// Both <Sleep/> and <Action ID="Sleep"/> name a node.
static const standard_node *identify(reader *self, const element *from, sst_node *node)
{
    bool subtree = sst_equal(from->name, "SubTree");
    bool generic = subtree || find_port("Action Condition Control Decorator", from->name);
    node->id = generic ? attribute_of(from, "ID") : from->name;
    node->kind = subtree ? SST_NODE_SUBTREE : SST_NODE_ACTION;
    if (!node->id) {
        sst_tree_fail(self->tree, from->where, "%s needs an ID", from->name);
        return NULL;
    }
    sst_suggestion nearest = {.wanted = node->id};
    for (const standard_node *it = standard; !subtree && it < standard + SST_COUNT(standard);
         it++) {
        if (sst_equal(it->id, node->id)) {
            node->kind = it->kind;
            return it;
        }
        sst_suggest(&nearest, it->id);
    }
    if (from->child_count) {
        sst_tree_fail(self->tree, from->where, "%s is no control node or decorator%s", node->id,
                      sst_suggestion_text(&nearest).text);
    }
    return NULL;
}

static void build(reader *self, const element *from, sst_node *node, sst_blackboard *board,
                  int depth)
{
    sst_tree *tree = self->tree;
    *node = (sst_node){.where = from->where, .blackboard = board};
    tree->node_count += 1 + from->attribute_count / 16;
    if (depth > SST_TREE_MAX_DEPTH || tree->node_count > SST_TREE_MAX_NODES) {
        sst_tree_fail(tree, from->where, "a tree may be %d deep, and have %d nodes",
                      SST_TREE_MAX_DEPTH, SST_TREE_MAX_NODES);
    }
    const standard_node *known = tree->failed ? NULL : identify(self, from, node);
    if (tree->failed) {
        return;
    }
    read_attributes(self, from, node, known ? known->ports : NULL);
    if (known && (from->child_count < known->fewest || from->child_count > known->most)) {
        bool few = from->child_count < known->fewest;
        sst_tree_fail(tree, from->where, "%s has %zu children, but takes at %s %zu", node->id,
                      from->child_count, few ? "least" : "most", few ? known->fewest : known->most);
    } else if (node->kind == SST_NODE_SUBTREE) {
        expand(self, node, depth);
    } else {
        node->children = SST_NEW(&tree->arena, sst_node, from->child_count);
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
        element *chosen = main                    ? find_tree(&self, main)
                          : self.trees.count == 1 ? self.trees.items[0]
                                                  : NULL;
        if (chosen) {
            chosen->in_use = true;
            build(&self, chosen->first, &tree->root, sst_blackboard_create(tree, NULL, NULL), 0);
        } else if (main) {
            sst_tree_fail(tree, root->where, "there is no tree called %s", main);
        } else {
            sst_tree_fail(tree, root->where,
                          "there are %zu trees; one must be named by main_tree_to_execute",
                          self.trees.count);
        }
    }
    free((void *)self.trees.items);
    return !tree->failed;
}
