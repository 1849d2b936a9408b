// Reads modelDescription.xml: how the FMU may be stepped, and its numeric variables as ports.
//
// The size of an array may be a variable that comes later in the file, so all the declarations are
// read first, and then made into ports.
#include <expat.h>
#include <float.h>

#include "base/number.h"
#include "sim/programs/adapter.h"
#include "sim/programs/fmu/fmu.h"
#include "sim/programs/modelica/modelica.h"
#include "sim/rules.h"

enum { MOST_DIMENSIONS = 8, LARGEST_ARRAY = 1 << 16, MOST_PORTS = 1 << 21 };

// The 64-bit bounds are the nearest doubles that lie inside the types.
const sst_fmi_type_facts sst_fmi_types[] = {
    {"Float64", 8, -INFINITY, INFINITY},  {"Float32", 4, -FLT_MAX, FLT_MAX},
    {"Int8", 1, INT8_MIN, INT8_MAX},      {"UInt8", 1, 0, UINT8_MAX},
    {"Int16", 2, INT16_MIN, INT16_MAX},   {"UInt16", 2, 0, UINT16_MAX},
    {"Int32", 4, INT32_MIN, INT32_MAX},   {"UInt32", 4, 0, UINT32_MAX},
    {"Int64", 8, -0x1p63, 0x1p63 - 1024}, {"UInt64", 8, 0, 0x1p64 - 2048},
    {"Boolean", 1, -INFINITY, INFINITY}};

typedef struct {
    double size;        // NaN where a variable gives the size.
    uint32_t reference; // That variable.
} fmi_dimension;

// A variable or a type, as the description declares it.
typedef struct {
    sst_fmu_variable variable;
    bool is_number, is_hidden;
    const char *unit, *start;
    size_t first_alias, alias_count;
    size_t first_dimension, rank;
} fmi_declaration;

typedef struct {
    sst_program *program;
    sst_fmu *fmu;
    XML_Parser parser;
    int depth;
    enum { IN_OTHER, IN_TYPES, IN_VARIABLES } section;
    bool has_failed;

    sst_arena arena;
    fmi_declaration *current;
    SST_VECTOR(fmi_declaration *) variables;
    SST_VECTOR(const char *) aliases;
    SST_VECTOR(fmi_dimension) dimensions;
    sst_map types_by_name, variables_by_reference, ports_by_name;
} description_reader;

// ---- Attributes ----

static const char *attribute(const char **attributes, const char *name, const char *otherwise)
{
    for (; *attributes; attributes += 2) {
        if (sst_equal(attributes[0], name)) {
            return attributes[1];
        }
    }
    return otherwise;
}

static const char *keep(const description_reader *reader, const char *text)
{
    return text ? sst_arena_text(&reader->program->arena, text, strlen(text)) : NULL;
}

// Reads one number or Boolean of XML Schema. Returns what follows it, or NULL where there is none.
static const char *take_number(const char *text, double *value)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{"true", 1}, {"false", 0}, {"INF", INFINITY}, {"-INF", -INFINITY}, {"NaN", NAN}};

    text += strspn(text, " ");
    text += *text == '+';
    for (size_t i = 0; i < SST_COUNT(words); i++) {
        if (strncasecmp(text, words[i].word, strlen(words[i].word)) == 0) {
            *value = words[i].value;
            return text + strlen(words[i].word);
        }
    }
    return sst_parse_double(text, value);
}

static void refuse(description_reader *reader, const char *problem)
{
    if (!reader->has_failed) {
        sst_program_report(reader->program, &sst_rule_fmu_file, (sst_location){0},
                           "line %lu of the description in %s: %s",
                           (unsigned long)XML_GetCurrentLineNumber(reader->parser),
                           reader->program->source.name, problem);
    }
    reader->has_failed = true;
}

static double number(description_reader *reader, const char **attributes, const char *name,
                     double otherwise)
{
    const char *text = attribute(attributes, name, NULL);
    if (!text) {
        return otherwise;
    }
    double value = otherwise;
    const char *end = take_number(text, &value);
    if (!end || end[strspn(end, " ")]) {
        refuse(reader,
               sst_arena_format(&reader->arena, "%s is '%s', which is no number", name, text));
    }
    return value;
}

// A bound only decides a warning, so one that cannot be read is left out.
static double bound(const char **attributes, const char *name, double otherwise)
{
    double value;
    return take_number(attribute(attributes, name, ""), &value) ? value : otherwise;
}

