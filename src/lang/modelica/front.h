// The front end: from classes to one flat system of scalar equations.
//
// It is lazy. A member gets its type, its size and its value when something first asks for them,
// so declarations may come in any order. Parameters become numbers, and functions are inlined.
#pragma once

#include "lang/modelica/parse/syntax.h"

typedef struct mo_scope mo_scope;
typedef struct mo_member mo_member;
typedef struct mo_closure mo_closure;
typedef struct mo_context mo_context;
typedef struct mo_forest mo_forest;
typedef struct mo_table mo_table;

// One dimension of an array.
typedef struct {
    int size;
    bool boolean;                // It is indexed by false and true.
    const mo_class *enumeration; // It is indexed by the literals of this type; usually NULL.
} mo_dimension;

// One element of a value. The value's kind says which member is in use.
typedef union {
    mo_node *node;
    mo_scope *record; // Also any other instance of a class.
    const mo_closure *closure;
} mo_cell;

// A scalar, or an array in row-major order.
typedef struct {
    mo_kind kind;
    int rank, count;
    const mo_class *enumeration;
    const mo_dimension *dimensions;
    mo_cell *cells;
} mo_value;

typedef MO_LIST(mo_value) mo_values;

typedef struct {
    sst_name name; // NULL for an argument that is given by position.
    mo_value value;
} mo_argument;

typedef MO_LIST(mo_argument) mo_arguments;

// How a modifier that was written for a whole reaches a part: by an element, or by a field.
typedef struct mo_route {
    const struct mo_route *before;
    const mo_value *array;
    int element;
    sst_name field;
} mo_route;

// A modification, with the scope in which its names are looked up.
typedef struct {
    const mo_modification *syntax, *root; // `root` is the outermost modification around `syntax`.
    mo_scope *scope;
    const mo_route *route;
    bool final, of_class;
    bool projected; // It is the value of an enclosing record, so only its value counts.
} mo_modifier;

typedef MO_LIST(mo_modifier) mo_modifiers; // Outermost first.

// The size of one dimension, as written.
typedef struct {
    const mo_expression *size;
    mo_scope *scope;
} mo_extent;

// A class, with all that short definitions have added on the way to it.
typedef struct {
    const mo_class *definition;
    mo_member *origin; // The member that declares `definition`.
    mo_modifiers modifiers;
    MO_LIST(mo_extent) extents;
    mo_restriction restriction;
    mo_prefixes prefixes;
    bool partial;
    const mo_class *derivative; // `= der(f, x)`

    mo_member *constraint;  // The equalityConstraint of a type that extends a simple one.
    mo_member *constructor; // Of an external object, which is an Integer here.
} mo_type;

// A function, with the arguments that have been bound so far.
struct mo_closure {
    const mo_type *function;
    mo_arguments bound;
};

// Of a step of the lazy instantiation. Meeting MO_BUSY means that something depends on itself.
typedef enum { MO_UNTOUCHED, MO_BUSY, MO_DONE } mo_progress;

// An element of one instance: a component or a class.
struct mo_member {
    sst_name name;
    const mo_element *declared, *element; // Before and after redeclaration.
    mo_scope *home, *scope;               // Where `declared` and `element` were written.
    mo_modifiers modifiers;
    mo_member *replaced; // The inherited member that this one redeclares.
    mo_member *inner;    // What an `outer` stands for.
    bool is_protected, absent;
    bool is_connected;                        // Known only where the model has buses.
    bool is_free;                             // A parameter that the initial equations decide.
    bool is_given;                            // An input of the model.
    mo_progress typed, sized, valued, tested; // `tested` is for the condition of a component.
    mo_type type;
    mo_value value;
    const mo_value *binding; // Once it has been evaluated; in a call, the argument.
    mo_cell *variables;      // Set aside while an algorithm keeps its own values in `value`.
    mo_scope *package;       // A class as an instance, for looking inside it.
};

// An instance of a class, or the part of one that it inherits from a base.
struct mo_scope {
    const mo_class *definition;
    mo_scope *enclosing; // The scope around it in the text.
    mo_scope *derived;   // The scope that extends it.
    mo_scope *instance;  // The whole instance. The fields below are set only there.
    mo_scope *parent;    // The instance that holds it.
    const mo_type *type;
    const char *name; // With a dot after it, unless it is empty.
    MO_LIST(mo_member *) members;
    MO_LIST(mo_scope *) parts; // Itself and its bases.
    mo_prefixes prefixes;
    bool hidden;  // Something on the way to it is protected.
    bool exposed; // Its inputs are the model's.
    bool in_connector;
    mo_member *owner; // The class, where it is instantiated only to be looked into.
    sst_location called_at;
    const mo_context *caller; // Not NULL in a call, where members are storage and not variables.
};

