// Running a tree's scripts. A function that returns a value returns a new reference, or no value
// once the tree has failed.
#include <math.h>

#include "lang/tree/formula.h"

enum { LONGEST_TEXT = 64 << 10, OPERATIONS_PER_TERM = 2 };

// The node whose script is running.
typedef struct {
    sst_tree *tree;
    const sst_tree_node *node;
} formula_scope;

static const sst_tree_value no_value = {0};

static sst_tree_value evaluate(const formula_scope *scope, const sst_formula *formula);

static sst_tree_value real(double number)
{
    return (sst_tree_value){.json = json_real(number)};
}

static bool is_text(sst_tree_value value)
{
    return json_is_string(value.json);
}

// `user` names what needs the number, for the message if the value is not one.
static bool as_number(const formula_scope *scope, sst_tree_value value, const char *user,
                      double *number)
{
    if (sst_json_as_number(value.json, number)) {
        return true;
    }
    if (is_text(value)) {
        sst_tree_fail(scope->tree, scope->node->where, "%s needs a number, and '%.60s' is none",
                      user, json_string_value(value.json));
    } else {
        sst_tree_fail(scope->tree, scope->node->where, "%s needs a number, not a list or a map",
                      user);
    }
    return false;
}

static bool is_true(const formula_scope *scope, const sst_formula *formula)
{
    sst_tree_value value = evaluate(scope, formula);
    double number = 0;
    bool truth = value.json && as_number(scope, value, "a condition", &number) && number != 0;
    json_decref(value.json);
    return truth;
}

static sst_tree_value join(const formula_scope *scope, sst_tree_value a, sst_tree_value b)
{
    sst_text text = {0};
    sst_tree_value joined = no_value;
    if (!sst_tree_value_print(a, &text) || !sst_tree_value_print(b, &text)) {
        sst_tree_fail(scope->tree, scope->node->where, "only text and numbers can be joined");
    } else if (text.count > LONGEST_TEXT) {
        sst_tree_fail(scope->tree, scope->node->where, "joining makes a text of more than %d bytes",
                      LONGEST_TEXT);
    } else {
        joined.json = json_string_nocheck(sst_text_string(&text));
    }
    free(text.items);
    return joined;
}

static bool fits_integer(double number)
{
    return fabs(number) < 0x1p63;
}

static bool is_integer(double number)
{
    return fits_integer(number) && number == floor(number);
}

// Returns NaN if a bitwise operator is given a number that is not whole.
static double calculate(formula_kind kind, double a, double b)
{
    bool integers = is_integer(a) && is_integer(b);
    switch (kind) {
    case FORMULA_NEGATE:
        return -a;
    case FORMULA_NOT:
        return a == 0;
    case FORMULA_COMPLEMENT:
        return fits_integer(a) ? (double)~(int64_t)a : NAN;
    case FORMULA_ADD:
        return a + b;
    case FORMULA_SUBTRACT:
        return a - b;
    case FORMULA_MULTIPLY:
        return a * b;
    case FORMULA_DIVIDE:
        return a / b;
    case FORMULA_BIT_AND:
        return integers ? (double)((int64_t)a & (int64_t)b) : NAN;
    case FORMULA_BIT_OR:
        return integers ? (double)((int64_t)a | (int64_t)b) : NAN;
    default:
        SST_ASSERT(kind == FORMULA_BIT_XOR);
        return integers ? (double)((int64_t)a ^ (int64_t)b) : NAN;
    }
}

