// The registry of schemas: which types and API schemas exist, and the properties that each
// declares.
#pragma once

#include "usd/stage/resolve/resolve.h"

typedef enum {
    SST_SCHEMA_ABSTRACT,
    SST_SCHEMA_CONCRETE,
    SST_SCHEMA_SINGLE_APPLY,
    SST_SCHEMA_MULTIPLE_APPLY
} sst_schema_kind;

typedef struct {
    const char *name;
    sst_schema_kind kind;
    const char *base;     // Of a prim type; empty for the topmost.
    const char *built_in; // The API schemas that come with it, separated by spaces.
    const char *body;     // The properties that it adds to its base's, as usda.
} sst_schema;

// OpenUSD's own, sorted by name.
extern const sst_schema sst_standard_schemas[];
extern const size_t sst_standard_schema_count;

// LunCoSim's, and those of simstage's own devices.
extern const sst_schema sst_lunco_schemas[];
extern const size_t sst_lunco_schema_count;

// The API schemas that come with one of PhysX, Newton or MuJoCo, whose plug-ins need not be loaded.
const char *sst_vendor_built_ins(const char *name, size_t length);

// A standard or a LunCoSim schema; NULL for an unknown name. Give a multiple-apply schema without
// its instance.
const sst_schema *sst_schema_find(const char *name);

// What stands for the instance in the property names of a multiple-apply schema.
extern const char sst_instance_mark[];

// A registry of the compiled-in schemas and of any that were loaded. It owns the definitions that
// it gives out.
typedef struct sst_schemas sst_schemas;
sst_schemas *sst_schemas_create(sst_context *context);
void sst_schemas_destroy(sst_schemas *schemas);

// Adds the schemas of a folder's plugInfo.json and generatedSchema.usda, and reports any failure.
// Call it before anything is defined.
sst_status sst_schemas_load(sst_schemas *schemas, const char *folder);

// Adds one schema, whose strings are copied, with the prim spec that declares its properties.
void sst_schemas_add(sst_schemas *schemas, sst_schema schema, const sst_spec *body);

// Takes ownership of the layer that such prim specs are in.
void sst_schemas_keep(sst_schemas *schemas, sst_layer *layer);

sst_context *sst_schemas_context(const sst_schemas *schemas);

// Loaded schemas come first, and hide compiled-in ones. sst_schemas_at is NULL past the last.
const sst_schema *sst_schemas_find(const sst_schemas *schemas, const char *name);
const sst_schema *sst_schemas_at(const sst_schemas *schemas, size_t index);

// The prim spec with a schema's own properties. Any thread may ask.
const sst_spec *sst_schemas_body(sst_schemas *schemas, const sst_schema *schema);

// The prim definition for a type and a list of authored API schemas. Any thread may ask.
const sst_definition *sst_schemas_define(sst_schemas *schemas, sst_name type_name,
                                         sst_names authored);

// The Bloom filter of a definition's types and API schemas, and the exact tests.
uint64_t sst_definition_marks(const sst_definition *definition);
bool sst_definition_is(const sst_definition *definition, const char *type);
bool sst_definition_has_api(const sst_definition *definition, const char *schema);

// Whether the prim's type is `type` or derives from it: "Gprim", "PhysicsJoint".
static inline bool sst_prim_is(const sst_prim *prim, const char *type)
{
    return sst_may_hold(prim->schema_marks, type) && sst_definition_is(prim->definition, type);
}

// The schema that the prim's type names, of any kind; NULL for no type or an unknown one.
const sst_schema *sst_prim_type_schema(const sst_prim *prim);

// The API schemas of a prim, known or not, including the built-in ones of its other schemas.
sst_names sst_prim_schemas(const sst_prim *prim);

// Whether the prim has an API schema, named with its instance if it has one: "PhysicsMassAPI",
// "PhysicsDriveAPI:linear".
static inline bool sst_prim_has_api(const sst_prim *prim, const char *schema)
{
    return sst_may_hold(prim->schema_marks, schema) &&
           sst_definition_has_api(prim->definition, schema);
}

// The names of the properties that the prim's schemas declare, sorted.
sst_names sst_prim_declared(const sst_prim *prim, sst_arena *arena);

// How the prim's schemas declare a property, with its fallback as the default; NULL if they do not.
const sst_spec *sst_prim_declaration(const sst_prim *prim, sst_name property);
