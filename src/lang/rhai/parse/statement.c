// The grammar of statements and functions.
#include "lang/rhai/parse/syntax.h"

static rhai_node *parse_sequence(rhai_parser *parser, rhai_node *(*parse_one)(rhai_parser *));

// Makes a node at the keyword that starts it, and moves past that keyword.
static rhai_node *begin(rhai_parser *parser, rhai_node_kind kind)
{
    rhai_node *node = sst_rhai_node(parser, kind);
    sst_rhai_advance(&parser->lexer);
    return node;
}

rhai_node *sst_rhai_parse_statements(rhai_parser *parser)
{
    rhai_node *block = parse_sequence(parser, sst_rhai_parse_statement);
    if (!rhai_at(parser, TOKEN_CLOSE_BRACE)) {
        sst_rhai_syntax_error(&parser->lexer, block->offset,
                              "the block that starts here has no '}'");
    }
    return block;
}

// block: '{' statements '}'
static rhai_node *parse_block(rhai_parser *parser)
{
    sst_rhai_expect(parser, TOKEN_OPEN_BRACE, "to start a block");
    rhai_node *block = sst_rhai_parse_statements(parser);
    sst_rhai_advance(&parser->lexer);
    return block;
}

static rhai_node *parse_condition(rhai_parser *parser)
{
    if (rhai_at(parser, TOKEN_OPEN_BRACE)) {
        sst_rhai_expected(parser, "a condition");
    }
    rhai_node *node = sst_rhai_parse_expression(parser);
    if (rhai_at_operator(parser, RHAI_ASSIGN)) {
        sst_rhai_expected(parser, "'==' to compare");
    }
    return node;
}

// if: 'if' expression block ('else' (if | block))?
static rhai_node *parse_if(rhai_parser *parser)
{
    rhai_node *node = begin(parser, NODE_IF);
    node->condition = parse_condition(parser);
    node->then_block = parse_block(parser);
    if (sst_rhai_accept(parser, TOKEN_ELSE)) {
        sst_rhai_descend(parser);
        if (rhai_at(parser, TOKEN_IF)) {
            node->else_block = parse_if(parser);
        } else {
            node->else_block = parse_block(parser);
        }
        parser->depth--;
    }
    return node;
}

// Whether a case may match the node: a literal, a range of integers, or a collection of those.
static bool is_literal(const rhai_node *node)
{
    if (rhai_is_range_node(node)) {
        return node->left->value.type == SST_RHAI_INT && node->right->value.type == SST_RHAI_INT;
    }
    if (node->kind != NODE_ARRAY && node->kind != NODE_MAP) {
        return node->kind == NODE_LITERAL;
    }

    for (const rhai_node *item = node->list; item; item = item->next) {
        if (!is_literal(item->kind == NODE_PAIR ? item->operand : item)) {
            return false;
        }
    }
    return true;
}

static bool accept_wildcard(rhai_parser *parser)
{
    return rhai_spells(rhai_token_text(parser), "_") && sst_rhai_accept(parser, TOKEN_NAME);
}

// case: ('_' | literal ('|' literal)* ('if' expression)?) '=>' statement
static rhai_node *parse_case(rhai_parser *parser, bool *after_range)
{
    rhai_chain patterns = {.owner = sst_rhai_node(parser, NODE_CASE)};
    for (bool more = !accept_wildcard(parser); more; more = sst_rhai_accept(parser, TOKEN_BAR)) {
        rhai_node *pattern = sst_rhai_parse_pattern(parser);
        if (!is_literal(pattern)) {
            sst_rhai_syntax_error(&parser->lexer, pattern->offset,
                                  "a case must be a literal value or a range of integers");
        } else if (*after_range && sst_rhai_as_number(pattern->value, &(double){0})) {
            sst_rhai_syntax_error(&parser->lexer, pattern->offset, "put numbers before ranges");
        }
        sst_rhai_chain_append(&patterns, pattern);
    }

    rhai_node *node = patterns.owner;
    for (const rhai_node *pattern = node->list; pattern; pattern = pattern->next) {
        *after_range |= pattern->kind == NODE_BINARY;
    }

    if (node->list && sst_rhai_accept(parser, TOKEN_IF)) {
        node->condition = sst_rhai_parse_expression(parser);
    }
    sst_rhai_expect(parser, TOKEN_ARROW, "after the case");

    // The statement is a block of its own, so a variable that it declares ends with it.
    rhai_variable *visible = parser->scope->visible;
    node->body = sst_rhai_node(parser, NODE_BLOCK);
    sst_rhai_chain_append(&(rhai_chain){.owner = node->body}, sst_rhai_parse_statement(parser));
    parser->scope->visible = visible;
    return node;
}

