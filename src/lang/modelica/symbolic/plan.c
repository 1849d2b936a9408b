// The two things that a model is solved for: its initial values, and its derivatives.
#include "lang/modelica/symbolic/system.h"

static void note_held(mo_compiler *c, mo_node *node, void *plan)
{
    if (mo_is_held(node)) {
        MO_ADD(c, &((mo_plan *)plan)->held, node);
    }
}

// The nodes that the run reads besides the variables. Also fills `plan->held`.
static mo_nodes watched_nodes(mo_compiler *c, const mo_system *system, const mo_matching *matching,
                              mo_plan *plan)
{
    const mo_flat *flat = &c->flat;
    mo_nodes all = {0};
    for (int i = 0; i < flat->assertions.count; i++) {
        if (!flat->assertions.items[i].initial || matching->purpose == MO_FOR_START) {
            MO_ADD(c, &all, flat->assertions.items[i].holds);
        }
    }

    for (int i = 0; i < flat->reinits.count; i++) {
        MO_ADD(c, &all, flat->reinits.items[i].fires);
        MO_ADD(c, &all, flat->reinits.items[i].value);
    }

    for (int i = 0; i < flat->delays.count; i++) {
        MO_ADD(c, &all, flat->delays.items[i].input);
    }
    for (int i = 0; i < flat->port_nodes.count; i++) {
        MO_ADD(c, &all, flat->port_nodes.items[i]);
    }

    for (int i = 0; i < plan->surplus.count; i++) {
        MO_ADD(c, &all, plan->surplus.items[i].left);
        MO_ADD(c, &all, plan->surplus.items[i].right);
    }

    for (int i = 0; i < system->constraints.count; i++) {
        for (int j = 0; j < system->constraints.items[i].partials.count; j++) {
            MO_ADD(c, &all, system->constraints.items[i].partials.items[j]);
        }
    }

    // The held nodes are not computed by the code, but their operands are.
    mo_begin_walk(c);
    for (int i = 0; i < matching->rows.count; i++) {
        mo_walk(c, matching->rows.items[i].equation.left, 0, note_held, plan);
        mo_walk(c, matching->rows.items[i].equation.right, 0, note_held, plan);
    }

    for (int i = 0; i < all.count; i++) {
        mo_walk(c, all.items[i], 0, note_held, plan);
    }
    for (int i = 0; i < plan->held.count; i++) {
        for (int j = 0; j < plan->held.items[i]->count; j++) {
            MO_ADD(c, &all, plan->held.items[i]->args[j]);
        }
    }
    return all;
}

static void finish(mo_compiler *c, const mo_system *system, const mo_matching *matching,
                   mo_steps steps, mo_plan *plan)
{
    for (int i = 0; i < c->flat.variables.count; i++) {
        mo_variable *variable = c->flat.variables.items[i];
        if (variable->previous && !variable->alias) {
            MO_ADD(c, &plan->remembered, variable);
        }
    }
    mo_emit(c, plan, steps, watched_nodes(c, system, matching, plan));
}

// Adds the row if it decides something that is still open.
static bool try_row(mo_compiler *c, mo_matching *matching, mo_row row)
{
    if (mo_match(c, matching, mo_add_row(c, matching, row))) {
        return true;
    }
    matching->rows.count--;
    matching->variable_of.count--;
    return false;
}

// What the initial equations leave open gets a default equation, in this order.
typedef enum {
    DEFAULT_FOR_PRE,
    DEFAULT_FOR_STATE_WITH_START,
    DEFAULT_FOR_STATE,
    DEFAULT_FOR_DUMMY_STATE,
    DEFAULT_FOR_PARAMETER,
    NO_DEFAULT
} default_rank;

// When a variable itself, and not its pre(), is offered its start value.
static default_rank rank_of(const mo_variable *variable)
{
    if (variable->role == MO_FREE_PARAMETER) {
        return DEFAULT_FOR_PARAMETER;
    }
    if (variable->role != MO_UNKNOWN || !variable->derivative) {
        return NO_DEFAULT;
    }
    if (!variable->is_state) {
        return DEFAULT_FOR_DUMMY_STATE;
    }
    return variable->has_start ? DEFAULT_FOR_STATE_WITH_START : DEFAULT_FOR_STATE;
}

