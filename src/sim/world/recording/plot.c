#include "sim/world/recording/plot.h"

#include "base/assert.h"
#include "base/map.h"
#include "base/markup.h"
#include "base/math.h"

enum { WIDTH = 900, LEFT = 80, RIGHT = 870, TOP = 16, PANEL = 220, AXIS = 46, LINE = 18 };

// Okabe and Ito's, which stay apart for the colour-blind.
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000", "#999999"};

typedef struct {
    double low, high, tick;
    double from, to; // In the picture.
} plot_axis;

typedef struct {
    const sst_curve *curves;
    size_t count;
    const double *values;
    size_t rows;
    sst_text text;
    plot_axis time;
    int top; // Of the next panel.
} plot_writer;

// Ticks are 1, 2 or 5 times a power of ten apart, so that at most seven steps span the range.
static double tick_spacing(double range)
{
    static const double multiples[] = {1, 2, 5};
    double power = pow(10, floor(log10(range / 7)));
    double ratio = range / 7 / power;
    for (size_t i = 0; i < SST_COUNT(multiples); i++) {
        if (ratio <= multiples[i]) {
            return power * multiples[i];
        }
    }
    return power * 10;
}

// `widen` moves both ends out to whole ticks.
static plot_axis make_axis(double low, double high, bool widen, double from, double to)
{
    // A curve that is all but constant gets a margin, so that its range is not zero.
    double least = 1e-5 * sst_most(fabs(low), fabs(high));
    if (high - low <= sst_most(least, 1e-12)) {
        double margin = sst_most(100 * least, 1e-3);
        low -= widen ? margin : 0;
        high += margin;
    }

    double tick = tick_spacing(high - low);
    if (widen) {
        low = floor(low / tick) * tick;
        high = ceil(high / tick) * tick;
    }
    return (plot_axis){low, high, tick, from, to};
}

static double to_pixels(const plot_axis *axis, double value)
{
    return axis->from + (axis->to - axis->from) * (value - axis->low) / (axis->high - axis->low);
}

static double value_at(const plot_writer *plot, size_t row, size_t column)
{
    return plot->values[row * (plot->count + 1) + column];
}

static void draw_ticks(plot_writer *plot, const plot_axis *axis, bool vertical)
{
    double first = ceil(axis->low / axis->tick - 1e-6);
    for (int i = 0; (first + i) * axis->tick <= axis->high + 1e-6 * axis->tick; i++) {
        double value = (first + i) * axis->tick + 0.0; // Adding zero turns -0 into 0.
        long at = lround(to_pixels(axis, value));
        if (vertical) {
            sst_text_format(&plot->text,
                            "<path d=\"M%d %ldH%d\" stroke=\"#ddd\"/>"
                            "<text x=\"%d\" y=\"%ld\" text-anchor=\"end\">%.7g</text>\n",
                            LEFT, at, RIGHT, LEFT - 6, at + 4, value);
        } else {
            sst_text_format(&plot->text,
                            "<path d=\"M%ld %dv%d\" stroke=\"#ddd\"/>"
                            "<text x=\"%ld\" y=\"%d\" text-anchor=\"middle\">%.7g</text>\n",
                            at, plot->top, PANEL, at, plot->top + PANEL + 16, value);
        }
    }
}

static long pixel_column(const plot_writer *plot, size_t row)
{
    return lround(to_pixels(&plot->time, value_at(plot, row, 0)));
}

// Coordinates are in tenths of a pixel.
static void draw_point(plot_writer *plot, const plot_axis *values, size_t row, size_t column)
{
    sst_text_format(&plot->text, "%ld,%ld ",
                    lround(10 * to_pixels(&plot->time, value_at(plot, row, 0))),
                    lround(10 * to_pixels(values, value_at(plot, row, column))));
}

