#include "geometry/scenery/optics.h"

#include "geometry/rules.h"
#include "geometry/transform.h"
#include "usd/stage/schemas/schema.h"

#define POINT_RADIUS 1e-4 // In metres, for a sphere light that has none.

typedef struct {
    const sst_prim *prim;
    double time;
} light_prim;

// Before 2021, UsdLux's attributes had no "inputs:", and files of that time are still read.
static const char *input_name(light_prim at, const char *name)
{
    const char *old = name + strlen("inputs:");
    return !sst_prim_has_value(at.prim, name) && sst_prim_has_value(at.prim, old) ? old : name;
}

static double input_number(light_prim at, const char *name, double otherwise)
{
    return sst_prim_real(at.prim, input_name(at, name), at.time, otherwise);
}

static sst_vec3 input_colour(light_prim at, const char *name, double otherwise)
{
    double rgb[3] = {otherwise, otherwise, otherwise};
    sst_prim_reals(at.prim, input_name(at, name), at.time, rgb, 3);
    return (sst_vec3){rgb[0], rgb[1], rgb[2]};
}

// The colour of a black body, by Planck's law at one wavelength w for each primary:
//   B(w, T) ~ 1 / (exp(c2 / (w T)) - 1), with c2 = 14388 micrometre kelvins.
// The result is B(w, T) / B(w, 6500 K), scaled to a luminance of one.
static sst_vec3 black_body(double kelvin)
{
    static const double micrometres[3] = {0.61, 0.55, 0.465};
    double rgb[3];
    for (int i = 0; i < 3; i++) {
        double exponent = 14388 / micrometres[i];
        rgb[i] = expm1(exponent / 6500) / expm1(exponent / sst_clamp(kelvin, 1000, 10000));
    }
    return sst_scale((sst_vec3){rgb[0], rgb[1], rgb[2]},
                     1 / (0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2]));
}

// Sets the placement, and returns the area in square metres: NaN for a light with no size.
static double place_area_light(light_prim at, sst_affine world, sst_light *light)
{
    double radius = input_number(at, "inputs:radius", 0.5);
    sst_vec3 half = {radius, radius, 1};
    if (light->kind == SST_SPHERE_LIGHT) {
        double scale = cbrt(fabs(sst_determinant(world.linear)));
        radius = radius == 0 ? POINT_RADIUS : radius * scale;
        world.linear = sst_mat3_from_quat(sst_mat3_rotation(world.linear));
        half = (sst_vec3){radius, radius, radius};
    } else if (light->kind == SST_RECT_LIGHT) {
        half = (sst_vec3){input_number(at, "inputs:width", 1) / 2,
                          input_number(at, "inputs:height", 1) / 2, 1};
    } else if (light->kind == SST_CYLINDER_LIGHT) {
        half = (sst_vec3){input_number(at, "inputs:length", 1) / 2, radius, radius};
    }

    world.linear = sst_mat3_mul(world.linear, sst_mat3_diagonal(half));
    light->placement = world;
    if (!(sst_smallest(half) > 0 && fabs(sst_determinant(world.linear)) > 0)) {
        return NAN;
    }
    return sst_light_unit_area(light->kind) * sst_length(sst_cross(world.linear.x, world.linear.y));
}

// Sets the placement, and returns what the light's intensity is multiplied by.
static double place_light(light_prim at, sst_affine world, sst_units units, sst_light *light)
{
    bool normalised = input_number(at, "inputs:normalize", 0) != 0;
    if (light->kind > SST_DOME_LIGHT) {
        double area = place_area_light(at, world, light);
        return normalised || isnan(area) ? units.metres * units.metres / area : 1;
    }

    sst_quat turn = sst_mat3_rotation(world.linear);
    if (light->kind == SST_DISTANT_LIGHT) {
        turn = sst_quat_facing(sst_unit(world.linear.z));
        light->spread =
            sst_clamp(input_number(at, "inputs:angle", 0.53) * SST_DEGREE / 2, 0, M_PI / 2);
    }

    const char *pole = sst_prim_text(at.prim, "poleAxis", at.time, "Y");
    if (sst_equal(pole, "Z") || (sst_equal(pole, "scene") && units.up == 2)) {
        turn = sst_quat_mul(turn, sst_quat_from_turn((sst_vec3){M_PI / 2, 0, 0}));
    }
    light->placement.linear = sst_mat3_from_quat(turn);

    // A disk of sky with the half angle a and radiance L gives the irradiance pi sin^2(a) L.
    return normalised || light->spread == 0 ? 1 : M_PI * pow(sin(light->spread), 2);
}

