// Writes the model of a network: a component for each member, a connect() for each connection of a
// connector, and a modifier for each input.
#include "base/file.h"
#include "base/number.h"
#include "sim/ports/ports.h"
#include "sim/programs/adapter.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/programs/modelica/network.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    const sst_prim *prim;
    sst_names properties;
    const char *file, *class_name, *name;
    sst_model *interface; // Shared with the first member of the same class.
    bool is_first;        // It is the first of its class, and owns the interface.
    bool is_wired;        // One of its connectors is connected.
    bool is_dropped;      // It has connectors and none is connected, so the model leaves it out.
} network_member;

typedef struct {
    sst_program *program;
    sst_arena *arena;
    sst_acausal_model *model;
    network_member *members;
    size_t count;
    sst_map by_prim, names;
    sst_map entries; // By a source outside the network: the input of the network that has it.
    sst_text components, equations;
    bool fine;
} network_writer;

#define FAULT(state, ...) ((state)->fine = sst_acausal_fault((state)->program, __VA_ARGS__))

static const char *path_text(const network_writer *writer, const sst_path *path)
{
    return sst_path_text(writer->program->prim->stage->context, path);
}

static network_member *member_at(const network_writer *writer, const sst_path *path)
{
    const sst_prim *prim = sst_stage_prim(writer->program->prim->stage, sst_path_prim(path));
    return prim && path->kind == SST_PATH_PROPERTY
               ? sst_map_get(&writer->by_prim, SST_KEY(prim), 0).pointer
               : NULL;
}

// A name that nothing else in the model has.
static const char *unique_name(network_writer *writer, const char *wanted)
{
    const char *name = wanted;
    for (int i = 2;; i++) {
        if (sst_map_add(&writer->names, SST_KEY(sst_runtime_name(writer->program->runtime, name)),
                        0)) {
            break;
        }
        name = sst_arena_format(writer->arena, "%s_%d", wanted, i);
    }
    return sst_modelica_name(writer->arena, name);
}

// NULL where it has no such port on that side.
static const sst_model_port *port_of(const network_writer *writer, const network_member *member,
                                     const char *name, bool input)
{
    const sst_model_facts *facts = sst_model_about(member->interface);
    sst_arena mark = *writer->arena;
    const sst_model_port *found = NULL;
    for (size_t i = 0; i < facts->port_count && !found; i++) {
        const sst_model_port *port = &facts->ports[i];
        bool is_input = port->role <= SST_MODEL_PARAMETER;
        if (is_input == input &&
            sst_equal(sst_modelica_port_name(writer->arena, port->name), name)) {
            found = port;
        }
    }
    sst_arena_rewind(writer->arena, mark);
    return found;
}

// The interface of an earlier member of the same class; NULL where there is none.
static sst_model *earlier_interface(const network_writer *writer, const network_member *member)
{
    for (const network_member *other = writer->members; other < member; other++) {
        if (other->interface && sst_equal(other->file, member->file) &&
            sst_equal(other->class_name, member->class_name)) {
            return other->interface;
        }
    }
    return NULL;
}

// The generated model names each class in full, so two files must not define the same one.
static void check_class_is_unique(network_writer *writer, const network_member *member)
{
    const char *name = sst_model_about(member->interface)->full_name;
    for (const network_member *other = writer->members; other < member; other++) {
        if (other->is_first && !sst_equal(other->file, member->file) &&
            sst_equal(sst_model_about(other->interface)->full_name, name)) {
            FAULT(writer, member->prim, NULL, &sst_rule_network_source, "%s and %s both define %s",
                  other->file, member->file, name);
        }
    }
}

