// sst_renderer: keeps a world's scenery in Embree, aims a camera, and draws.
#include "base/task.h"
#include "render/camera/quick.h"
#include "render/rules.h"
#include "render/session.h"
#include "tools/render/live_scenery.h"
#include "usd/stage/schemas/schema.h"

// What one camera has metered. Each meters the stage as it is authored, so that a picture depends
// on the world's state and not on the pictures before it.
typedef struct {
    const sst_prim *camera; // NULL for all that frame a subject.
    sst_render_lights lights;
    bool is_automatic; // No exposure was given.
    sst_metering metering;
} meter_reading;

// The last view that framed the authored stage, which takes a pass over all of its points.
typedef struct {
    sst_bearing bearing;
    double aspect; // Zero until there is one.
    sst_viewpoint point;
} fixed_view;

struct sst_renderer {
    sst_session session; // It borrows the scenery and the textures of `live`.
    sst_live_scenery live;
    sst_tracer tracer;
    bool is_traceable; // The tracer has the placements that `live` has.
    sst_subject authored;
    fixed_view fixed;
    SST_VECTOR(meter_reading) readings;
    uint64_t readings_of_scenery;
    sst_srgb_table srgb;
};

sst_draw_options sst_draw_defaults(void)
{
    sst_render_options usual = sst_render_defaults();
    return (sst_draw_options){.width = 320,
                              .height = 240,
                              .lights = usual.lights,
                              .exposure = usual.exposure,
                              .background = usual.background,
                              .purposes = usual.purposes,
                              .taxonomy = usual.taxonomy};
}

sst_status sst_renderer_open(sst_stage *stage, sst_renderer **renderer)
{
    *renderer = sst_allocate(1, sizeof **renderer);
    sst_session *session = &(*renderer)->session;
    *session = (sst_session){
        .stage = stage, .scenery = &(*renderer)->live.now, .tile_count = 1, .floor = NAN};
    sst_srgb_table_fill(&(*renderer)->srgb);

    sst_context *context = stage->context;
    if (!sst_stage_expand_instances(stage) ||
        !sst_embree_open(&session->embree, context->threads, &context->findings)) {
        sst_renderer_close(*renderer);
        *renderer = NULL;
    }
    sst_findings_flush(&context->findings);
    return *renderer ? SST_OK : SST_ERROR_INPUT;
}

void sst_renderer_close(sst_renderer *renderer)
{
    if (!renderer) {
        return;
    }

    sst_tracer_free(&renderer->tracer);
    sst_live_scenery_free(&renderer->live);
    sst_embree_close(&renderer->session.embree);
    free(renderer->authored.points.items);
    free(renderer->readings.items);
    free(renderer);
}

// ---- The scenery ----

// The floor is endless, so it is no part of any subject.
static sst_subject subject_now(const sst_renderer *renderer, const sst_prim *prim)
{
    sst_scenery scenery = renderer->live.now;
    scenery.placements.count -= renderer->live.floor != NULL;
    sst_subject subject = {.prim = prim, .bounds = SST_NO_BOUNDS};
    sst_subject_add(&subject, &scenery);
    return subject;
}

static void read_scenery(sst_renderer *renderer, const sst_world *world,
                         const sst_draw_options *options)
{
    const sst_stage *stage = renderer->session.stage;
    sst_live_scenery_free(&renderer->live);
    sst_live_scenery_read(&renderer->live, world, options->purposes, options->taxonomy);
    renderer->is_traceable = false;
    renderer->readings_of_scenery++;
    renderer->readings.count = 0;
    renderer->fixed.aspect = 0;

    free(renderer->authored.points.items);
    renderer->authored = subject_now(renderer, stage->root);
    if (!renderer->authored.points.count) {
        sst_report(&stage->context->findings, &sst_rule_empty_picture,
                   sst_layer_at(stage->root_layer, 0), "/", "there is no visible shape to draw");
    }
}

// Gives Embree the scenery as it is now placed, and the session its view.
static bool look_from(sst_renderer *renderer, const sst_world *world, sst_viewpoint point)
{
    sst_session *session = &renderer->session;
    session->textures = renderer->live.textures;
    session->tiles->view = sst_view_make(point, session->plan.width, session->plan.height);
    sst_live_scenery_centre_floor(&renderer->live, world, point.pose.position);
    if (renderer->is_traceable) {
        return sst_tracer_move(&renderer->tracer, session->scenery, point.pose.position);
    }

    sst_tracer_free(&renderer->tracer);
    renderer->tracer = (sst_tracer){&session->embree, &session->textures,
                                    .origin = point.pose.position, .is_movable = true};
    renderer->is_traceable = sst_tracer_build(&renderer->tracer, session->scenery);
    return renderer->is_traceable;
}

