// expression = string | integer | truth | None | `${` name `}` | `[` list `]` | name `(` list `)`
//
// An expression is evaluated as it is read. An error is a value, so that the unused branch of an
// `if` may fail.
#include "usd/stage/compose/variables.h"

#include <errno.h>

#include "base/unicode.h"
#include "usd/stage/rules.h"

// A step is about one byte or item that is handled. An error is a block whose data is its message.
enum { MAX_DEPTH = 64, MAX_STEPS = 1 << 20, EXPRESSION_STEPS = 16, ERROR = SST_TYPE_BLOCK };

typedef enum {
    CALL_LIST,
    CALL_IF,
    CALL_AND,
    CALL_OR,
    CALL_NOT,
    CALL_DEFINED,
    CALL_EQ,
    CALL_NEQ,
    CALL_LT,
    CALL_LEQ,
    CALL_GT,
    CALL_GEQ,
    CALL_LEN,
    CALL_AT,
    CALL_CONTAINS,
    CALL_UNKNOWN
} expression_function;

typedef struct {
    sst_context *context;
    sst_value variables;
    sst_arena arena;
    const char *at;
    const char *fatal; // An error that ends the evaluation.
    unsigned depth;
    size_t steps;
} expression_reader;

typedef SST_VECTOR(sst_value) expression_values;

static sst_value evaluate(expression_reader *reader, const char *expression);
static sst_value read_expression(expression_reader *reader);

static sst_value error(const char *message)
{
    return (sst_value){.type = ERROR, .data = message};
}

static sst_value stop(expression_reader *reader, const char *message)
{
    if (!reader->fatal) {
        reader->fatal = message;
    }
    return error(reader->fatal);
}

static sst_value make_bool(expression_reader *reader, bool value)
{
    return sst_value_of(&reader->arena, SST_TYPE_BOOL, &(uint8_t){value});
}

static sst_value make_integer(expression_reader *reader, int64_t value)
{
    return sst_value_of(&reader->arena, SST_TYPE_INT64, &value);
}

static sst_value make_string(expression_reader *reader, const char *text, size_t length)
{
    sst_name name = sst_intern_text(reader->context->names, length ? text : "", length);
    return sst_value_of(&reader->arena, SST_TYPE_STRING, (const void *)&name);
}

static bool is_single(sst_value value, sst_type type)
{
    return value.type == type && value.shape == SST_SINGLE;
}

static sst_value look_up(expression_reader *reader, const char *name)
{
    sst_value value = sst_dictionary_get(reader->variables, name);
    reader->steps += value.count;
    if (value.type == SST_TYPE_INT) {
        double *numbers = SST_NEW(&reader->arena, double, value.count);
        sst_value_to_reals(value, numbers);
        return sst_value_from_reals(&reader->arena, SST_TYPE_INT64, value.shape, numbers,
                                    value.count);
    }
    if (is_single(value, SST_TYPE_STRING) && sst_is_variable_expression(sst_value_text(value))) {
        return evaluate(reader, sst_value_text(value));
    }
    if (value.type == SST_TYPE_STRING || value.type == SST_TYPE_BOOL ||
        value.type == SST_TYPE_INT64) {
        return value;
    }
    return error(sst_arena_format(&reader->arena, "the variable %s is %s", name,
                                  value.type ? "not a string, bool or int" : "not set"));
}

// `${` name `}`
static const char *read_variable_name(expression_reader *reader)
{
    const char *first = reader->at + 2;
    const char *end = sst_skip_identifier(first);
    if (end == first || *end != '}') {
        stop(reader, "a variable is written ${NAME}");
        return "";
    }
    reader->at = end + 1;
    return sst_arena_text(&reader->arena, first, (size_t)(end - first));
}

// quote (variable | `\` byte | byte)* quote
static sst_value read_string(expression_reader *reader)
{
    char quote = *reader->at++;
    sst_text text = {0};
    sst_value failure = {0};
    while (*reader->at && *reader->at != quote && !reader->fatal &&
           reader->steps + text.count < MAX_STEPS) {
        if (sst_starts_with(reader->at, "${")) {
            const char *name = read_variable_name(reader);

            // As in OpenUSD, a variable that is not set stands for its own name.
            sst_value part = sst_dictionary_get(reader->variables, name).type
                                 ? look_up(reader, name)
                                 : make_string(reader, name, strlen(name));
            if (part.type && !is_single(part, SST_TYPE_STRING)) {
                failure = part.type == ERROR ? part : error("only a string can stand in a string");
            }
            sst_text_add(&text, is_single(part, SST_TYPE_STRING) ? sst_value_text(part) : "");
        } else {
            bool escaped = reader->at[0] == '\\' && reader->at[1];
            reader->at += escaped;
            sst_text_append(&text, escaped && *reader->at == 'n' ? "\n" : reader->at, 1);
            reader->at++;
        }
    }

    reader->steps += text.count;
    sst_value result = failure.type ? failure : make_string(reader, text.items, text.count);
    free(text.items);
    if (*reader->at != quote) {
        return stop(reader, *reader->at ? "the result is too long" : "a string is not closed");
    }
    reader->at++;
    return result;
}

