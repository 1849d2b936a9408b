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

typedef struct {
    int size;
    bool boolean;                // It is indexed by false and true,
    const mo_class *enumeration; // or by these literals.
} mo_dimension;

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
    sst_name name; // NULL for one that is given by position.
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

typedef struct {
    const mo_modification *syntax, *root;
    mo_scope *scope;
    const mo_route *route;
    bool final, of_class;
    bool projected; // It is the value of an enclosing record, and has nothing else to say.
} mo_modifier;

typedef MO_LIST(mo_modifier) mo_modifiers; // Outermost first.

typedef struct {
    const mo_expression *size;
    mo_scope *scope;
} mo_extent;

// A class, with all that short definitions have added on the way to it.
typedef struct {
    const mo_class *definition;
    mo_member *origin; // That declares `definition`.
    mo_modifiers modifiers;
    MO_LIST(mo_extent) extents;
    mo_restriction restriction;
    mo_prefixes prefixes;
    bool partial;
    const mo_class *derivative; // `= der(f, x)`

    // Of a type that extends a simple one: its equalityConstraint; and, of an external object,
    // which is an Integer here, its constructor.
    mo_member *constraint, *constructor;
} mo_type;

struct mo_closure {
    const mo_type *function;
    mo_arguments bound;
};

typedef enum { MO_UNTOUCHED, MO_BUSY, MO_DONE } mo_progress;

// An element of one instance: a component or a class.
struct mo_member {
    sst_name name;
    const mo_element *declared, *element; // Before and after redeclaration.
    mo_scope *home, *scope;               // Where each of those was written.
    mo_modifiers modifiers;
    mo_member *replaced; // The inherited member that this one redeclares.
    mo_member *inner;    // What an `outer` stands for.
    bool is_protected, absent;
    bool is_connected;      // Known only where the model has buses.
    bool is_free, is_given; // A parameter that the initial equations decide; an input of the model.
    mo_progress typed, sized, valued, tested;
    mo_type type;
    mo_value value;
    const mo_value *binding; // Once it has been evaluated; in a call, the argument.
    mo_cell *variables;      // Set aside while an algorithm keeps its own values in `value`.
    mo_scope *package;       // A class as an instance, for looking inside it.
};

