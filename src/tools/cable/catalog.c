#include "tools/cable/fields.h"
#include "tools/cable/fitting.h"
#include "tools/cable/plausible.h"
#include "tools/cable/rules.h"

#define LONGEST_CABLE 100.0 // m

enum { MOST_CHOICES = 64, MOST_ENTRIES = 1000 };

const char *const sst_keying_words[] = {"keyed", "reversible", "square", "none", NULL};
const char *const sst_cable_profile_words[] = {"round", "figure8", "flat", "coiled", NULL};
const char *const sst_cable_layout_words[] = {"straight", "slack", "coil", NULL};

static const char *const shelf_words[] = {"jacket", "look", "connector", "preset"};

static const char built_in_connectors[] = {
#include "connectors.toml.inc"
};
static const char built_in_presets[] = {
#include "presets.toml.inc"
};

const void *sst_cable_find(const sst_cable_catalog *catalog, sst_shelf shelf, const char *name,
                           sst_location where)
{
    sst_suggestion near = {.wanted = name};
    for (size_t i = 0; i < catalog->shelves[shelf].count; i++) {
        const sst_listed_as *it = catalog->shelves[shelf].items[i];
        if (sst_equal(it->name, name)) {
            return it;
        }
    }
    for (size_t i = 0; i < catalog->shelves[shelf].count; i++) {
        sst_suggest(&near, catalog->shelves[shelf].items[i]->name);
    }
    sst_report(catalog->findings, &sst_rule_cable_unknown, where, NULL, "there is no %s '%s'%s",
               shelf_words[shelf], name, sst_suggestion_text(&near).text);
    return NULL;
}

const sst_end *sst_cable_find_end(const sst_cable_catalog *catalog, const char *name,
                                  sst_location where)
{
    sst_suggestion near = {.wanted = name};
    for (size_t i = 0; i < catalog->ends.count; i++) {
        if (sst_equal(catalog->ends.items[i].name, name)) {
            return &catalog->ends.items[i];
        }
    }

    const char *of_family = NULL;
    for (size_t i = 0; i < catalog->ends.count; i++) {
        const sst_end *it = &catalog->ends.items[i];
        sst_suggest(&near, it->name);
        if (it->kind == SST_PLUG && sst_equal(it->connector->is.name, name)) {
            of_family = it->name;
        }
    }

    near.best = of_family ? of_family : near.best;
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
    double shortest =
        sst_most(0.02, (preset->profile == SST_COILED ? 8 : 4) * sst_preset_width(preset) / 1000);
    return length >= shortest && length <= LONGEST_CABLE
               ? NULL
               : sst_arena_format(arena, "must be from %g to %g m for %s, not %g", shortest,
                                  LONGEST_CABLE, preset->is.name, length);
}

typedef enum { LENGTHS, LAYOUTS, NAMES, COLOURS } choice_kind;

