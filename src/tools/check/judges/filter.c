// Filtered pairs and collision groups.
#include "tools/check/checker.h"

static void report_absent(sst_checker *checker, const sst_prim *prim, const char *name)
{
    sst_paths targets = sst_check_targets(checker, prim, name);
    for (size_t i = 0; i < targets.count && !checker->now.broken; i++) {
        sst_fault_if_absent(checker, prim, name, targets.items[i]);
    }
}

static void check_filtered_pair_target_missing(sst_checker *checker, const sst_prim *prim)
{
    report_absent(checker, prim, "physics:filteredPairs");
}

static void check_filtered_pair_empty(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_targets(checker, prim, "physics:filteredPairs").count) {
        sst_fault(checker, prim, NULL, "PhysicsFilteredPairsAPI is applied, and names nothing");
    }
}

static const sst_prim *body_of(const sst_prim *prim)
{
    return sst_prim_at_or_above(prim, "PhysicsRigidBodyAPI");
}

static void check_filtered_pair_same_body(sst_checker *checker, const sst_prim *prim)
{
    sst_paths targets = sst_check_targets(checker, prim, "physics:filteredPairs");
    for (size_t i = 0; i < targets.count; i++) {
        const sst_prim *other = sst_check_prim_at(checker, targets.items[i]);
        if (other && body_of(prim) && body_of(other) == body_of(prim) &&
            !sst_prim_has_api(other, "PhysicsArticulationRootAPI")) {
            sst_fault(checker, prim, "physics:filteredPairs",
                      "%s is part of the same body, which never collides with itself",
                      other->path->name);
        }
    }
}

static void check_collision_group_include_missing(sst_checker *checker, const sst_prim *prim)
{
    report_absent(checker, prim, "collection:colliders:includes");
    report_absent(checker, prim, "collection:colliders:excludes");
}

static void check_collision_group_empty(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_targets(checker, prim, "collection:colliders:includes").count &&
        !sst_check_flag(checker, prim, "collection:colliders:includeRoot") &&
        !*sst_check_text(checker, prim, "collection:colliders:membershipExpression") &&
        !*sst_check_text(checker, prim, "physics:mergeGroup")) {
        sst_fault(checker, prim, NULL, "the collision group has no members");
    }
}

static void check_collision_group_filter_not_a_group(sst_checker *checker, const sst_prim *prim)
{
    static const char name[] = "physics:filteredGroups";
    report_absent(checker, prim, name);

    sst_paths targets = sst_check_targets(checker, prim, name);
    for (size_t i = 0; i < targets.count; i++) {
        const sst_prim *other = sst_check_prim_at(checker, targets.items[i]);
        if (other && other->in_scene && !sst_prim_is(other, "PhysicsCollisionGroup")) {
            sst_fault(checker, prim, name, "<%s> is not a collision group",
                      sst_check_as_authored(checker, prim, name, other->path));
        }
    }
}

static const char pairs_api[] = "PhysicsFilteredPairsAPI";
static const char group_type[] = "PhysicsCollisionGroup";

static const sst_check_rule rules[] = {
    {{"usd/filtered-pair-target-missing", SST_ERROR,
      "Name a body or collider that exists; as it is, the pair collides."},
     "A filtered pair with a prim that is not there.",
     .check = check_filtered_pair_target_missing,
     .schema = pairs_api},
    {{"usd/filtered-pair-empty", SST_WARNING,
      "Author rel physics:filteredPairs, or remove the schema."},
     "A filter of nothing.",
     .check = check_filtered_pair_empty,
     .schema = pairs_api},
    {{"usd/filtered-pair-same-body", SST_WARNING,
      "Name the other body that was meant, or remove the target."},
     "A filtered pair within one body.",
     .check = check_filtered_pair_same_body,
     .schema = pairs_api},
    {{"usd/collision-group-include-missing", SST_ERROR, "Name a prim that exists."},
     "A group with a member that is not there.",
     .check = check_collision_group_include_missing,
     .schema = group_type},
    {{"usd/collision-group-empty", SST_WARNING, "Author rel collection:colliders:includes."},
     "A group that names no members.",
     .check = check_collision_group_empty,
     .schema = group_type},
    {{"usd/collision-group-filter-not-a-group", SST_ERROR, "Name a PhysicsCollisionGroup."},
     "A group that filters what is no group.",
     .check = check_collision_group_filter_not_a_group,
     .schema = group_type}};

const sst_rule_table sst_filter_rules = SST_RULE_TABLE("Collision filters", 0, rules);
