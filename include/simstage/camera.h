// Pictures of a running world, into the caller's memory. docs/rendering.md explains them.
#ifndef SIMSTAGE_CAMERA_H
#define SIMSTAGE_CAMERA_H

#include "simstage/render.h"
#include "simstage/world.h"

#ifdef __cplusplus
extern "C" {
#endif

// The triangles, materials and lights of a stage, ready for rays. It draws any world of that stage,
// from any camera, and between two pictures it only moves them. It reads them again where the stage
// animates more than poses, and after a spawn. Use it from one thread at a time.
typedef struct sst_renderer sst_renderer;

// The caller owns *renderer, which is NULL unless the result is SST_OK. The stage must outlive it,
// and the stage's sink hears of faults.
sst_status sst_renderer_open(sst_stage *stage, sst_renderer **renderer);
void sst_renderer_close(sst_renderer *renderer); // Accepts NULL.

// Start from sst_draw_defaults(), since fields may be added.
typedef struct {
    int width, height;

    // A Camera prim, which goes with the body that carries it; "front", "top"...;
    // "azimuth,elevation"; or NULL. All but the first frame the subject.
    const char *camera;

    // The prim to frame where it is now. NULL frames the whole stage as it is authored, so that the
    // view stands still.
    const char *subject;

    // Paths for each pixel, as in sst_render. 0 is the quick mode: one ray for each pixel, and
    // diffuse light with no shadows. Only the colour depends on it.
    int samples;

    // These are as in sst_render_options, except that there is always a background.
    sst_render_lights lights;
    double exposure;
    int background;
    unsigned purposes;
    const char *taxonomy;
} sst_draw_options;

sst_draw_options sst_draw_defaults(void);

// Each image has width × height pixels, by rows from the top. NULL leaves it out, and saves its
// time. All but the colour are zero where nothing is seen.
typedef struct {
    uint8_t *color; // Three for each pixel, in sRGB.
    float *depth;   // Metres along the camera's axis.
    float *normals; // Three for each pixel, in world axes.
    uint32_t *classes, *instances;
} sst_camera_images;

// The camera looks down its -z, with y up. A point (x, y, z) in its axes is seen at
//   centre + focal_length (x, -y) / -z   in perspective
//   centre + focal_length (x, -y)        otherwise
typedef struct {
    sst_pose pose;
    bool orthographic;
    double focal_length, centre[2]; // In pixels, from the top left corner.
    uint64_t legend;                // Changes whenever the names below do.
} sst_camera_view;

// Draws the world as it is now, and changes nothing in it. `view` may be NULL.
sst_status sst_renderer_draw(sst_renderer *renderer, sst_world *world,
                             const sst_draw_options *options, const sst_camera_images *images,
                             sst_camera_view *view);

// What a number of the last masks stands for: a class's labels, with commas between them, or an
// instance's path. They are "" for 0, NULL past the last number, and last until the next picture.
const char *sst_renderer_class_name(const sst_renderer *renderer, uint32_t number);
const char *sst_renderer_instance_path(const sst_renderer *renderer, uint32_t number);

#ifdef __cplusplus
}
#endif
#endif
