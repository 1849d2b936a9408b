#include "serve/twin/rules.h"

const sst_rule sst_rule_twin_manifest = {
    "twin/manifest", SST_ERROR,
    "twin.toml needs `name`, and `default_scene` under [usd]; `simstage init` writes one."};
const sst_rule sst_rule_twin_setting = {"twin/unused-setting", SST_WARNING,
                                        "It is for LunCoSim alone; keep it if you use both."};
const sst_rule sst_rule_twin_busy = {"twin/busy", SST_ERROR,
                                     "Use the server that is running, or stop it first."};
const sst_rule sst_rule_twin_exists = {"twin/exists", SST_ERROR,
                                       "Serve it, or choose another folder."};
const sst_rule sst_rule_journal = {
    "twin/journal", SST_ERROR,
    "Use the simstage that wrote it; or move it away, which drops the unsaved edits."};
const sst_rule sst_rule_journal_torn = {
    "twin/journal-torn", SST_WARNING,
    "After a crash this is an edit that was never acknowledged, and nothing need be done."};
const sst_rule sst_rule_edit_conflict = {"twin/conflict", SST_WARNING,
                                         "Revert takes the file's values there, and Save with "
                                         "`force` keeps yours. Undo brings back the others."};
const sst_rule sst_rule_not_lasting = {
    "twin/not-lasting", SST_WARNING,
    "Save them; or run `simstage init` on the scene's folder, and serve that."};
