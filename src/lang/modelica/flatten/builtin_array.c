// The built-in functions of arrays (Modelica 3.6, section 10.3).
#include <float.h>

#include "lang/modelica/front.h"

typedef struct {
    const mo_context *at;
    mo_compiler *c;
    const char *name;
    mo_value *x;
    int count;
} request;

static void require(const request *it, bool holds, const char *what)
{
    if (!holds) {
        mo_fail(it->c, &mo_rule_type, "%s() takes %s", it->name, what);
    }
}

static int size_at(const request *it, int argument)
{
    int size = mo_known(it->c, it->x[argument], MO_INTEGER, "the size of an array");
    require(it, size >= 0, "no negative size");
    return size;
}

static mo_value integer(mo_compiler *c, int value)
{
    return mo_scalar(c, MO_INTEGER, mo_number(c, value));
}

static mo_value ndims(const request *it)
{
    return integer(it->c, it->x[0].rank);
}

static mo_value size(const request *it)
{
    mo_value array = it->x[0];
    if (it->count == 2) {
        int axis = mo_known(it->c, it->x[1], MO_INTEGER, "a dimension");
        require(it, axis >= 1 && axis <= array.rank, "a dimension that the array has");
        return integer(it->c, array.dimensions[axis - 1].size);
    }
    mo_value sizes = mo_vector(it->c, integer(it->c, 0), array.rank);
    for (int i = 0; i < array.rank; i++) {
        sizes.cells[i].node = mo_number(it->c, array.dimensions[i].size);
    }
    return sizes;
}

// Also zeros() and ones().
static mo_value fill(const request *it)
{
    int first = it->name[0] == 'f';
    mo_value value = first ? it->x[0] : integer(it->c, it->name[0] == 'o');
    int rank = it->count - first;
    mo_dimension *dimensions = MO_NEW(it->c, mo_dimension, rank + value.rank);
    for (int i = 0; i < rank + value.rank; i++) {
        dimensions[i] =
            i < rank ? (mo_dimension){.size = size_at(it, first + i)} : value.dimensions[i - rank];
    }
    mo_value all = mo_array(it->c, value, rank + value.rank, dimensions);
    for (int i = 0; i < all.count; i++) {
        all.cells[i] = value.cells[i % value.count];
    }
    return all;
}

static mo_value new_matrix(mo_compiler *c, mo_value like, int rows, int columns)
{
    return mo_array(c, like, 2, (mo_dimension[]){{.size = rows}, {.size = columns}});
}

// Also identity().
static mo_value diagonal(const request *it)
{
    bool identity = it->name[0] == 'i';
    require(it, identity || (it->x[0].rank == 1 && mo_is_numeric(it->x[0])), "a vector of numbers");
    int n = identity ? size_at(it, 0) : it->x[0].count;
    mo_value all = new_matrix(it->c, it->x[0], n, n);
    for (int i = 0; i < all.count; i++) {
        all.cells[i].node = i % (n + 1) ? it->c->graph.zero
                            : identity  ? it->c->graph.one
                                        : it->x[0].cells[i / n].node;
    }
    return all;
}

static mo_value linspace(const request *it)
{
    mo_compiler *c = it->c;
    mo_node *from = mo_need(c, it->x[0], MO_REAL, "a bound");
    mo_node *span = mo_binary(c, MO_MINUS, mo_need(c, it->x[1], MO_REAL, "a bound"), from);
    mo_value all = mo_vector(c, (mo_value){.kind = MO_REAL}, size_at(it, 2));
    require(it, all.count >= 2, "a size of at least 2");
    for (int i = 0; i < all.count; i++) {
        mo_node *part = mo_binary(c, MO_OVER, mo_binary(c, MO_TIMES, span, mo_number(c, i)),
                                  mo_number(c, all.count - 1));
        all.cells[i].node = mo_binary(c, MO_PLUS, from, part);
    }
    return all;
}

