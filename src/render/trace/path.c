// A path tracer. Each surface aims one ray at a light and scatters others, and the two ways of
// finding a light are weighted by their densities.
#include "render/trace/path.h"

#include "render/trace/finish.h"

enum { MOST_LAYERS = 256, MOST_BOUNCES = 6, MOST_CANDIDATES = 16 };

#define SMOOTHEST 0.03
#define SMOOTHEST_LATER 0.3 // After a bounce, sharp highlights are only noise.
#define BRIGHTEST_BOUNCE 4.0F
#define BRIGHTEST_GLOSS 8.0F // More would be clipped anyway, and would make edges jagged.
#define LEAST_ALBEDO 0.004F  // Added to it, so that light can be told from colour on black too.

typedef struct {
    sst_rgb diffuse, gloss; // The former for an albedo of one.
} lobes;

typedef struct {
    const sst_shot *shot;
    sst_sampler *sampler;
    sst_vec3 point, facing;
    sst_finish finish;
} vertex;

static float balance(double density, double other)
{
    return (float)(density * density / (density * density + other * other));
}

// What a beam would give if nothing were in its way.
static lobes unshadowed(const vertex *at, const sst_lamp *lamp, const sst_beam *beam)
{
    double cosine = sst_dot(beam->direction, at->finish.axes.z) / M_PI;
    if (cosine <= 0 || (lamp->light.shadows && sst_dot(beam->direction, at->facing) <= 0)) {
        return (lobes){0};
    }
    double density;
    sst_rgb gloss = sst_gloss_toward(&at->finish, beam->direction, &density);
    sst_rgb light = beam->radiance * (float)(1 / beam->density);
    return (lobes){
        light *
            (float)(lamp->light.diffuse * cosine * balance(beam->density, lamp->met ? cosine : 0)),
        light * gloss *
            (float)(lamp->light.specular * balance(beam->density, lamp->met ? density : 0))};
}

// One shadow ray goes to a light chosen by what each would give.
static lobes direct_light(const vertex *at)
{
    const sst_lighting *lighting = at->shot->lighting;
    size_t count = lighting->lamps.count;
    sst_sample_point random = sst_sampler_next(at->sampler);
    sst_sample_point choice = count > 1 ? sst_sampler_next(at->sampler) : (sst_sample_point){0};
    size_t stride = (count + MOST_CANDIDATES - 1) / MOST_CANDIDATES;
    lobes chosen = {0};
    sst_light_ray shadow = {.origin = at->point};
    double total = 0;
    double weight = 0;
    for (size_t i = (size_t)(choice.v * (double)stride); i < count; i += stride) {
        const sst_lamp *lamp = &lighting->lamps.items[i];
        sst_beam beam;
        if (!lamp->sampled || !sst_lamp_sample(lighting, lamp, at->point, random, &beam)) {
            continue;
        }

        lobes gives = unshadowed(at, lamp, &beam);
        double worth =
            sst_luminance(gives.diffuse * (at->finish.diffuse + LEAST_ALBEDO) + gives.gloss);
        if (!(worth > 0)) {
            continue;
        }

        total += worth;
        double chance = worth / total;
        if (choice.u >= chance) {
            choice.u = (choice.u - chance) / (1 - chance);
            continue;
        }

        choice.u /= chance;
        chosen = gives;
        weight = worth;
        shadow.direction = beam.direction;
        shadow.far = lamp->light.shadows ? 0.9999 * beam.distance : 0;
    }

    if (weight == 0) {
        return chosen;
    }
    float scale = (float)(total / weight * (double)stride) *
                  (shadow.far > 0 ? sst_trace_shadow(at->shot->tracer, &shadow) : 1);
    return (lobes){chosen.diffuse * scale, chosen.gloss * scale};
}

