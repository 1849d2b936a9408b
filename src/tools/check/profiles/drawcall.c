// What @drawcall/physics-usd, a Three.js importer, rejects.
#include "tools/check/checker.h"
#include "usd/stage/assets/assets.h"

static void check_encoding(sst_checker *checker, const sst_prim *root)
{
    const sst_layer *layer = checker->layer;
    if (layer->encoding == SST_USDC) {
        sst_fault_at(checker, sst_layer_at(layer, 0), NULL, "the layer is binary");
    } else if (layer != root->stage->root_layer &&
               !sst_assets_origin(root->stage->assets, layer)->package) {
        sst_fault_at(checker, sst_layer_at(layer, 0), NULL,
                     "the layer is outside the file that is loaded");
    }
}

static void check_units(sst_checker *checker, const sst_prim *root)
{
    const struct {
        const char *key, *wanted;
        bool fine;
    } needs[] = {{"metersPerUnit", "1", checker->units.metres == 1},
                 {"kilogramsPerUnit", "1", checker->units.kilograms == 1},
                 {"upAxis", "\"Y\"", sst_check_up_axis(checker) == 'Y'}};
    for (size_t i = 0; i < SST_COUNT(needs); i++) {
        sst_location where;
        sst_stage_metadata(root->stage, needs[i].key, &where);
        if (!needs[i].fine) {
            sst_fault_at(checker, where, NULL, "%s must be %s", needs[i].key, needs[i].wanted);
        }
    }
}

// The feature of composition that a spec uses and the importer lacks; or NULL.
static const char *composition_of(const sst_spec *spec)
{
    if (spec->kind == SST_SPEC_VARIANT_SET) {
        return "a variant set";
    }
    if (spec->kind != SST_SPEC_PRIM) {
        return NULL;
    }

    if (spec->specifier == SST_OVER) {
        return "an over";
    }
    if (spec->specifier == SST_CLASS) {
        return "a class";
    }
    if (sst_spec_field(spec, sst_key_payload)) {
        return "a payload";
    }
    if (sst_spec_field(spec, sst_key_inheritPaths)) {
        return "an inherit";
    }
    return sst_spec_field(spec, sst_key_specializes) ? "a specialize" : NULL;
}

static void check_composition(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    for (const sst_spec *spec = checker->layer->root; spec; spec = sst_spec_walk(spec)) {
        const char *feature = composition_of(spec);
        if (feature) {
            sst_fault_at(checker, sst_layer_at(checker->layer, spec->offset),
                         sst_check_spec_path(checker, spec), "%s is not composed", feature);
        }
    }
}

static void check_referenced_physics(sst_checker *checker, const sst_prim *prim)
{
    bool physical = sst_starts_with(prim->type_name, "Physics");
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        const sst_route *route = at.opinion->route;
        bool brings_physics =
            (physical && at.spec->type_name) || (sst_spec_field(at.spec, sst_key_apiSchemas) &&
                                                 (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") ||
                                                  sst_prim_has_api(prim, "PhysicsCollisionAPI")));
        if (brings_physics && route && route->kind == SST_ARC_REFERENCE) {
            sst_fault_at(checker, route->where, sst_prim_path(prim),
                         "the reference brings physics, and may bring only visuals");
            return;
        }
    }
}

static void check_transform(sst_checker *checker, const sst_prim *prim)
{
    bool resets;
    sst_local_transform(prim, checker->units.start, &resets);
    if (resets) {
        sst_fault(checker, prim, "xformOpOrder", "!resetXformStack! is rejected");
    }
    if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
        sst_determinant(sst_check_world(checker, prim).linear) < 0) {
        sst_fault(checker, prim, NULL, "a mirrored body has no rigid transform");
    }
}

static void check_feature(sst_checker *checker, const sst_prim *prim)
{
    static const struct {
        const char *schema, *what;
    } rejected[] = {{"PhysicsArticulationRootAPI", "an articulation"},
                    {"PhysicsFilteredPairsAPI", "a collision mask"},
                    {"PhysicsCollisionGroup", "a collision mask"},
                    {"PhysxTriggerAPI", "a trigger volume"}};
    for (size_t i = 0; i < SST_COUNT(rejected); i++) {
        if (sst_prim_fits(prim, rejected[i].schema)) {
            sst_fault(checker, prim, NULL, "%s (%s) is rejected", rejected[i].what,
                      rejected[i].schema);
        }
    }

    if (sst_prim_has_api(prim, "PhysicsCollisionAPI") &&
        !sst_is_one_of(prim->type_name, "Cube Sphere Capsule Cylinder Mesh")) {
        sst_fault(checker, prim, NULL, "a %s cannot be a collider", prim->type_name);
    }
}