static void read_class(network_writer *writer, network_member *member)
{
    const sst_prim *prim = member->prim;
    bool by_asset =
        sst_equal(sst_prim_text(prim, "info:implementationSource", SST_DEFAULT_TIME, "sourceAsset"),
                  "sourceAsset");
    if (!by_asset ||
        !sst_has_extension(sst_prim_text(prim, "info:sourceAsset", SST_DEFAULT_TIME, ""), ".mo")) {
        FAULT(writer, prim, NULL, &sst_rule_network_source,
              "this member of <%s> is not a program from a .mo file", writer->program->path);
        return;
    }

    member->file = sst_program_asset(writer->program, prim, "info:sourceAsset");
    member->class_name =
        sst_prim_text(prim, "info:sourceAsset:subIdentifier", SST_DEFAULT_TIME, "");
    if (!member->file) {
        writer->fine = false;
        return;
    }

    member->interface = earlier_interface(writer, member);
    if (!member->interface) {
        sst_model_options options = sst_modelica_options(writer->program, member->file, NULL, 0);
        options.class_name = *member->class_name ? member->class_name : NULL;
        options.depth = SST_MODEL_INTERFACE;
        member->is_first =
            sst_drafts_compile(writer->program, &options, &member->interface) == SST_OK;
        SST_PUSH(&writer->model->files, member->file);
    }
    if (member->is_first) {
        check_class_is_unique(writer, member);
    }
    writer->fine &= member->interface != NULL;
}

static void add_connections(network_writer *writer, network_member *member)
{
    for (size_t i = 0; i < member->properties.count; i++) {
        const char *property = member->properties.items[i];
        const char *own = sst_connector_name(property);
        if (!own) {
            continue;
        }

        sst_paths targets = sst_prim_targets(member->prim, property, writer->arena);
        for (size_t j = 0; j < targets.count; j++) {
            const sst_path *target = targets.items[j];
            network_member *other = member_at(writer, target);
            if (!other || !sst_connector_name(target->name) ||
                !sst_prim_property(other->prim, target->name)) {
                FAULT(writer, member->prim, property, &sst_rule_network_dangling,
                      "<%s> is not a connector that a member of <%s> declares",
                      path_text(writer, target), writer->program->path);
                continue;
            }
            member->is_wired = other->is_wired = true;
            sst_text_format(&writer->equations, "  connect(%s.%s, %s.%s);\n", member->name,
                            sst_modelica_name(writer->arena, own), other->name,
                            sst_modelica_name(writer->arena, sst_connector_name(target->name)));
        }
    }
}

// A member's output as a Real expression.
static const char *output_expression(const network_writer *writer, const network_member *member,
                                     const sst_model_port *port)
{
    if (member->is_dropped) {
        return "0";
    }
    if (port->is_boolean) {
        return sst_arena_format(writer->arena, "(if %s.%s then 1 else 0)", member->name,
                                port->name);
    }
    if (port->is_literal) {
        return sst_arena_format(writer->arena, "Integer(%s.%s)", member->name, port->name);
    }
    return sst_arena_format(writer->arena, "%s.%s", member->name, port->name);
}

// A Real expression, converted to the type of a member's input.
static const char *input_expression(const network_writer *writer, const sst_model_port *port,
                                    const char *real)
{
    if (port->is_boolean) {
        return sst_arena_format(writer->arena, "%s <> 0", real);
    }
    if (port->is_whole) {
        return sst_arena_format(writer->arena, "integer(%s + 0.5)", real);
    }
    return real;
}

