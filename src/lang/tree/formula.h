// The syntax tree of a behaviour tree's script. formula.c parses it, and evaluate.c runs it.
#pragma once

#include "lang/tree/tree.h"

typedef enum {
    FORMULA_NUMBER,
    FORMULA_TEXT,
    FORMULA_ENTRY, // Named by `text`.
    FORMULA_NEGATE,
    FORMULA_NOT,
    FORMULA_COMPLEMENT,
    FORMULA_ADD,
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_DIVIDE,
    FORMULA_JOIN,
    FORMULA_BIT_AND,
    FORMULA_BIT_OR,
    FORMULA_BIT_XOR,
    FORMULA_AND,
    FORMULA_OR,

    // In a < b < c, the operands of the CHAIN are `a` and the first comparison. The operands of
    // each comparison are its right side and the next comparison, if there is one.
    FORMULA_CHAIN,
    FORMULA_EQUAL,
    FORMULA_UNEQUAL,
    FORMULA_LESS,
    FORMULA_AT_MOST,
    FORMULA_GREATER,
    FORMULA_AT_LEAST,

    FORMULA_CHOICE,     // a ? b : c
    FORMULA_STATEMENTS, // a; b

    // Assignments to the entry `text`, which come last. An update, such as +=, applies
    // `arithmetic`.
    FORMULA_CREATE,
    FORMULA_ASSIGN,
    FORMULA_UPDATE
} formula_kind;

static inline bool formula_is_assignment(formula_kind kind)
{
    return kind >= FORMULA_CREATE;
}

// The tree's arena owns its formulas.
struct sst_formula {
    formula_kind kind, arithmetic;
    const char *sign; // The operator as it is written, for messages.
    const sst_formula *operands[3];
    const char *text;
    double number;
    bool integer;
    bool assigns; // The formula, or a part of it, changes an entry.
};