// scalar(), vector() and matrix() drop dimensions of size 1.
static mo_value reshape(const request *it)
{
    mo_value value = it->x[0];
    int rank = it->name[0] == 's' ? 0 : it->name[0] == 'v' ? 1 : 2;
    int long_ones = 0;
    for (int i = rank == 2 ? 2 : 0; i < value.rank; i++) {
        long_ones += value.dimensions[i].size != 1;
    }
    require(it, long_ones <= (rank == 1), "an array whose other sizes are 1");
    if (rank == 1) {
        value.dimensions = mo_vector(it->c, value, value.count).dimensions;
        value.rank = 1;
    }
    return mo_promote(it->c, value, rank);
}

static mo_value promote(const request *it)
{
    int rank = size_at(it, 1);
    require(it, rank >= it->x[0].rank && rank <= 32, "more dimensions than the array has");
    return mo_promote(it->c, it->x[0], rank);
}

static mo_value transpose(const request *it)
{
    mo_value a = it->x[0];
    require(it, a.rank >= 2, "a matrix");
    mo_dimension *dimensions =
        sst_arena_copy(it->c->arena, a.dimensions, (size_t)a.rank * sizeof *dimensions);
    dimensions[0] = a.dimensions[1];
    dimensions[1] = a.dimensions[0];
    mo_value all = mo_array(it->c, a, a.rank, dimensions);
    int rows = a.dimensions[0].size;
    int columns = a.dimensions[1].size;
    int inner = mo_part_at(a, a.rank - 2, 0).count;
    for (int i = 0; i < all.count; i++) {
        int cell = i / inner;
        all.cells[i] = a.cells[(cell % rows * columns + cell / rows) * inner + i % inner];
    }
    return all;
}

static mo_value symmetric(const request *it)
{
    mo_value a = it->x[0];
    require(it, a.rank == 2 && a.dimensions[0].size == a.dimensions[1].size, "a square matrix");
    int n = a.dimensions[0].size;
    mo_value all = mo_like(it->c, a);
    for (int i = 0; i < all.count; i++) {
        all.cells[i] = a.cells[i / n <= i % n ? i : i % n * n + i / n];
    }
    return all;
}

static mo_value outer_product(const request *it)
{
    require(it, it->x[0].rank == 1 && it->x[1].rank == 1, "two vectors");
    mo_value row = mo_promote(it->c, it->x[1], 2);
    return mo_operate(it->at, "*", mo_promote(it->c, it->x[0], 2),
                      transpose(&(request){.c = it->c, .x = &row}));
}

static mo_value skew(const request *it)
{
    mo_value x = it->x[0];
    require(it, x.rank == 1 && x.count == 3 && mo_is_numeric(x), "vectors of three numbers");
    mo_value all = new_matrix(it->c, x, 3, 3);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        all.cells[4 * i].node = it->c->graph.zero;
        all.cells[3 * k + j].node = x.cells[i].node;
        all.cells[3 * j + k].node = mo_unary(it->c, MO_NEGATE, x.cells[i].node);
    }
    return all;
}

static mo_value cross(const request *it)
{
    require(it, it->x[1].rank == 1, "vectors of three numbers");
    return mo_operate(it->at, "*", skew(it), it->x[1]);
}

static mo_value cat(const request *it)
{
    return mo_concatenate(it->c, size_at(it, 0) - 1,
                          (mo_values){.items = it->x + 1, .count = it->count - 1});
}

static mo_value array(const request *it)
{
    return mo_stack(it->c, 1, &(mo_dimension){.size = it->count},
                    (mo_values){.items = it->x, .count = it->count});
}

