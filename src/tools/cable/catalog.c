// Loading a catalog, and finding its entries. read_connector.c reads the connectors.
#include "tools/cable/fields.h"
#include "tools/cable/fitting.h"
#include "tools/cable/plausible.h"
#include "tools/cable/rules.h"

#define SHORTEST_CABLE 0.02 // m
#define LONGEST_CABLE 100.0 // m

enum { MOST_CHOICES = 64, MOST_ENTRIES = 1000, LONGEST_NAME = 64 };

const char *const sst_keying_words[] = {"keyed", "reversible", "square", "none", NULL};
const char *const sst_cable_profile_words[] = {"round", "figure8", "flat", "coiled", NULL};
const char *const sst_cable_layout_words[] = {"straight", "slack", "coil", NULL};

static const char *const kind_words[] = {"jacket", "look", "connector", "preset"};

static const char built_in_connectors[] = {
#include "connectors.toml.inc"
};
static const char built_in_presets[] = {
#include "presets.toml.inc"
};

const void *sst_cable_find(const sst_cable_catalog *catalog, sst_entry_kind kind, const char *name,
                           sst_location where)
{
    for (size_t i = 0; i < catalog->entries[kind].count; i++) {
        const sst_catalog_entry *entry = catalog->entries[kind].items[i];
        if (sst_equal(entry->name, name)) {
            return entry;
        }
    }

    sst_suggestion near = {.wanted = name};
    for (size_t i = 0; i < catalog->entries[kind].count; i++) {
        sst_suggest(&near, catalog->entries[kind].items[i]->name);
    }
    sst_report(catalog->findings, &sst_rule_cable_unknown, where, NULL, "there is no %s '%s'%s",
               kind_words[kind], name, sst_suggestion_text(&near).text);
    return NULL;
}

const sst_end *sst_cable_find_end(const sst_cable_catalog *catalog, const char *name,
                                  sst_location where)
{
    for (size_t i = 0; i < catalog->ends.count; i++) {
        if (sst_equal(catalog->ends.items[i].name, name)) {
            return &catalog->ends.items[i];
        }
    }

    // For the name of a connector, the best suggestion is its plug.
    sst_suggestion near = {.wanted = name};
    const char *plug = NULL;
    for (size_t i = 0; i < catalog->ends.count; i++) {
        const sst_end *end = &catalog->ends.items[i];
        sst_suggest(&near, end->name);
        if (end->kind == SST_PLUG && sst_equal(end->connector->entry.name, name)) {
            plug = end->name;
        }
    }
    if (plug) {
        near.best = plug;
    }

    sst_report(catalog->findings, &sst_rule_cable_unknown, where, NULL, "there is no end '%s'%s",
               name, sst_suggestion_text(&near).text);
    return NULL;
}

double sst_preset_width(const sst_preset *preset)
{
    return preset->profile == SST_FLAT ? preset->wires * preset->pitch
                                       : preset->wires * preset->diameter + preset->coil_diameter;
}

double sst_preset_height(const sst_preset *preset)
{
    return preset->diameter + preset->coil_diameter;
}

const char *sst_length_fault(const sst_preset *preset, double length, sst_arena *arena)
{
    // A coil needs several links to stretch between.
    int widths = preset->profile == SST_COILED ? 8 : 4;
    double shortest = sst_most(SHORTEST_CABLE, widths * sst_preset_width(preset) / 1000);
    if (length >= shortest && length <= LONGEST_CABLE) {
        return NULL;
    }
    return sst_arena_format(arena, "must be from %g to %g m for %s, not %g", shortest,
                            LONGEST_CABLE, preset->entry.name, length);
}

typedef enum { LENGTHS, LAYOUTS, NAMES, COLOURS } choice_kind;

