#include "render/trace/lighting.h"

// A dome's image is sampled by the cells of this grid.
enum { COLUMNS = 128, ROWS = 64, CELLS = COLUMNS * ROWS };

// A white surface that faces the key light, under the sky, comes out about white.
#define KEY_IRRADIANCE 2.1
#define KEY_SPREAD (11 * SST_DEGREE)

static const sst_wrap dome_wraps[2] = {SST_REPEAT, SST_CLAMP};

sst_sample_point sst_latlong(sst_vec3 direction)
{
    return (sst_sample_point){0.5 - atan2(direction.x, direction.z) / (2 * M_PI),
                              0.5 + asin(sst_clamp(direction.y, -1, 1)) / M_PI};
}

// The cumulative distribution over a dome's cells. A cell's chance is proportional to its luminance
// times cos(latitude), since cells shrink towards the poles.
static const float *weigh_cells(sst_lighting *lighting, const sst_image *image)
{
    size_t steps = SST_MIN(image->width / COLUMNS + 1, 32);
    float *sums = SST_NEW(&lighting->arena, float, CELLS + 1);
    for (size_t cell = 0; cell < CELLS; cell++) {
        size_t row = cell / COLUMNS;
        double sum = 1e-6;
        for (size_t j = 0; j < steps; j++) {
            double t = ((double)row + ((double)j + 0.5) / (double)steps) / ROWS;
            for (size_t i = 0; i < steps; i++) {
                double s = ((double)(cell % COLUMNS) + ((double)i + 0.5) / (double)steps) / COLUMNS;
                sum += sst_luminance(
                    sst_image_at(lighting->textures, image, s, t, dome_wraps, SST_AUTO_SPACE));
            }
        }
        sums[cell + 1] = sums[cell] + (float)(sum * sin(M_PI * ((double)row + 0.5) / ROWS));
    }

    for (size_t cell = 1; cell <= CELLS; cell++) {
        sums[cell] /= sums[CELLS];
    }
    return sums;
}

static void add_emitter(sst_lighting *lighting, const sst_light *light, double gain)
{
    sst_emitter emitter = {.light = *light,
                           .radiance = sst_rgb_of(sst_scale(light->radiance, gain)),
                           .inverse = sst_affine_inverse(light->placement),
                           .image = sst_textures_image(lighting->textures, light->image),
                           .back = sst_unit(light->placement.linear.z),
                           .cone_cosine = cos(sst_clamp(light->cone, 0, M_PI)),
                           .sampled = true,
                           .intersected = light->shadows && light->kind != SST_CYLINDER_LIGHT};
    if (light->kind == SST_DISTANT_LIGHT) {
        // A disk of sky with the half angle a gives the irradiance E at the radiance E / (pi sin^2
        // a).
        double spread = sst_most(light->spread, 1e-4);
        emitter.versine = 1 - cos(spread);
        emitter.radiance /= (float)(M_PI * sin(spread) * sin(spread));
    } else if (light->kind == SST_DOME_LIGHT) {
        if (emitter.image && !lighting->never_samples_domes) {
            emitter.chances = weigh_cells(lighting, emitter.image);
        }
        emitter.sampled = emitter.image || !emitter.intersected;
        lighting->has_dome = true;
    }
    SST_PUSH(&lighting->emitters, emitter);
}

void sst_lighting_add_stage(sst_lighting *lighting, const sst_scenery *scenery, double gain)
{
    for (size_t i = 0; i < scenery->lights.count; i++) {
        add_emitter(lighting, &scenery->lights.items[i], gain);
    }
}

void sst_lighting_add_studio(sst_lighting *lighting, sst_quat camera, int up, double strength,
                             bool key)
{
    lighting->sky = (float)strength;
    lighting->up = sst_axis(up);
    lighting->fill = sst_rotate(camera, sst_unit((sst_vec3){0.8, 0.15, 0.6}));
    sst_vec3 from = sst_rotate(camera, sst_unit((sst_vec3){-0.55, 0.6, 0.58}));
    sst_light light = {.kind = SST_DISTANT_LIGHT,
                       .placement.linear = sst_axes_about(from),
                       .radiance = {KEY_IRRADIANCE, KEY_IRRADIANCE, KEY_IRRADIANCE},
                       .spread = KEY_SPREAD,
                       .image = SST_NO_IMAGE,
                       .cone = M_PI,
                       .diffuse = 1,
                       .specular = 0.5,
                       .shadows = true};
    if (key) {
        add_emitter(lighting, &light, strength);
    }
}

void sst_lighting_free(sst_lighting *lighting)
{
    free(lighting->emitters.items);
    sst_arena_free(&lighting->arena);
}

static double smooth_step(double from, double to, double value)
{
    double t = to > from ? sst_clamp((value - from) / (to - from), 0, 1) : value > from;
    return t * t * (3 - 2 * t);
}

