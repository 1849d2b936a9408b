// Presets, connectors, jackets and looks, as library/cables and the user's files describe them.
// Sections are in mm, and all other units are SI.
#pragma once

#include "base/toml.h"
#include "tools/cable/polygon.h"
#include "tools/pack/pack.h"

// What every kind of entry starts with.
typedef struct {
    const char *name;
    sst_location where;
} sst_catalog_entry;

typedef struct {
    sst_catalog_entry entry;
    double friction, restitution, roughness;
} sst_jacket;

typedef struct {
    sst_catalog_entry entry;
    sst_pack_look look;
} sst_named_look;

// A prism from z = `from` to z = `to`.
typedef struct {
    double from, to;
    const char *look; // "body" has the jacket's colour.
    bool trim;        // The part is only seen: it has no mass and collides with nothing.
    const sst_rounded_box *solids, *cuts;
    size_t solid_count, cut_count;
} sst_connector_part;

// The block that a receptacle is cut from; `length` is 0 where there is none.
typedef struct {
    sst_rounded_box outline;
    double length;
    const char *look;
} sst_housing;

typedef enum { SST_KEYED, SST_REVERSIBLE, SST_SQUARE, SST_UNKEYED } sst_keying;
typedef enum { SST_PLUG, SST_INLINE, SST_PANEL, SST_STRIPPED, SST_CUT } sst_end_kind;

extern const char *const sst_keying_words[];

typedef struct {
    sst_catalog_entry entry;
    const char *label, *standard;
    const char *pins; // The look of what a receptacle has inside the plug's first part.
    bool female;
    sst_keying keying;
    double depth, clearance, density, twist;
    double opening[2][3]; // The least, nominal and greatest width and height; or zeros.
    sst_housing panel, in_line;
    const sst_connector_part *parts;
    size_t part_count;
} sst_connector;

typedef struct {
    const char *name;
    sst_end_kind kind;
    const sst_connector *connector;
} sst_end;

// One of several values that a draw may pick: a number or a word.
typedef struct {
    double weight, number;
    const char *word;
    sst_location where;
} sst_choice;

typedef struct {
    const sst_choice *items;
    size_t count;
} sst_choices;

typedef enum { SST_ROUND, SST_FIGURE_8, SST_FLAT, SST_COILED } sst_cable_profile;
typedef enum { SST_STRAIGHT, SST_SLACK, SST_WOUND } sst_cable_layout;

extern const char *const sst_cable_profile_words[], *const sst_cable_layout_words[];

typedef struct {
    sst_catalog_entry entry;
    sst_cable_profile profile;
    double diameter;      // Of the cable, a core or the wire; or a flat cable's thickness.
    double pitch;         // Between cores that lie side by side.
    double coil_diameter; // Between the middles of the wire.
    int wires, cores;
    const char *jacket;
    double spread, modulus[2], density[2];
    sst_choices lengths, layouts, ends[2], colours;
} sst_preset;

typedef enum {
    SST_JACKETS,
    SST_LOOKS,
    SST_CONNECTORS,
    SST_PRESETS,
    SST_ENTRY_KINDS
} sst_entry_kind;

// The catalog owns every entry and the text of every file, in its arena.
typedef struct {
    sst_arena arena;
    sst_findings *findings;
    SST_VECTOR(sst_source *) sources;
    SST_VECTOR(const sst_catalog_entry *) entries[SST_ENTRY_KINDS];
    SST_VECTOR(sst_end) ends;
} sst_cable_catalog;

// Loads the built-in entries, then those of each file, which replace any of the same name. Free the
// catalog whatever the result, once its findings have been flushed.
sst_status sst_cable_catalog_load(sst_cable_catalog *catalog, const char *const *files,
                                  size_t count, sst_findings *findings);
void sst_cable_catalog_free(sst_cable_catalog *catalog);

// Both return NULL after reporting at `where` that the name is unknown, with the nearest name.
const void *sst_cable_find(const sst_cable_catalog *catalog, sst_entry_kind kind, const char *name,
                           sst_location where);
const sst_end *sst_cable_find_end(const sst_cable_catalog *catalog, const char *name,
                                  sst_location where);

// The size of a cable's cross-section as it lies, in mm.
double sst_preset_width(const sst_preset *preset);
double sst_preset_height(const sst_preset *preset);

// Why a length is impossible for the preset, or NULL.
const char *sst_length_fault(const sst_preset *preset, double length, sst_arena *arena);
