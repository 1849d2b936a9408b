// The built-in operators that look like functions, but have to do with time, events and
// connections (Modelica 3.6, sections 3.7.4 and 3.7.5).
#include "lang/modelica/front.h"

typedef const mo_expression *const *ordered_arguments;

// Evaluates with each name as its variable, even inside an algorithm that has assigned to it.
static mo_value declared_value(const mo_context *context, const mo_expression *expression,
                               const char *name)
{
    mo_context inside = *context;
    inside.declared = true;
    mo_value value = mo_evaluate(&inside, expression);
    if (value.kind > MO_ENUM) {
        mo_fail(context->c, &mo_rule_type, "%s() does not take %s", name,
                mo_describe(context->c, value));
    }
    return value;
}

static mo_value der(const mo_context *context, ordered_arguments x)
{
    mo_value value = declared_value(context, x[0], "der");
    if (value.kind != MO_REAL) {
        mo_fail(context->c, &mo_rule_type, "der() takes a Real, but this is %s",
                mo_describe(context->c, value));
    }

    mo_value result = mo_new_like(context->c, value);
    for (int i = 0; i < result.count; i++) {
        result.cells[i].node = mo_time_derivative(context->c, value.cells[i].node);
    }
    return result;
}

static mo_node *previous_value(mo_compiler *c, mo_node *now)
{
    if (now->variability <= MO_PARAMETER) {
        return now;
    }

    mo_variable *variable = mo_variable_at(c, now);
    if (!variable) {
        mo_fail(c, &mo_rule_type, "pre() takes a variable");
    }
    return mo_previous_of(c, variable)->node;
}

static mo_value pre(const mo_context *context, ordered_arguments x)
{
    mo_compiler *c = context->c;
    mo_value value = declared_value(context, x[0], "pre");
    mo_value result = mo_new_like(c, value);
    for (int i = 0; i < result.count; i++) {
        // A subscript that varies has made a choice between variables.
        mo_nodes choices = {0};
        mo_node *node = value.cells[i].node;
        for (; node->op == MO_SELECT && x[0]->form == MO_REFERENCE; node = node->args[2]) {
            MO_ADD(c, &choices, node);
        }

        // pre(if a then x else y) = if a then pre(x) else pre(y)
        mo_node *before = previous_value(c, node);
        for (int j = choices.count - 1; j >= 0; j--) {
            const mo_node *choice = choices.items[j];
            before = mo_select(c, choice->args[0], previous_value(c, choice->args[1]), before);
        }
        result.cells[i].node = before;
    }
    return result;
}

// edge(b) = b and not pre(b)
static mo_value edge(const mo_context *context, ordered_arguments x)
{
    return mo_operate(context, MO_OP_AND, mo_evaluate(context, x[0]),
                      mo_prefix(context, MO_OP_NOT, pre(context, x)));
}

// change(v) = v <> pre(v)
static mo_value change(const mo_context *context, ordered_arguments x)
{
    mo_value result = pre(context, x);
    mo_value now = mo_evaluate(context, x[0]);
    for (int i = 0; i < result.count; i++) {
        result.cells[i].node =
            mo_unary(context->c, MO_NOT,
                     mo_binary(context->c, MO_EQUAL, now.cells[i].node, result.cells[i].node));
    }
    result.kind = MO_BOOLEAN;
    return result;
}

static mo_value initial(const mo_context *context, ordered_arguments x)
{
    (void)x;
    return mo_scalar(context->c, MO_BOOLEAN, context->c->graph.initial);
}

static mo_value terminal(const mo_context *context, ordered_arguments x)
{
    (void)x;
    return mo_scalar(context->c, MO_BOOLEAN, context->c->graph.terminal);
}

static mo_node *parameter(const mo_context *context, const mo_expression *expression,
                          const char *what)
{
    mo_node *node = mo_require_scalar(context->c, mo_evaluate(context, expression), MO_REAL, what);
    if (node->variability > MO_PARAMETER) {
        mo_fail(context->c, &mo_rule_type, "%s must be a parameter", what);
    }
    return node;
}

static mo_value sample(const mo_context *context, ordered_arguments x)
{
    mo_compiler *c = context->c;
    mo_node *start = parameter(context, x[0], "the start of sample()");
    mo_node *interval = parameter(context, x[1], "the interval of sample()");
    mo_assert(context, mo_binary(c, MO_LESS, c->graph.zero, interval),
              mo_string(c, "the interval of sample() must be above 0"), MO_FAILS);
    return mo_scalar(c, MO_BOOLEAN, mo_binary(c, MO_SAMPLE, start, interval));
}

static mo_value no_event(const mo_context *context, ordered_arguments x)
{
    mo_context inside = *context;
    inside.no_event = true;
    return mo_evaluate(&inside, x[0]);
}

static mo_value smooth(const mo_context *context, ordered_arguments x)
{
    mo_require_known(context->c, mo_evaluate(context, x[0]), MO_INTEGER, "the order of smooth()");
    return mo_evaluate(context, x[1]);
}

static mo_value pure(const mo_context *context, ordered_arguments x)
{
    return mo_evaluate(context, x[0]);
}

