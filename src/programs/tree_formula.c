// The small language of a tree's scripts and conditions: numbers, text, and blackboard entries.
#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "programs/tree.h"

enum { DEEPEST = 64, MOST_TERMS = 512, LONGEST_TEXT = 64 << 10 };

struct sst_formula {
    const char *sign; // An operator; or else "number", "text" or "entry".
    const sst_formula *operands[3];
    double number;
    const char *text;
};

// Binary operators, loosest first. A longer sign comes before any that it starts with.
static const struct {
    const char *sign;
    int level;
} binary[] = {{"||", 0}, {"&&", 1}, {"==", 2}, {"!=", 2}, {"<=", 2}, {">=", 2}, {"<", 2}, {">", 2},
              {"..", 3}, {"|", 4},  {"^", 4},  {"&", 5},  {"+", 6},  {"-", 6},  {"*", 7}, {"/", 7}};
static const char *const assignments[] = {":=", "+=", "-=", "*=", "/=", "="};

typedef struct {
    sst_tree *tree;
    const char *at;
    int depth, terms;
    const char *problem;
} parser;

static bool accept(parser *self, const char *sign)
{
    self->at += strspn(self->at, " \t\r\n");
    bool found = sst_starts_with(self->at, sign);
    self->at += found ? strlen(sign) : 0;
    return found;
}

static const sst_formula *refuse(parser *self, const char *problem)
{
    self->problem = self->problem ? self->problem : problem;
    return NULL;
}

static const sst_formula *make(parser *self, sst_formula formula)
{
    return ++self->terms > MOST_TERMS
               ? refuse(self, "it is too long")
               : sst_arena_copy(&self->tree->arena, &formula, sizeof formula);
}

static const sst_formula *parse_assignment(parser *self);

static const sst_formula *parse_word(parser *self)
{
    const char *start = self->at;
    for (self->at += *start == '@'; isalnum((unsigned char)*self->at) || *self->at == '_';) {
        self->at++;
    }
    const char *word = sst_arena_text(&self->tree->arena, start, (size_t)(self->at - start));
    if (sst_equal(word, "true") || sst_equal(word, "false")) {
        return make(self, (sst_formula){"number", .number = *word == 't'});
    }
    return *word ? make(self, (sst_formula){"entry", .text = word})
                 : refuse(self, "a value is missing");
}

// term = ("-" | "!" | "~") term | "(" assignment ")" | number | text | entry
static const sst_formula *parse_term(parser *self)
{
    static const char *const unary[][2] = {{"-", "negate"}, {"!", "not"}, {"~", "complement"}};
    const sst_formula *found = NULL;
    if (self->problem || ++self->depth > DEEPEST) {
        return refuse(self, "it is nested too deeply");
    }
    size_t sign = 0;
    while (sign < SST_COUNT(unary) && !accept(self, unary[sign][0])) {
        sign++;
    }
    if (sign < SST_COUNT(unary)) {
        found = make(self, (sst_formula){unary[sign][1], .operands = {parse_term(self)}});
    } else if (accept(self, "(")) {
        found = parse_assignment(self);
        found = accept(self, ")") ? found : refuse(self, "a ) is missing");
    } else if (*self->at == '\'' || *self->at == '"') {
        const char *end = strchr(self->at + 1, *self->at);
        found =
            end ? make(self, (sst_formula){"text",
                                           .text = sst_arena_text(&self->tree->arena, self->at + 1,
                                                                  (size_t)(end - self->at - 1))})
                : refuse(self, "a quote is not closed");
        self->at = end ? end + 1 : self->at;
    } else if (isdigit((unsigned char)*self->at)) {
        char *end = NULL;
        double number = sst_starts_with(self->at, "0x") ? (double)strtoull(self->at, &end, 16) : 0;
        const char *after = end ? end : sst_parse_double(self->at, &number);
        self->at = after ? after - (after[-1] == '.' && *after == '.') : self->at;
        found = after ? make(self, (sst_formula){"number", .number = number})
                      : refuse(self, "a number is malformed");
    } else {
        found = parse_word(self);
    }
    self->depth--;
    return found;
}

