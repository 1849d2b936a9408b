#include "lang/tree/xml.h"

#include <expat.h>

typedef struct {
    sst_tree *tree;
    XML_Parser expat;
    const sst_source *source;
    sst_tree_element *open; // The innermost element whose end tag has not been read.
    int depth;
} tree_xml_parser;

static sst_location here(const tree_xml_parser *parser)
{
    XML_Index offset = XML_GetCurrentByteIndex(parser->expat);
    return (sst_location){parser->source, (uint32_t)SST_MAX(offset, 0)};
}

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

// `attributes` holds each name and then its value, and ends with NULL.
static void open_element(void *user, const char *name, const char **attributes)
{
    tree_xml_parser *parser = user;
    sst_tree *tree = parser->tree;
    if (++parser->depth > SST_TREE_MAX_DEPTH) {
        sst_tree_fail(tree, here(parser), "elements are nested over %d deep", SST_TREE_MAX_DEPTH);
        XML_StopParser(parser->expat, false);
    }

    sst_tree_element *opened = SST_NEW(&tree->arena, sst_tree_element, 1);
    *opened =
        (sst_tree_element){.name = keep(tree, name), .where = here(parser), .parent = parser->open};
    while (attributes[2 * opened->attribute_count]) {
        opened->attribute_count++;
    }
    opened->attributes = SST_NEW(&tree->arena, sst_attribute, opened->attribute_count);
    for (size_t i = 0; i < opened->attribute_count; i++) {
        opened->attributes[i] =
            sst_tree_attribute_read(tree, attributes[2 * i], attributes[2 * i + 1]);
    }

    add_child(parser->open, opened);
    parser->open = opened;
}

static void close_element(void *user, const char *name)
{
    (void)name;
    tree_xml_parser *parser = user;
    parser->depth--;
    parser->open = parser->open->parent;
}

// Entities can make a small file a huge one, and no tree needs them.
static void refuse_doctype(void *user, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public;
    tree_xml_parser *parser = user;
    if (has_subset) {
        sst_tree_fail(parser->tree, here(parser), "a tree may not declare entities in a DOCTYPE");
        XML_StopParser(parser->expat, false);
    }
}

const sst_tree_element *sst_tree_xml_parse(sst_tree *tree, const sst_source *source)
{
    sst_tree_element *document = SST_NEW(&tree->arena, sst_tree_element, 1);
    tree_xml_parser parser = {
        .tree = tree, .expat = XML_ParserCreate(NULL), .source = source, .open = document};
    XML_SetUserData(parser.expat, &parser);
    XML_SetElementHandler(parser.expat, open_element, close_element);
    XML_SetStartDoctypeDeclHandler(parser.expat, refuse_doctype);

    if (XML_Parse(parser.expat, source->text, (int)source->size, true) != XML_STATUS_OK) {
        sst_tree_fail(tree, here(&parser), "this is not XML: %s",
                      XML_ErrorString(XML_GetErrorCode(parser.expat)));
    }
    XML_ParserFree(parser.expat);
    return tree->failed ? NULL : document->first;
}
