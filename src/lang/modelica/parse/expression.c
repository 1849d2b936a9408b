#include "lang/modelica/parse/parser.h"

typedef enum { EITHER, BOTH, NEGATION, RELATION, SUM, TERM, FACTOR, PRIMARY } level;

static const char *const operators[PRIMARY][7] = {[EITHER] = {"or"},
                                                  [BOTH] = {"and"},
                                                  [RELATION] = {"<", "<=", ">", ">=", "==", "<>"},
                                                  [SUM] = {"+", "-", ".+", ".-"},
                                                  [TERM] = {"*", "/", ".*", "./"},
                                                  [FACTOR] = {"^", ".^"}};

static mo_expression *start(mo_parser *p, unsigned form)
{
    mo_expression *it = MO_NEW(p->c, mo_expression, 1);
    it->form = form;
    it->where = mo_here(p);
    return it;
}

static void append(mo_parser *p, mo_expression *to, mo_expression *item)
{
    MO_ADD(p->c, &to->items, item);
}

// "[" (":" | expression) {"," (":" | expression)} "]"
mo_expressions mo_parse_subscripts(mo_parser *p)
{
    mo_expressions list = {0};
    if (mo_accept(p, "[")) {
        do {
            mo_expression *it = mo_at(p, ":") ? start(p, MO_COLON) : NULL;
            it = mo_accept(p, ":") ? it : mo_parse_expression(p);
            MO_ADD(p->c, &list, it);
        } while (mo_accept(p, ","));
        mo_expect(p, "]");
    }
    return list;
}

// ["."] IDENT [subscripts] {"." IDENT [subscripts]}
static mo_path parse_path(mo_parser *p, bool subscripted)
{
    mo_path path = {.where = mo_here(p)};
    path.global = mo_accept(p, ".");
    do {
        mo_part part = {.name = mo_expect_name(p)};
        part.subscripts = subscripted ? mo_parse_subscripts(p) : part.subscripts;
        MO_ADD(p->c, &path.parts, part);
    } while (mo_accept(p, "."));
    return path;
}