static uint32_t value_reference(description_reader *reader, const char **attributes)
{
    double value = number(reader, attributes, "valueReference", NAN);
    if (!(value >= 0 && value <= UINT32_MAX)) {
        refuse(reader, "a valueReference from 0 to 4294967295 is needed");
        return 0;
    }
    return (uint32_t)value;
}

// ---- Declarations ----

static uint64_t name_key(const description_reader *reader, const char *name)
{
    return SST_KEY(sst_runtime_name(reader->program->runtime, name));
}

static sst_fmi_causality causality_of(const char **attributes)
{
    const char *causality = attribute(attributes, "causality", "");
    if (sst_equal(causality, "parameter")) {
        bool tunable = sst_equal(attribute(attributes, "variability", ""), "tunable");
        return tunable ? SST_FMI_TUNABLE_PARAMETER : SST_FMI_PARAMETER;
    }
    if (sst_equal(causality, "input")) {
        return SST_FMI_INPUT;
    }
    return sst_equal(causality, "output") ? SST_FMI_OUTPUT : SST_FMI_LOCAL;
}

static void begin_declaration(description_reader *reader, const char *element,
                              const char **attributes)
{
    fmi_declaration *declaration = SST_NEW(&reader->arena, fmi_declaration, 1);
    reader->current = declaration;
    declaration->variable =
        (sst_fmu_variable){.name = keep(reader, attribute(attributes, "name", "")),
                           .causality = causality_of(attributes),
                           .min = -INFINITY,
                           .max = INFINITY};
    declaration->first_alias = reader->aliases.count;
    declaration->first_dimension = reader->dimensions.count;
    if (reader->section == IN_TYPES) {
        sst_map_at(&reader->types_by_name, name_key(reader, declaration->variable.name), 0)
            ->pointer = declaration;
        return;
    }

    declaration->variable.reference = value_reference(reader, attributes);
    sst_map_at(&reader->variables_by_reference, 1, declaration->variable.reference)->pointer =
        declaration;
    SST_PUSH(&reader->variables, declaration);

    // Structural parameters and clocked variables need modes of FMI that are never entered here.
    const char *causality = attribute(attributes, "causality", "");
    declaration->is_hidden = sst_equal(causality, "independent") ||
                             sst_equal(causality, "structuralParameter") ||
                             *attribute(attributes, "clocks", "");
    if (sst_equal(element, "Clock") && declaration->variable.causality == SST_FMI_INPUT) {
        refuse(reader,
               sst_arena_format(&reader->arena, "%s is an input clock, which nothing would tick",
                                declaration->variable.name));
    }
}

// SST_FMI_TYPES where the element names no numeric type.
static sst_fmi_type type_named(int version, const char *element)
{
    if (sst_equal(element, "Enumeration")) {
        return version == 2 ? SST_FMI_INT32 : SST_FMI_INT64;
    }
    if (version == 2 && sst_equal(element, "Real")) {
        return SST_FMI_FLOAT64;
    }
    if (version == 2 && sst_equal(element, "Integer")) {
        return SST_FMI_INT32;
    }

    sst_fmi_type type = version == 2 ? SST_FMI_BOOLEAN : 0;
    while (type < SST_FMI_TYPES && !sst_equal(element, sst_fmi_types[type].name)) {
        type++;
    }
    return type;
}

// FMI 3 names the declaration's own element after its type; FMI 2 has a child for that.
static void read_type(description_reader *reader, const char *element, const char **attributes)
{
    fmi_declaration *declaration = reader->current;
    sst_fmi_type type = type_named(reader->fmu->version, element);
    if (reader->section == IN_VARIABLES) {
        if (type == SST_FMI_TYPES) {
            return;
        }
        declaration->is_number = true;
        declaration->variable.type = type;
        declaration->start = keep(reader, attribute(attributes, "start", NULL));
    }

    uint64_t key = name_key(reader, attribute(attributes, "declaredType", ""));
    const fmi_declaration *declared = sst_map_get(&reader->types_by_name, key, 0).pointer;
    const fmi_declaration *base = declared ? declared : declaration;
    declaration->unit = keep(reader, attribute(attributes, "unit", base->unit));
    declaration->variable.min = bound(attributes, "min", base->variable.min);
    declaration->variable.max = bound(attributes, "max", base->variable.max);
}

