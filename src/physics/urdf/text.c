// From the bytes of a URDF, as people save it, to its elements.
#include "physics/urdf/reader.h"

enum { LARGEST_URDF = 64 << 20, DEEPEST_ELEMENT = 64 };

// ROS's parser takes "--" inside a comment, the XML declaration after comments, and a NUL at the
// end, which XML does not. So those become spaces here, and every offset stays. A declaration in
// its right place is kept if it names the encoding.
static const char *without_comments(sst_arena *arena, const sst_source *source)
{
    static const struct {
        const char *start, *end;
        bool blanked;
    } spans[] = {{"<!--", "-->", true}, {"<?", "?>", true}, {"<![CDATA[", "]]>", false}};

    char *text = sst_arena_text(arena, source->text, source->size);
    if (strlen(text) + 1 == source->size) {
        text[source->size - 1] = ' ';
    }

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
            bool names_encoding =
                at == text && at[1] == '?' && memmem(at, (size_t)(end - at), "encoding", 8);
            if (spans[i].blanked && !names_encoding) {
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

    // A URDF may have a DOCTYPE, and may be UTF-16, whose first bytes end with a NUL.
    bool may_be_xml = sst_starts_with(source->text, "<!DOCTYPE") || strlen(source->text) < 4;
    if (sst_report_impostor(import->layer->context, source, source->text,
                            may_be_xml ? 0 : source->size)) {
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
