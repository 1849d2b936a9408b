// The built-in functions of arrays (Modelica 3.6, section 10.3).
#include <float.h>

#include "lang/modelica/front.h"

typedef enum { NO_REDUCTION, REDUCE_SUM, REDUCE_PRODUCT, REDUCE_MIN, REDUCE_MAX } array_reduction;

// A call of one of these functions, with its arguments evaluated.
typedef struct {
    const mo_context *context;
    mo_compiler *c;
    const char *name;
    array_reduction reduction;
    mo_value *arguments;
    int count;
} array_call;

static void require(const array_call *call, bool holds, const char *what)
{
    if (!holds) {
        mo_fail(call->c, &mo_rule_type, "%s() takes %s", call->name, what);
    }
}

static int size_at(const array_call *call, int argument)
{
    int size =
        mo_require_known(call->c, call->arguments[argument], MO_INTEGER, "the size of an array");
    require(call, size >= 0, "no negative size");
    return size;
}

static mo_value integer(mo_compiler *c, int value)
{
    return mo_scalar(c, MO_INTEGER, mo_number(c, value));
}

static mo_value ndims(const array_call *call)
{
    return integer(call->c, call->arguments[0].rank);
}

static mo_value size(const array_call *call)
{
    mo_value array = call->arguments[0];
    if (call->count == 2) {
        int axis = mo_require_known(call->c, call->arguments[1], MO_INTEGER, "a dimension");
        require(call, axis >= 1 && axis <= array.rank, "a dimension that the array has");
        return integer(call->c, array.dimensions[axis - 1].size);
    }

    mo_value sizes = mo_vector(call->c, integer(call->c, 0), array.rank);
    for (int i = 0; i < array.rank; i++) {
        sizes.cells[i].node = mo_number(call->c, array.dimensions[i].size);
    }
    return sizes;
}

// An array of copies of `value`, whose sizes are the arguments from `first` on.
static mo_value filled(const array_call *call, mo_value value, int first)
{
    int rank = call->count - first;
    mo_dimension *dimensions = MO_NEW(call->c, mo_dimension, rank + value.rank);
    for (int i = 0; i < rank + value.rank; i++) {
        dimensions[i] = i < rank ? (mo_dimension){.size = size_at(call, first + i)}
                                 : value.dimensions[i - rank];
    }

    mo_value all = mo_array(call->c, value, rank + value.rank, dimensions);
    for (int i = 0; i < all.count; i++) {
        all.cells[i] = value.cells[i % value.count];
    }
    return all;
}

static mo_value fill(const array_call *call)
{
    return filled(call, call->arguments[0], 1);
}

static mo_value zeros(const array_call *call)
{
    return filled(call, integer(call->c, 0), 0);
}

static mo_value ones(const array_call *call)
{
    return filled(call, integer(call->c, 1), 0);
}

static mo_value new_matrix(mo_compiler *c, mo_value like, int rows, int columns)
{
    return mo_array(c, like, 2, (mo_dimension[]){{.size = rows}, {.size = columns}});
}

static mo_value identity(const array_call *call)
{
    int n = size_at(call, 0);
    mo_value all = new_matrix(call->c, call->arguments[0], n, n);
    for (int i = 0; i < all.count; i++) {
        all.cells[i].node = i / n == i % n ? call->c->graph.one : call->c->graph.zero;
    }
    return all;
}

static mo_value diagonal(const array_call *call)
{
    mo_value entries = call->arguments[0];
    require(call, entries.rank == 1 && mo_is_numeric(entries), "a vector of numbers");

    int n = entries.count;
    mo_value all = new_matrix(call->c, entries, n, n);
    for (int i = 0; i < all.count; i++) {
        all.cells[i].node = i / n == i % n ? entries.cells[i / n].node : call->c->graph.zero;
    }
    return all;
}

// x[i] = from + (to - from) i / (n - 1), for i from 0.
static mo_value linspace(const array_call *call)
{
    mo_compiler *c = call->c;
    mo_node *from = mo_require_scalar(c, call->arguments[0], MO_REAL, "a bound");
    mo_node *span =
        mo_binary(c, MO_MINUS, mo_require_scalar(c, call->arguments[1], MO_REAL, "a bound"), from);
    mo_value all = mo_vector(c, (mo_value){.kind = MO_REAL}, size_at(call, 2));
    require(call, all.count >= 2, "a size of at least 2");
    for (int i = 0; i < all.count; i++) {
        mo_node *part = mo_binary(c, MO_DIVIDE, mo_binary(c, MO_TIMES, span, mo_number(c, i)),
                                  mo_number(c, all.count - 1));
        all.cells[i].node = mo_binary(c, MO_PLUS, from, part);
    }
    return all;
}

// scalar(), vector() and matrix() drop dimensions of size 1.
static mo_value reshape(const array_call *call, int rank)
{
    mo_value value = call->arguments[0];
    int other_sizes = 0;
    for (int i = rank == 2 ? 2 : 0; i < value.rank; i++) {
        other_sizes += value.dimensions[i].size != 1;
    }
    require(call, other_sizes <= (rank == 1), "an array whose other sizes are 1");

    if (rank == 1) {
        value.dimensions = mo_vector(call->c, value, value.count).dimensions;
        value.rank = 1;
    }
    return mo_promote(call->c, value, rank);
}

