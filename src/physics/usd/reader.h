// What the parts of the stage reader share. Every physical attribute is read through the sst_take
// functions, so that sst_audit can report those that nothing took.
#pragma once

#include "geometry/dimensions.h"
#include "geometry/materials/binding.h"
#include "geometry/transform.h"
#include "physics/rules.h"
#include "physics/words.h"
#include "usd/stage/schemas/schema.h"

typedef SST_VECTOR(const sst_prim *) sst_prim_list;

// What a prim can become in a description. One prim may have several roles.
typedef enum {
    SST_AS_BODY,
    SST_AS_COLLIDER,
    SST_AS_MATERIAL,
    SST_AS_JOINT,
    SST_AS_GROUP,
    SST_AS_SITE,
    SST_AS_TENDON,
    SST_AS_ANCHOR, // A joint targets the prim, or a prim below it.
    SST_ROLES
} sst_role;

// What an articulation says of several joints between one pair of its bodies.
typedef enum { SST_STACKING_UNSTATED, SST_TAKES_FREEDOMS, SST_ADDS_FREEDOMS } sst_stacking;

// One MjcActuator, whose place keyframes count on even if it is left out.
typedef struct {
    int actuator; // Or SST_NONE.
    bool has_activation;
} sst_mjc_control;

// Lasts for the reading of one stage. read.c owns it.
typedef struct {
    sst_physics *physics;
    const sst_stage *stage;
    sst_units units;
    sst_transforms transforms;
    sst_bindings materials, looks;
    sst_arena arena;
    int (*indices)[SST_ROLES]; // By a prim's number and role: the item's index, plus one.
    sst_map taken;             // The properties that have been read, by prim and name.
    sst_map meshes;            // By prim and stretch: the mesh's index, plus one.
    sst_map textures;          // By asset: the texture's index, plus one.
    sst_prim_list prims;       // Every prim in the scene, depth first.
    sst_prim_list colliders;   // The prim of each collider.
    sst_prim_list joints;      // The prim of each joint.
    bool *articulated;         // By joint: it is part of an articulation.
    sst_stacking *stacking;    // By body, as they were before any were added for stacks.
    SST_VECTOR(sst_mjc_control) controls;
    sst_pose *rest_poses;  // By body, for sst_mjc_rest_length; NULL until that needs them.
    const sst_prim *scene; // The first PhysicsScene, or NULL.
    bool running;          // The description is for a run, in which wheels and struts act.
    sst_departures departures;
} sst_physics_reader;

// The index of the item that a prim has become; SST_NONE if the prim has no such role, or is NULL.
static inline int sst_reader_index(const sst_physics_reader *reader, const sst_prim *prim,
                                   sst_role role)
{
    return prim ? reader->indices[prim->number][role] - 1 : SST_NONE;
}

static inline void sst_reader_note(sst_physics_reader *reader, const sst_prim *prim, sst_role role,
                                   int index)
{
    reader->indices[prim->number][role] = index + 1;
}

// ---- reader.c ----

// The body that a prim is or lies in; SST_NONE for the world.
int sst_reader_body(const sst_physics_reader *reader, const sst_prim *prim);

sst_label sst_reader_label(sst_physics_reader *reader, const sst_prim *prim);

// The transform from a prim's own coordinates to the world's, in metres.
sst_affine sst_reader_placement(sst_physics_reader *reader, const sst_prim *prim);

// Marks a property as read, and says whether it is authored.
bool sst_take(sst_physics_reader *reader, const sst_prim *prim, const char *name);

// The same for all that a prim authors in a namespace, where that can have no effect.
void sst_take_all(sst_physics_reader *reader, const sst_prim *prim, const char *prefix);

// Each gives `otherwise`, or false, unless a sound value is authored; an unsound one is reported.
// Numbers come in SI, by the table of dimensions, and the largest float counts as infinite.
double sst_take_limit(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                      double otherwise); // Anything but NaN.
double sst_take_real(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                     double otherwise); // Finite.
double sst_take_amount(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                       double otherwise); // Not negative; infinite only where `otherwise` is.