// Each choice is a value, or [value, weight]. Colours always have equal odds.
static sst_choices read_choices(sst_fields *fields, const char *key, choice_kind kind)
{
    SST_VECTOR(sst_choice) choices = {0};
    for (const sst_toml *item = sst_field_list(fields, key, true, MOST_CHOICES); item;
         item = item->next) {
        bool weighted = kind != COLOURS && item->kind == SST_TOML_ARRAY && item->first &&
                        item->first->next && !item->first->next->next;
        const sst_toml *value = weighted ? item->first : item;
        sst_choice choice = {.weight = 1, .where = {fields->source, value->offset}};
        if (weighted) {
            choice.weight = sst_item_number(fields, value->next, key, (sst_allowed){1e-6, 1e6});
        }

        if (kind == LENGTHS) {
            choice.number =
                sst_item_number(fields, value, key, (sst_allowed){SHORTEST_CABLE, LONGEST_CABLE});
        } else if (kind == LAYOUTS) {
            choice.number = sst_item_word(fields, value, key, sst_cable_layout_words);
        } else if (kind == COLOURS) {
            choice.number = sst_item_colour(fields, value, key);
        } else {
            choice.word = sst_item_text(fields, value, key);
        }
        SST_PUSH(&choices, choice);
    }

    sst_choices kept = {SST_KEEP(&fields->catalog->arena, &choices), choices.count};
    free(choices.items);
    return kept;
}

static void read_profile(sst_fields *fields, sst_preset *preset)
{
    const sst_allowed sizes = {0.3, 30};
    preset->profile = (sst_cable_profile)sst_field_word(fields, "profile", sst_cable_profile_words);
    bool flat = preset->profile == SST_FLAT;
    preset->diameter =
        sst_field_number(fields, flat ? "thickness" : "diameter", sizes, SST_REQUIRED);
    preset->pitch = preset->diameter;
    preset->wires = preset->profile == SST_FIGURE_8 ? 2 : 1;
    if (flat) {
        preset->wires = sst_field_whole(fields, "wires", (sst_allowed){2, 64}, SST_REQUIRED);
        preset->pitch =
            sst_field_number(fields, "pitch", (sst_allowed){preset->diameter, 30}, SST_REQUIRED);
    } else if (preset->profile == SST_COILED) {
        preset->coil_diameter = sst_field_number(
            fields, "coil_diameter", (sst_allowed){1.5 * preset->diameter, 50}, SST_REQUIRED);
    }

    // Wires that lie side by side are the cores, so a preset cannot give another number of cores.
    preset->cores = sst_field_whole(fields, "cores",
                                    preset->wires > 1 ? (sst_allowed){preset->wires, preset->wires}
                                                      : (sst_allowed){1, 64},
                                    preset->wires);
    if (sst_preset_height(preset) > sizes.high) {
        sst_field_fault(fields, NULL, "coil_diameter", "makes a coil wider than %g mm", sizes.high);
    }
}

static void check_material(const sst_fields *fields, const sst_preset *preset)
{
    sst_arena *arena = &fields->catalog->arena;
    double width = preset->wires * preset->pitch * SST_MILLIMETRE;
    double height = preset->diameter * SST_MILLIMETRE;
    const char *density = NULL;
    const char *modulus = NULL;
    for (int end = 0; end < 2; end++) {
        if (!density) {
            density = sst_linear_density_fault(preset->density[end], width, height, arena);
        }
        if (!modulus) {
            modulus = sst_modulus_fault(preset->modulus[end], arena);
        }
    }

    if (density) {
        sst_field_fault(fields, sst_toml_get(fields->table, "density"), "density",
                        "%s; give the density in g/m and the section in mm", density);
    }
    if (modulus) {
        sst_field_fault(fields, sst_toml_get(fields->table, "modulus"), "modulus",
                        "%s; give it in MPa", modulus);
    }
}

static void read_preset(sst_fields *fields, sst_preset *preset)
{
    size_t errors = fields->catalog->findings->errors;
    read_profile(fields, preset);
    preset->jacket = sst_field_text(fields, "jacket", "pvc");
    preset->spread = sst_field_number(fields, "spread", (sst_allowed){0, 0.1}, 0);
    sst_field_rising(fields, "modulus", (sst_allowed){0, 1e15}, preset->modulus, 2);
    sst_field_rising(fields, "density", (sst_allowed){0, 1e15}, preset->density, 2);
    for (int i = 0; i < 2; i++) {
        preset->modulus[i] *= 1e6;  // From MPa.
        preset->density[i] /= 1000; // From g/m.
        preset->ends[i] = read_choices(fields, i ? "end_b" : "end_a", NAMES);
    }

    if (fields->catalog->findings->errors == errors) {
        check_material(fields, preset);
    }

    preset->lengths = read_choices(fields, "lengths", LENGTHS);
    preset->layouts = read_choices(fields, "layouts", LAYOUTS);
    preset->colours = read_choices(fields, "colors", COLOURS);
    for (size_t i = 0; fields->catalog->findings->errors == errors && i < preset->lengths.count;
         i++) {
        const char *fault =
            sst_length_fault(preset, preset->lengths.items[i].number, &fields->catalog->arena);
        if (fault) {
            sst_field_fault(fields, sst_toml_get(fields->table, "lengths"), "lengths", "%s", fault);
        }
    }

    const sst_toml *jacket = sst_toml_get(fields->table, "jacket");
    sst_cable_find(fields->catalog, SST_JACKETS, preset->jacket,
                   (sst_location){fields->source, jacket ? jacket->offset : 0});
}

