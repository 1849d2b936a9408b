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
    bool is_first, is_wired, is_dropped;
} part;

typedef struct {
    sst_program *program;
    sst_arena *arena;
    sst_acausal_model *model;
    part *parts;
    size_t count;
    sst_map by_prim, names;
    sst_map entries; // By a source outside the network: the input of the network that has it.
    sst_text components, equations;
    bool fine;
} writer;

#define FAULT(it, ...) ((it)->fine = sst_acausal_fault((it)->program, __VA_ARGS__))

static const char *path_text(const writer *it, const sst_path *path)
{
    return sst_path_text(it->program->prim->stage->context, path);
}

static part *part_at(const writer *it, const sst_path *path)
{
    const sst_prim *prim = sst_stage_prim(it->program->prim->stage, sst_path_prim(path));
    return prim && path->kind == SST_PATH_PROPERTY
               ? sst_map_get(&it->by_prim, SST_KEY(prim), 0).pointer
               : NULL;
}

// A name that nothing else in the model has.
static const char *claim(writer *it, const char *wanted)
{
    const char *name = wanted;
    for (int i = 2;
         !sst_map_add(&it->names, SST_KEY(sst_runtime_name(it->program->runtime, name)), 0); i++) {
        name = sst_arena_format(it->arena, "%s_%d", wanted, i);
    }
    return sst_modelica_name(it->arena, name);
}

// NULL where it has no such port on that side.
static const sst_model_port *port_of(const writer *it, const part *member, const char *name,
                                     bool input)
{
    const sst_model_facts *facts = sst_model_about(member->interface);
    sst_arena mark = *it->arena;
    const sst_model_port *found = NULL;
    for (const sst_model_port *port = facts->ports;
         !found && port < facts->ports + facts->port_count; port++) {
        found = (port->role <= SST_MODEL_PARAMETER) == input &&
                        sst_equal(sst_modelica_port_name(it->arena, port->name), name)
                    ? port
                    : NULL;
    }
    sst_arena_rewind(it->arena, mark);
    return found;
}

static void read_class(writer *it, part *member)
{
    const sst_prim *prim = member->prim;
    bool by_asset =
        sst_equal(sst_prim_text(prim, "info:implementationSource", SST_DEFAULT_TIME, "sourceAsset"),
                  "sourceAsset");
    if (!by_asset ||
        !sst_has_extension(sst_prim_text(prim, "info:sourceAsset", SST_DEFAULT_TIME, ""), ".mo")) {
        FAULT(it, prim, NULL, &sst_rule_network_source,
              "this member of <%s> is not a program from a .mo file", it->program->path);
        return;
    }

    member->file = sst_program_asset(it->program, prim, "info:sourceAsset");
    member->class_name =
        sst_prim_text(prim, "info:sourceAsset:subIdentifier", SST_DEFAULT_TIME, "");
    for (const part *other = it->parts; member->file && other < member && !member->interface;
         other++) {
        bool same = other->interface && other->file && sst_equal(other->file, member->file) &&
                    sst_equal(other->class_name, member->class_name);
        member->interface = same ? other->interface : NULL;
    }

    if (member->file && !member->interface) {
        sst_model_options options = sst_modelica_options(it->program, member->file, NULL, 0);
        options.class_name = *member->class_name ? member->class_name : NULL;
        options.depth = SST_MODEL_INTERFACE;
        member->is_first = sst_drafts_compile(it->program, &options, &member->interface) == SST_OK;
        SST_PUSH(&it->model->files, member->file);
    }

    for (const part *other = it->parts; member->is_first && member->file && other < member;
         other++) {
        const char *name = sst_model_about(member->interface)->full_name;
        if (other->is_first && other->file && !sst_equal(other->file, member->file) &&
            sst_equal(sst_model_about(other->interface)->full_name, name)) {
            FAULT(it, prim, NULL, &sst_rule_network_source, "%s and %s both define %s", other->file,
                  member->file, name);
        }
    }
    it->fine &= member->interface != NULL;
}

