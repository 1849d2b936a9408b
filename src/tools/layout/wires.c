// Ports and wires from Y up to Z up. What was along y is along z, and what was along z is along -y,
// so each built-in port of a world axis is renamed, and each program gets the numbers that it got.
#include "sim/devices/builtin.h"
#include "tools/layout/layout.h"
#include "tools/layout/specs.h"
#include "tools/pack/rules.h"
#include "usd/stage/schemas/schema.h"

sst_port_axes sst_layout_port_axes(const char *name, size_t length)
{
    static const char *const allocator_inputs =
        "desired_force_x desired_force_y desired_force_z "
        "desired_torque_x desired_torque_y desired_torque_z";
    const sst_port_kind *kind = sst_port_kinds;
    while (kind->name && !sst_among_words(name, length, kind->name)) {
        kind++;
    }

    if (!kind->name) {
        return sst_among_words(name, length, allocator_inputs) ? SST_IN_BODY_AXES : SST_IN_NO_AXES;
    }

    switch (kind->quantity) {
    case SST_PORT_TURN:
    case SST_PORT_EULER:
        return SST_AS_ORIENTATION;
    case SST_PORT_OWN_FORCE:
    case SST_PORT_INERTIA:
    case SST_PORT_CENTRE:
        return SST_IN_BODY_AXES;
    case SST_PORT_SUN:
    case SST_PORT_EARTH: // In the probe's own axes, which never change.
        return SST_IN_NO_AXES;
    default:
        // The world's x axis stays what it was.
        return sst_ends_with(kind->name, "_y") || sst_ends_with(kind->name, "_z")
                   ? SST_IN_WORLD_AXES
                   : SST_IN_NO_AXES;
    }
}

typedef struct {
    const sst_flat *flat;
    sst_map vehicles;
    sst_arena arena;
} rewirer;

// What becomes of one port: its new name, and what its value is multiplied by.
typedef struct {
    sst_name name;
    double sign;
} renaming;

// The port of an inputs: or outputs: attribute; NULL for any other property.
static const char *port_of(const char *property)
{
    bool input;
    return sst_property_port(property, &input);
}

static bool is_body(const sst_prim *prim)
{
    return sst_prim_has_api(prim, "PhysicsRigidBodyAPI") ||
           sst_prim_has_api(prim, "PhysicsMassAPI") ||
           sst_prim_has_api(prim, "PhysicsCollisionAPI");
}

// A program's own port may have the name of a built-in one, which it is only on the right prim.
static bool is_built_in(const sst_prim *prim, const char *port)
{
    if (sst_starts_with(port, "ray_")) {
        return sst_prim_has_api(prim, "LunCoRaycastAPI");
    }
    if (sst_starts_with(port, "gravity_")) {
        return sst_prim_has_api(prim, "LunCoEnvironmentProbeAPI");
    }
    return is_body(prim);
}

static bool is_in_vehicle_axes(const rewirer *self, const sst_prim *prim)
{
    while (prim && !is_body(prim)) {
        prim = prim->parent;
    }
    return prim && sst_map_get(&self->vehicles, SST_KEY(prim), 0).number;
}

// Of the attribute `property` of `owner`, which `user` declares or is connected to.
static renaming rename_port(rewirer *self, const sst_prim *owner, sst_name property,
                            const sst_prim *user, const char *used_in)
{
    renaming same = {property, 1};
    const char *port = port_of(property);
    sst_port_axes axes = port ? sst_layout_port_axes(port, strlen(port)) : SST_IN_NO_AXES;
    if (axes == SST_IN_BODY_AXES && is_in_vehicle_axes(self, owner) &&
        (is_body(owner) || sst_starts_with(port, "desired_"))) {
        sst_prim_report(user, used_in, &sst_rule_layout_axis,
                        "%s is in a vehicle's own axes, which change with the up axis", port);
    }
    if (axes == SST_IN_NO_AXES || axes == SST_IN_BODY_AXES || !is_built_in(owner, port)) {
        return same;
    }
    if (axes == SST_AS_ORIENTATION) {
        sst_prim_report(user, used_in, &sst_rule_layout_axis,
                        "%s is measured from the world's axes, and no port gives the same number "
                        "with Z up",
                        port);
        return same;
    }

    if (sst_prim_has_api(owner, "LunCoProgramAPI")) {
        sst_prim_report(user, used_in, &sst_rule_layout_axis,
                        "%s names a world axis, and cannot be renamed since a program on the same "
                        "prim may know it by that name; move the program to a child Scope",
                        port);
        return same;
    }

    char *name = sst_arena_text(&self->arena, property, strlen(property));
    char *letter = name + strlen(name) - 1;
    bool was_y = *letter == 'y';
    *letter = was_y ? 'z' : 'y';
    return (renaming){sst_name_of(self->flat->layer->context, name), was_y ? 1 : -1};
}

// A wire's value is the sum over its sources of source * factor + offset.
static const char *term_name(rewirer *self, const char *term, const char *property)
{
    return sst_arena_format(&self->arena, "lunco:%s:%s", term, port_of(property));
}

