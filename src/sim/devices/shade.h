// What stands between a probe and the sun: all that is drawn, and the colliders of other bodies.
#pragma once

#include "geometry/scenery/scenery.h"
#include "geometry/shapes/box_tree.h"
#include "sim/scene/entities.h"

// What has been read of the stages so far. Zeroed is empty. Free it before a stage is closed.
typedef struct {
    SST_VECTOR(sst_scenery *) sceneries; // By mount.
    SST_VECTOR(struct sst_occluder) occluders;
    SST_VECTOR(sst_box_tree) trees;
    sst_map tree_of; // By figure: one more than its index in `trees`. Each is made on first use.
} sst_shade;

// The share of a square about a probe, in the plane of its x and z, that the sun reaches. `sun` is
// the unit vector towards the sun, in the world.
double sst_sunlit_share(sst_runtime *runtime, sst_shade *shade, sst_entity *probe, double size,
                        sst_vec3 sun);

void sst_shade_free(sst_shade *shade);