// What lights send along a scattered ray that goes so far.
static sst_rgb light_met(const sst_lighting *lighting, const sst_light_ray *ray, double distance,
                         double density, bool glossy)
{
    sst_rgb sum = isinf(distance) ? sst_studio_sky(lighting, ray->direction) : (sst_rgb){0};
    for (size_t i = 0; i < lighting->lamps.count; i++) {
        const sst_lamp *lamp = &lighting->lamps.items[i];
        sst_beam beam;
        if (lamp->met && sst_lamp_meet(lighting, lamp, ray->origin, ray->direction, &beam) &&
            beam.distance <= distance) {
            sum += beam.radiance * balance(density, beam.density) *
                   (float)(glossy ? lamp->light.specular : lamp->light.diffuse);
        }
    }
    return sum;
}

// A ray passes a translucent surface by chance.
static bool next_surface(const vertex *from, sst_light_ray ray, sst_tracer_hit *hit)
{
    for (int i = 0; i < MOST_LAYERS && sst_trace(from->shot->tracer, &ray, SST_LIGHT_RAY, hit);
         i++) {
        if (hit->opacity >= 1 || sst_sampler_next(from->sampler).u < hit->opacity) {
            return true;
        }
        ray.near = hit->distance * (1 + 1e-6);
    }
    return false;
}

static void arrive(vertex *at, const sst_tracer_hit *hit, sst_vec3 direction,
                   double least_roughness)
{
    at->point = sst_hit_point(at->shot->tracer, hit);
    at->facing = hit->facing;
    sst_finish_at(at->shot->tracer, hit, direction, least_roughness, &at->finish);
}

// Sets the ray, and returns what the light along it is multiplied by; no albedo is in that.
static sst_rgb scatter(const vertex *at, bool glossy, sst_light_ray *ray, double *density)
{
    sst_sample_point random = sst_sampler_next(at->sampler);
    sst_rgb weight = sst_grey(at->finish.occlusion);
    *ray = (sst_light_ray){.origin = at->point, .far = INFINITY};
    if (glossy) {
        ray->direction = sst_gloss_sample(&at->finish, random);
        weight = sst_gloss_toward(&at->finish, ray->direction, density);
        weight *= *density > 0 ? (float)(1 / *density) : 0;
    } else {
        sst_vec3 local = sst_cosine_direction(random);
        ray->direction = sst_mat3_apply(at->finish.axes, local);
        *density = local.z / M_PI;
    }

    // What a smooth normal sends into the triangle is mirrored out again.
    double inward = sst_least(0, sst_dot(ray->direction, at->facing));
    ray->direction = sst_add_scaled(ray->direction, at->facing, -2 * inward);
    return weight;
}

// Follows a ray from one lobe. `worth` is how much of its light would reach the picture.
static sst_rgb gather(const vertex *from, bool glossy, float worth)
{
    vertex at = {.shot = from->shot, .sampler = from->sampler};
    sst_rgb carried = sst_grey(1);
    sst_rgb first = {0};
    sst_rgb bounced = {0};
    for (int bounce = 0; bounce < MOST_BOUNCES; bounce++, from = &at) {
        sst_light_ray ray;
        double density;
        carried *= scatter(from, glossy, &ray, &density);
        if (!(sst_brightest(carried) > 0)) {
            break;
        }

        sst_tracer_hit hit;
        bool landed = next_surface(from, ray, &hit);
        *(bounce ? &bounced : &first) +=
            carried *
            light_met(at.shot->lighting, &ray, landed ? hit.distance : INFINITY, density, glossy);
        if (!landed) {
            break;
        }

        // Paths that matter little end early, and those that go on count for more.
        sst_sample_point choice = sst_sampler_next(at.sampler);
        double survival = sst_least(1, (bounce ? 1.5 : 4) * worth * sst_brightest(carried));
        if (choice.u >= survival) {
            break;
        }

        carried *= (float)(1 / survival);
        arrive(&at, &hit, ray.direction, SMOOTHEST_LATER);
        lobes direct = direct_light(&at);
        bounced +=
            carried * (at.finish.emission + at.finish.diffuse * direct.diffuse + direct.gloss);
        double gloss_chance =
            at.finish.shine / (at.finish.shine + sst_brightest(at.finish.diffuse) + 1e-9);
        glossy = choice.v < gloss_chance;
        carried *= glossy ? sst_grey(1 / gloss_chance)
                          : at.finish.diffuse * (float)(1 / (1 - gloss_chance));
    }
    return first + sst_rgb_within(bounced, BRIGHTEST_BOUNCE);
}

