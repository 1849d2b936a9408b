// Metres and kilograms, by changing the numbers rather than by scaling the root.
#include "tools/layout/layout.h"
#include "tools/layout/specs.h"
#include "tools/pack/rules.h"
#include "usd/stage/schemas/schema.h"

static double factor_of(const sst_flat *flat, sst_dimension of)
{
    return pow(flat->units.metres, of.length) * pow(flat->units.kilograms, of.mass);
}

// ---- Fallbacks ----
// A fallback is in the stage's units too, so it has to be written out before it can be scaled.

static bool lacks_scaled_value(const sst_flat *flat, sst_flat_prim it, const char *name)
{
    sst_dimension of;
    return !sst_flat_has_default(flat, it.spec, name) && sst_dimension_of(it.prim, name, &of) &&
           factor_of(flat, of) != 1;
}

static bool is_hidden_fallback(sst_flat_prim it, const sst_spec *declared)
{
    // An extent that is not authored is worked out from the shape.
    if (sst_equal(declared->name, "extent")) {
        return true;
    }
    // Before 2021, the inputs of a light had no namespace.
    if (sst_starts_with(declared->name, "inputs:") &&
        sst_prim_has_value(it.prim, declared->name + strlen("inputs:"))) {
        return true;
    }
    // PhysX replaces most of its schemas' fallbacks by ones that suit the stage's units.
    return sst_starts_with(declared->name, "physx") ||
           sst_value_real(sst_spec_get(declared, sst_key_default), 0) < 0;
}

static void state_declared_fallbacks(const sst_flat *flat, sst_flat_prim it)
{
    sst_arena scratch = {0};
    sst_names names = sst_prim_declared(it.prim, &scratch);
    for (size_t i = 0; i < names.count; i++) {
        const sst_spec *declared = sst_prim_declaration(it.prim, names.items[i]);
        if (sst_depends_on_unit(declared) && !is_hidden_fallback(it, declared) &&
            lacks_scaled_value(flat, it, names.items[i])) {
            sst_spec *made = sst_flat_property(flat, it.spec, names.items[i]);
            if (!made) {
                made = sst_spec_add(flat->layer, it.spec, SST_SPEC_ATTRIBUTE, names.items[i]);
                made->type_name = declared->type_name;
                made->uniform = declared->uniform;
            }
            sst_spec_set(flat->layer, made, sst_key_default,
                         sst_spec_get(declared, sst_key_default));
        }
    }
    sst_arena_free(&scratch);
}

// Those of the vendors' schemas, which are not built in. A * stands for the schema's instance.
static const struct {
    const char *schema, *name, *type;
    double value;
} vendor_fallbacks[] = {
    {"PhysxPhysicsRackAndPinionJoint", "physics:ratio", "float", 1},
    {"PhysxPhysicsGearJoint", "physics:gearRatio", "float", 1},
    {"PhysxMimicJointAPI", "physxMimicJoint:*:gearing", "float", 1},
    {"PhysxTendonAxisAPI", "physxTendon:*:gearing", "float[]", 1},
    {"PhysxTendonAxisAPI", "physxTendon:*:forceCoefficient", "float[]", 1},
    {"PhysxTendonAxisRootAPI", "physxTendon:*:gearing", "float[]", 1},
    {"PhysxTendonAxisRootAPI", "physxTendon:*:forceCoefficient", "float[]", 1},
    {"PhysxConvexHullCollisionAPI", "physxConvexHullCollision:minThickness", "float", 0.001},
    {"PhysxConvexDecompositionCollisionAPI", "physxConvexDecompositionCollision:minThickness",
     "float", 0.001},
    {"NewtonMaterialAPI", "newton:torsionalFriction", "float", 0.005},
    {"NewtonMaterialAPI", "newton:rollingFriction", "float", 0.0001},
    {"MjcMaterialAPI", "mjc:torsionalfriction", "uniform double", 0.005},
    {"MjcMaterialAPI", "mjc:rollingfriction", "uniform double", 0.0001}};

