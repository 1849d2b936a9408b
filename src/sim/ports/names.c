// Ports by the names that people and scripts use, and advice where a name is wrong.
#include "sim/ports/ports.h"

enum { MOST_OFFERED = 48 };

static const char alias_prefix[] = "__member_";

// Spells the start of the aliases of a member's outputs: "__member_", its path, and "_". The path
// starts at the network where the member lies inside that, and is escaped to be an identifier.
static void spell_alias(sst_text *alias, const sst_entity *network, const sst_entity *member)
{
    const char *path = member->path;
    if (sst_starts_with(path, network->path)) {
        path += strlen(network->path);
    }

    sst_text_add(alias, alias_prefix);
    for (const char *at = path + (*path == '/'); *at; at++) {
        if (*at == '/') {
            sst_text_add(alias, "_x2f_");
        } else if (*at == '_') {
            sst_text_add(alias, "__");
        } else {
            sst_text_append(alias, at, 1);
        }
    }
    sst_text_add(alias, "_");
}

static sst_port *find_by_alias(sst_runtime *runtime, const sst_entity *network, const char *name)
{
    sst_port *port = NULL;
    sst_text alias = {0};
    for (size_t i = 0; network->program && i < network->program->members.count && !port; i++) {
        sst_entity *member = sst_entity_of(runtime, network->program->members.items[i]);
        if (!member) {
            continue;
        }

        alias.count = 0;
        spell_alias(&alias, network, member);
        if (sst_starts_with(name, sst_text_string(&alias))) {
            port = sst_port_find(runtime, member, name + alias.count, false);
        }
    }
    free(alias.items);
    return port;
}

sst_port *sst_port_named(sst_runtime *runtime, sst_entity *entity, const char *name, bool to_write)
{
    bool input;
    const char *bare = sst_property_port(name, &input);
    if (bare) {
        return sst_port_find(runtime, entity, bare, input);
    }
    if (runtime->departures.member_aliases && sst_starts_with(name, alias_prefix)) {
        return find_by_alias(runtime, entity, name);
    }
    sst_port *port = sst_port_find(runtime, entity, name, to_write);
    return port ? port : sst_port_find(runtime, entity, name, !to_write);
}

// Appends the names of the entity's ports. A name that is both input and output is given once.
static void list_ports(sst_runtime *runtime, const sst_entity *entity, const char *but,
                       sst_text *text)
{
    size_t listed = 0;
    for (const sst_port *port = entity->first_port; port; port = port->next) {
        bool twin = port->input && sst_port_peek(runtime, entity, port->name, false);
        if (twin || sst_equal(port->name, but)) {
            continue;
        }
        if (listed == MOST_OFFERED) {
            sst_text_add(text, " and more");
            return;
        }
        sst_text_format(text, "%s%s", listed ? ", " : "; it has ", port->name);
        listed++;
    }
}

void sst_ports_offer(sst_runtime *runtime, sst_entity *entity, const char *wanted, sst_text *text)
{
    sst_ports_complete(runtime, entity);

    bool input;
    const char *bare = sst_property_port(wanted, &input);
    if (bare && sst_port_peek(runtime, entity, bare, !input)) {
        sst_text_format(text, "; it has %s:%s", input ? "outputs" : "inputs", bare);
        return;
    }

    sst_suggestion nearest = {.wanted = bare ? bare : wanted};
    for (const sst_port *port = entity->first_port; port; port = port->next) {
        if (!sst_equal(port->name, nearest.wanted)) {
            sst_suggest(&nearest, port->name);
        }
    }

    if (nearest.best) {
        sst_text_add(text, sst_suggestion_text(&nearest).text);
    } else {
        list_ports(runtime, entity, nearest.wanted, text);
    }
}

void sst_explain_missing_entity(const sst_runtime *runtime, const char *path, sst_text *problem)
{
    const sst_entity_list *entities = &runtime->entities->all;
    sst_suggestion nearest = {.wanted = path};
    for (size_t i = 1; i < entities->count; i++) {
        if (!entities->items[i]->removed) {
            sst_suggest(&nearest, entities->items[i]->path);
        }
    }

    sst_text_format(problem, "nothing is called %s", path);
    if (nearest.best) {
        sst_text_format(problem, "; the nearest is %s", nearest.best);
    }
}

// An address may also name the wrong side, such as "inputs:angle" of a joint that has no drive.
static sst_port *find_on_either_side(sst_runtime *runtime, sst_entity *entity, const char *name,
                                     bool to_write)
{
    sst_port *port = sst_port_named(runtime, entity, name, to_write);
    const char *bare = sst_property_port(name, NULL);
    if (!port && bare) {
        port = sst_port_named(runtime, entity, bare, to_write);
    }
    return port;
}

sst_port *sst_port_locate(sst_runtime *runtime, const char *address, bool to_write,
                          sst_text *problem)
{
    // A prim's path has no dot, though a model's variable may. Any other name may have several.
    const char *dot = *address == '/' ? strchr(address, '.') : strrchr(address, '.');
    const char *name = dot ? dot + 1 : "";
    char *path = sst_duplicate(address);
    if (dot) {
        path[dot - address] = '\0';
    }

    sst_entity *entity = sst_entity_find(runtime, path);
    sst_port *port = entity ? find_on_either_side(runtime, entity, name, to_write) : NULL;
    if (!entity) {
        sst_explain_missing_entity(runtime, path, problem);
    } else if (!port) {
        sst_text_format(problem, "%s has no port '%s'", path, name);
        sst_ports_offer(runtime, entity, name, problem);
    }
    free(path);
    return port;
}

sst_port *sst_port_at(sst_runtime *runtime, const char *address)
{
    sst_text problem = {0};
    sst_port *port = sst_port_locate(runtime, address, false, &problem);
    free(problem.items);
    return port;
}

void sst_port_print(const sst_port *port, sst_text *text)
{
    // A device's port goes by its bare name, unless it is the input beside an output of that name.
    bool bare = port->row && !port->program && !(port->input && port->row->read);
    const char *side = port->input ? "inputs:" : "outputs:";
    sst_text_format(text, "%s.%s%s", port->entity->path, bare ? "" : side, port->name);
}
