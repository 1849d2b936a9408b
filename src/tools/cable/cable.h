// One cable: what was drawn for it, the elastic rod that follows, and how it lies. Units are SI.
#pragma once

#include "tools/cable/fitting.h"
#include "tools/cable/random.h"

// The numbers name the streams of random numbers, and are part of the format.
typedef enum {
    SST_VARY_LENGTH,
    SST_VARY_LAYOUT,
    SST_VARY_CURVE, // Goes with the layout.
    SST_VARY_ENDS,
    SST_VARY_COLOUR,
    SST_VARY_STIFFNESS,
    SST_VARY_DENSITY,
    SST_VARY_LEADS, // Goes with the length.
    SST_VARY_CLEARANCE,
    SST_STREAMS
} sst_aspect;

// The names that --fix takes; NULL for an aspect that goes with another.
extern const char *const sst_aspect_words[SST_STREAMS];

// What all the cables of a pack share.
typedef struct {
    const sst_cable_catalog *catalog;
    const sst_preset *preset;
    const sst_jacket *jacket;
    const sst_end *forced[2]; // NULL if the end is drawn.
    double length;            // 0 if the length is drawn.
    uint32_t seed;
    bool fixed[SST_STREAMS];
    bool physics;
} sst_recipe;

// The properties of a stretch of cable. Each vector is for twisting, then for bending about the
// cable's width, then about its height.
typedef struct {
    sst_vec3 rigidity; // N m^2
    double density;    // kg/m
    sst_vec3 gyration; // The section's second moments divided by its area, in m^2.
} sst_rod;

// sst_cable_draw, sst_cable_size and sst_cable_lay fill in the three groups of members in turn.
typedef struct {
    double nominal_length, drawn_length; // For a coiled cord, the lengths of its coil alone.
    double modulus, density, leads[2];
    sst_cable_layout layout;
    const sst_end *ends[2];
    double openings[2][2]; // Width and height in mm, for an end that has an opening; or zeros.
    uint32_t colour;

    double length, link_length;
    int link_count;
    int first_coil, coil_count; // The links that make up the coil. The others are bare.
    sst_rod bare, coil;
    double pitch, turns;
    double winding; // Metres of wire for each metre of coil.
    double spring;  // The stiffness of the whole coil, in N/m.

    sst_vec3 *points; // The ends of the links: link_count + 1 of them.
    sst_quat *frames; // Of the links: x along, y across, z up.
} sst_cable;

#define SST_DAMPING_TIME 0.01 // s
#define SST_POISSON 0.45

// The thickness of the web between wires that lie side by side, as a share of a wire's diameter.
#define SST_WEB 0.55

static inline bool sst_link_is_coil(const sst_cable *cable, int link)
{
    return link >= cable->first_coil && link < cable->first_coil + cable->coil_count;
}

static inline const sst_rod *sst_link_rod(const sst_cable *cable, int link)
{
    return sst_link_is_coil(cable, link) ? &cable->coil : &cable->bare;
}

// ---- draw.c ----

sst_random sst_recipe_stream(const sst_recipe *recipe, uint32_t index, sst_aspect aspect);
sst_cable sst_cable_draw(const sst_recipe *recipe, uint32_t index);
void sst_draw_opening(const sst_recipe *recipe, const sst_connector *connector, sst_random *stream,
                      double opening[2]);

// ---- rod.c ----

void sst_cable_size(sst_cable *cable, const sst_preset *preset);

// ---- centreline.c ----

// The room that the largest variant of an end takes.
typedef struct {
    double length, half_width;
    double height; // Of the end's axis above the ground.
} sst_end_room;

// If its layout does not fit, the cable lies straight, and its `layout` is changed to say so.
void sst_cable_lay(sst_cable *cable, const sst_preset *preset, const sst_end_room rooms[2],
                   sst_random *stream, sst_arena *arena);

// ---- tube.c ----

// Links of the same kind have the same mesh. A kind is below SST_LINK_KINDS.
enum { SST_LINK_KINDS = 8 };
int sst_link_kind(const sst_cable *cable, int link);
sst_baked_mesh sst_link_mesh(const sst_cable *cable, const sst_preset *preset, int link,
                             sst_arena *arena);
sst_baked_mesh sst_whole_mesh(const sst_cable *cable, const sst_preset *preset, sst_arena *arena);
