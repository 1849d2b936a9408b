// The faults that only generating a schema can find.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_schema_stale;
