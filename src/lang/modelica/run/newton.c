// Solves a block r(x) = 0 by Newton's method, with the exact Jacobian J = dr/dx:
//
//     step = J^-1 r(x)     x := x - damping step
//
// The damping starts at 1, and is halved until the next correction, with the same J, is shorter:
//
//     |J^-1 r(x - damping step)| <= (1 - damping / 4) |step|
//
// This is Deuflhard's natural monotonicity test, which needs no scale for the residuals.
#include "lang/modelica/run/model.h"

enum { MOST_ITERATIONS = 200, MOST_HALVINGS = 60, MOST_NUDGES = 4 };

// Lengths of a correction, relative to the variables.
static const double converged = 1e-12;
static const double noise = 1e-7; // Rounding may keep a correction this short from shrinking.

typedef struct {
    sst_model *model;
    mo_block *block;
    int size;
    double *x, *step, *next; // In the block's `work`. `next` takes the residuals after a step.
} block_newton;

// Evaluates at x - damping * step. Says whether all residuals are finite.
static bool evaluate(const block_newton *newton, double damping, double *residuals)
{
    for (int i = 0; i < newton->size; i++) {
        *mo_register_of(newton->model, newton->block->torn.items[i]->node) =
            damping != 0 ? newton->x[i] - damping * newton->step[i] : newton->x[i];
    }

    mo_run(newton->model, newton->block->residual_code);
    bool is_finite = true;
    for (int i = 0; i < newton->size; i++) {
        residuals[i] = *mo_register_of(newton->model, newton->block->residuals.items[i]);
        is_finite &= isfinite(residuals[i]) != 0;
    }
    return is_finite;
}

// Turns residuals r into the correction d = J^-1 r, and gives its length:
//
//     |d| = sqrt(mean of (d[i] / (|x[i]| + nominal[i]))^2)
static double correct(const block_newton *newton, double *vector)
{
    mo_matrix_solve(newton->block->matrix, vector);
    double sum = 0;
    for (int i = 0; i < newton->size; i++) {
        double relative = vector[i] / (fabs(newton->x[i]) + newton->block->torn.items[i]->nominal);
        sum += relative * relative;
    }
    return sqrt(sum / newton->size);
}

// Copies the torn variables from their registers.
static void read_torn(const block_newton *newton, double *x)
{
    for (int i = 0; i < newton->size; i++) {
        x[i] = *mo_register_of(newton->model, newton->block->torn.items[i]->node);
    }
}

static bool is_zero(const double *vector, int size)
{
    for (int i = 0; i < size; i++) {
        if (vector[i] != 0) {
            return false;
        }
    }
    return true;
}

// Coefficients that vary may vanish for a while: without flow nothing decides a pipe's temperature,
// nor the potential behind an open switch. While the equations still hold, such variables keep
// their values.
static bool solve_what_is_decided(const block_newton *newton)
{
    const mo_pattern *pattern = &newton->block->pattern;
    bool varies = false;
    for (int i = 0; i < pattern->starts[pattern->size]; i++) {
        varies |= newton->block->partials[i]->variability > MO_PARAMETER;
    }
    return varies && mo_matrix_solve_singular(newton->block->matrix, newton->step, newton->next) &&
           evaluate(newton, 1, newton->next);
}

// A start value of 0 is often just where a derivative vanishes, or a logarithm ends. Each nudge
// moves x ten times as far as the last, and each variable by another amount.
static void nudge(const block_newton *newton, int nudges)
{
    for (int i = 0; i < newton->size; i++) {
        newton->x[i] += pow(10, nudges - 3) * (1 + 0.1 * i) *
                        (fabs(newton->x[i]) + newton->block->torn.items[i]->nominal);
    }
}

// Leaves the registers at the solution.
static mo_failure iterate(const block_newton *newton)
{
    for (int iteration = 0, nudges = 0; iteration < MOST_ITERATIONS; iteration++) {
        bool is_finite = evaluate(newton, 0, newton->step);
        mo_run(newton->model, newton->block->jacobian_code);

        // Without a regular Jacobian there is no step to take.
        if (!is_finite || !mo_matrix_factor(newton->block->matrix, newton->block->partials,
                                            newton->model->registers.items)) {
            if (is_finite && !newton->block->is_linear && is_zero(newton->step, newton->size)) {
                return MO_NO_FAILURE;
            }
            if (is_finite && newton->block->is_linear) {
                return solve_what_is_decided(newton) ? MO_NO_FAILURE : MO_SINGULAR;
            }
            if (newton->block->is_linear || ++nudges > MOST_NUDGES) {
                return MO_UNSOLVED;
            }
            nudge(newton, nudges);
            continue;
        }

        double length = correct(newton, newton->step);

        // A linear system has had its exact step, and only rounding is left after that.
        bool is_noise = length < noise || (newton->block->is_linear && iteration > 0);

        // Damp the step.
        double damping = 1;
        double rest = INFINITY;
        for (int halvings = 0;; halvings++) {
            rest =
                evaluate(newton, damping, newton->next) ? correct(newton, newton->next) : INFINITY;
            if (rest <= (1 - damping / 4) * length ||
                ((is_noise || newton->block->is_linear) && isfinite(rest))) {
                break;
            }
            if (halvings == MOST_HALVINGS) {
                return MO_UNSOLVED;
            }
            damping /= 2;
        }

        // Stop at convergence, or where only noise is left.
        if ((damping == 1 && rest < converged) || (is_noise && rest > length / 2)) {
            return MO_NO_FAILURE;
        }
        read_torn(newton, newton->x);
    }
    return MO_UNSOLVED;
}

void mo_solve_block(sst_model *model, mo_block *block)
{
    int size = block->torn.count;
    double *work = block->work;
    block_newton newton = {model, block, size, work, work + size, work + 2 * size};

    double *guess = work + 3 * size;
    read_torn(&newton, guess);
    read_torn(&newton, newton.x);
    mo_failure failure = iterate(&newton);
    if (failure) {
        newton.x = guess; // The next try should not begin from where this one strayed to.
        evaluate(&newton, 0, newton.next);
        if (!model->failure) {
            model->failure = failure;
            model->failed_block = block;
        }
    }
}