// Takes an amount that serves several freedoms, in the unit of the attribute `like`.
double sst_take_amount_like(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                            const char *like, double otherwise);

// A number as it is authored, where the table of dimensions cannot know its unit. Anything but NaN.
double sst_take_plain(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                      double otherwise);

// The same for an array of finite numbers. It is empty where there is no such value.
typedef struct {
    const double *items;
    size_t count;
} sst_number_list;

sst_number_list sst_take_numbers(sst_physics_reader *reader, const sst_prim *prim,
                                 const char *name);

bool sst_take_flag(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                   bool otherwise);

// A vector comes in SI too. A point stays in the prim's own units, for sst_reader_placement.
bool sst_take_point(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                    sst_vec3 *point);
bool sst_take_vector(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                     sst_vec3 *vector);
bool sst_take_quat(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                   sst_quat *quat);

// The index of a token among `words`, which end with NULL.
int sst_take_word(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                  const char *const *words, int otherwise);

// A number that may be animated: its value at the start, and its track if it changes.
double sst_take_track(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                      sst_track *track);

// The prims that a relationship names. Those that are not there are reported, and are NULL.
typedef struct {
    const sst_prim **items;
    size_t count;
} sst_targets;

sst_targets sst_take_targets(sst_physics_reader *reader, const sst_prim *prim, const char *name);

// The joint that a relationship names first; SST_NONE if that is no joint.
int sst_take_joint(sst_physics_reader *reader, const sst_prim *prim, const char *name);

// The seconds from the stage's start to a time code: (code - start) / codes per second.
static inline double sst_reader_seconds(const sst_physics_reader *reader, double code)
{
    return (code - reader->units.start) / reader->units.codes_per_second;
}

// Attaches a shape whose pose is in the world to a body.
static inline void sst_reader_attach(const sst_physics_reader *reader, int body,
                                     sst_geometry *geometry)
{
    geometry->body = body;
    geometry->pose = sst_pose_in(sst_pose_of(&reader->physics->scene, body), geometry->pose);
}

// The joint's first body if that is dynamic; otherwise its second.
static inline int sst_joint_moving_body(const sst_scene *scene, int joint)
{
    const int *bodies = scene->joints[joint].bodies;
    return sst_motion_of(scene, bodies[0]) == SST_DYNAMIC ? bodies[0] : bodies[1];
}

// ---- The passes, in the order in which read.c calls them ----

void sst_read_bodies(sst_physics_reader *reader);
void sst_read_colliders(sst_physics_reader *reader);
void sst_read_parts(sst_physics_reader *reader);
void sst_read_joints(sst_physics_reader *reader);
void sst_read_stacks(sst_physics_reader *reader);
void sst_read_vendors(sst_physics_reader *reader);
void sst_read_filters(sst_physics_reader *reader);
void sst_read_visuals(sst_physics_reader *reader);
void sst_apply_departures(sst_physics_reader *reader);
void sst_read_vehicles(sst_physics_reader *reader);
void sst_audit(sst_physics_reader *reader);

// ---- read_body.c ----

// The stated mass properties, relative to `frame`: the world pose of the prim's body or shape.
sst_mass sst_read_mass(sst_physics_reader *reader, const sst_prim *prim, sst_pose frame);

// ---- read_collider.c ----

// The shape of a Mesh or primitive, posed in the world; false if the prim has none.
bool sst_read_geometry(sst_physics_reader *reader, const sst_prim *prim, sst_geometry *geometry);

// ---- read_departures.c ----

void sst_read_unscaled_anchors(sst_physics_reader *reader, const sst_prim *prim, sst_joint *joint);
void sst_read_spring_gear(sst_physics_reader *reader, const sst_prim *prim);

// ---- read_vehicle.c ----

// A ray wheel is a wheel that no joint holds. In a run it is neither a body nor a collider.
bool sst_is_ray_wheel(const sst_physics_reader *reader, const sst_prim *prim);
