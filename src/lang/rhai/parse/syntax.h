// The syntax tree of a script, and the parser that makes it. Variables are resolved as they are
// parsed.
#pragma once

#include "lang/rhai/parse/lexer.h"

enum { RHAI_DEEPEST_SYNTAX = 1000, RHAI_MOST_ARGUMENTS = 255 };

// A variable of one function. The parser's arena owns it.
typedef struct rhai_variable {
    rhai_symbol *name;              // An imported module's name ends with "::".
    struct rhai_variable *previous; // The variable before it in the same function's scope.
    struct rhai_variable *outer;    // For a closure's capture, the variable that is captured.
    bool is_constant;
    bool is_shared; // A closure uses it, so it lives in a cell.
    uint32_t place; // Its register, once it is compiled.
} rhai_variable;

// Statements are expressions too. Each kind's comment shows how it uses the fields of rhai_node.
// The order matters: the kinds from NODE_BLOCK on are compiled as statements, and those from
// NODE_BLOCK to NODE_TRY end with a block.
typedef enum {
    NODE_LITERAL,  // value
    NODE_VARIABLE, // variable
    NODE_GLOBAL,   // name
    NODE_THIS,
    NODE_EXPORTED, // module::name
    NODE_ARRAY,    // [list]
    NODE_MAP,      // #{list}, of PAIR
    NODE_PAIR,     // name: operand
    NODE_TEXT,     // `list`
    NODE_UNARY,    // op operand, where op is an rhai_unary_operator
    NODE_BINARY,   // left op right
    NODE_INDEX,    // object[index]
    NODE_PROPERTY, // object.name
    NODE_CALL,     // name(list), or module::name(list)
    NODE_METHOD,   // object.name(list), where op is an rhai_call_style
    NODE_EVAL,     // eval(list) or name!(list), with the variables of the MAP scope
    NODE_CELL,     // variable itself, not what it holds
    NODE_FUNCTION, // fn name(list) function_body, of LET; a closure has the ARRAY captures
    NODE_BLOCK,    // {list}
    NODE_IF,       // if condition then_block else else_block
    NODE_SWITCH,   // switch subject {list}, of CASE
    NODE_CASE,     // list if condition => body; the default has no list
    NODE_WHILE,    // while condition body, where the condition may be absent
    NODE_FOR,      // for (variable, counter) in subject body, where the counter is a LET
    NODE_TRY,      // try try_block catch (variable) catch_block
    NODE_BREAK,    // break operand
    NODE_CONTINUE,
    NODE_RETURN,    // return operand
    NODE_THROW,     // throw operand
    NODE_LET,       // let variable = operand
    NODE_IMPORT,    // import operand
    NODE_EXPORT,    // export operand as name, after the LET declaration, if there is one
    NODE_ASSIGNMENT // left op right
} rhai_node_kind;

// A node of the syntax tree. The parser's arena owns it.
typedef struct rhai_node {
    rhai_node_kind kind;
    uint32_t offset;
    union {
        unsigned op;
        unsigned function_index; // FUNCTION: its place in the script's functions.
    };
    bool is_module : 1;        // GLOBAL, EXPORTED: it names a module, and is () if there is none.
    bool right_may_assign : 1; // BINARY: its right side may change a variable.
    bool is_optional : 1;      // INDEX, PROPERTY: a?[b] or a?.name.
    bool has_bang : 1;         // EVAL: name!(list).
    bool tests_last : 1;       // WHILE: do body while condition.
    bool is_global : 1;        // LET: functions see the variable.
    bool has_alias : 1;        // IMPORT: the module is the node's value.

    // A node has up to three children, which each kind knows by its own names. An absent one is
    // NULL.
    union {
        struct rhai_node *first_child, *operand, *left, *object, *module, *scope, *condition,
            *subject, *function_body, *try_block;
    };
    union {
        struct rhai_node *second_child, *right, *index, *then_block, *body, *catch_block, *captures,
            *declaration;
    };
    union {
        struct rhai_node *third_child, *else_block, *counter;
    };

    struct rhai_node *list, *next; // The first item of this node's list; the item after this node.
    size_t count;                  // Of `list`.
    rhai_symbol *name, *qualified;
    rhai_variable *variable;
    rhai_value value;            // Borrowed from the lexer or a symbol.
    sst_rhai_function *function; // Of a FUNCTION: its heading, for the compiler to complete.
} rhai_node;

// Whether the node is a `fn`, as opposed to a closure or any other statement.
static inline bool rhai_is_definition(const rhai_node *node)
{
    return node->kind == NODE_FUNCTION && !node->function->is_closure;
}

static inline bool rhai_is_range_node(const rhai_node *node)
{
    return node->kind == NODE_BINARY && rhai_is_range_operator(node->op);
}

// Whether the node is a step of a path such as `a.b[i]`.
static inline bool rhai_is_path_step(const rhai_node *node)
{
    return node->kind == NODE_INDEX || node->kind == NODE_PROPERTY;
}

// The `a` of `a.b[i]`.
static inline const rhai_node *rhai_path_root(const rhai_node *node)
{
    while (rhai_is_path_step(node)) {
        node = node->object;
    }
    return node;
}

