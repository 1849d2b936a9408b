// One thread's means of stepping an island. Islands share only what no force moves, so each can be
// stepped on any thread with the same result.
#pragma once

#include "engine/state.h"

// What a solve is for.
typedef enum {
    SST_FOR_POSITIONS,  // The velocities that lead from one pose to the next.
    SST_FOR_VELOCITIES, // The velocities at one pose, with the joints and contacts that act there.
    SST_FOR_LOCKS       // The same with only what joints lock.
} sst_solve_purpose;

typedef enum {
    SST_LOCK_ROLE, // Also a rigid coupling, an armature and a mere measure: they leave no state.
    SST_LIMIT_ROLE,
    SST_DRIVE_ROLE,
    SST_SPRING_ROLE // Any other spring or damper, and an actuator.
} sst_joint_role;

// What a row means for its joint, transmission or body.
typedef struct {
    size_t row;
    int joint;   // That bears its force, or SST_NONE.
    int freedom; // Of that joint, where the row acts on that freedom alone; otherwise SST_NONE.
    sst_joint_role role;
    bool angular;
    bool spins; // Its rate is its freedom's spin, and not the rate of the coordinate.
    sst_vec3 along, anchor;
    const sst_label *label;
    double *force, *rate; // Where the state keeps them. Each may be NULL.

    // Of a spring.
    double owed;              // For how long its last force is still to act.
    double hindsight;         // The ρ of spring.c.
    double overdamping;       // Of a drive: what is added to its damping so that it settles.
    double mobility, urgency; // Of a spring that is no drive, and can swing.
} sst_joint_row;

// `factor` times one degree of freedom, or else times the velocity of the second body relative to
// the first: angular, or at the anchor.
typedef struct {
    int unknown; // In the system, or -1.
    int bodies[2];
    bool angular;
    sst_vec3 along, anchor;
    double factor;
} sst_jacobian_term;

// What a row means for its pair.
typedef struct {
    size_t row;
    uint32_t pair;
    int point; // Or -1 for twisting, and -2 for rolling.
    sst_mat3 axes;
    double least_gap; // That the point may end with.
} sst_contact_row;

struct sst_stepper {
    const sst_engine *engine;
    sst_team *team; // For the narrow phase of a large island, or NULL.

    // The island.
    sst_island *island;
    const uint32_t *trees;
    sst_indices joints, transmissions, pairs;
    int size;             // In blocks.
    double greatest_mass; // Of its mechanisms.
    bool is_heap;         // It is many free bodies.

    // The substep. Velocities at one pose have a span of 0.
    sst_solve_purpose purpose;
    double time, span;
    double kick;        // How long the forces of contacts and joints act in it.
    double total_kick;  // In all the substeps of this step.
    long impact_budget; // What timing impacts may still cost in this step, in rows and trees.
    bool trial_is_new;  // Contacts have not been measured at the trial poses.

    sst_system system;
    SST_VECTOR(sst_joint_row) joint_rows;
    SST_VECTOR(sst_contact_row) contact_rows;
    SST_VECTOR(sst_jacobian_term) terms; // Of one transmission.
    sst_manifold manifold;
    SST_VECTOR(sst_contact_point) earlier_points;
    char padding[64]; // Keeps two threads' steppers out of one cache line.
};

static inline sst_rigid_tree *sst_stepper_tree(const sst_stepper *stepper, size_t i)
{
    return sst_tree_at(stepper->engine, stepper->trees[i]);
}

// A body over the present substep. A kinematic one moves at a constant rate through each step.
typedef struct {
    sst_pose start, end;
    sst_rigid_velocity mean;
} sst_body_motion;

// Takes the cost of one more solve from the budget for impacts. False if that is spent.
static inline bool sst_spend_on_impact(sst_stepper *stepper)
{
    enum { LEAST_COST = 100 };
    stepper->impact_budget -=
        (long)(LEAST_COST + stepper->island->count + stepper->system.rows.count);
    return stepper->impact_budget > 0;
}

// ---- stepper.c ----