// The input becomes a variable of its own, whose past is recorded. Equal delays share one.
static mo_node *delayed(mo_compiler *c, mo_node *input, mo_node *duration, double longest)
{
    int index = (int)sst_map_get(&c->table, SST_KEY(input), SST_KEY(duration)).number - 1;
    if (index < 0) {
        index = c->flat.delays.count;
        sst_map_at(&c->table, SST_KEY(input), SST_KEY(duration))->number = (uint64_t)index + 1;
        mo_variable *variable = mo_new_variable(c, "the input of delay()", MO_REAL, false);
        MO_ADD(
            c, &c->flat.equations,
            (mo_equation){.left = variable->node, .right = input, .where = c->where, .owner = ""});
        MO_ADD(c, &c->flat.delays,
               (mo_delay){variable->node, mo_is_number(duration) ? duration->number : 0, longest});
    }
    return mo_make(c, MO_DELAY, index, &duration, 1);
}

static mo_value delay(const mo_context *context, ordered_arguments x)
{
    mo_compiler *c = context->c;
    mo_value input = declared_value(context, x[0], "delay");
    mo_node *longest = parameter(context, x[x[2] ? 2 : 1], "the longest delay");
    mo_node *duration = mo_require_scalar(c, mo_evaluate(context, x[1]), MO_REAL, "a delay");
    if (!mo_is_numeric(input)) {
        mo_unsupported(c, "delay() of what is not a number");
    }

    mo_assert(context,
              mo_binary(c, MO_AND, mo_binary(c, MO_AT_MOST, c->graph.zero, duration),
                        mo_binary(c, MO_AT_MOST, duration, longest)),
              mo_string(c, "a delay must lie between 0 and its maximum"), MO_FAILS);

    mo_value result = mo_new_like(c, input);
    result.kind = MO_REAL;
    double longest_time = mo_is_number(longest) ? longest->number : INFINITY;
    for (int i = 0; i < result.count; i++) {
        mo_node *now = input.cells[i].node;
        result.cells[i].node = mo_is(duration, 0) ? now : delayed(c, now, duration, longest_time);
    }
    return result;
}

// actualStream(v) = if flow > 0 then inStream(v) else v
static mo_value stream(const mo_context *context, const mo_expression *argument, bool actual)
{
    mo_compiler *c = context->c;
    mo_value value = declared_value(context, argument, "inStream");
    mo_value result = mo_new_like(c, value);
    for (int i = 0; i < result.count; i++) {
        const mo_variable *variable = mo_variable_at(c, value.cells[i].node);
        if (!variable || !variable->paired_flow) {
            mo_fail(c, &mo_rule_type, "this is not a stream variable");
        }

        mo_node *node = mo_in_stream(c, variable);
        if (actual) {
            mo_node *enters = mo_less(context, MO_LESS, c->graph.zero, variable->paired_flow->node);
            node = mo_select(c, enters, node, variable->node);
        }
        result.cells[i].node = node;
    }
    return result;
}

static mo_value in_stream(const mo_context *context, ordered_arguments x)
{
    return stream(context, x[0], false);
}

static mo_value actual_stream(const mo_context *context, ordered_arguments x)
{
    return stream(context, x[0], true);
}

static mo_value cardinality(const mo_context *context, ordered_arguments x)
{
    return mo_scalar(context->c, MO_INTEGER, mo_number(context->c, mo_cardinality(context, x[0])));
}

static mo_value instance_name(const mo_context *context, ordered_arguments x)
{
    (void)x;
    mo_compiler *c = context->c;
    const char *path = mo_format(c, "%s.%s", c->flat.name, context->scope->instance->name);
    return mo_scalar(c, MO_STRING, mo_string(c, mo_format(c, "%.*s", (int)strlen(path) - 1, path)));
}

static const struct {
    const char *name, *parameters;
    int required;
    bool in_functions;
    mo_value (*function)(const mo_context *context, ordered_arguments x);
} builtins[] = {{"der", "expr", 1, false, der},
                {"noEvent", "expr", 1, true, no_event},
                {"pre", "y", 1, false, pre},
                {"edge", "b", 1, false, edge},
                {"change", "v", 1, false, change},
                {"initial", "", 0, false, initial},
                {"terminal", "", 0, false, terminal},
                {"sample", "start interval", 2, false, sample},
                {"smooth", "p expr", 2, true, smooth},
                {"pure", "expr", 1, true, pure},
                {"delay", "expr delayTime delayMax", 2, false, delay},
                {"inStream", "v", 1, false, in_stream},
                {"actualStream", "v", 1, false, actual_stream},
                {"cardinality", "c", 1, false, cardinality},
                {"getInstanceName", "", 0, true, instance_name}};

static const char *const clocked_builtins[] = {
    "Clock",   "previous", "hold",      "subSample",  "superSample",  "shiftSample", "backSample",
    "noClock", "interval", "firstTick", "transition", "initialState", "activeState"};

bool mo_call_event_builtin(const mo_context *context, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = context->c;
    sst_name name = call->path.parts.items[0].name;
    for (size_t i = 0; i < SST_COUNT(builtins); i++) {
        if (sst_equal(name, builtins[i].name)) {
            if (context->scope->instance->caller && !builtins[i].in_functions) {
                mo_fail(c, &mo_rule_equation, "a function cannot use %s()", name);
            }
            const mo_expression *ordered[3];
            mo_order_arguments(c, call, builtins[i].parameters, builtins[i].required, ordered);
            *result = builtins[i].function(context, ordered);
            return true;
        }
    }

    if (sst_equal(name, "spatialDistribution")) {
        mo_unsupported(c, "spatialDistribution()");
    }
    for (size_t i = 0; i < SST_COUNT(clocked_builtins); i++) {
        if (sst_equal(name, clocked_builtins[i])) {
            mo_unsupported(c, mo_format(c, "clocks or state machines, and so not %s()", name));
        }
    }
    return false;
}
