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

static mo_ints variables_in(mo_compiler *c, const mo_equation *equation, int skip)
{
    mo_ints found = {0};
    mo_begin_walk(c);
    mo_walk(c, equation->left, skip, note_variable, &found);
    mo_walk(c, equation->right, skip, note_variable, &found);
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

    // An equation decides a variable of its own type. One that is not a number must stand alone.
    row.solvable = variables_in(c, &equation, MO_SKIP_STEPS);
    int kept = 0;
    for (int i = 0; i < row.solvable.count; i++) {
        const mo_variable *variable = c->flat.variables.items[row.solvable.items[i]];
        bool stands_alone = variable->node == equation.left || variable->node == equation.right;
        if (variable->kind == equation.kind && (variable->kind <= MO_INTEGER || stands_alone) &&
            (!variable->assigned || purpose == MO_FOR_START)) {
            while (purpose == MO_FOR_BALANCE && variable->integral) {
                variable = variable->integral;
            }
            row.solvable.items[kept++] = variable->index;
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

    switch (purpose) {
    case MO_FOR_BALANCE:
        return !variable->integral;
    case MO_FOR_INDEX:
        return !variable->derivative;
    case MO_FOR_STEP:
        return !variable->is_state;
    default:
        return true;
    }
}

mo_matching mo_new_matching(mo_compiler *c, mo_purpose purpose, int rows)
{
    mo_matching matching = {.purpose = purpose, .rows = {MO_NEW(c, mo_row, rows + 1), 0, rows + 1}};
    int room = SST_MAX(rows, c->flat.variables.count) + 1;
    mo_ints *lists[] = {&matching.variable_of, &matching.row_of, &matching.reached_from,
                        &matching.stamp};
    for (size_t i = 0; i < SST_COUNT(lists); i++) {
        *lists[i] = (mo_ints){MO_NEW(c, int, room), 0, room};
    }
    mo_cover_variables(c, &matching);
    return matching;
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
    SST_ASSERT(row < matching->variable_of.count && variable < matching->row_of.count);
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

            // A variable that is taken leads on to the row that has it.
            matching->stamp.items[variable] = matching->search;
            matching->reached_from.items[variable] = from;
            if (matching->row_of.items[variable] >= 0) {
                MO_ADD(c, &matching->searched, matching->row_of.items[variable]);
                continue;
            }

            // This variable is free: each row on the path back takes the variable that it led to.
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

    // At the start a row that fails is dropped, so what led nowhere need not be tried again.
    if (matching->purpose != MO_FOR_START) {
        matching->search++;
    }
    return false;
}

const char *mo_list_variables(mo_compiler *c, mo_ints variables)
{
    const char *text = "";
    for (int i = 0; i < SST_MIN(variables.count, MOST_NAMED); i++) {
        text = mo_format(c, "%s%s%s", text, i ? ", " : "",
                         c->flat.variables.items[variables.items[i]]->name);
    }
    if (variables.count > MOST_NAMED) {
        return mo_format(c, "%s and %d more", text, variables.count - MOST_NAMED);
    }
    return text;
}

// The underdetermined part: an unknown without a row, and all that could give up their row to it.
static mo_ints short_of_rows(mo_compiler *c, const mo_matching *matching, int variable)
{
    mo_ints *rows_with = MO_NEW(c, mo_ints, c->flat.variables.count);
    bool *listed = MO_NEW(c, bool, matching->rows.count);
    for (int row = 0; row < matching->rows.count; row++) {
        for (int i = 0; i < matching->rows.items[row].solvable.count; i++) {
            MO_ADD(c, &rows_with[matching->rows.items[row].solvable.items[i]], row);
        }
    }

    mo_ints found = {0};
    MO_ADD(c, &found, variable);
    for (int next = 0; next < found.count; next++) {
        mo_ints rows = rows_with[found.items[next]];
        for (int i = 0; i < rows.count; i++) {
            if (!listed[rows.items[i]] && matching->variable_of.items[rows.items[i]] >= 0 &&
                matching->variable_of.items[rows.items[i]] != variable) {
                listed[rows.items[i]] = true;
                MO_ADD(c, &found, matching->variable_of.items[rows.items[i]]);
            }
        }
    }
    return found;
}

// The overdetermined part: a row without an unknown, and all rows that compete with it.
static const char *describe_surplus(mo_compiler *c, mo_matching *matching, int row)
{
    matching->search++;
    mo_match(c, matching, row);
    mo_ints variables = {0};
    const char *lines = "";
    for (int i = 0; i < matching->searched.count; i++) {
        const mo_equation *equation = &matching->rows.items[matching->searched.items[i]].equation;
        if (i) {
            MO_ADD(c, &variables, matching->variable_of.items[matching->searched.items[i]]);
        }
        if (i < MOST_NAMED) {
            unsigned line = sst_source_line(equation->where.source, equation->where.offset);
            lines = mo_format(c, "%s%s%u", lines, i ? ", " : "", line);
            if (*equation->owner) { // Its name ends in a dot.
                lines = mo_format(c, "%s in %.*s", lines, (int)strlen(equation->owner) - 1,
                                  equation->owner);
            }
        }
    }

    if (!variables.count) {
        return mo_format(c, "the equation at line %s has no unknown that it can decide", lines);
    }
    return mo_format(c, "too many equations (lines %s%s) decide %s", lines,
                     matching->searched.count > MOST_NAMED ? "..." : "",
                     mo_list_variables(c, variables));
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

void mo_require_complete(mo_compiler *c, mo_matching *matching)
{
    mo_cover_variables(c, matching);

    // Find the first row and the first unknown that are not matched.
    int spare_row = -1;
    int spare_variable = -1;
    int unknowns = 0;
    for (int i = matching->rows.count - 1; i >= 0; i--) {
        if (matching->variable_of.items[i] < 0) {
            spare_row = i;
        }
    }
    for (int i = matching->row_of.count - 1; i >= 0; i--) {
        bool unknown = mo_is_unknown(c->flat.variables.items[i], matching->purpose);
        unknowns += unknown;
        if (unknown && matching->row_of.items[i] < 0) {
            spare_variable = i;
        }
    }
    if (spare_row < 0 && spare_variable < 0) {
        return;
    }

    const char *surplus = spare_row < 0 ? "" : describe_surplus(c, matching, spare_row);
    const char *lack = "";
    if (spare_variable >= 0) {
        lack = mo_format(c, "too few equations decide %s",
                         mo_list_variables(c, short_of_rows(c, matching, spare_variable)));
    }
    const char *between = *surplus && *lack ? ", and " : "";

    c->where = spare_row < 0 ? c->flat.variables.items[spare_variable]->where
                             : matching->rows.items[spare_row].equation.where;
    int rows = matching->rows.count;
    if (unknowns == rows || matching->purpose != MO_FOR_BALANCE) {
        mo_fail(c, &mo_rule_singular, "%s is singular: %s%s%s", c->flat.name, surplus, between,
                lack);
    }
    mo_fail(c, &mo_rule_unbalanced, "%s has %d equation%s for %d unknown%s: %s%s%s", c->flat.name,
            rows, plural(rows), unknowns, plural(unknowns), surplus, between, lack);
}
