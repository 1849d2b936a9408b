// Converting ports and wires from Y up to Z up. What was along y is along z, and what was along z
// is along -y. So each built-in port of a world axis is renamed, and signs are changed so that each
// program gets the same numbers as before.
#include "geometry/dimensions.h"
#include "sim/devices/frame.h"
#include "sim/runtime/runtime.h"
#include "tools/layout/layout.h"
#include "tools/pack/rules.h"
#include "usd/layer/specs.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/schemas/schema.h"

sst_port_axes sst_layout_port_axes(const char *name, size_t length)
{
    static const char *const allocator_inputs =
        "desired_force_x desired_force_y desired_force_z "
        "desired_torque_x desired_torque_y desired_torque_z";
    const sst_device_port *port = sst_device_port_named(name, length);
    if (!port) {
        return sst_among_words(name, length, allocator_inputs) ? SST_IN_BODY_AXES : SST_IN_NO_AXES;
    }

    switch (port->frame) {
    case SST_ORIENTATION:
        return SST_AS_ORIENTATION;
    case SST_BODY_FRAME:
        return SST_IN_BODY_AXES;
    case SST_OWN_FRAME: // A probe's own axes never change.
        return SST_IN_NO_AXES;
    default:
        // The world's x axis stays what it was.
        return sst_ends_with(port->name, "_y") || sst_ends_with(port->name, "_z")
                   ? SST_IN_WORLD_AXES
                   : SST_IN_NO_AXES;
    }
}

typedef struct {
    const sst_flat *flat;
    sst_map vehicles;
    sst_arena arena;
} wire_conversion;

// What becomes of one port: its new name, and what its value is multiplied by.
typedef struct {
    sst_name name;
    double sign;
} port_renaming;

// The port of an inputs: or outputs: attribute; NULL for any other property.
static const char *port_of(const char *property)
{
    return sst_property_port(property, NULL);
}

static bool is_body(const sst_prim *prim)
{
    return sst_prim_has_api(prim, "PhysicsRigidBodyAPI") ||
           sst_prim_has_api(prim, "PhysicsMassAPI") ||
           sst_prim_has_api(prim, "PhysicsCollisionAPI");
}

// A program's own port may have the name of a built-in port. The port is the built-in one only on a
// prim with the right schema.
static bool is_built_in(const sst_prim *prim, const char *port)
{
    if (sst_starts_with(port, "ray_")) {
        return sst_prim_has_api(prim, "LunCoRaycastAPI");
    }
    if (sst_starts_with(port, "gravity_")) {
        return sst_prim_has_api(prim, "LunCoEnvironmentProbeAPI");
    }
    if (sst_starts_with(port, "reaction_")) {
        return sst_prim_is_joint(prim);
    }

    bool is_of_pose = sst_starts_with(port, "position_") || sst_starts_with(port, "quat_") ||
                      sst_starts_with(port, "velocity_") || sst_starts_with(port, "angvel_");
    return is_body(prim) || (is_of_pose && sst_prim_has_pose_ports(prim));
}

static bool is_in_vehicle_axes(const wire_conversion *conversion, const sst_prim *prim)
{
    while (prim && !is_body(prim)) {
        prim = prim->parent;
    }
    return prim && sst_map_get(&conversion->vehicles, SST_KEY(prim), 0).number;
}