static void state_vendor_fallbacks(const sst_flat *flat, sst_flat_prim it, const char *schema)
{
    size_t length = strcspn(schema, ":");
    const char *instance = schema[length] ? schema + length + 1 : "";
    for (size_t i = 0; i < SST_COUNT(vendor_fallbacks); i++) {
        if (!sst_among_words(schema, length, vendor_fallbacks[i].schema)) {
            continue;
        }

        const char *name = vendor_fallbacks[i].name;
        const char *star = strchr(name, '*');
        if (star) {
            name = sst_arena_format(&flat->layer->arena, "%.*s%s%s", (int)(star - name), name,
                                    instance, star + 1);
        }
        if (lacks_scaled_value(flat, it, name)) {
            sst_draft_reals((sst_draft){flat->layer, it.spec}, vendor_fallbacks[i].type, name,
                            &vendor_fallbacks[i].value, 1);
        }
    }
}

static void state_fallbacks(const sst_flat *flat, sst_flat_prim it)
{
    state_declared_fallbacks(flat, it);
    state_vendor_fallbacks(flat, it, it.prim->type_name);
    sst_names schemas = sst_prim_schemas(it.prim);
    for (size_t i = 0; i < schemas.count; i++) {
        state_vendor_fallbacks(flat, it, schemas.items[i]);
    }
}

// ---- Authored values ----

// Integers count things, and a prim with no type that is only an `over` describes nothing.
static bool may_measure(sst_flat_prim it, const sst_spec *attribute)
{
    sst_type component = sst_types[sst_value_kind(attribute->type_name).type].component;
    bool describes = *it.prim->type_name || it.prim->specifier == SST_DEF;
    return component >= SST_TYPE_HALF && describes && sst_depends_on_unit(attribute);
}

static void report_unknown(sst_flat_prim it, const sst_spec *attribute)
{
    const char *name = attribute->name;
    bool of_an_engine = sst_is_physics_property(name) || sst_starts_with(name, "omniphysics:");
    if (sst_starts_with(name, "physxJoint:") && sst_equal(it.prim->type_name, "PhysicsJoint")) {
        sst_prim_report(it.prim, name, &sst_rule_layout_dimension,
                        "%s serves axes that slide and axes that turn, so it has two units; give "
                        "each axis its own with PhysxJointAxisAPI",
                        name);
    } else if (attribute->custom && !of_an_engine) {
        sst_prim_report(it.prim, name, &sst_rule_layout_number_kept,
                        "%s is custom, so it keeps its number while the stage's units change",
                        name);
    } else {
        sst_prim_report(it.prim, name, &sst_rule_layout_dimension,
                        "what %s measures is unknown, so it cannot be converted to metres and "
                        "kilograms",
                        name);
    }
}

static void rescale(const sst_flat *flat, sst_flat_prim it, sst_spec *attribute)
{
    sst_dimension of;
    if (!sst_dimension_of(it.prim, attribute->name, &of)) {
        if (may_measure(it, attribute)) {
            report_unknown(it, attribute);
        }
        return;
    }

    double factor = factor_of(flat, of);
    sst_flat_scale(flat, attribute, of, factor);
    if (factor != 1 && sst_spec_paths(attribute).count) {
        sst_prim_report(it.prim, attribute->name, &sst_rule_layout_number_kept,
                        "what is connected to %s keeps its numbers while the stage's units change",
                        attribute->name);
    }
}

void sst_layout_convert_units(const sst_flat *flat)
{
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim it = flat->prims.items[i];
        state_fallbacks(flat, it);
        for (sst_spec *property = sst_spec_first(it.spec, SST_PROPERTIES); property;
             property = property->next) {
            if (property->kind == SST_SPEC_ATTRIBUTE && property->type_name) {
                rescale(flat, it, property);
            }
        }
    }
}
