// The grammar of statements and functions.
#include "lang/rhai/parse/syntax.h"

static rhai_node *parse_sequence(rhai_parser *p, rhai_node *(*parse_one)(rhai_parser *));

// Takes the keyword, and makes its node.
static rhai_node *begin(rhai_parser *p, rhai_node_kind kind)
{
    rhai_node *node = sst_rhai_node(p, kind);
    sst_rhai_advance(&p->lexer);
    return node;
}

rhai_node *sst_rhai_parse_statements(rhai_parser *p)
{
    rhai_node *block = parse_sequence(p, sst_rhai_parse_statement);
    if (!sst_rhai_at(p, "}")) {
        sst_rhai_syntax_error(&p->lexer, block->offset, "the block that starts here has no '}'");
    }
    return block;
}

// block: '{' statements '}'
static rhai_node *parse_block(rhai_parser *p)
{
    sst_rhai_expect(p, "{", "to start a block");
    rhai_node *block = sst_rhai_parse_statements(p);
    sst_rhai_advance(&p->lexer);
    return block;
}

static rhai_node *parse_condition(rhai_parser *p)
{
    if (sst_rhai_at(p, "{")) {
        sst_rhai_expected(p, "a condition");
    }
    rhai_node *node = sst_rhai_parse_expression(p);
    if (sst_rhai_at(p, "=")) {
        sst_rhai_expected(p, "'==' to compare");
    }
    return node;
}

// if: 'if' expression block ('else' (if | block))?
static rhai_node *parse_if(rhai_parser *p)
{
    rhai_node *node = begin(p, NODE_IF);
    node->a = parse_condition(p);
    node->b = parse_block(p);
    if (sst_rhai_accept(p, "else")) {
        sst_rhai_descend(p);
        node->c = sst_rhai_at(p, "if") ? parse_if(p) : parse_block(p);
        p->depth--;
    }
    return node;
}

static bool is_literal(const rhai_node *node)
{
    if (node->kind == NODE_BINARY) {
        return (node->op == RHAI_UP_TO || node->op == RHAI_THROUGH) &&
               node->a->value.type == SST_RHAI_INT && node->b->value.type == SST_RHAI_INT;
    }
    bool collection = node->kind == NODE_ARRAY || node->kind == NODE_MAP;
    for (const rhai_node *it = node->list; collection && it; it = it->next) {
        collection = is_literal(it->kind == NODE_PAIR ? it->a : it);
    }
    return collection || node->kind == NODE_LITERAL;
}

// case: ('_' | literal ('|' literal)* ('if' expression)?) '=>' statement
static rhai_node *parse_case(rhai_parser *p, bool *after_range)
{
    rhai_chain patterns = {.owner = sst_rhai_node(p, NODE_CASE)};
    for (bool more = !sst_rhai_accept(p, "_"); more; more = sst_rhai_accept(p, "|")) {
        rhai_node *pattern = sst_rhai_parse_pattern(p);
        if (!is_literal(pattern)) {
            sst_rhai_syntax_error(&p->lexer, pattern->offset,
                                  "a case must be a literal value or a range of integers");
        } else if (*after_range && sst_rhai_as_number(pattern->value, &(double){0})) {
            sst_rhai_syntax_error(&p->lexer, pattern->offset, "put numbers before ranges");
        }
        sst_rhai_link(&patterns, pattern);
    }

    rhai_node *node = patterns.owner;
    for (const rhai_node *it = node->list; it; it = it->next) {
        *after_range |= it->kind == NODE_BINARY;
    }

    node->a = node->list && sst_rhai_accept(p, "if") ? sst_rhai_parse_expression(p) : NULL;
    sst_rhai_expect(p, "=>", "after the case");
    rhai_variable *visible = p->scope->visible;
    node->b = sst_rhai_node(p, NODE_BLOCK);
    sst_rhai_link(&(rhai_chain){.owner = node->b}, sst_rhai_parse_statement(p));
    p->scope->visible = visible;
    return node;
}

