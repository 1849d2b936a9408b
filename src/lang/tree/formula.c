// Parsing the small language of a tree's scripts and conditions.
#include "lang/tree/formula.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"

enum { DEEPEST = 64, MOST_TERMS = 512, COMPARISON_LEVEL = 2 };

typedef struct {
    const char *sign;
    formula_kind kind;
    int level; // Of a binary operator; the loosest is 0.
} operator_sign;

// In each list, a longer sign comes before any that it starts with.
static const operator_sign binary_signs[] = {{"||", FORMULA_OR, 0},
                                             {"&&", FORMULA_AND, 1},
                                             {"==", FORMULA_EQUAL, 2},
                                             {"!=", FORMULA_UNEQUAL, 2},
                                             {"<=", FORMULA_AT_MOST, 2},
                                             {">=", FORMULA_AT_LEAST, 2},
                                             {"<", FORMULA_LESS, 2},
                                             {">", FORMULA_GREATER, 2},
                                             {"|", FORMULA_BIT_OR, 3},
                                             {"^", FORMULA_BIT_XOR, 3},
                                             {"&", FORMULA_BIT_AND, 4},
                                             {"+", FORMULA_ADD, 5},
                                             {"-", FORMULA_SUBTRACT, 5},
                                             {"..", FORMULA_JOIN, 5},
                                             {"*", FORMULA_MULTIPLY, 6},
                                             {"/", FORMULA_DIVIDE, 6},
                                             {0}};
static const operator_sign unary_signs[] = {
    {"-", FORMULA_NEGATE, 0}, {"!", FORMULA_NOT, 0}, {"~", FORMULA_COMPLEMENT, 0}, {0}};
static const operator_sign assignment_signs[] = {{":=", FORMULA_CREATE, 0},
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
    const char *problem;
} parser;

static void skip_spaces(parser *self)
{
    self->at += strspn(self->at, " \t\r\n");
}

static bool accept(parser *self, const char *sign)
{
    skip_spaces(self);
    bool found = sst_starts_with(self->at, sign);
    self->at += found ? strlen(sign) : 0;
    return found;
}

static const operator_sign *accept_one_of(parser *self, const operator_sign *signs)
{
    for (; signs->sign && !self->problem; signs++) {
        if (accept(self, signs->sign)) {
            return signs;
        }
    }
    return NULL;
}

static const sst_formula *refuse(parser *self, const char *problem)
{
    if (!self->problem) {
        self->problem = problem;
    }
    return NULL;
}

static const sst_formula *make(parser *self, sst_formula formula)
{
    if (++self->terms > MOST_TERMS) {
        return refuse(self, "it is too long");
    }
    formula.assigns = formula.kind >= FORMULA_CREATE;
    for (size_t i = 0; i < SST_COUNT(formula.operands); i++) {
        formula.assigns |= formula.operands[i] && formula.operands[i]->assigns;
    }
    return sst_arena_copy(&self->tree->arena, &formula, sizeof formula);
}

