// expression = string | integer | truth | None | `${` name `}` | `[` list `]` | name `(` list `)`
//
// It is evaluated as it is read. An error is a value, so that the unused branch of an `if` may
// fail.
#include "usd/stage/compose/variables.h"

#include <errno.h>

#include "base/unicode.h"
#include "usd/stage/rules.h"

enum { MAX_DEPTH = 64, MAX_STEPS = 1 << 20, ERROR = SST_TYPE_BLOCK };

typedef struct {
    sst_context *context;
    sst_value variables;
    sst_arena arena;
    const char *at;
    const char *fatal; // Ends the evaluation.
    unsigned depth;
    size_t steps;
} evaluator;

typedef SST_VECTOR(sst_value) values;

static sst_value evaluate(evaluator *e, const char *expression);
static sst_value read_expression(evaluator *e);

static sst_value error(const char *message)
{
    return (sst_value){.type = ERROR, .data = message};
}

static sst_value stop(evaluator *e, const char *message)
{
    e->fatal = e->fatal ? e->fatal : message;
    return error(e->fatal);
}

static sst_value truth(evaluator *e, bool value)
{
    return sst_value_of(&e->arena, SST_TYPE_BOOL, &(uint8_t){value});
}

static sst_value integer(evaluator *e, int64_t value)
{
    return sst_value_of(&e->arena, SST_TYPE_INT64, &value);
}

static sst_value string(evaluator *e, const char *text, size_t length)
{
    sst_name name = sst_intern_text(e->context->names, length ? text : "", length);
    return sst_value_of(&e->arena, SST_TYPE_STRING, (const void *)&name);
}

static bool is(sst_value value, sst_type type)
{
    return value.type == type && value.shape == SST_SINGLE;
}

static sst_value look_up(evaluator *e, const char *name)
{
    sst_value value = sst_dictionary_get(e->variables, name);
    e->steps += value.count;
    if (value.type == SST_TYPE_INT) {
        double *numbers = SST_NEW(&e->arena, double, value.count);
        sst_value_to_reals(value, numbers);
        return sst_value_from_reals(&e->arena, SST_TYPE_INT64, value.shape, numbers, value.count);
    }
    if (is(value, SST_TYPE_STRING) && sst_is_variable_expression(sst_value_text(value))) {
        return evaluate(e, sst_value_text(value));
    }
    if (value.type == SST_TYPE_STRING || value.type == SST_TYPE_BOOL ||
        value.type == SST_TYPE_INT64) {
        return value;
    }
    return error(sst_arena_format(&e->arena, "the variable %s is %s", name,
                                  value.type ? "not a string, bool or int" : "not set"));
}

// `${` name `}`
static const char *read_variable_name(evaluator *e)
{
    const char *first = e->at + 2;
    const char *end = sst_skip_identifier(first);
    if (end == first || *end != '}') {
        stop(e, "a variable is written ${NAME}");
        return "";
    }
    e->at = end + 1;
    return sst_arena_text(&e->arena, first, (size_t)(end - first));
}

static sst_value read_string(evaluator *e)
{
    char quote = *e->at++;
    sst_text text = {0};
    sst_value failure = {0};
    while (*e->at && *e->at != quote && !e->fatal && e->steps + text.count < MAX_STEPS) {
        if (sst_starts_with(e->at, "${")) {
            const char *name = read_variable_name(e);

            // As in OpenUSD, a variable that is not set stands for its own name.
            sst_value part = sst_dictionary_get(e->variables, name).type
                                 ? look_up(e, name)
                                 : string(e, name, strlen(name));
            if (part.type && !is(part, SST_TYPE_STRING)) {
                failure = part.type == ERROR ? part : error("only a string can stand in a string");
            }
            sst_text_add(&text, is(part, SST_TYPE_STRING) ? sst_value_text(part) : "");
        } else {
            bool escaped = e->at[0] == '\\' && e->at[1];
            e->at += escaped;
            sst_text_append(&text, escaped && *e->at == 'n' ? "\n" : e->at, 1);
            e->at++;
        }
    }

    e->steps += text.count;
    sst_value result = failure.type ? failure : string(e, text.items, text.count);
    free(text.items);
    if (*e->at != quote) {
        return stop(e, *e->at ? "the result is too long" : "a string is not closed");
    }
    e->at++;
    return result;
}

