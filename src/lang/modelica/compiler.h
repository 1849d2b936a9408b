// What all passes share: memory, limits, the way out on an error, and the flat model.
//
// Everything that a pass makes is in an arena or in this struct, so the first error can leave by
// longjmp with nothing to release on the way.
#pragma once

#include <math.h>
#include <setjmp.h>

#include "base/intern.h"
#include "lang/modelica/graph.h"
#include "lang/modelica/modelica.h"
#include "lang/modelica/rules.h"

enum { MO_MOST_NESTING = 200, MO_MOST_DEPTH = 1500, MO_MOST_ELEMENTS = 1 << 24 };

typedef enum {
    MO_REAL,
    MO_INTEGER,
    MO_BOOLEAN,
    MO_STRING,
    MO_ENUM,
    MO_RECORD,
    MO_FUNCTION
} mo_kind;
enum { MO_NEVER = 1, MO_AVOID, MO_DEFAULT, MO_PREFER, MO_ALWAYS }; // StateSelect

// One scalar of the flat model.
struct mo_variable {
    const char *name;
    sst_location where;
    int index;
    mo_kind kind;
    enum { MO_UNKNOWN, MO_GIVEN, MO_FREE_PARAMETER, MO_PREVIOUS } role;
    bool discrete; // It changes only at events.
    bool assigned; // By a `when`.
    bool has_start, fixed, reinitialised;
    bool is_state; // For now: index reduction may choose others as the run goes on.
    int state_select;
    double nominal;
    mo_node *node, *start;
    mo_node *alias; // A constant, or another variable or its negative, that replaced it.
    mo_variable *derivative, *integral, *previous;
    mo_variable *carrier; // The flow variable beside a stream variable.
    bool flow, is_signal, is_on_bus;
    int default_equation; // Of a component's input, from 1: the value that its declaration gives.
    bool differentiated;  // By the model as written, and not only by index reduction.
};

typedef MO_LIST(mo_variable *) mo_variables;

typedef struct {
    mo_node *left, *right;
    sst_location where;
    const char *owner; // The component that it belongs to; empty at the top.
    mo_kind kind;
    mo_variable *target; // The only variable that it may be solved for, if there is one.
    mo_node *vanished;   // What a parameter of 0 has multiplied away, if there is one such thing.
} mo_equation;

typedef MO_LIST(mo_equation) mo_equations;

typedef struct {
    mo_node *holds, *message;
    sst_location where;
    enum { MO_FAILS, MO_WARNS, MO_TERMINATES } effect;
    bool in_when, initial, reported;
} mo_assertion;

typedef struct {
    mo_variable *state;
    mo_node *fires, *value;
    sst_location where;
    double pending;
} mo_reinit;

typedef struct {
    mo_node *input;
    double shortest, longest; // The delay; the first is 0 where it varies.
} mo_delay;

typedef struct {
    mo_variables variables;
    mo_equations equations, initial;
    MO_LIST(mo_assertion) assertions;
    MO_LIST(mo_reinit) reinits;
    MO_LIST(mo_delay) delays;
    MO_LIST(sst_model_port) ports;
    mo_nodes port_nodes;
    const char *name, *full_name;
    sst_location where;
    sst_experiment experiment;
    bool has_connectors;
} mo_flat;

struct mo_compiler {
    sst_arena lasting, *arena; // Lists grow in `arena`, which a plan points at its own.
    sst_interner *names;
    sst_findings *findings;
    void (*report)(void *user, const sst_rule *rule, sst_location where, const char *message);
    void *user;
    jmp_buf escape;
    sst_status status;
    sst_location where; // What is being worked on.
    int64_t bytes_left, work_left;
    bool (*may_go_on)(void *user);
    int64_t until_poll; // Work that may be done before that is asked again.
    int depth;
    SST_VECTOR(sst_source *) sources;
    sst_text scratch;
    sst_map table; // For every pass: each keys it by addresses of its own.
    sst_map seen;  // For one step at a time.
    mo_graph graph;
    mo_flat flat;
    struct mo_front *front;
};

void mo_compiler_init(mo_compiler *c, sst_findings *findings, const sst_model_options *options);
void mo_compiler_free(mo_compiler *c);
void mo_renew_limits(mo_compiler *c, unsigned shift);

// Reports at `c->where`, and leaves through `c->escape`.
_Noreturn void mo_fail(mo_compiler *c, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4);
void mo_note(mo_compiler *c, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4); // And stays.
_Noreturn void mo_unsupported(mo_compiler *c, const char *construct);

void *mo_allocate(mo_compiler *c, sst_arena *arena, size_t size) __attribute__((returns_nonnull));
void *mo_grow(mo_compiler *c, const void *items, int *capacity, size_t size)
    __attribute__((returns_nonnull));

#define MO_NEW(c, type, count) ((type *)mo_allocate(c, (c)->arena, (size_t)(count) * sizeof(type)))

// The added expression must not itself grow the list.
#define MO_ADD(c, list, ...)                                                                       \
    ((list)->items && (list)->count < (list)->capacity                                             \
         ? (void)0                                                                                 \
         : (void)((list)->items = mo_grow(c, (const void *)(list)->items, &(list)->capacity,       \
                                          sizeof *(list)->items)),                                 \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

// Leaves through `c->escape` if the model's owner wants no more work done.
void mo_poll(mo_compiler *c);

// Counts steps of compiling, or instructions that were run.
static inline void mo_pace(mo_compiler *c, int64_t work)
{
    c->until_poll -= work;
    if (c->until_poll < 0) {
        mo_poll(c);
    }
}

static inline void mo_spend(mo_compiler *c, int64_t work)
{
    mo_pace(c, work);
    c->work_left -= work;
    if (c->work_left < 0) {
        mo_fail(c, &mo_rule_limit, "compiling this takes more steps than the limit allows");
    }
}

// Brackets a step of any recursion that the source controls; `c->depth--` ends it.
void mo_descend(mo_compiler *c);

sst_name mo_name(mo_compiler *c, const char *text);
const char *mo_format(mo_compiler *c, const char *format, ...) SST_PRINTF(2, 3);

mo_variable *mo_new_variable(mo_compiler *c, const char *name, mo_kind kind, bool discrete);
mo_variable *mo_derivative_of(mo_compiler *c, mo_variable *variable);
mo_variable *mo_previous_of(mo_compiler *c, mo_variable *variable);

// NULL unless the node is a variable.
static inline mo_variable *mo_variable_at(const mo_compiler *c, const mo_node *node)
{
    return node->op == MO_VARIABLE ? c->flat.variables.items[(int)node->number] : NULL;
}