// Each is a value, or [value, weight]; colours have equal odds.
static sst_choices read_choices(sst_fields *fields, const char *key, choice_kind kind)
{
    SST_VECTOR(sst_choice) choices = {0};
    for (const sst_toml *it = sst_field_list(fields, key, true, MOST_CHOICES); it; it = it->next) {
        bool weighted = kind != COLOURS && it->kind == SST_TOML_ARRAY && it->first &&
                        it->first->next && !it->first->next->next;
        const sst_toml *value = weighted ? it->first : it;
        sst_choice choice = {.weight = 1, .where = {fields->source, value->offset}};
        if (weighted) {
            choice.weight = sst_item_number(fields, value->next, key, (sst_allowed){1e-6, 1e6});
        }
        if (kind == LENGTHS) {
            choice.number = sst_item_number(fields, value, key, (sst_allowed){0.02, LONGEST_CABLE});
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

static void read_profile(sst_fields *fields, sst_preset *it)
{
    const sst_allowed sizes = {0.3, 30};
    it->profile = (sst_cable_profile)sst_field_word(fields, "profile", sst_cable_profile_words);
    bool flat = it->profile == SST_FLAT;
    it->diameter = sst_field_number(fields, flat ? "thickness" : "diameter", sizes, SST_REQUIRED);
    it->pitch = it->diameter;
    it->wires = it->profile == SST_FIGURE_8 ? 2 : 1;
    if (flat) {
        it->wires = sst_field_whole(fields, "wires", (sst_allowed){2, 64}, SST_REQUIRED);
        it->pitch =
            sst_field_number(fields, "pitch", (sst_allowed){it->diameter, 30}, SST_REQUIRED);
    } else if (it->profile == SST_COILED) {
        it->coil_diameter = sst_field_number(fields, "coil_diameter",
                                             (sst_allowed){1.5 * it->diameter, 50}, SST_REQUIRED);
    }

    it->cores = sst_field_whole(
        fields, "cores", it->wires > 1 ? (sst_allowed){it->wires, it->wires} : (sst_allowed){1, 64},
        it->wires);
    if (sst_preset_height(it) > sizes.high) {
        sst_field_fault(fields, NULL, "coil_diameter", "makes a coil wider than %g mm", sizes.high);
    }
}

static void judge_material(const sst_fields *fields, const sst_preset *it)
{
    sst_arena *arena = &fields->catalog->arena;
    double width = it->wires * it->pitch * SST_MILLIMETRE;
    double height = it->diameter * SST_MILLIMETRE;
    const char *density = NULL;
    const char *modulus = NULL;
    for (int end = 0; end < 2; end++) {
        density =
            density ? density : sst_linear_density_fault(it->density[end], width, height, arena);
        modulus = modulus ? modulus : sst_modulus_fault(it->modulus[end], arena);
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

static void read_preset(sst_fields *fields, sst_preset *it)
{
    size_t errors = fields->catalog->findings->errors;
    read_profile(fields, it);
    it->jacket = sst_field_text(fields, "jacket", "pvc");
    it->spread = sst_field_number(fields, "spread", (sst_allowed){0, 0.1}, 0);
    sst_field_rising(fields, "modulus", (sst_allowed){0, 1e15}, it->modulus, 2);
    sst_field_rising(fields, "density", (sst_allowed){0, 1e15}, it->density, 2);
    for (int i = 0; i < 2; i++) {
        it->modulus[i] *= 1e6;
        it->density[i] /= 1000;
        it->ends[i] = read_choices(fields, i ? "end_b" : "end_a", NAMES);
    }

    if (fields->catalog->findings->errors == errors) {
        judge_material(fields, it);
    }
    it->lengths = read_choices(fields, "lengths", LENGTHS);
    it->layouts = read_choices(fields, "layouts", LAYOUTS);
    it->colours = read_choices(fields, "colors", COLOURS);
    for (size_t i = 0; fields->catalog->findings->errors == errors && i < it->lengths.count; i++) {
        const char *fault =
            sst_length_fault(it, it->lengths.items[i].number, &fields->catalog->arena);
        if (fault) {
            sst_field_fault(fields, sst_toml_get(fields->table, "lengths"), "lengths", "%s", fault);
        }
    }
    const sst_toml *jacket = sst_toml_get(fields->table, "jacket");
    sst_cable_find(fields->catalog, SST_JACKETS, it->jacket,
                   (sst_location){fields->source, jacket ? jacket->offset : 0});
}

static void read_look(sst_fields *fields, sst_named_look *it)
{
    const sst_allowed share = {0, 1};
    it->look.name = it->is.name;
    it->look.colour = sst_item_colour(fields, sst_field_item(fields, "color", true), "color");
    it->look.substance = sst_field_text(fields, "material", "plastic");
    it->look.metallic = sst_field_number(fields, "metallic", share, 0);
    it->look.roughness = sst_field_number(fields, "roughness", share, 0.5);
    it->look.opacity = sst_field_number(fields, "opacity", share, 1);
    if (sst_equal(it->is.name, "body") || sst_equal(it->is.name, "jacket") ||
        sst_starts_with(it->is.name, "core_")) {
        sst_field_fault(fields, NULL, "", "has a name that each cable gives to a look of its own");
    }
}

static void read_jacket(sst_fields *fields, sst_jacket *it)
{
    it->friction = sst_field_number(fields, "friction", (sst_allowed){0, 5}, SST_REQUIRED);
    it->restitution = sst_field_number(fields, "restitution", (sst_allowed){0, 1}, SST_REQUIRED);
    it->roughness = sst_field_number(fields, "roughness", (sst_allowed){0, 1}, 0.5);
}

static void read_entry(sst_fields *fields, sst_shelf shelf)
{
    static const size_t sizes[] = {sizeof(sst_jacket), sizeof(sst_named_look),
                                   sizeof(sst_connector), sizeof(sst_preset)};
    sst_cable_catalog *catalog = fields->catalog;
    const char *name = fields->table->key;
    void *entry = sst_arena_zeroed(&catalog->arena, 1, sizes[shelf]);
    *(sst_listed_as *)entry = (sst_listed_as){name, {fields->source, fields->table->offset}};

    // It goes into the names of prims and files.
    if (*name < 'a' || name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] ||
        strlen(name) > 64) {
        sst_field_fault(fields, NULL, "", "needs a short name of a-z, 0-9 and _, from a letter");
    }
    if (shelf == SST_JACKETS) {
        read_jacket(fields, entry);
    } else if (shelf == SST_LOOKS) {
        read_look(fields, entry);
    } else if (shelf == SST_CONNECTORS) {
        sst_read_connector(fields, entry);
    } else {
        read_preset(fields, entry);
    }

    sst_fields_finish(fields);
    for (size_t i = 0; i < catalog->shelves[shelf].count; i++) {
        if (sst_equal(catalog->shelves[shelf].items[i]->name, name)) {
            catalog->shelves[shelf].items[i] = entry;
            return;
        }
    }
    SST_PUSH(&catalog->shelves[shelf], entry);
}

static void read_text(sst_cable_catalog *catalog, const char *name, const char *text, size_t size)
{
    sst_source *source = SST_NEW(&catalog->arena, sst_source, 1);
    *source = (sst_source){.name = name, .text = text, .size = size};
    SST_PUSH(&catalog->sources, source);
    sst_fields top = {.catalog = catalog, .source = source, .name = ""};
    top.table = sst_toml_parse(source, &catalog->arena, catalog->findings);
    for (sst_shelf shelf = 0; top.table && shelf < SST_SHELVES; shelf++) {
        const sst_toml *table = sst_field_item(&top, shelf_words[shelf], false);
        sst_fields all = table ? sst_fields_in(&top, table, shelf_words[shelf]) : top;
        bool is_table = table && table->kind == SST_TOML_TABLE;
        for (const sst_toml *it = is_table ? table->first : NULL; it; it = it->next) {
            if (catalog->shelves[shelf].count == MOST_ENTRIES) {
                sst_field_fault(&all, it, "", "has more than %d entries", MOST_ENTRIES);
                break;
            }
            sst_fields fields = sst_fields_in(&all, it, it->key);
            read_entry(&fields, shelf);
        }
    }
    if (top.table) {
        sst_fields_finish(&top);
    }
}

static void list_ends(sst_cable_catalog *catalog)
{
    for (size_t i = 0; i < catalog->shelves[SST_CONNECTORS].count; i++) {
        const sst_connector *it = (const void *)catalog->shelves[SST_CONNECTORS].items[i];
        for (sst_end_kind kind = SST_PLUG; kind <= (it->in_line.length > 0 ? SST_INLINE : SST_PLUG);
             kind++) {
            const char *name = sst_arena_format(&catalog->arena, "%s_%s", it->is.name,
                                                kind == SST_PLUG ? "plug" : "inline");
            SST_PUSH(&catalog->ends, (sst_end){name, kind, it});
        }
    }
    SST_PUSH(&catalog->ends, (sst_end){"cut", SST_CUT, NULL});
    SST_PUSH(&catalog->ends, (sst_end){"stripped", SST_STRIPPED, NULL});
}

// A plug in inches or centimetres is far thinner than its own cable.
static void judge_fit(const sst_cable_catalog *catalog, const sst_preset *preset,
                      const sst_connector *connector, sst_location where)
{
    double across = 0;
    for (size_t i = 0; i < connector->part_count; i++) {
        const sst_connector_part *part = &connector->parts[i];
        for (const sst_rounded_box *it = part->solids; it < part->solids + part->solid_count;
             it++) {
            across = sst_most(across, it->size.x + 2 * fabs(it->centre.x));
            across = sst_most(across, it->size.y + 2 * fabs(it->centre.y));
        }
    }

    if (across < preset->diameter / 2) {
        sst_report(catalog->findings, &sst_rule_cable_field, where, NULL,
                   "connector.%s is %g mm across, and the cable of preset.%s is %g mm thick; give "
                   "both in mm",
                   connector->is.name, across, preset->is.name, preset->diameter);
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
    for (size_t i = 0; i < 2 * catalog->shelves[SST_PRESETS].count; i++) {
        const sst_preset *preset = (const void *)catalog->shelves[SST_PRESETS].items[i / 2];
        sst_choices ends = preset->ends[i % 2];
        for (size_t k = 0; k < ends.count; k++) {
            const sst_end *end =
                sst_cable_find_end(catalog, ends.items[k].word, ends.items[k].where);
            // A built-in preset is not at fault where a connector of its has been replaced.
            if (end && end->connector && findings->errors == errors &&
                ends.items[k].where.source != catalog->sources.items[1]) {
                judge_fit(catalog, preset, end->connector, ends.items[k].where);
            }
        }
    }
    return findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
}

void sst_cable_catalog_free(sst_cable_catalog *catalog)
{
    for (size_t i = 0; i < catalog->sources.count; i++) {
        sst_source_free(catalog->sources.items[i]);
    }
    for (size_t i = 0; i < SST_SHELVES; i++) {
        free((void *)catalog->shelves[i].items);
    }
    free((void *)catalog->sources.items);
    free(catalog->ends.items);
    sst_arena_free(&catalog->arena);
}