// (expression (`,` expression)*)? close
static void read_list(expression_reader *reader, char close, expression_values *items)
{
    for (reader->at += 1 + strspn(reader->at + 1, " "); *reader->at != close && !reader->fatal;) {
        if (items->count && *reader->at++ != ',') {
            reader->at--;
            stop(reader, "a comma or a closing bracket is missing");
            return;
        }
        reader->at += strspn(reader->at, " ");
        sst_value item = read_expression(reader);
        SST_PUSH(items, item);
        reader->at += strspn(reader->at, " ");
    }
    reader->at += !reader->fatal;
}

static sst_value make_list(expression_reader *reader, const expression_values *items)
{
    sst_type type = items->count ? items->items[0].type : SST_TYPE_STRING;
    size_t size = sst_types[type].size;
    char *data = sst_arena_take(&reader->arena, items->count * size);
    for (size_t i = 0; i < items->count; i++) {
        if (!size || !is_single(items->items[i], type)) {
            return error("the items of a list must be single values of one type");
        }
        memcpy(data + i * size, items->items[i].data, size);
    }
    return (sst_value){(uint8_t)type, SST_ARRAY, .count = (uint32_t)items->count, .data = data};
}

static sst_value compare(expression_reader *reader, expression_function function, sst_value a,
                         sst_value b)
{
    bool equality = function == CALL_EQ || function == CALL_NEQ;
    if (a.type != b.type || a.shape != b.shape || (!equality && (!a.type || a.shape))) {
        return error("these values cannot be compared");
    }
    if (equality) {
        bool equal = sst_value_hash(a) == sst_value_hash(b);
        return make_bool(reader, equal == (function == CALL_EQ));
    }

    double difference = sst_value_real(a, 0) - sst_value_real(b, 0);
    int order = (difference > 0) - (difference < 0);
    if (a.type == SST_TYPE_STRING) {
        order = strcmp(sst_value_text(a), sst_value_text(b));
    }
    switch (function) {
    case CALL_LT:
        return make_bool(reader, order < 0);
    case CALL_LEQ:
        return make_bool(reader, order <= 0);
    case CALL_GT:
        return make_bool(reader, order > 0);
    default:
        SST_ASSERT(function == CALL_GEQ);
        return make_bool(reader, order >= 0);
    }
}

// len, at and contains, on a list or a string.
static sst_value look_into(expression_reader *reader, expression_function function, sst_value whole,
                           sst_value argument)
{
    const char *text = is_single(whole, SST_TYPE_STRING) ? sst_value_text(whole) : NULL;
    int64_t length = text ? (int64_t)strlen(text) : whole.count;
    if (!text && whole.shape != SST_ARRAY) {
        return error("a list or a string is needed");
    }

    if (function == CALL_LEN) {
        return make_integer(reader, length);
    }
    if (function == CALL_AT) {
        int64_t index =
            is_single(argument, SST_TYPE_INT64) ? *(const int64_t *)argument.data : length;
        if (index < 0) {
            index += length;
        }
        if (index < 0 || index >= length) {
            return error("the index is out of range");
        }
        return text ? make_string(reader, text + index, 1) : sst_value_item(whole, (size_t)index);
    }

    if (!is_single(argument, whole.type) && (text || length)) {
        return error("the value sought has another type");
    }
    bool found = text && strstr(text, sst_value_text(argument));
    for (size_t i = 0; !text && i < whole.count; i++) {
        found |= sst_value_hash(sst_value_item(whole, i)) == sst_value_hash(argument);
    }
    return make_bool(reader, found);
}

// and, or, not and defined.
static sst_value combine(expression_reader *reader, expression_function function,
                         const expression_values *arguments)
{
    bool defined = function == CALL_DEFINED;
    size_t true_ones = 0;
    for (size_t i = 0; i < arguments->count; i++) {
        sst_value argument = arguments->items[i];
        if (!is_single(argument, defined ? SST_TYPE_STRING : SST_TYPE_BOOL)) {
            return error("an argument has the wrong type");
        }
        if (defined) {
            true_ones += sst_dictionary_get(reader->variables, sst_value_text(argument)).type != 0;
        } else {
            true_ones += sst_value_real(argument, 0) != 0;
        }
    }

    switch (function) {
    case CALL_OR:
        return make_bool(reader, true_ones > 0);
    case CALL_NOT:
        return make_bool(reader, true_ones == 0);
    default:
        return make_bool(reader, true_ones == arguments->count);
    }
}

