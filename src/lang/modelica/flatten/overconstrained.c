// Overconstrained connections (Modelica 3.6, section 9.4).
//
// An orientation has more numbers than degrees of freedom, so equating it round a loop says too
// much. The branches that components declare, and then connections, make a forest that hangs from
// the roots. A connection that would close a loop gets the type's equalityConstraint() instead.
#include "base/sets.h"
#include "lang/modelica/front.h"

enum { GROUND }; // The vertex that all roots are joined to.

// An overdetermined variable of a connector.
typedef struct {
    int depth; // From the ground, which has 1.
    bool is_root;
    double priority; // As a potential root; infinite where it is none.
    mo_ints neighbours;
} forest_vertex;

// A connection, or a Connections.branch().
typedef struct {
    int ends[2];
    mo_value values[2];
    mo_context context;
    mo_member *constraint; // NULL for a branch.
    sst_location where;
} forest_edge;

// The virtual connection graph. The front end owns it.
struct mo_forest {
    MO_LIST(forest_vertex) vertices;
    mo_ints sets; // Union-find, with an entry for each vertex.
    MO_LIST(forest_edge) edges;
    bool is_closed;
};

static void add_vertex(mo_compiler *c, mo_forest *forest)
{
    MO_ADD(c, &forest->sets, forest->vertices.count);
    MO_ADD(c, &forest->vertices, (forest_vertex){.priority = INFINITY});
}

static mo_forest *forest_of(mo_compiler *c)
{
    if (!c->front->forest) {
        c->front->forest = MO_NEW(c, mo_forest, 1);
        add_vertex(c, c->front->forest);
    }
    return c->front->forest;
}

static int vertex_of(mo_compiler *c, mo_value value)
{
    mo_forest *forest = forest_of(c);
    sst_word *known = sst_map_at(&c->table, SST_KEY(forest), SST_KEY(value.cells[0].node));
    if (!known->number) {
        known->number = (uint64_t)forest->vertices.count;
        add_vertex(c, forest);
    }
    return (int)known->number;
}

// Adds an edge to the spanning forest, unless it would close a loop.
static bool grow(mo_compiler *c, mo_forest *forest, int a, int b)
{
    if (!sst_sets_join(forest->sets.items, a, b)) {
        return false;
    }
    MO_ADD(c, &forest->vertices.items[a].neighbours, b);
    MO_ADD(c, &forest->vertices.items[b].neighbours, a);
    return true;
}

mo_member *mo_equality_constraint(mo_compiler *c, const mo_member *member)
{
    const mo_value *value = &member->value;
    sst_name name = sst_intern_find(c->names, "equalityConstraint");
    if (name && value->kind == MO_RECORD && value->count) {
        return mo_member_named(c, value->cells[0].record, name);
    }
    return member->type.constraint;
}

static void add_edge(const mo_context *context, mo_value a, mo_value b, mo_member *constraint)
{
    mo_compiler *c = context->c;
    forest_edge edge = {{vertex_of(c, a), vertex_of(c, b)}, {a, b}, *context, constraint, c->where};
    edge.context.indices = NULL; // They are on the stack, and the edge outlives them.
    MO_ADD(c, &c->front->forest->edges, edge);
}

void mo_connect_overconstrained(const mo_context *context, mo_value a, mo_value b,
                                mo_member *constraint)
{
    // Each record of an array is a vertex, but an array of numbers is one vertex as a whole.
    bool several = a.kind == MO_RECORD && a.rank;
    int count = several ? a.count : SST_MIN(a.count, 1);
    for (int i = 0; i < count; i++) {
        mo_value x = several ? mo_element_at(a, i) : a;
        mo_value y = several ? mo_element_at(b, i) : b;

        // Until the forest is grown, the sets are those of the connections alone.
        int first = vertex_of(context->c, x);
        int second = vertex_of(context->c, y);
        if (sst_sets_join(context->c->front->forest->sets.items, first, second)) {
            add_edge(context, x, y, constraint);
        }
    }
}

static mo_value vertex_value(const mo_context *context, const mo_expression *expression)
{
    mo_compiler *c = context->c;
    bool in_connector = expression->form == MO_REFERENCE && expression->path.parts.count > 1;
    mo_value value = mo_evaluate(context, expression);
    if (!in_connector || !value.count || (value.kind == MO_RECORD && value.rank) ||
        (value.kind != MO_RECORD && !mo_variable_at(c, value.cells[0].node))) {
        mo_fail(c, &mo_rule_connection,
                "this must be one overdetermined variable of a connector, such as frame_a.R");
    }
    return value;
}

static forest_vertex *vertex_named(const mo_context *context, const mo_expression *expression)
{
    int index = vertex_of(context->c, vertex_value(context, expression));
    return &context->c->front->forest->vertices.items[index];
}

void mo_declare_in_forest(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    sst_name name = call->path.parts.items[1].name;
    const mo_expression *x[2];
    if (sst_equal(name, "branch")) {
        mo_order_arguments(c, call, "a b", 2, x);
        mo_value first = vertex_value(context, x[0]);
        mo_value second = vertex_value(context, x[1]);
        c->where = call->where;
        add_edge(context, first, second, NULL);
    } else if (sst_equal(name, "root")) {
        mo_order_arguments(c, call, "node", 1, x);
        vertex_named(context, x[0])->is_root = true;
    } else if (sst_equal(name, "potentialRoot")) {
        mo_order_arguments(c, call, "node priority", 1, x);
        int priority =
            x[1] ? mo_require_known(c, mo_evaluate(context, x[1]), MO_INTEGER, "a priority") : 0;
        forest_vertex *vertex = vertex_named(context, x[0]);
        vertex->priority = fmin(vertex->priority, priority);
    } else {
        mo_unsupported(c, mo_format(c, "Connections.%s() as an equation", name));
    }
}

