// What writing a cable and writing a socket share.
#pragma once

#include "tools/cable/cable.h"

// An asset that is being written.
typedef struct {
    const sst_recipe *recipe;
    sst_pack_prim root, looks;
    uint32_t colour;
    const sst_path *jacket, *connector; // Physics materials.
    sst_palette palette;
} sst_asset_writer;

// The variants of one end, with nominal openings.
typedef struct {
    SST_VECTOR(const sst_end *) ends;
    SST_VECTOR(const sst_fitting *) fittings; // NULL for a cut end.
    sst_end_room room;
} sst_end_set;

// ---- write_asset.c ----

// The writer's recipe and colour must be set first.
void sst_asset_start(sst_asset_writer *writer, sst_pack_prim group, const char *name,
                     const char *preset, bool is_cable, bool has_opening);
size_t sst_recipe_aspects(const sst_recipe *recipe, bool is_cable, bool has_opening,
                          const char *aspects[SST_STREAMS]);
void sst_write_body_mass(sst_pack_prim body, const sst_mass *mass);
void sst_write_collision(sst_pack_prim shape, const sst_path *material);
const sst_path *sst_write_fitting(sst_asset_writer *writer, sst_pack_prim parent,
                                  const sst_fitting *fitting, sst_pose pose);
void sst_write_opening(sst_pack_prim root, const char *name, const double opening[2]);

// ---- write_cable.c ----

// Returns the cable's prim. `bounds` holds the cable with any variant of its ends.
sst_pack_prim sst_write_cable(const sst_recipe *recipe, const sst_end_set sets[2],
                              sst_pack_prim group, uint32_t index, sst_bounds *bounds);

// ---- write_links.c ----

// Fills `links` with the paths of the links.
void sst_write_links(sst_asset_writer *writer, const sst_cable *cable, const sst_path **links);
void sst_write_joint_ends(sst_pack_prim joint, const sst_path *const bodies[2],
                          const sst_pose frames[2]);
sst_vec3 sst_joint_stiffness(const sst_cable *cable, int before, int after); // N m / rad