static bool ends_itself(const rhai_node *statement)
{
    return (statement->kind >= NODE_BLOCK && statement->kind <= NODE_TRY) ||
           (statement->kind == NODE_FUNCTION && !statement->function->is_closure);
}

// switch: 'switch' expression '{' (case ',')* '}'
static rhai_node *parse_switch(rhai_parser *p)
{
    rhai_chain cases = {.owner = begin(p, NODE_SWITCH)};
    cases.owner->a = sst_rhai_parse_expression(p);
    sst_rhai_expect(p, "{", "to start the cases");
    for (bool after_range = false; !p->lexer.failed && !sst_rhai_accept(p, "}");) {
        if (cases.last && !cases.last->list) {
            sst_rhai_syntax_error(&p->lexer, cases.last->offset, "the case '_' must be the last");
        }

        rhai_node *next = parse_case(p, &after_range);
        sst_rhai_link(&cases, next);
        if (!sst_rhai_accept(p, ",") && !sst_rhai_at(p, "}") && !ends_itself(next->b->list)) {
            sst_rhai_expected(p, "',' after the case");
        }
    }
    return cases.owner;
}

static rhai_node *parse_loop_body(rhai_parser *p)
{
    p->scope->loops++;
    rhai_node *body = parse_block(p);
    p->scope->loops--;
    return body;
}

// while: 'while' expression block | 'loop' block | 'do' block ('while' | 'until') expression
static rhai_node *parse_while(rhai_parser *p)
{
    bool tests_first = sst_rhai_at(p, "while");
    bool tests_last = sst_rhai_at(p, "do");
    rhai_node *node = begin(p, NODE_WHILE);
    node->flag = tests_last;
    node->a = tests_first ? parse_condition(p) : NULL;
    node->b = parse_loop_body(p);
    if (tests_last && sst_rhai_at(p, "until")) {
        node->a = begin(p, NODE_UNARY);
        node->a->op = '!';
        node->a->a = parse_condition(p);
    } else if (tests_last) {
        sst_rhai_expect(p, "while", "or 'until' after the block of 'do'");
        node->a = parse_condition(p);
    }
    return node;
}

// for: 'for' (name | '(' name ',' name ')') 'in' expression block
static rhai_node *parse_for(rhai_parser *p)
{
    rhai_node *node = begin(p, NODE_FOR);
    bool counted = sst_rhai_accept(p, "(");
    rhai_symbol *item = sst_rhai_parse_new_name(p);
    rhai_symbol *counter = NULL;
    if (counted) {
        sst_rhai_expect(p, ",", "and the name of the counter");
        counter = sst_rhai_parse_new_name(p);
        sst_rhai_expect(p, ")", "after the counter");
    }
    if (counter == item) {
        sst_rhai_syntax_error(&p->lexer, node->offset, "the counter needs a name of its own");
    }

    sst_rhai_expect(p, "in", "after the loop's variable");
    node->a = parse_condition(p);
    rhai_variable *visible = p->scope->visible;
    node->variable = sst_rhai_declare_variable(p, item, false);
    if (counted) {
        node->c = sst_rhai_node(p, NODE_LET);
        node->c->variable = sst_rhai_declare_variable(p, counter, false);
    }
    node->b = parse_loop_body(p);
    p->scope->visible = visible;
    return node;
}

// try: 'try' block 'catch' ('(' name ')')? block
static rhai_node *parse_try(rhai_parser *p)
{
    rhai_node *node = begin(p, NODE_TRY);
    node->a = parse_block(p);
    sst_rhai_expect(p, "catch", "after the block of 'try'");
    rhai_variable *visible = p->scope->visible;
    if (sst_rhai_accept(p, "(")) {
        node->variable = sst_rhai_declare_variable(p, sst_rhai_parse_new_name(p), false);
        sst_rhai_expect(p, ")", "after the name of the error");
    }
    node->b = parse_block(p);
    p->scope->visible = visible;
    return node;
}

