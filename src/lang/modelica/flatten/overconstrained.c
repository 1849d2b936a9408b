// Overconstrained connections (Modelica 3.6, section 9.4).
//
// An orientation has more numbers than freedoms, so equating it all round a loop says too much.
// The branches that components declare, and then connections, make a forest that hangs from the
// roots. A connection that would close a loop gets the type's equalityConstraint() instead.
#include "base/sets.h"
#include "lang/modelica/front.h"

enum { GROUND }; // The node that all roots are joined to.

typedef struct {
    int depth;
    bool is_root;
    double priority; // As a potential root; infinite where it is none.
    mo_ints neighbours;
} junction;

typedef struct {
    int ends[2];
    mo_value values[2];
    mo_context at;
    mo_member *constraint; // NULL for a branch.
    sst_location where;
} edge;

struct mo_forest {
    MO_LIST(junction) junctions;
    mo_ints sets; // One for each junction.
    MO_LIST(edge) edges;
    bool is_closed;
};

static void add_junction(mo_compiler *c, mo_forest *forest)
{
    MO_ADD(c, &forest->sets, forest->junctions.count);
    MO_ADD(c, &forest->junctions, (junction){.priority = INFINITY});
}

static mo_forest *forest_of(mo_compiler *c)
{
    if (!c->front->forest) {
        c->front->forest = MO_NEW(c, mo_forest, 1);
        add_junction(c, c->front->forest);
    }
    return c->front->forest;
}

static int junction_of(mo_compiler *c, mo_value value)
{
    mo_forest *forest = forest_of(c);
    sst_word *known = sst_map_at(&c->table, SST_KEY(forest), SST_KEY(value.cells[0].node));
    if (!known->number) {
        known->number = (uint64_t)forest->junctions.count;
        add_junction(c, forest);
    }
    return (int)known->number;
}

static bool grow(mo_compiler *c, mo_forest *forest, int a, int b)
{
    if (!sst_sets_join(forest->sets.items, a, b)) {
        return false;
    }
    MO_ADD(c, &forest->junctions.items[a].neighbours, b);
    MO_ADD(c, &forest->junctions.items[b].neighbours, a);
    return true;
}

mo_member *mo_equality_constraint(mo_compiler *c, const mo_member *member)
{
    const mo_value *value = &member->value;
    sst_name name = sst_intern_find(c->names, "equalityConstraint");
    return name && value->kind == MO_RECORD && value->count
               ? mo_member_named(c, value->cells[0].record, name)
               : member->type.constraint;
}

static void add_edge(const mo_context *at, mo_value a, mo_value b, mo_member *constraint)
{
    mo_compiler *c = at->c;
    edge it = {{junction_of(c, a), junction_of(c, b)}, {a, b}, *at, constraint, c->where};
    it.at.indices = NULL;
    MO_ADD(c, &c->front->forest->edges, it);
}

void mo_connect_overconstrained(const mo_context *at, mo_value a, mo_value b, mo_member *constraint)
{
    bool several = a.kind == MO_RECORD && a.rank;
    for (int i = 0; i < (several ? a.count : a.count > 0); i++) {
        mo_value x = several ? mo_element_at(a, i) : a;
        mo_value y = several ? mo_element_at(b, i) : b;
        // Until the forest is grown, the sets are those of the connections alone.
        int first = junction_of(at->c, x);
        int second = junction_of(at->c, y);
        if (sst_sets_join(at->c->front->forest->sets.items, first, second)) {
            add_edge(at, x, y, constraint);
        }
    }
}

static mo_value junction_value(const mo_context *at, const mo_expression *it)
{
    mo_compiler *c = at->c;
    bool in_connector = it->form == MO_REFERENCE && it->path.parts.count > 1;
    mo_value value = mo_evaluate(at, it);
    if (!in_connector || !value.count || (value.kind == MO_RECORD && value.rank) ||
        (value.kind != MO_RECORD && !mo_variable_at(c, value.cells[0].node))) {
        mo_fail(c, &mo_rule_connection,
                "this must be one overdetermined variable of a connector, such as frame_a.R");
    }
    return value;
}

static junction *junction_named(const mo_context *at, const mo_expression *it)
{
    int index = junction_of(at->c, junction_value(at, it));
    return &at->c->front->forest->junctions.items[index];
}

void mo_declare_in_forest(const mo_context *at, const mo_expression *call)
{
    mo_compiler *c = at->c;
    sst_name name = call->path.parts.items[1].name;
    const mo_expression *x[2];
    if (sst_equal(name, "branch")) {
        mo_order_arguments(c, call, "a b", 2, x);
        mo_value first = junction_value(at, x[0]);
        mo_value second = junction_value(at, x[1]);
        c->where = call->where;
        add_edge(at, first, second, NULL);
    } else if (sst_equal(name, "root")) {
        mo_order_arguments(c, call, "node", 1, x);
        junction_named(at, x[0])->is_root = true;
    } else if (sst_equal(name, "potentialRoot")) {
        mo_order_arguments(c, call, "node priority", 1, x);
        int priority = x[1] ? mo_known(c, mo_evaluate(at, x[1]), MO_INTEGER, "a priority") : 0;
        junction *it = junction_named(at, x[0]);
        it->priority = fmin(it->priority, priority);
    } else {
        mo_unsupported(c, mo_format(c, "Connections.%s() as an equation", name));
    }
}

