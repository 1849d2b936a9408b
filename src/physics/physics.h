// The private parts of a description. simstage/physics.h defines the items that it holds.
#pragma once

#include "base/sets.h"
#include "compat/departures.h"
#include "geometry/convex/hull.h"

#define SST_NO_MASS ((sst_mass){.centre = {NAN, NAN, NAN}})

// The shapes that meshes were cooked to. Descriptions that follow one another in a run share it.
typedef struct {
    int users;
    sst_arena arena;
    sst_map cooked;  // Of cook.c, by the hash of a mesh and its approximation.
    sst_map derived; // What the engine has made of those shapes.
} sst_cooking;

struct sst_physics {
    sst_scene scene;

    // The arrays that `scene` shows as constant. Only the functions below may change their items.
    struct {
        sst_body *bodies;
        sst_mesh *meshes;
        sst_material *materials;
        sst_collider *colliders;
        sst_joint *joints;
        sst_coupling *couplings;
        sst_group *groups;
        sst_filter *filters;
        sst_texture *textures;
        sst_look *looks;
        sst_visual *visuals;
        sst_camera *cameras;
        sst_site *sites;
        sst_tendon *tendons;
        sst_actuator *actuators;
        sst_named_state *states;
        sst_light_source *lights;
    } own;
    int engines; // How many engines run the description. While any does, it cannot change.

    sst_arena arena;
    sst_map meshes;                   // From a hash of the content to the index, plus one.
    SST_VECTOR(uint64_t) mesh_hashes; // By mesh.
    sst_cooking *cooking;
    sst_findings own_findings;
    sst_findings *findings;    // Either `own_findings` or a stage's.
    const sst_stage *stage;    // While this is set, findings point into the stage's files.
    const sst_layer *imported; // During an import, the layer that has the places of the labels.
};

// ---- usd/read.c ----

// Reads a stage, which must outlive the result. NULL after an error has been reported.
sst_physics *sst_physics_borrow(sst_stage *stage, bool visuals);

// Reads a stage for a run, in which wheels and struts act and `departures` override UsdPhysics.
sst_physics *sst_physics_borrow_to_run(sst_stage *stage, const sst_departures *departures);

// ---- append.c ----

// A new description with a copy of the items of `scene`. Its findings go where those of `like` go.
sst_physics *sst_physics_copy_of(const sst_scene *scene, const sst_physics *like);

// Like sst_physics_append, but the keyframes and tracks that are added start at `time`.
void sst_physics_join(sst_physics *physics, const sst_physics *other, sst_pose pose, double time);

// ---- physics.c ----

// An item, to change before any engine runs the description. Adding an item moves the others.
sst_body *sst_physics_edit_body(sst_physics *physics, int body);
sst_collider *sst_physics_edit_collider(sst_physics *physics, int collider);
sst_joint *sst_physics_edit_joint(sst_physics *physics, int joint);
sst_tendon *sst_physics_edit_tendon(sst_physics *physics, int tendon);
sst_actuator *sst_physics_edit_actuator(sst_physics *physics, int actuator);
sst_named_state *sst_physics_edit_state(sst_physics *physics, int state);

// Lets a description that has cooked nothing yet use all that `other` has. One thread uses both.
void sst_physics_share_cooking(sst_physics *physics, const sst_physics *other);

// Reports a finding about an item, at its prim if it has one.
void sst_physics_report(const sst_physics *physics, sst_label label, const sst_rule *rule,
                        const char *format, ...) SST_PRINTF(4, 5);

// A mechanism is a set of dynamic bodies that enabled joints connect. For each body, this gives the
// least index in its mechanism. With `articulated`, joints that are excluded from articulations
// connect nothing. Release the result with free().
int *sst_scene_mechanisms(const sst_scene *scene, bool articulated);

// In these two, SST_NONE stands for the world.
static inline sst_motion sst_motion_of(const sst_scene *scene, int body)
{
    return body == SST_NONE ? SST_STATIC : scene->bodies[body].motion;
}

static inline sst_pose sst_pose_of(const sst_scene *scene, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : scene->bodies[body].pose;
}

static inline bool sst_is_ellipsoid(const sst_geometry *geometry)
{
    return geometry->form == SST_SPHERE &&
           sst_smallest(geometry->half) != sst_largest(geometry->half);
}

// ---- faults.c ----

// Each gives the reason why an item cannot be added, or NULL if it can.
const char *sst_body_fault(const sst_body *body);
const char *sst_mesh_fault(const sst_mesh *mesh);
const char *sst_material_fault(const sst_material *material);
const char *sst_collider_fault(const sst_scene *scene, const sst_collider *collider);
const char *sst_joint_fault(const sst_scene *scene, const sst_joint *joint);
const char *sst_coupling_fault(const sst_scene *scene, const sst_coupling *coupling);
const char *sst_site_fault(const sst_scene *scene, const sst_site *site);
const char *sst_tendon_fault(const sst_scene *scene, const sst_tendon *tendon);
const char *sst_actuator_fault(const sst_scene *scene, const sst_actuator *actuator);
const char *sst_state_fault(const sst_scene *scene, const sst_named_state *state);
const char *sst_group_fault(const sst_scene *scene, const sst_group *group);
const char *sst_filter_fault(const sst_scene *scene, const sst_filter *filter);
const char *sst_look_fault(const sst_scene *scene, const sst_look *look);
const char *sst_visual_fault(const sst_scene *scene, const sst_visual *visual);
const char *sst_camera_fault(const sst_scene *scene, const sst_camera *camera);
const char *sst_light_fault(const sst_scene *scene, const sst_light_source *light);

// ---- animation.c ----

// Each interpolates linearly, and holds the first or last value outside the range of times.
sst_pose sst_body_pose_at(const sst_body *body, double time);
sst_pose sst_keyframes_at(const sst_keyframe *keyframes, size_t count, double time);
double sst_track_at(sst_track track, double time, double otherwise);

// The piece of a track that was last looked up. Zeroed is none.
typedef struct {
    double from, until, value, slope;
} sst_track_cursor;

// As sst_track_at, and without a search while the time stays within one piece.
double sst_track_follow(sst_track track, double time, double otherwise, sst_track_cursor *cursor);

// ---- cook.c ----

// The shape with which a collider collides. A mesh becomes either hulls or a surface of triangles;
// one with no area becomes neither. The description owns the meshes.
typedef struct {
    sst_geometry geometry;
    sst_hulls hulls;
    const sst_mesh *surface;
    const sst_mesh *concave; // The mesh to decompose, if it needs that; otherwise NULL.
    sst_solid solid;         // In the geometry's frame.
} sst_cooked;

// A decomposition takes seconds, so a disabled collider gets one hull in place of its parts. An
// outline is never decomposed, which is enough for a collider's mass and size.
sst_cooked sst_collider_cook(sst_physics *physics, const sst_collider *collider);
sst_cooked sst_collider_outline(sst_physics *physics, const sst_collider *collider);

// The support function: the greatest `direction` · x over a collider whose body is at `pose`.
double sst_collider_reach(sst_physics *physics, const sst_collider *collider, sst_pose pose,
                          sst_vec3 direction);