// The value of a `for` iterator, in a list from the innermost to the outermost.
typedef struct mo_index {
    const struct mo_index *outer;
    sst_name name;
    mo_value value;
} mo_index;

typedef struct mo_frame mo_frame;

// Where an expression is evaluated. A nested construct changes a copy, on the stack.
struct mo_context {
    mo_compiler *c;
    mo_scope *scope;
    const mo_index *indices;
    const mo_dimension *end; // In a subscript: the dimension that `end` refers to.
    mo_node *guard;          // True where this code is reached.
    mo_frame *loop;          // The innermost algorithm that is in a loop of unknown length.
    mo_equations *into;      // Takes the equations that are made.
    mo_nodes *vanished;      // In an equality: gathers what parameters of 0 multiply.
    int calls;               // How many calls are open under a condition that is not known yet.
    bool no_event, in_when, initial;
    bool declared; // A name means the variable, and not its value so far in an algorithm.
};

// One end of a connection: a variable, seen from inside or from outside its component.
typedef struct {
    mo_variable *variable;
    bool outside;
    int parent, next, last; // Each connection set is both a union-find tree and a linked list.
    sst_location where;
} mo_connection_end;

// The state of the front end. It lives in the compiler's arena.
typedef struct mo_front {
    const sst_model_options *options;
    mo_scope *predefined, *root, *file, *model;
    const mo_file *main;
    MO_LIST(const char *) folders;
    MO_LIST(const mo_file *) libraries;
    MO_LIST(mo_scope *) instances;
    MO_LIST(mo_connection_end) ends;
    MO_LIST(mo_scope *) buses; // Expandable connectors whose members have yet to be visited.
    bool is_surveying, buses_grew;
    mo_forest *forest; // NULL where nothing is overconstrained.
    MO_LIST(mo_table) tables;
} mo_front;

// instantiate/library.c
void mo_open_library(mo_compiler *c, const sst_model_options *options);
const mo_element *mo_load_class(mo_compiler *c, const mo_scope *scope, sst_name name);

const sst_source *mo_read_source(mo_compiler *c, const char *path);
bool mo_look_for_file(mo_compiler *c, const char *path); // Also reports the file as a dependency.

// The file that a model names: by a modelica:// or file:// address, or from the model's folder.
const char *mo_resource_path(mo_compiler *c, const char *name);

// instantiate/lookup.c. A name that is not there gives NULL.
mo_member *mo_member_named(mo_compiler *c, mo_scope *scope, sst_name name);
mo_member *mo_look_up(mo_compiler *c, mo_scope *scope, sst_name name);

// Follows a path through classes, and stops at a component or at an enumeration's literal.
// `*used` is the number of the path's parts that led to the result.
mo_member *mo_resolve(mo_compiler *c, mo_scope *scope, const mo_path *path, int *used);

// These fail for a name that is not there. A field must be public.
mo_member *mo_find_class(mo_compiler *c, mo_scope *scope, const mo_path *path);
mo_member *mo_field(mo_compiler *c, mo_scope *instance, sst_name name);
mo_scope *mo_package(mo_compiler *c, mo_member *member);
_Noreturn void mo_fail_undeclared(mo_compiler *c, const mo_scope *scope, sst_name name);

// instantiate/choose.c: the class with this name, or for NULL the file's own model.
mo_member *mo_choose_model(mo_compiler *c, const char *class_name);

// instantiate/instance.c. The new scope copies its fields from `parent` on from `like`.
mo_scope *mo_instantiate(mo_compiler *c, const mo_type *type, mo_modifiers modifiers,
                         mo_scope like);
mo_member *mo_add_member(mo_compiler *c, mo_scope *scope, const mo_element *element);
void mo_register(mo_compiler *c, mo_scope *scope, mo_member *member);

// instantiate/type.c. The type of a component has all its modifiers, dimensions and prefixes.
const mo_type *mo_type_of(mo_compiler *c, mo_member *member);
mo_member *mo_class_extended(mo_compiler *c, mo_scope *enclosing, const mo_class *definition);

// Begins a lazy step; false if it is done. The caller ends it with MO_DONE and
// mo_ascend().
bool mo_begin(mo_compiler *c, mo_progress *progress, const mo_member *member, const char *what);

