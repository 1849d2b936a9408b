// Cameras: finding one that frames a scenery, and the rays through its pixels.
#pragma once

#include "render/trace/sampler.h"
#include "render/trace/tracer.h"

// A viewpoint with a picture's size.
typedef struct {
    sst_viewpoint point;
    size_t width, height;
    sst_mat3 axes;
    double pitch; // From one pixel to the next, in the units of the viewpoint's size.
} sst_view;

// Pixels are square, and the picture holds all that the viewpoint sees.
sst_view sst_view_make(sst_viewpoint point, size_t width, size_t height);

// Where the camera's axis meets the picture, in pixels from its top left corner.
static inline sst_vec3 sst_view_centre(const sst_view *view)
{
    return (sst_vec3){0.5 * (double)view->width - view->point.shift[0] / view->pitch,
                      0.5 * (double)view->height + view->point.shift[1] / view->pitch, 0};
}

// How far a place in the picture is from the camera's axis, in the units of the viewpoint's size.
static inline sst_vec3 sst_view_offset(const sst_view *view, double x, double y)
{
    return (sst_vec3){view->point.shift[0] + (x - 0.5 * (double)view->width) * view->pitch,
                      view->point.shift[1] - (y - 0.5 * (double)view->height) * view->pitch, 0};
}

// The ray through a place in the picture, in pixels from its top left corner. `lens` chooses a
// point of the lens, and is NULL for a pinhole.
static inline sst_light_ray sst_view_ray(const sst_view *view, double x, double y,
                                         const sst_sample_point *lens)
{
    const sst_viewpoint *point = &view->point;
    sst_vec3 aim = sst_view_offset(view, x, y);
    aim.z = -1;
    sst_vec3 origin = point->pose.position;
    if (point->orthographic) {
        aim.z = point->nearest < 0 ? -point->nearest : 0;
        return (sst_light_ray){sst_add(origin, sst_mat3_apply(view->axes, aim)),
                               sst_scale(view->axes.z, -1), point->nearest + aim.z,
                               point->farthest + aim.z};
    }

    if (lens) {
        // A thin lens: rays from all of its points meet at the focus distance.
        sst_vec3 from = sst_scale(sst_around(lens->v), point->lens_radius * sqrt(lens->u));
        aim = sst_add_scaled(aim, from, -1 / point->focus_distance);
        origin = sst_add(origin, sst_mat3_apply(view->axes, from));
    }
    double length = sst_length(aim);
    return (sst_light_ray){origin, sst_mat3_apply(view->axes, sst_scale(aim, 1 / length)),
                           sst_most(0, point->nearest) * length, point->farthest * length};
}

// How far in front of the camera a point is.
static inline double sst_view_depth(const sst_view *view, sst_vec3 point)
{
    return sst_dot(view->axes.z, sst_sub(view->point.pose.position, point));
}

// The x and y in the picture of a point in front of the camera, and as z its depth.
sst_vec3 sst_view_project(const sst_view *view, sst_vec3 point);

// Where a camera stands, in radians: round to the right from the front, and up from the level.
typedef struct {
    double azimuth, elevation;
    bool orthographic;
} sst_bearing;

#define SST_USUAL_BEARING ((sst_bearing){35 * SST_DEGREE, 22 * SST_DEGREE, false})

// Parses "front", "back", "left", "right", "top", "bottom", or "azimuth,elevation" in degrees.
bool sst_bearing_parse(const char *text, sst_bearing *bearing);

// What a camera is to frame: the placements at and under `prim`, less any sky or wide ground.
typedef struct {
    const sst_prim *prim;
    SST_VECTOR(sst_vec3) points;
    sst_bounds bounds;
    sst_vec3 facing; // The sum of its normals, by area.
    bool grounded;   // A wide ground was left out.
} sst_subject;

// Call this for each time that the camera must cover. The subject's bounds start as SST_NO_BOUNDS.
void sst_subject_add(sst_subject *subject, const sst_scenery *scenery);
void sst_subject_add_box(sst_subject *subject, sst_bounds box);

// The bearing is from the front, above and to the right, but a flat subject is seen square on.
sst_bearing sst_subject_bearing(const sst_subject *subject, int up);
bool sst_subject_is_flat(const sst_subject *subject);

// `aspect` is width over height.
sst_viewpoint sst_subject_frame(const sst_subject *subject, sst_bearing bearing, int up,
                                double aspect);