static mo_value to_scalar(const array_call *call)
{
    return reshape(call, 0);
}

static mo_value to_vector(const array_call *call)
{
    return reshape(call, 1);
}

static mo_value to_matrix(const array_call *call)
{
    return reshape(call, 2);
}

static mo_value promote(const array_call *call)
{
    int rank = size_at(call, 1);
    require(call, rank >= call->arguments[0].rank && rank <= MO_MOST_DIMENSIONS,
            "more dimensions than the array has");
    return mo_promote(call->c, call->arguments[0], rank);
}

// Exchanges the first two dimensions.
static mo_value transpose(const array_call *call)
{
    mo_value a = call->arguments[0];
    require(call, a.rank >= 2, "a matrix");
    mo_dimension *dimensions =
        sst_arena_copy(call->c->arena, a.dimensions, (size_t)a.rank * sizeof *dimensions);
    dimensions[0] = a.dimensions[1];
    dimensions[1] = a.dimensions[0];

    mo_value all = mo_array(call->c, a, a.rank, dimensions);
    int rows = a.dimensions[0].size;
    int columns = a.dimensions[1].size;
    int inner = mo_part_at(a, a.rank - 2, 0).count;
    for (int i = 0; i < all.count; i++) {
        int cell = i / inner;
        all.cells[i] = a.cells[(cell % rows * columns + cell / rows) * inner + i % inner];
    }
    return all;
}

// Mirrors the upper triangle.
static mo_value symmetric(const array_call *call)
{
    mo_value a = call->arguments[0];
    require(call, a.rank == 2 && a.dimensions[0].size == a.dimensions[1].size, "a square matrix");
    int n = a.dimensions[0].size;
    mo_value all = mo_new_like(call->c, a);
    for (int i = 0; i < all.count; i++) {
        int row = i / n;
        int column = i % n;
        all.cells[i] = a.cells[row <= column ? i : column * n + row];
    }
    return all;
}

static mo_value outer_product(const array_call *call)
{
    require(call, call->arguments[0].rank == 1 && call->arguments[1].rank == 1, "two vectors");
    mo_value row = mo_promote(call->c, call->arguments[1], 2);
    return mo_operate(call->context, MO_OP_TIMES, mo_promote(call->c, call->arguments[0], 2),
                      transpose(&(array_call){.c = call->c, .arguments = &row}));
}

// [0, -x3, x2; x3, 0, -x1; -x2, x1, 0], so that skew(x) y = cross(x, y).
static mo_value skew(const array_call *call)
{
    mo_value arguments = call->arguments[0];
    require(call, arguments.rank == 1 && arguments.count == 3 && mo_is_numeric(arguments),
            "vectors of three numbers");
    mo_value all = new_matrix(call->c, arguments, 3, 3);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        all.cells[4 * i].node = call->c->graph.zero;
        all.cells[3 * k + j].node = arguments.cells[i].node;
        all.cells[3 * j + k].node = mo_unary(call->c, MO_NEGATE, arguments.cells[i].node);
    }
    return all;
}

static mo_value cross(const array_call *call)
{
    require(call, call->arguments[1].rank == 1, "vectors of three numbers");
    return mo_operate(call->context, MO_OP_TIMES, skew(call), call->arguments[1]);
}

static mo_value cat(const array_call *call)
{
    return mo_concatenate(call->c, size_at(call, 0) - 1,
                          (mo_values){.items = call->arguments + 1, .count = call->count - 1});
}

static mo_value array(const array_call *call)
{
    return mo_stack(call->c, 1, &(mo_dimension){.size = call->count},
                    (mo_values){.items = call->arguments, .count = call->count});
}

static double largest_value(mo_kind kind)
{
    switch (kind) {
    case MO_REAL:
        return DBL_MAX;
    case MO_BOOLEAN:
        return 1;
    default:
        return INT32_MAX;
    }
}

// The result of a reduction over no terms.
static double neutral_value(array_reduction reduction, mo_kind kind)
{
    switch (reduction) {
    case REDUCE_SUM:
        return 0;
    case REDUCE_PRODUCT:
        return 1;
    case REDUCE_MIN:
        return largest_value(kind);
    default:
        return kind == MO_BOOLEAN ? 0 : -largest_value(kind);
    }
}

static bool can_reduce(array_reduction reduction, mo_value term)
{
    if (reduction == REDUCE_MIN || reduction == REDUCE_MAX) {
        return !term.rank && term.kind != MO_STRING && term.kind <= MO_ENUM;
    }
    return mo_is_numeric(term) || term.kind == MO_RECORD;
}

static mo_value combine(const array_call *call, mo_value a, mo_value b)
{
    if (call->reduction == REDUCE_SUM) {
        return mo_operate(call->context, MO_OP_PLUS, a, b);
    }
    if (call->reduction == REDUCE_PRODUCT) {
        return mo_operate(call->context, MO_OP_TIMES, a, b);
    }

    mo_op op = call->reduction == REDUCE_MIN ? MO_MIN : MO_MAX;
    mo_node *extreme = mo_binary(call->c, op, a.cells[0].node, b.cells[0].node);
    mo_value result = mo_new_like(call->c, mo_common_type(call->c, a, b));
    result.cells[0].node = extreme;
    return result;
}

