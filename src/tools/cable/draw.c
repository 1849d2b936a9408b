// The draws. Each aspect has a stream of its own, so fixing one changes no other.
#include "tools/cable/cable.h"

const char *const sst_aspect_words[] = {"length",    "layout",  NULL, "ends",     "color",
                                        "stiffness", "density", NULL, "clearance"};

sst_random sst_recipe_stream(const sst_recipe *recipe, uint32_t index, sst_aspect aspect)
{
    // With the layout fixed, every cable takes the same curve.
    bool common = aspect == SST_VARY_CURVE && recipe->fixed[SST_VARY_LAYOUT];
    return sst_stream_start(common ? 0 : recipe->seed, common ? 0 : index, aspect);
}

static const sst_choice *pick(sst_random *stream, sst_choices choices, bool fixed)
{
    double total = 0;
    for (size_t i = 0; i < choices.count; i++) {
        total += choices.items[i].weight;
    }
    double left = sst_stream_between(stream, 0, total);
    const sst_choice *it = choices.items;
    for (; !fixed && it + 1 < choices.items + choices.count && left >= it->weight; it++) {
        left -= it->weight;
    }
    return it;
}

static double between(sst_random *stream, const double range[2], bool fixed)
{
    return fixed ? (range[0] + range[1]) / 2 : sst_stream_between(stream, range[0], range[1]);
}

void sst_draw_opening(const sst_recipe *recipe, const sst_connector *connector, sst_random *stream,
                      double opening[2])
{
    for (int i = 0; i < 2; i++) {
        double share = sst_stream_between(stream, 0, 1);
        const double *sizes = connector ? connector->opening[i] : (double[3]){0};
        opening[i] =
            recipe->fixed[SST_VARY_CLEARANCE] ? sizes[1] : sizes[0] + share * (sizes[2] - sizes[0]);
    }
}

sst_cable sst_cable_draw(const sst_recipe *recipe, uint32_t index)
{
    const sst_preset *preset = recipe->preset;
    const bool *fixed = recipe->fixed;
    sst_random streams[SST_STREAMS];
    for (sst_aspect aspect = 0; aspect < SST_STREAMS; aspect++) {
        streams[aspect] = sst_recipe_stream(recipe, index, aspect);
    }

    sst_cable it = {.nominal_length = recipe->length, .drawn_length = recipe->length};
    if (recipe->length == 0) {
        sst_random *stream = &streams[SST_VARY_LENGTH];
        it.nominal_length = pick(stream, preset->lengths, fixed[SST_VARY_LENGTH])->number;
        double error = fixed[SST_VARY_LENGTH] ? 0 : sst_clamp(sst_stream_normal(stream), -2.5, 2.5);
        it.drawn_length = it.nominal_length * (1 + preset->spread * error);
    }

    it.layout =
        (sst_cable_layout)pick(&streams[SST_VARY_LAYOUT], preset->layouts, fixed[SST_VARY_LAYOUT])
            ->number;
    for (int i = 0; i < 2; i++) {
        const sst_choice *end =
            pick(&streams[SST_VARY_ENDS], preset->ends[i], fixed[SST_VARY_ENDS]);
        it.ends[i] = recipe->forced[i] ? recipe->forced[i]
                                       : sst_cable_find_end(recipe->catalog, end->word, end->where);
        sst_draw_opening(recipe, it.ends[i]->kind == SST_INLINE ? it.ends[i]->connector : NULL,
                         &streams[SST_VARY_CLEARANCE], it.openings[i]);
        if (preset->profile == SST_COILED) {
            it.leads[i] =
                between(&streams[SST_VARY_LEADS], (double[]){0.04, 0.08}, fixed[SST_VARY_LENGTH]);
        }
    }

    uint32_t colour = sst_stream_below(&streams[SST_VARY_COLOUR], (uint32_t)preset->colours.count);
    it.colour = (uint32_t)preset->colours.items[fixed[SST_VARY_COLOUR] ? 0 : colour].number;
    it.modulus = between(&streams[SST_VARY_STIFFNESS], preset->modulus, fixed[SST_VARY_STIFFNESS]);
    it.density = between(&streams[SST_VARY_DENSITY], preset->density, fixed[SST_VARY_DENSITY]);
    return it;
}
