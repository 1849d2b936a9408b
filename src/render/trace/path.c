// A path tracer with multiple importance sampling. Each surface aims one shadow ray at a light and
// scatters other rays by its BSDF. The two ways of finding a light are weighted by their densities.
#include "render/trace/path.h"

#include "render/trace/bsdf.h"

enum { MOST_LAYERS = 256, MOST_BOUNCES = 6, MOST_CANDIDATES = 16 };

#define SMOOTHEST 0.03          // The least roughness of a surface that the camera sees.
#define SMOOTHEST_LATER 0.3     // After a bounce, sharp highlights are only noise.
#define BRIGHTEST_BOUNCE 4.0F   // Bounced light is clamped, against fireflies.
#define BRIGHTEST_SPECULAR 8.0F // More would be clipped anyway, and would make edges jagged.
#define LEAST_ALBEDO 0.004F // Added to an albedo, so that black surfaces choose among lights too.
#define LEAST_TRANSMITTANCE 1e-3F // A ray ends once less than this gets through the layers so far.

typedef struct {
    sst_rgb diffuse; // For an albedo of one.
    sst_rgb specular;
} lobe_light;

typedef struct {
    const sst_shot *shot;
    sst_sampler *sampler;
    sst_vec3 point, facing;
    sst_bsdf bsdf;
} path_vertex;

// The weight of a sample with the density p, beside another strategy's q: p^2 / (p^2 + q^2).
static float power_heuristic(double density, double other)
{
    return (float)(density * density / (density * density + other * other));
}

// What a light's sample gives if nothing is in its way: radiance * BSDF * cosine * weight /
// density. For the diffuse lobe, cos / pi is both BSDF * cosine and the density of a scattered ray.
static lobe_light unshadowed(const path_vertex *at, const sst_emitter *emitter,
                             const sst_light_sample *sample)
{
    double cosine = sst_dot(sample->direction, at->bsdf.axes.z) / M_PI;
    if (cosine <= 0 || (emitter->light.shadows && sst_dot(sample->direction, at->facing) <= 0)) {
        return (lobe_light){0};
    }

    double density;
    sst_rgb specular = sst_bsdf_specular(&at->bsdf, sample->direction, &density);
    sst_rgb light = sample->radiance * (float)(1 / sample->density);

    // A light that scattered rays cannot hit is found only by this strategy.
    float diffuse_weight = power_heuristic(sample->density, emitter->intersected ? cosine : 0);
    float specular_weight = power_heuristic(sample->density, emitter->intersected ? density : 0);
    return (lobe_light){light * (float)(emitter->light.diffuse * cosine * diffuse_weight),
                        light * specular * (float)(emitter->light.specular * specular_weight)};
}

// One shadow ray goes to a light that reservoir sampling chooses. Candidate i, which would give the
// luminance w[i], is chosen with the chance w[i] / sum(w), and its light is divided by that chance.
// Of many lights, only every stride-th is a candidate.
static lobe_light direct_light(const path_vertex *at)
{
    const sst_lighting *lighting = at->shot->lighting;
    size_t count = lighting->emitters.count;
    sst_sample_point random = sst_sampler_next(at->sampler);
    sst_sample_point choice = count > 1 ? sst_sampler_next(at->sampler) : (sst_sample_point){0};
    size_t stride = (count + MOST_CANDIDATES - 1) / MOST_CANDIDATES;

    lobe_light chosen = {0};
    sst_light_ray shadow = {.origin = at->point};
    double total = 0;
    double weight = 0;
    for (size_t i = (size_t)(choice.v * (double)stride); i < count; i += stride) {
        const sst_emitter *emitter = &lighting->emitters.items[i];
        sst_light_sample sample;
        if (!emitter->sampled ||
            !sst_emitter_sample(lighting, emitter, at->point, random, &sample)) {
            continue;
        }

        lobe_light gives = unshadowed(at, emitter, &sample);
        double importance =
            sst_luminance(gives.diffuse * (at->bsdf.diffuse + LEAST_ALBEDO) + gives.specular);
        if (!(importance > 0)) {
            continue;
        }

        // The candidate replaces the choice so far with this chance. choice.u is stretched for
        // reuse.
        total += importance;
        double chance = importance / total;
        if (choice.u >= chance) {
            choice.u = (choice.u - chance) / (1 - chance);
            continue;
        }

        choice.u /= chance;
        chosen = gives;
        weight = importance;
        shadow.direction = sample.direction;
        shadow.far = emitter->light.shadows ? 0.9999 * sample.distance : 0;
    }

    if (weight == 0) {
        return chosen;
    }
    float scale = (float)(total / weight * (double)stride) *
                  (shadow.far > 0 ? sst_trace_shadow(at->shot->tracer, &shadow) : 1);
    return (lobe_light){chosen.diffuse * scale, chosen.specular * scale};
}