// ---- The view ----

static sst_viewpoint frame(const sst_renderer *renderer, const sst_subject *subject,
                           sst_bearing bearing)
{
    const sst_plan *plan = &renderer->session.plan;
    return sst_subject_frame(subject, bearing, renderer->live.now.units.up,
                             (double)plan->width / (double)plan->height);
}

static sst_bearing bearing_for(const sst_renderer *renderer, const sst_subject *subject)
{
    const sst_plan *plan = &renderer->session.plan;
    return plan->has_bearing ? plan->bearing
                             : sst_subject_bearing(subject, renderer->live.now.units.up);
}

static sst_viewpoint frame_authored(sst_renderer *renderer)
{
    const sst_plan *plan = &renderer->session.plan;
    fixed_view *last = &renderer->fixed;
    sst_bearing bearing = bearing_for(renderer, &renderer->authored);
    double aspect = (double)plan->width / (double)plan->height;
    if (aspect != last->aspect || bearing.azimuth != last->bearing.azimuth ||
        bearing.elevation != last->bearing.elevation ||
        bearing.orthographic != last->bearing.orthographic) {
        *last = (fixed_view){bearing, aspect, frame(renderer, &renderer->authored, bearing)};
    }
    return last->point;
}

// False after a report.
static bool find_viewpoint(sst_renderer *renderer, const sst_world *world, sst_viewpoint *point)
{
    const sst_plan *plan = &renderer->session.plan;
    if (plan->camera) {
        const sst_entity *entity = sst_entity_of(world->runtime, plan->camera);
        if (!sst_viewpoint_read(plan->camera, sst_entity_time(world->runtime, entity),
                                entity->mount->units, point)) {
            return false;
        }
        point->pose = sst_carried_pose(world, plan->camera, point->pose);
    } else if (plan->options.subject) {
        sst_subject subject = subject_now(renderer, plan->subject);
        if (!subject.points.count) {
            sst_prim_report(plan->subject, NULL, &sst_rule_empty_picture,
                            "there is no visible shape to draw");
        }
        *point = frame(renderer, &subject, bearing_for(renderer, &subject));
        free(subject.points.items);
    } else {
        *point = frame_authored(renderer);
    }
    return true;
}

// Where a name is that of a spawned prim, this gives its stage and its path there.
static const sst_stage *translate(const sst_world *world, const char **name, const sst_stage *stage)
{
    const sst_entity *entity = *name ? sst_entity_find(world->runtime, *name) : NULL;
    if (!entity || !entity->prim) {
        return stage;
    }
    *name = sst_prim_path(entity->prim);
    return entity->prim->stage;
}

static bool plan_picture(sst_renderer *renderer, sst_world *world, const sst_draw_options *given)
{
    const sst_stage *own = renderer->session.stage;
    const sst_entity_tree *entities = world->runtime->entities;
    if (!entities->mounts.count || entities->mounts.items[0]->stage != own) {
        return sst_plan_refuse(own, "the world is not one of the renderer's stage");
    }
    if (given->background < SST_OWN_BACKGROUND || given->background > 0xffffff) {
        return sst_plan_refuse(own, "the background of a world is its own, or else a colour");
    }

    sst_render_options options = {.width = given->width,
                                  .height = given->height,
                                  .samples = given->samples,
                                  .camera = given->camera,
                                  .subject = given->subject,
                                  .lights = given->lights,
                                  .exposure = given->exposure,
                                  .background = given->background};
    const sst_stage *stage = translate(world, &options.camera, own);
    stage = translate(world, &options.subject, stage);
    sst_plan *plan = &renderer->session.plan;
    if (!sst_plan_view(stage, &options, plan)) {
        return false;
    }
    if (plan->camera && !sst_entity_of(world->runtime, plan->camera)) {
        return sst_plan_refuse(own, "the camera %s is not in the running scene", given->camera);
    }
    return true;
}

// ---- Drawing ----