static void add_connections(writer *it, part *member)
{
    for (size_t i = 0; i < member->properties.count; i++) {
        const char *property = member->properties.items[i];
        const char *own = sst_connector_name(property);
        sst_paths targets =
            own ? sst_prim_targets(member->prim, property, it->arena) : (sst_paths){0};
        for (size_t j = 0; j < targets.count; j++) {
            const sst_path *target = targets.items[j];
            part *other = part_at(it, target);
            if (!other || !sst_connector_name(target->name) ||
                !sst_prim_property(other->prim, target->name)) {
                FAULT(it, member->prim, property, &sst_rule_network_dangling,
                      "<%s> is not a connector that a member of <%s> declares",
                      path_text(it, target), it->program->path);
                continue;
            }
            member->is_wired = other->is_wired = true;
            sst_text_format(&it->equations, "  connect(%s.%s, %s.%s);\n", member->name,
                            sst_modelica_name(it->arena, own), other->name,
                            sst_modelica_name(it->arena, sst_connector_name(target->name)));
        }
    }
}

// The one source of a connected property, as a Real expression; NULL after reporting.
static const char *source_of(writer *it, const sst_prim *prim, const char *property,
                             sst_paths sources, const char **unit)
{
    if (sources.count != 1) {
        FAULT(it, prim, property, &sst_rule_network_cardinality,
              "%s has %zu sources, where a network takes exactly one", property, sources.count);
        return NULL;
    }

    const sst_path *source = sources.items[0];
    const sst_path *entry = sst_map_get(&it->entries, SST_KEY(source), 0).constant;
    source = entry && !part_at(it, source) ? entry : source;
    const sst_prim *network = it->program->prim;
    const part *member = part_at(it, source);
    bool input = false;
    const char *name =
        source->kind == SST_PATH_PROPERTY ? sst_property_port(source->name, &input) : NULL;
    const sst_model_port *port = member && name && !input ? port_of(it, member, name, false) : NULL;
    const char *text = NULL;
    if (name && input && sst_path_prim(source) == network->path &&
        sst_prim_property(network, source->name)) {
        text = sst_modelica_name(it->arena, name);
    } else if (port) {
        *unit = *port->unit ? sst_runtime_name(it->program->runtime, port->unit) : NULL;
        text = member->is_dropped ? "0"
                                  : sst_arena_format(it->arena,
                                                     port->is_boolean   ? "(if %s.%s then 1 else 0)"
                                                     : port->is_literal ? "Integer(%s.%s)"
                                                                        : "%s.%s",
                                                     member->name, port->name);
    } else {
        FAULT(it, prim, property, &sst_rule_network_boundary,
              "<%s> is neither an input of <%s> nor an output of one of its members",
              path_text(it, source), it->program->path);
        return NULL;
    }

    const char *own = sst_property_port(property, &input);
    double factor = sst_prim_real(prim, sst_arena_format(it->arena, "lunco:factor:%s", own),
                                  SST_DEFAULT_TIME, 1);
    double offset = sst_prim_real(prim, sst_arena_format(it->arena, "lunco:offset:%s", own),
                                  SST_DEFAULT_TIME, 0);
    return factor == 1 && offset == 0
               ? text
               : sst_arena_format(it->arena, "(%.17g)*%s + (%.17g)", factor, text, offset);
}

static const char *number_text(const writer *it, double value)
{
    char digits[SST_NUMBER_SIZE];
    return sst_arena_text(it->arena, digits, (size_t)(sst_print_double(digits, value) - digits));
}

static void add_link(writer *it, const sst_prim *member, const char *port, const char *name,
                     const char *unit)
{
    SST_PUSH(&it->model->links,
             (sst_model_link){{.name = port, .member = member, .unit = unit}, name});
}

