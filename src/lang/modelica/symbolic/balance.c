// Whether a model has an equation for each of its unknowns.
#include "lang/modelica/symbolic/system.h"

// How closely an equation that has lost its factor must still hold.
static const double limit_tolerance = 1e-9;

int mo_count_unknowns(const mo_compiler *c, mo_purpose purpose)
{
    int unknowns = 0;
    for (int i = 0; i < c->flat.variables.count; i++) {
        unknowns += mo_is_unknown(c->flat.variables.items[i], purpose);
    }
    return unknowns;
}

void mo_count_balance(mo_compiler *c)
{
    int unknowns = mo_count_unknowns(c, MO_FOR_BALANCE);
    if (unknowns != c->flat.equations.count) {
        c->where = c->flat.where;
        mo_note(c, &mo_rule_part,
                "%s has %d equations for %d unknowns, so it works only with parts that make up for "
                "that",
                c->flat.name, c->flat.equations.count, unknowns);
    }
}

// With d = 0, tau = d w no longer decides w. If other equations make tau 0, then w = 0 for every
// other d, and so in the limit. An assertion checks that tau is 0, or there is no limit.
static void take_limit(mo_compiler *c, mo_matching *matching, int row, mo_equation *equation)
{
    mo_equation limit = *equation;
    limit.left = equation->vanished;
    limit.right = c->graph.zero;
    limit.vanished = NULL;
    mo_row written = matching->rows.items[row];
    matching->rows.items[row] = mo_row_for(c, limit, MO_FOR_BALANCE);
    if (!mo_match(c, matching, row)) {
        matching->rows.items[row] = written;
        return;
    }

    c->where = equation->where;
    const char *names = mo_list_variables(c, mo_row_for(c, limit, MO_FOR_INDEX).reads);
    mo_note(c, &mo_rule_vanished,
            "only this equation could decide %s, and a factor in it is 0; the result is the limit "
            "for a small factor",
            names);

    mo_node *gap = mo_unary(c, MO_ABS, mo_binary(c, MO_MINUS, equation->left, equation->right));
    mo_assertion consistent = {
        .holds = mo_binary(c, MO_AT_MOST, gap, mo_number(c, limit_tolerance)),
        .message = mo_string(
            c, mo_format(c, "a factor of 0 leaves this equation no solution for %s", names)),
        .where = equation->where};
    MO_ADD(c, &c->flat.assertions, consistent);
    *equation = limit;
}

static void match_all(mo_compiler *c, mo_matching *matching)
{
    mo_equations *equations = &c->flat.equations;
    for (int i = 0; i < equations->count; i++) {
        mo_add_row(c, matching, mo_row_for(c, equations->items[i], MO_FOR_BALANCE));
    }

    // Equations that have lost a factor go last, so that they are the ones that are left over.
    for (int lost = 0; lost < 2; lost++) {
        for (int i = 0; i < equations->count; i++) {
            if (!equations->items[i].vanished == !lost) {
                mo_match(c, matching, i);
            }
        }
    }
}

void mo_check_balance(mo_compiler *c)
{
    sst_arena mark = *c->arena;
    mo_equations *equations = &c->flat.equations;
    mo_matching matching = mo_new_matching(c, MO_FOR_BALANCE, equations->count);
    match_all(c, &matching);

    bool is_square = mo_count_unknowns(c, MO_FOR_BALANCE) == equations->count;
    bool is_untouched = true;
    for (int i = 0; i < equations->count; i++) {
        if (is_square && equations->items[i].vanished && matching.variable_of.items[i] < 0) {
            take_limit(c, &matching, i, &equations->items[i]);
            is_untouched = false;
        }
        equations->items[i].vanished = NULL;
    }

    mo_require_complete(c, &matching);

    // The matching is scratch, unless a limit has added to the model since the mark.
    if (is_untouched) {
        sst_arena_rewind(c->arena, mark);
    }
}
