// What can be wrong with a twin, its journal, or the edits to a served scene.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_twin_manifest, sst_rule_twin_setting, sst_rule_twin_busy,
    sst_rule_twin_exists, sst_rule_journal, sst_rule_journal_torn, sst_rule_edit_conflict,
    sst_rule_not_lasting;
