// Equations and statements.
#include "lang/modelica/parse/parser.h"

static void add_branch(mo_parser *parser, mo_clause *clause, mo_expression *condition,
                       bool statements)
{
    mo_branch branch = {condition, mo_parse_clauses(parser, statements)};
    MO_ADD(parser->c, &clause->branches, branch);
    for (int i = 0; i < branch.body.count; i++) {
        clause->connects |= branch.body.items[i].connects;
    }
}

// expression "then" clauses {("elseif" | "elsewhen") expression "then" clauses}
static void parse_branches(mo_parser *parser, mo_clause *clause, const char *next_keyword,
                           bool statements)
{
    do {
        mo_expression *condition = mo_parse_expression(parser);
        mo_expect(parser, "then");
        add_branch(parser, clause, condition, statements);
    } while (mo_accept(parser, next_keyword));
}

// ("if" | "when" | "for" | "while") ... "end" keyword. False where no such clause begins.
static bool parse_compound(mo_parser *parser, mo_clause *clause, bool statements)
{
    const char *keyword = parser->token.text;
    if (mo_accept(parser, "if")) {
        clause->form = MO_IF;
        parse_branches(parser, clause, "elseif", statements);
        if (mo_accept(parser, "else")) {
            add_branch(parser, clause, NULL, statements);
        }
    } else if (mo_accept(parser, "when")) {
        clause->form = MO_WHEN;
        parse_branches(parser, clause, "elsewhen", statements);
    } else if (mo_accept(parser, "for")) {
        clause->form = MO_FOR;
        clause->iterators = mo_parse_iterators(parser);
        mo_expect(parser, "loop");
        add_branch(parser, clause, NULL, statements);
    } else if (statements && mo_accept(parser, "while")) {
        clause->form = MO_WHILE;
        mo_expression *condition = mo_parse_expression(parser);
        mo_expect(parser, "loop");
        add_branch(parser, clause, condition, statements);
    } else {
        return false;
    }

    mo_expect(parser, "end");
    mo_expect(parser, keyword);
    return true;
}

static mo_expression *parse_connector(mo_parser *parser, const char *before)
{
    mo_expect(parser, before);
    mo_expression *expression = mo_parse_expression(parser);
    if (expression->form != MO_REFERENCE) {
        parser->c->where = expression->where;
        mo_fail(parser->c, &mo_rule_syntax, "connect() takes the names of two connectors");
    }
    return expression;
}

// "break" | "return" | connect | call | simple ("=" | ":=")
// expression
static void parse_plain(mo_parser *parser, mo_clause *clause, bool statements)
{
    if (statements && (mo_at(parser, "break") || mo_at(parser, "return"))) {
        clause->form = mo_at(parser, "break") ? MO_BREAK : MO_RETURN;
        mo_advance(parser);
    } else if (!statements && mo_accept(parser, "connect")) {
        clause->form = MO_CONNECT;
        clause->connects = true;
        clause->left = parse_connector(parser, "(");
        clause->right = parse_connector(parser, ",");
        mo_expect(parser, ")");
    } else {
        clause->left = mo_parse_simple(parser);
        if (clause->left->form == MO_CALL && !mo_at(parser, "=") && !mo_at(parser, ":=")) {
            const mo_path *name = &clause->left->path;
            clause->form = MO_INVOKE;
            clause->connects = !statements && name->parts.count == 2 &&
                               sst_equal(name->parts.items[0].name, "Connections");
            return;
        }

        clause->form = statements ? MO_ASSIGN : MO_EQUATE;
        mo_expect(parser, statements ? ":=" : "=");
        clause->right = mo_parse_expression(parser);
    }
}

static bool at_end_of_clauses(const mo_parser *parser)
{
    static const char *const words[] = {"end",        "else",      "elseif",   "elsewhen",
                                        "public",     "protected", "equation", "algorithm",
                                        "annotation", "external"};
    for (size_t i = 0; i < SST_COUNT(words); i++) {
        if (mo_at(parser, words[i])) {
            return true;
        }
    }

    // `initial` begins a section, unless it is the call initial().
    if (mo_at(parser, "initial")) {
        mo_token second = mo_peek(parser);
        return !mo_token_is(&second, "(");
    }
    return parser->token.kind == MO_AT_END;
}

// {(compound | plain) description ";"}
mo_clauses mo_parse_clauses(mo_parser *parser, bool statements)
{
    mo_clauses list = {0};
    mo_nest(parser);
    while (!at_end_of_clauses(parser)) {
        mo_clause clause = {.where = mo_here(parser)};
        if (!parse_compound(parser, &clause, statements)) {
            parse_plain(parser, &clause, statements);
        }
        mo_skip_description(parser);
        mo_expect(parser, ";");
        MO_ADD(parser->c, &list, clause);
    }
    mo_unnest(parser);
    return list;
}
