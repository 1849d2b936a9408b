// Running a tree's scripts. A function that gives a value gives a new reference, or no value after
// the tree has failed.
#include <math.h>

#include "lang/tree/formula.h"

enum { LONGEST_TEXT = 64 << 10, OPERATIONS_PER_TERM = 2, BYTES_PER_OPERATION = 64 };

typedef struct {
    sst_tree *tree;
    const sst_tree_node *node;
} scope;

static const sst_tree_value no_value = {0};

static sst_tree_value evaluate(const scope *in, const sst_formula *it);

static sst_tree_value real(double number)
{
    return (sst_tree_value){.json = json_real(number)};
}

static bool is_text(sst_tree_value value)
{
    return json_is_string(value.json);
}

static bool as_number(const scope *in, sst_tree_value value, const char *user, double *number)
{
    if (sst_json_as_number(value.json, number)) {
        return true;
    }
    if (is_text(value)) {
        sst_tree_fail(in->tree, in->node->where, "%s needs a number, and '%.60s' is none", user,
                      json_string_value(value.json));
    } else {
        sst_tree_fail(in->tree, in->node->where, "%s needs a number, not a list or a map", user);
    }
    return false;
}

static bool is_true(const scope *in, const sst_formula *it)
{
    sst_tree_value value = evaluate(in, it);
    double number = 0;
    bool truth = value.json && as_number(in, value, "a condition", &number) && number != 0;
    json_decref(value.json);
    return truth;
}

static sst_tree_value join(const scope *in, sst_tree_value a, sst_tree_value b)
{
    sst_text text = {0};
    sst_tree_value joined = no_value;
    if (!sst_tree_value_print(a, &text) || !sst_tree_value_print(b, &text)) {
        sst_tree_fail(in->tree, in->node->where, "only text and numbers can be joined");
    } else if (text.count > LONGEST_TEXT) {
        sst_tree_fail(in->tree, in->node->where, "joining makes a text of more than %d bytes",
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

// NaN where an operator on bits has no integers.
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
        return integers ? (double)((int64_t)a ^ (int64_t)b) : NAN;
    }
}

// `b` is no value for a unary operator. Two texts are joined by +, even if they spell numbers.
static sst_tree_value combine(const scope *in, formula_kind kind, const char *sign,
                              sst_tree_value a, sst_tree_value b)
{
    if (kind == FORMULA_JOIN || (kind == FORMULA_ADD && is_text(a) && is_text(b))) {
        return join(in, a, b);
    }

    double x = 0;
    double y = 0;
    if (!as_number(in, a, sign, &x) || (b.json && !as_number(in, b, sign, &y))) {
        return no_value;
    }

    double result = calculate(kind, x, y);
    if (!isfinite(result)) {
        bool on_bits = kind == FORMULA_COMPLEMENT || kind >= FORMULA_BIT_AND;
        sst_tree_fail(in->tree, in->node->where,
                      on_bits ? "%s needs whole numbers" : "the result of %s is not finite", sign);
        return no_value;
    }
    return real(result);
}

static sst_tree_value evaluate_arithmetic(const scope *in, const sst_formula *it)
{
    sst_tree_value a = evaluate(in, it->operands[0]);
    sst_tree_value b = it->operands[1] ? evaluate(in, it->operands[1]) : no_value;
    sst_tree_value result = in->tree->failed ? no_value : combine(in, it->kind, it->sign, a, b);
    json_decref(a.json);
    json_decref(b.json);
    return result;
}

// BehaviorTree.CPP always evaluates the right side, which matters only where that assigns.
static sst_tree_value evaluate_logic(const scope *in, const sst_formula *it)
{
    bool left = is_true(in, it->operands[0]);
    bool decided = left == (it->kind == FORMULA_OR);
    if (decided && !it->operands[1]->assigns) {
        return real(left);
    }
    bool right = is_true(in, it->operands[1]);
    return real(decided ? left : right);
}

// Two texts are compared as text, even if they spell numbers.
static bool link_holds(const scope *in, const sst_formula *link, sst_tree_value a, sst_tree_value b)
{
    double x = 0;
    double y = 0;
    bool equality = link->kind == FORMULA_EQUAL || link->kind == FORMULA_UNEQUAL;
    if (is_text(a) && is_text(b)) {
        int order = strcmp(json_string_value(a.json), json_string_value(b.json));
        x = order;
    } else if (equality && (json_is_array(a.json) || json_is_object(a.json))) {
        x = !json_equal(a.json, b.json);
    } else if (!as_number(in, a, link->sign, &x) || !as_number(in, b, link->sign, &y)) {
        return false;
    }

    switch (link->kind) {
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
        return x >= y;
    }
}

// a < b < c means a < b && b < c, with b evaluated once.
static sst_tree_value evaluate_chain(const scope *in, const sst_formula *it)
{
    sst_tree_value left = evaluate(in, it->operands[0]);
    bool holds = true;
    for (const sst_formula *link = it->operands[1]; link && holds; link = link->operands[1]) {
        sst_tree_value right = evaluate(in, link->operands[0]);
        holds = !in->tree->failed && link_holds(in, link, left, right);
        json_decref(left.json);
        left = right;
    }
    json_decref(left.json);
    return real(holds);
}

static sst_tree_value refuse_entry(const scope *in, const char *key)
{
    sst_suggestion nearest = {.wanted = key};
    json_t *known = in->node->blackboard->mentions;
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        if (!sst_equal(json_object_iter_key(at), key)) {
            sst_suggest(&nearest, json_object_iter_key(at));
        }
    }
    sst_tree_fail(in->tree, in->node->where, "the blackboard has no entry '%s'; make one with :=%s",
                  key, sst_suggestion_text(&nearest).text);
    return no_value;
}

