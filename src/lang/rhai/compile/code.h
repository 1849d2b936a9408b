// Bytecode for a register machine.
//
// A register that is not live holds no reference. Otherwise a forgotten copy of an array would make
// each later write to it a copy of the whole. So an instruction empties the temporaries that it
// reads, and a block empties its variables when it ends.
#pragma once

#include "lang/rhai/values/value.h"

typedef enum {
    RHAI_ADD,
    RHAI_SUBTRACT,
    RHAI_MULTIPLY,
    RHAI_DIVIDE,
    RHAI_MODULO,
    RHAI_POWER,
    RHAI_SHIFT_LEFT,
    RHAI_SHIFT_RIGHT,
    RHAI_BIT_AND,
    RHAI_BIT_OR,
    RHAI_BIT_XOR, // The last that has a compound assignment.
    RHAI_UP_TO,
    RHAI_THROUGH,
    RHAI_EQUAL, // The first comparison.
    RHAI_UNEQUAL,
    RHAI_LESS,
    RHAI_AT_MOST,
    RHAI_GREATER,
    RHAI_AT_LEAST,
    RHAI_AND, // The first that the compiler turns into something else.
    RHAI_OR,
    RHAI_OTHERWISE,
    RHAI_IN,
    RHAI_NOT_IN,
    RHAI_REPLACE,        // Plain assignment.
    RHAI_COMPOUND = 0x80 // Added to an operator: `+=` accepts more than `+` does.
} rhai_operator;

extern const char *const sst_rhai_operator_words[RHAI_REPLACE + 1];

// An operand is the byte offset of a register or a constant, with these flags in its low bits.
enum { RHAI_CONSTANT = 1, RHAI_TEMPORARY = 2, RHAI_OPERAND_SHIFT = 4 };

// A is register a; B and C are operands b and c; "site" is site c; a jump goes d further.
#define RHAI_OPCODES(X)                                                                            \
    X(MOVE)       /* A = B */                                                                      \
    X(CLEAR)      /* empty b registers from A */                                                   \
    X(BOX)        /* A = a cell that holds A */                                                    \
    X(GET_CELL)   /* A = what the cell B holds */                                                  \
    X(GET_THIS)   /* A = this */                                                                   \
    X(GET_GLOBAL) /* A = the site's constant or function; with flag, () if there is none */        \
    X(SET_GLOBAL) /* global c = B */                                                               \
    X(IMPORT)     /* A = the module at the path A */                                               \
    X(EXPORT)     /* export B under the name C */                                                  \
    X(GET_EXPORT) /* A = the site's name in the module A; with flag, a module within it */         \
    X(ADD)        /* A = B flag C, for this and the next five */                                   \
    X(SUBTRACT)                                                                                    \
    X(MULTIPLY)                                                                                    \
    X(DIVIDE)                                                                                      \
    X(MODULO)                                                                                      \
    X(BINARY)                                                                                      \
    X(UNARY) /* A = flag B, where flag is the character */                                         \
    X(JUMP)                                                                                        \
    X(LOOP)     /* jump, and count an operation */                                                 \
    X(IF)       /* jump if B is the bool a */                                                      \
    X(IF_EQUAL) /* jump if (B flag C) is a, for this and the next two */                           \
    X(IF_LESS)                                                                                     \
    X(IF_AT_MOST)                                                                                  \
    X(IF_SOME)     /* jump unless A is () */                                                       \
    X(IF_CASE)     /* jump if A matches the case B */                                              \
    X(RANGE_START) /* turn the bounds A, A+1 into a start and a count; jump */                     \
    X(RANGE_NEXT)  /* if there is a next, put it in register b and jump */                         \
    X(EACH_START)  /* A+1 = the first position in A; jump */                                       \
    X(EACH_NEXT)   /* as RANGE_NEXT */                                                             \
    X(INDEX)       /* A = B[C]; with flag, B?[C] */                                                \
    X(PROPERTY)    /* A = B.site; with flag, B?.site */                                            \
    X(STORE)       /* path flag= B */                                                              \
    X(NEW_ARRAY)   /* A = [], with room for b */                                                   \
    X(PUSH)        /* append B to A */                                                             \
    X(NEW_MAP)     /* A = #{}, with room for b */                                                  \
    X(PUT)         /* A[C] = B */                                                                  \
    X(NEW_TEXT)    /* A = "" */                                                                    \
    X(WRITE)       /* append B, as text, to A */                                                   \
    X(CLOSURE)     /* A = function c of the script, with the captures A */                         \
    X(CALL)        /* register d = site(b arguments from A) */                                     \
    X(METHOD)      /* register d = path.site(b arguments from A+1); flag is an rhai_call_style */  \
    X(CALL_EXPORT) /* register d = A::site(b arguments from A+1) */                                \
    X(EVAL)        /* as CALL_EXPORT, where A maps names to captures: eval(), or with flag f!() */ \
    X(RETURN)      /* return B, and empty a registers */                                           \
    X(THROW)       /* throw B */