// An instance of a class, or the part of one that it inherits from a base.
struct mo_scope {
    const mo_class *definition;
    mo_scope *enclosing; // In the text.
    mo_scope *derived;   // That extends it.
    mo_scope *self;      // The whole instance; the rest is kept there alone.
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

typedef struct mo_index {
    const struct mo_index *outer;
    sst_name name;
    mo_value value;
} mo_index;

typedef struct mo_frame mo_frame;

struct mo_context {
    mo_compiler *c;
    mo_scope *scope;
    const mo_index *indices;
    const mo_dimension *end;
    mo_node *guard; // True where this code is reached.
    mo_frame *loop; // The innermost algorithm that is in a loop of unknown length.
    mo_equations *into;
    mo_nodes *vanished; // In an equality: gathers what parameters of 0 multiply.
    int calls;          // How many are open under a condition that is not known yet.
    bool no_event, in_when, initial;
    bool declared; // A name means the variable, and not its value so far in an algorithm.
};

// One end of a connection: a variable, seen from inside or from outside its component.
typedef struct {
    mo_variable *variable;
    bool outside;
    int parent, next, last; // The sets, as trees and as lists.
    sst_location where;
} mo_end;

typedef struct mo_front {
    const sst_model_options *options;
    mo_scope *predefined, *root, *file, *model;
    const mo_file *main;
    MO_LIST(const char *) folders;
    MO_LIST(const mo_file *) libraries;
    MO_LIST(mo_scope *) instances;
    MO_LIST(mo_end) ends;
    MO_LIST(mo_scope *) buses; // Expandable connectors whose members have yet to be visited.
    bool is_surveying, buses_grew;
    mo_forest *forest; // NULL where nothing is overconstrained.
    MO_LIST(mo_table) tables;
} mo_front;

// library.c
void mo_open_library(mo_compiler *c, const sst_model_options *options);
const mo_element *mo_load_class(mo_compiler *c, const mo_scope *scope, sst_name name);

const sst_source *mo_read_source(mo_compiler *c, const char *path);
bool mo_look_for_file(mo_compiler *c, const char *path); // The model depends on the answer.

// The file that a model names: by a modelica:// or file:// address, or from the model's folder.
const char *mo_resource_path(mo_compiler *c, const char *name);

// lookup.c. The first three give NULL for a name that is not there.
mo_member *mo_member_named(mo_compiler *c, mo_scope *scope, sst_name name);
mo_member *mo_look_up(mo_compiler *c, mo_scope *scope, sst_name name);

// Follows a path through classes, and stops at a component or at an enumeration's literal.
mo_member *mo_resolve(mo_compiler *c, mo_scope *scope, const mo_path *path, int *used);
mo_member *mo_find_class(mo_compiler *c, mo_scope *scope, const mo_path *path);
mo_member *mo_field(mo_compiler *c, mo_scope *instance, sst_name name); // A public one.
mo_scope *mo_package(mo_compiler *c, mo_member *member);
_Noreturn void mo_unknown(mo_compiler *c, const mo_scope *scope, sst_name name);

// instance.c. `like` gives the fields from `parent` on.
mo_scope *mo_instantiate(mo_compiler *c, const mo_type *type, mo_modifiers modifiers,
                         mo_scope like);
mo_member *mo_add_member(mo_compiler *c, mo_scope *scope, const mo_element *element);
void mo_register(mo_compiler *c, mo_scope *scope, mo_member *member);

// type.c. The type of a component has all its modifiers, dimensions and prefixes.
const mo_type *mo_type_of(mo_compiler *c, mo_member *member);
mo_member *mo_class_extended(mo_compiler *c, mo_scope *enclosing, const mo_class *definition);

// False where it is done already. Otherwise the caller ends with MO_DONE and `c->depth--`.
bool mo_begin(mo_compiler *c, mo_progress *progress, const mo_member *member, const char *what);

// restriction.c
void mo_check_class(mo_compiler *c, const mo_scope *instance);
void mo_check_base(mo_compiler *c, const mo_class *derived, const mo_type *base);
void mo_check_component(mo_compiler *c, const mo_member *member, const mo_type *base);
void mo_check_kinship(mo_compiler *c, const mo_class *derived, const mo_type *base);
bool mo_same_declaration(const mo_element *a, const mo_element *b);

// modifier.c
void mo_add_modifier(mo_compiler *c, mo_modifiers *to, const mo_modification *it, mo_scope *scope);
void mo_add_modifiers(mo_compiler *c, mo_modifiers *to, mo_modifiers more);
mo_modifiers mo_modifiers_for(mo_compiler *c, mo_modifiers whole, sst_name name, bool is_field);
void mo_check_finals(mo_compiler *c, mo_modifiers modifiers, sst_name name);
void mo_check_final(mo_compiler *c, mo_modifiers modifiers, sst_name name, int outer);
const mo_modifier *mo_deciding(mo_modifiers modifiers); // That gives the value, or NULL.
mo_value mo_modifier_value(mo_compiler *c, const mo_modifier *it, int rank);

// member.c
const mo_value *mo_size_of(mo_compiler *c, mo_member *member); // Its cells may be missing.
const mo_value *mo_value_of(mo_compiler *c, mo_member *member);
const mo_value *mo_binding_of(mo_compiler *c, mo_member *member); // NULL where it has none.
bool mo_is_settable(const mo_member *member);
bool mo_is_present(mo_compiler *c, mo_member *member);
const char *mo_element_name(mo_compiler *c, const mo_member *member, int element);

// Has no cells where it is not set; otherwise element i has cell i % count.
mo_value mo_attribute(mo_compiler *c, mo_member *member, const char *name, mo_kind kind);

static inline bool mo_is_component(const mo_member *member)
{
    return member->declared->form == MO_COMPONENT;
}

// value.c
mo_value mo_scalar(mo_compiler *c, mo_kind kind, mo_node *node);
mo_value mo_array(mo_compiler *c, mo_value like, int rank, const mo_dimension *dimensions);
mo_value mo_vector(mo_compiler *c, mo_value like, int size);
mo_value mo_like(mo_compiler *c, mo_value like); // New cells, the same shape.
mo_value mo_element_at(mo_value array, int element);
mo_value mo_part_at(mo_value array, int rank, int part); // Of that rank.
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
const char *mo_describe(mo_compiler *c, mo_value value);                          // "Real[3]"
mo_node *mo_need(mo_compiler *c, mo_value value, mo_kind kind, const char *what); // A scalar.
int mo_known(mo_compiler *c, mo_value value, mo_kind kind, const char *what);

static inline bool mo_is_numeric(mo_value value)
{
    return value.kind <= MO_INTEGER;
}

// evaluate.c
mo_context mo_context_of(mo_compiler *c, mo_scope *scope);
mo_context mo_guarded(const mo_context *at, mo_node *condition);
mo_value mo_evaluate(const mo_context *at, const mo_expression *it);
mo_values mo_evaluate_all(const mo_context *at, mo_expressions items);
mo_value mo_snapshot(mo_compiler *c, mo_value value); // That later assignments leave alone.
mo_node *mo_condition(const mo_context *at, const mo_expression *it);
mo_values mo_comprehend(const mo_context *at, const mo_expression *it, mo_dimension *dimensions);

// The body, an expression or clauses, gives a range that is not written.
mo_value mo_range_of(const mo_context *at, const mo_iterator *iterator, const mo_expression *body,
                     const mo_clauses *clauses);

// reference.c. The cells of a selection are offsets into the array, as nodes.
mo_value mo_selection(const mo_context *at, mo_value array, mo_expressions subscripts);
mo_value mo_subscript(const mo_context *at, mo_value array, mo_expressions subscripts);
mo_value mo_read(const mo_context *at, mo_member *member);
mo_value mo_reference(const mo_context *at, const mo_path *path);
mo_member *mo_named_member(const mo_context *at, const mo_expression *it); // If it is one name.
bool mo_names_class(const mo_context *at, const mo_expression *it);

// operator.c
mo_value mo_operate(const mo_context *at, const char *symbol, mo_value a, mo_value b);
mo_value mo_prefix(const mo_context *at, const char *symbol, mo_value a);
mo_node *mo_less(const mo_context *at, mo_op op, mo_node *a, mo_node *b);

// call.c. Each gives all outputs.
mo_values mo_call(const mo_context *at, const mo_expression *call);
bool mo_call_overloaded(const mo_context *at, const char *symbol, mo_arguments arguments,
                        mo_value *result);
mo_value mo_apply_function(const mo_context *at, const mo_type *function, mo_arguments arguments);
mo_value mo_make_closure(const mo_context *at, const mo_expression *it);
mo_arguments mo_evaluate_arguments(const mo_context *at, const mo_expression *call);

// external.c: sets the outputs of a call.
void mo_run_external(const mo_context *at, mo_scope *function, const mo_clause *clause);

// builtin*.c. Each is false for a name that it does not know.
bool mo_call_scalar_builtin(const mo_context *at, const mo_expression *call, mo_value *result);
bool mo_call_array_builtin(const mo_context *at, const mo_expression *call, mo_value *result);
bool mo_call_event_builtin(const mo_context *at, const mo_expression *call, mo_value *result);

// Puts the arguments in the order of `names`, which are separated by spaces; NULL for a gap.
void mo_order_arguments(mo_compiler *c, const mo_expression *call, const char *names, int required,
                        const mo_expression **ordered);

// equation.c
void mo_equate(const mo_context *at, mo_value left, mo_value right);
void mo_add_equations(const mo_context *at, mo_clauses clauses, bool connections);
mo_values mo_outputs_for(const mo_context *at, const mo_clause *clause); // (a, b) = f()
void mo_invoke(const mo_context *at, const mo_expression *call);
void mo_assert(const mo_context *at, mo_node *holds, mo_node *message, unsigned effect);
mo_node *mo_trigger(const mo_context *at, const mo_expression *condition); // Of a `when`.

// algorithm.c and assign.c
void mo_execute(const mo_context *at, mo_clauses clauses);
void mo_add_algorithm(const mo_context *at, const mo_section *section);
void mo_assert_in_loop(mo_frame *frame, mo_node *holds, mo_node *message, unsigned effect);

// connect.c
void mo_connect(const mo_context *at, const mo_clause *clause);
void mo_close_connections(mo_compiler *c);
mo_node *mo_in_stream(mo_compiler *c, const mo_variable *stream);
int mo_cardinality(const mo_context *at, const mo_expression *connector);

// bus.c. A member that a bus declares is there only if something is connected to it.
void mo_survey_connection(const mo_context *at, const mo_clause *clause);
bool mo_is_on_bus(mo_compiler *c, mo_member *member);

// overconstrained.c. The first is NULL unless the member is of an overdetermined type.
mo_member *mo_equality_constraint(mo_compiler *c, const mo_member *member);
void mo_connect_overconstrained(const mo_context *at, mo_value a, mo_value b,
                                mo_member *constraint);
void mo_declare_in_forest(const mo_context *at, const mo_expression *call); // Connections.root()
void mo_close_forest(mo_compiler *c);
mo_value mo_ask_forest(const mo_context *at, const mo_expression *call); // Connections.isRoot()

// flatten.c: fills `c->flat`.
mo_member *mo_choose_model(mo_compiler *c, const char *class_name);
void mo_flatten(mo_compiler *c, mo_member *model);
