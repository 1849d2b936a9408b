#include "tools/cable/rules.h"

const sst_rule sst_rule_cable_field = {"cable/bad-field", SST_ERROR,
                                       "Correct it; docs/cables.md lists the fields of a catalog."};
const sst_rule sst_rule_cable_unknown = {"cable/unknown-name", SST_ERROR,
                                         "`simstage generate cable --list` shows what there is."};
const sst_rule sst_rule_cable_option = {"cable/bad-option", SST_ERROR,
                                        "`simstage generate --help` explains the options."};
const sst_rule sst_rule_cable_misfit = {
    "cable/misfit", SST_ERROR,
    "Correct the keying, or give the plug a key that is larger than its clearance."};