// The light that emitters and the studio's sky send along a scattered ray, up to `distance`.
static sst_rgb light_along(const sst_lighting *lighting, const sst_light_ray *ray, double distance,
                           double density, bool is_specular)
{
    sst_rgb sum = isinf(distance) ? sst_studio_sky(lighting, ray->direction) : (sst_rgb){0};
    for (size_t i = 0; i < lighting->emitters.count; i++) {
        const sst_emitter *emitter = &lighting->emitters.items[i];
        sst_light_sample sample;
        if (emitter->intersected &&
            sst_emitter_intersect(lighting, emitter, ray->origin, ray->direction, &sample) &&
            sample.distance <= distance) {
            sum += sample.radiance * power_heuristic(density, sample.density) *
                   (float)(is_specular ? emitter->light.specular : emitter->light.diffuse);
        }
    }
    return sum;
}

// A ray passes a translucent surface by chance.
static bool next_surface(const path_vertex *from, sst_light_ray ray, sst_tracer_hit *hit)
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

static void arrive(path_vertex *at, const sst_tracer_hit *hit, sst_vec3 direction,
                   double least_roughness)
{
    at->point = sst_hit_point(at->shot->tracer, hit);
    at->facing = hit->facing;
    sst_bsdf_at(at->shot->tracer, hit, direction, least_roughness, &at->bsdf);
}

// Chooses a ray from one lobe, and returns its weight, BSDF * cosine / density. The weight of a
// diffuse ray leaves the albedo out.
static sst_rgb scatter(const path_vertex *at, bool is_specular, sst_light_ray *ray, double *density)
{
    sst_sample_point random = sst_sampler_next(at->sampler);
    sst_rgb weight = sst_grey(at->bsdf.occlusion);
    *ray = (sst_light_ray){.origin = at->point, .far = INFINITY};
    if (is_specular) {
        ray->direction = sst_bsdf_sample_specular(&at->bsdf, random);
        weight = sst_bsdf_specular(&at->bsdf, ray->direction, density);
        weight *= *density > 0 ? (float)(1 / *density) : 0;
    } else {
        sst_vec3 local = sst_cosine_direction(random);
        ray->direction = sst_mat3_apply(at->bsdf.axes, local);
        *density = local.z / M_PI;
    }

    // What a smooth normal sends into the triangle is mirrored out again.
    double inward = sst_least(0, sst_dot(ray->direction, at->facing));
    ray->direction = sst_add_scaled(ray->direction, at->facing, -2 * inward);
    return weight;
}