static void read_child(description_reader *reader, const char *element, const char **attributes)
{
    if (sst_equal(element, "Alias")) {
        SST_PUSH(&reader->aliases, keep(reader, attribute(attributes, "name", "")));
        reader->current->alias_count++;
    } else if (sst_equal(element, "Dimension")) {
        fmi_dimension dimension = {.size = number(reader, attributes, "start", NAN)};
        if (isnan(dimension.size)) {
            dimension.reference = value_reference(reader, attributes);
        }
        SST_PUSH(&reader->dimensions, dimension);
        reader->current->rank++;
    } else if (reader->fmu->version == 2) {
        read_type(reader, element, attributes);
    }
}

static void read_root(description_reader *reader, const char **attributes)
{
    const char *version = attribute(attributes, "fmiVersion", "");
    if (sst_starts_with(version, "2.")) {
        reader->fmu->version = 2;
        reader->fmu->token = keep(reader, attribute(attributes, "guid", ""));
    } else if (sst_starts_with(version, "3.")) {
        reader->fmu->version = 3;
        reader->fmu->token = keep(reader, attribute(attributes, "instantiationToken", ""));
    }
}

static void begin_section(description_reader *reader, const char *element, const char **attributes)
{
    sst_fmu *fmu = reader->fmu;
    reader->section = IN_OTHER;
    if (sst_equal(element, "ModelVariables")) {
        reader->section = IN_VARIABLES;
    } else if (sst_equal(element, "TypeDefinitions")) {
        reader->section = IN_TYPES;
    } else if (sst_equal(element, "DefaultExperiment")) {
        fmu->tolerance = number(reader, attributes, "tolerance", 0);
    } else if (sst_equal(element, "CoSimulation")) {
        fmu->identifier = keep(reader, attribute(attributes, "modelIdentifier", NULL));
        fmu->takes_any_step =
            number(reader, attributes, "canHandleVariableCommunicationStepSize", 0) != 0;
        fmu->internal_step = number(reader, attributes, "fixedInternalStepSize", 0);
        if (fmu->internal_step != 0 &&
            !(fmu->internal_step >= 1e-12 && fmu->internal_step < 1e12)) {
            refuse(reader, "fixedInternalStepSize must be from 1e-12 to 1e12 s");
        }
    }
}

static void open_element(void *user, const char *element, const char **attributes)
{
    description_reader *reader = user;
    reader->depth++;
    if (reader->depth == 1) {
        read_root(reader, attributes);
    } else if (reader->depth == 2 && reader->fmu->version) {
        begin_section(reader, element, attributes);
    } else if (reader->depth == 3 && reader->section != IN_OTHER) {
        begin_declaration(reader, element, attributes);
        read_type(reader, element, attributes);
    } else if (reader->depth == 4 && reader->section != IN_OTHER) {
        read_child(reader, element, attributes);
    }
}

static void close_element(void *user, const char *element)
{
    (void)element;
    ((description_reader *)user)->depth--;
}

// Entities could make a small file into a huge one, and no FMU needs them.
static void refuse_doctype(void *user, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((description_reader *)user)->parser, false);
}

// ---- Ports ----

// Fills in `sizes`, and returns the number of elements: 0 for an array that cannot be ports.
static size_t measure(const description_reader *reader, const fmi_declaration *declared,
                      size_t *sizes)
{
    if (declared->rank > MOST_DIMENSIONS) {
        return 0;
    }

    double count = 1;
    for (size_t i = 0; i < declared->rank; i++) {
        fmi_dimension given = reader->dimensions.items[declared->first_dimension + i];
        const fmi_declaration *source =
            sst_map_get(&reader->variables_by_reference, 1, given.reference).pointer;
        if (isnan(given.size) && source && source->start) {
            take_number(source->start, &given.size);
        }

        count *= floor(given.size);
        if (!(given.size >= 1 && count <= LARGEST_ARRAY)) {
            return 0;
        }
        sizes[i] = (size_t)given.size;
    }
    return (size_t)count;
}

// x[1] and x_1 would be one port. It goes to the variable that is spelt like it.
static void add_port(description_reader *reader, const fmi_declaration *declared, const char *name,
                     size_t element)
{
    static const sst_role_of_variable roles[] = {[SST_FMI_INPUT] = SST_ROLE_INPUT,
                                                 [SST_FMI_PARAMETER] = SST_ROLE_PARAMETER,
                                                 [SST_FMI_TUNABLE_PARAMETER] = SST_ROLE_INPUT,
                                                 [SST_FMI_OUTPUT] = SST_ROLE_OUTPUT,
                                                 [SST_FMI_LOCAL] = SST_ROLE_OUTPUT};
    sst_fmu *fmu = reader->fmu;
    sst_variable port = {.name = sst_modelica_port_name(&reader->program->arena, name),
                         .role = roles[declared->variable.causality],
                         .unit = declared->unit};

    sst_word *place = sst_map_at(&reader->ports_by_name, name_key(reader, port.name),
                                 port.role == SST_ROLE_OUTPUT);
    if (!place->number) {
        SST_PUSH(&fmu->ports, port);
        SST_PUSH(&fmu->element_of_port, element);
        place->number = fmu->ports.count;
    } else if (!strchr(name, '[')) {
        fmu->ports.items[place->number - 1] = port;
        fmu->element_of_port.items[place->number - 1] = element;
    }
}

