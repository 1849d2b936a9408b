// The random draws. Each aspect has a stream of its own, so fixing one changes no other.
#include "tools/cable/cable.h"

#define LARGEST_ERROR 2.5 // Of a length, in standard deviations.

static const double lead_lengths[2] = {0.04, 0.08}; // m

const char *const sst_aspect_words[] = {"length",    "layout",  NULL, "ends",     "color",
                                        "stiffness", "density", NULL, "clearance"};

sst_random sst_recipe_stream(const sst_recipe *recipe, uint32_t index, sst_aspect aspect)
{
    // With the layout fixed, every cable takes the same curve.
    if (aspect == SST_VARY_CURVE && recipe->fixed[SST_VARY_LAYOUT]) {
        return sst_stream_start(0, 0, aspect);
    }
    return sst_stream_start(recipe->seed, index, aspect);
}

// Picks by weight, or takes the first if `fixed`. The stream advances either way.
static const sst_choice *pick(sst_random *stream, sst_choices choices, bool fixed)
{
    SST_ASSERT(choices.count > 0);
    double total = 0;
    for (size_t i = 0; i < choices.count; i++) {
        total += choices.items[i].weight;
    }

    double left = sst_stream_between(stream, 0, total);
    size_t picked = 0;
    while (!fixed && picked + 1 < choices.count && left >= choices.items[picked].weight) {
        left -= choices.items[picked].weight;
        picked++;
    }
    return &choices.items[picked];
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

    sst_cable cable = {.nominal_length = recipe->length, .drawn_length = recipe->length};
    if (recipe->length == 0) {
        sst_random *stream = &streams[SST_VARY_LENGTH];
        cable.nominal_length = pick(stream, preset->lengths, fixed[SST_VARY_LENGTH])->number;
        double error = 0;
        if (!fixed[SST_VARY_LENGTH]) {
            error = sst_clamp(sst_stream_normal(stream), -LARGEST_ERROR, LARGEST_ERROR);
        }
        cable.drawn_length = cable.nominal_length * (1 + preset->spread * error);
    }

    cable.layout =
        (sst_cable_layout)pick(&streams[SST_VARY_LAYOUT], preset->layouts, fixed[SST_VARY_LAYOUT])
            ->number;

    for (int i = 0; i < 2; i++) {
        const sst_choice *end =
            pick(&streams[SST_VARY_ENDS], preset->ends[i], fixed[SST_VARY_ENDS]);
        cable.ends[i] = recipe->forced[i]
                            ? recipe->forced[i]
                            : sst_cable_find_end(recipe->catalog, end->word, end->where);
        sst_draw_opening(recipe,
                         cable.ends[i]->kind == SST_INLINE ? cable.ends[i]->connector : NULL,
                         &streams[SST_VARY_CLEARANCE], cable.openings[i]);
        if (preset->profile == SST_COILED) {
            cable.leads[i] =
                between(&streams[SST_VARY_LEADS], lead_lengths, fixed[SST_VARY_LENGTH]);
        }
    }

    uint32_t colour = sst_stream_below(&streams[SST_VARY_COLOUR], (uint32_t)preset->colours.count);
    cable.colour = (uint32_t)preset->colours.items[fixed[SST_VARY_COLOUR] ? 0 : colour].number;
    cable.modulus =
        between(&streams[SST_VARY_STIFFNESS], preset->modulus, fixed[SST_VARY_STIFFNESS]);
    cable.density = between(&streams[SST_VARY_DENSITY], preset->density, fixed[SST_VARY_DENSITY]);
    return cable;
}
