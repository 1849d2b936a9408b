// What all passes share: memory, limits, the way out on an error, and the flat model.
//
// Everything that a pass makes is in an arena or in this struct, so the first error can leave by
// longjmp with nothing to release on the way. The compiler is called `c` in every file.
#pragma once

#include <math.h>
#include <setjmp.h>

#include "base/assert.h"
#include "base/intern.h"
#include "lang/modelica/graph.h"
#include "lang/modelica/modelica.h"
#include "lang/modelica/rules.h"

enum {
    MO_MOST_NESTING = 200,
    MO_MOST_DEPTH = 1500,
    MO_MOST_ELEMENTS = 1 << 24,
    MO_MOST_DIMENSIONS = 32
};

typedef enum {
    MO_REAL,
    MO_INTEGER,
    MO_BOOLEAN,
    MO_STRING,
    MO_ENUM,
    MO_RECORD,
    MO_FUNCTION
} mo_kind;

// The literals of StateSelect, which count from 1.
enum { MO_NEVER = 1, MO_AVOID, MO_DEFAULT, MO_PREFER, MO_ALWAYS };

typedef enum {
    MO_UNKNOWN,        // The equations decide it.
    MO_GIVEN,          // An input of the model.
    MO_FREE_PARAMETER, // A parameter with fixed = false, which the initial equations decide.
    MO_PREVIOUS        // The pre() of another variable.
} mo_role;

// One scalar of the flat model. It lives in the compiler's arena.
struct mo_variable {
    const char *name;
    sst_location where;
    int index; // In `flat.variables`.
    mo_kind kind;
    mo_role role;
    bool discrete; // It changes only at events.
    bool assigned; // A `when` assigns it.
    bool has_start, fixed, reinitialised;
    bool is_state; // This can change during a run, when the states are chosen again.
    int state_select;
    double nominal;
    mo_node *node, *start;
    mo_node *alias; // A constant, or another variable or its negative, that replaced it.
    mo_variable *derivative, *integral, *previous; // For x: der(x), the y with x = der(y), pre(x).
    mo_variable *paired_flow;                      // The flow variable beside a stream variable.
    bool flow, is_signal, is_on_bus;
    int default_equation; // Of a component's input: its declaration's equation, from 1.
    bool differentiated;  // The model as written differentiates it, and not only index reduction.
};

typedef MO_LIST(mo_variable *) mo_variables;

// left = right, between scalars.
typedef struct {
    mo_node *left, *right;
    sst_location where;
    const char *owner; // The component that it belongs to; empty at the top.
    mo_kind kind;
    mo_variable *target; // The only variable that it may be solved for, if there is one.
    mo_node *vanished;   // The term that a parameter of 0 has multiplied away; usually NULL.
} mo_equation;

typedef MO_LIST(mo_equation) mo_equations;

typedef enum { MO_FAILS, MO_WARNS, MO_TERMINATES } mo_effect;

// An assert(), a terminate(), or a check that the compiler adds.
typedef struct {
    mo_node *holds, *message;
    sst_location where;
    mo_effect effect; // What happens when `holds` is false.
    bool in_when, initial, reported;
} mo_assertion;

// reinit(state, value), in a `when` whose condition is `fires`.
typedef struct {
    mo_variable *state;
    mo_node *fires, *value;
    sst_location where;
    double pending; // The value, kept between reading all reinits and applying them.
} mo_reinit;

typedef struct {
    mo_node *input;
    double shortest, longest; // Bounds on the delay time. `shortest` is 0 if that time varies.
} mo_delay;

// The flat model: what the front end makes, and the symbolic passes rewrite.
typedef struct {
    mo_variables variables;
    mo_equations equations, initial;
    MO_LIST(mo_assertion) assertions;
    MO_LIST(mo_reinit) reinits;
    MO_LIST(mo_delay) delays;
    MO_LIST(sst_model_port) ports;
    mo_nodes port_nodes; // The value of each port.
    const char *name, *full_name;
    sst_location where;
    sst_experiment experiment;
    bool has_connectors;
} mo_flat;

