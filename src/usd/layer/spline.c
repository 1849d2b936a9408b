#include "usd/layer/spline.h"

#include <math.h>

#include "base/assert.h"

const char *const sst_segment_words[] = {"none", "held", "linear", "curve"};
const char *const sst_extrapolation_words[] = {
    "none", "held", "linear", "sloped", "loop repeat", "loop reset", "loop oscillate"};
const char *const sst_tangent_words[] = {"none", "custom", "autoEase"};

// Enough halvings of [0, 1] to reach the precision of a double.
enum { BISECTIONS = 60 };

// The knots with the inner loop unrolled, by index and without storing them: the knots before the
// looped span, then the echoes of the prototype and one closing knot, then the knots after it.
typedef struct {
    const sst_spline *spline;
    int64_t before; // How many authored knots come before the looped span.
    int64_t prototype_first, prototype_count;
    int64_t echoes;      // How many knots the looped span has.
    int64_t after_first; // The first authored knot after the looped span.
    int64_t count;
} unrolled_spline;

static int64_t knots_before(const sst_spline *spline, double time)
{
    int64_t low = 0;
    for (int64_t high = spline->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (spline->knots[middle].time < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static unrolled_spline as_authored(const sst_spline *spline)
{
    return (unrolled_spline){.spline = spline, .before = spline->count, .count = spline->count};
}

// A loop counts only if it has a length, starts on a knot, and repeats at least once.
static unrolled_spline unroll(const sst_spline *spline)
{
    const sst_inner_loop *loop = &spline->loop;
    int64_t first = knots_before(spline, loop->start);
    double span = loop->end - loop->start;
    if (!spline->looped || !(span > 0) || first == spline->count ||
        spline->knots[first].time != loop->start || loop->repeats[SST_PRE] < 0 ||
        loop->repeats[SST_POST] < 0 || (!loop->repeats[SST_PRE] && !loop->repeats[SST_POST])) {
        return as_authored(spline);
    }

    unrolled_spline unrolled = {.spline = spline, .prototype_first = first};
    unrolled.before = knots_before(spline, loop->start - span * loop->repeats[SST_PRE]);
    unrolled.prototype_count = knots_before(spline, loop->end) - first;
    unrolled.echoes =
        unrolled.prototype_count * ((int64_t)loop->repeats[SST_PRE] + loop->repeats[SST_POST] + 1) +
        1;
    unrolled.after_first =
        knots_before(spline, nextafter(loop->end + span * loop->repeats[SST_POST], INFINITY));
    unrolled.count = unrolled.before + unrolled.echoes + spline->count - unrolled.after_first;
    return unrolled;
}

static sst_knot knot_at(const unrolled_spline *unrolled, int64_t index)
{
    SST_ASSERT(index >= 0 && index < unrolled->count);
    const sst_spline *spline = unrolled->spline;
    int64_t echo = index - unrolled->before;
    if (echo < 0) {
        return spline->knots[index];
    }
    if (echo >= unrolled->echoes || !unrolled->prototype_count) {
        return spline->knots[unrolled->after_first + echo - unrolled->echoes];
    }

    sst_knot knot = spline->knots[unrolled->prototype_first + echo % unrolled->prototype_count];
    int64_t turn = echo / unrolled->prototype_count - spline->loop.repeats[SST_PRE];
    knot.time += (double)turn * (spline->loop.end - spline->loop.start);
    knot.value += (double)turn * spline->loop.rise;
    knot.pre_value += (double)turn * spline->loop.rise;
    return knot;
}

static double arriving_value(const sst_knot *knot)
{
    return knot->dual ? knot->pre_value : knot->value;
}

// B(t) = (1 - t)^3 a + 3 (1 - t)^2 t b + 3 (1 - t) t^2 c + t^3 d
static double bezier(double a, double b, double c, double d, double t)
{
    double s = 1 - t;
    return s * s * s * a + 3 * s * s * t * b + 3 * s * t * t * c + t * t * t * d;
}

// Both time and value are cubic Bezier curves of one parameter. `out` and `in` are the widths of
// the two tangents, as fractions of the segment.
static double curve_between(const sst_knot *from, const sst_knot *to, bool hermite, double time)
{
    double span = to->time - from->time;
    double out = hermite ? 1.0 / 3 : from->tangents[SST_POST].width / span;
    double in = hermite ? 1.0 / 3 : to->tangents[SST_PRE].width / span;

    // Time runs forward throughout while out + in - sqrt(out * in) <= 1; shorten both to that.
    double excess = fmax(1, out + in - sqrt(out * in));
    out /= excess;
    in /= excess;

    // Find the parameter at which the curve reaches the time.
    double low = 0;
    double high = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (bezier(0, out, 1 - in, 1, middle) * span <= time - from->time) {
            low = middle;
        } else {
            high = middle;
        }
    }

    double end = arriving_value(to);
    return bezier(from->value, from->value + from->tangents[SST_POST].slope * out * span,
                  end - to->tangents[SST_PRE].slope * in * span, end, low);
}

// `time` lies between the first knot and the last.
static bool interpolate(const unrolled_spline *unrolled, double time, double *value)
{
    // Find the last knot at or before the time.
    int64_t low = 0;
    for (int64_t high = unrolled->count - 1; low < high;) {
        int64_t middle = (low + high + 1) / 2;
        if (knot_at(unrolled, middle).time <= time) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }

    sst_knot from = knot_at(unrolled, low);
    *value = from.value;
    if (low == unrolled->count - 1) {
        return unrolled->spline->beyond[SST_POST] != SST_EXTRAPOLATE_NONE;
    }

    sst_knot to = knot_at(unrolled, low + 1);
    if (from.segment == SST_SEGMENT_LINEAR) {
        *value += (arriving_value(&to) - from.value) * (time - from.time) / (to.time - from.time);
    } else if (from.segment == SST_SEGMENT_CURVE) {
        *value = curve_between(&from, &to, unrolled->spline->hermite, time);
    }
    return from.segment != SST_SEGMENT_NONE;
}

// The slope with which the outermost segment on one side meets its knot.
static double edge_slope(const unrolled_spline *unrolled, int side)
{
    if (unrolled->spline->count < 2) {
        return 0;
    }

    // Where the outermost knot is no echo, OpenUSD takes its authored neighbour, even a looped one.
    bool is_pre = side == SST_PRE;
    bool echoed = is_pre ? !unrolled->before : unrolled->after_first == unrolled->spline->count;
    unrolled_spline knots = echoed ? *unrolled : as_authored(unrolled->spline);
    int64_t segment = is_pre ? 0 : knots.count - 2;
    sst_knot from = knot_at(&knots, segment);
    sst_knot to = knot_at(&knots, segment + 1);

    bool jumps = is_pre ? from.dual : to.dual;
    if (jumps || from.segment < SST_SEGMENT_LINEAR) {
        return 0;
    }
    if (from.segment == SST_SEGMENT_LINEAR) {
        return (arriving_value(&to) - from.value) / (to.time - from.time);
    }
    return is_pre ? from.tangents[SST_POST].slope : to.tangents[SST_PRE].slope;
}

bool sst_spline_evaluate(const sst_spline *spline, double time, double *value)
{
    if (!spline->count) {
        return false;
    }

    unrolled_spline unrolled = unroll(spline);
    sst_knot first = knot_at(&unrolled, 0);
    sst_knot last = knot_at(&unrolled, unrolled.count - 1);
    if (time >= first.time && time <= last.time) {
        return interpolate(&unrolled, time, value);
    }

    // A looping extrapolation folds the time into the span of the knots:
    // time = first.time + turn * span + into
    int side = time < first.time ? SST_PRE : SST_POST;
    sst_extrapolation beyond = spline->beyond[side];
    if (beyond >= SST_EXTRAPOLATE_REPEAT && unrolled.count > 1) {
        double span = last.time - first.time;
        double turn = floor((time - first.time) / span);
        double into = fmin(fmax(time - first.time - turn * span, 0), span);
        bool backwards = beyond == SST_EXTRAPOLATE_OSCILLATE && fmod(turn, 2) != 0;
        bool valued =
            interpolate(&unrolled, backwards ? last.time - into : first.time + into, value);
        double rise =
            beyond == SST_EXTRAPOLATE_REPEAT ? turn * (last.value - arriving_value(&first)) : 0;
        *value += rise;
        return valued;
    }

    // Any other extrapolation is a straight line from the outermost knot.
    double slope = 0;
    if (beyond == SST_EXTRAPOLATE_SLOPED) {
        slope = spline->slopes[side];
    } else if (beyond == SST_EXTRAPOLATE_LINEAR) {
        slope = edge_slope(&unrolled, side);
    }
    if (side == SST_PRE) {
        *value = arriving_value(&first) + slope * (time - first.time);
    } else {
        *value = last.value + slope * (time - last.time);
    }
    return beyond != SST_EXTRAPOLATE_NONE;
}

bool sst_spline_has_algorithms(const sst_spline *spline)
{
    for (size_t i = 0; i < spline->count; i++) {
        const sst_tangent *tangents = spline->knots[i].tangents;
        if (tangents[SST_PRE].algorithm || tangents[SST_POST].algorithm) {
            return true;
        }
    }
    return false;
}

sst_value sst_spline_retime(sst_arena *arena, const sst_spline *spline, sst_retiming retiming)
{
    // A spline of time codes has its values retimed too.
    sst_retiming values = spline->type == SST_TYPE_TIMECODE ? retiming : SST_NO_RETIMING;
    double steepening = values.scale / retiming.scale;

    sst_knot *knots = sst_arena_copy(arena, spline->knots, spline->count * sizeof *knots);
    for (sst_knot *knot = knots; knot < knots + spline->count; knot++) {
        knot->time = knot->time * retiming.scale + retiming.offset;
        knot->value = knot->value * values.scale + values.offset;
        knot->pre_value = knot->pre_value * values.scale + values.offset;
        for (int side = SST_PRE; side <= SST_POST; side++) {
            knot->tangents[side].width *= retiming.scale;
            knot->tangents[side].slope *= steepening;
        }
    }

    sst_spline result = *spline;
    result.knots = knots;
    result.slopes[SST_PRE] *= steepening;
    result.slopes[SST_POST] *= steepening;
    result.loop.start = spline->loop.start * retiming.scale + retiming.offset;
    result.loop.end = spline->loop.end * retiming.scale + retiming.offset;
    result.loop.rise *= values.scale;
    return sst_value_of(arena, SST_TYPE_SPLINE, &result);
}
