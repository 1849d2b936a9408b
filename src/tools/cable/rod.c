// From a section and a modulus to the links and springs of an elastic rod.
#include "tools/cable/cable.h"
#include "tools/cable/region.h"

#define WEB 0.55        // Of a figure-8, as a share of a core's diameter.
#define COIL_PITCH 1.05 // In diameters of the wire.

enum { MOST_LINKS = 400 };

// Of the section, in mm: a stadium, which may be a circle; or two circles and their web.
static sst_moments section_moments(const sst_preset *preset)
{
    double d = preset->diameter;
    sst_arena arena = {0};
    sst_rounded_box outlines[3] = {{.size = {preset->wires * preset->pitch, d}, .radius = d / 2}};
    size_t count = 1;
    if (preset->profile == SST_FIGURE_8) {
        outlines[0] = (sst_rounded_box){.size = {d, WEB * d}};
        for (; count < 3; count++) {
            outlines[count] = (sst_rounded_box){
                .centre = {count == 1 ? d / 2 : -d / 2, 0}, .size = {d, d}, .radius = d / 2};
        }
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

// A close-wound helical spring, as a rod along its axis.
static void wind(sst_cable *it, const sst_preset *preset)
{
    double diameter = preset->coil_diameter * SST_MILLIMETRE;
    it->pitch = COIL_PITCH * preset->diameter * SST_MILLIMETRE;
    it->turns = it->drawn_length / it->pitch;
    it->winding = hypot(M_PI * diameter, it->pitch) / it->pitch;
    it->spring = 4 * it->bare.rigidity.x / (M_PI * pow(diameter, 3) * it->turns);
    double twist = it->bare.rigidity.y * it->pitch / (M_PI * diameter);
    double bend = 2 * twist / (2 + SST_POISSON);
    double radius_squared = diameter * diameter / 4;
    it->coil = (sst_rod){.rigidity = {twist, bend, bend},
                         .density = it->density * it->winding,
                         .gyration = {radius_squared, radius_squared / 2, radius_squared / 2}};
    int most = (it->count - 2) / 2;
    int leads[2];
    for (int i = 0; i < 2; i++) {
        leads[i] = SST_MIN(most, (int)sst_most(1, rint(it->leads[i] / it->link)));
    }
    it->first_coil = leads[0];
    it->coil_count = it->count - leads[0] - leads[1];
}

void sst_cable_size(sst_cable *it, const sst_preset *preset)
{
    it->length = it->drawn_length + it->leads[0] + it->leads[1];
    double wanted = sst_clamp(1.5 * sst_preset_width(preset), 4, 20) * SST_MILLIMETRE;
    it->count = (int)sst_most(2, rint(it->length / sst_most(wanted, it->length / MOST_LINKS)));
    it->link = it->length / it->count;
    it->bare = bare_rod(it, preset);
    if (preset->profile == SST_COILED) {
        wind(it, preset);
    }
}
