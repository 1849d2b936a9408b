// Gaussian elimination on expressions. Rows are exchanged by choices, so it pivots at run time.
#include "modelica/front.h"

static void order_rows(mo_compiler *c, mo_node **upper, mo_node **lower, int column, int width)
{
    mo_node *exchange = mo_binary(c, MO_LESS, mo_unary(c, MO_ABS, upper[column]),
                                  mo_unary(c, MO_ABS, lower[column]));
    for (int j = column; j < width; j++) {
        mo_node *first = mo_select(c, exchange, lower[j], upper[j]);
        lower[j] = mo_select(c, exchange, upper[j], lower[j]);
        upper[j] = first;
    }
}

// Takes from `row` what makes it 0 in `column`.
static void reduce(mo_compiler *c, mo_node **row, mo_node *const *pivot, int column, int width)
{
    mo_node *factor = mo_binary(c, MO_OVER, row[column], pivot[column]);
    for (int j = column + 1; j < width; j++) {
        row[j] = mo_binary(c, MO_MINUS, row[j], mo_binary(c, MO_TIMES, factor, pivot[j]));
    }
}

mo_value mo_solve_linear(mo_compiler *c, mo_value a, mo_value b, mo_node **singular)
{
    int size = a.dimensions[0].size;
    int sides = size ? b.count / size : 0;
    int width = size + sides;
    mo_node ***rows = MO_NEW(c, mo_node **, size);
    for (int i = 0; i < size; i++) {
        rows[i] = MO_NEW(c, mo_node *, width);
        for (int j = 0; j < width; j++) {
            rows[i][j] = (j < size ? a.cells[i * size + j] : b.cells[i * sides + j - size]).node;
        }
    }
    *singular = c->graph.zero;
    for (int k = 0; k < size; k++) {
        for (int i = k + 1; i < size; i++) {
            order_rows(c, rows[k], rows[i], k, width);
        }
        *singular =
            mo_binary(c, MO_OR, *singular, mo_binary(c, MO_EQUAL, rows[k][k], c->graph.zero));
        for (int i = 0; i < size; i++) {
            if (i != k) {
                reduce(c, rows[i], rows[k], k, width);
            }
        }
    }
    mo_value solution = mo_like(c, b);
    for (int i = 0; i < solution.count; i++) {
        mo_node *const *row = rows[i / sides];
        solution.cells[i].node =
            mo_select(c, *singular, c->graph.zero,
                      mo_binary(c, MO_OVER, row[size + i % sides], row[i / sides]));
    }
    return solution;
}
