// Choosing the lights and the backdrop, and exposing each view.
#include "render/rules.h"
#include "render/session.h"

enum { BACKDROP = 0xd5d9df };

#define FILL 0.45         // The strength of the studio's sky beside lights that have no dome.
#define FILL_WITH_KEY 0.8 // The strength of the whole studio beside the stage's lights.
#define LEAST_REACH 0.4 // Lights that reach less of what is seen get the whole studio beside them.

static void meter(sst_session *session, const sst_tracer *tracer)
{
    const sst_render_options *options = &session->plan.options;
    sst_lighting lighting = {.textures = &session->textures};
    sst_lighting_add_stage(&lighting, session->scenery, 1);
    session->metering = sst_shot_meter(
        &(sst_shot){tracer, &lighting, .view = &session->tiles[session->tile_count - 1].view});
    if (!isnan(options->exposure)) {
        session->metering.gain = 1;
    }
    session->metered = true;
    sst_lighting_free(&lighting);

    if (options->lights == SST_AUTO_LIGHTS && session->metering.reach < LEAST_REACH) {
        sst_prim_report(
            session->scenery->lights.items->prim, NULL, &sst_rule_lights_added,
            "the stage's lights reach %.0f%% of what is seen, so studio lights are added",
            100 * session->metering.reach);
    }
}

// Probes a coarse grid for parts that are mostly missing from the view because they face away.
static void report_backs(const sst_tracer *tracer, const sst_view *view)
{
    enum { SIDE = 32, FEWEST_BACKS = 8 };
    struct {
        const sst_part *part;
        int fronts, backs;
    } seen[SIDE * SIDE] = {0};
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE;
        sst_light_ray ray = sst_view_ray(view, (i % SIDE + 0.5) / SIDE * (double)view->width,
                                         (row + 0.5) / SIDE * (double)view->height, NULL);
        sst_tracer_hit first;
        sst_tracer_hit drawn;
        if (sst_trace(tracer, &ray, SST_LIGHT_RAY, &first)) {
            size_t slot = 0;
            while (seen[slot].part && seen[slot].part != first.spot.placement->part) {
                slot++;
            }
            seen[slot].part = first.spot.placement->part;
            ray.far = first.distance * 1.0001;
            if (sst_trace(tracer, &ray, SST_SIGHT_RAY, &drawn)) {
                seen[slot].fronts++;
            } else {
                seen[slot].backs++;
            }
        }
    }

    for (size_t i = 0; i < SST_COUNT(seen); i++) {
        if (seen[i].backs >= SST_MAX(FEWEST_BACKS, seen[i].fronts)) {
            sst_prim_report(seen[i].part->prim, NULL, &sst_rule_seen_from_behind,
                            "the faces turn their backs to the camera, and so are not drawn");
        }
    }
}

static void light_view(const sst_session *session, const sst_view *view, sst_lighting *lighting)
{
    const sst_render_options *options = &session->plan.options;
    double gain = view->point.gain * (isnan(options->exposure) ? 1 : exp2(options->exposure));
    if (options->lights != SST_STUDIO_LIGHTS) {
        sst_lighting_add_stage(lighting, session->scenery, gain * session->metering.gain);
    }

    bool key = options->lights == SST_STUDIO_LIGHTS || session->metering.reach < LEAST_REACH;
    if (options->lights != SST_STAGE_LIGHTS && (key || !lighting->has_dome)) {
        // An exposure that suits the stage's lights says nothing of the studio's.
        double strength = gain;
        if (lighting->emitters.count) {
            strength = key ? FILL_WITH_KEY : FILL;
        }
        sst_lighting_add_studio(lighting, view->point.pose.orientation, session->scenery->units.up,
                                strength, key);
    }
}

// A plain dome would glare as a backdrop, so it is shown only where the author's own camera or
// lights are asked for. A dome with an image is always shown.
static bool shows_domes(const sst_session *session, const sst_lighting *lighting)
{
    bool shown = session->plan.camera || session->plan.options.lights == SST_STAGE_LIGHTS;
    for (size_t i = 0; i < lighting->emitters.count; i++) {
        const sst_emitter *emitter = &lighting->emitters.items[i];
        shown |= emitter->light.kind == SST_DOME_LIGHT && emitter->image;
    }
    return shown && lighting->has_dome;
}

sst_shot sst_picture_shot(const sst_session *session, const sst_tracer *tracer,
                          const sst_view *view, sst_lighting *lighting)
{
    const sst_render_options *options = &session->plan.options;
    light_view(session, view, lighting);
    int up = session->scenery->units.up;
    bool own = options->background == SST_OWN_BACKGROUND;
    sst_shot shot = {
        .tracer = tracer,
        .lighting = lighting,
        .view = view,
        .backdrop = sst_rgb_from_code(options->background < 0 ? BACKDROP : options->background),
        .transparent = options->background == SST_NO_BACKGROUND,
        .shows_domes = own && shows_domes(session, lighting),
        .sky = own ? session->scenery->sky : NULL,
        .up = up,
        .casters = sst_scenery_bounds(session->scenery)};

    bool from_above = !view->point.orthographic && sst_component(view->axes.z, up) > 0;
    shot.floor = own && from_above && !shot.sky ? session->floor : NAN;
    return shot;
}

static sst_film expose(const sst_session *session, const sst_tracer *tracer, const sst_view *view)
{
    sst_lighting lighting = {.textures = &session->textures};
    sst_shot shot = sst_picture_shot(session, tracer, view, &lighting);
    sst_film film =
        sst_film_expose(&shot, session->plan.options.samples, session->stage->context->threads);
    sst_lighting_free(&lighting);
    return film;
}

void sst_picture_meter(sst_session *session, const sst_tracer *tracer)
{
    if (!session->metered && session->scenery->lights.count &&
        session->plan.options.lights != SST_STUDIO_LIGHTS) {
        meter(session, tracer);
    }
    report_backs(tracer, &session->tiles[session->tile_count - 1].view);
}

static size_t count_channels(const sst_plan *plan)
{
    return plan->options.background == SST_NO_BACKGROUND ? 4 : 3;
}

void sst_picture_draw(const sst_session *session, const sst_tracer *tracer, uint8_t *bytes)
{
    const sst_plan *plan = &session->plan;
    size_t channels = count_channels(plan);
    for (const sst_tile *tile = session->tiles; tile < session->tiles + session->tile_count;
         tile++) {
        sst_film film = expose(session, tracer, &tile->view);
        if (session->overlay) {
            sst_overlay_draw(session->overlay, session->scenery->time, &tile->view, &film);
        }
        sst_film_develop(&film, channels, bytes + channels * (tile->top * plan->width + tile->left),
                         channels * plan->width);
        sst_film_free(&film);
    }
}

void sst_picture_encode(sst_session *session, const sst_tracer *tracer, sst_text *file)
{
    const sst_plan *plan = &session->plan;
    size_t channels = count_channels(plan);
    uint8_t *bytes = sst_allocate(plan->width * plan->height, channels);
    sst_picture_meter(session, tracer);
    sst_picture_draw(session, tracer, bytes);
    sst_png_encode((sst_raster){plan->width, plan->height, channels, bytes}, 1, true, file);
    free(bytes);
}