// Of the rows that fall on one column of pixels, only the lowest and highest are drawn.
static void draw_curve(plot_writer *plot, const plot_axis *values, size_t column, size_t style)
{
    sst_text_format(&plot->text,
                    "<polyline fill=\"none\" stroke-width=\"15\" transform=\"scale(0.1)\" "
                    "stroke=\"%s\" points=\"",
                    colours[style % SST_COUNT(colours)]);
    for (size_t row = 0; row < plot->rows;) {
        long pixel = pixel_column(plot, row);
        size_t low = row;
        size_t high = row;
        for (; row < plot->rows && pixel_column(plot, row) == pixel; row++) {
            if (value_at(plot, row, column) < value_at(plot, low, column)) {
                low = row;
            }
            if (value_at(plot, row, column) > value_at(plot, high, column)) {
                high = row;
            }
        }

        draw_point(plot, values, SST_MIN(low, high), column);
        if (low != high) {
            draw_point(plot, values, SST_MAX(low, high), column);
        }
    }
    sst_text_add(&plot->text, "\"/>\n");
}

static void draw_legend(plot_writer *plot, const char *name, size_t style)
{
    int y = plot->top + PANEL + AXIS + LINE * (int)style;
    sst_text_format(
        &plot->text,
        "<path d=\"M%d %dh24\" stroke-width=\"3\" stroke=\"%s\"/><text x=\"%d\" y=\"%d\">", LEFT,
        y - 4, colours[style % SST_COUNT(colours)], LEFT + 32, y);
    sst_text_add_xml(&plot->text, name);
    sst_text_add(&plot->text, "</text>\n");
}

static void draw_panel(plot_writer *plot, const char *unit)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < plot->count; i++) {
        for (size_t row = 0; sst_equal(plot->curves[i].unit, unit) && row < plot->rows; row++) {
            low = fmin(low, value_at(plot, row, i + 1));
            high = fmax(high, value_at(plot, row, i + 1));
        }
    }

    sst_text label = {0};
    sst_text_add_xml(&label, unit);
    plot_axis values = make_axis(low, high, true, plot->top + PANEL, plot->top);
    draw_ticks(plot, &values, true);
    draw_ticks(plot, &plot->time, false);
    sst_text_format(
        &plot->text,
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#444\"/>\n"
        "<text transform=\"translate(16 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n"
        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">time (s)</text>\n",
        LEFT, plot->top, RIGHT - LEFT, PANEL, plot->top + PANEL / 2,
        *unit ? sst_text_string(&label) : "no unit", (LEFT + RIGHT) / 2, plot->top + PANEL + 32);
    free(label.items);

    size_t drawn = 0;
    for (size_t i = 0; i < plot->count; i++) {
        if (sst_equal(plot->curves[i].unit, unit)) {
            draw_curve(plot, &values, i + 1, drawn);
            draw_legend(plot, plot->curves[i].name, drawn++);
        }
    }
    plot->top += PANEL + AXIS + LINE * (int)drawn + TOP;
}

void sst_plot(sst_text *svg, const sst_curve *curves, size_t count, const sst_plot_rows *rows)
{
    plot_writer plot = {curves, count, rows->values.items, rows->values.count / (count + 1),
                        .top = TOP};
    SST_ASSERT(plot.rows > 0);
    plot.time =
        make_axis(value_at(&plot, 0, 0), value_at(&plot, plot.rows - 1, 0), false, LEFT, RIGHT);

    sst_map drawn = {0};
    for (size_t i = 0; i < count; i++) {
        const char *unit = curves[i].unit;
        if (sst_map_add(&drawn, 1, sst_hash_bytes(unit, strlen(unit)))) {
            draw_panel(&plot, unit);
        }
    }

    sst_text_format(svg,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                    "font-family=\"sans-serif\" font-size=\"12\">\n"
                    "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n",
                    WIDTH, plot.top, sst_text_string(&plot.text));
    sst_map_free(&drawn);
    free(plot.text.items);
}