// What a member's input or parameter is set to; NULL where the model's own value stands.
static const char *value_for(writer *it, const part *member, const sst_model_port *port, int index)
{
    const char *name = sst_modelica_port_name(it->arena, port->name);
    const char *property = sst_arena_format(it->arena, "inputs:%s", name);
    sst_paths sources = sst_prim_targets(member->prim, property, it->arena);
    double value = sst_prim_real(member->prim, property, SST_DEFAULT_TIME, NAN);
    if (sources.count) {
        // A built-in port of the same name has a wire of its own.
        const sst_entity *entity = sst_entity_of(it->program->runtime, member->prim);
        if (entity && !sst_device_port_find(entity, name, true, NULL)) {
            SST_PUSH(
                &it->model->links,
                (sst_model_link){{.name = name, .member = member->prim, .is_connected = true},
                                 sst_arena_format(it->arena, "%s.%s", member->name, port->name)});
        }
        return source_of(it, member->prim, property, sources, &(const char *){NULL});
    }

    if (port->role == SST_MODEL_PARAMETER) {
        // The seam sets it too, which covers what a modifier cannot say.
        add_link(it, member->prim, name,
                 sst_arena_format(it->arena, "%s.%s", member->name, port->name), NULL);
        return isfinite(value) && !port->is_literal && !strchr(port->name, '[')
                   ? number_text(it, value)
                   : NULL;
    }

    // An input that nothing feeds stays open to scripts.
    const char *input =
        claim(it, sst_arena_format(it->arena, "%s_%s", member->prim->path->name, name));
    sst_text_format(
        &it->model->text, "  input Real %s = %s;\n", input,
        number_text(it, isfinite(value) ? value : sst_model_get(member->interface, index)));
    add_link(it, member->prim, name, input, NULL);
    return input;
}

static void add_component(writer *it, const part *member)
{
    const sst_model_facts *facts = sst_model_about(member->interface);
    const char *separator = "(";
    sst_text_format(&it->components, "  .%s %s", facts->full_name, member->name);
    for (size_t i = 0; i < facts->port_count; i++) {
        const sst_model_port *port = &facts->ports[i];
        if (port->role > SST_MODEL_PARAMETER) {
            add_link(it, member->prim, sst_modelica_port_name(it->arena, port->name),
                     sst_arena_format(it->arena, "%s.%s", member->name, port->name), NULL);
            continue;
        }

        const char *value = value_for(it, member, port, (int)i);
        if (!value) {
            continue;
        }
        value = sst_arena_format(it->arena,
                                 port->is_boolean ? "%s <> 0"
                                 : port->is_whole ? "integer(%s + 0.5)"
                                                  : "%s",
                                 value);
        if (strchr(port->name, '[')) {
            sst_text_format(&it->equations, "  %s.%s = %s;\n", member->name, port->name, value);
        } else {
            sst_text_format(&it->components, "%s%s = %s", separator, port->name, value);
            separator = ", ";
        }
    }
    sst_text_add(&it->components, *separator == '(' ? ";\n" : ");\n");
}

static void add_silent_outputs(writer *it, const part *member)
{
    const sst_model_facts *facts = sst_model_about(member->interface);
    for (size_t i = 0; i < facts->port_count; i++) {
        if (facts->ports[i].role == SST_MODEL_OUTPUT) {
            add_link(it, member->prim, sst_modelica_port_name(it->arena, facts->ports[i].name),
                     NULL, NULL);
        }
    }
}

static void check_declared_ports(writer *it, const part *member)
{
    for (size_t i = 0; i < member->properties.count; i++) {
        bool input;
        const char *property = member->properties.items[i];
        const char *name = sst_property_port(property, &input);
        sst_entity *entity = sst_entity_of(it->program->runtime, member->prim);
        if (name && entity && !port_of(it, member, name, input) &&
            !sst_device_port_find(entity, name, input, NULL) &&
            !sst_prim_declaration(member->prim, property)) {
            FAULT(it, member->prim, property, &sst_rule_program_port, "%s has no %s '%s'",
                  sst_model_about(member->interface)->name, input ? "input or parameter" : "output",
                  name);
        }
    }
}

// Each is a name of the model before any member gets one.
static void add_inputs(writer *it, sst_names properties)
{
    const sst_prim *network = it->program->prim;
    for (size_t i = 0; i < properties.count; i++) {
        bool input;
        const char *port = sst_property_port(properties.items[i], &input);
        if (!port || !input) {
            continue;
        }

        const char *name = claim(it, port);
        sst_text_format(&it->model->text, "  input Real %s;\n", name);
        add_link(it, NULL, port, name, NULL);
        sst_paths from = sst_prim_targets(network, properties.items[i], it->arena);
        sst_word *entry =
            from.count == 1 ? sst_map_at(&it->entries, SST_KEY(from.items[0]), 0) : NULL;
        if (entry && !entry->constant) {
            entry->constant = sst_path_append(network->stage->context, network->path,
                                              SST_PATH_PROPERTY, properties.items[i]);
        } else if (entry) {
            sst_prim_report(network, properties.items[i], &sst_rule_network_ambiguous,
                            "two inputs of the network come from <%s>",
                            path_text(it, from.items[0]));
        }
    }
}