// `b` has no value for a unary operator. + joins two texts, even if they spell numbers.
static sst_tree_value combine(const formula_scope *scope, formula_kind kind, const char *sign,
                              sst_tree_value a, sst_tree_value b)
{
    if (kind == FORMULA_JOIN || (kind == FORMULA_ADD && is_text(a) && is_text(b))) {
        return join(scope, a, b);
    }

    double x = 0;
    double y = 0;
    if (!as_number(scope, a, sign, &x) || (b.json && !as_number(scope, b, sign, &y))) {
        return no_value;
    }

    double result = calculate(kind, x, y);
    if (!isfinite(result)) {
        bool on_bits = kind == FORMULA_COMPLEMENT || kind == FORMULA_BIT_AND ||
                       kind == FORMULA_BIT_OR || kind == FORMULA_BIT_XOR;
        sst_tree_fail(scope->tree, scope->node->where,
                      on_bits ? "%s needs whole numbers" : "the result of %s is not finite", sign);
        return no_value;
    }
    return real(result);
}

static sst_tree_value evaluate_arithmetic(const formula_scope *scope, const sst_formula *formula)
{
    sst_tree_value a = evaluate(scope, formula->operands[0]);
    sst_tree_value b = no_value;
    if (formula->operands[1]) {
        b = evaluate(scope, formula->operands[1]);
    }

    sst_tree_value result = no_value;
    if (!scope->tree->failed) {
        result = combine(scope, formula->kind, formula->sign, a, b);
    }
    json_decref(a.json);
    json_decref(b.json);
    return result;
}

// BehaviorTree.CPP always evaluates the right side. That matters only if the right side assigns, so
// any other is skipped once the left side has decided.
static sst_tree_value evaluate_logic(const formula_scope *scope, const sst_formula *formula)
{
    bool left = is_true(scope, formula->operands[0]);
    bool decided = left == (formula->kind == FORMULA_OR);
    if (decided && !formula->operands[1]->assigns) {
        return real(left);
    }
    bool right = is_true(scope, formula->operands[1]);
    return real(decided ? left : right);
}

// Two texts are compared as text, even if they spell numbers. Texts, lists and maps are reduced to
// a number x that is compared with 0.
static bool comparison_holds(const formula_scope *scope, const sst_formula *comparison,
                             sst_tree_value a, sst_tree_value b)
{
    double x = 0;
    double y = 0;
    bool equality = comparison->kind == FORMULA_EQUAL || comparison->kind == FORMULA_UNEQUAL;
    if (is_text(a) && is_text(b)) {
        int order = strcmp(json_string_value(a.json), json_string_value(b.json));
        x = order;
    } else if (equality && (json_is_array(a.json) || json_is_object(a.json))) {
        x = !json_equal(a.json, b.json);
    } else if (!as_number(scope, a, comparison->sign, &x) ||
               !as_number(scope, b, comparison->sign, &y)) {
        return false;
    }

    switch (comparison->kind) {
    case FORMULA_EQUAL:
        return sst_tree_numbers_equal(x, y);
    case FORMULA_UNEQUAL:
        return !sst_tree_numbers_equal(x, y);
    case FORMULA_LESS:
        return x < y;
    case FORMULA_AT_MOST:
        return x <= y;
    case FORMULA_GREATER:
        return x > y;
    default:
        SST_ASSERT(comparison->kind == FORMULA_AT_LEAST);
        return x >= y;
    }
}

// a < b < c means a < b && b < c, with b evaluated once.
static sst_tree_value evaluate_chain(const formula_scope *scope, const sst_formula *formula)
{
    sst_tree_value left = evaluate(scope, formula->operands[0]);
    bool holds = true;
    for (const sst_formula *comparison = formula->operands[1]; comparison && holds;
         comparison = comparison->operands[1]) {
        sst_tree_value right = evaluate(scope, comparison->operands[0]);
        holds = !scope->tree->failed && comparison_holds(scope, comparison, left, right);
        json_decref(left.json);
        left = right;
    }
    json_decref(left.json);
    return real(holds);
}

static sst_tree_value refuse_entry(const formula_scope *scope, const char *key)
{
    sst_tree_fail(scope->tree, scope->node->where,
                  "the blackboard has no entry '%s'; make one with :=%s", key,
                  sst_blackboard_suggest(scope->node->blackboard, key).text);
    return no_value;
}

