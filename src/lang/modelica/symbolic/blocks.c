// Orders matched equations so that each needs only those before it. Those that need each other are
// a strong component of the graph (Tarjan, 1972), and form a block.
#include "lang/modelica/symbolic/system.h"

typedef struct {
    int row, next;
} visit;

typedef struct {
    mo_compiler *c;
    const mo_matching *matching;
    int *number, *low, count; // A row that has been placed has the number INT32_MAX.
    mo_ints open;
    MO_LIST(visit) path;
    int *places;
    mo_dependence dependence;
    mo_steps steps;
} sorter;

// As the friction of a bearing that is stuck. A block keeps its value then, and a quotient has
// none.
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

static void add_step(sorter *it, mo_ints rows)
{
    mo_compiler *c = it->c;
    const mo_equation *equation = &it->matching->rows.items[rows.items[0]].equation;
    mo_step step = {.rows = rows};
    c->where = equation->where;
    if (rows.count == 1) {
        mo_node *coefficient;
        step.variable = c->flat.variables.items[it->matching->variable_of.items[rows.items[0]]];
        step.value =
            mo_isolate(c, equation->left, equation->right, step.variable->node, &coefficient);
        step.value = step.value && may_be_switched_off(coefficient) ? NULL : step.value;
    }

    if (!step.value) {
        step.block = mo_tear(c, it->matching, rows, it->places, &it->dependence);
    }
    MO_ADD(c, &it->steps, step);
}

static void enter(sorter *it, int row)
{
    it->number[row] = it->low[row] = ++it->count;
    MO_ADD(it->c, &it->open, row);
    MO_ADD(it->c, &it->path, (visit){row, 0});
}

static void leave(sorter *it, int row)
{
    if (--it->path.count) {
        int *above = &it->low[it->path.items[it->path.count - 1].row];
        *above = SST_MIN(*above, it->low[row]);
    }
    if (it->low[row] == it->number[row]) {
        mo_ints rows = {0};
        do {
            int member = it->open.items[--it->open.count];
            it->number[member] = INT32_MAX;
            MO_ADD(it->c, &rows, member);
        } while (it->number[row] != INT32_MAX);
        add_step(it, rows);
    }
}

mo_steps mo_sort(mo_compiler *c, const mo_matching *matching)
{
    int count = matching->rows.count;
    int variables = c->flat.variables.count;
    sorter it = {
        .c = c,
        .matching = matching,
        .number = MO_NEW(c, int, count),
        .low = MO_NEW(c, int, count),
        .places = MO_NEW(c, int, variables),
        .dependence = {.of = MO_NEW(c, mo_ints, variables), .stamps = MO_NEW(c, int, variables)}};
    for (int root = 0; root < count; root++) {
        if (!it.number[root]) {
            enter(&it, root);
        }

        while (it.path.count) {
            visit *top = &it.path.items[it.path.count - 1];
            mo_ints reads = matching->rows.items[top->row].reads;
            if (top->next == reads.count) {
                leave(&it, top->row);
                continue;
            }

            int needed = matching->row_of.items[reads.items[top->next++]];
            if (needed >= 0 && !it.number[needed]) {
                enter(&it, needed);
            } else if (needed >= 0) {
                it.low[top->row] = SST_MIN(it.low[top->row], it.number[needed]);
            }
        }
    }
    return it.steps;
}
