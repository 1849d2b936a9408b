// From a section and a modulus to the links and springs of an elastic rod.
#include "tools/cable/cable.h"
#include "tools/cable/region.h"

#define COIL_PITCH 1.05 // In diameters of the wire.

enum { MOST_LINKS = 400 };

// The moments of the section, in mm. It is a stadium, which may be a circle, or else two circles
// and their web.
static sst_moments section_moments(const sst_preset *preset)
{
    double d = preset->diameter;
    sst_arena arena = {0};
    sst_rounded_box outlines[3] = {{.size = {preset->wires * preset->pitch, d}, .radius = d / 2}};
    size_t count = 1;
    if (preset->profile == SST_FIGURE_8) {
        outlines[0] = (sst_rounded_box){.size = {d, SST_WEB * d}};
        outlines[1] = (sst_rounded_box){.centre = {d / 2, 0}, .size = {d, d}, .radius = d / 2};
        outlines[2] = (sst_rounded_box){.centre = {-d / 2, 0}, .size = {d, d}, .radius = d / 2};
        count = 3;
    }

    sst_polygon polygons[3];
    for (size_t i = 0; i < count; i++) {
        polygons[i] = sst_outline_polygon(&outlines[i], 0, &arena);
    }

    sst_section section = {.solids = polygons, .solid_count = count};
    sst_contours pieces = {0};
    sst_region_pieces(&(sst_region){.within = &section, .within_count = 1}, &arena, &pieces);
    sst_moments moments = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        sst_moments_add(&moments, &pieces.items[i]);
    }
    free(pieces.items);
    sst_arena_free(&arena);
    return moments;
}

// The rigidities are G J, E I_y and E I_z, with G = E / (2 (1 + nu)). The torsion constant J is
// w d^3 (1 - 0.63 d / w) / 3 for a flat strip, and pi d^4 / 32 for each round wire.
static sst_rod bare_rod(const sst_cable *cable, const sst_preset *preset)
{
    sst_moments m = section_moments(preset);
    double d = preset->diameter;
    double w = sst_preset_width(preset);
    double torsion = preset->profile == SST_FLAT ? w * d * d * d * (1 - 0.63 * d / w) / 3
                                                 : preset->wires * M_PI * d * d * d * d / 32;
    sst_vec3 moments = {torsion / (2 * (1 + SST_POISSON)), m.yy, m.xx};
    return (sst_rod){.rigidity = sst_scale(moments, cable->modulus * 1e-12),
                     .density = cable->density,
                     .gyration = sst_scale((sst_vec3){m.xx + m.yy, m.yy, m.xx}, 1e-6 / m.area)};
}

// A close-wound helical spring of n turns, diameter D and pitch p, as a rod along its axis:
//   stretching  k = 4 G J / (pi D^3 n)
//   twisting    C = E I p / (pi D)
//   bending     B = 2 C / (2 + nu)
static void size_coil(sst_cable *cable, const sst_preset *preset)
{
    double diameter = preset->coil_diameter * SST_MILLIMETRE;
    cable->pitch = COIL_PITCH * preset->diameter * SST_MILLIMETRE;
    cable->turns = cable->drawn_length / cable->pitch;
    cable->winding = hypot(M_PI * diameter, cable->pitch) / cable->pitch;

    cable->spring = 4 * cable->bare.rigidity.x / (M_PI * pow(diameter, 3) * cable->turns);
    double twist = cable->bare.rigidity.y * cable->pitch / (M_PI * diameter);
    double bend = 2 * twist / (2 + SST_POISSON);
    double radius_squared = diameter * diameter / 4;
    cable->coil = (sst_rod){.rigidity = {twist, bend, bend},
                            .density = cable->density * cable->winding,
                            .gyration = {radius_squared, radius_squared / 2, radius_squared / 2}};

    // The leads are rounded to whole links, and leave at least two links for the coil.
    int most = (cable->link_count - 2) / 2;
    int leads[2];
    for (int i = 0; i < 2; i++) {
        leads[i] = SST_MIN(most, (int)sst_most(1, rint(cable->leads[i] / cable->link_length)));
    }
    cable->first_coil = leads[0];
    cable->coil_count = cable->link_count - leads[0] - leads[1];
}

void sst_cable_size(sst_cable *cable, const sst_preset *preset)
{
    cable->length = cable->drawn_length + cable->leads[0] + cable->leads[1];

    // A link is 1.5 widths long, within 4 to 20 mm, unless that would make too many.
    double wanted = sst_clamp(1.5 * sst_preset_width(preset), 4, 20) * SST_MILLIMETRE;
    cable->link_count =
        (int)sst_most(2, rint(cable->length / sst_most(wanted, cable->length / MOST_LINKS)));
    cable->link_length = cable->length / cable->link_count;

    cable->bare = bare_rod(cable, preset);
    if (preset->profile == SST_COILED) {
        size_coil(cable, preset);
    }
}
