// Calls of functions and record constructors, which are inlined (Modelica 3.6, chapters 12, 14).
#include "lang/modelica/front.h"

enum { MOST_OPEN_CALLS = 64 };

// What a call counts against the limit on work, so that a runaway recursion ends within a second.
enum { WORK_OF_A_CALL = 1024 };

static mo_values apply(const mo_context *context, const mo_type *function, mo_arguments arguments);

void mo_order_arguments(mo_compiler *c, const mo_expression *call, const char *names, int required,
                        const mo_expression **ordered)
{
    const char *function = call->path.parts.items[0].name;
    int placed = 0;
    for (int slot = 0; *names; slot++) {
        size_t length = strcspn(names, " ");
        ordered[slot] = NULL;
        for (int i = 0; i < call->items.count && !ordered[slot]; i++) {
            const char *label = call->items.items[i]->label;
            bool by_name = label && strlen(label) == length && memcmp(label, names, length) == 0;
            if (by_name || (!label && i == slot)) {
                ordered[slot] = call->items.items[i];
                placed++;
            }
        }

        if (!ordered[slot] && slot < required) {
            mo_fail(c, &mo_rule_type, "%s() needs a value for '%.*s'", function, (int)length,
                    names);
        }
        names += length + (names[length] == ' ');
    }

    if (placed < call->items.count || call->iterators.count) {
        mo_fail(c, &mo_rule_type, "%s() is given an argument that it does not take", function);
    }
}

mo_arguments mo_evaluate_arguments(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    mo_arguments arguments = {0};

    // f(e for i in v) has one argument: the array {e for i in v}.
    if (call->iterators.count) {
        mo_expression array = *call;
        array.form = MO_ARRAY;
        mo_value value = mo_evaluate(context, &array);
        MO_ADD(c, &arguments, (mo_argument){.value = value});
        return arguments;
    }

    for (int i = 0; i < call->items.count; i++) {
        mo_argument argument = {call->items.items[i]->label,
                                mo_evaluate(context, call->items.items[i])};
        if (!argument.name && i && arguments.items[i - 1].name) {
            mo_fail(c, &mo_rule_syntax, "an argument without a name cannot follow one with a name");
        }
        MO_ADD(c, &arguments, argument);
    }
    c->where = call->path.where;
    return arguments;
}

static mo_causality causality_of(mo_compiler *c, mo_member *member)
{
    return mo_is_component(member) ? mo_type_of(c, member)->prefixes.causality : MO_ACAUSAL;
}

static bool is_input(mo_compiler *c, const mo_scope *call, mo_member *member)
{
    const mo_element *element = member->declared;
    if (call->type->restriction == MO_A_FUNCTION) {
        return causality_of(c, member) == MO_INPUT;
    }

    // A record's constructor takes each component that is not fixed.
    bool is_fixed =
        element->final || (element->prefixes.variability == MO_CONSTANT && element->modification);
    return element->form == MO_COMPONENT && !is_fixed;
}

// Gives each argument to its input. Says what is wrong, or gives NULL.
static const char *bind(mo_compiler *c, mo_scope *call, mo_arguments arguments, mo_member **inputs)
{
    // Arguments by name.
    for (int i = 0; i < arguments.count; i++) {
        sst_name name = arguments.items[i].name;
        if (!name) {
            continue;
        }

        inputs[i] = mo_member_named(c, call, name);
        if (inputs[i] && inputs[i]->binding) {
            return mo_format(c, "is given '%s' twice", name);
        }
        if (!inputs[i] || !is_input(c, call, inputs[i])) {
            return mo_format(c, "has no input '%s'", name);
        }
        inputs[i]->binding = &arguments.items[i].value;
    }

    // Arguments by position go to the inputs that are left. Any other input needs a default.
    int next = 0;
    for (int i = 0; i < call->members.count; i++) {
        mo_member *member = call->members.items[i];
        while (next < arguments.count && arguments.items[next].name) {
            next++;
        }

        if (!is_input(c, call, member) || member->binding) {
            continue;
        }
        if (next < arguments.count) {
            inputs[next] = member;
            member->binding = &arguments.items[next++].value;
        } else if (!mo_binding_modifier(mo_type_of(c, member)->modifiers) &&
                   (call->type->restriction == MO_A_FUNCTION ||
                    member->type.definition->kind != MO_RECORD)) {
            return mo_format(c, "needs a value for '%s'", member->name);
        }
    }

    for (; next < arguments.count; next++) {
        if (!arguments.items[next].name) {
            return "is given too many arguments";
        }
    }
    return NULL;
}

