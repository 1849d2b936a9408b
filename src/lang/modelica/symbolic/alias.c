// Removes the variables that only repeat another, which are most of those of a connected model.
#include "lang/modelica/symbolic/system.h"

enum { MOST_ROUNDS = 6 };

static bool is_removable(const mo_variable *variable)
{
    return variable && variable->role == MO_UNKNOWN && !variable->discrete && !variable->integral;
}

// What a term stands for: a number, or a variable that stays, or its negative.
static mo_node *resolve(mo_compiler *c, mo_node *term)
{
    bool negated = false;
    for (;;) {
        mo_variable *variable = mo_variable_at(c, term);
        if (term->op == MO_NEGATE) {
            negated = !negated;
            term = term->args[0];
        } else if (variable && variable->alias) {
            // Skipping one alias on each visit keeps the chains short.
            const mo_variable *next = mo_signed_variable(c, variable->alias);
            if (next && next->alias) {
                bool is_negative = variable->alias->op == MO_NEGATE;
                variable->alias = is_negative ? mo_unary(c, MO_NEGATE, next->alias) : next->alias;
            }
            term = variable->alias;
        } else {
            return negated ? mo_unary(c, MO_NEGATE, term) : term;
        }
    }
}

// Of two aliases, the one with the higher claim stays. A number, given as NULL, always stays.
static int claim_to_stay(const mo_variable *variable)
{
    if (!variable) {
        return 1000;
    }
    return 100 * variable->reinitialised + 10 * variable->state_select +
           4 * (variable->derivative != NULL) + 2 * variable->fixed + variable->has_start;
}

// Makes one side of a = b an alias of the other, if it can.
static bool unite(mo_compiler *c, mo_node *a, mo_node *b)
{
    if (!(mo_is_number(a) || is_removable(mo_signed_variable(c, a))) ||
        !(mo_is_number(b) || is_removable(mo_signed_variable(c, b)))) {
        return false;
    }

    a = resolve(c, a);
    b = resolve(c, b);
    bool a_stays =
        claim_to_stay(mo_signed_variable(c, a)) >= claim_to_stay(mo_signed_variable(c, b));
    mo_node *going = a_stays ? b : a;
    mo_node *staying = a_stays ? a : b;
    mo_variable *gone = mo_signed_variable(c, going);
    mo_variable *kept = mo_signed_variable(c, staying);
    if (!gone || gone == kept || (!kept && (gone->reinitialised || !isfinite(staying->number)))) {
        return false;
    }

    gone->alias = going->op == MO_NEGATE ? mo_unary(c, MO_NEGATE, staying) : staying;

    // The variable that stays takes over a better start value, and a nominal value.
    if (kept && gone->fixed + gone->has_start > kept->fixed + kept->has_start) {
        kept->start =
            gone->alias->op == MO_NEGATE ? mo_unary(c, MO_NEGATE, gone->start) : gone->start;
        kept->has_start = true;
        kept->fixed = gone->fixed;
    }
    if (kept && kept->nominal == 1) {
        kept->nominal = gone->nominal;
    }
    return true;
}

// Takes a = b, a + b = 0 and a - b = 0, with either side negated.
static bool is_alias(mo_compiler *c, const mo_equation *equation)
{
    if (equation->kind != MO_REAL || equation->target) {
        return false;
    }

    mo_node *sum = c->graph.zero;
    if (mo_is(equation->right, 0)) {
        sum = equation->left;
    } else if (mo_is(equation->left, 0)) {
        sum = equation->right;
    }
    if (sum->op == MO_NEGATE) {
        sum = sum->args[0];
    }

    if (sum->op == MO_PLUS || sum->op == MO_MINUS) {
        return unite(c, sum->args[0],
                     sum->op == MO_PLUS ? mo_unary(c, MO_NEGATE, sum->args[1]) : sum->args[1]);
    }
    return unite(c, equation->left, equation->right);
}

typedef mo_node *root_change(mo_compiler *c, mo_node *root);

static void for_both_sides(mo_compiler *c, mo_equations equations, root_change *change)
{
    for (int i = 0; i < equations.count; i++) {
        equations.items[i].left = change(c, equations.items[i].left);
        equations.items[i].right = change(c, equations.items[i].right);
    }
}

