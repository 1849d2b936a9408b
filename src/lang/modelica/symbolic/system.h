// The symbolic passes: from flat equations to a plan, which is bytecode that solves them in order.
//
// The flat model is a differential-algebraic system F(der(x), x, y, t) = 0. These passes remove
// aliases, reduce its index, choose the states x, and sort and tear the rest, so that running the
// plan computes der(x) = f(x, t) and y = g(x, t).
#pragma once

#include "lang/modelica/compiler.h"

// alias.c: drops each equation a = ±b or a = number, with one of its variables.
void mo_remove_aliases(mo_compiler *c);

// alias.c: makes the inputs, and the variables that a `when` assigns, discrete.
void mo_mark_discrete(mo_compiler *c);

// An equation, with the indices of the variables in it.
typedef struct {
    mo_equation equation;
    mo_ints reads;    // The variables that must be known to evaluate it.
    mo_ints solvable; // The variables that it may be solved for.
    int derivative,
        integral; // The rows that are its time derivative, and that it came from; or -1.
} mo_row;

typedef MO_LIST(mo_row) mo_rows;

// What is to be solved for.
typedef enum {
    MO_FOR_BALANCE, // Each variable, taken together with its derivatives.
    MO_FOR_INDEX,   // Each highest derivative.
    MO_FOR_START,   // Everything, with free parameters and pre().
    MO_FOR_STEP     // All but the states.
} mo_purpose;

// A matching in the bipartite graph of equations (rows) and variables.
typedef struct {
    mo_purpose purpose;
    mo_rows rows;
    mo_ints variable_of;  // For each row; -1 for none.
    mo_ints row_of;       // For each variable; -1 for none.
    mo_ints reached_from; // For each variable: the row that the last search came by.
    mo_ints searched;     // The rows of the last search.
    mo_ints stamp;        // For each variable: the last search that reached it.
    int search;           // The number of the present search.
} mo_matching;

// matching.c
mo_row mo_row_for(mo_compiler *c, mo_equation equation, mo_purpose purpose);
bool mo_is_unknown(const mo_variable *variable, mo_purpose purpose);
mo_matching mo_new_matching(mo_compiler *c, mo_purpose purpose, int rows); // With room for them.
int mo_add_row(mo_compiler *c, mo_matching *matching, mo_row row);
void mo_cover_variables(mo_compiler *c, mo_matching *matching); // Makes room for new variables.
void mo_pair(mo_matching *matching, int row, int variable);

// Finds a variable for a row, by an augmenting path. After a failure `searched` holds the rows
// that compete for too few variables.
bool mo_match(mo_compiler *c, mo_matching *matching, int row);

// Fails, naming variables and equations, unless each unknown has a row and each row an unknown.
void mo_require_complete(mo_compiler *c, mo_matching *matching);
const char *mo_list_variables(mo_compiler *c, mo_ints variables);

// balance.c
int mo_count_unknowns(const mo_compiler *c, mo_purpose purpose);
void mo_check_balance(mo_compiler *c);
void mo_count_balance(mo_compiler *c); // For a part, which cannot be solved alone.

// The partial derivatives of one constraint, in its last form, by the highest derivatives.
typedef struct {
    int row, order; // How often it has been differentiated.
    mo_ints variables;
    mo_nodes partials;
} mo_constraint;

// The system after index reduction. The model owns it.
typedef struct {
    mo_rows rows; // The equations, and the derivatives that index reduction added.
    MO_LIST(mo_constraint) constraints;
    bool partials_vary; // Some partial derivative is no constant, so the best states may change.
} mo_system;

// pantelides.c
void mo_reduce_index(mo_compiler *c, mo_system *system);

// states.c: sets `is_state`, and says whether that changed. NULL registers mean start values.
bool mo_choose_states(mo_compiler *c, const mo_system *system, const double *registers);

// Where a square matrix is not zero, in compressed columns: column j has its entries in
// rows[starts[j]] up to rows[starts[j + 1]]. Columns of one colour share no row.
typedef struct {
    int size, colour_count;
    int *starts, *rows, *colours;
} mo_pattern;

// pattern.c
typedef struct {
    mo_ints *of;        // For each variable: the columns that it depends on.
    int *stamps, stamp; // For each column: the last call of mo_depends_on() that listed it.
} mo_dependence;

// The columns that any variable in these lists depends on.
mo_ints mo_depends_on(mo_compiler *c, mo_dependence *dependence, const mo_ints *reads, int lists);
mo_pattern mo_make_pattern(mo_compiler *c, const mo_ints *columns_of_rows, int size);

typedef struct mo_block mo_block;

// One step of a plan: variable := value, or else a block.
typedef struct {
    mo_variable *variable;
    mo_node *value;
    mo_block *block;
    mo_ints rows;
    bool moves_states; // The derivative of a state needs this step.
} mo_step;

typedef MO_LIST(mo_step) mo_steps;

// Equations that must be solved together. Given the torn variables, the steps give the others, and
// Newton's method brings the residuals to zero.
struct mo_block {
    mo_variables torn;
    mo_steps steps;
    mo_nodes residuals;
    mo_pattern pattern;
    mo_node *
        *partials; // The Jacobian of the residuals by the torn variables, in the pattern's order.
    bool is_linear;
    int residual_code, jacobian_code; // Places in the plan's code.
    double *work; // MO_NEWTON_VECTORS vectors, each with a number for each torn variable.
    struct mo_matrix *matrix;
};

enum { MO_NEWTON_VECTORS = 4 };

// blocks.c and tearing.c. `places` is scratch: a 0 for each variable, before and after.
mo_steps mo_sort(mo_compiler *c, const mo_matching *matching);
mo_block *mo_tear(mo_compiler *c, const mo_matching *matching, mo_ints rows, int *places,
                  mo_dependence *dependence);

// register[to] = op(register[a], register[b], register[c])
typedef struct {
    mo_op op;
    int to, a, b, c; // For a jump or MO_SOLVE, `a` is the place to go on from.
} mo_instruction;

// The code for one choice of states, or for the start. The model owns its plans.
typedef struct {
    sst_arena arena;
    MO_LIST(mo_instruction) code;
    int dynamics, outputs, watches; // Places in the code: derivatives, other variables, the rest.
    int *messages;                  // For each assertion: the place of the code for its message.
    MO_LIST(mo_block *) blocks;
    mo_variables states, solved;
    mo_variables remembered; // The variables that have a pre().
    mo_nodes held;           // The relations, and the like, that keep their value between events.
    mo_equations surplus;    // Initial equations that were not needed, and must hold all the same.
    mo_pattern pattern;      // Of the derivatives by the states.
    bool is_forced;          // A derivative depends on the time.
    bool has_jumps;          // A derivative may jump without an event.
    mo_nodes switches; // In a forced plan: what changes a derivative's formula without an event.
} mo_plan;

// plan.c and emit.c. Each takes a zeroed plan.
void mo_plan_start(mo_compiler *c, const mo_system *system, mo_plan *plan);
void mo_plan_steps(mo_compiler *c, const mo_system *system, mo_plan *plan);
void mo_emit(mo_compiler *c, mo_plan *plan, mo_steps steps, mo_nodes watched);
