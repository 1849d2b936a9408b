// Smooth lines of the world, drawn over a picture; faintly where something is in front of them.
#pragma once

#include "render/camera/film.h"

typedef struct {
    sst_film *film;
    const sst_view *view;
    float *ink;   // How much of each pixel the lines so far cover.
    double width; // In pixels.
    double faint; // The strength of a hidden line.
} sst_pen;

sst_pen sst_pen_make(sst_film *film, const sst_view *view);
void sst_pen_free(sst_pen *pen);
void sst_pen_line(sst_pen *pen, sst_vec3 from, sst_vec3 to);

// Draws an arc about the z of `frame`. The angles count from its x.
void sst_pen_arc(sst_pen *pen, sst_pose frame, double radius, double from, double to);

// Puts the lines so far on the film, in a colour 0xRRGGBB.
void sst_pen_print(sst_pen *pen, int colour);

// How long a pixel's width is, at a point.
double sst_pen_scale(const sst_pen *pen, sst_vec3 point);