static const sst_formula *parse_binary(parser *self, int level)
{
    const sst_formula *left = parse_term(self);
    const sst_formula *compared = NULL;
    while (!self->problem) {
        const char *before = self->at;
        size_t i = 0;
        while (i < SST_COUNT(binary) && !accept(self, binary[i].sign)) {
            i++;
        }
        if (i == SST_COUNT(binary) || binary[i].level < level || *self->at == '=') {
            self->at = before;
            break;
        }
        // a < b < c means a < b && b < c.
        const sst_formula *right = parse_binary(self, binary[i].level + 1);
        bool chained = compared && binary[i].level == 2;
        const sst_formula *both = make(
            self, (sst_formula){binary[i].sign, .operands = {chained ? compared : left, right}});
        left = chained ? make(self, (sst_formula){"&&", .operands = {left, both}}) : both;
        compared = binary[i].level == 2 && right && !right->operands[0] ? right : NULL;
    }
    return left;
}

// assignment = binary ("?" assignment ":" assignment | assign-sign assignment)?
static const sst_formula *parse_assignment(parser *self)
{
    if (++self->depth > DEEPEST) {
        return refuse(self, "it is nested too deeply");
    }
    const sst_formula *left = parse_binary(self, 0);
    if (accept(self, "?")) {
        const sst_formula *then = parse_assignment(self);
        const sst_formula *otherwise =
            accept(self, ":") ? parse_assignment(self) : refuse(self, "a : is missing");
        left = make(self, (sst_formula){"?", .operands = {left, then, otherwise}});
    }
    for (size_t i = 0; i < SST_COUNT(assignments) && !self->problem; i++) {
        if (accept(self, assignments[i])) {
            left =
                left && sst_equal(left->sign, "entry")
                    ? make(self, (sst_formula){assignments[i], .operands = {parse_assignment(self)},
                                               .text = left->text})
                    : refuse(self, "only an entry can be assigned to");
            break;
        }
    }
    self->depth--;
    return left;
}

const sst_formula *sst_formula_parse(sst_tree *tree, const char *text, sst_location where)
{
    parser self = {.tree = tree, .at = text};
    const sst_formula *all = parse_assignment(&self);
    while (!self.problem && accept(&self, ";") && accept(&self, "") && *self.at) {
        all = make(&self, (sst_formula){";", .operands = {all, parse_assignment(&self)}});
    }
    if (accept(&self, "") && *self.at) {
        refuse(&self, "an operator is missing");
    }
    if (self.problem) {
        sst_tree_fail(tree, where, "cannot read the script \"%.60s\": %s", text, self.problem);
    }
    return self.problem ? NULL : all;
}

// Each of these gives a new reference, or NULL after the tree has failed.

typedef struct {
    sst_tree *tree;
    const sst_node *node;
} scope;

static json_t *fail(const scope *in, const char *format, const char *word)
{
    sst_text text = {0};
    const char *gap = strstr(format, "%s");
    sst_text_format(&text, "%.*s%s%s", (int)(gap - format), format, word, gap + 2);
    sst_tree_fail(in->tree, in->node->where, "%s", sst_text_string(&text));
    free(text.items);
    return NULL;
}

static bool is_true(const json_t *value)
{
    double number;
    return sst_json_as_number(value, &number) ? number != 0 : json_string_length(value) > 0;
}

static json_t *join(const scope *in, const json_t *a, const json_t *b)
{
    sst_text text = {0};
    for (int i = 0; i < 2; i++) {
        const json_t *it = i ? b : a;
        double number = 0;
        if (json_is_string(it)) {
            sst_text_add(&text, json_string_value(it));
        } else if (sst_json_as_number(it, &number)) {
            sst_text_add_double(&text, number);
        }
    }
    json_t *joined = text.count <= LONGEST_TEXT ? json_string(sst_text_string(&text)) : NULL;
    free(text.items);
    return joined ? joined : fail(in, "%s makes a text that is too long", "joining");
}