// Whether the statement ends with a block, and so needs no ';' or ',' after it.
static bool ends_itself(const rhai_node *statement)
{
    return (statement->kind >= NODE_BLOCK && statement->kind <= NODE_TRY) ||
           rhai_is_definition(statement);
}

// switch: 'switch' expression '{' (case ',')* '}'
static rhai_node *parse_switch(rhai_parser *parser)
{
    rhai_chain cases = {.owner = begin(parser, NODE_SWITCH)};
    cases.owner->subject = sst_rhai_parse_expression(parser);
    sst_rhai_expect(parser, TOKEN_OPEN_BRACE, "to start the cases");

    for (bool after_range = false;
         !parser->lexer.failed && !sst_rhai_accept(parser, TOKEN_CLOSE_BRACE);) {
        if (cases.last && !cases.last->list) {
            sst_rhai_syntax_error(&parser->lexer, cases.last->offset,
                                  "the case '_' must be the last");
        }

        rhai_node *next = parse_case(parser, &after_range);
        sst_rhai_chain_append(&cases, next);
        if (!sst_rhai_accept(parser, TOKEN_COMMA) && !rhai_at(parser, TOKEN_CLOSE_BRACE) &&
            !ends_itself(next->body->list)) {
            sst_rhai_expected(parser, "',' after the case");
        }
    }
    return cases.owner;
}

static rhai_node *parse_loop_body(rhai_parser *parser)
{
    parser->scope->loops++;
    rhai_node *body = parse_block(parser);
    parser->scope->loops--;
    return body;
}

// while: 'while' expression block | 'loop' block | 'do' block ('while' | 'until') expression
static rhai_node *parse_while(rhai_parser *parser)
{
    bool tests_first = rhai_at(parser, TOKEN_WHILE);
    bool tests_last = rhai_at(parser, TOKEN_DO);
    rhai_node *node = begin(parser, NODE_WHILE);
    node->tests_last = tests_last;
    if (tests_first) {
        node->condition = parse_condition(parser);
    }
    node->body = parse_loop_body(parser);

    if (tests_last && rhai_at(parser, TOKEN_UNTIL)) {
        node->condition = begin(parser, NODE_UNARY);
        node->condition->op = RHAI_NOT;
        node->condition->operand = parse_condition(parser);
    } else if (tests_last) {
        sst_rhai_expect(parser, TOKEN_WHILE, "or 'until' after the block of 'do'");
        node->condition = parse_condition(parser);
    }
    return node;
}

// for: 'for' (name | '(' name ',' name ')') 'in' expression block
static rhai_node *parse_for(rhai_parser *parser)
{
    rhai_node *node = begin(parser, NODE_FOR);
    bool counted = sst_rhai_accept(parser, TOKEN_OPEN_PAREN);
    rhai_symbol *item = sst_rhai_parse_new_name(parser);
    rhai_symbol *counter = NULL;
    if (counted) {
        sst_rhai_expect(parser, TOKEN_COMMA, "and the name of the counter");
        counter = sst_rhai_parse_new_name(parser);
        sst_rhai_expect(parser, TOKEN_CLOSE_PAREN, "after the counter");
    }
    if (counter == item) {
        sst_rhai_syntax_error(&parser->lexer, node->offset, "the counter needs a name of its own");
    }

    sst_rhai_expect(parser, TOKEN_IN, "after the loop's variable");
    node->subject = parse_condition(parser);

    rhai_variable *visible = parser->scope->visible;
    node->variable = sst_rhai_declare_variable(parser, item, false);
    if (counted) {
        node->counter = sst_rhai_node(parser, NODE_LET);
        node->counter->variable = sst_rhai_declare_variable(parser, counter, false);
    }
    node->body = parse_loop_body(parser);
    parser->scope->visible = visible;
    return node;
}

// try: 'try' block 'catch' ('(' name ')')? block
static rhai_node *parse_try(rhai_parser *parser)
{
    rhai_node *node = begin(parser, NODE_TRY);
    node->try_block = parse_block(parser);
    sst_rhai_expect(parser, TOKEN_CATCH, "after the block of 'try'");

    rhai_variable *visible = parser->scope->visible;
    if (sst_rhai_accept(parser, TOKEN_OPEN_PAREN)) {
        node->variable = sst_rhai_declare_variable(parser, sst_rhai_parse_new_name(parser), false);
        sst_rhai_expect(parser, TOKEN_CLOSE_PAREN, "after the name of the error");
    }
    node->catch_block = parse_block(parser);
    parser->scope->visible = visible;
    return node;
}

