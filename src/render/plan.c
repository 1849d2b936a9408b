#include "render/plan.h"

#include "base/assert.h"
#include "base/file.h"
#include "render/rules.h"
#include "usd/stage/schemas/schema.h"

enum {
    USUAL_WIDTH = 800,
    LONGEST_SIDE = 16384,
    MOST_PIXELS = 1 << 24,
    MOST_SAMPLES = 65536,
    MOST_FRAMES = 100000
};

bool sst_plan_refuse(const sst_stage *stage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&stage->context->findings, &sst_rule_render_option, (sst_location){0}, NULL, format,
                arguments);
    va_end(arguments);
    return false;
}

static const sst_prim *find_prim(const sst_stage *stage, const char *text)
{
    return sst_stage_prim(stage, sst_path_parse(stage->context, text, &sst_root_path));
}

static bool refuse_camera(const sst_stage *stage, const char *text)
{
    sst_text list = {0};
    int count = 0;
    for (const sst_prim *prim = stage->root->first_child; prim && count < 8;
         prim = sst_prim_walk(prim, stage->root, true)) {
        if (prim->in_scene && sst_prim_is(prim, "Camera")) {
            sst_text_format(&list, "%s%s", count++ ? ", " : "", sst_prim_path(prim));
        }
    }

    sst_plan_refuse(
        stage,
        "there is no camera '%s': give front, back, left, right, top, bottom, an azimuth and "
        "elevation such as 30,20, or a Camera prim (the stage has %s)",
        text, count ? sst_text_string(&list) : "none");
    free(list.items);
    return false;
}

static bool plan_camera(const sst_stage *stage, sst_plan *plan)
{
    const sst_render_options *options = &plan->options;
    plan->subject = options->subject ? find_prim(stage, options->subject) : stage->root;
    if (!plan->subject) {
        return sst_plan_refuse(stage, "the stage has no prim '%s' to frame", options->subject);
    }

    plan->has_bearing = options->camera && sst_bearing_parse(options->camera, &plan->bearing);
    if (!options->camera || plan->has_bearing) {
        return true;
    }

    plan->camera = find_prim(stage, options->camera);
    if (!plan->camera || !sst_prim_is(plan->camera, "Camera")) {
        return refuse_camera(stage, options->camera);
    }
    if (options->subject || options->sheet) {
        return sst_plan_refuse(
            stage, "a Camera prim decides its own view, so it goes with no sheet or prim to frame");
    }
    return true;
}

static bool plan_times(const sst_stage *stage, sst_plan *plan)
{
    const sst_render_options *options = &plan->options;
    sst_units units = sst_stage_units(stage);
    double scale = options->in_seconds ? units.codes_per_second : 1;
    double zero = options->in_seconds ? units.start : 0;
    plan->first = isnan(options->time) ? units.start : zero + scale * options->time;

    // A sequence goes by default at the stage's frame rate, to the stage's end.
    double last = plan->first;
    plan->step = 0;
    if (options->sequence) {
        double rate = sst_value_real(sst_stage_metadata(stage, "framesPerSecond", NULL), 24);
        double end = sst_value_real(sst_stage_metadata(stage, "endTimeCode", NULL), NAN);
        plan->step = isnan(options->step) ? units.codes_per_second / rate : scale * options->step;
        last = isnan(options->end) ? end : zero + scale * options->end;
    }
    if (isnan(last)) {
        return sst_plan_refuse(
            stage, "the stage has no endTimeCode, so the frames need a first and a last time");
    }

    double steps = options->sequence ? (last - plan->first) / plan->step : 0;
    if (!isfinite(plan->first) || !isfinite(plan->step) || plan->step < 0 ||
        !(steps >= 0 && steps < MOST_FRAMES)) {
        return sst_plan_refuse(
            stage, "times must be finite and in order, and give at most %d frames", MOST_FRAMES);
    }
    plan->frames = (size_t)(steps + 1e-6) + 1;
    return true;
}

