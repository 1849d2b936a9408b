#include "render/trace/lighting.h"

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

// Each cell's chance follows the light in it.
static const float *weigh_cells(sst_lighting *self, const sst_image *image)
{
    size_t steps = SST_MIN(image->width / COLUMNS + 1, 32);
    float *sums = SST_NEW(&self->arena, float, CELLS + 1);
    for (size_t cell = 0; cell < CELLS; cell++) {
        size_t row = cell / COLUMNS;
        double sum = 1e-6;
        for (size_t j = 0; j < steps; j++) {
            double t = ((double)row + ((double)j + 0.5) / (double)steps) / ROWS;
            for (size_t i = 0; i < steps; i++) {
                double s = ((double)(cell % COLUMNS) + ((double)i + 0.5) / (double)steps) / COLUMNS;
                sum += sst_luminance(
                    sst_image_at(self->textures, image, s, t, dome_wraps, SST_AUTO_SPACE));
            }
        }
        sums[cell + 1] = sums[cell] + (float)(sum * sin(M_PI * ((double)row + 0.5) / ROWS));
    }

    for (size_t cell = 1; cell <= CELLS; cell++) {
        sums[cell] /= sums[CELLS];
    }
    return sums;
}

static void add_lamp(sst_lighting *self, const sst_light *light, double gain)
{
    sst_lamp lamp = {.light = *light,
                     .radiance = sst_rgb_of(sst_scale(light->radiance, gain)),
                     .inverse = sst_affine_inverse(light->placement),
                     .image = sst_textures_image(self->textures, light->image),
                     .back = sst_unit(light->placement.linear.z),
                     .cone_cosine = cos(sst_clamp(light->cone, 0, M_PI)),
                     .sampled = true,
                     .met = light->shadows && light->kind != SST_CYLINDER_LIGHT};
    if (light->kind == SST_DISTANT_LIGHT) {
        double spread = sst_most(light->spread, 1e-4);
        lamp.drop = 1 - cos(spread);
        lamp.radiance /= (float)(M_PI * sin(spread) * sin(spread));
    } else if (light->kind == SST_DOME_LIGHT) {
        lamp.chances = lamp.image ? weigh_cells(self, lamp.image) : NULL;
        lamp.sampled = lamp.image || !lamp.met;
        self->has_dome = true;
    }
    SST_PUSH(&self->lamps, lamp);
}

void sst_lighting_add_stage(sst_lighting *lighting, const sst_scenery *scenery, double gain)
{
    for (size_t i = 0; i < scenery->lights.count; i++) {
        add_lamp(lighting, &scenery->lights.items[i], gain);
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
        add_lamp(lighting, &light, strength);
    }
}