// jump: 'continue' | ('break' | 'return' | 'throw') expression?
static rhai_node *parse_jump(rhai_parser *parser, rhai_node_kind kind)
{
    rhai_node *node = begin(parser, kind);
    if ((kind == NODE_BREAK || kind == NODE_CONTINUE) && !parser->scope->loops) {
        sst_rhai_syntax_error(&parser->lexer, node->offset, "'%s' belongs inside a loop",
                              kind == NODE_BREAK ? "break" : "continue");
    }
    if (kind != NODE_CONTINUE && !sst_rhai_at_terminator(parser)) {
        node->operand = sst_rhai_parse_expression(parser);
    }
    return node;
}

rhai_node *sst_rhai_parse_control(rhai_parser *parser)
{
    switch (parser->lexer.token.kind) {
    case TOKEN_OPEN_BRACE:
        return parse_block(parser);
    case TOKEN_IF:
        return parse_if(parser);
    case TOKEN_SWITCH:
        return parse_switch(parser);
    case TOKEN_WHILE:
    case TOKEN_LOOP:
    case TOKEN_DO:
        return parse_while(parser);
    case TOKEN_FOR:
        return parse_for(parser);
    case TOKEN_TRY:
        return parse_try(parser);
    case TOKEN_BREAK:
        return parse_jump(parser, NODE_BREAK);
    case TOKEN_CONTINUE:
        return parse_jump(parser, NODE_CONTINUE);
    case TOKEN_THROW:
        return parse_jump(parser, NODE_THROW);
    case TOKEN_RETURN:
        return parse_jump(parser, NODE_RETURN);
    default:
        return NULL;
    }
}

static bool at_let(const rhai_parser *parser)
{
    return rhai_at(parser, TOKEN_LET) || rhai_at(parser, TOKEN_CONST);
}

static bool at_function(const rhai_parser *parser)
{
    return rhai_at(parser, TOKEN_FN) || rhai_at(parser, TOKEN_PRIVATE);
}

// let: ('let' | 'const') name ('=' expression)?
static rhai_node *parse_let(rhai_parser *parser)
{
    bool is_constant = rhai_at(parser, TOKEN_CONST);
    rhai_node *node = begin(parser, NODE_LET);
    node->name = sst_rhai_parse_new_name(parser);
    if (rhai_at_operator(parser, RHAI_ASSIGN)) {
        sst_rhai_advance(&parser->lexer);
        node->operand = sst_rhai_parse_expression(parser);
    } else {
        node->operand = sst_rhai_node(parser, NODE_LITERAL);
    }
    node->variable = sst_rhai_declare_variable(parser, node->name, is_constant);
    return node;
}

// import: 'import' expression ('as' name)?
static rhai_node *parse_import(rhai_parser *parser)
{
    rhai_node *import = begin(parser, NODE_IMPORT);
    import->operand = sst_rhai_parse_expression(parser);
    if (!rhai_at(parser, TOKEN_AS)) {
        return import;
    }

    // The alias is a constant that holds the module.
    rhai_node *node = begin(parser, NODE_LET);
    node->operand = import;
    import->has_alias = true;
    node->name = sst_rhai_module_name(parser, sst_rhai_parse_new_name(parser));
    node->variable = sst_rhai_declare_variable(parser, node->name, true);
    return node;
}

// assignment: expression (('=' | operator '=') expression)?
static rhai_node *parse_assignment(rhai_parser *parser)
{
    rhai_node *target = sst_rhai_parse_expression(parser);
    if (!rhai_at(parser, TOKEN_ASSIGNMENT)) {
        return target;
    }

    const rhai_node *root = rhai_path_root(target);
    if (root->kind == NODE_VARIABLE && root->variable->is_constant) {
        sst_rhai_syntax_error(&parser->lexer, root->offset,
                              "'%s' is a constant, and cannot be changed", rhai_name(root->name));
    } else if (!rhai_is_stored(root)) {
        sst_rhai_syntax_error(&parser->lexer, root->offset,
                              "only a variable, or a part of one, can be assigned to");
    }

    unsigned op = parser->lexer.token.op;
    rhai_node *node = begin(parser, NODE_ASSIGNMENT);
    node->op = op;
    node->left = target;
    node->right = sst_rhai_parse_expression(parser);
    parser->changes++;
    return node;
}

