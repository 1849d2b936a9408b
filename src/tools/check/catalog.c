#include "tools/check/catalog.h"

#include "simstage/check.h"

// The build lists the constants of every folder's rules.c.
#define SST_RULE(name) extern const sst_rule name;
#include "rule_list.inc"
#undef SST_RULE

static const sst_rule *const other_rules[] = {
#define SST_RULE(name) &(name),
#include "rule_list.inc"
#undef SST_RULE
};

const char *const sst_profile_names[] = {"lunco",          "drawcall", "isaac",     "simready-prop",
                                         "simready-robot", "simstage", "primvaria", NULL};

// clang-format off
const sst_rule_table *const sst_rule_tables[] = {
    &sst_stage_rules, &sst_deletion_rules, &sst_asset_rules, &sst_schema_rules, &sst_slider_rules,
    &sst_transform_rules, &sst_shape_rules, &sst_subset_rules, &sst_nurbs_rules,
    &sst_binding_rules, &sst_shader_rules,
    &sst_body_rules, &sst_joint_rules, &sst_filter_rules, &sst_overlap_rules, &sst_engine_rules,
    &sst_program_rules, &sst_cable_rules,
    &sst_simstage_rules, &sst_lunco_rules, &sst_lunco_physics_rules, &sst_lunco_gear_rules,
    &sst_drawcall_rules,
    &sst_isaac_rules, &sst_simready_rules, &sst_simready_body_rules, &sst_simready_joint_rules,
    &sst_simready_prop_rules, &sst_simready_robot_rules,
    NULL};
// clang-format on

// A rule as the manual lists it. An adopted rule has its name and hint filled in.
typedef struct {
    sst_check_rule entry;
    const sst_rule_table *table; // NULL for a rule that only its own folder describes.
} listed_rule;

typedef SST_VECTOR(listed_rule) rule_listing;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const listed_rule *)a)->entry.rule.name,
                  ((const listed_rule *)b)->entry.rule.name);
}

// The rules of the tables in their order, then all other rules by name. The caller frees the list.
static rule_listing list_rules(void)
{
    rule_listing all = {0};
    sst_map adopted = {0};
    for (const sst_rule_table *const *table = sst_rule_tables; *table; table++) {
        for (size_t i = 0; i < (*table)->count; i++) {
            listed_rule next = {(*table)->rules[i], *table};
            next.entry.rule = sst_rule_of(&next.entry);
            sst_map_add(&adopted, SST_KEY(next.entry.rule.name), 0);
            SST_PUSH(&all, next);
        }
    }

    // Other folders' rules, unless a table has adopted them.
    size_t described = all.count;
    for (size_t i = 0; i < SST_COUNT(other_rules); i++) {
        if (sst_map_add(&adopted, SST_KEY(other_rules[i]->name), 0)) {
            SST_PUSH(&all, (listed_rule){.entry.rule = *other_rules[i]});
        }
    }
    sst_sort(all.items + described, all.count - described, sizeof(listed_rule), compare_names);

    sst_map_free(&adopted);
    return all;
}

bool sst_rule_exists(const char *prefix, sst_suggestion *nearest)
{
    rule_listing all = list_rules();
    bool found = false;
    *nearest = (sst_suggestion){.wanted = prefix};

    for (size_t i = 0; i < all.count && *prefix; i++) {
        const char *name = all.items[i].entry.rule.name;
        found |= sst_rule_matches(name, prefix);
        sst_suggest(nearest, name);
        sst_suggest(nearest, sst_file_name(name));
    }

    free(all.items);
    return found;
}

static void add_profiles(sst_text *text, unsigned profiles, const char *quote)
{
    const char *lead = "";
    for (unsigned i = 0; sst_profile_names[i]; i++) {
        if (profiles >> i & 1) {
            sst_text_format(text, "%s%s--profile %s%s", lead, quote, sst_profile_names[i], quote);
            lead = " or ";
        }
    }
}

static void add_explanation(sst_text *text, const listed_rule *listed)
{
    const sst_rule *rule = &listed->entry.rule;
    sst_text_format(text, "%s%s (%s", text->count ? "\n" : "", rule->name,
                    sst_severity_name(rule->severity));
    if (listed->table && listed->table->profiles) {
        sst_text_add(text, ", under ");
        add_profiles(text, listed->table->profiles, "");
    }

    sst_text_add(text, listed->entry.fixable ? "; --fix can cure it)\n" : ")\n");
    if (listed->entry.finds) {
        sst_text_format(text, "  finds: %s\n", listed->entry.finds);
    }
    sst_text_format(text, "  hint: %s\n", rule->hint);
}

static void add_heading(sst_text *text, const sst_rule_table *table)
{
    if (!table) {
        sst_text_add(text, "\n## Reading, composing, writing and running\n\n"
                           "Any command reports these where it meets them.\n\n"
                           "| Rule | Severity | Cure |\n|---|---|---|\n");
        return;
    }

    sst_text_format(text, "\n## %s\n\n", table->title);
    if (table->profiles) {
        sst_text_add(text, "Under ");
        add_profiles(text, table->profiles, "`");
        sst_text_add(text, ".\n\n");
    }
    sst_text_add(text, "| Rule | Severity | Finds | Cure |\n|---|---|---|---|\n");
}

// Escapes what Markdown would take for markup, except between backticks.
static void add_cell(sst_text *text, const char *words)
{
    sst_text_add(text, " ");
    bool in_code = false;
    for (; *words; words++) {
        in_code ^= *words == '`';
        sst_text_format(text, "%s%c", !in_code && strchr("<|*", *words) ? "\\" : "", *words);
    }
    sst_text_add(text, " |");
}

static void add_row(sst_text *text, const sst_check_rule *entry)
{
    sst_text_format(text, "| `%s` | %s%s |", entry->rule.name,
                    sst_severity_name(entry->rule.severity), entry->fixable ? ", fixable" : "");
    if (entry->finds) {
        add_cell(text, entry->finds);
    }
    add_cell(text, entry->rule.hint);
    sst_text_add(text, "\n");
}

char *sst_explain(const char *prefix)
{
    rule_listing all = list_rules();
    sst_text text = {0};
    if (!*prefix) {
        sst_text_add(&text, "# Rules\n\n`simstage check --rules` writes this page. "
                            "[Checking](checking.md) says how to choose among the rules.\n");
    }

    for (size_t i = 0; i < all.count; i++) {
        const listed_rule *listed = &all.items[i];
        if (!*prefix) {
            if (!i || listed->table != listed[-1].table) {
                add_heading(&text, listed->table);
            }
            add_row(&text, &listed->entry);
        } else if (sst_rule_matches(listed->entry.rule.name, prefix)) {
            add_explanation(&text, listed);
        }
    }

    free(all.items);
    return text.count ? sst_text_string(&text) : NULL;
}
