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

// A primvar's element as four floats. A scalar fills all four, and a vector is padded with zeros.
void sst_primvar_to_float4(const sst_primvar *primvar, size_t element, float *to);

// A figure's triangles, grouped by material slot. Each vertex has a position, a normal, and four
// numbers for each of `primvars`.
json_t *sst_scene_mesh(const sst_figure *figure, const sst_primvar *primvars, size_t primvar_count,
                       sst_text *arrays);

// The state of describing the materials, images and shaders of one reply.
typedef struct {
    sst_exchange *exchange;
    const sst_scenery *scenery; // The one that is being described.
    size_t mount;               // The index of that scenery's stage among the runtime's mounts.
    json_t *shaders;            // The texts of WGSL files, by name.
    sst_map wgsl_prims;         // The hashes of the paths of the WGSL shaders that were sent.
    sst_map searched_folders;   // Those that have been searched for WGSL modules.
} sst_material_exporter;

// Whether a material is drawn by a WGSL file.
bool sst_slot_has_wgsl(const sst_material_slot *slot);

// `part` is NULL for a sky. The JSON calls a material a "coat".
json_t *sst_scene_material(sst_material_exporter *exporter, const sst_part *part,
                           const sst_material_slot *slot);

// Where to fetch an image; null for none, or after a report. `tile` is 0 unless it is a UDIM's.
json_t *sst_scene_image(sst_material_exporter *exporter, int number, int tile);

// The bytes of an asset that may be sent. NULL for one outside the scene's folders, or unreadable.
const char *sst_exchange_asset(const sst_exchange *exchange, const sst_stage *stage,
                               const sst_asset *asset, size_t *size);