void sst_lighting_free(sst_lighting *lighting)
{
    free(lighting->lamps.items);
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

// ShapingAPI, about the light's -z.
static sst_rgb shaped(const sst_lamp *lamp, sst_vec3 direction)
{
    const sst_light *light = &lamp->light;
    if (light->cone >= M_PI && light->focus <= 0) {
        return lamp->radiance;
    }
    double cosine = sst_clamp(sst_dot(direction, lamp->back), -1, 1);
    if (cosine < lamp->cone_cosine) {
        return (sst_rgb){0};
    }
    double inner = light->cone * (1 - sst_clamp(light->softness, 0, 1));
    double focus = light->focus > 0 ? pow(fabs(cosine), light->focus) : 1;
    return lamp->radiance * sst_mix(sst_rgb_of(light->focus_tint), sst_grey(1), focus) *
           (float)(1 - smooth_step(inner, light->cone, acos(cosine)));
}

static bool dome_beam(const sst_lighting *self, const sst_lamp *lamp, sst_vec3 direction,
                      sst_beam *beam)
{
    *beam = (sst_beam){direction, INFINITY, lamp->radiance, lamp->sampled ? 1 / (4 * M_PI) : 0};
    if (lamp->image) {
        sst_vec3 local = sst_mat3_apply(lamp->inverse.linear, direction);
        sst_sample_point at = sst_latlong(local);
        beam->radiance *=
            sst_image_at(self->textures, lamp->image, at.u, at.v, dome_wraps, SST_AUTO_SPACE);
        size_t cell = (size_t)sst_clamp(at.v * ROWS, 0, ROWS - 1) * COLUMNS +
                      (size_t)sst_clamp(at.u * COLUMNS, 0, COLUMNS - 1);
        double girth = sqrt(sst_most(1e-12, 1 - local.y * local.y));
        beam->density =
            (lamp->chances[cell + 1] - lamp->chances[cell]) * CELLS / (2 * M_PI * M_PI * girth);
    }
    return true;
}

static sst_vec3 dome_direction(const sst_lamp *lamp, sst_sample_point random)
{
    if (!lamp->image) {
        return sst_direction(2 * random.u, random.v);
    }

    size_t cell = 0;
    for (size_t step = CELLS / 2; step; step /= 2) {
        cell += lamp->chances[cell + step] <= random.u ? step : 0;
    }

    size_t row = cell / COLUMNS;
    double within =
        (random.u - lamp->chances[cell]) / (lamp->chances[cell + 1] - lamp->chances[cell]);
    double longitude = (0.5 - ((double)(cell % COLUMNS) + within) / COLUMNS) * 2 * M_PI;
    double latitude = (((double)row + random.v) / ROWS - 0.5) * M_PI;
    return sst_mat3_apply(
        lamp->light.placement.linear,
        (sst_vec3){cos(latitude) * sin(longitude), sin(latitude), cos(latitude) * cos(longitude)});
}

// From a point of a rectangle, a disk or a cylinder, with its normal, both in the light's space.
static bool surface_beam(const sst_lighting *self, const sst_lamp *lamp, sst_vec3 point,
                         sst_vec3 on, sst_vec3 normal, sst_beam *beam)
{
    static const sst_wrap wraps[2] = {SST_CLAMP, SST_CLAMP};
    const sst_light *light = &lamp->light;
    sst_vec3 span = sst_sub(sst_affine_apply(light->placement, on), point);
    double distance = sst_length(span);
    sst_vec3 direction = sst_unit(span);
    double area = light->kind == SST_RECT_LIGHT   ? 4
                  : light->kind == SST_DISK_LIGHT ? M_PI
                                                  : 4 * M_PI;
    double seen = -area * fabs(sst_determinant(light->placement.linear)) *
                  sst_dot(normal, sst_mat3_apply(lamp->inverse.linear, direction));
    *beam = (sst_beam){direction, distance, shaped(lamp, direction), distance * distance / seen};
    if (lamp->image) {
        beam->radiance *= sst_image_at(self->textures, lamp->image, (1 - on.x) / 2, (1 + on.y) / 2,
                                       wraps, SST_AUTO_SPACE);
    }
    return seen > 0;
}

// One less the cosine of the cone that a sphere fills; 0 from inside it.
static double sphere_drop(const sst_lamp *lamp, sst_vec3 to_centre)
{
    sst_vec3 radius = lamp->light.placement.linear.x;
    double sine_squared = sst_dot(radius, radius) / sst_dot(to_centre, to_centre);
    return sine_squared < 1 ? sine_squared / (1 + sqrt(1 - sine_squared)) : 0;
}

static bool sphere_beam(const sst_lamp *lamp, sst_vec3 to_centre, sst_vec3 direction,
                        sst_beam *beam)
{
    double along = sst_dot(to_centre, direction);
    sst_vec3 miss = sst_add_scaled(to_centre, direction, -along);
    sst_vec3 radius = lamp->light.placement.linear.x;
    double inside = sst_dot(radius, radius) - sst_dot(miss, miss);
    double drop = inside >= 0 && along > 0 ? sphere_drop(lamp, to_centre) : 0;
    if (drop <= 0) {
        return false;
    }
    *beam =
        (sst_beam){direction, along - sqrt(inside), shaped(lamp, direction), 1 / (2 * M_PI * drop)};
    return true;
}

bool sst_lamp_sample(const sst_lighting *lighting, const sst_lamp *lamp, sst_vec3 point,
                     sst_sample_point random, sst_beam *beam)
{
    const sst_affine *place = &lamp->light.placement;
    if (lamp->light.kind == SST_DISTANT_LIGHT) {
        *beam = (sst_beam){
            sst_mat3_apply(place->linear, sst_direction(random.u * lamp->drop, random.v)), INFINITY,
            lamp->radiance, 1 / (2 * M_PI * lamp->drop)};
        return true;
    }

    if (lamp->light.kind == SST_DOME_LIGHT) {
        return dome_beam(lighting, lamp, dome_direction(lamp, random), beam) && beam->density > 0;
    }
    if (lamp->light.kind == SST_SPHERE_LIGHT) {
        sst_vec3 to_centre = sst_sub(place->translation, point);
        if (sst_dot(to_centre, lamp->back) + 2 * sst_length(place->linear.x) <
            lamp->cone_cosine * sst_length(to_centre)) {
            return false; // Most points are outside the cones of most spots.
        }
        sst_vec3 local = sst_direction(random.u * sphere_drop(lamp, to_centre), random.v);
        return sphere_beam(lamp, to_centre,
                           sst_unit(sst_mat3_apply(sst_axes_about(sst_unit(to_centre)), local)),
                           beam);
    }

    sst_vec3 ring = sst_around(random.v);
    if (lamp->light.kind == SST_CYLINDER_LIGHT) {
        return surface_beam(lighting, lamp, point, (sst_vec3){2 * random.u - 1, ring.x, ring.y},
                            (sst_vec3){0, ring.x, ring.y}, beam);
    }

    sst_vec3 on = lamp->light.kind == SST_DISK_LIGHT
                      ? sst_scale(ring, sqrt(random.u))
                      : (sst_vec3){2 * random.u - 1, 2 * random.v - 1, 0};
    return surface_beam(lighting, lamp, point, on, (sst_vec3){0, 0, -1}, beam);
}

bool sst_lamp_meet(const sst_lighting *lighting, const sst_lamp *lamp, sst_vec3 point,
                   sst_vec3 direction, sst_beam *beam)
{
    const sst_affine *place = &lamp->light.placement;
    if (lamp->light.kind == SST_DISTANT_LIGHT) {
        *beam = (sst_beam){direction, INFINITY, lamp->radiance, 1 / (2 * M_PI * lamp->drop)};
        return 1 - sst_dot(direction, place->linear.z) <= lamp->drop;
    }
    if (lamp->light.kind == SST_DOME_LIGHT) {
        return dome_beam(lighting, lamp, direction, beam);
    }
    if (lamp->light.kind == SST_SPHERE_LIGHT) {
        return sphere_beam(lamp, sst_sub(place->translation, point), direction, beam);
    }

    sst_vec3 from = sst_affine_apply(lamp->inverse, point);
    sst_vec3 along = sst_mat3_apply(lamp->inverse.linear, direction);
    sst_vec3 on = sst_add_scaled(from, along, -from.z / along.z);
    double reach = lamp->light.kind == SST_DISK_LIGHT ? sst_dot(on, on) : sst_largest(sst_abs(on));
    return from.z < 0 && along.z > 0 && reach <= 1 &&
           surface_beam(lighting, lamp, point, on, (sst_vec3){0, 0, -1}, beam);
}