// Whether the node names a stored value, and does not compute one.
static inline bool rhai_is_stored(const rhai_node *node)
{
    return node->kind == NODE_VARIABLE || node->kind == NODE_THIS || node->kind == NODE_GLOBAL;
}

// Appends nodes to the list of `owner`.
typedef struct {
    rhai_node *owner, *last;
} rhai_chain;

// A function that is being parsed.
typedef struct rhai_scope {
    struct rhai_scope *outer; // NULL unless it is a closure.
    rhai_variable *visible;   // The variable in scope that was declared last.
    rhai_chain captured;      // CELL nodes for the outer variables.
    rhai_chain captures;      // LET nodes for the closure's copies of those variables.
    size_t loops;             // How many loops enclose the token.
    bool has_this;
} rhai_scope;

// Lasts while one script is compiled.
typedef struct {
    rhai_lexer lexer;
    sst_rhai *vm;
    sst_arena arena;
    rhai_scope *scope;
    size_t depth;      // Of nesting, up to RHAI_DEEPEST_SYNTAX.
    size_t changes;    // Counts the assignments and calls that may change a variable.
    size_t name_steps; // Counts the work of searching scopes, which is limited.
} rhai_parser;

// ---- parser.c ----

rhai_node *sst_rhai_node(rhai_parser *parser, rhai_node_kind kind); // At the token.
void sst_rhai_chain_append(rhai_chain *chain, rhai_node *node);

static inline bool rhai_at(const rhai_parser *parser, rhai_token_kind kind)
{
    return parser->lexer.token.kind == kind;
}

// `op` is a binary operator, or RHAI_ASSIGN for '='.
static inline bool rhai_at_operator(const rhai_parser *parser, rhai_operator op)
{
    const rhai_token *token = &parser->lexer.token;
    return (rhai_is_binary_operator(token) || token->kind == TOKEN_ASSIGNMENT) && token->op == op;
}

static inline rhai_view rhai_token_text(const rhai_parser *parser)
{
    return (rhai_view){parser->lexer.text + parser->lexer.token.offset, parser->lexer.token.size};
}

// Whether the token is a closing bracket, a ',', a ';' or the end of the text.
bool sst_rhai_at_terminator(const rhai_parser *parser);

// Moves past the token if it is of that kind.
bool sst_rhai_accept(rhai_parser *parser, rhai_token_kind kind);

// These raise "expected 'KIND' WHY" if the token is of another kind, and "expected WHAT".
void sst_rhai_expect(rhai_parser *parser, rhai_token_kind kind, const char *why);
void sst_rhai_expected(rhai_parser *parser, const char *what);

// Whether a list that ends with `closer` has another item. Moves past the ',' or the closer.
bool sst_rhai_has_next_item(rhai_parser *parser, const rhai_node *owner, rhai_token_kind closer);

// Counts a level of nesting. The caller decrements `depth` when it leaves that level.
void sst_rhai_descend(rhai_parser *parser);

// Moves past a string literal and gives its text as a name; NULL if the token is anything else.
rhai_symbol *sst_rhai_accept_quoted_name(rhai_parser *parser);
rhai_symbol *sst_rhai_parse_name(rhai_parser *parser);
rhai_symbol *sst_rhai_parse_new_name(rhai_parser *parser); // Refuses a reserved word.
rhai_symbol *sst_rhai_module_name(rhai_parser *parser, const rhai_symbol *name); // "name::"
rhai_variable *sst_rhai_declare_variable(rhai_parser *parser, rhai_symbol *name, bool is_constant);

// A VARIABLE node if the name is in scope, or else a GLOBAL node.
rhai_node *sst_rhai_reference(rhai_parser *parser, rhai_symbol *name, uint32_t offset);

// A MAP of the variables in scope, as CELL nodes if they are to be `shared`, or else as ().
rhai_node *sst_rhai_scope_map(rhai_parser *parser, bool shared);

// ---- expression.c ----

rhai_node *sst_rhai_parse_expression(rhai_parser *parser);
rhai_node *sst_rhai_parse_pattern(rhai_parser *parser); // An expression that stops at '|'.

// ---- statement.c ----

rhai_node *sst_rhai_parse_statement(rhai_parser *parser);
rhai_node *sst_rhai_parse_statements(rhai_parser *parser); // Up to '}', which stays the token.
rhai_node *sst_rhai_parse_closure(rhai_parser *parser);

// A block, if, switch, loop, jump or try; NULL where none starts.
rhai_node *sst_rhai_parse_control(rhai_parser *parser);

// The top level as a FUNCTION, with the script's named functions among its statements.
rhai_node *sst_rhai_parse_script(rhai_parser *parser);

// Parses the fragment that sst_rhai_compile_fragment() compiles.
rhai_node *sst_rhai_parse_fragment(rhai_parser *parser, bool is_function, rhai_value captures);

// ---- compile/keys.c ----

// Records the keys of maps that each function reads, returns and passes.
void sst_rhai_note_keys(const rhai_node *top_level);

// ---- compile/statement.c ----

// Completes node->function, unless the lexer is left with an error.
void sst_rhai_compile_function(rhai_parser *parser, const rhai_node *node);