static mo_scope *open_call(const mo_context *context, const mo_type *function)
{
    mo_spend(context->c, WORK_OF_A_CALL);
    mo_context *caller = MO_NEW(context->c, mo_context, 1);
    *caller = *context;
    mo_scope like = {.name = "",
                     .prefixes.variability = MO_CONTINUOUS,
                     .hidden = true,
                     .caller = caller,
                     .called_at = context->c->where};
    like.parent = function->origin->home->instance;
    return mo_instantiate(context->c, function, function->modifiers, like);
}

// Gives each component its first value, before any statement can change what that depends on.
static void initialise(mo_compiler *c, const mo_scope *call)
{
    mo_descend(c);
    for (int i = 0; i < call->members.count; i++) {
        mo_member *member = call->members.items[i];
        if (!mo_is_component(member)) {
            continue;
        }

        bool is_argument = member->binding && member->valued != MO_DONE;
        const mo_value *value = mo_value_of(c, member);
        if (is_argument || value->kind != MO_RECORD) {
            continue;
        }
        for (int j = 0; j < value->count; j++) {
            if (value->cells[j].record->caller == call->caller) {
                initialise(c, value->cells[j].record);
            }
        }
    }
    mo_ascend(c);
}

// Executes the body, and gives the outputs. A record's constructor gives the call's own scope.
static mo_values run(mo_compiler *c, mo_scope *call)
{
    initialise(c, call);
    mo_values outputs = {0};
    if (call->type->restriction != MO_A_FUNCTION) {
        mo_value record = mo_scalar(c, MO_RECORD, NULL);
        record.cells[0].record = call;
        MO_ADD(c, &outputs, record);
        return outputs;
    }

    for (int i = 0; i < call->parts.count; i++) {
        const mo_class *part = call->parts.items[i]->definition;
        mo_context inside = mo_context_of(c, call->parts.items[i]);
        if (inside.calls > MOST_OPEN_CALLS) {
            mo_unsupported(c, "recursion whose depth depends on a variable");
        }
        if (part->external) {
            mo_run_external(&inside, call, part->external);
        } else if (part->sections.count) {
            mo_execute(&inside, part->sections.items[0].clauses);
        }
    }

    for (int i = 0; i < call->members.count; i++) {
        if (causality_of(c, call->members.items[i]) == MO_OUTPUT) {
            MO_ADD(c, &outputs, call->members.items[i]->value);
        }
    }
    return outputs;
}

