// Pairs each equation with the variable that it decides, by augmenting paths; and where that cannot
// be done, says which variables and equations are at fault (Dulmage and Mendelsohn).
#include "lang/modelica/symbolic/system.h"

enum { MOST_NAMED = 8 };

static void note_variable(mo_compiler *c, mo_node *node, void *list)
{
    if (node->op == MO_VARIABLE) {
        MO_ADD(c, (mo_ints *)list, (int)node->number);
    }
}

static mo_ints variables_in(mo_compiler *c, const mo_equation *it, int skip)
{
    mo_ints found = {0};
    mo_begin_walk(c);
    mo_walk(c, it->left, skip, note_variable, &found);
    mo_walk(c, it->right, skip, note_variable, &found);
    return found;
}

mo_row mo_row_for(mo_compiler *c, mo_equation equation, mo_purpose purpose)
{
    mo_row row = {.equation = equation, .derivative = -1, .integral = -1};
    if (purpose != MO_FOR_BALANCE) {
        row.reads = variables_in(c, &equation, MO_SKIP_HELD);
    }
    if (equation.target && purpose != MO_FOR_START) {
        MO_ADD(c, &row.solvable, equation.target->index);
        return row;
    }

    row.solvable = variables_in(c, &equation, MO_SKIP_STEPS);
    int kept = 0;
    for (int i = 0; i < row.solvable.count; i++) {
        const mo_variable *it = c->flat.variables.items[row.solvable.items[i]];
        bool stands_alone = it->node == equation.left || it->node == equation.right;
        if (it->kind == equation.kind && (it->kind <= MO_INTEGER || stands_alone) &&
            (!it->assigned || purpose == MO_FOR_START)) {
            while (purpose == MO_FOR_BALANCE && it->integral) {
                it = it->integral;
            }
            row.solvable.items[kept++] = it->index;
        }
    }
    row.solvable.count = kept;
    return row;
}

bool mo_is_unknown(const mo_variable *variable, mo_purpose purpose)
{
    if (variable->alias || variable->role != MO_UNKNOWN) {
        return purpose == MO_FOR_START && !variable->alias && variable->role != MO_GIVEN;
    }
    return purpose == MO_FOR_BALANCE ? !variable->integral
           : purpose == MO_FOR_INDEX ? !variable->derivative
                                     : purpose == MO_FOR_START || !variable->is_state;
}

mo_matching mo_new_matching(mo_compiler *c, mo_purpose purpose, int rows)
{
    mo_matching it = {.purpose = purpose, .rows = {MO_NEW(c, mo_row, rows + 1), 0, rows + 1}};
    int room = SST_MAX(rows, c->flat.variables.count) + 1;
    mo_ints *lists[] = {&it.variable_of, &it.row_of, &it.reached_from, &it.stamp};
    for (size_t i = 0; i < SST_COUNT(lists); i++) {
        *lists[i] = (mo_ints){MO_NEW(c, int, room), 0, room};
    }
    mo_cover_variables(c, &it);
    return it;
}

int mo_add_row(mo_compiler *c, mo_matching *matching, mo_row row)
{
    MO_ADD(c, &matching->rows, row);
    MO_ADD(c, &matching->variable_of, -1);
    mo_cover_variables(c, matching);
    return matching->rows.count - 1;
}

void mo_cover_variables(mo_compiler *c, mo_matching *matching)
{
    while (matching->row_of.count < c->flat.variables.count) {
        MO_ADD(c, &matching->row_of, -1);
        MO_ADD(c, &matching->reached_from, -1);
        MO_ADD(c, &matching->stamp, -1);
    }
}

void mo_pair(mo_matching *matching, int row, int variable)
{
    matching->variable_of.items[row] = variable;
    matching->row_of.items[variable] = row;
}

// Breadth first, so that paths are short and nothing recurses.
bool mo_match(mo_compiler *c, mo_matching *matching, int row)
{
    matching->searched.count = 0;
    MO_ADD(c, &matching->searched, row);
    for (int next = 0; next < matching->searched.count; next++) {
        int from = matching->searched.items[next];
        mo_ints solvable = matching->rows.items[from].solvable;
        mo_spend(c, 1 + solvable.count / 4);
        for (int i = 0; i < solvable.count; i++) {
            int variable = solvable.items[i];
            if (matching->stamp.items[variable] == matching->search ||
                !mo_is_unknown(c->flat.variables.items[variable], matching->purpose)) {
                continue;
            }

            matching->stamp.items[variable] = matching->search;
            matching->reached_from.items[variable] = from;
            if (matching->row_of.items[variable] >= 0) {
                MO_ADD(c, &matching->searched, matching->row_of.items[variable]);
                continue;
            }

            while (variable >= 0) {
                int taker = matching->reached_from.items[variable];
                int released = matching->variable_of.items[taker];
                mo_pair(matching, taker, variable);
                variable = released;
            }
            matching->search++;
            return true;
        }
    }
    matching->search +=
        matching->purpose != MO_FOR_START; // There, what led nowhere need not be tried again.
    return false;
}