static void read_look(sst_fields *fields, sst_named_look *named)
{
    const sst_allowed share = {0, 1};
    const char *name = named->entry.name;
    sst_pack_look *look = &named->look;
    look->name = name;
    look->colour = sst_item_colour(fields, sst_field_item(fields, "color", true), "color");
    look->substance = sst_field_text(fields, "material", "plastic");
    look->metallic = sst_field_number(fields, "metallic", share, 0);
    look->roughness = sst_field_number(fields, "roughness", share, 0.5);
    look->opacity = sst_field_number(fields, "opacity", share, 1);

    if (sst_equal(name, "body") || sst_equal(name, "jacket") || sst_starts_with(name, "core_")) {
        sst_field_fault(fields, NULL, "", "has a name that each cable gives to a look of its own");
    }
}

static void read_jacket(sst_fields *fields, sst_jacket *jacket)
{
    jacket->friction = sst_field_number(fields, "friction", (sst_allowed){0, 5}, SST_REQUIRED);
    jacket->restitution =
        sst_field_number(fields, "restitution", (sst_allowed){0, 1}, SST_REQUIRED);
    jacket->roughness = sst_field_number(fields, "roughness", (sst_allowed){0, 1}, 0.5);
}

static void read_entry(sst_fields *fields, sst_entry_kind kind)
{
    static const size_t sizes[] = {sizeof(sst_jacket), sizeof(sst_named_look),
                                   sizeof(sst_connector), sizeof(sst_preset)};
    sst_cable_catalog *catalog = fields->catalog;
    const char *name = fields->table->key;
    void *entry = sst_arena_zeroed(&catalog->arena, 1, sizes[kind]);
    *(sst_catalog_entry *)entry =
        (sst_catalog_entry){name, {fields->source, fields->table->offset}};

    // The name goes into the names of prims and files.
    if (*name < 'a' || name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] ||
        strlen(name) > LONGEST_NAME) {
        sst_field_fault(fields, NULL, "", "needs a short name of a-z, 0-9 and _, from a letter");
    }

    if (kind == SST_JACKETS) {
        read_jacket(fields, entry);
    } else if (kind == SST_LOOKS) {
        read_look(fields, entry);
    } else if (kind == SST_CONNECTORS) {
        sst_read_connector(fields, entry);
    } else {
        read_preset(fields, entry);
    }
    sst_fields_finish(fields);

    // An entry replaces an earlier one of the same name.
    for (size_t i = 0; i < catalog->entries[kind].count; i++) {
        if (sst_equal(catalog->entries[kind].items[i]->name, name)) {
            catalog->entries[kind].items[i] = entry;
            return;
        }
    }
    SST_PUSH(&catalog->entries[kind], entry);
}

static void read_entries(sst_fields *top, sst_entry_kind kind)
{
    const sst_toml *table = sst_field_item(top, kind_words[kind], false);
    if (!table) {
        return;
    }
    sst_fields all = sst_fields_in(top, table, kind_words[kind]);
    if (table->kind != SST_TOML_TABLE) {
        return;
    }

    for (const sst_toml *entry = table->first; entry; entry = entry->next) {
        if (top->catalog->entries[kind].count == MOST_ENTRIES) {
            sst_field_fault(&all, entry, "", "has more than %d entries", MOST_ENTRIES);
            return;
        }
        sst_fields fields = sst_fields_in(&all, entry, entry->key);
        read_entry(&fields, kind);
    }
}

static void read_text(sst_cable_catalog *catalog, const char *name, const char *text, size_t size)
{
    sst_source *source = SST_NEW(&catalog->arena, sst_source, 1);
    *source = (sst_source){.name = name, .text = text, .size = size};
    SST_PUSH(&catalog->sources, source);

    sst_fields top = {.catalog = catalog, .source = source, .name = ""};
    top.table = sst_toml_parse(source, &catalog->arena, catalog->findings);
    if (!top.table) {
        return;
    }

    for (sst_entry_kind kind = 0; kind < SST_ENTRY_KINDS; kind++) {
        read_entries(&top, kind);
    }
    sst_fields_finish(&top);
}

