// Differentiates constraints until the highest derivatives can be solved for (Pantelides, 1988).
//
// Each equation is matched with a highest derivative. Where that fails, the search has met n + 1
// equations g = 0 in only n such unknowns, so they constrain the states. Each gets its derivative
//
//     dg/dt = sum over v of (dg/dv) der(v) + (partial of g by t) = 0
//
// in which the lower derivatives have become higher ones, and the search is tried again. For a
// pendulum, x^2 + y^2 = L^2 is differentiated twice, until it holds der(der(x)) and der(der(y)).
#include "lang/modelica/symbolic/system.h"

enum { MOST_DIFFERENTIATIONS = 16 };

static void differentiate_searched(mo_compiler *c, mo_matching *matching)
{
    for (int i = 0; i < matching->searched.count; i++) {
        int row = matching->searched.items[i];
        mo_equation equation = matching->rows.items[row].equation;
        c->where = equation.where;
        if (equation.kind != MO_REAL || equation.target) {
            mo_fail(c, &mo_rule_singular, "this equation constrains states, but has no derivative");
        }

        equation.left = mo_time_derivative(c, equation.left);
        equation.right = mo_time_derivative(c, equation.right);

        // If the row was matched with v, its derivative is matched with der(v).
        int variable = matching->variable_of.items[row];
        if (variable >= 0) {
            variable = mo_derivative_of(c, c->flat.variables.items[variable])->index;
        }
        int derivative = mo_add_row(c, matching, mo_row_for(c, equation, MO_FOR_INDEX));
        matching->rows.items[row].derivative = derivative;
        matching->rows.items[derivative].integral = row;
        if (variable >= 0) {
            mo_pair(matching, derivative, variable);
        }
    }
}

// Keeps the partial derivatives of a row by its highest derivatives, for the choice of states.
static void add_constraint(mo_compiler *c, mo_system *system, int row_index)
{
    const mo_row *row = &system->rows.items[row_index];
    mo_constraint constraint = {.row = row_index};
    for (int at = row->integral; at >= 0; at = system->rows.items[at].integral) {
        constraint.order++;
    }

    mo_node *residual = mo_binary(c, MO_MINUS, row->equation.left, row->equation.right);
    for (int i = 0; i < row->solvable.count; i++) {
        const mo_variable *variable = c->flat.variables.items[row->solvable.items[i]];
        if (variable->integral && !variable->derivative) {
            mo_begin_walk(c);
            mo_set_image(c, variable->node, c->graph.one);
            mo_node *slope = mo_partial(c, residual);
            MO_ADD(c, &constraint.variables, variable->index);
            MO_ADD(c, &constraint.partials, slope);
            system->partials_vary |= !mo_is_number(slope);
        }
    }
    MO_ADD(c, &system->constraints, constraint);
}

void mo_reduce_index(mo_compiler *c, mo_system *system)
{
    mo_matching matching = mo_new_matching(c, MO_FOR_INDEX, c->flat.equations.count);
    int count = c->flat.equations.count;
    for (int i = 0; i < count; i++) {
        mo_add_row(c, &matching, mo_row_for(c, c->flat.equations.items[i], MO_FOR_INDEX));
    }

    bool is_checked = false;
    for (int i = 0; i < count; i++) {
        for (int row = i, order = 0; !mo_match(c, &matching, row);
             row = matching.rows.items[row].derivative) {
            // Terms may have cancelled since the first check of balance. A system that is now
            // singular would be differentiated for ever.
            if (!is_checked) {
                mo_check_balance(c);
                is_checked = true;
            }
            if (++order > MOST_DIFFERENTIATIONS) {
                c->where = matching.rows.items[row].equation.where;
                mo_fail(c, &mo_rule_singular, "%d derivatives of this constraint decide nothing",
                        MOST_DIFFERENTIATIONS);
            }
            differentiate_searched(c, &matching);
        }
    }

    // The constraints are the last derivatives of the rows that were differentiated.
    system->rows = matching.rows;
    for (int i = 0; i < matching.rows.count; i++) {
        if (matching.rows.items[i].integral >= 0 && matching.rows.items[i].derivative < 0) {
            add_constraint(c, system, i);
        }
    }
}