// The one source of a connected property, as a Real expression; NULL after reporting.
static const char *source_of(network_writer *writer, const sst_prim *prim, const char *property,
                             sst_paths sources, const char **unit)
{
    if (sources.count != 1) {
        FAULT(writer, prim, property, &sst_rule_network_cardinality,
              "%s has %zu sources, where a network takes exactly one", property, sources.count);
        return NULL;
    }

    // A source outside the network is reached through the input of the network that it feeds.
    const sst_path *source = sources.items[0];
    const sst_path *entry = sst_map_get(&writer->entries, SST_KEY(source), 0).constant;
    if (entry && !member_at(writer, source)) {
        source = entry;
    }

    const sst_prim *network = writer->program->prim;
    const network_member *member = member_at(writer, source);
    bool input = false;
    const char *name =
        source->kind == SST_PATH_PROPERTY ? sst_property_port(source->name, &input) : NULL;
    const sst_model_port *port =
        member && name && !input ? port_of(writer, member, name, false) : NULL;
    const char *text = NULL;
    if (name && input && sst_path_prim(source) == network->path &&
        sst_prim_property(network, source->name)) {
        text = sst_modelica_name(writer->arena, name);
    } else if (port) {
        *unit = *port->unit ? sst_runtime_name(writer->program->runtime, port->unit) : NULL;
        text = output_expression(writer, member, port);
    } else {
        FAULT(writer, prim, property, &sst_rule_network_boundary,
              "<%s> is neither an input of <%s> nor an output of one of its members",
              path_text(writer, source), writer->program->path);
        return NULL;
    }

    const char *own = sst_property_port(property, &input);
    double factor = sst_prim_real(prim, sst_arena_format(writer->arena, "lunco:factor:%s", own),
                                  SST_DEFAULT_TIME, 1);
    double offset = sst_prim_real(prim, sst_arena_format(writer->arena, "lunco:offset:%s", own),
                                  SST_DEFAULT_TIME, 0);
    if (factor == 1 && offset == 0) {
        return text;
    }
    return sst_arena_format(writer->arena, "(%.17g)*%s + (%.17g)", factor, text, offset);
}

static const char *number_text(const network_writer *writer, double value)
{
    char digits[SST_NUMBER_SIZE];
    return sst_arena_text(writer->arena, digits,
                          (size_t)(sst_print_double(digits, value) - digits));
}

static void add_link(network_writer *writer, const sst_prim *member, const char *port,
                     const char *name, const char *unit)
{
    SST_PUSH(&writer->model->links,
             (sst_model_link){{.name = port, .member = member, .unit = unit}, name});
}

// What a member's input or parameter is set to; NULL where the model's own value stands.
static const char *value_for(network_writer *writer, const network_member *member,
                             const sst_model_port *port, int index)
{
    const char *name = sst_modelica_port_name(writer->arena, port->name);
    const char *property = sst_arena_format(writer->arena, "inputs:%s", name);
    sst_paths sources = sst_prim_targets(member->prim, property, writer->arena);
    double value = sst_prim_real(member->prim, property, SST_DEFAULT_TIME, NAN);
    if (sources.count) {
        // A built-in port of the same name has a wire of its own.
        const sst_entity *entity = sst_entity_of(writer->program->runtime, member->prim);
        if (entity && !sst_device_port_find(entity, name, true, NULL)) {
            SST_PUSH(&writer->model->links,
                     (sst_model_link){
                         {.name = name, .member = member->prim, .is_connected = true},
                         sst_arena_format(writer->arena, "%s.%s", member->name, port->name)});
        }
        return source_of(writer, member->prim, property, sources, &(const char *){NULL});
    }

    if (port->role == SST_MODEL_PARAMETER) {
        // The runtime also sets it through its port, since a modifier cannot set an enumeration
        // or an element of an array.
        add_link(writer, member->prim, name,
                 sst_arena_format(writer->arena, "%s.%s", member->name, port->name), NULL);
        bool fits_modifier = isfinite(value) && !port->is_literal && !strchr(port->name, '[');
        return fits_modifier ? number_text(writer, value) : NULL;
    }

    // An input that nothing feeds stays open to scripts.
    const char *input = unique_name(
        writer, sst_arena_format(writer->arena, "%s_%s", member->prim->path->name, name));
    sst_text_format(
        &writer->model->text, "  input Real %s = %s;\n", input,
        number_text(writer, isfinite(value) ? value : sst_model_get(member->interface, index)));
    add_link(writer, member->prim, name, input, NULL);
    return input;
}

