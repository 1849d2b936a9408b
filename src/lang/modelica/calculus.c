// Walks over the graph: substitution, derivatives, and solving a linear equation. None recurses,
// since an unrolled loop can make an expression as deep as it is long.
#include "lang/modelica/compiler.h"

void mo_begin_walk(mo_compiler *c)
{
    c->graph.walk++;
}

void mo_set_image(mo_compiler *c, mo_node *node, mo_node *image)
{
    node->mark = c->graph.walk;
    node->image = image;
}

static void enter(mo_graph *graph, mo_node *node, int skip)
{
    bool skipped = ((skip & MO_SKIP_HELD) && mo_is_held(node)) ||
                   ((skip & MO_SKIP_STEPS) && mo_moves_in_steps(node));
    if (node->mark == graph->walk || skipped) {
        return;
    }

    int first_operand = 0;
    if ((skip & MO_SKIP_BODIES) && node->op == MO_LOOP) {
        first_operand = node->count;
    } else if ((skip & MO_SKIP_STEPS) && node->op == MO_SELECT) {
        first_operand = 1; // Operand 0 is the condition.
    }
    SST_PUSH(&graph->stack, (mo_visit){node, first_operand});
}

void mo_walk(mo_compiler *c, mo_node *root, int skip, mo_visitor *visit, void *user)
{
    mo_graph *graph = &c->graph;
    size_t floor = graph->stack.count; // Not 0 when a visitor has called mo_walk().
    enter(graph, root, skip);
    while (graph->stack.count > floor) {
        mo_visit *top = &graph->stack.items[graph->stack.count - 1];
        mo_node *node = top->node;
        if (top->next < node->count) {
            enter(graph, node->args[top->next++], skip);
        } else {
            graph->stack.count--;
            node->mark = graph->walk;
            mo_spend(c, 1);
            visit(c, node, user);
        }
    }
}

static void rewrite_node(mo_compiler *c, mo_node *node, void *user)
{
    (void)user;
    mo_node *few[3];
    mo_node **args = node->count > 3 ? MO_NEW(c, mo_node *, node->count) : few;
    bool same = true;
    for (int i = 0; i < node->count; i++) {
        args[i] = node->args[i]->image;
        same = same && args[i] == node->args[i];
    }
    node->image = same ? node : mo_make(c, node->op, node->number, args, node->count);
}

mo_node *mo_rewrite(mo_compiler *c, mo_node *root)
{
    mo_walk(c, root, 0, rewrite_node, NULL);
    return root->image;
}

static mo_node *times(mo_compiler *c, mo_node *a, mo_node *b)
{
    return mo_binary(c, MO_TIMES, a, b);
}

static mo_node *plus(mo_compiler *c, mo_node *a, mo_node *b)
{
    return mo_binary(c, MO_PLUS, a, b);
}

static mo_node *minus(mo_compiler *c, mo_node *a, mo_node *b)
{
    return mo_binary(c, MO_MINUS, a, b);
}

static mo_node *over(mo_compiler *c, mo_node *a, mo_node *b)
{
    return mo_binary(c, MO_DIVIDE, a, b);
}

// The derivative that this walk found; zero for what it skipped.
static mo_node *derivative(const mo_compiler *c, const mo_node *node)
{
    return node->mark == c->graph.walk ? node->image : c->graph.zero;
}