// statement: let | import | control | assignment
rhai_node *sst_rhai_parse_statement(rhai_parser *parser)
{
    if (at_function(parser) || rhai_at(parser, TOKEN_EXPORT)) {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset,
                              "functions and exports belong at the top level; is a '}' missing?");
    }

    sst_rhai_descend(parser);
    rhai_node *node;
    if (at_let(parser)) {
        node = parse_let(parser);
    } else if (rhai_at(parser, TOKEN_IMPORT)) {
        node = parse_import(parser);
    } else {
        node = sst_rhai_parse_control(parser);
    }
    if (!node) {
        node = parse_assignment(parser);
    }
    parser->depth--;
    return node;
}

// statements: (statement ';')* statement?, where one that ends with a block needs no ';'.
static rhai_node *parse_sequence(rhai_parser *parser, rhai_node *(*parse_one)(rhai_parser *))
{
    rhai_chain statements = {.owner = sst_rhai_node(parser, NODE_BLOCK)};
    rhai_variable *visible = parser->scope->visible;
    while (!rhai_at(parser, TOKEN_END) && !rhai_at(parser, TOKEN_CLOSE_BRACE)) {
        if (sst_rhai_accept(parser, TOKEN_SEMICOLON)) {
            continue;
        }

        rhai_node *statement = parse_one(parser);
        sst_rhai_chain_append(&statements, statement);
        if (!ends_itself(statement) && !rhai_at(parser, TOKEN_END) &&
            !rhai_at(parser, TOKEN_CLOSE_BRACE)) {
            sst_rhai_expect(parser, TOKEN_SEMICOLON, "after the statement");
        }
    }
    parser->scope->visible = visible;
    return statements.owner;
}

static rhai_node *new_function(rhai_parser *parser)
{
    sst_rhai_script *script = parser->lexer.script;
    rhai_node *node = sst_rhai_node(parser, NODE_FUNCTION);
    node->function_index = (unsigned)script->functions.count;
    node->function = SST_NEW(&script->arena, sst_rhai_function, 1);
    *node->function = (sst_rhai_function){.script = script, .offset = node->offset};
    SST_PUSH(&script->functions, node->function);
    return node;
}

// parameters: (name ',')* name? closer
static void parse_parameters(rhai_parser *parser, rhai_node *function, rhai_token_kind closer)
{
    rhai_chain parameters = {.owner = function};
    while (sst_rhai_has_next_item(parser, function, closer)) {
        rhai_node *parameter = sst_rhai_node(parser, NODE_LET);
        parameter->name = sst_rhai_parse_new_name(parser);
        for (const rhai_node *earlier = function->list; earlier; earlier = earlier->next) {
            if (earlier->name == parameter->name && !sst_equal(rhai_name(earlier->name), "_")) {
                sst_rhai_syntax_error(&parser->lexer, parameter->offset,
                                      "two parameters are named '%s'", rhai_name(earlier->name));
            }
        }

        parameter->variable = sst_rhai_declare_variable(parser, parameter->name, false);
        sst_rhai_chain_append(&parameters, parameter);
    }
}

// A closure's captures are its first parameters.
static void prepend_captures(rhai_node *function, const rhai_chain *captures)
{
    if (captures->last) {
        captures->last->next = function->list;
        function->list = captures->owner->list;
        function->count += captures->owner->count;
    }
    function->function->is_closure = true;
}

// closure: ('||' | '|' parameters) statement
rhai_node *sst_rhai_parse_closure(rhai_parser *parser)
{
    rhai_node *node = new_function(parser);
    const char *name = sst_arena_format(&parser->arena, "anon$%u", node->function_index);
    node->function->name = sst_rhai_symbol(parser->vm, name, strlen(name));
    node->captures = sst_rhai_node(parser, NODE_ARRAY);

    rhai_scope scope = {.outer = parser->scope,
                        .captured = {.owner = node->captures},
                        .captures = {.owner = sst_rhai_node(parser, NODE_BLOCK)},
                        .has_this = true};
    parser->scope = &scope;

    bool has_parameters = rhai_at(parser, TOKEN_BAR);
    sst_rhai_advance(&parser->lexer);
    if (has_parameters) {
        parse_parameters(parser, node, TOKEN_BAR);
    }

    node->function_body = sst_rhai_parse_statement(parser);
    parser->scope = scope.outer;
    prepend_captures(node, &scope.captures);
    return node;
}

// definition: '(' parameters block
static void parse_definition(rhai_parser *parser, rhai_node *node)
{
    node->function->parameters_offset = parser->lexer.token.offset;
    sst_rhai_expect(parser, TOKEN_OPEN_PAREN, "after the name of the function");
    parse_parameters(parser, node, TOKEN_CLOSE_PAREN);
    node->function_body = parse_block(parser);
}