// instantiate/restriction.c
void mo_check_class(mo_compiler *c, const mo_scope *instance);
void mo_check_base(mo_compiler *c, const mo_class *derived, const mo_type *base);
void mo_check_component(mo_compiler *c, const mo_member *member, const mo_type *base);
void mo_check_inheritance(mo_compiler *c, const mo_class *derived, const mo_type *base);
bool mo_same_declaration(const mo_element *a, const mo_element *b);

// instantiate/modifier.c
void mo_add_modifier(mo_compiler *c, mo_modifiers *to, const mo_modification *modification,
                     mo_scope *scope);
void mo_add_modifiers(mo_compiler *c, mo_modifiers *to, mo_modifiers more);
mo_modifiers mo_modifiers_for(mo_compiler *c, mo_modifiers whole, sst_name name, bool is_field);
void mo_check_finals(mo_compiler *c, mo_modifiers modifiers, sst_name name);
void mo_check_final(mo_compiler *c, mo_modifiers modifiers, sst_name name, int outer);
const mo_modifier *mo_binding_modifier(mo_modifiers modifiers); // NULL if none gives a value.
mo_value mo_modifier_value(mo_compiler *c, const mo_modifier *modifier, int rank);

// instantiate/member.c
const mo_value *mo_size_of(mo_compiler *c, mo_member *member); // Its cells may be missing.
const mo_value *mo_value_of(mo_compiler *c, mo_member *member);
const mo_value *mo_binding_of(mo_compiler *c, mo_member *member); // NULL where it has none.
bool mo_is_settable(const mo_member *member);
bool mo_is_present(mo_compiler *c, mo_member *member);
const char *mo_element_name(mo_compiler *c, const mo_member *member, int element);

// The result has no cells if the attribute is not set. Otherwise element i has cell i % count.
mo_value mo_attribute(mo_compiler *c, mo_member *member, const char *name, mo_kind kind);

static inline bool mo_is_component(const mo_member *member)
{
    return member->declared->form == MO_COMPONENT;
}

// Whether a type is predefined, an enumeration, an array, or an input or output. A class that
// extends such a type can hold nothing else.
static inline bool mo_is_simple_type(const mo_type *type)
{
    return type->definition->kind != MO_RECORD || type->extents.count || type->prefixes.causality;
}

// flatten/value.c. A new value takes its type from `like`.
mo_value mo_scalar(mo_compiler *c, mo_kind kind, mo_node *node);
mo_value mo_array(mo_compiler *c, mo_value like, int rank, const mo_dimension *dimensions);
mo_value mo_vector(mo_compiler *c, mo_value like, int size);
mo_value mo_new_like(mo_compiler *c, mo_value like); // New cells, the same shape.
mo_value mo_element_at(mo_value array, int element);
mo_value mo_part_at(mo_value array, int rank, int part); // A subarray of this rank.
mo_value mo_stack(mo_compiler *c, int rank, const mo_dimension *dimensions, mo_values parts);
mo_value mo_concatenate(mo_compiler *c, int axis, mo_values parts);
mo_value mo_promote(mo_compiler *c, mo_value value, int rank);
mo_value mo_choose(mo_compiler *c, mo_node *condition, mo_value a, mo_value b);
mo_value mo_index_value(mo_compiler *c, const mo_dimension *dimension, int position);
mo_value mo_all_indices(mo_compiler *c, const mo_dimension *dimension);
bool mo_same_shape(mo_value a, mo_value b);
bool mo_same_enumeration(const mo_class *a, const mo_class *b);
bool mo_converts(mo_value from, mo_value to);
mo_value mo_common_type(mo_compiler *c, mo_value a, mo_value b);
void mo_require_fit(mo_compiler *c, mo_value from, mo_value to, const char *name);
const char *mo_describe(mo_compiler *c, mo_value value); // "Real[3]"

// Each fails unless the value is a scalar of this kind; the second also unless it is a constant.
mo_node *mo_require_scalar(mo_compiler *c, mo_value value, mo_kind kind, const char *what);
int mo_require_known(mo_compiler *c, mo_value value, mo_kind kind, const char *what);

static inline bool mo_is_numeric(mo_value value)
{
    return value.kind <= MO_INTEGER;
}

// flatten/evaluate.c
mo_context mo_context_of(mo_compiler *c, mo_scope *scope);
mo_context mo_guarded(const mo_context *context, mo_node *condition);
mo_value mo_evaluate(const mo_context *context, const mo_expression *expression);
mo_values mo_evaluate_all(const mo_context *context, mo_expressions items);
mo_value mo_snapshot(mo_compiler *c, mo_value value); // A copy that assignments leave alone.
mo_node *mo_condition(const mo_context *context, const mo_expression *expression);
mo_values mo_comprehend(const mo_context *context, const mo_expression *expression,
                        mo_dimension *dimensions);

