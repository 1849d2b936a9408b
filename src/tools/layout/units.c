// Converting to metres and kilograms, by changing the numbers rather than by scaling the root.
#include "tools/layout/layout.h"
#include "tools/pack/rules.h"
#include "usd/layer/specs.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/schemas/schema.h"

// factor = metresPerUnit^length * kilogramsPerUnit^mass
static double factor_of(const sst_flat *flat, sst_dimension dimension)
{
    return pow(flat->units.metres, dimension.length) * pow(flat->units.kilograms, dimension.mass);
}

// ---- Fallbacks ----
// A fallback is in the stage's units too, so it has to be written out before it can be scaled.

static bool lacks_scaled_value(const sst_flat *flat, sst_flat_prim target, const char *name)
{
    sst_dimension dimension;
    return !sst_flat_has_default(flat, target.spec, name) &&
           sst_dimension_of(target.prim, name, &dimension) && factor_of(flat, dimension) != 1;
}

// Whether a fallback does not decide the value, so that writing it out would change the meaning.
static bool is_unused_fallback(sst_flat_prim target, const sst_spec *declared)
{
    // An extent that is not authored is worked out from the shape.
    if (sst_equal(declared->name, "extent")) {
        return true;
    }

    // Before 2021, the inputs of a light had no namespace.
    const char *input = sst_input_name(declared->name);
    if (input && sst_prim_has_value(target.prim, input)) {
        return true;
    }

    // PhysX replaces most of its schemas' fallbacks by ones that suit the stage's units. A negative
    // fallback means "not given".
    return sst_starts_with(declared->name, "physx") ||
           sst_value_real(sst_spec_get(declared, sst_key_default), 0) < 0;
}

static void author_declared_fallbacks(const sst_flat *flat, sst_flat_prim target)
{
    sst_arena scratch = {0};
    sst_names names = sst_prim_declared(target.prim, &scratch);
    for (size_t i = 0; i < names.count; i++) {
        const sst_spec *declared = sst_prim_declaration(target.prim, names.items[i]);
        if (sst_depends_on_unit(declared) && !is_unused_fallback(target, declared) &&
            lacks_scaled_value(flat, target, names.items[i])) {
            sst_spec *made = sst_flat_property(flat, target.spec, names.items[i]);
            if (!made) {
                made = sst_spec_add(flat->layer, target.spec, SST_SPEC_ATTRIBUTE, names.items[i]);
                made->type_name = declared->type_name;
                made->uniform = declared->uniform;
            }
            sst_spec_set(flat->layer, made, sst_key_default,
                         sst_spec_get(declared, sst_key_default));
        }
    }
    sst_arena_free(&scratch);
}

// The fallbacks of the vendors' schemas, which are not built in. A * stands for the instance name.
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

static void author_vendor_fallbacks(const sst_flat *flat, sst_flat_prim target, const char *schema)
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
        if (lacks_scaled_value(flat, target, name)) {
            sst_draft_reals((sst_draft){flat->layer, target.spec}, vendor_fallbacks[i].type, name,
                            &vendor_fallbacks[i].value, 1);
        }
    }
}

static void author_fallbacks(const sst_flat *flat, sst_flat_prim target)
{
    author_declared_fallbacks(flat, target);
    author_vendor_fallbacks(flat, target, target.prim->type_name);
    sst_names schemas = sst_prim_schemas(target.prim);
    for (size_t i = 0; i < schemas.count; i++) {
        author_vendor_fallbacks(flat, target, schemas.items[i]);
    }
}

// ---- Authored values ----

// Whether an attribute may hold a physical quantity. Integers count things, and a prim with no type
// that is only an `over` describes nothing.
static bool may_measure(sst_flat_prim target, const sst_spec *attribute)
{
    sst_type component = sst_types[sst_value_kind(attribute->type_name).type].component;
    bool describes = *target.prim->type_name || target.prim->specifier == SST_DEF;
    return component >= SST_TYPE_HALF && describes && sst_depends_on_unit(attribute);
}

static void report_unknown(sst_flat_prim target, const sst_spec *attribute)
{
    const char *name = attribute->name;
    bool of_an_engine = sst_is_physics_property(name) || sst_starts_with(name, "omniphysics:");
    if (sst_starts_with(name, "physxJoint:") && sst_equal(target.prim->type_name, "PhysicsJoint")) {
        sst_prim_report(target.prim, name, &sst_rule_layout_dimension,
                        "%s serves axes that slide and axes that turn, so it has two units; give "
                        "each axis its own with PhysxJointAxisAPI",
                        name);
    } else if (attribute->custom && !of_an_engine) {
        sst_prim_report(target.prim, name, &sst_rule_layout_number_kept,
                        "%s is custom, so it keeps its number while the stage's units change",
                        name);
    } else {
        sst_prim_report(target.prim, name, &sst_rule_layout_dimension,
                        "what %s measures is unknown, so it cannot be converted to metres and "
                        "kilograms",
                        name);
    }
}

static void rescale(const sst_flat *flat, sst_flat_prim target, sst_spec *attribute)
{
    sst_dimension dimension;
    if (!sst_dimension_of(target.prim, attribute->name, &dimension)) {
        if (may_measure(target, attribute)) {
            report_unknown(target, attribute);
        }
        return;
    }

    double factor = factor_of(flat, dimension);
    sst_flat_scale(flat, attribute, dimension, factor);
    if (factor != 1 && sst_spec_paths(attribute).count) {
        sst_prim_report(target.prim, attribute->name, &sst_rule_layout_number_kept,
                        "what is connected to %s keeps its numbers while the stage's units change",
                        attribute->name);
    }
}

void sst_layout_convert_units(const sst_flat *flat)
{
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim target = flat->prims.items[i];
        author_fallbacks(flat, target);
        for (sst_spec *property = sst_spec_first(target.spec, SST_PROPERTIES); property;
             property = property->next) {
            if (property->kind == SST_SPEC_ATTRIBUTE && property->type_name) {
                rescale(flat, target, property);
            }
        }
    }
}