static void add_component(network_writer *writer, const network_member *member)
{
    const sst_model_facts *facts = sst_model_about(member->interface);
    const char *separator = "(";
    sst_text_format(&writer->components, "  .%s %s", facts->full_name, member->name);
    for (size_t i = 0; i < facts->port_count; i++) {
        const sst_model_port *port = &facts->ports[i];
        if (port->role > SST_MODEL_PARAMETER) {
            add_link(writer, member->prim, sst_modelica_port_name(writer->arena, port->name),
                     sst_arena_format(writer->arena, "%s.%s", member->name, port->name), NULL);
            continue;
        }

        const char *value = value_for(writer, member, port, (int)i);
        if (!value) {
            continue;
        }
        value = input_expression(writer, port, value);
        if (strchr(port->name, '[')) {
            sst_text_format(&writer->equations, "  %s.%s = %s;\n", member->name, port->name, value);
        } else {
            sst_text_format(&writer->components, "%s%s = %s", separator, port->name, value);
            separator = ", ";
        }
    }
    sst_text_add(&writer->components, *separator == '(' ? ";\n" : ");\n");
}

static void add_silent_outputs(network_writer *writer, const network_member *member)
{
    const sst_model_facts *facts = sst_model_about(member->interface);
    for (size_t i = 0; i < facts->port_count; i++) {
        if (facts->ports[i].role == SST_MODEL_OUTPUT) {
            add_link(writer, member->prim,
                     sst_modelica_port_name(writer->arena, facts->ports[i].name), NULL, NULL);
        }
    }
}

static void check_declared_ports(network_writer *writer, const network_member *member)
{
    for (size_t i = 0; i < member->properties.count; i++) {
        bool input;
        const char *property = member->properties.items[i];
        const char *name = sst_property_port(property, &input);
        sst_entity *entity = sst_entity_of(writer->program->runtime, member->prim);
        if (name && entity && !port_of(writer, member, name, input) &&
            !sst_device_port_find(entity, name, input, NULL) &&
            !sst_prim_declaration(member->prim, property)) {
            FAULT(writer, member->prim, property, &sst_rule_program_port, "%s has no %s '%s'",
                  sst_model_about(member->interface)->name, input ? "input or parameter" : "output",
                  name);
        }
    }
}

// The network's inputs take their names in the model first, so a member is renamed in a clash.
static void add_inputs(network_writer *writer, sst_names properties)
{
    const sst_prim *network = writer->program->prim;
    for (size_t i = 0; i < properties.count; i++) {
        bool input;
        const char *port = sst_property_port(properties.items[i], &input);
        if (!port || !input) {
            continue;
        }

        const char *name = unique_name(writer, port);
        sst_text_format(&writer->model->text, "  input Real %s;\n", name);
        add_link(writer, NULL, port, name, NULL);
        sst_paths from = sst_prim_targets(network, properties.items[i], writer->arena);
        if (from.count != 1) {
            continue;
        }

        sst_word *entry = sst_map_at(&writer->entries, SST_KEY(from.items[0]), 0);
        if (!entry->constant) {
            entry->constant = sst_path_append(network->stage->context, network->path,
                                              SST_PATH_PROPERTY, properties.items[i]);
        } else {
            sst_prim_report(network, properties.items[i], &sst_rule_network_ambiguous,
                            "two inputs of the network come from <%s>",
                            path_text(writer, from.items[0]));
        }
    }
}

static void add_outputs(network_writer *writer, sst_names properties)
{
    const sst_prim *network = writer->program->prim;
    for (size_t i = 0; i < properties.count; i++) {
        bool input;
        const char *port = sst_property_port(properties.items[i], &input);
        if (!port || input) {
            continue;
        }

        const char *unit = NULL;
        sst_paths sources = sst_prim_targets(network, properties.items[i], writer->arena);
        const char *source = source_of(writer, network, properties.items[i], sources, &unit);
        if (source) {
            const char *name = unique_name(writer, port);
            sst_text_format(&writer->model->text, "  output Real %s = %s;\n", name, source);
            add_link(writer, NULL, port, name, unit);
        }
    }
}

