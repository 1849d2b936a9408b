// The registry of schemas: which types and API schemas exist, and the properties that each
// declares.
#pragma once

#include "stage/resolve.h"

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
    const char *built_in; // The API schemas that come with it, between spaces.
    const char *body; // The properties that it adds to its base's, as the inside of a usda prim.
} sst_schema;

// OpenUSD's own, sorted by name.
extern const sst_schema sst_standard_schemas[];
extern const size_t sst_standard_schema_count;

// NULL for an unknown name. Give a multiple-apply schema without its instance.
const sst_schema *sst_schema_find(const char *name);

typedef struct sst_schemas sst_schemas;
sst_schemas *sst_schemas_create(sst_context *context);
void sst_schemas_destroy(sst_schemas *schemas);

// What a prim type and a list of authored API schemas make of a prim. Any thread may ask.
const sst_definition *sst_schemas_define(sst_schemas *schemas, sst_name type_name,
                                         sst_names authored);

// Whether the prim's type is `type` or derives from it: "Gprim", "PhysicsJoint".
bool sst_prim_is(const sst_prim *prim, const char *type);

// The API schemas of a prim, known or not, with those that its type and the others bring along.
sst_names sst_prim_schemas(const sst_prim *prim);

// One of those, with its instance if it has one: "PhysicsMassAPI", "PhysicsDriveAPI:linear".
bool sst_prim_has_api(const sst_prim *prim, const char *schema);

// How the prim's schemas declare a property, with its fallback as the default; NULL if they do not.
const sst_spec *sst_prim_declaration(const sst_prim *prim, sst_name property);