static sst_tree_value read_entry(const formula_scope *scope, const char *key)
{
    const sst_tree_entry *entry = sst_blackboard_entry(scope->tree, scope->node->blackboard, key);
    if (!entry->value.json) {
        return refuse_entry(scope, key);
    }
    sst_tree_spend(scope->tree, scope->node, entry->bytes / SST_TREE_BYTES_PER_OPERATION);
    return (sst_tree_value){json_incref(entry->value.json), entry->value.integer};
}

// An entry that holds a number stays a number, and stays an integer or a real. Takes `value`.
static sst_tree_value keep_type(const formula_scope *scope, const sst_formula *formula,
                                sst_tree_value old, sst_tree_value value)
{
    if (!json_is_number(old.json) && !json_is_boolean(old.json)) {
        return value;
    }

    if (json_is_real(value.json)) {
        bool was_integer = old.integer || !json_is_real(old.json);
        value.integer = was_integer && is_integer(json_real_value(value.json));
    } else if (is_text(value)) {
        double number = 0;
        bool spells_number = as_number(scope, value, formula->text, &number);
        json_decref(value.json);
        value = spells_number ? real(number) : no_value;
    }
    return value;
}

static sst_tree_value evaluate_assignment(const formula_scope *scope, const sst_formula *formula)
{
    sst_tree_entry *entry =
        sst_blackboard_entry(scope->tree, scope->node->blackboard, formula->text);
    if ((formula->kind == FORMULA_ASSIGN && !entry->exists) ||
        (formula->kind == FORMULA_UPDATE && !entry->value.json)) {
        return refuse_entry(scope, formula->text);
    }

    sst_tree_value value = evaluate(scope, formula->operands[0]);
    if (value.json && formula->kind == FORMULA_UPDATE) {
        sst_tree_value change = value;
        value = combine(scope, formula->arithmetic, formula->sign, entry->value, change);
        json_decref(change.json);
    }
    if (!entry->takes_text || !is_text(value)) {
        value = keep_type(scope, formula, entry->value, value);
    }

    if (value.json) {
        json_incref(value.json);
        sst_tree_entry_set(scope->tree, scope->node, entry, value);
    }
    return value;
}

static sst_tree_value evaluate(const formula_scope *scope, const sst_formula *formula)
{
    if (!sst_tree_spend(scope->tree, scope->node, OPERATIONS_PER_TERM)) {
        return no_value;
    }

    switch (formula->kind) {
    case FORMULA_NUMBER:
        return (sst_tree_value){json_real(formula->number), formula->integer};
    case FORMULA_TEXT:
        return (sst_tree_value){.json = json_string_nocheck(formula->text)};
    case FORMULA_ENTRY:
        return read_entry(scope, formula->text);
    case FORMULA_AND:
    case FORMULA_OR:
        return evaluate_logic(scope, formula);
    case FORMULA_CHAIN:
        return evaluate_chain(scope, formula);
    case FORMULA_CHOICE:
        if (is_true(scope, formula->operands[0])) {
            return evaluate(scope, formula->operands[1]);
        }
        return evaluate(scope, formula->operands[2]);
    case FORMULA_STATEMENTS:
        json_decref(evaluate(scope, formula->operands[0]).json);
        return evaluate(scope, formula->operands[1]);
    case FORMULA_CREATE:
    case FORMULA_ASSIGN:
    case FORMULA_UPDATE:
        return evaluate_assignment(scope, formula);
    default:
        return evaluate_arithmetic(scope, formula);
    }
}

void sst_node_run(sst_tree *tree, const sst_tree_node *node, const char *name)
{
    const sst_attribute *script = sst_node_attribute(node, name);
    if (script) {
        json_decref(evaluate(&(formula_scope){tree, node}, script->formula).json);
    }
}

bool sst_node_holds(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise)
{
    const sst_attribute *script = sst_node_attribute(node, name);
    return script ? is_true(&(formula_scope){tree, node}, script->formula) : otherwise;
}