// The horizon and the fill give a mirror something to show.
sst_rgb sst_studio_sky(const sst_lighting *lighting, sst_vec3 direction)
{
    double height = sst_dot(direction, lighting->up);
    double fill = sst_dot(direction, lighting->fill);
    return sst_grey(lighting->sky *
                    (0.27 + 0.11 * smooth_step(-0.15, 0.1, height) + 0.12 * sst_most(0, height) +
                     0.4 * smooth_step(0.6, 0.95, fill)));
}

// The radiance under ShapingAPI, at the angle t from the light's -z:
//   radiance * mix(focusTint, 1, |cos t|^focus) * (1 - smoothstep(cone (1 - softness), cone, t))
static sst_rgb shaped(const sst_emitter *emitter, sst_vec3 direction)
{
    const sst_light *light = &emitter->light;
    if (light->cone >= M_PI && light->focus <= 0) {
        return emitter->radiance;
    }

    double cosine = sst_clamp(sst_dot(direction, emitter->back), -1, 1);
    if (cosine < emitter->cone_cosine) {
        return (sst_rgb){0};
    }

    double inner = light->cone * (1 - sst_clamp(light->softness, 0, 1));
    double focus = light->focus > 0 ? pow(fabs(cosine), light->focus) : 1;
    return emitter->radiance * sst_mix(sst_rgb_of(light->focus_tint), sst_grey(1), focus) *
           (float)(1 - smooth_step(inner, light->cone, acos(cosine)));
}

// A plain dome is sampled evenly, with the density 1 / (4 pi). A cell of an image spans
// 2 pi^2 cos(latitude) / CELLS steradians, and the density is its chance over that solid angle.
static bool dome_light(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 direction,
                       sst_light_sample *sample)
{
    *sample = (sst_light_sample){direction, INFINITY, emitter->radiance,
                                 emitter->sampled ? 1 / (4 * M_PI) : 0};
    if (!emitter->image) {
        return true;
    }

    sst_vec3 local = sst_mat3_apply(emitter->inverse.linear, direction);
    sst_sample_point at = sst_latlong(local);
    sample->radiance *=
        sst_image_at(lighting->textures, emitter->image, at.u, at.v, dome_wraps, SST_AUTO_SPACE);
    if (emitter->chances) {
        size_t cell = (size_t)sst_clamp(at.v * ROWS, 0, ROWS - 1) * COLUMNS +
                      (size_t)sst_clamp(at.u * COLUMNS, 0, COLUMNS - 1);
        double cos_latitude = sqrt(sst_most(1e-12, 1 - local.y * local.y));
        sample->density = (emitter->chances[cell + 1] - emitter->chances[cell]) * CELLS /
                          (2 * M_PI * M_PI * cos_latitude);
    }
    return true;
}

static sst_vec3 dome_direction(const sst_emitter *emitter, sst_sample_point random)
{
    if (!emitter->image) {
        return sst_direction(2 * random.u, random.v);
    }

    // Find the cell by bisection. What is left of random.u is the place across the cell.
    size_t cell = 0;
    for (size_t step = CELLS / 2; step; step /= 2) {
        cell += emitter->chances[cell + step] <= random.u ? step : 0;
    }

    size_t row = cell / COLUMNS;
    double within =
        (random.u - emitter->chances[cell]) / (emitter->chances[cell + 1] - emitter->chances[cell]);
    double longitude = (0.5 - ((double)(cell % COLUMNS) + within) / COLUMNS) * 2 * M_PI;
    double latitude = (((double)row + random.v) / ROWS - 0.5) * M_PI;
    return sst_mat3_apply(
        emitter->light.placement.linear,
        (sst_vec3){cos(latitude) * sin(longitude), sin(latitude), cos(latitude) * cos(longitude)});
}

// The light from the point `on` of a rectangle, a disk or a cylinder. That point and its normal are
// in the light's space. Points are chosen evenly by area, so density = distance^2 / (area *
// cosine).
static bool area_light(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 point,
                       sst_vec3 on, sst_vec3 normal, sst_light_sample *sample)
{
    static const sst_wrap wraps[2] = {SST_CLAMP, SST_CLAMP};
    const sst_light *light = &emitter->light;
    sst_vec3 span = sst_sub(sst_affine_apply(light->placement, on), point);
    double distance = sst_length(span);
    sst_vec3 direction = sst_unit(span);

    // `seen` is area * cosine in the world. A matrix M takes an element of area n to det(M) M^-T n.
    double area = sst_light_unit_area(light->kind);
    double seen = -area * fabs(sst_determinant(light->placement.linear)) *
                  sst_dot(normal, sst_mat3_apply(emitter->inverse.linear, direction));
    *sample = (sst_light_sample){direction, distance, shaped(emitter, direction),
                                 distance * distance / seen};
    if (emitter->image) {
        sample->radiance *= sst_image_at(lighting->textures, emitter->image, (1 - on.x) / 2,
                                         (1 + on.y) / 2, wraps, SST_AUTO_SPACE);
    }
    return seen > 0;
}