// (expression (`,` expression)*)? close
static void read_list(evaluator *e, char close, values *items)
{
    for (e->at += 1 + strspn(e->at + 1, " "); *e->at != close && !e->fatal;) {
        if (items->count && *e->at++ != ',') {
            e->at--;
            stop(e, "a comma or a closing bracket is missing");
            return;
        }
        e->at += strspn(e->at, " ");
        sst_value item = read_expression(e);
        SST_PUSH(items, item);
        e->at += strspn(e->at, " ");
    }
    e->at += !e->fatal;
}

static sst_value make_list(evaluator *e, const values *items)
{
    sst_type type = items->count ? items->items[0].type : SST_TYPE_STRING;
    size_t size = sst_types[type].size;
    char *data = sst_arena_take(&e->arena, items->count * size);
    for (size_t i = 0; i < items->count; i++) {
        if (!size || !is(items->items[i], type)) {
            return error("the items of a list must be single values of one type");
        }
        memcpy(data + i * size, items->items[i].data, size);
    }
    return (sst_value){(uint8_t)type, SST_ARRAY, .count = (uint32_t)items->count, .data = data};
}

static sst_value compare(evaluator *e, const char *name, sst_value a, sst_value b)
{
    bool equality = sst_equal(name, "eq") || sst_equal(name, "neq");
    if (a.type != b.type || a.shape != b.shape || (!equality && (!a.type || a.shape))) {
        return error("these values cannot be compared");
    }

    int order = sst_value_hash(a) != sst_value_hash(b);
    if (!equality) {
        double difference = sst_value_real(a, 0) - sst_value_real(b, 0);
        order = a.type == SST_TYPE_STRING ? strcmp(sst_value_text(a), sst_value_text(b))
                                          : (difference > 0) - (difference < 0);
    }
    if (order == 0) {
        return truth(e, sst_equal(name, "eq") || sst_equal(name, "leq") || sst_equal(name, "geq"));
    }
    return truth(e, *name == 'n' || *name == (order < 0 ? 'l' : 'g'));
}

// len, at and contains, on a list or a string.
static sst_value look_into(evaluator *e, const char *name, sst_value whole, sst_value argument)
{
    const char *text = is(whole, SST_TYPE_STRING) ? sst_value_text(whole) : NULL;
    int64_t length = text ? (int64_t)strlen(text) : whole.count;
    if (!text && whole.shape != SST_ARRAY) {
        return error("a list or a string is needed");
    }
    if (sst_equal(name, "len")) {
        return integer(e, length);
    }
    if (sst_equal(name, "at")) {
        int64_t index = is(argument, SST_TYPE_INT64) ? *(const int64_t *)argument.data : length;
        index += index < 0 ? length : 0;
        if (index < 0 || index >= length) {
            return error("the index is out of range");
        }
        return text ? string(e, text + index, 1) : sst_value_item(whole, (size_t)index);
    }

    if (!is(argument, whole.type) && (text || length)) {
        return error("the value sought has another type");
    }
    bool found = text && strstr(text, sst_value_text(argument));
    for (size_t i = 0; !text && i < whole.count; i++) {
        found |= sst_value_hash(sst_value_item(whole, i)) == sst_value_hash(argument);
    }
    return truth(e, found);
}

// and, or, not and defined.
static sst_value combine(evaluator *e, const char *name, const values *arguments)
{
    bool defined = sst_equal(name, "defined");
    size_t true_ones = 0;
    for (size_t i = 0; i < arguments->count; i++) {
        sst_value it = arguments->items[i];
        if (!is(it, defined ? SST_TYPE_STRING : SST_TYPE_BOOL)) {
            return error("an argument has the wrong type");
        }
        true_ones += defined ? sst_dictionary_get(e->variables, sst_value_text(it)).type != 0
                             : sst_value_real(it, 0) != 0;
    }
    return truth(e,
                 *name == 'o' ? true_ones > 0 : true_ones == (*name == 'n' ? 0 : arguments->count));
}

static sst_value choose(const sst_value *arguments, size_t count)
{
    if (!is(arguments[0], SST_TYPE_BOOL)) {
        return arguments[0].type == ERROR ? arguments[0]
                                          : error("a condition must be true or false");
    }
    sst_value yes = arguments[1];
    sst_value no = count == 3 ? arguments[2] : (sst_value){0};
    if (yes.type && no.type && yes.type != ERROR && no.type != ERROR && yes.type != no.type) {
        return error("both branches of an if must have one type");
    }
    return sst_value_real(arguments[0], 0) != 0 ? yes : no;
}

