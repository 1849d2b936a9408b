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

// Each column takes the first colour that no earlier column in any of its rows has.
static void colour(mo_compiler *c, mo_pattern *pattern, const mo_ints *columns_of_rows)
{
    // With a row that is over half full, little can be saved, so each column gets its own colour.
    bool is_dense = false;
    for (int row = 0; row < pattern->size; row++) {
        is_dense |= 2 * columns_of_rows[row].count > pattern->size;
    }

    int *barred_for =
        MO_NEW(c, int, pattern->size + 1); // For each colour: the last column, from 1.
    for (int column = 0; column < pattern->size; column++) {
        for (int at = pattern->starts[column]; !is_dense && at < pattern->starts[column + 1];
             at++) {
            mo_ints others = columns_of_rows[pattern->rows[at]];
            mo_spend(c, others.count / 16);
            for (int i = 0; i < others.count; i++) {
                if (others.items[i] < column) {
                    barred_for[pattern->colours[others.items[i]]] = column + 1;
                }
            }
        }

        int chosen = is_dense ? column : 0;
        while (barred_for[chosen] == column + 1) {
            chosen++;
        }
        pattern->colours[column] = chosen;
        pattern->colour_count = SST_MAX(pattern->colour_count, chosen + 1);
    }
}

mo_pattern mo_make_pattern(mo_compiler *c, const mo_ints *columns_of_rows, int size)
{
    mo_pattern pattern = {
        .size = size, .starts = MO_NEW(c, int, size + 2), .colours = MO_NEW(c, int, size)};

    // A counting sort by column. The counts stand two places up, so that filling leaves the starts.
    for (int row = 0; row < size; row++) {
        for (int i = 0; i < columns_of_rows[row].count; i++) {
            pattern.starts[columns_of_rows[row].items[i] + 2]++;
        }
    }
    for (int column = 0; column < size; column++) {
        pattern.starts[column + 2] += pattern.starts[column + 1];
    }

    pattern.rows = MO_NEW(c, int, pattern.starts[size + 1]);
    for (int row = 0; row < size; row++) {
        for (int i = 0; i < columns_of_rows[row].count; i++) {
            pattern.rows[pattern.starts[columns_of_rows[row].items[i] + 1]++] = row;
        }
    }
    colour(c, &pattern, columns_of_rows);
    return pattern;
}