static void add_diffuse(sst_sample_light *light, sst_rgb albedo, sst_rgb incoming, float share)
{
    light->albedo += albedo * share;
    light->diffuse += albedo * share * sst_rgb_within(incoming, 1e9F);
}

static void add_surface(vertex *at, const sst_tracer_hit *hit, float through,
                        sst_sample_light *light)
{
    const sst_finish *finish = &at->finish;
    lobes sum = direct_light(at);
    float albedo = sst_brightest(finish->diffuse);
    sum.diffuse += albedo > 0 ? gather(at, false, albedo) : (sst_rgb){0};
    sum.gloss += finish->shine > 0 ? gather(at, true, 1) : (sst_rgb){0};
    float share = through * hit->opacity;
    light->plain += finish->emission * share;
    add_diffuse(light, finish->diffuse, sum.diffuse, share);
    light->gloss += sst_rgb_within(sum.gloss, BRIGHTEST_GLOSS) *
                    (hit->spot.coat->preview->presence ? share : through);
}

static sst_rgb sky_input(const sst_shot *shot, sst_input_kind kind, sst_vec3 direction)
{
    const sst_input *input = &shot->sky->preview->inputs[kind];
    if (input->lookup) {
        sst_sample_point at = sst_latlong(
            shot->up == 1 ? direction : (sst_vec3){direction.x, direction.z, -direction.y});
        return sst_lookup_at(shot->tracer->textures, input->lookup, at.u, at.v);
    }
    bool given = shot->sky->preview->coloured || shot->sky->feeds[kind] || kind != SST_IN_DIFFUSE;
    return given ? sst_input_at(shot->tracer->textures, &(sst_spot){.coat = shot->sky}, kind)
                 : (sst_rgb){0};
}

static sst_rgb backdrop_at(const sst_shot *shot, const sst_light_ray *ray)
{
    if (shot->sky) {
        sst_rgb glow = sst_rgb_within(sky_input(shot, SST_IN_EMISSIVE, ray->direction), 1);
        return sst_brightest(glow) > 0
                   ? glow
                   : sst_rgb_within(sky_input(shot, SST_IN_DIFFUSE, ray->direction), 1);
    }

    sst_rgb sum = shot->shows_domes ? (sst_rgb){0} : shot->backdrop;
    for (size_t i = 0; shot->shows_domes && i < shot->lighting->lamps.count; i++) {
        const sst_lamp *lamp = &shot->lighting->lamps.items[i];
        sst_beam beam;
        if (lamp->light.kind == SST_DOME_LIGHT &&
            sst_lamp_meet(shot->lighting, lamp, ray->origin, ray->direction, &beam)) {
            sum += sst_rgb_within(beam.radiance, BRIGHTEST_GLOSS);
        }
    }
    return sum;
}

static bool crosses(sst_bounds box, const sst_light_ray *ray)
{
    sst_vec3 pace = {1 / ray->direction.x, 1 / ray->direction.y, 1 / ray->direction.z};
    sst_vec3 low = sst_times(sst_sub(box.low, ray->origin), pace);
    sst_bounds times =
        sst_bounds_with((sst_bounds){low, low}, sst_times(sst_sub(box.high, ray->origin), pace));
    return sst_most(0, sst_largest(times.low)) <= sst_smallest(times.high);
}

