#include "sim/ports/wires.h"

#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

// target = the sum, over sources[first] to sources[end - 1], of source * factor + offset
typedef struct {
    sst_port *target;
    uint32_t first, end;
    double factor, offset;
    double sum;
    bool live; // Some source has a value.
} sst_wire;

struct sst_wiring {
    SST_VECTOR(sst_wire) all;
    sst_ports sources;
    sst_ports animated; // The inputs that have time samples.
    SST_VECTOR(sst_name) dangling;
};

sst_wiring *sst_wires_create(void)
{
    return sst_allocate(1, sizeof(sst_wiring));
}

void sst_wires_destroy(sst_wiring *wires)
{
    free(wires->all.items);
    free((void *)wires->sources.items);
    free((void *)wires->animated.items);
    free((void *)wires->dangling.items);
    free(wires);
}

size_t sst_wire_count(const sst_wiring *wires)
{
    return wires->all.count;
}

const sst_name *sst_wires_dangling(const sst_wiring *wires, size_t *count)
{
    *count = wires->dangling.count;
    return wires->dangling.items;
}

// ---- From declared ports and USD connections to wires ----

typedef struct {
    sst_port *port;
    const char *property;
    sst_paths connections;
} declared_port;

typedef struct {
    sst_runtime *runtime;
    sst_arena arena;
    SST_VECTOR(declared_port) declared;
} wire_compiler;

static bool is_shading(const sst_prim *prim)
{
    return sst_prim_is(prim, "Shader") || sst_prim_is(prim, "NodeGraph");
}

// A graph of Isaac Sim, or one of its nodes. Older files call them ComputeGraph and ComputeNode.
static bool is_omnigraph(const sst_prim *prim)
{
    const char *type = prim->type_name;
    return sst_starts_with(type, "OmniGraph") ||
           sst_among_words(type, strlen(type), "ComputeGraph ComputeNode");
}

// One finding stands for all the graphs among the entities from `first` on.
static void report_omnigraphs(const sst_runtime *runtime, size_t first)
{
    const sst_entity *shown = NULL;
    size_t count = 0;
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        const sst_entity *entity = runtime->entities->all.items[i];
        const sst_prim *prim = entity->prim;
        if (prim && is_omnigraph(prim) && !is_omnigraph(prim->parent) && !count++) {
            shown = entity;
        }
    }

    if (count == 1) {
        sst_entity_report(runtime, shown, NULL, &sst_rule_omnigraph, "this OmniGraph is not run");
    } else if (count) {
        sst_entity_report(runtime, shown, NULL, &sst_rule_omnigraph,
                          "this OmniGraph and %zu more are not run", count - 1);
    }
}

static void give_default(wire_compiler *self, sst_port *port, const char *property)
{
    sst_runtime *runtime = self->runtime;
    const sst_entity *entity = port->entity;
    if (!sst_prim_has_value(entity->prim, property) || (port->row && !port->input)) {
        return;
    }

    port->authored = sst_prim_real(entity->prim, property, sst_entity_time(runtime, entity), NAN);
    if (!isfinite(port->authored)) {
        sst_entity_report(runtime, entity, property, &sst_rule_program_port,
                          "the value of %s is not a finite number", property);
        port->authored = NAN;
        return;
    }

    sst_port_store(runtime, port, port->authored);
    if (port->input && sst_prim_animation(entity->prim, property, &self->arena).type) {
        SST_PUSH(&runtime->wires->animated, port);
    }
}

// A network's adapter reads the connections of its members, and those of its own outputs.
static bool is_internal(const sst_entity *entity, bool input)
{
    return entity->member || (!input && entity->program && entity->program->members.count);
}

static void declare_ports(wire_compiler *self, sst_entity *entity)
{
    sst_names names = sst_prim_properties(entity->prim, &self->arena);
    for (size_t i = 0; i < names.count; i++) {
        bool input;
        const char *name = sst_property_port(names.items[i], &input);
        if (!name || !sst_is_scalar(entity->prim, names.items[i])) {
            continue;
        }

        sst_port *port = sst_port_make(self->runtime, entity, name, input);
        sst_paths connections = sst_prim_targets(entity->prim, names.items[i], &self->arena);
        port->declared = true;
        if (is_internal(entity, input) && connections.count && !(input && port->row)) {
            continue;
        }
        give_default(self, port, names.items[i]);
        SST_PUSH(&self->declared, (declared_port){port, names.items[i], connections});
    }
}

static void dangle(wire_compiler *self, const declared_port *at, const char *name,
                   const char *problem)
{
    sst_entity_report(self->runtime, at->port->entity, at->property, &sst_rule_wire, "%s", problem);
    SST_PUSH(&self->runtime->wires->dangling, sst_runtime_name(self->runtime, name));
}

static bool has_failed(const sst_entity *entity)
{
    return entity->program && entity->program->phase == SST_PROGRAM_FAULTED;
}

