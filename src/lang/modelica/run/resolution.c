// How far the clock may move between two looks at the model.
//
// The integrator's error control sees only the states. A relation such as sin(100*time) > 0.99 can
// change and change back within one of its steps, and so can the input of a delay(). The same
// goes for a switch: a max(), an abs() or a condition under noEvent() in a derivative. Each of
// those signals is therefore followed with a control of its own. A parabola through its last three
// values says how far it bulges from the straight line over the last move:
//
//     bulge = |second divided difference| * move^2 / 4
//
// A move with too large a bulge is tried again at half the length. The stride starts small after
// each event and at most doubles, so that it cannot step over a whole wave.
#include "lang/modelica/run/model.h"

// Strides, as shares of the interval. FIRST_STRIDE is no round number, which the period of a wave
// might divide.
#define FIRST_STRIDE 0.7319e-4
#define SHORTEST_STRIDE 1e-8

#define SHAPE_SHARE 0.02 // The bulge that a relation's signal may have, as a share of its range.
#define SAFETY 4         // How many times its bulge a relation must be from its threshold.
#define DELAY_SHARE 1e-6 // The bulge that a delay's input may have, as a share of its range.

// A signal that is rough at the shortest stride so many times in a row is noise, and is let be
// until the next interval.
enum { MOST_ROUGH_MOVES = 16 };

// What is followed of a relation, a switch or a delay's input.
typedef struct {
    double value;
    double size;         // That rounding and the integrator's error are relative to.
    double below, above; // The thresholds around it.
} watched_signal;

// The relations come first, then the switches, and then the delays.
static int first_delay(const sst_model *model)
{
    return model->plan->held.count + model->plan->switches.count;
}

static int signal_count(const sst_model *model)
{
    return first_delay(model) + model->compiler.flat.delays.count;
}

static const mo_node *node_of(const mo_plan *plan, int index)
{
    return index < plan->held.count ? plan->held.items[index]
                                    : plan->switches.items[index - plan->held.count];
}

static watched_signal read_signal(const sst_model *model, int index)
{
    if (index >= first_delay(model)) {
        const mo_delay *delay = &model->compiler.flat.delays.items[index - first_delay(model)];
        double value = *mo_register_of(model, delay->input);
        return (watched_signal){.value = value, .size = fabs(value)};
    }

    const mo_node *node = node_of(model->plan, index);
    double result = *mo_register_of(model, node);
    double a = *mo_register_of(model, node->args[0]);
    double b = *mo_register_of(model, node->args[node->count - 1]);
    switch (node->op) {
    case MO_HELD_FLOOR:
    case MO_FLOOR:
        return (watched_signal){a, fabs(a), result, result + 1};
    case MO_ABS:
    case MO_SIGN:
        return (watched_signal){.value = a};
    case MO_RANK: // A table's input: only its shape and its turns are followed.
        return (watched_signal){b, fabs(b), -INFINITY, INFINITY};
    case MO_AFTER: // Time events are known ahead.
    case MO_SINCE:
    case MO_SAMPLE:
        return (watched_signal){0};
    default:
        return (watched_signal){.value = a - b, .size = fmin(fabs(a), fabs(b))};
    }
}

// How far a value is from the nearest threshold.
static double clearance(watched_signal now, double value)
{
    return fmin(fabs(value - now.below), fabs(value - now.above));
}

// Which formula of a switch applies. It stays as it was while the signal is within noise of
// turning.
static double side_of(const sst_model *model, int index)
{
    watched_signal now = read_signal(model, index);
    if (!(clearance(now, now.value) > 0.1 * model->tolerance + 1e-9 * now.size)) {
        return model->resolution.traces.items[index].side;
    }

    const mo_node *node = node_of(model->plan, index);
    return node->op == MO_FLOOR || node->op == MO_RANK ? *mo_register_of(model, node)
                                                       : now.value > 0;
}

bool mo_switch_has_turned(const sst_model *model)
{
    for (int i = model->plan->held.count; i < first_delay(model); i++) {
        const mo_trace *trace = &model->resolution.traces.items[i];
        if (!isnan(trace->side) && trace->rough_moves < MOST_ROUGH_MOVES &&
            side_of(model, i) != trace->side) {
            return true;
        }
    }
    return false;
}

// The bulge that a signal may have: the larger of its noise and of what cannot hide a crossing.
static double allowed_bulge(const sst_model *model, int index, watched_signal now)
{
    const mo_trace *trace = &model->resolution.traces.items[index];
    double range = fmax(trace->highest, now.value) - fmin(trace->lowest, now.value);
    double noise = fmax(model->tolerance, 1e-9) * (0.1 + now.size);
    if (index >= first_delay(model)) {
        return fmax(noise, fmax(model->tolerance, DELAY_SHARE) * range);
    }

    // A parabola has no turning point in the move if its bulge is below a quarter of its change.
    double harmless = fabs(now.value - trace->last) / 8;
    if ((now.value < now.below) == (trace->last < now.below) &&
        (now.value < now.above) == (trace->last < now.above)) {
        double nearest = fmin(clearance(now, now.value), clearance(now, trace->last));
        harmless = fmax(harmless, nearest / SAFETY);
    }
    return fmax(noise, fmin(harmless, SHAPE_SHARE * range));
}

// The second divided difference: |f[t1, t2] - f[t0, t1]| / (t2 - t0), with f[a, b] a slope.
static double curvature_of(const sst_model *model, int index, double time)
{
    const mo_resolution *resolution = &model->resolution;
    const mo_trace *trace = &resolution->traces.items[index];
    double old_slope = (trace->last - trace->older) / (model->time - resolution->older_time);
    double slope = (read_signal(model, index).value - trace->last) / (time - model->time);
    return fabs(slope - old_slope) / (time - resolution->older_time);
}

