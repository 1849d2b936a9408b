// A connector's table: its plug as prisms, and the blocks of its receptacles.
#include "tools/cable/fields.h"

enum { MOST_PARTS = 16, MOST_OUTLINES = 128, LEAST_TWIST = 5 };

static const sst_allowed sizes = {0.05, 200}, places = {-200, 200}, corners = {0, 100};

typedef SST_VECTOR(sst_rounded_box) outline_list;

static sst_rounded_box read_outline(sst_fields *fields)
{
    double diameter = sst_field_number(fields, "diameter", sizes, 0);
    if (diameter > 0) {
        return (sst_rounded_box){.size = {diameter, diameter}, .radius = diameter / 2};
    }

    double size[2];
    size_t errors = fields->catalog->findings->errors;
    sst_item_numbers(fields, sst_field_item(fields, "size", true), "size", sizes, size, 2);
    sst_rounded_box box = {.size = {size[0], size[1]}};
    box.radius = sst_field_number(fields, "radius", corners, 0);
    box.top_chamfer = sst_field_number(fields, "top_chamfer", corners, 0);
    box.low_chamfer = sst_field_number(fields, "low_chamfer", corners, 0);
    box.slant = sst_field_number(fields, "slant", (sst_allowed){0, 45}, 0) * SST_DEGREE;

    double narrowest = size[0] - 2 * size[1] * tan(box.slant);
    if (fields->catalog->findings->errors == errors &&
        (2 * box.radius > sst_least(size[0], size[1]) ||
         box.top_chamfer + box.low_chamfer > size[1] ||
         2 * sst_most(box.top_chamfer, box.low_chamfer) >= narrowest)) {
        sst_field_fault(fields, NULL, "size", "is too small for its radius, chamfers or slant");
    }
    return box;
}

// Adds row[0] copies of an outline, row[1] apart along x, around the place `at`, or else the axis.
static void add_row(const sst_fields *fields, sst_rounded_box outline, const double row[2],
                    const sst_toml *at, outline_list *out)
{
    double centre[2] = {0};
    if (at) {
        sst_item_numbers(fields, at, "at", places, centre, 2);
    }
    for (int i = 0; i < (int)row[0] && out->count <= MOST_OUTLINES; i++) {
        outline.centre = (sst_point){centre[0] + (i - (row[0] - 1) / 2) * row[1], centre[1]};
        SST_PUSH(out, outline);
    }
}

// Adds a row of outlines for each place in `at`, which is one place or a list of places.
static void read_outlines(sst_fields *fields, outline_list *out)
{
    sst_rounded_box outline = read_outline(fields);
    double row[2] = {1, 0};
    const sst_toml *item = sst_field_item(fields, "row", false);
    if (item) {
        sst_item_numbers(fields, item, "row", sizes, row, 2);
    }
    if (row[0] != floor(row[0])) {
        sst_field_fault(fields, item, "row", "must be a whole number and a pitch");
    }

    const sst_toml *at = sst_field_item(fields, "at", false);
    if (at && at->first && at->first->kind == SST_TOML_ARRAY) {
        for (const sst_toml *place = at->first; place; place = place->next) {
            add_row(fields, outline, row, place, out);
        }
    } else {
        add_row(fields, outline, row, at, out);
    }
}

// Adds the outlines under a key, and moves the whole list into the arena. Its count stays valid.
static const sst_rounded_box *read_more_outlines(sst_fields *part, const char *key,
                                                 outline_list *out)
{
    for (const sst_toml *table = sst_field_list(part, key, false, MOST_OUTLINES); table;
         table = table->next) {
        sst_fields fields = sst_fields_in(part, table, key);
        read_outlines(&fields, out);
        sst_fields_finish(&fields);
    }
    if (out->count > MOST_OUTLINES) {
        sst_field_fault(part, NULL, key, "makes more than %d shapes", MOST_OUTLINES);
    }

    const sst_rounded_box *kept = SST_KEEP(&part->catalog->arena, out);
    free(out->items);
    return kept;
}

static const char *read_look(sst_fields *fields, const char *key, const char *fallback)
{
    const char *name = sst_field_text(fields, key, fallback);
    const sst_toml *item = sst_toml_get(fields->table, key);
    if (item && !sst_equal(name, "body")) {
        sst_cable_find(fields->catalog, SST_LOOKS, name,
                       (sst_location){fields->source, item->offset});
    }
    return name;
}