// 1 - cos(a) for the cone of half angle a that a sphere fills, or 0 from inside the sphere. It is
// computed as sin^2(a) / (1 + cos(a)), which stays exact for a small sphere.
static double sphere_versine(const sst_emitter *emitter, sst_vec3 to_centre)
{
    sst_vec3 radius = emitter->light.placement.linear.x;
    double sine_squared = sst_dot(radius, radius) / sst_dot(to_centre, to_centre);
    return sine_squared < 1 ? sine_squared / (1 + sqrt(1 - sine_squared)) : 0;
}

// Directions are chosen evenly within the sphere's cone, so density = 1 / (2 pi (1 - cos(a))).
static bool sphere_light(const sst_emitter *emitter, sst_vec3 to_centre, sst_vec3 direction,
                         sst_light_sample *sample)
{
    double along = sst_dot(to_centre, direction);
    sst_vec3 miss = sst_add_scaled(to_centre, direction, -along);
    sst_vec3 radius = emitter->light.placement.linear.x;
    double inside = sst_dot(radius, radius) - sst_dot(miss, miss);
    double versine = inside >= 0 && along > 0 ? sphere_versine(emitter, to_centre) : 0;
    if (versine <= 0) {
        return false;
    }
    *sample = (sst_light_sample){direction, along - sqrt(inside), shaped(emitter, direction),
                                 1 / (2 * M_PI * versine)};
    return true;
}

bool sst_emitter_sample(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 point,
                        sst_sample_point random, sst_light_sample *sample)
{
    const sst_affine *place = &emitter->light.placement;
    if (emitter->light.kind == SST_DISTANT_LIGHT) {
        *sample = (sst_light_sample){
            sst_mat3_apply(place->linear, sst_direction(random.u * emitter->versine, random.v)),
            INFINITY, emitter->radiance, 1 / (2 * M_PI * emitter->versine)};
        return true;
    }

    if (emitter->light.kind == SST_DOME_LIGHT) {
        return dome_light(lighting, emitter, dome_direction(emitter, random), sample) &&
               sample->density > 0;
    }
    if (emitter->light.kind == SST_SPHERE_LIGHT) {
        sst_vec3 to_centre = sst_sub(place->translation, point);
        if (sst_dot(to_centre, emitter->back) + 2 * sst_length(place->linear.x) <
            emitter->cone_cosine * sst_length(to_centre)) {
            return false; // Most points are outside the cones of most spotlights.
        }
        sst_vec3 local = sst_direction(random.u * sphere_versine(emitter, to_centre), random.v);
        return sphere_light(emitter, to_centre,
                            sst_unit(sst_mat3_apply(sst_axes_about(sst_unit(to_centre)), local)),
                            sample);
    }

    sst_vec3 ring = sst_around(random.v);
    if (emitter->light.kind == SST_CYLINDER_LIGHT) {
        return area_light(lighting, emitter, point, (sst_vec3){2 * random.u - 1, ring.x, ring.y},
                          (sst_vec3){0, ring.x, ring.y}, sample);
    }

    sst_vec3 on = emitter->light.kind == SST_DISK_LIGHT
                      ? sst_scale(ring, sqrt(random.u))
                      : (sst_vec3){2 * random.u - 1, 2 * random.v - 1, 0};
    return area_light(lighting, emitter, point, on, (sst_vec3){0, 0, -1}, sample);
}

bool sst_emitter_intersect(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 point,
                           sst_vec3 direction, sst_light_sample *sample)
{
    const sst_affine *place = &emitter->light.placement;
    if (emitter->light.kind == SST_DISTANT_LIGHT) {
        *sample = (sst_light_sample){direction, INFINITY, emitter->radiance,
                                     1 / (2 * M_PI * emitter->versine)};
        return 1 - sst_dot(direction, place->linear.z) <= emitter->versine;
    }
    if (emitter->light.kind == SST_DOME_LIGHT) {
        return dome_light(lighting, emitter, direction, sample);
    }
    if (emitter->light.kind == SST_SPHERE_LIGHT) {
        return sphere_light(emitter, sst_sub(place->translation, point), direction, sample);
    }

    // Meet the plane z = 0 of a disk or a rectangle, in the light's space.
    sst_vec3 from = sst_affine_apply(emitter->inverse, point);
    sst_vec3 along = sst_mat3_apply(emitter->inverse.linear, direction);
    sst_vec3 on = sst_add_scaled(from, along, -from.z / along.z);
    double reach =
        emitter->light.kind == SST_DISK_LIGHT ? sst_dot(on, on) : sst_largest(sst_abs(on));
    return from.z < 0 && along.z > 0 && reach <= 1 &&
           area_light(lighting, emitter, point, on, (sst_vec3){0, 0, -1}, sample);
}
