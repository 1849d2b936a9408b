// Tearing makes a block small. A few torn variables z are guessed, and as many of the others as
// possible follow from them, one equation at a time. The equations left over are the residuals:
//
//     y[k] = f[k](z, y[1], ..., y[k-1])     r(z, y) = 0
//
// Newton's method then iterates on z alone, with the Jacobian dr/dz taken through the y[k].
#include "lang/modelica/symbolic/system.h"

// Errors grow along a chain of substitutions, in a ladder network exponentially. A chain ends where
// they may have grown this much. A derivative that is not a constant is taken to be steep.
static const double most_growth = 1000;
static const double steep = 30;

// A variable that follows from more torn variables than this would fill the Jacobian.
enum { WIDEST = 8 };

typedef struct {
    mo_variable *variable;
    mo_ints rows; // The places in the block of the rows that read it.
    bool known;
    double growth; // How much an error in the torn variables may be magnified in it.
} block_unknown;

typedef struct {
    mo_compiler *c;
    const mo_row **rows;
    const int *places; // For each variable: its place among the unknowns, from 1.
    block_unknown *unknowns;
    int *missing;  // For each row: how many of its unknowns are not known; -1 once it is used.
    mo_ints ready; // Rows that lack only one unknown.
    mo_dependence *dependence;
    mo_block *block;
} block_tearing;

static void mark_known(block_tearing *tearing, block_unknown *unknown)
{
    unknown->known = true;
    for (int i = 0; i < unknown->rows.count; i++) {
        if (--tearing->missing[unknown->rows.items[i]] == 1) {
            MO_ADD(tearing->c, &tearing->ready, unknown->rows.items[i]);
        }
    }
}

// growth(y) = sum over the block's known variables v of |dy/dv| growth(v)
static double growth_of(const block_tearing *tearing, const mo_row *row, mo_node *value)
{
    mo_compiler *c = tearing->c;
    double growth = 0;
    for (int i = 0; i < row->reads.count && growth <= most_growth; i++) {
        int at = tearing->places[row->reads.items[i]] - 1;
        if (at >= 0 && tearing->unknowns[at].known) {
            mo_begin_walk(c);
            mo_set_image(c, tearing->unknowns[at].variable->node, c->graph.one);
            const mo_node *slope = mo_partial(c, value);
            growth +=
                tearing->unknowns[at].growth * (mo_is_number(slope) ? fabs(slope->number) : steep);
        }
    }
    return growth;
}

// Solves a row for its last unknown, unless that would divide by something that may be zero.
static void substitute(block_tearing *tearing, int place)
{
    mo_compiler *c = tearing->c;
    const mo_row *row = tearing->rows[place];
    block_unknown *last = NULL;
    for (int i = 0; i < row->reads.count; i++) {
        int at = tearing->places[row->reads.items[i]] - 1;
        if (at >= 0 && !tearing->unknowns[at].known) {
            last = &tearing->unknowns[at];
        }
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
    if (!value) {
        return;
    }

    // A discrete variable cannot be iterated on, so it is substituted whatever that costs.
    double growth = mo_is_number(coefficient) ? growth_of(tearing, row, value) : INFINITY;
    mo_ints columns = mo_depends_on(c, tearing->dependence, &row->reads, 1);
    if ((growth <= most_growth && columns.count <= WIDEST) || last->variable->kind != MO_REAL) {
        MO_ADD(c, &tearing->block->steps, (mo_step){.variable = last->variable, .value = value});
        tearing->dependence->of[last->variable->index] = columns;
        last->growth = fmax(growth, 1);
        tearing->missing[place] = -1;
        mark_known(tearing, last);
    }
}

// The best variable to tear is Real, has a start value, and is in many equations.
static int by_merit(const void *a, const void *b)
{
    const block_unknown *x = *(const block_unknown *const *)a;
    const block_unknown *y = *(const block_unknown *const *)b;
    int order = (y->variable->kind == MO_REAL) - (x->variable->kind == MO_REAL);
    if (!order) {
        order = y->variable->has_start - x->variable->has_start;
    }
    if (!order) {
        order = y->rows.count - x->rows.count;
    }
    if (!order) {
        order = x->variable->index - y->variable->index;
    }
    return order;
}

static void find_nonlinearity(mo_compiler *c, mo_node *node, void *user)
{
    block_tearing *tearing = user;
    const mo_variable *variable = mo_variable_at(c, node);
    tearing->block->is_linear &= !variable || !tearing->places[variable->index];
}

// Makes the Jacobian dr/dz, by one pass of forward differentiation for each colour.
// The seed is dz = 1 for the torn variables of that colour, and 0 for the others.
static void differentiate(block_tearing *tearing)
{
    mo_compiler *c = tearing->c;
    mo_block *block = tearing->block;
    const mo_pattern *pattern = &block->pattern;
    block->partials = MO_NEW(c, mo_node *, pattern->starts[pattern->size]);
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
                block->partials[at] = mo_partial(c, block->residuals.items[pattern->rows[at]]);
            }
        }
    }

    // The block is linear if no entry of the Jacobian depends on its unknowns.
    block->is_linear = true;
    mo_begin_walk(c);
    for (int i = 0; i < pattern->starts[pattern->size]; i++) {
        mo_walk(c, block->partials[i], MO_SKIP_HELD, find_nonlinearity, tearing);
    }
}