// Follows a path from one lobe. `importance` is how much of its light would reach the picture.
static sst_rgb gather(const path_vertex *from, bool is_specular, float importance)
{
    path_vertex at = {.shot = from->shot, .sampler = from->sampler};
    sst_rgb throughput = sst_grey(1);
    sst_rgb first = {0};
    sst_rgb bounced = {0};
    for (int bounce = 0; bounce < MOST_BOUNCES; bounce++, from = &at) {
        sst_light_ray ray;
        double density;
        throughput *= scatter(from, is_specular, &ray, &density);
        if (!(sst_brightest(throughput) > 0)) {
            break;
        }

        sst_tracer_hit hit;
        bool landed = next_surface(from, ray, &hit);
        sst_rgb found =
            throughput * light_along(at.shot->lighting, &ray, landed ? hit.distance : INFINITY,
                                     density, is_specular);
        if (bounce == 0) {
            first += found;
        } else {
            bounced += found;
        }
        if (!landed) {
            break;
        }

        // Russian roulette: a path that matters little ends early, and a survivor counts 1 /
        // survival.
        sst_sample_point choice = sst_sampler_next(at.sampler);
        double survival = sst_least(1, (bounce ? 1.5 : 4) * importance * sst_brightest(throughput));
        if (choice.u >= survival) {
            break;
        }

        throughput *= (float)(1 / survival);
        arrive(&at, &hit, ray.direction, SMOOTHEST_LATER);
        lobe_light direct = direct_light(&at);
        bounced +=
            throughput * (at.bsdf.emission + at.bsdf.diffuse * direct.diffuse + direct.specular);

        // Choose the next lobe by how much each reflects.
        double specular_chance = at.bsdf.specular_albedo /
                                 (at.bsdf.specular_albedo + sst_brightest(at.bsdf.diffuse) + 1e-9);
        is_specular = choice.v < specular_chance;
        throughput *= is_specular ? sst_grey(1 / specular_chance)
                                  : at.bsdf.diffuse * (float)(1 / (1 - specular_chance));
    }
    return first + sst_rgb_within(bounced, BRIGHTEST_BOUNCE);
}

static void add_diffuse(sst_path_result *light, sst_rgb albedo, sst_rgb incoming, float share)
{
    light->albedo += albedo * share;
    light->diffuse += albedo * share * sst_rgb_within(incoming, 1e9F);
}

static void add_surface(path_vertex *at, const sst_tracer_hit *hit, float transmittance,
                        sst_path_result *light)
{
    const sst_bsdf *bsdf = &at->bsdf;
    lobe_light sum = direct_light(at);
    float albedo = sst_brightest(bsdf->diffuse);
    sum.diffuse += albedo > 0 ? gather(at, false, albedo) : (sst_rgb){0};
    sum.specular += bsdf->specular_albedo > 0 ? gather(at, true, 1) : (sst_rgb){0};

    float share = transmittance * hit->opacity;
    light->plain += bsdf->emission * share;
    add_diffuse(light, bsdf->diffuse, sum.diffuse, share);
    light->specular += sst_rgb_within(sum.specular, BRIGHTEST_SPECULAR) *
                       (hit->spot.slot->preview->presence ? share : transmittance);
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
    return given ? sst_input_at(shot->tracer->textures, &(sst_spot){.slot = shot->sky}, kind)
                 : (sst_rgb){0};
}

sst_rgb sst_shot_backdrop(const sst_shot *shot, const sst_light_ray *ray)
{
    if (shot->sky) {
        sst_rgb glow = sst_rgb_within(sky_input(shot, SST_IN_EMISSIVE, ray->direction), 1);
        if (sst_brightest(glow) > 0) {
            return glow;
        }
        return sst_rgb_within(sky_input(shot, SST_IN_DIFFUSE, ray->direction), 1);
    }

    sst_rgb sum = shot->shows_domes ? (sst_rgb){0} : shot->backdrop;
    for (size_t i = 0; shot->shows_domes && i < shot->lighting->emitters.count; i++) {
        const sst_emitter *emitter = &shot->lighting->emitters.items[i];
        sst_light_sample sample;
        if (emitter->light.kind == SST_DOME_LIGHT &&
            sst_emitter_intersect(shot->lighting, emitter, ray->origin, ray->direction, &sample)) {
            sum += sst_rgb_within(sample.radiance, BRIGHTEST_SPECULAR);
        }
    }
    return sum;
}

