// What the parts of the engine share.
//
// An item keeps all that time changes in `now`. A step copies that to `saved` first, so that it can
// be taken again, or be undone after an error. Bodies move in their inertial frames.
//
// snapshot.c saves each item whole. A new pointer in one, or a new array that changes with time,
// needs a line there.
#pragma once

#include "base/team.h"
#include "engine/collision/manifold.h"
#include "engine/engine.h"
#include "engine/solver/system.h"
#include "geometry/shapes/box_tree.h"
#include "physics/filter.h"

// An overlap, or an error in a joint, decays over this many steps.
#define SST_RELAXATION_STEPS 5.0

#define SST_TOUCHING_GAP 5e-5 // Metres. Nearer colliders are reported to touch.

// ---- Bodies and trees ----

typedef struct {
    sst_vec3 velocity, spin; // Of the centre of mass, in world axes.
} sst_rigid_velocity;

typedef struct {
    sst_pose pose;
    sst_pose across;         // The second frame of the tree's joint in the first.
    sst_vec3 arm;            // From the parent's centre of mass to its own.
    sst_rigid_velocity mean; // Over the substep that has led here.
} sst_rigid_placement;

typedef struct {
    sst_rigid_placement placement;

    // These lack what joints and contacts still owe for the last half substep (substep.c).
    sst_vec3 momentum, angular_momentum;
    sst_wrench prepaid; // The impulse in them that stands for the next step's load.

    sst_vec3 angular_acceleration;
    sst_vec3 geometric_stiffness; // Against turning about each principal axis (tension.c).
    sst_vec3 added_inertia;       // In the last substep.
    bool was_loaded;
    bool weightless; // It started asleep, and nothing has moved it yet.
} sst_rigid_state;

typedef struct {
    int tree;     // SST_NONE where nothing moves it.
    int parent;   // In the tree; or what the tree's root is jointed to, which may be SST_NONE.
    int joint;    // To that parent; SST_NONE where the body floats.
    size_t place; // Among the tree's bodies.
    int first_dof, dof_count; // Of that joint.
    int last_dof;             // Of all that move it; -1 where none does.
    bool kinematic, jointed;
    bool conveys;    // Its surface has a velocity of its own.
    bool restrained; // The last solve had rows for its locked axes or greatest speeds.
    bool slides;     // One of its joints has a sliding freedom.
    sst_vec3 lever;  // To its farthest joint.
    double radius;   // How far its parts, or else its mass, reach from the centre.
    double linear_damping, angular_damping, gravity_scale; // As described.
    sst_rigid_state now;

    // What acts on it from outside.
    bool pushed, loaded;
    sst_wrench push, own_push; // In world axes, and in those of its inertia.
    sst_wrench load;           // For one step.
    double cushion;            // The stiffness of each of its contacts; 0 where they are rigid.

    // These last for one substep.
    sst_rigid_placement trial;   // Where the present guess of the velocities leads.
    sst_rigid_velocity collided; // The guess with which contacts were found.
    sst_mat3 axes;
    sst_vec3 offset, anchor; // Its centre, and its joint, from the centre of the tree's root.
    sst_vec3 added_inertia;
    sst_vec6 twist;            // A sum of the axes of the degrees of freedom that move it.
    sst_rigid_velocity solved; // With the next, what the solve has made of the guess.
    sst_vec3 solved_momentum;  // Angular.
    sst_vec3 reaction;         // The force of contacts, and of joints outside the tree.
    sst_vec3 reaction_torque;  // Their torque about the centre, if its tree `measures_torques`.

    sst_wrench restraint; // The impulse of its locked axes and greatest speeds in the last step.

    sst_rigid_velocity present; // At the engine's time, if its tree `knows_velocity`.
    sst_rigid_velocity initial; // At the start of its last step, if its tree `knows_start`.
    sst_rigid_state saved;
} sst_rigid_body;

typedef struct {
    double rate;             // Over the last substep.
    double accelerations[2]; // In the last two substeps, the latest first.
} sst_dof_state;

// One degree of freedom of a tree.
typedef struct {
    int parent;  // The next towards the root, or -1.
    int freedom; // Of its joint: a translation or a rotation along an axis of the first frame.
    double guess;
    sst_vec6 axis; // The velocity at the root's centre, and the spin, that a unit rate gives.
    sst_dof_state now, saved;
} sst_dof;

