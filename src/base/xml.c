#include "base/xml.h"

#include <expat.h>

typedef struct {
    XML_Parser expat;
    const sst_source *source;
    sst_arena *arena;
    sst_xml_element *open; // The innermost element whose end tag has not been read.
    int depth, max_depth;
    sst_xml result;
} xml_parser;

static sst_location here(const xml_parser *parser)
{
    XML_Index offset = XML_GetCurrentByteIndex(parser->expat);
    return (sst_location){parser->source, (uint32_t)SST_MAX(offset, 0)};
}

static void stop(xml_parser *parser, sst_xml_fault fault)
{
    parser->result = (sst_xml){.fault = fault, .where = here(parser)};
    XML_StopParser(parser->expat, false);
}

static const char *keep(const xml_parser *parser, const char *text)
{
    return sst_arena_text(parser->arena, text, strlen(text));
}

// `attributes` holds each name and then its value, and ends with NULL.
static void open_element(void *user, const char *name, const char **attributes)
{
    xml_parser *parser = user;
    if (++parser->depth > parser->max_depth) {
        stop(parser, SST_XML_TOO_DEEP);
    }

    sst_xml_element *parent = parser->open;
    sst_xml_element *opened = SST_NEW(parser->arena, sst_xml_element, 1);
    *opened =
        (sst_xml_element){.name = keep(parser, name), .where = here(parser), .parent = parent};
    while (attributes[2 * opened->attribute_count]) {
        opened->attribute_count++;
    }
    opened->attributes = SST_NEW(parser->arena, sst_xml_attribute, opened->attribute_count);
    for (size_t i = 0; i < opened->attribute_count; i++) {
        opened->attributes[i].name = keep(parser, attributes[2 * i]);
        opened->attributes[i].text = keep(parser, attributes[2 * i + 1]);
    }

    if (parent->last) {
        parent->last->next = opened;
    } else {
        parent->first = opened;
    }
    parent->last = opened;
    parser->open = opened;
}

static void close_element(void *user, const char *name)
{
    (void)name;
    xml_parser *parser = user;
    parser->depth--;
    parser->open = parser->open->parent;
}

static void refuse_entities(void *user, const char *name, const char *system, const char *public,
                            int has_subset)
{
    (void)name, (void)system, (void)public;
    if (has_subset) {
        stop(user, SST_XML_ENTITIES);
    }
}

sst_xml sst_xml_parse(const sst_source *source, const char *text, int max_depth, sst_arena *arena)
{
    sst_xml_element document = {0};
    xml_parser parser = {.expat = XML_ParserCreate(NULL),
                         .source = source,
                         .arena = arena,
                         .open = &document,
                         .max_depth = max_depth};
    XML_SetUserData(parser.expat, &parser);
    XML_SetElementHandler(parser.expat, open_element, close_element);
    XML_SetStartDoctypeDeclHandler(parser.expat, refuse_entities);

    if (XML_Parse(parser.expat, text, (int)source->size, true) == XML_STATUS_OK) {
        parser.result.root = document.first;
        parser.result.root->parent = NULL;
    } else if (!parser.result.fault) {
        parser.result = (sst_xml){.fault = SST_XML_MALFORMED,
                                  .problem = XML_ErrorString(XML_GetErrorCode(parser.expat)),
                                  .where = here(&parser)};
    }
    XML_ParserFree(parser.expat);
    return parser.result;
}