// NULL after reporting that there is no such port. NULL too for an OmniGraph, which gives nothing.
static sst_port *find_source(wire_compiler *self, const declared_port *at, const sst_path *path)
{
    sst_runtime *runtime = self->runtime;
    const sst_stage *stage = at->port->entity->prim->stage;
    const sst_prim *prim = sst_stage_prim(stage, sst_path_prim(path));
    if (prim && is_omnigraph(prim)) {
        return NULL;
    }

    sst_entity *entity = sst_entity_of(runtime, prim);
    bool input = false;
    const char *name =
        path->kind == SST_PATH_PROPERTY ? sst_property_port(path->name, &input) : NULL;
    if (entity && name) {
        // The fault of a program has been reported, and its ports are not known.
        sst_port *port = has_failed(entity) ? sst_port_make(runtime, entity, name, input)
                                            : sst_port_find(runtime, entity, name, input);
        if (port) {
            return port;
        }
    }

    sst_text problem = {0};
    sst_text_format(&problem, "%s is connected to <%s>, ", at->property,
                    sst_path_text(stage->context, path));
    if (!entity) {
        sst_text_add(&problem, "but there is no such prim in the scene");
    } else if (!name) {
        sst_text_add(&problem, "which is no inputs: or outputs: port");
    } else {
        sst_text_add(&problem, "but that prim has no such port");
        sst_ports_offer(runtime, entity, path->name, &problem);
    }
    dangle(self, at, name ? name : at->port->name, sst_text_string(&problem));
    free(problem.items);
    return NULL;
}

static double read_term(wire_compiler *self, const sst_port *port, const char *term,
                        double otherwise)
{
    const char *name = sst_arena_format(&self->arena, "lunco:%s:%s", term, port->name);
    double value = sst_prim_real(port->entity->prim, name, SST_DEFAULT_TIME, otherwise);
    if (!isfinite(value)) {
        sst_entity_report(self->runtime, port->entity, name, &sst_rule_program_port,
                          "%s is not finite", name);
    }
    return isfinite(value) ? value : otherwise;
}

static void add_wire(wire_compiler *self, const declared_port *at)
{
    sst_runtime *runtime = self->runtime;
    sst_port *target = at->port;
    if (!target->input && (target->row || target->program)) {
        dangle(self, at, target->name,
               sst_arena_format(&self->arena, "%s is worked out here, so no wire can end at it",
                                at->property));
        return;
    }

    sst_wire wire = {.target = target,
                     .first = (uint32_t)runtime->wires->sources.count,
                     .factor = read_term(self, target, "factor", 1),
                     .offset = read_term(self, target, "offset", 0)};
    for (size_t i = 0; i < at->connections.count; i++) {
        sst_port *source = find_source(self, at, at->connections.items[i]);
        if (source && sst_port_has_trait(source, SST_PORT_NO_EPHEMERIS)) {
            sst_entity_report(runtime, source->entity, NULL, &sst_rule_program_unsupported,
                              "there is no ephemeris, so wires from earth_mount carry nothing");
        } else if (source) {
            source->read = true;
            SST_PUSH(&runtime->wires->sources, source);
        }
    }

    wire.end = (uint32_t)runtime->wires->sources.count;
    if (wire.end > wire.first) {
        target->wired = true;
        SST_PUSH(&runtime->wires->all, wire);
    }
}

// Lights and shapes that do not move may take any input, which is then for whatever draws them.
static bool is_drawn(const sst_runtime *runtime, const sst_entity *entity)
{
    if (entity->body != SST_NONE &&
        sst_motion_of(sst_description(runtime), entity->body) != SST_STATIC) {
        return false;
    }
    return sst_prim_is(entity->prim, "Gprim") || sst_prim_has_api(entity->prim, "LightAPI");
}

// A port with no device or program is in order if a wire passes its value on. Otherwise its name
// may be misspelt.
static void check_use(wire_compiler *self, const declared_port *at)
{
    const sst_port *port = at->port;
    sst_entity *entity = port->entity;
    if (port->row || entity->program || is_drawn(self->runtime, entity) ||
        (port->input && port->read)) {
        return;
    }

    sst_text problem = {0};
    sst_text_format(&problem, "this prim has no program, and no built-in port %s", at->property);
    size_t plain = problem.count;
    bool dangles = port->input && at->connections.count;
    bool silent = !port->input && port->read && !port->wired && !port->given;
    if (dangles || entity->first_device) {
        sst_ports_offer(self->runtime, entity, at->property, &problem);
    }
    if (dangles) {
        dangle(self, at, port->name, sst_text_string(&problem));
    } else if ((silent || port->input) &&
               sst_starts_with(sst_text_string(&problem) + plain, "; did")) {
        sst_entity_report(self->runtime, entity, at->property, &sst_rule_port_unused, "%s",
                          sst_text_string(&problem));
    }
    free(problem.items);
}