// f'(a), for y = f(a).
static mo_node *outer_derivative(mo_compiler *c, mo_node *y, mo_node *a)
{
    mo_node *one = c->graph.one;
    switch (y->op) {
    case MO_ABS:
        return mo_unary(c, MO_SIGN, a);
    case MO_SQRT:
        return over(c, mo_number(c, 0.5), y);
    case MO_SIN:
        return mo_unary(c, MO_COS, a);
    case MO_COS:
        return mo_unary(c, MO_NEGATE, mo_unary(c, MO_SIN, a));
    case MO_TAN:
        return plus(c, one, times(c, y, y));
    case MO_ASIN:
    case MO_ACOS:
        return over(c, mo_number(c, y->op == MO_ASIN ? 1 : -1),
                    mo_unary(c, MO_SQRT, minus(c, one, times(c, a, a))));
    case MO_ATAN:
        return over(c, one, plus(c, one, times(c, a, a)));
    case MO_SINH:
        return mo_unary(c, MO_COSH, a);
    case MO_COSH:
        return mo_unary(c, MO_SINH, a);
    case MO_TANH:
        return minus(c, one, times(c, y, y));
    case MO_EXP:
        return y;
    case MO_LOG:
        return over(c, one, a);
    case MO_LOG10:
        return over(c, mo_number(c, M_LOG10E), a);
    case MO_NEGATE:
        return mo_number(c, -1);
    default:
        return one;
    }
}

// The same loop, carrying each value's derivative along with it.
static mo_node *loop_derivative(mo_compiler *c, const mo_node *loop)
{
    int carried = loop->count / 3;
    mo_node **args = MO_NEW(c, mo_node *, 1 + 6 * carried);
    args[0] = loop->args[0];
    for (int part = 0; part < 3; part++) {
        for (int i = 0; i < carried; i++) {
            mo_node *operand = loop->args[1 + part * carried + i];
            args[1 + 2 * part * carried + i] = operand;
            args[1 + (2 * part + 1) * carried + i] = derivative(c, operand);
        }
    }
    return mo_make(c, MO_LOOP, 0, args, 1 + 6 * carried);
}

// The chain rule for y = a op b, from the derivatives da and db of the operands.
static mo_node *operation_derivative(mo_compiler *c, mo_node *y)
{
    mo_node *a = y->args[0];
    mo_node *b = y->args[y->count > 1];
    mo_node *da = derivative(c, a);
    mo_node *db = derivative(c, b);
    if (y->op == MO_SELECT) {
        return mo_select(c, a, db, derivative(c, y->args[2]));
    }
    if (mo_is(da, 0) && mo_is(db, 0)) {
        return da;
    }

    switch (y->op) {
    case MO_PLUS:
    case MO_MINUS:
        return mo_binary(c, y->op, da, db);
    case MO_TIMES: // dy = da b + a db
        return plus(c, times(c, da, b), times(c, a, db));
    case MO_DIVIDE: // dy = (da - y db) / b
        return over(c, minus(c, da, times(c, y, db)), b);
    case MO_MIN:
        return mo_select(c, mo_binary(c, MO_LESS, a, b), da, db);
    case MO_MAX:
        return mo_select(c, mo_binary(c, MO_LESS, b, a), da, db);
    case MO_ATAN2: // dy = (b da - a db) / (a^2 + b^2)
        return over(c, minus(c, times(c, b, da), times(c, a, db)),
                    plus(c, times(c, a, a), times(c, b, b)));
    case MO_POWER: { // dy = b a^(b - 1) da + y log(a) db
        mo_node *lower = mo_binary(c, MO_POWER, a, minus(c, b, c->graph.one));
        return plus(c, times(c, times(c, b, lower), da),
                    times(c, times(c, y, mo_unary(c, MO_LOG, a)), db));
    }
    case MO_RESULT: { // The differentiated loop carries the derivatives after the values.
        int carried = a->count / 3;
        return mo_make(c, MO_RESULT, y->number + carried, &da, 1);
    }
    default:
        return times(c, outer_derivative(c, y, a), da);
    }
}

// `by_time` is not NULL for the derivative by time, and NULL for a partial derivative.
static void derive_node(mo_compiler *c, mo_node *node, void *by_time)
{
    mo_variable *variable = mo_variable_at(c, node);
    if (by_time && variable && variable->role == MO_UNKNOWN && !variable->discrete) {
        node->image = mo_derivative_of(c, variable)->node;
    } else if (by_time && node->op == MO_TIME) {
        node->image = c->graph.one;
    } else if (by_time && node->op == MO_DELAY) {
        mo_unsupported(c, "the derivative of delay()");
    } else if (node->op == MO_CARRIED) {
        node->image = mo_carried(c);
    } else if (node->op == MO_LOOP) {
        node->image = loop_derivative(c, node);
    } else if (node->count && node->op != MO_DELAY) {
        node->image = operation_derivative(c, node);
    } else {
        node->image = c->graph.zero;
    }
}

