// Makes a block small: a few variables are guessed, and as many as possible follow from them.
#include "lang/modelica/symbolic/system.h"

// Errors grow along a chain of substitutions, in a ladder network exponentially. A chain ends where
// they may have grown this much; a slope that is not a constant is taken to be steep.
enum { MOST_GROWTH = 1000, STEEP = 30 };

// What follows from more torn variables than this would fill the Jacobian.
enum { WIDEST = 8 };

typedef struct {
    mo_variable *variable;
    mo_ints rows; // Places in the block.
    bool known;
    double growth;
} unknown;

typedef struct {
    mo_compiler *c;
    const mo_row **rows;
    const int *places; // For each variable: its place among the unknowns, from 1.
    unknown *unknowns;
    int *missing; // For each row: how many of its unknowns are not known; -1 once it is used.
    mo_ints ready;
    mo_dependence *dependence;
    mo_block *block;
} tearing;

static void learn(tearing *it, unknown *learnt)
{
    learnt->known = true;
    for (int i = 0; i < learnt->rows.count; i++) {
        if (--it->missing[learnt->rows.items[i]] == 1) {
            MO_ADD(it->c, &it->ready, learnt->rows.items[i]);
        }
    }
}

static double growth_of(const tearing *it, const mo_row *row, mo_node *value)
{
    mo_compiler *c = it->c;
    double growth = 0;
    for (int i = 0; i < row->reads.count && growth <= MOST_GROWTH; i++) {
        int at = it->places[row->reads.items[i]] - 1;
        if (at >= 0 && it->unknowns[at].known) {
            mo_begin_walk(c);
            mo_set_image(c, it->unknowns[at].variable->node, c->graph.one);
            const mo_node *slope = mo_partial(c, value);
            growth += it->unknowns[at].growth * (mo_is_number(slope) ? fabs(slope->number) : STEEP);
        }
    }
    return growth;
}

// Solves a row for its last unknown, unless that would divide by something that may be zero.
static void substitute(tearing *it, int place)
{
    mo_compiler *c = it->c;
    const mo_row *row = it->rows[place];
    unknown *last = NULL;
    for (int i = 0; i < row->reads.count; i++) {
        int at = it->places[row->reads.items[i]] - 1;
        last = at >= 0 && !it->unknowns[at].known ? &it->unknowns[at] : last;
    }

    if (!last ||
        (row->equation.target && row->equation.target != last->variable &&
         row->solvable.count == 1) ||
        row->equation.kind != last->variable->kind) {
        return;
    }

    mo_node *coefficient = NULL;
    mo_node *value =
        mo_isolate(c, row->equation.left, row->equation.right, last->variable->node, &coefficient);
    double growth = value && mo_is_number(coefficient) ? growth_of(it, row, value) : INFINITY;
    mo_ints columns = value ? mo_depends_on(c, it->dependence, &row->reads, 1) : (mo_ints){0};
    if ((growth <= MOST_GROWTH && columns.count <= WIDEST) ||
        (value && last->variable->kind != MO_REAL)) {
        MO_ADD(c, &it->block->steps, (mo_step){.variable = last->variable, .value = value});
        it->dependence->of[last->variable->index] = columns;
        last->growth = fmax(growth, 1);
        it->missing[place] = -1;
        learn(it, last);
    }
}

// The best to guess has a start value, and is in many equations.
static int by_merit(const void *a, const void *b)
{
    const unknown *x = *(const unknown *const *)a;
    const unknown *y = *(const unknown *const *)b;
    int order = (y->variable->kind == MO_REAL) - (x->variable->kind == MO_REAL);
    order = order ? order : y->variable->has_start - x->variable->has_start;
    order = order ? order : y->rows.count - x->rows.count;
    return order ? order : x->variable->index - y->variable->index;
}

static void find_nonlinearity(mo_compiler *c, mo_node *node, void *user)
{
    tearing *it = user;
    const mo_variable *variable = mo_variable_at(c, node);
    it->block->is_linear &= !variable || !it->places[variable->index];
}

