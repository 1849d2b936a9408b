// Scalar expressions, as one graph in which equal expressions are the same node. Constants fold as
// nodes are made. At run time a node's `id` is the register that holds its value.
#pragma once

#include <math.h>

#include "base/intern.h"
#include "base/map.h"

typedef struct mo_compiler mo_compiler;
typedef struct mo_variable mo_variable;

// A growing array in an arena; see MO_ADD.
#define MO_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        int count, capacity;                                                                       \
    }

typedef enum { MO_CONSTANT, MO_PARAMETER, MO_DISCRETE, MO_CONTINUOUS } mo_variability;

// The order of the groups matters to mo_moves_in_steps() and mo_is_held().
typedef enum {
    // Leaves. MO_CARRIED is a value that one pass of a loop hands to the next.
    MO_NUMBER,
    MO_VARIABLE,
    MO_TIME,
    MO_INITIAL,
    MO_TERMINAL,
    MO_CARRIED,
    // Operations that have derivatives.
    MO_PLUS,
    MO_MINUS,
    MO_TIMES,
    MO_DIVIDE,
    MO_NEGATE,
    MO_COPY,
    MO_SELECT,
    MO_POWER,
    MO_MIN,
    MO_MAX,
    MO_ABS,
    MO_SQRT,
    MO_SIN,
    MO_COS,
    MO_TAN,
    MO_ASIN,
    MO_ACOS,
    MO_ATAN,
    MO_ATAN2,
    MO_SINH,
    MO_COSH,
    MO_TANH,
    MO_EXP,
    MO_LOG,
    MO_LOG10,
    MO_DELAY,  // (duration); `number` counts the delays.
    MO_LOOP,   // (condition, n carried leaves, their n first values, their n next values)
    MO_RESULT, // (loop); `number` says which carried value.
               // Operations whose value moves in steps.
    MO_SIGN,
    MO_FLOOR,
    MO_XOR, // MO_XOR and the two products take the low 32 bits of each operand.
    MO_LOW_PRODUCT,
    MO_HIGH_PRODUCT,
    MO_RANK, // (array, x): how many of the array's numbers, which rise, are at most x.
    MO_ITEM, // (array, index from 0). An index outside the array gives the nearest end.
    MO_LESS,
    MO_AT_MOST,
    MO_EQUAL,
    MO_NOT,
    MO_AND,
    MO_OR,
    MO_JOIN,    // (string, string). A string is its index among the graph's strings.
    MO_PRINT,   // (value, format)
    MO_COLLATE, // (string, string): as strcmp().
                // Operations that hold their value between events.
    MO_HELD_LESS,
    MO_HELD_AT_MOST,
    MO_HELD_FLOOR,
    MO_AFTER,  // (t): time > t
    MO_SINCE,  // (t): time >= t
    MO_SAMPLE, // (start, interval)
    // Only in bytecode.
    MO_JUMP_BACK,
    MO_JUMP_UNLESS,
    MO_SOLVE,
    MO_STOP
} mo_op;

// The graph owns its nodes. Only `mark` and `image` change once a node is in use.
typedef struct mo_node mo_node;
struct mo_node {
    uint8_t op, variability; // An mo_op and an mo_variability.
    int id, count;
    uint32_t mark;  // The last walk that reached it.
    double number;  // A constant's value, or a variable's index.
    mo_node *image; // What that walk made of it.
    mo_node *chain; // The next node in the same bucket of the hash table.
    mo_node *args[];
};

typedef MO_LIST(mo_node *) mo_nodes;
typedef MO_LIST(int) mo_ints;

// A node on the stack of a walk, and its next operand.
typedef struct {
    mo_node *node;
    int next;
} mo_visit;

typedef struct {
    const double *items;
    int count;
} mo_numbers;

typedef struct {
    SST_VECTOR(mo_node *) nodes;
    MO_LIST(mo_numbers) arrays;
    mo_node **buckets;
    size_t bucket_count;
    SST_VECTOR(sst_name) strings;
    SST_VECTOR(mo_visit) stack;
    uint32_t walk;
    mo_node *zero, *one, *time, *initial, *terminal;
} mo_graph;

void mo_graph_init(mo_compiler *c);
void mo_graph_free(mo_graph *graph);

mo_node *mo_number(mo_compiler *c, double value);
mo_node *mo_leaf(mo_compiler *c, mo_op op, double number, mo_variability variability);
mo_node *mo_carried(mo_compiler *c); // Makes a new leaf each time.

// Each gives the node for an operation, or for a simpler form with the same value.
mo_node *mo_make(mo_compiler *c, mo_op op, double number, mo_node *const *args, int count);
mo_node *mo_unary(mo_compiler *c, mo_op op, mo_node *a) __attribute__((returns_nonnull));
mo_node *mo_binary(mo_compiler *c, mo_op op, mo_node *a, mo_node *b);
mo_node *mo_with_number(mo_compiler *c, mo_op op, mo_node *a, double b);
mo_node *mo_select(mo_compiler *c, mo_node *condition, mo_node *a, mo_node *b);

// For MO_RANK and MO_ITEM. The numbers must last as long as the graph.
mo_node *mo_constant_array(mo_compiler *c, const double *items, int count);

double mo_string_index(mo_compiler *c, const char *text); // Adds a string that is new.
void mo_forget_strings(mo_compiler *c, size_t kept);
mo_node *mo_string(mo_compiler *c, const char *text);
const char *mo_string_at(const mo_compiler *c, double index);

// The value of an operation that has no memory.
double mo_apply(mo_compiler *c, mo_op op, double a, double b);

static inline bool mo_is_number(const mo_node *node)
{
    return node->op == MO_NUMBER;
}

static inline bool mo_is(const mo_node *node, double value)
{
    return node->op == MO_NUMBER && node->number == value;
}

static inline bool mo_is_held(const mo_node *node)
{
    return node->op >= MO_HELD_LESS;
}

static inline bool mo_moves_in_steps(const mo_node *node)
{
    return node->op >= MO_SIGN;
}

// Whether the time at which a held operation changes is known ahead.
static inline bool mo_is_time_event(mo_op op)
{
    return op == MO_AFTER || op == MO_SINCE || op == MO_SAMPLE;
}

// calculus.c. A walk visits each node once, operands first, however many roots it is given.
enum {
    MO_SKIP_HELD = 1,  // Leave out what holds its value between events.
    MO_SKIP_STEPS = 2, // Leave out all that moves in steps, and conditions.
    MO_SKIP_BODIES = 4 // Visit a loop, but not its operands.
};

typedef void mo_visitor(mo_compiler *c, mo_node *node, void *user);
void mo_begin_walk(mo_compiler *c);
void mo_walk(mo_compiler *c, mo_node *root, int skip, mo_visitor *visit, void *user);

// Tells the current walk what a node becomes, or what its derivative is.
void mo_set_image(mo_compiler *c, mo_node *node, mo_node *image);

// Each continues the current walk. A partial derivative is zero for every leaf without an image.
mo_node *mo_rewrite(mo_compiler *c, mo_node *root);
mo_node *mo_partial(mo_compiler *c, mo_node *root);

// Begins a walk of its own.
mo_node *mo_time_derivative(mo_compiler *c, mo_node *root);

// Solves left = right for `unknown`, in walks of its own. If left - right = k unknown + rest, the
// result is -rest / k, and k is left in `coefficient`. NULL if the equation is not linear.
mo_node *mo_isolate(mo_compiler *c, mo_node *left, mo_node *right, mo_node *unknown,
                    mo_node **coefficient);