static bool take_reading(sst_renderer *renderer, const sst_world *world)
{
    sst_session *session = &renderer->session;
    const sst_prim *camera = session->plan.camera;
    sst_viewpoint point;
    if (camera) {
        const sst_mount *mount = sst_entity_of(world->runtime, camera)->mount;
        if (!sst_viewpoint_read(camera, mount->units.start, mount->units, &point)) {
            return false;
        }
        point.pose = sst_pose_mul(mount->pose, point.pose);
    } else {
        int up = session->scenery->units.up;
        point = sst_subject_frame(&renderer->authored, sst_subject_bearing(&renderer->authored, up),
                                  up, 4.0 / 3);
    }

    renderer->is_traceable &= !sst_live_scenery_rewind(&renderer->live, world);
    if (!look_from(renderer, world, point)) {
        return false;
    }

    // The reading must not depend on the shape of the first picture either.
    session->tiles->view = sst_view_make(point, 4, 3);
    session->metering = (sst_metering){.gain = 1};
    session->metered = false;
    sst_picture_meter(session, &renderer->tracer);
    return true;
}

static bool meter(sst_renderer *renderer, const sst_world *world)
{
    sst_session *session = &renderer->session;
    meter_reading wanted = {session->plan.camera, session->plan.options.lights,
                            .is_automatic = isnan(session->plan.options.exposure)};
    for (size_t i = 0; i < renderer->readings.count; i++) {
        const meter_reading *known = &renderer->readings.items[i];
        if (known->camera == wanted.camera && known->lights == wanted.lights &&
            known->is_automatic == wanted.is_automatic) {
            session->metering = known->metering;
            return true;
        }
    }

    if (!take_reading(renderer, world)) {
        return false;
    }
    wanted.metering = session->metering;
    SST_PUSH(&renderer->readings, wanted);
    return true;
}

static void fill_images(const sst_renderer *renderer, sst_camera_images images)
{
    const sst_session *session = &renderer->session;
    const sst_view *view = &session->tiles->view;
    if (images.color && session->plan.options.samples) {
        sst_picture_draw(session, &renderer->tracer, images.color);
        images.color = NULL;
    }

    sst_lighting lighting = {.textures = &session->textures, .never_samples_domes = true};
    sst_shot shot = {&renderer->tracer, .view = view};
    if (images.color) {
        shot = sst_picture_shot(session, &renderer->tracer, view, &lighting);
    }
    sst_quick_draw(&shot, &renderer->live.labels, &renderer->srgb, session->stage->context->threads,
                   &images);
    sst_lighting_free(&lighting);
}

static sst_status draw(sst_renderer *renderer, sst_world *world, const sst_draw_options *options,
                       const sst_camera_images *images)
{
    if (!plan_picture(renderer, world, options)) {
        return SST_ERROR_ARGUMENT;
    }
    if (!sst_live_scenery_fits(&renderer->live, world, options->purposes, options->taxonomy)) {
        read_scenery(renderer, world, options);
    }
    if (images->color && !meter(renderer, world)) {
        return SST_ERROR_INPUT;
    }

    renderer->is_traceable &= !sst_live_scenery_follow(&renderer->live, world);
    sst_viewpoint point;
    if (!find_viewpoint(renderer, world, &point) || !look_from(renderer, world, point)) {
        return SST_ERROR_INPUT;
    }
    fill_images(renderer, *images);
    return sst_task_is_cancelled() ? SST_CANCELLED : SST_OK;
}

sst_status sst_renderer_draw(sst_renderer *renderer, sst_world *world,
                             const sst_draw_options *options, const sst_camera_images *images,
                             sst_camera_view *view)
{
    sst_status status = draw(renderer, world, options, images);
    if (status == SST_OK && view) {
        // Between two readings of the scenery, the names only grow in number.
        const sst_view *seen = &renderer->session.tiles->view;
        size_t names = renderer->live.class_names.count + renderer->live.instance_paths.count;
        sst_vec3 centre = sst_view_centre(seen);
        *view = (sst_camera_view){seen->point.pose,
                                  seen->point.orthographic,
                                  1 / seen->pitch,
                                  {centre.x, centre.y},
                                  (renderer->readings_of_scenery << 32) + names};
    }

    const sst_entity_tree *entities = world->runtime->entities;
    for (size_t i = 1; i < entities->mounts.count; i++) {
        sst_findings_flush(&entities->mounts.items[i]->stage->context->findings);
    }
    sst_findings_flush(world->runtime->findings);
    sst_findings_flush(&renderer->session.stage->context->findings);
    return status;
}

static const char *name_at(const char *const *names, size_t count, uint32_t number)
{
    if (number == 0) {
        return "";
    }
    return number <= count ? names[number - 1] : NULL;
}

const char *sst_renderer_class_name(const sst_renderer *renderer, uint32_t number)
{
    return name_at(renderer->live.class_names.items, renderer->live.class_names.count, number);
}

const char *sst_renderer_instance_path(const sst_renderer *renderer, uint32_t number)
{
    return name_at(renderer->live.instance_paths.items, renderer->live.instance_paths.count,
                   number);
}