static void add_outputs(writer *it, sst_names properties)
{
    const sst_prim *network = it->program->prim;
    for (size_t i = 0; i < properties.count; i++) {
        bool input;
        const char *unit = NULL;
        const char *port = sst_property_port(properties.items[i], &input);
        const char *source =
            port && !input
                ? source_of(it, network, properties.items[i],
                            sst_prim_targets(network, properties.items[i], it->arena), &unit)
                : NULL;
        if (source) {
            const char *name = claim(it, port);
            sst_text_format(&it->model->text, "  output Real %s = %s;\n", name, source);
            add_link(it, NULL, port, name, unit);
        }
    }
}

static void check_periods(writer *it)
{
    static const char period[] = "lunco:program:communicationPeriod";
    double agreed = sst_prim_real(it->program->prim, period, SST_DEFAULT_TIME, NAN);
    for (size_t i = 0; i < it->count; i++) {
        double own = sst_prim_real(it->parts[i].prim, period, SST_DEFAULT_TIME, agreed);
        if (own != agreed && !isnan(agreed)) {
            FAULT(it, it->parts[i].prim, period, &sst_rule_network_boundary,
                  "a network has one period, but this is %g s and another %g s", own, agreed);
        }
        agreed = own;
    }
}

static void write_model(writer *it)
{
    const sst_prim *network = it->program->prim;
    sst_text *text = &it->model->text;
    const char *name = sst_modelica_name(
        it->arena, sst_arena_format(it->arena, "%s_Network", network->path->name));
    sst_names properties = sst_prim_properties(network, it->arena);
    sst_text_format(text, "model %s\n", name);
    add_inputs(it, properties);
    for (part *member = it->parts; member < it->parts + it->count; member++) {
        member->name = claim(it, member->prim->path->name);
    }

    for (part *member = it->parts; member < it->parts + it->count; member++) {
        add_connections(it, member);
    }
    for (part *member = it->parts; member < it->parts + it->count; member++) {
        member->is_dropped = !member->is_wired && sst_has_connectors(member->prim);
        if (member->is_dropped) {
            sst_prim_report(member->prim, NULL, &sst_rule_network_idle,
                            "none of its connectors is connected, so this part is not simulated");
        }
    }

    for (part *member = it->parts; member < it->parts + it->count; member++) {
        if (it->program->compiled) { // And not only shown, with no physics to give it ports.
            check_declared_ports(it, member);
        }
        if (!member->is_dropped) {
            add_component(it, member);
        } else {
            add_silent_outputs(it, member);
        }
    }
    add_outputs(it, properties);
    sst_text_format(text, "%sequation\n%send %s;\n", sst_text_string(&it->components),
                    sst_text_string(&it->equations), name);
}

bool sst_acausal_generate(sst_program *program, sst_acausal_model *model)
{
    size_t count = program->members.count;
    writer it = {.program = program,
                 .arena = &program->arena,
                 .model = model,
                 .parts = SST_NEW(&program->arena, part, count),
                 .count = count,
                 .fine = true};
    for (size_t i = 0; i < count; i++) {
        part *member = &it.parts[i];
        member->prim = program->members.items[i];
        member->properties = sst_prim_properties(member->prim, it.arena);
        sst_map_at(&it.by_prim, SST_KEY(member->prim), 0)->pointer = member;
        const sst_entity *entity = sst_entity_of(program->runtime, member->prim);
        if (entity && entity->member && entity->program && entity->program->prim != program->prim) {
            FAULT(&it, member->prim, NULL, &sst_rule_network_source,
                  "this is a member of both <%s> and <%s>", entity->program->path, program->path);
        }
        read_class(&it, member);
    }

    check_periods(&it);
    if (it.fine) {
        write_model(&it);
    }

    for (size_t i = 0; i < count; i++) {
        sst_drafts_release(program, it.parts[i].is_first ? it.parts[i].interface : NULL);
    }
    sst_map_free(&it.by_prim);
    sst_map_free(&it.names);
    sst_map_free(&it.entries);
    free(it.components.items);
    free(it.equations.items);
    return it.fine;
}