// The type in `fn int.f()`, as type_of() names it.
static rhai_symbol *type_named(rhai_parser *parser, rhai_symbol *name)
{
    if (sst_equal(rhai_name(name), "int")) {
        return sst_rhai_symbol(parser->vm, "i64", strlen("i64"));
    }
    if (sst_equal(rhai_name(name), "float")) {
        return sst_rhai_symbol(parser->vm, "f64", strlen("f64"));
    }
    return name;
}

// function: 'private'? 'fn' ((name | string) '.')? name '(' parameters block
static rhai_node *parse_function(rhai_parser *parser)
{
    rhai_node *node = new_function(parser);
    sst_rhai_function *function = node->function;
    function->is_private = sst_rhai_accept(parser, TOKEN_PRIVATE);
    sst_rhai_expect(parser, TOKEN_FN, "after 'private'");

    // The first name is that of a type if it is quoted, or if a '.' follows it.
    rhai_symbol *quoted = sst_rhai_accept_quoted_name(parser);
    function->name = quoted;
    if (!quoted) {
        function->name = sst_rhai_parse_new_name(parser);
    }
    if (quoted || rhai_at(parser, TOKEN_DOT)) {
        sst_rhai_expect(parser, TOKEN_DOT, "after the type");
        function->this_type = type_named(parser, function->name);
        function->name = sst_rhai_parse_new_name(parser);
    }

    rhai_scope *outer = parser->scope;
    rhai_scope scope = {.has_this = true};
    parser->scope = &scope;
    parse_definition(parser, node);
    parser->scope = outer;

    function->arity = node->count;
    if (!sst_rhai_add_definition(function)) {
        sst_rhai_syntax_error(&parser->lexer, node->offset,
                              "'%s' with %zu parameters is defined twice",
                              rhai_name(function->name), function->arity);
    }
    return node;
}

// export: 'export' (let | name ('as' name)?)
static rhai_node *parse_export(rhai_parser *parser)
{
    rhai_node *node = begin(parser, NODE_EXPORT);
    if (at_let(parser)) {
        node->declaration = parse_let(parser);
        node->name = node->declaration->name;
    } else {
        node->name = sst_rhai_parse_name(parser);
    }

    node->operand = sst_rhai_reference(parser, node->name, node->offset);
    if (!node->declaration && sst_rhai_accept(parser, TOKEN_AS)) {
        node->name = sst_rhai_parse_new_name(parser);
    }
    return node;
}

static rhai_node *parse_top_statement(rhai_parser *parser)
{
    if (at_function(parser)) {
        return parse_function(parser);
    }

    rhai_node *node;
    if (rhai_at(parser, TOKEN_EXPORT)) {
        node = parse_export(parser);
    } else {
        node = sst_rhai_parse_statement(parser);
    }

    // Functions see the constants and the imports of the top level.
    rhai_node *let = node->kind == NODE_EXPORT ? node->declaration : node;
    if (let && let->kind == NODE_LET) {
        let->is_global = let->variable->is_constant;
    }
    return node;
}

static rhai_node *parse_to_end(rhai_parser *parser, rhai_node *(*parse_one)(rhai_parser *))
{
    rhai_node *block = parse_sequence(parser, parse_one);
    if (rhai_at(parser, TOKEN_CLOSE_BRACE)) {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset,
                              "this '}' closes no block");
    }
    return block;
}

rhai_node *sst_rhai_parse_script(rhai_parser *parser)
{
    rhai_node *node = new_function(parser);
    node->function_body = parse_to_end(parser, parse_top_statement);
    return node;
}

rhai_node *sst_rhai_parse_fragment(rhai_parser *parser, bool is_function, rhai_value captures)
{
    rhai_node *node = new_function(parser);
    node->function->name = parser->vm->call;

    // Each capture becomes a leading parameter, as in a closure.
    rhai_chain chain = {.owner = sst_rhai_node(parser, NODE_BLOCK)};
    for (size_t i = 0; i < sst_rhai_count(captures); i++) {
        const rhai_string *name = sst_rhai_key(captures, i).string;
        bool shared = sst_rhai_item(captures, i).type == SST_RHAI_CELL;
        rhai_variable *variable = sst_rhai_declare_variable(
            parser, sst_rhai_symbol(parser->vm, name->bytes, name->size), !shared);
        variable->is_shared = shared;
        variable->outer = variable;
        rhai_node *capture = sst_rhai_node(parser, NODE_LET);
        capture->variable = variable;
        sst_rhai_chain_append(&chain, capture);
    }

    parser->scope->has_this = true;
    if (is_function) {
        parse_definition(parser, node);
    } else {
        node->function_body = parse_to_end(parser, sst_rhai_parse_statement);
    }
    prepend_captures(node, &chain);
    return node;
}