static void constrain(mo_compiler *c, const edge *it)
{
    mo_argument both[] = {{.value = it->values[0]}, {.value = it->values[1]}};
    mo_value residue = mo_apply_function(&it->at, mo_type_of(c, it->constraint),
                                         (mo_arguments){.items = both, .count = 2});
    mo_value zero = mo_like(c, residue);
    for (int i = 0; i < zero.count; i++) {
        zero.cells[i].node = c->graph.zero;
    }
    c->where = it->where;
    mo_equate(&it->at, residue, zero);
}

// Each tree that has no root takes its potential root of least priority.
static void choose_roots(mo_compiler *c, mo_forest *forest)
{
    junction *all = forest->junctions.items;
    int *best = MO_NEW(c, int, forest->junctions.count);
    for (int i = 1; i < forest->junctions.count; i++) {
        int *known = &best[sst_set_of(forest->sets.items, i)];
        *known = !*known || all[i].priority < all[*known].priority ? i : *known;
    }

    // A part is only counted, and gets its root from what it will be connected to.
    bool is_part = c->front->options->depth != SST_MODEL_WHOLE;
    for (int i = 0; i < forest->edges.count && !is_part; i++) {
        const edge *it = &forest->edges.items[i];
        int set = sst_set_of(forest->sets.items, it->ends[0]);
        if (!it->constraint && set != GROUND && isinf(all[best[set]].priority)) {
            c->where = it->where;
            mo_fail(c, &mo_rule_connection,
                    "nothing that this branch is connected to is a root or a potential root");
        }
    }

    for (int set = 1; set < forest->junctions.count; set++) {
        if (best[set]) {
            all[best[set]].is_root = isfinite(all[best[set]].priority);
            grow(c, forest, GROUND, best[set]);
        }
    }
}

static void measure_depths(mo_compiler *c, const mo_forest *forest)
{
    junction *all = forest->junctions.items;
    mo_ints reached = {0};
    MO_ADD(c, &reached, GROUND);
    all[GROUND].depth = 1;
    for (int i = 0; i < reached.count; i++) {
        const junction *from = &all[reached.items[i]];
        for (int k = 0; k < from->neighbours.count; k++) {
            int next = from->neighbours.items[k];
            if (!all[next].depth) {
                all[next].depth = from->depth + 1;
                MO_ADD(c, &reached, next);
            }
        }
    }
}

void mo_close_forest(mo_compiler *c)
{
    mo_forest *forest = c->front->forest;
    if (!forest) {
        return;
    }

    for (int i = 0; i < forest->junctions.count; i++) {
        forest->sets.items[i] = i;
        if (forest->junctions.items[i].is_root) {
            grow(c, forest, GROUND, i);
        }
    }

    const edge *end = forest->edges.items + forest->edges.count;
    for (const edge *it = forest->edges.items; it < end; it++) {
        c->where = it->where;
        if (!it->constraint && !grow(c, forest, it->ends[0], it->ends[1])) {
            mo_fail(c, &mo_rule_connection,
                    "this branch closes a loop of branches, or joins roots");
        }
    }

    for (const edge *it = forest->edges.items; it < end; it++) {
        c->where = it->where;
        if (it->constraint && grow(c, forest, it->ends[0], it->ends[1])) {
            mo_equate(&it->at, it->values[0], it->values[1]);
        } else if (it->constraint) {
            constrain(c, it);
        }
    }
    choose_roots(c, forest);
    measure_depths(c, forest);
    forest->is_closed = true;
}

// Whether a junction is the end of its branch that is nearer to the root.
static bool is_rooted(mo_compiler *c, const junction *it)
{
    const mo_forest *forest = c->front->forest;
    const junction *all = forest->junctions.items;
    for (int i = 0; i < forest->edges.count; i++) {
        const edge *branch = &forest->edges.items[i];
        mo_spend(c, 1);
        for (int side = 0; side < 2 && !branch->constraint; side++) {
            if (&all[branch->ends[side]] == it) {
                return it->depth < all[branch->ends[1 - side]].depth;
            }
        }
    }
    mo_fail(c, &mo_rule_connection, "rooted() takes one end of a Connections.branch()");
}

mo_value mo_ask_forest(const mo_context *at, const mo_expression *call)
{
    mo_compiler *c = at->c;
    sst_name name = call->path.parts.items[call->path.parts.count - 1].name;
    if (!sst_equal(name, "isRoot") && !sst_equal(name, "rooted")) {
        mo_unsupported(c, mo_format(c, "Connections.%s() in an expression", name));
    }
    if (!c->front->forest || !c->front->forest->is_closed) {
        mo_fail(c, &mo_rule_connection,
                "%s() is known only in equations, once the roots and branches are declared", name);
    }
    const mo_expression *x;
    mo_order_arguments(c, call, "node", 1, &x);
    const junction *it = junction_named(at, x);
    return mo_scalar(c, MO_BOOLEAN, mo_number(c, *name == 'i' ? it->is_root : is_rooted(c, it)));
}