// The values of an iterator. A range that is not written follows from `body` or `clauses`.
mo_value mo_range_of(const mo_context *context, const mo_iterator *iterator,
                     const mo_expression *body, const mo_clauses *clauses);

// flatten/reference.c. The cells of a selection are offsets into the array, as nodes.
mo_value mo_selection(const mo_context *context, mo_value array, mo_expressions subscripts);
mo_value mo_subscript(const mo_context *context, mo_value array, mo_expressions subscripts);
mo_value mo_read(const mo_context *context, mo_member *member);
mo_value mo_reference(const mo_context *context, const mo_path *path);
mo_member *mo_named_member(const mo_context *context, const mo_expression *expression); // Or NULL.
bool mo_names_class(const mo_context *context, const mo_expression *expression);

// flatten/operator.c
mo_value mo_operate(const mo_context *context, mo_operator op, mo_value a, mo_value b);
mo_value mo_prefix(const mo_context *context, mo_operator op, mo_value a);

// MO_LESS or MO_AT_MOST, as a relation that makes events unless the context forbids them.
mo_node *mo_less(const mo_context *context, mo_op op, mo_node *a, mo_node *b);

// flatten/call.c
mo_values mo_call(const mo_context *context, const mo_expression *call); // Gives all outputs.
bool mo_call_overloaded(const mo_context *context, const char *symbol, mo_arguments arguments,
                        mo_value *result);
mo_value mo_apply_function(const mo_context *context, const mo_type *function,
                           mo_arguments arguments);
mo_value mo_make_closure(const mo_context *context, const mo_expression *expression);
mo_arguments mo_evaluate_arguments(const mo_context *context, const mo_expression *call);

// Puts the arguments in the order of `names`, which are separated by spaces; NULL for a gap.
void mo_order_arguments(mo_compiler *c, const mo_expression *call, const char *names, int required,
                        const mo_expression **ordered);

// external/external.c: sets the outputs of a call.
void mo_run_external(const mo_context *context, mo_scope *function, const mo_clause *clause);

// flatten/builtin_*.c. Each is false for a name that it does not know.
bool mo_call_scalar_builtin(const mo_context *context, const mo_expression *call, mo_value *result);
bool mo_call_array_builtin(const mo_context *context, const mo_expression *call, mo_value *result);
bool mo_call_event_builtin(const mo_context *context, const mo_expression *call, mo_value *result);

// flatten/equation.c. `connections` selects the pass: only connections, or all but them.
void mo_equate(const mo_context *context, mo_value left, mo_value right);
void mo_add_equations(const mo_context *context, mo_clauses clauses, bool connections);
mo_values mo_outputs_for(const mo_context *context, const mo_clause *clause); // (a, b) = f()
void mo_invoke(const mo_context *context, const mo_expression *call);
void mo_assert(const mo_context *context, mo_node *holds, mo_node *message, mo_effect effect);
mo_node *mo_trigger(const mo_context *context, const mo_expression *condition); // Of a `when`.

// flatten/algorithm.c and flatten/assign.c
void mo_execute(const mo_context *context, mo_clauses clauses);
void mo_add_algorithm(const mo_context *context, const mo_section *section);
void mo_assert_in_loop(mo_frame *frame, mo_node *holds, mo_node *message, mo_effect effect);

// flatten/connect.c
void mo_connect(const mo_context *context, const mo_clause *clause);
void mo_close_connections(mo_compiler *c);
mo_node *mo_in_stream(mo_compiler *c, const mo_variable *stream);
int mo_cardinality(const mo_context *context, const mo_expression *connector);

// flatten/bus.c. A member that a bus declares is there only if something is connected to it.
void mo_survey_connection(const mo_context *context, const mo_clause *clause);
bool mo_is_on_bus(mo_compiler *c, mo_member *member);

// flatten/overconstrained.c. Only a member of an overdetermined type has an equalityConstraint.
mo_member *mo_equality_constraint(mo_compiler *c, const mo_member *member);
void mo_connect_overconstrained(const mo_context *context, mo_value a, mo_value b,
                                mo_member *constraint);
void mo_declare_in_forest(const mo_context *context,
                          const mo_expression *call); // Connections.root()
void mo_close_forest(mo_compiler *c);
mo_value mo_ask_forest(const mo_context *context,
                       const mo_expression *call); // Connections.isRoot()

// flatten/flatten.c: fills `c->flat`.
void mo_flatten(mo_compiler *c, mo_member *model);
