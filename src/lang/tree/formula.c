// Parsing the small language of a tree's scripts and conditions.
#include "lang/tree/formula.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"

enum { DEEPEST = 64, MOST_TERMS = 512 };

// The precedences of binary operators, loosest first.
typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_AND,
    LEVEL_SUM,
    LEVEL_PRODUCT
} formula_level;

typedef struct {
    const char *sign;
    formula_kind kind;
    formula_level level; // Only for a binary operator.
} formula_operator;

// In each list, a longer sign comes before any that it starts with.
static const formula_operator binary_signs[] = {{"||", FORMULA_OR, LEVEL_OR},
                                                {"&&", FORMULA_AND, LEVEL_AND},
                                                {"==", FORMULA_EQUAL, LEVEL_COMPARISON},
                                                {"!=", FORMULA_UNEQUAL, LEVEL_COMPARISON},
                                                {"<=", FORMULA_AT_MOST, LEVEL_COMPARISON},
                                                {">=", FORMULA_AT_LEAST, LEVEL_COMPARISON},
                                                {"<", FORMULA_LESS, LEVEL_COMPARISON},
                                                {">", FORMULA_GREATER, LEVEL_COMPARISON},
                                                {"|", FORMULA_BIT_OR, LEVEL_BIT_OR},
                                                {"^", FORMULA_BIT_XOR, LEVEL_BIT_OR},
                                                {"&", FORMULA_BIT_AND, LEVEL_BIT_AND},
                                                {"+", FORMULA_ADD, LEVEL_SUM},
                                                {"-", FORMULA_SUBTRACT, LEVEL_SUM},
                                                {"..", FORMULA_JOIN, LEVEL_SUM},
                                                {"*", FORMULA_MULTIPLY, LEVEL_PRODUCT},
                                                {"/", FORMULA_DIVIDE, LEVEL_PRODUCT},
                                                {0}};
static const formula_operator unary_signs[] = {
    {"-", FORMULA_NEGATE, 0}, {"!", FORMULA_NOT, 0}, {"~", FORMULA_COMPLEMENT, 0}, {0}};
static const formula_operator assignment_signs[] = {{":=", FORMULA_CREATE, 0},
                                                    {"+=", FORMULA_ADD, 0},
                                                    {"-=", FORMULA_SUBTRACT, 0},
                                                    {"*=", FORMULA_MULTIPLY, 0},
                                                    {"/=", FORMULA_DIVIDE, 0},
                                                    {"=", FORMULA_ASSIGN, 0},
                                                    {0}};

typedef struct {
    sst_tree *tree;
    const char *at;
    int depth, terms;
    const char *problem; // The first error; NULL while there is none.
} formula_parser;