mo_path mo_parse_name(mo_parser *p)
{
    return parse_path(p, false);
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
mo_iterators mo_parse_iterators(mo_parser *p)
{
    mo_iterators list = {0};
    do {
        mo_iterator it = {.name = mo_expect_name(p)};
        it.range = mo_accept(p, "in") ? mo_parse_expression(p) : NULL;
        MO_ADD(p->c, &list, it);
    } while (mo_accept(p, ","));
    return list;
}

static void parse_arguments(mo_parser *p, mo_expression *call);

// [IDENT "="] ("function" name "(" arguments ")" | expression)
static mo_expression *parse_argument(mo_parser *p)
{
    mo_token second = p->token.kind == MO_AT_NAME ? mo_peek(p) : p->token;
    sst_name label = mo_token_is(&second, "=") ? mo_expect_name(p) : NULL;
    if (label) {
        mo_advance(p);
    }

    mo_expression *it;
    if (mo_accept(p, "function")) {
        mo_nest(p);
        it = start(p, MO_CLOSURE);
        it->path = mo_parse_name(p);
        parse_arguments(p, it);
        p->nesting--;
    } else {
        it = mo_parse_expression(p);
    }
    it->label = label;
    return it;
}

// "(" [argument ("for" iterators | {"," argument})] ")"
static void parse_arguments(mo_parser *p, mo_expression *call)
{
    mo_expect(p, "(");
    if (mo_accept(p, ")")) {
        return;
    }
    do {
        append(p, call, parse_argument(p));
    } while (mo_accept(p, ","));
    if (call->items.count == 1 && mo_accept(p, "for")) {
        call->iterators = mo_parse_iterators(p);
    }
    mo_expect(p, ")");
}

static mo_expression *parse_list(mo_parser *p)
{
    mo_expression *list = start(p, MO_ARRAY);
    do {
        append(p, list, mo_parse_expression(p));
    } while (mo_accept(p, ","));
    return list;
}

// "(" [expression] {"," [expression]} ")" [subscripts]
static mo_expression *parse_parentheses(mo_parser *p)
{
    mo_expression *it = start(p, MO_TUPLE);
    mo_advance(p);
    do {
        append(p, it, mo_at(p, ",") || mo_at(p, ")") ? NULL : mo_parse_expression(p));
    } while (mo_accept(p, ","));
    mo_expect(p, ")");
    if (it->items.count > 1 || !it->items.items[0]) {
        return it;
    }

    it->form = MO_INDEXED;
    mo_expressions subscripts = mo_parse_subscripts(p);
    for (int i = 0; i < subscripts.count; i++) {
        append(p, it, subscripts.items[i]);
    }
    return subscripts.count ? it : it->items.items[0];
}

// "{" expression ("for" iterators | {"," expression}) "}". Annotations may leave it empty.
static mo_expression *parse_array(mo_parser *p)
{
    sst_location where = mo_here(p);
    mo_advance(p);
    mo_expression *it = mo_at(p, "}") ? start(p, MO_ARRAY) : parse_list(p);
    if (it->items.count == 1 && mo_accept(p, "for")) {
        it->iterators = mo_parse_iterators(p);
    }
    mo_expect(p, "}");
    it->where = where;
    return it;
}

static mo_expression *parse_primary(mo_parser *p)
{
    if (mo_at(p, "(")) {
        return parse_parentheses(p);
    }
    if (mo_at(p, "{")) {
        return parse_array(p);
    }

    mo_expression *it = start(p, MO_LITERAL);
    mo_token token = p->token;
    if (token.kind == MO_AT_NAME || mo_at(p, ".")) {
        it->path = parse_path(p, true);
        it->form = mo_at(p, "(") ? MO_CALL : MO_REFERENCE;
    } else if (token.kind > MO_AT_NAME) {
        it->kind = token.kind == MO_AT_STRING ? MO_STRING
                   : token.kind == MO_AT_REAL ? MO_REAL
                                              : MO_INTEGER;
        it->number = token.number;
        it->text = token.text;
        mo_advance(p);
    } else if (mo_accept(p, "der") || mo_accept(p, "initial") || mo_accept(p, "pure")) {
        it->form = MO_CALL;
        it->path.where = it->where;
        MO_ADD(p->c, &it->path.parts, (mo_part){.name = token.text});
    } else if (mo_accept(p, "true") || mo_accept(p, "false")) {
        it->kind = MO_BOOLEAN;
        it->number = token.text[0] == 't';
    } else if (mo_accept(p, "end")) {
        it->form = MO_END;
    } else if (mo_accept(p, "[")) {
        it->form = MO_MATRIX;
        do {
            append(p, it, parse_list(p));
        } while (mo_accept(p, ";"));
        mo_expect(p, "]");
    } else {
        mo_expected(p, "an expression");
    }
    if (it->form == MO_CALL) {
        parse_arguments(p, it);
    }
    return it;
}

static const char *operator_at(const mo_parser *p, level rank)
{
    for (const char *const *it = operators[rank]; *it; it++) {
        if (mo_at(p, *it)) {
            return *it;
        }
    }
    return NULL;
}

// operand {operator operand}. Relations and powers do not chain, and only a sum takes a sign.
static mo_expression *parse_level(mo_parser *p, level rank);

static mo_expression *parse_first_operand(mo_parser *p, level rank)
{
    if (!(rank == NEGATION ? mo_at(p, "not") : rank == SUM && operator_at(p, SUM))) {
        return parse_level(p, rank + 1);
    }
    mo_expression *it = start(p, MO_PREFIXED);
    it->text = p->token.text;
    mo_advance(p);
    append(p, it, parse_level(p, rank + 1));
    return it;
}

static mo_expression *parse_level(mo_parser *p, level rank)
{
    if (rank == PRIMARY) {
        return parse_primary(p);
    }

    mo_expression *first = parse_first_operand(p, rank);
    const char *symbol = operator_at(p, rank);
    if (!symbol) {
        return first;
    }

    mo_expression *chain = start(p, MO_CHAIN);
    append(p, chain, first);
    for (; symbol; symbol = rank == RELATION || rank == FACTOR ? NULL : operator_at(p, rank)) {
        mo_advance(p);
        mo_expression *operand = parse_level(p, rank + 1);
        operand->label = symbol;
        append(p, chain, operand);
    }
    return chain;
}

// logical [":" logical [":" logical]]
mo_expression *mo_parse_simple(mo_parser *p)
{
    mo_expression *first = parse_level(p, EITHER);
    if (!mo_at(p, ":")) {
        return first;
    }
    mo_expression *range = start(p, MO_RANGE);
    append(p, range, first);
    while (range->items.count < 3 && mo_accept(p, ":")) {
        append(p, range, parse_level(p, EITHER));
    }
    return range;
}

// simple | "if" expression "then" expression {"elseif" ...} "else" expression
mo_expression *mo_parse_expression(mo_parser *p)
{
    mo_nest(p);
    mo_expression *it = mo_at(p, "if") ? start(p, MO_CHOICE) : mo_parse_simple(p);
    if (it->form == MO_CHOICE && !it->items.count) {
        mo_advance(p);
        do {
            append(p, it, mo_parse_expression(p));
            mo_expect(p, "then");
            append(p, it, mo_parse_expression(p));
        } while (mo_accept(p, "elseif") || (mo_expect(p, "else"), mo_accept(p, "if")));
        append(p, it, mo_parse_expression(p));
    }
    p->nesting--;
    return it;
}
