// What can be wrong with any file.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_file_access, sst_rule_toml;
