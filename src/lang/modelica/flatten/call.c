// Calls of functions and record constructors, which are inlined (Modelica 3.6, chapters 12, 14).
#include "lang/modelica/front.h"

enum { MOST_OPEN_CALLS = 64 };

static mo_values apply(const mo_context *at, const mo_type *function, mo_arguments arguments);

mo_arguments mo_evaluate_arguments(const mo_context *at, const mo_expression *call)
{
    mo_compiler *c = at->c;
    mo_arguments arguments = {0};
    if (call->iterators.count) {
        mo_expression array = *call;
        array.form = MO_ARRAY;
        mo_value value = mo_evaluate(at, &array);
        MO_ADD(c, &arguments, (mo_argument){.value = value});
        return arguments;
    }

    for (int i = 0; i < call->items.count; i++) {
        mo_argument it = {call->items.items[i]->label, mo_evaluate(at, call->items.items[i])};
        if (!it.name && i && arguments.items[i - 1].name) {
            mo_fail(c, &mo_rule_syntax, "an argument without a name cannot follow one with a name");
        }
        MO_ADD(c, &arguments, it);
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
    const mo_element *it = member->declared;
    if (call->type->restriction == MO_A_FUNCTION) {
        return causality_of(c, member) == MO_INPUT;
    }
    bool is_fixed = it->final || (it->prefixes.variability == MO_CONSTANT && it->modification);
    return it->form == MO_COMPONENT && !is_fixed;
}

// Gives each argument to its input. Says what is wrong, or gives NULL.
static const char *bind(mo_compiler *c, mo_scope *call, mo_arguments arguments, mo_member **inputs)
{
    for (int i = 0; i < arguments.count; i++) {
        sst_name name = arguments.items[i].name;
        inputs[i] = name ? mo_member_named(c, call, name) : NULL;
        if (name && (!inputs[i] || !is_input(c, call, inputs[i]) || inputs[i]->binding)) {
            return mo_format(
                c, inputs[i] && inputs[i]->binding ? "is given '%s' twice" : "has no input '%s'",
                name);
        }
        if (name) {
            inputs[i]->binding = &arguments.items[i].value;
        }
    }

    int next = 0;
    for (int i = 0; i < call->members.count; i++) {
        mo_member *it = call->members.items[i];
        while (next < arguments.count && arguments.items[next].name) {
            next++;
        }

        if (!is_input(c, call, it) || it->binding) {
            continue;
        }
        if (next < arguments.count) {
            inputs[next] = it;
            it->binding = &arguments.items[next++].value;
        } else if (!mo_deciding(mo_type_of(c, it)->modifiers) &&
                   (call->type->restriction == MO_A_FUNCTION ||
                    it->type.definition->kind != MO_RECORD)) {
            return mo_format(c, "needs a value for '%s'", it->name);
        }
    }

    for (; next < arguments.count; next++) {
        if (!arguments.items[next].name) {
            return "is given too many arguments";
        }
    }
    return NULL;
}

static mo_scope *open_call(const mo_context *at, const mo_type *function)
{
    mo_spend(at->c, 1024); // So that a runaway recursion ends within a second.
    mo_context *caller = MO_NEW(at->c, mo_context, 1);
    *caller = *at;
    mo_scope like = {.name = "",
                     .prefixes.variability = MO_CONTINUOUS,
                     .hidden = true,
                     .caller = caller,
                     .called_at = at->c->where};
    like.parent = function->origin->home->self;
    return mo_instantiate(at->c, function, function->modifiers, like);
}

// Gives each component its first value, before any statement can change what that depends on.
static void initialise(mo_compiler *c, const mo_scope *call)
{
    mo_descend(c);
    for (int i = 0; i < call->members.count; i++) {
        mo_member *it = call->members.items[i];
        bool is_argument = it->binding && it->valued != MO_DONE;
        const mo_value *value = mo_is_component(it) ? mo_value_of(c, it) : NULL;
        for (int j = 0; value && !is_argument && value->kind == MO_RECORD && j < value->count;
             j++) {
            if (value->cells[j].record->caller == call->caller) {
                initialise(c, value->cells[j].record);
            }
        }
    }
    c->depth--;
}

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

// function g = der(f, x): f at a stand-in for x, differentiated, and then at x.
static mo_values run_derivative(mo_compiler *c, mo_scope *call, const mo_class *derivative)
{
    int count = derivative->by.count;
    mo_node **stand_ins = MO_NEW(c, mo_node *, 2 * count);
    for (int i = 0; i < count; i++) {
        mo_member *input = mo_field(c, call, derivative->by.items[i]);
        mo_node *actual = mo_need(c, mo_read(call->caller, input), MO_REAL, input->name);
        stand_ins[i] = actual;
        for (int j = 0; j < i && actual; j++) {
            actual = stand_ins[j] == actual ? NULL : actual;
        }

        if (actual) {
            stand_ins[i] = input->value.cells[0].node =
                mo_leaf(c, MO_CARRIED, 0, actual->variability);
            stand_ins[count + i] = actual;
        }
    }

    int assertions = c->flat.assertions.count;
    mo_values outputs = run(c, call);
    c->flat.assertions.count = assertions;
    for (int k = 0; k < outputs.count; k++) {
        mo_node *it = mo_need(c, outputs.items[k], MO_REAL, "what is differentiated");
        for (int i = 0; i < count; i++) {
            mo_begin_walk(c);
            for (int j = 0; j < count; j++) {
                mo_set_image(c, stand_ins[j], mo_number(c, stand_ins[j] == stand_ins[i]));
            }
            it = mo_partial(c, it);
        }

        mo_begin_walk(c);
        for (int i = count - 1; i >= 0; i--) {
            mo_set_image(c, stand_ins[i], stand_ins[count + i]);
        }
        outputs.items[k].cells[0].node = mo_rewrite(c, it);
    }
    return outputs;
}

// A function of scalars applies to each element of arrays.
static mo_values vectorise(const mo_context *at, const mo_type *function, mo_arguments arguments,
                           mo_member **inputs, mo_value shape)
{
    mo_compiler *c = at->c;
    mo_values parts = {0};
    mo_values outputs = {0};
    for (int part = 0; part < shape.count; part++) {
        mo_arguments one = {0};
        for (int i = 0; i < arguments.count; i++) {
            mo_argument it = arguments.items[i];
            mo_value outer = it.value;
            int rank = inputs[i]->type.extents.count;
            outer.rank -= rank;
            if (outer.rank > 0 && !mo_same_shape(outer, shape)) {
                mo_fail(c, &mo_rule_type, "the arrays that %s() is applied to differ in size",
                        function->definition->name);
            }
            it.value = outer.rank > 0 ? mo_part_at(it.value, rank, part) : it.value;
            MO_ADD(c, &one, it);
        }

        mo_values results = apply(at, function, one);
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

static mo_values apply(const mo_context *at, const mo_type *function, mo_arguments arguments)
{
    mo_compiler *c = at->c;
    sst_location where = c->where;
    mo_scope *call = open_call(at, function);
    mo_member **inputs = MO_NEW(c, mo_member *, arguments.count);
    const char *fault = function->partial ? "is partial" : bind(c, call, arguments, inputs);
    if (fault) {
        mo_fail(c, &mo_rule_type, "%s() %s", function->definition->name, fault);
    }

    mo_value shape = {.count = 1};
    for (int i = 0; i < arguments.count; i++) {
        int rank = arguments.items[i].value.rank - mo_type_of(c, inputs[i])->extents.count;
        shape = rank > 0 ? mo_array(c, shape, rank, arguments.items[i].value.dimensions) : shape;
    }

    mo_descend(c);
    mo_values outputs = shape.rank             ? vectorise(at, function, arguments, inputs, shape)
                        : function->derivative ? run_derivative(c, call, function->derivative)
                                               : run(c, call);
    c->depth--;
    c->where = where;
    return outputs;
}

// Whether the arguments suit the function as they are.
static bool suits(const mo_context *at, const mo_type *function, mo_arguments arguments)
{
    mo_compiler *c = at->c;
    mo_member **inputs = MO_NEW(c, mo_member *, arguments.count);
    bool fits = function->restriction == MO_A_FUNCTION &&
                !bind(c, open_call(at, function), arguments, inputs);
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
static const mo_type *overload(const mo_context *at, const mo_type *record, const char *symbol,
                               mo_arguments arguments)
{
    mo_compiler *c = at->c;
    mo_member *it = record->definition->is_operator
                        ? mo_member_named(c, mo_package(c, record->origin),
                                          mo_name(c, mo_format(c, "'%s'", symbol)))
                        : NULL;
    if (!it || mo_is_component(it)) {
        return NULL;
    }
    if (mo_type_of(c, it)->restriction == MO_A_FUNCTION) {
        return suits(at, &it->type, arguments) ? &it->type : NULL;
    }

    const mo_scope *functions = mo_package(c, it);
    const mo_type *found = NULL;
    for (int i = 0; i < functions->members.count; i++) {
        const mo_type *candidate = mo_type_of(c, functions->members.items[i]);
        if (suits(at, candidate, arguments)) {
            if (found) {
                mo_fail(c, &mo_rule_type, "two functions of '%s' suit these arguments", symbol);
            }
            found = candidate;
        }
    }
    return found;
}

mo_value mo_apply_function(const mo_context *at, const mo_type *function, mo_arguments arguments)
{
    mo_values outputs = apply(at, function, arguments);
    if (outputs.count != 1) {
        mo_fail(at->c, &mo_rule_type, "the function %s must have one output",
                function->definition->name);
    }
    return outputs.items[0];
}

bool mo_call_overloaded(const mo_context *at, const char *symbol, mo_arguments arguments,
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
                const mo_type *constructor = overload(at, record, "constructor", other);
                tried.items =
                    sst_arena_copy(at->c->arena, arguments.items, 2 * sizeof *arguments.items);
                tried.items[1 - i].value =
                    constructor ? mo_apply_function(at, constructor, other) : other.items[0].value;
            }

            const mo_type *function = overload(at, record, symbol, tried);
            if (function) {
                *result = mo_apply_function(at, function, tried);
                return true;
            }
        }
    }
    return false;
}

// A function by its name, or the one that an input of a function holds.
static mo_closure callee(const mo_context *at, const mo_path *path)
{
    mo_compiler *c = at->c;
    mo_member *input = mo_named_member(at, &(mo_expression){.form = MO_REFERENCE, .path = *path});
    if (input && mo_is_component(input) && mo_value_of(c, input)->kind == MO_FUNCTION &&
        input->binding && !input->value.rank) {
        return *input->value.cells[0].closure;
    }
    const mo_type *named = mo_type_of(c, mo_find_class(c, at->scope, path));
    return (mo_closure){.function = named->constructor ? mo_type_of(c, named->constructor) : named};
}

static mo_closure with_arguments(const mo_context *at, const mo_expression *call)
{
    mo_closure it = callee(at, &call->path);
    mo_arguments all = mo_evaluate_arguments(at, call);
    for (int i = 0; i < it.bound.count; i++) {
        MO_ADD(at->c, &all, it.bound.items[i]);
    }
    it.bound = all;
    return it;
}

mo_value mo_make_closure(const mo_context *at, const mo_expression *it)
{
    mo_closure *closure = MO_NEW(at->c, mo_closure, 1);
    *closure = with_arguments(at, it);
    mo_value value = mo_scalar(at->c, MO_FUNCTION, NULL);
    value.cells[0].closure = closure;
    return value;
}

static bool call_builtin(const mo_context *at, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = at->c;
    int used;
    mo_member *member = mo_resolve(c, at->scope, &call->path, &used);
    sst_name first = call->path.parts.items[0].name;
    if (!member && (sst_equal(first, "Connections") || sst_equal(first, "rooted"))) {
        *result = mo_ask_forest(at, call);
        return true;
    }

    // A function of the user's hides a built-in one; a variable does not.
    bool is_hidden =
        member && member->home != c->front->predefined &&
        (!mo_is_component(member) || mo_type_of(c, member)->restriction == MO_A_FUNCTION);
    if (call->path.parts.count > 1 || is_hidden) {
        return false;
    }
    return mo_call_scalar_builtin(at, call, result) || mo_call_array_builtin(at, call, result) ||
           mo_call_event_builtin(at, call, result);
}

// E(2) is the second literal of E.
static mo_value to_enumeration(const mo_context *at, const mo_class *enumeration,
                               mo_arguments arguments)
{
    mo_compiler *c = at->c;
    if (arguments.count != 1) {
        mo_fail(c, &mo_rule_type, "%s() takes one Integer", enumeration->name);
    }
    mo_node *ordinal = mo_need(c, arguments.items[0].value, MO_INTEGER, "the number of a literal");
    mo_assert(
        at,
        mo_binary(c, MO_AND, mo_binary(c, MO_LESS, c->graph.zero, ordinal),
                  mo_binary(c, MO_AT_MOST, ordinal, mo_number(c, enumeration->literals.count))),
        mo_string(c, "the enumeration has no such literal"), MO_FAILS);
    mo_value it = mo_scalar(c, MO_ENUM, ordinal);
    it.enumeration = enumeration;
    return it;
}

mo_values mo_call(const mo_context *at, const mo_expression *call)
{
    mo_compiler *c = at->c;
    mo_value result;
    c->where = call->where;
    if (!call_builtin(at, call, &result)) {
        mo_closure it = with_arguments(at, call);
        const mo_type *type = it.function;
        if (type->definition->kind != MO_ENUM) {
            if (type->restriction != MO_A_FUNCTION && type->restriction != MO_A_RECORD) {
                mo_fail(c, &mo_rule_type, "%s is not a function or a record",
                        type->definition->name);
            }

            // Inside its own constructors, the name of an operator record means the plain one.
            bool inside = false;
            for (const mo_scope *up = at->scope; up; up = up->enclosing) {
                inside |= up->definition->name && sst_equal(up->definition->name, "'constructor'");
            }
            const mo_type *constructor = type->restriction == MO_A_RECORD && !inside
                                             ? overload(at, type, "constructor", it.bound)
                                             : NULL;
            return apply(at, constructor ? constructor : type, it.bound);
        }
        result = to_enumeration(at, type->definition, it.bound);
    }
    mo_values outputs = {0};
    MO_ADD(c, &outputs, result);
    return outputs;
}