typedef struct {
    double owed; // Half the last substep, or 0 after an impact.
    int level;   // Its substeps are at most the step over 2 to this power.
    int calm;    // For how many substeps a lower level would have done.

    // For how many steps it has been all but still, and its speed in the first of them.
    int quiet;
    double quiet_speed;
} sst_tree_state;

// Bodies that joints connect without a loop, in joint coordinates. A free body is a tree of its
// own, and so is a kinematic body, which has no degree of freedom.
typedef struct {
    sst_indices bodies; // Each after its parent.
    sst_indices parts, joints, transmissions;
    int first_dof, dof_count; // The first is a multiple of SST_BLOCK.
    bool floats;              // Its first six degrees of freedom are those of a free root.
    bool has_loose_joints;    // Some of its joints are rows.
    bool has_restraints;      // Some of its bodies have locked axes or greatest speeds.
    bool measures_torques;    // The friction of some of its joints grows with their loads.
    double mechanism_mass;    // Of all that is jointed to it.

    // The blocks of the mass matrix that are not zero. Row i has those from mass_first[i] on, and
    // its diagonal is the first of them.
    int *mass_first, *mass_columns;

    int foreign_pairs; // How many pairs it has with other trees that forces move.
    bool asleep, knows_velocity, knows_start;
    bool is_felt;      // An accelerometer on it has been read, so each step notes its starting
                       // velocities.
    uint64_t stepped;  // The last step that it took part in.
    uint64_t saved_in; // The last step that has begun to move it.
    int island;        // In that step.
    int first_block;   // In the system of that island.

    // What that step has found.
    double span, last_span; // The engine's, in that step.
    double kick;            // For how long the forces of contacts and joints acted in it.
    double speed;
    bool supported; // It rests on something with friction.
    bool in_heap;
    bool restless;          // Something that acts on it changes with time.
    bool escaped, outgrown; // A part has gone beyond its reach; or will go beyond its fat bounds.
    sst_tree_state now, saved;
} sst_rigid_tree;

// ---- Joints ----

// The forces are those of the last substep.
typedef struct {
    double value, rate, acceleration;
    double spin, speed_limit_force; // Where its joint `spins`.
    double drive_force, damper_force, limit_force, soft_limit_force, friction_force;
    bool was_within; // It has been within its limits.
} sst_freedom_state;

typedef struct {
    double cone_force;
    double owed; // As a tree's.

    // Impulses while a step is taken, and then their means over that step.
    sst_vec3 force, torque; // Of a joint outside the trees.
    double drive_force;

    double borne_force, borne_torque; // Of a joint of a tree that `measures_torques`, in a substep.

    double spring_energy, lost_energy; // The most that a drive has held; what settling it took.
} sst_joint_phase;

// What can be changed of one freedom.
typedef struct {
    sst_drive drive;
    double armature;
    sst_track_cursor cursors[2]; // In the drive's positions and velocities.
} sst_freedom_controls;

// What a step reads of one freedom lies together, since most joints use only one.
typedef struct {
    double low, high, max_speed, damping, friction; // As described.
    bool is_elaborate; // It has a spring, a soft limit, or friction that is not constant.
    double mobility, spin_mobility; // The rates that a unit impulse gives, in the starting pose.
    sst_freedom_controls controls;
    sst_freedom_state now, saved;
} sst_rigid_freedom;

typedef struct {
    int bodies[2];
    int tree; // That steps it: the second body's, or else the first's. SST_NONE where neither
              // moves.
    bool in_tree, broken;
    bool spins; // It turns about several axes, so its spins are not the rates of its coordinates.
    uint64_t broke_in;  // The step at whose end it broke.
    int dof;            // Where it is one hinge or slider of a tree and nothing more; otherwise -1.
    int freedom, twist; // As in physics/joint.h.
    unsigned acting;    // A bit for each freedom that needs rows, and SST_CONE_ACTS.
    double animated_until; // The time of the last key of its drives' targets.
    double stiffness[2];   // Of a lock or a limit, for sliding and for turning.
    sst_pose frames[2];
    sst_joint_phase now, saved;
    sst_rigid_freedom freedoms[SST_FREEDOMS];
} sst_rigid_joint;

#define SST_CONE_ACTS (1U << SST_FREEDOMS)

// ---- Transmissions ----

// The forces are those of the last substep.
typedef struct {
    double rate;
    double force; // Of a spring and damper, or of an actuator.
    double cord_force, limit_force, friction_force;
    double activation, integral;
    double impulse;      // Of all its rows, in the last step.
    double pooled_force; // Of an actuator and all its siblings.
} sst_transmission_state;