#define RHAI_OPCODE_NAME(name) OP_##name,
typedef enum { RHAI_OPCODES(RHAI_OPCODE_NAME) } rhai_opcode;

typedef enum { RHAI_DOTTED, RHAI_DOTTED_IF_SOME, RHAI_AS_FUNCTION } rhai_call_style;

// A path, such as `a.b[i]`, follows the instruction that uses it. Its first word has one of these
// as its op, the root in B, the number of steps in a, and as its flag whether the root is constant.
typedef enum { RHAI_ROOT_VALUE, RHAI_ROOT_CELL, RHAI_ROOT_THIS } rhai_root;

// Each step is an INDEX or a PROPERTY whose key is B.
typedef struct {
    uint8_t op, flag;
    uint16_t a;
    uint32_t b, c;
    int32_t d;
} rhai_instruction;

// A use of a name. What it means depends on the running script, since preludes are shared.
typedef struct {
    rhai_symbol *name;
    rhai_symbol *qualified; // "module::name", where it was written so.
    uint64_t script;        // The serial number of the script for which the rest holds.
    const sst_rhai_function *function;
    const sst_rhai_script *owner; // Of the global; NULL if there is none.
    size_t slot;
} rhai_site;

// An error in [start, end) empties the registers from `first`, lands there, and goes to `target`.
typedef struct {
    uint32_t start, end, target, first;
} rhai_handler;

// A key of a map; or a function that the map is handed to, or comes from.
typedef struct rhai_key_use {
    const struct rhai_key_use *next;
    const char *key;
    const rhai_symbol *callee;
    size_t arity;
} rhai_key_use;

typedef struct {
    const rhai_key_use *first;
    bool complete; // The text allows no others.
} rhai_key_uses;

struct sst_rhai_function {
    rhai_instruction *code;
    rhai_value *constants;
    rhai_site *sites;
    size_t register_count;
    size_t arity; // A closure's captures come first, and count.
    sst_rhai_script *script;
    rhai_symbol *name;      // NULL for a script's top level.
    rhai_symbol *this_type; // NULL unless it is a method of one type.
    rhai_symbol **parameters;
    bool is_private, is_closure, changes_this;
    uint32_t offset, parameters_offset;
    uint32_t *offsets;      // In the source, for each instruction.
    rhai_handler *handlers; // Inner ones first.
    size_t code_count, constant_count, handler_count;
    rhai_key_uses reads, results; // Of its last parameter, and of what it returns.
};

static inline rhai_value *rhai_operand(rhai_value *registers, rhai_value *constants,
                                       uint32_t operand)
{
    char *base = (char *)(operand & RHAI_CONSTANT ? constants : registers);
    return (rhai_value *)(base + (operand & ~((1U << RHAI_OPERAND_SHIFT) - 1)));
}

// The operand's value, as a reference of the caller's own.
static inline rhai_value rhai_fetch(rhai_value *place, uint32_t operand)
{
    rhai_value value = *place;
    if (value.type >= SST_RHAI_STRING) {
        if (operand & RHAI_TEMPORARY) {
            place->type = SST_RHAI_UNIT;
        } else {
            value.object->references++;
        }
    }
    return value;
}

static inline void rhai_consume(rhai_value *place, uint32_t operand)
{
    if (operand & RHAI_TEMPORARY) {
        rhai_clear(place, place + 1);
    }
}
