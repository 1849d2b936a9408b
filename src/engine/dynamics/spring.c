// Drives, actuators, springs and dampers.
//
// A spring's force F is taken in the middle of a substep, and half its impulse acts at each end.
// That is the implicit midpoint rule, which keeps the energy of a swing at any stiffness.
//
// The midpoint rule makes a strong damper overshoot. The impulse at the start is therefore
//
//     (h / 2) (F + ρ (F - F_last)),
//
// where the hindsight ρ goes from 0 for a weak damper to 1, the backward Euler rule, for a strong
// one. A steady force is the same for any ρ.
#include "engine/dynamics/stepper.h"

#define FASTEST_SWING (2 * M_PI * 1000) // rad/s. A faster one settles at once.
#define LARGEST_PHASE 0.1               // Radians of an undamped swing in a substep.
#define MOST_SUBSTEPS 128               // For a swing's sake.
#define SWINGING_RATIO 0.7              // Of critical damping. With more, there is no swing.

// The damping that makes a swing decay as it should. The midpoint rule alone would slow that decay
// by (ω h / 2)². With k h / 2, the force is that at the end of the substep, and nothing swings.
static double effective_damping(double stiffness, double damping, double mobility, double span)
{
    double square = stiffness * mobility; // ω²
    double most = stiffness * span / 2;
    if (square > FASTEST_SWING * FASTEST_SWING) {
        return sst_most(damping, most);
    }
    return sst_most(damping, sst_least(most, damping * square * span * span / 4));
}

// ρ = z / √(z² + 36), where z is the decay in one substep. For a small z that is z / 6, with which
// the decay is right to the third order.
static double hindsight_for(double damping, double mobility, double span)
{
    double z = damping * mobility * span;
    return z / sqrt(z * z + 36);
}

// The row's impulse becomes time (force - slope r), for its rate r, within the spring's bounds.
static void set_law(const sst_stepper *stepper, const sst_spring *spring, double time, double force,
                    double slope)
{
    sst_row *row = &stepper->system.rows.items[stepper->system.rows.count - 1];
    slope = sst_most(slope, 1e-12 / (spring->mobility * stepper->engine->step));
    row->stiffness = time * slope;
    row->low = force / slope;
    row->high = row->low;
    row->floor = time * spring->low;
    row->cap = time * spring->high;
    row->impulse.x = time * spring->last_force;
}

void sst_spring_set_row(sst_stepper *stepper, const sst_spring *spring, sst_joint_row *meaning)
{
    const sst_drive *law = spring->law;
    double h = stepper->purpose == SST_FOR_POSITIONS ? stepper->span : 2 * spring->owed;
    double stiffness = spring->scale * law->stiffness;
    double own_damping = spring->scale * law->damping;
    double damping = effective_damping(stiffness, own_damping, spring->mobility, h);
    double rho = hindsight_for(damping, spring->mobility, h);
    double slope = stiffness * h / 2 + damping;

    // At the end of a substep the last force still acts, less what a change of rate takes from it.
    // A force at its bound does not depend on the rate.
    if (stepper->purpose != SST_FOR_POSITIONS) {
        double margin = 1e-9 * fabs(spring->last_force);
        bool is_free =
            spring->last_force > spring->low + margin && spring->last_force < spring->high - margin;
        slope = is_free ? rho * slope : 0;
        set_law(stepper, spring, spring->owed, spring->last_force + slope * spring->last_rate,
                slope);
        return;
    }

    // Added damping is the spring's own force a little later, so it does not lag behind a target.
    double lead = h / 2 + (stiffness > 0 ? (damping - own_damping) / stiffness : 0);
    double position = law->position;
    double velocity = law->velocity;
    if (spring->cursors) {
        position =
            sst_track_follow(law->positions, stepper->time + lead, position, spring->cursors);
        velocity =
            sst_track_follow(law->velocities, stepper->time + h / 2, velocity, spring->cursors + 1);
    }
    double force = stiffness * (position - spring->value) + own_damping * velocity + law->effort;
    set_law(stepper, spring, h / 2, (1 + rho) * force - rho * spring->last_force,
            (1 + rho) * slope);

    meaning->hindsight = rho;
    meaning->overdamping = own_damping == 0 ? damping : 0;
}

double sst_spring_force(const sst_stepper *stepper, const sst_joint_row *meaning)
{
    const sst_row *row = &stepper->system.rows.items[meaning->row];
    double at_start = row->impulse.x / (stepper->span / 2);
    if (row->impulse.x >= row->cap || row->impulse.x <= row->floor) {
        return at_start;
    }
    return (at_start + meaning->hindsight * *meaning->force) / (1 + meaning->hindsight);
}

// The force F = force - slope r that is expected, where the rate r is what the guess becomes when F
// replaces the last force: r = rate + mobility h (F - F_last).
static double expected_force(const sst_stepper *stepper, const sst_spring *spring, double rate,
                             double force, double slope)
{
    double response = spring->mobility * stepper->kick;
    return (force - slope * (rate - response * spring->last_force)) / (1 + slope * response);
}

void sst_spring_keep_to_line(const sst_stepper *stepper, sst_spring *spring, double rate,
                             sst_motor_line line, sst_drive *law)
{
    const sst_drive *own = spring->law;
    double middle = stepper->time + stepper->span / 2;
    double stretch = sst_track_at(own->positions, middle, own->position) - spring->value;
    double velocity = sst_track_at(own->velocities, middle, own->velocity);
    double force =
        spring->scale * (own->stiffness * stretch + own->damping * velocity) + own->effort;
    double slope = spring->scale * (own->stiffness * stepper->span / 2 + own->damping);
    double demand =
        sst_clamp(expected_force(stepper, spring, rate, force, slope), spring->low, spring->high);

    for (int sign = -1; sign <= 1; sign += 2) {
        double bound = expected_force(stepper, spring, rate, sign * line.stall, line.slope);
        if (sign * bound >= sign * demand || (!line.brakes && sign * demand <= 0)) {
            continue;
        }

        *law = (sst_drive){.effort = sign * line.stall, .damping = line.slope};
        spring->law = law;
        spring->cursors = NULL;
        spring->scale = 1;
        if (!line.brakes) {
            *(sign > 0 ? &spring->low : &spring->high) = 0;
        }
        return;
    }
}

// The midpoint rule slows a swing by (ω h)² / 12. A damped one has less time to fall behind.
double sst_spring_urgency(const sst_engine *engine, const sst_spring *spring)
{
    double rate = sqrt(spring->scale * spring->law->stiffness * spring->mobility);
    double decay = spring->scale * spring->law->damping * spring->mobility / 2;
    if (rate > FASTEST_SWING || decay >= SWINGING_RATIO * rate) {
        return 0;
    }
    double phase = LARGEST_PHASE * sqrt(1 + 100 * decay / rate);
    return sst_least(rate / phase, MOST_SUBSTEPS / engine->step);
}
