// What the parts of the engine share. Bodies move in their inertial frames.
#pragma once

#include <mujoco/mujoco.h>

#include "engine/engine.h"
#include "engine/solver.h"
#include "geometry/shapes/box_tree.h"
#include "physics/filter.h"

// An error is taken out over this many steps, and no faster than these speeds.
#define SST_MENDING_STEPS 5.0
#define SST_MENDING_SPEED 1.0 // m/s
#define SST_MENDING_SPIN 4.0  // rad/s

typedef struct {
    int id;       // In MuJoCo; 0 where it is static.
    int last_dof; // Of those that move it; -1 where none does.
    bool kinematic, asleep, jointed;
    double size;         // The greatest of its parts' sizes.
    uint64_t free_steps; // For how many steps nothing has turned it,
    double free_energy;  // and its energy of rotation early in that time.
    sst_pose now, next;  // The second: after this step, if no force acted.
    sst_vec3 velocity, spin;
    sst_vec3 origin; // That MuJoCo's spatial vectors are about.
    double tension;  // The sum of force times lever arm, of the joints that are rows.
    bool pushed, loaded;
    sst_wrench load;           // For one step.
    double cushion;            // The stiffness of each of its contacts; 0 where they are rigid.
    sst_wrench push, own_push; // From outside: in world axes, and in those of its inertia.
} sst_mover;

typedef struct {
    bool in_tree, broken;
    int dof;            // Where it is one hinge or slider of a tree and nothing more; otherwise -1.
    int freedom, twist; // As in physics/joint.h.
    sst_pose frames[2];
    double firmness[2], mobility[2]; // For sliding and for turning.
    double mechanism_mass;           // Of all the bodies that are jointed to its own.
    double inertia[SST_FREEDOMS];    // That an acceleration drive moves.
    double values[SST_FREEDOMS], rates[SST_FREEDOMS];
    sst_vec3 gradients[SST_FREEDOMS]; // In the world.
    sst_vec3 anchor;
    size_t first_load, end_load;
    double force;
    double added_damping;              // What the step adds to its drive's own.
    double spring_energy, lost_energy; // The most that the drive has held; what that damping took.
} sst_link;

// What a row's impulse means for its joint.
typedef struct {
    size_t row;
    sst_vec3 along;
    bool angular, drives;
} sst_load;

typedef struct sst_collision_mesh sst_collision_mesh;

// One convex piece of a collider, or a plane, or a surface of triangles.
typedef struct {
    int collider, body;
    int geom; // In MuJoCo; -1 for planes and surfaces.
    sst_form form;
    sst_vec3 half;
    const sst_mesh *hull;
    const sst_collision_mesh *surface;
    sst_pose local, pose;
    sst_bounds box;           // In its own frame, like the next.
    sst_vec3 centre;          // A point well inside it.
    sst_bounds bounds, roomy; // What it can reach in this step, and until pairs are listed again.
    double size, radius;      // Half its least width; its farthest from the centre of mass.
    double margin;            // How far it can move in this step.
} sst_engine_part;

typedef struct {
    uint32_t a, b;
} sst_pair;

typedef SST_VECTOR(sst_pair) sst_pairs;

// What accuracy.c has seen so far, and which of its warnings it has given.
typedef struct {
    size_t unconverged_steps;
    double drift;
    bool crushed, tumbled, spun, damped;
} sst_doubts;

// What can be changed of one freedom of a joint, and of a body.
typedef struct {
    sst_drive drive;
    double armature;
} sst_freedom_controls;

typedef struct {
    bool has_mass, has_path; // Set since the start. The mass is in the assembly.
    sst_keyframe path[2];
} sst_body_controls;

struct sst_engine {
    sst_physics *physics;
    const sst_scene *scene;
    sst_arena arena;
    sst_assembly assembly;
    mjModel *model;
    mjData *data, *ahead; // The second is NULL unless some joint needs the movers' next poses.
    struct sst_task_holding *holdings[3]; // Of the model and the two data.
    int edge_geom; // A capsule that stands for one edge of a surface at a time.

    // Velocities are kept half a step behind positions (leapfrog).
    double time, step;
    sst_step_limit own_limit;
    double span, last_span; // Of this step and the one before.
    double kick;            // How long forces act in this one.
    double *rates, *acceleration;
    sst_system system;
    sst_doubts doubts;
    bool reweighed; // The mass matrix is out of date.

    sst_mover *movers; // By body; the one before the first is the world.
    sst_link *links;   // By joint.
    double *meshings;  // By coupling: the offset that it holds.
    SST_VECTOR(sst_load) loads;

    sst_freedom_controls (*joint_controls)[SST_FREEDOMS]; // By joint and freedom.
    sst_body_controls *body_controls;                     // By body.
    bool failed; // A setter has met an error, so no further step is taken.