// Adds `open` = `value`, if `open` is not decided yet. `open` is the variable or its pre().
static void try_default(mo_compiler *c, mo_matching *matching, const mo_variable *variable,
                        const mo_variable *open, mo_node *value)
{
    mo_equation equation = {.left = open->node,
                            .right = value,
                            .where = variable->where,
                            .owner = "",
                            .kind = variable->kind};
    mo_row row = {.equation = equation,
                  .derivative = -1,
                  .integral = -1,
                  .reads = mo_row_for(c, equation, MO_FOR_START).reads};
    MO_ADD(c, &row.solvable, open->index);
    try_row(c, matching, row);
}

static void add_defaults(mo_compiler *c, mo_matching *matching)
{
    for (default_rank rank = DEFAULT_FOR_PRE; rank < NO_DEFAULT; rank++) {
        for (int i = 0; i < c->flat.variables.count; i++) {
            const mo_variable *variable = c->flat.variables.items[i];
            if (variable->alias) {
                continue;
            }

            if (rank == DEFAULT_FOR_PRE && variable->previous) {
                // pre(v) = start for a discrete unknown, and otherwise pre(v) = v.
                bool is_discrete = variable->discrete && variable->role == MO_UNKNOWN;
                try_default(c, matching, variable, variable->previous,
                            is_discrete ? variable->start : variable->node);
            } else if (rank == rank_of(variable)) {
                try_default(c, matching, variable, variable, variable->start);
            }
        }
    }
}

// The equations as they are at the start, where a delay has no past to look into.
static mo_equation *at_start(mo_compiler *c, const mo_system *system)
{
    mo_begin_walk(c);
    mo_set_image(c, c->graph.initial, c->graph.one);
    mo_set_image(c, c->graph.terminal, c->graph.zero);
    for (size_t i = 0; c->flat.delays.count && i < c->graph.nodes.count; i++) {
        mo_node *node = c->graph.nodes.items[i];
        if (node->op == MO_DELAY) {
            mo_set_image(c, node, c->flat.delays.items[(int)node->number].input);
        }
    }

    mo_equation *all = MO_NEW(c, mo_equation, system->rows.count + c->flat.initial.count);
    for (int i = 0; i < system->rows.count + c->flat.initial.count; i++) {
        mo_equation equation = i < system->rows.count
                                   ? system->rows.items[i].equation
                                   : c->flat.initial.items[i - system->rows.count];
        equation.left = mo_rewrite(c, equation.left);
        equation.right = mo_rewrite(c, equation.right);
        all[i] = equation;
    }
    return all;
}

void mo_plan_start(mo_compiler *c, const mo_system *system, mo_plan *plan)
{
    const mo_equation *equations = at_start(c, system);

    // At first the states count as known, which saves taking them back one by one.
    mo_matching matching = mo_new_matching(c, MO_FOR_STEP, mo_count_unknowns(c, MO_FOR_START));
    for (int i = 0; i < system->rows.count; i++) {
        mo_match(c, &matching, mo_add_row(c, &matching, mo_row_for(c, equations[i], MO_FOR_START)));
    }

    // Then the states, free parameters and pre() become unknowns too.
    matching.purpose = MO_FOR_START;
    for (int i = 0; i < system->rows.count; i++) {
        if (matching.variable_of.items[i] < 0) {
            mo_match(c, &matching, i);
        }
    }

    // An initial equation that decides nothing new is only checked.
    for (int i = system->rows.count; i < system->rows.count + c->flat.initial.count; i++) {
        if (!try_row(c, &matching, mo_row_for(c, equations[i], MO_FOR_START))) {
            MO_ADD(c, &plan->surplus, equations[i]);
        }
    }

    add_defaults(c, &matching);
    mo_require_complete(c, &matching);
    finish(c, system, &matching, mo_sort(c, &matching), plan);
}

// Notes what makes the derivatives hard to integrate: jumps, and a dependence on the time.
static void note_hazards(mo_compiler *c, mo_node *node, void *plan)
{
    ((mo_plan *)plan)->has_jumps |= mo_moves_in_steps(node) && node->variability == MO_CONTINUOUS;
    ((mo_plan *)plan)->is_forced |= node == c->graph.time || node->op == MO_DELAY;
}

// Marks the steps that the derivatives need.
static void find_dynamics(mo_compiler *c, const mo_matching *matching, mo_steps steps,
                          mo_plan *plan)
{
    bool *needed = MO_NEW(c, bool, c->flat.variables.count);
    for (int i = 0; i < plan->states.count; i++) {
        needed[plan->states.items[i]->derivative->index] = true;
    }

    mo_begin_walk(c);
    for (int i = steps.count - 1; i >= 0; i--) {
        mo_step *step = &steps.items[i];
        for (int j = 0; j < step->rows.count; j++) {
            step->moves_states |= needed[matching->variable_of.items[step->rows.items[j]]];
        }

        for (int j = 0; step->moves_states && j < step->rows.count; j++) {
            const mo_row *row = &matching->rows.items[step->rows.items[j]];
            for (int k = 0; k < row->reads.count; k++) {
                needed[row->reads.items[k]] = true;
            }
            mo_walk(c, row->equation.left, MO_SKIP_HELD, note_hazards, plan);
            mo_walk(c, row->equation.right, MO_SKIP_HELD, note_hazards, plan);
        }
    }
}