static const sst_formula *apply(parser *self, const operator_sign *sign, const sst_formula *first,
                                const sst_formula *second)
{
    return make(self,
                (sst_formula){.kind = sign->kind, .sign = sign->sign, .operands = {first, second}});
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static const sst_formula *parse_word(parser *self)
{
    const char *start = self->at;
    self->at += *start == '@';
    while (is_word_letter(*self->at)) {
        self->at++;
    }

    if (self->at == start) {
        return refuse(self, "a value is missing");
    }

    const char *word = sst_arena_text(&self->tree->arena, start, (size_t)(self->at - start));
    if (sst_equal(word, "true") || sst_equal(word, "false")) {
        return make(self, (sst_formula){.kind = FORMULA_NUMBER, .number = *word == 't'});
    }
    return make(self, (sst_formula){.kind = FORMULA_ENTRY, .text = word});
}

static const sst_formula *parse_text(parser *self)
{
    const char *start = self->at + 1;
    const char *end = strchr(start, *self->at);
    if (!end) {
        return refuse(self, "a quote is not closed");
    }
    self->at = end + 1;
    const char *text = sst_arena_text(&self->tree->arena, start, (size_t)(end - start));
    return make(self, (sst_formula){.kind = FORMULA_TEXT, .text = text});
}

static const sst_formula *parse_number(parser *self)
{
    sst_formula it = {.kind = FORMULA_NUMBER, .integer = true};
    const char *end = NULL;
    if (sst_starts_with(self->at, "0x") || sst_starts_with(self->at, "0X")) {
        char *after = NULL;
        it.number = (double)strtoull(self->at, &after, 16);
        end = after;
    } else {
        end = sst_parse_double(self->at, &it.number);
        if (end && end[-1] == '.' && *end == '.') {
            end--; // In 1..2, the dots are an operator.
        }
        it.integer = end == self->at + strspn(self->at, "0123456789");
    }

    if (!end || is_word_letter(*end) || !isfinite(it.number)) {
        return refuse(self, "a number is malformed");
    }
    self->at = end;
    return make(self, it);
}

static const sst_formula *parse_assignment(parser *self);

// term = ("-" | "!" | "~") term | "(" assignment ")" | number | text | entry
static const sst_formula *parse_term(parser *self)
{
    if (self->problem || ++self->depth > DEEPEST) {
        return refuse(self, "it is nested too deeply");
    }

    const sst_formula *found = NULL;
    const operator_sign *sign = accept_one_of(self, unary_signs);
    if (sign) {
        found = apply(self, sign, parse_term(self), NULL);
    } else if (accept(self, "(")) {
        found = parse_assignment(self);
        if (!accept(self, ")")) {
            refuse(self, "a ) is missing");
        }
    } else if (*self->at == '\'' || *self->at == '"') {
        found = parse_text(self);
    } else if (isdigit((unsigned char)*self->at)) {
        found = parse_number(self);
    } else {
        found = parse_word(self);
    }
    self->depth--;
    return found;
}

// The next binary operator if it is of at least that level, and is not the start of +=.
static const operator_sign *accept_binary(parser *self, int level)
{
    const char *before = self->at;
    const operator_sign *sign = accept_one_of(self, binary_signs);
    if (!sign || sign->level < level || *self->at == '=') {
        self->at = before;
        return NULL;
    }
    return sign;
}

static const sst_formula *parse_binary(parser *self, int level);

// links = binary (comparison links)?, after the comparison `sign`
static const sst_formula *parse_links(parser *self, const operator_sign *sign)
{
    const sst_formula *value = parse_binary(self, COMPARISON_LEVEL + 1);
    const operator_sign *next = accept_binary(self, COMPARISON_LEVEL);
    return apply(self, sign, value, next ? parse_links(self, next) : NULL);
}

static const sst_formula *parse_binary(parser *self, int level)
{
    const sst_formula *left = parse_term(self);
    for (const operator_sign *sign; (sign = accept_binary(self, level));) {
        if (sign->level == COMPARISON_LEVEL) {
            left = make(self, (sst_formula){.kind = FORMULA_CHAIN,
                                            .operands = {left, parse_links(self, sign)}});
        } else {
            left = apply(self, sign, left, parse_binary(self, sign->level + 1));
        }
    }
    return left;
}

static const sst_formula *parse_choice(parser *self, const sst_formula *condition)
{
    const sst_formula *then = parse_assignment(self);
    if (!accept(self, ":")) {
        return refuse(self, "a : is missing");
    }
    return make(self, (sst_formula){.kind = FORMULA_CHOICE,
                                    .operands = {condition, then, parse_assignment(self)}});
}

static const sst_formula *parse_new_value(parser *self, const sst_formula *target,
                                          const operator_sign *sign)
{
    if (!target || target->kind != FORMULA_ENTRY) {
        return refuse(self, "only an entry can be assigned to");
    }
    return make(self,
                (sst_formula){.kind = sign->kind < FORMULA_CREATE ? FORMULA_UPDATE : sign->kind,
                              .arithmetic = sign->kind,
                              .sign = sign->sign,
                              .text = target->text,
                              .operands = {parse_assignment(self)}});
}

// assignment = binary ("?" assignment ":" assignment | assignment-sign assignment)?
static const sst_formula *parse_assignment(parser *self)
{
    if (++self->depth > DEEPEST) {
        return refuse(self, "it is nested too deeply");
    }
    const sst_formula *found = parse_binary(self, 0);
    const operator_sign *sign = accept_one_of(self, assignment_signs);
    if (sign) {
        found = parse_new_value(self, found, sign);
    } else if (accept(self, "?")) {
        found = parse_choice(self, found);
    }
    self->depth--;
    return found;
}

// script = (assignment ";"*)+, where only an assignment to an entry may do without its ";"
static const sst_formula *parse_script(parser *self)
{
    const sst_formula *last = parse_assignment(self);
    const sst_formula *all = last;
    while (!self->problem) {
        bool separated = last->kind >= FORMULA_CREATE;
        while (accept(self, ";")) {
            separated = true;
        }

        if (!*self->at) {
            break;
        }
        if (!separated) {
            return refuse(self, "an operator is missing");
        }
        last = parse_assignment(self);
        all = make(self, (sst_formula){.kind = FORMULA_STATEMENTS, .operands = {all, last}});
    }
    return all;
}

const sst_formula *sst_formula_parse(sst_tree *tree, const char *text, sst_location where)
{
    parser self = {.tree = tree, .at = text};
    const sst_formula *script = parse_script(&self);
    if (self.problem) {
        sst_tree_fail(tree, where, "cannot read the script \"%.60s\": %s", text, self.problem);
        return NULL;
    }
    return script;
}

void sst_formula_mention(sst_tree *tree, const sst_tree_node *node, const sst_formula *formula)
{
    if (!formula) {
        return;
    }
    if (formula->kind == FORMULA_ENTRY || formula->kind >= FORMULA_CREATE) {
        sst_tree_entry *entry = sst_blackboard_mention(tree, node->blackboard, formula->text);
        entry->written |= formula->kind != FORMULA_ENTRY;
    }
    for (size_t i = 0; i < SST_COUNT(formula->operands); i++) {
        sst_formula_mention(tree, node, formula->operands[i]);
    }
}
