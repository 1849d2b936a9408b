// Prim types, API schemas and attributes that no reader will look at as they are written.
#include "tools/check/judges/vocabulary.h"
#include "usd/stage/rules.h"

// sst_check_schema_meant, with each name looked up only once. The answer may be NULL, so one key
// says that the name was looked up, and its mirror image holds the answer.
static const char *schema_meant(sst_checker *checker, sst_name name, bool api)
{
    if (sst_map_add(&checker->memory, SST_KEY(checker->rule), SST_KEY(name))) {
        const char *meant = sst_check_schema_meant(checker, name, api);
        sst_map_at(&checker->memory, SST_KEY(name), SST_KEY(checker->rule))->constant = meant;
    }
    return sst_map_get(&checker->memory, SST_KEY(name), SST_KEY(checker->rule)).constant;
}

static void check_unknown_type(sst_checker *checker, const sst_prim *prim)
{
    const char *type = prim->type_name;
    const sst_schema *schema = sst_prim_type_schema(prim);
    if (schema && schema->kind != SST_SCHEMA_CONCRETE) {
        sst_fault(checker, prim, NULL, "%s is %s, so the prim has no type", type,
                  schema->kind == SST_SCHEMA_ABSTRACT ? "abstract" : "an API schema");
    }

    // The reader of physics names a misspelt joint itself.
    bool joint =
        sst_prim_property(prim, "physics:body0") || sst_prim_property(prim, "physics:body1");
    const char *meant = *type && !schema && !joint ? schema_meant(checker, type, false) : NULL;
    if (meant) {
        sst_fault(checker, prim, NULL, "there is no prim type %s; did you mean '%s'?", type, meant);
    }
}

static sst_location where_applied(const sst_prim *prim)
{
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        const sst_field *field = sst_spec_field(at.spec, sst_key_apiSchemas);
        if (field) {
            return sst_layer_at(at.opinion->layer, field->offset);
        }
    }
    return sst_prim_location(prim, NULL);
}

// What is wrong with one item of apiSchemas, "Name" or "Name:instance"; or NULL.
static const char *api_fault(sst_checker *checker, const char *applied)
{
    size_t length = strcspn(applied, ":");
    bool has_instance = applied[length] != '\0';
    sst_name name =
        has_instance ? sst_intern_text(checker->context->names, applied, length) : applied;
    const sst_schema *schema = sst_schemas_find(checker->now.stage->schemas, name);
    if (!schema) {
        const char *meant = schema_meant(checker, name, true);
        return meant
                   ? SST_SAY(checker, "there is no API schema %s; did you mean '%s'?", name, meant)
                   : NULL;
    }

    if (schema->kind < SST_SCHEMA_SINGLE_APPLY) {
        return SST_SAY(checker, "%s is a prim type, and cannot be applied", name);
    }
    bool needs_instance = schema->kind == SST_SCHEMA_MULTIPLE_APPLY;
    if (has_instance && !needs_instance) {
        return SST_SAY(checker, "%s takes no instance name", name);
    }
    if (needs_instance && !has_instance) {
        return SST_SAY(checker, "%s needs an instance name after a colon", name);
    }
    return NULL;
}

static void check_unknown_schema(sst_checker *checker, const sst_prim *prim)
{
    uint64_t key = SST_KEY(prim->definition);
    if (sst_map_get(&checker->memory, SST_KEY(checker->rule), key).number) {
        return; // Another prim with the same schemas was sound.
    }

    bool sound = true;
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        const char *fault = api_fault(checker, applied.items[i]);
        if (fault) {
            sst_fault_at(checker, where_applied(prim), sst_prim_path(prim), "%s", fault);
            sound = false;
        }
    }
    sst_map_at(&checker->memory, SST_KEY(checker->rule), key)->number = sound;
}

// Whether a name is in a namespace that has no fixed members, or has rules of its own.
static bool in_open_namespace(const sst_prim *prim, const char *name)
{
    static const char *const open[] = {"primvars:", "xformOp:", "outputs:",     "material:binding",
                                       "skel:",     "ui:",      "subsetFamily:"};
    for (size_t i = 0; i < SST_COUNT(open); i++) {
        if (sst_starts_with(name, open[i])) {
            return true;
        }
    }

    if (sst_starts_with(name, "info:")) {
        return sst_prim_has_api(prim, "NodeDefAPI") || !sst_starts_with(name, "info:source");
    }
    return sst_input_name(name) && !sst_prim_has_api(prim, "LightAPI");
}

// NULL where the current property is declared, has no value, or is beyond what the schemas know.
static const sst_undeclared *undeclared_property(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (checker->declared || in_open_namespace(prim, name) || !sst_check_source(prim, name).spec ||
        (*prim->type_name && !sst_prim_type_schema(prim))) {
        return NULL;
    }
    return sst_check_undeclared(checker, prim, name);
}

