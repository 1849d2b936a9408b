#include "base/rules.h"

const sst_rule sst_rule_file_access = {"file/access", SST_ERROR,
                                       "Check the path, its permissions and the free space."};
const sst_rule sst_rule_toml = {"toml/syntax", SST_ERROR,
                                "Correct the text at the caret, so that it is TOML 1.0."};