static void negate(const rewirer *self, sst_spec *attribute)
{
    sst_flat_scale(self->flat, attribute, (sst_dimension){0}, -1);
}

static void negate_factor(rewirer *self, sst_flat_prim it, const char *property)
{
    const char *name = term_name(self, "factor", property);
    if (!sst_flat_has_default(self->flat, it.spec, name)) {
        sst_draft_real((sst_draft){self->flat->layer, it.spec}, "float", name, 1);
    }
    negate(self, sst_flat_property(self->flat, it.spec, name));
}

// Renames the sources of a wire, and returns the sign that all their values have taken.
static double rename_sources(rewirer *self, sst_flat_prim it, sst_spec *target)
{
    sst_layer *layer = self->flat->layer;
    sst_paths on_stage = sst_prim_targets(it.prim, target->name, &self->arena);
    sst_items flattened = sst_spec_paths(target);
    const sst_path **paths = (const sst_path **)sst_arena_copy(
        &layer->arena, flattened.items, flattened.count * sizeof(sst_path *));

    size_t negated = 0;
    for (size_t i = 0; i < flattened.count && i < on_stage.count; i++) {
        const sst_prim *owner = sst_stage_prim(self->flat->stage, sst_path_prim(on_stage.items[i]));
        if (owner && paths[i]->kind == SST_PATH_PROPERTY) {
            renaming source = rename_port(self, owner, paths[i]->name, it.prim, target->name);
            paths[i] =
                sst_path_append(layer->context, paths[i]->parent, SST_PATH_PROPERTY, source.name);
            negated += source.sign < 0;
        }
    }

    flattened.items = (const void *)paths;
    sst_spec_set(
        layer, target, sst_key_connectionPaths,
        sst_list_op_with(&layer->arena, (sst_value){0}, SST_TYPE_PATH, SST_EXPLICIT, flattened));

    // A shader's inputs have no factor.
    bool has_factor = !sst_prim_is(it.prim, "Shader") && !sst_prim_is(it.prim, "NodeGraph");
    if (negated && (negated < flattened.count || !has_factor)) {
        sst_prim_report(it.prim, target->name, &sst_rule_layout_axis,
                        "a source of %s is along the world's z axis and changes its sign, which "
                        "this wire cannot make up for; pass that source through a port of its own",
                        target->name);
    }
    return negated ? -1 : 1;
}

// Specs are indexed by name, so the list is made again.
static void rename_properties(const rewirer *self, sst_spec *prim, const sst_map *new_names)
{
    const sst_spec *old = sst_spec_first(prim, SST_PROPERTIES);
    prim->families[SST_PROPERTIES] = (sst_spec_list){0};
    for (; old; old = old->next) {
        sst_spec model = *old;
        sst_name name = sst_map_get(new_names, SST_KEY(old->name), 0).constant;
        model.name = name ? name : old->name;
        sst_spec_copy(self->flat->layer, prim, &model, (sst_rebasing){0});
    }
}

static void rewire_port(rewirer *self, sst_flat_prim it, sst_spec *port, sst_map *new_names)
{
    static const char *const terms[] = {"factor", "offset"};
    sst_context *context = self->flat->layer->context;
    renaming own = rename_port(self, it.prim, port->name, it.prim, port->name);
    if (own.name != port->name) {
        sst_map_at(new_names, SST_KEY(port->name), 0)->constant = own.name;
        for (size_t i = 0; i < SST_COUNT(terms); i++) {
            sst_name old = sst_name_of(context, term_name(self, terms[i], port->name));
            sst_map_at(new_names, SST_KEY(old), 0)->constant =
                sst_name_of(context, term_name(self, terms[i], own.name));
        }
    }

    if (own.sign < 0) {
        negate(self, port);
    }
    if (!sst_spec_paths(port).count) {
        return;
    }

    if (own.sign < 0) {
        negate(self, sst_flat_property(self->flat, it.spec, term_name(self, "offset", port->name)));
    }
    if (own.sign * rename_sources(self, it, port) < 0) {
        negate_factor(self, it, port->name);
    }
}

void sst_layout_turn_wires(const sst_flat *flat)
{
    rewirer self = {.flat = flat};
    const sst_prim *root = flat->stage->root;
    for (const sst_prim *prim = root; prim; prim = sst_prim_walk(prim, root, true)) {
        const sst_prim *vehicle =
            sst_prim_has_api(prim, "PhysxVehicleWheelAPI") ? sst_layout_vehicle_of(prim) : NULL;
        if (vehicle) {
            sst_map_at(&self.vehicles, SST_KEY(vehicle), 0)->number = 1;
        }
    }

    sst_map new_names = {0};
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim it = flat->prims.items[i];
        for (sst_spec *port = sst_spec_first(it.spec, SST_PROPERTIES); port; port = port->next) {
            if (port->kind == SST_SPEC_ATTRIBUTE && port_of(port->name)) {
                rewire_port(&self, it, port, &new_names);
            }
        }
        if (new_names.count) {
            rename_properties(&self, it.spec, &new_names);
            sst_map_clear(&new_names);
        }
    }
    sst_map_free(&new_names);
    sst_map_free(&self.vehicles);
    sst_arena_free(&self.arena);
}
