// Pictures of a stage, and the depth, normals and masks that go with them.
#ifndef SIMSTAGE_RENDER_H
#define SIMSTAGE_RENDER_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SST_PICTURE, // A .png. The rest may also be .npy.
    SST_DEPTH,
    SST_NORMALS,
    SST_CLASS_MASK,
    SST_INSTANCE_MASK,
    SST_RENDER_OUTPUTS
} sst_render_output;

typedef enum { SST_AUTO_LIGHTS, SST_STAGE_LIGHTS, SST_STUDIO_LIGHTS } sst_render_lights;

enum { SST_SHOW_COLLIDERS = 1, SST_SHOW_JOINTS = 2, SST_SHOW_MASS = 4 };
enum { SST_SHOW_RENDER = 1, SST_SHOW_PROXY = 2, SST_SHOW_GUIDE = 4 };

// Start from sst_render_defaults(), since fields may be added. docs/rendering.md explains them.
typedef struct {
    const char *files[SST_RENDER_OUTPUTS]; // NULL leaves one out. "##" takes the frame's number.
    int width, height;                     // 0: as the camera's shape, or 4 to 3, has it.
    int samples;                           // For each pixel; edges get more.
    const char *camera;  // A Camera's path; "front", "top"...; "azimuth,elevation"; or NULL.
    const char *subject; // The prim to frame; NULL for all.
    bool sheet;          // Four views.
    double time;         // A time code; NaN for the stage's start.
    bool sequence;       // Frames from `time` to `end`.
    double end, step;    // NaN: the stage's end, and one of its frames.
    bool in_seconds;     // Those three count seconds from the stage's start instead.
    sst_render_lights lights;
    double exposure;            // In stops. NaN meters the stage's lights.
    int background;             // 0xRRGGBB, SST_OWN_BACKGROUND or SST_NO_BACKGROUND.
    unsigned physics, purposes; // Sums of SST_SHOW_ flags.
    const char *taxonomy;       // Of the labels that make classes.
} sst_render_options;

enum { SST_OWN_BACKGROUND = -1, SST_NO_BACKGROUND = -2 };

sst_render_options sst_render_defaults(void);

// Each file appears whole or not at all. Unless `json` is NULL, *json gets an object that lists
// them, which the caller frees; or NULL, where the result is not SST_OK.
sst_status sst_render(sst_stage *stage, const sst_render_options *options, char **json);

#ifdef __cplusplus
}
#endif
#endif