// function g = der(f, x): evaluates f at a stand-in for x, differentiates by the stand-in, and then
// puts x back. Of `stand_ins`, the first half are the leaves and the second half what they replace.
static mo_values run_derivative(mo_compiler *c, mo_scope *call, const mo_class *derivative)
{
    int count = derivative->by.count;
    mo_node **stand_ins = MO_NEW(c, mo_node *, 2 * count);
    for (int i = 0; i < count; i++) {
        mo_member *input = mo_field(c, call, derivative->by.items[i]);
        mo_node *actual = mo_require_scalar(c, mo_read(call->caller, input), MO_REAL, input->name);
        stand_ins[i] = actual;

        // In der(f, x, x), the second x has its stand-in already.
        bool is_repeated = false;
        for (int j = 0; j < i; j++) {
            is_repeated |= stand_ins[j] == actual;
        }
        if (!is_repeated) {
            stand_ins[i] = mo_leaf(c, MO_CARRIED, 0, actual->variability);
            input->value.cells[0].node = stand_ins[i];
            stand_ins[count + i] = actual;
        }
    }

    // An assertion on a stand-in could not be evaluated, so the body's assertions are dropped.
    int assertions = c->flat.assertions.count;
    mo_values outputs = run(c, call);
    c->flat.assertions.count = assertions;

    for (int k = 0; k < outputs.count; k++) {
        mo_node *output = mo_require_scalar(c, outputs.items[k], MO_REAL, "what is differentiated");
        for (int i = 0; i < count; i++) {
            mo_begin_walk(c);
            for (int j = 0; j < count; j++) {
                mo_set_image(c, stand_ins[j], mo_number(c, stand_ins[j] == stand_ins[i]));
            }
            output = mo_partial(c, output);
        }

        mo_begin_walk(c);
        for (int i = count - 1; i >= 0; i--) {
            mo_set_image(c, stand_ins[i], stand_ins[count + i]);
        }
        outputs.items[k].cells[0].node = mo_rewrite(c, output);
    }
    return outputs;
}

// A function of scalars applies to each element of arrays.
static mo_values vectorise(const mo_context *context, const mo_type *function,
                           mo_arguments arguments, mo_member **inputs, mo_value shape)
{
    mo_compiler *c = context->c;
    mo_values parts = {0};
    mo_values outputs = {0};
    for (int part = 0; part < shape.count; part++) {
        mo_arguments one = {0};
        for (int i = 0; i < arguments.count; i++) {
            mo_argument argument = arguments.items[i];
            mo_value outer = argument.value;
            int rank = inputs[i]->type.extents.count;
            outer.rank -= rank;
            if (outer.rank > 0 && !mo_same_shape(outer, shape)) {
                mo_fail(c, &mo_rule_type, "the arrays that %s() is applied to differ in size",
                        function->definition->name);
            }
            if (outer.rank > 0) {
                argument.value = mo_part_at(argument.value, rank, part);
            }
            MO_ADD(c, &one, argument);
        }

        mo_values results = apply(context, function, one);
        if (results.count != 1) {
            mo_fail(c, &mo_rule_type,
                    "only a function with one output applies to each element of an array");
        }
        MO_ADD(c, &parts, results.items[0]);
    }

    mo_value whole = mo_stack(c, shape.rank, shape.dimensions, parts);
    MO_ADD(c, &outputs, whole);
    return outputs;
}

static mo_values apply(const mo_context *context, const mo_type *function, mo_arguments arguments)
{
    mo_compiler *c = context->c;
    sst_location where = c->where;
    mo_scope *call = open_call(context, function);
    mo_member **inputs = MO_NEW(c, mo_member *, arguments.count);
    const char *fault = function->partial ? "is partial" : bind(c, call, arguments, inputs);
    if (fault) {
        mo_fail(c, &mo_rule_type, "%s() %s", function->definition->name, fault);
    }

    // Arguments with more dimensions than their inputs make this a call for each element.
    mo_value shape = {.count = 1};
    for (int i = 0; i < arguments.count; i++) {
        int rank = arguments.items[i].value.rank - mo_type_of(c, inputs[i])->extents.count;
        if (rank > 0) {
            shape = mo_array(c, shape, rank, arguments.items[i].value.dimensions);
        }
    }

    mo_descend(c);
    mo_values outputs;
    if (shape.rank) {
        outputs = vectorise(context, function, arguments, inputs, shape);
    } else if (function->derivative) {
        outputs = run_derivative(c, call, function->derivative);
    } else {
        outputs = run(c, call);
    }
    mo_ascend(c);
    c->where = where;
    return outputs;
}

