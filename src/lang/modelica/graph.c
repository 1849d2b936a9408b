// Makes the nodes of the expression graph: shares equal ones, folds constants and simplifies.
#include "lang/modelica/compiler.h"

enum { LONGEST_STRING = 1 << 20, MOST_STRINGS = 1 << 22 };

static size_t bucket_of(const mo_graph *graph, mo_op op, double number, mo_node *const *args,
                        int count)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    uint64_t hash = sst_hash_pair(bits, (uint64_t)op);
    for (int i = 0; i < count; i++) {
        hash = sst_hash_pair(hash, (uint64_t)args[i]->id);
    }
    return hash & (graph->bucket_count - 1);
}

static void rehash(mo_graph *graph)
{
    free((void *)graph->buckets);
    graph->bucket_count = SST_MAX(256, 4 * graph->bucket_count);
    graph->buckets = (mo_node **)sst_allocate(graph->bucket_count, sizeof *graph->buckets);

    for (size_t i = 0; i < graph->nodes.count; i++) {
        mo_node *node = graph->nodes.items[i];
        if (node->count || node->op == MO_NUMBER) {
            mo_node **bucket =
                &graph->buckets[bucket_of(graph, node->op, node->number, node->args, node->count)];
            node->chain = *bucket;
            *bucket = node;
        }
    }
}

static mo_node *new_node(mo_compiler *c, mo_op op, double number, int count)
{
    mo_node *node = mo_allocate(c, &c->lasting, sizeof *node + (size_t)count * sizeof(mo_node *));
    node->op = (uint8_t)op;
    node->id = (int)c->graph.nodes.count;
    node->count = count;
    node->number = number;
    SST_PUSH(&c->graph.nodes, node);
    return node;
}

// Finds the equal node, or adds one.
static mo_node *intern(mo_compiler *c, mo_op op, double number, mo_node *const *args, int count)
{
    mo_graph *graph = &c->graph;
    if (graph->nodes.count >= graph->bucket_count) {
        rehash(graph);
    }

    mo_node **bucket = &graph->buckets[bucket_of(graph, op, number, args, count)];
    for (mo_node *node = *bucket; node; node = node->chain) {
        bool same = node->op == op && node->count == count &&
                    (node->number == number || (isnan(number) && isnan(node->number)));
        for (int i = 0; same && i < count; i++) {
            same = node->args[i] == args[i];
        }
        if (same) {
            return node;
        }
    }

    // A node varies as much as its operands do, unless it has a memory of its own.
    mo_node *node = new_node(c, op, number, count);
    for (int i = 0; i < count; i++) {
        node->args[i] = args[i];
        node->variability = SST_MAX(node->variability, args[i]->variability);
    }
    if (mo_is_held(node)) {
        node->variability = MO_DISCRETE;
    } else if (op == MO_DELAY) {
        node->variability = MO_CONTINUOUS;
    }

    node->chain = *bucket;
    *bucket = node;
    return node;
}

mo_node *mo_number(mo_compiler *c, double value)
{
    return intern(c, MO_NUMBER, value + 0.0, NULL, 0); // The sum turns -0 into 0.
}

mo_node *mo_leaf(mo_compiler *c, mo_op op, double number, mo_variability variability)
{
    mo_node *node = new_node(c, op, number, 0);
    node->variability = (uint8_t)variability;
    return node;
}

mo_node *mo_carried(mo_compiler *c)
{
    return mo_leaf(c, MO_CARRIED, 0, MO_PARAMETER);
}

double mo_string_index(mo_compiler *c, const char *text)
{
    sst_name name = mo_name(c, text);
    sst_word *known = sst_map_at(&c->table, SST_KEY(&c->graph.strings), SST_KEY(name));
    if (!known->number) {
        SST_PUSH(&c->graph.strings, name);
        known->number = c->graph.strings.count;
        c->bytes_left -= (int64_t)strlen(text);
    }
    return (double)(known->number - 1);
}

void mo_forget_strings(mo_compiler *c, size_t kept)
{
    while (c->graph.strings.count > kept) {
        sst_name name = c->graph.strings.items[--c->graph.strings.count];
        sst_map_at(&c->table, SST_KEY(&c->graph.strings), SST_KEY(name))->number = 0;
        c->bytes_left += (int64_t)strlen(name);
    }
}