// Each model owns one compiler, and keeps it while it runs, since a run may need new plans.
struct mo_compiler {
    sst_arena lasting, *arena; // Lists grow in `arena`, which a plan points at its own.
    sst_interner *names;
    sst_findings *findings;
    void (*report)(void *user, const sst_rule *rule, sst_location where, const char *message);
    void *user;
    jmp_buf escape;
    sst_status status;
    sst_location where; // The source that is being worked on, where a finding will point.
    int64_t bytes_left, work_left;
    bool (*may_go_on)(void *user);
    int64_t until_poll; // Work that may be done before `may_go_on` is asked again.
    int depth;          // Of mo_descend().
    SST_VECTOR(sst_source *) sources;
    sst_text scratch;
    sst_map table; // Shared by all passes, each of which keys it by addresses of its own.
    sst_map seen;  // Scratch, which each user clears first.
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

// Reports at `c->where`, and returns.
void mo_note(mo_compiler *c, const sst_rule *rule, const char *format, ...) SST_PRINTF(3, 4);
_Noreturn void mo_unsupported(mo_compiler *c, const char *construct);

// Gives zeroed memory, and counts it against the limit.
void *mo_allocate(mo_compiler *c, sst_arena *arena, size_t size) __attribute__((returns_nonnull));

void *mo_grow(mo_compiler *c, const void *items, int *capacity, size_t size)
    __attribute__((returns_nonnull));

#define MO_NEW(c, type, count) ((type *)mo_allocate(c, (c)->arena, (size_t)(count) * sizeof(type)))

// Appends to an MO_LIST. The added expression must not itself grow the list.
#define MO_ADD(c, list, ...)                                                                       \
    ((list)->items && (list)->count < (list)->capacity                                             \
         ? (void)0                                                                                 \
         : (void)((list)->items = mo_grow(c, (const void *)(list)->items, &(list)->capacity,       \
                                          sizeof *(list)->items)),                                 \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

// Leaves through `c->escape` if the model's owner wants no more work done.
void mo_poll(mo_compiler *c);

// Counts steps of compiling, or instructions that were run, and polls now and then.
static inline void mo_pace(mo_compiler *c, int64_t work)
{
    c->until_poll -= work;
    if (c->until_poll < 0) {
        mo_poll(c);
    }
}

// As mo_pace(), and also counts the work against the limit.
static inline void mo_spend(mo_compiler *c, int64_t work)
{
    mo_pace(c, work);
    c->work_left -= work;
    if (c->work_left < 0) {
        mo_fail(c, &mo_rule_limit, "compiling this takes more steps than the limit allows");
    }
}

// These two bracket each step of a recursion whose depth the source controls.
void mo_descend(mo_compiler *c);

static inline void mo_ascend(mo_compiler *c)
{
    SST_ASSERT(c->depth > 0);
    c->depth--;
}

sst_name mo_name(mo_compiler *c, const char *text);
const char *mo_format(mo_compiler *c, const char *format, ...) SST_PRINTF(2, 3);

mo_variable *mo_new_variable(mo_compiler *c, const char *name, mo_kind kind, bool discrete);

// Each gives the variable der(x) or pre(x), which is made on first use.
mo_variable *mo_derivative_of(mo_compiler *c, mo_variable *variable);
mo_variable *mo_previous_of(mo_compiler *c, mo_variable *variable);

// True even before mo_mark_discrete() has made what a `when` assigns discrete.
static inline bool mo_changes_at_events(const mo_variable *variable)
{
    return variable->discrete || variable->assigned;
}

// NULL unless the node is a variable.
static inline mo_variable *mo_variable_at(const mo_compiler *c, const mo_node *node)
{
    return node->op == MO_VARIABLE ? c->flat.variables.items[(int)node->number] : NULL;
}

// The variable x of a term x or -x; otherwise NULL.
static inline mo_variable *mo_signed_variable(const mo_compiler *c, const mo_node *term)
{
    return mo_variable_at(c, term->op == MO_NEGATE ? term->args[0] : term);
}
