// Which source a program has. Whether that source compiles is for src/programs to say.
#include "check/checker.h"

static const char *const arms[] = {"id", "sourceAsset", "sourceCode"};

static const char *arm_property(sst_checker *checker, const char *arm)
{
    return SST_SAY(checker, "info:%s", arm);
}

static bool is_populated(sst_checker *checker, const sst_prim *prim, const char *arm)
{
    return *sst_check_text(checker, prim, arm_property(checker, arm)) != '\0';
}

// LunCoSim runs a program whose only arm is not the one that the fallback selects.
static const char *selected_arm(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_has_value(prim, "info:implementationSource") &&
        (checker->settings->profiles & SST_PROFILE_LUNCO) &&
        !is_populated(checker, prim, "sourceAsset")) {
        return is_populated(checker, prim, "id") ? "id" : "sourceCode";
    }
    return sst_check_text(checker, prim, "info:implementationSource");
}

static void one_arm(sst_checker *checker, const sst_prim *prim)
{
    const char *selected = selected_arm(checker, prim);
    if (!sst_is_one_of(selected, "id sourceAsset sourceCode")) {
        return;
    }
    bool any = false;
    for (size_t i = 0; i < SST_COUNT(arms); i++) {
        bool populated = is_populated(checker, prim, arms[i]);
        any |= populated;
        if (populated && !sst_equal(arms[i], selected)) {
            sst_fault(checker, prim, arm_property(checker, arms[i]),
                      "info:%s is populated, but info:implementationSource selects \"%s\"", arms[i],
                      selected);
        }
    }
    if (!any) {
        sst_fault(checker, prim, NULL, "the program has no info:%s", selected);
    }
}

static void language(sst_checker *checker, const sst_prim *prim)
{
    static const char *const extensions[] = {".mo", ".rhai", ".py", ".btxml", ".xml", ".fmu"};
    const char *path = sst_check_text(checker, prim, "info:sourceAsset");
    for (size_t i = 0; i < SST_COUNT(extensions); i++) {
        if (!*path || sst_has_extension(path, extensions[i])) {
            return;
        }
    }
    const char *extension = strrchr(sst_file_name(path), '.');
    sst_fault(checker, prim, "info:sourceAsset", "no language has %s%s",
              extension ? "the extension " : "files with no extension", extension ? extension : "");
}

static void driver(sst_checker *checker, const sst_prim *prim)
{
    static const char drivers[] = "range_beam range_hit link_beams skid linear";
    const char *id = sst_check_text(checker, prim, "info:id");
    if (*id && !sst_is_one_of(id, drivers)) {
        sst_fault(checker, prim, "info:id", "there is no driver \"%s\"; there are: %s", id,
                  drivers);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/program-arm", SST_ERROR,
      "Populate exactly one of info:sourceAsset, info:sourceCode and info:id, and select it in "
      "info:implementationSource."},
     "A program with no source, or with one that is not selected.",
     .judge = one_arm,
     .schema = "LunCoProgramAPI"},
    {{"usd/program-extension", SST_ERROR, "Name a .mo, .rhai, .py, .btxml or .fmu file."},
     "A source whose extension selects no language.",
     .judge = language,
     .schema = "LunCoProgramAPI"},
    {{"usd/program-driver", SST_ERROR, "Name a built-in driver, or give the program a source."},
     "An `info:id` that is no built-in driver.",
     .judge = driver,
     .schema = "LunCoProgramAPI"}};

const sst_rule_table sst_arm_rules = SST_RULE_TABLE("Programs", 0, rules);
