// The options of a render, checked and worked out against its stage.
#pragma once

#include "render/camera/view.h"
#include "simstage/render.h"

enum { SST_SHEET_VIEWS = 4 };

typedef struct {
    sst_render_options options;
    const sst_prim *camera; // NULL where simstage frames the subject.
    const sst_prim *subject;
    sst_bearing bearing; // Where the framing camera stands, if `has_bearing`.
    bool has_bearing;
    size_t width, height;
    double first, step; // Time codes.
    size_t frames;
} sst_plan;

// False after a report.
bool sst_plan_make(const sst_stage *stage, const sst_render_options *options, sst_plan *plan);

// The same for one view of a running world, which has no files or times, and may have no samples.
bool sst_plan_view(const sst_stage *stage, const sst_render_options *options, sst_plan *plan);

// Reports a fault of the options, and returns false.
bool sst_plan_refuse(const sst_stage *stage, const char *format, ...) SST_PRINTF(2, 3);

static inline double sst_plan_time(const sst_plan *plan, size_t frame)
{
    return plan->first + (double)frame * plan->step;
}

// The name of an output, with the frame's number in it if there is a sequence.
const char *sst_plan_file(const sst_plan *plan, sst_render_output kind, size_t frame,
                          sst_arena *arena);