// With no name, the arguments are the items of a list.
static sst_value call(evaluator *e, const char *name, const values *arguments)
{
    typedef enum { LIST, CHOOSE, COMBINE, COMPARE, LOOK } group;
    static const struct {
        const char *name;
        size_t fewest, most;
        group group;
    } functions[] = {
        {"", 0, SIZE_MAX, LIST},      {"if", 2, 3, CHOOSE},   {"and", 2, SIZE_MAX, COMBINE},
        {"or", 2, SIZE_MAX, COMBINE}, {"not", 1, 1, COMBINE}, {"defined", 1, SIZE_MAX, COMBINE},
        {"eq", 2, 2, COMPARE},        {"neq", 2, 2, COMPARE}, {"lt", 2, 2, COMPARE},
        {"leq", 2, 2, COMPARE},       {"gt", 2, 2, COMPARE},  {"geq", 2, 2, COMPARE},
        {"len", 1, 1, LOOK},          {"at", 2, 2, LOOK},     {"contains", 2, 2, LOOK}};
    size_t index = 0;
    while (index < SST_COUNT(functions) && !sst_equal(functions[index].name, name)) {
        index++;
    }

    size_t count = arguments->count;
    if (index == SST_COUNT(functions) || count < functions[index].fewest ||
        count > functions[index].most) {
        return stop(e,
                    sst_arena_format(&e->arena, "no function %s takes %zu arguments", name, count));
    }

    group kind = functions[index].group;
    for (size_t i = 0; i < count && kind != CHOOSE; i++) {
        if (arguments->items[i].type == ERROR) {
            return arguments->items[i];
        }
    }

    if (kind == LIST || !count) {
        return make_list(e, arguments);
    }
    if (kind == CHOOSE || kind == COMBINE) {
        return kind == CHOOSE ? choose(arguments->items, count) : combine(e, name, arguments);
    }
    return (kind == COMPARE ? compare : look_into)(e, name, arguments->items[0],
                                                   arguments->items[count - 1]);
}

static sst_value read_worded(evaluator *e)
{
    const char *end = sst_skip_identifier(e->at);
    const char *word = sst_arena_text(&e->arena, e->at, (size_t)(end - e->at));
    e->at = end + strspn(end, " ");
    if (*e->at == (*word ? '(' : '[')) {
        values arguments = {0};
        read_list(e, *word ? ')' : ']', &arguments);
        sst_value result = e->fatal ? error(e->fatal) : call(e, word, &arguments);
        free(arguments.items);
        return result;
    }

    if (sst_equal(word, "None") || sst_equal(word, "none")) {
        return (sst_value){0};
    }
    bool yes = sst_equal(word, "true") || sst_equal(word, "True");
    return yes || sst_equal(word, "false") || sst_equal(word, "False")
               ? truth(e, yes)
               : stop(e, "a value is expected; a string needs quotes of its own");
}

static sst_value read_expression(evaluator *e)
{
    sst_value value;
    e->steps += 16;
    if (++e->depth > MAX_DEPTH || e->steps > MAX_STEPS) {
        value = stop(e, "it is too deep or too long, or a variable stands for itself");
    } else if (*e->at == '"' || *e->at == '\'') {
        value = read_string(e);
    } else if (sst_starts_with(e->at, "${")) {
        value = look_up(e, read_variable_name(e));
    } else if ((unsigned char)(e->at[*e->at == '-'] - '0') < 10) {
        char *end;
        errno = 0;
        value = integer(e, strtoll(e->at, &end, 10));
        value = errno ? stop(e, "a number is too large") : value;
        e->at = end;
    } else {
        value = read_worded(e);
    }
    e->depth--;
    return value;
}

static sst_value evaluate(evaluator *e, const char *expression)
{
    const char *resume = e->at;
    e->at = expression + 1;
    sst_value value = read_expression(e);
    value = sst_equal(e->at, "`") ? value : stop(e, "there is more after its end");
    e->at = resume;
    return e->fatal ? error(e->fatal) : value;
}

sst_name sst_expand_variables(sst_context *context, sst_name text, sst_value variables,
                              sst_location where, const sst_path *prim)
{
    if (!sst_is_variable_expression(text)) {
        return text;
    }
    evaluator e = {.context = context, .variables = variables};
    sst_value value = evaluate(&e, text);
    sst_name result = value.type ? sst_value_text(value) : sst_empty_name;
    if (!result) {
        sst_report(&context->findings, &sst_rule_bad_expression, where,
                   sst_path_text(context, prim), "in %s, %s", text,
                   value.type == ERROR ? (const char *)value.data : "the result is not a string");
    }
    sst_arena_free(&e.arena);
    return result;
}
