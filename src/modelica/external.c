// External functions. There is no C compiler, so only those are taken that are known here by name:
// the language's mathematics, and the Modelica Standard Library's tables, strings and solvers.
#include "modelica/table.h"

typedef struct {
    const mo_context *at;
    const mo_expression *body; // The call of C.
    mo_scope *function;
} external;

static bool has_argument(const external *it, int index)
{
    return index < it->body->items.count;
}

static mo_value argument(const external *it, int index)
{
    if (!has_argument(it, index)) {
        mo_fail(it->at->c, &mo_rule_type, "this external function is given too few arguments");
    }
    mo_value value = mo_evaluate(it->at, it->body->items.items[index]);
    it->at->c->where = it->function->called_at;
    return value;
}

static mo_node *real_argument(const external *it, int index)
{
    return mo_need(it->at->c, argument(it, index), MO_REAL, "an argument");
}

static double known_cell(const external *it, mo_value value, int index)
{
    if (value.kind > MO_ENUM || index >= value.count || !mo_is_number(value.cells[index].node)) {
        mo_unsupported(it->at->c, mo_format(it->at->c, "%s() of what is not known before the start",
                                            it->function->definition->name));
    }
    return value.cells[index].node->number;
}

static double known(const external *it, int index)
{
    return known_cell(it, argument(it, index), 0);
}

static int whole(double value)
{
    return (int)fmin(fmax(value, -MO_MOST_ELEMENTS), MO_MOST_ELEMENTS);
}

static const char *text(const external *it, int index)
{
    return mo_string_at(it->at->c, known(it, index));
}

static mo_value number(const external *it, mo_kind kind, double value)
{
    return mo_scalar(it->at->c, kind, mo_number(it->at->c, value));
}

// ---- Tables. An object is its place in the front end's list, from 1. ----

// Where each argument stands. Older versions of the library leave out the last ones.
typedef struct {
    int start, columns, smoothness, shift, delimiter;
} signature;

static mo_value make_table(const external *it, mo_table table, signature places)
{
    mo_compiler *c = it->at->c;
    mo_value given = argument(it, 2);
    double *cells = MO_NEW(c, double, given.count);
    for (int i = 0; i < given.count; i++) {
        cells[i] = known_cell(it, given, i);
    }
    table.cells = cells;
    table.rows = given.rank == 2 ? given.dimensions[0].size : 0;
    table.columns = given.rank == 2 ? given.dimensions[1].size : 0;
    mo_value columns = places.columns ? argument(it, places.columns) : (mo_value){0};
    for (int i = 0; i < columns.count; i++) {
        int column = whole(known_cell(it, columns, i)) - 1;
        MO_ADD(c, &table.chosen, column);
    }
    table.smoothness = (mo_smoothness)whole(known(it, places.smoothness));
    table.extrapolation = (mo_extrapolation)whole(known(it, places.smoothness + 1));
    if (places.start) {
        table.start = known(it, places.start);
        table.shift = known(it, places.shift);
        table.events = (mo_time_events)whole(known(it, places.shift + 1));
    }
    if (!sst_equal(text(it, 0), "NoName")) {
        bool delimited = has_argument(it, places.delimiter);
        mo_table_read(c,
                      (mo_table_source){text(it, 0), text(it, 1),
                                        delimited ? text(it, places.delimiter) : ",",
                                        delimited ? whole(known(it, places.delimiter + 1)) : 0},
                      &table);
    }
    mo_table_check(c, &table);
    MO_ADD(c, &c->front->tables, table);
    return number(it, MO_INTEGER, c->front->tables.count);
}

static mo_value make_time_table(const external *it)
{
    return make_table(it, (mo_table){.form = MO_OF_TIME}, (signature){5, 6, 8, 10, 13});
}

static mo_value make_table_of_one(const external *it)
{
    return make_table(it, (mo_table){.form = MO_OF_ONE}, (signature){0, 5, 7, 0, 10});
}

static mo_value make_table_of_two(const external *it)
{
    return make_table(it, (mo_table){.form = MO_OF_TWO}, (signature){0, 0, 5, 0, 8});
}

static const mo_table *table_of(const external *it)
{
    mo_compiler *c = it->at->c;
    int index = whole(known(it, 0)) - 1;
    bool of_two = strstr(it->body->path.parts.items[0].name, "2D") != NULL;
    if (index < 0 || index >= c->front->tables.count ||
        of_two != (c->front->tables.items[index].form == MO_OF_TWO)) {
        mo_fail(c, &mo_rule_type, "this is not a table of that kind");
    }
    return &c->front->tables.items[index];
}

