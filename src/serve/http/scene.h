// What the workbench draws. A reply is the length of some JSON, that JSON, and then the arrays
// that it points into: see docs/workbench.md.
#pragma once

#include "geometry/scenery/scenery.h"
#include "serve/http/route.h"
#include "sim/scene/entities.h"

void sst_answer_scene(sst_exchange *exchange);
void sst_answer_physics(sst_exchange *exchange);
void sst_answer_image(sst_exchange *exchange);

// Appends 32-bit numbers to `arrays`, and returns [the offset in bytes, their count].
json_t *sst_array_add(sst_text *arrays, const void *numbers, size_t count);

// Takes `json`. The arrays are left out where the query's `arrays` is their hash.
void sst_exchange_arrays(sst_exchange *exchange, json_t *json, const sst_text *arrays);

json_t *sst_scene_hash(uint64_t hash);
json_t *sst_scene_numbers(const double *numbers, size_t count);
json_t *sst_scene_pose(sst_pose pose); // As in the stream.

// A figure's triangles, in order of their coats. Each vertex has a position, a normal, and four
// numbers for each of `primvars`.
json_t *sst_scene_mesh(const sst_figure *figure, const sst_primvar *primvars, size_t primvar_count,
                       sst_text *arrays);

// Describing the materials of one scenery.
typedef struct {
    sst_exchange *exchange;
    const sst_scenery *scenery;
    size_t mount;    // Which of the runtime's stages that is of.
    json_t *shaders; // WGSL files, by name.
    sst_map drawn;   // The hashes of the paths of WGSL shaders.
    sst_map folders; // Those that have been searched for modules.
} sst_wardrobe;

// `part` is NULL for a sky.
json_t *sst_scene_coat(sst_wardrobe *wardrobe, const sst_part *part, const sst_material_slot *coat);

// Where to fetch an image; null for none, or after a report. `tile` is 0 unless it is a UDIM's.
json_t *sst_scene_image(sst_wardrobe *wardrobe, int number, int tile);

// The WGSL shader of a material, with its inputs; NULL where it has none.
json_t *sst_scene_shader(sst_wardrobe *wardrobe, const sst_part *part,
                         const sst_material_slot *coat);

// The bytes of an asset that may be sent. NULL for one outside the scene's folders, or unreadable.
const char *sst_exchange_asset(const sst_exchange *exchange, const sst_stage *stage,
                               const sst_asset *asset, size_t *size);