// One pass of forward differentiation for each colour.
static void differentiate(tearing *it)
{
    mo_compiler *c = it->c;
    mo_block *block = it->block;
    const mo_pattern *pattern = &block->pattern;
    block->slopes = MO_NEW(c, mo_node *, pattern->starts[pattern->size]);
    for (int colour = 0; colour < pattern->colour_count; colour++) {
        mo_begin_walk(c);
        for (int i = 0; i < pattern->size; i++) {
            mo_set_image(c, block->torn.items[i]->node,
                         mo_number(c, pattern->colours[i] == colour));
        }

        for (int i = 0; i < block->steps.count; i++) {
            mo_set_image(c, block->steps.items[i].variable->node,
                         mo_partial(c, block->steps.items[i].value));
        }
        for (int i = 0; i < pattern->size; i++) {
            for (int at = pattern->starts[i];
                 pattern->colours[i] == colour && at < pattern->starts[i + 1]; at++) {
                block->slopes[at] = mo_partial(c, block->residuals.items[pattern->rows[at]]);
            }
        }
    }

    block->is_linear = true;
    mo_begin_walk(c);
    for (int i = 0; i < pattern->starts[pattern->size]; i++) {
        mo_walk(c, block->slopes[i], MO_SKIP_HELD, find_nonlinearity, it);
    }
}

static void tear(tearing *it, int count)
{
    mo_compiler *c = it->c;
    unknown **order = MO_NEW(c, unknown *, count);
    mo_ints all = {0};
    for (int i = 0; i < count; i++) {
        order[i] = &it->unknowns[i];
        MO_ADD(c, &all, order[i]->variable->index);
    }

    sst_sort((void *)order, (size_t)count, sizeof *order, by_merit);
    for (int i = 0, done = 0; i < count; i++) {
        mo_variable *guessed = order[i]->variable;
        if (order[i]->known) {
            continue;
        }
        if (guessed->kind != MO_REAL) {
            mo_fail(c, &mo_rule_singular,
                    "the discrete %s depends on itself, through %s; pre() would break the loop",
                    guessed->name, mo_list_variables(c, all));
        }

        MO_ADD(c, &it->dependence->of[guessed->index], it->block->torn.count);
        MO_ADD(c, &it->block->torn, guessed);
        order[i]->growth = 1;
        learn(it, order[i]);
        for (; done < it->ready.count; done++) {
            substitute(it, it->ready.items[done]);
        }
    }
}

mo_block *mo_tear(mo_compiler *c, const mo_matching *matching, mo_ints rows, int *places,
                  mo_dependence *dependence)
{
    int count = rows.count;
    mo_block *block = MO_NEW(c, mo_block, 1);
    tearing it = {.c = c,
                  .rows = MO_NEW(c, const mo_row *, count),
                  .places = places,
                  .unknowns = MO_NEW(c, unknown, count),
                  .missing = MO_NEW(c, int, count),
                  .dependence = dependence,
                  .block = block};
    for (int i = 0; i < count; i++) {
        it.rows[i] = &matching->rows.items[rows.items[i]];
        it.unknowns[i].variable =
            c->flat.variables.items[matching->variable_of.items[rows.items[i]]];
        places[it.unknowns[i].variable->index] = i + 1;
    }

    for (int i = 0; i < count; i++) {
        for (int j = 0; j < it.rows[i]->reads.count; j++) {
            int place = places[it.rows[i]->reads.items[j]];
            if (place) {
                MO_ADD(c, &it.unknowns[place - 1].rows, i);
                it.missing[i]++;
            }
        }
    }

    tear(&it, count);
    mo_ints *columns = MO_NEW(c, mo_ints, block->torn.count);
    for (int i = 0; i < count; i++) {
        if (it.missing[i] >= 0) {
            columns[block->residuals.count] = mo_depends_on(c, dependence, &it.rows[i]->reads, 1);
            mo_node *residual =
                mo_binary(c, MO_MINUS, it.rows[i]->equation.left, it.rows[i]->equation.right);
            MO_ADD(c, &block->residuals, residual);
        }
    }

    block->pattern = mo_make_pattern(c, columns, block->torn.count);
    block->work = MO_NEW(c, double, 4 * block->torn.count);
    differentiate(&it);
    for (int i = 0; i < count; i++) {
        places[it.unknowns[i].variable->index] = 0;
        dependence->of[it.unknowns[i].variable->index] = (mo_ints){0};
    }
    return block;
}
