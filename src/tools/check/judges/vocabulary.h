// What the schemas say of a property name that a prim's own schemas do not declare.
#pragma once

#include "tools/check/checker.h"

typedef struct {
    const char *schema; // An API schema that declares the name, with its instance; or NULL.
    bool shared;        // Other API schemas declare the name too.
    const char *type;   // A prim type that declares it; or NULL.
    const char *meant;  // A declared name that it is likely a slip for; or NULL.
    bool own_namespace; // One of the prim's schemas has properties in its namespace.
} sst_undeclared;

// Worked out once for each name and set of schemas, and owned by the checker.
const sst_undeclared *sst_check_undeclared(sst_checker *checker, const sst_prim *prim,
                                           sst_name name);

// The known type, or API schema, that a name is likely a slip for; or NULL.
const char *sst_check_schema_meant(const sst_checker *checker, const char *name, bool api);
