// The tree of a script, and the parser that makes it. Variables are resolved as they are parsed.
#pragma once

#include "lang/rhai/parse/lexer.h"

enum { RHAI_DEEPEST_SYNTAX = 1000, RHAI_MOST_ARGUMENTS = 255 };

typedef struct rhai_variable {
    rhai_symbol *name;              // An imported module's ends with "::".
    struct rhai_variable *previous; // In scope, in the same function.
    struct rhai_variable *outer;    // What a closure's capture stands for.
    bool is_constant;
    bool is_shared; // A closure uses it, so it lives in a cell.
    uint32_t place; // Its register, once it is compiled.
} rhai_variable;

// Statements are expressions too. `list` is linked by `next`.
typedef enum {
    NODE_LITERAL,  // value
    NODE_VARIABLE, // variable
    NODE_GLOBAL,   // name; with flag, () if it is absent
    NODE_THIS,
    NODE_EXPORTED, // a::name; with flag, it is a module
    NODE_ARRAY,    // [list]
    NODE_MAP,      // #{list}, of PAIR
    NODE_PAIR,     // name: a
    NODE_TEXT,     // `list`
    NODE_UNARY,    // op a
    NODE_BINARY,   // a op b; with flag, b may change a variable
    NODE_INDEX,    // a[b]; with flag, a?[b]
    NODE_PROPERTY, // a.name; with flag, a?.name
    NODE_CALL,     // name(list), or a::name(list)
    NODE_METHOD,   // a.name(list), where op is an rhai_call_style
    NODE_EVAL,     // eval(list), or with flag name!(list), in the scope of the MAP a
    NODE_CELL,     // variable itself, not what it holds
    NODE_FUNCTION, // |list| a, of LET, capturing the ARRAY b; or fn name(list) a
    NODE_BLOCK,    // {list}
    NODE_IF,       // if a b else c
    NODE_SWITCH,   // switch a {list}, of CASE
    NODE_CASE,     // list if a => b; the default has no list
    NODE_WHILE,    // while a b, where a may be absent; with flag, do b while a
    NODE_FOR,      // for (variable, the variable of c) in a b
    NODE_TRY,      // try a catch (variable) b
    NODE_BREAK,    // break a
    NODE_CONTINUE,
    NODE_RETURN,    // return a
    NODE_THROW,     // throw a, where a may be absent
    NODE_LET,       // let variable = a; with flag, functions see it
    NODE_IMPORT,    // import a; with flag, the module is its value
    NODE_EXPORT,    // export a as name, after the statement b, if any
    NODE_ASSIGNMENT // a op b
} rhai_node_kind;

typedef struct rhai_node {
    rhai_node_kind kind;
    uint32_t offset;
    unsigned op;
    bool flag;
    struct rhai_node *a, *b, *c, *list, *next;
    size_t count; // Of `list`.
    rhai_symbol *name, *qualified;
    rhai_variable *variable;
    rhai_value value;            // Borrowed from the lexer or a symbol.
    sst_rhai_function *function; // Of a FUNCTION: its heading, for the compiler to complete.
} rhai_node;

// A list of nodes that is being made.
typedef struct {
    rhai_node *owner, *last;
} rhai_chain;

// A function that is being parsed.
typedef struct rhai_scope {
    struct rhai_scope *outer; // NULL unless it is a closure.
    rhai_variable *visible;   // The latest.
    rhai_chain captured;      // CELL nodes for the outer variables.
    rhai_chain captures;      // LET nodes for its own.
    size_t loops;
    bool has_this;
} rhai_scope;

typedef struct {
    rhai_lexer lexer;
    sst_rhai *vm;
    sst_arena arena;
    rhai_scope *scope;
    size_t depth;
    size_t changes; // Counts what may change a variable.
    size_t names;   // Counts steps through scopes, to bound them.
} rhai_parser;

// ---- parser.c ----

rhai_node *sst_rhai_node(rhai_parser *p, rhai_node_kind kind); // At the token.
void sst_rhai_link(rhai_chain *chain, rhai_node *node);
bool sst_rhai_at(const rhai_parser *p, const char *word);
bool sst_rhai_accept(rhai_parser *p, const char *word);
void sst_rhai_expect(rhai_parser *p, const char *word, const char *why);
void sst_rhai_expected(rhai_parser *p, const char *what);

// Whether the next item of a list that ends with `closer` is to be parsed; takes the ',' or closer.
bool sst_rhai_more(rhai_parser *p, const rhai_node *owner, const char *closer);

// Goes a level deeper; the caller comes back with p->depth--.
void sst_rhai_descend(rhai_parser *p);
rhai_symbol *sst_rhai_parse_name(rhai_parser *p);
rhai_symbol *sst_rhai_parse_new_name(rhai_parser *p); // One that a script may define.
rhai_symbol *sst_rhai_module_name(rhai_parser *p, const rhai_symbol *name);
rhai_variable *sst_rhai_declare_variable(rhai_parser *p, rhai_symbol *name, bool is_constant);
rhai_node *sst_rhai_reference(rhai_parser *p, rhai_symbol *name, uint32_t offset);

// A MAP of the variables in scope, as CELL nodes if they are to be `shared`, or else as ().
rhai_node *sst_rhai_scope_map(rhai_parser *p, bool shared);

// ---- parse_expression.c ----

rhai_node *sst_rhai_parse_expression(rhai_parser *p);
rhai_node *sst_rhai_parse_pattern(rhai_parser *p); // An expression that stops at '|'.

// ---- parse_statement.c ----

rhai_node *sst_rhai_parse_statement(rhai_parser *p);
rhai_node *sst_rhai_parse_statements(rhai_parser *p); // Up to '}', which stays the token.
rhai_node *sst_rhai_parse_closure(rhai_parser *p);

// A block, if, switch, loop, jump or try; NULL where none starts.
rhai_node *sst_rhai_parse_control(rhai_parser *p);

// The top level as a FUNCTION, with the script's named functions among its statements.
rhai_node *sst_rhai_parse_script(rhai_parser *p);

// As sst_rhai_compile_fragment describes.
rhai_node *sst_rhai_parse_fragment(rhai_parser *p, bool is_function, rhai_value captures);

// ---- keys.c ----

void sst_rhai_note_keys(const rhai_node *top_level);

// ---- compile_statement.c ----

// Completes node->function, unless the lexer is left with an error.
void sst_rhai_compile_function(rhai_parser *p, const rhai_node *node);