// sum(), product(), min() or max() of terms. `kind` is that of the result where there are none.
static mo_value reduce(const array_call *call, mo_values terms, mo_kind kind)
{
    mo_compiler *c = call->c;
    if (!terms.count) {
        return mo_scalar(c, kind <= MO_BOOLEAN ? kind : MO_INTEGER,
                         mo_number(c, neutral_value(call->reduction, kind)));
    }

    mo_value all = terms.items[0];
    for (int i = 0; i < terms.count; i++) {
        mo_value next = terms.items[i];
        if (!can_reduce(call->reduction, next)) {
            mo_fail(c, &mo_rule_type, "%s() does not take %s here", call->name,
                    mo_describe(c, next));
        }
        if (i) {
            all = combine(call, all, next);
        }
    }
    return all;
}

static mo_value reduce_arguments(const array_call *call)
{
    mo_values terms = {.items = call->arguments, .count = call->count};
    if (call->count > 2) {
        mo_note(call->c, &mo_rule_dialect,
                "%s() takes two numbers or one array, and this has %d numbers", call->name,
                call->count);
    }
    if (call->count == 1) {
        terms = (mo_values){0};
        for (int i = 0; i < call->arguments[0].count; i++) {
            MO_ADD(call->c, &terms, mo_element_at(call->arguments[0], i));
        }
    }
    return reduce(call, terms, call->arguments[0].kind);
}

enum { MANY = INT32_MAX };

static const struct {
    const char *name;
    int fewest, most; // Arguments.
    mo_value (*function)(const array_call *call);
    array_reduction reduction;
} builtins[] = {{"size", 1, 2, .function = size},
                {"ndims", 1, 1, .function = ndims},
                {"min", 1, MANY, reduce_arguments, REDUCE_MIN},
                {"max", 1, MANY, reduce_arguments, REDUCE_MAX},
                {"sum", 1, 1, reduce_arguments, REDUCE_SUM},
                {"product", 1, 1, reduce_arguments, REDUCE_PRODUCT},
                {"fill", 2, MANY, .function = fill},
                {"zeros", 1, MANY, .function = zeros},
                {"ones", 1, MANY, .function = ones},
                {"identity", 1, 1, .function = identity},
                {"diagonal", 1, 1, .function = diagonal},
                {"linspace", 3, 3, .function = linspace},
                {"scalar", 1, 1, .function = to_scalar},
                {"vector", 1, 1, .function = to_vector},
                {"matrix", 1, 1, .function = to_matrix},
                {"promote", 2, 2, .function = promote},
                {"transpose", 1, 1, .function = transpose},
                {"symmetric", 1, 1, .function = symmetric},
                {"skew", 1, 1, .function = skew},
                {"outerProduct", 2, 2, .function = outer_product},
                {"cross", 2, 2, .function = cross},
                {"cat", 2, MANY, .function = cat},
                {"array", 1, MANY, .function = array}};

bool mo_call_array_builtin(const mo_context *context, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = context->c;
    array_call evaluated = {.context = context,
                            .c = c,
                            .name = call->path.parts.items[0].name,
                            .count = call->items.count};
    size_t found = 0;
    while (found < SST_COUNT(builtins) && !sst_equal(builtins[found].name, evaluated.name)) {
        found++;
    }
    if (found == SST_COUNT(builtins)) {
        return false;
    }

    evaluated.reduction = builtins[found].reduction;
    mo_value (*function)(const array_call *) = builtins[found].function;
    require(&evaluated,
            evaluated.count >= builtins[found].fewest && evaluated.count <= builtins[found].most,
            "another number of arguments");

    // sum(e for i in v), array(e for i in v) and their like.
    if (call->iterators.count) {
        require(&evaluated, function == reduce_arguments || function == array, "no iterators");
        mo_dimension *dimensions = MO_NEW(c, mo_dimension, call->iterators.count);
        if (function == array) {
            *result = mo_evaluate_arguments(context, call).items[0].value;
        } else {
            *result = reduce(&evaluated, mo_comprehend(context, call, dimensions), MO_INTEGER);
        }
        return true;
    }

    evaluated.arguments = MO_NEW(c, mo_value, evaluated.count);
    for (int i = 0; i < evaluated.count; i++) {
        const mo_expression *argument = call->items.items[i];
        require(&evaluated, !argument->label, "no named arguments");

        // size() and ndims() do not ask for a member's value, which may depend on its size.
        bool needs_only_size = i == 0 && (function == size || function == ndims);
        mo_member *sized = needs_only_size ? mo_named_member(context, argument) : NULL;
        evaluated.arguments[i] = sized && mo_is_component(sized) ? *mo_size_of(c, sized)
                                                                 : mo_evaluate(context, argument);
    }
    c->where = call->where;
    *result = function(&evaluated);
    return true;
}
