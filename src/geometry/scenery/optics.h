// UsdLux lights and UsdGeom cameras, in metres.
#pragma once

#include "geometry/materials/material.h"
#include "geometry/units.h"

typedef enum {
    SST_DISTANT_LIGHT, // Shines along -z.
    SST_DOME_LIGHT,    // Its image has +y at the top and +z in the middle.
    SST_SPHERE_LIGHT,  // Of radius 1.
    SST_RECT_LIGHT,    // From -1 to 1 in x and y; shines along -z.
    SST_DISK_LIGHT,    // Of radius 1; shines along -z.
    SST_CYLINDER_LIGHT // Of radius 1, from -1 to 1 in x.
} sst_light_kind;

// The area of a sphere, rectangle, disk or cylinder light of the size given above.
static inline double sst_light_unit_area(sst_light_kind kind)
{
    if (kind == SST_RECT_LIGHT) {
        return 4;
    }
    return kind == SST_DISK_LIGHT ? M_PI : 4 * M_PI;
}

typedef struct {
    const sst_prim *prim;
    sst_light_kind kind;
    sst_affine placement; // Places the shape above. A distant light or a dome is only turned.
    sst_vec3 radiance;    // For a distant light: the irradiance on a surface that faces it.
    double spread;        // Half the angle of a distant light.
    int image;
    double cone, softness, focus; // ShapingAPI. The cone is half an angle.
    sst_vec3 focus_tint;
    double diffuse, specular;
    bool shadows;
} sst_light;

// `world` takes the prim's space to metres. False where it gives no light, or after a report.
bool sst_light_read(const sst_prim *prim, double time, sst_affine world, sst_units units,
                    sst_image_files *images, sst_light *light);

// A camera, which looks down its -z with y up.
typedef struct {
    const sst_prim *prim; // NULL for one that is not on the stage.
    sst_pose pose;
    bool orthographic;
    double size[2], shift[2]; // Of the view: at a distance of 1, unless it is orthographic.
    double nearest, farthest;
    double lens_radius, focus_distance;
    double gain; // The factor by which the camera's exposure multiplies light.
} sst_viewpoint;

// What a Camera prim authors, which may describe a camera that can see nothing.
sst_viewpoint sst_viewpoint_authored(const sst_prim *prim, double time, sst_units units);

// Reads a camera for drawing, and reports the effects that a picture will lack. False after
// reporting that the camera can see nothing.
bool sst_viewpoint_read(const sst_prim *prim, double time, sst_units units, sst_viewpoint *view);