static int column_of(const external *it)
{
    mo_ints chosen = table_of(it)->chosen;
    int index = whole(known(it, 1)) - 1;
    if (index < 0 || index >= chosen.count) {
        mo_fail(it->at->c, &mo_rule_table, "the table has no output %d", index + 1);
    }
    return chosen.items[index];
}

static mo_value bound(const external *it)
{
    mo_compiler *c = it->at->c;
    const mo_table *table = table_of(it);
    bool upper = strstr(it->body->path.parts.items[0].name, "maximum") != NULL;
    mo_value both = mo_vector(c, number(it, MO_REAL, 0), 2);
    for (int axis = 0; axis < 2; axis++) {
        both.cells[axis].node = mo_number(c, mo_table_bound(table, axis, upper));
    }
    return table->form == MO_OF_TWO ? both : mo_element_at(both, 0);
}

static mo_value next_event(const external *it)
{
    mo_node *time = real_argument(it, 1);
    return mo_scalar(it->at->c, MO_REAL, mo_table_next_event(it->at->c, table_of(it), time));
}

static mo_value value_at_time(const external *it)
{
    mo_node *time = real_argument(it, 2);
    mo_node *next = real_argument(it, 3);
    int column = column_of(it);
    return mo_scalar(it->at->c, MO_REAL,
                     mo_table_of_time(it->at, table_of(it), column, time, next));
}

static mo_value value_of_one(const external *it)
{
    mo_node *u = real_argument(it, 2);
    int column = column_of(it);
    return mo_scalar(it->at->c, MO_REAL, mo_table_of_one(it->at, table_of(it), column, u));
}

static mo_value value_of_two(const external *it)
{
    mo_node *u = real_argument(it, 1);
    mo_node *v = real_argument(it, 2);
    return mo_scalar(it->at->c, MO_REAL, mo_table_of_two(it->at, table_of(it), u, v));
}

// ---- Strings, whose places count from 1 ----

static mo_value string(const external *it, const char *value)
{
    return mo_scalar(it->at->c, MO_STRING, mo_string(it->at->c, value));
}

static mo_value length(const external *it)
{
    return number(it, MO_INTEGER, (double)strlen(text(it, 0)));
}

static mo_value substring(const external *it)
{
    const char *all = text(it, 0);
    int size = (int)strlen(all);
    int first = SST_MIN(SST_MAX(whole(known(it, 1)), 1), size + 1);
    int last = SST_MIN(whole(known(it, 2)), size);
    return string(it, mo_format(it->at->c, "%.*s", SST_MAX(last - first + 1, 0), all + first - 1));
}

static mo_value compare(const external *it)
{
    int order = (known(it, 2) != 0 ? strcmp : strcasecmp)(text(it, 0), text(it, 1));
    return number(it, MO_INTEGER, 2 + (order > 0) - (order < 0)); // Less, Equal, Greater.
}

static mo_value skip_white_space(const external *it)
{
    const char *all = text(it, 0);
    size_t from = SST_MIN((size_t)SST_MAX(whole(known(it, 1)), 1) - 1, strlen(all));
    return number(it, MO_INTEGER, (double)(from + strspn(all + from, " \t\r\n\f\v") + 1));
}

static mo_value full_path(const external *it)
{
    return string(it, mo_resource_path(it->at->c, text(it, 0)));
}

// A model has no terminal of its own, so what it prints is a finding, once.
static mo_value print(const external *it)
{
    if (*text(it, 1)) {
        mo_unsupported(it->at->c, "printing to a file");
    }
    mo_node *line = mo_need(it->at->c, argument(it, 0), MO_STRING, "a line");
    mo_assert(it->at, it->at->c->graph.zero, line, MO_WARNS);
    return (mo_value){0};
}

// ---- LAPACK ----

static mo_member *variable(const external *it, int index)
{
    mo_member *member =
        has_argument(it, index) ? mo_named_member(it->at, it->body->items.items[index]) : NULL;
    if (!member || member->home->self != it->function || !mo_is_component(member) ||
        !mo_is_numeric(member->value)) {
        mo_fail(it->at->c, &mo_rule_type, "argument %d must be a variable of the function",
                index + 1);
    }
    return member;
}