// The API schema without which nothing reads an undeclared property; or NULL.
static const char *schema_wanted(const sst_prim *prim, const char *name,
                                 const sst_undeclared *undeclared)
{
    if (sst_starts_with(name, "info:")) {
        return "LunCoProgramAPI";
    }
    if (sst_equal(name, "physics:density")) {
        return sst_prim_is(prim, "Material") ? "PhysicsMaterialAPI" : "PhysicsMassAPI";
    }

    // LunCoSim reads most of its own attributes with or without their schema.
    bool counts = undeclared->schema && !undeclared->shared && strchr(name, ':') &&
                  !sst_starts_with(undeclared->schema, "LunCo");
    return counts ? undeclared->schema : NULL;
}

// Whether applying a schema can only do what the author wrote, and changes nothing else.
static bool is_safe_to_apply(const sst_prim *prim, const char *schema)
{
    bool collider = sst_prim_has_api(prim, "PhysicsCollisionAPI");
    if (sst_equal(schema, "PhysicsMassAPI")) {
        return collider || sst_prim_has_api(prim, "PhysicsRigidBodyAPI");
    }
    if (sst_equal(schema, "PhysicsMeshCollisionAPI")) {
        return collider && sst_prim_is(prim, "Mesh");
    }
    if (sst_equal(schema, "PhysicsMaterialAPI")) {
        return sst_prim_is(prim, "Material");
    }
    if (sst_starts_with(schema, "PhysicsDriveAPI:") ||
        sst_starts_with(schema, "PhysicsLimitAPI:")) {
        return sst_prim_is(prim, "PhysicsJoint");
    }
    return sst_starts_with(schema, "CollectionAPI:") ||
           sst_is_one_of(schema, "ShapingAPI ShadowAPI");
}

static void check_schema_not_applied(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const sst_undeclared *undeclared = undeclared_property(checker, prim);
    const char *schema = undeclared ? schema_wanted(prim, name, undeclared) : NULL;
    if (!schema || sst_prim_has_api(prim, schema) ||
        (sst_starts_with(schema, "Phys") && sst_is_physics_switched_off(prim->stage, prim->path))) {
        return;
    }

    sst_fault(checker, prim, name, "%s belongs to %s, which the prim does not have", name, schema);
    if (is_safe_to_apply(prim, schema)) {
        sst_offer(checker, prim, name, SST_CURE_APPLY_SCHEMA, schema);
    }
}

// Names that people expect, and what there is instead.
static const struct {
    const char *schema, *names, *instead;
} misconceptions[] = {
    {"Cube", "width height depth length", "a Cube has only size; stretch it with xformOp:scale"},
    {"Sphere", "size diameter", "a Sphere has only radius"},
    {"Cylinder", "size length diameter", "a Cylinder has radius, height and axis"},
    {"Capsule", "size length diameter", "a Capsule has radius, height and axis"},
    {"Cone", "size length diameter", "a Cone has radius, height and axis"},
    {"Plane", "size height depth", "a Plane has width, length and axis"},
    {"Gprim", "displayColor color", "use color3f[] primvars:displayColor"},
    {"Gprim", "displayOpacity opacity", "use float[] primvars:displayOpacity"},
    {"Mesh", "st uv", "use texCoord2f[] primvars:st"},
    {"Xformable", "translate rotate scale position", "use an xformOp, and list it in xformOpOrder"},
    {NULL, "physics:friction",
     "use physics:dynamicFriction and physics:staticFriction, on a Material that "
     "material:binding:physics names"},
    {NULL, "physics:linearDamping physics:angularDamping",
     "UsdPhysics has no damping; use the one in physxRigidBody:"},
    {NULL, "lunco:description", "describe the prim in its doc metadata"}};

static const char *correction_of(const sst_prim *prim, const char *name, bool custom)
{
    for (size_t i = 0; i < SST_COUNT(misconceptions); i++) {
        if (sst_is_one_of(name, misconceptions[i].names) &&
            (!misconceptions[i].schema ||
             (!custom && sst_prim_is(prim, misconceptions[i].schema)))) {
            return misconceptions[i].instead;
        }
    }
    return NULL;
}

// `custom` says that a name is the author's own, unless it is in a schema's namespace.
static void check_unknown_attribute(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const sst_undeclared *undeclared = undeclared_property(checker, prim);
    if (!undeclared || schema_wanted(prim, name, undeclared)) {
        return;
    }

    bool custom = checker->spec->custom;
    const char *instead = correction_of(prim, name, custom);
    if (instead) {
        sst_fault(checker, prim, name, "nothing reads %s: %s", name, instead);
    } else if (undeclared->meant && (!custom || undeclared->own_namespace) && !undeclared->schema) {
        sst_fault(checker, prim, name, "nothing reads %s; did you mean '%s'?", name,
                  undeclared->meant);
    } else if (undeclared->type && !custom && sst_prim_is(prim, "Gprim")) {
        sst_fault(checker, prim, name, "%s is an attribute of a %s, and a %s ignores it", name,
                  undeclared->type, prim->type_name);
    }
}

