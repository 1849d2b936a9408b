// Removes the variables that only repeat another, which are most of those of a connected model.
#include "lang/modelica/symbolic/system.h"

enum { MOST_ROUNDS = 6 };

static bool may_go(const mo_variable *it)
{
    return it && it->role == MO_UNKNOWN && !it->discrete && !it->integral;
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
            // Skipping one link on each visit keeps the chains short.
            mo_node *link = variable->alias;
            const mo_variable *next =
                mo_variable_at(c, link->op == MO_NEGATE ? link->args[0] : link);
            if (next && next->alias) {
                variable->alias =
                    link->op == MO_NEGATE ? mo_unary(c, MO_NEGATE, next->alias) : next->alias;
            }
            term = variable->alias;
        } else {
            return negated ? mo_unary(c, MO_NEGATE, term) : term;
        }
    }
}

static mo_variable *variable_in(const mo_compiler *c, const mo_node *term)
{
    return mo_variable_at(c, term->op == MO_NEGATE ? term->args[0] : term);
}

static int claim_to_stay(const mo_variable *it)
{
    return !it ? 1000
               : 100 * it->reinitialised + 10 * it->state_select + 4 * (it->derivative != NULL) +
                     2 * it->fixed + it->has_start;
}

// Whether a = b could be made an alias.
static bool unite(mo_compiler *c, mo_node *a, mo_node *b)
{
    if (!(mo_is_number(a) || may_go(variable_in(c, a))) ||
        !(mo_is_number(b) || may_go(variable_in(c, b)))) {
        return false;
    }

    a = resolve(c, a);
    b = resolve(c, b);
    bool a_stays = claim_to_stay(variable_in(c, a)) >= claim_to_stay(variable_in(c, b));
    mo_node *going = a_stays ? b : a;
    mo_node *staying = a_stays ? a : b;
    mo_variable *gone = variable_in(c, going);
    mo_variable *kept = variable_in(c, staying);
    if (!gone || gone == kept || (!kept && (gone->reinitialised || !isfinite(staying->number)))) {
        return false;
    }

    gone->alias = going->op == MO_NEGATE ? mo_unary(c, MO_NEGATE, staying) : staying;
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

static bool is_alias(mo_compiler *c, const mo_equation *it)
{
    if (it->kind != MO_REAL || it->target) {
        return false;
    }
    mo_node *sum = mo_is(it->right, 0) ? it->left : mo_is(it->left, 0) ? it->right : c->graph.zero;
    sum = sum->op == MO_NEGATE ? sum->args[0] : sum;
    if (sum->op == MO_PLUS || sum->op == MO_MINUS) {
        return unite(c, sum->args[0],
                     sum->op == MO_PLUS ? mo_unary(c, MO_NEGATE, sum->args[1]) : sum->args[1]);
    }
    return unite(c, it->left, it->right);
}

// Gives each expression of the flat model to `change`.
static void for_all_roots(mo_compiler *c, mo_node *(*change)(mo_compiler *, mo_node *))
{
    mo_flat *flat = &c->flat;
    for (int i = 0; i < flat->equations.count + flat->initial.count; i++) {
        mo_equation *it = i < flat->equations.count
                              ? &flat->equations.items[i]
                              : &flat->initial.items[i - flat->equations.count];
        it->left = change(c, it->left);
        it->right = change(c, it->right);
    }

    for (int i = 0; i < flat->assertions.count; i++) {
        flat->assertions.items[i].holds = change(c, flat->assertions.items[i].holds);
        flat->assertions.items[i].message = change(c, flat->assertions.items[i].message);
    }

    for (int i = 0; i < flat->reinits.count; i++) {
        mo_reinit *it = &flat->reinits.items[i];
        mo_node *state = change(c, it->state->node);
        it->fires = change(c, it->fires);
        it->value = change(c, it->value);
        it->value = state->op == MO_NEGATE ? mo_unary(c, MO_NEGATE, it->value) : it->value;
        it->state = variable_in(c, state) ? variable_in(c, state) : it->state;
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

// What holds for a variable holds for its derivatives and for its pre().
static void replace(mo_compiler *c, mo_variable *it, mo_node *by)
{
    for (; it; it = it->derivative) {
        mo_variable *kept = variable_in(c, by);
        bool negated = by->op == MO_NEGATE;
        it->alias = by;
        mo_set_image(c, it->node, by);
        if (it->previous) {
            mo_node *before = kept ? mo_previous_of(c, kept)->node : by;
            it->previous->alias = negated ? mo_unary(c, MO_NEGATE, before) : before;
            mo_set_image(c, it->previous->node, it->previous->alias);
        }
        by = kept && it->derivative ? mo_derivative_of(c, kept)->node : c->graph.zero;
        by = negated ? mo_unary(c, MO_NEGATE, by) : by;
    }
}

// Inputs and what a `when` assigns turn out to change only at events.
void mo_mark_discrete(mo_compiler *c)
{
    mo_begin_walk(c);
    for (int i = 0; i < c->flat.variables.count; i++) {
        mo_variable *it = c->flat.variables.items[i];
        if (!it->discrete && (it->assigned || it->role == MO_GIVEN)) {
            mo_node *leaf = mo_leaf(c, MO_VARIABLE, it->index, MO_DISCRETE);
            mo_set_image(c, it->node, leaf);
            it->node = leaf;
            it->discrete = true;
            replace(c, it->derivative, c->graph.zero);
            it->derivative = NULL;
        }
    }

    for_all_roots(c, mo_rewrite);
    for (int i = 0; i < c->flat.equations.count; i++) {
        mo_equation *it = &c->flat.equations.items[i];
        it->vanished = it->vanished ? mo_rewrite(c, it->vanished) : NULL;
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
        mo_variable *it = c->flat.variables.items[i];
        if (it->integral && !it->alias && !it->derivative && it->node->mark != c->graph.walk) {
            it->alias = c->graph.zero;
            it->integral->derivative = NULL;
        }
        it->differentiated = it->derivative && !it->integral;
    }
}

void mo_remove_aliases(mo_compiler *c)
{
    mo_equations *equations = &c->flat.equations;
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
            mo_variable *it = c->flat.variables.items[i];
            if (it->alias && may_go(it)) {
                replace(c, it, resolve(c, it->node));
            }
        }
        for_all_roots(c, mo_rewrite);
    }
    forget_unused_derivatives(c);
}
