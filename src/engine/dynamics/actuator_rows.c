// An actuator as a row. simstage/physics.h has its equation.
//
// For a given activation the force is linear in the length and the rate. It is therefore a spring
// and damper, and is as stable as a drive at any gain.
#include "engine/dynamics/coordinate.h"

#define SETTLED 1e-12 // An activation or an integral that changes by less in a substep is at rest.

static double within(double value, const double range[2])
{
    return sst_clamp(value, range[0], range[1]);
}

// The activation at a time after the start of the substep. The control is constant until then.
static double activation_after(const sst_transmission *transmission, double time)
{
    const sst_actuator *actuator = transmission->actuator;
    double control = within(transmission->input.control, actuator->control_range);
    double start = transmission->now.activation;
    if (actuator->activation == SST_INTEGRATOR) {
        return within(start + time * control, actuator->activation_range);
    }
    if (actuator->activation == SST_FILTER) {
        double kept = actuator->lag > 0 ? exp(-time / actuator->lag) : 0;
        return within(control + kept * (start - control), actuator->activation_range);
    }
    return control;
}

static double integral_after(const sst_coordinate *it, const sst_transmission *transmission,
                             double time)
{
    double error = activation_after(transmission, time / 2) - (it->value + it->rate * time / 2);
    double limit = transmission->actuator->integral_limit;
    return sst_clamp(transmission->now.integral + time * error, -limit, limit);
}

// The force in the middle of the substep, as effort - stiffness l - damping dl/dt. A gain that
// feeds the motion is no spring, and is taken at the present guess.
static sst_drive law_of(const sst_coordinate *it, const sst_transmission *transmission)
{
    const sst_actuator *actuator = transmission->actuator;
    double half = it->stepper->span / 2;
    double activation = activation_after(transmission, half);
    double per_length = actuator->gain[1] * activation + actuator->bias[1];
    double per_rate = actuator->gain[2] * activation + actuator->bias[2];

    double effort = actuator->gain[0] * activation + actuator->bias[0] + transmission->input.effort;
    effort -= actuator->bias[2] * transmission->input.velocity;
    effort +=
        sst_most(per_length, 0) * (it->value + half * it->rate) + sst_most(per_rate, 0) * it->rate;
    if (actuator->integral_gain != 0) {
        effort += actuator->integral_gain * integral_after(it, transmission, half);
    }
    return (sst_drive){.stiffness = sst_most(-per_length, 0),
                       .damping = sst_most(-per_rate, 0),
                       .effort = effort,
                       .max_force = INFINITY};
}

static void narrow(sst_spring *spring, double low, double high)
{
    spring->low = sst_clamp(spring->low, low, high);
    spring->high = sst_clamp(spring->high, low, high);
}

// The actuator within its own bounds. The spring refers to `law`.
static sst_spring spring_of(const sst_coordinate *it, const sst_transmission *transmission,
                            sst_drive *law)
{
    const sst_actuator *actuator = transmission->actuator;
    *law = law_of(it, transmission);
    sst_spring spring = sst_spring_on(it, law, transmission->now.force);
    narrow(&spring, actuator->force_range[0], actuator->force_range[1]);
    if (actuator->force_limits.count) {
        double limit =
            sst_track_at(actuator->force_limits, it->value + it->rate * it->stepper->span / 2, 0);
        narrow(&spring, -limit, limit);
    }
    if (actuator->stall_force > 0 && actuator->no_load_speed > 0) {
        sst_motor_line line = {actuator->stall_force,
                               actuator->stall_force / actuator->no_load_speed, true};
        sst_spring_keep_to_line(it->stepper, &spring, it->rate, line, law);
    }
    return spring;
}

// In the middle of the substep, at the present guess, and before any bound.
static double force_of(const sst_coordinate *it, const sst_drive *law)
{
    double length = it->value + it->rate * it->stepper->span / 2;
    return law->effort - law->stiffness * length - law->damping * it->rate;
}

// ---- Actuators that share a range ----

// The length of a sibling, which is `ratio` times as long but for their offsets.
static sst_coordinate sibling_coordinate(const sst_coordinate *it, const sst_actuator *own,
                                         const sst_transmission *sibling, double ratio)
{
    sst_coordinate result = *it;
    result.value = sibling->actuator->offset + ratio * (it->value - own->offset);
    result.rate = ratio * it->rate;
    result.mobility = sibling->mobility;
    return result;
}

// The sum of the laws of an actuator and its siblings, on its own length. One that is at a bound of
// its own adds a constant force.
static sst_spring pool(const sst_coordinate *it, const sst_transmission *transmission,
                       sst_drive *sum)
{
    const sst_transmission *all = it->stepper->engine->transmissions;
    *sum = (sst_drive){0};
    sst_spring pooled = sst_spring_on(it, sum, transmission->now.pooled_force);
    for (int i = (int)(transmission - all); i != SST_NONE; i = all[i].sibling) {
        double ratio = all[i].actuator->gear / transmission->actuator->gear;
        sst_coordinate own = sibling_coordinate(it, transmission->actuator, &all[i], ratio);
        sst_drive law;
        sst_spring spring = spring_of(&own, &all[i], &law);
        double force = force_of(&own, &law);
        if (force < spring.low || force > spring.high) {
            law = (sst_drive){.effort = sst_clamp(force, spring.low, spring.high)};
        }

        sum->stiffness += ratio * ratio * law.stiffness;
        sum->damping += ratio * ratio * law.damping;
        sum->effort += ratio * (law.effort - law.stiffness * (own.value - ratio * it->value));
        pooled.low += sst_least(ratio * spring.low, ratio * spring.high);
        pooled.high += sst_most(ratio * spring.low, ratio * spring.high);
    }
    return pooled;
}

void sst_actuator_add_row(const sst_coordinate *it, sst_transmission *transmission)
{
    const double *range = transmission->shared_range;
    if (transmission->is_pooled && !range) {
        return;
    }

    sst_drive law;
    sst_transmission_state *state = &transmission->now;
    sst_spring spring =
        transmission->is_pooled ? pool(it, transmission, &law) : spring_of(it, transmission, &law);
    if (range) {
        double gear = transmission->actuator->gear;
        narrow(&spring, range[gear < 0] / gear, range[gear > 0] / gear);
    }
    sst_add_spring(it, SST_SPRING_ROLE, &spring,
                   transmission->is_pooled ? &state->pooled_force : &state->force);
}

void sst_actuator_commit(const sst_coordinate *it, sst_transmission *transmission)
{
    sst_transmission_state *state = &transmission->now;
    double span = it->stepper->span;
    if (transmission->is_pooled && span > 0) {
        sst_drive law;
        sst_spring spring = spring_of(it, transmission, &law);
        state->force = sst_clamp(force_of(it, &law), spring.low, spring.high);
    }

    double activation = activation_after(transmission, span);
    double integral =
        transmission->actuator->integral_gain != 0 ? integral_after(it, transmission, span) : 0;
    if (fabs(activation - state->activation) + fabs(integral - state->integral) > SETTLED) {
        sst_stepper_tree(it->stepper, 0)->restless = true;
    }
    state->activation = activation;
    state->integral = integral;
}
