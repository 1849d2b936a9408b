// Orders matched equations so that each needs only those before it. Those that need each other are
// a strong component of the graph (Tarjan, 1972), and form a block.
#include "lang/modelica/symbolic/system.h"

enum { PLACED = INT32_MAX };

// A row on the path of the depth-first search, and the next of its variables to follow.
typedef struct {
    int row, next;
} row_visit;

typedef struct {
    mo_compiler *c;
    const mo_matching *matching;
    int *number; // For each row: when it was reached, from 1; or PLACED.
    int *low;    // For each row: the least number that can be reached from it.
    int count;
    mo_ints open; // Tarjan's stack: rows that are reached and not yet placed.
    MO_LIST(row_visit) path;
    int *places;
    mo_dependence dependence;
    mo_steps steps;
} block_sorter;

// Whether a coefficient is 0 in some branch, like the friction of a bearing that is stuck. Dividing
// by it would give no value, so its equation becomes a block, which keeps the last value.
static bool may_be_switched_off(const mo_node *coefficient)
{
    for (; coefficient->op == MO_SELECT || coefficient->op == MO_NEGATE;
         coefficient = coefficient->args[coefficient->count - 1]) {
        if (coefficient->op == MO_SELECT &&
            (mo_is(coefficient->args[1], 0) || mo_is(coefficient->args[2], 0))) {
            return true;
        }
    }
    return false;
}

static void add_step(block_sorter *sorter, mo_ints rows)
{
    mo_compiler *c = sorter->c;
    const mo_equation *equation = &sorter->matching->rows.items[rows.items[0]].equation;
    mo_step step = {.rows = rows};
    c->where = equation->where;

    // A single equation that is linear in its variable becomes an assignment.
    if (rows.count == 1) {
        mo_node *coefficient;
        step.variable = c->flat.variables.items[sorter->matching->variable_of.items[rows.items[0]]];
        step.value =
            mo_isolate(c, equation->left, equation->right, step.variable->node, &coefficient);
        if (step.value && may_be_switched_off(coefficient)) {
            step.value = NULL;
        }
    }

    if (!step.value) {
        step.block = mo_tear(c, sorter->matching, rows, sorter->places, &sorter->dependence);
    }
    MO_ADD(c, &sorter->steps, step);
}

static void enter(block_sorter *sorter, int row)
{
    sorter->number[row] = sorter->low[row] = ++sorter->count;
    MO_ADD(sorter->c, &sorter->open, row);
    MO_ADD(sorter->c, &sorter->path, (row_visit){row, 0});
}

static void leave(block_sorter *sorter, int row)
{
    if (--sorter->path.count) {
        int *above = &sorter->low[sorter->path.items[sorter->path.count - 1].row];
        *above = SST_MIN(*above, sorter->low[row]);
    }

    // A row that reaches no earlier one is the root of a strong component.
    if (sorter->low[row] == sorter->number[row]) {
        mo_ints rows = {0};
        do {
            int member = sorter->open.items[--sorter->open.count];
            sorter->number[member] = PLACED;
            MO_ADD(sorter->c, &rows, member);
        } while (sorter->number[row] != PLACED);
        add_step(sorter, rows);
    }
}

mo_steps mo_sort(mo_compiler *c, const mo_matching *matching)
{
    int count = matching->rows.count;
    int variables = c->flat.variables.count;
    block_sorter sorter = {
        .c = c,
        .matching = matching,
        .number = MO_NEW(c, int, count),
        .low = MO_NEW(c, int, count),
        .places = MO_NEW(c, int, variables),
        .dependence = {.of = MO_NEW(c, mo_ints, variables), .stamps = MO_NEW(c, int, variables)}};

    for (int root = 0; root < count; root++) {
        if (!sorter.number[root]) {
            enter(&sorter, root);
        }

        while (sorter.path.count) {
            row_visit *top = &sorter.path.items[sorter.path.count - 1];
            mo_ints reads = matching->rows.items[top->row].reads;
            if (top->next == reads.count) {
                leave(&sorter, top->row);
                continue;
            }

            int needed = matching->row_of.items[reads.items[top->next++]];
            if (needed >= 0 && !sorter.number[needed]) {
                enter(&sorter, needed);
            } else if (needed >= 0) {
                sorter.low[top->row] = SST_MIN(sorter.low[top->row], sorter.number[needed]);
            }
        }
    }
    return sorter.steps;
}
