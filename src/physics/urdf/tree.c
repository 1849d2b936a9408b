// The links and joints of a URDF as a tree, with the world at its root.
#include "physics/urdf/reader.h"

enum { MOST_LINKS = 100000 };

static sst_urdf_link *add_link(sst_urdf_reader *reader, sst_xml_element *element, const char *name)
{
    sst_urdf_link *link = SST_NEW(reader->arena, sst_urdf_link, 1);
    *link =
        (sst_urdf_link){.element = element, .name = name, .pose = SST_NO_MOVE, .body = SST_NONE};
    return link;
}

static sst_urdf_joint *add_joint(sst_urdf_reader *reader, sst_xml_element *element,
                                 const char *name)
{
    sst_urdf_joint *joint = SST_NEW(reader->arena, sst_urdf_joint, 1);
    *joint = (sst_urdf_joint){
        .element = element, .name = name, .origin = SST_NO_MOVE, .index = SST_NONE};
    return joint;
}

static void connect(sst_urdf_joint *joint, sst_urdf_link *parent, sst_urdf_link *child)
{
    joint->parent = parent;
    joint->child = child;
    child->joint = joint;
    if (parent->last_child) {
        parent->last_child->sibling = child;
    } else {
        parent->first_child = child;
    }
    parent->last_child = child;
}

static uint32_t line_of(const sst_xml_element *element)
{
    return sst_source_line(element->where.source, element->where.offset);
}

typedef SST_VECTOR(sst_urdf_link *) link_list;

static void read_link(sst_urdf_reader *reader, sst_xml_element *element, link_list *links)
{
    const char *name = sst_urdf_required(reader, element, "name");
    sst_word *known = name ? sst_urdf_entry(reader, &reader->links, name) : NULL;
    if (known && !known->pointer) {
        known->pointer = add_link(reader, element, name);
        SST_PUSH(links, known->pointer);
        return;
    }

    if (known) {
        sst_urdf_report(reader, element, &sst_rule_urdf_tree,
                        "line %u already has a link named '%s'",
                        line_of(((const sst_urdf_link *)known->pointer)->element), name);
    }
    sst_urdf_skip(element);
}

// The link that a joint's <parent> or <child> names; NULL after an error. Gazebo lets a joint name
// the world as its parent without a link for it.
static sst_urdf_link *read_end(sst_urdf_reader *reader, sst_xml_element *joint, const char *role,
                               const link_list *links)
{
    enum { MOST_SUGGESTED_AMONG = 1000 };
    sst_xml_element *end = sst_urdf_child(joint, role);
    const char *name = sst_urdf_required(reader, end, "link");
    if (!end) {
        sst_urdf_report(reader, joint, &sst_rule_urdf_value, "<joint> has no <%s>", role);
    }
    if (!name) {
        return NULL;
    }

    sst_urdf_link *link = sst_urdf_entry(reader, &reader->links, name)->pointer;
    if (!link && sst_equal(name, "world") && sst_equal(role, "parent")) {
        return reader->world;
    }
    if (!link) {
        sst_suggestion suggestion = {.wanted = name};
        bool affordable =
            links->count <= MOST_SUGGESTED_AMONG && reader->import->findings->errors < 100;
        for (size_t i = 0; affordable && i < links->count; i++) {
            sst_suggest(&suggestion, links->items[i]->name);
        }
        sst_urdf_report(reader, end, &sst_rule_urdf_tree, "there is no link named '%s'%s", name,
                        sst_suggestion_text(&suggestion).text);
    }
    return link;
}

// A joint whose type is not known counts as fixed, so that the rest can be checked.
static sst_urdf_joint_type read_type(const sst_urdf_reader *reader, sst_xml_element *element)
{
    static const char *const words[] = {"fixed",  "revolute", "continuous", "prismatic",
                                        "planar", "floating", "spherical"};
    const char *type = sst_urdf_required(reader, element, "type");
    sst_suggestion suggestion = {.wanted = type};
    for (size_t i = 0; type && i < SST_COUNT(words); i++) {
        if (sst_equal(type, words[i])) {
            return (sst_urdf_joint_type)i;
        }
        sst_suggest(&suggestion, words[i]);
    }

    if (type) {
        sst_urdf_report(reader, element, &sst_rule_urdf_value, "'%s' is not a type of joint%s",
                        type, sst_suggestion_text(&suggestion).text);
    }
    return SST_URDF_FIXED;
}