static void list_ends(sst_cable_catalog *catalog)
{
    for (size_t i = 0; i < catalog->entries[SST_CONNECTORS].count; i++) {
        const sst_connector *connector = (const void *)catalog->entries[SST_CONNECTORS].items[i];
        const char *plug = sst_arena_format(&catalog->arena, "%s_plug", connector->entry.name);
        SST_PUSH(&catalog->ends, (sst_end){plug, SST_PLUG, connector});
        if (connector->in_line.length > 0) {
            const char *in_line =
                sst_arena_format(&catalog->arena, "%s_inline", connector->entry.name);
            SST_PUSH(&catalog->ends, (sst_end){in_line, SST_INLINE, connector});
        }
    }
    SST_PUSH(&catalog->ends, (sst_end){"cut", SST_CUT, NULL});
    SST_PUSH(&catalog->ends, (sst_end){"stripped", SST_STRIPPED, NULL});
}

// Catches a plug that was given in inches or centimetres, which is far thinner than its own cable.
static void check_fit(const sst_cable_catalog *catalog, const sst_preset *preset,
                      const sst_connector *connector, sst_location where)
{
    double across = 0;
    for (size_t i = 0; i < connector->part_count; i++) {
        const sst_connector_part *part = &connector->parts[i];
        for (size_t k = 0; k < part->solid_count; k++) {
            const sst_rounded_box *solid = &part->solids[k];
            across = sst_most(across, solid->size.x + 2 * fabs(solid->centre.x));
            across = sst_most(across, solid->size.y + 2 * fabs(solid->centre.y));
        }
    }

    if (across < preset->diameter / 2) {
        sst_report(catalog->findings, &sst_rule_cable_field, where, NULL,
                   "connector.%s is %g mm across, and the cable of preset.%s is %g mm thick; give "
                   "both in mm",
                   connector->entry.name, across, preset->entry.name, preset->diameter);
    }
}

// Reports the ends that do not exist. Fits are checked only while the count of errors is `errors`.
static void check_ends(const sst_cable_catalog *catalog, const sst_preset *preset, sst_choices ends,
                       size_t errors)
{
    for (size_t i = 0; i < ends.count; i++) {
        const sst_choice *choice = &ends.items[i];
        const sst_end *end = sst_cable_find_end(catalog, choice->word, choice->where);

        // A built-in preset is not at fault if the user has replaced one of its connectors.
        bool is_built_in = choice->where.source->text == built_in_presets;
        if (end && end->connector && catalog->findings->errors == errors && !is_built_in) {
            check_fit(catalog, preset, end->connector, choice->where);
        }
    }
}

sst_status sst_cable_catalog_load(sst_cable_catalog *catalog, const char *const *files,
                                  size_t count, sst_findings *findings)
{
    *catalog = (sst_cable_catalog){.findings = findings};
    size_t errors = findings->errors;
    read_text(catalog, "connectors.toml", built_in_connectors, sizeof built_in_connectors - 1);
    read_text(catalog, "presets.toml", built_in_presets, sizeof built_in_presets - 1);
    for (size_t i = 0; i < count; i++) {
        sst_file file;
        int error = sst_file_read(files[i], &file);
        if (error) {
            return sst_report_io(findings, "read", files[i], error);
        }
        read_text(catalog, files[i], sst_arena_text(&catalog->arena, file.bytes, file.size),
                  file.size);
        sst_file_close(&file);
    }

    list_ends(catalog);
    for (size_t i = 0; i < catalog->entries[SST_PRESETS].count; i++) {
        const sst_preset *preset = (const void *)catalog->entries[SST_PRESETS].items[i];
        check_ends(catalog, preset, preset->ends[0], errors);
        check_ends(catalog, preset, preset->ends[1], errors);
    }
    return findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
}

void sst_cable_catalog_free(sst_cable_catalog *catalog)
{
    for (size_t i = 0; i < catalog->sources.count; i++) {
        sst_source_free(catalog->sources.items[i]);
    }
    for (size_t i = 0; i < SST_ENTRY_KINDS; i++) {
        free((void *)catalog->entries[i].items);
    }
    free((void *)catalog->sources.items);
    free(catalog->ends.items);
    sst_arena_free(&catalog->arena);
}