static void skip_spaces(formula_parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool accept(formula_parser *parser, const char *sign)
{
    skip_spaces(parser);
    if (!sst_starts_with(parser->at, sign)) {
        return false;
    }
    parser->at += strlen(sign);
    return true;
}

static const formula_operator *accept_one_of(formula_parser *parser, const formula_operator *signs)
{
    for (; signs->sign && !parser->problem; signs++) {
        if (accept(parser, signs->sign)) {
            return signs;
        }
    }
    return NULL;
}

static const sst_formula *refuse(formula_parser *parser, const char *problem)
{
    if (!parser->problem) {
        parser->problem = problem;
    }
    return NULL;
}

static const sst_formula *make(formula_parser *parser, sst_formula formula)
{
    if (++parser->terms > MOST_TERMS) {
        return refuse(parser, "it is too long");
    }

    formula.assigns = formula_is_assignment(formula.kind);
    for (size_t i = 0; i < SST_COUNT(formula.operands); i++) {
        formula.assigns |= formula.operands[i] && formula.operands[i]->assigns;
    }
    return sst_arena_copy(&parser->tree->arena, &formula, sizeof formula);
}

static const sst_formula *apply(formula_parser *parser, const formula_operator *sign,
                                const sst_formula *first, const sst_formula *second)
{
    return make(parser,
                (sst_formula){.kind = sign->kind, .sign = sign->sign, .operands = {first, second}});
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

// word = "true" | "false" | "@"? (letter | digit | "_")+
static const sst_formula *parse_word(formula_parser *parser)
{
    const char *start = parser->at;
    if (*start == '@') {
        parser->at++;
    }
    while (is_word_letter(*parser->at)) {
        parser->at++;
    }
    if (parser->at == start) {
        return refuse(parser, "a value is missing");
    }

    const char *word = sst_arena_text(&parser->tree->arena, start, (size_t)(parser->at - start));
    if (sst_equal(word, "true") || sst_equal(word, "false")) {
        return make(parser,
                    (sst_formula){.kind = FORMULA_NUMBER, .number = sst_equal(word, "true")});
    }
    return make(parser, (sst_formula){.kind = FORMULA_ENTRY, .text = word});
}

static const sst_formula *parse_text(formula_parser *parser)
{
    const char *start = parser->at + 1;
    const char *end = strchr(start, *parser->at);
    if (!end) {
        return refuse(parser, "a quote is not closed");
    }

    parser->at = end + 1;
    const char *text = sst_arena_text(&parser->tree->arena, start, (size_t)(end - start));
    return make(parser, (sst_formula){.kind = FORMULA_TEXT, .text = text});
}

static const sst_formula *parse_number(formula_parser *parser)
{
    sst_formula literal = {.kind = FORMULA_NUMBER, .integer = true};
    const char *end = NULL;
    if (sst_starts_with(parser->at, "0x") || sst_starts_with(parser->at, "0X")) {
        char *after = NULL;
        literal.number = (double)strtoull(parser->at, &after, 16);
        end = after;
    } else {
        end = sst_parse_double(parser->at, &literal.number);
        if (end && end[-1] == '.' && *end == '.') {
            end--; // In 1..2, the dots are an operator.
        }
        literal.integer = end == parser->at + strspn(parser->at, "0123456789");
    }

    if (!end || is_word_letter(*end) || !isfinite(literal.number)) {
        return refuse(parser, "a number is malformed");
    }
    parser->at = end;
    return make(parser, literal);
}

static const sst_formula *parse_assignment(formula_parser *parser);

// term = ("-" | "!" | "~") term | "(" assignment ")" | number | text | entry
static const sst_formula *parse_term(formula_parser *parser)
{
    if (parser->problem || ++parser->depth > DEEPEST) {
        return refuse(parser, "it is nested too deeply");
    }

    const sst_formula *found = NULL;
    const formula_operator *sign = accept_one_of(parser, unary_signs);
    if (sign) {
        found = apply(parser, sign, parse_term(parser), NULL);
    } else if (accept(parser, "(")) {
        found = parse_assignment(parser);
        if (!accept(parser, ")")) {
            refuse(parser, "a ) is missing");
        }
    } else if (*parser->at == '\'' || *parser->at == '"') {
        found = parse_text(parser);
    } else if (isdigit((unsigned char)*parser->at)) {
        found = parse_number(parser);
    } else {
        found = parse_word(parser);
    }
    parser->depth--;
    return found;
}

// Accepts the next binary operator if it is of at least that level, and is not the start of an
// assignment such as +=.
static const formula_operator *accept_binary(formula_parser *parser, formula_level level)
{
    const char *before = parser->at;
    const formula_operator *sign = accept_one_of(parser, binary_signs);
    if (!sign || sign->level < level || *parser->at == '=') {
        parser->at = before;
        return NULL;
    }
    return sign;
}

static const sst_formula *parse_binary(formula_parser *parser, formula_level level);

// comparisons = binary (comparison-sign comparisons)?, where `sign` has just been read
static const sst_formula *parse_comparisons(formula_parser *parser, const formula_operator *sign)
{
    const sst_formula *value = parse_binary(parser, LEVEL_COMPARISON + 1);
    const formula_operator *next = accept_binary(parser, LEVEL_COMPARISON);
    const sst_formula *rest = next ? parse_comparisons(parser, next) : NULL;
    return apply(parser, sign, value, rest);
}

// binary = term (binary-sign term)*, with operators of at least that level
static const sst_formula *parse_binary(formula_parser *parser, formula_level level)
{
    const sst_formula *left = parse_term(parser);
    for (const formula_operator *sign = accept_binary(parser, level); sign;
         sign = accept_binary(parser, level)) {
        if (sign->level == LEVEL_COMPARISON) {
            left = make(parser, (sst_formula){.kind = FORMULA_CHAIN,
                                              .operands = {left, parse_comparisons(parser, sign)}});
        } else {
            left = apply(parser, sign, left, parse_binary(parser, sign->level + 1));
        }
    }
    return left;
}

static const sst_formula *parse_choice(formula_parser *parser, const sst_formula *condition)
{
    const sst_formula *then = parse_assignment(parser);
    if (!accept(parser, ":")) {
        return refuse(parser, "a : is missing");
    }
    return make(parser, (sst_formula){.kind = FORMULA_CHOICE,
                                      .operands = {condition, then, parse_assignment(parser)}});
}

static const sst_formula *parse_new_value(formula_parser *parser, const sst_formula *target,
                                          const formula_operator *sign)
{
    if (!target || target->kind != FORMULA_ENTRY) {
        return refuse(parser, "only an entry can be assigned to");
    }

    // For += and its like, the table gives the arithmetic as the kind.
    formula_kind kind = formula_is_assignment(sign->kind) ? sign->kind : FORMULA_UPDATE;
    return make(parser, (sst_formula){.kind = kind,
                                      .arithmetic = sign->kind,
                                      .sign = sign->sign,
                                      .text = target->text,
                                      .operands = {parse_assignment(parser)}});
}

// assignment = binary ("?" assignment ":" assignment | assignment-sign assignment)?
static const sst_formula *parse_assignment(formula_parser *parser)
{
    if (++parser->depth > DEEPEST) {
        return refuse(parser, "it is nested too deeply");
    }

    const sst_formula *found = parse_binary(parser, LEVEL_OR);
    const formula_operator *sign = accept_one_of(parser, assignment_signs);
    if (sign) {
        found = parse_new_value(parser, found, sign);
    } else if (accept(parser, "?")) {
        found = parse_choice(parser, found);
    }
    parser->depth--;
    return found;
}

// script = (assignment ";"*)+, where only an assignment to an entry may do without its ";"
static const sst_formula *parse_script(formula_parser *parser)
{
    const sst_formula *last = parse_assignment(parser);
    const sst_formula *all = last;
    while (!parser->problem) {
        bool separated = formula_is_assignment(last->kind);
        while (accept(parser, ";")) {
            separated = true;
        }

        if (!*parser->at) {
            break;
        }
        if (!separated) {
            return refuse(parser, "an operator is missing");
        }
        last = parse_assignment(parser);
        all = make(parser, (sst_formula){.kind = FORMULA_STATEMENTS, .operands = {all, last}});
    }
    return all;
}

const sst_formula *sst_formula_parse(sst_tree *tree, const char *text, sst_location where)
{
    formula_parser parser = {.tree = tree, .at = text};
    const sst_formula *script = parse_script(&parser);
    if (parser.problem) {
        sst_tree_fail(tree, where, "cannot read the script \"%.60s\": %s", text, parser.problem);
        return NULL;
    }
    return script;
}

void sst_formula_mention(sst_tree *tree, const sst_tree_node *node, const sst_formula *formula)
{
    if (!formula) {
        return;
    }
    if (formula->kind == FORMULA_ENTRY || formula_is_assignment(formula->kind)) {
        sst_tree_entry *entry = sst_blackboard_mention(tree, node->blackboard, formula->text);
        entry->written |= formula->kind != FORMULA_ENTRY;
    }
    for (size_t i = 0; i < SST_COUNT(formula->operands); i++) {
        sst_formula_mention(tree, node, formula->operands[i]);
    }
}