mo_node *mo_string(mo_compiler *c, const char *text)
{
    return mo_number(c, mo_string_index(c, text));
}

const char *mo_string_at(const mo_compiler *c, double index)
{
    bool known = index >= 0 && index < (double)c->graph.strings.count;
    return known ? c->graph.strings.items[(size_t)index] : "";
}

mo_node *mo_constant_array(mo_compiler *c, const double *items, int count)
{
    MO_ADD(c, &c->graph.arrays, (mo_numbers){items, count});
    return mo_number(c, c->graph.arrays.count - 1);
}

// How many of the rising numbers are at most x, by bisection.
static double rank_in(mo_numbers array, double x)
{
    int low = 0;
    for (int high = array.count; low < high;) {
        int middle = (low + high) / 2;
        if (array.items[middle] <= x) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static double item_of(mo_numbers array, double index)
{
    return array.items[index > 0 ? (int)fmin(index, array.count - 1) : 0];
}

void mo_graph_init(mo_compiler *c)
{
    c->graph.zero = mo_string(c, ""); // The empty string has index 0, so it is also the number 0.
    c->graph.one = mo_number(c, 1);
    c->graph.time = mo_leaf(c, MO_TIME, 0, MO_CONTINUOUS);
    c->graph.initial = mo_leaf(c, MO_INITIAL, 0, MO_DISCRETE);
    c->graph.terminal = mo_leaf(c, MO_TERMINAL, 0, MO_DISCRETE);
}

void mo_graph_free(mo_graph *graph)
{
    free((void *)graph->nodes.items);
    free((void *)graph->buckets);
    free((void *)graph->strings.items);
    free(graph->stack.items);
}

// MO_JOIN or MO_PRINT, whose format String() has checked. Past the limits the result is NaN.
static double make_string(mo_compiler *c, mo_op op, double a, double b)
{
    const char *second = mo_string_at(c, b);
    c->scratch.count = 0;
    if (op == MO_JOIN) {
        sst_text_format(&c->scratch, "%s%s", mo_string_at(c, a), second);
    } else if (sst_ends_with(second, "s")) {
        sst_text_format(&c->scratch, second, mo_string_at(c, a));
    } else {
        sst_text_format(&c->scratch, second, a);
    }

    c->work_left -= (int64_t)c->scratch.count / 8;
    bool fits = c->scratch.count <= LONGEST_STRING && c->bytes_left > 0 &&
                c->graph.strings.count < MOST_STRINGS && !isnan(b) && (op == MO_PRINT || !isnan(a));
    return fits ? mo_string_index(c, sst_text_string(&c->scratch)) : NAN;
}

static uint64_t low_bits(double whole)
{
    return fabs(whole) < 0x1p62 ? (uint32_t)(int64_t)whole : 0;
}

// Keeps 0 and NaN as they are.
static double sign_of(double value)
{
    if (value > 0) {
        return 1;
    }
    return value < 0 ? -1 : value;
}

double mo_apply(mo_compiler *c, mo_op op, double a, double b)
{
    static double (*const functions[])(double) = {
        [MO_ABS] = fabs,  [MO_SQRT] = sqrt,   [MO_SIN] = sin,     [MO_COS] = cos,
        [MO_TAN] = tan,   [MO_ASIN] = asin,   [MO_ACOS] = acos,   [MO_ATAN] = atan,
        [MO_SINH] = sinh, [MO_COSH] = cosh,   [MO_TANH] = tanh,   [MO_EXP] = exp,
        [MO_LOG] = log,   [MO_LOG10] = log10, [MO_FLOOR] = floor, [MO_HELD_FLOOR] = floor};

    switch (op) {
    case MO_PLUS:
        return a + b;
    case MO_MINUS:
        return a - b;
    case MO_TIMES:
        return a * b;
    case MO_DIVIDE:
        return a / b;
    case MO_NEGATE:
        return -a;
    case MO_COPY:
        return a;
    case MO_POWER:
        return pow(a, b);
    case MO_MIN:
        return a < b || isnan(a) ? a : b;
    case MO_MAX:
        return a > b || isnan(a) ? a : b;
    case MO_ATAN2:
        return atan2(a, b);
    case MO_SIGN:
        return sign_of(a);
    case MO_XOR:
        return (double)(low_bits(a) ^ low_bits(b));
    case MO_LOW_PRODUCT:
        return (double)(low_bits(a) * low_bits(b) & UINT32_MAX);
    case MO_HIGH_PRODUCT:
        return (double)(low_bits(a) * low_bits(b) >> 32);
    case MO_RANK:
        return rank_in(c->graph.arrays.items[(int)a], b);
    case MO_ITEM:
        return item_of(c->graph.arrays.items[(int)a], b);
    case MO_LESS:
    case MO_HELD_LESS:
        return a < b;
    case MO_AT_MOST:
    case MO_HELD_AT_MOST:
        return a <= b;
    case MO_EQUAL:
        return a == b;
    case MO_NOT:
        return a == 0;
    case MO_AND:
        return a != 0 && b != 0;
    case MO_OR:
        return a != 0 || b != 0;
    case MO_JOIN:
    case MO_PRINT:
        return make_string(c, op, a, b);
    case MO_COLLATE: {
        int order = strcmp(mo_string_at(c, a), mo_string_at(c, b));
        return order;
    }
    default:
        SST_ASSERT(op < SST_COUNT(functions) && functions[op]);
        return functions[op](a);
    }
}

// a + b or a - b. Like each simpler_* function, it gives NULL where it knows no simpler form.
static mo_node *simpler_sum(mo_compiler *c, mo_op op, mo_node *a, mo_node *b)
{
    if (mo_is(b, 0)) {
        return a;
    }
    if (mo_is(a, 0)) {
        return op == MO_PLUS ? b : mo_unary(c, MO_NEGATE, b);
    }
    if (b->op == MO_NEGATE) {
        return mo_binary(c, op == MO_PLUS ? MO_MINUS : MO_PLUS, a, b->args[0]);
    }
    if (op == MO_PLUS && a->op == MO_NEGATE) {
        return mo_binary(c, MO_MINUS, b, a->args[0]);
    }
    return op == MO_MINUS && a == b ? c->graph.zero : NULL;
}

// a * b or a / b. A constant factor goes to the right.
static mo_node *simpler_product(mo_compiler *c, mo_op op, mo_node *a, mo_node *b)
{
    if (op == MO_TIMES && mo_is_number(a)) {
        return mo_binary(c, MO_TIMES, b, a);
    }
    if (mo_is(a, 0) || mo_is(b, 1)) {
        return a;
    }
    if (mo_is(b, -1)) {
        return mo_unary(c, MO_NEGATE, a);
    }
    if (a->op == MO_NEGATE && mo_is_number(b)) {
        return mo_binary(c, op, a->args[0], mo_number(c, -b->number));
    }
    return op == MO_TIMES && mo_is(b, 0) ? b : NULL;
}

static mo_node *simpler_logic(mo_compiler *c, mo_op op, mo_node *a, mo_node *b)
{
    double decisive = op == MO_OR; // One operand with this value decides the result.
    if (mo_is_number(a) || a == b) {
        return mo_is(a, decisive) ? a : b;
    }
    if (mo_is_number(b)) {
        return mo_is(b, decisive) ? b : a;
    }
    bool opposite = (a->op == MO_NOT && a->args[0] == b) || (b->op == MO_NOT && b->args[0] == a);
    return opposite ? mo_number(c, decisive) : NULL;
}

static mo_node *simpler_choice(mo_compiler *c, mo_node *condition, mo_node *a, mo_node *b)
{
    if (mo_is_number(condition) || a == b) {
        return mo_is(condition, 0) ? b : a;
    }
    if (condition->op == MO_NOT) {
        return mo_select(c, condition->args[0], b, a);
    }
    if (a->op == MO_SELECT && a->args[0] == condition) {
        return mo_select(c, condition, a->args[1], b);
    }
    if (b->op == MO_SELECT && b->args[0] == condition) {
        return mo_select(c, condition, a, b->args[2]);
    }
    return NULL;
}

// --x = x, and -(x - y) = y - x.
static mo_node *simpler_negation(mo_compiler *c, mo_node *a)
{
    if (a->op == MO_NEGATE) {
        return a->args[0];
    }
    if (a->op == MO_MINUS) {
        return mo_binary(c, MO_MINUS, a->args[1], a->args[0]);
    }
    return NULL;
}

static mo_node *simpler_power(mo_compiler *c, mo_node *base, mo_node *exponent)
{
    if (mo_is(exponent, 0)) {
        return c->graph.one;
    }
    if (mo_is(exponent, 1)) {
        return base;
    }
    if (mo_is(exponent, 2)) {
        return mo_binary(c, MO_TIMES, base, base);
    }
    return NULL;
}

// A relation between discrete values needs no event. One between the time and a discrete value is a
// time event, which is known ahead and needs no search.
static mo_node *simpler_relation(mo_compiler *c, mo_op op, mo_node *a, mo_node *b)
{
    bool strict = op == MO_HELD_LESS;
    if (a->variability < MO_CONTINUOUS && b->variability < MO_CONTINUOUS) {
        return mo_binary(c, strict ? MO_LESS : MO_AT_MOST, a, b);
    }
    if (b->op == MO_TIME && a->variability < MO_CONTINUOUS) {
        return mo_unary(c, strict ? MO_AFTER : MO_SINCE, a);
    }
    if (a->op == MO_TIME && b->variability < MO_CONTINUOUS) {
        return mo_unary(c, MO_NOT, mo_unary(c, strict ? MO_SINCE : MO_AFTER, b));
    }
    return NULL;
}

static mo_node *simpler(mo_compiler *c, mo_op op, mo_node *const *args, int count)
{
    mo_node *a = args[0];
    mo_node *b = args[count > 1];
    if (op == MO_SELECT) {
        return simpler_choice(c, a, b, args[count - 1]);
    }

    bool has_memory = op == MO_DELAY || op == MO_LOOP || op == MO_RESULT || mo_is_time_event(op);
    if (!has_memory && mo_is_number(a) && mo_is_number(b)) {
        return mo_number(c, mo_apply(c, op, a->number, b->number));
    }

    switch (op) {
    case MO_PLUS:
    case MO_MINUS:
        return simpler_sum(c, op, a, b);
    case MO_TIMES:
    case MO_DIVIDE:
        return simpler_product(c, op, a, b);
    case MO_AND:
    case MO_OR:
        return simpler_logic(c, op, a, b);
    case MO_NEGATE:
        return simpler_negation(c, a);
    case MO_NOT:
        return a->op == MO_NOT ? a->args[0] : NULL;
    case MO_POWER:
        return simpler_power(c, a, b);
    case MO_HELD_LESS:
    case MO_HELD_AT_MOST:
        return simpler_relation(c, op, a, b);
    case MO_HELD_FLOOR:
        return a->variability < MO_CONTINUOUS ? mo_unary(c, MO_FLOOR, a) : NULL;
    default:
        return NULL;
    }
}

mo_node *mo_make(mo_compiler *c, mo_op op, double number, mo_node *const *args, int count)
{
    SST_ASSERT(count > 0);
    mo_spend(c, 1);
    mo_node *simple = simpler(c, op, args, count);
    return simple ? simple : intern(c, op, number, args, count);
}

mo_node *mo_unary(mo_compiler *c, mo_op op, mo_node *a)
{
    return mo_make(c, op, 0, &a, 1);
}

mo_node *mo_binary(mo_compiler *c, mo_op op, mo_node *a, mo_node *b)
{
    return mo_make(c, op, 0, (mo_node *[]){a, b}, 2);
}

mo_node *mo_with_number(mo_compiler *c, mo_op op, mo_node *a, double b)
{
    return mo_binary(c, op, a, mo_number(c, b));
}

mo_node *mo_select(mo_compiler *c, mo_node *condition, mo_node *a, mo_node *b)
{
    return mo_make(c, MO_SELECT, 0, (mo_node *[]){condition, a, b}, 3);
}