// jump: 'continue' | ('break' | 'return' | 'throw') expression?
static rhai_node *parse_jump(rhai_parser *p, rhai_node_kind kind)
{
    rhai_node *node = begin(p, kind);
    if ((kind == NODE_BREAK || kind == NODE_CONTINUE) && !p->scope->loops) {
        sst_rhai_syntax_error(&p->lexer, node->offset, "'%s' belongs inside a loop",
                              kind == NODE_BREAK ? "break" : "continue");
    }
    if (kind != NODE_CONTINUE && !strchr(";},)]", p->lexer.text[p->lexer.token.offset])) {
        node->a = sst_rhai_parse_expression(p);
    }
    return node;
}

rhai_node *sst_rhai_parse_control(rhai_parser *p)
{
    static const struct {
        const char *word;
        rhai_node *(*parse)(rhai_parser *);
        rhai_node_kind jump;
    } forms[] = {{"{", parse_block, 0},       {"if", parse_if, 0},
                 {"switch", parse_switch, 0}, {"while", parse_while, 0},
                 {"loop", parse_while, 0},    {"do", parse_while, 0},
                 {"for", parse_for, 0},       {"try", parse_try, 0},
                 {"break", NULL, NODE_BREAK}, {"continue", NULL, NODE_CONTINUE},
                 {"throw", NULL, NODE_THROW}, {"return", NULL, NODE_RETURN}};
    for (size_t i = 0; p->lexer.token.kind == TOKEN_WORD && i < SST_COUNT(forms); i++) {
        if (sst_rhai_at(p, forms[i].word)) {
            return forms[i].parse ? forms[i].parse(p) : parse_jump(p, forms[i].jump);
        }
    }
    return NULL;
}

// let: ('let' | 'const') name ('=' expression)?
static rhai_node *parse_let(rhai_parser *p)
{
    bool is_constant = sst_rhai_at(p, "const");
    rhai_node *node = begin(p, NODE_LET);
    node->name = sst_rhai_parse_new_name(p);
    node->a =
        sst_rhai_accept(p, "=") ? sst_rhai_parse_expression(p) : sst_rhai_node(p, NODE_LITERAL);
    node->variable = sst_rhai_declare_variable(p, node->name, is_constant);
    return node;
}

// import: 'import' expression ('as' name)?
static rhai_node *parse_import(rhai_parser *p)
{
    rhai_node *import = begin(p, NODE_IMPORT);
    import->a = sst_rhai_parse_expression(p);
    if (!sst_rhai_at(p, "as")) {
        return import;
    }
    rhai_node *node = begin(p, NODE_LET);
    node->a = import;
    import->flag = true;
    node->name = sst_rhai_module_name(p, sst_rhai_parse_new_name(p));
    node->variable = sst_rhai_declare_variable(p, node->name, true);
    return node;
}

// assignment: expression (('=' | operator '=') expression)?
static rhai_node *parse_assignment(rhai_parser *p)
{
    rhai_node *target = sst_rhai_parse_expression(p);
    if (p->lexer.token.kind != TOKEN_ASSIGNMENT) {
        return target;
    }

    const rhai_node *root = target;
    while (root->kind == NODE_INDEX || root->kind == NODE_PROPERTY) {
        root = root->a;
    }

    if (root->kind == NODE_VARIABLE && root->variable->is_constant) {
        sst_rhai_syntax_error(&p->lexer, root->offset, "'%s' is a constant, and cannot be changed",
                              rhai_name(root->name));
    } else if (root->kind != NODE_VARIABLE && root->kind != NODE_THIS &&
               root->kind != NODE_GLOBAL) {
        sst_rhai_syntax_error(&p->lexer, root->offset,
                              "only a variable, or a part of one, can be assigned to");
    }

    unsigned op = p->lexer.token.op;
    rhai_node *node = begin(p, NODE_ASSIGNMENT);
    node->op = op;
    node->a = target;
    node->b = sst_rhai_parse_expression(p);
    p->changes++;
    return node;
}