static bool set_size(const sst_stage *stage, double width, double height, sst_plan *plan)
{
    if (sst_least(width, height) < 1 + plan->options.sheet ||
        sst_most(width, height) > LONGEST_SIDE || width * height > MOST_PIXELS) {
        return sst_plan_refuse(
            stage, "a picture cannot be %g by %g: it may have %d pixels, and %d along a side",
            width, height, MOST_PIXELS, LONGEST_SIDE);
    }
    plan->width = (size_t)width;
    plan->height = (size_t)height;
    return true;
}

static bool plan_size(const sst_stage *stage, sst_plan *plan)
{
    const sst_render_options *options = &plan->options;
    sst_viewpoint view = {.size = {4, 3}};
    if (plan->camera &&
        !sst_viewpoint_read(plan->camera, plan->first, sst_stage_units(stage), &view)) {
        return sst_plan_refuse(stage, "the camera %s cannot be used", options->camera);
    }

    double aspect = view.size[0] / view.size[1];
    double width = round(USUAL_WIDTH * sst_least(1, aspect));
    if (options->width) {
        width = options->width;
    } else if (options->height) {
        width = round(options->height * aspect);
    }
    double height = options->height ? options->height : sst_most(1, round(width / aspect));
    return set_size(stage, width, height, plan);
}

static bool plan_files(const sst_stage *stage, const sst_plan *plan)
{
    const char *const *files = plan->options.files;
    bool any = false;
    for (int kind = 0; kind < SST_RENDER_OUTPUTS; kind++) {
        if (!files[kind]) {
            continue;
        }

        any = true;
        if (!sst_has_extension(files[kind], ".png") &&
            (kind == SST_PICTURE || !sst_has_extension(files[kind], ".npy"))) {
            return sst_plan_refuse(stage, "'%s' must end in .png%s", files[kind],
                                   kind == SST_PICTURE ? "" : " or .npy");
        }

        for (int other = 0; other < kind; other++) {
            // Legends are named after their files, less the extension.
            size_t length = strlen(files[kind]) - (other == SST_PICTURE ? 0 : strlen("png"));
            if (files[other] && strlen(files[other]) == strlen(files[kind]) &&
                strncmp(files[other], files[kind], length) == 0) {
                return sst_plan_refuse(stage, "'%s' and '%s' need different names", files[other],
                                       files[kind]);
            }
        }
    }
    return any || sst_plan_refuse(stage, "no file is named to write");
}

static bool check_light(const sst_stage *stage, const sst_render_options *options, int fewest)
{
    if (options->samples < fewest || options->samples > MOST_SAMPLES) {
        return sst_plan_refuse(stage, "the samples must number from %d to %d", fewest,
                               MOST_SAMPLES);
    }
    if (fabs(options->exposure) > 64) {
        return sst_plan_refuse(stage, "the exposure must be within 64 stops of zero");
    }
    return true;
}

bool sst_plan_make(const sst_stage *stage, const sst_render_options *options, sst_plan *plan)
{
    *plan = (sst_plan){.options = *options};
    return check_light(stage, options, 1) && plan_files(stage, plan) && plan_camera(stage, plan) &&
           plan_times(stage, plan) && plan_size(stage, plan);
}

bool sst_plan_view(const sst_stage *stage, const sst_render_options *options, sst_plan *plan)
{
    *plan = (sst_plan){.options = *options};
    return check_light(stage, options, 0) && plan_camera(stage, plan) &&
           set_size(stage, options->width, options->height, plan);
}

const char *sst_plan_file(const sst_plan *plan, sst_render_output kind, size_t frame,
                          sst_arena *arena)
{
    const char *file = plan->options.files[kind];
    if (!plan->options.sequence) {
        return file;
    }

    // The number replaces a run of #, or else goes before the extension.
    const char *marks = strchr(sst_file_name(file), '#');
    if (marks) {
        int digits = (int)strspn(marks, "#");
        return sst_arena_format(arena, "%.*s%0*zu%s", (int)(marks - file), file, digits, frame,
                                marks + digits);
    }
    const char *extension = strrchr(file, '.');
    SST_ASSERT(extension); // plan_files has checked it.
    return sst_arena_format(arena, "%.*s.%04zu%s", (int)(extension - file), file, frame, extension);
}
