#include "usd/layer/spline.h"

#include <math.h>

const char *const sst_segment_words[] = {"none", "held", "linear", "curve"};
const char *const sst_beyond_words[] = {"none",        "held",       "linear",        "sloped",
                                        "loop repeat", "loop reset", "loop oscillate"};
const char *const sst_tangent_words[] = {"none", "custom", "autoEase"};

// The knots with the inner loop unrolled, by index and without storing them: those before the
// looped span, then the echoes of the prototype and one closing knot, then those after.
typedef struct {
    const sst_spline *spline;
    int64_t before, prototype_first, prototype_count, echoes, after_first, count;
} unrolled;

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

static unrolled unroll(const sst_spline *spline)
{
    const sst_inner_loop *loop = &spline->loop;
    int64_t first = knots_before(spline, loop->start);
    double span = loop->end - loop->start;
    if (!spline->looped || !(span > 0) || first == spline->count ||
        spline->knots[first].time != loop->start || loop->repeats[SST_PRE] < 0 ||
        loop->repeats[SST_POST] < 0 || (!loop->repeats[SST_PRE] && !loop->repeats[SST_POST])) {
        return (unrolled){.spline = spline, .before = spline->count, .count = spline->count};
    }

    unrolled u = {.spline = spline, .prototype_first = first};
    u.before = knots_before(spline, loop->start - span * loop->repeats[SST_PRE]);
    u.prototype_count = knots_before(spline, loop->end) - first;
    u.echoes =
        u.prototype_count * ((int64_t)loop->repeats[SST_PRE] + loop->repeats[SST_POST] + 1) + 1;
    u.after_first =
        knots_before(spline, nextafter(loop->end + span * loop->repeats[SST_POST], INFINITY));
    u.count = u.before + u.echoes + spline->count - u.after_first;
    return u;
}

static sst_knot knot_at(const unrolled *u, int64_t index)
{
    const sst_spline *spline = u->spline;
    int64_t echo = index - u->before;
    if (echo < 0 || echo >= u->echoes || !u->prototype_count) {
        return spline->knots[echo < 0 ? index : u->after_first + echo - u->echoes];
    }
    sst_knot knot = spline->knots[u->prototype_first + echo % u->prototype_count];
    int64_t turn = echo / u->prototype_count - spline->loop.repeats[SST_PRE];
    knot.time += (double)turn * (spline->loop.end - spline->loop.start);
    knot.value += (double)turn * spline->loop.rise;
    knot.pre_value += (double)turn * spline->loop.rise;
    return knot;
}

static double arriving_value(const sst_knot *knot)
{
    return knot->dual ? knot->pre_value : knot->value;
}

static double bezier(double a, double b, double c, double d, double t)
{
    double s = 1 - t;
    return s * s * s * a + 3 * s * s * t * b + 3 * s * t * t * c + t * t * t * d;
}

static double curve_between(const sst_knot *from, const sst_knot *to, bool hermite, double time)
{
    double span = to->time - from->time;
    double out = hermite ? 1.0 / 3 : from->tangents[SST_POST].width / span;
    double in = hermite ? 1.0 / 3 : to->tangents[SST_PRE].width / span;

    // Time runs forward throughout while out + in - sqrt(out * in) <= 1; shorten both to that.
    double excess = fmax(1, out + in - sqrt(out * in));
    out /= excess;
    in /= excess;
    double low = 0;
    double high = 1;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        *(bezier(0, out, 1 - in, 1, middle) * span <= time - from->time ? &low : &high) = middle;
    }
    double end = arriving_value(to);
    return bezier(from->value, from->value + from->tangents[SST_POST].slope * out * span,
                  end - to->tangents[SST_PRE].slope * in * span, end, low);
}

// `time` lies between the first knot and the last.
static bool interpolate(const unrolled *u, double time, double *value)
{
    int64_t low = 0;
    for (int64_t high = u->count - 1; low < high;) {
        int64_t middle = (low + high + 1) / 2;
        if (knot_at(u, middle).time <= time) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }

    sst_knot from = knot_at(u, low);
    *value = from.value;
    if (low == u->count - 1) {
        return u->spline->beyond[SST_POST] != SST_BEYOND_NONE;
    }

    sst_knot to = knot_at(u, low + 1);
    if (from.segment == SST_SEGMENT_LINEAR) {
        *value += (arriving_value(&to) - from.value) * (time - from.time) / (to.time - from.time);
    } else if (from.segment == SST_SEGMENT_CURVE) {
        *value = curve_between(&from, &to, u->spline->hermite, time);
    }
    return from.segment != SST_SEGMENT_NONE;
}

// The slope with which the outermost segment on one side meets its knot.
static double edge_slope(const unrolled *u, int side)
{
    if (u->spline->count < 2) {
        return 0;
    }

    // Where the outermost knot is no echo, OpenUSD takes its authored neighbour, even a looped one.
    unrolled authored = {
        .spline = u->spline, .before = u->spline->count, .count = u->spline->count};
    bool echoed = side == SST_PRE ? !u->before : u->after_first == u->spline->count;
    u = echoed ? u : &authored;
    sst_knot from = knot_at(u, side == SST_PRE ? 0 : u->count - 2);
    sst_knot to = knot_at(u, side == SST_PRE ? 1 : u->count - 1);
    if ((side == SST_PRE ? from.dual : to.dual) || from.segment < SST_SEGMENT_LINEAR) {
        return 0;
    }
    if (from.segment == SST_SEGMENT_LINEAR) {
        return (arriving_value(&to) - from.value) / (to.time - from.time);
    }
    return side == SST_PRE ? from.tangents[SST_POST].slope : to.tangents[SST_PRE].slope;
}

bool sst_spline_evaluate(const sst_spline *spline, double time, double *value)
{
    if (!spline->count) {
        return false;
    }

    unrolled u = unroll(spline);
    sst_knot first = knot_at(&u, 0);
    sst_knot last = knot_at(&u, u.count - 1);
    if (time >= first.time && time <= last.time) {
        return interpolate(&u, time, value);
    }

    int side = time < first.time ? SST_PRE : SST_POST;
    sst_beyond beyond = spline->beyond[side];
    if (beyond >= SST_BEYOND_REPEAT && u.count > 1) {
        double span = last.time - first.time;
        double turn = floor((time - first.time) / span);
        double into = fmin(fmax(time - first.time - turn * span, 0), span);
        bool backwards = beyond == SST_BEYOND_OSCILLATE && fmod(turn, 2) != 0;
        bool valued = interpolate(&u, backwards ? last.time - into : first.time + into, value);
        *value += beyond == SST_BEYOND_REPEAT ? turn * (last.value - arriving_value(&first)) : 0;
        return valued;
    }

    double slope = beyond == SST_BEYOND_SLOPED ? spline->slopes[side] : 0;
    slope = beyond == SST_BEYOND_LINEAR ? edge_slope(&u, side) : slope;
    *value = side == SST_PRE ? arriving_value(&first) + slope * (time - first.time)
                             : last.value + slope * (time - last.time);
    return beyond != SST_BEYOND_NONE;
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
    sst_spline result = *spline;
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

    result.knots = knots;
    result.slopes[SST_PRE] *= steepening;
    result.slopes[SST_POST] *= steepening;
    result.loop.start = spline->loop.start * retiming.scale + retiming.offset;
    result.loop.end = spline->loop.end * retiming.scale + retiming.offset;
    result.loop.rise *= values.scale;
    return sst_value_of(arena, SST_TYPE_SPLINE, &result);
}
