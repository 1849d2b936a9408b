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

// A joint or tendon may bound the sum of its actuators' forces. The last of those actuators gives
// way, by what the others gave in the last substep.
static void share_range(const sst_engine *engine, const sst_transmission *transmission,
                        sst_spring *spring)
{
    const double *range = transmission->shared_range;
    double gear = transmission->actuator->gear;
    if (!range || gear == 0) {
        return;
    }

    double others = 0;
    for (int i = transmission->sibling; i != SST_NONE; i = engine->transmissions[i].sibling) {
        others += engine->transmissions[i].actuator->gear * engine->transmissions[i].now.force;
    }
    narrow(spring, (range[gear < 0] - others) / gear, (range[gear > 0] - others) / gear);
}

void sst_actuator_add_row(const sst_coordinate *it, sst_transmission *transmission)
{
    const sst_actuator *actuator = transmission->actuator;
    sst_drive law = law_of(it, transmission);
    sst_spring spring = sst_spring_on(it, &law, transmission->now.force);
    narrow(&spring, actuator->force_range[0], actuator->force_range[1]);
    if (actuator->force_limits.count) {
        double limit =
            sst_track_at(actuator->force_limits, it->value + it->rate * it->stepper->span / 2, 0);
        narrow(&spring, -limit, limit);
    }
    if (actuator->stall_force > 0 && actuator->no_load_speed > 0) {
        sst_motor_line line = {actuator->stall_force,
                               actuator->stall_force / actuator->no_load_speed, true};
        sst_spring_keep_to_line(it->stepper, &spring, it->rate, line, &law);
    }
    share_range(it->stepper->engine, transmission, &spring);
    sst_add_spring(it, SST_SPRING_ROLE, &spring, &transmission->now.force);
}

void sst_actuator_commit(const sst_coordinate *it, sst_transmission *transmission)
{
    sst_transmission_state *state = &transmission->now;
    double span = it->stepper->span;
    double activation = activation_after(transmission, span);
    double integral =
        transmission->actuator->integral_gain != 0 ? integral_after(it, transmission, span) : 0;
    if (fabs(activation - state->activation) + fabs(integral - state->integral) > SETTLED) {
        sst_stepper_tree(it->stepper, 0)->restless = true;
    }
    state->activation = activation;
    state->integral = integral;
}
