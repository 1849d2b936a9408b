// Every rule that `check` can report. Dispatch, `--explain` and docs/rules.md all read these
// tables.
//
// To add rules, write a table in a file of its own, list it here and in catalog.c, give each rule a
// fixture in tests/tools/check/rules/, and run `build/simstage check --rules >docs/rules.md`.
#pragma once

#include "usd/layer/asset_paths.h"
#include "usd/stage/stage.h"

typedef struct sst_checker sst_checker;
typedef struct sst_settings sst_settings;

typedef enum {
    SST_ON_PRIM,     // Each prim in the scene that has the rule's schema.
    SST_ON_PROPERTY, // Each authored property of those.
    SST_ON_SCENE,    // The root, after the prims, under each choice of variants.
    SST_ON_STAGE,    // The root, once, after all else, with the variants as they are selected.
    SST_ON_LAYER,    // The same, for each layer that the stage depends on.
    SST_ON_ASSET     // Each asset path in those layers, through `judge_asset`.
} sst_scope;

typedef struct {
    sst_rule rule;
    const char *finds;
    void (*judge)(sst_checker *checker, const sst_prim *prim);
    sst_scope scope;
    const char *schema; // A prim type or an API schema; NULL for every prim.
    const char *prefix; // Of the properties to judge; NULL for all.

    // Another folder's rule, which gives the name and the hint. With no judge, that folder's
    // findings get this severity and these profiles; with one, they give way to the judge's.
    const sst_rule *adopts;
    bool prompts; // The judge only makes that folder look, so its findings are kept.

    void (*judge_asset)(sst_checker *checker, const sst_asset_use *use);
    bool with_custom_data; // Only the properties that have some are judged.

    bool costly; // It reads arrays, but not where the prim is: one placement speaks for all.
    bool fixable;
} sst_check_rule;

// Bits. A table with none holds default rules.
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
    bool after_physics; // Its judges of prims may use the description of the physics.
} sst_rule_table;

#define SST_RULE_TABLE(title, profiles, rules) {title, profiles, rules, SST_COUNT(rules), false}
#define SST_PHYSICS_TABLE(title, profiles, rules) {title, profiles, rules, SST_COUNT(rules), true}

extern const sst_rule_table sst_stage_rules, sst_asset_rules, sst_schema_rules, sst_slider_rules,
    sst_transform_rules, sst_shape_rules, sst_subset_rules, sst_nurbs_rules, sst_binding_rules,
    sst_shader_rules, sst_body_rules, sst_joint_rules, sst_filter_rules, sst_program_rules,
    sst_engine_rules, sst_cable_rules, sst_simstage_rules, sst_lunco_rules, sst_lunco_physics_rules,
    sst_lunco_gear_rules, sst_drawcall_rules, sst_isaac_rules, sst_simready_rules,
    sst_simready_body_rules, sst_simready_joint_rules, sst_simready_prop_rules,
    sst_simready_robot_rules;

// With NULL after the last.
extern const sst_rule_table *const sst_rule_tables[];

// With the severity that it has in `check`.
static inline sst_rule sst_rule_of(const sst_check_rule *it)
{
    return it->adopts ? (sst_rule){it->adopts->name, it->rule.severity, it->adopts->hint}
                      : it->rule;
}

// A rule is chosen by the start of its name, or of the part after the slash: "usd/", "ISA.001".
static inline bool sst_rule_matches(const char *name, const char *prefix)
{
    return sst_starts_with(name, prefix) || sst_starts_with(sst_file_name(name), prefix);
}

// Whether that chooses some rule, of any folder. If not, suggests one.
bool sst_rule_exists(const char *prefix, sst_suggestion *nearest);