static sst_connector_part read_part(sst_fields *fields, bool twists)
{
    size_t errors = fields->catalog->findings->errors;
    double z[2];
    sst_field_rising(fields, "z", places, z, 2);
    sst_connector_part part = {.from = z[0], .to = z[1], .look = read_look(fields, "look", "body")};
    const sst_toml *trim = sst_field_item(fields, "trim", false);
    if (trim && trim->kind != SST_TOML_BOOLEAN) {
        sst_field_fault(fields, trim, "trim", "must be true or false");
    }
    part.trim = trim && trim->number != 0;

    outline_list solids = {0};
    outline_list cuts = {0};
    read_outlines(fields, &solids);
    part.solids = read_more_outlines(fields, "add", &solids);
    part.cuts = read_more_outlines(fields, "cut", &cuts);
    part.solid_count = solids.count;
    part.cut_count = cuts.count;
    sst_fields_finish(fields);

    if (fields->catalog->findings->errors != errors || part.trim) {
        return part;
    }
    if (z[1] - z[0] < sizes.low || (z[0] < 0 && z[1] > 0)) {
        sst_field_fault(fields, NULL, "z", "must span at least %g mm, on one side of 0", sizes.low);
    } else if (twists && z[1] > 0 &&
               (part.solid_count > 1 || !sst_outline_is_circle(part.solids) ||
                hypot(part.solids->centre.x, part.solids->centre.y) > 0)) {
        sst_field_fault(fields, NULL, "", "must be round about the axis, since the plug twists");
    }
    return part;
}

static sst_housing read_housing(sst_fields *connector, const char *key, double cavity)
{
    bool is_panel = sst_equal(key, "panel");
    const sst_toml *table = sst_field_item(connector, key, is_panel);
    if (!table) {
        return (sst_housing){0};
    }

    sst_fields fields = sst_fields_in(connector, table, key);
    sst_housing housing = {.outline = read_outline(&fields)};
    housing.look = read_look(&fields, "look", is_panel ? "insulator" : "body");
    if (is_panel) {
        housing.length = cavity + sst_field_number(&fields, "backing", sizes, SST_REQUIRED);
    } else {
        sst_allowed lengths = {cavity + sizes.low, 2 * sizes.high};
        housing.length = sst_field_number(&fields, "length", lengths, SST_REQUIRED);
    }
    sst_fields_finish(&fields);
    return housing;
}

static void read_opening(sst_fields *fields, sst_connector *connector)
{
    const sst_toml *table = sst_field_item(fields, "opening", false);
    if (!table || !connector->parts->solid_count) {
        return;
    }

    sst_fields opening = sst_fields_in(fields, table, "opening");
    sst_point size = connector->parts->solids->size;
    sst_field_rising(&opening, "width", (sst_allowed){size.x, size.x + 4}, connector->opening[0],
                     3);
    sst_field_rising(&opening, "height", (sst_allowed){size.y, size.y + 4}, connector->opening[1],
                     3);
    sst_fields_finish(&opening);
}

void sst_read_connector(sst_fields *fields, sst_connector *connector)
{
    size_t errors = fields->catalog->findings->errors;
    connector->label = sst_field_text(fields, "label", connector->entry.name);
    connector->standard = sst_field_text(fields, "standard", "");
    connector->female = sst_field_word(fields, "gender", (const char *[]){"male", "female", NULL});
    connector->keying = (sst_keying)sst_field_word(fields, "keying", sst_keying_words);
    connector->clearance =
        sst_field_number(fields, "clearance", (sst_allowed){0.02, 2}, SST_REQUIRED);
    connector->density = 1000 * sst_field_number(fields, "density", (sst_allowed){0.1, 25}, 1.4);
    connector->twist = SST_DEGREE * sst_field_number(fields, "twist", (sst_allowed){0, 150}, 0);
    if (connector->twist > 0 && connector->twist < LEAST_TWIST * SST_DEGREE) {
        sst_field_fault(fields, sst_toml_get(fields->table, "twist"), "twist",
                        "is in degrees, and a bayonet turns by at least %d", LEAST_TWIST);
    }
    connector->pins = read_look(fields, "pins", "gold");

    sst_connector_part *parts = SST_NEW(&fields->catalog->arena, sst_connector_part, MOST_PARTS);
    connector->parts = parts;
    bool has_body = false;
    for (const sst_toml *table = sst_field_list(fields, "parts", true, MOST_PARTS); table;
         table = table->next) {
        sst_fields inner = sst_fields_in(fields, table, "parts");
        sst_connector_part part = read_part(&inner, connector->twist > 0);
        parts[connector->part_count++] = part;
        connector->depth = sst_most(connector->depth, part.trim ? 0 : part.to);
        has_body |= !part.trim && part.from < 0;
    }

    if (fields->catalog->findings->errors == errors &&
        (parts->trim || parts->to <= 0 || !has_body)) {
        sst_field_fault(fields, sst_toml_get(fields->table, "parts"), "parts",
                        "must start with one above z = 0, which enters, and have a body below");
    }

    read_opening(fields, connector);
    connector->panel = read_housing(fields, "panel", connector->depth + connector->clearance);
    connector->in_line = read_housing(fields, "inline", connector->depth + connector->clearance);
}
