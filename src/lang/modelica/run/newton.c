// Solves a block by Newton's method with exact slopes. A step is damped until the next one would be
// shorter (Deuflhard's natural monotonicity), which needs no scale for the residuals.
#include "lang/modelica/run/model.h"

enum { MOST_ITERATIONS = 200, MOST_HALVINGS = 60, MOST_NUDGES = 4 };

static const double converged = 1e-12; // A correction, relative to the variable.
static const double noise = 1e-7;      // One that rounding may keep from shrinking.

typedef struct {
    sst_model *model;
    mo_block *block;
    int size;
    double *x, *step, *next;
} newton;

// Evaluates at x - damping * step. Says whether all residuals are finite.
static bool evaluate(const newton *it, double damping, double *residuals)
{
    for (int i = 0; i < it->size; i++) {
        *mo_register_of(it->model, it->block->torn.items[i]->node) =
            damping != 0 ? it->x[i] - damping * it->step[i] : it->x[i];
    }
    mo_run(it->model, it->block->residual_code);
    bool is_finite = true;
    for (int i = 0; i < it->size; i++) {
        residuals[i] = *mo_register_of(it->model, it->block->residuals.items[i]);
        is_finite &= isfinite(residuals[i]) != 0;
    }
    return is_finite;
}

// Turns residuals into a correction, and gives its length.
static double correct(const newton *it, double *vector)
{
    mo_matrix_solve(it->block->matrix, vector);
    double sum = 0;
    for (int i = 0; i < it->size; i++) {
        double relative = vector[i] / (fabs(it->x[i]) + it->block->torn.items[i]->nominal);
        sum += relative * relative;
    }
    return sqrt(sum / it->size);
}

static void take(const newton *it, double *x)
{
    for (int i = 0; i < it->size; i++) {
        x[i] = *mo_register_of(it->model, it->block->torn.items[i]->node);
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

// Slopes that vary may vanish for a while: no flow says what a pipe's temperature is, nor an open
// switch what the potential behind it is. While the equations still hold, those stay as they were.
static bool solve_what_is_decided(const newton *it)
{
    const mo_pattern *pattern = &it->block->pattern;
    bool varies = false;
    for (int i = 0; i < pattern->starts[pattern->size]; i++) {
        varies |= it->block->slopes[i]->variability > MO_PARAMETER;
    }
    return varies && mo_matrix_solve_singular(it->block->matrix, it->step, it->next) &&
           evaluate(it, 1, it->next);
}

// Leaves the registers at the solution.
static unsigned iterate(const newton *it)
{
    for (int iteration = 0, nudges = 0; iteration < MOST_ITERATIONS; iteration++) {
        bool is_finite = evaluate(it, 0, it->step);
        mo_run(it->model, it->block->slope_code);
        if (!is_finite ||
            !mo_matrix_factor(it->block->matrix, it->block->slopes, it->model->registers.items)) {
            if (is_finite && !it->block->is_linear && is_zero(it->step, it->size)) {
                return MO_SOUND;
            }
            if (is_finite && it->block->is_linear) {
                return solve_what_is_decided(it) ? MO_SOUND : MO_SINGULAR;
            }
            if (it->block->is_linear || ++nudges > MOST_NUDGES) {
                return MO_UNSOLVED;
            }

            // A start value of 0 is often just where a slope vanishes, or a logarithm ends.
            for (int i = 0; i < it->size; i++) {
                it->x[i] += pow(10, nudges - 3) * (1 + 0.1 * i) *
                            (fabs(it->x[i]) + it->block->torn.items[i]->nominal);
            }
            continue;
        }

        double length = correct(it, it->step);

        // A linear system has had its exact step, and only rounding is left after that.
        bool is_noise = length < noise || (it->block->is_linear && iteration > 0);
        double damping = 1;
        double rest = INFINITY;
        for (int halvings = 0;; halvings++) {
            rest = evaluate(it, damping, it->next) ? correct(it, it->next) : INFINITY;
            if (rest <= (1 - damping / 4) * length ||
                ((is_noise || it->block->is_linear) && isfinite(rest))) {
                break;
            }
            if (halvings == MOST_HALVINGS) {
                return MO_UNSOLVED;
            }
            damping /= 2;
        }
        if ((damping == 1 && rest < converged) || (is_noise && rest > length / 2)) {
            return MO_SOUND;
        }
        take(it, it->x);
    }
    return MO_UNSOLVED;
}

void mo_solve_block(sst_model *model, mo_block *block)
{
    int size = block->torn.count;
    double *work = block->work;
    newton it = {model, block, size, work, work + size, work + 2 * size};
    double *guess = work + 3 * size;
    take(&it, guess);
    take(&it, it.x);
    unsigned trouble = iterate(&it);
    if (trouble) {
        it.x = guess; // The next try should not begin from where this one strayed to.
        evaluate(&it, 0, it.next);
        model->troubled_block = model->trouble ? model->troubled_block : block;
        model->trouble = model->trouble ? model->trouble : trouble;
    }
}