// Elements are in row-major order, and their subscripts count from 1, as those of Modelica do.
static void add_ports(description_reader *reader, const fmi_declaration *declared, const char *name,
                      const size_t *sizes)
{
    sst_text text = {0};
    for (size_t i = 0; i < declared->variable.count; i++) {
        text.count = 0;
        sst_text_add(&text, name);
        size_t stride = declared->variable.count;
        for (size_t k = 0; k < declared->rank; k++) {
            stride /= sizes[k];
            sst_text_format(&text, "[%zu]", i / stride % sizes[k] + 1);
        }
        add_port(reader, declared, sst_text_string(&text), declared->variable.first + i);
    }
    free(text.items);
}

static bool add_variable(description_reader *reader, fmi_declaration *declared)
{
    sst_fmu *fmu = reader->fmu;
    size_t sizes[MOST_DIMENSIONS];
    size_t count = measure(reader, declared, sizes);
    if (!declared->is_number || declared->is_hidden || !count) {
        return true;
    }
    if (fmu->elements.count + fmu->ports.count + count * (2 + declared->alias_count) >
        2 * (size_t)MOST_PORTS) {
        return sst_program_report(reader->program, &sst_rule_fmu_file, (sst_location){0},
                                  "%s has more than %d ports", reader->program->source.name,
                                  MOST_PORTS);
    }

    declared->variable.first = fmu->elements.count;
    declared->variable.count = count;

    // One start value may stand for all the elements.
    const char *start = declared->start;
    double value = 0;
    for (size_t i = 0; i < count; i++) {
        if (start) {
            start = take_number(start, &value);
        }
        SST_PUSH(&fmu->elements,
                 (sst_fmu_element){.variable = fmu->variables.count, .value = value});
    }

    SST_PUSH(&fmu->variables, declared->variable);

    add_ports(reader, declared, declared->variable.name, sizes);
    for (size_t i = 0; i < declared->alias_count; i++) {
        add_ports(reader, declared, reader->aliases.items[declared->first_alias + i], sizes);
    }
    return true;
}

static bool parse(description_reader *reader, const char *xml, size_t size)
{
    const char *name = reader->program->source.name;
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, open_element, close_element);
    XML_SetStartDoctypeDeclHandler(reader->parser, refuse_doctype);
    if (XML_Parse(reader->parser, xml, (int)size, true) != XML_STATUS_OK) {
        return sst_program_report(reader->program, &sst_rule_fmu_file, (sst_location){0},
                                  "line %lu of the description in %s is not plain XML: %s",
                                  (unsigned long)XML_GetCurrentLineNumber(reader->parser), name,
                                  XML_ErrorString(XML_GetErrorCode(reader->parser)));
    }

    if (!reader->fmu->version || !reader->fmu->identifier) {
        return sst_program_report(reader->program, &sst_rule_fmu_file, (sst_location){0},
                                  "%s is not %s", name,
                                  reader->fmu->version ? "for co-simulation" : "of FMI 2 or 3");
    }
    return !reader->has_failed;
}

bool sst_fmu_describe(sst_program *program, sst_fmu *fmu, const char *xml, size_t size)
{
    description_reader reader = {.program = program, .fmu = fmu, .parser = XML_ParserCreate(NULL)};
    bool fine = parse(&reader, xml, size);
    for (size_t i = 0; fine && i < reader.variables.count; i++) {
        fine = add_variable(&reader, reader.variables.items[i]);
    }

    XML_ParserFree(reader.parser);
    free((void *)reader.variables.items);
    free((void *)reader.aliases.items);
    free(reader.dimensions.items);
    sst_map_free(&reader.types_by_name);
    sst_map_free(&reader.variables_by_reference);
    sst_map_free(&reader.ports_by_name);
    sst_arena_free(&reader.arena);
    return fine;
}