// The slab test.
static bool crosses(sst_bounds box, const sst_light_ray *ray)
{
    sst_vec3 inverse = {1 / ray->direction.x, 1 / ray->direction.y, 1 / ray->direction.z};
    sst_vec3 low = sst_times(sst_sub(box.low, ray->origin), inverse);
    sst_bounds times =
        sst_bounds_with((sst_bounds){low, low}, sst_times(sst_sub(box.high, ray->origin), inverse));
    return sst_most(0, sst_largest(times.low)) <= sst_smallest(times.high);
}

// The floor is darkened by what hides the sky, and by what hides the last of the lights. Both
// shadows fade with distance, so that the picture's edge is plain backdrop.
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
    const sst_emitter *key =
        lighting->emitters.count ? &lighting->emitters.items[lighting->emitters.count - 1] : NULL;
    sst_light_sample sample;
    if (key && key->sampled && key->light.shadows &&
        sst_emitter_sample(lighting, key, point, random, &sample)) {
        ray = (sst_light_ray){point, sample.direction, 0, sample.distance};
        shade +=
            crosses(shot->casters, &ray) ? 0.35 * (1 - sst_trace_shadow(shot->tracer, &ray)) : 0;
    }
    return (float)(1 - fade * shade);
}

static void add_backdrop(const sst_shot *shot, const sst_light_ray *ray, sst_sampler *sampler,
                         float transmittance, sst_path_result *light)
{
    sst_rgb colour = sst_shot_backdrop(shot, ray);
    double distance = (shot->floor - sst_component(ray->origin, shot->up)) /
                      sst_component(ray->direction, shot->up);
    if (!(distance > 0 && distance < 1e15)) {
        light->plain += colour * transmittance;
        return;
    }

    sst_vec3 point = sst_add_scaled(ray->origin, ray->direction, distance);
    add_diffuse(light, colour, sst_grey(floor_light(shot, point, sampler)), transmittance);
    if (!light->identity) {
        light->normal = sst_axis(shot->up);
        light->depth = sst_view_depth(shot->view, point);
    }
}

// Translucent layers are each shaded, front to back.
void sst_path_trace(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler,
                    sst_path_result *light)
{
    *light = (sst_path_result){0};
    float transmittance = 1;
    sst_tracer_hit hit;
    for (int i = 0; i < MOST_LAYERS && transmittance > LEAST_TRANSMITTANCE &&
                    sst_trace(shot->tracer, &ray, SST_SIGHT_RAY, &hit);
         i++) {
        path_vertex at;
        at.shot = shot;
        at.sampler = sampler;
        arrive(&at, &hit, ray.direction, SMOOTHEST);
        add_surface(&at, &hit, transmittance, light);

        // The denoiser is guided by the first surface, or by a later one that gives most of the
        // colour.
        bool additive = hit.spot.placement->part->additive;
        if (!light->identity || (!additive && transmittance * hit.opacity > 0.5F)) {
            light->normal = at.bsdf.axes.z;
            light->depth = sst_view_depth(shot->view, at.point);
            light->identity = hit.spot.slot;
        }
        transmittance *= additive ? 1 : 1 - hit.opacity;
        ray.near = hit.distance * (1 + 1e-6);
    }

    if (transmittance > LEAST_TRANSMITTANCE && !shot->transparent) {
        add_backdrop(shot, &ray, sampler, transmittance, light);
    }
    light->plain[3] = shot->transparent ? 1 - transmittance : 1;
}

double sst_path_meter(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler)
{
    enum { READINGS = 8 };
    sst_tracer_hit hit;
    if (!sst_trace(shot->tracer, &ray, SST_SENSOR_RAY, &hit)) {
        return NAN;
    }

    path_vertex at = {.shot = shot, .sampler = sampler};
    arrive(&at, &hit, ray.direction, 1);
    at.bsdf.specular_albedo = 0;
    sst_rgb sum = {0};
    for (int i = 0; i < READINGS; i++) {
        sum += direct_light(&at).diffuse + gather(&at, false, 0);
    }
    return sst_luminance(sst_rgb_within(sum, 1e30F)) / READINGS;
}
