// Differentiates constraints until the highest derivatives can be solved for (Pantelides, 1988).
#include "lang/modelica/symbolic/system.h"

enum { MOST_DIFFERENTIATIONS = 16 };

static void differentiate_searched(mo_compiler *c, mo_matching *it)
{
    for (int i = 0; i < it->searched.count; i++) {
        int row = it->searched.items[i];
        mo_equation equation = it->rows.items[row].equation;
        c->where = equation.where;
        if (equation.kind != MO_REAL || equation.target) {
            mo_fail(c, &mo_rule_singular, "this equation constrains states, but has no derivative");
        }

        equation.left = mo_time_derivative(c, equation.left);
        equation.right = mo_time_derivative(c, equation.right);
        int variable = it->variable_of.items[row];
        variable =
            variable < 0 ? -1 : mo_derivative_of(c, c->flat.variables.items[variable])->index;
        int derivative = mo_add_row(c, it, mo_row_for(c, equation, MO_FOR_INDEX));
        it->rows.items[row].derivative = derivative;
        it->rows.items[derivative].integral = row;
        if (variable >= 0) {
            mo_pair(it, derivative, variable);
        }
    }
}

static void add_constraint(mo_compiler *c, mo_system *system, int index)
{
    const mo_row *row = &system->rows.items[index];
    mo_constraint it = {.row = index};
    for (int at = row->integral; at >= 0; at = system->rows.items[at].integral) {
        it.order++;
    }

    mo_node *residual = mo_binary(c, MO_MINUS, row->equation.left, row->equation.right);
    for (int i = 0; i < row->solvable.count; i++) {
        const mo_variable *variable = c->flat.variables.items[row->solvable.items[i]];
        if (variable->integral && !variable->derivative) {
            mo_begin_walk(c);
            mo_set_image(c, variable->node, c->graph.one);
            mo_node *slope = mo_partial(c, residual);
            MO_ADD(c, &it.variables, variable->index);
            MO_ADD(c, &it.slopes, slope);
            system->slopes_vary |= !mo_is_number(slope);
        }
    }
    MO_ADD(c, &system->constraints, it);
}

void mo_reduce_index(mo_compiler *c, mo_system *system)
{
    mo_matching it = mo_new_matching(c, MO_FOR_INDEX, c->flat.equations.count);
    int count = c->flat.equations.count;
    for (int i = 0; i < count; i++) {
        mo_add_row(c, &it, mo_row_for(c, c->flat.equations.items[i], MO_FOR_INDEX));
    }

    bool is_checked = false;
    for (int i = 0; i < count; i++) {
        for (int row = i, order = 0; !mo_match(c, &it, row); row = it.rows.items[row].derivative) {
            // Terms may have cancelled since the first check, and then this would not end.
            if (!is_checked) {
                mo_check_balance(c);
                is_checked = true;
            }
            if (++order > MOST_DIFFERENTIATIONS) {
                c->where = it.rows.items[row].equation.where;
                mo_fail(c, &mo_rule_singular, "%d derivatives of this constraint decide nothing",
                        MOST_DIFFERENTIATIONS);
            }
            differentiate_searched(c, &it);
        }
    }

    system->rows = it.rows;
    for (int i = 0; i < it.rows.count; i++) {
        if (it.rows.items[i].integral >= 0 && it.rows.items[i].derivative < 0) {
            add_constraint(c, system, i);
        }
    }
}