const char *mo_list_variables(mo_compiler *c, mo_ints variables)
{
    const char *text = "";
    for (int i = 0; i < SST_MIN(variables.count, MOST_NAMED); i++) {
        text = mo_format(c, "%s%s%s", text, i ? ", " : "",
                         c->flat.variables.items[variables.items[i]]->name);
    }
    return variables.count > MOST_NAMED
               ? mo_format(c, "%s and %d more", text, variables.count - MOST_NAMED)
               : text;
}

// The unknown without a row, and all that could give up theirs to it.
static mo_ints short_of_rows(mo_compiler *c, const mo_matching *it, int variable)
{
    mo_ints *rows_with = MO_NEW(c, mo_ints, c->flat.variables.count);
    bool *listed = MO_NEW(c, bool, it->rows.count);
    for (int row = 0; row < it->rows.count; row++) {
        for (int i = 0; i < it->rows.items[row].solvable.count; i++) {
            MO_ADD(c, &rows_with[it->rows.items[row].solvable.items[i]], row);
        }
    }

    mo_ints found = {0};
    MO_ADD(c, &found, variable);
    for (int next = 0; next < found.count; next++) {
        mo_ints rows = rows_with[found.items[next]];
        for (int i = 0; i < rows.count; i++) {
            if (!listed[rows.items[i]] && it->variable_of.items[rows.items[i]] >= 0 &&
                it->variable_of.items[rows.items[i]] != variable) {
                listed[rows.items[i]] = true;
                MO_ADD(c, &found, it->variable_of.items[rows.items[i]]);
            }
        }
    }
    return found;
}

static const char *describe_surplus(mo_compiler *c, mo_matching *it, int row)
{
    it->search++;
    mo_match(c, it, row);
    mo_ints variables = {0};
    const char *lines = "";
    for (int i = 0; i < it->searched.count; i++) {
        const mo_equation *equation = &it->rows.items[it->searched.items[i]].equation;
        if (i) {
            MO_ADD(c, &variables, it->variable_of.items[it->searched.items[i]]);
        }
        if (i < MOST_NAMED) {
            int length = (int)strlen(equation->owner);
            lines = mo_format(c, "%s%s%u%s%.*s", lines, i ? ", " : "",
                              sst_source_line(equation->where.source, equation->where.offset),
                              length ? " in " : "", SST_MAX(length - 1, 0), equation->owner);
        }
    }

    return variables.count
               ? mo_format(c, "too many equations (lines %s%s) decide %s", lines,
                           it->searched.count > MOST_NAMED ? "..." : "",
                           mo_list_variables(c, variables))
               : mo_format(c, "the equation at line %s has no unknown that it can decide", lines);
}

void mo_require_complete(mo_compiler *c, mo_matching *matching)
{
    mo_cover_variables(c, matching);
    int spare_row = -1;
    int spare_variable = -1;
    int unknowns = 0;
    for (int i = matching->rows.count - 1; i >= 0; i--) {
        spare_row = matching->variable_of.items[i] < 0 ? i : spare_row;
    }

    for (int i = matching->row_of.count - 1; i >= 0; i--) {
        bool unknown = mo_is_unknown(c->flat.variables.items[i], matching->purpose);
        unknowns += unknown;
        spare_variable = unknown && matching->row_of.items[i] < 0 ? i : spare_variable;
    }

    if (spare_row < 0 && spare_variable < 0) {
        return;
    }
    const char *surplus = spare_row < 0 ? "" : describe_surplus(c, matching, spare_row);
    const char *lack =
        spare_variable < 0
            ? ""
            : mo_format(c, "too few equations decide %s",
                        mo_list_variables(c, short_of_rows(c, matching, spare_variable)));
    c->where = spare_row < 0 ? c->flat.variables.items[spare_variable]->where
                             : matching->rows.items[spare_row].equation.where;
    if (unknowns == matching->rows.count || matching->purpose != MO_FOR_BALANCE) {
        mo_fail(c, &mo_rule_singular, "%s is singular: %s%s%s", c->flat.name, surplus,
                *surplus && *lack ? ", and " : "", lack);
    }
    mo_fail(c, &mo_rule_unbalanced, "%s has %d equation%s for %d unknown%s: %s%s%s", c->flat.name,
            matching->rows.count, matching->rows.count == 1 ? "" : "s", unknowns,
            unknowns == 1 ? "" : "s", surplus, *surplus && *lack ? ", and " : "", lack);
}
