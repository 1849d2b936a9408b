// Reads modelDescription.xml: the version, the library's name, and the numeric scalar variables.
#include <expat.h>

#include "base/number.h"
#include "programs/fmu.h"
#include "programs/modelica.h"
#include "programs/rules.h"

const char *const sst_fmi_type_names[] = {"Float64", "Float32", "Int8",   "UInt8",
                                          "Int16",   "UInt16",  "Int32",  "UInt32",
                                          "Int64",   "UInt64",  "Boolean"};

typedef struct {
    sst_program *program;
    sst_fmu *fmu;
    XML_Parser parser;
    int depth;
    bool in_variables;
    bool is_open, is_number; // Of the variable that is being read.
    sst_variable variable;
    sst_fmu_slot slot;
} reader;

static const char *attribute(const char **attributes, const char *name, const char *otherwise)
{
    for (; *attributes; attributes += 2) {
        if (sst_equal(attributes[0], name)) {
            return attributes[1];
        }
    }
    return otherwise;
}

static const char *kept(const reader *it, const char *text)
{
    return text ? sst_arena_text(&it->program->arena, text, strlen(text)) : NULL;
}

static void begin_variable(reader *it, const char **attributes)
{
    const char *causality = attribute(attributes, "causality", "local");
    it->is_open =
        !sst_equal(causality, "independent") && !sst_equal(causality, "structuralParameter");
    it->is_number = false;
    it->variable = (sst_variable){
        .name = sst_modelica_port_name(&it->program->arena, attribute(attributes, "name", "")),
        .role = sst_equal(causality, "input")       ? SST_ROLE_INPUT
                : sst_equal(causality, "parameter") ? SST_ROLE_PARAMETER
                                                    : SST_ROLE_OUTPUT};
    it->slot = (sst_fmu_slot){
        .reference = (uint32_t)strtoul(attribute(attributes, "valueReference", "0"), NULL, 10)};
}

// FMI 3 names the variable's own element after its type; FMI 2 has a child for that.
static void read_type(reader *it, const char *element, const char **attributes)
{
    element = sst_equal(element, "Real")           ? "Float64"
              : sst_equal(element, "Integer")      ? "Int32"
              : !sst_equal(element, "Enumeration") ? element
              : it->fmu->version == 2              ? "Int32"
                                                   : "Int64";
    for (sst_fmi_type type = 0; type < SST_FMI_TYPES; type++) {
        bool exists = it->fmu->version == 3 || type == SST_FMI_FLOAT64 || type == SST_FMI_INT32 ||
                      type == SST_FMI_BOOLEAN;
        if (exists && sst_equal(element, sst_fmi_type_names[type])) {
            const char *start = attribute(attributes, "start", "0");
            it->is_number = true;
            it->slot.type = type;
            it->slot.value = sst_equal(start, "true");
            sst_parse_double(start + (*start == '+'), &it->slot.value);
            it->variable.unit = kept(it, attribute(attributes, "unit", NULL));
        }
    }
}

static void open_element(void *user, const char *element, const char **attributes)
{
    reader *it = user;
    sst_fmu *fmu = it->fmu;
    it->depth++;
    if (it->depth == 1) {
        const char *version = attribute(attributes, "fmiVersion", "");
        fmu->version = sst_starts_with(version, "2.") ? 2 : sst_starts_with(version, "3.") ? 3 : 0;
        fmu->token =
            kept(it, attribute(attributes, fmu->version == 2 ? "guid" : "instantiationToken", ""));
    } else if (it->depth == 2) {
        it->in_variables = sst_equal(element, "ModelVariables");
        fmu->identifier = sst_equal(element, "CoSimulation")
                              ? kept(it, attribute(attributes, "modelIdentifier", NULL))
                              : fmu->identifier;
    } else if (it->in_variables && it->depth <= 4) {
        if (it->depth == 3) {
            begin_variable(it, attributes);
        }
        it->is_open &= !sst_equal(element, "Dimension");
        read_type(it, element, attributes);
    }
}

static void close_element(void *user, const char *element)
{
    (void)element;
    reader *it = user;
    if (it->depth-- == 3 && it->in_variables && it->is_open && it->is_number) {
        SST_PUSH(&it->fmu->variables, it->variable);
        SST_PUSH(&it->fmu->slots, it->slot);
    }
}

// Entities could make a small file into a huge one, and no FMU needs them.
static void refuse_doctype(void *user, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((reader *)user)->parser, false);
}

bool sst_fmu_describe(sst_program *program, sst_fmu *fmu, const char *xml, size_t size)
{
    reader it = {.program = program, .fmu = fmu, .parser = XML_ParserCreate(NULL)};
    const char *name = program->source.name;
    XML_SetUserData(it.parser, &it);
    XML_SetElementHandler(it.parser, open_element, close_element);
    XML_SetStartDoctypeDeclHandler(it.parser, refuse_doctype);
    bool fine = XML_Parse(it.parser, xml, (int)size, true) == XML_STATUS_OK ||
                sst_program_report(program, &sst_rule_fmu_file, (sst_location){0},
                                   "line %lu of the description in %s is not plain XML: %s",
                                   (unsigned long)XML_GetCurrentLineNumber(it.parser), name,
                                   XML_ErrorString(XML_GetErrorCode(it.parser)));
    XML_ParserFree(it.parser);
    if (fine && (!fmu->version || !fmu->identifier)) {
        return sst_program_report(program, &sst_rule_fmu_file, (sst_location){0}, "%s is not %s",
                                  name, fmu->version ? "for co-simulation" : "of FMI 2 or 3");
    }
    return fine;
}
