// From the bytes of a URDF, as people save it, to its elements.
#include "base/unicode.h"
#include "physics/urdf/reader.h"

enum { LARGEST_URDF = 64 << 20, DEEPEST_ELEMENT = 64 };

static void add_utf8(sst_text *text, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    SST_PUSH(text, (char)(leads[following] | code >> 6 * following));
    while (following--) {
        SST_PUSH(text, (char)(0x80 | (code >> 6 * following & 0x3f)));
    }
}

// PowerShell saves the output of a command as UTF-16.
static void add_utf16(sst_text *text, const unsigned char *bytes, size_t size)
{
    size_t high = bytes[0] == 0xff;
    uint32_t lead = 0;
    for (size_t i = 2; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + !high];
        if (unit >> 10 == 0xd800 >> 10) {
            lead = unit;
        } else if (unit >> 10 == 0xdc00 >> 10) {
            add_utf8(text, 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff)));
        } else {
            add_utf8(text, unit);
        }
    }
}

// Some exporters write the NUL that ends their string.
static size_t size_before_nuls(const sst_source *source)
{
    size_t size = source->size;
    while (size && !source->text[size - 1]) {
        size--;
    }
    return size;
}

// The source itself if it is UTF-8; else a copy, from UTF-16 or from Latin-1.
static const sst_source *as_utf8(sst_import *import, const sst_source *source)
{
    const char *end = source->text + size_before_nuls(source);
    if (sst_utf8_validate(source->text, end) == end) {
        return source;
    }

    sst_text text = {0};
    const unsigned char *bytes = (const unsigned char *)source->text;
    if (sst_starts_with(source->text, "\xff\xfe") || sst_starts_with(source->text, "\xfe\xff")) {
        add_utf16(&text, bytes, source->size);
    } else {
        for (size_t i = sst_byte_order_mark(source->text); i < source->size; i++) {
            add_utf8(&text, bytes[i]);
        }
    }
    source = sst_import_add_source(import, source->name, sst_text_string(&text), text.count);
    free(text.items);
    return source;
}

// ROS's parser takes "--" inside a comment, and the XML declaration after comments, which XML does
// not. So both comments and declaration become spaces here, and every offset stays.
static const char *without_comments(sst_arena *arena, const sst_source *source)
{
    static const struct {
        const char *start, *end;
        bool blanked;
    } spans[] = {{"<!--", "-->", true}, {"<?", "?>", true}, {"<![CDATA[", "]]>", false}};

    char *text = sst_arena_text(arena, source->text, source->size);
    size_t size = size_before_nuls(source);
    memset(text + size, ' ', source->size - size);

    for (char *at = strchr(text, '<'); at; at = strchr(at + 1, '<')) {
        for (size_t i = 0; i < SST_COUNT(spans); i++) {
            if (!sst_starts_with(at, spans[i].start)) {
                continue;
            }

            char *end = strstr(at + strlen(spans[i].start), spans[i].end);
            if (!end) {
                return text;
            }
            end += strlen(spans[i].end);
            if (spans[i].blanked) {
                memset(at, ' ', (size_t)(end - at));
            }
            at = end - 1;
        }
    }
    return text;
}

static const sst_xml_element *find_macro(const sst_xml_element *element)
{
    if (sst_starts_with(element->name, "xacro:")) {
        return element;
    }

    const sst_xml_element *found = NULL;
    for (const sst_xml_element *child = element->first; child && !found; child = child->next) {
        found = find_macro(child);
    }
    return found;
}

static sst_xml_element *parse_robot(sst_import *import, const sst_source *source)
{
    sst_findings *findings = import->findings;
    if (source->size > LARGEST_URDF) {
        sst_report(findings, &sst_rule_import_limit, (sst_location){source, 0}, NULL,
                   "a URDF may have %d MiB", LARGEST_URDF >> 20);
        return NULL;
    }

    source = as_utf8(import, source);
    if (sst_report_impostor(import->layer->context, source, source->text,
                            sst_starts_with(source->text, "<!DOCTYPE") ? 0 : source->size)) {
        return NULL;
    }

    sst_xml xml = sst_xml_parse(source, without_comments(&import->arena, source), DEEPEST_ELEMENT,
                                &import->arena);
    if (xml.fault == SST_XML_TOO_DEEP) {
        sst_report(findings, &sst_rule_import_limit, xml.where, NULL,
                   "elements are nested more than %d deep", DEEPEST_ELEMENT);
    } else if (xml.fault == SST_XML_ENTITIES) {
        sst_report(findings, &sst_rule_urdf_syntax, xml.where, NULL,
                   "a URDF may not declare entities in a DOCTYPE");
    } else if (xml.fault) {
        sst_report(findings, &sst_rule_urdf_syntax, xml.where, NULL, "this is not XML: %s",
                   xml.problem);
    } else if (!sst_equal(xml.root->name, "robot")) {
        sst_report(findings, &sst_rule_urdf_syntax, xml.root->where, NULL,
                   "the outermost element is <%s>, not <robot>", xml.root->name);
        return NULL;
    }
    return xml.root;
}

sst_xml_element *sst_urdf_parse(sst_import *import)
{
    if (!sst_has_extension(import->path, ".xacro")) {
        sst_xml_element *robot = parse_robot(import, import->source);
        const sst_xml_element *macro = robot ? find_macro(robot) : NULL;
        if (!macro) {
            return robot;
        }
        if (!import->options->trust) {
            sst_urdf_ask_for_xacro(import, macro->where,
                                   "the file has macros that are not expanded");
            return NULL;
        }
    }

    const sst_source *expanded = sst_urdf_expand(import);
    return expanded ? parse_robot(import, expanded) : NULL;
}
