// A script of a tree, as tree_formula.c parses it and tree_evaluate.c runs it.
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

    // A chain has its first value and its first link; a link has the next value and the next link.
    FORMULA_CHAIN,
    FORMULA_EQUAL,
    FORMULA_UNEQUAL,
    FORMULA_LESS,
    FORMULA_AT_MOST,
    FORMULA_GREATER,
    FORMULA_AT_LEAST,

    FORMULA_CHOICE,     // a ? b : c
    FORMULA_STATEMENTS, // a; b

    // Of the entry `text`. An update, such as +=, applies `arithmetic`.
    FORMULA_CREATE,
    FORMULA_ASSIGN,
    FORMULA_UPDATE
} formula_kind;

struct sst_formula {
    formula_kind kind, arithmetic;
    const char *sign; // For messages.
    const sst_formula *operands[3];
    const char *text;
    double number;
    bool integer;
    bool assigns; // It, or a part of it, changes an entry.
};
