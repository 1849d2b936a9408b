// The past of each delay()'s input (Modelica 3.6, section 3.7.4.1).
//
//     delay(u, d)(t) = u(t - d),  or the first value of u while t - d is before the start
//
// The input is recorded after each move of the clock, and resolution.c keeps those moves short
// enough for straight lines between the records. A jump is two records at one time. It comes out of
// the delay as an event: until then, the delay does not look past it.
#include "lang/modelica/run/model.h"

enum { MOST_RECORDS = 1 << 25, FEWEST_TO_DROP = 64, LONGEST_LOOK_BACK = 32 };

// The size of an input near 0, which the tolerance for a jump is relative to.
static const double least_size = 1e-3;

static double next_jump(const mo_history *past)
{
    return past->released < past->jumps.count ? past->jumps.items[past->released] : INFINITY;
}

// u(t) = u_a + (u_b - u_a) (t - t_a) / (t_b - t_a)
static double along_line(mo_delay_record a, mo_delay_record b, double time)
{
    return a.value + (b.value - a.value) * (time - a.time) / (b.time - a.time);
}

// A delay that is shorter than the present move looks past the last record. The slope is taken over
// a span that is not much shorter than the way ahead, and that holds no event.
static double extrapolate(const mo_history *past, double time)
{
    const mo_delay_record *records = past->records.items;
    size_t last = past->records.count - 1;
    size_t first = last;
    while (first > 0 && last - first < LONGEST_LOOK_BACK &&
           records[first - 1].time < records[first].time &&
           records[last].time - records[first].time < (time - records[last].time) / 8) {
        first--;
    }
    return first < last ? along_line(records[first], records[last], time) : records[last].value;
}

double mo_delayed_value(sst_model *model, int delay, double duration)
{
    mo_history *past = &model->histories[delay];
    const mo_delay_record *records = past->records.items;
    if (!past->records.count) {
        return *mo_register_of(model, model->compiler.flat.delays.items[delay].input);
    }

    double time = *mo_register_of(model, model->compiler.graph.time) - duration;
    past->duration = duration;
    past->asked = time;

    // Stay before a jump that has not come out, and after one that has.
    if (time >= next_jump(past)) {
        time = nextafter(next_jump(past), -INFINITY);
    } else if (fabs(time - past->last_jump) <= 2 * mo_slack(model->time)) {
        time = fmax(time, past->last_jump);
    }

    size_t low = 0;
    size_t high = past->records.count - 1;
    if (!(time >= records[low].time)) {
        return records[low].value;
    }
    if (time >= records[high].time) {
        return extrapolate(past, time);
    }

    // Bisect for the two records around the time.
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (records[middle].time <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return along_line(records[low], records[high], time);
}

// Drops records and jumps half a list at a time, so that the cost for each is constant.
static void forget_distant_past(mo_history *past, double before)
{
    size_t half = past->records.count / 2;
    if (half > FEWEST_TO_DROP && past->records.items[half].time < before) {
        past->records.count -= half;
        memmove(past->records.items, past->records.items + half,
                past->records.count * sizeof *past->records.items);
    }

    if (past->released > FEWEST_TO_DROP && past->released > past->jumps.count / 2) {
        past->jumps.count -= past->released;
        memmove(past->jumps.items, past->jumps.items + past->released,
                past->jumps.count * sizeof *past->jumps.items);
        past->released = 0;
    }
}

// A second record at one time, with another value, is a jump.
static void note_jump(const sst_model *model, mo_history *past, double value)
{
    mo_delay_record last = past->records.items[past->records.count - 1];
    bool is_known = past->jumps.count && past->jumps.items[past->jumps.count - 1] == model->time;
    if (last.time == model->time && !is_known &&
        fabs(value - last.value) > model->tolerance * (least_size + fabs(value))) {
        SST_PUSH(&past->jumps, model->time);
    }
}

void mo_record_delays(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    size_t total = 0;
    for (int i = 0; i < c->flat.delays.count; i++) {
        const mo_delay *delay = &c->flat.delays.items[i];
        mo_history *past = &model->histories[i];
        double value = *mo_register_of(model, delay->input);
        forget_distant_past(past, model->time - delay->longest);
        if (past->records.count) {
            note_jump(model, past, value);
        }
        SST_PUSH(&past->records, (mo_delay_record){model->time, value});
        total += past->records.count;
    }

    if (total > (size_t)MOST_RECORDS >> model->limit_shift) {
        c->where = c->flat.where;
        mo_fail(c, &mo_rule_limit, "at %g s, the delays of %s must remember more than %d values",
                model->time, c->flat.name, MOST_RECORDS);
    }
}

void mo_forget_delays(sst_model *model)
{
    for (int i = 0; i < model->compiler.flat.delays.count; i++) {
        mo_history *past = &model->histories[i];
        past->records.count = past->jumps.count = past->released = 0;
        past->asked = past->last_jump = -INFINITY;
        past->duration = model->compiler.flat.delays.items[i].shortest;
    }
}

bool mo_jump_is_due(const sst_model *model)
{
    for (int i = 0; i < model->compiler.flat.delays.count; i++) {
        const mo_history *past = &model->histories[i];
        if (past->asked > next_jump(past) + mo_slack(model->time)) {
            return true;
        }
    }
    return false;
}

void mo_release_jumps(sst_model *model)
{
    for (int i = 0; i < model->compiler.flat.delays.count; i++) {
        mo_history *past = &model->histories[i];
        double constant = model->compiler.flat.delays.items[i].shortest;
        double reached = constant > 0 ? model->time - constant : past->asked;
        while (next_jump(past) <= reached + 2 * mo_slack(model->time)) {
            past->last_jump = past->jumps.items[past->released++];
        }
    }
}

double mo_next_delayed_jump(const sst_model *model)
{
    double time = INFINITY;
    for (int i = 0; i < model->compiler.flat.delays.count; i++) {
        double constant = model->compiler.flat.delays.items[i].shortest;
        if (constant > 0) {
            time = fmin(time, next_jump(&model->histories[i]) + constant);
        }
    }
    return time;
}

double mo_shortest_delay(const sst_model *model)
{
    double shortest = INFINITY;
    for (int i = 0; i < model->compiler.flat.delays.count; i++) {
        shortest = fmin(shortest, model->histories[i].duration);
    }
    return shortest;
}
