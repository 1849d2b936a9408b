// Materials as the inputs of a UsdPreviewSurface, each with its network folded into one step.
#pragma once

#include "geometry/primvar.h"
#include "usd/stage/assets/assets.h"

// An image, and the attribute that first named it.
typedef struct {
    const sst_asset *asset;
    const sst_prim *prim;
    sst_name attribute;
} sst_image_file;

// Lists each image file once. Zeroed is empty.
typedef struct {
    SST_VECTOR(sst_image_file) files;
    sst_map numbers;
} sst_image_files;

enum { SST_NO_IMAGE = -1 };

// The UDIM tile at (u, v) has the number 1001 + u + 10 v.
enum { SST_FIRST_UDIM = 1001, SST_UDIM_TILES = 100 };

// Gives the number of the image that an attribute names. The result is SST_NO_IMAGE where the
// attribute is empty, or after a report.
int sst_image_files_add(sst_image_files *images, const sst_prim *prim, const char *attribute,
                        double time);
void sst_image_files_free(sst_image_files *images);

typedef enum { SST_REPEAT, SST_MIRROR, SST_CLAMP, SST_BLACK } sst_wrap;
typedef enum { SST_AUTO_SPACE, SST_RAW_SPACE, SST_SRGB_SPACE } sst_colour_space;

// A UsdUVTexture: texel * scale + bias, or `fallback` where there is no image.
typedef struct {
    int image;
    const int *tiles; // The image of each UDIM tile, in place of `image`; or NULL.
    double st[2][3];  // From (s, t, 1) to the place in the image.
    sst_wrap wraps[2];
    sst_colour_space space;
    double scale[4], bias[4], fallback[4];
    int channel; // SST_COLOUR_CHANNELS for all.
} sst_lookup;

enum { SST_COLOUR_CHANNELS = -1 };

// One input of a material. It is the primvar where the prim has that, and otherwise `value`. Where
// there is a lookup, that result is the texture coordinates.
typedef struct {
    double value[4];
    sst_name primvar;
    const sst_lookup *lookup;
} sst_input;

typedef enum {
    SST_IN_DIFFUSE,
    SST_IN_EMISSIVE,
    SST_IN_SPECULAR,
    SST_IN_NORMAL, // The rest are single numbers.
    SST_IN_METALLIC,
    SST_IN_ROUGHNESS,
    SST_IN_CLEARCOAT,
    SST_IN_CLEARCOAT_ROUGHNESS,
    SST_IN_OPACITY,
    SST_IN_OPACITY_THRESHOLD,
    SST_IN_IOR,
    SST_IN_OCCLUSION,
    SST_IN_DISPLACEMENT,
    SST_INPUTS
} sst_input_kind;

// A material, read once for all prims that bind it. It lives in the arena that it was read into.
typedef struct {
    const sst_prim *prim;   // The Material; NULL for prims that have none bound.
    const sst_prim *shader; // The surface shader, or NULL.
    sst_input inputs[SST_INPUTS];
    bool specular_workflow;
    bool presence; // Opacity fades the highlights too.
    bool coloured; // False where the diffuse value is only our own grey.
} sst_preview;

// A NULL `material` gives displayColor and displayOpacity. What cannot be drawn is reported.
const sst_preview *sst_preview_read(const sst_stage *stage, const sst_prim *material, double time,
                                    sst_image_files *images, sst_arena *arena);
