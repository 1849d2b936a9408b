// Prim types, API schemas and attributes that no reader will look at as they are written.
#include "tools/check/judges/vocabulary.h"
#include "usd/stage/rules.h"

// Each name is looked up once.
static const char *schema_meant(sst_checker *checker, sst_name name, bool api)
{
    if (sst_map_add(&checker->memory, SST_KEY(checker->rule), SST_KEY(name))) {
        const char *meant = sst_check_schema_meant(checker, name, api);
        sst_map_at(&checker->memory, SST_KEY(name), SST_KEY(checker->rule))->constant = meant;
    }
    return sst_map_get(&checker->memory, SST_KEY(name), SST_KEY(checker->rule)).constant;
}

static void prim_type(sst_checker *checker, const sst_prim *prim)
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

static const char *api_fault(sst_checker *checker, const char *applied)
{
    size_t length = strcspn(applied, ":");
    sst_name name =
        applied[length] ? sst_intern_text(checker->context->names, applied, length) : applied;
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
    if ((schema->kind == SST_SCHEMA_MULTIPLE_APPLY) != (applied[length] != '\0')) {
        return applied[length] ? SST_SAY(checker, "%s takes no instance name", name)
                               : SST_SAY(checker, "%s needs an instance name after a colon", name);
    }
    return NULL;
}

static void api_schemas(sst_checker *checker, const sst_prim *prim)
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

// These have no fixed members, or rules of their own.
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
    return sst_starts_with(name, "inputs:") && !sst_prim_has_api(prim, "LightAPI");
}

// NULL for a property that is declared, says nothing, or is not the schemas' to judge.
static const sst_stranger *stranger(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (checker->declared || in_open_namespace(prim, name) || !sst_check_source(prim, name).spec ||
        (*prim->type_name && !sst_prim_type_schema(prim))) {
        return NULL;
    }
    return sst_check_stranger(checker, prim, name);
}

static const char *schema_wanted(const sst_prim *prim, const char *name, const sst_stranger *it)
{
    if (sst_starts_with(name, "info:")) {
        return "LunCoProgramAPI";
    }
    if (sst_equal(name, "physics:density")) {
        return sst_prim_is(prim, "Material") ? "PhysicsMaterialAPI" : "PhysicsMassAPI";
    }
    // LunCoSim reads most of its own attributes with or without their schema.
    bool counts =
        it->schema && !it->shared && strchr(name, ':') && !sst_starts_with(it->schema, "LunCo");
    return counts ? it->schema : NULL;
}

// Where applying it can only do what the author wrote, and changes nothing else.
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

static void not_applied(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const sst_stranger *it = stranger(checker, prim);
    const char *schema = it ? schema_wanted(prim, name, it) : NULL;
    if (schema && !sst_prim_has_api(prim, schema)) {
        sst_fault(checker, prim, name, "%s belongs to %s, which the prim does not have", name,
                  schema);
        if (is_safe_to_apply(prim, schema)) {
            sst_offer(checker, prim, name, SST_CURE_APPLY_SCHEMA, schema);
        }
    }
}