// NULL for an attribute that states no type.
static const char *type_of(const sst_spec *property)
{
    return property->kind == SST_SPEC_RELATIONSHIP ? "rel" : property->type_name;
}

static void require_type(sst_checker *checker, const sst_prim *prim, const char *name,
                         const char *wanted)
{
    const sst_spec *spec = sst_check_source(prim, name).spec;
    if (!spec) {
        spec = sst_prim_property(prim, name);
    }
    const char *has = type_of(spec);
    if (!has) {
        return;
    }

    sst_value has_kind = sst_value_kind(has);
    sst_value wanted_kind = sst_value_kind(wanted);
    if (has_kind.type == wanted_kind.type && has_kind.shape == wanted_kind.shape) {
        return;
    }

    sst_fault(checker, prim, name, "%s is typed %s, and must be %s", name, has, wanted);
    if (has_kind.type && wanted_kind.type && sst_can_retype(spec, wanted)) {
        sst_offer(checker, prim, name, SST_CURE_RETYPE, wanted);
    }
}

static void check_attribute_type(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const sst_spec *spec = checker->spec;
    const char *wanted = checker->declared ? type_of(checker->declared) : NULL;
    if (!wanted || wanted == spec->type_name || sst_starts_with(name, "material:binding")) {
        return;
    }

    // LunCoSim reads its own numbers at any precision, and its words as strings or tokens.
    bool is_converted = sst_starts_with(name, "lunco:") && spec->type_name &&
                        sst_value_kind(wanted).type != SST_TYPE_ASSET &&
                        sst_can_retype(spec, wanted);
    if (!is_converted) {
        require_type(checker, prim, name, wanted);
    }
}

static void check_invalid_token(sst_checker *checker, const sst_prim *prim)
{
    if (!checker->declared) {
        return;
    }

    const char *name = checker->property;
    size_t count = 0;
    const sst_name *words =
        sst_value_texts(sst_spec_get(checker->declared, sst_key_allowedTokens), &count);
    const char *word = count ? sst_value_text(sst_check_value(checker, prim, name)) : NULL;

    // PhysX adds two approximations to those of UsdPhysics.
    if (!word || !*word ||
        (sst_equal(name, "physics:approximation") && sst_is_one_of(word, "sdf sphereFill"))) {
        return;
    }

    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        if (words[i] == word) {
            return;
        }
        list = SST_SAY(checker, "%s%s\"%s\"", list, i ? ", " : "", words[i]);
    }
    sst_fault(checker, prim, name, "%s is \"%s\", and must be one of %s", name, word, list);
}

static void check_animated_uniform(sst_checker *checker, const sst_prim *prim)
{
    const sst_spec *declared = checker->declared;
    if (declared && declared->uniform && declared->kind == SST_SPEC_ATTRIBUTE &&
        sst_spec_field(checker->spec, sst_key_timeSamples)) {
        sst_fault(checker, prim, checker->property,
                  "%s is uniform, so readers take its default and not its time samples",
                  checker->property);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/unknown-type", SST_ERROR, "Use a concrete prim type, spelt as its schema spells it."},
     "A misspelt or abstract prim type. One that resembles no known type raises nothing.",
     .check = check_unknown_type},
    {{"usd/unknown-schema", SST_ERROR, "Correct the name in apiSchemas."},
     "A misspelt API schema, or one with a missing or needless instance name.",
     .check = check_unknown_schema},
    {{"usd/schema-not-applied", SST_WARNING,
      "Add the schema to the prim's apiSchemas, or move the property to a prim that has it."},
     "A property of an API schema that the prim lacks.",
     .check = check_schema_not_applied,
     .scope = SST_ON_PROPERTY,
     .fixable = true},
    {{"usd/unknown-attribute", SST_WARNING,
      "Correct the name. Declare an attribute of your own `custom`, in a namespace of its own."},
     "A misspelt attribute, or one that the prim's type does not have.",
     .check = check_unknown_attribute,
     .scope = SST_ON_PROPERTY},
    {{.severity = SST_WARNING},
     "An attribute of another type than its schema's, which typed readers skip.",
     .check = check_attribute_type,
     .scope = SST_ON_PROPERTY,
     .adopts = &sst_rule_wrong_type,
     .fixable = true},
    {{"usd/invalid-token", SST_ERROR, "Use one of those words; their case matters."},
     "A token that its schema does not allow.",
     .check = check_invalid_token,
     .scope = SST_ON_PROPERTY},
    {{"usd/animated-uniform", SST_WARNING, "Give it one default value."},
     "Time samples on an attribute that cannot change.",
     .check = check_animated_uniform,
     .scope = SST_ON_PROPERTY}};

const sst_rule_table sst_schema_rules = SST_RULE_TABLE("Types, schemas and attributes", 0, rules);