// dgesv(n, nrhs, A, lda, ipiv, B, ldb, info) leaves the solution in B.
static mo_value solve(const external *it)
{
    mo_compiler *c = it->at->c;
    mo_value a = argument(it, 2);
    mo_member *b = variable(it, 5);
    mo_member *info = variable(it, 7);
    if (!mo_is_numeric(a) || a.rank != 2 || a.dimensions[0].size != a.dimensions[1].size ||
        !b->value.rank || b->value.dimensions[0].size != a.dimensions[0].size || info->value.rank) {
        mo_fail(c, &mo_rule_type, "dgesv() takes a square matrix, and right sides of its size");
    }
    mo_node *singular;
    b->value.cells = mo_solve_linear(c, a, b->value, &singular).cells;
    info->value.cells = mo_scalar(c, MO_INTEGER, singular).cells;
    return (mo_value){0};
}

// A name matches from its start, since the library numbers the versions of a function.
static const struct {
    const char *name;
    mo_value (*function)(const external *it); // Gives no cells where there is no result.
} known_functions[] = {{"ModelicaStandardTables_CombiTimeTable_init", make_time_table},
                       {"ModelicaStandardTables_CombiTimeTable_getValue", value_at_time},
                       {"ModelicaStandardTables_CombiTimeTable_nextTimeEvent", next_event},
                       {"ModelicaStandardTables_CombiTimeTable_minimumTime", bound},
                       {"ModelicaStandardTables_CombiTimeTable_maximumTime", bound},
                       {"ModelicaStandardTables_CombiTable1D_init", make_table_of_one},
                       {"ModelicaStandardTables_CombiTable1D_getValue", value_of_one},
                       {"ModelicaStandardTables_CombiTable1D_minimumAbscissa", bound},
                       {"ModelicaStandardTables_CombiTable1D_maximumAbscissa", bound},
                       {"ModelicaStandardTables_CombiTable2D_init", make_table_of_two},
                       {"ModelicaStandardTables_CombiTable2D_getValue", value_of_two},
                       {"ModelicaStandardTables_CombiTable2D_minimumAbscissa", bound},
                       {"ModelicaStandardTables_CombiTable2D_maximumAbscissa", bound},
                       {"ModelicaStrings_length", length},
                       {"ModelicaStrings_substring", substring},
                       {"ModelicaStrings_compare", compare},
                       {"ModelicaStrings_skipWhiteSpace", skip_white_space},
                       {"ModelicaInternal_fullPathName", full_path},
                       {"ModelicaInternal_print", print},
                       {"dgesv", solve}};

static bool call_known(const external *it, mo_value *result)
{
    sst_name name = it->body->path.parts.items[0].name;
    for (size_t i = 0; i < SST_COUNT(known_functions); i++) {
        const char *stem = known_functions[i].name;
        if (sst_starts_with(name, stem) &&
            !name[strlen(stem) + strspn(name + strlen(stem), "23")]) {
            *result = known_functions[i].function(it);
            return true;
        }
    }
    return mo_call_scalar_builtin(it->at, it->body, result);
}

void mo_run_external(const mo_context *at, mo_scope *function, const mo_clause *clause)
{
    mo_compiler *c = at->c;
    mo_expression implied = {.form = MO_CALL, .where = clause->where};
    MO_ADD(c, &implied.path.parts, (mo_part){.name = at->scope->definition->name});
    mo_member *output = NULL;
    for (int i = 0; i < function->members.count; i++) {
        mo_member *it = function->members.items[i];
        mo_causality causality = mo_is_component(it) ? it->type.prefixes.causality : MO_ACAUSAL;
        mo_expression *named = MO_NEW(c, mo_expression, 1);
        *named = (mo_expression){.form = MO_REFERENCE, .where = clause->where};
        MO_ADD(c, &named->path.parts, (mo_part){.name = it->name});
        if (causality == MO_INPUT) {
            MO_ADD(c, &implied.items, named);
        }
        output = !output && causality == MO_OUTPUT ? it : output;
    }
    external it = {at, clause->right ? clause->right : &implied, function};
    output = clause->left ? mo_named_member(at, clause->left) : output;
    mo_value result = {0};
    c->where = clause->where;
    bool is_known = it.body->form == MO_CALL && call_known(&it, &result);
    if (!is_known || (result.cells && (!output || output->home->self != function))) {
        bool makes_object = sst_equal(function->definition->name, "constructor");
        mo_unsupported(c, makes_object ? mo_format(c, "external objects, such as %s",
                                                   function->enclosing->definition->name)
                                       : mo_format(c, "external functions, such as %s",
                                                   function->definition->name));
    }
    if (result.cells) {
        result.kind = result.kind == MO_INTEGER ? output->value.kind : result.kind;
        result.enumeration = output->value.enumeration;
        mo_require_fit(c, result, output->value, output->name);
        output->value.cells = result.cells;
    }
}