// Names that people expect, and what there is instead.
static const struct {
    const char *schema, *names, *instead;
} myths[] = {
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

static const char *myth_of(const sst_prim *prim, const char *name, bool custom)
{
    for (size_t i = 0; i < SST_COUNT(myths); i++) {
        if (sst_is_one_of(name, myths[i].names) &&
            (!myths[i].schema || (!custom && sst_prim_is(prim, myths[i].schema)))) {
            return myths[i].instead;
        }
    }
    return NULL;
}

// `custom` says that a name is the author's own, unless it is in a schema's namespace.
static void unknown_attribute(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const sst_stranger *it = stranger(checker, prim);
    if (!it || schema_wanted(prim, name, it)) {
        return;
    }

    bool custom = checker->spec->custom;
    const char *instead = myth_of(prim, name, custom);
    if (instead) {
        sst_fault(checker, prim, name, "nothing reads %s: %s", name, instead);
    } else if (it->meant && (!custom || it->own_namespace) && !it->schema) {
        sst_fault(checker, prim, name, "nothing reads %s; did you mean '%s'?", name, it->meant);
    } else if (it->type && !custom && sst_prim_is(prim, "Gprim")) {
        sst_fault(checker, prim, name, "%s is an attribute of a %s, and a %s ignores it", name,
                  it->type, prim->type_name);
    }
}

static void require_type(sst_checker *checker, const sst_prim *prim, const char *name,
                         const char *wanted)
{
    const sst_spec *spec = sst_check_source(prim, name).spec;
    spec = spec ? spec : sst_prim_property(prim, name);
    const char *has = spec->kind == SST_SPEC_RELATIONSHIP ? "rel" : spec->type_name;
    sst_value a = has ? sst_value_kind(has) : (sst_value){0};
    sst_value b = sst_value_kind(wanted);
    if (!has || (a.type == b.type && a.shape == b.shape)) {
        return;
    }
    sst_fault(checker, prim, name, "%s is typed %s, and must be %s", name, has, wanted);
    if (a.type && b.type && sst_can_retype(spec, wanted)) {
        sst_offer(checker, prim, name, SST_CURE_RETYPE, wanted);
    }
}

static void attribute_type(sst_checker *checker, const sst_prim *prim)
{
    const sst_spec *declared = checker->declared;
    const char *wanted = !declared                                 ? NULL
                         : declared->kind == SST_SPEC_RELATIONSHIP ? "rel"
                                                                   : declared->type_name;
    // LunCoSim reads its own numbers at any precision, and its words as strings or tokens.
    if (wanted && wanted != checker->spec->type_name &&
        !sst_starts_with(checker->property, "material:binding") &&
        !(sst_starts_with(checker->property, "lunco:") && checker->spec->type_name &&
          sst_value_kind(wanted).type != SST_TYPE_ASSET && sst_can_retype(checker->spec, wanted))) {
        require_type(checker, prim, checker->property, wanted);
    }
}

static void allowed_token(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    size_t count = 0;
    const sst_name *words =
        checker->declared
            ? sst_value_texts(sst_spec_get(checker->declared, sst_key_allowedTokens), &count)
            : NULL;
    const char *word = count ? sst_value_text(sst_check_value(checker, prim, name)) : NULL;

    // PhysX adds these.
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

static void animated_uniform(sst_checker *checker, const sst_prim *prim)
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
     .judge = prim_type},
    {{"usd/unknown-schema", SST_ERROR, "Correct the name in apiSchemas."},
     "A misspelt API schema, or one with a missing or needless instance name.",
     .judge = api_schemas},
    {{"usd/schema-not-applied", SST_WARNING,
      "Add the schema to the prim's apiSchemas, or move the property to a prim that has it."},
     "A property of an API schema that the prim lacks.",
     .judge = not_applied,
     .scope = SST_ON_PROPERTY,
     .fixable = true},
    {{"usd/unknown-attribute", SST_WARNING,
      "Correct the name. Declare an attribute of your own `custom`, in a namespace of its own."},
     "A misspelt attribute, or one that the prim's type does not have.",
     .judge = unknown_attribute,
     .scope = SST_ON_PROPERTY},
    {{.severity = SST_WARNING},
     "An attribute of another type than its schema's, which typed readers skip.",
     .judge = attribute_type,
     .scope = SST_ON_PROPERTY,
     .adopts = &sst_rule_wrong_type,
     .fixable = true},
    {{"usd/invalid-token", SST_ERROR, "Use one of those words; their case matters."},
     "A token that its schema does not allow.",
     .judge = allowed_token,
     .scope = SST_ON_PROPERTY},
    {{"usd/animated-uniform", SST_WARNING, "Give it one default value."},
     "Time samples on an attribute that cannot change.",
     .judge = animated_uniform,
     .scope = SST_ON_PROPERTY}};

const sst_rule_table sst_schema_rules = SST_RULE_TABLE("Types, schemas and attributes", 0, rules);
