// Where a Jacobian is not zero, and which of its columns can be found at once (Curtis, Powell and
// Reid, 1974).
#include "lang/modelica/symbolic/system.h"

mo_ints mo_depends_on(mo_compiler *c, mo_dependence *dependence, const mo_ints *reads, int lists)
{
    mo_ints all = {0};
    dependence->stamp++;
    for (const mo_ints *list = reads; list < reads + lists; list++) {
        for (int i = 0; i < list->count; i++) {
            mo_ints columns = dependence->of[list->items[i]];
            mo_spend(c, 1 + columns.count / 16);
            for (int j = 0; j < columns.count; j++) {
                if (dependence->stamps[columns.items[j]] != dependence->stamp) {
                    dependence->stamps[columns.items[j]] = dependence->stamp;
                    MO_ADD(c, &all, columns.items[j]);
                }
            }
        }
    }
    return all;
}

static void colour(mo_compiler *c, mo_pattern *it, const mo_ints *columns_of_rows)
{
    bool is_dense = false;
    for (int row = 0; row < it->size; row++) {
        is_dense |= 2 * columns_of_rows[row].count > it->size;
    }

    int *barred_for = MO_NEW(c, int, it->size + 1);
    for (int column = 0; column < it->size; column++) {
        for (int at = it->starts[column]; !is_dense && at < it->starts[column + 1]; at++) {
            mo_ints others = columns_of_rows[it->rows[at]];
            mo_spend(c, others.count / 16);
            for (int i = 0; i < others.count; i++) {
                if (others.items[i] < column) {
                    barred_for[it->colours[others.items[i]]] = column + 1;
                }
            }
        }

        int chosen = is_dense ? column : 0;
        while (barred_for[chosen] == column + 1) {
            chosen++;
        }
        it->colours[column] = chosen;
        it->colour_count = SST_MAX(it->colour_count, chosen + 1);
    }
}

mo_pattern mo_make_pattern(mo_compiler *c, const mo_ints *columns_of_rows, int size)
{
    mo_pattern it = {
        .size = size, .starts = MO_NEW(c, int, size + 2), .colours = MO_NEW(c, int, size)};
    for (int row = 0; row < size; row++) {
        for (int i = 0; i < columns_of_rows[row].count; i++) {
            it.starts[columns_of_rows[row].items[i] + 2]++;
        }
    }

    for (int column = 0; column < size; column++) {
        it.starts[column + 2] += it.starts[column + 1];
    }
    it.rows = MO_NEW(c, int, it.starts[size + 1]);
    for (int row = 0; row < size; row++) {
        for (int i = 0; i < columns_of_rows[row].count; i++) {
            it.rows[it.starts[columns_of_rows[row].items[i] + 1]++] = row;
        }
    }
    colour(c, &it, columns_of_rows);
    return it;
}