static double calculate(const char *sign, double a, double b)
{
    int64_t i = fabs(a) < 0x1p62 ? (int64_t)a : 0;
    int64_t k = fabs(b) < 0x1p62 ? (int64_t)b : 0;
    switch (sign[0]) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return a / b;
    case '&':
        return (double)(i & k);
    case '|':
        return (double)(i | k);
    case '^':
        return (double)(i ^ k);
    case '<':
        return sign[1] ? a <= b : a < b;
    case '>':
        return sign[1] ? a >= b : a > b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    default:
        return sign[0] == 'c' ? (double)~i : sign[1] == 'e' ? -a : a == 0;
    }
}

static json_t *combine(const scope *in, const char *sign, const json_t *a, const json_t *b)
{
    double x;
    double y = 0;
    bool numbers = sst_json_as_number(a, &x) && (!b || sst_json_as_number(b, &y));
    bool texts = json_is_string(a) && json_is_string(b);
    if (sign[0] == '.' || (sign[0] == '+' && texts && !numbers)) {
        return join(in, a, b);
    }
    if (!numbers && b && strchr("=!<>", sign[0])) {
        int order = texts ? strcmp(json_string_value(a), json_string_value(b)) : !json_equal(a, b);
        x = order;
        y = 0;
    } else if (!numbers) {
        return fail(in, "%s needs numbers", sign);
    }
    json_t *result = json_real(calculate(sign, x, y));
    return result ? result : fail(in, "the result of %s is not finite", sign);
}

static json_t *evaluate(const scope *in, const sst_formula *it);

static json_t *entry(const scope *in, const char *key)
{
    json_t *value = json_incref(sst_blackboard_get(in->node->blackboard, key));
    return value ? value : fail(in, "the blackboard has no entry '%s'; make one with :=", key);
}

static json_t *assign(const scope *in, const sst_formula *it, json_t *value)
{
    json_t *old = it->sign[0] == ':' ? json_null() : entry(in, it->text);
    json_t *result = !old                        ? NULL
                     : strchr(":=", it->sign[0]) ? json_incref(value)
                                                 : combine(in, it->sign, old, value);
    json_decref(old);
    if (result) {
        sst_blackboard_set(in->node->blackboard, it->text, json_incref(result));
    }
    return result;
}

static json_t *evaluate(const scope *in, const sst_formula *it)
{
    const char *sign = it->sign;
    if (!it->operands[0]) {
        json_t *value = *sign == 'e'   ? entry(in, it->text)
                        : *sign == 't' ? json_string(it->text)
                                       : json_real(it->number);
        return value ? value : fail(in, "a %s is out of range", sign);
    }
    json_t *first = evaluate(in, it->operands[0]);
    json_t *result = NULL;
    if (!first) {
        return NULL;
    }
    if (it->text) {
        result = assign(in, it, first);
    } else if (*sign == '?' || *sign == ';') {
        result = evaluate(in, it->operands[*sign == ';' || is_true(first) ? 1 : 2]);
    } else if (sst_equal(sign, "&&") || sst_equal(sign, "||")) {
        json_t *last =
            is_true(first) == (*sign == '|') ? json_incref(first) : evaluate(in, it->operands[1]);
        result = last ? json_real(is_true(last)) : NULL;
        json_decref(last);
    } else {
        json_t *second = it->operands[1] ? evaluate(in, it->operands[1]) : NULL;
        result = in->tree->failed ? NULL : combine(in, sign, first, second);
        json_decref(second);
    }
    json_decref(first);
    return result;
}

bool sst_formula_holds(sst_tree *tree, const sst_node *node, const sst_formula *formula)
{
    json_t *value = evaluate(&(scope){tree, node}, formula);
    bool truth = value && is_true(value);
    json_decref(value);
    return truth;
}
