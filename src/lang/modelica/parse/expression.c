// Expressions, names and subscripts.
#include "lang/modelica/parse/parser.h"

const char *const mo_operator_words[] = {
    [MO_OP_OR] = "or",        [MO_OP_AND] = "and",       [MO_OP_NOT] = "not",
    [MO_OP_LESS] = "<",       [MO_OP_AT_MOST] = "<=",    [MO_OP_GREATER] = ">",
    [MO_OP_AT_LEAST] = ">=",  [MO_OP_EQUAL] = "==",      [MO_OP_UNEQUAL] = "<>",
    [MO_OP_PLUS] = "+",       [MO_OP_MINUS] = "-",       [MO_OP_DOT_PLUS] = ".+",
    [MO_OP_DOT_MINUS] = ".-", [MO_OP_TIMES] = "*",       [MO_OP_DIVIDE] = "/",
    [MO_OP_DOT_TIMES] = ".*", [MO_OP_DOT_DIVIDE] = "./", [MO_OP_POWER] = "^",
    [MO_OP_DOT_POWER] = ".^"};

mo_operator mo_without_dot(mo_operator op)
{
    switch (op) {
    case MO_OP_DOT_PLUS:
        return MO_OP_PLUS;
    case MO_OP_DOT_MINUS:
        return MO_OP_MINUS;
    case MO_OP_DOT_TIMES:
        return MO_OP_TIMES;
    case MO_OP_DOT_DIVIDE:
        return MO_OP_DIVIDE;
    case MO_OP_DOT_POWER:
        return MO_OP_POWER;
    default:
        return op;
    }
}

typedef enum {
    DISJUNCTION,
    CONJUNCTION,
    NEGATION,
    RELATION,
    SUM,
    TERM,
    FACTOR,
    PRIMARY
} precedence;

// The operators of a level of precedence run from its entry up to the next entry.
static const mo_operator first_operator[] = {[DISJUNCTION] = MO_OP_OR, [CONJUNCTION] = MO_OP_AND,
                                             [NEGATION] = MO_OP_NOT,   [RELATION] = MO_OP_LESS,
                                             [SUM] = MO_OP_PLUS,       [TERM] = MO_OP_TIMES,
                                             [FACTOR] = MO_OP_POWER,   [PRIMARY] = MO_OP_NONE};

static mo_expression *new_expression(mo_parser *parser, mo_expression_form form)
{
    mo_expression *expression = MO_NEW(parser->c, mo_expression, 1);
    expression->form = form;
    expression->where = mo_here(parser);
    return expression;
}

static void append(mo_parser *parser, mo_expression *to, mo_expression *item)
{
    MO_ADD(parser->c, &to->items, item);
}

// "[" (":" | expression) {"," (":" | expression)} "]"
mo_expressions mo_parse_subscripts(mo_parser *parser)
{
    mo_expressions list = {0};
    if (mo_accept(parser, "[")) {
        do {
            mo_expression *subscript;
            if (mo_at(parser, ":")) {
                subscript = new_expression(parser, MO_COLON);
                mo_advance(parser);
            } else {
                subscript = mo_parse_expression(parser);
            }
            MO_ADD(parser->c, &list, subscript);
        } while (mo_accept(parser, ","));
        mo_expect(parser, "]");
    }
    return list;
}

// ["."] IDENT [subscripts] {"." IDENT [subscripts]}
static mo_path parse_path(mo_parser *parser, bool subscripted)
{
    mo_path path = {.where = mo_here(parser)};
    path.global = mo_accept(parser, ".");
    do {
        mo_part part = {.name = mo_expect_name(parser)};
        if (subscripted) {
            part.subscripts = mo_parse_subscripts(parser);
        }
        MO_ADD(parser->c, &path.parts, part);
    } while (mo_accept(parser, "."));
    return path;
}

mo_path mo_parse_name(mo_parser *parser)
{
    return parse_path(parser, false);
}

const char *mo_path_text(mo_compiler *c, const mo_path *path)
{
    const char *text = "";
    for (int i = 0; i < path->parts.count; i++) {
        text = mo_format(c, "%s%s%s", text, i ? "." : "", path->parts.items[i].name);
    }
    return text;
}