static void report_unused(light_prim at)
{
    static const char *const names[] = {
        "light:filters", "collection:lightLink:includes", "collection:lightLink:excludes",
        "collection:shadowLink:includes", "collection:shadowLink:excludes"};
    sst_arena arena = {0};
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        if (sst_prim_targets(at.prim, names[i], &arena).count) {
            sst_prim_report(at.prim, names[i], &sst_rule_not_drawn,
                            "the light is drawn without its %s", names[i]);
        }
    }

    sst_arena_free(&arena);
    const char *profile = input_name(at, "inputs:shaping:ies:file");
    if (*sst_prim_text(at.prim, profile, at.time, "")) {
        sst_prim_report(at.prim, profile, &sst_rule_not_drawn,
                        "the light is drawn without its IES profile");
    }

    const char *layout = sst_prim_text(at.prim, "inputs:texture:format", at.time, "latlong");
    if (!sst_equal(layout, "latlong") && !sst_equal(layout, "automatic")) {
        sst_prim_report(at.prim, "inputs:texture:format", &sst_rule_not_drawn,
                        "the image is drawn as latlong, not as %s", layout);
    }
}

bool sst_light_read(const sst_prim *prim, double time, sst_affine world, sst_units units,
                    sst_image_files *images, sst_light *light)
{
    static const char *const types[] = {"DistantLight", "DomeLight", "SphereLight",
                                        "RectLight",    "DiskLight", "CylinderLight"};
    size_t kind = 0;
    while (kind < SST_COUNT(types) && !sst_starts_with(prim->type_name, types[kind])) {
        kind++;
    }

    if (kind == SST_COUNT(types)) {
        sst_prim_report(prim, NULL, &sst_rule_not_drawn, "a %s gives no light here",
                        prim->type_name);
        return false;
    }

    light_prim at = {prim, time};
    *light = (sst_light){.prim = prim,
                         .kind = (sst_light_kind)kind,
                         .cone = input_number(at, "inputs:shaping:cone:angle", 180) * SST_DEGREE,
                         .softness = input_number(at, "inputs:shaping:cone:softness", 0),
                         .focus = input_number(at, "inputs:shaping:focus", 0),
                         .focus_tint = input_colour(at, "inputs:shaping:focusTint", 0),
                         .diffuse = input_number(at, "inputs:diffuse", 1),
                         .specular = input_number(at, "inputs:specular", 1),
                         .shadows = input_number(at, "inputs:shadow:enable", 1) != 0};

    // radiance = colour * intensity * 2^exposure, perhaps normalised by the light's size.
    double power = place_light(at, world, units, light) * input_number(at, "inputs:intensity", 1) *
                   exp2(input_number(at, "inputs:exposure", 0));
    light->radiance = sst_scale(input_colour(at, "inputs:color", 1), power);
    if (input_number(at, "inputs:enableColorTemperature", 0) != 0) {
        light->radiance = sst_times(light->radiance,
                                    black_body(input_number(at, "inputs:colorTemperature", 6500)));
    }

    // The sum is huge or NaN if any of its terms is.
    double sum = light->cone + light->softness + light->focus + light->diffuse + light->specular +
                 sst_length(light->focus_tint) + sst_length(light->radiance) +
                 sst_determinant(light->placement.linear);
    if (!(fabs(sum) < 1e30) || sst_smallest(light->radiance) < 0) {
        sst_prim_report(prim, NULL, &sst_rule_light,
                        "the light has no size, or a value that is negative or not finite, and is "
                        "left out");
        return false;
    }

    report_unused(at);
    light->image = sst_image_files_add(images, prim, input_name(at, "inputs:texture:file"), time);
    return sst_largest(light->radiance) > 0;
}

