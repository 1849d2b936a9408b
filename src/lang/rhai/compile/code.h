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
    RHAI_BIT_XOR,         // The last that has a compound assignment.
    RHAI_EXCLUSIVE_RANGE, // ..
    RHAI_INCLUSIVE_RANGE, // ..=
    RHAI_EQUAL,
    RHAI_NOT_EQUAL,
    RHAI_LESS,
    RHAI_LESS_EQUAL,
    RHAI_GREATER,
    RHAI_GREATER_EQUAL,
    RHAI_AND, // The compiler turns this operator and the next four into jumps or calls.
    RHAI_OR,
    RHAI_COALESCE, // `??`
    RHAI_IN,
    RHAI_NOT_IN,
    RHAI_ASSIGN,         // Plain assignment.
    RHAI_COMPOUND = 0x80 // Added to an operator: `+=` accepts more than `+` does.
} rhai_operator;

extern const char *const sst_rhai_operator_words[RHAI_ASSIGN + 1];

typedef enum { RHAI_NEGATE, RHAI_UNARY_PLUS, RHAI_NOT } rhai_unary_operator;

// `+` for both `+` and `+=`.
static inline rhai_operator rhai_plain_operator(unsigned op)
{
    return op & ~(unsigned)RHAI_COMPOUND;
}

static inline bool rhai_is_range_operator(unsigned op)
{
    return op == RHAI_EXCLUSIVE_RANGE || op == RHAI_INCLUSIVE_RANGE;
}

static inline bool rhai_is_comparison(unsigned op)
{
    return op >= RHAI_EQUAL && op <= RHAI_GREATER_EQUAL;
}

// An operand is the byte offset of a register or a constant, with these flags in its low bits.
enum { RHAI_CONSTANT = 1, RHAI_TEMPORARY = 2, RHAI_OPERAND_SHIFT = 4 };
_Static_assert(sizeof(rhai_value) == 1 << RHAI_OPERAND_SHIFT, "an operand is a byte offset");

static inline uint32_t rhai_register_operand(uint32_t place)
{
    return place << RHAI_OPERAND_SHIFT;
}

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
    X(UNARY) /* A = flag B, where flag is an rhai_unary_operator */                                \
    X(JUMP)                                                                                        \
    X(LOOP)     /* jump, and count an operation */                                                 \
    X(IF)       /* jump if B is the bool a */                                                      \
    X(IF_EQUAL) /* jump if (B flag C) is a, for this and the next two */                           \
    X(IF_LESS)                                                                                     \
    X(IF_LESS_EQUAL)                                                                               \
    X(IF_SOME)     /* jump unless A is () */                                                       \
    X(IF_CASE)     /* jump if A matches the case B */                                              \
    X(RANGE_START) /* turn the bounds A, A+1 into a start and a count; jump */                     \
    X(RANGE_NEXT)  /* if there is a next, put it in register b and jump */                         \
    X(EACH_START)  /* A+1 = the first position in A; jump */                                       \
    X(EACH_NEXT)   /* as RANGE_NEXT */                                                             \
    X(INDEX)       /* A = B[C]; with flag, B?[C] */                                                \
    X(PROPERTY)    /* A = B.site; with flag, B?.site */                                            \
    X(STORE)       /* path flag= B; a is set if the path is one step from a plain variable */      \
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

typedef enum {
    RHAI_DOTTED,         // x.f()
    RHAI_DOTTED_IF_SOME, // x?.f()
    RHAI_AS_FUNCTION     // f(x), where f may change x
} rhai_call_style;

// A path, such as `a.b[i]`, follows the instruction that uses it. The path's first word has an
// rhai_root as its op, the root in B, the number of steps in a, and as its flag whether the root is
// constant. Each later word is a step: an INDEX or a PROPERTY whose key is B.
typedef enum { RHAI_ROOT_VALUE, RHAI_ROOT_CELL, RHAI_ROOT_THIS } rhai_root;

typedef struct {
    uint8_t op, flag;
    uint16_t a;
    uint32_t b, c;
    int32_t d;
} rhai_instruction;

// A use of a name, with a cache of what the name means. The meaning depends on the running script,
// since several scripts may share a prelude.
typedef struct {
    rhai_symbol *name;
    rhai_symbol *qualified; // "module::name", where it was written so.
    uint64_t script;        // The serial number of the script for which the cache was filled.
    const sst_rhai_function *function;
    const sst_rhai_script *owner; // Of the global; NULL if there is none.
    size_t slot;
} rhai_site;

// A try block. An error in the instructions [start, end) empties the registers from `first`, puts
// the error in that register, and jumps to `target`.
typedef struct {
    uint32_t start, end, target, first;
} rhai_handler;

// A key of a map, or else a function that the map is passed to or returned from.
typedef struct rhai_key_use {
    const struct rhai_key_use *next;
    const char *key;
    const rhai_symbol *callee;
    size_t arity;
} rhai_key_use;

typedef struct {
    const rhai_key_use *first;
    bool complete; // The text allows no other keys.
} rhai_key_uses;

// A compiled function. Its script's arena owns it.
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
    uint32_t offset, parameters_offset; // In the source.
    uint32_t *offsets;                  // In the source, for each instruction.
    rhai_handler *handlers;             // Inner ones first.
    size_t code_count, constant_count, handler_count;
    rhai_key_uses reads, results; // Of its last parameter, and of what it returns.
};

// Where an operand's value is.
static inline rhai_value *rhai_operand(rhai_value *registers, rhai_value *constants,
                                       uint32_t operand)
{
    char *base = (char *)(operand & RHAI_CONSTANT ? constants : registers);
    return (rhai_value *)(base + (operand & ~((1U << RHAI_OPERAND_SHIFT) - 1)));
}

// The operand's value, as a reference of the caller's own. A temporary is moved out of its
// register.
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

// Empties an operand that has been read, if it is a temporary.
static inline void rhai_consume(rhai_value *place, uint32_t operand)
{
    if (operand & RHAI_TEMPORARY) {
        rhai_clear(place, place + 1);
    }
}