// IDENT ["in" expression] {"," IDENT ["in" expression]}
mo_iterators mo_parse_iterators(mo_parser *parser)
{
    mo_iterators list = {0};
    do {
        mo_iterator iterator = {.name = mo_expect_name(parser)};
        iterator.range = mo_accept(parser, "in") ? mo_parse_expression(parser) : NULL;
        MO_ADD(parser->c, &list, iterator);
    } while (mo_accept(parser, ","));
    return list;
}

static void parse_arguments(mo_parser *parser, mo_expression *call);

// [IDENT "="] ("function" name "(" arguments ")" | expression)
static mo_expression *parse_argument(mo_parser *parser)
{
    mo_token second = parser->token.kind == MO_AT_NAME ? mo_peek(parser) : parser->token;
    sst_name label = NULL;
    if (mo_token_is(&second, "=")) {
        label = mo_expect_name(parser);
        mo_advance(parser);
    }

    mo_expression *argument;
    if (mo_accept(parser, "function")) {
        mo_nest(parser);
        argument = new_expression(parser, MO_CLOSURE);
        argument->path = mo_parse_name(parser);
        parse_arguments(parser, argument);
        mo_unnest(parser);
    } else {
        argument = mo_parse_expression(parser);
    }
    argument->label = label;
    return argument;
}

// "(" [argument ("for" iterators | {"," argument})] ")"
static void parse_arguments(mo_parser *parser, mo_expression *call)
{
    mo_expect(parser, "(");
    if (mo_accept(parser, ")")) {
        return;
    }

    do {
        append(parser, call, parse_argument(parser));
    } while (mo_accept(parser, ","));
    if (call->items.count == 1 && mo_accept(parser, "for")) {
        call->iterators = mo_parse_iterators(parser);
    }
    mo_expect(parser, ")");
}

// expression {"," expression}
static mo_expression *parse_list(mo_parser *parser)
{
    mo_expression *list = new_expression(parser, MO_ARRAY);
    do {
        append(parser, list, mo_parse_expression(parser));
    } while (mo_accept(parser, ","));
    return list;
}

// "(" [expression] {"," [expression]} ")" [subscripts]
static mo_expression *parse_parentheses(mo_parser *parser)
{
    mo_expression *expression = new_expression(parser, MO_TUPLE);
    mo_advance(parser);
    do {
        bool is_gap = mo_at(parser, ",") || mo_at(parser, ")");
        append(parser, expression, is_gap ? NULL : mo_parse_expression(parser));
    } while (mo_accept(parser, ","));
    mo_expect(parser, ")");
    if (expression->items.count > 1 || !expression->items.items[0]) {
        return expression;
    }

    expression->form = MO_INDEXED;
    mo_expressions subscripts = mo_parse_subscripts(parser);
    for (int i = 0; i < subscripts.count; i++) {
        append(parser, expression, subscripts.items[i]);
    }
    return subscripts.count ? expression : expression->items.items[0];
}

// "{" expression ("for" iterators | {"," expression}) "}". Annotations may leave it empty.
static mo_expression *parse_array(mo_parser *parser)
{
    sst_location where = mo_here(parser);
    mo_advance(parser);
    mo_expression *expression =
        mo_at(parser, "}") ? new_expression(parser, MO_ARRAY) : parse_list(parser);
    if (expression->items.count == 1 && mo_accept(parser, "for")) {
        expression->iterators = mo_parse_iterators(parser);
    }
    mo_expect(parser, "}");
    expression->where = where;
    return expression;
}

static void parse_literal(mo_parser *parser, mo_expression *literal, mo_kind kind)
{
    literal->kind = kind;
    literal->number = parser->token.number;
    literal->text = parser->token.text;
    mo_advance(parser);
}