static sst_tree_value read_entry(const scope *in, const char *key)
{
    const sst_tree_entry *entry = sst_blackboard_entry(in->tree, in->node->blackboard, key);
    if (!entry->value.json) {
        return refuse_entry(in, key);
    }
    sst_tree_spend(in->tree, in->node, entry->bytes / BYTES_PER_OPERATION);
    return (sst_tree_value){json_incref(entry->value.json), entry->value.integer};
}

// An entry that holds a number stays a number, and stays an integer or a real. Takes `value`.
static sst_tree_value keep_type(const scope *in, const sst_formula *it, sst_tree_value old,
                                sst_tree_value value)
{
    if (!json_is_number(old.json) && !json_is_boolean(old.json)) {
        return value;
    }
    if (json_is_real(value.json)) {
        bool was_integer = old.integer || !json_is_real(old.json);
        value.integer = was_integer && is_integer(json_real_value(value.json));
    } else if (is_text(value)) {
        double number = 0;
        bool spells_number = as_number(in, value, it->text, &number);
        json_decref(value.json);
        value = spells_number ? real(number) : no_value;
    }
    return value;
}

static sst_tree_value evaluate_assignment(const scope *in, const sst_formula *it)
{
    sst_tree_entry *entry = sst_blackboard_entry(in->tree, in->node->blackboard, it->text);
    if ((it->kind == FORMULA_ASSIGN && !entry->exists) ||
        (it->kind == FORMULA_UPDATE && !entry->value.json)) {
        return refuse_entry(in, it->text);
    }

    sst_tree_value value = evaluate(in, it->operands[0]);
    if (value.json && it->kind == FORMULA_UPDATE) {
        sst_tree_value change = value;
        value = combine(in, it->arithmetic, it->sign, entry->value, change);
        json_decref(change.json);
    }
    if (!entry->takes_text || !is_text(value)) {
        value = keep_type(in, it, entry->value, value);
    }
    if (value.json) {
        json_incref(value.json);
        sst_tree_entry_set(in->tree, in->node, entry, value);
    }
    return value;
}

static sst_tree_value evaluate(const scope *in, const sst_formula *it)
{
    if (!sst_tree_spend(in->tree, in->node, OPERATIONS_PER_TERM)) {
        return no_value;
    }

    switch (it->kind) {
    case FORMULA_NUMBER:
        return (sst_tree_value){json_real(it->number), it->integer};
    case FORMULA_TEXT:
        return (sst_tree_value){.json = json_string_nocheck(it->text)};
    case FORMULA_ENTRY:
        return read_entry(in, it->text);
    case FORMULA_AND:
    case FORMULA_OR:
        return evaluate_logic(in, it);
    case FORMULA_CHAIN:
        return evaluate_chain(in, it);
    case FORMULA_CHOICE:
        return evaluate(in, it->operands[is_true(in, it->operands[0]) ? 1 : 2]);
    case FORMULA_STATEMENTS:
        json_decref(evaluate(in, it->operands[0]).json);
        return evaluate(in, it->operands[1]);
    case FORMULA_CREATE:
    case FORMULA_ASSIGN:
    case FORMULA_UPDATE:
        return evaluate_assignment(in, it);
    default:
        return evaluate_arithmetic(in, it);
    }
}

void sst_node_run(sst_tree *tree, const sst_tree_node *node, const char *name)
{
    const sst_attribute *script = sst_node_attribute(node, name);
    if (script) {
        json_decref(evaluate(&(scope){tree, node}, script->formula).json);
    }
}

bool sst_node_holds(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise)
{
    const sst_attribute *script = sst_node_attribute(node, name);
    return script ? is_true(&(scope){tree, node}, script->formula) : otherwise;
}