// Whether the arguments suit the function as they are.
static bool suits(const mo_context *context, const mo_type *function, mo_arguments arguments)
{
    mo_compiler *c = context->c;
    mo_member **inputs = MO_NEW(c, mo_member *, arguments.count);
    bool fits = function->restriction == MO_A_FUNCTION &&
                !bind(c, open_call(context, function), arguments, inputs);
    for (int i = 0; fits && i < arguments.count; i++) {
        const mo_type *type = mo_type_of(c, inputs[i]);
        mo_value given = arguments.items[i].value;
        fits = given.rank == type->extents.count &&
               mo_converts(given, (mo_value){.kind = type->definition->kind,
                                             .enumeration = type->definition}) &&
               (given.kind != MO_RECORD || !given.count ||
                given.cells[0].record->definition == type->definition);
    }
    return fits;
}

// The function of an operator record's 'symbol' that suits the arguments, or NULL.
static const mo_type *overload(const mo_context *context, const mo_type *record, const char *symbol,
                               mo_arguments arguments)
{
    mo_compiler *c = context->c;
    if (!record->definition->is_operator) {
        return NULL;
    }

    mo_member *member =
        mo_member_named(c, mo_package(c, record->origin), mo_name(c, mo_format(c, "'%s'", symbol)));
    if (!member || mo_is_component(member)) {
        return NULL;
    }
    if (mo_type_of(c, member)->restriction == MO_A_FUNCTION) {
        return suits(context, &member->type, arguments) ? &member->type : NULL;
    }

    // An `operator` holds several functions, of which only one may suit.
    const mo_scope *functions = mo_package(c, member);
    const mo_type *found = NULL;
    for (int i = 0; i < functions->members.count; i++) {
        const mo_type *candidate = mo_type_of(c, functions->members.items[i]);
        if (suits(context, candidate, arguments)) {
            if (found) {
                mo_fail(c, &mo_rule_type, "two functions of '%s' suit these arguments", symbol);
            }
            found = candidate;
        }
    }
    return found;
}

mo_value mo_apply_function(const mo_context *context, const mo_type *function,
                           mo_arguments arguments)
{
    mo_values outputs = apply(context, function, arguments);
    if (outputs.count != 1) {
        mo_fail(context->c, &mo_rule_type, "the function %s must have one output",
                function->definition->name);
    }
    return outputs.items[0];
}

bool mo_call_overloaded(const mo_context *context, const char *symbol, mo_arguments arguments,
                        mo_value *result)
{
    // The second time round, the other operand is first made into a record.
    for (int converts = 0; converts <= (arguments.count == 2); converts++) {
        for (int i = 0; i < SST_MIN(arguments.count, 2); i++) {
            mo_value operand = arguments.items[i].value;
            if (operand.kind != MO_RECORD || !operand.count) {
                continue;
            }

            const mo_type *record = operand.cells[0].record->type;
            mo_arguments tried = arguments;
            if (converts) {
                mo_arguments other = {.items = &arguments.items[1 - i], .count = 1};
                const mo_type *constructor = overload(context, record, "constructor", other);
                if (constructor) {
                    tried.items = sst_arena_copy(context->c->arena, arguments.items,
                                                 2 * sizeof *arguments.items);
                    tried.items[1 - i].value = mo_apply_function(context, constructor, other);
                }
            }

            const mo_type *function = overload(context, record, symbol, tried);
            if (function) {
                *result = mo_apply_function(context, function, tried);
                return true;
            }
        }
    }
    return false;
}

// A function by its name, or the one that an input of a function holds.
static mo_closure callee(const mo_context *context, const mo_path *path)
{
    mo_compiler *c = context->c;
    mo_member *input =
        mo_named_member(context, &(mo_expression){.form = MO_REFERENCE, .path = *path});
    if (input && mo_is_component(input) && mo_value_of(c, input)->kind == MO_FUNCTION &&
        input->binding && !input->value.rank) {
        return *input->value.cells[0].closure;
    }

    const mo_type *named = mo_type_of(c, mo_find_class(c, context->scope, path));
    return (mo_closure){.function = named->constructor ? mo_type_of(c, named->constructor) : named};
}