rhai_node *sst_rhai_parse_statement(rhai_parser *p)
{
    if (sst_rhai_at(p, "fn") || sst_rhai_at(p, "private") || sst_rhai_at(p, "export")) {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset,
                              "functions and exports belong at the top level; is a '}' missing?");
    }
    sst_rhai_descend(p);
    rhai_node *node = sst_rhai_parse_control(p);
    if (!node) {
        node = sst_rhai_at(p, "let") || sst_rhai_at(p, "const") ? parse_let(p)
               : sst_rhai_at(p, "import")                       ? parse_import(p)
                                                                : parse_assignment(p);
    }
    p->depth--;
    return node;
}

// statements: (statement ';')* statement?, where one that ends with a block needs no ';'.
static rhai_node *parse_sequence(rhai_parser *p, rhai_node *(*parse_one)(rhai_parser *))
{
    rhai_chain statements = {.owner = sst_rhai_node(p, NODE_BLOCK)};
    rhai_variable *visible = p->scope->visible;
    while (p->lexer.token.kind != TOKEN_END && !sst_rhai_at(p, "}")) {
        if (sst_rhai_accept(p, ";")) {
            continue;
        }

        rhai_node *statement = parse_one(p);
        sst_rhai_link(&statements, statement);
        if (!ends_itself(statement) && p->lexer.token.kind != TOKEN_END && !sst_rhai_at(p, "}")) {
            sst_rhai_expect(p, ";", "after the statement");
        }
    }
    p->scope->visible = visible;
    return statements.owner;
}

static rhai_node *new_function(rhai_parser *p)
{
    sst_rhai_script *script = p->lexer.script;
    rhai_node *node = sst_rhai_node(p, NODE_FUNCTION);
    node->op = (unsigned)script->functions.count;
    node->function = SST_NEW(&script->arena, sst_rhai_function, 1);
    *node->function = (sst_rhai_function){.script = script, .offset = node->offset};
    SST_PUSH(&script->functions, node->function);
    return node;
}