// A coupling, a tendon or an actuator: one coordinate that may span several joints and trees.
typedef struct {
    const sst_coupling *coupling; // Two of these three are NULL.
    const sst_tendon *tendon;
    const sst_actuator *actuator;
    const sst_label *label;
    const uint32_t *joints, *trees; // It is stepped with the first tree.
    size_t joint_count, tree_count;
    double mobility; // As a freedom's.
    double offset;   // That a coupling holds.
    double rest[2];  // Of a tendon's spring.

    sst_actuator_input input;  // What acts now.
    sst_actuator_input latest; // What was last given, which may be delayed.

    // A joint or a tendon may bound the sum of its actuators' forces. The last of them has that
    // range. If there are several they are pooled, and its row stands for all.
    const double *shared_range;
    int sibling; // The previous actuator under that range, or SST_NONE.
    bool is_pooled;

    sst_transmission_state now, saved;
} sst_transmission;

typedef struct {
    double due;
    int actuator;
    sst_actuator_input input;
} sst_delayed_input;

// ---- Parts and pairs ----

typedef struct {
    sst_pose pose;
    sst_bounds bounds;
    double reach; // How far it is expected to move in the next step, at the most.
} sst_part_state;

// One convex piece of a collider, or a half space, or a surface of triangles.
typedef struct {
    int collider, body;
    sst_part_state now;
    double radius;     // How far its core reaches from the body's centre of mass.
    double travel;     // In the present substep, as predicted.
    double travelled;  // In the present step.
    sst_indices pairs; // Of a part that can move.
    sst_pose local;
    sst_collision_shape shape;
    sst_bounds fat; // It has a pair with each part whose fat bounds meet these.
    uint32_t leaf;  // In the broad phase's tree.
    uint64_t mark;
    sst_part_state saved;
} sst_engine_part;

// What the last substep has left. For twisting and rolling the vectors are torques and angles.
typedef struct {
    sst_vec3 force;
    sst_vec3 stretch; // How far the sides have shifted while they stuck.
    bool sliding;
    double load;      // The normal impulse while a step is taken, and then its mean force.
    sst_vec3 impulse; // Over the last step, with friction.
} sst_contact_memory;

typedef struct {
    sst_manifold_point geometry;
    sst_placed_point start; // At the start of the substep.
    sst_vec3 lever;         // From the second part, by which the point is known again.
    double end_gap;         // Where the guess leads.
    sst_contact_memory memory;
} sst_contact_point;

typedef SST_VECTOR(sst_contact_point) sst_contact_points;

// Of two colliders together. The second three are lengths.
typedef struct {
    double static_friction, dynamic_friction, restitution;
    double patch_radius, torsional_friction, rolling_friction;
    bool conveys; // One of the two surfaces has a velocity of its own.
} sst_pair_material;

// Two parts that are near each other. A half space or a surface is the first.
typedef struct {
    uint32_t parts[2];
    int trees[2]; // SST_NONE for a side that no force moves.
    bool in_use;
    bool was_apart;  // Its parts have been clear of each other at some time.
    bool is_sensor;  // It only reports, and stops nothing.
    bool is_watched; // It raises events.
    bool has_remainder;
    uint64_t born;     // The last round before it was made.
    uint64_t visited;  // The last step that looked for its points.
    double gap;        // The least, after the last substep; infinite where it has no points.
    double size, slop; // The least size of its moving parts; and an overlap that counts as none.
    sst_contact_points points;
    sst_separation_cache cache;
    sst_pair_material material;
    sst_contact_memory spin_memories[2]; // Of twisting, and of rolling.
    sst_contact departed; // Stands for the points that bore a load in this step and are gone.
    double met_at;        // When the parts first bore a load in the last step in which they did.

    // The impulse in this step of those points, and of friction against twisting and rolling. Its
    // torque is about the point of `departed`. It is zero unless the pair `has_remainder`.
    sst_wrench remainder;
} sst_part_pair;

typedef struct {
    SST_VECTOR(sst_part_pair) pairs;
    sst_indices unused, watched;                   // Pairs.
    sst_indices still, moving, half_spaces, found; // Parts.
    sst_box_tree still_tree, moving_tree;
    size_t refits; // Since `moving_tree` was built.
    uint64_t mark;
    sst_filters filters;
} sst_broad_phase;

// ---- Islands ----

