// sst_render: plans the frames, draws each one, and writes its files.
#include "base/file.h"
#include "base/task.h"
#include "render/rules.h"
#include "render/session.h"
#include "sim/runtime/inputs.h"

// A sequence is framed on at most this many of its times.
enum { FRAMED_TIMES = 12 };

_Static_assert(+SST_SHOW_RENDER == SST_FOR_RENDER && +SST_SHOW_PROXY == SST_FOR_PROXY &&
                   +SST_SHOW_GUIDE == SST_FOR_GUIDE,
               "the public flags are passed on as they are");

sst_render_options sst_render_defaults(void)
{
    return (sst_render_options){.samples = 4,
                                .time = NAN,
                                .end = NAN,
                                .step = NAN,
                                .exposure = NAN,
                                .background = SST_OWN_BACKGROUND,
                                .purposes = SST_SHOW_RENDER,
                                .taxonomy = "class"};
}

// Goes through the times backwards, and so leaves the scenery at the first time.
static sst_subject find_subject(sst_session *session)
{
    const sst_plan *plan = &session->plan;
    sst_subject subject = {.prim = plan->subject, .bounds = SST_NO_BOUNDS};
    size_t count = plan->camera ? 1 : SST_MIN(plan->frames, FRAMED_TIMES);
    for (size_t i = count; i-- > 0;) {
        double time = sst_plan_time(plan, i ? i * (plan->frames - 1) / (count - 1) : 0);
        sst_scenery_read(session->scenery, time);
        sst_subject_add(&subject, session->scenery);
        if (session->overlay) {
            sst_overlay_frame(session->overlay, time, &subject);
        }
    }

    if (!subject.points.count) {
        sst_report(&session->stage->context->findings, &sst_rule_empty_picture,
                   plan->subject->parent ? sst_prim_location(plan->subject, NULL)
                                         : sst_layer_at(session->stage->root_layer, 0),
                   sst_prim_path(plan->subject), "there is no visible shape to draw");
    }
    return subject;
}

// A sheet has the front and the right above, and the top and the main view below. Its three
// orthographic views share a scale.
static void frame_views(sst_session *session, const sst_subject *subject)
{
    static const char *const sides[] = {"front", "right", "top"};
    const sst_plan *plan = &session->plan;
    int up = session->scenery->units.up;
    bool sheet = plan->options.sheet;
    session->tile_count = sheet ? SST_SHEET_VIEWS : 1;
    double pitch = 0;
    for (size_t i = 0; i < session->tile_count; i++) {
        sst_tile *tile = &session->tiles[i];
        tile->left = i % 2 * (plan->width / 2);
        tile->top = i / 2 * (plan->height / 2);
        size_t width = sheet ? (plan->width + i % 2) / 2 : plan->width;
        size_t height = sheet ? (plan->height + i / 2) / 2 : plan->height;

        bool is_main = i + 1 == session->tile_count;
        sst_bearing bearing = SST_USUAL_BEARING;
        if (!is_main) {
            sst_bearing_parse(sides[i], &bearing);
        } else if (plan->has_bearing) {
            bearing = plan->bearing;
        } else if (!sheet) {
            bearing = sst_subject_bearing(subject, up);
        }

        tile->view = sst_view_make(
            sst_subject_frame(subject, bearing, up, (double)width / (double)height), width, height);
        if (!is_main) {
            pitch = sst_most(pitch, tile->view.pitch);
        }
    }

    for (size_t i = 0; i + 1 < session->tile_count; i++) {
        session->tiles[i].view.pitch = pitch;
    }

    // A whole stage that has no ground of its own stands on a floor that catches its shadows.
    double floor = sst_component(subject->bounds.low, up) -
                   1e-3 * sst_length(sst_bounds_half(subject->bounds));
    bool stands = !plan->camera && !plan->subject->parent && subject->points.count &&
                  !subject->grounded && !sst_subject_is_flat(subject);
    session->floor = stands ? floor : NAN;
}

