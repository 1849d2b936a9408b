#include "tools/prepare/scale.h"

#include "physics/import/formats.h"
#include "physics/import/mesh_file.h"
#include "tools/prepare/rules.h"
#include "usd/stage/assets/assets.h"

static const struct {
    const char *name;
    double metres;
} units[] = {{"mm", 0.001}, {"cm", 0.01}, {"in", 0.0254}, {"ft", 0.3048}, {"m", 1}};

// The longest side of a plausible prop, in metres. A file that states its unit is trusted further.
typedef struct {
    double least, most;
} size_range;

static const size_range stated_range = {0.001, 10}, guessed_range = {0.005, 3};

double sst_unit_length(const char *name)
{
    for (size_t i = 0; i < SST_COUNT(units); i++) {
        if (sst_equal(name, units[i].name)) {
            return units[i].metres;
        }
    }
    return 0;
}

static bool is_within(size_range range, double size)
{
    return size >= range.least && size <= range.most;
}

static void read_stage(const sst_stage *stage, sst_prop_scale *scale)
{
    sst_units stated = sst_stage_units(stage);
    scale->unit = scale->metres = stated.metres;
    scale->up = scale->turned_up = stated.up;
    scale->unit_from = sst_stage_metadata(stage, "metersPerUnit", NULL).type ? "file" : "default";
    scale->up_from = sst_stage_metadata(stage, "upAxis", NULL).type ? "file" : "default";
}

// A mesh file's stage is in metres with Z up, since the reader has applied what the file states.
static void read_mesh_file(const sst_stage *stage, const sst_asset *file, sst_prop_scale *scale)
{
    size_t size;
    sst_mesh_axes axes =
        sst_mesh_file_axes(file->path, sst_assets_bytes(stage->assets, file, &size));
    *scale = (sst_prop_scale){.unit = axes.metres > 0 ? axes.metres : 1,
                              .up = axes.up == SST_NONE ? 2 : axes.up,
                              .unit_from = axes.metres > 0 ? "file" : "default",
                              .up_from = axes.up == SST_NONE ? "default" : "file",
                              .of_mesh_file = true,
                              .metres = 1,
                              .turned_up = 2};
}

static void ask_for_unit(const sst_stage *stage, const sst_prop_scale *scale, double longest)
{
    sst_text choices = {0};
    for (size_t i = 0; i < SST_COUNT(units); i++) {
        double size = longest / scale->unit * units[i].metres;
        if (is_within(guessed_range, size) || units[i].metres == scale->unit) {
            sst_text_format(&choices, "%s--unit %s makes it %.3g m", choices.count ? ", " : ": ",
                            units[i].name, size);
        }
    }

    sst_report(&stage->context->findings, &sst_rule_prepare_size,
               sst_layer_metadata_at(stage->root_layer, "metersPerUnit"), NULL,
               "%s, the longest side would be %.3g m, which is %s for a prop%s",
               sst_equal(scale->unit_from, "file") ? "in the unit that the file states"
                                                   : "the file states no unit, and by default",
               longest, longest < 1 ? "small" : "large", sst_text_string(&choices));
    free(choices.items);
}

static double longest_side(const sst_prop_roots *roots, const sst_stage *stage, double metres)
{
    sst_arena arena = {0};
    sst_mesh surface =
        sst_prop_surface(roots, stage, sst_mat3_scale(SST_UNIT_MATRIX, metres), &arena);
    double longest =
        surface.triangle_count ? 2 * sst_largest(sst_bounds_half(sst_mesh_bounds(&surface))) : 0;
    sst_arena_free(&arena);
    return longest;
}

bool sst_prop_choose_scale(const sst_prop_roots *roots, const sst_stage *stage,
                           const sst_prepare_options *options, sst_prop_scale *scale)
{
    const sst_asset *file = sst_assets_origin(stage->assets, stage->root_layer);
    if (sst_is_mesh_file(file->path)) {
        read_mesh_file(stage, file, scale);
    } else {
        read_stage(stage, scale);
    }
    if (options->up) {
        scale->up = options->up - 'x';
        scale->up_from = "option";
        scale->turned_up = scale->of_mesh_file ? 2 : scale->up;
    }

    // An asset with no surface is reported later.
    double unit = options->unit;
    double longest = unit > 0 ? 0 : longest_side(roots, stage, scale->metres);
    if (options->size > 0 && longest > 0) {
        unit = scale->unit * options->size / longest;
    }
    if (unit > 0) {
        scale->metres = scale->of_mesh_file ? unit / scale->unit : unit;
        scale->unit = unit;
        scale->unit_from = "option";
        return true;
    }

    bool stated = sst_equal(scale->unit_from, "file");
    if (longest > 0 && !is_within(stated ? stated_range : guessed_range, longest)) {
        ask_for_unit(stage, scale, longest);
        return false;
    }
    return true;
}