// Signs of wrong motion (accuracy.c). Each index is SST_NONE where there is no such sign.
typedef struct {
    double residual;
    const sst_label *residual_item; // The joint or the like, where it is no pair.
    int residual_pair;
    int diverged_body, crushed_pair, spun_body, settled_joint;
    double turn; // Of `spun_body`, in one substep.
} sst_island_signs;

// Trees that may act on each other within a step. They are in the engine's `island_trees`.
typedef struct {
    size_t first, count;
    size_t body_count;
    bool superseded; // Its step was taken again, in another island.
    sst_island_signs signs;
} sst_island;

typedef struct sst_stepper sst_stepper;

// ---- The engine ----

typedef struct {
    uint32_t colliders[2];
    double time;
} sst_touch;

typedef SST_VECTOR(sst_touch) sst_touches;

// What accuracy.c has seen so far, and which of its warnings it has given.
typedef struct {
    size_t unconverged_steps;
    double drift;
    bool crushed, spun, settled;
} sst_doubts;

typedef struct {
    bool has_mass, has_path; // Set since the start. The mass is in the assembly.
    sst_keyframe path[2];
} sst_body_controls;

// The contacts of the last step, which are listed when they are first asked for.
typedef struct {
    SST_VECTOR(sst_contact) all;
    uint64_t step;
    unsigned known;                 // A bit for each array of `forces` that is of that step.
    struct sst_force_cache *forces; // NULL until a force is asked for (forces/cache.h).
} sst_contact_listing;

struct sst_engine {
    sst_physics *physics;
    const sst_scene *scene;
    sst_arena arena;
    sst_assembly assembly;
    const sst_mass *start_masses; // Those of the assembly change.

    // A snapshot takes all from here up to `bodies`.
    double time, step;
    double span, last_span; // Of the present step and the one before.
    uint64_t steps;         // The number of the present step, from 1.
    uint64_t rounds;        // In which islands have been stepped. A step may need several.
    double fall;            // g h²
    sst_step_limit own_limit;
    sst_doubts doubts;

    sst_rigid_body *bodies; // The one before the first is the world.
    sst_body_controls *body_controls;
    SST_VECTOR(double) frictions; // By collider, once they have been set.
    sst_rigid_joint *joints;
    sst_pose *sites;                 // In their bodies' inertial frames.
    sst_transmission *transmissions; // The couplings, then the tendons, then the actuators.
    SST_VECTOR(sst_delayed_input) delayed;
    sst_dof *dofs;
    size_t dof_count; // Without those that only fill a block.
    SST_VECTOR(sst_rigid_tree) trees;
    SST_VECTOR(sst_engine_part) parts;
    sst_broad_phase broad_phase;

    sst_indices kinematic, awake, breakable; // Trees, trees and joints.
    SST_VECTOR(sst_island) islands;          // Of the last step.
    sst_indices island_trees;

    unsigned threads;
    sst_team *team;        // NULL until there is enough work to share.
    sst_stepper *steppers; // One for each thread.

    sst_contact_listing *contacts;
    sst_touches touching, touched; // Of colliders that report, in this step and the last.
};

static inline sst_rigid_tree *sst_tree_at(const sst_engine *engine, size_t tree)
{
    return &engine->trees.items[tree];
}

// The tree of a body that forces move; otherwise SST_NONE.
static inline int sst_dynamic_tree(const sst_engine *engine, int body)
{
    return engine->bodies[body].kinematic ? SST_NONE : engine->bodies[body].tree;
}

static inline bool sst_joint_holds(const sst_engine *engine, size_t joint)
{
    return engine->joints[joint].tree != SST_NONE && !engine->joints[joint].broken;
}

static inline size_t sst_transmission_count(const sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    return scene->coupling_count + scene->tendon_count + scene->actuator_count;
}

static inline sst_transmission *sst_actuator_at(const sst_engine *engine, int actuator)
{
    const sst_scene *scene = engine->scene;
    SST_ASSERT((size_t)actuator < scene->actuator_count);
    return &engine->transmissions[scene->coupling_count + scene->tendon_count + (size_t)actuator];
}

// Whether a pair's points are those of the last step that moved it. They are not where its parts
// have since been in different islands.
static inline bool sst_pair_is_current(const sst_engine *engine, const sst_part_pair *pair)
{
    int tree = pair->trees[pair->trees[1] != SST_NONE];
    return tree == SST_NONE || pair->visited == sst_tree_at(engine, (size_t)tree)->stepped;
}

// v + ω × r
static inline sst_vec3 sst_velocity_at(sst_rigid_velocity body, sst_vec3 lever)
{
    return sst_add(body.velocity, sst_cross(body.spin, lever));
}