static json_t *describe_view(const sst_tile *tile)
{
    const sst_view *view = &tile->view;
    sst_vec3 at = view->point.pose.position;
    sst_quat turn = view->point.pose.orientation;
    sst_vec3 centre = sst_view_centre(view);
    return json_pack("{s:[I, I, I, I], s:s, s:[f, f, f], s:[f, f, f, f], s:f, s:[f, f]}",
                     "rectangle", (json_int_t)tile->left, (json_int_t)tile->top,
                     (json_int_t)view->width, (json_int_t)view->height, "projection",
                     view->point.orthographic ? "orthographic" : "perspective", "position", at.x,
                     at.y, at.z, "orientation", turn.w, turn.x, turn.y, turn.z,
                     view->point.orthographic ? "pixels_per_metre" : "focal_length",
                     1 / view->pitch, "centre", centre.x, centre.y);
}

static const char *legend_of(sst_arena *arena, const char *file)
{
    return sst_arena_format(arena, "%.*s.legend.json", (int)(strrchr(file, '.') - file), file);
}

typedef struct {
    sst_stage *stage;
    sst_inputs inputs; // Gathered when the first output is found to exist.
} output_check;

static bool may_write(output_check *check, const char *file)
{
    if (!check->inputs.files.count && sst_file_exists(file)) {
        sst_inputs_of_assets(&check->inputs, check->stage->assets, NULL);
    }
    return sst_inputs_allow(&check->inputs, file, &check->stage->context->findings);
}

// Every file of every frame is checked before the first is written.
static bool may_write_all(const sst_session *session)
{
    const sst_plan *plan = &session->plan;
    output_check check = {.stage = session->stage};
    sst_arena arena = {0};
    bool allowed = true;
    for (size_t frame = 0; allowed && frame < plan->frames; frame++) {
        for (sst_render_output kind = SST_PICTURE; allowed && kind < SST_RENDER_OUTPUTS; kind++) {
            if (plan->options.files[kind]) {
                const char *file = sst_plan_file(plan, kind, frame, &arena);
                allowed = may_write(&check, file) &&
                          (kind == SST_PICTURE || may_write(&check, legend_of(&arena, file)));
            }
        }
    }
    sst_inputs_free(&check.inputs);
    sst_arena_free(&arena);
    return allowed;
}

static sst_status save(const sst_session *session, const char *name, sst_text *bytes,
                       json_t *written)
{
    if (sst_task_is_cancelled()) {
        return SST_CANCELLED;
    }

    sst_findings *findings = &session->stage->context->findings;
    int error = sst_file_write(name, bytes->items, bytes->count);
    bytes->count = 0;
    sst_arena arena = {0};
    json_array_append_new(written, json_string(sst_printable(&arena, name, strlen(name))));
    sst_arena_free(&arena);
    return error ? sst_report_io(findings, "write", name, error) : SST_OK;
}