// sum(), product(), min() and max() of terms; `kind` is that of the result where there are none.
static mo_value reduce(const mo_context *at, const char *name, mo_values terms, mo_kind kind)
{
    mo_compiler *c = at->c;
    bool extreme = name[0] == 'm';
    if (!terms.count) {
        double largest = kind == MO_REAL ? DBL_MAX : kind == MO_BOOLEAN ? 1 : INT32_MAX;
        double least = kind == MO_BOOLEAN ? 0 : -largest;
        return mo_scalar(c, kind <= MO_BOOLEAN ? kind : MO_INTEGER,
                         mo_number(c, !extreme         ? name[0] == 'p'
                                      : name[1] == 'i' ? largest
                                                       : least));
    }

    mo_value all = terms.items[0];
    for (int i = 0; i < terms.count; i++) {
        mo_value next = terms.items[i];
        if (extreme ? next.rank || next.kind == MO_STRING || next.kind > MO_ENUM
                    : !mo_is_numeric(next) && next.kind != MO_RECORD) {
            mo_fail(c, &mo_rule_type, "%s() does not take %s here", name, mo_describe(c, next));
        }
        if (i && extreme) {
            mo_node *node = mo_binary(c, name[1] == 'i' ? MO_MIN : MO_MAX, all.cells[0].node,
                                      next.cells[0].node);
            all = mo_like(c, mo_common_type(c, all, next));
            all.cells[0].node = node;
        } else if (i) {
            all = mo_operate(at, name[0] == 's' ? "+" : "*", all, next);
        }
    }
    return all;
}

static mo_value reduce_arguments(const request *it)
{
    mo_values terms = {.items = it->x, .count = it->count};
    if (it->count > 2) {
        mo_note(it->c, &mo_rule_dialect,
                "%s() takes two numbers or one array, and this has %d numbers", it->name,
                it->count);
    }
    if (it->count == 1) {
        terms = (mo_values){0};
        for (int i = 0; i < it->x[0].count; i++) {
            MO_ADD(it->c, &terms, mo_element_at(it->x[0], i));
        }
    }
    return reduce(it->at, it->name, terms, it->x[0].kind);
}

enum { MANY = INT32_MAX };

static const struct {
    const char *name;
    int fewest, most;
    mo_value (*function)(const request *it);
} builtins[] = {{"size", 1, 2, size},
                {"ndims", 1, 1, ndims},
                {"min", 1, MANY, reduce_arguments},
                {"max", 1, MANY, reduce_arguments},
                {"sum", 1, 1, reduce_arguments},
                {"product", 1, 1, reduce_arguments},
                {"fill", 2, MANY, fill},
                {"zeros", 1, MANY, fill},
                {"ones", 1, MANY, fill},
                {"identity", 1, 1, diagonal},
                {"diagonal", 1, 1, diagonal},
                {"linspace", 3, 3, linspace},
                {"scalar", 1, 1, reshape},
                {"vector", 1, 1, reshape},
                {"matrix", 1, 1, reshape},
                {"promote", 2, 2, promote},
                {"transpose", 1, 1, transpose},
                {"symmetric", 1, 1, symmetric},
                {"skew", 1, 1, skew},
                {"outerProduct", 2, 2, outer_product},
                {"cross", 2, 2, cross},
                {"cat", 2, MANY, cat},
                {"array", 1, MANY, array}};

bool mo_call_array_builtin(const mo_context *at, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = at->c;
    request it = {
        .at = at, .c = c, .name = call->path.parts.items[0].name, .count = call->items.count};
    size_t found = 0;
    while (found < SST_COUNT(builtins) && !sst_equal(builtins[found].name, it.name)) {
        found++;
    }

    if (found == SST_COUNT(builtins)) {
        return false;
    }
    mo_value (*function)(const request *) = builtins[found].function;
    require(&it, it.count >= builtins[found].fewest && it.count <= builtins[found].most,
            "another number of arguments");
    if (call->iterators.count) {
        require(&it, function == reduce_arguments || function == array, "no iterators");
        mo_dimension *dimensions = MO_NEW(c, mo_dimension, call->iterators.count);
        *result = function == array
                      ? mo_evaluate_arguments(at, call).items[0].value
                      : reduce(at, it.name, mo_comprehend(at, call, dimensions), MO_INTEGER);
        return true;
    }

    it.x = MO_NEW(c, mo_value, it.count);
    for (int i = 0; i < it.count; i++) {
        const mo_expression *argument = call->items.items[i];
        require(&it, !argument->label, "no named arguments");

        // A size may be needed to work out the value.
        mo_member *sized =
            !i && (function == size || function == ndims) ? mo_named_member(at, argument) : NULL;
        it.x[i] =
            sized && mo_is_component(sized) ? *mo_size_of(c, sized) : mo_evaluate(at, argument);
    }
    c->where = call->where;
    *result = function(&it);
    return true;
}