mo_node *mo_partial(mo_compiler *c, mo_node *root)
{
    mo_walk(c, root, MO_SKIP_STEPS, derive_node, NULL);
    return derivative(c, root);
}

mo_node *mo_time_derivative(mo_compiler *c, mo_node *root)
{
    mo_begin_walk(c);
    mo_walk(c, root, MO_SKIP_STEPS, derive_node, c);
    return derivative(c, root);
}

// Which operands of a node depend on the unknown, as bits. The third stands for all later ones too.
enum { FIRST_OPERAND = 1, SECOND_OPERAND = 2 };

// Leaves as the image the coefficient of the unknown, or NULL where the node is free of it.
// Clears `*linear` at an operation that is not linear in the unknown.
static void split_node(mo_compiler *c, mo_node *node, void *linear)
{
    unsigned depends = 0;
    for (int i = 0; i < node->count; i++) {
        const mo_node *operand = node->args[i];
        if (operand->mark == c->graph.walk && operand->image) {
            depends |= 1U << SST_MIN(i, 2);
        }
    }

    node->image = NULL;
    if (!depends) {
        return;
    }

    mo_node *parts[3] = {c->graph.zero, c->graph.zero, c->graph.zero};
    for (int i = 0; i < SST_MIN(node->count, 3); i++) {
        if (depends >> i & 1) {
            parts[i] = node->args[i]->image;
        }
    }

    if (node->op == MO_PLUS || node->op == MO_MINUS || node->op == MO_NEGATE) {
        node->image = mo_make(c, node->op, 0, parts, node->count);
    } else if ((node->op == MO_TIMES || node->op == MO_DIVIDE) && depends == FIRST_OPERAND) {
        node->image = mo_binary(c, node->op, parts[0], node->args[1]);
    } else if (node->op == MO_TIMES && depends == SECOND_OPERAND) {
        node->image = times(c, node->args[0], parts[1]);
    } else if (node->op == MO_SELECT && !(depends & FIRST_OPERAND)) {
        node->image = mo_select(c, node->args[0], parts[1], parts[2]);
    } else {
        node->image = node;
        *(bool *)linear = false;
    }
}

// Rewrites with the unknown as zero. A held operation counts as a constant, and stays.
static void remainder_node(mo_compiler *c, mo_node *node, void *user)
{
    for (int i = 0; i < node->count; i++) {
        if (mo_is_held(node->args[i])) {
            node->args[i]->image = node->args[i];
        }
    }
    rewrite_node(c, node, user);
}

mo_node *mo_isolate(mo_compiler *c, mo_node *left, mo_node *right, mo_node *unknown,
                    mo_node **coefficient)
{
    bool linear = true;
    mo_begin_walk(c);
    mo_set_image(c, unknown, c->graph.one);

    // Most equations are explicit already.
    if (left == unknown || right == unknown) {
        mo_node *other_side = left == unknown ? right : left;
        mo_walk(c, other_side, MO_SKIP_HELD, split_node, &linear);
        if (mo_is_held(other_side) || !other_side->image) {
            *coefficient = c->graph.one;
            return other_side;
        }
    }

    // Find k in residual = k unknown + rest.
    mo_node *residual = minus(c, left, right);
    mo_walk(c, residual, MO_SKIP_HELD, split_node, &linear);
    if (!linear || mo_is_held(residual) || !residual->image || mo_is(residual->image, 0)) {
        return NULL;
    }

    // The rest is the residual at unknown = 0.
    *coefficient = residual->image;
    mo_begin_walk(c);
    mo_set_image(c, unknown, c->graph.zero);
    mo_walk(c, residual, MO_SKIP_HELD, remainder_node, NULL);
    return over(c, mo_unary(c, MO_NEGATE, residual->image), *coefficient);
}
