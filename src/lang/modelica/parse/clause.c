// Equations and statements.
#include "lang/modelica/parse/parser.h"

static void add_branch(mo_parser *p, mo_clause *clause, mo_expression *condition, bool statements)
{
    mo_branch branch = {condition, mo_parse_clauses(p, statements)};
    MO_ADD(p->c, &clause->branches, branch);
    for (int i = 0; i < branch.body.count; i++) {
        clause->connects |= branch.body.items[i].connects;
    }
}

// expression "then" clauses {again expression "then" clauses}
static void parse_branches(mo_parser *p, mo_clause *clause, const char *again, bool statements)
{
    do {
        mo_expression *condition = mo_parse_expression(p);
        mo_expect(p, "then");
        add_branch(p, clause, condition, statements);
    } while (mo_accept(p, again));
}

static bool parse_compound(mo_parser *p, mo_clause *it, bool statements)
{
    const char *keyword = p->token.text;
    if (mo_accept(p, "if")) {
        it->form = MO_IF;
        parse_branches(p, it, "elseif", statements);
        if (mo_accept(p, "else")) {
            add_branch(p, it, NULL, statements);
        }
    } else if (mo_accept(p, "when")) {
        it->form = MO_WHEN;
        parse_branches(p, it, "elsewhen", statements);
    } else if (mo_accept(p, "for")) {
        it->form = MO_FOR;
        it->iterators = mo_parse_iterators(p);
        mo_expect(p, "loop");
        add_branch(p, it, NULL, statements);
    } else if (statements && mo_accept(p, "while")) {
        it->form = MO_WHILE;
        mo_expression *condition = mo_parse_expression(p);
        mo_expect(p, "loop");
        add_branch(p, it, condition, statements);
    } else {
        return false;
    }
    mo_expect(p, "end");
    mo_expect(p, keyword);
    return true;
}

static mo_expression *parse_connector(mo_parser *p, const char *before)
{
    mo_expect(p, before);
    mo_expression *it = mo_parse_expression(p);
    if (it->form != MO_REFERENCE) {
        p->c->where = it->where;
        mo_fail(p->c, &mo_rule_syntax, "connect() takes the names of two connectors");
    }
    return it;
}

static void parse_plain(mo_parser *p, mo_clause *it, bool statements)
{
    if (statements && (mo_at(p, "break") || mo_at(p, "return"))) {
        it->form = mo_at(p, "break") ? MO_BREAK : MO_RETURN;
        mo_advance(p);
    } else if (!statements && mo_accept(p, "connect")) {
        it->form = MO_CONNECT;
        it->connects = true;
        it->left = parse_connector(p, "(");
        it->right = parse_connector(p, ",");
        mo_expect(p, ")");
    } else {
        it->left = mo_parse_simple(p);
        if (it->left->form == MO_CALL && !mo_at(p, "=") && !mo_at(p, ":=")) {
            const mo_path *name = &it->left->path;
            it->form = MO_INVOKE;
            it->connects = !statements && name->parts.count == 2 &&
                           sst_equal(name->parts.items[0].name, "Connections");
            return;
        }
        it->form = statements ? MO_ASSIGN : MO_EQUATE;
        mo_expect(p, statements ? ":=" : "=");
        it->right = mo_parse_expression(p);
    }
}

static bool at_end_of_clauses(const mo_parser *p)
{
    static const char *const words[] = {"end",        "else",      "elseif",   "elsewhen",
                                        "public",     "protected", "equation", "algorithm",
                                        "annotation", "external"};
    for (size_t i = 0; i < SST_COUNT(words); i++) {
        if (mo_at(p, words[i])) {
            return true;
        }
    }
    mo_token second = mo_at(p, "initial") ? mo_peek(p) : p->token;
    return p->token.kind == MO_AT_END || (mo_at(p, "initial") && !mo_token_is(&second, "("));
}

mo_clauses mo_parse_clauses(mo_parser *p, bool statements)
{
    mo_clauses list = {0};
    mo_nest(p);
    while (!at_end_of_clauses(p)) {
        mo_clause it = {.where = mo_here(p)};
        if (!parse_compound(p, &it, statements)) {
            parse_plain(p, &it, statements);
        }
        mo_skip_description(p);
        mo_expect(p, ";");
        MO_ADD(p->c, &list, it);
    }
    p->nesting--;
    return list;
}