// if(condition, yes) and if(condition, yes, no).
static sst_value choose(const sst_value *arguments, size_t count)
{
    if (!is_single(arguments[0], SST_TYPE_BOOL)) {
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
static sst_value call(expression_reader *reader, const char *name,
                      const expression_values *arguments)
{
    static const struct {
        const char *name;
        size_t fewest, most;
    } signatures[CALL_UNKNOWN] = {[CALL_LIST] = {"", 0, SIZE_MAX},
                                  [CALL_IF] = {"if", 2, 3},
                                  [CALL_AND] = {"and", 2, SIZE_MAX},
                                  [CALL_OR] = {"or", 2, SIZE_MAX},
                                  [CALL_NOT] = {"not", 1, 1},
                                  [CALL_DEFINED] = {"defined", 1, SIZE_MAX},
                                  [CALL_EQ] = {"eq", 2, 2},
                                  [CALL_NEQ] = {"neq", 2, 2},
                                  [CALL_LT] = {"lt", 2, 2},
                                  [CALL_LEQ] = {"leq", 2, 2},
                                  [CALL_GT] = {"gt", 2, 2},
                                  [CALL_GEQ] = {"geq", 2, 2},
                                  [CALL_LEN] = {"len", 1, 1},
                                  [CALL_AT] = {"at", 2, 2},
                                  [CALL_CONTAINS] = {"contains", 2, 2}};
    expression_function function = CALL_LIST;
    while (function < CALL_UNKNOWN && !sst_equal(signatures[function].name, name)) {
        function++;
    }

    size_t count = arguments->count;
    if (function == CALL_UNKNOWN || count < signatures[function].fewest ||
        count > signatures[function].most) {
        return stop(reader, sst_arena_format(&reader->arena, "no function %s takes %zu arguments",
                                             name, count));
    }

    // Only `if` can do without an argument that failed.
    for (size_t i = 0; i < count && function != CALL_IF; i++) {
        if (arguments->items[i].type == ERROR) {
            return arguments->items[i];
        }
    }

    if (function == CALL_LIST || !count) {
        return make_list(reader, arguments);
    }
    switch (function) {
    case CALL_IF:
        return choose(arguments->items, count);
    case CALL_AND:
    case CALL_OR:
    case CALL_NOT:
    case CALL_DEFINED:
        return combine(reader, function, arguments);
    case CALL_LEN:
    case CALL_AT:
    case CALL_CONTAINS:
        return look_into(reader, function, arguments->items[0], arguments->items[count - 1]);
    default:
        return compare(reader, function, arguments->items[0], arguments->items[count - 1]);
    }
}

// name `(` list `)` | `[` list `]` | None | truth
static sst_value read_keyword_or_call(expression_reader *reader)
{
    const char *end = sst_skip_identifier(reader->at);
    const char *word = sst_arena_text(&reader->arena, reader->at, (size_t)(end - reader->at));
    reader->at = end + strspn(end, " ");
    if (*reader->at == (*word ? '(' : '[')) {
        expression_values arguments = {0};
        read_list(reader, *word ? ')' : ']', &arguments);
        sst_value result = reader->fatal ? error(reader->fatal) : call(reader, word, &arguments);
        free(arguments.items);
        return result;
    }

    if (sst_equal(word, "None") || sst_equal(word, "none")) {
        return (sst_value){0};
    }
    if (sst_equal(word, "true") || sst_equal(word, "True")) {
        return make_bool(reader, true);
    }
    if (sst_equal(word, "false") || sst_equal(word, "False")) {
        return make_bool(reader, false);
    }
    return stop(reader, "a value is expected; a string needs quotes of its own");
}

static bool starts_integer(const char *at)
{
    const char *digit = *at == '-' ? at + 1 : at;
    return *digit >= '0' && *digit <= '9';
}

static sst_value read_expression(expression_reader *reader)
{
    sst_value value;
    reader->steps += EXPRESSION_STEPS;
    if (++reader->depth > MAX_DEPTH || reader->steps > MAX_STEPS) {
        value = stop(reader, "it is too deep or too long, or a variable stands for itself");
    } else if (*reader->at == '"' || *reader->at == '\'') {
        value = read_string(reader);
    } else if (sst_starts_with(reader->at, "${")) {
        value = look_up(reader, read_variable_name(reader));
    } else if (starts_integer(reader->at)) {
        char *end;
        errno = 0;
        value = make_integer(reader, strtoll(reader->at, &end, 10));
        if (errno) {
            value = stop(reader, "a number is too large");
        }
        reader->at = end;
    } else {
        value = read_keyword_or_call(reader);
    }
    reader->depth--;
    return value;
}

// Evaluates text in back quotes. A variable's value may be such text, so this may be nested.
static sst_value evaluate(expression_reader *reader, const char *expression)
{
    const char *resume = reader->at;
    reader->at = expression + 1;
    sst_value value = read_expression(reader);
    if (!sst_equal(reader->at, "`")) {
        value = stop(reader, "there is more after its end");
    }
    reader->at = resume;
    return reader->fatal ? error(reader->fatal) : value;
}

sst_name sst_expand_variables(sst_context *context, sst_name text, sst_value variables,
                              sst_location where, const sst_path *prim)
{
    if (!sst_is_variable_expression(text)) {
        return text;
    }

    expression_reader reader = {.context = context, .variables = variables};
    sst_value value = evaluate(&reader, text);
    sst_name result = value.type ? sst_value_text(value) : sst_empty_name;
    if (!result) {
        sst_report(&context->findings, &sst_rule_bad_expression, where,
                   sst_path_text(context, prim), "in %s, %s", text,
                   value.type == ERROR ? (const char *)value.data : "the result is not a string");
    }
    sst_arena_free(&reader.arena);
    return result;
}
