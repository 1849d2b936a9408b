// Connection sets, and their equations (Modelica 3.6, chapters 9 and 15).
#include "lang/modelica/front.h"

// Keeps the mixture of streams defined where nothing flows.
static const double least_flow = 1e-10;

// The index of a variable's end; -1 where it is in no connection.
static int find_end(const mo_compiler *c, const mo_variable *variable, bool outside)
{
    return (int)sst_map_get(&c->table, SST_KEY(variable), outside).number - 1;
}

// The end that stands for a whole connection set.
static int set_of(const mo_compiler *c, int end)
{
    mo_connection_end *ends = c->front->ends.items;
    while (ends[end].parent != end) {
        ends[end].parent = ends[ends[end].parent].parent;
        end = ends[end].parent;
    }
    return end;
}

// Gives the set of a variable's end, which is made on first use.
static int add_end(mo_compiler *c, mo_variable *variable, bool outside)
{
    int end = find_end(c, variable, outside);
    if (end < 0) {
        end = c->front->ends.count;
        MO_ADD(c, &c->front->ends, (mo_connection_end){variable, outside, end, -1, end, c->where});
        sst_map_at(&c->table, SST_KEY(variable), outside)->number = (uint64_t)end + 1;
    }
    return set_of(c, end);
}

// One argument of connect().
typedef struct {
    mo_value value;
    bool outside; // It is a connector of the class that connects it, and not of a component.
} connector_side;

static void join_scalars(const mo_context *context, connector_side a, connector_side b)
{
    mo_compiler *c = context->c;
    mo_node *left = a.value.cells[0].node;
    mo_node *right = b.value.cells[0].node;
    if (left->variability <= MO_PARAMETER && right->variability <= MO_PARAMETER) {
        mo_assert(context, mo_binary(c, MO_EQUAL, left, right),
                  mo_string(c, "connected parameters must be equal"), MO_FAILS);
        return;
    }

    mo_variable *x = mo_variable_at(c, left);
    mo_variable *y = mo_variable_at(c, right);
    if (!x || !y) {
        mo_fail(
            c, &mo_rule_connection,
            "a variable cannot be connected to a parameter, or through a subscript that varies");
    }
    if (x->flow != y->flow || !x->paired_flow != !y->paired_flow ||
        (x->is_signal != y->is_signal && !x->is_on_bus && !y->is_on_bus)) {
        mo_fail(c, &mo_rule_connection,
                "'%s' and '%s' are not both potentials, flows, streams or signals", x->name,
                y->name);
    }

    int first = add_end(c, x, a.outside);
    int second = add_end(c, y, b.outside);
    if (first == second) {
        return;
    }

    // Merge the sets. Potentials are equated now; flows and streams once all sets are complete.
    mo_connection_end *ends = c->front->ends.items;
    ends[second].parent = first;
    ends[ends[first].last].next = second;
    ends[first].last = ends[second].last;
    if (!x->flow && !x->paired_flow) {
        mo_equate(context, a.value, b.value);
    }
}

static int component_count(const mo_scope *connector)
{
    int count = 0;
    for (int i = 0; i < connector->members.count; i++) {
        count += mo_is_component(connector->members.items[i]);
    }
    return count;
}

static void join(const mo_context *context, connector_side a, connector_side b)
{
    mo_compiler *c = context->c;
    bool same = mo_same_shape(a.value, b.value) && mo_converts(a.value, b.value) &&
                mo_converts(b.value, a.value);
    if (!same && (a.value.count || b.value.count)) {
        mo_fail(c, &mo_rule_connection, "%s cannot be connected to %s", mo_describe(c, a.value),
                mo_describe(c, b.value));
    }

    mo_descend(c);
    for (int i = 0; i < a.value.count; i++) {
        connector_side x = {mo_element_at(a.value, i), a.outside};
        connector_side y = {mo_element_at(b.value, i), b.outside};
        if (a.value.kind != MO_RECORD) {
            join_scalars(context, x, y);
            continue;
        }

        // Connectors are joined member by member.
        const mo_scope *left = x.value.cells[0].record;
        mo_scope *right = y.value.cells[0].record;
        bool is_bus = left->definition->expandable;
        if (is_bus != right->definition->expandable) {
            mo_fail(c, &mo_rule_connection, "only one of %s and %s is expandable",
                    left->definition->name, right->definition->name);
        }

        for (int j = 0; j < left->members.count; j++) {
            mo_member *member = left->members.items[j];
            if (!mo_is_component(member)) {
                continue;
            }

            mo_member *other = mo_member_named(c, right, member->name);
            if (is_bus && (!other || !mo_is_on_bus(c, member))) {
                continue;
            }
            if (!other || (!is_bus && component_count(left) != component_count(right))) {
                mo_fail(c, &mo_rule_connection, "%s and %s do not have the same members",
                        left->definition->name, right->definition->name);
            }
            if (!mo_is_present(c, member) || !mo_is_present(c, other)) {
                continue;
            }

            connector_side mine = {mo_read(context, member), a.outside};
            connector_side theirs = {mo_read(context, other), b.outside};
            mo_member *constraint = mo_equality_constraint(c, member);
            if (constraint && !member->type.prefixes.flow &&
                mo_same_shape(mine.value, theirs.value)) {
                mo_connect_overconstrained(context, mine.value, theirs.value, constraint);
            } else {
                join(context, mine, theirs);
            }
        }
    }
    mo_ascend(c);
}