// The program that a value comes from, perhaps by way of other ports, if that program does not
// promise realtimeSafe. Otherwise NULL.
static const sst_program *unpromised(const sst_runtime *runtime, const sst_port *port,
                                     const sst_map *wire_of, sst_map *seen)
{
    if (port->program && !port->input) {
        return port->program->realtime_safe ? NULL : port->program;
    }
    const sst_wire *wire = sst_map_get(wire_of, SST_KEY(port), 0).constant;
    const sst_program *found = NULL;
    if (wire && seen->count < SST_MAX_NESTING && sst_map_add(seen, SST_KEY(port), 0)) {
        for (uint32_t i = wire->first; i < wire->end && !found; i++) {
            found = unpromised(runtime, runtime->wires->sources.items[i], wire_of, seen);
        }
    }
    return found;
}

static void refuse_slow_forces(sst_runtime *runtime, size_t first)
{
    sst_map wire_of = {0};
    sst_map seen = {0};
    for (size_t i = 0; i < runtime->wires->all.count; i++) {
        sst_map_at(&wire_of, SST_KEY(runtime->wires->all.items[i].target), 0)->constant =
            &runtime->wires->all.items[i];
    }

    for (size_t i = first; i < runtime->wires->all.count; i++) {
        sst_wire *wire = &runtime->wires->all.items[i];
        sst_map_clear(&seen);
        const sst_program *slow = sst_port_has_trait(wire->target, SST_PORT_FORCE)
                                      ? unpromised(runtime, wire->target, &wire_of, &seen)
                                      : NULL;
        if (slow) {
            sst_entity_report(
                runtime, wire->target->entity,
                sst_arena_format(&runtime->arena, "inputs:%s", wire->target->name),
                &sst_rule_wire_realtime,
                "the wire is refused: in real time a force may come only from a program that "
                "promises lunco:program:realtimeSafe, and <%s> does not",
                slow->path);
            wire->end = wire->first;
            wire->target->wired = false;
        }
    }
    sst_map_free(&wire_of);
    sst_map_free(&seen);
}

void sst_wires_compile(sst_runtime *runtime, size_t first)
{
    wire_compiler self = {.runtime = runtime};
    size_t first_wire = runtime->wires->all.count;
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        const sst_prim *prim = entity->prim;
        if (prim && (entity->program || !(is_shading(prim) || is_omnigraph(prim)))) {
            declare_ports(&self, entity);
        }
    }
    report_omnigraphs(runtime, first);

    for (size_t i = 0; i < self.declared.count; i++) {
        if (self.declared.items[i].connections.count) {
            add_wire(&self, &self.declared.items[i]);
        }
    }

    for (size_t i = 0; i < self.declared.count; i++) {
        check_use(&self, &self.declared.items[i]);
    }
    if (runtime->options.realtime) {
        refuse_slow_forces(runtime, first_wire);
    }
    free(self.declared.items);
    sst_arena_free(&self.arena);
}

// ---- Moving values ----

void sst_wires_animate(sst_runtime *runtime)
{
    const sst_ports *animated = &runtime->wires->animated;
    sst_text property = {0};
    for (size_t i = 0; i < animated->count; i++) {
        sst_port *port = animated->items[i];
        const sst_entity *entity = port->entity;
        property.count = 0;
        sst_text_format(&property, "inputs:%s", port->name);
        port->authored = sst_prim_real(entity->prim, sst_text_string(&property),
                                       sst_entity_time(runtime, entity), port->authored);
        if (!sst_port_is_held(runtime, port)) {
            sst_port_store(runtime, port, port->authored);
        }
    }
    free(property.items);
}

// A program that is not running gives nothing, so a force from it ends and a target keeps its
// value.
static bool is_live(const sst_port *source)
{
    if (source->entity->removed) {
        return false;
    }
    if (source->input || (source->row && !source->program)) {
        return true;
    }
    const sst_program *program = source->entity->program;
    return !program || program->phase <= SST_PROGRAM_RUNNING;
}

double sst_wires_propagate(sst_runtime *runtime)
{
    sst_wire *wires = runtime->wires->all.items;
    for (size_t i = 0; i < runtime->wires->all.count; i++) {
        sst_wire *wire = &wires[i];
        wire->sum = 0;
        wire->live = false;
        for (uint32_t k = wire->first; k < wire->end; k++) {
            const sst_port *source = runtime->wires->sources.items[k];
            if (is_live(source)) {
                wire->sum += sst_port_read(source) * wire->factor + wire->offset;
                wire->live = true;
            }
        }
    }

    double change = 0;
    for (size_t i = 0; i < runtime->wires->all.count; i++) {
        sst_port *target = wires[i].target;
        if (wires[i].live && !sst_port_is_held(runtime, target)) {
            change = fmax(change, fabs(wires[i].sum - target->value) / (1 + fabs(target->value)));
            sst_port_store(runtime, target, wires[i].sum);
        }
    }
    return change;
}