// ---- build.c and parts.c: from the description ----

void sst_build_trees(sst_engine *engine);

// Sets what follows from the masses of mechanisms: the stiffnesses of locks and limits.
void sst_weigh_mechanisms(sst_engine *engine);

// False after an error has been reported.
bool sst_build_parts(sst_engine *engine);

// The shape of a welded mesh's triangles. The mesh must be one that the description has cooked.
sst_collision_shape sst_surface_shape(const sst_engine *engine, const sst_mesh *mesh);

// Sets which freedoms of a joint need rows, from its controls.
void sst_joint_note_controls(sst_engine *engine, size_t index);

// Moves a part to its body, and sets its reach. Returns the greatest speed of its core.
double sst_part_follow(const sst_engine *engine, sst_engine_part *part);

// ---- transmissions.c ----

void sst_build_transmissions(sst_engine *engine);

// The slope of a coupling's polynomial p between two positions, (p(b) - p(a)) / (b - a), in a form
// that also holds where they are equal.
static inline double sst_coupling_slope(const sst_coupling *coupling, double a, double b)
{
    const double *c = coupling->higher;
    return coupling->gearing + c[0] * (a + b) + c[1] * (a * a + a * b + b * b) +
           c[2] * (a + b) * (a * a + b * b);
}

// Whether it moves something, and none of its joints has broken.
bool sst_transmission_holds(const sst_engine *engine, const sst_transmission *transmission);

typedef struct {
    double length, rate;
} sst_length_and_rate;

sst_length_and_rate sst_transmission_now(const sst_engine *engine,
                                         const sst_transmission *transmission);

// Before a step: gives actuators the inputs whose delay is over.
void sst_deliver_inputs(sst_engine *engine);

// ---- broad_phase.c ----

void sst_broad_phase_start(sst_engine *engine);
void sst_broad_phase_free(sst_broad_phase *broad_phase);

// When bodies jump: drops all pairs; and finds those of the new poses.
void sst_broad_phase_clear(sst_engine *engine);
void sst_broad_phase_fill(sst_engine *engine);

// Whether the parts of a pair can reach each other in the present step.
bool sst_pair_is_near(const sst_engine *engine, const sst_part_pair *pair);

// Whether two parts, within these bounds, may be nearer than `margin`.
bool sst_parts_may_meet(const sst_engine_part *first, const sst_bounds *first_bounds,
                        const sst_bounds *second_bounds, double margin);

// Makes the part's fat bounds hold `swept`, and brings its pairs up to date if they did not.
void sst_broad_phase_cover(sst_engine *engine, uint32_t index, sst_bounds swept);

// Looks again for pairs of a body's parts, as when a joint no longer keeps them from others.
void sst_broad_phase_revisit(sst_engine *engine, int body);

// ---- island.c ----

void sst_tree_wake(sst_engine *engine, int index);

// Adds the islands of these trees to the present step, and wakes all that is in them. A tree that
// has taken this step already is put back to its start.
void sst_islands_add(sst_engine *engine, const sst_indices *seeds);

void sst_tree_save(const sst_engine *engine, sst_rigid_tree *tree);
void sst_tree_restore(const sst_engine *engine, sst_rigid_tree *tree);

void sst_joint_save(sst_rigid_joint *joint);

// After a step: puts to sleep the islands that are at rest, and lists the others' trees as awake.
void sst_islands_settle(sst_engine *engine);

// ---- The rest ----

// dynamics/velocity.c: sets `present` for the bodies of a tree, which may be SST_NONE.
void sst_know_velocity(const sst_engine *engine, int tree);

// forces/contacts.c
void sst_force_cache_free(struct sst_force_cache *cache); // Accepts NULL.

// posture.c: gives the bodies their poses and momenta, and makes islands of them with no pairs.
void sst_place_bodies(sst_engine *engine, const sst_engine_posture *posture);

// materials.c
sst_pair_material sst_material_between(const sst_engine *engine, const sst_collider *first,
                                       const sst_collider *second);

// step_limit.c: sets `own_limit`, once the parts are known.
void sst_choose_step(sst_engine *engine);

// accuracy.c: judges the islands of a step. False after an error, where the run cannot go on.
bool sst_check_islands(sst_engine *engine);

// events.c: after a step, breaks the joints that are overloaded, and reports what has met or
// parted.
void sst_add_events(sst_engine *engine, sst_events *events);
int sst_compare_touches(const void *left, const void *right);
