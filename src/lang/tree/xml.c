#include "lang/tree/xml.h"

#include "base/xml.h"

static const char *keep(sst_tree *tree, const char *text)
{
    return sst_arena_text(&tree->arena, text, strlen(text));
}

sst_attribute sst_tree_attribute_read(sst_tree *tree, const char *name, const char *text)
{
    sst_attribute attribute = {.name = keep(tree, name), .text = keep(tree, text)};

    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') {
        length--;
    }

    if (length >= 3 && text[0] == '{' && text[length - 1] == '}' && !strchr(text, '"')) {
        const char *key = sst_arena_text(&tree->arena, text + 1, length - 2);
        attribute.key = sst_equal(key, "=") ? attribute.name : key;
    }
    return attribute;
}

static void add_child(sst_tree_element *parent, sst_tree_element *child)
{
    if (parent->last) {
        parent->last->next = child;
    } else {
        parent->first = child;
    }
    parent->last = child;
    parent->child_count++;
}

static sst_tree_element *copy_element(sst_tree *tree, const sst_xml_element *element,
                                      sst_tree_element *parent)
{
    sst_tree_element *copy = SST_NEW(&tree->arena, sst_tree_element, 1);
    *copy = (sst_tree_element){.name = keep(tree, element->name),
                               .where = element->where,
                               .attributes =
                                   SST_NEW(&tree->arena, sst_attribute, element->attribute_count),
                               .attribute_count = element->attribute_count,
                               .parent = parent};
    for (size_t i = 0; i < element->attribute_count; i++) {
        const sst_xml_attribute *attribute = &element->attributes[i];
        copy->attributes[i] = sst_tree_attribute_read(tree, attribute->name, attribute->text);
    }

    add_child(parent, copy);
    for (const sst_xml_element *child = element->first; child; child = child->next) {
        copy_element(tree, child, copy);
    }
    return copy;
}

const sst_tree_element *sst_tree_xml_parse(sst_tree *tree, const sst_source *source)
{
    sst_arena scratch = {0};
    sst_xml xml = sst_xml_parse(source, source->text, SST_TREE_MAX_DEPTH, &scratch);
    sst_tree_element *document = SST_NEW(&tree->arena, sst_tree_element, 1);
    if (xml.fault == SST_XML_TOO_DEEP) {
        sst_tree_fail(tree, xml.where, "elements are nested over %d deep", SST_TREE_MAX_DEPTH);
    } else if (xml.fault == SST_XML_ENTITIES) {
        sst_tree_fail(tree, xml.where, "a tree may not declare entities in a DOCTYPE");
    } else if (xml.fault) {
        sst_tree_fail(tree, xml.where, "this is not XML: %s", xml.problem);
    } else {
        copy_element(tree, xml.root, document);
    }
    sst_arena_free(&scratch);
    return tree->failed ? NULL : document->first;
}
