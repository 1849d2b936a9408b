// The tree that the parser makes of a file. It is never changed afterwards.
#pragma once

#include "lang/modelica/compiler.h"

typedef struct mo_expression mo_expression;
typedef MO_LIST(mo_expression *) mo_expressions;

// One step of a.b[i].c
typedef struct {
    sst_name name;
    mo_expressions subscripts;
} mo_part;

typedef struct {
    MO_LIST(mo_part) parts;
    bool global; // It began with a dot.
    sst_location where;
} mo_path;

typedef struct {
    sst_name name;
    mo_expression *range; // NULL: from the arrays that it indexes.
} mo_iterator;

typedef MO_LIST(mo_iterator) mo_iterators;

// The operators, from the one that binds least to the one that binds most.
typedef enum {
    MO_OP_OR,
    MO_OP_AND,
    MO_OP_NOT,
    MO_OP_LESS,
    MO_OP_AT_MOST,
    MO_OP_GREATER,
    MO_OP_AT_LEAST,
    MO_OP_EQUAL,
    MO_OP_UNEQUAL,
    MO_OP_PLUS,
    MO_OP_MINUS,
    MO_OP_DOT_PLUS,
    MO_OP_DOT_MINUS,
    MO_OP_TIMES,
    MO_OP_DIVIDE,
    MO_OP_DOT_TIMES,
    MO_OP_DOT_DIVIDE,
    MO_OP_POWER,
    MO_OP_DOT_POWER,
    MO_OP_NONE
} mo_operator;

extern const char *const mo_operator_words[MO_OP_NONE];

// The operator that an element-wise one applies to each element: + for .+, and so on.
mo_operator mo_without_dot(mo_operator op);

typedef enum {
    MO_LITERAL,
    MO_REFERENCE,
    MO_CALL,
    MO_CLOSURE,  // function f(a = 1)
    MO_PREFIXED, // -a, not a
    MO_CHAIN,    // a + b - c, taken from the left.
    MO_CHOICE,   // condition, value, ..., last value
    MO_RANGE,
    MO_ARRAY,   // {a, b}
    MO_MATRIX,  // [a, b; c, d], as one MO_ARRAY for each row.
    MO_TUPLE,   // (a, , b), with NULL for a gap.
    MO_INDEXED, // (a)[i]: the value, and then its subscripts.
    MO_END,
    MO_COLON
} mo_expression_form;

struct mo_expression {
    mo_expression_form form;
    mo_kind kind; // Of a literal.
    sst_location where;
    double number;
    const char *text;
    const char *label;  // Of an argument that is given by name.
    mo_operator prefix; // Of MO_PREFIXED.
    mo_operator infix;  // Of an item in a chain, other than the first: the operator before it.
    mo_path path;
    mo_expressions items;
    mo_iterators iterators;
};

// An equation or a statement.
typedef struct mo_clause mo_clause;
typedef MO_LIST(mo_clause) mo_clauses;

typedef struct {
    mo_expression *condition; // NULL for `else`, and in a `for`.
    mo_clauses body;
} mo_branch;

struct mo_clause {
    enum {
        MO_EQUATE,
        MO_ASSIGN,
        MO_INVOKE,
        MO_CONNECT,
        MO_IF,
        MO_FOR,
        MO_WHEN,
        MO_WHILE,
        MO_BREAK,
        MO_RETURN
    } form;
    sst_location where;
    bool connects; // It is, or holds, a connect() or a call such as Connections.root().
    mo_expression *left, *right;
    MO_LIST(mo_branch) branches;
    mo_iterators iterators;
};

typedef struct {
    bool initial, algorithm;
    sst_location where;
    mo_clauses clauses;
} mo_section;

typedef struct mo_element mo_element;
typedef struct mo_modification mo_modification;

// (a = 1, b(c = 2)) = value. `b.c = 2` is kept as `b(c = 2)`.
struct mo_modification {
    sst_name name; // What it modifies, when it is inside another.
    sst_location where;
    uint32_t end;
    bool each, final;
    bool unbinds; // = break
    MO_LIST(mo_modification *) inner;
    mo_expression *value;
    mo_element *redeclared;
};

typedef enum { MO_ACAUSAL, MO_INPUT, MO_OUTPUT } mo_causality;

typedef struct {
    mo_variability variability;
    mo_causality causality;
    bool flow, stream;
} mo_prefixes;

// The kinds of class. Those up to MO_A_BLOCK may have equations.
typedef enum {
    MO_A_CLASS,
    MO_A_MODEL,
    MO_A_BLOCK,
    MO_A_RECORD,
    MO_A_CONNECTOR,
    MO_A_TYPE,
    MO_A_PACKAGE,
    MO_A_FUNCTION,
    MO_AN_OPERATOR
} mo_restriction;

extern const char *const mo_restriction_words[MO_AN_OPERATOR + 1];

// Whether such a class may have equations, and can be simulated.
static inline bool mo_is_model_like(mo_restriction restriction)
{
    return restriction <= MO_A_BLOCK;
}

typedef struct {
    mo_path path;
    sst_name alias; // NULL for A.*
} mo_import;

typedef struct {
    sst_name name;
    sst_location where;
    uint32_t end;
    mo_restriction restriction;
    mo_kind kind; // MO_RECORD for all that is not predefined or an enumeration.
    bool partial, encapsulated, expandable, is_operator;
    mo_element *shorthand;      // What follows = in a short definition.
    mo_modification *extending; // `model extends M(...)`; else NULL.
    MO_LIST(sst_name) literals; // Of an enumeration.
    MO_LIST(sst_name) by;       // `= der(f, by...)`
    MO_LIST(mo_element *) elements;
    MO_LIST(mo_import) imports;
    MO_LIST(mo_section) sections;
    mo_clause *external; // left = right(...), either of which may be NULL.
    mo_modification *experiment;
    const char *folder; // Where a package.mo has its other classes.
} mo_class;

struct mo_element {
    enum { MO_COMPONENT, MO_DEFINITION, MO_EXTENDS } form;
    sst_name name;
    sst_location where;
    bool is_protected, final, inner, outer, replaceable, redeclare;
    mo_prefixes prefixes;
    mo_path type;
    mo_expressions dimensions;
    mo_modification *modification;
    mo_modification *constraint; // Not NULL wherever there is a `constrainedby`.
    mo_expression *condition;
    mo_class *definition;
};

typedef struct {
    mo_path within;
    mo_class classes; // As the elements of a package without a name.
} mo_file;

// The source's text must have a NUL after it.
mo_file *mo_parse(mo_compiler *c, const sst_source *source);

// "a.b.c"
const char *mo_path_text(mo_compiler *c, const mo_path *path);
