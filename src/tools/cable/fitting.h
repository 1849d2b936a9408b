// Fittings: the solid bodies of plugs, receptacles and stripped ends.
//
// The origin is on the mating plane and +z is the way in, so a mated pair has one frame.
#pragma once

#include "tools/cable/catalog.h"
#include "tools/cable/surface.h"

#define SST_MILLIMETRE 1e-3

// A convex piece, in mm.
typedef struct {
    sst_polygon section;
    double from, to;
} sst_prism;

typedef struct {
    sst_end end;
    sst_point gap; // Between the plug's outside and the opening, in mm.
    sst_baked_mesh visual;
    const sst_prism *prisms;
    const sst_baked_mesh *hulls;
    size_t hull_count;
    sst_mass mass;
    sst_pose cable; // Where the cable is attached, with +z along the cable and into the fitting.
} sst_fitting;

// `opening` is a width and a height in mm, or NULL for the nominal ones. A stripped end needs the
// preset. The fitting is in the arena, and has no hulls if it is all cut away.
const sst_fitting *sst_fitting_make(sst_end end, const sst_preset *preset, const double *opening,
                                    sst_arena *arena);

// Finds the keying from the shapes. Returns false if the plug does not go in even unturned.
bool sst_fitting_keying(const sst_fitting *plug, const sst_fitting *receptacle, sst_keying *keying);

// The colour of a stripped core's look, such as "core_3".
uint32_t sst_core_colour(const char *look);