// The floor is darkened by what hides the sky, and by what hides the last of the lamps. Both fade
// with distance, so that the picture's edge is plain backdrop.
static float floor_light(const sst_shot *shot, sst_vec3 point, sst_sampler *sampler)
{
    sst_vec3 away = sst_sub(point, sst_bounds_centre(shot->casters));
    sst_vec3 half = sst_bounds_half(shot->casters);
    double fade = sst_least(1, 1.25 - sst_dot(away, away) / sst_dot(half, half) / 4);
    if (fade <= 0) {
        return 1;
    }

    sst_sample_point random = sst_sampler_next(sampler);
    sst_vec3 local = sst_cosine_direction(random);
    sst_light_ray ray = {point, shot->up == 2 ? local : (sst_vec3){local.x, local.z, local.y}, 0,
                         INFINITY};
    double shade =
        crosses(shot->casters, &ray) ? 0.55 * (1 - sst_trace_shadow(shot->tracer, &ray)) : 0;
    const sst_lighting *lighting = shot->lighting;
    const sst_lamp *key =
        lighting->lamps.count ? &lighting->lamps.items[lighting->lamps.count - 1] : NULL;
    sst_beam beam;
    if (key && key->sampled && key->light.shadows &&
        sst_lamp_sample(lighting, key, point, random, &beam)) {
        ray = (sst_light_ray){point, beam.direction, 0, beam.distance};
        shade +=
            crosses(shot->casters, &ray) ? 0.35 * (1 - sst_trace_shadow(shot->tracer, &ray)) : 0;
    }
    return (float)(1 - fade * shade);
}

static void add_backdrop(const sst_shot *shot, const sst_light_ray *ray, sst_sampler *sampler,
                         float through, sst_sample_light *light)
{
    sst_rgb colour = backdrop_at(shot, ray);
    double distance = (shot->floor - sst_component(ray->origin, shot->up)) /
                      sst_component(ray->direction, shot->up);
    if (!(distance > 0 && distance < 1e15)) {
        light->plain += colour * through;
        return;
    }
    sst_vec3 point = sst_add_scaled(ray->origin, ray->direction, distance);
    add_diffuse(light, colour, sst_grey(floor_light(shot, point, sampler)), through);
    if (!light->identity) {
        light->normal = sst_axis(shot->up);
        light->depth = sst_view_depth(shot->view, point);
    }
}

// Translucent layers are each shaded, front to back.
void sst_path_trace(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler,
                    sst_sample_light *light)
{
    *light = (sst_sample_light){0};
    float through = 1;
    sst_tracer_hit hit;
    for (int i = 0;
         i < MOST_LAYERS && through > 1e-3F && sst_trace(shot->tracer, &ray, SST_SIGHT_RAY, &hit);
         i++) {
        vertex at;
        at.shot = shot;
        at.sampler = sampler;
        arrive(&at, &hit, ray.direction, SMOOTHEST);
        add_surface(&at, &hit, through, light);
        bool additive = hit.spot.placement->part->additive;
        if (!light->identity || (!additive && through * hit.opacity > 0.5F)) {
            light->normal = at.finish.axes.z;
            light->depth = sst_view_depth(shot->view, at.point);
            light->identity = hit.spot.coat;
        }
        through *= additive ? 1 : 1 - hit.opacity;
        ray.near = hit.distance * (1 + 1e-6);
    }

    if (through > 1e-3F && !shot->transparent) {
        add_backdrop(shot, &ray, sampler, through, light);
    }
    light->plain[3] = shot->transparent ? 1 - through : 1;
}

double sst_path_meter(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler)
{
    enum { READINGS = 8 };
    sst_tracer_hit hit;
    if (!sst_trace(shot->tracer, &ray, SST_SENSOR_RAY, &hit)) {
        return NAN;
    }
    vertex at = {.shot = shot, .sampler = sampler};
    arrive(&at, &hit, ray.direction, 1);
    at.finish.shine = 0;
    sst_rgb sum = {0};
    for (int i = 0; i < READINGS; i++) {
        sum += direct_light(&at).diffuse + gather(&at, false, 0);
    }
    return sst_luminance(sst_rgb_within(sum, 1e30F)) / READINGS;
}