// Adds equalityConstraint(a, b) = 0.
static void constrain(mo_compiler *c, const forest_edge *edge)
{
    mo_argument both[] = {{.value = edge->values[0]}, {.value = edge->values[1]}};
    mo_value residue = mo_apply_function(&edge->context, mo_type_of(c, edge->constraint),
                                         (mo_arguments){.items = both, .count = 2});
    mo_value zero = mo_new_like(c, residue);
    for (int i = 0; i < zero.count; i++) {
        zero.cells[i].node = c->graph.zero;
    }
    c->where = edge->where;
    mo_equate(&edge->context, residue, zero);
}

// Each tree that has no root takes its potential root of least priority.
static void choose_roots(mo_compiler *c, mo_forest *forest)
{
    forest_vertex *all = forest->vertices.items;
    int *best = MO_NEW(c, int, forest->vertices.count);
    for (int i = 1; i < forest->vertices.count; i++) {
        int *known = &best[sst_set_of(forest->sets.items, i)];
        if (!*known || all[i].priority < all[*known].priority) {
            *known = i;
        }
    }

    // A part is only counted, and gets its root from what it will be connected to.
    bool is_part = c->front->options->depth != SST_MODEL_WHOLE;
    for (int i = 0; i < forest->edges.count && !is_part; i++) {
        const forest_edge *edge = &forest->edges.items[i];
        int set = sst_set_of(forest->sets.items, edge->ends[0]);
        if (!edge->constraint && set != GROUND && isinf(all[best[set]].priority)) {
            c->where = edge->where;
            mo_fail(c, &mo_rule_connection,
                    "nothing that this branch is connected to is a root or a potential root");
        }
    }

    for (int set = 1; set < forest->vertices.count; set++) {
        if (best[set]) {
            all[best[set]].is_root = isfinite(all[best[set]].priority);
            grow(c, forest, GROUND, best[set]);
        }
    }
}

static void measure_depths(mo_compiler *c, const mo_forest *forest)
{
    forest_vertex *all = forest->vertices.items;
    mo_ints reached = {0};
    MO_ADD(c, &reached, GROUND);
    all[GROUND].depth = 1;
    for (int i = 0; i < reached.count; i++) {
        const forest_vertex *from = &all[reached.items[i]];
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

    // Begin again, with the roots alone.
    for (int i = 0; i < forest->vertices.count; i++) {
        forest->sets.items[i] = i;
        if (forest->vertices.items[i].is_root) {
            grow(c, forest, GROUND, i);
        }
    }

    // Every branch must be in the forest.
    const forest_edge *end = forest->edges.items + forest->edges.count;
    for (const forest_edge *edge = forest->edges.items; edge < end; edge++) {
        c->where = edge->where;
        if (!edge->constraint && !grow(c, forest, edge->ends[0], edge->ends[1])) {
            mo_fail(c, &mo_rule_connection,
                    "this branch closes a loop of branches, or joins roots");
        }
    }

    // A connection that joins two trees is an equation; one that closes a loop is a constraint.
    for (const forest_edge *edge = forest->edges.items; edge < end; edge++) {
        c->where = edge->where;
        if (edge->constraint && grow(c, forest, edge->ends[0], edge->ends[1])) {
            mo_equate(&edge->context, edge->values[0], edge->values[1]);
        } else if (edge->constraint) {
            constrain(c, edge);
        }
    }

    choose_roots(c, forest);
    measure_depths(c, forest);
    forest->is_closed = true;
}

// Whether a vertex is the end of its branch that is nearer to the root.
static bool is_rooted(mo_compiler *c, const forest_vertex *vertex)
{
    const mo_forest *forest = c->front->forest;
    const forest_vertex *all = forest->vertices.items;
    for (int i = 0; i < forest->edges.count; i++) {
        const forest_edge *branch = &forest->edges.items[i];
        mo_spend(c, 1);
        for (int side = 0; side < 2 && !branch->constraint; side++) {
            if (&all[branch->ends[side]] == vertex) {
                return vertex->depth < all[branch->ends[1 - side]].depth;
            }
        }
    }
    mo_fail(c, &mo_rule_connection, "rooted() takes one end of a Connections.branch()");
}

mo_value mo_ask_forest(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    sst_name name = call->path.parts.items[call->path.parts.count - 1].name;
    bool asks_is_root = sst_equal(name, "isRoot");
    if (!asks_is_root && !sst_equal(name, "rooted")) {
        mo_unsupported(c, mo_format(c, "Connections.%s() in an expression", name));
    }
    if (!c->front->forest || !c->front->forest->is_closed) {
        mo_fail(c, &mo_rule_connection,
                "%s() is known only in equations, once the roots and branches are declared", name);
    }

    const mo_expression *x;
    mo_order_arguments(c, call, "node", 1, &x);
    const forest_vertex *vertex = vertex_named(context, x);
    return mo_scalar(c, MO_BOOLEAN,
                     mo_number(c, asks_is_root ? vertex->is_root : is_rooted(c, vertex)));
}
