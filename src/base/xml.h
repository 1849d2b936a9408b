// An XML file as a tree of elements, each with its place. Text between tags is not kept.
#pragma once

#include "base/findings.h"

typedef struct {
    const char *name, *text;
    bool taken; // For a reader that reports what it has not used.
} sst_xml_attribute;

typedef struct sst_xml_element sst_xml_element;
struct sst_xml_element {
    const char *name;
    sst_location where;
    sst_xml_attribute *attributes;
    size_t attribute_count;
    sst_xml_element *parent, *first, *last, *next;
    bool taken; // As an attribute's.
};

typedef enum {
    SST_XML_SOUND,
    SST_XML_MALFORMED,
    SST_XML_TOO_DEEP,
    SST_XML_ENTITIES // They can make a small file a huge one, so none may be declared.
} sst_xml_fault;

typedef struct {
    sst_xml_element *root; // NULL after a fault.
    sst_xml_fault fault;
    const char *problem; // How the text is malformed.
    sst_location where;  // Of the fault.
} sst_xml;

// Parses `text`, which has the size of the source, and the same offsets. The arena gets the tree.
sst_xml sst_xml_parse(const sst_source *source, const char *text, int max_depth, sst_arena *arena);
