// Every rule that `check` can report. Dispatch, `--explain` and docs/rules.md all read these
// tables.
//
// To add a rule, add a function and an entry to a table in judges/ or profiles/, give the rule a
// fixture in tests/tools/check/rules/, and run `build/simstage check --rules >docs/rules.md`. A new
// table is also declared here and listed in catalog.c.
#pragma once

#include "usd/layer/asset_paths.h"
#include "usd/stage/stage.h"

typedef struct sst_checker sst_checker;
typedef struct sst_settings sst_settings;

// What a rule's function is called for.
typedef enum {
    SST_ON_PRIM,     // Each prim in the scene that has the rule's schema.
    SST_ON_PROPERTY, // Each authored property of each such prim.
    SST_ON_SCENE,    // The root, after the prims, under each choice of variants.
    SST_ON_STAGE,    // The root, once, after all else, with the variants as they are selected.
    SST_ON_LAYER,    // The root, once for each layer that the stage depends on.
    SST_ON_ASSET     // Each asset path in those layers, through `check_asset`.
} sst_scope;

// One entry of a table.
typedef struct {
    sst_rule rule;
    const char *finds; // What the rule finds, for the manual.
    void (*check)(sst_checker *checker, const sst_prim *prim);
    sst_scope scope;
    const char *schema; // A prim type or an API schema; NULL for every prim.
    const char *prefix; // Of the names of the properties to check; NULL for all.

    // Another folder's rule, which gives this entry its name and hint. If the entry has no
    // function, that folder's findings get the entry's severity and its table's profiles. If it has
    // one, the function's findings replace that folder's.
    const sst_rule *adopts;
    bool prompts; // The function only calls the other folder, whose findings are therefore kept.

    void (*check_asset)(sst_checker *checker, const sst_asset_use *use);
    bool with_custom_data; // Only properties that have customData are checked.

    // The function reads arrays and ignores where the prim is placed. It runs on one placement of
    // an asset, and its findings are repeated for the others.
    bool costly;
    bool fixable; // The function may offer a cure to `--fix`.
} sst_check_rule;

// One bit for each profile. A table with no bit set always applies.
typedef enum {
    SST_PROFILE_LUNCO = 1,
    SST_PROFILE_DRAWCALL = 2,
    SST_PROFILE_ISAAC = 4,
    SST_PROFILE_PROP = 8,
    SST_PROFILE_ROBOT = 16,
    SST_PROFILE_SIMSTAGE = 32,
    SST_PROFILE_PRIMVARIA = 64 // Its rules are src/tools/pack's.
} sst_profile;

// In the order of their bits, with NULL after the last.
extern const char *const sst_profile_names[];

typedef struct {
    const char *title;
    unsigned profiles;
    const sst_check_rule *rules;
    size_t count;
    bool after_physics; // Its rules of prims and properties may use the description of the physics.
} sst_rule_table;

#define SST_RULE_TABLE(title, profiles, rules) {title, profiles, rules, SST_COUNT(rules), false}
#define SST_PHYSICS_TABLE(title, profiles, rules) {title, profiles, rules, SST_COUNT(rules), true}

extern const sst_rule_table sst_stage_rules, sst_asset_rules, sst_schema_rules, sst_slider_rules,
    sst_transform_rules, sst_shape_rules, sst_subset_rules, sst_nurbs_rules, sst_binding_rules,
    sst_shader_rules, sst_body_rules, sst_joint_rules, sst_filter_rules, sst_program_rules,
    sst_overlap_rules, sst_deletion_rules, sst_engine_rules, sst_cable_rules, sst_simstage_rules,
    sst_lunco_rules, sst_lunco_physics_rules, sst_lunco_gear_rules, sst_drawcall_rules,
    sst_isaac_rules, sst_simready_rules, sst_simready_body_rules, sst_simready_joint_rules,
    sst_simready_prop_rules, sst_simready_robot_rules;

// Every table, in the order of docs/rules.md, with NULL after the last.
extern const sst_rule_table *const sst_rule_tables[];

// An entry's name and hint, with the severity that the rule has in `check`.
static inline sst_rule sst_rule_of(const sst_check_rule *entry)
{
    return entry->adopts
               ? (sst_rule){entry->adopts->name, entry->rule.severity, entry->adopts->hint}
               : entry->rule;
}

// A rule is chosen by the start of its name, or of the part after the slash: "usd/", "ISA.001".
static inline bool sst_rule_matches(const char *name, const char *prefix)
{
    return sst_starts_with(name, prefix) || sst_starts_with(sst_file_name(name), prefix);
}

// Whether a prefix chooses some rule, of any folder. If not, `nearest` suggests one.
bool sst_rule_exists(const char *prefix, sst_suggestion *nearest);
