// All that can be seen of a stage at one time: triangles, materials, lights and cameras. It belongs
// to no renderer. Reading it reports every fault of those things.
#pragma once

#include "geometry/materials/binding.h"
#include "geometry/scenery/optics.h"
#include "geometry/shapes/surface.h"

// A tessellation. Prims that tessellate alike share one figure, which the scenery owns.
typedef struct {
    sst_surface surface;
    const uint32_t *subsets; // The material slot of each face; NULL where all have the first.
    sst_bounds bounds;
    const sst_prim *prim; // The first prim that has this figure.
    bool animated;
} sst_figure;

// The primvar that one input of a material reads. It has an element for each corner of each
// triangle, unless one of the flags is set.
typedef struct {
    sst_primvar primvar;
    bool constant;     // It has one element.
    bool per_instance; // It has an element for each instance of a PointInstancer.
} sst_feed;

// The material of one prim or one GeomSubset, with the primvars that the material reads there.
typedef struct {
    const sst_prim *prim;
    const sst_prim *material;          // NULL where none is bound.
    const sst_preview *preview;        // Set only with the option `shading`, as the primvars are.
    const sst_feed *feeds[SST_INPUTS]; // NULL where the input's own value is used.
} sst_material_slot;

// A Gprim.
typedef struct {
    const sst_prim *prim;
    const sst_prim *instancer; // The outermost PointInstancer that places it, or NULL.
    sst_figure *figure;
    sst_material_slot *slots; // The prim's own, and then one for each subset.
    uint32_t slot_count;
    bool shown; // Visible, of a purpose that was asked for, and not just a prototype.
    bool double_sided, casts_shadows, additive;
} sst_part;

// One place of a part in the world. A PointInstancer gives a part many placements.
typedef struct {
    sst_affine world; // From the figure's space to metres.
    const sst_part *part;
    uint32_t instance, outer_instance; // Its index in the innermost instancer, and the outermost.
} sst_placement;

enum { SST_FOR_RENDER = 1, SST_FOR_PROXY = 2, SST_FOR_GUIDE = 4 };

typedef struct {
    bool shading;        // Also normals, primvars, previews and lights.
    bool hidden;         // Also the parts that are not shown.
    unsigned purposes;   // Which to show beside the default one.
    const sst_prim *top; // Only what is at and under this prim; NULL for all.
} sst_scenery_options;

// It owns its parts, figures and materials, which last until the next sst_scenery_read.
typedef struct {
    const sst_stage *stage;
    sst_scenery_options options;
    sst_units units;
    double time;
    SST_VECTOR(sst_placement) placements; // In the order of the prims.
    SST_VECTOR(sst_light) lights;
    SST_VECTOR(const sst_prim *) cameras; // See sst_viewpoint_read.
    const sst_material_slot *sky;         // Of the last prim with lunco:surface:skybox, or NULL.
    sst_image_files images;               // Their numbers hold from one time to the next.

    // The rest is private.
    sst_bindings bindings;
    sst_map lasting_figures, figures, previews;
    sst_arena lasting, arena;
} sst_scenery;

enum { SST_MOST_PLACEMENTS = 1 << 23 };

// Makes an empty scenery. The stage must outlive it, and must have had its instances expanded.
sst_scenery *sst_scenery_create(const sst_stage *stage, sst_scenery_options options);
void sst_scenery_destroy(sst_scenery *scenery); // Accepts NULL.

// Fills the scenery for a time code, and tessellates again only what is animated. What is at fault
// is reported and left out.
void sst_scenery_read(sst_scenery *scenery, double time);

// The bounds of the figure's box in the world. They are not tight where the placement turns it.
sst_bounds sst_placement_bounds(const sst_placement *placement);

// The bounds of all placements that are shown.
sst_bounds sst_scenery_bounds(const sst_scenery *scenery);

static inline const sst_material_slot *sst_material_slot_of(const sst_part *part, size_t triangle)
{
    const sst_figure *figure = part->figure;
    return part->slots + (figure->subsets ? figure->subsets[figure->surface.faces[triangle]] : 0);
}
