#include "render/overlay/pen.h"

sst_pen sst_pen_make(sst_film *film, const sst_view *view)
{
    return (sst_pen){film, view, sst_allocate(film->width * film->height, sizeof(float)), 1, 1};
}

void sst_pen_free(sst_pen *pen)
{
    free(pen->ink);
}

double sst_pen_scale(const sst_pen *pen, sst_vec3 point)
{
    return pen->view->pitch *
           (pen->view->point.orthographic ? 1 : fabs(sst_view_depth(pen->view, point)));
}

// Clips a line to where a linear function is not negative, given that function's values at the two
// ends. False where nothing is left.
static bool clip(sst_vec3 ends[2], double first, double second)
{
    if ((first < 0) != (second < 0)) {
        ends[second < 0] =
            sst_add_scaled(ends[0], sst_sub(ends[1], ends[0]), first / (first - second));
    }
    return first >= 0 || second >= 0;
}

// The ends are in pixels. Their z is what varies linearly across the picture: the depth in an
// orthographic view, and one over the depth in perspective.
static void ink_pixel(sst_pen *pen, const sst_vec3 ends[2], size_t x, size_t y)
{
    sst_vec3 run = {ends[1].x - ends[0].x, ends[1].y - ends[0].y, 0};
    sst_vec3 off = {(double)x + 0.5 - ends[0].x, (double)y + 0.5 - ends[0].y, 0};
    double along = sst_clamp(sst_dot(off, run) / (sst_dot(run, run) + 1e-12), 0, 1);
    double cover =
        sst_clamp(pen->width / 2 + 0.5 - sst_length(sst_add_scaled(off, run, -along)), 0, 1);

    double depth = ends[0].z + along * (ends[1].z - ends[0].z);
    bool orthographic = pen->view->point.orthographic;
    if (!orthographic) {
        depth = 1 / depth;
    }
    size_t index = y * pen->film->width + x;
    double surface = pen->film->guides[index].depth;
    bool hidden =
        surface != 0 && surface < depth - 8 * pen->view->pitch * (orthographic ? 1 : depth);
    pen->ink[index] = (float)sst_most(pen->ink[index], hidden ? cover * pen->faint : cover);
}

void sst_pen_line(sst_pen *pen, sst_vec3 from, sst_vec3 to)
{
    const sst_view *view = pen->view;
    sst_vec3 ends[2] = {from, to};
    double near =
        view->point.orthographic ? view->point.nearest : sst_most(view->point.nearest, 1e-6);
    if (!clip(ends, sst_view_depth(view, from) - near, sst_view_depth(view, to) - near)) {
        return;
    }

    for (int i = 0; i < 2; i++) {
        ends[i] = sst_view_project(view, ends[i]);
        if (!view->point.orthographic) {
            ends[i].z = 1 / ends[i].z;
        }
    }

    double right = (double)view->width;
    double bottom = (double)view->height;
    if (!clip(ends, ends[0].x, ends[1].x) || !clip(ends, right - ends[0].x, right - ends[1].x) ||
        !clip(ends, ends[0].y, ends[1].y) || !clip(ends, bottom - ends[0].y, bottom - ends[1].y)) {
        return;
    }

    // Step along the line a pixel at a time, and ink the pixels around each step.
    sst_vec3 run = sst_sub(ends[1], ends[0]);
    double reach = pen->width / 2 + 1;
    size_t steps = (size_t)sst_clamp(hypot(run.x, run.y), 0, right + bottom) + 1;
    for (size_t step = 0; step <= steps && sst_finite(run); step++) {
        sst_vec3 at = sst_add_scaled(ends[0], run, (double)step / (double)steps);
        for (size_t y = (size_t)sst_clamp(at.y - reach, 0, bottom);
             (double)y < sst_least(at.y + reach, bottom); y++) {
            for (size_t x = (size_t)sst_clamp(at.x - reach, 0, right);
                 (double)x < sst_least(at.x + reach, right); x++) {
                ink_pixel(pen, ends, x, y);
            }
        }
    }
}

void sst_pen_arc(sst_pen *pen, sst_pose frame, double radius, double from, double to)
{
    enum { STEPS = 40 };
    sst_vec3 last = {0};
    for (int step = 0; step <= STEPS; step++) {
        double angle = from + (to - from) * step / STEPS;
        sst_vec3 next =
            sst_pose_apply(frame, (sst_vec3){radius * cos(angle), radius * sin(angle), 0});
        if (step) {
            sst_pen_line(pen, last, next);
        }
        last = next;
    }
}

void sst_pen_print(sst_pen *pen, int colour)
{
    sst_rgb paint = sst_rgb_from_code(colour);
    paint[3] = 1;
    for (size_t i = 0; i < pen->film->width * pen->film->height; i++) {
        if (pen->ink[i] > 0) {
            sst_rgb under = sst_rgb_within(pen->film->colours[i], 1);
            under[3] = pen->film->colours[i][3];
            pen->film->colours[i] = sst_mix(under, paint, pen->ink[i]);
            pen->ink[i] = 0;
        }
    }
}