// What the importer rejects in a property; or NULL.
static const char *override_of(sst_checker *checker, const sst_prim *prim, const char *name)
{
    double value = sst_check_real(checker, prim, name, NAN);
    if (sst_is_one_of(name, "physics:breakForce physics:breakTorque") && isfinite(value)) {
        return "a breaking threshold";
    }
    if (sst_starts_with(name, "physics:coneAngle") && value >= 0) {
        return "a cone limit";
    }
    if (sst_is_one_of(
            name, "physics:startsAsleep physxRigidBody:disableGravity physxRigidBody:linearDamping "
                  "physxRigidBody:angularDamping physxRigidBody:sleepThreshold") &&
        value > 0) {
        return "a damping, gravity or sleep override";
    }

    if (sst_equal(name, "physics:simulationOwner") &&
        sst_check_targets(checker, prim, name).count) {
        return "simulation ownership";
    }
    if (sst_equal(name, "physics:approximation") &&
        !sst_is_one_of(sst_check_text(checker, prim, name), "none convexHull")) {
        return "an approximation other than a convex hull";
    }

    bool physical = strstr(name, "physics:") || (sst_starts_with(name, "xformOp:") &&
                                                 sst_prim_below(prim, "PhysicsCollisionAPI"));
    return physical && sst_prim_animation(prim, name, &checker->arena).type ? "animated physics"
                                                                            : NULL;
}

static void check_attribute(sst_checker *checker, const sst_prim *prim)
{
    const char *what = override_of(checker, prim, checker->property);
    if (what) {
        sst_fault(checker, prim, checker->property, "%s is rejected: %s", what, checker->property);
    }
}

static void check_mass(sst_checker *checker, const sst_prim *prim)
{
    bool mass = sst_check_real(checker, prim, "physics:mass", 0) > 0;
    bool centre = sst_prim_has_value(prim, "physics:centerOfMass");
    bool inertia = sst_prim_has_value(prim, "physics:diagonalInertia");
    if (sst_prim_has_api(prim, "PhysicsCollisionAPI") &&
        !sst_prim_has_api(prim, "PhysicsRigidBodyAPI")) {
        if (mass || centre || inertia) {
            sst_fault(checker, prim, NULL, "an explicit mass on a collider is rejected");
        }
    } else if ((centre || inertia) && !(mass && centre && inertia)) {
        sst_fault(checker, prim, NULL, "a partial mass override is rejected");
    }
}

static void check_world_anchor(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_targets(checker, prim, "physics:body1").count) {
        sst_fault(checker, prim, NULL, "the world is body1 of this joint, and must be body0");
    }
}

static const sst_check_rule rules[] = {
    {{"drawcall/encoding", SST_ERROR, "Give it one usda, or a usdz of usda layers."},
     "Binary layers, and layers that are not embedded.",
     .check = check_encoding,
     .scope = SST_ON_LAYER},
    {{"drawcall/units", SST_ERROR, "Save the asset in metres and kilograms, with Y up."},
     "Other units, or Z up.",
     .check = check_units,
     .scope = SST_ON_STAGE},
    {{"drawcall/composition", SST_ERROR, "Flatten it: simstage convert FILE --flatten -o OUT.usda"},
     "Overs, classes, variants, payloads, inherits and specializes.",
     .check = check_composition,
     .scope = SST_ON_LAYER},
    {{"drawcall/referenced-physics", SST_ERROR,
      "Flatten it: simstage convert FILE --flatten -o OUT.usda"},
     "A reference that brings bodies, colliders or joints.",
     .check = check_referenced_physics},
    {{"drawcall/transform", SST_ERROR, "Place the prim with ordinary moves and turns."},
     "A reset of the transform stack, or a mirrored body.",
     .check = check_transform,
     .schema = "Xformable"},
    {{"drawcall/feature", SST_ERROR, "Remove it from the copy that is for this importer."},
     "Articulations, collision masks, triggers, and colliders of other shapes.",
     .check = check_feature},
    {{"drawcall/attribute", SST_ERROR, "Remove it from the copy that is for this importer."},
     "Breaking loads, cone limits, damping, sleep, ownership, decomposition and animation.",
     .check = check_attribute,
     .scope = SST_ON_PROPERTY},
    {{"drawcall/mass", SST_ERROR,
      "On the body, give the mass alone, or with both its centre and its inertia."},
     "A partial mass override, or a collider's own mass.",
     .check = check_mass,
     .schema = "PhysicsMassAPI"},
    {{"drawcall/world-anchor", SST_ERROR, "Swap the joint's two sides."},
     "A joint to the world through body1.",
     .check = check_world_anchor,
     .schema = "PhysicsJoint"}};

const sst_rule_table sst_drawcall_rules =
    SST_RULE_TABLE("@drawcall/physics-usd", SST_PROFILE_DRAWCALL, rules);
