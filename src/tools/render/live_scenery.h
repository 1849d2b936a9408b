// The scenery of a running world: that of its stage, of each asset that was spawned, and its floor.
// It is read once, and from then on each shape and light follows an entity.
#pragma once

#include "render/labels.h"
#include "render/trace/texture.h"
#include "sim/world/world.h"

// How a shape or a light goes with the world.
typedef struct {
    const sst_prim *anchor; // The prim of the entity that it follows. NULL for the floor.
    sst_affine local;       // In that entity.
    sst_affine authored;    // In the world, before anything has moved.
    bool is_present;        // The entity has not been removed.
} sst_attachment;

// The scenery of one mounted stage.
typedef struct {
    const sst_mount *mount; // Only compared, since its world may have been closed.
    sst_scenery *scenery;
    bool is_animated; // Time changes more of it than poses.
} sst_scenery_source;

// Zeroed is empty.
typedef struct {
    // What is present, where it is now. It owns its lists and its images, and borrows the parts.
    // The floor is the last placement, if there is one.
    sst_scenery now;
    sst_textures textures;
    sst_labels labels;
    SST_VECTOR(const char *) class_names, instance_paths; // By number, less one.

    // The rest is private.
    SST_VECTOR(sst_scenery_source) sources;
    sst_scenery all; // Everything, present or not.
    SST_VECTOR(sst_attachment) of_placements, of_lights;
    const sst_part *floor; // Or NULL.
    sst_arena arena;
} sst_live_scenery;

// Whether it was read for these options, from the stages that the world now has.
bool sst_live_scenery_fits(const sst_live_scenery *live, const sst_world *world, unsigned purposes,
                           const char *taxonomy);

// Fills an empty one, as the stages are at their starts, and leaves all where it is authored.
void sst_live_scenery_read(sst_live_scenery *live, const sst_world *world, unsigned purposes,
                           const char *taxonomy);
void sst_live_scenery_free(sst_live_scenery *live);

// Each of these places the shapes and lights, and is true if it has changed more than their poses.
// The first puts all where it is authored, and the second where the world has it.
bool sst_live_scenery_rewind(sst_live_scenery *live, const sst_world *world);
bool sst_live_scenery_follow(sst_live_scenery *live, const sst_world *world);

// Puts the middle of the floor under a point, so that it looks endless from there.
void sst_live_scenery_centre_floor(sst_live_scenery *live, const sst_world *world, sst_vec3 eye);

// Where the world has taken a frame, which is given as a prim's stage now authors it.
sst_pose sst_carried_pose(const sst_world *world, const sst_prim *prim, sst_pose authored);
