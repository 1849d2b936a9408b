#include "sim/world/recording/plot.h"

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
} axis;

typedef struct {
    const sst_curve *curves;
    size_t count;
    const double *values;
    size_t rows;
    sst_text text;
    axis time;
    int top; // Of the next panel.
} plotter;

// Ticks are 1, 2 or 5 times a power of ten.
static axis make_axis(double low, double high, bool widen, double from, double to)
{
    double least = 1e-5 * sst_most(fabs(low), fabs(high));
    if (high - low <= sst_most(least, 1e-12)) {
        low -= widen ? sst_most(100 * least, 1e-3) : 0;
        high += sst_most(100 * least, 1e-3);
    }
    double power = pow(10, floor(log10((high - low) / 7)));
    double ratio = (high - low) / 7 / power;
    double tick = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    return (axis){widen ? floor(low / tick) * tick : low, widen ? ceil(high / tick) * tick : high,
                  tick, from, to};
}

static double place(const axis *it, double value)
{
    return it->from + (it->to - it->from) * (value - it->low) / (it->high - it->low);
}

static double value_at(const plotter *self, size_t row, size_t column)
{
    return self->values[row * (self->count + 1) + column];
}

static void draw_ticks(plotter *self, const axis *it, bool upright)
{
    double first = ceil(it->low / it->tick - 1e-6);
    for (int i = 0; (first + i) * it->tick <= it->high + 1e-6 * it->tick; i++) {
        double value = (first + i) * it->tick + 0.0;
        long at = lround(place(it, value));
        if (upright) {
            sst_text_format(&self->text,
                            "<path d=\"M%d %ldH%d\" stroke=\"#ddd\"/>"
                            "<text x=\"%d\" y=\"%ld\" text-anchor=\"end\">%.7g</text>\n",
                            LEFT, at, RIGHT, LEFT - 6, at + 4, value);
        } else {
            sst_text_format(&self->text,
                            "<path d=\"M%ld %dv%d\" stroke=\"#ddd\"/>"
                            "<text x=\"%ld\" y=\"%d\" text-anchor=\"middle\">%.7g</text>\n",
                            at, self->top, PANEL, at, self->top + PANEL + 16, value);
        }
    }
}

// Of the rows that fall on one column of pixels, only the lowest and highest are drawn.
static void draw_curve(plotter *self, const axis *values, size_t column, size_t style)
{
    sst_text_format(&self->text,
                    "<polyline fill=\"none\" stroke-width=\"15\" transform=\"scale(0.1)\" "
                    "stroke=\"%s\" points=\"",
                    colours[style % SST_COUNT(colours)]);
    for (size_t row = 0; row < self->rows;) {
        long pixel = lround(place(&self->time, value_at(self, row, 0)));
        size_t low = row;
        size_t high = row;
        for (; row < self->rows && lround(place(&self->time, value_at(self, row, 0))) == pixel;
             row++) {
            low = value_at(self, row, column) < value_at(self, low, column) ? row : low;
            high = value_at(self, row, column) > value_at(self, high, column) ? row : high;
        }

        for (int i = low == high; i < 2; i++) {
            size_t at = i ? SST_MAX(low, high) : SST_MIN(low, high);
            sst_text_format(&self->text, "%ld,%ld ",
                            lround(10 * place(&self->time, value_at(self, at, 0))),
                            lround(10 * place(values, value_at(self, at, column))));
        }
    }
    sst_text_add(&self->text, "\"/>\n");
}

static void draw_key(plotter *self, const char *name, size_t style)
{
    int y = self->top + PANEL + AXIS + LINE * (int)style;
    sst_text_format(
        &self->text,
        "<path d=\"M%d %dh24\" stroke-width=\"3\" stroke=\"%s\"/><text x=\"%d\" y=\"%d\">", LEFT,
        y - 4, colours[style % SST_COUNT(colours)], LEFT + 32, y);
    sst_text_add_xml(&self->text, name);
    sst_text_add(&self->text, "</text>\n");
}

static void draw_panel(plotter *self, const char *unit)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        for (size_t row = 0; sst_equal(self->curves[i].unit, unit) && row < self->rows; row++) {
            low = fmin(low, value_at(self, row, i + 1));
            high = fmax(high, value_at(self, row, i + 1));
        }
    }

    sst_text label = {0};
    sst_text_add_xml(&label, unit);
    axis values = make_axis(low, high, true, self->top + PANEL, self->top);
    draw_ticks(self, &values, true);
    draw_ticks(self, &self->time, false);
    sst_text_format(
        &self->text,
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#444\"/>\n"
        "<text transform=\"translate(16 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n"
        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">time (s)</text>\n",
        LEFT, self->top, RIGHT - LEFT, PANEL, self->top + PANEL / 2,
        *unit ? sst_text_string(&label) : "no unit", (LEFT + RIGHT) / 2, self->top + PANEL + 32);
    free(label.items);
    size_t drawn = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (sst_equal(self->curves[i].unit, unit)) {
            draw_curve(self, &values, i + 1, drawn);
            draw_key(self, self->curves[i].name, drawn++);
        }
    }
    self->top += PANEL + AXIS + LINE * (int)drawn + TOP;
}

void sst_plot(sst_text *svg, const sst_curve *curves, size_t count, const sst_plot_rows *rows)
{
    plotter self = {curves, count, rows->values.items, rows->values.count / (count + 1),
                    .top = TOP};
    self.time =
        make_axis(value_at(&self, 0, 0), value_at(&self, self.rows - 1, 0), false, LEFT, RIGHT);
    sst_map drawn = {0};
    for (size_t i = 0; i < count; i++) {
        const char *unit = curves[i].unit;
        if (sst_map_add(&drawn, 1, sst_hash_bytes(unit, strlen(unit)))) {
            draw_panel(&self, unit);
        }
    }

    sst_text_format(svg,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                    "font-family=\"sans-serif\" font-size=\"12\">\n"
                    "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n",
                    WIDTH, self.top, sst_text_string(&self.text));
    sst_map_free(&drawn);
    free(self.text.items);
}