    SST_VECTOR(sst_engine_part) parts;
    SST_VECTOR(sst_collision_mesh *) surfaces;
    sst_indices still, moving, planes, found;
    sst_box_tree still_tree, moving_tree;
    sst_filters filters;
    sst_pairs pairs; // Of parts.
    bool pairs_stale;
    SST_VECTOR(sst_contact) contacts;
    SST_VECTOR(size_t) contact_rows; // For each contact; SIZE_MAX where it has none.
    sst_pairs touching, touched;     // Of colliders that report, in this step and the last.
};

static inline sst_vec3 sst_load_vec3(const double *v)
{
    return (sst_vec3){v[0], v[1], v[2]};
}

static inline void sst_store_vec3(double *to, sst_vec3 v)
{
    memcpy(to, &v, sizeof v);
}

static inline void sst_store_pose(double *position, double *orientation, sst_pose pose)
{
    sst_store_vec3(position, pose.position);
    memcpy(orientation, &pose.orientation, sizeof pose.orientation);
}

// The speed at which an error is taken out.
static inline double sst_mending(const sst_engine *engine, double error, double fastest)
{
    return sst_clamp(-error / (SST_MENDING_STEPS * engine->step), -fastest, fastest);
}

// guard.c: runs `job` so that an error in MuJoCo becomes a finding, and then returns false.
bool sst_guarded(sst_engine *engine, bool (*job)(sst_engine *engine));

// In a task, leaves the call if MuJoCo's error message says that it has run out of memory.
void sst_heed_lack_of_memory(const char *message);

// The task frees what these hold if it runs out of memory. `data` is engine->data or engine->ahead.
void sst_hold_model(sst_engine *engine);
void sst_make_data(sst_engine *engine, mjData **data);

// build.c: makes the model, and sets the movers, links and parts to match. False after an error.
bool sst_build_model(sst_engine *engine);

// step_limit.c: sets `own_limit`, once the parts are known.
void sst_choose_step(sst_engine *engine);

// accuracy.c: judges the solve of a step. False after an error, where the run cannot go on.
bool sst_check_solve(sst_engine *engine, sst_residual residual);

// rows.c. Each adds to the terms the Jacobian of the second body's velocity relative to the
// first's: at a point, along the three rows of `axes`; or angular, about one axis.
void sst_add_linear_terms(sst_engine *engine, const int bodies[2], sst_vec3 point, sst_mat3 axes);
void sst_add_angular_terms(sst_engine *engine, const int bodies[2], sst_vec3 axis);

// Adds to a vector of dofs a force through a body's centre of mass, and a torque.
void sst_add_wrench(const sst_engine *engine, int body, sst_vec3 force, sst_vec3 torque,
                    double *to);

// step.c: brings the movers and the mass matrix up to the positions and velocities in `data`.
void sst_update_movers(sst_engine *engine);

// controls.c: takes them from the description.
void sst_controls_prepare(sst_engine *engine);

// external.c
void sst_add_pushes(sst_engine *engine, double *forces);

// joints.c
void sst_links_prepare(sst_engine *engine);
void sst_links_weigh(sst_engine *engine); // Finds the inertia that each acceleration drive moves.
void sst_links_add_rows(sst_engine *engine);
void sst_links_settle(sst_engine *engine, sst_events *events); // After the solve: loads and breaks.

// pairs.c: places the parts, and keeps `pairs` a superset of those that can touch in this step.
void sst_parts_prepare(sst_engine *engine);
void sst_pairs_update(sst_engine *engine);

// collide.c: adds to `contacts` those of two parts that lie within their margins.
void sst_collide(sst_engine *engine, const sst_engine_part *a, const sst_engine_part *b);

// The same through MuJoCo for two geoms, without the colliders. Returns how many.
int sst_collide_geoms(sst_engine *engine, int a, int b, double margin,
                      sst_contact found[mjMAXCONPAIR]);

// The points of a convex part, in its own frame, that can meet a plane that lies `down` from it.
typedef struct {
    const sst_vec3 *points;
    size_t count;
    double radius; // Of a ball about each.
    sst_vec3 own[8];
} sst_feet;

void sst_part_feet(const sst_engine_part *part, sst_vec3 down, sst_feet *feet);

// surface.c
sst_collision_mesh *sst_surface_create(const sst_mesh *mesh);
void sst_surface_destroy(sst_collision_mesh *surface);
const sst_box_tree *sst_surface_tree(const sst_collision_mesh *surface, const sst_mesh **mesh);
void sst_collide_surface(sst_engine *engine, const sst_engine_part *ground,
                         const sst_engine_part *part);

// contacts.c
void sst_contacts_add_rows(sst_engine *engine);
void sst_contacts_settle(sst_engine *engine, sst_events *events); // After the solve.