static sst_status save_channel(sst_session *session, const sst_channels *channels,
                               sst_render_output kind, size_t frame, json_t *summary)
{
    sst_arena arena = {0};
    sst_text bytes = {0};
    json_t *written = json_object_get(summary, "files");
    const char *name = sst_plan_file(&session->plan, kind, frame, &arena);
    json_t *legend = sst_channel_encode(channels, kind, sst_has_extension(name, ".npy"), &bytes);
    sst_status status = save(session, name, &bytes, written);
    if (status == SST_OK) {
        json_object_set(legend, "time", json_object_get(summary, "time"));
        json_object_set(legend, "views", json_object_get(summary, "views"));
        char *text = json_dumps(legend, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
        sst_text_format(&bytes, "%s\n", text);
        free(text);
        status = save(session, legend_of(&arena, name), &bytes, written);
    }

    json_decref(legend);
    free(bytes.items);
    sst_arena_free(&arena);
    return status;
}

static sst_status save_channels(sst_session *session, const sst_tracer *tracer, size_t frame,
                                json_t *summary)
{
    const sst_plan *plan = &session->plan;
    const char *const *files = plan->options.files;
    bool masks = files[SST_CLASS_MASK] || files[SST_INSTANCE_MASK];
    if (!masks && !files[SST_DEPTH] && !files[SST_NORMALS]) {
        return SST_OK;
    }
    if (masks) {
        sst_labels_read(&session->labels, session->scenery);
    }

    sst_reading *readings = sst_allocate(plan->width * plan->height, sizeof *readings);
    for (const sst_tile *tile = session->tiles; tile < session->tiles + session->tile_count;
         tile++) {
        sst_sense(tracer, &tile->view, session->stage->context->threads,
                  readings + tile->top * plan->width + tile->left, plan->width);
    }

    sst_channels channels = {plan->width, plan->height, readings, &session->labels};
    sst_status status = SST_OK;
    for (sst_render_output kind = SST_DEPTH; kind < SST_RENDER_OUTPUTS && status == SST_OK;
         kind++) {
        if (files[kind]) {
            status = save_channel(session, &channels, kind, frame, summary);
        }
    }
    free(readings);
    return status;
}

static sst_status save_picture(sst_session *session, const sst_tracer *tracer, size_t frame,
                               json_t *summary)
{
    sst_arena arena = {0};
    sst_text bytes = {0};
    sst_picture_encode(session, tracer, &bytes);
    sst_status status = save(session, sst_plan_file(&session->plan, SST_PICTURE, frame, &arena),
                             &bytes, json_object_get(summary, "files"));
    free(bytes.items);
    sst_arena_free(&arena);
    return status;
}

static sst_status render_frame(sst_session *session, size_t frame, json_t *frames)
{
    const sst_plan *plan = &session->plan;
    double time = sst_plan_time(plan, frame);
    if (frame) {
        sst_scenery_read(session->scenery, time);
    }

    sst_textures_load(&session->textures, session->scenery);
    if (plan->camera) {
        sst_viewpoint point;
        if (!sst_viewpoint_read(plan->camera, time, session->scenery->units, &point)) {
            return SST_ERROR_INPUT;
        }
        session->tiles->view = sst_view_make(point, plan->width, plan->height);
    }

    json_t *views = json_array();
    for (size_t i = 0; i < session->tile_count; i++) {
        json_array_append_new(views, describe_view(&session->tiles[i]));
    }

    json_t *summary = json_pack("{s:f, s:[], s:o}", "time", time, "files", "views", views);
    json_array_append_new(frames, summary);

    sst_tracer tracer = {&session->embree, &session->textures,
                         .origin =
                             session->tiles[session->tile_count - 1].view.point.pose.position};
    sst_status status = sst_tracer_build(&tracer, session->scenery) ? SST_OK : SST_ERROR_INPUT;
    if (status == SST_OK && plan->options.files[SST_PICTURE]) {
        status = save_picture(session, &tracer, frame, summary);
    }
    if (status == SST_OK) {
        status = save_channels(session, &tracer, frame, summary);
    }
    sst_tracer_free(&tracer);
    return status;
}

static sst_status prepare(sst_session *session, const sst_render_options *options)
{
    sst_stage *stage = session->stage;
    if (!sst_stage_expand_instances(stage)) {
        return SST_ERROR_INPUT;
    }
    if (!sst_plan_make(stage, options, &session->plan) || !may_write_all(session)) {
        return SST_ERROR_ARGUMENT;
    }

    session->overlay = options->physics ? sst_overlay_create(stage, options->physics) : NULL;
    if ((options->physics && !session->overlay) ||
        !sst_embree_open(&session->embree, stage->context->threads, &stage->context->findings)) {
        return SST_ERROR_INPUT;
    }

    session->scenery = sst_scenery_create(
        stage, (sst_scenery_options){.shading = true, .purposes = options->purposes});
    sst_subject subject = find_subject(session);
    frame_views(session, &subject);
    free(subject.points.items);
    return SST_OK;
}

sst_status sst_render(sst_stage *stage, const sst_render_options *options, char **json)
{
    sst_session session = {
        .stage = stage, .labels.taxonomy = options->taxonomy, .metering.gain = 1};
    json_t *frames = json_array();
    sst_status status = prepare(&session, options);
    for (size_t frame = 0; status == SST_OK && frame < session.plan.frames; frame++) {
        status = render_frame(&session, frame, frames);
    }

    json_t *result =
        json_pack("{s:I, s:I, s:f, s:o}", "width", (json_int_t)session.plan.width, "height",
                  (json_int_t)session.plan.height, "exposure",
                  isnan(options->exposure) ? log2(session.metering.gain) : options->exposure,
                  "frames", frames);
    if (json) {
        *json = status == SST_OK ? json_dumps(result, JSON_COMPACT) : NULL;
    }

    json_decref(result);
    sst_overlay_destroy(session.overlay);
    sst_labels_free(&session.labels);
    sst_textures_free(&session.textures);
    sst_scenery_destroy(session.scenery);
    sst_embree_close(&session.embree);
    sst_findings_flush(&stage->context->findings);
    return status;
}