static void check_periods(network_writer *writer)
{
    static const char period[] = "lunco:program:communicationPeriod";
    double agreed = sst_prim_real(writer->program->prim, period, SST_DEFAULT_TIME, NAN);
    for (size_t i = 0; i < writer->count; i++) {
        double own = sst_prim_real(writer->members[i].prim, period, SST_DEFAULT_TIME, agreed);
        if (own != agreed && !isnan(agreed)) {
            FAULT(writer, writer->members[i].prim, period, &sst_rule_network_boundary,
                  "a network has one period, but this is %g s and another %g s", own, agreed);
        }
        agreed = own;
    }
}

static void write_model(network_writer *writer)
{
    const sst_prim *network = writer->program->prim;
    sst_text *text = &writer->model->text;
    const char *name = sst_modelica_name(
        writer->arena, sst_arena_format(writer->arena, "%s_Network", network->path->name));
    sst_names properties = sst_prim_properties(network, writer->arena);

    sst_text_format(text, "model %s\n", name);
    add_inputs(writer, properties);
    for (network_member *member = writer->members; member < writer->members + writer->count;
         member++) {
        member->name = unique_name(writer, member->prim->path->name);
    }

    for (network_member *member = writer->members; member < writer->members + writer->count;
         member++) {
        add_connections(writer, member);
    }
    for (network_member *member = writer->members; member < writer->members + writer->count;
         member++) {
        member->is_dropped = !member->is_wired && sst_has_connectors(member->prim);
        if (member->is_dropped) {
            sst_prim_report(member->prim, NULL, &sst_rule_network_idle,
                            "none of its connectors is connected, so this part is not simulated");
        }
    }

    for (network_member *member = writer->members; member < writer->members + writer->count;
         member++) {
        // `inspect` only shows the model, and has no devices whose ports the prim could declare.
        if (writer->program->compiled) {
            check_declared_ports(writer, member);
        }
        if (!member->is_dropped) {
            add_component(writer, member);
        } else {
            add_silent_outputs(writer, member);
        }
    }

    add_outputs(writer, properties);
    sst_text_format(text, "%sequation\n%send %s;\n", sst_text_string(&writer->components),
                    sst_text_string(&writer->equations), name);
}

bool sst_acausal_generate(sst_program *program, sst_acausal_model *model)
{
    size_t count = program->members.count;
    network_writer writer = {.program = program,
                             .arena = &program->arena,
                             .model = model,
                             .members = SST_NEW(&program->arena, network_member, count),
                             .count = count,
                             .fine = true};
    for (size_t i = 0; i < count; i++) {
        network_member *member = &writer.members[i];
        member->prim = program->members.items[i];
        member->properties = sst_prim_properties(member->prim, writer.arena);
        sst_map_at(&writer.by_prim, SST_KEY(member->prim), 0)->pointer = member;
        const sst_entity *entity = sst_entity_of(program->runtime, member->prim);
        if (entity && entity->member && entity->program && entity->program->prim != program->prim) {
            FAULT(&writer, member->prim, NULL, &sst_rule_network_source,
                  "this is a member of both <%s> and <%s>", entity->program->path, program->path);
        }
        read_class(&writer, member);
    }

    check_periods(&writer);
    if (writer.fine) {
        write_model(&writer);
    }

    for (size_t i = 0; i < count; i++) {
        if (writer.members[i].is_first) {
            sst_drafts_release(program, writer.members[i].interface);
        }
    }
    sst_map_free(&writer.by_prim);
    sst_map_free(&writer.names);
    sst_map_free(&writer.entries);
    free(writer.components.items);
    free(writer.equations.items);
    return writer.fine;
}