// Gives each expression of the flat model to `change`.
static void for_all_roots(mo_compiler *c, root_change *change)
{
    mo_flat *flat = &c->flat;
    for_both_sides(c, flat->equations, change);
    for_both_sides(c, flat->initial, change);

    for (int i = 0; i < flat->assertions.count; i++) {
        flat->assertions.items[i].holds = change(c, flat->assertions.items[i].holds);
        flat->assertions.items[i].message = change(c, flat->assertions.items[i].message);
    }

    for (int i = 0; i < flat->reinits.count; i++) {
        mo_reinit *reinit = &flat->reinits.items[i];
        mo_node *state = change(c, reinit->state->node);
        reinit->fires = change(c, reinit->fires);
        reinit->value = change(c, reinit->value);

        // reinit(-x, v) is reinit(x, -v).
        if (state->op == MO_NEGATE) {
            reinit->value = mo_unary(c, MO_NEGATE, reinit->value);
        }
        if (mo_signed_variable(c, state)) {
            reinit->state = mo_signed_variable(c, state);
        }
    }

    for (int i = 0; i < flat->delays.count; i++) {
        flat->delays.items[i].input = change(c, flat->delays.items[i].input);
    }
    for (int i = 0; i < flat->port_nodes.count; i++) {
        flat->port_nodes.items[i] = change(c, flat->port_nodes.items[i]);
    }
    for (int i = 0; i < flat->variables.count; i++) {
        flat->variables.items[i]->start = change(c, flat->variables.items[i]->start);
    }
}

// From x = ±y follow der(x) = ±der(y) and pre(x) = ±pre(y). From x = number follows der(x) = 0.
static void replace(mo_compiler *c, mo_variable *variable, mo_node *by)
{
    for (; variable; variable = variable->derivative) {
        mo_variable *kept = mo_signed_variable(c, by);
        bool negated = by->op == MO_NEGATE;
        variable->alias = by;
        mo_set_image(c, variable->node, by);
        if (variable->previous) {
            mo_node *before = kept ? mo_previous_of(c, kept)->node : by;
            variable->previous->alias = negated ? mo_unary(c, MO_NEGATE, before) : before;
            mo_set_image(c, variable->previous->node, variable->previous->alias);
        }

        by = kept && variable->derivative ? mo_derivative_of(c, kept)->node : c->graph.zero;
        if (negated) {
            by = mo_unary(c, MO_NEGATE, by);
        }
    }
}

// Inputs and what a `when` assigns turn out to change only at events.
void mo_mark_discrete(mo_compiler *c)
{
    mo_begin_walk(c);
    for (int i = 0; i < c->flat.variables.count; i++) {
        mo_variable *variable = c->flat.variables.items[i];
        if (!variable->discrete && (variable->assigned || variable->role == MO_GIVEN)) {
            mo_node *leaf = mo_leaf(c, MO_VARIABLE, variable->index, MO_DISCRETE);
            mo_set_image(c, variable->node, leaf);
            variable->node = leaf;
            variable->discrete = true;
            replace(c, variable->derivative, c->graph.zero);
            variable->derivative = NULL;
        }
    }

    for_all_roots(c, mo_rewrite);
    for (int i = 0; i < c->flat.equations.count; i++) {
        mo_equation *equation = &c->flat.equations.items[i];
        if (equation->vanished) {
            equation->vanished = mo_rewrite(c, equation->vanished);
        }
    }
}

static void ignore(mo_compiler *c, mo_node *node, void *user)
{
    (void)c, (void)node, (void)user;
}

static mo_node *mark_used(mo_compiler *c, mo_node *root)
{
    mo_walk(c, root, 0, ignore, NULL);
    return root;
}

// With T = 0, there is no derivative in T der(x) = u - x.
static void forget_unused_derivatives(mo_compiler *c)
{
    mo_begin_walk(c);
    for_all_roots(c, mark_used);
    for (int i = c->flat.variables.count - 1; i >= 0; i--) {
        mo_variable *variable = c->flat.variables.items[i];
        if (variable->integral && !variable->alias && !variable->derivative &&
            variable->node->mark != c->graph.walk) {
            variable->alias = c->graph.zero;
            variable->integral->derivative = NULL;
        }
        variable->differentiated = variable->derivative && !variable->integral;
    }
}

void mo_remove_aliases(mo_compiler *c)
{
    mo_equations *equations = &c->flat.equations;

    // Substituting one round's aliases can make more equations simple.
    for (int round = 0; round < MOST_ROUNDS; round++) {
        int kept = 0;
        for (int i = 0; i < equations->count; i++) {
            if (!is_alias(c, &equations->items[i])) {
                equations->items[kept++] = equations->items[i];
            }
        }
        if (kept == equations->count) {
            break;
        }
        equations->count = kept;

        mo_begin_walk(c);
        for (int i = 0; i < c->flat.variables.count; i++) {
            mo_variable *variable = c->flat.variables.items[i];
            if (variable->alias && is_removable(variable)) {
                replace(c, variable, resolve(c, variable->node));
            }
        }
        for_all_roots(c, mo_rewrite);
    }

    forget_unused_derivatives(c);
}