// Takes up an island, and lists its joints and pairs.
void sst_stepper_open(sst_stepper *stepper, sst_island *island);
void sst_stepper_free(sst_stepper *stepper);

sst_body_motion sst_stepper_motion(const sst_stepper *stepper, int body);

// Starts a system with the island's mass matrix, and with the impulse that its trial lacks.
void sst_stepper_begin_system(sst_stepper *stepper);

// Solves the system, notes what is left unsolved, and sets each body's `solved`. Returns how much
// the motion's curvature makes that change uncertain, as a share of the substep's acceleration.
double sst_stepper_solve(sst_stepper *stepper);

// Each adds to the last row `factor` times the Jacobian of the second body's velocity relative to
// the first's: at a point, or angular. A range row uses only the first of the axes.
void sst_add_linear_terms(sst_stepper *stepper, const int bodies[2], sst_vec3 point,
                          const sst_mat3 *axes, double factor);
void sst_add_angular_terms(sst_stepper *stepper, const int bodies[2], const sst_mat3 *axes,
                           double factor);

// The index in the system of a degree of freedom of a tree.
static inline int sst_unknown_of(const sst_rigid_tree *tree, int dof)
{
    return tree->first_block * SST_BLOCK + dof - tree->first_dof;
}

// ---- kinematics.c ----

// Sets the bodies' axes and offsets, and the axes of the degrees of freedom, at the present poses.
void sst_tree_prepare(const sst_engine *engine, const sst_rigid_tree *tree);

// The velocity of a body's centre, and its spin, that its `twist` stands for.
static inline sst_rigid_velocity sst_velocity_of_twist(const sst_rigid_body *body)
{
    const double *t = body->twist.at;
    sst_vec3 spin = {t[3], t[4], t[5]};
    return (sst_rigid_velocity){
        sst_add((sst_vec3){t[0], t[1], t[2]}, sst_cross(spin, body->offset)), spin};
}

// Sets each body's `trial`: where the guessed rates lead in `span`, which may be 0.
void sst_tree_move(const sst_engine *engine, const sst_rigid_tree *tree, double span);

// ---- momentum.c ----

// Adds the tree's mass matrix and its p to the system.
void sst_tree_add_inertia(sst_stepper *stepper, const sst_rigid_tree *tree);

// Twice the kinetic energy of some changes of velocity.
typedef struct {
    double correction;   // From the guess to the solution,
    double acceleration; // and from the last substep to the solution.
    double motion;       // From rest to the solution.
    double turn;         // The greatest angle, of those that make the motion not linear.
} sst_solution_size;

// Adds the system's solution to the guess, and sets each body's `solved`.
void sst_tree_take_solution(const sst_stepper *stepper, const sst_rigid_tree *tree,
                            sst_solution_size *size);

// Makes the trial the present state, with the momentum at the end of the substep.
void sst_tree_commit(const sst_stepper *stepper, sst_rigid_tree *tree);

// Gives the bodies the impulses of their loads, at the start of a step and at its end.
void sst_tree_begin_loads(const sst_engine *engine, sst_rigid_tree *tree);
void sst_tree_end_loads(const sst_engine *engine, const sst_rigid_tree *tree);

// The force and torque of gravity and of pushes on a body that has an orientation.
sst_wrench sst_applied_wrench(const sst_engine *engine, int body, sst_quat orientation);

// ---- tension.c ----

// Notes the force that a joint applies to a body, at a lever from its centre.
void sst_add_tension(sst_rigid_body *body, sst_vec3 force, sst_vec3 lever);

// The same for the joints of a tree, once each body's `reaction` is complete. It also notes what
// the joints bear, where the tree measures that.
void sst_tree_add_tension(const sst_stepper *stepper, const sst_rigid_tree *tree);

// Sets each body's `added_inertia` for the substep.
void sst_tree_steady(const sst_stepper *stepper, const sst_rigid_tree *tree);

// ---- joint_rows.c ----

// Adds the rows of all but contacts.
void sst_joints_add_rows(sst_stepper *stepper);

