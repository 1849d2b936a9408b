// Typical values for dry surfaces. Real friction depends on both surfaces, and varies widely.
#include <strings.h>

#include "tools/prepare/prop.h"
#include "tools/prepare/rules.h"

static const sst_substance substances[] = {
    {"aluminium", 2700, 0.6, 0.45, 0.2}, {"brass", 8500, 0.5, 0.4, 0.2},
    {"cardboard", 690, 0.6, 0.5, 0.05},  {"ceramic", 2400, 0.6, 0.5, 0.2},
    {"concrete", 2300, 0.8, 0.7, 0.1},   {"foam", 30, 0.9, 0.8, 0.1},
    {"glass", 2500, 0.5, 0.4, 0.3},      {"plastic", 1050, 0.5, 0.4, 0.2},
    {"rubber", 1100, 1, 0.8, 0.6},       {"steel", 7850, 0.6, 0.45, 0.2},
    {"stone", 2700, 0.7, 0.6, 0.1},      {"wood", 600, 0.5, 0.4, 0.2}};

const sst_substance *sst_substance_find(const char *name, sst_findings *findings)
{
    const char *wanted = strcasecmp(name, "aluminum") == 0 ? "aluminium" : name;
    for (size_t i = 0; i < SST_COUNT(substances); i++) {
        if (strcasecmp(wanted, substances[i].name) == 0) {
            return &substances[i];
        }
    }

    sst_text names = {0};
    for (size_t i = 0; i < SST_COUNT(substances); i++) {
        sst_text_format(&names, "%s%s", i ? ", " : "", substances[i].name);
    }
    sst_report(findings, &sst_rule_prepare_option, (sst_location){0}, NULL,
               "there is no material '%s': choose among %s", name, sst_text_string(&names));
    free(names.items);
    return NULL;
}