// Apertures and focal lengths are in tenths of a unit. With the focal length f:
//   size = aperture / f in perspective, and the aperture itself in an orthographic view
//   lens radius = f / (2 fStop)
//   gain = 2^exposure * time * responsivity * (iso / 100) / exposure:fStop^2
sst_viewpoint sst_viewpoint_authored(const sst_prim *prim, double time, sst_units units)
{
    static const char *const projections[] = {"perspective", "orthographic", NULL};
    bool orthographic = sst_prim_choice(prim, "projection", time, projections);
    double range[2] = {1, 1e6};
    sst_prim_reals(prim, "clippingRange", time, range, 2);

    double focal = sst_prim_real(prim, "focalLength", time, 50);
    double scale = orthographic ? units.metres / 10 : 1 / focal;
    double stop = sst_prim_real(prim, "fStop", time, 0);
    double focus = sst_prim_real(prim, "focusDistance", time, 0) * units.metres;
    double shutter = sst_prim_real(prim, "exposure:time", time, 1) *
                     sst_prim_real(prim, "exposure:responsivity", time, 1) *
                     sst_prim_real(prim, "exposure:iso", time, 100) / 100 /
                     pow(sst_prim_real(prim, "exposure:fStop", time, 1), 2);

    sst_affine world = sst_world_transform(prim, time);
    return (sst_viewpoint){
        .prim = prim,
        .pose = {sst_scale(world.translation, units.metres), sst_mat3_rotation(world.linear)},
        .orthographic = orthographic,
        .size = {scale * sst_prim_real(prim, "horizontalAperture", time, 0),
                 scale * sst_prim_real(prim, "verticalAperture", time, 0)},
        .shift = {scale * sst_prim_real(prim, "horizontalApertureOffset", time, 0),
                  scale * sst_prim_real(prim, "verticalApertureOffset", time, 0)},
        .nearest = range[0] * units.metres,
        .farthest = range[1] * units.metres,
        .lens_radius =
            stop > 0 && focus > 0 && !orthographic ? focal * units.metres / 20 / stop : 0,
        .focus_distance = focus,
        .gain = shutter * exp2(sst_prim_real(prim, "exposure", time, 0))};
}

static bool can_see(const sst_viewpoint *view)
{
    // The sum is huge or NaN if any of its terms is.
    double sum = view->size[0] + view->size[1] + fabs(view->shift[0]) + fabs(view->shift[1]) +
                 fabs(view->nearest) + fabs(view->lens_radius) + fabs(view->focus_distance) +
                 view->gain + sst_length(view->pose.position) +
                 sst_quat_length(view->pose.orientation);
    return sum < 1e15 && view->size[0] > 0 && view->size[1] > 0 && view->gain > 0 &&
           view->nearest < view->farthest;
}

bool sst_viewpoint_read(const sst_prim *prim, double time, sst_units units, sst_viewpoint *view)
{
    *view = sst_viewpoint_authored(prim, time, units);
    if (!can_see(view)) {
        sst_prim_report(prim, NULL, &sst_rule_camera, "the camera can see nothing");
        return false;
    }

    sst_arena arena = {0};
    if (sst_prim_value(prim, "clippingPlanes", time, &arena).count) {
        sst_prim_report(prim, "clippingPlanes", &sst_rule_not_drawn,
                        "the picture is drawn without the camera's clippingPlanes");
    }
    sst_arena_free(&arena);

    if (sst_prim_real(prim, "shutter:close", time, 0) >
        sst_prim_real(prim, "shutter:open", time, 0)) {
        sst_prim_report(prim, "shutter:close", &sst_rule_not_applied,
                        "the picture is drawn without motion blur");
    }
    return true;
}