static void read_joint(sst_urdf_reader *reader, sst_xml_element *element, const link_list *links)
{
    const char *name = sst_urdf_required(reader, element, "name");
    sst_urdf_joint *joint = add_joint(reader, element, name ? name : "joint");
    joint->type = read_type(reader, element);
    joint->origin = sst_urdf_origin(reader, element);
    sst_urdf_link *parent = read_end(reader, element, "parent", links);
    sst_urdf_link *child = read_end(reader, element, "child", links);
    if (child && child->joint) {
        sst_urdf_report(reader, element, &sst_rule_urdf_tree,
                        "the link '%s' has two parents: line %u already makes it a child of '%s'",
                        child->name, line_of(child->joint->element), child->joint->parent->name);
    }
    if (!parent || !child || child->joint) {
        sst_urdf_skip(element);
        return;
    }

    sst_word *known = sst_urdf_entry(reader, &reader->joints, joint->name);
    if (!known->pointer) {
        known->pointer = joint;
    } else if (name) {
        sst_urdf_report(reader, element, &sst_rule_urdf_tree,
                        "line %u already has a joint named '%s'",
                        line_of(((const sst_urdf_joint *)known->pointer)->element), name);
    }
    connect(joint, parent, child);
}

// Gives each link that has no parent a fixed joint to the world. A root named "world" is the world.
static void attach_roots(sst_urdf_reader *reader, const link_list *links, bool tree_is_sound)
{
    const sst_urdf_link *first = reader->world->first_child ? reader->world : NULL;
    for (size_t i = 0; i < links->count; i++) {
        sst_urdf_link *link = links->items[i];
        if (link->joint || link == reader->world) {
            continue;
        }
        if (first && tree_is_sound) {
            sst_urdf_report(reader, link->element, &sst_rule_urdf_roots,
                            "no joint leads to '%s', so it is a root, as '%s' is", link->name,
                            first->name);
        }
        first = first ? first : link;
        connect(add_joint(reader, NULL, "root_joint"), reader->world, link);
    }
}

// --base changes each joint to the world that is fixed or floating.
static void choose_base(sst_urdf_reader *reader)
{
    sst_base base = reader->import->options->base;
    for (sst_urdf_link *link = reader->world->first_child; base && link; link = link->sibling) {
        sst_urdf_joint *joint = link->joint;
        if (joint->type == SST_URDF_FIXED || joint->type == SST_URDF_FLOATING) {
            joint->type = base == SST_BASE_FIXED ? SST_URDF_FIXED : SST_URDF_FLOATING;
        } else {
            sst_urdf_report(reader, joint->element, &sst_rule_urdf_unread,
                            "--base does not change a joint that moves on the world");
        }
    }
}

// Lists the links that the world leads to, depth first, and marks each as its own top.
static void put_in_order(sst_urdf_reader *reader)
{
    for (sst_urdf_link *link = reader->world; link;) {
        SST_PUSH(&reader->order, link);
        link->top = link;
        if (link->first_child) {
            link = link->first_child;
            continue;
        }
        while (link != reader->world && !link->sibling) {
            link = link->joint->parent;
        }
        link = link->sibling;
    }
}

// A link that the world does not lead to lies in a cycle, or under one. Each walk up from such a
// link marks its way with that link, and has found a new cycle if it meets its own mark.
static void report_cycles(sst_urdf_reader *reader, const link_list *links)
{
    for (size_t i = 0; i < links->count; i++) {
        sst_urdf_link *link = links->items[i];
        if (link->top) {
            continue;
        }

        while (!link->top) {
            link->top = links->items[i];
            sst_urdf_skip(link->element);
            sst_urdf_skip(link->joint->element);
            link = link->joint->parent;
        }
        if (link->top == links->items[i]) {
            sst_urdf_report(reader, link->joint->element, &sst_rule_urdf_tree,
                            "the joints form a cycle: this one makes '%s' a child of '%s', which "
                            "descends from it",
                            link->name, link->joint->parent->name);
        }
    }
}

bool sst_urdf_read_tree(sst_urdf_reader *reader)
{
    size_t errors = reader->import->findings->errors;
    link_list links = {0};
    for (sst_xml_element *it = sst_urdf_child(reader->robot, "link"); it; it = sst_urdf_next(it)) {
        read_link(reader, it, &links);
    }
    if (!links.count || links.count > MOST_LINKS) {
        if (links.count) {
            sst_urdf_report(reader, NULL, &sst_rule_import_limit, "a URDF may have %d links",
                            MOST_LINKS);
        } else {
            sst_urdf_report(reader, NULL, &sst_rule_urdf_tree, "the robot has no link");
        }
        free((void *)links.items);
        return false;
    }

    reader->world = add_link(reader, NULL, "world");
    for (sst_xml_element *it = sst_urdf_child(reader->robot, "joint"); it; it = sst_urdf_next(it)) {
        read_joint(reader, it, &links);
    }

    sst_urdf_link *declared = sst_urdf_entry(reader, &reader->links, "world")->pointer;
    if (declared && !declared->joint) {
        reader->world = declared;
    }
    attach_roots(reader, &links, reader->import->findings->errors == errors);
    choose_base(reader);
    put_in_order(reader);
    report_cycles(reader, &links);
    free((void *)links.items);
    return true;
}
