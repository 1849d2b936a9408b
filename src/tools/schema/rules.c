#include "tools/schema/rules.h"

const sst_rule sst_rule_schema_stale = {"schema/stale", SST_ERROR,
                                        "Run `simstage schema generate` on its schema.usda."};