// The bulge of one signal over the move to `time`, as a share of what it may be. A wave seems
// straight around its inflection, so the curvature of the move before counts too.
static double roughness(const sst_model *model, int index, double time)
{
    const mo_trace *trace = &model->resolution.traces.items[index];
    double move = time - model->time;
    double bulge = fmax(curvature_of(model, index, time), trace->curvature) * move * move / 4;
    if (bulge == 0 || !isfinite(bulge) || trace->rough_moves >= MOST_ROUGH_MOVES) {
        return 0;
    }
    return bulge / allowed_bulge(model, index, read_signal(model, index));
}

double mo_shortest_stride(const sst_model *model)
{
    return fmax(SHORTEST_STRIDE * model->interval, 100 * mo_slack(model->time));
}

// Takes the present values as `last`. With `shifts`, the old `last` becomes `older`.
static void remember(sst_model *model, bool shifts)
{
    for (int i = 0; i < signal_count(model); i++) {
        mo_trace *trace = &model->resolution.traces.items[i];
        if (shifts) {
            trace->older = trace->last;
        }
        trace->last = read_signal(model, i).value;
        if (i >= model->plan->held.count && i < first_delay(model)) {
            trace->side = side_of(model, i);
        }
        if (isfinite(trace->last)) {
            trace->lowest = fmin(trace->lowest, trace->last);
            trace->highest = fmax(trace->highest, trace->last);
        }
    }
}

void mo_resolution_forget(sst_model *model)
{
    mo_resolution *resolution = &model->resolution;
    resolution->traces.count = (size_t)signal_count(model);
    SST_RESERVE(&resolution->traces, resolution->traces.count);
    for (int i = 0; i < signal_count(model); i++) {
        resolution->traces.items[i] =
            (mo_trace){.lowest = INFINITY, .highest = -INFINITY, .side = NAN};
    }
    resolution->known = 0;
    resolution->forgiven_at = model->time;
    resolution->stride = fmax(FIRST_STRIDE * model->interval, mo_shortest_stride(model));
}

void mo_resolution_restart(sst_model *model)
{
    mo_resolution *resolution = &model->resolution;
    remember(model, false);
    for (int i = 0; i < signal_count(model); i++) {
        resolution->traces.items[i].curvature = 0;
    }

    resolution->known = 1;
    resolution->stride = fmin(resolution->stride, FIRST_STRIDE * model->interval);
    resolution->stride = fmax(resolution->stride, mo_shortest_stride(model));
}

double mo_resolution_stride(const sst_model *model)
{
    const mo_plan *plan = model->plan;
    bool has_signals = signal_count(model) > plan->held.count;
    for (int i = 0; i < plan->held.count && !has_signals; i++) {
        has_signals = plan->held.items[i]->op == MO_HELD_LESS ||
                      plan->held.items[i]->op == MO_HELD_AT_MOST ||
                      plan->held.items[i]->op == MO_HELD_FLOOR;
    }
    return has_signals ? fmax(model->resolution.stride, mo_shortest_stride(model))
                       : model->interval;
}

// At the shortest stride a move is taken whatever its bulge: the signal jumps there, or is noise.
static void count_rough_moves(sst_model *model, double time)
{
    mo_resolution *resolution = &model->resolution;
    bool is_shortest = time - model->time <= 2 * mo_shortest_stride(model);
    bool has_recovered = time - model->time > 100 * mo_shortest_stride(model);
    bool is_new_interval = time - resolution->forgiven_at > model->interval;
    for (int i = 0; i < signal_count(model); i++) {
        mo_trace *trace = &resolution->traces.items[i];
        if (is_new_interval || (has_recovered && trace->rough_moves < MOST_ROUGH_MOVES)) {
            trace->rough_moves = 0;
        } else if (is_shortest && roughness(model, i, time) > 1) {
            trace->rough_moves++;
        }
    }
    if (is_new_interval) {
        resolution->forgiven_at = time;
    }
}

bool mo_resolution_accepts(sst_model *model, double time)
{
    mo_resolution *resolution = &model->resolution;
    double move = time - model->time;
    if (!(move > 0)) {
        return true;
    }

    // With two earlier values there is a parabola to judge the move by.
    if (resolution->known >= 2) {
        double worst = 0;
        for (int i = 0; i < signal_count(model); i++) {
            worst = fmax(worst, roughness(model, i, time));
        }
        if (worst > 1 && move > 2 * mo_shortest_stride(model)) {
            resolution->stride = move / 2;
            return false;
        }

        count_rough_moves(model, time);
        for (int i = 0; i < signal_count(model); i++) {
            resolution->traces.items[i].curvature = curvature_of(model, i, time);
        }

        // The bulge grows with the square of the move.
        double growth = worst > 0.2 ? 0.9 / sqrt(worst) : 2;
        double longest = model->interval / (model->compiler.flat.delays.count ? 8 : 1);
        resolution->stride = fmin(fmax(resolution->stride, growth * move), longest);
    }

    // A record that falls just after a step makes a move so short that its slope would be rounding.
    bool is_sliver = resolution->known >= 2 && !resolution->had_sliver &&
                     move < 1e-3 * (model->time - resolution->older_time);

    remember(model, !is_sliver);
    if (!is_sliver) {
        resolution->older_time = model->time;
    }
    resolution->had_sliver = is_sliver;
    resolution->known = SST_MIN(resolution->known + 1, 2);
    return true;
}