// Keeps the solved forces in the joints' states.
void sst_joints_commit(sst_stepper *stepper);

// The reciprocal of the longest substep that follows the island's joints, after a solve.
double sst_joints_urgency(const sst_stepper *stepper);

// Sets the joints' mobilities and rates, after a solve for locks.
void sst_joints_weigh(sst_stepper *stepper);

// ---- transmission_rows.c and body_rows.c, which joint_rows.c calls ----

void sst_transmissions_add_rows(sst_stepper *stepper);
void sst_transmissions_commit(sst_stepper *stepper);
void sst_bodies_add_rows(sst_stepper *stepper);

// Adds one row for each transmission; and takes the mobilities of those rows.
void sst_transmissions_add_weights(sst_stepper *stepper);
void sst_transmissions_weigh(sst_stepper *stepper, const double *mobilities);

// ---- spring.c ----

// F = stiffness (position - x) + damping (velocity - dx/dt) + effort, from `low` to `high`.
typedef struct {
    const sst_drive *law;
    sst_track_cursor *cursors; // For the law's two tracks, if it has any.
    double scale;              // Of the gains.
    double mobility;           // Of the coordinate.
    double low, high;
    double value, last_rate, last_force, owed;
} sst_spring;

// A motor's force falls with its speed: ±F <= stall ∓ slope dx/dt.
typedef struct {
    double stall, slope;
    bool brakes; // Beyond its no-load speed the motor brakes. Otherwise it gives no force there.
} sst_motor_line;

// Where the line is expected to bound the spring in this substep, the line becomes the spring's
// law, and is stored in `law`. A bound that lagged behind the rate would make a light rotor
// chatter.
void sst_spring_keep_to_line(const sst_stepper *stepper, sst_spring *spring, double rate,
                             sst_motor_line line, sst_drive *law);

// Sets the law of the last row, whose terms are complete.
void sst_spring_set_row(sst_stepper *stepper, const sst_spring *spring, sst_joint_row *meaning);

// The spring's force over the substep, once the row is solved.
double sst_spring_force(const sst_stepper *stepper, const sst_joint_row *meaning);

// As sst_joints_urgency, for a spring that swings.
double sst_spring_urgency(const sst_engine *engine, const sst_spring *spring);

// ---- narrow_phase.c ----

// Finds the contact points of the island's pairs, for the trial motion.
void sst_pairs_collide(sst_stepper *stepper);

// Sets the `end_gap` of each point, for the trial motion.
void sst_pairs_measure(sst_stepper *stepper);

// The share of the substep after which an impact comes that must be timed, or else 1.
double sst_first_impact(const sst_stepper *stepper);

// Whether a body has strayed so far from the guess that its contacts must be found again.
bool sst_contacts_are_stale(const sst_stepper *stepper);

// ---- contact_rows.c ----

// Metres a second. A slower impact does not rebound.
#define SST_BOUNCING_SPEED 0.05

// What a solve for velocities does with the contacts that have restitution.
typedef enum {
    SST_NO_REBOUND,       // They hold, as the others do.
    SST_BEFORE_REBOUND,   // Those that close are left out.
    SST_REBOUND_IN_TURN,  // Those that close rebound, and those that could pass that on are left
                          // out.
    SST_REBOUND_TOGETHER, // Those that close rebound, and the others hold.
} sst_rebound;

// With `early`, a contact that would close within the substep counts as closed already.
void sst_contacts_add_rows(sst_stepper *stepper, sst_rebound rebound, bool early);
bool sst_contacts_rebound(const sst_stepper *stepper, bool early);

// Keeps the solved forces in the points.
void sst_contacts_commit(sst_stepper *stepper);

// ---- velocity.c ----

// Lets the contacts that close rebound, at the start of a substep.
void sst_resolve_impacts(sst_stepper *stepper, bool early);

// Gives an island the velocities that its joints allow and that are nearest to its momentum.
void sst_island_start(sst_stepper *stepper, sst_island *island);

// ---- substep.c ----

// Takes an island through the engine's present step.
void sst_island_step(sst_stepper *stepper, sst_island *island);