static mo_closure with_arguments(const mo_context *context, const mo_expression *call)
{
    mo_closure closure = callee(context, &call->path);
    mo_arguments all = mo_evaluate_arguments(context, call);
    for (int i = 0; i < closure.bound.count; i++) {
        MO_ADD(context->c, &all, closure.bound.items[i]);
    }
    closure.bound = all;
    return closure;
}

mo_value mo_make_closure(const mo_context *context, const mo_expression *expression)
{
    mo_closure *closure = MO_NEW(context->c, mo_closure, 1);
    *closure = with_arguments(context, expression);
    mo_value value = mo_scalar(context->c, MO_FUNCTION, NULL);
    value.cells[0].closure = closure;
    return value;
}

static bool call_builtin(const mo_context *context, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = context->c;
    int used;
    mo_member *member = mo_resolve(c, context->scope, &call->path, &used);
    sst_name first = call->path.parts.items[0].name;
    if (!member && (sst_equal(first, "Connections") || sst_equal(first, "rooted"))) {
        *result = mo_ask_forest(context, call);
        return true;
    }

    // A function of the user's hides a built-in one; a variable does not.
    bool is_hidden =
        member && member->home != c->front->predefined &&
        (!mo_is_component(member) || mo_type_of(c, member)->restriction == MO_A_FUNCTION);
    if (call->path.parts.count > 1 || is_hidden) {
        return false;
    }
    return mo_call_scalar_builtin(context, call, result) ||
           mo_call_array_builtin(context, call, result) ||
           mo_call_event_builtin(context, call, result);
}

// E(2) is the second literal of E.
static mo_value to_enumeration(const mo_context *context, const mo_class *enumeration,
                               mo_arguments arguments)
{
    mo_compiler *c = context->c;
    if (arguments.count != 1) {
        mo_fail(c, &mo_rule_type, "%s() takes one Integer", enumeration->name);
    }

    mo_node *ordinal =
        mo_require_scalar(c, arguments.items[0].value, MO_INTEGER, "the number of a literal");
    mo_assert(
        context,
        mo_binary(c, MO_AND, mo_binary(c, MO_LESS, c->graph.zero, ordinal),
                  mo_binary(c, MO_AT_MOST, ordinal, mo_number(c, enumeration->literals.count))),
        mo_string(c, "the enumeration has no such literal"), MO_FAILS);

    mo_value result = mo_scalar(c, MO_ENUM, ordinal);
    result.enumeration = enumeration;
    return result;
}

// The function that a call of a class runs: for an operator record, the constructor that suits.
static const mo_type *function_to_run(const mo_context *context, mo_closure closure)
{
    const mo_type *type = closure.function;
    if (type->restriction == MO_A_FUNCTION) {
        return type;
    }
    if (type->restriction != MO_A_RECORD) {
        mo_fail(context->c, &mo_rule_type, "%s is not a function or a record",
                type->definition->name);
    }

    // Inside its own constructors, the name of an operator record means the default constructor.
    for (const mo_scope *up = context->scope; up; up = up->enclosing) {
        if (up->definition->name && sst_equal(up->definition->name, "'constructor'")) {
            return type;
        }
    }
    const mo_type *constructor = overload(context, type, "constructor", closure.bound);
    return constructor ? constructor : type;
}

mo_values mo_call(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    mo_value result;
    c->where = call->where;
    if (!call_builtin(context, call, &result)) {
        mo_closure closure = with_arguments(context, call);
        if (closure.function->definition->kind != MO_ENUM) {
            return apply(context, function_to_run(context, closure), closure.bound);
        }
        result = to_enumeration(context, closure.function->definition, closure.bound);
    }

    mo_values outputs = {0};
    MO_ADD(c, &outputs, result);
    return outputs;
}