// Tears the best unknown that is left and substitutes all that then follows, until all are known.
static void tear(block_tearing *tearing, int count)
{
    mo_compiler *c = tearing->c;
    block_unknown **order = MO_NEW(c, block_unknown *, count);
    mo_ints all = {0};
    for (int i = 0; i < count; i++) {
        order[i] = &tearing->unknowns[i];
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

        MO_ADD(c, &tearing->dependence->of[guessed->index], tearing->block->torn.count);
        MO_ADD(c, &tearing->block->torn, guessed);
        order[i]->growth = 1;
        mark_known(tearing, order[i]);
        for (; done < tearing->ready.count; done++) {
            substitute(tearing, tearing->ready.items[done]);
        }
    }
}

mo_block *mo_tear(mo_compiler *c, const mo_matching *matching, mo_ints rows, int *places,
                  mo_dependence *dependence)
{
    int count = rows.count;
    mo_block *block = MO_NEW(c, mo_block, 1);
    block_tearing tearing = {.c = c,
                             .rows = MO_NEW(c, const mo_row *, count),
                             .places = places,
                             .unknowns = MO_NEW(c, block_unknown, count),
                             .missing = MO_NEW(c, int, count),
                             .dependence = dependence,
                             .block = block};

    // Link the rows and the unknowns of the block.
    for (int i = 0; i < count; i++) {
        tearing.rows[i] = &matching->rows.items[rows.items[i]];
        tearing.unknowns[i].variable =
            c->flat.variables.items[matching->variable_of.items[rows.items[i]]];
        places[tearing.unknowns[i].variable->index] = i + 1;
    }
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < tearing.rows[i]->reads.count; j++) {
            int place = places[tearing.rows[i]->reads.items[j]];
            if (place) {
                MO_ADD(c, &tearing.unknowns[place - 1].rows, i);
                tearing.missing[i]++;
            }
        }
    }

    tear(&tearing, count);

    // The rows that were not used are the residuals.
    mo_ints *columns = MO_NEW(c, mo_ints, block->torn.count);
    for (int i = 0; i < count; i++) {
        if (tearing.missing[i] >= 0) {
            columns[block->residuals.count] =
                mo_depends_on(c, dependence, &tearing.rows[i]->reads, 1);
            mo_node *residual = mo_binary(c, MO_MINUS, tearing.rows[i]->equation.left,
                                          tearing.rows[i]->equation.right);
            MO_ADD(c, &block->residuals, residual);
        }
    }

    SST_ASSERT(block->residuals.count == block->torn.count);
    block->pattern = mo_make_pattern(c, columns, block->torn.count);
    block->work = MO_NEW(c, double, MO_NEWTON_VECTORS * block->torn.count);
    differentiate(&tearing);

    // Clear the scratch for the next block.
    for (int i = 0; i < count; i++) {
        places[tearing.unknowns[i].variable->index] = 0;
        dependence->of[tearing.unknowns[i].variable->index] = (mo_ints){0};
    }
    return block;
}
