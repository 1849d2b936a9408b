// How LunCoSim departs from the standard, at its commit 0a508da4.
#include "base/text.h"
#include "compat/departures.h"

static const sst_departures of_lunco = {
    .loose_separators = true,

    .lunar_gravity = true,
    .mass_needs_no_schema = true,
    .bare_bodies_collide = true,
    .joints_never_collide = true,
    .unscaled_anchors = true,
    .gainless_drives_are_servos = true,
    .gears_are_springs = true,

    .angles_wrap = true,
    .capped_suspensions = true,
    .parked_tyres_creep = true,
    .unchecked_ground = true,
    .escape_ends_run = true,

    .code_selects_itself = true,
    .slow_models = true,
    .parameters_may_drift = true,
    .faulty_networks_are_skipped = true,
    .undeclared_python_outputs = true,
    .member_aliases = true,
    .trees_wait_for_autopilot = true,
    .tests_skip_stop_hooks = true, // Some of the stop hooks of its tests are broken.
    .lunco_lint = true,            // Its scripts count on the linter's saying no more.
};

sst_departures sst_departures_of_world(const sst_world_options *options)
{
    return options->lunco ? of_lunco : (sst_departures){0};
}

void sst_departures_add_profile(sst_departures *departures, const char *profile)
{
    if (sst_equal(profile, "lunco")) {
        *departures = of_lunco;
    }
}

bool sst_lunco_linter_has(const char *rule)
{
    static const char *const prefixes[] = {
        "nested-",           "joint-target-",    "dynamic-body-",        "mass-outside-",
        "body-is-its-own-",  "stage-meters-",    "sprung-foot-",         "filtered-pair-",
        "collision-group-",  "connector-",       "unsupported-program-", "empty-component-",
        "dangling-network-", "invalid-network-", "invalid-modelica-",    "ambiguous-modelica-"};
    for (size_t i = 0; i < SST_COUNT(prefixes); i++) {
        if (sst_starts_with(rule, prefixes[i])) {
            return true;
        }
    }
    return false;
}