static void note_switch(mo_compiler *c, mo_node *node, void *user)
{
    static const mo_op kinds[] = {MO_LESS, MO_AT_MOST, MO_MIN,   MO_MAX,
                                  MO_ABS,  MO_SIGN,    MO_FLOOR, MO_RANK};
    mo_plan *plan = user;
    for (size_t i = 0; i < SST_COUNT(kinds) && node->variability == MO_CONTINUOUS; i++) {
        if (node->op == kinds[i]) {
            MO_ADD(c, &plan->switches, node);
        }
    }
}

static void find_switches(mo_compiler *c, const mo_matching *matching, mo_steps steps,
                          mo_plan *plan)
{
    mo_begin_walk(c);
    for (const mo_step *step = steps.items; step < steps.items + steps.count; step++) {
        for (int i = 0; step->moves_states && i < step->rows.count; i++) {
            const mo_equation *equation = &matching->rows.items[step->rows.items[i]].equation;
            mo_walk(c, equation->left, MO_SKIP_HELD | MO_SKIP_BODIES, note_switch, plan);
            mo_walk(c, equation->right, MO_SKIP_HELD | MO_SKIP_BODIES, note_switch, plan);
        }
    }
}

// The pattern of d der(x) / dx. It has the diagonal, since the integrator adds the identity.
static mo_pattern state_pattern(mo_compiler *c, const mo_matching *matching, mo_steps steps,
                                mo_variables states)
{
    mo_dependence dependence = {.of = MO_NEW(c, mo_ints, c->flat.variables.count),
                                .stamps = MO_NEW(c, int, states.count)};
    for (int i = 0; i < states.count; i++) {
        MO_ADD(c, &dependence.of[states.items[i]->index], i);
    }

    // In the order of the steps, each variable depends on the states that its inputs depend on.
    for (int i = 0; i < steps.count; i++) {
        mo_ints rows = steps.items[i].moves_states ? steps.items[i].rows : (mo_ints){0};
        mo_ints *reads = MO_NEW(c, mo_ints, rows.count);
        for (int j = 0; j < rows.count; j++) {
            reads[j] = matching->rows.items[rows.items[j]].reads;
        }
        mo_ints columns = mo_depends_on(c, &dependence, reads, rows.count);
        for (int j = 0; j < rows.count; j++) {
            dependence.of[matching->variable_of.items[rows.items[j]]] = columns;
        }
    }

    mo_ints *rows = MO_NEW(c, mo_ints, states.count);
    for (int i = 0; i < states.count; i++) {
        int both[] = {states.items[i]->index, states.items[i]->derivative->index};
        rows[i] = mo_depends_on(c, &dependence, &(mo_ints){.items = both, .count = 2}, 1);
    }
    return mo_make_pattern(c, rows, states.count);
}

void mo_plan_steps(mo_compiler *c, const mo_system *system, mo_plan *plan)
{
    for (int i = 0; i < c->flat.variables.count; i++) {
        if (c->flat.variables.items[i]->is_state) {
            MO_ADD(c, &plan->states, c->flat.variables.items[i]);
        }
    }

    for (int i = 0; i < c->flat.reinits.count; i++) {
        const mo_reinit *reinit = &c->flat.reinits.items[i];
        if (!reinit->state->is_state) {
            c->where = reinit->where;
            mo_fail(c, &mo_rule_equation, "reinit() takes a state, and %s is none",
                    reinit->state->name);
        }
    }

    mo_matching matching = mo_new_matching(c, MO_FOR_STEP, system->rows.count);
    for (int i = 0; i < system->rows.count; i++) {
        mo_match(c, &matching, mo_add_row(c, &matching, system->rows.items[i]));
    }

    mo_require_complete(c, &matching);

    mo_steps steps = mo_sort(c, &matching);
    find_dynamics(c, &matching, steps, plan);
    if (plan->is_forced) {
        find_switches(c, &matching, steps, plan);
    }
    plan->pattern = state_pattern(c, &matching, steps, plan->states);
    finish(c, system, &matching, steps, plan);
}