// parameters: (name ',')* name? closer
static void parse_parameters(rhai_parser *p, rhai_node *function, const char *closer)
{
    rhai_chain parameters = {.owner = function};
    while (sst_rhai_more(p, function, closer)) {
        rhai_node *parameter = sst_rhai_node(p, NODE_LET);
        parameter->name = sst_rhai_parse_new_name(p);
        for (const rhai_node *it = function->list; it; it = it->next) {
            if (it->name == parameter->name && !sst_equal(rhai_name(it->name), "_")) {
                sst_rhai_syntax_error(&p->lexer, parameter->offset, "two parameters are named '%s'",
                                      rhai_name(it->name));
            }
        }
        parameter->variable = sst_rhai_declare_variable(p, parameter->name, false);
        sst_rhai_link(&parameters, parameter);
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
rhai_node *sst_rhai_parse_closure(rhai_parser *p)
{
    rhai_node *node = new_function(p);
    const char *name = sst_arena_format(&p->arena, "anon$%u", node->op);
    node->function->name = sst_rhai_symbol(p->vm, name, strlen(name));
    node->b = sst_rhai_node(p, NODE_ARRAY);
    rhai_scope scope = {.outer = p->scope,
                        .captured = {.owner = node->b},
                        .captures = {.owner = sst_rhai_node(p, NODE_BLOCK)},
                        .has_this = true};
    p->scope = &scope;
    if (!sst_rhai_accept(p, "||")) {
        sst_rhai_advance(&p->lexer);
        parse_parameters(p, node, "|");
    }

    node->a = sst_rhai_parse_statement(p);
    p->scope = scope.outer;
    prepend_captures(node, &scope.captures);
    return node;
}

static void parse_definition(rhai_parser *p, rhai_node *node)
{
    node->function->parameters_offset = p->lexer.token.offset;
    sst_rhai_expect(p, "(", "after the name of the function");
    parse_parameters(p, node, ")");
    node->a = parse_block(p);
}

// The type in `fn int.f()`, as type_of() names it.
static rhai_symbol *type_named(rhai_parser *p, rhai_symbol *name)
{
    return sst_equal(rhai_name(name), "int")     ? sst_rhai_symbol(p->vm, "i64", 3)
           : sst_equal(rhai_name(name), "float") ? sst_rhai_symbol(p->vm, "f64", 3)
                                                 : name;
}

// function: 'private'? 'fn' ((name | string) '.')? name '(' parameters block
static rhai_node *parse_function(rhai_parser *p)
{
    rhai_node *node = new_function(p);
    sst_rhai_function *function = node->function;
    function->is_private = sst_rhai_accept(p, "private");
    sst_rhai_expect(p, "fn", "after 'private'");
    rhai_value quoted = p->lexer.token.value;
    if (p->lexer.token.kind == TOKEN_LITERAL && quoted.type == SST_RHAI_STRING) {
        function->name = sst_rhai_symbol(p->vm, quoted.string->bytes, quoted.string->size);
        sst_rhai_advance(&p->lexer);
    } else {
        function->name = sst_rhai_parse_new_name(p);
    }
    if (quoted.type == SST_RHAI_STRING || sst_rhai_at(p, ".")) {
        sst_rhai_expect(p, ".", "after the type");
        function->this_type = type_named(p, function->name);
        function->name = sst_rhai_parse_new_name(p);
    }

    rhai_scope *outer = p->scope;
    rhai_scope scope = {.has_this = true};
    p->scope = &scope;
    parse_definition(p, node);
    p->scope = outer;
    function->arity = node->count;
    if (!sst_rhai_add_definition(function)) {
        sst_rhai_syntax_error(&p->lexer, node->offset, "'%s' with %zu parameters is defined twice",
                              rhai_name(function->name), function->arity);
    }
    return node;
}

// export: 'export' (let | name ('as' name)?)
static rhai_node *parse_export(rhai_parser *p)
{
    rhai_node *node = begin(p, NODE_EXPORT);
    node->b = sst_rhai_at(p, "let") || sst_rhai_at(p, "const") ? parse_let(p) : NULL;
    node->name = node->b ? node->b->name : sst_rhai_parse_name(p);
    node->a = sst_rhai_reference(p, node->name, node->offset);
    if (!node->b && sst_rhai_accept(p, "as")) {
        node->name = sst_rhai_parse_new_name(p);
    }
    return node;
}

static rhai_node *parse_top_statement(rhai_parser *p)
{
    if (sst_rhai_at(p, "fn") || sst_rhai_at(p, "private")) {
        return parse_function(p);
    }
    rhai_node *node = sst_rhai_at(p, "export") ? parse_export(p) : sst_rhai_parse_statement(p);
    rhai_node *let = node->kind == NODE_EXPORT ? node->b : node;
    if (let && let->kind == NODE_LET) {
        let->flag = let->variable->is_constant;
    }
    return node;
}

static rhai_node *parse_to_end(rhai_parser *p, rhai_node *(*parse_one)(rhai_parser *))
{
    rhai_node *block = parse_sequence(p, parse_one);
    if (sst_rhai_at(p, "}")) {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset, "this '}' closes no block");
    }
    return block;
}

rhai_node *sst_rhai_parse_script(rhai_parser *p)
{
    rhai_node *node = new_function(p);
    node->a = parse_to_end(p, parse_top_statement);
    return node;
}

rhai_node *sst_rhai_parse_fragment(rhai_parser *p, bool is_function, rhai_value captures)
{
    rhai_node *node = new_function(p);
    node->function->name = p->vm->call;
    rhai_chain chain = {.owner = sst_rhai_node(p, NODE_BLOCK)};
    for (size_t i = 0; i < sst_rhai_count(captures); i++) {
        const rhai_string *name = sst_rhai_key(captures, i).string;
        bool shared = sst_rhai_item(captures, i).type == SST_RHAI_CELL;
        rhai_variable *variable =
            sst_rhai_declare_variable(p, sst_rhai_symbol(p->vm, name->bytes, name->size), !shared);
        variable->is_shared = shared;
        variable->outer = variable;
        rhai_node *capture = sst_rhai_node(p, NODE_LET);
        capture->variable = variable;
        sst_rhai_link(&chain, capture);
    }

    p->scope->has_this = true;
    if (is_function) {
        parse_definition(p, node);
    } else {
        node->a = parse_to_end(p, sst_rhai_parse_statement);
    }
    prepend_captures(node, &chain);
    return node;
}