// Renames the attribute `property` of `owner`. Faults are reported on the attribute `used_in` of
// `user`, which is either that attribute itself or one that is connected to it.
static port_renaming rename_port(wire_conversion *conversion, const sst_prim *owner,
                                 sst_name property, const sst_prim *user, const char *used_in)
{
    port_renaming same = {property, 1};
    const char *port = port_of(property);
    sst_port_axes axes = port ? sst_layout_port_axes(port, strlen(port)) : SST_IN_NO_AXES;
    if (axes == SST_IN_BODY_AXES && is_in_vehicle_axes(conversion, owner) &&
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

    // y becomes z, and z becomes -y.
    char *name = sst_arena_text(&conversion->arena, property, strlen(property));
    char *letter = name + strlen(name) - 1;
    bool was_y = *letter == 'y';
    *letter = was_y ? 'z' : 'y';
    return (port_renaming){sst_name_of(conversion->flat->layer->context, name), was_y ? 1 : -1};
}

// A wire's value is the sum over its sources of source * factor + offset. This names the attribute
// that holds the "factor" or the "offset" of a port.
static const char *term_name(wire_conversion *conversion, const char *term, const char *property)
{
    return sst_arena_format(&conversion->arena, "lunco:%s:%s", term, port_of(property));
}

static void negate(const wire_conversion *conversion, sst_spec *attribute)
{
    sst_flat_scale(conversion->flat, attribute, (sst_dimension){0}, -1);
}

static void negate_factor(wire_conversion *conversion, sst_flat_prim holder, const char *property)
{
    const char *name = term_name(conversion, "factor", property);
    if (!sst_flat_has_default(conversion->flat, holder.spec, name)) {
        sst_draft_real((sst_draft){conversion->flat->layer, holder.spec}, "float", name, 1);
    }
    negate(conversion, sst_flat_property(conversion->flat, holder.spec, name));
}

// Renames the sources of a wire, and returns the sign that all their values have taken.
static double rename_sources(wire_conversion *conversion, sst_flat_prim holder, sst_spec *target)
{
    sst_layer *layer = conversion->flat->layer;
    sst_paths on_stage = sst_prim_targets(holder.prim, target->name, &conversion->arena);
    sst_items flattened = sst_spec_paths(target);
    const sst_path **paths = (const sst_path **)sst_arena_copy(
        &layer->arena, flattened.items, flattened.count * sizeof(sst_path *));

    size_t negated = 0;
    for (size_t i = 0; i < flattened.count && i < on_stage.count; i++) {
        const sst_prim *owner =
            sst_stage_prim(conversion->flat->stage, sst_path_prim(on_stage.items[i]));
        if (owner && paths[i]->kind == SST_PATH_PROPERTY) {
            port_renaming source =
                rename_port(conversion, owner, paths[i]->name, holder.prim, target->name);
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
    bool has_factor = !sst_prim_is(holder.prim, "Shader") && !sst_prim_is(holder.prim, "NodeGraph");
    if (negated && (negated < flattened.count || !has_factor)) {
        sst_prim_report(holder.prim, target->name, &sst_rule_layout_axis,
                        "a source of %s is along the world's z axis and changes its sign, which "
                        "this wire cannot make up for; pass that source through a port of its own",
                        target->name);
    }
    return negated ? -1 : 1;
}

// Specs are indexed by name, so renaming builds the list of properties again.
static void rename_properties(const wire_conversion *conversion, sst_spec *prim,
                              const sst_map *new_names)
{
    const sst_spec *old = sst_spec_first(prim, SST_PROPERTIES);
    prim->families[SST_PROPERTIES] = (sst_spec_list){0};
    for (; old; old = old->next) {
        sst_spec model = *old;
        sst_name name = sst_map_get(new_names, SST_KEY(old->name), 0).constant;
        model.name = name ? name : old->name;
        sst_spec_copy(conversion->flat->layer, prim, &model, (sst_rebasing){0});
    }
}

static void rewire_port(wire_conversion *conversion, sst_flat_prim holder, sst_spec *port,
                        sst_map *new_names)
{
    static const char *const terms[] = {"factor", "offset"};
    sst_context *context = conversion->flat->layer->context;
    port_renaming own = rename_port(conversion, holder.prim, port->name, holder.prim, port->name);
    if (own.name != port->name) {
        sst_map_at(new_names, SST_KEY(port->name), 0)->constant = own.name;
        for (size_t i = 0; i < SST_COUNT(terms); i++) {
            sst_name old = sst_name_of(context, term_name(conversion, terms[i], port->name));
            sst_map_at(new_names, SST_KEY(old), 0)->constant =
                sst_name_of(context, term_name(conversion, terms[i], own.name));
        }
    }

    if (own.sign < 0) {
        negate(conversion, port);
    }
    if (!sst_spec_paths(port).count) {
        return;
    }

    // With s for the port's sign and t for its sources': factor' = s t factor, offset' = s offset.
    if (own.sign < 0) {
        negate(conversion, sst_flat_property(conversion->flat, holder.spec,
                                             term_name(conversion, "offset", port->name)));
    }
    if (own.sign * rename_sources(conversion, holder, port) < 0) {
        negate_factor(conversion, holder, port->name);
    }
}

void sst_layout_turn_wires(const sst_flat *flat)
{
    wire_conversion conversion = {.flat = flat};
    const sst_prim *root = flat->stage->root;
    for (const sst_prim *prim = root; prim; prim = sst_prim_walk(prim, root, true)) {
        const sst_prim *vehicle =
            sst_prim_has_api(prim, "PhysxVehicleWheelAPI") ? sst_layout_vehicle_of(prim) : NULL;
        if (vehicle) {
            sst_map_at(&conversion.vehicles, SST_KEY(vehicle), 0)->number = 1;
        }
    }

    // Rewire each prim's ports under their old names, and then rename them all at once.
    sst_map new_names = {0};
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim holder = flat->prims.items[i];
        for (sst_spec *port = sst_spec_first(holder.spec, SST_PROPERTIES); port;
             port = port->next) {
            if (port->kind == SST_SPEC_ATTRIBUTE && port_of(port->name)) {
                rewire_port(&conversion, holder, port, &new_names);
            }
        }
        if (new_names.count) {
            rename_properties(&conversion, holder.spec, &new_names);
            sst_map_clear(&new_names);
        }
    }
    sst_map_free(&new_names);
    sst_map_free(&conversion.vehicles);
    sst_arena_free(&conversion.arena);
}