// literal | reference | call | "end" | "(" ... ")" | "{" ... "}" | "[" list {";" list} "]"
static mo_expression *parse_primary(mo_parser *parser)
{
    if (mo_at(parser, "(")) {
        return parse_parentheses(parser);
    }
    if (mo_at(parser, "{")) {
        return parse_array(parser);
    }

    mo_expression *expression = new_expression(parser, MO_LITERAL);
    mo_token token = parser->token;
    if (token.kind == MO_AT_NAME || mo_at(parser, ".")) {
        expression->path = parse_path(parser, true);
        expression->form = mo_at(parser, "(") ? MO_CALL : MO_REFERENCE;
    } else if (token.kind == MO_AT_INTEGER) {
        parse_literal(parser, expression, MO_INTEGER);
    } else if (token.kind == MO_AT_REAL) {
        parse_literal(parser, expression, MO_REAL);
    } else if (token.kind == MO_AT_STRING) {
        parse_literal(parser, expression, MO_STRING);
    } else if (mo_accept(parser, "der") || mo_accept(parser, "initial") ||
               mo_accept(parser, "pure")) {
        expression->form = MO_CALL;
        expression->path.where = expression->where;
        MO_ADD(parser->c, &expression->path.parts, (mo_part){.name = token.text});
    } else if (mo_accept(parser, "true") || mo_accept(parser, "false")) {
        expression->kind = MO_BOOLEAN;
        expression->number = mo_token_is(&token, "true");
    } else if (mo_accept(parser, "end")) {
        expression->form = MO_END;
    } else if (mo_accept(parser, "[")) {
        expression->form = MO_MATRIX;
        do {
            append(parser, expression, parse_list(parser));
        } while (mo_accept(parser, ";"));
        mo_expect(parser, "]");
    } else {
        mo_expected(parser, "an expression");
    }

    if (expression->form == MO_CALL) {
        parse_arguments(parser, expression);
    }
    return expression;
}

// The current token as an operator of this level, or MO_OP_NONE.
static mo_operator operator_at(const mo_parser *parser, precedence level)
{
    mo_operator end = first_operator[level + 1];
    for (mo_operator op = first_operator[level]; op < end; op++) {
        if (mo_at(parser, mo_operator_words[op])) {
            return op;
        }
    }
    return MO_OP_NONE;
}

static mo_expression *parse_level(mo_parser *parser, precedence level);

// [prefix] operand. The only prefixes are `not`, and the sign before a sum.
static mo_expression *parse_first_operand(mo_parser *parser, precedence level)
{
    mo_operator prefix =
        level == NEGATION || level == SUM ? operator_at(parser, level) : MO_OP_NONE;
    if (prefix == MO_OP_NONE) {
        return parse_level(parser, level + 1);
    }

    mo_expression *prefixed = new_expression(parser, MO_PREFIXED);
    prefixed->prefix = prefix;
    mo_advance(parser);
    append(parser, prefixed, parse_level(parser, level + 1));
    return prefixed;
}

// first-operand {operator operand}. Relations and powers take only one operator.
static mo_expression *parse_level(mo_parser *parser, precedence level)
{
    if (level == PRIMARY) {
        return parse_primary(parser);
    }

    mo_expression *first = parse_first_operand(parser, level);
    mo_operator op = level == NEGATION ? MO_OP_NONE : operator_at(parser, level);
    if (op == MO_OP_NONE) {
        return first;
    }

    mo_expression *chain = new_expression(parser, MO_CHAIN);
    append(parser, chain, first);
    bool repeats = level != RELATION && level != FACTOR;
    do {
        mo_advance(parser);
        mo_expression *operand = parse_level(parser, level + 1);
        operand->infix = op;
        append(parser, chain, operand);
        op = operator_at(parser, level);
    } while (repeats && op != MO_OP_NONE);
    return chain;
}

// logical [":" logical [":" logical]]
mo_expression *mo_parse_simple(mo_parser *parser)
{
    mo_expression *first = parse_level(parser, DISJUNCTION);
    if (!mo_at(parser, ":")) {
        return first;
    }

    mo_expression *range = new_expression(parser, MO_RANGE);
    append(parser, range, first);
    while (range->items.count < 3 && mo_accept(parser, ":")) {
        append(parser, range, parse_level(parser, DISJUNCTION));
    }
    return range;
}

// "if" expression "then" expression {("elseif" | "else" "if") expression "then" expression}
// "else" expression
static mo_expression *parse_choice(mo_parser *parser)
{
    mo_expression *choice = new_expression(parser, MO_CHOICE);
    mo_advance(parser);
    for (bool more = true; more;) {
        append(parser, choice, mo_parse_expression(parser));
        mo_expect(parser, "then");
        append(parser, choice, mo_parse_expression(parser));
        if (!mo_accept(parser, "elseif")) {
            mo_expect(parser, "else");
            more = mo_accept(parser, "if");
        }
    }
    append(parser, choice, mo_parse_expression(parser));
    return choice;
}

// choice | simple
mo_expression *mo_parse_expression(mo_parser *parser)
{
    mo_nest(parser);
    mo_expression *expression =
        mo_at(parser, "if") ? parse_choice(parser) : mo_parse_simple(parser);
    mo_unnest(parser);
    return expression;
}