// False where the path leads through a conditional component that is absent.
static bool find_side(const mo_context *context, const mo_expression *expression,
                      connector_side *found)
{
    mo_compiler *c = context->c;
    const mo_path *path = &expression->path;
    c->where = expression->where;
    if (expression->form != MO_REFERENCE) {
        mo_fail(c, &mo_rule_connection, "this is not a connector");
    }

    mo_member *member = mo_look_up(c, context->scope, path->parts.items[0].name);
    if (!member) {
        mo_fail_undeclared(c, context->scope, path->parts.items[0].name);
    }

    for (int part = 0;; part++) {
        if (mo_is_component(member) && !mo_is_present(c, member)) {
            return false;
        }
        c->where = expression->where;
        mo_value value =
            mo_subscript(context, mo_read(context, member), path->parts.items[part].subscripts);
        bool is_connector = member->type.restriction == MO_A_CONNECTOR;
        bool is_last = part + 1 == path->parts.count;
        if (!is_connector && (is_last || part) && !member->home->instance->in_connector) {
            mo_fail(c, &mo_rule_connection,
                    "'%s' is not a connector of this class or of one of its components",
                    member->name);
        }

        if (part == 0) {
            found->outside = is_connector && member->home->instance == context->scope->instance;
        }
        if (is_last || value.kind != MO_RECORD || !value.count) {
            break;
        }
        member = mo_field(c, value.cells[0].record, path->parts.items[part + 1].name);
    }
    found->value = mo_evaluate(context, expression);
    return true;
}

// A connector's instance, or the variable that it is.
static uint64_t identity_of(mo_value connector, int element)
{
    return SST_KEY(connector.cells[element].node);
}

void mo_connect(const mo_context *context, const mo_clause *clause)
{
    mo_compiler *c = context->c;
    connector_side sides[2] = {{.outside = false}};
    if (find_side(context, clause->left, &sides[0]) &&
        find_side(context, clause->right, &sides[1])) {
        c->where = clause->where;
        join(context, sides[0], sides[1]);

        // Count the connections of each connector, for cardinality().
        for (int i = 0; i < 2 * sides[0].value.count; i++) {
            sst_map_at(&c->table, SST_KEY(&c->front->ends), identity_of(sides[i % 2].value, i / 2))
                ->number++;
        }
    }
}

int mo_cardinality(const mo_context *context, const mo_expression *connector)
{
    connector_side side = {.outside = false};
    if (!find_side(context, connector, &side)) {
        return 0;
    }
    if (side.value.rank) {
        mo_fail(context->c, &mo_rule_type, "cardinality() takes one connector");
    }
    return (int)sst_map_get(&context->c->table, SST_KEY(&context->c->front->ends),
                            identity_of(side.value, 0))
        .number;
}

// What the other ends j of a set send towards this one (Modelica 3.6, section 15.2):
//
//     sum of w_j h_j / sum of w_j,  with w_j = max(flow into the set at j, least_flow)
static mo_node *mixture(mo_compiler *c, int end)
{
    const mo_connection_end *ends = c->front->ends.items;
    mo_node *weights = c->graph.zero;
    mo_node *sum = c->graph.zero;
    mo_node *value = ends[end].variable->node;
    int others = 0;
    mo_descend(c);
    for (int i = set_of(c, end); i >= 0; i = ends[i].next) {
        if (i != end) {
            const mo_variable *variable = ends[i].variable;
            mo_node *inflow = ends[i].outside ? variable->paired_flow->node
                                              : mo_unary(c, MO_NEGATE, variable->paired_flow->node);
            mo_node *weight = mo_binary(c, MO_MAX, inflow, mo_number(c, least_flow));
            value = ends[i].outside ? mo_in_stream(c, variable) : variable->node;
            weights = mo_binary(c, MO_PLUS, weights, weight);
            sum = mo_binary(c, MO_PLUS, sum, mo_binary(c, MO_TIMES, weight, value));
            others++;
        }
    }
    mo_ascend(c);
    return others > 1 ? mo_binary(c, MO_DIVIDE, sum, weights) : value;
}

mo_node *mo_in_stream(mo_compiler *c, const mo_variable *stream)
{
    int end = find_end(c, stream, false);
    return end < 0 ? stream->node : mixture(c, end);
}

static void add_equation(mo_compiler *c, mo_node *left, mo_node *right, sst_location where)
{
    MO_ADD(c, &c->flat.equations,
           (mo_equation){.left = left, .right = right, .where = where, .owner = ""});
}

void mo_close_connections(mo_compiler *c)
{
    const mo_connection_end *ends = c->front->ends.items;

    // An outside stream is the mixture. In each set, the inside flows add up to the outside flows.
    for (int i = 0; i < c->front->ends.count; i++) {
        const mo_connection_end *end = &ends[i];
        if (end->variable->paired_flow && end->outside) {
            add_equation(c, end->variable->node, mixture(c, i), end->where);
        }
        if (end->variable->flow && end->parent == i) {
            mo_node *sum = c->graph.zero;
            for (int j = i; j >= 0; j = ends[j].next) {
                sum =
                    mo_binary(c, ends[j].outside ? MO_MINUS : MO_PLUS, sum, ends[j].variable->node);
            }
            add_equation(c, sum, c->graph.zero, end->where);
        }
    }

    // A flow that is not connected from outside its component is 0.
    for (int i = 0; i < c->flat.variables.count; i++) {
        const mo_variable *variable = c->flat.variables.items[i];
        if (variable->flow && find_end(c, variable, false) < 0) {
            add_equation(c, variable->node, c->graph.zero, variable->where);
        }
    }
}
